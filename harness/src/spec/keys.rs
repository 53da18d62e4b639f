//! Every key of the language, once. The reader refuses all others, and the JSON Schema is made from the same tables.

use serde_json::{Value as Json, json};
use spillc_ir::Arch;
use spillcheck_machine::FaultKind;

use super::Text;
use super::yaml::Node;
use crate::build::{Family, Level};
use crate::problem::{Problem, Span, suggestion};

/// One kind of mapping.
pub(super) struct Shape {
    name: &'static str,
    keys: &'static [(&'static str, Kind, &'static str)],
    required: &'static [&'static str],
    /// Whether a target, an optimisation level or a compiler may be a key, holding the same shape.
    selectors: bool,
}

/// What a key holds, as far as an editor needs to know.
enum Kind {
    Any,
    Scalar,
    Words(&'static [&'static str]),
    Fault,
    Shape(&'static str),
    ScalarOr(&'static str),
    List(&'static Kind),
    OneOrList(&'static Kind),
    Map(&'static Kind),
}

const SCALARS: Kind = Kind::OneOrList(&Kind::Scalar);
const BOUNDS: Kind = Kind::ScalarOr("count");
const CONTENTS: Kind = Kind::Map(&Kind::OneOrList(&Kind::Shape("part")));
const ARGS: (&str, Kind, &str) = ("args", Kind::List(&Kind::Any), "One value per parameter; a list for an aggregate.");
const SIGNATURE: (&str, Kind, &str) =
    ("signature", Kind::Scalar, "The type, as in `i16 (ptr, i8)`, where no IR gives it.");
const TARGETS: (&str, Kind, &str) = ("targets", SCALARS, "avr, i686, x86_64 or s390x, each with an optional `:CPU`.");
const LIMIT: (&str, Kind, &str) =
    ("limit", Kind::Scalar, "Instructions after which a call fails. Default: 100 million.");
const KNOWN: (&str, Kind, &str) =
    ("known-failures", Kind::OneOrList(&Kind::Shape("known failure")), "Failures expected of some compilers.");
const EXPECT_MEMORY: (&str, Kind, &str) = ("memory", CONTENTS, "Bytes to compare, by place.");
const REGISTERS: (&str, Kind, &str) = ("registers", Kind::Map(&Kind::Scalar), "Values of registers, by name.");

pub(super) const SPEC: Shape = Shape {
    name: "spec",
    keys: &[
        (
            "program",
            SCALARS,
            "Files to build, relative to the spec: .ll .c .cpp .rs .s .o .a, a linked ELF or a Cargo.toml.",
        ),
        ("include", SCALARS, "Folders to search for C headers."),
        ("flags", Kind::Shape("flags"), "Extra words for each tool's command line."),
        TARGETS,
        ("compilers", SCALARS, "Compiler commands to use when the command line names none."),
        ("size", Kind::Shape("size"), "Budgets for the whole program, in bytes."),
        KNOWN,
        LIMIT,
        ("anchors", Kind::Any, "Ignored: a place to define YAML anchors."),
        ("cases", Kind::List(&Kind::Shape("case")), "The tests."),
    ],
    required: &["program"],
    selectors: false,
};

pub(super) const FLAGS: Shape = Shape {
    name: "flags",
    keys: &[
        ("c", SCALARS, "For the C compiler."),
        ("llc", SCALARS, "For llc and spillc."),
        ("rustc", SCALARS, "For rustc."),
        ("cargo", SCALARS, "For cargo."),
    ],
    required: &[],
    selectors: false,
};

pub(super) const SIZE: Shape = Shape {
    name: "size",
    keys: &[("flash", BOUNDS, "Code, constants and initial data."), ("ram", BOUNDS, "Static data, without the stack.")],
    required: &[],
    selectors: true,
};

pub(super) const KNOWN_FAILURE: Shape = Shape {
    name: "known failure",
    keys: &[
        ("compiler", SCALARS, "A family (spillc, llc, clang, gcc, rustc) or a program's name."),
        ("version", SCALARS, "A version or an inclusive range: 22, 14..22, 19.. or ..16."),
        ("flags", SCALARS, "Flags that the compiler is given."),
        ("target", SCALARS, "A target, or target:cpu."),
        ("phase", Kind::Words(&["compile", "link", "run"]), "The step that fails."),
        ("message", Kind::Scalar, "Text that the failure holds."),
        ("reason", Kind::Scalar, "A remark for readers, such as a link to the bug."),
    ],
    required: &[],
    selectors: false,
};

pub(super) const CASE: Shape = Shape {
    name: "case",
    keys: &[
        ("name", Kind::Scalar, "Unique within the spec."),
        TARGETS,
        KNOWN,
        ("run", Kind::Words(&["true", "false"]), "With false, the program only has to build."),
        ("memory", CONTENTS, "Contents before the call: a global of the program, else a fresh guarded buffer."),
        ("before", Kind::List(&Kind::Shape("earlier call")), "Earlier calls on the same machine, not costed."),
        ("call", Kind::Scalar, "The function to call. Left out, the program runs from main."),
        SIGNATURE,
        ARGS,
        ("table", Kind::List(&Kind::Shape("row")), "Arguments and results; each row is a test."),
        (
            "oracle",
            Kind::Scalar,
            "Expect what the IR interpreter gives, on listed, boundary or this many random inputs.",
        ),
        ("stubs", Kind::Map(&Kind::OneOrList(&Kind::Shape("stub"))), "Stand-ins for functions that are only declared."),
        LIMIT,
        ("check-unwind-tables", Kind::Words(&["true", "false"]), "At every instruction. Default: only spillc's."),
        ("interrupt", Kind::Scalar, "An AVR interrupt handler, or its vector, to fire at every instruction in turn."),
        ("constant-time", Kind::Shape("constant-time"), "The same path and cycles for random contents."),
        ("expect", Kind::Shape("expect"), "What must hold after the call."),
    ],
    required: &["name"],
    selectors: false,
};

pub(super) const ROW: Shape = Shape {
    name: "row",
    keys: &[
        ("name", Kind::Scalar, "Default: the row's number."),
        ARGS,
        ("returns", Kind::Any, "The expected result."),
        ("expect", Kind::Shape("expect"), "Adds to or replaces the case's expectations."),
    ],
    required: &["args"],
    selectors: false,
};

pub(super) const BEFORE: Shape = Shape {
    name: "earlier call",
    keys: &[
        ("call", Kind::Scalar, "The function to call."),
        SIGNATURE,
        ARGS,
        ("save", Kind::Scalar, "A name by which later values can use the result."),
    ],
    required: &["call"],
    selectors: false,
};

pub(super) const STUB: Shape = Shape {
    name: "stub",
    keys: &[
        SIGNATURE,
        ("expect", Kind::Shape("stub's expect"), "Judged when the stub is called."),
        ("memory", CONTENTS, "Bytes that the stub writes; $0 is its first argument."),
        ("returns", Kind::Any, "The result. Default: zero."),
        ("throws", Kind::Scalar, "Unwinds instead of returning; landing pads receive this address."),
        ("thrown-type", Kind::Scalar, "The type descriptor that a catch clause must name."),
    ],
    required: &[],
    selectors: false,
};

const DEOPT: (&str, Kind, &str) =
    ("deopt", Kind::OneOrList(&Kind::Shape("part")), "The values in the call's stack map, with their types.");

pub(super) const STUB_EXPECT: Shape =
    Shape { name: "stub's expect", keys: &[ARGS, EXPECT_MEMORY, REGISTERS, DEOPT], required: &[], selectors: true };

pub(super) const CONSTANT_TIME: Shape = Shape {
    name: "constant-time",
    keys: &[
        ("vary", SCALARS, "Entries of `memory`, or arguments as $0, $1, to fill at random."),
        ("runs", Kind::Scalar, "Default: 100."),
    ],
    required: &["vary"],
    selectors: false,
};

pub(super) const EXPECT: Shape = Shape {
    name: "expect",
    keys: &[
        ("returns", Kind::Any, "The result; a list for an aggregate."),
        EXPECT_MEMORY,
        REGISTERS,
        ("calls", Kind::List(&Kind::Scalar), "Every stub reached, in order."),
        ("writes", Kind::List(&CONTENTS), "The stores to the objects named, in order."),
        ("cycles", BOUNDS, "AVR cycles, from the first instruction through the return."),
        ("instructions", BOUNDS, "Instructions, from the first through the return."),
        ("stack", BOUNDS, "The deepest the stack got, in bytes."),
        ("executed", Kind::Map(&Kind::Any), "Instructions that ran, by why the backend emitted them."),
        ("stdout", Kind::Scalar, "All of the standard output."),
        ("stderr", Kind::Scalar, "All of the standard error."),
        ("exit", Kind::Scalar, "The exit status."),
        ("fault", Kind::Fault, "How the call must end, if not by returning."),
    ],
    required: &[],
    selectors: true,
};

pub(super) const FAULT: Shape = Shape {
    name: "fault",
    keys: &[
        ("kind", Kind::Scalar, "The kind of fault."),
        ("message", Kind::Scalar, "Text that its description holds."),
    ],
    required: &["kind"],
    selectors: false,
};

pub(super) const COUNT: Shape = Shape {
    name: "count",
    keys: &[("min", Kind::Scalar, "At least."), ("max", Kind::Scalar, "At most.")],
    required: &[],
    selectors: false,
};

const INTEGERS: &str = "Integers in the target's byte order.";

pub(super) const PART: Shape = Shape {
    name: "part",
    keys: &[
        ("u8", SCALARS, INTEGERS),
        ("u16", SCALARS, INTEGERS),
        ("u32", SCALARS, INTEGERS),
        ("u64", SCALARS, INTEGERS),
        ("u128", SCALARS, INTEGERS),
        ("i8", SCALARS, INTEGERS),
        ("i16", SCALARS, INTEGERS),
        ("i32", SCALARS, INTEGERS),
        ("i64", SCALARS, INTEGERS),
        ("i128", SCALARS, INTEGERS),
        ("usize", SCALARS, "Integers as wide as a pointer."),
        ("isize", SCALARS, "Integers as wide as a pointer."),
        ("f32", SCALARS, "Single-precision floats."),
        ("f64", SCALARS, "Double-precision floats."),
        ("ptr", SCALARS, "Addresses: name, name+offset, null or a number."),
        ("hex", SCALARS, "Pairs of hex digits, with optional spaces."),
        ("string", Kind::Scalar, "UTF-8 text, with no NUL added."),
        ("file", Kind::Scalar, "A file's bytes; the path is relative to the spec."),
        ("zeros", Kind::Scalar, "This many zero bytes."),
        ("at", Kind::Scalar, "Puts a buffer at a fixed address."),
        ("in", Kind::Words(&["flash", "ram"]), "Puts a buffer in AVR flash."),
        ("managed", Kind::Words(&["true", "false"]), "Makes a buffer an object that moves at every safepoint."),
        ("align", Kind::Scalar, "A buffer's alignment. Default: 16, and 1 on AVR."),
    ],
    required: &[],
    selectors: false,
};

const SHAPES: [&Shape; 14] = [
    &SPEC,
    &FLAGS,
    &SIZE,
    &KNOWN_FAILURE,
    &CASE,
    &ROW,
    &BEFORE,
    &STUB,
    &STUB_EXPECT,
    &CONSTANT_TIME,
    &EXPECT,
    &FAULT,
    &COUNT,
    &PART,
];

/// The words that start a selector.
pub(super) fn selector_names() -> impl Iterator<Item = &'static str> {
    let targets = Arch::ALL.iter().map(|arch| arch.name());
    targets.chain(Level::ALL.map(Level::name)).chain(Family::NAMED.map(Family::name))
}

/// A mapping whose keys have been checked against its [`Shape`].
pub(super) struct Fields<'a> {
    pub entries: &'a [(Text, Node)],
    pub span: Span,
    shape: &'static Shape,
}

impl Shape {
    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|(name, ..)| *name == key)
    }

    pub fn fields<'a>(&'static self, node: &'a Node) -> Result<Fields<'a>, Problem> {
        let names = || self.keys.iter().map(|(name, ..)| *name);
        let listing = || format!("the keys of `{}` are {}", self.name, names().collect::<Vec<_>>().join(", "));
        let fields = Fields { entries: node.entries().map_err(|p| p.note(listing()))?, span: node.span(), shape: self };
        for (key, _) in fields.entries {
            if !(self.has(key.as_str()) || self.selectors && super::read_expect::selector(key)?.is_some()) {
                let hint = suggestion(key.as_str(), names().chain(selector_names().filter(|_| self.selectors)));
                return Err(key.problem(format!("unknown key `{key}`{hint}")).note(listing()));
            }
        }
        match self.required.iter().find(|key| fields.get(key).is_none()) {
            Some(key) => Err(Problem::at(fields.span, format!("this {} needs `{key}`", self.name))),
            None => Ok(fields),
        }
    }

    fn schema(&self) -> Json {
        let described = |(name, kind, doc): &(&str, Kind, &str)| {
            (name.to_string(), json!({"description": doc, "allOf": [kind.schema()]}))
        };
        let properties: serde_json::Map<_, _> = self.keys.iter().map(described).collect();
        let mut patterns = json!({"^<<$": true});
        if self.selectors {
            let names = selector_names().collect::<Vec<_>>().join("|");
            patterns[format!("^-?({names})(:.+)?$")] = Kind::Shape(self.name).schema();
        }
        json!({
            "type": "object",
            "properties": properties,
            "patternProperties": patterns,
            "required": self.required,
            "additionalProperties": false,
        })
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        debug_assert!(self.shape.has(key), "`{key}` is not a key of {}", self.shape.name);
        self.entries.iter().find(|(name, _)| name.as_str() == key).map(|(_, node)| node)
    }

    pub fn read<T>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T, Problem>) -> Result<Option<T>, Problem> {
        self.get(key).map(read).transpose()
    }

    /// What `read` makes of the key's value, or an empty `T` if the key is absent.
    pub fn all<T: Default>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T, Problem>) -> Result<T, Problem> {
        Ok(self.read(key, read)?.unwrap_or_default())
    }

    /// The value of a key that the shape requires.
    pub fn required(&self, key: &str) -> &'a Node {
        self.get(key).expect("`Shape::fields` checks required keys")
    }
}

