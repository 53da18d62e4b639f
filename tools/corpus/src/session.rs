//! What every corpus shares: the selection of targets, levels and programs, and the compilers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use spillcheck_toolchain::{LLC, Toolchain};

use crate::{Result, cache};

const COMPILE_LIMIT: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Selection {
    /// avr, i686, x86_64 or s390x [default: all]
    #[arg(short, long = "target", global = true, value_parser = target_named)]
    targets: Vec<Toolchain>,
    /// 0, 1, 2, 3 or s, for both clang and the backend [default: 0 and 2]
    #[arg(short = 'O', global = true, value_parser = ["0", "1", "2", "3", "s"])]
    levels: Vec<String>,
    /// Only the programs whose name contains this. With few of them, failures are shown in full
    #[arg(long, global = true)]
    pub filter: Vec<String>,
    /// Only this many programs, evenly spread
    #[arg(long, global = true)]
    sample: Option<usize>,
    /// Only the programs that spillc failed when they last ran
    #[arg(long, global = true)]
    pub failed: bool,
    /// Run llc on every program, and list every failure of spillc, also where llc fails too
    #[arg(long, global = true)]
    pub all: bool,
    /// Only fill the cache, without running spillc
    #[arg(long, global = true)]
    pub prepare: bool,
    /// Link with spillc's own runtime instead of the toolchain's libraries
    #[arg(long, global = true)]
    pub own_runtime: bool,
    /// A further option for spillc, such as --flag=-stress=registers
    #[arg(long = "flag", global = true, allow_hyphen_values = true)]
    flags: Vec<String>,
    /// The compiler to test [default: build this workspace's]
    #[arg(long, global = true)]
    spillc: Option<PathBuf>,
    /// How many programs to work on at once [default: one per core]
    #[arg(short, long, global = true)]
    jobs: Option<usize>,
}

fn target_named(name: &str) -> Result<Toolchain> {
    Toolchain::ALL
        .into_iter()
        .find(|tools| tools.name() == name)
        .ok_or("the targets are avr, i686, x86_64 and s390x".into())
}

/// A compiler of IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Spillc,
    Llc,
}

/// One column of a run.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub tools: Toolchain,
    pub level: &'a str,
}

impl Setting<'_> {
    pub fn flag(&self) -> String {
        format!("-O{}", self.level)
    }

    /// Its folder in the cache of `corpus`.
    pub fn folder(&self, corpus: &str) -> PathBuf {
        cache::root().join(corpus).join(format!("{}-O{}", self.tools.name(), self.level))
    }
}

pub struct Session {
    pub selection: Selection,
    /// Holds copies of the workspace's commands, so that a build during the run does not change them.
    copies: tempfile::TempDir,
    spillc: OnceLock<Result<PathBuf>>,
    spillcheck: OnceLock<Result<PathBuf>>,
}

impl Session {
    pub fn start(selection: Selection) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(selection.jobs.unwrap_or(0));
        threads.build_global().map_err(|error| error.to_string())?;
        let session =
            Self { selection, copies: cache::scratch()?, spillc: OnceLock::new(), spillcheck: OnceLock::new() };
        if !session.selection.prepare {
            session.spillc()?;
        }
        Ok(session)
    }

    /// Builds the command of one of the workspace's packages, in this program's own profile.
    fn build(&self, package: &str) -> Result<PathBuf> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(cache::workspace()).args(["build", "--quiet", "-p", package, "--bin", package]);
        spillcheck_toolchain::succeed(cargo.args((!cfg!(debug_assertions)).then_some("--release")))?;
        let built = std::env::current_exe().map_err(|error| error.to_string())?.with_file_name(package);
        let copy = self.copies.path().join(package);
        std::fs::copy(&built, &copy).map_err(cache::about(&built))?;
        Ok(copy)
    }

    fn spillc(&self) -> Result<PathBuf> {
        self.spillc.get_or_init(|| self.selection.spillc.clone().map_or_else(|| self.build("spillc"), Ok)).clone()
    }

    pub fn spillcheck(&self) -> Result<PathBuf> {
        let built = self.spillcheck.get_or_init(|| self.build("spillcheck")).clone();
        built.map_err(|message| format!("{} spillcheck: {message}", spillcheck_toolchain::CANNOT_RUN))
    }

    fn targets(&self) -> Vec<Toolchain> {
        if self.selection.targets.is_empty() { Toolchain::ALL.into() } else { self.selection.targets.clone() }
    }

    /// Each selected target at each selected level, or else at each of `default_levels`.
    pub fn settings<'a>(&'a self, default_levels: &[&'a str]) -> Vec<Setting<'a>> {
        let chosen: Vec<_> = self.selection.levels.iter().map(String::as_str).collect();
        let levels = if chosen.is_empty() { default_levels } else { &chosen };
        self.targets().into_iter().flat_map(|tools| levels.iter().map(move |level| Setting { tools, level })).collect()
    }

    /// The selected ones of `names`.
    pub fn select(&self, mut names: Vec<String>) -> Vec<String> {
        let Selection { filter, sample, .. } = &self.selection;
        names.retain(|name| filter.is_empty() || filter.iter().any(|text| name.contains(text)));
        let count = sample.unwrap_or(usize::MAX).min(names.len());
        (0..count).map(|index| names[index * names.len() / count].clone()).collect()
    }

    /// The command that compiles `ir`, without its output options.
    pub fn command(&self, backend: Backend, setting: Setting, ir: &Path) -> Result<Command> {
        let mut command = Command::new(if backend == Backend::Llc { LLC.into() } else { self.spillc()? });
        // llc has no -Os: it follows the functions' attributes.
        command.arg(if backend == Backend::Llc && setting.level == "s" { "-O2".into() } else { setting.flag() });
        command.args(setting.tools.llc_flags()).arg(ir).env("RUST_BACKTRACE", "0");
        if backend == Backend::Spillc {
            command.args(&self.selection.flags);
        }
        Ok(command)
    }

    /// Compiles `ir` to a file of the given type. spillc runs with its checkers on.
    pub fn compile(&self, backend: Backend, setting: Setting, ir: &Path, file_type: &str, output: &Path) -> Result<()> {
        let mut command = self.command(backend, setting, ir)?;
        command.args((backend == Backend::Spillc).then_some("-verify-machineinstrs"));
        let ended = spillcheck_toolchain::run(
            command.arg(format!("-filetype={file_type}")).arg("-o").arg(output),
            COMPILE_LIMIT,
        )?;
        match ended.status {
            Some(0) => Ok(()),
            _ if ended.timed_out => Err("compile: does not end".into()),
            _ => Err(format!("compile: {}", ended.stderr.replace(&ir.display().to_string(), "").trim())),
        }
    }
}
