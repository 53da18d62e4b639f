//! Each architecture's relocations as a table: the value to compute, and the field that receives it.

use object::elf::*;
use spillc_ir::Arch;

use crate::format::Format;

/// In the ABIs' notation: S is the symbol, A the addend, P the field's address and G an entry's offset in the GOT.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// S + A
    Absolute,
    /// S + A - P
    Relative,
    /// S + A, or on AVR a trampoline to it if a 16-bit word address cannot reach it.
    CodePointer,
    /// S + A - GOT
    FromGot,
    /// GOT + A - P
    ToGot,
    /// G + A
    EntryOffset(Entry),
    /// GOT + G + A - P
    EntryRelative(Entry),
    /// GOT + G + A
    EntryAbsolute(Entry),
    /// S + A - the thread pointer
    FromThreadPointer,
    /// The thread pointer - S - A
    ToThreadPointer,
    /// S + A - the start of the thread's block
    FromThreadBlock,
}

/// What an entry of the GOT holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Entry {
    Address,
    /// The symbol's distance from the thread pointer.
    ThreadOffset,
    /// The two-word argument of `__tls_get_addr`, for the symbol.
    ThreadPair,
    /// The same for the start of the thread's block.
    BlockPair,
    /// What an indirect function's resolver returned at start-up.
    Resolved,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Nothing,
    /// A number of this many bytes.
    Number(usize, Range),
    /// A signed count of two-byte units, in this many bytes.
    Halved(usize),
    /// s390x displacements.
    Displacement12,
    Displacement20,
    /// AVR: a byte that holds the value shifted right by this much.
    Byte(u32),
    /// AVR: a 16-bit word address.
    WordAddress,
    /// AVR: the immediate of LDI and its kin, as one byte of the value or its negation, in bytes or words.
    Immediate {
        shift: u32,
        negated: bool,
        words: bool,
    },
    /// AVR: the operand of each of these instructions.
    Ldi,
    Branch,
    Rjmp,
    Call,
    Ldd,
    Adiw,
    TinyLds,
    In,
    Sbi,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Range {
    Signed,
    Unsigned,
    Either,
    /// Addresses are no wider than the field.
    Wrapping,
}

pub fn howto(arch: Arch, kind: u32) -> Option<(Value, Field)> {
    match arch {
        Arch::Avr => avr(kind),
        Arch::I686 => i686(kind),
        Arch::X86_64 => x86_64(kind),
        Arch::S390x => s390x(kind),
    }
}

use {Entry::*, Field::*, Range::*, Value::*};

const WORD32: Field = Number(4, Wrapping);
const WORD64: Field = Number(8, Wrapping);
const SIGNED32: Field = Number(4, Signed);

fn avr(kind: u32) -> Option<(Value, Field)> {
    let immediate = |first: u32, negated, words| Immediate { shift: 8 * (kind - first), negated, words };
    Some(match kind {
        // A difference is in place already. Its relocation is for linkers that shorten code.
        R_AVR_NONE | R_AVR_DIFF8 | R_AVR_DIFF16 | R_AVR_DIFF32 => (Absolute, Nothing),
        R_AVR_32 => (Absolute, WORD32),
        R_AVR_32_PCREL => (Relative, WORD32),
        R_AVR_16 => (Absolute, Number(2, Wrapping)),
        R_AVR_16_PM => (CodePointer, WordAddress),
        R_AVR_8 => (Absolute, Number(1, Either)),
        R_AVR_8_LO8..=R_AVR_8_HLO8 => (Absolute, Byte(8 * (kind - R_AVR_8_LO8))),
        R_AVR_7_PCREL => (Relative, Branch),
        R_AVR_13_PCREL => (Relative, Rjmp),
        R_AVR_CALL => (Absolute, Call),
        R_AVR_LO8_LDI..=R_AVR_HH8_LDI => (Absolute, immediate(R_AVR_LO8_LDI, false, false)),
        R_AVR_LO8_LDI_NEG..=R_AVR_HH8_LDI_NEG => (Absolute, immediate(R_AVR_LO8_LDI_NEG, true, false)),
        R_AVR_LO8_LDI_PM..=R_AVR_HH8_LDI_PM => (Absolute, immediate(R_AVR_LO8_LDI_PM, false, true)),
        R_AVR_LO8_LDI_PM_NEG..=R_AVR_HH8_LDI_PM_NEG => (Absolute, immediate(R_AVR_LO8_LDI_PM_NEG, true, true)),
        R_AVR_LO8_LDI_GS | R_AVR_HI8_LDI_GS => (CodePointer, immediate(R_AVR_LO8_LDI_GS, false, true)),
        R_AVR_MS8_LDI | R_AVR_MS8_LDI_NEG => {
            (Absolute, Immediate { shift: 24, negated: kind == R_AVR_MS8_LDI_NEG, words: false })
        }
        R_AVR_LDI => (Absolute, Ldi),
        R_AVR_6 => (Absolute, Ldd),
        R_AVR_6_ADIW => (Absolute, Adiw),
        R_AVR_LDS_STS_16 => (Absolute, TinyLds),
        R_AVR_PORT6 => (Absolute, In),
        R_AVR_PORT5 => (Absolute, Sbi),
        _ => return None,
    })
}

