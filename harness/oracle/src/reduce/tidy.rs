//! Clears away what an edit leaves behind: unreachable blocks, needless phis and jumps, dead code and unused globals.

use rustc_hash::{FxHashMap, FxHashSet};
use spillc_ir::{Block, BlockData, Body, Bundle, Flags, Incoming, Inst, InstData, Module, Op, Position, Type, Value};

use crate::{Datum, Scenario};

/// What is cleared away after each edit. A failure may depend on any of it.
#[derive(Clone, Copy)]
pub(super) struct Sweeps {
    pub dead_code: bool,
    pub variables: bool,
    /// Those that get the same value on several edges.
    pub phis: bool,
}

/// The predecessor on each edge into each block that can be reached from `start`.
pub(super) fn predecessors(body: &Body, start: Block) -> FxHashMap<Block, Vec<Block>> {
    let (mut found, mut work) = (FxHashMap::from_iter([(start, Vec::new())]), vec![start]);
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

/// `old` without the instructions that are removed, with each in `replaced` giving way to its value. A use of
/// something that is gone is left dangling as the entry's first instruction, for the verifier or the interpreter to judge.
pub(super) fn rebuild(
    module: &Module,
    old: &Body,
    is_removed: &dyn Fn(Inst) -> bool,
    mut replaced: FxHashMap<Inst, Value>,
    sweeps: Sweeps,
) -> Body {
    let edges = predecessors(old, Block::ENTRY);
    let incoming = |block: Block, list: spillc_ir::List<Incoming>| {
        let from = move |pred: &Block| old[list].iter().copied().find(|entry| entry.block == *pred);
        edges[&block].iter().filter_map(from)
    };
    let reachable = || old.blocks.keys().filter(|block| edges.contains_key(block));
    for (block, inst) in reachable().flat_map(|block| old.block_insts(block).map(move |inst| (block, inst))) {
        let Op::Phi(list) = old[inst].op else { continue };
        if !sweeps.phis && edges[&block].len() > 1 {
            continue;
        }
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
        reachable().flat_map(contents).filter(|&inst| !sweeps.dead_code || has_effect(module, old, inst)).collect();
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

/// Makes each `invoke` a call and a jump. That renumbers the instructions.
pub(super) fn invokes_to_calls(body: &mut Body) {
    let (old, mut numbers) = (std::mem::take(&mut body.insts), Vec::new());
    for block in body.blocks.values_mut() {
        let start = body.insts.next_key();
        for &data in &old.values().as_slice()[block.start.as_u32() as usize..block.end.as_u32() as usize] {
            numbers.push(body.insts.next_key());
            if let Op::Invoke { call, normal, .. } = data.op {
                body.insts.push(InstData { op: Op::Call(call), ..data });
                body.insts.push(InstData { op: Op::Br(normal), ty: Type::VOID, flags: Flags::empty() });
            } else {
                body.insts.push(data);
            }
        }
        *block = BlockData { start, end: body.insts.next_key() };
    }
    body.map_values(|value| value.as_inst().map_or(value, |inst| numbers[inst.as_u32() as usize].into()));
}

/// The names that follow `sigil` in a line that our printer wrote, without quotes.
fn names(line: &str, sigil: char) -> impl Iterator<Item = &str> {
    line.split(sigil).skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)).next(),
    })
}

/// The symbol that a line declares or, with `variables`, defines as a variable.
fn owner(line: &str, variables: bool) -> Option<&str> {
    let is_variable = line.starts_with('@') && (variables || line.contains(" = external "));
    let can_go = is_variable && !line.starts_with("@llvm.global_") || line.starts_with("declare ");
    names(line, '@').next().filter(|_| can_go)
}

/// What the program is handed, other than through memory.
fn handed(scenario: &Scenario) -> impl Iterator<Item = &Datum> {
    let args = scenario.before.iter().chain(&scenario.call).flat_map(|call| &call.args);
    args.chain(scenario.stubs.iter().flat_map(|stub| &stub.returns))
}

/// Whether the program is handed an address within `name`.
pub(super) fn mentions(scenario: &Scenario, name: &str) -> bool {
    let stored = scenario.memory.iter().flat_map(|region| &region.pointers).map(|pointer| &pointer.1);
    handed(scenario).chain(stored).any(|datum| datum.objects().contains(&name))
}

/// The module and its text without the declarations, and with `variables` the variables, that no function can reach.
/// The scenario loses its unused stubs and buffers. A module cannot lose a global in place, since its number is in use,
/// but in the text each is one line.
pub(super) fn without_unused_symbols(
    module: &Module,
    scenario: Option<&mut Scenario>,
    variables: bool,
) -> Option<(Module, String)> {
    let text = module.to_string();
    // What each symbol refers to. `None` stands for all that stays in any case.
    let mut uses: FxHashMap<Option<&str>, Vec<&str>> = FxHashMap::default();
    text.lines().for_each(|line| uses.entry(owner(line, variables)).or_default().extend(names(line, '@')));
    let whole = scenario.as_deref().cloned().unwrap_or_default();
    uses.entry(None).or_default().extend(handed(&whole).flat_map(Datum::objects));
    for region in &whole.memory {
        uses.entry(Some(&region.name)).or_default().extend(region.pointers.iter().flat_map(|it| it.1.objects()));
    }
    let (mut work, mut live) = (vec![None], FxHashSet::default());
    while let Some(user) = work.pop() {
        work.extend(uses.remove(&user).into_iter().flatten().filter(|&used| live.insert(used)).map(Some));
    }
    if let Some(scenario) = scenario {
        scenario.stubs.retain(|stub| live.contains(&stub.name[..]));
        scenario.memory.retain(|region| live.contains(&region.name[..]));
    }
    let is_used = |line: &&str| {
        owner(line, variables).is_none_or(|own| live.contains(own)) && !line.starts_with("source_filename")
    };
    let module =
        spillc_ir::parse(text.lines().filter(is_used).flat_map(|line| [line, "\n"]).collect::<String>()).ok()?;
    // Printing it again drops the groups that are now empty.
    let text = without_unused_types(&module.to_string());
    Some((module, text))
}

/// Going backwards, every use of a type is met before its definition.
fn without_unused_types<'a>(text: &'a str) -> String {
    let mut used = FxHashSet::default();
    let is_kept = |line: &&'a str| {
        let is_kept = !line.starts_with('%') || names(line, '%').next().is_some_and(|own| used.contains(own));
        used.extend(names(line, '%').filter(|_| is_kept));
        is_kept
    };
    let kept: Vec<&str> = text.lines().rev().filter(is_kept).collect();
    kept.into_iter().rev().flat_map(|line| [line, "\n"]).collect()
}
