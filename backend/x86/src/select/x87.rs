//! The x87 stack. It is empty between instructions of the low IR: an `x86_fp80` lives in an XMM register, and passes
//! through a slot on its way to and from the stack. A tree of operations stays on the stack throughout.

use smallvec::SmallVec;
use spillc_codegen::lir::{FloatOp, Op, Ty, Value};
use spillc_codegen::mir::{Anchor, VReg};

use super::Select;
use crate::inst::Mem;
use crate::table::X;

/// How deep a tree may go, which leaves room on the stack for what is below it.
const MAX_DEPTH: u32 = 4;
const TWO_TO_64: u32 = 0x5f80_0000;
const MINUS_TWO_TO_63: u32 = 0xdf00_0000;
const ROUND_TOWARD_ZERO: i64 = 0xc00;

/// The rows that move a float between memory and the stack, and then between memory and a register.
fn rows(ty: Ty) -> [X; 4] {
    match ty {
        Ty::F32 => [X::Fld32, X::Fstp32, X::LoadFloat, X::StoreFloat],
        Ty::F64 => [X::Fld64, X::Fstp64, X::LoadFloat, X::StoreFloat],
        _ => [X::Fld80, X::Fstp80, X::LoadVector, X::StoreVector],
    }
}

impl<'a> Select<'_, 'a> {
    fn scratch(&mut self) -> Mem<VReg> {
        Mem::at(Anchor::Slot(self.cx.scratch_slot(16, self.word.into())), 0)
    }

    /// The operation that makes `value`, if it can be done on the stack in place of loading the value.
    pub(super) fn subtree(&self, value: Value) -> Option<(Op, &'a [Value])> {
        let is_x87 = |(op, _): &(Op, _)| matches!(op, Op::Float(_) | Op::Convert | Op::FromInt { .. });
        self.cx.sole(value).filter(|view| self.func.ty(value) == Ty::F80 && is_x87(view))
    }

    pub(super) fn push(&mut self, value: Value, depth: u32) {
        let ([load, _, _, store], size) = (rows(self.func.ty(value)), self.size(value));
        if let Some((op, args)) = self.subtree(value).filter(|_| depth < MAX_DEPTH) {
            self.compute(op, args, depth);
        } else if self.func.is_zero(value) {
            self.bare(X::Fldz);
        } else if self.folds(value, size) {
            let source = self.whole(value);
            self.emit(load, self.word, &[], source);
        } else {
            let (value, scratch) = (self.reg(value), self.scratch());
            self.emit(store, size, &[value], scratch);
            self.emit(load, self.word, &[], scratch);
        }
    }

    pub(super) fn pop(&mut self, result: Value) {
        if !self.cx.is_used(result) {
            return self.bare(X::Fpop);
        }
        let ([_, store, load, _], scratch) = (rows(self.func.ty(result)), self.scratch());
        self.emit(store, self.word, &[], scratch);
        self.emit(load, self.size(result), &[self.cx.def(result)], scratch);
    }

    /// Leaves the result of an operation on the stack.
    pub(super) fn compute(&mut self, op: Op, args: &[Value], depth: u32) {
        if let Op::FromInt { signed } = op {
            return self.push_integer(args, signed);
        }
        args.iter().for_each(|&arg| self.push(arg, depth + 1));
        let Op::Float(op) = op else { return };
        self.bare(match op {
            FloatOp::Add => X::Faddp,
            FloatOp::Sub => X::Fsubp,
            FloatOp::Mul => X::Fmulp,
            FloatOp::Div => X::Fdivp,
            FloatOp::Sqrt => X::Fsqrt,
            FloatOp::Neg => X::Fchs,
            FloatOp::Abs => X::Fabs,
        });
    }

    /// The stack's 64 bits of precision hold any such integer exactly, so it is rounded only when it is stored.
    fn push_integer(&mut self, limbs: &[Value], signed: bool) {
        let (ty, size, scratch) = (self.func.ty(limbs[0]), self.size(limbs[0]), self.scratch());
        let mut parts: SmallVec<[VReg; 2]> = limbs.iter().map(|&limb| self.reg(limb)).collect();
        let (top, is_short) = (parts[parts.len() - 1], usize::from(size) * parts.len() == 4);
        if is_short {
            parts.push(if signed { self.make(X::SarImm, ty, &[], top, 31) } else { self.cx.bits(ty, 0) });
        }
        for (part, offset) in parts.into_iter().zip([0, 4]) {
            self.emit(X::Store, size, &[part], scratch.plus(offset));
        }
        self.emit(X::Fild, self.word, &[], scratch);
        if !signed && !is_short {
            let negative = self.make(X::SarImm, ty, &[], top, i64::from(ty.bits()) - 1);
            let correction = self.make(X::AndImm, ty, &[], negative, TWO_TO_64.into());
            self.emit(X::Store, 4, &[correction], scratch);
            self.emit(X::Fadd32, self.word, &[], scratch);
        }
    }

    pub(super) fn truncate_on_x87(&mut self, value: Value, signed: bool, results: &[Value]) {
        let (ty, size, scratch) = (self.func.ty(results[0]), self.size(results[0]), self.scratch());
        let convert = |this: &mut Self, addend: Option<u32>| -> SmallVec<[VReg; 2]> {
            this.push(value, if signed { 1 } else { MAX_DEPTH });
            addend.inspect(|&bits| this.literal(X::Fadd32, this.word, &[], bits.into()));
            let (old, new) = (scratch.plus(8), scratch.plus(10));
            this.emit(X::Fnstcw, this.word, &[], old);
            let control = this.make(X::ZeroExtend16, Ty::I32, &[], old, 0);
            let control = this.make(X::OrImm, Ty::I32, &[], control, ROUND_TOWARD_ZERO);
            this.emit(X::Store, 2, &[control], new);
            for (op, place) in [(X::Fldcw, new), (X::Fistp, scratch), (X::Fldcw, old)] {
                this.emit(op, this.word, &[], place);
            }
            (0..results.len() as i64).map(|limb| this.make(X::Mov, ty, &[], scratch.plus(4 * limb), 0)).collect()
        };
        let small = convert(self, None);
        if signed || usize::from(size) * results.len() == 4 {
            results.iter().zip(small).for_each(|(&result, limb)| self.cx.alias(result, limb));
        } else {
            let large = convert(self, Some(MINUS_TWO_TO_63));
            self.merge_halves(&small, &large, results);
        }
    }
}
