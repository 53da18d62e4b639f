//! Errors, in words for the user.

use std::fmt;

use spillc_ir::Position;

/// Why a compilation failed. It prints as `file:line:column: message`, as far as those are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: Option<String>,
    /// Line 0 if the cause is not in the IR.
    pub position: Position,
    pub message: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { file: None, position: Position::default(), message: message.into() }
    }

    /// Names the IR file, for an error that has a place in it.
    pub fn in_file(mut self, file: &str) -> Self {
        if self.position.line != 0 {
            self.file.get_or_insert_with(|| file.into());
        }
        self
    }

    /// `file:line:column`, as far as known.
    pub fn place(&self) -> Option<String> {
        match (&self.file, self.position) {
            (file, Position { line: 0, .. }) => file.clone(),
            (Some(file), Position { line, column }) => Some(format!("{file}:{line}:{column}")),
            (None, Position { line, column }) => Some(format!("{line}:{column}")),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.place() {
            Some(place) => write!(f, "{place}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<spillc_ir::Error> for Error {
    fn from(spillc_ir::Error { position, message }: spillc_ir::Error) -> Self {
        Self { file: None, position, message }
    }
}

impl From<spillc_link::Error> for Error {
    fn from(error: spillc_link::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<Error> for spillc_link::Error {
    fn from(error: Error) -> Self {
        Self::new(error.to_string())
    }
}
