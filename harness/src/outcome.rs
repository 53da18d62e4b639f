//! Verdicts.

use spillcheck_machine::{Costs, Target};

use crate::problem::{Problem, Span};
use crate::profile::Profile;
use crate::spec::Phase;

/// Why a step of a test could not go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setback {
    /// The compiler or its code is at fault.
    Failed(Phase, Problem),
    /// The spec, the tools or the harness stand in the way of a verdict.
    Unjudged(Problem),
}

impl Setback {
    pub fn problem(&self) -> &Problem {
        let (Setback::Failed(_, problem) | Setback::Unjudged(problem)) = self;
        problem
    }

    pub(crate) fn map(self, change: impl FnOnce(Problem) -> Problem) -> Setback {
        match self {
            Setback::Failed(phase, problem) => Setback::Failed(phase, change(problem)),
            Setback::Unjudged(problem) => Setback::Unjudged(change(problem)),
        }
    }

    pub(crate) fn or_at(self, span: Span) -> Setback {
        self.map(|problem| problem.or_at(span))
    }
}

impl From<Problem> for Setback {
    fn from(problem: Problem) -> Setback {
        Setback::Unjudged(problem)
    }
}

impl From<String> for Setback {
    fn from(message: String) -> Setback {
        Setback::Unjudged(message.into())
    }
}

impl From<std::io::Error> for Setback {
    fn from(error: std::io::Error) -> Setback {
        format!("cannot use a temporary file: {error}").into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    /// It failed as the spec says it does.
    KnownFailure,
    /// The compiler cannot build this program for this target.
    Skipped,
    Unjudged,
}

impl Status {
    pub const ALL: [Status; 5] =
        [Status::Passed, Status::Failed, Status::KnownFailure, Status::Skipped, Status::Unjudged];

    /// Words that follow a count.
    pub fn label(self) -> &'static str {
        ["passed", "failed", "failed as known", "skipped", "could not be judged"][self as usize]
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Status::Failed | Status::Unjudged)
    }
}

/// The verdict on one case, for one target and compiler.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    /// Where a failure happened.
    pub phase: Option<Phase>,
    /// What went wrong, or why the test was skipped.
    pub problems: Vec<Problem>,
    /// Expectations that could not be checked with this compiler.
    pub unchecked: Vec<String>,
    /// Present if the program behaved rightly, even if it broke a budget.
    pub measured: Option<Measured>,
}

impl Outcome {
    pub(crate) fn new(status: Status, problems: Vec<Problem>) -> Outcome {
        Outcome { status, phase: None, problems, unchecked: Vec::new(), measured: None }
    }
}

impl From<Setback> for Outcome {
    fn from(setback: Setback) -> Outcome {
        match setback {
            Setback::Failed(phase, problem) => {
                Outcome { phase: Some(phase), ..Outcome::new(Status::Failed, vec![problem]) }
            }
            Setback::Unjudged(problem) => Outcome::new(Status::Unjudged, vec![problem]),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Measured {
    /// With its CPU named.
    pub target: Target,
    /// `None` for a case that does not run.
    pub costs: Option<Costs>,
    /// The whole program's bytes.
    pub flash: u64,
    pub ram: u64,
    /// Only if it was asked for.
    pub profile: Option<Profile>,
    /// Each count that the spec bounds, by the place of its bounds.
    pub counts: Vec<(Span, u64)>,
}

impl std::fmt::Display for Setback {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Problem { message, notes, .. } = self.problem();
        f.write_str(message)?;
        notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl std::error::Error for Setback {}
