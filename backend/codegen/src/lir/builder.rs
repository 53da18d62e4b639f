//! Appends instructions to a function, simplifying them and sharing equal ones as it goes.
//!
//! Sharing needs dominance, so blocks are filled in a preorder of the dominator tree, and each is entered with a block
//! that dominates it.

use std::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::*;
use crate::target::Desc;

pub struct Builder<'a> {
    pub(crate) func: Function,
    pub desc: &'a Desc,
    pub(crate) site: Site,
    /// Only operations that a legal function may hold are made.
    pub(crate) legal: bool,
    block: Block,
    /// The current block and those that are known to dominate it, outermost first.
    dominators: Vec<Block>,
    dominates: SecondaryMap<Block, bool>,
    constants: FxHashMap<(Ty, Constant), Value>,
    /// Pure instructions by hash, each with the number of calls that preceded it.
    shared: FxHashMap<u64, (Inst, u32)>,
    calls: u32,
}

impl<'a> Builder<'a> {
    /// Starts in a new entry block.
    pub(crate) fn new(desc: &'a Desc, mut func: Function, legal: bool) -> Self {
        let block = func.blocks.push(BlockData::default());
        let mut dominates = SecondaryMap::new();
        dominates[block] = true;
        let expected = if func.insts.is_empty() { func.args.capacity() / 2 } else { 0 };
        let constants = FxHashMap::with_capacity_and_hasher(expected / 8, FxBuildHasher);
        let shared = FxHashMap::with_capacity_and_hasher(expected / 4, FxBuildHasher);
        Self {
            func,
            desc,
            site: Site::NONE,
            legal,
            block,
            dominators: vec![block],
            dominates,
            constants,
            shared,
            calls: 0,
        }
    }

    /// Goes on with a finished whole function, to add to it by [`Builder::reopen`].
    pub(crate) fn resume(desc: &'a Desc, mut func: Function) -> Self {
        let blocks = std::mem::take(&mut func.blocks);
        let mut builder = Self::new(desc, func, false);
        builder.func.blocks = blocks;
        builder
    }

    /// Takes the terminator off `block`, so that instructions can go before it, until [`Builder::close`] puts it back.
    pub(crate) fn reopen(&mut self, block: Block) -> Inst {
        let terminator = self.func.blocks[block].insts.pop().expect("a block ends in a terminator");
        self.dominators.drain(..).for_each(|left| self.dominates[left] = false);
        self.enter(block, block);
        self.site = self.func.insts[terminator].site;
        terminator
    }

    pub(crate) fn close(&mut self, terminator: Inst) {
        self.func.blocks[self.block].insts.push(terminator);
    }

