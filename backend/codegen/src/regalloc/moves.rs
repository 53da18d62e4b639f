//! Puts parallel moves in order. It needs no free register: where there is none, one is borrowed through a slot.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::resolve::{new_slot, slot_size};
use super::walk::{Parallel, Spot, Walked};
use super::{Event, Problem};
use crate::lir::{Constant, Site, Slot, Tables, Ty};
use crate::mir::{Source, VReg};
use crate::target::{PReg, RegSet, Transfer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    Reg(PReg),
    Slot(Slot),
    Constant(Constant),
}

#[derive(Clone, Copy)]
struct Pending {
    value: VReg,
    from: Location,
    to: Location,
}

/// Why a slot is needed for a moment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    BreakCycle,
    Borrow,
}

pub(super) struct Sequencer<'a> {
    problem: &'a Problem<'a>,
    walked: &'a Walked,
    slots: &'a SecondaryMap<VReg, Option<Slot>>,
    pub tables: Tables,
    temporaries: FxHashMap<(Purpose, u32), Slot>,
    /// Registers that hold something which is still needed.
    in_use: RegSet,
    site: Site,
    /// How many pending moves read each location, and which one writes it.
    readers: FxHashMap<Location, u32>,
    writers: FxHashMap<Location, usize>,
}

fn regs(location: Location) -> RegSet {
    if let Location::Reg(reg) = location { reg.set() } else { RegSet::EMPTY }
}

