//! Spells an allocation out as the target's instructions over real registers.

use cranelift_entity::PrimaryMap;
use spillc_link::Origin;

use super::resolve::slot_size;
use super::walk::Place;
use super::{Allocation, Event, Problem};
use crate::frame;
use crate::lir::{AsmId, AsmOperand, Constant, MapEntry, Slot, SlotKind, Tables};
use crate::mir::{ARRIVE, ASM, Address, Anchor, Code, CodeBlock, Inst, MAX_REGS, Role, Source, VInst, VReg};
use crate::target::{PReg, RegSet, Transfer};

pub(super) fn code(problem: &Problem, mut allocation: Allocation) -> Code {
    let (func, cfg) = (problem.func, problem.cfg);
    let mut tables = std::mem::take(&mut allocation.tables);
    let mut blocks: PrimaryMap<_, CodeBlock> = cfg.preds.keys().map(|_| CodeBlock::default()).collect();
    let mut written = RegSet::EMPTY;
    for &block in &cfg.order {
        let mut insts = Vec::with_capacity(allocation.events[block].len() + 2);
        for &event in &allocation.events[block] {
            match event {
                Event::Inst(index) if func.insts[index as usize].inst.form.is(&ARRIVE) => {}
                Event::Inst(index) => insts.push(allocation.inst(problem, &func.insts[index as usize], &mut tables)),
                Event::Transfer { transfer, ty, site, .. } => {
                    let start = insts.len();
                    problem.target.transfer(transfer, ty, &mut insts);
                    let (origin, slot) = match transfer {
                        Transfer::Copy { .. } => (Origin::Move, None),
                        Transfer::Constant { .. } => (Origin::Remat, None),
                        Transfer::Store { to, .. } => (Origin::Spill, Some(to)),
                        Transfer::Load { from, .. } if tables.slots[from].kind == SlotKind::Spill => {
                            (Origin::Reload, Some(from))
                        }
                        Transfer::Load { .. } => (Origin::Program, None),
                    };
                    for inst in &mut insts[start..] {
                        (inst.origin, inst.site, inst.spilled) = (origin, site, slot.map(Slot::as_u32));
                    }
                }
            }
        }
        written |= insts.iter().map(Inst::writes).fold(RegSet::EMPTY, RegSet::with);
        let data = &func.blocks[block];
        if let Some(unwinding) = problem.desc.unwinding.as_ref().filter(|_| data.unwinds) {
            written |= RegSet::of(&unwinding.landing);
        }
        blocks[block] =
            CodeBlock { insts, succs: data.succs.clone(), frequency: cfg.frequency[block], unwinds: data.unwinds };
    }
    let frame = frame::after_allocation(&blocks, &tables, written, problem.desc, problem.config);
    Code { blocks, order: cfg.order.clone(), frame, tables, optimise: true }
}

/// Every register that the code reads.
pub(super) fn mentioned(code: &Code) -> RegSet {
    code.blocks.values().flat_map(|block| &block.insts).map(Inst::reads).fold(RegSet::EMPTY, RegSet::with)
}

impl Allocation {
    /// The slot that holds `value` when it is in no register.
    pub(super) fn slot_of(&self, problem: &Problem, value: VReg) -> Option<Slot> {
        if let Source::Slot(slot) = problem.source(value) { Some(slot) } else { self.slots[value] }
    }

    fn inst(&self, problem: &Problem, vinst: &VInst, tables: &mut Tables) -> Inst {
        let (mut inst, operands) = (vinst.inst, problem.func.operands(vinst));
        let places = &self.places[vinst.operands.start as usize..vinst.operands.end as usize];
        for (index, (operand, place)) in operands.iter().zip(places).enumerate() {
            if index < inst.form.operands.len().min(MAX_REGS) {
                inst.regs[index] = place.reg;
            } else if place.reg != PReg::NONE {
                *if operand.constraint.is_def() { &mut inst.also_writes } else { &mut inst.also_reads } |=
                    place.reg.set();
            }
            if place.reg == PReg::NONE && operand.constraint.role == Role::Use {
                let slot = self.slot_of(problem, place.value).expect("an operand in memory has a slot");
                inst.address = Address::new(Anchor::Slot(slot), 0);
                if tables.slots[slot].kind == SlotKind::Spill {
                    (inst.origin, inst.spilled) = (Origin::Reload, Some(slot.as_u32()));
                }
            }
        }
        if inst.form.is(&ASM) {
            let mut places = places.iter();
            for operand in &mut tables.asms[AsmId::from_u32(inst.aux)].operands {
                if let AsmOperand::Registers { regs, .. } = operand {
                    regs.iter_mut().zip(places.by_ref()).for_each(|(reg, place)| *reg = place.reg);
                }
            }
        }
        if let Some(map) = inst.call.and_then(|call| tables.calls[call].stack_map.as_mut()) {
            let mut kept = operands.iter().zip(places).filter(|(operand, _)| operand.constraint.role == Role::Keep);
            for entry in &mut map.entries {
                if let MapEntry::Operand { bytes } = *entry {
                    *entry = self.map_entry(problem, *kept.next().expect("each entry has an operand").1, bytes);
                }
            }
        }
        inst
    }

    fn map_entry(&self, problem: &Problem, Place { value, reg }: Place, bytes: u16) -> MapEntry {
        match (problem.source(value), self.slot_of(problem, value)) {
            _ if reg != PReg::NONE => MapEntry::Register { reg, bytes },
            (Source::Pinned(reg), _) => MapEntry::Register { reg, bytes },
            (Source::Constant(Constant::Bits(bits)), _) => {
                MapEntry::Constant(crate::lir::sign_extend(bits, 8 * u32::from(bytes)))
            }
            (Source::Constant(Constant::Slot { slot, offset }), _) => MapEntry::Address { slot, offset },
            (_, Some(slot)) => {
                let padding = slot_size(problem.desc, problem.func.vregs[value].ty) as i32 - i32::from(bytes);
                MapEntry::Stored { slot, offset: if problem.desc.arch.is_big_endian() { padding } else { 0 }, bytes }
            }
            _ => MapEntry::Constant(0xfefe_fefe),
        }
    }
}
