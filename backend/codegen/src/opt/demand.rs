//! Dead code, found bit by bit.
//!
//! Working back from what has an effect, each value learns which of its bits are read. An instruction with no such bit
//! goes, a chain loses the limbs at its ends that nothing reads, and a mask or an extension that changes only unread bits
//! is passed over.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Replacements, constant, retain_params};
use crate::lir::{Access, Cfg, Constant, Def, Function, Inst, Known, Op, Value, Values, low_bits};

const ALL: u64 = u64::MAX;

struct Demand<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    /// Tell single bits apart, which is for legal functions.
    by_bit: bool,
    bits: Vec<u64>,
    /// Instructions that have passed their demand on, and must again if it grows.
    visited: Vec<bool>,
    /// Each parameter's place among its block's.
    places: Vec<u32>,
    pending: Vec<Def>,
    pending_params: Vec<Value>,
}

fn is_kept(func: &Function, op: Op) -> bool {
    match op {
        Op::Call(call) => !func.tables.calls[call].pure,
        _ => op.has_effect(),
    }
}

/// Every bit up to the highest of `bits`, which is what a sum or a product needs of its operands.
fn up_to(bits: u64) -> u64 {
    low_bits(64 - bits.leading_zeros())
}

/// Tells `need` which bits of each operand of `inst` the demanded bits of its results depend on.
fn operand_demands(func: &Function, inst: Inst, demanded: &[u64], mut need: impl FnMut(usize, u64)) {
    let (op, args, results) = (func.op(inst), func.args(inst), func.results(inst));
    let (count, of) = (results.len(), |index: usize| demanded[results.at(index).index()]);
    let below_top = |index: usize| match (0..count).rfind(|&index| of(index) != 0) {
        Some(top) if index == top => up_to(of(top)),
        top => {
            if top > Some(index) {
                ALL
            } else {
                0
            }
        }
    };
    let amount = args.last().and_then(|&amount| func.unsigned(amount)).map(|amount| amount as u32);
    match (op, amount) {
        (Op::Add | Op::Sub | Op::Mul, _) if count == 1 => (0..2).for_each(|index| need(index, up_to(of(0)))),
        (Op::Add | Op::Sub, _) => {
            let top = (0..count).rfind(|&index| of(index) != 0).unwrap_or(0);
            (0..2 * count).for_each(|index| {
                need(
                    index,
                    if index % count < top {
                        ALL
                    } else if index % count == top {
                        up_to(of(top))
                    } else {
                        0
                    },
                )
            });
        }
        (Op::Product { left, .. }, _) => {
            (0..args.len()).for_each(|index| need(index, below_top(index.checked_sub(left.into()).unwrap_or(index))));
        }
        (Op::And | Op::Or | Op::Xor, _) => {
            let settled = func.unsigned(args[1]).map_or(0, |mask| {
                if op == Op::And {
                    !mask
                } else if op == Op::Or {
                    mask
                } else {
                    0
                }
            });
            // An `or` of bits that never meet may yet become an addition, which reads all the lower ones.
            let adds = op == Op::Or && settled != 0 && func.are_disjoint(args[0], args[1]);
            need(0, if adds { up_to(of(0)) } else { of(0) & !settled });
            need(1, of(0));
        }
        (Op::Shl | Op::LShr | Op::AShr, Some(by)) if by < func.ty(args[0]).bits() && by > 0 => {
            let width = func.ty(args[0]).bits();
            for index in 0..count {
                let bits = match op {
                    Op::Shl => of(index) >> by | if index + 1 < count { of(index + 1) << (width - by) } else { 0 },
                    _ => of(index) << by | if index > 0 { of(index - 1) >> (width - by) } else { 0 },
                };
                let sign = op == Op::AShr && index + 1 == count && of(index) >> (width - by) != 0;
                need(index, bits | u64::from(sign) << (width - 1));
            }
            need(count, ALL);
        }
        (Op::Shl | Op::LShr | Op::AShr | Op::Rotate, None) => {
            need(0, if op == Op::Shl { up_to(of(0)) } else { ALL });
            need(1, if op == Op::Rotate { u64::from(func.ty(args[0]).bits()) - 1 } else { 63 });
        }
        (Op::Extend { from, signed }, _) => {
            let sign = signed && of(0) & !low_bits(from) != 0;
            need(0, of(0) & low_bits(from) | u64::from(sign) << (from - 1));
        }
        (Op::Resize, _) => need(0, of(0)),
        (Op::Select, _) => {
            (0..args.len()).for_each(|index| need(index, if index == 0 { ALL } else { of((index - 1) % count) }))
        }
        (Op::Store(access), _) if !access.atomic => {
            (0..args.len())
                .for_each(|index| need(index, if index + 1 == args.len() { low_bits(8 * access.bytes) } else { ALL }));
        }
        _ => (0..args.len()).for_each(|index| need(index, ALL)),
    }
}

