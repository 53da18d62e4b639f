//! Links objects with a toolchain's libraries, and runs the result.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use spillc_ir::Arch;
use spillc_link::{Executable, Link, Object, Supplied};
use spillcheck_toolchain::{AVR_CONSOLE, Libraries, Toolchain, read_object, succeed};

use crate::{Result, cache};

const RUN_LIMIT: Duration = Duration::from_secs(20);

/// A toolchain's libraries, and on AVR the object that connects `stdout`.
fn libraries(tools: Toolchain) -> Result<&'static (Libraries, Option<Object>)> {
    static LOADED: [OnceLock<Result<(Libraries, Option<Object>)>>; 4] = [const { OnceLock::new() }; 4];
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
    let link = Link { collect_garbage: tools.arch == Arch::Avr, ..libraries.link(objects.iter().chain(console)) };
    let executable = link.run(&mut |_| Ok(Supplied::Nothing)).map_err(|error| format!("link: {error}"))?;
    cache::write(output, &executable.elf)?;
    Ok(executable)
}

/// Runs a program that must exit with 0, and gives its output.
pub fn run(tools: Toolchain, executable: &Path) -> Result<String> {
    spillcheck_toolchain::make_executable(executable)?;
    let native = (cfg!(target_arch = "x86_64") && matches!(tools.arch, Arch::I686 | Arch::X86_64)).then(|| {
        spillcheck_toolchain::run(Command::new(executable).current_dir(executable.with_file_name("")), RUN_LIMIT)
    });
    // Not every x86-64 kernel runs i686 programs.
    let ended = native.and_then(Result::ok).map_or_else(|| tools.emulate(executable, RUN_LIMIT), Ok)?;
    match (ended.status, ended.signal) {
        (Some(0), _) => Ok(ended.stdout),
        _ if ended.timed_out => Err("run: does not end".into()),
        (Some(134), _) | (_, Some(6)) => Err(format!("run: aborts\n{}", ended.stdout)),
        (Some(status), _) => Err(format!("run: exits with {status}\n{}", ended.stdout)),
        (None, signal) => Err(format!("run: crashes with signal {}", signal.unwrap_or(0))),
    }
}
