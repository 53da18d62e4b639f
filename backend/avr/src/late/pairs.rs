//! Makes one MOVW of two copies between the halves of two pairs, moving either to the other where nothing between
//! them minds.

use avr_parts::Features;
use spillc_codegen::mir::Inst;
use spillc_codegen::target::{PReg, RegSet};

use super::liveness::Effects;
use crate::cpu::Cpu;
use crate::isa::Opcode::{self, Mov, Movw};

/// How far apart the two may be.
const WINDOW: usize = 12;

pub fn run(cpu: &Cpu, insts: &mut Vec<Inst>) {
    if !cpu.has(Features::MOVW) {
        return;
    }
    let mut merged = false;
    for index in 0..insts.len() {
        let Some((other, hoists)) = partner(&insts[index..]) else { continue };
        let [to, from] = [0, 1].map(|operand| PReg(insts[index].regs[operand].0 & !1));
        let (stays, goes) = if hoists { (index, index + other) } else { (index + other, index) };
        insts[stays] = insts[stays].derive(Movw.form(), &[to, to.next(), from, from.next()]);
        // A copy of a register to itself marks the place until all are removed at once.
        insts[goes].regs[1] = insts[goes].regs[0];
        merged = true;
    }
    if merged {
        insts.retain(|inst| !is_idle(inst));
    }
}

fn is_idle(inst: &Inst) -> bool {
    Opcode::of(inst) == Mov && inst.regs[0] == inst.regs[1]
}

/// The index of the copy that pairs with the first instruction, and whether it can be moved up to that.
fn partner(insts: &[Inst]) -> Option<(usize, bool)> {
    let [to, from, ..] = insts[0].regs;
    if Opcode::of(&insts[0]) != Mov || to == from || (to.0 ^ from.0) & 1 != 0 {
        return None;
    }
    let wanted = [to, from].map(|reg| PReg(reg.0 ^ 1));
    let found = insts.iter().take(WINDOW).position(|inst| Opcode::of(inst) == Mov && inst.regs[..2] == wanted)?;
    let (mut touched, mut written) = (RegSet::EMPTY, RegSet::EMPTY);
    for effects in insts[1..found].iter().filter(|inst| !is_idle(inst)).map(Effects::of) {
        (touched, written) = (touched | effects.touches(), written | effects.writes);
    }
    let can_cross = |[to, from]: [PReg; 2]| !touched.has(to) && !written.has(from);
    (can_cross(wanted) || can_cross([to, from])).then(|| (found, can_cross(wanted)))
}