impl<'a> Demand<'a> {
    fn of(func: &'a Function, cfg: &'a Cfg, by_bit: bool) -> Vec<u64> {
        let mut this = Self {
            func,
            cfg,
            by_bit,
            bits: vec![0; func.values.len()],
            visited: vec![false; func.insts.len()],
            places: vec![0; func.values.len()],
            pending: Vec::new(),
            pending_params: Vec::new(),
        };
        for &block in &cfg.order {
            (0..).zip(&func.blocks[block].params).for_each(|(place, param)| this.places[param.index()] = place);
        }
        for &block in cfg.order.iter().rev() {
            for &inst in func.blocks[block].insts.iter().rev() {
                this.visited[inst.index()] = true;
                this.visit(inst);
            }
            this.drain();
        }
        this.bits
    }

    fn drain(&mut self) {
        loop {
            if let Some(Def::Result(inst)) = self.pending.pop() {
                self.visit(inst);
            } else if let Some(param) = self.pending_params.pop() {
                let block = self.func.block_of(param).expect("a parameter has a block");
                for &pred in &self.cfg.preds[block] {
                    let arg = self.func.args(self.func.terminator(pred))[self.places[param.index()] as usize];
                    self.add(arg, self.bits[param.index()]);
                }
            } else {
                break;
            }
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (func, op) = (self.func, self.func.op(inst));
        if op == Op::Jump || !is_kept(func, op) && func.results(inst).all(|result| self.bits[result.index()] == 0) {
            return;
        }
        let args = func.args(inst);
        if !self.by_bit {
            return args.iter().for_each(|&arg| self.add(arg, ALL));
        }
        let mut needs = SmallVec::<[(usize, u64); 8]>::new();
        operand_demands(func, inst, &self.bits, |index, bits| needs.push((index, bits)));
        needs.into_iter().for_each(|(index, bits)| self.add(args[index], bits));
    }

    #[inline]
    fn add(&mut self, value: Value, bits: u64) {
        let (data, had) = (&self.func.values[value], self.bits[value.index()]);
        let bits = bits & data.ty.mask();
        if bits & !had == 0 {
            return;
        }
        self.bits[value.index()] = match data.def {
            // Rounding up keeps demand from creeping round a loop one bit at a time.
            Def::Param(_) => {
                self.pending_params.push(value);
                low_bits((64 - bits.leading_zeros()).next_power_of_two().max(8)) & data.ty.mask()
            }
            Def::Result(inst) if self.visited[inst.index()] => {
                self.pending.push(data.def);
                had | bits
            }
            _ => had | bits,
        };
    }
}

fn sweep(func: &mut Function, cfg: &Cfg, demanded: &[u64]) {
    retain_params(func, cfg, |param| demanded[param.index()] != 0);
    for &block in &cfg.order {
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&inst| {
            is_kept(func, func.op(inst)) || func.results(inst).any(|result| demanded[result.index()] != 0)
        });
        func.blocks[block].insts = insts;
    }
}

/// Removes the instructions and parameters on which nothing depends.
pub(crate) fn drop_dead(func: &mut Function, cfg: &Cfg) {
    let demanded = Demand::of(func, cfg, false);
    sweep(func, cfg, &demanded);
}

