//! The `avrsim` command.

use std::error::Error;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use avrsim::{Device, Firmware, Stop};
use lexopt::prelude::*;

const HELP: &str = "\
Runs a linked AVR program, passes its output through and exits with its status. The cycles go to standard error.

Usage: avrsim [OPTIONS] PROGRAM.elf

Options:
  -m, --mcu DEVICE  Default: the one that the file names
      --limit N     Fail after this many instructions
  -h, --help        Print this
  -V, --version     Print the version

Example:
  avr-gcc -mmcu=atmega328p -Os hello.c -o hello.elf && avrsim hello.elf

A fault or the limit gives status 1. Wrong usage, or a need for hardware that is not modelled, gives 2.
";

const MAX_FILE_BYTES: u64 = 256 << 20;
/// Output is passed on after this many instructions.
const STRETCH: u64 = 1_000_000;
/// What a shell shows for a program whose reader has gone away.
const BROKEN_PIPE: u8 = 141;

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    ExitCode::from(command().unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return BROKEN_PIPE;
        }
        _ = writeln!(io::stderr(), "avrsim: error: {error}");
        2
    }))
}

fn command() -> Fallible<u8> {
    let (mut path, mut device, mut limit) = (None, None, u64::MAX);
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return print(HELP.as_bytes()).map(|()| 0),
            Short('V') | Long("version") => {
                return print(concat!("avrsim ", env!("CARGO_PKG_VERSION"), "\n").as_bytes()).map(|()| 0);
            }
            Short('m') | Long("mcu") => device = Some(Device::find(&parser.value()?.string()?)?),
            Long("limit") => limit = parser.value()?.parse()?,
            Value(value) if path.is_none() => path = Some(PathBuf::from(value)),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let path = path.ok_or("no program; `avrsim --help` shows how to use it")?;
    let read = || -> Fallible<Firmware> {
        let mut bytes = Vec::new();
        if std::fs::File::open(&path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
            return Err(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20).into());
        }
        Ok(Firmware::parse(&bytes)?)
    };
    let firmware = read().map_err(|error| format!("{}: {error}", path.display()))?;
    run(&Firmware { device: device.unwrap_or(firmware.device), ..firmware }, limit)
}

fn print(bytes: &[u8]) -> Fallible<()> {
    Ok(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())?)
}

fn run(firmware: &Firmware, limit: u64) -> Fallible<u8> {
    let mut machine = firmware.load()?;
    machine.set_input(io::stdin());
    let (status, complaint) = loop {
        let stop = machine.run(STRETCH.min(limit - machine.instructions()));
        print(&machine.take_output())?;
        break match stop {
            Stop::Limit if machine.instructions() < limit => continue,
            Stop::Limit => (1, Some("still running at the limit".into())),
            Stop::Exit(status) => (status as u8, None),
            Stop::Sleep | Stop::SelfJump => (0, None),
            Stop::Abort | Stop::Breakpoint => (1, Some("the program aborted".into())),
            Stop::Fault(fault) => (1 + u8::from(fault.kind.is_limitation()), Some(fault.to_string())),
        };
    };
    complaint.iter().for_each(|complaint| _ = writeln!(io::stderr(), "avrsim: error: {complaint}"));
    let (name, cycles, instructions) = (firmware.device.name, machine.cycles(), machine.instructions());
    _ = writeln!(io::stderr(), "{name}: {cycles} cycles, {instructions} instructions");
    Ok(status)
}
