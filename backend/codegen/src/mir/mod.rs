//! The machine IR: a target's instructions, first over virtual registers ([`Function`]) and then over real ones ([`Code`]).

mod code;
mod form;
mod inst;

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

pub use code::{Code, CodeBlock, LiveOut, live_after};
pub(crate) use form::{ARRIVE, LAZY};
pub use form::{ASM, Constraint, Flags, Form, Kind, Role, UNWIND};
pub use inst::{Address, Anchor, Inst, MAX_REGS, Unwind};

use crate::lir::{Block, Constant, Slot, Tables, Ty, entities};
use crate::target::{PReg, RegSet};

entities! {
    /// A virtual register. It is written once, and has no constraint beyond its type.
    VReg = "v",
}

/// Where a value can be had without having been spilled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    /// Only from the instruction that computes it.
    Computed,
    Constant(Constant),
    /// A slot that always holds it.
    Slot(Slot),
    /// A reserved register that always holds it.
    Pinned(PReg),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VRegData {
    pub ty: Ty,
    pub source: Source,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: VReg,
    pub constraint: Constraint,
}

/// An instruction with its virtual operands.
#[derive(Clone, Debug)]
pub(crate) struct VInst {
    pub inst: Inst,
    pub operands: Range<u32>,
}

impl VInst {
    /// The registers that it destroys, beside its defs.
    #[inline]
    pub fn clobbers(&self) -> RegSet {
        self.inst.form.clobbers | self.inst.also_writes
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub params: Vec<VReg>,
    /// Indices into [`Function::insts`].
    pub insts: Vec<u32>,
    pub succs: SmallVec<[Block; 2]>,
    /// For the parameters of its only successor.
    pub args: Vec<VReg>,
    pub unwinds: bool,
}

/// A function in SSA form, with no critical edge: a block with several successors is their only predecessor.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub vregs: PrimaryMap<VReg, VRegData>,
    pub insts: Vec<VInst>,
    pub operands: Vec<Operand>,
    pub blocks: SecondaryMap<Block, BlockData>,
    /// Values that are worth keeping in an aligned pair of registers, low half first.
    pub partners: Vec<(VReg, VReg, Block)>,
    pub tables: Tables,
}

impl Function {
    #[inline]
    pub fn operands(&self, inst: &VInst) -> &[Operand] {
        &self.operands[inst.operands.start as usize..inst.operands.end as usize]
    }

    #[inline]
    pub fn insts_of(&self, block: Block) -> impl DoubleEndedIterator<Item = &VInst> + ExactSizeIterator {
        self.blocks[block].insts.iter().map(|&index| &self.insts[index as usize])
    }
}
