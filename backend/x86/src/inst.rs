//! The forms that the table's rows give, and how an [`Inst`] holds an x86 instruction.
//!
//! A row has a form for a register operand and one for memory, and each again for bytes, which on i686 only four
//! registers have. An address's registers are the last operands, the index before the base; either may be left out.

use std::sync::LazyLock;

use smallvec::SmallVec;
use spillc_codegen::mir::{Address, Anchor, Constraint, Form, Inst, Kind};
use spillc_codegen::target::PReg;

use crate::regs::{Mode, R11};
use crate::table::{Access, Class, Places, X};

/// What an address means, where it is not just the sum of its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Via {
    #[default]
    Direct,
    /// The symbol's entry in the GOT.
    Got,
    /// The symbol's distance from the thread pointer.
    ThreadOffset,
    /// The entry in the GOT that holds that distance.
    GotThreadOffset,
    /// From the thread pointer.
    Thread,
    /// Until the frame is laid out: the return address.
    ReturnAddress,
    /// Until the frame is laid out: the end of the outgoing arguments.
    AboveOutgoing,
    /// Until the frame is laid out: the stack pointer, or the frame pointer.
    StackPointer,
    FramePointer,
}

impl Via {
    const ALL: [Self; 9] = {
        use Via::*;
        [Direct, Got, ThreadOffset, GotThreadOffset, Thread, ReturnAddress, AboveOutgoing, StackPointer, FramePointer]
    };
}

/// A memory operand, over virtual or real registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mem<R> {
    pub base: Option<R>,
    /// With the amount by which it is shifted.
    pub index: Option<(R, u8)>,
    pub address: Address,
    pub via: Via,
}

impl<R> Mem<R> {
    pub fn at(anchor: Anchor, offset: i64) -> Self {
        Self { base: None, index: None, address: Address::new(anchor, offset), via: Via::Direct }
    }

    pub fn based(base: R, offset: i64) -> Self {
        Self { base: Some(base), ..Self::at(Anchor::None, offset) }
    }

    pub fn special(via: Via) -> Self {
        Self { via, ..Self::at(Anchor::None, 0) }
    }

    pub fn plus(mut self, offset: i64) -> Self {
        self.address.offset += offset;
        self
    }
}

/// ModRM's register-or-memory operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rm<R> {
    None,
    Reg(R),
    Mem(Mem<R>),
}

impl<R> From<Mem<R>> for Rm<R> {
    fn from(mem: Mem<R>) -> Self {
        Self::Mem(mem)
    }
}

impl<R: Copy> Rm<R> {
    /// Appends its registers to the operands before it.
    pub fn operands(&self, before: &[R]) -> SmallVec<[R; 8]> {
        let mut operands = SmallVec::from_slice(before);
        match *self {
            Self::None => {}
            Self::Reg(reg) => operands.push(reg),
            Self::Mem(mem) => operands.extend(mem.index.map(|(index, _)| index).into_iter().chain(mem.base)),
        }
        operands
    }

    /// Records in `inst` the operand size, and all of this operand but its registers.
    pub fn describe(&self, size: u8, inst: &mut Inst) {
        inst.aux = size.into();
        if let Self::Mem(mem) = self {
            inst.aux |= mem.index.map_or(0, |(_, shift)| u32::from(shift) + 1) << 8 | (mem.via as u32) << 16;
            inst.address = mem.address;
        }
    }
}

const MEMORY: usize = 2;
const BYTE: usize = 1;
const VARIANTS: usize = 4;

/// Reads an [`Inst`] whose form is one of ours.
pub trait Decode {
    /// `None` for the shared forms.
    fn op(&self) -> Option<X>;
    fn size(&self) -> u8;
    /// The register in ModRM's register field.
    fn reg(&self) -> PReg;
    fn rm(&self) -> Rm<PReg>;
}

impl Decode for Inst {
    #[inline]
    fn op(&self) -> Option<X> {
        X::ALL.get(usize::from(self.form.id) / VARIANTS).copied()
    }

    #[inline]
    fn size(&self) -> u8 {
        self.aux as u8
    }

    #[inline]
    fn reg(&self) -> PReg {
        self.op().map_or(PReg::NONE, |op| self.regs[op.row().reg_index()])
    }

    #[inline]
    fn rm(&self) -> Rm<PReg> {
        let Some(row) = self.op().map(X::row).filter(|row| row.rm.0 != Access::None) else { return Rm::None };
        let regs = &self.regs[row.rm_index()..];
        // An operand that the allocator left in its slot has no register.
        if usize::from(self.form.id) & MEMORY == 0 && regs[0] != PReg::NONE {
            return Rm::Reg(regs[0]);
        }
        let index = ((self.aux >> 8) as u8).checked_sub(1).map(|shift| (regs[0], shift));
        let base = Some(regs[usize::from(index.is_some())]).filter(|&base| base != PReg::NONE);
        Rm::Mem(Mem { base, index, address: self.address, via: Via::ALL[self.aux as usize >> 16] })
    }
}

