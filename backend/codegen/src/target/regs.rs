//! Physical registers and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

/// A physical register, numbered below 63 by its target. The halves of a pair are `2n` and `2n + 1`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PReg(pub u8);

impl PReg {
    /// Stands for the condition flags in a [`RegSet`].
    pub const FLAGS: Self = Self(63);
    /// In place of an operand that was left in memory.
    pub const NONE: Self = Self(u8::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub const fn set(self) -> RegSet {
        RegSet(1 << self.0)
    }

    #[inline]
    pub const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Debug for PReg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u64);

impl RegSet {
    pub const EMPTY: Self = Self(0);
    /// Every register, without the flags.
    pub const ALL: Self = Self(u64::MAX >> 1);

    /// The registers from `first` to `last`, inclusive.
    pub const fn range(first: u8, last: u8) -> Self {
        Self(u64::MAX >> (63 - last) & u64::MAX << first)
    }

    pub const fn of(regs: &[PReg]) -> Self {
        let (mut set, mut index) = (0, 0);
        while index < regs.len() {
            set |= 1 << regs[index].0;
            index += 1;
        }
        Self(set)
    }

    /// `|` for constants.
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// `-` for constants.
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub const fn has(self, reg: PReg) -> bool {
        reg.0 < 64 && self.0 >> reg.0 & 1 != 0
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline]
    pub const fn first(self) -> Option<PReg> {
        if self.0 == 0 { None } else { Some(PReg(self.0.trailing_zeros() as u8)) }
    }

    #[inline]
    pub const fn last(self) -> Option<PReg> {
        if self.0 == 0 { None } else { Some(PReg(63 - self.0.leading_zeros() as u8)) }
    }

    /// In ascending order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = PReg> + Clone {
        std::iter::from_fn(move || {
            let reg = self.first()?;
            self.0 &= self.0 - 1;
            Some(reg)
        })
    }

    /// The even registers of `self` whose odd neighbours are in `high`.
    #[inline]
    pub const fn pairs_with(self, high: Self) -> Self {
        Self(self.0 & high.0 >> 1 & 0x5555_5555_5555_5555)
    }

    /// The part that is also in `preferred`, or all of it if there is no such part.
    #[inline]
    pub(crate) const fn prefer(self, preferred: Self) -> Self {
        if self.meets(preferred) { Self(self.0 & preferred.0) } else { self }
    }
}

macro_rules! set_operators {
    ($($trait:ident::$method:ident, $assign:ident::$assign_method:ident = |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl $trait for RegSet {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($body)
            }
        }
        impl $assign for RegSet {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

set_operators! {
    BitOr::bitor, BitOrAssign::bitor_assign = |a, b| a | b;
    BitAnd::bitand, BitAndAssign::bitand_assign = |a, b| a & b;
    Sub::sub, SubAssign::sub_assign = |a, b| a & !b;
}

impl FromIterator<PReg> for RegSet {
    fn from_iter<I: IntoIterator<Item = PReg>>(regs: I) -> Self {
        regs.into_iter().fold(Self::EMPTY, |set, reg| set | reg.set())
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
