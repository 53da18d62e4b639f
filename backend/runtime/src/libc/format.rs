//! The `printf` family. One routine formats for all of them, into a job that holds either a string or a stream's buffer.

use spillc_ir::Arch;

use super::space::{Cursor, Space};
use super::stdio::standard_stream;
use crate::catalog::Ty::{Int, Long, Ptr, Rest, Size, Void};
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, Operand, V, call};
use crate::integer::negate_if;

/// `(job, format, va_list address)`
const FORMAT: &str = "__spillc_format";
const EMIT: &str = "__spillc_emit";
/// `(job, byte, count)`; a count below 1 emits nothing.
const EMIT_MANY: &str = "__spillc_emit_many";
const FLUSH: &str = "__spillc_flush";
/// `(job, prefix, length)`: emits what comes before `length` bytes of a field. A prefix is up to three bytes, lowest first.
pub const BEGIN_FIELD: &str = "__spillc_begin_field";
const PRINT_INTEGER: &str = "__spillc_print_integer";
const TO_STREAM: &str = "__spillc_print_to_stream";
const TO_STRING: &str = "__spillc_print_to_string";

/// The flags of a conversion, in the order of their bits.
const FLAG_LETTERS: &[u8] = b"-+ #0";
pub const LEFT: u8 = 1;
pub const PLUS: u8 = 2;
pub const SPACE: u8 = 4;
pub const ALTERNATE: u8 = 8;
pub const ZEROS: u8 = 16;
pub const PREFIX: Ty = Ty::Bits(32);
const WIDEST: Ty = Ty::Bits(64);

/// A field of a job. Each has a word to itself.
#[derive(Clone, Copy)]
pub enum Field {
    /// Where the next byte goes, and how many more fit there.
    Cursor,
    Room,
    /// The start of a stream's buffer, or null for a string, which drops what does not fit.
    Buffer,
    Stream,
    Failed,
    /// The bytes so far.
    Count,
    Flags,
    /// The conversion's width, and once its field is begun, the padding that is owed after it.
    Width,
    /// Negative when there is none.
    Precision,
}

#[derive(Clone, Copy)]
pub struct Job<'a>(pub V<'a>);

impl<'a> Job<'a> {
    fn new(f: F<'a>, cursor: V<'a>, room: V<'a>, buffer: V<'a>) -> Self {
        let job = Self(f.buffer((Field::Precision as u32 + 1) * f.word()));
        job.set(Field::Cursor, cursor);
        job.set(Field::Room, room);
        job.set(Field::Buffer, buffer);
        job.set(Field::Count, 0);
        job
    }

    fn place(self, field: Field) -> (V<'a>, Ty) {
        let ty = match field {
            Field::Cursor | Field::Buffer | Field::Stream => Ptr,
            Field::Room => Size,
            Field::Flags | Field::Failed => BYTE,
            Field::Count | Field::Width | Field::Precision => Int,
        };
        (self.0 + field as u32 * self.0.f.word(), ty)
    }

    pub fn get(self, field: Field) -> V<'a> {
        let (address, ty) = self.place(field);
        address.load(ty)
    }

    pub fn set(self, field: Field, value: impl Operand<'a>) {
        let (address, ty) = self.place(field);
        address.store(address.f.int(ty, value));
    }

    pub fn has(self, flag: u8) -> V<'a> {
        self.get(Field::Flags).has(flag)
    }

    pub fn clear(self, flag: u8) {
        self.set(Field::Flags, self.get(Field::Flags) & !flag);
    }

    pub fn emit(self, byte: impl Operand<'a>) {
        call!(self.0.f, EMIT, self.0, byte);
    }

    pub fn emit_many(self, byte: u8, count: V<'a>) {
        call!(self.0.f, EMIT_MANY, self.0, byte, count);
    }

    /// The prefix for a signed number.
    pub fn sign(self, negative: V<'a>) -> V<'a> {
        let byte = |letter: u8| negative.f.int(BYTE, letter);
        negative.select(byte(b'-'), self.has(PLUS).select(byte(b'+'), self.has(SPACE).select(byte(b' '), 0))).to(PREFIX)
    }
}

fn buffer_size(f: F) -> u32 {
    if f.is_avr() { 8 } else { 256 }
}

