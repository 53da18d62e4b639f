//! Structs and arrays as values: in phis and selects, in calls, and whole or by member in memory.

use super::function::{Function, list};
use super::{Ty, Var};

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub text: &'static str,
    /// The way to each scalar in it.
    members: &'static [(&'static [u32], Ty)],
}

pub(super) const RECORDS: &[Record] = &[
    Record { text: "{i8, i32}", members: &[(&[0], Ty::Int(8)), (&[1], Ty::Int(32))] },
    Record { text: "{i16, i1}", members: &[(&[0], Ty::Int(16)), (&[1], Ty::Int(1))] },
    Record { text: "<{i8, i64}>", members: &[(&[0], Ty::Int(8)), (&[1], Ty::Int(64))] },
    Record { text: "[3 x i16]", members: &[(&[0], Ty::Int(16)), (&[1], Ty::Int(16)), (&[2], Ty::Int(16))] },
    Record { text: "{float, {}, i24}", members: &[(&[0], Ty::Float(32)), (&[2], Ty::Int(24))] },
    Record {
        text: "{double, [2 x float]}",
        members: &[(&[0], Ty::Float(64)), (&[1, 0], Ty::Float(32)), (&[1, 1], Ty::Float(32))],
    },
    Record {
        text: "{i64, {i8, i16}, [2 x i32]}",
        members: &[
            (&[0], Ty::Int(64)),
            (&[1, 0], Ty::Int(8)),
            (&[1, 1], Ty::Int(16)),
            (&[2, 0], Ty::Int(32)),
            (&[2, 1], Ty::Int(32)),
        ],
    },
];

impl Function<'_> {
    pub fn record(&mut self, record: &'static Record, depth: u32) -> Var {
        let ty = Ty::Record(record);
        match (self.existing(|other| other == ty), if depth == 0 { 0 } else { self.rng.u8(1..5) }) {
            (Some(value), 0) => value,
            (Some(value), 1) => {
                let (condition, other) = (self.condition(0), self.record(record, depth - 1));
                self.select(&condition, &value, &other)
            }
            (Some(value), 2) => {
                let member = self.pick(record.members);
                self.with_member(&value, member, depth - 1)
            }
            // Two of them lie side by side, so a wrong size or offset shows.
            (Some(value), 3) => {
                let name = self.fresh("@records");
                self.heading.insert(format!("{name} = internal global [2 x {ty}] zeroinitializer"));
                let [whole, changed] = [(); 2].map(|()| self.below(8, 2));
                let place = self.named(format_args!("getelementptr {ty}, ptr {name}, {whole}"));
                self.line(format_args!("store {value}, ptr {place}"));
                let (path, member) = self.pick(record.members);
                let (path, new) = (list(path.iter().map(|index| format!("i32 {index}"))), self.value(member, 0));
                let field = self.named(format_args!("getelementptr {ty}, ptr {name}, {changed}, {path}"));
                self.line(format_args!("store {new}, ptr {field}, align 1"));
                self.emit(ty, format_args!("load {ty}, ptr {place}"))
            }
            _ => {
                let empty = Var { ty, name: "poison".into() };
                record.members.iter().fold(empty, |value, &member| self.with_member(&value, member, 0))
            }
        }
    }

    fn with_member(&mut self, value: &Var, (path, ty): (&[u32], Ty), depth: u32) -> Var {
        let member = if self.one_in(4) { self.constant(ty) } else { self.value(ty, depth) };
        Var { ty: value.ty, name: self.named(format_args!("insertvalue {value}, {member}, {}", list(path))) }
    }

    /// An integer that depends on every member.
    pub fn summed(&mut self, value: &Var, record: &Record) -> Var {
        let widest = record.members.iter().map(|member| member.1.bits()).max().unwrap_or(8);
        record.members.iter().fold(Var::int(widest, 0), |sum, &(path, ty)| {
            let member = self.emit(ty, format_args!("extractvalue {value}, {}", list(path)));
            let bits = self.bits_of(&member);
            let bits = self.fitted(&bits, widest);
            self.binary("sub", &bits, &sum)
        })
    }
}
