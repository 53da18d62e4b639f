//! spillcheck's verdicts beside those of qemu-user and simavr, on the torture tests as GCC and llc build them.
//!
//! Each program becomes a spec that expects what the peer saw, and runs under all of the machine's checks. So an
//! accusation shows as a difference, and each difference must be listed with its cause in docs/corpora.md.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rayon::prelude::*;
use serde_json::{Value, json};
use spillc_ir::Arch;
use spillcheck_toolchain::{CANNOT_RUN, Toolchain, succeed};

use crate::session::{Backend, Session, Setting};
use crate::suite::{Suite, clang_ir};
use crate::torture::Torture;
use crate::{Result, cache, machine};

const INSTRUCTIONS: u64 = 500_000_000;
/// The peer gets the longer time only for a program that ends under spillcheck.
const SHORT: Duration = Duration::from_secs(1);
const LONG: Duration = Duration::from_secs(300);
const Z16: Toolchain = Toolchain { cpu: "z16", ..Toolchain::S390X };

const SIGILL: u64 = 4;
const SIGTRAP: u64 = 5;
const SIGABRT: u64 = 6;
const SIGFPE: u64 = 8;
/// The status that the AVR console prints for `abort`.
const ABORTED: i32 = 134;

/// One compiler for one CPU.
#[derive(Clone, Copy)]
struct Column<'a> {
    session: &'a Session,
    torture: &'a Torture,
    setting: Setting<'a>,
    is_gcc: bool,
}

enum Verdict {
    BothPass,
    /// They fail in the same way, which this says.
    BothFail(String),
    Differs(String),
}

/// The faults that end a program as the peer's `signal` does. Without one, it never ended.
fn faults_for(arch: Arch, signal: Option<u64>) -> &'static [&'static str] {
    match signal {
        Some(SIGABRT) => &["abort"],
        Some(SIGILL | SIGTRAP) => &["trap", "illegal"],
        Some(SIGFPE) if arch == Arch::S390x => &["divide", "trap"],
        Some(SIGFPE) => &["divide"],
        Some(_) => &["memory", "stack-overflow"],
        None => &["hang", "limit"],
    }
}

