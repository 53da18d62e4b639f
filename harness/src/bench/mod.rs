//! Regression runs: costs compared with a recorded baseline.

mod baseline;
mod growth;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use rustc_hash::FxHashMap;
use serde::Serialize;
use spillc_link::Origin;
use spillcheck_machine::Target;

pub use self::baseline::{Baseline, Entry, Key, Metric};
pub(crate) use self::baseline::{real, relative};
use crate::build::Compiler;
use crate::outcome::{Measured, Outcome, Status};
use crate::spec::number;
use crate::suite::{Selection, SpecFile, Suite, Test, selects, test_name};

/// An increase that is not a regression: `cycles=1%`, `size=8`, or with no name, for every metric.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    metric: Option<Metric>,
    amount: f64,
    is_percent: bool,
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Tolerance, String> {
        let (name, amount) = text.split_once('=').unwrap_or(("all", text));
        let metric = Metric::ALL.into_iter().find(|metric| metric.name() == name.trim());
        if metric.is_none() && name != "all" {
            return Err(format!("`{name}` is not one of {}, all", Metric::ALL.map(Metric::name).join(", ")));
        }
        let percent = amount
            .trim()
            .strip_suffix('%')
            .map(|percent| percent.trim().parse::<f64>().ok().filter(|percent| percent.is_finite() && *percent >= 0.0));
        let value = percent.unwrap_or_else(|| number::count(amount.trim()).ok().map(|count| count as f64));
        Ok(Tolerance {
            metric,
            amount: value.ok_or_else(|| format!("`{amount}` is not a count or a percentage"))?,
            is_percent: percent.is_some(),
        })
    }
}

impl Tolerance {
    fn allows(&self, metric: Metric, old: u64, new: u64) -> bool {
        let growth = new.saturating_sub(old) as f64;
        self.metric.is_none_or(|own| own == metric)
            && if self.is_percent { growth * 100.0 <= self.amount * old as f64 } else { growth <= self.amount }
    }
}

/// A measurement, as `bench` sees it.
pub fn costs(measured: &Measured) -> BTreeMap<Metric, u64> {
    let Some(costs) = measured.costs else { return BTreeMap::from([(Metric::Size, measured.flash)]) };
    let profile = measured.profile.as_ref();
    let spills = profile.and_then(|profile| Some(profile.executed(Origin::Spill)? + profile.executed(Origin::Reload)?));
    let time = costs.cycles.map_or((Metric::Instructions, costs.instructions), |cycles| (Metric::Cycles, cycles));
    let others = [
        (Metric::Size, profile.map(|profile| profile.code_size)),
        (Metric::Stack, Some(costs.stack)),
        (Metric::Spills, spills),
    ];
    others.into_iter().filter_map(|(metric, value)| Some((metric, value?))).chain([time]).collect()
}

/// One metric of one test that differs from the baseline.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub test: String,
    pub metric: Metric,
    pub baseline: u64,
    pub now: u64,
    /// Where it grew.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
}

impl Change {
    /// Infinite for growth from nothing.
    pub fn ratio(&self) -> f64 {
        self.now as f64 / self.baseline as f64
    }

    /// As in `+212 (+4.1%)`.
    pub fn difference(&self) -> String {
        let percent =
            if self.baseline == 0 { String::new() } else { format!(" ({:+.1}%)", 100.0 * (self.ratio() - 1.0)) };
        format!("{:+}{percent}", i128::from(self.now) - i128::from(self.baseline))
    }
}

/// A run beside its baseline. Changes are largest first.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub regressions: Vec<Change>,
    pub tolerated: Vec<Change>,
    pub gains: Vec<Change>,
    pub new: Vec<String>,
    pub vanished: Vec<String>,
    /// How many tests have an entry in the baseline.
    pub compared: usize,
    /// Compilers whose version is not the baseline's.
    pub notes: BTreeSet<String>,
    /// Whether the run has replaced the baseline.
    pub saved: bool,
    #[serde(skip)]
    measured: Vec<(Key, Entry)>,
    #[serde(skip)]
    gone: Vec<Key>,
}

