//! Improvements to allocated code: neighbours that one instruction can do.

use spillc_codegen::mir::{Anchor, Code, Inst};
use spillc_codegen::target::{PReg, RegSet};
use spillc_link::Origin;

use crate::X86;
use crate::finish::like;
use crate::in_slot::into_memory;
use crate::inst::{Decode, Mem, Rm, Via};
use crate::regs::SP;
use crate::table::{Access, Class, Places, X};

const FLAGS: PReg = PReg::FLAGS;

impl X86 {
    pub(crate) fn polish_code(&self, code: &mut Code) {
        self.reuse_flags(code);
        // What follows only shortens lives.
        let live_out = code.live_out();
        self.compute_in_slots(code, &live_out);
        code.rewrite(&live_out, |_, inst, live, out| {
            let mut inst = *inst;
            while let Some((merged, taken)) = self.merge(out, &inst, live) {
                out.truncate(out.len() - taken);
                inst = merged;
            }
            out.push(inst);
        });
        code.rewrite(&live_out, |_, inst, live, out| out.extend(self.shorten(inst, live)));
    }

    /// One instruction that does the work of `inst` and of so many of those before it.
    fn merge(&self, before: &[Inst], inst: &Inst, live: RegSet) -> Option<(Inst, usize)> {
        let previous = before.last().filter(|previous| !previous.volatile && !inst.volatile)?;
        let pair = match (previous.op()?, inst.op()?) {
            (_, X::Store) => return self.merge_store(before, inst, live),
            (X::Mov, X::Mov) if let Some(swap) = self.swap(before, inst, live) => return Some((swap, 2)),
            (_, X::Mov) if matches!(inst.rm(), Rm::Reg(_)) => self.retarget(previous, inst, live),
            _ => None,
        };
        let pair = pair.or_else(|| match (previous.op()?, previous.rm()) {
            (X::Mov, Rm::Reg(source)) => self.after_copy(previous, source, inst, live),
            (X::Mov | X::LoadFloat, Rm::Mem(mem)) if !(live - inst.writes()).has(previous.reg()) => {
                self.with_memory_operand(previous, mem, inst)
            }
            _ => None,
        });
        pair.map(|merged| (merged, 1))
    }

    /// An exchange in place of three copies.
    fn swap(&self, before: &[Inst], inst: &Inst, live: RegSet) -> Option<Inst> {
        let copy = |inst: &Inst| match (inst.op()?, inst.rm()) {
            (X::Mov, Rm::Reg(from)) if inst.origin == Origin::Move => Some((inst.reg(), from)),
            _ => None,
        };
        let [first, second] = before.last_chunk()?;
        let [(spare, a), (to, b), last] = [copy(first)?, copy(second)?, copy(inst)?];
        (to == a && last == (b, spare) && b != spare && !live.has(spare))
            .then(|| like(inst, self.mode.inst(X::Swap, inst.size(), &[a], b)))
    }

    /// The register that `inst` changes and the address that has its new value, if `lea` could do its work.
    pub(crate) fn as_sum(&self, inst: &Inst, live: RegSet) -> Option<(PReg, Mem<PReg>)> {
        let Rm::Reg(reg) = inst.rm() else { return None };
        let sum = match (inst.op()?, inst.imm) {
            (X::AddImm, addend) => (reg, Mem::based(reg, addend)),
            (X::Add, _) => (inst.reg(), Mem { index: Some((reg, 0)), ..Mem::based(inst.reg(), 0) }),
            (X::ShlImm, 1) => (reg, Mem { index: Some((reg, 0)), ..Mem::based(reg, 0) }),
            (X::ShlImm, shift @ (2 | 3)) => (reg, Mem { index: Some((reg, shift as u8)), ..Mem::at(Anchor::None, 0) }),
            _ => return None,
        };
        (!live.has(FLAGS) && sum.0 != SP).then_some(sum)
    }

    /// `previous`, with its result where `copy` then takes it.
    fn retarget(&self, previous: &Inst, copy: &Inst, live: RegSet) -> Option<Inst> {
        let (Rm::Reg(from), to, row) = (copy.rm(), copy.reg(), previous.op()?.row()) else { return None };
        if live.has(from) || copy.size() != self.mode.word() || from == SP || to == SP {
            return None;
        }
        if let Some((_, sum)) = self.as_sum(previous, live).filter(|&(changed, _)| changed == from) {
            return Some(like(previous, self.mode.inst(X::Lea, previous.size(), &[to], sum)));
        }
        let only_writes = row.implicit.is_empty() && (row.reg.0 == Access::Write || previous.op() == Some(X::MovImm));
        let mut moved = *previous;
        moved.regs[0] = to;
        (only_writes && previous.writes() - FLAGS.set() == from.set()).then_some(moved)
    }

