//! A compiled module as sections of items, from which both the object file and the assembly are written.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use spillc_link::{Binding, Object, SymbolKind, Visibility, elf};

use crate::lir::entities;
use crate::target::DataField;

entities! {
    Name = "name",
    SectionId = "section",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    None,
    /// An [`Item::Label`] places it.
    Label,
    Common {
        align: u64,
    },
    Alias(Name, i64),
    /// A number.
    Absolute(u64),
}

#[derive(Clone, Debug)]
pub(crate) struct NameData {
    pub text: String,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub visibility: Visibility,
    pub definition: Definition,
    pub size: u64,
    /// A label of the backend's own, which the object's symbol table leaves out.
    pub temporary: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Align(u64),
    Label(Name),
    Bytes(Vec<u8>),
    Zeros(u64),
    Field {
        bytes: u32,
        field: DataField,
        name: Name,
        addend: i64,
    },
    /// The code of a function, by its part of the unit and its place in that, with the name for each of its fixups.
    Function {
        part: usize,
        index: usize,
        names: Vec<Name>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub name: String,
    pub kind: u32,
    pub flags: u32,
    pub comdat: Option<String>,
    pub items: Vec<Item>,
}

#[derive(Default)]
pub(crate) struct Image {
    pub sections: PrimaryMap<SectionId, Section>,
    pub names: PrimaryMap<Name, NameData>,
    /// Module assembly, as text and assembled.
    pub assembly: Vec<(String, Object)>,
    pub big_endian: bool,
    by_text: FxHashMap<String, Name>,
    by_name: FxHashMap<(String, Option<String>), SectionId>,
}

pub(crate) const READ_ONLY: u32 = elf::SHF_ALLOC;
pub(crate) const WRITABLE: u32 = elf::SHF_ALLOC | elf::SHF_WRITE;
pub(crate) const CODE: u32 = elf::SHF_ALLOC | elf::SHF_EXECINSTR;

/// Whether `name` is the section `base` or one of its family.
pub(crate) fn is_in(name: &str, base: &str) -> bool {
    name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Image {
    pub fn new(big_endian: bool) -> Self {
        Self { big_endian, ..Self::default() }
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.by_text.get(text).copied()
    }

    /// The name with this text, which is an undefined global until more is said.
    pub fn name(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            let (binding, kind, visibility) = (Binding::Global, SymbolKind::Unknown, Visibility::Default);
            let data = NameData {
                text: text.into(),
                binding,
                kind,
                visibility,
                definition: Definition::None,
                size: 0,
                temporary: false,
            };
            self.by_text.insert(text.into(), self.names.next_key());
            self.names.push(data)
        })
    }

    /// A section, whose type follows from its name, as assemblers have it.
    pub fn section(&mut self, name: &str, flags: u32, comdat: Option<&str>) -> SectionId {
        let kinds = [
            (".bss", elf::SHT_NOBITS),
            (".tbss", elf::SHT_NOBITS),
            (".noinit", elf::SHT_NOBITS),
            (".init_array", elf::SHT_INIT_ARRAY),
            (".fini_array", elf::SHT_FINI_ARRAY),
            (".preinit_array", elf::SHT_PREINIT_ARRAY),
        ];
        let kind = kinds.into_iter().find(|(base, _)| is_in(name, base)).map_or(elf::SHT_PROGBITS, |(_, kind)| kind);
        let sections = &mut self.sections;
        let new = || {
            sections.push(Section { name: name.into(), kind, flags, comdat: comdat.map(Into::into), items: Vec::new() })
        };
        let id = *self.by_name.entry((name.into(), comdat.map(Into::into))).or_insert_with(new);
        self.sections[id].flags |= flags;
        id
    }

    pub fn push(&mut self, section: SectionId, item: Item) {
        match (self.sections[section].items.last_mut(), item) {
            (_, Item::Align(1) | Item::Zeros(0)) => {}
            (Some(Item::Zeros(count)), Item::Zeros(more)) => *count += more,
            (_, item) => self.sections[section].items.push(item),
        }
    }

    pub fn bytes(&mut self, section: SectionId, bytes: &[u8]) {
        match self.sections[section].items.last_mut() {
            Some(Item::Bytes(last)) => last.extend_from_slice(bytes),
            _ => self.push(section, Item::Bytes(bytes.into())),
        }
    }

    /// The low `bytes` of `value`, in the target's byte order.
    pub fn number(&mut self, section: SectionId, value: u64, bytes: usize) {
        if self.big_endian {
            self.bytes(section, &value.to_be_bytes()[8 - bytes..])
        } else {
            self.bytes(section, &value.to_le_bytes()[..bytes])
        }
    }

    pub fn label(&mut self, section: SectionId, name: Name, align: u64) {
        self.names[name].definition = Definition::Label;
        self.push(section, Item::Align(align));
        self.push(section, Item::Label(name));
    }

    /// Places a label of the backend's own.
    pub fn temporary(&mut self, section: SectionId, text: &str, align: u64) -> Name {
        let name = self.name(text);
        (self.names[name].binding, self.names[name].temporary) = (Binding::Local, true);
        self.label(section, name, align);
        name
    }

    pub fn field(&mut self, section: SectionId, field: DataField, bytes: u32, name: Name, addend: i64) {
        self.push(section, Item::Field { bytes, field, name, addend });
    }
}
