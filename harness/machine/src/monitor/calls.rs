//! The true call stack, followed from the calls that are made.
//!
//! Correct code leaves a function in many ways: `longjmp`, a pushed address and a return, a jump through a register. So
//! nothing here accuses, and a call is over when SP rises past it.

struct Call {
    site: u64,
    return_address: u64,
    /// SP at the callee's first instruction.
    sp: u64,
}

#[derive(Default)]
pub(super) struct CallStack(Vec<Call>);

impl CallStack {
    pub fn enter(&mut self, site: u64, return_address: u64, sp: u64) {
        self.0.push(Call { site, return_address, sp });
    }

    /// Execution has reached `pc` other than by a call.
    pub fn arrive(&mut self, pc: u64, sp: u64) {
        // Where the return address is in a register, SP is the same on both sides of a call.
        while self.0.last().is_some_and(|call| sp > call.sp || (sp == call.sp && pc == call.return_address)) {
            self.0.pop();
        }
    }

    pub fn sites(&self) -> impl Iterator<Item = u64> {
        self.0.iter().rev().map(|call| call.site)
    }
}
