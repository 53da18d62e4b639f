//! Arithmetic helpers, soft float and a small C library for spillc, as IR.
//!
//! Each routine is written once, generic over width and format, and is built for a target when its symbol is asked for.
//! The target supplies `_start`, which calls `__spillc_start(argc, argv)`, and `setjmp` and `longjmp`; on Linux also
//! `__spillc_syscall(number, ...)` and `__spillc_set_thread_pointer(pointer)`, on x86-64 `__spillc_signal_return`, and
//! on AVR `_exit(status)` and `__spillc_putchar(byte)`.

mod atomic;
mod catalog;
mod code;
mod float;
mod integer;
mod libc;
mod names;

use catalog::Catalog;
pub use names::{
    INT_MODES, canary_offset, comparison_bits, division_name, float_mode, int_bits, int_mode, libm_name, long_bits,
};
use spillc_ir::{Arch, Global, Module, limits};

/// A module that defines `symbol`, if the runtime has it. It may refer to other symbols of the runtime.
pub fn module(symbol: &str, arch: Arch) -> Option<Module> {
    let mut module = Module::default();
    define(symbol, arch, &mut module).then_some(module)
}

/// One module that defines those of `symbols` that the runtime has, and all of the runtime that they need.
pub fn closure<'a>(symbols: impl IntoIterator<Item = &'a str>, arch: Arch) -> Module {
    let mut module = Module::default();
    for symbol in symbols {
        define(symbol, arch, &mut module);
    }
    let mut next = 0;
    while let Some(global) = module.globals.get(Global::from_u32(next)) {
        if global.is_declaration() {
            let name = module[global.name].to_owned();
            define(&name, arch, &mut module);
        }
        next += 1;
    }
    module
}

/// Every symbol that the runtime defines, in no order, apart from the helpers for integers of over 128 bits.
pub fn symbols(arch: Arch) -> impl Iterator<Item = &'static str> + use<> {
    Catalog::of(arch).symbols()
}

fn define(symbol: &str, arch: Arch, module: &mut Module) -> bool {
    Catalog::of(arch).define(symbol, module)
        || wide_helpers(symbol, arch).is_some_and(|helpers| helpers.define(symbol, module))
}

/// The helpers for the width that `symbol` names, if that is a multiple of 64 above 128.
fn wide_helpers(symbol: &str, arch: Arch) -> Option<Catalog> {
    let digits = symbol.strip_prefix("__")?.trim_matches(|c: char| !c.is_ascii_digit());
    let bits = digits.parse().ok().filter(|bits| bits % 64 == 0 && (192..=limits::INT_BITS).contains(bits))?;
    let mut catalog = Catalog::new(arch);
    integer::add_division(&mut catalog, bits);
    float::add_integer_conversions(&mut catalog, bits);
    Some(catalog)
}
