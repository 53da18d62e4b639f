//! Turns options into a target and a configuration, and runs the code generator.

use spillc_ir::Module;
use spillc_link::Object;

use crate::{Cpu, Error, Options};

/// A module's machine code.
pub struct Compiled {
    cpu: Cpu,
    unit: std::convert::Infallible,
}

impl Compiled {
    pub fn cpu(&self) -> &Cpu {
        &self.cpu
    }

    pub fn object(&self) -> Object {
        match self.unit {}
    }

    /// Text for GNU as.
    pub fn assembly(&self) -> String {
        match self.unit {}
    }
}

/// Compiles a module. An error has a line and column, and [`Error::in_file`] adds the file.
pub fn compile(module: &Module, options: &Options) -> Result<Compiled, Error> {
    Err(Error::new(format!("the code generator for {} has not landed yet", Cpu::choose(module, options)?.arch.name())))
}

pub(crate) fn runtime_object(_: &Cpu, _: &str) -> Result<Option<Object>, Error> {
    Ok(None)
}
