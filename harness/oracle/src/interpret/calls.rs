//! Calls: of the program's own functions, of stubs and of intrinsics.

use spillc_ir::{Arch, BinaryOp, Body, Call, ConstKind, Flags, Global, Intrinsic, ParamFlags, Type, Value};

use super::value::{Scalar, Val};
use super::{Frame, Machine, Stop, float, integer, undefined, unsupported};
use crate::{End, StubCall, mask};

type Args = Vec<(Type, Val)>;

/// An integer intrinsic on one lane.
pub(super) fn on_integers(intrinsic: Intrinsic, args: &[Scalar], from: u32, to: u32) -> Result<Scalar, Stop> {
    let bits = [0, 1, 2].map(|n| args.get(n).map_or(0, |arg| arg.bits));
    let result = integer::intrinsic(intrinsic, bits, from);
    match result.ok_or_else(|| unsupported(format!("`llvm.{}`", intrinsic.family())))? {
        Some(bits) if args.iter().all(|arg| arg.known().is_some()) => Ok(Scalar::new(bits & mask(to))),
        _ => Ok(Scalar::POISON),
    }
}

impl<'a> Machine<'a> {
    fn arguments(&mut self, frame: &Frame, values: &[Value]) -> Result<Args, Stop> {
        values.iter().map(|&value| Ok((self.type_of(frame, value), self.get(frame, value)?))).collect()
    }

    fn callee(&self, pointer: Scalar) -> Result<Global, Stop> {
        let global = pointer.object.and_then(|id| self.memory[id].global);
        let function = global.filter(|&global| pointer.bits == 0 && self.module[global].as_function().is_some());
        function.ok_or_else(|| undefined("a call of something that is not a function"))
    }

    pub(super) fn call_site(&mut self, frame: &Frame, body: &'a Body, call: &Call) -> Result<Val, Stop> {
        let (module, site) = (self.module, self.site);
        let signature = &module[call.signature];
        if let Some(ConstKind::InlineAsm(asm)) = call.callee.as_const().map(|callee| &module[callee].kind)
            && module[asm.text].is_empty()
            && signature.ret.ty == Type::VOID
        {
            return Ok(Val::VOID);
        }
        let args = self.arguments(frame, &body[call.args])?;
        match module.as_intrinsic(call.callee) {
            Some(Intrinsic::GcStatepoint) => return self.statepoint(frame, body, call, args),
            Some(intrinsic) => return self.intrinsic(frame, intrinsic, &args, signature.ret.ty),
            None => {}
        }
        if signature.params.iter().zip(&args).any(|(param, arg)| param.has(ParamFlags::NOUNDEF) && arg.1.has_poison()) {
            return Err(undefined("poison is passed as `noundef`"));
        }
        let callee = self.get(frame, call.callee).and_then(|pointer| self.callee(pointer.scalar()))?;
        if let Some(declared) = module[callee].as_function().map(|function| &module[function.signature])
            && (declared.convention != signature.convention || declared.variadic_from != signature.variadic_from)
        {
            return Err(undefined("a call by another convention than the function's"));
        }
        let result = self.call(callee, args, signature.ret.ty)?;
        self.site = site;
        Ok(result)
    }

