//! Improvements to allocated code.

use spillc_codegen::mir::Code;

pub fn polish(_code: &mut Code) {}
