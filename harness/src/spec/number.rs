//! Numbers, read from their source text by the type that is expected.

use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as ApFloat, Round, Status};
use spillc_ir::FloatKind;
use spillcheck_machine::Bits;

/// More digits than any type has room for. Converting them would take quadratic time.
const MAX_DIGITS: usize = 70_000;

/// Whether `text` is meant as a number rather than a name.
pub fn is_numeric(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+')
}

/// A decimal, `0x` or `0b` integer with an optional sign and underscores.
pub fn integer(text: &str) -> Result<BigInt, String> {
    let (sign, rest) = match text.strip_prefix('-') {
        Some(rest) => (Sign::Minus, rest),
        None => (Sign::Plus, text.strip_prefix('+').unwrap_or(text)),
    };
    let (radix, digits) = match rest.get(..2) {
        Some("0x" | "0X") => (16, &rest[2..]),
        Some("0b" | "0B") => (2, &rest[2..]),
        _ => (10, rest),
    };
    if text.is_empty() {
        return Err("expected an integer, found an empty value".into());
    }
    if digits.len() > MAX_DIGITS {
        return Err(format!("a number has at most {MAX_DIGITS} digits"));
    }
    let digits: Option<Vec<u8>> =
        digits.chars().filter(|&c| c != '_').map(|c| Some(c.to_digit(radix)? as u8)).collect();
    match digits.as_deref() {
        Some([0, _, ..]) if radix == 10 => Err(leading_zero(text)),
        Some(digits @ [_, ..]) if !rest.starts_with('_') => {
            Ok(BigInt::from_radix_be(sign, digits, radix).expect("the digits were checked"))
        }
        _ => Err(format!("`{text}` is not an integer; write it in decimal, or with 0x or 0b")),
    }
}

fn leading_zero(text: &str) -> String {
    format!("`{text}` has a leading zero, which some read as octal; drop it, or write 0x or 0b")
}

pub fn count(text: &str) -> Result<u64, String> {
    u64::try_from(integer(text)?).map_err(|_| format!("`{text}` is not a count from 0 to {}", u64::MAX))
}

/// The two's complement of `value`, if it fits in `width` bits as signed or as unsigned.
pub fn fit(value: &BigInt, width: u32) -> Option<Bits> {
    let negative = value.sign() == Sign::Minus;
    let needed = if negative { (!value).bits() + 1 } else { value.bits() };
    let mut bytes = value.to_signed_bytes_le();
    bytes.resize(width.div_ceil(8) as usize, if negative { 0xff } else { 0 });
    (needed <= u64::from(width)).then(|| Bits::from_le_bytes(&bytes, width))
}

pub fn unsigned(bits: &Bits) -> BigInt {
    BigUint::from_bytes_le(bits.le_bytes()).into()
}

/// `bits` written the way `model` is: in the same base, and signed if that is.
pub fn show_like(bits: &Bits, model: &str) -> String {
    let value = unsigned(bits);
    let signed =
        if value.bit(u64::from(bits.width()) - 1) { &value - (BigInt::from(1) << bits.width()) } else { value.clone() };
    match model.get(..2) {
        Some("0x" | "0X") => format!("{value:#0width$x}", width = model.replace('_', "").len()),
        Some("0b" | "0B") => format!("{value:#0width$b}", width = model.replace('_', "").len()),
        _ if model.starts_with('-') || signed == value => signed.to_string(),
        _ => format!("{value} (signed: {signed})"),
    }
}

macro_rules! with_format {
    ($format:expr, $function:ident($($argument:expr),*)) => {
        match $format {
            FloatKind::Half => $function::<Half>($($argument),*),
            FloatKind::BFloat => $function::<BFloat>($($argument),*),
            FloatKind::Float => $function::<Single>($($argument),*),
            FloatKind::Double => $function::<Double>($($argument),*),
            FloatKind::X86Fp80 => $function::<X87DoubleExtended>($($argument),*),
            FloatKind::Fp128 => $function::<Quad>($($argument),*),
        }
    };
}

/// Whether `text` is the word that matches any NaN.
pub fn is_any_nan(text: &str) -> bool {
    text.trim_start_matches('.').eq_ignore_ascii_case("nan")
}

pub fn is_nan(bits: &Bits, format: FloatKind) -> bool {
    fn test<F: ApFloat>(bits: u128) -> bool {
        F::from_bits(bits).is_nan()
    }
    with_format!(format, test(bits.low()))
}

