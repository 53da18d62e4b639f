//! `%f`, `%e`, `%g` and `%a`, exact to the last digit.
//!
//! A float is `m * 2^e`, and when `e` is negative that is `m * 5^-e / 10^-e`. So multiplying an array of decimal digits
//! by small numbers gives its whole expansion, which is then rounded.

use spillc_ir::{Arch, FloatKind};

use super::format::{ALTERNATE, BEGIN_FIELD, Field, Job, PREFIX, ZEROS, digit_letter};
use crate::catalog::Ty::{Bool, Int, Ptr, Size, Void};
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V, Var, call};
use crate::float::format::Format;
use crate::integer::negate_if;

/// `(job, bits, conversion)`
const PRINT_FLOAT: &str = "__spillc_print_float";
/// `(digits, count, factor, addend)`: multiplies and adds in place, and gives the new count.
const SCALE: &str = "__spillc_scale_digits";

/// The format that holds every argument.
fn widest(arch: Arch) -> Format {
    Format::of(if arch == Arch::Avr { FloatKind::Float } else { FloatKind::Fp128 })
}

pub fn add(catalog: &mut Catalog) {
    let format = widest(catalog.arch);
    catalog.function(PRINT_FLOAT, Void, [Ptr, Ty::Bits(format.width), BYTE], move |f, [job, bits, conversion]| {
        let job = Job(job);
        let sign = job.sign(bits.is_negative());
        f.block(|done| {
            f.when(format.is_special(bits), || {
                job.clear(ZEROS);
                call!(f, BEGIN_FIELD, job.0, sign, 3);
                for (nan, infinite) in b"NAN".iter().zip(b"INF") {
                    job.emit(format.is_nan(bits).select(f.int(BYTE, *nan), *infinite) | conversion & 0x20);
                }
                done.leave();
            });
            if !f.is_avr() {
                f.when((conversion | 0x20).eq(b'a'), || {
                    print_hexadecimal(f, job, format, bits, sign, conversion);
                    done.leave();
                });
            }
            print_decimal(f, job, Decimal::of(f, format, bits), sign, conversion);
        });
    });
    catalog.function(SCALE, Int, [Ptr, Int, Int, Int], |f, [digits, count, factor, addend]| {
        let (at, carry) = (f.zeroed(Int), f.var(addend));
        f.repeat_while(
            || at.lt(count) | carry.ne(0),
            || {
                let place = digits + at.to(Size);
                f.when(at.step(1).lt(count), || carry.set(carry + place.byte().to(Int) * factor));
                let tens = carry / 10;
                place.store_byte(carry - tens * 10);
                carry.set(tens);
            },
        );
        f.ret(at);
    });
}

pub fn print_argument<'a>(f: F<'a>, job: Job<'a>, conversion: V<'a>, is_long: V<'a>, list: V<'a>) {
    let bits = f.zeroed(Ty::Bits(widest(f.arch).width));
    if f.is_avr() {
        bits.set(list.next_argument(Ty::Float(FloatKind::Float)).float_bits());
    } else {
        let double =
            || bits.set(call!(f, "__extenddftf2", list.next_argument(Ty::Float(FloatKind::Double))).float_bits());
        f.either(is_long, || bits.set(next_long_double(f, list)), double);
    }
    call!(f, PRINT_FLOAT, job.0, bits, conversion);
}

/// `va_arg` leaves this type to front ends. The result is in the layout of `fp128`.
fn next_long_double<'a>(f: F<'a>, list: V<'a>) -> V<'a> {
    let (cursor, align, size) = match f.arch {
        Arch::I686 => (list, 4, 12),
        // The list's pointer to the arguments on the stack.
        Arch::X86_64 => (list + 8, 16, 16),
        _ => return list.next_argument(Ptr).load(Ty::Bits(128)),
    };
    let address = cursor.load(Ptr) + (-cursor.load(Size) & (align - 1));
    cursor.store(address + size);
    let format = Format::of(FloatKind::X86Fp80);
    format.decode(address.load(format.ty()))
}

/// A number as decimal digits, lowest first. The digit for `10^power` is at `power + point`.
#[derive(Clone, Copy)]
struct Decimal<'a> {
    digits: V<'a>,
    count: Var<'a>,
    point: Var<'a>,
}

impl<'a> Decimal<'a> {
    fn of(f: F<'a>, format: Format, bits: V<'a>) -> Self {
        // Each halving adds 0.699 of a digit, and each bit of the significand 0.302.
        let capacity = (format.bias as u32 + format.precision) * 7 / 10 + format.precision / 3 + 2;
        let decimal = Self { digits: f.buffer(capacity), count: f.zeroed(Int), point: f.zeroed(Int) };
        f.block(|zero| {
            let parts = format.unpack(bits, || zero.leave());
            let (rest, power) = (f.var(parts.significand), f.var(parts.exponent.signed_to(Int) - (format.bias - 1)));
            f.repeat(|done| {
                decimal.scale(f.int(Int, 16), rest.top(4).to(Int));
                rest.set(rest << 4);
                power.set(power - 4);
                done.leave_if(rest.eq(0));
            });
            decimal.point.set((-power.get()).signed_max(0));
            let (prime, factor) = (power.is_negative().select(power.like(5), 2), f.var(power.like(1)));
            // Ten times the factor must fit an `int`, after one more multiplication.
            let limit = (1u128 << power.bits()) / 50;
            f.times(negate_if(f, power.is_negative(), power.get()), || {
                f.when(factor.gt(limit), || {
                    decimal.scale(factor.get(), factor.like(0));
                    factor.set(1);
                });
                factor.set(factor * prime);
            });
            decimal.scale(factor.get(), factor.like(0));
        });
        decimal
    }

