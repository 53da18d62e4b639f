//! The code of a function: its instructions in one flat vector, block after block.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;

use crate::{Block, Bundle, Case, Clause, Incoming, Inst, InstData, List, Name, Op, Position, Value};

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// In the order of the text.
    pub insts: PrimaryMap<Inst, InstData>,
    /// The entry comes first.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// Where each instruction starts in the IR text.
    pub positions: PrimaryMap<Inst, Position>,
    /// One for each instruction, or empty in a function without debug information.
    pub(crate) sources: Vec<Option<SourceLine>>,
    /// Sorted by instruction.
    pub(crate) weights: Vec<(Inst, List<u32>)>,
    pub(crate) pools: Pools,
}

/// The instructions `start..end`, of which the last is the terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockData {
    pub start: Inst,
    pub end: Inst,
}

/// The place in the front end's source that a `!dbg` attachment names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub file: Name,
    pub line: u32,
}

/// An item that a [`List`] can hold.
pub trait Pooled: Copy {
    #[doc(hidden)]
    fn pool(pools: &Pools) -> &Vec<Self>;
    #[doc(hidden)]
    fn pool_mut(pools: &mut Pools) -> &mut Vec<Self>;
}

macro_rules! pools {
    ($($field:ident: $item:ty),*) => {
        #[derive(Clone, Debug, Default)]
        pub struct Pools { $(pub(crate) $field: Vec<$item>,)* }

        impl Pools {
            fn clear(&mut self) { $(self.$field.clear();)* }
        }

        $(impl Pooled for $item {
            #[inline]
            fn pool(pools: &Pools) -> &Vec<Self> { &pools.$field }
            #[inline]
            fn pool_mut(pools: &mut Pools) -> &mut Vec<Self> { &mut pools.$field }
        })*
    };
}

pools!(values: Value, blocks: Block, numbers: u32, incoming: Incoming, cases: Case, bundles: Bundle, clauses: Clause);

/// Applies `$visit` to a reference to each operand of `$op` that is stored in the instruction itself.
macro_rules! inline_operands {
    ($op:expr, $visit:expr) => {
        match $op {
            Op::FNeg(a)
            | Op::Freeze(a)
            | Op::Cast { value: a, .. }
            | Op::Alloca { count: a, .. }
            | Op::Load { address: a, .. }
            | Op::Gep { base: a, .. }
            | Op::ExtractValue { aggregate: a, .. }
            | Op::VaArg { list: a }
            | Op::Ret(Some(a))
            | Op::CondBr { condition: a, .. }
            | Op::Switch { value: a, .. }
            | Op::IndirectBr { address: a, .. }
            | Op::Resume(a)
            | Op::Call(crate::Call { callee: a, .. })
            | Op::Invoke { call: crate::Call { callee: a, .. }, .. }
            | Op::CallBr { call: crate::Call { callee: a, .. }, .. } => $visit(a),
            Op::Binary { lhs: a, rhs: b, .. }
            | Op::ICmp { lhs: a, rhs: b, .. }
            | Op::FCmp { lhs: a, rhs: b, .. }
            | Op::Store { value: a, address: b, .. }
            | Op::AtomicRmw { address: a, value: b, .. }
            | Op::InsertValue { aggregate: a, value: b, .. }
            | Op::ExtractElement { vector: a, index: b }
            | Op::ShuffleVector { lhs: a, rhs: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Op::Select { condition: a, if_true: b, if_false: c }
            | Op::CmpXchg { address: a, expected: b, new: c, .. }
            | Op::InsertElement { vector: a, value: b, index: c } => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            Op::Phi(_) | Op::Fence { .. } | Op::LandingPad { .. } | Op::Ret(None) | Op::Br(_) | Op::Unreachable => {}
        }
    };
}

impl Op {
    /// Visits the operands that are not in a list, which in a constant expression is all of them.
    #[inline]
    pub fn for_each_inline_operand(&self, mut visit: impl FnMut(Value)) {
        inline_operands!(*self, visit);
    }

    #[inline]
    pub fn map_inline_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut visit = |value: &mut Value| *value = map(*value);
        inline_operands!(self, visit);
    }
}

impl Body {
    /// Empties the body and keeps its buffers.
    pub(crate) fn clear(&mut self) {
        self.insts.clear();
        self.blocks.clear();
        self.positions.clear();
        self.sources.clear();
        self.weights.clear();
        self.pools.clear();
    }

