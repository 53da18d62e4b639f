//! Arithmetic helpers, soft float and a small C library for spillc, as IR.

mod names;

pub use names::{INT_MODES, comparison_bits, float_mode, int_bits, libm_name, long_bits};
use spillc_ir::{Arch, Module};

/// What the runtime's code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Env {
    pub arch: Arch,
}

impl Env {
    pub const fn new(arch: Arch) -> Self {
        Self { arch }
    }
}

/// A module that defines `symbol`, if the runtime has it. It may refer to other symbols of the runtime.
pub fn module(_symbol: &str, _env: &Env) -> Option<Module> {
    None
}
