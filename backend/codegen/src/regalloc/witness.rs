//! Witnesses: registers for one instruction's operands, found from its constraints alone.
//!
//! A witness takes all values to be different, so it also serves when some are the same.

use smallvec::{SmallVec, smallvec};

use super::Problem;
use crate::mir::{Constraint, Role, VInst};
use crate::target::{Frame, PReg, RegSet, Target};

/// A register for each operand, or [`PReg::NONE`] for one that needs none.
pub(super) type Picks = SmallVec<[PReg; 8]>;

/// The search gives up after this many steps, which only absurd inline assembly can take.
const PATIENCE: u32 = 200_000;

/// An operand, or a pair of them, that needs registers.
struct Unit {
    index: usize,
    pair: bool,
    choices: RegSet,
    /// Whether each half is in use while the instruction reads, and while it writes.
    phases: [(bool, bool); 2],
}

/// Each constraint's registers must be cut down to the allocatable ones already.
fn search(constraints: &[Constraint]) -> Option<Picks> {
    let phases = |index: usize| match constraints[index].role {
        Role::Use => (true, constraints.iter().any(|def| def.role == Role::Tied(index as u8))),
        role => (role == Role::EarlyDef, true),
    };
    let mut units = Vec::new();
    for (index, constraint) in constraints.iter().enumerate() {
        if matches!(constraint.role, Role::Tied(_) | Role::Keep)
            || units.last().is_some_and(|last: &Unit| last.pair && last.index + 1 == index)
        {
            continue;
        }
        let (pair, last) = (constraint.pair, index + usize::from(constraint.pair));
        let choices = if pair { constraint.regs.pairs_with(constraints.get(last)?.regs) } else { constraint.regs };
        units.push(Unit { index, pair, choices, phases: [phases(index), phases(last)] });
    }
    units.sort_by_key(|unit| unit.choices.len());
    let (mut picks, mut patience) = (smallvec![PReg::NONE; constraints.len()], PATIENCE);
    place(&units, (RegSet::EMPTY, RegSet::EMPTY), &mut picks, &mut patience).then_some(())?;
    for (index, constraint) in constraints.iter().enumerate() {
        if let Role::Tied(tied) = constraint.role {
            picks[index] = picks[usize::from(tied)];
        }
    }
    Some(picks)
}

fn place(units: &[Unit], (read, written): (RegSet, RegSet), picks: &mut Picks, patience: &mut u32) -> bool {
    let Some((unit, rest)) = units.split_first() else { return true };
    unit.choices.iter().any(|first| {
        let mut taken = (read, written);
        for half in 0..=u8::from(unit.pair) {
            let (reg, (reads, writes)) = (PReg(first.0 + half), unit.phases[usize::from(half)]);
            if *patience == 0 || reads && read.has(reg) || writes && written.has(reg) {
                return false;
            }
            taken.0 |= if reads { reg.set() } else { RegSet::EMPTY };
            taken.1 |= if writes { reg.set() } else { RegSet::EMPTY };
            picks[unit.index + usize::from(half)] = reg;
        }
        *patience -= 1;
        place(rest, taken, picks, patience)
    })
}

impl Problem<'_> {
    pub(super) fn witness(&self, vinst: &VInst) -> Option<Picks> {
        let operands = self.func.operands(vinst);
        let narrowed = operands.iter().enumerate().map(|(index, operand)| {
            let tied = operands.iter().find(|def| def.constraint.role == Role::Tied(index as u8) && index < 256);
            let regs = operand.constraint.regs
                & self.regs_for(operand.value)
                & tied.map_or(RegSet::ALL, |def| self.regs_for(def.value));
            match self.pinned_in_place(operands, index) {
                Some(_) => Constraint { role: Role::Keep, ..operand.constraint },
                None => Constraint { regs, ..operand.constraint },
            }
        });
        let mut picks = search(&narrowed.collect::<SmallVec<[Constraint; 8]>>())?;
        for (index, pick) in picks.iter_mut().enumerate() {
            *pick = self.pinned_in_place(operands, index).unwrap_or(*pick);
        }
        Some(picks)
    }
}

/// Proves that a target cannot run out of registers: with each of `frames`, every one of its forms has a witness.
///
/// The search is exhaustive. A call adds to its form only operands that are fixed to registers, each to a different one.
pub fn prove_witnesses(target: &dyn Target, frames: &[Frame]) -> Result<(), String> {
    let ever: RegSet = target.desc().banks.iter().flat_map(|bank| bank.order.iter().copied()).collect();
    for frame in frames {
        let allocatable = target.allocatable(frame);
        for form in target.forms() {
            // An operand that names only reserved registers is for a value that is pinned there.
            let narrow = |constraint: &Constraint| match constraint.role {
                Role::Use if !constraint.regs.meets(ever) && !constraint.regs.is_empty() => {
                    Constraint { role: Role::Keep, ..*constraint }
                }
                _ => Constraint { regs: constraint.regs & allocatable, ..*constraint },
            };
            if search(&form.operands.iter().map(narrow).collect::<Vec<_>>()).is_none() {
                return Err(format!("`{}` has no witness among {allocatable:?}", form.name));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_greedy_choice_would_miss() {
        let constraints =
            [RegSet::range(0, 1), RegSet::range(1, 2), RegSet(0b101), RegSet(0b1001)].map(Constraint::read);
        let picks = search(&constraints).expect("0, 1, 2 and 3 will do");
        assert_eq!(picks.iter().copied().collect::<RegSet>(), RegSet::range(0, 3));
        assert!(picks.iter().zip(constraints).all(|(&reg, constraint)| constraint.regs.has(reg)));
    }

    #[test]
    fn refuses_two_pointers_from_a_class_of_one() {
        let z = RegSet::range(30, 31);
        let pointer = [Constraint::read(z).paired(), Constraint::read(z)];
        assert!(search(&pointer).is_some());
        assert!(search(&[pointer, pointer].concat()).is_none());
    }

    #[test]
    fn only_an_early_def_avoids_the_uses() {
        let one = PReg(3).set();
        assert!(search(&[Constraint::write(one), Constraint::read(one)]).is_some());
        assert!(search(&[Constraint::early(one), Constraint::read(one)]).is_none());
        assert!(search(&[Constraint::tied(1), Constraint::read(one), Constraint::write(one)]).is_none());
    }
}