/// A decimal or hex float (`0x1.8p3`), `inf`, `nan`, or an exact pattern as `bits(0x7fc00001)`.
pub fn float(text: &str, format: FloatKind) -> Result<Bits, String> {
    if let Some(pattern) = text.strip_prefix("bits(").and_then(|rest| rest.strip_suffix(')')) {
        let bits = fit(&integer(pattern)?, format.bits());
        return bits.ok_or_else(|| format!("`{pattern}` does not fit in {} bits", format.bits()));
    }
    with_format!(format, parse_float(text)).map(|bits| Bits::new(bits, format.bits()))
}

fn parse_float<F: ApFloat>(text: &str) -> Result<u128, String> {
    let body = text.strip_prefix(['-', '+']).unwrap_or(text).to_ascii_lowercase().replace('_', "");
    let not_float = || format!("`{text}` is not a float");
    let magnitude = match body.as_str() {
        "inf" | ".inf" | "infinity" => F::INFINITY,
        "nan" | ".nan" => F::NAN,
        hex if hex.starts_with("0x") && !hex.contains('p') => {
            return Err(format!("`{text}` could be a value or a bit pattern; write `{text}p0` or `bits({text})`"));
        }
        _ if matches!(body.as_bytes(), [b'0', b'0'..=b'9', ..]) => return Err(leading_zero(text)),
        _ if !is_float_literal(&body) => return Err(not_float()),
        _ => {
            let read = F::from_str_r(&body, Round::NearestTiesToEven).map_err(|_| not_float())?;
            if read.status.contains(Status::OVERFLOW) || read.status.contains(Status::INEXACT) && read.value.is_zero() {
                return Err(format!("`{text}` does not fit in a {}-bit float", F::BITS));
            }
            read.value
        }
    };
    Ok(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

/// Digits with at most one point, then an optional short exponent. The float library also takes `1e` and `.`.
fn is_float_literal(text: &str) -> bool {
    let (text, radix, marker) = text.strip_prefix("0x").map_or((text, 10, 'e'), |rest| (rest, 16, 'p'));
    let (mantissa, exponent) = text.split_once(marker).unwrap_or((text, "0"));
    let digits = |text: &str, radix, most| (1..=most).contains(&text.len()) && text.chars().all(|c| c.is_digit(radix));
    digits(&mantissa.replacen('.', "", 1), radix, 20_000)
        && digits(exponent.strip_prefix(['-', '+']).unwrap_or(exponent), 10, 4)
}

pub fn show_float(bits: &Bits, format: FloatKind) -> String {
    fn show<F: ApFloat>(bits: u128) -> String {
        F::from_bits(bits).to_string()
    }
    let value = match format {
        FloatKind::Float => format!("{:?}", f32::from_bits(bits.low() as u32)),
        FloatKind::Double => format!("{:?}", f64::from_bits(bits.low() as u64)),
        _ => with_format!(format, show(bits.low())),
    };
    format!("{value} (bits {:#x})", bits.low())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int(text: &str, width: u32) -> Option<u128> {
        fit(&integer(text).ok()?, width).map(|bits| bits.low())
    }

    #[test]
    fn integers_fit_as_signed_or_unsigned() {
        let cases =
            [("255", Some(255)), ("256", None), ("-128", Some(128)), ("-129", None), ("0b1010_0101", Some(0xa5))];
        for (text, expected) in cases {
            assert_eq!(int(text, 8), expected, "{text}");
        }
        assert_eq!(int("-1", 1), Some(1));
        assert_eq!(int("-1", 128), Some(u128::MAX));
        assert_eq!(int("0xFFFF_ffff", 32), Some(0xffff_ffff));
    }

    #[test]
    fn doubtful_integers_are_refused() {
        for text in ["", "0123", "0_1", "0x", "1.0", "1e3", "--1", "_1", "0o17", "1,000", "１"] {
            assert!(integer(text).is_err(), "{text}");
        }
    }

    #[test]
    fn floats_round_once_to_their_own_format() {
        let single = |text| float(text, FloatKind::Float).map(|bits| bits.low() as u32);
        // Just above a tie that rounding through a double would land on.
        assert_eq!(single("1.00000005960464477539062501"), Ok(0x3f80_0001));
        assert_eq!(single("-0"), Ok(0x8000_0000));
        assert_eq!(single("0x1.8p1"), Ok(3f32.to_bits()));
        assert_eq!(single("-.inf"), Ok(f32::NEG_INFINITY.to_bits()));
        assert_eq!(single("bits(0x7fc00001)"), Ok(0x7fc0_0001));
        for text in ["1e39", "1e-60", "0x3f800000", "01.5", "1e", ".", "", "one"] {
            assert!(single(text).is_err(), "{text}");
        }
    }
}
