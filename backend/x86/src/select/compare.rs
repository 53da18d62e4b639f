//! Comparisons, and what is done with their flags.

use spillc_codegen::lir::{Cond, Op, Ty, Value, sign_extend};
use spillc_codegen::mir::VReg;
use spillc_codegen::select::Condition;
use spillc_ir::FloatPredicate;

use super::Select;
use crate::table::{Cc, X};

const fn condition_code(cond: Cond) -> Cc {
    match cond {
        Cond::Eq => Cc::EQUAL,
        Cond::Ne => Cc::NOT_EQUAL,
        Cond::Ult => Cc::BELOW,
        Cond::Uge => Cc::ABOVE_OR_EQUAL,
        Cond::Ugt => Cc::ABOVE,
        Cond::Ule => Cc::BELOW_OR_EQUAL,
        Cond::Slt => Cc::LESS,
        Cond::Sge => Cc::GREATER_OR_EQUAL,
        Cond::Sgt => Cc::GREATER,
        Cond::Sle => Cc::LESS_OR_EQUAL,
    }
}

/// A value that is the extension of the low bytes of another.
#[derive(Clone, Copy)]
struct Narrow {
    inner: Value,
    bytes: u8,
    signed: bool,
}

impl Select<'_, '_> {
    /// Sets the flags, and returns the condition that then means true.
    pub(super) fn flags(&mut self, condition: Condition) -> Cc {
        match condition {
            Condition::Boolean(value) => self.test(value),
            Condition::Int(cond, &[a], &[b]) => self.compare(cond, a, b),
            Condition::Int(cond, a, b) if cond.is_equality() => {
                self.differ(a, b);
                condition_code(cond)
            }
            Condition::Int(cond @ (Cond::Slt | Cond::Sge), &[.., top], b)
                if b.iter().all(|&b| self.func.is_zero(b)) =>
            {
                self.compare(cond, top, b[b.len() - 1])
            }
            // A subtraction of several limbs leaves no zero flag for the whole.
            Condition::Int(cond, a, b) if matches!(cond.unsigned(), Cond::Ugt | Cond::Ule) => {
                self.flags(Condition::Int(cond.swapped(), b, a))
            }
            Condition::Int(cond, a, b) => {
                self.compare_as(self.size(a[0]), a[0], b[0]);
                for (&a, &b) in a.iter().zip(b).skip(1) {
                    let (size, unused, a) = (self.size(a), self.cx.temp(self.func.ty(a)), self.reg(a));
                    self.arithmetic((X::Sbb, X::SbbImm), size, unused, a, b);
                }
                condition_code(cond)
            }
            Condition::Float(predicate, a, b) => self.compare_floats(predicate, a, b),
        }
    }

    /// As [`Self::flags`], with a condition that one instruction can test.
    pub(super) fn simple_flags(&mut self, condition: Condition) -> Cc {
        let cc = self.flags(condition);
        if !cc.is_compound() {
            return cc;
        }
        let (equal, ordered) = (self.set(Cc::EQUAL), self.set(Cc::NO_PARITY));
        self.emit(X::Test, 1, &[equal], ordered);
        cc.simple().inverse()
    }

    /// A register whose low byte says whether `cc` holds.
    fn set(&mut self, cc: Cc) -> VReg {
        let byte = self.cx.temp(Ty::I32);
        self.emit(X::Set, 4, &[], byte).cond = cc.0;
        byte
    }

    pub(super) fn boolean(&mut self, condition: Condition, result: Value) {
        let cc = self.simple_flags(condition);
        let byte = self.set(cc);
        self.emit(X::ZeroExtend8, 4, &[self.cx.def(result)], byte);
    }

