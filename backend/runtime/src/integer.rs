//! Integer multiplication and division, for widths that the hardware lacks.

use spillc_ir::Arch;

use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V, call};
use crate::names::{INT_MODES, division_name};

/// Divides a number of two hardware words by one of one word, whose quotient must fit a word.
const DIVIDE_WORDS: &str = "__spillc_divide_words";

/// The widest division that is an instruction.
const fn hardware_bits(arch: Arch) -> u32 {
    match arch {
        Arch::Avr => 0,
        _ => arch.pointer_bits(),
    }
}

pub fn add(catalog: &mut Catalog) {
    for (mode, bits) in INT_MODES {
        let ty = Ty::Bits(bits);
        catalog.function(format!("__mul{mode}3"), ty, [ty, ty], |f, [a, b]| {
            f.ret(if f.is_avr() { shift_and_add(f, a, b) } else { a * b })
        });
        add_division(catalog, bits);
    }
    if catalog.arch != Arch::Avr {
        catalog.function(DIVIDE_WORDS, Ty::Size, [Ty::Size; 3], |f, [high, low, divisor]| {
            f.ret(divide_words(f, high, low, divisor))
        });
    }
}

pub fn add_division(catalog: &mut Catalog, bits: u32) {
    let ty = Ty::Bits(bits);
    for remainder in [false, true] {
        catalog.function(division_name(false, remainder, bits), ty, [ty, ty], move |f, [n, d]| {
            unsigned(f, n, d, remainder)
        });
        catalog.function(division_name(true, remainder, bits), ty, [ty, ty], move |f, [n, d]| {
            let negative = if remainder { n.top(8) } else { n.top(8) ^ d.top(8) }.is_negative();
            let result = call!(
                f,
                division_name(false, remainder, bits),
                negate_if(f, n.is_negative(), n),
                negate_if(f, d.is_negative(), d)
            );
            f.ret(negate_if(f, negative, result));
        });
    }
}

pub fn negate_if<'a>(f: F<'a>, condition: V<'a>, value: V<'a>) -> V<'a> {
    let result = f.var(value);
    f.when(condition, || result.set(-value));
    result.get()
}

fn shift_and_add<'a>(f: F<'a>, a: V<'a>, b: V<'a>) -> V<'a> {
    let (a, b, product) = (f.var(a), f.var(b), f.var(a.like(0)));
    f.repeat(|done| {
        f.when(b.has(1), || product.set(product + a));
        a.set(a << 1);
        b.set(b >> 1);
        done.leave_if(b.eq(0));
    });
    product.get()
}

fn unsigned<'a>(f: F<'a>, n: V<'a>, d: V<'a>, remainder: bool) {
    let (bits, hardware) = (n.bits(), hardware_bits(f.arch));
    let by_instruction = |n: V<'a>, d: V<'a>| if remainder { n % d } else { n / d };
    if bits <= hardware {
        return f.ret(by_instruction(n, d));
    }
    if (64..=256).contains(&bits) && bits.is_power_of_two() {
        // Most wide numbers are small.
        f.when((n | d).top(bits / 2).eq(0), || {
            let [low_n, low_d] = [n, d].map(|value| value.to(Ty::Bits(bits / 2)));
            let narrow = match bits / 2 {
                half if half <= hardware => by_instruction(low_n, low_d),
                half => call!(f, division_name(false, remainder, half), low_n, low_d),
            };
            f.ret(narrow.as_wide_as(n));
        });
    }
    if bits == 2 * hardware {
        let quotient = two_word_quotient(f, n, d);
        f.ret(if remainder { n - quotient * d } else { quotient });
    } else {
        shift_and_subtract(f, n, d, remainder);
    }
}

/// Long division, a bit at a time. The dividend is shifted out into the remainder as the quotient is shifted in.
fn shift_and_subtract<'a>(f: F<'a>, n: V<'a>, d: V<'a>, remainder: bool) {
    let bits = n.bits();
    let (rest, quotient) = (f.var(n.like(0)), f.var(n));
    let steps = f.var(f.int(if bits < 256 { BYTE } else { Ty::Bits(32) }, bits));
    if bits > 8 {
        f.ret_if(n.lt(d), if remainder { n } else { n.like(0) });
        // Whole bytes of the quotient that are zero need no subtraction. The last byte is not one of them.
        f.repeat(|done| {
            let next = rest << 8 | quotient.top(8).as_wide_as(n);
            done.leave_if(next.ge(d));
            rest.set(next);
            quotient.set(quotient << 8);
            steps.set(steps - 8);
        });
    }
    f.repeat(|done| {
        if 2 * bits <= spillc_ir::limits::INT_BITS {
            // One shift of both makes one carry chain.
            let both = rest.join(quotient.get()) << 1;
            rest.set(both.top(bits));
            quotient.set(both.as_wide_as(n));
        } else {
            rest.set(rest << 1 | quotient >> (bits - 1));
            quotient.set(quotient << 1);
        }
        f.when(rest.ge(d), || {
            rest.set(rest - d);
            if !remainder {
                quotient.set(quotient | 1);
            }
        });
        steps.set(steps - 1);
        done.leave_if(steps.eq(0));
    });
    f.ret(if remainder { rest } else { quotient });
}

fn two_word_quotient<'a>(f: F<'a>, n: V<'a>, d: V<'a>) -> V<'a> {
    let word = n.bits() / 2;
    let quotient = f.var(n);
    f.either(
        d.top(word).eq(0),
        || {
            let (high, divisor) = (n.top(word), d.to(Ty::Size));
            let upper = high / divisor;
            quotient.set(upper.join(call!(f, DIVIDE_WORDS, high - upper * divisor, n.to(Ty::Size), divisor)));
        },
        || {
            // The divisor's leading word gives an estimate that is right or one too high.
            let zeros = d.top(word).leading_zeros();
            let halved = n >> 1;
            let estimate = call!(f, DIVIDE_WORDS, halved.top(word), halved.to(Ty::Size), (d << zeros).top(word))
                >> (zeros ^ (word - 1));
            let low = (estimate - estimate.ne(0).to(Ty::Size)).as_wide_as(n);
            quotient.set(low + (n - low * d).ge(d).as_wide_as(n));
        },
    );
    quotient.get()
}

/// Knuth's algorithm D on digits of half a word, since IR cannot ask for a double-word dividend.
fn divide_words<'a>(f: F<'a>, high: V<'a>, low: V<'a>, divisor: V<'a>) -> V<'a> {
    let half = divisor.bits() / 2;
    let digit_mask = (1u128 << half) - 1;
    let zeros = divisor.leading_zeros();
    let divisor = divisor << zeros;
    let (leading, trailing) = (divisor >> half, divisor & digit_mask);
    let mut rest = high << zeros | low >> 1 >> (zeros ^ (2 * half - 1));
    let low = low << zeros;
    let [upper, lower] = [low >> half, low & digit_mask].map(|next| {
        let digit = f.var(rest / leading);
        let spare = f.var(rest - digit * leading);
        f.repeat(|done| {
            f.when(digit.le(digit_mask), || done.leave_if((digit * trailing).le(spare << half | next)));
            digit.set(digit - 1);
            spare.set(spare + leading);
            done.leave_if(spare.gt(digit_mask));
        });
        rest = (rest << half | next) - digit * divisor;
        digit.get()
    });
    upper << half | lower
}
