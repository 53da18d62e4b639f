//! The spec language: what to build, how to call it and what to expect.
//!
//! A spec is read without knowing the target or the program, so values stay source [`Text`] until the judge knows
//! their types.

mod keys;
pub(crate) mod number;
mod read;
mod read_expect;
mod read_memory;
mod yaml;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spillcheck_machine::{FaultKind, Target};

pub use self::keys::json_schema;
use crate::build::{Family, Level, Version};
use crate::problem::{self, Problem, Source, Span};

const MAX_SPEC_BYTES: u64 = 16 << 20;

/// A scalar as it was written, and where.
#[derive(Clone, Debug)]
pub struct Text {
    pub text: Arc<str>,
    pub span: Span,
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::at(self.span, message)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Something read from a spec, and where.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Debug)]
pub struct Spec {
    pub source: Arc<Source>,
    pub programs: Vec<Text>,
    pub include: Vec<Text>,
    pub flags: Flags,
    /// Empty for the default: the program's own target, else all.
    pub targets: Vec<Target>,
    pub compilers: Vec<Text>,
    pub known_failures: Vec<KnownFailure>,
    /// A `size` budget appears here as one more case.
    pub cases: Vec<Case>,
}

impl Spec {
    /// Reads a spec file. The error is ready to print.
    pub fn open(path: &Path) -> Result<Spec, String> {
        let text = problem::read_text(path, MAX_SPEC_BYTES).map_err(|message| Problem::new(message).render(None))?;
        Spec::parse(Source::new(path, text))
    }

    /// Reads a spec from text. The error is ready to print.
    pub fn parse(source: Source) -> Result<Spec, String> {
        let source = Arc::new(source);
        let spec = yaml::parse(&source).and_then(|root| read::spec(&root, source.clone()));
        spec.map_err(|problem| blame_odd_spaces(problem, &source).render(Some(&source)))
    }

    /// A path that the spec names, as seen from the working directory.
    pub fn resolve(&self, path: &Text) -> PathBuf {
        self.source.path.parent().unwrap_or(Path::new("")).join(path.as_str())
    }
}

/// Text pasted from a web page can hold spaces that YAML does not take for spaces, and that nobody can see.
fn blame_odd_spaces(problem: Problem, source: &Source) -> Problem {
    let line = problem.span.map_or(1, |span| span.start.line);
    let has_one = |&line: &u32| source.text[source.line(line)].contains(['\u{a0}', '\u{202f}', '\u{3000}', '\u{200b}']);
    let found = (line.saturating_sub(1).max(1)..=line).find(has_one);
    problem.note(found.map_or_else(String::new, |line| format!("line {line} holds a no-break or other unusual space")))
}

/// Extra words for each tool's command line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub c: Vec<String>,
    pub llc: Vec<String>,
    pub rustc: Vec<String>,
    pub cargo: Vec<String>,
}

/// A failure that is expected of some compilers. Whatever is left out matches anything.
#[derive(Clone, Debug)]
pub struct KnownFailure {
    pub span: Span,
    pub compilers: Vec<Text>,
    /// Inclusive ranges.
    pub versions: Vec<(Version, Version)>,
    pub flags: Vec<String>,
    pub targets: Vec<Target>,
    pub phase: Option<Phase>,
    pub message: Option<Text>,
}

/// The step at which a test failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Compile,
    Link,
    Run,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: Text,
    /// Empty for the spec's targets.
    pub targets: Vec<Target>,
    pub known_failures: Vec<KnownFailure>,
    /// False if the program only has to compile and link.
    pub run: bool,
    /// The rows of a table share one.
    pub setup: Arc<Setup>,
    pub call: Call,
    /// The inputs on which the interpreter says what to expect.
    pub oracle: Option<Spanned<Inputs>>,
    /// Layers of expectations, each adding to or replacing those before it.
    pub expect: Vec<Arc<Layer>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    /// The case's own arguments.
    Listed,
    Boundary,
    Random(u64),
}

/// The world in which a case's call is made.
#[derive(Debug, Default)]
pub struct Setup {
    pub memory: Vec<Region>,
    pub before: Vec<Call>,
    pub stubs: Vec<Stub>,
    pub limit: Option<u64>,
    pub constant_time: Option<ConstantTime>,
    /// The AVR interrupt handler to fire at every instruction boundary.
    pub interrupt: Option<Text>,
    pub unwind_tables: spillcheck_machine::UnwindCheck,
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    /// `None` runs the program from `main`.
    pub function: Option<Text>,
    pub signature: Option<Text>,
    pub args: Option<Spanned<Vec<Value>>>,
    /// A name for the result.
    pub save: Option<Text>,
}

