//! Cases for soft float, judged by `rustc_apfloat`.

use std::cmp::Ordering;

use fastrand::Rng;
use num_bigint::{BigInt, BigUint};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use spillc_ir::{Arch, FloatKind};
use spillc_runtime::{comparison_bits, float_mode, int_bits, int_mode, libm_name, long_bits};

use crate::integers::{extend, interesting, wrap};
use crate::routine::{Judge, Routine, exactly};

/// Operands from all over the range, whose exponents are often close and whose fractions often end in ties.
fn operands<T: Float, const N: usize>(random: &mut Rng, kind: FloatKind) -> [T; N] {
    let (top, precision) = ((1i32 << kind.exponent_bits()) - 1, kind.precision() as i32);
    let landmarks = [0, top / 2, top / 2, top / 2 + precision, top / 4, top / 4 * 3, top, random.i32(0..=top)];
    let narrower_limits = [15, 127, 1023].map(|bias| top / 2 + if random.bool() { bias } else { -bias });
    let centres = [&landmarks[..], &narrower_limits].concat();
    let mut centre = centres[random.usize(..centres.len())];
    [(); N].map(|()| {
        if random.u8(..3) == 0 {
            centre = centres[random.usize(..centres.len())];
        }
        let spread = [0, 1, 3, precision + 3][random.usize(..4)];
        let exponent = (centre + random.i32(-spread..=spread)).clamp(0, top) as u128;
        let fraction = match u128::try_from(interesting(random, precision as u32 - 1)).unwrap() {
            _ if random.u8(..8) == 0 => 0,
            low if random.bool() => low,
            high => high.reverse_bits() >> (129 - precision),
        };
        let leading = u128::from(kind == FloatKind::X86Fp80 && exponent != 0) << 63;
        let head = u128::from(random.bool()) << kind.exponent_bits() | exponent;
        T::from_bits(head << (kind.bits() - 1 - kind.exponent_bits()) | leading | fraction)
    })
}

/// Any quiet NaN will do for a NaN.
fn gives<T: Float + 'static>(expected: T) -> Judge {
    if !expected.is_nan() {
        return exactly(expected.to_bits());
    }
    Box::new(|found| {
        let found = T::from_bits(found.try_into().unwrap());
        if found.is_nan() && !found.is_signaling() { Ok(()) } else { Err("a quiet NaN".into()) }
    })
}

fn anything() -> Judge {
    Box::new(|_| Ok(()))
}

pub fn routine<T: Float, const N: usize>(
    symbol: String,
    kind: FloatKind,
    judge: impl Fn([T; N]) -> Judge + 'static,
) -> Routine {
    let case = move |random: &mut Rng| {
        let values = operands::<T, N>(random, kind);
        (values.map(|value| value.to_bits().into()).into(), judge(values))
    };
    Routine { symbol, case: Box::new(case) }
}

/// `integer * 2^power`, rounded once, for results that are not subnormal.
fn rounded<T: Float>(integer: &BigUint, inexact: bool, power: i32) -> T {
    let excess = integer.bits().saturating_sub(127);
    let sticky = inexact || integer.trailing_zeros().is_some_and(|zeros| zeros < excess);
    let kept = u128::try_from(integer >> excess).unwrap() | u128::from(sticky);
    // In steps that the narrowest exponent survives: the top bits are rounded as an integer of full precision.
    let spare = (128 - kept.leading_zeros()).saturating_sub(T::PRECISION as u32 + 2);
    let kept = kept >> spare | u128::from(kept.trailing_zeros() < spare);
    T::from_u128(kept).value.scalbn(power + (excess as u32 + spare) as i32)
}

fn square_root<T: Float>(x: T) -> T {
    if x.is_nan() || (x.is_negative() && !x.is_zero()) {
        return T::NAN;
    } else if !x.is_finite_non_zero() {
        return x;
    }
    let power = x.ilogb() - (T::PRECISION as i32 - 1);
    let shift = 256 + (power & 1);
    let integer = BigUint::from(x.scalbn(-power).to_u128(128).value) << shift;
    let root = integer.sqrt();
    rounded(&root, &root * &root != integer, (power - shift) / 2)
}

