//! Joins instructions of a legal function that a machine with wide registers and conditional moves does as one.
//!
//! - Bytes that are loaded and put together become one load, and bytes of one value or constants that are stored side by
//!   side become one store, with a byte swap if the order calls for it. Such machines need no alignment.
//! - Bits chosen from two values by a mask take three operations, not four.
//! - A select on `a & b` or `a | b` becomes two selects, so that no boolean is made.
//! - Selects on one condition become one, so that it is tested once.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Replacements, constant, drop_dead};
use crate::lir::{Access, Block, Cfg, Constant, Function, Inst, Op, Ty, Value, Values, low_bits};
use crate::target::Desc;

/// How far apart two selects may be, and how many stores are looked at together.
const WINDOW: usize = 16;

struct Combiner<'a> {
    func: &'a mut Function,
    desc: &'a Desc,
    uses: Vec<u32>,
    /// For each instruction, how many with an effect come before it.
    epochs: Vec<u32>,
    replacements: Replacements,
    changed: bool,
    block: Block,
    /// The block's instructions so far.
    out: Vec<Inst>,
}

/// A load that is or-ed into a value, this many bits up.
type Term = (Inst, Access, u32);

pub(crate) fn combine(func: &mut Function, cfg: &Cfg, desc: &Desc) {
    let (mut uses, mut epochs, mut epoch) = (vec![0; func.values.len()], vec![0; func.insts.len()], 0);
    for &inst in cfg.order.iter().flat_map(|&block| &func.blocks[block].insts) {
        func.args(inst).iter().for_each(|arg| uses[arg.index()] += 1);
        epochs[inst.index()] = epoch;
        epoch += u32::from(func.op(inst).has_effect());
    }
    let (replacements, out) = Default::default();
    let mut this = Combiner { func, desc, uses, epochs, replacements, changed: false, block: Block::ENTRY, out };
    cfg.order.iter().for_each(|&block| this.run(block));
    if this.changed {
        this.replacements.apply(func, cfg);
        drop_dead(func, cfg);
    }
}

