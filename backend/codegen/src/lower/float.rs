//! Floating-point arithmetic, comparisons and conversions, by the hardware or by libgcc's helpers.

use spillc_ir::{BinaryOp, FloatKind, FloatPredicate};
use spillc_runtime::{float_mode, int_mode};

use super::Lower;
use crate::lir::{Cond, FloatOp, Op, Ty, Value};
use crate::target::Scalar;

/// Whether a format is computed in `float`, which has enough more bits that rounding twice is rounding once.
pub(super) fn is_narrow(kind: FloatKind) -> bool {
    kind.bits() == 16
}

/// The narrowest integer that holds `bits` bits and that the conversion helpers take.
fn helper_bits(bits: u32) -> u32 {
    if bits <= 32 { 32 } else { bits.next_multiple_of(64) }
}

impl Lower<'_> {
    pub(super) fn is_hardware(&self, kind: FloatKind) -> bool {
        self.cx.desc.floats.contains(&kind)
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, kind: FloatKind, a: Value, b: Value) -> Value {
        if is_narrow(kind) {
            let [a, b] = [a, b].map(|value| self.convert(value, kind, FloatKind::Float));
            let result = self.float_binary(op, FloatKind::Float, a, b);
            return self.convert(result, FloatKind::Float, kind);
        }
        let (op, name) = match op {
            BinaryOp::FAdd => (FloatOp::Add, "add"),
            BinaryOp::FSub => (FloatOp::Sub, "sub"),
            BinaryOp::FMul => (FloatOp::Mul, "mul"),
            BinaryOp::FDiv => (FloatOp::Div, "div"),
            _ => return self.libm("fmod", kind, &[a, b]),
        };
        if self.is_hardware(kind) || kind == FloatKind::Fp128 && self.supports(Op::Float(op), self.b.ty(a)) {
            return self.b.pure(Op::Float(op), &[a, b], self.b.ty(a));
        }
        let scalar = Scalar::Float(kind);
        self.helper(&format!("__{name}{}3", float_mode(kind)), &[(scalar, a), (scalar, b)], scalar, false)
    }

    pub(super) fn fneg(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        if !ty.is_int() {
            return self.b.pure(Op::Float(FloatOp::Neg), &[value], ty);
        }
        let sign = self.signed_limit(ty, true);
        self.b.xor(value, sign)
    }

    pub(super) fn fabs(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        if !ty.is_int() {
            return self.b.pure(Op::Float(FloatOp::Abs), &[value], ty);
        }
        let magnitude = self.signed_limit(ty, false);
        self.b.and(value, magnitude)
    }

    pub(super) fn fcmp(&mut self, predicate: FloatPredicate, kind: FloatKind, a: Value, b: Value) -> Value {
        use FloatPredicate::*;
        if matches!(predicate, False | True) {
            return self.b.bits(Ty::I1, (predicate == True).into());
        }
        if is_narrow(kind) {
            let [a, b] = [a, b].map(|value| self.convert(value, kind, FloatKind::Float));
            return self.fcmp(predicate, FloatKind::Float, a, b);
        }
        if self.is_hardware(kind) {
            return self.b.pure(Op::Fcmp(predicate), &[a, b], Ty::I1);
        }
        let (name, cond) = match predicate {
            Oeq => ("eq", Cond::Eq),
            Ogt => ("gt", Cond::Sgt),
            Oge => ("ge", Cond::Sge),
            Olt => ("lt", Cond::Slt),
            Ole => ("le", Cond::Sle),
            Ord => ("unord", Cond::Eq),
            One => {
                let (less, greater) = (self.fcmp(Olt, kind, a, b), self.fcmp(Ogt, kind, a, b));
                return self.b.or(less, greater);
            }
            _ => {
                let inverse = self.fcmp(FloatPredicate::ALL[15 - predicate as usize], kind, a, b);
                return self.b.not(inverse);
            }
        };
        let (scalar, result) =
            (Scalar::Float(kind), Scalar::Int(spillc_runtime::comparison_bits(self.cx.desc.arch).min(32)));
        let order = self.helper(&format!("__{name}{}2", float_mode(kind)), &[(scalar, a), (scalar, b)], result, true);
        self.b.icmp_imm(cond, order, 0)
    }

    pub(super) fn convert(&mut self, value: Value, from: FloatKind, to: FloatKind) -> Value {
        if from == to {
            return value;
        }
        if from == FloatKind::BFloat && to == FloatKind::Float {
            let zeros = self.b.bits(Ty::I16, 0);
            let bits = self.concat(&[zeros, value]);
            return self.b.bitcast(bits, self.float_type(to));
        }
        if is_narrow(from) && to != FloatKind::Float {
            let float = self.convert(value, from, FloatKind::Float);
            return self.convert(float, FloatKind::Float, to);
        }
        if self.is_hardware(from) && self.is_hardware(to) {
            return self.b.pure(Op::Convert, &[value], self.float_type(to));
        }
        let way = if from.bits() < to.bits() { "extend" } else { "trunc" };
        let name = format!("__{way}{}{}2", float_mode(from), float_mode(to));
        self.helper(&name, &[(Scalar::Float(from), value)], Scalar::Float(to), false)
    }

    /// The narrowest conversion that the hardware has for integers of `bits` bits, and whether it is signed.
    fn native_conversion(&self, kind: FloatKind, bits: u32, signed: bool, op: fn(bool) -> Op) -> Option<(Ty, bool)> {
        let choices = [(Ty::I32, true), (Ty::I32, false), (Ty::I64, true), (Ty::I64, false)];
        let holds = |ty: Ty, by_sign: bool| {
            if signed { by_sign && ty.bits() >= bits } else { ty.bits() >= bits + u32::from(by_sign) }
        };
        choices
            .into_iter()
            .find(|&(ty, by_sign)| self.is_hardware(kind) && holds(ty, by_sign) && self.supports(op(by_sign), ty))
    }

    pub(super) fn int_to_float(&mut self, value: Value, kind: FloatKind, signed: bool) -> Value {
        let (ty, func) = (self.float_type(kind), &self.b.func);
        let bits = if signed { func.signed_bits(value) } else { func.unsigned_bits(value) };
        // Whatever `float` would round is beyond the range of `half`.
        if kind == FloatKind::Half || kind == FloatKind::BFloat && bits <= 24 {
            let float = self.int_to_float(value, FloatKind::Float, signed);
            return self.convert(float, FloatKind::Float, kind);
        }
        let from_int = |signed| Op::FromInt { signed };
        if let Some((int, by_sign)) = self.native_conversion(kind, bits, signed, from_int) {
            let int = self.b.cast(value, int, signed);
            return self.b.pure(from_int(by_sign), &[int], ty);
        }
        let bits = helper_bits(bits);
        let name = format!("__float{}{}{}", if signed { "" } else { "un" }, int_mode(bits), float_mode(kind));
        let int = self.b.cast(value, Ty::Int(bits), signed);
        self.helper(&name, &[(Scalar::Int(bits), int)], Scalar::Float(kind), signed)
    }

    pub(super) fn float_to_int(&mut self, value: Value, kind: FloatKind, ty: Ty, signed: bool) -> Value {
        if is_narrow(kind) {
            let float = self.convert(value, kind, FloatKind::Float);
            return self.float_to_int(float, FloatKind::Float, ty, signed);
        }
        let to_int = |signed| Op::ToInt { signed };
        let int = if let Some((int, by_sign)) = self.native_conversion(kind, ty.bits(), signed, to_int) {
            self.b.pure(to_int(by_sign), &[value], int)
        } else {
            let bits = helper_bits(ty.bits());
            let name = format!("__fix{}{}{}", if signed { "" } else { "uns" }, float_mode(kind), int_mode(bits));
            self.helper(&name, &[(Scalar::Float(kind), value)], Scalar::Int(bits), signed)
        };
        self.b.resize(int, ty)
    }

    /// The bits of 2 to the power `exponent`, or of infinity if that is too large.
    pub(super) fn power_of_two(kind: FloatKind, exponent: u32) -> u128 {
        let bias = (1 << (kind.exponent_bits() - 1)) - 1;
        let field = u128::from((bias + exponent).min(2 * bias + 1)) << (kind.bits() - 1 - kind.exponent_bits());
        field | u128::from(kind == FloatKind::X86Fp80) << 63
    }

    pub(super) fn float_to_int_saturating(&mut self, value: Value, kind: FloatKind, ty: Ty, signed: bool) -> Value {
        let (float, limit) = (self.float_type(kind), Self::power_of_two(kind, ty.bits() - u32::from(signed)));
        let upper = self.wide_bits(float, limit);
        let lower = self.wide_bits(float, if signed { limit | 1 << (kind.bits() - 1) } else { 0 });
        let zero = self.b.bits(ty, 0);
        let (min, max) = if signed {
            (self.signed_limit(ty, true), self.signed_limit(ty, false))
        } else {
            (zero, self.b.int(ty, -1))
        };
        let mut result = self.float_to_int(value, kind, ty, signed);
        let mut clamp = |predicate, bound, to| {
            let beyond = self.fcmp(predicate, kind, value, bound);
            result = self.b.select(beyond, to, result);
        };
        clamp(FloatPredicate::Oge, upper, max);
        clamp(FloatPredicate::Ule, lower, min);
        if signed {
            clamp(FloatPredicate::Uno, value, zero);
        }
        result
    }
}
