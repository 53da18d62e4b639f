//! Products, as sums of the products of bytes that can be other than zero and that reach a byte of the result.

use avr_parts::Features;
use smallvec::SmallVec;
use spillc_codegen::lir::{self, Value};
use spillc_codegen::mir::{Constraint, VReg};

use super::{Bytes, Select};
use crate::isa::Opcode::{self, *};
use crate::regs::{GENERAL, MIDDLE, UPPER};
use crate::runtime;

/// One byte of a factor.
#[derive(Clone, Copy)]
pub struct Factor {
    /// `None` for zero.
    reg: Option<VReg>,
    /// Its largest value as an unsigned byte.
    max: u8,
    is_constant: bool,
    /// It is the top byte of a number that may be negative.
    signed: bool,
}

impl Factor {
    pub const ZERO: Self = Self { reg: None, max: 0, is_constant: true, signed: false };

    pub const fn any(reg: VReg) -> Self {
        Self { reg: Some(reg), max: 0xff, is_constant: false, signed: false }
    }

    fn is_one(self) -> bool {
        self.is_constant && self.max == 1
    }
}

type Factors = SmallVec<[Factor; 8]>;

/// The product of two bytes, which starts at byte `column` of the result.
#[derive(Clone, Copy)]
struct Term {
    column: usize,
    /// A signed one is first.
    regs: [VReg; 2],
    /// How many of them are signed.
    signs: u8,
    max: u16,
    /// The second is 1.
    is_copy: bool,
}

/// The result so far.
struct Sum {
    /// `None` for a byte that is still zero.
    bytes: SmallVec<[Option<VReg>; 8]>,
    /// Its largest value, which says how far a carry can go.
    max: u128,
    /// The terms have no bit in common, so nothing is ever carried.
    is_disjoint: bool,
    /// What carries are added with.
    zero: VReg,
}

impl Select<'_, '_> {
    pub(super) fn product(&mut self, inst: lir::Inst, left: usize, signed: bool) {
        let len = self.used_len(inst);
        let (mut a, mut b) = self.func.args(inst).split_at(left);
        if a.iter().all(|&limb| self.known_byte(limb).is_some()) {
            (a, b) = (b, a);
        }
        let number = self.number(b, signed, len);
        let (a, b) = (self.factors(a, signed, len), self.factors(b, signed, len));
        let in_line = self.cpu.has(Features::MUL).then(|| self.price(|s| drop(s.multiply(&a, &b, len))));
        let by_shifts = number.map(|number| self.price(|s| drop(s.shift_and_add(&a, number, len))));
        let is_widening = self.cpu.has(Features::MUL) && len > 2 && a.len() <= 2 && b.len() <= 2;
        let widening = is_widening.then(|| runtime::widening_multiplier(signed));
        let helper =
            widening.or_else(|| runtime::multiplier(self.cpu, len, self.small)).filter(|_| len <= 8 || !signed);
        // A call takes a few words to set up, and pays only where the alternative is long.
        let by_call = helper.map(|helper| match (self.small, self.cpu.has(Features::MUL)) {
            (true, _) => 5 * (8 + 2 * helper.inputs.len() - a.len() - b.len()) as u32,
            (false, true) if len > 8 => 1100,
            (false, true) => 500,
            (false, false) => 60 * (len * len + 1) as u32,
        });
        let least = [in_line, by_shifts, by_call].into_iter().flatten().min();
        let result = match (number, helper) {
            _ if least == in_line => self.multiply(&a, &b, len),
            (Some(number), _) if least == by_shifts => self.shift_and_add(&a, number, len),
            (_, helper) => {
                let helper = helper.expect("`supports` allows only products that have a helper or an instruction");
                let mut inputs = self.extend(&a, helper.inputs.len() / 2);
                inputs.extend(self.extend(&b, helper.inputs.len() / 2));
                self.call_helper(helper, &inputs, |index| index < len)
            }
        };
        self.pair_up(&result[..len]);
        self.define(inst, &result);
    }

    /// A constant factor, modulo the size of the result.
    fn number(&self, limbs: &[Value], signed: bool, len: usize) -> Option<u64> {
        let bits = limbs.iter().rev().try_fold(0, |high, &limb| Some(high << 8 | self.func.unsigned(limb)?))?;
        let extended = if signed { lir::sign_extend(bits, 8 * limbs.len() as u32) as u64 } else { bits };
        Some(extended & lir::low_bits(8 * len as u32)).filter(|&number| len <= 8 && number != 0)
    }

