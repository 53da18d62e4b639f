//! Results and flags, for every operand, against the manual's Boolean formulas.

use avrsim::{FaultKind, Machine, Translation};

use crate::assemble::{START, fault, finish, machine};

/// The flags that an instruction writes.
#[derive(Default)]
struct Flags {
    c: Option<bool>,
    z: Option<bool>,
    /// N and V. S follows from them.
    nv: Option<(bool, bool)>,
    h: Option<bool>,
}

impl Flags {
    fn applied_to(&self, sreg: u8) -> u8 {
        let (n, v) = self.nv.unzip();
        let flags = [self.c, self.z, n, v, self.nv.map(|(n, v)| n ^ v), self.h];
        (0..)
            .zip(flags)
            .fold(sreg, |sreg, (bit, flag)| flag.map_or(sreg, |on| sreg & !(1 << bit) | u8::from(on) << bit))
    }
}

fn bit(value: impl Into<u16>, number: u8) -> bool {
    value.into() >> number & 1 != 0
}

fn logical(result: u8, v: bool) -> (u8, Flags) {
    (result, Flags { z: Some(result == 0), nv: Some((bit(result, 7), v)), ..Flags::default() })
}

fn add(d: u8, r: u8, carry: bool) -> (u8, Flags) {
    let sum = d.wrapping_add(r).wrapping_add(carry.into());
    let carries = d & r | r & !sum | !sum & d;
    let (_, flags) = logical(sum, bit(d & r & !sum | !d & !r & sum, 7));
    (sum, Flags { c: Some(bit(carries, 7)), h: Some(bit(carries, 3)), ..flags })
}

fn subtract(d: u8, r: u8, carry: bool, was_zero: bool) -> (u8, Flags) {
    let rest = d.wrapping_sub(r).wrapping_sub(carry.into());
    let borrows = !d & r | r & rest | rest & !d;
    let (_, flags) = logical(rest, bit(d & !r & !rest | !d & r & rest, 7));
    (rest, Flags { c: Some(bit(borrows, 7)), h: Some(bit(borrows, 3)), z: Some(rest == 0 && was_zero), ..flags })
}

fn shift(d: u8, top: bool) -> (u8, Flags) {
    let (result, flags) = logical(d >> 1 | u8::from(top) << 7, top ^ bit(d, 0));
    (result, Flags { c: Some(bit(d, 0)), ..flags })
}

/// What the instruction leaves in Rd.
fn byte_formula(name: &str, d: u8, r: u8, sreg: u8) -> (u8, Flags) {
    let (c, z) = (bit(sreg, 0), bit(sreg, 1));
    match name {
        "add" => add(d, r, false),
        "adc" => add(d, r, c),
        "sub" | "subi" => subtract(d, r, false, true),
        "sbc" | "sbci" => subtract(d, r, c, z),
        "cp" | "cpi" => (d, subtract(d, r, false, true).1),
        "cpc" => (d, subtract(d, r, c, z).1),
        "and" | "andi" => logical(d & r, false),
        "or" | "ori" => logical(d | r, false),
        "eor" => logical(d ^ r, false),
        "mov" | "ldi" => (r, Flags::default()),
        "com" => (!d, Flags { c: Some(true), ..logical(!d, false).1 }),
        "neg" => {
            let (result, flags) = logical(d.wrapping_neg(), d == 0x80);
            (result, Flags { c: Some(result != 0), h: Some(bit(result | d, 3)), ..flags })
        }
        "inc" => logical(d.wrapping_add(1), d == 0x7f),
        "dec" => logical(d.wrapping_sub(1), d == 0x80),
        "lsr" => shift(d, false),
        "asr" => shift(d, bit(d, 7)),
        "ror" => shift(d, c),
        "swap" => (d.rotate_left(4), Flags::default()),
        _ => unreachable!(),
    }
}

/// Every combination of C and Z, with the other flags both ways, and with S at odds with N and V.
const ENTRY_FLAGS: [u8; 4] = [0x00, 0x7d, 0x12, 0x6f];

/// Runs `check` on one instruction, interpreted and then translated.
fn both_ways(source: &str, check: impl Fn(&mut Machine)) {
    for translation in [Translation::Never, Translation::Eagerly] {
        let mut machine = machine("atmega328p", source);
        machine.set_translation(translation);
        check(&mut machine);
    }
}

fn execute(machine: &mut Machine, [d, r]: [u8; 2], sreg: u8) {
    machine.set_register(24, d);
    machine.set_register(25, r);
    machine.set_register(16, d);
    machine.set_register(17, r);
    machine.set_sreg(sreg);
    machine.set_pc(START);
    finish(machine);
}

fn check_bytes(machine: &mut Machine, name: &str, r: u8, entry_flags: impl Iterator<Item = u8>) {
    for sreg in entry_flags {
        for d in 0..=255 {
            execute(machine, [d, r], sreg);
            let (result, flags) = byte_formula(name, d, r, sreg);
            assert_eq!(
                (machine.register(16), machine.sreg()),
                (result, flags.applied_to(sreg)),
                "{name} {d}, {r} from {sreg:#x}"
            );
        }
    }
}

