//! Writes the executable: headers, the sections as laid out, the symbol table and AVR's device note.

use avr_parts::Device;
use object::{Endianness, elf};
use spillc_ir::Arch;

use super::Executable;
use super::layout::{HEADERS_SIZE, Output, PAGE};
use super::map::Region;
use super::state::{Content, Linker, State, Target};
use crate::format::Format;
use crate::write::table_name;
use crate::{Binding, Error, Symbol, SymbolKind};

/// A symbol of the executable.
pub struct Listed<'a> {
    pub name: &'a str,
    pub target: Target<'a>,
    /// `None` for the linker's own symbols.
    pub symbol: Option<&'a Symbol>,
}

struct Segment {
    kind: u32,
    flags: u32,
    offset: u64,
    address: u64,
    load_address: u64,
    file_size: u64,
    size: u64,
    align: u64,
}

impl Segment {
    fn covering(kind: u32, flags: u32, align: u64, outputs: &[Output], stored: impl Fn(&Output) -> bool) -> Self {
        let Output { offset, address, load_address, .. } = outputs[0];
        let file_size = outputs.iter().rfind(|output| stored(output)).map_or(0, |last| last.end() - address);
        let size = outputs[outputs.len() - 1].end() - address;
        Self { kind, flags, offset, address, load_address, file_size, size, align }
    }
}

#[derive(Default)]
struct SectionHeader<'a> {
    name: &'a str,
    kind: u32,
    flags: u32,
    address: u64,
    offset: u64,
    size: u64,
    link: u32,
    info: u32,
    align: u64,
    entry_size: u64,
}

/// Appends the fields of ELF's tables.
struct Fields<'b>(&'b mut Vec<u8>, Format);

impl Fields<'_> {
    fn put(&mut self, size: usize, value: impl Into<u64>) -> &mut Self {
        let value: u64 = value.into();
        match self.1.endian {
            Endianness::Big => self.0.extend_from_slice(&value.to_be_bytes()[8 - size..]),
            Endianness::Little => self.0.extend_from_slice(&value.to_le_bytes()[..size]),
        }
        self
    }

    fn word(&mut self, value: impl Into<u64>) -> &mut Self {
        self.put(self.1.word, value)
    }

    /// Pads to a table's alignment, and gives the offset.
    fn start(&mut self) -> u64 {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        self.0.len() as u64
    }
}

/// Adds `name` to a string table, and gives its offset.
fn add_string(table: &mut Vec<u8>, name: &str) -> u32 {
    let offset = table.len() as u32;
    table.extend_from_slice(table_name(name));
    table.push(0);
    offset
}

