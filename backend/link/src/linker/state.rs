//! What the linker's steps share.

use avr_parts::Device;
use rustc_hash::FxHashMap;
use spillc_ir::Arch;

use super::Link;
use super::layout::Layout;
use super::map::{Map, Marker};
use super::tables::Tables;
use crate::format::Format;
use crate::{Error, Object, Place, Section, SectionId, Symbol, SymbolId, SymbolKind};

pub struct Linker<'l, 'a> {
    pub link: &'l Link<'a>,
    pub format: Format,
    /// On AVR.
    pub device: Option<&'static Device>,
    pub map: Map,
    pub inputs: Vec<Input<'a>>,
    pub chunks: Vec<Chunk<'a>>,
    pub globals: Vec<Global<'a>>,
    pub by_name: FxHashMap<&'a str, GlobalId>,
    /// For each input's symbols in turn, the global that it names.
    pub symbol_globals: Vec<Option<GlobalId>>,
    pub tables: Tables<'a>,
    pub layout: Layout<'a>,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub object: &'a Object,
    /// Its sections are the chunks from here on.
    pub first_chunk: usize,
    /// Its place in [`Linker::symbol_globals`].
    pub first_symbol: usize,
}

pub type ChunkId = usize;
pub type GlobalId = usize;

/// Bytes that are placed as a unit.
pub struct Chunk<'a> {
    pub content: Content<'a>,
    pub name: &'a str,
    pub size: u64,
    pub align: u64,
    /// An index into the map's rules.
    pub rule: usize,
    pub state: State,
    pub address: u64,
    /// An index into the layout's output sections.
    pub output: usize,
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    Input(Input<'a>, &'a Section),
    Zeros,
    Bytes(&'a [u8]),
    Slot(GlobalId),
    Table(super::tables::Table),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Never part of the output: a second copy of a COMDAT group, or a kind of section that executables lack.
    Discarded,
    Unreached,
    Live,
}

pub struct Global<'a> {
    pub name: &'a str,
    pub target: Target<'a>,
    pub strength: Strength,
    /// The defining symbol, and the object that holds it.
    pub definition: Option<(&'a Symbol, &'a Object)>,
    /// Whether some reference to it is not weak.
    pub required: bool,
}

/// A definition replaces a weaker one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Undefined,
    /// The linker's own.
    Provided,
    Weak,
    Common,
    Strong,
    /// A stub or an address from the caller, which libraries cannot replace.
    Imposed,
}

/// What a symbol stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target<'a> {
    Chunk(ChunkId, u64),
    /// A function whose address is returned by the resolver at this place.
    Indirect(ChunkId, u64),
    Absolute(u64),
    Marker(Marker<'a>),
    Undefined(GlobalId),
}

impl Target<'_> {
    pub fn chunk(self) -> Option<ChunkId> {
        match self {
            Target::Chunk(chunk, _) | Target::Indirect(chunk, _) => Some(chunk),
            _ => None,
        }
    }
}

impl<'a> Input<'a> {
    pub fn chunk(self, section: SectionId) -> ChunkId {
        self.first_chunk + section.0 as usize
    }

    /// Where this object itself puts `symbol`.
    pub fn place(self, symbol: &Symbol) -> Target<'a> {
        match symbol.place {
            Place::Section(section, offset) if symbol.kind == SymbolKind::Indirect => {
                Target::Indirect(self.chunk(section), offset)
            }
            Place::Section(section, offset) => Target::Chunk(self.chunk(section), offset),
            Place::Absolute(value) => Target::Absolute(value),
            Place::Undefined | Place::Common { .. } => Target::Absolute(0),
        }
    }

    /// A symbol's name for a message.
    pub fn symbol_name(self, id: SymbolId) -> &'a str {
        match self.object.symbol(id) {
            Symbol { kind: SymbolKind::Section, place: Place::Section(section, _), .. } => {
                &self.object.section(*section).name
            }
            symbol => &symbol.name,
        }
    }

    /// A place for a message: the function or variable that holds it, and the object.
    pub fn describe(self, chunk: ChunkId, offset: u64) -> String {
        let section = SectionId((chunk - self.first_chunk) as u32);
        let holds = |symbol: &&Symbol| matches!(symbol.place, Place::Section(id, start) if id == section && offset.wrapping_sub(start) < symbol.size);
        match self.object.symbols.iter().find(holds) {
            Some(symbol) => format!("`{}` in {}", symbol.name, self.object.name),
            None => format!("{}+{offset:#x} in {}", self.object.section(section).name, self.object.name),
        }
    }
}

impl<'l, 'a> Linker<'l, 'a> {
    pub fn new(link: &'l Link<'a>) -> Result<Self, Error> {
        let device = (link.arch == Arch::Avr).then(|| Device::find(link.cpu));
        let device = device.transpose().map_err(|unknown| Error::new(unknown.to_string()))?;
        Ok(Self {
            link,
            format: Format::of(link.arch),
            device,
            map: Map::of(device),
            inputs: Vec::with_capacity(8),
            chunks: Vec::with_capacity(64),
            globals: Vec::with_capacity(32),
            by_name: FxHashMap::with_capacity_and_hasher(32, Default::default()),
            symbol_globals: Vec::with_capacity(64),
            tables: Tables::default(),
            layout: Layout::default(),
        })
    }

    /// What a relocation's symbol stands for.
    pub fn target(&self, input: Input<'a>, symbol: SymbolId) -> Target<'a> {
        match self.symbol_globals[input.first_symbol + symbol.0 as usize] {
            Some(global) => self.globals[global].target,
            None => input.place(input.object.symbol(symbol)),
        }
    }

    /// Whether `target` is in a section that is left out.
    pub fn is_dropped(&self, target: Target) -> bool {
        target.chunk().is_some_and(|chunk| self.chunks[chunk].state != State::Live)
    }

    /// Adds a chunk of the linker's own, which is placed as a section called `name` would be.
    pub fn make_chunk(&mut self, name: &'a str, content: Content<'a>, size: u64, align: u64, state: State) -> ChunkId {
        let rule = self.map.rule_named(name).expect("the map has a rule for each of the linker's own sections");
        self.chunks.push(Chunk { content, name, size, align, rule, state, address: 0, output: 0 });
        self.chunks.len() - 1
    }

    /// The input sections that are kept.
    pub fn live_sections(&self) -> impl Iterator<Item = (ChunkId, Input<'a>, &'a Section)> {
        self.chunks.iter().enumerate().filter_map(|(id, chunk)| match chunk.content {
            Content::Input(input, section) if chunk.state == State::Live => Some((id, input, section)),
            _ => None,
        })
    }

    pub fn is_loaded(&self, chunk: ChunkId) -> bool {
        self.map.rules[self.chunks[chunk].rule].region.is_loaded()
    }
}
