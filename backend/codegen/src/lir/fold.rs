//! Integer operations on single values, with the algebra that simplifies them as they are built.
//!
//! The rules serve whole and legal functions alike. Constants wider than 64 bits fold once they are limbs.

use super::{Builder, Cond, Constant, Op, Ty, Value, low_bits, sign_extend};

/// The furthest that a constant address lies from its symbol, which keeps it inside a 32-bit relocation.
const MAX_SYMBOL_OFFSET: i64 = 1 << 24;

macro_rules! binary_operations {
    ($($name:ident $with_constant:ident $op:ident),*) => {$(
        #[inline]
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.binary(Op::$op, a, b)
        }

        #[inline]
        pub fn $with_constant(&mut self, a: Value, b: i64) -> Value {
            let b = self.int(self.ty(a), b);
            self.binary(Op::$op, a, b)
        }
    )*};
}

impl Builder<'_> {
    binary_operations!(
        add add_imm Add, sub sub_imm Sub, mul mul_imm Mul, and and_imm And, or or_imm Or, xor xor_imm Xor,
        shl shl_imm Shl, lshr lshr_imm LShr, ashr ashr_imm AShr
    );

    pub fn not(&mut self, value: Value) -> Value {
        self.xor_imm(value, -1)
    }

    pub fn neg(&mut self, value: Value) -> Value {
        let zero = self.bits(self.ty(value), 0);
        self.sub(zero, value)
    }

    /// An undefined operand may be anything, and zero is what simplifies best.
    #[inline]
    pub(crate) fn defined(&mut self, value: Value) -> Value {
        if self.func.constant(value) == Some(Constant::Undef) { self.bits(self.ty(value), 0) } else { value }
    }

    /// `value` as `op(a, constant)`.
    #[inline]
    fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        match self.func.view(value)? {
            (found, &[a, b]) if found == op => Some((a, self.func.unsigned(b)?)),
            _ => None,
        }
    }

    pub(crate) fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        let (mut a, mut b, ty) = (self.defined(a), self.defined(b), self.ty(a));
        if op.is_commutative() && self.func.constant(a).is_some() && self.func.unsigned(b).is_none() {
            (a, b) = (b, a);
        }
        if let Some(constant) = self.func.unsigned(b) {
            if let Some(result) = self.binary_with_constant(op, a, constant) {
                return result;
            }
        } else if self.func.is_zero(a) && op != Op::Sub {
            return a;
        }
        match (op, self.func.view(a), self.func.view(b)) {
            (Op::And | Op::Or, ..) if a == b => a,
            (Op::Sub | Op::Xor, ..) if a == b => self.bits(ty, 0),
            (Op::Add, _, Some((Op::Sub, &[zero, negated]))) if self.func.is_zero(zero) => self.sub(a, negated),
            (Op::Sub, Some((Op::Add, &[x, y])), _) if x == b || y == b => {
                if x == b {
                    y
                } else {
                    x
                }
            }
            // LLVM spells a remainder this way where it believes that division does not give one.
            (Op::Sub, _, Some((Op::Mul, &[quotient, divisor])))
                if let Some(division) =
                    self.func.producer(quotient).filter(|_| self.func.result_index(quotient) == 0)
                    && matches!(self.func.op(division), Op::DivRem { .. })
                    && self.func.args(division) == [a, divisor] =>
            {
                self.func.results(division).at(1)
            }
            (Op::AShr, ..) if self.func.is_non_negative(a) => self.lshr(a, b),
            _ => self.pure(op, &[a, b], ty),
        }
    }

    fn binary_with_constant(&mut self, op: Op, a: Value, c: u64) -> Option<Value> {
        let ty = self.ty(a);
        let (bits, mask, known) = (ty.bits(), ty.mask(), self.func.known(a));
        let is_shift = matches!(op, Op::Shl | Op::LShr | Op::AShr);
        match op {
            Op::Mul | Op::And if c == 0 => return Some(self.bits(ty, 0)),
            _ if c == 0 => return Some(a),
            _ if is_shift && c >= bits.into() => return Some(self.bits(ty, 0)),
            Op::Mul if c.is_power_of_two() => return Some(self.shl_imm(a, c.ilog2().into())),
            _ if bits > 64 => return None,
            _ => {}
        }
        if let Some(x) = self.func.unsigned(a) {
            let result = match op {
                Op::Add => x.wrapping_add(c),
                Op::Sub => x.wrapping_sub(c),
                Op::Mul => x.wrapping_mul(c),
                Op::And => x & c,
                Op::Or => x | c,
                Op::Xor => x ^ c,
                Op::Shl => x << c,
                Op::LShr => x >> c,
                _ => (sign_extend(x, bits) >> c) as u64,
            };
            return Some(self.bits(ty, result));
        }
        let signed = sign_extend(c, bits);
        match op {
            Op::Sub => return Some(self.add_imm(a, signed.wrapping_neg())),
            Op::Mul if c == mask => return Some(self.neg(a)),
            Op::Add => {
                if let Some(moved) = self.func.constant(a).and_then(|address| offset_address(address, signed)) {
                    return Some(self.constant(ty, moved));
                }
            }
            Op::And if known.maybe & !c == 0 => return Some(a),
            Op::Or if known.maybe & !c == 0 => return Some(self.bits(ty, c)),
            Op::AShr if u32::from(known.sign_bits) == bits => return Some(a),
            Op::Xor if c == 1 => {
                if let Some(inverse) = self.inverted_comparison(a) {
                    return Some(inverse);
                }
            }
            _ => {}
        }
        // Merging with an instruction of another block would keep its operand alive beside its result.
        if let Some((x, inner)) = self.with_constant(op, a).filter(|_| self.func.block_of(a) == Some(self.block())) {
            let merged = match op {
                Op::Add => inner.wrapping_add(c),
                Op::Mul => inner.wrapping_mul(c),
                Op::And => inner & c,
                Op::Or => inner | c,
                Op::Xor => inner ^ c,
                Op::AShr => (inner + c).min(u64::from(bits) - 1),
                _ => (inner + c).min(bits.into()),
            };
            let merged = self.bits(ty, merged);
            return Some(self.binary(op, x, merged));
        }
        match (op, self.with_constant(Op::Shl, a), self.with_constant(Op::LShr, a)) {
            (Op::LShr, Some((x, inner)), _) if inner == c => Some(self.and_imm(x, (mask >> c) as i64)),
            (Op::Shl, _, Some((x, inner))) if inner == c => Some(self.and_imm(x, (mask << c) as i64)),
            (Op::AShr, Some((x, inner)), _) if inner == c && matches!(bits - c as u32, 8 | 16 | 32) => {
                Some(self.extend_low(x, bits - c as u32, true, ty))
            }
            _ => None,
        }
    }

    fn inverted_comparison(&mut self, boolean: Value) -> Option<Value> {
        let (op, args) = self.func.view(boolean)?;
        let inverse = match op {
            Op::Icmp(cond) => Op::Icmp(cond.inverse()),
            Op::Fcmp(predicate) => Op::Fcmp(spillc_ir::FloatPredicate::ALL[15 - predicate as usize]),
            _ => return None,
        };
        let args = super::Values::from_slice(args);
        Some(self.pure(inverse, &args, self.ty(boolean)))
    }

    /// The low `from` bits of `value`, extended to `ty`, which is no narrower than `value`.
    pub(crate) fn extend_low(&mut self, value: Value, from: u32, signed: bool, ty: Ty) -> Value {
        let value = self.defined(value);
        let own = self.ty(value);
        if let Some(bits) = self.func.unsigned(value).filter(|_| from <= 64) {
            return if signed { self.int(ty, sign_extend(bits, from)) } else { self.bits(ty, bits & low_bits(from)) };
        }
        let clean = from >= if signed { self.func.signed_bits(value) } else { self.func.unsigned_bits(value) };
        let from = if clean { own.bits() } else { from };
        if from == ty.bits() {
            return value;
        }
        let signed = signed && !(from <= 64 && self.func.known(value).maybe >> (from - 1) & 1 == 0);
        match self.func.view(value) {
            Some((Op::Extend { from: inner, signed: was_signed }, &[x])) if clean && (signed || !was_signed) => {
                return self.extend_low(x, inner, was_signed, ty);
            }
            // Undoing a truncation.
            Some((Op::Resize, &[x]))
                if self.ty(x) == ty && own.bits() < ty.bits() && (self.legal || ty.bits() <= 64) =>
            {
                let needed = if signed { self.func.signed_bits(x) } else { self.func.unsigned_bits(x) };
                if needed <= from {
                    return x;
                }
            }
            _ => {}
        }
        if !signed && from < own.bits() && from <= 64 {
            let mask = self.bits(own, low_bits(from));
            let masked = self.and(value, mask);
            return self.extend_low(masked, own.bits(), false, ty);
        }
        if self.legal && signed && !matches!(from, 8 | 16 | 32) {
            let (wide, unused) = (self.resize(value, ty), i64::from(ty.bits() - from));
            let raised = self.shl_imm(wide, unused);
            return self.ashr_imm(raised, unused);
        }
        self.pure(Op::Extend { from, signed }, &[value], ty)
    }

    /// `value` in another integer type, any new bits being undefined.
    pub(crate) fn resize(&mut self, value: Value, ty: Ty) -> Value {
        let own = self.ty(value);
        match (self.func.constant(value), self.func.view(value)) {
            _ if own == ty => value,
            (Some(Constant::Bits(bits)), _) => self.bits(ty, bits),
            (Some(Constant::Undef), _) => self.undef(ty),
            (_, Some((Op::Resize, &[x]))) => self.resize(x, ty),
            (_, Some((Op::Extend { from, .. }, &[x]))) if ty.bits() <= from => self.resize(x, ty),
            (_, Some((Op::Extend { from, signed }, &[x])))
                if self.ty(x).bits() <= ty.bits() && ty.bits() < own.bits() =>
            {
                self.extend_low(x, from, signed, ty)
            }
            _ => self.pure(Op::Resize, &[value], ty),
        }
    }

    /// Truncates or extends.
    pub fn cast(&mut self, value: Value, ty: Ty, signed: bool) -> Value {
        let from = self.ty(value).bits();
        if from < ty.bits() { self.extend_low(value, from, signed, ty) } else { self.resize(value, ty) }
    }

    /// Truncates, or extends with zeros.
    pub fn zext(&mut self, value: Value, ty: Ty) -> Value {
        self.cast(value, ty, false)
    }

    /// The same bits in another type of the same width.
    pub fn bitcast(&mut self, value: Value, ty: Ty) -> Value {
        match (self.func.constant(value), self.func.view(value)) {
            _ if self.ty(value) == ty => value,
            (Some(Constant::Undef), _) => self.undef(ty),
            (Some(Constant::Bits(bits)), _) if ty.bits() <= 64 => self.bits(ty, bits),
            (_, Some((Op::Bitcast, &[x]))) if self.ty(x) == ty => x,
            _ => self.pure(Op::Bitcast, &[value], ty),
        }
    }

    pub(crate) fn boolean(&self) -> Ty {
        if self.legal { self.desc.boolean() } else { Ty::I1 }
    }

    pub fn icmp_imm(&mut self, cond: Cond, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.icmp(cond, a, b)
    }

    pub fn icmp(&mut self, mut cond: Cond, a: Value, b: Value) -> Value {
        let (mut a, mut b, ty, boolean) = (self.defined(a), self.defined(b), self.ty(a), self.boolean());
        if self.func.constant(a).is_some() && self.func.unsigned(b).is_none() {
            (a, b, cond) = (b, a, cond.swapped());
        }
        if a == b {
            return self.bits(boolean, cond.holds(std::cmp::Ordering::Equal).into());
        }
        if self.func.is_non_negative(a) && self.func.is_non_negative(b) {
            cond = cond.unsigned();
        }
        let Some(c) = self.func.unsigned(b).filter(|_| ty.bits() <= 64) else {
            return self.pure(Op::Icmp(cond), &[a, b], boolean);
        };
        let number = |bits: u64| if cond.is_signed() { sign_extend(bits, ty.bits()).into() } else { i128::from(bits) };
        let (least, most) = match self.func.unsigned(a) {
            Some(x) => (number(x), number(x)),
            None if cond.is_signed() && !self.func.is_non_negative(a) => {
                let half = 1 << (self.func.signed_bits(a) - 1);
                (-half, half - 1)
            }
            None => (0, self.func.known(a).maybe.into()),
        };
        let c = number(c);
        let outcome = cond.holds(least.cmp(&c));
        if outcome == cond.holds(most.cmp(&c)) && (!cond.is_equality() || c <= least || c >= most) {
            return self.bits(boolean, outcome.into());
        }
        match (cond, c, self.func.view(a)) {
            (Cond::Ult, 1, _) | (Cond::Ule, 0, _) => self.icmp_imm(Cond::Eq, a, 0),
            (Cond::Uge, 1, _) | (Cond::Ugt, 0, _) => self.icmp_imm(Cond::Ne, a, 0),
            (Cond::Sgt, -1, _) => self.icmp_imm(Cond::Sge, a, 0),
            (Cond::Sle, -1, _) => self.icmp_imm(Cond::Slt, a, 0),
            (Cond::Eq | Cond::Ne, _, Some((Op::Extend { from, signed: false }, &[x]))) if from == self.ty(x).bits() => {
                self.icmp_imm(cond, x, c as i64)
            }
            (Cond::Eq | Cond::Ne, _, view) if most == 1 && ty == boolean && !matches!(view, Some((Op::And, _))) => {
                self.xor_imm(a, ((cond == Cond::Eq) == (c == 0)).into())
            }
            _ => self.pure(Op::Icmp(cond), &[a, b], boolean),
        }
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        match (self.func.unsigned(condition), self.func.unsigned(a), self.func.unsigned(b)) {
            (Some(outcome), ..) => {
                if outcome == 1 {
                    a
                } else {
                    b
                }
            }
            _ if a == b => a,
            _ if !ty.is_int() => self.pure(Op::Select, &[condition, a, b], ty),
            (_, Some(1), Some(0)) => self.zext(condition, ty),
            (_, Some(0), Some(1)) => {
                let inverse = self.xor_imm(condition, 1);
                self.zext(inverse, ty)
            }
            (_, Some(1), _) if ty == Ty::I1 => self.or(condition, b),
            (_, _, Some(0)) if ty == Ty::I1 => self.and(condition, a),
            _ => self.pure(Op::Select, &[condition, a, b], ty),
        }
    }
}

/// A constant address, `by` bytes further on.
pub(crate) fn offset_address(address: Constant, by: i64) -> Option<Constant> {
    let moved = |offset: i32| by.checked_add(offset.into()).filter(|sum| sum.unsigned_abs() < MAX_SYMBOL_OFFSET as u64);
    match address {
        // A function pointer may count words where its relocation counts bytes.
        Constant::Symbol { symbol, offset, limb: None } if !symbol.is_code() => {
            Some(Constant::Symbol { symbol, offset: moved(offset)? as i32, limb: None })
        }
        Constant::Slot { slot, offset } => Some(Constant::Slot { slot, offset: moved(offset)? as i32 }),
        _ => None,
    }
}