impl<'a> Linker<'_, 'a> {
    pub fn write(&self) -> Result<Executable, Error> {
        let layout = &self.layout;
        if layout.outputs.len() + 5 >= usize::from(elf::SHN_LORESERVE) {
            return Err(Error::new("the program has too many differently named sections"));
        }
        let mut file = Vec::with_capacity(layout.file_size as usize + 48 * self.symbol_globals.len() + 2048);
        file.resize(layout.file_size as usize, 0);
        let mut slots = Vec::new();
        self.fill_gaps_in_code(&mut file);
        for &id in &layout.order {
            let chunk = &self.chunks[id];
            let output = &layout.outputs[chunk.output];
            if output.region == Region::Zeroed {
                if let Content::Input(input, section) = chunk.content
                    && (!section.relocations.is_empty() || section.bytes.iter().any(|&byte| byte != 0))
                {
                    let (place, name) = (input.describe(id, 0), output.name);
                    return Err(Error::new(format!("{place} has an initial value, which {name} cannot hold")));
                }
                continue;
            }
            let bytes = &mut file[(output.offset + (chunk.address - output.address)) as usize..][..chunk.size as usize];
            match chunk.content {
                Content::Input(_, section) if section.kind == elf::SHT_NOBITS => bytes.fill(0),
                Content::Input(input, section) => {
                    bytes.copy_from_slice(&section.bytes);
                    self.relocate(id, input, section, bytes)?;
                }
                Content::Zeros => {}
                Content::Bytes(code) => bytes.copy_from_slice(code),
                Content::Slot(global) => {
                    bytes.copy_from_slice(self.slot_code());
                    slots.push((self.globals[global].name.to_owned(), chunk.address));
                }
                Content::Table(table) => self.write_table(table, chunk.address, bytes)?,
            }
        }

        let mut sections = vec![SectionHeader::default()];
        sections.extend(layout.outputs.iter().map(|output| self.section_header(output)));
        let mut out = Fields(&mut file, self.format);
        sections.extend(self.device.map(|device| device_note(device, &mut out)));
        self.write_symbols(&mut out, &mut sections);
        let section_table = write_section_table(&mut out, &mut sections);
        let headers = self.headers(section_table, sections.len());
        file[..headers.len()].copy_from_slice(&headers);

        let (flash, slot_bytes) = self.flash_size();
        Ok(Executable { elf: file, slots, flash: flash - slot_bytes, ram: self.ram_size() })
    }

    /// Execution runs from one object's piece of `.init` into the next. AVR's no-op is zero.
    fn fill_gaps_in_code(&self, file: &mut [u8]) {
        let no_op = match self.link.arch {
            Arch::Avr => return,
            Arch::I686 | Arch::X86_64 => 0x90,
            Arch::S390x => 0x07,
        };
        for output in self.layout.outputs.iter().filter(|output| output.region == Region::Code) {
            file[output.offset as usize..][..output.size as usize].fill(no_op);
        }
    }

    fn section_header(&self, output: &Output<'a>) -> SectionHeader<'a> {
        let &Output { name, region, address, offset, size, align, .. } = output;
        let kind = match name {
            _ if region == Region::Zeroed => elf::SHT_NOBITS,
            ".tbss" => elf::SHT_NOBITS,
            ".init_array" => elf::SHT_INIT_ARRAY,
            ".fini_array" => elf::SHT_FINI_ARRAY,
            ".preinit_array" => elf::SHT_PREINIT_ARRAY,
            _ => elf::SHT_PROGBITS,
        };
        let flags = match region {
            _ if is_thread_local(output) => elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_TLS,
            Region::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            Region::Constants => elf::SHF_ALLOC,
            Region::Data | Region::Zeroed | Region::Memory(_) => elf::SHF_ALLOC | elf::SHF_WRITE,
            Region::Unloaded => 0,
        };
        SectionHeader { name, kind, flags, address, offset, size, align, ..SectionHeader::default() }
    }

    /// The symbols of what is kept, the local ones first.
    pub fn symbols(&self) -> impl Iterator<Item = Listed<'a>> {
        let locals = self.inputs.iter().flat_map(|&input| {
            let is_listed = |symbol: &&Symbol| {
                let is_temporary = symbol.name.is_empty() || (symbol.name.starts_with(".L") && symbol.size == 0);
                symbol.binding == Binding::Local
                    && !matches!(symbol.kind, SymbolKind::Section | SymbolKind::File)
                    && !is_temporary
            };
            let symbols = input.object.symbols.iter().filter(is_listed);
            symbols.map(move |symbol| Listed { name: &symbol.name, target: input.place(symbol), symbol: Some(symbol) })
        });
        let globals = self.globals.iter().map(|global| Listed {
            name: global.name,
            target: global.target,
            symbol: global.definition.map(|(symbol, _)| symbol),
        });
        locals.chain(globals).filter(|listed| match listed.target {
            Target::Undefined(_) => false,
            target => target.chunk().is_none_or(|chunk| self.chunks[chunk].state == State::Live),
        })
    }

    fn write_symbols(&self, out: &mut Fields, sections: &mut Vec<SectionHeader>) {
        let entry_size = if self.format.word == 8 { 24 } else { 16 };
        let offset = out.start();
        out.0.resize(out.0.len() + entry_size, 0);
        let mut names = Vec::with_capacity(16 * self.symbol_globals.len());
        names.push(0);
        let mut locals = 1;
        for Listed { name, target, symbol } in self.symbols() {
            let chunk = target.chunk().map(|chunk| &self.chunks[chunk]);
            let ((info, other), size) = match (symbol, chunk) {
                (Some(symbol), _) => (symbol.elf_info(), symbol.size),
                (None, Some(code)) => ((elf::STB_GLOBAL << 4 | elf::STT_FUNC, 0), code.size),
                (None, None) => ((elf::STB_GLOBAL << 4, 0), 0),
            };
            locals += u32::from(info >> 4 == elf::STB_LOCAL);
            let origin = if info & 0xf == elf::STT_TLS { self.layout.thread_block } else { 0 };
            let value = self.own_address(target).wrapping_sub(origin);
            let section = chunk.map_or(elf::SHN_ABS, |chunk| chunk.output as u16 + 1);
            out.put(4, add_string(&mut names, name));
            if self.format.word == 8 {
                out.put(1, info).put(1, other).put(2, section).word(value).word(size);
            } else {
                out.word(value).word(size).put(1, info).put(1, other).put(2, section);
            }
        }
        sections.push(SectionHeader {
            name: ".symtab",
            kind: elf::SHT_SYMTAB,
            offset,
            size: out.0.len() as u64 - offset,
            link: sections.len() as u32 + 1,
            info: locals,
            align: self.format.word as u64,
            entry_size: entry_size as u64,
            ..SectionHeader::default()
        });
        sections.push(append(out, ".strtab", elf::SHT_STRTAB, &names));
    }

    fn segments(&self) -> Vec<Segment> {
        let layout = &self.layout;
        let linux = self.device.is_none();
        let loaded = &layout.outputs[..layout.outputs.partition_point(|output| output.region.is_loaded())];
        // On AVR the initial data has an address in flash, which the zeroed data lacks.
        let together = |a: &Output, b: &Output| a.region == b.region || (linux && a.region == Region::Data);
        let mut segments: Vec<_> = (loaded.chunk_by(together))
            .map(|outputs| {
                let flags = match outputs[0].region {
                    Region::Code => elf::PF_R | elf::PF_X,
                    Region::Constants => elf::PF_R,
                    _ => elf::PF_R | elf::PF_W,
                };
                let align = if linux { PAGE } else { 1 };
                Segment::covering(elf::PT_LOAD, flags, align, outputs, |output| output.region != Region::Zeroed)
            })
            .filter(|segment| segment.size > 0)
            .collect();
        if !linux {
            return segments;
        }

        // The C library finds the program headers in memory, so they are loaded with the constants.
        let constants = segments.first().filter(|first| first.flags == elf::PF_R);
        let size = constants.map_or(HEADERS_SIZE, |constants| constants.offset + constants.size);
        let (address, load_address) = (layout.base, layout.base);
        let first = Segment {
            kind: elf::PT_LOAD,
            flags: elf::PF_R,
            offset: 0,
            address,
            load_address,
            file_size: size,
            size,
            align: PAGE,
        };
        segments.splice(..usize::from(constants.is_some()), [first]);
        for segment in segments.iter_mut().filter(|segment| segment.file_size == 0) {
            segment.offset = segment.address % PAGE;
        }
        if let Some(locals) =
            loaded.chunk_by(|a, b| is_thread_local(a) == is_thread_local(b)).find(|run| is_thread_local(&run[0]))
        {
            segments.push(Segment::covering(elf::PT_TLS, elf::PF_R, locals[0].align, locals, |output| {
                output.name == ".tdata"
            }));
        }
        if let Some(header) = loaded.iter().find(|output| output.name == ".eh_frame_hdr") {
            segments
                .push(Segment::covering(elf::PT_GNU_EH_FRAME, elf::PF_R, 4, std::slice::from_ref(header), |_| true));
        }
        // GCC builds the trampolines of nested functions on the stack, and marks the objects that do.
        let mut sections = self.inputs.iter().flat_map(|input| &input.object.sections);
        let runs_on_stack = sections.any(|it| it.name == ".note.GNU-stack" && it.flags & elf::SHF_EXECINSTR != 0);
        let (kind, flags) = (elf::PT_GNU_STACK, elf::PF_R | elf::PF_W | if runs_on_stack { elf::PF_X } else { 0 });
        segments.push(Segment {
            kind,
            flags,
            offset: 0,
            address: 0,
            load_address: 0,
            file_size: 0,
            size: 0,
            align: 16,
        });
        segments
    }

    /// The file header and the program headers.
    fn headers(&self, section_table: u64, sections: usize) -> Vec<u8> {
        let (format, segments) = (self.format, self.segments());
        let wide = format.word == 8;
        let entry = self.link.entry.map_or(0, |name| self.address(self.globals[self.by_name[name]].target));
        let (header_size, segment_size, section_size): (u16, u16, u16) = if wide { (64, 56, 64) } else { (52, 32, 40) };
        let class = if wide { elf::ELFCLASS64 } else { elf::ELFCLASS32 };
        let order = if format.endian == Endianness::Big { elf::ELFDATA2MSB } else { elf::ELFDATA2LSB };

        let mut bytes = Vec::with_capacity(HEADERS_SIZE as usize);
        bytes.extend(elf::ELFMAG.into_iter().chain([class, order, elf::EV_CURRENT]));
        bytes.resize(16, 0);
        let mut out = Fields(&mut bytes, format);
        out.put(2, elf::ET_EXEC).put(2, format.machine).put(4, elf::EV_CURRENT);
        out.word(entry).word(header_size).word(section_table).put(4, self.device.map_or(0, Device::elf_flags));
        out.put(2, header_size).put(2, segment_size).put(2, segments.len() as u16);
        out.put(2, section_size).put(2, sections as u16).put(2, sections as u16 - 1);
        for Segment { kind, flags, offset, address, load_address, file_size, size, align } in segments {
            let (early, late) = if wide { (4, 0) } else { (0, 4) };
            out.put(4, kind).put(early, flags).word(offset).word(address).word(load_address);
            out.word(file_size).word(size).put(late, flags).word(align);
        }
        bytes
    }
}

