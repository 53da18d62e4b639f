//! Stack frames. From the stack pointer up: the callees' register save area, outgoing arguments, dynamic allocations,
//! locals, saved float registers. General registers are saved in the caller's save area.

use spillc_codegen::lir::Slot;
use spillc_codegen::mir::{Inst, Unwind};
use spillc_codegen::target::{Area, Frame, PAGE, PReg, RegSet};
use spillc_link::Origin;

use crate::inst::is_long;
use crate::regs::{FRAME, GENERAL, LINK, PRESERVED_FLOATS, SP};
use crate::table::S;

/// The bytes at the stack pointer that belong to the callee. The CFA is just above them.
pub const SAVE_AREA: i64 = 160;
/// A doubleword of every save area that holds nothing between two instructions of the function that owns the frame.
pub const SPARE_SLOT: i64 = 8;
const AFTER_SPARE_SLOT: i64 = SPARE_SLOT + 8;

/// Where a general register goes in a save area.
pub const fn home(reg: PReg) -> i64 {
    8 * reg.0 as i64
}

pub fn has_pointer(frame: &Frame) -> bool {
    frame.needs.frame_pointer || frame.needs.dynamic
}

/// Where everything is in one frame.
pub struct Plan {
    /// The register from which locals are reached.
    pub base: PReg,
    /// The general registers that are saved: none, or a range.
    pub saved: RegSet,
    floats: RegSet,
    /// How much of it is taken a page at a time, with the link register marking the end.
    probed: i64,
    pub size: i64,
    /// Where the locals start. The outgoing arguments end there.
    pub locals: i64,
}

impl Plan {
    pub fn new(frame: &Frame) -> Self {
        let (needs, base) = (&frame.needs, if has_pointer(frame) { FRAME } else { SP });
        let mut saved = (frame.to_save() | base.set()) & GENERAL;
        let probes = needs.probes && frame.locals_size + u64::from(needs.outgoing_bytes) > PAGE as u64 / 2;
        if needs.calls || needs.return_address || probes {
            saved |= LINK.set();
        }
        let floats = frame.to_save() & PRESERVED_FLOATS;
        let used = frame.locals_size.next_multiple_of(8) as i64 + 8 * floats.len() as i64;
        let is_leaf = !needs.calls && base == SP;
        let locals = if is_leaf { AFTER_SPARE_SLOT } else { SAVE_AREA + i64::from(needs.outgoing_bytes) };
        // A small leaf makes do with what it does not need of its own save area.
        let size = if is_leaf && locals + used <= saved.first().map_or(SAVE_AREA, home) { 0 } else { locals + used };
        if let (Some(first), Some(last)) = (saved.first(), saved.last()) {
            saved = RegSet::range(first.0, if size > 0 { SP.0 } else { last.0 });
        }
        Self { base, saved, floats, probed: if probes { size / PAGE * PAGE } else { 0 }, size, locals }
    }

    pub fn locate(&self, frame: &Frame, slot: Slot) -> (PReg, i64) {
        match frame.area(slot) {
            Area::Locals(offset) => (self.base, self.locals + offset as i64),
            Area::Incoming(offset) => (self.base, self.size + SAVE_AREA + i64::from(offset)),
            Area::Outgoing(offset) => (SP, SAVE_AREA + i64::from(offset)),
        }
    }

    /// Each saved float register with its displacement.
    fn saved_floats(&self, frame: &Frame) -> impl Iterator<Item = (PReg, i64)> {
        self.floats.iter().zip((self.locals + frame.locals_size.next_multiple_of(8) as i64..).step_by(8))
    }

    pub fn prologue(&self, frame: &Frame, out: &mut Vec<Inst>) {
        if let (Some(first), Some(last)) = (self.saved.first(), self.saved.last()) {
            let mut store = S::Stmg.at(&[first, last, SP], home(first)).with_origin(Origin::Prologue);
            store.also_reads = self.saved;
            out.push(store);
            out.extend(self.saved.iter().map(|reg| Inst::unwind(Unwind::Saved(reg, home(reg) - SAVE_AREA))));
        }
        if self.probed > 0 {
            let cfa = |reg| Inst::unwind(Unwind::Cfa(reg, self.probed + SAVE_AREA));
            out.extend([S::Lgr.on(&[LINK, SP]), adjust(LINK, -self.probed).with_origin(Origin::Prologue), cfa(LINK)]);
            out.extend([adjust(SP, -PAGE), S::Cg.on(&[LINK, SP]), S::Clgr.on(&[SP, LINK]), S::Probe.on(&[]), cfa(SP)]);
        }
        if self.size > self.probed {
            out.extend([adjust(SP, self.probed - self.size), Inst::unwind(Unwind::Cfa(SP, self.size + SAVE_AREA))]);
        }
        if self.base == FRAME {
            out.push(S::Lgr.on(&[FRAME, SP]).with_origin(Origin::Prologue));
            out.push(Inst::unwind(Unwind::Cfa(FRAME, self.size + SAVE_AREA)));
        }
        for (reg, displacement) in self.saved_floats(frame) {
            out.push(S::Std.at(&[reg, self.base], displacement).with_origin(Origin::Prologue));
            out.push(Inst::unwind(Unwind::Saved(reg, displacement - self.size - SAVE_AREA)));
        }
    }

    pub fn epilogue(&self, frame: &Frame, out: &mut Vec<Inst>) {
        for (reg, displacement) in self.saved_floats(frame) {
            out.push(S::Ld.at(&[reg, self.base], displacement).with_origin(Origin::Epilogue));
            out.push(Inst::unwind(Unwind::Restored(reg)));
        }
        let mut above = self.size;
        if above > 0 && (self.saved.is_empty() || !is_long(above + SAVE_AREA)) {
            out.extend([
                adjust(self.base, std::mem::take(&mut above)),
                Inst::unwind(Unwind::Cfa(self.base, SAVE_AREA)),
            ]);
        }
        if let (Some(first), Some(last)) = (self.saved.first(), self.saved.last()) {
            let mut load = S::Lmg.at(&[first, last, self.base], above + home(first)).with_origin(Origin::Epilogue);
            load.also_writes = self.saved;
            out.extend([load, Inst::unwind(Unwind::Cfa(SP, SAVE_AREA))]);
            out.extend(self.saved.iter().map(|reg| Inst::unwind(Unwind::Restored(reg))));
        }
    }
}

fn adjust(reg: PReg, amount: i64) -> Inst {
    let op = if i16::try_from(amount).is_ok() { S::Aghi } else { S::Agfi };
    op.on(&[reg, reg]).with_imm(amount).with_origin(Origin::StackAdjust)
}
