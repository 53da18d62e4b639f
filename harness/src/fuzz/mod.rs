//! Holds compilers to the interpreter: on generated programs, on a failing case being reduced, and on a spec's inputs.
//!
//! In each, the interpreter's result is written as a spec and judged like any other, under all the machine's checks.

mod campaign;
mod failure;
mod finding;
mod oracle;
mod scenario;
mod spec_text;

pub(crate) use self::campaign::{Campaign, Tally};
pub(crate) use self::failure::{Build, Verdict};
pub(crate) use self::finding::Finding;
pub(crate) use self::oracle::judge_by_oracle;

/// The most instructions that the interpreter runs of a user's program.
const STEPS: u64 = 100_000_000;
