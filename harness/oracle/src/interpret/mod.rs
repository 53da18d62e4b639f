//! Runs IR by the rules of the language.
//!
//! It errs on one side only. Whatever it cannot show to be the same under every correct compiler is left out of the
//! [`Behaviour`], or stops the run.

mod calls;
mod constants;
pub(crate) mod float;
pub(crate) mod integer;
mod libc;
mod memory;
mod operations;
mod snapshot;
mod value;

use std::fmt;

use rustc_hash::FxHashMap;
use spillc_ir::{
    Access, Arch, BinaryOp, Block, Body, Flags, FloatKind, Function, Global, Inst, Intrinsic, Layouts, Module, Op,
    RmwOp, Type, Value, ValueKind,
};

use self::memory::{Byte, Memory, ObjectId};
pub(crate) use self::snapshot::{Moment, Snapshot, snapshot};
use self::value::{Scalar, Val};
use crate::{Behaviour, Call, Datum, End, Scenario, StubCall, mask};

const MAX_DEPTH: u32 = 400;

/// Why a run has no behaviour.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The program is at fault.
    Undefined(String),
    Unsupported(String),
    /// It took too many steps, or too much stack or memory.
    Limit,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Undefined(what) => write!(f, "the program's behaviour is undefined: {what}"),
            Stop::Unsupported(what) => write!(f, "the interpreter cannot run {what}"),
            Stop::Limit => f.write_str("the program needs more steps, stack or memory than the interpreter allows"),
        }
    }
}

impl std::error::Error for Stop {}

fn undefined(what: impl Into<String>) -> Stop {
    Stop::Undefined(what.into())
}

fn unsupported(what: impl Into<String>) -> Stop {
    Stop::Unsupported(what.into())
}

/// An instruction of a module.
pub(crate) type Site = (Global, Inst);

/// What was seen the first time that each thing ran.
#[derive(Default)]
pub(crate) struct Profile {
    pub values: FxHashMap<Site, Datum>,
    pub arguments: FxHashMap<Global, Vec<Datum>>,
    pub results: FxHashMap<Global, Datum>,
    /// How often each block ran, in all.
    pub visits: FxHashMap<(Global, Block), u64>,
    pub targets: FxHashMap<Site, Target>,
}

/// Where a terminator went the last time.
pub(crate) struct Target {
    pub to: Block,
    /// It went elsewhere too.
    pub varies: bool,
}

/// Runs a scenario for at most `steps` instructions.
pub fn interpret(module: &Module, arch: Arch, scenario: &Scenario, steps: u64) -> Result<Behaviour, Stop> {
    Machine::new(module, arch, scenario, steps).run()
}

pub(crate) fn profile(module: &Module, arch: Arch, scenario: &Scenario, steps: u64) -> Profile {
    let mut machine = Machine { profile: Some(Profile::default()), ..Machine::new(module, arch, scenario, steps) };
    _ = machine.run();
    machine.profile.unwrap_or_default()
}

/// Runs a scenario, and takes from each instruction the flags that prove to be lies.
pub(crate) fn mend_flags(module: &mut Module, arch: Arch, scenario: &Scenario, steps: u64) -> Result<Behaviour, Stop> {
    let mut machine = Machine { lies: Some(Vec::new()), ..Machine::new(module, arch, scenario, steps) };
    let behaviour = machine.run()?;
    for ((function, inst), broken) in machine.lies.unwrap_or_default() {
        if let Some(body) = module[function].as_function_mut().and_then(|function| function.body.as_mut()) {
            body[inst].flags -= broken;
        }
    }
    Ok(behaviour)
}

struct Machine<'a> {
    module: &'a Module,
    scenario: &'a Scenario,
    arch: Arch,
    layouts: Layouts,
    pointer_bits: u32,
    memory: Memory,
    globals: Vec<ObjectId>,
    buffers: Vec<ObjectId>,
    /// The allocas of all frames, oldest first.
    stack: Vec<ObjectId>,
    steps: u64,
    depth: u32,
    site: Option<Site>,
    /// Set when the program ends itself. Every frame then returns at once.
    end: Option<End>,
    calls: Vec<StubCall>,
    stdout: Vec<u8>,
    profile: Option<Profile>,
    /// When to stop and take the snapshot.
    awaited: Option<Moment>,
    snapshot: Option<Snapshot>,
    /// If present, a broken flag is listed here instead of making poison.
    lies: Option<Vec<(Site, Flags)>>,
}