fn arithmetic<T: Float + 'static>(kind: FloatKind, arch: Arch, all: &mut Vec<Routine>) {
    let (mode, libm) = (float_mode(kind), |name: &str| libm_name(name, kind, arch));
    type Binary<T> = fn(T, T) -> T;
    let binary: [(String, Binary<T>); 5] = [
        (format!("__add{mode}3"), |a, b| (a + b).value),
        (format!("__sub{mode}3"), |a, b| (a - b).value),
        (format!("__mul{mode}3"), |a, b| (a * b).value),
        (format!("__div{mode}3"), |a, b| (a / b).value),
        (libm("fmod"), |a, b| a.c_fmod(b).value),
    ];
    all.extend(binary.map(|(symbol, operation)| routine(symbol, kind, move |[a, b]| gives(operation(a, b)))));
    all.push(routine(libm("fma"), kind, |[a, b, c]: [T; 3]| gives(a.mul_add(b, c).value)));
    let cancelling = move |random: &mut Rng| {
        let [a, b] = operands::<T, 2>(random, kind);
        let c = -(a * b).value;
        ([a, b, c].map(|value| value.to_bits().into()).into(), gives(a.mul_add(b, c).value))
    };
    all.push(Routine { symbol: libm("fma"), case: Box::new(cancelling) });
    all.push(routine(libm("sqrt"), kind, |[a]: [T; 1]| gives(square_root(a))));
    // i686 returns these two on the x87 stack, and loading a signalling NaN there makes it quiet.
    let quiets = arch == Arch::I686 && matches!(kind, FloatKind::Float | FloatKind::Double);
    let bitwise = move |result: T| {
        if quiets && result.is_signaling() { gives(result) } else { exactly(result.to_bits()) }
    };
    all.push(routine(libm("fabs"), kind, move |[a]: [T; 1]| bitwise(a.abs())));
    all.push(routine(format!("__neg{mode}2"), kind, move |[a]: [T; 1]| bitwise(-a)));
    all.push(routine(libm("copysign"), kind, move |[a, b]: [T; 2]| bitwise(a.copy_sign(b))));
    for (name, choose) in [("fmin", T::minimum as Binary<T>), ("fmax", T::maximum)] {
        all.push(routine(libm(&format!("{name}imum")), kind, move |[a, b]| gives(choose(a, b))));
        all.push(routine(libm(name), kind, move |[a, b]: [T; 2]| match (a.is_nan(), b.is_nan()) {
            (false, false) => gives(choose(a, b)),
            (true, _) => bitwise(b),
            (_, true) => bitwise(a),
        }));
    }
}

fn exponents_and_rounding<T: Float + 'static>(kind: FloatKind, arch: Arch, all: &mut Vec<Routine>) {
    use Round::*;
    let libm = |name: &str| libm_name(name, kind, arch);
    for (name, mode) in [
        ("floor", TowardNegative),
        ("ceil", TowardPositive),
        ("trunc", TowardZero),
        ("round", NearestTiesToAway),
        ("rint", NearestTiesToEven),
    ] {
        all.push(routine(libm(name), kind, move |[a]: [T; 1]| gives(a.round_to_integral(mode).value)));
    }
    for (name, mode, bits) in [("lround", NearestTiesToAway, long_bits(arch)), ("llrint", NearestTiesToEven, 64)] {
        all.push(routine(libm(name), kind, move |[a]: [T; 1]| {
            let integer = a.to_i128_r(bits as usize, mode, &mut false);
            if integer.status.contains(Status::INVALID_OP) {
                anything()
            } else {
                exactly(wrap(integer.value.into(), bits))
            }
        }));
    }
    let int = int_bits(arch);
    let scaling = move |random: &mut Rng| {
        let ([a], power) = (operands::<T, 1>(random, kind), interesting(random, int));
        let signed = i32::try_from(extend(&power, int, true)).unwrap();
        (vec![a.to_bits().into(), power], gives(a.scalbn(signed)))
    };
    all.push(Routine { symbol: libm("ldexp"), case: Box::new(scaling) });
    all.push(routine(libm("frexp"), kind, move |[a]: [T; 1]| {
        let mut power = 0;
        let fraction = a.frexp(&mut power);
        if a.is_finite_non_zero() {
            exactly(wrap(power.into(), int) << 128u8 | BigUint::from(fraction.to_bits()))
        } else {
            gives(fraction)
        }
    }));
    let small_powers = move |random: &mut Rng| {
        let ([a], power) = (operands::<T, 1>(random, kind), random.i32(-3..=3));
        let one = T::from_u128(1).value;
        let product = (0..power.abs()).fold(one, |product, _| (product * a).value);
        (
            vec![a.to_bits().into(), wrap(power.into(), int)],
            gives(if power < 0 { (one / product).value } else { product }),
        )
    };
    all.push(Routine { symbol: format!("__powi{}2", float_mode(kind)), case: Box::new(small_powers) });
}

