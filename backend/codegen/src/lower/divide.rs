//! Division: by shifts or a reciprocal when the divisor is constant, else at the narrowest width that holds the operands.

use super::Lower;
use crate::Level;
use crate::lir::{Cond, Op, Ty, Value, low_bits};
use crate::target::Scalar;

impl Lower<'_> {
    pub(super) fn quotient(&mut self, a: Value, b: Value, signed: bool, exact: bool) -> Value {
        let signed = self.stays_signed(a, b, signed);
        self.by_constant(a, b, signed, exact).unwrap_or_else(|| self.divide(a, b, signed, false))
    }

    pub(super) fn remainder(&mut self, a: Value, b: Value, signed: bool) -> Value {
        let signed = self.stays_signed(a, b, signed);
        if let Some(divisor) = self.b.func.unsigned(b).filter(|divisor| !signed && divisor.is_power_of_two()) {
            let mask = self.b.bits(self.b.ty(a), divisor - 1);
            return self.b.and(a, mask);
        }
        let Some(quotient) = self.by_constant(a, b, signed, false) else { return self.divide(a, b, signed, true) };
        // The remainder is smaller than the divisor, so its low bits are all that need computing.
        let (ty, func) = (self.b.ty(a), &self.b.func);
        let bits = if signed { func.signed_bits(b) } else { func.unsigned_bits(b) };
        let narrow = Ty::Int(bits.next_multiple_of(self.cx.desc.narrow_bits).min(ty.bits()));
        let [a, b, quotient] = [a, b, quotient].map(|value| self.b.resize(value, narrow));
        let product = self.multiply(quotient, b);
        let remainder = self.b.sub(a, product);
        self.b.cast(remainder, ty, signed)
    }

    fn stays_signed(&self, a: Value, b: Value, signed: bool) -> bool {
        signed && !(self.b.func.is_non_negative(a) && self.b.func.is_non_negative(b))
    }

    /// The narrowest legal width, or power of two of limbs, in which the division is the same.
    fn division_width(&self, a: Value, b: Value, signed: bool) -> u32 {
        let func = &self.b.func;
        // One bit more for a signed dividend, since the least value over -1 does not overflow at the full width.
        let bits = match signed {
            true if func.is_non_negative(b) => func.signed_bits(a).max(func.signed_bits(b)),
            true => (func.signed_bits(a) + 1).max(func.signed_bits(b)),
            false => func.unsigned_bits(a).max(func.unsigned_bits(b)),
        };
        match bits.min(func.ty(a).bits()) {
            bits @ 129.. => bits.next_multiple_of(64),
            bits => bits.next_power_of_two().max(self.cx.desc.narrow_bits),
        }
    }

    fn divide(&mut self, a: Value, b: Value, signed: bool, remainder: bool) -> Value {
        let (ty, bits) = (self.b.ty(a), self.division_width(a, b, signed));
        let (op, work) = (Op::DivRem { signed }, Ty::Int(bits));
        let operands = [a, b].map(|value| self.b.cast(value, work, signed));
        let result = if self.supports(op, work) {
            self.b.pure_many(op, &operands, work, 2).at(remainder.into())
        } else {
            let name = spillc_runtime::division_name(signed, remainder, bits);
            self.helper(&name, &operands.map(|value| (Scalar::Int(bits), value)), Scalar::Int(bits), signed)
        };
        self.b.cast(result, ty, signed)
    }

    fn by_constant(&mut self, a: Value, b: Value, signed: bool, exact: bool) -> Option<Value> {
        let ty = self.b.ty(a);
        let divisor = if signed { i128::from(self.b.func.signed(b)?) } else { self.b.func.unsigned(b)?.into() };
        let size = u64::try_from(divisor.unsigned_abs()).ok().filter(|&size| size != 0)?;
        let zeros = i64::from(size.trailing_zeros());
        let quotient = if size.is_power_of_two() && !signed {
            self.b.lshr_imm(a, zeros)
        } else if size.is_power_of_two() {
            let rounded = if exact || size == 1 { a } else { self.toward_zero(a, size) };
            self.b.ashr_imm(rounded, zeros)
        } else if !self.prefers_reciprocal(self.division_width(a, b, signed)) {
            return None;
        } else if exact && ty.bits() <= 64 {
            let odd = size >> zeros;
            let inverse = (0..6).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
            let shifted = if signed { self.b.ashr_imm(a, zeros) } else { self.b.lshr_imm(a, zeros) };
            let inverse = self.b.bits(ty, inverse);
            self.multiply(shifted, inverse)
        } else {
            let narrow = self.b.cast(a, Ty::Int(self.division_width(a, b, signed)), signed);
            let quotient = if signed { self.signed_reciprocal(narrow, size) } else { self.reciprocal(narrow, size) };
            self.b.cast(quotient, ty, signed)
        };
        Some(if divisor < 0 { self.b.neg(quotient) } else { quotient })
    }

    /// Adds what makes a shift of `value` round toward zero.
    fn toward_zero(&mut self, value: Value, size: u64) -> Value {
        let ty = self.b.ty(value);
        if size > 2 && size <= 1 << 15 && self.is_word(ty) {
            let (negative, raised) = (self.b.icmp_imm(Cond::Slt, value, 0), self.b.add_imm(value, size as i64 - 1));
            return self.b.select(negative, raised, value);
        }
        let (sign, mask) = (self.b.ashr_imm(value, (ty.bits() - 1).into()), self.b.bits(ty, size - 1));
        let bias = if size == 2 { self.b.lshr_imm(value, (ty.bits() - 1).into()) } else { self.b.and(sign, mask) };
        self.b.add(value, bias)
    }

    /// Whether `ty` fills one register of a machine that multiplies and selects in one instruction.
    fn is_word(&self, ty: Ty) -> bool {
        !self.cx.desc.shifts_by_steps && (ty == self.cx.desc.boolean() || ty == self.cx.desc.limb())
    }

    /// The quotient, rounded down, by an ordinary multiplication, if a magnitude of `used` bits leaves room for that.
    fn short_product(&mut self, value: Value, divisor: u64, used: u32, signed: bool) -> Option<Value> {
        let ty = self.b.ty(value);
        let (factor, shift) = (self.is_word(ty) && 2 * used <= ty.bits() && divisor >> used == 0).then(|| {
            multiplier(divisor, used, used)
                .or_else(|| multiplier(divisor, used + 1, used).map(|(factor, shift)| (factor, shift + 1)))
        })??;
        let (shift, is_short) = (used + shift, factor << used >> (ty.bits() - u32::from(signed)) == 0);
        (is_short && shift < ty.bits()).then(|| {
            let product = self.b.mul_imm(value, factor as i64);
            if signed { self.b.ashr_imm(product, shift.into()) } else { self.b.lshr_imm(product, shift.into()) }
        })
    }

    fn prefers_reciprocal(&self, bits: u32) -> bool {
        let limbs = bits.div_ceil(self.cx.desc.limb_bits);
        bits <= 64 && self.has_multiplier() && (self.level == Level::Speed || self.level == Level::Size && limbs == 1)
    }

    /// `value * factor >> (width + shift)`, exactly.
    fn high_product(&mut self, value: Value, factor: u64, shift: u32, signed: bool) -> Value {
        let ty = self.b.ty(value);
        let (wide, factor) = (Ty::Int(2 * ty.bits()), self.b.bits(ty, factor));
        let [value, factor] = [value, factor].map(|value| self.b.cast(value, wide, signed));
        let product = self.b.mul(value, factor);
        let (first, rest) =
            if wide.bits() <= self.cx.desc.limb_bits { (ty.bits() + shift, 0) } else { (ty.bits(), shift) };
        let op = if signed { Op::AShr } else { Op::LShr };
        let (first, rest) = (self.b.bits(wide, first.into()), self.b.bits(ty, rest.into()));
        let high = self.b.binary(op, product, first);
        let high = self.b.resize(high, ty);
        self.b.binary(op, high, rest)
    }

    /// Granlund and Montgomery's method, with the shortest multiplier that is exact for the bits that `value` can have.
    fn reciprocal(&mut self, value: Value, divisor: u64) -> Value {
        let (ty, used) = (self.b.ty(value), self.b.func.unsigned_bits(value));
        let bits = ty.bits();
        if divisor.ilog2() + 1 >= used {
            let divisor = self.b.bits(ty, divisor);
            let once = self.b.icmp(Cond::Uge, value, divisor);
            return self.b.zext(once, ty);
        }
        if let Some(quotient) = self.short_product(value, divisor, used, false) {
            return quotient;
        }
        if let Some((factor, shift)) = multiplier(divisor, bits, used).filter(|&(factor, _)| factor >> bits == 0) {
            return self.high_product(value, factor as u64, shift, false);
        }
        if divisor.is_multiple_of(2) {
            let halved = self.b.lshr_imm(value, divisor.trailing_zeros().into());
            return self.reciprocal(halved, divisor >> divisor.trailing_zeros());
        }
        // The multiplier has one bit too many, so the dividend is added in, in a way that cannot overflow.
        let shift = divisor.ilog2();
        let factor = (1u128 << (bits + shift + 1)) / u128::from(divisor) + 1;
        let high = self.high_product(value, factor as u64 & low_bits(bits), 0, false);
        let gap = self.b.sub(value, high);
        let half = self.b.lshr_imm(gap, 1);
        let sum = self.b.add(half, high);
        self.b.lshr_imm(sum, shift.into())
    }

    fn signed_reciprocal(&mut self, value: Value, divisor: u64) -> Value {
        let bits = self.b.ty(value).bits();
        let (factor, shift) = multiplier(divisor, bits, bits - 1).expect("a bit to spare always gives a multiplier");
        let floor = if let Some(floor) = self.short_product(value, divisor, self.b.func.signed_bits(value) - 1, true) {
            floor
        } else if factor >> (bits - 1) == 0 {
            self.high_product(value, factor as u64, shift, true)
        } else {
            // As a signed number the multiplier is 2^bits too small.
            let high = self.high_product(value, factor as u64, 0, true);
            let sum = self.b.add(high, value);
            self.b.ashr_imm(sum, shift.into())
        };
        let negative = self.b.lshr_imm(value, (bits - 1).into());
        self.b.add(floor, negative)
    }
}

/// The least `shift`, with its factor, for which `x * factor >> (bits + shift)` is `x / divisor` for all `x` of up to
/// `used` bits. The divisor is no power of two.
fn multiplier(divisor: u64, bits: u32, used: u32) -> Option<(u128, u32)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let power = 1u128 << (bits + shift);
        let factor = power / u128::from(divisor) + 1;
        (factor * u128::from(divisor) - power <= power >> used).then_some((factor, shift))
    })
}
