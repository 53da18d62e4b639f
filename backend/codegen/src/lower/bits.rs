//! Counting, reversing and rotating bits, at any width, from whichever of these the target has.

use smallvec::smallvec;

use super::Lower;
use crate::lir::{Builder, Cond, Op, Ty, Value, Values};

impl Lower<'_> {
    fn is_native(&self, op: Op, ty: Ty) -> bool {
        let desc = self.cx.desc;
        (ty == desc.limb() || ty == desc.boolean()) && self.supports(op, ty)
    }

    /// The width that an operation on `ty` is widened to first: the next power of two that the target computes in.
    fn working_type(&self, ty: Ty) -> Ty {
        Ty::Int(ty.bits().next_power_of_two().max(self.cx.desc.narrow_bits))
    }

    fn halves(&mut self, value: Value) -> (Value, Value) {
        let half = self.b.ty(value).bits() / 2;
        (self.extract(value, 0, half), self.extract(value, half, half))
    }

    /// `op` is [`Op::Ctlz`], [`Op::Cttz`] or [`Op::Ctpop`].
    pub(super) fn count_bits(&mut self, op: Op, value: Value) -> Value {
        let ty = self.b.ty(value);
        let count = Ty::Int((ty.bits().ilog2() + 2).next_multiple_of(self.cx.desc.narrow_bits));
        let count = self.count_in(op, value, count);
        self.b.zext(count, ty)
    }

    fn count_in(&mut self, op: Op, value: Value, count: Ty) -> Value {
        let ty = self.b.ty(value);
        let work = self.working_type(ty);
        if work != ty {
            let mut wide = self.b.zext(value, work);
            if op == Op::Cttz {
                let one = self.b.bits(work, 1);
                let stop = self.b.shl_imm(one, ty.bits().into());
                wide = self.b.or(wide, stop);
            }
            let counted = self.count_in(op, wide, count);
            return self.b.sub_imm(counted, if op == Op::Ctlz { (work.bits() - ty.bits()).into() } else { 0 });
        }
        if ty.bits() > self.cx.desc.limb_bits {
            let (low, high) = self.halves(value);
            if op == Op::Ctpop {
                let (low, high) = (self.count_in(op, low, count), self.count_in(op, high, count));
                return self.b.add(low, high);
            }
            let (first, second) = if op == Op::Ctlz { (high, low) } else { (low, high) };
            let empty = self.b.icmp_imm(Cond::Eq, first, 0);
            let (half, zero) = (self.b.bits(count, (ty.bits() / 2).into()), self.b.bits(count, 0));
            let (skipped, searched) = (self.b.select(empty, half, zero), self.b.select(empty, second, first));
            let rest = self.count_in(op, searched, count);
            return self.b.add(rest, skipped);
        }
        let counted = match op {
            _ if self.is_native(op, ty) => self.b.pure(op, &[value], ty),
            Op::Ctlz | Op::Cttz if self.cx.desc.shifts_by_steps => self.count_by_halves(op, value),
            Op::Ctlz => {
                let smeared = (0..ty.bits().ilog2()).fold(value, |bits, step| {
                    let shifted = self.b.lshr_imm(bits, 1 << step);
                    self.b.or(bits, shifted)
                });
                let leading = self.b.not(smeared);
                self.count_in(Op::Ctpop, leading, ty)
            }
            Op::Cttz => {
                let (below, inverse) = (self.b.add_imm(value, -1), self.b.not(value));
                let trailing = self.b.and(below, inverse);
                if self.is_native(Op::Ctlz, ty) {
                    let (width, others) = (self.b.bits(ty, ty.bits().into()), self.count_in(Op::Ctlz, trailing, ty));
                    self.b.sub(width, others)
                } else {
                    self.count_in(Op::Ctpop, trailing, ty)
                }
            }
            _ => self.sideways_sum(value),
        };
        self.b.zext(counted, count)
    }

    /// Counts the zeros at one end of a limb with a branch for each bit of the count, where those are cheaper than shifts.
    fn count_by_halves(&mut self, op: Op, value: Value) -> Value {
        let ty = self.b.ty(value);
        let mut state: Values = smallvec![self.b.bits(ty, 0), value];
        for step in (0..ty.bits().ilog2()).rev().map(|bit| 1 << bit) {
            let [count, rest] = state[..] else { unreachable!("there are two") };
            let is_empty = if op == Op::Ctlz {
                self.b.icmp_imm(Cond::Ult, rest, 1 << (i64::from(ty.bits()) - step))
            } else {
                let end = self.b.and_imm(rest, (1 << step) - 1);
                self.b.icmp_imm(Cond::Eq, end, 0)
            };
            let skip = |b: &mut Builder| {
                let count = b.add_imm(count, step);
                if step > 1 {
                    return smallvec![
                        count,
                        if op == Op::Ctlz { b.shl_imm(rest, step) } else { b.lshr_imm(rest, step) }
                    ];
                }
                let is_zero = b.icmp_imm(Cond::Eq, rest, 0);
                let one_more = b.zext(is_zero, ty);
                smallvec![b.add(count, one_more), rest]
            };
            state = self.b.either(is_empty, skip, |_| smallvec![count, rest]);
        }
        state[0]
    }

    /// Counts the ones of one limb by summing ever wider fields.
    fn sideways_sum(&mut self, value: Value) -> Value {
        let (bits, b) = (self.b.ty(value).bits(), &mut self.b);
        let odd = b.lshr_imm(value, 1);
        let odd = b.and_imm(odd, 0x5555_5555_5555_5555);
        let pairs = b.sub(value, odd);
        let upper = b.lshr_imm(pairs, 2);
        let [lower, upper] = [pairs, upper].map(|half| b.and_imm(half, 0x3333_3333_3333_3333));
        let nibbles = b.add(lower, upper);
        let upper = b.lshr_imm(nibbles, 4);
        let bytes = b.add(nibbles, upper);
        let bytes = b.and_imm(bytes, 0x0f0f_0f0f_0f0f_0f0f);
        let total = b.mul_imm(bytes, 0x0101_0101_0101_0101);
        b.lshr_imm(total, (bits - 8).into())
    }

    pub(super) fn swap_bytes(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let work = self.working_type(ty);
        if ty == Ty::I8 {
            value
        } else if work != ty && (ty != Ty::I16 || self.is_native(Op::Bswap, work)) {
            let wide = self.b.resize(value, work);
            let swapped = self.swap_bytes(wide);
            self.extract(swapped, work.bits() - ty.bits(), ty.bits())
        } else if self.is_native(Op::Bswap, ty) {
            self.b.pure(Op::Bswap, &[value], ty)
        } else {
            let (low, high) = self.halves(value);
            let swapped = [self.swap_bytes(high), self.swap_bytes(low)];
            self.concat(&swapped)
        }
    }

    pub(super) fn reverse_bits(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let work = Ty::Int(ty.bits().next_power_of_two().max(8));
        if work != ty {
            let wide = self.b.resize(value, work);
            let reversed = self.reverse_bits(wide);
            return self.extract(reversed, work.bits() - ty.bits(), ty.bits());
        }
        if ty.bits() > self.cx.desc.limb_bits {
            let (low, high) = self.halves(value);
            let reversed = [self.reverse_bits(high), self.reverse_bits(low)];
            return self.concat(&reversed);
        }
        let bytes = self.swap_bytes(value);
        [4, 2, 1].into_iter().fold(bytes, |bits, width| {
            let (mask, b) = ((u64::MAX / ((1 << width) + 1)) as i64, &mut self.b);
            let (low, high) = (b.and_imm(bits, mask), b.lshr_imm(bits, width));
            let (low, high) = (b.shl_imm(low, width), b.and_imm(high, mask));
            b.or(low, high)
        })
    }

    /// The high half of `high:low` shifted left, or the low half of it shifted right, modulo the width.
    pub(super) fn funnel(&mut self, high: Value, low: Value, amount: Value, left: bool) -> Value {
        let (ty, amount) = (self.b.ty(high), self.b.defined(amount));
        let (bits, unmoved) = (ty.bits(), if left { high } else { low });
        let rotates = high == low && self.is_native(Op::Rotate, ty);
        if let Some(amount) = self.b.func.unsigned(amount).or((bits == 1).then_some(0)) {
            let by = (amount % u64::from(bits)) as u32;
            let by = if left { by } else { (bits - by) % bits };
            let count = self.b.bits(ty, by.into());
            return if by == 0 {
                unmoved
            } else if rotates {
                self.b.pure(Op::Rotate, &[high, count], ty)
            } else if self.is_native(Op::Funnel { left: true }, ty) {
                self.b.pure(Op::Funnel { left: true }, &[high, low, count], ty)
            } else if bits.is_multiple_of(self.cx.desc.limb_bits) {
                let both = self.concat(&[low, high]);
                self.extract(both, bits - by, bits)
            } else {
                let (upper, lower) = (self.b.shl(high, count), self.b.lshr_imm(low, (bits - by).into()));
                self.b.or(upper, lower)
            };
        }
        if rotates {
            let amount = if left { amount } else { self.b.neg(amount) };
            return self.b.pure(Op::Rotate, &[high, amount], ty);
        }
        if self.is_native(Op::Funnel { left }, ty) {
            return self.b.pure(Op::Funnel { left }, &[high, low, amount], ty);
        }
        let (width, last) = (self.b.bits(ty, bits.into()), self.b.bits(ty, (bits - 1).into()));
        let amount = self.remainder(amount, width, false);
        // The other half moves in two steps, so that an amount of 0 never shifts by the whole width.
        let rest = self.b.sub(last, amount);
        let (upper, lower) = if left {
            let low = self.b.lshr_imm(low, 1);
            (self.shift(Op::Shl, high, amount), self.shift(Op::LShr, low, rest))
        } else {
            let high = self.b.shl_imm(high, 1);
            (self.shift(Op::Shl, high, rest), self.shift(Op::LShr, low, amount))
        };
        self.b.or(upper, lower)
    }
}
