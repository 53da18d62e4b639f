//! Function bodies: blocks, and the names of local values.

use rustc_hash::FxHashMap;

use super::{Kind, Reader, Result, Token, fail};
use crate::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LocalName<'a> {
    Number(u32),
    Text(&'a [u8]),
}

impl<'a> LocalName<'a> {
    #[inline]
    pub fn of(token: &Token<'a>) -> Self {
        token.number().map_or(Self::Text(token.text), Self::Number)
    }
}

impl std::fmt::Display for LocalName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "`%{number}`"),
            Self::Text(text) => write!(f, "`%{}`", text.escape_ascii()),
        }
    }
}

/// A value or a label that has been mentioned.
struct Local<'a> {
    name: LocalName<'a>,
    /// `None` for a callee used before its definition, whose address space the call does not settle.
    ty: Option<Type>,
    /// A label is held as the argument with its block's number.
    definition: Option<Value>,
    first_mention: Position,
}

/// The function being read. Until its end, a block operand is an index into `locals`, and so is a value used early.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub body: Body,
    locals: Vec<Local<'a>>,
    /// Small numbers, which nearly all are, avoid the hash table.
    by_number: Vec<Option<u32>>,
    by_name: FxHashMap<LocalName<'a>, u32>,
    next_number: u32,
    used_early: bool,
}

const SMALL_NUMBERS: u32 = 1 << 20;
/// The tag that [`Value`] leaves free.
const EARLY: u32 = 3;

impl<'a> Scope<'a> {
    pub fn clear(&mut self) {
        // Clearing takes time by capacity, which one huge function may have left large.
        self.by_name.shrink_to(4 * self.by_name.len().max(256));
        self.by_name.clear();
        for local in self.locals.drain(..) {
            if let LocalName::Number(number @ ..SMALL_NUMBERS) = local.name {
                self.by_number[number as usize] = None;
            }
        }
        (self.next_number, self.used_early) = (0, false);
    }

    #[inline]
    fn mention(&mut self, name: LocalName<'a>, ty: Option<Type>, position: Position) -> u32 {
        let fresh = self.locals.len() as u32;
        let index = match name {
            LocalName::Number(number @ ..SMALL_NUMBERS) => {
                if self.by_number.len() <= number as usize {
                    self.by_number.resize((number as usize + 1).next_power_of_two(), None);
                }
                *self.by_number[number as usize].get_or_insert(fresh)
            }
            _ => *self.by_name.entry(name).or_insert(fresh),
        };
        if index == fresh {
            self.locals.push(Local { name, ty, definition: None, first_mention: position });
        }
        index
    }
}

impl<'a> Reader<'a> {
    /// Without a token, the value takes the next number.
    pub(super) fn define_local(&mut self, token: Option<&Token<'a>>, ty: Type, value: Value) -> Result<()> {
        let position = token.map_or(self.position(), |token| token.position);
        let name = token.map_or(LocalName::Number(self.function.next_number), LocalName::of);
        if let LocalName::Number(number) = name {
            self.function.next_number = self.function.next_number.max(number.saturating_add(1));
        }
        let index = self.function.mention(name, Some(ty), position);
        let local = &mut self.function.locals[index as usize];
        if local.definition.replace(value).is_some() {
            return fail(position, format_args!("{name} is defined twice"));
        }
        let first_mention = local.first_mention;
        match local.ty.replace(ty) {
            Some(used_as) if used_as != ty => self.mismatch(first_mention, name, ty, used_as),
            None if ty == Type::LABEL => self.mismatch(first_mention, name, ty, Type::PTR),
            _ => Ok(()),
        }
    }

    #[inline]
    fn use_local(&mut self, ty: Option<Type>) -> Result<(u32, Option<Value>)> {
        let (name, position) = (LocalName::of(&self.lexer.token), self.position());
        let index = self.function.mention(name, ty, position);
        let local = &mut self.function.locals[index as usize];
        match (local.ty, ty) {
            (Some(found), Some(wanted)) if found != wanted => return self.mismatch(position, name, found, wanted),
            (Some(Type::LABEL), None) => return self.mismatch(position, name, Type::LABEL, Type::PTR),
            (None, _) => local.ty = ty,
            _ => {}
        }
        self.lexer.advance();
        Ok((index, local.definition))
    }