static FORMS: [LazyLock<Vec<Form>>; 2] = [LazyLock::new(|| forms(Mode::Bits32)), LazyLock::new(|| forms(Mode::Bits64))];

fn forms(mode: Mode) -> Vec<Form> {
    (0..X::ALL.len() * VARIANTS).map(|id| form(mode, id)).collect()
}

fn form(mode: Mode, id: usize) -> Form {
    let row = X::ALL[id / VARIANTS].row();
    let allowed = |class| match class {
        Class::Vector => mode.vectors(),
        Class::Fixed(1) => mode.bytes(),
        Class::Sized if id & BYTE != 0 => mode.bytes(),
        _ if row.kind == Kind::TailCall => {
            if mode.is_64() {
                R11.set()
            } else {
                mode.general() & mode.volatile()
            }
        }
        _ => mode.general(),
    };
    let mut operands = row.implicit.to_vec();
    let mut add = |(access, class)| match access {
        Access::None => {}
        Access::Read => operands.push(Constraint::read(allowed(class))),
        Access::Write => operands.push(Constraint::write(allowed(class))),
        Access::Modify => {
            operands.extend([Constraint::tied(operands.len() as u8 + 1), Constraint::read(allowed(class))])
        }
    };
    add(row.reg);
    if id & MEMORY != 0 {
        let count = if row.places == Places::Based { 1 } else { 2 };
        operands.extend(std::iter::repeat_n(Constraint::read(mode.general()), count));
    } else {
        add(row.rm);
        if row.rm.0 == Access::Read && row.places == Places::Both {
            operands[row.rm_index()].or_slot = true;
        }
    }
    let name = row.spelling.split(' ').find(|&word| word != "lock").unwrap_or_default();
    let form = Form::new(id as u16, name, operands.leak(), row.flags).of_kind(row.kind);
    if row.commutes && id & MEMORY == 0 {
        form.commuting(row.reg_index() as u8 + 1, row.rm_index() as u8)
    } else {
        form
    }
}

impl Mode {
    #[inline]
    pub fn form<R>(self, op: X, size: u8, rm: &Rm<R>) -> &'static Form {
        let variant = if matches!(rm, Rm::Mem(_)) { MEMORY } else { 0 } | if size == 1 { BYTE } else { 0 };
        &FORMS[self as usize][op as usize * VARIANTS + variant]
    }

    /// Every way to use a row in this mode: the operand size, and whether the operand is in memory.
    pub fn variants(self, op: X) -> impl Iterator<Item = (u8, bool)> {
        let row = op.row();
        let exists = move |&size: &u8| match row.sizes {
            _ if op == if self.is_64() { X::AddGot } else { X::TailCallAx } => false,
            0 => size == self.word(),
            sizes => sizes & size != 0 && (size <= self.word() || row.is_scalar),
        };
        let places: &[bool] = match row.places {
            Places::Memory | Places::Based => &[true],
            Places::Both if row.rm.0 != Access::None => &[false, true],
            _ => &[false],
        };
        [1, 2, 4, 8].into_iter().filter(exists).flat_map(move |size| places.iter().map(move |&memory| (size, memory)))
    }

    /// An instruction on real registers. `regs` are the implicit operands and ModRM's register, each given once.
    pub fn inst(self, op: X, size: u8, regs: &[PReg], rm: impl Into<Rm<PReg>>) -> Inst {
        let (row, rm) = (op.row(), rm.into());
        let mut before = SmallVec::<[PReg; 8]>::from_slice(regs);
        if row.reg.0 == Access::Modify {
            before.push(regs[row.reg_index()]);
        }
        if let (Access::Modify, Rm::Reg(reg)) = (row.rm.0, rm) {
            before.push(reg);
        }
        let mut inst = Inst::new(self.form(op, size, &rm), &rm.operands(&before));
        rm.describe(size, &mut inst);
        inst
    }

    /// An instruction with no operand in ModRM.
    pub fn bare(self, op: X) -> Inst {
        self.inst(op, self.word(), &[], Rm::None)
    }

    /// Makes the instruction's register-or-memory operand `mem`.
    pub fn redirect(self, inst: &mut Inst, mem: Mem<PReg>) {
        let (op, size, rm) = (inst.op().expect("it has an operand"), inst.size(), Rm::Mem(mem));
        let (first, regs) = (op.row().rm_index(), rm.operands(&[]));
        inst.form = self.form(op, size, &rm);
        inst.regs[first..].fill(PReg::NONE);
        inst.regs[first..][..regs.len()].copy_from_slice(&regs);
        rm.describe(size, inst);
    }
}

impl From<PReg> for Rm<PReg> {
    fn from(reg: PReg) -> Self {
        Self::Reg(reg)
    }
}
