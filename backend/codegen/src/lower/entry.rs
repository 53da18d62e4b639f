//! The function's own side of its calling convention: what it needs of its frame, its parameters and its returns.

use smallvec::SmallVec;
use spillc_ir::{self as ir, FnFlags, Op as IrOp, Tail};

use super::memory::take_leaf;
use super::{Convention, Lower, Lowered};
use crate::lir::{Access, Op, Slot, SlotKind, Ty, Value, Values};
use crate::target::{Needs, PReg, Passing, Place};
use crate::{FramePointer, Level};

/// These ask the backend to add code, so ignoring one would be wrong.
const UNSUPPORTED_ATTRIBUTES: [&str; 6] = [
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
    "fentry-call",
    "patchable-function-entry",
    "split-stack",
    "zero-call-used-regs",
];

/// What the function received, beside its parameters.
pub(super) struct Own<'a> {
    pub convention: &'a Convention,
    /// The hidden or the `sret` pointer.
    pub result_pointer: Option<Value>,
    pub saved_varargs: Option<Slot>,
    /// The registers in which unnamed arguments may have come.
    pub spare: Vec<(Value, Place)>,
    /// Its tail calls may store into its own stack arguments.
    pub reuses_incoming: bool,
    /// The address of its frame has been taken, so the frame must outlast its calls.
    pub shows_frame: bool,
    /// The address of the stack protector's word.
    pub canary: Option<Value>,
}

impl<'a> Own<'a> {
    pub fn new(convention: &'a Convention) -> Self {
        Self {
            convention,
            result_pointer: None,
            saved_varargs: None,
            spare: Vec::new(),
            reuses_incoming: false,
            shows_frame: false,
            canary: None,
        }
    }
}

