//! A run of the fuzzer. A seed decides the program, and also the target, CPU and compiler that it meets.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fastrand::Rng;
use spillc_ir::Arch;
use spillcheck_machine::Target;
use spillcheck_oracle::{Subject, generate, generate_small};

use super::failure::{Build, Failure, SMALL_RAM, Verdict, WRONG_RESULT};
use super::finding::Finding;
use crate::build::{Compiler, Family};
use crate::problem::Problem;
use crate::spec::{Flags, Phase};
use crate::{parallel, process};

/// One message from a compiler, or a missing helper, is one bug, but a wrong result may have many causes, so several of those are reduced.
const REDUCED_PER_KIND: u64 = 6;
const REDUCTION_TIME: Duration = Duration::from_secs(60);
/// If this many programs cannot be judged before any can, none will be.
const HOPELESS: u64 = 20;
/// Wrong results are slow to reduce, so the search has this long to itself.
const HEAD_START: Duration = Duration::from_secs(10);
/// With less RAM than this, hardly any generated program fits.
const LEAST_RAM: u32 = 256;
/// How much longer than an outside compiler may take one program can last, before a compiler in this process is blamed.
const HANG: Duration = Duration::from_secs(120);
const TICK: Duration = Duration::from_millis(100);

/// CPUs that differ in their instructions.
fn cpus(arch: Arch) -> &'static [&'static str] {
    match arch {
        Arch::Avr => &[
            "atmega328p",
            "atmega1284p",
            "atmega1284p",
            "atmega2560",
            "atmega103",
            "atxmega128a1",
            "atmega4809",
            "attiny85",
            "attiny40",
        ],
        Arch::I686 => &["pentium4"],
        Arch::X86_64 => &["x86-64", "x86-64", "x86-64-v2"],
        Arch::S390x => &["z196", "zEC12", "z13", "z13", "z14", "z15"],
    }
}

/// spillc at every level and under every stress, the usual ways most often.
fn spillc_variants() -> Vec<Arc<Compiler>> {
    let mut commands = Vec::new();
    for level in ["-O0", "-O2", "-O2", "-O2", "-Os"] {
        let stresses = ["registers", "witness", "frame", "registers,frame"].map(|modes| format!(" -stress={modes}"));
        for extra in ["", "", "", "", " -relocation-model=pic"].map(String::from).into_iter().chain(stresses) {
            commands.extend(["", "", " -verify-machineinstrs"].map(|verify| format!("spillc {level}{extra}{verify}")));
        }
    }
    commands.iter().map(|command| Arc::new(command.parse().expect("spillc takes these options"))).collect()
}

pub(crate) struct Campaign {
    /// Each target, with the compilers that can build for it.
    targets: Vec<(Target, Vec<Arc<Compiler>>)>,
    pub seeds: Range<u64>,
    pub time: Option<Duration>,
    pub stop_at_first: bool,
    pub out: PathBuf,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub started: u64,
    pub passed: u64,
    pub too_large: u64,
    pub unjudged: u64,
    /// The first seed that could not be judged, and why.
    pub first_unjudged: Option<(u64, Problem)>,
    /// How many programs failed in each way.
    pub failures: BTreeMap<(Arch, String), u64>,
    pub findings: u64,
    /// What stopped the run early.
    pub error: Option<String>,
    distinct: BTreeSet<(Arch, String, BTreeSet<&'static str>)>,
    /// The seeds that are being compiled or run, since when.
    running: BTreeMap<u64, Instant>,
    /// Findings that are saved but not yet reduced, with their seeds.
    backlog: VecDeque<(u64, Finding)>,
    reducing_time: Duration,
    /// Summaries that have not been shown yet.
    news: Vec<String>,
}

fn lock(tally: &Mutex<Tally>) -> MutexGuard<'_, Tally> {
    tally.lock().unwrap_or_else(PoisonError::into_inner)
}

fn name(seed: u64, finding: &Finding) -> String {
    let words = finding.failure.kind.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    format!("{}-{}-{seed}", finding.subject.arch, words.take(4).collect::<Vec<_>>().join("-").to_lowercase())
}

/// Whether a reduced miscompilation is worth a change of symptom. A wrong result is the easiest kind to read.
fn is_long(finding: &Finding) -> bool {
    finding.failure.phase == Phase::Run && finding.lines() > if finding.failure.kind == WRONG_RESULT { 20 } else { 12 }
}

