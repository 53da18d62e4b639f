//! Entry, priority, the one-instruction delays and sleep, by the data sheets.

use avrsim::{Level, Machine, Stop};

use crate::assemble::{START, finish, machine, put};

/// Vectors 1 to 3 note their number in r20, one digit each. The main program is expected to count in r21.
fn with_handlers(name: &str, source: &str, nested: &str) -> Machine {
    let mut machine = machine(name, source);
    for vector in 1..=3 {
        let (entry, handler) = (vector * machine.device().vector_size(), 0x100 + 0x20 * vector);
        put(&mut machine, entry, &format!("rjmp {handler:#x}"));
        put(&mut machine, handler, &format!("{nested}; swap r20; ori r20, {vector:#04x}; mov r22, r21; reti"));
    }
    machine
}

#[test]
fn entry_takes_the_devices_own_time() {
    let devices = [
        ("atmega328p", 4, 2, 12),
        ("atmega2560", 5, 3, 12),
        ("atmega32u4", 5, 2, 12),
        ("attiny85", 4, 2, 6),
        ("attiny10", 4, 2, 6),
        ("attiny817", 2, 2, 6),
        ("atmega4809", 2, 2, 12),
    ];
    for (name, cycles, pushed, vector_address) in devices {
        let mut machine = machine(name, "nop");
        let sp = machine.sp();
        machine.set_sreg(0x80);
        machine.raise(3);
        let step = machine.step().unwrap();
        assert_eq!(
            (step.instruction, step.cycles, sp - machine.sp(), machine.pc()),
            (None, cycles, pushed, vector_address),
            "{name}"
        );
        assert_eq!(machine.sreg() == 0x80, machine.device().writes_low_byte_first(), "{name}: I");
        assert!(!machine.accepts_interrupt());
    }
}

#[test]
fn one_instruction_runs_after_enabling() {
    for enable in ["sei", "ldi r16, 0x80; out 0x3f, r16"] {
        let mut machine = with_handlers("atmega328p", &format!("{enable}; inc r21; inc r21"), "");
        machine.raise(1);
        finish(&mut machine);
        assert_eq!([machine.register(20), machine.register(22)], [1, 1], "{enable}");
    }
    let mut never = with_handlers("atmega328p", "sei; cli; nop", "");
    never.raise(1);
    finish(&mut never);
    assert_eq!(never.register(20), 0);
}

#[test]
fn the_lowest_vector_goes_first_and_one_instruction_runs_between() {
    for name in ["atmega328p", "atmega4809"] {
        let mut machine = with_handlers(name, "sei; inc r21; inc r21; inc r21", "");
        machine.raise(3);
        machine.raise(2);
        finish(&mut machine);
        assert_eq!([machine.register(20), machine.register(22)], [0x23, 2], "{name}");
    }
}

#[test]
fn xmega_levels_need_enabling_and_nest() {
    let mut disabled = with_handlers("atxmega32a4", "sei; nop; nop", "");
    disabled.raise(1);
    finish(&mut disabled);
    assert_eq!(disabled.register(20), 0);

    for (level, order) in [(Level::Low, 0x21), (Level::High, 0x12)] {
        let mut machine = with_handlers("atxmega32a4", "ldi r16, 0x07; sts 0x00a2, r16; sei; nop; nop; nop", "nop");
        machine.raise(2);
        machine.run(5);
        machine.raise_at_level(1, level);
        finish(&mut machine);
        assert_eq!(machine.register(20), order);
    }
}

#[test]
fn xt_has_one_urgent_vector_and_a_movable_lowest_priority() {
    for setting in ["ldi r16, 0x03; sts 0x0113, r16", "ldi r16, 0x02; sts 0x0112, r16"] {
        let mut machine = with_handlers("atmega4809", &format!("{setting}; sei; nop; nop; nop"), "");
        machine.raise(1);
        machine.raise(3);
        finish(&mut machine);
        assert_eq!(machine.register(20), 0x31, "{setting}");
    }
}

#[test]
fn sleep_waits_for_an_interrupt_and_waking_takes_four_cycles() {
    let mut machine = with_handlers("atmega328p", "ldi r16, 0x01; out 0x33, r16; sei; sleep; inc r21", "");
    assert_eq!((machine.run(100), machine.cycles(), machine.pc()), (Stop::Sleep, 4, START + 8));
    machine.raise(1);
    assert_eq!(machine.step().unwrap().cycles, 8);
    finish(&mut machine);
    assert_eq!(machine.registers()[20..23], [1, 1, 0]);
}

#[test]
fn sleep_needs_its_enable_bit_unless_it_ends_the_program() {
    finish(&mut machine("atmega328p", "sei; sleep; nop"));
    assert_eq!(machine("atmega328p", "cli; sleep; nop").run(100), Stop::Sleep);
}
