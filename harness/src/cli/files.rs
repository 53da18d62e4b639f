//! A program that is named on the command line, not in a spec.

use std::path::PathBuf;
use std::sync::Arc;

use spillc_ir::Arch;
use spillcheck_machine::Target;

use crate::build::{Built, Compiler, Input, Program};
use crate::outcome::Setback;
use crate::spec::Flags;

pub(super) const DEFAULT_COMPILER: &str = "spillc -O2";

#[derive(clap::Args)]
pub(super) struct Files {
    /// .ll, .c, .cpp, .rs, .s, .o and .a files, a crate, or one linked ELF file
    #[arg(value_name = "PROGRAM", required = true)]
    paths: Vec<PathBuf>,
    /// A compiler as typed in a shell
    #[arg(long, value_name = "CMD", value_parser = super::compiler, default_value = DEFAULT_COMPILER)]
    compiler: Arc<Compiler>,
    /// A folder to search for C headers; may be repeated
    #[arg(long, short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// A macro for C; may be repeated
    #[arg(long = "define", short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

impl Files {
    /// With no target given, it is the program's own, else the first that the compiler can build for.
    pub fn build(&self, target: Option<&Target>) -> Result<Built, Setback> {
        let program = Program {
            inputs: self.paths.iter().map(|path| Input::find(path)).collect::<Result<_, _>>()?,
            include: self.include.clone(),
            flags: Flags { c: self.defines.iter().map(|name| format!("-D{name}")).collect(), ..Flags::default() },
        };
        let target = match (target, program.own_target()) {
            (Some(target), Ok(Some(own))) if target.cpu.is_none() && own.arch == target.arch => own,
            (Some(target), _) => target.clone(),
            (None, own) => {
                let mut targets = [Arch::X86_64].iter().chain(Arch::ALL).map(|&arch| Target::new(arch));
                let buildable = targets.find(|target| self.compiler.retarget(target).is_ok());
                own?.or(buildable).unwrap_or(Target::new(Arch::X86_64))
            }
        };
        Built::new(&program, &target, &self.compiler)
    }
}
