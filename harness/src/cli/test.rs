//! `spillcheck test` and `spillcheck bench`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rustc_hash::FxHashSet;
use spillcheck_machine::Target;

use super::{emit, is_stdout, print, report_path, say};
use crate::bench::{Baseline, Comparison, Tolerance, real};
use crate::build::Compiler;
use crate::judge::Detail;
use crate::outcome::{Outcome, Setback, Status};
use crate::problem::{Problem, counted};
use crate::report::{self, Report};
use crate::suite::{Selection, Suite};
use crate::{parallel, process};

const BASELINE: &str = "spillcheck.baseline.json";
const SPECS: &str = "specs";
/// A run that is over sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub(super) struct Specs {
    /// Specs, or folders to search for *.yaml and *.yml
    #[arg(value_name = "PATH", default_value = SPECS)]
    paths: Vec<PathBuf>,
    /// A compiler as typed in a shell, such as 'llc-22 -O0' or 'avr-gcc -Os'; may be repeated
    /// [default: the spec's, else spillc -O0 and spillc -O2]
    #[arg(long = "compiler", value_name = "CMD", value_parser = super::compiler)]
    compilers: Vec<Arc<Compiler>>,
    /// How many tests to run at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
}

impl Specs {
    pub fn selection(&self) -> Selection {
        Selection { paths: self.paths.clone(), compilers: self.compilers.clone(), ..Selection::default() }
    }

    /// Runs a suite, with a progress bar if standard error is a terminal.
    pub fn run<'a>(&self, suite: &'a Suite, detail: Detail, start: Instant) -> Report<'a> {
        let style =
            ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}{eta} left").expect("the template is valid");
        let bar = ProgressBar::new(suite.tests.len() as u64).with_style(style);
        let (done, bad) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let progress = |outcome: &Outcome| {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            let bad =
                bad.fetch_add(outcome.status.is_bad().into(), Ordering::Relaxed) + usize::from(outcome.status.is_bad());
            if start.elapsed() > PATIENCE && !bar.is_hidden() {
                bar.set_message(if bad > 0 { format!("{bad} not passed, ") } else { String::new() });
                bar.set_position(done as u64);
            }
        };
        let results = suite.run(detail, self.jobs.map_or_else(parallel::default_threads, usize::from), &progress);
        bar.finish_and_clear();
        let mut report = Report { suite, results, elapsed: start.elapsed(), comparison: None, errors: Vec::new() };
        if suite.errors.is_empty() && report.count(Status::Skipped) == suite.tests.len() {
            let paths = process::shell_line(&self.paths);
            report.errors.push(format!(
                "no test in {paths} is selected{}",
                if suite.tests.is_empty() { "" } else { " that can be built" }
            ));
        }
        report
    }
}

