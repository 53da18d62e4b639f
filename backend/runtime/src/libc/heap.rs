//! `malloc`: first fit over a list of free chunks in address order, which merge with their neighbours.
//!
//! A chunk starts with its size, header included. A free one goes on with the address of the next.

use super::system::{Call, syscall};
use crate::catalog::Ty::{Int, Ptr, Size, Void};
use crate::catalog::{Catalog, Ty, nulls};
use crate::code::{F, V, call};

const FREE_LIST: &str = "__spillc_free_list";
/// The end of the heap, or null before the first allocation.
const TOP: &str = "__spillc_heap_top";
/// The room that the heap leaves for the stack to grow into, on AVR.
const STACK_MARGIN: u32 = 64;
/// The least that is asked of the kernel at a time.
const GROWTH: u32 = 1 << 16;
const ENOMEM: i32 = 12;

/// The size of a header, which is also the alignment of every chunk.
fn header(f: F) -> u32 {
    if f.is_avr() { 2 } else { 16 }
}

/// The least size of a chunk.
fn smallest(f: F) -> u32 {
    header(f).max(2 * f.word())
}

fn link(chunk: V<'_>) -> V<'_> {
    chunk + chunk.f.word()
}

pub fn add(catalog: &mut Catalog) {
    catalog.variable(FREE_LIST, nulls::<1>);
    catalog.variable(TOP, nulls::<1>);
    catalog.function("malloc", Ptr, [Size], |f, [size]| allocate(f, size));
    catalog.function("free", Void, [Ptr], |f, [pointer]| f.when(pointer.ne(0), || release(f, pointer - header(f))));
    catalog.function("calloc", Ptr, [Size, Size], |f, [count, each]| {
        let wide = Ty::Bits(2 * count.bits());
        let size = count.to(wide) * each.to(wide);
        f.ret_if(size.top(count.bits()).ne(0), 0);
        let pointer = call!(f, "malloc", size.to(Size));
        f.ret_if(pointer.eq(0), 0);
        f.ret(call!(f, "memset", pointer, 0, size.to(Size)));
    });
    catalog.function("realloc", Ptr, [Ptr, Size], |f, [old, size]| {
        f.when(old.eq(0), || f.ret(call!(f, "malloc", size)));
        let room = (old - header(f)).load(Size) - header(f);
        f.ret_if(size.le(room), old);
        let new = call!(f, "malloc", size);
        f.when(new.ne(0), || {
            call!(f, "memcpy", new, old, room);
            call!(f, "free", old);
        });
        f.ret(new);
    });
    catalog.function("aligned_alloc", Ptr, [Size, Size], |f, [align, size]| {
        let padded = size + align + smallest(f);
        f.ret_if(padded.lt(size), 0);
        let first = call!(f, "malloc", padded);
        f.ret_if((first.as_number() & (align - 1)).eq(0), first);
        // The bytes before the aligned address become a chunk of their own.
        let gap = (-(first + smallest(f)).as_number() & (align - 1)) + smallest(f);
        let chunk = first - header(f);
        (chunk + gap).store(chunk.load(Size) - gap);
        chunk.store(gap);
        call!(f, "free", first);
        f.ret(first + gap);
    });
    catalog.synonym("memalign", "aligned_alloc");
    catalog.function("posix_memalign", Int, [Ptr, Size, Size], |f, [result, align, size]| {
        let pointer = call!(f, "aligned_alloc", align, size);
        f.ret_if(pointer.eq(0), ENOMEM);
        result.store(pointer);
        f.ret(0);
    });
}

fn allocate<'a>(f: F<'a>, size: V<'a>) {
    f.ret_if(size.is_negative(), 0);
    let needed = ((size + (2 * header(f) - 1)) & header(f).wrapping_neg() as i32).signed_max(smallest(f));
    f.ret_if(needed.lt(size), 0);
    f.repeat(|_| {
        let previous = f.var(f.address(FREE_LIST));
        f.repeat(|none_fits| {
            let chunk = previous.load(Ptr);
            none_fits.leave_if(chunk.eq(0));
            f.when(chunk.load(Size).ge(needed), || {
                let (spare, next) = (chunk.load(Size) - needed, f.var(link(chunk).load(Ptr)));
                f.when(spare.ge(smallest(f)), || {
                    let rest = chunk + needed;
                    rest.store(spare);
                    link(rest).store(next.get());
                    chunk.store(needed);
                    next.set(rest);
                });
                previous.store(next.get());
                f.ret(chunk + header(f));
            });
            previous.set(link(chunk));
        });
        call!(f, "free", grow(f, needed) + header(f));
    });
}

/// A new chunk of at least `needed` bytes at the top of the heap. Without room for it, `malloc` returns null.
fn grow<'a>(f: F<'a>, needed: V<'a>) -> V<'a> {
    let top = f.var(f.address(TOP).load(Ptr));
    let size = if f.is_avr() { needed } else { (needed + GROWTH) & -(GROWTH as i32) };
    f.when(top.eq(0), || {
        top.set(if f.is_avr() { f.address("__heap_start") } else { f.null() + syscall(f, Call::Brk, &[]) });
        top.set(top + (-top.as_number() & (header(f) - 1)));
    });
    let end = top + size;
    f.ret_if(end.lt(top), 0);
    let limit =
        if f.is_avr() { (f.buffer(1) - STACK_MARGIN).as_number() } else { syscall(f, Call::Brk, &[end.as_number()]) };
    f.ret_if(end.as_number().gt(limit), 0);
    f.address(TOP).store(end);
    top.store(size);
    top.get()
}

fn release<'a>(f: F<'a>, chunk: V<'a>) {
    let (before, after) = (f.zeroed(Ptr), f.var(f.address(FREE_LIST).load(Ptr)));
    f.repeat(|found| {
        found.leave_if(after.eq(0));
        found.leave_if(after.gt(chunk));
        before.set(after);
        after.set(link(*after).load(Ptr));
    });
    let connect = |first: V<'a>, second: V<'a>| {
        let merge = || {
            first.store(first.load(Size) + second.load(Size));
            link(first).store(link(second).load(Ptr));
        };
        f.either((first + first.load(Size)).eq(second), merge, || link(first).store(second));
    };
    connect(chunk, after.get());
    f.either(before.eq(0), || f.address(FREE_LIST).store(chunk), || connect(before.get(), chunk));
}
