//! A function whose registers are allocated.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::Inst;
use crate::lir::{Block, Tables};
use crate::target::{Frame, RegSet};

#[derive(Clone, Debug, Default)]
pub struct CodeBlock {
    pub insts: Vec<Inst>,
    /// Where control may go next. Before layout, a block that ends in a branch takes it to the first.
    pub succs: SmallVec<[Block; 2]>,
    /// How often it runs for each call of the function, as far as one can guess.
    pub frequency: f32,
    /// Its second successor is the landing pad of its last call.
    pub unwinds: bool,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub blocks: PrimaryMap<Block, CodeBlock>,
    /// The blocks that are emitted, in order, the entry first.
    pub order: Vec<Block>,
    pub frame: Frame,
    pub tables: Tables,
    /// False at `-O0`.
    pub optimise: bool,
}

pub type LiveOut = SecondaryMap<Block, RegSet>;

impl Code {
    /// The registers, and flags, that are live at the end of each block.
    ///
    /// A return reads every register that the function must preserve, so one that is dead is free to use. Reserved
    /// registers count as live only as far as instructions say that they read them.
    pub fn live_out(&self) -> LiveOut {
        let mut effects = SecondaryMap::<Block, (RegSet, RegSet)>::with_capacity(self.blocks.len());
        for &block in &self.order {
            effects[block] = self.blocks[block].insts.iter().rev().fold(Default::default(), |(read, written), inst| {
                let (reads, writes) = inst.effects();
                ((read - writes) | reads, written | writes)
            });
        }
        let mut live = SecondaryMap::<Block, RegSet>::with_capacity(self.blocks.len());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in self.order.iter().rev() {
                let live_in = |&succ: &Block| effects[succ].0 | (live[succ] - effects[succ].1);
                let out = self.blocks[block].succs.iter().map(live_in).fold(RegSet::EMPTY, RegSet::with);
                changed |= std::mem::replace(&mut live[block], out) != out;
            }
        }
        live
    }

    /// Rebuilds every block. `rewrite` is given each instruction with the registers that are live after it, and appends
    /// what is to stand in its place.
    pub fn rewrite(&mut self, live_out: &LiveOut, mut rewrite: impl FnMut(&Frame, &Inst, RegSet, &mut Vec<Inst>)) {
        let (mut live, mut spare) = (Vec::new(), Vec::new());
        for &block in &self.order {
            let insts = &mut self.blocks[block].insts;
            live_after(insts, live_out[block], &mut live);
            spare.clear();
            spare.append(insts);
            for (inst, &live) in spare.iter().zip(&live) {
                rewrite(&self.frame, inst, live, insts);
            }
        }
    }
}

/// Fills `live` with the registers that are live after each of `insts`.
pub fn live_after(insts: &[Inst], mut at_end: RegSet, live: &mut Vec<RegSet>) {
    live.clear();
    live.resize(insts.len(), RegSet::EMPTY);
    for (inst, live) in insts.iter().zip(live).rev() {
        *live = at_end;
        at_end = inst.live_before(at_end);
    }
}
