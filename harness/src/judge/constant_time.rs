//! Checks that a call takes the same path, and on AVR the same cycles, whatever its secret inputs hold.

use spillcheck_machine::{self as machine, Bits, Jump, Watch};

use super::Context;
use super::scope::Scope;
use super::trial::{End, Observed, Trial, Variation, failed};
use crate::outcome::Setback;
use crate::problem::Problem;
use crate::spec::{ConstantTime, Text};

struct Secrets<'a> {
    names: &'a [Text],
    run: u64,
    random: fastrand::Rng,
}

fn argument(name: &Text) -> Option<usize> {
    name.as_str().strip_prefix('$')?.parse().ok()
}

impl Secrets<'_> {
    /// Random inputs hardly ever agree with each other or hit an extreme, so the first two runs do both.
    fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![if self.run == 1 { 0xff } else { 0 }; len];
        if self.run > 1 {
            self.random.fill(&mut bytes);
        }
        bytes
    }
}

impl Variation for Secrets<'_> {
    fn memory(&mut self, scope: &mut Scope) -> Result<(), Problem> {
        for name in self.names.iter().filter(|name| argument(name).is_none()) {
            let (object, offset) = scope.place(name)?;
            let size = object.size.filter(|&size| offset == 0 && size > 0);
            if !size.is_some_and(|size| scope.guest.write(object.location, &self.bytes(size as usize))) {
                return Err(
                    name.problem(format!("`{name}` is not a whole buffer, a global, or an argument such as `$0`"))
                );
            }
        }
        Ok(())
    }

    fn args(&mut self, args: &mut [machine::Value]) -> Result<(), Problem> {
        for (name, index) in self.names.iter().filter_map(|name| Some((name, argument(name)?))) {
            for bits in args.get_mut(index).ok_or_else(|| name.problem(format!("the call has no argument `{name}`")))? {
                *bits = Bits::from_le_bytes(&self.bytes(bits.le_bytes().len()), bits.width());
            }
        }
        Ok(())
    }
}

/// The branch at which two paths part. Where one went on in a straight line, that is the earlier of the next jumps.
fn parting(a: &[Jump], b: &[Jump]) -> Option<u64> {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    a.get(same).into_iter().chain(b.get(same)).map(|jump| jump.from).min()
}

/// Runs the case again and again, and compares each run with `stated`, the one on the spec's own inputs.
pub(super) fn check(context: &Context, wanted: &ConstantTime, stated: &Observed) -> Result<(), Setback> {
    let mut secrets = Secrets { names: &wanted.vary, run: 0, random: fastrand::Rng::with_seed(0) };
    let failure = |message: String| Problem::at(wanted.span, format!("constant-time: {message}"));
    for run in 0..wanted.runs + 2 {
        secrets.run = run;
        let mut trial = Trial::new(
            context,
            spillcheck_machine::Attempt::first(0),
            &Watch { path: true, ..Watch::default() },
            Some(&mut secrets),
        )?;
        let varied = trial.run()?;
        let inputs = ["all zeros", "all ones"].get(run as usize).copied().unwrap_or("random contents");
        if stated.recording.truncated || varied.recording.truncated {
            return Err(failure("cannot judge: the call made more jumps than can be recorded".into()).into());
        }
        let (unit, costs) = match stated.costs.cycles.zip(varied.costs.cycles) {
            Some(cycles) => ("cycles", cycles),
            None => ("instructions", (stated.costs.instructions, varied.costs.instructions)),
        };
        let problem = match parting(&stated.recording.path, &varied.recording.path) {
            _ if matches!((&stated.end, &varied.end), (End::Returned(_), End::Fault(_))) => {
                trial.abnormal(&format!("constant-time: with {inputs} the call"), &varied.end).or_at(wanted.span)
            }
            Some(pc) => {
                failure(format!("the branch at {} depends on what is varied", context.linked.image.describe(pc)))
            }
            None if costs.0 != costs.1 => failure(format!("the {unit} depend on what is varied")),
            None => continue,
        };
        return Err(failed(problem.note(format!("{} {unit} as the spec has it, {} with {inputs}", costs.0, costs.1))));
    }
    Ok(())
}