fn i686(kind: u32) -> Option<(Value, Field)> {
    Some(match kind {
        R_386_NONE => (Absolute, Nothing),
        R_386_32 => (Absolute, WORD32),
        R_386_16 => (Absolute, Number(2, Either)),
        R_386_8 => (Absolute, Number(1, Either)),
        R_386_PC32 | R_386_PLT32 => (Relative, WORD32),
        R_386_PC16 => (Relative, Number(2, Signed)),
        R_386_PC8 => (Relative, Number(1, Signed)),
        R_386_GOT32 | R_386_GOT32X => (EntryOffset(Address), WORD32),
        R_386_GOTOFF => (FromGot, WORD32),
        R_386_GOTPC => (ToGot, WORD32),
        R_386_TLS_LE => (FromThreadPointer, WORD32),
        R_386_TLS_LE_32 => (ToThreadPointer, WORD32),
        R_386_TLS_IE => (EntryAbsolute(ThreadOffset), WORD32),
        R_386_TLS_GOTIE => (EntryOffset(ThreadOffset), WORD32),
        R_386_TLS_GD => (EntryOffset(ThreadPair), WORD32),
        R_386_TLS_LDM => (EntryOffset(BlockPair), WORD32),
        R_386_TLS_LDO_32 => (FromThreadBlock, WORD32),
        _ => return None,
    })
}

fn x86_64(kind: u32) -> Option<(Value, Field)> {
    Some(match kind {
        R_X86_64_NONE => (Absolute, Nothing),
        R_X86_64_64 => (Absolute, WORD64),
        R_X86_64_32 => (Absolute, Number(4, Unsigned)),
        R_X86_64_32S => (Absolute, SIGNED32),
        R_X86_64_16 => (Absolute, Number(2, Either)),
        R_X86_64_8 => (Absolute, Number(1, Either)),
        R_X86_64_PC64 => (Relative, WORD64),
        R_X86_64_PC32 | R_X86_64_PLT32 => (Relative, SIGNED32),
        R_X86_64_PC16 => (Relative, Number(2, Signed)),
        R_X86_64_PC8 => (Relative, Number(1, Signed)),
        R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX | R_X86_64_REX_GOTPCRELX => (EntryRelative(Address), SIGNED32),
        R_X86_64_GOTPCREL64 => (EntryRelative(Address), WORD64),
        R_X86_64_GOT32 => (EntryOffset(Address), SIGNED32),
        R_X86_64_GOT64 | R_X86_64_GOTPLT64 => (EntryOffset(Address), WORD64),
        R_X86_64_GOTOFF64 | R_X86_64_PLTOFF64 => (FromGot, WORD64),
        R_X86_64_GOTPC32 => (ToGot, SIGNED32),
        R_X86_64_GOTPC64 => (ToGot, WORD64),
        R_X86_64_TPOFF32 => (FromThreadPointer, SIGNED32),
        R_X86_64_TPOFF64 => (FromThreadPointer, WORD64),
        R_X86_64_GOTTPOFF => (EntryRelative(ThreadOffset), SIGNED32),
        R_X86_64_TLSGD => (EntryRelative(ThreadPair), SIGNED32),
        R_X86_64_TLSLD => (EntryRelative(BlockPair), SIGNED32),
        R_X86_64_DTPOFF32 => (FromThreadBlock, SIGNED32),
        R_X86_64_DTPOFF64 => (FromThreadBlock, WORD64),
        _ => return None,
    })
}

