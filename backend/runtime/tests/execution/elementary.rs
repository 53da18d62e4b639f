//! Cases for the elementary functions, judged by the host's C library, which is itself off by up to a few last places.

use num_bigint::BigUint;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Single};
use spillc_ir::{Arch, FloatKind};
use spillc_runtime::libm_name;

use crate::floats::routine;
use crate::routine::{Judge, Routine};

type Function = fn(f64, f64) -> f64;

/// Each with its number of operands and the error of glibc's `double` version.
const FUNCTIONS: [(&str, usize, u128, Function); 20] = [
    ("exp", 1, 1, |x, _| x.exp()),
    ("exp2", 1, 1, |x, _| x.exp2()),
    ("exp10", 1, 1, |x, _| 10f64.powf(x)),
    ("expm1", 1, 1, |x, _| x.exp_m1()),
    ("log", 1, 1, |x, _| x.ln()),
    ("log2", 1, 1, |x, _| x.log2()),
    ("log10", 1, 2, |x, _| x.log10()),
    ("log1p", 1, 1, |x, _| x.ln_1p()),
    ("cbrt", 1, 4, |x, _| x.cbrt()),
    ("sin", 1, 1, |x, _| x.sin()),
    ("cos", 1, 1, |x, _| x.cos()),
    ("tan", 1, 1, |x, _| x.tan()),
    ("asin", 1, 1, |x, _| x.asin()),
    ("acos", 1, 1, |x, _| x.acos()),
    ("atan", 1, 1, |x, _| x.atan()),
    ("sinh", 1, 2, |x, _| x.sinh()),
    ("tanh", 1, 2, |x, _| x.tanh()),
    ("pow", 2, 1, f64::powf),
    ("atan2", 2, 1, f64::atan2),
    ("hypot", 2, 1, f64::hypot),
];

fn near<T: Float + 'static>(expected: T, places: u128) -> Judge {
    Box::new(move |found: &BigUint| {
        let found = T::from_bits(found.try_into().unwrap());
        let close = found.to_bits().abs_diff(expected.to_bits()) <= places && !found.is_nan();
        if close || found.is_nan() && expected.is_nan() {
            Ok(())
        } else {
            Err(format!("about {:#x}", expected.to_bits()))
        }
    })
}

pub fn routines(kind: FloatKind, arch: Arch) -> Vec<Routine> {
    let all = FUNCTIONS.into_iter().chain([("cosh", 1, 2, (|x, _| x.cosh()) as Function)]);
    let routines = all.filter_map(|(name, operands, places, function)| {
        // Whether a signalling NaN counts as a number that does not matter varies between libraries.
        let call = move |x: f64, y: f64| {
            let quiet = |value: f64| if value.is_nan() { f64::NAN } else { value };
            function(quiet(x), quiet(y))
        };
        let single = move |x: Single, y: Single| {
            let [x, y] = [x, y].map(|value| f32::from_bits(value.to_bits() as u32).into());
            near(Single::from_bits((call(x, y) as f32).to_bits().into()), 1)
        };
        let double = move |x: Double, y: Double| {
            let [x, y] = [x, y].map(|value| f64::from_bits(value.to_bits() as u64));
            near(Double::from_bits(call(x, y).to_bits().into()), places)
        };
        let symbol = libm_name(name, kind, arch);
        match (kind, operands) {
            (FloatKind::Float, 1) => Some(routine(symbol, kind, move |[x]| single(x, x))),
            (FloatKind::Float, _) => Some(routine(symbol, kind, move |[x, y]| single(x, y))),
            (FloatKind::Double, 1) => Some(routine(symbol, kind, move |[x]| double(x, x))),
            (FloatKind::Double, _) => Some(routine(symbol, kind, move |[x, y]| double(x, y))),
            _ => None,
        }
    });
    routines.collect()
}
