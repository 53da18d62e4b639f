//! Exception tables and stack maps, as the runtimes and tools that were written for other compilers read them.

use std::path::{Path, PathBuf};
use std::process::Command;

use spillcheck_testkit::{needs, output, tempdir};
use spillcheck_toolchain::Toolchain;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn spillc(input: &Path, flags: &[&str], object: &Path) {
    output(
        Command::new(env!("CARGO_BIN_EXE_spillc"))
            .args(flags)
            .arg(input)
            .args(["-verify-machineinstrs", "-filetype=obj", "-o"])
            .arg(object),
    );
}

fn cpp_throws_through_our_frames(level: &str) {
    let folder = tempdir().unwrap();
    let [ir, object, program] = ["through.ll", "through.o", "program"].map(|name| folder.path().join(name));
    output(
        Command::new("clang-22")
            .args([level, "-S", "-emit-llvm", "-o"])
            .arg(&ir)
            .arg(in_crate("tests/inputs/through.cpp")),
    );
    spillc(&ir, &[level], &object);
    output(
        Command::new("g++")
            .arg(in_crate("tests/inputs/throwing.cpp"))
            .arg(&object)
            .args(["-Wl,--fatal-warnings", "-o"])
            .arg(&program),
    );
    let endings = ["drop 3\ngot 43\n", "drop 3\ngot 517\n", "again\ndrop 3\nint 7\n", "drop 3\nother\n"];
    let expected = endings.map(|ending| format!("drop 0\ndrop 11\ndrop 22\n{ending}")).concat();
    assert_eq!(String::from_utf8(output(&mut Command::new(&program))).unwrap(), expected);
}

fn llvm_reads_our_stack_maps(tools: Toolchain) {
    let folder = tempdir().unwrap();
    let object = folder.path().join("deopt.o");
    spillc(&in_crate("../programs/unwinding/deopt.ll"), &tools.llc_flags().each_ref().map(String::as_str), &object);
    // The convention, the flags and the count come first, and the last of the six values is the constant -2.
    let pointer = format!("size: {}", tools.arch.pointer_bits() / 8);
    let lines = [
        ("Version:", "3"),
        ("Record ID:", "1,"),
        ("9 locations", ""),
        ("#3:", "Constant 6"),
        ("#7:", "size: 8"),
        ("#8:", &pointer),
        ("#9:", "Constant 4294967294"),
    ];
    expect_in_map(&object, &lines);
}

fn a_plain_stack_map_records_each_kind_of_location(tools: Toolchain) {
    let folder = tempdir().unwrap();
    let [ir, object] = ["map.ll", "map.o"].map(|name| folder.path().join(name));
    let text = "declare void @llvm.experimental.stackmap(i64, i32, ...)
        define i16 @f(i16 %a) {
          %slot = alloca i8
          call void (i64, i32, ...) @llvm.experimental.stackmap(i64 7, i32 8, i16 %a, ptr %slot, i64 123456789012)
          ret i16 %a
        }";
    std::fs::write(&ir, text).unwrap();
    spillc(&ir, &tools.llc_flags().each_ref().map(String::as_str), &object);
    expect_in_map(&object, &[("Record ID:", "7,"), ("#1:", "size: 2"), ("#2:", "Direct"), ("#3:", "(123456789012)")]);
}

/// Each label must be on a line of what `llvm-readobj` prints, with its value.
fn expect_in_map(object: &Path, lines: &[(&str, &str)]) {
    let text = String::from_utf8(output(Command::new("llvm-readobj-22").arg("--stackmap").arg(object))).unwrap();
    for (label, value) in lines {
        assert!(
            text.lines().any(|line| line.contains(label) && line.contains(value)),
            "no `{label} {value}` in:\n{text}"
        );
    }
}

fn main() {
    let throws = |level: &'static str| {
        let trial = needs(
            &["clang-22", "g++"],
            format!("cpp_throws_through_our_frames::{level} (on x86-64 Linux)"),
            move || cpp_throws_through_our_frames(level),
        );
        if cfg!(all(target_arch = "x86_64", target_os = "linux")) { trial } else { trial.with_ignored_flag(true) }
    };
    let reads = |tools: Toolchain| {
        needs(&["llvm-readobj-22"], format!("{}::llvm_reads_our_stack_maps", tools.name()), move || {
            llvm_reads_our_stack_maps(tools);
            a_plain_stack_map_records_each_kind_of_location(tools)
        })
    };
    spillcheck_testkit::main(["-O0", "-O2"].map(throws).into_iter().chain(Toolchain::ALL.map(reads)).collect())
}
