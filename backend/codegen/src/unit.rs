//! A compiled module, with the helpers that travel inside it.

use cranelift_entity::EntityRef;
use spillc_ir::{Comdat, ComdatSelection, Error, Linkage, Module, Position, Visibility};
use spillc_link::{Binding, Place, elf};

use crate::context::Context;
use crate::emit::function::Function;
use crate::emit::globals::Globals;
use crate::emit::image::{Definition, Image, Name, is_in};
use crate::emit::unwind::FrameTable;
use crate::target::Target;
use crate::{Config, Level, schedule};

/// The code of one module: the user's, or a helper's.
pub(crate) struct Part {
    helper: Option<Module>,
    pub functions: Vec<Function>,
    /// The number in the labels of its first function.
    pub first_number: usize,
}

/// Machine code and data, ready to be written as an object or as assembly.
pub struct Unit<'a> {
    main: &'a Module,
    pub(crate) target: &'a dyn Target,
    pub(crate) parts: Vec<Part>,
    pub(crate) image: Image,
    frames: FrameTable,
}

/// Compiles a verified module. An error names valid IR that is not supported, and where it is.
pub fn compile<'a>(module: &'a Module, target: &'a dyn Target, config: &Config) -> Result<Unit<'a>, Error> {
    let image = Image::new(target.desc().arch.is_big_endian());
    let mut unit = Unit { main: module, target, parts: Vec::new(), image, frames: FrameTable::default() };
    if let Some(&(_, position)) = module.asm.iter().find(|(line, _)| !line.trim().is_empty()) {
        let text: Vec<&str> = module.asm.iter().map(|(line, _)| &line[..]).collect();
        unit.assemble(text.join("\n"), position)?;
    }
    unit.add(module, config)?;
    unit.add_helpers(config)?;

    let holds = |bases: &[&str]| {
        unit.image.sections.values().any(|section| bases.iter().any(|base| is_in(&section.name, base)))
    };
    let has_common = unit.image.names.values().any(|name| matches!(name.definition, Definition::Common { .. }));
    for symbol in target.startup_symbols(holds(&[".data", ".rodata"]), holds(&[".bss"]) || has_common) {
        unit.image.name(symbol);
    }
    if target.desc().unwinding.is_some() {
        // Without this note, linkers make the stack executable.
        unit.image.section(".note.GNU-stack", elf::SHT_NULL, None);
    }
    Ok(unit)
}

impl Unit<'_> {
    pub(crate) fn module(&self, part: usize) -> &Module {
        self.parts[part].helper.as_ref().unwrap_or(self.main)
    }

    fn assemble(&mut self, text: String, position: Position) -> Result<(), Error> {
        let object = self
            .target
            .assemble(&text)
            .map_err(|message| Error::new(position, format!("in module assembly: {message}")))?;
        self.image.assembly.push((text, object));
        Ok(())
    }

    fn add(&mut self, module: &Module, config: &Config) -> Result<(), Error> {
        let mut cx = Context::new(module, self.target, config);
        let functions = schedule::compile_all(&mut cx)?;
        let first_number = self.parts.last().map_or(0, |last| last.first_number + last.functions.len());
        let mut globals = Globals::new(&cx, &mut self.image);
        let place = |(index, function)| globals.function(function, (self.parts.len(), index), first_number + index);
        let placed: Vec<_> = functions.iter().enumerate().map(place).collect();
        globals.data()?;
        for function in &placed {
            globals.unwind_entry(&mut self.frames, function);
        }
        globals.stack_maps(&placed);
        self.parts.push(Part { helper: None, functions, first_number });
        Ok(())
    }

    /// Adds each helper that the backend called, or a helper did, and that the system's libraries lack.
    fn add_helpers(&mut self, config: &Config) -> Result<(), Error> {
        let Some(runtime) = config.runtime else { return Ok(()) };
        let level = if config.level == Level::Size { Level::Size } else { Level::Speed };
        let config = Config { level, verify: config.verify, object_only: config.object_only, ..Config::default() };
        let introduced = self.parts[0].functions.iter().flat_map(|function| &function.fixups).filter_map(|fixup| {
            match fixup.address.anchor {
                crate::mir::Anchor::Symbol(symbol) if symbol.as_global().is_none() => {
                    self.image.find(symbol.name(self.main))
                }
                _ => None,
            }
        });
        let mut wanted: Vec<Name> = introduced.collect();
        wanted.sort_unstable();
        wanted.dedup();
        while let Some(name) = wanted.pop() {
            let (symbol, known) = (self.image.names[name].text.clone(), self.image.names.len());
            let mut assembled = self.image.assembly.iter().flat_map(|(_, object)| &object.symbols);
            if self.image.names[name].definition != Definition::None
                || assembled.any(|other| other.name == symbol && other.place != Place::Undefined)
            {
                continue;
            }
            if let Some(text) = self.target.assembly_helper(&symbol) {
                self.assemble(text, Position::default())?;
                let imports: Vec<String> = self
                    .image
                    .assembly
                    .last()
                    .into_iter()
                    .flat_map(|(_, object)| object.imports())
                    .map(Into::into)
                    .collect();
                wanted.extend(imports.iter().map(|import| self.image.name(import)));
            } else if let Some(mut helper) = (!self.target.system_has(&symbol)).then(|| runtime(&symbol)).flatten() {
                make_shareable(&mut helper, &symbol);
                self.add(&helper, &config)?;
                self.parts.last_mut().expect("it was just added").helper = Some(helper);
                wanted.extend(
                    (known..self.image.names.len())
                        .map(Name::new)
                        .filter(|&name| self.image.names[name].binding == Binding::Global),
                );
            }
        }
        Ok(())
    }
}

/// Puts a helper in a group of its own, so that a program keeps one copy, and lets any other definition win.
fn make_shareable(helper: &mut Module, symbol: &str) {
    let comdat = Some(Comdat { name: helper.names.intern(symbol), selection: ComdatSelection::Any });
    for global in helper.globals.keys() {
        let unique = helper.names.intern(&format!("{symbol}.{}", helper.global_name(global)));
        let data = &mut helper[global];
        match data.linkage {
            _ if data.is_declaration() => continue,
            linkage if linkage.is_local() => data.name = unique,
            _ => (data.linkage, data.visibility) = (Linkage::WeakOdr, Visibility::Hidden),
        }
        data.comdat = comdat;
    }
}
