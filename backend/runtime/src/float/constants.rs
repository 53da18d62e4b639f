//! Mathematical constants to any precision, as integers scaled by a power of two.

use num_bigint::BigInt;

use super::format::Format;

/// `atan(1/n)`, or `atanh(1/n)` if `sign` is 1, times `2^bits`. The last few bits are wrong.
fn inverse_tangent(n: i32, sign: i32, bits: u32) -> BigInt {
    let (mut power, mut sum) = ((BigInt::from(1) << bits) / n, BigInt::ZERO);
    for odd in (1u32..).step_by(2) {
        if power == BigInt::ZERO {
            break;
        }
        sum += &power / odd;
        power /= sign * n * n;
    }
    sum
}

#[derive(Clone, Copy)]
pub enum Constant {
    Pi,
    Ln2,
    Ln10,
}

impl Constant {
    fn scaled(self, bits: u32) -> BigInt {
        match self {
            Self::Pi => inverse_tangent(5, -1, bits) * 16 - inverse_tangent(239, -1, bits) * 4,
            Self::Ln2 => inverse_tangent(3, 1, bits) * 2,
            Self::Ln10 => inverse_tangent(3, 1, bits) * 6 + inverse_tangent(9, 1, bits) * 2,
        }
    }

    /// The nearest `double` or `fp128`.
    pub fn bits(self, format: Format) -> u128 {
        const SCALE: u32 = 192;
        let scaled = self.scaled(SCALE);
        let length = scaled.bits() as u32;
        let significand =
            u128::try_from(scaled >> (length - format.precision - 1)).expect("it has at most 114 bits").div_ceil(2);
        // Adding the significand's leading one completes the exponent.
        ((format.bias as u128 + u128::from(length) - u128::from(SCALE) - 2) << format.fraction_bits) + significand
    }
}

/// The first bytes after the binary point of `1 / 2π`.
pub fn turns_per_radian(bytes: u32) -> Vec<u8> {
    let scale = 8 * bytes + 64;
    let turns: BigInt = (BigInt::from(1) << (scale + 8 * bytes - 1)) / Constant::Pi.scaled(scale);
    turns.to_bytes_be().1
}

#[cfg(test)]
mod tests {
    use std::f64::consts;

    use super::*;

    #[test]
    fn agree_with_the_standard_library() {
        let double = Format::of(spillc_ir::FloatKind::Double);
        for (constant, expected) in
            [(Constant::Pi, consts::PI), (Constant::Ln2, consts::LN_2), (Constant::Ln10, consts::LN_10)]
        {
            assert_eq!(constant.bits(double), expected.to_bits().into());
        }
        assert_eq!(turns_per_radian(4), ((4294967296.0 / consts::TAU) as u32).to_be_bytes());
    }
}
