//! Chooses how each access through a pointer pair reaches its byte.
//!
//! Between two instructions that need a pair's true value, the pair may be *skewed*: it may point somewhere else, as
//! long as that is known. In such a *stretch*, additions to the pair are not made where they stand. A search finds the
//! cheapest mix of displacement, post-increment, pre-decrement and explicit moves that reaches every byte and ends at the
//! true value. That one mechanism gives `ld X+` loops, fields through X, frames beyond Y+63 with neighbouring
//! adjustments merged, and everything on the reduced core, which has no displacement at all.
//!
//! A move needs no free register. It is put where the flags are dead, and otherwise saves them.

use avr_parts::Features;
use smallvec::SmallVec;
use spillc_codegen::mir::{Inst, Kind};
use spillc_codegen::target::{PReg, RegSet};
use spillc_link::Origin;

use super::liveness::{ALL_FLAGS, Effects, live_at};
use crate::cpu::Cpu;
use crate::frame::add_word;
use crate::isa::Opcode::{self, *};
use crate::isa::step;
use crate::regs::{X, Y, Z, io, pair};

/// How many ways through a stretch are kept at each access.
const BEAM: usize = 6;
/// How many of the following accesses a move tries to bring within reach too.
const LOOKAHEAD: usize = 16;

/// Whether `access` can have this displacement.
pub fn reaches(cpu: &Cpu, access: &Inst, displacement: i64) -> bool {
    let displaces = || access.regs[1] != X && Opcode::of(access) != LoadFlash && cpu.has(Features::DISPLACEMENT);
    displacement == 0 || (0..64).contains(&displacement) && displaces()
}

fn is_access(inst: &Inst) -> bool {
    matches!(Opcode::of(inst), Load | Store | LoadFlash)
}

/// Positions are counted from the pair's value at the start of the stretch.
#[derive(Default)]
struct Stretch {
    start: usize,
    /// The index of each access, and the position of its byte.
    accesses: SmallVec<[(usize, i64); 8]>,
    additions: SmallVec<[usize; 2]>,
    /// The pair's true position.
    total: i64,
    is_unreachable: bool,
}

/// One way to have made the accesses so far.
#[derive(Clone, Copy)]
struct Way {
    cost: u32,
    /// Where the pair pointed just before the last access, and just after.
    before: i64,
    after: i64,
    /// Its predecessor's index.
    parent: usize,
}

struct Pass<'a> {
    cpu: &'a Cpu,
    insts: &'a mut Vec<Inst>,
    live: &'a [RegSet],
    /// What to insert before each index.
    moves: Vec<(usize, Inst)>,
    dropped: Vec<usize>,
}

pub fn run(cpu: &Cpu, insts: &mut Vec<Inst>, live_out: RegSet, live: &mut Vec<RegSet>) {
    let mut involved = RegSet::EMPTY;
    for inst in insts.iter() {
        if Opcode::of(inst) == AddWord && inst.regs[0] >= X {
            involved |= inst.regs[0].set();
        } else if is_access(inst) && !reaches(cpu, inst, inst.imm) {
            involved |= inst.regs[1].set();
        }
    }
    if involved.is_empty() {
        return;
    }
    live_at(insts, live_out, live);
    let mut pass = Pass { cpu, insts, live, moves: Vec::new(), dropped: Vec::new() };
    [X, Y, Z].into_iter().filter(|&low| involved.has(low)).for_each(|low| pass.scan(low));
    pass.apply();
}

