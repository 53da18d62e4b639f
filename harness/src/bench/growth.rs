//! Says where a case's cost grew, from its profile then and now.

use std::collections::BTreeMap;

use spillc_link::Origin;

use super::baseline::FunctionCost;
use crate::profile::{Profile, Row};

/// The most functions that one explanation names.
const FUNCTIONS: usize = 3;

/// An IR line's opcode, skipping the name of its result.
fn opcode(line: &str) -> &str {
    let operation =
        line.strip_prefix('%').and_then(|rest| rest.split_once('=')).map_or(line, |(_, operation)| operation);
    operation.split(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty()).unwrap_or("?")
}

/// The IR lines of a function that ran, each as its first row and its cost.
fn lines<'a>(profile: &'a Profile, function: &str) -> Vec<(&'a Row, u64)> {
    let rows = &profile.rows[profile.rows.partition_point(|row| row.function.as_str() < function)..];
    let rows = &rows[..rows.partition_point(|row| row.function == function)];
    let by_line = rows.chunk_by(|a, b| a.line == b.line).filter(|rows| rows[0].line > 0);
    by_line.map(|rows| (&rows[0], rows.iter().map(|row| row.cost).sum())).collect()
}

fn token((row, cost): &(&Row, u64)) -> String {
    format!("{}:{cost}", opcode(&row.text))
}

/// A profile as the baseline keeps it.
pub(super) fn summarise(profile: &Profile) -> BTreeMap<String, FunctionCost> {
    let function = |rows: &[Row]| {
        let mut origins = BTreeMap::new();
        for (row, origin) in
            rows.iter().filter_map(|row| Some((row, row.origin.filter(|&origin| origin != Origin::Program)?)))
        {
            *origins.entry(origin.name().to_owned()).or_default() += row.cost;
        }
        let lines = lines(profile, &rows[0].function).iter().map(token).collect::<Vec<_>>().join(" ");
        (rows[0].function.clone(), FunctionCost { cost: rows.iter().map(|row| row.cost).sum(), origins, lines })
    };
    profile.rows.chunk_by(|a, b| a.function == b.function).map(function).collect()
}

/// Sentences such as "+212 cycles in `mix`, 190 of them reloads", largest first.
pub(super) fn explain(old: &BTreeMap<String, FunctionCost>, profile: &Profile, unit: &str) -> Vec<String> {
    let (new, absent) = (summarise(profile), FunctionCost::default());
    let grown = new
        .iter()
        .map(|(name, now)| (name, old.get(name).unwrap_or(&absent), now))
        .filter(|(_, then, now)| now.cost > then.cost);
    let mut grown: Vec<_> = grown.collect();
    grown.sort_by_key(|(_, then, now)| std::cmp::Reverse(now.cost - then.cost));
    let sentence = |&(name, then, now): &(&String, &FunctionCost, &FunctionCost)| {
        let growth = now.cost - then.cost;
        let mut text = format!("+{growth} {unit} in `{name}`");
        let by_origin = now
            .origins
            .iter()
            .map(|(origin, cost)| (cost.saturating_sub(then.origins.get(origin).copied().unwrap_or(0)), origin));
        if let Some((part, origin)) = by_origin.max().filter(|&(part, _)| part > 0) {
            let plural = if matches!(origin.as_str(), "spill" | "reload" | "move" | "remat") { "s" } else { " code" };
            text += &format!(", {} of them {origin}{plural}", part.min(growth));
        }
        if let Some(row) = worst_line(&then.lines, &lines(profile, name)).filter(|_| then.cost > 0) {
            let place = row.source.clone().unwrap_or_else(|| format!("IR line {}", row.line));
            text += &format!("; most at {place}: {}", row.text.split(", !").next().unwrap_or_default());
        }
        text
    };
    grown.iter().take(FUNCTIONS).map(sentence).collect()
}

/// The line that grew most. What is the same at both ends is set aside, and the rest is paired by opcode, in order.
fn worst_line<'a>(then: &str, now: &[(&'a Row, u64)]) -> Option<&'a Row> {
    let (then, tokens): (Vec<_>, Vec<_>) = (then.split(' ').collect(), now.iter().map(token).collect());
    let head = then.iter().zip(&tokens).take_while(|(a, b)| *a == b).count();
    let tail = then[head..].iter().rev().zip(tokens[head..].iter().rev()).take_while(|(a, b)| *a == b).count();
    let mut earlier = BTreeMap::<_, Vec<u64>>::new();
    for (opcode, cost) in then[head..then.len() - tail].iter().rev().filter_map(|token| token.split_once(':')) {
        earlier.entry(opcode).or_default().push(cost.parse().unwrap_or(0));
    }
    let growth = |&(row, cost): &(&'a Row, u64)| {
        (cost.saturating_sub(earlier.get_mut(opcode(&row.text)).and_then(Vec::pop).unwrap_or(0)), row)
    };
    let grown = now[head..now.len() - tail].iter().map(growth).filter(|&(growth, _)| growth > 0);
    grown.max_by_key(|&(growth, row)| (growth, std::cmp::Reverse(row.line))).map(|(_, row)| row)
}
