//! What calls and inline assembly carry beside their operands.

use smallvec::SmallVec;

use super::{Constant, Slot, Symbol};
use crate::target::{PReg, RegSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Direct(Symbol),
    /// The first operands are the limbs of a pointer.
    Indirect,
    /// No call at all, but this many bytes of no-ops for a runtime to patch. There may be none.
    Nops(u32),
    /// `__builtin_setjmp` and `__builtin_longjmp`, which the target does in line. Only where it has [`Desc::unwinding`].
    ///
    /// [`Desc::unwinding`]: crate::target::Desc::unwinding
    SetJump,
    LongJump,
}

/// A call is one instruction. Its stack arguments have been stored or pushed by the instructions just before it.
#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// The register of each argument. While the function is whole, a wide argument goes on in the next registers.
    pub args: SmallVec<[PReg; 8]>,
    pub results: SmallVec<[PReg; 8]>,
    pub clobbers: RegSet,
    /// The bytes of stack arguments that the callee removes.
    pub callee_pops: u32,
    /// It can be dropped if its results are unused.
    pub(crate) pure: bool,
    pub(crate) pad: Option<Pad>,
    pub(crate) stack_map: Option<Box<StackMap>>,
}

/// What the landing pad of a call catches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pad {
    /// Selector values, in the order they are tried: positive for a catch, negative for a filter, 0 for a clean-up.
    pub actions: Vec<i32>,
}

/// What a function's exception table lists beside its calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exceptions {
    pub personality: Option<Symbol>,
    /// The type info of each positive selector value; `None` catches everything.
    pub types: Vec<Option<Symbol>>,
    /// The filters, encoded. A negative selector value counts into them.
    pub filters: Vec<u8>,
}

/// A record of `.llvm_stackmaps`.
#[derive(Clone, Debug)]
pub struct StackMap {
    pub id: u64,
    pub entries: Vec<MapEntry>,
    /// The record names the start of the instruction, not the return address.
    pub at_start: bool,
}

/// Where one value of a stack map is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MapEntry {
    Constant(i64),
    /// The value is an address in the frame.
    Address {
        slot: Slot,
        offset: i32,
    },
    Stored {
        slot: Slot,
        offset: i32,
        bytes: u16,
    },
    Register {
        reg: PReg,
        bytes: u16,
    },
    /// The call's next stack map operand, until the allocator has placed it.
    Operand {
        bytes: u16,
    },
}

/// A statement of inline assembly. Its instruction's results are the limbs of the register outputs, and its operands
/// the limbs of the register and memory inputs.
#[derive(Clone, Debug)]
pub struct Asm {
    pub template: String,
    /// In the order in which the template numbers them.
    pub operands: Vec<AsmOperand>,
    pub clobbers: RegSet,
    /// The limbs of a wide operand go in aligned pairs.
    pub pairs: bool,
}

#[derive(Clone, Debug)]
pub enum AsmOperand {
    Immediate(Constant),
    Registers {
        /// Where each limb may go.
        allowed: RegSet,
        output: bool,
        /// An output that is written before all inputs are read.
        early: bool,
        /// An input that shares the registers of this output.
        tied: Option<usize>,
        /// The registers hold the address of a memory operand.
        memory: bool,
        /// The register of each limb, once they are allocated.
        regs: SmallVec<[PReg; 4]>,
    },
}