fn s390x(kind: u32) -> Option<(Value, Field)> {
    Some(match kind {
        R_390_NONE | R_390_TLS_LOAD | R_390_TLS_GDCALL | R_390_TLS_LDCALL => (Absolute, Nothing),
        R_390_64 => (Absolute, WORD64),
        R_390_32 => (Absolute, Number(4, Either)),
        R_390_16 => (Absolute, Number(2, Either)),
        R_390_8 => (Absolute, Number(1, Either)),
        R_390_12 => (Absolute, Displacement12),
        R_390_20 => (Absolute, Displacement20),
        R_390_PC64 | R_390_PLT64 => (Relative, WORD64),
        R_390_PC32 | R_390_PLT32 => (Relative, SIGNED32),
        R_390_PC16 => (Relative, Number(2, Signed)),
        R_390_PC32DBL | R_390_PLT32DBL => (Relative, Halved(4)),
        R_390_PC16DBL | R_390_PLT16DBL => (Relative, Halved(2)),
        R_390_GOTENT | R_390_GOTPLTENT => (EntryRelative(Address), Halved(4)),
        R_390_GOT12 | R_390_GOTPLT12 => (EntryOffset(Address), Displacement12),
        R_390_GOT16 | R_390_GOTPLT16 => (EntryOffset(Address), Number(2, Signed)),
        R_390_GOT20 | R_390_GOTPLT20 => (EntryOffset(Address), Displacement20),
        R_390_GOT32 | R_390_GOTPLT32 => (EntryOffset(Address), SIGNED32),
        R_390_GOT64 | R_390_GOTPLT64 => (EntryOffset(Address), WORD64),
        R_390_GOTOFF32 | R_390_PLTOFF32 => (FromGot, SIGNED32),
        R_390_GOTOFF64 | R_390_PLTOFF64 => (FromGot, WORD64),
        R_390_GOTPC => (ToGot, WORD64),
        R_390_GOTPCDBL => (ToGot, Halved(4)),
        R_390_TLS_LE64 => (FromThreadPointer, WORD64),
        R_390_TLS_IE64 => (EntryAbsolute(ThreadOffset), WORD64),
        R_390_TLS_IEENT => (EntryRelative(ThreadOffset), Halved(4)),
        R_390_TLS_GOTIE12 => (EntryOffset(ThreadOffset), Displacement12),
        R_390_TLS_GOTIE20 => (EntryOffset(ThreadOffset), Displacement20),
        R_390_TLS_GOTIE64 => (EntryOffset(ThreadOffset), WORD64),
        R_390_TLS_GD64 => (EntryOffset(ThreadPair), WORD64),
        R_390_TLS_LDM64 => (EntryOffset(BlockPair), WORD64),
        R_390_TLS_LDO64 => (FromThreadBlock, WORD64),
        _ => return None,
    })
}

/// Why a value does not go into a field.
pub enum Misfit {
    OutOfRange,
    Odd,
}

impl Value {
    pub fn entry(self) -> Option<Entry> {
        match self {
            EntryOffset(entry) | EntryRelative(entry) | EntryAbsolute(entry) => Some(entry),
            _ => None,
        }
    }
}

impl Field {
    /// The bytes that hold it.
    pub fn size(self) -> usize {
        match self {
            Nothing => 0,
            Number(size, _) | Halved(size) => size,
            Byte(_) => 1,
            Displacement20 | Call => 4,
            _ => 2,
        }
    }

    /// Stores `value`, and keeps the other bits of the instruction.
    pub fn store(self, format: Format, bytes: &mut [u8], value: i64) -> Result<(), Misfit> {
        let within = |value: i64, low: i64, end: i64| {
            if (low..end).contains(&value) { Ok(value) } else { Err(Misfit::OutOfRange) }
        };
        let signed = |value, bits: usize| within(value, -1 << (bits - 1), 1 << (bits - 1));
        let halved = |value: i64| if value & 1 == 0 { Ok(value >> 1) } else { Err(Misfit::Odd) };
        let immediate = |byte: i64| (0x0f0f, (byte & 0xf0) << 4 | byte & 0xf);
        // An AVR data address has a 16-bit offset, and above it the number of its address space.
        let short = i64::from(value as i16);
        let (mask, bits) = match self {
            Nothing => return Ok(()),
            Number(_, Wrapping) => (-1, value),
            Number(size, Signed) => (-1, signed(value, 8 * size)?),
            Number(size, Unsigned) => (-1, within(value, 0, 1 << (8 * size))?),
            Number(size, Either) => (-1, within(value, -1 << (8 * size - 1), 1 << (8 * size))?),
            Halved(size) => (-1, signed(halved(value)?, 8 * size)?),
            Displacement12 => (0xfff, within(value, 0, 1 << 12)?),
            Displacement20 => (0x0fff_ff00, (signed(value, 20)? & 0xfff) << 16 | value >> 4 & 0xff00),
            Byte(shift) => (-1, value >> shift),
            WordAddress => (-1, within(halved(value)?, 0, 1 << 16)?),
            Immediate { shift, negated, words } => {
                let value = if negated { value.wrapping_neg() } else { value };
                immediate((if words { halved(value)? } else { value }) >> shift)
            }
            Ldi => immediate(within(short, -128, 256)?),
            Branch => (0x03f8, signed(halved(value)? - 1, 7)? << 3),
            Rjmp => (0x0fff, signed(halved(value)? - 1, 12)?),
            Call => {
                let word = within(halved(value)?, 0, 1 << 22)?;
                (0xffff_01f1, word << 16 | word >> 16 & 1 | word >> 13 & 0x1f0)
            }
            Ldd => (0x2c07, within(short, 0, 64)? & 7 | (short & 0x18) << 7 | (short & 0x20) << 8),
            Adiw => (0x00cf, within(short, 0, 64)? & 0xf | (short & 0x30) << 2),
            TinyLds => (0x070f, within(short, 0x40, 0xc0)? & 0xf | (short & 0x30) << 5 | (short & 0x40) << 2),
            In => (0x060f, within(short, 0, 64)? & 0xf | (short & 0x30) << 5),
            Sbi => (0x00f8, within(short, 0, 32)? << 3),
        };
        let kept = if mask == -1 { 0 } else { format.read(bytes) & !mask as u64 };
        format.write(bytes, kept | (bits & mask) as u64);
        Ok(())
    }
}
