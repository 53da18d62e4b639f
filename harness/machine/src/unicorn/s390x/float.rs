//! Conversions to integers, which Unicorn gets wrong out of range; SQXBR, which kills it; and the vector floating point
//! of z14 and z15, where it knows only `double`.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use unicorn_engine::RegisterS390X as R;

use super::instruction::{Core, Instruction, Part};
use super::vector::{build, element, finish};
use super::{Handler, cannot_execute};
use crate::bits::mask;
use crate::unicorn::corrections::Outcome;
use crate::unicorn::{nans, read};

/// Each IEEE exception's bit among the FPC's flags, and eight bits higher among its masks.
const FLAGS: [(Status, u64); 5] = [
    (Status::INVALID_OP, 0x80 << 16),
    (Status::DIV_BY_ZERO, 0x40 << 16),
    (Status::OVERFLOW, 0x20 << 16),
    (Status::UNDERFLOW, 0x10 << 16),
    (Status::INEXACT, 0x08 << 16),
];
/// In the mask at bit 28 of a vector instruction: only the first element, and no inexact exception.
const SINGLE: u8 = 8;
const EXACT: u8 = 4;
/// A rounding mask.
const TO_ODD: u8 = 3;

pub fn handler(it: Instruction) -> Option<Handler> {
    // The multiply-and-add instructions have a fourth register where the others have their format.
    let format = it.nibble(if matches!(it.opcode(), 0xe78e | 0xe78f | 0xe79e | 0xe79f) { 20 } else { 32 });
    Some(match (it.opcode(), format) {
        (0xb398 | 0xb39c | 0xb3a8 | 0xb3ac, _) => to_general::<Single>,
        (0xb399 | 0xb39d | 0xb3a9 | 0xb3ad, _) => to_general::<Double>,
        (0xb39a | 0xb39e | 0xb3aa | 0xb3ae, _) if it.nibble(28) & 2 == 0 => to_general::<Quad>,
        (0xb316, _) => square_root_of_pair,
        // VFLL and VFLR between `double` and the extended format.
        (0xe7c4, 3) => convert::<Double, Quad>,
        (0xe7c5, 4) => convert::<Quad, Double>,
        (0xe7c0..=0xe7c3, 2) => elementwise::<Single>,
        (0xe7c0 | 0xe7c2 | 0xe79e | 0xe79f | 0xe7ee | 0xe7ef, 3) => elementwise::<Double>,
        // The comparisons that signal.
        (0xe7e8 | 0xe7ea | 0xe7eb, 3) if it.nibble(28) & 4 != 0 => elementwise::<Double>,
        (opcode, 2 | 4) => match opcode.to_be_bytes() {
            [0xe7, 0x4a | 0x8e | 0x8f | 0x9e | 0x9f | 0xc7 | 0xca..=0xcc | 0xce | 0xe2 | 0xe3 | 0xe5 | 0xe7 | 0xe8]
            | [0xe7, 0xea | 0xeb | 0xee | 0xef] => {
                [elementwise::<Single>, elementwise::<Quad>][usize::from(format == 4)]
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// For the additions, subtractions, multiplications and divisions that are left to Unicorn, the bits in each float.
pub fn arithmetic_bits(it: Instruction) -> Option<u32> {
    Some(match it.opcode().to_be_bytes() {
        [0xb3 | 0xed, 0x0a | 0x0b | 0x0d | 0x17] => 32,
        [0xb3 | 0xed, 0x1a..=0x1d] => 64,
        [0xb3, 0x4a..=0x4d] => 128,
        [0xe7, 0xe2 | 0xe3 | 0xe5 | 0xe7] if it.nibble(32) == 3 => 64,
        _ => return None,
    })
}

pub fn operation(core: &mut Core) -> Option<nans::Operation> {
    let (it, bits, mut bytes) = (core.it, arithmetic_bits(core.it)?, [0; 16]);
    let pair = |core: &Core, first| scalar::<Quad>(core, it.nibble(first)).to_bits();
    let (operands, result, is_single) = match it.bits(0, 8) {
        0xb3 => ([24, 28].map(|first| pair(core, first)), it.nibble(24), true),
        0xed => {
            let location = core.indexed();
            read(core.step.cpu, location, &mut bytes[..bits as usize / 8]).then_some(())?;
            ([pair(core, 8), u128::from_be_bytes(bytes)], it.nibble(8), true)
        }
        _ => ([12, 16].map(|first| core.vector(first)), it.vector(8), it.nibble(28) & SINGLE != 0),
    };
    let lanes = if is_single { !mask(128 - bits) } else { u128::MAX };
    let result = (result, (bits == 128).then_some(result | 2));
    Some(nans::Operation { operands, bits, lanes, result, prefers_signalling: true })
}

/// The rounding that a mask asks for. Only [`convert`] can round to odd.
fn rounding(core: &Core, mask: u8) -> Outcome<Round> {
    Ok(match if mask == 0 { 4 + (core.step.get(R::FPC) & 7) as u8 } else { mask } {
        1 => Round::NearestTiesToAway,
        4 => Round::NearestTiesToEven,
        5 => Round::TowardZero,
        6 => Round::TowardPositive,
        7 => Round::TowardNegative,
        _ => return Err(cannot_execute(core.it)),
    })
}

/// Sets the flags. An exception that the program has unmasked would need a signal handler.
fn raise(core: &mut Core, mut status: Status, is_exact: bool) -> Outcome {
    status.set(Status::INEXACT, status.contains(Status::INEXACT) && !is_exact);
    let flags: u64 = FLAGS.iter().filter(|flag| status.contains(flag.0)).map(|flag| flag.1).sum();
    let control = core.step.get(R::FPC);
    if control & flags << 8 != 0 {
        return Err(cannot_execute(core.it));
    }
    core.step.set(R::FPC, control | flags);
    Ok(())
}

fn quiet_bit<F: Float>() -> u128 {
    1 << (F::PRECISION - 2)
}

fn invalid_if(is_invalid: bool) -> Status {
    if is_invalid { Status::INVALID_OP } else { Status::OK }
}

/// The first signalling NaN, made quiet, or else the first quiet one.
fn first_nan<F: Float>(operands: &[F]) -> Option<StatusAnd<F>> {
    let nan = operands.iter().find(|it| it.is_signaling()).or_else(|| operands.iter().find(|it| it.is_nan()))?;
    Some(invalid_if(nan.is_signaling()).and(F::from_bits(nan.to_bits() | quiet_bit::<F>())))
}

/// Out of range it gives the nearest integer, and for a NaN the lowest.
fn to_integer<F: Float>(value: F, bits: u32, is_signed: bool, round: Round) -> StatusAnd<u128> {
    let (lowest, highest) = if is_signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
    let StatusAnd { status, value: wide } = value.to_i128_r(128, round, &mut false);
    let result = if value.is_nan() { lowest } else { wide.clamp(lowest, highest) };
    (if value.is_nan() || result != wide { Status::INVALID_OP } else { status }).and(result as u128)
}

/// A float register, or for the extended format a pair.
fn scalar<F: Float>(core: &Core, n: u8) -> F {
    F::from_bits(element(u128::from(core.fpr(n)) << 64 | u128::from(core.fpr(n | 2)), F::BITS as u32, 0))
}

fn to_general<F: Float>(core: &mut Core) -> Outcome {
    let (it, value) = (core.it, scalar::<F>(core, core.it.nibble(28)));
    let part = if it.opcode() & 0x20 == 0 { Part::Low } else { Part::Whole };
    let result = to_integer(value, part.bits(), it.opcode() & 4 == 0, rounding(core, it.nibble(16))?);
    raise(core, result.status, it.nibble(20) & EXACT != 0)?;
    core.set_part(it.nibble(24), part, result.value as i64);
    core.set_cc(if result.status.contains(Status::INVALID_OP) { 3 } else { comparison(value, F::ZERO) });
    Ok(())
}

fn comparison<F: Float>(a: F, b: F) -> u8 {
    a.partial_cmp(&b).map_or(3, |order| [1, 0, 2][(order as i8 + 1) as usize])
}

/// Finds the root bit by bit, to two bits more than fit, and then a last one that says whether anything is left.
fn square_root<F: Float>(value: F, round: Round) -> StatusAnd<F> {
    if value.is_negative() && !value.is_zero() {
        return Status::INVALID_OP.and(F::NAN);
    }
    if !value.is_finite_non_zero() {
        return Status::OK.and(value);
    }
    let (half, precision) = (value.ilogb().div_euclid(2), F::PRECISION as i32);
    // The value is `digits / 2^126 * 4^half`.
    let mut digits = value.scalbn(126 - 2 * half - 1).to_u128(128).value << 1;
    let (mut root, mut rest) = (0u128, 0u128);
    for _ in 0..precision + 2 {
        (rest, digits) = (rest << 2 | digits >> 126, digits << 2);
        let trial = root << 2 | 1;
        root = root << 1 | u128::from(rest >= trial);
        rest -= if rest >= trial { trial } else { 0 };
    }
    F::from_u128_r(root << 1 | u128::from(rest != 0), round).map(|root| root.scalbn(half - precision - 2))
}

fn square_root_of_pair(core: &mut Core) -> Outcome {
    let (to, from, round) = (core.it.nibble(24), core.it.nibble(28), rounding(core, 0)?);
    if (to | from) & 2 != 0 {
        return Err(super::specification(core.it));
    }
    let value = scalar::<Quad>(core, from);
    let root = first_nan(&[value]).unwrap_or_else(|| square_root(value, round));
    raise(core, root.status, false)?;
    core.set_fpr(to, (root.value.to_bits() >> 64) as u64);
    core.set_fpr(to + 2, root.value.to_bits() as u64);
    Ok(())
}

fn convert<From: FloatConvert<To>, To: Float>(core: &mut Core) -> Outcome {
    let value = From::from_bits(element(core.vector(12), From::BITS as u32, 0));
    // LLVM rounds to odd on the way from `fp128` to `float`.
    let is_to_odd = core.it.nibble(24) == TO_ODD;
    let round = if is_to_odd { Round::TowardZero } else { rounding(core, core.it.nibble(24))? };
    let result = value.convert_r(round, &mut false);
    raise(core, result.status, core.it.nibble(28) & EXACT != 0)?;
    let odd = u128::from(is_to_odd && result.status.contains(Status::INEXACT));
    finish(core, (result.value.to_bits() | odd) << (128 - To::BITS))
}

/// VFMIN and VFMAX, as IEEE's `minNum` (0), Java's `min` (1), C's `?:` (2), C++'s `min` (3) or C's `fmin` (4). With 8
/// added, magnitudes decide.
fn extreme<F: Float>(a: F, b: F, is_max: bool, function: u8) -> StatusAnd<F> {
    let signals = a.is_signaling() || b.is_signaling();
    if let Some(nan) = first_nan(&[a, b]) {
        return match function & 7 {
            0 if signals => nan,
            1 => nan,
            2 => Status::INVALID_OP.and(b),
            3 => Status::INVALID_OP.and(a),
            _ => invalid_if(signals).and(if b.is_nan() { a } else { b }),
        };
    }
    let by_magnitude =
        if function & 8 == 0 { Ordering::Equal } else { a.abs().partial_cmp(&b.abs()).unwrap_or(Ordering::Equal) };
    let order = by_magnitude.then(a.partial_cmp(&b).unwrap_or(Ordering::Equal));
    Status::OK.and(match (order, function & 7) {
        (Ordering::Equal, 2) => b,
        (Ordering::Equal, 3) => a,
        _ if order.then(b.is_negative().cmp(&a.is_negative())).is_gt() == is_max => a,
        _ => b,
    })
}

/// Its bit in the mask of a test of data classes.
fn class<F: Float>(value: F) -> u64 {
    let is = [value.is_zero(), value.is_normal(), value.is_denormal(), value.is_infinite(), !value.is_signaling()];
    0x800 >> (2 * is.iter().take_while(|&&is| !is).count() + usize::from(value.is_negative()))
}

/// One element of the result of a vector instruction, whose sources are `a`, `b` and `c`.
fn compute<F: Float>(it: Instruction, [a, b, c]: [F; 3], round: Round) -> StatusAnd<u128> {
    let (op, bits) = (it.opcode() as u8, F::BITS as u32);
    let truth = |holds: bool| if holds { u128::MAX } else { 0 };
    // An invalid operation gives the positive default NaN.
    let numeric = |operands: &[F], result: StatusAnd<F>| {
        first_nan(operands).unwrap_or_else(|| result.map(|it| if it.is_nan() { F::NAN } else { it }))
    };
    let result = match op {
        0xe3 => numeric(&[a, b], a.add_r(b, round)),
        0xe2 => numeric(&[a, b], a.sub_r(b, round)),
        0xe7 => numeric(&[a, b], a.mul_r(b, round)),
        0xe5 => numeric(&[a, b], a.div_r(b, round)),
        0xce => numeric(&[a], square_root(a, round)),
        0xc7 => numeric(&[a], a.round_to_integral(round)),
        // VFMS, VFMA and their negations.
        0x8e | 0x8f | 0x9e | 0x9f => {
            let sum = a.mul_add_r(b, if op & 1 == 0 { -c } else { c }, round);
            numeric(&[a, b, c], sum.map(|sum| if op & 0x10 == 0 { sum } else { -sum }))
        }
        0xee | 0xef => extreme(a, b, op == 0xef, it.nibble(24)),
        // VFPSO.
        0xcc => Status::OK.and([-a, -a.abs(), a.abs(), a][usize::from(it.nibble(24) & 3)]),
        // From and to unsigned and signed integers.
        0xc1 => F::from_u128_r(a.to_bits(), round),
        0xc3 => F::from_i128_r((a.to_bits() << (128 - bits)) as i128 >> (128 - bits), round),
        0xc0 | 0xc2 => return to_integer(a, bits, op == 0xc2, round),
        // VFTCI.
        0x4a => return Status::OK.and(truth(it.bits(16, 12) & class(a) != 0)),
        // WFK, WFC, VFCE, VFCHE and VFCH.
        _ => {
            let signals = op == 0xca || op >= 0xe8 && it.nibble(28) & 4 != 0;
            let status = invalid_if([a, b].iter().any(|it| it.is_signaling() || signals && it.is_nan()));
            return status.and(match op {
                0xe8 => truth(a == b),
                0xea => truth(a >= b),
                0xeb => truth(a > b),
                _ => comparison(a, b).into(),
            });
        }
    };
    result.map(F::to_bits)
}

fn elementwise<F: Float>(core: &mut Core) -> Outcome {
    let (it, op, bits) = (core.it, core.it.opcode() as u8, F::BITS as u32);
    let (only_compares, has_rounding) = (matches!(op, 0xca | 0xcb), matches!(op, 0xc0..=0xc3 | 0xc7));
    let sources = if only_compares { [8, 12, 12] } else { [12, 16, 32] }.map(|first| core.vector(first));
    let count = if only_compares || it.nibble(28) & SINGLE != 0 { 1 } else { 128 / bits };
    let round = rounding(core, if has_rounding { it.nibble(24) } else { 0 })?;
    let mut status = Status::OK;
    let result = build(bits, |index| {
        let operands = sources.map(|vector| F::from_bits(element(vector, bits, index)));
        let each = if index < count { compute(it, operands, round) } else { Status::OK.and(0) };
        status |= each.status;
        each.value
    });
    raise(core, status, has_rounding && it.nibble(28) & EXACT != 0)?;
    if only_compares {
        core.set_cc(element(result, bits, 0) as u8);
        return Ok(());
    }
    if op == 0x4a || matches!(op, 0xe8 | 0xea | 0xeb) && it.nibble(24) & 1 != 0 {
        let matches = result.count_ones() / bits;
        core.set_cc(if matches == 0 { 3 } else { (matches < count).into() });
    }
    finish(core, result)
}
