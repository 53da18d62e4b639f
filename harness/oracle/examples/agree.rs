//! Interprets the programs that `corpus torture` and `corpus csmith` have cached, and compares with native execution: a
//! torture test exits with 0, and a Csmith program prints the checksum that GCC's build printed.
//!
//! Usage, with `spillcheck` on the path: `agree target/corpus/torture/x86_64-O2 target/corpus/csmith/avr-O0 ...`

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use spillcheck_oracle::{Behaviour, End, Scenario, Stop, interpret};

const STEPS: u64 = 2_000_000;

/// clang gives a few programs another meaning than GCC does, and then only its own IR can be the judge.
fn llc_does_the_same(path: &Path, done: &Behaviour) -> std::io::Result<bool> {
    let ran = Command::new("spillcheck").arg("run").arg(path).args(["--compiler", "llc-22"]).output()?;
    Ok(match done.end {
        End::Exited(status) => ran.status.code() == Some(status.into()) && ran.stdout == done.stdout,
        _ => String::from_utf8_lossy(&ran.stderr).contains("(abort)"),
    })
}

fn verdict(path: &Path) -> Result<&'static str, Box<dyn Error>> {
    let module = spillc_ir::parse(std::fs::read(path)?)?;
    let arch = module.arch()?.ok_or("the module has no triple")?;
    let checksum = path.with_file_name(format!("../{arch}")).join(path.file_name().unwrap_or_default());
    let printed = std::fs::read(checksum.with_extension("checksum")).ok();
    Ok(match interpret(&module, arch, &Scenario::default(), STEPS) {
        Ok(done) if done.end == End::Exited(0) && printed.is_none_or(|printed| printed == done.stdout) => "agree",
        Ok(done) if llc_does_the_same(path, &done)? => "agree with llc against GCC",
        Ok(done) => return Err(format!("ends with {:?}", done.end).into()),
        Err(Stop::Undefined(_)) => "undefined or depend on addresses",
        Err(Stop::Unsupported(_)) => "not supported",
        Err(Stop::Limit) => "too long",
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut disagreements = 0;
    for folder in std::env::args().skip(1) {
        let paths = std::fs::read_dir(&folder)?.map(|entry| Ok(entry?.path()));
        let paths = paths.collect::<std::io::Result<Vec<PathBuf>>>()?;
        let mut counts = BTreeMap::<_, u32>::new();
        for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "ll")) {
            let verdict = verdict(path).unwrap_or_else(|why| {
                println!("{}: {why}", path.display());
                disagreements += 1;
                "disagree"
            });
            *counts.entry(verdict).or_default() += 1;
        }
        println!("{folder}: {counts:?}");
    }
    if disagreements == 0 { Ok(()) } else { Err(format!("{disagreements} programs disagree").into()) }
}
