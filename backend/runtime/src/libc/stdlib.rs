//! Sorting, searching, and reading integers.

use crate::catalog::Ty::{Int, Long, Ptr, Size, Void};
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V, call};
use crate::integer::negate_if;

const LONG_LONG: Ty = Ty::Bits(64);
const ERANGE: i32 = 34;

pub fn add(catalog: &mut Catalog) {
    for (name, ty) in [("abs", Int), ("labs", Long), ("llabs", LONG_LONG), ("imaxabs", LONG_LONG)] {
        catalog.function(name, ty, [ty], |f, [value]| f.ret(negate_if(f, value.is_negative(), value)));
    }
    for (name, ty, signed) in
        [("strtol", Long, true), ("strtoul", Long, false), ("strtoll", LONG_LONG, true), ("strtoull", LONG_LONG, false)]
    {
        catalog.function(name, ty, [Ptr, Ptr, Int], move |f, [text, end, base]| {
            read_integer(f, text, end, base.to(BYTE), ty, signed)
        });
        catalog.synonym(format!("__isoc23_{name}"), name);
    }
    for (name, ty, reader) in [("atoi", Int, "strtol"), ("atol", Long, "strtol"), ("atoll", LONG_LONG, "strtoll")] {
        catalog.function(name, ty, [Ptr], move |f, [text]| f.ret(call!(f, reader, text, 0, 10).to(ty)));
    }
    catalog.function("qsort", Void, [Ptr, Size, Size, Ptr], |f, [base, count, size, order]| {
        heap_sort(f, base, count, size, order)
    });
    catalog.function("bsearch", Ptr, [Ptr, Ptr, Size, Size, Ptr], |f, [key, base, count, size, order]| {
        let (start, count) = (f.var(base), f.var(count));
        f.repeat(|_| {
            f.ret_if(count.eq(0), 0);
            let middle = start + (count >> 1) * size;
            let side = compare(order, key, middle);
            f.ret_if(side.eq(0), middle);
            f.when(side.signed_gt(0), || {
                start.set(middle + size);
                count.set(count - 1);
            });
            count.set(count >> 1);
        });
    });
}

fn compare<'a>(order: V<'a>, a: V<'a>, b: V<'a>) -> V<'a> {
    order.f.call_pointer(order, Int, &[Ptr, Ptr], &[&a, &b])
}

/// It needs no stack and has no bad case. Positions are offsets in bytes.
fn heap_sort<'a>(f: F<'a>, base: V<'a>, count: V<'a>, size: V<'a>, order: V<'a>) {
    let swap = |a: V<'a>, b: V<'a>| {
        let (a, b) = (f.var(base + a), f.var(base + b));
        f.times(size, || {
            let (first, second) = (a.byte(), b.byte());
            a.step(1).store(second);
            b.step(1).store(first);
        });
    };
    let (unheaped, end) = (f.var((count >> 1) * size), f.var(count * size));
    f.repeat_while(
        || end.gt(size),
        || {
            let take_greatest = || {
                end.set(end - size);
                swap(end.like(0), end.get());
            };
            f.either(unheaped.ne(0), || unheaped.set(unheaped - size), take_greatest);
            let parent = f.var(unheaped.get());
            f.repeat(|settled| {
                settled.leave_if((parent + size).ge(end - parent));
                let child = f.var(parent + parent + size);
                let sibling = child + size;
                f.when(sibling.lt(end), || {
                    f.when(compare(order, base + child, base + sibling).is_negative(), || child.set(sibling))
                });
                settled.leave_unless(compare(order, base + parent, base + child).is_negative());
                swap(parent.get(), child.get());
                parent.set(child);
            });
        },
    );
}

pub fn is_space(c: V<'_>) -> V<'_> {
    c.eq(b' ') | c.within(b'\t', b'\r')
}

/// The value of a digit in bases up to 36, and more than that for any other byte.
pub fn digit_value(byte: V<'_>) -> V<'_> {
    let letter = (byte | 0x20).within(b'a', b'z').select((byte | 0x20) - (b'a' - 10), 0xff);
    byte.within(b'0', b'9').select(byte - b'0', letter)
}

fn read_integer<'a>(f: F<'a>, text: V<'a>, end: V<'a>, base: V<'a>, ty: Ty, signed: bool) {
    let (cursor, base) = (f.var(text), f.var(base));
    f.repeat_while(|| is_space(cursor.byte()), || cursor.set(cursor + 1));
    let negative = cursor.byte().eq(b'-');
    f.when(negative | cursor.byte().eq(b'+'), || cursor.set(cursor + 1));
    f.when(cursor.byte().eq(b'0'), || {
        f.when((base.eq(0) | base.eq(16)) & ((cursor + 1).byte() | 0x20).eq(b'x'), || {
            f.when(digit_value((cursor + 2).byte()).lt(16), || {
                cursor.step(2);
                base.set(16);
            });
        });
        f.when(base.eq(0), || base.set(8));
    });
    f.when(base.eq(0), || base.set(10));

    let (value, overflow, after) = (f.zeroed(ty), f.zeroed(BYTE), f.var(text));
    let wide = Ty::Bits(value.bits() + 8);
    f.repeat(|done| {
        let digit = digit_value(cursor.step(1).byte());
        done.leave_if(digit.ge(base));
        let next = value.to(wide) * base.to(wide) + digit.to(wide);
        overflow.set(overflow | next.top(8));
        value.set(next.to(ty));
        after.set(cursor);
    });
    f.when(end.ne(0), || end.store(after.get()));
    let limit = if signed { (value.like(-1) >> 1) + negative.to(ty) } else { value.like(-1) };
    f.when(overflow.ne(0) | value.gt(limit), || {
        f.address("errno").store(f.int(Int, ERANGE));
        f.ret(limit);
    });
    f.ret(negate_if(f, negative, value.get()));
}
