//! `memcpy` and its kin. They touch no byte outside their arguments. Every target allows unaligned words.

use crate::catalog::Ty::{Int, Ptr, Size, Void};
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, V, call};

pub fn add(catalog: &mut Catalog) {
    catalog.function("memcpy", Ptr, [Ptr, Ptr, Size], |f, [to, from, size]| {
        copy_upwards(f, to, from, size);
        f.ret(to);
    });
    catalog.function("memmove", Ptr, [Ptr, Ptr, Size], |f, [to, from, size]| {
        f.when(to.le(from), || f.ret(call!(f, "memcpy", to, from, size)));
        let (target, source) = (f.var(to + size), f.var(from + size));
        in_units(f, size, |unit, bytes| {
            source.set(source - bytes);
            target.set(target - bytes);
            target.store(source.load(unit));
        });
        f.ret(to);
    });
    catalog.function("mempcpy", Ptr, [Ptr, Ptr, Size], |f, [to, from, size]| {
        f.ret(call!(f, "memcpy", to, from, size) + size)
    });
    catalog.function("bcopy", Void, [Ptr, Ptr, Size], |f, [from, to, size]| {
        call!(f, "memmove", to, from, size);
    });
    catalog.function("memset", Ptr, [Ptr, Int, Size], |f, [to, value, size]| {
        let target = f.var(to);
        let word = if f.is_avr() { value } else { value.to(BYTE).to(Size) * (u128::MAX / 0xff) };
        in_units(f, size, |unit, bytes| target.step(bytes).store(word.to(unit)));
        f.ret(to);
    });
    catalog.function("bzero", Void, [Ptr, Size], |f, [to, size]| {
        call!(f, "memset", to, 0, size);
    });
    catalog.function("memcmp", Int, [Ptr, Ptr, Size], |f, [a, b, size]| {
        let (a, b, left) = (f.var(a), f.var(b), f.var(size));
        if !f.is_avr() {
            f.repeat(|done| {
                done.leave_if(left.lt(f.word()));
                done.leave_if(a.load(Size).ne(b.load(Size)));
                a.step(f.word());
                b.step(f.word());
                left.set(left - f.word());
            });
        }
        f.times(left.get(), || return_difference(a.step(1).byte(), b.step(1).byte()));
        f.ret(0);
    });
    catalog.synonym("bcmp", "memcmp");
    catalog.function("memchr", Ptr, [Ptr, Int, Size], |f, [start, wanted, size]| {
        let cursor = f.var(start);
        f.times(size, || {
            let here = cursor.step(1);
            f.ret_if(here.byte().eq(wanted.to(BYTE)), here);
        });
        f.ret(0);
    });
}

/// Returns a comparison function's answer if two bytes differ.
pub fn return_difference<'a>(a: V<'a>, b: V<'a>) {
    a.f.when(a.ne(b), || a.f.ret(a.to(Int) - b.to(Int)));
}

/// Safe for overlapping bytes when `to` is the lower, on which `memmove` relies.
fn copy_upwards<'a>(f: F<'a>, to: V<'a>, from: V<'a>, size: V<'a>) {
    let (target, source) = (f.var(to), f.var(from));
    in_units(f, size, |unit, bytes| {
        let value = source.step(bytes).load(unit);
        target.step(bytes).store(value);
    });
}

/// Covers `size` bytes with calls of `step`, which gets the type of a unit and its size: words where they pay, then bytes.
fn in_units<'a>(f: F<'a>, size: V<'a>, step: impl Fn(Ty, u32)) {
    if f.is_avr() {
        return f.times(size, || step(BYTE, 1));
    }
    let word = f.word();
    f.times(size >> (4 * word).ilog2(), || (0..4).for_each(|_| step(Size, word)));
    f.times(size >> word.ilog2() & 3, || step(Size, word));
    f.times(size & (word - 1), || step(BYTE, 1));
}
