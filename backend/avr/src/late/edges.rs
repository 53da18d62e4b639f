//! Saves jumps and words where blocks meet. Both passes run before layout, which passes over the blocks they empty.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use spillc_codegen::lir::Block;
use spillc_codegen::mir::{Anchor, Code, CodeBlock, Inst, Kind};
use spillc_codegen::target::RegSet;

use super::liveness::Effects;
use super::values::predecessor_counts;
use crate::isa::Opcode::{self, *};

/// A block that runs less often than this, for each call, can afford a jump to save words.
const COLD: f32 = 0.3;
/// An epilogue of this many instructions is shared even where speed matters.
const LONG_EXIT: usize = 6;

/// Makes the copies of one way out of a branch before the branch, where the other way does not mind, and the jump that
/// they would need costs more than making them in vain.
pub fn hoist_copies(code: &mut Code, live_out: &mut SecondaryMap<Block, RegSet>) {
    let counts = predecessor_counts(code);
    for &block in &code.order {
        let data = &code.blocks[block];
        let (&[first, second], Some(branch)) = (&data.succs[..], data.insts.last()) else { continue };
        let can_hoist = |&(edge, other): &(Block, Block)| {
            let copies = &code.blocks[edge];
            let is_copy = |inst: &Inst| matches!(Opcode::of(inst), Mov | Movw | Ldi);
            if counts[edge] > 1
                || copies.succs.len() != 1
                || copies.insts.is_empty()
                || !copies.insts.iter().all(is_copy)
            {
                return false;
            }
            let wasted = copies.insts.len() as f32 * (data.frequency - copies.frequency);
            let written = copies.insts.iter().map(Inst::writes).fold(RegSet::EMPTY, RegSet::with);
            let live = || {
                code.blocks[other].insts.iter().rfold(live_out[other], |live, inst| Effects::of(inst).live_before(live))
            };
            (code.frame.needs.small || wasted <= 2.0 * copies.frequency) && !written.meets(live() | branch.reads())
        };
        let mut ways = [(first, second), (second, first)];
        ways.sort_by_key(|way| code.blocks[way.0].insts.len());
        if let Some((edge, _)) = ways.into_iter().filter(|_| branch.form.kind == Kind::Branch).find(can_hoist) {
            let copies = std::mem::take(&mut code.blocks[edge].insts);
            let needed = live_out[edge];
            live_out[block] |= needed;
            let insts = &mut code.blocks[block].insts;

            let end = insts.len() - 1;
            insts.splice(end..end, copies);
        }
    }
}

/// Lets blocks that end alike, and go on to the same place, share that ending.
pub fn share_endings(code: &mut Code) {
    let mut groups = FxHashMap::<Option<Block>, Vec<Block>>::default();
    for &block in &code.order[1..] {
        let data = &code.blocks[block];
        if data.succs.len() < 2 && data.insts.last().is_some_and(|last| last.form.kind != Kind::Dispatch) {
            groups.entry(data.succs.first().copied()).or_default().push(block);
        }
    }
    let mut pending: Vec<Vec<Block>> = groups.into_values().filter(|group| group.len() > 1).collect();
    pending.sort_unstable();
    while let Some(mut group) = pending.pop() {
        group.retain(|&block| !code.blocks[block].insts.is_empty());
        let key = |block: Block| {
            let last = code.blocks[block].insts.last().expect("empty blocks were dropped");
            let callee = if let Anchor::Symbol(callee) = last.address.anchor { Some(callee) } else { None };
            (last.form.id, last.regs[0], last.regs[1], last.imm, last.address.offset, callee)
        };
        group.sort_by_key(|&block| key(block));
        let alike = group.chunk_by(|&a, &b| key(a) == key(b)).filter(|alike| alike.len() > 1);
        for alike in alike.map(<[_]>::to_vec).collect::<Vec<_>>() {
            pending.extend(share(code, alike));
        }
    }
}

fn are_same(a: &Inst, b: &Inst) -> bool {
    a.form.is(b.form)
        && (a.regs, a.imm, a.address, a.cond, a.aux) == (b.regs, b.imm, b.address, b.cond, b.aux)
        && (a.also_reads, a.also_writes, a.origin, a.volatile) == (b.also_reads, b.also_writes, b.origin, b.volatile)
        // Where Y has been moved, accesses to different slots look alike, and one label could not name both.
        && a.spilled == b.spilled
}

/// How many instructions at the end of `a` and `b` can be shared.
fn common_ending(code: &Code, a: &[Inst], b: &[Inst]) -> usize {
    // A shared call shows only one of its lines in a backtrace, and could have only one stack map.
    let shares_calls = code.frame.needs.small && !code.frame.needs.returns_twice;
    let can_share = |inst: &Inst| match inst.form.kind {
        Kind::Call => shares_calls && !inst.has_stack_map(&code.tables),
        kind => kind != Kind::Shared,
    };
    let is_common = |(a, b): &(&Inst, &Inst)| are_same(a, b) && can_share(a) && can_share(b);
    let same = a.iter().rev().zip(b.iter().rev()).take_while(is_common).count();
    (1..=same).rev().find(|&len| can_cut(a, len) && can_cut(b, len)).unwrap_or(0)
}

/// No jump may follow a write to a port, which can start a sequence that has to be finished at once.
fn can_cut(insts: &[Inst], from_end: usize) -> bool {
    insts[..insts.len() - from_end].last().is_none_or(|before| !before.volatile && Opcode::of(before) != Out)
}

/// Gives the ending that the first of `blocks` has in common with others a block of its own. Returns those that lead to it.
fn share(code: &mut Code, mut blocks: Vec<Block>) -> Option<Vec<Block>> {
    let leader = &code.blocks[blocks[0]];
    let length = |block: Block| common_ending(code, &leader.insts, &code.blocks[block].insts);
    let pays = |block: Block, len: usize| {
        let data = &code.blocks[block];
        let (is_whole, is_cheap) = (len == data.insts.len(), code.frame.needs.small || data.frequency < COLD);
        if data.succs.is_empty() && !(is_whole && is_cheap) {
            len >= if is_cheap { 3 } else { LONG_EXIT }
        } else {
            len > 0 && (is_whole || is_cheap)
        }
    };
    blocks.retain(|&block| pays(block, length(block)));
    let len = blocks.iter().map(|&block| length(block)).min().filter(|_| blocks.len() > 1)?;
    if !blocks.iter().all(|&block| can_cut(&code.blocks[block].insts, len) && pays(block, len)) {
        return None;
    }
    let frequency = blocks.iter().map(|&block| code.blocks[block].frequency).sum();
    let insts = leader.insts[leader.insts.len() - len..].to_vec();
    let ending = code.blocks.push(CodeBlock { insts, frequency, succs: leader.succs.clone(), unwinds: false });
    code.order.push(ending);
    for &block in &blocks {
        let data = &mut code.blocks[block];
        data.insts.truncate(data.insts.len() - len);
        data.succs = [ending][..].into();
    }
    Some(blocks)
}