pub fn add(catalog: &mut Catalog) {
    add_output(catalog);
    for (space, ending) in Space::all(catalog.arch) {
        add_formatter(catalog, space, ending);
        add_entry_points(catalog, ending);
    }
    catalog.function(PRINT_INTEGER, Void, [Ptr, WIDEST, BYTE, PREFIX], |f, [job, value, conversion, prefix]| {
        print_integer(f, Job(job), value, conversion, prefix);
    });
}

fn add_formatter(catalog: &mut Catalog, space: Space, ending: &str) {
    catalog.function(format!("{FORMAT}{ending}"), Void, [Ptr, Ptr, Ptr], move |f, [job, format, list]| {
        let (job, cursor) = (Job(job), Cursor(f.var(format), space));
        f.repeat(|done| {
            let byte = cursor.take();
            done.leave_if(byte.eq(0));
            f.either(
                byte.ne(b'%'),
                || job.emit(byte),
                || {
                    let size = read_specification(f, job, cursor, list);
                    let conversion = cursor.take();
                    done.leave_if(conversion.eq(0));
                    convert(f, job, conversion, size, list);
                    job.emit_many(b' ', job.get(Field::Width));
                },
            );
        });
    });
}

fn add_output(catalog: &mut Catalog) {
    catalog.function(FLUSH, Void, [Ptr], |f, [job]| {
        let job = Job(job);
        let (start, length) = (job.get(Field::Buffer), job.get(Field::Cursor).since(job.get(Field::Buffer)));
        f.when(call!(f, "fwrite", start, 1, length, job.get(Field::Stream)).ne(length), || job.set(Field::Failed, 1));
        job.set(Field::Cursor, start);
        job.set(Field::Room, buffer_size(f));
    });
    catalog.function(EMIT, Void, [Ptr, BYTE], |f, [job, byte]| {
        let job = Job(job);
        job.set(Field::Count, job.get(Field::Count) + 1);
        f.when(job.get(Field::Room).ne(0), || {
            job.get(Field::Cursor).store(byte);
            job.set(Field::Cursor, job.get(Field::Cursor) + 1);
            job.set(Field::Room, job.get(Field::Room) - 1);
            f.when(job.get(Field::Room).eq(0) & job.get(Field::Buffer).ne(0), || {
                call!(f, FLUSH, job.0);
            });
        });
    });
    catalog.function(EMIT_MANY, Void, [Ptr, BYTE, Int], |f, [job, byte, count]| {
        f.times(count.signed_max(0), || Job(job).emit(byte))
    });
    catalog.function(BEGIN_FIELD, Void, [Ptr, PREFIX, Int], |f, [job, prefix, length]| {
        let (job, rest) = (Job(job), f.var(prefix));
        let padding = f.var(job.get(Field::Width) - length);
        f.repeat_while(
            || rest.ne(0),
            || {
                padding.set(padding - 1);
                rest.set(rest >> 8);
            },
        );
        f.when(!job.has(LEFT | ZEROS), || {
            job.emit_many(b' ', padding.get());
            padding.set(0);
        });
        rest.set(prefix);
        f.repeat_while(
            || rest.ne(0),
            || {
                job.emit(rest.to(BYTE));
                rest.set(rest >> 8);
            },
        );
        f.when(!job.has(LEFT), || {
            job.emit_many(b'0', padding.get());
            padding.set(0);
        });
        job.set(Field::Width, padding);
    });
}

/// The address of a `va_list` that was passed as an argument. Where it is an array, that is the argument itself.
fn passed_list(list: V<'_>) -> V<'_> {
    if list.f.word() == 8 {
        return list;
    }
    let slot = list.f.buffer(list.f.list_size());
    slot.store(list);
    slot
}

type List = for<'a> fn(V<'a>) -> V<'a>;
/// The two ways to take arguments: the prefix of the name, the last parameter, and the list's address from that.
pub const LIST_FORMS: [(&str, Ty, List); 2] = [("", Rest, |list| list), ("v", Ptr, passed_list)];

