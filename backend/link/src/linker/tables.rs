//! The sections that the linker writes itself, and the scan of relocations that sizes them.

use std::hash::Hash;

use object::elf;
use rustc_hash::FxHashMap;
use spillc_ir::Arch;

use super::howto::{Entry, Field, Value, howto};
use super::map::{self, Marker};
use super::state::{ChunkId, Content, Input, Linker, State, Strength, Target};
use super::{THREAD_POINTER, eh_frame};
use crate::{Error, Relocation, Section};

/// How many undefined symbols one error names.
const UNDEFINED_SHOWN: usize = 10;
/// The first byte address that a 16-bit word address does not reach.
const AVR_POINTER_REACH: u64 = 0x2_0000;
const PLT_ENTRY_SIZE: u64 = 16;
/// Enough for the stack protector's canary, which each ABI keeps within the thread's control block.
const CONTROL_BLOCK_SIZE: u64 = 64;

#[derive(Clone, Copy)]
pub enum Table {
    Got,
    /// A jump through the GOT for each indirect function. It serves as the function's address.
    Plt,
    /// The relocations by which the C library's start-up code calls their resolvers.
    Resolvers,
    Trampolines,
    ControlBlock,
    UnwindHeader,
}

/// Distinct keys, each with its offset in one chunk.
pub struct Offsets<K> {
    chunk: Option<ChunkId>,
    offsets: FxHashMap<K, u64>,
    size: u64,
}

impl<K> Default for Offsets<K> {
    fn default() -> Self {
        Self { chunk: None, offsets: FxHashMap::default(), size: 0 }
    }
}

impl<K: Hash + Eq> Offsets<K> {
    fn add(&mut self, key: K, size: u64) {
        self.offsets.entry(key).or_insert_with(|| {
            self.size += size;
            self.size - size
        });
    }
}

#[derive(Default)]
pub struct Tables<'a> {
    got: Offsets<(Entry, Target<'a>)>,
    plt: Offsets<Target<'a>>,
    trampolines: Offsets<(Target<'a>, i64)>,
}

/// The function that position-independent code calls to find a thread-local variable. Each of our argument pairs
/// holds the distance from the thread pointer in its second word.
pub fn tls_helper(arch: Arch, name: &str) -> Option<&'static [u8]> {
    Some(match (arch, name) {
        // mov 4(%eax), %eax; add %gs:0, %eax; ret
        (Arch::I686, "___tls_get_addr") => &[0x8b, 0x40, 4, 0x65, 0x03, 0x05, 0, 0, 0, 0, 0xc3],
        // mov 8(%rdi), %rax; add %fs:0, %rax; ret
        (Arch::X86_64, "__tls_get_addr") => &[0x48, 0x8b, 0x47, 8, 0x64, 0x48, 0x03, 0x04, 0x25, 0, 0, 0, 0, 0xc3],
        // lg %r2, 8(%r2,%r12); br %r14
        (Arch::S390x, "__tls_get_offset") => &[0xe3, 0x22, 0xc0, 8, 0, 0x04, 0x07, 0xfe],
        _ => return None,
    })
}

