//! Finds the counters of a loop, and the test that ends it.

use crate::lir::{Block, Cfg, Cond, Function, Inst, LoopId, Op, Value, low_bits};

/// How far up the dominator tree the test that guards a loop is sought.
const GUARD_DEPTH: usize = 6;

/// A loop with one way in and one way round, both of them jumps.
pub(super) struct Shape {
    pub id: LoopId,
    pub header: Block,
    pub before: Block,
    pub latch: Block,
}

/// A parameter of the header that grows by a constant each time round.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub value: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
}

/// A branch that runs once on each trip, and stays in the loop while `counter + ahead` meets `cond` against `limit`.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub block: Block,
    pub compare: Inst,
    pub cond: Cond,
    pub ahead: i64,
    pub limit: Value,
}

impl Shape {
    pub fn of(func: &Function, cfg: &Cfg, id: LoopId) -> Option<Self> {
        let header = cfg.loops[id].header;
        let [a, b] = cfg.preds[header][..] else { return None };
        let (before, latch) = if cfg.contains(id, a) { (b, a) } else { (a, b) };
        let jumps = |block| func.op(func.terminator(block)) == Op::Jump;
        (!cfg.contains(id, before) && jumps(before) && jumps(latch)).then_some(Self { id, header, before, latch })
    }

    pub fn is_invariant(&self, func: &Function, cfg: &Cfg, value: Value) -> bool {
        func.block_of(value).is_none_or(|block| !cfg.contains(self.id, block))
    }

    /// Whether `block` runs exactly once on each trip round.
    pub fn is_on_every_trip(&self, cfg: &Cfg, block: Block) -> bool {
        cfg.loop_of[block] == Some(self.id) && cfg.dominates(block, self.latch)
    }

    pub fn counters(&self, func: &Function) -> Vec<Counter> {
        let [starts, nexts] = [self.before, self.latch].map(|block| func.args(func.terminator(block)));
        let counter = |(index, &value): (usize, &Value)| {
            let step = distance(func, value, nexts[index]).filter(|&step| step != 0 && func.ty(value).bits() <= 64)?;
            Some(Counter { value, start: starts[index], next: nexts[index], step })
        };
        func.blocks[self.header].params.iter().enumerate().filter_map(counter).collect()
    }

    pub fn exit(&self, func: &Function, cfg: &Cfg, counter: &Counter) -> Option<Exit> {
        let spine = std::iter::successors(Some(self.latch), |&block| (block != self.header).then(|| cfg.idom[block]));
        spine.take(32).filter(|&block| cfg.loop_of[block] == Some(self.id)).find_map(|block| {
            let branch = Some(func.terminator(block)).filter(|&branch| func.op(branch) == Op::Branch)?;
            let compare = func.producer(func.args(branch)[0])?;
            let (Op::Icmp(cond), &[a, b]) = (func.op(compare), func.args(compare)) else { return None };
            let stays = [0, 1].map(|index| cfg.contains(self.id, func.blocks[block].succs[index]));
            let cond = (stays[0] != stays[1]).then_some(if stays[0] { cond } else { cond.inverse() })?;
            [(cond, a, b), (cond.swapped(), b, a)].into_iter().find_map(|(cond, tested, limit)| {
                let ahead = distance(func, counter.value, tested).filter(|_| self.is_invariant(func, cfg, limit))?;
                Some(Exit { block, compare, cond, ahead, limit })
            })
        })
    }

    /// Whether a test on the way to the loop has found `value` not to be zero.
    fn is_guarded(&self, func: &Function, cfg: &Cfg, value: Value) -> bool {
        let narrow = if let Some((Op::Extend { .. }, &[narrow])) = func.view(value) { narrow } else { value };
        std::iter::successors(Some(self.before), |&block| Some(cfg.idom[block])).take(GUARD_DEPTH).any(|block| {
            let [pred] = cfg.preds[block][..] else { return false };
            let branch = Some(func.terminator(pred)).filter(|&branch| func.op(branch) == Op::Branch);
            let Some((Op::Icmp(cond), &[tested, bound])) = branch.and_then(|branch| func.view(func.args(branch)[0]))
            else {
                return false;
            };
            let cond = if func.blocks[pred].succs[0] == block { cond } else { cond.inverse() };
            let zero_against = if cond.is_signed() {
                func.signed(bound).map(|bound| 0.cmp(&bound))
            } else {
                func.unsigned(bound).map(|bound| 0.cmp(&bound))
            };
            (tested == value || tested == narrow) && zero_against.is_some_and(|order| !cond.holds(order))
        })
    }

    /// The greatest value, as an unsigned number, that a counter has at the header. If there is one, it never wraps there.
    pub fn greatest(&self, func: &Function, cfg: &Cfg, counter: &Counter, exit: &Exit) -> Option<u64> {
        if let Some(trips) = exit.trips(func, counter) {
            let start = func.unsigned(counter.start)?;
            let last = i128::from(start) + i128::from(trips - 1) * i128::from(counter.step);
            return u64::try_from(last)
                .ok()
                .filter(|&last| last <= func.ty(counter.value).mask())
                .map(|last| last.max(start));
        }
        let [start, limit] = [counter.start, exit.limit].map(|value| func.known(value).maybe);
        let (step, ahead) = (u64::try_from(counter.step).ok()?, u64::try_from(exit.ahead).ok()?);
        match exit.cond {
            Cond::Ne
                if step == 1 && start == 0 && (ahead == 0 || ahead == 1 && self.is_guarded(func, cfg, exit.limit)) =>
            {
                limit.checked_sub(ahead)
            }
            Cond::Ult | Cond::Slt => {
                let greatest = start.max(limit.checked_add(step)?.saturating_sub(ahead + 1));
                let room = low_bits(func.ty(counter.value).bits() - u32::from(exit.cond.is_signed()));
                (limit <= room && greatest.checked_add(ahead.max(step))? <= room).then_some(greatest)
            }
            _ => None,
        }
    }
}

impl Exit {
    /// How often the test runs, if that is a constant and no other way out is taken.
    pub fn trips(&self, func: &Function, counter: &Counter) -> Option<u64> {
        let number = |value| {
            if self.cond.is_signed() {
                func.signed(value).map(i128::from)
            } else {
                func.unsigned(value).map(i128::from)
            }
        };
        let (first, limit, step) =
            (number(counter.start)? + i128::from(self.ahead), number(self.limit)?, i128::from(counter.step));
        let modulus = 1i128 << func.ty(counter.value).bits();
        let range = if self.cond.is_signed() { -modulus / 2..modulus / 2 } else { 0..modulus };
        let steps = match self.cond.unsigned() {
            Cond::Ne => {
                Some(((limit - first) * step.signum()).rem_euclid(modulus)).filter(|gap| gap % step == 0)? / step.abs()
            }
            Cond::Ult if step > 0 => ((limit - first).max(0) + step - 1) / step,
            Cond::Ugt if step < 0 => ((first - limit).max(0) - step - 1) / -step,
            _ => return None,
        };
        let is_exact = self.cond == Cond::Ne || range.contains(&first) && range.contains(&(first + steps * step));
        u64::try_from(steps + 1).ok().filter(|_| is_exact)
    }
}

/// The constant that `to` is more than `from`.
fn distance(func: &Function, from: Value, mut to: Value) -> Option<i64> {
    let mut sum = 0i64;
    for _ in 0..4 {
        if to == from {
            return Some(sum);
        }
        let (Op::Add, &[rest, constant]) = func.view(to)? else { return None };
        (to, sum) = (rest, sum.checked_add(func.signed(constant)?)?);
    }
    None
}
