//! The forward walk: keeps track of which registers hold which values, and brings each instruction's operands together.
//!
//! Evicting a value only forgets it. Whether and where it is stored is decided later, from the reloads.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::Problem;
use super::blocks::LoopFacts;
use super::liveness::{Liveness, Point, use_point};
use super::plan::{EVEN, Plan};
use super::witness::Picks;
use crate::lir::{Block, Constant, LoopId};
use crate::mir::{Kind, LAZY, Operand, Role, Source, VInst, VReg};
use crate::target::{PReg, RegSet};

/// How many values stay in registers under [`Stress::registers`](crate::Stress::registers).
const STRESSED: usize = 2;

/// Where an operand was put. Commuting may have exchanged its value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub value: VReg,
    /// [`PReg::NONE`] if it stayed in memory.
    pub reg: PReg,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spot {
    Reg(PReg),
    /// Where this value is when it is in no register: its slot, or its source.
    Away(VReg),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub value: VReg,
    pub from: Spot,
    pub to: Spot,
}

/// Moves that happen all at once, while the registers in `keep` hold something that must not be lost.
#[derive(Clone, Debug, Default)]
pub(super) struct Parallel {
    pub moves: Range<u32>,
    pub keep: RegSet,
}

#[derive(Clone, Debug, Default)]
pub(super) struct BlockState {
    /// Runs of [`Walked::held`].
    pub entry: Range<u32>,
    pub exit: Range<u32>,
    /// What its landing pad finds, if it has one.
    pub unwinding: Range<u32>,
    /// The moves on the edge to its only successor.
    pub leaving: Parallel,
}

#[derive(Default)]
pub(super) struct Walked {
    pub places: Vec<Place>,
    /// The moves before each instruction.
    pub before: Vec<Parallel>,
    pub moves: Vec<Move>,
    pub blocks: SecondaryMap<Block, BlockState>,
    pub held: Vec<(PReg, VReg)>,
    /// For each value that is read from its slot, a block that dominates all those reads.
    pub reloaded: Vec<Option<Block>>,
    /// The parameters that arrive in their slots.
    pub arrives_in_slot: Vec<bool>,
    pub written: RegSet,
}

impl Walked {
    pub fn held(&self, run: &Range<u32>) -> &[(PReg, VReg)] {
        &self.held[run.start as usize..run.end as usize]
    }
}

pub(super) struct Walker<'a> {
    pub problem: &'a Problem<'a>,
    pub live: &'a Liveness,
    pub plan: &'a Plan,
    pub loops: SecondaryMap<LoopId, LoopFacts>,
    pub out: Walked,
    pub holder: [VReg; 64],
    pub occupied: RegSet,
    /// When an instruction last read each register.
    pub last_read: [Point; 64],
    pub regs_of: Vec<RegSet>,
    /// The moves from this one on have been decided on, and not yet made.
    pub moved: usize,
    /// The last register that was chosen for the current instruction, and the value that it will hold.
    pub chosen: Option<(VReg, PReg)>,
    pub block: Block,
    pub point: Point,
    /// Scratch, for each value.
    pub marks: Vec<u32>,
}

pub(super) fn walk(problem: &Problem, live: &Liveness, plan: &Plan) -> Walked {
    let (func, count) = (problem.func, problem.func.vregs.len());
    let out = Walked {
        places: func.operands.iter().map(|operand| Place { value: operand.value, reg: PReg::NONE }).collect(),
        before: vec![Parallel::default(); func.insts.len()],
        reloaded: vec![None; count],
        arrives_in_slot: vec![false; count],
        written: problem.free_to_clobber | plan.used,
        moves: Vec::with_capacity(func.insts.len() / 2),
        held: Vec::with_capacity(16 * problem.cfg.order.len()),
        blocks: SecondaryMap::with_capacity(problem.cfg.order.len()),
    };
    let mut walker = Walker {
        problem,
        live,
        plan,
        loops: LoopFacts::gather(problem, live),
        out,
        holder: [VReg::default(); 64],
        occupied: RegSet::EMPTY,
        last_read: [0; 64],
        regs_of: vec![RegSet::EMPTY; count],
        moved: 0,
        chosen: None,
        block: Block::ENTRY,
        point: 0,
        marks: vec![u32::MAX; count],
    };
    for &block in &problem.cfg.order {
        (walker.block, walker.point) = (block, live.blocks[block].start);
        walker.enter();
        walker.out.blocks[block].entry = walker.snapshot();
        for (index, &inst) in func.blocks[block].insts.iter().enumerate() {
            walker.point = use_point(&live.blocks[block], index);
            if !func.insts[inst as usize].inst.form.is(&LAZY) {
                walker.instruction(inst as usize);
            }
        }
        walker.out.blocks[block].exit = walker.snapshot();
        walker.release(walker.occupied);
    }
    problem.cfg.order.iter().for_each(|&block| walker.leave(block));
    walker.out
}

