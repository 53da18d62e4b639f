//! Values, with what the language leaves open about them.
//!
//! An address is an object and an offset, never a number, so that no verdict can depend on where a linker puts things.
//! Whatever would depend on that is unknown, like `undef`.

use std::rc::Rc;

use super::memory::ObjectId;
use super::{Stop, undefined};
use crate::mask;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Scalar {
    /// Zero wherever `unknown` is set. In an address, the offset.
    pub bits: u128,
    /// The bits that may be anything.
    pub unknown: u128,
    pub object: Option<ObjectId>,
    /// Unlike an unknown bit, poison is not masked away by `and` or a shift.
    pub poison: bool,
}

impl Scalar {
    pub const POISON: Scalar = Scalar { bits: 0, unknown: u128::MAX, object: None, poison: true };

    pub const fn new(bits: u128) -> Scalar {
        Scalar { bits, unknown: 0, object: None, poison: false }
    }

    pub const fn partly(bits: u128, unknown: u128) -> Scalar {
        Scalar { unknown, ..Scalar::new(bits & !unknown) }
    }

    pub const fn undef(width: u32) -> Scalar {
        Scalar::partly(0, mask(width))
    }

    pub const fn address(object: ObjectId, offset: u128) -> Scalar {
        Scalar { object: Some(object), ..Scalar::new(offset) }
    }

    pub fn known(self) -> Option<u128> {
        (self.unknown == 0 && self.object.is_none()).then_some(self.bits)
    }

    /// The number, where `action` makes anything else undefined.
    pub fn require(self, action: &str) -> Result<u128, Stop> {
        let what = if self.poison { "poison" } else { "a value that is undefined or depends on an address" };
        self.known().ok_or_else(|| undefined(format!("{action} {what}")))
    }

    /// The value as bits alone, of which an address has none that are known.
    pub fn as_number(self, width: u32) -> Scalar {
        if self.object.is_some() { Scalar::undef(width) } else { self }
    }

    /// The result of an operation that cannot be worked out from `operands`.
    pub fn open(operands: &[Scalar], width: u32) -> Scalar {
        if operands.iter().any(|operand| operand.poison) { Scalar::POISON } else { Scalar::undef(width) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Val {
    Scalar(Scalar),
    /// The members of a struct, an array or a vector.
    List(Rc<[Val]>),
}

impl Val {
    pub const VOID: Val = Val::Scalar(Scalar::POISON);

    pub const fn int(bits: u128) -> Val {
        Val::Scalar(Scalar::new(bits))
    }

    pub fn scalar(&self) -> Scalar {
        if let Val::Scalar(scalar) = self { *scalar } else { Scalar::POISON }
    }

    pub fn members(&self) -> &[Val] {
        if let Val::List(members) = self { members } else { &[] }
    }

    /// A vector's lane. A scalar is the same in every lane.
    pub fn lane(&self, index: usize) -> Scalar {
        self.members().get(index).unwrap_or(self).scalar()
    }

    /// This value with the member at `path` replaced.
    pub fn with(&self, path: &[u32], member: Val) -> Val {
        let Some((&first, rest)) = path.split_first() else { return member };
        let mut members = self.members().to_vec();
        members[first as usize] = members[first as usize].with(rest, member);
        Val::List(members.into())
    }

    pub fn has_poison(&self) -> bool {
        match self {
            Val::Scalar(scalar) => scalar.poison,
            Val::List(members) => members.iter().any(Val::has_poison),
        }
    }
}

impl From<Scalar> for Val {
    fn from(scalar: Scalar) -> Val {
        Val::Scalar(scalar)
    }
}

impl FromIterator<Val> for Val {
    fn from_iter<I: IntoIterator<Item = Val>>(members: I) -> Val {
        Val::List(members.into_iter().collect())
    }
}
