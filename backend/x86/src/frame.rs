//! Stack frames. From the top: the return address, the frame pointer, pushed registers, saved XMM registers, locals,
//! dynamic allocations, outgoing arguments.
//!
//! A realigned frame reaches its locals from the stack pointer and its arguments from the frame pointer. A dynamic one
//! reaches both from the frame pointer, and leaves it to lowering to align objects, so it never needs a third register.

use spillc_codegen::lir::Slot;
use spillc_codegen::mir::{Inst, Unwind};
use spillc_codegen::target::{Area, Frame, PAGE, PReg, RegSet};
use spillc_link::Origin;

use crate::inst::Mem;
use crate::regs::{BP, BX, Mode, SP};
use crate::table::X;

pub const STACK_ALIGN: u32 = 16;
/// The bytes below the stack pointer that signal handlers leave alone on x86-64.
const RED_ZONE: i64 = 128;

/// Where everything is in one frame.
pub struct Plan {
    mode: Mode,
    pub has_pointer: bool,
    dynamic: bool,
    /// It may have to be taken a page at a time, with BX marking the end.
    probes: bool,
    realign: Option<u32>,
    pushed: RegSet,
    vectors: RegSet,
    /// The bytes from the CFA down to the last push.
    top: i64,
    /// The bytes that are taken after the pushes.
    size: i64,
    /// Where the locals start, from the stack pointer. The outgoing arguments end there.
    pub locals: i64,
}

impl Plan {
    pub fn new(mode: Mode, frame: &Frame) -> Self {
        let (needs, word) = (&frame.needs, u32::from(mode.word()));
        let align = frame.locals_align.max(if needs.calls || needs.dynamic { STACK_ALIGN } else { word });
        let realign = needs.forced_align.or((align > STACK_ALIGN).then_some(0)).map(|forced| forced.max(align));
        let has_pointer = needs.frame_pointer || needs.dynamic || realign.is_some();
        let probes = needs.probes && frame.locals_size + u64::from(needs.outgoing_bytes) > PAGE as u64 / 2;
        let saved = if probes { frame.to_save() | BX.set() } else { frame.to_save() };
        let pushed = (saved & mode.general()) - if has_pointer { BP.set() } else { RegSet::EMPTY };
        let vectors = frame.to_save() & mode.vectors();
        let top = u64::from(word) * (1 + u64::from(has_pointer) + pushed.len() as u64);
        let outgoing = needs.outgoing_bytes.next_multiple_of(if needs.dynamic { align } else { frame.locals_align });
        let total = top + 16 * vectors.len() as u64 + frame.locals_size + u64::from(outgoing);
        let mut size = (total.next_multiple_of(align.min(STACK_ALIGN).into()) - top) as i64;
        let mut locals = i64::from(outgoing);
        let stays_put = !needs.calls && !needs.dynamic && realign.is_none() && vectors.is_empty();
        if mode.is_64() && stays_put && !needs.no_red_zone && size <= RED_ZONE {
            (size, locals) = (0, locals - size);
        }
        Self {
            mode,
            has_pointer,
            dynamic: needs.dynamic,
            probes,
            realign,
            pushed,
            vectors,
            top: top as i64,
            size,
            locals,
        }
    }

    fn word(&self) -> i64 {
        self.mode.word().into()
    }

    /// The distance from the stack pointer to the CFA, unless the frame is dynamic or realigned.
    pub fn depth(&self) -> i64 {
        self.top + self.size
    }

    /// The size as stack maps state it, which leaves out the return address.
    pub fn stack_size(&self) -> Option<u64> {
        (!self.dynamic && self.realign.is_none()).then_some((self.depth() - self.word()) as u64)
    }

    pub fn beside_cfa(&self, offset: i64) -> (PReg, i64) {
        if self.has_pointer { (BP, 2 * self.word() + offset) } else { (SP, self.depth() + offset) }
    }

    pub fn locate(&self, frame: &Frame, slot: Slot) -> (PReg, i64) {
        match frame.area(slot) {
            Area::Locals(offset) if self.dynamic => self.beside_cfa(self.locals + offset as i64 - self.depth()),
            Area::Locals(offset) => (SP, self.locals + offset as i64),
            Area::Incoming(offset) => self.beside_cfa(offset.into()),
            Area::Outgoing(offset) => (SP, offset.into()),
        }
    }

