//! Instructions. They are `Copy`; operand lists of any length live in their function's pools.

use std::marker::PhantomData;

use bitflags::bitflags;
use cranelift_entity::entity_impl;

use crate::keyword::keywords;
use crate::{Align, Const, Name, Signature, Type};

/// An instruction of one function: `body[inst]` is its [`InstData`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A basic block of one function. Blocks are numbered in the order of the text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

impl Block {
    pub const ENTRY: Self = Self(0);
}

/// An operand: a [`ValueKind`] packed into 32 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    Inst(Inst),
    /// The function's parameter with this index.
    Arg(u32),
    Const(Const),
}

impl Value {
    pub const fn arg(index: u32) -> Self {
        Self(index << 2 | 1)
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        let index = self.0 >> 2;
        match self.0 & 3 {
            0 => ValueKind::Inst(Inst(index)),
            1 => ValueKind::Arg(index),
            _ => ValueKind::Const(Const::from_u32(index)),
        }
    }

    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        if let ValueKind::Inst(inst) = self.kind() { Some(inst) } else { None }
    }

    #[inline]
    pub fn as_const(self) -> Option<Const> {
        if let ValueKind::Const(constant) = self.kind() { Some(constant) } else { None }
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self(inst.0 << 2)
    }
}

impl From<Const> for Value {
    #[inline]
    fn from(constant: Const) -> Self {
        Self(constant.as_u32() << 2 | 2)
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.kind().fmt(f)
    }
}

/// A run of items in one of a function's pools: `&body[list]` is a `&[T]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct List<T> {
    pub(crate) start: u32,
    pub(crate) len: u32,
    pub(crate) item: PhantomData<T>,
}

impl<T> List<T> {
    pub const EMPTY: Self = Self { start: 0, len: 0, item: PhantomData };

    pub const fn len(&self) -> usize {
        self.len as usize
    }

    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstData {
    pub op: Op,
    /// The type of the result, or `void`.
    pub ty: Type,
    pub flags: Flags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Binary {
        op: BinaryOp,
        lhs: Value,
        rhs: Value,
    },
    FNeg(Value),
    Freeze(Value),
    Cast {
        op: CastOp,
        value: Value,
    },
    ICmp {
        predicate: IntPredicate,
        lhs: Value,
        rhs: Value,
    },
    FCmp {
        predicate: FloatPredicate,
        lhs: Value,
        rhs: Value,
    },
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// A predecessor with several edges to this block is listed once for each, with the same value.
    Phi(List<Incoming>),
    /// `count` is the constant 1 where the text gives none.
    Alloca {
        allocated: Type,
        count: Value,
        align: Option<Align>,
    },
    Load {
        address: Value,
        access: Access,
    },
    Store {
        value: Value,
        address: Value,
        access: Access,
    },
    Gep {
        source: Type,
        base: Value,
        indices: List<Value>,
    },
    Fence {
        ordering: Ordering,
        single_thread: bool,
    },
    CmpXchg {
        address: Value,
        expected: Value,
        new: Value,
        access: Access,
        failure: Ordering,
        weak: bool,
    },
    AtomicRmw {
        op: RmwOp,
        address: Value,
        value: Value,
        access: Access,
    },
    ExtractValue {
        aggregate: Value,
        path: List<u32>,
    },
    InsertValue {
        aggregate: Value,
        value: Value,
        path: List<u32>,
    },
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        value: Value,
        index: Value,
    },
    /// See [`Module::shuffle_lane`](crate::Module::shuffle_lane).
    ShuffleVector {
        lhs: Value,
        rhs: Value,
        mask: Const,
    },
    Call(Call),
    VaArg {
        list: Value,
    },
    LandingPad {
        cleanup: bool,
        clauses: List<Clause>,
    },

    Ret(Option<Value>),
    Br(Block),
    CondBr {
        condition: Value,
        if_true: Block,
        if_false: Block,
    },
    Switch {
        value: Value,
        default: Block,
        cases: List<Case>,
    },
    IndirectBr {
        address: Value,
        targets: List<Block>,
    },
    Invoke {
        call: Call,
        normal: Block,
        unwind: Block,
    },
    /// The first target is the fall-through.
    CallBr {
        call: Call,
        targets: List<Block>,
    },
    Resume(Value),
    Unreachable,
}

