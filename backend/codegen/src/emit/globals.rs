//! Puts one module's functions, variables and aliases into an image.

use cranelift_entity::SecondaryMap;
use spillc_ir::{self as ir, ComdatSelection, ConstKind, Error, GlobalData, GlobalKind, Linkage};
use spillc_link::{Binding, SymbolKind, Visibility, elf};

use super::function::Function;
use super::image::{CODE, Definition, Image, Item, Name, READ_ONLY, SectionId, WRITABLE, is_in};
use crate::context::{Context, is_exact};
use crate::lir::Symbol;
use crate::mir::Anchor;
use crate::target::{DataField, TableEntry};

/// The largest variable that has to be written out, which keeps a short text from asking for an endless file.
const MAX_DATA: u64 = 1 << 30;

pub(crate) struct Globals<'a> {
    pub cx: &'a Context<'a>,
    pub image: &'a mut Image,
    names: SecondaryMap<ir::Global, Option<Name>>,
}

/// A function's place in the image.
pub(crate) struct Placed<'f> {
    pub function: &'f Function,
    /// The number in its labels.
    pub number: usize,
    /// A label at its start, which unlike its symbol is sure to mean this very code.
    pub start: Name,
    pub comdat: Option<String>,
    /// What ends the names of the sections that belong to it.
    pub suffix: String,
}

impl<'a> Globals<'a> {
    pub fn new(cx: &'a Context<'a>, image: &'a mut Image) -> Self {
        Self { cx, image, names: SecondaryMap::new() }
    }

    pub fn global_name(&mut self, global: ir::Global) -> Name {
        *self.names[global].get_or_insert_with(|| {
            let (data, name) = (&self.cx.module[global], self.image.name(self.cx.module.global_name(global)));
            let entry = &mut self.image.names[name];
            if data.is_declaration() && entry.definition != Definition::None {
                return name;
            }
            entry.binding = match data.linkage {
                linkage if linkage.is_local() => Binding::Local,
                linkage if linkage.is_weak() && linkage != Linkage::Common => Binding::Weak,
                _ => Binding::Global,
            };
            entry.kind = match data.kind {
                _ if data.thread_local.is_some() => SymbolKind::ThreadLocal,
                _ if data.is_declaration() => SymbolKind::Unknown,
                _ if self.cx.symbols[global].is_code() => SymbolKind::Function,
                _ => SymbolKind::Data,
            };
            entry.visibility =
                [Visibility::Default, Visibility::Hidden, Visibility::Protected][data.visibility as usize];
            name
        })
    }

    pub fn symbol_name(&mut self, symbol: Symbol) -> Name {
        let name = symbol.name(self.cx.module);
        match symbol.as_global().or_else(|| self.cx.module.find_global(name)) {
            Some(global) => self.global_name(global),
            None => self.image.name(name),
        }
    }

