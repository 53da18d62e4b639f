//! Random programs from Csmith and llvm-stress. A program's name is its seed.

use std::process::Command;
use std::time::Duration;

use spillc_ir::Arch;
use spillcheck_toolchain::succeed;

use crate::session::Setting;
use crate::suite::{Expect, Program, Suite, clang_ir, seeds};
use crate::{Result, cache, machine};

const CSMITH_HEADERS: &str = "-I/usr/include/csmith";
/// Csmith's programs end at once or never. One that GCC's build does not finish in this time is left out.
const CSMITH_LIMIT: Duration = Duration::from_secs(1);

/// Unoptimised, a third of Csmith's programs would need more than an AVR's 16 KiB of RAM.
const SMALL_ARRAYS: &[&str] = &["--max-array-dim", "2", "--max-array-len-per-dim", "5"];

/// C programs that print a checksum of their variables, which must be the one that GCC's build prints.
pub struct Csmith(pub u32);

impl Suite for Csmith {
    fn name(&self) -> &str {
        "csmith"
    }

    fn programs(&self) -> Vec<String> {
        seeds(self.0)
    }

    fn prepare(&self, seed: &str, setting: Setting) -> Result<Program> {
        let tools = setting.tools;
        let folder = cache::root().join(self.name()).join(tools.name());
        // Only the size of `int` changes what Csmith writes, so targets that agree on it share their sources.
        let int = if tools.arch == Arch::Avr { 2 } else { 4 };
        let source = cache::made(folder.with_file_name(format!("int{int}")).join(format!("{seed}.c")), |source| {
            let here = source.with_file_name("");
            cache::write(&here.join("platform.info"), format!("integer size = {int}\npointer size = {int}\n"))?;
            cache::write(
                source,
                succeed(
                    Command::new("csmith")
                        .args(if tools.arch == Arch::Avr { SMALL_ARRAYS } else { &[] })
                        .args(["--no-argc", "--seed", seed.trim_start_matches('0')])
                        .current_dir(here),
                )?,
            )
        })?;
        let checksum = cache::remembered(folder.join(format!("{seed}.checksum")), || {
            let scratch = cache::scratch()?;
            let [object, executable] = ["gcc.o", "gcc.elf"].map(|name| scratch.path().join(name));
            succeed(tools.gcc().args(["-O1", "-w", "-c", CSMITH_HEADERS]).arg(&source).arg("-o").arg(&object))?;
            machine::link(tools, &[object], &executable)?;
            machine::run_within(tools, &executable, CSMITH_LIMIT).map(|run| run.output)
        })?;
        let ir = clang_ir(&setting.folder(self.name()), seed, setting, &source, &[CSMITH_HEADERS.into()])?;
        Ok(Program { ir, objects: Vec::new(), expect: Expect::Prints(checksum) })
    }
}

/// Valid modules with no meaning, which must compile with the allocation checker on.
pub struct LlvmStress(pub u32);

impl Suite for LlvmStress {
    fn name(&self) -> &str {
        "llvm-stress"
    }

    fn programs(&self) -> Vec<String> {
        seeds(self.0)
    }

    fn prepare(&self, seed: &str, _: Setting) -> Result<Program> {
        let ir = cache::made(cache::root().join(self.name()).join(format!("{seed}.ll")), |ir| {
            succeed(
                Command::new("llvm-stress-22")
                    .args(["-size=100", &format!("-seed={}", seed.trim_start_matches('0')), "-o"])
                    .arg(ir),
            )
            .map(drop)
        })?;
        Ok(Program { ir, objects: Vec::new(), expect: Expect::Compiles })
    }
}
