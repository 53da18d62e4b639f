//! The stack protector: a copy of a secret word lies above the function's objects, and is compared before it leaves.

use rustc_hash::FxHashSet;
use spillc_ir::{self as ir, Arch, FnFlags, Intrinsic, Op as IrOp, TypeData};

use super::Lower;
use crate::lir::{Access, Cond, Op, SlotKind, Symbol, Value};

impl Lower<'_> {
    /// Whether `ty` holds an array of at least `least` characters, or with `None` any array.
    fn has_array(&self, ty: ir::Type, least: Option<u64>) -> bool {
        let (mut work, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = work.pop() {
            match self.module[ty] {
                TypeData::Array { element, len } if least.is_none_or(|it| element == ir::Type::I8 && len >= it) => {
                    return true;
                }
                TypeData::Array { element, .. } => work.push(element),
                TypeData::Struct { ref fields, .. } if seen.insert(ty) => work.extend(fields),
                _ => {}
            }
        }
        false
    }

    /// The instructions whose results are used other than as the address of an access or in a lifetime marker.
    fn escaping(&self) -> FxHashSet<ir::Inst> {
        let mut escaping = FxHashSet::default();
        for (inst, data) in self.body.insts.iter() {
            let intrinsic = data.op.as_call().and_then(|call| self.module.as_intrinsic(call.callee));
            match (data.op, intrinsic) {
                (IrOp::Load { .. }, _) | (_, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) => {}
                (IrOp::Store { value, .. }, _) => escaping.extend(value.as_inst()),
                _ => self.body.for_each_operand(inst, |value| escaping.extend(value.as_inst())),
            }
        }
        escaping
    }

    fn wants_protector(&self) -> bool {
        let attrs = &self.module[self.function.signature].attrs;
        if !attrs.flags.intersects(FnFlags::SSP | FnFlags::SSPSTRONG | FnFlags::SSPREQ) || attrs.has(FnFlags::NAKED) {
            return false;
        }
        let (is_strong, escaping) = (attrs.has(FnFlags::SSPSTRONG), self.escaping());
        let least = self.module.string_attr(attrs, "stack-protector-buffer-size").and_then(|size| size.parse().ok());
        let least = (!is_strong).then_some(least.unwrap_or(8));
        let is_exposed = |(inst, data): (ir::Inst, &ir::InstData)| match data.op {
            IrOp::Alloca { allocated, count, .. } => {
                self.module.as_int(count).is_none_or(|count| count >= least.unwrap_or(2).into())
                    || self.has_array(allocated, least)
                    || is_strong && escaping.contains(&inst)
            }
            _ => false,
        };
        attrs.has(FnFlags::SSPREQ) || self.body.insts.iter().any(is_exposed)
    }

    /// It is read afresh each time, so that no copy of it waits in the frame.
    fn load_word(&mut self, address: Value) -> Value {
        let pointer = self.cx.desc.pointer();
        self.b.load_as(pointer, address, Access { bytes: pointer.bytes(), volatile: true, ..Access::default() })
    }

    /// Linux's C libraries keep it in the thread's control block.
    fn secret(&mut self) -> Value {
        let is_hosted = self.module.triple.as_deref().is_none_or(|triple| triple.contains("linux"));
        let address = match self.cx.desc.arch {
            arch if arch == Arch::Avr || !is_hosted => self.address_of(Symbol::named_variable("__stack_chk_guard")),
            arch => {
                let block = self.b.pure(Op::ThreadPointer, &[], self.cx.desc.pointer());
                self.b.add_imm(block, spillc_runtime::canary_offset(arch).into())
            }
        };
        self.load_word(address)
    }

    pub(super) fn place_canary(&mut self) {
        if self.wants_protector() {
            let bytes = self.cx.desc.pointer().bytes();
            let slot = self.b.slot(SlotKind::Canary, bytes.into(), bytes.min(self.cx.desc.stack_align));
            let (address, secret) = (self.b.slot_address(slot, 0), self.secret());
            self.b.store_as(address, secret, Access { bytes, volatile: true, ..Access::default() });
            self.own.canary = Some(address);
        }
    }

    /// Comes before each return and each tail call.
    pub(super) fn check_canary(&mut self) {
        let Some(address) = self.own.canary else { return };
        let (secret, canary) = (self.secret(), self.load_word(address));
        let (is_intact, from) = (self.b.icmp(Cond::Eq, secret, canary), self.b.block());
        let [intact, smashed] = [(); 2].map(|()| self.b.new_block());
        self.b.branch(is_intact, intact, smashed);
        self.b.enter(smashed, from);
        self.b.func.blocks[smashed].cold = true;
        self.helper_with_effect("__stack_chk_fail", &[], None);
        self.b.end(Op::Unreachable, &[], &[]);
        self.b.enter(intact, from);
    }
}
