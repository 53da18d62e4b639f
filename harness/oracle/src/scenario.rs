//! How a program is called, and what it then does: the two halves of a spec's case.

use spillc_ir::{Arch, Module};

/// An argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// An integer, zero-extended, or a pointer to no object.
    Int(u128),
    F32(f32),
    F64(f64),
    /// A global or a buffer, and an offset from it.
    Address(String, i64),
    List(Vec<Datum>),
    /// Something that the language leaves open, or that has no name.
    Any,
}

impl Datum {
    /// Whether no part is left open.
    pub fn is_definite(&self) -> bool {
        match self {
            Datum::List(members) => members.iter().all(Datum::is_definite),
            other => *other != Datum::Any,
        }
    }

    /// The objects that it holds addresses within.
    pub(crate) fn objects(&self) -> Vec<&str> {
        match self {
            Datum::List(members) => members.iter().flat_map(Datum::objects).collect(),
            Datum::Address(object, _) => vec![object],
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub function: String,
    pub args: Vec<Datum>,
}

/// Bytes within a global of the program. Under any other name they are a buffer, as long as its furthest region.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    pub name: String,
    pub offset: u64,
    pub bytes: Vec<u8>,
    /// Addresses that lie over `bytes`, by their offsets in it.
    pub pointers: Vec<(u64, Datum)>,
    /// Whether a collector moves it.
    pub managed: bool,
}

/// A function that the program only declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Stub {
    pub name: String,
    /// One for each call. The last serves all later calls too.
    pub returns: Vec<Datum>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub memory: Vec<Region>,
    pub stubs: Vec<Stub>,
    pub before: Vec<Call>,
    /// `None` runs the program from `main`.
    pub call: Option<Call>,
}

impl Scenario {
    pub fn calling(function: &str, args: Vec<Datum>) -> Scenario {
        Scenario { call: Some(Call { function: function.into(), args }), ..Scenario::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Returned(Option<Datum>),
    Exited(u8),
    Aborted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StubCall {
    pub name: String,
    pub args: Vec<Datum>,
    /// The deoptimisation values of a statepoint, with their widths.
    pub deopt: Vec<(u32, Datum)>,
    pub returned: Option<Datum>,
}

/// All that a correct compilation must do too.
#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    pub end: End,
    /// The bytes of buffers and of visible variables that are defined afterwards.
    pub memory: Vec<Region>,
    pub calls: Vec<StubCall>,
    pub stdout: Vec<u8>,
    /// About how many instructions of the IR ran.
    pub steps: u64,
}

/// A program under test.
#[derive(Clone, Debug)]
pub struct Subject {
    pub arch: Arch,
    pub module: Module,
    /// The module as LLVM reads it.
    pub text: String,
    /// How it is run and what it must do; `None` if it only has to compile.
    pub run: Option<(Scenario, Behaviour)>,
}
