//! The checks on a function's body.

use rustc_hash::FxHashSet;

use super::dominators::Dominators;
use super::operations::{Class, check_gep, check_pure, class, same};
use super::{Check, Verifier, ensure};
use crate::*;

/// Its buffers serve one function after another.
pub(super) struct Checker<'a> {
    verifier: &'a Verifier<'a>,
    dominators: Dominators,
    block_of: Vec<Block>,
    /// For each block, its edges to the phi being checked that are not yet listed, and the value given for it.
    unlisted: Vec<(u32, Option<Value>)>,
    sound_calls: FxHashSet<(Signature, Option<Intrinsic>)>,
}

/// The function being checked.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub verifier: &'a Verifier<'a>,
    pub module: &'a Module,
    pub function: &'a Function,
    pub signature: &'a SignatureData,
    pub body: &'a Body,
}

impl<'a> Checker<'a> {
    pub fn new(verifier: &'a Verifier<'a>) -> Self {
        Self {
            verifier,
            dominators: Dominators::default(),
            block_of: Vec::new(),
            unlisted: Vec::new(),
            sound_calls: FxHashSet::default(),
        }
    }

    pub fn check(&mut self, data: &GlobalData, function: &'a Function, body: &'a Body) -> Result<(), Error> {
        let module = self.verifier.module;
        let cx = Context { verifier: self.verifier, module, function, signature: &module[function.signature], body };
        let ended = |block: &BlockData| {
            block.start < block.end && body[Inst::from_u32(block.end.as_u32() - 1)].op.is_terminator()
        };
        if body.blocks.is_empty() || !body.blocks.values().all(ended) {
            return Err(Error::new(data.position, format!("a block of `@{}` has no terminator", &module[data.name])));
        }
        self.dominators.compute(body);
        self.block_of.clear();
        body.blocks.iter().for_each(|(block, data)| self.block_of.resize(data.end.as_u32() as usize, block));
        self.unlisted.clear();
        self.unlisted.resize(body.blocks.len(), (0, None));
        for block in body.blocks.keys() {
            for inst in body.block_insts(block) {
                self.inst(&cx, block, inst).map_err(|message| Error::new(body.positions[inst], message))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn inst(&mut self, cx: &Context, block: Block, inst: Inst) -> Check {
        let (body, data) = (cx.body, &cx.body[inst]);
        if data.ty != Type::VOID {
            cx.verifier.first_class(data.ty)?;
        }
        let only_phis_before =
            || inst == body.blocks[block].start || matches!(body[Inst::from_u32(inst.as_u32() - 1)].op, Op::Phi(_));
        match data.op {
            Op::Phi(incoming) => {
                ensure!(only_phis_before(), "a `phi` must come before the other instructions of its block");
                return self.phi(cx, block, &body[incoming], data.ty);
            }
            Op::LandingPad { .. } => ensure!(only_phis_before(), "a `landingpad` must come first in its block"),
            _ => {}
        }
        let mut undominated = None;
        body.for_each_operand(inst, |value| {
            if let Some(definition) = value.as_inst()
                && !self.reaches(body, definition, block, inst)
            {
                undominated = Some(definition);
            }
        });
        if let Some(definition) = undominated {
            return Err(not_dominated(body, definition));
        }
        cx.operation(data)?;
        if let Some(call) = data.op.as_call() {
            let intrinsic = cx.module.as_intrinsic(call.callee);
            if self.sound_calls.insert((call.signature, intrinsic)) {
                cx.verifier.signature(&cx.module[call.signature], intrinsic.is_some())?;
                intrinsic
                    .map_or(Ok(()), |intrinsic| cx.verifier.intrinsic_shape(intrinsic, &cx.module[call.signature]))?;
            }
            cx.call(inst, call, intrinsic, &self.dominators)?;
        }
        if data.op.is_terminator() {
            ensure!(inst == body.terminator(block), "a terminator must end its block");
            cx.edges(block, &data.op)?;
        }
        Ok(())
    }

    /// Whether the value of `definition` exists on every path to `user` in `block`.
    #[inline]
    fn reaches(&self, body: &Body, definition: Inst, block: Block, user: Inst) -> bool {
        let home = self.block_of[definition.as_u32() as usize];
        if home == block {
            return definition < user || !self.dominators.is_reachable(block);
        }
        match body[definition].op {
            // The result exists only along the normal edge, so that must be the only way into its target.
            Op::Invoke { normal, .. } if self.dominators.is_reachable(block) => {
                let enters = |from: &&Block| !self.dominators.dominates(normal, **from);
                self.dominators.dominates(normal, block)
                    && self.dominators.predecessors(normal).iter().filter(enters).eq([&home])
            }
            _ => self.dominators.dominates(home, block),
        }
    }

    fn phi(&mut self, cx: &Context, block: Block, incoming: &[Incoming], ty: Type) -> Check {
        let predecessors = self.dominators.predecessors(block);
        ensure!(ty != Type::VOID && ty != Type::TOKEN, "a `phi` cannot have this type");
        ensure!(
            incoming.len() == predecessors.len(),
            "this `phi` lists {} edges, but its block has {}",
            incoming.len(),
            predecessors.len()
        );
        for from in predecessors {
            let entry = &mut self.unlisted[from.as_u32() as usize];
            *entry = (entry.0 + 1, None);
        }
        for &Incoming { block: from, value } in incoming {
            let (unlisted, first) = &mut self.unlisted[from.as_u32() as usize];
            let line = || cx.body.positions[cx.body.terminator(from)].line;
            ensure!(*unlisted > 0, "this `phi` lists an edge from line {} that does not exist", line());
            *unlisted -= 1;
            ensure!(
                *first.get_or_insert(value) == value,
                "this `phi` has two values for the edges from line {}",
                line()
            );
            same(cx.module, "an incoming value", cx.type_of(value), ty)?;
            let Some(definition) = value.as_inst() else { continue };
            let end = cx.body.terminator(from);
            let reaches = match cx.body[definition].op {
                Op::Invoke { normal, .. } if definition == end => normal == block,
                _ => definition == end || self.reaches(cx.body, definition, from, end),
            };
            if !reaches {
                return Err(not_dominated(cx.body, definition));
            }
        }
        Ok(())
    }
}

fn not_dominated(body: &Body, definition: Inst) -> String {
    format!("the value from line {} is not defined on every path to this use", body.positions[definition].line)
}

impl Context<'_> {
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self.body[inst].ty,
            ValueKind::Arg(index) => self.signature.params[index as usize].ty,
            ValueKind::Const(constant) => self.module[constant].ty,
        }
    }

