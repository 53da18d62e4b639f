//! Finds the instructions of a block that Unicorn must not run as they are.
//!
//! Unicorn never checks the alignment of SSE operands, and they are too common to trap. So the low four bits of each
//! register are followed through the block, and the addresses are checked once, on entry.

use std::ops::Range;

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::{X86, emulate};
use crate::registers::Reg;
use crate::unicorn::corrections::{Patch, Review, Sum};

const CONSTANT: usize = 16;
const DX: usize = 2;
const SP: usize = 4;

/// A value modulo 16: how many times it holds each register as that was on entry, and then a constant.
#[derive(Clone, Copy)]
struct Linear([u8; 17]);

impl Linear {
    fn term(index: usize, factor: u8) -> Linear {
        Linear(std::array::from_fn(|at| if at == index { factor % 16 } else { 0 }))
    }

    fn constant(value: u64) -> Linear {
        Linear::term(CONSTANT, value as u8)
    }

    fn plus(self, other: Linear, factor: u8) -> Linear {
        Linear(std::array::from_fn(|at| self.0[at].wrapping_add(other.0[at].wrapping_mul(factor)) % 16))
    }
}

/// What is known of the general registers at some point of a block.
struct Known {
    registers: [Option<Linear>; 16],
    /// Whether DX was last written by a sign extension, so that no dividend is the lowest number.
    is_extended: bool,
    info: InstructionInfoFactory,
}

fn index(register: Register) -> Option<usize> {
    (register.is_gpr32() || register.is_gpr64()).then(|| register.number())
}

impl Known {
    fn on_entry() -> Known {
        let registers = std::array::from_fn(|n| Some(Linear::term(n, 1)));
        Known { registers, is_extended: false, info: InstructionInfoFactory::new() }
    }

    fn register(&self, register: Register) -> Option<Linear> {
        match register {
            // The decoder has added the instruction pointer to the displacement.
            Register::None | Register::RIP | Register::EIP => Some(Linear::constant(0)),
            _ => self.registers[index(register)?],
        }
    }

    fn address(&self, it: &Instruction) -> Option<Linear> {
        let sum =
            self.register(it.memory_base())?.plus(self.register(it.memory_index())?, it.memory_index_scale() as u8);
        let has_base = matches!(it.memory_segment(), Register::FS | Register::GS);
        (!has_base).then(|| sum.plus(Linear::constant(it.memory_displacement64()), 1))
    }

    /// What an instruction leaves in its first operand.
    fn result(&self, it: &Instruction) -> Option<Linear> {
        let immediate = it.try_immediate(1).ok();
        let old = || self.register(it.op0_register());
        let source = || match it.op1_kind() {
            OpKind::Register => self.register(it.op1_register()),
            _ => immediate.map(Linear::constant),
        };
        match (it.mnemonic(), immediate) {
            (Mnemonic::Mov | Mnemonic::Movsxd, _) => source(),
            (Mnemonic::Lea, _) => self.address(it),
            (Mnemonic::Add, _) => Some(old()?.plus(source()?, 1)),
            (Mnemonic::Sub, _) => Some(old()?.plus(source()?, 15)),
            (Mnemonic::Xor, None) if it.op0_register() == it.op1_register() => Some(Linear::constant(0)),
            (Mnemonic::And, Some(mask)) if mask % 16 == 0 => Some(Linear::constant(0)),
            (Mnemonic::Shl, Some(4..32)) => Some(Linear::constant(0)),
            (Mnemonic::Shl, Some(by @ 0..4)) => Some(Linear::constant(0).plus(old()?, 1 << by)),
            _ => None,
        }
    }