    #[inline]
    pub(super) fn local_value(&mut self, ty: Option<Type>) -> Result<Value> {
        let (index, definition) = self.use_local(ty)?;
        self.function.used_early |= definition.is_none();
        Ok(definition.unwrap_or(Value(index << 2 | EARLY)))
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        match self.kind() {
            Kind::Local if ty != Type::LABEL => self.local_value(Some(ty)),
            _ => self.constant(ty).map(Value::from),
        }
    }

    pub(super) fn typed_value(&mut self) -> Result<(Value, Type)> {
        let ty = self.ty()?;
        Ok((self.value(ty)?, ty))
    }

    pub(super) fn block_name(&mut self) -> Result<Block> {
        if self.kind() != Kind::Local {
            return self.expected("a label");
        }
        Ok(Block::from_u32(self.use_local(Some(Type::LABEL))?.0))
    }

    /// `label %name`
    pub(super) fn label(&mut self) -> Result<Block> {
        self.expect_word("label")?;
        self.block_name()
    }

    pub(super) fn body(&mut self, global: Global) -> Result<Body> {
        self.expect(b'{')?;
        loop {
            self.block()?;
            while self.word() == b"uselistorder" {
                self.use_list_order()?;
            }
            if self.eat(b'}') {
                return self.finish_body(global);
            }
        }
    }

    fn block(&mut self) -> Result<()> {
        let label = (self.kind() == Kind::Label).then(|| self.next());
        self.define_local(label.as_ref(), Type::LABEL, Value::arg(self.function.body.blocks.len() as u32))?;
        let start = self.function.body.insts.next_key();
        while !self.statement()? {}
        let end = self.function.body.insts.next_key();
        self.function.body.blocks.push(BlockData { start, end });
        Ok(())
    }

    /// Reads an instruction or a debug record, and says whether it ends the block.
    fn statement(&mut self) -> Result<bool> {
        let position = self.position();
        let name = match self.kind() {
            Kind::Local => {
                let name = self.next();
                self.expect(b'=')?;
                Some(name)
            }
            Kind::Hash if self.lexer.token.text.starts_with(b"dbg_") => {
                self.lexer.advance();
                return self.skip_group().map(|()| false);
            }
            Kind::Label | Kind::Punct(b'}') => {
                return self.expected("a terminator such as `ret` or `br` to end the block");
            }
            _ => None,
        };
        let Some(data) = self.instruction()? else { return self.attachments(None).map(|()| false) };
        let inst = self.function.body.insts.push(data);
        self.function.body.positions.push(position);
        self.attachments(Some(inst))?;
        match name {
            Some(name) if data.ty == Type::VOID => {
                return fail(position, format_args!("{name} names an instruction without a result"));
            }
            None if data.ty == Type::VOID => {}
            _ => self.define_local(name.as_ref(), data.ty, inst.into())?,
        }
        Ok(data.op.is_terminator())
    }

    fn finish_body(&mut self, global: Global) -> Result<Body> {
        let Scope { body, locals, used_early, .. } = &mut self.function;
        if let Some(local) = locals.iter().find(|local| local.definition.is_none()) {
            return fail(local.first_mention, format_args!("{} is not defined", local.name));
        }
        let definition = |index: u32| locals[index as usize].definition.expect("all were found defined");
        let block = |index: u32| Block::from_u32(definition(index).0 >> 2);
        if *used_early {
            body.map_values(|value| if value.0 & 3 == EARLY { definition(value.0 >> 2) } else { value });
        }
        body.map_blocks(|early| block(early.as_u32()));
        if let Some(labels) = &mut self.globals.labels {
            let named = (0..).zip(&*locals).filter(|(_, local)| local.ty == Some(Type::LABEL));
            labels.extend(named.map(|(index, local)| ((global, local.name), block(index))));
        }
        self.metadata.end_function(global);
        // A copy has no spare capacity, and the buffers here serve the next function.
        let finished = body.clone();
        body.clear();
        Ok(finished)
    }
}
