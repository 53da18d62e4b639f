//! Calls of `llvm.*` functions.

use smallvec::{SmallVec, smallvec};
use spillc_ir::{self as ir, BinaryOp, Flags, Intrinsic};

use super::transfers::Region;
use super::{Lower, Lowered};
use crate::lir::{Access, Callee, Cond, Op, Ty, Value, Values};

impl<'a> Lower<'a> {
    pub(super) fn intrinsic(&mut self, inst: ir::Inst, intrinsic: Intrinsic, call: ir::Call) -> Lowered<Values> {
        use Intrinsic::*;
        let (args, ty, pointer) = (&self.body[call.args], self.body[inst].ty, self.cx.desc.pointer());
        match intrinsic {
            Assume | LifetimeStart | LifetimeEnd | InvariantEnd | NoAliasScopeDecl | VarAnnotation | DoNothing
            | SideEffect | FakeUse | VaEnd | Prefetch | ClearCache => {}
            Expect
            | ExpectWithProbability
            | LaunderInvariantGroup
            | StripInvariantGroup
            | Annotation
            | PtrAnnotation
            | ThreadLocalAddress => return self.parts(args[0]),
            IsConstant | InvariantStart => {
                return Ok(self.part_types(ty).into_iter().map(|ty| self.b.bits(ty, 0)).collect());
            }
            ObjectSize => {
                let unknown = if self.module.as_int(args[1]) == Some(1) { 0 } else { -1 };
                return Ok(smallvec![self.b.int(self.part_type(ty), unknown)]);
            }
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => self.transfer(intrinsic, call)?,
            VaStart => {
                let list = self.pointer(args[0])?;
                self.cx.target.va_start(&mut self.b, list, &self.own.convention.layout, self.own.saved_varargs);
            }
            VaCopy => {
                let (to, from) = (self.pointer(args[0])?, self.pointer(args[1])?);
                let size = self.b.bits(pointer, self.cx.desc.va_list_bytes.into());
                self.copy(Region::plain(to), Region::plain(from), size, false, true);
            }
            StackSave => return Ok(smallvec![self.b.push_one(Op::StackSave, &[], pointer)]),
            ReadRegister if self.names_stack_pointer(args[0]) => {
                let address = self.b.push_one(Op::StackSave, &[], pointer);
                return Ok(smallvec![self.b.resize(address, self.part_type(ty))]);
            }
            ReadRegister => return Err("`llvm.read_register` is supported only for the stack pointer".into()),
            StackRestore => {
                let saved = self.pointer(args[0])?;
                self.b.func.tables.needs.dynamic = true;
                self.b.push(Op::StackRestore, &[saved], []);
            }
            // LLVM allows zero for a frame that cannot be identified, and outer frames need not be chained.
            ReturnAddress | FrameAddress if self.module.as_int(args[0]) != Some(0) => {
                return Ok(smallvec![self.b.bits(pointer, 0)]);
            }
            ReturnAddress => {
                self.b.func.tables.needs.return_address = true;
                return Ok(smallvec![self.b.push_one(Op::ReturnAddress, &[], pointer)]);
            }
            FrameAddress => {
                self.own.shows_frame = true;
                let needs = &mut self.b.func.tables.needs;
                (needs.frame_pointer, needs.frame_address) = (true, true);
                return Ok(smallvec![self.b.push_one(Op::FrameAddress, &[], pointer)]);
            }
            ThreadPointer if self.cx.desc.unwinding.is_some() => {
                return Ok(smallvec![self.b.pure(Op::ThreadPointer, &[], pointer)]);
            }
            LoadRelative => {
                let access = Access { bytes: 4, space: self.space_of(args[0])?, ..Access::default() };
                let (table, offset) = (self.pointer(args[0])?, self.scalar(args[1])?);
                let offset = self.b.cast(offset, pointer, true);
                let entry = self.b.add(table, offset);
                let distance = self.b.load_as(Ty::I32, entry, access);
                let distance = self.b.cast(distance, pointer, true);
                return Ok(smallvec![self.b.add(table, distance)]);
            }
            Trap | DebugTrap | UbsanTrap => drop(self.b.push(Op::Trap(intrinsic == DebugTrap), &[], [])),
            EhTypeIdFor => {
                let id = self.type_id(args[0])?;
                return Ok(smallvec![self.b.bits(Ty::I32, id as u64)]);
            }
            EhSjljSetjmp | EhSjljLongjmp if self.cx.desc.unwinding.is_some() => {
                let callee = if intrinsic == EhSjljSetjmp { Callee::SetJump } else { Callee::LongJump };
                return self.builtin_jump(call, callee);
            }
            CttzElts => {
                let (lanes, ty) = (self.parts(args[0])?, self.part_type(ty));
                let mut first = self.b.bits(ty, lanes.len() as u64);
                for (index, &lane) in lanes.iter().enumerate().rev() {
                    let (is_set, index) = (self.b.icmp_imm(Cond::Ne, lane, 0), self.b.bits(ty, index as u64));
                    first = self.b.select(is_set, index, first);
                }
                return Ok(smallvec![first]);
            }
            SpinHint => self.fence(false),
            VectorReverse if self.type_of(args[0]) == ty && self.module.types.lanes(ty).is_some() => {
                return Ok(self.parts(args[0])?.into_iter().rev().collect());
            }
            MaskedLoad | MaskedGather => return self.masked_load(ty, args),
            MaskedStore | MaskedScatter => self.masked_store(args)?,
            StackMap => self.stack_map(call)?,
            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax
            | ReduceUMin | ReduceFAdd | ReduceFMul | ReduceFMax | ReduceFMin | ReduceFMaximum | ReduceFMinimum => {
                let mut lanes = Values::new();
                args.iter().try_for_each(|&arg| self.parts(arg).map(|parts| lanes.extend(parts)))?;
                return Ok(lanes.into_iter().reduce(|a, b| self.reduce(intrinsic, ty, a, b)).into_iter().collect());
            }
            Other if let Some(name) = self.callee_name(call).strip_prefix(super::strict::PREFIX) => {
                return self.constrained(name, args, ty);
            }
            _ => return self.lane_wise(intrinsic, call, ty),
        }
        Ok(Values::new())
    }

