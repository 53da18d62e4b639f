//! Compares what a call did with what the spec expects.

use spillc_link::Origin;
use spillcheck_machine::{self as machine, Bits, Blame, Register, Scalar, Signature};

use super::scope::Scope;
use super::trial::{End, Observed, Trial, check_count};
use crate::outcome::Measured;
use crate::problem::{Problem, counted};
use crate::spec::{Check, Count, Element, Measure, Spanned, Text, Value};

/// The most names or characters of a long list or text that a message shows.
const SHOWN: usize = 200;

/// The checks on the state of the machine, which hold in a stub as they do after a call.
fn state(trial: &mut Trial, checks: &[&Check]) -> Result<Vec<Problem>, Problem> {
    let regions: Vec<_> =
        checks.iter().filter_map(|check| if let Check::Memory(region) = check { Some(region) } else { None }).collect();
    let mut problems = trial.scope.compare(trial.context.spec, &regions)?;
    for check in checks {
        if let Check::Register(name, value) = check {
            let arch = trial.scope.image().target.arch;
            let unknown = || {
                name.problem(format!("{arch} has no register `{name}`"))
                    .note("registers belong under their target, as in `avr: {registers: ...}`")
            };
            let register = Register::find(arch, name.as_str()).ok_or_else(unknown)?;
            let stated = trial.scope.scalar(value, Scalar::Int(register.bits()), true)?;
            if let Some(problem) = trial.scope.mismatch(name.as_str(), &stated, &trial.scope.guest.register(&register))
            {
                trial.scope.blame.get_or_insert(Blame::Register(register, stated.bits));
                problems.push(problem);
            }
        }
    }
    Ok(problems)
}

fn value(
    scope: &mut Scope,
    what: &str,
    expected: &Value,
    ty: &machine::Ty,
    found: &[Bits],
    blame: impl FnOnce(machine::Value) -> Blame,
) -> Result<Vec<Problem>, Problem> {
    let stated = scope.value(expected, ty, true)?;
    let right: Vec<_> =
        stated.iter().zip(found).map(|(it, found)| if it.matches(found) { found } else { &it.bits }.clone()).collect();
    if right != found {
        scope.blame = Some(blame(right));
    }
    Ok(stated.iter().zip(found).filter_map(|(stated, found)| scope.mismatch(what, stated, found)).take(3).collect())
}

fn deopt(scope: &mut Scope, expected: &Spanned<Vec<(Element, Text)>>) -> Result<Option<Problem>, Problem> {
    let arch = scope.image().target.arch;
    let types: Vec<_> = expected.value.iter().map(|(element, _)| super::memory::scalar_type(*element, arch)).collect();
    let wrong = |why: String| Ok(Some(Problem::at(expected.span, format!("deopt: {why}"))));
    let found = match scope.guest.deoptimisation_values(&types) {
        Ok(Ok(found)) => found,
        Ok(Err(count)) => return wrong(format!("expected {} values, got {count}", types.len())),
        Err(fault) => return wrong(fault.message),
    };
    for (index, ((_, text), found)) in expected.value.iter().zip(&found).enumerate() {
        let stated = scope.scalar(text, types[index], true)?;
        if let Some(problem) = scope.mismatch(&format!("deopt value {index}"), &stated, found) {
            return Ok(Some(problem));
        }
    }
    Ok(None)
}

pub(super) fn in_stub(
    trial: &mut Trial,
    name: &Text,
    checks: &[&Check],
    signature: &Signature,
    args: &[machine::Value],
) -> Result<Vec<Problem>, Problem> {
    let mut problems = Vec::new();
    for check in checks {
        if let Check::Deopt(expected) = check {
            problems.extend(deopt(&mut trial.scope, expected)?);
        }
        if let Check::Args(expected) = check {
            check_count(name, expected.span, expected.value.len(), signature)?;
            for (index, (expected, param)) in expected.value.iter().zip(&signature.params).enumerate() {
                problems.extend(value(
                    &mut trial.scope,
                    &format!("argument ${index} of `{name}`"),
                    expected,
                    &param.ty,
                    &args[index],
                    |right| Blame::Argument(index, right),
                )?);
            }
        }
    }
    problems.extend(state(trial, checks)?);
    Ok(problems)
}

