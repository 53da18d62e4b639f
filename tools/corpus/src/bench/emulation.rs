//! The speed of long runs on Unicorn, counted and checked, as a share of qemu-user's on the same executable.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use spillc_ir::Arch;
use spillcheck_toolchain::succeed;

use super::{geometric_mean, least_usage};
use crate::session::{Session, Setting};
use crate::{Result, cache};

/// Each benchmark is repeated until it takes about this many instructions.
const INSTRUCTIONS: u64 = 300_000_000;
const TRIAL_REPEATS: u64 = 50;
const TRIAL_LIMIT: Duration = Duration::from_secs(3);
const WANTED_SHARE: f64 = 0.25;

fn sources() -> PathBuf {
    cache::workspace().join("programs/bench")
}

/// A static executable, by GCC, that runs a benchmark `repeats` times.
fn build(setting: Setting, name: &str, repeats: u64) -> Result<PathBuf> {
    let [source, driver] =
        [sources().join(format!("{name}.c")), Path::new(env!("CARGO_MANIFEST_DIR")).join("drivers/repeat.c")];
    let version = cache::fingerprint(&(cache::read(&source)? + &cache::read(&driver)?));
    cache::made(setting.folder("emulation").join(format!("{name}-{version}-{repeats}")), |executable| {
        let mut gcc = setting.tools.gcc();
        gcc.args(["-w", &setting.flag(), &format!("-DREPEATS={repeats}"), "-I"]).arg(sources());
        succeed(gcc.args([source, driver]).args(["-lm", "-o"]).arg(executable)).map(drop)
    })
}

/// Millions of instructions a second under qemu-user, `spillcheck run` and `spillcheck test`. `None` for a benchmark
/// that leaves its variables in no state to run again.
fn speeds(session: &Session, setting: Setting, name: &str, runs: usize) -> Result<Option<[f64; 3]>> {
    let scratch = cache::scratch()?;
    let [report, spec] = ["report.json", "spec.yaml"].map(|name| scratch.path().join(name));
    let spillcheck = |verb: &str, file: &Path| -> Result<Command> {
        let mut command = Command::new(session.spillcheck()?);
        command.arg(verb).arg(file);
        Ok(command)
    };
    let counted = || {
        let found = cache::read(&report)?.parse::<Value>().ok().and_then(|report| report["instructions"].as_u64());
        found.ok_or("the report has no count".to_owned())
    };
    let trial = build(setting, name, TRIAL_REPEATS)?;
    if setting.tools.emulate(&trial, TRIAL_LIMIT)?.status != Some(0) {
        return Ok(None);
    }
    succeed(spillcheck("run", &trial)?.arg("--report").arg(&report))?;
    let executable = build(setting, name, (INSTRUCTIONS * TRIAL_REPEATS).div_ceil(counted()?))?;

    let (mut qemu, mut run) = (Command::new(setting.tools.emulator()), spillcheck("run", &executable)?);
    run.arg("--report").arg(&report);
    let case = json!({"name": name, "limit": 10 * INSTRUCTIONS, "expect": {"stdout": succeed(qemu.arg(&executable))?}});
    cache::write(
        &spec,
        json!({"program": executable, "targets": [setting.tools.name()], "cases": [case]}).to_string(),
    )?;
    let mut speeds = [0.0; 3];
    for (speed, mut command) in speeds.iter_mut().zip([qemu, run, spillcheck("test", &spec)?]) {
        *speed = 1e-6 / least_usage(&mut command, runs)?.seconds;
    }
    let instructions = counted()? as f64;
    Ok(Some(speeds.map(|speed| speed * instructions)))
}

pub fn run(session: &Session, runs: usize) -> Result<bool> {
    let mut passed = true;
    for setting in session.settings(&["2"]).into_iter().filter(|setting| setting.tools.arch != Arch::Avr) {
        let title = format!("{} {}", setting.tools.name(), setting.flag());
        println!("\n{title:<14}{:>10}{:>10}{:>12}{:>12}", "qemu MIPS", "run MIPS", "run / qemu", "test / run");
        let print = |name: &str, [qemu, run, test]: [f64; 3]| {
            println!("{name:<14}{qemu:>10.0}{run:>10.0}{:>12.2}{:>12.2}", run / qemu, test / run);
        };
        let mut rows = Vec::new();
        for name in session.select(cache::stems(&sources(), "c")) {
            let Some(row) = speeds(session, setting, &name, runs)? else {
                println!("{name:<14}cannot be repeated");
                continue;
            };
            print(&name, row);
            rows.push(row);
        }
        let means @ [qemu, run, _] = [0, 1, 2].map(|column| geometric_mean(rows.iter().map(|row| row[column])));
        print("  mean", means);
        passed &= run / qemu >= WANTED_SHARE;
    }
    Ok(passed)
}
