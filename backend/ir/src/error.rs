//! Places in the IR text, and errors that point at them.

use std::fmt;

/// A place in the IR text. Both numbers start at 1; built IR has the default, 0:0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Why a module was refused. It prints as `line:column: message`; the caller adds the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub position: Position,
    pub message: String,
}

impl Error {
    pub fn new(position: Position, message: impl Into<String>) -> Self {
        Self { position, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.position {
            Position { line: 0, .. } => f.write_str(&self.message),
            Position { line, column } => write!(f, "{line}:{column}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}
