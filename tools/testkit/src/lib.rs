//! Support for tests that compare against outside tools.
//!
//! Such a test lives in a `harness = false` target whose `main` passes its trials to [`main`]. Without
//! its tools a trial shows as ignored and names what is missing. With `SPILLCHECK_REQUIRE_TOOLS` set,
//! as in CI, it fails instead.

use std::path::Path;
use std::process::Command;

pub use libtest_mimic::Trial;
pub use tempfile::{TempDir, tempdir};

/// Whether `tool` is a program on `PATH`, or an absolute path that exists.
pub fn have(tool: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    (Path::new(tool).is_absolute() && Path::new(tool).exists())
        || std::env::split_paths(&path).any(|dir| dir.join(tool).is_file())
}

/// A test that needs `tools`, and fails by panicking.
pub fn needs(tools: &[&str], name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    let missing: Vec<_> = tools.iter().copied().filter(|tool| !have(tool)).collect();
    if missing.is_empty() {
        return Trial::test(name, || {
            test();
            Ok(())
        });
    }
    let reason = format!("needs {}", missing.join(", "));
    let required = std::env::var_os("SPILLCHECK_REQUIRE_TOOLS").is_some();
    Trial::test(format!("{} ({reason})", name.into()), || Err(reason.into())).with_ignored_flag(!required)
}

/// Runs the trials as `cargo test` asks, and exits.
pub fn main(trials: Vec<Trial>) -> ! {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit()
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output(command: &mut Command) -> Vec<u8> {
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.success(), "{command:?}: {}\n{errors}", done.status);
    done.stdout
}

/// The object file that `assembler`, a program with its flags, makes of `text`.
pub fn assemble(assembler: &[&str], text: &str) -> Vec<u8> {
    let dir = tempdir().expect("a temporary folder");
    let (source, object) = (dir.path().join("in.s"), dir.path().join("out.o"));
    std::fs::write(&source, text).expect("the folder is writable");
    output(Command::new(assembler[0]).args(&assembler[1..]).arg("-o").args([&object, &source]));
    std::fs::read(object).expect("the assembler wrote its output")
}