impl Comparison {
    /// Compares the tests that passed with the baseline that was read from `path`.
    pub fn new<'a>(
        baseline: &Baseline,
        path: &Path,
        selection: &Selection,
        suite: &'a Suite,
        outcomes: impl Iterator<Item = &'a Outcome>,
        tolerances: &[Tolerance],
    ) -> Comparison {
        let folder = baseline::folder_of(path);
        let mut spec_keys = FxHashMap::default();
        let (mut comparison, mut present) = (Comparison::default(), BTreeSet::new());
        for (test, outcome) in suite.tests.iter().zip(outcomes) {
            let spec: &String = spec_keys
                .entry(&test.file.path)
                .or_insert_with(|| relative(&test.file.path, &folder).to_string_lossy().into_owned());
            let key = Key {
                target: test.target.arch.to_string(),
                cpu: test.target.cpu().into(),
                spec: spec.clone(),
                case: test.case().name.to_string(),
                compiler: test.compiler_name().into(),
            };
            if !matches!(outcome.status, Status::Skipped | Status::KnownFailure) {
                present.insert(Key { cpu: String::new(), ..key.clone() });
            }
            if let Some(measured) = outcome.measured.as_ref().filter(|_| outcome.status == Status::Passed) {
                comparison.add(test, measured, baseline.entries.get(&key), key, tolerances);
            }
        }
        let scope = Scope::new(selection, suite, &folder);
        // Another CPU's column is not this run's business while the case lives on.
        for key in baseline.entries.keys().filter(|&key| !present.contains(&Key { cpu: String::new(), ..key.clone() }))
        {
            if let Some(name) = scope.selected(key) {
                comparison.vanished.push(name);
                comparison.gone.push(key.clone());
            }
        }
        // Costs in time come first, since the other metrics are small numbers whose ratios swing widely.
        let order = |change: &Change| (change.metric > Metric::Instructions, -change.ratio().ln().abs());
        for changes in [&mut comparison.regressions, &mut comparison.tolerated, &mut comparison.gains] {
            changes.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap_or(std::cmp::Ordering::Equal));
        }
        comparison
    }

    fn add(&mut self, test: &Test, measured: &Measured, old: Option<&Entry>, key: Key, tolerances: &[Tolerance]) {
        let compiler_version = test.is_compiled.then(|| test.compiler.version().map(ToString::to_string)).flatten();
        let entry = Entry {
            compiler_version,
            costs: costs(measured),
            profile: measured.profile.as_ref().map(growth::summarise).unwrap_or_default(),
        };
        match old {
            None => self.new.push(test.name.clone()),
            Some(old) => {
                self.compared += 1;
                if let (Some(then), Some(now)) = (&old.compiler_version, &entry.compiler_version)
                    && then != now
                {
                    self.notes.insert(format!("`{}` is version {now}, and was {then} in the baseline", key.compiler));
                }
                for (&metric, &now) in &entry.costs {
                    let Some(&baseline) = old.costs.get(&metric).filter(|&&baseline| baseline != now) else { continue };
                    let profile =
                        measured.profile.as_ref().filter(|_| metric <= Metric::Instructions && now > baseline);
                    let causes = profile
                        .map(|profile| growth::explain(&old.profile, profile, metric.unit()))
                        .unwrap_or_default();
                    let list = match now < baseline {
                        true => &mut self.gains,
                        false if tolerances.iter().any(|tolerance| tolerance.allows(metric, baseline, now)) => {
                            &mut self.tolerated
                        }
                        false => &mut self.regressions,
                    };
                    list.push(Change { test: test.name.clone(), metric, baseline, now, causes });
                }
            }
        }
        self.measured.push((key, entry));
    }

    pub fn has_failed(&self) -> bool {
        !self.saved && self.regressions.len() + self.vanished.len() > 0
    }

    /// Records the tests that passed and forgets those that vanished. Every other entry stays.
    pub fn save(&mut self, path: &Path) -> Result<usize, String> {
        let count = self.measured.len();
        Baseline::update(path, |baseline| {
            self.gone.iter().for_each(|key| _ = baseline.entries.remove(key));
            baseline.entries.extend(self.measured.drain(..));
        })?;
        self.saved = true;
        Ok(count)
    }
}

/// Which entries of a baseline a run would have measured, had their cases still existed.
struct Scope<'a> {
    selection: &'a Selection,
    /// The selected paths, as seen from the baseline's folder and as given.
    roots: Vec<(PathBuf, &'a Path)>,
    unreadable: BTreeSet<PathBuf>,
    /// The compilers of each spec that has tests in the run.
    compilers: BTreeMap<PathBuf, BTreeSet<&'a str>>,
}

impl<'a> Scope<'a> {
    fn new(selection: &'a Selection, suite: &'a Suite, folder: &Path) -> Scope<'a> {
        let of_spec = |tests: &'a [Test]| {
            (relative(&tests[0].file.path, folder), tests.iter().map(Test::compiler_name).collect())
        };
        Scope {
            selection,
            roots: selection.paths.iter().map(|path| (relative(path, folder), path.as_path())).collect(),
            unreadable: suite.errors.iter().map(|error| relative(&error.file.path, folder)).collect(),
            compilers: suite.tests.chunk_by(|a, b| a.file.path == b.file.path).map(of_spec).collect(),
        }
    }

    /// The name of the entry's test, if it is selected.
    fn selected(&self, key: &Key) -> Option<String> {
        let (spec, Selection { targets, compilers, filters, .. }) = (Path::new(&key.spec), self.selection);
        let below = |root: &Path| spec.strip_prefix(root).ok().filter(|rest| !rest.starts_with(".."));
        let file = self.roots.iter().find_map(|(root, given)| {
            let rest = below(root)?;
            Some(SpecFile::new(if rest.as_os_str().is_empty() { given.into() } else { given.join(rest) }, given))
        })?;
        let target: Target = format!("{}:{}", key.target, key.cpu).parse().ok()?;
        let name = test_name(&target, &file.name, &key.case, &Compiler::label(&key.compiler));
        let has_compiler = match self.compilers.get(spec) {
            Some(used) => used.contains(key.compiler.as_str()),
            None => compilers.is_empty() || compilers.iter().any(|compiler| compiler.command == key.compiler),
        };
        let is_selected = has_compiler
            && !self.unreadable.contains(spec)
            && (targets.is_empty() || targets.iter().any(|wanted| wanted.covers(&target)))
            && (filters.is_empty() || filters.iter().any(|filter| selects(filter, &name)));
        is_selected.then_some(name)
    }
}
