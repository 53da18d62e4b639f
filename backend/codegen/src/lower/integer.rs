//! Integer arithmetic that takes more than one operation: long multiplies, stepwise shifts, overflow and saturation.

use smallvec::smallvec;
use spillc_ir::{BinaryOp, Flags};

use super::Lower;
use crate::Level;
use crate::lir::{Builder, Cond, Op, Ty, Value};
use crate::target::Scalar;

impl Lower<'_> {
    pub(super) fn int_binary(&mut self, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        match op {
            // Booleans stay 0 or 1, which only the bitwise operations see to by themselves.
            Add | Sub if self.b.ty(a) == Ty::I1 => self.b.xor(a, b),
            Mul if self.b.ty(a) == Ty::I1 => self.b.and(a, b),
            Shl | LShr | AShr | UDiv | SDiv if self.b.ty(a) == Ty::I1 => a,
            URem | SRem if self.b.ty(a) == Ty::I1 => self.b.bits(Ty::I1, 0),
            Add => self.b.add(a, b),
            Sub => self.b.sub(a, b),
            Mul => self.multiply(a, b),
            And => self.b.and(a, b),
            Or if flags.contains(Flags::DISJOINT) && self.is_offset(a, b) => self.b.add(a, b),
            Or => self.b.or(a, b),
            Xor => self.b.xor(a, b),
            Shl => self.shift(Op::Shl, a, b),
            LShr => self.shift(Op::LShr, a, b),
            AShr => self.shift(Op::AShr, a, b),
            UDiv | SDiv => self.quotient(a, b, op == SDiv, flags.contains(Flags::EXACT)),
            URem | SRem => self.remainder(a, b, op == SRem),
            FAdd | FSub | FMul | FDiv | FRem => unreachable!("{op:?} is for floats"),
        }
    }

    /// Whether a disjoint `or` is better seen as a step from a loop counter, which addresses can absorb.
    fn is_offset(&self, a: Value, b: Value) -> bool {
        let func = &self.b.func;
        func.unsigned(b).is_some_and(|offset| offset < 64) && !func.are_disjoint(a, b) && func.producer(a).is_none()
    }

    pub(super) fn has_multiplier(&self) -> bool {
        self.supports(Op::Product { left: 1, signed: false }, self.cx.desc.limb())
    }

    pub(super) fn multiply(&mut self, a: Value, b: Value) -> Value {
        let (a, b) = if self.b.func.constant(a).is_some() { (b, a) } else { (a, b) };
        let (ty, limb, func) = (self.b.ty(a), self.cx.desc.limb_bits, &self.b.func);
        let factor = func.unsigned(b);
        if factor.is_some_and(|factor| factor.count_ones() <= 1 || func.unsigned(a).is_some() && ty.bits() <= 64) {
            return self.b.mul(a, b);
        }
        let limbs = |value| func.unsigned_bits(value).min(func.signed_bits(value)).div_ceil(limb);
        let length = ty.bits().div_ceil(limb);
        let products = (limbs(a) * limbs(b)).min(length * (length + 1) / 2);
        let most = match self.level {
            _ if limb > 8 => 1024,
            Level::Speed => 64,
            _ => 10,
        };
        if self.has_multiplier() && products <= most {
            return self.b.mul(a, b);
        }
        if let Some(factor) = factor.filter(|&factor| ty.bits() <= 64 && (factor ^ factor >> 1).count_ones() <= 6) {
            return self.shift_and_add(a, factor);
        }
        if let Some(&(mode, bits)) = spillc_runtime::INT_MODES.iter().find(|mode| mode.1 >= ty.bits()) {
            let args = [a, b].map(|value| (Scalar::Int(bits), self.b.resize(value, Ty::Int(bits))));
            let product = self.helper(&format!("__mul{mode}3"), &args, Scalar::Int(bits), false);
            return self.b.resize(product, ty);
        }
        let zero = self.b.bits(ty, 0);
        let step = |b: &mut Builder, state: &[Value]| {
            let odd = b.resize(state[2], Ty::I1);
            let sum = b.either(odd, |b| smallvec![b.add(state[0], state[1])], |_| smallvec![state[0]])[0];
            let rest = b.lshr_imm(state[2], 1);
            (smallvec![sum, b.shl_imm(state[1], 1), rest], b.icmp_imm(Cond::Ne, rest, 0))
        };
        self.b.repeat(&[zero, a, b], step)[0]
    }

    /// Multiplies by the non-adjacent form of `factor`, in which a run of ones costs two terms.
    fn shift_and_add(&mut self, value: Value, factor: u64) -> Value {
        let ty = self.b.ty(value);
        let (mut sum, mut term, mut rest) = (self.b.bits(ty, 0), value, u128::from(factor));
        while rest != 0 {
            term = self.b.shl_imm(term, rest.trailing_zeros().into());
            rest >>= rest.trailing_zeros();
            (sum, rest) =
                if rest & 7 == 7 { (self.b.sub(sum, term), rest + 1) } else { (self.b.add(sum, term), rest - 1) };
        }
        sum
    }

    pub(super) fn shift(&mut self, op: Op, value: Value, amount: Value) -> Value {
        let amount = self.b.defined(amount);
        if !self.cx.desc.shifts_by_steps || self.b.func.unsigned(amount).is_some() {
            return self.b.binary(op, value, amount);
        }
        let (ty, func) = (self.b.ty(value), &self.b.func);
        let most = func.known(amount).maybe.min(u64::from(ty.bits()) - 1);
        // Bits that only repeat the top need not take part.
        let (bits, signed) = match op {
            Op::Shl => (func.unsigned_bits(value).saturating_add(most as u32), false),
            Op::AShr if !func.is_non_negative(value) => (func.signed_bits(value), true),
            _ => (func.unsigned_bits(value), false),
        };
        let narrow = Ty::Int(bits.max(1).next_multiple_of(8).min(ty.bits()));
        let op = if op == Op::AShr && !signed { Op::LShr } else { op };
        let by = move |b: &mut Builder, value: Value, steps: u32| {
            let steps = b.bits(narrow, if signed { steps.min(narrow.bits() - 1) } else { steps }.into());
            b.binary(op, value, steps)
        };
        let mut value = self.b.resize(value, narrow);
        let is_speed = self.level == Level::Speed;
        if op == Op::Shl
            && most > 1
            && narrow.bits() <= 16
            && is_speed
            && (value == self.b.bits(narrow, 1) || self.has_multiplier())
        {
            let power = self.bit_at(amount);
            let power = self.b.zext(power, narrow);
            value = self.b.mul(value, power);
            let shifted = self.shift_if(op, value, amount, 3..64 - most.leading_zeros());
            return self.b.cast(shifted, ty, signed);
        }
        if narrow == Ty::I8 && is_speed && most < 8 {
            let shifted = self.shift_if(op, value, amount, 0..64 - most.leading_zeros());
            return self.b.cast(shifted, ty, signed);
        }
        // Whole bytes move at the cost of a copy, so each bit of the amount from there up is worth a test of its own.
        let by_bytes = ty.bits() > 256 || self.level == Level::Speed && narrow.bits() > 16;
        let tested = (3..64 - most.leading_zeros()).filter(|_| by_bytes).chain((most == 1).then_some(0));
        let mut count = self.b.zext(amount, Ty::I8);
        for bit in tested {
            let set = self.test_bit(amount, bit);
            value = self.b.either(set, |b| smallvec![by(b, value, 1 << bit)], |_| smallvec![value])[0];
            count = self.b.and_imm(count, if bit == 0 { 0 } else { 7 });
        }
        let step = |b: &mut Builder, state: &[Value]| {
            let (next, left) = (by(b, state[0], 1), b.add_imm(state[1], -1));
            (smallvec![next, left], b.icmp_imm(Cond::Ne, left, 0))
        };
        let any = self.b.icmp_imm(Cond::Ne, count, 0);
        let shifted = self.b.either(any, |b| smallvec![b.repeat(&[value, count], step)[0]], |_| smallvec![value])[0];
        self.b.cast(shifted, ty, signed)
    }

    /// The byte `1 << (amount & 7)`, without a loop.
    fn bit_at(&mut self, amount: Value) -> Value {
        let ([one, four], by_two) = ([1, 4].map(|bits| self.b.bits(Ty::I8, bits)), self.test_bit(amount, 1));
        let power = self.b.select(by_two, four, one);
        let power = self.shift_if(Op::Shl, power, amount, 0..1);
        let (by_four, nibble) = (self.test_bit(amount, 2), self.b.bits(Ty::I8, 4));
        let swapped = self.funnel(power, power, nibble, true);
        self.b.select(by_four, swapped, power)
    }

    /// Shifts by the part of `amount` that is in `bits`, with a test for each.
    fn shift_if(&mut self, op: Op, value: Value, amount: Value, bits: std::ops::Range<u32>) -> Value {
        bits.fold(value, |value, bit| {
            let (set, steps) = (self.test_bit(amount, bit), self.b.bits(self.b.ty(value), 1 << bit));
            let shifted = self.b.binary(op, value, steps);
            self.b.select(set, shifted, value)
        })
    }

    pub(super) fn test_bit(&mut self, value: Value, bit: u32) -> Value {
        let one = self.b.bits(self.b.ty(value), 1);
        let mask = self.b.shl_imm(one, bit.into());
        let masked = self.b.and(value, mask);
        self.b.icmp_imm(Cond::Ne, masked, 0)
    }

    /// The least signed value of a type, or with `false` the greatest.
    pub(super) fn signed_limit(&mut self, ty: Ty, least: bool) -> Value {
        let one = self.b.bits(ty, 1);
        let min = self.b.shl_imm(one, (ty.bits() - 1).into());
        if least { min } else { self.b.not(min) }
    }

    /// `a` if `cond` holds between the two, else `b`.
    pub(super) fn pick(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        let holds = self.b.icmp(cond, a, b);
        self.b.select(holds, a, b)
    }

    /// The result of an addition, a subtraction or a multiplication, and whether it overflowed.
    pub(super) fn overflowing(&mut self, op: BinaryOp, signed: bool, a: Value, b: Value) -> (Value, Value) {
        let ty = self.b.ty(a);
        if op == BinaryOp::Mul || ty == Ty::I1 {
            let [a, b] = [a, b].map(|value| self.b.cast(value, Ty::Int(2 * ty.bits()), signed));
            let exact = self.int_binary(op, Flags::empty(), a, b);
            let (low, high) = (self.b.resize(exact, ty), self.extract(exact, ty.bits(), ty.bits()));
            let fill = if signed { self.b.ashr_imm(low, (ty.bits() - 1).into()) } else { self.b.bits(ty, 0) };
            return (low, self.b.icmp(Cond::Ne, high, fill));
        }
        let (adds, result) = (op == BinaryOp::Add, self.int_binary(op, Flags::empty(), a, b));
        let overflow = match (signed, self.b.func.signed(b)) {
            (false, Some(1)) if adds => self.b.icmp_imm(Cond::Eq, result, 0),
            (false, _) if adds => self.b.icmp(Cond::Ult, result, b),
            (false, _) => self.b.icmp(Cond::Ult, a, b),
            (true, Some(step)) => self.b.icmp(if adds == (step >= 0) { Cond::Slt } else { Cond::Sgt }, result, a),
            (true, None) => {
                let (changed, other) = (self.b.xor(result, a), self.b.xor(if adds { result } else { a }, b));
                let both = self.b.and(changed, other);
                self.b.icmp_imm(Cond::Slt, both, 0)
            }
        };
        (result, overflow)
    }

    /// An addition, a subtraction or a left shift that stops at the limits of its type.
    pub(super) fn saturating(&mut self, op: BinaryOp, signed: bool, a: Value, b: Value) -> Value {
        let ty = self.b.ty(a);
        let (result, overflow) = if op == BinaryOp::Shl {
            let shifted = self.int_binary(op, Flags::empty(), a, b);
            let back =
                self.int_binary(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, Flags::empty(), shifted, b);
            (shifted, self.b.icmp(Cond::Ne, back, a))
        } else {
            self.overflowing(op, signed, a, b)
        };
        let limit = if signed {
            // Overflow always goes the way of the first operand's sign.
            let (sign, max) = (self.b.ashr_imm(a, (ty.bits() - 1).into()), self.signed_limit(ty, false));
            self.b.xor(sign, max)
        } else {
            self.b.int(ty, if op == BinaryOp::Sub { 0 } else { -1 })
        };
        self.b.select(overflow, limit, result)
    }

    pub(super) fn abs(&mut self, value: Value) -> Value {
        if self.b.ty(value) == Ty::I1 {
            return value;
        }
        let negative = self.b.icmp_imm(Cond::Slt, value, 0);
        if self.cx.desc.shifts_by_steps {
            // Where a select is a branch anyway, the negation belongs inside it.
            return self.b.either(negative, |b| smallvec![b.neg(value)], |_| smallvec![value])[0];
        }
        let negated = self.b.neg(value);
        self.b.select(negative, negated, value)
    }

    /// -1, 0 or 1 in `ty`.
    pub(super) fn three_way(&mut self, greater: Cond, a: Value, b: Value, ty: Ty) -> Value {
        let narrow = Ty::Int(ty.bits().min(self.cx.desc.narrow_bits));
        let [above, below] = [greater, greater.swapped()].map(|cond| {
            let holds = self.b.icmp(cond, a, b);
            self.b.zext(holds, narrow)
        });
        let order = self.b.sub(above, below);
        self.b.cast(order, ty, true)
    }
}