    pub(super) fn choose(&mut self, args: &[Value], results: &[Value]) {
        let cc = self.simple_flags(self.cx.condition(args[0]));
        let (if_true, if_false) = args[1..].split_at(results.len());
        for ((&a, &b), &result) in if_true.iter().zip(if_false).zip(results) {
            if !self.cx.is_used(result) {
                continue;
            }
            // The operand that is overwritten should be one that is not needed again, and not one in memory.
            let merit = |value| match self.func.constant(value) {
                _ if self.folds(value, self.size(value)) => 0,
                Some(_) => 2,
                None if self.cx.use_count(value) == 1 => 3,
                None => 1,
            };
            let (kept, taken, cc) = if merit(a) > merit(b) { (a, b, cc.inverse()) } else { (b, a, cc) };
            let (kept, taken) = (self.reg(kept), self.whole(taken));
            self.emit(X::Cmov, self.size(result), &[self.cx.def(result), kept], taken).cond = cc.0;
        }
    }

    fn narrow(&self, value: Value) -> Option<Narrow> {
        if let Some((access, _)) =
            self.cx.foldable_load(value).filter(|(access, _)| access.bytes < self.size(value).into())
        {
            return Some(Narrow { inner: value, bytes: access.bytes as u8, signed: access.signed });
        }
        match self.cx.sole(value).or_else(|| self.cx.comparand(value))? {
            (Op::Extend { from, signed }, &[inner]) => Some(Narrow { inner, bytes: (from / 8) as u8, signed }),
            (Op::And, &[inner, mask]) => match self.func.unsigned(mask)? {
                0xff => Some(Narrow { inner, bytes: 1, signed: false }),
                0xffff => Some(Narrow { inner, bytes: 2, signed: false }),
                _ => None,
            },
            _ => None,
        }
    }

    fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Cc {
        if self.func.is_zero(b) && cond.is_equality() {
            let nonzero = self.test(a);
            return if cond == Cond::Ne { nonzero } else { nonzero.inverse() };
        }
        let (mut cond, mut size, mut a, mut b) = (cond, self.size(a), a, b);
        let fits = |value, narrow: &Narrow| {
            8 * u32::from(narrow.bytes)
                >= if narrow.signed { self.func.signed_bits(value) } else { self.func.unsigned_bits(value) }
        };
        let views = [self.narrow(a), self.narrow(b)];
        if let Some(narrow) = views.into_iter().flatten().find(|narrow| fits(a, narrow) && fits(b, narrow)) {
            let inner = |view: Option<Narrow>| view.filter(|view| view.bytes >= narrow.bytes).map(|view| view.inner);
            (a, b, size) = (inner(views[0]).unwrap_or(a), inner(views[1]).unwrap_or(b), narrow.bytes);
            cond = if narrow.signed { cond } else { cond.unsigned() };
        }
        if self.func.unsigned(b).is_none() && self.folds(a, size) && !self.folds(b, size) {
            (cond, a, b) = (cond.swapped(), b, a);
        }
        self.compare_as(size, a, b);
        // The sign flag, unlike the overflow flag, is right after any arithmetic that made the value.
        match cond {
            Cond::Slt if self.func.is_zero(b) => Cc::SIGN,
            Cond::Sge if self.func.is_zero(b) => Cc::NO_SIGN,
            _ => condition_code(cond),
        }
    }

    /// Compares the low `size` bytes.
    fn compare_as(&mut self, size: u8, a: Value, b: Value) {
        let constant = self.func.unsigned(b).map(|bits| sign_extend(bits, 8 * u32::from(size)));
        if let Some(constant) = constant.filter(|&constant| i32::try_from(constant).is_ok()) {
            let a = self.source(a, size);
            self.emit(X::CmpImm, size, &[], a).imm = constant;
        } else {
            let (a, b) = (self.reg(a), self.source(b, size));
            self.emit(X::Cmp, size, &[a], b);
        }
    }

    /// Returns the condition that means that `value` is not zero.
    fn test(&mut self, value: Value) -> Cc {
        let size = self.size(value);
        if let Some(Narrow { inner, bytes, .. }) = self.narrow(value) {
            let source = self.source(inner, bytes);
            self.emit(X::CmpImm, bytes, &[], source);
        } else if let Some((Op::And, &[a, b])) = self.cx.sole(value) {
            return self.test_bits(a, b, size);
        } else {
            let source = self.whole(value);
            self.emit(X::CmpImm, size, &[], source);
        }
        Cc::NOT_EQUAL
    }

