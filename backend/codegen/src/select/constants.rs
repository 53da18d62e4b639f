//! Gives each use of a constant a register that is live only nearby.
//!
//! Selection uses one register for a constant throughout the function. Here it gets a new one for each stretch of a block
//! between calls, or for a whole innermost loop. Its definition is lazy: it marks where the constant's life starts, and
//! the allocator loads it at its first use, or at the head of the loop if there is room.

use cranelift_entity::EntityRef;

use crate::lir::{Block, Cfg};
use crate::mir::{Constraint, Function, Inst, Kind, LAZY, Operand, Role, Source, VInst, VReg};
use crate::target::{Desc, RegSet};

pub(super) fn localise(func: &mut Function, cfg: &Cfg, desc: &Desc, optimise: bool) {
    // For each constant: the region in which it last got a register, and that register.
    let mut local = vec![(u32::MAX, VReg::default()); func.vregs.len()];
    let (mut region, mut old) = (0, Vec::new());
    let mut hoisting: Option<(Block, u32)> = None;
    let mut hoisted: Vec<(Block, u32)> = Vec::new();
    for (place, &block) in cfg.order.iter().enumerate() {
        hoisting = hoisting.filter(|&(_, end)| (place as u32) < end);
        if hoisting.is_none() {
            region += 1;
            let has_no_call = |&block: &Block| func.insts_of(block).all(|vinst| vinst.inst.form.kind != Kind::Call);
            hoisting = cfg
                .header_of(block)
                .filter(|&id| optimise && cfg.loops[id].innermost && cfg.blocks_of(id).iter().all(has_no_call))
                .map(|id| (cfg.idom[block], cfg.loops[id].end));
        }
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        old.append(&mut insts);
        for index in old.drain(..) {
            let vinst = &func.insts[index as usize];
            let is_call = vinst.inst.form.kind == Kind::Call;
            for operand in vinst.operands.clone() {
                let Operand { value, constraint } = func.operands[operand as usize];
                // A constant that goes straight to a fixed register is loaded there, and needs no life of its own.
                let wanted = match func.vregs[value].source {
                    Source::Constant(_) => constraint.role == Role::Use && constraint.regs.len() > 1,
                    _ => false,
                };
                if !wanted || desc.zero.is_some_and(|zero| constraint.regs == zero.set()) {
                    continue;
                }
                if local[value.index()].0 != region {
                    let fresh = func.vregs.push(func.vregs[value]);
                    local[value.index()] = (region, fresh);
                    let start = func.operands.len() as u32;
                    func.operands.push(Operand { value: fresh, constraint: Constraint::write(RegSet::ALL) });
                    func.insts.push(VInst { inst: Inst::new(&LAZY, &[]), operands: start..start + 1 });
                    let lazy = func.insts.len() as u32 - 1;
                    match hoisting {
                        Some((before, _)) => hoisted.push((before, lazy)),
                        None => insts.push(lazy),
                    }
                }
                func.operands[operand as usize].value = local[value.index()].1;
            }
            region += u32::from(is_call);
            insts.push(index);
        }
        func.blocks[block].insts = insts;
    }
    for (block, lazy) in hoisted {
        let data = &mut func.blocks[block];
        let before_branch = data.insts.len() - usize::from(data.succs.len() > 1 && !data.unwinds);
        data.insts.insert(before_branch, lazy);
    }
}
