//! The spec key `oracle`: cases whose expectations come from the interpreter.

use fastrand::Rng;
use spillc_ir::{Module, Type};
use spillcheck_oracle::{Datum, Scenario, Stop, interpret};

use super::scenario::Reader;
use super::{STEPS, spec_text};
use crate::build::Built;
use crate::judge::{Detail, judge};
use crate::outcome::{Outcome, Setback, Status};
use crate::problem::{Problem, Source};
use crate::spec::{Case, Inputs, Spanned, Spec};

/// With more combinations of boundary values than this, a sample is taken.
const MOST_COMBINATIONS: usize = 2000;

/// Zero, the extremes, and the values on each side of the lowest carries between limbs.
fn boundaries(module: &Module, ty: Type) -> Option<Vec<Datum>> {
    let reals = [0.0, -0.0, 1.0, -1.5, 0.1, 16_777_217.0, 3e38, 1e-45, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    match ty {
        Type::FLOAT => Some(reals.map(|value| Datum::F32(value as f32)).into()),
        Type::DOUBLE => Some(reals.into_iter().chain([f64::MAX, 5e-324]).map(Datum::F64).collect()),
        _ => {
            let width = module.types.int_bits(ty).filter(|&width| width <= 128)?;
            let edges =
                [0, 1, 7, 8, 16, 32, 64, width - 1].into_iter().filter(|&bit| bit < width).map(|bit| 1u128 << bit);
            let near = edges.flat_map(|edge| [edge - 1, edge, edge + 1, edge.wrapping_neg()]);
            let values: std::collections::BTreeSet<u128> =
                near.map(|value| value & u128::MAX >> (128 - width)).collect();
            Some(values.into_iter().map(Datum::Int).collect())
        }
    }
}

/// A value of any size, small ones as likely as large.
fn random(module: &Module, ty: Type, rng: &mut Rng) -> Datum {
    match module.types.int_bits(ty) {
        Some(width) => {
            let bits = rng.i128(..) >> (128 - if rng.bool() { width } else { rng.u32(1..=width) });
            Datum::Int(bits as u128 & u128::MAX >> (128 - width))
        }
        None if ty == Type::FLOAT => Datum::F32(f32::from_bits(rng.u32(..))),
        None => Datum::F64(f64::from_bits(rng.u64(..))),
    }
}

fn scenarios(reader: &Reader, case: &Case, inputs: &Spanned<Inputs>) -> Result<Vec<Scenario>, Problem> {
    let (base, mut open) = (reader.scenario(case)?, Vec::new());
    if let Some((name, call)) = case.call.function.as_ref().zip(base.call.as_ref()) {
        for (index, param) in
            reader.signature(name)?.params.iter().enumerate().filter(|(index, _)| !call.args[*index].is_definite())
        {
            let values = boundaries(reader.module, param.ty).filter(|_| inputs.value != Inputs::Listed);
            let missing = || Problem::at(inputs.span, format!("argument ${index} of `{name}` needs a value in `args`"));
            open.push((index, param.ty, values.ok_or_else(missing)?));
        }
    }
    let combinations = open.iter().fold(1usize, |count, (.., values)| count.saturating_mul(values.len()));
    let count = match inputs.value {
        Inputs::Random(count) if !open.is_empty() => count as usize,
        Inputs::Boundary | Inputs::Random(_) if open.is_empty() => {
            return Err(Problem::at(
                inputs.span,
                "no argument is left to vary; write `_` for each, or leave out `args`",
            ));
        }
        _ => combinations.min(MOST_COMBINATIONS),
    };
    let mut rng = Rng::with_seed(0);
    let scenario = |mut row: usize| {
        let mut scenario = base.clone();
        for (index, ty, values) in &open {
            let value = match inputs.value {
                Inputs::Random(_) => random(reader.module, *ty, &mut rng),
                _ if combinations > count => values[rng.usize(..values.len())].clone(),
                _ => values[row % values.len()].clone(),
            };
            row /= values.len();
            scenario.call.iter_mut().for_each(|call| call.args[*index] = value.clone());
        }
        scenario
    };
    Ok((0..count).map(scenario).collect())
}

/// Judges a case by the interpreter, on every input for which the program is defined.
pub(crate) fn judge_by_oracle(
    spec: &Spec,
    case: &Case,
    inputs: &Spanned<Inputs>,
    built: &Built,
    detail: Detail,
) -> Result<Outcome, Setback> {
    let at = |message: String| Problem::at(inputs.span, message);
    let reader = Reader { spec, module: built.sole_module().map_err(at)?, arch: built.target.arch };
    let mut last = Err(at(String::new()));
    for scenario in scenarios(&reader, case, inputs)? {
        let behaviour = match interpret(reader.module, reader.arch, &scenario, STEPS) {
            Ok(behaviour) => behaviour,
            Err(stop @ Stop::Undefined(_)) => {
                last = last.map_err(|_| at(stop.to_string()));
                continue;
            }
            Err(stop) => return Err(at(stop.to_string()).into()),
        };
        let call = scenario.call.as_ref().map_or_else(|| "main".into(), spec_text::call);
        if matches!(behaviour.end, spillcheck_oracle::End::Returned(Some(Datum::Any)))
            && behaviour.memory.is_empty()
            && behaviour.calls.is_empty()
        {
            last =
                last.map_err(|_| at(format!("the result of {call} is poison or undefined, so nothing can be checked")));
            continue;
        }
        let text = spec_text::spec("program.ll", &built.target, &built.program.flags, Some(&(scenario, behaviour)));
        let derived = Spec::parse(Source::new("the interpreter's spec", text))?;
        let mut outcome = judge(&derived, &derived.cases[0], built, detail);
        if outcome.status != Status::Passed {
            let restate = |problem: Problem| Problem {
                message: format!("{call}: {}", problem.message),
                span: Some(inputs.span),
                ..problem
            };
            outcome.problems = outcome.problems.into_iter().map(restate).collect();
            return Ok(outcome);
        }
        last = Ok(outcome);
    }
    let outcome = last?;
    Ok(if inputs.value == Inputs::Listed {
        judge(spec, &Case { oracle: None, ..case.clone() }, built, detail)
    } else {
        outcome
    })
}
