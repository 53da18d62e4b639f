//! Every instruction's cycles, and whether each core has it, from the AVR Instruction Set Manual.

use avrsim::{FaultKind, Machine, Stop};

use crate::assemble::{START, device, finish, machine, put};

/// AVRe, AVRxm, AVRxt and AVRrc, then AVRe and AVRxm with a 22-bit program counter.
const DEVICES: [&str; 6] = ["atmega1284p", "atxmega64a3u", "avr128db28", "attiny40", "atmega2560", "atxmega256a3u"];
/// The device lacks the instruction.
const NO: u8 = 0;

/// All registers but the pointers are zero, except that r17 is 1. SREG and the first I/O register are zero.
#[rustfmt::skip]
const CYCLES: &[(&[&str], [u8; 6])] = &[
    (&["add r16, r17", "adc r16, r17", "sub r16, r17", "sbc r16, r17", "subi r16, 0x01", "sbci r16, 0x01",
       "and r16, r17", "andi r16, 0x01", "or r16, r17", "ori r16, 0x01", "eor r16, r17", "com r16", "neg r16",
       "inc r16", "dec r16", "cp r16, r17", "cpc r16, r17", "cpi r16, 0x01", "mov r16, r17", "ldi r16, 0x01",
       "lsr r16", "ror r16", "asr r16", "swap r16", "bst r16, 1", "bld r16, 1", "in r16, 0x3f", "out 0x3f, r16",
       "sec", "sez", "sen", "sev", "ses", "seh", "set", "sei", "clc", "clz", "cln", "clv", "cls", "clh", "clt", "cli",
       "nop", "sleep", "wdr", "break"],                                    [1, 1, 1, 1, 1, 1]),
    (&["movw r16, r18", "mov r15, r16", "add r16, r0", "inc r2"],          [1, 1, 1, NO, 1, 1]),
    (&["adiw r24, 0x01", "sbiw r24, 0x01", "mul r16, r17", "muls r16, r17", "mulsu r16, r17", "fmul r16, r17",
       "fmuls r16, r17", "fmulsu r16, r17"],                               [2, 2, 2, NO, 2, 2]),
    (&["rjmp 0x10", "ijmp"],                                               [2, 2, 2, 2, 2, 2]),
    (&["eijmp"],                                                           [NO, NO, NO, NO, 2, 2]),
    (&["jmp 0x10"],                                                        [3, 3, 3, NO, 3, 3]),
    (&["rcall 0x10", "icall"],                                             [3, 2, 2, 3, 4, 3]),
    (&["eicall"],                                                          [NO, NO, NO, NO, 4, 3]),
    (&["call 0x10"],                                                       [4, 3, 3, NO, 5, 4]),
    (&["ret", "reti"],                                                     [4, 4, 4, 6, 5, 5]),
    (&["brcs 0x210", "breq 0x210", "brmi 0x210", "brvs 0x210", "brlt 0x210", "brhs 0x210", "brts 0x210", "brie 0x210",
       "cpse r16, r17", "sbrs r17, 1", "sbrc r17, 0"],                     [1, 1, 1, 1, 1, 1]),
    (&["brcc 0x210", "brne 0x210", "brpl 0x210", "brvc 0x210", "brge 0x210", "brhc 0x210", "brtc 0x210", "brid 0x210",
       "cpse r16, r18; nop", "sbrs r17, 0; nop", "sbrc r17, 1; nop"],      [2, 2, 2, 2, 2, 2]),
    (&["sbis 0x01, 0"],                                                    [1, 2, 1, 1, 1, 2]),
    (&["sbic 0x01, 0; nop"],                                               [2, 3, 2, 2, 2, 3]),
    (&["sbi 0x01, 0", "cbi 0x01, 0"],                                      [2, 1, 1, 1, 2, 1]),
    (&["ld r16, X", "ld r16, Y", "ld r16, Z"],                             [2, 2, 2, 1, 2, 2]),
    (&["ld r16, X+", "ld r16, Y+", "ld r16, Z+"],                          [2, 2, 2, 2, 2, 2]),
    (&["ld r16, -X", "ld r16, -Y", "ld r16, -Z"],                          [2, 3, 2, 2, 2, 3]),
    (&[".word 0x8109", ".word 0x8101"],                                    [2, 3, 2, NO, 2, 3]), // ldd r16, Y+1 and Z+1
    (&["st X, r16", "st Y, r16", "st Z, r16", "st X+, r16", "st Y+, r16", "st Z+, r16"], [2, 1, 1, 1, 2, 1]),
    (&["st -X, r16", "st -Y, r16", "st -Z, r16"],                          [2, 2, 1, 2, 2, 2]),
    (&[".word 0x8309", ".word 0x8301"],                                    [2, 2, 1, NO, 2, 2]), // std Y+1 and Z+1, r16
    (&["lds r16, RAM"],                                                    [2, 3, 3, 2, 2, 3]),
    (&["sts RAM, r16"],                                                    [2, 2, 2, 1, 2, 2]),
    (&["push r16"],                                                        [2, 1, 1, 1, 2, 1]),
    (&["pop r16"],                                                         [2, 2, 2, 3, 2, 2]),
    (&["lpm", "lpm r16, Z", "lpm r16, Z+", "elpm", "elpm r16, Z", "elpm r16, Z+"], [3, 3, 3, NO, 3, 3]),
    (&["xch Z, r16", "las Z, r16", "lac Z, r16", "lat Z, r16", "des 0"],   [NO, 2, NO, NO, NO, 2]),
];

