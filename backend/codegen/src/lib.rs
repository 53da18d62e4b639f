//! The passes that all targets of spillc share, from verified LLVM IR to an object file or assembly.
//!
//! `pipeline` takes one function through them in order: `lower`, `opt`, `legalize`, [`select`], [`regalloc`], `frame`,
//! `layout` and [`emit`]. None of them asks which target it is working for; what differs comes through
//! [`target::Target`].

mod config;
mod context;
mod duplicate;
pub mod emit;
mod faults;
mod frame;
mod layout;
mod legalize;
pub mod lir;
mod lower;
pub mod mir;
mod opt;
mod pipeline;
pub mod regalloc;
mod schedule;
pub mod select;
pub mod target;
mod unit;
mod wrap;

pub use config::{Config, FramePointer, Level, Runtime, Stress};
pub use faults::Fault;
pub use unit::{Unit, compile};
