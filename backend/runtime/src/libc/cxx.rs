//! What C++ needs when it has no exceptions and no library: `new`, `delete`, and guards for static variables.

use crate::catalog::Catalog;
use crate::catalog::Ty::{Int, Never, Ptr, Size, Void};
use crate::code::call;

pub fn add(catalog: &mut Catalog) {
    let size = if catalog.arch.pointer_bits() == 64 { 'm' } else { 'j' };
    for (new, delete) in [("_Znw", "_ZdlPv"), ("_Zna", "_ZdaPv")] {
        catalog.function(format!("{new}{size}"), Ptr, [Size], |f, [size]| {
            let object = call!(f, "malloc", size);
            f.ret_if(object.ne(0), object);
            call!(f, "abort");
        });
        for name in [delete.to_owned(), format!("{delete}{size}")] {
            catalog.function(name, Void, [Ptr], |f, [object]| _ = call!(f, "free", object));
        }
    }
    // There is one thread.
    catalog.function("__cxa_guard_acquire", Int, [Ptr], |f, [guard]| f.ret(guard.byte().eq(0).to(Int)));
    catalog.function("__cxa_guard_release", Void, [Ptr], |_, [guard]| guard.store_byte(1));
    catalog.function("__cxa_guard_abort", Void, [Ptr], |_, _| {});
    for name in ["__cxa_pure_virtual", "__cxa_deleted_virtual"] {
        catalog.function(name, Never, [], |f, []| _ = call!(f, "abort"));
    }
}
