//! Conversions between formats, and to and from integers.

use spillc_ir::FloatKind;

use super::format::{Format, Parts, normalize, shift_right, sign_of};
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V};
use crate::integer::negate_if;
use crate::names::int_mode;

pub fn add(from: Format, catalog: &mut Catalog) {
    for to in FloatKind::ALL.iter().filter(|&&kind| kind != from.kind).map(|&kind| Format::of(kind)) {
        let verb = if to.kind.bits() > from.kind.bits() { "extend" } else { "trunc" };
        let name = format!("__{verb}{}{}2", from.mode(), to.mode());
        catalog.function(name, to.ty(), [from.ty()], move |f, [float]| reformat(from, to, f, from.decode(float)));
    }
    for bits in [32, 64, 128] {
        conversions(from, catalog, bits);
    }
}

/// The conversions between every format and an integer width.
pub fn add_integer_conversions(catalog: &mut Catalog, bits: u32) {
    FloatKind::ALL.iter().for_each(|&kind| conversions(Format::of(kind), catalog, bits));
}

pub fn conversions(format: Format, catalog: &mut Catalog, bits: u32) {
    let (int, mode, int_mode) = (Ty::Bits(bits), format.mode(), int_mode(bits));
    for (signed, fix, float) in [(true, "fix", "float"), (false, "fixuns", "floatun")] {
        catalog.function(format!("__{fix}{mode}{int_mode}"), int, [format.ty()], move |f, [float]| {
            to_integer(format, f, format.decode(float), bits, signed);
        });
        catalog.function(format!("__{float}{int_mode}{mode}"), format.ty(), [int], move |f, [value]| {
            from_integer(format, f, value, signed)
        });
    }
}

fn reformat<'a>(from: Format, to: Format, f: F<'a>, bits: V<'a>) {
    let sign = sign_of(bits).top(to.width);
    f.rarely(from.is_special(bits), || {
        to.ret_if(from.is_infinite(bits), sign | to.infinity);
        let payload = (bits << from.exponent_bits).top(to.width) >> to.exponent_bits;
        to.ret(f, sign | to.nan() | payload & to.unit().wrapping_neg());
    });
    let parts = from.unpack(bits, || to.ret(f, sign));
    f.ret(to.pack(Parts { exponent: parts.exponent + (to.bias - from.bias), ..parts }));
}

/// Rounds towards zero. What does not fit saturates, although the IR leaves it undefined.
fn to_integer<'a>(format: Format, f: F<'a>, bits: V<'a>, width: u32, signed: bool) {
    let stored = format.stored_exponent(bits);
    f.ret_if(stored.lt(format.bias), 0);
    if !signed {
        f.ret_if(bits.is_negative(), 0);
    }
    let power = stored - format.bias;
    let limit = (width - u32::from(signed)).min(format.bias as u32 + 1);
    f.rarely(power.ge(limit), || {
        let highest = f.int(Ty::Bits(width), -1) >> u32::from(signed);
        f.ret(bits.is_negative().select(!highest, highest));
    });
    let significand = (bits << format.exponent_bits | format.sign).top(width);
    let power = power.to(if width <= 256 { BYTE } else { Ty::Bits(32) });
    let magnitude = shift_right(significand, power.like(width - 1) - power, false);
    f.ret(if signed { negate_if(f, bits.is_negative(), magnitude) } else { magnitude });
}

fn from_integer<'a>(format: Format, f: F<'a>, value: V<'a>, signed: bool) {
    format.ret_if(value.eq(0), 0);
    let (sign, magnitude) =
        if signed { (sign_of(value), negate_if(f, value.is_negative(), value)) } else { (f.int(BYTE, 0), value) };
    let is_wide = value.bits() > 128;
    let exponent_type = if is_wide { Ty::Bits(32) } else { format.exponent_type(f.arch) };
    let (significand, exponent) =
        (f.var(magnitude), f.var(f.int(exponent_type, format.bias as u32 + value.bits() - 1)));
    normalize(significand, exponent, true);
    let exponent = if is_wide { exponent.min(format.special()) } else { exponent.get() };
    f.ret(format.pack(Parts { sign, exponent, significand: significand.get() }));
}
