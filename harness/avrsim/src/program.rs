//! Flash, its decoded form and its breakpoints.

use std::collections::BTreeSet;

use avr_parts::Device;

use crate::isa::{Instruction, Op};

const ERASED: u8 = 0xff;

pub(crate) struct Program {
    device: &'static Device,
    /// Only as far as it has been written, so that a small program costs little on a large device.
    pub flash: Vec<u8>,
    /// By word. Each is decoded when it first runs.
    pub decoded: Vec<Instruction>,
    /// In words.
    pub breakpoints: BTreeSet<u32>,
}

impl Program {
    pub fn new(device: &'static Device) -> Self {
        Self { device, flash: Vec::new(), decoded: Vec::new(), breakpoints: BTreeSet::new() }
    }

    pub fn write(&mut self, address: usize, bytes: &[u8]) {
        let end = address + bytes.len();
        self.flash.resize(self.flash.len().max(end.next_multiple_of(2)), ERASED);
        self.flash[address..end].copy_from_slice(bytes);
        self.decoded.resize(self.flash.len() / 2, Instruction::default());
        // The word before may have an operand here, or skip over what is here.
        self.decoded[(address / 2).saturating_sub(1)..end.div_ceil(2)].fill(Instruction::default());
    }

    pub fn byte(&self, address: u32) -> u8 {
        self.flash.get(address as usize).copied().unwrap_or(ERASED)
    }

    /// The instruction at a word address, whether or not it has a breakpoint.
    pub fn decode(&self, pc: u32) -> Instruction {
        let word = |pc: u32| u16::from_le_bytes([self.byte(pc.wrapping_mul(2)), self.byte(pc.wrapping_mul(2) | 1)]);
        Instruction::decode(self.device, pc.wrapping_mul(2), [word(pc), word(pc.wrapping_add(1))])
    }

    /// What running into a word address does.
    pub fn fetch(&mut self, pc: u32) -> Instruction {
        if let Some(known) = self.decoded.get(pc as usize).filter(|known| known.op != Op::Undecoded) {
            return *known;
        }
        let mut instruction = self.decode(pc);
        if self.breakpoints.contains(&pc) {
            instruction.op = Op::Breakpoint;
        }
        if let Some(entry) = self.decoded.get_mut(pc as usize) {
            *entry = instruction;
        }
        instruction
    }

    /// Returns whether that changed anything.
    pub fn set_breakpoint(&mut self, pc: u32, on: bool) -> bool {
        if let Some(entry) = self.decoded.get_mut(pc as usize) {
            *entry = Instruction::default();
        }
        if on { self.breakpoints.insert(pc) } else { self.breakpoints.remove(&pc) }
    }
}
