//! What follows allocation: the allocator's copies, addresses in the frame, and forms that stand for several instructions.

use smallvec::SmallVec;
use spillc_codegen::lir::{Constant, Slot, Ty};
use spillc_codegen::mir::{Anchor, Code, Inst, Kind, Unwind};
use spillc_codegen::target::{Frame, PReg, Transfer};
use spillc_link::Origin;

use crate::frame::Plan;
use crate::inst::{Decode, Mem, Rm, Via};
use crate::regs::{AX, BP, DX, SP};
use crate::table::X;
use crate::{X86, builtin};

impl X86 {
    pub(crate) fn transfer_inst(&self, transfer: Transfer, ty: Ty) -> Inst {
        let (mode, word) = (self.mode, self.mode.word());
        let (load, store, size) = match ty {
            Ty::Int(_) => (X::Mov, X::Store, word),
            Ty::F32 | Ty::F64 => (X::LoadFloat, X::StoreFloat, ty.bytes() as u8),
            Ty::F80 | Ty::V128 => (X::LoadVector, X::StoreVector, word),
        };
        match transfer {
            Transfer::Copy { to, from } => {
                mode.inst(if ty.is_int() { X::Mov } else { X::MovVector }, word, &[to], from)
            }
            Transfer::Load { to, from } => mode.inst(load, size, &[to], Mem::at(Anchor::Slot(from), 0)),
            Transfer::Store { to, from } => mode.inst(store, size, &[from], Mem::at(Anchor::Slot(to), 0)),
            Transfer::Constant { to, value } => self.load_constant(to, value, ty),
        }
    }

    fn load_constant(&self, to: PReg, value: Constant, ty: Ty) -> Inst {
        let (mode, word) = (self.mode, self.mode.word());
        let address = |anchor, offset: i32| mode.inst(X::Lea, word, &[to], Mem::at(anchor, offset.into()));
        match value {
            Constant::Symbol { symbol, offset, .. } => address(Anchor::Symbol(symbol), offset),
            Constant::Slot { slot, offset } => address(Anchor::Slot(slot), offset),
            Constant::Undef => self.load_constant(to, Constant::Bits(0), ty),
            Constant::Bits(0) if !ty.is_int() => mode.inst(X::ClearVector, 4, &[], to),
            Constant::Bits(bits) if !ty.is_int() => {
                mode.inst(X::LoadFloat, 8, &[to], Mem::at(Anchor::Literal, 0)).with_imm(bits as i64)
            }
            Constant::Bits(bits) => match (u32::try_from(bits), i32::try_from(bits as i64)) {
                (Ok(low), _) => mode.inst(X::MovImm, 4, &[], to).with_imm((low as i32).into()),
                (_, Ok(low)) => mode.inst(X::MovImm, 8, &[], to).with_imm(low.into()),
                _ => mode.inst(X::MovAbs, 8, &[], to).with_imm(bits as i64),
            },
        }
    }

    pub(crate) fn finish_code(&self, code: &mut Code) {
        let plan = Plan::new(self.mode, &code.frame);
        let mut old = Vec::new();
        for &block in &code.order {
            let insts = &mut code.blocks[block].insts;
            old.append(insts);
            if !code.tables.cycle_slots.is_empty() {
                self.swap_in_place(&code.tables.cycle_slots, &mut old);
            }
            for mut inst in old.drain(..) {
                self.resolve(&plan, &code.frame, &mut inst);
                self.expand(&plan, inst, insts);
            }
        }
    }

    /// Turns each cycle of copies that went through a slot into exchanges.
    fn swap_in_place(&self, slots: &[Slot], insts: &mut Vec<Inst>) {
        let (mut next, mut kept) = (0, 0);
        while let Some(&first) = insts.get(next) {
            let parks = first.op() == Some(X::Store)
                && matches!(first.address.anchor, Anchor::Slot(slot) if slots.contains(&slot));
            let (mut regs, rest) = (SmallVec::<[PReg; 4]>::from_elem(first.reg(), 1), &insts[next + 1..]);
            for inst in rest.iter().take_while(|inst| parks && inst.op() == Some(X::Mov) && inst.origin == Origin::Move)
            {
                let (Rm::Reg(from), true) = (inst.rm(), regs.last() == Some(&inst.reg())) else { break };
                regs.push(from);
            }
            let closes = |load: &Inst| {
                load.op() == Some(X::Mov) && load.address == first.address && regs.last() == Some(&load.reg())
            };
            if regs.len() > 1 && rest.get(regs.len() - 1).is_some_and(closes) {
                let model = rest[0];
                for &[a, b] in regs.array_windows() {
                    insts[kept] = like(&model, self.mode.inst(X::Swap, self.mode.word(), &[a], b));
                    kept += 1;
                }
                next += regs.len() + 1;
            } else {
                insts[kept] = first;
                (next, kept) = (next + 1, kept + 1);
            }
        }
        insts.truncate(kept);
    }

