//! Reading a linked ELF file: its flash image, the device it names and the conventions it uses.

use std::fmt;

use avr_parts::{Device, UnknownDevice};
use goblin::elf::{Elf, header, program_header};

use crate::{Conventions, Machine, OutOfRange};

/// In an AVR ELF file, data space starts here. EEPROM, fuses and the like follow it.
const DATA_SPACE: u64 = 0x80_0000;
/// `cli; rjmp .-2`, which is how avr-libc's `exit` ends.
const EXIT_LOOP: [u8; 4] = [0xf8, 0x94, 0xff, 0xcf];

/// A program, ready to be put in a [`Machine`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Firmware {
    /// The device that the file names, or else a typical one of its architecture.
    pub device: &'static Device,
    /// Each piece of the flash image, with its address.
    pub flash: Vec<(u32, Vec<u8>)>,
    pub entry: u32,
    pub conventions: Conventions,
}

#[derive(Debug)]
pub enum FirmwareError {
    Malformed(String),
    /// An ELF file for another processor, or one that is not linked.
    NotAnAvrExecutable,
    UnknownDevice(UnknownDevice),
}

impl fmt::Display for FirmwareError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Malformed(reason) => write!(f, "not a valid ELF file: {reason}"),
            Self::NotAnAvrExecutable => write!(f, "not a linked AVR program"),
            Self::UnknownDevice(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for FirmwareError {}

impl Firmware {
    pub fn parse(bytes: &[u8]) -> Result<Self, FirmwareError> {
        let elf = Elf::parse(bytes).map_err(|error| FirmwareError::Malformed(error.to_string()))?;
        Self::from_elf(&elf, bytes)
    }

    /// For a caller that has parsed `bytes` already.
    pub fn from_elf(elf: &Elf, bytes: &[u8]) -> Result<Self, FirmwareError> {
        if elf.header.e_machine != header::EM_AVR || elf.header.e_type != header::ET_EXEC || elf.is_64 {
            return Err(FirmwareError::NotAnAvrExecutable);
        }
        let mut flash = Vec::new();
        for segment in &elf.program_headers {
            if segment.p_type == program_header::PT_LOAD && segment.p_filesz > 0 && segment.p_paddr < DATA_SPACE {
                let cut_short = || FirmwareError::Malformed("a segment runs past the end of the file".to_owned());
                flash.push((segment.p_paddr as u32, bytes.get(segment.file_range()).ok_or_else(cut_short)?.to_vec()));
            }
        }
        let section = |name| {
            let found = elf.section_headers.iter().find(|header| elf.shdr_strtab.get_at(header.sh_name) == Some(name));
            found.and_then(|header| bytes.get(header.file_range()?)).unwrap_or_default()
        };
        let records: Vec<_> = simavr_records(section(".mmcu")).collect();
        let record = |wanted| records.iter().find(|(tag, _)| *tag == wanted).map(|&(_, value)| value);
        let register = |tag| Some(u16::from_le_bytes(*record(tag)?.first_chunk()?)).filter(|&address| address != 0);

        let name = record(1).and_then(c_string).or_else(|| noted_device(section(".note.gnu.avr.deviceinfo")));
        let device = match name {
            Some(name) => Device::find(name).map_err(FirmwareError::UnknownDevice)?,
            None => Device::for_elf_flags(elf.header.e_flags).ok_or(FirmwareError::NotAnAvrExecutable)?,
        };
        let conventions = Conventions {
            exit_loop: exit_loop(elf, &flash),
            console_register: register(11),
            command_register: register(10),
        };
        Ok(Self { device, flash, entry: elf.entry as u32, conventions })
    }

    /// A machine with this program in its flash, at the entry point.
    pub fn load(&self) -> Result<Machine, OutOfRange> {
        let mut machine = Machine::new(self.device);
        for (address, bytes) in &self.flash {
            machine.write_flash(*address, bytes)?;
        }
        machine.set_conventions(self.conventions);
        machine.set_pc(self.entry);
        Ok(machine)
    }
}

fn c_string(bytes: &[u8]) -> Option<&str> {
    std::ffi::CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok().filter(|text| !text.is_empty())
}

/// simavr's `.mmcu` section is a run of tag, length and value.
fn simavr_records(mut rest: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[tag, length], tail) = rest.split_first_chunk()?;
        let value;
        (value, rest) = tail.split_at_checked(length.into())?;
        Some((tag, value))
    })
}

/// avr-libc's note: a header, "AVR", six memory bounds, a table of offsets that starts with its own size, and strings.
fn noted_device(note: &[u8]) -> Option<&str> {
    const TABLE: usize = 16 + 6 * 4;
    let word = |at: usize| Some(u32::from_le_bytes(*note.get(at..)?.first_chunk()?) as usize);
    c_string(note.get(TABLE.checked_add(word(TABLE)?)?.checked_add(word(TABLE + 4)?)?..)?)
}

fn exit_loop(elf: &Elf, flash: &[(u32, Vec<u8>)]) -> Option<u32> {
    if let Some(symbol) = elf.syms.iter().find(|symbol| elf.strtab.get_at(symbol.st_name) == Some("__stop_program")) {
        return Some(symbol.st_value as u32);
    }
    // Without the symbol, go by the code: the linker puts it last.
    flash.iter().find_map(|(address, bytes)| bytes.ends_with(&EXIT_LOOP).then(|| address + bytes.len() as u32 - 2))
}