/// An argument or a result: a scalar, or a list for an aggregate.
#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Text),
    List(Spanned<Vec<Value>>),
}

impl Value {
    pub fn span(&self) -> Span {
        match self {
            Value::Scalar(text) => text.span,
            Value::List(list) => list.span,
        }
    }
}

/// Bytes at a place: `name`, `name+offset`, `$1+offset` or an address.
#[derive(Clone, Debug)]
pub struct Region {
    pub place: Text,
    pub at: Option<Spanned<u64>>,
    pub in_flash: bool,
    pub managed: bool,
    pub align: Option<u64>,
    pub parts: Vec<Spanned<Part>>,
}

#[derive(Clone, Debug)]
pub enum Part {
    Scalars(Element, Vec<Text>),
    Bytes(Vec<u8>),
    Zeros(u64),
    File(Text),
}

/// The type of the scalars in a [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Int(u32),
    Usize,
    F32,
    F64,
    Ptr,
}

#[derive(Debug)]
pub struct Stub {
    pub name: Text,
    pub signature: Option<Text>,
    pub replies: Vec<Reply>,
    /// Whether each reply serves one call, rather than one serving all.
    pub per_call: bool,
}

/// What a stub checks and does when it is called.
#[derive(Debug)]
pub struct Reply {
    pub expect: Vec<Arc<Layer>>,
    pub memory: Vec<Region>,
    pub returns: Option<Value>,
    /// The exception, and its type's descriptor.
    pub throws: Option<(Text, Option<Text>)>,
}

#[derive(Debug)]
pub struct ConstantTime {
    pub span: Span,
    pub vary: Vec<Text>,
    pub runs: u64,
}

/// Expectations that hold where all their selectors match.
#[derive(Debug)]
pub struct Layer {
    pub when: Vec<Selector>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    Target(Target),
    Level(Level),
    Family(Family),
}

/// One expectation.
#[derive(Debug)]
pub enum Check {
    Returns(Value),
    Args(Spanned<Vec<Value>>),
    Memory(Region),
    /// The values that a stack map gives.
    Deopt(Spanned<Vec<(Element, Text)>>),
    Register(Text, Text),
    Calls(Spanned<Vec<Text>>),
    Writes(Spanned<Vec<Region>>),
    Count(Measure, Count),
    Executed(Text, Count),
    Stdout(Text),
    Stderr(Text),
    Exit(Text),
    Fault(Spanned<FaultKind>, Option<Text>),
}

impl Check {
    /// Two checks with the same subject replace one another.
    pub(crate) fn subject(&self) -> (std::mem::Discriminant<Check>, &str) {
        let name = match self {
            Check::Memory(Region { place: name, .. }) | Check::Register(name, _) | Check::Executed(name, _) => {
                name.as_str()
            }
            Check::Count(measure, _) => measure.name(),
            _ => "",
        };
        (std::mem::discriminant(self), name)
    }

    pub(crate) fn span(&self) -> Span {
        match self {
            Check::Returns(value) => value.span(),
            Check::Args(Spanned { span, .. })
            | Check::Calls(Spanned { span, .. })
            | Check::Deopt(Spanned { span, .. })
            | Check::Writes(Spanned { span, .. })
            | Check::Fault(Spanned { span, .. }, _) => *span,
            Check::Count(_, count) | Check::Executed(_, count) => count.span,
            Check::Memory(Region { place: text, .. })
            | Check::Register(text, _)
            | Check::Stdout(text)
            | Check::Stderr(text)
            | Check::Exit(text) => text.span,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Cycles,
    Instructions,
    Stack,
    Flash,
    Ram,
}

impl Measure {
    pub const ALL: [Measure; 5] =
        [Measure::Cycles, Measure::Instructions, Measure::Stack, Measure::Flash, Measure::Ram];

    pub fn name(self) -> &'static str {
        ["cycles", "instructions", "stack", "flash", "ram"][self as usize]
    }
}

/// Inclusive bounds. An exact count has both, at the same place.
#[derive(Debug)]
pub struct Count {
    pub span: Span,
    pub min: Option<Spanned<u64>>,
    pub max: Option<Spanned<u64>>,
}
