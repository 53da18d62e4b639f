//! Memory sizes, cores and instruction sets of AVR devices.
//!
//! ```
//! use avr_parts::{Device, Features};
//!
//! let device = Device::find("ATtiny85").unwrap();
//! assert_eq!(device.ram(), 0x60..0x260);
//! assert!(device.has(Features::MOVW) && !device.has(Features::MUL));
//! assert_eq!(Device::find("atmega382p").unwrap_err().nearest, Some("atmega328p"));
//! ```

mod arch;
mod io;
mod table;

use std::fmt;
use std::ops::Range;

pub use arch::{Arch, Core, Features};
pub use io::{Register, Usart};

/// One microcontroller. An architecture's name, such as `avr5`, is a device too, with a typical part's memory.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Device {
    /// In lower case, as `-mmcu` takes it.
    pub name: &'static str,
    pub arch: Arch,
    pub core: Core,
    pub features: Features,
    /// In bytes, with the boot section.
    pub flash_size: u32,
    /// The data address of the first byte of internal RAM.
    pub ram_start: u32,
    pub ram_size: u32,
    pub eeprom_size: u32,
    pub mapped_flash: Option<MappedFlash>,
    /// The entries of the vector table, with reset.
    pub vector_count: u8,
    peripherals: u16,
    vector_names: u16,
}

/// The window through which LD reads flash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MappedFlash {
    /// The data address of the window.
    pub data_start: u32,
    /// The flash address that it shows after reset: zero, or the last 32 KiB where flash does not fit.
    pub flash_start: u32,
    pub size: u32,
}

impl Device {
    /// The device that is meant when none is named.
    pub const DEFAULT_NAME: &str = "atmega328p";

    /// Looks a device or an architecture up by name, in any case.
    pub fn find(name: &str) -> Result<&'static Self, UnknownDevice> {
        let lower = name.to_ascii_lowercase();
        let all = Self::all();
        all.binary_search_by(|device| device.name.cmp(&lower)).map(|index| &all[index]).map_err(|_| {
            // No device's name is this long, and edit distance takes time in proportion to the length.
            let typed: String = lower.chars().take(32).collect();
            let distance = |known: &str| {
                let bare = known.strip_prefix("at").unwrap_or(known);
                strsim::damerau_levenshtein(&typed, known).min(strsim::damerau_levenshtein(&typed, bare))
            };
            let nearest = all.iter().map(|device| (distance(device.name), device.name)).min();
            let nearest = nearest.filter(|&(distance, _)| distance <= typed.len() / 2).map(|(_, name)| name);
            UnknownDevice { name: name.to_owned(), nearest }
        })
    }

    /// The device that stands for the architecture in an ELF header's `e_flags`.
    pub fn for_elf_flags(flags: u32) -> Option<&'static Self> {
        let member = Self::all().iter().find(|device| device.elf_flags() == flags & 0x7f)?;
        Self::find(&member.arch.name()).ok()
    }

    /// Every device, sorted by name.
    pub fn all() -> &'static [Self] {
        table::DEVICES
    }

    /// Whether the device has all of `features`.
    pub const fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether this is an architecture's name rather than a part.
    pub fn is_generic(&self) -> bool {
        self.name == self.arch.name()
    }

    /// `e_flags` of an ELF file for this device.
    pub const fn elf_flags(&self) -> u32 {
        self.arch as u32
    }

    /// The data addresses of internal RAM. SP starts at the last.
    pub const fn ram(&self) -> Range<u32> {
        self.ram_start..self.ram_start + self.ram_size
    }

    /// The data address of I/O address 0. It is 0x20 where the registers come first in data space.
    pub const fn io_offset(&self) -> u16 {
        if matches!(self.core, Core::Classic) { 0x20 } else { 0 }
    }

    /// The bytes that a call pushes.
    pub const fn pc_bytes(&self) -> u32 {
        if self.has(Features::EIJMP) { 3 } else { 2 }
    }

    /// The bytes of one entry of the vector table: a JMP or an RJMP.
    pub const fn vector_size(&self) -> u32 {
        if self.has(Features::JMP_CALL) { 4 } else { 2 }
    }

    /// Whether SP and other 16-bit I/O registers must be written low byte first.
    pub const fn writes_low_byte_first(&self) -> bool {
        matches!(self.core, Core::Xmega | Core::Xt)
    }

    /// Cycles from accepting an interrupt to the first cycle of the instruction in its vector.
    pub fn interrupt_cycles(&self) -> u32 {
        match self.core {
            Core::Xmega | Core::Xt => self.pc_bytes(),
            _ if matches!(self.name, "atmega16u4" | "atmega32u4") => 5,
            Core::Classic | Core::Reduced => self.pc_bytes() + 2,
        }
    }
}

/// A name that is not in the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownDevice {
    pub name: String,
    /// The known name that is most like it, if any is close.
    pub nearest: Option<&'static str>,
}

impl fmt::Display for UnknownDevice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "unknown AVR device `{}`", self.name)?;
        match self.nearest {
            Some(nearest) => write!(f, "; did you mean `{nearest}`?"),
            None => write!(f, "; devices have names such as `{}`", Device::DEFAULT_NAME),
        }
    }
}

impl std::error::Error for UnknownDevice {}
