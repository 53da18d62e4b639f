//! Runs a target's routines natively, compiled by llc, so that a fault of the runtime is told from one of the backend.

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use spillc_ir::Arch;
use spillc_runtime::closure;
use spillcheck_testkit::{output, tempdir};

use crate::routine::{RECORD, Routine};

pub const TOOLS: &[&str] = &["llc-22", "x86_64-linux-gnu-gcc"];
const BATCH: usize = 1000;

fn compile(text: &str, folder: &Path) -> std::path::PathBuf {
    let (source, object) = (folder.join("runtime.ll"), folder.join("runtime.o"));
    // llc moves a `bfloat` by converting it, which would call the routine being defined.
    std::fs::write(&source, text.replace("bfloat", "half").replace("0xR", "0xH")).unwrap();
    output(
        Command::new(TOOLS[0])
            .args(["-O0", "-mtriple=x86_64-linux-gnu", "-filetype=obj", "-o"])
            .args([&object, &source]),
    );
    object
}

pub fn check(arch: Arch, mut routines: Vec<Routine>, count: usize) {
    // These use the IR's own float instructions, and so cannot pass their operands off as `half`.
    routines
        .retain(|routine| !["__powibf2", "__spillc_lround_bf16", "__spillc_llrint_bf16"].contains(&&*routine.symbol));
    let module = closure(routines.iter().map(|routine| &*routine.symbol), arch);
    let mut text = module.to_string() + &crate::drivers(&module, &routines);
    let table: Vec<_> = routines.iter().map(|routine| format!("ptr @run.{}", routine.symbol)).collect();
    writeln!(text, "@routines = constant [{} x ptr] [{}]", table.len(), table.join(", ")).unwrap();
    let server = format!(
        "#include <stdio.h>
         extern void (*routines[])(char *, char *);
         static char records[{}];
         int main(void) {{
           for (int index; (index = getchar()) >= 0 && fread(records, sizeof records, 1, stdin); fflush(stdout)) {{
             routines[index](records, records + sizeof records);
             fwrite(records, sizeof records, 1, stdout);
           }}
         }}",
        BATCH * RECORD
    );
    let folder = tempdir().unwrap();
    let (source, program) = (folder.path().join("server.c"), folder.path().join("server"));
    std::fs::write(&source, server).unwrap();
    output(
        Command::new(TOOLS[1])
            .args(["-no-pie", "-o"])
            .args([&program, &source, &compile(&text, folder.path())])
            .arg("-lm"),
    );

    let mut server = Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut results) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let mut random = fastrand::Rng::with_seed(5);
    for (index, routine) in (0u8..).zip(routines) {
        for _ in 0..count.div_ceil(BATCH) {
            routine.check(&module, false, BATCH, &mut random, |records| {
                input.write_all(&[&[index][..], records].concat()).unwrap();
                results.read_exact(records).unwrap_or_else(|error| panic!("{} crashed: {error}", routine.symbol));
            });
        }
    }
    drop(input);
    assert!(server.wait().unwrap().success());
}

/// A C program that tries the library gives the same with ours as with glibc.
pub fn library_agrees_with_glibc() {
    let folder = tempdir().unwrap();
    let arch = Arch::X86_64;
    let object = compile(&closure(spillc_runtime::symbols(arch), arch).to_string(), folder.path());
    let source = |name: &str| Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/execution").join(name);
    let run = |extra: &[&std::ffi::OsStr]| {
        let program = folder.path().join("program");
        output(
            Command::new(TOOLS[1])
                .args(["-w", "-static", "-fno-builtin", "-o"])
                .arg(&program)
                .arg(source("library.c"))
                .args(extra),
        );
        String::from_utf8(output(&mut Command::new(program))).unwrap()
    };
    let (theirs, ours) = (run(&[]), run(&["-nostdlib".as_ref(), source("start.s").as_ref(), object.as_ref()]));
    crate::assert_same_lines(&ours, &theirs);
}
