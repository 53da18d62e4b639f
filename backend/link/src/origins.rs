//! Why each instruction exists, in a section that is not loaded.
//!
//! The section is a sequence of records, one per function, so that any linker may concatenate it:
//!
//! | Field | Encoding |
//! | --- | --- |
//! | version | one byte, never 0 |
//! | start, end | two relocated addresses of 4 bytes (8 on 64-bit targets), in the target's byte order |
//! | length of the rest | ULEB128 |
//! | source files | a ULEB128 count, then each as a ULEB128 length and UTF-8 |
//! | each instruction | a tag byte, its size as ULEB128, then the fields that the tag announces |
//!
//! A tag's low five bits are the [`Origin`]. Bit 5 announces a change of IR line (SLEB128), bit 6 a change of source
//! line (SLEB128) with the file's index, and bit 7 a value number.
//!
//! The name starts with `.debug_` because linkers treat such sections as we need: they survive garbage collection
//! without keeping code alive, and their references to dropped code read as 0. A record whose instructions do not add
//! up to `end - start` therefore describes code that was dropped or relaxed, and the reader skips it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use object::elf;
use spillc_ir::Arch;

use crate::format::Format;
use crate::leb::{self, Cursor};
use crate::{Error, Object, Relocation, Section, SectionId, Symbol, SymbolId};

/// The section's name.
pub const SECTION: &str = ".debug_spillc_origins";

const VERSION: u8 = 1;
const ORIGIN_BITS: u8 = 0x1f;
const NEW_IR_LINE: u8 = 0x20;
const NEW_SOURCE_LINE: u8 = 0x40;
const HAS_VALUE: u8 = 0x80;

/// Why the backend emitted an instruction. The numbers are part of the format: add at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Origin {
    /// It computes something that the IR asks for.
    #[default]
    Program,
    /// It stores a value to its spill slot.
    Spill,
    /// It loads a value from its spill slot.
    Reload,
    /// It computes a value again instead of keeping it.
    Remat,
    /// It copies a value between registers.
    Move,
    /// It forms an address that a displacement cannot reach, or undoes that.
    FarOffset,
    /// It moves the stack pointer.
    StackAdjust,
    Prologue,
    Epilogue,
    /// It is part of the long form of a branch.
    Relaxation,
    /// It comes from inline assembly.
    InlineAsm,
    /// It fills a gap: alignment or patch bytes.
    Padding,
}

impl Origin {
    /// Every origin, in the order of their numbers.
    pub const ALL: [Origin; 12] = {
        use Origin::*;
        [
            Program,
            Spill,
            Reload,
            Remat,
            Move,
            FarOffset,
            StackAdjust,
            Prologue,
            Epilogue,
            Relaxation,
            InlineAsm,
            Padding,
        ]
    };

    /// Its name in specs and assembly comments.
    pub fn name(self) -> &'static str {
        match self {
            Origin::Program => "program",
            Origin::Spill => "spill",
            Origin::Reload => "reload",
            Origin::Remat => "remat",
            Origin::Move => "move",
            Origin::FarOffset => "far-offset",
            Origin::StackAdjust => "stack-adjust",
            Origin::Prologue => "prologue",
            Origin::Epilogue => "epilogue",
            Origin::Relaxation => "relaxation",
            Origin::InlineAsm => "inline-asm",
            Origin::Padding => "padding",
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|origin| origin.name() == name).ok_or_else(|| {
            format!("unknown origin `{name}`; the origins are {}", Self::ALL.map(Origin::name).join(", "))
        })
    }
}

/// What is known of one machine instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// In bytes.
    pub size: u32,
    pub origin: Origin,
    /// The line of the IR file, or 0.
    pub ir_line: u32,
    /// The line of the source file, or 0.
    pub source_line: u32,
    /// An index into the function's source files.
    pub source_file: u32,
    /// For a spill or reload, the value that it moves. Numbers are local to the function.
    pub value: Option<u32>,
}

/// One function's labels, encoded. Functions can be encoded in parallel, before their place is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoded {
    body: Vec<u8>,
    code_size: u64,
}

impl Encoded {
    /// Encodes `labels`, which must cover the function's bytes in order and without gaps.
    pub fn new(source_files: &[&str], labels: impl IntoIterator<Item = Label>) -> Self {
        let labels = labels.into_iter();
        let mut body = Vec::with_capacity(1 + 3 * labels.size_hint().0);
        leb::write_unsigned(&mut body, source_files.len() as u64);
        for file in source_files {
            leb::write_unsigned(&mut body, file.len() as u64);
            body.extend_from_slice(file.as_bytes());
        }
        let (mut last, mut code_size) = (Label::default(), 0);
        for label in labels.filter(|label| label.size != 0) {
            let tag_at = body.len();
            body.push(label.origin as u8);
            leb::write_unsigned(&mut body, label.size.into());
            if label.ir_line != last.ir_line {
                body[tag_at] |= NEW_IR_LINE;
                leb::write_signed(&mut body, i64::from(label.ir_line) - i64::from(last.ir_line));
            }
            if (label.source_line, label.source_file) != (last.source_line, last.source_file) {
                body[tag_at] |= NEW_SOURCE_LINE;
                leb::write_signed(&mut body, i64::from(label.source_line) - i64::from(last.source_line));
                leb::write_unsigned(&mut body, label.source_file.into());
            }
            if let Some(value) = label.value {
                body[tag_at] |= HAS_VALUE;
                leb::write_unsigned(&mut body, value.into());
            }
            code_size += u64::from(label.size);
            last = label;
        }
        Self { body, code_size }
    }
}

