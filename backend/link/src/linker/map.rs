//! The memory maps, as tables. They follow GNU ld's default scripts, so that C libraries find what they expect.

use avr_parts::Device;
use object::elf;

use super::{AVR_DATA_SPACE, THREAD_POINTER};
use crate::{Section, origins};

/// A stretch of memory with one set of permissions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Code,
    /// On AVR, flash as seen through the data space.
    Constants,
    Data,
    /// Follows `Data`, and takes no room in the file or in flash.
    Zeroed,
    /// One of AVR's further memories, at this address.
    Memory(u64),
    Unloaded,
}

impl Region {
    pub fn is_loaded(self) -> bool {
        self != Region::Unloaded
    }
}

/// One step of a memory map: which input sections come next.
pub struct Rule {
    pub region: Region,
    /// The output section, or "" for one per input name.
    pub output: &'static str,
    /// Each matches that name, alone or followed by a dot and more. A final `*` matches anything.
    inputs: &'static [&'static str],
    /// The kinds of section that it takes when no rule knows their name.
    orphans: &'static [Kind],
    /// Whether garbage collection starts from its sections.
    pub keep: bool,
    /// Symbols for its bounds.
    starts: &'static [&'static str],
    ends: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Code,
    Constants,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    Unloaded,
}

impl Kind {
    fn of(section: &Section) -> Kind {
        let (has, empty) = (|flag| section.flags & flag != 0, section.kind == elf::SHT_NOBITS);
        match () {
            _ if !section.is_loaded() => Kind::Unloaded,
            _ if has(elf::SHF_TLS) && empty => Kind::ThreadZeros,
            _ if has(elf::SHF_TLS) => Kind::ThreadData,
            _ if empty => Kind::Zeros,
            _ if has(elf::SHF_EXECINSTR) => Kind::Code,
            _ if has(elf::SHF_WRITE) => Kind::Data,
            _ => Kind::Constants,
        }
    }
}

type Names = &'static [&'static str];

const fn rule(region: Region, output: &'static str, inputs: Names) -> Rule {
    Rule { region, output, inputs, orphans: &[], keep: false, starts: &[], ends: &[] }
}

impl Rule {
    const fn keep(self) -> Self {
        Self { keep: true, ..self }
    }

    const fn orphans(self, orphans: &'static [Kind]) -> Self {
        Self { orphans, ..self }
    }

    const fn bounds(self, starts: Names, ends: Names) -> Self {
        Self { starts, ends, ..self }
    }

    fn matches(&self, name: &str) -> bool {
        self.inputs.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
        })
    }

    /// Where a section goes among this rule's. Equal ranks keep the order of the inputs.
    pub fn rank(&self, name: &str) -> i64 {
        let number = |prefix: &str| name.strip_prefix(prefix)?.parse::<u16>().ok().map(i64::from);
        if !self.keep {
            return (self.inputs.first() != Some(&name)).into();
        }
        if self.inputs.contains(&".ctors") || self.inputs.contains(&".dtors") {
            // `.ctors.N` counts priorities downwards, and on AVR the tables are in that order too.
            let inverted = number(".ctors.").or_else(|| number(".dtors.")).map(|inverted| 65535 - inverted);
            let priority = number(".init_array.").or_else(|| number(".fini_array.")).or(inverted).unwrap_or(65536);
            return if self.region == Region::Code { -priority } else { priority };
        }
        number(".init").or_else(|| number(".fini").map(|step| -step)).unwrap_or(0)
    }
}

/// The names of the linker's own sections. No input section can have one.
pub const SLOTS: &str = "\0slots";
pub const COMMON: &str = "\0common";
pub const THREAD_BLOCK: &str = "\0thread";
pub const GOT: &str = "\0got";

use Region::{Code, Constants, Data, Memory, Unloaded, Zeroed};

const AVR_INIT: Names =
    &[".init0", ".init1", ".init2", ".init3", ".init4", ".init5", ".init6", ".init7", ".init8", ".init9"];
const AVR_FINI: Names =
    &[".fini0", ".fini1", ".fini2", ".fini3", ".fini4", ".fini5", ".fini6", ".fini7", ".fini8", ".fini9"];

