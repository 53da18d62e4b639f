//! The operand fields of machine instructions: what each accepts, where its bits go, and how the linker fills it.

use std::fmt;
use std::ops::RangeInclusive;

use spillc_codegen::target::PReg;
use spillc_link::elf::*;

use crate::regs::{X, Y, Z};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Any register, in the place of the destination or of the source, or one register in both.
    Rd,
    Rr,
    Twice,
    /// r16 to r31.
    UpperD,
    UpperR,
    /// r16 to r23.
    MiddleD,
    MiddleR,
    /// An even register.
    PairD,
    PairR,
    /// r24, r26, r28 or r30.
    Word,
    Byte,
    /// A byte that is stored inverted.
    NotByte,
    /// ADIW's constant.
    Six,
    Nibble,
    Port,
    LowPort,
    Bit,
    /// A bit of the status register, in BSET and BCLR.
    FlagBit,
    /// The distance in bytes from the next instruction, for a branch and for RJMP.
    Near,
    Relative,
    /// A byte address in flash.
    Absolute,
    /// A data address: of 16 bits, or of 7 on the reduced core.
    Data,
    ShortData,
    /// X, Y or Z, perhaps stepped.
    Indirect,
    /// Y or Z with a displacement.
    Displaced,
    /// Z or Z+.
    Flash,
    OnlyZ,
    OnlyZPlus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    PostIncrement,
    PreDecrement,
    Displaced(i64),
}

/// The value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    /// Registers are numbers too.
    Number(i64),
    Pointer(PReg, Mode),
}

impl Field {
    pub const fn is_register(self) -> bool {
        self as u8 <= Self::Word as u8
    }

    pub const fn is_pointer(self) -> bool {
        self as u8 >= Self::Indirect as u8
    }

    pub const fn is_relative(self) -> bool {
        matches!(self, Self::Near | Self::Relative)
    }

    /// The numbers that it holds, their alignment, and how to say so.
    const fn limits(self) -> (RangeInclusive<i64>, i64, &'static str) {
        match self {
            Self::Rd | Self::Rr | Self::Twice => (0..=31, 1, "a register"),
            Self::UpperD | Self::UpperR => (16..=31, 1, "a register from r16 to r31"),
            Self::MiddleD | Self::MiddleR => (16..=23, 1, "a register from r16 to r23"),
            Self::PairD | Self::PairR => (0..=30, 2, "an even register"),
            Self::Word => (24..=30, 2, "r24, r26, r28 or r30"),
            Self::Byte | Self::NotByte => (-255..=255, 1, "a byte"),
            Self::Six => (0..=63, 1, "a number from 0 to 63"),
            Self::Nibble => (0..=15, 1, "a number from 0 to 15"),
            Self::Port => (0..=63, 1, "an I/O address from 0 to 63"),
            Self::LowPort => (0..=31, 1, "an I/O address from 0 to 31"),
            Self::Bit | Self::FlagBit => (0..=7, 1, "a bit number from 0 to 7"),
            Self::Near => (-128..=126, 2, "an even distance from -128 to 126"),
            Self::Relative => (-4096..=4094, 2, "an even distance from -4096 to 4094"),
            Self::Absolute => (0..=0x7f_fffe, 2, "an even address in flash"),
            Self::Data => (-0x8000..=0x80_ffff, 1, "a data address"),
            Self::ShortData => (0x40..=0xbf, 1, "an address from 0x40 to 0xbf"),
            Self::Indirect => (0..=0, 1, "X, Y or Z, which may be stepped"),
            Self::Displaced => (0..=63, 1, "Y or Z plus 0 to 63"),
            Self::Flash => (0..=0, 1, "Z or Z+"),
            Self::OnlyZ => (0..=0, 1, "Z"),
            Self::OnlyZPlus => (0..=0, 1, "Z+"),
        }
    }

