//! The operations of the low IR.

use spillc_ir::{FloatPredicate, RmwOp};

use super::{AsmId, CallId, Slot, Symbol, Table};

/// Each variant says what it takes in a legal function, where `a..` is a run of limbs and `a` is one value. An
/// operation marked *optional* reaches a target only at the widths for which [`Target::supports`] holds.
///
/// A *boolean* is 0 or 1 in the narrowest legal integer type. An *address* is one pointer-sized value, or, where a
/// pointer has several limbs, either those limbs or one constant for the whole address.
///
/// [`Target::supports`]: crate::target::Target::supports
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `a.., b.. -> sum..`. A constant operand of a commutative operation is the second.
    Add,
    /// `a.., b.. -> difference..`
    Sub,
    /// `a, b -> low half`. Optional.
    Mul,
    /// `a.., b.. -> product..`, where `a` has `left` limbs, and both factors are extended to the length of the result.
    /// Optional, by the width of the wider factor. The result is no longer than the factors together.
    Product {
        left: u8,
        signed: bool,
    },
    /// `a.., b.. -> quotient.., remainder..`, of which some may be unused. Optional.
    DivRem {
        signed: bool,
    },
    /// `a, b -> result`
    And,
    Or,
    Xor,
    /// `a.., amount -> result..`. The amount is less than a limb's width, or the result is unspecified. Several limbs
    /// are shifted at once only by a constant, and variable amounts occur only without [`Desc::shifts_by_steps`].
    ///
    /// [`Desc::shifts_by_steps`]: crate::target::Desc::shifts_by_steps
    Shl,
    LShr,
    AShr,
    /// `a, amount -> result`, to the left, modulo the width. Optional.
    Rotate,
    /// `high, low, amount -> result`: the high half of the pair shifted left, or the low half of it shifted right, modulo
    /// the width. Optional.
    Funnel {
        left: bool,
    },
    /// `a -> result`: the low `from` bits, extended to the result's type, which is no narrower than the operand's.
    /// Legal functions have only sign extension from 8, 16 and 32 bits, and zero extension from 32 bits to 64.
    Extend {
        from: u32,
        signed: bool,
    },
    /// `a -> result` in another integer type, any new bits being undefined. The selector handles it.
    Resize,
    /// `a.. -> result` or `a -> result..`, between an integer and another type of the same width. The limbs of the
    /// integer have the full limb width, unless there is only one.
    Bitcast,
    /// `a -> count`, which is the width for 0. Optional, as are the next three.
    Ctlz,
    Cttz,
    Ctpop,
    Bswap,
    /// `a.., b.. -> boolean`
    Icmp(Cond),
    /// `a, b -> boolean`; never `false` or `true`.
    Fcmp(FloatPredicate),
    /// `boolean, a.., b.. -> result..`. Optional for types other than integers, by their width.
    Select,
    /// On one or two floats of a type that the hardware has. Optional on two `fp128`s, as `a.., b.. -> result..`.
    Float(FloatOp),
    /// `a -> result` in another float type.
    Convert,
    /// `a.. -> float`. Optional, by the integer's width.
    FromInt {
        signed: bool,
    },
    /// `float -> a..`, rounding toward zero. Optional, by the integer's width.
    ToInt {
        signed: bool,
    },

    /// `address -> value`. An integer is extended from [`Access::bytes`], a power of two, to its type. Only an atomic
    /// load has several limbs.
    Load(Access),
    /// `address, value ->`. Only an atomic store has several limbs.
    Store(Access),
    /// `address, operand -> old value`, atomically. Optional. The old value's bits beyond the access are undefined.
    Rmw(RmwOp, Access),
    /// `address, expected.., new.. -> old value..`, atomically and without spurious failure. Optional. Bits beyond the
    /// access are ignored in the operands, and undefined in the result.
    CmpXchg(Access),
    /// `to, from ->`: copies up to 256 bytes one by one, upwards, so `to` may lie just above `from`. Optional, with the next.
    Copy(u32),
    /// `to ->`: zeroes up to 256 bytes.
    Clear(u32),
    /// `pointers -> result`, as the C library's function gives it. Optional.
    Library(Routine),
    /// A sequentially consistent fence, or with `false` one that only the compiler need respect.
    Fence(bool),
    /// `-> state`: turns interrupts off. Only on targets without [`Op::CmpXchg`].
    DisableInterrupts,
    /// `state ->`
    RestoreInterrupts,

    /// `-> pointer..` to a symbol whose address is not a constant, being thread-local or position-independent.
    AddressOf(Symbol),
    /// `-> pointer..`, where a pointer has several limbs.
    SlotAddress(Slot, i32),
    /// `size.. -> pointer..`: takes `size` bytes, a multiple of the stack's alignment, from the stack. The block has the
    /// stack's alignment, and lies clear of the outgoing arguments and of whatever else the ABI keeps at the top.
    Allocate,
    /// `-> pointer..`
    StackSave,
    /// `pointer.. ->`
    StackRestore,
    /// `-> pointer..`, as `llvm.frameaddress(0)` gives it.
    FrameAddress,
    /// `-> pointer..`
    ReturnAddress,
    /// `-> pointer`
    ThreadPointer,

    /// `-> values`, first in the entry block. The selector handles it, and the next three.
    Params,
    /// `-> value`: a stack argument in a slot that nothing writes.
    Incoming(Slot),
    /// `-> exception, selector`, first in a landing pad.
    Landing,
    Asm(AsmId),
    /// `a ->`: a stack argument of the call that follows, with [`Desc::pushes_arguments`]; the last comes first.
    ///
    /// [`Desc::pushes_arguments`]: crate::target::Desc::pushes_arguments
    Push,
    /// Removes this many pushed bytes.
    Pop(u32),
    /// `callee.., register arguments, stack map values -> results`; see [`Call`](super::Call).
    Call(CallId),
    /// Stops the program with a fault. With `true` it is a breakpoint, after which the program goes on.
    Trap(bool),

    /// `arguments`. The selector handles it, and the next two.
    Jump,
    /// Follows a call that may unwind. The first successor is the normal one, the second the landing pad.
    Unwind,
    Unreachable,
    /// `boolean`: to the first successor if it is 1, else to the second.
    Branch,
    /// `index..`, which is pointer-sized and in range.
    JumpTable(Table),
    /// `values`
    Return,
    /// As [`Op::Call`], after the epilogue.
    TailCall(CallId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Neg,
    Abs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Strlen,
    Strcpy,
    Strcmp,
    /// Of up to 256 bytes.
    Memcmp(u16),
}

