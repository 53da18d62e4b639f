//! Compile time and peak memory beside llc, from text to object, on large real modules.

use std::path::PathBuf;

use spillc_ir::Arch;

use super::{geometric_mean, measure, warn_unless_release};
use crate::session::{Backend, Session, Setting};
use crate::suite::clang_ir;
use crate::{Result, packages, rust};

/// The IR of one input, unless it does not suit the target.
fn input(name: &str, setting: Setting) -> Result<Option<PathBuf>> {
    let optimised = Setting { level: "2", ..setting };
    Ok(match name {
        "core" => Some(rust::core_ir(optimised)?),
        "core-debug" => Some(rust::core_ir(Setting { level: "0", ..setting })?),
        _ if setting.tools.arch == Arch::Avr => None,
        _ => Some(clang_ir(
            &optimised.folder("speed"),
            name,
            optimised,
            &packages::SQLITE.fetch()?.join("sqlite3.c"),
            &[],
        )?),
    })
}

pub fn run(session: &Session, runs: usize) -> Result<bool> {
    warn_unless_release();
    println!(
        "{:<24}{:>9}{:>9}{:>9}{:>11}{:>9}{:>9}",
        "", "spillc s", "llc s", "speed", "spillc MB", "llc MB", "memory"
    );
    let (mut ratios, mut passed) = (Vec::new(), true);
    for setting in session.settings(&["0", "2"]) {
        for name in session.select(["core", "core-debug", "sqlite"].map(String::from).into()) {
            let Some(ir) = input(&name, setting)?.filter(|_| !session.selection.prepare) else { continue };
            let row = format!("{} {} {name}", setting.tools.name(), setting.flag());
            let ours = match measure(&mut session.command(Backend::Spillc, setting, &ir)?, runs) {
                Ok(ours) => ours,
                Err(message) => {
                    println!("{row:<24}{message}");
                    passed = false;
                    continue;
                }
            };
            let Ok(llc) = measure(&mut session.command(Backend::Llc, setting, &ir)?, runs) else {
                println!("{row:<24}{:>9.3}{:>9}{:>20.0}", ours.seconds, "fails", ours.megabytes);
                continue;
            };
            let (speed, memory) = (llc.seconds / ours.seconds, ours.megabytes / llc.megabytes);
            print!("{row:<24}{:>9.3}{:>9.3}{speed:>8.1}x", ours.seconds, llc.seconds);
            println!("{:>11.0}{:>9.0}{memory:>9.2}", ours.megabytes, llc.megabytes);
            ratios.push((setting.flag(), speed, memory));
        }
    }
    ratios.sort_by(|a, b| a.0.cmp(&b.0));
    for level in ratios.chunk_by(|a, b| a.0 == b.0) {
        let (speed, memory) =
            (geometric_mean(level.iter().map(|row| row.1)), geometric_mean(level.iter().map(|row| row.2)));
        println!("{:<24}{speed:>26.1}x{memory:>29.2}", format!("geometric mean {}", level[0].0));
    }
    Ok(passed)
}