/// Whether the call ended in the way that the spec allows. If not, nothing else is worth comparing.
fn ending(trial: &Trial, checks: &[&Check], observed: &Observed) -> Result<Option<Problem>, Problem> {
    let case = trial.context.case;
    let called = case.call.function.as_ref();
    let what = format!("`{}`", called.map_or("main", Text::as_str));
    let abnormal = || trial.abnormal(&what, &observed.end);
    let mut ends = checks.iter().filter(|check| matches!(check, Check::Fault(..) | Check::Exit(_) | Check::Returns(_)));
    if let Some(Check::Fault(kind, message)) = ends.clone().find(|check| matches!(check, Check::Fault(..))) {
        if let Some(other) = ends.find(|check| !matches!(check, Check::Fault(..))) {
            return Err(Problem::at(other.span(), "this cannot hold together with `fault`"));
        }
        let instead = |expected: String, span| {
            Some(Problem {
                message: format!("fault: expected {expected}, but {}", abnormal().message),
                ..abnormal().or_at(span)
            })
        };
        return Ok(match (&observed.end, message) {
            (End::Fault(fault), Some(text)) if fault.kind == kind.value && !fault.message.contains(text.as_str()) => {
                instead(format!("`{text}`"), text.span)
            }
            (End::Fault(fault), _) if fault.kind == kind.value => None,
            _ => instead(kind.value.name().into(), kind.span),
        });
    }
    let place = called.unwrap_or(&case.name).span;
    let exit = ends.clone().find_map(|check| if let Check::Exit(status) = check { Some(status) } else { None });
    Ok(match (&observed.end, exit, observed.exit) {
        (End::Fault(_), ..) => Some(abnormal().or_at(place)),
        (_, Some(expected), Some(status)) => trial.scope.mismatch(
            "exit",
            &trial.scope.scalar(expected, Scalar::Int(8), true)?,
            &Bits::new(status as u128, 8),
        ),
        (_, Some(expected), None) => Some(expected.problem(format!("exit: expected {expected}, but {what} returned"))),
        (End::Exited(_), None, _) if called.is_some() => Some(abnormal().or_at(place)),
        (_, None, Some(status)) if status != 0 && ends.next().is_none() => {
            Some(Problem::at(place, format!("exit: expected 0, got {status}")))
        }
        _ => None,
    })
}

/// The ways in which the call behaved wrongly.
pub(super) fn behaviour(
    trial: &mut Trial,
    checks: &[&Check],
    observed: &mut Observed,
) -> Result<Vec<Problem>, crate::Setback> {
    let (spec, stubs) = (trial.context.spec, &trial.context.case.setup.stubs);
    if let End::Returned(value) = &observed.end
        && let [bits] = &value[..]
    {
        trial.scope.values.insert("$result".into(), bits.clone());
    }
    // `exit` runs on the same machine, so the state that `main` left is looked at first.
    let of_state = state(trial, checks);
    trial.finish(observed)?;
    if let Some(problem) = ending(trial, checks, observed)? {
        let console = trial.scope.guest.console();
        let printed = [("output", &console.stdout), ("error output", &console.stderr)]
            .into_iter()
            .filter(|(_, bytes)| !bytes.is_empty());
        let last = |bytes: &[u8]| String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(SHOWN)..]).into_owned();
        return Ok(vec![
            printed.fold(problem, |problem, (name, bytes)| {
                problem.note(format!("its {name} ends with {:?}", last(bytes)))
            }),
        ]);
    }
    let mut problems = Vec::new();
    for check in checks {
        match check {
            Check::Returns(expected) => {
                let ty = &observed.signature.result.ty;
                let status = || {
                    ty.scalars()
                        .iter()
                        .map(|scalar| Bits::new(observed.exit.unwrap_or(0) as u128, scalar.bits()))
                        .collect()
                };
                let found = match &observed.end {
                    End::Returned(value) => value.clone(),
                    _ if trial.context.case.call.function.is_none() => status(),
                    _ => return Err(Problem::at(expected.span(), "this cannot hold together with `exit`").into()),
                };
                problems.extend(value(&mut trial.scope, "returns", expected, ty, &found, Blame::Result)?);
            }
            Check::Calls(expected) => problems.extend(calls(trial, expected)?),
            Check::Writes(expected) if observed.recording.truncated => {
                return Err(
                    Problem::at(expected.span, "cannot judge: the call made more stores than can be recorded").into()
                );
            }
            Check::Writes(expected) => {
                problems.extend(trial.scope.compare_stores(spec, expected, &observed.recording.stores)?)
            }
            Check::Stdout(expected) => problems.extend(text("stdout", expected, &trial.scope.guest.console().stdout)),
            Check::Stderr(expected) => problems.extend(text("stderr", expected, &trial.scope.guest.console().stderr)),
            _ => {}
        }
    }
    problems.extend(of_state?);
    for (stub, &count) in stubs.iter().zip(&trial.call_counts) {
        let unjudged = stub
            .replies
            .iter()
            .rposition(|reply| !trial.context.applicable(&reply.expect).is_empty())
            .filter(|&last| last >= count);
        problems.extend(unjudged.map(|last| {
            stub.name.problem(format!("`{}`: expected at least {}, got {count}", stub.name, counted(last + 1, "call")))
        }));
    }
    Ok(problems)
}

