//! Integer arithmetic.

use spillc_codegen::lir::{Constant, Op, Ty, Value};
use spillc_codegen::mir::{Anchor, VReg};

use super::Select;
use crate::inst::Mem;
use crate::table::{Cc, X};

/// The rows of one operation: with a register or memory, with an immediate, and into memory.
pub(super) fn rows(op: Op) -> Option<(X, X, X)> {
    match op {
        Op::Add => Some((X::Add, X::AddImm, X::AddTo)),
        Op::Sub => Some((X::Sub, X::SubImm, X::SubTo)),
        Op::And => Some((X::And, X::AndImm, X::AndTo)),
        Op::Or => Some((X::Or, X::OrImm, X::OrTo)),
        Op::Xor => Some((X::Xor, X::XorImm, X::XorTo)),
        _ => None,
    }
}

/// The rows of a shift: by a constant, and by CL.
pub(super) fn shift_rows(op: Op) -> (X, X) {
    match op {
        Op::Shl => (X::ShlImm, X::Shl),
        Op::LShr => (X::ShrImm, X::Shr),
        Op::AShr => (X::SarImm, X::Sar),
        _ => (X::RolImm, X::Rol),
    }
}

/// The row that extends `bytes` to `size`, and the operand size to give it.
pub(super) fn extension(bytes: u8, signed: bool, size: u8) -> (X, u8) {
    match (bytes, signed) {
        _ if bytes >= size => (X::Mov, size),
        (1, false) => (X::ZeroExtend8, 4),
        (2, false) => (X::ZeroExtend16, 4),
        (_, false) => (X::Mov, 4),
        (1, true) => (X::SignExtend8, size),
        (2, true) => (X::SignExtend16, size),
        (_, true) => (X::SignExtend32, size),
    }
}

impl Select<'_, '_> {
    /// `to = a op b`, by the row for a register or the one for an immediate.
    pub(super) fn arithmetic(&mut self, (plain, with_immediate): (X, X), size: u8, to: VReg, a: VReg, b: Value) {
        if let Some(constant) = self.immediate(b) {
            self.emit(with_immediate, size, &[to], a).imm = constant;
        } else {
            let b = self.source(b, size);
            self.emit(plain, size, &[to, a], b);
        }
    }

    pub(super) fn add(&mut self, a: Value, b: Value, result: Value) {
        let size = self.size(result);
        let mode = self.cx.sum_mode(a, b, size == self.word && !self.x86.desc.pic);
        let is_operand = |part: Option<Value>| part.is_none_or(|part| part == a || part == b);
        let absorbs = mode.address.anchor != Anchor::None || !is_operand(mode.base) || !is_operand(mode.index);
        // A load that `lea` would need in a register costs what `lea` saves.
        if absorbs && !self.folds(a, size) && !self.folds(b, size) {
            let mem = self.memory(mode);
            self.emit(X::Lea, size, &[self.cx.def(result)], mem);
        } else {
            self.binary(Op::Add, a, b, result);
        }
    }

    pub(super) fn binary(&mut self, op: Op, a: Value, b: Value, result: Value) {
        let (size, to) = (self.size(result), self.cx.def(result));
        let (a, b) = if op.is_commutative() { self.ordered(a, b) } else { (a, b) };
        let (plain, with_immediate, _) = rows(op).expect("it is an operation of the ALU");
        match (op, self.func.unsigned(b)) {
            (Op::And, Some(0xff)) => self.extend_from(a, 1, false, result),
            (Op::And, Some(0xffff)) => self.extend_from(a, 2, false, result),
            (Op::And, Some(0xffff_ffff)) if size == 8 => self.extend_from(a, 4, false, result),
            (Op::And, Some(mask @ ..=0xffff_ffff)) => {
                let a = self.reg(a);
                self.emit(X::AndImm, 4, &[to], a).imm = (mask as i32).into();
            }
            (Op::Xor, _) if self.func.signed(b) == Some(-1) => {
                let a = self.reg(a);
                self.emit(X::Not, size, &[to], a);
            }
            // An addition can be made into another register.
            (Op::Or, Some(..0x8000_0000)) if self.func.are_disjoint(a, b) => self.add(a, b, result),
            (Op::Or | Op::Xor, _) if let Some(bytes) = self.narrow_load(b) => {
                let (a, b) = (self.reg(a), self.source(b, bytes));
                self.emit(plain, bytes, &[to, a], b);
            }
            (Op::Or | Op::Xor, _)
                if self.narrow_load(a).is_some() && self.func.constant(b).is_none() && !self.folds(b, size) =>
            {
                self.binary(op, b, a, result);
            }
            (Op::Sub, _) if self.func.is_zero(a) => {
                let b = self.reg(b);
                self.emit(X::Neg, size, &[to], b);
            }
            _ => {
                let a = self.reg(a);
                self.arithmetic((plain, with_immediate), size, to, a, b);
            }
        }
    }

