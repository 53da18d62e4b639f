//! Permissions, the stack's rules, limits, profiles and snapshots.

use avrsim::{Cost, FaultKind, Machine, Permission, StackChecks, Stop, Write};

use crate::assemble::{START, fault, finish, machine, put};

/// With interrupts on, and the top 256 bytes of RAM as the stack.
fn strict(name: &str, source: &str) -> Machine {
    let mut machine = machine(name, source);
    let end = machine.device().ram().end;
    machine.check_stack(StackChecks {
        range: end - 256..end,
        free_stack: true,
        heap_end_pointer: None,
        split_writes: true,
    });
    machine.set_sreg(0x80);
    machine
}

const READ_SP: &str = "in r28, 0x3d; in r29, 0x3e";
const WRITE_SP: &str = "in r0, 0x3f; cli; out 0x3e, r29; out 0x3f, r0; out 0x3d, r28";

#[test]
fn permissions_are_exact_to_the_byte_in_a_hot_loop() {
    let source = "again: ldi r26, 0x00; ldi r27, 0x01; movw r24, r20; fill: st X+, r0; sbiw r24, 0x01; brne fill
        subi r20, 0xff; sbci r21, 0xff; rjmp again";
    let mut machine = machine("atmega328p", source);
    machine.set_register(20, 1);
    machine.protect(0x500..0x501, Permission::Read);
    assert_eq!(fault(&mut machine), FaultKind::Forbidden { address: 0x500, write: true });
    assert_eq!(machine.registers()[20..22], 0x401_u16.to_le_bytes());
    assert_eq!(machine.pc(), START + 6);
}

#[test]
fn reads_need_permission_and_memory() {
    let mut guarded = machine("atmega328p", "lds r0, 0x0100; lds r0, 0x0101");
    guarded.protect(0x100..0x101, Permission::Read);
    guarded.protect(0x101..0x102, Permission::None);
    assert_eq!(fault(&mut guarded), FaultKind::Forbidden { address: 0x101, write: false });
    assert_eq!(
        fault(&mut machine("atmega328p", "lds r0, 0x0900")),
        FaultKind::Unmapped { address: 0x900, write: false }
    );
}

#[test]
fn the_byte_at_sp_is_free_and_the_next_is_not() {
    finish(&mut strict("atmega328p", &format!("push r0; {READ_SP}; ldd r1, Y+1; std Y+1, r1; sts 0x07ff, r1")));
    let free = FaultKind::FreeStack { address: 0x8fe, write: true, sp: 0x8fe };
    assert_eq!(fault(&mut strict("atmega328p", &format!("push r0; {READ_SP}; st Y, r1"))), free);
    let popped = fault(&mut strict("atmega328p", &format!("push r0; {READ_SP}; pop r0; ldd r1, Y+1")));
    assert!(matches!(popped, FaultKind::FreeStack { write: false, .. }));
}

#[test]
fn a_heap_may_use_the_bottom_of_the_range() {
    let source = "sts 0x080f, r0; sts 0x0810, r0";
    let mut machine = machine("atmega328p", source);
    machine.write_data(0x100, &[0x10, 0x08]).unwrap();
    machine.check_stack(StackChecks {
        range: 0x800..0x900,
        free_stack: true,
        heap_end_pointer: Some(0x100),
        split_writes: false,
    });
    assert!(matches!(fault(&mut machine), FaultKind::FreeStack { address: 0x810, .. }));
}

#[test]
fn the_stack_may_fill_its_range_and_no_more() {
    let mut pushes = strict("atmega328p", "again: push r0; rjmp again");
    assert_eq!(fault(&mut pushes), FaultKind::StackOverflow { sp: 0x7ff });
    assert_eq!(pushes.instructions(), 2 * 256);
    finish(&mut strict("atmega328p", &format!("{READ_SP}; subi r29, 0x01; {WRITE_SP}")));
    let frame = format!("{READ_SP}; movw r16, r28; subi r16, 0x01; sbci r17, 0x01; movw r28, r16; {WRITE_SP}");
    assert_eq!(fault(&mut strict("atmega328p", &frame)), FaultKind::StackOverflow { sp: 0x7fe });
}

#[test]
fn switching_to_another_stack_is_no_overflow() {
    let source = format!(
        "{READ_SP}; movw r2, r28; ldi r28, 0x80; ldi r29, 0x02; {WRITE_SP}; push r0; movw r28, r2; {WRITE_SP}; push r0"
    );
    let mut machine = strict("atmega328p", &source);
    finish(&mut machine);
    assert_eq!(machine.lowest_sp(), 0x8fe);
}

#[test]
fn depth_leaves_out_a_half_written_sp() {
    let mut machine = machine("atmega328p", &format!("{READ_SP}; sbiw r28, 0x04; {WRITE_SP}"));
    machine.set_sp(0x801);
    machine.reset_lowest_sp();
    finish(&mut machine);
    assert_eq!(machine.lowest_sp(), 0x7fd);
}

