//! How each architecture's ELF files differ.

use object::{Endianness, elf};
use spillc_ir::Arch;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub machine: u16,
    pub endian: Endianness,
    /// The size of an address in the file's tables.
    pub word: usize,
    /// Whether relocations hold their addends; else the relocated fields do.
    pub explicit_addends: bool,
    /// The relocation that stores an address in a word.
    pub address_relocation: u32,
}

impl Format {
    pub fn of(arch: Arch) -> Self {
        let (machine, endian, word, address_relocation) = match arch {
            Arch::Avr => (elf::EM_AVR, Endianness::Little, 4, elf::R_AVR_32),
            Arch::I686 => (elf::EM_386, Endianness::Little, 4, elf::R_386_32),
            Arch::X86_64 => (elf::EM_X86_64, Endianness::Little, 8, elf::R_X86_64_64),
            Arch::S390x => (elf::EM_S390, Endianness::Big, 8, elf::R_390_64),
        };
        Self { machine, endian, word, explicit_addends: arch != Arch::I686, address_relocation }
    }

    /// The number in a field of up to eight bytes.
    pub fn read(self, field: &[u8]) -> u64 {
        let push = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match self.endian {
            Endianness::Big => field.iter().fold(0, push),
            Endianness::Little => field.iter().rev().fold(0, push),
        }
    }

    /// Fills a field of up to eight bytes with the low bytes of `value`.
    pub fn write(self, field: &mut [u8], value: u64) {
        match self.endian {
            Endianness::Big => field.copy_from_slice(&value.to_be_bytes()[8 - field.len()..]),
            Endianness::Little => field.copy_from_slice(&value.to_le_bytes()[..field.len()]),
        }
    }
}

/// The size of the field that holds an i686 relocation's addend.
pub(crate) fn i686_addend_size(kind: u32) -> usize {
    match kind {
        elf::R_386_NONE | elf::R_386_TLS_DESC_CALL => 0,
        elf::R_386_8 | elf::R_386_PC8 => 1,
        elf::R_386_16 | elf::R_386_PC16 => 2,
        _ => 4,
    }
}
