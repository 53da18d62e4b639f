//! Shifts over limbs. Whole limbs move by renaming, and only what is left of the amount takes instructions.

use smallvec::smallvec;

use super::Legalizer;
use crate::lir::{Cond, Op, Value, Values};

impl Legalizer<'_> {
    pub(super) fn shift(&mut self, op: Op, value: Value, amount: Value) -> Values {
        let bits = self.old.ty(value).bits();
        let mut limbs = if op == Op::Shl { self.limbs(value) } else { self.clean(value, op == Op::AShr) };
        limbs.iter_mut().for_each(|limb| *limb = self.b.defined(*limb));
        // Machines look at no more than the low byte of an amount, but folding looks at all of a constant one.
        let is_constant = self.limbs(amount).iter().any(|&limb| self.b.func.constant(limb).is_some());
        let amount = if bits < 8 || is_constant { self.clean(amount, false) } else { self.limbs(amount) };
        let amount = amount.iter().map(|&limb| self.b.defined(limb)).collect::<Values>();
        if let [only] = limbs[..] {
            return smallvec![self.b.binary(op, only, amount[0])];
        }
        let op = if op == Op::AShr && self.b.func.is_non_negative(limbs[limbs.len() - 1]) { Op::LShr } else { op };
        let Some(low) = self.b.func.unsigned(amount[0]) else { return self.shift_by_variable(op, limbs, amount[0]) };
        let second = self.b.func.unsigned(amount[1]).unwrap_or(0).unbounded_shl(self.width);
        let amount = (low | second).min(u64::from(bits) - 1) as u32;
        let (count, whole, rest) = (limbs.len(), (amount / self.width) as usize, amount % self.width);
        if op == Op::Shl {
            let mut shifted = self.shift_within(op, &limbs[..count - whole], rest);
            shifted.insert_from_slice(0, &vec![self.b.bits(self.b.ty(limbs[0]), 0); whole]);
            return shifted;
        }
        let mut shifted = self.shift_within(op, &limbs[whole..], rest);
        if whole > 0 {
            let fill = self.fill(limbs[count - 1], op == Op::AShr);
            shifted.resize(count, fill);
        }
        shifted
    }

    /// Shifts by less than a limb.
    fn shift_within(&mut self, op: Op, limbs: &[Value], by: u32) -> Values {
        let (ty, count) = (self.b.ty(limbs[0]), limbs.len());
        if by == 0 {
            return limbs.into();
        }
        if !self.b.desc.shifts_by_steps {
            let amount = self.b.bits(ty, by.into());
            return self.shift_each(op, limbs, amount);
        }
        let zero = self.b.bits(ty, 0);
        let mut wider: Values = limbs.into();
        let is_single = op != Op::Shl && limbs[1..].iter().all(|&limb| limb == zero);
        if by <= self.width / 2 || count == 1 || is_single {
            self.steps(op, limbs, by)
        } else if op == Op::Shl {
            // A whole limb too far and a few steps back is the shorter way.
            wider.insert(0, zero);
            self.steps(Op::LShr, &wider, self.width - by)[..count].into()
        } else {
            wider.push(self.fill(limbs[count - 1], op == Op::AShr));
            self.steps(Op::Shl, &wider, self.width - by)[1..].into()
        }
    }

    /// One shift through the carry flag, over the limbs that bits can leave or reach.
    fn steps(&mut self, op: Op, limbs: &[Value], by: u32) -> Values {
        let (ty, func) = (self.b.ty(limbs[0]), &self.b.func);
        let mut shifted: Values = limbs.into();
        let holds_bits = |&limb: &Value| !func.is_zero(limb);
        let (Some(mut first), Some(mut last)) = (limbs.iter().position(holds_bits), limbs.iter().rposition(holds_bits))
        else {
            return shifted;
        };
        if op == Op::Shl && func.unsigned_bits(limbs[last]) + by > self.width {
            last = (last + 1).min(limbs.len() - 1);
        } else if op != Op::Shl && func.known(limbs[first]).maybe.trailing_zeros() < by {
            first = first.saturating_sub(1);
        }
        let op = if op == Op::AShr && last + 1 < limbs.len() { Op::LShr } else { op };
        let (run, amount) = (&limbs[first..=last], self.b.bits(ty, by.into()));
        let results = if run.len() == 1 || run.iter().all(|&limb| self.b.func.unsigned(limb).is_some()) {
            self.shift_each(op, run, amount)
        } else {
            self.b.pure_many(op, &[run, &[amount]].concat(), ty, run.len()).collect()
        };
        shifted[first..=last].copy_from_slice(&results);
        shifted
    }

    /// Shifts each limb by less than its width, taking in bits from its neighbour.
    fn shift_each(&mut self, op: Op, limbs: &[Value], amount: Value) -> Values {
        let end = if op == Op::Shl { 0 } else { limbs.len() - 1 };
        let limb = |index: usize| match op {
            _ if index == end => self.b.binary(op, limbs[index], amount),
            Op::Shl => self.funnel(limbs[index], limbs[index - 1], amount, true),
            _ => self.funnel(limbs[index + 1], limbs[index], amount, false),
        };
        (0..limbs.len()).map(limb).collect()
    }

    fn funnel(&mut self, high: Value, low: Value, amount: Value, left: bool) -> Value {
        let (ty, func) = (self.b.ty(high), &self.b.func);
        let op = Op::Funnel { left };
        if self.target.supports(op, ty) && func.constant(high).is_none() && func.constant(low).is_none() {
            return self.b.pure(op, &[high, low, amount], ty);
        }
        let (upper, lower) = if let Some(by) = func.unsigned(amount) {
            let by = if left { by } else { u64::from(self.width) - by };
            (self.b.shl_imm(high, by as i64), self.b.lshr_imm(low, (u64::from(self.width) - by) as i64))
        } else {
            // The neighbour moves in two steps, so that an amount of 0 never shifts by the whole width.
            let rest = self.b.xor_imm(amount, (self.width - 1).into());
            if left {
                let low = self.b.lshr_imm(low, 1);
                (self.b.shl(high, amount), self.b.lshr(low, rest))
            } else {
                let high = self.b.shl_imm(high, 1);
                (self.b.shl(high, rest), self.b.lshr(low, amount))
            }
        };
        self.b.or(upper, lower)
    }

    /// Shifts within limbs, then by whole limbs for each higher bit of the amount.
    fn shift_by_variable(&mut self, op: Op, limbs: Values, amount: Value) -> Values {
        let (count, fill) = (limbs.len(), self.fill(limbs[limbs.len() - 1], op == Op::AShr));
        let within = self.b.and_imm(amount, (self.width - 1).into());
        let mut limbs = self.shift_each(op, &limbs, within);
        for step in (0..).map(|bit| 1usize << bit).take_while(|&step| step < count) {
            let source = |index: usize| if op == Op::Shl { index.checked_sub(step) } else { Some(index + step) };
            let moved = (0..count)
                .map(|index| source(index).and_then(|from| limbs.get(from).copied()).unwrap_or(fill))
                .collect();
            let bit = self.b.and_imm(amount, step as i64 * i64::from(self.width));
            let set = self.b.icmp_imm(Cond::Ne, bit, 0);
            limbs = self.select_limbs(set, moved, limbs);
        }
        limbs
    }
}
