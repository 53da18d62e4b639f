//! The operations that round: the basic four, square root, fused multiply-add and integer powers.

use super::format::{Format, Parts, narrow, normalize, shift_right, sign_of};
use super::math::libm;
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V, call};

pub fn add(format: Format, catalog: &mut Catalog) {
    let (ty, mode) = (format.ty(), format.mode());
    type Operation = for<'a> fn(Format, F<'a>, V<'a>, V<'a>);
    let operations: [(&str, Operation); 3] = [("add", sum), ("mul", product), ("div", quotient)];
    for (name, operation) in operations {
        catalog.function(format!("__{name}{mode}3"), ty, [ty, ty], move |f, [a, b]| {
            operation(format, f, format.decode(a), format.decode(b))
        });
    }
    let negate = move |value: V<'_>| -> u128 { 1 << (value.bits() - 1) };
    catalog.function(format!("__neg{mode}2"), ty, [ty], move |f, [a]| {
        f.ret((a.float_bits() ^ negate(a)).as_float(format.kind))
    });
    catalog.function(format!("__sub{mode}3"), ty, [ty, ty], move |f, [a, b]| {
        f.ret(call!(f, format!("__add{mode}3"), a, (b.float_bits() ^ negate(b)).as_float(format.kind)));
    });
    catalog.function(format!("__powi{mode}2"), ty, [ty, Ty::Int], move |f, [base, power]| {
        integer_power(format, f, base, power)
    });
    libm(catalog, "sqrt", format, ty, [ty], move |f, [a]| square_root(format, f, format.decode(a)));
    libm(catalog, "fma", format, ty, [ty; 3], move |f, operands| fused(format, f, operands));
}

/// Returns if an operand is a NaN.
pub fn pass_nans(format: Format, operands: &[V<'_>]) {
    operands.iter().for_each(|&bits| format.ret_if(format.is_nan(bits), bits | format.quiet));
}

/// Runs `then`, which must return, if an operand is infinite or a NaN.
pub fn when_special<'a>(format: Format, operands: &[V<'a>], then: impl FnOnce()) {
    let f = operands[0].f;
    f.block(|finite| {
        f.block(|special| {
            operands.iter().for_each(|&bits| f.rarely(format.is_special(bits), || special.leave()));
            finite.leave();
        });
        then();
    });
}

fn sum<'a>(format: Format, f: F<'a>, a: V<'a>, b: V<'a>) {
    let (large, small) = (f.var(a), f.var(b));
    f.when(format.magnitude(a).lt(format.magnitude(b)), || {
        large.set(b);
        small.set(a);
    });
    let (large, small) = (large.get(), small.get());
    f.rarely(format.is_special(large), || {
        let invalid = format.is_nan(large) | (large ^ small).eq(format.sign);
        format.ret(f, invalid.select(large | format.quiet, large));
    });
    let first = format.unpack(large, || format.ret(f, large & small));
    let second = format.unpack(small, || format.ret(f, large));
    format.ret_if((first.exponent - second.exponent).gt(format.precision + 1), large);
    f.ret(format.pack(add_parts(format, first, second)));
}

/// The magnitude of `large` is no less than that of `small`, and their exponents differ by less than their width.
fn add_parts<'a>(format: Format, large: Parts<'a>, small: Parts<'a>) -> Parts<'a> {
    let f = large.sign.f;
    let aligned = shift_right(small.significand, (large.exponent - small.exponent).to(BYTE), true);
    let (exponent, total) = (f.var(large.exponent), f.var(large.significand));
    f.either(
        large.sign.eq(small.sign),
        || {
            total.set(total + aligned);
            f.when(total.lt(aligned), || {
                total.set(total >> 1 | total & 1 | f.int(BYTE, 0x80).top(total.bits()));
                exponent.set(exponent + 1);
            });
        },
        || {
            total.set(total - aligned);
            format.ret_if(total.eq(0), 0);
            normalize(total, exponent, false);
        },
    );
    Parts { sign: large.sign, exponent: exponent.get(), significand: total.get() }
}

/// The product in twice the width; it is exact, and its top bit or the next is set.
fn multiply_parts<'a>(format: Format, a: Parts<'a>, b: Parts<'a>) -> Parts<'a> {
    let wide = Ty::Bits(2 * format.width);
    let significand = a.significand.to(wide) * b.significand.to(wide);
    Parts { sign: a.sign ^ b.sign, exponent: a.exponent + b.exponent - (format.bias - 1), significand }
}

fn normalize_product(product: Parts<'_>) -> Parts<'_> {
    let f = product.sign.f;
    let (exponent, significand) = (f.var(product.exponent), f.var(product.significand));
    f.when(significand.signed_ge(0), || {
        significand.set(significand << 1);
        exponent.set(exponent - 1);
    });
    Parts { exponent: exponent.get(), significand: significand.get(), ..product }
}

fn product<'a>(format: Format, f: F<'a>, a: V<'a>, b: V<'a>) {
    let sign = sign_of(a ^ b).top(format.width);
    when_special(format, &[a, b], || {
        pass_nans(format, &[a, b]);
        format.ret_if(format.is_zero(a) | format.is_zero(b), format.nan());
        format.ret(f, sign | format.infinity);
    });
    let [a, b] = [a, b].map(|bits| format.unpack(bits, || format.ret(f, sign)));
    let exact = multiply_parts(format, a, b);
    f.ret(format.pack(normalize_product(Parts {
        sign: sign.top(8),
        significand: narrow(exact.significand, format.width),
        ..exact
    })));
}

