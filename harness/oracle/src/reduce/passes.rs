//! Which edits are tried, and in what order.

use spillc_ir::{Block, Body, Global, Module, Op, Type, Value};

use super::edit::Edit;
use crate::Subject;
use crate::interpret::{Moment, Profile, Site};

/// How many of a function's calls it is started from.
const MOST_CALLS: u64 = 32;

pub(super) struct Pass {
    pub edits: fn(&Subject, &Profile) -> Vec<Edit>,
    pub way: Way,
}

#[derive(Clone, Copy)]
pub(super) enum Way {
    /// Neighbouring edits are made together.
    Together,
    /// Each edit is made alone. A round tries this many for each part that it cuts a list into.
    Alone(usize),
}

const fn together(edits: fn(&Subject, &Profile) -> Vec<Edit>) -> Pass {
    Pass { edits, way: Way::Together }
}

const fn alone(edits: fn(&Subject, &Profile) -> Vec<Edit>) -> Pass {
    Pass { edits, way: Way::Alone(1) }
}

/// These take lines away. Those that keep the behaviour or gain most come first.
pub(super) const SHRINKING: &[Pass] = &[
    // The interpreter cannot tell when another edit has broken a promise, so those go first.
    alone(|_, _| vec![Edit::Unpromise]),
    together(|subject, profile| functions(subject).filter(|&it| calls(it, profile) == 0).map(Edit::Drop).collect()),
    together(|subject, _| functions(subject).map(Edit::Uninvoke).collect()),
    together(|subject, profile| branches(subject, profile, true)),
    Pass { edits: |subject, _| functions(subject).map(|it| enter(it, 0)).collect(), way: Way::Alone(8) },
    alone(later_calls),
    together(|subject, _| functions(subject).map(Edit::Stub).collect()),
    alone(later_starts),
    alone(|subject, _| each_site(subject, |site, _| Some(Edit::Return(site)))),
    together(|subject, _| each_site(subject, |site, body| can_go(site, body, false).then_some(Edit::Fold(site)))),
    together(|subject, profile| branches(subject, profile, false)),
    together(|subject, _| each_site(subject, |site, body| can_go(site, body, true).then_some(Edit::Fold(site)))),
    together(|subject, _| each_site(subject, |site, body| can_go(site, body, true).then_some(Edit::Hoist(site)))),
    alone(|subject, _| each_site(subject, |site, body| can_go(site, body, true).then_some(Edit::Isolate(site)))),
    together(|subject, _| each_site(subject, bypass)),
    together(|subject, _| each_site(subject, cases)),
    alone(|subject, _| each_site(subject, |site, body| ways(site, body).map(move |to| Edit::Branch(site, to)))),
    alone(|subject, _| each_site(subject, |site, body| forwards(&subject.module, site, body))),
];

/// These make what is left easier to read.
pub(super) const POLISHING: &[Pass] = &[
    alone(|_, _| vec![Edit::OnlyCompile]),
    together(params),
    together(|subject, _| each_site(subject, |site, _| Some(Edit::Unflag(site)))),
    together(|subject, _| {
        let plain = subject.module.globals.keys().flat_map(|it| [Edit::Unqualify(it), Edit::Plain(it)]);
        plain.chain([Edit::NoLayout, Edit::NoModuleExtras]).collect()
    }),
    together(attributes),
    together(|subject, _| subject.module.globals.keys().map(Edit::Zero).collect()),
    together(|subject, _| regions(subject).map(Edit::ZeroRegion).collect()),
    alone(|subject, _| subject.module.globals.keys().map(Edit::Halve).collect()),
    alone(|subject, _| regions(subject).map(Edit::HalveRegion).collect()),
    alone(|subject, _| {
        let args = subject.run.iter().flat_map(|run| &run.0.call).flat_map(|call| 0..call.args.len());
        args.flat_map(|index| [0, 1].map(|value| Edit::Argument(index, value))).collect()
    }),
];

fn functions(subject: &Subject) -> impl Iterator<Item = Global> {
    subject.module.definitions().map(|(global, ..)| global)
}

fn regions(subject: &Subject) -> impl Iterator<Item = usize> {
    subject.run.iter().flat_map(|run| 0..run.0.memory.len())
}

fn each_site<'a, Edits: IntoIterator<Item = Edit>>(
    subject: &'a Subject,
    edits: impl Fn(Site, &'a Body) -> Edits,
) -> Vec<Edit> {
    let bodies = subject.module.definitions();
    let sites = bodies.flat_map(|(global, _, body)| body.insts.keys().map(move |inst| ((global, inst), body)));
    sites.flat_map(|(site, body)| edits(site, body)).collect()
}

fn calls(function: Global, profile: &Profile) -> u64 {
    profile.visits.get(&(function, Block::ENTRY)).copied().unwrap_or(0)
}

