//! The general instructions that Unicorn gets wrong, and those of z14 and z15, which it lacks. z16 added none.

use super::instruction::Part::{High, Low, Whole};
use super::instruction::{Core, Instruction, Part, signed};
use super::{Handler, divide_fault, specification};
use crate::unicorn::corrections::Outcome;

type Operation = fn(i128, i128) -> i128;
const ADD: Operation = |a, b| a + b;
const SUBTRACT: Operation = |a, b| a - b;
const MULTIPLY: Operation = |a, b| a * b;

pub fn handler(it: Instruction) -> Option<Handler> {
    Some(match it.opcode() {
        // AR, SR; AGR, SGR.
        0x1a00 => |core| two_registers(core, 8, Low, ADD),
        0x1b00 => |core| two_registers(core, 8, Low, SUBTRACT),
        0xb908 => |core| two_registers(core, 24, Whole, ADD),
        0xb909 => |core| two_registers(core, 24, Whole, SUBTRACT),
        // ARK, SRK, MSRKC; AGRK, SGRK, MSGRKC; AHHHR, SHHHR; AHHLR, SHHLR.
        0xb9f8 => |core| three_registers(core, Low, Low, ADD),
        0xb9f9 => |core| three_registers(core, Low, Low, SUBTRACT),
        0xb9fd => |core| three_registers(core, Low, Low, MULTIPLY),
        0xb9e8 => |core| three_registers(core, Whole, Whole, ADD),
        0xb9e9 => |core| three_registers(core, Whole, Whole, SUBTRACT),
        0xb9ed => |core| three_registers(core, Whole, Whole, MULTIPLY),
        0xb9c8 => |core| three_registers(core, High, High, ADD),
        0xb9c9 => |core| three_registers(core, High, High, SUBTRACT),
        0xb9d8 => |core| three_registers(core, High, Low, ADD),
        0xb9d9 => |core| three_registers(core, High, Low, SUBTRACT),
        // A and AY, S and SY, MSC; AG, SG, MSGC; AGH, SGH.
        0x5a00 | 0xe35a => |core| with_memory(core, Low, 4, ADD),
        0x5b00 | 0xe35b => |core| with_memory(core, Low, 4, SUBTRACT),
        0xe353 => |core| with_memory(core, Low, 4, MULTIPLY),
        0xe308 => |core| with_memory(core, Whole, 8, ADD),
        0xe309 => |core| with_memory(core, Whole, 8, SUBTRACT),
        0xe383 => |core| with_memory(core, Whole, 8, MULTIPLY),
        0xe338 => |core| with_memory(core, Whole, 2, ADD),
        0xe339 => |core| with_memory(core, Whole, 2, SUBTRACT),
        // LAA and LAAG.
        0xebf8 => |core| load_and_add(core, Low),
        0xebe8 => |core| load_and_add(core, Whole),
        // AFI and AIH.
        0xc209 | 0xcc08 if it.bits(16, 32) == 1 << 31 => |core| {
            let (n, part) = (core.it.nibble(8), if core.it.opcode() == 0xc209 { Low } else { High });
            arithmetic(core, n, part, ADD(core.part(n, part).into(), i32::MIN.into()))
        },
        // MGH.
        0xe33c => |core| {
            let (n, factor) = (core.it.nibble(8), operand(core, 2)?);
            core.set_part(n, Whole, core.part(n, Whole).wrapping_mul(factor));
            Ok(())
        },
        // MGRK and MG.
        0xb9ec => |core| {
            let [a, b] = [28, 16].map(|first| core.part(core.it.nibble(first), Whole));
            widening(core, core.it.nibble(24), a, b)
        },
        0xe384 => |core| {
            let (n, factor) = (core.it.nibble(8), operand(core, 8)?);
            widening(core, n, core.part(n | 1, Whole), factor)
        },
        // DR and D, which kill the host on `MIN / -1`.
        0x1d00 => |core| divide(core, core.part(core.it.nibble(12), Low)),
        0x5d00 => |core| operand(core, 4).and_then(|divisor| divide(core, divisor)),
        // NCRK, OCRK, NNRK, NORK and NXRK, each with its 64-bit twin.
        0xb9f5 | 0xb9e5 => |core| logic(core, |a, b| a & !b),
        0xb975 | 0xb965 => |core| logic(core, |a, b| a | !b),
        0xb974 | 0xb964 => |core| logic(core, |a, b| !(a & b)),
        0xb976 | 0xb966 => |core| logic(core, |a, b| !(a | b)),
        0xb977 | 0xb967 => |core| logic(core, |a, b| !(a ^ b)),
        // SELR, SELGR, SELFHR; LOCFHR.
        0xb9f0 => |core| select(core, Low, 20, 16),
        0xb9e3 => |core| select(core, Whole, 20, 16),
        0xb9c0 => |core| select(core, High, 20, 16),
        0xb9e0 => |core| select(core, High, 16, 24),
        // POPCNT of the whole register.
        0xb9e1 if it.nibble(16) & 8 != 0 => |core| {
            let count = core.gpr(core.it.nibble(28)).count_ones();
            core.set_part(core.it.nibble(24), Whole, count.into());
            core.set_cc((count != 0).into());
            Ok(())
        },
        // ICMH with gaps in its mask.
        0xeb80 if !matches!(it.nibble(12), 0 | 1 | 2 | 3 | 4 | 6 | 8 | 12 | 15) => insert_high,
        // CHRL and CGHRL, for which Unicorn loads more than a halfword.
        0xc605 => |core| compare_relative(core, Low),
        0xc604 => |core| compare_relative(core, Whole),
        // RNSBG, ROSBG and RXSBG that only test.
        0xec54 | 0xec56 | 0xec57 if it.bits(16, 1) == 1 => test_selected_bits,
        // LZRF.
        0xe33b => |core| operand(core, 4).map(|word| core.set_part(core.it.nibble(8), Low, word & !0xff)),
        // LCBB.
        0xe727 if it.nibble(32) <= 6 => |core| {
            let block = 64 << core.it.nibble(32);
            let count = (block - core.indexed() % block).min(16);
            core.set_part(core.it.nibble(8), Low, count as i64);
            core.set_cc(if count == 16 { 0 } else { 3 });
            Ok(())
        },
        // LDER.
        0xb324 => |core| {
            core.set_fpr(core.it.nibble(24), core.fpr(core.it.nibble(28)) >> 32 << 32);
            Ok(())
        },
        // BIC.
        0xe347 => |core| {
            if core.holds(8) {
                core.next = operand(core, 8)? as u64;
            }
            Ok(())
        },
        // MVCRL, which moves from right to left.
        0xe50a => |core| {
            let mut bytes = vec![0; usize::from(core.gpr(0) as u8) + 1];
            let (to, from) = (core.based(16), core.based(32));
            core.step.load(from, &mut bytes)?;
            // Where it overwrites what it has yet to read, the manual leaves the result open.
            core.step.store(to, &bytes)
        },
        _ => return None,
    })
}

