//! The machines that spillcheck runs binaries on.
//!
//! An [`Image`] is a loaded ELF file. A [`Guest`] is a fresh machine holding one: it calls functions by the target's
//! ABI, plays the part of stubs, measures costs and checks the ABI's rules wherever control crosses into or out of
//! the program. Below it, one `Machine` interface hides whether avrsim or Unicorn executes the code.
//!
//! Nothing here asks the backend how values are passed, or a mistake that both shared would pass.

mod abi;
mod attempt;
mod avr;
mod bits;
mod boundary;
mod diagnosis;
mod disassembly;
mod fault;
mod guest;
mod image;
mod lines;
mod machine;
mod monitor;
mod registers;
mod signature;
mod target;
mod unicorn;
mod unwind;

pub use attempt::Attempt;
pub use bits::Bits;
pub use diagnosis::Diagnosis;
pub use fault::{Fault, FaultKind};
pub use guest::{Blame, Call, Costs, Event, Exception, Guest};
pub use image::{Image, Symbol};
pub use machine::{Buffer, Console, Jump, Placement, Recording, Sample, Store, Watch};
pub use monitor::UnwindCheck;
pub use registers::Register;
pub use signature::{Extension, Kind, Param, Scalar, Signature, Ty, Value};
pub use target::Target;
