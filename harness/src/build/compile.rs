//! Each language's way through each family of compilers. What runs is always the compiler's own object file.

use std::path::{Path, PathBuf};
use std::process::Command;

use spillc_ir::Arch;
use spillc_link::{Archive, Object};
use spillcheck_machine::Target;

use super::program::{MAX_FILE_BYTES, target_of};
use super::tools::{self, Log};
use super::{Built, Family, Input, Ir, Language, Level, Program, rust};
use crate::outcome::Setback;
use crate::problem::{Problem, read_file};
use crate::process::{self, Scratch};
use crate::spec::Phase;

/// Lets reports name lines of C. It changes no code.
const SOURCE_LINES: &str = "-gline-tables-only";

fn failed(message: impl ToString) -> Setback {
    Setback::Failed(Phase::Compile, Problem::new(message.to_string()))
}

/// A path that no tool can take for an option.
pub(super) fn operand(path: &Path) -> PathBuf {
    if path.to_string_lossy().starts_with(['-', '@']) { Path::new(".").join(path) } else { path.into() }
}

/// Builds one file into `built`.
pub(super) fn add(built: &mut Built, input: &Input, log: &mut Log) -> Result<(), Setback> {
    let (name, compiler) = (input.path.display().to_string(), built.compiler.clone());
    if !compiler.accepts(input.language) {
        return Err(format!("`{}` cannot compile {name}", compiler.command).into());
    }
    let ir = match input.language {
        Language::Binary => return add_binary(built, name, input.read()?),
        Language::Assembly => return add_output(built, &name, |built, output| assemble(built, input, output, log)),
        Language::C if !compiler.takes_ir_only() => {
            return add_output(built, &name, |built, output| compile_c(built, input, output, log));
        }
        Language::C => {
            let same_llvm =
                compiler.version().filter(|_| compiler.family == Family::Llc).map(|version| version.major());
            let mut clang = Command::new(tools::clang(same_llvm)?);
            // llc gets the IR that a user would give it.
            clang.args((compiler.family == Family::Spillc).then_some(SOURCE_LINES));
            Ir::new(
                format!("{name} (as IR)"),
                c_to_ir(clang, &built.program, input, &built.target, compiler.level, log)?,
            )
        }
        Language::Rust | Language::Crate => {
            let (ir, object) = rust::compile(built, input, log)?;
            let ir = Ir::new(format!("{name} (as IR)"), ir);
            if let Some(object) = object {
                built.ir.push(ir);
                return add_binary(built, name, object);
            }
            ir
        }
        Language::Ir => Ir::new(name.clone(), input.read()?),
    };
    let done = if compiler.is_built_in() {
        compile_in_process(built, &ir).map(|object| built.objects.push(Object { name, ..object }))
    } else {
        let on_disk = (input.language == Language::Ir && input.is_on_disk()).then(|| operand(&input.path));
        add_output(built, &name, |built, output| {
            let path = on_disk.map_or_else(
                || {
                    let copy = output.with_extension("ll");
                    std::fs::write(&copy, &ir.text).map(|()| copy)
                },
                Ok,
            )?;
            log.run(ir_command(built, &path, output).env("TMPDIR", output.parent().unwrap_or(output))).map(drop)
        })
    };
    built.ir.push(ir);
    done
}

/// Runs a step that writes an object to the path it is given, and adds the object.
fn add_output(
    built: &mut Built,
    name: &str,
    step: impl FnOnce(&Built, &Path) -> Result<(), Setback>,
) -> Result<(), Setback> {
    let scratch = Scratch::new()?;
    let output = scratch.path().join("program.o");
    step(built, &output)?;
    let bytes = read_file(&output, MAX_FILE_BYTES)
        .map_err(|_| failed(format!("`{}` wrote no object file", built.compiler.command)))?;
    add_binary(built, name.into(), bytes).map_err(|setback| Setback::Failed(Phase::Compile, setback.problem().clone()))
}

fn add_binary(built: &mut Built, name: String, bytes: Vec<u8>) -> Result<(), Setback> {
    if Archive::is_archive(&bytes) {
        built.archives.push(Archive::parse(&name, bytes).map_err(|error| error.to_string())?);
        return Ok(());
    }
    let arch = target_of(&bytes).map_err(|why| format!("{name}: {why}"))?.arch;
    if arch != built.target.arch {
        return Err(format!("{name} is for {arch}, not {}", built.target.arch).into());
    }
    if goblin::elf::Elf::parse_header(&bytes).is_ok_and(|header| header.e_type == goblin::elf::header::ET_REL) {
        built.objects.push(Object::parse(&name, &bytes).map_err(|error| error.to_string())?);
    } else {
        built.executable = Some(bytes);
    }
    Ok(())
}

/// llc's and spillc's flags for a target.
fn llc_target(target: &Target) -> [String; 2] {
    [format!("-mtriple={}", target.arch.triple()), format!("-mcpu={}", target.cpu())]
}

fn compile_in_process(built: &Built, ir: &Ir) -> Result<Object, Setback> {
    let target = llc_target(&built.target);
    let words = target.iter().chain(&built.compiler.flags).chain(&built.program.flags.llc);
    let options = spillc::Options::parse(words).map_err(|error| format!("spillc: {error}"))?;
    // Helpers then come from the runtime, compiled once, rather than travelling in each object.
    let options = spillc::Options { file_type: spillc::FileType::Executable, ..options };
    let module = ir.module().map_err(failed)?;
    let compile = std::panic::AssertUnwindSafe(|| spillc::compile(module, &options).map(|compiled| compiled.object()));
    let compiled = std::panic::catch_unwind(compile)
        .map_err(|panic| failed(format!("spillc crashed: {}", crate::panic_message(&*panic))))?;
    compiled.map_err(|error| failed(error.in_file(&ir.name)))
}

