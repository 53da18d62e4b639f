//! For each of the machine's checks, a function in assembly that keeps the rule and one that breaks only that rule.
//!
//! The first must pass. The second must fail with the check's message, and its diagnosis must mark the guilty instruction.

mod avr;
mod emulator;
mod linux;
mod loader;
mod s390x;
mod safepoints;
mod tables;
mod x86;

use std::fs;
use std::path::Path;
use std::process::Command;

use spillcheck_testkit::{Trial, needs, tempdir};

struct Pair {
    name: &'static str,
    /// The body of the function `f`, with `{sound|broken}` where the two differ.
    code: &'static str,
    /// The rest of the case, in YAML's flow style.
    case: &'static str,
    message: &'static str,
    /// The start of the instruction that the diagnosis names last. Empty if no one instruction is to blame.
    culprit: &'static str,
}

const fn pair(name: &'static str, code: &'static str, message: &'static str, culprit: &'static str) -> Pair {
    Pair { name, code, case: "signature: void ()", message, culprit }
}

impl Pair {
    const fn with(self, case: &'static str) -> Pair {
        Pair { case, ..self }
    }
}

/// Cases that many pairs share.
const BUFFER: &str = "signature: void (ptr), args: [b], memory: {b: {zeros: 16}}";
const STUB: &str = "signature: void (), stubs: {g: {}}";
const RETURNS_7: &str = "signature: i8 (), expect: {returns: 7}";
const STUB_AND_7: &str = "signature: i8 (), stubs: {g: {}}, expect: {returns: 7}";

fn choose(text: &str, is_broken: bool) -> String {
    let mut parts = text.split(['{', '}']);
    let mut chosen = String::new();
    while let Some(common) = parts.next() {
        chosen += common;
        let alternatives = parts.next().map(|part| part.split_once('|').expect("two alternatives"));
        chosen += alternatives.map_or("", |(sound, broken)| if is_broken { broken } else { sound });
    }
    chosen
}

fn judge(target: &str, compiler: &str, pair: &Pair, is_broken: bool) -> (Option<i32>, String) {
    let code = choose(pair.code, is_broken).replace(';', "\n");
    run_spec(target, compiler, ("f.s", &format!(".text\n.globl f\nf:\n{code}\n")), pair.case)
}

/// The exit status and the report for one case that calls `f`.
fn run_spec(target: &str, compiler: &str, (file, program): (&str, &str), case: &str) -> (Option<i32>, String) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(file), program).unwrap();
    let spec = format!("program: {file}\ntargets: ['{target}']\ncases: [{{name: f, call: f, {case}}}]\n");
    fs::write(folder.path().join("f.yaml"), spec).unwrap();
    spillcheck(folder.path(), &["test", "f.yaml", "--compiler", compiler])
}

/// The exit status, and all that was printed.
fn spillcheck(folder: &Path, args: &[&str]) -> (Option<i32>, String) {
    let done = Command::new(env!("CARGO_BIN_EXE_spillcheck")).args(args).current_dir(folder).output().unwrap();
    (done.status.code(), String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
}

fn trials(target: &'static str, compiler: &'static str, pairs: &'static [Pair]) -> impl Iterator<Item = Trial> {
    pairs.iter().map(move |pair| {
        needs(&[compiler], format!("{target}::{}", pair.name), move || {
            let (status, report) = judge(target, compiler, pair, false);
            assert_eq!(status, Some(0), "the sound function is accused:\n{report}");
            let (status, report) = judge(target, compiler, pair, true);
            assert!(status == Some(1) && report.contains(pair.message), "expected `{}`:\n{report}", pair.message);
            let named = report.lines().rev().find_map(|line| line.split_once(" by `")).map_or("", |(_, rest)| rest);
            assert!(named.starts_with(pair.culprit), "expected the blame on `{}`:\n{report}", pair.culprit);
        })
    })
}

fn main() {
    let columns = [
        trials("avr", "avr-gcc", avr::CLASSIC),
        trials("avr:attiny85", "avr-gcc", avr::TINY),
        trials("avr:atxmega128a1", "avr-gcc", avr::XMEGA),
        trials("i686", "i686-linux-gnu-gcc", x86::I686),
        trials("x86_64", "x86_64-linux-gnu-gcc", x86::X86_64),
        trials("s390x", "s390x-linux-gnu-gcc", s390x::PAIRS),
        trials("avr", "avr-gcc", tables::AVR),
        trials("i686", "i686-linux-gnu-gcc", tables::I686),
        trials("x86_64", "x86_64-linux-gnu-gcc", tables::X86_64),
        trials("s390x", "s390x-linux-gnu-gcc", tables::S390X),
    ];
    let others = safepoints::trials()
        .into_iter()
        .chain([emulator::trials(), linux::trials(), loader::trials()].into_iter().flatten());
    spillcheck_testkit::main(columns.into_iter().flatten().chain(others).collect())
}
