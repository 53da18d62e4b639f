//! Runs the runtime's routines against outside references. `RUNTIME_CASES` sets the number of cases for each routine, and
//! `RUNTIME_ONLY` keeps the routines whose names hold one of its words.

mod elementary;
mod emulated;
mod floats;
mod host;
mod integers;
mod routine;

use std::collections::BTreeMap;

use routine::Routine;
use spillc_ir::{Arch, FloatKind, Module};
use spillcheck_testkit::needs;
use spillcheck_toolchain::{CLANG, Toolchain};

/// Most of a long run is spent making big numbers.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn drivers(module: &Module, routines: &[Routine]) -> String {
    let distinct: BTreeMap<_, _> = routines.iter().map(|routine| (&routine.symbol, routine)).collect();
    distinct.values().map(|routine| routine.driver(module)).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Integers,
    Floats(FloatKind),
    Elementary,
}

impl Group {
    fn name(self) -> &'static str {
        match self {
            Self::Integers => "integers",
            Self::Floats(kind) => kind.keyword(),
            Self::Elementary => "elementary",
        }
    }

    fn routines(self, arch: Arch) -> Vec<Routine> {
        let mut all = match self {
            Self::Integers => integers::routines(),
            Self::Floats(kind) => floats::routines(kind, arch),
            Self::Elementary => [FloatKind::Float, FloatKind::Double]
                .into_iter()
                .flat_map(|kind| elementary::routines(kind, arch))
                .collect(),
        };
        if let Ok(words) = std::env::var("RUNTIME_ONLY") {
            all.retain(|routine| words.split_whitespace().any(|word| routine.symbol.contains(word)));
        }
        all
    }
}

fn assert_same_lines(ours: &str, theirs: &str) {
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert!(ours.len() == theirs.len() && !ours.is_empty());
}

fn main() {
    let chosen = std::env::var("RUNTIME_CASES").ok().map(|count| count.parse().expect("RUNTIME_CASES is a number"));
    let mut trials = vec![needs(host::TOOLS, "host::library_agrees_with_glibc", host::library_agrees_with_glibc)];
    for toolchain in Toolchain::ALL {
        let arch = toolchain.arch;
        let emulator = Vec::from_iter((arch != Arch::Avr).then(|| toolchain.emulator()));
        trials.push(needs(&emulator, format!("spillc::{arch}::small_program"), move || {
            emulated::small_program(toolchain)
        }));
        let tools = [&[CLANG], &emulator[..]].concat();
        trials.push(needs(&tools, format!("spillc::{arch}::cxx_program"), move || emulated::cxx_program(toolchain)));
        if arch != Arch::Avr {
            let tools = [CLANG, &toolchain.tool("gcc"), toolchain.emulator()];
            let test = move || emulated::library_agrees_with_glibc(toolchain);
            trials.push(needs(&tools, format!("spillc::{arch}::library_agrees_with_glibc"), test));
            let test = move || emulated::environment_agrees_with_gcc(toolchain);
            trials.push(needs(&tools, format!("spillc::{arch}::environment_agrees_with_gcc"), test));
        }
    }
    for group in FloatKind::ALL.iter().copied().map(Group::Floats).chain([Group::Integers, Group::Elementary]) {
        let name = group.name();
        for &arch in Arch::ALL {
            let test = move || emulated::check(arch, group.routines(arch), chosen.unwrap_or(50));
            trials.push(needs(&[], format!("spillc::{arch}::{name}"), test));
        }
        // Floats differ only between AVR and the rest, and integers by the width of the hardware's division.
        for arch in [Arch::Avr, Arch::X86_64].into_iter().chain((group == Group::Integers).then_some(Arch::I686)) {
            let test = move || host::check(arch, group.routines(arch), chosen.unwrap_or(1000));
            trials.push(needs(host::TOOLS, format!("host::{arch}::{name}"), test));
        }
    }
    spillcheck_testkit::main(trials)
}
