//! A compiler from textual LLVM IR to ELF for AVR, i686, x86-64 and s390x.

mod options;

use std::fmt;

pub use options::{FileType, FramePointer, HELP, OptLevel, Options, RelocationModel, Stress};
pub use {spillc_ir as ir, spillc_link as link};

/// Why a compilation failed, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<link::Error> for Error {
    fn from(error: link::Error) -> Self {
        Self::new(error.to_string())
    }
}
