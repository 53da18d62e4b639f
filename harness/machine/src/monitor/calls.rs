//! The true call stack, followed from the calls that are made.
//!
//! Correct code leaves a function in many ways: `longjmp`, a pushed address and a return, a jump through a register. So
//! nothing here accuses, and a call is over when SP rises past it.

pub(super) struct Call {
    /// `None` for the harness's own.
    pub site: Option<u64>,
    pub return_address: u64,
    /// SP at the callee's first instruction, and its callee-saved registers if unwind tables are being checked.
    pub sp: u64,
    pub saved: Vec<u128>,
}

#[derive(Default)]
pub(super) struct CallStack(Vec<Call>);

impl CallStack {
    pub fn enter(&mut self, call: Call) {
        self.0.push(call);
    }

    /// Execution has reached `pc` other than by a call. Returns whether any call that this ends has simply returned.
    pub fn arrive(&mut self, pc: u64, sp: u64) -> bool {
        let (mut is_regular, mut has_returned) = (true, false);
        // Where the return address is in a register, SP is the same on both sides of a call. But a recursive function
        // that pops its arguments can leave SP as its caller was given it, and only one of the two has returned.
        while let Some(call) =
            self.0.pop_if(|call| sp > call.sp || (sp, pc) == (call.sp, call.return_address) && !has_returned)
        {
            is_regular &= pc == call.return_address;
            has_returned |= pc == call.return_address;
        }
        is_regular
    }

    /// An exception has landed in the frame whose SP is this.
    pub fn unwind(&mut self, sp: u64) {
        while self.0.pop_if(|call| call.sp <= sp && call.site.is_some()).is_some() {}
    }

    pub fn innermost(&self) -> Option<&Call> {
        self.0.last()
    }

    pub fn sites(&self) -> impl Iterator<Item = u64> {
        self.0.iter().rev().filter_map(|call| call.site)
    }
}
