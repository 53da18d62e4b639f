//! Joins values into *webs*, each with one home and one spill slot.
//!
//! A block parameter or a tied operand links two values, and they are joined, hottest link first, if they are never live
//! together. One kind of link is left open: from a long life to a short one that must end in one of very few registers.
//! Joined, the long life would take that register from all the other short ones.

use cranelift_entity::EntityRef;

use super::Problem;
use super::liveness::{Liveness, Point, Ranges};
use crate::mir::{Constraint, Role, VReg};

/// An operand that allows no more registers, or pairs, than this is *narrow*.
const FEW: usize = 3;
/// The longest lives, in points, of the value that a narrow operand reads and of each that leads up to it.
const BRIEF: Point = 24;
const FRESH: Point = 8;

pub(super) struct Webs {
    /// The value that stands for each value's web.
    leaders: Vec<VReg>,
    /// For the value that stands for a web.
    pub ranges: Vec<Ranges>,
}

/// Two values that save a copy, this often, by being in one register.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: VReg,
    pub to: VReg,
    pub weight: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Free,
    /// Some narrow operand reads it.
    Narrow,
    /// It lives briefly, and is read by a narrow operand or becomes another such value.
    Tail,
}

impl Webs {
    /// Also gives the links that were left open.
    pub fn join(problem: &Problem, live: &Liveness) -> (Self, Vec<Link>) {
        let mut this = Self {
            leaders: problem.func.vregs.keys().collect(),
            ranges: live.ranges.iter().map(|ranges| Ranges::from_slice(ranges)).collect(),
        };
        let (mut links, open) = links(problem, live);
        links.sort_by_key(|link| !link.weight.to_bits());
        for Link { from, to, .. } in links {
            let (mut small, mut large) = (this.find(from), this.find(to));
            if this.ranges[small.index()].len() > this.ranges[large.index()].len() {
                (small, large) = (large, small);
            }
            if small != large && !overlap(&this.ranges[small.index()], &this.ranges[large.index()]) {
                let moved = std::mem::take(&mut this.ranges[small.index()]);
                moved.into_iter().for_each(|range| insert(&mut this.ranges[large.index()], range));
                this.leaders[small.index()] = large;
            }
        }
        for value in problem.func.vregs.keys() {
            this.leaders[value.index()] = this.find(value);
        }
        (this, open)
    }

    #[inline]
    pub fn of(&self, value: VReg) -> VReg {
        self.leaders[value.index()]
    }

    fn find(&mut self, mut value: VReg) -> VReg {
        while self.of(value) != value {
            self.leaders[value.index()] = self.of(self.of(value));
            value = self.of(value);
        }
        value
    }
}

/// The links to join, and those to leave open.
fn links(problem: &Problem, live: &Liveness) -> (Vec<Link>, Vec<Link>) {
    let func = problem.func;
    let (mut links, mut open) = (Vec::with_capacity(func.insts.len()), Vec::new());
    let mut fates = vec![Fate::Free; func.vregs.len()];
    let lives_within =
        |value: VReg, most: Point| matches!(live.ranges[value.index()][..], [(from, to)] if to - from <= most);
    let can_share =
        |a: VReg, b: VReg| live.def_block[a.index()].is_some() && problem.regs_for(a) == problem.regs_for(b);
    let is_narrow =
        |constraint: Constraint| (constraint.regs & constraint.best).len() <= FEW << u8::from(constraint.pair);
    for &block in problem.cfg.order.iter().rev() {
        let (data, frequency) = (&func.blocks[block], problem.cfg.frequency[block]);
        // A copy on an edge may cost a jump as well, so those links come first.
        if let [succ] = data.succs[..] {
            let passed =
                data.args.iter().zip(&func.blocks[succ].params).filter(|(arg, param)| can_share(**arg, **param));
            links.extend(passed.map(|(&from, &to)| Link { from, to, weight: 2.0 * frequency }));
        }
        for vinst in func.insts_of(block).rev() {
            let (operands, mut was_narrow_pair) = (func.operands(vinst), false);
            for operand in operands {
                let (value, constraint) = (operand.value, operand.constraint);
                if constraint.role == Role::Use {
                    let narrow = was_narrow_pair || is_narrow(constraint);
                    was_narrow_pair = narrow && constraint.pair;
                    if narrow {
                        fates[value.index()] = if lives_within(value, BRIEF) { Fate::Tail } else { Fate::Narrow };
                    }
                }
            }
            for def in operands {
                let Role::Tied(tied) = def.constraint.role else { continue };
                let other = vinst.inst.form.commutes.filter(|pair| pair.0 == tied).map(|pair| (pair.1, 0.9));
                for (index, share) in [(tied, 1.0)].into_iter().chain(other) {
                    let link =
                        Link { from: operands[usize::from(index)].value, to: def.value, weight: share * frequency };
                    if !can_share(link.from, link.to) {
                        continue;
                    }
                    if fates[link.to.index()] == Fate::Tail && fates[link.from.index()] == Fate::Free {
                        if !lives_within(link.from, FRESH) {
                            open.extend(live.dies[vinst.operands.start as usize + usize::from(index)].then_some(link));
                            continue;
                        }
                        fates[link.from.index()] = Fate::Tail;
                    }
                    links.push(link);
                }
            }
        }
    }
    links.reverse();
    (links, open)
}

fn overlap(few: &Ranges, many: &Ranges) -> bool {
    few.iter()
        .any(|&(from, to)| many.get(many.partition_point(|range| range.1 <= from)).is_some_and(|range| range.0 < to))
}

fn insert(ranges: &mut Ranges, (from, to): (Point, Point)) {
    let index = ranges.partition_point(|range| range.1 <= from);
    match (index > 0 && ranges[index - 1].1 == from, ranges.get(index).is_some_and(|next| next.0 == to)) {
        (true, true) => ranges[index - 1].1 = ranges.remove(index).1,
        (true, false) => ranges[index - 1].1 = to,
        (false, true) => ranges[index].0 = from,
        (false, false) => ranges.insert(index, (from, to)),
    }
}