impl Problem<'_> {
    /// The reserved register that a use can read in place.
    #[inline]
    pub(super) fn pinned_in_place(&self, operands: &[Operand], index: usize) -> Option<PReg> {
        let Operand { value, constraint } = operands[index];
        let Source::Pinned(reg) = self.source(value) else { return None };
        let halves = constraint.pair || index > 0 && operands[index - 1].constraint.pair;
        let tied = || operands.iter().any(|def| def.constraint.role == Role::Tied(index as u8));
        (constraint.role == Role::Use && constraint.regs.has(reg) && !halves && !tied()).then_some(reg)
    }
}

impl Walker<'_> {
    #[inline]
    pub fn hold(&mut self, reg: PReg, value: VReg) {
        self.release(reg.set());
        self.holder[reg.index()] = value;
        self.occupied |= reg.set();
        self.regs_of[value.index()] |= reg.set();
        self.out.written |= reg.set();
    }

    #[inline]
    pub fn release(&mut self, regs: RegSet) {
        for reg in (regs & self.occupied).iter() {
            self.regs_of[self.holder[reg.index()].index()] -= reg.set();
        }
        self.occupied -= regs;
    }

    #[inline]
    pub fn regs_of(&self, value: VReg) -> RegSet {
        self.regs_of[value.index()]
    }

    fn snapshot(&mut self) -> Range<u32> {
        let start = self.out.held.len() as u32;
        self.out.held.extend(self.occupied.iter().map(|reg| (reg, self.holder[reg.index()])));
        start..self.out.held.len() as u32
    }

    /// Where to get `value` from now.
    pub fn fetch(&mut self, value: VReg, to: Spot) -> Spot {
        let regs = self.regs_of(value);
        // A register of the same parity may be copied along with its neighbour.
        let alike = if let Spot::Reg(to) = to { RegSet(EVEN.0 << (to.0 % 2)) } else { regs };
        regs.prefer(alike).first().map_or_else(|| self.read_away(value), Spot::Reg)
    }

    fn read_away(&mut self, value: VReg) -> Spot {
        if self.problem.source(value) == Source::Computed {
            let (cfg, block) = (self.problem.cfg, self.block);
            let defined = self.live.def_block[value.index()].expect("a computed value has a definition");
            let common = |mut other: Block| {
                // A long way up is not worth the search; the definition always serves.
                for _ in 0..32 {
                    if cfg.dominates(other, block) {
                        return other;
                    }
                    other = cfg.idom[other];
                }
                defined
            };
            let reloaded = &mut self.out.reloaded[value.index()];
            *reloaded = Some(reloaded.map_or(block, common));
        }
        Spot::Away(value)
    }

    /// Whether losing `value` from the registers costs no store that is not paid already.
    #[inline]
    pub fn is_stored(&self, value: VReg) -> bool {
        self.problem.source(value) != Source::Computed
            || self.out.reloaded[value.index()].is_some()
            || self.out.arrives_in_slot[value.index()]
    }

    fn instruction(&mut self, index: usize) {
        let vinst = &self.problem.func.insts[index];
        let run = vinst.operands.start as usize..vinst.operands.end as usize;
        let mut operands = SmallVec::<[Operand; 8]>::from_slice(&self.problem.func.operands[run.clone()]);
        let mut dies = SmallVec::<[bool; 8]>::from_slice(&self.live.dies[run.clone()]);
        let greedy = if self.problem.config.stress.witness {
            self.release(self.occupied);
            None
        } else {
            self.commute(vinst, &mut operands, &mut dies);
            self.choose(&operands, &dies, vinst.clobbers())
        };
        self.chosen = None;
        let picks = greedy.unwrap_or_else(|| {
            operands.copy_from_slice(&self.problem.func.operands[run.clone()]);
            dies.copy_from_slice(&self.live.dies[run.clone()]);
            self.problem
                .witness(vinst)
                .unwrap_or_else(|| panic!("`{}` has no witness for {operands:?}", vinst.inst.form.name))
        });
        self.out.before[index] = self.prepare(vinst, &operands, &dies, &picks);
        for ((operand, &reg), place) in operands.iter().zip(&picks).zip(run.clone()) {
            self.out.places[place] = Place { value: operand.value, reg };
        }

        let defs: RegSet = operands
            .iter()
            .zip(&picks)
            .filter(|(operand, _)| operand.constraint.is_def())
            .map(|(_, &reg)| reg)
            .collect();
        self.release(defs | vinst.clobbers());
        for (operand, place) in operands.iter().zip(run).filter(|(operand, _)| operand.constraint.role == Role::Keep) {
            if let Spot::Reg(reg) = self.fetch(operand.value, Spot::Away(operand.value)) {
                self.out.places[place].reg = reg;
            }
        }
        for (operand, _) in operands.iter().zip(&dies).filter(|(operand, dies)| **dies && !operand.constraint.is_def())
        {
            self.release(self.regs_of(operand.value));
        }
        if vinst.inst.form.kind == Kind::Call && self.problem.func.blocks[self.block].unwinds {
            self.out.blocks[self.block].unwinding = self.snapshot();
        }
        self.out.written |= defs;
        for ((operand, &reg), _) in
            operands.iter().zip(&picks).zip(&dies).filter(|((operand, _), dies)| operand.constraint.is_def() && !**dies)
        {
            self.hold(reg, operand.value);
        }
        while self.problem.config.stress.registers && self.occupied.len() > STRESSED {
            self.release(self.victim(self.occupied).set());
        }
    }

    /// Exchanges two operands that commute if the other is the better one to overwrite.
    fn commute(&self, vinst: &VInst, operands: &mut [Operand], dies: &mut [bool]) {
        let Some((a, b)) = vinst.inst.form.commutes.map(|(a, b)| (usize::from(a), usize::from(b))) else { return };
        let Some(def) = operands.iter().find(|def| def.constraint.role == Role::Tied(a as u8)) else { return };
        let merit = |index: usize| {
            let (value, regs) =
                (operands[index].value, self.regs_of(operands[index].value) & operands[a].constraint.regs);
            match (regs.is_empty(), dies[index] || self.regs_of(value).len() > 1) {
                (false, true) => 4 + u8::from(regs.has(self.plan.home(def.value))),
                // It must be loaded anyway, unless the instruction can read it where it is.
                (true, _)
                    if self.regs_of(value).is_empty() && !matches!(self.problem.source(value), Source::Pinned(_)) =>
                {
                    3
                }
                _ => 0,
            }
        };
        if merit(b) > merit(a) {
            (operands[a].value, operands[b].value) = (operands[b].value, operands[a].value);
            dies.swap(a, b);
        }
    }

    /// Moves the uses into their registers, and whatever the instruction would destroy out of harm's way.
    fn prepare(&mut self, vinst: &VInst, operands: &[Operand], dies: &[bool], picks: &Picks) -> Parallel {
        let start = self.out.moves.len();
        let (mut read, mut loaded, mut destroyed, mut dying) =
            (RegSet::EMPTY, RegSet::EMPTY, vinst.clobbers(), RegSet::EMPTY);
        for ((operand, &reg), &dies) in operands.iter().zip(picks).zip(dies) {
            let value = operand.value;
            match operand.constraint.role {
                Role::Use if reg == PReg::NONE => drop(self.read_away(value)),
                Role::Use if self.problem.allocatable.has(reg) => {
                    if !(self.regs_of(value) | read).has(reg) {
                        let from = self.fetch(value, Spot::Reg(reg));
                        self.out.moves.push(Move { value, from, to: Spot::Reg(reg) });
                        loaded |= reg.set();
                    }
                    read |= reg.set();
                    self.last_read[reg.index()] = self.point;
                }
                Role::Use | Role::Keep => {}
                _ => destroyed |= reg.set(),
            }
            dying |= if dies && operand.constraint.role == Role::Use { self.regs_of(value) } else { RegSet::EMPTY };
        }
        for operand in operands.iter().filter(|operand| operand.constraint.role == Role::Keep) {
            dying -= self.regs_of(operand.value);
        }

        let mut threatened = (self.occupied - dying) & (loaded | destroyed);
        let mut spare = (self.problem.allocatable - (self.occupied - dying)) - read - destroyed;
        while let Some(reg) = threatened.first().filter(|_| !spare.is_empty()) {
            let value = self.holder[reg.index()];
            threatened -= self.regs_of(value);
            let survives = |mv: &Move| mv.value == value && matches!(mv.to, Spot::Reg(to) if !destroyed.has(to));
            if (self.regs_of(value) - loaded - destroyed).is_empty()
                && !self.out.moves[start..].iter().any(survives)
                && let Some(refuge) = self.refuge(value, spare, vinst.inst.form.kind == Kind::Call)
            {
                self.out.moves.push(Move { value, from: Spot::Reg(reg), to: Spot::Reg(refuge) });
                spare -= refuge.set();
            }
        }
        for index in start..self.out.moves.len() {
            if let Move { value, to: Spot::Reg(reg), .. } = self.out.moves[index] {
                self.hold(reg, value);
            }
        }
        self.moved = self.out.moves.len();
        Parallel { moves: start as u32..self.out.moves.len() as u32, keep: self.occupied }
    }

    /// A register in which a value that is about to be lost is worth keeping.
    fn refuge(&self, value: VReg, spare: RegSet, at_call: bool) -> Option<PReg> {
        let (spare, home) = ((spare & self.problem.regs_for(value)) - self.doomed(value), self.plan.home(value));
        match self.problem.source(value) {
            Source::Constant(Constant::Undef) | Source::Pinned(_) => None,
            _ if spare.has(home) => Some(home),
            Source::Constant(_) => None,
            _ if at_call && self.is_stored(value) => None,
            // A new register has to be saved, which is as dear as the spill unless that would need a frame.
            _ if self.problem.frame_cost > 0.0 => self.best_free(value, spare),
            _ if at_call => self.best_free(value, (spare & self.out.written) - self.claims_ahead(value).homes),
            _ => self.best_free(value, spare),
        }
    }
}
