//! The `spillc` command.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;
use spillc::files::{self, Kind};
use spillc::link::{Archive, Object};
use spillc::{Compiled, Cpu, Error, FileType, Options};

/// The system's allocator takes an eighth of the time of a compilation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The path that stands for standard input or output.
const STANDARD: &str = "-";
/// How much of a line an error shows on each side of its column.
const CONTEXT: usize = 100;

struct Input {
    name: String,
    bytes: Vec<u8>,
}

fn main() -> ExitCode {
    let mut inputs = Vec::new();
    let Err(error) = run(&mut inputs) else { return ExitCode::SUCCESS };
    let place = error.place().unwrap_or_else(|| "spillc".into());
    let input = inputs.into_iter().find(|input| Some(&input.name) == error.file.as_ref());
    let text =
        input.and_then(|input| if input.bytes.is_empty() { fs::read(&input.name).ok() } else { Some(input.bytes) });
    let excerpt = text.and_then(|text| excerpt(&text, &error)).unwrap_or_default();
    // There is nowhere left to report a failure to report.
    let _ = write!(io::stderr(), "{place}: error: {}\n{excerpt}", error.message);
    ExitCode::FAILURE
}

fn run(inputs: &mut Vec<Input>) -> Result<(), Error> {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.into_string());
    let arguments: Vec<_> = (arguments.collect::<Result<_, _>>())
        .map_err(|argument| Error::new(format!("the argument {} is not UTF-8", argument.display())))?;
    let asks = |flags: &[&str]| arguments.iter().any(|argument| flags.contains(&argument.as_str()));
    if asks(&["-h", "-help", "--help"]) {
        return write(STANDARD.as_ref(), spillc::HELP.as_bytes(), Kind::Output);
    }
    if asks(&["-version", "--version"]) {
        return write(STANDARD.as_ref(), concat!("spillc ", env!("CARGO_PKG_VERSION"), "\n").as_bytes(), Kind::Output);
    }

    let mut options = Options::parse(&arguments)?;
    if options.inputs.is_empty() {
        if io::stdin().is_terminal() {
            return Err(Error::new("no input; `spillc --help` shows how to use it"));
        }
        options.inputs.push(STANDARD.into());
    }
    if options.inputs.len() > 1 && options.file_type != FileType::Executable {
        return Err(Error::new("only -filetype=exe takes several inputs"));
    }
    let output = output_path(&options)?;
    for path in &options.inputs {
        inputs.push(read(path)?);
    }
    let bytes = match options.file_type {
        FileType::Assembly => compile(&mut inputs[0], &options, |compiled| compiled.assembly().into_bytes())?,
        FileType::Object => compile(&mut inputs[0], &options, |compiled| compiled.object().to_elf())?,
        FileType::Executable => link(inputs, &options)?,
        FileType::Null => return compile(&mut inputs[0], &options, |_| ()),
    };
    write(&output, &bytes, if options.file_type == FileType::Executable { Kind::Executable } else { Kind::Output })
}

fn compile<T>(input: &mut Input, options: &Options, output: impl FnOnce(&Compiled) -> T) -> Result<T, Error> {
    let module = spillc::read(&input.name, &input.bytes)?;
    // The text is a fifth of the peak memory, and only an error needs it again.
    if Path::new(&input.name).is_file() {
        input.bytes = Vec::new();
    }
    // The process is about to end, and freeing a large module piece by piece takes a while.
    let module = &*Box::leak(Box::new(module));
    Ok(output(Box::leak(Box::new(spillc::compile(module, options).map_err(|error| error.in_file(&input.name))?))))
}