    fn factors(&mut self, limbs: &[Value], signed: bool, len: usize) -> Factors {
        let factor = |(index, &limb): (usize, &Value)| {
            let max = self.func.known(limb).maybe as u8;
            let signed = signed && index + 1 == limbs.len() && max >= 0x80;
            Factor {
                reg: (max != 0).then(|| self.cx.reg(limb)),
                max,
                is_constant: self.known_byte(limb).is_some(),
                signed,
            }
        };
        limbs.iter().enumerate().take(len).map(factor).collect()
    }

    pub(super) fn constant_factor(&mut self, bits: u8) -> Factor {
        Factor { reg: Some(self.byte(bits)), max: bits, is_constant: true, signed: false }
    }

    /// A factor as a number of `len` bytes.
    fn extend(&mut self, factors: &[Factor], len: usize) -> Bytes {
        let mut fill = self.byte(0);
        let mut bytes: Bytes = factors.iter().map(|factor| factor.reg.unwrap_or(fill)).collect();
        if factors.len() < len && factors[factors.len() - 1].signed {
            self.charge(1);
            self.apply(Lsl, &[bytes[bytes.len() - 1]]);
            fill = self.apply(Borrow, &[]);
        }
        bytes.resize(len, fill);
        bytes
    }

    /// Multiplies by a constant with Horner's rule, over digits of 0, 1 and -1.
    fn shift_and_add(&mut self, a: &[Factor], number: u64, len: usize) -> Bytes {
        let mut digits = SmallVec::<[i8; 64]>::new();
        let mut rest = u128::from(number);
        while rest != 0 && digits.len() < 8 * len {
            let digit = if rest & 3 == 3 && rest != 3 { -1 } else { (rest & 1) as i8 };
            digits.push(digit);
            rest = rest.wrapping_add_signed((-digit).into()) >> 1;
        }
        let addend = self.extend(a, len);
        let mut sum: SmallVec<[Option<VReg>; 8]> = smallvec::smallvec![None; len];
        self.charge(len.div_ceil(2) as u32);
        // Digits eight apart differ only in the byte at which they add, so eight doublings serve them all.
        for bit in (0..8).rev() {
            let low = sum.iter().position(Option::is_some).unwrap_or(len);
            for (index, byte) in sum[low..].iter_mut().enumerate() {
                *byte = byte.map(|byte| self.apply(if index == 0 { Lsl } else { Rol }, &[byte]));
            }
            for (column, &digit) in digits.iter().skip(bit).step_by(8).enumerate().filter(|digit| *digit.1 != 0) {
                let [first, later] = if digit > 0 { [Add, Adc] } else { [Sub, Sbc] };
                let mut opcode = first;
                for (byte, &other) in sum[column..].iter_mut().zip(&addend) {
                    *byte = Some(match *byte {
                        None if opcode == Add => other,
                        byte => {
                            let byte = byte.unwrap_or_else(|| self.fresh_zero());
                            self.apply(std::mem::replace(&mut opcode, later), &[byte, other])
                        }
                    });
                }
            }
        }
        sum.iter().map(|byte| byte.unwrap_or_else(|| self.byte(0))).collect()
    }

    /// The low `len` bytes of a product, by MUL.
    pub(super) fn multiply(&mut self, a: &[Factor], b: &[Factor], len: usize) -> Bytes {
        let mut terms = terms(a, b, len);
        let is_disjoint = matches!(b, [power] if power.is_constant && power.max.is_power_of_two())
            && terms.iter().all(|term| term.signs == 0);
        let mut sum = Sum { bytes: smallvec::smallvec![None; len], max: 0, is_disjoint, zero: self.byte(0) };
        // A short result is first filled with terms that do not overlap, and then the others are added from the top,
        // which frees the factors' bytes early. A long one goes up by columns, where a carry goes only one byte on.
        if len <= 4 || is_disjoint {
            terms.retain(|term| !self.place(&mut sum, *term));
            terms.reverse();
        }
        let carrying = terms.iter().filter(|term| !is_disjoint && term.signs == 0 && term.column + 2 < len).count();
        if carrying > 2 {
            // MUL overwrites the zero register.
            sum.zero = self.apply(Clr, &[]);
        }
        self.charge(1 + u32::from(carrying == 2));
        for term in terms {
            if !self.place(&mut sum, term) {
                self.accumulate(&mut sum, term);
            }
        }
        sum.bytes.iter().map(|byte| byte.unwrap_or_else(|| self.byte(0))).collect()
    }