impl Op {
    /// The opcode as the text spells it.
    pub const fn keyword(&self) -> &'static str {
        match self {
            Op::Binary { op, .. } => op.keyword(),
            Op::Cast { op, .. } => op.keyword(),
            Op::Br(_) | Op::CondBr { .. } => "br",
            Op::FNeg(_) => "fneg",
            Op::Freeze(_) => "freeze",
            Op::ICmp { .. } => "icmp",
            Op::FCmp { .. } => "fcmp",
            Op::Select { .. } => "select",
            Op::Phi(_) => "phi",
            Op::Alloca { .. } => "alloca",
            Op::Load { .. } => "load",
            Op::Store { .. } => "store",
            Op::Gep { .. } => "getelementptr",
            Op::Fence { .. } => "fence",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::AtomicRmw { .. } => "atomicrmw",
            Op::ExtractValue { .. } => "extractvalue",
            Op::InsertValue { .. } => "insertvalue",
            Op::ExtractElement { .. } => "extractelement",
            Op::InsertElement { .. } => "insertelement",
            Op::ShuffleVector { .. } => "shufflevector",
            Op::Call(_) => "call",
            Op::VaArg { .. } => "va_arg",
            Op::LandingPad { .. } => "landingpad",
            Op::Ret(_) => "ret",
            Op::Switch { .. } => "switch",
            Op::IndirectBr { .. } => "indirectbr",
            Op::Invoke { .. } => "invoke",
            Op::CallBr { .. } => "callbr",
            Op::Resume(_) => "resume",
            Op::Unreachable => "unreachable",
        }
    }

    pub const fn access(&self) -> Option<Access> {
        match *self {
            Op::Load { access, .. }
            | Op::Store { access, .. }
            | Op::CmpXchg { access, .. }
            | Op::AtomicRmw { access, .. } => Some(access),
            _ => None,
        }
    }

    pub const fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Ret(_)
                | Br(_)
                | CondBr { .. }
                | Switch { .. }
                | IndirectBr { .. }
                | Invoke { .. }
                | CallBr { .. }
                | Resume(_)
                | Unreachable
        )
    }

    /// The call made by a `call`, an `invoke` or a `callbr`.
    pub const fn as_call(&self) -> Option<&Call> {
        match self {
            Op::Call(call) | Op::Invoke { call, .. } | Op::CallBr { call, .. } => Some(call),
            _ => None,
        }
    }

    pub const fn as_call_mut(&mut self) -> Option<&mut Call> {
        match self {
            Op::Call(call) | Op::Invoke { call, .. } | Op::CallBr { call, .. } => Some(call),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// A pointer, or a constant that is inline assembly.
    pub callee: Value,
    pub signature: Signature,
    pub args: List<Value>,
    pub bundles: List<Bundle>,
    pub tail: Option<Tail>,
}

/// An operand bundle, such as `"deopt"(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub tag: Name,
    pub values: List<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Incoming {
    pub block: Block,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    pub value: Const,
    pub target: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    Catch(Const),
    /// An array of type infos.
    Filter(Const),
}

/// How memory is read or written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// `None` stands for the type's ABI alignment, and in `cmpxchg` and `atomicrmw` for its size.
    pub align: Option<Align>,
    pub volatile: bool,
    /// `None` unless the access is atomic.
    pub ordering: Option<Ordering>,
}

bitflags! {
    /// Promises that an instruction makes. Each flag is its IR keyword in capitals.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const INBOUNDS = 1;
        const NUSW = 1 << 1;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const FAST = 0x7f << 8;
    }
}

keywords! {
    pub enum BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem)
    }
}

keywords! {
    /// `ptrtoaddr` is read as `ptrtoint`, which gives the same on every target.
    pub enum CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", IntToPtr = "inttoptr", Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    pub enum IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

keywords! {
    /// As a number, the set of outcomes that make it true: 1 equal, 2 greater, 4 less, 8 unordered.
    pub enum FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

keywords! {
    pub enum Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

keywords! {
    pub enum RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

keywords! {
    pub enum Tail {
        Tail = "tail", MustTail = "musttail", NoTail = "notail",
    }
}
