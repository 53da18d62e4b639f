//! Moves an operation that ends the lives of both its operands up to where the later one is made, so that a long sum
//! holds one partial result, not all its terms. Works on whole functions.
//!
//! Nothing passes an instruction with an effect. Programs that test spilling rely on calls and volatile accesses to keep
//! values alive.

use cranelift_entity::EntityRef;

use crate::lir::{Cfg, Function, Inst, Op, Value};

/// Shorter blocks seldom have more values than registers.
const SHORTEST: usize = 12;

pub(super) fn combine_early(func: &mut Function, cfg: &Cfg) {
    if cfg.order.iter().all(|&block| func.blocks[block].insts.len() < SHORTEST) {
        return;
    }
    let uses = func.use_counts(cfg);
    // Where each instruction goes: after the one that was at this place, in the order that they had.
    let (mut places, mut keyed) = (vec![0; func.insts.len()], Vec::<(u32, Inst)>::new());
    for &block in &cfg.order {
        let insts = &func.blocks[block].insts;
        if insts.len() < SHORTEST {
            continue;
        }
        keyed.clear();
        let mut last_effect = 0;
        for (place, &inst) in (0..).zip(insts) {
            let made_at = |&operand: &Value| {
                let producer = func.producer(operand).filter(|&producer| func.insts[producer].block == block)?;
                (uses[operand.index()] == 1).then(|| places[producer.index()])
            };
            let earliest = match (func.op(inst), func.args(inst)) {
                (Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor, [a, b]) => made_at(a).zip(made_at(b)),
                _ => None,
            };
            places[inst.index()] = earliest.map_or(place, |(a, b)| a.max(b).max(last_effect));
            last_effect = if func.op(inst).has_effect() { place } else { last_effect };
            keyed.push((places[inst.index()], inst));
        }
        if !keyed.is_sorted_by_key(|entry| entry.0) {
            keyed.sort_by_key(|entry| entry.0);
            func.blocks[block].insts = keyed.iter().map(|entry| entry.1).collect();
        }
    }
}
