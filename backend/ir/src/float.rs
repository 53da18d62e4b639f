//! Exact conversion between float formats, for constants, which the text writes as doubles.

use crate::FloatKind;

impl FloatKind {
    /// `bits` of this format in the format `to`, if that loses nothing. A NaN keeps its payload.
    pub fn convert_exactly(self, bits: u128, to: FloatKind) -> Option<u128> {
        let max_exponent = |format: FloatKind| (1i32 << format.exponent_bits()) - 1;
        let stored = |format: FloatKind| format.bits() - 1 - format.exponent_bits();
        let sign = (bits >> (self.bits() - 1) & 1) << (to.bits() - 1);
        let biased = (bits >> stored(self)) as i32 & max_exponent(self);
        let fraction = bits & ((1 << (self.precision() - 1)) - 1);
        if biased == 0 && fraction == 0 {
            return Some(sign);
        }
        // The leading one goes to bit 127.
        let significand = (fraction | u128::from(biased != 0) << (self.precision() - 1)) << (128 - self.precision());
        let zeros = significand.leading_zeros();
        let exponent = if biased == max_exponent(self) {
            max_exponent(to)
        } else {
            let exponent = biased.max(1) - zeros as i32 - max_exponent(self) / 2 + max_exponent(to) / 2;
            (exponent < max_exponent(to)).then_some(exponent)?
        };
        let dropped = 128 - to.precision() + (1 - exponent).max(0) as u32;
        let significand = significand << zeros;
        (significand.trailing_zeros() >= dropped).then(|| {
            sign | (exponent.max(0) as u128) << stored(to) | (significand >> dropped) & ((1 << stored(to)) - 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::FloatKind::*;

    #[test]
    fn agrees_with_the_hardware_between_float_and_double() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = [0, 1, 0x7f_ffff, 0x80_0000, 0x7f7f_ffff, 0x7f80_0000, 0x8000_0000, 0x7fc0_0001];
        for bits in edges.into_iter().chain((0..10_000).map(|_| random.u32(..) & !(1 << 30))) {
            let double = f64::from(f32::from_bits(bits)).to_bits().into();
            assert_eq!(Float.convert_exactly(bits.into(), Double), Some(double));
            assert_eq!(Double.convert_exactly(double, Float), Some(bits.into()));
            assert_eq!(Double.convert_exactly(double + 1, Float), None);
        }
    }

    #[test]
    fn knows_the_other_formats() {
        let from = |value: f64, to| Double.convert_exactly(value.to_bits().into(), to);
        assert_eq!(from(-1.5, Half), Some(0xbe00));
        assert_eq!(from(65536.0, Half), None);
        assert_eq!(from(1.0, X86Fp80), Some(0x3fff_8000_0000_0000_0000));
        assert_eq!(from(2.0, Fp128), Some(0x4000 << 112));
    }
}
