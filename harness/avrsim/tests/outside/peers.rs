//! Building with avr-gcc and running under libsimavr. The benchmark and the torture run use this too.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use avrsim::{Device, Firmware, Machine};
use spillcheck_testkit::{TempDir, output, tempdir};

/// The ELF file of a C program, or the compiler's complaint.
pub fn avr_gcc(source: &Path, device: &str, flags: &[&str]) -> Result<Vec<u8>, String> {
    let folder = tempdir().unwrap();
    let elf = folder.path().join("program.elf");
    let mut command = Command::new("avr-gcc");
    command.arg(format!("-mmcu={device}")).arg(source).args(flags).args(["-lm", "-o"]).arg(&elf);
    let done = command.output().expect("avr-gcc is installed");
    if done.status.success() {
        Ok(fs::read(elf).unwrap())
    } else {
        Err(String::from_utf8_lossy(&done.stderr).into_owned())
    }
}

/// A program's flash, with SLEEP in place of the endless loop after `exit`, since that is what stops simavr.
pub fn image_that_sleeps(elf: &[u8]) -> Vec<u8> {
    let firmware = Firmware::parse(elf).unwrap();
    let mut machine = firmware.load().unwrap();
    machine.write_flash(firmware.conventions.exit_loop.unwrap(), &0x9588_u16.to_le_bytes()).unwrap();
    machine.flash().to_vec()
}

/// How an image ended: its cycles, and data space, with the I/O registers other than SP and SREG as zeros.
#[derive(PartialEq, Eq)]
pub struct Ending {
    pub cycles: u64,
    pub data: Vec<u8>,
}

impl Ending {
    pub fn of(machine: &Machine) -> Self {
        let mut data = machine.data(0, machine.device().ram().end as usize).unwrap().to_vec();
        data[..32].copy_from_slice(&machine.registers());
        data[0x5d..0x5f].copy_from_slice(&machine.sp().to_le_bytes());
        data[0x5f] = machine.sreg();
        Self::new(machine.device(), machine.cycles(), data)
    }

    fn new(device: &Device, cycles: u64, mut data: Vec<u8>) -> Self {
        data[0x20..0x5d].fill(0);
        data[0x60..device.ram_start as usize].fill(0);
        Self { cycles, data }
    }
}

pub struct Simavr {
    folder: TempDir,
    driver: PathBuf,
}

impl Simavr {
    pub fn build() -> Self {
        let folder = tempdir().unwrap();
        let (source, driver) = (folder.path().join("simavr.c"), folder.path().join("simavr"));
        fs::write(&source, include_str!("simavr.c")).unwrap();
        output(
            Command::new("cc")
                .args(["-O2", "-Wall", "-Wextra", "-Werror"])
                .arg(source)
                .args(["-lsimavr", "-o"])
                .arg(&driver),
        );
        Self { folder, driver }
    }

    /// The command that runs the images. [`Simavr::endings`] reads its output.
    pub fn command(&self, device: &Device, images: &[Vec<u8>], cycle_limit: u64) -> Command {
        let input = self.folder.path().join("images");
        let framed = images.iter().flat_map(|image| [&(image.len() as u32).to_le_bytes()[..], image].concat());
        fs::write(&input, framed.collect::<Vec<_>>()).unwrap();
        let mut command = Command::new(&self.driver);
        command.args([device.name, &cycle_limit.to_string()]).stdin(File::open(input).unwrap());
        command
    }

    pub fn endings(device: &Device, output: &[u8]) -> Vec<Ending> {
        let ending = |record: &[u8]| {
            Ending::new(device, u64::from_le_bytes(*record.first_chunk().unwrap()), record[12..].to_vec())
        };
        output.chunks(12 + device.ram().end as usize).map(ending).collect()
    }
}