    /// `inst` on the source of the copy before it.
    fn after_copy(&self, copy: &Inst, source: PReg, inst: &Inst, live: RegSet) -> Option<Inst> {
        let to = copy.reg();
        let (_, sum) = self.as_sum(inst, live).filter(|&(changed, _)| changed == to && inst.size() <= copy.size())?;
        let original = |reg| if reg == to { source } else { reg };
        let sum =
            Mem { base: sum.base.map(original), index: sum.index.map(|(reg, shift)| (original(reg), shift)), ..sum };
        (source != SP).then(|| like(inst, self.mode.inst(X::Lea, inst.size(), &[to], sum)))
    }

    /// `inst`, reading the memory of `load` in place of its register.
    pub(crate) fn with_memory_operand(&self, load: &Inst, mem: Mem<PReg>, inst: &Inst) -> Option<Inst> {
        let (loaded, op, Rm::Reg(operand)) = (load.reg(), inst.op()?, inst.rm()) else { return None };
        let row = op.row();
        let bytes = match row.rm.1 {
            Class::Sized => inst.size(),
            Class::Fixed(bytes) => bytes,
            Class::Vector if row.is_scalar => inst.size(),
            Class::Vector => 8,
        };
        if bytes > load.size() || mem.via != Via::Direct || mem.address.anchor == Anchor::Literal {
            return None;
        }
        let folded = match (op, operand == loaded, inst.reg() == loaded) {
            (X::Test, true, true) => like(inst, self.mode.inst(X::CmpImm, bytes, &[], mem)),
            (X::Cmp, false, true) => like(inst, self.mode.inst(X::CmpMemory, bytes, &[operand], mem)),
            (_, true, is_also_first) if row.rm.0 == Access::Read && row.places == Places::Both => {
                let mut folded = *inst;
                self.mode.redirect(&mut folded, mem);
                let is_read_again = is_also_first && row.reg.0 != Access::Write && row.reg.0 != Access::None;
                (!is_read_again && row.implicit.is_empty()).then_some(folded)?
            }
            _ => return None,
        };
        Some(if load.origin == Origin::Reload { like(load, folded) } else { folded })
    }

    /// A store of a constant, or a change of memory in place.
    fn merge_store(&self, before: &[Inst], store: &Inst, live: RegSet) -> Option<(Inst, usize)> {
        let (value, size, Rm::Mem(mem), change) = (store.reg(), store.size(), store.rm(), before.last()?) else {
            return None;
        };
        if live.has(value) || mem.base == Some(value) || mem.index.is_some_and(|(index, _)| index == value) {
            return None;
        }
        if change.op() == Some(X::MovImm)
            && change.rm() == Rm::Reg(value)
            && (change.imm >= 0 || change.size() == size)
            && size >= 4
        {
            return Some((like(store, self.mode.inst(X::MovImm, size, &[], mem).with_imm(change.imm)), 1));
        }
        let [.., load, _] = before else { return None };
        let reloads = load.op() == Some(X::Mov) && load.reg() == value && load.rm() == store.rm() && !load.volatile;
        if !reloads || load.size() != size || change.size() != size {
            return None;
        }
        let in_place = match (change.op()?, change.rm()) {
            (op, Rm::Reg(reg)) if reg == value => {
                let row = op.row();
                let is_unary = row.rm.0 == Access::Modify && row.places == Places::Both && row.implicit.is_empty();
                is_unary.then(|| self.mode.inst(op, size, &[], mem).with_imm(change.imm))?
            }
            (op, Rm::Reg(other)) if change.reg() == value => self.mode.inst(into_memory(op)?, size, &[other], mem),
            _ => return None,
        };
        Some((like(store, in_place), 2))
    }

    /// `inst` in fewer bytes, or nothing if it does nothing.
    fn shorten(&self, inst: &Inst, live: RegSet) -> Option<Inst> {
        match (inst.op(), inst.rm()) {
            (Some(X::MovImm), Rm::Reg(reg)) if inst.imm == 0 && !live.has(FLAGS) => {
                Some(like(inst, self.mode.inst(X::Clear, 4, &[], reg)))
            }
            (Some(X::Mov), Rm::Reg(reg)) if reg == inst.reg() && inst.size() == self.mode.word() => None,
            _ => Some(*inst),
        }
    }
}
