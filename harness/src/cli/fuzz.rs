//! `spillcheck fuzz`.

use std::io::IsTerminal;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use spillcheck_machine::Target;

use super::{print, say};
use crate::build::Compiler;
use crate::fuzz::{Campaign, Tally};
use crate::outcome::Setback;
use crate::parallel;

const DEFAULT_SECONDS: u64 = 60;
/// How often a log, which cannot show a bar, gets a line of progress.
const LOG_SECONDS: u64 = 30;

const EXAMPLES: &str = "\
Examples:
  spillcheck fuzz                                            spillc, for a minute
  spillcheck fuzz --target avr --compiler llc-22 --first
  spillcheck fuzz --seed 5000000 --programs 1000000          one machine's share of a long run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Fuzz {
    /// A target, or TARGET:CPU; may be repeated [default: all, each on several CPUs]
    #[arg(long = "target", value_name = "T")]
    targets: Vec<Target>,
    /// A compiler as typed in a shell, such as 'llc-22 -O0'; may be repeated
    /// [default: spillc at every level and under every stress]
    #[arg(long = "compiler", value_name = "CMD", value_parser = super::compiler)]
    compilers: Vec<Arc<Compiler>>,
    /// The first program's seed; the others follow it [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Start no program after this long [default: 60, or no limit with --programs]
    #[arg(long, value_name = "N")]
    seconds: Option<NonZeroU64>,
    /// Try this many programs
    #[arg(long, value_name = "N")]
    programs: Option<NonZeroU64>,
    /// Stop at the first finding
    #[arg(long)]
    first: bool,
    /// The folder for findings
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// How many programs to try at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

fn progress(tally: &Tally, start: Instant) -> String {
    let seconds = start.elapsed().as_secs_f64();
    let others = [
        (tally.failures.values().sum(), "failed"),
        (tally.too_large, "did not fit"),
        (tally.unjudged, "could not be judged"),
    ];
    let others: String =
        others.iter().filter(|other| other.0 > 0).map(|(count, label)| format!(", {count} {label}")).collect();
    let rate = tally.started as f64 / seconds;
    let (passed, findings, decimals) = (tally.passed, tally.findings, if rate < 10.0 { 2 } else { 0 });
    format!("{passed} passed{others} in {seconds:.1} s ({rate:.decimals$} a second); findings: {findings}")
}

impl Fuzz {
    pub fn main(self) -> Result<u8, Setback> {
        let (first, mut campaign) =
            (self.seed.unwrap_or_else(|| fastrand::u32(..).into()), Campaign::new(&self.targets, &self.compilers)?);
        let seconds = self.seconds.map(u64::from).or(self.programs.is_none().then_some(DEFAULT_SECONDS));
        campaign.seeds = first..first.saturating_add(self.programs.map_or(u64::MAX, u64::from));
        (campaign.time, campaign.stop_at_first, campaign.out) =
            (seconds.map(Duration::from_secs), self.first, self.out);
        // A crash of the built-in compiler is a finding, and reducing it repeats the crash hundreds of times.
        std::panic::set_hook(Box::new(|_| {}));
        say(format_args!("fuzzing from seed {first}"));
        let (start, bar, logged) = (Instant::now(), ProgressBar::new_spinner(), AtomicU64::new(0));
        let show = |tally: &Tally, news: &[String], is_stuck: bool| {
            bar.set_message(progress(tally, start));
            news.iter().for_each(|summary| _ = bar.suspend(|| print(|out| writeln!(out, "{summary}"))));
            let period = start.elapsed().as_secs() / LOG_SECONDS;
            if logged.swap(period, Ordering::Relaxed) < period && !std::io::stderr().is_terminal() {
                say(progress(tally, start));
            }
            if is_stuck {
                std::process::exit(1);
            }
        };
        let tally = campaign.run(self.jobs.map_or_else(parallel::default_threads, usize::from), &show);
        bar.finish_and_clear();
        print(|out| {
            tally.failures.iter().try_for_each(|((arch, kind), count)| writeln!(out, "{count:>7} {arch}: {kind}"))?;
            writeln!(out, "seeds {first}..{}: {}", first + tally.started, progress(&tally, start))
        })?;
        if let Some((seed, problem)) = &tally.first_unjudged {
            say(problem.clone().note(format!("with seed {seed}")).render(None));
        }
        match tally.error {
            Some(error) => Err(error.into()),
            None if !tally.failures.is_empty() => Ok(1),
            None if tally.unjudged > 0 => Ok(2),
            None if tally.passed == 0 => Err("no program fits the device".to_owned().into()),
            None => Ok(0),
        }
    }
}
