//! Floats of every format.
//!
//! A value is held as an `fp128`, which can hold any of them exactly, and each operation rounds once, in its own format.
//! The sign and payload of a NaN that an operation makes are unknown bits.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round as Rounding, Status};
use spillc_ir::{BinaryOp, CastOp, FloatKind, FloatPredicate, Intrinsic};

use super::value::Scalar;
use crate::{mask, signed};

/// `$work`, with `$F` as the type of the format.
macro_rules! in_format {
    ($kind:expr, $F:ident => $work:expr) => {
        in_format!($kind, $F => $work;
            Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($kind:expr, $F:ident => $work:expr; $($name:ident $format:ty),*) => {
        match $kind {
            $(FloatKind::$name => {
                type $F = $format;
                $work
            })*
        }
    };
}

fn convert<From: FloatConvert<To>, To: Float>(value: From) -> To {
    value.convert(&mut false).value
}

pub(crate) fn from_host(value: f64) -> Quad {
    convert(Double::from_bits(value.to_bits().into()))
}

pub(super) fn to_host(value: Quad) -> f64 {
    f64::from_bits(convert::<_, Double>(value).to_bits() as u64)
}

/// The exponent and the quiet bit.
const fn quiet_nan(kind: FloatKind) -> u128 {
    mask(kind.bits() - 1) & !mask(kind.precision() - 2)
}

pub(super) fn get(value: Scalar, kind: FloatKind) -> Option<Quad> {
    if value.object.is_none() && value.bits & quiet_nan(kind) == quiet_nan(kind) {
        return Some(Quad::NAN);
    }
    // x87 stores the leading bit, and what a wrong one means is up to the processor.
    let is_canonical = |bits: &u128| kind != FloatKind::X86Fp80 || (bits >> 63 & 1 == 0) == (bits >> 64 & 0x7fff == 0);
    value.known().filter(is_canonical).map(|bits| in_format!(kind, F => convert(F::from_bits(bits))))
}

/// The bits of the nearest value that the format has.
pub(crate) fn bits(value: Quad, kind: FloatKind) -> u128 {
    in_format!(kind, F => convert::<_, F>(value).to_bits())
}

pub(super) fn put(value: Quad, kind: FloatKind) -> Scalar {
    match value.is_nan() {
        true => Scalar::partly(quiet_nan(kind), mask(kind.bits()) & !quiet_nan(kind)),
        false => Scalar::new(bits(value, kind)),
    }
}

pub(super) fn binary(op: BinaryOp, a: Quad, b: Quad, kind: FloatKind) -> Quad {
    in_format!(kind, F => {
        let (a, b): (F, F) = (convert(a), convert(b));
        let result = match op {
            BinaryOp::FAdd => a + b,
            BinaryOp::FSub => a - b,
            BinaryOp::FMul => a * b,
            BinaryOp::FDiv => a / b,
            _ => a % b,
        };
        convert(result.value)
    })
}

pub(super) fn compare(predicate: FloatPredicate, a: Quad, b: Quad) -> bool {
    let outcome = a.partial_cmp(&b).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
    predicate as u8 & outcome != 0
}

/// `llvm.is.fpclass`, unless the answer depends on whether a NaN is quiet.
pub(super) fn is_in_class(value: Quad, classes: u128, kind: FloatKind) -> Option<bool> {
    if value.is_nan() {
        return (classes & 1 == classes >> 1 & 1).then_some(classes & 1 != 0);
    }
    let is_subnormal = in_format!(kind, F => convert::<_, F>(value).is_denormal());
    let rank = [value.is_zero(), is_subnormal, value.is_finite()].iter().take_while(|&&is| !is).count();
    Some(classes >> if value.is_negative() { 5 - rank } else { 6 + rank } & 1 != 0)
}

/// `value` with its sign bit taken from `sign`. This is exact even for a NaN.
pub(super) fn with_sign(value: Scalar, sign: Scalar, width: u32) -> Scalar {
    let (top, value, sign) = (1 << (width - 1), value.as_number(width), sign.as_number(width));
    let mixed = Scalar::partly(value.bits & !top | sign.bits & top, value.unknown & !top | sign.unknown & top);
    if value.poison || sign.poison { Scalar::POISON } else { mixed }
}

pub(super) fn from_integer(op: CastOp, bits: u128, from: u32, kind: FloatKind) -> Scalar {
    Scalar::new(in_format!(kind, F => {
        if op == CastOp::SiToFp { F::from_i128(signed(bits, from)) } else { F::from_u128(bits) }.value.to_bits()
    }))
}

/// The nearest integer towards zero that the type has, and whether the value was in range.
pub(super) fn to_integer(value: Quad, is_signed: bool, width: u32) -> (u128, bool) {
    // The library saturates wrongly at a width of one, so it is only asked for 128 bits.
    let whole = match is_signed {
        true => value.to_i128(128).map(|number| number as u128),
        false => value.to_u128(128),
    };
    let most = mask(width) >> u32::from(is_signed);
    let bits = if is_signed {
        (whole.value as i128).clamp(!most as i128, most as i128) as u128
    } else {
        whole.value.min(most)
    };
    (bits & mask(width), bits == whole.value && !whole.status.contains(Status::INVALID_OP))
}

/// An intrinsic whose result is exactly specified, or `None` for another.
pub(super) fn intrinsic(intrinsic: Intrinsic, [a, b, c]: [Quad; 3], kind: FloatKind) -> Option<Scalar> {
    use Intrinsic::*;
    let fused = || in_format!(kind, F => convert(convert::<_, F>(a).mul_add(convert(b), convert(c)).value));
    let apart = || binary(BinaryOp::FAdd, binary(BinaryOp::FMul, a, b, kind), c, kind);
    let whole = |round| a.round_to_integral(round).value;
    let value = match intrinsic {
        FMulAdd if put(fused(), kind) != put(apart(), kind) => return Some(Scalar::undef(kind.bits())),
        // Versions of LLVM disagree on signalling NaNs and on the order of the zeros.
        MinNum | MaxNum if a.is_nan() || b.is_nan() || a == b && !a.bitwise_eq(b) => {
            return Some(Scalar::undef(kind.bits()));
        }
        MinNum | Minimum => a.minimum(b),
        MaxNum | Maximum => a.maximum(b),
        Fma | FMulAdd => fused(),
        // A `double` has enough bits that rounding its root again to a narrower format changes nothing.
        Sqrt if kind.bits() <= 64 => from_host(to_host(a).sqrt()),
        Floor => whole(Rounding::TowardNegative),
        Ceil => whole(Rounding::TowardPositive),
        Trunc => whole(Rounding::TowardZero),
        Round => whole(Rounding::NearestTiesToAway),
        RoundEven | Rint | NearbyInt => whole(Rounding::NearestTiesToEven),
        _ => return None,
    };
    Some(put(value, kind))
}
