//! Instruction sets: the toolchains' architectures, the cores that time them, and single features.

use std::ops::BitOr;

/// A CPU core. It decides how many cycles an instruction takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Core {
    /// AVR, AVRe and AVRe+: the ATmega and ATtiny parts up to 2016.
    Classic,
    /// AVRxm: XMEGA.
    Xmega,
    /// AVRxt: tinyAVR 0/1/2, megaAVR 0, AVR Dx and Ex.
    Xt,
    /// AVRrc: the sixteen-register core of the ATtiny10 and its kin.
    Reduced,
}

/// A set of optional instructions and traits of a CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    pub const NONE: Self = Self(0);
    /// PUSH, POP, LDS, STS, and LD and ST through X, Y and Z with increment and decrement.
    pub const SRAM: Self = Self(1);
    /// LDD and STD.
    pub const DISPLACEMENT: Self = Self(1 << 1);
    /// ADIW and SBIW.
    pub const ADIW: Self = Self(1 << 2);
    /// IJMP and ICALL.
    pub const IJMP: Self = Self(1 << 3);
    /// JMP and CALL.
    pub const JMP_CALL: Self = Self(1 << 4);
    /// EIJMP and EICALL, and with them EIND and three-byte return addresses.
    pub const EIJMP: Self = Self(1 << 5);
    pub const MOVW: Self = Self(1 << 6);
    /// MUL, MULS, MULSU and the FMUL forms.
    pub const MUL: Self = Self(1 << 7);
    /// LPM into r0.
    pub const LPM: Self = Self(1 << 8);
    /// `LPM Rd, Z` and `LPM Rd, Z+`.
    pub const LPMX: Self = Self(1 << 9);
    /// ELPM into r0, and with it RAMPZ.
    pub const ELPM: Self = Self(1 << 10);
    /// `ELPM Rd, Z` and `ELPM Rd, Z+`.
    pub const ELPMX: Self = Self(1 << 11);
    pub const SPM: Self = Self(1 << 12);
    /// `SPM Z+`.
    pub const SPMX: Self = Self(1 << 13);
    pub const BREAK: Self = Self(1 << 14);
    pub const DES: Self = Self(1 << 15);
    /// XCH, LAS, LAC and LAT.
    pub const RMW: Self = Self(1 << 16);
    /// RAMPD, RAMPX, RAMPY and RAMPZ extend data addresses to 24 bits.
    pub const RAMPD: Self = Self(1 << 17);
    /// There is no SPH.
    pub const SP8: Self = Self(1 << 18);
    /// Erratum: a skip over a two-word instruction goes wrong if an interrupt arrives.
    pub const SKIP_BUG: Self = Self(1 << 19);

    /// Whether all of `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

/// An architecture as GCC, LLVM and binutils name it. The value is the one in an ELF file's `e_flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Arch {
    Avr1 = 1,
    Avr2 = 2,
    Avr25 = 25,
    Avr3 = 3,
    Avr31 = 31,
    Avr35 = 35,
    Avr4 = 4,
    Avr5 = 5,
    Avr51 = 51,
    Avr6 = 6,
    Tiny = 100,
    Xmega1 = 101,
    Xmega2 = 102,
    Xmega3 = 103,
    Xmega4 = 104,
    Xmega5 = 105,
    Xmega6 = 106,
    Xmega7 = 107,
}

impl Arch {
    /// The name that `-mmcu` takes: `avr5`, `avrxmega3`, `avrtiny`.
    pub fn name(self) -> String {
        match self as u8 {
            100 => "avrtiny".to_owned(),
            number @ 101.. => format!("avrxmega{}", number - 100),
            number => format!("avr{number}"),
        }
    }

    /// What the toolchains assume of every device of this architecture.
    pub const fn features(self) -> Features {
        use Features as F;
        const AVR2: F = F::LPM.with(F::SRAM).with(F::DISPLACEMENT).with(F::ADIW).with(F::IJMP);
        const AVR25: F = AVR2.with(F::MOVW).with(F::LPMX).with(F::SPM).with(F::BREAK);
        const AVR5: F = AVR25.with(F::MUL).with(F::JMP_CALL);
        const AVR51: F = AVR5.with(F::ELPM).with(F::ELPMX);
        match self {
            Self::Avr1 => F::LPM,
            Self::Avr2 => AVR2,
            Self::Avr25 => AVR25,
            Self::Avr3 => AVR2.with(F::JMP_CALL),
            Self::Avr31 => AVR2.with(F::JMP_CALL).with(F::ELPM),
            Self::Avr35 => AVR25.with(F::JMP_CALL),
            Self::Avr4 => AVR25.with(F::MUL),
            Self::Avr5 | Self::Xmega1 | Self::Xmega2 => AVR5,
            Self::Avr51 | Self::Xmega4 => AVR51,
            Self::Avr6 | Self::Xmega6 => AVR51.with(F::EIJMP),
            Self::Tiny => F::SRAM.with(F::IJMP).with(F::BREAK),
            Self::Xmega3 => AVR5.without(F::SPM),
            Self::Xmega5 => AVR51.with(F::RAMPD),
            Self::Xmega7 => AVR51.with(F::EIJMP).with(F::RAMPD),
        }
    }
}
