//! Failures that a spec expects of some compilers.

use spillcheck_machine::Target;

use crate::build::Compiler;
use crate::outcome::{Outcome, Status};
use crate::problem::Problem;
use crate::spec::{Case, KnownFailure, Phase, Spec, Text};

fn applies(known: &KnownFailure, spec: &Spec, case: &Case, target: &Target, compiler: &Compiler) -> bool {
    let is_named =
        |name: &Text| [compiler.family.name(), compiler.program(), &compiler.command].contains(&name.as_str());
    let of_spec = [&spec.flags.c, &spec.flags.llc, &spec.flags.rustc, &spec.flags.cargo];
    let has_version = |range| compiler.version().is_some_and(|version| version.is_within(range));
    (known.compilers.is_empty() || known.compilers.iter().any(is_named))
        && (known.targets.is_empty() || known.targets.iter().any(|known| known.covers(target)))
        && (case.run || known.phase != Some(Phase::Run))
        && known.flags.iter().all(|flag| compiler.has_flag(flag) || of_spec.iter().any(|flags| flags.contains(flag)))
        && (known.versions.is_empty() || known.versions.iter().any(has_version))
}

/// Turns a failure that is known into a pass of sorts, and a pass that should have been a failure into one.
pub(super) fn apply(mut outcome: Outcome, spec: &Spec, case: &Case, target: &Target, compiler: &Compiler) -> Outcome {
    let all = case.known_failures.iter().chain(&spec.known_failures);
    let known: Vec<_> = all.filter(|known| applies(known, spec, case, target, compiler)).collect();
    let Some(first) = known.first() else { return outcome };
    let matches = |known: &&KnownFailure| {
        known.phase.is_none_or(|phase| Some(phase) == outcome.phase)
            && known
                .message
                .as_ref()
                .is_none_or(|text| outcome.problems.iter().any(|problem| problem.mentions(text.as_str())))
    };
    match outcome.status {
        Status::Failed if known.iter().any(matches) => outcome.status = Status::KnownFailure,
        Status::Failed => {
            outcome.problems.push(Problem::at(first.span, "the test is known to fail, but in another way"))
        }
        Status::Passed => {
            let message = format!("this known failure now passes with `{}`; remove it or narrow it", compiler.command);
            (outcome.status, outcome.problems) = (Status::Failed, vec![Problem::at(first.span, message)]);
            outcome.measured = None;
        }
        _ => {}
    }
    outcome
}
