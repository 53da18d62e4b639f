//! Integer arithmetic.

use spillc_codegen::lir::{Access, Constant, Op, Ty, Value};
use spillc_codegen::mir::Anchor;

use super::{Select, Sized};
use crate::table::S;

fn register_rows(op: Op) -> Sized {
    match op {
        Op::Add => [S::Ark, S::Agrk],
        Op::Sub => [S::Srk, S::Sgrk],
        Op::Mul => [S::Msr, S::Msgr],
        Op::And => [S::Nrk, S::Ngrk],
        Op::Or => [S::Ork, S::Ogrk],
        _ => [S::Xrk, S::Xgrk],
    }
}

/// The row that applies `op` to a register of `bits` and what `access` loads.
fn memory_row(op: Op, bits: u32, access: Access) -> Option<S> {
    let rows: &[S] = match (bits, access.bytes, access.signed) {
        (32, 4, _) => &[S::A, S::Sub, S::Ms, S::N, S::O, S::X],
        (64, 8, _) => &[S::Ag, S::Sg, S::Msg, S::Ng, S::Og, S::Xg],
        (32, 2, true) => &[S::Ah, S::Sh, S::Mh],
        (64, 4, true) => &[S::Agf, S::Sgf, S::Msgf],
        (64, 4, false) => &[S::Algf, S::Slgf],
        _ => &[],
    };
    [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor]
        .into_iter()
        .zip(rows)
        .find(|row| row.0 == op)
        .map(|row| *row.1)
}

impl Select<'_, '_> {
    pub(super) fn binary(&mut self, op: Op, a: Value, b: Value, result: Value) {
        let (to, both) = (self.cx.def(result), [(a, b), (b, a)]);
        let orders = &both[..if op.is_commutative() { 2 } else { 1 }];
        if op == Op::Sub && self.func.is_zero(a) {
            let b = self.reg(b);
            self.emit(self.sized([S::Lcr, S::Lcgr], result), &[to, b]);
            return;
        }
        if op == Op::Add && self.sum(a, b, result)
            || self.with_immediate(op, a, b, result)
            || orders.iter().any(|&(a, b)| self.with_memory(op, a, b, result) || self.with_extended(op, a, b, result))
            || matches!(op, Op::Or | Op::Xor)
                && self.insert(if op == Op::Or { S::Rosbg } else { S::Rxsbg }, a, b, result)
        {
            return;
        }
        let (a, b) = (self.reg(a), self.reg(b));
        self.emit(self.sized(register_rows(op), result), &[to, a, b]);
    }

    /// Adds three terms, or a slot's address and a register, at once.
    fn sum(&mut self, a: Value, b: Value, result: Value) -> bool {
        let mode = self.cx.sum_mode(a, b, false);
        let has_three = mode.base.is_some() && mode.index.is_some() && mode.address.offset != 0;
        let absorbs = has_three && S::La.reaches(mode.address.offset) || mode.address.anchor != Anchor::None;
        if absorbs {
            self.at_mode(S::La, &[self.cx.def(result)], mode);
        }
        absorbs
    }

    fn with_immediate(&mut self, op: Op, a: Value, b: Value, result: Value) -> bool {
        let Some(constant) = self.func.signed(b) else { return false };
        let (is_wide, low, high) = (self.is_wide(result), constant & 0xffff_ffff, (constant as u64 >> 32) as i64);
        // The half that an operation leaves alone.
        let neutral = if op == Op::And { 0xffff_ffff } else { 0 };
        let halves = match op {
            Op::And => [S::Nilf, S::Nihf],
            Op::Or => [S::Oilf, S::Oihf],
            _ => [S::Xilf, S::Xihf],
        };
        let (row, imm) = match op {
            Op::Add if i16::try_from(constant).is_ok() => (self.sized([S::Ahik, S::Aghik], result), constant),
            Op::Add if i32::try_from(constant).is_ok() => (self.sized([S::Afi, S::Agfi], result), constant),
            Op::Mul if i32::try_from(constant).is_ok() => (self.sized([S::Msfi, S::Msgfi], result), constant),
            Op::Add | Op::Sub | Op::Mul => return false,
            // The form with three registers spares a copy, and its constant may be loaded outside a loop.
            _ if self.cx.use_count(a) > 1 => return false,
            _ if !is_wide || high == neutral => (halves[0], low),
            _ if low == neutral => (halves[1], high),
            _ => return false,
        };
        let a = self.reg(a);
        self.emit(row, &[self.cx.def(result), a]).imm = imm;
        true
    }

    fn with_memory(&mut self, op: Op, a: Value, b: Value, result: Value) -> bool {
        let Some((access, address)) = self.indexed_load(b) else { return false };
        let Some(row) = memory_row(op, self.func.ty(result).bits(), access) else { return false };
        let a = self.reg(a);
        self.at(row, &[self.cx.def(result), a], address, access.offset);
        true
    }

    fn with_extended(&mut self, op: Op, a: Value, b: Value, result: Value) -> bool {
        let Some((Op::Extend { from: 32, signed }, &[inner])) = self.cx.sole(b) else { return false };
        let row = match (op, signed) {
            (_, false) if self.is_zero_extended(inner) => return false,
            (Op::Add, true) => S::Agfr,
            (Op::Add, false) => S::Algfr,
            (Op::Sub, true) => S::Sgfr,
            (Op::Sub, false) => S::Slgfr,
            (Op::Mul, true) => S::Msgfr,
            _ => return false,
        };
        let regs = [self.cx.def(result), self.reg(a), self.reg(inner)];
        self.emit(row, &regs);
        true
    }

