//! The routines in assembly, run against Rust's arithmetic. Each must keep every register that its convention says.

mod common;

use avrsim::{Firmware, Machine, Stop};

const CPUS: [&str; 4] = ["atmega328p", "at90s8515", "atmega2560", "attiny40"];

/// The registers of two operands and of the results, and those that may change beside them.
struct Convention<'a>([&'a [u8]; 2], &'a [&'a [u8]], &'a [u8]);

/// A number whose length is as random as its bits, or the negation of one.
fn operand(random: &mut fastrand::Rng, bytes: usize) -> u64 {
    let number = if random.u8(..8) == 0 { u64::MAX } else { random.u64(..) } >> (63 - random.usize(..8 * bytes));
    (if random.u8(..4) == 0 { number.wrapping_neg() } else { number }) & u64::MAX >> (64 - 8 * bytes)
}

/// A machine that calls `name` from address 0, and stops when that returns.
fn calling(cpu: &str, name: &str) -> Machine {
    let caller = spillc_avr::target(cpu, "").unwrap().assemble(&format!("rcall {name}\nnop")).unwrap();
    let mut machine = Firmware::parse(&common::link(cpu, &caller)).unwrap().load().unwrap();
    machine.set_breakpoint(2);
    machine
}

fn check(cpus: &[&str], name: &str, convention: &Convention, expected: impl Fn(u64, u64) -> Option<[u64; 2]>) {
    let &Convention(inputs, outputs, destroyed) = convention;
    for cpu in cpus {
        let mut machine = calling(cpu, name);
        let (zero, mut random) = (if *cpu == "attiny40" { 17 } else { 1 }, fastrand::Rng::with_seed(7));

        for _ in 0..cases() {
            let [a, b] = inputs.map(|regs| operand(&mut random, regs.len()));
            let Some(results) = expected(a, b) else { continue };
            let mut regs = [0; 32];
            random.fill(&mut regs[zero + 1..]);
            let put = |regs: &mut [u8; 32], places: &[u8], number: u64| {
                places.iter().zip(number.to_le_bytes()).for_each(|(&reg, byte)| regs[usize::from(reg)] = byte);
            };
            inputs.iter().zip([a, b]).for_each(|(places, number)| put(&mut regs, places, number));
            (zero..32).for_each(|reg| machine.set_register(reg as u8, regs[reg]));
            machine.set_pc(0);
            assert_eq!(machine.run(10_000), Stop::Breakpoint, "{name}({a}, {b}) on {cpu}");
            destroyed.iter().for_each(|&reg| regs[usize::from(reg)] = machine.register(reg));
            outputs.iter().zip(results).for_each(|(places, number)| put(&mut regs, places, number));
            assert_eq!(machine.registers()[zero..], regs[zero..], "{name}({a}, {b}) on {cpu}");
        }
    }
}

/// `RUNTIME_CASES=1000000` makes a long run.
fn cases() -> u32 {
    std::env::var("RUNTIME_CASES").map_or(5000, |count| count.parse().unwrap())
}

fn signed(number: u64, bytes: usize) -> i64 {
    (number << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)
}

fn check_division([unsigned_name, signed_name]: [&str; 2], convention: Convention) {
    let Convention([dividend, divisor], results, destroyed) = convention;
    check(&CPUS, unsigned_name, &convention, |a, b| Some([a.checked_div(b)?, a % b]));
    let destroyed = [destroyed, divisor].concat();
    check(&CPUS, signed_name, &Convention([dividend, divisor], results, &destroyed), |a, b| {
        let [a, b] = [a, b].map(|number| signed(number, divisor.len()));
        Some([a.checked_div(b)? as u64, (a % b) as u64])
    });
}

const WORDS: [&[u8]; 2] = [&[24, 25], &[22, 23]];
const LONGS: [&[u8]; 2] = [&[22, 23, 24, 25], &[18, 19, 20, 21]];
const QUADS: [&[u8]; 2] = [&[18, 19, 20, 21, 22, 23, 24, 25], &[10, 11, 12, 13, 14, 15, 16, 17]];
const XZ: &[u8] = &[26, 27, 30, 31];

#[test]
fn our_divisions() {
    check_division(["__spillc_udivrem8", "__spillc_sdivrem8"], Convention([&[24], &[22]], &[&[24], &[25]], &[]));
    for size in ["", "_small"] {
        let names = |bits| ["u", "s"].map(|sign| format!("__spillc_{sign}divrem{bits}{size}"));
        check_division(names(16).each_ref().map(|name| &**name), Convention(WORDS, &[WORDS[0], &[20, 21]], &[]));
        check_division(names(32).each_ref().map(|name| &**name), Convention(LONGS, &[LONGS[0], XZ], &[]));
    }
}

#[test]
fn long_divisions() {
    let convention = Convention(QUADS, &QUADS[..1], XZ);
    check(&CPUS[..3], "__spillc_udiv64", &convention, |a, b| Some([a.checked_div(b)?, 0]));
    check(&CPUS[..3], "__spillc_umod64", &convention, |a, b| Some([a.checked_rem(b)?, 0]));
}

