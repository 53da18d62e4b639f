//! The reader: one pass of recursive descent over the bytes, then one over the result.
//!
//! Names may be used before they are defined. Local ones are resolved at the end of their function, named types by
//! looking ahead, and globals, attribute groups and metadata in [`finish`], since they come last in the text.

mod attributes;
mod calls;
mod constants;
mod finish;
mod function;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod types;

use std::fmt::Display;

use lexer::{Kind, Lexer, Token, decimal};

use crate::{Align, Error, Module, Name, Position, limits};

/// The error is boxed to keep results in registers.
type Result<T> = std::result::Result<T, Box<Error>>;

struct Reader<'a> {
    text: &'a [u8],
    lexer: Lexer<'a>,
    module: Module,
    depth: u32,
    types: types::NamedTypes<'a>,
    globals: globals::Pending<'a>,
    attributes: attributes::Pending,
    metadata: metadata::Pending,
    function: function::Scope<'a>,
}

/// Reads a module without verifying it.
pub(crate) fn read(text: &[u8]) -> Result<Module> {
    let start = Position { line: 1, column: 1 };
    let text = match text {
        [0xef, 0xbb, 0xbf, text @ ..] => text,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return fail(start, "this file is UTF-16; save it as UTF-8"),
        [b'B', b'C', 0xc0, 0xde, ..] => return fail(start, "this file is bitcode; turn it into text with llvm-dis"),
        _ if text.len() > limits::TEXT_BYTES => return fail(start, "the text is over the limit of 1 GiB"),
        _ => text,
    };
    let mut reader = Reader {
        text,
        lexer: Lexer::new(text),
        module: Module::default(),
        depth: 0,
        types: Default::default(),
        globals: globals::Pending::new(text),
        attributes: Default::default(),
        metadata: Default::default(),
        function: Default::default(),
    };
    while reader.kind() != Kind::End {
        reader.top_level()?;
    }
    reader.finish()
}

#[cold]
fn fail<T>(position: Position, message: impl Display) -> Result<T> {
    Err(Box::new(Error::new(position, message.to_string())))
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn kind(&self) -> Kind {
        self.lexer.token.kind
    }

    #[inline(always)]
    fn position(&self) -> Position {
        self.lexer.token.position
    }

    /// The current token if it is a word, and otherwise nothing.
    #[inline(always)]
    fn word(&self) -> &'a [u8] {
        if self.kind() == Kind::Word { self.lexer.token.text } else { &[] }
    }

    #[inline(always)]
    fn next(&mut self) -> Token<'a> {
        let token = self.lexer.token;
        self.lexer.advance();
        token
    }

    #[cold]
    fn expected<T>(&self, what: impl Display) -> Result<T> {
        fail(self.position(), format_args!("expected {what}, found {}", self.lexer.token))
    }

    #[cold]
    fn unsupported<T>(&self, what: &str) -> Result<T> {
        fail(self.position(), format_args!("{} is not supported: {what}", self.lexer.token))
    }

    #[inline(always)]
    fn at(&self, punct: u8) -> bool {
        self.kind() == Kind::Punct(punct)
    }

    #[inline(always)]
    fn eat(&mut self, punct: u8) -> bool {
        let found = self.at(punct);
        if found {
            self.lexer.advance();
        }
        found
    }

    #[inline(always)]
    fn expect(&mut self, punct: u8) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(format_args!("`{}`", char::from(punct))) }
    }

    #[inline(always)]
    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word.as_bytes();
        if found {
            self.lexer.advance();
        }
        found
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(format_args!("`{word}`")) }
    }

    #[inline(always)]
    fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.kind() == kind { Ok(self.next()) } else { self.expected(what) }
    }

    /// Takes the current word if `lookup` knows it.
    #[inline(always)]
    fn keyword<T>(&mut self, lookup: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let found = (self.kind() == Kind::Word).then(|| lookup(self.lexer.token.text))??;
        self.lexer.advance();
        Some(found)
    }

    fn expect_keyword<T>(&mut self, lookup: impl FnOnce(&'a [u8]) -> Option<T>, what: &str) -> Result<T> {
        self.keyword(lookup).map_or_else(|| self.expected(what), Ok)
    }

    /// Items separated by commas, through the bracket `close`.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.eat(close) {
                return Ok(());
            } else if !self.eat(b',') {
                return self.expected(format_args!("`,` or `{}`", char::from(close)));
            }
        }
    }

    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let value = inside(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    /// Skips a group in round or curly brackets, if one starts here.
    fn skip_group(&mut self) -> Result<()> {
        let position = self.position();
        let closed = match self.kind() {
            Kind::Punct(b'(') => self.lexer.skip_group(b'(', b')'),
            Kind::Punct(b'{') => self.lexer.skip_group(b'{', b'}'),
            _ => true,
        };
        if closed { Ok(()) } else { fail(position, "this bracket is never closed") }
    }

    /// Runs one level of a recursive rule.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return fail(self.position(), format_args!("this nests deeper than the limit of {}", limits::NESTING));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        match decimal(self.lexer.token.text).filter(|_| self.kind() == Kind::Number).map(T::try_from) {
            Some(Ok(value)) => {
                self.lexer.advance();
                Ok(value)
            }
            Some(Err(_)) => self.expected("a smaller number"),
            None => self.expected("a number"),
        }
    }

    /// The number after `align`. Old versions write 0 for none.
    fn alignment(&mut self) -> Result<Option<Align>> {
        let position = self.position();
        match self.unsigned()? {
            0 => Ok(None),
            bytes if let Some(align) = Align::new(bytes) => Ok(Some(align)),
            bytes => fail(position, format_args!("the alignment {bytes} is not a power of two of at most 2^32")),
        }
    }

    fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        let space = self.parenthesized(|reader| match reader.kind() {
            Kind::String => Ok(if reader.next().text == b"P" { reader.program_address_space() } else { 0 }),
            _ => reader.unsigned(),
        });
        space.map(Some)
    }

    fn program_address_space(&self) -> u32 {
        self.module.data_layout.as_ref().map_or(0, |layout| layout.program_address_space)
    }

    fn string(&mut self) -> Result<String> {
        let token = self.expect_kind(Kind::String, "a string")?;
        Ok(String::from_utf8_lossy(&token.unescaped()).into_owned())
    }

    /// Bytes that are not UTF-8 can only be in the assembly's strings or comments, so octal escapes keep their meaning.
    fn assembly(&mut self) -> Result<String> {
        let mut text = String::new();
        for chunk in self.expect_kind(Kind::String, "a string")?.unescaped().utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
        }
        Ok(text)
    }

    fn string_name(&mut self) -> Result<Name> {
        let token = self.expect_kind(Kind::String, "a string")?;
        self.intern(&token)
    }

    /// The text of a string or of a symbol's name, without the `\01` that turns mangling off.
    fn intern(&mut self, token: &Token) -> Result<Name> {
        match std::str::from_utf8(&token.unescaped()) {
            Ok(text) => Ok(self.module.names.intern(text.strip_prefix('\u{1}').unwrap_or(text))),
            Err(_) => fail(token.position, format_args!("{token} is not supported: it is not UTF-8")),
        }
    }
}
