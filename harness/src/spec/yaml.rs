//! YAML as a tree of source text with places.
//!
//! No scalar is given a type here: only its reader knows whether `0123` or `n` is a number, hex digits or a name.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::Text;
use crate::problem::{Position, Problem, Source, Span};

const MAX_DEPTH: usize = 64;
/// The most values in a spec once its aliases are expanded. Each 16 bytes of a long scalar count as one.
const MAX_VALUES: usize = 2_000_000;

#[derive(Clone)]
pub(super) enum Node {
    /// A key or dash with nothing after it.
    Empty(Span),
    Scalar(Text),
    List(Rc<[Node]>, Span),
    Map(Rc<[(Text, Node)]>, Span),
}

impl Node {
    pub fn span(&self) -> Span {
        match self {
            Node::Scalar(text) => text.span,
            Node::Empty(span) | Node::List(_, span) | Node::Map(_, span) => *span,
        }
    }

    pub fn unexpected(&self, wanted: &str) -> Problem {
        let found = match self {
            Node::Empty(_) => "an empty value".to_owned(),
            Node::Scalar(text) if text.as_str().len() > 60 => format!("`{:.60}...`", text.as_str()),
            Node::Scalar(text) => format!("`{text}`"),
            Node::List(..) => "a list".to_owned(),
            Node::Map(..) => "a mapping".to_owned(),
        };
        Problem::at(self.span(), format!("expected {wanted}, found {found}"))
    }

    pub fn text(&self) -> Result<Text, Problem> {
        if let Node::Scalar(text) = self { Ok(text.clone()) } else { Err(self.unexpected("a single value")) }
    }

    pub fn list(&self) -> Result<&[Node], Problem> {
        if let Node::List(items, _) = self { Ok(items) } else { Err(self.unexpected("a list")) }
    }

    pub fn entries(&self) -> Result<&[(Text, Node)], Problem> {
        if let Node::Map(entries, _) = self { Ok(entries) } else { Err(self.unexpected("a mapping")) }
    }

    /// The items of a list, which must have some, or else this node alone.
    pub fn one_or_more(&self) -> Result<&[Node], Problem> {
        match self {
            Node::List(items, span) if items.is_empty() => Err(Problem::at(*span, "this list is empty")),
            Node::List(items, _) => Ok(items),
            _ => Ok(std::slice::from_ref(self)),
        }
    }

    /// The scalars of a list, or this scalar alone.
    pub fn texts(&self) -> Result<Vec<Text>, Problem> {
        self.list().unwrap_or(std::slice::from_ref(self)).iter().map(Node::text).collect()
    }
}

/// Parses the one document of a file, with aliases and merge keys resolved.
pub(super) fn parse(source: &Source) -> Result<Node, Problem> {
    // The parser scans a whole `{...}` or `[...]` into memory before it gives the first value.
    if source.text.bytes().filter(|&byte| byte == b',').count() > MAX_VALUES {
        return Err(too_many(Span::default()));
    }
    let mut tree = Tree { parser: Parser::new_from_str(source.body()), anchors: FxHashMap::default(), values: 0 };
    let mut root = None;
    loop {
        if let (Event::StreamEnd, span) = tree.next()? {
            return root.ok_or_else(|| Problem::at(span, "the spec is empty; it needs `program` and `cases`"));
        }
        if matches!(
            tree.parser.peek(),
            Some(Ok((Event::Scalar(..) | Event::MappingStart(..) | Event::SequenceStart(..), _)))
        ) {
            match tree.node(0)? {
                None | Some((Node::Empty(_), _)) => {}
                Some((node, _)) if root.is_some() => {
                    return Err(Problem::at(node.span(), "a second document starts here; a file holds one spec"));
                }
                Some((node, _)) => root = Some(node),
            }
        }
    }
}

struct Tree<'a> {
    parser: Parser<'a, saphyr_parser::StrInput<'a>>,
    /// Each anchor's node, how many values it expands to, and its height.
    anchors: FxHashMap<usize, (Node, usize, usize)>,
    values: usize,
}

