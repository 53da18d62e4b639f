//! Output to streams. Nothing stays buffered between calls, so a program that crashes loses no output.
//!
//! On Linux a stream is the address of a file descriptor. On AVR it is avr-libc's `FILE`, whose `put` function is
//! called, and the standard streams are null, which stands for the target's console, until the program sets them.

use spillc_ir::{Arch, Const, ConstKind, Module, Type};

use crate::catalog::Ty::{Int, Ptr, Size, Void};
use crate::catalog::{BYTE, Catalog, external, nulls};
use crate::code::{F, V, call};

const STANDARD: [&str; 3] = ["stdin", "stdout", "stderr"];
const DESCRIPTORS: &str = "__spillc_descriptors";
/// The offset of `put` in avr-libc's `FILE`.
const PUT_FUNCTION: u32 = 8;
const EOF: i32 = -1;

pub fn standard_stream<'a>(f: F<'a>, index: u32) -> V<'a> {
    if f.is_avr() { f.address("__iob") + index * f.word() } else { f.address(STANDARD[index as usize]) }.load(Ptr)
}

fn descriptor<const INDEX: i128>(module: &mut Module, _: Arch) -> Const {
    let table = external(module, DESCRIPTORS);
    let (base, indices) = (module.address_of(table), [module.int(Type::I32, INDEX)].into());
    module.constant(Type::PTR, ConstKind::Gep { source: Type::I8, base, indices, flags: Default::default() })
}

pub fn add(catalog: &mut Catalog) {
    if catalog.arch == Arch::Avr {
        add_for_avr(catalog);
    } else {
        add_for_linux(catalog);
    }
    catalog.function("putchar", Int, [Int], |f, [c]| f.ret(call!(f, "fputc", c, standard_stream(f, 1))));
    catalog.function("fputs", Int, [Ptr, Ptr], |f, [text, stream]| {
        let length = call!(f, "strlen", text);
        f.ret(call!(f, "fwrite", text, 1, length, stream).ne(length).signed_to(Int));
    });
    catalog.function("puts", Int, [Ptr], |f, [text]| {
        f.ret_if(call!(f, "fputs", text, standard_stream(f, 1)).ne(0), EOF);
        f.ret(call!(f, "putchar", b'\n'));
    });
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
    catalog.function("fwrite", Size, [Ptr, Size, Size, Ptr], |f, [bytes, size, count, stream]| {
        let (cursor, written) = (f.var(bytes), f.zeroed(Size));
        f.times(count, || {
            f.times(size, || f.ret_if(call!(f, "fputc", cursor.step(1).byte().to(Int), stream).is_negative(), written));
            written.step(1);
        });
        f.ret(written);
    });
}

fn add_for_linux(catalog: &mut Catalog) {
    catalog.constant(DESCRIPTORS, |module, _| {
        let ty = module.types.array(Type::I8, 3);
        module.constant(ty, ConstKind::Bytes([0, 1, 2].into()))
    });
    for (name, initializer) in STANDARD.into_iter().zip([descriptor::<0>, descriptor::<1>, descriptor::<2>]) {
        catalog.variable(name, initializer);
    }
    catalog.function("fileno", Int, [Ptr], |f, [stream]| f.ret(stream.byte().to(Int)));
    catalog.function("fputc", Int, [Int, Ptr], |f, [c, stream]| {
        let byte = f.buffer(1);
        byte.store_byte(c);
        f.ret(call!(f, "fwrite", byte, 1, 1, stream).eq(1).select(c & 0xff, EOF));
    });
    catalog.function("fwrite", Size, [Ptr, Size, Size, Ptr], |f, [bytes, size, count, stream]| {
        let (total, done) = (size * count, f.zeroed(Size));
        f.ret_if(total.eq(0), 0);
        f.repeat(|_| {
            let written = call!(f, "write", stream.byte().to(Int), bytes + done, total - done);
            f.when(written.signed_le(0), || f.ret(done / size));
            done.step(written);
            f.ret_if(done.eq(total), count);
        });
    });
    catalog.function("fgetc", Int, [Ptr], |f, [stream]| {
        let byte = f.buffer(1);
        f.ret_if(call!(f, "read", stream.byte().to(Int), byte, 1).ne(1), EOF);
        f.ret(byte.byte().to(Int));
    });
    catalog.synonym("getc", "fgetc");
    catalog.function("getchar", Int, [], |f, []| f.ret(call!(f, "fgetc", standard_stream(f, 0))));
}
