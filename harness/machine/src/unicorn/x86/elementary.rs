//! x87's logarithms, powers and trigonometry, which Unicorn works out in `double`.
//!
//! They are summed as series in 113 bits and then rounded. A CPU promises no more than to be within one last place of
//! that, and makers differ.

use std::ops::{Add, Div, Mul, Neg, Sub};

use iced_x86::Mnemonic;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended as Extended};
use rustc_apfloat::{Float, FloatConvert, Round};

const LN_2: u128 = 0x3ffe_62e4_2fef_a39e_f357_93c7_6730_07e6;
const PI: u128 = 0x4000_921f_b544_42d1_8469_898c_c517_01b8;
/// Angles are reduced with only 66 bits of it, as Intel documents.
const SHORT_HALF_PI: u128 = 0x3fff_921f_b544_42d1_8469_8000_0000_0000;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Real(Quad);

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Real {
            type Output = Real;

            fn $method(self, other: Real) -> Real {
                Real(self.0.$method(other.0).value)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        Real(-self.0)
    }
}

fn int(value: i32) -> Real {
    Real(Quad::from_i128(value.into()).value)
}

fn constant(bits: u128) -> Real {
    Real(Quad::from_bits(bits))
}

/// The sum of terms that shrink. `next` makes the one of each number from the one before.
fn series(first: Real, next: impl Fn(Real, i32) -> Real) -> Real {
    let matters = |term: Real| term.0.is_finite_non_zero() && term.0.ilogb() > first.0.ilogb().saturating_sub(100);
    let (mut sum, mut term, mut number) = (first, next(first, 1), 1);
    while matters(term) {
        number += 1;
        (sum, term) = (sum + term, next(term, number));
    }
    sum
}

/// The inverse hyperbolic tangent of a small `z` if `square` is its square, and its arctangent if that is negated.
fn odd_powers(z: Real, square: Real) -> Real {
    series(z, |term, n| term * square * int(2 * n - 1) / int(2 * n + 1))
}

/// Of `1 + x`, for a small `x`.
fn log2_near_one(x: Real) -> Real {
    let z = x / (int(2) + x);
    int(2) * odd_powers(z, z * z) / constant(LN_2)
}

fn log2(x: Real) -> Real {
    match x.0 {
        it if it.is_zero() => Real(-Quad::INFINITY),
        it if it.is_negative() => Real(Quad::NAN),
        it if !it.is_finite() => x,
        it => {
            let exponent = (x * int(3) / int(2)).0.ilogb().min(it.ilogb() + 1);
            int(exponent) + log2_near_one(Real(it.scalbn(-exponent)) - int(1))
        }
    }
}

/// The angle of the point at `x` and `y`.
fn angle(y: Real, x: Real) -> Real {
    let (rise, run, quarter) = (Real(y.0.abs()), Real(x.0.abs()), constant(PI) / int(4));
    let of_slope = |slope: Real| {
        let (base, z) =
            if slope > int(2) / int(5) { (quarter, (slope - int(1)) / (slope + int(1))) } else { (int(0), slope) };
        base + odd_powers(z, -(z * z))
    };
    let acute = match () {
        _ if rise.0.is_zero() => rise,
        _ if rise == run => quarter,
        _ if rise < run => of_slope(rise / run),
        _ => int(2) * quarter - of_slope(run / rise),
    };
    Real(if x.0.is_negative() { constant(PI) - acute } else { acute }.0.copy_sign(y.0))
}

fn sine_and_cosine(x: Real) -> (Real, Real) {
    if !x.0.is_finite() {
        return (Real(Quad::NAN), Real(Quad::NAN));
    }
    let turns = (x / constant(SHORT_HALF_PI)).0.round_to_integral(Round::NearestTiesToEven).value;
    let rest = if turns.is_zero() { x } else { Real((-turns).mul_add(constant(SHORT_HALF_PI).0, x.0).value) };
    let sine = series(rest, |term, n| -(term * rest * rest) / int(2 * n * (2 * n + 1)));
    let cosine = series(int(1), |term, n| -(term * rest * rest) / int(2 * n * (2 * n - 1)));
    let quadrants = [(sine, cosine), (cosine, -sine), (-sine, -cosine), (-cosine, sine)];
    quadrants[turns.to_i128(128).value.rem_euclid(4) as usize]
}

/// What an instruction leaves in place of its operands, the top of the stack last. `None` where no result is defined.
pub fn compute(mnemonic: Mnemonic, top: Extended, second: Extended, round: Round) -> Option<Vec<Extended>> {
    let [x, y] = [top, second].map(|value| Real(value.convert(&mut false).value));
    let is_small = Real(x.0.abs()) <= int(1) / int(2);
    let results = match mnemonic {
        Mnemonic::Fyl2x => vec![y * log2(x)],
        Mnemonic::Fyl2xp1 if is_small || top.is_nan() => vec![y * log2_near_one(x)],
        Mnemonic::Fpatan => vec![angle(y, x)],
        Mnemonic::F2xm1 if top.is_infinite() => vec![if top.is_negative() { int(-1) } else { x }],
        Mnemonic::F2xm1 if Real(x.0.abs()) <= int(1) || top.is_nan() => {
            let power = x * constant(LN_2);
            vec![series(power, |term, n| term * power / int(n + 1))]
        }
        Mnemonic::Fyl2xp1 | Mnemonic::F2xm1 => return None,
        _ => match (mnemonic, sine_and_cosine(x)) {
            (Mnemonic::Fsin, (sine, _)) => vec![sine],
            (Mnemonic::Fcos, (_, cosine)) => vec![cosine],
            (Mnemonic::Fsincos, (sine, cosine)) => vec![sine, cosine],
            (_, (sine, cosine)) => vec![sine / cosine, if top.is_finite() { int(1) } else { sine }],
        },
    };
    let other = if takes_two(mnemonic) { second } else { top };
    let rounded = |result: Real| match result.0 {
        _ if top.is_nan() || other.is_nan() => nan(top, other),
        it if it.is_nan() => -Extended::NAN,
        it => it.convert_r(round, &mut false).value,
    };
    Some(results.into_iter().map(rounded).collect())
}

/// What x87 makes of two operands of which one is a NaN. Of two, it takes a quiet one, and then the larger payload.
pub fn nan(a: Extended, b: Extended) -> Extended {
    let rank = |it: &Extended| (it.is_nan(), it.to_bits() as u64, !it.is_negative());
    let chosen = std::cmp::max_by_key(a, b, rank);
    (chosen + chosen).value
}

pub fn takes_two(mnemonic: Mnemonic) -> bool {
    matches!(mnemonic, Mnemonic::Fyl2x | Mnemonic::Fyl2xp1 | Mnemonic::Fpatan)
}
