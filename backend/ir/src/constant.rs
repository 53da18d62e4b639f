//! Constants and constant expressions.

use cranelift_entity::entity_impl;

use crate::{Block, Flags, Global, Module, Name, Op, Type};

/// An interned constant: `module[constant]` is its [`ConstData`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Const(u32);
entity_impl!(Const, "const");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstData {
    pub ty: Type,
    pub kind: ConstKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstKind {
    /// An integer of up to 128 bits, zero-extended.
    Int(u128),
    /// An integer of a type wider than 128 bits: all its 64-bit words, lowest first, zero-extended.
    WideInt(Box<[u64]>),
    /// The bits of a float, in its own format.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`; never of an integer or a float type.
    Zero,
    Undef,
    Poison,
    /// The members of a struct, an array or a vector. A `splat` is spelled out.
    Aggregate(Box<[Const]>),
    /// An array of `i8` written as `c"..."`.
    Bytes(Box<[u8]>),
    /// The address of a global, with the pointer type written at the use.
    Global(Global),
    BlockAddress {
        function: Global,
        block: Block,
    },
    /// `getelementptr` over constants.
    Gep {
        source: Type,
        base: Const,
        indices: Box<[Const]>,
        flags: Flags,
    },
    /// Any other constant expression. Its operands are constants, and it holds no [`List`](crate::List).
    Expr(Op),
    /// Only ever the callee of a call.
    InlineAsm(InlineAsm),
    /// An argument of an intrinsic: the string of `!"text"` or `!{!"text"}`, else nothing.
    Metadata(Option<Name>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Name,
    pub constraints: Name,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwinds: bool,
}

impl InlineAsm {
    /// The constraint of each argument of the call: the inputs and the indirect outputs.
    pub fn argument_constraints<'a>(&self, module: &'a Module) -> impl Iterator<Item = &'a str> + use<'a> {
        let takes_argument =
            |code: &&str| code.starts_with("=*") || !(code.is_empty() || code.starts_with(['=', '~', '!']));
        module[self.constraints].split(',').filter(takes_argument)
    }
}
