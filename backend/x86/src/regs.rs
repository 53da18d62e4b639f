//! The registers: the general ones by their hardware numbers, then XMM0 to XMM15, then the top of the x87 stack.

use spillc_codegen::target::{PReg, RegSet};

pub const AX: PReg = PReg(0);
pub const CX: PReg = PReg(1);
pub const DX: PReg = PReg(2);
pub const BX: PReg = PReg(3);
pub const SP: PReg = PReg(4);
pub const BP: PReg = PReg(5);
pub const SI: PReg = PReg(6);
pub const DI: PReg = PReg(7);
pub const R8: PReg = PReg(8);
pub const R9: PReg = PReg(9);
pub const R10: PReg = PReg(10);
pub const R11: PReg = PReg(11);

/// Results arrive here, but no value lives here: an `x86_fp80` is kept in an XMM register.
pub const ST0: PReg = PReg(32);
pub const ST1: PReg = PReg(33);

pub const fn xmm(number: u8) -> PReg {
    PReg(16 + number)
}

pub const fn is_xmm(reg: PReg) -> bool {
    RegSet::range(16, 31).has(reg)
}

/// The processor's mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Bits32,
    Bits64,
}

impl Mode {
    pub const fn is_64(self) -> bool {
        matches!(self, Self::Bits64)
    }

    /// The bytes in a pointer.
    pub const fn word(self) -> u8 {
        if self.is_64() { 8 } else { 4 }
    }

    /// Without the stack pointer.
    pub const fn general(self) -> RegSet {
        RegSet::range(0, if self.is_64() { 15 } else { 7 }).without(SP.set())
    }

    /// The registers whose low byte has a name.
    pub const fn bytes(self) -> RegSet {
        if self.is_64() { self.general() } else { RegSet::range(0, 3) }
    }

    pub const fn vectors(self) -> RegSet {
        RegSet::range(16, if self.is_64() { 31 } else { 23 })
    }

    /// The registers that the C convention does not preserve.
    pub const fn volatile(self) -> RegSet {
        let more = if self.is_64() { RegSet::range(SI.0, R11.0) } else { RegSet::EMPTY };
        RegSet::of(&[AX, CX, DX]).with(more).with(self.vectors())
    }

    pub const fn dwarf_number(self, reg: PReg) -> u16 {
        match (self, reg.0) {
            (Self::Bits64, 0..8) => [0, 2, 1, 3, 7, 6, 4, 5][reg.index()],
            (_, 0..16) => reg.0 as u16,
            (Self::Bits64, _) => reg.0 as u16 + 1,
            (Self::Bits32, _) => reg.0 as u16 + 5,
        }
    }
}

/// The name of the low `size` bytes of a general register, or of an XMM register.
pub fn name(reg: PReg, size: u8) -> String {
    const STEMS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
    match (STEMS.get(reg.index()), size) {
        _ if is_xmm(reg) => format!("xmm{}", reg.0 - 16),
        (Some(stem), 1) => format!("{}l", stem.trim_end_matches('x')),
        (Some(stem), 2) => stem.to_string(),
        (Some(stem), 4) => format!("e{stem}"),
        (Some(stem), _) => format!("r{stem}"),
        (None, _) => format!("r{}{}", reg.0, ["b", "w", "d", ""][size.ilog2() as usize]),
    }
}