fn calls(trial: &Trial, expected: &Spanned<Vec<Text>>) -> Result<Option<Problem>, Problem> {
    let stubs = &trial.context.case.setup.stubs;
    if let Some(name) = expected.value.iter().find(|name| stubs.iter().all(|stub| stub.name.text != name.text)) {
        return Err(name.problem(format!("`{name}` is not one of the case's `stubs`")));
    }
    let found = || trial.calls.iter().map(|&index| stubs[index as usize].name.as_str());
    let stated = || expected.value.iter().map(Text::as_str);
    let same = stated().zip(found()).take_while(|(stated, found)| stated == found).count();
    let from = same.saturating_sub(8);
    let list = |names: &mut dyn ExactSizeIterator<Item = &str>| {
        let (before, after) = (if from > 0 { "..., " } else { "" }, if names.len() > from + 16 { ", ..." } else { "" });
        format!("[{before}{}{after}]", names.skip(from).take(16).collect::<Vec<_>>().join(", "))
    };
    let span = expected.value.get(same).map_or(expected.span, |name| name.span);
    Ok((!stated().eq(found()))
        .then(|| Problem::at(span, format!("calls: expected {}, got {}", list(&mut stated()), list(&mut found())))))
}

fn text(what: &str, expected: &Text, found: &[u8]) -> Option<Problem> {
    let stated = expected.as_str().as_bytes();
    let same = stated.iter().zip(found).take_while(|(stated, found)| stated == found).count();
    let from = same.saturating_sub(SHOWN / 2);
    let show = |bytes: &[u8]| format!("{:?}", String::from_utf8_lossy(&bytes[from..bytes.len().min(from + SHOWN)]));
    let place = if from > 0 { format!(" from byte {from}") } else { String::new() };
    (stated != found)
        .then(|| expected.problem(format!("{what}{place}: expected {}, got {}", show(stated), show(found))))
}

/// The budgets that were broken. Notes in `measured` what each came to, and in `unchecked` those that cannot be told.
pub(super) fn budgets(
    checks: &[&Check],
    measured: &mut Measured,
    unchecked: &mut Vec<String>,
) -> Result<Vec<Problem>, Problem> {
    let mut problems = Vec::new();
    for check in checks {
        let costs = measured.costs.unwrap_or_default();
        let (name, count, found) = match check {
            Check::Count(measure, count) => {
                let no_cycles = || {
                    Problem::at(count.span, format!("{} has no cycle counts", measured.target.arch))
                        .note("put `cycles` under `avr:`, or use `instructions`")
                };
                let found = match measure {
                    Measure::Cycles => costs.cycles.ok_or_else(no_cycles)?,
                    Measure::Instructions => costs.instructions,
                    Measure::Stack => costs.stack,
                    Measure::Flash => measured.flash,
                    Measure::Ram => measured.ram,
                };
                (measure.name().to_owned(), count, found)
            }
            Check::Executed(name, count) => {
                let origin = Origin::ALL.into_iter().find(|origin| origin.name() == name.as_str());
                let Some(found) =
                    measured.profile.as_ref().zip(origin).and_then(|(profile, origin)| profile.executed(origin))
                else {
                    unchecked.push(format!("executed {name}"));
                    continue;
                };
                (format!("executed {name}"), count, found)
            }
            _ => continue,
        };
        measured.counts.push((count.span, found));
        problems.extend(outside(&name, count, found));
    }
    Ok(problems)
}

fn outside(name: &str, count: &Count, found: u64) -> Option<Problem> {
    let (bound, words) = match (&count.min, &count.max) {
        (Some(min), Some(max)) if min.value == max.value && found != min.value => (min, ""),
        (Some(min), _) if found < min.value => (min, "at least "),
        (_, Some(max)) if found > max.value => (max, "at most "),
        _ => return None,
    };
    Some(Problem::at(bound.span, format!("{name}: expected {words}{}, got {found}", bound.value)))
}
