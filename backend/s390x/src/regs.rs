//! The registers: r0 to r15, then v0 to v31. The left half of each of the first sixteen vectors is a float register.

use spillc_codegen::target::{PReg, RegSet};

pub const fn r(number: u8) -> PReg {
    PReg(number)
}

/// A float or vector register.
pub const fn v(number: u8) -> PReg {
    PReg(16 + number)
}

pub const FRAME: PReg = r(11);
pub const LINK: PReg = r(14);
pub const SP: PReg = r(15);

pub const GENERAL: RegSet = RegSet::range(0, 14);
/// In an address, 0 means no register.
pub const ADDRESSES: RegSet = RegSet::range(1, 14);
pub const FLOATS: RegSet = RegSet::range(16, 31);
pub const PRESERVED_FLOATS: RegSet = RegSet::range(24, 31);
/// Calls preserve only half of v8 to v15, so those hold no vectors.
pub const VECTORS: RegSet = RegSet::range(16, 47).without(PRESERVED_FLOATS);
/// What a callee may destroy. The link register is destroyed by the call instruction itself.
pub const VOLATILE: RegSet = RegSet::range(0, 5).with(VECTORS);

/// The number that instructions hold.
pub const fn number(reg: PReg) -> u8 {
    if reg.0 < 16 { reg.0 } else { reg.0 - 16 }
}

/// DWARF numbers each group of eight floats or vectors with the even ones first.
pub const fn dwarf_number(reg: PReg) -> u16 {
    let number = number(reg) as u16;
    let shuffled = number & 8 | (number & 1) << 2 | (number & 7) >> 1;
    match reg.0 {
        0..16 => number,
        16..32 => 16 + shuffled,
        _ => 68 + shuffled,
    }
}
