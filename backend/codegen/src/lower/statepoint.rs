//! Statepoints and stack maps.
//!
//! A managed pointer is stored in a slot before the call and loaded from it afterwards, as a new value. The collector
//! rewrites the slot, and no pass can take the loaded value for the stored one. Other recorded values stay wherever the
//! allocator has them, so their number never competes for registers; only one of several limbs is stored first, since
//! a map gives each value one location.

use rustc_hash::FxHashMap;
use spillc_ir::{self as ir, Intrinsic, Op as IrOp};

use super::calls::Request;
use super::{Lower, Lowered};
use crate::lir::{Access, Callee, Constant, MapEntry, Slot, SlotKind, StackMap, Ty, Values};

/// The identifier that LLVM gives a call that has only a `deopt` bundle.
const DEOPT_BUNDLE_ID: u64 = 0xabcd_ef0f;

#[derive(Default)]
pub(super) struct Safepoints {
    /// The `gc.relocate` and `gc.result` calls on each token.
    projections: FxHashMap<ir::Inst, Vec<ir::Inst>>,
    /// Those that have their values.
    defined: rustc_hash::FxHashSet<ir::Inst>,
    /// For each `gc.relocate`: the pointer that it stands for, and the slot in which the collector finds it.
    moved: FxHashMap<ir::Inst, (ir::Value, Option<Slot>)>,
    /// Slots by size. They are free again once a safepoint's pointers have been loaded.
    pool: FxHashMap<u64, Vec<Slot>>,
}

/// One record, while it is being put together.
#[derive(Default)]
struct Record {
    entries: Vec<MapEntry>,
    kept: Values,
    stored: FxHashMap<ir::Value, Slot>,
    taken: FxHashMap<u64, usize>,
}

