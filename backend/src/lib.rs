//! A compiler from textual LLVM IR to ELF for AVR, i686, x86-64 and s390x.
//!
//! This crate is the driver: it reads [`Options`], picks the [`Cpu`], calls the code generator, and links with the
//! [`Runtime`].
//!
//! ```
//! let options = spillc::Options::parse(["-O2", "-mtriple=avr", "-mcpu=attiny85"])?;
//! let module = spillc::read("answer.ll", b"define i16 @main() { ret i16 42 }")?;
//! let compiled = spillc::compile(&module, &options).map_err(|error| error.in_file("answer.ll"))?;
//! assert!(compiled.assembly().contains("main:"));
//!
//! let executable = spillc::link_executable(compiled.cpu(), &[&compiled.object()], &[])?;
//! assert!(executable.elf.starts_with(b"\x7fELF"));
//! # Ok::<(), spillc::Error>(())
//! ```

mod compile;
mod cpu;
mod error;
pub mod files;
mod options;
mod runtime;

pub use compile::{Compiled, compile};
pub use cpu::Cpu;
pub use error::Error;
pub use options::{FileType, FramePointer, HELP, OptLevel, Options, RelocationModel, Stress};
pub use runtime::{ENTRY, Runtime, link_executable};
pub use spillc_codegen::Fault;
pub use {spillc_ir as ir, spillc_link as link};

/// Reads and verifies the text of a module, which errors will call `file`.
pub fn read(file: &str, text: &[u8]) -> Result<ir::Module, Error> {
    ir::parse(text).map_err(|error| Error { file: Some(file.into()), ..error.into() })
}
