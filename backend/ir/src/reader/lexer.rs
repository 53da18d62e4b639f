//! Splits the text into tokens. It never fails: what it cannot read becomes a token that nothing expects.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3, memmem};

use crate::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a type such as `i32`, or `...`.
    Word,
    Number,
    String,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name` or `!7`
    Metadata,
    /// `#7` or `#dbg_value`
    Hash,
    /// Any other single byte.
    Punct(u8),
    UnclosedString,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub quoted: bool,
    /// Without sigil, quotes or colon.
    pub text: &'a [u8],
    pub position: Position,
}

impl<'a> Token<'a> {
    /// The number of `%7`, `@7`, `!7`, `#7` or `7:`.
    #[inline]
    pub fn number(&self) -> Option<u32> {
        if self.quoted { None } else { decimal(self.text)?.try_into().ok() }
    }

    /// The text with `\\` and `\7F` replaced.
    pub fn unescaped(&self) -> Cow<'a, [u8]> {
        if !self.quoted || !self.text.contains(&b'\\') {
            return self.text.into();
        }
        let hex = |digit: &u8| char::from(*digit).to_digit(16);
        let mut bytes = Vec::with_capacity(self.text.len());
        let mut rest = self.text;
        while let [first, tail @ ..] = rest {
            let (byte, tail) = match (first, tail) {
                (b'\\', [b'\\', tail @ ..]) => (b'\\', tail),
                (b'\\', [high, low, tail @ ..]) if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                    ((high << 4 | low) as u8, tail)
                }
                _ => (*first, tail),
            };
            bytes.push(byte);
            rest = tail;
        }
        bytes.into()
    }
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (before, after) = match self.kind {
            Kind::End => return f.write_str("the end of the file"),
            Kind::UnclosedString => return f.write_str("a string that never ends"),
            Kind::Punct(byte) if byte.is_ascii_graphic() => return write!(f, "`{}`", char::from(byte)),
            Kind::Punct(byte) => return write!(f, "the byte {byte:#04x}"),
            Kind::Word | Kind::Number => ("", ""),
            Kind::String => ("\"", "\""),
            Kind::Label => ("", ":"),
            Kind::Local => ("%", ""),
            Kind::Global => ("@", ""),
            Kind::Comdat => ("$", ""),
            Kind::Metadata => ("!", ""),
            Kind::Hash => ("#", ""),
        };
        let shown = &self.text[..self.text.len().min(200)];
        write!(f, "`{before}{}{after}`", shown.escape_ascii())
    }
}

/// The value of 1 to 19 decimal digits.
#[inline]
pub(super) fn decimal(text: &[u8]) -> Option<u64> {
    if text.is_empty() || text.len() > 19 {
        return None;
    }
    text.iter().try_fold(0, |value, digit| digit.is_ascii_digit().then(|| value * 10 + u64::from(digit - b'0')))
}

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

