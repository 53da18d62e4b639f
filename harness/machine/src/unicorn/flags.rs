//! Keeps x86's flags through PUSHF and the repeated string instructions while there is a hook on instructions.
//!
//! For that hook Unicorn works the flags out in full. An access that calls a hook or misses the TLB then puts back its
//! note that they are still to be worked out. Other instructions write the note again after their accesses; these do not.

use rustc_hash::FxHashSet;
use unicorn_engine::{RegisterX86, Unicorn};

use super::State;

#[derive(Default)]
pub struct KeptFlags {
    pub sites: FxHashSet<u64>,
    /// The flags, while one of those instructions is running.
    pub value: Option<u64>,
}

/// The instruction at `pc` is about to run.
pub fn before(cpu: &mut Unicorn<State>, pc: u64) {
    let is_site = cpu.get_data().corrections.flags.sites.contains(&pc);
    cpu.get_data_mut().corrections.flags.value = is_site.then(|| cpu.reg_read(RegisterX86::EFLAGS).ok()).flatten();
}

/// The instruction that is running makes an access.
#[inline]
pub fn on_access(cpu: &mut Unicorn<State>) {
    if let Some(flags) = cpu.get_data().corrections.flags.value {
        _ = cpu.reg_write(RegisterX86::EFLAGS, flags);
    }
}
