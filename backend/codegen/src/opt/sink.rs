//! Puts instructions off: into the branch that needs them, and past the other uses of an operand that they overwrite.
//! Works on whole functions.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::constant;
use crate::lir::{Access, Block, Cfg, Constant, Function, Inst, Op, Value};

/// The most steps up the dominator tree that are worth taking.
const MAX_CLIMB: usize = 12;
/// A value with more uses than this is not rebased.
const MAX_USES: usize = 64;

/// Requires estimated frequencies.
pub(crate) fn sink(func: &mut Function, cfg: &Cfg) {
    // A collector may move what a pointer points to at any call that has a stack map.
    if func.tables.calls.values().any(|call| call.stack_map.is_some()) {
        return;
    }
    if cfg.order.len() > 1 {
        into_branches(func, cfg);
    }
    super::eager::combine_early(func, cfg);
    let mut spans = vec![Span { block: None, first: 0, last: 0, previous: None }; func.values.len()];
    cfg.order.iter().for_each(|&block| past_other_uses(func, block, &mut spans));
    rebase(func, cfg);
}

fn into_branches(func: &mut Function, cfg: &Cfg) {
    // For each value, a block that dominates the uses seen so far.
    let mut needed = vec![None; func.values.len()];
    let mut arrivals = SecondaryMap::<Block, Vec<Inst>>::new();
    let common = |known: Option<Block>, block: Block| {
        let mut above = std::iter::successors(known.or(Some(block)), |&block| Some(cfg.idom[block])).take(MAX_CLIMB);
        above.find(|&above| cfg.dominates(above, block)).or(Some(Block::ENTRY))
    };
    for &block in cfg.order.iter().rev() {
        let (mut insts, mut is_quiet) = (std::mem::take(&mut func.blocks[block].insts), true);
        for &inst in insts.iter().rev() {
            let op = func.op(inst);
            let can_move = op.is_pure() && !matches!(op, Op::Incoming(_))
                || is_quiet && matches!(op, Op::Load(_)) && !op.has_effect();
            let wanted = func.results(inst).filter_map(|result| needed[result.index()]).fold(None, common);
            let home = wanted.filter(|_| can_move).and_then(|wanted| destination(func, cfg, inst, wanted));
            if let Some(home) = home {
                func.insts[inst].block = home;
                arrivals[home].push(inst);
            }
            for arg in func.args(inst) {
                needed[arg.index()] = common(needed[arg.index()], home.unwrap_or(block));
            }
            is_quiet &= !op.has_effect() || matches!(op, Op::Branch | Op::JumpTable(_));
        }
        insts.retain(|&inst| func.insts[inst].block == block);
        func.blocks[block].insts = insts;
    }
    for (block, insts) in arrivals.iter().filter(|(_, insts)| !insts.is_empty()) {
        func.blocks[block].insts.splice(0..0, insts.iter().rev().copied());
    }
}

/// The block on the way to `wanted` in which `inst` is best, if not its own.
fn destination(func: &Function, cfg: &Cfg, inst: Inst, wanted: Block) -> Option<Block> {
    let block = func.insts[inst].block;
    let operands = func.args(inst).iter().filter(|&&arg| func.constant(arg).is_none()).count();
    let suits = |&other: &Block| {
        let is_next = cfg.preds[other][..] == [block];
        // Going far with two operands would keep two values alive in place of one.
        let may_go = is_next || func.op(inst).is_pure() && (operands < 2 || matches!(func.op(inst), Op::Icmp(_)));
        let is_pad = func.blocks[other].insts.first().is_some_and(|&first| func.op(first) == Op::Landing);
        // A comparison that has to wait for its branch becomes a boolean, so it goes along however likely the way is.
        let is_rarer = cfg.frequency[other] < 0.7 * cfg.frequency[block];
        may_go
            && !is_pad
            && (is_rarer || is_next && matches!(func.op(inst), Op::Icmp(_)))
            && cfg.loop_of[other].is_none_or(|id| cfg.contains(id, block))
    };
    let above = std::iter::successors(Some(wanted), |&block| Some(cfg.idom[block])).take(MAX_CLIMB);
    above.take_while(|&other| other != block && cfg.dominates(block, other)).find(suits)
}

/// The operand of an instruction that changes one value by a constant.
fn changed_operand(func: &Function, inst: Inst) -> Option<Value> {
    match (func.op(inst), func.args(inst)) {
        (Op::Add | Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, &[a, b]) => {
            (func.constant(a).is_none() && func.constant(b).is_some()).then_some(a)
        }
        _ => None,
    }
}

/// Where in one block a value is used.
#[derive(Clone, Copy)]
struct Span {
    block: Option<Block>,
    first: u32,
    last: u32,
    /// The use before the last.
    previous: Option<u32>,
}

