//! What one small test costs in spillcheck and in a pipeline of llc, GCC's linker and an emulator.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use spillc_ir::Arch;
use spillcheck_toolchain::Toolchain;

use super::{Usage, least_usage, warn_unless_release};
use crate::session::{Backend, Session, Setting};
use crate::{Result, cache};

const PROGRAMS: u64 = 1000;
/// The pipeline costs the same for each program, so a sample tells its rate.
const PEER_PROGRAMS: u64 = 20;
const CASES_PER_SPEC: u64 = 10;
const WANTED_RATIO: f64 = 20.0;

/// A loop of about twenty operations that differs for each seed, with an argument and its result.
fn program(seed: u64) -> (String, u32, u32) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut ir = "define i32 @f(i32 %x, i8 %n) {\nentry:\n  br label %loop\nloop:\n".to_owned();
    ir += "  %v0 = phi i32 [%x, %entry], [%v16, %loop]\n  %i = phi i8 [%n, %entry], [%left, %loop]\n";
    let mut steps = Vec::new();
    for index in 1..=16 {
        let (operation, other, constant) = (random.usize(..4), random.usize(..index), random.u32(..));
        let right = match operation {
            0 | 1 => format!("%v{other}"),
            _ => constant.to_string(),
        };
        _ = writeln!(ir, "  %v{index} = {} i32 %v{}, {right}", ["add", "sub", "xor", "add"][operation], index - 1);
        steps.push((operation, other, constant));
    }
    ir += "  %left = sub i8 %i, 1\n  %more = icmp ne i8 %left, 0\n  br i1 %more, label %loop, label %end\nend:\n  ret i32 %v16\n}\n";
    let round = |start, _| {
        let mut values: Vec<u32> = vec![start];
        for (index, &(operation, other, constant)) in steps.iter().enumerate() {
            let (last, other) = (values[index], values[other]);
            values.push(
                [last.wrapping_add(other), last.wrapping_sub(other), last ^ constant, last.wrapping_add(constant)]
                    [operation],
            );
        }
        values[16]
    };
    let argument = random.u32(..);
    (ir, argument, (0..10).fold(argument, round))
}

/// Writes `programs` programs, each with a spec of `cases` cases, and runs them.
fn spillcheck(session: &Session, setting: Setting, programs: u64, cases: u64) -> Result<Usage> {
    let folder = cache::scratch()?;
    for seed in 0..programs {
        let (ir, argument, result) = program(seed);
        let case = |n| format!("  - {{name: c{n}, call: f, args: [{argument}, 10], expect: {{returns: {result}}}}}\n");
        cache::write(&folder.path().join(format!("{seed}.ll")), ir)?;
        let cases: String = (0..cases).map(case).collect();
        cache::write(&folder.path().join(format!("{seed}.yaml")), format!("program: {seed}.ll\ncases:\n{cases}"))?;
    }
    let mut command = Command::new(session.spillcheck()?);
    command.arg("test").arg(folder.path()).arg(format!("--target={}:{}", setting.tools.name(), setting.tools.cpu));
    least_usage(command.arg(format!("--compiler=spillc {}", setting.flag())), 3)
}

/// The CPU seconds of one test, whose `main` fails unless the result is right.
fn pipeline(session: &Session, setting: Setting, seed: u64, folder: &Path) -> Result<f64> {
    let (Toolchain { arch, cpu }, (ir, argument, result)) = (setting.tools, program(seed));
    // simavr has no exit status, and ends at a sleep with interrupts off.
    let end = if arch == Arch::Avr { "  call addrspace(0) void asm sideeffect \"cli\\0Asleep\", \"\"()\n" } else { "" };
    let main = format!(
        "define i32 @main() {{\n  %r = call i32 @f(i32 {argument}, i8 10)\n  %wrong = icmp ne i32 %r, {result}\n{end}  \
         %status = zext i1 %wrong to i32\n  ret i32 %status\n}}\n"
    );
    let [source, object, executable] = ["p.ll", "p.o", "p"].map(|name| folder.join(name));
    cache::write(&source, ir + &main)?;
    let mut llc = session.command(Backend::Llc, setting, &source)?;
    let (mut gcc, mut emulator) = (setting.tools.gcc(), Command::new(setting.tools.emulator()));
    llc.args(["-filetype=obj", "-o"]).arg(&object);
    gcc.arg(&object).arg("-o").arg(&executable);
    emulator.args(if arch == Arch::Avr { vec!["-m", cpu, "-f", "16000000"] } else { Vec::new() }).arg(&executable);
    [llc, gcc, emulator].iter_mut().map(|step| Ok(least_usage(step, 1)?.seconds)).sum()
}

pub fn run(session: &Session) -> Result<bool> {
    warn_unless_release();
    let (folder, mut passed) = (cache::scratch()?, true);
    println!("{PROGRAMS} distinct programs, one test each");
    println!("{:<12}{:>15}{:>15}{:>8}{:>6}", "", "spillcheck ms", "pipeline ms", "ratio", "MB");
    for setting in session.settings(&["2"]) {
        let ours = spillcheck(session, setting, PROGRAMS, 1)?;
        let theirs: f64 =
            (0..PEER_PROGRAMS).map(|seed| pipeline(session, setting, seed, folder.path())).sum::<Result<_>>()?;
        let [each, peer] = [ours.seconds / PROGRAMS as f64, theirs / PEER_PROGRAMS as f64].map(|seconds| seconds * 1e3);
        let row = format!("{} {}", setting.tools.name(), setting.flag());
        println!("{row:<12}{each:>15.3}{peer:>15.1}{:>7.1}x{:>6.0}", peer / each, ours.megabytes);
        passed &= peer / each >= WANTED_RATIO;
    }
    println!("\nSuites of {CASES_PER_SPEC} cases to a program\n{:<12}{:>24}{:>24}", "", "1,000 cases", "10,000 cases");
    for setting in session.settings(&["2"]) {
        print!("{:<12}", format!("{} {}", setting.tools.name(), setting.flag()));
        for cases in [1_000, 10_000] {
            let Usage { seconds, megabytes } = spillcheck(session, setting, cases / CASES_PER_SPEC, CASES_PER_SPEC)?;
            print!("{seconds:>14.2} s{megabytes:>5.0} MB");
        }
        println!();
    }
    Ok(passed)
}
