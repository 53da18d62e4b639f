//! The registers, and the sets of them that instructions accept.

use spillc_codegen::target::{PReg, RegSet};

/// The low halves of the pointer pairs.
pub const X: PReg = PReg(26);
pub const Y: PReg = PReg(28);
pub const Z: PReg = PReg(30);

/// Where a multiplication leaves its product.
pub const PRODUCT: RegSet = RegSet::range(0, 1);
pub const GENERAL: RegSet = RegSet::range(2, 31);
/// For an operand that is only read, and so may be the zero register.
pub const SOURCE: RegSet = RegSet::range(1, 31);
/// Those that take immediates.
pub const UPPER: RegSet = RegSet::range(16, 31);
/// Those that MULSU takes.
pub const MIDDLE: RegSet = RegSet::range(16, 23);
/// Those that ADIW takes.
pub const WORDS: RegSet = RegSet::range(24, 31);
pub const POINTERS: RegSet = RegSet::range(26, 31);
/// The pointers that take a displacement.
pub const BASES: RegSet = RegSet::range(28, 31);

/// Both halves of the pair that starts at `low`.
pub const fn pair(low: PReg) -> RegSet {
    RegSet::range(low.0, low.0 + 1)
}

/// Whether the two make an aligned pair.
pub const fn is_pair(low: PReg, high: PReg) -> bool {
    low.0.is_multiple_of(2) && high.0 == low.0 + 1
}

/// The I/O addresses of the CPU's own registers, which are the same on every core.
pub mod io {
    pub const CCP: i64 = 0x34;
    pub const RAMPD: i64 = 0x38;
    pub const RAMPX: i64 = 0x39;
    pub const RAMPY: i64 = 0x3a;
    pub const RAMPZ: i64 = 0x3b;
    pub const EIND: i64 = 0x3c;
    pub const SPL: i64 = 0x3d;
    pub const SPH: i64 = 0x3e;
    pub const SREG: i64 = 0x3f;
}

/// Masks of the status register's bits.
pub mod flag {
    pub const C: u8 = 1;
    pub const Z: u8 = 2;
    pub const N: u8 = 4;
    pub const V: u8 = 8;
    pub const S: u8 = 16;
    pub const H: u8 = 32;
    pub const T: u8 = 64;
    pub const LOGIC: u8 = Z | N | V | S;
    pub const SHIFT: u8 = LOGIC | C;
    pub const ARITHMETIC: u8 = SHIFT | H;
    pub const ALL: u8 = ARITHMETIC | T;
}

/// That one bit of a byte is set, or clear. The byte is the status register unless the instruction names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitTest(pub u8);

impl BitTest {
    pub const LOWER: Self = Self::new(0, true);
    pub const EQUAL: Self = Self::new(1, true);
    pub const MINUS: Self = Self::new(2, true);
    pub const LESS: Self = Self::new(4, true);

    pub const fn new(bit: u8, set: bool) -> Self {
        Self(bit | (set as u8) << 3)
    }

    pub const fn bit(self) -> u8 {
        self.0 & 7
    }

    pub const fn is_set(self) -> bool {
        self.0 & 8 != 0
    }

    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 8)
    }

    pub const fn inverted_if(self, invert: bool) -> Self {
        if invert { self.inverse() } else { self }
    }
}