    fn test_bits(&mut self, a: Value, b: Value, size: u8) -> Cc {
        let one = |value| self.func.unsigned(value) == Some(1);
        let shifted_one = |mask, other| match self.cx.sole(mask) {
            Some((Op::Shl, &[bit, index])) if one(bit) => Some((other, index)),
            _ => None,
        };
        let single_bit = match self.cx.sole(self.unresized(a)) {
            Some((Op::LShr | Op::AShr, &[bits, index])) if one(b) => Some((bits, index)),
            _ => shifted_one(a, b).or_else(|| shifted_one(b, a)),
        };
        if let Some((bits, index)) = single_bit {
            let (size, bits) = (self.size(bits), self.reg(bits));
            if let Some(index) = self.func.unsigned(index) {
                self.emit(X::BitTestImm, size, &[], bits).imm = index as i64;
            } else {
                let index = self.reg(self.amount(index, size));
                self.emit(X::BitTest, size, &[index], bits);
            }
            return Cc::BELOW;
        }
        match self.func.unsigned(b) {
            Some(mask @ ..=0xffff_ffff) => {
                let bytes =
                    [1, 2, 4].into_iter().find(|&bytes| mask >> (8 * bytes) == 0 && self.folds(a, bytes)).unwrap_or(4);
                let source = self.source(a, bytes);
                self.emit(X::TestImm, bytes, &[], source).imm = sign_extend(mask, 8 * u32::from(bytes));
            }
            Some(mask) if mask.is_power_of_two() => {
                let bits = self.reg(a);
                self.emit(X::BitTestImm, size, &[], bits).imm = mask.ilog2().into();
                return Cc::BELOW;
            }
            _ => {
                let (a, b) = self.ordered(a, b);
                let (a, b) = (self.reg(a), self.whole(b));
                self.emit(X::Test, size, &[a], b);
            }
        }
        Cc::NOT_EQUAL
    }

    /// Sets the zero flag if two integers of several limbs are equal.
    fn differ(&mut self, left: &[Value], right: &[Value]) {
        let (ty, size) = (self.func.ty(left[0]), self.size(left[0]));
        let mut any = None;
        for (&a, &b) in left.iter().zip(right) {
            let mut difference = self.reg(a);
            if !self.func.is_zero(b) {
                let a = std::mem::replace(&mut difference, self.cx.temp(ty));
                self.arithmetic((X::Xor, X::XorImm), size, difference, a, b);
            }
            any = Some(any.map_or(difference, |any| self.make(X::Or, ty, &[any], difference, 0)));
        }
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Cc {
        use FloatPredicate::*;
        // Unordered operands set the flags as if they were both below and equal.
        let (cc, swapped) = match predicate {
            Ogt | Olt => (Cc::ABOVE, predicate == Olt),
            Oge | Ole => (Cc::ABOVE_OR_EQUAL, predicate == Ole),
            Ult | Ugt => (Cc::BELOW, predicate == Ugt),
            Ule | Uge => (Cc::BELOW_OR_EQUAL, predicate == Uge),
            Oeq => (Cc::ORDERED_AND_EQUAL, false),
            Une => (Cc::UNORDERED_OR_UNEQUAL, false),
            One => (Cc::NOT_EQUAL, false),
            Ueq => (Cc::EQUAL, false),
            Ord => (Cc::NO_PARITY, false),
            Uno => (Cc::PARITY, false),
            False | True => unreachable!("a constant comparison is folded"),
        };
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        match self.func.ty(a) {
            Ty::F80 => {
                self.push(b, 1);
                self.push(a, 1);
                self.bare(X::Fucomip);
                self.bare(X::Fpop);
            }
            ty => {
                let a = self.reg(a);
                self.with_float(if ty == Ty::F32 { X::CompareFloat } else { X::CompareDouble }, self.word, &[a], b);
            }
        }
        cc
    }
}
