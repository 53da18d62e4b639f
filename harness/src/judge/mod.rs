//! Runs one case on one built program, and gives the verdict.

mod attempts;
mod constant_time;
mod expect;
mod known;
mod memory;
mod scope;
mod trial;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spillcheck_machine::{Attempt, Target, Watch};

pub(crate) use self::trial::{fault_problem, unstubbed};
use crate::build::{Built, Compiler, Linkage, Linked};
use crate::outcome::{Measured, Outcome, Setback, Status};
use crate::problem::{Problem, suggestion};
use crate::profile::Profile;
use crate::spec::{Case, Check, Layer, Measure, Phase, Selector, Spec};

/// What to gather beyond the verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    pub profile: bool,
    /// A failure is not run again under a trace, to explain it.
    pub terse: bool,
}

/// Judges a case, with no regard to known failures. The spec's own `program` is not looked at.
pub fn judge(spec: &Spec, case: &Case, built: &Built, detail: Detail) -> Outcome {
    if let Some(inputs) = &case.oracle {
        return crate::fuzz::judge_by_oracle(spec, case, inputs, built, detail).unwrap_or_else(Outcome::from);
    }
    let mut outcome =
        Context::new(spec, case, built).and_then(|context| context.judge(detail)).unwrap_or_else(Outcome::from);
    for problem in &mut outcome.problems {
        problem.span.get_or_insert(case.name.span);
    }
    if let Some(last) = outcome.problems.pop() {
        outcome.problems.push(if outcome.status == Status::Failed { last.note(&built.log) } else { last });
    }
    outcome
}

/// Judges a case whose program may have failed to build, and applies the spec's known failures.
pub(crate) fn verdict(
    spec: &Spec,
    case: &Case,
    built: &Result<Built, Setback>,
    target: &Target,
    compiler: &Compiler,
    detail: Detail,
) -> Outcome {
    let outcome = match built {
        Ok(built) => judge(spec, case, built, detail),
        Err(setback) => setback.clone().or_at(spec.programs[0].span).into(),
    };
    known::apply(outcome, spec, case, target, compiler)
}

struct Context<'a> {
    spec: &'a Spec,
    case: &'a Case,
    built: &'a Built,
    linked: Arc<Linked>,
}

impl<'a> Context<'a> {
    fn new(spec: &'a Spec, case: &'a Case, built: &'a Built) -> Result<Context<'a>, Setback> {
        let mut linkage = Linkage { whole: case.run && case.call.function.is_none(), ..Linkage::default() };
        linkage.stubs = case.setup.stubs.iter().map(|stub| stub.name.to_string()).collect();
        linkage.stubs.sort();
        for region in case.setup.memory.iter().filter(|region| built.imports(region.place.as_str())) {
            let at = region.at.as_ref().map(|at| built.target.location(at.value.min(1 << 62)));
            linkage.variables.push((region.place.to_string(), memory::size(spec, region, built.target.arch)?, at));
        }
        Ok(Context { spec, case, built, linked: built.link(&linkage)? })
    }

    /// The checks that hold for this target and compiler, with the narrower in place of those they replace.
    fn applicable<'l>(&self, layers: &'l [Arc<Layer>]) -> Vec<&'l Check> {
        let matches = |selector: &Selector| match selector {
            Selector::Target(target) => target.covers(&self.built.target),
            Selector::Level(level) => *level == self.built.compiler.level,
            Selector::Family(family) => *family == self.built.compiler.family,
        };
        let (mut checks, mut positions) = (Vec::new(), FxHashMap::default());
        for check in layers.iter().filter(|layer| layer.when.iter().all(matches)).flat_map(|layer| &layer.checks) {
            match *positions.entry(check.subject()).or_insert(checks.len()) {
                at if at == checks.len() => checks.push(check),
                at => checks[at] = check,
            }
        }
        checks
    }

    /// A stub that can never be reached is a mistake, such as a misspelling.
    fn check_stubs(&self) -> Result<(), Problem> {
        let image = &self.linked.image;
        for name in self.case.setup.stubs.iter().map(|stub| &stub.name) {
            if image.symbol(name.as_str()).is_some() && !image.is_slot(name.as_str()) {
                return Err(name.problem(format!(
                    "the program defines `{name}`; a stub stands in for a function that it only declares"
                )));
            }
            // An optimiser drops the declarations that it no longer needs, so only a near miss is suspect.
            if !self.built.mentions(name.as_str()) && (!image.is_slot(name.as_str()) || !self.built.is_linked()) {
                let others = self
                    .built
                    .imported()
                    .filter(|import| self.case.setup.stubs.iter().all(|stub| stub.name.as_str() != *import));
                let hint = suggestion(name.as_str(), others);
                if !hint.is_empty() || !self.built.has_front_end() {
                    return Err(name.problem(format!("the program does not declare `{name}`{hint}")));
                }
            }
        }
        Ok(())
    }

    /// Adds the costliest functions to the problem, if there is one, of taking too many cycles or instructions.
    fn say_where_time_went(&self, checks: &[&Check], problems: &mut [Problem]) -> Option<()> {
        let is_about_time = |problem: &&mut Problem| {
            checks.iter().any(|check| {
                matches!(check, Check::Count(Measure::Cycles | Measure::Instructions, count)
                    if count.max.as_ref().map(|max| max.span) == problem.span)
            })
        };
        let problem = problems.iter_mut().find(is_about_time)?;
        let watch = Watch { profile: true, ..Watch::default() };
        let observed = trial::Trial::new(self, Attempt::first(0), &watch, None).ok()?.run().ok()?;
        problem.notes.extend(Profile::new(self.built, &self.linked.image, &observed.recording.profile).shares());
        Some(())
    }

    fn judge(&self, detail: Detail) -> Result<Outcome, Setback> {
        let (case, image) = (self.case, &self.linked.image);
        let checks = self.applicable(&case.expect);
        let mut outcome = Outcome::new(Status::Passed, Vec::new());
        let (flash, ram) = (self.linked.flash, self.linked.ram);
        let mut measured =
            Measured { target: self.built.target.clone(), costs: None, flash, ram, profile: None, counts: Vec::new() };
        self.check_stubs()?;
        if case.run {
            memory::refuse_unused_buffers(case, image)?;
            let watch = Watch {
                profile: detail.profile
                    || checks.iter().any(|check| matches!(check, Check::Executed(..))) && self.built.is_labelled(image),
                path: case.setup.constant_time.is_some(),
                stores: checks.iter().any(|check| matches!(check, Check::Writes(_))),
                unwind_tables: case.setup.unwind_tables,
            };
            let observed;
            (observed, outcome.problems) = self.attempt(&checks, &watch, detail.terse)?;
            if let Some(wanted) = case.setup.constant_time.as_ref().filter(|_| outcome.problems.is_empty()) {
                constant_time::check(self, wanted, &observed)?;
            }
            measured.costs = Some(observed.costs);
            measured.profile = watch.profile.then(|| Profile::new(self.built, image, &observed.recording.profile));
        }
        if outcome.problems.is_empty() {
            outcome.problems = expect::budgets(&checks, &mut measured, &mut outcome.unchecked)?;
            self.say_where_time_went(&checks, &mut outcome.problems);
            measured.profile.take_if(|_| !detail.profile);
            outcome.measured = Some(measured);
        }
        if !outcome.problems.is_empty() {
            (outcome.status, outcome.phase) = (Status::Failed, Some(if case.run { Phase::Run } else { Phase::Link }));
        }
        Ok(outcome)
    }
}
