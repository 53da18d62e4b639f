//! Applies one input section's relocations to its copy in the executable.

use spillc_ir::Arch;

use super::eh_frame;
use super::howto::{Entry, Field, Misfit, Value, howto};
use super::state::{ChunkId, Input, Linker};
use crate::{Error, Relocation, Section};

/// RJMP reaches all of a flash this large, by wrapping around its end.
const RJMP_WRAP: i64 = 0x2000;

impl<'a> Linker<'_, 'a> {
    pub fn relocate(
        &self,
        chunk: ChunkId,
        input: Input<'a>,
        section: &'a Section,
        bytes: &mut [u8],
    ) -> Result<(), Error> {
        let apply = |relocation: &Relocation, bytes: &mut [u8]| {
            self.apply(chunk, input, relocation, bytes).map_err(|problem| {
                let (symbol, place) = (input.symbol_name(relocation.symbol), input.describe(chunk, relocation.offset));
                Error::new(format!("the reference to `{symbol}` from {place} {problem}"))
            })
        };
        if section.name != eh_frame::NAME {
            return section.relocations.iter().try_for_each(|relocation| apply(relocation, bytes));
        }
        for entry in eh_frame::entries(input.object, section)? {
            if !self.is_dropped(input.place(input.object.symbol(entry.start.symbol))) {
                entry.needs.iter().chain([&entry.start]).try_for_each(|relocation| apply(relocation, bytes))?;
            } else if let Some((_, field)) = howto(self.link.arch, entry.start.kind) {
                bytes.iter_mut().skip(entry.start.offset as usize).take(2 * field.size()).for_each(|byte| *byte = 0);
            }
        }
        Ok(())
    }

    /// On failure, gives the end of a sentence about the reference.
    fn apply(&self, chunk: ChunkId, input: Input<'a>, relocation: &Relocation, bytes: &mut [u8]) -> Result<(), String> {
        let &Relocation { offset, kind, symbol, addend } = relocation;
        let unsupported = || format!("has relocation type {kind}, which this static linker does not support");
        let (mut value, field) = howto(self.link.arch, kind).ok_or_else(unsupported)?;
        let (before, rest) = bytes.split_at_mut_checked(offset as usize).ok_or("lies outside its section")?;
        let bytes = rest.get_mut(..field.size()).ok_or("lies outside its section")?;
        let name = self.chunks[chunk].name;

        // What describes code means this object's copy of it, even if another object's is used.
        let describes = !self.is_loaded(chunk) || [eh_frame::NAME, ".llvm_stackmaps"].contains(&name);
        let own = input.place(input.object.symbol(symbol));
        let target =
            if describes && own.chunk().is_some() && name != eh_frame::NAME { own } else { self.target(input, symbol) };
        if self.is_dropped(target) {
            if !describes && !name.starts_with(".gcc_except_table") {
                return Err("leads into a section that was discarded".into());
            }
            // In DWARF's older lists, a pair of zeros would end the list.
            self.format.write(bytes, matches!(name, ".debug_ranges" | ".debug_loc").into());
            return Ok(());
        }

        // On i686 the same relocation serves an operand without a base register, which needs the entry's address.
        let no_base = matches!(before, [.., modrm] if *modrm & 0xc7 == 0x05);
        if self.link.arch == Arch::I686 && kind == object::elf::R_386_GOT32X && no_base {
            value = Value::EntryAbsolute(Entry::Address);
        }
        let layout = &self.layout;
        let entry = |entry| self.got_entry(entry, target).ok_or_else(unsupported);
        let place = self.chunks[chunk].address + offset;
        let (to, from) = match value {
            Value::Absolute => (self.address(target), 0),
            Value::Relative => (self.address(target), place),
            Value::CodePointer => match self.trampoline(target, addend) {
                Some(trampoline) => (trampoline, addend as u64),
                None => (self.address(target), 0),
            },
            Value::FromGot => (self.address(target), layout.got),
            Value::ToGot => (layout.got, place),
            Value::EntryOffset(kind) => (entry(kind)?, layout.got),
            Value::EntryRelative(kind) => (entry(kind)?, place),
            Value::EntryAbsolute(kind) => (entry(kind)?, 0),
            Value::FromThreadPointer | Value::ToThreadPointer => (self.address(target), layout.thread_pointer),
            Value::FromThreadBlock => (self.address(target), layout.thread_block),
        };
        let mut number = to.wrapping_add_signed(addend).wrapping_sub(from) as i64;
        if value == Value::ToThreadPointer {
            number = number.wrapping_neg();
        }
        if field == Field::Rjmp && self.device.is_some_and(|device| i64::from(device.flash_size) <= RJMP_WRAP) {
            // The reach is counted from the next instruction.
            let lowest = 2 - RJMP_WRAP / 2;
            number = number.wrapping_sub(lowest).rem_euclid(RJMP_WRAP) + lowest;
        }
        field.store(self.format, bytes, number).map_err(|misfit| match misfit {
            Misfit::Odd => format!("needs an even address, but it is at {to:#x}"),
            Misfit::OutOfRange if value == Value::Relative => format!("is out of range: it is {number} bytes away"),
            Misfit::OutOfRange => format!("is out of range: {number:#x} does not fit its field"),
        })
    }
}