#[test]
fn a_write_to_sp_is_split_only_if_an_interrupt_could_come() {
    let cases = [
        ("atmega328p", WRITE_SP, true),
        ("atmega328p", "cli; out 0x3e, r29; sei; out 0x3d, r28", true),
        ("atmega328p", "cli; out 0x3d, r28; out 0x3e, r29; sei", true),
        ("atmega328p", "out 0x3e, r29; out 0x3d, r28", false),
        ("atmega328p", "out 0x3e, r29; cli; out 0x3d, r28", false),
        ("atmega328p", "cli; out 0x3e, r29; sei; nop; out 0x3d, r28", false),
        ("atmega328p", "in r0, 0x3f; cli; out 0x3f, r0; out 0x3e, r29; out 0x3d, r28", false),
        ("attiny817", "out 0x3d, r28; out 0x3e, r29", true),
        ("attiny817", "out 0x3d, r28; nop; nop; nop; out 0x3e, r29", true),
        ("attiny817", "out 0x3d, r28; nop; nop; nop; nop; out 0x3e, r29", false),
        ("attiny817", "out 0x3d, r28; out 0x1c, r0; out 0x3e, r29", false),
        ("attiny817", "out 0x3e, r29; out 0x3d, r28", false),
        ("atxmega32a4", "out 0x3d, r28; out 0x3e, r29", true),
    ];
    for (name, writes, is_sound) in cases {
        let stop = strict(name, &format!("{READ_SP}; sbiw r28, 0x04; {writes}")).run(100);
        let is_split = matches!(&stop, Stop::Fault(fault) if matches!(fault.kind, FaultKind::SplitStackPointer { .. }));
        assert!(if is_sound { stop == Stop::Breakpoint } else { is_split }, "{name}: {writes}: {stop:?}");
    }
}

#[test]
fn watched_writes_are_logged_in_order() {
    let mut machine = machine("atmega328p", "ldi r16, 0x12; sts 0x0089, r16; sts 0x0100, r16; sts 0x0088, r1");
    machine.watch_writes(0x88..0x8a);
    finish(&mut machine);
    let expected =
        [Write { pc: START + 2, address: 0x89, value: 0x12 }, Write { pc: START + 10, address: 0x88, value: 0 }];
    assert_eq!(machine.take_writes(), expected);
}

#[test]
fn limits_and_profiles_are_exact_on_long_runs() {
    let mut machine = machine("atmega328p", "again: adiw r24, 0x01; nop; rjmp again");
    machine.start_profile();
    assert_eq!(machine.run(3_000_001), Stop::Limit);
    assert_eq!((machine.instructions(), machine.cycles()), (3_000_001, 5_000_002));
    let cost = |executions, cycles| Cost { executions, cycles };
    let expected = [
        (START, cost(1_000_001, 2_000_002)),
        (START + 2, cost(1_000_000, 1_000_000)),
        (START + 4, cost(1_000_000, 2_000_000)),
    ];
    assert_eq!(machine.take_profile(), expected);
    assert_eq!(machine.run_cycles(5_000_002), Stop::Limit);
    assert_eq!(machine.cycles(), 10_000_005);
}

#[test]
fn new_code_and_breakpoints_replace_what_was_translated() {
    let mut machine = machine("atmega328p", "again: nop; nop; rjmp again");
    machine.run(999_999);
    put(&mut machine, START, "ldi r16, 0x07");
    machine.run(999_999);
    assert_eq!(machine.register(16), 7);
    machine.set_breakpoint(START + 4);
    assert_eq!((machine.run(1000), machine.pc()), (Stop::Breakpoint, START + 4));
    machine.step().unwrap();
    assert_eq!(machine.pc(), START);
}

#[test]
fn a_jump_to_itself_ends_the_run_but_a_return_to_itself_does_not() {
    for source in ["here: rjmp here", "here: brcc here", "ldi r30, 0x02; ldi r31, 0x01; ijmp"] {
        assert_eq!(machine("atmega328p", source).run(100), Stop::SelfJump, "{source}");
    }
    finish(&mut machine("atmega328p", "rcall twice; rjmp end; twice: rcall last; last: ret; end:"));
}

#[test]
fn a_snapshot_brings_back_memory_checks_and_counts() {
    let mut machine = machine("atmega328p", "lds r16, 0x0100; inc r16; sts 0x0100, r16; sts 0x00c6, r16");
    let fresh = machine.snapshot();
    for _ in 0..2 {
        finish(&mut machine);
        assert_eq!((machine.take_output(), machine.cycles()), (vec![1], 7));
        machine.protect(0x100..0x101, Permission::None);
        machine.map_ram(0x900..0xa00).unwrap();
        machine.restore(&fresh);
        assert!(machine.data(0x900, 1).is_err());
    }
}