    pub(super) fn call(&mut self, global: Global, mut args: Args, result: Type) -> Result<Val, Stop> {
        let module = self.module;
        let function = module[global].as_function().ok_or_else(|| undefined("a call of a variable"))?;
        let signature = &module[function.signature];
        let fixed = if signature.is_variadic() { signature.params.len() } else { usize::MAX };
        let agrees = signature.params.iter().map(|param| param.ty).eq(args.iter().take(fixed).map(|arg| arg.0));
        if !agrees || result != signature.ret.ty && result != Type::VOID {
            return Err(undefined("a call with other types than the function's"));
        }
        let Some(body) = function.body.as_deref() else {
            // A stub gets the address of a copy, which may be anywhere.
            let copied = signature.params.iter().zip(&mut args).filter(|(param, _)| param.byval().is_some());
            copied.for_each(|(_, arg)| arg.1 = Scalar::undef(self.pointer_bits).into());
            return self.external(module.global_name(global), &args, result);
        };
        if self.profile.as_ref().is_some_and(|profile| !profile.arguments.contains_key(&global)) {
            let data = args.iter().map(|(ty, value)| self.datum(*ty, value)).collect();
            self.profile.get_or_insert_default().arguments.insert(global, data);
        }
        let height = self.stack.len();
        for (param, (_, arg)) in signature.params.iter().zip(&mut args) {
            if let Some(ty) = param.byval() {
                let size = self.layouts.size(ty).into();
                let copy = self.allocate_local(size, param.align.unwrap_or(self.layouts.align(ty)).bytes())?;
                self.copy(copy, arg.scalar(), size)?;
                *arg = copy.into();
            }
        }
        let frame = Frame { function: Some(function), args, values: vec![Val::VOID; body.insts.len()] };
        let result = self.deeper(|this| this.execute(global, body, frame))?;
        self.unwind(height);
        if self.profile.as_ref().is_some_and(|profile| !profile.results.contains_key(&global)) {
            let datum = self.datum(signature.ret.ty, &result);
            self.profile.get_or_insert_default().results.insert(global, datum);
        }
        if signature.ret.has(ParamFlags::NOUNDEF) && result.has_poison() && self.end.is_none() {
            return Err(undefined("poison is returned as `noundef`"));
        }
        Ok(result)
    }

    fn unwind(&mut self, height: usize) {
        for id in self.stack.split_off(height.min(self.stack.len())) {
            self.memory.free(id);
        }
    }

    fn external(&mut self, name: &str, args: &Args, result: Type) -> Result<Val, Stop> {
        let Some(stub) = self.scenario.stubs.iter().find(|stub| stub.name == name) else {
            let args: Vec<Scalar> = args.iter().map(|arg| arg.1.scalar()).collect();
            let value = self.library(name, &args)?;
            return Ok(Scalar { bits: value.bits & mask(self.width(result).unwrap_or(128)), ..value }.into());
        };
        let earlier = self.calls.iter().filter(|call| call.name == name).count();
        self.spend(self.calls.len() as u64)?;
        let reply = stub.returns.get(earlier).or(stub.returns.last()).filter(|_| result != Type::VOID);
        let value = match reply {
            Some(reply) => self.value_of(result, reply)?,
            None if result == Type::VOID => Val::VOID,
            None => self.filled(result, Scalar::undef)?,
        };
        let args = args.iter().map(|(ty, value)| self.datum(*ty, value)).collect();
        let returned = reply.map(|_| self.datum(result, &value));
        self.calls.push(StubCall { name: name.into(), args, deopt: Vec::new(), returned });
        Ok(value)
    }

    /// The token holds the result and then the live pointers, which no collector moves here.
    fn statepoint(&mut self, frame: &Frame, body: &Body, call: &Call, args: Args) -> Result<Val, Stop> {
        let module = self.module;
        let bundle = |tag| {
            body[call.bundles]
                .iter()
                .find(|bundle| &module[bundle.tag] == tag)
                .map_or(&[][..], |bundle| &body[bundle.values])
        };
        let (live, deopt) = (self.arguments(frame, bundle("gc-live"))?, self.arguments(frame, bundle("deopt"))?);
        let (callee, count) = (self.callee(args[2].1.scalar())?, args[3].1.scalar().bits as usize);
        let passed = args.get(5..5 + count).filter(|_| args.len() == 7 + count && args[1].1.scalar().bits == 0);
        let passed = passed.ok_or_else(|| unsupported("a statepoint that is patched or has no bundles"))?.to_vec();
        let returns = module[callee].as_function().map_or(Type::VOID, |function| module[function.signature].ret.ty);
        let before = self.calls.len();
        let result = self.call(callee, passed, returns)?;
        if module[callee].is_declaration() && self.calls.len() > before {
            let described = deopt.iter().map(|(ty, value)| Ok((self.width(*ty)?, self.datum(*ty, value))));
            self.calls[before].deopt = described.collect::<Result<_, Stop>>()?;
        }
        Ok([result].into_iter().chain(live.into_iter().map(|arg| arg.1)).collect())
    }

