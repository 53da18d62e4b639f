//! Goes backwards through a block, dropping dead instructions and merging neighbours whose link dies with them.

use spillc_codegen::mir::{Anchor, Inst};
use spillc_codegen::target::{PReg, RegSet};

use super::liveness::{ALL_FLAGS, Effects, flags, is_pure};
use crate::cpu::Cpu;
use crate::isa::Opcode::{self, *};
use crate::regs::{UPPER, flag, is_pair};

pub fn run(cpu: &Cpu, insts: &mut Vec<Inst>, mut live: RegSet) {
    // Instructions from `done` on are final, and those below `end` are still to be seen.
    let (mut end, mut done) = (insts.len(), insts.len());
    while end > 0 {
        let effects = Effects::of(&insts[end - 1]);
        if is_pure(&insts[end - 1]) && !effects.writes.meets(live) {
            end -= 1;
        } else if let Some((count, merged)) = merge(cpu, &insts[..end], live) {
            end -= count - 1;
            insts[end - 1] = merged;
        } else {
            live = effects.live_before(live);
            (end, done) = (end - 1, done - 1);
            insts[done] = insts[end];
        }
    }
    insts.drain(..done);
}

fn number(inst: &Inst) -> Option<u8> {
    (inst.address.anchor == Anchor::None).then_some(inst.imm as u8)
}

/// One instruction that does what the last few of `insts` do, and how many they are.
fn merge(cpu: &Cpu, insts: &[Inst], live: RegSet) -> Option<(usize, Inst)> {
    let (last, before) = insts.split_last()?;
    let [reg, source, ..] = last.regs;
    let previous = before.last().map(|inst| (Opcode::of(inst), inst));
    let reads_port = |inst: &Inst| Opcode::of(inst) == In && inst.regs[0] == reg && inst.imm < 32 && !live.has(reg);
    match (previous, Opcode::of(last)) {
        (Some((Subi, low)), Sbci) if is_pair(low.regs[0], reg) && !live.meets(ALL_FLAGS - flags(flag::Z)) => {
            let subtrahend = i16::from_le_bytes([number(low)?, number(last)?]);
            Some((
                2,
                last.derive(AddWord.form(), &[low.regs[0], reg, low.regs[0], reg]).with_imm(-i64::from(subtrahend)),
            ))
        }
        (Some((Subi, low)), Sbc) if last.regs[2] == cpu.zero && is_pair(low.regs[0], reg) => {
            Some((1, last.derive(Sbci.form(), &[reg, reg])))
        }
        (Some((change @ (Ori | Andi), mask)), Out) if mask.regs[0] == reg && !live.meets(ALL_FLAGS) => {
            before[..before.len() - 1].last().filter(|&read| reads_port(read) && read.imm == last.imm)?;
            let (opcode, bits) = if change == Ori { (Sbi, number(mask)?) } else { (Cbi, !number(mask)?) };
            bits.is_power_of_two()
                .then(|| (3, last.derive(opcode.form(), &[]).with_imm(last.imm).with_aux(bits.ilog2())))
        }
        (Some((In, read)), BranchBit) if reads_port(read) => {
            let branch = read.derive(BranchPort.form(), &[]).with_imm(read.imm).with_cond(last.cond);
            Some((2, branch.with_address(last.address.anchor, 0)))
        }
        (Some((maker, made)), Mov)
            if !live.has(source) && can_write(cpu, maker, made, reg) && made.regs[0] == source =>
        {
            let mut direct = *made;
            direct.regs[0] = reg;
            Some((2, direct))
        }
        // CLR does not wait for the zero register to be cleared after a product.
        (_, Mov)
            if source == cpu.zero && !UPPER.has(reg) && !live.meets(flags(flag::LOGIC)) && is_cleared(cpu, before) =>
        {
            Some((1, last.derive(Clr.form(), &[reg])))
        }
        _ => None,
    }
}

fn is_cleared(cpu: &Cpu, before: &[Inst]) -> bool {
    let writer = before.iter().rev().take(8).find(|inst| Effects::of(inst).writes.has(cpu.zero));
    writer.is_some_and(|inst| Opcode::of(inst) == Clr)
}

/// Whether `inst` could as well put its result in `reg`.
fn can_write(cpu: &Cpu, opcode: Opcode, inst: &Inst, reg: PReg) -> bool {
    match opcode {
        Mov | In | Lds | Clr | Borrow => inst.regs[0] != cpu.zero,
        Ldi => UPPER.has(reg),
        Load => reg.0 & !1 != inst.regs[1].0,
        _ => false,
    }
}

/// Only drops the dead instructions.
pub fn sweep(insts: &mut Vec<Inst>, mut live: RegSet) {
    let mut done = insts.len();
    for index in (0..insts.len()).rev() {
        let effects = Effects::of(&insts[index]);
        if !is_pure(&insts[index]) || effects.writes.meets(live) {
            live = effects.live_before(live);
            done -= 1;
            insts[done] = insts[index];
        }
    }
    insts.drain(..done);
}