    /// The size of a load that can be folded, if it is of one or two bytes with zeros above.
    fn narrow_load(&self, value: Value) -> Option<u8> {
        let (access, _) = self.cx.foldable_load(value)?;
        // Too few of i686's registers have a low byte.
        (access.bytes < 4 && !access.signed && (access.bytes == 2 || self.word == 8)).then_some(access.bytes as u8)
    }

    /// An addition or a subtraction of several limbs.
    pub(super) fn chain(&mut self, op: Op, args: &[Value], results: &[Value]) {
        let (left, right) = args.split_at(results.len());
        let needed = results.iter().rposition(|&result| self.cx.is_used(result)).map_or(0, |last| last + 1);
        for (limb, &result) in results[..needed].iter().enumerate() {
            let rows = match (op, limb) {
                (Op::Add, 0) => (X::Add, X::AddImm),
                (Op::Add, _) => (X::Adc, X::AdcImm),
                (_, 0) => (X::Sub, X::SubImm),
                _ => (X::Sbb, X::SbbImm),
            };
            let (a, b) = if op == Op::Add { self.ordered(left[limb], right[limb]) } else { (left[limb], right[limb]) };
            let a = self.reg(a);
            self.arithmetic(rows, self.size(result), self.cx.def(result), a, b);
        }
    }

    pub(super) fn multiply(&mut self, a: Value, b: Value, result: Value) {
        let (size, to, (a, b)) = (self.size(result), self.cx.def(result), self.ordered(a, b));
        match self.immediate(b) {
            Some(factor @ (3 | 5 | 9)) if !self.folds(a, size) => {
                let a = self.reg(a);
                self.emit(X::Lea, size, &[to], Mem { index: Some((a, factor.ilog2() as u8)), ..Mem::based(a, 0) });
            }
            Some(factor) => {
                let a = self.whole(a);
                self.emit(X::ImulImm, size, &[to], a).imm = factor;
            }
            None => {
                let (a, b) = (self.reg(a), self.whole(b));
                self.emit(X::Imul, size, &[to, a], b);
            }
        }
    }

    /// A multiplication or a division whose results are in AX and DX.
    pub(super) fn wide(&mut self, op: X, args: &[Value], results: &[Value]) {
        let (mut a, mut b) = (args[0], args[1]);
        // A constant is as cheap to load into AX as anywhere, and the other factor then stays where it is.
        let is_better_second = self.func.constant(b).is_some() || self.folds(a, self.size(a));
        if matches!(op, X::MulWide | X::ImulWide) && is_better_second {
            (a, b) = (b, a);
        }
        let (size, a, b) = (self.size(a), self.reg(a), self.whole(b));
        self.emit(op, size, &[self.cx.def(results[0]), self.cx.def(results[1]), a], b);
    }

    /// An amount without the masking and extension that shifting `size` bytes makes needless.
    pub(super) fn amount(&self, mut amount: Value, size: u8) -> Value {
        let mask = 8 * u64::from(size) - 1;
        loop {
            // The shifts of all limbs share one mask.
            let is_mask = |(op, _): &(Op, _)| *op == Op::And && self.func.block_of(amount) == Some(self.cx.block());
            amount = match self.cx.sole(amount).or(self.func.view(amount).filter(is_mask)) {
                Some((Op::And, &[inner, kept])) if self.func.unsigned(kept).is_some_and(|kept| kept & mask == mask) => {
                    inner
                }
                Some((Op::Extend { .. } | Op::Resize, &[inner])) => inner,
                _ => return amount,
            };
        }
    }

    pub(super) fn shift(&mut self, op: Op, value: Value, amount: Value, result: Value) {
        let (size, to, (by_constant, mut by_cl)) = (self.size(result), self.cx.def(result), shift_rows(op));
        let swapped = self.cx.swapped_halfword((op, &[value, amount]));
        if let Some(inner) = swapped.filter(|&inner| matches!(self.func.view(inner), Some((Op::Load(access), _)) if access.bytes == 2 && !access.signed)) {
            let inner = self.reg(inner);
            self.emit(X::RolImm, 2, &[to], inner).imm = 8;
            return;
        }
        let (value, mask) = (self.reg(value), 8 * u64::from(size) - 1);
        if let Some(amount) = self.func.unsigned(amount) {
            self.emit(by_constant, size, &[to], value).imm = (amount & mask) as i64;
            return;
        }
        let mut amount = self.amount(amount, size);
        if let (Op::Rotate, Some((Op::Sub, &[from, negated]))) = (op, self.cx.sole(amount))
            && self.func.unsigned(from).is_some_and(|from| from & mask == 0)
        {
            (by_cl, amount) = (X::Ror, self.amount(negated, size));
        }
        let amount = self.reg(amount);
        self.emit(by_cl, size, &[amount, to], value);
    }