    fn advance(&mut self, it: &Instruction) {
        let result = index(it.op0_register()).and_then(|n| Some((n, self.result(it)?)));
        let pushed = self.registers[SP].filter(|_| matches!(it.mnemonic(), Mnemonic::Push | Mnemonic::Pop));
        for used in self.info.info(it).used_registers() {
            if used.register().is_gpr() && !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
                let n = used.register().full_register().number();
                self.registers[n] = None;
                self.is_extended &= n != DX;
            }
        }
        if let Some((n, value)) = result {
            self.registers[n] = Some(value);
        }
        if let Some(sp) = pushed.filter(|_| index(it.op0_register()) != Some(SP)) {
            self.registers[SP] = Some(sp.plus(Linear::constant(it.stack_pointer_increment() as u64), 1));
        }
        self.is_extended |= it.mnemonic() == Mnemonic::Cdq;
    }
}

/// CMPS and SCAS set the flags after their accesses.
fn loses_flags(it: &Instruction) -> bool {
    matches!(it.mnemonic(), Mnemonic::Pushf | Mnemonic::Pushfd | Mnemonic::Pushfq)
        || it.is_string_instruction() && it.rflags_modified() == 0
}

pub fn review(x86: &X86, code: &[u8], block: Range<u64>) -> Review {
    let instructions: Vec<_> =
        x86.decoder(code, block.start).into_iter().take_while(|it| it.ip() < block.end).collect();
    let those = |fits: fn(&Instruction) -> bool| instructions.iter().filter(|it| fits(it)).map(|it| it.ip()).collect();
    let mut review = Review {
        floats: those(|it| emulate::float_shape(it).is_some()),
        watched: those(emulate::has_lengths),
        lose_flags: those(loses_flags),
        ..Review::default()
    };
    if !instructions.iter().any(|it| emulate::needs_alignment(it) || emulate::is_suspect(it, x86.bits)) {
        return review;
    }
    let mut known = Known::on_entry();
    for it in instructions {
        let mut traps = emulate::is_suspect(&it, x86.bits) && !(it.mnemonic() == Mnemonic::Idiv && known.is_extended);
        match emulate::needs_alignment(&it).then(|| known.address(&it)) {
            None => {}
            Some(Some(Linear(factors))) if factors == [0; 17] => {}
            Some(Some(Linear(factors))) => {
                let terms = (0..16u8).zip(factors).filter(|term| term.1 != 0);
                let terms = terms.map(|(n, factor)| (x86.number(Reg::Gpr(n)), factor)).collect();
                let sum = Sum { constant: factors[CONSTANT], terms };
                review.aligned_users.push(it.ip());
                if !review.aligned.contains(&sum) {
                    review.aligned.push(sum);
                }
            }
            Some(None) if emulate::is_aligned_move(&it) => traps = true,
            Some(None) => review.watched.push(it.ip()),
        }
        if traps {
            review.patches.push(Patch { pc: it.ip(), bytes: trap(it.len()) });
        }
        known.advance(&it);
    }
    review
}

/// INT3, made as long as the instruction by prefixes that mean nothing, so that the run goes on in the right place.
pub fn trap(len: usize) -> Vec<u8> {
    (1..len).map(|_| 0x2e).chain([0xcc]).collect()
}

/// Where there may be a LOCK on an instruction whose operands are all registers. No CPU accepts that.
pub fn locked_registers(x86: &X86, code: &[u8]) -> Vec<usize> {
    let is_prefix =
        |byte: &&u8| matches!(**byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3 | 0x40..=0x4f);
    let mut starts = Vec::new();
    for lock in (0..code.len()).filter(|&at| code[at] == 0xf0) {
        let after = lock + code[lock..].iter().take(15).take_while(is_prefix).count();
        // BT, BTS, BTR and BTC; CMP and the other arithmetic are refused properly.
        if matches!(code[after..], [0x0f, 0xa3 | 0xab | 0xb3 | 0xba | 0xbb, 0xc0..=0xff, ..]) {
            let before = code[..lock].iter().rev().take(14).take_while(is_prefix).count();
            starts.extend((lock - before..=lock).filter(|&at| x86.decoder(&code[at..], 0).decode().is_invalid()));
        }
    }
    starts
}
