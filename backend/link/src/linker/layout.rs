//! Gives every live chunk its address, by walking the memory map's rules in order.

use std::ops::Range;

use avr_parts::Device;
use rustc_hash::FxHashMap;
use spillc_ir::Arch;

use super::AVR_DATA_SPACE;
use super::map::{self, AVR_EEPROM, Marker, Region};
use super::state::{ChunkId, Content, Linker, State, Target};
use crate::Error;

pub const PAGE: u64 = 0x1000;
/// The room for the file header and the program headers, which start the first segment on Linux.
pub const HEADERS_SIZE: u64 = 0x200;
/// The largest executable we write.
const MAX_FILE_SIZE: u64 = 1 << 30;

#[derive(Default)]
pub struct Layout<'a> {
    pub outputs: Vec<Output<'a>>,
    /// The live chunks, in the order of the file.
    pub order: Vec<ChunkId>,
    /// What each rule placed.
    bounds: Vec<Range<u64>>,
    /// The address of the file's first byte, on Linux.
    pub base: u64,
    /// The end of the sections in the file.
    pub file_size: u64,
    /// Where the initial data is kept in flash.
    data_load: Range<u64>,
    pub got: u64,
    pub thread_block: u64,
    pub thread_pointer: u64,
}

/// A section of the executable.
pub struct Output<'a> {
    pub name: &'a str,
    pub region: Region,
    pub address: u64,
    /// Where it is in flash, on AVR; else its address.
    pub load_address: u64,
    pub offset: u64,
    pub size: u64,
    pub align: u64,
}

impl Output<'_> {
    pub fn end(&self) -> u64 {
        self.address + self.size
    }
}

/// The next free byte.
#[derive(Clone, Copy)]
struct Cursor {
    region: Region,
    address: u64,
    load_address: u64,
    offset: u64,
}

impl Cursor {
    fn advance(&mut self, size: u64) -> Result<(), Error> {
        const MAX_ADDRESS: u64 = 1 << 46;
        let stored = if self.region == Region::Zeroed { 0 } else { size };
        if size > MAX_ADDRESS || self.address + size > MAX_ADDRESS || self.offset + stored > MAX_FILE_SIZE {
            return Err(Error::new("the program is too large: the limits are 1 GiB of file and 64 TiB of memory"));
        }
        self.address += size;
        self.load_address += stored;
        self.offset += stored;
        Ok(())
    }

    fn align(&mut self, align: u64) -> Result<(), Error> {
        self.advance((align - self.address % align) % align)
    }
}