fn definition(name: &str) -> String {
    name.replace(' ', "-").replace('\'', "")
}

impl Kind {
    fn schema(&self) -> Json {
        match self {
            Kind::Any => json!(true),
            Kind::Scalar => json!({"type": ["string", "number", "boolean", "null"]}),
            Kind::Words(words) => {
                let typed = words.iter().map(|word| word.parse::<bool>().map_or_else(|_| json!(word), Json::Bool));
                json!({"enum": typed.collect::<Vec<_>>()})
            }
            Kind::Fault => {
                json!({"anyOf": [{"enum": FaultKind::ALL.map(FaultKind::name).to_vec()}, Kind::Shape("fault").schema()]})
            }
            Kind::Shape(name) => json!({"$ref": format!("#/definitions/{}", definition(name))}),
            Kind::ScalarOr(name) => json!({"anyOf": [Kind::Scalar.schema(), Kind::Shape(name).schema()]}),
            Kind::List(item) => json!({"type": "array", "items": item.schema()}),
            Kind::OneOrList(item) => json!({"anyOf": [item.schema(), Kind::List(item).schema()]}),
            Kind::Map(value) => json!({"type": "object", "additionalProperties": value.schema()}),
        }
    }
}

/// The JSON Schema of specs, for editors.
pub fn json_schema() -> Json {
    let definitions: serde_json::Map<_, _> =
        SHAPES.iter().map(|shape| (definition(shape.name), shape.schema())).collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Spillcheck spec",
        "allOf": [Kind::Shape(SPEC.name).schema()],
        "definitions": definitions,
    })
}
