//! What the published crates depend on.

use std::process::Command;

use spdx::{Expression, LicenseReq, ParseMode};

use crate::Trial;

/// These allow a binary under any terms, GPL-2.0 among them. Apache-2.0 does so only with LLVM's exception.
const COMPATIBLE: [&str; 7] =
    ["MIT", "BSD-2-Clause", "BSD-3-Clause", "Zlib", "Unicode-3.0", "MPL-2.0", "Apache-2.0 WITH LLVM-exception"];

pub fn trials() -> Vec<Trial> {
    crate::trials![licences_allow_the_binaries, only_spillcheck_needs_cmake_and_libclang]
}

/// The name and licence of each crate that `edges` lead to.
fn dependencies(package: &str, edges: &str) -> Vec<(String, String)> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--prefix=none", "--format={p}|{l}|", "--package", package, "--edges", edges]);
    let listed = String::from_utf8(spillcheck_testkit::output(tree.current_dir(crate::workspace()))).unwrap();
    let field = |line: &str, separator, index| line.split(separator).nth(index).unwrap().to_owned();
    listed.lines().map(|line| (field(line, ' ', 0), field(line, '|', 1))).collect()
}

fn is_compatible(licence: &str) -> bool {
    let is_listed = |term: &LicenseReq| COMPATIBLE.contains(&term.to_string().as_str());
    Expression::parse_mode(licence, ParseMode::LAX).is_ok_and(|expression| expression.evaluate(is_listed))
}

fn licences_allow_the_binaries() {
    assert!(["", "Apache-2.0", "MIT AND Apache-2.0", "GPL-3.0-only"].iter().all(|licence| !is_compatible(licence)));
    for (package, expected) in [
        ("spillc", &[][..]),
        ("avrsim", &[]),
        ("spillcheck", &["unicorn-engine: GPL-2.0", "unicorn-engine-sys: GPL-2.0"]),
    ] {
        let others = dependencies(package, "normal").into_iter().filter(|(_, licence)| !is_compatible(licence));
        let others: Vec<_> = others.map(|(name, licence)| format!("{name}: {licence}")).collect();
        assert_eq!(others, expected, "{package}");
    }
}

fn only_spillcheck_needs_cmake_and_libclang() {
    for package in ["spillc", "avrsim", "spillcheck"] {
        let crates = dependencies(package, "normal,build");
        for tool in ["cmake", "clang-sys"] {
            assert_eq!(crates.iter().any(|(name, _)| name == tool), package == "spillcheck", "{package}, {tool}");
        }
    }
}