/// Skips over two words, on all but the reduced core, which has no such instruction.
const LONG_SKIPS: &[(&str, [u8; 6])] = &[
    ("cpse r16, r18; jmp 0x10", [3, 3, 3, NO, 3, 3]),
    ("sbrs r17, 0; lds r16, RAM", [3, 3, 3, NO, 3, 3]),
    ("sbrc r17, 1; sts RAM, r16", [3, 3, 3, NO, 3, 3]),
    ("sbic 0x01, 0; call 0x10", [3, 4, 3, NO, 3, 4]),
];

fn cycles(name: &str, source: &str) -> u8 {
    let mut machine = Machine::new(device(name));
    let ram = machine.device().ram_start as u16 + 8;
    put(&mut machine, START, &source.replace("RAM", &format!("{ram:#06x}")));
    machine.set_pc(START);
    machine.set_sp(machine.sp() - 4);
    machine.set_register(17, 1);
    for low in [26, 28, 30] {
        machine.set_register(low, ram as u8);
        machine.set_register(low + 1, (ram >> 8) as u8);
    }
    match machine.step() {
        Ok(step) => step.cycles,
        Err(Stop::Fault(fault)) if matches!(fault.kind, FaultKind::Missing { .. }) => NO,
        Err(other) => panic!("{name}: {source}: {other:?}"),
    }
}

#[test]
fn every_instruction_on_every_core() {
    for (sources, expected) in CYCLES {
        for source in *sources {
            assert_eq!(DEVICES.map(|name| cycles(name, source)), *expected, "{source}");
        }
    }
    for (source, expected) in LONG_SKIPS {
        assert_eq!(
            DEVICES.map(|name| if name == "attiny40" { NO } else { cycles(name, source) }),
            *expected,
            "{source}"
        );
    }
}

#[test]
fn small_classic_parts_lack_instructions() {
    let lacking = [
        ("attiny85", &["mul r16, r17", "jmp 0x10", "call 0x10", "elpm"][..]),
        ("atmega8", &["jmp 0x10", "eicall"]),
        ("attiny814", &["call 0x10", "spm"]),
        ("at90s8515", &["movw r16, r18", "lpm r16, Z", "break"]),
        ("attiny11", &["push r16", "adiw r24, 0x01", "ijmp", "ld r16, X"]),
        ("atxmega128a1", &["xch Z, r16"]),
    ];
    for (name, sources) in lacking {
        sources.iter().for_each(|source| assert_eq!(cycles(name, source), NO, "{name}: {source}"));
    }
}

fn total(name: &str, source: &str) -> u64 {
    let mut machine = machine(name, source);
    finish(&mut machine);
    machine.cycles()
}

#[test]
fn mapped_flash_takes_a_cycle_more_and_xmega_io_one_less() {
    assert_eq!(total("attiny817", "ldi r31, 0x80; ld r16, Z"), 1 + 3);
    assert_eq!(total("atmega4809", "lds r16, 0x4000"), 4);
    assert_eq!(total("attiny10", "ldi r31, 0x40; ld r16, Z; ld r16, Z+"), 1 + 2 + 3);
    assert_eq!(total("atxmega32a4", "lds r16, 0x003f"), 2);
    assert_eq!(total("atxmega32a4", "ld r16, Z; ldd r16, Z+1"), 1 + 2);
}

#[test]
fn only_the_first_des_of_a_run_takes_two_cycles() {
    assert_eq!(total("atxmega32a4", "des 0; des 1; des 2; nop; des 3"), 2 + 1 + 1 + 1 + 2);
}
