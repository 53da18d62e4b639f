//! Follows what each register holds. A copy or a constant that changes nothing is dropped, and an operand is read from
//! where its value first was, so that the copy in between may die.

use avr_parts::Features;
use cranelift_entity::SecondaryMap;
use spillc_codegen::lir::Block;
use spillc_codegen::mir::{Anchor, Code, Inst};
use spillc_codegen::target::{PReg, RegSet};

use crate::cpu::Cpu;
use crate::isa::Opcode::{self, *};
use crate::regs::UPPER;

/// Equal numbers stand for equal bytes. Those below 256 are constants, and each other names the register that first
/// held it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number(u32);

impl Number {
    pub const ZERO: Self = Self(0);

    pub fn constant(self) -> Option<u8> {
        self.0.try_into().ok()
    }

    fn first_holder(self) -> PReg {
        PReg(self.0 as u8 & 31)
    }
}

#[derive(Clone)]
pub struct Values {
    regs: [Number; 32],
    next: u32,
}

impl std::ops::Index<PReg> for Values {
    type Output = Number;

    fn index(&self, reg: PReg) -> &Number {
        &self.regs[reg.index()]
    }
}

impl Values {
    /// Nothing is known, except that wherever the zero register is read it is zero.
    pub fn new(cpu: &Cpu) -> Self {
        let mut regs = std::array::from_fn(|reg| Number(256 + reg as u32));
        regs[cpu.zero.index()] = Number::ZERO;
        Self { regs, next: 512 }
    }

    /// What `inst` puts in its first register, if that is known.
    fn result(&self, inst: &Inst) -> Option<Number> {
        match Opcode::of(inst) {
            Mov => Some(self[inst.regs[1]]),
            Ldi if inst.address.anchor == Anchor::None => Some(Number(inst.imm as u32)),
            Clr => Some(Number::ZERO),
            _ => None,
        }
    }

    pub fn run(&mut self, inst: &Inst, writes: RegSet) {
        let [first, second, third, fourth, ..] = inst.regs;
        if let Some(result) = self.result(inst) {
            self.regs[first.index()] = result;
        } else if Opcode::of(inst) == Movw {
            (self.regs[first.index()], self.regs[second.index()]) = (self[third], self[fourth]);
        } else {
            for reg in (writes & RegSet::range(0, 31)).iter() {
                self.regs[reg.index()] = Number(self.next + u32::from(reg.0));
            }
            self.next += 32;
        }
    }

    /// The register that first held what `reg` holds, if it still does.
    fn source(&self, cpu: &Cpu, reg: PReg) -> PReg {
        let first = if self[reg].constant().is_some() { reg } else { self[reg].first_holder() };
        if self[first] == self[reg] && first != cpu.zero { first } else { reg }
    }
}

/// How many edges lead to each block, counting the call as one.
pub fn predecessor_counts(code: &Code) -> SecondaryMap<Block, u32> {
    let mut counts = SecondaryMap::with_capacity(code.blocks.len());
    counts[code.order[0]] = 1;
    code.order.iter().flat_map(|&block| &code.blocks[block].succs).for_each(|&succ| counts[succ] += 1);
    counts
}

/// Visits every block with the state in which its only predecessor ended, or else with `unknown`.
pub fn walk<S: Clone>(code: &mut Code, unknown: &S, mut visit: impl FnMut(Block, &mut Vec<Inst>, &mut S)) {
    let counts = predecessor_counts(code);
    let mut visited = SecondaryMap::<Block, bool>::with_capacity(code.blocks.len());
    let mut stack = Vec::new();
    for &root in &code.order {
        stack.push((root, unknown.clone()));
        while let Some((block, mut state)) = stack.pop() {
            if std::mem::replace(&mut visited[block], true) {
                continue;
            }
            let data = &mut code.blocks[block];
            visit(block, &mut data.insts, &mut state);
            if !data.unwinds {
                stack.extend(data.succs.iter().filter(|&&succ| counts[succ] == 1).map(|&succ| (succ, state.clone())));
            }
        }
    }
}

pub fn run(cpu: &Cpu, code: &mut Code) {
    walk(code, &Values::new(cpu), |_, insts, values| {
        let mut kept = 0usize;
        for index in 0..insts.len() {
            let mut inst = insts[index];
            let is_copy = matches!(Opcode::of(&inst), Mov | Ldi);
            if is_copy && values.result(&inst) == Some(values[inst.regs[0]]) {
                continue;
            }
            simplify(cpu, values, &mut inst);
            values.run(&inst, inst.writes());
            match kept.checked_sub(1).and_then(|last| constant_pair(cpu, values, &insts[last], &inst)) {
                Some(copy) => insts[kept - 1] = copy,
                None => (insts[kept], kept) = (inst, kept + 1),
            }
        }
        insts.truncate(kept);
    });
}

fn simplify(cpu: &Cpu, values: &Values, inst: &mut Inst) {
    let opcode = Opcode::of(inst);
    let sources = match opcode {
        Add | Adc | Sub | Sbc | And | Or | Eor => 2..3,
        Cp | Cpc | Mul => 0..2,
        Sts | Out | Bst | BranchBit => 0..1,
        _ => 0..0,
    };
    for reg in &mut inst.regs[sources] {
        *reg = values.source(cpu, *reg);
    }
    let first = inst.regs[0];
    let (immediate, regs, source): (_, &[_], _) = match opcode {
        Sub => (Subi, &[first, first], 2),
        Sbc => (Sbci, &[first, first], 2),
        And => (Andi, &[first, first], 2),
        Or => (Ori, &[first, first], 2),
        Mov => (Ldi, &[first], 1),
        _ => return,
    };
    // A copy of a constant may be half of a MOVW, so only the zero register is done without.
    let source = inst.regs[source];
    if let Some(bits) = values[source].constant().filter(|_| UPPER.has(first) && (opcode != Mov || source == cpu.zero))
    {
        *inst = inst.derive(immediate.form(), regs).with_imm(bits.into());
    }
}

/// One MOVW for two instructions that have just put constants in a pair, if another pair holds the same.
fn constant_pair(cpu: &Cpu, values: &Values, first: &Inst, second: &Inst) -> Option<Inst> {
    let is_constant = |inst: &Inst| matches!(Opcode::of(inst), Mov | Ldi) && values[inst.regs[0]].constant().is_some();
    if !is_constant(second)
        || !is_constant(first)
        || first.regs[0].0 ^ second.regs[0].0 != 1
        || !cpu.has(Features::MOVW)
    {
        return None;
    }
    let low = first.regs[0].min(second.regs[0]);
    let holds =
        |&other: &PReg| other != low && values[other] == values[low] && values[other.next()] == values[low.next()];
    let source = (2..32).step_by(2).map(PReg).find(holds)?;
    Some(first.derive(Movw.form(), &[low, low.next(), source, source.next()]))
}
