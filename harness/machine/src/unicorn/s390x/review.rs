//! Finds the instructions of a block that Unicorn must not run as they are.

use std::ops::Range;

use unicorn_engine::Unicorn;

use super::instruction::Instruction;
use super::{TRAP, float, handler};
use crate::unicorn::State;
use crate::unicorn::corrections::{Patch, Review, code_at};

/// How many instructions to search for a reader of the condition code, before assuming that there is one.
const SEARCH: u32 = 48;

pub fn review(cpu: &mut Unicorn<State>, code: &[u8], block: Range<u64>) -> Review {
    let (mut patches, mut floats, mut pc) = (Vec::new(), Vec::new(), block.start);
    // An unknown opcode lies just past the block that it ends. After a branch there may be data instead.
    while pc <= block.end {
        let it = Instruction::new(&code[(pc - block.start) as usize..]);
        let next = pc + u64::from(it.size());
        let is_needed =
            |cpu: &mut _| mistaken_cc(it).is_none_or(|mistaken| tells_apart(cpu, next, mistaken, &mut { SEARCH }));
        if let Some(bytes) = equal(it) {
            patches.push(Patch { pc, bytes });
        } else if handler(it).is_some() && is_needed(cpu) {
            patches.push(Patch { pc, bytes: TRAP.to_vec() });
        }
        floats.extend(float::arithmetic_bits(it).map(|_| pc));
        if next >= block.end && may_branch(it) {
            break;
        }
        pc = next;
    }
    Review { patches, floats, ..Review::default() }
}

/// An instruction of the same size and effect that Unicorn gets right.
fn equal(it: Instruction) -> Option<Vec<u8>> {
    let byte = |index: u32| it.bits(8 * index, 8) as u8;
    match it.opcode() {
        // RISBLG and RISBHG go wrong where they insert one run of bits and keep the rest. So does RISBGN, rightly.
        opcode @ (0xec51 | 0xec5d) => {
            let (start, end, half) = (byte(2) & 31, byte(3) & 31, if opcode == 0xec51 { 32 } else { 0 });
            let keeps_rest = byte(3) & 0x80 == 0 || (start, end) == (0, 31);
            (start <= end && keeps_rest).then(|| vec![0xec, byte(1), start + half, end + half, byte(4), 0x59])
        }
        // SELR and SELGR into one of their sources are LOCR and LOCGR.
        opcode @ (0xb9f0 | 0xb9e3) => {
            let [other, mask, result, chosen] = [16, 20, 24, 28].map(|first| it.nibble(first));
            let load =
                |mask: u8, from| vec![0xb9, if opcode == 0xb9f0 { 0xf2 } else { 0xe2 }, mask << 4, result << 4 | from];
            (result == other).then(|| load(mask, chosen)).or_else(|| (result == chosen).then(|| load(mask ^ 15, other)))
        }
        _ => None,
    }
}

/// For a signed addition or subtraction, the mask of the code that Unicorn sets when it misses an overflow: `MIN + MIN`
/// passes for zero, and `0 - MIN` for negative. The result is right, so most of them can be left to it.
fn mistaken_cc(it: Instruction) -> Option<u8> {
    match it.opcode() {
        0x1a00 | 0x5a00 | 0xe35a | 0xb9f8 | 0xb908 | 0xb9e8 | 0xe308 | 0xb9c8 | 0xb9d8 | 0xc209 | 0xcc08 => Some(8),
        0xebe8 | 0xebf8 => Some(8),
        0x1b00 | 0x5b00 | 0xe35b | 0xb9f9 | 0xb909 | 0xb9e9 | 0xe309 | 0xb9c9 | 0xb9d9 => Some(4),
        _ => None,
    }
}