    #[inline]
    pub fn pointer(&self, what: &str, value: Value) -> Check {
        let ty = self.type_of(value);
        ensure!(
            self.module.types.address_space(ty).is_some(),
            "{what} has type `{}`, but must be a pointer",
            self.module.show(ty)
        );
        Ok(())
    }

    #[inline]
    fn memory(&self, address: Value, ty: Type, access: Access, forbidden: Option<Ordering>) -> Check {
        self.pointer("the address", address)?;
        self.verifier.sized(ty)?;
        let Some(ordering) = access.ordering else { return Ok(()) };
        let one_way = matches!(forbidden, Some(Ordering::Acquire | Ordering::Release));
        ensure!(
            Some(ordering) != forbidden && !(one_way && ordering == Ordering::AcqRel),
            "this access cannot be `{ordering}`"
        );
        let whole = match class(&self.module.types, ty) {
            Class::Int(bits) | Class::Float(bits) => {
                let bits = u64::from(bits) * u64::from(self.module.types.lanes(ty).unwrap_or(1));
                bits >= 8 && bits.is_power_of_two()
            }
            other => other != Class::Other,
        };
        ensure!(whole, "`{}` cannot be accessed atomically", self.module.show(ty));
        Ok(())
    }

    fn member(&self, aggregate: Value, path: List<u32>, member: Type) -> Check {
        let ty = self.type_of(aggregate);
        self.verifier.first_class(ty)?;
        match self.module.types.member_at(ty, &self.body[path]).filter(|_| !path.is_empty()) {
            Some(found) => same(self.module, "the member", member, found),
            None => Err(format!("`{}` has no member at these indices", self.module.show(ty))),
        }
    }

