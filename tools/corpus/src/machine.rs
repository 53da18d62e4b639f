//! Links objects with a toolchain's libraries, and runs the result.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use avrsim::{Firmware, Stop};
use spillc_ir::Arch;
use spillc_link::{AVR_DATA_SPACE, Executable, Link, Object, Supplied};
use spillcheck_toolchain::{AVR_CONSOLE, Libraries, Toolchain, read_object, succeed};

use crate::{Result, cache};

const RUN_LIMIT: Duration = Duration::from_secs(10);
/// Turns a time limit into one that does not depend on the host.
const AVR_INSTRUCTIONS_PER_SECOND: u64 = 40_000_000;
/// The status by which a shell shows SIGABRT.
const ABORTED: i32 = 134;

/// A toolchain's libraries, and on AVR the object that connects `stdout`.
type Support = (Libraries, Option<Object>);

fn libraries(tools: Toolchain) -> Result<&'static Support> {
    static LOADED: [OnceLock<Result<Support>>; 4] = [const { OnceLock::new() }; 4];
    let console = || {
        let folder = cache::scratch()?;
        let [source, object] = ["console.c", "console.o"].map(|name| folder.path().join(name));
        cache::write(&source, AVR_CONSOLE)?;
        succeed(tools.gcc().args(["-Os", "-c", "-o"]).arg(&object).arg(source))?;
        read_object(&object)
    };
    let load = || Ok((tools.libraries()?, (tools.arch == Arch::Avr).then(console).transpose()?));
    LOADED[tools.arch as usize].get_or_init(load).as_ref().map_err(String::clone)
}

/// Links as GCC would. Our linker does it, because it takes a twentieth of the time.
pub fn link(tools: Toolchain, objects: &[PathBuf], output: &Path) -> Result<Executable> {
    let (libraries, console) = libraries(tools)?;
    let objects = objects.iter().map(|path| read_object(path)).collect::<Result<Vec<_>>>()?;
    let link = Link { collect_garbage: true, ..libraries.link(objects.iter().chain(console)) };
    let executable = link.run(&mut |_| Ok(Supplied::Nothing)).map_err(|error| format!("link: {error}"))?;
    cache::write(output, &executable.elf)?;
    Ok(executable)
}

pub struct Run {
    pub output: String,
    /// On AVR.
    pub cycles: Option<u64>,
}

/// Runs a program that must exit with 0.
pub fn run(tools: Toolchain, executable: &Path) -> Result<Run> {
    run_within(tools, executable, RUN_LIMIT)
}

pub fn run_within(tools: Toolchain, executable: &Path, limit: Duration) -> Result<Run> {
    let (status, run) =
        if tools.arch == Arch::Avr { simulate(executable, limit)? } else { execute(tools, executable, limit)? };
    match status {
        0 => Ok(run),
        ABORTED => Err(format!("run: aborts\n{}", run.output)),
        status => Err(format!("run: exits with {status}\n{}", run.output)),
    }
}

fn simulate(executable: &Path, limit: Duration) -> Result<(i32, Run)> {
    let elf = std::fs::read(executable).map_err(cache::about(executable))?;
    let firmware = Firmware::parse(&elf).map_err(|error| error.to_string())?;
    let mut machine = firmware.load().map_err(|error| error.to_string())?;
    let stop = machine.run(limit.as_secs() * AVR_INSTRUCTIONS_PER_SECOND);
    // Whatever follows an overflow says nothing about the compiler's correctness, so the overflow is the verdict.
    let segments = goblin::elf::Elf::parse(&elf).map_err(|error| error.to_string())?.program_headers;
    let ends = segments.iter().filter_map(|segment| (segment.p_vaddr + segment.p_memsz).checked_sub(AVR_DATA_SPACE));
    if ends.filter(|&end| end <= firmware.device.ram().end.into()).any(|end| u64::from(machine.lowest_sp()) + 1 < end) {
        return Err("run: the stack overflows".into());
    }
    let printed = String::from_utf8_lossy(&machine.take_output()).into_owned();
    let (output, status) = match stop {
        Stop::Exit(status) => (&printed[..], status.into()),
        Stop::Abort => (&printed[..], ABORTED),
        Stop::Sleep if let (output, Some(status)) = spillcheck_toolchain::split_console(&printed) => (output, status),
        Stop::Fault(fault) => return Err(format!("run: faults\n{fault}")),
        _ => return Err("run: does not end".into()),
    };
    Ok((status, Run { output: output.into(), cycles: Some(machine.cycles()) }))
}

fn execute(tools: Toolchain, executable: &Path, limit: Duration) -> Result<(i32, Run)> {
    spillcheck_toolchain::make_executable(executable)?;
    let native = (cfg!(target_arch = "x86_64") && matches!(tools.arch, Arch::I686 | Arch::X86_64))
        .then(|| spillcheck_toolchain::run(Command::new(executable).current_dir(executable.with_file_name("")), limit));
    // Not every x86-64 kernel runs i686 programs.
    let ended = native.and_then(Result::ok).map_or_else(|| tools.emulate(executable, limit), Ok)?;
    let status = match (ended.status, ended.signal) {
        (Some(status), _) => status,
        (_, Some(6)) => ABORTED,
        (_, Some(signal)) => return Err(format!("run: crashes with signal {signal}")),
        (None, None) => return Err("run: does not end".into()),
    };
    Ok((status, Run { output: ended.stdout, cycles: None }))
}
