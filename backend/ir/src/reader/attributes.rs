//! Attributes of parameters, results and functions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Kind, Reader, Result, fail};
use crate::*;

/// Attribute groups are defined after their uses, so until the end a [`Signature`] is an index into `drafts`.
#[derive(Default)]
pub(super) struct Pending {
    pub drafts: Interner<Signature, Draft>,
    pub groups: FxHashMap<u32, WrittenAttrs>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Draft {
    pub convention: Convention,
    pub ret: Param,
    pub params: SmallVec<[Param; 6]>,
    pub variadic_from: Option<u32>,
    pub attrs: WrittenAttrs,
}

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct WrittenAttrs {
    pub own: FnAttrs,
    pub align: Option<Align>,
    pub groups: SmallVec<[u32; 2]>,
}

/// Function attributes that make no difference to the backend.
const IGNORED: &[&str] = &[
    "allockind",
    "allocsize",
    "builtin",
    "convergent",
    "coro_elide_safe",
    "coro_only_destroy_when_complete",
    "denormal_fpenv",
    "disable_sanitizer_instrumentation",
    "fn_ret_thunk_extern",
    "hybrid_patchable",
    "inaccessiblemem_or_argmemonly",
    "inaccessiblememonly",
    "inlinehint",
    "jumptable",
    "mustprogress",
    "nocallback",
    "nocf_check",
    "nocreateundeforpoison",
    "nodivergencesource",
    "noduplicate",
    "nofree",
    "nomerge",
    "nonlazybind",
    "nooutline",
    "noprofile",
    "nosanitize_bounds",
    "nosanitize_coverage",
    "nosync",
    "optdebug",
    "optforfuzzing",
    "presplitcoroutine",
    "safestack",
    "sanitize_address",
    "sanitize_alloc_token",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_numerical_stability",
    "sanitize_realtime",
    "sanitize_realtime_blocking",
    "sanitize_thread",
    "sanitize_type",
    "shadowcallstack",
    "skipprofile",
    "speculatable",
    "speculative_load_hardening",
    "vscale_range",
];

fn param_flag(word: &[u8]) -> Option<ParamFlags> {
    Some(match word {
        b"noundef" => ParamFlags::NOUNDEF,
        b"nonnull" => ParamFlags::NONNULL,
        b"noalias" => ParamFlags::NOALIAS,
        b"signext" => ParamFlags::SIGNEXT,
        b"zeroext" => ParamFlags::ZEROEXT,
        b"noext" => ParamFlags::NOEXT,
        b"inreg" => ParamFlags::INREG,
        b"nest" => ParamFlags::NEST,
        b"byval" => ParamFlags::BYVAL,
        b"sret" => ParamFlags::SRET,
        b"byref" => ParamFlags::BYREF,
        b"inalloca" => ParamFlags::INALLOCA,
        b"elementtype" => ParamFlags::ELEMENTTYPE,
        b"returned" => ParamFlags::RETURNED,
        b"readonly" => ParamFlags::READONLY,
        b"immarg" => ParamFlags::IMMARG,
        b"swiftself" => ParamFlags::SWIFTSELF,
        b"swifterror" => ParamFlags::SWIFTERROR,
        b"swiftasync" => ParamFlags::SWIFTASYNC,
        b"allocalign"
        | b"allocptr"
        | b"captures"
        | b"dead_on_return"
        | b"dead_on_unwind"
        | b"dereferenceable"
        | b"dereferenceable_or_null"
        | b"initializes"
        | b"nocapture"
        | b"nofpclass"
        | b"nofree"
        | b"range"
        | b"readnone"
        | b"writable"
        | b"writeonly" => ParamFlags::empty(),
        _ => return None,
    })
}

fn function_flag(word: &[u8]) -> Option<FnFlags> {
    let mut flags = FnFlags::all().iter_names();
    flags.find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(word)).map(|(_, flag)| flag)
}