/// A place to resume reading from.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    offset: u32,
    line: u32,
    line_start: u32,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    /// Just past `token`.
    offset: usize,
    line: u32,
    line_start: usize,
    pub token: Token<'a>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self::resume(text, Mark { offset: 0, line: 1, line_start: 0 })
    }

    pub fn resume(text: &'a [u8], Mark { offset, line, line_start }: Mark) -> Self {
        let token = Token { kind: Kind::End, quoted: false, text: &[], position: Position::default() };
        let mut lexer = Self { text, offset: offset as usize, line, line_start: line_start as usize, token };
        lexer.advance();
        lexer
    }

    /// The place after the current token.
    pub fn mark(&self) -> Mark {
        Mark { offset: self.offset as u32, line: self.line, line_start: self.line_start as u32 }
    }

    pub fn advance(&mut self) {
        let text = self.text;
        let mut start = self.offset;
        let first = loop {
            match text.get(start) {
                Some(b' ' | b'\t' | b'\r') => start += 1,
                Some(b'\n') => {
                    start += 1;
                    self.line += 1;
                    self.line_start = start;
                }
                Some(b';') => start += memchr2(b'\n', b'\r', &text[start..]).unwrap_or(text.len() - start),
                Some(b'/') if let Some(end) = self.block_comment(start) => start = end,
                other => break other.copied(),
            }
        };
        self.token.position = Position { line: self.line, column: (start - self.line_start) as u32 + 1 };
        self.token.quoted = false;
        self.token.kind = match first {
            None => self.take(Kind::End, start, start),
            Some(b'%') => self.name(Kind::Local, start),
            Some(b'@') => self.name(Kind::Global, start),
            Some(b'!') if text.get(start + 1) != Some(&b'"') => self.name(Kind::Metadata, start),
            Some(b'#') => self.name(Kind::Hash, start),
            Some(b'$') => self.comdat_or_label(start),
            Some(b'"') => {
                let kind = self.quoted(Kind::String, start);
                self.or_label(kind)
            }
            Some(b'0'..=b'9' | b'-' | b'+') => self.number(start),
            Some(byte) if IN_WORD[usize::from(byte)] => {
                self.take(Kind::Word, start, self.word_end(start + 1));
                self.or_label(Kind::Word)
            }
            Some(byte) => self.take(Kind::Punct(byte), start, start + 1),
        };
    }

    #[inline(always)]
    fn take(&mut self, kind: Kind, start: usize, end: usize) -> Kind {
        self.token.text = &self.text[start..end];
        self.offset = end;
        kind
    }

    #[inline(always)]
    fn word_end(&self, mut end: usize) -> usize {
        while end < self.text.len() && IN_WORD[self.text[end] as usize] {
            end += 1;
        }
        end
    }

    #[inline(always)]
    fn or_label(&mut self, kind: Kind) -> Kind {
        let is_label = self.text.get(self.offset) == Some(&b':');
        self.offset += usize::from(is_label);
        if is_label { Kind::Label } else { kind }
    }

    #[inline(always)]
    fn name(&mut self, kind: Kind, sigil: usize) -> Kind {
        match self.word_end(sigil + 1) {
            end if end > sigil + 1 => self.take(kind, sigil + 1, end),
            end if self.text.get(end) == Some(&b'"') => self.quoted(kind, end),
            end => self.take(Kind::Punct(self.text[sigil]), sigil, end),
        }
    }

    fn comdat_or_label(&mut self, start: usize) -> Kind {
        self.take(Kind::Word, start, self.word_end(start));
        if self.or_label(Kind::Word) == Kind::Label { Kind::Label } else { self.name(Kind::Comdat, start) }
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> Kind {
        let mut end = self.word_end(start + 1);
        if self.text.get(end) == Some(&b'+') {
            end = self.word_end(end + 1);
        }
        self.take(Kind::Number, start, end);
        self.or_label(Kind::Number)
    }

    fn quoted(&mut self, kind: Kind, quote: usize) -> Kind {
        let start = quote + 1;
        let Some(len) = memchr(b'"', &self.text[start..]) else {
            return self.take(Kind::UnclosedString, start, self.text.len());
        };
        self.count_lines(start, start + len);
        self.token.quoted = true;
        self.take(kind, start, start + len);
        self.offset += 1;
        kind
    }

    #[cold]
    fn block_comment(&mut self, start: usize) -> Option<usize> {
        let inside = self.text[start..].strip_prefix(b"/*")?;
        let end = start + 4 + memmem::find(inside, b"*/")?;
        self.count_lines(start, end);
        Some(end)
    }

    fn count_lines(&mut self, start: usize, end: usize) {
        for newline in memchr::memchr_iter(b'\n', &self.text[start..end]) {
            self.line += 1;
            self.line_start = start + newline + 1;
        }
    }

    /// Skips from the opening bracket that is the current token past its partner, and says whether there is one.
    pub fn skip_group(&mut self, open: u8, close: u8) -> bool {
        if let Some(len) = self.group_on_line(open, close) {
            self.offset += len;
            self.advance();
            return true;
        }
        let mut depth = 0usize;
        loop {
            match self.token.kind {
                Kind::Punct(byte) if byte == open => depth += 1,
                Kind::Punct(byte) if byte == close => depth -= 1,
                Kind::End | Kind::Punct(b'/') => return false,
                _ => {}
            }
            self.advance();
            if depth == 0 {
                return true;
            }
        }
    }

    /// Debug metadata is most of some files, so a group without line breaks or comments is skipped without tokens.
    fn group_on_line(&self, open: u8, close: u8) -> Option<usize> {
        let rest = &self.text[self.offset..];
        let (mut len, mut depth) = (0, 1usize);
        while depth > 0 {
            len += memchr3(open, close, b'"', &rest[len..])? + 1;
            match rest[len - 1] {
                b'"' => len += memchr(b'"', &rest[len..])? + 1,
                byte if byte == open => depth += 1,
                _ => depth -= 1,
            }
        }
        memchr2(b'\n', b';', &rest[..len]).is_none().then_some(len)
    }
}
