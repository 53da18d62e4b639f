//! What the registers hold where blocks meet, and the moves that make each edge agree.
//!
//! A join takes over from its hottest predecessor. A loop header chooses afresh, as Braun and Hack do: what the loop uses
//! is loaded before it, and what only passes through stays as far as there is room.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::Problem;
use super::liveness::{Liveness, Point};
use super::walk::{Move, Parallel, Spot, Walker};
use crate::lir::{Block, LoopId};
use crate::mir::{Source, VReg};
use crate::target::{PReg, RegSet};

#[derive(Clone, Copy, Default)]
pub(super) struct LoopFacts {
    pub start: Point,
    pub end: Point,
    pressure: [u32; 2],
    clobbers: RegSet,
    /// Clobbered on most trips.
    often_clobbered: RegSet,
}

impl LoopFacts {
    pub fn gather(problem: &Problem, live: &Liveness) -> SecondaryMap<LoopId, Self> {
        let cfg = problem.cfg;
        let mut loops = SecondaryMap::<LoopId, Self>::new();
        let mut add = |id: LoopId, part: Option<Self>, often: bool| {
            let (all, part) = (&mut loops[id], part.unwrap_or_default());
            all.pressure = [0, 1].map(|bank| all.pressure[bank].max(part.pressure[bank]));
            all.clobbers |= part.clobbers;
            all.often_clobbered |= if often { part.often_clobbered } else { RegSet::EMPTY };
            (all.start, all.end) =
                (live.blocks[cfg.loops[id].header].start, live.blocks[cfg.order[cfg.loops[id].end as usize - 1]].end);
            *all
        };
        let is_often = |id: LoopId, block: Block| cfg.frequency[block] >= 0.4 * cfg.frequency[cfg.loops[id].header];
        for (&block, id) in cfg.order.iter().filter_map(|block| Some((block, cfg.loop_of[*block]?))) {
            let (pressure, clobbers) = (live.blocks[block].pressure, live.blocks[block].clobbers);
            add(
                id,
                Some(Self { pressure, clobbers, often_clobbered: clobbers, ..Self::default() }),
                is_often(id, block),
            );
        }
        for (id, data) in &cfg.loops {
            let inner = add(id, None, false);
            data.parent.map(|parent| add(parent, Some(inner), is_often(parent, data.header)));
        }
        loops
    }
}

/// A value that a block starts with, and the register that it comes from on the hottest edge, if any.
type Arrival = (VReg, Option<PReg>);

