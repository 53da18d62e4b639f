//! Leaves a value in its spill slot, if every instruction between its reload and its death can work on it there.

use smallvec::SmallVec;
use spillc_codegen::mir::{Code, Inst, Kind, LiveOut, live_after};
use spillc_codegen::target::{PReg, RegSet};
use spillc_link::Origin;

use crate::X86;
use crate::finish::like;
use crate::inst::{Decode, Mem, Rm};
use crate::table::{Access, Places, X};

/// How many instructions a value is followed for.
const WINDOW: usize = 32;

/// What stands in place of the instruction at an index, if anything.
type Edits = SmallVec<[(usize, Option<Inst>); 8]>;

/// The row that changes memory as `op` changes its register.
pub(crate) fn into_memory(op: X) -> Option<X> {
    let rows = [(X::Add, X::AddTo), (X::Sub, X::SubTo), (X::And, X::AndTo), (X::Or, X::OrTo), (X::Xor, X::XorTo)];
    rows.into_iter().find(|row| row.0 == op).map(|row| row.1)
}

impl X86 {
    pub(crate) fn compute_in_slots(&self, code: &mut Code, live_out: &LiveOut) {
        let is_reload = |inst: &Inst| inst.origin == Origin::Reload && inst.op() == Some(X::Mov);
        let mut live = Vec::new();
        for &block in &code.order {
            let insts = &mut code.blocks[block].insts;
            if !insts.iter().any(is_reload) {
                continue;
            }
            live_after(insts, live_out[block], &mut live);
            let mut dropped = vec![false; insts.len()];
            for start in 0..insts.len() {
                let edits =
                    is_reload(&insts[start]).then(|| self.follow(&insts[start..], &live[start..], &dropped[start..]));
                for (index, edit) in edits.flatten().into_iter().flatten() {
                    dropped[start + index] = edit.map(|inst| insts[start + index] = inst).is_none();
                }
            }
            let mut dropped = dropped.into_iter();
            insts.retain(|_| dropped.next() == Some(false));
        }
    }

    /// The edits that do without the register which the first of `insts` reloads.
    fn follow(&self, insts: &[Inst], live: &[RegSet], dropped: &[bool]) -> Option<Edits> {
        let (reload, Rm::Mem(slot)) = (&insts[0], insts[0].rm()) else { return None };
        let (reg, base) = (reload.reg(), slot.base?);
        let mut edits: Edits = [(0, None)].into_iter().collect();
        // A change in the slot is right only if the program goes on to store it there, and nothing looks meanwhile.
        let mut is_changed = false;
        for (index, inst) in insts.iter().enumerate().take(WINDOW).skip(1).filter(|&(index, _)| !dropped[index]) {
            if inst.form.kind != Kind::Plain || inst.writes().has(base) {
                return None;
            }
            if inst.rm() == Rm::Mem(slot) {
                if inst.op() != Some(X::Store) || inst.reg() != reg || inst.size() != reload.size() {
                    return None;
                }
                edits.push((index, None));
                is_changed = false;
            } else if inst.reads().has(reg) {
                let (edit, changes) = self.in_memory(inst, reg, reload)?;
                edits.push((index, Some(edit)));
                is_changed |= changes;
                if inst.writes().has(reg) && !changes {
                    return (!is_changed).then_some(edits);
                }
            } else if inst.writes().has(reg) {
                return None;
            }
            if !live[index].has(reg) {
                return (!is_changed).then_some(edits);
            }
        }
        None
    }

    /// `inst` with the slot of `reload` in place of `reg`, and whether it then changes the slot.
    fn in_memory(&self, inst: &Inst, reg: PReg, reload: &Inst) -> Option<(Inst, bool)> {
        let (op, Rm::Reg(operand), Rm::Mem(slot)) = (inst.op()?, inst.rm(), reload.rm()) else { return None };
        let changes = inst.writes().has(reg);
        let changed = |op, regs: &[PReg], slot: Mem<PReg>| {
            let mut edit = like(reload, self.mode.inst(op, inst.size(), regs, slot).with_imm(inst.imm));
            (edit.site, edit.origin) = (inst.site, Origin::Spill);
            (inst.size() == reload.size()).then_some((edit, true))
        };
        let row = op.row();
        match (row.reg.0, row.rm.0) {
            (Access::None, Access::Modify) if changes && row.places == Places::Both && row.implicit.is_empty() => {
                changed(op, &[], slot)
            }
            (Access::Modify, _) if changes && operand != reg => changed(into_memory(op)?, &[operand], slot),
            _ => Some((self.with_memory_operand(reload, slot, inst)?, false)),
        }
    }
}