impl Column<'_> {
    fn name(&self) -> String {
        let Setting { tools, level } = self.setting;
        let cpu = if tools == Z16 { "-z16" } else { "" };
        format!("{}{cpu}-{}-O{level}", tools.name(), if self.is_gcc { "gcc" } else { "llc" })
    }

    fn folder(&self) -> PathBuf {
        cache::root().join("verdicts").join(self.name())
    }

    fn build(&self, name: &str, executable: &Path) -> Result<()> {
        let (setting, folder) = (self.setting, self.folder());
        let object = cache::attempted(folder.join(format!("{name}.o")), |object| {
            let (source, flags) = self.torture.source(name, setting.tools.arch)?;
            if self.is_gcc {
                let mut gcc = setting.tools.gcc();
                return succeed(gcc.args(["-w", "-c", &setting.flag()]).args(flags).arg(source).arg("-o").arg(object))
                    .map(drop);
            }
            // Each function names its CPU, so the IR for one does not serve for another.
            let ir = if setting.tools == Z16 { &folder } else { &setting.folder(self.torture.name()) };
            self.session.compile(Backend::Llc, setting, &clang_ir(ir, name, setting, &source, &flags)?, "obj", object)
        })?;
        machine::link(setting.tools, &[object], executable).map(drop)
    }

    /// What spillcheck finds wrong with the program, if anything. Its spec is left beside it.
    fn spillcheck(&self, executable: &Path, expect: Value) -> Result<Option<String>> {
        let (Toolchain { arch, cpu }, spec) = (self.setting.tools, executable.with_extension("yaml"));
        let case = json!({"name": "main", "limit": INSTRUCTIONS, "expect": expect});
        let target = format!("{}:{cpu}", arch.name());
        cache::write(&spec, json!({"program": executable, "targets": [target], "cases": [case]}).to_string())?;
        let mut command = Command::new(self.session.spillcheck()?);
        let ended = spillcheck_toolchain::run(command.args(["test", "--jobs=1", "--json=-"]).arg(spec), LONG)?;
        let report = ended.stdout.parse::<Value>().unwrap_or_default();
        let message = report["tests"][0]["problems"][0]["message"].as_str().or(report["errors"][0].as_str());
        Ok((ended.status != Some(0)).then(|| message.map_or_else(|| format!("no report: {ended:?}"), String::from)))
    }

    /// The peer's `exit` and `stdout`, or its `signal`, or neither if the program did not end.
    fn peer(&self, name: &str, executable: &Path) -> Result<Value> {
        let tools = self.setting.tools;
        let found = cache::remembered(self.folder().join(format!("{name}.json")), || {
            let mut ended = tools.emulate(executable, SHORT)?;
            let is_stuck = |why: String| why.contains("faulted") && !why.contains("(abort)");
            if ended.timed_out && !self.spillcheck(executable, json!({"exit": 0}))?.is_some_and(is_stuck) {
                ended = tools.emulate(executable, LONG)?;
            }
            let ending = match (tools.arch, ended.status) {
                (Arch::Avr, Some(ABORTED)) => json!({"signal": SIGABRT}),
                // The console prints the status, and then sleeps.
                (Arch::Avr, Some(status)) => {
                    json!({"exit": 0, "stdout": format!("{}\nexit {status:03}\n", ended.stdout)})
                }
                (_, Some(status)) => json!({"exit": status, "stdout": ended.stdout}),
                (_, None) => json!({"signal": ended.signal}),
            };
            Ok(ending.to_string())
        })?;
        let ending = found.parse::<Value>().map_err(|error| error.to_string())?;
        if tools == Z16 && ending["signal"] == SIGILL {
            let older = Column { setting: Setting { tools: Toolchain::S390X, ..self.setting }, ..*self };
            let executable = executable.with_extension("z13");
            return older.build(name, &executable).and_then(|()| older.peer(name, &executable)).or(Ok(ending));
        }
        Ok(ending)
    }

    /// `None` if the compiler does not build the program.
    fn judge(&self, name: &str, folder: &Path) -> Result<Option<Verdict>> {
        let executable = folder.join("program.elf");
        match self.build(name, &executable) {
            Err(message) if message.starts_with(CANNOT_RUN) => return Err(message),
            Err(_) => return Ok(None),
            Ok(()) => {}
        }
        let peer = self.peer(name, &executable)?;
        if self.session.selection.prepare {
            return Ok(None);
        }
        if let Some(output) = peer["stdout"].as_str() {
            let fails = peer["exit"] != 0 || self.setting.tools.arch == Arch::Avr && !output.ends_with("exit 000\n");
            return Ok(Some(match self.spillcheck(&executable, peer)? {
                None if fails => Verdict::BothFail("exits with a status other than 0".into()),
                None => Verdict::BothPass,
                Some(ours) => Verdict::Differs(format!("it {} there; {ours}", if fails { "fails" } else { "passes" })),
            }));
        }
        let signal = peer["signal"].as_u64();
        let ours = self.spillcheck(&executable, json!({"exit": 0}))?.unwrap_or("it passes here".into());
        let is_alike = |kind: &&str| ours.contains(&format!("faulted ({kind})"));
        Ok(Some(if faults_for(self.setting.tools.arch, signal).iter().any(is_alike) {
            Verdict::BothFail(ours)
        } else {
            let theirs = signal.map_or("does not end".into(), |signal| format!("gets signal {signal}"));
            Verdict::Differs(format!("it {theirs} there; {ours}"))
        }))
    }

    /// Prints the differences, and returns its row of the table and whether `causes` names them all.
    fn run(&self, causes: &str) -> Result<(String, bool)> {
        let (selection, record) = (&self.session.selection, self.folder().join("differing.txt"));
        let mut differing: BTreeSet<_> = cache::read(&record).unwrap_or_default().lines().map(String::from).collect();
        let mut names = self.torture.programs();
        names.retain(|name| !selection.failed || differing.contains(name));
        let judge = |name: String| {
            let (scratch, kept) = (cache::scratch()?, self.folder().join(format!("{name}.kept")));
            let verdict = self.judge(&name, if selection.filter.is_empty() { scratch.path() } else { &kept })?;
            Ok(verdict.map(|verdict| (name, verdict)))
        };
        let verdicts = self.session.select(names).into_par_iter().map(judge).collect::<Result<Vec<_>>>()?;
        let [mut pass, mut fail, mut known, mut new] = [0; 4];
        for (name, verdict) in verdicts.into_iter().flatten() {
            let (count, shown) = match &verdict {
                Verdict::BothPass => (&mut pass, None),
                Verdict::BothFail(how) => (&mut fail, selection.all.then(|| format!("(alike) {how}"))),
                Verdict::Differs(how) if causes.contains(&format!("`{name}`")) => {
                    (&mut known, selection.all.then(|| format!("(listed) {how}")))
                }
                Verdict::Differs(how) => (&mut new, Some(how.clone())),
            };
            *count += 1;
            shown.into_iter().for_each(|text| println!("{} {name}: {text}", self.name()));
            _ = if matches!(verdict, Verdict::Differs(_)) { differing.insert(name) } else { differing.remove(&name) };
        }
        cache::write(&record, differing.into_iter().map(|name| name + "\n").collect::<String>())?;
        Ok((format!("{:<20}{pass:>10}{fail:>12}{known:>8}{new:>10}\n", self.name()), new == 0))
    }
}

pub fn run(session: &Session, torture: &Torture) -> Result<bool> {
    let manual = cache::read(&cache::workspace().join("docs/corpora.md"))?;
    let causes = manual.split("\n## ").find(|section| section.starts_with("Verdicts")).unwrap_or_default();
    let mut table = format!("{:<20}{:>10}{:>12}{:>8}{:>10}\n", "", "both pass", "fail alike", "listed", "unlisted");
    let mut passed = true;
    for setting in session.settings(&["2"]) {
        let z16 = (setting.tools.arch == Arch::S390x).then_some((Setting { tools: Z16, ..setting }, false));
        for (setting, is_gcc) in [(setting, true), (setting, false)].into_iter().chain(z16) {
            let (row, is_explained) = Column { session, torture, setting, is_gcc }.run(causes)?;
            table += &row;
            passed &= is_explained;
        }
    }
    print!("\n{table}");
    Ok(passed)
}