fn ir_command(built: &Built, input: &Path, output: &Path) -> Command {
    let (compiler, mut command) = (&built.compiler, built.compiler.start());
    match compiler.family {
        Family::Template => return template(built, input, output),
        Family::Clang => {
            command.args(tools::clang_target(&built.target)).args(["-c", "-Wno-override-module", "-Qunused-arguments"])
        }
        _ => command.args(llc_target(&built.target)).arg("-filetype=obj").args(&built.program.flags.llc),
    };
    // LLVM 14 reads `ptr` only when told to, and typed pointers either way.
    if compiler.family == Family::Llc
        && !compiler.has_flag("-opaque-pointers")
        && compiler.version().is_some_and(|version| version.major() == 14)
    {
        let mentions_ptr = |text: Vec<u8>| {
            text.split(|byte| !byte.is_ascii_alphanumeric() && !b"%@._".contains(byte)).any(|word| word == b"ptr")
        };
        command.args(std::fs::read(input).is_ok_and(mentions_ptr).then_some("-opaque-pointers"));
    }
    command.args(&compiler.flags).arg(input).arg("-o").arg(output);
    command
}

/// A template's command. Each placeholder is replaced within its word, and no shell sees the result.
fn template(built: &Built, input: &Path, output: &Path) -> Command {
    let (input, output, target) = (input.to_string_lossy(), output.to_string_lossy(), &built.target);
    let values = [
        ("input", &*input),
        ("ir", &*input),
        ("output", &*output),
        ("target", target.arch.name()),
        ("triple", target.arch.triple()),
        ("cpu", target.cpu()),
    ];
    let fill = |word: &String| {
        let mut parts = word.split('{');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |done, part| {
            let known = part
                .split_once('}')
                .and_then(|(name, rest)| Some((values.iter().find(|value| value.0 == name)?.1, rest)));
            known.map_or_else(|| format!("{done}{{{part}"), |(value, rest)| format!("{done}{value}{rest}"))
        })
    };
    let mut command = built.compiler.start();
    for word in &built.compiler.flags {
        match word.as_str() {
            "{cflags}" => command.args(c_flags(&built.program)),
            _ => command.arg(fill(word)),
        };
    }
    command
}

fn c_flags(program: &Program) -> impl Iterator<Item = String> {
    program.include.iter().map(|folder| format!("-I{}", folder.display())).chain(program.flags.c.iter().cloned())
}

fn gcc_target(target: &Target) -> impl Iterator<Item = String> {
    [tools::cpu_flag(target)].into_iter().chain((target.arch != Arch::Avr).then(|| "-fno-pie".into()))
}

fn compile_c(built: &Built, input: &Input, output: &Path, log: &mut Log) -> Result<(), Setback> {
    let (compiler, mut command) = (&built.compiler, built.compiler.start());
    match compiler.family {
        Family::Template => return log.run(&mut template(built, &operand(&input.path), output)).map(drop),
        // Debug information gives the signatures, and changes no code.
        Family::Gcc => command.args(gcc_target(&built.target)).arg("-gdwarf-4"),
        _ => command.args(tools::clang_target(&built.target)).arg(SOURCE_LINES),
    };
    command
        .args(c_flags(&built.program))
        .args(&compiler.flags)
        .arg("-c")
        .arg(operand(&input.path))
        .arg("-o")
        .arg(output);
    refuse_ignored_progmem(&log.run(command.env("TMPDIR", output.parent().unwrap_or(output)))?.stderr)
}

pub(super) fn c_to_ir(
    mut clang: Command,
    program: &Program,
    input: &Input,
    target: &Target,
    level: Level,
    log: &mut Log,
) -> Result<Vec<u8>, Setback> {
    let scratch = Scratch::new()?;
    let output = scratch.path().join("program.ll");
    clang.args(tools::clang_target(target)).arg(format!("-{}", level.name())).args(c_flags(program));
    refuse_ignored_progmem(
        &log.run(clang.args(["-S", "-emit-llvm"]).arg(operand(&input.path)).arg("-o").arg(&output))?.stderr,
    )?;
    Ok(read_file(&output, MAX_FILE_BYTES)?)
}

/// `PROGMEM` is made to work. The attribute's other spelling cannot be, and would leave the data in RAM.
fn refuse_ignored_progmem(warnings: &str) -> Result<(), Setback> {
    match warnings.lines().find(|line| line.contains("unknown attribute 'progmem'")) {
        Some(line) => {
            Err(Problem::new("clang ignores `__attribute__((progmem))`; write PROGMEM or __flash").note(line).into())
        }
        None => Ok(()),
    }
}

/// Assembles with the target's GCC, whose syntax most assembly is written in, or else with clang.
fn assemble(built: &Built, input: &Input, output: &Path, log: &mut Log) -> Result<(), Setback> {
    let gcc = tools::gcc_name(built.target.arch);
    let mut command = match (process::find_program([&gcc]), tools::clang(None)) {
        (None, Ok(clang)) => {
            let mut command = Command::new(clang);
            command.args(tools::clang_target(&built.target)).arg("-Qunused-arguments");
            command
        }
        _ => {
            let mut command = Command::new(&gcc);
            command.args(gcc_target(&built.target));
            command
        }
    };
    log.run(command.args(c_flags(&built.program)).arg("-c").arg(operand(&input.path)).arg("-o").arg(output)).map(drop)
}