    /// Puts a term where the sum is still zero. Returns false, and does nothing, if it is not.
    fn place(&mut self, sum: &mut Sum, term: Term) -> bool {
        let (len, width) = (sum.bytes.len(), term.width(sum.bytes.len()));
        let bytes = &mut sum.bytes[term.column..][..width];
        if bytes.iter().any(Option::is_some) || term.signs > 0 && term.column + 2 < len {
            return false;
        }
        if term.is_copy {
            bytes[0] = Some(term.regs[0]);
        } else {
            let mut values: Bytes = (0..width).map(|_| self.temp()).collect();
            bytes.iter_mut().zip(&values).for_each(|(byte, &value)| *byte = Some(value));
            self.pair_up(&values);
            self.emit_term(if width == 1 { MulLow } else { MulWide }, &mut values, term);
        }
        sum.grow(term);
        true
    }

    fn accumulate(&mut self, sum: &mut Sum, term: Term) {
        sum.grow(term);
        let (len, width) = (sum.bytes.len(), term.width(sum.bytes.len()));
        let reach = if sum.is_disjoint { 0 } else { 16 - sum.max.leading_zeros() as usize / 8 };
        let top = len.min(reach).max(term.column + width);
        let old: Bytes =
            sum.bytes[term.column..top].iter().map(|byte| byte.unwrap_or_else(|| self.apply(Clr, &[]))).collect();
        let mut new = Bytes::new();
        let mut carried = sum.zero;
        if term.is_copy {
            new.push(self.apply(Add, &[old[0], term.regs[0]]));
        } else {
            new.extend((0..width).map(|_| self.temp()));
            let (mut values, mut opcode) = (new.clone(), if width == 1 { MacLow } else { MacWide });
            if term.signs > 0 && old.len() > 2 {
                (carried, opcode) = (self.temp(), MacSigned);
                values.push(carried);
            }
            values.extend_from_slice(&old[..width]);
            self.emit_term(opcode, &mut values, term);
        }
        new.extend(old[width..].iter().map(|&byte| self.apply(Adc, &[byte, carried])));
        sum.bytes[term.column..].iter_mut().zip(new).for_each(|(byte, new)| *byte = Some(new));
    }

    fn emit_term(&mut self, opcode: Opcode, values: &mut Bytes, term: Term) {
        let (first, allowed) = (values.len(), [GENERAL, MIDDLE, UPPER][usize::from(term.signs)]);
        values.extend(term.regs);
        let narrow = |index, given| if index < first { given } else { Constraint { regs: allowed, ..given } };
        self.emit_in(opcode, values, narrow).cond = term.signs;
    }
}

/// The terms of a product by rising column, those with a sign last.
fn terms(a: &[Factor], b: &[Factor], len: usize) -> SmallVec<[Term; 16]> {
    let mut terms = SmallVec::<[Term; 16]>::new();
    for (i, &x) in a.iter().enumerate() {
        for (column, &y) in (i..len).zip(b) {
            let (x, y) = if y.signed && !x.signed || x.is_one() { (y, x) } else { (x, y) };
            let (Some(first), Some(second)) = (x.reg, y.reg) else { continue };
            // The low byte of a product does not depend on the signs.
            let signs = if column + 1 < len { u8::from(x.signed) + u8::from(y.signed) } else { 0 };
            let max = if signs > 0 { u16::MAX } else { u16::from(x.max) * u16::from(y.max) };
            terms.push(Term { column, regs: [first, second], signs, max, is_copy: signs == 0 && y.is_one() });
        }
    }
    terms.sort_by_key(|term| (term.signs > 0 && term.column + 2 < len, term.column));
    terms
}

impl Term {
    /// How many of its bytes can be other than zero and lie in a result of `len` bytes.
    fn width(self, len: usize) -> usize {
        if self.max <= 0xff || self.column + 1 == len { 1 } else { 2 }
    }
}

impl Sum {
    fn grow(&mut self, term: Term) {
        let added =
            if term.signs > 0 { u128::MAX } else { u128::from(term.max).saturating_mul(1 << (8 * term.column)) };
        self.max = self.max.saturating_add(added);
    }
}