fn enter(function: Global, earlier: u64) -> Edit {
    Edit::Start(Moment { function, block: Block::ENTRY, earlier })
}

/// A function may go wrong on only some of its calls.
fn later_calls(subject: &Subject, profile: &Profile) -> Vec<Edit> {
    let spread = |function| {
        let count = calls(function, profile);
        (1..count).rev().step_by(count.div_ceil(MOST_CALLS).max(1) as usize).map(move |nth| enter(function, nth))
    };
    functions(subject).flat_map(spread).collect()
}

/// The blocks of the scenario's function, last first.
fn later_starts(subject: &Subject, profile: &Profile) -> Vec<Edit> {
    let call = subject.run.as_ref().and_then(|run| run.0.call.as_ref());
    let entry = call.and_then(|call| subject.module.find_global(&call.function));
    let bodies = subject.module.definitions().filter(|definition| Some(definition.0) == entry);
    let blocks = bodies.flat_map(|(global, _, body)| body.blocks.keys().skip(1).rev().map(move |it| (global, it)));
    let reached = blocks.filter(|place| profile.visits.contains_key(place));
    reached.map(|(function, block)| Edit::Start(Moment { function, block, earlier: 0 })).collect()
}

fn can_go(site: Site, body: &Body, with_value: bool) -> bool {
    let data = body[site.1];
    !data.op.is_terminator() && data.ty != Type::TOKEN && (data.ty != Type::VOID) == with_value
}

fn ways(site: Site, body: &Body) -> impl Iterator<Item = Block> {
    let is_choice = matches!(body[site.1].op, Op::CondBr { .. } | Op::Switch { .. } | Op::IndirectBr { .. });
    is_choice.then(|| body.successors(body.block_of(site.1))).into_iter().flatten()
}

/// Sends the branches that always went one way, or else the others, the way that they went last, which for a loop is out.
fn branches(subject: &Subject, profile: &Profile, one_way: bool) -> Vec<Edit> {
    each_site(subject, |site, body| {
        let (any, last) = (ways(site, body).next()?, profile.targets.get(&site));
        (last.is_some_and(|last| !last.varies) == one_way).then(|| Edit::Branch(site, last.map_or(any, |last| last.to)))
    })
}

fn bypass(site: Site, body: &Body) -> Option<Edit> {
    let block = body.block_of(site.1);
    let is_empty = block != Block::ENTRY && body.blocks[block].start == site.1;
    (is_empty && matches!(body[site.1].op, Op::Br(to) if to != block)).then_some(Edit::Bypass(site))
}

fn cases(site: Site, body: &Body) -> Vec<Edit> {
    let Op::Switch { cases, .. } = body[site.1].op else { return Vec::new() };
    body[cases].iter().map(|case| Edit::Case(site, case.value)).collect()
}

/// An instruction may give way to an operand of its type, or to one of theirs.
fn forwards(module: &Module, site: Site, body: &Body) -> Vec<Edit> {
    let (Some(function), mut operands) = (module[site.0].as_function(), Vec::new()) else { return Vec::new() };
    body.for_each_operand(site.1, |operand| operands.push(operand));
    for inst in operands.clone().into_iter().filter_map(Value::as_inst) {
        body.for_each_operand(inst, |operand| operands.push(operand));
    }
    operands.retain(|&value| module.type_of(function, value) == body[site.1].ty && value != site.1.into());
    operands.sort_by_key(|value| value.as_const().is_some());
    operands.into_iter().map(|value| Edit::Forward(site, value)).collect()
}

/// Of definitions and stubs. Last first, so that one removal does not renumber the next.
fn params(subject: &Subject, _: &Profile) -> Vec<Edit> {
    let module = &subject.module;
    let is_stub = |global| {
        subject.run.as_ref().is_none_or(|run| run.0.stubs.iter().any(|stub| stub.name == module.global_name(global)))
    };
    let of = |global: Global| {
        let function = module[global].as_function().filter(|function| function.intrinsic.is_none());
        let function = function.filter(|function| function.body.is_some() || is_stub(global));
        let count = function.map_or(0, |function| module[function.signature].params.len() as u32);
        (0..count).rev().map(move |index| Edit::Param(global, index))
    };
    module.globals.keys().flat_map(of).collect()
}

fn attributes(subject: &Subject, _: &Profile) -> Vec<Edit> {
    let of = |(global, function, _): (Global, &spillc_ir::Function, _)| {
        let attrs = &subject.module[function.signature].attrs;
        let flags = attrs.flags.iter().map(move |flag| Edit::Attribute(global, flag, None));
        flags.chain(attrs.strings.iter().map(move |pair| Edit::Attribute(global, Default::default(), Some(pair.0))))
    };
    subject.module.definitions().flat_map(of).collect()
}