#[derive(clap::Args)]
pub(super) struct Test {
    #[command(flatten)]
    specs: Specs,
    /// Only this target: avr, i686, x86_64 or s390x, with an optional :CPU; may be repeated
    #[arg(long = "target", value_name = "T", value_delimiter = ',')]
    targets: Vec<Target>,
    /// Only tests whose name, target::spec::case::variant, holds TEXT; may be repeated
    #[arg(long = "filter", value_name = "TEXT", allow_hyphen_values = true)]
    filters: Vec<String>,
    /// Print only what went wrong, and the totals
    #[arg(long, short)]
    quiet: bool,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE", value_parser = report_path, help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write every result as JSON
    #[arg(long, value_name = "FILE", value_parser = report_path, help_heading = "Reports")]
    json: Option<PathBuf>,
    /// Write a summary for a pull request
    #[arg(long, value_name = "FILE", value_parser = report_path, help_heading = "Reports")]
    markdown: Option<PathBuf>,
    /// Write one self-contained page
    #[arg(long, value_name = "FILE", value_parser = report_path, help_heading = "Reports")]
    html: Option<PathBuf>,
    /// Write costs by test, function, IR line and origin, as folded stacks for flame graphs
    #[arg(long, value_name = "FILE", value_parser = report_path, help_heading = "Reports")]
    profile: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Bench {
    #[command(flatten)]
    pub options: BenchOptions,
    #[command(flatten)]
    pub test: Test,
}

#[derive(clap::Args)]
pub(super) struct BenchOptions {
    /// The file of recorded costs
    #[arg(long, value_name = "FILE", default_value = BASELINE)]
    baseline: PathBuf,
    /// Record the costs of the selected tests that pass, and keep all other entries
    #[arg(long)]
    save: bool,
    /// An increase to allow, such as cycles=1% or size=8, of cycles, instructions, size, stack or spills; may be repeated
    #[arg(long = "tolerance", value_name = "METRIC=AMOUNT", value_delimiter = ',')]
    tolerances: Vec<Tolerance>,
}

/// Reads the selected specs, with advice for someone who has none yet.
pub(super) fn load(selection: &Selection) -> Result<Suite, Problem> {
    let is_default = selection.paths == [Path::new(SPECS)];
    let advice = if is_default { "name a spec or a folder of them, or start one with `spillcheck init`" } else { "" };
    Suite::load(selection).map_err(|why| Problem::new(why).note(advice))
}

type Render = fn(&Report) -> String;

fn folded_stacks(report: &Report) -> String {
    let mut text = String::new();
    for (test, outcome) in report.records() {
        outcome
            .measured
            .iter()
            .flat_map(|measured| &measured.profile)
            .for_each(|profile| profile.write_folded(&test.name, &mut text));
    }
    text
}

impl Test {
    /// The reports to write. Each needs a place of its own, which is not the baseline's.
    fn reports(&self, baseline: Option<&Path>) -> Result<Vec<(&Path, Render)>, String> {
        let forms: [(_, Render); 5] = [
            (&self.junit, report::junit::render),
            (&self.json, report::json::render),
            (&self.markdown, report::markdown::render),
            (&self.html, report::html::render),
            (&self.profile, folded_stacks),
        ];
        let reports: Vec<_> = forms.into_iter().filter_map(|(path, render)| Some((path.as_deref()?, render))).collect();
        let mut taken = FxHashSet::from_iter([real(baseline.unwrap_or(Path::new(BASELINE)))]);
        let is_device = |path: &Path| path.exists() && !path.is_file();
        match reports.iter().find(|(path, _)| !is_device(path) && !taken.insert(real(path))) {
            Some((path, _)) => Err(format!("{} is taken by the baseline or by another report", path.display())),
            None => Ok(reports),
        }
    }

    pub fn main(&self, bench: Option<&BenchOptions>) -> Result<u8, Setback> {
        let start = Instant::now();
        let reports = self.reports(bench.map(|bench| &*bench.baseline))?;
        let baseline = bench.map(|bench| Baseline::open(&bench.baseline)).transpose()?.flatten();
        let selection =
            Selection { targets: self.targets.clone(), filters: self.filters.clone(), ..self.specs.selection() };
        let suite = load(&selection)?;
        let mut report =
            self.specs.run(&suite, Detail { profile: bench.is_some() || self.profile.is_some(), terse: false }, start);
        let mut saved = None;
        if let Some(BenchOptions { baseline: path, save, tolerances }) = bench {
            if baseline.is_none() && !save {
                report.errors.push(format!("there is no baseline at {}; record one with --save", path.display()));
            }
            let outcomes = report.results.iter().map(|result| &result.0);
            let mut comparison =
                Comparison::new(&baseline.unwrap_or_default(), path, &selection, &suite, outcomes, tolerances);
            if *save && report.errors.is_empty() {
                saved = comparison.save(path).map(|count| (count, path)).map_err(|why| report.errors.push(why)).ok();
            }
            report.comparison = Some(comparison);
        }
        for &(path, render) in &reports {
            report.errors.extend(emit(path, &render(&report)).err());
        }
        if reports.iter().any(|(path, _)| is_stdout(path)) {
            say(report.summary());
        } else if let Err(why) = print(|out| {
            report::terminal::write(&report, self.quiet, out)?;
            saved
                .iter()
                .try_for_each(|(count, path)| writeln!(out, "saved {} in {}", counted(*count, "test"), path.display()))
        }) {
            say(format_args!("error: {why}"));
            report.errors.push(why);
        }
        Ok(report.exit_code())
    }
}