    /// What it accepts, in words.
    pub const fn expects(self) -> &'static str {
        self.limits().2
    }

    /// The bits for `arg`, those of a second word in the high half; `None` if it does not fit.
    pub fn bits(self, arg: Arg) -> Option<u32> {
        let number = match arg {
            Arg::Pointer(pair, mode) => return self.pointer_bits(pair, mode),
            Arg::Number(number) => number,
        };
        let (range, align, _) = self.limits();
        if !range.contains(&number) || number & (align - 1) != 0 {
            return None;
        }
        let (n, half) = (number as u32, (number >> 1) as u32);
        Some(match self {
            Self::Rd | Self::FlagBit | Self::Nibble => n << 4,
            Self::Rr => n & 0xf | (n & 0x10) << 5,
            Self::Twice => n << 4 | n & 0xf | (n & 0x10) << 5,
            Self::UpperD | Self::MiddleD => (n - 16) << 4,
            Self::UpperR | Self::MiddleR => n - 16,
            Self::PairD => half << 4,
            Self::PairR => half,
            Self::Word => (half - 12) << 4,
            Self::Byte => (n & 0xf0) << 4 | n & 0xf,
            Self::NotByte => (!n & 0xf0) << 4 | !n & 0xf,
            Self::Six => (n & 0x30) << 2 | n & 0xf,
            Self::Port => (n & 0x30) << 5 | n & 0xf,
            Self::LowPort => n << 3,
            Self::Bit => n,
            Self::Near => (half & 0x7f) << 3,
            Self::Relative => half & 0xfff,
            Self::Absolute => half << 16 | half >> 16 & 1 | half >> 13 & 0x1f0,
            Self::Data => n << 16,
            Self::ShortData => n & 0xf | (n & 0x30) << 5 | (n & 0x40) << 2,
            Self::Indirect | Self::Displaced | Self::Flash | Self::OnlyZ | Self::OnlyZPlus => return None,
        })
    }

    fn pointer_bits(self, pair: PReg, mode: Mode) -> Option<u32> {
        let which = match pair {
            X => 0xc,
            Y => 0x8,
            _ => 0,
        };
        Some(match (self, pair, mode) {
            (Self::Indirect, X, Mode::Plain) => 0x1000 | which,
            (Self::Indirect, _, Mode::Plain) => which,
            (Self::Indirect, _, Mode::PostIncrement) => 0x1001 | which,
            (Self::Indirect, _, Mode::PreDecrement) => 0x1002 | which,
            (Self::Displaced, Y | Z, Mode::Plain) => which,
            (Self::Displaced, Y | Z, Mode::Displaced(q @ 0..=63)) => {
                which | (q & 7 | (q & 0x18) << 7 | (q & 0x20) << 8) as u32
            }
            (Self::Flash | Self::OnlyZ, Z, Mode::Plain) | (Self::OnlyZPlus, Z, Mode::PostIncrement) => 0,
            (Self::Flash, Z, Mode::PostIncrement) => 1,
            _ => return None,
        })
    }

    /// The relocation that puts `part` of an address here, and its offset in the instruction.
    pub fn relocation(self, part: Part) -> Option<(u32, usize)> {
        let kind = match (self, part.byte) {
            (Self::Byte, Some(byte)) => part.immediate_relocation(byte.into())?,
            _ if part != Part::WHOLE => return None,
            (Self::Byte, _) => R_AVR_LDI,
            (Self::Six, _) => R_AVR_6_ADIW,
            (Self::Displaced, _) => R_AVR_6,
            (Self::Port, _) => R_AVR_PORT6,
            (Self::LowPort, _) => R_AVR_PORT5,
            (Self::Near, _) => R_AVR_7_PCREL,
            (Self::Relative, _) => R_AVR_13_PCREL,
            (Self::Absolute, _) => R_AVR_CALL,
            (Self::ShortData, _) => R_AVR_LDS_STS_16,
            (Self::Data, _) => return Some((R_AVR_16, 2)),
            _ => return None,
        };
        Some((kind, 0))
    }

    /// `arg` as GNU as reads it.
    pub fn spell(self, arg: Arg) -> impl fmt::Display {
        fmt::from_fn(move |f| match arg {
            Arg::Number(number) if self.is_register() => write!(f, "r{number}"),
            Arg::Number(number) if self.is_relative() => write!(f, ".{number:+}"),
            Arg::Number(number) if matches!(self, Self::Port | Self::LowPort | Self::Data) => write!(f, "{number:#x}"),
            Arg::Number(number) => write!(f, "{number}"),
            Arg::Pointer(pair, mode) => {
                let name = pointer_name(pair);
                match mode {
                    Mode::Plain => write!(f, "{name}"),
                    Mode::PostIncrement => write!(f, "{name}+"),
                    Mode::PreDecrement => write!(f, "-{name}"),
                    Mode::Displaced(displacement) => write!(f, "{name}+{displacement}"),
                }
            }
        })
    }
}