impl Campaign {
    /// With no targets, all of them; with no compilers, every variant of spillc.
    pub fn new(targets: &[Target], compilers: &[Arc<Compiler>]) -> Result<Campaign, String> {
        let compilers = if compilers.is_empty() { spillc_variants() } else { compilers.to_vec() };
        if let Some(compiler) = compilers.iter().find(|compiler| !compiler.accepts(crate::build::Language::Ir)) {
            return Err(format!("`{}` cannot compile LLVM IR, which is what the fuzzer writes", compiler.command));
        }
        let all = if targets.is_empty() {
            Arch::ALL.iter().map(|&arch| Target::new(arch)).collect()
        } else {
            targets.to_vec()
        };
        let able = |target: &Target| {
            compilers.iter().filter(|compiler| compiler.retarget(target).is_ok()).cloned().collect::<Vec<_>>()
        };
        let targets: Vec<_> =
            all.into_iter().map(|target| (target.clone(), able(&target))).filter(|pair| !pair.1.is_empty()).collect();
        if targets.is_empty() {
            return Err("no compiler that is given builds for a target that is given".into());
        }
        let mut built = targets.iter().flat_map(|(target, able)| able.iter().flat_map(|it| it.retarget(target)));
        if let Some(target) = built.find(|target| target.device().is_some_and(|device| device.ram_size < LEAST_RAM)) {
            return Err(format!("{target} is too small; generated programs need {LEAST_RAM} bytes of RAM"));
        }
        Ok(Campaign { targets, seeds: 0..0, time: None, stop_at_first: false, out: PathBuf::new() })
    }

    fn draw(&self, seed: u64) -> (Subject, Build) {
        let (mut rng, (target, compilers)) =
            (Rng::with_seed(!seed), &self.targets[(seed % self.targets.len() as u64) as usize]);
        let (compiler, cpus) = (compilers[rng.usize(..compilers.len())].clone(), cpus(target.arch));
        let cpu = target.cpu.clone().unwrap_or_else(|| cpus[rng.usize(..cpus.len())].into());
        let target = Target { arch: target.arch, cpu: Some(cpu) };
        let target = compiler.retarget(&target).unwrap_or(target);
        let subject = match target.device() {
            Some(device) if device.ram_size < SMALL_RAM => generate_small(seed),
            // Of our targets, LLVM has statepoints on x86-64 alone.
            _ => generate(target.arch, seed, compiler.family == Family::Spillc || target.arch == Arch::X86_64),
        };
        (subject, Build { target, compiler, flags: Flags::default() })
    }

