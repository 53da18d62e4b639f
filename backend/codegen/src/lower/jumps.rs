//! `__builtin_setjmp` and `__builtin_longjmp`.
//!
//! Their buffer holds only a frame pointer, a place to go on and a stack pointer. That is enough because a function
//! that uses either saves every register on entry, and keeps nothing in one across the call.

use smallvec::smallvec;
use spillc_ir as ir;

use super::calls::Request;
use super::{Lower, Lowered};
use crate::lir::{Callee, Values};

impl Lower<'_> {
    pub(super) fn builtin_jump(&mut self, call: ir::Call, callee: Callee) -> Lowered<Values> {
        // On every target this convention passes the buffer in a register.
        let signature = ir::SignatureData { convention: ir::Convention::FAST, ..self.module[call.signature].clone() };
        let (convention, buffer): (_, Values) =
            (self.cx.convention_of(&signature)?, smallvec![self.pointer(self.body[call.args][0])?]);
        self.b.func.tables.needs.frame_pointer = true;
        self.call(Request { returns_twice: true, ..Request::new(&convention, (callee, None)) }, &buffer)
    }
}
