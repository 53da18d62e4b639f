//! The names of the helpers, for the backend that calls them and the modules that define them.

use spillc_ir::{Arch, FloatKind};

/// libgcc's letters for a float format, as in `__addsf3`.
pub const fn float_mode(format: FloatKind) -> &'static str {
    match format {
        FloatKind::Half => "hf",
        FloatKind::BFloat => "bf",
        FloatKind::Float => "sf",
        FloatKind::Double => "df",
        FloatKind::X86Fp80 => "xf",
        FloatKind::Fp128 => "tf",
    }
}

/// libgcc's letters for the integer widths, as in `__udivsi3`.
pub const INT_MODES: [(&str, u32); 5] = [("qi", 8), ("hi", 16), ("si", 32), ("di", 64), ("ti", 128)];

/// The width of the result of `__eqsf2` and the other comparisons.
pub const fn comparison_bits(arch: Arch) -> u32 {
    match arch {
        Arch::Avr => 8,
        _ => arch.pointer_bits(),
    }
}

/// The width of C's `int`, which `ldexp`, `frexp` and `__powisf2` take.
pub const fn int_bits(arch: Arch) -> u32 {
    match arch {
        Arch::Avr => 16,
        _ => 32,
    }
}

/// The width of C's `long`, which `lrint` and `lround` return.
pub const fn long_bits(arch: Arch) -> u32 {
    match arch {
        Arch::Avr => 32,
        _ => arch.pointer_bits(),
    }
}

/// The symbol for the C function `operation` (`"fmod"`, `"sqrt"`, ...) on `format`.
/// A format that the target's C library lacks gets a name of ours, such as `__spillc_fmod_f64`.
pub fn libm_name(operation: &str, format: FloatKind, arch: Arch) -> String {
    let suffix = match (format, arch) {
        // avr-libc's `double` has 32 bits, and its `sqrtf` is only a macro for `sqrt`.
        (FloatKind::Float, Arch::Avr) => "",
        (FloatKind::BFloat, _) => return format!("__spillc_{operation}_bf16"),
        (FloatKind::Half, _) | (_, Arch::Avr) | (FloatKind::X86Fp80, Arch::S390x) => {
            return format!("__spillc_{operation}_f{}", format.bits());
        }
        (FloatKind::Float, _) => "f",
        (FloatKind::Double, _) => "",
        (FloatKind::X86Fp80, _) | (FloatKind::Fp128, Arch::S390x) => "l",
        (FloatKind::Fp128, _) => "f128",
    };
    format!("{operation}{suffix}")
}

/// The letters for any integer width: libgcc's, or `i256` and so on, as in `__fixdfi256`.
pub fn int_mode(bits: u32) -> String {
    INT_MODES.iter().find(|mode| mode.1 == bits).map_or_else(|| format!("i{bits}"), |mode| mode.0.into())
}

/// The division helper for one of [`INT_MODES`] or a greater multiple of 64 bits: `__udivsi3`, `__spillc_srem192`.
pub fn division_name(signed: bool, remainder: bool, bits: u32) -> String {
    if bits <= 128 {
        format!("__{}{}{}3", if signed { "" } else { "u" }, if remainder { "mod" } else { "div" }, int_mode(bits))
    } else {
        format!("__spillc_{}{}{bits}", if signed { "s" } else { "u" }, if remainder { "rem" } else { "div" })
    }
}

/// Where Linux's C libraries keep the stack protector's secret, from the thread pointer.
pub const fn canary_offset(arch: Arch) -> u32 {
    5 * (arch.pointer_bits() / 8)
}