/// Compiles the inputs that are IR, and links them with the others.
fn link(inputs: &mut [Input], options: &Options) -> Result<Vec<u8>, Error> {
    let (mut objects, mut archives, mut chosen) = (Vec::new(), Vec::new(), None);
    for input in inputs {
        if Archive::is_archive(&input.bytes) {
            archives.push(Archive::parse(&input.name, std::mem::take(&mut input.bytes))?);
        } else if input.bytes.starts_with(b"\x7fELF") {
            objects.push(Object::parse(&input.name, &input.bytes)?);
        } else {
            let (cpu, object) = compile(input, options, |compiled| (compiled.cpu().clone(), compiled.object()))?;
            chosen.get_or_insert(cpu);
            objects.push(Object { name: input.name.clone(), ..object });
        }
    }
    let cpu = match (chosen, objects.first()) {
        (Some(cpu), _) => cpu,
        (None, Some(object)) if options.triple.is_none() => Cpu::new(object.arch, options.cpu.as_deref())?,
        (None, _) => Cpu::choose(&Default::default(), options)?,
    };
    Ok(spillc::link_executable(&cpu, &Vec::from_iter(&objects), &Vec::from_iter(&archives))?.elf)
}

/// As with llc, the default is beside the input, or standard output for standard input.
fn output_path(options: &Options) -> Result<PathBuf, Error> {
    let input = &options.inputs[0];
    let output = options.output.clone().unwrap_or_else(|| {
        let stem =
            if input.extension().is_some_and(|ll| ll == "ll") { input.with_extension("") } else { input.clone() };
        match options.file_type {
            _ if input == STANDARD => STANDARD.into(),
            FileType::Assembly => stem.with_added_extension("s"),
            FileType::Object => stem.with_added_extension("o"),
            FileType::Executable => stem.with_added_extension("elf"),
            FileType::Null => STANDARD.into(),
        }
    });
    if output == Path::new(STANDARD) {
        if matches!(options.file_type, FileType::Object | FileType::Executable) && io::stdout().is_terminal() {
            return Err(Error::new("the output is binary and would go to the terminal; name a file with -o"));
        }
    } else if let Ok(target) = output.canonicalize()
        && target.is_file()
        && options.inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        return Err(Error::new(format!("the output would overwrite the input {}", output.display())));
    }
    Ok(output)
}

fn read(path: &Path) -> Result<Input, Error> {
    let limit = spillc::ir::limits::TEXT_BYTES as u64;
    let (name, bytes) = if path == STANDARD {
        ("<stdin>".into(), files::read_stream(io::stdin(), limit))
    } else {
        (path.display().to_string(), files::read(path, limit))
    };
    let bytes = bytes.map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
    Ok(Input { name, bytes })
}

fn write(path: &Path, bytes: &[u8], kind: Kind) -> Result<(), Error> {
    let written = if path == STANDARD {
        let mut stdout = io::stdout();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        // A pipe may never be read, so this must stay open to Ctrl-C.
        files::replace(path, bytes, kind)
    } else {
        uninterrupted(|| files::replace(path, bytes, kind))
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write {}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

/// Puts Ctrl-C off until `work` is over, so that it leaves no temporary file. It is the last thing that we do.
fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let received = Arc::new(AtomicUsize::new(0));
    for &signal in TERM_SIGNALS {
        _ = signal_hook::flag::register_usize(signal, received.clone(), signal as usize);
    }
    let result = work();
    if let signal @ 1.. = received.load(Ordering::Relaxed) {
        _ = signal_hook::low_level::emulate_default_handler(signal as _);
    }
    result
}

/// The line that `error` points at, with a caret under its column.
fn excerpt(text: &[u8], error: &Error) -> Option<String> {
    let line = text.split(|&byte| byte == b'\n').nth((error.position.line as usize).checked_sub(1)?)?;
    let (before, after) = line.split_at((error.position.column as usize).saturating_sub(1).min(line.len()));
    let printable = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(char::is_control, " ");
    let before = printable(&before[before.len().saturating_sub(CONTEXT)..]);
    let line = before.clone() + &printable(&after[..after.len().min(CONTEXT)]);
    Some(format!("{}\n{}^\n", line.trim_end(), " ".repeat(before.chars().count())))
}
