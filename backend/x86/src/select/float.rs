//! Floats in XMM registers, and casts between those and the general registers.

use smallvec::SmallVec;
use spillc_codegen::lir::{FloatOp, Op, Ty, Value};
use spillc_codegen::mir::{Anchor, VReg};

use super::Select;
use crate::table::X;

impl Select<'_, '_> {
    /// Emits an instruction whose memory operand is a constant.
    pub fn literal(&mut self, op: X, size: u8, regs: &[VReg], bits: u64) {
        let mem = self.data(Anchor::Literal);
        self.emit(op, size, regs, mem).imm = bits as i64;
    }

    /// Emits an instruction whose last operand is the float `value`, from memory if it can be.
    pub(super) fn with_float(&mut self, op: X, size: u8, regs: &[VReg], value: Value) {
        if let Some(bits) = self.func.unsigned(value) {
            return self.literal(op, size, regs, bits);
        }
        let source = self.whole(value);
        self.emit(op, size, regs, source);
    }

    /// Whether SSE can convert an integer of these limbs, in either direction.
    pub(super) fn is_sse_integer(&self, limbs: &[Value], signed: bool) -> bool {
        matches!(*limbs, [limb] if signed || self.size(limb) < self.word)
    }

    pub(super) fn float(&mut self, op: Op, args: &[Value], result: Value) {
        let (ty, size, to) = (self.func.ty(result), self.size(result), self.cx.def(result));
        let needs_x87 = matches!(op, Op::FromInt { signed } if !self.is_sse_integer(args, signed));
        if ty == Ty::F80 || self.func.ty(args[0]) == Ty::F80 || needs_x87 {
            self.compute(op, args, 0);
            return self.pop(result);
        }
        match op {
            Op::Convert => {
                self.with_float(if ty == Ty::F64 { X::FloatToDouble } else { X::DoubleToFloat }, 4, &[to], args[0])
            }
            Op::FromInt { signed } => {
                let (mut source, mut size) = (self.whole(args[0]), self.size(args[0]));
                if !signed {
                    (source, size) = (self.make(X::Mov, Ty::I32, &[], source, 0).into(), 8);
                }
                self.emit(if ty == Ty::F32 { X::IntToFloat } else { X::IntToDouble }, size, &[to], source);
            }
            Op::Float(FloatOp::Sqrt) => self.with_float(X::FloatSqrt, size, &[to], args[0]),
            Op::Float(op @ (FloatOp::Neg | FloatOp::Abs)) => {
                let sign = 1 << (ty.bits() - 1);
                let (row, mask) = if op == FloatOp::Neg { (X::XorVector, sign) } else { (X::AndVector, sign - 1) };
                let (value, mask) = (self.reg(args[0]), self.cx.bits(ty, mask));
                self.emit(row, size, &[to, value], mask);
            }
            _ => {
                let row = match op {
                    Op::Float(FloatOp::Add) => X::FloatAdd,
                    Op::Float(FloatOp::Sub) => X::FloatSub,
                    Op::Float(FloatOp::Mul) => X::FloatMul,
                    _ => X::FloatDiv,
                };
                let in_memory = |value| self.func.constant(value).is_some() || self.folds(value, size);
                let swaps = row.row().commutes && in_memory(args[0]) && !in_memory(args[1]);
                let first = self.reg(args[usize::from(swaps)]);
                self.with_float(row, size, &[to, first], args[usize::from(!swaps)]);
            }
        }
    }

    pub(super) fn truncate(&mut self, value: Value, signed: bool, results: &[Value]) {
        let (float, size) = (self.func.ty(value), self.size(value));
        if float == Ty::F80 || results.len() > 1 {
            return self.truncate_on_x87(value, signed, results);
        }
        let (row, to) = (if float == Ty::F32 { X::FloatToInt } else { X::DoubleToInt }, self.cx.def(results[0]));
        if self.is_sse_integer(results, signed) {
            return self.with_float(row, if signed { self.size(results[0]) } else { 8 }, &[to], value);
        }
        let (ty, value, lowered) = (self.func.ty(results[0]), self.reg(value), self.cx.temp(float));
        let half = 2f64.powi(ty.bits() as i32 - 1);
        let bits = if float == Ty::F32 { (half as f32).to_bits().into() } else { half.to_bits() };
        let small = self.make(row, ty, &[], value, 0);
        self.literal(X::FloatSub, size, &[lowered, value], bits);
        let large = self.make(row, ty, &[], lowered, 0);
        self.merge_halves(&[small], &[large], results);
    }

    /// Makes an unsigned conversion from two signed ones: of the float, and of it less half the range. The first gives
    /// just the top bit if it overflows.
    pub(super) fn merge_halves(&mut self, small: &[VReg], large: &[VReg], results: &[Value]) {
        let ty = self.func.ty(results[0]);
        let overflowed = self.make(X::SarImm, ty, &[], small[small.len() - 1], i64::from(ty.bits()) - 1);
        for ((&small, &large), &result) in small.iter().zip(large).zip(results) {
            let rest = self.make(X::And, ty, &[large], overflowed, 0);
            self.emit(X::Or, self.size(result), &[self.cx.def(result), rest], small);
        }
    }

    pub(super) fn bitcast(&mut self, args: &[Value], results: &[Value]) {
        if self.func.ty(args[0]).is_int() {
            let vector = self.gather(args, self.func.ty(results[0]));
            self.cx.alias(results[0], vector);
        } else {
            let vector = self.reg(args[0]);
            self.scatter(vector, results);
        }
    }

    /// Puts limbs side by side in an XMM register.
    pub(super) fn gather(&mut self, limbs: &[Value], ty: Ty) -> VReg {
        if limbs.iter().all(|&limb| self.func.is_zero(limb)) {
            let zero = self.cx.temp(ty);
            self.emit(X::ClearVector, 4, &[], zero);
            return zero;
        }
        let mut parts = SmallVec::<[VReg; 4]>::new();
        for &limb in limbs {
            let (part, source) = (self.cx.temp(ty), self.reg(limb));
            self.emit(X::ToVector, self.size(limb), &[part], source);
            parts.push(part);
        }
        let mut row = if self.size(limbs[0]) == 4 { X::Unpack32 } else { X::Unpack64 };
        while parts.len() > 1 {
            let mut join = |pair: &[VReg]| pair.get(1).map_or(pair[0], |&high| self.make(row, ty, &pair[..1], high, 0));
            parts = parts.chunks(2).map(&mut join).collect();
            row = X::Unpack64;
        }
        parts[0]
    }

    /// Takes an XMM register apart into limbs.
    pub(super) fn scatter(&mut self, vector: VReg, limbs: &[Value]) {
        for (index, &limb) in limbs.iter().enumerate() {
            if self.cx.is_used(limb) {
                let first = (index * usize::from(self.size(limb)) / 4) as i64;
                let low = match first {
                    0 => vector,
                    _ => self.make(X::Shuffle, Ty::V128, &[], vector, first | ((first + 1) % 4) << 2),
                };
                self.emit(X::FromVector, self.size(limb), &[low], self.cx.def(limb));
            }
        }
    }
}
