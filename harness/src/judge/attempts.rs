//! A case is run several times: once for its costs, again from other stack positions and under interrupts so that luck
//! cannot pass it, and once more with tracing to explain a failure.

use spillcheck_machine::{Attempt, Blame, Watch};

use super::trial::{End, Observed, Trial};
use super::{Context, expect};
use crate::outcome::Setback;
use crate::problem::{Problem, suggestion};
use crate::spec::{Check, Text};

/// What the case's call did, and the ways in which that was wrong.
type Verdict = Result<(Observed, Vec<Problem>), Setback>;

fn judge(trial: &mut Trial, checks: &[&Check]) -> Verdict {
    let mut observed = trial.run()?;
    let problems = expect::behaviour(trial, checks, &mut observed)?;
    Ok((observed, problems))
}

fn has_failed(verdict: &Verdict) -> bool {
    verdict.as_ref().map_or_else(|setback| matches!(setback, Setback::Failed(..)), |(_, problems)| !problems.is_empty())
}

impl Context<'_> {
    /// Runs the case in every way that it must pass. What is observed is from the first, unless another went wrong.
    pub(super) fn attempt(&self, checks: &[&Check], watch: &Watch, terse: bool) -> Verdict {
        let handler = self.case.setup.interrupt.as_ref().map(|name| self.handler(name)).transpose()?;
        let (first, further) = self.attempt_once(Attempt::first(0), checks, watch, handler, terse);
        // Only the log of stores is judged. The rest of a recording is for costs.
        let watch = Watch { stores: watch.stores, unwind_tables: watch.unwind_tables, ..Watch::default() };
        for attempt in further {
            let (verdict, _) = self.attempt_once(attempt, checks, &watch, None, terse);
            if !verdict.as_ref().is_ok_and(|(_, problems)| problems.is_empty()) {
                return verdict;
            }
        }
        first
    }

    /// Also returns the attempts that should follow, if this is the first and has passed.
    fn attempt_once(
        &self,
        attempt: Attempt,
        checks: &[&Check],
        watch: &Watch,
        handler: Option<u64>,
        terse: bool,
    ) -> (Verdict, Vec<Attempt>) {
        let mut trial = match Trial::new(self, attempt, watch, None) {
            Ok(trial) => trial,
            Err(setback) => return (Err(setback), Vec::new()),
        };
        let verdict = judge(&mut trial, checks);
        if !has_failed(&verdict) {
            let goes_on = verdict.is_ok() && attempt.is_costed();
            return (verdict, if goes_on { trial.scope.guest.further_attempts(handler) } else { Vec::new() });
        }
        let replay = trial.scope.guest.replay();
        drop(trial);
        let diagnosis = if terse { String::new() } else { self.diagnose(replay, checks, watch).unwrap_or_default() };
        let explain = |mut problem: Problem| {
            problem.notes.retain(|place| !diagnosis.contains(place));
            problem.note(attempt.to_string()).note(&diagnosis)
        };
        let explained = verdict.map_err(|setback| setback.map(explain)).map(|(observed, mut problems)| {
            problems[0] = explain(problems[0].clone());
            (observed, problems)
        });
        (explained, Vec::new())
    }

    fn diagnose(&self, replay: Attempt, checks: &[&Check], watch: &Watch) -> Option<String> {
        let mut trial = Trial::new(self, replay, watch, None).ok()?;
        let blame = match judge(&mut trial, checks) {
            Ok((Observed { end: End::Fault(fault), .. }, _)) => Blame::Fault(fault),
            Ok((Observed { end: End::Exited(_), .. }, _)) => trial.scope.blame.take().unwrap_or(Blame::Nothing),
            // The end of a call says nothing about wrong output, or about calls that were never made.
            Ok(_) => trial.scope.blame.take()?,
            Err(_) => trial.scope.blame.take().unwrap_or(Blame::Nothing),
        };
        Some(trial.scope.guest.diagnose(&blame)?.to_string())
    }

    /// The location of an interrupt handler, by its own name or its vector's.
    fn handler(&self, name: &Text) -> Result<u64, Problem> {
        let image = &self.linked.image;
        let device = image.target.device().ok_or_else(|| {
            name.problem(format!("{} has no interrupts", image.target.arch)).note("give this case `targets: [avr]`")
        })?;
        let symbol =
            device.vector(name.as_str()).map_or_else(|| name.to_string(), |number| format!("__vector_{number}"));
        // avr-libc points the vectors that have no handler at one that restarts the program.
        let default = image.symbol("__bad_interrupt").map(|symbol| symbol.location);
        let found = image
            .symbol(&symbol)
            .filter(|found| found.is_code && Some(found.location) != default && !image.is_slot(&symbol));
        found.map(|found| found.location).ok_or_else(|| {
            let functions = image.symbols().iter().filter(|symbol| symbol.is_code).map(|symbol| symbol.name.as_str());
            let known = device.vectors().map(|(_, name)| name).chain(functions).filter(|known| *known != name.as_str());
            let hint = if symbol == name.as_str() { suggestion(name.as_str(), known) } else { String::new() };
            name.problem(format!("the program defines no interrupt handler `{symbol}`{hint}"))
        })
    }
}
