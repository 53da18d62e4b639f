//! The `spillcheck` command: one file for each subcommand.

mod files;
mod fuzz;
mod init;
mod reduce;
mod run;
mod test;
mod update;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};

use crate::build::{Compiler, Input, Language};
use crate::outcome::Setback;
use crate::process;
use crate::suite::is_spec;

const EXAMPLES: &str = "\
Examples:
  spillcheck test                                     every spec under specs/
  spillcheck test specs/aes.yaml --compiler 'avr-gcc -Os' --compiler 'clang-22 -O2'
  spillcheck init src/crc.c --target avr -o specs/crc.yaml
  spillcheck bench --save                             record costs; later, `spillcheck bench` compares
  spillcheck run hello.c --target s390x

Exit status: 0 if all passed, 1 if something failed, 2 if nothing failed but something could not be judged.";

/// Generated programs compile in milliseconds, and a search meets a compiler's endless loops again and again.
const FUZZ_TIMEOUT_SECONDS: u64 = 10;

/// Runs compiled code in emulators, and checks results, memory, stack and cycles against YAML specs.
#[derive(Parser)]
#[command(name = "spillcheck", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Seconds after which an outside compiler is stopped [default: 120, and 10 for `fuzz`]
    #[arg(long, global = true, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..), display_order = 100)]
    timeout: Option<u64>,
}

#[derive(Subcommand)]
enum Command {
    /// Run specs
    #[command(after_help = "\
Examples:
  spillcheck test --target avr:attiny85 --filter ::crc::
  spillcheck test specs/aes.yaml --compiler 'avr-gcc -Os' --compiler 'clang-22 -O2'
  spillcheck test --quiet --junit results.xml")]
    Test(test::Test),
    /// Run specs, and compare their costs with a baseline
    #[command(after_help = "\
Examples:
  spillcheck bench --save                           record the costs, and commit the file
  spillcheck bench --tolerance cycles=1% --markdown summary.md")]
    Bench(test::Bench),
    /// Execute a whole program, and exit with its status
    Run(run::Run),
    /// Search for compiler bugs with generated programs
    Fuzz(fuzz::Fuzz),
    /// Shrink a failing program and its spec
    Reduce(reduce::Reduce),
    /// Start a spec from a program's signatures
    Init(init::Init),
    /// Bring the cost bounds in specs up to date
    Update(update::Update),
    /// Print the JSON Schema of specs, for editors
    #[command(after_help = "Example:\n  spillcheck schema > spec.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(spillcheck completions bash)")]
    Completions { shell: clap_complete::Shell },
}

fn compiler(command: &str) -> Result<Arc<Compiler>, String> {
    command.parse().map(Arc::new)
}

/// The path of a report. Someone who takes `--json` for a switch must not lose the spec or program that follows it.
fn report_path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    let is_binary = path.extension().is_some_and(|found| ["o", "a", "elf"].iter().any(|known| found == *known));
    if path.is_file() && (is_binary || is_spec(&path) || Input::file(&path).language != Language::Binary) {
        return Err(
            "this option names the file to write, and that is a spec or a program; `-` is standard output".into()
        );
    }
    Ok(path)
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Saves a file, or prints it if the path is `-`.
fn emit(path: &Path, text: &str) -> Result<(), String> {
    if is_stdout(path) { print(|out| out.write_all(text.as_bytes())) } else { process::save(path, text.as_bytes()) }
}

/// Prints to standard output. A reader that has gone away is no error: the exit status still tells the verdict.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    let mut text = Vec::new();
    let stdout = io::stdout();
    let choice = anstream::AutoStream::choice(&stdout);
    let written =
        write(&mut anstream::AutoStream::new(&mut text, choice)).and_then(|()| stdout.lock().write_all(&text));
    match written.and_then(|()| stdout.lock().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

/// Says something on standard error, where there is nowhere to report a failure to.
fn say(text: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{text}");
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let is_fuzzing = matches!(cli.command, Command::Fuzz(_));
    cli.timeout.or(is_fuzzing.then_some(FUZZ_TIMEOUT_SECONDS)).into_iter().for_each(process::set_timeout);
    let printed = |text: &[u8]| print(|out| out.write_all(text)).map(|()| 0).map_err(Setback::from);
    let status = match cli.command {
        Command::Test(test) => test.main(None),
        Command::Bench(bench) => bench.test.main(Some(&bench.options)),
        Command::Run(run) => run.main(),
        Command::Fuzz(fuzz) => fuzz.main(),
        Command::Reduce(reduce) => reduce.main(),
        Command::Init(init) => init.main(),
        Command::Update(update) => update.main(),
        Command::Schema => printed(format!("{:#}\n", crate::spec::json_schema()).as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "spillcheck", &mut script);
            printed(&script)
        }
    };
    ExitCode::from(status.unwrap_or_else(|setback| {
        say(setback.problem().render(None));
        if matches!(setback, Setback::Failed(..)) { 1 } else { 2 }
    }))
}
