//! Follows what the flags say, to drop comparisons that would only say it again, and to shorten the others.

use avr_parts::Features;
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use spillc_codegen::lir::Block;
use spillc_codegen::mir::{Anchor, Code, Inst};
use spillc_codegen::target::RegSet;

use super::combine;
use super::liveness::{self, ALL_FLAGS, Effects, flags};
use super::values::{Number, Values, walk};
use crate::cpu::Cpu;
use crate::isa::Opcode::{self, *};
use crate::regs::{BitTest, UPPER, WORDS, flag, is_pair};

/// The bytes on the two sides of a comparison.
type Comparison = SmallVec<[(Number, Result<Number, u8>); 4]>;

#[derive(Clone)]
struct State {
    values: Values,
    /// Z says whether all of these are zero.
    zero: SmallVec<[Number; 4]>,
    /// N is the top bit of this.
    negative: Option<Number>,
    /// C is this bit of this.
    carry: Option<(Number, u8)>,
    /// All the flags come from this.
    compared: Comparison,
}

impl State {
    fn run(&mut self, inst: &Inst) {
        let (opcode, reg) = (Opcode::of(inst), inst.regs[0]);
        // A volatile store may be to the status register.
        let writes = Effects::of(inst).writes;
        let written = if opcode == Store && inst.volatile { ALL_FLAGS } else { writes & ALL_FLAGS };
        if written.meets(flags(flag::C)) {
            self.carry = match opcode {
                Lsr | Asr | Ror => Some((self.values[reg], 0)),
                Lsl | Rol => Some((self.values[reg], 7)),
                _ => None,
            };
        }
        self.values.run(inst, writes);
        if !written.meets(flags(flag::ARITHMETIC)) {
            return;
        }
        self.compared.clear();
        let goes_on = matches!(opcode, Sbc | Sbci) && !self.zero.is_empty();
        if !goes_on {
            self.zero.clear();
        }
        let results = match opcode {
            Add | Adc | Sub | Subi | Sbc | Sbci | And | Andi | Or | Ori | Eor | Com | Neg | Inc | Dec => 1,
            Lsl | Rol | Lsr | Asr | Ror => 1,
            AddWord => 2,
            _ => 0,
        };
        let results = inst.regs[..results].iter().map(|&reg| self.values[reg]);
        self.negative = results.clone().next_back();
        self.zero.extend(results.filter(|_| goes_on || !matches!(opcode, Sbc | Sbci)));
    }

    /// The comparison that `insts` start with, if its instructions stand together.
    fn comparison(&self, insts: &[Inst]) -> Comparison {
        let side = |(index, inst): (usize, &Inst)| match (index, Opcode::of(inst)) {
            (0, Cp) | (1.., Cpc) => Some((self.values[inst.regs[0]], Ok(self.values[inst.regs[1]]))),
            (0, Cpi) if inst.address.anchor == Anchor::None => Some((self.values[inst.regs[0]], Err(inst.imm as u8))),
            _ => None,
        };
        insts.iter().enumerate().map_while(side).collect()
    }
}

/// Returns, for each block, a set that holds whatever is live at its end.
pub fn run(cpu: &Cpu, code: &mut Code) -> SecondaryMap<Block, RegSet> {
    let live_out = liveness::live_out(code);
    let unknown = State {
        values: Values::new(cpu),
        zero: SmallVec::new(),
        negative: None,
        carry: None,
        compared: SmallVec::new(),
    };
    let mut live = Vec::new();
    walk(code, &unknown, |block, insts, state| {
        if insts.iter().any(|inst| matches!(Opcode::of(inst), Cp | Cpi)) {
            liveness::live_at(insts, live_out[block], &mut live);
        }
        reuse(insts, state, &live);
    });
    let live_out = liveness::live_out(code);
    for &block in &code.order {
        let insts = &mut code.blocks[block].insts;
        shorten(cpu, insts, live_out[block], &mut live);
        combine::sweep(insts, live_out[block]);
    }
    live_out
}

