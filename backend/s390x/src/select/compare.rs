//! Comparisons, and what is done with their condition code.

use spillc_codegen::lir::{Cond, Op, Ty, Value};
use spillc_codegen::mir::VReg;
use spillc_codegen::select::Condition;
use spillc_ir::FloatPredicate;

use super::Select;
use crate::table::{Mask, S};

fn integer_mask(cond: Cond) -> Mask {
    use std::cmp::Ordering::*;
    let outcomes = [(Equal, Mask::EQUAL), (Less, Mask::LOW), (Greater, Mask::HIGH)];
    Mask(outcomes.into_iter().filter(|&(order, _)| cond.holds(order)).map(|(_, mask)| mask.0).sum())
}

/// A predicate's number has a bit for each outcome.
fn float_mask(predicate: FloatPredicate) -> Mask {
    let outcomes = [Mask::EQUAL, Mask::HIGH, Mask::LOW, Mask::UNORDERED].into_iter().enumerate();
    Mask(outcomes.filter(|(bit, _)| predicate as u8 >> bit & 1 != 0).map(|(_, mask)| mask.0).sum())
}

impl Select<'_, '_> {
    /// A condition on single limbs, with `None` for zero.
    fn simple(&self, condition: Condition) -> Option<(Cond, Value, Option<Value>)> {
        let is_zero = |limbs: &[Value]| limbs.iter().all(|&limb| self.func.is_zero(limb));
        match condition {
            Condition::Boolean(value) => Some((Cond::Ne, value, None)),
            Condition::Int(cond, &[a], b) => Some((cond, a, (!is_zero(b)).then_some(b[0]))),
            Condition::Int(cond @ (Cond::Slt | Cond::Sge), &[.., top], b) if is_zero(b) => Some((cond, top, None)),
            _ => None,
        }
    }

    /// The immediate for comparing with `b`, if it fits `bits`, and whether the comparison is then signed.
    fn bound(&self, cond: Cond, b: Option<Value>, bits: u32) -> Option<(i64, bool)> {
        let Some(b) = b else { return Some((0, cond.is_signed() || cond.is_equality())) };
        let signed = self.func.signed(b).filter(|b| (-1 << (bits - 1)..1 << (bits - 1)).contains(b));
        let unsigned = self.func.unsigned(b).filter(|b| b >> bits == 0 && !cond.is_signed());
        let signed = signed.filter(|_| cond.is_signed() || cond.is_equality());
        signed.map(|b| (b, true)).or(unsigned.map(|b| (b as i64, false)))
    }

    /// Picks among rows for signed 32 and 64 bits, then unsigned.
    fn comparing(&self, rows: [S; 4], signed: bool, a: Value) -> S {
        rows[2 * usize::from(!signed) + usize::from(self.is_wide(a))]
    }

    pub(super) fn branch(&mut self, condition: Condition) {
        let Some((cond, a, b)) = self.simple(condition) else {
            let mask = self.flags(condition);
            self.emit(S::Branch, &[]).cond = mask.0;
            return;
        };
        let mask = integer_mask(cond).0;
        if let Some(mask) = self.test_under_mask(cond, a, b) {
            self.emit(S::Branch, &[]).cond = mask.0;
        } else if let Some((imm, signed)) = self.bound(cond, b, 8) {
            let (row, a) = (self.comparing([S::Cij, S::Cgij, S::Clij, S::Clgij], signed, a), self.reg(a));
            let inst = self.emit(row, &[a]);
            (inst.imm, inst.cond) = (imm, mask);
        } else {
            let row = self.comparing([S::Crj, S::Cgrj, S::Clrj, S::Clgrj], cond.is_signed(), a);
            let regs = [self.reg(a), self.reg(b.expect("zero is an immediate"))];
            self.emit(row, &regs).cond = mask;
        }
    }

    /// Sets the condition code, and returns the codes that then mean true.
    fn flags(&mut self, condition: Condition) -> Mask {
        if let Some((cond, a, b)) = self.simple(condition) {
            return self.test_under_mask(cond, a, b).unwrap_or_else(|| self.compare(cond, a, b));
        }
        match condition {
            Condition::Float(predicate, a, b) => {
                let regs = [self.reg(a), self.reg(b)];
                self.emit(self.sized([S::Cebr, S::Cdbr], a), &regs);
                float_mask(predicate)
            }
            Condition::Int(cond, left, right) if cond.is_equality() => {
                let mut any = None;
                for (&a, &b) in left.iter().zip(right) {
                    let (mut difference, b) = (self.reg(a), (!self.func.is_zero(b)).then(|| self.reg(b)));
                    difference = b.map_or(difference, |b| self.make(S::Xgrk, &[difference, b]));
                    any = Some(any.map_or(difference, |any| self.make(S::Ogrk, &[any, difference])));
                }
                if cond == Cond::Eq { Mask::EQUAL } else { Mask::NOT_EQUAL }
            }
            Condition::Int(cond, a, b) if matches!(cond.unsigned(), Cond::Ugt | Cond::Ule) => {
                self.flags(Condition::Int(cond.swapped(), b, a))
            }
            Condition::Int(cond, left, right) => {
                // With their sign bits flipped, signed numbers compare as unsigned ones.
                let tops = [left, right].map(|limbs| {
                    let top = self.reg(limbs[limbs.len() - 1]);
                    if cond.is_signed() { self.make_with(S::Xihf, &[top], |inst| inst.imm = 1 << 31) } else { top }
                });
                for (limb, (&a, &b)) in left.iter().zip(right).enumerate() {
                    let regs = if limb + 1 == left.len() { tops } else { [self.reg(a), self.reg(b)] };
                    self.make(if limb == 0 { S::Slgrk } else { S::Slbgr }, &regs);
                }
                if cond.unsigned() == Cond::Ult { Mask::BORROW } else { Mask::BORROW.inverse() }
            }
            Condition::Boolean(_) => unreachable!("it is simple"),
        }
    }

