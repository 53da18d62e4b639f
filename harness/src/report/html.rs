//! One self-contained page. It has no script, and its policy lets nothing load.

use std::fmt::Write;

use super::tables::{Table, Tone};
use super::{Report, cost_text};
use crate::bench::{Change, Comparison, Metric};

/// The most bars in one chart.
const BARS: usize = 40;

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Number => " class=\"number\"",
        Tone::Good => " class=\"good\"",
        Tone::Bad => " class=\"bad\"",
    }
}

fn table(table: &Table, out: &mut String) {
    _ = write!(out, "<h2>{}</h2>\n<div class=\"scroll\"><table><thead><tr>", escape(&table.title));
    for (column, heading) in table.header.iter().enumerate() {
        let is_number = table.rows.first().is_some_and(|row| row[column].tone == Tone::Number);
        _ = write!(out, "<th{}>{}</th>", class(if is_number { Tone::Number } else { Tone::Plain }), escape(heading));
    }
    *out += "</tr></thead><tbody>\n";
    for row in &table.rows {
        *out += "<tr>";
        row.iter().for_each(|cell| _ = write!(out, "<td{}>{}</td>", class(cell.tone), escape(&cell.text)));
        *out += "</tr>\n";
    }
    *out += "</tbody></table></div>\n";
}

/// Bars to either side of the baseline, on a logarithmic scale so that halving and doubling look alike.
fn chart(comparison: &Comparison, metric: Metric, out: &mut String) {
    let length = |change: &Change| ((change.now as f64).max(0.5) / (change.baseline as f64).max(0.5)).ln();
    let all = [&comparison.regressions, &comparison.tolerated, &comparison.gains].into_iter().flatten();
    let mut changes: Vec<_> = all.filter(|change| change.metric == metric).collect();
    changes.sort_by(|a, b| length(b).abs().total_cmp(&length(a).abs()));
    let Some(longest) = changes.first().map(|change| length(change).abs()) else { return };
    changes.truncate(BARS);
    changes.sort_by(|a, b| length(b).total_cmp(&length(a)));
    _ = writeln!(out, "<h2>{} against the baseline</h2>\n<div class=\"scroll\"><table class=\"chart\">", metric.name());
    for change in changes {
        let (width, grew) = ((50.0 * length(change).abs() / longest).max(0.5), change.now > change.baseline);
        let (tone, start) = if grew { (class(Tone::Bad), 50.0) } else { (class(Tone::Good), 50.0 - width) };
        _ = writeln!(
            out,
            "<tr><td>{}</td><td><svg role=\"img\" aria-label=\"{} to {}\"><rect{tone} x=\"{start:.2}%\" y=\"15%\" width=\"{width:.2}%\" \
             height=\"70%\"/><line x1=\"50%\" x2=\"50%\" y1=\"0\" y2=\"100%\"/></svg></td><td class=\"number\">{}</td></tr>",
            escape(&change.test),
            change.baseline,
            change.now,
            change.difference(),
        );
    }
    *out += "</table></div>\n";
}

pub fn render(report: &Report) -> String {
    let (tone, summary) =
        (class(if report.exit_code() == 0 { Tone::Good } else { Tone::Bad }), escape(&report.summary()));
    let mut out = format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>spillcheck: {summary}</title>\n<style>\n{}</style></head>\n<body><h1>spillcheck</h1>\n<p{tone}>{summary}</p>\n",
        include_str!("page.css"),
    );
    table(&report.matrix(), &mut out);
    if let Some(comparison) = &report.comparison {
        Metric::ALL.into_iter().for_each(|metric| chart(comparison, metric, &mut out));
    }
    let troubles = report.troubles();
    if !troubles.is_empty() || report.all_errors().next().is_some() {
        out += "<h2>Failures</h2>\n";
    }
    report.all_errors().for_each(|error| _ = writeln!(out, "<pre>{}</pre>", escape(&error)));
    for (index, trouble) in troubles.iter().enumerate() {
        let others: String = trouble.tests[1..].iter().map(|test| format!("\nalso: {}", test.name)).collect();
        let text = escape(&format!("{}\nrerun: {}{others}", trouble.explanation, trouble.tests[0].rerun()));
        let (open, name, label) =
            (if index < 2 { " open" } else { "" }, escape(&trouble.tests[0].name), trouble.status.label());
        _ = writeln!(
            out,
            "<details{open}><summary>{name} <span class=\"bad\">{label}</span></summary><pre>{text}</pre></details>"
        );
    }
    if let Some(comparison) = &report.comparison {
        comparison.notes.iter().for_each(|note| _ = writeln!(out, "<p>{}.</p>", escape(note)));
        report.changes().iter().chain(&report.side_by_side()).for_each(|found| table(found, &mut out));
    }
    _ = writeln!(out, "<details><summary>All {} tests</summary><div class=\"scroll\"><table>", report.results.len());
    for (test, outcome) in report.records() {
        let tone = class(if outcome.status.is_bad() { Tone::Bad } else { Tone::Plain });
        let unchecked = outcome.unchecked.iter().map(|what| format!("; not checked: {what}")).collect::<String>();
        _ = writeln!(
            out,
            "<tr><td>{}</td><td{tone}>{}</td><td>{}{unchecked}</td></tr>",
            escape(&test.name),
            outcome.status.label(),
            cost_text(outcome)
        );
    }
    out + "</table></div></details>\n</body></html>\n"
}
