//! The conventions of the helpers that selection calls. Each keeps every register that is not listed.

use std::fmt::Write;

use avr_parts::Features;

use spillc_codegen::target::RegSet;

use crate::cpu::Cpu;
use crate::regs::{X, Z, pair};

pub struct Helper {
    pub name: &'static str,
    /// The register of each byte of each operand, and of each result.
    pub inputs: &'static [u8],
    pub outputs: &'static [u8],
    pub destroys: &'static [u8],
}

/// The results are the quotient and the remainder.
const fn division(name: &'static str, bytes: usize, signed: bool) -> Helper {
    let (inputs, outputs): (&[u8], &[u8]) = match bytes {
        1 => (&[24, 22], &[24, 25]),
        2 => (&[24, 25, 22, 23], &[24, 25, 20, 21]),
        _ => (&[22, 23, 24, 25, 18, 19, 20, 21], &[22, 23, 24, 25, 26, 27, 30, 31]),
    };
    // A signed one leaves the divisor's magnitude.
    Helper { name, inputs, outputs, destroys: if signed { inputs } else { &[] } }
}

pub fn divider(bytes: usize, signed: bool, small: bool) -> &'static Helper {
    match (bytes, signed, small) {
        (1, false, _) => &const { division("__spillc_udivrem8", 1, false) },
        (1, true, _) => &const { division("__spillc_sdivrem8", 1, true) },
        (2, false, false) => &const { division("__spillc_udivrem16", 2, false) },
        (2, true, false) => &const { division("__spillc_sdivrem16", 2, true) },
        (2, false, true) => &const { division("__spillc_udivrem16_small", 2, false) },
        (2, true, true) => &const { division("__spillc_sdivrem16_small", 2, true) },
        (_, false, false) => &const { division("__spillc_udivrem32", 4, false) },
        (_, true, false) => &const { division("__spillc_sdivrem32", 4, true) },
        (_, false, true) => &const { division("__spillc_udivrem32_small", 4, false) },
        (_, true, true) => &const { division("__spillc_sdivrem32_small", 4, true) },
    }
}

pub const MUL64: &str = "__spillc_mul64";
pub const MUL128: &str = "__spillc_umul64";

/// The helper for all four bytes of the product of two words.
pub fn widening_multiplier(signed: bool) -> &'static Helper {
    const fn named(name: &'static str) -> Helper {
        Helper { name, inputs: &[26, 27, 18, 19], outputs: &[22, 23, 24, 25], destroys: &[] }
    }
    if signed { &const { named("__spillc_smul16") } } else { &const { named("__spillc_umul16") } }
}

/// The routine, with C's convention, that does the work of the library's `name` faster; and the registers it destroys.
pub fn faster_library(cpu: &Cpu, name: &str) -> Option<(&'static str, RegSet)> {
    let count_and_x = RegSet::range(20, 21) | pair(X);
    match name {
        "memcpy" => Some(("__spillc_memcpy", count_and_x | pair(Z))),
        "memset" => Some(("__spillc_memset", count_and_x)),
        "__udivdi3" if !cpu.is_reduced() => Some(("__spillc_udiv64", cpu.call_clobbered())),
        "__umoddi3" if !cpu.is_reduced() => Some(("__spillc_umod64", cpu.call_clobbered())),
        _ => None,
    }
}

/// The helper that gives at least the low `bytes` of a product, if one can be worth calling.
pub fn multiplier(cpu: &Cpu, bytes: usize, small: bool) -> Option<&'static Helper> {
    const WORDS: &[u8] = &[24, 25, 22, 23];
    const LONGS: &[u8] = &[22, 23, 24, 25, 18, 19, 20, 21];
    const QUADS: &[u8] = &[18, 19, 20, 21, 22, 23, 24, 25, 10, 11, 12, 13, 14, 15, 16, 17];
    Some(match (cpu.has(Features::MUL), bytes) {
        (false, 1) => &Helper { name: "__spillc_shift_mul8", inputs: &[24, 22], outputs: &[25], destroys: &[24, 22] },
        (false, 2) => &Helper { name: "__spillc_shift_mul16", inputs: WORDS, outputs: &[20, 21], destroys: WORDS },
        (false, 3 | 4) => {
            &Helper { name: "__spillc_shift_mul32", inputs: LONGS, outputs: &[26, 27, 30, 31], destroys: LONGS }
        }
        (true, 3 | 4) => {
            &Helper { name: "__spillc_mul32", inputs: LONGS, outputs: &[22, 23, 24, 25], destroys: &[26, 27] }
        }
        (true, 5..=8) if !small => &Helper { name: MUL64, inputs: QUADS, outputs: &MUL64_RESULT, destroys: &[21] },
        (true, 9..=16) => &Helper { name: MUL128, inputs: QUADS, outputs: &MUL128_RESULT, destroys: &[26, 27, 30, 31] },
        _ => return None,
    })
}

const MUL128_RESULT: [u8; 16] = [2, 3, 4, 5, 6, 7, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25];

/// All of r25:r18 times r17:r10, column by column. From the ninth on, each column goes where a byte of the first factor
/// has just been used for the last time.
pub fn mul128() -> String {
    let mut text = String::from("\tclr r26\n\tclr r27\n\tmovw r30, r26\n");
    let mut sum = [26, 27, 30];
    for (column, result) in MUL128_RESULT.into_iter().enumerate() {
        for i in column.saturating_sub(7)..=column.min(7) {
            let (a, b, [low, high, top]) = (18 + i, 10 + column - i, sum);
            _ = writeln!(text, "\tmul r{a}, r{b}\n\tadd r{low}, r0\n\tadc r{high}, r1\n\tadc r{top}, r31");
        }
        _ = writeln!(text, "\tmov r{result}, r{}\n\tclr r{}", sum[0], if column < 14 { sum[0] } else { 1 });
        sum.rotate_left(1);
    }
    text + "\tret\n"
}

const MUL64_RESULT: [u8; 8] = [22, 23, 24, 25, 26, 27, 30, 31];

/// The low half of r25:r18 times r17:r10, column by column. The upper columns come first: after them the upper bytes of
/// the first factor are dead, and their registers take the lower columns.
pub fn mul64() -> String {
    let mut text = String::from("\tpush r28\n\tpush r29\n\tclr r28\n");
    for (first, count, sum) in [(3, 5, [29, 26, 27, 30, 31]), (0, 3, [22, 23, 24, 25, 21])] {
        sum[2..].iter().for_each(|reg| _ = writeln!(text, "\tclr r{reg}"));
        for (column, i) in (0..count).flat_map(|column| (0..=first + column).map(move |i| (column, i))) {
            _ = writeln!(text, "\tmul r{}, r{}", 18 + i, 10 + first + column - i);
            let steps: &[_] =
                if column + i == 0 { &[("mov", 0), ("mov", 1)] } else { &[("add", 0), ("adc", 1), ("adc", 28)] };
            steps.iter().zip(&sum[column..]).for_each(|((op, from), to)| _ = writeln!(text, "\t{op} r{to}, r{from}"));
        }
    }
    text + "\tadd r25, r29\n\tadc r26, r21\n\tadc r27, r28\n\tadc r30, r28\n\tadc r31, r28\n\tclr r1\n\tpop r29\n\tpop r28\n\tret\n"
}