fn too_many(span: Span) -> Problem {
    Problem::at(span, format!("the spec expands to more than the limit of {MAX_VALUES} values"))
}

fn position(marker: &Marker) -> Position {
    Position { line: marker.line() as u32, column: marker.col() as u32 }
}

impl<'a> Tree<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Problem> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, Span { start: position(&span.start), end: position(&span.end) })),
            Some(Err(error)) => {
                let start = position(error.marker());
                Err(Problem::at(Span { start, end: start }, format!("invalid YAML: {}", error.info())))
            }
            None => Ok((Event::StreamEnd, Span::default())),
        }
    }

    /// The next node and its height, or `None` at the end of the enclosing collection.
    fn node(&mut self, depth: usize) -> Result<Option<(Node, usize)>, Problem> {
        let (event, span) = self.next()?;
        let too_deep = || Problem::at(span, format!("nested deeper than the limit of {MAX_DEPTH} levels"));
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let before = self.values;
        let (node, height, anchor, tag) = match event {
            Event::Alias(id) => {
                let found = self.anchors.get(&id).cloned();
                let (node, values, height) = found.ok_or_else(|| Problem::at(span, "this alias refers to itself"))?;
                self.values += values;
                (node, height, 0, None)
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, tag) if text.is_empty() => {
                (Node::Empty(span), 0, anchor, tag)
            }
            Event::Scalar(text, style, anchor, tag) => {
                // The parser's span of a quoted scalar runs on over any comment.
                let closed = Position { column: span.start.column + text.chars().count() as u32 + 2, ..span.start };
                let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
                let span = if is_quoted { Span { end: closed.min(span.end), ..span } } else { span };
                self.values += text.len() / 16;
                (Node::Scalar(Text { text: text.as_ref().into(), span }), 0, anchor, tag)
            }
            Event::SequenceStart(anchor, tag) => {
                let (items, height) = self.children(depth)?;
                (Node::List(items.into(), span), height, anchor, tag)
            }
            Event::MappingStart(anchor, tag) => {
                let (items, height) = self.children(depth)?;
                (mapping(&items, span)?, height, anchor, tag)
            }
            _ => return Ok(None),
        };
        self.values += 1;
        if depth + height > MAX_DEPTH {
            return Err(too_deep());
        }
        if self.values > MAX_VALUES {
            return Err(too_many(span));
        }
        if tag.is_some_and(|tag| !tag.is_yaml_core_schema() || tag.suffix == "binary") {
            return Err(Problem::at(span, "this tag has no meaning in a spec"));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), self.values - before, height));
        }
        Ok(Some((node, height)))
    }

    fn children(&mut self, depth: usize) -> Result<(Vec<Node>, usize), Problem> {
        let (mut items, mut height) = (Vec::new(), 0);
        while let Some((node, below)) = self.node(depth + 1)? {
            items.push(node);
            height = height.max(below + 1);
        }
        Ok((items, height))
    }
}

/// Pairs keys with values. A key that is written out wins over a merged one.
fn mapping(items: &[Node], span: Span) -> Result<Node, Problem> {
    let mut entries = Vec::with_capacity(items.len() / 2);
    let mut merged: &[Node] = &[];
    let mut seen = FxHashSet::default();
    for pair in items.chunks_exact(2) {
        let Node::Scalar(key) = &pair[0] else { return Err(pair[0].unexpected("a key")) };
        if !seen.insert(key.as_str()) {
            return Err(key.problem(format!("duplicate key `{key}`")));
        }
        match &pair[1] {
            Node::Empty(_) => return Err(key.problem(format!("`{key}` has an empty value"))),
            value if key.as_str() == "<<" => merged = value.one_or_more()?,
            value => entries.push((key.clone(), value.clone())),
        }
    }
    for map in merged {
        entries.extend(map.entries()?.iter().filter(|(key, _)| seen.insert(key.as_str())).cloned());
    }
    let span = if let [first, ..] = items { first.span() } else { span };
    Ok(Node::Map(entries.into(), span))
}
