//! Runs the routines as users get them: compiled and linked by spillc, on each target's emulator.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use spillc::Options;
use spillc_ir::Arch;
use spillc_runtime::closure;
use spillcheck_machine::{Call, Event, Guest, Image, Signature, Watch};
use spillcheck_testkit::{output, tempdir};
use spillcheck_toolchain::Toolchain;

use crate::routine::{RECORD, Routine};

/// As many records as leave room for a stack on AVR.
const BATCH: usize = 50;
const LIMIT: u64 = 2_000_000_000;

fn cpu(arch: Arch) -> Option<&'static str> {
    (arch == Arch::Avr).then_some(Toolchain::AVR.cpu)
}

fn executable(arch: Arch, text: &[u8]) -> Vec<u8> {
    let flags = [format!("-mtriple={}", arch.triple()), "-filetype=exe".into(), "-verify-machineinstrs".into()];
    let options = Options::parse(flags.into_iter().chain(cpu(arch).map(|cpu| format!("-mcpu={cpu}")))).unwrap();
    let build = || {
        let module = spillc::read("test.ll", text)?;
        let compiled = spillc::compile(&module, &options)?;
        spillc::link_executable(compiled.cpu(), &[&compiled.object()], &[])
    };
    build().unwrap_or_else(|error| panic!("{error}")).elf
}

fn load(arch: Arch, text: &[u8]) -> Guest {
    let image = Image::load(executable(arch, text), cpu(arch), Vec::new()).unwrap();
    Guest::new(&Arc::new(image), 1, &Watch::default()).unwrap()
}

/// A Linux program runs under qemu-user, so that its system calls meet a real kernel.
fn run_program(toolchain: Toolchain, text: &[u8]) -> String {
    if toolchain.arch == Arch::Avr {
        let mut guest = load(toolchain.arch, text);
        guest.start_program();
        assert_eq!(guest.run(LIMIT), Event::Exited(0));
        return String::from_utf8_lossy(&guest.console().stdout).into_owned();
    }
    let folder = tempdir().unwrap();
    let program = folder.path().join("program");
    std::fs::write(&program, executable(toolchain.arch, text)).unwrap();
    spillcheck_toolchain::make_executable(&program).unwrap();
    let ended = toolchain.emulate(&program, Duration::from_secs(60)).unwrap();
    assert_eq!(ended.status, Some(0), "{}", ended.stderr);
    ended.stdout
}

pub fn check(arch: Arch, routines: Vec<Routine>, count: usize) {
    let mut random = fastrand::Rng::with_seed(6);
    for routine in routines {
        let symbol = &routine.symbol;
        let module = closure([&**symbol], arch);
        let (size, driver, declaration) = (BATCH * RECORD, routine.driver(&module), routine.declaration(&module));
        let text = format!(
            "@records = global [{size} x i8] zeroinitializer
             define i8 @main() {{
               call void @batch()
               ret i8 0
             }}
             define void @batch() noinline {{
               call void @run.{symbol}(ptr @records, ptr getelementptr (i8, ptr @records, i32 {size}))
               ret void
             }}
             {driver}{declaration}"
        );
        let mut guest = load(arch, text.as_bytes());
        guest.start_without_main().unwrap();
        let [function, location] = ["batch", "records"].map(|name| guest.image().symbol(name).unwrap().location);
        for _ in 0..count.div_ceil(BATCH) {
            routine.check(&module, arch.is_big_endian(), BATCH, &mut random, |records| {
                assert!(guest.write(location, records));
                guest.begin(Call { function, signature: &Signature::PROCEDURE, args: &[] }).unwrap();
                assert_eq!(guest.run(LIMIT), Event::Returned(Vec::new()), "in {symbol}");
                assert!(guest.read(location, records));
            });
        }
    }
}

/// The heap, constructors, exit handlers and `printf`, with no C compiler involved.
pub fn small_program(toolchain: Toolchain) {
    let arch = toolchain.arch;
    let [int, size] = [spillc_runtime::int_bits(arch), arch.pointer_bits()].map(|bits| format!("i{bits}"));
    let double = if arch == Arch::Avr { "float" } else { "double" };
    let text = include_str!("program.ll").replace("INT", &int).replace("SIZE", &size).replace("DOUBLE", double);
    let expected = "first\n-42|  0xff|12345678901|ab   |2.50|1.000e+10|0.000976562\n1\nlast\n";
    assert_eq!(run_program(toolchain, text.as_bytes()), expected);
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/execution").join(name)
}

fn clang_ir(toolchain: Toolchain, name: &str, flags: &[&str]) -> Vec<u8> {
    output(toolchain.clang().args(flags).args(["-w", "-S", "-emit-llvm", "-o-"]).arg(source(name)))
}

/// What a program prints when GCC builds it, with the target's glibc.
fn run_with_gcc(toolchain: Toolchain, input: &Path, flags: &[&str]) -> String {
    let folder = tempdir().unwrap();
    let program = folder.path().join("program");
    output(toolchain.gcc().args(flags).args(["-w", "-o"]).args([&program, input]).arg("-lm"));
    toolchain.emulate(&program, Duration::from_secs(60)).unwrap().stdout
}

/// A C program that tries the library gives the same with ours as with the target's glibc.
pub fn library_agrees_with_glibc(toolchain: Toolchain) {
    let ours = run_program(toolchain, &clang_ir(toolchain, "library.c", &["-fno-builtin", "-fstack-protector-all"]));
    crate::assert_same_lines(&ours, &run_with_gcc(toolchain, &source("library.c"), &["-fno-builtin"]));
}

/// Optimised strict floating point rounds, and raises flags, as GCC's unoptimised code does.
pub fn environment_agrees_with_gcc(toolchain: Toolchain) {
    let flags = ["-O2", "-ffp-model=strict", "-fno-math-errno", "-fstack-protector-all"];
    let module = spillc::read("environment.ll", &clang_ir(toolchain, "environment.c", &flags)).unwrap();
    let (folder, options) = (tempdir().unwrap(), Options::parse(["-verify-machineinstrs"]).unwrap());
    let assembly = folder.path().join("environment.s");
    std::fs::write(&assembly, spillc::compile(&module, &options).unwrap().assembly()).unwrap();
    let theirs = run_with_gcc(toolchain, &source("environment.c"), &["-frounding-math"]);
    crate::assert_same_lines(&run_with_gcc(toolchain, &assembly, &[]), &theirs);
}

pub fn cxx_program(toolchain: Toolchain) {
    let ir = clang_ir(toolchain, "objects.cc", &["-fno-exceptions", "-fno-rtti", "-fno-builtin"]);
    assert_eq!(run_program(toolchain, &ir), "made1 made3 made2 4 4 gone gone gone ");
}
