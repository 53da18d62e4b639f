//! C's complex multiplication and division, with the recovery of infinities that its annex G asks for.

use spillc_ir::{Arch, FloatKind, FloatPredicate};

use super::format::Format;
use crate::catalog::{Catalog, Ty};
use crate::code::{F, V, Var};

type Operation = for<'a> fn(Format, F<'a>, [V<'a>; 4]) -> [V<'a>; 2];

pub fn add(format: Format, catalog: &mut Catalog) {
    use FloatKind::*;
    let (kind, ty) = (format.kind, format.ty());
    if matches!(kind, Half | BFloat) {
        return;
    }
    for (verb, operation) in [("mul", multiply as Operation), ("div", divide)] {
        let name = format!("__{verb}{}c3", &format.mode()[..1]);
        let result = match (catalog.arch, kind) {
            (Arch::I686, Float) => Ty::Bits(64),
            (Arch::X86_64, Float) => Ty::Lanes(kind),
            (Arch::X86_64, Double | X86Fp80) | (Arch::Avr, Float) => Ty::Pair(kind),
            _ => {
                catalog.function(name, Ty::Void, [Ty::Result(kind), ty, ty, ty, ty], move |f, [result, a, b, c, d]| {
                    result.store(f.pair(Ty::Pair(kind), operation(format, f, [a, b, c, d])));
                });
                continue;
            }
        };
        catalog.function(name, result, [ty; 4], move |f, operands| match (operation(format, f, operands), result) {
            ([real, imaginary], Ty::Bits(_)) => f.ret(imaginary.float_bits().join(real.float_bits())),
            (parts, _) => f.ret(f.pair(result, parts)),
        });
    }
}

fn is_nan(x: V<'_>) -> V<'_> {
    x.compare_floats(FloatPredicate::Uno, x)
}

fn is_infinite(format: Format, x: V<'_>) -> V<'_> {
    format.is_infinite(format.decode(x))
}

/// `magnitude` with the sign of `x`.
fn signed<'a>(format: Format, x: V<'a>, magnitude: V<'a>) -> V<'a> {
    format.encode(format.decode(x) & format.sign | magnitude)
}

fn constant<'a>(format: Format, f: F<'a>, bits: u128) -> V<'a> {
    f.int(Ty::Bits(format.width), bits)
}

/// Keeps only the direction of an infinite number: each part becomes 1 if it was infinite and 0 if not.
fn keep_direction(format: Format, parts: [Var<'_>; 2]) {
    for part in parts {
        part.set(signed(format, *part, is_infinite(format, *part).select(constant(format, part.f, format.one()), 0)));
    }
}

fn multiply<'a>(format: Format, f: F<'a>, operands: [V<'a>; 4]) -> [V<'a>; 2] {
    let [a, b, c, d] = operands.map(|operand| f.var(operand));
    let [ac, bd, ad, bc] = [a * c, b * d, a * d, b * c];
    let (real, imaginary) = (f.var(ac - bd), f.var(ad + bc));
    f.when(is_nan(*real) & is_nan(*imaginary), || {
        let infinite = [*a, *b, *c, *d, ac, bd, ad, bc].map(|x| is_infinite(format, x));
        f.when(infinite[1..].iter().fold(infinite[0], |any, &next| any | next), || {
            f.when(infinite[0] | infinite[1], || keep_direction(format, [a, b]));
            f.when(infinite[2] | infinite[3], || keep_direction(format, [c, d]));
            for part in [a, b, c, d] {
                part.set(is_nan(*part).select(signed(format, *part, constant(format, f, 0)), part));
            }
            let infinity = format.encode(constant(format, f, format.infinity));
            real.set(infinity * (a * c - b * d));
            imaginary.set(infinity * (a * d + b * c));
        });
    });
    [real.get(), imaginary.get()]
}

/// Smith's method, which divides by the divisor's greater part first so as not to overflow.
fn divide<'a>(format: Format, f: F<'a>, operands: [V<'a>; 4]) -> [V<'a>; 2] {
    let [a, b, c, d] = operands.map(|operand| f.var(operand));
    let magnitude = |x: Var<'a>| format.magnitude(format.decode(*x));
    let (real, imaginary) = (f.var(*a), f.var(*b));
    let set = |x: V<'a>, y: V<'a>| {
        real.set(x);
        imaginary.set(y);
    };
    f.either(
        magnitude(c).lt(magnitude(d)),
        || {
            let ratio = c / d;
            let scale = c * ratio + d;
            set((a * ratio + b) / scale, (b * ratio - a) / scale);
        },
        || {
            let ratio = d / c;
            let scale = d * ratio + c;
            set((b * ratio + a) / scale, (b - a * ratio) / scale);
        },
    );
    f.block(|done| {
        done.leave_unless(is_nan(*real) & is_nan(*imaginary));
        let infinity = constant(format, f, format.infinity);
        f.when((magnitude(c) | magnitude(d)).eq(0), || {
            set(signed(format, *c, infinity) * a, signed(format, *c, infinity) * b);
            done.leave();
        });
        for (infinite, finite, scale) in [([a, b], [c, d], infinity), ([c, d], [a, b], infinity.like(0))] {
            let [first, second] = finite.map(|part| magnitude(part).lt(infinity));
            f.when((is_infinite(format, *infinite[0]) | is_infinite(format, *infinite[1])) & first & second, || {
                keep_direction(format, infinite);
                set(format.encode(scale) * (a * c + b * d), format.encode(scale) * (b * c - a * d));
                done.leave();
            });
        }
    });
    [real.get(), imaginary.get()]
}