/// Removes from a legal function whatever only affects bits that nothing reads.
pub(crate) fn drop_undemanded(func: &mut Function, cfg: &Cfg) {
    let demanded = Demand::of(func, cfg, true);
    sweep(func, cfg, &demanded);
    let (mut replacements, mut uses, mut widening) =
        (Replacements::default(), vec![0u32; func.values.len()], Vec::new());
    for &block in &cfg.order {
        for index in 0..func.blocks[block].insts.len() {
            let inst = func.blocks[block].insts[index];
            if func.results(inst).len() > 1 {
                trim(func, inst, &demanded);
            }
            for place in 0..func.args(inst).len() {
                let arg = func.args(inst)[place];
                if demanded[arg.index()] != 0 {
                    uses[arg.index()] += 1;
                } else if func.constant(arg).is_none() {
                    func.args_mut(inst)[place] = constant(func, func.ty(arg), Constant::Undef);
                }
            }
            if let Some(same) = passed_over(func, inst, &demanded) {
                replacements.insert(func.results(inst).at(0), same);
            } else if matches!(func.op(inst), Op::Extend { .. }) {
                widening.push(inst);
            }
        }
    }
    for inst in widening {
        if let Some(load) = absorb_extension(func, inst, &demanded, &uses) {
            replacements.insert(func.results(inst).at(0), load);
        }
    }
    if !replacements.0.is_empty() {
        for &block in &cfg.order {
            let mut insts = std::mem::take(&mut func.blocks[block].insts);
            insts.retain(|&inst| func.results(inst).next().is_none_or(|first| replacements.resolve(first) == first));
            func.blocks[block].insts = insts;
        }
        replacements.apply(func, cfg);
    }
}

/// Shortens a chain to the limbs that matter.
fn trim(func: &mut Function, inst: Inst, demanded: &[u64]) {
    let (op, results) = (func.op(inst), func.results(inst));
    let (count, is_read) = (results.len(), |value: Value| demanded[value.index()] != 0);
    let (Some(mut first), Some(mut last)) = (results.clone().position(is_read), results.clone().rposition(is_read))
    else {
        return;
    };
    let old = Values::from_slice(func.args(inst));
    let args = match op {
        Op::Add | Op::Sub => {
            first = 0;
            [&old[..=last], &old[count..][..=last]].concat()
        }
        Op::Select => [&old[..1], &old[1..][first..=last], &old[1 + count..][first..=last]].concat(),
        Op::Product { left, signed } => {
            let [a, b] = [&old[..left.into()], &old[left.into()..]].map(|factor| &factor[..factor.len().min(last + 1)]);
            first = 0;
            func.insts[inst].op = if last == 0 { Op::Mul } else { Op::Product { left: a.len() as u8, signed } };
            [a, b].concat()
        }
        Op::Shl | Op::LShr | Op::AShr => {
            operand_demands(func, inst, demanded, |index, bits| {
                if index < count && bits & func.ty(old[0]).mask() != 0 {
                    (first, last) = (first.min(index), last.max(index));
                }
            });
            if op == Op::AShr && last + 1 < count {
                func.insts[inst].op = Op::LShr;
            }
            [&old[first..=last], &old[count..]].concat()
        }
        _ => return,
    };
    func.set_args(inst, &args);
    func.keep_results(inst, first..last + 1);
}

/// The operand that has the same demanded bits as the result.
fn passed_over(func: &Function, inst: Inst, demanded: &[u64]) -> Option<Value> {
    let (args, result) = (func.args(inst), func.results(inst).next()?);
    let (&operand, bits) = (args.first()?, demanded[result.index()]);
    let same = match func.op(inst) {
        Op::And => bits & !func.unsigned(args[1])? == 0,
        Op::Or | Op::Xor => bits & func.unsigned(args[1])? == 0,
        Op::Extend { from, .. } => bits & !low_bits(from) == 0 && func.ty(operand) == func.ty(result),
        _ => false,
    };
    (same && func.constant(operand).is_none()).then_some(operand)
}

/// Makes the load behind an extension do the extending, if nothing else minds.
fn absorb_extension(func: &mut Function, inst: Inst, demanded: &[u64], uses: &[u32]) -> Option<Value> {
    let Op::Extend { from, signed } = func.op(inst) else { return None };
    let (loaded, ty) = (func.args(inst)[0], func.ty(func.results(inst).at(0)));
    let (Op::Load(access), _) = func.view(loaded)? else { return None };
    let alone = uses[loaded.index()] == 1;
    let unnoticed = ty == func.ty(loaded) && demanded[loaded.index()] & !low_bits(from) == 0;
    let fits = from == 8 * access.bytes
        || from > 8 * access.bytes && (signed || !access.signed) && from == func.ty(loaded).bits();
    if !fits || !(alone || unnoticed) {
        return None;
    }
    let signed = if from == 8 * access.bytes { signed } else { access.signed };
    let load = func.producer(loaded)?;
    func.insts[load].op = Op::Load(Access { signed, ..access });
    (func.values[loaded].ty, func.values[loaded].known) = (ty, Known::nothing(ty));
    func.learn(load);
    Some(loaded)
}
