//! Tries a program on a compiler, and names the kind of failure so that two can be told apart.

use std::sync::Arc;

use spillcheck_machine::Target;
use spillcheck_oracle::Subject;

use super::spec_text;
use crate::build::{Built, Compiler, Input, Program};
use crate::judge::{Detail, judge};
use crate::outcome::{Outcome, Setback, Status};
use crate::problem::{Problem, Source};
use crate::spec::{Flags, Phase, Spec};

/// With this much RAM or less, a generated program may rightly run out of stack.
pub(super) const SMALL_RAM: u32 = 2048;

pub(super) const WRONG_RESULT: &str = "wrong result";

const ENDLESS: &str = "limit fault";

/// How a program is built.
#[derive(Clone)]
pub(crate) struct Build {
    pub target: Target,
    pub compiler: Arc<Compiler>,
    pub flags: Flags,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub phase: Phase,
    /// The message without what differs from one program to the next.
    pub kind: String,
    pub problem: Problem,
}

impl Failure {
    /// Whether `other` may take its place in a reduction. A run that does not end is slow to judge and says little, so
    /// that gives way to any other symptom.
    pub fn admits(&self, other: &Failure) -> bool {
        other.kind == self.kind || self.kind == ENDLESS && other.phase == Phase::Run
    }
}

pub(crate) enum Verdict {
    Passed,
    Failed(Failure),
    /// The program does not fit the device.
    TooLarge,
    Unjudged(Problem),
}

impl Build {
    pub fn check(&self, subject: &Subject) -> Verdict {
        self.check_with(subject, Detail { terse: true, ..Detail::default() })
    }

    /// What goes wrong, with the instructions that led to it.
    pub fn explain(&self, subject: &Subject) -> Option<Problem> {
        match self.check_with(subject, Detail::default()) {
            Verdict::Failed(failure) => Some(failure.problem),
            _ => None,
        }
    }

    fn check_with(&self, subject: &Subject, detail: Detail) -> Verdict {
        let outcome = || {
            let text = spec_text::spec("program.ll", &self.target, &self.flags, subject.run.as_ref());
            let spec = Spec::parse(Source::new("program.yaml", text))?;
            let program =
                Program { flags: self.flags.clone(), ..Program::new([Input::ir("program.ll", subject.text.as_str())]) };
            Ok::<_, Setback>(judge(&spec, &spec.cases[0], &Built::new(&program, &self.target, &self.compiler)?, detail))
        };
        self.verdict(outcome().unwrap_or_else(Outcome::from))
    }

    /// The same build by a spillc that gets `subject` right, if there is one.
    pub fn second_opinion(&self, subject: &Subject) -> Option<Build> {
        let compilers = ["spillc -O0", "spillc -O2"].into_iter().flat_map(str::parse::<Compiler>);
        let mut builds = compilers.map(|it| Build { compiler: Arc::new(it), flags: Flags::default(), ..self.clone() });
        builds.find(|build| matches!(build.check(subject), Verdict::Passed))
    }

    pub fn verdict(&self, outcome: Outcome) -> Verdict {
        let is_small = self.target.device().is_some_and(|device| device.ram_size <= SMALL_RAM);
        match (outcome.status, outcome.phase, outcome.problems.into_iter().next()) {
            (_, _, Some(problem))
                if ["the program needs", "do not fit in the RAM", "do not fit on the stack"]
                    .iter()
                    .any(|text| problem.mentions(text))
                    || is_small && problem.mentions("stack-overflow") =>
            {
                Verdict::TooLarge
            }
            (Status::Failed, Some(phase), Some(problem)) => {
                Verdict::Failed(Failure { phase, kind: kind(phase, &problem), problem })
            }
            (Status::Unjudged, _, Some(problem)) => Verdict::Unjudged(problem),
            _ => Verdict::Passed,
        }
    }
}

fn kind(phase: Phase, problem: &Problem) -> String {
    let message = problem.message.lines().next().unwrap_or_default();
    if phase == Phase::Run {
        let fault = message.split_once("faulted (").and_then(|(_, rest)| rest.split_once(')'));
        // A program that checks itself ends in one of these ways when it gets a wrong value.
        let fault = fault.filter(|(kind, _)| !["abort", "panic"].contains(kind));
        return fault.map_or_else(|| WRONG_RESULT.into(), |(kind, _)| format!("{kind} fault"));
    }
    // A crash of LLVM has no message, but names its pass.
    let mut lines = problem.notes.iter().flat_map(|note| note.lines());
    let pass = lines.rfind(|line| line.contains("Running pass '")).and_then(|line| line.split('\'').nth(1));
    if let Some(pass) = pass.filter(|_| !message.contains("failed:")) {
        return format!("crash in {pass}");
    }
    let message = message.split(" in function").next().unwrap_or(message);
    let is_particular = |word: &str| word.contains(|c: char| c.is_ascii_digit() || "`'\"/@%<".contains(c));
    let is_filler = |word: &str| ["failed", "error", "ERROR", "LLVM", ""].contains(&word);
    let words = message
        .split_whitespace()
        .filter(|word| !is_particular(word))
        .map(|word| word.trim_matches(|c: char| !c.is_alphabetic()));
    words.filter(|word| !is_filler(word)).take(8).collect::<Vec<_>>().join(" ")
}