fn is_thread_local(output: &Output) -> bool {
    output.region == Region::Data && matches!(output.name, ".tdata" | ".tbss")
}

fn append<'n>(out: &mut Fields, name: &'n str, kind: u32, bytes: &[u8]) -> SectionHeader<'n> {
    let offset = out.start();
    out.0.extend_from_slice(bytes);
    SectionHeader { name, kind, offset, size: bytes.len() as u64, align: 1, ..SectionHeader::default() }
}

/// The note in which avr-libc's start-up code names the device and its memories.
fn device_note(device: &Device, out: &mut Fields) -> SectionHeader<'static> {
    let memories = [0, device.flash_size, device.ram_start, device.ram_size, 0, device.eeprom_size];
    // A table of string offsets, which counts its own size, and then the strings.
    let name_offsets = [8, 1];
    let mut description: Vec<_> = memories.into_iter().chain(name_offsets).flat_map(u32::to_le_bytes).collect();
    description.extend([b"\0", device.name.as_bytes(), b"\0\0"].concat());
    let mut note: Vec<_> = [4, description.len() as u32, 1].into_iter().flat_map(u32::to_le_bytes).collect();
    note.extend(b"AVR\0".iter().chain(&description));
    note.resize(note.len().next_multiple_of(4), 0);
    SectionHeader { align: 4, ..append(out, ".note.gnu.avr.deviceinfo", elf::SHT_NOTE, &note) }
}

/// Adds the table of section names, writes all section headers, and gives their offset.
fn write_section_table(out: &mut Fields, sections: &mut Vec<SectionHeader>) -> u64 {
    const NAME: &str = ".shstrtab";
    let mut names = Vec::with_capacity(16 * sections.len());
    let name_offsets: Vec<_> =
        sections.iter().map(|section| section.name).chain([NAME]).map(|name| add_string(&mut names, name)).collect();
    sections.push(append(out, NAME, elf::SHT_STRTAB, &names));
    let table = out.start();
    for (section, name) in sections.iter().zip(name_offsets) {
        out.put(4, name).put(4, section.kind).word(section.flags).word(section.address).word(section.offset);
        out.word(section.size).put(4, section.link).put(4, section.info).word(section.align).word(section.entry_size);
    }
    table
}
