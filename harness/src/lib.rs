//! Runs compiled code in emulators, and checks it against YAML specs.
//!
//! To run a crate's specs under `cargo test`, give it a `tests/e2e.rs` with `harness = false`:
//!
//! ```no_run
//! // The whole of `main`:
//! spillcheck::run_specs("specs")
//! ```
//!
//! To call a compiled function from an ordinary test, use [`Library`]. The steps beneath both are public too, and need
//! no file:
//!
//! ```
//! use std::sync::Arc;
//! use spillcheck::build::{Built, Input, Program};
//! use spillcheck::{Detail, Source, Spec, Status, judge};
//!
//! let program = Program::new([Input::ir("id.ll", "define i8 @id(i8 %x) { ret i8 %x }")]);
//! let text = "{program: id.ll, cases: [{name: id, call: id, args: [7], expect: {returns: 7}}]}";
//! let spec = Spec::parse(Source::new("id.yaml", text))?;
//!
//! let built = Built::new(&program, &"avr".parse()?, &Arc::new("spillc -O2".parse()?))?;
//! assert_eq!(judge(&spec, &spec.cases[0], &built, Detail::default()).status, Status::Passed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bench;
pub mod build;
mod cargo_test;
pub mod cli;
mod fuzz;
mod judge;
mod library;
mod outcome;
mod parallel;
mod problem;
mod process;
pub mod profile;
mod report;
pub mod spec;
mod suite;

pub use cargo_test::run_specs;
pub use judge::{Detail, judge};
pub use library::{Arg, Args, Instance, Library, Pointer, Returned};
pub use outcome::{Measured, Outcome, Setback, Status};
pub use problem::{Position, Problem, Source, Span};
pub use spec::Spec;
pub use spillcheck_machine::{self as machine, Costs, Target};

/// What a caught panic said.
fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