impl Lower<'_> {
    pub(super) fn find_safepoints(&mut self) {
        for (inst, data) in self.body.insts.iter().filter(|_| self.function.gc.is_some()) {
            if let IrOp::Call(call) = data.op
                && matches!(self.module.as_intrinsic(call.callee), Some(Intrinsic::GcRelocate | Intrinsic::GcResult))
                && let Some(token) = self.body[call.args][0].as_inst()
            {
                self.safepoints.projections.entry(token).or_default().push(inst);
            }
        }
    }

    pub(super) fn check_projection(&mut self, inst: ir::Inst) -> Lowered<()> {
        if self.function.gc.is_none() {
            return Err("a function with `gc.relocate` or `gc.result` must name a `gc` strategy".into());
        }
        // Its token is undefined, or it follows a landing pad that nothing unwinds to.
        if !self.safepoints.defined.contains(&inst) {
            let parts: Values = self.part_types(self.body[inst].ty).into_iter().map(|ty| self.b.undef(ty)).collect();
            self.define(inst, &parts);
        }
        Ok(())
    }

    fn number(&self, value: Option<&ir::Value>) -> Lowered<u64> {
        let number = value.and_then(|&value| self.module.as_int(value));
        number.map(|number| number as u64).ok_or_else(|| "the statepoint's counts do not match its operands".into())
    }

    /// Takes a count, and that many operands, off the front of `rest`.
    fn counted<'v>(&self, rest: &mut &'v [ir::Value]) -> Lowered<&'v [ir::Value]> {
        if rest.is_empty() {
            return Ok(&[]);
        }
        let count = self.number(rest.split_off_first())? as usize;
        rest.split_off(..count).ok_or_else(|| "the statepoint has fewer operands than it counts".into())
    }

    pub(super) fn statepoint(&mut self, inst: ir::Inst, call: ir::Call, unwind: Option<ir::Block>) -> Lowered<()> {
        let (module, body) = (self.module, self.body);
        let (operands, outer) = (&body[call.args], &module[call.signature]);
        let [id, patch_bytes, count, flags] = [0, 1, 3, 4].map(|index| self.number(operands.get(index)));
        let mut rest = &operands[5..];
        let args = rest.split_off(..count? as usize).ok_or("the statepoint has fewer arguments than it counts")?;
        let (_transition, inline_deopt) = (self.counted(&mut rest)?, self.counted(&mut rest)?);
        let bundle = |tag| {
            body[call.bundles].iter().find(|bundle| &module[bundle.tag] == tag).map(|bundle| &body[bundle.values])
        };
        let (deopt, live) = (bundle("deopt").unwrap_or(inline_deopt), bundle("gc-live").unwrap_or(operands));

        let pad = unwind.and_then(|block| self.leaders(block).last());
        let projections =
            [Some(inst), pad].into_iter().flatten().flat_map(|token| self.safepoints.projections.get(&token));
        let (mut relocates, mut result) = (Vec::new(), None);
        for &projection in projections.flatten() {
            let IrOp::Call(call) = body[projection].op else { continue };
            let pointer = |index| {
                live.get(self.number(Some(index))? as usize)
                    .copied()
                    .ok_or("a `gc.relocate` names no live value".to_string())
            };
            match &body[call.args] {
                [_, base, derived] => relocates.push((projection, pointer(base)?, pointer(derived)?)),
                _ => result = Some(module[call.signature].ret),
            }
        }

        let declared = module
            .as_global(operands[2])
            .and_then(|callee| module[callee].as_function())
            .map(|callee| &module[callee.signature]);
        let typed = outer.params[2].pointee.and_then(|ty| module.types.as_function(ty));
        let returned = typed.map(|ty| ir::Param::new(ty.ret)).or(declared.map(|callee| callee.ret));
        let convention = self.cx.convention_of(&ir::SignatureData {
            convention: outer.convention,
            ret: result.or(returned).unwrap_or(ir::Param::new(ir::Type::VOID)),
            params: outer.params[5..][..args.len()].into(),
            variadic_from: typed.filter(|ty| ty.variadic).map(|ty| ty.params.len() as u32),
            attrs: ir::FnAttrs::default(),
        })?;

        let pairs: Vec<_> = relocates.iter().map(|&(_, base, derived)| (base, derived)).collect();
        let mut record = self.record_safepoint([outer.convention.0.into(), flags?], deopt, &pairs)?;
        for &value in bundle("gc-live").unwrap_or(rest) {
            if let Some(Constant::Slot { slot, offset }) =
                self.parts(value)?.first().and_then(|&part| self.b.func.constant(part))
            {
                record.entries.push(MapEntry::Address { slot, offset });
            }
        }
        for (relocate, _, derived) in relocates {
            let moved = (derived, record.stored.get(&derived).copied());
            if self.safepoints.moved.insert(relocate, moved).is_some() {
                return Err("a landing pad with `gc.relocate` must belong to one statepoint".into());
            }
        }
        let callee = match patch_bytes? {
            0 => self.callee(operands[2])?,
            bytes => (Callee::Nops(nop_bytes(bytes)?), None),
        };
        let request =
            Request { unwind, stack_map: Some(record.finish(id?, false)?), ..Request::new(&convention, callee) };
        let args = self.all_parts(args)?;
        let result = self.call(request, &args)?;
        self.project(inst, &result)
    }

    pub(super) fn call_with_deopt(
        &mut self,
        request: Request,
        call: ir::Call,
        deopt: ir::List<ir::Value>,
    ) -> Lowered<Values> {
        let record =
            self.record_safepoint([self.module[call.signature].convention.0.into(), 0], &self.body[deopt], &[])?;
        let args = self.all_parts(&self.body[call.args])?;
        self.call(Request { stack_map: Some(record.finish(DEOPT_BUNDLE_ID, false)?), ..request }, &args)
    }

    /// The entries that LLVM gives a statepoint: convention, flags and a count, the values counted, then each base with
    /// the pointer derived from it.
    fn record_safepoint(
        &mut self,
        header: [u64; 2],
        deopt: &[ir::Value],
        pairs: &[(ir::Value, ir::Value)],
    ) -> Lowered<Record> {
        // A managed pointer that only deoptimisation reads must still follow its object.
        let is_managed = |&&value: &&ir::Value| {
            let space = self.module.types.address_space(self.module.types.scalar(self.type_of(value)));
            self.function.gc.is_some()
                && space == Some(1)
                && self.cx.desc.space_sections.is_empty()
                && value.as_const().is_none()
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let all = pairs.iter().copied().chain(deopt.iter().filter(is_managed).map(|&value| (value, value)));
        let pointers: Vec<ir::Value> =
            all.filter(|pair| seen.insert(pair.1)).flat_map(|(base, derived)| [base, derived]).collect();
        let mut record = Record::default();
        pointers.iter().try_for_each(|&pointer| self.locate(&mut record, pointer, true).map(drop))?;
        record
            .entries
            .extend(header.into_iter().chain([deopt.len() as u64]).map(|number| MapEntry::Constant(number as i64)));
        for &value in deopt.iter().chain(&pointers) {
            let entry = self.locate(&mut record, value, false)?;
            record.entries.push(entry);
        }
        Ok(record)
    }

    fn locate(&mut self, record: &mut Record, value: ir::Value, in_memory: bool) -> Lowered<MapEntry> {
        let (ty, parts) = (self.type_of(value), self.parts(value)?);
        let size = self.cx.layouts.store_size(ty);
        let bytes = u16::try_from(size).map_err(|_| "a value in a stack map has at most 65,535 bytes")?;
        if let Some(&slot) = record.stored.get(&value) {
            return Ok(MapEntry::Stored { slot, offset: 0, bytes });
        }
        if let [part] = parts[..] {
            let own = self.b.ty(part);
            match self.b.func.constant(part) {
                Some(Constant::Bits(bits)) if own.bits() <= 64 => {
                    let number = self.b.func.signed(part).filter(|_| own.is_int()).unwrap_or(bits as i64);
                    return Ok(MapEntry::Constant(number));
                }
                // LLVM's mark for an undefined value.
                Some(Constant::Undef) => return Ok(MapEntry::Constant(0xfefe_fefe)),
                Some(Constant::Slot { slot, offset }) => return Ok(MapEntry::Address { slot, offset }),
                None if !in_memory && own != Ty::F80 && (!own.is_int() || own.bits() <= self.cx.desc.limb_bits) => {
                    record.kept.push(if own.is_int() { self.b.zext(part, Ty::Int(8 * own.bytes())) } else { part });
                    return Ok(MapEntry::Operand { bytes });
                }
                _ => {}
            }
        }
        let (pool, taken) = (self.safepoints.pool.entry(size).or_default(), record.taken.entry(size).or_default());
        if pool.len() == *taken {
            pool.push(self.b.slot(
                SlotKind::Local,
                size.max(1),
                self.cx.desc.stack_align.min(size.next_power_of_two() as u32),
            ));
        }
        let slot = pool[*taken];
        *taken += 1;
        let address = self.b.slot_address(slot, 0);
        self.store(ty, address, &parts, Access::default());
        record.stored.insert(value, slot);
        Ok(MapEntry::Stored { slot, offset: 0, bytes })
    }

    /// Defines the projections of `token`, before another safepoint can use their slots.
    fn project(&mut self, token: ir::Inst, result: &[crate::lir::Value]) -> Lowered<()> {
        for projection in self.safepoints.projections.remove(&token).unwrap_or_default() {
            let ty = self.body[projection].ty;
            let parts = match self.safepoints.moved.get(&projection) {
                Some(&(_, Some(slot))) => {
                    let address = self.b.slot_address(slot, 0);
                    self.load(ty, address, Access::default())
                }
                Some(&(pointer, None)) => self.parts(pointer)?,
                None => result.into(),
            };
            if parts.iter().map(|&part| self.b.ty(part)).eq(self.part_types(ty)) {
                self.define(projection, &parts);
                self.safepoints.defined.insert(projection);
            } else if !parts.is_empty() {
                return Err("a `gc.relocate` or `gc.result` has a different type from the value it stands for".into());
            }
        }
        Ok(())
    }

    pub(super) fn landed(&mut self, pad: ir::Inst) -> Lowered<()> {
        self.project(pad, &[])
    }

    /// `llvm.experimental.stackmap`: a call to nothing that clobbers nothing.
    pub(super) fn stack_map(&mut self, call: ir::Call) -> Lowered<()> {
        let operands = &self.body[call.args];
        let mut record = Record::default();
        for &value in &operands[2..] {
            let entry = self.locate(&mut record, value, false)?;
            record.entries.push(entry);
        }
        let mut convention = self.cx.convention_of(&ir::SignatureData::new(ir::Type::VOID, &[]))?;
        convention.layout.clobbers = crate::target::RegSet::EMPTY;
        let request = Request::new(&convention, (Callee::Nops(nop_bytes(self.number(operands.get(1))?)?), None));
        let stack_map = Some(record.finish(self.number(operands.first())?, true)?);
        self.call(Request { stack_map, ..request }, &[]).map(drop)
    }
}

impl Record {
    fn finish(self, id: u64, at_start: bool) -> Lowered<(StackMap, Values)> {
        if self.entries.len() > u16::MAX.into() {
            return Err("a stack map record holds at most 65,535 locations".into());
        }
        Ok((StackMap { id, entries: self.entries, at_start }, self.kept))
    }
}

fn nop_bytes(bytes: u64) -> Lowered<u32> {
    if bytes <= 1 << 16 { Ok(bytes as u32) } else { Err("at most 65,536 patch bytes are supported".into()) }
}
