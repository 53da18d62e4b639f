//! Instruction forms: what the allocator must know about each row of a target's table.

use crate::target::{PReg, RegSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    /// Written after all uses are read, so it may share a register with one.
    Def,
    /// Written at any time, so it shares a register with no use. A temporary is an early def that nothing reads.
    EarlyDef,
    /// Written into the register of the use with this index.
    Tied(u8),
    /// Not read, but recorded in a stack map: it must survive the instruction, wherever it is.
    Keep,
}

/// What one operand of one instruction requires. It says nothing about where the value is at any other time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub role: Role,
    /// A reserved register here is used only for a value that is pinned to it, or for [`Desc::zero`].
    ///
    /// [`Desc::zero`]: crate::target::Desc::zero
    pub regs: RegSet,
    /// Those of `regs` in which it costs least. This only steers the plan.
    pub best: RegSet,
    /// It takes an even register, and the next operand, which has the same kind of role, the odd one above.
    pub pair: bool,
    /// A use that may stay in its slot. Its register is then [`PReg::NONE`], and the slot is the instruction's address.
    pub or_slot: bool,
}

impl Constraint {
    const fn new(role: Role, regs: RegSet) -> Self {
        Self { role, regs, best: RegSet::ALL, pair: false, or_slot: false }
    }

    pub const fn read(regs: RegSet) -> Self {
        Self::new(Role::Use, regs)
    }

    pub const fn write(regs: RegSet) -> Self {
        Self::new(Role::Def, regs)
    }

    pub const fn early(regs: RegSet) -> Self {
        Self::new(Role::EarlyDef, regs)
    }

    /// The use that it is tied to says which registers will do, and whether it is half of a pair.
    pub const fn tied(use_index: u8) -> Self {
        Self::new(Role::Tied(use_index), RegSet::ALL)
    }

    /// Marks the even half of a pair.
    pub const fn paired(self) -> Self {
        Self { pair: true, ..self }
    }

    pub const fn or_slot(self) -> Self {
        Self { or_slot: true, ..self }
    }

    #[inline]
    pub const fn is_def(&self) -> bool {
        !matches!(self.role, Role::Use | Role::Keep)
    }
}

/// What an instruction does with the condition flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flags {
    Keep,
    /// Leaves nothing that selection relies on.
    Clobber,
    Write,
    Read,
    /// Reads them and writes them, like an addition with carry.
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Call,
    /// Goes to the block in its address.
    Jump,
    /// Goes to the block in its address, or on. Selection leaves the address for layout to fill.
    Branch,
    /// Jumps through a table.
    Dispatch,
    Return,
    TailCall,
    /// One of the shared forms, which targets never see in [`Target::encode`](crate::target::Target::encode).
    Shared,
}

/// Few forms have more operands than this.
pub(super) const COMMON_OPERANDS: usize = 4;

/// One row of a target's instruction table.
#[derive(Debug)]
pub struct Form {
    /// The target's own number for it.
    pub id: u16,
    pub name: &'static str,
    pub operands: &'static [Constraint],
    /// Destroyed after the uses are read. A def may be among them.
    pub clobbers: RegSet,
    pub flags: Flags,
    pub kind: Kind,
    /// Two uses, the first of them tied, that the allocator may exchange.
    pub commutes: Option<(u8, u8)>,
    /// For each of the first operands: every register if it is read, and every register if it is written.
    pub(super) masks: [[RegSet; 2]; COMMON_OPERANDS],
}

impl Form {
    pub const fn new(id: u16, name: &'static str, operands: &'static [Constraint], flags: Flags) -> Self {
        let (mut masks, mut index) = ([[RegSet::EMPTY; 2]; COMMON_OPERANDS], 0);
        while index < operands.len() && index < COMMON_OPERANDS {
            masks[index][operands[index].is_def() as usize] = RegSet::ALL;
            index += 1;
        }
        Self { id, name, operands, clobbers: RegSet::EMPTY, flags, kind: Kind::Plain, commutes: None, masks }
    }

    pub const fn clobbering(self, clobbers: RegSet) -> Self {
        Self { clobbers, ..self }
    }

    pub const fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub const fn commuting(self, tied: u8, other: u8) -> Self {
        Self { commutes: Some((tied, other)), ..self }
    }

    #[inline]
    pub fn is(&self, other: &Form) -> bool {
        std::ptr::eq(self, other)
    }

    pub(crate) const fn flags_read(&self) -> RegSet {
        if matches!(self.flags, Flags::Read | Flags::Update) { PReg::FLAGS.set() } else { RegSet::EMPTY }
    }

    pub(crate) const fn flags_written(&self) -> RegSet {
        if matches!(self.flags, Flags::Keep | Flags::Read) { RegSet::EMPTY } else { PReg::FLAGS.set() }
    }
}

const fn shared(name: &'static str, flags: Flags) -> Form {
    Form::new(u16::MAX, name, &[], flags).of_kind(Kind::Shared)
}

/// Defines the values that arrive in registers. Gone after allocation.
pub(crate) static ARRIVE: Form = shared("arrive", Flags::Keep);
/// Defines a value that can be had at any time, and so is not put in a register yet. Gone after allocation.
pub(crate) static LAZY: Form = shared("lazy", Flags::Keep);
/// Inline assembly, whose number is in [`Inst::aux`](super::Inst::aux).
pub static ASM: Form = shared("asm", Flags::Clobber);
/// A change in how to unwind; see [`Inst::unwind`](super::Inst::unwind).
pub static UNWIND: Form = shared("unwind", Flags::Keep);
