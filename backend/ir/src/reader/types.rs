//! Types, named and literal, with typed pointers made opaque.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexer::Mark;
use super::{Kind, Lexer, Reader, Result, Token, decimal, fail};
use crate::{FloatKind, Type, TypeData, limits};

#[derive(Default)]
pub(super) struct NamedTypes<'a> {
    known: FxHashMap<&'a [u8], Named>,
    /// How far the search for definitions that come after their use has got.
    scout: Option<Lexer<'a>>,
    mode: Mode,
    /// What the type just read points to, if it is a typed pointer: old attributes take their type from it.
    pub pointee: Option<Type>,
}

#[derive(Clone, Copy)]
enum Named {
    Ahead(Mark),
    BeingRead,
    /// With the line of the definition.
    Read(Type, u32),
}

/// A struct may hold a typed pointer to a type that holds the struct. So within a definition each type is first
/// skimmed, without following names, to see whether it is a pointer.
#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Use,
    Definition,
    Skim,
}

impl<'a> Reader<'a> {
    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let name = self.next();
        self.expect(b'=')?;
        let line = self.position().line;
        self.expect_word("type")?;
        match self.types.known.get(name.text) {
            Some(&Named::Read(_, first)) if first != line => {
                fail(name.position, format_args!("the type {name} is defined twice"))
            }
            _ => self.type_body(&name, line).map(drop),
        }
    }

    fn type_body(&mut self, name: &Token<'a>, line: u32) -> Result<Type> {
        self.types.known.insert(name.text, Named::BeingRead);
        let outer = std::mem::replace(&mut self.types.mode, Mode::Definition);
        let ty = if self.eat_word("opaque") {
            let name = self.intern(name)?;
            self.module.types.intern(TypeData::Opaque(name))
        } else {
            self.ty()?
        };
        self.types.mode = outer;
        self.types.known.insert(name.text, Named::Read(ty, line));
        Ok(ty)
    }

    fn named_type(&mut self) -> Result<Type> {
        let name = self.next();
        if self.types.mode == Mode::Skim {
            return Ok(Type::I8);
        }
        match self.types.known.get(name.text).copied().or_else(|| self.scout_for(name.text)) {
            Some(Named::Read(ty, _)) => Ok(ty),
            Some(Named::BeingRead) => fail(name.position, format_args!("the type {name} contains itself")),
            Some(Named::Ahead(mark)) => {
                let here = std::mem::replace(&mut self.lexer, Lexer::resume(self.text, mark));
                let line = self.next().position.line;
                let ty = self.nested(|reader| reader.type_body(&name, line))?;
                self.lexer = here;
                Ok(ty)
            }
            None => fail(name.position, format_args!("the type {name} is not defined")),
        }
    }

    fn scout_for(&mut self, wanted: &[u8]) -> Option<Named> {
        let scout = self.types.scout.get_or_insert_with(|| self.lexer.clone());
        while !matches!(scout.token.kind, Kind::End | Kind::Punct(b'/')) {
            let name = scout.token;
            scout.advance();
            if name.kind == Kind::Local && scout.token.kind == Kind::Punct(b'=') {
                let mark = scout.mark();
                scout.advance();
                if scout.token.kind == Kind::Word && scout.token.text == b"type" {
                    let found = *self.types.known.entry(name.text).or_insert(Named::Ahead(mark));
                    if name.text == wanted {
                        return Some(found);
                    }
                }
            }
        }
        None
    }

    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        if self.types.mode == Mode::Definition
            && let Some(pointer) = self.skim_pointer()?
        {
            return Ok(pointer);
        }
        self.unskimmed_type()
    }

    fn skim_pointer(&mut self) -> Result<Option<Type>> {
        let start = self.lexer.clone();
        self.types.mode = Mode::Skim;
        let ty = self.unskimmed_type()?;
        self.types.mode = Mode::Definition;
        let pointer = self.module.types.address_space(ty).map(|_| ty);
        if pointer.is_none() {
            self.lexer = start;
        }
        Ok(pointer)
    }

    fn unskimmed_type(&mut self) -> Result<Type> {
        let mut ty = match self.kind() {
            Kind::Word => self.primitive_type()?,
            Kind::Local => self.named_type()?,
            Kind::Punct(b'{' | b'[' | b'<') => self.nested(Self::composite_type)?,
            _ => return self.expected("a type"),
        };
        self.types.pointee = None;
        loop {
            ty = match self.kind() {
                Kind::Punct(b'(') => self.nested(|reader| reader.function_type(ty))?,
                Kind::Punct(b'*') => self.typed_pointer(ty)?,
                Kind::Word if self.word() == b"addrspace" => self.typed_pointer(ty)?,
                _ => return Ok(ty),
            };
        }
    }

    fn typed_pointer(&mut self, pointee: Type) -> Result<Type> {
        let space = self.address_space()?.unwrap_or(0);
        self.expect(b'*')?;
        self.types.pointee = Some(pointee);
        Ok(self.module.types.ptr(space))
    }

    #[inline]
    fn primitive_type(&mut self) -> Result<Type> {
        let ty = match self.word() {
            b"ptr" => {
                self.next();
                let space = self.address_space()?.unwrap_or(0);
                return Ok(self.module.types.ptr(space));
            }
            [b'i', digits @ ..] if let Some(bits) = decimal(digits) => match u32::try_from(bits) {
                Ok(bits @ 1..=limits::INT_BITS) => self.module.types.int(bits),
                _ => return self.unsupported(&format!("an integer has 1 to {} bits", limits::INT_BITS)),
            },
            b"void" => Type::VOID,
            b"label" => Type::LABEL,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"x86_mmx" => self.module.types.vector(Type::I64, 1),
            b"ppc_fp128" | b"x86_amx" | b"target" => return self.unsupported("no target has this type"),
            word if let Some(kind) = FloatKind::from_keyword(word) => kind.ty(),
            _ => return self.expected("a type"),
        };
        self.lexer.advance();
        Ok(ty)
    }

    fn composite_type(&mut self) -> Result<Type> {
        if self.eat(b'{') {
            return self.struct_type(false);
        }
        let is_vector = self.next().kind == Kind::Punct(b'<');
        if is_vector && self.eat(b'{') {
            let ty = self.struct_type(true)?;
            return self.expect(b'>').map(|()| ty);
        } else if self.word() == b"vscale" {
            return self.unsupported("no target has scalable vectors");
        }
        let position = self.position();
        let len: u64 = self.unsigned()?;
        self.expect_word("x")?;
        let element = self.member_type()?;
        self.expect(if is_vector { b'>' } else { b']' })?;
        match (u32::try_from(len), &self.module[element]) {
            _ if !is_vector => Ok(self.module.types.array(element, len)),
            (Ok(len @ 1..=limits::VECTOR_LANES), TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_)) => {
                Ok(self.module.types.vector(element, len))
            }
            _ => fail(
                position,
                format_args!("a vector holds 1 to {} integers, floats or pointers", limits::VECTOR_LANES),
            ),
        }
    }

    fn member_type(&mut self) -> Result<Type> {
        let position = self.position();
        let ty = self.ty()?;
        match self.module[ty] {
            TypeData::Void | TypeData::Function(_) | TypeData::Label | TypeData::Metadata | TypeData::Token => {
                fail(position, format_args!("`{}` cannot be a member of another type", self.module.show(ty)))
            }
            _ => Ok(ty),
        }
    }

    fn struct_type(&mut self, packed: bool) -> Result<Type> {
        let mut fields = SmallVec::<[Type; 8]>::new();
        self.list(b'}', |reader| reader.member_type().map(|field| fields.push(field)))?;
        Ok(self.module.types.structure(&fields, packed))
    }

    fn function_type(&mut self, ret: Type) -> Result<Type> {
        let (position, mut params) = (self.position(), SmallVec::<[Type; 8]>::new());
        self.expect(b'(')?;
        let variadic = self.parameter_list(|reader| reader.ty().map(|param| params.push(param)))?;
        if params.iter().chain([&ret]).any(|&ty| self.module.types.as_function(ty).is_some()) {
            return fail(position, "a function cannot take or return a function, only a pointer to one");
        }
        self.types.pointee = None;
        Ok(self.module.types.function(ret, &params, variadic))
    }

    /// Reads through the closing bracket, and says whether the list ends in `...`.
    pub(super) fn parameter_list(&mut self, mut parameter: impl FnMut(&mut Self) -> Result<()>) -> Result<bool> {
        let mut variadic = false;
        self.list(b')', |reader| {
            variadic = reader.eat_word("...");
            match variadic {
                false => parameter(reader),
                true if reader.at(b')') => Ok(()),
                true => reader.expected("`)` after `...`"),
            }
        })?;
        Ok(variadic)
    }
}
