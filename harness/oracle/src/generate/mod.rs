//! Random programs with one defined behaviour, aimed at what backends get wrong.
//!
//! Each program draws its own few integer widths and leaves out about half of the kinds of statement and operation, so
//! that those it keeps meet each other often. Programs are defined by construction, almost always; the interpreter has
//! the last word. Flags such as `nsw` are scattered freely, and the interpreter strikes out those that prove false.

mod calls;
mod control;
mod disguises;
mod expressions;
mod floats;
mod frames;
mod function;
mod loops;
mod memory;
mod records;
mod vectors;

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::ops::Range;

use fastrand::Rng;
use spillc_ir::Arch;

use self::calls::Callee;
use self::records::{RECORDS, Record};
use crate::interpret::mend_flags;
use crate::{Call, Datum, Region, Scenario, Stub, Subject, mask, signed};

const STEPS: u64 = 20_000;

/// How large a program's objects are, in bytes.
#[derive(Clone, Copy, PartialEq)]
struct Sizes {
    /// The most that one access reaches.
    access: u64,
    /// Every pointer variable has this much after it.
    room: u64,
    buffer: u64,
    array: u64,
    out: u64,
}

/// The room reaches past AVR's largest displacement, and in the array an index of eight bits can wrap.
const USUAL: Sizes = Sizes { access: 32, room: 88, buffer: 112, array: 288, out: 320 };
const SMALL: Sizes = Sizes { access: 8, room: 16, buffer: 20, array: 64, out: 32 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ty {
    Int(u32),
    Float(u32),
    /// So many integers of this width.
    Vector(u32, u32),
    Record(&'static Record),
    Ptr,
    /// A pointer that a collector may move.
    Managed,
    /// A pointer that a loop steps, with less room than others.
    Walker,
}

impl Ty {
    /// The bits of a number or a vector.
    fn bits(self) -> u32 {
        match self {
            Ty::Int(width) | Ty::Float(width) => width,
            Ty::Vector(lanes, width) => lanes * width,
            _ => 0,
        }
    }

    /// An integer or a vector like this one, of another width.
    fn with_width(self, width: u32) -> Ty {
        if let Ty::Vector(lanes, _) = self { Ty::Vector(lanes, width) } else { Ty::Int(width) }
    }

    /// How the name of an intrinsic spells it.
    fn suffix(self) -> String {
        match self {
            Ty::Float(width) => format!("f{width}"),
            Ty::Vector(lanes, width) => format!("v{lanes}i{width}"),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Int(width) => write!(f, "i{width}"),
            Ty::Float(width) => floats::kind(*width).fmt(f),
            Ty::Vector(lanes, width) => write!(f, "<{lanes} x i{width}>"),
            Ty::Record(record) => f.write_str(record.text),
            Ty::Ptr | Ty::Walker => f.write_str("ptr"),
            Ty::Managed => f.write_str("ptr addrspace(1)"),
        }
    }
}

/// An operand. It prints with its type.
#[derive(Clone, Debug, PartialEq)]
struct Var {
    ty: Ty,
    name: String,
}

impl Var {
    fn int(width: u32, bits: u128) -> Var {
        Var { ty: Ty::Int(width), name: signed(bits, width).to_string() }
    }

    fn pointer(name: &str) -> Var {
        Var { ty: Ty::Ptr, name: name.into() }
    }

    /// The bits of a number, or of a vector's lane.
    fn width(&self) -> u32 {
        if let Ty::Int(width) | Ty::Float(width) | Ty::Vector(_, width) = self.ty { width } else { 0 }
    }
}

impl fmt::Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// What the functions of one program share.
struct Program {
    rng: Rng,
    arch: Arch,
    sizes: Sizes,
    widths: Vec<u32>,
    /// The widths of its floats, if it has any.
    floats: Vec<u32>,
    /// The lanes and their width in its vector variables.
    vectors: Option<(u32, u32)>,
    records: Option<&'static Record>,
    disguises: bool,
    flags: bool,
    /// Decides which rows of the weighted tables this program leaves out.
    swarm: u64,
    /// Globals and declarations.
    heading: BTreeSet<String>,
    functions: String,
    helpers: Vec<Callee>,
    stubs: Vec<Stub>,
    names: u32,
    /// From the next free byte of `@out` to its end.
    out: Range<u64>,
}

/// The program for a seed. With `statepoints`, some programs have managed pointers.
pub fn generate(arch: Arch, seed: u64, statepoints: bool) -> Subject {
    generate_in(USUAL, arch, seed, statepoints)
}

/// The program for a seed, on an AVR with a few hundred bytes of RAM.
pub fn generate_small(seed: u64) -> Subject {
    generate_in(SMALL, Arch::Avr, seed, false)
}

fn generate_in(sizes: Sizes, arch: Arch, seed: u64, statepoints: bool) -> Subject {
    let mut rng = Rng::with_seed(seed);
    loop {
        let (text, scenario) = Program::new(arch, sizes, rng.fork()).write(statepoints);
        let mut module = spillc_ir::parse(&text).unwrap_or_else(|error| panic!("seed {seed} is invalid: {error}"));
        if let Ok(behaviour) = mend_flags(&mut module, arch, &scenario, STEPS) {
            return Subject { arch, text: module.to_string(), module, run: Some((scenario, behaviour)) };
        }
    }
}

impl Program {
    fn new(arch: Arch, sizes: Sizes, mut rng: Rng) -> Program {
        let native: &[u32] = match arch {
            Arch::Avr => &[8, 8, 8, 16, 16, 16, 32, 32, 24, 64],
            Arch::I686 => &[8, 8, 16, 32, 32, 32, 64, 64],
            Arch::X86_64 | Arch::S390x => &[8, 16, 32, 32, 32, 64, 64, 64, 128],
        };
        let is_odd = rng.u8(..3) == 0;
        let width = |rng: &mut Rng| match rng.u8(..8) {
            0 | 1 if is_odd => rng.u32(2..=33),
            2 if is_odd => [1, 7, 9, 17, 31, 33, 40, 48, 56, 63, 65, 72, 96, 127, 128][rng.usize(..15)],
            _ => native[rng.usize(..native.len())],
        };
        let mut program = Program {
            widths: (0..rng.usize(1..=5)).map(|_| width(&mut rng).min(8 * sizes.access as u32)).collect(),
            floats: Vec::new(),
            vectors: None,
            records: (rng.u8(..12) == 0).then(|| &RECORDS[rng.usize(..RECORDS.len())]),
            disguises: rng.u8(..4) == 0,
            flags: rng.bool(),
            swarm: rng.u64(..),
            rng,
            arch,
            sizes,
            heading: BTreeSet::new(),
            functions: String::new(),
            helpers: Vec::new(),
            stubs: Vec::new(),
            names: 0,
            out: 0..0,
        };
        if program.one_in(if arch == Arch::Avr { 12 } else { 5 }) {
            program.floats = program.formats();
        }
        program.vectors = program.one_in(12).then(|| program.shape());
        program
    }

    fn write(mut self, statepoints: bool) -> (String, Scenario) {
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 2]) {
            self.helper();
        }
        let is_managed = statepoints && self.arch != Arch::Avr && self.one_in(16);
        let params = self.entry(is_managed);
        let mut scenario = Scenario::default();
        let mut args = Vec::new();
        for ty in params {
            args.push(match ty {
                Ty::Ptr | Ty::Managed => {
                    let name = if ty == Ty::Managed { "object" } else { self.pick(&["left", "right"]) };
                    if scenario.memory.iter().all(|region| region.name != name) {
                        let (bytes, managed) = (self.bytes(self.sizes.buffer), ty == Ty::Managed);
                        scenario.memory.push(Region { name: name.into(), bytes, managed, ..Region::default() });
                    }
                    let offset = self.pick(&[0, 0, 1, 8, 24]).min(self.sizes.buffer - self.sizes.room);
                    Datum::Address(name.into(), if ty == Ty::Ptr { offset as i64 } else { 0 })
                }
                _ => self.datum(ty),
            });
        }
        (scenario.call, scenario.stubs) = (Some(Call { function: "f".into(), args }), self.stubs);
        let mut text = format!("target triple = \"{}\"\n", self.arch.triple());
        self.heading
            .extend((self.out.end > 0).then(|| format!("@out = global [{} x i8] zeroinitializer", self.out.end)));
        self.heading.iter().for_each(|line| _ = writeln!(text, "{line}"));
        (text + &self.functions, scenario)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// A row by its weight. The first row is in every program, and each other in about half.
    fn weighted<T: Copy>(&mut self, rows: &[(u32, T)]) -> T {
        let kept = self.swarm.rotate_left(rows.len() as u32 * 7) | 1;
        let weights = || rows.iter().enumerate().map(|(index, row)| row.0 * (kept >> index & 1) as u32);
        let mut left = self.rng.u32(..weights().sum::<u32>());
        rows[weights().position(|weight| left.checked_sub(weight).map(|rest| left = rest).is_none()).unwrap_or(0)].1
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn width(&mut self) -> u32 {
        self.widths[self.rng.usize(..self.widths.len())]
    }

    /// The type of a variable.
    fn ty(&mut self) -> Ty {
        match self.rng.u8(..8) {
            0 | 1 if !self.floats.is_empty() => Ty::Float(self.format()),
            4 | 5 if let Some((lanes, width)) = self.vectors => Ty::Vector(lanes, width),
            6 | 7 if let Some(record) = self.records => Ty::Record(record),
            2 | 3 if self.swarm >> 62 == 0 => Ty::Ptr,
            2 if self.swarm >> 62 == 1 => Ty::Ptr,
            _ => Ty::Int(self.width()),
        }
    }

    /// A number, likely one at which carries, signs or encodings change.
    fn bits(&mut self, width: u32) -> u128 {
        let power = 1u128 << self.rng.u32(..width);
        let edge = 1u128 << self.pick(&[6, 7, 8, 12, 15, 16, 19, 31, 32, 63, 64, width - 1]);
        let near = self.rng.i128(-2..=1) as u128;
        let bits = match self.rng.u8(..12) {
            0 | 1 => self.rng.i128(-3..=9) as u128,
            2 => power,
            3 => power.wrapping_neg(),
            4 => (power - 1) << self.pick(&[0, 0, 4, 8]),
            5 => edge.wrapping_add(near),
            6 => edge.wrapping_neg().wrapping_add(near),
            7 => u128::from_le_bytes(std::array::from_fn(|_| [0, 0, 0xff, 0x80, self.rng.u8(..)][self.rng.usize(..5)])),
            8 => self.rng.u128(..) & (power - 1),
            _ => self.rng.u128(..),
        };
        bits & mask(width)
    }

    fn datum(&mut self, ty: Ty) -> Datum {
        match ty {
            Ty::Int(width) => Datum::Int(self.bits(width)),
            Ty::Float(32) => Datum::F32(self.real() as f32),
            Ty::Float(_) => Datum::F64(self.real()),
            _ => {
                Datum::Address(self.array().name[1..].into(), self.rng.u64(..self.sizes.array - self.sizes.room) as i64)
            }
        }
    }

    fn constant(&mut self, ty: Ty) -> Var {
        match ty {
            Ty::Int(width) => Var::int(width, self.bits(width)),
            Ty::Float(width) => floats::literal(width, self.real()),
            Ty::Vector(lanes, width) => self.lanes(lanes, width, |this| this.bits(width)),
            Ty::Record(_) => Var { ty, name: "zeroinitializer".into() },
            _ => self.array(),
        }
    }

    fn bytes(&mut self, count: u64) -> Vec<u8> {
        (0..count)
            .map(|_| if self.one_in(4) { self.pick(&[0, 1, 0x7f, 0x80, 0xff]) } else { self.rng.u8(..) })
            .collect()
    }

    /// A global of random bytes, defined when first used.
    fn filled(&mut self, name: &str, kind: &str, count: u64) -> Var {
        let start = format!("{name} = ");
        if !self.heading.iter().any(|line| line.starts_with(&start)) {
            let mut line = format!("{start}{kind} [{count} x i8] c\"");
            self.bytes(count).iter().for_each(|byte| _ = write!(line, "\\{byte:02X}"));
            self.heading.insert(format!("{line}\", align {}", count.min(self.sizes.access).min(16)));
        }
        Var::pointer(name)
    }

    fn array(&mut self) -> Var {
        self.filled("@array", "global", self.sizes.array)
    }
}
