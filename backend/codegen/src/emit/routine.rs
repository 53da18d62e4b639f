//! Objects for the few routines that a target writes in its own instructions.

use spillc_ir::Module;
use spillc_link::{Binding, Object, Place, Relocation, Section, Symbol, SymbolKind};

use super::Encoder;
use crate::mir::{Anchor, Inst};
use crate::target::Target;

/// An object that defines the function `name` as `insts`, which have no labels and refer only to named symbols.
pub fn routine(target: &dyn Target, name: &str, insts: &[Inst]) -> Object {
    let (desc, mut encoder) = (target.desc(), Encoder::default());
    insts.iter().for_each(|inst| target.encode(inst, &mut encoder));
    let mut object = Object::new(name, desc.arch, desc.elf_flags);
    let size = encoder.bytes.len() as u64;
    let mut section = Section::code(format!(".text.{name}"), desc.function_align.into(), encoder.bytes);
    for fixup in encoder.fixups {
        let Anchor::Symbol(symbol) = fixup.address.anchor else { unreachable!("{name} refers to {fixup:?}") };
        let symbol = object.add_symbol(Symbol::undefined(symbol.name(&Module::default())));
        let (offset, addend) = (fixup.offset.into(), fixup.address.offset);
        section.relocations.push(Relocation { offset, kind: fixup.kind, symbol, addend });
    }
    let place = Place::Section(object.add_section(section), 0);
    object.add_symbol(Symbol::new(name, Binding::Weak, SymbolKind::Function, place, size));
    object
}