    fn resolve(&self, plan: &Plan, frame: &Frame, inst: &mut Inst) {
        let Rm::Mem(mem) = inst.rm() else { return };
        let (base, displacement) = match (mem.address.anchor, mem.via) {
            (Anchor::Slot(slot), _) => plan.locate(frame, slot),
            (_, Via::ReturnAddress) => plan.beside_cfa(-i64::from(self.mode.word())),
            (_, Via::AboveOutgoing) => (SP, plan.locals),
            (_, Via::StackPointer) => (SP, 0),
            (_, Via::FramePointer) => (BP, 0),
            _ => return,
        };
        self.mode.redirect(inst, Mem { index: mem.index, ..Mem::based(base, displacement + mem.address.offset) });
    }

    fn expand(&self, plan: &Plan, mut inst: Inst, out: &mut Vec<Inst>) {
        let Some(op) = inst.op() else { return out.push(inst) };
        let (mode, word) = (self.mode, self.mode.word());
        let part = |new: Inst| like(&inst, new);
        let cfa = |depth: i64| Inst::unwind(Unwind::Cfa(SP, depth));
        match (op, inst.rm()) {
            (X::CmpImm, Rm::Reg(reg)) if inst.imm == 0 => out.push(part(mode.inst(X::Test, inst.size(), &[reg], reg))),
            (X::Div | X::Idiv, _) => {
                out.push(part(match (op, inst.size()) {
                    (X::Div, _) => mode.inst(X::Clear, 4, &[], DX),
                    (_, 4) => mode.inst(X::Cltd, 4, &[DX, AX], Rm::None),
                    _ => mode.inst(X::Cqto, 8, &[DX, AX], Rm::None),
                }));
                inst.also_reads |= DX.set();
                out.push(inst);
            }
            (X::Allocate | X::RestoreStack, rm) => {
                let op = if op == X::Allocate { X::Sub } else { X::Mov };
                out.push(part(mode.inst(op, word, &[SP], rm)).with_origin(Origin::StackAdjust));
            }
            (X::FindGot, Rm::Reg(reg)) => {
                // It is in the entry block, where the prologue may or may not come before it.
                let rule = out.iter().rev().filter_map(Inst::as_unwind).find(|rule| matches!(rule, Unwind::Cfa(..)));
                let depth = match rule {
                    Some(Unwind::Cfa(base, depth)) => Some(depth).filter(|_| base == SP),
                    _ => Some(4),
                };
                out.push(part(mode.bare(X::CallNext)));
                out.extend(depth.map(|depth| cfa(depth + 4)));
                out.push(part(mode.inst(X::Pop, 4, &[], reg)));
                out.extend(depth.map(cfa));
                out.push(part(mode.inst(X::AddGot, 4, &[], reg)));
            }
            (X::SetJump | X::LongJump, _) => {
                // The call's form stays in front, as no bytes, to say which registers are read and destroyed.
                let mut marker = inst;
                marker.form = mode.bare(X::Patch).form;
                out.push(marker);
                out.extend(builtin::jump(mode, op).into_iter().map(part));
            }
            // The immediate of a call is what its callee pops, which the frame must get back at once.
            _ if inst.form.kind == Kind::Call && op != X::Patch && inst.imm > 0 => {
                let restore = part(mode.inst(X::SubImm, word, &[], SP)).with_origin(Origin::StackAdjust);
                out.push(inst);
                out.extend((!plan.has_pointer).then(|| cfa(plan.depth() - inst.imm)));
                out.push(restore.with_imm(inst.imm));
                out.extend((!plan.has_pointer).then(|| cfa(plan.depth())));
            }
            _ => out.push(inst),
        }
    }
}

/// `new`, with the origin and the line of `model`.
pub fn like(model: &Inst, new: Inst) -> Inst {
    let mut inst = model.derive(new.form, &new.regs);
    (inst.imm, inst.address, inst.cond, inst.aux) = (new.imm, new.address, new.cond, new.aux);
    inst
}