impl Lower<'_> {
    fn needs(&self) -> Needs {
        let (module, layout) = (self.module, &self.own.convention.layout);
        let signature = &module[self.function.signature];
        let attribute = |key| module.string_attr(&signature.attrs, key);
        let asked = match attribute("frame-pointer") {
            Some("all") => FramePointer::All,
            Some("non-leaf") => FramePointer::NonLeaf,
            _ if attribute("no-frame-pointer-elim") == Some("true") => FramePointer::All,
            _ => FramePointer::None,
        };
        let calls =
            |data: &ir::InstData| data.op.as_call().is_some_and(|call| module.as_intrinsic(call.callee).is_none());
        Needs {
            convention: match (attribute("interrupt"), attribute("signal")) {
                (Some(_), _) => ir::Convention::AVR_INTERRUPT,
                (_, Some(_)) => ir::Convention::AVR_SIGNAL,
                _ => signature.convention,
            },
            naked: signature.attrs.has(FnFlags::NAKED),
            saves_nothing: attribute("OS_main").or(attribute("OS_task")).is_some(),
            variadic: signature.is_variadic(),
            frame_pointer: match self.cx.config.frame_pointer.unwrap_or(asked) {
                FramePointer::None => false,
                FramePointer::NonLeaf => self.body.insts.values().any(calls),
                FramePointer::All => true,
            },
            probes: attribute("probe-stack").is_some() && self.cx.desc.unwinding.is_some(),
            no_red_zone: signature.attrs.has(FnFlags::NOREDZONE),
            forced_align: (signature.attrs.align_stack.map(|align| align.bytes() as u32))
                .or(attribute("stackrealign").map(|_| self.cx.desc.stack_align)),
            pops: layout.callee_pops,
            may_clobber: layout.clobbers,
            small: self.level == Level::Size,
            ..Needs::default()
        }
    }

    pub(super) fn enter_function(&mut self) -> Lowered<()> {
        if self.function.prefix.or(self.function.prologue).is_some() {
            return Err("`prefix` and `prologue` data are not supported".into());
        }
        let attrs = &self.module[self.function.signature].attrs;
        let is_asked =
            |key: &&str| self.module.string_attr(attrs, key).is_some_and(|it| !["0", "false", "skip"].contains(&it));
        if let Some(key) = UNSUPPORTED_ATTRIBUTES.into_iter().find(is_asked) {
            return Err(format!("the attribute \"{key}\" is not supported"));
        }
        let (convention, pointer) = (self.own.convention, self.cx.desc.pointer());
        let layout = &convention.layout;
        let mut needs = self.needs();
        if matches!(needs.convention, ir::Convention::AVR_INTERRUPT | ir::Convention::AVR_SIGNAL) {
            needs.may_clobber = crate::target::RegSet::EMPTY;
        }
        self.b.func.tables.needs = needs;
        let guaranteed = |tail| tail == Tail::MustTail || convention.signature.convention == ir::Convention::TAIL;
        self.own.reuses_incoming = layout.stack_bytes > 0
            && self
                .body
                .insts
                .values()
                .any(|data| matches!(data.op, IrOp::Call(call) if call.tail.is_some_and(guaranteed)));

        let mut places: SmallVec<[(Ty, Place); 16]> =
            layout.hidden_result.map(|place| (pointer, place)).into_iter().collect();
        for passing in &layout.args {
            match passing {
                Passing::Direct { pieces, .. } => places.extend(pieces.iter().map(|piece| (piece.ty, piece.place))),
                Passing::Indirect(place) => places.push((pointer, *place)),
                Passing::Copied(_) => {}
            }
        }
        let spare = if convention.signature.variadic { &layout.spare_regs[..] } else { &[] };
        places.extend(spare.iter().map(|&(reg, ty)| (ty, Place::Reg(reg))));
        let received = self.receive(&places);
        let mut received = &received[..];
        let mut next = |count: usize| received.split_off(..count).expect("each piece was received");

        self.own.result_pointer = layout.hidden_result.map(|_| next(1)[0]);
        let first_param = self.body.insts.len();
        let mut parts = vec![Values::new(); convention.signature.params.len()];
        for (index, leaf, passing) in convention.args() {
            let param = &convention.signature.params[index];
            match passing {
                Passing::Direct { pieces, lane_bits } => {
                    let values = next(pieces.len());
                    if let Some(signed) =
                        convention.extension(index).filter(|_| matches!(pieces[0].place, Place::Reg(_)))
                    {
                        self.trust_extension(leaf, values, signed, 64);
                    }
                    parts[index].extend(self.join(leaf, (pieces, *lane_bits), values));
                }
                Passing::Indirect(_) if param.byval.is_some() => parts[index].push(next(1)[0]),
                Passing::Indirect(_) => self.load_leaf(leaf, next(1)[0], self.within_copy(leaf), &mut parts[index]),
                Passing::Copied(offset) => parts[index].push(self.byval_object(*offset, param.byval.unwrap_or((0, 1)))),
            }
            if param.sret {
                self.own.result_pointer = self.own.result_pointer.or(parts[index].first().copied());
            }
        }
        parts.iter().enumerate().for_each(|(index, parts)| self.define_nth(first_param + index, parts));
        if convention.signature.variadic {
            let values = next(spare.len());
            self.own.spare = values.iter().zip(spare).map(|(&value, &(reg, _))| (value, Place::Reg(reg))).collect();
            let starts = |data: &ir::InstData| {
                data.op
                    .as_call()
                    .is_some_and(|call| self.module.as_intrinsic(call.callee) == Some(ir::Intrinsic::VaStart))
            };
            if self.body.insts.values().any(starts) {
                self.own.saved_varargs = self.cx.target.save_varargs(&mut self.b, layout, values);
            }
        }
        self.find_safepoints();
        self.place_canary();
        Ok(())
    }

    /// The address of a `byval` parameter. One that needs more alignment than the stack has is moved.
    fn byval_object(&mut self, offset: u32, (size, align): (u64, u32)) -> Value {
        let slot = self.b.slot(SlotKind::Incoming(offset), size, 1);
        let given = self.b.slot_address(slot, 0);
        if align <= self.cx.desc.stack_align && offset.is_multiple_of(align) {
            return given;
        }
        let (own, size) = (self.stack_object(size, align), self.b.bits(self.cx.desc.pointer(), size));
        self.copy(super::transfers::Region::plain(own), super::transfers::Region::plain(given), size, false, true);
        own
    }

    fn receive(&mut self, places: &[(Ty, Place)]) -> Values {
        let in_regs = || {
            places.iter().filter_map(|&(ty, place)| if let Place::Reg(reg) = place { Some((ty, reg)) } else { None })
        };
        self.b.func.tables.param_regs = in_regs().map(|(_, reg)| reg).collect();
        let params = self.b.push(Op::Params, &[], in_regs().map(|(ty, _)| ty));
        let mut arrived = self.b.func.results(params);
        let value = |&(ty, place): &(Ty, Place)| {
            let Place::Stack(offset) = place else { return arrived.next().expect("one result for each register") };
            let slot = self.b.slot(SlotKind::Incoming(offset), ty.bytes().into(), 1);
            let address = self.b.slot_address(slot, 0);
            if self.own.reuses_incoming {
                self.b.load(ty, address, 0)
            } else {
                self.b.push_one(Op::Incoming(slot), &[], ty)
            }
        };
        places.iter().map(value).collect()
    }

    pub(super) fn ret(&mut self, value: Option<ir::Value>) -> Lowered<()> {
        self.check_canary();
        let convention = self.own.convention;
        let parts = value.map_or(Ok(Values::new()), |value| self.parts(value))?;
        let (mut parts, mut placed) = (&parts[..], SmallVec::<[(Value, Place); 4]>::new());
        if let (Some(_), Some(pointer)) = (convention.layout.hidden_result, self.own.result_pointer) {
            for (&leaf, &offset) in convention.signature.result.leaves.iter().zip(&convention.result_offsets) {
                self.store_leaf(leaf, pointer, take_leaf(&mut parts, leaf), Access::default().part(offset, 0));
            }
        }
        for (leaf, pieces, lane_bits) in convention.results() {
            self.cut(take_leaf(&mut parts, leaf), (pieces, lane_bits), convention.result_extension(), &mut placed);
        }
        placed.extend(self.own.result_pointer.zip(convention.layout.returns_pointer.map(Place::Reg)));
        let (values, regs) = in_registers(&placed);
        self.b.func.tables.result_regs = regs.into_vec();
        self.b.end(Op::Return, &values, &[]);
        Ok(())
    }
}

/// The values that go in registers, and those registers.
pub(super) fn in_registers(placed: &[(Value, Place)]) -> (Values, SmallVec<[PReg; 8]>) {
    placed
        .iter()
        .filter_map(|&(value, place)| if let Place::Reg(reg) = place { Some((value, reg)) } else { None })
        .unzip()
}
