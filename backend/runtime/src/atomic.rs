//! libatomic's functions, for sizes that no instruction covers. One lock serves them all, whatever the ordering.

use crate::catalog::Ty::{Bool, Int, Ptr, Size, Void};
use crate::catalog::{Catalog, Ty, nulls};
use crate::code::{F, V, call};

const LOCK: &str = "__spillc_atomic_lock";

/// Runs `body` with nothing else running: on AVR with interrupts off, and elsewhere under a spin lock.
fn locked<'a, T>(f: F<'a>, body: impl FnOnce() -> T) -> T {
    if f.is_avr() {
        let status = f.assembly("in $0, 0x3f\n\tcli", "=r,~{memory}", Ty::Bits(8), &[]);
        let result = body();
        f.assembly("out 0x3f, $0", "r,~{memory}", Void, &[status]);
        return result;
    }
    f.repeat(|taken| taken.leave_if(f.address(LOCK).swap_byte(1).eq(0)));
    let result = body();
    f.address(LOCK).swap_byte(0);
    result
}

pub fn add(catalog: &mut Catalog) {
    catalog.variable(LOCK, nulls::<1>);
    add_generic(catalog);
    for bytes in [1, 2, 4, 8, 16] {
        add_sized(catalog, bytes);
    }
}

fn add_generic(catalog: &mut Catalog) {
    catalog.function("__atomic_load", Void, [Size, Ptr, Ptr, Int], |f, [size, object, result, _]| {
        locked(f, || call!(f, "memcpy", result, object, size));
    });
    catalog.function("__atomic_store", Void, [Size, Ptr, Ptr, Int], |f, [size, object, value, _]| {
        locked(f, || call!(f, "memcpy", object, value, size));
    });
    catalog.function("__atomic_exchange", Void, [Size, Ptr, Ptr, Ptr, Int], |f, [size, object, value, result, _]| {
        // The value and the result may be one object.
        let at = f.zeroed(Size);
        locked(f, || {
            f.times(size, || {
                let at = at.step(1);
                let old = (object + at).byte();
                (object + at).store((value + at).byte());
                (result + at).store(old);
            });
        });
    });
    catalog.function(
        "__atomic_compare_exchange",
        Bool,
        [Size, Ptr, Ptr, Ptr, Int, Int],
        |f, [size, object, expected, new, _, _]| {
            f.ret(locked(f, || {
                let equal = call!(f, "memcmp", object, expected, size).eq(0);
                call!(f, "memcpy", equal.select(object, expected), equal.select(new, object), size);
                equal
            }));
        },
    );
    catalog.function("__atomic_is_lock_free", Bool, [Size, Ptr], |f, [size, object]| {
        let aligned = ((size | object.as_number()) & (size - 1)).eq(0);
        f.ret(aligned & size.le(if f.is_avr() { 1 } else { 8 }));
    });
}

type Update = for<'a> fn(V<'a>, V<'a>) -> V<'a>;

fn add_sized(catalog: &mut Catalog, bytes: u32) {
    let ty = Ty::Bits(8 * bytes);
    catalog.function(format!("__atomic_load_{bytes}"), ty, [Ptr, Int], move |f, [object, _]| {
        f.ret(locked(f, || object.load(ty)))
    });
    catalog.function(format!("__atomic_store_{bytes}"), Void, [Ptr, ty, Int], |f, [object, value, _]| {
        locked(f, || object.store(value))
    });
    catalog.function(
        format!("__atomic_compare_exchange_{bytes}"),
        Bool,
        [Ptr, Ptr, ty, Int, Int],
        move |f, [object, expected, new, _, _]| {
            f.ret(locked(f, || {
                let old = object.load(ty);
                let equal = old.eq(expected.load(ty));
                f.either(equal, || object.store(new), || expected.store(old));
                equal
            }));
        },
    );
    let mut read_modify_write = |name: String, update: Update, gives_new: bool| {
        catalog.function(name, ty, [Ptr, ty, Int], move |f, [object, value, _]| {
            f.ret(locked(f, || {
                let old = object.load(ty);
                let new = update(old, value);
                object.store(new);
                if gives_new { new } else { old }
            }));
        });
    };
    read_modify_write(format!("__atomic_exchange_{bytes}"), |_, value| value, false);
    let updates: [(&str, Update); 6] = [
        ("add", |a, b| a + b),
        ("sub", |a, b| a - b),
        ("and", |a, b| a & b),
        ("or", |a, b| a | b),
        ("xor", |a, b| a ^ b),
        ("nand", |a, b| !(a & b)),
    ];
    for (name, update) in updates {
        read_modify_write(format!("__atomic_fetch_{name}_{bytes}"), update, false);
        read_modify_write(format!("__atomic_{name}_fetch_{bytes}"), update, true);
    }
}
