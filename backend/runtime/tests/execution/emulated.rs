//! Runs the routines as users get them: compiled and linked by spillc, on each target's emulator.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use spillc::Options;
use spillc_ir::Arch;
use spillc_runtime::{Env, closure};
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
        let module = closure([&**symbol], &Env::new(arch));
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

/// A C program that tries the library gives the same with ours as with the target's glibc.
pub fn library_agrees_with_glibc(toolchain: Toolchain) {
    let folder = tempdir().unwrap();
    let (source, program) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/execution/library.c"), folder.path().join("program"));
    output(toolchain.gcc().args(["-w", "-fno-builtin", "-o"]).args([&program, &source]));
    let theirs = toolchain.emulate(&program, Duration::from_secs(60)).unwrap().stdout;
    let ours = run_program(
        toolchain,
        &output(toolchain.clang().args(["-w", "-fno-builtin", "-S", "-emit-llvm", "-o-"]).arg(source)),
    );
    crate::assert_same_lines(&ours, &theirs);
}
