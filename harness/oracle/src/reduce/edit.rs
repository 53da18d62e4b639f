//! The ways to make a program smaller. Most put in a value that the interpreter saw, and so keep the behaviour.

use rustc_hash::{FxHashMap, FxHashSet};
use spillc_ir::{
    Block, Body, Const, ConstKind, Convention, Flags, Global, GlobalKind, Inst, Linkage, Module, Op, Param,
    SignatureData, Type, Value,
};

use super::tidy;
use crate::interpret::{Profile, Site};
use crate::{Call, Datum, Region, Scenario, Subject};

/// Stands in for an object that has no name, such as an alloca.
const SPARE: (&str, usize) = ("spare", 128);
const MAX_PARAMS: usize = 24;

pub(super) enum Edit {
    /// Makes a definition a declaration.
    Drop(Global),
    /// Calls this function in place of the scenario's, with the arguments that it got.
    Enter(Global),
    Branch(Site, Block),
    /// Returns this value at once.
    Return(Site),
    /// Deletes an instruction, leaving its value as a constant.
    Fold(Site),
    /// Deletes an instruction, and takes its value as a parameter, which a compiler cannot fold.
    Hoist(Site),
    Forward(Site, Value),
    /// Deletes a parameter, leaving its value as a constant.
    Param(Global, u32),
    Unflag(Site),
    Zero(Global),
}

pub(super) type Pass = fn(&Subject, &Profile) -> Vec<Edit>;

/// In order, each with whether several of its edits can be made together.
pub(super) const PASSES: [(Pass, bool); 12] = [
    (|subject, _| subject.module.definitions().map(|(global, ..)| Edit::Drop(global)).collect(), true),
    (|subject, _| subject.module.definitions().map(|(global, ..)| Edit::Enter(global)).collect(), false),
    (
        |subject, _| {
            sites(subject)
                .filter(|(site, body)| body[site.1].ty == Type::VOID && can_go(site, body))
                .map(|(site, _)| Edit::Fold(site))
                .collect()
        },
        true,
    ),
    (|subject, profile| sites(subject).filter_map(|(site, body)| last_way(site, body, profile)).collect(), true),
    (
        |subject, _| {
            sites(subject).rev().filter(|(site, body)| can_go(site, body)).map(|(site, _)| Edit::Fold(site)).collect()
        },
        true,
    ),
    (
        |subject, _| {
            sites(subject)
                .filter(|(site, body)| can_go(site, body) && body[site.1].ty != Type::VOID)
                .map(|(site, _)| Edit::Hoist(site))
                .collect()
        },
        true,
    ),
    (|subject, _| sites(subject).flat_map(|(site, body)| every_way(site, body)).collect(), false),
    (|subject, _| sites(subject).map(|(site, _)| Edit::Return(site)).collect(), false),
    (|subject, _| sites(subject).flat_map(|(site, body)| forwards(&subject.module, site, body)).collect(), false),
    (params, true),
    (
        |subject, _| {
            sites(subject)
                .filter(|(site, body)| !body[site.1].flags.is_empty())
                .map(|(site, _)| Edit::Unflag(site))
                .collect()
        },
        true,
    ),
    (
        |subject, _| {
            subject
                .module
                .globals
                .iter()
                .filter(|(_, data)| data.as_variable().is_some())
                .flat_map(|(global, _)| [Edit::Zero(global), Edit::Drop(global)])
                .collect()
        },
        false,
    ),
];

fn sites(subject: &Subject) -> impl DoubleEndedIterator<Item = (Site, &Body)> {
    let definitions: Vec<_> = subject.module.definitions().collect();
    definitions.into_iter().flat_map(|(global, _, body)| body.insts.keys().map(move |inst| ((global, inst), body)))
}

fn can_go(site: &Site, body: &Body) -> bool {
    !body[site.1].op.is_terminator() && body[site.1].ty != Type::TOKEN
}

fn successors(inst: Inst, body: &Body) -> impl Iterator<Item = Block> {
    let is_choice = matches!(body[inst].op, Op::CondBr { .. } | Op::Switch { .. } | Op::IndirectBr { .. });
    is_choice.then(|| body.successors(body.block_of(inst))).into_iter().flatten()
}

/// The way that a branch went last, which for a loop is out.
fn last_way(site: Site, body: &Body, profile: &Profile) -> Option<Edit> {
    let any = successors(site.1, body).next()?;
    Some(Edit::Branch(site, profile.targets.get(&site).copied().unwrap_or(any)))
}

fn every_way(site: Site, body: &Body) -> impl Iterator<Item = Edit> {
    successors(site.1, body).map(move |target| Edit::Branch(site, target))
}

/// An instruction may give way to an operand of its type, or to one of theirs.
fn forwards(module: &Module, site: Site, body: &Body) -> Vec<Edit> {
    let (Some(function), mut operands) = (module[site.0].as_function(), Vec::new()) else { return Vec::new() };
    body.for_each_operand(site.1, |operand| operands.push(operand));
    for inst in operands.clone().into_iter().filter_map(Value::as_inst) {
        body.for_each_operand(inst, |operand| operands.push(operand));
    }
    operands.retain(|&value| value.as_const().is_none() && module.type_of(function, value) == body[site.1].ty);
    operands.into_iter().filter(|&value| value != site.1.into()).map(|value| Edit::Forward(site, value)).collect()
}

