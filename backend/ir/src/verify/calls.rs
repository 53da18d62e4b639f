//! The checks on signatures, call sites and intrinsics.

use super::dominators::Dominators;
use super::function::Context;
use super::operations::{Class, class, same};
use super::{Check, Verifier, ensure};
use crate::*;

/// Each letter of the parameters in an intrinsic's shape, and whether it must be a constant.
fn parameter_letters(intrinsic: Intrinsic) -> impl Iterator<Item = (u8, bool)> {
    let shape = intrinsic.shape().as_bytes();
    (2..shape.len()).filter(|&at| !b"#*".contains(&shape[at])).map(|at| (shape[at], shape[at - 1] == b'#'))
}

impl Verifier<'_> {
    pub(super) fn signature(&self, signature: &SignatureData, of_intrinsic: bool) -> Check {
        let types = &self.module.types;
        if signature.ret.ty != Type::VOID {
            self.first_class(signature.ret.ty)?;
        }
        for param in &signature.params {
            if !(of_intrinsic && param.ty == Type::METADATA) {
                self.first_class(param.ty)?;
            }
        }
        for param in signature.params.iter().chain([&signature.ret]) {
            ensure!(of_intrinsic || param.ty != Type::TOKEN, "only an intrinsic can take or return a token");
            ensure!(
                !param.has(ParamFlags::SIGNEXT | ParamFlags::ZEROEXT),
                "`signext` and `zeroext` exclude each other"
            );
            if param.flags.intersects(ParamFlags::WITH_POINTEE) {
                ensure!(
                    types.address_space(param.ty).is_some() && param.pointee.is_some(),
                    "`byval` and `sret` need a pointer"
                );
            }
            param.byval().map_or(Ok(()), |ty| self.sized(ty))?;
        }
        Ok(())
    }

    pub(super) fn intrinsic_shape(&self, intrinsic: Intrinsic, signature: &SignatureData) -> Check {
        let (types, shape) = (&self.module.types, intrinsic.shape());
        let letters = || parameter_letters(intrinsic).map(|(letter, _)| letter);
        let params = || signature.params.iter().map(|param| param.ty);
        let capital =
            letters().zip(params()).find(|(letter, _)| b"IFT".contains(letter)).map_or(Type::VOID, |(_, ty)| ty);
        let lanewise = |ty| types.lanes(ty) == types.lanes(capital);
        let is_mask = |ty| types.scalar(ty) == Type::I1 && lanewise(ty);
        let pair = |ty| match &types[ty] {
            TypeData::Struct { fields, .. } if let [first, second] = **fields => (first == capital).then_some(second),
            _ => None,
        };
        let fits = |(letter, ty): (u8, Type)| match letter {
            b'I' => ty == capital && matches!(class(types, ty), Class::Int(_)),
            b'F' => ty == capital && matches!(class(types, ty), Class::Float(_)),
            b'T' => ty == capital && matches!(class(types, ty), Class::Ptr(_)),
            b'E' => types.lanes(capital).is_some() && ty == types.scalar(capital),
            b'B' => is_mask(ty),
            b'O' => pair(ty).is_some_and(is_mask),
            b'X' => pair(ty).is_some_and(|second| lanewise(second) && matches!(class(types, second), Class::Int(_))),
            b'D' => pair(ty) == Some(capital),
            b'j' => lanewise(ty) && matches!(class(types, ty), Class::Int(_)),
            b'i' => types.int_bits(ty).is_some(),
            b'p' => types.address_space(ty).is_some(),
            b'v' => ty == Type::VOID,
            b'b' => ty == Type::I1,
            b'y' => ty == Type::I8,
            b'w' => ty == Type::I32,
            b'q' => ty == Type::I64,
            b'm' => ty == Type::METADATA,
            b't' => ty == Type::TOKEN,
            _ => true,
        };
        let (count, needed) = (signature.params.len(), letters().count());
        let counted = if shape.ends_with('*') { count >= needed } else { count == needed };
        let swappable =
            intrinsic != Intrinsic::Bswap || matches!(class(types, capital), Class::Int(bits) if bits % 16 == 0);
        let typed = fits((shape.as_bytes()[0], signature.ret.ty)) && letters().zip(params()).all(fits);
        ensure!(counted && typed && swappable, "`llvm.{}` cannot be called with these types", intrinsic.family());
        Ok(())
    }
}

