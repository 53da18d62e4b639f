//! Shrinks a program for as long as it still fails and is still defined.
//!
//! Each kind of edit is tried on all its places at once, then on halves, and so on down to single places. A candidate is
//! printed, read back, which verifies it, and interpreted, which gives its new right behaviour. Only then is the
//! compiler asked.

mod edit;
mod tidy;

use std::time::Instant;

use rustc_hash::FxHashSet;

use self::edit::{Draft, Edit, PASSES};
use crate::interpret::{Profile, profile};
use crate::{Scenario, Subject, interpret};

const COARSE_PARTS: usize = 8;

struct Reducer<'a> {
    best: Subject,
    profile: Profile,
    /// Whether the failure outlives the removal of dead code.
    sweep: bool,
    tried: FxHashSet<(String, String)>,
    still_fails: &'a mut dyn FnMut(&Subject) -> bool,
    deadline: Instant,
}

/// The smallest program found by `deadline` of which `still_fails` holds, as it must of `subject`.
pub fn reduce(subject: Subject, deadline: Instant, still_fails: &mut dyn FnMut(&Subject) -> bool) -> Subject {
    let profile = profile_of(&subject);
    let mut reducer =
        Reducer { best: subject, profile, sweep: true, tried: FxHashSet::default(), still_fails, deadline };
    // Coarse rounds take large bites cheaply, and leave the costly search for single places less to do.
    while reducer.round(COARSE_PARTS) || reducer.round(usize::MAX) {}
    reducer.best
}

/// Every accepted edit lowers this, so reduction ends.
fn size(subject: &Subject) -> (usize, usize, usize) {
    let (module, definitions) = (&subject.module, || subject.module.definitions());
    let insts = definitions().map(|(_, _, body)| body.insts.len()).sum();
    (insts, definitions().map(|(_, function, _)| module[function.signature].params.len()).sum(), subject.text.len())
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
    /// Tries every pass, on at most about `parts` parts of its places, and says whether anything was gained.
    fn round(&mut self, parts: usize) -> bool {
        let before = size(&self.best);
        for (pass, in_bulk) in PASSES {
            self.sweep = true;
            let is_clean = self.candidate(&[]).is_some_and(|swept| size(&swept) >= size(&self.best));
            self.sweep = is_clean || self.attempt(&[]);
            self.run(pass, in_bulk, parts);
        }
        size(&self.best) < before
    }

    fn run(&mut self, pass: edit::Pass, in_bulk: bool, parts: usize) {
        let mut edits = pass(&self.best, &self.profile);
        let mut chunk = if in_bulk { edits.len() } else { 1 };
        while chunk > 0 && edits.len() / chunk <= parts {
            let mut start = 0;
            while start < edits.len() && Instant::now() < self.deadline {
                match self.attempt(&edits[start..edits.len().min(start + chunk)]) {
                    true => edits = pass(&self.best, &self.profile),
                    false => start += chunk,
                }
            }
            chunk = (chunk / 2).min(edits.len());
        }
    }

    fn attempt(&mut self, edits: &[Edit]) -> bool {
        let Some(candidate) = self.candidate(edits).filter(|candidate| size(candidate) < size(&self.best)) else {
            return false;
        };
        let key = (candidate.text.clone(), format!("{:?}", candidate.run.as_ref().map(|run| &run.0.call)));
        let is_better = Instant::now() < self.deadline && self.tried.insert(key) && (self.still_fails)(&candidate);
        if is_better {
            (self.profile, self.best) = (profile_of(&candidate), candidate);
        }
        is_better
    }

    fn candidate(&self, edits: &[Edit]) -> Option<Subject> {
        let mut draft = Draft::new(&self.best, &self.profile);
        edits.iter().for_each(|edit| _ = draft.apply(edit));
        let (module, scenario) = draft.finish(self.sweep);
        let is_wanted = |name: &str| scenario.as_ref().is_some_and(|scenario| mentions(scenario, name));
        let text = tidy::without_unused_globals(&module.to_string(), self.sweep, &is_wanted);
        // A variable that is still used cannot go, or the program would not link.
        let declared = |module: &spillc_ir::Module| {
            module.globals.values().filter(|data| data.as_variable().is_some() && data.is_declaration()).count()
        };
        let module = spillc_ir::parse(&text).ok().filter(|module| declared(module) <= declared(&self.best.module))?;
        let run = match scenario.zip(self.best.run.as_ref()) {
            Some((mut scenario, (_, before))) => {
                scenario.stubs.retain(|stub| module.find_global(&stub.name).is_some());
                let whole = scenario.clone();
                scenario
                    .memory
                    .retain(|region| module.find_global(&region.name).is_some() || mentions(&whole, &region.name));
                let behaviour = interpret(&module, self.best.arch, &scenario, allowance(before.steps)).ok()?;
                Some((scenario, behaviour))
            }
            None => None,
        };
        Some(Subject { arch: self.best.arch, module, text, run })
    }
}

/// Whether the program is handed an address within `name`.
fn mentions(scenario: &Scenario, name: &str) -> bool {
    let args = scenario.before.iter().chain(&scenario.call).flat_map(|call| &call.args);
    let stored = scenario.memory.iter().flat_map(|region| &region.pointers).map(|pointer| &pointer.1);
    args.chain(stored).chain(scenario.stubs.iter().flat_map(|stub| &stub.returns)).any(|datum| datum.mentions(name))
}
