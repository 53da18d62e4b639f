//! Lays out the slots that the code refers to.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::Config;
use crate::lir::{Block, MapEntry, Slot, SlotKind, Tables};
use crate::mir::{self, Anchor, CodeBlock, Inst, Source};
use crate::target::{Area, Desc, Frame, RegSet};

/// Under [`Stress::frame`](crate::Stress::frame), where a displacement has twelve bits or more.
const PADDING: u64 = 4200;

/// How often each slot is referred to; 0 for one that needs no place.
type Weights = SecondaryMap<Slot, f32>;

fn note(weights: &mut Weights, tables: &Tables, inst: &Inst, frequency: f32) {
    if let Anchor::Slot(slot) = inst.address.anchor {
        weights[slot] += frequency;
    }
    for entry in inst.call.and_then(|call| tables.calls[call].stack_map.as_ref()).iter().flat_map(|map| &map.entries) {
        if let MapEntry::Address { slot, .. } | MapEntry::Stored { slot, .. } = *entry {
            weights[slot] += f32::MIN_POSITIVE;
        }
    }
}

/// The frame that a function needs even if nothing is spilled.
pub(crate) fn before_allocation(func: &mir::Function, desc: &Desc, config: &Config) -> Frame {
    let mut weights = Weights::new();
    if !func.tables.slots.is_empty() {
        func.insts.iter().for_each(|vinst| note(&mut weights, &func.tables, &vinst.inst, 1.0));
        for data in func.vregs.values() {
            if let Source::Slot(slot) = data.source {
                weights[slot] += 1.0;
            }
        }
    }
    lay_out(&weights, &func.tables, desc, config)
}

pub(crate) fn after_allocation(
    blocks: &PrimaryMap<Block, CodeBlock>,
    tables: &Tables,
    written: RegSet,
    desc: &Desc,
    config: &Config,
) -> Frame {
    let mut weights = Weights::new();
    for block in blocks.values().filter(|_| !tables.slots.is_empty()) {
        block.insts.iter().for_each(|inst| note(&mut weights, tables, inst, block.frequency));
    }
    Frame { written, ..lay_out(&weights, tables, desc, config) }
}

fn lay_out(weights: &Weights, tables: &Tables, desc: &Desc, config: &Config) -> Frame {
    let mut frame = Frame::new(tables.needs.clone(), 0, 1);
    let mut locals = Vec::new();
    for (slot, data) in tables.slots.iter().filter(|&(slot, _)| weights[slot] > 0.0) {
        match data.kind {
            SlotKind::Incoming(offset) => {
                frame.areas[slot] = Area::Incoming(offset);
                frame.incoming_bytes = frame.incoming_bytes.max(Some(u64::from(offset) + data.size));
            }
            SlotKind::Outgoing(offset) => frame.areas[slot] = Area::Outgoing(offset),
            SlotKind::Local | SlotKind::Canary | SlotKind::Spill => locals.push((slot, data)),
        }
    }
    locals.sort_by(|a, b| (weights[b.0] / b.1.size as f32).total_cmp(&(weights[a.0] / a.1.size as f32)));
    if locals.iter().any(|local| local.1.kind == SlotKind::Canary) {
        // A buffer that is overrun then reaches no spill and no smaller object, only the canary.
        locals.sort_by_key(|(_, data)| (data.kind == SlotKind::Canary, data.kind == SlotKind::Local, data.size));
    }
    if config.stress.frame && !locals.is_empty() {
        frame.locals_size = desc.max_displacement.map_or(PADDING, |reach| u64::from(reach) + 3);
    }
    for (slot, data) in locals {
        let offset = frame.locals_size.next_multiple_of(data.align.into());
        frame.areas[slot] = Area::Locals(offset);
        frame.locals_size = offset + data.size;
        frame.locals_align = frame.locals_align.max(data.align);
    }
    frame.locals_size = frame.locals_size.next_multiple_of(frame.locals_align.into());
    frame
}