    fn compare(&mut self, cond: Cond, a: Value, b: Option<Value>) -> Mask {
        if let Some((imm, signed)) = self.bound(cond, b, 32) {
            let (row, a) = (self.comparing([S::Cfi, S::Cgfi, S::Clfi, S::Clgfi], signed, a), self.reg(a));
            self.emit(row, &[a]).imm = imm;
            return integer_mask(cond);
        }
        let b = b.expect("zero is an immediate");
        for (cond, a, b) in [(cond, a, b), (cond.swapped(), b, a)] {
            if let Some((access, address)) =
                self.indexed_load(b).filter(|(load, _)| load.bytes == self.func.ty(b).bytes())
            {
                let (row, a) = (self.comparing([S::C, S::Cg, S::Cl, S::Clg], cond.is_signed(), a), self.reg(a));
                self.at(row, &[a], address, access.offset);
                return integer_mask(cond);
            }
        }
        let regs = [self.reg(a), self.reg(b)];
        self.emit(self.comparing([S::Cr, S::Cgr, S::Clr, S::Clgr], cond.is_signed(), a), &regs);
        integer_mask(cond)
    }

    /// Tests whether some bits of one byte of memory, or of one halfword of a register, are all zero.
    fn test_under_mask(&mut self, cond: Cond, a: Value, b: Option<Value>) -> Option<Mask> {
        let (Op::And, &[value, mask]) = self.cx.sole(a).filter(|_| b.is_none() && cond.is_equality())? else {
            return None;
        };
        let mask = self.func.unsigned(mask).filter(|&mask| mask != 0)?;
        let (byte, halfword) = (mask.trailing_zeros() / 8, mask.trailing_zeros() / 16);
        let in_memory = |&(access, address): &(spillc_codegen::lir::Access, Value)| {
            mask >> (8 * byte) <= 0xff && byte < access.bytes && !self.is_indexed(address, access.offset)
        };
        if let Some((access, address)) = self.indexed_load(self.unresized(value)).filter(in_memory) {
            self.at(S::Tm, &[], address, access.offset + (access.bytes - 1 - byte) as i32).imm =
                (mask >> (8 * byte)) as i64;
        } else if mask >> (16 * halfword) <= 0xffff {
            let (row, value) = ([S::Tmll, S::Tmlh, S::Tmhl, S::Tmhh][halfword as usize], self.reg(value));
            self.emit(row, &[value]).imm = (mask >> (16 * halfword)) as i64;
        } else {
            return None;
        }
        Some(if cond == Cond::Eq { Mask::EQUAL } else { Mask::NOT_EQUAL })
    }

    /// `to = if mask { constant } else { kept }`
    pub(super) fn constant_if(&mut self, mask: Mask, to: VReg, kept: VReg, constant: i64) {
        if self.target.is_z13 {
            let inst = self.emit(S::Locghi, &[to, kept]);
            (inst.imm, inst.cond) = (constant, mask.0);
        } else {
            let constant = self.cx.bits(Ty::I64, constant as u64);
            self.emit(S::Locgr, &[to, kept, constant]).cond = mask.0;
        }
    }

    pub(super) fn boolean(&mut self, condition: Condition, result: Value) {
        let (mask, zero) = (self.flags(condition), self.cx.bits(Ty::I64, 0));
        self.constant_if(mask, self.cx.def(result), zero, 1);
    }

    /// The value whose magnitude a select gives.
    fn magnitude(&self, condition: Condition, a: Value, b: Value) -> Option<Value> {
        let (negated, value) = match self.simple(condition)? {
            (Cond::Slt | Cond::Sle, tested, None) if tested == b => (a, b),
            (Cond::Sge | Cond::Sgt, tested, None) if tested == a => (b, a),
            _ => return None,
        };
        matches!(self.func.view(negated), Some((Op::Sub, &[zero, x])) if x == value && self.func.is_zero(zero))
            .then_some(value)
    }

    pub(super) fn choose(&mut self, args: &[Value], results: &[Value]) {
        let condition = self.cx.condition(args[0]);
        if let (&[result], Some(value)) = (results, self.magnitude(condition, args[1], args[2])) {
            let value = self.reg(value);
            self.emit(self.sized([S::Lpr, S::Lpgr], result), &[self.cx.def(result), value]);
            return;
        }
        let (mask, (if_true, if_false)) = (self.flags(condition), args[1..].split_at(results.len()));
        for ((&a, &b), &result) in if_true.iter().zip(if_false).zip(results) {
            if !self.cx.is_used(result) {
                continue;
            }
            let small = |value| self.func.signed(value).filter(|&constant| i16::try_from(constant).is_ok());
            // The operand that is overwritten should be one that is not needed again.
            let merit = |value| match self.func.constant(value) {
                Some(_) if small(value).is_some() && self.target.is_z13 => 0,
                Some(_) => 2,
                None if self.cx.use_count(value) == 1 => 3,
                None => 1,
            };
            let (kept, taken, mask) = if merit(a) > merit(b) { (a, b, mask.inverse()) } else { (b, a, mask) };
            let (to, constant, kept) = (self.cx.def(result), small(taken), self.reg(kept));
            if let Some(constant) = constant {
                self.constant_if(mask, to, kept, constant);
            } else {
                let taken = self.reg(taken);
                self.emit(S::Locgr, &[to, kept, taken]).cond = mask.0;
            }
        }
    }
}
