//! A `no_std` crate or file, as one module.
//!
//! `core`, the crate and its dependencies are compiled only to bitcode, so that rustc's own backend never sees them.
//! A small root crate then adds a panic handler, and link-time optimisation merges all that is used.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use spillc_ir::Arch;

use super::compile::operand;
use super::program::MAX_FILE_BYTES;
use super::tools::{self, Log};
use super::{Built, Family, Input, Language, Level};
use crate::outcome::Setback;
use crate::problem::{Problem, read_file};
use crate::process::{self, Scratch};

/// The function that the panic handler calls, and its signature.
pub(crate) const PANIC_HOOK: (&str, &str) = ("__spillcheck_panic", "void (ptr, usize, i32, ptr, usize)");

const ROOT: &str = include_str!("rust_root.rs.in");
/// rustc insists on this crate. The helpers that it would hold come from the runtime or from libgcc.
const BUILTINS: &str = "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n";
const BITCODE_ONLY: &str = "-Clinker-plugin-lto";

/// Building `core` or a tree of dependencies takes far longer than one file.
fn long_timeout() -> Duration {
    process::timeout().saturating_mul(10)
}

/// Where builds of `core` and of crates are kept between runs.
fn cache() -> Result<PathBuf, Setback> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let folder = variable("SPILLCHECK_CACHE").or_else(|| Some(base()?.join("spillcheck")));
    let folder = folder.ok_or_else(|| "set SPILLCHECK_CACHE to a folder for builds of Rust code".to_owned())?;
    std::fs::create_dir_all(&folder)
        .and_then(|()| folder.canonicalize())
        .map_err(|error| format!("cannot make {}: {error}", folder.display()).into())
}

fn digest(value: impl Hash) -> String {
    let mut hasher = std::hash::DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

struct Toolchain<'a> {
    built: &'a Built,
    /// The real compiler, behind any proxy or wrapper.
    rustc: PathBuf,
    triple: &'static str,
    level: Level,
    /// What every crate is compiled with.
    flags: Vec<String>,
}

/// The program's IR and, if rustc is the compiler under test, its object.
pub(super) fn compile(built: &Built, input: &Input, log: &mut Log) -> Result<(Vec<u8>, Option<Vec<u8>>), Setback> {
    let toolchain = Toolchain::new(built)?;
    let scratch = Scratch::new()?;
    let library = match input.language {
        Language::Crate => toolchain.build_crate(&input.path, log)?,
        _ => {
            let library = scratch.path().join("libprogram.rlib");
            let mut command = toolchain.rustc(toolchain.level);
            command.args(["--crate-name=program", "--crate-type=rlib", BITCODE_ONLY]).args(toolchain.user_flags());
            command
                .args((!toolchain.user_flags().any(|flag| flag.starts_with("--edition"))).then_some("--edition=2021"));
            log.run(command.arg(operand(&input.path)).arg("-o").arg(&library))?;
            library
        }
    };
    let (root, is_tested) = (scratch.path().join("root.rs"), built.compiler.family == Family::Rustc);
    std::fs::write(&root, ROOT)?;
    let mut merge = |handler: &[&str]| {
        // Without optimisation, the merged module would keep all of `core`.
        let mut command = toolchain.rustc(if toolchain.level == Level::O0 { Level::O1 } else { toolchain.level });
        command.args(["--edition=2021", "--crate-type=staticlib", "-Clto=fat", "-Ccodegen-units=1"]).args(handler);
        // Unless it is asked to link, rustc takes no function to be exported.
        command.args(if is_tested { &["--emit=link,llvm-ir,obj"][..] } else { &["--emit=link,llvm-ir", BITCODE_ONLY] });
        command.args(toolchain.user_flags().filter(|flag| flag.starts_with("-C") && !flag.contains("opt-level")));
        command.arg(format!("--extern=program={}", library.display()));
        for folder in
            library.ancestors().skip(1).take(3).flat_map(|folder| [folder.join("deps"), folder.join("release/deps")])
        {
            command.args(folder.is_dir().then(|| format!("-Ldependency={}", folder.display())));
        }
        log.run(command.arg(&root).arg("--out-dir").arg(scratch.path()))
    };
    match merge(&["--cfg=panic_handler"]) {
        // The program has a handler of its own.
        Err(setback) if setback.problem().mentions("E0152") => merge(&[])?,
        other => other?,
    };
    let read = |extension| read_file(&root.with_extension(extension), MAX_FILE_BYTES);
    Ok((read("ll")?, is_tested.then(|| read("o")).transpose()?))
}

