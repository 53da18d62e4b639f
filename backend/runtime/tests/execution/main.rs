//! Runs the runtime's routines against outside references. `RUNTIME_CASES` sets the number of cases for each routine.

mod elementary;
mod floats;
mod host;
mod integers;
mod routine;

use std::collections::BTreeMap;

use routine::Routine;
use spillc_ir::{Arch, FloatKind, Module};
use spillcheck_testkit::needs;

fn drivers(module: &Module, routines: &[Routine]) -> String {
    let distinct: BTreeMap<_, _> = routines.iter().map(|routine| (&routine.symbol, routine)).collect();
    distinct.values().map(|routine| routine.driver(module)).collect()
}

/// The routines of one format, or with none those for integers.
fn routines(group: Option<FloatKind>, arch: Arch) -> Vec<Routine> {
    group.map_or_else(integers::routines, |kind| floats::routines(kind, arch))
}

fn main() {
    let chosen = std::env::var("RUNTIME_CASES").ok().map(|count| count.parse().expect("RUNTIME_CASES is a number"));
    let mut trials = vec![needs(host::TOOLS, "llc::library_agrees_with_glibc", host::library_agrees_with_glibc)];
    for group in FloatKind::ALL.iter().copied().map(Some).chain([None]) {
        let name = group.map_or("integers", FloatKind::keyword);
        // Floats differ only between AVR and the rest, and integers by the width of the hardware's division.
        for arch in [Arch::Avr, Arch::X86_64].into_iter().chain(group.is_none().then_some(Arch::I686)) {
            let test = move || host::check(arch, routines(group, arch), chosen.unwrap_or(1000));
            trials.push(needs(host::TOOLS, format!("llc::{arch}::{name}"), test));
        }
    }
    spillcheck_testkit::main(trials)
}