#[test]
fn blocks_of_every_length() {
    for (cpu, name) in CPUS.into_iter().flat_map(|cpu| [(cpu, "memcpy"), (cpu, "memset")]) {
        let mut machine = calling(cpu, name);
        let start = machine.device().ram_start;
        for length in 0..=40 {
            let before: Vec<u8> = (1..=100).collect();
            machine.write_data(start, &before).unwrap();
            let [[to_low, to_high], [from_low, from_high]] =
                [start + 50, start].map(|address| (address as u16).to_le_bytes());
            (20..)
                .zip([length, 0, from_low, from_high, to_low, to_high])
                .for_each(|(reg, byte)| machine.set_register(reg, byte));
            machine.set_pc(0);
            assert_eq!(machine.run(1000), Stop::Breakpoint);
            let (mut expected, length) = (before, usize::from(length));
            if name == "memcpy" {
                expected.copy_within(..length, 50)
            } else {
                expected[50..][..length].fill(from_low)
            }
            assert_eq!(machine.data(start, 100).unwrap(), expected, "{name} of {length} on {cpu}");
            assert_eq!(machine.registers()[22..26], [from_low, from_high, to_low, to_high]);
        }
    }
}

#[test]
fn libgcc_divisions() {
    check_division(["__udivmodqi4", "__divmodqi4"], Convention([&[24], &[22]], &[&[24], &[25]], &[23]));
    check_division(["__udivmodhi4", "__divmodhi4"], Convention(WORDS, &[WORDS[1], WORDS[0]], &[21, 26, 27]));
    check_division(["__udivmodsi4", "__divmodsi4"], Convention(LONGS, &[LONGS[1], LONGS[0]], XZ));
}

#[test]
fn products() {
    let product = |a: u64, b: u64| Some([a.wrapping_mul(b), 0]);
    let (with_mul, without) = (["atmega328p", "atmega2560"], ["at90s8515", "attiny40"]);
    check(&without, "__spillc_shift_mul8", &Convention([&[24], &[22]], &[&[25]], &[24, 22]), product);
    check(&without, "__spillc_shift_mul16", &Convention(WORDS, &[&[20, 21]], &WORDS.concat()), product);
    check(&without, "__spillc_shift_mul32", &Convention(LONGS, &[XZ], &LONGS.concat()), product);
    check(&without, "__mulqi3", &Convention([&[24], &[22]], &[&[24]], &[22]), product);
    check(&without, "__mulhi3", &Convention(WORDS, &[WORDS[0]], &[21, 22, 23]), product);
    check(&without, "__mulsi3", &Convention(LONGS, &[LONGS[0]], &[LONGS[1], XZ].concat()), product);
    for name in ["__spillc_mul32", "__mulsi3"] {
        check(&with_mul, name, &Convention(LONGS, &[LONGS[0]], &[26, 27]), product);
    }
    check(&with_mul, "__spillc_mul64", &Convention(QUADS, &[&[22, 23, 24, 25, 26, 27, 30, 31]], &[21]), product);

    let widening = |other| Convention([&[26, 27], other], &LONGS[..1], &[]);
    let word = |number| signed(number, 2) as u64;
    check(&with_mul, "__umulhisi3", &widening(&[18, 19]), product);
    check(&with_mul, "__usmulhisi3", &widening(&[18, 19]), |a, b| product(word(a), b));
    check(&with_mul, "__mulhisi3", &widening(&[18, 19]), |a, b| product(word(a), word(b)));
    check(&with_mul, "__muluhisi3", &widening(LONGS[1]), product);
    check(&with_mul, "__mulshisi3", &widening(LONGS[1]), |a, b| product(word(a), b));
}

/// The runtime's own tests try these on edge cases, but only on a device that has every instruction.
#[test]
fn floats() {
    let destroyed = [LONGS[1], XZ].concat();
    let convention = Convention(LONGS, &LONGS[..1], &destroyed);
    type Operation = fn(f32, f32) -> f32;
    let operations: [(&str, Operation); 7] = [
        ("__mulsf3", |a, b| a * b),
        ("__addsf3", |a, b| a + b),
        ("__subsf3", |a, b| a - b),
        ("__divsf3", |a, b| a / b),
        ("sqrt", |a, _| a.sqrt()),
        ("__floatsisf", |a, _| a.to_bits() as i32 as f32),
        ("__floatunsisf", |a, _| a.to_bits() as f32),
    ];
    for (name, operation) in operations {
        let cpus: &[_] = if name == "__mulsf3" { &["atmega8", "atmega2560"] } else { &CPUS[..3] };
        check(cpus, name, &convention, |a, b| {
            let result = operation(f32::from_bits(a as u32), f32::from_bits(b as u32));
            (!result.is_nan()).then_some([result.to_bits().into(), 0])
        });
    }
}

#[test]
fn start_up_code_assembles_for_every_device() {
    let targets = avr_parts::Device::all().iter().filter_map(|device| spillc_avr::target(device.name, "").ok());
    let names = ["_start", "__do_copy_data", "__do_clear_bss", "__spillc_putchar", "_exit", "setjmp", "longjmp"];
    let complete = targets.filter(|target| names.iter().all(|name| target.builtin(name).is_some()));
    assert!(complete.count() > 380);
}
