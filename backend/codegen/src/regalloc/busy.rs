//! Which registers are spoken for anywhere in a range of points, in time logarithmic in its length.

use super::liveness::Point;
use crate::target::RegSet;

#[derive(Clone, Copy, Default)]
pub(super) struct Claims {
    /// Homes of values.
    pub homes: RegSet,
    /// Destroyed by an instruction.
    pub clobbered: RegSet,
    /// Where a value would like to be, because an instruction fixes it there.
    pub wished: RegSet,
}

impl Claims {
    #[inline]
    pub fn add(&mut self, other: &Claims) {
        self.homes |= other.homes;
        self.clobbered |= other.clobbered;
        self.wished |= other.wished;
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    /// Claimed at every point under this cell.
    everywhere: Claims,
    /// Claimed at some point under it.
    somewhere: Claims,
}

/// Each cell of a level covers this many, as a power of two, of the level below.
const FAN: u32 = 3;

/// A segment tree, stored level by level.
pub(super) struct Busy {
    points: Vec<Claims>,
    levels: Vec<Vec<Cell>>,
}

/// Visits the fewest cells that together are `from..to`, as a level (0 for single points) and a run of indices.
#[inline]
fn cover(mut from: usize, mut to: usize, levels: usize, mut visit: impl FnMut(usize, std::ops::Range<usize>)) {
    for level in 0..=levels {
        let (inner_from, inner_to) = (from.next_multiple_of(1 << FAN), to >> FAN << FAN);
        if inner_from >= inner_to || level == levels {
            return visit(level, from..to);
        }
        visit(level, from..inner_from);
        visit(level, inner_to..to);
        (from, to) = (inner_from >> FAN, inner_to >> FAN);
    }
}

impl Busy {
    pub fn new(points: Point) -> Self {
        let sizes = (1..).map(|level| (points as usize + 2) >> (FAN * level)).take_while(|&size| size > 2);
        Self {
            points: vec![Claims::default(); points as usize + 2],
            levels: sizes.map(|size| vec![Cell::default(); size + 1]).collect(),
        }
    }

    pub fn claim(&mut self, from: Point, to: Point, claims: Claims) {
        let Self { points, levels } = self;
        for (level, cells) in (1..).zip(levels.iter_mut()) {
            [from, to - 1].into_iter().for_each(|end| cells[(end >> (FAN * level)) as usize].somewhere.add(&claims));
        }
        cover(from as usize, to as usize, levels.len(), |level, run| match level {
            0 => points[run].iter_mut().for_each(|point| point.add(&claims)),
            _ => levels[level - 1][run].iter_mut().for_each(|cell| {
                cell.everywhere.add(&claims);
                cell.somewhere.add(&claims);
            }),
        });
    }

    pub fn between(&self, from: Point, to: Point) -> Claims {
        let mut found = Claims::default();
        if from >= to {
            return found;
        }
        for (level, cells) in (1..).zip(&self.levels) {
            [from, to - 1].into_iter().for_each(|end| found.add(&cells[(end >> (FAN * level)) as usize].everywhere));
        }
        cover(from as usize, to as usize, self.levels.len(), |level, run| match level {
            0 => self.points[run].iter().for_each(|point| found.add(point)),
            _ => self.levels[level - 1][run].iter().for_each(|cell| found.add(&cell.somewhere)),
        });
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_array() {
        let mut random = fastrand::Rng::with_seed(1);
        for points in [5, 70, 3000] {
            let (mut busy, mut plain) = (Busy::new(points), vec![0; points as usize]);
            let mut range = || {
                let (from, longest) = (random.u32(..points), 1 << random.u32(..12));
                (from, (from + 1 + random.u32(..longest)).min(points))
            };
            for reg in 0..60 {
                let (from, to) = range();
                busy.claim(from, to, Claims { homes: RegSet(1 << reg), ..Claims::default() });
                plain[from as usize..to as usize].iter_mut().for_each(|point| *point |= 1 << reg);
                for (from, to) in std::iter::repeat_with(&mut range).take(50) {
                    assert_eq!(
                        busy.between(from, to).homes.0,
                        plain[from as usize..to as usize].iter().fold(0, |a, b| a | b)
                    );
                }
            }
        }
    }
}
