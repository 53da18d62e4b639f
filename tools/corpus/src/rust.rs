//! Rust's `core` library, and a program that uses it.

use std::path::{Path, PathBuf};
use std::process::Command;

use spillc_ir::Arch;
use spillcheck_toolchain::{Toolchain, succeed};

use crate::session::Setting;
use crate::suite::{Expect, Program, Suite};
use crate::{Result, cache};

pub struct Rust;

fn triple(tools: Toolchain) -> &'static str {
    if tools.arch == Arch::Avr { "avr-none" } else { tools.arch.triple() }
}

fn rustc(tools: Toolchain, optimised: bool) -> Command {
    let mut rustc = Command::new("rustc");
    rustc.env("RUSTC_BOOTSTRAP", "1").args(["--edition=2024", "--cap-lints=allow", "--target", triple(tools)]);
    rustc.args([&format!("-Ctarget-cpu={}", tools.cpu), "-Cpanic=abort", "-Ccodegen-units=1"]);
    rustc.arg(if optimised { "-Copt-level=2" } else { "-g" });
    rustc
}

/// The folder that holds the source of `core`.
fn library() -> Result<PathBuf> {
    let installed = || {
        succeed(Command::new("rustc").arg("--print=sysroot"))
            .map(|root| Path::new(root.trim()).join("lib/rustlib/src/rust/library"))
    };
    let library = std::env::var_os("RUST_SRC_PATH").map_or_else(installed, |path| Ok(path.into()))?;
    let advice = "run `rustup component add rust-src`, or set RUST_SRC_PATH to its `library` folder";
    library
        .join("core")
        .is_dir()
        .then_some(library)
        .ok_or(format!("{} rustc on `core`: {advice}", spillcheck_toolchain::CANNOT_RUN))
}

/// A folder with `core.ll` and the crates that a `no_std` program needs.
fn built_core(tools: Toolchain, optimised: bool) -> Result<PathBuf> {
    let name = format!("{}-{}", tools.name(), if optimised { "optimised" } else { "debug" });
    cache::made(cache::root().join("rust").join(name), |folder| {
        let mut core = rustc(tools, optimised);
        core.args(["--crate-name=core", "--crate-type=rlib", "-Zforce-unstable-if-unmarked", "--out-dir"]).arg(folder);
        succeed(
            core.arg(if optimised { "--emit=llvm-ir,link" } else { "--emit=llvm-ir" })
                .arg(library()?.join("core/src/lib.rs")),
        )?;
        if optimised {
            // rustc insists on this crate. The helpers that it would hold come from the backend and the toolchain.
            let builtins = folder.join("compiler_builtins.rs");
            cache::write(&builtins, "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n")?;
            succeed(using(folder, tools).args(["--crate-type=rlib", "--out-dir"]).arg(folder).arg(builtins))?;
        }
        Ok(())
    })
}

/// rustc, with the crates in `folder` as its only library.
fn using(folder: &Path, tools: Toolchain) -> Command {
    let mut rustc = rustc(tools, true);
    rustc.arg("--sysroot").arg(folder).arg("-L").arg(folder);
    rustc
}

/// The IR of `core`: unoptimised with debug information at -O0, else optimised.
pub fn core_ir(setting: Setting) -> Result<PathBuf> {
    Ok(built_core(setting.tools, setting.level != "0")?.join("core.ll"))
}

impl Suite for Rust {
    fn name(&self) -> &str {
        "rust"
    }

    fn programs(&self) -> Vec<String> {
        vec!["core".into(), "uses_core".into()]
    }

    fn prepare(&self, name: &str, setting: Setting) -> Result<Program> {
        if name == "core" {
            return Ok(Program { ir: core_ir(setting)?, objects: Vec::new(), expect: Expect::Compiles });
        }
        let source = cache::workspace().join(format!("programs/rust/{name}.rs"));
        let core = built_core(setting.tools, true)?;
        let ir = cache::made(core.join(format!("{name}-{}.ll", cache::fingerprint(&cache::read(&source)?))), |ir| {
            let mut rustc = using(&core, setting.tools);
            // Only when it also links does rustc merge `core` into the IR.
            rustc.args(["--crate-type=staticlib", "-Clto=fat", &format!("--emit=link,llvm-ir={}", ir.display())]);
            succeed(rustc.arg("--out-dir").arg(ir.with_file_name("")).arg(&source)).map(drop)
        })?;
        Ok(Program { ir, objects: Vec::new(), expect: Expect::Succeeds })
    }
}