#[test]
fn two_registers() {
    for name in ["add", "adc", "sub", "sbc", "cp", "cpc", "and", "or", "eor", "mov"] {
        both_ways(&format!("{name} r16, r17"), |machine| {
            (0..=255).for_each(|r| check_bytes(machine, name, r, ENTRY_FLAGS.into_iter()));
        });
    }
}

#[test]
fn register_and_immediate() {
    for name in ["subi", "sbci", "cpi", "andi", "ori", "ldi"] {
        for k in 0..=255 {
            both_ways(&format!("{name} r16, {k:#04x}"), |machine| {
                check_bytes(machine, name, k, ENTRY_FLAGS.into_iter())
            });
        }
    }
}

#[test]
fn one_register() {
    for name in ["com", "neg", "inc", "dec", "lsr", "asr", "ror", "swap"] {
        both_ways(&format!("{name} r16"), |machine| check_bytes(machine, name, 0, 0..=255));
    }
}

#[test]
fn multiplications() {
    let forms = [("mul", 0, 0), ("muls", 2, 0), ("mulsu", 1, 0), ("fmul", 0, 1), ("fmuls", 2, 1), ("fmulsu", 1, 1)];
    for (name, signed_operands, shift) in forms {
        both_ways(&format!("{name} r16, r17"), |machine| {
            for [d, r] in (0..=u16::MAX).map(u16::to_le_bytes) {
                let widen = |byte: u8, is_signed| if is_signed { i32::from(byte as i8) } else { byte.into() };
                let product = (widen(d, signed_operands > 0) * widen(r, signed_operands > 1)) as u16;
                let (result, sreg) = (product << shift, ENTRY_FLAGS[usize::from(d ^ r) % 4]);
                let flags = Flags { c: Some(bit(product, 15)), z: Some(result == 0), ..Flags::default() };
                execute(machine, [d, r], sreg);
                let got = (u16::from_le_bytes([machine.register(0), machine.register(1)]), machine.sreg());
                assert_eq!(got, (result, flags.applied_to(sreg)), "{name} {d}, {r}");
            }
        });
    }
}

#[test]
fn word_arithmetic() {
    for (name, k) in ["adiw", "sbiw"].into_iter().flat_map(|name| [0, 1, 2, 31, 63].map(|k| (name, k))) {
        both_ways(&format!("{name} r24, {k:#04x}"), |machine| {
            for before in 0..=u16::MAX {
                let after = if name == "adiw" { before.wrapping_add(k) } else { before.wrapping_sub(k) };
                let (rises, falls) = (bit(!before & after, 15), bit(before & !after, 15));
                let (v, c) = if name == "adiw" { (rises, falls) } else { (falls, rises) };
                let flags = Flags { c: Some(c), z: Some(after == 0), nv: Some((bit(after, 15), v)), h: None };
                let sreg = ENTRY_FLAGS[usize::from(before) % 4];
                execute(machine, before.to_le_bytes(), sreg);
                let got = (u16::from_le_bytes([machine.register(24), machine.register(25)]), machine.sreg());
                assert_eq!(got, (after, flags.applied_to(sreg)), "{name} {before}, {k}");
            }
        });
    }
}

#[test]
fn single_flags_and_bits() {
    for (number, letter) in (0..).zip("cznvshti".chars()) {
        let source =
            format!("se{letter}; in r18, 0x3f; cl{letter}; in r19, 0x3f; bld r16, {number}; bst r17, {number}");
        both_ways(&source, |machine| {
            for [sreg, byte] in (0..=u16::MAX).step_by(7).map(u16::to_le_bytes) {
                execute(machine, [byte; 2], sreg);
                let cleared = sreg & !(1 << number);
                assert_eq!([machine.register(18), machine.register(19)], [sreg | 1 << number, cleared]);
                assert_eq!(machine.register(16), byte & !(1 << number) | u8::from(bit(cleared, 6)) << number);
                assert_eq!(machine.sreg(), cleared & !0x40 | u8::from(bit(byte, number)) << 6);
            }
        });
    }
}

#[test]
fn des_gives_the_standard_answers() {
    // Key, plain text and cipher text: the usual worked example, and the first of NIST SP 800-17's tables.
    let vectors: [[u64; 3]; 2] = [
        [0x1334_5779_9bbc_dff1, 0x0123_4567_89ab_cdef, 0x85e8_1354_0f0a_b405],
        [0x0101_0101_0101_0101, 1 << 63, 0x95f8_a5e5_dd31_d900],
    ];
    let mut machine = machine("atxmega32a4", &(0..16).map(|round| format!("des {round};")).collect::<String>());
    let mut crypt = |key: u64, block: u64, sreg| {
        (0..)
            .zip([block, key].map(u64::to_le_bytes).concat())
            .for_each(|(number, byte)| machine.set_register(number, byte));
        machine.set_sreg(sreg);
        machine.set_pc(START);
        finish(&mut machine);
        u64::from_le_bytes(*machine.registers().first_chunk().unwrap())
    };
    for [key, plain, cipher] in vectors {
        assert_eq!([crypt(key, plain, 0), crypt(key, cipher, 0x20)], [cipher, plain]);
    }
    // Rivest's iterated test, which catches any single fault in the tables.
    let last = (0..16).fold(0x9474_b8e8_c73b_ca7d, |x, round| crypt(x, x, if round % 2 == 0 { 0 } else { 0x20 }));
    assert_eq!(last, 0x1b1a_2ddb_4c64_2438);
}

