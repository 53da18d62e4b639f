//! The `scanf` family, on Linux. It reads no floats.

use super::format::{LIST_FORMS, read_size, store_integer};
use super::space::{Cursor, Space};
use super::stdio::{EOF, standard_stream};
use super::stdlib::{digit_value, is_space};
use crate::catalog::Ty::{Bits, Bool, Int, Ptr, Void};
use crate::catalog::{BYTE, Catalog};
use crate::code::{F, V, Var, call};
use crate::integer::negate_if;

/// `(stream, text, format, va_list address)`; one of the first two is null.
const SCAN: &str = "__spillc_scan";
/// `(input)`: the next byte, or `EOF` at the end of the input or of the field.
const PEEK: &str = "__spillc_scan_peek";
const TAKE: &str = "__spillc_scan_take";

/// The address of four words: the stream, the text, how many bytes were taken, and how many more the field may take.
#[derive(Clone, Copy)]
struct Input<'a>(V<'a>);

impl<'a> Input<'a> {
    fn field(self, index: u32) -> V<'a> {
        self.0 + index * self.0.f.word()
    }

    fn taken(self) -> V<'a> {
        self.field(2).load(Int)
    }

    fn room(self) -> V<'a> {
        self.field(3)
    }

    fn peek(self) -> V<'a> {
        call!(self.0.f, PEEK, self.0)
    }

    fn take(self) {
        call!(self.0.f, TAKE, self.0);
    }

    /// Takes the next byte if `is_wanted`, and then runs `then`.
    fn accept(self, is_wanted: impl FnOnce(V<'a>) -> V<'a>, then: impl FnOnce()) {
        self.0.f.when(is_wanted(self.peek()), || {
            self.take();
            then();
        });
    }

    fn skip_spaces(self) {
        self.0.f.repeat_while(|| is_space(self.peek()), || self.take());
    }
}

pub fn add(catalog: &mut Catalog) {
    catalog.function(PEEK, Int, [Ptr], |f, [input]| {
        let (input, stream) = (Input(input), input.load(Ptr));
        f.ret_if(input.room().load(Int).eq(0), EOF);
        f.when(stream.ne(0), || f.ret(call!(f, "ungetc", call!(f, "fgetc", stream), stream)));
        let byte = (input.field(1).load(Ptr) + input.taken().as_wide_as(stream)).byte();
        f.ret(byte.ne(0).select(byte.to(Int), EOF));
    });
    catalog.function(TAKE, Void, [Ptr], |f, [input]| {
        let (input, stream) = (Input(input), input.load(Ptr));
        f.when(stream.ne(0), || _ = call!(f, "fgetc", stream));
        input.field(2).store(input.taken() + 1);
        input.room().store(input.room().load(Int) - 1);
    });
    catalog.function(SCAN, Int, [Ptr; 4], |f, [stream, text, format, list]| {
        let input = Input(f.buffer(4 * f.word()));
        (0..).zip([stream, text, f.int(Int, 0)]).for_each(|(index, value)| input.field(index).store(value));
        scan(f, input, f.var(format), list);
    });
    for (v, rest, list) in LIST_FORMS {
        for prefix in ["", "__isoc99_", "__isoc23_"] {
            catalog.function(format!("{prefix}{v}scanf"), Int, [Ptr, rest], move |f, [format, rest]| {
                f.ret(call!(f, SCAN, standard_stream(f, 0), 0, format, list(rest)));
            });
            catalog.function(format!("{prefix}{v}fscanf"), Int, [Ptr, Ptr, rest], move |f, [stream, format, rest]| {
                f.ret(call!(f, SCAN, stream, 0, format, list(rest)));
            });
            catalog.function(format!("{prefix}{v}sscanf"), Int, [Ptr, Ptr, rest], move |f, [text, format, rest]| {
                f.ret(call!(f, SCAN, 0, text, format, list(rest)));
            });
        }
    }
}

