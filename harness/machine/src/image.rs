//! A static executable, read from ELF.

use std::ops::Range;
use std::sync::OnceLock;

use avr_parts::Device;
use avrsim::Firmware;
use goblin::elf::{Elf, header, program_header as ph, section_header as sh, sym};
use rustc_hash::FxHashMap;
use spillc_ir::Arch;
use spillc_link::origins::{self, Origins};

use crate::Target;
use crate::monitor::SpillSites;
use crate::target::{AVR_DATA, AVR_DATA_END};
use crate::unwind::Tables;
use crate::unwind::stack_map::StackMaps;

/// The most memory that the segments of one program may span.
const MAX_SEGMENT_BYTES: u64 = 1 << 32;
const MAX_THREAD_LOCAL_BYTES: u64 = 64 << 20;
const MAX_PROGRAM_HEADERS: usize = 64;
/// Names may share their bytes in the file, so its size does not bound theirs.
const MAX_NAME_BYTES: usize = 128 << 20;

/// A program, ready to be put into any number of machines.
#[derive(Debug)]
pub struct Image {
    /// Its CPU is always named.
    pub target: Target,
    pub entry: u64,
    /// Whether places give their IR line, which is no use if the IR was only a step on the way from C or Rust.
    pub shows_ir_lines: bool,
    pub(crate) lines: OnceLock<crate::lines::Lines>,
    /// The functions that the harness stands in for, by address.
    pub(crate) slots: Vec<(String, u64)>,
    pub(crate) segments: Vec<Segment>,
    pub(crate) thread_locals: Option<Segment>,
    pub(crate) executable_stack: bool,
    pub(crate) firmware: Option<Firmware>,
    elf: Vec<u8>,
    /// Each one's name, bytes in the file and address.
    sections: Vec<(String, Range<usize>, u64)>,
    /// By location.
    symbols: Vec<Symbol>,
    by_name: FxHashMap<String, usize>,
    origins: OnceLock<Option<Origins>>,
    spill_sites: OnceLock<SpillSites>,
    unwind_tables: OnceLock<Tables>,
    stack_maps: OnceLock<Result<StackMaps, String>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    /// Where the program sees it.
    pub memory: Range<u64>,
    /// Where it is stored: on AVR, initial data is in flash.
    pub stored_at: u64,
    /// Its initial bytes in the file. The rest is zero.
    pub file: Range<usize>,
    pub align: u64,
    pub writable: bool,
    pub executable: bool,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    /// See [`Target::location`].
    pub location: u64,
    /// What C's `&name` gives.
    pub pointer: u64,
    pub size: u64,
    pub is_code: bool,
    pub is_global: bool,
    /// Its location is then an offset among the thread's variables.
    pub is_thread_local: bool,
}

impl Image {
    /// The target that an ELF file of any kind is for, with the AVR device if the file names one.
    pub fn target_of(file: &[u8]) -> Result<Target, String> {
        target_of(&parse(file)?, file)
    }