fn add_entry_points(catalog: &mut Catalog, ending: &'static str) {
    let named = move |name: &str| format!("{name}{ending}");
    catalog.function(named(TO_STREAM), Int, [Ptr, Ptr, Ptr], move |f, [stream, format, list]| {
        let buffer = f.buffer(buffer_size(f));
        let job = Job::new(f, buffer, f.int(Size, buffer_size(f)), buffer);
        job.set(Field::Stream, stream);
        job.set(Field::Failed, 0);
        call!(f, named(FORMAT), job.0, format, list);
        call!(f, FLUSH, job.0);
        f.ret(job.get(Field::Failed).eq(0).select(job.get(Field::Count), -1));
    });
    catalog.function(named(TO_STRING), Int, [Ptr, Size, Ptr, Ptr], move |f, [text, size, format, list]| {
        let job = Job::new(f, text, size - size.ne(0).to(Size), f.null());
        call!(f, named(FORMAT), job.0, format, list);
        f.when(size.ne(0), || job.get(Field::Cursor).store_byte(0));
        f.ret(job.get(Field::Count));
    });
    for (v, rest, list) in LIST_FORMS {
        catalog.function(format!("{v}printf{ending}"), Int, [Ptr, rest], move |f, [format, rest]| {
            f.ret(call!(f, named(TO_STREAM), standard_stream(f, 1), format, list(rest)));
        });
        catalog.function(format!("{v}fprintf{ending}"), Int, [Ptr, Ptr, rest], move |f, [stream, format, rest]| {
            f.ret(call!(f, named(TO_STREAM), stream, format, list(rest)));
        });
        catalog.function(format!("{v}sprintf{ending}"), Int, [Ptr, Ptr, rest], move |f, [text, format, rest]| {
            f.ret(call!(f, named(TO_STRING), text, -1, format, list(rest)));
        });
        catalog.function(
            format!("{v}snprintf{ending}"),
            Int,
            [Ptr, Size, Ptr, rest],
            move |f, [text, size, format, rest]| {
                f.ret(call!(f, named(TO_STRING), text, size, format, list(rest)));
            },
        );
    }
}

/// Reads the flags, width and precision into the job, and gives the size of the argument in bytes.
fn read_specification<'a>(f: F<'a>, job: Job<'a>, cursor: Cursor<'a>, list: V<'a>) -> V<'a> {
    let number = || {
        let value = f.zeroed(Int);
        cursor.accept(b'*', &|| value.set(list.next_argument(Int)));
        cursor.take_digits(value);
        value.get()
    };
    let flags = f.zeroed(BYTE);
    f.repeat(|done| {
        let before = cursor.0.get();
        (0..).zip(FLAG_LETTERS).for_each(|(bit, &letter)| cursor.accept(letter, &|| flags.set(flags | 1 << bit)));
        done.leave_if(cursor.0.eq(before));
    });
    let width = number();
    job.set(Field::Flags, width.is_negative().select(flags | LEFT, flags));
    job.set(Field::Width, negate_if(f, width.is_negative(), width));
    job.set(Field::Precision, -1);
    cursor.accept(b'.', &|| job.set(Field::Precision, number()));
    read_size(f, cursor)
}

/// Reads any letters for a size, and gives it in bytes.
pub fn read_size<'a>(f: F<'a>, cursor: Cursor<'a>) -> V<'a> {
    let bytes = |ty: Ty| f.int(ty, 0).bits() / 8;
    let size = f.var(f.int(BYTE, bytes(Int)));
    for (letter, once, twice) in [(b'h', 2, 1), (b'l', bytes(Long), 8)] {
        cursor.accept(letter, &|| {
            size.set(once);
            cursor.accept(letter, &|| size.set(twice));
        });
    }
    for (letter, bytes) in [(b'j', 8), (b'z', f.word()), (b't', f.word()), (b'L', LONG_DOUBLE)] {
        cursor.accept(letter, &|| size.set(bytes));
    }
    size.get()
}

/// The size that `L` stands for; as an integer's it means `long long`.
const LONG_DOUBLE: u32 = 16;

