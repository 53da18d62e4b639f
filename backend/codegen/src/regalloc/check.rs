//! The symbolic checker: works out which values each register and slot holds, on all paths, and holds every operand to
//! its constraint and its value. It trusts nothing that the allocator decided.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::liveness::Liveness;
use super::{Allocation, Event, Problem};
use crate::lir::{Block, Constant, Slot};
use crate::mir::{Flags, Kind, Role, Source, VInst, VReg};
use crate::target::{PReg, RegSet, Transfer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    Reg(PReg),
    Slot(Slot),
}

/// What a location is known to equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Content {
    Value(VReg),
    Constant(Constant),
    /// What a reserved register or an argument's slot always holds.
    Fixed(Location),
}

type State = FxHashMap<Location, SmallVec<[Content; 2]>>;

struct Checker<'a> {
    problem: &'a Problem<'a>,
    live: &'a Liveness,
    allocation: &'a Allocation,
}

pub(super) fn check(problem: &Problem, live: &Liveness, allocation: &Allocation) -> Result<(), String> {
    let (checker, cfg) = (Checker { problem, live, allocation }, problem.cfg);
    let mut entries = SecondaryMap::<Block, Option<State>>::new();
    entries[Block::ENTRY] = Some(State::default());
    // States only lose facts, so a fault that shows on the way is a fault in the end.
    let mut pending = std::collections::BTreeSet::from([0]);
    while let Some(place) = pending.pop_first() {
        let block = cfg.order[place as usize];
        let (exit, unwinding) = checker
            .run(block, entries[block].clone().unwrap_or_default())
            .map_err(|fault| format!("{block}: {fault}"))?;
        for (index, &succ) in problem.func.blocks[block].succs.iter().enumerate() {
            let arriving = checker.cross(
                if index == 1 && problem.func.blocks[block].unwinds { &unwinding } else { &exit },
                block,
                succ,
            );
            let changed = match &mut entries[succ] {
                Some(known) => meet(known, &arriving),
                unknown => unknown.replace(arriving).is_none(),
            };
            pending.extend(changed.then_some(cfg.place[succ]));
        }
    }
    Ok(())
}

/// Keeps what both states agree on, and says whether that is less than before.
fn meet(state: &mut State, other: &State) -> bool {
    let mut changed = false;
    for (location, contents) in state.iter_mut() {
        let before = contents.len();
        contents.retain(|content| other.get(location).is_some_and(|others| others.contains(content)));
        changed |= contents.len() != before;
    }
    changed
}