/// How memory is read or written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Added to the address. With [`Desc::max_displacement`], it is at most that either way, and 0 in a constant address.
    ///
    /// [`Desc::max_displacement`]: crate::target::Desc::max_displacement
    pub offset: i32,
    pub bytes: u32,
    /// The known alignment of the accessed bytes, as a power of two.
    pub align_log2: u8,
    /// A load extends with the sign, not with zeros.
    pub signed: bool,
    /// It must happen, once, in order. Atomic accesses are volatile too.
    pub volatile: bool,
    /// It must not be split. A sequentially consistent store is followed by a fence.
    pub atomic: bool,
    /// The address space.
    pub space: u8,
}

/// An integer comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Ult,
    Uge,
    Ugt,
    Ule,
    Slt,
    Sge,
    Sgt,
    Sle,
}

impl Cond {
    /// The opposite outcome.
    pub const fn inverse(self) -> Self {
        use Cond::*;
        [Ne, Eq, Uge, Ult, Ule, Ugt, Sge, Slt, Sle, Sgt][self as usize]
    }

    /// The same outcome with the operands exchanged.
    pub const fn swapped(self) -> Self {
        use Cond::*;
        [Eq, Ne, Ugt, Ule, Ult, Uge, Sgt, Sle, Slt, Sge][self as usize]
    }

    /// The same order on unsigned numbers.
    pub const fn unsigned(self) -> Self {
        use Cond::*;
        [Eq, Ne, Ult, Uge, Ugt, Ule, Ult, Uge, Ugt, Ule][self as usize]
    }

    pub const fn is_signed(self) -> bool {
        self as u8 >= Self::Slt as u8
    }

    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// Whether it holds between operands that compare as `order`.
    pub const fn holds(self, order: std::cmp::Ordering) -> bool {
        match self.unsigned() {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ult => order.is_lt(),
            Self::Uge => order.is_ge(),
            Self::Ugt => order.is_gt(),
            _ => order.is_le(),
        }
    }
}

impl Op {
    /// Whether its results depend on its operands alone, and computing them does nothing else but perhaps trap.
    #[inline]
    pub const fn is_pure(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Sub
                | Mul
                | Product { .. }
                | DivRem { .. }
                | And
                | Or
                | Xor
                | Shl
                | LShr
                | AShr
                | Rotate
                | Funnel { .. }
                | Extend { .. }
                | Resize
                | Bitcast
                | Ctlz
                | Cttz
                | Ctpop
                | Bswap
                | Icmp(_)
                | Fcmp(_)
                | Select
                | Float(_)
                | Convert
                | FromInt { .. }
                | ToInt { .. }
                | AddressOf(_)
                | SlotAddress(..)
                | ThreadPointer
                | Incoming(_)
        )
    }

    /// Whether it must be kept when its results are unused.
    #[inline]
    pub const fn has_effect(self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            Op::StackSave | Op::FrameAddress | Op::ReturnAddress => false,
            _ => !self.is_pure(),
        }
    }

    pub const fn is_commutative(self) -> bool {
        matches!(self, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor)
    }

    pub const fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Rmw(_, access) | Op::CmpXchg(access) => Some(access),
            _ => None,
        }
    }

    pub(crate) const fn with_access(self, access: Access) -> Self {
        match self {
            Op::Load(_) => Op::Load(access),
            Op::Store(_) => Op::Store(access),
            Op::Rmw(op, _) => Op::Rmw(op, access),
            Op::CmpXchg(_) => Op::CmpXchg(access),
            _ => self,
        }
    }
}
