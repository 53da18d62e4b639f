//! Tidying control flow.

use cranelift_entity::EntityRef;

use super::{Replacements, retain_params};
use crate::lir::{Block, BlockData, Cfg, Constant, Function, Op, Value, Values};

/// Removes parameters that only ever get one value, and joins each block to a predecessor that only it follows. Gives the
/// new shape of the function.
pub(crate) fn simplify_flow(func: &mut Function) -> Cfg {
    let cfg = Cfg::of(func);
    let mut replacements = Replacements::default();
    // A second round finds those whose other value was a parameter of a later block.
    for _ in 0..1 + usize::from(!cfg.loops.is_empty()) {
        for &block in &cfg.order {
            for (index, &param) in func.blocks[block].params.iter().enumerate() {
                if replacements.resolve(param) != param {
                    continue;
                }
                let args =
                    cfg.preds[block].iter().map(|&pred| replacements.resolve(func.args(func.terminator(pred))[index]));
                let mut others = args.filter(|&arg| arg != param);
                // Each use of an undefined value may differ, and each use of the parameter may not.
                let only = others
                    .next()
                    .filter(|&first| func.constant(first) != Some(Constant::Undef) && others.all(|arg| arg == first));
                only.inspect(|&value| replacements.insert(param, value));
            }
        }
    }
    retain_params(func, &cfg, |param| replacements.resolve(param) == param);
    replacements.apply(func, &cfg);

    let mut joined = false;
    for &block in &cfg.order {
        while let [next] = func.blocks[block].succs[..]
            && cfg.preds[next].len() == 1
            && func.blocks[next].params.is_empty()
            && func.op(func.terminator(block)) == Op::Jump
        {
            let BlockData { insts, succs, likelihood, cold, .. } = std::mem::take(&mut func.blocks[next]);
            insts.iter().for_each(|&inst| func.insts[inst].block = block);
            let data = &mut func.blocks[block];
            data.insts.pop();
            data.insts.extend(insts);
            (data.succs, data.likelihood, data.cold) = (succs, likelihood, data.cold || cold);
            joined = true;
        }
    }
    if joined { Cfg::of(func) } else { cfg }
}

/// Puts a block on each edge from a block that does not just jump to a block with several predecessors.
pub(crate) fn split_critical_edges(func: &mut Function, cfg: Cfg) -> Cfg {
    let before = func.blocks.len();
    for &block in &cfg.order {
        let terminator = func.terminator(block);
        for index in 0..func.blocks[block].succs.len() {
            let succ = func.blocks[block].succs[index];
            if func.op(terminator) != Op::Jump && cfg.preds[succ].len() > 1 {
                let edge = Block::new(func.blocks.len());
                let jump = func.make((edge, func.insts[terminator].site), Op::Jump, &[], []);
                func.blocks.push(BlockData { insts: vec![jump], succs: [succ][..].into(), ..BlockData::default() });
                func.blocks[block].succs[index] = edge;
            }
        }
    }
    if func.blocks.len() == before { cfg } else { Cfg::of(func) }
}

/// Gives each edge into a block that only returns a return of its own. Results then go straight to their registers, and a
/// quick way out shares nothing with the paths that need a frame.
pub(crate) fn copy_returns(func: &mut Function, cfg: Cfg) -> Cfg {
    let mut copied = false;
    for &block in cfg.order.iter().filter(|&&block| cfg.preds[block].len() > 1) {
        let [exit] = func.blocks[block].insts[..] else { continue };
        let params = func.blocks[block].params.clone();
        // Where size counts, one copy of what all paths return is better than one on each.
        if func.op(exit) != Op::Return
            || func.tables.needs.small && func.args(exit).iter().any(|arg| !params.contains(arg))
        {
            continue;
        }
        for &pred in &cfg.preds[block] {
            let terminator = func.terminator(pred);
            let passed = |arg: &Value| {
                params.iter().position(|param| param == arg).map_or(*arg, |index| func.args(terminator)[index])
            };
            let results: Values = func.args(exit).iter().map(passed).collect();
            let home = if func.op(terminator) == Op::Jump { pred } else { func.blocks.push(BlockData::default()) };
            let own = func.make((home, func.insts[exit].site), Op::Return, &results, []);
            let succs = &mut func.blocks[pred].succs;
            *succs.iter_mut().find(|succ| **succ == block).expect("each predecessor has its edge") = home;
            let data = &mut func.blocks[home];
            data.insts.pop();
            data.insts.push(own);
            data.succs.clear();
        }
        copied = true;
    }
    if copied { Cfg::of(func) } else { cfg }
}
