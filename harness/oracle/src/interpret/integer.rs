//! Integer operations on known bits. Each also says whether the instruction's flags held.

use spillc_ir::{BinaryOp, Flags, IntPredicate, Intrinsic};

use crate::{mask, signed};

/// The wrapped result of `add`, `sub` or `mul`, and whether it overflowed as unsigned and as signed.
pub(super) fn wrapping(op: BinaryOp, a: u128, b: u128, width: u32) -> (u128, bool, bool) {
    let (x, y) = (signed(a, width), signed(b, width));
    let ((bits, carried), exact) = match op {
        BinaryOp::Add => (a.overflowing_add(b), x.checked_add(y)),
        BinaryOp::Sub => (a.overflowing_sub(b), x.checked_sub(y)),
        _ => (a.overflowing_mul(b), x.checked_mul(y)),
    };
    (bits & mask(width), carried || bits > mask(width), exact != Some(signed(bits, width)))
}

/// The result, and the flags that would be lies. Divisors and shift amounts are in range.
pub(super) fn binary(op: BinaryOp, a: u128, b: u128, width: u32) -> (u128, Flags) {
    let (x, y) = (signed(a, width), signed(b, width));
    let when = |broken: bool, flag| if broken { flag } else { Flags::empty() };
    let (bits, broken) = match op {
        BinaryOp::UDiv => (a / b, when(!a.is_multiple_of(b), Flags::EXACT)),
        BinaryOp::SDiv => ((x / y) as u128, when(x % y != 0, Flags::EXACT)),
        BinaryOp::URem => (a % b, Flags::empty()),
        BinaryOp::SRem => ((x % y) as u128, Flags::empty()),
        BinaryOp::Shl => {
            let bits = a << b & mask(width);
            (bits, when(bits >> b != a, Flags::NUW) | when(signed(bits, width) >> b != x, Flags::NSW))
        }
        BinaryOp::LShr => (a >> b, when(a >> b << b != a, Flags::EXACT)),
        BinaryOp::AShr => ((x >> b) as u128, when(a >> b << b != a, Flags::EXACT)),
        BinaryOp::And => (a & b, Flags::empty()),
        BinaryOp::Or => (a | b, when(a & b != 0, Flags::DISJOINT)),
        BinaryOp::Xor => (a ^ b, Flags::empty()),
        _ => {
            let (bits, unsigned, signed) = wrapping(op, a, b, width);
            (bits, when(unsigned, Flags::NUW) | when(signed, Flags::NSW))
        }
    };
    (bits & mask(width), broken)
}

pub(crate) fn compare(predicate: IntPredicate, a: u128, b: u128, width: u32) -> bool {
    let (x, y) = (signed(a, width), signed(b, width));
    match predicate {
        IntPredicate::Eq => a == b,
        IntPredicate::Ne => a != b,
        IntPredicate::Ugt => a > b,
        IntPredicate::Uge => a >= b,
        IntPredicate::Ult => a < b,
        IntPredicate::Ule => a <= b,
        IntPredicate::Sgt => x > y,
        IntPredicate::Sge => x >= y,
        IntPredicate::Slt => x < y,
        IntPredicate::Sle => x <= y,
    }
}

/// An integer intrinsic, before truncation to its result's width. The inner `None` is poison; the outer, some other
/// intrinsic.
pub(super) fn intrinsic(intrinsic: Intrinsic, [a, b, c]: [u128; 3], width: u32) -> Option<Option<u128>> {
    use Intrinsic::*;
    let (x, y) = (signed(a, width), signed(b, width));
    let (least, most) = (1 << (width - 1), mask(width) >> 1);
    let saturated = |(bits, broken): (u128, Flags), flag, limit| if broken.contains(flag) { limit } else { bits };
    let by_sign = if x < 0 { least } else { most };
    let turn = (c % u128::from(width)) as u32;
    Some(Some(match intrinsic {
        Abs if a == least && b != 0 => return Some(None),
        Ctlz | Cttz if a == 0 && b != 0 => return Some(None),
        SShlSat | UShlSat if b >= width.into() => return Some(None),
        Abs => x.unsigned_abs(),
        SMax => x.max(y) as u128,
        SMin => x.min(y) as u128,
        UMax => a.max(b),
        UMin => a.min(b),
        SCmp => x.cmp(&y) as i128 as u128,
        UCmp => a.cmp(&b) as i128 as u128,
        Bswap => a.swap_bytes() >> (128 - width),
        Bitreverse => a.reverse_bits() >> (128 - width),
        Ctpop => a.count_ones().into(),
        Ctlz => (a.leading_zeros() - (128 - width)).into(),
        Cttz => a.trailing_zeros().min(width).into(),
        Fshl if turn == 0 => a,
        Fshr if turn == 0 => b,
        Fshl => a << turn | b >> (width - turn),
        Fshr => a << (width - turn) | b >> turn,
        SAddSat => saturated(binary(BinaryOp::Add, a, b, width), Flags::NSW, by_sign),
        SSubSat => saturated(binary(BinaryOp::Sub, a, b, width), Flags::NSW, by_sign),
        SShlSat => saturated(binary(BinaryOp::Shl, a, b, width), Flags::NSW, by_sign),
        UAddSat => saturated(binary(BinaryOp::Add, a, b, width), Flags::NUW, u128::MAX),
        UShlSat => saturated(binary(BinaryOp::Shl, a, b, width), Flags::NUW, u128::MAX),
        USubSat => a.saturating_sub(b),
        _ => return None,
    }))
}
