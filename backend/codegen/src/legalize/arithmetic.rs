//! Sums, products, comparisons and selects over limbs, each cut down to the limbs that can matter.

use smallvec::smallvec;

use super::Legalizer;
use crate::lir::{Cond, Known, Op, Ty, Value, Values, sign_extend};

/// The most limbs in a factor of one [`Op::Product`].
const LONGEST_FACTOR: usize = 8;

impl Legalizer<'_> {
    /// The limbs of an operand whose undefined top bits do not matter. A constant's are then its sign, for a short immediate.
    fn loose_limbs(&mut self, value: Value) -> Values {
        if self.old.unsigned(value).is_some() { self.clean(value, true) } else { self.limbs(value) }
    }

    pub(super) fn sum(&mut self, op: Op, a: Value, b: Value) -> Values {
        let (a, b) = (self.limbs(a), self.loose_limbs(b));
        self.chain(op, &a, &b)
    }

    /// Adds or subtracts. The chain of carries is broken wherever none can occur.
    pub(super) fn chain(&mut self, op: Op, a: &[Value], b: &[Value]) -> Values {
        if let (&[a], &[b]) = (a, b) {
            return smallvec![self.b.binary(op, a, b)];
        }
        let ty = self.b.ty(a[0]);
        let [mut a, mut b]: [Values; 2] = [a, b].map(|limbs| limbs.iter().map(|&limb| self.b.defined(limb)).collect());
        let constant = |this: &Self, limbs: &[Value]| limbs.iter().all(|&limb| this.b.func.constant(limb).is_some());
        if op == Op::Add && constant(self, &a) {
            (a, b) = (b, a);
        }
        let mut sum = Values::new();
        while sum.len() < a.len() {
            let (start, func) = (sum.len(), &self.b.func);
            let mut bounds: smallvec::SmallVec<[u128; 8]> = smallvec![];
            for index in start..a.len() {
                let [x, y] = [a[index], b[index]].map(|limb| func.known(limb).maybe);
                let carry = u128::from(index > start);
                let bound = match op {
                    Op::Add => u128::from(x) + u128::from(y) + carry,
                    _ if carry == 0 && (y == 0 || func.unsigned(a[index]).is_some_and(|x| x >= y)) => x.into(),
                    _ => u128::MAX,
                };
                bounds.push(bound);
                if bound <= ty.mask().into() {
                    break;
                }
            }
            let (a, b) = (&a[start..][..bounds.len()], &b[start..][..bounds.len()]);
            if bounds.len() == 1 {
                sum.push(self.b.binary(op, a[0], b[0]));
            } else if let Some(folded) = self.fold_chain(op, a, b) {
                sum.extend(folded);
            } else {
                sum.extend(self.b.pure_many(op, &[a, b].concat(), ty, a.len()));
                if let Some(top) = u64::try_from(bounds[bounds.len() - 1]).ok().filter(|&top| top < ty.mask()) {
                    self.b.func.values[sum[sum.len() - 1]].known = Known::at_most(ty, top);
                }
            }
        }
        sum
    }

    fn fold_chain(&mut self, op: Op, a: &[Value], b: &[Value]) -> Option<Values> {
        let (ty, mut carry) = (self.b.ty(a[0]), 0);
        let limb = |(&a, &b): (&Value, &Value)| {
            let (a, b) = (i128::from(self.b.func.unsigned(a)?), i128::from(self.b.func.unsigned(b)?));
            let total = carry + if op == Op::Add { a + b } else { a - b };
            carry = total >> ty.bits();
            Some(self.b.bits(ty, total as u64))
        };
        a.iter().zip(b).map(limb).collect()
    }

    fn has_product(&self, left: usize, right: usize, signed: bool) -> bool {
        let longest = left.max(right).next_power_of_two();
        longest <= LONGEST_FACTOR
            && self.target.supports(Op::Product { left: left as u8, signed }, Ty::Int(longest as u32 * self.width))
    }

    pub(super) fn product(&mut self, a: Value, b: Value) -> Values {
        let (mut x, mut y) = (self.limbs(a), self.loose_limbs(b));
        let count = x.len();
        if count == 1 {
            return self.multiply(&x, &y, 1, false);
        }
        let lengths = |bits: [u32; 2]| bits.map(|bits| bits.div_ceil(self.width).max(1) as usize);
        let [unsigned, signed] = [
            lengths([a, b].map(|value| self.old.unsigned_bits(value))),
            lengths([a, b].map(|value| self.old.signed_bits(value))),
        ];
        let by_sign = signed[0] * signed[1] < unsigned[0] * unsigned[1] && self.has_product(signed[0], signed[1], true);
        let [left, right] = if by_sign { signed } else { unsigned };
        x.truncate(left);
        y.truncate(right);
        if by_sign {
            let mut product = self.multiply(&x, &y, count.min(left + right), true);
            self.extend(&mut product, count, true);
            return product;
        }
        let chunk = [8, 4, 2].into_iter().find(|&limbs| self.has_product(limbs, limbs, false)).unwrap_or(1);
        let zero = self.b.bits(self.b.ty(x[0]), 0);
        let mut total: Values = smallvec![zero; count];
        for (i, x) in x.chunks(chunk).enumerate() {
            for (j, y) in y.chunks(chunk).enumerate().take_while(|&(j, _)| (i + j) * chunk < count) {
                let start = (i + j) * chunk;
                let mut term = self.multiply(x, y, count - start, false);
                term.resize(count - start, zero);
                let sum = self.chain(Op::Add, &total[start..], &term);
                total[start..].copy_from_slice(&sum);
            }
        }
        total
    }

    /// The low limbs of a product that the target can form: `count` of them, or fewer if the rest only extend it.
    fn multiply<'v>(&mut self, mut x: &'v [Value], mut y: &'v [Value], count: usize, signed: bool) -> Values {
        let ty = self.b.ty(x[0]);
        let mut product = Values::new();
        for factor in [&mut x, &mut y] {
            while let [low, rest @ ..] = *factor
                && self.b.func.is_zero(*low)
            {
                product.push(*low);
                *factor = rest;
            }
            while let [rest @ .., high] = *factor
                && self.b.func.is_zero(*high)
                && !signed
            {
                *factor = rest;
            }
        }
        if x.is_empty() || y.is_empty() || product.len() >= count {
            return smallvec![self.b.bits(ty, 0); count];
        }
        let count = (count - product.len()).min(x.len() + y.len());
        (x, y) = (&x[..x.len().min(count)], &y[..y.len().min(count)]);
        if x.iter().all(|&limb| self.b.func.constant(limb).is_some()) {
            (x, y) = (y, x);
        }
        match (x, y, self.b.func.unsigned(x[0]), self.b.func.unsigned(y[0])) {
            ([_], [_], Some(x), Some(y)) => {
                let [x, y] =
                    [x, y].map(|bits| if signed { sign_extend(bits, ty.bits()).into() } else { i128::from(bits) });
                product.extend(
                    (0..count as u32).map(|index| self.b.bits(ty, (x.wrapping_mul(y) >> (index * ty.bits())) as u64)),
                );
            }
            (_, [_], _, Some(1)) => product.extend_from_slice(x),
            (&[x], &[y], ..) if count == 1 && self.target.supports(Op::Mul, ty) => product.push(self.b.mul(x, y)),
            _ => product.extend(self.b.pure_many(
                Op::Product { left: x.len() as u8, signed },
                &[x, y].concat(),
                ty,
                count,
            )),
        }
        product
    }

    /// Whether the top limb of `value` is already filled with its sign, and not with zeros.
    fn is_sign_filled(&mut self, value: Value) -> bool {
        let (top, used) =
            (*self.limbs(value).last().expect("a value has limbs"), (self.old.ty(value).bits() - 1) % self.width + 1);
        self.b.func.signed_bits(top) <= used && self.b.func.unsigned_bits(top) > used
    }

    pub(super) fn compare(&mut self, mut cond: Cond, a: Value, b: Value) -> Value {
        // Extending with the sign keeps the unsigned order too.
        let signed =
            cond.is_signed() || self.is_sign_filled(a) && (self.old.unsigned(b).is_some() || self.is_sign_filled(b));
        let mut pairs: smallvec::SmallVec<[(Value, Value); 8]> =
            self.clean(a, signed).into_iter().zip(self.clean(b, signed)).collect();
        pairs.iter_mut().for_each(|pair| *pair = (self.b.defined(pair.0), self.b.defined(pair.1)));
        pairs.truncate(self.old.signed_bits(a).max(self.old.signed_bits(b)).div_ceil(self.width) as usize);
        let func = &self.b.func;
        while let [_, .., (x, y)] = pairs[..]
            && x == y
        {
            pairs.pop();
            cond = cond.unsigned();
        }
        let top = pairs[pairs.len() - 1];
        let is_settled = |&(x, y): &(Value, Value)| match cond.unsigned() {
            Cond::Ult | Cond::Uge => x == y || func.is_zero(y),
            Cond::Ugt | Cond::Ule => x == y || func.unsigned(y) == Some(func.ty(y).mask()),
            _ => x == y,
        };
        if cond.is_equality() {
            pairs.retain(|pair| !is_settled(pair));
        } else {
            pairs.drain(..pairs.iter().take_while(|pair| is_settled(pair)).count());
        }
        let differ = |&(x, y): &(Value, Value)| func.unsigned(x).zip(func.unsigned(y)).is_some_and(|(x, y)| x != y);
        let (x, y) = match pairs[..] {
            [] => top,
            [only] => only,
            [.., last] if differ(&last) => last,
            _ => {
                let args: Values = pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1)).collect();
                return self.b.pure(Op::Icmp(cond), &args, self.b.desc.boolean());
            }
        };
        self.b.icmp(cond, x, y)
    }

    pub(super) fn select(&mut self, condition: Value, a: Value, b: Value) -> Values {
        let (condition, a, b) = (self.limbs(condition)[0], self.limbs(a), self.limbs(b));
        self.select_limbs(condition, a, b)
    }

    pub(super) fn select_limbs(&mut self, condition: Value, mut a: Values, b: Values) -> Values {
        if let Some(outcome) = self.b.func.unsigned(condition) {
            return if outcome == 1 { a } else { b };
        }
        let differing: smallvec::SmallVec<[usize; 8]> = (0..a.len()).filter(|&index| a[index] != b[index]).collect();
        match differing[..] {
            [] => {}
            [index] => a[index] = self.b.select(condition, a[index], b[index]),
            _ => {
                let sides = [&a, &b].into_iter().flat_map(|side| differing.iter().map(|&index| side[index]));
                let args: Values = [condition].into_iter().chain(sides).collect();
                let chosen = self.b.pure_many(Op::Select, &args, self.b.ty(a[0]), differing.len());
                differing.into_iter().zip(chosen).for_each(|(index, limb)| a[index] = limb);
            }
        }
        a
    }
}
