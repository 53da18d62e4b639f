//! `spillcheck update`: rewrites the numbers in cost bounds, and nothing else.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Instant;

use super::print;
use super::test::{Specs, load};
use crate::judge::Detail;
use crate::outcome::{Outcome, Setback, Status};
use crate::problem::{Source, Span, counted};
use crate::process;
use crate::spec::{Check, Count, Measure, Spec, number};
use crate::suite::Test;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spillcheck update --slack 5                       show what would change
  spillcheck update specs/aes.yaml --only cycles,stack,flash --write")]
pub(super) struct Update {
    #[command(flatten)]
    specs: Specs,
    /// Make the changes, rather than only show them
    #[arg(long)]
    write: bool,
    /// Room to leave above what was measured, in percent
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = |text: &str| text.trim_end_matches('%').parse::<u16>())]
    slack: u16,
    /// The bounds to update
    #[arg(long, value_name = "KEYS", value_delimiter = ',', default_value = "cycles,instructions", value_parser = Measure::ALL.map(Measure::name))]
    only: Vec<String>,
}

/// What one stated count came to, over every test that it applies to.
struct Seen<'a> {
    count: &'a Count,
    range: Option<(u64, u64)>,
    /// Whether a test that shares it behaved wrongly, so that its cost is unknown.
    is_doubtful: bool,
}

impl Update {
    pub fn main(&self) -> Result<u8, Setback> {
        let suite = load(&self.specs.selection())?;
        let report = self.specs.run(&suite, Detail::default(), Instant::now());
        let records: Vec<_> = report.records().collect();
        let (mut text, mut changed, mut stuck) = (String::new(), 0, false);
        for records in records.chunk_by(|a, b| a.0.file.path == b.0.file.path) {
            let source = &records[0].0.spec.source;
            let (edits, refusals) = self.edits(records, source);
            stuck |= !refusals.is_empty();
            text += &(refusals.concat() + &show(source, &edits));
            changed += edits.len();
            if self.write && !edits.is_empty() {
                rewrite(source, &edits)?;
            }
        }
        let is_wrong = |outcome: &Outcome| outcome.status.is_bad() && outcome.measured.is_none();
        for (test, outcome) in records.iter().filter(|(_, outcome)| is_wrong(outcome)) {
            let why = outcome.problems.iter().flat_map(|problem| problem.message.lines()).next().unwrap_or_default();
            _ = writeln!(text, "{} {}, so its bounds stay as they are: {why}", test.name, outcome.status.label());
        }
        report.all_errors().for_each(|error| _ = writeln!(text, "{error}"));
        text += &match (changed, self.write) {
            (0, _) => "no bound to change\n".into(),
            (_, true) => format!("changed {}\n", counted(changed, "bound")),
            (_, false) => format!("{} would change with --write\n", counted(changed, "bound")),
        };
        print(|out| out.write_all(text.as_bytes()))?;
        let has = |status| records.iter().any(|(_, outcome)| is_wrong(outcome) && outcome.status == status);
        Ok(if has(Status::Failed) {
            1
        } else {
            2 * u8::from(stuck || has(Status::Unjudged) || report.all_errors().next().is_some())
        })
    }

    /// The new number for each bound of one spec that should change, and why any others cannot.
    fn edits(&self, records: &[(&Test, &Outcome)], source: &Source) -> (BTreeMap<Span, u64>, Vec<String>) {
        let mut seen = BTreeMap::new();
        for (test, outcome) in records {
            for check in test.case().expect.iter().flat_map(|layer| &layer.checks) {
                let Check::Count(measure, count) = check else { continue };
                if self.only.iter().any(|name| name == measure.name()) {
                    let seen = seen.entry(count.span).or_insert(Seen { count, range: None, is_doubtful: false });
                    seen.is_doubtful |= outcome.status.is_bad() && outcome.measured.is_none();
                    for &(_, found) in outcome
                        .measured
                        .iter()
                        .flat_map(|measured| &measured.counts)
                        .filter(|(span, _)| *span == count.span)
                    {
                        seen.range =
                            Some(seen.range.map_or((found, found), |(low, high)| (low.min(found), high.max(found))));
                    }
                }
            }
        }
        let (mut edits, mut refusals) = (BTreeMap::new(), Vec::new());
        for (count, (low, high)) in
            seen.values().filter(|seen| !seen.is_doubtful).filter_map(|seen| Some((seen.count, seen.range?)))
        {
            let mut refuse =
                |why: String| refusals.push(format!("{}:{}: {why}\n", source.path.display(), count.span.start.line));
            let wanted = match (&count.min, &count.max) {
                (Some(min), Some(max)) if min.span == max.span && low != high => {
                    refuse(format!("the count is exact, but ranges from {low} to {high}; give it `min` and `max`"));
                    continue;
                }
                (Some(min), Some(max)) if min.span == max.span => vec![(min, low)],
                (min, max) => {
                    let ceiling = high.saturating_add(high.saturating_mul(self.slack.into()).div_ceil(100));
                    let is_pinned = min.as_ref().zip(max.as_ref()).is_some_and(|(min, max)| min.value == max.value);
                    let floors = min.iter().map(|min| (min, if is_pinned { low } else { min.value.min(low) }));
                    floors.chain(max.iter().map(|max| (max, ceiling))).collect()
                }
            };
            for (bound, value) in wanted.into_iter().filter(|(bound, value)| bound.value != *value) {
                // A number with an anchor may stand for an expected result elsewhere.
                if number::count(source.text[source.range(bound.span)].trim_matches(['\'', '"'])) == Ok(bound.value) {
                    edits.insert(bound.span, value);
                } else {
                    refuse(format!("this number has an anchor or a tag; change it to {value} by hand"));
                }
            }
        }
        (edits, refusals)
    }
}

/// `range` of the source's text, with the edits that lie in it made.
fn edited<'a>(
    source: &Source,
    range: std::ops::Range<usize>,
    edits: impl IntoIterator<Item = (&'a Span, &'a u64)>,
) -> String {
    let (mut text, mut done) = (String::new(), range.start);
    for (&span, value) in edits {
        let place = source.range(span);
        _ = write!(text, "{}{value}", &source.text[done..place.start]);
        done = place.end;
    }
    text + &source.text[done..range.end]
}

fn show(source: &Source, edits: &BTreeMap<Span, u64>) -> String {
    let edits: Vec<_> = edits.iter().collect();
    let hunk = |edits: &[(&Span, &u64)]| {
        let (number, path) = (edits[0].0.start.line, source.path.display());
        let line = source.line(number);
        format!("{path}:{number}\n-{}\n+{}\n", &source.text[line.clone()], edited(source, line, edits.iter().copied()))
    };
    edits.chunk_by(|a, b| a.0.start.line == b.0.start.line).map(hunk).collect()
}

fn rewrite(source: &Source, edits: &BTreeMap<Span, u64>) -> Result<(), String> {
    let text = edited(source, 0..source.text.len(), edits);
    Spec::parse(Source::new(&source.path, &text))?;
    if std::fs::read(&source.path).is_ok_and(|now| now != source.text.as_bytes()) {
        return Err(format!("{} was changed during the run, and is left as it is", source.path.display()));
    }
    process::save(&source.path, text.as_bytes())
}