    pub fn block_insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + ExactSizeIterator + use<> {
        let BlockData { start, end } = self.blocks[block];
        (start.as_u32()..end.as_u32()).map(Inst::from_u32)
    }

    pub fn terminator(&self, block: Block) -> Inst {
        Inst::from_u32(self.blocks[block].end.as_u32() - 1)
    }

    /// The block that holds `inst`, by binary search.
    pub fn block_of(&self, inst: Inst) -> Block {
        Block::from_u32(self.blocks.values().as_slice().partition_point(|block| block.end <= inst) as u32)
    }

    /// One block for each edge out of `block`, in the order of the text: a switch's default comes first.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let (named, cases, targets): ([Option<Block>; 2], &[Case], &[Block]) = match self[self.terminator(block)].op {
            Op::Br(target) => ([Some(target), None], &[], &[]),
            Op::CondBr { if_true: a, if_false: b, .. } | Op::Invoke { normal: a, unwind: b, .. } => {
                ([Some(a), Some(b)], &[], &[])
            }
            Op::Switch { default, cases, .. } => ([Some(default), None], &self[cases], &[]),
            Op::IndirectBr { targets, .. } | Op::CallBr { targets, .. } => ([None; 2], &[], &self[targets]),
            _ => ([None; 2], &[], &[]),
        };
        named.into_iter().flatten().chain(cases.iter().map(|case| case.target)).chain(targets.iter().copied())
    }

    /// Visits every [`Value`] that `inst` uses, bundles and a phi's incoming values included.
    #[inline]
    pub fn for_each_operand(&self, inst: Inst, mut visit: impl FnMut(Value)) {
        let op = &self[inst].op;
        op.for_each_inline_operand(&mut visit);
        match *op {
            Op::Phi(incoming) => self[incoming].iter().for_each(|incoming| visit(incoming.value)),
            Op::Gep { indices, .. } => self[indices].iter().copied().for_each(visit),
            Op::Call(call) | Op::Invoke { call, .. } | Op::CallBr { call, .. } => {
                let bundled = self[call.bundles].iter().flat_map(|bundle| &self[bundle.values]);
                self[call.args].iter().chain(bundled).copied().for_each(visit);
            }
            _ => {}
        }
    }

    /// Replaces every operand of every instruction.
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        for inst in self.insts.values_mut() {
            inst.op.map_inline_operands(&mut map);
        }
        let incoming = self.pools.incoming.iter_mut().map(|incoming| &mut incoming.value);
        for value in self.pools.values.iter_mut().chain(incoming) {
            *value = map(*value);
        }
    }

    /// Replaces every block that a terminator or a phi names.
    pub fn map_blocks(&mut self, mut map: impl FnMut(Block) -> Block) {
        let mut visit = |block: &mut Block| *block = map(*block);
        for inst in self.insts.values_mut() {
            match &mut inst.op {
                Op::Br(a) | Op::Switch { default: a, .. } => visit(a),
                Op::CondBr { if_true: a, if_false: b, .. } | Op::Invoke { normal: a, unwind: b, .. } => {
                    visit(a);
                    visit(b);
                }
                _ => {}
            }
        }
        self.pools.blocks.iter_mut().for_each(&mut visit);
        self.pools.incoming.iter_mut().for_each(|incoming| visit(&mut incoming.block));
        self.pools.cases.iter_mut().for_each(|case| visit(&mut case.target));
    }

    /// The `branch_weights` of a terminator, one for each of [`Body::successors`].
    pub fn branch_weights(&self, inst: Inst) -> Option<&[u32]> {
        let index = self.weights.binary_search_by_key(&inst, |entry| entry.0).ok()?;
        Some(&self[self.weights[index].1])
    }

    pub fn source_line(&self, inst: Inst) -> Option<SourceLine> {
        self.sources.get(inst.as_u32() as usize).copied().flatten()
    }

    /// Stores `items` in their pool.
    pub fn list<T: Pooled>(&mut self, items: &[T]) -> List<T> {
        let pool = T::pool_mut(&mut self.pools);
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        List { start, len: items.len() as u32, item: PhantomData }
    }
}

impl Index<Inst> for Body {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Body {
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}

impl<T: Pooled> Index<List<T>> for Body {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &T::pool(&self.pools)[list.start as usize..][..list.len()]
    }
}

impl<T: Pooled> IndexMut<List<T>> for Body {
    fn index_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut T::pool_mut(&mut self.pools)[list.start as usize..][..list.len()]
    }
}
