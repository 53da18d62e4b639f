//! Legalisation: splits every integer into limbs of the target's width.
//!
//! Requires a whole function. Guarantees a legal one with the same blocks. Where an integer does not fill its top limb,
//! the rest of that limb is undefined, and an operation that would see it cleans it first; only booleans are always 0
//! or 1. Each limb is simplified as it is built, so one that is known to be zero, or is only moved, costs nothing.

mod arithmetic;
mod memory;
mod shifts;

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use crate::lir::{Block, Builder, Cfg, Constant, Function, Inst, Known, Op, Ty, Value, Values, low_bits};
use crate::target::{PReg, Target};

const UNSET: u32 = u32::MAX;

struct Legalizer<'a> {
    old: &'a Function,
    target: &'a dyn Target,
    b: Builder<'a>,
    /// The bits of a limb.
    width: u32,
    /// Where in `limbs` those of each old value start.
    starts: Vec<u32>,
    limbs: Vec<Value>,
    /// The new values before this one have had their chance to form pairs.
    paired: usize,
}

pub(crate) fn legalize(mut old: Function, cfg: &Cfg, target: &dyn Target) -> Function {
    let desc = target.desc();
    let growth = if desc.limb_bits == 8 { 3 } else { 1 };
    let new = Function::with_capacity(growth * old.insts.len(), std::mem::take(&mut old.tables));
    let mut this = Legalizer {
        old: &old,
        target,
        b: Builder::new(desc, new, true),
        width: desc.limb_bits,
        paired: 0,
        starts: vec![UNSET; old.values.len()],
        limbs: Vec::with_capacity(growth * old.values.len()),
    };
    this.b.func.blocks.reserve(old.blocks.len() * 3 / 2);
    for (block, data) in &old.blocks {
        if block != Block::ENTRY {
            this.b.new_block();
        }
        this.b.func.blocks[block].insts.reserve(growth * data.insts.len());
        (this.b.func.blocks[block].likelihood, this.b.func.blocks[block].cold) = (data.likelihood, data.cold);
    }
    let mut result_regs = None;
    for block in cfg.preorder() {
        if block != Block::ENTRY {
            this.b.enter(block, cfg.idom[block]);
        }
        for &param in &old.blocks[block].params {
            let (ty, count) = this.shape(old.ty(param));
            let limb =
                |index| if this.is_zero_limb(param, index) { this.b.bits(ty, 0) } else { this.b.param(block, ty) };
            let limbs: Values = (0..count).map(limb).collect();
            if old.ty(param) == Ty::I1 {
                this.b.func.values[limbs[0]].known = Known::at_most(ty, old.known(param).maybe);
            }
            this.define(param, &limbs);
        }
        for &inst in &old.blocks[block].insts {
            this.b.site = old.insts[inst].site;
            this.inst(block, inst);
            if old.op(inst) == Op::Return {
                result_regs.get_or_insert_with(|| {
                    this.spread(&this.b.func.tables.result_regs, old.args(inst).iter().copied())
                });
            }
        }
    }
    this.b.func.tables.result_regs = result_regs.unwrap_or_default().into_vec();
    this.b.func
}