impl Pass<'_> {
    fn scan(&mut self, low: PReg) {
        let mut stretch = Stretch::default();
        let mut indices = 0..self.insts.len();
        while let Some(index) = indices.next() {
            let inst = &self.insts[index];
            let is_ours = is_access(inst) && inst.regs[1] == low && inst.cond == step::NONE;
            if is_ours && !pair(low).has(inst.regs[0]) {
                stretch.accesses.push((index, stretch.total + inst.imm));
                stretch.is_unreachable |= !reaches(self.cpu, inst, inst.imm);
            } else if Opcode::of(inst) == AddWord && inst.regs[0] == low && !self.live[index + 1].meets(ALL_FLAGS) {
                stretch.additions.push(index);
                stretch.total += inst.imm;
            } else if self.adds_index(low, index) {
                indices.next();
            } else if !matches!(inst.form.kind, Kind::Plain | Kind::Call)
                || Effects::of(inst).touches().meets(pair(low))
            {
                let next = Stretch { start: index + 1, ..Stretch::default() };
                self.solve(low, std::mem::replace(&mut stretch, next), index);
            }
        }
        self.solve(low, stretch, self.insts.len());
    }

    /// Whether the two instructions at `index` add other registers to the pair, which leaves any skew as it is.
    fn adds_index(&self, low: PReg, index: usize) -> bool {
        let adds = |inst: &Inst, opcode, reg| {
            Opcode::of(inst) == opcode && inst.regs[0] == reg && !pair(low).has(inst.regs[2])
        };
        matches!(&self.insts[index..], [first, second, ..] if adds(first, Add, low) && adds(second, Adc, low.next()))
            && !self.live[index + 2].meets(ALL_FLAGS)
    }

    fn move_cost(&self, distance: i64) -> u32 {
        match distance.abs() {
            0 => 0,
            1..64 if self.cpu.has(Features::ADIW) => 300,
            _ => 400,
        }
    }

    /// Rewrites a stretch that ends before the instruction at `end`.
    fn solve(&mut self, low: PReg, mut stretch: Stretch, end: usize) {
        if !stretch.is_unreachable && (stretch.additions.is_empty() || stretch.accesses.is_empty()) {
            return;
        }
        let must_return = self.live[end].meets(pair(low));
        if stretch.total < 0 || !must_return {
            self.descend(&mut stretch);
        }
        let (ways, last) = self.search(&stretch);
        let total = |way: &Way| way.cost + if must_return { self.move_cost(stretch.total - way.after) } else { 0 };
        let mut current = (last..ways.len()).min_by_key(|&index| total(&ways[index])).expect("a move reaches any byte");
        // The frame's own additions are in its prologue and epilogue, and stay what they are.
        let origin = stretch.additions.first().map_or(Origin::FarOffset, |&index| self.insts[index].origin);
        if must_return {
            let after = stretch.accesses[stretch.accesses.len() - 1].0 + 1;
            let preferred = stretch.additions.last().map_or(after, |&addition| addition.max(after));
            self.add_move(low, stretch.total - ways[current].after, (preferred..=end).chain(after..preferred), origin);
        }
        for (nth, &(index, position)) in stretch.accesses.iter().enumerate().rev() {
            let Way { before, after, parent, .. } = ways[current];
            let inst = &mut self.insts[index];
            (inst.cond, inst.imm) = match after - before {
                1 => (step::AFTER, 0),
                -1 => (step::BEFORE, 0),
                _ => (step::NONE, position - before),
            };
            inst.also_writes = (inst.also_writes - pair(low)) | if after == before { RegSet::EMPTY } else { pair(low) };
            let earliest = nth.checked_sub(1).map_or(stretch.start, |previous| stretch.accesses[previous].0 + 1);
            let origin = if stretch.is_unreachable && low == Y { Origin::FarOffset } else { origin };
            self.add_move(low, before - ways[parent].after, (earliest..=index).rev(), origin);
            current = parent;
        }
        self.dropped.extend(stretch.additions);
    }

    /// Turns round a run of accesses that ends just below the pair, so that pre-decrements can make it.
    fn descend(&mut self, stretch: &mut Stretch) {
        let Some(&(start, lowest @ -8..-1)) = stretch.accesses.first() else { return };
        let Some(run) = stretch.accesses.get_mut(..-lowest as usize) else { return };
        let is_in_order = (0..).zip(&*run).all(|(nth, &access)| access == (start + nth, lowest + nth as i64));
        let insts = &mut self.insts[start..][..run.len()];
        let is_free = |inst: &Inst| !inst.volatile && inst.form.is(insts[0].form) && inst.regs[0] != self.cpu.tmp;
        let are_distinct = || {
            Opcode::of(&insts[0]) == Store
                || insts.iter().map(|inst| inst.regs[0]).collect::<RegSet>().len() == insts.len()
        };
        if is_in_order && insts.iter().all(is_free) && are_distinct() {
            insts.reverse();
            run.iter_mut().for_each(|access| access.1 = lowest - 1 - access.1);
        }
    }

    /// The ways through all prefixes of the accesses, and the index of the first that makes them all.
    fn search(&self, stretch: &Stretch) -> (Vec<Way>, usize) {
        let mut ways = vec![Way { cost: 0, before: 0, after: 0, parent: 0 }];
        let (mut first, mut next) = (0, SmallVec::<[Way; 32]>::new());
        for (nth, &(index, position)) in stretch.accesses.iter().enumerate() {
            let inst = &self.insts[index];
            let is_flash = Opcode::of(inst) == LoadFlash;
            let steps = !is_flash || self.cpu.has(if inst.aux == 0 { Features::LPMX } else { Features::ELPMX });
            let upcoming = stretch.accesses[nth..].iter().take(LOOKAHEAD).map(|access| access.1);
            let lowest = upcoming.filter(|other| (position - other).abs() < 64).min().unwrap_or(position);
            for (parent, way) in ways.iter().enumerate().skip(first) {
                let mut offer = |before: i64, after: i64| {
                    // Other things being equal, a displacement leaves later instructions freer than a step does.
                    let cost = way.cost + self.move_cost(before - way.after) + u32::from(before != after);
                    match next.iter_mut().find(|other| other.after == after) {
                        Some(other) if other.cost <= cost => {}
                        Some(other) => *other = Way { cost, before, after, parent },
                        None => next.push(Way { cost, before, after, parent }),
                    }
                };
                for base in [way.after, stretch.total, position, lowest, way.after + 63, position - 63] {
                    if reaches(self.cpu, inst, position - base) {
                        offer(base, base);
                    }
                }
                if steps {
                    offer(position, position + 1);
                }
                if !is_flash {
                    offer(position + 1, position);
                }
            }
            next.sort_by_key(|way| way.cost);
            first = ways.len();
            ways.extend(next.drain(..).take(BEAM));
        }
        (ways, first)
    }

    /// Moves the pair at the first of `places` where the flags are dead, or else at the first.
    fn add_move(&mut self, low: PReg, by: i64, places: impl Iterator<Item = usize> + Clone, origin: Origin) {
        if by == 0 {
            return;
        }
        let free = places.clone().find(|&place| !self.live[place].meets(ALL_FLAGS));
        let place = free.or_else(|| places.clone().next()).expect("there is a place next to each access");
        let (tmp, site) = (self.cpu.tmp, self.insts[place.min(self.insts.len() - 1)].site);
        let mut insts = SmallVec::<[Inst; 5]>::from_elem(add_word(low, by), 1);
        let mut wrap = |first: Inst, last: Inst| {
            insts.insert(0, first);
            insts.push(last);
        };
        if free.is_none() {
            let mut save = In.with(&[tmp]).with_imm(io::SREG);
            save.also_reads = self.live[place] & ALL_FLAGS;
            wrap(save, Out.with(&[tmp]).with_imm(io::SREG));
            if self.live[place].has(tmp) {
                wrap(Push.with(&[tmp]), Pop.with(&[tmp]));
            }
        }
        for mut inst in insts {
            (inst.origin, inst.site) = (origin, site);
            self.moves.push((place, inst));
        }
    }

    fn apply(mut self) {
        let copies_tmp = |inst: &Inst| Opcode::of(inst) == Mov && inst.regs[1] == self.cpu.tmp;
        if self.moves.is_empty() && self.dropped.is_empty() && !self.insts.iter().any(copies_tmp) {
            return;
        }
        self.moves.sort_by_key(|entry| entry.0);
        self.dropped.sort_unstable();
        let (mut moves, mut dropped) = (self.moves.into_iter().peekable(), self.dropped.into_iter().peekable());
        let old = std::mem::replace(self.insts, Vec::with_capacity(self.insts.len() + moves.len()));
        for (index, inst) in old.into_iter().enumerate() {
            self.insts.extend(std::iter::from_fn(|| moves.next_if(|entry| entry.0 == index)).map(|entry| entry.1));
            let is_detour = |load: &&mut Inst| {
                let is_plain = Opcode::of(load) == Load && load.cond == step::NONE && load.regs[0] == self.cpu.tmp;
                is_plain && copies_tmp(&inst)
            };
            // A pointer that was not stepped after all can be loaded into.
            if let Some(load) = self.insts.last_mut().filter(is_detour)
                && !self.live[index + 1].has(self.cpu.tmp)
            {
                load.regs[0] = inst.regs[0];
            } else if dropped.next_if_eq(&index).is_none() {
                self.insts.push(inst);
            }
        }
        self.insts.extend(moves.map(|entry| entry.1));
    }
}
