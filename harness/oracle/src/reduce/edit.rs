//! The ways to make a program smaller. Most put in a value that the interpreter saw, and so keep the behaviour.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use spillc_ir::{
    Block, Body, Const, ConstKind, Flags, FnFlags, Global, GlobalKind, Incoming, Inst, InstData, Linkage, Module, Name,
    Op, Param, SignatureData, Type, Value, ValueKind,
};

use super::{allowance, plain, tidy};
use crate::interpret::{Moment, Profile, Site, Snapshot, snapshot};
use crate::{Call, Datum, Region, Scenario, Stub, Subject};

/// Stands in for an object that has no name, such as an alloca.
const SPARE: (&str, usize) = ("spare", 128);
const MAX_PARAMS: usize = 24;

pub(super) enum Edit {
    /// Makes a definition a declaration.
    Drop(Global),
    /// Makes a function a stub that gives its first result.
    Stub(Global),
    /// Starts the program here, with the arguments, values and memory that it had.
    Start(Moment),
    /// Drops the scenario and the function that it calls.
    OnlyCompile,
    /// Makes each `invoke` a call.
    Uninvoke(Global),
    Branch(Site, Block),
    /// Deletes the block that is only this jump.
    Bypass(Site),
    /// Deletes a case of a switch.
    Case(Site, Const),
    /// Returns after this instruction, with its value unless that is a pointer.
    Return(Site),
    /// As [`Edit::Return`], with the instruction's operands as parameters.
    Isolate(Site),
    /// Deletes an instruction, leaving its value as a constant.
    Fold(Site),
    /// Deletes an instruction, and takes its value as a parameter, which a compiler cannot fold.
    Hoist(Site),
    Forward(Site, Value),
    /// Deletes a parameter, leaving its value as a constant.
    Param(Global, u32),
    /// Deletes every attribute that only claims something of the program.
    Unpromise,
    /// Deletes an instruction's flags and attributes.
    Unflag(Site),
    /// Gives a function and its calls C's convention, and no attributes.
    Plain(Global),
    /// Deletes a flag or a string among a function's attributes.
    Attribute(Global, FnFlags, Option<Name>),
    /// Deletes linkage, visibility, section and the like.
    Unqualify(Global),
    NoLayout,
    NoModuleExtras,
    Zero(Global),
    /// Halves an array.
    Halve(Global),
    ZeroRegion(usize),
    HalveRegion(usize),
    /// Gives the scenario's call this number as an argument.
    Argument(usize, u128),
}

/// A program with edits made, whose instructions still have their old numbers.
pub(super) struct Draft<'a> {
    pub module: Module,
    pub scenario: Option<Scenario>,
    original: &'a Subject,
    profile: &'a Profile,
    callees: OnceCell<FxHashSet<Global>>,
    removed: FxHashSet<Site>,
    replaced: FxHashMap<Global, FxHashMap<Inst, Value>>,
}

