//! Machine instructions, in one shape for all targets.

use spillc_link::Origin;

use super::form::{COMMON_OPERANDS, Form, UNWIND};
use crate::lir::{Block, CallId, Site, Slot, Symbol, Table, Tables};
use crate::target::{PReg, RegSet};

/// What an address counts from, beside any registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Anchor {
    #[default]
    None,
    Slot(Slot),
    Symbol(Symbol),
    Block(Block),
    Table(Table),
    /// Eight aligned bytes of read-only data that hold the instruction's [`Inst::imm`], in the target's byte order.
    Literal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub anchor: Anchor,
    pub offset: i64,
}

impl Address {
    pub const fn new(anchor: Anchor, offset: i64) -> Self {
        Self { anchor, offset }
    }
}

/// A change in how to unwind, which holds from here on. Rules flow along the edges between blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    /// The CFA is this register plus this offset.
    Cfa(PReg, i64),
    /// The CFA is the word stored at this register plus this offset.
    CfaStored(PReg, i64),
    /// The caller's value of the register is at this offset from the CFA.
    Saved(PReg, i64),
    /// The caller's value of the first register is at this offset from the second.
    SavedAt(PReg, PReg, i64),
    /// The register holds the caller's value again.
    Restored(PReg),
}

/// The most operands whose registers an instruction records.
pub const MAX_REGS: usize = 12;

/// A machine instruction. What `imm`, `cond`, `aux` and the address mean is up to its form.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub form: &'static Form,
    /// The register of each operand, once they are allocated.
    pub regs: [PReg; MAX_REGS],
    pub imm: i64,
    pub address: Address,
    pub cond: u8,
    pub aux: u32,
    /// Registers that it reads, or writes, and that are not operands of its form.
    pub also_reads: RegSet,
    pub also_writes: RegSet,
    /// How far a branch has had to grow.
    pub level: u8,
    /// A direct call or tail call whose callee is within [`Desc::near_call`](crate::target::Desc::near_call).
    pub near: bool,
    /// It is a volatile access, which may not be dropped, repeated or moved.
    pub volatile: bool,
    pub origin: Origin,
    pub site: Site,
    pub(crate) call: Option<CallId>,
    /// For a spill or a reload, the number by which the harness matches them.
    pub spilled: Option<u32>,
}

impl Inst {
    pub fn new(form: &'static Form, regs: &[PReg]) -> Self {
        let mut inst = Self {
            form,
            regs: [PReg::NONE; MAX_REGS],
            imm: 0,
            address: Address::default(),
            cond: 0,
            aux: 0,
            also_reads: RegSet::EMPTY,
            also_writes: RegSet::EMPTY,
            level: 0,
            near: false,
            volatile: false,
            origin: Origin::Program,
            site: Site::NONE,
            call: None,
            spilled: None,
        };
        inst.regs[..regs.len()].copy_from_slice(regs);
        inst
    }

    /// Another instruction with the same origin and line, to stand for part of this one.
    pub fn derive(&self, form: &'static Form, regs: &[PReg]) -> Self {
        let Self { origin, site, spilled, volatile, .. } = *self;
        Self { origin, site, spilled, volatile, ..Self::new(form, regs) }
    }

    pub fn with_imm(self, imm: i64) -> Self {
        Self { imm, ..self }
    }

    pub fn with_address(self, anchor: Anchor, offset: i64) -> Self {
        Self { address: Address { anchor, offset }, ..self }
    }

    pub fn with_cond(self, cond: u8) -> Self {
        Self { cond, ..self }
    }

    pub fn with_aux(self, aux: u32) -> Self {
        Self { aux, ..self }
    }

    pub fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// The registers that it reads, with [`PReg::FLAGS`].
    #[inline]
    pub fn reads(&self) -> RegSet {
        self.effects().0
    }

    /// The registers that it writes or destroys, with [`PReg::FLAGS`].
    #[inline]
    pub fn writes(&self) -> RegSet {
        self.effects().1
    }

    /// [`Inst::reads`] and [`Inst::writes`].
    #[inline]
    pub fn effects(&self) -> (RegSet, RegSet) {
        let ((reads, writes), form) = (self.operands(), self.form);
        (reads | self.also_reads | form.flags_read(), writes | self.also_writes | form.clobbers | form.flags_written())
    }

    /// The registers of its form's operands: those that it reads, and those that it writes.
    #[inline]
    pub fn operands(&self) -> (RegSet, RegSet) {
        // This runs more often than anything else, so the common part has no branch. `PReg::NONE` falls on the flags'
        // bit, which no mask has.
        let set = |reg: PReg| RegSet(1 << (reg.0 & 63));
        let (mut reads, mut writes) = (RegSet::EMPTY, RegSet::EMPTY);
        for (&reg, [read, written]) in self.regs.iter().zip(self.form.masks) {
            (reads, writes) = (reads | set(reg) & read, writes | set(reg) & written);
        }
        for index in COMMON_OPERANDS..self.form.operands.len() {
            *if self.form.operands[index].is_def() { &mut writes } else { &mut reads } |=
                set(self.regs[index]) & RegSet::ALL;
        }
        (reads, writes)
    }

    /// The registers that are live before it, given those that are live after.
    #[inline]
    pub fn live_before(&self, after: RegSet) -> RegSet {
        let (reads, writes) = self.effects();
        (after - writes) | reads
    }

    pub fn has_stack_map(&self, tables: &Tables) -> bool {
        self.call.is_some_and(|call| tables.calls[call].stack_map.is_some())
    }

    /// A note, of no size, that the way to unwind has changed.
    pub fn unwind(rule: Unwind) -> Self {
        let (cond, regs, imm) = match rule {
            Unwind::Cfa(reg, offset) => (0, [reg, reg], offset),
            Unwind::CfaStored(reg, offset) => (1, [reg, reg], offset),
            Unwind::Saved(reg, offset) => (2, [reg, reg], offset),
            Unwind::SavedAt(reg, base, offset) => (3, [reg, base], offset),
            Unwind::Restored(reg) => (4, [reg, reg], 0),
        };
        Self { cond, imm, ..Self::new(&UNWIND, &regs) }
    }

    pub fn as_unwind(&self) -> Option<Unwind> {
        let ([reg, base, ..], offset) = (self.regs, self.imm);
        self.form.is(&UNWIND).then_some(match self.cond {
            0 => Unwind::Cfa(reg, offset),
            1 => Unwind::CfaStored(reg, offset),
            2 => Unwind::Saved(reg, offset),
            3 => Unwind::SavedAt(reg, base, offset),
            _ => Unwind::Restored(reg),
        })
    }
}