    /// Loads an executable. `cpu` wins over the file's own. `slots` are as the linker reports them.
    pub fn load(file: Vec<u8>, cpu: Option<&str>, mut slots: Vec<(String, u64)>) -> Result<Image, String> {
        let elf = parse(&file)?;
        let own = target_of(&elf, &file)?;
        let target: Target = format!("{}:{}", own.arch, cpu.unwrap_or(own.cpu())).parse()?;
        if elf.header.e_type != header::ET_EXEC || elf.interpreter.is_some() {
            return Err("it is not a static executable; link it with -static -no-pie".into());
        }
        let of_type = |kind| elf.program_headers.iter().filter(move |header| header.p_type == kind);
        let segments = of_type(ph::PT_LOAD).filter(|header| header.p_memsz > 0).map(|header| segment(header, &file));
        let segments: Vec<_> = segments.collect::<Result<_, _>>()?;
        let sections = elf.section_headers.iter().filter_map(|header| {
            let range = header.file_range().filter(|range| range.start <= range.end && range.end <= file.len())?;
            Some((elf.shdr_strtab.get_at(header.sh_name)?.to_owned(), range, header.sh_addr))
        });
        let mut symbols = symbols(&elf, &target, &segments);
        symbols.extend(slots.iter().map(|&(ref name, location)| Symbol {
            name: name.clone(),
            location,
            pointer: location / target.code_unit(),
            size: 0,
            is_code: true,
            is_global: true,
            is_thread_local: false,
        }));
        symbols.sort_by_key(|symbol| (symbol.location, symbol.size, symbol.is_global));
        let mut by_name = FxHashMap::with_capacity_and_hasher(symbols.len(), Default::default());
        for (index, symbol) in symbols.iter().enumerate() {
            let known = by_name.entry(symbol.name.clone()).or_insert(index);
            *known = if symbol.is_global { index } else { *known };
        }
        slots.sort_by_key(|slot| slot.1);
        let firmware =
            target.device().map(|device| Firmware::from_elf(&elf, &file).map(|found| Firmware { device, ..found }));
        Ok(Image {
            firmware: firmware.transpose().map_err(|error| error.to_string())?,
            target,
            entry: elf.entry,
            slots,
            thread_locals: of_type(ph::PT_TLS).next().map(|header| segment(header, &file)).transpose()?,
            executable_stack: of_type(ph::PT_GNU_STACK).any(|header| header.is_executable()),
            sections: sections.collect(),
            segments,
            symbols,
            by_name,
            origins: OnceLock::new(),
            spill_sites: OnceLock::new(),
            unwind_tables: OnceLock::new(),
            stack_maps: OnceLock::new(),
            shows_ir_lines: true,
            lines: OnceLock::new(),
            elf: file,
        })
    }

    pub fn elf(&self) -> &[u8] {
        &self.elf
    }

    pub fn section(&self, name: &str) -> Option<&[u8]> {
        self.sections.iter().find(|section| section.0 == name).map(|section| &self.elf[section.1.clone()])
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// A global symbol, else a local one.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.by_name.get(name).map(|&index| &self.symbols[index])
    }

    /// The variable in which avr-libc's `malloc`, or our runtime's, keeps the end of a heap that grows towards the stack.
    pub(crate) fn avr_heap_end(&self) -> Option<&Symbol> {
        ["__brkval", "__spillc_heap_top"]
            .iter()
            .find_map(|name| self.symbol(name))
            .filter(|_| self.target.arch == Arch::Avr)
    }

    /// Whether the harness stands in for the function.
    pub fn is_slot(&self, name: &str) -> bool {
        self.symbol(name).is_some_and(|symbol| self.slot_at(symbol.location).is_some())
    }

    pub(crate) fn slot_at(&self, pc: u64) -> Option<&str> {
        self.slots.binary_search_by_key(&pc, |slot| slot.1).ok().map(|index| self.slots[index].0.as_str())
    }

