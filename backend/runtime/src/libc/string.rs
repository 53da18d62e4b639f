//! The functions on C strings.

use super::memory::return_difference;
use super::space::{Cursor, Space};
use crate::catalog::Ty::{Int, Ptr, Size};
use crate::catalog::{BYTE, Catalog};
use crate::code::{V, Var, call};

pub fn add(catalog: &mut Catalog) {
    for (space, ending) in Space::all(catalog.arch) {
        add_measuring(catalog, space, ending);
        add_comparing(catalog, space, ending);
        add_copying(catalog, space, ending);
    }
    catalog.function("strncat", Ptr, [Ptr, Ptr, Size], |f, [to, from, limit]| {
        call!(f, "mempcpy", to + call!(f, "strlen", to), from, call!(f, "strnlen", from, limit)).store_byte(0);
        f.ret(to);
    });
    add_allocating(catalog);
    add_searching(catalog);
}

fn add_measuring(catalog: &mut Catalog, space: Space, ending: &str) {
    catalog.function(format!("strlen{ending}"), Size, [Ptr], move |f, [text]| {
        let cursor = f.var(text);
        f.repeat(|done| done.leave_if(Cursor(cursor, space).take().eq(0)));
        f.ret(cursor.since(text) - 1);
    });
    if space == Space::Flash {
        // avr-libc's header calls it by this name.
        catalog.synonym("__strlen_P", "strlen_P");
    }
    catalog.function(format!("strnlen{ending}"), Size, [Ptr, Size], move |f, [text, limit]| {
        let cursor = f.var(text);
        f.times(limit, || f.ret_if(Cursor(cursor, space).take().eq(0), cursor.since(text) - 1));
        f.ret(limit);
    });
}

/// The second string is the one in `space`, here and when copying.
fn add_comparing(catalog: &mut Catalog, space: Space, ending: &str) {
    fn compare<'a>(a: Var<'a>, b: Cursor<'a>, limit: Option<V<'a>>, fold_case: bool) {
        let f = a.f;
        let step = || {
            let fold = |byte: V<'a>| if fold_case { call!(f, "tolower", byte.to(Int)).to(BYTE) } else { byte };
            let byte = fold(a.step(1).byte());
            return_difference(byte, fold(b.take()));
            f.ret_if(byte.eq(0), 0);
        };
        let Some(limit) = limit else { return f.repeat(|_| step()) };
        f.times(limit, step);
        f.ret(0);
    }
    for (case, fold_case) in [("", false), ("case", true)] {
        catalog.function(format!("str{case}cmp{ending}"), Int, [Ptr, Ptr], move |f, [a, b]| {
            compare(f.var(a), Cursor(f.var(b), space), None, fold_case)
        });
        catalog.function(format!("strn{case}cmp{ending}"), Int, [Ptr, Ptr, Size], move |f, [a, b, limit]| {
            compare(f.var(a), Cursor(f.var(b), space), Some(limit), fold_case)
        });
    }
}

fn add_copying(catalog: &mut Catalog, space: Space, ending: &'static str) {
    for (name, gives_end) in [("strcpy", false), ("stpcpy", true)] {
        catalog.function(format!("{name}{ending}"), Ptr, [Ptr, Ptr], move |f, [to, from]| {
            let (target, source) = (f.var(to), f.var(from));
            f.repeat(|done| {
                let byte = Cursor(source, space).take();
                target.step(1).store(byte);
                done.leave_if(byte.eq(0));
            });
            f.ret(if gives_end { target - 1 } else { to });
        });
    }
    catalog.function(format!("strncpy{ending}"), Ptr, [Ptr, Ptr, Size], move |f, [to, from, size]| {
        let (target, source) = (f.var(to), f.var(from));
        f.times(size, || {
            let byte = space.byte(source.get());
            target.step(1).store(byte);
            f.when(byte.ne(0), || source.set(source + 1));
        });
        f.ret(to);
    });
    catalog.function(format!("strcat{ending}"), Ptr, [Ptr, Ptr], move |f, [to, from]| {
        call!(f, format!("strcpy{ending}"), to + call!(f, "strlen", to), from);
        f.ret(to);
    });
    if space == Space::Flash {
        catalog.function("memcpy_P", Ptr, [Ptr, Ptr, Size], move |f, [to, from, size]| {
            let (target, source) = (f.var(to), Cursor(f.var(from), space));
            f.times(size, || target.step(1).store(source.take()));
            f.ret(to);
        });
    }
}

fn add_allocating(catalog: &mut Catalog) {
    catalog.function("strndup", Ptr, [Ptr, Size], |f, [text, limit]| {
        let length = call!(f, "strnlen", text, limit);
        let copy = call!(f, "malloc", length + 1);
        f.when(copy.ne(0), || call!(f, "mempcpy", copy, text, length).store_byte(0));
        f.ret(copy);
    });
    catalog.function("strdup", Ptr, [Ptr], |f, [text]| f.ret(call!(f, "strndup", text, -1)));
}

fn add_searching(catalog: &mut Catalog) {
    catalog.function("strchr", Ptr, [Ptr, Int], |f, [text, wanted]| {
        let cursor = f.var(text);
        f.repeat(|_| {
            let here = cursor.step(1);
            let byte = here.byte();
            f.ret_if(byte.eq(wanted.to(BYTE)), here);
            f.ret_if(byte.eq(0), 0);
        });
    });
    catalog.function("strrchr", Ptr, [Ptr, Int], |f, [text, wanted]| {
        let (cursor, last) = (f.var(text), f.zeroed(Ptr));
        f.repeat(|_| {
            let here = cursor.step(1);
            let byte = here.byte();
            f.when(byte.eq(wanted.to(BYTE)), || last.set(here));
            f.ret_if(byte.eq(0), last);
        });
    });
    catalog.synonym("index", "strchr");
    catalog.synonym("rindex", "strrchr");
    for (name, spans_members) in [("strspn", true), ("strcspn", false)] {
        catalog.function(name, Size, [Ptr, Ptr], move |f, [text, set]| {
            let cursor = f.var(text);
            f.repeat(|done| {
                done.leave_if(cursor.byte().eq(0));
                let found = call!(f, "strchr", set, cursor.byte().to(Int));
                done.leave_if(if spans_members { found.eq(0) } else { found.ne(0) });
                cursor.step(1);
            });
            f.ret(cursor.since(text));
        });
    }
    catalog.function("strpbrk", Ptr, [Ptr, Ptr], |f, [text, set]| {
        let found = text + call!(f, "strcspn", text, set);
        f.ret(found.byte().ne(0).select(found, 0));
    });
    catalog.function("strstr", Ptr, [Ptr, Ptr], |f, [text, wanted]| {
        let (cursor, length) = (f.var(text), call!(f, "strlen", wanted));
        f.repeat(|_| {
            f.ret_if(call!(f, "strncmp", cursor, wanted, length).eq(0), cursor);
            f.ret_if(cursor.step(1).byte().eq(0), 0);
        });
    });
}
