//! A fast, cycle-exact simulator of AVR microcontrollers.
//!
//! Load a program with [`Firmware`], or build a [`Machine`] by hand, and [`run`](Machine::run) it until it gives a
//! [`Stop`]. Cycles follow the instruction set manual on all four cores. Permissions, stack checks, breakpoints and
//! profiles all work at full speed; [`step`](Machine::step) shows everything that one instruction does.
//!
//! ```
//! use avrsim::{Device, Machine, Stop};
//!
//! let mut machine = Machine::new(Device::find("atmega328p")?);
//! machine.write_flash(0, &[0x86, 0x0f, 0x08, 0x95])?; // add r24, r22; ret
//! machine.set_register(24, 40);
//! machine.set_register(22, 2);
//! machine.set_breakpoint(0x100);
//! machine.call(0, 0x100)?;
//!
//! assert_eq!(machine.run(1_000), Stop::Breakpoint);
//! assert_eq!((machine.register(24), machine.cycles()), (42, 5));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(
    not(all(target_arch = "x86_64", feature = "translate")),
    expect(dead_code, reason = "some facts about instructions serve only the translator")
)]

mod firmware;
mod io;
mod isa;
mod machine;
mod memory;
mod program;
mod stop;

pub use avr_parts::{Core, Device, Features};
pub use firmware::{Firmware, FirmwareError};
pub use io::Level;
pub use isa::Instruction;
pub use machine::{Access, Conventions, Cost, Machine, OutOfRange, Snapshot, StackChecks, Step, Translation, Write};
pub use memory::Permission;
pub use stop::{Dependence, Fault, FaultKind, Stop};
