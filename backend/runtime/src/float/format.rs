//! What all float routines share: taking a number apart, and rounding it back together.

use spillc_ir::FloatKind;

use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V, Var, call};
use crate::names::float_mode;

/// A float format as an integer: the sign on top, then the exponent, then the fraction without its leading one.
/// `x86_fp80` is handled in the layout of `fp128`, whose exponent it shares, with the fraction's low bits unused.
#[derive(Clone, Copy)]
pub struct Format {
    pub kind: FloatKind,
    pub width: u32,
    pub precision: u32,
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    pub sign: u128,
    pub infinity: u128,
    pub quiet: u128,
    pub bias: i32,
}

/// A finite number other than zero: `1.significand * 2^(exponent - bias)`, with the one as the significand's top bit.
/// Any bits lost below the significand are remembered in its lowest, the sticky bit.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    /// A byte: 0 or 0x80.
    pub sign: V<'a>,
    pub exponent: V<'a>,
    pub significand: V<'a>,
}

impl Format {
    pub const fn of(kind: FloatKind) -> Self {
        let (width, exponent_bits) = (kind.bits().next_power_of_two(), kind.exponent_bits());
        let fraction_bits = width - 1 - exponent_bits;
        Self {
            kind,
            width,
            precision: kind.precision(),
            exponent_bits,
            fraction_bits,
            sign: 1 << (width - 1),
            infinity: ((1 << exponent_bits) - 1) << fraction_bits,
            quiet: 1 << (fraction_bits - 1),
            bias: (1 << (exponent_bits - 1)) - 1,
        }
    }

    pub const fn ty(self) -> Ty {
        Ty::Float(self.kind)
    }