fn quotient<'a>(format: Format, f: F<'a>, a: V<'a>, b: V<'a>) {
    let sign = sign_of(a ^ b).top(format.width);
    when_special(format, &[a, b], || {
        pass_nans(format, &[a, b]);
        format.ret_if(!format.is_special(a), sign);
        format.ret_if(format.is_special(b), format.nan());
        format.ret(f, sign | format.infinity);
    });
    let b = format.unpack(b, || format.ret(f, format.is_zero(a).select(a.like(format.nan()), sign | format.infinity)));
    let a = format.unpack(a, || format.ret(f, sign));

    // Moved down, the remainder has room to double.
    let room = if format.guard_bits() >= 8 { 8 } else { 1 };
    let (rest, divisor) = (f.var(a.significand >> room), b.significand >> room);
    let exponent = f.var(a.exponent - b.exponent + format.bias);
    f.when(rest.lt(divisor), || {
        rest.set(rest << 1);
        exponent.set(exponent - 1);
    });
    // The first digit is a one, and the loop ends when it has been shifted to the top of `precision` digits.
    let digits = f.var(rest.like(1u128 << format.guard_bits()));
    rest.set((rest - divisor) << 1);
    f.repeat(|done| {
        digits.set(digits << 1 & u128::MAX << format.guard_bits());
        f.when(rest.ge(divisor), || {
            rest.set(rest - divisor);
            digits.set(digits | 1u128 << format.guard_bits());
        });
        rest.set(rest << 1);
        done.leave_if(digits.is_negative());
    });
    f.when(rest.ge(divisor), || digits.set(digits | 1u128 << (format.guard_bits() - 1)));
    f.when(rest.ne(0), || digits.set(digits | 1));
    f.ret(format.pack(Parts { sign: sign.top(8), exponent: exponent.get(), significand: digits.get() }));
}

/// Finds one bit of the root at a time, keeping twice the root so far and the remainder.
fn square_root<'a>(format: Format, f: F<'a>, bits: V<'a>) {
    f.rarely(bits.ge(format.infinity), || {
        pass_nans(format, &[bits]);
        format.ret(f, bits.gt(format.sign).select(bits.like(format.nan()), bits));
    });
    let parts = format.unpack(bits, || format.ret(f, bits));
    let power = parts.exponent - format.bias;
    let rest = f.var(parts.significand >> (format.guard_bits() - 1));
    f.when(power.has(1), || rest.set(rest << 1));
    let (doubled, place) = (f.var(bits.like(0)), f.var(bits.like(1u128 << format.precision)));
    f.repeat(|done| {
        doubled.set(doubled | place);
        let keep = || {
            rest.set(rest - doubled);
            doubled.set(doubled + place);
        };
        f.either(rest.ge(doubled), keep, || doubled.set(doubled ^ place));
        rest.set(rest << 1);
        place.set(place >> 1);
        done.leave_if(place.eq(0));
    });
    let significand = doubled << (format.guard_bits() - 2) | rest.ne(0).as_wide_as(bits);
    f.ret(format.pack(Parts { sign: f.int(BYTE, 0), exponent: power.signed_shr(1) + format.bias, significand }));
}

fn fused<'a>(format: Format, f: F<'a>, [x, y, z]: [V<'a>; 3]) {
    let [a, b, c] = [x, y, z].map(|float| format.decode(float));
    let rounded_product = || call!(f, format!("__mul{}3", format.mode()), x, y);
    // Where the product needs no rounding, neither does the result need fusing.
    let factor_is_trivial = |bits| format.is_special(bits) | format.is_zero(bits);
    f.when(factor_is_trivial(a) | factor_is_trivial(b), || {
        f.ret(call!(f, format!("__add{}3", format.mode()), rounded_product(), z))
    });
    pass_nans(format, &[c]);
    f.ret_if(format.is_special(c), z);
    let addend = format.unpack(c, || f.ret(rounded_product()));
    let [a, b] = [a, b].map(|bits| format.unpack(bits, || f.ret(z)));
    let product = normalize_product(multiply_parts(format, a, b));
    let addend = Parts { significand: addend.significand.top(2 * format.width), ..addend };

    let tied = product.exponent.eq(addend.exponent);
    let swap = tied.select(product.significand.lt(addend.significand), product.exponent.signed_lt(addend.exponent));
    let pick = |first: Parts<'a>, second: Parts<'a>| Parts {
        sign: swap.select(second.sign, first.sign),
        exponent: swap.select(second.exponent, first.exponent),
        significand: swap.select(second.significand, first.significand),
    };
    let (large, small) = (pick(product, addend), pick(addend, product));
    // From further down it would leave nothing but the sticky bit all the same.
    let exponent = small.exponent.signed_max(large.exponent - (2 * format.width - 1));
    f.ret(format.pack(add_parts(format, large, Parts { exponent, ..small })));
}

/// By repeated squaring, rounding at each step as libgcc does.
fn integer_power<'a>(format: Format, f: F<'a>, base: V<'a>, power: V<'a>) {
    let one = format.encode(f.int(Ty::Bits(format.width), format.one()));
    let (result, square) = (f.var(one), f.var(base));
    let left = f.var(crate::integer::negate_if(f, power.is_negative(), power));
    f.repeat(|done| {
        f.when(left.has(1), || result.set(result * square));
        left.set(left >> 1);
        done.leave_if(left.eq(0));
        square.set(square * square);
    });
    f.when(power.is_negative(), || result.set(one / result));
    f.ret(result);
}
