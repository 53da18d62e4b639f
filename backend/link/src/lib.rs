//! Relocatable objects and a static linker, for AVR, i686, x86-64 and s390x.
//!
//! An [`Object`] is plain data. The backend builds one, [`Object::parse`] reads one from any compiler's `.o` file and
//! [`Object::to_elf`] writes one. A [`Link`] turns objects and [`Archive`]s into an executable. [`origins`] is the
//! section that says why each instruction exists.

mod archive;
mod format;
pub mod leb;
mod linker;
mod model;
pub mod origins;
mod read;
mod write;

use std::fmt;

pub use archive::Archive;
pub use linker::{AVR_DATA_SPACE, Executable, Link, Supplied, Supplier, THREAD_POINTER};
pub use model::{Binding, Object, Place, Relocation, Section, SectionId, Symbol, SymbolId, SymbolKind, Visibility};
/// ELF's constants: `SHT_`, `SHF_`, `R_` and the rest.
pub use object::elf;
pub use origins::Origin;

/// Why a file could not be read or a program linked, in words for the user.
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