impl<'a> Linker<'_, 'a> {
    pub fn lay_out(&mut self) -> Result<(), Error> {
        self.place()?;
        while self.add_trampolines() {
            self.place()?;
        }
        match self.device {
            Some(device) => self.check_fits(device),
            None if self.format.word == 4 && self.layout.outputs.iter().any(|output| output.end() > 0xc000_0000) => {
                Err(Error::new("the program does not fit in the 3 GiB that an i686 process has"))
            }
            None => Ok(()),
        }
    }

    /// The live chunks in the map's order. Those whose name no rule knows are gathered by name.
    fn sorted_chunks(&self) -> Vec<ChunkId> {
        let mut first_named = FxHashMap::default();
        let mut keys: Vec<_> = (self.chunks.iter().enumerate().filter(|(_, chunk)| chunk.state == State::Live))
            .map(|(id, chunk)| {
                let rule = &self.map.rules[chunk.rule];
                match rule.output.is_empty() || !chunk.name.starts_with(['.', '\0']) {
                    true => (chunk.rule, 1 + *first_named.entry(chunk.name).or_insert(id), 0, id),
                    false => (chunk.rule, 0, rule.rank(chunk.name), id),
                }
            })
            .collect();
        keys.sort_unstable();
        keys.into_iter().map(|(.., id)| id).collect()
    }

    fn place(&mut self) -> Result<(), Error> {
        let base = match self.link.arch {
            Arch::Avr => 0,
            Arch::I686 => 0x0804_8000,
            Arch::X86_64 => 0x40_0000,
            Arch::S390x => 0x100_0000,
        };
        let rules = self.map.rules;
        let mut layout = Layout { base, order: self.sorted_chunks(), ..Layout::default() };
        let start = if self.device.is_some() { 0 } else { base + HEADERS_SIZE };
        let mut at = Cursor { region: rules[0].region, address: start, load_address: start, offset: HEADERS_SIZE };
        let mut rest = &layout.order[..];
        for (index, rule) in rules.iter().enumerate() {
            let (chunks, later) = rest.split_at(rest.partition_point(|&id| self.chunks[id].rule == index));
            rest = later;
            if rule.region != at.region {
                at = self.enter(rule.region, at);
            }
            let mut start = None;
            for &id in chunks {
                let chunk = &mut self.chunks[id];
                let name = if rule.output.is_empty() { chunk.name } else { rule.output };
                let continues =
                    layout.outputs.last().is_some_and(|last| last.name == name && last.region == rule.region);
                if !continues && rule.region == Region::Unloaded {
                    (at.address, at.load_address) = (0, 0);
                }
                let unaligned = at;
                at.align(chunk.align)?;
                if !continues {
                    // simavr takes AVR's sections to be adjacent in flash, so there the padding is part of the section.
                    let Cursor { region, address, load_address, offset } =
                        if self.device.is_some() { unaligned } else { at };
                    let align = if address % chunk.align == 0 { chunk.align } else { 1 };
                    layout.outputs.push(Output { name, region, address, load_address, offset, size: 0, align });
                }
                (chunk.address, chunk.output) = (at.address, layout.outputs.len() - 1);
                start.get_or_insert(at.address);
                at.advance(chunk.size)?;
                layout.outputs[chunk.output].size = at.address - layout.outputs[chunk.output].address;
            }
            if let (Some(last), Some(_)) = (layout.outputs.last_mut(), self.device)
                && rule.region == Region::Code
            {
                at.align(2)?;
                last.size = at.address - last.address;
            }
            let bounds = start.unwrap_or(at.address)..at.address;
            match rule.output {
                ".data" if rules[index - 1].output == ".data" => layout.data_load.end = at.load_address,
                ".data" => layout.data_load = at.load_address - (bounds.end - bounds.start)..at.load_address,
                ".got" => layout.got = bounds.start,
                ".thread" => layout.thread_pointer = bounds.start,
                _ => {}
            }
            layout.bounds.push(bounds);
        }
        let first_local = layout.outputs.iter().find(|output| matches!(output.name, ".tdata" | ".tbss"));
        layout.thread_block = first_local.map_or(layout.thread_pointer, |output| output.address);
        layout.file_size = at.offset;
        self.layout = layout;
        Ok(())
    }

    /// Where `region` starts, given where the one before it ended.
    fn enter(&self, region: Region, at: Cursor) -> Cursor {
        let address = match (region, self.device) {
            (Region::Zeroed, _) => at.address,
            (Region::Memory(start), _) => start,
            (Region::Unloaded, _) => 0,
            // A new page for new permissions, at the same offset within it, so that the file needs no padding.
            (_, None) => at.address + PAGE,
            (Region::Data, Some(device)) => AVR_DATA_SPACE + u64::from(device.ram_start),
            (_, Some(_)) => self.map.flash_window.unwrap_or(0) + at.load_address,
        };
        let in_flash = self.device.is_some() && matches!(region, Region::Constants | Region::Data);
        Cursor { region, address, load_address: if in_flash { at.load_address } else { address }, offset: at.offset }
    }

    fn size_of(&self, regions: &[Region]) -> u64 {
        self.layout.outputs.iter().filter(|output| regions.contains(&output.region)).map(|output| output.size).sum()
    }

    /// The bytes of code, constants and initial data, and of the slots among them.
    pub fn flash_size(&self) -> (u64, u64) {
        let slots = self.layout.order.iter().map(|&id| &self.chunks[id]).filter(|chunk| chunk.name == map::SLOTS);
        (self.size_of(&[Region::Code, Region::Constants, Region::Data]), slots.map(|chunk| chunk.size).sum())
    }

    pub fn ram_size(&self) -> u64 {
        self.size_of(&[Region::Data, Region::Zeroed])
    }

    fn check_fits(&self, device: &Device) -> Result<(), Error> {
        use Region::{Code, Constants, Data, Memory, Zeroed};
        let memories: [(_, &[Region], _); 3] = [
            ("flash", &[Code, Constants, Data], device.flash_size),
            ("RAM", &[Data, Zeroed], device.ram_size),
            ("EEPROM", &[Memory(AVR_EEPROM)], device.eeprom_size),
        ];
        for (memory, regions, capacity) in memories {
            let needed = self.size_of(regions);
            if needed > u64::from(capacity) {
                let mut message =
                    format!("the program needs {needed} bytes of {memory}, but the {} has {capacity}", device.name);
                if let Some((name, size)) = self.largest_symbol(regions) {
                    message += &format!("; its largest part is `{name}`, with {size}");
                }
                return Err(Error::new(message));
            }
        }
        Ok(())
    }

    fn largest_symbol(&self, regions: &[Region]) -> Option<(&'a str, u64)> {
        let symbols = self.symbols().filter(|listed| {
            listed.target.chunk().is_some_and(|id| regions.contains(&self.map.rules[self.chunks[id].rule].region))
        });
        symbols.filter_map(|listed| Some((listed.name, listed.symbol?.size))).max_by_key(|&(_, size)| size)
    }

    /// The value that references to `target` get.
    pub fn address(&self, target: Target<'a>) -> u64 {
        match target {
            Target::Indirect(..) => self.plt_entry(target).unwrap_or_else(|| self.own_address(target)),
            _ => self.own_address(target),
        }
    }

    /// Where `target` itself is. For an indirect function, that is its resolver.
    pub fn own_address(&self, target: Target<'a>) -> u64 {
        let layout = &self.layout;
        let named = |name| {
            let chunks = layout.order.iter().map(|&id| &self.chunks[id]);
            chunks.filter(move |chunk| chunk.name == name && matches!(chunk.content, Content::Input(..)))
        };
        match target {
            Target::Chunk(chunk, offset) | Target::Indirect(chunk, offset) => {
                self.chunks[chunk].address.wrapping_add(offset)
            }
            Target::Absolute(value) | Target::Marker(Marker::Constant(value)) => value,
            Target::Undefined(_) => 0,
            Target::Marker(Marker::Start(rule)) => layout.bounds[rule].start,
            Target::Marker(Marker::End(rule)) => layout.bounds[rule].end,
            Target::Marker(Marker::SectionStart(name)) => named(name).next().map_or(0, |chunk| chunk.address),
            Target::Marker(Marker::SectionEnd(name)) => {
                named(name).next_back().map_or(0, |chunk| chunk.address + chunk.size)
            }
            Target::Marker(Marker::DataLoadStart) => layout.data_load.start,
            Target::Marker(Marker::DataLoadEnd) => layout.data_load.end,
            Target::Marker(Marker::FileHeader) => layout.base,
            Target::Marker(Marker::ThreadPointer) => layout.thread_pointer,
        }
    }
}