    pub(crate) fn before_end<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        let terminator = self.reopen(block);
        let built = build(self);
        self.close(terminator);
        built
    }

    pub fn func(&self) -> &Function {
        &self.func
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        self.func.ty(value)
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub(crate) fn new_block(&mut self) -> Block {
        self.func.blocks.push(BlockData::default())
    }

    pub(crate) fn param(&mut self, block: Block, ty: Ty) -> Value {
        self.func.add_param(block, ty)
    }

    /// Goes on in `block`, which `dominator` dominates.
    pub(crate) fn enter(&mut self, block: Block, dominator: Block) {
        while let Some(left) = self.dominators.pop_if(|top| *top != dominator) {
            self.dominates[left] = false;
        }
        self.dominators.push(block);
        self.dominates[block] = true;
        self.block = block;
    }

    pub fn constant(&mut self, ty: Ty, constant: Constant) -> Value {
        let values = &mut self.func.values;
        *self.constants.entry((ty, constant)).or_insert_with(|| {
            let known = match constant {
                Constant::Bits(bits) if ty.is_int() => Known::exactly(ty, bits),
                _ => Known::nothing(ty),
            };
            values.push(ValueData { ty, def: Def::Const(constant), known })
        })
    }

    /// `bits`, truncated or extended with zeros.
    #[inline]
    pub fn bits(&mut self, ty: Ty, bits: u64) -> Value {
        self.constant(ty, Constant::Bits(bits & ty.mask()))
    }

    /// `value`, truncated or extended with its sign.
    pub fn int(&mut self, ty: Ty, value: i64) -> Value {
        if value < 0 && ty.bits() > 64 {
            let low = self.bits(Ty::I64, value as u64);
            return self.pure(Op::Extend { from: 64, signed: true }, &[low], ty);
        }
        self.bits(ty, value as u64)
    }

    pub(crate) fn undef(&mut self, ty: Ty) -> Value {
        // Booleans are 0 or 1 even when it does not matter which.
        self.constant(ty, if ty == Ty::I1 { Constant::Bits(0) } else { Constant::Undef })
    }

    pub fn slot(&mut self, kind: SlotKind, size: u64, align: u32) -> Slot {
        self.func.tables.slots.push(SlotData { kind, size, align })
    }

    pub fn slot_address(&mut self, slot: Slot, offset: i32) -> Value {
        self.constant(self.desc.pointer(), Constant::Slot { slot, offset })
    }

    /// The address that lies `offset` bytes into the function's stack arguments.
    pub fn incoming_address(&mut self, offset: u32) -> Value {
        let slot = self.slot(SlotKind::Incoming(offset), 0, 1);
        self.slot_address(slot, 0)
    }

    /// Appends an instruction as it is.
    pub(crate) fn push(&mut self, op: Op, args: &[Value], results: impl IntoIterator<Item = Ty>) -> Inst {
        let inst = self.func.make((self.block, self.site), op, args, results);
        self.func.blocks[self.block].insts.push(inst);
        self.func.learn(inst);
        self.calls += u32::from(matches!(op, Op::Call(_)));
        inst
    }

    /// Appends an instruction with one result as it is.
    pub(crate) fn push_one(&mut self, op: Op, args: &[Value], ty: Ty) -> Value {
        let inst = self.push(op, args, [ty]);
        self.func.results(inst).at(0)
    }

    /// The `count` results of a pure operation, from an equal instruction if there is one that is worth keeping alive.
    pub(crate) fn pure_many(&mut self, op: Op, args: &[Value], ty: Ty, count: usize) -> Results {
        let mut hasher = FxBuildHasher.build_hasher();
        (op, ty.bits(), count).hash(&mut hasher);
        args.iter().for_each(|arg| arg.hash(&mut hasher));
        let hash = hasher.finish();
        if let Some(&(inst, calls)) = self.shared.get(&hash) {
            let (data, results) = (&self.func.insts[inst], self.func.results(inst));
            let worthwhile = match op {
                Op::Mul | Op::Product { .. } | Op::DivRem { .. } | Op::Float(_) => self.dominates[data.block],
                Op::Icmp(_) | Op::Fcmp(_) | Op::SlotAddress(..) => data.block == self.block && calls == self.calls,
                _ => self.dominates[data.block] && calls == self.calls,
            };
            let same = || data.op == op && self.func.args(inst) == args && self.ty(results.at(0)) == ty;
            if worthwhile && results.len() == count && same() {
                return results;
            }
        }
        let inst = self.push(op, args, std::iter::repeat_n(ty, count));
        self.shared.insert(hash, (inst, self.calls));
        self.func.results(inst)
    }

    /// The result of a pure operation, unsimplified unless no bit of it can be set.
    #[inline]
    pub(crate) fn pure(&mut self, op: Op, args: &[Value], ty: Ty) -> Value {
        let result = self.pure_many(op, args, ty, 1).at(0);
        if self.func.known(result).maybe == 0 { self.bits(ty, 0) } else { result }
    }

    /// Moves the constant part of an address into the access.
    pub(crate) fn fold_offset(&mut self, mut address: Value, mut access: Access) -> (Value, Access) {
        while let Some((Op::Add, &[base, addend])) = self.func.view(address)
            && let Some(addend) = self.func.signed(addend)
            && let Some(sum) = addend.checked_add(access.offset.into()).filter(|sum| sum.unsigned_abs() < 1 << 30)
        {
            (address, access.offset) = (base, sum as i32);
        }
        (address, access)
    }

    pub(crate) fn load_as(&mut self, ty: Ty, address: Value, access: Access) -> Value {
        let (address, access) = self.fold_offset(address, access);
        self.push_one(Op::Load(access), &[address], ty)
    }

    pub(crate) fn store_as(&mut self, address: Value, value: Value, access: Access) {
        let (address, access) = self.fold_offset(address, access);
        self.push(Op::Store(access), &[address, value], []);
    }

    pub fn load(&mut self, ty: Ty, address: Value, offset: i32) -> Value {
        self.load_as(ty, address, Access { offset, bytes: ty.bytes(), ..Access::default() })
    }

    pub fn store(&mut self, address: Value, offset: i32, value: Value) {
        self.store_as(address, value, Access { offset, bytes: self.ty(value).bytes(), ..Access::default() });
    }

    /// Ends the current block.
    pub(crate) fn end(&mut self, op: Op, args: &[Value], succs: &[Block]) {
        self.push(op, args, []);
        self.func.blocks[self.block].succs = succs.into();
    }

    pub(crate) fn jump(&mut self, to: Block, args: &[Value]) {
        self.end(Op::Jump, args, &[to]);
    }

    /// Ends the current block with a branch to two blocks without parameters.
    pub(crate) fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        match (self.func.constant(condition), self.func.view(condition)) {
            (Some(constant), _) => self.jump(if constant == Constant::Bits(1) { if_true } else { if_false }, &[]),
            _ => self.end(Op::Branch, &[condition], &[if_true, if_false]),
        }
    }

    /// Builds two alternatives, and joins the values that they give.
    pub(crate) fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Values,
        otherwise: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        if let Some(outcome) = self.func.unsigned(condition) {
            return if outcome == 1 { then(self) } else { otherwise(self) };
        }
        let (from, [yes, no, join]) = (self.block, [(); 3].map(|()| self.new_block()));
        self.branch(condition, yes, no);
        self.enter(yes, from);
        let values = then(self);
        self.jump(join, &values);
        self.enter(no, from);
        let others = otherwise(self);
        self.jump(join, &others);
        self.enter(join, from);
        let joined = |(&a, &b): (&Value, &Value)| {
            let param = self.param(join, self.ty(a));
            self.func.values[param].known = self.func.known(a).or(self.func.known(b));
            param
        };
        values.iter().zip(&others).map(joined).collect()
    }

    /// Builds a loop that runs at least once. `body` maps the carried values to their next ones and to whether to go
    /// round again. Gives the last of them.
    pub(crate) fn repeat(
        &mut self,
        initial: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> (Values, Value),
    ) -> Values {
        let (from, [head, back, done]) = (self.block, [(); 3].map(|()| self.new_block()));
        self.jump(head, initial);
        self.enter(head, from);
        let carried: Values = initial.iter().map(|&value| self.param(head, self.ty(value))).collect();
        let (next, again) = body(self, &carried);
        let latch = self.block;
        self.branch(again, back, done);
        self.enter(back, latch);
        self.jump(head, &next);
        self.enter(done, latch);
        next
    }
}
