//! What is known of the bits of an integer of up to 64 bits.

use super::{Function, Inst, Op, Ty, Value, low_bits, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The bits that may be set. Of a wider integer nothing is known, and this is all ones.
    pub maybe: u64,
    /// How many of the top bits are equal; at least 1.
    pub sign_bits: u8,
}

impl Known {
    #[inline]
    pub const fn nothing(ty: Ty) -> Self {
        Self { maybe: ty.mask(), sign_bits: 1 }
    }

    /// A value with no bit set outside `maybe`, and at least `sign_bits` equal top bits.
    #[inline]
    pub fn new(ty: Ty, maybe: u64, sign_bits: u32) -> Self {
        let bits = ty.bits();
        if bits > 64 {
            return Self::nothing(ty);
        }
        let maybe = maybe & ty.mask();
        Self { maybe, sign_bits: sign_bits.max(maybe.leading_zeros() - (64 - bits)).clamp(1, bits) as u8 }
    }

    pub fn exactly(ty: Ty, value: u64) -> Self {
        let ones = sign_extend(value, ty.bits()).leading_ones();
        Self::new(ty, value, (ones + ty.bits()).saturating_sub(64))
    }

    /// A value of at most `max`.
    pub fn at_most(ty: Ty, max: u64) -> Self {
        Self::new(ty, low_bits(64 - max.leading_zeros()), 1)
    }

    /// What holds of both.
    pub fn or(self, other: Self) -> Self {
        Self { maybe: self.maybe | other.maybe, sign_bits: self.sign_bits.min(other.sign_bits) }
    }
}

impl Function {
    /// How many low bits hold the value as an unsigned number.
    pub fn unsigned_bits(&self, value: Value) -> u32 {
        let bits = self.ty(value).bits();
        if bits <= 64 {
            return 64 - self.known(value).maybe.leading_zeros();
        }
        match (self.unsigned(value), self.view(value)) {
            (Some(constant), _) => 64 - constant.leading_zeros(),
            (_, Some((Op::Extend { from, signed: false }, _))) => from,
            _ => bits,
        }
    }

    /// How many low bits hold the value as a signed number.
    pub fn signed_bits(&self, value: Value) -> u32 {
        let bits = self.ty(value).bits();
        match self.view(value) {
            _ if bits <= 64 => bits + 1 - u32::from(self.known(value).sign_bits),
            Some((Op::Extend { from, signed: true }, _)) => from,
            _ => bits.min(self.unsigned_bits(value) + 1),
        }
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.unsigned_bits(value) < self.ty(value).bits()
    }

    /// Whether no bit can be set in both, so that `or` is addition.
    pub fn are_disjoint(&self, a: Value, b: Value) -> bool {
        self.known(a).maybe & self.known(b).maybe == 0
    }

    /// What the operands of an instruction with one result of type `ty` tell of that result.
    pub(crate) fn infer(&self, op: Op, args: &[Value], ty: Ty) -> Known {
        let bits = ty.bits();
        if bits > 64 || !ty.is_int() {
            return Known::nothing(ty);
        }
        let maybe = |index: usize| self.known(args[index]).maybe;
        let signs = |index: usize| u32::from(self.known(args[index]).sign_bits);
        let amount = || self.unsigned(args[1]).filter(|&amount| amount < bits.into()).map(|amount| amount as u32);
        let up_to = |max: Option<u64>| max.map_or(u64::MAX, |max| low_bits(64 - max.leading_zeros()));
        let above = |zeros: u32| !low_bits(zeros);
        let (maybe, sign_bits) = match op {
            Op::Icmp(_) | Op::Fcmp(_) => (1, 1),
            Op::Load(access) if access.signed => (u64::MAX, (bits + 1).saturating_sub(8 * access.bytes)),
            Op::Load(access) => (low_bits(8 * access.bytes), 1),
            Op::And => (maybe(0) & maybe(1), signs(0).min(signs(1))),
            Op::Or | Op::Xor => (maybe(0) | maybe(1), signs(0).min(signs(1))),
            Op::Add | Op::Sub if args.len() == 2 => {
                let top = if op == Op::Add { up_to(maybe(0).checked_add(maybe(1))) } else { u64::MAX };
                (top & above((maybe(0) | maybe(1)).trailing_zeros()), signs(0).min(signs(1)) - 1)
            }
            Op::Mul => (
                up_to(maybe(0).checked_mul(maybe(1))) & above(maybe(0).trailing_zeros() + maybe(1).trailing_zeros()),
                (signs(0) + signs(1)).saturating_sub(bits + 1),
            ),
            Op::Shl if args.len() == 2 => match amount() {
                Some(amount) => (maybe(0) << amount, signs(0).saturating_sub(amount)),
                None => (above(maybe(0).trailing_zeros()), 1),
            },
            Op::LShr if args.len() == 2 => (amount().map_or(up_to(Some(maybe(0))), |amount| maybe(0) >> amount), 1),
            Op::AShr if args.len() == 2 => match amount() {
                Some(amount) => ((sign_extend(maybe(0), bits) >> amount) as u64, signs(0) + amount),
                None => (u64::MAX, signs(0)),
            },
            Op::Extend { from, signed: false } => (maybe(0) & low_bits(from), 1),
            Op::Extend { from, signed: true } => {
                let inner = signs(0).saturating_sub(self.ty(args[0]).bits() - from).max(1);
                (sign_extend(maybe(0), from) as u64, bits - from + inner)
            }
            Op::Resize => match self.ty(args[0]).bits() {
                from if from < bits => (maybe(0) | above(from), 1),
                from if from <= 64 => (maybe(0), signs(0).saturating_sub(from - bits)),
                _ => (u64::MAX, 1),
            },
            Op::Ctlz | Op::Cttz | Op::Ctpop => (up_to(Some(bits.into())), 1),
            Op::Select if args.len() == 3 => (maybe(1) | maybe(2), signs(1).min(signs(2))),
            _ => (u64::MAX, 1),
        };
        Known::new(ty, maybe, sign_bits)
    }

    /// Works out what is known of the results of `inst` from its operands.
    pub(crate) fn learn(&mut self, inst: Inst) {
        let (op, results) = (self.op(inst), self.results(inst));
        match (op, results.len()) {
            (_, 1) => {
                let result = results.at(0);
                self.values[result].known = self.infer(op, self.args(inst), self.ty(result));
            }
            (Op::DivRem { signed: false }, 2) => {
                let [dividend, divisor] = [0, 1].map(|index| self.args(inst)[index]);
                let ty = self.ty(dividend);
                let quotient = self.known(dividend).maybe / self.unsigned(divisor).unwrap_or(1).max(1);
                let remainder = self.known(dividend).maybe.min(self.known(divisor).maybe);
                self.values[results.at(0)].known = Known::at_most(ty, quotient);
                self.values[results.at(1)].known = Known::at_most(ty, remainder);
            }
            (Op::Select, count) => {
                for (index, result) in results.enumerate() {
                    let args = self.args(inst);
                    self.values[result].known = self.known(args[1 + index]).or(self.known(args[1 + count + index]));
                }
            }
            _ => {}
        }
    }
}
