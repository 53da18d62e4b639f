//! Shrinks a program for as long as it still fails and is still defined.
//!
//! A round cuts each pass's list of edits into some number of parts, and tries each part. The number doubles whenever a
//! round gains little, until every edit is tried by itself. A candidate is printed, read back, which verifies it, and
//! interpreted, which gives its new right behaviour. Only then is the compiler asked.

mod edit;
mod passes;
mod plain;
mod tidy;

use std::hash::BuildHasher;
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashSet};

use self::edit::{Draft, Edit};
use self::passes::{POLISHING, Pass, SHRINKING, Way};
use self::tidy::Sweeps;
use crate::interpret::{Profile, profile};
use crate::{Datum, Subject, interpret};

struct Reducer<'a> {
    best: Subject,
    size: Size,
    profile: Profile,
    /// Those that the failure outlives.
    sweeps: Sweeps,
    /// The hashes of the candidates that the compiler has seen.
    tried: FxHashSet<u64>,
    still_fails: &'a mut dyn FnMut(&Subject) -> bool,
    deadline: Instant,
}

/// Every accepted edit lowers this, so reduction ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    lines: usize,
    /// A call allows more edits than a run from `main` does.
    runs_from_main: bool,
    params: usize,
    /// The characters of the text, and about those of the scenario.
    detail: usize,
}

impl Size {
    fn of(Subject { module, text, run, .. }: &Subject) -> Size {
        let functions = module.globals.values().filter_map(|data| data.as_function());
        let scenario = run.as_ref().map(|run| &run.0);
        let bytes = scenario.iter().flat_map(|it| &it.memory).flat_map(|region| &region.bytes);
        let args = scenario.iter().flat_map(|it| &it.call).flat_map(|call| &call.args);
        let digits = args.map(|arg| if let Datum::Int(bits) = arg { 128 - bits.leading_zeros() as usize } else { 0 });
        Size {
            lines: text.lines().count(),
            runs_from_main: scenario.is_some_and(|scenario| scenario.call.is_none()),
            params: functions.map(|function| module[function.signature].params.len()).sum(),
            detail: text.len() + bytes.map(|&byte| 1 + usize::from(byte != 0)).chain(digits).sum::<usize>(),
        }
    }
}

/// The smallest program found by `deadline` of which `still_fails` holds, as it must of `subject`.
pub fn reduce(subject: Subject, deadline: Instant, still_fails: &mut dyn FnMut(&Subject) -> bool) -> Subject {
    let (profile, size, tried) = (profile_of(&subject), Size::of(&subject), FxHashSet::default());
    let sweeps = Sweeps { dead_code: true, variables: true, phis: true };
    let mut reducer = Reducer { best: subject, size, profile, sweeps, tried, still_fails, deadline };
    loop {
        reducer.converge(SHRINKING);
        let before = reducer.size;
        reducer.converge(POLISHING);
        // A parameter that became a constant may let more lines go.
        if (reducer.size.lines, reducer.size.params) == (before.lines, before.params) {
            return reducer.best;
        }
    }
}

/// An edit may make a loop endless, so a candidate gets little more time than the program took.
fn allowance(steps: u64) -> u64 {
    2 * steps + 1000
}

fn profile_of(subject: &Subject) -> Profile {
    let run = subject.run.as_ref();
    run.map(|(scenario, behaviour)| profile(&subject.module, subject.arch, scenario, allowance(behaviour.steps)))
        .unwrap_or_default()
}

impl Reducer<'_> {
    fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Runs ever finer rounds, until one that tried every edit by itself gains nothing.
    fn converge(&mut self, passes: &[Pass]) {
        let mut parts = 1usize;
        while !self.is_late() {
            let (before, mut was_thorough) = (self.size, true);
            self.choose_sweeps();
            passes.iter().for_each(|pass| was_thorough &= self.run(pass, parts));
            if was_thorough && self.size == before {
                return;
            }
            if 4 * self.size.lines > 3 * before.lines {
                parts = parts.saturating_mul(2);
            }
        }
    }

    fn choose_sweeps(&mut self) {
        // The last choice sweeps nothing.
        for kept in 0..8 {
            self.sweeps = Sweeps { dead_code: kept & 1 == 0, variables: kept & 2 == 0, phis: kept & 4 == 0 };
            if self.candidate(&[]).is_some_and(|swept| Size::of(&swept) >= self.size) || self.attempt(&[]) {
                return;
            }
        }
    }

    /// Says whether it tried every edit by itself.
    fn run(&mut self, pass: &Pass, parts: usize) -> bool {
        let mut edits = (pass.edits)(&self.best, &self.profile);
        let (step, length) = match pass.way {
            Way::Together => (edits.len().div_ceil(parts), edits.len().div_ceil(parts)),
            Way::Alone(tries) => (edits.len().div_ceil(parts.saturating_mul(tries)), 1),
        };
        // Successive rounds sample different edits.
        let mut start = (step - length.min(step)) / 2;
        while start < edits.len() && !self.is_late() {
            match self.attempt(&edits[start..edits.len().min(start + length)]) {
                true => edits = (pass.edits)(&self.best, &self.profile),
                false => start += step,
            }
        }
        step <= 1
    }

    fn attempt(&mut self, edits: &[Edit]) -> bool {
        let Some(candidate) = self.candidate(edits) else { return false };
        let size = Size::of(&candidate);
        let key = || FxBuildHasher.hash_one((&candidate.text, format!("{:?}", candidate.run.as_ref().map(|it| &it.0))));
        let is_better = size < self.size && self.tried.insert(key()) && (self.still_fails)(&candidate);
        if is_better {
            (self.profile, self.size, self.best) = (profile_of(&candidate), size, candidate);
        }
        is_better
    }

    fn candidate(&self, edits: &[Edit]) -> Option<Subject> {
        let mut draft = Draft::new(&self.best, &self.profile);
        if edits.iter().filter_map(|edit| draft.apply(edit)).count() == 0 && !edits.is_empty() {
            return None;
        }
        let (module, mut scenario) = draft.finish(self.sweeps);
        let (module, text) = tidy::without_unused_symbols(&module, scenario.as_mut(), self.sweeps.variables)?;
        let run = match scenario.zip(self.best.run.as_ref()) {
            Some((scenario, (_, before))) => {
                let behaviour = interpret(&module, self.best.arch, &scenario, allowance(before.steps)).ok()?;
                Some((scenario, behaviour))
            }
            None => None,
        };
        Some(Subject { arch: self.best.arch, module, text, run })
    }
}
