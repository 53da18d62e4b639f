//! Output to streams. Nothing stays buffered between calls, so a program that crashes loses no output.
//!
//! Linux's streams are in `files`. On AVR a stream is avr-libc's `FILE`, whose `put` function is
//! called, and the standard streams are null, which stands for the target's console, until the program sets them.

use spillc_ir::Arch;

use super::space::{Cursor, Space};
use crate::catalog::Ty::{Int, Ptr, Size, Void};
use crate::catalog::{BYTE, Catalog, nulls};
use crate::code::{F, V, call};

pub const STANDARD: [&str; 3] = ["stdin", "stdout", "stderr"];
/// The offset of `put` in avr-libc's `FILE`.
const PUT_FUNCTION: u32 = 8;
pub const EOF: i32 = -1;

pub fn standard_stream<'a>(f: F<'a>, index: u32) -> V<'a> {
    if f.is_avr() { f.address("__iob") + index * f.word() } else { f.address(STANDARD[index as usize]) }.load(Ptr)
}

pub fn add(catalog: &mut Catalog) {
    if catalog.arch == Arch::Avr {
        add_for_avr(catalog);
    } else {
        super::files::add(catalog);
        super::scan::add(catalog);
    }
    catalog.function("putchar", Int, [Int], |f, [c]| f.ret(call!(f, "fputc", c, standard_stream(f, 1))));
    catalog.function("fputs", Int, [Ptr, Ptr], |f, [text, stream]| {
        let length = call!(f, "strlen", text);
        f.ret(call!(f, "fwrite", text, 1, length, stream).ne(length).signed_to(Int));
    });
    for (_, ending) in Space::all(catalog.arch) {
        catalog.function(format!("puts{ending}"), Int, [Ptr], move |f, [text]| {
            f.ret_if(call!(f, format!("fputs{ending}"), text, standard_stream(f, 1)).ne(0), EOF);
            f.ret(call!(f, "putchar", b'\n'));
        });
    }
    catalog.function("fflush", Int, [Ptr], |f, _| f.ret(0));
    catalog.function("setvbuf", Int, [Ptr, Ptr, Int, Size], |f, _| f.ret(0));
    catalog.function("setbuf", Void, [Ptr, Ptr], |_, _| {});
    catalog.synonym("putc", "fputc");
    for name in ["putc", "fputc", "putchar", "fputs", "fwrite", "fflush"] {
        catalog.synonym(format!("{name}_unlocked"), name);
    }
}

fn add_for_avr(catalog: &mut Catalog) {
    catalog.variable("__iob", nulls::<3>);
    // Programs that declare the streams for themselves.
    STANDARD.into_iter().for_each(|name| catalog.variable(name, nulls::<1>));
    catalog.function("fputc", Int, [Int, Ptr], |f, [c, stream]| {
        let byte = c.to(BYTE);
        let to_console = || {
            call!(f, "__spillc_putchar", byte);
        };
        f.either(stream.eq(0), to_console, || {
            f.ret_if(
                f.call_pointer((stream + PUT_FUNCTION).load(Ptr), Int, &[BYTE, Ptr], &[&byte, &stream]).ne(0),
                EOF,
            );
        });
        f.ret(byte.to(Int));
    });
    catalog.function("fputs_P", Int, [Ptr, Ptr], |f, [text, stream]| {
        let text = Cursor(f.var(text), Space::Flash);
        f.repeat(|_| {
            let byte = text.take();
            f.ret_if(byte.eq(0), 0);
            f.ret_if(call!(f, "fputc", byte.to(Int), stream).is_negative(), EOF);
        });
    });
    catalog.function("fwrite", Size, [Ptr, Size, Size, Ptr], |f, [bytes, size, count, stream]| {
        let (cursor, written) = (f.var(bytes), f.zeroed(Size));
        f.times(count, || {
            f.times(size, || f.ret_if(call!(f, "fputc", cursor.step(1).byte().to(Int), stream).is_negative(), written));
            written.step(1);
        });
        f.ret(written);
    });
}
