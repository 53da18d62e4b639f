//! Clears away what an edit leaves behind: unreachable blocks, needless phis and jumps, dead code and unused globals.

use rustc_hash::{FxHashMap, FxHashSet};
use spillc_ir::{Block, BlockData, Body, Bundle, Incoming, Inst, Module, Op, Position, Type, Value};

/// The predecessor on each edge into each reachable block.
fn predecessors(body: &Body) -> FxHashMap<Block, Vec<Block>> {
    let (mut found, mut work) = (FxHashMap::from_iter([(Block::ENTRY, Vec::new())]), vec![Block::ENTRY]);
    while let Some(block) = work.pop() {
        for successor in body.successors(block) {
            work.extend((!found.contains_key(&successor)).then_some(successor));
            found.entry(successor).or_default().push(block);
        }
    }
    found
}

fn has_effect(module: &Module, body: &Body, inst: Inst) -> bool {
    match body[inst].op {
        Op::Load { access, .. } => access.volatile,
        Op::Call(call) => {
            module.as_intrinsic(call.callee).is_none() || matches!(body[inst].ty, Type::VOID | Type::TOKEN)
        }
        Op::VaArg { .. } | Op::CmpXchg { .. } | Op::AtomicRmw { .. } | Op::LandingPad { .. } => true,
        op => body[inst].ty == Type::VOID || op.is_terminator(),
    }
}

/// `old` without the instructions that are removed, with each in `replaced` giving way to its value. With `sweep`,
/// dead code goes too. A use of something that is gone is left dangling as the entry's first instruction, for the
/// verifier or the interpreter to judge.
pub(super) fn rebuild(
    module: &Module,
    old: &Body,
    is_removed: &dyn Fn(Inst) -> bool,
    mut replaced: FxHashMap<Inst, Value>,
    sweep: bool,
) -> Body {
    let edges = predecessors(old);
    let incoming = |block: Block, list: spillc_ir::List<Incoming>| {
        let from = move |pred: &Block| old[list].iter().copied().find(|entry| entry.block == *pred);
        edges[&block].iter().filter_map(from)
    };
    let reachable = || old.blocks.keys().filter(|block| edges.contains_key(block));
    for (block, inst) in reachable().flat_map(|block| old.block_insts(block).map(move |inst| (block, inst))) {
        let Op::Phi(list) = old[inst].op else { continue };
        let mut values = incoming(block, list).map(|entry| entry.value).filter(|&value| value != inst.into());
        if let Some(only) = values.next().filter(|&first| values.all(|value| value == first)) {
            replaced.entry(inst).or_insert(only);
        }
    }
    let resolve = |value: Value| {
        let chain = std::iter::successors(Some(value), |value| replaced.get(&value.as_inst()?).copied());
        chain.take(replaced.len() + 1).last().unwrap_or(value)
    };

    // A block with one way in, by a jump, joins the block before it.
    let follows = |block: Block| matches!(edges[&block][..], [only] if old[old.terminator(only)].op == Op::Br(block));
    let next = |&block: &Block| old.successors(block).next().filter(|&next| follows(next));
    let chains: Vec<Vec<Block>> = reachable()
        .filter(|&block| !follows(block))
        .map(|head| std::iter::successors(Some(head), next).collect())
        .collect();
    let contents = |block: Block| {
        let is_kept =
            move |inst: &Inst| !(is_removed(*inst) || next(&block).is_some() && *inst == old.terminator(block));
        old.block_insts(block).filter(is_kept).filter(|inst| !replaced.contains_key(inst))
    };

    let mut work: Vec<Inst> =
        reachable().flat_map(contents).filter(|&inst| !sweep || has_effect(module, old, inst)).collect();
    let mut live: FxHashSet<Inst> = work.iter().copied().collect();
    while let Some(inst) = work.pop() {
        let mut visit = |value| work.extend(resolve(value).as_inst().filter(|&used| live.insert(used)));
        match old[inst].op {
            Op::Phi(list) if edges.contains_key(&old.block_of(inst)) => {
                incoming(old.block_of(inst), list).for_each(|entry| visit(entry.value))
            }
            _ => old.for_each_operand(inst, visit),
        }
    }

    let (mut new, mut insts, mut blocks) = (Body::default(), FxHashMap::default(), FxHashMap::default());
    for chain in &chains {
        let start = new.insts.next_key();
        for (block, inst) in chain
            .iter()
            .flat_map(|&block| contents(block).map(move |inst| (block, inst)))
            .filter(|entry| live.contains(&entry.1))
        {
            let mut data = old[inst];
            match &mut data.op {
                Op::Phi(list) => *list = new.list(&incoming(block, *list).collect::<Vec<_>>()),
                op => copy_lists(op, old, &mut new),
            }
            insts.insert(inst, new.insts.push(data));
            new.positions.push(Position::default());
        }
        let joined = new.blocks.push(BlockData { start, end: new.insts.next_key() });
        blocks.extend(chain.iter().map(|&block| (block, joined)));
    }
    new.map_blocks(|block| blocks[&block]);
    new.map_values(|value| match resolve(value).as_inst() {
        Some(inst) => insts.get(&inst).copied().unwrap_or(Inst::from_u32(0)).into(),
        None => resolve(value),
    });
    new
}

fn copy_lists(op: &mut Op, old: &Body, new: &mut Body) {
    match op {
        Op::Gep { indices, .. } => *indices = new.list(&old[*indices]),
        Op::ExtractValue { path, .. } | Op::InsertValue { path, .. } => *path = new.list(&old[*path]),
        Op::LandingPad { clauses, .. } => *clauses = new.list(&old[*clauses]),
        Op::Switch { cases, .. } => *cases = new.list(&old[*cases]),
        Op::IndirectBr { targets, .. } | Op::CallBr { targets, .. } => *targets = new.list(&old[*targets]),
        _ => {}
    }
    if let Some(call) = op.as_call_mut() {
        let bundles: Vec<_> = old[call.bundles]
            .iter()
            .map(|bundle| Bundle { values: new.list(&old[bundle.values]), ..*bundle })
            .collect();
        (call.args, call.bundles) = (new.list(&old[call.args]), new.list(&bundles));
    }
}

/// The symbols in a line that our printer wrote, without quotes.
fn symbols(line: &str) -> impl Iterator<Item = &str> {
    line.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)).next(),
    })
}

/// A printed module without the declarations, and with `variables` the variables, that nothing names. A module cannot
/// lose a global in place, since its number is in use, but in the text each is one line.
pub(super) fn without_unused_globals(text: &str, variables: bool, is_wanted: &dyn Fn(&str) -> bool) -> String {
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    text.lines().flat_map(symbols).for_each(|symbol| *uses.entry(symbol).or_default() += 1);
    let is_unused = |line: &str| {
        let is_variable =
            line.starts_with('@') && !line.starts_with("@llvm.") && (variables || line.contains(" = external "));
        let is_unnamed = symbols(line).next().is_some_and(|own| uses[own] == 1 && !is_wanted(own));
        line.starts_with("source_filename") || (is_variable || line.starts_with("declare ")) && is_unnamed
    };
    text.lines().filter(|line| !is_unused(line)).flat_map(|line| [line, "\n"]).collect()
}