    /// The function that holds `pc`; in assembly without sizes, the nearest label before it.
    pub fn function_at(&self, pc: u64) -> Option<&Symbol> {
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.location <= pc)];
        let code = || before.iter().rev().filter(|symbol| symbol.is_code);
        self.segments.iter().find(|segment| segment.executable && segment.memory.contains(&pc))?;
        code()
            .find(|symbol| symbol.size > 0)
            .filter(|symbol| pc - symbol.location < symbol.size)
            .or_else(|| code().next())
    }

    /// A function's bytes; in assembly without sizes, those up to the next symbol.
    pub fn extent(&self, function: &Symbol) -> u64 {
        let next = self.symbols.get(self.symbols.partition_point(|symbol| symbol.location <= function.location));
        let to_next = next.map_or(u64::MAX, |next| next.location - function.location);
        if function.size > 0 { function.size } else { to_next.min(self.bytes_at(function.location).len() as u64) }
    }

    /// Why each instruction exists, if the compiler said.
    pub fn origins(&self) -> Option<&Origins> {
        self.origins.get_or_init(|| Origins::read(self.target.arch, self.section(origins::SECTION)?).ok()).as_ref()
    }

    pub(crate) fn section_address(&self, name: &str) -> Option<u64> {
        self.sections.iter().find(|section| section.0 == name).map(|section| section.2)
    }

    pub(crate) fn unwind_tables(&self) -> &Tables {
        self.unwind_tables.get_or_init(|| Tables::read(self))
    }

    pub(crate) fn has_labelled_unwind_tables(&self) -> bool {
        let mut labelled = self.origins().into_iter().flat_map(|origins| &origins.functions);
        labelled.any(|function| self.unwind_tables().row(function.addresses.start).is_some())
    }

    pub(crate) fn stack_maps(&self) -> Result<&StackMaps, String> {
        self.stack_maps.get_or_init(|| StackMaps::read(self)).as_ref().map_err(String::clone)
    }

    pub(crate) fn spill_sites(&self) -> &SpillSites {
        self.spill_sites.get_or_init(|| self.origins().map(SpillSites::new).unwrap_or_default())
    }

    /// An instruction's function and offset, such as `mix+0x1c`.
    pub fn place(&self, pc: u64) -> String {
        let in_function =
            || self.function_at(pc).map(|f| format!("{:#}+{:#x}", rustc_demangle::demangle(&f.name), pc - f.location));
        self.slot_at(pc).map(str::to_owned).or_else(in_function).unwrap_or_else(|| format!("{pc:#x}"))
    }

    /// A location as the program would point at it, with the variable that it lies in.
    pub(crate) fn name_location(&self, location: u64) -> String {
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.location <= location)];
        let variable = before.iter().rfind(|symbol| symbol.size > 0).filter(|it| location - it.location < it.size);
        let name = variable.map_or(String::new(), |it| format!(" ({}+{})", it.name, location - it.location));
        format!("{:#x}{name}", self.target.pointer(location))
    }

    /// An instruction's place in words, such as `mix+0x1c (IR line 12, reload)` or `mix+0x1c (mix.c:3)`.
    pub fn describe(&self, pc: u64) -> String {
        let label = self.origins().and_then(|origins| origins.at(pc));
        let ir_line =
            label.filter(|it| it.ir_line > 0 && self.shows_ir_lines).map(|it| format!("IR line {}", it.ir_line));
        let details = [self.source_line(pc), ir_line, label.map(|label| label.origin.to_string())];
        match details.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            details if details.is_empty() => self.place(pc),
            details => format!("{} ({details})", self.place(pc)),
        }
    }

    /// How far below the thread pointer the thread's variables start.
    pub(crate) fn thread_local_bytes(&self) -> u64 {
        self.thread_locals
            .as_ref()
            .map_or(0, |segment| (segment.memory.end - segment.memory.start).next_multiple_of(segment.align))
    }

    pub(crate) fn initial_bytes(&self, segment: &Segment) -> &[u8] {
        &self.elf[segment.file.clone()]
    }

    /// The bytes that the program has at `location` when it is loaded, up to the end of their segment.
    pub(crate) fn bytes_at(&self, location: u64) -> &[u8] {
        let segment = self.segments.iter().find(|segment| segment.memory.contains(&location));
        segment.and_then(|s| self.initial_bytes(s).get((location - s.memory.start) as usize..)).unwrap_or(&[])
    }

    /// The bytes of code, constants and initial data; and those of variables.
    pub fn size(&self) -> (u64, u64) {
        let Ok(elf) = parse(&self.elf) else { return (0, 0) };
        let in_ram = |header: &sh::SectionHeader| match self.target.arch {
            Arch::Avr => header.sh_addr >= AVR_DATA,
            _ => header.is_writable(),
        };
        let loaded = elf.section_headers.iter().filter(|header| header.is_alloc());
        let loaded = loaded.filter(|header| self.target.arch != Arch::Avr || header.sh_addr < AVR_DATA_END);
        loaded.fold((0, 0), |(flash, ram), header| {
            let size = |counts: bool| if counts { header.sh_size.min(MAX_SEGMENT_BYTES) } else { 0 };
            (flash + size(header.sh_type != sh::SHT_NOBITS), ram + size(in_ram(header)))
        })
    }
}

