//! Runs a suite of programs through spillc and llc, and reports who passes what.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::session::{Backend, Session, Setting};
use crate::{Result, cache, machine};

/// With no more failures than this, each is shown in full.
const FEW: usize = 3;

/// What a compiled program must do.
pub enum Expect {
    Compiles,
    /// Exit with 0.
    Succeeds,
    Prints(String),
}

pub struct Program {
    pub ir: PathBuf,
    /// Objects to link it with.
    pub objects: Vec<PathBuf>,
    pub expect: Expect,
}

pub trait Suite: Sync {
    /// Its folder in the cache.
    fn name(&self) -> &str;

    fn programs(&self) -> Vec<String>;

    /// Makes one program's IR, or says why there is none for this setting.
    fn prepare(&self, name: &str, setting: Setting) -> Result<Program>;

    /// Whether spillc must pass even the programs that llc fails, because all are known to be valid.
    fn all_are_valid(&self) -> bool {
        true
    }
}

/// The names of `count` programs that a generator makes from seeds.
pub fn seeds(count: u32) -> Vec<String> {
    (1..=count).map(|seed| format!("{seed:04}")).collect()
}

/// Has clang turn `source` into IR, once.
pub fn clang_ir(folder: &Path, name: &str, setting: Setting, source: &Path, flags: &[String]) -> Result<PathBuf> {
    cache::attempted(folder.join(format!("{name}.ll")), |ir| {
        let mut clang = setting.tools.clang();
        clang.args(["-std=gnu17", "-Wno-everything", "-S", "-emit-llvm", &setting.flag()]).args(flags);
        spillcheck_toolchain::succeed(clang.arg(source).arg("-o").arg(ir)).map(drop)
    })
}

fn judge(session: &Session, backend: Backend, setting: Setting, program: &Program, folder: &Path) -> Result<()> {
    let [object, executable] = ["program.o", "program.elf"].map(|name| folder.join(name));
    if let Expect::Compiles = program.expect {
        return session.compile(backend, setting, &program.ir, "obj", &object);
    }
    if backend == Backend::Spillc && session.selection.own_runtime && program.objects.is_empty() {
        session.compile(backend, setting, &program.ir, "exe", &executable)?;
    } else {
        session.compile(backend, setting, &program.ir, "obj", &object)?;
        machine::link(setting.tools, &[&[object], &program.objects[..]].concat(), &executable)?;
    }
    match (machine::run(setting.tools, &executable)?.output, &program.expect) {
        (printed, Expect::Prints(expected)) if printed != *expected => {
            Err(format!("run: wrong output\nexpected: {expected}\nprinted: {printed}"))
        }
        _ => Ok(()),
    }
}

struct Verdict {
    name: String,
    program: Program,
    llc_passes: bool,
    ours: Result<()>,
}

/// Runs the selected programs. Tells whether spillc passed all that it should.
pub fn run(session: &Session, suite: &dyn Suite) -> Result<bool> {
    let mut table = format!("{:<12}{:>9}{:>8}{:>8}{:>13}\n", suite.name(), "programs", "spillc", "llc", "only llc");
    let mut passed = true;
    for setting in session.settings(&["0", "2"]) {
        let verdicts = run_setting(session, suite, setting)?;
        let count = |test: fn(&Verdict) -> bool| verdicts.iter().filter(|verdict| test(verdict)).count();
        let column = format!("{} {}", setting.tools.name(), setting.flag());
        let llc = if asks_llc(session, suite) { count(|verdict| verdict.llc_passes).to_string() } else { "-".into() };
        if session.selection.prepare {
            table += &format!("{column:<12}{:>9}{:>8}{llc:>8}\n", verdicts.len(), "-");
            continue;
        }
        let (ours, behind) =
            (count(|verdict| verdict.ours.is_ok()), count(|verdict| verdict.llc_passes && verdict.ours.is_err()));
        table += &format!("{column:<12}{:>9}{ours:>8}{llc:>8}{behind:>13}\n", verdicts.len());
        let counts = |verdict: &Verdict| verdict.llc_passes || suite.all_are_valid();
        let failures = verdicts.iter().filter(|verdict| verdict.ours.is_err());
        passed &= !failures.clone().any(counts);
        let shown: Vec<_> = failures.filter(|verdict| counts(verdict) || session.selection.all).collect();
        show_failures(session, setting, &setting.folder(suite.name()), &shown)?;
    }
    print!("\n{table}");
    Ok(passed)
}

/// Whether llc runs on every program, and not only where spillc fails.
fn asks_llc(session: &Session, suite: &dyn Suite) -> bool {
    session.selection.all || !suite.all_are_valid()
}