/// simavr loads only `.text` and `.data`, so all that is in flash goes into those.
const fn avr_rules(flash_is_mapped: bool) -> [Rule; 25] {
    let (rodata, orphans): (Names, &[Kind]) = (&[".rodata*", ".gnu.linkonce.r*"], &[Kind::Constants]);
    let (mapped, copied) = (rule(Constants, ".rodata", &[]), rule(Data, ".data", &[]));
    let (mapped, copied) = match flash_is_mapped {
        true => (Rule { inputs: rodata, orphans, ..mapped }, copied),
        false => (mapped, Rule { inputs: rodata, orphans, ..copied }),
    };
    [
        rule(Code, ".text", &[".vectors"]).keep(),
        // What 16-bit addresses must reach comes first.
        rule(Code, ".text", &[".progmem.gcc*"]),
        rule(Code, ".text", &[".trampolines*"]).bounds(&["__trampolines_start"], &["__trampolines_end"]),
        rule(Code, ".text", &[".progmem"]),
        rule(Code, ".text", &[".jumptables*", ".lowtext*"]),
        rule(Code, ".text", &[".ctors", ".init_array"]).keep().bounds(&["__ctors_start"], &["__ctors_end"]),
        rule(Code, ".text", &[".dtors", ".fini_array"]).keep().bounds(&["__dtors_start"], &["__dtors_end"]),
        rule(Code, ".text", AVR_INIT).keep(),
        rule(Code, ".text", &[".text"]).orphans(&[Kind::Code]),
        rule(Code, ".text", AVR_FINI).keep(),
        rule(Code, ".text", &[SLOTS]),
        rule(Code, ".text", &[".progmem*"]).bounds(&[], &["_etext"]),
        mapped,
        rule(Data, ".data", &[".data*"]).orphans(&[Kind::Data, Kind::ThreadData]).bounds(&["__data_start"], &[]),
        copied.bounds(&["__rodata_start"], &["__rodata_end", "__data_end", "_edata"]),
        rule(Zeroed, ".bss", &[".bss*"]).orphans(&[Kind::Zeros, Kind::ThreadZeros]).bounds(&["__bss_start"], &[]),
        rule(Zeroed, ".bss", &[COMMON]).bounds(&[], &["__bss_end"]),
        rule(Zeroed, ".noinit", &[".noinit*"]).bounds(&["__noinit_start"], &["__noinit_end", "_end", "__heap_start"]),
        rule(Memory(AVR_EEPROM), ".eeprom", &[".eeprom*"]).keep().bounds(&[], &["__eeprom_end"]),
        rule(Memory(0x82_0000), ".fuse", &[".fuse", ".lfuse", ".hfuse", ".efuse"]).keep(),
        rule(Memory(0x83_0000), ".lock", &[".lock*"]).keep(),
        rule(Memory(0x84_0000), ".signature", &[".signature*"]).keep(),
        rule(Memory(0x85_0000), ".user_signatures", &[".user_signatures*"]).keep(),
        rule(Unloaded, "", &[".mmcu", ".llvm_stackmaps", ".eh_frame", ".gcc_except_table"]).keep(),
        rule(Unloaded, "", &[]).orphans(&[Kind::Unloaded]),
    ]
}

pub const AVR_EEPROM: u64 = 0x81_0000;

static AVR_RULES: [[Rule; 25]; 2] = [avr_rules(false), avr_rules(true)];

static LINUX_RULES: &[Rule] = &[
    rule(Constants, ".rodata", &[".rodata"]),
    rule(Constants, ".rela.iplt", &[".rela.iplt"]).bounds(&["__rela_iplt_start"], &["__rela_iplt_end"]),
    rule(Constants, ".rel.iplt", &[".rel.iplt"]).bounds(&["__rel_iplt_start"], &["__rel_iplt_end"]),
    rule(Constants, ".llvm_stackmaps", &[".llvm_stackmaps"]).keep(),
    rule(Constants, ".eh_frame_hdr", &[".eh_frame_hdr"]),
    rule(Constants, ".eh_frame", &[".eh_frame"]).keep(),
    rule(Constants, ".gcc_except_table", &[".gcc_except_table"]),
    rule(Constants, "", &[]).orphans(&[Kind::Constants]),
    rule(Code, ".init", &[".init"]).keep(),
    rule(Code, ".iplt", &[".iplt"]),
    rule(Code, ".text", &[".text"]),
    rule(Code, "", &[]).orphans(&[Kind::Code]),
    rule(Code, ".fini", &[".fini"]).keep().bounds(&[], &["etext", "_etext", "__etext"]),
    rule(Code, ".slots", &[SLOTS]),
    rule(Data, ".tdata", &[]).orphans(&[Kind::ThreadData]),
    rule(Data, ".tbss", &[]).orphans(&[Kind::ThreadZeros]),
    rule(Data, ".thread", &[THREAD_BLOCK]),
    rule(Data, ".preinit_array", &[".preinit_array"])
        .keep()
        .bounds(&["__preinit_array_start"], &["__preinit_array_end"]),
    rule(Data, ".init_array", &[".init_array", ".ctors"]).keep().bounds(&["__init_array_start"], &["__init_array_end"]),
    rule(Data, ".fini_array", &[".fini_array", ".dtors"]).keep().bounds(&["__fini_array_start"], &["__fini_array_end"]),
    rule(Data, ".got", &[GOT]).bounds(&["_GLOBAL_OFFSET_TABLE_"], &[]),
    rule(Data, ".data", &[".data"]),
    rule(Data, "", &[]).orphans(&[Kind::Data]).bounds(&[], &["edata", "_edata"]),
    rule(Zeroed, ".bss", &[".bss", COMMON]).bounds(&["__bss_start"], &[]),
    rule(Zeroed, "", &[]).orphans(&[Kind::Zeros]).bounds(&[], &["end", "_end"]),
    rule(Unloaded, "", &[]).orphans(&[Kind::Unloaded]),
];