    pub(super) fn shift_limbs(&mut self, op: Op, args: &[Value], results: &[Value]) {
        let (&amount, limbs) = args.split_last().expect("a shift has an amount");
        let amount = self.func.unsigned(amount).expect("several limbs are shifted by a constant") as i64;
        for (limb, &result) in (limbs.len() - results.len()..).zip(results) {
            if !self.cx.is_used(result) {
                continue;
            }
            let (size, to, own) = (self.size(result), self.cx.def(result), self.reg(limbs[limb]));
            let (row, neighbour) =
                if op == Op::Shl { (X::ShldImm, limb.wrapping_sub(1)) } else { (X::ShrdImm, limb + 1) };
            match limbs.get(neighbour).map(|&neighbour| self.reg(neighbour)) {
                Some(neighbour) => self.emit(row, size, &[neighbour, to], own).imm = amount,
                None => self.emit(shift_rows(op).0, size, &[to], own).imm = amount,
            }
        }
    }

    pub(super) fn funnel(&mut self, left: bool, args: &[Value], result: Value) {
        let (size, to, high, low) = (self.size(result), self.cx.def(result), self.reg(args[0]), self.reg(args[1]));
        let ([by_constant, by_cl], shifted, other) =
            if left { ([X::ShldImm, X::Shld], high, low) } else { ([X::ShrdImm, X::Shrd], low, high) };
        if let Some(amount) = self.func.unsigned(args[2]) {
            self.emit(by_constant, size, &[other, to], shifted).imm = (amount % (8 * u64::from(size))) as i64;
        } else {
            let amount = self.reg(self.amount(args[2], size));
            self.emit(by_cl, size, &[amount, other, to], shifted);
        }
    }

    pub(super) fn extend(&mut self, value: Value, from: u32, signed: bool, result: Value) {
        if from == 32 && !signed && self.cx.all_sources(value, |source| self.zeroes_top(source)) {
            let value = self.reg(value);
            return self.cx.alias(result, value);
        }
        self.extend_from(value, (from / 8) as u8, signed, result);
    }

    fn extend_from(&mut self, value: Value, bytes: u8, signed: bool, result: Value) {
        let ((op, size), source) = (extension(bytes, signed, self.size(result)), self.source(value, bytes));
        self.emit(op, size, &[self.cx.def(result)], source);
    }

    /// Whether `value` is made by a 32-bit instruction, which clears the rest of the register.
    fn zeroes_top(&self, value: Value) -> bool {
        let Some(inst) = self.func.producer(value) else {
            return matches!(self.func.constant(value), Some(Constant::Bits(_)));
        };
        use Op::*;
        let is_narrow = |&arg: &Value| matches!(self.func.view(arg), Some((Load(access), _)) if access.bytes < 4);
        if matches!(self.func.op(inst), Or | Xor) && self.func.args(inst).iter().any(is_narrow) {
            return false;
        }
        self.func.ty(value) == Ty::I32
            && matches!(
                self.func.op(inst),
                Add | Sub
                    | Mul
                    | DivRem { .. }
                    | And
                    | Or
                    | Xor
                    | Shl
                    | LShr
                    | AShr
                    | Rotate
                    | Extend { .. }
                    | Ctlz
                    | Cttz
                    | Ctpop
                    | Bswap
                    | Icmp(_)
                    | Fcmp(_)
                    | Select
                    | Load(_)
            )
    }

    pub(super) fn count(&mut self, op: Op, value: Value, result: Value) {
        let (ty, size, to, features) =
            (self.func.ty(result), self.size(result), self.cx.def(result), self.x86.features);
        let has_one = matches!(self.func.view(value), Some((Op::Or, &[_, bits])) if self.func.unsigned(bits) > Some(0));
        let (source, bits) = (self.whole(value), u64::from(ty.bits()));
        match op {
            Op::Ctpop => _ = self.emit(X::Popcnt, size, &[to], source),
            Op::Ctlz if features.lzcnt => _ = self.emit(X::Lzcnt, size, &[to], source),
            Op::Cttz if features.tzcnt => _ = self.emit(X::Tzcnt, size, &[to], source),
            Op::Cttz if has_one => _ = self.emit(X::Bsf, size, &[to], source),
            Op::Cttz => {
                let (found, width) = (self.make(X::Bsf, ty, &[], source, 0), self.cx.bits(ty, bits));
                self.emit(X::Cmov, size, &[to, width], found).cond = Cc::NOT_EQUAL.0;
            }
            _ => {
                let mut index = self.make(X::Bsr, ty, &[], source, 0);
                if !has_one {
                    let (found, none) =
                        (std::mem::replace(&mut index, self.cx.temp(ty)), self.cx.bits(ty, 2 * bits - 1));
                    self.emit(X::Cmov, size, &[index, none], found).cond = Cc::NOT_EQUAL.0;
                }
                self.emit(X::XorImm, 4, &[to], index).imm = bits as i64 - 1;
            }
        }
    }
}
