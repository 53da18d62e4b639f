//! Improvements to allocated code.

use spillc_codegen::mir::Code;

use crate::X86;

impl X86 {
    pub(crate) fn polish_code(&self, _code: &mut Code) {}
}