fn operand(core: &mut Core, len: usize) -> Outcome<i64> {
    Ok(signed(core.load(core.indexed(), len)? as u64, 8 * len as u32))
}

fn arithmetic(core: &mut Core, n: u8, part: Part, exact: i128) -> Outcome {
    core.set_part(n, part, exact as i64);
    core.set_cc(match exact {
        _ if exact != signed(exact as u64, part.bits()).into() => 3,
        0 => 0,
        ..0 => 1,
        _ => 2,
    });
    Ok(())
}

fn two_registers(core: &mut Core, first: u32, part: Part, operation: Operation) -> Outcome {
    let [a, b] = [first, first + 4].map(|first| core.part(core.it.nibble(first), part).into());
    arithmetic(core, core.it.nibble(first), part, operation(a, b))
}

fn three_registers(core: &mut Core, part: Part, last: Part, operation: Operation) -> Outcome {
    let (a, b) = (core.part(core.it.nibble(28), part), core.part(core.it.nibble(16), last));
    arithmetic(core, core.it.nibble(24), part, operation(a.into(), b.into()))
}

fn with_memory(core: &mut Core, part: Part, len: usize, operation: Operation) -> Outcome {
    let (n, b) = (core.it.nibble(8), operand(core, len)?);
    arithmetic(core, n, part, operation(core.part(n, part).into(), b.into()))
}

