//! A relocatable object as plain data. The backend builds one, ELF files are read into one, and the linker takes them.

use object::elf;
use spillc_ir::Arch;

/// A relocatable object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// What messages call it: a path, or `archive.a(member.o)`. Not written to the file.
    pub name: String,
    pub arch: Arch,
    /// The header's `e_flags`. On AVR they name the architecture.
    pub flags: u32,
    pub sections: Vec<Section>,
    /// In any order: the writer puts the local ones first.
    pub symbols: Vec<Symbol>,
}

/// An index into [`Object::sections`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SectionId(pub u32);

/// An index into [`Object::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    /// An `SHT_` constant.
    pub kind: u32,
    /// `SHF_` constants. `SHF_GROUP` and `SHF_LINK_ORDER` follow from `comdat` and `linked_to`.
    pub flags: u32,
    /// A power of two.
    pub align: u64,
    /// The size of an element of an `SHF_MERGE` section, else 0.
    pub entry_size: u64,
    /// The contents; empty for `SHT_NOBITS`.
    pub bytes: Vec<u8>,
    /// The size of an `SHT_NOBITS` section.
    pub nobits_size: u64,
    /// The signature of its COMDAT group. Sections with the same signature are kept or dropped together.
    pub comdat: Option<String>,
    /// The section that this one describes, and lives and dies with.
    pub linked_to: Option<SectionId>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub visibility: Visibility,
    pub place: Place,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Unknown,
    Function,
    Data,
    ThreadLocal,
    /// The start of a section, for relocations against a place that has no name.
    Section,
    File,
    /// A GNU indirect function: its address is that of a resolver.
    Indirect,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

/// Where a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Undefined,
    /// At an offset in bytes, on AVR too.
    Section(SectionId, u64),
    Absolute(u64),
    Common {
        align: u64,
    },
}

/// A field for the linker to fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    /// An `R_` constant of the architecture.
    pub kind: u32,
    pub symbol: SymbolId,
    /// Explicit on every architecture: leave the field zero. i686 files hold it in the field, and the reader and the
    /// writer move it.
    pub addend: i64,
}

impl Object {
    pub fn new(name: impl Into<String>, arch: Arch, flags: u32) -> Self {
        Self { name: name.into(), arch, flags, sections: Vec::new(), symbols: Vec::new() }
    }

    pub fn add_section(&mut self, section: Section) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn section(&self, id: SectionId) -> &Section {
        &self.sections[id.0 as usize]
    }

    pub fn section_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.sections[id.0 as usize]
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }

    pub fn symbol_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.0 as usize]
    }

    /// The names that other objects can refer to.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        let exported = |symbol: &&Symbol| symbol.binding != Binding::Local && symbol.place != Place::Undefined;
        self.symbols.iter().filter(exported).map(|symbol| symbol.name.as_str())
    }

    /// The names that it needs from elsewhere.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        let imported = |symbol: &&Symbol| symbol.binding == Binding::Global && symbol.place == Place::Undefined;
        self.symbols.iter().filter(imported).map(|symbol| symbol.name.as_str())
    }
}

impl Section {
    /// An empty section.
    pub fn new(name: impl Into<String>, kind: u32, flags: u32, align: u64) -> Self {
        Self {
            name: name.into(),
            kind,
            flags,
            align,
            entry_size: 0,
            bytes: Vec::new(),
            nobits_size: 0,
            comdat: None,
            linked_to: None,
            relocations: Vec::new(),
        }
    }

    /// A section of instructions.
    pub fn code(name: impl Into<String>, align: u64, bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::new(name, elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR, align) }
    }

    pub fn size(&self) -> u64 {
        if self.kind == elf::SHT_NOBITS { self.nobits_size } else { self.bytes.len() as u64 }
    }

    /// Whether it takes up memory in the running program.
    pub fn is_loaded(&self) -> bool {
        self.flags & elf::SHF_ALLOC != 0
    }
}

impl Symbol {
    pub fn new(name: impl Into<String>, binding: Binding, kind: SymbolKind, place: Place, size: u64) -> Self {
        Self { name: name.into(), binding, kind, visibility: Visibility::Default, place, size }
    }

    pub fn undefined(name: impl Into<String>) -> Self {
        Self::new(name, Binding::Global, SymbolKind::Unknown, Place::Undefined, 0)
    }

    /// The nameless symbol at the start of `section`.
    pub fn section(section: SectionId) -> Self {
        Self::new("", Binding::Local, SymbolKind::Section, Place::Section(section, 0), 0)
    }
}
