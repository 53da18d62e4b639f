//! Loops: what does not change is computed before them, what grows by a constant is stepped instead of computed, and a
//! counter that is then only compared counts down to zero, in the narrowest type that will do.
//!
//! This runs while pointers and counters are whole. All of it is exact in wrapping arithmetic, so it relies on no promise
//! that the IR makes about overflow.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::induction::{Counter, Exit, Shape};
use crate::lir::{Block, Builder, Cfg, Cond, Function, Inst, Op, Ty, Value, Values, sign_extend};
use crate::target::Desc;

/// A loop with more instructions than this is left alone, which bounds the work on deep nests.
const LARGEST: usize = 1500;
/// The most values that one loop is given to step.
const MOST_STEPPED: usize = 5;

/// `scale * counter + terms + offset`.
#[derive(Clone)]
struct Affine {
    counter: usize,
    /// `None` where the counter is multiplied by a value.
    scale: Option<i64>,
    /// Values that the loop does not change, each with its factor, in order.
    terms: SmallVec<[(Value, i64); 2]>,
    offset: i64,
    /// The instructions that it takes to compute from the counter.
    cost: f32,
}

/// Values that the rest of the loop uses, and that differ only by constants.
struct Family {
    members: Vec<Value>,
    /// The least offset at which it is used, counting the displacements of accesses.
    lowest: i64,
    is_address: bool,
    /// What computing it costs on each trip.
    cost: f32,
}

struct Loops<'a> {
    b: Builder<'a>,
    cfg: &'a Cfg,
    small: bool,
    /// How often each value is an operand, among the first `counted` instructions.
    uses: Vec<u32>,
    counted: usize,
}

pub(crate) fn improve_loops(func: Function, cfg: &Cfg, desc: &Desc) -> Function {
    let (small, counted, uses) = (func.tables.needs.small, func.insts.len(), func.use_counts(cfg));
    let mut loops = Loops { b: Builder::resume(desc, func), cfg, small, uses, counted };
    for id in cfg.loops.keys().filter(|&id| cfg.blocks_of(id).len() < LARGEST) {
        let size: usize = cfg.blocks_of(id).iter().map(|&block| loops.b.func.blocks[block].insts.len()).sum();
        if let Some(shape) = Shape::of(&loops.b.func, cfg, id).filter(|_| size < LARGEST) {
            loops.hoist(&shape);
            loops.reduce(&shape);
        }
    }
    loops.b.func
}