impl Checker<'_> {
    fn content(&self, value: VReg) -> Content {
        match self.problem.source(value) {
            Source::Computed => Content::Value(value),
            Source::Constant(constant) => Content::Constant(constant),
            Source::Slot(slot) => Content::Fixed(Location::Slot(slot)),
            Source::Pinned(reg) => Content::Fixed(Location::Reg(reg)),
        }
    }

    fn read(&self, state: &State, location: Location) -> SmallVec<[Content; 2]> {
        let is_fixed = match location {
            Location::Reg(reg) => !self.problem.allocatable.has(reg),
            Location::Slot(slot) => {
                matches!(self.allocation.tables.slots[slot].kind, crate::lir::SlotKind::Incoming(_))
            }
        };
        state
            .get(&location)
            .cloned()
            .unwrap_or_else(|| is_fixed.then_some(Content::Fixed(location)).into_iter().collect())
    }

    /// The state on the far side of an edge. The parameters' old values are gone, and only live values are kept.
    fn cross(&self, state: &State, from: Block, to: Block) -> State {
        let func = self.problem.func;
        let live: FxHashSet<Content> = self.live.live_in(to).iter().map(|&value| self.content(value)).collect();
        let mut passed = FxHashMap::<Content, SmallVec<[Content; 2]>>::default();
        for (&arg, &param) in func.blocks[from].args.iter().zip(&func.blocks[to].params) {
            passed.entry(self.content(arg)).or_default().push(Content::Value(param));
        }
        let mut crossed = State::default();
        for (&location, contents) in state {
            let kept = contents.iter().filter(|content| live.contains(content));
            crossed.insert(
                location,
                kept.chain(contents.iter().filter_map(|content| passed.get(content)).flatten()).copied().collect(),
            );
        }
        // Any place holds an undefined value.
        for &content in passed.get(&Content::Constant(Constant::Undef)).into_iter().flatten() {
            let Content::Value(param) = content else { continue };
            let regs = self.problem.regs_for(param).iter().map(Location::Reg);
            regs.chain(self.allocation.slots[param].map(Location::Slot))
                .for_each(|location| crossed.entry(location).or_default().push(content));
        }
        crossed.retain(|_, contents| !contents.is_empty());
        crossed
    }

    /// Gives the states at the end of a block and just after its last call.
    fn run(&self, block: Block, mut state: State) -> Result<(State, State), String> {
        let (mut unwinding, mut flags_set) = (State::default(), false);
        for &event in &self.allocation.events[block] {
            match event {
                Event::Transfer { transfer, .. } => {
                    let (to, contents) = match transfer {
                        Transfer::Copy { to, from } => (Location::Reg(to), self.read(&state, Location::Reg(from))),
                        Transfer::Load { to, from } => (Location::Reg(to), self.read(&state, Location::Slot(from))),
                        Transfer::Store { to, from } => (Location::Slot(to), self.read(&state, Location::Reg(from))),
                        Transfer::Constant { to, value } => (Location::Reg(to), [Content::Constant(value)][..].into()),
                    };
                    state.insert(to, contents);
                }
                Event::Inst(index) => {
                    let vinst = &self.problem.func.insts[index as usize];
                    let fault = |fault| {
                        format!(
                            "`{}` {:?}: {fault}",
                            vinst.inst.form.name,
                            &self.allocation.places[vinst.operands.start as usize..vinst.operands.end as usize]
                        )
                    };
                    self.constraints(vinst).map_err(fault)?;
                    self.execute(block, vinst, &mut state, &mut unwinding).map_err(fault)?;
                    flags_set = match vinst.inst.form.flags {
                        Flags::Read | Flags::Update if !flags_set => {
                            return Err(fault("nothing set the flags for it".into()));
                        }
                        Flags::Keep | Flags::Read => flags_set,
                        flags => flags != Flags::Clobber,
                    };
                }
            }
        }
        Ok((state, unwinding))
    }

    fn execute(&self, block: Block, vinst: &VInst, state: &mut State, unwinding: &mut State) -> Result<(), String> {
        let operands =
            || self.problem.func.operands(vinst).iter().zip(&self.allocation.places[vinst.operands.start as usize..]);
        let expect = |state: &State, role: Role| {
            for (_, place) in operands().filter(|(operand, _)| operand.constraint.role == role) {
                let wanted = self.content(place.value);
                let location = match (place.reg, self.allocation.slot_of(self.problem, place.value)) {
                    (PReg::NONE, Some(slot)) => Location::Slot(slot),
                    (PReg::NONE, None) if role == Role::Keep && wanted != Content::Value(place.value) => continue,
                    (reg, _) => Location::Reg(reg),
                };
                let found = self.read(state, location);
                if wanted != Content::Constant(Constant::Undef) && !found.contains(&wanted) {
                    return Err(format!("{location:?} should hold {wanted:?}, and holds {found:?}"));
                }
            }
            Ok(())
        };
        expect(state, Role::Use)?;
        let defs = || operands().filter(|(operand, _)| operand.constraint.is_def()).map(|(_, place)| place);
        for reg in (vinst.clobbers() | defs().map(|place| place.reg).collect()).iter() {
            state.remove(&Location::Reg(reg));
        }
        expect(state, Role::Keep)?;
        if vinst.inst.form.kind == Kind::Call && self.problem.func.blocks[block].unwinds {
            *unwinding = state.clone();
        }
        for place in defs() {
            // So no location can still claim the value from an earlier time round.
            if self.live.def_block[place.value.index()] != Some(block)
                || self.live.live_in(block).binary_search(&place.value).is_ok()
            {
                return Err(format!("{} is not defined once, before its uses", place.value));
            }
            state.insert(Location::Reg(place.reg), [Content::Value(place.value)][..].into());
        }
        Ok(())
    }

    fn constraints(&self, vinst: &VInst) -> Result<(), String> {
        let (operands, places) =
            (self.problem.func.operands(vinst), &self.allocation.places[vinst.operands.start as usize..]);
        let in_role = |role| {
            operands
                .iter()
                .zip(places)
                .filter(move |(operand, place)| operand.constraint.role == role && place.reg != PReg::NONE)
        };
        let (read, mut written): (RegSet, _) =
            (in_role(Role::Use).map(|(_, place)| place.reg).collect(), RegSet::EMPTY);
        for (index, (operand, place)) in operands.iter().zip(places).enumerate() {
            let (constraint, reg) = (operand.constraint, place.reg);
            let commuted = |(a, b): (u8, u8)| {
                [(a, b), (b, a)]
                    .iter()
                    .any(|&(x, y)| usize::from(x) == index && operands[usize::from(y)].value == place.value)
            };
            let usable =
                self.problem.regs_for(place.value).has(reg) || self.problem.source(place.value) == Source::Pinned(reg);
            let fits = match constraint.role {
                Role::Keep => true,
                Role::Use if reg == PReg::NONE => constraint.or_slot,
                Role::Tied(tied) => usable && reg == places[usize::from(tied)].reg,
                role => usable && constraint.regs.has(reg) && !(role == Role::EarlyDef && read.has(reg)),
            };
            let paired = !constraint.pair || reg.0 % 2 == 0 && places[index + 1].reg == reg.next();
            if !fits
                || !paired
                || constraint.is_def() && written.has(reg)
                || operand.value != place.value && !vinst.inst.form.commutes.is_some_and(commuted)
            {
                return Err(format!("operand {index} breaks {constraint:?}"));
            }
            written |= if constraint.is_def() { reg.set() } else { RegSet::EMPTY };
        }
        Ok(())
    }
}
