//! The `spillc` command, as a user or a build tool meets it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use spillc::ir::Arch;
use spillc::{Cpu, FileType, OptLevel, Options};
use tempfile::{TempDir, tempdir};

const ANSWER: &str = "define i16 @answer() {\n  ret i16 42\n}\n";

fn folder_with(text: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), text).unwrap();
    folder
}

/// Runs in `folder` with `in.ll` as standard input, and gives standard output or the error text.
fn spillc(folder: &Path, arguments: &str) -> Result<Vec<u8>, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spillc"));
    command.args(arguments.split_whitespace()).current_dir(folder);
    let done = command.stdin(Stdio::from(fs::File::open(folder.join("in.ll")).unwrap())).output().unwrap();
    match done.status.code() {
        Some(0) => Ok(done.stdout),
        Some(1) => Err(String::from_utf8(done.stderr).unwrap()),
        _ => panic!("{command:?}: {done:?}"),
    }
}

fn files(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn options_take_one_dash_or_two_and_a_value_either_way() {
    let expected = Options {
        opt_level: OptLevel::O1,
        cpu: Some("z16".into()),
        features: "+a,-b".into(),
        file_type: FileType::Object,
        inputs: vec!["in.ll".into()],
        output: Some("out".into()),
        ..Options::default()
    };
    for line in [
        "-O1 -mcpu=z16 -mattr=+a,-b -filetype=obj in.ll -o out",
        "--O3 -O=1 --mcpu z16 --mattr=+a -mattr -b --filetype obj --o=out -- in.ll",
    ] {
        assert_eq!(Options::parse(line.split(' ')).unwrap(), expected, "{line}");
    }
}

#[test]
fn the_command_line_wins_over_the_module() {
    let text = "target triple = \"avr\"\ndefine void @f() \"target-cpu\"=\"attiny85\" { ret void }";
    let module = spillc::read("in.ll", text.as_bytes()).unwrap();
    let chosen = |line: &str| {
        Cpu::choose(&module, &Options::parse(line.split_whitespace()).unwrap()).map(|cpu| (cpu.arch, cpu.name))
    };
    assert_eq!(chosen(""), Ok((Arch::Avr, "attiny85".into())));
    assert_eq!(chosen("-mcpu=ATmega8"), Ok((Arch::Avr, "atmega8".into())));
    assert_eq!(chosen("-mtriple=s390x-linux-gnu"), Ok((Arch::S390x, "z13".into())));
}

#[test]
fn outputs_go_beside_the_input_or_to_standard_output() {
    let folder = folder_with(ANSWER);
    let run = |arguments| spillc(folder.path(), arguments).unwrap();
    assert!(run("-mtriple=avr in.ll").is_empty() && run("-mtriple=avr -filetype=obj in.ll").is_empty());
    assert!(run("-mtriple=avr -filetype=null in.ll").is_empty());
    assert_eq!(files(folder.path()), ["in.ll", "in.o", "in.s"]);
    assert_eq!(run("-mtriple=avr"), fs::read(folder.path().join("in.s")).unwrap());
    assert_eq!(run("-mtriple=avr -filetype=obj in.ll -o -"), fs::read(folder.path().join("in.o")).unwrap());
}

#[test]
fn flags_that_only_steer_llvm_change_nothing() {
    let folder = folder_with(ANSWER);
    let steering =
        "-misched=shuffle -verify-machineinstrs -use-registers-for-deopt-values -restrict-statepoint-remat=true";
    let run = |flags| spillc(folder.path(), &format!("-O3 -mtriple=s390x-linux-gnu -mcpu=z16 {flags}")).unwrap();
    assert_eq!(run(steering), run(""));
}

#[test]
fn stress_modes_make_a_small_program_spill_and_reach_far() {
    let folder = folder_with(include_str!("../../programs/arithmetic/by-constants.ll"));
    let count = |flags: &str, origin: &str| {
        let assembly = String::from_utf8(spillc(folder.path(), flags).unwrap()).unwrap();
        assembly.lines().filter(|line| line.ends_with(origin)).count()
    };
    for (flags, mode, origin) in [
        ("-mtriple=s390x", "registers", "reload"),
        ("-mtriple=s390x", "witness", "reload"),
        ("-mtriple=avr -stress=registers", "frame", "far-offset"),
    ] {
        assert!(count(&format!("{flags} -stress={mode}"), origin) > count(flags, origin), "{mode}");
    }
}

#[test]
fn an_error_shows_its_place_and_leaves_the_old_output() {
    let folder = folder_with("define i16 @f() {\n  ret i16 %missing\n}\n");
    fs::write(folder.path().join("in.s"), "earlier").unwrap();
    let error = spillc(folder.path(), "in.ll").unwrap_err();
    assert!(
        error.starts_with("in.ll:2:11: error: ") && error.ends_with("\n  ret i16 %missing\n          ^\n"),
        "{error}"
    );
    assert_eq!(fs::read_to_string(folder.path().join("in.s")).unwrap(), "earlier");
    assert_eq!(files(folder.path()), ["in.ll", "in.s"]);
}

#[test]
fn a_foreign_triple_is_refused_unless_the_target_is_given() {
    let folder = folder_with(&format!("target triple = \"i686-pc-windows-msvc\"\n{ANSWER}"));
    let error = spillc(folder.path(), "in.ll").unwrap_err();
    assert!(error.starts_with("in.ll:1:") && error.contains("Windows"), "{error}");
    spillc(folder.path(), "-mtriple=i686 in.ll").unwrap();
}

#[test]
fn mistakes_are_named() {
    let folder = folder_with(ANSWER);
    let cases = [
        ("-frobnicate", "unknown option `-frobnicate`"),
        ("-O9", "-O takes 0, 1, 2, 3, s, z, not `9`"),
        ("-filetype=elf", "-filetype takes asm, obj, exe, null, not `elf`"),
        ("-stress=registers,frames", "not `frames`"),
        ("-o", "-o needs a value"),
        ("-mtriple=riscv32", "the target `riscv32` is not supported"),
        ("-mtriple=avr -mcpu=atmega382p", "did you mean `atmega328p`?"),
        ("absent.ll", "cannot read absent.ll"),
        ("/dev/zero -o out.s", "larger than the limit of 512 MiB"),
        ("in.ll -o /dev/full", "cannot write /dev/full"),
        ("in.ll in.ll", "only -filetype=exe takes several inputs"),
        ("in.ll -o ./in.ll", "would overwrite the input"),
        ("-mtriple=avr in.ll -o absent/out.s", "cannot write absent/out.s"),
        ("-mtriple=avr -filetype=exe in.ll", "undefined symbol `main`"),
    ];
    for (arguments, message) in cases {
        let error = spillc(folder.path(), arguments).unwrap_err();
        assert!(error.starts_with("spillc: error: ") && error.contains(message), "{arguments}: {error}");
    }
    assert_eq!(files(folder.path()), ["in.ll"]);
    assert_eq!(fs::read_to_string(folder.path().join("in.ll")).unwrap(), ANSWER);
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_output() {
    let folder = folder_with(&format!("@table = constant [9000 x i8] c\"{}\"", "x".repeat(9000)));
    fs::write(folder.path().join("in.o"), "earlier").unwrap();
    // To the writer, a limit on the size of files is a disk that fills up.
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" -filetype=obj in.ll";
    let done = Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_spillc")]).current_dir(&folder).output();
    let error = String::from_utf8(done.unwrap().stderr).unwrap();
    assert!(error.contains("cannot write in.o"), "{error}");
    assert_eq!(fs::read_to_string(folder.path().join("in.o")).unwrap(), "earlier");
    assert_eq!(files(folder.path()), ["in.ll", "in.o"]);
}

#[test]
fn a_huge_value_is_refused() {
    let folder = folder_with("define void @f(ptr %p) {\n  %v = load <65536 x i65536>, ptr %p\n  ret void\n}\n");
    let error = spillc(folder.path(), "in.ll").unwrap_err();
    assert!(error.starts_with("in.ll:2:") && error.contains("over 1048576 bytes"), "{error}");
}

#[test]
fn attributes_that_ask_for_missing_instrumentation_are_refused() {
    for attribute in ["fentry-call", "patchable-function-entry", "split-stack", "zero-call-used-regs"] {
        let folder = folder_with(&format!("define void @f() \"{attribute}\"=\"1\" {{\n  ret void\n}}\n"));
        let error = spillc(folder.path(), "-mtriple=x86_64 in.ll").unwrap_err();
        assert!(error.contains("in.ll:1:") && error.contains(attribute), "{error}");
    }
}
