//! The routines in assembly, run against Rust's arithmetic. Each must keep every register that its convention says.

mod common;

use avrsim::{Firmware, Stop};

const CPUS: [&str; 4] = ["atmega328p", "at90s8515", "atmega2560", "attiny40"];

/// The registers of two operands and of the results, and those that may change beside them.
struct Convention<'a>([&'a [u8]; 2], &'a [&'a [u8]], &'a [u8]);

/// A number whose length is as random as its bits, or the negation of one.
fn operand(random: &mut fastrand::Rng, bytes: usize) -> u64 {
    let number = if random.u8(..8) == 0 { u64::MAX } else { random.u64(..) } >> (63 - random.usize(..8 * bytes));
    (if random.u8(..4) == 0 { number.wrapping_neg() } else { number }) & u64::MAX >> (64 - 8 * bytes)
}

fn check(cpus: &[&str], name: &str, convention: &Convention, expected: impl Fn(u64, u64) -> Option<[u64; 2]>) {
    let &Convention(inputs, outputs, destroyed) = convention;
    for cpu in cpus {
        let target = spillc_avr::target(cpu, "").unwrap();
        let elf = common::link(cpu, &target.assemble(&format!("rcall {name}\nnop")).unwrap());
        let mut machine = Firmware::parse(&elf).unwrap().load().unwrap();
        let (zero, mut random) = (if *cpu == "attiny40" { 17 } else { 1 }, fastrand::Rng::with_seed(7));
        machine.set_breakpoint(2);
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

/// `HELPER_CASES=1000000` makes a long run.
fn cases() -> u32 {
    std::env::var("HELPER_CASES").map_or(5000, |count| count.parse().unwrap())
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
    let quads: [&[u8]; 2] = [&[18, 19, 20, 21, 22, 23, 24, 25], &[10, 11, 12, 13, 14, 15, 16, 17]];
    check(&with_mul, "__spillc_mul64", &Convention(quads, &[&[22, 23, 24, 25, 26, 27, 30, 31]], &[21]), product);

    let widening = |other| Convention([&[26, 27], other], &LONGS[..1], &[]);
    let word = |number| signed(number, 2) as u64;
    check(&with_mul, "__umulhisi3", &widening(&[18, 19]), product);
    check(&with_mul, "__usmulhisi3", &widening(&[18, 19]), |a, b| product(word(a), b));
    check(&with_mul, "__mulhisi3", &widening(&[18, 19]), |a, b| product(word(a), word(b)));
    check(&with_mul, "__muluhisi3", &widening(LONGS[1]), product);
    check(&with_mul, "__mulshisi3", &widening(LONGS[1]), |a, b| product(word(a), b));
}

#[test]
fn start_up_code_assembles_for_every_device() {
    let targets = avr_parts::Device::all().iter().filter_map(|device| spillc_avr::target(device.name, "").ok());
    let names = ["_start", "__do_copy_data", "__do_clear_bss", "__spillc_putchar", "_exit", "setjmp", "longjmp"];
    let complete = targets.filter(|target| names.iter().all(|name| target.builtin(name).is_some()));
    assert!(complete.count() > 380);
}