fn run_setting(session: &Session, suite: &dyn Suite, setting: Setting) -> Result<Vec<Verdict>> {
    let (folder, selection) = (setting.folder(suite.name()), &session.selection);
    let record = folder.join("spillc-failed.txt");
    let mut failed: BTreeSet<_> = cache::read(&record).unwrap_or_default().lines().map(String::from).collect();
    let names = session
        .select(suite.programs().into_iter().filter(|name| !selection.failed || failed.contains(name)).collect());
    let one = |name: &String| -> Result<Result<Verdict>> {
        let program = match suite.prepare(name, setting) {
            Err(message) if message.starts_with(spillcheck_toolchain::CANNOT_RUN) => return Err(message),
            Err(reason) => return Ok(Err(format!("{name}: {reason}"))),
            Ok(program) => program,
        };
        let scratch = cache::scratch()?;
        let judge = |backend| judge(session, backend, setting, &program, scratch.path());
        let ours = if selection.prepare { Ok(()) } else { judge(Backend::Spillc) };
        let answer = folder.join(program.ir.with_extension("llc").file_name().expect("IR is in a file"));
        let ask = || cache::remembered(answer, || judge(Backend::Llc).map(|()| String::new()));
        let llc = if asks_llc(session, suite) || ours.is_err() { ask() } else { Ok(String::new()) };
        match llc {
            Err(message) if message.starts_with(spillcheck_toolchain::CANNOT_RUN) => Err(message),
            _ => Ok(Ok(Verdict { name: name.clone(), program, llc_passes: llc.is_ok(), ours })),
        }
    };
    let results = names.par_iter().map(one).collect::<Result<Vec<_>>>()?;
    if let (Some(Err(reason)), true) = (results.first(), results.iter().all(Result::is_err)) {
        println!("{} {}: nothing to run; {reason}", setting.tools.name(), setting.flag());
    }
    let verdicts: Vec<_> = results.into_iter().flatten().collect();
    if !selection.prepare {
        for Verdict { name, ours, llc_passes, .. } in &verdicts {
            failed.remove(name);
            failed.extend((ours.is_err() && (*llc_passes || suite.all_are_valid())).then(|| name.clone()));
        }
        cache::write(&record, failed.into_iter().map(|name| name + "\n").collect::<String>())?;
    }
    Ok(verdicts)
}

/// A message's first lines without their numbers and names, so that failures with one cause are listed together.
fn cause(message: &str) -> String {
    let message = message.split("; its largest").next().unwrap_or_default();
    let start = message.lines().take(if message.contains("panicked") { 2 } else { 1 }).collect::<Vec<_>>().join(" ");
    let general = |word: &&str| {
        !word.starts_with(['%', '@', ':', '(']) && !word.contains("/tmp/") && word.parse::<u64>().is_err()
    };
    start
        .split(", used by")
        .next()
        .unwrap_or_default()
        .split(' ')
        .filter(general)
        .take(30)
        .collect::<Vec<_>>()
        .join(" ")
}

fn show_failures(session: &Session, setting: Setting, folder: &Path, failures: &[&Verdict]) -> Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    println!("\n{} {}, with IR in {}", setting.tools.name(), setting.flag(), folder.display());
    let message = |verdict: &Verdict| verdict.ours.clone().err().unwrap_or_default();
    if failures.len() <= FEW {
        for verdict in failures {
            // Build it once more, where it can be inspected.
            let kept = folder.join(format!("{}.kept", verdict.name));
            std::fs::create_dir_all(&kept).map_err(cache::about(&kept))?;
            let _ = judge(session, Backend::Spillc, setting, &verdict.program, &kept);
            let lines: Vec<_> = message(verdict).lines().take(40).map(String::from).collect();
            println!("  {}: {}", verdict.name, lines.join("\n    "));
            let flags = setting.tools.llc_flags().join(" ");
            println!("    spillc {} {flags} {}", setting.flag(), verdict.program.ir.display());
            println!("    the files are in {}", kept.display());
        }
        return Ok(());
    }
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for verdict in failures {
        let size = verdict.program.ir.metadata().map_or(0, |file| file.len());
        let note = if verdict.llc_passes { "" } else { " (llc too)" };
        by_cause.entry(cause(&message(verdict))).or_default().push((size, format!("{}{note}", verdict.name)));
    }
    let mut by_cause: Vec<_> = by_cause.into_iter().collect();
    by_cause.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    for (cause, mut names) in by_cause {
        // The smallest programs are the easiest to debug.
        names.sort();
        let shown: Vec<_> =
            names.iter().take(if session.selection.all { usize::MAX } else { 8 }).map(|(_, name)| &name[..]).collect();
        println!(
            "{:>6}  {cause}\n        {}{}",
            names.len(),
            shown.join(" "),
            if shown.len() < names.len() { " ..." } else { "" }
        );
    }
    Ok(())
}
