//! Metadata. Definitions are skipped, and only their places noted; the few that matter are read at the end.

use rustc_hash::FxHashMap;

use super::lexer::Mark;
use super::{Kind, Lexer, Reader, Result, decimal};
use crate::*;

#[derive(Default)]
pub(super) struct Pending {
    /// The comma before an instruction's first attachment has been taken.
    pub after_comma: bool,
    /// Where each numbered node starts. Those that are not numbered consecutively go in `scattered`.
    nodes: Vec<Mark>,
    scattered: FxHashMap<u32, Mark>,
    module_flags: Option<Mark>,
    /// The `!dbg` and `!prof` attachments of all functions, and how many there were at the end of each.
    attachments: Vec<(Inst, Attachment, u32)>,
    functions: Vec<(Global, usize)>,
    /// The node that each stand-in for a metadata argument names.
    arguments: FxHashMap<Name, u32>,
}

#[derive(Clone, Copy)]
enum Attachment {
    Location,
    Profile,
}

impl Pending {
    pub fn end_function(&mut self, global: Global) {
        self.functions.push((global, self.attachments.len()));
    }
}

/// Reads nodes again by number. Whatever is missing or malformed reads as absent.
struct Nodes<'a, 'p> {
    text: &'a [u8],
    pending: &'p Pending,
}

