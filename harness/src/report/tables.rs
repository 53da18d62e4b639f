//! The tables that the terminal, Markdown and HTML reports share.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use spillcheck_machine::Target;

use super::Report;
use crate::bench::{self, Change, Metric};
use crate::outcome::Status;
use crate::problem::counted;

type CostsByCompiler<'a> = FxHashMap<&'a str, BTreeMap<Metric, u64>>;

const MAX_COLUMNS: usize = 5;

pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

pub struct Cell {
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Number,
    Good,
    Bad,
}

fn cell(text: impl ToString, tone: Tone) -> Cell {
    Cell { text: text.to_string(), tone }
}

impl Report<'_> {
    /// The compilers, in the order that they first appear.
    pub fn compilers(&self) -> Vec<&str> {
        let mut compilers = Vec::new();
        for name in self.suite.tests.iter().map(|test| test.compiler_name()) {
            if !compilers.contains(&name) {
                compilers.push(name);
            }
        }
        compilers
    }

    /// Who passes where. The CPUs of a target share a column when there are many.
    pub fn matrix(&self) -> Table {
        let targets: BTreeSet<_> = self.suite.tests.iter().map(|test| &test.target).collect();
        let mut counts = BTreeMap::<_, FxHashMap<_, [usize; 5]>>::new();
        for (test, outcome) in self.records() {
            let column = if targets.len() > MAX_COLUMNS { Target::new(test.target.arch) } else { test.target.clone() };
            counts.entry(column).or_default().entry(test.compiler_name()).or_default()[outcome.status as usize] += 1;
        }
        let summary = |counts: Option<&[usize; 5]>| {
            let found =
                Status::ALL.into_iter().zip(counts.copied().unwrap_or_default()).filter(|&(_, count)| count > 0);
            let tone = match found.clone().map(|(status, _)| status).collect::<Vec<_>>() {
                all if all.iter().any(|status| status.is_bad()) => Tone::Bad,
                all if all.contains(&Status::Passed) => Tone::Good,
                _ => Tone::Plain,
            };
            cell(
                found.map(|(status, count)| format!("{count} {}", status.label())).collect::<Vec<_>>().join(", "),
                tone,
            )
        };
        let row = |compiler| {
            [cell(compiler, Tone::Plain)]
                .into_iter()
                .chain(counts.values().map(|counts| summary(counts.get(compiler))))
                .collect()
        };
        let header = ["compiler".into()].into_iter().chain(counts.keys().map(Target::to_string)).collect();
        Table { title: "Targets and compilers".into(), header, rows: self.compilers().into_iter().map(row).collect() }
    }

    /// For each target, the compilers' costs side by side, with geometric means over the cases that all of them passed.
    pub fn side_by_side(&self) -> Vec<Table> {
        let mut targets = BTreeMap::<_, BTreeMap<_, CostsByCompiler>>::new();
        for (test, outcome) in self.records().filter(|(_, outcome)| outcome.status == Status::Passed) {
            if let Some(measured) = outcome.measured.as_ref().filter(|measured| measured.costs.is_some()) {
                let case = targets
                    .entry(&test.target)
                    .or_default()
                    .entry((&test.file.name, test.case().name.as_str()))
                    .or_default();
                case.insert(test.compiler_name(), bench::costs(measured));
            }
        }
        let table = |(target, cases): (&&Target, &BTreeMap<(&String, &str), CostsByCompiler>)| {
            let time = if target.device().is_some() { Metric::Cycles } else { Metric::Instructions };
            let mut compilers = self.compilers();
            compilers.retain(|compiler| cases.values().any(|costs| costs.contains_key(compiler)));
            let row = |label: String, value: &dyn Fn(&str) -> String| {
                [cell(label, Tone::Plain)]
                    .into_iter()
                    .chain(compilers.iter().map(|compiler| cell(value(compiler), Tone::Number)))
                    .collect()
            };
            let mut rows: Vec<Vec<Cell>> = (cases.iter())
                .map(|((spec, case), costs)| {
                    row(format!("{spec}::{case}"), &|compiler| {
                        costs.get(compiler).map_or("-".into(), |costs| costs[&time].to_string())
                    })
                })
                .collect();
            let common: Vec<_> = cases.values().filter(|costs| costs.len() == compilers.len()).collect();
            for metric in [time, Metric::Size].into_iter().filter(|_| !common.is_empty()) {
                let logarithms = |compiler: &str| {
                    common
                        .iter()
                        .map(|costs| (costs[compiler].get(&metric).map_or(1, |&cost| cost.max(1)) as f64).ln())
                        .sum::<f64>()
                };
                let mean = |compiler: &str| (logarithms(compiler) / common.len() as f64).exp();
                let label = format!("geometric mean of {}, {}", counted(common.len(), "case"), metric.unit());
                rows.push(row(label, &|compiler| {
                    format!("{:.1} ({:.3}x)", mean(compiler), mean(compiler) / mean(compilers[0]))
                }));
            }
            let header = ["case"].into_iter().chain(compilers).map(String::from).collect();
            Table { title: format!("{} on {target}", time.name()), header, rows }
        };
        targets.iter().map(table).collect()
    }

    /// What differs from the baseline, as far as there is any.
    pub fn changes(&self) -> Vec<Table> {
        let Some(comparison) = &self.comparison else { return Vec::new() };
        let changes = |title: &str, changes: &[Change], tone| {
            let row = |change: &Change| {
                let numbers = [change.baseline, change.now].map(|number| cell(number, Tone::Number));
                let names = [cell(&change.test, Tone::Plain), cell(change.metric.name(), Tone::Plain)];
                names
                    .into_iter()
                    .chain(numbers)
                    .chain([cell(change.difference(), tone), cell(change.causes.join("\n"), Tone::Plain)])
                    .collect()
            };
            let header = ["test", "metric", "baseline", "now", "change", ""].map(String::from).into();
            Table { title: title.into(), header, rows: changes.iter().map(row).collect() }
        };
        let names = |title: &str, names: &[String], tone| Table {
            title: title.into(),
            header: vec!["test".into()],
            rows: names.iter().map(|name| vec![cell(name, tone)]).collect(),
        };
        let tables = [
            changes("Regressions", &comparison.regressions, Tone::Bad),
            names("Vanished", &comparison.vanished, Tone::Bad),
            changes("Within tolerance", &comparison.tolerated, Tone::Plain),
            changes("Gains", &comparison.gains, Tone::Good),
            names("New", if comparison.compared > 0 { &comparison.new } else { &[] }, Tone::Plain),
        ];
        tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }
}
