//! Each reload must read what a spill of the same value wrote, in this call of its function.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spillc_link::origins::{Origin, Origins};

use super::Access;
use super::rules::Rule;
use crate::{Fault, FaultKind, Image};

/// A function's index, and the number that its labels give a value.
type Spilled = (u32, u32);

/// The instructions that a compiler has labelled as spills and reloads of numbered values.
#[derive(Debug, Default)]
pub(crate) struct SpillSites(FxHashMap<u64, (Origin, Spilled)>);

impl SpillSites {
    pub fn new(origins: &Origins) -> SpillSites {
        let labels = (0..).zip(&origins.functions).flat_map(|(index, function)| {
            function
                .instructions
                .iter()
                .filter_map(move |(pc, label)| Some((*pc, (label.origin, (index, label.value?)))))
        });
        SpillSites(labels.filter(|(_, (origin, _))| matches!(origin, Origin::Spill | Origin::Reload)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Clone, Copy)]
enum Mark {
    Unwritten,
    Spilled(Spilled, u64),
    /// By the instruction at this address.
    Written(u64),
}

pub(super) struct Spills {
    stack: Range<u64>,
    red_zone: u64,
    /// For each byte of the stack, from the top.
    marks: Vec<Mark>,
}

impl Spills {
    pub fn new(stack: Range<u64>, red_zone: u64) -> Spills {
        Spills { stack, red_zone, marks: Vec::new() }
    }
}

impl Rule for Spills {
    fn check(&mut self, image: &Image, pc: u64, sp: u64, access: Access) -> Option<Fault> {
        /// Past this, the marks would take more memory than the check is worth.
        const DEEPEST: u64 = 1 << 20;
        let bytes = access.bytes();
        if bytes.start < self.stack.start.max(self.stack.end.saturating_sub(DEEPEST)) || bytes.end > self.stack.end {
            return None;
        }
        let depths = (self.stack.end - bytes.end) as usize..(self.stack.end - bytes.start) as usize;
        // What an earlier call left in free stack must not stand in for a spill that is missing.
        if self.stack.contains(&sp) {
            self.marks.truncate(((self.stack.end - sp + self.red_zone) as usize).max(depths.end));
        }
        self.marks.resize(self.marks.len().max(depths.end), Mark::Unwritten);

        let site = image.spill_sites().0.get(&pc).copied();
        if access.write {
            let spilled = site.filter(|(origin, _)| *origin == Origin::Spill);
            self.marks[depths].fill(spilled.map_or(Mark::Written(pc), |(_, value)| Mark::Spilled(value, pc)));
            return None;
        }
        let (_, wanted) = site.filter(|(origin, _)| *origin == Origin::Reload)?;
        let found = self.marks[depths].iter().rev().find_map(|&mark| match mark {
            Mark::Spilled(value, _) if value == wanted => None,
            Mark::Spilled(_, by) => Some(format!("the spill of another value, at {}", image.describe(by))),
            Mark::Written(by) => Some(format!("what {} wrote, which is not its spill", image.describe(by))),
            Mark::Unwritten => Some("a slot that nothing has written in this call".to_owned()),
        })?;
        Some(Fault::new(FaultKind::Spill, pc, format!("a reload read {found}")))
    }
}