impl Walker<'_> {
    /// Sets up the registers at the start of the current block.
    pub fn enter(&mut self) {
        let (func, cfg, block) = (self.problem.func, self.problem.cfg, self.block);
        let earlier = || cfg.preds[block].iter().copied().filter(|&pred| cfg.place[pred] < cfg.place[block]);
        let Some(hottest) = earlier().max_by(|&a, &b| cfg.frequency[a].total_cmp(&cfg.frequency[b])) else { return };
        self.live.live_in(block).iter().for_each(|value| self.marks[value.index()] = block.as_u32());
        let lands = func.blocks[hottest].unwinds && func.blocks[hottest].succs[1] == block;
        let state = &self.out.blocks[hottest];
        let mut held = SmallVec::<[(PReg, VReg); 32]>::from_slice(self.out.held(if lands {
            &state.unwinding
        } else {
            &state.exit
        }));
        let params = &func.blocks[block].params;
        let reg_of = |held: &[(PReg, VReg)], value: VReg, home: PReg| {
            held.iter().filter(|entry| entry.1 == value).map(|entry| entry.0).max_by_key(|&reg| reg == home)
        };
        let mut arrivals: Vec<Arrival> = params
            .iter()
            .zip(&func.blocks[hottest].args)
            .map(|(&param, &arg)| (param, reg_of(&held, arg, self.plan.home(param))))
            .collect();
        arrivals.retain(|&(param, _)| !self.live.uses(param).is_empty());
        held.retain(|&mut (_, value)| self.marks[value.index()] == block.as_u32());
        if cfg.preds[block].len() == 1 && params.is_empty() {
            return held.into_iter().for_each(|(reg, value)| self.hold(reg, value));
        }
        if let Some(id) = cfg.header_of(block) {
            arrivals.extend(
                self.live.live_in(block).iter().map(|&value| (value, reg_of(&held, value, self.plan.home(value)))),
            );
            self.enter_loop(id, arrivals);
        } else {
            // A value that another likely way in lacks would be reloaded there, perhaps for nothing.
            let mut others = earlier()
                .filter(|&pred| pred != hottest && cfg.frequency[pred] >= 0.3 * cfg.frequency[hottest])
                .take(8)
                .peekable();
            let (others, loop_end): (SmallVec<[Block; 8]>, _) =
                (others.by_ref().collect(), cfg.loop_of[block].map(|id| self.loops[id]));
            for &(reg, value) in
                held.iter().filter(|&&(reg, value)| reg_of(&held, value, self.plan.home(value)) == Some(reg))
            {
                let everywhere = others
                    .iter()
                    .all(|&pred| self.out.held(&self.out.blocks[pred].exit).iter().any(|entry| entry.1 == value));
                let loop_wants = loop_end.is_some_and(|facts| {
                    self.plan.home(value) == reg && !facts.often_clobbered.has(reg) && self.is_used_in(value, facts)
                });
                arrivals.extend((everywhere || loop_wants).then_some((value, Some(reg))));
            }
            // So would a parameter without a home, which is best left in the slot that its arguments share.
            arrivals.retain(|&(value, _)| {
                let Some(index) = params
                    .iter()
                    .take(64)
                    .position(|&param| param == value)
                    .filter(|_| self.plan.home(value) == PReg::NONE)
                else {
                    return true;
                };
                let is_away = |&pred: &Block| {
                    let arg = func.blocks[pred].args[index];
                    self.problem.source(arg) == Source::Computed
                        && !self.out.held(&self.out.blocks[pred].exit).iter().any(|entry| entry.1 == arg)
                };
                self.is_used_here(value) || !earlier().take(8).any(|pred| is_away(&pred))
            });
            self.enter_join(arrivals);
            // A second copy, such as that of a pointer in a pointer register, is kept where it costs nothing.
            for &entry in
                held.iter().filter(|_| cfg.preds[block].len() <= 8 && earlier().count() == cfg.preds[block].len())
            {
                if !self.occupied.has(entry.0)
                    && earlier().all(|pred| self.out.held(&self.out.blocks[pred].exit).contains(&entry))
                {
                    self.hold(entry.0, entry.1);
                }
            }
        }
        for &param in params {
            self.out.arrives_in_slot[param.index()] =
                self.regs_of(param).is_empty() && !self.live.uses(param).is_empty();
        }
    }

    /// Whether an instruction of the current block reads `value`.
    fn is_used_here(&self, value: VReg) -> bool {
        self.live.next_use(value, self.point).is_some_and(|next| next + 1 < self.live.blocks[self.block].end)
    }

    fn is_used_in(&self, value: VReg, facts: LoopFacts) -> bool {
        self.live.next_use(value, facts.start).is_some_and(|next| next < facts.end)
    }

    /// Puts `value` in `reg` if that is a register, and free.
    fn try_hold(&mut self, value: VReg, reg: Option<PReg>) -> bool {
        let free = self.problem.regs_for(value) - self.occupied;
        reg.filter(|&reg| free.has(reg)).inspect(|&reg| self.hold(reg, value)).is_some()
    }

    fn enter_join(&mut self, mut arrivals: Vec<Arrival>) {
        let is_param = |this: &Self, value: VReg| this.live.def_block[value.index()] == Some(this.block);
        arrivals.retain(|&(value, from)| {
            let home = self.plan.home(value);
            !((is_param(self, value) || from == Some(home)) && self.try_hold(value, Some(home)))
        });
        arrivals.retain(|&(value, from)| !self.try_hold(value, from));
        for (value, from) in arrivals {
            if (from.is_some() || self.is_used_here(value)) && !self.try_hold(value, Some(self.plan.home(value))) {
                self.try_hold(value, self.best_free(value, self.problem.regs_for(value) - self.occupied));
            }
        }
    }

    fn enter_loop(&mut self, id: LoopId, arrivals: Vec<Arrival>) {
        let facts = self.loops[id];
        let is_param = |value: VReg| self.live.def_block[value.index()] == Some(self.block);
        let (mut used, passing): (Vec<Arrival>, Vec<Arrival>) =
            arrivals.into_iter().partition(|&(value, _)| is_param(value) || self.is_used_in(value, facts));
        let mut room = [0, 1].map(|bank| {
            let regs: RegSet = self.problem.desc.banks[bank].order.iter().copied().collect();
            let passing = passing.iter().filter(|&&(value, _)| self.problem.bank(value) == bank).count();
            ((regs & self.problem.allocatable).len() + passing) as i64 - i64::from(facts.pressure[bank])
        });
        // Where far more is live than fits, a value that waits for its first use behind half the file would be evicted
        // before it, and so be loaded and stored on every trip for nothing.
        let files = self.problem.desc.banks.each_ref().map(|bank| bank.order.len() as i64);
        if (0..2).any(|bank| -room[bank] >= files[bank]) {
            used.sort_by_cached_key(|&(value, _)| self.distance(value));
            let mut ahead = [0; 2];
            used.retain(|&(value, _)| {
                let bank = self.problem.bank(value);
                ahead[bank] += 1;
                -room[bank] < files[bank] || 2 * ahead[bank] <= files[bank] + 1
            });
        }
        used.retain(|&(value, _)| {
            // What a call in the loop destroys before it is used would be loaded for nothing.
            let (home, first_use) =
                (self.plan.home(value), self.live.next_use(value, facts.start).unwrap_or(facts.end).min(facts.end));
            let wasted =
                facts.often_clobbered.has(home) && self.plan.busy.between(facts.start, first_use).clobbered.has(home);
            !wasted && !self.try_hold(value, Some(home))
        });
        let planned = self.plan.busy.between(facts.start, facts.end).homes;
        used.sort_by_cached_key(|&(value, _)| {
            (matches!(self.problem.source(value), Source::Constant(_)), self.distance(value))
        });
        for (value, from) in used {
            let free = self.problem.regs_for(value) - self.occupied - facts.often_clobbered;
            let is_constant = matches!(self.problem.source(value), Source::Constant(_));
            let calm = if room[self.problem.bank(value)] >= 0 && !is_constant {
                free.prefer(RegSet::ALL - planned)
            } else {
                free - planned
            };
            if room[self.problem.bank(value)] < 0 {
                continue;
            }
            let calm = if is_constant { calm & self.out.written } else { calm };
            self.try_hold(value, from.filter(|&reg| calm.has(reg)).or_else(|| self.best_free(value, calm)));
        }
        let mut passing: Vec<(VReg, PReg)> =
            passing.into_iter().filter_map(|(value, from)| Some((value, from?))).collect();
        passing.sort_by_cached_key(|&(value, _)| (self.is_stored(value), self.distance(value)));
        for (value, from) in passing {
            let (bank, home) = (self.problem.bank(value), self.plan.home(value));
            let calm = self.problem.regs_for(value) - self.occupied - facts.clobbers - planned;
            let reg =
                Some(home).filter(|&home| !facts.clobbers.has(home) && home != PReg::NONE && !self.occupied.has(home));
            let reg = reg
                .or(calm.has(from).then_some(from))
                .or_else(|| self.best_free(value, calm).filter(|_| !self.is_stored(value)));
            if room[bank] > 0 && self.try_hold(value, reg) {
                room[bank] -= 1;
            }
        }
    }

    /// Makes the moves from the end of `block` to the start of its successor, once both are known.
    pub fn leave(&mut self, block: Block) {
        let (func, cfg) = (self.problem.func, self.problem.cfg);
        let [succ] = func.blocks[block].succs[..] else { return };
        let (args, params) = (&func.blocks[block].args, &func.blocks[succ].params);
        if cfg.preds[succ].len() == 1 && params.is_empty() {
            return;
        }
        self.block = block;
        let (exit, entry) = (self.out.blocks[block].exit.clone(), self.out.blocks[succ].entry.clone());
        for index in exit {
            let (reg, value) = self.out.held[index as usize];
            self.hold(reg, value);
        }
        (0..).zip(params).for_each(|(index, param)| self.marks[param.index()] = index);
        let (start, mut keep) = (self.out.moves.len() as u32, RegSet::EMPTY);
        for index in entry {
            let (reg, wanted) = self.out.held[index as usize];
            let is_param = self.live.def_block[wanted.index()] == Some(succ);
            let value = if is_param { args[self.marks[wanted.index()] as usize] } else { wanted };
            keep |= reg.set();
            if !self.regs_of(value).has(reg) {
                let from = self.fetch(value, Spot::Reg(reg));
                self.out.moves.push(Move { value, from, to: Spot::Reg(reg) });
            }
        }
        for (&value, &param) in args.iter().zip(params) {
            if self.out.arrives_in_slot[param.index()] {
                // In the same web the slot is the same, and if the value is there anyway nothing need move.
                let shares = self.plan.web(value) == self.plan.web(param) && self.out.arrives_in_slot[value.index()];
                let from = if shares { Spot::Away(value) } else { self.fetch(value, Spot::Away(param)) };
                self.out.moves.push(Move { value, from, to: Spot::Away(param) });
            }
        }
        self.out.blocks[block].leaving = Parallel { moves: start..self.out.moves.len() as u32, keep };
        self.release(self.occupied);
    }
}
