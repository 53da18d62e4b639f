//! From allocated code to bytes and text.

mod compare;
mod encoder;
mod printer;
mod routine;

pub use compare::disagreements;
pub use encoder::{Encoder, Fixup};
pub use printer::Printer;
pub use routine::routine;