impl Reader<'_> {
    pub(super) fn convention(&mut self) -> Result<Convention> {
        match self.word() {
            [b'c', b'c', digits @ ..]
                if let Some(number) = super::decimal(digits).and_then(|number| number.try_into().ok()) =>
            {
                self.next();
                Ok(Convention(number))
            }
            b"cc" => {
                self.next();
                self.unsigned().map(Convention)
            }
            [.., b'c', b'c'] => {
                self.expect_keyword(Convention::from_keyword, "a calling convention of a supported target")
            }
            _ => Ok(Convention::C),
        }
    }

    /// A type and the attributes after it, and what it points to if it is a typed pointer.
    pub(super) fn parameter(&mut self) -> Result<(Param, Option<Type>)> {
        let ty = self.ty()?;
        let pointee = self.types.pointee;
        Ok((self.param_attrs(ty, pointee)?, pointee))
    }

    pub(super) fn param_attrs(&mut self, ty: Type, pointee: Option<Type>) -> Result<Param> {
        let mut param = Param::new(ty);
        loop {
            let token = self.lexer.token;
            if token.kind == Kind::String {
                self.string_attribute()?;
            } else if token.kind != Kind::Word {
                return Ok(param);
            } else if self.eat_word("align") {
                param.align = if self.at(b'(') { self.parenthesized(Self::alignment) } else { self.alignment() }?;
            } else if let Some(flag) = self.keyword(param_flag) {
                param.flags |= flag;
                if !flag.intersects(ParamFlags::WITH_POINTEE) {
                    self.skip_arguments()?;
                } else if self.at(b'(') {
                    param.pointee = Some(self.parenthesized(Self::ty)?);
                } else if pointee.is_some() {
                    param.pointee = pointee;
                } else {
                    return fail(token.position, format_args!("{token} on an opaque pointer needs a type in brackets"));
                }
            } else if self.eat_word("alignstack") {
                param.align_stack = self.parenthesized(Self::alignment)?;
            } else if token.text == b"preallocated" {
                return self.unsupported("it belongs to a Windows ABI");
            } else {
                return Ok(param);
            }
        }
    }

    fn skip_arguments(&mut self) -> Result<()> {
        if self.at(b'(') { self.skip_group() } else { Ok(()) }
    }

    fn string_attribute(&mut self) -> Result<(Name, Name)> {
        let key = self.string_name()?;
        Ok((key, if self.eat(b'=') { self.string_name()? } else { self.module.names.intern("") }))
    }

    /// `attributes #0 = { ... }`, after the keyword.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let Some(number) = self.lexer.token.number().filter(|_| self.kind() == Kind::Hash) else {
            return self.expected("the number of an attribute group");
        };
        self.next();
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut attrs = self.attributes.groups.remove(&number).unwrap_or_default();
        self.function_attrs(&mut attrs)?;
        self.attributes.groups.insert(number, attrs);
        if self.eat(b'}') { Ok(()) } else { self.expected("a function attribute or `}`") }
    }

    pub(super) fn function_attrs(&mut self, attrs: &mut WrittenAttrs) -> Result<()> {
        loop {
            match self.kind() {
                Kind::Hash if let Some(number) = self.lexer.token.number() => {
                    attrs.groups.push(number);
                    self.lexer.advance();
                }
                Kind::String => attrs.own.strings.push(self.string_attribute()?),
                Kind::Word if self.function_attr(attrs)? => {}
                _ => return Ok(()),
            }
        }
    }

    fn function_attr(&mut self, attrs: &mut WrittenAttrs) -> Result<bool> {
        let memory = &mut attrs.own.memory;
        match self.word() {
            // These commonly start the line after a call.
            b"br" | b"call" | b"tail" | b"store" | b"ret" | b"unreachable" | b"declare" | b"define" | b"to" => {
                return Ok(false);
            }
            b"readnone" => (memory.reads, memory.writes) = (false, false),
            b"readonly" => memory.writes = false,
            b"writeonly" => memory.reads = false,
            b"argmemonly" => memory.arguments_only = true,
            b"memory" => return self.memory_effects().map(|effects| *memory = effects).map(|()| true),
            word @ (b"align" | b"alignstack") => {
                self.next();
                self.eat(b'=');
                let align = if self.at(b'(') { self.parenthesized(Self::alignment) } else { self.alignment() }?;
                *(if word == b"align" { &mut attrs.align } else { &mut attrs.own.align_stack }) = align;
                return Ok(true);
            }
            word if let Some(flag) = function_flag(word) => attrs.own.flags |= flag,
            word if IGNORED.iter().any(|ignored| ignored.as_bytes() == word) => {}
            _ => return Ok(false),
        }
        self.next();
        self.skip_arguments().map(|()| true)
    }

    /// `memory(read, argmem: write)`
    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let mut effects = MemoryEffects { reads: false, writes: false, arguments_only: true };
        self.next();
        self.expect(b'(')?;
        self.list(b')', |reader| {
            let of_arguments = reader.kind() == Kind::Label && reader.next().text == b"argmem";
            let access =
                |word: &[u8]| [&b"none"[..], b"read", b"write", b"readwrite"].iter().position(|known| *known == word);
            let access = reader.expect_keyword(access, "`none`, `read`, `write` or `readwrite`")?;
            effects.reads |= access & 1 != 0;
            effects.writes |= access & 2 != 0;
            effects.arguments_only &= of_arguments || access == 0;
            Ok(())
        })?;
        Ok(effects)
    }
}