impl<'a> Linker<'_, 'a> {
    /// Reports the undefined symbols that live code needs, and makes the tables.
    pub fn scan_relocations(&mut self) -> Result<(), Error> {
        let mut tables = Tables::default();
        let mut undefined = Vec::new();
        let word = self.format.word as u64;
        for (chunk, input, section) in self.live_sections().filter(|&(chunk, ..)| self.is_loaded(chunk)) {
            self.for_each_needed(input, section, |relocation| {
                let target = self.target(input, relocation.symbol);
                match target {
                    Target::Undefined(global) if self.globals[global].required => {
                        undefined.push((global, input, chunk, relocation.offset));
                    }
                    Target::Indirect(..) => {
                        tables.plt.add(target, PLT_ENTRY_SIZE);
                        tables.got.add((Entry::Resolved, target), word);
                    }
                    _ => {}
                }
                if let Some(entry) = howto(self.link.arch, relocation.kind).and_then(|(value, _)| value.entry()) {
                    let words = if matches!(entry, Entry::ThreadPair | Entry::BlockPair) { 2 } else { 1 };
                    tables.got.add((entry, target), words * word);
                }
            })?;
        }
        if !undefined.is_empty() {
            undefined.sort_by_key(|&(global, ..)| global);
            undefined.dedup_by_key(|&mut (global, ..)| global);
            let mut lines: Vec<_> = (undefined.iter().take(UNDEFINED_SHOWN))
                .map(|&(global, input, chunk, offset)| {
                    format!(
                        "undefined symbol `{}`, used by {}",
                        self.globals[global].name,
                        input.describe(chunk, offset)
                    )
                })
                .collect();
            if undefined.len() > UNDEFINED_SHOWN {
                lines.push(format!("and {} more", undefined.len() - UNDEFINED_SHOWN));
            }
            return Err(Error::new(lines.join("\n")));
        }

        if self.device.is_none() {
            let (resolvers, entry_size) = self.resolver_table();
            tables.got.chunk = self.make_table(map::GOT, Table::Got, tables.got.size, word);
            tables.plt.chunk = self.make_table(".iplt", Table::Plt, tables.plt.size, PLT_ENTRY_SIZE);
            self.make_table(resolvers, Table::Resolvers, tables.plt.offsets.len() as u64 * entry_size, word);
            self.make_thread_block();
            if self.live_sections().any(|(_, _, section)| section.name == eh_frame::NAME) {
                self.make_table(".eh_frame_hdr", Table::UnwindHeader, 8, 4);
                self.make_chunk(".eh_frame.end", Content::Zeros, 4, 4, State::Live);
            }
        }
        self.tables = tables;
        Ok(())
    }

    /// Visits a live section's relocations, except those that describe dropped functions to the unwinder.
    pub fn for_each_needed(
        &self,
        input: Input<'a>,
        section: &'a Section,
        mut visit: impl FnMut(&'a Relocation),
    ) -> Result<(), Error> {
        if section.name != eh_frame::NAME {
            section.relocations.iter().for_each(visit);
            return Ok(());
        }
        for entry in eh_frame::entries(input.object, section)? {
            if !self.is_dropped(input.place(input.object.symbol(entry.start.symbol))) {
                visit(entry.start);
                entry.needs.into_iter().for_each(&mut visit);
            }
        }
        Ok(())
    }

    fn make_table(&mut self, name: &'a str, table: Table, size: u64, align: u64) -> Option<ChunkId> {
        (size > 0).then(|| self.make_chunk(name, Content::Table(table), size, align, State::Live))
    }

    /// The name of the table of resolvers, and the size of an entry.
    fn resolver_table(&self) -> (&'static str, u64) {
        if self.format.explicit_addends { (".rela.iplt", 24) } else { (".rel.iplt", 8) }
    }

    /// Aligns both ends of the thread-local sections as the ABIs ask, and puts the control block after them.
    fn make_thread_block(&mut self) {
        let is_local = |section: &Section| section.flags & elf::SHF_TLS != 0;
        let locals: Vec<_> =
            self.live_sections().filter(|(_, _, section)| is_local(section)).map(|(id, ..)| id).collect();
        if locals.is_empty() && !self.by_name.contains_key(THREAD_POINTER) {
            return;
        }
        let align = locals.iter().map(|&id| self.chunks[id].align).fold(self.format.word as u64, u64::max);
        if let Some(&first) = locals.iter().min_by_key(|&&id| self.chunks[id].rule) {
            self.chunks[first].align = align;
        }
        self.make_table(map::THREAD_BLOCK, Table::ControlBlock, CONTROL_BLOCK_SIZE, align);
        let global = self.global(THREAD_POINTER);
        self.fill(global, Strength::Provided, |_| Target::Marker(Marker::ThreadPointer));
    }

    /// Gives a trampoline to each code pointer that needs one in the present layout. Tells whether any is new.
    pub fn add_trampolines(&mut self) -> bool {
        if self.device.is_none_or(|device| u64::from(device.flash_size) <= AVR_POINTER_REACH) {
            return false;
        }
        let mut trampolines = std::mem::take(&mut self.tables.trampolines);
        let before = trampolines.size;
        for (_, input, section) in self.live_sections().filter(|&(chunk, ..)| self.is_loaded(chunk)) {
            for relocation in &section.relocations {
                let target = self.target(input, relocation.symbol);
                if matches!(howto(Arch::Avr, relocation.kind), Some((Value::CodePointer, _)))
                    && self.address(target).wrapping_add_signed(relocation.addend) >= AVR_POINTER_REACH
                {
                    trampolines.add((target, relocation.addend), 4);
                }
            }
        }
        match trampolines.chunk {
            Some(chunk) => self.chunks[chunk].size = trampolines.size,
            None => trampolines.chunk = self.make_table(".trampolines", Table::Trampolines, trampolines.size, 2),
        }
        self.tables.trampolines = trampolines;
        self.tables.trampolines.size > before
    }

    fn entry_address<K: Hash + Eq>(&self, table: &Offsets<K>, key: K) -> Option<u64> {
        Some(self.chunks[table.chunk?].address + table.offsets.get(&key)?)
    }

    pub fn got_entry(&self, entry: Entry, target: Target<'a>) -> Option<u64> {
        self.entry_address(&self.tables.got, (entry, target))
    }

    pub fn plt_entry(&self, target: Target<'a>) -> Option<u64> {
        self.entry_address(&self.tables.plt, target)
    }

    pub fn trampoline(&self, target: Target<'a>, addend: i64) -> Option<u64> {
        self.entry_address(&self.tables.trampolines, (target, addend))
    }

    /// Fills `bytes`, which will be at `address`.
    pub fn write_table(&self, table: Table, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let (format, word) = (self.format, self.format.word);
        let put = |bytes: &mut [u8], offset: u64, value| format.write(&mut bytes[offset as usize..][..word], value);
        let store = |field: Field, bytes: &mut [u8], value: u64| {
            let stored = field.store(format, &mut bytes[..field.size()], value as i64);
            stored.map_err(|_| Error::new("the address of a function is odd or out of range"))
        };
        let resolved =
            |target| self.got_entry(Entry::Resolved, target).expect("the scan pairs it with the PLT's entry");
        match table {
            Table::Got => {
                for (&(entry, target), &offset) in &self.tables.got.offsets {
                    let from_pointer = |address: u64| address.wrapping_sub(self.layout.thread_pointer);
                    match entry {
                        Entry::Address => put(bytes, offset, self.address(target)),
                        Entry::Resolved => put(bytes, offset, self.own_address(target)),
                        Entry::ThreadOffset => put(bytes, offset, from_pointer(self.address(target))),
                        Entry::ThreadPair => put(bytes, offset + word as u64, from_pointer(self.address(target))),
                        Entry::BlockPair => put(bytes, offset + word as u64, from_pointer(self.layout.thread_block)),
                    }
                }
            }
            Table::Plt => {
                for (&target, &offset) in &self.tables.plt.offsets {
                    let (code, entry) = (&mut bytes[offset as usize..], resolved(target));
                    let distance = entry.wrapping_sub(address + offset);
                    if self.link.arch == Arch::S390x {
                        code[..8].copy_from_slice(&[0xc4, 0x18, 0, 0, 0, 0, 0x07, 0xf1]); // lgrl %r1, entry; br %r1
                        store(Field::Halved(4), &mut code[2..], distance)?;
                    } else {
                        code[..2].copy_from_slice(&[0xff, 0x25]); // jmp *entry
                        format.write(&mut code[2..6], if word == 8 { distance.wrapping_sub(6) } else { entry });
                    }
                }
            }
            Table::Resolvers => {
                let kind = match self.link.arch {
                    Arch::X86_64 => elf::R_X86_64_IRELATIVE,
                    Arch::S390x => elf::R_390_IRELATIVE,
                    _ => elf::R_386_IRELATIVE,
                };
                for (&target, &offset) in &self.tables.plt.offsets {
                    let at = offset / PLT_ENTRY_SIZE * self.resolver_table().1;
                    put(bytes, at, resolved(target));
                    put(bytes, at + word as u64, kind.into());
                    if format.explicit_addends {
                        put(bytes, at + 2 * word as u64, self.own_address(target));
                    }
                }
            }
            Table::Trampolines => {
                for (&(target, addend), &offset) in &self.tables.trampolines.offsets {
                    let code = &mut bytes[offset as usize..];
                    code[..2].copy_from_slice(&[0x0c, 0x94]); // jmp
                    store(Field::Call, code, self.address(target).wrapping_add_signed(addend))?;
                }
            }
            Table::ControlBlock => put(bytes, 0, address),
            Table::UnwindHeader => {
                // Version 1, with a 4-byte relative pointer to `.eh_frame`, which follows, and no search table.
                bytes[..4].copy_from_slice(&[1, 0x1b, 0xff, 0xff]);
                format.write(&mut bytes[4..], 4);
            }
        }
        Ok(())
    }
}
