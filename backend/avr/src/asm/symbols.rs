//! The assembler's symbols.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use spillc_link::{self as link, Binding, Object, Place, SectionId, SymbolKind, Visibility};

use super::Fallible;
use super::expression::Expr;
use crate::isa::Part;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Id(usize);

#[derive(Clone)]
pub enum Definition {
    Missing,
    Label(SectionId, u64),
    Equal(Expr),
    Common { align: u64 },
}

pub struct Symbol {
    /// Empty for a numbered label, and for the place that `.` stood for.
    name: String,
    pub definition: Definition,
    /// `None` unless a directive says.
    pub binding: Option<Binding>,
    pub kind: SymbolKind,
    pub visibility: Visibility,
    pub size: Expr,
    exported: Option<link::SymbolId>,
}

#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    names: FxHashMap<String, Id>,
    /// For each number: the label that `1b` means, and the one that `1f` does.
    numbered: FxHashMap<u64, [Option<Id>; 2]>,
    predefined: Vec<(&'static str, i64)>,
    /// The work that evaluation has done so far.
    pub steps: Cell<u64>,
}

impl std::ops::Index<Id> for Symbols {
    type Output = Symbol;

    fn index(&self, id: Id) -> &Symbol {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<Id> for Symbols {
    fn index_mut(&mut self, id: Id) -> &mut Symbol {
        &mut self.all[id.0]
    }
}

impl Symbols {
    pub fn new(predefined: Vec<(&'static str, i64)>) -> Self {
        Self { predefined, ..Self::default() }
    }

    pub fn anonymous(&mut self, definition: Definition) -> Id {
        let (kind, visibility, size) = (SymbolKind::Unknown, Visibility::Default, Expr::Number(0));
        self.all.push(Symbol {
            name: String::new(),
            definition,
            binding: None,
            kind,
            visibility,
            size,
            exported: None,
        });
        Id(self.all.len() - 1)
    }

    /// The symbol that `name` means at this point.
    pub fn named(&mut self, name: &str) -> Id {
        if let Some(&id) = self.names.get(name) {
            return id;
        }
        let given = self.predefined.iter().find(|entry| entry.0 == name);
        let id = self.anonymous(given.map_or(Definition::Missing, |entry| Definition::Equal(Expr::Number(entry.1))));
        self[id].name = name.into();
        self.names.insert(name.into(), id);
        id
    }

    /// Defines the constants of `other` here too.
    pub fn inherit(&mut self, other: &Self) -> Fallible {
        for symbol in other.all.iter().filter(|symbol| !symbol.name.is_empty() && symbol.binding != Some(Binding::Weak))
        {
            if let Definition::Equal(expr) = &symbol.definition
                && let Some(number) = expr.evaluate(other)?.known()
            {
                self.define(&symbol.name, Definition::Equal(Expr::Number(number)))?;
            }
        }
        Ok(())
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.names.get(name).is_some_and(|&id| !matches!(self[id].definition, Definition::Missing))
            || self.predefined.iter().any(|entry| entry.0 == name)
    }

    pub fn numbered(&mut self, number: u64, forwards: bool) -> Fallible<Id> {
        match self.numbered.get(&number).and_then(|labels| labels[usize::from(forwards)]) {
            Some(id) => Ok(id),
            None if forwards => {
                let id = self.anonymous(Definition::Missing);
                self.numbered.entry(number).or_default()[1] = Some(id);
                Ok(id)
            }
            None => Err(format!("there is no label `{number}:` before this")),
        }
    }

    /// Only what `.set` defined can be defined again. Earlier uses keep the earlier value.
    pub fn define(&mut self, name: &str, definition: Definition) -> Fallible<Id> {
        let id = match name.parse() {
            Ok(number) => {
                let id = self.numbered(number, true)?;
                self.numbered.insert(number, [Some(id), None]);
                id
            }
            Err(_) => self.named(name),
        };
        match std::mem::replace(&mut self[id].definition, definition) {
            Definition::Missing => {}
            old @ Definition::Equal(_) => {
                let new = self.anonymous(old);
                self.all.swap(id.0, new.0);
                self.names.insert(name.into(), new);
                return Ok(new);
            }
            _ => return Err(format!("`{name}` is already defined")),
        }
        Ok(id)
    }

    /// Where a label is in `section`, unless it is elsewhere or another definition may replace it.
    pub fn fixed_offset(&self, id: Id, section: SectionId) -> Option<u64> {
        match self[id].definition {
            Definition::Label(own, offset) if own == section && self[id].binding != Some(Binding::Weak) => Some(offset),
            _ => None,
        }
    }

    pub fn describe(&self, id: Id) -> String {
        if self[id].name.is_empty() { "a label".into() } else { format!("`{}`", self[id].name) }
    }

    fn place(&self, id: Id, depth: u32) -> Fallible<Place> {
        Ok(match &self[id].definition {
            Definition::Missing if self[id].name.is_empty() => return Err("no such numbered label follows".into()),
            Definition::Missing => Place::Undefined,
            &Definition::Label(section, offset) => Place::Section(section, offset),
            &Definition::Common { align } => Place::Common { align },
            Definition::Equal(expr) => {
                let value = expr.evaluate(self)?;
                let base = value.symbol.filter(|_| depth < 100).map(|base| self.place(base, depth + 1)).transpose()?;
                match base {
                    None if value.symbol.is_none() => Place::Absolute(value.number as u64),
                    Some(Place::Section(section, offset)) if value.part == Part::WHOLE => {
                        Place::Section(section, offset.wrapping_add_signed(value.number))
                    }
                    _ => return Err(format!("{} must equal a number or a place in this assembly", self.describe(id))),
                }
            }
        })
    }

    pub fn in_object(&mut self, id: Id, object: &mut Object) -> Fallible<link::SymbolId> {
        if let Some(exported) = self[id].exported {
            return Ok(exported);
        }
        let (place, size) = (self.place(id, 0)?, self[id].size.evaluate(self)?.known());
        let size = size.ok_or_else(|| format!("the size of {} is not a constant", self.describe(id)))?;
        let Symbol { ref name, binding, kind, visibility, .. } = self[id];
        let binding = match place {
            Place::Undefined | Place::Common { .. } => {
                binding.filter(|&binding| binding == Binding::Weak).unwrap_or(Binding::Global)
            }
            _ => binding.unwrap_or(Binding::Local),
        };
        let exported =
            object.add_symbol(link::Symbol { name: name.clone(), binding, kind, visibility, place, size: size as u64 });
        self[id].exported = Some(exported);
        Ok(exported)
    }

    /// Adds the named labels, and all that is declared for other objects to see.
    pub fn export(&mut self, object: &mut Object) -> Fallible {
        for id in (0..self.all.len()).map(Id) {
            let is_place = matches!(self[id].definition, Definition::Label(..) | Definition::Common { .. });
            if !self[id].name.is_empty()
                && (is_place || self[id].binding.is_some_and(|binding| binding != Binding::Local))
            {
                self.in_object(id, object)?;
            }
        }
        Ok(())
    }
}
