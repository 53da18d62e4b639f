//! `float` and `double`, on the host's arithmetic.
//!
//! A `float` is worked on as a `double`, which has enough bits that rounding twice changes no sum, product, quotient or
//! root. The sign and payload of a NaN that an operation makes are unknown bits.

use spillc_ir::{BinaryOp, CastOp, FloatPredicate, Intrinsic};

use super::value::Scalar;
use crate::{mask, signed};

/// The exponent and the quiet bit.
const fn quiet_nan(width: u32) -> u128 {
    if width == 32 { 0x7fc0_0000 } else { 0x7ff8 << 48 }
}

pub(super) fn get(value: Scalar, width: u32) -> Option<f64> {
    if value.object.is_none() && value.bits & quiet_nan(width) == quiet_nan(width) {
        return Some(f64::NAN);
    }
    value.known().map(|bits| if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) })
}

pub(super) fn put(value: f64, width: u32) -> Scalar {
    match width {
        _ if value.is_nan() => Scalar::partly(quiet_nan(width), mask(width) & !quiet_nan(width)),
        32 => Scalar::new((value as f32).to_bits().into()),
        _ => Scalar::new(value.to_bits().into()),
    }
}

pub(super) fn binary(op: BinaryOp, a: f64, b: f64) -> f64 {
    match op {
        BinaryOp::FAdd => a + b,
        BinaryOp::FSub => a - b,
        BinaryOp::FMul => a * b,
        BinaryOp::FDiv => a / b,
        _ => a % b,
    }
}

pub(super) fn compare(predicate: FloatPredicate, a: f64, b: f64) -> bool {
    let outcome = a.partial_cmp(&b).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
    predicate as u8 & outcome != 0
}

/// `value` with its sign bit taken from `sign`. This is exact even for a NaN.
pub(super) fn with_sign(value: Scalar, sign: Scalar, width: u32) -> Scalar {
    let (top, value, sign) = (1 << (width - 1), value.as_number(width), sign.as_number(width));
    let mixed = Scalar::partly(value.bits & !top | sign.bits & top, value.unknown & !top | sign.unknown & top);
    if value.poison || sign.poison { Scalar::POISON } else { mixed }
}

pub(super) fn from_integer(op: CastOp, bits: u128, from: u32, to: u32) -> Scalar {
    let value = match (op, to) {
        (CastOp::SiToFp, 32) => (signed(bits, from) as f32).into(),
        (CastOp::SiToFp, _) => signed(bits, from) as f64,
        (_, 32) => (bits as f32).into(),
        _ => bits as f64,
    };
    put(value, to)
}

/// The nearest integer towards zero that the type has, and whether the value was in range.
pub(super) fn to_integer(value: f64, is_signed: bool, width: u32) -> (u128, bool) {
    let limit = 2f64.powi(width as i32 - i32::from(is_signed));
    if is_signed {
        let most = (mask(width) >> 1) as i128;
        ((value as i128).clamp(!most, most) as u128 & mask(width), (-limit..limit).contains(&value.trunc()))
    } else {
        ((value as u128).min(mask(width)), (0.0..limit).contains(&value.trunc()))
    }
}

/// An intrinsic whose result is exactly specified, or `None` for another.
pub(super) fn intrinsic(intrinsic: Intrinsic, [a, b, c]: [f64; 3], width: u32) -> Option<Scalar> {
    use Intrinsic::*;
    let fused = || if width == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) };
    let apart = || if width == 32 { (a as f32 * b as f32 + c as f32).into() } else { a * b + c };
    let value = match intrinsic {
        FMulAdd if put(fused(), width) != put(apart(), width) => return Some(Scalar::undef(width)),
        // Versions of LLVM disagree on signalling NaNs and on the order of the zeros.
        MinNum | MaxNum if a.is_nan() || b.is_nan() || a == b && a.to_bits() != b.to_bits() => {
            return Some(Scalar::undef(width));
        }
        Minimum | Maximum if a.is_nan() || b.is_nan() => f64::NAN,
        MinNum | Minimum => std::cmp::min_by(a, b, f64::total_cmp),
        MaxNum | Maximum => std::cmp::max_by(a, b, f64::total_cmp),
        Fma | FMulAdd => fused(),
        Sqrt => a.sqrt(),
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        Round => a.round(),
        RoundEven | Rint | NearbyInt => a.round_ties_even(),
        _ => return None,
    };
    Some(put(value, width))
}
