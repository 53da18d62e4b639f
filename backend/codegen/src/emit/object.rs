//! Writes a unit as a relocatable object.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use spillc_link::{Binding, Object, Place, Relocation, Section, SectionId, Symbol, SymbolId, SymbolKind, elf, origins};

use super::image::{self, Definition, Item, Name};
use crate::Unit;
use crate::mir::Anchor;

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object,
    /// Where each label is.
    places: SecondaryMap<Name, Option<(SectionId, u64)>>,
    /// Relocations, before their names have symbols.
    pending: Vec<(SectionId, u64, u32, Name, i64)>,
    /// Assembled text, each with the place of its first section if that is in a function.
    fragments: Vec<(&'a Object, Option<(SectionId, u64)>)>,
    origins: Vec<(SectionId, u64, &'a origins::Encoded)>,
}

impl Unit<'_> {
    pub fn object(&self) -> Object {
        let desc = self.target.desc();
        let mut writer = Writer {
            unit: self,
            object: Object::new("", desc.arch, desc.elf_flags),
            places: SecondaryMap::with_capacity(self.image.names.len()),
            pending: Vec::new(),
            fragments: self.image.assembly.iter().map(|(_, object)| (object, None)).collect(),
            origins: Vec::new(),
        };
        self.image.sections.values().for_each(|section| writer.section(section));
        writer.symbols();
        let mut labels = origins::Writer::default();
        writer
            .origins
            .iter()
            .for_each(|&(section, offset, encoded)| labels.add(&mut writer.object, section, offset, encoded));
        writer.object
    }
}

impl<'a> Writer<'a> {
    fn grow(&mut self, id: SectionId, size: u64) {
        let section = self.object.section_mut(id);
        if section.kind == elf::SHT_NOBITS {
            section.nobits_size = size
        } else {
            section.bytes.resize(size as usize, 0)
        }
    }

    fn align(&mut self, id: SectionId, align: u64) -> u64 {
        let end = self.object.section(id).size();
        self.grow(id, end.next_multiple_of(align));
        let section = self.object.section_mut(id);
        section.align = section.align.max(align);
        if section.flags & elf::SHF_EXECINSTR != 0 && section.size() > end {
            self.unit.target.nops(&mut section.bytes[end as usize..]);
        }
        section.size()
    }

    fn section(&mut self, section: &'a image::Section) {
        let id = self.object.add_section(Section {
            comdat: section.comdat.clone(),
            ..Section::new(&section.name, section.kind, section.flags, 1)
        });
        for item in &section.items {
            let offset = self.object.section(id).size();
            match *item {
                Item::Align(align) => drop(self.align(id, align)),
                Item::Label(name) => self.places[name] = Some((id, offset)),
                Item::Bytes(ref bytes) => self.object.section_mut(id).bytes.extend_from_slice(bytes),
                Item::Zeros(count) => self.grow(id, offset + count),
                Item::Field { bytes, field, name, addend } => {
                    let (kind, _) = self.unit.target.data_relocation(field, bytes).expect("the field was checked");
                    self.pending.push((id, offset, kind, name, addend));
                    self.grow(id, offset + u64::from(bytes));
                }
                Item::Function { part, index, ref names } => {
                    let function = &self.unit.parts[part].functions[index];
                    self.object.section_mut(id).bytes.extend_from_slice(&function.bytes);
                    for (fixup, &name) in function.fixups.iter().zip(names) {
                        let within = if let Anchor::Block(block) = fixup.address.anchor {
                            function.block_offsets[block]
                        } else {
                            0
                        };
                        self.pending.push((
                            id,
                            offset + u64::from(fixup.offset),
                            fixup.kind,
                            name,
                            fixup.address.offset + i64::from(within),
                        ));
                    }
                    let fragments = function.fragments.values().flatten();
                    self.fragments.extend(
                        fragments.map(|fragment| (&fragment.object, Some((id, offset + u64::from(fragment.offset))))),
                    );
                    self.origins.push((id, offset, &function.origins));
                }
            }
        }
    }