    /// An addition or a subtraction of several limbs.
    pub(super) fn chain(&mut self, op: Op, args: &[Value], results: &[Value]) {
        let (left, right) = args.split_at(results.len());
        let needed = results.iter().rposition(|&result| self.cx.is_used(result)).map_or(0, |last| last + 1);
        let rows = if op == Op::Add { [S::Algrk, S::Alcgr] } else { [S::Slgrk, S::Slbgr] };
        for (limb, &result) in results[..needed].iter().enumerate() {
            let regs = [self.cx.def(result), self.reg(left[limb]), self.reg(right[limb])];
            self.emit(rows[limb.min(1)], &regs);
        }
    }

    pub(super) fn divide(&mut self, signed: bool, args: &[Value], results: &[Value]) {
        let (quotient, remainder) = (self.cx.def(results[0]), self.cx.def(results[1]));
        let (a, b) = (self.reg(args[0]), self.reg(args[1]));
        if signed {
            let a = if self.is_wide(args[0]) { a } else { self.make(S::Lgfr, &[a]) };
            self.emit(self.sized([S::Dsgfr, S::Dsgr], args[0]), &[remainder, quotient, a, b]);
        } else {
            let zero = self.cx.bits(Ty::I64, 0);
            self.emit(self.sized([S::Dlr, S::Dlgr], args[0]), &[remainder, quotient, zero, a, b]);
        }
    }

    /// Whether the left half of the register that holds the 32-bit `value` is zero, given how each source is selected.
    fn is_zero_extended(&self, value: Value) -> bool {
        self.cx.all_sources(value, |source| match self.func.view(source) {
            Some((Op::Load(access), _)) => !access.signed,
            Some((Op::Icmp(_) | Op::Fcmp(_), _)) => true,
            Some((Op::LShr, &[_, by])) => self.func.unsigned(by).is_some_and(|by| (1..32).contains(&by)),
            Some((Op::And, &[_, mask])) => {
                self.func.unsigned(mask).is_some_and(|mask| mask > 0 && (mask + 1).is_power_of_two())
            }
            _ => matches!(self.func.constant(source), Some(Constant::Bits(_))),
        })
    }

    pub(super) fn extend(&mut self, value: Value, from: u32, signed: bool, result: Value) {
        let is_done = match self.func.view(value) {
            _ if from != 32 || self.is_wide(value) => false,
            Some((Op::Load(access), _)) if signed => access.signed || access.bytes < 4,
            Some((Op::Extend { signed: true, .. }, _)) => signed,
            _ => !signed && self.is_zero_extended(value),
        };
        if is_done && self.cx.foldable_load(value).is_none() {
            let value = self.reg(value);
            return self.cx.alias(result, value);
        }
        self.extend_from(value, from, signed, result);
    }

    pub(super) fn extend_from(&mut self, value: Value, from: u32, signed: bool, result: Value) {
        let (to, bytes) = (self.cx.def(result), from / 8);
        if let Some((access, address)) = self.cx.foldable_load(self.unresized(value)) {
            if let Some(skipped) = access.bytes.checked_sub(bytes) {
                let (offset, align_log2) = (access.offset + skipped as i32, access.align_log2.min(bytes.ilog2() as u8));
                return self.load_integer(Access { offset, bytes, signed, align_log2, ..access }, address[0], to);
            } else if signed || !access.signed {
                return self.load_integer(access, address[0], to);
            }
        }
        let rows = if signed { [S::Lgbr, S::Lghr, S::Lgfr] } else { [S::Llgcr, S::Llghr, S::Llgfr] };
        let value = self.reg(value);
        self.emit(rows[bytes.ilog2() as usize], &[to, value]);
    }

    pub(super) fn reverse(&mut self, value: Value, result: Value) {
        let to = self.cx.def(result);
        match self.indexed_load(value).filter(|(access, _)| access.bytes == self.func.ty(value).bytes()) {
            Some((access, address)) => {
                _ = self.at(self.sized([S::Lrv, S::Lrvg], result), &[to], address, access.offset)
            }
            None => {
                let value = self.reg(value);
                self.emit(self.sized([S::Lrvr, S::Lrvgr], result), &[to, value]);
            }
        }
    }

    pub(super) fn count(&mut self, op: Op, value: Value, result: Value) {
        let (to, is_wide, value) = (self.cx.def(result), self.is_wide(value), self.reg(value));
        if op == Op::Ctpop {
            // The instruction counts each byte apart, and a multiplication adds the counts up in the top byte.
            let (counts, ty) = (self.make(S::Popcnt, &[value]), self.func.ty(result));
            let ones = self.cx.bits(ty, u64::MAX / 0xff);
            let sums = self.make(self.sized([S::Msr, S::Msgr], result), &[counts, ones]);
            self.emit(self.sized([S::Srlk, S::Srlg], result), &[to, sums]).address.offset = i64::from(ty.bits()) - 8;
        } else if is_wide {
            let unused = self.cx.temp(Ty::I64);
            self.emit(S::Flogr, &[to, unused, value]);
        } else {
            let (unused, wide) = (self.cx.temp(Ty::I64), self.make(S::Llgfr, &[value]));
            let count = self.make(S::Flogr, &[unused, wide]);
            self.emit(S::Ahik, &[to, count]).imm = -32;
        }
    }
}