    fn comdat(&self, data: &GlobalData) -> Option<&'a str> {
        data.comdat
            .filter(|comdat| comdat.selection != ComdatSelection::NoDeduplicate)
            .map(|comdat| &self.cx.module[comdat.name])
    }

    /// What follows `.text` or `.data` in the name of the section for a global.
    fn suffix(&self, data: &GlobalData, own_section: bool) -> String {
        if own_section || self.comdat(data).is_some() {
            format!(".{}", &self.cx.module[data.name])
        } else {
            String::new()
        }
    }

    pub fn function<'f>(&mut self, function: &'f Function, (part, index): (usize, usize), number: usize) -> Placed<'f> {
        let (module, desc) = (self.cx.module, self.cx.desc);
        let data = &module[function.global];
        let (comdat, suffix) = (self.comdat(data), self.suffix(data, self.cx.config.function_sections));
        let section = self.image.section(
            &data.section.map_or_else(|| format!(".text{suffix}"), |name| module[name].into()),
            CODE,
            comdat,
        );
        let (name, align) = (self.global_name(function.global), data.align.map_or(1, |align| align.bytes()));
        self.image.names[name].size = function.bytes.len() as u64;
        self.image.label(section, name, align.max(desc.function_align.into()));
        let start = self.image.temporary(section, &format!(".LF{number}"), 1);
        // Its tables may go in the same section, so its code is put in place first.
        let slot = self.image.sections[section].items.len();
        self.image.push(section, Item::Function { part, index, names: Vec::new() });
        let placed = Placed { function, number, start, comdat: comdat.map(Into::into), suffix };
        let names =
            function.fixups.iter().map(|fixup| self.anchor(&placed, fixup.address.anchor, fixup.literal)).collect();
        self.image.sections[section].items[slot] = Item::Function { part, index, names };
        placed
    }

    fn anchor(&mut self, placed: &Placed, anchor: Anchor, literal: i64) -> Name {
        let text = match anchor {
            Anchor::Symbol(symbol) => return self.symbol_name(symbol),
            Anchor::Table(table) => format!(".LT{}_{}", placed.number, table.as_u32()),
            Anchor::Literal => format!(".LC{literal:x}"),
            _ => return placed.start,
        };
        if let Some(known) = self.image.find(&text) {
            return known;
        }
        let Anchor::Table(table) = anchor else {
            let section = self.image.section(".rodata", READ_ONLY, None);
            let name = self.image.temporary(section, &text, 8);
            self.image.number(section, literal as u64, 8);
            return name;
        };
        let (desc, code) = (self.cx.desc, &placed.function.code);
        let section = self.image.section(
            &format!("{}{}", desc.table_section, placed.suffix),
            READ_ONLY,
            placed.comdat.as_deref(),
        );
        let (field, bytes) = if desc.table_entry == Some(TableEntry::Relative) {
            (DataField::Relative, 4)
        } else {
            (DataField::CodeAddress, desc.pointer().bytes())
        };
        let name = self.image.temporary(section, &text, bytes.into());
        let owner = code.tables.jump_tables[table].block;
        for (index, &entry) in (0..).zip(&code.tables.jump_tables[table].entries) {
            let offset = placed.function.block_offsets[code.blocks[owner].succs[entry as usize]];
            self.image.field(
                section,
                field,
                bytes,
                placed.start,
                i64::from(offset) + if field == DataField::Relative { 4 * index } else { 0 },
            );
        }
        name
    }

    /// Everything but the functions.
    pub fn data(&mut self) -> Result<(), Error> {
        for (global, data) in self.cx.module.globals.iter().filter(|(_, data)| !data.is_declaration()) {
            let done = match data.kind {
                GlobalKind::Function(_) => Ok(()),
                GlobalKind::Variable(variable) => self.variable(global, data, variable),
                GlobalKind::Alias { ty, target } => self.alias(global, ty, target),
                GlobalKind::IFunc { .. } => Err("`ifunc` is not supported".into()),
            };
            done.map_err(|message| Error::new(data.position, message))?;
        }
        Ok(())
    }

    fn alias(&mut self, global: ir::Global, ty: ir::Type, target: ir::Const) -> Result<(), String> {
        let (mut address, name) = (self.address(target)?, self.global_name(global));
        for _ in 0..self.cx.module.globals.len() {
            let Some(GlobalKind::Alias { target, .. }) = address.base.map(|base| &self.cx.module[base].kind) else {
                break;
            };
            let inner = self.address(*target)?;
            address = super::data::Address { offset: address.offset.wrapping_add(inner.offset), ..inner };
        }
        let is_defined = |&base: &ir::Global| {
            !self.cx.module[base].is_declaration() && !matches!(self.cx.module[base].kind, GlobalKind::Alias { .. })
        };
        self.image.names[name].definition = match address.base {
            None => Definition::Absolute(address.offset as u64),
            Some(base) if is_defined(&base) && address.minus.is_none() => {
                Definition::Alias(self.global_name(base), address.offset as i64)
            }
            _ => return Err("an alias must name a definition".into()),
        };
        self.image.names[name].size = self.cx.layouts.size(ty);
        Ok(())
    }

    fn variable(&mut self, global: ir::Global, data: &GlobalData, variable: ir::Variable) -> Result<(), String> {
        let (module, desc) = (self.cx.module, self.cx.desc);
        let Some(value) = variable.initializer else { return Ok(()) };
        match module.global_name(global) {
            "llvm.global_ctors" => return self.constructors(value, [".init_array", ".ctors", "__do_global_ctors"]),
            "llvm.global_dtors" => return self.constructors(value, [".fini_array", ".dtors", "__do_global_dtors"]),
            name if name.starts_with("llvm.")
                || data.section.is_some_and(|section| &module[section] == "llvm.metadata") =>
            {
                return Ok(());
            }
            _ => {}
        }
        let (size, blank) = (self.cx.layouts.size(variable.ty), self.is_blank(value));
        let least = if is_exact(data) && data.section.is_some() { 1 } else { desc.data_align.into() };
        let align = data.align.unwrap_or(self.cx.layouts.preferred_align(variable.ty)).bytes().max(least);
        let space = (data.address_space as usize).checked_sub(1).and_then(|space| desc.space_sections.get(space));
        let name = self.global_name(global);
        self.image.names[name].size = size;
        let (base, flags) = match space {
            Some(section) => (*section, READ_ONLY),
            None if data.thread_local.is_some() && desc.unwinding.is_none() => {
                return Err(format!("{} has no thread-local storage", desc.arch.name()));
            }
            None if data.thread_local.is_some() => (if blank { ".tbss" } else { ".tdata" }, WRITABLE | elf::SHF_TLS),
            None if data.linkage == Linkage::Common && data.section.is_none() => {
                self.image.names[name].definition = Definition::Common { align };
                return Ok(());
            }
            None if !variable.constant => (if blank { ".bss" } else { ".data" }, WRITABLE),
            None if desc.pic && self.holds_address(value) => (".data.rel.ro", WRITABLE),
            None => (".rodata", READ_ONLY),
        };
        let section = data.section.map_or_else(
            || base.to_string() + &self.suffix(data, self.cx.config.data_sections),
            |name| module[name].into(),
        );
        let flags = if is_in(&section, ".text") { CODE } else { flags };
        let section = self.image.section(&section, flags, self.comdat(data));
        let no_bits = self.image.sections[section].kind == elf::SHT_NOBITS;
        if size >> (desc.arch.pointer_bits().clamp(24, 48)) != 0 || !no_bits && size.max(align) > MAX_DATA {
            return Err(format!("a variable of {size} bytes, aligned to {align}, is too large"));
        }
        if no_bits && !blank {
            return Err(format!("the section `{}` cannot hold an initial value", self.image.sections[section].name));
        }
        self.image.label(section, name, align);
        if blank {
            // Even an empty variable has an address of its own.
            self.image.push(section, Item::Zeros(size.max(data.section.is_none().into())));
            return Ok(());
        }
        self.constant(&mut super::data::Cursor { section, owner: global, offset: 0 }, value)
    }

    /// `names` are the array's section, and for a target with only the older list, its section and the routine that runs it.
    fn constructors(&mut self, list: ir::Const, names: [&str; 3]) -> Result<(), String> {
        let (module, desc) = (self.cx.module, self.cx.desc);
        let members = |constant: ir::Const| {
            if let ConstKind::Aggregate(members) = &module[constant].kind { &members[..] } else { &[] }
        };
        let mut entries: Vec<_> = members(list)
            .iter()
            .filter_map(|&entry| Some((module.as_int(*members(entry).first()?)?, *members(entry).get(1)?)))
            .collect();
        entries.sort_by_key(|entry| entry.0);
        let old_style = desc.unwinding.is_none();
        if old_style && !entries.is_empty() {
            // That list runs backwards.
            entries.reverse();
            self.image.name(names[2]);
        }
        for (priority, function) in entries {
            let name = if old_style {
                names[1].into()
            } else if priority == 65535 {
                names[0].into()
            } else {
                format!("{}.{priority:05}", names[0])
            };
            let section: SectionId = self.image.section(&name, if old_style { READ_ONLY } else { WRITABLE }, None);
            let function = self.address(function)?.base.ok_or("a constructor must be a function")?;
            let (function, bytes) = (self.global_name(function), desc.pointer().bytes());
            self.image.push(section, Item::Align(bytes.into()));
            self.image.field(section, DataField::CodeAddress, bytes, function, 0);
        }
        Ok(())
    }
}
