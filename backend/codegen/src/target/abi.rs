//! Calling conventions as data. A target says where each part of each value goes, and lowering moves them there.

use smallvec::SmallVec;
use spillc_ir::{Convention, FloatKind};

use super::{PReg, RegSet};
use crate::lir::Ty;

/// Pointers are integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    Float(FloatKind),
}

impl Scalar {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(kind) => kind.bits(),
        }
    }
}

/// A scalar or a vector: what is left when structs and arrays are taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub scalar: Scalar,
    /// `None` unless it is a vector.
    pub lanes: Option<u32>,
}

impl Leaf {
    pub fn bits(self) -> u32 {
        self.scalar.bits() * self.lanes.unwrap_or(1)
    }
}

/// A parameter or a result.
#[derive(Clone, Debug, Default)]
pub struct Param {
    /// Empty for `void`.
    pub leaves: SmallVec<[Leaf; 1]>,
    /// It is a struct or an array, perhaps of one leaf.
    pub aggregate: bool,
    /// `signext` or `zeroext`.
    pub extended: bool,
    /// The size and alignment of a `byval` object.
    pub byval: Option<(u64, u32)>,
    pub sret: bool,
    pub inreg: bool,
    pub nest: bool,
    /// It matches the `...`.
    pub unnamed: bool,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub convention: Convention,
    pub params: Vec<Param>,
    pub result: Param,
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// An integer wider than a limb goes on, lowest limb first, in the registers that follow.
    Reg(PReg),
    /// Stored this many bytes into the stack arguments.
    Stack(u32),
}

/// Some of the bits of a leaf, and where they go.
///
/// A leaf's *image* is the integer that `bitcast` would give. Beyond its top it goes on as `signext` or `zeroext` says,
/// and otherwise, and below its bottom, with undefined bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The bit of the image at which the piece starts.
    pub shift: i32,
    /// In a register: a legal type, or a whole number of limbs. On the stack: any type.
    pub ty: Ty,
    pub place: Place,
}

/// How one leaf is passed.
#[derive(Clone, Debug)]
pub enum Passing {
    Direct {
        pieces: SmallVec<[Piece; 2]>,
        /// A vector's lanes are first widened to this many bits each, with undefined bits.
        lane_bits: Option<u32>,
    },
    /// As a pointer to a copy, which the callee may change. For `byval`, the copy is of the object.
    Indirect(Place),
    /// A `byval` object, copied to this offset in the stack arguments.
    Copied(u32),
}

impl Passing {
    /// In one piece.
    pub fn whole(ty: Ty, place: Place) -> Self {
        Self::pieces([Piece { shift: 0, ty, place }])
    }

    pub fn pieces(pieces: impl IntoIterator<Item = Piece>) -> Self {
        Self::Direct { pieces: pieces.into_iter().collect(), lane_bits: None }
    }
}

/// Where everything goes in calls of one signature.
#[derive(Clone, Debug, Default)]
pub struct CallLayout {
    /// One for each leaf of each parameter, in order.
    pub args: SmallVec<[Passing; 4]>,
    /// One for each leaf of the result, all direct and in registers; none with a `hidden_result`.
    pub results: SmallVec<[Passing; 1]>,
    /// `signext` and `zeroext` on the result promise no more than that a `bool` fills its byte.
    pub ignores_result_extension: bool,
    /// The result does not fit its registers, so the callee stores it through a pointer that is passed here.
    pub hidden_result: Option<Place>,
    /// Where the callee gives back the hidden or `sret` pointer.
    pub returns_pointer: Option<PReg>,
    /// A number that the caller puts in a register, like the count of vector arguments on x86-64.
    pub implicit: Option<(PReg, u32)>,
    /// The size of the stack arguments. For a variadic function's own signature, the unnamed ones start here.
    pub stack_bytes: u32,
    pub callee_pops: u32,
    /// The argument registers that are left over, in which a variadic function may find unnamed arguments.
    pub spare_regs: Vec<(PReg, Ty)>,
    /// The registers that the callee need not preserve.
    pub clobbers: RegSet,
}