#[derive(Default)]
struct Frame<'a> {
    function: Option<&'a Function>,
    args: Vec<(Type, Val)>,
    values: Vec<Val>,
}

impl<'a> Machine<'a> {
    fn new(module: &'a Module, arch: Arch, scenario: &'a Scenario, steps: u64) -> Machine<'a> {
        Machine {
            module,
            scenario,
            arch,
            layouts: module.layouts(arch),
            pointer_bits: arch.pointer_bits(),
            memory: Memory::default(),
            globals: Vec::new(),
            buffers: Vec::new(),
            stack: Vec::new(),
            steps,
            depth: 0,
            site: None,
            end: None,
            calls: Vec::new(),
            stdout: Vec::new(),
            profile: None,
            awaited: None,
            snapshot: None,
            lies: None,
        }
    }

    fn run(&mut self) -> Result<Behaviour, Stop> {
        let allowed = self.steps;
        let end = self.run_calls().map_err(|stop| self.placed(stop))?;
        let visible = self.memory.objects.iter().filter(|object| object.visible && matches!(end, End::Returned(_)));
        let memory = visible.flat_map(|object| object.regions()).collect();
        let (calls, stdout) = (std::mem::take(&mut self.calls), std::mem::take(&mut self.stdout));
        Ok(Behaviour { end, memory, calls, stdout, steps: allowed - self.steps })
    }

    fn run_calls(&mut self) -> Result<End, Stop> {
        let scenario = self.scenario;
        self.set_up(scenario)?;
        for call in &scenario.before {
            self.enter(call)?;
        }
        let Some(call) = &scenario.call else {
            let main = self.module.find_global("main").and_then(|main| self.module[main].as_function());
            let args = vec![Datum::Any; main.map_or(0, |main| self.module[main.signature].params.len())];
            let status = self.enter(&Call { function: "main".into(), args })?;
            return match (self.end.take(), status) {
                (Some(end), _) => Ok(end),
                (None, Some(Datum::Int(status))) => Ok(End::Exited(status as u8)),
                _ => Err(undefined("`main` returns no definite status")),
            };
        };
        let result = self.enter(call)?;
        Ok(self.end.take().unwrap_or(End::Returned(result)))
    }

    fn enter(&mut self, call: &Call) -> Result<Option<Datum>, Stop> {
        let missing = || unsupported(format!("`{}`, which is not defined with these parameters", call.function));
        let global = self.module.find_global(&call.function).ok_or_else(missing)?;
        let signature = self.module[global].as_function().map(|function| &self.module[function.signature]);
        let signature = signature.filter(|signature| signature.params.len() == call.args.len()).ok_or_else(missing)?;
        let args =
            signature.params.iter().zip(&call.args).map(|(param, arg)| Ok((param.ty, self.value_of(param.ty, arg)?)));
        let result = self.call(global, args.collect::<Result<_, Stop>>()?, signature.ret.ty)?;
        Ok((signature.ret.ty != Type::VOID).then(|| self.datum(signature.ret.ty, &result)))
    }

    /// Says where the run stopped.
    fn placed(&self, stop: Stop) -> Stop {
        let place = self.site.and_then(|(global, inst)| {
            let line = self.module[global].as_function()?.body.as_ref()?.positions.get(inst)?.line;
            Some(format!(", in `{}` at line {line}", self.module.global_name(global)))
        });
        match (stop, place) {
            (Stop::Undefined(what), Some(place)) => Stop::Undefined(what + &place),
            (Stop::Unsupported(what), Some(place)) => Stop::Unsupported(what + &place),
            (stop, _) => stop,
        }
    }

    fn deeper(&mut self, work: impl FnOnce(&mut Self) -> Result<Val, Stop>) -> Result<Val, Stop> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { Err(Stop::Limit) } else { work(self) };
        self.depth -= 1;
        result
    }

    fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.steps = self.steps.checked_sub(steps).ok_or(Stop::Limit)?;
        Ok(())
    }

    /// The bits of a scalar, or of a vector's lane.
    fn width(&self, ty: Type) -> Result<u32, Stop> {
        match self.layouts.bits(self.module.types.scalar(ty)) {
            width @ 1..=128 => Ok(width as u32),
            _ => Err(unsupported(format!("the type `{}`", self.module.show(ty)))),
        }
    }

    /// The format of a float, or of a vector's lane.
    fn float_kind(&self, ty: Type) -> Result<FloatKind, Stop> {
        let kind = self.module.types.float_kind(self.module.types.scalar(ty));
        kind.ok_or_else(|| unsupported(format!("a float as `{}`", self.module.show(ty))))
    }

    fn type_of(&self, frame: &Frame, value: Value) -> Type {
        match value.as_const() {
            Some(constant) => self.module[constant].ty,
            None => frame.function.map_or(Type::VOID, |function| self.module.type_of(function, value)),
        }
    }

    fn get(&mut self, frame: &Frame, value: Value) -> Result<Val, Stop> {
        match value.kind() {
            ValueKind::Inst(inst) => Ok(frame.values[inst.as_u32() as usize].clone()),
            ValueKind::Arg(index) => Ok(frame.args[index as usize].1.clone()),
            ValueKind::Const(constant) => self.constant(constant),
        }
    }

    fn execute(&mut self, global: Global, body: &'a Body, mut frame: Frame<'a>) -> Result<Val, Stop> {
        let (mut from, mut block, mut entering) = (Block::ENTRY, Block::ENTRY, Vec::new());
        loop {
            self.spend(body.block_insts(block).len() as u64)?;
            self.profile.iter_mut().for_each(|profile| *profile.visits.entry((global, block)).or_default() += 1);
            self.arrive((global, block), from, body, &frame)?;
            // A block's phis all read before any of them is written.
            for inst in body.block_insts(block) {
                let Op::Phi(incoming) = body[inst].op else { break };
                let incoming = body[incoming].iter().find(|incoming| incoming.block == from);
                entering.push(incoming.map_or(Ok(Val::VOID), |incoming| self.get(&frame, incoming.value))?);
            }
            entering.reverse();
            let mut target = block;
            for inst in body.block_insts(block) {
                self.site = Some((global, inst));
                let value = match body[inst].op {
                    Op::Phi(_) => entering.pop().unwrap_or(Val::VOID),
                    Op::Ret(value) => return value.map_or(Ok(Val::VOID), |value| self.get(&frame, value)),
                    Op::Call(ref call) => self.call_site(&frame, body, call)?,
                    Op::Invoke { ref call, normal, .. } => {
                        target = normal;
                        self.call_site(&frame, body, call)?
                    }
                    op if op.is_terminator() => {
                        target = self.branch(&frame, body, op)?;
                        if let Some(profile) = &mut self.profile {
                            let last = profile.targets.get(&(global, inst));
                            let varies = last.is_some_and(|last| last.varies || last.to != target);
                            profile.targets.insert((global, inst), Target { to: target, varies });
                        }
                        break;
                    }
                    _ => self.step(&frame, body, inst)?,
                };
                if self.end.is_some() {
                    return Ok(Val::VOID);
                }
                if self.profile.as_ref().is_some_and(|profile| !profile.values.contains_key(&(global, inst))) {
                    let datum = self.datum(body[inst].ty, &value);
                    self.profile.get_or_insert_default().values.insert((global, inst), datum);
                }
                frame.values[inst.as_u32() as usize] = value;
            }
            (from, block) = (block, target);
        }
    }

    fn branch(&mut self, frame: &Frame, body: &Body, op: Op) -> Result<Block, Stop> {
        match op {
            Op::Br(target) => Ok(target),
            Op::CondBr { condition, if_true, if_false } => {
                Ok(if self.get(frame, condition)?.scalar().require("a branch on")? != 0 { if_true } else { if_false })
            }
            Op::Switch { value, default, cases } => {
                let value = self.get(frame, value)?.scalar().require("a branch on")?;
                let case = body[cases].iter().find(|case| self.module.as_int(case.value) == Some(value));
                Ok(case.map_or(default, |case| case.target))
            }
            Op::Unreachable => Err(undefined("`unreachable` is reached")),
            _ => Err(unsupported(format!("`{}`", op.keyword()))),
        }
    }

    fn step(&mut self, frame: &Frame, body: &Body, inst: Inst) -> Result<Val, Stop> {
        let (data, ty) = (&body[inst], body[inst].ty);
        let align = |this: &Self, access: Access, ty| access.align.unwrap_or(this.layouts.align(ty)).bytes();
        match data.op {
            Op::Alloca { allocated, count, align } => {
                let count = self.get(frame, count)?.scalar().require("an alloca whose size is")?;
                let size = count.saturating_mul(self.layouts.size(allocated).into());
                self.allocate_local(size, align.unwrap_or(self.layouts.align(allocated)).bytes()).map(Val::from)
            }
            Op::Load { address, access } => {
                let address = self.get(frame, address)?.scalar();
                self.load(ty, address, align(self, access, ty))
            }
            Op::Store { value, address, access } => {
                let (ty, value, address) =
                    (self.type_of(frame, value), self.get(frame, value)?, self.get(frame, address)?);
                self.store(ty, &value, address.scalar(), align(self, access, ty)).map(|()| Val::VOID)
            }
            Op::Gep { source, base, indices } => {
                self.element_address(frame, (source, ty, data.flags), base, &body[indices])
            }
            Op::Fence { .. } => Ok(Val::VOID),
            Op::CmpXchg { address, expected, new, access, weak: false, .. } => {
                let (ty, address) = (self.type_of(frame, new), self.get(frame, address)?.scalar());
                let (old, expected) = (self.load(ty, address, align(self, access, ty))?, self.get(frame, expected)?);
                let equal = old.scalar().require("a comparison of")? == expected.scalar().require("a comparison of")?;
                let new = if equal { self.get(frame, new)? } else { old.clone() };
                self.store(ty, &new, address, 1)?;
                Ok([old, Val::int(equal.into())].into_iter().collect())
            }
            Op::AtomicRmw { op, address, value, access } => {
                let (address, value) = (self.get(frame, address)?.scalar(), self.get(frame, value)?.scalar());
                let old = self.load(ty, address, align(self, access, ty))?;
                let new = self.modified(op, old.scalar(), value, self.width(ty)?)?;
                self.store(ty, &new.into(), address, 1).map(|()| old)
            }
            Op::ExtractValue { aggregate, path } => Ok(body[path]
                .iter()
                .fold(self.get(frame, aggregate)?, |value, &index| value.members()[index as usize].clone())),
            Op::InsertValue { aggregate, value, path } => {
                Ok(self.get(frame, aggregate)?.with(&body[path], self.get(frame, value)?))
            }
            Op::VaArg { list } => {
                let list = self.get(frame, list)?.scalar();
                let next = self.load(Type::PTR, list, 1)?.scalar();
                let after = Scalar { bits: next.bits + u128::from(self.variadic_slot(ty)), ..next };
                self.store(Type::PTR, &after.into(), list, 1)?;
                self.load(ty, next, 1)
            }
            _ => self.compute(frame, data),
        }
    }

    fn allocate_local(&mut self, size: u128, align: u64) -> Result<Scalar, Stop> {
        let id = self.memory.allocate(size, align, Byte::UNDEF)?;
        self.stack.push(id);
        Ok(Scalar::address(id, 0))
    }

    fn modified(&mut self, op: RmwOp, old: Scalar, value: Scalar, width: u32) -> Result<Scalar, Stop> {
        let mut binary = |op, a, b| self.binary(op, Flags::empty(), a, b, width);
        let extreme = |intrinsic| calls::on_integers(intrinsic, &[old, value], width, width);
        match op {
            RmwOp::Xchg => Ok(value),
            RmwOp::Add => binary(BinaryOp::Add, old, value),
            RmwOp::Sub => binary(BinaryOp::Sub, old, value),
            RmwOp::And => binary(BinaryOp::And, old, value),
            RmwOp::Or => binary(BinaryOp::Or, old, value),
            RmwOp::Xor => binary(BinaryOp::Xor, old, value),
            RmwOp::Nand => {
                binary(BinaryOp::And, old, value).and_then(|and| binary(BinaryOp::Xor, and, Scalar::new(mask(width))))
            }
            RmwOp::Max => extreme(Intrinsic::SMax),
            RmwOp::Min => extreme(Intrinsic::SMin),
            RmwOp::UMax => extreme(Intrinsic::UMax),
            RmwOp::UMin => extreme(Intrinsic::UMin),
            _ => Err(unsupported(format!("`atomicrmw {op}`"))),
        }
    }
}