    fn callee_name(&self, call: ir::Call) -> &'a str {
        self.module.as_global(call.callee).map_or("", |callee| self.module.global_name(callee))
    }

    fn names_stack_pointer(&self, register: ir::Value) -> bool {
        let name = match self.cx.desc.arch {
            ir::Arch::Avr => "sp",
            ir::Arch::I686 => "esp",
            ir::Arch::X86_64 => "rsp",
            ir::Arch::S390x => "r15",
        };
        let given = register.as_const().map(|register| &self.module[register].kind);
        matches!(given, Some(&ir::ConstKind::Metadata(Some(text))) if &self.module[text] == name)
    }

    fn transfer(&mut self, intrinsic: Intrinsic, call: ir::Call) -> Lowered<()> {
        let args = &self.body[call.args];
        let mut region = |index: usize| {
            let align_log2 = self.module[call.signature].params[index].align.map_or(0, |align| align.log2() as u8);
            let volatile = self.module.as_int(args[3]) == Some(1);
            let access = Access { align_log2, volatile, space: self.space_of(args[index])?, ..Access::default() };
            self.pointer(args[index]).map(|start| Region { start, access })
        };
        let (to, from) = (region(0)?, region(1)?);
        self.writable(to.access)?;
        let size = self.pointer(args[2])?;
        let no_call = matches!(intrinsic, Intrinsic::MemcpyInline | Intrinsic::MemsetInline);
        if matches!(intrinsic, Intrinsic::Memset | Intrinsic::MemsetInline) {
            let byte = self.scalar(args[1])?;
            self.fill(to, byte, size, no_call);
        } else {
            self.copy(to, from, size, intrinsic == Intrinsic::Memmove, no_call);
        }
        Ok(())
    }

    fn reduce(&mut self, intrinsic: Intrinsic, ty: ir::Type, a: Value, b: Value) -> Value {
        use Intrinsic::*;
        match (intrinsic, self.module.types.float_kind(ty)) {
            (ReduceFAdd, Some(kind)) => self.float_binary(BinaryOp::FAdd, kind, a, b),
            (ReduceFMul, Some(kind)) => self.float_binary(BinaryOp::FMul, kind, a, b),
            (_, Some(kind)) => {
                let greater = matches!(intrinsic, ReduceFMax | ReduceFMaximum);
                self.extreme(kind, a, b, greater, matches!(intrinsic, ReduceFMaximum | ReduceFMinimum))
            }
            (ReduceAdd, _) => self.int_binary(BinaryOp::Add, Flags::empty(), a, b),
            (ReduceMul, _) => self.int_binary(BinaryOp::Mul, Flags::empty(), a, b),
            (ReduceAnd, _) => self.b.and(a, b),
            (ReduceOr, _) => self.b.or(a, b),
            (ReduceXor, _) => self.b.xor(a, b),
            (ReduceSMax, _) => self.pick(Cond::Sgt, a, b),
            (ReduceSMin, _) => self.pick(Cond::Slt, a, b),
            (ReduceUMax, _) => self.pick(Cond::Ugt, a, b),
            _ => self.pick(Cond::Ult, a, b),
        }
    }

    /// An intrinsic that works on each lane by itself. If it has two results, all the first ones come first.
    fn lane_wise(&mut self, intrinsic: Intrinsic, call: ir::Call, ty: ir::Type) -> Lowered<Values> {
        let (module, args, name) = (self.module, &self.body[call.args], self.callee_name(call));
        let unsupported = || format!("the intrinsic `{name}` is not supported");
        let operands = args.iter().map(|&arg| self.parts(arg)).collect::<Lowered<SmallVec<[Values; 3]>>>()?;
        let (types, lanes) = (self.part_types(ty), operands.first().map_or(0, |first| first.len()));
        if lanes == 0 || types.len() < lanes || operands.iter().any(|parts| parts.is_empty()) {
            return Err(unsupported());
        }
        let kind = module.types.float_kind(module.types.scalar(self.type_of(args[0])));
        let (mut firsts, mut seconds) = (Values::new(), Values::new());
        for lane in 0..lanes {
            let args: Values = operands.iter().map(|parts| parts[lane % parts.len()]).collect();
            let pair = match (kind, intrinsic) {
                (Some(kind), Intrinsic::Frexp | Intrinsic::Modf | Intrinsic::Sincos) if types.len() == 2 * lanes => {
                    Some(self.math_pair(intrinsic, kind, args[0], types[lanes]))
                }
                _ => overflow_kind(intrinsic).map(|(op, signed)| self.overflowing(op, signed, args[0], args[1])),
            };
            seconds.extend(pair.map(|pair| pair.1));
            let first = match (pair, kind) {
                (Some(pair), _) => Some(pair.0),
                (None, Some(kind)) => self.math(intrinsic, kind, &args, types[0]),
                (None, None) => self.int_intrinsic(intrinsic, &args, types[0]),
            };
            firsts.push(first.ok_or_else(unsupported)?);
        }
        firsts.extend(seconds);
        Ok(firsts)
    }

    fn int_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Ty) -> Option<Value> {
        use Intrinsic::*;
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        Some(match intrinsic {
            Abs => self.abs(a),
            SMax => self.pick(Cond::Sgt, a, b),
            SMin => self.pick(Cond::Slt, a, b),
            UMax => self.pick(Cond::Ugt, a, b),
            UMin => self.pick(Cond::Ult, a, b),
            SCmp => self.three_way(Cond::Sgt, a, b, ty),
            UCmp => self.three_way(Cond::Ugt, a, b, ty),
            Bswap => self.swap_bytes(a),
            Bitreverse => self.reverse_bits(a),
            Ctpop => self.count_bits(Op::Ctpop, a),
            Ctlz => self.count_bits(Op::Ctlz, a),
            Cttz => self.count_bits(Op::Cttz, a),
            Fshl | Fshr => self.funnel(a, b, args[2], intrinsic == Fshl),
            SAddSat | UAddSat => self.saturating(BinaryOp::Add, intrinsic == SAddSat, a, b),
            SSubSat | USubSat => self.saturating(BinaryOp::Sub, intrinsic == SSubSat, a, b),
            SShlSat | UShlSat => self.saturating(BinaryOp::Shl, intrinsic == SShlSat, a, b),
            PtrMask => {
                let mask = self.b.zext(b, ty);
                self.b.and(a, mask)
            }
            _ => return None,
        })
    }
}

fn overflow_kind(intrinsic: Intrinsic) -> Option<(BinaryOp, bool)> {
    use Intrinsic::*;
    Some(match intrinsic {
        SAddWithOverflow | UAddWithOverflow => (BinaryOp::Add, intrinsic == SAddWithOverflow),
        SSubWithOverflow | USubWithOverflow => (BinaryOp::Sub, intrinsic == SSubWithOverflow),
        SMulWithOverflow | UMulWithOverflow => (BinaryOp::Mul, intrinsic == SMulWithOverflow),
        _ => return None,
    })
}