impl Legalizer<'_> {
    /// The type and the number of the limbs of a value.
    #[inline]
    fn shape(&self, ty: Ty) -> (Ty, usize) {
        match ty {
            Ty::Int(bits) if bits <= self.b.desc.narrow_bits => (self.b.desc.boolean(), 1),
            Ty::Int(bits) => (Ty::Int(self.width), bits.div_ceil(self.width) as usize),
            _ => (ty, 1),
        }
    }

    fn is_zero_limb(&self, value: Value, index: usize) -> bool {
        let ty = self.old.ty(value);
        ty.is_int()
            && ty.bits() <= 64
            && self.old.known(value).maybe >> (index as u32 * self.width) & low_bits(self.width) == 0
    }

    /// Gives `value` its limbs, and them what was known of it.
    fn define(&mut self, value: Value, limbs: &[Value]) {
        self.starts[value.index()] = self.limbs.len() as u32;
        let (ty, known) = (self.old.ty(value), self.old.known(value));
        debug_assert_eq!(limbs.len(), self.shape(ty).1);
        if self.b.desc.copies_pairs {
            let block = self.b.block();
            let is_new = |limb: Value| self.b.func.block_of(limb) == Some(block) && limb.index() >= self.paired;
            let new: Values = limbs
                .as_chunks::<2>()
                .0
                .iter()
                .filter(|pair| pair.iter().all(|&limb| is_new(limb)))
                .flatten()
                .copied()
                .collect();
            self.b.func.pairs.extend(new.chunks(2).map(|pair| (pair[0], pair[1], block)));
            self.paired = new.last().map_or(self.paired, |last| last.index() + 1);
        }
        if known == Known::nothing(ty) {
            return self.limbs.extend_from_slice(limbs);
        }
        for (index, &limb) in limbs.iter().enumerate() {
            let (own, start) = (self.b.ty(limb), index as u32 * self.width);
            if self.is_zero_limb(value, index) {
                self.limbs.push(self.b.bits(own, 0));
                continue;
            }
            if self.b.func.constant(limb).is_none() {
                let was = self.b.func.known(limb);
                let sign_bits = if own == ty { known.sign_bits.max(was.sign_bits) } else { was.sign_bits };
                let maybe = was.maybe & (known.maybe >> start | !low_bits(ty.bits() - start));
                self.b.func.values[limb].known = Known::new(own, maybe, sign_bits.into());
            }
            self.limbs.push(limb);
        }
    }

    #[inline]
    fn limbs(&mut self, value: Value) -> Values {
        let (ty, count) = self.shape(self.old.ty(value));
        let start = self.starts[value.index()];
        if start != UNSET {
            return Values::from_slice(&self.limbs[start as usize..][..count]);
        }
        let constant = self.old.constant(value).expect("a value is defined before it is used");
        let limb = |index: usize| match constant {
            Constant::Bits(bits) if count > 1 => {
                Constant::Bits(bits.unbounded_shr(index as u32 * self.width) & ty.mask())
            }
            Constant::Symbol { symbol, offset, .. } if count > 1 => {
                Constant::Symbol { symbol, offset, limb: Some(index as u8) }
            }
            _ => constant,
        };
        if let (Constant::Slot { slot, offset }, 2..) = (constant, count) {
            return self.b.pure_many(Op::SlotAddress(slot, offset), &[], ty, count).collect();
        }
        let limbs: Values = (0..count).map(limb).map(|limb| self.b.constant(ty, limb)).collect();
        self.starts[value.index()] = self.limbs.len() as u32;
        self.limbs.extend_from_slice(&limbs);
        limbs
    }

    /// The limbs of `value`, with the top one filled by zeros or by the sign.
    fn clean(&mut self, value: Value, signed: bool) -> Values {
        let bits = self.old.ty(value).bits();
        self.clean_low(value, bits, signed)
    }

    /// The limbs that hold the low `bits` of `value`, cleaned.
    fn clean_low(&mut self, value: Value, bits: u32, signed: bool) -> Values {
        let mut limbs = self.limbs(value);
        limbs.truncate(bits.div_ceil(self.width) as usize);
        let last = limbs.len() - 1;
        let (ty, used) = (self.b.ty(limbs[last]), bits - last as u32 * self.width);
        if used == 1 && signed {
            let bit = self.b.and_imm(limbs[last], 1);
            limbs[last] = self.b.neg(bit);
        } else if used < ty.bits() {
            limbs[last] = self.b.extend_low(limbs[last], used, signed, ty);
        }
        limbs
    }

    /// The limb that continues `top` upwards.
    fn fill(&mut self, top: Value, signed: bool) -> Value {
        let ty = self.b.ty(top);
        if signed { self.b.ashr_imm(top, (ty.bits() - 1).into()) } else { self.b.bits(ty, 0) }
    }

    fn extend(&mut self, limbs: &mut Values, count: usize, signed: bool) {
        if let Some(&top) = limbs.last().filter(|_| limbs.len() < count) {
            let fill = self.fill(top, signed);
            limbs.resize(count, fill);
        }
    }

    fn all_limbs(&mut self, values: &[Value]) -> Values {
        let mut limbs = Values::new();
        values.iter().for_each(|&value| limbs.extend(self.limbs(value)));
        limbs
    }

    /// The register of each limb, given that of each value.
    fn spread(&self, regs: &[PReg], values: impl Iterator<Item = Value>) -> SmallVec<[PReg; 8]> {
        let run = |(reg, value): (&PReg, Value)| (reg.0..reg.0 + self.shape(self.old.ty(value)).1 as u8).map(PReg);
        regs.iter().zip(values).flat_map(run).collect()
    }

    fn inst(&mut self, block: Block, inst: Inst) {
        let old = self.old;
        let (op, args, results) = (old.op(inst), old.args(inst), old.results(inst));
        let Some(result) = results.clone().next().filter(|_| results.len() == 1) else {
            return self.other(block, inst);
        };
        let (ty, count) = self.shape(old.ty(result));
        let limbs = match op {
            Op::Add | Op::Sub => self.sum(op, args[0], args[1]),
            Op::Mul => self.product(args[0], args[1]),
            Op::And | Op::Or | Op::Xor => {
                let (a, b) = (self.limbs(args[0]), self.limbs(args[1]));
                a.into_iter().zip(b).map(|(a, b)| self.b.binary(op, a, b)).collect()
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(op, args[0], args[1]),
            Op::Icmp(cond) => smallvec![self.compare(cond, args[0], args[1])],
            Op::Select => self.select(args[0], args[1], args[2]),
            Op::Extend { from, signed } => {
                let mut limbs =
                    if from > self.width { self.clean_low(args[0], from, signed) } else { self.limbs(args[0]) };
                if from == 1 && signed {
                    let bit = self.b.extend_low(limbs[0], 1, false, ty);
                    limbs = smallvec![self.b.neg(bit)];
                } else if from <= self.width {
                    limbs = smallvec![self.b.extend_low(limbs[0], from, signed, ty)];
                }
                self.extend(&mut limbs, count, signed);
                limbs
            }
            Op::Resize => {
                let mut limbs = self.limbs(args[0]);
                limbs[0] = self.b.resize(limbs[0], ty);
                let undef = self.b.undef(ty);
                limbs.resize(count, undef);
                self.keep_boolean(result, limbs)
            }
            Op::Bitcast if count == 1 && self.shape(old.ty(args[0])).1 == 1 => {
                let value = self.limbs(args[0])[0];
                smallvec![self.b.bitcast(value, ty)]
            }
            Op::Load(access) if !access.atomic || count == 1 => {
                let limbs = self.load(args[0], access, old.ty(result));
                self.keep_boolean(result, limbs)
            }
            Op::Incoming(slot) => self.incoming(slot, old.ty(result)),
            _ => return self.other(block, inst),
        };
        self.define(result, &limbs);
    }

    fn keep_boolean(&mut self, result: Value, mut limbs: Values) -> Values {
        if self.old.ty(result) == Ty::I1 {
            limbs[0] = self.b.and_imm(limbs[0], 1);
        }
        limbs
    }

    /// Instructions without exactly one result, and those whose operands only need spelling out as limbs.
    fn other(&mut self, block: Block, inst: Inst) {
        let old = self.old;
        let (mut op, args, results, succs) =
            (old.op(inst), old.args(inst), old.results(inst), &old.blocks[block].succs);
        let mut operands = Values::new();
        let mut rest = args;
        match op {
            Op::Store(access) if !access.atomic || self.shape(old.ty(args[1])).1 == 1 => {
                return self.store(args[0], args[1], access);
            }
            Op::Push => {
                for limb in self.limbs(args[0]).into_iter().rev() {
                    self.b.push(op, &[limb], []);
                }
                return;
            }
            Op::Jump => {
                for (&arg, &param) in args.iter().zip(&old.blocks[succs[0]].params) {
                    let limbs = self.limbs(arg).into_iter().enumerate();
                    operands.extend(limbs.filter(|&(index, _)| !self.is_zero_limb(param, index)).map(|(_, limb)| limb));
                }
                return self.b.jump(succs[0], &operands);
            }
            Op::Branch => {
                let condition = self.limbs(args[0])[0];
                return self.b.branch(condition, succs[0], succs[1]);
            }
            Op::Params => {
                self.b.func.tables.param_regs = self.spread(&self.b.func.tables.param_regs, results.clone()).into_vec()
            }
            Op::Call(id) | Op::TailCall(id) => {
                let call = &self.b.func.tables.calls[id];
                let passed = args.iter().copied().skip(usize::from(call.callee == crate::lir::Callee::Indirect));
                let regs = (self.spread(&call.args, passed), self.spread(&call.results, results.clone()));
                let call = &mut self.b.func.tables.calls[id];
                (call.args, call.results) = regs;
            }
            _ => {
                if let Some(access) = op.access() {
                    let placed;
                    (operands, placed) = self.address(args[0], access);
                    (op, rest) = (op.with_access(placed), &args[1..]);
                }
            }
        }
        operands.extend(self.all_limbs(rest));
        let shapes: SmallVec<[(Ty, usize); 4]> = results.clone().map(|result| self.shape(old.ty(result))).collect();
        let mut made = if op.is_pure() {
            self.b.pure_many(op, &operands, shapes[0].0, shapes.iter().map(|shape| shape.1).sum())
        } else {
            let inst =
                self.b.push(op, &operands, shapes.iter().flat_map(|&(ty, count)| std::iter::repeat_n(ty, count)));
            self.b.func.results(inst)
        };
        for (result, (_, count)) in results.zip(shapes) {
            let limbs = self.keep_boolean(result, made.by_ref().take(count).collect());
            self.define(result, &limbs);
        }
        if inst == old.terminator(block) {
            self.b.func.blocks[block].succs = succs.clone();
        }
    }
}
