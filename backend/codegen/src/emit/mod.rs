//! From allocated code to bytes and text.

mod assembly;
mod compare;
mod data;
mod encoder;
pub(crate) mod function;
pub(crate) mod globals;
pub(crate) mod image;
mod object;
mod printer;
mod routine;
pub(crate) mod stackmaps;
pub(crate) mod unwind;

pub use compare::disagreements;
pub use encoder::{Encoder, Fixup};
pub use printer::Printer;
pub use routine::routine;
