//! Each fault that can be planted in the backend makes some spec of `specs/` fail when it runs. The allocation checker is
//! off, so it is the specs and the machine that catch it.

use std::path::{Path, PathBuf};
use std::process::Command;

use spillc::Fault;
use spillcheck_testkit::{Trial, tempdir};

/// The folders of `specs/`, those that catch the most first.
const THEMES: &[&str] = &["pressure", "calls", "frames", "control", "memory", "unwinding", "arithmetic", "floats"];

fn specs() -> Vec<PathBuf> {
    let in_theme = |theme| {
        let folder = std::fs::read_dir(format!("{}/../specs/{theme}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut specs: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
        specs.sort();
        specs
    };
    THEMES.iter().flat_map(in_theme).collect()
}

fn is_caught(fault: Fault, spec: &Path) -> bool {
    let folder = tempdir().unwrap();
    let report = folder.path().join("report.json");
    let mut command = Command::new(env!("CARGO_BIN_EXE_spillcheck"));
    command.args(["test", "--quiet", "--jobs=1"]).arg(spec);
    command.arg("--compiler").arg(format!("spillc -O2 -plant-fault={}", fault.name())).arg("--json").arg(&report);
    command.output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    // A program that does not build, or that no longer spills, proves nothing about the checks.
    let failed_running = |test: &serde_json::Value| {
        test["status"] == "failed"
            && test["phase"] == "run"
            && test["problems"]
                .as_array()
                .unwrap()
                .iter()
                .any(|problem| !problem["message"].as_str().unwrap().starts_with("executed "))
    };
    report["tests"].as_array().unwrap().iter().any(failed_running)
}

fn main() {
    let trial = |&fault: &Fault| {
        let name = if cfg!(debug_assertions) {
            fault.name().into()
        } else {
            format!("{} (needs a debug build)", fault.name())
        };
        let test = move || {
            if specs().iter().any(|spec| is_caught(fault, spec)) { Ok(()) } else { Err("no spec fails".into()) }
        };
        Trial::test(name, test).with_ignored_flag(!cfg!(debug_assertions))
    };
    spillcheck_testkit::main(Fault::ALL.iter().map(trial).collect())
}