    fn symbols(&mut self) {
        let mut ids = vec![SymbolId(0); self.unit.image.names.len()];
        for (name, data) in self.unit.image.names.iter().filter(|(_, data)| !data.temporary) {
            let at = |name: Name, by: i64| {
                self.places[name].map_or(Place::Undefined, |(section, offset)| {
                    Place::Section(section, offset.wrapping_add_signed(by))
                })
            };
            let place = match data.definition {
                Definition::None | Definition::Label => at(name, 0),
                Definition::Alias(target, offset) => at(target, offset),
                Definition::Common { align } => Place::Common { align },
                Definition::Absolute(value) => Place::Absolute(value),
            };
            ids[name.index()] = self.object.add_symbol(Symbol {
                visibility: data.visibility,
                ..Symbol::new(&data.text, data.binding, data.kind, place, data.size)
            });
        }
        let mut starts = vec![None; self.object.sections.len()];
        for (section, offset, kind, name, addend) in std::mem::take(&mut self.pending) {
            let (symbol, within) = match self.places[name].filter(|_| self.unit.image.names[name].temporary) {
                Some((home, within)) => (
                    *starts[home.0 as usize].get_or_insert_with(|| self.object.add_symbol(Symbol::section(home))),
                    within,
                ),
                None => (ids[name.index()], 0),
            };
            self.object.section_mut(section).relocations.push(Relocation {
                offset,
                kind,
                symbol,
                addend: addend + within as i64,
            });
        }
        if !self.fragments.is_empty() {
            let named = (0..).map(SymbolId).zip(&self.object.symbols).filter(|(_, symbol)| !symbol.name.is_empty());
            let mut by_name = named.map(|(id, symbol)| (symbol.name.clone(), id)).collect();
            std::mem::take(&mut self.fragments)
                .into_iter()
                .for_each(|(fragment, place)| self.merge(fragment, place, &mut by_name));
        }
    }

    /// Where a section of assembled text goes: at the end of ours with its name, as if it had all been one file.
    fn append(&mut self, section: &Section) -> (SectionId, u64) {
        let same =
            self.object.sections.iter().position(|ours| ours.name == section.name && ours.comdat == section.comdat);
        let empty = || Section {
            comdat: section.comdat.clone(),
            ..Section::new(&section.name, section.kind, section.flags, 1)
        };
        let id = same.map_or_else(|| self.object.add_section(empty()), |index| SectionId(index as u32));
        let start = self.align(id, section.align.max(1));
        self.grow(id, start + section.size());
        if let Some(bytes) =
            self.object.section_mut(id).bytes.get_mut(start as usize..start as usize + section.bytes.len())
        {
            bytes.copy_from_slice(&section.bytes);
        }
        (id, start)
    }

    fn merge(
        &mut self,
        fragment: &Object,
        inline: Option<(SectionId, u64)>,
        by_name: &mut FxHashMap<String, SymbolId>,
    ) {
        let place =
            |(index, section): (usize, &Section)| inline.filter(|_| index == 0).unwrap_or_else(|| self.append(section));
        let places: Vec<(SectionId, u64)> = fragment.sections.iter().enumerate().map(place).collect();
        let mut ids = Vec::with_capacity(fragment.symbols.len());
        for symbol in &fragment.symbols {
            let (mut symbol, mut bias) = (symbol.clone(), 0);
            if let Place::Section(section, offset) = symbol.place {
                let (section, start) = places[section.0 as usize];
                bias = if symbol.kind == SymbolKind::Section { start } else { 0 };
                symbol.place = Place::Section(section, start + offset - bias);
            }
            let known = by_name.get(&symbol.name).copied();
            let id = match known
                .filter(|&id| symbol.place == Place::Undefined || self.object.symbol(id).place == Place::Undefined)
            {
                Some(id) if symbol.place != Place::Undefined => {
                    *self.object.symbol_mut(id) = symbol;
                    id
                }
                Some(id) => {
                    if symbol.binding == Binding::Weak {
                        self.object.symbol_mut(id).binding = Binding::Weak;
                    }
                    id
                }
                None => {
                    by_name.extend(
                        (!symbol.name.is_empty())
                            .then(|| (symbol.name.clone(), SymbolId(self.object.symbols.len() as u32))),
                    );
                    self.object.add_symbol(symbol)
                }
            };
            ids.push((id, bias as i64));
        }
        for (section, (id, start)) in fragment.sections.iter().zip(places) {
            for relocation in &section.relocations {
                let (symbol, bias) = ids[relocation.symbol.0 as usize];
                self.object.section_mut(id).relocations.push(Relocation {
                    offset: start + relocation.offset,
                    symbol,
                    addend: relocation.addend + bias,
                    ..*relocation
                });
            }
        }
    }
}
