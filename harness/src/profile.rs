//! Where a call's cost went: by function, by IR line and by why each instruction exists.

use std::collections::BTreeMap;
use std::fmt::Write;

use spillc_link::Origin;
use spillcheck_machine::{Image, Sample};

use crate::build::Built;

/// Cost is in cycles on AVR, and in instructions elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// By function and line.
    pub rows: Vec<Row>,
    /// The bytes of the functions that ran.
    pub code_size: u64,
    /// Whether the program's own instructions have origins.
    pub labelled: bool,
}

/// The instructions that share a function, an IR line and an origin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub function: String,
    /// Zero if it is not known.
    pub line: u32,
    /// The start of that line.
    pub text: String,
    /// The line of C that it came from, as `crc.c:12`, if the user has never seen the IR.
    pub source: Option<String>,
    pub origin: Option<Origin>,
    pub instructions: u64,
    pub cost: u64,
}

/// A symbol as its author wrote it.
pub(crate) fn readable(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
}

impl Profile {
    pub(crate) fn new(built: &Built, image: &Image, samples: &[Sample]) -> Profile {
        let labelled = built.is_labelled(image);
        let origins = image.origins().filter(|_| labelled);
        let has_cycles = image.target.device().is_some();
        let mut sums = BTreeMap::<_, (u64, u64, u64)>::new();
        let mut sizes = BTreeMap::new();
        for sample in samples {
            let function = image.function_at(sample.pc);
            sizes.extend(function.map(|function| (function.location, image.extent(function))));
            let label = origins.and_then(|origins| origins.at(sample.pc));
            let name = function.map_or("(unknown)", |function| &function.name);
            let sum = sums
                .entry((name, label.map_or(0, |label| label.ir_line), label.map(|label| label.origin)))
                .or_insert((0, 0, sample.pc));
            *sum = (sum.0 + sample.count, sum.1 + if has_cycles { sample.cycles } else { sample.count }, sum.2);
        }
        let row = |((name, line, origin), (instructions, cost, pc))| {
            let text = built.ir_line(name, line).unwrap_or_default().chars().take(100).collect();
            let source = (line > 0 && !image.shows_ir_lines).then(|| image.source_line(pc)).flatten();
            Row { function: readable(name), line, text, source, origin, instructions, cost }
        };
        let mut rows: Vec<_> = sums.into_iter().map(row).collect();
        rows.sort_by(|a, b| (&a.function, a.line).cmp(&(&b.function, b.line)));
        Profile { rows, code_size: sizes.values().sum(), labelled }
    }

    /// How many instructions of an origin ran, if the compiler labels them.
    pub fn executed(&self, origin: Origin) -> Option<u64> {
        let rows = self.rows.iter().filter(|row| row.origin == Some(origin));
        self.labelled.then(|| rows.map(|row| row.instructions).sum())
    }

    /// The costliest functions in words, unless only one ran.
    pub(crate) fn shares(&self) -> Option<String> {
        const SHOWN: usize = 5;
        let sum = |rows: &[Row]| rows.iter().map(|row| row.cost).sum::<u64>();
        let functions = self.rows.chunk_by(|a, b| a.function == b.function);
        let mut costs: Vec<_> = functions.map(|rows| (sum(rows), &rows[0].function)).collect();
        costs.sort_by_key(|&(cost, _)| std::cmp::Reverse(cost));
        let total = sum(&self.rows) as f64;
        let share = |&(cost, name): &(u64, _)| format!("{:.0}% in `{name}`", 100.0 * cost as f64 / total);
        (costs.len() > 1).then(|| costs.iter().take(SHOWN).map(share).collect::<Vec<_>>().join(", "))
    }

    /// Adds lines in the folded format of flame graphs, with the frames test, function, IR line and origin.
    pub fn write_folded(&self, test: &str, out: &mut String) {
        let frame = |name: &str| name.replace([';', '\n'], ",");
        for row in &self.rows {
            let line = match &row.source {
                Some(source) => format!(";{}", frame(source)),
                None if row.line > 0 => format!(";line {}", row.line),
                None => String::new(),
            };
            let origin = row.origin.map_or_else(String::new, |origin| format!(";{origin}"));
            _ = writeln!(out, "{};{}{line}{origin} {}", frame(test), frame(&row.function), row.cost);
        }
    }
}