/// Whether the code at `pc` may act differently on an overflow and on the `mistaken` code.
fn tells_apart(cpu: &mut Unicorn<State>, mut pc: u64, mistaken: u8, budget: &mut u32) -> bool {
    let differs = |mask: u8| (mask & 1 == 0) != (mask & mistaken == 0);
    while *budget > 0 {
        *budget -= 1;
        let it = Instruction::new(&code_at(cpu, pc));
        let next = pc + u64::from(it.size());
        let mask = condition(it).map(|first| it.nibble(first));
        // The mask is the same for both codes from here on, so a conditional branch goes one known way.
        let is_taken = mask.is_some_and(|mask| mask & 1 != 0);
        pc = match it.opcode() {
            _ if mask.is_some_and(differs) => return true,
            // IPM, EPSW, and the additions and subtractions with carry.
            0xb222 | 0xb98d | 0xb988 | 0xb989 | 0xb998 | 0xb999 | 0xe388 | 0xe389 | 0xe398 | 0xe399 => return true,
            _ if sets_cc(it) => return false,
            0xa704 if is_taken => it.target(pc, 16),
            0xc004 if is_taken => it.target(pc, 32),
            // No convention passes the code to a callee. A spec may look at it after a return.
            0x0d00 | 0xc005 if it.nibble(8) == 14 => return false,
            0x0700 if it.nibble(12) == 0 => next,
            0x0700 | 0x4700 | 0xa704 | 0xc004 | 0xe347 if !is_taken => next,
            // Branches on a count or a comparison of their own.
            0xa706 | 0xa707 | 0xec64 | 0xec65 | 0xec76 | 0xec77 | 0xec7c..=0xec7f => {
                if tells_apart(cpu, it.target(pc, 16), mistaken, budget) {
                    return true;
                }
                next
            }
            _ if may_branch(it) => return true,
            _ => next,
        };
    }
    true
}

/// Where an instruction has its mask of condition codes.
fn condition(it: Instruction) -> Option<u32> {
    match it.opcode() {
        0x0700 | 0x4700 | 0xa704 | 0xc004 | 0xe347 => Some(8),
        0xebe0..=0xebe3 | 0xebf2 | 0xebf3 | 0xec42 | 0xec46 | 0xec4e => Some(12),
        0xb9e0 | 0xb9e2 | 0xb9f2 => Some(16),
        0xb9c0 | 0xb9e3 | 0xb9f0 => Some(20),
        _ => None,
    }
}

/// The common arithmetic, logic, tests and comparisons. Leaving one out only costs time.
fn sets_cc(it: Instruction) -> bool {
    match it.opcode().to_be_bytes() {
        [0x10..=0x17 | 0x19..=0x1b | 0x1e | 0x1f | 0x49..=0x4b | 0x54..=0x57 | 0x59..=0x5b | 0x5e | 0x5f, _] => true,
        [0x8a | 0x91 | 0x94..=0x97 | 0xd4..=0xd7, _] => true,
        [0xa5, op] => matches!(op, 0x4..=0xb),
        [0xa7, op] => matches!(op, 0x0..=0x3 | 0xa | 0xb | 0xe | 0xf),
        [0xb3, op] => matches!(op, 0x09..=0x0b | 0x19..=0x1b),
        [0xb9, op] => matches!(op, 0x00..=0x03 | 0x08..=0x0b | 0x10..=0x13 | 0x18..=0x1b | 0x20 | 0x21 | 0x30 | 0x31
            | 0x80..=0x83 | 0xe4 | 0xe6..=0xeb | 0xf4 | 0xf6..=0xfb),
        [0xc0, op] => matches!(op, 0x6 | 0x7 | 0xa..=0xd),
        [0xc2, op] => op >= 4,
        [0xe3, op] => matches!(op, 0x02 | 0x08..=0x0b | 0x12 | 0x18..=0x1b | 0x20 | 0x21 | 0x54..=0x57 | 0x59..=0x5b
            | 0x80..=0x82),
        [0xe5, op] => matches!(op, 0x54 | 0x55 | 0x58 | 0x59 | 0x5c | 0x5d),
        [0xeb, op] => matches!(op, 0x0a | 0x6a | 0x7a | 0xdc),
        [0xec, op] => matches!(op, 0x54..=0x57 | 0xd8..=0xdb),
        _ => false,
    }
}

/// Branches, calls, SVC, EXECUTE, and the zeros that compilers trap with.
fn may_branch(it: Instruction) -> bool {
    match it.opcode().to_be_bytes() {
        [0x00 | 0x05 | 0x06 | 0x0a..=0x0d | 0x44..=0x46 | 0x4d | 0x84..=0x87, _] => true,
        // With no condition or no register they are no-ops, which do not end a block.
        [0x07, _] => it.nibble(8) != 0 && it.nibble(12) != 0,
        [0x47, _] | [0xa7 | 0xc0, 0x4] => it.nibble(8) != 0,
        [0xa7, 0x5..=0x7] | [0xc0, 0x5] | [0xc6, 0x0] | [0xcc, 0x6] | [0xb9, 0x46] | [0xe3, 0x46 | 0x47] => true,
        [0xeb | 0xec, 0x44 | 0x45] => true,
        [0xec, op] => matches!(op, 0x64 | 0x65 | 0x76 | 0x77 | 0x7c..=0x7f | 0xe4 | 0xe5 | 0xf6 | 0xf7 | 0xfc..=0xff),
        _ => false,
    }
}
