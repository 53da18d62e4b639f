//! The report as text. Colours are removed on the way out wherever they are not wanted.

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};

use super::tables::{Table, Tone};
use super::{Report, cost_text};
use crate::outcome::Status;

const BOLD: Style = Style::new().bold();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();
const ODD: Style = AnsiColor::Yellow.on_default();
/// The most tests that are named above one explanation.
const NAMES: usize = 4;

fn badge(status: Status) -> (Style, &'static str) {
    match status {
        Status::Passed => (GOOD, "ok"),
        Status::Failed => (BAD, "FAILED"),
        Status::KnownFailure => (ODD, "known"),
        Status::Skipped => (ODD, "skipped"),
        Status::Unjudged => (BAD, "UNJUDGED"),
    }
}

/// With `quiet`, only what went wrong and the totals.
pub fn write(report: &Report, quiet: bool, out: &mut dyn Write) -> Result<()> {
    let is_bench = report.comparison.is_some();
    let width = report.suite.tests.iter().map(|test| test.name.chars().count()).max().unwrap_or(0).min(72);
    for (test, outcome) in report.records().filter(|_| !quiet && !is_bench) {
        let (style, word) = badge(outcome.status);
        let reason =
            || outcome.problems.first().map_or_else(String::new, |problem| problem.message.lines().take(1).collect());
        let mut detail = if outcome.status == Status::Passed { cost_text(outcome) } else { reason() };
        if !outcome.unchecked.is_empty() {
            detail += &format!("; not checked: {}", outcome.unchecked.join(", "));
        }
        writeln!(out, "{style}{word:8}{style:#} {:width$}  {detail}", test.name)?;
    }
    for table in report.side_by_side().iter().filter(|_| is_bench && !quiet) {
        write_table(table, out)?;
    }
    for trouble in report.troubles() {
        writeln!(out)?;
        let (style, word) = badge(trouble.status);
        trouble
            .tests
            .iter()
            .take(NAMES)
            .try_for_each(|test| writeln!(out, "{style}{word}{style:#} {BOLD}{}{BOLD:#}", test.name))?;
        if trouble.tests.len() > NAMES {
            writeln!(out, "and {} more, in the same way", trouble.tests.len() - NAMES)?;
        }
        writeln!(out, "{}\nrerun: {}", trouble.explanation, trouble.tests[0].rerun())?;
    }
    report.all_errors().try_for_each(|error| writeln!(out, "\n{error}"))?;
    report.changes().iter().try_for_each(|table| write_table(table, out))?;
    report
        .comparison
        .iter()
        .flat_map(|comparison| &comparison.notes)
        .try_for_each(|note| writeln!(out, "\nnote: {note}"))?;
    if report.compilers().len() > 1 {
        write_table(&report.matrix(), out)?;
    }
    let style = if report.exit_code() == 0 { GOOD } else { BAD };
    writeln!(out, "\n{style}{}{style:#} in {:.2} s", report.summary(), report.elapsed.as_secs_f64())
}

/// A column without a heading holds remarks, which go below their row.
fn write_table(table: &Table, out: &mut dyn Write) -> Result<()> {
    let columns = table.header.iter().filter(|heading| !heading.is_empty()).count();
    let width = |column: usize| {
        table
            .rows
            .iter()
            .map(|row| &row[column].text)
            .chain([&table.header[column]])
            .map(|text| text.chars().count())
            .max()
    };
    let widths: Vec<_> = (0..columns).filter_map(width).collect();
    let is_number = |column: usize| table.rows.first().is_some_and(|row| row[column].tone == Tone::Number);
    let pad = |column: usize, text: &str| match widths[column] {
        width if is_number(column) => format!("{text:>width$}"),
        _ if column + 1 == columns => text.to_owned(),
        width => format!("{text:width$}"),
    };
    let header: Vec<_> = (0..columns).map(|column| pad(column, &table.header[column])).collect();
    writeln!(out, "\n{BOLD}{}{BOLD:#}\n  {}", table.title, header.join("  "))?;
    for row in &table.rows {
        for (column, cell) in row[..columns].iter().enumerate() {
            let style = match cell.tone {
                Tone::Good => GOOD,
                Tone::Bad => BAD,
                Tone::Plain | Tone::Number => Style::new(),
            };
            write!(out, "  {style}{}{style:#}", pad(column, &cell.text))?;
        }
        writeln!(out)?;
        row[columns..]
            .iter()
            .flat_map(|cell| cell.text.lines())
            .try_for_each(|remark| writeln!(out, "      {remark}"))?;
    }
    Ok(())
}