impl<'a> Sequencer<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        walked: &'a Walked,
        slots: &'a SecondaryMap<VReg, Option<Slot>>,
        tables: Tables,
    ) -> Self {
        let (temporaries, readers, writers) = Default::default();
        Self { problem, walked, slots, tables, temporaries, in_use: RegSet::EMPTY, site: Site::NONE, readers, writers }
    }

    fn locate(&self, spot: Spot) -> Location {
        match spot {
            Spot::Reg(reg) => Location::Reg(reg),
            Spot::Away(value) => match self.problem.source(value) {
                Source::Computed => Location::Slot(self.slots[value].expect("a value that is away has a slot")),
                Source::Constant(constant) => Location::Constant(constant),
                Source::Slot(slot) => Location::Slot(slot),
                Source::Pinned(reg) => Location::Reg(reg),
            },
        }
    }

    #[inline]
    pub fn sequence(&mut self, parallel: &Parallel, site: Site, out: &mut Vec<Event>) {
        if !parallel.moves.is_empty() {
            self.site = site;
            self.sequence_some(parallel, out);
        }
    }

    fn sequence_some(&mut self, parallel: &Parallel, out: &mut Vec<Event>) {
        let moves = self.walked.moves[parallel.moves.start as usize..parallel.moves.end as usize].iter();
        let pending = moves.map(|mv| Pending { value: mv.value, from: self.locate(mv.from), to: self.locate(mv.to) });
        let is_idle =
            |mv: &Pending| matches!((mv.from, mv.to), (Location::Constant(Constant::Undef), Location::Reg(_)));
        let pending = pending.filter(|mv| mv.from != mv.to && !is_idle(mv));
        // Constants wait for nothing and nothing waits for them. Those that need a go-between go while there may be one.
        let (mut constants, mut copies): (SmallVec<[Pending; 4]>, SmallVec<[Pending; 4]>) =
            pending.partition(|mv| matches!(mv.from, Location::Constant(_)));
        let all = || copies.iter().chain(&constants);
        let (read, written) = all()
            .fold((RegSet::EMPTY, RegSet::EMPTY), |(read, written), mv| (read | regs(mv.from), written | regs(mv.to)));
        self.in_use = (parallel.keep - written) | read;
        let slots_clash = || copies.iter().any(|mv| matches!(mv.to, Location::Slot(_))) && copies.len() > 1;
        if read.meets(written) || slots_clash() {
            self.untangle(&mut copies, parallel.keep - written, out);
        } else {
            copies.iter().for_each(|&mv| self.emit(mv, out));
        }
        self.in_use = parallel.keep - constants.iter().map(|mv| regs(mv.to)).fold(RegSet::EMPTY, RegSet::with);
        constants.sort_by_key(|&mv| regs(mv.to).meets(self.direct_regs(mv)));
        constants.into_iter().for_each(|mv| self.emit(mv, out));
    }

    /// Emits each move once nothing more reads its destination. What is left are cycles, each broken by a temporary.
    fn untangle(&mut self, moves: &mut [Pending], untouched: RegSet, out: &mut Vec<Event>) {
        self.readers.clear();
        self.writers.clear();
        for (index, mv) in moves.iter().enumerate() {
            *self.readers.entry(mv.from).or_default() += 1;
            self.writers.insert(mv.to, index);
        }
        let mut ready: std::collections::VecDeque<usize> =
            (0..moves.len()).filter(|&index| !self.readers.contains_key(&moves[index].to)).collect();
        let (mut done, mut next) = (vec![false; moves.len()], 0);
        loop {
            let freed = if let Some(index) = ready.pop_front() {
                self.emit(moves[index], out);
                done[index] = true;
                moves[index].from
            } else if let Some(index) = (next..moves.len()).find(|&index| !done[index]) {
                let only_regs = moves[index..]
                    .iter()
                    .zip(&done[index..])
                    .take(64)
                    .all(|(mv, &done)| done || matches!((mv.from, mv.to), (Location::Reg(_), Location::Reg(_))));
                let temporary = self.temporary(moves[index].value, only_regs && moves.len() - index <= 64);
                self.emit(Pending { to: temporary, ..moves[index] }, out);
                self.readers.insert(temporary, 1);
                next = index;
                std::mem::replace(&mut moves[index].from, temporary)
            } else {
                return;
            };
            let readers = self.readers.get_mut(&freed).expect("each source was counted");
            *readers -= 1;
            if *readers == 0 {
                self.in_use -= regs(freed) - untouched;
                ready.extend(self.writers.get(&freed));
            }
        }
    }

    fn free_reg(&self, among: RegSet) -> Option<PReg> {
        ((among & self.walked.written) - self.in_use).first()
    }

    fn temporary_slot(&mut self, purpose: Purpose, ty: Ty) -> Slot {
        let (desc, size) = (self.problem.desc, slot_size(self.problem.desc, ty));
        *self.temporaries.entry((purpose, size)).or_insert_with(|| {
            let slot = new_slot(&mut self.tables, desc, size);
            self.tables.cycle_slots.extend((purpose == Purpose::BreakCycle).then_some(slot));
            slot
        })
    }

    /// Somewhere to hold `value` while its cycle turns.
    fn temporary(&mut self, value: VReg, only_regs: bool) -> Location {
        let ty = self.problem.func.vregs[value].ty;
        let scratch = self.problem.desc.bank(ty).scratch.filter(|_| only_regs);
        let reg = self.free_reg(self.problem.regs_for(value)).or(scratch);
        reg.map_or_else(|| Location::Slot(self.temporary_slot(Purpose::BreakCycle, ty)), Location::Reg)
    }

    /// The registers that the source of a move can go to directly.
    fn direct_regs(&self, mv: Pending) -> RegSet {
        match mv.from {
            Location::Constant(constant) => {
                self.problem.target.constant_regs(self.problem.func.vregs[mv.value].ty, constant)
            }
            _ => RegSet::ALL,
        }
    }

    fn emit(&mut self, mv: Pending, out: &mut Vec<Event>) {
        let ty = self.problem.func.vregs[mv.value].ty;
        let transfer = match (mv.from, mv.to) {
            (Location::Reg(from), Location::Reg(to)) => Transfer::Copy { to, from },
            (Location::Reg(from), Location::Slot(to)) => Transfer::Store { to, from },
            (Location::Slot(from), Location::Reg(to)) => Transfer::Load { to, from },
            (Location::Constant(value), Location::Reg(to)) if self.direct_regs(mv).has(to) => {
                Transfer::Constant { to, value }
            }
            // Any bits will do, but a reload must find a spill: the harness holds every compiler to that.
            (Location::Constant(Constant::Undef), Location::Slot(to)) => {
                let regs = self.problem.regs_for(mv.value).prefer(self.walked.written);
                Transfer::Store { to, from: regs.first().expect("some register can hold each type") }
            }
            _ => return self.emit_indirectly(mv, out),
        };
        out.push(Event::Transfer { transfer, ty, borrows: false, site: self.site });
        self.in_use |= regs(mv.to);
    }

    /// A move that no one instruction makes goes by way of a register.
    fn emit_indirectly(&mut self, mv: Pending, out: &mut Vec<Event>) {
        let problem = self.problem;
        let usable = problem.regs_for(mv.value) & self.direct_regs(mv);
        let free = self.free_reg(usable);
        let ty = problem.func.vregs[mv.value].ty;
        // What a borrowed register holds is not known here, so all of it is saved.
        let whole = match problem
            .func
            .vregs
            .values()
            .map(|data| data.ty)
            .filter(|_| free.is_none() && !ty.is_int())
            .filter(|ty| !ty.is_int())
            .max_by_key(|ty| ty.bits())
        {
            Some(widest) => widest,
            None => problem.desc.limb(),
        };
        let borrowed = || usable.prefer(problem.target.registers_for(whole)).prefer(self.walked.written).first();
        let reg = free.or_else(borrowed).expect("some register can hold each type");
        let saved = free.is_none().then(|| match (problem.desc.bank(ty).scratch, mv.to) {
            (Some(scratch), Location::Reg(_)) => {
                (Transfer::Copy { to: scratch, from: reg }, Transfer::Copy { to: reg, from: scratch })
            }
            _ => {
                let slot = self.temporary_slot(Purpose::Borrow, whole);
                (Transfer::Store { to: slot, from: reg }, Transfer::Load { to: reg, from: slot })
            }
        });
        let (site, in_use) = (self.site, self.in_use);
        let event = |transfer| Event::Transfer { transfer, ty: whole, borrows: true, site };
        out.extend(saved.map(|(save, _)| event(save)));
        self.emit(Pending { to: Location::Reg(reg), ..mv }, out);
        self.emit(Pending { from: Location::Reg(reg), ..mv }, out);
        out.extend(saved.map(|(_, restore)| event(restore)));
        self.in_use = in_use | regs(mv.to);
    }
}
