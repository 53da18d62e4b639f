//! An instruction's fields, and the registers and memory that they name.

use unicorn_engine::RegisterS390X as R;

use super::{CC_SHIFT, PSW_MASK};
use crate::unicorn::corrections::{Outcome, Step};

/// The six bytes at an instruction's address, in the low 48 bits.
#[derive(Clone, Copy)]
pub struct Instruction(u64);

impl Instruction {
    pub fn new(code: &[u8]) -> Instruction {
        Instruction((0..6).fold(0, |bits, index| bits << 8 | u64::from(code.get(index).copied().unwrap_or(0))))
    }

    /// A field, by its first bit counted from the left as the manual does.
    pub fn bits(self, first: u32, width: u32) -> u64 {
        self.0 >> (48 - first - width) & ((1 << width) - 1)
    }

    pub fn nibble(self, first: u32) -> u8 {
        self.bits(first, 4) as u8
    }

    pub fn size(self) -> u8 {
        crate::disassembly::s390x_size(self.bits(0, 8) as u8)
    }

    /// The bytes that identify it, wherever its format keeps them.
    pub fn opcode(self) -> u16 {
        let second = match self.bits(0, 8) {
            0x01 | 0xb2 | 0xb3 | 0xb9 | 0xe5 => self.bits(8, 8),
            0xa5 | 0xa7 | 0xc0 | 0xc2 | 0xc4 | 0xc6 | 0xc8 | 0xcc => self.bits(12, 4),
            0xe3 | 0xe6 | 0xe7 | 0xeb | 0xec | 0xed => self.bits(40, 8),
            _ => 0,
        };
        (self.bits(0, 8) << 8 | second) as u16
    }

    /// The vector register in the field at bit 8, 12, 16 or 32, whose fifth bit is further on.
    pub fn vector(self, first: u32) -> u8 {
        self.nibble(first) | (self.bits(36 + ((first - 8) / 4).min(3), 1) as u8) << 4
    }

    /// Where a relative branch at `pc` goes, given the width of its offset.
    pub fn target(self, pc: u64, width: u32) -> u64 {
        pc.wrapping_add_signed(2 * signed(self.bits(16, width), width))
    }
}

pub fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// The part of a general register that an instruction works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    Whole,
}

impl Part {
    pub fn bits(self) -> u32 {
        if self == Part::Whole { 64 } else { 32 }
    }
}

pub struct Core<'s, 'a, 'b> {
    pub step: &'s mut Step<'a, 'b>,
    pub it: Instruction,
    pub next: u64,
}

impl Core<'_, '_, '_> {
    pub fn gpr(&self, n: u8) -> u64 {
        self.step.get(R::R0 as i32 + i32::from(n))
    }

    /// With its sign extended.
    pub fn part(&self, n: u8, part: Part) -> i64 {
        signed(self.gpr(n) >> if part == Part::High { 32 } else { 0 }, part.bits())
    }

    pub fn set_part(&mut self, n: u8, part: Part, value: i64) {
        let value = match part {
            Part::Low => self.gpr(n) >> 32 << 32 | u64::from(value as u32),
            Part::High => (value as u64) << 32 | u64::from(self.gpr(n) as u32),
            Part::Whole => value as u64,
        };
        self.step.set(R::R0 as i32 + i32::from(n), value);
    }

    pub fn fpr(&self, n: u8) -> u64 {
        self.step.get(R::F0 as i32 + i32::from(n))
    }

    pub fn set_fpr(&mut self, n: u8, value: u64) {
        self.step.set(R::F0 as i32 + i32::from(n), value);
    }

    /// The vector register that the field at bit `first` names.
    pub fn vector(&self, first: u32) -> u128 {
        let n = self.it.vector(first);
        u128::from(self.fpr(n)) << 64 | u128::from(self.step.get(R::F0_HI as i32 + i32::from(n)))
    }

    pub fn set_vector(&mut self, first: u32, value: u128) {
        let n = self.it.vector(first);
        self.set_fpr(n, (value >> 64) as u64);
        self.step.set(R::F0_HI as i32 + i32::from(n), value as u64);
    }

    /// Whether the condition code is among those of the mask at bit `first`.
    pub fn holds(&self, first: u32) -> bool {
        self.it.nibble(first) & 8 >> (self.step.get(R::PSWM) >> CC_SHIFT & 3) != 0
    }

    pub fn set_cc(&mut self, cc: u8) {
        self.step.set(R::PSWM, PSW_MASK | u64::from(cc) << CC_SHIFT);
    }

    /// In an address, r0 stands for zero.
    fn term(&self, first: u32) -> u64 {
        Some(self.it.nibble(first)).filter(|&n| n != 0).map_or(0, |n| self.gpr(n))
    }

    /// The base at bit `first` plus the 12 bits after it.
    pub fn based(&self, first: u32) -> u64 {
        self.term(first).wrapping_add(self.it.bits(first + 4, 12))
    }

    /// What a long displacement adds to a short one.
    pub fn far(&self) -> i64 {
        signed(self.it.bits(32, 8), 8) << 12
    }

    /// The address of the RX, RXY and VRX formats.
    pub fn indexed(&self) -> u64 {
        let far = if self.it.bits(0, 8) == 0xe3 { self.far() } else { 0 };
        self.based(16).wrapping_add(self.term(12)).wrapping_add_signed(far)
    }

    pub fn load(&mut self, location: u64, len: usize) -> Outcome<u128> {
        let mut bytes = [0; 16];
        self.step.load(location, &mut bytes[16 - len..])?;
        Ok(u128::from_be_bytes(bytes))
    }

    pub fn store(&mut self, location: u64, len: usize, value: u128) -> Outcome {
        self.step.store(location, &value.to_be_bytes()[16 - len..])
    }
}
