//! Writes an [`Object`] as a relocatable ELF file.

use std::borrow::Cow;

use object::elf;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use rustc_hash::FxHashMap;

use crate::format::{Format, i686_addend_size};
use crate::{Binding, Object, Place, Section, Symbol, SymbolKind, Visibility};

impl Symbol {
    /// Its `st_info` and `st_other`.
    pub(crate) fn elf_info(&self) -> (u8, u8) {
        let binding = match self.binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match self.kind {
            SymbolKind::Unknown => elf::STT_NOTYPE,
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::Data => elf::STT_OBJECT,
            SymbolKind::ThreadLocal => elf::STT_TLS,
            SymbolKind::Section => elf::STT_SECTION,
            SymbolKind::File => elf::STT_FILE,
            SymbolKind::Indirect => elf::STT_GNU_IFUNC,
        };
        let visibility = match self.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        (binding << 4 | kind, visibility)
    }
}

/// A name as a string table can hold it: up to its first NUL.
pub(crate) fn table_name(name: &str) -> &[u8] {
    name.split('\0').next().unwrap_or_default().as_bytes()
}

struct Group<'a> {
    signature: &'a str,
    members: Vec<usize>,
    /// An index into the object's symbols, or past them for a symbol made only to name the group.
    symbol: Option<usize>,
}