fn parse(file: &[u8]) -> Result<Elf<'_>, String> {
    let elf = Elf::parse(file).map_err(|error| format!("it is not a valid ELF file: {error}"))?;
    if elf.program_headers.len() > MAX_PROGRAM_HEADERS {
        return Err(format!("it has more than the limit of {MAX_PROGRAM_HEADERS} program headers"));
    }
    let symbols = elf.syms.iter().map(|symbol| elf.strtab.get_at(symbol.st_name));
    let names = symbols.chain(elf.section_headers.iter().map(|header| elf.shdr_strtab.get_at(header.sh_name)));
    if names.flatten().try_fold(MAX_NAME_BYTES, |left, name| left.checked_sub(name.len())).is_none() {
        return Err(format!("its names take more than the limit of {} MiB", MAX_NAME_BYTES >> 20));
    }
    Ok(elf)
}

fn target_of(elf: &Elf, file: &[u8]) -> Result<Target, String> {
    let arch = match (elf.header.e_machine, elf.is_64) {
        (header::EM_AVR, false) => Arch::Avr,
        (header::EM_386, false) => Arch::I686,
        (header::EM_X86_64, true) => Arch::X86_64,
        (header::EM_S390, true) => Arch::S390x,
        (other, _) => {
            return Err(format!("it is for {}, which is not a supported target", header::machine_to_str(other)));
        }
    };
    if arch != Arch::Avr {
        return Ok(Target::new(arch));
    }
    // An object names only an architecture, whose typical device serves unless the default one belongs to it.
    let typical = || {
        Device::for_elf_flags(elf.header.e_flags)
            .filter(|device| Target::new(arch).device().is_some_and(|usual| usual.arch != device.arch))
    };
    let device = Firmware::from_elf(elf, file).map(|firmware| firmware.device).ok().or_else(typical);
    Ok(Target { arch, cpu: device.map(|device| device.name.to_owned()) })
}

fn segment(header: &ph::ProgramHeader, file: &[u8]) -> Result<Segment, String> {
    let file_end =
        header.p_offset.checked_add(header.p_filesz).filter(|&end| end <= file.len() as u64 || header.p_filesz == 0);
    let most = if header.p_type == ph::PT_TLS { MAX_THREAD_LOCAL_BYTES } else { MAX_SEGMENT_BYTES };
    let fits = header.p_filesz <= header.p_memsz && header.p_memsz <= most && header.p_align <= most.min(1 << 30);
    match file_end.filter(|_| fits && header.p_vaddr < 1 << 62 && header.p_paddr < 1 << 62) {
        Some(end) => Ok(Segment {
            memory: header.p_vaddr..header.p_vaddr + header.p_memsz,
            stored_at: header.p_paddr,
            file: if header.p_filesz == 0 { 0..0 } else { header.p_offset as usize..end as usize },
            align: header.p_align.max(1).next_power_of_two(),
            writable: header.is_write(),
            executable: header.is_executable(),
        }),
        None => Err(format!("its segment at {:#x} is cut short or too large", header.p_vaddr)),
    }
}

fn symbols(elf: &Elf, target: &Target, segments: &[Segment]) -> Vec<Symbol> {
    let convert = |symbol: sym::Sym| {
        let name = elf.strtab.get_at(symbol.st_name).filter(|name| !name.is_empty() && !name.starts_with(".L"))?;
        if symbol.st_shndx == 0 || matches!(symbol.st_type(), sym::STT_FILE | sym::STT_SECTION) {
            return None;
        }
        let in_text = elf.section_headers.get(symbol.st_shndx).is_some_and(|section| section.is_executable());
        let is_code = in_text && symbol.st_type() != sym::STT_OBJECT;
        let (mut location, mut pointer) = (symbol.st_value, symbol.st_value);
        if target.arch == Arch::Avr {
            // Constants that LD reads through a window onto flash are stored below the address they are seen at.
            let mapped = |s: &Segment| s.memory.contains(&location) && s.stored_at != s.memory.start;
            pointer = if is_code { location / target.code_unit() } else { target.pointer(location) };
            location = if segments.iter().any(mapped) { target.location(pointer) } else { location };
        }
        Some(Symbol {
            name: name.to_owned(),
            location,
            pointer,
            size: symbol.st_size,
            is_code,
            is_global: symbol.st_bind() != sym::STB_LOCAL,
            is_thread_local: symbol.st_type() == sym::STT_TLS,
        })
    };
    elf.syms.iter().filter_map(convert).collect()
}
