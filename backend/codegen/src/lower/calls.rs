//! Calls: of the program's functions, in tail position, and of helpers.

use smallvec::{SmallVec, smallvec};
use spillc_ir::{self as ir, ConstKind, FnFlags, Intrinsic, Op as IrOp, Tail};

use super::entry::in_registers;
use super::memory::take_leaf;
use super::transfers::Region;
use super::{Convention, Lower, Lowered};
use crate::Level;
use crate::lir::{Access, Call, Callee, Constant, Op, SlotKind, StackMap, Symbol, Ty, Value, Values};
use crate::target::{Leaf, Param, Passing, Place, RegSet, Scalar, Signature};

type Placed = SmallVec<[(Value, Place); 16]>;

/// A call, apart from its arguments.
pub(super) struct Request<'c> {
    pub convention: &'c Convention,
    pub callee: Callee,
    /// For an indirect call.
    pub pointer: Option<Value>,
    pub pure: bool,
    pub returns_twice: bool,
    /// The block with its landing pad.
    pub unwind: Option<ir::Block>,
    /// With the values that it leaves to the allocator.
    pub stack_map: Option<(StackMap, Values)>,
}

impl<'c> Request<'c> {
    pub fn new(convention: &'c Convention, (callee, pointer): (Callee, Option<Value>)) -> Self {
        Self { convention, callee, pointer, pure: false, returns_twice: false, unwind: None, stack_map: None }
    }
}