    /// Each saved XMM register, with its offset from the CFA and its place.
    fn saved_vectors(&self) -> impl Iterator<Item = (PReg, i64, Mem<PReg>)> {
        self.vectors.iter().zip(1..).map(|(reg, number)| {
            let offset = -self.top - 16 * number;
            let (base, displacement) = self.beside_cfa(offset);
            (reg, offset, Mem::based(base, displacement))
        })
    }

    fn adjust(&self, op: X, amount: i64) -> Inst {
        self.mode.inst(op, self.mode.word(), &[], SP).with_imm(amount).with_origin(Origin::StackAdjust)
    }

    /// Notes where the CFA is, unless the frame pointer tells.
    fn note_depth(&self, depth: i64, out: &mut Vec<Inst>) {
        if !self.has_pointer {
            out.push(Inst::unwind(Unwind::Cfa(SP, depth)));
        }
    }

    pub fn prologue(&self, out: &mut Vec<Inst>) {
        let (mode, word) = (self.mode, self.mode.word());
        let push = |reg| mode.inst(X::Push, word, &[], reg).with_origin(Origin::Prologue);
        let mut depth = self.word();
        if self.has_pointer {
            depth += self.word();
            out.extend([push(BP), Inst::unwind(Unwind::Cfa(SP, depth)), Inst::unwind(Unwind::Saved(BP, -depth))]);
            out.push(mode.inst(X::Mov, word, &[BP], SP).with_origin(Origin::Prologue));
            out.push(Inst::unwind(Unwind::Cfa(BP, depth)));
        }
        for reg in self.pushed.iter() {
            depth += self.word();
            out.push(push(reg));
            self.note_depth(depth, out);
            out.push(Inst::unwind(Unwind::Saved(reg, -depth)));
        }
        let probed = if self.probes { self.size / PAGE * PAGE } else { 0 };
        if probed > 0 {
            out.push(mode.inst(X::Lea, word, &[BX], Mem::based(SP, -probed)));
            out.extend((!self.has_pointer).then(|| Inst::unwind(Unwind::Cfa(BX, depth + probed))));
            out.extend([self.adjust(X::SubImm, PAGE), mode.inst(X::OrImm, 4, &[], Mem::based(SP, 0))]);
            out.extend([
                mode.inst(X::Cmp, word, &[SP], BX),
                mode.bare(if mode.is_64() { X::Probe64 } else { X::Probe32 }),
            ]);
            self.note_depth(depth + probed, out);
        }
        if self.size > probed {
            out.push(self.adjust(X::SubImm, self.size - probed));
            self.note_depth(self.depth(), out);
        }
        for (reg, offset, place) in self.saved_vectors() {
            out.push(mode.inst(X::StoreVector, word, &[reg], place).with_origin(Origin::Prologue));
            out.push(Inst::unwind(Unwind::Saved(reg, offset)));
        }
        out.extend(self.realign.map(|align| self.adjust(X::AndImm, -i64::from(align))));
    }

    pub fn epilogue(&self, out: &mut Vec<Inst>) {
        let (mode, word) = (self.mode, self.mode.word());
        let pop = |reg| mode.inst(X::Pop, word, &[], reg).with_origin(Origin::Epilogue);
        for (reg, _, place) in self.saved_vectors() {
            out.push(mode.inst(X::LoadVector, word, &[reg], place).with_origin(Origin::Epilogue));
            out.push(Inst::unwind(Unwind::Restored(reg)));
        }
        let (mut depth, varies) = (self.top, self.stack_size().is_none());
        let leaves = self.has_pointer && self.pushed.is_empty() && (varies || self.size > 0);
        if leaves {
            let mut leave = mode.bare(X::Leave).with_origin(Origin::Epilogue);
            (leave.also_reads, leave.also_writes) = (BP.set(), RegSet::of(&[BP, SP]));
            out.push(leave);
        } else if varies {
            let (base, displacement) = self.beside_cfa(-depth);
            out.push(mode.inst(X::Lea, word, &[SP], Mem::based(base, displacement)).with_origin(Origin::StackAdjust));
        } else if self.size > 0 {
            out.push(self.adjust(X::AddImm, self.size));
            self.note_depth(depth, out);
        }
        for reg in (0..16).rev().map(PReg).filter(|&reg| self.pushed.has(reg)) {
            depth -= self.word();
            out.push(pop(reg));
            self.note_depth(depth, out);
            out.push(Inst::unwind(Unwind::Restored(reg)));
        }
        if self.has_pointer {
            out.extend((!leaves).then(|| pop(BP)));
            out.extend([Unwind::Cfa(SP, self.word()), Unwind::Restored(BP)].map(Inst::unwind));
        }
    }
}
