//! A finished run, and the forms it is shown in.

pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
mod tables;
pub mod terminal;

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::bench::Comparison;
use crate::outcome::{Outcome, Status};
use crate::suite::{Suite, Test};

pub struct Report<'a> {
    pub suite: &'a Suite,
    /// One for each of the suite's tests.
    pub results: Vec<(Outcome, Duration)>,
    pub elapsed: Duration,
    /// Present in a regression run.
    pub comparison: Option<Comparison>,
    /// Troubles of the run as a whole, such as a missing baseline.
    pub errors: Vec<String>,
}

/// Tests that went wrong in the very same way, as when their program does not compile.
pub struct Trouble<'a> {
    pub status: Status,
    pub tests: Vec<&'a Test>,
    pub explanation: String,
}

impl Report<'_> {
    pub fn records(&self) -> impl Iterator<Item = (&Test, &Outcome)> {
        self.suite.tests.iter().zip(self.results.iter().map(|result| &result.0))
    }

    pub fn count(&self, status: Status) -> usize {
        self.records().filter(|(_, outcome)| outcome.status == status).count()
    }

    /// Everything that kept tests from being run at all, ready to print.
    pub fn all_errors(&self) -> impl Iterator<Item = String> {
        let own = self.errors.iter().map(|error| format!("error: {error}"));
        self.suite.errors.iter().map(|error| error.message.clone()).chain(own)
    }

    /// 0 if all passed, 1 if something failed, and otherwise 2.
    pub fn exit_code(&self) -> u8 {
        if self.count(Status::Failed) > 0 || self.comparison.as_ref().is_some_and(Comparison::has_failed) {
            return 1;
        }
        if self.count(Status::Unjudged) > 0 || self.all_errors().next().is_some() { 2 } else { 0 }
    }

    /// As in `12 passed, 1 failed`.
    pub fn summary(&self) -> String {
        let mut counts: Vec<_> = Status::ALL.iter().map(|&status| (self.count(status), status.label())).collect();
        counts.push((
            self.records().filter(|(_, outcome)| !outcome.unchecked.is_empty()).count(),
            "with `executed` not checked",
        ));
        counts.push((self.suite.errors.len(), if self.suite.errors.len() == 1 { "bad spec" } else { "bad specs" }));
        if let Some(Comparison { regressions, gains, new, vanished, .. }) = &self.comparison {
            counts.extend([
                (regressions.len(), "regressed"),
                (gains.len(), "improved"),
                (new.len(), "new"),
                (vanished.len(), "vanished"),
            ]);
        }
        let shown = counts.iter().enumerate().filter(|(index, (count, _))| *index == 0 || *count > 0);
        shown.map(|(_, (count, label))| format!("{count} {label}")).collect::<Vec<_>>().join(", ")
    }

    pub fn troubles(&self) -> Vec<Trouble<'_>> {
        let (mut troubles, mut positions) = (Vec::<Trouble>::new(), FxHashMap::default());
        for (test, outcome) in self.records().filter(|(_, outcome)| outcome.status.is_bad()) {
            let explanation = test.explain(outcome);
            match *positions.entry((outcome.status, explanation.clone())).or_insert(troubles.len()) {
                at if at == troubles.len() => {
                    troubles.push(Trouble { status: outcome.status, tests: vec![test], explanation })
                }
                at => troubles[at].tests.push(test),
            }
        }
        troubles
    }
}

/// A test's costs in a few words.
fn cost_text(outcome: &Outcome) -> String {
    match outcome.measured.as_ref().map(|measured| (measured, measured.costs)) {
        Some((_, Some(costs))) => {
            let time = costs
                .cycles
                .map_or_else(|| format!("{} instructions", costs.instructions), |cycles| format!("{cycles} cycles"));
            format!("{time}, {} bytes of stack", costs.stack)
        }
        Some((measured, None)) => format!("{} bytes of flash, {} of RAM", measured.flash, measured.ram),
        None => String::new(),
    }
}