impl Loops<'_> {
    fn insts(&self, shape: &Shape) -> Vec<Inst> {
        self.cfg.blocks_of(shape.id).iter().flat_map(|&block| &self.b.func.blocks[block].insts).copied().collect()
    }

    fn hoist(&mut self, shape: &Shape) {
        let (func, cfg) = (&mut self.b.func, self.cfg);
        for &block in cfg.blocks_of(shape.id).iter().filter(|&&block| shape.is_on_every_trip(cfg, block)) {
            let mut insts = std::mem::take(&mut func.blocks[block].insts);
            insts.retain(|&inst| {
                // A comparison is made again by its user anyway, and a division may trap.
                let (op, args) = (func.op(inst), func.args(inst));
                let stays = !op.is_pure() || matches!(op, Op::Icmp(_) | Op::Fcmp(_) | Op::DivRem { .. });
                if stays || !args.iter().all(|&arg| shape.is_invariant(func, cfg, arg)) {
                    return true;
                }
                let before = &mut func.blocks[shape.before].insts;
                before.insert(before.len() - 1, inst);
                func.insts[inst].block = shape.before;
                false
            });
            func.blocks[block].insts = insts;
        }
    }

    fn limbs(&self, value: Value) -> f32 {
        self.b.ty(value).bits().div_ceil(self.b.desc.limb_bits) as f32
    }

    /// The result of `inst` in terms of a counter. `bounded` says which counters never wrap.
    fn affine(
        &self,
        shape: &Shape,
        known: &FxHashMap<Value, Affine>,
        bounded: &[Option<u64>],
        inst: Inst,
    ) -> Option<Affine> {
        let (func, desc) = (&self.b.func, self.b.desc);
        let (op, args) = (func.op(inst), func.args(inst));
        let place = args.iter().position(|arg| known.contains_key(arg))?;
        // A boolean is always 0 or 1 in its register, so nothing may be added to it.
        let can_step = |ty: Ty| ty.is_int() && ty != Ty::I1 && ty.bits() <= 64;
        let result = func.results(inst).next().filter(|&result| can_step(func.ty(result)))?;
        let (mut form, limbs) = (known[&args[place]].clone(), self.limbs(result));
        let other = args.get(1 - place.min(1)).copied().filter(|&other| shape.is_invariant(func, self.cfg, other));
        let times = |form: &mut Affine, factor: i64| {
            form.scale = form.scale.map(|scale| scale.wrapping_mul(factor));
            form.offset = form.offset.wrapping_mul(factor);
            form.terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_mul(factor));
        };
        match (op, other.and_then(|other| func.signed(other))) {
            (Op::Add, Some(constant)) => form.offset = form.offset.wrapping_add(constant),
            (Op::Or, Some(constant)) if func.are_disjoint(args[0], args[1]) => {
                form.offset = form.offset.wrapping_add(constant)
            }
            (Op::Add | Op::Sub, _) => {
                if op == Op::Sub && place == 1 {
                    times(&mut form, -1);
                }
                form.terms.push((other?, if op == Op::Sub && place == 0 { -1 } else { 1 }));
                form.terms.sort_unstable();
                form.cost += limbs + (limbs - 1.0).min(2.0);
            }
            (Op::Shl, Some(by @ 0..64)) if place == 0 => {
                times(&mut form, 1 << by);
                form.cost += if desc.shifts_by_steps { limbs * (by % 8).clamp(1, 3) as f32 } else { limbs };
            }
            (Op::Mul, factor) => {
                match factor {
                    Some(factor) => times(&mut form, factor),
                    None if other.is_none() => return None,
                    None => form = Affine { scale: None, terms: [(result, 1)][..].into(), offset: 0, ..form },
                }
                form.cost += 1.5 * limbs * limbs;
            }
            (Op::Resize, _) if func.ty(result).bits() < func.ty(args[0]).bits() => {}
            (Op::Extend { from, signed }, _) if func.producer(args[0]).is_none() && from == func.ty(args[0]).bits() => {
                bounded[form.counter].filter(|greatest| !signed || greatest >> (from - 1) == 0)?;
                form.cost += 0.5;
            }
            _ => return None,
        }
        Some(form)
    }

    /// What is left of an address to compute, once an access has done what it can by itself.
    fn beyond_addressing(&self, shape: &Shape, mut address: Value) -> Value {
        let (func, scales) = (&self.b.func, u64::from(self.b.desc.index_scales));
        let is_invariant = |value| shape.is_invariant(func, self.cfg, value);
        if let Some((Op::Add, &[a, b])) = func.view(address).filter(|_| scales != 0)
            && is_invariant(a) != is_invariant(b)
        {
            address = if is_invariant(a) { b } else { a };
            if let Some((Op::Shl, &[index, by])) = func.view(address)
                && func.unsigned(by).is_some_and(|by| by < 8 && scales >> by & 1 != 0)
            {
                address = index;
            }
        }
        address
    }

    fn reduce(&mut self, shape: &Shape) {
        let counters = shape.counters(&self.b.func);
        if counters.is_empty() {
            return;
        }
        self.uses.resize(self.b.func.values.len(), 0);
        for inst in (self.counted..self.b.func.insts.len()).map(Inst::new) {
            self.b.func.args(inst).iter().for_each(|arg| self.uses[arg.index()] += 1);
        }
        self.counted = self.b.func.insts.len();

        let (func, cfg, insts) = (&self.b.func, self.cfg, self.insts(shape));
        let exits: Vec<Option<Exit>> = counters.iter().map(|counter| shape.exit(func, cfg, counter)).collect();
        let bounded: Vec<Option<u64>> = counters
            .iter()
            .zip(&exits)
            .map(|(counter, exit)| shape.greatest(func, cfg, counter, exit.as_ref()?))
            .collect();
        let plain = |counter| Affine { counter, scale: Some(1), terms: SmallVec::new(), offset: 0, cost: 0.0 };
        let mut forms: FxHashMap<Value, Affine> =
            counters.iter().enumerate().map(|(index, counter)| (counter.value, plain(index))).collect();
        let (mut families, mut inside) = (Vec::<Family>::new(), FxHashMap::<Value, u32>::default());
        // The counters that the loop needs for more than to count its trips and to compute families.
        let mut needed = vec![false; counters.len()];
        for &inst in &insts {
            let args = func.args(inst);
            args.iter().filter(|arg| forms.contains_key(arg)).for_each(|&arg| *inside.entry(arg).or_default() += 1);
            if let Some(form) = self
                .affine(shape, &forms, &bounded, inst)
                .filter(|_| args.iter().filter(|arg| forms.contains_key(arg)).count() == 1)
            {
                forms.insert(func.results(inst).at(0), form);
                continue;
            }
            for (place, &arg) in args.iter().enumerate().filter(|(_, arg)| forms.contains_key(arg)) {
                let access = func.op(inst).access().filter(|_| place == 0);
                let value = if access.is_some() { self.beyond_addressing(shape, arg) } else { arg };
                let Some(form) = forms.get(&value) else { continue };
                let is_own_step = inst == func.terminator(shape.latch)
                    && func.blocks[shape.header].params[place] == counters[form.counter].value;
                let is_own_test = exits[form.counter]
                    .is_some_and(|exit| exit.compare == inst && self.uses[func.results(inst).at(0).index()] == 1);
                if is_own_step || is_own_test || form.cost == 0.0 {
                    needed[form.counter] |= !is_own_step && !is_own_test;
                    continue;
                }
                let is_kin = |family: &Family| {
                    let other = &forms[&family.members[0]];
                    (other.counter, other.scale, &other.terms, func.ty(family.members[0]))
                        == (form.counter, form.scale, &form.terms, func.ty(value))
                };
                let index = families.iter().position(is_kin).unwrap_or_else(|| {
                    families.push(Family { members: Vec::new(), lowest: i64::MAX, is_address: true, cost: 0.0 });
                    families.len() - 1
                });
                let (family, block) = (&mut families[index], func.block_of(value).expect("it is computed in the loop"));
                if !family.members.contains(&value) {
                    let is_regular = cfg.loop_of[block] != Some(shape.id) || shape.is_on_every_trip(cfg, block);
                    family.cost += form.cost * if is_regular { 1.0 } else { 0.45 };
                    family.members.push(value);
                }
                family.lowest = family.lowest.min(
                    form.offset
                        .saturating_add(access.filter(|_| value == arg).map_or(0, |access| access.offset.into())),
                );
                family.is_address &= access.is_some();
            }
        }
        forms.iter().for_each(|(value, form)| {
            needed[form.counter] |= self.uses[value.index()] > inside.get(value).copied().unwrap_or(0)
        });

        let is_innermost = cfg.loops[shape.id].innermost;
        let mut room = MOST_STEPPED;
        for (index, counter) in counters.iter().enumerate() {
            let own: Vec<(&Family, f32)> = (families
                .iter()
                .filter(|family| forms[&family.members[0]].counter == index))
            .map(|family| {
                let step =
                    if family.is_address && self.b.desc.post_increments { 1.0 } else { self.limbs(family.members[0]) };
                // One more value to keep is dear where other loops need the registers, or code size counts.
                let burden = if is_innermost && !self.small { 0.0 } else { self.limbs(family.members[0]) };
                (family, family.cost - step - burden)
            })
            .collect();
            let can_count_down = exits[index].filter(|exit| {
                !needed[index] && (exit.cond == Cond::Ne || exit.trips(&self.b.func, counter).is_some())
            });
            let bonus = if self.b.desc.shifts_by_steps { 2.0 } else { 0.9 };
            let replaces = !needed[index]
                && own.len() <= room
                && own.iter().map(|entry| entry.1).sum::<f32>() + bonus * f32::from(can_count_down.is_some()) > 0.0;
            // One family may be computed from another, so all are evaluated before any is rewritten.
            let chosen = own.into_iter().filter(|entry| replaces || entry.1 > 0.0).take(room);
            let chosen: Vec<_> =
                chosen.map(|(family, _)| (family, self.start_and_step(shape, counter, &forms, family))).collect();
            room -= chosen.len();
            chosen.into_iter().for_each(|(family, first)| self.step(shape, &forms, family, first));
            if let Some(exit) = can_count_down.filter(|_| replaces) {
                self.count_down(shape, counter, &exit, bounded[index]);
            } else if let Some(exit) = exits[index].filter(|exit| exit.cond == Cond::Ne && exit.ahead == 0) {
                self.test_stepped(shape, counter, &exit);
            }
        }
        for inst in insts {
            if let Some(access) = self.b.func.op(inst).access() {
                let (address, access) = self.b.fold_offset(self.b.func.args(inst)[0], access);
                (self.b.func.args_mut(inst)[0], self.b.func.insts[inst].op) =
                    (address, self.b.func.op(inst).with_access(access));
            }
        }
    }

    /// Computes what `value` would be with the counter at `at`.
    fn evaluate(&mut self, shape: &Shape, value: Value, counter: Value, at: Value) -> Value {
        if value == counter {
            return at;
        }
        let Some(inst) = self.b.func.producer(value).filter(|_| !shape.is_invariant(&self.b.func, self.cfg, value))
        else {
            return value;
        };
        let (op, ty, args) = (self.b.func.op(inst), self.b.ty(value), Values::from_slice(self.b.func.args(inst)));
        let args: Values = args.into_iter().map(|arg| self.evaluate(shape, arg, counter, at)).collect();
        match op {
            Op::Resize => self.b.resize(args[0], ty),
            Op::Extend { from, signed } => self.b.extend_low(args[0], from, signed, ty),
            _ => self.b.binary(if op == Op::Or { Op::Add } else { op }, args[0], args[1]),
        }
    }

    /// Adds a parameter to the header that starts at `start`, and to which `step` is added at the end of `block`.
    fn add_counter(&mut self, shape: &Shape, start: Value, step: Value, block: Block) -> (Value, Value) {
        let value = self.b.param(shape.header, self.b.ty(start));
        let next = self.b.before_end(block, |b| b.add(value, step));
        for (from, arg) in [(shape.before, start), (shape.latch, next)] {
            let jump = self.b.func.terminator(from);
            let args = [self.b.func.args(jump), &[arg]].concat();
            self.b.func.set_args(jump, &args);
            self.uses.resize(self.b.func.values.len(), 0);
            self.uses[arg.index()] += 1;
        }
        (value, next)
    }

    fn start_and_step(
        &mut self,
        shape: &Shape,
        counter: &Counter,
        forms: &FxHashMap<Value, Affine>,
        family: &Family,
    ) -> (Value, Value) {
        let (first, form) = (family.members[0], &forms[&family.members[0]]);
        let ty = self.b.ty(first);
        let jump = self.b.reopen(shape.before);
        let initial = self.evaluate(shape, first, counter.value, counter.start);
        let step = match form.scale {
            Some(scale) => self.b.int(ty, scale.wrapping_mul(counter.step)),
            None => {
                let second = self.b.add_imm(counter.start, counter.step);
                let second = self.evaluate(shape, first, counter.value, second);
                self.b.sub(second, initial)
            }
        };
        let start = self.b.add_imm(initial, family.lowest.wrapping_sub(form.offset));
        self.b.close(jump);
        (start, step)
    }

    fn step(
        &mut self,
        shape: &Shape,
        forms: &FxHashMap<Value, Affine>,
        family: &Family,
        (start, step): (Value, Value),
    ) {
        let ty = self.b.ty(start);
        // A latch that only passes the arguments on would cost a jump if it held anything.
        let last = match self.cfg.preds[shape.latch][..] {
            [pred]
                if self.b.func.blocks[shape.latch].insts.len() == 1
                    && self.cfg.loop_of[pred] == Some(shape.id)
                    && self.b.func.op(self.b.func.terminator(pred)) == Op::Branch =>
            {
                pred
            }
            _ => shape.latch,
        };
        let (value, _) = self.add_counter(shape, start, step, last);
        for &member in &family.members {
            let (inst, offset) = (
                self.b.func.producer(member).expect("it is computed"),
                self.b.int(ty, forms[&member].offset.wrapping_sub(family.lowest)),
            );
            self.b.func.insts[inst].op = Op::Add;
            self.b.func.set_args(inst, &[value, offset]);
            self.uses[value.index()] += 1;
        }
    }

    fn count_down(&mut self, shape: &Shape, counter: &Counter, exit: &Exit, greatest: Option<u64>) {
        let (ty, narrow) = (self.b.ty(counter.value), self.b.desc.narrow_bits);
        let trips = exit.trips(&self.b.func, counter);
        let most = trips.or(greatest.filter(|_| counter.step == 1).and_then(|greatest| greatest.checked_add(1)));
        // A count of 2^n is 0 in n bits, and still runs that often.
        let bits = most
            .map_or(ty.bits(), |most| (64 - (most - 1).leading_zeros()).max(1).next_multiple_of(narrow).min(ty.bits()));
        // A count that is narrower than any register would have to be cleaned for each test.
        let stride = counter.step.unsigned_abs();
        let bits = if trips.is_some() || stride.is_power_of_two() && stride < 64 { bits.max(narrow) } else { bits };
        if counter.step < 0 && bits == ty.bits() && self.b.func.is_zero(exit.limit) && exit.ahead == counter.step {
            return;
        }
        let jump = self.b.reopen(shape.before);
        let (count, step) = match trips {
            Some(trips) => (self.b.bits(Ty::Int(bits), trips), -1),
            None => {
                let (from, to) =
                    if counter.step > 0 { (counter.start, exit.limit) } else { (exit.limit, counter.start) };
                let gap = self.b.sub(to, from);
                let gap =
                    self.b.add_imm(gap, counter.step.wrapping_sub(exit.ahead).wrapping_mul(counter.step.signum()));
                let gap = if bits > ty.bits() {
                    // A gap of 0 stands for the counter's whole range.
                    let before_last = self.b.add_imm(gap, -(stride as i64));
                    let before_last = self.b.zext(before_last, Ty::Int(bits));
                    self.b.add_imm(before_last, stride as i64)
                } else {
                    gap
                };
                (
                    self.b.resize(gap, Ty::Int(bits)),
                    sign_extend(counter.step.wrapping_abs().wrapping_neg() as u64, bits),
                )
            }
        };
        self.b.close(jump);
        let step = self.b.int(Ty::Int(bits), step);
        let (_, left) = self.add_counter(shape, count, step, exit.block);
        let zero = self.b.int(Ty::Int(bits), 0);
        self.leave_when_equal(shape, exit, left, zero);
    }

    /// Tests the counter's next value, if that is made before the test anyway, so that the two need not both be kept.
    fn test_stepped(&mut self, shape: &Shape, counter: &Counter, exit: &Exit) {
        let func = &self.b.func;
        let is_made = func.block_of(counter.next).is_some_and(|block| self.cfg.dominates(block, exit.block));
        if is_made && func.ty(counter.value) != Ty::I1 && self.uses[func.results(exit.compare).at(0).index()] == 1 {
            let limit = self.b.before_end(shape.before, |b| b.add_imm(exit.limit, counter.step));
            self.leave_when_equal(shape, exit, counter.next, limit);
        }
    }

    fn leave_when_equal(&mut self, shape: &Shape, exit: &Exit, a: Value, b: Value) {
        let stays = self.cfg.contains(shape.id, self.b.func.blocks[exit.block].succs[0]);
        let cond = if stays { Cond::Ne } else { Cond::Eq };
        let condition = self.b.before_end(exit.block, |builder| builder.icmp(cond, a, b));
        let branch = self.b.func.terminator(exit.block);
        self.b.func.args_mut(branch)[0] = condition;
    }
}