impl Combiner<'_> {
    fn run(&mut self, block: Block) {
        let (insts, mut stores) =
            (std::mem::take(&mut self.func.blocks[block].insts), SmallVec::<[Inst; WINDOW]>::new());
        self.block = block;
        // The widest tree is tried before those within it.
        let mut merged = Vec::<(Inst, bool, u32)>::new();
        for &inst in insts.iter().rev() {
            if self.func.op(inst) == Op::Or && self.uses[self.func.results(inst).at(0).index()] > 0 {
                merged.extend(self.merge_loads(inst).map(|(is_swapped, shift)| (inst, is_swapped, shift)));
            }
        }
        for &inst in &insts {
            let op = self.func.op(inst);
            let joins =
                matches!(op, Op::Store(access) if !access.volatile && self.func.ty(self.func.args(inst)[1]).is_int());
            let same_base = |&first: &Inst| self.func.args(first)[0] == self.func.args(inst)[0];
            let extends_run = joins && stores.len() < WINDOW && stores.first().is_none_or(same_base);
            if !op.is_pure() && !extends_run {
                self.merge_stores(&mut stores);
            }
            match op {
                Op::Store(_) if joins => stores.push(inst),
                Op::Or if let Some((_, is_swapped, shift)) = merged.pop_if(|last| last.0 == inst) => {
                    self.finish_load(inst, is_swapped, shift);
                    continue;
                }
                Op::Or => self.mix_bits(inst),
                Op::Select => {
                    self.select(inst, 0);
                    continue;
                }
                _ => {}
            }
            self.out.push(inst);
        }
        self.func.blocks[block].insts = std::mem::replace(&mut self.out, insts);
        self.out.clear();
    }

    /// The operation and operands of `value`, if it has one use and is computed in this block.
    fn sole(&self, value: Value) -> Option<(Op, &[Value])> {
        let is_sole = self.uses.get(value.index()) == Some(&1) && self.func.block_of(value) == Some(self.block);
        self.func.view(value).filter(|_| is_sole)
    }

    /// Appends an instruction in the name of `origin`.
    fn push(&mut self, origin: Inst, op: Op, args: &[Value], ty: Ty) -> Value {
        let inst = self.func.make((self.block, self.func.insts[origin].site), op, args, [ty]);
        self.func.learn(inst);
        self.out.push(inst);
        self.changed = true;
        self.func.results(inst).at(0)
    }

    fn shift(&mut self, origin: Inst, op: Op, value: Value, by: u32) -> Value {
        let ty = self.func.ty(value);
        let by = (by > 0).then(|| constant(self.func, ty, Constant::Bits(by.into())));
        by.map_or(value, |by| self.push(origin, op, &[value, by], ty))
    }

    /// The low `bytes` of `value` in the other order.
    fn swap(&mut self, origin: Inst, value: Value, bytes: u32) -> Value {
        let ty = Ty::Int(32.max(8 * bytes));
        let value = if self.func.ty(value) == ty { value } else { self.push(origin, Op::Resize, &[value], ty) };
        let swapped = self.push(origin, Op::Bswap, &[value], ty);
        self.shift(origin, Op::LShr, swapped, ty.bits() - 8 * bytes)
    }

    /// `room` is the width of the narrowest type on the way, less the shifts after it.
    fn terms(&self, value: Value, shift: u32, room: u32, depth: u32, terms: &mut SmallVec<[Term; 8]>) -> Option<()> {
        let room = room.min(self.func.ty(value).bits());
        match self.sole(value).filter(|_| terms.len() < 8 && depth < 12)? {
            (Op::Or, args) => args.iter().try_for_each(|&arg| self.terms(arg, shift, room, depth + 1, terms)),
            (Op::Shl, &[inner, by]) => {
                let by = u32::try_from(self.func.unsigned(by)?).ok()?;
                self.terms(inner, shift + by.min(64), room.checked_sub(by)?, depth + 1, terms)
            }
            (Op::Extend { from, signed: false }, &[inner]) => {
                self.terms(inner, shift, room.min(from), depth + 1, terms)
            }
            (Op::Load(access), _) if !access.volatile && !access.signed && 8 * access.bytes <= room => {
                terms.push((self.func.producer(value)?, access, shift));
                Some(())
            }
            _ => None,
        }
    }

    /// Widens one of the loads under `root` to do the work of all, and makes it the root's first operand. Gives whether
    /// its bytes must then be swapped, and how far shifted.
    fn merge_loads(&mut self, root: Inst) -> Option<(bool, u32)> {
        let (ty, mut terms) = (self.func.ty(self.func.results(root).at(0)), SmallVec::new());
        self.func.args(root).iter().try_for_each(|&arg| self.terms(arg, 0, ty.bits(), 0, &mut terms))?;
        terms.sort_unstable_by_key(|term| term.1.offset);
        let (load, first, _) = terms[0];
        let (bytes, lowest) =
            (terms.iter().map(|term| term.1.bytes).sum::<u32>(), terms.iter().map(|term| term.2).min()?);
        let is_beside = |&[a, b]: &[Term; 2]| {
            i64::from(a.1.offset) + i64::from(a.1.bytes) == b.1.offset.into()
                && self.func.args(a.0) == self.func.args(b.0)
                && self.epochs[a.0.index()] == self.epochs[b.0.index()]
        };
        let is_little = terms.array_windows().all(|[a, b]| a.2 + 8 * a.1.bytes == b.2);
        let is_big = terms.array_windows().all(|[a, b]| b.2 + 8 * b.1.bytes == a.2);
        let is_swapped = is_big != self.desc.arch.is_big_endian();
        if !bytes.is_power_of_two() || !terms.array_windows().all(is_beside) || is_big == is_little {
            return None;
        }
        if is_swapped && terms.len() != bytes as usize {
            return None;
        }
        let (loaded, mut inner) = (self.func.results(load).at(0), Values::from_slice(self.func.args(root)));
        while let Some(value) = inner.pop() {
            self.uses[value.index()] = 0;
            inner.extend(
                self.func.view(value).filter(|(op, _)| op.is_pure()).into_iter().flat_map(|(_, args)| args).copied(),
            );
        }
        self.func.insts[load].op = Op::Load(Access { bytes, ..first });
        self.func.values[loaded].ty = if is_swapped { Ty::Int(32.max(8 * bytes)) } else { ty };
        self.func.learn(load);
        self.func.args_mut(root)[0] = loaded;
        Some((is_swapped, lowest))
    }

    fn finish_load(&mut self, root: Inst, is_swapped: bool, shift: u32) {
        let (result, mut value) = (self.func.results(root).at(0), self.func.args(root)[0]);
        let bytes = self.func.view(value).and_then(|(op, _)| op.access()).expect("it is the wide load").bytes;
        if is_swapped {
            value = self.swap(root, value, bytes);
        }
        if self.func.ty(value) != self.func.ty(result) {
            value = self.push(root, Op::Extend { from: 32, signed: false }, &[value], self.func.ty(result));
        }
        let value = self.shift(root, Op::Shl, value, shift);
        self.replacements.insert(result, value);
        self.changed = true;
    }

    /// `value` as another value shifted right, as far as its low `bits` go.
    fn field(&self, mut value: Value, bits: u32) -> (Value, u32) {
        let mut shift = 0;
        for _ in 0..4 {
            let (inner, by) = match self.func.view(value) {
                Some((Op::Resize, &[inner])) => (inner, Some(0)),
                Some((Op::LShr | Op::AShr, &[inner, by])) => (inner, self.func.unsigned(by)),
                _ => break,
            };
            let Some(by) = by.filter(|&by| by < 64 && shift + by as u32 + bits <= self.func.ty(inner).bits()) else {
                break;
            };
            (value, shift) = (inner, shift + by as u32);
        }
        (value, shift)
    }

    /// Merges what it can of `stores`, which have one base and no other access among them, and empties the list.
    fn merge_stores(&mut self, stores: &mut SmallVec<[Inst; WINDOW]>) {
        let place = |&store: &Inst| self.func.op(store).access().map(|access| (store, access));
        let mut sorted: SmallVec<[(Inst, Access); WINDOW]> = std::mem::take(stores).iter().filter_map(place).collect();
        sorted.sort_by_key(|(_, access)| access.offset);
        let end = |access: &Access| i64::from(access.offset) + i64::from(access.bytes);
        if sorted.array_windows().any(|[a, b]| end(&a.1) > b.1.offset.into()) {
            return;
        }
        let mut rest = &sorted[..];
        while let [(_, first), _, ..] = rest {
            let span = |count: usize| end(&rest[count - 1].1) - i64::from(first.offset);
            let fills =
                |count: usize| span(count) == rest[..count].iter().map(|(_, access)| i64::from(access.bytes)).sum();
            let fits = |&count: &usize| {
                matches!(span(count), 2 | 4 | 8) && 8 * span(count) <= self.desc.limb_bits.into() && fills(count)
            };
            let counts: SmallVec<[usize; 4]> = (2..=rest.len().min(8)).rev().filter(fits).collect();
            rest = &rest[counts.into_iter().find(|&count| self.store_as_one(&rest[..count])).unwrap_or(1)..];
        }
    }

    fn store_as_one(&mut self, parts: &[(Inst, Access)]) -> bool {
        let ((origin, first), bytes) = (parts[0], parts.iter().map(|(_, access)| access.bytes).sum::<u32>());
        let stored = |part: &(Inst, Access)| self.func.args(part.0)[1];
        let start = |(_, access): &(Inst, Access), big_endian: bool| {
            let before = access.offset.abs_diff(first.offset);
            8 * if big_endian { bytes - before - access.bytes } else { before }
        };
        let (ty, big_endian) = (Ty::Int(32.max(8 * bytes)), self.desc.arch.is_big_endian());
        let bits =
            |part| Some((self.func.unsigned(stored(part))? & low_bits(8 * part.1.bytes)) << start(part, big_endian));
        let source = |order: bool| {
            let of = |part| {
                Some(self.field(stored(part), 8 * part.1.bytes))
                    .and_then(|(value, shift)| Some((value, shift.checked_sub(start(part, order))?)))
            };
            of(&parts[0]).filter(|&first| parts.iter().all(|part| of(part) == Some(first)))
        };
        let value = match (parts.iter().map(bits).sum::<Option<u64>>(), source(big_endian), source(!big_endian)) {
            (Some(bits), ..) => constant(self.func, ty, Constant::Bits(bits)),
            (_, Some((value, shift)), _) => self.shift(origin, Op::LShr, value, shift),
            (.., Some((value, shift))) if parts.len() == bytes as usize => {
                let value = self.shift(origin, Op::LShr, value, shift);
                self.swap(origin, value, bytes)
            }
            _ => return false,
        };
        for (store, _) in parts {
            self.out.iter().rposition(|inst| inst == store).map(|index| self.out.remove(index));
        }
        self.func.insts[origin].op = Op::Store(Access { bytes, ..first });
        self.func.args_mut(origin)[1] = value;
        self.out.push(origin);
        self.changed = true;
        true
    }

    /// Rewrites `mask & a | !mask & b` as `(a ^ b) & mask ^ b`.
    fn mix_bits(&mut self, inst: Inst) {
        let both_ways = |a, b| [(a, b), (b, a)];
        let factors =
            |value| if let Some((Op::And, &[a, b])) = self.sole(value) { Some(both_ways(a, b)) } else { None };
        let inverts = |not, mask| matches!(self.sole(not), Some((Op::Xor, &[x, ones])) if x == mask && self.func.signed(ones) == Some(-1));
        let (Some(left), Some(right)) = (factors(self.func.args(inst)[0]), factors(self.func.args(inst)[1])) else {
            return;
        };
        let pairs =
            left.into_iter().flat_map(|left| right.map(|right| (left, right))).flat_map(|(x, y)| [(x, y), (y, x)]);
        let Some(((mask, a), (_, b))) = pairs.into_iter().find(|&((mask, _), (not, _))| inverts(not, mask)) else {
            return;
        };
        let differing = self.push(inst, Op::Xor, &[a, b], self.func.ty(a));
        let taken = self.push(inst, Op::And, &[differing, mask], self.func.ty(a));
        self.func.insts[inst].op = Op::Xor;
        self.func.set_args(inst, &[taken, b]);
    }

    fn select(&mut self, inst: Inst, depth: u32) {
        let is_test =
            |&value: &Value| matches!(self.sole(value), Some((Op::Icmp(_) | Op::Fcmp(_) | Op::And | Op::Or, _)));
        let is_boolean = |&value: &Value| self.func.known(value).maybe == 1 && self.func.constant(value).is_none();
        if let &[condition, yes, no] = self.func.args(inst)
            && let Some((op @ (Op::And | Op::Or), tests @ &[first, second])) = self.sole(condition)
            && tests.iter().any(is_test)
            && tests.iter().all(is_boolean)
            && depth < 4
        {
            let inner = self.push(inst, Op::Select, &[first, yes, no], self.func.ty(yes));
            self.out.pop().inspect(|&inner| self.select(inner, depth + 1));
            self.func.set_args(inst, &if op == Op::And { [second, inner, no] } else { [second, yes, inner] });
            return self.select(inst, depth + 1);
        }
        if !self.join_selects(inst) {
            self.out.push(inst);
        }
    }

    /// Makes one select of `later` and an earlier one on its condition, at the place of either.
    fn join_selects(&mut self, later: Inst) -> bool {
        let (func, start) = (&*self.func, self.out.len().saturating_sub(WINDOW));
        let shares = |&inst: &Inst| func.op(inst) == Op::Select && func.args(inst)[0] == func.args(later)[0];
        let Some(place) = self.out[start..].iter().rposition(shares).map(|place| start + place) else { return false };
        let (earlier, between) = (self.out[place], &self.out[place + 1..]);
        let replacements = &mut self.replacements;
        let mut needs = |user: Inst, maker: Inst| {
            func.args(user).iter().any(|&arg| func.producer(replacements.resolve(arg)) == Some(maker))
        };
        let can_rise = !between.iter().any(|&inst| needs(later, inst));
        let can_sink = !between.iter().any(|&inst| needs(inst, earlier));
        let calls = between.iter().any(|&inst| matches!(func.op(inst), Op::Call(_)));
        if needs(later, earlier) || !(can_rise || can_sink) || calls || func.results(earlier).len() >= 8 {
            return false;
        }
        let sides = [earlier, later].map(|inst| func.args(inst)[1..].split_at(func.results(inst).len()));
        let args: Values = [&func.args(later)[..1], sides[0].0, sides[1].0, sides[0].1, sides[1].1].concat().into();
        let old: Values = func.results(earlier).chain(func.results(later)).collect();
        let types: SmallVec<[Ty; 8]> = old.iter().map(|&value| func.ty(value)).collect();
        let joined = self.func.make((self.block, self.func.insts[later].site), Op::Select, &args, types);
        for (old, new) in old.into_iter().zip(self.func.results(joined)) {
            self.func.values[new].known = self.func.known(old);
            self.replacements.insert(old, new);
        }
        self.out.remove(place);
        self.out.insert(if can_rise { place } else { self.out.len() }, joined);
        self.changed = true;
        true
    }
}
