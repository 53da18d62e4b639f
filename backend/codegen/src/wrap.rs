//! Puts the prologue and the epilogues in place.
//!
//! The prologue goes no earlier than it must, so that a quick way out pays for no frame. Returns that do have one share
//! an epilogue, and layout copies it back to them if it is short.

use cranelift_entity::SecondaryMap;
use spillc_link::Origin;

use crate::lir::{Block, Cfg};
use crate::mir::{ASM, Anchor, Code, CodeBlock, Inst, Kind};
use crate::target::{RegSet, Target};

/// How many blocks, going up the dominator tree, are tried as the place for the prologue.
const ATTEMPTS: usize = 4;

/// The block that the prologue starts, and whether each block runs after it.
fn framed_blocks(code: &Code, cfg: &Cfg, target: &dyn Target) -> Option<(Block, SecondaryMap<Block, bool>)> {
    let (frame, needs) = (&code.frame, &code.frame.needs);
    let is_special =
        needs.dynamic || needs.frame_address || needs.return_address || needs.returns_twice || needs.variadic;
    let realigns = needs.forced_align.is_some() || frame.locals_align > target.desc().stack_align;
    if !code.optimise || is_special || realigns || needs.may_clobber.is_empty() {
        return None;
    }
    let saved = frame.to_save();
    let needs_frame = |inst: &Inst| {
        inst.writes().meets(saved)
            || matches!(inst.address.anchor, Anchor::Slot(_))
            || inst.form.kind == Kind::Call
            || inst.form.is(&ASM)
    };
    let mut start = None;
    for &block in code.order.iter().filter(|&&block| code.blocks[block].insts.iter().any(needs_frame)) {
        let common =
            start.map_or(
                block,
                |start| if cfg.dominates(start, block) { start } else { cfg.common_dominator(start, block) },
            );
        start = Some(Some(common).filter(|&common| common != Block::ENTRY)?);
    }
    let outside_loops = std::iter::successors(start, |&block| Some(cfg.idom[block]))
        .take_while(|&block| block != Block::ENTRY)
        .filter(|&block| cfg.loop_of[block].is_none());
    outside_loops.take(ATTEMPTS).find_map(|start| {
        let (mut framed, mut stack) = (SecondaryMap::<Block, bool>::with_capacity(code.blocks.len()), vec![start]);
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut framed[block], true) {
                let succs = &code.blocks[block].succs;
                stack.extend(succs.iter().all(|&succ| succ != start && cfg.dominates(start, succ)).then_some(succs)?);
            }
        }
        Some((start, framed))
    })
}

/// Gives instructions that the target left unlabelled the origin of the part they belong to.
fn label(insts: &mut [Inst], origin: Origin) {
    insts.iter_mut().filter(|inst| inst.origin == Origin::Program).for_each(|inst| inst.origin = origin);
}

pub(crate) fn enclose(code: &mut Code, cfg: &Cfg, target: &dyn Target) {
    let registers: RegSet = target.desc().banks.iter().flat_map(|bank| bank.order.iter().copied()).collect();
    let (preserved, naked) = (registers - code.frame.needs.may_clobber, code.frame.needs.naked);
    let (start, mut framed) =
        framed_blocks(code, cfg, target).unwrap_or((Block::ENTRY, SecondaryMap::with_default(true)));
    let mut added = Vec::new();
    if !naked {
        let live = match start {
            Block::ENTRY => code.tables.param_regs.iter().copied().collect(),
            _ => code.blocks[start].insts.iter().rfold(code.live_out()[start], |live, inst| inst.live_before(live)),
        };
        target.prologue(&code.frame, live, &mut added);
        label(&mut added, Origin::Prologue);
        code.blocks[start].insts.splice(0..0, added.drain(..));
    }
    let is_return = |block: &CodeBlock| block.insts.last().is_some_and(|last| last.form.kind == Kind::Return);
    let returns: Vec<Block> =
        code.order.iter().copied().filter(|&block| framed[block] && is_return(&code.blocks[block])).collect();
    if returns.len() > 1 && !naked {
        let mut shared = CodeBlock::default();
        for block in returns {
            let next = code.blocks.next_key();
            let data = &mut code.blocks[block];
            let exit = data.insts.pop().expect("it ends in a return");
            // A part of the result that is undefined on one path is not among what that return reads.
            shared.insts = vec![Inst {
                also_reads: shared.insts.first().map_or(RegSet::EMPTY, |other| other.also_reads) | exit.also_reads,
                ..exit
            }];
            shared.frequency += data.frequency;
            data.succs.push(next);
        }
        framed[code.blocks.next_key()] = true;
        code.order.push(code.blocks.push(shared));
    }
    for &block in &code.order {
        let insts = &mut code.blocks[block].insts;
        if let Some(mut exit) = insts.pop_if(|last| matches!(last.form.kind, Kind::Return | Kind::TailCall)) {
            if framed[block] && !naked {
                target.epilogue(&code.frame, exit.reads(), &mut added);
                label(&mut added, Origin::Epilogue);
                insts.extend(added.drain(..).map(|inst| Inst { site: exit.site, ..inst }));
            }
            exit.also_reads |= preserved;
            insts.push(exit);
        }
    }
}
