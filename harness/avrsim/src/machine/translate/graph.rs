//! Straight-line code over 32-bit values, simplified as it is built.
//!
//! The semantics pack and unpack flags and pointer pairs all the time. Two facts kept for each value undo that: which
//! bits can be set, and whether it is only a shifted and masked *field* of another value.

use std::cell::RefCell;
use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::isa::cpu::{Binary, Slot, Value, value_operators};

/// A node's position, and the value that it yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(pub u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Test {
    /// Whether any bit of `mask` is set in `value` equals `any`.
    Bits {
        value: Id,
        mask: u32,
        any: bool,
    },
    Below(Id, Id),
    NotBelow(Id, Id),
    /// SP is below the address's limit for reading or writing.
    Allowed {
        address: Id,
        sp: Id,
        write: bool,
    },
    /// There is fuel for this many cycles from the start of the trace.
    HasFuel(u32),
}

impl Test {
    fn operands(self) -> [Option<Id>; 2] {
        match self {
            Self::HasFuel(_) => [None; 2],
            Self::Bits { value, .. } => [Some(value), None],
            Self::Below(a, b) | Self::NotBelow(a, b) | Self::Allowed { address: a, sp: b, .. } => [Some(a), Some(b)],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Constant(u32),
    /// What a slot holds on entry.
    Initial(Slot),
    Binary(Binary, Id, Id),
    IsZero(Id),
    /// The first value if the test holds, else the second.
    Select(Test, Id, Id),
    Load(Id),
    LoadFlash(Id),
    Store {
        address: Id,
        byte: Id,
    },
    Put(Slot, Id),
    /// Leaves by the exit of this number unless the test holds.
    Guard(Test, usize),
    /// Takes a packed cost that is only known at run time from the fuel.
    Spend(Id),
    /// Leaves by the exit of this number, for the address in the value.
    Leave(Id, usize),
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let ([a, b], [c, d]) = match self {
            Self::Constant(_) | Self::Initial(_) => ([None; 2], [None; 2]),
            Self::IsZero(a)
            | Self::Load(a)
            | Self::LoadFlash(a)
            | Self::Put(_, a)
            | Self::Spend(a)
            | Self::Leave(a, _) => ([Some(a), None], [None; 2]),
            Self::Binary(_, a, b) | Self::Store { address: a, byte: b } => ([Some(a), Some(b)], [None; 2]),
            Self::Select(test, a, b) => (test.operands(), [Some(a), Some(b)]),
            Self::Guard(test, _) => (test.operands(), [None; 2]),
        };
        [a, b, c, d].into_iter().flatten()
    }
}

/// `(source >> shift) & mask`, where a negative shift goes left. The mask has only bits that can be set.
#[derive(Clone, Copy)]
struct Field {
    source: Id,
    shift: i32,
    mask: u32,
}

fn shift_right(value: u32, by: i32) -> u32 {
    if by < 0 { value.checked_shl(by.unsigned_abs()) } else { value.checked_shr(by as u32) }.unwrap_or(0)
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    fields: Vec<Field>,
    /// The largest that each value can be.
    maxima: Vec<u32>,
    known: FxHashMap<Node, Id>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Graph {
    /// Adds a node that must not be merged with an equal one, and whose value has at most these bits.
    pub fn push(&mut self, node: Node, bits: u32) -> Id {
        let id = Id(self.nodes.len() as u32);
        self.nodes.push(node);
        self.fields.push(Field { source: id, shift: 0, mask: bits });
        self.maxima.push(bits);
        id
    }

    pub fn pure(&mut self, node: Node, bits: u32) -> Id {
        if let Some(&id) = self.known.get(&node) {
            return id;
        }
        let id = self.push(node, bits);
        self.known.insert(node, id);
        id
    }

    pub fn constant(&mut self, number: u32) -> Id {
        self.pure(Node::Constant(number), number)
    }

    pub fn as_constant(&self, id: Id) -> Option<u32> {
        if let Node::Constant(number) = self[id] { Some(number) } else { None }
    }

    fn bits(&self, id: Id) -> u32 {
        self.fields[id.index()].mask
    }

    pub fn maximum(&self, id: Id) -> u32 {
        self.maxima[id.index()]
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        let commutes = !matches!(op, Binary::Sub | Binary::Shl | Binary::Shr);
        match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b)),
            (_, Some(_), None) if commutes => self.binary(op, b, a),
            (_, None, Some(number)) => self.with_constant(op, a, number),
            (Binary::Xor | Binary::Sub, ..) if a == b => self.constant(0),
            (Binary::And | Binary::Or, ..) if a == b => a,
            (Binary::Add, ..) if a == b => self.with_constant(Binary::Shl, a, 1),
            (Binary::Or, ..) => {
                let [one, other] = [a, b].map(|id| self.fields[id.index()]);
                match (one.source, one.shift) == (other.source, other.shift) {
                    true => self.field(Field { mask: one.mask | other.mask, ..one }),
                    false => self.operation(op, a, b),
                }
            }
            _ => self.operation(op, a, b),
        }
    }

    pub fn with_constant(&mut self, op: Binary, a: Id, number: u32) -> Id {
        let field = self.fields[a.index()];
        let shifted = |by| Field { shift: field.shift + by, mask: shift_right(field.mask, by), ..field };
        match (op, self[a]) {
            (_, Node::Constant(own)) => self.constant(op.apply(own, number)),
            (Binary::And, _) if field.mask & !number == 0 => a,
            (Binary::And, _) => self.field(Field { mask: field.mask & number, ..field }),
            (Binary::Mul, _) if number == 0 => self.constant(0),
            _ if number == 0 => a,
            (Binary::Shr, _) => self.field(shifted(number as i32)),
            (Binary::Shl, _) => self.field(shifted(-(number as i32))),
            (Binary::Sub, _) => self.with_constant(Binary::Add, a, number.wrapping_neg()),
            (Binary::Add | Binary::Xor, Node::Binary(inner, base, other))
                if inner == op
                    && let Some(earlier) = self.as_constant(other) =>
            {
                self.with_constant(op, base, op.apply(earlier, number))
            }
            _ => {
                let b = self.constant(number);
                self.operation(op, a, b)
            }
        }
    }

    /// Adds an operation as it stands.
    fn operation(&mut self, op: Binary, a: Id, b: Id) -> Id {
        let (bits_a, bits_b, max_a, max_b) = (self.bits(a), self.bits(b), self.maximum(a), self.maximum(b));
        let up_to = |max: Option<u32>| {
            max.map_or((u32::MAX, u32::MAX), |max| (shift_right(u32::MAX, max.leading_zeros() as i32), max))
        };
        let exactly = |bits| (bits, bits);
        let (bits, maximum) = match op {
            Binary::Add => up_to(max_a.checked_add(max_b)),
            Binary::Mul => up_to(max_a.checked_mul(max_b)),
            Binary::Sub => up_to(None),
            Binary::Or | Binary::Xor => exactly(bits_a | bits_b),
            Binary::And | Binary::Shl | Binary::Shr => exactly(op.apply(bits_a, bits_b)),
        };
        let id = self.pure(Node::Binary(op, a, b), bits);
        self.maxima[id.index()] = maximum;
        id
    }

    fn field(&mut self, field: Field) -> Id {
        let Field { source, shift, mask } = field;
        if mask == 0 {
            return self.constant(0);
        }
        if let Node::Binary(Binary::Or | Binary::Xor, a, b) = self[source] {
            for (wanted, other) in [(a, b), (b, a)] {
                if shift_right(self.bits(other), shift) & mask == 0 {
                    let op = if shift < 0 { Binary::Shl } else { Binary::Shr };
                    let moved = self.with_constant(op, wanted, shift.unsigned_abs());
                    return self.with_constant(Binary::And, moved, mask);
                }
            }
        }
        let mut id = source;
        if shift != 0 {
            let by = self.constant(shift.unsigned_abs());
            id = self.operation(if shift < 0 { Binary::Shl } else { Binary::Shr }, source, by);
            self.fields[id.index()] = Field { mask: self.bits(id), ..field };
        }
        if self.bits(id) & !mask != 0 {
            let mask = self.constant(mask);
            id = self.operation(Binary::And, id, mask);
            self.fields[id.index()] = Field { mask: self.bits(id), ..field };
        }
        id
    }

    /// A test that holds if `value` being other than zero equals `any`. `Err` has the answer if it is known already.
    pub fn is_nonzero(&self, value: Id, any: bool) -> Result<Test, bool> {
        match self[value] {
            Node::Constant(number) => Err((number != 0) == any),
            Node::IsZero(inner) => self.is_nonzero(inner, !any),
            Node::Binary(Binary::Xor, inner, one) if self.bits(inner) == 1 && self.as_constant(one) == Some(1) => {
                self.is_nonzero(inner, !any)
            }
            _ => {
                let Field { source, shift, mask } = self.fields[value.index()];
                Ok(Test::Bits { value: source, mask: shift_right(mask, -shift), any })
            }
        }
    }

    pub fn select(&mut self, test: Test, a: Id, b: Id) -> Id {
        if a == b { a } else { self.pure(Node::Select(test, a, b), self.bits(a) | self.bits(b)) }
    }
}

/// A value in a graph, with the operators that the semantics use.
#[derive(Clone, Copy)]
pub(super) struct Symbol<'g> {
    pub id: Id,
    pub graph: &'g RefCell<Graph>,
}

impl Symbol<'_> {
    fn binary(self, op: Binary, other: Self) -> Self {
        Self { id: self.graph.borrow_mut().binary(op, self.id, other.id), ..self }
    }

    fn constant(self, number: u32) -> Self {
        Self { id: self.graph.borrow_mut().constant(number), ..self }
    }

    pub fn as_constant(self) -> Option<u32> {
        self.graph.borrow().as_constant(self.id)
    }
}

value_operators!(Symbol<'_>);

impl Value for Symbol<'_> {
    fn is_zero(self) -> Self {
        match self.as_constant() {
            Some(number) => self.constant((number == 0).into()),
            None => Self { id: self.graph.borrow_mut().pure(Node::IsZero(self.id), 1), ..self },
        }
    }
}