fn reuse(insts: &mut Vec<Inst>, state: &mut State, live: &[RegSet]) {
    let (mut index, mut kept) = (0, 0);
    while index < insts.len() {
        if !matches!(Opcode::of(&insts[index]), Cp | Cpi) {
            if let Some(by_flag) = from_flags(state, &insts[index]) {
                insts[kept] = by_flag;
            } else if kept != index {
                insts[kept] = insts[index];
            }
            state.run(&insts[kept]);
            (index, kept) = (index + 1, kept + 1);
            continue;
        }
        let comparison = state.comparison(&insts[index..]);
        let end = index + comparison.len().max(1);
        let is_zero_test = || {
            comparison.iter().all(|(value, other)| *other == Ok(Number::ZERO) && state.zero.contains(value))
                && state.zero.iter().all(|value| comparison.iter().any(|side| side.0 == *value))
                && !live[end].meets(ALL_FLAGS - flags(flag::Z))
        };
        if comparison.is_empty() || comparison != state.compared && !is_zero_test() {
            insts.copy_within(index..end, kept);
            insts[kept..][..end - index].iter().for_each(|inst| state.run(inst));
            kept += end - index;
            state.compared = comparison;
        }
        index = end;
    }
    insts.truncate(kept);
}

/// A test of a flag in place of a test of a register's bit, if one holds that bit.
fn from_flags(state: &State, inst: &Inst) -> Option<Inst> {
    let (opcode, test) = match Opcode::of(inst) {
        BranchBit => (Branch, BitTest(inst.cond)),
        MoveIfBit => (MoveIf, BitTest(inst.aux as u8)),
        LoadIfBit => (LoadIf, BitTest(inst.aux as u8)),
        _ => return None,
    };
    let bit = (state.values[inst.regs[inst.form.operands.len() - 1]], test.bit());
    let flag = match () {
        _ if state.carry == Some(bit) => BitTest::LOWER,
        _ if state.negative.map(|value| (value, 7)) == Some(bit) => BitTest::MINUS,
        _ => return None,
    };
    let (mut inst, test) = (*inst, flag.inverted_if(!test.is_set()).0);
    inst.form = opcode.form();
    Some(if opcode == Branch { inst.with_cond(test) } else { inst.with_aux(test.into()) })
}

/// Uses the fact that what is compared is dead afterwards, or is a pair that SBIW takes.
fn shorten(cpu: &Cpu, insts: &mut Vec<Inst>, live_out: RegSet, live: &mut Vec<RegSet>) {
    if !insts.iter().any(|inst| Opcode::of(inst) == Cpc) {
        return;
    }
    liveness::live_at(insts, live_out, live);
    let mut kept = 0;
    for index in 0..insts.len() {
        let (mut inst, after) = (insts[index], live[index + 1]);
        let [high, other, ..] = inst.regs;
        if Opcode::of(&inst) == Cpc && kept > 0 {
            if let Some(both) = compare_pair(cpu, &insts[kept - 1], &inst, after) {
                (inst, kept) = (both, kept - 1);
            } else if UPPER.has(high) && !after.has(high) {
                let writer = insts[..kept].iter().rev().take(4).find(|inst| Effects::of(inst).writes.has(other));
                if let Some(load) = writer.filter(|&load| Opcode::of(load) == Ldi) {
                    inst = Sbci.with_immediate_of(load, &inst, &[high, high]);
                }
            }
        }
        insts[kept] = inst;
        kept += 1;
    }
    insts.truncate(kept);
}

/// One instruction for the comparison of two bytes with a small number.
fn compare_pair(cpu: &Cpu, first: &Inst, second: &Inst, live: RegSet) -> Option<Inst> {
    let (low, high) = (first.regs[0], second.regs[0]);
    let number = match Opcode::of(first) {
        _ if second.regs[1] != cpu.zero || [low, high].contains(&cpu.zero) => return None,
        Cp if first.regs[1] == cpu.zero => 0,
        Cpi if first.address.anchor == Anchor::None && first.imm < 64 => first.imm,
        _ => return None,
    };
    let dead = [(low, high), (high, low)].into_iter().find(|pair| !live.has(pair.0));
    if let Some((dead, other)) = dead.filter(|_| number == 0 && !live.meets(ALL_FLAGS - flags(flag::Z))) {
        return Some(first.derive(Or.form(), &[dead, dead, other]));
    }
    let may_change = number == 0 || !live.has(low) && !live.has(high);
    (cpu.has(Features::ADIW) && WORDS.has(low) && is_pair(low, high) && may_change)
        .then(|| first.derive(Sbiw.form(), &[low, high, low, high]).with_imm(number))
}