#[test]
fn read_modify_write() {
    for (name, left) in [("xch", 0x0f), ("las", 0x3f), ("lac", 0x30), ("lat", 0x33)] {
        let mut machine = machine("atxmega32a4u", &format!("ldi r31, 0x20; ldi r16, 0x0f; {name} Z, r16"));
        machine.write_data(0x2000, &[0x3c]).unwrap();
        finish(&mut machine);
        assert_eq!((machine.register(16), machine.data(0x2000, 1).unwrap()), (0x3c, &[left][..]), "{name}");
    }
}

#[test]
fn undefined_operands_are_faults() {
    for source in [
        "ld r26, X+",
        "ld r27, -X",
        "ld r29, Y+",
        "ld r30, -Z",
        "st X+, r27",
        "st -Y, r28",
        "lpm r30, Z+",
        "elpm r31, Z+",
    ] {
        assert!(matches!(fault(&mut machine("atmega2560", source)), FaultKind::Undefined(_)), "{source}");
    }
    finish(&mut machine("atmega2560", "ldi r27, 0x02; ld r26, X; lpm r30, Z"));
    assert_eq!(
        fault(&mut machine("atmega2560", ".word 0x0001")).to_string(),
        "`.word 0x0001` is not an AVR instruction"
    );
    assert_eq!(fault(&mut machine("atmega2560", "jmp 0x1000")), FaultKind::NoCode);
}

#[test]
fn ramp_registers_extend_addresses() {
    let mut flash =
        machine("atmega2560", "ldi r30, 0xff; ldi r31, 0xff; elpm r16, Z+; elpm r17, Z; in r18, 0x3b; lpm r19, Z");
    flash.write_flash(0xffff, &[1, 2]).unwrap();
    flash.write_flash(0, &[3]).unwrap();
    finish(&mut flash);
    assert_eq!(flash.registers()[16..20], [1, 2, 1, 3]);

    let source = "ldi r26, 0xff; ldi r27, 0xff; ld r16, X+; ld r17, X; in r18, 0x39; out 0x38, r18; lds r19, 0x0001";
    let mut data = machine("atxmega128a1", source);
    data.map_ram(0xff00..0x10100).unwrap();
    data.write_data(0xffff, &[4, 5, 6]).unwrap();
    finish(&mut data);
    assert_eq!(data.registers()[16..20], [4, 5, 1, 6]);
}

#[test]
fn a_long_program_counter_pushes_three_bytes_and_uses_eind() {
    let mut machine = machine("atmega2560", "ldi r16, 0x01; out 0x3c, r16; ldi r30, 0x10; eicall");
    crate::assemble::put(&mut machine, 0x20020, "rcall back; back: pop r20; pop r21; pop r22; ret");
    finish(&mut machine);
    assert_eq!(machine.registers()[20..23], [0x01, 0x00, 0x11]);
    assert_eq!(machine.lowest_sp(), 0x21ff - 6);
}

#[test]
fn the_program_counter_wraps() {
    let mut machine = machine("attiny85", "nop");
    machine.write_flash(0, &0xcffd_u16.to_le_bytes()).unwrap(); // rjmp .-6
    machine.write_flash(0x1ffc, &[0; 4]).unwrap();
    machine.set_pc(0);
    assert_eq!([(); 3].map(|()| machine.step().map(|_| machine.pc()).unwrap()), [0x1ffc, 0x1ffe, 0]);
}

#[test]
fn data_space_shows_registers_and_flash() {
    let mut classic = machine("atmega328p", "ldi r16, 0x2a; sts 0x0003, r16; lds r17, 0x0003; lds r18, 0x005e");
    finish(&mut classic);
    assert_eq!([3, 17, 18].map(|number| classic.register(number)), [42, 42, 8]);

    let mut banked =
        machine("avr128db28", "lds r16, 0x8000; ldi r17, 0x10; sts 0x1001, r17; lds r17, 0x8000; sts 0x8000, r17");
    banked.write_flash(0x18000, &[7]).unwrap();
    banked.write_flash(0x8000, &[8]).unwrap();
    assert_eq!(fault(&mut banked), FaultKind::Forbidden { address: 0x8000, write: true });
    assert_eq!(banked.registers()[16..18], [7, 8]);
}

#[test]
fn tiny_data_spaces_leave_the_high_byte_of_a_pointer_alone() {
    let mut machine =
        machine("attiny13", "ldi r26, 0x60; ldi r27, 0x55; mov r16, r27; st X+, r16; ldi r26, 0x00; ld r16, -X");
    assert_eq!(fault(&mut machine), FaultKind::Unmapped { address: 0xff, write: false });
    assert_eq!(machine.data(0x60, 1).unwrap(), [0x55]);
}
