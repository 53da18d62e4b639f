//! A small C library: enough to run self-checking programs that were compiled against glibc's or avr-libc's headers.

mod ctype;
mod cxx;
mod files;
mod format;
mod format_float;
mod heap;
mod memory;
mod process;
mod scan;
mod space;
mod stdio;
mod stdlib;
mod string;
mod system;

use crate::catalog::Catalog;

pub fn add(catalog: &mut Catalog) {
    let parts = [
        memory::add,
        string::add,
        ctype::add,
        heap::add,
        stdlib::add,
        system::add,
        process::add,
        stdio::add,
        format::add,
        format_float::add,
        cxx::add,
    ];
    for add in parts {
        add(catalog);
    }
}