fn load_and_add(core: &mut Core, part: Part) -> Outcome {
    let (location, len) = (core.based(16).wrapping_add_signed(core.far()), part.bits() as usize / 8);
    if !location.is_multiple_of(len as u64) {
        return Err(specification(core.it));
    }
    let (n, old) = (core.it.nibble(8), signed(core.load(location, len)? as u64, part.bits()));
    let sum = ADD(old.into(), core.part(core.it.nibble(12), part).into());
    core.store(location, len, sum as u128)?;
    arithmetic(core, n, part, sum).map(|()| core.set_part(n, part, old))
}

fn set_pair(core: &mut Core, n: u8, part: Part, even: i64, odd: i64) -> Outcome {
    if !n.is_multiple_of(2) {
        return Err(specification(core.it));
    }
    core.set_part(n, part, even);
    core.set_part(n + 1, part, odd);
    Ok(())
}

fn widening(core: &mut Core, n: u8, a: i64, b: i64) -> Outcome {
    let product = MULTIPLY(a.into(), b.into());
    set_pair(core, n, Whole, (product >> 64) as i64, product as i64)
}

fn divide(core: &mut Core, divisor: i64) -> Outcome {
    let n = core.it.nibble(8);
    let dividend = core.part(n, Low) << 32 | i64::from(core.gpr(n | 1) as u32);
    let quotient = dividend.checked_div(divisor).filter(|&it| i32::try_from(it).is_ok()).ok_or_else(divide_fault)?;
    set_pair(core, n, Low, dividend % divisor, quotient)
}

fn logic(core: &mut Core, operation: fn(i64, i64) -> i64) -> Outcome {
    let part = if core.it.opcode() & 0x10 == 0 { Whole } else { Low };
    let result = operation(core.part(core.it.nibble(28), part), core.part(core.it.nibble(16), part));
    core.set_part(core.it.nibble(24), part, result);
    core.set_cc((result != 0).into());
    Ok(())
}

fn select(core: &mut Core, part: Part, mask: u32, otherwise: u32) -> Outcome {
    let source = core.it.nibble(if core.holds(mask) { 28 } else { otherwise });
    core.set_part(core.it.nibble(24), part, core.part(source, part));
    Ok(())
}

fn compare_relative(core: &mut Core, part: Part) -> Outcome {
    let halfword = signed(core.load(core.it.target(core.step.pc, 32), 2)? as u64, 16);
    core.set_cc([1, 0, 2][(core.part(core.it.nibble(8), part).cmp(&halfword) as i8 + 1) as usize]);
    Ok(())
}

fn test_selected_bits(core: &mut Core) -> Outcome {
    let [start, end, rotation] = [18, 26, 34].map(|first| core.it.bits(first, 6) as u32);
    let (from_start, to_end) = (u64::MAX >> start, u64::MAX << (63 - end));
    let (a, b) = (core.gpr(core.it.nibble(8)), core.gpr(core.it.nibble(12)).rotate_left(rotation));
    let result = match core.it.opcode() {
        0xec54 => a & b,
        0xec56 => a | b,
        _ => a ^ b,
    };
    core.set_cc((result & if start <= end { from_start & to_end } else { from_start | to_end } != 0).into());
    Ok(())
}

fn insert_high(core: &mut Core) -> Outcome {
    let (n, mask) = (core.it.nibble(8), core.it.nibble(12));
    let mut inserted = vec![0; mask.count_ones() as usize];
    core.step.load(core.based(16).wrapping_add_signed(core.far()), &mut inserted)?;
    let mut bytes = core.gpr(n).to_be_bytes();
    (0..4).filter(|index| mask & 8 >> index != 0).zip(&inserted).for_each(|(index, &byte)| bytes[index] = byte);
    core.set_part(n, Whole, i64::from_be_bytes(bytes));
    core.set_cc(if inserted.iter().all(|&byte| byte == 0) { 0 } else { 2 - (inserted[0] >> 7) });
    Ok(())
}
