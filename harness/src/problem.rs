//! Messages that point at a place in a user's file.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

/// The most bytes of a line that are quoted on each side of a place.
const CONTEXT: usize = 400;

/// A line, from 1, and a column in characters, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A stretch of a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

/// A text file, kept so that messages can quote it.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// For each character of several bytes, how many characters and how many bytes there are up to its end.
    wide_characters: OnceLock<Vec<(usize, usize)>>,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Source {
        Source { path: path.into(), text: text.into(), line_starts: OnceLock::new(), wide_characters: OnceLock::new() }
    }

    /// The text without its byte-order mark. Positions count from here.
    pub(crate) fn body(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }

    /// Where a span lies in `text`.
    pub(crate) fn range(&self, span: Span) -> Range<usize> {
        self.offset(span.start)..self.offset(span.end)
    }

    /// This must not walk the line: a generated spec may be one line of many megabytes.
    fn offset(&self, at: Position) -> usize {
        let wide = self.wide_characters.get_or_init(|| {
            let wide = self.text.char_indices().enumerate().filter(|(_, (_, c))| !c.is_ascii());
            [(0, 0)].into_iter().chain(wide.map(|(index, (byte, c))| (index + 1, byte + c.len_utf8()))).collect()
        });
        let line = self.line(at.line);
        let (characters, bytes) = wide[wide.partition_point(|&(_, bytes)| bytes <= line.start) - 1];
        let wanted = characters + (line.start - bytes) + at.column as usize;
        let (characters, bytes) = wide[wide.partition_point(|&(characters, _)| characters <= wanted) - 1];
        line.end.min(bytes + (wanted - characters))
    }

    /// Where a line lies in `text`, without its ending.
    pub(crate) fn line(&self, number: u32) -> Range<usize> {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices(['\n', '\r']).map(|(i, _)| i + 1);
            let starts = breaks.filter(|&next| !self.text[next - 1..].starts_with("\r\n"));
            std::iter::once(self.text.len() - self.body().len()).chain(starts).collect()
        });
        let start = starts.get(number.saturating_sub(1) as usize).copied().unwrap_or(self.text.len());
        let end = starts.get(number as usize).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\n', '\r']).len()
    }
}

/// Reads a file, unless it holds more than `limit` bytes.
pub(crate) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    spillc::files::read(path, limit).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Reads a text file, unless it holds more than `limit` bytes.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String, String> {
    String::from_utf8(read_file(path, limit)?).map_err(|error| {
        let line = 1 + error.as_bytes()[..error.utf8_error().valid_up_to()].iter().filter(|&&b| b == b'\n').count();
        format!("{}:{line}: this is not UTF-8 text; save the file as UTF-8", path.display())
    })
}

/// Something that went wrong, in the user's terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    /// The place in the spec that it concerns.
    pub span: Option<Span>,
    /// Further paragraphs: a compiler's output, a backtrace, advice.
    pub notes: Vec<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Problem {
        Problem { message: message.into(), span: None, notes: Vec::new() }
    }

    pub fn at(span: Span, message: impl Into<String>) -> Problem {
        Problem::new(message).or_at(span)
    }

    /// Gives the problem a place, unless it has one.
    pub fn or_at(mut self, span: Span) -> Problem {
        self.span.get_or_insert(span);
        self
    }

    /// Adds a note, unless it is blank.
    pub fn note(mut self, note: impl AsRef<str>) -> Problem {
        let note = note.as_ref().trim_end();
        self.notes.extend((!note.is_empty()).then(|| note.to_owned()));
        self
    }

    /// Whether the message or a note holds `text`.
    pub fn mentions(&self, text: &str) -> bool {
        self.message.contains(text) || self.notes.iter().any(|note| note.contains(text))
    }

    /// The message with its line of `source` quoted and underlined.
    pub fn render(&self, source: Option<&Source>) -> String {
        let mut group = Level::ERROR.primary_title(&self.message).elements(None::<annotate_snippets::Padding>);
        if let (Some(source), Some(span)) = (source, self.span) {
            let (line, marked) = (source.line(span.start.line), source.range(span));
            let (path, number) = (source.path.to_string_lossy(), span.start.line.max(1) as usize);
            let start = source.text.floor_char_boundary(marked.start.saturating_sub(CONTEXT)).max(line.start);
            let end = source.text.floor_char_boundary(marked.start + CONTEXT).min(line.end);
            let marked = marked.start - start..marked.end.clamp(marked.start, end) - start;
            let snippet = Snippet::source(&source.text[start..end]).line_start(number);
            let snippet = snippet.annotation(AnnotationKind::Primary.span(marked));
            group = if start == line.start {
                group.element(snippet.path(path))
            } else {
                group
                    .element(Origin::path(path).line(number).char_column(span.start.column as usize + 1))
                    .element(snippet)
            };
        }
        let mut text = Renderer::plain().render(&[group]);
        for line in self.notes.iter().flat_map(|note| note.lines()) {
            text.push_str("\n  ");
            // Notes quote compilers and guests, whose escape codes must not reach a terminal.
            text.extend(line.chars().map(|c| if c.is_control() && c != '\t' { '\u{fffd}' } else { c }));
        }
        text
    }
}

impl From<String> for Problem {
    fn from(message: String) -> Problem {
        Problem::new(message)
    }
}

/// As in `1 case` and `2 cases`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "; did you mean `x`?" for the candidate nearest to a misspelt `word`, or nothing.
pub(crate) fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let lower = word.to_lowercase();
    let near = candidates.into_iter().filter(|known| known.len().abs_diff(word.len()) <= 3 && known.len() < 200);
    let scored = near.map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known));
    let best = scored.filter(|&(distance, _)| distance <= 1 + word.len() / 5).min();
    best.map_or_else(String::new, |(_, known)| format!("; did you mean `{known}`?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let source = Source::new("s.yaml", "\u{feff}aé大b\r\n\r\n👩xü\nend");
        for (line, text) in (1..).zip(source.body().lines()) {
            for (column, (byte, _)) in (0..).zip(text.char_indices().chain([(text.len(), ' '); 2])) {
                assert_eq!(
                    &source.text[source.offset(Position { line, column })..source.line(line).end],
                    &text[byte..]
                );
            }
        }
    }

    #[test]
    fn a_long_line_is_quoted_around_the_place() {
        let source = Source::new("s.yaml", format!("{0}here{0}", "é ".repeat(50_000)));
        let [start, end] = [100_000, 100_004].map(|column| Position { line: 1, column });
        let text = Problem::at(Span { start, end }, "wrong").render(Some(&source));
        assert!(text.contains("s.yaml:1:100001") && text.contains(" hereé") && text.len() < 1000, "{text}");
    }
}