    pub const fn mode(self) -> &'static str {
        float_mode(self.kind)
    }

    /// The exponent of infinities and NaNs.
    pub const fn special(self) -> i32 {
        2 * self.bias + 1
    }

    pub const fn nan(self) -> u128 {
        self.infinity | self.quiet
    }

    pub const fn one(self) -> u128 {
        (self.bias as u128) << self.fraction_bits
    }

    /// The last place of the fraction.
    pub const fn unit(self) -> u128 {
        1 << (self.fraction_bits + 1 - self.precision)
    }

    /// The bits of a [`Parts::significand`] below the format's precision.
    pub const fn guard_bits(self) -> u32 {
        self.width - self.precision
    }

    /// A type that holds the sum or the difference of any two exponents.
    pub fn exponent_type(self, arch: spillc_ir::Arch) -> Ty {
        Ty::Bits(if self.exponent_bits < 15 { crate::int_bits(arch) } else { 32 })
    }

    pub fn decode(self, float: V<'_>) -> V<'_> {
        let bits = float.float_bits();
        match self.kind {
            FloatKind::X86Fp80 => bits.top(16).join(bits.to(Ty::Bits(64)) << 1).top(128),
            _ => bits,
        }
    }

    pub fn encode(self, bits: V<'_>) -> V<'_> {
        let stored = match self.kind {
            FloatKind::X86Fp80 => {
                let leading = bits.top(16).has(0x7fff).top(64);
                bits.top(16).join(leading | (bits << 16).top(64) >> 1)
            }
            _ => bits,
        };
        stored.as_float(self.kind)
    }

    pub fn ret<'a>(self, f: F<'a>, bits: impl crate::code::Operand<'a>) {
        f.ret(self.encode(f.int(Ty::Bits(self.width), bits)));
    }

    /// For the special cases, which are taken to be rare.
    pub fn ret_if<'a>(self, condition: V<'a>, bits: impl crate::code::Operand<'a>) {
        condition.f.rarely(condition, || self.ret(condition.f, bits));
    }

    pub fn magnitude(self, bits: V<'_>) -> V<'_> {
        bits & (self.sign - 1)
    }

    pub fn is_nan(self, bits: V<'_>) -> V<'_> {
        self.magnitude(bits).gt(self.infinity)
    }

    pub fn is_zero(self, bits: V<'_>) -> V<'_> {
        self.magnitude(bits).eq(0)
    }

    pub fn is_infinite(self, bits: V<'_>) -> V<'_> {
        self.magnitude(bits).eq(self.infinity)
    }

    /// The exponent as it is stored, in as few bytes as hold it.
    pub fn stored_exponent(self, bits: V<'_>) -> V<'_> {
        let head = bits.top(16);
        if self.exponent_bits <= 8 {
            (head << 1).top(8) >> (8 - self.exponent_bits)
        } else {
            (head & 0x7fff) >> (15 - self.exponent_bits)
        }
    }

    pub fn is_special(self, bits: V<'_>) -> V<'_> {
        self.stored_exponent(bits).eq(self.special())
    }

    /// Takes apart a finite number, after running `if_zero`, which must not come back, for a zero.
    pub fn unpack<'a>(self, bits: V<'a>, if_zero: impl FnOnce()) -> Parts<'a> {
        let f = bits.f;
        let stored = self.stored_exponent(bits);
        let (exponent, significand) = (f.var(stored.to(self.exponent_type(f.arch))), f.var(bits << self.exponent_bits));
        f.rarely(stored.eq(0), || {
            f.when(significand.eq(0), if_zero);
            exponent.set(1);
            if f.is_avr() {
                // The smallest loop. The top bit, which is the exponent's lowest, is clear.
                f.repeat(|done| {
                    significand.set(significand << 1 & u128::MAX << self.guard_bits());
                    exponent.set(exponent - 1);
                    done.leave_if(significand.is_negative());
                });
            } else {
                normalize(significand, exponent, false);
            }
        });
        // The mask changes nothing, but lets the backend drop the bytes that are zero.
        let significand = (significand | self.sign) & u128::MAX << self.guard_bits();
        Parts { sign: sign_of(bits), exponent: exponent.get(), significand }
    }

    /// Rounds to the nearest float, ties to even.
    pub fn pack(self, parts: Parts<'_>) -> V<'_> {
        let f = parts.sign.f;
        let exponent = parts.exponent.signed_to(self.exponent_type(f.arch));
        call!(f, self.pack_name(), narrow(parts.significand, self.width), exponent, parts.sign)
    }

    fn pack_name(self) -> String {
        format!("__spillc_pack{}", self.mode())
    }

    pub fn add_pack(self, catalog: &mut Catalog) {
        let params = [Ty::Bits(self.width), self.exponent_type(catalog.arch), BYTE];
        catalog.function(self.pack_name(), self.ty(), params, move |f, [significand, exponent, sign]| {
            let (significand, exponent, sign) = (f.var(significand), f.var(exponent), sign.top(self.width));
            f.rarely((exponent - 1).ge(self.special() - 1), || {
                self.ret_if(exponent.signed_gt(0), sign | self.infinity);
                self.ret_if(exponent.signed_lt(-(self.precision as i32)), sign);
                significand.set(shift_right(significand.get(), (exponent.like(1) - exponent).to(BYTE), true));
                exponent.set(0);
            });
            let fraction = significand >> self.exponent_bits & ((1 << self.fraction_bits) - self.unit());
            let head = exponent.to(Ty::Bits(16)) << (15 - self.exponent_bits);
            let bits = f.var(sign | head.top(self.width) | fraction);
            // A carry out of the fraction raises the exponent, as far as infinity.
            let half = 1u128 << (self.guard_bits() - 1);
            f.when(significand.has(half), || f.when(significand.has(3 * half - 1), || bits.set(bits + self.unit())));
            self.ret(f, bits);
        });
    }
}

pub fn sign_of(bits: V<'_>) -> V<'_> {
    bits.top(8) & 0x80
}

/// The highest `bits` bits of a significand, with a sticky bit for the others.
pub fn narrow(significand: V<'_>, bits: u32) -> V<'_> {
    let kept = significand.top(bits);
    match significand.bits().saturating_sub(bits) {
        0 => kept,
        lost => kept | significand.to(Ty::Bits(lost)).ne(0).as_wide_as(kept),
    }
}

/// Shifts a significand that is not zero left until its top bit is set. `far` says that long shifts are common.
pub fn normalize<'a>(significand: Var<'a>, exponent: Var<'a>, far: bool) {
    let f = significand.f;
    let shift = |count: V<'a>| {
        significand.set(significand << count);
        exponent.set(exponent - count.as_wide_as(*exponent));
    };
    if !f.is_avr() {
        return shift(significand.leading_zeros());
    }
    for count in [8, 1].into_iter().skip(usize::from(!far)) {
        let unfinished = || if count == 8 { significand.top(8).eq(0) } else { significand.signed_ge(0) };
        f.repeat_while(unfinished, || {
            significand.set(significand << count);
            exponent.set(exponent - count);
        });
    }
}

/// Shifts by less than the width, with or without a sticky bit. AVR has no barrel shifter, and moves bytes first.
pub fn shift_right<'a>(value: V<'a>, count: V<'a>, sticky: bool) -> V<'a> {
    let f = value.f;
    if !f.is_avr() {
        let shifted = value >> count;
        return if sticky { shifted | (shifted << count).ne(value).as_wide_as(value) } else { shifted };
    }
    let (value, count) = (f.var(value), f.var(count));
    for (step, lost) in [(8, 0xff), (1, 1)] {
        let shift = || {
            let inexact = value.has(lost);
            value.set(value >> step);
            if sticky {
                f.when(inexact, || value.set(value | 1));
            }
            count.set(count - step);
        };
        f.repeat_while(|| if step == 1 { count.ne(0) } else { count.ge(step) }, shift);
    }
    value.get()
}