    /// The room that a variadic argument takes. On AVR and i686 this is the ABI's, since C compilers rely on it.
    pub(super) fn variadic_slot(&self, ty: Type) -> u64 {
        self.layouts.size(ty).next_multiple_of(if self.arch == Arch::Avr { 1 } else { 4 })
    }

    fn start_variadic(&mut self, frame: &Frame, list: Scalar) -> Result<(), Stop> {
        let rest = &frame.args[frame.function.map_or(0, |function| self.module[function.signature].params.len())..];
        let mut next = self.allocate_local(rest.iter().map(|arg| u128::from(self.variadic_slot(arg.0))).sum(), 4)?;
        self.store(Type::PTR, &next.into(), list, 1)?;
        for (ty, value) in rest {
            self.store(*ty, value, next, 1)?;
            next.bits += u128::from(self.variadic_slot(*ty));
        }
        Ok(())
    }

    fn intrinsic(&mut self, frame: &Frame, intrinsic: Intrinsic, args: &Args, ty: Type) -> Result<Val, Stop> {
        use Intrinsic::*;
        let arg = |n: usize| args.get(n).map_or(Scalar::POISON, |arg| arg.1.scalar());
        match intrinsic {
            Memcpy | MemcpyInline => _ = self.library("memcpy", &[arg(0), arg(1), arg(2)])?,
            Memmove => _ = self.library("memmove", &[arg(0), arg(1), arg(2)])?,
            Memset | MemsetInline => _ = self.library("memset", &[arg(0), arg(1), arg(2)])?,
            VaStart => self.start_variadic(frame, arg(0))?,
            VaCopy => self.copy(arg(0), arg(1), (self.pointer_bits / 8).into())?,
            // An empty alloca marks the height.
            StackSave => return self.allocate_local(0, 1).map(Val::from),
            StackRestore => {
                let is_mark = |&id: &_| Some(id) == arg(0).object && self.memory[id].size == 0;
                let mark = self.stack.iter().rposition(is_mark);
                self.unwind(1 + mark.ok_or_else(|| undefined("a stack restored to where it was not saved"))?);
            }
            LifetimeStart | LifetimeEnd => {
                if let Some(id) = arg(args.len() - 1).object.filter(|id| self.stack.contains(id)) {
                    self.memory.forget(id);
                    self.memory[id].freed = intrinsic == LifetimeEnd;
                }
            }
            Assume if arg(0).require("an assumption of")? == 0 => return Err(undefined("a false assumption")),
            Assume | VaEnd | Prefetch | NoAliasScopeDecl | DoNothing | SideEffect | FakeUse | VarAnnotation => {}
            // A program must mean the same with either answer.
            IsConstant => return Ok(Val::int(0)),
            Trap if self.end.is_none() => self.end = Some(End::Aborted),
            Expect | ExpectWithProbability | ThreadLocalAddress | ArithmeticFence => return Ok(args[0].1.clone()),
            GcResult | GcRelocate => {
                let index = if intrinsic == GcResult { 0 } else { 1 + arg(2).bits as usize };
                return args[0].1.members().get(index).cloned().ok_or_else(|| undefined("a token of no statepoint"));
            }
            _ if args.is_empty() || intrinsic == Other => return Err(unsupported("this intrinsic")),
            _ => return self.arithmetic(intrinsic, args, ty),
        }
        Ok(Val::VOID)
    }

