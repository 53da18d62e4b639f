//! From allocated code to bytes and text.

mod encoder;
mod printer;
mod routine;

pub use encoder::{Encoder, Fixup};
pub use printer::Printer;
pub use routine::routine;