impl<'a> Toolchain<'a> {
    fn new(built: &'a Built) -> Result<Toolchain<'a>, Setback> {
        let triple = if built.target.arch == Arch::Avr { "avr-none" } else { built.target.arch.triple() };
        let mut command =
            if built.compiler.family == Family::Rustc { built.compiler.start() } else { Command::new("rustc") };
        let toolchain = built.compiler.flags.first().filter(|word| word.starts_with('+'));
        let printed = Log::default().run(command.args(toolchain).args(["--print", "sysroot"]))?.stdout;
        let installed = Path::new(printed.trim());
        let flags = vec![
            format!("-Ctarget-cpu={}", built.target.cpu()),
            "-Cpanic=abort".into(),
            "-Crelocation-model=static".into(),
        ];
        // Unoptimised, even a small crate keeps more messages and tables than an AVR has RAM for.
        let level = match (built.compiler.level, built.target.arch) {
            (Level::O0, Arch::Avr) if built.compiler.family != Family::Rustc => Level::O1,
            (level, _) => level,
        };
        let mut this = Toolchain { built, rustc: installed.join("bin/rustc"), triple, level, flags };
        if !installed.join("lib/rustlib").join(triple).join("lib").is_dir() {
            let sysroot = this.build_core(installed)?;
            this.flags.push(format!("--sysroot={}", sysroot.display()));
        }
        Ok(this)
    }

    fn rustc(&self, level: Level) -> Command {
        let mut command = Command::new(&self.rustc);
        command.env("RUSTC_BOOTSTRAP", "1").arg("--target").arg(self.triple).args(&self.flags);
        command.arg(format!("-Copt-level={}", &level.name()[1..])).arg("-Cdebug-assertions=off");
        command
    }

    fn user_flags(&self) -> impl Iterator<Item = &String> {
        let typed = self.built.compiler.flags.iter().filter(|_| self.built.compiler.family == Family::Rustc);
        typed.filter(|word| !word.starts_with('+') && *word != "-O").chain(&self.built.program.flags.rustc)
    }

    /// A sysroot with `core` for the target, built the first time it is asked for.
    fn build_core(&self, installed: &Path) -> Result<PathBuf, Setback> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let version = tools::ask(Command::new(&self.rustc).arg("-vV"));
        let sysroot = cache()?.join(format!("core-{}-{}", self.triple, digest((&version, &self.flags))));
        let _building = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        if sysroot.is_dir() {
            return Ok(sysroot);
        }
        let given = std::env::var_os("RUST_SRC_PATH").map(PathBuf::from);
        let mut sources = given
            .into_iter()
            .chain([installed.join("lib/rustlib/src/rust/library")])
            .map(|library| library.join("core"));
        let core = sources.find(|core| core.is_dir()).ok_or_else(|| {
            Problem::new(format!("building `core` for {} needs the source of Rust's library", self.triple))
                .note("install it with `rustup component add rust-src`, or set RUST_SRC_PATH to its `library` folder")
        })?;
        let manifest = std::fs::read_to_string(core.join("Cargo.toml")).unwrap_or_default();
        let edition = if manifest.contains("edition = \"2024\"") { "--edition=2024" } else { "--edition=2021" };
        let scratch = Scratch::within(&cache()?)?;
        let (staged, builtins) = (scratch.path().join("sysroot"), scratch.path().join("builtins.rs"));
        let libraries = staged.join("lib/rustlib").join(self.triple).join("lib");
        std::fs::create_dir_all(&libraries)?;
        std::fs::write(&builtins, BUILTINS)?;
        for (name, source) in [("core", core.join("src/lib.rs")), ("compiler_builtins", builtins)] {
            let mut command = self.rustc(Level::Os);
            command.args(["--crate-name", name, "--crate-type=rlib", edition, "--cap-lints=allow", BITCODE_ONLY]);
            command
                .arg("-Zforce-unstable-if-unmarked")
                .arg("--sysroot")
                .arg(&staged)
                .arg(source)
                .arg("--out-dir")
                .arg(&libraries);
            Log::default().run_within(&mut command, long_timeout()).map_err(|setback| setback.problem().clone())?;
        }
        // Another process may have got there first.
        std::fs::rename(&staged, &sysroot).or_else(|error| if sysroot.is_dir() { Ok(()) } else { Err(error) })?;
        Ok(sysroot)
    }

    /// Has cargo build the crate's library by its own manifest and lock file, and returns the library's path.
    fn build_crate(&self, manifest: &Path, log: &mut Log) -> Result<PathBuf, Setback> {
        let manifest = manifest.canonicalize()?;
        let (level, cargo_flags) = (&self.level.name()[1..], &self.built.program.flags.cargo);
        let flags: Vec<&str> =
            self.flags.iter().chain(self.user_flags()).map(String::as_str).chain([BITCODE_ONLY]).collect();
        // Builds that differ in any way get their own folder, so that they can run side by side.
        let folder = cache()?
            .join(format!("crate-{}", digest((&manifest, &self.rustc, self.triple, &flags, level, cargo_flags))));
        let cargo =
            Some(self.rustc.with_file_name("cargo")).filter(|cargo| cargo.is_file()).unwrap_or_else(|| "cargo".into());
        let mut command = Command::new(cargo);
        command.args([
            "rustc",
            "--lib",
            "--crate-type=rlib",
            "--release",
            "--quiet",
            "--message-format=json-render-diagnostics",
        ]);
        command
            .arg("--manifest-path")
            .arg(&manifest)
            .args(["--target", self.triple])
            .arg("--target-dir")
            .arg(folder)
            .args(cargo_flags);
        command
            .env("RUSTC", &self.rustc)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level).env("CARGO_PROFILE_RELEASE_LTO", "fat");
        let messages =
            log.run_within(command.current_dir(manifest.parent().unwrap_or(&manifest)), long_timeout())?.stdout;
        let artifacts = messages.lines().rev().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let artifacts =
            artifacts.filter(|artifact| artifact["manifest_path"].as_str().map(Path::new) == Some(&manifest));
        let files = artifacts.flat_map(|artifact| artifact["filenames"].as_array().cloned().unwrap_or_default());
        let library = files
            .filter_map(|file| file.as_str().map(PathBuf::from))
            .find(|file| file.extension().is_some_and(|e| e == "rlib"));
        Ok(library.ok_or_else(|| format!("cargo built no library from {}", manifest.display()))?)
    }
}