/// Moves `x + 1` and its kin just after the last other use of `x`, so that it needs no copy and an access can step its
/// pointer. A counter that the branch tests goes to the very end, where its flags may serve.
fn past_other_uses(func: &mut Function, block: Block, spans: &mut [Span]) {
    let insts = &func.blocks[block].insts;
    // A call that may unwind stays next to its terminator.
    if func.op(func.terminator(block)) == Op::Unwind {
        return;
    }
    let end = insts.len() as u32 - 1;
    for (place, &inst) in (0..).zip(insts) {
        for arg in func.args(inst) {
            let span = &mut spans[arg.index()];
            let seen = Some(*span).filter(|span| span.block == Some(block));
            let (first, previous) = (seen.map_or(place, |seen| seen.first), seen.map(|seen| seen.last));
            *span = Span { block: Some(block), first, last: place, previous };
        }
    }
    let needed_at = |inst| {
        Some(spans[func.results(inst).at(0).index()])
            .filter(|span| span.block == Some(block))
            .map_or(end, |span| span.first)
    };
    let is_test = |inst| {
        matches!(func.op(inst), Op::Icmp(_))
            && func.args(insts[end as usize]) == [func.results(inst).at(0)]
            && needed_at(inst) == end
    };
    // An instruction that stays has four times its place and three. The others go in between.
    let key = |(place, &inst): (u32, &Inst)| {
        let moved = changed_operand(func, inst).and_then(|operand| {
            let (span, needed) = (spans[operand.index()], needed_at(inst));
            let steps = |&at: &u32| {
                func.op(insts[at as usize]).access().is_some() && func.args(insts[at as usize])[0] == operand
            };
            match span.previous.filter(steps) {
                _ if span.last > place && span.last < needed => Some(4 * (span.last + 1)),
                Some(access) if span.last == place && func.op(inst) == Op::Add => Some(4 * (access + 1)),
                _ if needed < end
                    && is_test(insts[needed as usize])
                    && spans[func.results(inst).at(0).index()].last == needed =>
                {
                    Some(4 * end + 1)
                }
                _ => (span.last > place).then_some(4 * needed),
            }
        });
        (moved.unwrap_or(if is_test(inst) { 4 * end + 2 } else { 4 * place + 3 }), inst)
    };
    if !(0..).zip(insts).map(key).is_sorted_by_key(|entry| entry.0) {
        let mut keyed: Vec<_> = (0..).zip(insts).map(key).collect();
        keyed.sort_by_key(|entry| entry.0);
        func.blocks[block].insts = keyed.into_iter().map(|entry| entry.1).collect();
    }
}

/// The constant that `inst` adds to `base`, as an address or as a sum, if that is all it does with it.
fn offset_from(func: &Function, inst: Inst, base: Value) -> Option<i64> {
    match (func.op(inst), func.args(inst)) {
        (Op::Add, &[a, b]) if a == base => func.signed(b).filter(|offset| offset.unsigned_abs() < 1 << 24),
        (Op::Load(access) | Op::Store(access), [address, rest @ ..]) if *address == base && !rest.contains(&base) => {
            Some(access.offset.into())
        }
        _ => None,
    }
}

/// Where `q = p + k` is followed only by other offsets from `p`, counts those from `q`, so that `p` dies.
fn rebase(func: &mut Function, cfg: &Cfg) {
    let insts: Vec<Inst> = cfg.order.iter().flat_map(|&block| &func.blocks[block].insts).copied().collect();
    let step = |func: &Function, inst| {
        let base =
            changed_operand(func, inst).filter(|&base| func.op(inst) == Op::Add && func.ty(base).bits() <= 64)?;
        Some((base, offset_from(func, inst, base)?))
    };
    let mut is_base = vec![false; func.values.len()];
    insts.iter().filter_map(|&inst| step(func, inst)).for_each(|(base, _)| is_base[base.index()] = true);
    let mut uses = Vec::new();
    for (place, &inst) in insts.iter().enumerate() {
        uses.extend(func.args(inst).iter().filter(|arg| is_base[arg.index()]).map(|&arg| (arg, place)));
    }
    uses.sort_unstable();
    for (place, &inst) in insts.iter().enumerate() {
        let Some((base, by)) = step(func, inst) else { continue };
        let (block, rest) = (func.insts[inst].block, &uses[uses.partition_point(|&used| used <= (base, place))..]);
        let later = rest.iter().take_while(|used| used.0 == base).map(|used| insts[used.1]).take(MAX_USES + 1);
        let is_carried =
            cfg.loop_of[block].is_some_and(|id| func.block_of(base).is_some_and(|def| !cfg.contains(id, def)));
        if is_carried || later.clone().count() > MAX_USES {
            continue;
        }
        let later =
            later.filter(|&user| cfg.dominates(block, func.insts[user].block) && func.args(user).contains(&base));
        let moved = |user| {
            let offset = offset_from(func, user, base)?;
            (func.op(user) == Op::Add || offset - by >= offset.min(0)).then_some((user, offset - by))
        };
        let stepped = func.results(inst).at(0);
        for (user, offset) in later.map(moved).collect::<Option<Vec<_>>>().unwrap_or_default() {
            func.args_mut(user)[0] = stepped;
            match func.op(user).access() {
                Some(access) => {
                    func.insts[user].op = func.op(user).with_access(Access { offset: offset as i32, ..access })
                }
                None => func.args_mut(user)[1] = constant(func, func.ty(base), Constant::Bits(offset as u64)),
            }
        }
    }
}
