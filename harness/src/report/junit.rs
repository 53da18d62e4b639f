//! The report as JUnit XML, with one suite for each target.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::Report;
use crate::outcome::Status;

fn status(mut status: TestCaseStatus, message: &str, description: &str) -> TestCaseStatus {
    // XML has no way to write these two, and the library lets them through.
    let clean = |text: &str| text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    status.set_message(clean(message)).set_description(clean(description));
    status
}

pub fn render(report: &Report) -> String {
    let (failure, error) = (
        || TestCaseStatus::non_success(NonSuccessKind::Failure),
        || TestCaseStatus::non_success(NonSuccessKind::Error),
    );
    let comparison = report.comparison.as_ref().filter(|comparison| !comparison.saved);
    let mut regressions = BTreeMap::<_, Vec<_>>::new();
    for change in comparison.iter().flat_map(|comparison| &comparison.regressions) {
        let lines = regressions.entry(change.test.as_str()).or_default();
        lines.push(format!(
            "{}: {} in the baseline, now {}: {}",
            change.metric.name(),
            change.baseline,
            change.now,
            change.difference()
        ));
        lines.extend(change.causes.iter().cloned());
    }
    let mut suites = BTreeMap::<&str, Vec<TestCase>>::new();
    for (test, (outcome, time)) in report.suite.tests.iter().zip(&report.results) {
        let message = outcome.problems.first().map_or("", |problem| &problem.message);
        let explained = |kind| status(kind, message, &format!("{}\nrerun: {}", test.explain(outcome), test.rerun()));
        let status = match (outcome.status, regressions.get(test.name.as_str())) {
            (Status::Passed, None) => TestCaseStatus::success(),
            (Status::Passed, Some(lines)) => status(failure(), &lines[0], &lines.join("\n")),
            (Status::Failed, _) => explained(failure()),
            (Status::Unjudged, _) => explained(error()),
            (Status::KnownFailure, _) => status(TestCaseStatus::skipped(), "known failure", message),
            (Status::Skipped, _) => status(TestCaseStatus::skipped(), message, ""),
        };
        let mut case = TestCase::new(test.name.as_str(), status);
        case.set_classname(format!("{}::{}", test.target.arch, test.file.name)).set_time(*time);
        suites.entry(test.target.arch.name()).or_default().push(case);
    }
    for name in comparison.iter().flat_map(|comparison| &comparison.vanished) {
        let case = TestCase::new(name.as_str(), status(failure(), "in the baseline, but no longer measured", ""));
        suites.entry("baseline").or_default().push(case);
    }
    let names = report
        .suite
        .errors
        .iter()
        .map(|error| format!("spec::{}", error.file.name))
        .chain(std::iter::repeat("run".into()));
    for (name, message) in names.zip(report.all_errors()) {
        suites
            .entry("specs")
            .or_default()
            .push(TestCase::new(name, status(error(), message.lines().next().unwrap_or(""), &message)));
    }
    let mut junit = quick_junit::Report::new("spillcheck");
    for (name, cases) in suites {
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    junit.set_time(report.elapsed).to_string().expect("writing to memory cannot fail")
}