impl<'a> Nodes<'a, '_> {
    fn node(&self, number: u32) -> Option<Lexer<'a>> {
        let mark = self.pending.nodes.get(number as usize).or_else(|| self.pending.scattered.get(&number))?;
        Some(Lexer::resume(self.text, *mark))
    }

    /// The numbers, strings and references of a flat tuple.
    fn tuple(mut lexer: Lexer<'a>) -> impl Iterator<Item = super::Token<'a>> {
        let tokens = std::iter::repeat_with(move || {
            lexer.advance();
            lexer.token
        });
        let inside = tokens.take_while(|token| !matches!(token.kind, Kind::Punct(b'}' | b')') | Kind::End));
        inside.filter(|token| matches!(token.kind, Kind::Number | Kind::String | Kind::Metadata))
    }

    /// Moves on to the value of the field `name`.
    fn field(lexer: &mut Lexer<'a>, name: &[u8]) -> Option<super::Token<'a>> {
        while !matches!(lexer.token.kind, Kind::Punct(b')' | b'=') | Kind::End) {
            let found = lexer.token.kind == Kind::Label && lexer.token.text == name;
            lexer.advance();
            if found {
                return Some(lexer.token);
            }
        }
        None
    }

    fn line_and_scope(&self, location: u32) -> Option<(u32, u32)> {
        let mut lexer = self.node(location)?;
        Some((Self::field(&mut lexer, b"line")?.number()?, Self::field(&mut lexer, b"scope")?.number()?))
    }

    fn file(&self, scope: u32, names: &mut Names) -> Option<Name> {
        let file = Self::field(&mut self.node(scope)?, b"file")?.number()?;
        let name = Self::field(&mut self.node(file)?, b"filename")?.unescaped();
        Some(names.intern(&String::from_utf8_lossy(&name)))
    }

    fn branch_weights(&self, node: u32, count: usize) -> Option<Vec<u32>> {
        let mut tokens = Self::tuple(self.node(node)?);
        tokens.next().filter(|kind| kind.text == b"branch_weights")?;
        // Weights are unsigned, but are printed as signed.
        let weight = |text: &[u8]| Some(std::str::from_utf8(text).ok()?.parse::<i64>().ok()? as u32);
        let numbers = tokens.filter(|token| token.kind == Kind::Number).take(count + 1);
        numbers.map(|token| weight(token.text)).collect::<Option<Vec<_>>>().filter(|weights| weights.len() == count)
    }

    fn module_flags(&self) -> ModuleFlags {
        let mut flags = ModuleFlags::default();
        let list = self.pending.module_flags.into_iter().flat_map(|mark| Self::tuple(Lexer::resume(self.text, mark)));
        for node in list.filter_map(|entry| self.node(entry.number()?)) {
            let mut tokens = Self::tuple(node).skip(1);
            let level = |token: Option<super::Token>| {
                token.and_then(|token| decimal(token.text)).map_or(0, |level| level.min(2) as u8)
            };
            match tokens.next().map(|key| key.text) {
                Some(b"PIC Level") => flags.pic_level = level(tokens.next()),
                Some(b"PIE Level") => flags.pie_level = level(tokens.next()),
                _ => {}
            }
        }
        flags
    }
}

impl Reader<'_> {
    /// `!0 = ...` or `!name = ...`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let name = self.next();
        let (mark, pending) = (self.lexer.mark(), &mut self.metadata);
        match name.number() {
            Some(number) if number as usize == pending.nodes.len() => pending.nodes.push(mark),
            Some(number) => drop(pending.scattered.insert(number, mark)),
            None if name.text == b"llvm.module.flags" => pending.module_flags = Some(mark),
            None => {}
        }
        self.expect(b'=')?;
        self.node().map(drop)
    }

    /// Skips a node, and returns its number if it is a reference.
    #[inline]
    fn node(&mut self) -> Result<Option<u32>> {
        if self.kind() == Kind::Metadata
            && let Some(number) = self.lexer.token.number()
        {
            self.lexer.advance();
            return Ok(Some(number));
        }
        self.eat_word("distinct");
        let opens = if self.eat(b'!') { b'{' } else { self.expect_kind(Kind::Metadata, "metadata").map(|_| b'(')? };
        if self.at(opens) { self.skip_group().map(|()| None) } else { self.expect(opens).map(|()| None) }
    }

    /// Skips a node, and returns a number to find it by. One that is written in place gets a number from the far end.
    #[inline]
    fn node_number(&mut self) -> Result<u32> {
        let mark = self.lexer.mark();
        Ok(self.node()?.unwrap_or_else(|| {
            let number = u32::MAX - self.metadata.scattered.len() as u32;
            self.metadata.scattered.insert(number, mark);
            number
        }))
    }

    /// `!kind !0`
    pub(super) fn attachment(&mut self) -> Result<()> {
        self.next();
        self.node().map(drop)
    }

    #[inline]
    pub(super) fn attachments(&mut self, inst: Option<Inst>) -> Result<()> {
        while std::mem::take(&mut self.metadata.after_comma) || self.eat(b',') {
            let kind = match self.expect_kind(Kind::Metadata, "a metadata attachment")?.text {
                b"dbg" => Some(Attachment::Location),
                b"prof" => Some(Attachment::Profile),
                _ => None,
            };
            if let (Some(kind), Some(inst)) = (kind, inst) {
                let node = self.node_number()?;
                self.metadata.attachments.push((inst, kind, node));
            } else {
                self.node()?;
            }
        }
        Ok(())
    }

    pub(super) fn metadata_argument(&mut self) -> Result<Value> {
        let mut ahead = self.lexer.clone();
        ahead.advance();
        let text = if self.at(b'!') && ahead.token.kind == Kind::String {
            self.next();
            Some(self.string_name()?)
        } else if self.at(b'!') || self.kind() == Kind::Metadata {
            let node = self.node_number()?;
            let stand_in = self.module.names.intern(&format!("\0{node}"));
            self.metadata.arguments.insert(stand_in, node);
            Some(stand_in)
        } else {
            self.typed_value().map(|_| None)?
        };
        Ok(self.module.constant(Type::METADATA, ConstKind::Metadata(text)).into())
    }

    pub(super) fn resolve_metadata(&mut self) {
        let nodes = Nodes { text: self.text, pending: &self.metadata };
        let Module { flags, consts, names, globals, .. } = &mut self.module;
        *flags = nodes.module_flags();
        if !self.metadata.arguments.is_empty() {
            consts.update(|constant| {
                if let ConstKind::Metadata(text) = &mut constant.kind
                    && let Some(&node) = text.and_then(|name| self.metadata.arguments.get(&name))
                {
                    let first = nodes
                        .node(node)
                        .and_then(|node| Nodes::tuple(node).next())
                        .filter(|first| first.kind == Kind::String);
                    *text = first.map(|first| names.intern(&String::from_utf8_lossy(&first.unescaped())));
                }
            });
        }

        let mut files = FxHashMap::default();
        let mut lines = FxHashMap::default();
        let mut start = 0;
        for &(global, end) in &self.metadata.functions {
            let body =
                globals[global].as_function_mut().and_then(|function| function.body.as_mut()).expect("it was read");
            for &(inst, kind, node) in &self.metadata.attachments[std::mem::replace(&mut start, end)..end] {
                match kind {
                    Attachment::Location => {
                        body.sources.resize(body.insts.len(), None);
                        body.sources[inst.as_u32() as usize] = *lines.entry(node).or_insert_with(|| {
                            let (line, scope) = nodes.line_and_scope(node).filter(|&(line, _)| line != 0)?;
                            Some(SourceLine {
                                file: (*files.entry(scope).or_insert_with(|| nodes.file(scope, names)))?,
                                line,
                            })
                        });
                    }
                    Attachment::Profile
                        if matches!(body[inst].op, Op::CondBr { .. } | Op::Switch { .. } | Op::IndirectBr { .. }) =>
                    {
                        if let Some(weights) = nodes.branch_weights(node, body.successors(body.block_of(inst)).count())
                        {
                            let weights = body.list(&weights);
                            body.weights.push((inst, weights));
                        }
                    }
                    Attachment::Profile => {}
                }
            }
            // Locations are not shared between functions.
            lines = FxHashMap::default();
        }
    }
}
