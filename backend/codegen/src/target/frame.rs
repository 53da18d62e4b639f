//! What a function asks of its stack frame, and how its slots were laid out.

use cranelift_entity::SecondaryMap;
use spillc_ir::Convention;

use super::RegSet;
use crate::lir::Slot;

/// The size of the smallest guard page.
pub const PAGE: i64 = 4096;

/// What is known of a frame before registers are allocated.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// The `"interrupt"` and `"signal"` attributes are given as their conventions.
    pub convention: Convention,
    /// No prologue and no epilogue are made.
    pub naked: bool,
    /// `"OS_main"` or `"OS_task"`: it need not preserve any register.
    pub saves_nothing: bool,
    pub variadic: bool,
    /// It makes calls other than tail calls. The selector sets this.
    pub calls: bool,
    /// It moves the stack pointer by amounts that are known only when it runs.
    pub dynamic: bool,
    /// A frame pointer was requested, or the frame's address is taken.
    pub frame_pointer: bool,
    /// It takes the address of its frame.
    pub frame_address: bool,
    /// It reads its return address.
    pub return_address: bool,
    pub returns_twice: bool,
    pub no_red_zone: bool,
    /// From `"probe-stack"`: the stack is touched at every [`PAGE`] as it grows, so that no guard page is skipped.
    pub probes: bool,
    /// From `alignstack` or `"stackrealign"`: realign the stack to this, whatever the caller did.
    pub forced_align: Option<u32>,
    /// The most bytes of stack arguments that any of its calls stores.
    pub outgoing_bytes: u32,
    /// The bytes of its own stack arguments that it removes on return.
    pub pops: u32,
    /// The registers that it need not preserve.
    pub may_clobber: RegSet,
    /// The registers that its inline assembly names as clobbered.
    pub asm_clobbers: RegSet,
    /// Code size matters more than speed.
    pub small: bool,
}

/// A slot's place, as an offset in one of the frame's three areas. The target decides where the areas lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// Spill slots and objects. Those used most have the lowest offsets.
    Locals(u64),
    Incoming(u32),
    Outgoing(u32),
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub needs: Needs,
    /// A multiple of `locals_align`.
    pub locals_size: u64,
    /// The alignment that the start of the locals must have. It exceeds the stack's only with [`Desc::realigns_stack`].
    ///
    /// [`Desc::realigns_stack`]: super::Desc::realigns_stack
    pub locals_align: u32,
    /// How far into the incoming arguments it reaches; `None` if it never refers to them.
    pub incoming_bytes: Option<u64>,
    /// Every register that the body writes, counting what its calls clobber. Empty until registers are allocated.
    pub written: RegSet,
    pub(crate) areas: SecondaryMap<Slot, Area>,
}

impl Frame {
    /// A frame for a target's own tests, with no slots.
    pub fn new(needs: Needs, locals_size: u64, locals_align: u32) -> Self {
        let areas = SecondaryMap::with_default(Area::Locals(0));
        Self { needs, locals_size, locals_align, incoming_bytes: None, written: RegSet::EMPTY, areas }
    }

    pub fn area(&self, slot: Slot) -> Area {
        self.areas[slot]
    }

    /// The registers that the body writes and the caller expects back. The flags are not among them.
    pub fn to_save(&self) -> RegSet {
        if self.needs.saves_nothing { RegSet::EMPTY } else { self.written & (RegSet::ALL - self.needs.may_clobber) }
    }
}
