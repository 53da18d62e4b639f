//! Turns the walk's decisions into a sequence: slots for what was reloaded, a store for each, and the moves in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::liveness::Liveness;
use super::moves::Sequencer;
use super::plan::Plan;
use super::walk::Walked;
use super::{Allocation, Event, Problem};
use crate::lir::{Block, Site, Slot, SlotData, SlotKind, Tables, Ty};
use crate::mir::{LAZY, VReg};
use crate::target::{Desc, Transfer};

/// How far up the dominator tree a colder place for a store is sought.
const SEARCH_DEPTH: usize = 32;

/// The bytes of the slot for a value of this type.
pub(super) fn slot_size(desc: &Desc, ty: Ty) -> u32 {
    if ty.is_int() { desc.limb_bits / 8 } else { ty.bytes().next_power_of_two() }
}

pub(super) fn new_slot(tables: &mut Tables, desc: &Desc, size: u32) -> Slot {
    tables.slots.push(SlotData { kind: SlotKind::Spill, size: size.into(), align: size.min(desc.stack_align) })
}

/// Gives each web that needs one a slot, which webs share if their lives are apart.
fn assign_slots(
    problem: &Problem,
    plan: &Plan,
    walked: &Walked,
    tables: &mut Tables,
) -> SecondaryMap<VReg, Option<Slot>> {
    let (func, mut slots) = (problem.func, SecondaryMap::new());
    let needy: Vec<VReg> = func
        .vregs
        .keys()
        .filter(|value| walked.reloaded[value.index()].is_some() || walked.arrives_in_slot[value.index()])
        .collect();
    let size = |value: VReg| slot_size(problem.desc, func.vregs[value].ty);
    if tables.needs.returns_twice {
        // After `longjmp` a value is read that, for all the control flow shows, was long dead.
        needy.into_iter().for_each(|value| slots[value] = Some(new_slot(tables, problem.desc, size(value))));
        return slots;
    }
    let life = |value: VReg| {
        let ranges = &plan.webs.ranges[plan.web(value).index()];
        (ranges[0].0, ranges[ranges.len() - 1].1)
    };
    let mut needy: Vec<_> = needy.into_iter().map(|value| (life(value), plan.web(value), value)).collect();
    needy.sort_unstable();
    let mut taken: [BinaryHeap<Reverse<(u32, Slot)>>; 5] = Default::default();
    for web in needy.chunk_by(|a, b| a.1 == b.1) {
        let ((start, end), bytes) = (web[0].0, web.iter().map(|entry| size(entry.2)).max().unwrap_or(1));
        let taken = &mut taken[bytes.ilog2() as usize];
        let is_free = taken.peek().is_some_and(|Reverse((until, _))| *until <= start);
        let reused = if is_free { taken.pop().map(|Reverse((_, slot))| slot) } else { None };
        let slot = reused.unwrap_or_else(|| new_slot(tables, problem.desc, bytes));
        taken.push(Reverse((end, slot)));
        web.iter().for_each(|entry| slots[entry.2] = Some(slot));
    }
    slots
}

/// For each value that needs a store: the block at whose start to make it, or `None` for straight after its definition.
fn place_stores(problem: &Problem, live: &Liveness, walked: &Walked) -> Vec<Option<Option<Block>>> {
    let cfg = problem.cfg;
    let place = |value: VReg| {
        let reloads = walked.reloaded[value.index()].filter(|_| !walked.arrives_in_slot[value.index()])?;
        let defined = live.def_block[value.index()]?;
        let dominators =
            std::iter::successors(Some(reloads), |&block| Some(cfg.idom[block])).take_while(|&block| block != defined);
        let mut best = (None, 0.95 * cfg.frequency[defined]);
        for block in dominators.take(SEARCH_DEPTH) {
            if cfg.frequency[block] <= best.1
                && walked.held(&walked.blocks[block].entry).iter().any(|held| held.1 == value)
            {
                best = (Some(block), cfg.frequency[block]);
            }
        }
        Some(best.0)
    };
    problem.func.vregs.keys().map(place).collect()
}

pub(super) fn resolve(problem: &Problem, live: &Liveness, plan: &Plan, walked: Walked) -> Allocation {
    let (func, mut tables) = (problem.func, problem.func.tables.clone());
    let slots = assign_slots(problem, plan, &walked, &mut tables);
    let mut stores = place_stores(problem, live, &walked);
    let mut sequencer = Sequencer::new(problem, &walked, &slots, tables);
    let mut events = SecondaryMap::<Block, Vec<Event>>::with_capacity(problem.cfg.order.len());
    for &block in &problem.cfg.order {
        let mut out = Vec::with_capacity(func.blocks[block].insts.len() * 3 / 2);
        let store = |value: VReg, from, site| {
            let transfer = Transfer::Store { to: slots[value].expect("a value that is stored has a slot"), from };
            Event::Transfer { transfer, ty: func.vregs[value].ty, borrows: false, site }
        };
        let mut site =
            func.insts_of(block).map(|vinst| vinst.inst.site).find(|&site| site != Site::NONE).unwrap_or(Site::NONE);
        for &(reg, value) in walked.held(&walked.blocks[block].entry) {
            let is_param = live.def_block[value.index()] == Some(block);
            if stores[value.index()] == Some(if is_param { None } else { Some(block) }) {
                stores[value.index()] = None;
                out.push(store(value, reg, site));
            }
        }
        for &index in &func.blocks[block].insts {
            let vinst = &func.insts[index as usize];
            if vinst.inst.form.is(&LAZY) {
                continue;
            }
            site = vinst.inst.site;
            sequencer.sequence(&walked.before[index as usize], site, &mut out);
            out.push(Event::Inst(index));
            for (operand, place) in func.operands(vinst).iter().zip(&walked.places[vinst.operands.start as usize..]) {
                if operand.constraint.is_def() && stores[place.value.index()] == Some(None) {
                    out.push(store(place.value, place.reg, site));
                }
            }
        }
        sequencer.sequence(&walked.blocks[block].leaving, site, &mut out);
        events[block] = out;
    }
    problem.config.planted().inspect(|fault| fault.in_allocation(&mut events));
    let tables = sequencer.tables;
    Allocation { events, places: walked.places, slots, tables }
}