pub const fn pointer_name(pair: PReg) -> char {
    (b'X' + (pair.0 - X.0) / 2) as char
}

/// What an address counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    /// `pm()`
    Words,
    /// `gs()`: words, through a trampoline if 16 bits do not reach.
    Stub,
}

/// What is taken of an address: `hi8(-(pm(x)))` is byte 1 of its negation, in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub byte: Option<u8>,
    pub negated: bool,
    pub unit: Unit,
}

impl Part {
    pub const WHOLE: Self = Self { byte: None, negated: false, unit: Unit::Bytes };

    pub const fn new(byte: u8, negated: bool, unit: Unit) -> Self {
        Self { byte: Some(byte), negated, unit }
    }

    /// As it is kept in an instruction's `cond`.
    pub fn pack(self) -> u8 {
        self.byte.map_or(0, |byte| byte + 1) | u8::from(self.negated) << 3 | (self.unit as u8) << 4
    }

    pub fn unpack(bits: u8) -> Self {
        let unit = [Unit::Bytes, Unit::Words, Unit::Stub][usize::from(bits >> 4)];
        Self { byte: (bits & 7).checked_sub(1), negated: bits & 8 != 0, unit }
    }

    /// This part of a known address.
    pub fn of(self, address: i64) -> i64 {
        let signed = if self.negated { address.wrapping_neg() } else { address };
        let counted = if self.unit == Unit::Bytes { signed } else { signed >> 1 };
        self.byte.map_or(counted, |byte| counted >> (8 * byte) & 0xff)
    }

    fn immediate_relocation(self, byte: u32) -> Option<u32> {
        Some(match (self.unit, self.negated, byte) {
            (Unit::Bytes, false, 0..3) => R_AVR_LO8_LDI + byte,
            (Unit::Bytes, true, 0..3) => R_AVR_LO8_LDI_NEG + byte,
            (Unit::Bytes, false, _) => R_AVR_MS8_LDI,
            (Unit::Bytes, true, _) => R_AVR_MS8_LDI_NEG,
            (Unit::Stub, false, 0..2) => R_AVR_LO8_LDI_GS + byte,
            (_, false, 0..3) => R_AVR_LO8_LDI_PM + byte,
            (_, true, 0..3) => R_AVR_LO8_LDI_PM_NEG + byte,
            _ => return None,
        })
    }

    /// The relocation for this part in `bytes` bytes of data.
    pub fn data_relocation(self, bytes: u32) -> Option<u32> {
        Some(match (bytes, self.byte, self.unit) {
            _ if self.negated => return None,
            (1, None, Unit::Bytes) => R_AVR_8,
            (1, Some(byte @ 0..3), Unit::Bytes) => R_AVR_8_LO8 + u32::from(byte),
            (2, None, Unit::Bytes) => R_AVR_16,
            (2, None, _) => R_AVR_16_PM,
            (4, None, Unit::Bytes) => R_AVR_32,
            _ => return None,
        })
    }

    /// This part of `address`, as GNU as reads it.
    pub fn spell(self, address: &str) -> String {
        let signed = if self.negated { format!("-({address})") } else { address.to_owned() };
        match (self.byte.map(|byte| ["lo8", "hi8", "hh8", "hhi8"][usize::from(byte)]), self.unit) {
            (None, Unit::Bytes) => signed,
            (None, Unit::Words) => format!("pm({signed})"),
            (None, Unit::Stub) => format!("gs({signed})"),
            (Some(byte), Unit::Bytes) => format!("{byte}({signed})"),
            (Some(byte), Unit::Words) => format!("pm_{byte}({signed})"),
            (Some(byte), Unit::Stub) => format!("{byte}(gs({signed}))"),
        }
    }
}
