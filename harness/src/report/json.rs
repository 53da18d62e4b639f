//! The report for programs to read.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Report;
use crate::bench::{self, Comparison, Metric};
use crate::outcome::Status;
use crate::spec::Phase;

#[derive(Serialize)]
struct Run<'a> {
    format: u32,
    exit: u8,
    counts: BTreeMap<Status, usize>,
    errors: Vec<String>,
    tests: Vec<Test<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<&'a Comparison>,
}

#[derive(Serialize)]
struct Test<'a> {
    name: &'a str,
    target: &'a str,
    cpu: &'a str,
    spec: std::borrow::Cow<'a, str>,
    case: &'a str,
    compiler: &'a str,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<Phase>,
    #[serde(flatten)]
    costs: BTreeMap<Metric, u64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unchecked: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<String>,
    seconds: f64,
}

#[derive(Serialize)]
struct Problem<'a> {
    message: &'a str,
    line: Option<u32>,
    notes: &'a [String],
}

pub fn render(report: &Report) -> String {
    let tests = report.suite.tests.iter().zip(&report.results).map(|(test, (outcome, time))| {
        let mut costs = outcome.measured.as_ref().map(bench::costs).unwrap_or_default();
        costs.extend(
            outcome
                .measured
                .iter()
                .flat_map(|measured| measured.costs)
                .map(|costs| (Metric::Instructions, costs.instructions)),
        );
        let problems = outcome.problems.iter();
        Test {
            name: &test.name,
            target: test.target.arch.name(),
            cpu: test.target.cpu(),
            spec: test.file.path.to_string_lossy(),
            case: test.case().name.as_str(),
            compiler: test.compiler_name(),
            status: outcome.status,
            phase: outcome.phase,
            costs,
            unchecked: &outcome.unchecked,
            problems: problems
                .map(|p| Problem { message: &p.message, line: p.span.map(|span| span.start.line), notes: &p.notes })
                .collect(),
            rerun: outcome.status.is_bad().then(|| test.rerun()),
            seconds: time.as_secs_f64(),
        }
    });
    let run = Run {
        format: 1,
        exit: report.exit_code(),
        counts: Status::ALL.into_iter().map(|status| (status, report.count(status))).collect(),
        errors: report.all_errors().collect(),
        tests: tests.collect(),
        comparison: report.comparison.as_ref(),
    };
    serde_json::to_string_pretty(&run).expect("plain data") + "\n"
}
