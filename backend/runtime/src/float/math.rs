//! The functions of `math.h` whose results are exact.

use spillc_ir::{Arch, CastOp, FloatKind};

use super::arithmetic::{pass_nans, when_special};
use super::format::{Format, Parts, normalize, shift_right};
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V, call};
use crate::names::libm_name;

/// Adds a function under each name that C has for it.
pub fn libm<const N: usize>(
    catalog: &mut Catalog,
    operation: &str,
    format: Format,
    ret: Ty,
    params: [Ty; N],
    recipe: impl for<'a> Fn(F<'a>, [V<'a>; N]) + Send + Sync + 'static,
) {
    let name = libm_name(operation, format.kind, catalog.arch);
    catalog.function(name.clone(), ret, params, recipe);
    let suffixes: &[&str] = match (format.kind, catalog.arch) {
        (FloatKind::Float, Arch::Avr) => &["f", "l"],
        (FloatKind::Fp128, Arch::S390x) => &["f128"],
        _ => &[],
    };
    suffixes.iter().for_each(|suffix| catalog.synonym(format!("{operation}{suffix}"), &name));
}

#[derive(Clone, Copy)]
enum Rounding {
    Down,
    Up,
    TowardsZero,
    HalfAway,
    HalfEven,
}

pub fn add(format: Format, catalog: &mut Catalog) {
    use Rounding::*;
    let (ty, kind, arch) = (format.ty(), format.kind, catalog.arch);
    let sign = 1u128 << (kind.bits() - 1);
    libm(catalog, "fabs", format, ty, [ty], move |f, [x]| f.ret((x.float_bits() & (sign - 1)).as_float(kind)));
    libm(catalog, "copysign", format, ty, [ty, ty], move |f, [x, y]| {
        f.ret((x.float_bits() & (sign - 1) | y.float_bits() & sign).as_float(kind))
    });
    let roundings = [
        ("floor", Down),
        ("ceil", Up),
        ("trunc", TowardsZero),
        ("round", HalfAway),
        ("roundeven", HalfEven),
        ("rint", HalfEven),
        ("nearbyint", HalfEven),
    ];
    for (name, rounding) in roundings {
        libm(catalog, name, format, ty, [ty], move |f, [x]| round(format, f, format.decode(x), rounding));
    }
    for (prefix, result) in [("l", Ty::Long), ("ll", Ty::Bits(64))] {
        for name in ["rint", "round"] {
            libm(catalog, &format!("{prefix}{name}"), format, result, [ty], move |f, [x]| {
                f.ret(call!(f, libm_name(name, kind, arch), x).cast(CastOp::FpToSi, result));
            });
        }
    }
    libm(catalog, "fmod", format, ty, [ty, ty], move |f, [x, y]| modulo(format, f, format.decode(x), format.decode(y)));
    for name in ["ldexp", "scalbn"] {
        libm(catalog, name, format, ty, [ty, Ty::Int], move |f, [x, power]| {
            let parts = unpack_or_return(format, f, x);
            let reach = format.special() + format.precision as i32 + 1;
            let power =
                power.signed_to(Ty::Bits(power.bits().max(parts.exponent.bits()))).signed_max(-reach).signed_min(reach);
            f.ret(format.pack(Parts { exponent: parts.exponent + power.as_wide_as(parts.exponent), ..parts }));
        });
    }
    libm(catalog, "frexp", format, ty, [ty, Ty::Ptr], move |f, [x, power]| {
        power.store(f.int(Ty::Int, 0));
        let parts = unpack_or_return(format, f, x);
        power.store((parts.exponent - (format.bias - 1)).signed_to(Ty::Int));
        f.ret(format.pack(Parts { exponent: parts.exponent.like(format.bias - 1), ..parts }));
    });
    libm(catalog, "modf", format, ty, [ty, Ty::Ptr], move |f, [x, whole]| {
        let (bits, truncated) = (format.decode(x), call!(f, libm_name("trunc", kind, arch), x));
        whole.store(truncated);
        format.ret_if(format.is_infinite(bits), bits & format.sign);
        format.ret(f, format.decode(x - truncated) | bits & format.sign);
    });
}

/// Zeros, infinities and NaNs are returned as they are.
fn unpack_or_return<'a>(format: Format, f: F<'a>, x: V<'a>) -> Parts<'a> {
    let bits = format.decode(x);
    pass_nans(format, &[bits]);
    f.ret_if(format.is_special(bits), x);
    format.unpack(bits, || f.ret(x))
}

fn round<'a>(format: Format, f: F<'a>, bits: V<'a>, rounding: Rounding) {
    let stored = format.stored_exponent(bits);
    f.when(stored.ge(format.bias + format.precision as i32 - 1), || {
        pass_nans(format, &[bits]);
        format.ret(f, bits);
    });
    f.when(stored.lt(format.bias), || {
        let half = format.one() - (1 << format.fraction_bits);
        let to_one = match rounding {
            Rounding::Down => bits.gt(format.sign),
            Rounding::Up => bits.signed_gt(0),
            Rounding::TowardsZero => f.int(Ty::Bool, 0),
            Rounding::HalfAway => format.magnitude(bits).ge(half),
            Rounding::HalfEven => format.magnitude(bits).gt(half),
        };
        format.ret_if(to_one, bits & format.sign | format.one());
        format.ret(f, bits & format.sign);
    });
    // The bits below the binary point. A carry out of them, even into the exponent, gives the next integer.
    let below = shift_right(bits.like((1u128 << format.fraction_bits) - 1), (stored - format.bias).to(BYTE), false);
    let raised = f.var(bits);
    match rounding {
        Rounding::Down => f.when(bits.is_negative(), || raised.set(bits + below)),
        Rounding::Up => f.when(bits.signed_ge(0), || raised.set(bits + below)),
        Rounding::TowardsZero => {}
        Rounding::HalfAway => raised.set(bits + (below >> 1) + 1),
        Rounding::HalfEven => raised.set(bits + (below >> 1) + bits.has(below + 1).as_wide_as(bits)),
    }
    format.ret(f, raised & !below);
}

fn modulo<'a>(format: Format, f: F<'a>, a: V<'a>, b: V<'a>) {
    when_special(format, &[a, b], || {
        pass_nans(format, &[a, b]);
        format.ret(f, format.is_special(a).select(a.like(format.nan()), a));
    });
    format.ret_if(format.magnitude(a).lt(format.magnitude(b)), a);
    let [dividend, divisor] = [a, b].map(|bits| format.unpack(bits, || format.ret(f, format.nan())));
    let (rest, modulus) = (f.var(dividend.significand >> 1), divisor.significand >> 1);
    f.times(dividend.exponent - divisor.exponent + 1, || {
        f.when(rest.ge(modulus), || rest.set(rest - modulus));
        rest.set(rest << 1);
    });
    format.ret_if(rest.eq(0), a & format.sign);
    let exponent = f.var(divisor.exponent);
    normalize(rest, exponent, false);
    f.ret(format.pack(Parts { sign: dividend.sign, exponent: exponent.get(), significand: rest.get() }));
}