fn convert<'a>(f: F<'a>, job: Job<'a>, conversion: V<'a>, size: V<'a>, list: V<'a>) {
    f.block(|done| {
        let case = |letters: &[u8], then: &dyn Fn()| {
            f.block(|other| {
                f.block(|found| {
                    letters.iter().for_each(|&letter| found.leave_if(conversion.eq(letter)));
                    other.leave();
                });
                then();
                done.leave();
            });
        };
        let begin_text = |length: V<'a>| {
            job.clear(ZEROS);
            call!(f, BEGIN_FIELD, job.0, 0, length);
        };
        case(b"di", &|| {
            let value = integer_argument(f, list, size, true);
            call!(
                f,
                PRINT_INTEGER,
                job.0,
                negate_if(f, value.is_negative(), value),
                conversion,
                job.sign(value.is_negative())
            );
        });
        case(b"uoxX", &|| {
            call!(f, PRINT_INTEGER, job.0, integer_argument(f, list, size, false), conversion, 0);
        });
        for (space, ending) in Space::all(f.arch) {
            case(if space == Space::Flash { b"S" } else { b"s" }, &|| {
                let text = list.next_argument(Ptr);
                let text = f.var(if f.is_avr() { text } else { text.ne(0).select(text, f.string("(null)")) });
                let length = call!(f, format!("strnlen{ending}"), text, job.get(Field::Precision).signed_to(Size));
                begin_text(length.to(Int));
                f.times(length, || job.emit(Cursor(text, space).take()));
            });
        }
        case(b"c", &|| {
            begin_text(f.int(Int, 1));
            job.emit(list.next_argument(Int).to(BYTE));
        });
        case(b"p", &|| {
            job.set(Field::Flags, job.get(Field::Flags) | ALTERNATE);
            call!(f, PRINT_INTEGER, job.0, list.next_argument(Ptr).as_number().to(WIDEST), b'x', 0);
        });
        let floats: &[u8] = if f.arch == Arch::Avr { b"fFeEgG" } else { b"fFeEgGaA" };
        case(floats, &|| super::format_float::print_argument(f, job, conversion, size.eq(LONG_DOUBLE), list));
        job.set(Field::Width, 0);
        case(b"n", &|| store_integer(list.next_argument(Ptr), size, job.get(Field::Count)));
        f.when(conversion.ne(b'%'), || job.emit(b'%'));
        job.emit(conversion);
    });
}

pub fn store_integer<'a>(target: V<'a>, size: V<'a>, value: V<'a>) {
    for bytes in [1, 2, 4, 8] {
        target.f.when(size.min(8).eq(bytes), || target.store(value.to(Ty::Bits(8 * bytes))));
    }
}

fn integer_argument<'a>(f: F<'a>, list: V<'a>, size: V<'a>, signed: bool) -> V<'a> {
    let value = f.zeroed(WIDEST);
    f.block(|done| {
        for bits in [8, 16, 32] {
            f.when(size.eq(bits / 8), || {
                let narrow = list.next_argument(Ty::Bits(crate::int_bits(f.arch).max(bits))).to(Ty::Bits(bits));
                value.set(if signed { narrow.signed_to(WIDEST) } else { narrow.to(WIDEST) });
                done.leave();
            });
        }
        value.set(list.next_argument(WIDEST));
    });
    value.get()
}

/// The character for a digit below 16, in the case of `conversion`.
pub fn digit_letter<'a>(digit: V<'a>, conversion: V<'a>) -> V<'a> {
    digit.lt(10).select(digit + b'0', (digit + (b'A' - 10)) | conversion & 0x20)
}

fn print_integer<'a>(f: F<'a>, job: Job<'a>, value: V<'a>, conversion: V<'a>, prefix: V<'a>) {
    const MOST_DIGITS: u32 = 22;
    let (is_hex, is_octal) = ((conversion | 0x20).eq(b'x'), conversion.eq(b'o'));
    let base = is_hex.select(conversion.like(16), is_octal.select(conversion.like(8), 10));
    let end = f.buffer(MOST_DIGITS) + MOST_DIGITS;
    let (digits, rest) = (f.var(end), f.var(value));
    f.repeat_while(
        || rest.ne(0),
        || {
            let quotient = rest / base.to(WIDEST);
            digits.set(digits - 1);
            digits.store(digit_letter(rest.to(BYTE) - quotient.to(BYTE) * base, conversion));
            rest.set(quotient);
        },
    );
    let (length, precision) = (end.since(digits.get()).to(Int), job.get(Field::Precision));
    f.when(precision.signed_ge(0), || job.clear(ZEROS));
    let (least, prefix) = (f.var(precision.is_negative().select(precision.like(1), precision)), f.var(prefix));
    f.when(job.has(ALTERNATE), || {
        f.when(is_octal, || least.set(least.signed_max(length + 1)));
        f.when(is_hex & length.ne(0), || prefix.set(conversion.to(PREFIX) << 8 | b'0'));
    });
    call!(f, BEGIN_FIELD, job.0, prefix, least.signed_max(length));
    job.emit_many(b'0', least - length);
    f.times(length, || job.emit(digits.step(1).byte()));
}
