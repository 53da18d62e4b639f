//! The greedy choice of registers for one instruction. It may fail, and then the witness is used.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::busy::Claims;
use super::plan::EVEN;
use super::walk::{Spot, Walker};
use super::witness::Picks;
use crate::mir::{Operand, Role, Source, VReg};
use crate::target::{PReg, RegSet};

/// Further than any use in the same loop.
const OUTSIDE_LOOP: u32 = 1 << 22;

/// A few instructions, in points.
const RECENT: u32 = 12;

/// The choices made so far.
struct Choice<'o> {
    operands: &'o [Operand],
    dies: &'o [bool],
    picks: Picks,
    /// For each use, the def that is tied to it.
    tied: SmallVec<[Option<u8>; 8]>,
    read: RegSet,
    written: RegSet,
    /// Registers that now hold one of the uses.
    wanted: RegSet,
    /// Registers whose values the instruction ends or destroys.
    vacated: RegSet,
}

impl Walker<'_> {
    pub fn choose(&mut self, operands: &[Operand], dies: &[bool], clobbers: RegSet) -> Option<Picks> {
        let mut choice = Choice {
            operands,
            dies,
            picks: smallvec![PReg::NONE; operands.len()],
            tied: smallvec![None; operands.len()],
            read: RegSet::EMPTY,
            written: RegSet::EMPTY,
            wanted: RegSet::EMPTY,
            vacated: clobbers,
        };
        // Those with the fewest registers to choose from go first, and among the rest uses before defs.
        let mut order = SmallVec::<[(u8, u32); 8]>::new();
        let mut is_second_half = false;
        for (index, operand) in operands.iter().enumerate() {
            let constraint = operand.constraint;
            let freedom =
                (constraint.regs & self.problem.regs_for(operand.value)).len() as u8 / (1 + u8::from(constraint.pair));
            match constraint.role {
                Role::Tied(tied) => choice.tied[usize::from(tied)] = Some(index as u8),
                Role::Keep => {}
                _ if is_second_half => {}
                Role::Use => order.push((freedom, index as u32)),
                _ => order.push((if freedom == 1 { 1 } else { 64 + freedom }, index as u32)),
            }
            if constraint.role == Role::Use {
                choice.wanted |= self.regs_of(operand.value);
                choice.vacated |= if dies[index] { self.regs_of(operand.value) } else { RegSet::EMPTY };
            }
            is_second_half = constraint.pair && !matches!(constraint.role, Role::Tied(_));
        }
        if !order.is_sorted() {
            order.sort_unstable();
        }
        for index in order.into_iter().map(|(_, index)| index as usize) {
            if operands[index].constraint.pair {
                let low = self.choose_pair(&choice, index)?;
                choice.take(index, low);
                choice.take(index + 1, low.next());
            } else if let Some(reserved) = self.problem.pinned_in_place(operands, index) {
                choice.picks[index] = reserved;
            } else if !self.stays_in_slot(&choice, index) {
                let reg = self.choose_single(&choice, index)?;
                choice.take(index, reg);
                let resident = choice.tied[index].map_or(index, usize::from);
                self.chosen = Some((operands[resident].value, reg));
            }
        }
        Some(choice.picks)
    }

    fn stays_in_slot(&self, choice: &Choice, index: usize) -> bool {
        let Operand { value, constraint } = choice.operands[index];
        let used_again_soon = || {
            let home = self.plan.home(value);
            !choice.dies[index] && home != PReg::NONE && !self.occupied.has(home)
        };
        constraint.or_slot
            && self.regs_of(value).is_empty()
            && matches!(self.problem.source(value), Source::Computed | Source::Slot(_))
            && choice.tied[index].is_none()
            && choice.operands.iter().filter(|other| other.value == value).count() == 1
            && !used_again_soon()
    }

    /// The registers that operand `index` can take, given the choices so far.
    fn candidates(&self, choice: &Choice, index: usize) -> RegSet {
        let Operand { value, constraint } = choice.operands[index];
        let mut regs = constraint.regs & self.problem.regs_for(value);
        match constraint.role {
            Role::Def => return regs - choice.written,
            Role::EarlyDef => return regs - choice.written - choice.read,
            _ => {}
        }
        if let Some(def) = choice.tied[index] {
            regs &= self.problem.regs_for(choice.operands[usize::from(def)].value) - choice.written;
        }
        // Two uses of one value can share a register, unless one is half of a pair that is written as it is read.
        let steps = |index: usize| {
            choice.tied[index].is_some()
                && (choice.operands[index].constraint.pair || index > 0 && choice.operands[index - 1].constraint.pair)
        };
        let mut taken = choice.read;
        if regs.meets(taken) && !steps(index) {
            let mut refused = RegSet::EMPTY;
            for (other, (operand, &reg)) in choice.operands.iter().zip(&choice.picks).enumerate() {
                if operand.value == value && operand.constraint.role == Role::Use && choice.read.has(reg) {
                    taken -= reg.set();
                    refused |= if steps(other) { reg.set() } else { RegSet::EMPTY };
                }
            }
            taken |= refused;
        }
        regs - taken
    }

    fn choose_single(&self, choice: &Choice, index: usize) -> Option<PReg> {
        let (value, candidates) = (choice.operands[index].value, self.candidates(choice, index));
        if candidates.len() <= 1 {
            return candidates.first();
        }
        let empty = RegSet::ALL - self.occupied;
        match (choice.operands[index].constraint.role, choice.tied[index]) {
            (Role::Def, _) => {
                // A use that was loaded just now and lives on is as worth keeping as any other value.
                let kept = (0..choice.picks.len())
                    .filter(|&other| !choice.dies[other] && choice.read.has(choice.picks[other]));
                let kept: RegSet = kept.map(|other| choice.picks[other]).collect();
                Some(self.room_for(value, candidates, (empty | choice.vacated | choice.read) - kept, kept))
            }
            (Role::EarlyDef, _) => {
                Some(self.room_for(value, candidates, empty | (choice.vacated - choice.wanted), choice.wanted))
            }
            (_, None) => {
                let in_place = candidates & (self.regs_of(value) | choice.read);
                in_place
                    .prefer(RegSet::ALL - choice.written)
                    .first()
                    .or_else(|| Some(self.room_for(value, candidates, empty, choice.wanted)))
            }
            (_, Some(def)) => {
                let (def, copies) = (choice.operands[usize::from(def)].value, self.regs_of(value));
                let (in_place, home) = (candidates & (copies | choice.read), self.plan.home(def));
                if in_place.has(home) {
                    Some(home)
                } else if !in_place.is_empty() && (choice.dies[index] || copies.len() > 1) {
                    let own_home = self.plan.home(value);
                    in_place.iter().find(|&reg| reg != own_home).or(in_place.first())
                } else {
                    Some(self.room_for(def, candidates, empty - choice.read, choice.wanted - copies))
                }
            }
        }
    }

    fn choose_pair(&self, choice: &Choice, index: usize) -> Option<PReg> {
        let cost = |index: usize, reg: PReg| {
            let Operand { value, constraint } = choice.operands[index];
            let resident = choice.tied[index].map_or(value, |def| choice.operands[usize::from(def)].value);
            let in_place = constraint.role == Role::Use && (self.regs_of(value) | choice.read).has(reg);
            let displaces = self.occupied.has(reg)
                && if in_place {
                    choice.tied[index].is_some() && !choice.dies[index]
                } else {
                    constraint.role != Role::Def || !choice.vacated.has(reg)
                };
            let mut cost = if in_place || constraint.is_def() { 0 } else { 64 };
            if displaces {
                let holder = self.holder[reg.index()];
                let nearness = self.distance(holder).leading_zeros();
                cost += nearness
                    + if self.regs_of(holder).len() > 1 { 16 + 16 * u32::from(!self.is_spare_copy(reg)) } else { 96 }
                    + 64 * u32::from(choice.wanted.has(reg));
            }
            if self.plan.home(resident) != reg {
                cost +=
                    24 + 8 * u32::from(!in_place && self.plan.busy.between(self.point, self.point + 4).homes.has(reg));
            }
            cost + if self.out.written.has(reg) { 0 } else { 100 }
        };
        let pairs = self.candidates(choice, index).pairs_with(self.candidates(choice, index + 1));
        let [low, high] = [index, index + 1].map(|index| choice.operands[index]);
        if low.constraint.role == Role::Use
            && choice.tied[index].is_none()
            && let Some(in_place) = (pairs & self.regs_of(low.value)).pairs_with(self.regs_of(high.value)).first()
        {
            return Some(in_place);
        }
        let order = self.problem.desc.banks[self.problem.bank(low.value)].order.iter().copied();
        order.filter(|&reg| pairs.has(reg)).min_by_key(|&reg| cost(index, reg) + cost(index + 1, reg.next()))
    }

    /// One of `candidates` for `value` to live in: its home, a `free` one, or one whose value can best be done without.
    fn room_for(&self, value: VReg, candidates: RegSet, free: RegSet, spared: RegSet) -> PReg {
        let home = self.plan.home(value);
        if candidates.has(home)
            && (free.has(home) || !spared.has(home) && self.occupied.has(home) && self.gives_way(home, value))
        {
            return home;
        }
        let candidates = match self.problem.source(value) {
            Source::Constant(constant) => {
                let direct = self.problem.target.constant_regs(self.problem.func.vregs[value].ty, constant);
                candidates.prefer(direct - spared)
            }
            _ => candidates,
        };
        self.best_free(value, candidates & free).unwrap_or_else(|| self.victim(candidates.prefer(RegSet::ALL - spared)))
    }

    /// Whether what is in the home of `value` should leave for it.
    fn gives_way(&self, home: PReg, value: VReg) -> bool {
        let squatter = self.holder[home.index()];
        let lasts = || {
            self.live.range_end(value, self.point + 1) >= self.live.blocks[self.block].end
                || !self.claims_ahead(value).clobbered.is_empty()
        };
        self.is_spare_copy(home) || self.doomed(squatter).has(home) || self.plan.home(squatter) != home && lasts()
    }

    /// The registers that this block destroys before it next reads `value`.
    pub fn doomed(&self, value: VReg) -> RegSet {
        let facts = &self.live.blocks[self.block];
        if facts.clobbers.is_empty() {
            return RegSet::EMPTY;
        }
        let next = self.live.next_use(value, self.point).map_or(facts.end, |next| next.min(facts.end));
        self.plan.busy.between(self.point + 1, next).clobbered
    }

    /// What the plan says of the registers while `value` goes on living.
    pub fn claims_ahead(&self, value: VReg) -> Claims {
        let end =
            if self.live.def_block[value.index()].is_some() { self.live.range_end(value, self.point + 1) } else { 0 };
        self.plan.busy.between(self.point + 1, end.max(self.point + 2))
    }

    /// The register of `free` from which `value` is least likely to be driven out.
    pub fn best_free(&self, value: VReg, mut free: RegSet) -> Option<PReg> {
        if free.len() > 1 {
            let ahead = self.claims_ahead(value);
            if let Source::Constant(constant) = self.problem.source(value) {
                free = free.prefer(self.problem.target.constant_regs(self.problem.func.vregs[value].ty, constant));
            }
            free =
                free.prefer(self.out.written).prefer(RegSet::ALL - ahead.homes).prefer(RegSet::ALL - ahead.clobbered);
            free = free.prefer(self.plan.leaning(value));
            if let Some(partner) = self.plan.partner(value).filter(|_| self.problem.desc.copies_pairs) {
                let beside =
                    |regs: RegSet| if partner.above { RegSet(regs.0 >> 1) & EVEN } else { RegSet(regs.0 << 1) - EVEN };
                free = free.prefer(beside(self.whereabouts(partner.web))).prefer(beside(free));
            }
        }
        self.problem.desc.banks[self.problem.bank(value)].order.iter().copied().find(|&reg| free.has(reg))
    }

    /// The registers that hold a value of `web`, or are about to.
    fn whereabouts(&self, web: VReg) -> RegSet {
        let held = self.occupied.iter().filter(|reg| self.plan.web(self.holder[reg.index()]) == web);
        let coming = self.out.moves[self.moved..].iter().rev().take(32).filter_map(|mv| match mv.to {
            Spot::Reg(to) if self.plan.web(mv.value) == web => Some(to),
            _ => None,
        });
        let chosen = self.chosen.filter(|chosen| self.plan.web(chosen.0) == web).map(|chosen| chosen.1);
        held.chain(coming).chain(chosen).collect()
    }

    /// Whether another register holds the same value, and will do as well: a copy that an instruction just asked for is
    /// likely to be asked for again.
    fn is_spare_copy(&self, reg: PReg) -> bool {
        let value = self.holder[reg.index()];
        let is_hot = || {
            self.last_read[reg.index()] + RECENT >= self.point
                && self.live.next_use(value, self.point + 1).is_some_and(|next| next <= self.point + RECENT)
        };
        let others = self.regs_of(value) - reg.set();
        others.iter().any(|other| self.last_read[other.index()] >= self.last_read[reg.index()])
            || !others.is_empty() && !is_hot()
    }

    /// The register of `among` whose loss costs least.
    pub fn victim(&self, among: RegSet) -> PReg {
        let dispensability = |&reg: &PReg| {
            let value = self.holder[reg.index()];
            match self.problem.source(value) {
                _ if !self.occupied.has(reg) => 0,
                _ if self.is_spare_copy(reg) => u64::MAX - u64::from(self.plan.home(value) == reg),
                Source::Constant(_) | Source::Pinned(_) => 4 * u64::from(self.distance(value)) + 8,
                _ => u64::from(self.distance(value)) * (2 + u64::from(self.is_stored(value))) / 2,
            }
        };
        among.iter().max_by_key(dispensability).expect("there is a register to choose")
    }

    /// How far off the next use of `value` is, going round the loops that the walk is in.
    pub fn distance(&self, value: VReg) -> u32 {
        let (cfg, after) = (self.problem.cfg, self.point + 1);
        let next = self.live.next_use(value, after);
        let mut penalty = 0;
        for id in std::iter::successors(cfg.loop_of[self.block], |&id| cfg.loops[id].parent).take(4) {
            let (start, end) = (self.loops[id].start, self.loops[id].end);
            if next.is_some_and(|next| next < end) {
                break;
            }
            if let Some(earlier) = self.live.next_use(value, start).filter(|&earlier| earlier < after)
                && self.live.def_block[value.index()].is_some_and(|defined| !cfg.contains(id, defined))
            {
                return penalty + (end - self.point) + (earlier - start);
            }
            penalty += OUTSIDE_LOOP;
        }
        penalty + next.map_or(OUTSIDE_LOOP, |next| next - self.point)
    }
}

impl Choice<'_> {
    fn take(&mut self, index: usize, reg: PReg) {
        let role = self.operands[index].constraint.role;
        self.picks[index] = reg;
        if let Some(def) = self.tied[index] {
            self.picks[usize::from(def)] = reg;
        }
        self.read |= if role == Role::Def { RegSet::EMPTY } else { reg.set() };
        self.written |= if role == Role::Use && self.tied[index].is_none() { RegSet::EMPTY } else { reg.set() };
    }
}