    /// Runs to the end, calling `show` often with the tally and the findings that are new.
    ///
    /// A compiler that hangs inside this process cannot be stopped. Its program is then saved as it is, and `show` gets
    /// `true` and must end the process.
    pub fn run(&self, threads: usize, show: &(dyn Fn(&Tally, &[String], bool) + Sync)) -> Tally {
        let (tally, start, (finished, watching)) = (Mutex::default(), Instant::now(), std::sync::mpsc::channel::<()>());
        std::thread::scope(|scope| {
            let tally = &tally;
            scope.spawn(move || {
                loop {
                    let is_over = watching.recv_timeout(TICK) != Err(std::sync::mpsc::RecvTimeoutError::Timeout);
                    let hung = lock(tally)
                        .running
                        .iter()
                        .find(|(_, since)| since.elapsed() > HANG + process::timeout())
                        .map(|entry| *entry.0);
                    hung.inspect(|&seed| self.keep_hang(seed, tally));
                    let mut tally = lock(tally);
                    let news = std::mem::take(&mut tally.news);
                    show(&tally, &news, hung.is_some());
                    if is_over {
                        break;
                    }
                }
            });
            parallel::map(&vec![(); threads], threads, |()| self.work(tally, start));
            drop(finished);
        });
        tally.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Searches, giving about a quarter of the time to reductions, and then finishes those.
    fn work(&self, tally: &Mutex<Tally>, start: Instant) {
        let next =
            |wanted: &dyn Fn(&Tally) -> bool| Some(lock(tally)).filter(|tally| wanted(tally))?.backlog.pop_front();
        let is_due = |tally: &Tally| {
            let does_not_build = tally.backlog.front().is_some_and(|entry| entry.1.failure.phase != Phase::Run);
            does_not_build || tally.reducing_time * 4 < start.elapsed() && start.elapsed() > HEAD_START
        };
        while self.step(tally, start).is_some() {
            next(&is_due).into_iter().for_each(|entry| self.reduce(entry, false, tally));
        }
        let end = Instant::now();
        while let Some(entry) = next(&|_| true) {
            self.reduce(entry, end.elapsed() > REDUCTION_TIME, tally);
        }
    }

    /// Tries the next seed, if the run goes on.
    fn step(&self, shared: &Mutex<Tally>, start: Instant) -> Option<()> {
        let seed = {
            let mut tally = lock(shared);
            let is_hopeless = tally.unjudged >= HOPELESS && tally.passed == 0 && tally.failures.is_empty();
            let is_late = self.time.is_some_and(|time| start.elapsed() >= time);
            let goes_on =
                !(is_hopeless || is_late || tally.error.is_some() || self.stop_at_first && !tally.failures.is_empty());
            let seed =
                self.seeds.start.checked_add(tally.started).filter(|seed| goes_on && self.seeds.contains(seed))?;
            tally.started += 1;
            tally.running.insert(seed, Instant::now());
            seed
        };
        let tried = catch_unwind(AssertUnwindSafe(|| {
            let (subject, build) = self.draw(seed);
            let verdict = build.check(&subject);
            let mut tally = lock(shared);
            tally.running.remove(&seed);
            match verdict {
                Verdict::Passed => tally.passed += 1,
                Verdict::TooLarge => tally.too_large += 1,
                Verdict::Unjudged(problem) => return Some(problem),
                Verdict::Failed(failure) => {
                    drop(tally);
                    if let Err(error) = self.keep(seed, Finding { subject, build, failure }, shared) {
                        lock(shared).error = Some(error);
                    }
                }
            }
            None
        }));
        let crashed = |panic: Box<dyn std::any::Any + Send>| {
            Some(Problem::new(format!("spillcheck crashed: {}", crate::panic_message(&*panic))))
        };
        if let Some(problem) = tried.unwrap_or_else(crashed) {
            let mut tally = lock(shared);
            tally.running.remove(&seed);
            tally.unjudged += 1;
            tally.first_unjudged.get_or_insert((seed, problem));
        }
        Some(())
    }

    /// Counts a failure and, unless there have been enough like it, saves it whole and has it reduced.
    fn keep(&self, seed: u64, finding: Finding, tally: &Mutex<Tally>) -> Result<(), String> {
        let (arch, kind) = (finding.subject.arch, finding.failure.kind.clone());
        let earlier = {
            let mut tally = lock(tally);
            let count = tally.failures.entry((arch, kind.clone())).or_default();
            std::mem::replace(count, *count + 1)
        };
        if earlier
            >= if finding.failure.phase == Phase::Run && kind != "undefined fault" { REDUCED_PER_KIND } else { 1 }
        {
            return Ok(());
        }
        finding.save(&self.out, &name(seed, &finding))?;
        let mut tally = lock(tally);
        // What does not compile is quick to reduce, and so is a short program.
        let effort = |finding: &Finding| (finding.failure.phase == Phase::Run, finding.lines());
        let place = tally.backlog.partition_point(|(_, other)| effort(other) <= effort(&finding));
        tally.backlog.insert(place, (seed, finding));
        Ok(())
    }

    /// Replaces a saved finding by its reduction, or drops it if it is like another. When time is up, one of the same
    /// kind is like enough.
    fn reduce(&self, (seed, finding): (u64, Finding), is_late: bool, shared: &Mutex<Tally>) {
        let (arch, first_name, start) = (finding.subject.arch, name(seed, &finding), Instant::now());
        if is_late && lock(shared).distinct.iter().any(|known| (known.0, &known.1) == (arch, &finding.failure.kind)) {
            return Finding::discard(&self.out, &first_name);
        }
        let reduced = catch_unwind(AssertUnwindSafe(|| match finding.reduce(REDUCTION_TIME) {
            long if is_long(&long) => long.reduce_to_any_symptom(REDUCTION_TIME),
            short => short,
        }));
        let mut tally = lock(shared);
        tally.reducing_time += start.elapsed();
        let saved = match reduced {
            Ok(finding) if !tally.distinct.insert((arch, finding.failure.kind.clone(), finding.operations())) => {
                return Finding::discard(&self.out, &first_name);
            }
            Ok(finding) => finding.save(&self.out, &name(seed, &finding)).map(|spec| {
                if name(seed, &finding) != first_name {
                    Finding::discard(&self.out, &first_name);
                }
                finding.summary(&spec)
            }),
            Err(panic) => Err(format!("the reducer crashed on {first_name}: {}", crate::panic_message(&*panic))),
        };
        tally.findings += 1;
        match saved {
            Ok(summary) => tally.news.push(summary),
            Err(error) => tally.error = Some(error),
        }
    }

    fn keep_hang(&self, seed: u64, tally: &Mutex<Tally>) {
        let (subject, build) = self.draw(seed);
        let failure = Failure {
            phase: Phase::Compile,
            kind: "hang".into(),
            problem: Problem::new("the compiler does not finish"),
        };
        let (arch, finding) = (subject.arch, Finding { subject, build, failure });
        let saved = finding.save(&self.out, &name(seed, &finding));
        let mut tally = lock(tally);
        tally.failures.insert((arch, "hang".into()), 1);
        tally.findings += 1;
        tally.news.push(saved.map_or_else(|error| error, |spec| finding.summary(&spec)));
    }
}
