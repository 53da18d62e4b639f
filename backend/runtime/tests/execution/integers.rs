//! Cases for the integer helpers, judged by `num-bigint`.

use fastrand::Rng;
use num_bigint::{BigInt, BigUint};
use spillc_runtime::{INT_MODES, division_name};

use crate::routine::{Routine, exactly};

/// A number of any length up to `bits`, or its negation, often made of runs of equal bits.
pub fn interesting(random: &mut Rng, bits: u32) -> BigUint {
    let runs = random.bool();
    let byte = |_| if runs { [0, 0, 0xff, 0xff, 0xff, 1, 0x80, 0x7f, 0xfe][random.usize(..9)] } else { random.u8(..) };
    let bytes: Vec<_> = (0..bits.div_ceil(8)).map(byte).collect();
    let value =
        BigInt::from(BigUint::from_bytes_le(&bytes) >> if random.u8(..4) == 0 { 0 } else { random.u32(..bits) });
    wrap(if random.u8(..4) == 0 { -value } else { value }, bits)
}

pub fn wrap(value: BigInt, bits: u32) -> BigUint {
    (value & ((BigInt::from(1) << bits) - 1u8)).to_biguint().unwrap()
}

pub fn extend(value: &BigUint, bits: u32, signed: bool) -> BigInt {
    BigInt::from(value.clone()) - (BigInt::from(u8::from(signed && value.bit(u64::from(bits) - 1))) << bits)
}

pub fn routines() -> Vec<Routine> {
    let mut routines = Vec::new();
    for (mode, bits) in INT_MODES {
        let case = move |random: &mut Rng| {
            let [a, b] = [(); 2].map(|()| interesting(random, bits));
            let product = wrap((&a * &b).into(), bits);
            (vec![a, b], exactly(product))
        };
        routines.push(Routine { symbol: format!("__mul{mode}3"), case: Box::new(case) });
    }
    for bits in [8, 16, 32, 64, 128, 192, 256] {
        for (signed, remainder) in [(false, false), (false, true), (true, false), (true, true)] {
            let case = move |random: &mut Rng| {
                let d = interesting(random, bits).max(1u8.into());
                let mut n = interesting(random, bits);
                if random.u8(..4) == 0 {
                    // Just around a multiple, where an estimated digit is most often wrong.
                    n = wrap(BigInt::from(&n / &d * &d) + random.i8(-1..=1), bits);
                }
                let (x, y) = (extend(&n, bits, signed), extend(&d, bits, signed));
                (vec![n, d], exactly(wrap(if remainder { x % y } else { x / y }, bits)))
            };
            routines.push(Routine { symbol: division_name(signed, remainder, bits), case: Box::new(case) });
        }
    }
    routines
}
