//! LLVM IR as data: a reader for the text of every LLVM since 8, a verifier, a printer and a builder.
//!
//! Everything is a dense index into a flat vector. A [`Module`] owns the interned [`Type`]s, [`Const`]s, [`Name`]s and
//! [`Signature`]s and its [`Global`]s, and is indexed by all of them. A function's [`Body`] is indexed by its [`Inst`]s
//! and operand [`List`]s. A module is independent of the target until [`Module::layouts`] gives its types sizes.
//!
//! Names of local values and of structs are not kept, and nor is metadata other than source lines, branch weights and
//! the PIC and PIE levels. Debug records and calls of `llvm.dbg.*` are dropped.

mod arch;
mod attributes;
mod body;
mod builder;
mod constant;
mod error;
mod float;
mod global;
mod inst;
mod intern;
mod intrinsic;
mod keyword;
mod layout;
pub mod limits;
mod module;
mod printer;
mod reader;
mod types;
mod verify;

pub use arch::Arch;
pub use attributes::{Convention, FnAttrs, FnFlags, MemoryEffects, Param, ParamFlags, Signature, SignatureData};
pub use body::{BlockData, Body, Pooled, SourceLine};
pub use builder::Builder;
pub use constant::{Const, ConstData, ConstKind, InlineAsm};
pub use error::{Error, Position};
pub use global::{
    Comdat, ComdatSelection, Function, Global, GlobalData, GlobalKind, Linkage, TlsModel, Variable, Visibility,
};
pub use inst::*;
pub use intern::{Interner, Name, Names};
pub use intrinsic::Intrinsic;
pub use layout::{Align, DataLayout, Layouts};
pub use module::{Module, ModuleFlags};
pub use printer::Shown;
pub use types::{FloatKind, FunctionType, Type, TypeData, Types};
pub use verify::verify;

/// Reads and verifies a module.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Module, Error> {
    let module = reader::read(text.as_ref()).map_err(|error| *error)?;
    verify(&module)?;
    Ok(module)
}
