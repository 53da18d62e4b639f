//! Runs a linked AVR program, passing its output through and exiting with its status.
//!
//! `cargo run -p avrsim --example run -- program.elf`

use std::error::Error;
use std::io::{Write, stdin, stdout};
use std::process::ExitCode;

use avrsim::{Firmware, Stop};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: run PROGRAM.elf")?;
    let mut machine = Firmware::parse(&std::fs::read(path)?)?.load()?;
    machine.set_input(stdin());
    let status = loop {
        let stop = machine.run(10_000_000);
        stdout().write_all(&machine.take_output())?;
        match stop {
            Stop::Limit => {}
            Stop::Exit(status) => break status as u8,
            Stop::Sleep | Stop::SelfJump => break 0,
            Stop::Fault(fault) => return Err(fault.to_string().into()),
            Stop::Abort | Stop::Breakpoint => break 1,
        }
    };
    eprintln!("{}: {} cycles, {} instructions", machine.device().name, machine.cycles(), machine.instructions());
    Ok(status.into())
}
