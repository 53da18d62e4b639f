//! Which registers and which single flags are live. The shared analysis sees the flags as one register.

use cranelift_entity::SecondaryMap;
use spillc_codegen::lir::Block;
use spillc_codegen::mir::{Code, Inst};
use spillc_codegen::target::{PReg, RegSet};

use crate::isa::Opcode::{self, *};

use crate::regs::{BitTest, flag, io};

/// The members of a set that stand for these flags.
pub const fn flags(mask: u8) -> RegSet {
    RegSet((mask as u64) << 32)
}

pub const ALL_FLAGS: RegSet = flags(flag::ALL);

#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub reads: RegSet,
    pub writes: RegSet,
    /// What it writes regardless of the old value.
    kills: RegSet,
}

impl Effects {
    #[inline]
    pub fn of(inst: &Inst) -> Self {
        let opcode = Opcode::of(inst);
        let row = opcode.row();
        let (mut reads, mut writes) = inst.operands();
        reads |= inst.also_reads;
        writes |= (inst.also_writes | inst.form.clobbers | flags(row.flags_written)) - PReg::FLAGS.set();
        let mut kept = RegSet::EMPTY;
        reads |= flags(match opcode {
            Branch => 1 << BitTest(inst.cond).bit(),
            MoveIf | LoadIf => 1 << BitTest(inst.aux as u8).bit(),
            _ => row.flags_read,
        });
        match opcode {
            // These can only clear Z, so the old Z matters if the new one does.
            Sbc | Sbci | Cpc | Borrow => kept = flags(flag::Z),

            // The flags that it brings back may be the ones that were there.
            Out if inst.imm == io::SREG => (writes, kept) = (ALL_FLAGS, ALL_FLAGS),
            _ => {}
        }
        Self { reads, writes, kills: writes - kept }
    }

    #[inline]
    pub fn live_before(self, after: RegSet) -> RegSet {
        (after - self.kills) | self.reads
    }

    #[inline]
    pub fn touches(self) -> RegSet {
        self.reads | self.writes
    }
}

/// What is live at the end of each block.
pub fn live_out(code: &Code) -> SecondaryMap<Block, RegSet> {
    let mut live = SecondaryMap::<Block, RegSet>::with_capacity(code.blocks.len());
    if code.order.len() == 1 && code.blocks[code.order[0]].succs.is_empty() {
        return live;
    }
    let mut summaries = SecondaryMap::<Block, Effects>::with_capacity(code.blocks.len());
    for &block in &code.order {
        let summary = &mut summaries[block];
        for effects in code.blocks[block].insts.iter().rev().map(Effects::of) {
            (summary.reads, summary.kills) = (effects.live_before(summary.reads), summary.kills | effects.kills);
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in code.order.iter().rev() {
            let live_in = |&succ: &Block| summaries[succ].live_before(live[succ]);
            let out = code.blocks[block].succs.iter().map(live_in).fold(RegSet::EMPTY, RegSet::with);
            changed |= std::mem::replace(&mut live[block], out) != out;
        }
    }
    live
}

/// Fills `live` with what is live before each of `insts`, and then with `at_end`.
pub fn live_at(insts: &[Inst], at_end: RegSet, live: &mut Vec<RegSet>) {
    live.clear();
    live.resize(insts.len() + 1, at_end);
    for (index, inst) in insts.iter().enumerate().rev() {
        live[index] = Effects::of(inst).live_before(live[index + 1]);
    }
}

/// Whether it can go if nothing reads what it writes.
pub fn is_pure(inst: &Inst) -> bool {
    Opcode::of(inst).row().pure && !inst.volatile
}
