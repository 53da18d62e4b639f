//! Builds GCC's execute torture tests with avr-gcc, and compares each one's cycles, registers and memory with simavr's.
//!
//! `cargo run -p avrsim --example torture -- FOLDER [GCC-FLAG...]`, where the folder is `gcc.c-torture/execute`.

#[path = "../tests/outside/peers.rs"]
mod peers;

use std::process::ExitCode;

use avrsim::{Device, Machine, Stop};
use peers::{Ending, Simavr, avr_gcc, image_that_sleeps};

const CYCLE_LIMIT: u64 = 200_000_000;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (folder, flags) = arguments.split_first().expect("usage: torture FOLDER [GCC-FLAG...]");
    let flags: Vec<_> = ["-w", "-Os"].into_iter().chain(flags.iter().map(String::as_str)).collect();
    let mut sources: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();

    let (device, simavr) = (Device::find("atmega1284p").unwrap(), Simavr::build());
    let (mut unbuilt, mut unfinished, mut equal, mut different, mut cycles) = (0, 0, 0, 0, 0);
    for source in &sources {
        let Ok(elf) = avr_gcc(source, device.name, &flags) else {
            unbuilt += 1;
            continue;
        };
        let (image, mut machine) = (image_that_sleeps(&elf), Machine::new(device));
        machine.write_flash(0, &image).unwrap();
        let stop = machine.run_cycles(CYCLE_LIMIT);
        let output = simavr.command(device, &[image], CYCLE_LIMIT).output().unwrap().stdout;
        let theirs = Simavr::endings(device, &output).pop().filter(|ending| ending.cycles != 0);
        match (stop, theirs) {
            (Stop::Sleep, Some(theirs)) if Ending::of(&machine) == theirs => {
                (equal, cycles) = (equal + 1, cycles + theirs.cycles)
            }
            (Stop::Sleep, theirs) => {
                println!(
                    "{}: {} cycles, simavr {:?}",
                    source.display(),
                    machine.cycles(),
                    theirs.map(|ending| ending.cycles)
                );
                different += 1;
            }
            (stop, theirs) => {
                let reason = if let Stop::Fault(fault) = &stop { fault.to_string() } else { format!("{stop:?}") };
                println!(
                    "{}: {reason} (simavr {})",
                    source.display(),
                    if theirs.is_some() { "finishes" } else { "fails too" }
                );
                unfinished += 1;
            }
        }
    }
    println!(
        "{equal} equal over {cycles} cycles, {different} different, {unfinished} do not finish, {unbuilt} do not build"
    );
    u8::from(different > 0 || equal == 0).into()
}