fn scan<'a>(f: F<'a>, input: Input<'a>, format: Var<'a>, list: V<'a>) {
    let assigned = f.zeroed(Int);
    let need_input = || f.ret_if(input.peek().eq(EOF), assigned.eq(0).select(assigned.like(EOF), assigned));
    let expect = |byte: V<'a>| {
        need_input();
        f.ret_if(input.peek().ne(byte.to(Int)), assigned);
        input.take();
    };
    f.repeat(|_| {
        f.block(|next| {
            let byte = format.step(1).byte();
            input.room().store(f.int(Int, -1));
            f.ret_if(byte.eq(0), assigned);
            f.when(byte.ne(b'%'), || {
                f.either(is_space(byte), || input.skip_spaces(), || expect(byte));
                next.leave();
            });
            let (cursor, is_kept, width) = (Cursor(format, Space::Ram), format.byte().ne(b'*'), f.zeroed(Int));
            cursor.accept(b'*', &|| {});
            cursor.take_digits(width);
            let (size, conversion) = (read_size(f, cursor), cursor.take());
            let is_any = |letters: &[u8]| letters.iter().fold(f.int(Bool, 0), |any, &it| any | conversion.eq(it));
            f.when(!is_any(b"%ndiuoxXpsc["), || {
                call!(f, "fprintf", standard_stream(f, 2), f.string("scanf cannot read %%%c\n"), conversion.to(Int));
                call!(f, "abort");
            });
            f.when(!is_any(b"c[n"), || input.skip_spaces());
            f.when(conversion.eq(b'%'), || {
                expect(conversion);
                next.leave();
            });
            let target = f.zeroed(Ptr);
            f.when(is_kept, || target.set(list.next_argument(Ptr)));
            f.when(conversion.eq(b'n'), || {
                f.when(is_kept, || store_integer(target.get(), size, input.taken()));
                next.leave();
            });
            need_input();
            input.room().store(width.ne(0).select(width.get(), conversion.eq(b'c').select(width.like(1), -1)));
            let found = f.zeroed(Bool);
            f.either(
                is_any(b"sc["),
                || found.set(read_text(f, input, conversion, format, target.get())),
                || found.set(read_integer(f, input, conversion, size, target.get())),
            );
            f.ret_if(!found.get(), assigned);
            assigned.step(is_kept.to(Int));
        });
    });
}

/// Gives whether there was any.
fn read_text<'a>(f: F<'a>, input: Input<'a>, conversion: V<'a>, format: Var<'a>, target: V<'a>) -> V<'a> {
    let (is_set, start) = (conversion.eq(b'['), input.taken());
    let is_negated = is_set & format.byte().eq(b'^');
    let members = format + is_negated.as_wide_as(target);
    f.when(is_set, || format.set(call!(f, "strchr", members + 1, b']') + 1));
    let cursor = f.var(target);
    f.repeat(|done| {
        let c = input.peek();
        done.leave_if(c.eq(EOF) | conversion.eq(b's') & is_space(c));
        f.when(is_set, || done.leave_if(is_member(f, c.to(BYTE), members, format - 1).eq(is_negated)));
        input.take();
        f.when(target.ne(0), || cursor.step(1).store(c.to(BYTE)));
    });
    let found = input.taken().ne(start);
    f.when(found & target.ne(0) & conversion.ne(b'c'), || cursor.store_byte(0));
    found
}

/// The set is bytes and ranges, from `start` up to `end`.
fn is_member<'a>(f: F<'a>, byte: V<'a>, start: V<'a>, end: V<'a>) -> V<'a> {
    let (cursor, found) = (f.var(start), f.zeroed(Bool));
    let try_next = || {
        let first = cursor.step(1).byte();
        let last = f.var(first);
        f.when(cursor.byte().eq(b'-') & (cursor + 1).lt(end), || last.set((cursor.step(2) + 1).byte()));
        found.set(found | byte.ge(first) & byte.le(last));
    };
    f.repeat_while(|| cursor.lt(end), try_next);
    found.get()
}

/// Gives whether there was a digit.
fn read_integer<'a>(f: F<'a>, input: Input<'a>, conversion: V<'a>, size: V<'a>, target: V<'a>) -> V<'a> {
    let (is_pointer, guesses) = (conversion.eq(b'p'), conversion.eq(b'i'));
    let is_hex = (conversion | 0x20).eq(b'x') | is_pointer;
    let base = f.var(is_hex.select(size.like(16), conversion.eq(b'o').select(size.like(8), 10)));
    let (negative, value, found) = (input.peek().eq(b'-'), f.zeroed(Bits(64)), f.zeroed(Bool));
    input.accept(|c| negative | c.eq(b'+'), || {});
    let after_zero = || {
        found.set(1);
        f.when(guesses, || base.set(8));
        input.accept(|c| (c | 0x20).eq(b'x') & (is_hex | guesses), || base.set(16));
    };
    input.accept(|c| c.eq(b'0'), after_zero);
    f.repeat(|done| {
        let digit = digit_value(input.peek().to(BYTE));
        done.leave_if(digit.ge(base));
        input.take();
        value.set(value * base.to(Bits(64)) + digit.to(Bits(64)));
        found.set(1);
    });
    let size = is_pointer.select(size.like(f.word()), size);
    f.when(found & target.ne(0), || store_integer(target, size, negate_if(f, negative, value.get())));
    found.get()
}