    fn scale(self, factor: V<'a>, addend: V<'a>) {
        self.count.set(call!(factor.f, SCALE, self.digits, self.count, factor, addend));
    }

    fn digit(self, power: V<'a>) -> V<'a> {
        let (f, at) = (power.f, power + self.point);
        let digit = f.zeroed(BYTE);
        f.when(at.lt(self.count), || digit.set((self.digits + at.to(Size)).byte()));
        digit.get()
    }

    /// The power of ten of the first digit, which for zero is 0.
    fn leading_power(self) -> V<'a> {
        self.count.eq(0).select(*self.count, self.count - 1 - self.point)
    }

    /// Rounds to a multiple of `10^power`, ties to even. The digits below that place are left as they were.
    fn round(self, power: V<'a>) {
        let (f, cut) = (power.f, power + self.point);
        f.when(cut.signed_gt(0) & cut.signed_le(self.count), || {
            let (cursor, tips_up) = (f.var(self.digits), f.var(self.digit(power) & 1));
            f.times(cut - 1, || tips_up.set(tips_up | cursor.step(1).byte()));
            f.when((cursor.byte() + tips_up.ne(0).to(BYTE)).gt(5), || {
                self.count.set(cut + call!(f, SCALE, cursor + 1, self.count - cut, 1, 1));
            });
        });
    }
}

fn print_decimal<'a>(f: F<'a>, job: Job<'a>, decimal: Decimal<'a>, sign: V<'a>, conversion: V<'a>) {
    let (style, given) = (conversion | 0x20, job.get(Field::Precision));
    let places = f.var(given.is_negative().select(given.like(6), given));
    f.when(style.eq(b'g'), || places.set((places - 1).signed_max(0)));
    decimal.round(style.eq(b'f').select(places.like(0), decimal.leading_power()) - places);

    let power = decimal.leading_power();
    let scientific = f.var(style.ne(b'f'));
    f.when(style.eq(b'g') & power.signed_ge(-4) & power.signed_le(places), || {
        scientific.set(f.int(Bool, 0));
        places.set(places - power);
    });
    // The power of ten of the digit before the point.
    let units = scientific.select(power, 0);
    f.when(style.eq(b'g') & !job.has(ALTERNATE), || {
        f.repeat_while(|| places.ne(0) & decimal.digit(units - places).eq(0), || places.set(places - 1));
    });
    let (first, has_point) = (power.signed_max(units), places.ne(0) | job.has(ALTERNATE));
    let digit_count = first - units + places + 1;
    let suffix = scientific.select(exponent_length(f, power, 2), 0);
    call!(f, BEGIN_FIELD, job.0, sign, digit_count + has_point.to(Int) + suffix);
    let at = f.var(first);
    f.times(digit_count, || {
        job.emit(decimal.digit(at.get()) + b'0');
        f.when(at.step(-1).eq(units) & has_point, || job.emit(b'.'));
    });
    f.when(scientific.get(), || print_exponent(f, job, conversion & 0x20 | b'E', power, suffix));
}

/// The length of `e+05`, with at least `least` digits.
fn exponent_length<'a>(f: F<'a>, power: V<'a>, least: u32) -> V<'a> {
    let magnitude = negate_if(f, power.is_negative(), power);
    let most = if f.is_avr() { 2 } else { 5 };
    (least..most).fold(power.like(2 + least), |length, digits| length + magnitude.ge(10u32.pow(digits)).to(Int))
}

fn print_exponent<'a>(f: F<'a>, job: Job<'a>, letter: V<'a>, power: V<'a>, length: V<'a>) {
    job.emit(letter);
    job.emit(power.is_negative().select(letter.like(b'-'), b'+'));
    let (magnitude, place) = (negate_if(f, power.is_negative(), power), f.var(power.like(1)));
    f.times(length - 3, || place.set(place * 10));
    f.times(length - 2, || {
        job.emit((magnitude / place % 10).to(BYTE) + b'0');
        place.set(place / 10);
    });
}

/// The digit before the point is 1 for every number but zero, or 2 after rounding up.
fn print_hexadecimal<'a>(f: F<'a>, job: Job<'a>, format: Format, bits: V<'a>, sign: V<'a>, conversion: V<'a>) {
    let (nibbles, power) = (f.var(bits.like(0)), f.zeroed(Int));
    f.block(|zero| {
        let parts = format.unpack(bits, || zero.leave());
        nibbles.set(parts.significand >> 3);
        power.set(parts.exponent - format.bias);
    });
    let places = f.var(job.get(Field::Precision));
    f.when(places.is_negative(), || {
        places.set(0);
        f.repeat_while(|| (nibbles << 4 << (places * 4)).ne(0), || places.set(places + 1));
    });
    f.when(places.lt(format.width / 4 - 1), || {
        let unit = bits.like(1u128 << (format.width - 4)) >> (places * 4);
        nibbles.set(nibbles + (unit >> 1) - (nibbles & unit).eq(0).as_wide_as(bits));
    });
    let radix = (conversion & 0x20 | b'X').to(PREFIX) << 8 | b'0';
    let (has_point, suffix) = (places.ne(0) | job.has(ALTERNATE), exponent_length(f, power.get(), 1));
    call!(f, BEGIN_FIELD, job.0, sign.eq(0).select(radix, radix << 8 | sign), places + 1 + has_point.to(Int) + suffix);
    let emit_digit = || {
        job.emit(digit_letter(nibbles.top(4).to(BYTE), conversion));
        nibbles.set(nibbles << 4);
    };
    emit_digit();
    f.when(has_point, || job.emit(b'.'));
    f.times(places.get(), emit_digit);
    print_exponent(f, job, conversion & 0x20 | b'P', power.get(), suffix);
}