/// A symbol that the linker defines if no object does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker<'a> {
    /// The bounds of what the rule with this index placed.
    Start(usize),
    End(usize),
    /// The bounds of the input sections with this name.
    SectionStart(&'a str),
    SectionEnd(&'a str),
    /// The bounds of the initial data in flash.
    DataLoadStart,
    DataLoadEnd,
    FileHeader,
    ThreadPointer,
    Constant(u64),
}

pub struct Map {
    pub rules: &'static [Rule],
    device: Option<&'static Device>,
    /// The address at which constants in flash address 0 would be read, if they are read in place.
    pub flash_window: Option<u64>,
}

impl Map {
    pub fn of(device: Option<&'static Device>) -> Map {
        let window = device.and_then(|device| device.mapped_flash.filter(|window| window.size >= device.flash_size));
        let rules = if device.is_some() { &AVR_RULES[usize::from(window.is_some())][..] } else { LINUX_RULES };
        Map { rules, device, flash_window: window.map(|window| AVR_DATA_SPACE + u64::from(window.data_start)) }
    }

    pub fn rule_named(&self, name: &str) -> Option<usize> {
        self.rules.iter().position(|rule| rule.matches(name))
    }

    /// The rule that places `section`, or `None` if executables do without it.
    pub fn rule_for(&self, section: &Section, keep_debug: bool) -> Option<usize> {
        let (name, kind) = (section.name.as_str(), Kind::of(section));
        let by_kind = || self.rules.iter().position(|rule| rule.orphans.contains(&kind));
        match kind {
            _ if name == origins::SECTION || (keep_debug && name.starts_with(".debug_")) => by_kind(),
            _ if section.kind == elf::SHT_NOTE || section.flags & elf::SHF_EXCLUDE != 0 => None,
            // The end mark in `crtend.o` would hide the archive members that follow it. The linker adds its own.
            _ if name == ".eh_frame" && section.bytes == [0; 4] => None,
            // Assembly for AVR often leaves out the flags of a section that the map knows.
            Kind::Unloaded => self.rule_named(name).filter(|_| self.device.is_some()),
            Kind::ThreadData | Kind::ThreadZeros => by_kind(),
            _ => self.rule_named(name).or_else(by_kind),
        }
    }

    pub fn marker<'a>(&self, name: &'a str) -> Option<Marker<'a>> {
        if !name.starts_with(['_', 'e']) {
            return None;
        }
        let bound = self.rules.iter().enumerate().find_map(|(index, rule)| {
            let start = rule.starts.contains(&name).then_some(Marker::Start(index));
            start.or(rule.ends.contains(&name).then_some(Marker::End(index)))
        });
        bound.or(match (name, self.device) {
            ("__data_load_start", Some(_)) => Some(Marker::DataLoadStart),
            ("__data_load_end", Some(_)) => Some(Marker::DataLoadEnd),
            ("__stack", Some(device)) => Some(Marker::Constant(u64::from(device.ram().end).saturating_sub(1))),
            ("__heap_end", Some(_)) => Some(Marker::Constant(0)),
            ("__RODATA_PM_OFFSET__", _) => self.flash_window.map(|window| Marker::Constant(window - AVR_DATA_SPACE)),
            ("__ehdr_start" | "__executable_start" | "__dso_handle", _) => Some(Marker::FileHeader),
            (THREAD_POINTER, None) => Some(Marker::ThreadPointer),
            _ => None,
        })
    }
}
