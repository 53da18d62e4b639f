//! Switches: a binary search whose leaves are short runs of comparisons, bit tests and jump tables.

use rustc_hash::FxHashMap;
use spillc_ir as ir;

use super::Lower;
use super::control::Edges;
use crate::Level;
use crate::lir::{Block, Cond, JumpTable, Op, Ty, Value};

/// Consecutive values with one destination.
#[derive(Clone, Copy)]
struct Run {
    first: u64,
    last: u64,
    to: Block,
}

/// The values that can reach a node of the search, and where those without a case go, if they can occur.
#[derive(Clone, Copy)]
struct Scope {
    value: Value,
    least: u64,
    most: u64,
    default: Option<Block>,
}

impl Lower<'_> {
    pub(super) fn switch(
        &mut self,
        edges: &mut Edges,
        value: Value,
        cases: &[(Value, ir::Block)],
        default: Option<ir::Block>,
    ) {
        let mut default = default.map(|to| self.edge(edges, to));
        let (ty, value) = (self.b.ty(value), self.b.defined(value));
        if ty.bits() > 64 {
            for &(case, to) in cases {
                let (equal, to) = (self.b.icmp(Cond::Eq, value, case), self.edge(edges, to));
                self.leave_if(equal, to);
            }
            return self.go(default);
        }
        let most = self.b.func.known(value).maybe;
        let mut runs: Vec<Run> = Vec::with_capacity(cases.len());
        for &(case, to) in cases {
            let case = self.b.func.unsigned(case).expect("a case is an integer");
            runs.extend((case <= most).then(|| Run { first: case, last: case, to: self.edge(edges, to) }));
        }
        runs.retain(|run| Some(run.to) != default);
        runs.sort_by_key(|run| run.first);
        runs.dedup_by(|next, run| {
            let joins = next.to == run.to && (default.is_none() || next.first - run.last <= 1);
            run.last = if joins { next.last } else { run.last };
            joins
        });
        // Where a comparison costs a step for each limb, check once that the upper ones are zero.
        let limb = self.cx.desc.limb();
        if runs.len() > 2 && most > limb.mask() && runs[runs.len() - 1].last <= limb.mask() {
            if let Some(default) = default {
                let upper = self.b.lshr_imm(value, limb.bits().into());
                let beyond = self.b.icmp_imm(Cond::Ne, upper, 0);
                self.leave_if(beyond, default);
            }
            let value = self.b.resize(value, limb);
            return self.search(&runs, Scope { value, least: 0, most: limb.mask(), default });
        }
        default = default
            .filter(|_| runs.iter().map(|run| u128::from(run.last - run.first) + 1).sum::<u128>() <= most.into());
        self.search(&runs, Scope { value, least: 0, most, default });
    }

    fn go(&mut self, to: Option<Block>) {
        match to {
            Some(to) => self.b.jump(to, &[]),
            None => self.b.end(Op::Unreachable, &[], &[]),
        }
    }

    fn leave_if(&mut self, condition: Value, to: Block) {
        let (from, next) = (self.b.block(), self.b.new_block());
        self.b.branch(condition, to, next);
        self.b.enter(next, from);
    }

    fn compare(&mut self, cond: Cond, value: Value, bound: u64) -> Value {
        let bound = self.b.bits(self.b.ty(value), bound);
        self.b.icmp(cond, value, bound)
    }

    fn search(&mut self, runs: &[Run], scope: Scope) {
        let desc = self.cx.desc;
        let span = runs.last().map_or(0, |last| last.last - runs[0].first);
        let (fewest, sparsest) = match (self.level, desc.shifts_by_steps) {
            (Level::Size, _) => (6, 3),
            (_, true) => (7, 4),
            (_, false) => (4, 10),
        };
        if runs.len() > 2
            && span < desc.limb_bits.into()
            && !desc.shifts_by_steps
            && runs.iter().all(|run| run.to == runs[0].to)
        {
            self.test_bits(runs, scope);
        } else if runs.len() >= fewest && span / sparsest < runs.len() as u64 && desc.table_entry.is_some() {
            self.table(runs, scope);
        } else if runs.len() <= 3 {
            self.chain(runs, scope);
        } else {
            // Split at a wide gap near the middle if there is one, since that is where tables end.
            let gap = |&index: &usize| {
                ((runs[index].first - runs[index - 1].last) / 16, runs.len() - index.abs_diff(runs.len() / 2))
            };
            let middle = (runs.len() / 4..=runs.len() * 3 / 4).max_by_key(gap).expect("there are four runs");
            let (pivot, from, [low, high]) = (runs[middle].first, self.b.block(), [(); 2].map(|()| self.b.new_block()));
            let below = self.compare(Cond::Ult, scope.value, pivot);
            self.b.branch(below, low, high);
            self.b.enter(low, from);
            self.search(&runs[..middle], Scope { most: pivot - 1, ..scope });
            self.b.enter(high, from);
            self.search(&runs[middle..], Scope { least: pivot, ..scope });
        }
    }

    fn chain(&mut self, runs: &[Run], mut scope: Scope) {
        for (index, run) in runs.iter().enumerate() {
            let (from_bottom, to_top) = (run.first <= scope.least, run.last >= scope.most);
            if from_bottom && to_top || scope.default.is_none() && index + 1 == runs.len() {
                return self.b.jump(run.to, &[]);
            }
            let inside = if run.first == run.last {
                self.compare(Cond::Eq, scope.value, run.first)
            } else if from_bottom || scope.default.is_none() {
                self.compare(Cond::Ule, scope.value, run.last)
            } else if to_top {
                self.compare(Cond::Uge, scope.value, run.first)
            } else {
                let offset = self.b.sub_imm(scope.value, run.first as i64);
                self.compare(Cond::Ule, offset, run.last - run.first)
            };
            self.leave_if(inside, run.to);
            scope.least = if from_bottom { run.last + 1 } else { scope.least };
        }
        self.go(scope.default);
    }

    /// The value less `base`, as a `ty`, once everything outside `base..=last` has left for the default.
    fn index(&mut self, base: u64, last: u64, scope: Scope, ty: Ty) -> Value {
        let offset = self.b.sub_imm(scope.value, base as i64);
        if let Some(default) = scope.default.filter(|_| scope.least < base || scope.most > last) {
            let beyond = self.compare(Cond::Ugt, offset, last - base);
            self.leave_if(beyond, default);
        }
        self.b.zext(offset, ty)
    }

    fn test_bits(&mut self, runs: &[Run], scope: Scope) {
        let (limb, last) = (self.cx.desc.limb(), runs[runs.len() - 1].last);
        let base = if last < limb.bits().into() { 0 } else { runs[0].first };
        let index = self.index(base, last, scope, limb);
        let members = runs.iter().flat_map(|run| run.first..=run.last).fold(0, |mask, case| mask | 1 << (case - base));
        let members = self.b.bits(limb, members);
        let shifted = self.b.lshr(members, index);
        let member = self.test_bit(shifted, 0);
        self.leave_if(member, runs[0].to);
        self.go(scope.default);
    }

    fn table(&mut self, runs: &[Run], scope: Scope) {
        let (base, last) = (if runs[0].first <= 2 { 0 } else { runs[0].first }, runs[runs.len() - 1].last);
        let index = self.index(base, last, scope, self.cx.desc.pointer());
        let (mut succs, mut numbers, mut entries) = (Vec::new(), FxHashMap::default(), Vec::new());
        for run in runs {
            for (to, end) in [(scope.default.unwrap_or(run.to), run.first - base), (run.to, run.last - base + 1)] {
                if entries.len() < end as usize {
                    let number = *numbers.entry(to).or_insert_with(|| {
                        succs.push(to);
                        succs.len() as u32 - 1
                    });
                    entries.resize(end as usize, number);
                }
            }
        }
        let table = self.b.func.tables.jump_tables.push(JumpTable { block: Block::ENTRY, entries });
        self.b.end(Op::JumpTable(table), &[index], &succs);
    }
}
