//! The forms that the table's rows give, and how an [`Inst`] holds an s390x instruction.
//!
//! Operands come in the order they are written. An address's registers are last, and any of them may be left out.

use std::sync::LazyLock;

use smallvec::SmallVec;
use spillc_codegen::mir::{Anchor, Constraint, Form, Inst, Kind};
use spillc_codegen::target::PReg;

use crate::regs::{ADDRESSES, FLOATS, GENERAL, LINK, VECTORS};
use crate::table::S;

/// One written operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The operand with this index, and the letter that goes before its number.
    Register(usize, char),
    Immediate,
    /// This byte of [`Inst::aux`].
    Byte(usize),
    Address,
    SecondAddress,
    Target,
    Literal(&'static str, i8),
}

/// What follows from a row's spelling.
pub struct Shape {
    pub form: Form,
    pub fields: SmallVec<[Field; 5]>,
    /// The index of the first register of its address, if it has one.
    pub address: Option<usize>,
    pub has_index: bool,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| S::ALL.iter().map(|&op| Shape::of(op)).collect());

impl Shape {
    fn of(op: S) -> Self {
        let row = op.row();
        let (name, written) = row.spelling.split_once(' ').expect("every instruction has an operand");
        let (mut operands, mut address, mut has_index, mut bytes) = (row.implicit.to_vec(), None, false, 0..);
        let field = |word: &'static str| {
            let (regs, letter) = match word.trim_start_matches(['=', '+']) {
                "r" => (GENERAL, 'r'),
                "a" => (ADDRESSES, 'r'),
                "f" => (FLOATS, 'f'),
                "v" => (VECTORS, 'v'),
                "i" | "u" => return Field::Immediate,
                "b" => return Field::Byte(bytes.next().unwrap_or_default()),
                "t" => return Field::Target,
                "s" => return Field::SecondAddress,
                "m" | "n" | "x" => {
                    (address, has_index) = (Some(operands.len()), word == "x");
                    operands.extend(std::iter::repeat_n(Constraint::read(ADDRESSES), 1 + usize::from(has_index)));
                    return Field::Address;
                }
                _ if let Some(bytes) = word.strip_prefix('.') => {
                    return Field::Literal(word, bytes.parse::<i8>().expect("a distance") / 2);
                }
                _ => {
                    return Field::Literal(
                        word,
                        word.trim_start_matches(['%', 'r', 'a', 'f']).parse().expect("a number"),
                    );
                }
            };
            let index = operands.len();
            match word.as_bytes()[0] {
                b'=' => operands.push(Constraint::write(regs)),
                b'+' => operands.extend([Constraint::tied(index as u8 + 1), Constraint::read(regs)]),
                _ => operands.push(Constraint::read(regs)),
            }
            Field::Register(index, letter)
        };
        let fields = written.split(',').map(field).collect();
        let mut form = Form::new(op as u16, name, operands.leak(), row.flags).of_kind(row.kind);
        if row.kind == Kind::Call {
            form = form.clobbering(LINK.set());
        }
        Self { form: if row.commutes { form.commuting(1, 2) } else { form }, fields, address, has_index }
    }
}

impl S {
    /// `None` for the shared forms.
    #[inline]
    pub fn of(inst: &Inst) -> Option<Self> {
        Self::ALL.get(usize::from(inst.form.id)).copied()
    }

    #[inline]
    pub fn shape(self) -> &'static Shape {
        &SHAPES[self as usize]
    }

    #[inline]
    pub fn form(self) -> &'static Form {
        &self.shape().form
    }

    /// An instruction on real registers.
    pub fn on(self, regs: &[PReg]) -> Inst {
        Inst::new(self.form(), regs)
    }

    /// The same, with a displacement.
    pub fn at(self, regs: &[PReg], displacement: i64) -> Inst {
        self.on(regs).with_address(Anchor::None, displacement)
    }

    /// Whether it, or its long twin, can hold `displacement`.
    pub fn reaches(self, displacement: i64) -> bool {
        let row = self.row();
        is_short(displacement) || (row.format.is_long || row.long.is_some()) && is_long(displacement)
    }
}

pub fn is_short(displacement: i64) -> bool {
    (0..1 << 12).contains(&displacement)
}

pub fn is_long(displacement: i64) -> bool {
    (-1 << 19..1 << 19).contains(&displacement)
}

/// What an address means, where it is not just the sum of its parts. It is kept in [`Inst::aux`].
pub mod via {
    /// The symbol's entry in the GOT.
    pub const GOT: u32 = 1;
    /// The entry in the GOT that holds the symbol's distance from the thread pointer.
    pub const THREAD_OFFSET: u32 = 2;
    /// Until the frame is laid out: from the stack pointer as it is, or as it was on entry.
    pub const STACK_POINTER: u32 = 3;
    pub const ENTRY_STACK: u32 = 4;
    /// Until the frame is laid out: from the end of the outgoing arguments.
    pub const ABOVE_OUTGOING: u32 = 5;
}

/// `new`, with the origin and the line of `model`.
pub fn like(model: &Inst, new: Inst) -> Inst {
    let mut inst = model.derive(new.form, &new.regs);
    (inst.imm, inst.address, inst.cond, inst.aux) = (new.imm, new.address, new.cond, new.aux);
    inst
}
