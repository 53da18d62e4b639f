//! Finds outside tools and libraries, runs them, and says how to get those that are missing.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;
use spillc_ir::Arch;
use spillc_link::Archive;
use spillcheck_machine::Target;

use crate::outcome::Setback;
use crate::problem::Problem;
use crate::process::{self, Finished};
use crate::spec::Phase;

/// The most lines of a tool's output that a message quotes.
const QUOTED_LINES: usize = 40;

/// The standard output of a command that is expected to work, such as a query for a path.
pub(super) fn ask(command: &mut Command) -> Option<String> {
    process::run(command, process::timeout()).ok().filter(Finished::succeeded).map(|done| done.stdout.trim().to_owned())
}

/// The commands of a build that ran, each followed by its warnings.
#[derive(Default)]
pub(super) struct Log(pub String);

impl Log {
    /// Runs one step of a build, which must succeed.
    pub fn run(&mut self, command: &mut Command) -> Result<Finished, Setback> {
        self.run_within(command, process::timeout())
    }

    pub fn run_within(&mut self, command: &mut Command, timeout: Duration) -> Result<Finished, Setback> {
        let program = command.get_program().to_string_lossy().into_owned();
        let line = process::shell_line(std::iter::once(command.get_program()).chain(command.get_args()));
        let done = process::run(command, timeout).map_err(|error| match error.kind() {
            ErrorKind::NotFound => missing(&program),
            _ => Problem::new(format!("cannot run `{program}`: {error}")),
        })?;
        let printed = excerpt(&done.stderr);
        if done.succeeded() {
            self.0 += &format!("$ {line}\n{printed}");
            return Ok(done);
        }
        let complaint = done.stderr.lines().find(|line| line.to_ascii_lowercase().contains("error"));
        let message = match (&done.status, complaint) {
            (Err(why), _) => format!("`{program}` {why}"),
            (_, Some(complaint)) => {
                format!("`{program}` failed: {}", complaint.trim().chars().take(300).collect::<String>())
            }
            (Ok(status), None) => format!("`{program}` failed with {status}"),
        };
        let stdout = if printed.is_empty() { excerpt(&done.stdout) } else { String::new() };
        Err(Setback::Failed(Phase::Compile, Problem::new(message).note(format!("$ {line}\n{printed}{stdout}"))))
    }
}

/// The start of a tool's output. Errors take the place of warnings when there is not room for both.
fn excerpt(output: &str) -> String {
    let lines: Vec<_> = output.lines().collect();
    let first_error = lines.iter().position(|line| line.contains("error")).unwrap_or(0);
    let start = first_error.min(lines.len().saturating_sub(QUOTED_LINES));
    let shown =
        lines[start..].iter().take(QUOTED_LINES).map(|line| line.chars().take(400).chain(['\n']).collect::<String>());
    let left_out = lines.len().saturating_sub(QUOTED_LINES);
    shown.chain((left_out > 0).then(|| format!("({left_out} more lines)\n"))).collect()
}

/// The error for a program that is not installed.
pub(super) fn missing(program: &str) -> Problem {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    let packages = match name.split('-').next().unwrap_or_default() {
        "rustc" | "cargo" => {
            return Problem::new(format!("`{program}` is not installed")).note("install Rust with rustup");
        }
        "llc" => name.replacen("llc", "llvm", 1),
        "avr" => "gcc-avr avr-libc".into(),
        "i686" => "gcc-i686-linux-gnu libc6-dev-i386-cross".into(),
        "s390x" => "gcc-s390x-linux-gnu libc6-dev-s390x-cross".into(),
        "clang" | "gcc" => name.into_owned(),
        _ => {
            return Problem::new(format!("`{program}` is not installed")).note("install it, or put its folder on PATH");
        }
    };
    Problem::new(format!("`{program}` is not installed"))
        .note(format!("on Debian or Ubuntu: sudo apt install {packages}"))
}

/// The clang that turns C into IR: `$SPILLCHECK_CLANG`, else that of a `wanted` version of LLVM, else the newest.
pub(super) fn clang(wanted: Option<u32>) -> Result<String, Problem> {
    static INSTALLED: LazyLock<Vec<String>> = LazyLock::new(|| {
        let names = (8..40).rev().map(|major| format!("clang-{major}")).chain(["clang".into()]);
        names.filter(|name| process::find_program([name]).is_some()).collect()
    });
    // Newer IR may not be readable, and older IR always is.
    let not_newer = |name: &&String| name.strip_prefix("clang-").and_then(|major| major.parse().ok()) <= wanted;
    let found = INSTALLED.iter().find(not_newer).filter(|_| wanted.is_some()).or(INSTALLED.first());
    std::env::var("SPILLCHECK_CLANG").ok().or(found.cloned()).ok_or_else(|| missing("clang"))
}

/// The name of GCC for a target, whether or not it is installed.
pub(super) fn gcc_name(arch: Arch) -> String {
    if arch == Arch::Avr { "avr-gcc".into() } else { format!("{arch}-linux-gnu-gcc") }
}

/// GCC's and clang's flag for a CPU.
pub(super) fn cpu_flag(target: &Target) -> String {
    format!("{}={}", if target.arch == Arch::Avr { "-mmcu" } else { "-march" }, target.cpu())
}

/// The path of one of a GCC's libraries.
fn library(gcc: &str, target: &Target, file: &str) -> Option<PathBuf> {
    type Key = (String, Target, String);
    static FOUND: LazyLock<Mutex<FxHashMap<Key, Option<PathBuf>>>> = LazyLock::new(Mutex::default);
    let find = || {
        let choice = match target.arch {
            Arch::Avr => cpu_flag(target),
            Arch::I686 => "-m32".into(),
            Arch::X86_64 | Arch::S390x => "-m64".into(),
        };
        let path = PathBuf::from(ask(Command::new(gcc).arg(choice).arg(format!("-print-file-name={file}")))?);
        path.is_absolute().then(|| path.canonicalize().ok())?
    };
    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    found.entry((gcc.into(), target.clone(), file.into())).or_insert_with(find).clone()
}

/// libgcc, and on AVR avr-libc, as far as they are installed.
pub(super) fn libraries(gcc: &str, target: &Target) -> Vec<&'static Archive> {
    let device = format!("lib{}.a", target.cpu());
    // avr-libc's floating point is meant to be found before libgcc's.
    let files: &[&str] =
        if target.arch == Arch::Avr { &["libm.a", "libgcc.a", "libc.a", &device] } else { &["libgcc.a"] };
    files.iter().filter_map(|file| Archive::installed(&library(gcc, target, file)?).ok()).collect()
}

/// The flags that make clang build for a target.
pub(super) fn clang_target(target: &Target) -> Vec<String> {
    let mut flags = vec![format!("--target={}", target.arch.triple()), cpu_flag(target)];
    if target.arch != Arch::Avr {
        flags.push("-fno-pic".into());
        return flags;
    }
    // Older avr-libc spells PROGMEM as an attribute that clang ignores without a word, leaving the data in RAM.
    flags.extend(["-D__progmem__=__section__(\".progmem.data\")", "-nostdlibinc"].map(String::from));
    let libc = library("avr-gcc", &Target::new(Arch::Avr), "libc.a");
    let usual = ["/usr/lib/avr", "/usr/avr"].map(Path::new);
    let mut headers = libc.iter().flat_map(|libc| libc.ancestors()).chain(usual).map(|folder| folder.join("include"));
    flags.extend(
        headers.find(|folder| folder.join("avr/io.h").is_file()).map(|folder| format!("-isystem{}", folder.display())),
    );
    flags
}