impl Context<'_> {
    pub(super) fn call(&self, inst: Inst, call: &Call, intrinsic: Option<Intrinsic>, graph: &Dominators) -> Check {
        let Context { module, body, .. } = *self;
        let (signature, args) = (&module[call.signature], &body[call.args]);
        self.pointer("the callee", call.callee)?;
        same(module, "the result", body[inst].ty, signature.ret.ty)?;
        ensure!(args.len() == signature.params.len(), "this call needs {} arguments", signature.params.len());
        args.iter()
            .zip(&signature.params)
            .try_for_each(|(&arg, param)| same(module, "an argument", self.type_of(arg), param.ty))?;
        for &value in body[call.bundles].iter().flat_map(|bundle| &body[bundle.values]) {
            if self.type_of(value) != Type::METADATA {
                self.verifier.first_class(self.type_of(value))?;
            }
        }
        if call.tail == Some(Tail::MustTail) {
            self.must_tail(inst)?;
        }
        match call.callee.as_const().map(|callee| &module[callee].kind) {
            Some(ConstKind::InlineAsm(asm)) => return self.inline_asm(asm, signature),
            _ => ensure!(!matches!(body[inst].op, Op::CallBr { .. }), "`callbr` can only call inline assembly"),
        }
        let Some(intrinsic) = intrinsic else { return Ok(()) };
        for (number, ((_, constant), &arg)) in (1..).zip(parameter_letters(intrinsic).zip(args)) {
            ensure!(
                !constant || module.as_int(arg).is_some(),
                "argument {number} of `llvm.{}` must be a number",
                intrinsic.family()
            );
        }
        match intrinsic {
            Intrinsic::GcStatepoint => self.statepoint(signature, args),
            Intrinsic::GcRelocate | Intrinsic::GcResult => self.projection(inst, args, graph),
            _ => Ok(()),
        }
    }

    fn must_tail(&self, call: Inst) -> Check {
        let after = |inst: Inst| Inst::from_u32(inst.as_u32() + 1);
        let result = match self.body[after(call)].op {
            Op::Cast { op: CastOp::Bitcast, value } if value == call.into() => after(call),
            _ => call,
        };
        let returns = match self.body[after(result)].op {
            Op::Ret(Some(value)) => value.as_const().map_or(value == result.into(), |constant| {
                matches!(self.module[constant].kind, ConstKind::Undef | ConstKind::Poison)
            }),
            other => other == Op::Ret(None),
        };
        ensure!(returns, "a `musttail` call must be followed by a `ret` of its result");
        Ok(())
    }

    fn inline_asm(&self, asm: &InlineAsm, signature: &SignatureData) -> Check {
        let module = self.module;
        let needed = asm.argument_constraints(module).count();
        ensure!(
            needed == signature.params.len(),
            "the constraints need {needed} arguments, not {}",
            signature.params.len()
        );
        for (code, param) in asm.argument_constraints(module).zip(&signature.params) {
            let indirect = code.trim_start_matches('=').starts_with('*');
            ensure!(
                !indirect || module.types.address_space(param.ty).is_some(),
                "the constraint `{code}` needs a pointer"
            );
        }
        let outputs =
            module[asm.constraints].split(',').filter(|code| code.starts_with('=') && !code.starts_with("=*")).count();
        let matched = match &module[signature.ret.ty] {
            TypeData::Void => outputs == 0,
            TypeData::Struct { fields, .. } => outputs == fields.len() && outputs > 1,
            _ => outputs == 1,
        };
        ensure!(
            matched,
            "the constraints give {outputs} results, which do not make a `{}`",
            module.show(signature.ret.ty)
        );
        Ok(())
    }

    fn statepoint(&self, signature: &SignatureData, args: &[Value]) -> Check {
        let module = self.module;
        let Some(target) = signature.params[2].pointee.and_then(|ty| module.types.as_function(ty)) else {
            return Err("the target of a statepoint needs an `elementtype` that is a function type".into());
        };
        let count = module.as_int(args[3]).unwrap_or(0) as usize;
        let passed = signature.params[5..].iter().map(|param| param.ty).take(target.params.len());
        let counted = count == target.params.len() || (target.variadic && count > target.params.len());
        ensure!(
            counted && passed.eq(target.params.iter().copied()),
            "the arguments do not match the statepoint's target"
        );
        ensure!(
            args.len() == count + 7 && args[count + 5..].iter().all(|&arg| module.as_int(arg) == Some(0)),
            "a statepoint's arguments must end in two zeros; `deopt` and `gc-live` values are supported only in bundles"
        );
        if target.ret == Type::VOID { Ok(()) } else { self.verifier.first_class(target.ret) }
    }

    /// `gc.relocate` and `gc.result`
    fn projection(&self, inst: Inst, args: &[Value], graph: &Dominators) -> Check {
        let Context { module, body, .. } = *self;
        let Some(token) = args[0].as_inst() else { return Ok(()) };
        let source = match body[token].op {
            Op::LandingPad { .. } => match *graph.predecessors(body.block_of(token)) {
                [from] => Some(body.terminator(from)),
                _ => None,
            },
            _ => Some(token),
        };
        let statepoint = source.and_then(|source| body[source].op.as_call());
        let Some(statepoint) =
            statepoint.filter(|call| module.as_intrinsic(call.callee) == Some(Intrinsic::GcStatepoint))
        else {
            return Err("the token must come from one statepoint".into());
        };
        let [_, base, derived] = *args else {
            let target =
                module[statepoint.signature].params.get(2).and_then(|param| module.types.as_function(param.pointee?));
            return same(module, "the result", body[inst].ty, target.map_or(Type::VOID, |target| target.ret));
        };
        let live = body[statepoint.bundles]
            .iter()
            .find(|bundle| &module[bundle.tag] == "gc-live")
            .map_or(&[][..], |bundle| &body[bundle.values]);
        let entry = |index: Value| live.get(module.as_int(index)? as usize).copied();
        let (Some(_), Some(derived)) = (entry(base), entry(derived)) else {
            return Err(format!("the statepoint has only {} `gc-live` values", live.len()));
        };
        ensure!(matches!(class(&module.types, body[inst].ty), Class::Ptr(_)), "only a pointer can be relocated");
        same(module, "the relocated value", body[inst].ty, self.type_of(derived))
    }
}
