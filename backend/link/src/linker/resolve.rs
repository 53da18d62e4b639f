//! Decides which objects take part and what each global name means.
//!
//! The given objects are loaded first. Each name that is still undefined then goes to the linker's own symbols, the
//! archives and the supplier, in that order, until nothing new is needed. Archives are searched as one group, so
//! their order matters only where two define the same name.

use avr_parts::{Arch as AvrArch, Device};
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};
use spillc_ir::Arch;

use super::map::{self, Marker};
use super::state::{Chunk, Content, Global, GlobalId, Input, Linker, State, Strength, Target};
use super::{Supplied, Supplier, tables};
use crate::{Binding, Error, Object, Place, Symbol};

#[derive(Default)]
struct Search<'a> {
    /// The first chunk of the object that provides each COMDAT group.
    groups: FxHashMap<&'a str, usize>,
    loaded: FxHashSet<*const Object>,
    /// The names that something requires, in the order first seen.
    wanted: Vec<GlobalId>,
}

/// What a second strong definition of a name means.
#[derive(Clone, Copy, PartialEq)]
enum Duplicates {
    AreErrors,
    AreIgnored,
}

impl<'a> Linker<'_, 'a> {
    pub fn resolve(&mut self, supplier: Supplier<'_, 'a>) -> Result<(), Error> {
        let link = self.link;
        let mut search = Search::default();
        for object in &link.objects {
            self.load(object, &mut search, Duplicates::AreErrors)?;
        }
        for &(name, address) in &link.addresses {
            let global = self.global(name);
            self.fill(global, Strength::Imposed, |_| Target::Absolute(address));
        }
        for name in &link.stubs {
            let global = self.global(name);
            self.fill(global, Strength::Imposed, |linker| linker.slot(global));
        }
        for name in link.entry.iter().chain(&link.roots) {
            let global = self.global(name);
            self.require(global, &mut search);
        }

        // Stand-ins wait until the end, because an object that is supplied later may define more than was asked.
        let mut stand_ins = Vec::new();
        let mut next = 0;
        while let Some(&global) = search.wanted.get(next) {
            next += 1;
            let name = self.globals[global].name;
            if self.provide(global) {
                continue;
            }
            let member = link.archives.iter().find_map(|archive| archive.defining(name).transpose()).transpose()?;
            match member {
                Some(member) if search.loaded.contains(&std::ptr::from_ref(member)) => {}
                Some(member) => self.load(member, &mut search, Duplicates::AreErrors)?,
                None => match supplier(name)? {
                    Supplied::Object(object) if search.loaded.contains(&std::ptr::from_ref(object)) => {}
                    Supplied::Object(object) => self.load(object, &mut search, Duplicates::AreIgnored)?,
                    Supplied::Slot => stand_ins.push((global, None)),
                    Supplied::Address(address) => stand_ins.push((global, Some(address))),
                    Supplied::Nothing => {}
                },
            }
        }
        if self.device.is_some() {
            // Nothing else in the file tells a simulator which part of `.data` is constant.
            self.global("__rodata_start");
            self.global("__rodata_end");
        }
        for global in 0..self.globals.len() {
            self.provide(global);
        }
        for (global, address) in stand_ins {
            self.fill(global, Strength::Imposed, |linker| {
                address.map_or_else(|| linker.slot(global), Target::Absolute)
            });
        }
        Ok(())
    }

    pub fn global(&mut self, name: &'a str) -> GlobalId {
        *self.by_name.entry(name).or_insert_with(|| {
            let id = self.globals.len();
            let target = Target::Undefined(id);
            self.globals.push(Global {
                name,
                target,
                strength: Strength::Undefined,
                definition: None,
                required: false,
            });
            id
        })
    }

    fn require(&mut self, global: GlobalId, search: &mut Search) {
        if !std::mem::replace(&mut self.globals[global].required, true) {
            search.wanted.push(global);
        }
    }

    /// Defines `global` unless it has a definition.
    pub fn fill(&mut self, global: GlobalId, strength: Strength, target: impl FnOnce(&mut Self) -> Target<'a>) {
        if self.globals[global].strength == Strength::Undefined {
            self.globals[global].target = target(self);
            self.globals[global].strength = strength;
        }
    }

    /// Defines `global` if it is one of the linker's own symbols, and tells whether it now has a definition.
    fn provide(&mut self, global: GlobalId) -> bool {
        let Global { name, strength, .. } = self.globals[global];
        // Only ours knows our argument pairs. The static glibc has one that aborts.
        if let Some(code) = tables::tls_helper(self.link.arch, name).filter(|_| strength != Strength::Imposed) {
            let chunk = self.make_chunk(".text.tls", Content::Bytes(code), code.len() as u64, 2, State::Unreached);
            let global = &mut self.globals[global];
            (global.target, global.strength, global.definition) = (Target::Chunk(chunk, 0), Strength::Imposed, None);
            return true;
        }
        if strength != Strength::Undefined {
            return true;
        }
        let section =
            |prefix| name.strip_prefix(prefix).filter(|name| self.chunks.iter().any(|chunk| chunk.name == *name));
        let bound = || section("__start_").map(Marker::SectionStart).or(section("__stop_").map(Marker::SectionEnd));
        let Some(marker) = self.map.marker(name).or_else(bound) else { return false };
        self.fill(global, Strength::Provided, |_| Target::Marker(marker));
        true
    }

    fn slot(&mut self, global: GlobalId) -> Target<'a> {
        let size = self.slot_code().len() as u64;
        Target::Chunk(self.make_chunk(map::SLOTS, Content::Slot(global), size, 2, State::Unreached), 0)
    }

    pub fn slot_code(&self) -> &'a [u8] {
        match self.link.arch {
            _ if !self.link.slot.is_empty() => self.link.slot,
            Arch::Avr => &[0x98, 0x95, 0xff, 0xcf], // break; rjmp .-2
            Arch::I686 | Arch::X86_64 => &[0x0f, 0x0b, 0x0f, 0x0b], // ud2; ud2
            // QEMU gives a block that starts with no instruction a size of 0, and at the start of a page takes it to
            // span two.
            Arch::S390x => &[0x07, 0x00, 0, 0], // nopr; no instruction
        }
    }

    fn load(&mut self, object: &'a Object, search: &mut Search<'a>, duplicates: Duplicates) -> Result<(), Error> {
        self.check_compatible(object)?;
        search.loaded.insert(object);
        let input = Input { object, first_chunk: self.chunks.len(), first_symbol: self.symbol_globals.len() };
        self.inputs.push(input);

        // DWARF sections refer to each other, so one that cannot be read takes the others with it.
        let keep_debug =
            self.link.keep_debug && object.sections.iter().all(|section| section.flags & elf::SHF_COMPRESSED == 0);
        for section in &object.sections {
            let name = section.name.as_str();
            let group = section.comdat.as_deref().or(name.starts_with(".gnu.linkonce.").then_some(name));
            let first =
                group.is_none_or(|group| *search.groups.entry(group).or_insert(input.first_chunk) == input.first_chunk);
            let rule = self.map.rule_for(section, keep_debug).filter(|_| first);
            self.chunks.push(Chunk {
                content: Content::Input(input, section),
                name,
                size: section.size(),
                align: self.alignment(section),
                rule: rule.unwrap_or(0),
                state: if rule.is_some() { State::Unreached } else { State::Discarded },
                address: 0,
                output: 0,
            });
        }

        for symbol in &object.symbols {
            if symbol.binding == Binding::Local {
                self.symbol_globals.push(None);
                continue;
            }
            let global = self.global(&symbol.name);
            self.symbol_globals.push(Some(global));
            match symbol.place {
                Place::Section(section, _) if self.chunks[input.chunk(section)].state == State::Discarded => {
                    self.require(global, search);
                }
                Place::Undefined if symbol.binding == Binding::Weak => {}
                Place::Undefined => self.require(global, search),
                _ => self.define(global, symbol, input, duplicates)?,
            }
        }
        Ok(())
    }

    fn alignment(&self, section: &crate::Section) -> u64 {
        match self.device {
            // A gap between two objects' unwind tables would read as their end.
            _ if section.name == ".eh_frame" => 4,
            // Assembly for AVR seldom says that code is made of words.
            Some(_) if section.flags & elf::SHF_EXECINSTR != 0 => section.align.max(2),
            _ => section.align.max(1),
        }
    }

    fn define(
        &mut self,
        id: GlobalId,
        symbol: &'a Symbol,
        input: Input<'a>,
        duplicates: Duplicates,
    ) -> Result<(), Error> {
        let strength = match (symbol.place, symbol.binding) {
            (Place::Common { .. }, _) => Strength::Common,
            (_, Binding::Weak) => Strength::Weak,
            _ => Strength::Strong,
        };
        let Global { strength: held, target: held_target, definition, .. } = self.globals[id];
        let mut target = input.place(symbol);
        if let Place::Common { align } = symbol.place
            && held <= Strength::Common
        {
            let chunk = match held_target {
                Target::Chunk(chunk, _) if held == Strength::Common => chunk,
                _ => self.make_chunk(map::COMMON, Content::Zeros, 0, 1, State::Unreached),
            };
            target = Target::Chunk(chunk, 0);
            let chunk = &mut self.chunks[chunk];
            chunk.align = chunk.align.max(align);
            if held == Strength::Common && symbol.size <= chunk.size {
                return Ok(());
            }
            chunk.size = symbol.size;
        } else if strength <= held {
            return match definition {
                Some((_, first))
                    if strength == Strength::Strong && duplicates == Duplicates::AreErrors && target != held_target =>
                {
                    let (name, first, second) = (&symbol.name, &first.name, &input.object.name);
                    Err(Error::new(format!("`{name}` is defined twice: in {first} and in {second}")))
                }
                _ => Ok(()),
            };
        } else if let (Strength::Common, Target::Chunk(replaced, _)) = (held, held_target) {
            self.chunks[replaced].state = State::Discarded;
        }
        let global = &mut self.globals[id];
        (global.target, global.strength, global.definition) = (target, strength, Some((symbol, input.object)));
        Ok(())
    }

    /// Refuses code for another architecture, and AVR code with another calling convention.
    fn check_compatible(&self, object: &Object) -> Result<(), Error> {
        let refuse = |its: &str, ours: &str| {
            Err(Error::new(format!("{} is for {its}, but the program is for {ours}", object.name)))
        };
        if object.arch != self.link.arch {
            return refuse(object.arch.name(), self.link.arch.name());
        }
        let Some(device) = self.device.filter(|device| device.elf_flags() != object.flags & 0x7f) else {
            return Ok(());
        };
        let convention = |device: &Device| (device.arch == AvrArch::Tiny, device.pc_bytes());
        let has_code =
            object.sections.iter().any(|section| section.flags & elf::SHF_EXECINSTR != 0 && section.size() > 0);
        match Device::for_elf_flags(object.flags) {
            Some(its) if has_code && convention(its) != convention(device) => {
                refuse(its.name, &format!("{} ({})", device.name, device.arch.name()))
            }
            _ => Ok(()),
        }
    }
}