/// Last first, so that one removal does not renumber the next.
fn params(subject: &Subject, _: &Profile) -> Vec<Edit> {
    let count = |signature: spillc_ir::Signature| subject.module[signature].params.len() as u32;
    let of = |(global, signature)| (0..count(signature)).rev().map(move |index| Edit::Param(global, index));
    subject.module.definitions().map(|(global, function, _)| (global, function.signature)).flat_map(of).collect()
}

/// A program with edits made, whose instructions still have their old numbers.
pub(super) struct Draft<'a> {
    module: Module,
    scenario: Option<Scenario>,
    profile: &'a Profile,
    removed: FxHashSet<Site>,
    replaced: FxHashMap<Site, Value>,
}

impl<'a> Draft<'a> {
    pub fn new(subject: &Subject, profile: &'a Profile) -> Draft<'a> {
        let (module, scenario) = (subject.module.clone(), subject.run.as_ref().map(|run| run.0.clone()));
        Draft { module, scenario, profile, removed: FxHashSet::default(), replaced: FxHashMap::default() }
    }

    pub fn finish(mut self, sweep: bool) -> (Module, Option<Scenario>) {
        for global in self.module.globals.keys() {
            let Some(body) = self.module[global].as_function().and_then(|function| function.body.as_deref()) else {
                continue;
            };
            let replaced =
                self.replaced.iter().filter(|(site, _)| site.0 == global).map(|(site, &value)| (site.1, value));
            let body = tidy::rebuild(
                &self.module,
                body,
                &|inst| self.removed.contains(&(global, inst)),
                replaced.collect(),
                sweep,
            );
            self.body(global).into_iter().zip([body]).for_each(|(old, new)| *old = new);
        }
        (self.module, self.scenario)
    }

    fn body(&mut self, global: Global) -> Option<&mut Body> {
        self.module[global].as_function_mut()?.body.as_deref_mut()
    }

    /// The scenario's call, if it is of this function.
    fn call_of(&mut self, global: Global) -> Option<&mut Call> {
        self.scenario.as_mut()?.call.as_mut().filter(|call| call.function == self.module.global_name(global))
    }

    /// Whether no call within the program that runs depends on the function's type.
    fn is_free_to_change(&mut self, global: Global) -> bool {
        !self.profile.arguments.contains_key(&global) || self.call_of(global).is_some()
    }

    fn change_signature(&mut self, global: Global, change: impl FnOnce(&mut SignatureData)) -> Option<()> {
        let mut signature = self.module[self.module[global].as_function()?.signature].clone();
        change(&mut signature);
        let signature = self.module.signatures.intern(signature);
        self.module[global].as_function_mut().map(|function| function.signature = signature)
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

    /// What was seen as an argument that a spec can state.
    fn argument(&mut self, ty: Type, seen: Option<&Datum>) -> Option<Datum> {
        match seen {
            Some(datum) if datum.is_definite() => Some(datum.clone()),
            _ if ty == Type::PTR => {
                let memory = &mut self.scenario.as_mut()?.memory;
                if memory.iter().all(|region| region.name != SPARE.0) {
                    memory.push(Region {
                        name: SPARE.0.into(),
                        bytes: (1..=SPARE.1 as u8).collect(),
                        ..Region::default()
                    });
                }
                Some(Datum::Address(SPARE.0.into(), 0))
            }
            _ => self.module.types.int_bits(ty).map(|_| Datum::Int(0)),
        }
    }

    /// `None` if the edit does not apply.
    pub fn apply(&mut self, edit: &Edit) -> Option<()> {
        let profile = self.profile;
        match *edit {
            Edit::Drop(global) => self.drop(global),
            Edit::Enter(global) => {
                let (old, signature) =
                    (self.scenario.as_ref()?.call.as_ref(), self.module[global].as_function()?.signature);
                let old =
                    self.module.find_global(old.map_or("main", |call| &call.function)).filter(|&old| old != global)?;
                let types: Vec<Type> = self.module[signature].params.iter().map(|param| param.ty).collect();
                let seen = types
                    .into_iter()
                    .enumerate()
                    .map(|(n, ty)| (ty, profile.arguments.get(&global).and_then(|args| args.get(n))));
                let args = seen.map(|(ty, datum)| self.argument(ty, datum)).collect::<Option<_>>()?;
                self.scenario.as_mut()?.call = Some(Call { function: self.module.global_name(global).into(), args });
                self.module[global].linkage = Linkage::External;
                self.change_signature(global, |signature| signature.convention = Convention::C)?;
                self.drop(old)
            }
            Edit::Branch((global, inst), target) => self.body(global).map(|body| body[inst].op = Op::Br(target)),
            Edit::Return(site) => self.return_early(site),
            Edit::Fold(site) => {
                let ty = self.body(site.0)?[site.1].ty;
                if ty != Type::VOID {
                    let constant = self.constant(ty, profile.values.get(&site))?;
                    self.replaced.insert(site, constant.into());
                }
                self.removed.insert(site).then_some(())
            }
            Edit::Hoist(site) => self.hoist(site),
            Edit::Forward(site, value) => {
                self.replaced.insert(site, value);
                self.removed.insert(site).then_some(())
            }
            Edit::Param(global, index) => self.remove_param(global, index),
            Edit::Unflag((global, inst)) => self.body(global).map(|body| body[inst].flags = Flags::empty()),
            Edit::Zero(global) => {
                let old = *self.module[global].as_variable()?;
                let initializer = old.initializer.map(|_| self.module.zero(old.ty));
                self.module[global].kind = GlobalKind::Variable(spillc_ir::Variable { initializer, ..old });
                Some(())
            }
        }
    }

    fn drop(&mut self, global: Global) -> Option<()> {
        let is_main = self.module.global_name(global) == "main"
            && self.scenario.as_ref().is_some_and(|scenario| scenario.call.is_none());
        let data = (self.call_of(global).is_none() && !is_main).then(|| &mut self.module[global])?;
        (data.linkage, data.comdat) = (Linkage::External, None);
        match &mut data.kind {
            GlobalKind::Function(function) => (function.body, function.personality) = (None, None),
            GlobalKind::Variable(variable) => variable.initializer = None,
            _ => return None,
        }
        Some(())
    }

    fn return_early(&mut self, (global, inst): Site) -> Option<()> {
        let ty = self.body(global)?[inst].ty;
        let is_number = self.module.types.int_bits(ty).is_some() || matches!(ty, Type::FLOAT | Type::DOUBLE);
        let zero = (is_number && self.is_free_to_change(global)).then(|| self.module.zero(ty))?;
        self.change_signature(global, |signature| signature.ret = Param::new(ty))?;
        let body = self.body(global)?;
        body.insts
            .values_mut()
            .filter(|data| matches!(data.op, Op::Ret(_)))
            .for_each(|data| data.op = Op::Ret(Some(zero.into())));
        let (block, last) = (body.block_of(inst), body.terminator(body.block_of(inst)));
        body[last] = spillc_ir::InstData { op: Op::Ret(Some(inst.into())), ty: Type::VOID, flags: Flags::empty() };
        let skipped = body
            .block_insts(block)
            .filter(|&other| other > inst && other != last && !matches!(body[other].op, Op::Phi(_)));
        let skipped: Vec<Site> = skipped.map(|other| (global, other)).collect();
        self.removed.extend(skipped);
        Some(())
    }

    fn hoist(&mut self, site: Site) -> Option<()> {
        let (ty, signature) =
            (self.body(site.0)?[site.1].ty, &self.module[self.module[site.0].as_function()?.signature]);
        let index = Some(signature.params.len()).filter(|&count| count < MAX_PARAMS && !signature.is_variadic())?;
        if self.scenario.is_some() {
            self.call_of(site.0)?;
            let argument = self.argument(ty, self.profile.values.get(&site))?;
            self.call_of(site.0)?.args.push(argument);
        }
        self.change_signature(site.0, |signature| {
            signature.params = [&signature.params[..], &[Param::new(ty)]].concat().into()
        })?;
        self.apply(&Edit::Forward(site, Value::arg(index as u32)))
    }

    fn remove_param(&mut self, global: Global, index: u32) -> Option<()> {
        let at = index as usize;
        let ty = self.module[self.module[global].as_function()?.signature].params.get(at)?.ty;
        let seen = self.profile.arguments.get(&global).and_then(|args| args.get(at));
        let constant = self.constant(ty, seen).unwrap_or_else(|| self.module.zero(ty));
        self.body(global)?.map_values(|value| match value.kind() {
            spillc_ir::ValueKind::Arg(other) if other == index => constant.into(),
            spillc_ir::ValueKind::Arg(other) if other > index => Value::arg(other - 1),
            _ => value,
        });
        let shorten = |signature: &mut SignatureData| {
            signature.params = [&signature.params[..at], &signature.params[at + 1..]].concat().into();
            signature.variadic_from = signature.variadic_from.map(|fixed| fixed.saturating_sub(1));
        };
        self.change_signature(global, shorten)?;
        self.call_of(global).into_iter().for_each(|call| _ = call.args.remove(at));
        for caller in self.module.globals.keys() {
            for inst in self.body(caller).map(|body| body.insts.keys()).into_iter().flatten() {
                let Some(&call) = self.body(caller)?[inst].op.as_call() else { continue };
                if self.module.as_global(call.callee) == Some(global) && at < call.args.len() {
                    let mut signature = self.module[call.signature].clone();
                    shorten(&mut signature);
                    let (signature, body) = (self.module.signatures.intern(signature), self.body(caller)?);
                    let args = [&body[call.args][..at], &body[call.args][at + 1..]].concat();
                    let args = body.list(&args);
                    *body[inst].op.as_call_mut()? = spillc_ir::Call { signature, args, ..call };
                }
            }
        }
        Some(())
    }
}