impl Lower<'_> {
    /// Returns whether the call ended the block, as a tail call does.
    pub(super) fn call_inst(&mut self, inst: ir::Inst, call: ir::Call, unwind: Option<ir::Block>) -> Lowered<bool> {
        let callee = call.callee.as_const().map(|callee| &self.module[callee].kind);
        let parts = match (self.module.as_intrinsic(call.callee), callee) {
            (Some(Intrinsic::GcStatepoint), _) => return self.statepoint(inst, call, unwind).map(|()| false),
            // Their statepoint has defined them.
            (Some(Intrinsic::GcRelocate | Intrinsic::GcResult), _) => {
                return self.check_projection(inst).map(|()| false);
            }
            (Some(intrinsic), _) => self.intrinsic(inst, intrinsic, call)?,
            (_, Some(ConstKind::InlineAsm(asm))) => {
                self.asm(inst, call, &self.module[asm.text], &self.module[asm.constraints])?
            }
            _ if let Some(parts) = self.builtin_call(inst, call)? => parts,
            _ if let Some(parts) = self.library_call(inst, call)? => parts,
            _ => match self.function_call(inst, call, unwind)? {
                Some(parts) => parts,
                None => return Ok(true),
            },
        };
        self.define(inst, &parts);
        Ok(false)
    }

    pub(super) fn callee(&mut self, callee: ir::Value) -> Lowered<(Callee, Option<Value>)> {
        Ok(
            match self.module.as_global(callee).map(|global| self.cx.symbols[global]).filter(|symbol| symbol.is_code())
            {
                Some(symbol) => (Callee::Direct(symbol), None),
                None => (Callee::Indirect, Some(self.pointer(callee)?)),
            },
        )
    }

    pub(super) fn all_parts(&mut self, values: &[ir::Value]) -> Lowered<Values> {
        let mut parts = Values::new();
        values.iter().try_for_each(|&value| self.parts(value).map(|more| parts.extend(more)))?;
        Ok(parts)
    }

    /// `None` after a tail call.
    fn function_call(&mut self, inst: ir::Inst, call: ir::Call, unwind: Option<ir::Block>) -> Lowered<Option<Values>> {
        let attrs = &self.module[call.signature].attrs;
        let mut request = Request::new(self.cx.convention(call.signature)?, self.callee(call.callee)?);
        request.unwind = unwind;
        request.returns_twice = attrs.has(FnFlags::RETURNS_TWICE);
        let block = self.b.block();
        self.b.func.blocks[block].cold |= attrs.has(FnFlags::COLD);
        if let Some(bundle) = self.body[call.bundles].iter().find(|bundle| &self.module[bundle.tag] == "deopt") {
            return self.call_with_deopt(request, call, bundle.values).map(Some);
        }
        let args = self.all_parts(&self.body[call.args])?;
        match (call.tail, call.tail.map(|tail| self.tail_obstacle(inst, tail, &request))) {
            (_, Some(None)) => {
                self.tail_call(request, &args, call.tail == Some(Tail::MustTail));
                Ok(None)
            }
            (Some(Tail::MustTail), Some(Some(obstacle))) => {
                Err(format!("this `musttail` call is not supported: {obstacle}"))
            }
            _ => self.call(request, &args).map(Some),
        }
    }

    /// Whether all that follows the call `inst` is to return its result, or nothing.
    fn is_in_tail_position(&self, inst: ir::Inst) -> bool {
        let body = self.body;
        let is_idle = |inst: &ir::Inst| {
            let intrinsic = body[*inst].op.as_call().and_then(|call| self.module.as_intrinsic(call.callee));
            matches!(body[*inst].op, IrOp::Phi(_))
                || matches!(intrinsic, Some(Intrinsic::LifetimeEnd | Intrinsic::Assume))
        };
        let first_from = |first: ir::Inst| {
            (first.as_u32()..).map(ir::Inst::from_u32).find(|inst| !is_idle(inst)).map(|inst| body[inst].op)
        };
        match first_from(ir::Inst::from_u32(inst.as_u32() + 1)) {
            Some(IrOp::Ret(value)) => value.is_none_or(|value| value == inst.into()),
            Some(IrOp::Br(to)) => match first_from(body.blocks[to].start) {
                Some(IrOp::Ret(value)) => value.is_none_or(|value| {
                    self.leaders(to).any(|phi| value == phi.into() && self.incoming(to, phi) == Some(inst.into()))
                }),
                _ => false,
            },
            _ => false,
        }
    }

    /// Why a call cannot become a jump.
    fn tail_obstacle(&self, inst: ir::Inst, tail: Tail, request: &Request) -> Option<&'static str> {
        let (own, other, needs) = (self.own.convention, request.convention, &self.b.func.tables.needs);
        let guaranteed = tail == Tail::MustTail || own.signature.convention == ir::Convention::TAIL;
        let disabled = || {
            self.module.string_attr(&self.module[self.function.signature].attrs, "disable-tail-calls") == Some("true")
        };
        if tail == Tail::NoTail || tail != Tail::MustTail && !self.is_in_tail_position(inst) || request.returns_twice {
            return Some("it is not in tail position");
        }
        if !guaranteed
            && (self.level == Level::None || disabled() || self.own.result_pointer.is_some() || self.own.shows_frame)
        {
            return Some("it is not called for");
        }
        let same_results = own.signature.result.leaves.is_empty() && other.layout.hidden_result.is_none()
            || own.results().eq(other.results())
                && own.layout.hidden_result == other.layout.hidden_result
                && own.result_extension().is_none_or(|signed| other.result_extension() == Some(signed));
        let unused_result = own.signature.result.leaves.is_empty();
        let holds = |piece: &crate::target::Piece| matches!(piece.place, Place::Reg(reg) if self.cx.target.registers_for(piece.ty).has(reg));
        if !same_results || unused_result && !other.results().all(|(_, pieces, _)| pieces.iter().all(holds)) {
            return Some("the results differ");
        }
        let room = if self.own.reuses_incoming { own.layout.stack_bytes } else { 0 };
        if other.layout.stack_bytes > room || other.layout.callee_pops != own.layout.callee_pops {
            return Some("its stack arguments do not fit those of the caller");
        }
        let mut regs = RegSet::EMPTY;
        for passing in &other.layout.args {
            let Passing::Direct { pieces, .. } = passing else {
                if matches!(passing, Passing::Indirect(_)) {
                    return Some("an argument is passed by a pointer into the frame");
                }
                continue;
            };
            for piece in pieces {
                let limbs = if piece.ty.is_int() { piece.ty.bits().div_ceil(self.cx.desc.limb_bits) } else { 1 };
                if let Place::Reg(first) = piece.place {
                    regs |= RegSet::range(first.0, first.0 + limbs as u8 - 1);
                }
            }
        }
        let free = needs.may_clobber - regs;
        let needs_register = request.callee == Callee::Indirect || self.cx.desc.pic;
        let crowded = needs_register && !self.cx.desc.banks[0].order.iter().any(|&reg| free.has(reg));
        (crowded
            || !((regs | other.layout.clobbers) & (RegSet::ALL - needs.may_clobber)).is_empty()
            || needs.may_clobber.is_empty())
        .then_some("it needs registers that the caller must preserve")
    }

    fn tail_call(&mut self, request: Request, args: &[Value], forwards: bool) {
        self.check_canary();
        let layout = &request.convention.layout;
        let mut placed = Placed::new();
        placed.extend(self.own.result_pointer.zip(layout.hidden_result));
        let area = self.b.incoming_address(0);
        // An object may come from the very area that it goes to, so it moves by way of a copy.
        let mut objects = self.place_args(request.convention, args, &mut placed);
        for (source, size, _) in &mut objects {
            let (copy, size) =
                (self.stack_object(*size, self.cx.desc.stack_align), self.b.bits(self.cx.desc.pointer(), *size));
            self.copy(Region::plain(copy), Region::plain(*source), size, false, true);
            *source = copy;
        }
        self.store_args(area, &objects, &placed);
        if forwards && request.convention.signature.variadic {
            placed.extend_from_slice(&self.own.spare);
            // The count of vector arguments need only be an upper bound.
            let implicit = layout.implicit.map(|(reg, _)| reg);
            placed.retain(|entry| Some(entry.1) != implicit.map(Place::Reg));
            placed.extend(implicit.map(|reg| (self.b.bits(self.cx.desc.boolean(), 8), Place::Reg(reg))));
        }
        let (operands, call) = self.describe(request, &placed);
        let id = self.b.func.tables.calls.push(call);
        self.b.end(Op::TailCall(id), &operands, &[]);
    }

    /// Cuts the arguments into `placed`. Gives the source, size and offset of each object that is copied to the stack.
    fn place_args(
        &mut self,
        convention: &Convention,
        mut args: &[Value],
        placed: &mut Placed,
    ) -> Vec<(Value, u64, u32)> {
        let mut objects = Vec::new();
        for (index, leaf, passing) in convention.args() {
            let parts = take_leaf(&mut args, leaf);
            match (passing, convention.signature.params[index].byval) {
                (Passing::Direct { pieces, lane_bits }, _) => {
                    self.cut(parts, (pieces, *lane_bits), convention.extension(index), placed)
                }
                (Passing::Indirect(place), Some((size, align))) => {
                    let (copy, size) = (self.stack_object(size, align), self.b.bits(self.cx.desc.pointer(), size));
                    self.copy(Region::plain(copy), Region::plain(parts[0]), size, false, false);
                    placed.push((copy, *place));
                }
                (Passing::Indirect(place), None) => {
                    let copy =
                        self.stack_object(leaf.bits().div_ceil(8).next_power_of_two().into(), self.cx.desc.stack_align);
                    self.store_leaf(leaf, copy, parts, self.within_copy(leaf));
                    placed.push((copy, *place));
                }
                (Passing::Copied(offset), object) => {
                    objects.push((parts[0], object.map_or(0, |object| object.0), *offset))
                }
            }
        }
        if let Some((reg, number)) = convention.layout.implicit {
            placed.push((self.b.bits(self.cx.desc.boolean(), number.into()), Place::Reg(reg)));
        }
        objects
    }

    fn store_args(&mut self, area: Value, objects: &[(Value, u64, u32)], placed: &Placed) {
        for &(source, size, offset) in objects {
            let (to, size) = (self.b.add_imm(area, offset.into()), self.b.bits(self.cx.desc.pointer(), size));
            self.copy(Region::plain(to), Region::plain(source), size, false, true);
        }
        for &(value, place) in placed {
            if let Place::Stack(offset) = place {
                self.b.store(area, offset as i32, value);
            }
        }
    }

    fn push_args(&mut self, bytes: u32, objects: &[(Value, u64, u32)], placed: &Placed) {
        let on_stack = |&(value, place): &(Value, Place)| {
            if let Place::Stack(offset) = place { Some((offset, value)) } else { None }
        };
        let mut values: Vec<(u32, Value)> = placed.iter().filter_map(on_stack).collect();
        for &(source, size, offset) in objects {
            values.extend((0..size as u32).map(|byte| (offset + byte, self.b.load(Ty::I8, source, byte as i32))));
        }
        values.sort_by_key(|&(offset, _)| offset);
        let mut top = bytes;
        for (offset, value) in values.into_iter().rev() {
            let gap = top - offset - self.b.ty(value).bytes();
            if gap > 0 {
                let padding = self.b.undef(Ty::Int(8 * gap));
                self.b.push(Op::Push, &[padding], []);
            }
            self.b.push(Op::Push, &[value], []);
            top = offset;
        }
    }

    fn describe(&mut self, request: Request, placed: &Placed) -> (Values, Call) {
        let layout = &request.convention.layout;
        let (mut operands, args) = in_registers(placed);
        operands.insert_many(0, request.pointer);
        let (stack_map, kept) = request.stack_map.unzip();
        operands.extend(kept.into_iter().flatten());
        let known = match request.callee {
            // Nothing but memory is as it was when `setjmp` returns again.
            _ if request.returns_twice => Some(
                self.cx.desc.banks.iter().flat_map(|bank| bank.order.clone()).collect::<RegSet>() | layout.clobbers,
            ),
            Callee::Direct(symbol) if stack_map.is_none() && request.unwind.is_none() => {
                symbol.as_global().and_then(|global| self.cx.clobbers[global])
            }
            _ => None,
        };
        let call = Call {
            callee: request.callee,
            args,
            results: SmallVec::new(),
            clobbers: known.unwrap_or(layout.clobbers),
            callee_pops: layout.callee_pops,
            pure: request.pure && layout.stack_bytes == 0 && layout.hidden_result.is_none(),
            pad: None,
            stack_map: stack_map.map(Box::new),
        };
        (operands, call)
    }

    /// Makes a call, and gives the parts of its result. After an `invoke` the builder is on the normal path.
    pub(super) fn call(&mut self, request: Request, args: &[Value]) -> Lowered<Values> {
        let (convention, desc) = (request.convention, self.cx.desc);
        let (layout, unwind) = (&convention.layout, request.unwind.filter(|_| desc.unwinding.is_some()));
        self.b.func.tables.needs.returns_twice |= request.returns_twice;
        let mut placed = Placed::new();
        let (size, align) = convention.result_size;
        let hidden = layout.hidden_result.map(|place| (self.stack_object(size, align), place));
        placed.extend(hidden);
        let objects = self.place_args(convention, args, &mut placed);
        if desc.pushes_arguments {
            self.push_args(layout.stack_bytes, &objects, &placed);
        } else if layout.stack_bytes > 0 {
            let needs = &mut self.b.func.tables.needs;
            needs.outgoing_bytes = needs.outgoing_bytes.max(layout.stack_bytes);
            let slot = *self.outgoing.get_or_insert_with(|| self.b.slot(SlotKind::Outgoing(0), 0, 1));
            let area = self.b.constant(desc.pointer(), Constant::Slot { slot, offset: 0 });
            self.store_args(area, &objects, &placed);
        }

        let (operands, mut call) = self.describe(request, &placed);
        let pieces = || convention.results().flat_map(|(_, pieces, _)| pieces);
        call.results =
            pieces().filter_map(|piece| if let Place::Reg(reg) = piece.place { Some(reg) } else { None }).collect();
        call.pad = unwind.map(|pad| self.pad(pad)).transpose()?;
        let id = self.b.func.tables.calls.push(call);
        let inst = self.b.push(Op::Call(id), &operands, pieces().map(|piece| piece.ty));
        if desc.pushes_arguments && layout.stack_bytes > layout.callee_pops {
            self.b.push(Op::Pop(layout.stack_bytes - layout.callee_pops), &[], []);
        }
        if let Some(pad) = unwind {
            self.unwind_to(pad)?;
        }

        let (mut results, mut parts) = (self.b.func.results(inst), Values::new());
        if let Some((pointer, _)) = hidden {
            for (&leaf, &offset) in convention.signature.result.leaves.iter().zip(&convention.result_offsets) {
                self.load_leaf(leaf, pointer, Access::default().part(offset, 0), &mut parts);
            }
        }
        for (leaf, pieces, lane_bits) in convention.results() {
            let values: Values = results.by_ref().take(pieces.len()).collect();
            // GCC extends a narrow result on x86 no further than to a byte.
            if let Some(signed) = convention.result_extension() {
                self.trust_extension(leaf, &values, signed, if desc.arch.is_big_endian() { 64 } else { 8 });
            }
            parts.extend(self.join(leaf, (pieces, lane_bits), &values));
        }
        Ok(parts)
    }

    /// Calls a helper that only computes. Its narrow integers are extended as `signed` says.
    pub(super) fn helper(&mut self, name: &str, args: &[(Scalar, Value)], result: Scalar, signed: bool) -> Value {
        self.call_helper(name, args, Some(result), signed, true)[0]
    }

    pub(super) fn helper_with_effect(
        &mut self,
        name: &str,
        args: &[(Scalar, Value)],
        result: Option<Scalar>,
    ) -> Values {
        self.call_helper(name, args, result, true, false)
    }

    fn call_helper(
        &mut self,
        name: &str,
        args: &[(Scalar, Value)],
        result: Option<Scalar>,
        signed: bool,
        pure: bool,
    ) -> Values {
        let param = |scalar: Scalar| Param {
            leaves: smallvec![Leaf { scalar, lanes: None }],
            extended: matches!(scalar, Scalar::Int(_)),
            ..Param::default()
        };
        let signature = Signature {
            convention: ir::Convention::C,
            params: args.iter().map(|&(scalar, _)| param(scalar)).collect(),
            result: Param { extended: false, ..result.map(param).unwrap_or_default() },
            variadic: false,
        };
        let size = result.map_or(0, |scalar| scalar.bits().div_ceil(8).next_power_of_two());
        let values: Values = args.iter().map(|&(_, value)| value).collect();
        self.calls_own_helper |= !self.cx.target.system_has(name);
        let faster = self.cx.target.faster_library(name).filter(|_| self.level == crate::Level::Speed);
        let name = faster.map_or(name, |faster| faster.0);
        let parts = self.cx.target.call_layout(&signature).and_then(|mut layout| {
            layout.clobbers = faster.map_or(layout.clobbers, |faster| faster.1);
            let convention = Convention {
                signature,
                layout,
                signed: smallvec![signed; args.len()],
                result_signed: signed,
                result_offsets: smallvec![0],
                result_size: (size.into(), self.cx.desc.stack_align),
            };
            let request = Request::new(&convention, (Callee::Direct(Symbol::named(name)), None));
            self.call(Request { pure, ..request }, &values)
        });
        parts.unwrap_or_else(|reason| {
            smallvec![self.fail(reason, result.map_or(Ty::I8, |scalar| self.scalar_type(scalar)))]
        })
    }
}