    fn arithmetic(&mut self, intrinsic: Intrinsic, args: &Args, ty: Type) -> Result<Val, Stop> {
        use Intrinsic::*;
        let (source, first) = (args[0].0, &args[0].1);
        let from = self.width(source)?;
        let lane = |n: usize| args.iter().map(|arg| arg.1.lane(n)).collect::<Vec<_>>();
        let overflow = |this: &mut Self, op, is_signed| {
            let mut part = |flag: bool| {
                this.lanes(source, |_, n| {
                    let Some((a, b)) = lane(n)[0].known().zip(lane(n)[1].known()) else { return Ok(Scalar::POISON) };
                    let (bits, unsigned, signed) = integer::wrapping(op, a, b, from);
                    Ok(Scalar::new(if flag { u128::from(if is_signed { signed } else { unsigned }) } else { bits }))
                })
            };
            [part(false), part(true)].into_iter().collect()
        };
        let rest = || first.members().iter().skip(1).map(Val::scalar);
        let fold =
            |this: &mut Self, op| rest().try_fold(first.lane(0), |a, b| this.binary(op, Flags::empty(), a, b, from));
        let extreme = |which| rest().try_fold(first.lane(0), |a, b| on_integers(which, &[a, b], from, from));
        match intrinsic {
            SAddWithOverflow | UAddWithOverflow => overflow(self, BinaryOp::Add, intrinsic == SAddWithOverflow),
            SSubWithOverflow | USubWithOverflow => overflow(self, BinaryOp::Sub, intrinsic == SSubWithOverflow),
            SMulWithOverflow | UMulWithOverflow => overflow(self, BinaryOp::Mul, intrinsic == SMulWithOverflow),
            ReduceAdd => fold(self, BinaryOp::Add).map(Val::from),
            ReduceMul => fold(self, BinaryOp::Mul).map(Val::from),
            ReduceAnd => fold(self, BinaryOp::And).map(Val::from),
            ReduceOr => fold(self, BinaryOp::Or).map(Val::from),
            ReduceXor => fold(self, BinaryOp::Xor).map(Val::from),
            ReduceSMax => extreme(SMax).map(Val::from),
            ReduceSMin => extreme(SMin).map(Val::from),
            ReduceUMax => extreme(UMax).map(Val::from),
            ReduceUMin => extreme(UMin).map(Val::from),
            Fabs => self.lanes(ty, |_, n| Ok(float::with_sign(first.lane(n), Scalar::new(0), from))),
            Copysign => self.lanes(ty, |_, n| Ok(float::with_sign(first.lane(n), args[1].1.lane(n), from))),
            IsFpClass => self.lanes(ty, |this, n| {
                let (kind, classes) = (this.float_kind(source)?, args[1].1.scalar().bits);
                let holds = float::get(first.lane(n), kind).and_then(|value| float::is_in_class(value, classes, kind));
                Ok(holds.map_or(Scalar::open(&[first.lane(n)], 1), |holds| Scalar::new(holds.into())))
            }),
            _ if self.module.types.float_kind(self.module.types.scalar(source)).is_some() => {
                let (from, to) = (self.float_kind(source)?, self.width(ty)?);
                self.lanes(ty, |_, n| {
                    let operands = lane(n);
                    let known = [0, 1, 2]
                        .map(|n| operands.get(n).map_or(Some(Default::default()), |&arg| float::get(arg, from)));
                    let [Some(a), Some(b), Some(c)] = known else { return Ok(Scalar::open(&operands, to)) };
                    match intrinsic {
                        FpToSiSat | FpToUiSat => Ok(Scalar::new(float::to_integer(a, intrinsic == FpToSiSat, to).0)),
                        _ => float::intrinsic(intrinsic, [a, b, c], from)
                            .ok_or_else(|| unsupported(format!("`llvm.{}`", intrinsic.family()))),
                    }
                })
            }
            _ => self.lanes(ty, |this, n| on_integers(intrinsic, &lane(n), from, this.width(ty)?)),
        }
    }
}