impl Object {
    /// The bytes of a `.o` file.
    pub fn to_elf(&self) -> Vec<u8> {
        let format = Format::of(self.arch);
        let rela = format.explicit_addends;
        let mut groups = self.groups();
        let mut signatures = Vec::new();
        for group in groups.iter_mut().filter(|group| group.symbol.is_none()) {
            let place = Place::Section(crate::SectionId(group.members[0] as u32), 0);
            group.symbol = Some(self.symbols.len() + signatures.len());
            signatures.push(Symbol::new(group.signature, Binding::Local, SymbolKind::Unknown, place, 0));
        }
        let mut symbols: Vec<_> = self.symbols.iter().chain(&signatures).enumerate().collect();
        symbols.sort_by_key(|(_, symbol)| (symbol.binding != Binding::Local, symbol.kind != SymbolKind::File));
        let locals = symbols.partition_point(|(_, symbol)| symbol.binding == Binding::Local);
        let table_names: Vec<_> = (self.sections.iter())
            .map(|section| {
                (!section.relocations.is_empty()).then(|| [if rela { ".rela" } else { ".rel" }, &section.name].concat())
            })
            .collect();

        let mut file = Vec::new();
        let mut out = Writer::new(format.endian, format.word == 8, &mut file);

        // Number everything.
        out.reserve_null_section_index();
        let group_name = (!groups.is_empty()).then(|| out.add_section_name(b".group"));
        for _ in &groups {
            out.reserve_section_index();
        }
        let numbered: Vec<_> = (self.sections.iter().zip(&table_names))
            .map(|(section, table)| {
                let mut number = |name| (out.reserve_section_index(), out.add_section_name(table_name(name)));
                (number(&section.name), table.as_deref().map(number))
            })
            .collect();
        let index_of = |symbol: &Symbol| match symbol.place {
            Place::Section(section, _) => Some(numbered[section.0 as usize].0.0),
            _ => None::<SectionIndex>,
        };
        out.reserve_null_symbol_index();
        let mut symbol_indices = vec![SymbolIndex(0); symbols.len()];
        let mut symbol_names = Vec::with_capacity(symbols.len());
        for &(id, symbol) in &symbols {
            symbol_indices[id] = out.reserve_symbol_index(index_of(symbol));
            symbol_names.push((!symbol.name.is_empty()).then(|| out.add_string(table_name(&symbol.name))));
        }
        let symtab = out.reserve_symtab_section_index();
        if out.symtab_shndx_needed() {
            out.reserve_symtab_shndx_section_index();
        }
        out.reserve_strtab_section_index();
        out.reserve_shstrtab_section_index();
        let members = |group: &Group| -> Vec<SectionIndex> {
            let with_table = |&member: &usize| [Some(numbered[member].0), numbered[member].1];
            group.members.iter().flat_map(with_table).flatten().map(|(index, _)| index).collect()
        };

        // Place everything.
        out.reserve_file_header();
        let group_offsets: Vec<_> = groups.iter().map(|group| out.reserve_comdat(members(group).len())).collect();
        let file_align = |section: &Section| section.align.clamp(1, 16) as usize;
        let offsets: Vec<_> =
            self.sections.iter().map(|section| out.reserve(section.bytes.len(), file_align(section))).collect();
        out.reserve_symtab();
        out.reserve_symtab_shndx();
        out.reserve_strtab();
        let table_offsets: Vec<_> =
            self.sections.iter().map(|section| out.reserve_relocations(section.relocations.len(), rela)).collect();
        out.reserve_shstrtab();
        out.reserve_section_headers();

        let gnu = self.symbols.iter().any(|symbol| symbol.kind == SymbolKind::Indirect)
            || self.sections.iter().any(|section| section.flags & elf::SHF_GNU_RETAIN != 0);
        let header = FileHeader {
            os_abi: if gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: format.machine,
            e_entry: 0,
            e_flags: self.flags,
        };
        out.write_file_header(&header).expect("a Vec grows as needed");
        for group in &groups {
            out.write_comdat_header();
            members(group).into_iter().for_each(|member| out.write_comdat_entry(member));
        }
        for section in &self.sections {
            out.write_align(file_align(section));
            out.write(&contents(section, format));
        }
        out.write_null_symbol();
        for (&(_, symbol), name) in symbols.iter().zip(symbol_names) {
            let (st_shndx, st_value) = match symbol.place {
                Place::Undefined => (elf::SHN_UNDEF, 0),
                Place::Section(_, offset) => (0, offset),
                Place::Absolute(value) => (elf::SHN_ABS, value),
                Place::Common { align } => (elf::SHN_COMMON, align),
            };
            let ((st_info, st_other), section) = (symbol.elf_info(), index_of(symbol));
            out.write_symbol(&Sym { name, section, st_info, st_other, st_shndx, st_value, st_size: symbol.size });
        }
        out.write_symtab_shndx();
        out.write_strtab();
        for section in &self.sections {
            out.write_align_relocation();
            for relocation in &section.relocations {
                let r_sym = symbol_indices[relocation.symbol.0 as usize].0;
                let entry =
                    Rel { r_offset: relocation.offset, r_sym, r_type: relocation.kind, r_addend: relocation.addend };
                out.write_relocation(rela, &entry);
            }
        }
        out.write_shstrtab();

        out.write_null_section_header();
        for (group, offset) in groups.iter().zip(group_offsets) {
            let (name, symbol) = group_name.zip(group.symbol).expect("every group was given both");
            out.write_comdat_section_header(name, symtab, symbol_indices[symbol], offset, members(group).len());
        }
        for (at, section) in self.sections.iter().enumerate() {
            let ((index, name), table) = numbered[at];
            let grouped = if section.comdat.is_some() { elf::SHF_GROUP } else { 0 };
            let ordered = if section.linked_to.is_some() { elf::SHF_LINK_ORDER } else { 0 };
            out.write_section_header(&SectionHeader {
                name: Some(name),
                sh_type: section.kind,
                sh_flags: (section.flags | grouped | ordered).into(),
                sh_addr: 0,
                sh_offset: offsets[at] as u64,
                sh_size: section.size(),
                sh_link: section.linked_to.map_or(0, |other| numbered[other.0 as usize].0.0.0),
                sh_info: 0,
                sh_addralign: section.align,
                sh_entsize: section.entry_size,
            });
            if let Some((_, name)) = table {
                let entry_size = (format.word * if rela { 3 } else { 2 }) as u64;
                out.write_section_header(&SectionHeader {
                    name: Some(name),
                    sh_type: if rela { elf::SHT_RELA } else { elf::SHT_REL },
                    sh_flags: (elf::SHF_INFO_LINK | grouped).into(),
                    sh_addr: 0,
                    sh_offset: table_offsets[at] as u64,
                    sh_size: entry_size * section.relocations.len() as u64,
                    sh_link: symtab.0,
                    sh_info: index.0,
                    sh_addralign: format.word as u64,
                    sh_entsize: entry_size,
                });
            }
        }
        out.write_symtab_section_header(locals as u32 + 1);
        out.write_symtab_shndx_section_header();
        out.write_strtab_section_header();
        out.write_shstrtab_section_header();
        file
    }

    fn groups(&self) -> Vec<Group<'_>> {
        let mut groups = Vec::new();
        let mut by_signature = FxHashMap::default();
        for (member, section) in self.sections.iter().enumerate() {
            let Some(signature) = section.comdat.as_deref() else { continue };
            let at = *by_signature.entry(signature).or_insert_with(|| {
                groups.push(Group { signature, members: Vec::new(), symbol: None });
                groups.len() - 1
            });
            groups[at].members.push(member);
        }
        if !groups.is_empty() {
            for (id, symbol) in self.symbols.iter().enumerate() {
                if let Some(&at) = by_signature.get(symbol.name.as_str()) {
                    groups[at].symbol = Some(id);
                }
            }
        }
        groups
    }
}

/// A section's bytes as the file holds them.
fn contents(section: &Section, format: Format) -> Cow<'_, [u8]> {
    let mut bytes = Cow::from(&section.bytes);
    if !format.explicit_addends {
        for relocation in &section.relocations {
            let field = &mut bytes.to_mut()[relocation.offset as usize..][..i686_addend_size(relocation.kind)];
            format.write(field, relocation.addend as u64);
        }
    }
    bytes
}