fn comparisons<T: Float + 'static>(kind: FloatKind, arch: Arch, all: &mut Vec<Routine>) {
    type Test = fn(Option<Ordering>) -> bool;
    let tests: [(&str, Test); 6] = [
        ("eq", |order| order.is_some_and(Ordering::is_eq)),
        ("ne", |order| order.is_none_or(Ordering::is_ne)),
        ("lt", |order| order.is_some_and(Ordering::is_lt)),
        ("le", |order| order.is_some_and(Ordering::is_le)),
        ("gt", |order| order.is_some_and(Ordering::is_gt)),
        ("ge", |order| order.is_some_and(Ordering::is_ge)),
    ];
    for (name, test) in tests {
        all.push(routine(format!("__{name}{}2", float_mode(kind)), kind, move |[a, b]: [T; 2]| {
            let holds = test(a.partial_cmp(&b));
            Box::new(move |found| {
                let order = extend(found, comparison_bits(arch), true).cmp(&BigInt::ZERO);
                if test(Some(order)) == holds { Ok(()) } else { Err(format!("one that makes `{name} 0` {holds}")) }
            })
        }));
    }
    all.push(routine(format!("__unord{}2", float_mode(kind)), kind, |[a, b]: [T; 2]| {
        exactly(u8::from(a.is_nan() || b.is_nan()))
    }));
}

fn integer_conversions<T: Float + 'static>(kind: FloatKind, all: &mut Vec<Routine>) {
    for (bits, signed) in [32, 64, 128, 256].into_iter().flat_map(|bits| [(bits, true), (bits, false)]) {
        let (mode, int) = (float_mode(kind), int_mode(bits));
        all.push(routine(format!("__fix{}{mode}{int}", if signed { "" } else { "uns" }), kind, move |[a]: [T; 1]| {
            if !a.is_finite() || a.ilogb() > 300 {
                return anything();
            }
            let power = (a.ilogb().max(0) - 120).max(0);
            let value = BigInt::from(a.scalbn(-power).to_i128(128).value) << power;
            let wrapped = wrap(value.clone(), bits);
            if extend(&wrapped, bits, signed) == value { exactly(wrapped) } else { anything() }
        }));
        let case = move |random: &mut Rng| {
            let operand = interesting(random, bits);
            let value = extend(&operand, bits, signed);
            let magnitude: T = rounded(value.magnitude(), false, 0);
            (vec![operand], gives(if value < BigInt::ZERO { -magnitude } else { magnitude }))
        };
        all.push(Routine {
            symbol: format!("__float{}{int}{mode}", if signed { "" } else { "un" }),
            case: Box::new(case),
        });
    }
}

fn conversion<T: FloatConvert<U>, U: Float + 'static>(from: FloatKind, to: FloatKind, all: &mut Vec<Routine>) {
    let symbol = format!(
        "__{}{}{}2",
        if to.bits() > from.bits() { "extend" } else { "trunc" },
        float_mode(from),
        float_mode(to)
    );
    all.extend((from != to).then(|| routine(symbol, from, |[a]: [T; 1]| gives::<U>(a.convert(&mut false).value))));
}

pub fn routines(kind: FloatKind, arch: Arch) -> Vec<Routine> {
    let mut all = Vec::new();
    macro_rules! formats {
        ($($kind:ident: $ty:ty),*) => { formats!([$($kind: $ty),*] $($kind: $ty),*) };
        ($targets:tt $($kind:ident: $ty:ty),*) => {
            match kind {
                $(FloatKind::$kind => {
                    arithmetic::<$ty>(kind, arch, &mut all);
                    exponents_and_rounding::<$ty>(kind, arch, &mut all);
                    comparisons::<$ty>(kind, arch, &mut all);
                    integer_conversions::<$ty>(kind, &mut all);
                    conversions!($ty, $targets);
                })*
            }
        };
    }
    macro_rules! conversions {
        ($from:ty, [$($kind:ident: $ty:ty),*]) => { $(conversion::<$from, $ty>(kind, FloatKind::$kind, &mut all);)* };
    }
    formats!(Half: Half, BFloat: BFloat, Float: Single, Double: Double, X86Fp80: X87DoubleExtended, Fp128: Quad);
    all
}