    #[inline]
    fn operation(&self, data: &InstData) -> Check {
        let Context { module, body, verifier, .. } = *self;
        let (types, ty) = (&module.types, data.ty);
        match data.op {
            Op::Load { address, access } => self.memory(address, ty, access, Some(Ordering::Release)),
            Op::Store { value, address, access } => {
                verifier.first_class(self.type_of(value))?;
                self.memory(address, self.type_of(value), access, Some(Ordering::Acquire))
            }
            Op::Gep { source, base, indices } => {
                verifier.sized(source)?;
                check_gep(
                    module,
                    source,
                    self.type_of(base),
                    body[indices].iter().map(|&index| (index, self.type_of(index))),
                    ty,
                )
            }
            Op::Alloca { allocated, count, .. } => {
                ensure!(types.int_bits(self.type_of(count)).is_some(), "the count must be an integer");
                verifier.sized(allocated)
            }
            Op::Freeze(value) => same(module, "the operand", self.type_of(value), ty),
            Op::Fence { ordering, .. } => {
                ensure!(ordering >= Ordering::Acquire, "a fence cannot be `{ordering}`");
                Ok(())
            }
            Op::CmpXchg { address, expected, new, access, .. } => {
                let compared = self.type_of(expected);
                same(module, "the new value", self.type_of(new), compared)?;
                ensure!(
                    matches!(types[compared], TypeData::Int(_) | TypeData::Ptr(_)),
                    "`cmpxchg` takes an integer or a pointer"
                );
                self.memory(address, compared, access, Some(Ordering::Unordered))
            }
            Op::AtomicRmw { op, address, value, access } => {
                same(module, "the operand", self.type_of(value), ty)?;
                let suits = match op {
                    RmwOp::Xchg => true,
                    _ if op >= RmwOp::FAdd => matches!(class(types, ty), Class::Float(_)),
                    _ => types.int_bits(ty).is_some(),
                };
                ensure!(suits, "`atomicrmw {op}` cannot take `{}`", module.show(ty));
                self.memory(address, ty, access, Some(Ordering::Unordered))
            }
            Op::ExtractValue { aggregate, path } => self.member(aggregate, path, ty),
            Op::InsertValue { aggregate, value, path } => {
                same(module, "the aggregate", self.type_of(aggregate), ty)?;
                self.member(aggregate, path, self.type_of(value))
            }
            Op::VaArg { list } => verifier.sized(ty).and_then(|()| self.pointer("the list", list)),
            Op::LandingPad { cleanup, clauses } => self.landing_pad(cleanup, &body[clauses], ty),
            Op::Ret(value) => same(
                module,
                "the returned value",
                value.map_or(Type::VOID, |value| self.type_of(value)),
                self.signature.ret.ty,
            ),
            Op::CondBr { condition, .. } => same(module, "the condition", self.type_of(condition), Type::I1),
            Op::Switch { value, cases, .. } => self.switch(self.type_of(value), &body[cases]),
            Op::IndirectBr { address, .. } => self.pointer("the address", address),
            Op::Resume(value) => self.exception(self.type_of(value)),
            Op::Phi(_) | Op::Br(_) | Op::Unreachable | Op::Call(_) | Op::Invoke { .. } | Op::CallBr { .. } => Ok(()),
            _ => check_pure(module, &data.op, ty, |value| self.type_of(value)),
        }
    }

    fn exception(&self, ty: Type) -> Check {
        ensure!(self.function.personality.is_some(), "a function that handles exceptions needs a `personality`");
        self.verifier.first_class(ty)
    }

    fn landing_pad(&self, cleanup: bool, clauses: &[Clause], ty: Type) -> Check {
        ensure!(cleanup || !clauses.is_empty(), "a `landingpad` needs a clause or `cleanup`");
        for clause in clauses {
            match *clause {
                Clause::Catch(info) => self.pointer("a `catch` clause", info.into())?,
                Clause::Filter(list) => {
                    let list = self.module[list].ty;
                    ensure!(matches!(self.module[list], TypeData::Array { .. }), "a `filter` clause must be an array");
                    self.verifier.first_class(list)?;
                }
            }
        }
        self.exception(ty)
    }

    fn switch(&self, ty: Type, cases: &[Case]) -> Check {
        ensure!(self.module.types.int_bits(ty).is_some(), "`switch` cannot take `{}`", self.module.show(ty));
        let mut seen = FxHashSet::with_capacity_and_hasher(cases.len(), Default::default());
        for case in cases {
            let value = &self.module[case.value];
            same(self.module, "a case", value.ty, ty)?;
            ensure!(matches!(value.kind, ConstKind::Int(_) | ConstKind::WideInt(_)), "a case must be a plain number");
            ensure!(seen.insert(case.value), "the case {} appears twice", self.module.show(case.value));
        }
        Ok(())
    }

    fn edges(&self, block: Block, terminator: &Op) -> Check {
        let body = self.body;
        let is_invoke = matches!(terminator, Op::Invoke { .. });
        ensure!(!is_invoke || self.function.personality.is_some(), "a function with an `invoke` needs a `personality`");
        body.successors(block).enumerate().try_for_each(|(index, target)| {
            ensure!(target != Block::ENTRY, "the entry block cannot be branched to");
            if self.function.personality.is_some() {
                let first = body.block_insts(target).map(|inst| &body[inst].op).find(|op| !matches!(op, Op::Phi(_)));
                let is_pad = matches!(first, Some(Op::LandingPad { .. }));
                ensure!(
                    is_pad == (is_invoke && index == 1),
                    "a block starts with `landingpad` exactly if it is unwound to"
                );
            }
            Ok(())
        })
    }
}
