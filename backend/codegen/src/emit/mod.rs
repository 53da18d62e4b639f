//! From allocated code to bytes and text.

mod encoder;
mod printer;

pub use encoder::{Encoder, Fixup};
pub use printer::Printer;
