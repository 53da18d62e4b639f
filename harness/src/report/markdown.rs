//! A summary that fits in a comment on a pull request.

use std::fmt::Write;

use super::Report;
use super::tables::{Table, Tone};

/// The most rows of a table, and the most failures, that are shown.
const SHOWN: usize = 20;

/// Text that stays text in a paragraph or a table.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str("<br>"),
            '<' | '>' | '&' | '@' | '#' => _ = write!(escaped, "&#{};", c as u32),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '!' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A code block whose fence is longer than any run of backticks within.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}\n")
}

/// Shows the first rows, and the `last` ones whatever happens.
fn table(table: &Table, last: usize, out: &mut String) {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = |column: usize| {
        if table.rows.first().is_some_and(|row| row[column].tone == Tone::Number) { "---:" } else { "---" }.into()
    };
    _ = write!(out, "\n### {}\n\n", escape(&table.title));
    *out += &line(table.header.iter().map(|heading| escape(heading)).collect());
    *out += &line((0..table.header.len()).map(rule).collect());
    let hidden = SHOWN.min(table.rows.len().saturating_sub(last))..table.rows.len().saturating_sub(last);
    for (_, row) in table.rows.iter().enumerate().filter(|(index, _)| !hidden.contains(index)) {
        *out +=
            &line(
                row.iter()
                    .map(|cell| {
                        if cell.tone == Tone::Bad { format!("**{}**", escape(&cell.text)) } else { escape(&cell.text) }
                    })
                    .collect(),
            );
    }
    if !hidden.is_empty() {
        _ = writeln!(out, "\n{} more rows are left out.", hidden.len());
    }
}

pub fn render(report: &Report) -> String {
    let verdict = ["passed", "failed", "could not judge everything"][usize::from(report.exit_code())];
    let mut out = format!("## spillcheck {verdict}\n\n{}.\n", report.summary());
    report
        .comparison
        .iter()
        .flat_map(|comparison| &comparison.notes)
        .for_each(|note| _ = writeln!(out, "\n{}.", escape(note)));
    [report.matrix()].iter().chain(&report.changes()).for_each(|found| table(found, 0, &mut out));
    if report.comparison.is_some() && report.compilers().len() > 1 {
        report.side_by_side().iter().for_each(|found| table(found, 2, &mut out));
    }
    report.all_errors().take(SHOWN).for_each(|error| _ = write!(out, "\n{}", fenced(&error)));
    let troubles = report.troubles();
    for trouble in troubles.iter().take(SHOWN) {
        let others =
            if trouble.tests.len() > 1 { format!(" and {} more", trouble.tests.len() - 1) } else { String::new() };
        let text = format!("{}\nrerun: {}", trouble.explanation, trouble.tests[0].rerun());
        _ = write!(
            out,
            "\n### {}{others} {}\n\n{}",
            escape(&trouble.tests[0].name),
            trouble.status.label(),
            fenced(&text)
        );
    }
    if troubles.len() > SHOWN {
        _ = writeln!(out, "\n{} more failures are left out.", troubles.len() - SHOWN);
    }
    out
}