/// Adds functions' records to one object.
#[derive(Default)]
pub struct Writer {
    /// The section for code outside COMDAT groups. A group has its own, which is dropped with it.
    shared: Option<SectionId>,
    /// The latest code section and its section symbol.
    latest: Option<(SectionId, SymbolId)>,
}

impl Writer {
    /// Records the function that starts `offset` bytes into the section `code`.
    pub fn add(&mut self, object: &mut Object, code: SectionId, offset: u64, function: &Encoded) {
        let empty = || Section::new(SECTION, elf::SHT_PROGBITS, 0, 1);
        let section = match object.section(code).comdat.clone() {
            None => *self.shared.get_or_insert_with(|| object.add_section(empty())),
            comdat => object.add_section(Section { comdat, ..empty() }),
        };
        let symbol = match self.latest {
            Some((latest, symbol)) if latest == code => symbol,
            _ => self.latest.insert((code, object.add_symbol(Symbol::section(code)))).1,
        };
        let format = Format::of(object.arch);
        let Section { bytes, relocations, .. } = object.section_mut(section);
        bytes.push(VERSION);
        for addend in [offset as i64, (offset + function.code_size) as i64] {
            relocations.push(Relocation {
                offset: bytes.len() as u64,
                kind: format.address_relocation,
                symbol,
                addend,
            });
            bytes.resize(bytes.len() + format.word, 0);
        }
        leb::write_unsigned(bytes, function.body.len() as u64);
        bytes.extend_from_slice(&function.body);
    }
}

/// The labels of a linked program.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// Sorted by address.
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// In bytes, on AVR too.
    pub addresses: Range<u64>,
    pub source_files: Vec<String>,
    /// Each instruction's address and label, in order.
    pub instructions: Vec<(u64, Label)>,
}

impl Origins {
    /// Reads the contents of an executable's [`SECTION`].
    pub fn read(arch: Arch, section: &[u8]) -> Result<Self, Error> {
        let format = Format::of(arch);
        let damaged = || Error::new(format!("section {SECTION} is damaged"));
        let mut functions = Vec::new();
        let mut cursor = Cursor(section);
        while let Some(version) = cursor.byte() {
            match version {
                0 => continue, // a linker's padding
                VERSION => {}
                _ => return Err(Error::new(format!("section {SECTION} has version {version}; this is {VERSION}"))),
            }
            let mut address = || cursor.take(format.word).map(|bytes| format.read(bytes)).ok_or_else(damaged);
            let addresses = address()?..address()?;
            let body = cursor.counted().ok_or_else(damaged)?;
            if !addresses.is_empty() {
                let function = Function::read(addresses.start, Cursor(body)).ok_or_else(damaged)?;
                if function.addresses == addresses {
                    functions.push(function);
                }
            }
        }
        functions.sort_by_key(|function| function.addresses.start);
        Ok(Self { functions })
    }

    /// The labelled function that holds `address`.
    pub fn function_at(&self, address: u64) -> Option<&Function> {
        let after = self.functions.partition_point(|function| function.addresses.start <= address);
        self.functions[..after].last().filter(|function| function.addresses.contains(&address))
    }

    /// The label of the instruction that holds `address`.
    pub fn at(&self, address: u64) -> Option<&Label> {
        let instructions = &self.function_at(address)?.instructions;
        let after = instructions.partition_point(|&(start, _)| start <= address);
        instructions[..after].last().map(|(_, label)| label)
    }
}

impl Function {
    fn read(start: u64, mut body: Cursor) -> Option<Self> {
        let source_files = (0..body.unsigned()?)
            .map(|_| Some(String::from_utf8_lossy(body.counted()?).into_owned()))
            .collect::<Option<_>>()?;
        let mut instructions = Vec::with_capacity(body.0.len() / 2);
        let (mut address, mut label) = (start, Label::default());
        while let Some(tag) = body.byte() {
            label.origin = *Origin::ALL.get(usize::from(tag & ORIGIN_BITS))?;
            label.size = body.unsigned()?.try_into().ok()?;
            if tag & NEW_IR_LINE != 0 {
                label.ir_line = label.ir_line.wrapping_add(body.signed()? as u32);
            }
            if tag & NEW_SOURCE_LINE != 0 {
                label.source_line = label.source_line.wrapping_add(body.signed()? as u32);
                label.source_file = body.unsigned()?.try_into().ok()?;
            }
            label.value = if tag & HAS_VALUE != 0 { Some(body.unsigned()?.try_into().ok()?) } else { None };
            instructions.push((address, label));
            address = address.checked_add(label.size.into())?;
        }
        Some(Self { addresses: start..address, source_files, instructions })
    }
}