impl<'a> Draft<'a> {
    pub fn new(original: &'a Subject, profile: &'a Profile) -> Draft<'a> {
        let (module, scenario) = (original.module.clone(), original.run.as_ref().map(|run| run.0.clone()));
        let (callees, removed, replaced) = Default::default();
        Draft { module, scenario, original, profile, callees, removed, replaced }
    }

    pub fn finish(mut self, sweeps: tidy::Sweeps) -> (Module, Option<Scenario>) {
        for global in self.module.globals.keys() {
            let Some(old) = self.module[global].as_function().and_then(|function| function.body.as_deref()) else {
                continue;
            };
            let replaced = self.replaced.remove(&global).unwrap_or_default();
            let new =
                tidy::rebuild(&self.module, old, &|inst| self.removed.contains(&(global, inst)), replaced, sweeps);
            let unwinds = new.insts.values().any(|data| matches!(data.op, Op::LandingPad { .. } | Op::Resume(_)));
            if let Some(function) = self.module[global].as_function_mut() {
                function.personality = function.personality.filter(|_| unwinds || !sweeps.dead_code);
                function.body = Some(Box::new(new));
            }
        }
        (self.module, self.scenario)
    }

    /// `None` if the edit does not apply.
    pub fn apply(&mut self, edit: &Edit) -> Option<()> {
        let profile = self.profile;
        match *edit {
            Edit::Drop(global) => self.drop(global),
            Edit::Stub(global) => self.stub(global),
            Edit::Start(moment) => self.start(moment),
            Edit::OnlyCompile => {
                let entry = self.entry()?;
                self.scenario = None;
                self.drop(entry)
            }
            Edit::Uninvoke(global) => self.body(global).map(tidy::invokes_to_calls),
            Edit::Branch((global, inst), target) => self.body(global).map(|body| body[inst].op = Op::Br(target)),
            Edit::Bypass((global, inst)) => bypass(self.body(global)?, inst),
            Edit::Case((global, inst), unwanted) => {
                let body = self.body(global)?;
                let Op::Switch { value, default, cases } = body[inst].op else { return None };
                let kept: Vec<_> = body[cases].iter().copied().filter(|case| case.value != unwanted).collect();
                body[inst].op = Op::Switch { value, default, cases: body.list(&kept) };
                Some(())
            }
            Edit::Return(site) => self.return_early(site),
            Edit::Isolate(site) => {
                let mut operands = Vec::new();
                self.body(site.0)?.for_each_operand(site.1, |operand| operands.extend(operand.as_inst()));
                operands.dedup();
                operands.into_iter().for_each(|operand| _ = self.apply(&Edit::Hoist((site.0, operand))));
                self.return_early(site)
            }
            Edit::Fold(site) => self.fold(site, profile.values.get(&site)),
            Edit::Hoist(site) => self.hoist(site, profile.values.get(&site)),
            Edit::Forward(site, value) => self.forward(site, value),
            Edit::Param(global, index) => self.remove_param(global, index),
            Edit::Unpromise => self.unpromise(),
            Edit::Unflag(site) => self.unflag(site),
            Edit::Plain(global) => self.change_with_calls(global, plain::plain),
            Edit::Attribute(global, flag, key) => self.change_signature(global, |signature| {
                signature.attrs.flags -= flag;
                signature.attrs.strings.retain(|pair| Some(pair.0) != key);
            }),
            Edit::Unqualify(global) => self.unqualify(global),
            Edit::NoLayout => self.module.data_layout.take().map(drop),
            Edit::NoModuleExtras => {
                (self.module.flags, self.module.asm) = Default::default();
                Some(())
            }
            Edit::Zero(global) => self.zero(global),
            Edit::Halve(global) => self.halve(global),
            Edit::ZeroRegion(index) => self.region(index).map(plain::zero_region),
            Edit::HalveRegion(index) => self.region(index).map(plain::halve_region),
            Edit::Argument(index, value) => match self.scenario.as_mut()?.call.as_mut()?.args.get_mut(index)? {
                Datum::Int(bits) => (value < *bits).then(|| *bits = value),
                _ => None,
            },
        }
    }

    pub fn body(&mut self, global: Global) -> Option<&mut Body> {
        self.module[global].as_function_mut()?.body.as_deref_mut()
    }

    fn region(&mut self, index: usize) -> Option<&mut Region> {
        self.scenario.as_mut()?.memory.get_mut(index)
    }

    fn signature(&self, global: Global) -> Option<&SignatureData> {
        Some(&self.module[self.module[global].as_function()?.signature])
    }

    /// The function that the scenario starts in.
    fn entry(&self) -> Option<Global> {
        self.module.find_global(self.scenario.as_ref()?.call.as_ref().map_or("main", |call| &call.function))
    }

    /// The scenario's call, if it is of this function.
    fn call_of(&mut self, global: Global) -> Option<&mut Call> {
        self.scenario.as_mut()?.call.as_mut().filter(|call| call.function == self.module.global_name(global))
    }

    /// Whether no call within the program depends on the function's type.
    fn is_free_to_change(&mut self, global: Global) -> bool {
        let module = &self.original.module;
        let insts = || module.definitions().flat_map(|(_, _, body)| body.insts.values());
        let callees = || insts().filter_map(|data| module.as_global(data.op.as_call()?.callee)).collect();
        let is_idle = !self.profile.arguments.contains_key(&global);
        is_idle && !self.callees.get_or_init(callees).contains(&global) || self.call_of(global).is_some()
    }

    pub fn change_signature(&mut self, global: Global, change: impl FnOnce(&mut SignatureData)) -> Option<()> {
        let mut signature = self.signature(global)?.clone();
        change(&mut signature);
        let signature = self.module.signatures.intern(signature);
        self.module[global].as_function_mut().map(|function| function.signature = signature)
    }

    pub fn change_call(&mut self, (global, inst): Site, change: impl FnOnce(&mut SignatureData)) -> Option<()> {
        let old = self.body(global)?[inst].op.as_call()?.signature;
        let mut signature = self.module[old].clone();
        change(&mut signature);
        let signature = self.module.signatures.intern(signature);
        self.body(global)?[inst].op.as_call_mut().map(|call| call.signature = signature)
    }

    /// The calls whose callee is wanted; `None` stands for an indirect one.
    pub fn calls(&self, is_wanted: impl Fn(Option<Global>) -> bool) -> Vec<Site> {
        let is_wanted = |op: Op| op.as_call().is_some_and(|call| is_wanted(self.module.as_global(call.callee)));
        let bodies = self.module.definitions();
        let all = bodies.flat_map(|(global, _, body)| body.insts.iter().map(move |it| ((global, it.0), it.1.op)));
        all.filter(|call| is_wanted(call.1)).map(|call| call.0).collect()
    }

    fn change_with_calls(&mut self, global: Global, change: impl Fn(&mut SignatureData)) -> Option<()> {
        self.change_signature(global, &change)?;
        self.calls(|callee| callee == Some(global)).into_iter().try_for_each(|site| self.change_call(site, &change))
    }

    /// Lets a spec name the symbol, and call it if it is a function.
    fn expose(&mut self, global: Global) {
        self.module[global].linkage = Linkage::External;
        self.change_with_calls(global, |signature| signature.convention = spillc_ir::Convention::C);
    }

    /// What was seen as a constant, or zero if nothing was.
    fn constant(&mut self, ty: Type, seen: Option<&Datum>) -> Option<Const> {
        let module = &mut self.module;
        Some(match seen {
            Some(&Datum::Int(bits)) if module.types.int_bits(ty).is_some() => module.int(ty, bits as i128),
            Some(Datum::F32(value)) => module.constant(ty, ConstKind::Float(value.to_bits().into())),
            Some(Datum::F64(value)) => module.constant(ty, ConstKind::Float(value.to_bits().into())),
            Some(Datum::Address(name, offset)) => {
                let base = module.constant(ty, ConstKind::Global(module.find_global(name)?));
                let indices = [module.int(Type::I32, (*offset).into())].into();
                let moved = ConstKind::Gep { source: Type::I8, base, indices, flags: Flags::empty() };
                if *offset == 0 { base } else { module.constant(ty, moved) }
            }
            Some(Datum::List(members)) => {
                let member = |(datum, n)| self.constant(self.module.types.member(ty, n)?, Some(datum));
                let members = members.iter().zip(0..).map(member).collect::<Option<_>>()?;
                self.module.constant(ty, ConstKind::Aggregate(members))
            }
            Some(Datum::Any) if module.types.address_space(ty).is_some() => return None,
            _ => module.zero(ty),
        })
    }

    /// What was seen as a value that a spec can state.
    fn stated(&mut self, ty: Type, seen: Option<&Datum>) -> Option<Datum> {
        match seen {
            Some(datum) if datum.is_definite() => Some(datum.clone()),
            _ if ty == Type::PTR => {
                let (memory, name) = (&mut self.scenario.as_mut()?.memory, SPARE.0.to_owned());
                if memory.iter().all(|region| region.name != name) {
                    memory.push(Region {
                        name: name.clone(),
                        bytes: (1..=SPARE.1 as u8).collect(),
                        ..Region::default()
                    });
                }
                Some(Datum::Address(name, 0))
            }
            _ if ty == Type::FLOAT => Some(Datum::F32(0.0)),
            _ if ty == Type::DOUBLE => Some(Datum::F64(0.0)),
            _ => self.module.types.int_bits(ty).map(|_| Datum::Int(0)),
        }
    }

    fn drop(&mut self, global: Global) -> Option<()> {
        let data = (self.entry() != Some(global)).then(|| &mut self.module[global])?;
        (data.linkage, data.comdat) = (Linkage::External, None);
        data.as_function_mut().map(|function| (function.body, function.personality) = (None, None))
    }

    fn stub(&mut self, global: Global) -> Option<()> {
        let (ty, name) = (self.signature(global)?.ret.ty, self.module.global_name(global).to_owned());
        self.scenario.as_ref()?;
        let returns = if ty == Type::VOID { None } else { Some(self.stated(ty, self.profile.results.get(&global))?) };
        self.drop(global)?;
        self.expose(global);
        self.scenario
            .as_mut()
            .map(|scenario| scenario.stubs.push(Stub { name, returns: returns.into_iter().collect() }))
    }

    fn start(&mut self, moment: Moment) -> Option<()> {
        let (global, old, (scenario, behaviour)) = (moment.function, self.entry()?, self.original.run.as_ref()?);
        let types: Vec<Type> = self.signature(global)?.params.iter().map(|param| param.ty).collect();
        let (module, steps) = (&self.original.module, allowance(behaviour.steps));
        let has_run = self.profile.arguments.contains_key(&global);
        let state = has_run.then(|| snapshot(module, self.original.arch, scenario, steps, moment)).flatten();
        if let Some(state) = &state {
            self.scenario = Some(state.scenario.clone());
        }
        let seen = self.call_of(global).map(|call| call.args.clone()).or(self.profile.arguments.get(&global).cloned());
        let args = types.iter().enumerate().map(|(n, &ty)| self.stated(ty, seen.as_ref().and_then(|args| args.get(n))));
        let call = Call { args: args.collect::<Option<_>>()?, function: module.global_name(global).into() };
        self.scenario.as_mut()?.call = Some(call);
        self.expose(global);
        self.drop(old);
        if moment.block != Block::ENTRY {
            self.skip_to(moment, &state?)?;
        }
        for (other, data) in module.globals.iter().filter(|(_, data)| data.linkage.is_local()) {
            let (scenario, name) = (self.scenario.as_ref()?, &module[data.name]);
            if tidy::mentions(scenario, name) || scenario.memory.iter().any(|region| region.name == name) {
                self.module[other].linkage = Linkage::External;
            }
        }
        Some(())
    }

    /// Empties the blocks that cannot run after the moment. What they computed becomes parameters, or else constants.
    fn skip_to(&mut self, Moment { function, block, .. }: Moment, state: &Snapshot) -> Option<()> {
        let body = self.original.module[function].as_function()?.body.as_deref()?;
        let (later, mut used) = (tidy::predecessors(body, block), FxHashSet::default());
        for inst in later.keys().flat_map(|&block| body.block_insts(block)) {
            body.for_each_operand(inst, |value| used.extend(value.as_inst()));
        }
        for inst in body.blocks.keys().filter(|it| !later.contains_key(it)).flat_map(|it| body.block_insts(it)) {
            let (site, seen) = ((function, inst), state.values.get(inst.as_u32() as usize));
            if !body[inst].op.is_terminator() && (!used.contains(&inst) || self.hoist(site, seen).is_none()) {
                self.fold(site, seen).or_else(|| self.fold(site, None));
            }
        }
        self.apply(&Edit::Branch((function, body.terminator(Block::ENTRY)), state.from));
        self.apply(&Edit::Branch((function, body.terminator(state.from)), block))
    }

    fn return_early(&mut self, (global, inst): Site) -> Option<()> {
        let ty = self.body(global)?[inst].ty;
        let is_data = !matches!(ty, Type::VOID | Type::TOKEN) && self.module.types.address_space(ty).is_none();
        let gives_value = is_data && self.is_free_to_change(global);
        let ty = if gives_value { ty } else { self.signature(global)?.ret.ty };
        let zero = (ty != Type::VOID).then(|| Value::from(self.module.zero(ty)));
        if gives_value {
            self.change_signature(global, |signature| signature.ret = Param::new(ty))?;
            let returns = self.body(global)?.insts.values_mut().filter(|data| matches!(data.op, Op::Ret(_)));
            returns.for_each(|data| data.op = Op::Ret(zero));
        }
        let body = self.body(global)?;
        let (block, last) = (body.block_of(inst), body.terminator(body.block_of(inst)));
        let op = Op::Ret(if gives_value { Some(inst.into()) } else { zero });
        body[last] = InstData { op, ty: Type::VOID, flags: Flags::empty() };
        let is_skipped = |&other: &Inst| other > inst && other != last && !matches!(body[other].op, Op::Phi(_));
        let skipped: Vec<Site> = body.block_insts(block).filter(is_skipped).map(|other| (global, other)).collect();
        self.removed.extend(skipped);
        Some(())
    }

    fn forward(&mut self, site: Site, value: Value) -> Option<()> {
        self.replaced.entry(site.0).or_default().insert(site.1, value);
        self.removed.insert(site).then_some(())
    }

    fn fold(&mut self, site: Site, seen: Option<&Datum>) -> Option<()> {
        match self.body(site.0)?[site.1].ty {
            Type::VOID => self.removed.insert(site).then_some(()),
            ty => self.constant(ty, seen).and_then(|constant| self.forward(site, constant.into())),
        }
    }

    fn hoist(&mut self, site: Site, seen: Option<&Datum>) -> Option<()> {
        let (ty, signature) = (self.body(site.0)?[site.1].ty, self.signature(site.0)?);
        let index = Some(signature.params.len()).filter(|&count| count < MAX_PARAMS && !signature.is_variadic())?;
        if self.call_of(site.0).is_some() {
            let argument = self.stated(ty, seen)?;
            self.call_of(site.0)?.args.push(argument);
        } else if !self.is_free_to_change(site.0) {
            return None;
        }
        self.change_signature(site.0, |signature| {
            signature.params = [&signature.params[..], &[Param::new(ty)]].concat().into()
        })?;
        self.forward(site, Value::arg(index as u32))
    }

    fn remove_param(&mut self, global: Global, index: u32) -> Option<()> {
        let at = index as usize;
        let ty = self.signature(global)?.params.get(at)?.ty;
        let seen = self.profile.arguments.get(&global).and_then(|args| args.get(at));
        let constant = self.constant(ty, seen).unwrap_or_else(|| self.module.zero(ty));
        if let Some(body) = self.body(global) {
            body.map_values(|value| match value.kind() {
                ValueKind::Arg(other) if other == index => constant.into(),
                ValueKind::Arg(other) if other > index => Value::arg(other - 1),
                _ => value,
            });
        }
        self.change_with_calls(global, |signature| {
            signature.params = without(&signature.params, at).into();
            signature.variadic_from = signature.variadic_from.map(|fixed| fixed.saturating_sub(1));
        })?;
        self.call_of(global).into_iter().for_each(|call| call.args = without(&call.args, at));
        for (caller, inst) in self.calls(|callee| callee == Some(global)) {
            let body = self.body(caller)?;
            let args = without(&body[body[inst].op.as_call()?.args], at);
            body[inst].op.as_call_mut()?.args = body.list(&args);
        }
        Some(())
    }

    fn zero(&mut self, global: Global) -> Option<()> {
        let old = *self.module[global].as_variable()?;
        let initializer = old.initializer.map(|_| self.module.zero(old.ty));
        self.module[global].kind = GlobalKind::Variable(spillc_ir::Variable { initializer, ..old });
        Some(())
    }
}

fn without<T: Clone>(items: &[T], unwanted: usize) -> Vec<T> {
    items.iter().enumerate().filter(|(at, _)| *at != unwanted).map(|(_, item)| item.clone()).collect()
}

/// Sends the edges into the block of `jump` on to its target.
fn bypass(body: &mut Body, jump: Inst) -> Option<()> {
    let (block, Op::Br(target)) = (body.block_of(jump), body[jump].op) else { return None };
    let sources = tidy::predecessors(body, Block::ENTRY).remove(&block)?;
    for inst in body.block_insts(target) {
        let Op::Phi(list) = body[inst].op else { break };
        let (own, mut others): (Vec<Incoming>, Vec<_>) = body[list].iter().partition(|entry| entry.block == block);
        let value = own.first()?.value;
        others.extend(sources.iter().map(|&block| Incoming { block, value }));
        body[inst].op = Op::Phi(body.list(&others));
    }
    body.map_blocks(|other| if other == block { target } else { other });
    Some(())
}
