//! Statements, and control flow other than counted loops.

use spillc_ir::{Arch, IntPredicate};

use super::function::Function;
use super::{Ty, USUAL, Var};
use crate::mask;

type Statement<'p> = fn(&mut Function<'p>);

impl<'p> Function<'p> {
    /// Up to `most` statements, and at least one.
    pub fn statements(&mut self, most: u32) {
        for _ in 0..self.rng.u32(1..=most) {
            self.statement();
        }
    }

    pub fn statement(&mut self) {
        let is_managed = self.variables.iter().any(|variable| variable.value.ty == Ty::Managed);
        if is_managed && self.trips <= 16 && self.one_in(4) {
            return self.statepoint();
        }
        // Loops are where optimisers take most liberties, so every program may have them.
        if self.trips == 1 && self.budget > 0 && self.one_in(8) {
            return self.counted_loop();
        }
        let when = |holds: bool, weight: u32| if holds && self.budget > 0 { weight } else { 0 };
        let statements: [(u32, Statement<'p>); 23] = [
            (16, Self::assign),
            (8, Self::store),
            (3, Self::update),
            (3, Self::rotate),
            (3, Self::report),
            (when(true, 1), Self::store_bytewise),
            (when(self.trips <= 16, 1), Self::block_move),
            (when(true, 2), Self::link_pointers),
            (when(self.trips <= 4, if self.arch == Arch::Avr { 8 } else { 1 }), Self::link_nodes),
            (when(true, 1), Self::atomic),
            (when(true, 6), Self::conditional),
            (when(true, 2), Self::switch),
            (when(true, 2), Self::escape),
            (when(self.trips <= 32, 6), Self::counted_loop),
            (when(self.trips <= 32, 4), Self::counted_loop),
            (when(self.trips <= 8, 2), Self::tangle),
            (when(self.trips <= 16 && !self.helpers.is_empty(), 6), Self::call_helper),
            (when(self.trips <= 16 && !self.helpers.is_empty(), 3), Self::call_helper),
            (when(self.trips <= 16, 3), Self::call_stub),
            (when(self.trips <= 4, 1), Self::dynamic_frame),
            (when(self.trips <= 4, 1), Self::short_life),
            (when(true, 2), Self::stash),
            (when(self.trips == 1 && self.sizes == USUAL, 1), Self::long_block_move),
        ];
        self.weighted(&statements)(self);
    }

    /// The variables that may be given another value of their type.
    fn assignable(&self) -> Vec<usize> {
        let fits = |&index: &usize| self.variables[index].assignable && self.variables[index].value.ty != Ty::Managed;
        (0..self.variables.len()).filter(fits).collect()
    }

    pub fn assign(&mut self) {
        let choices = self.assignable();
        if choices.is_empty() {
            return self.store();
        }
        let (index, depth) = (self.pick(&choices), self.rng.u32(1..=3));
        let old = self.variables[index].value.clone();
        let new = if self.one_in(12) { self.constant(old.ty) } else { self.value(old.ty, depth) };
        // Mixing the old value in keeps an earlier mistake visible.
        self.variables[index].value = match (old.ty, self.pick(&["add", "sub", "xor", "", ""])) {
            (Ty::Int(_), op) if !op.is_empty() => self.binary(op, &old, &new),
            _ => new,
        };
    }

    /// Makes the result depend on `value`.
    pub fn absorb(&mut self, value: &Var) {
        let choices = self.assignable();
        let index = if choices.is_empty() { None } else { Some(self.pick(&choices)) };
        match index.map(|index| (index, self.variables[index].value.clone())) {
            Some((index, old)) if old.ty == value.ty && self.rng.bool() => self.variables[index].value = value.clone(),
            Some((index, old @ Var { ty: Ty::Int(width), .. }))
                if width >= value.ty.bits() && !matches!(value.ty, Ty::Record(_)) =>
            {
                let bits = self.bits_of(value);
                let bits = self.fitted(&bits, width);
                self.variables[index].value = self.binary("add", &old, &bits);
            }
            _ => self.observe(value),
        }
    }

    fn report(&mut self) {
        let ty = self.ty();
        let value = self.value(ty, 3);
        self.observe(&value);
    }

    /// Passes values round among variables, which makes cycles of phis.
    fn rotate(&mut self) {
        let (mut ring, length) = (self.assignable(), self.rng.usize(2..6));
        self.rng.shuffle(&mut ring);
        let ty = ring.first().map(|&first| self.variables[first].value.ty);
        ring.retain(|&index| Some(self.variables[index].value.ty) == ty);
        ring.truncate(length);
        ring.windows(2).for_each(|pair| self.variables.swap(pair[0], pair[1]));
    }

    fn conditional(&mut self) {
        let (condition, then, end) = (self.condition(2), self.block(), self.block());
        let otherwise = if self.rng.bool() { self.block() } else { end };
        self.branch(&condition, then, otherwise);
        for arm in [then, otherwise].into_iter().filter(|&arm| arm != end) {
            // A long arm takes a branch past its reach.
            let most = if self.one_in(10) { 12 } else { 2 };
            self.enter(arm);
            self.scoped(|this| this.statements(most));
            self.jump(end);
        }
        self.enter(end);
    }

    fn switch(&mut self) {
        let (width, span) = (self.width().max(5), self.pick(&[4, 8, 16]));
        let (first, spacing) = (if self.rng.bool() { 0 } else { self.bits(width) }, self.pick(&[1, 1, 1, 3, 64]));
        let mut value = self.below(width, span);
        for (op, operand, neutral) in [("mul", spacing, 1), ("add", first, 0)] {
            value = if operand == neutral { value } else { self.with(op, &value, operand) };
        }
        let mut arms: Vec<_> = (0..self.rng.usize(2..7)).map(|_| self.block()).collect();
        let mut keys: Vec<u128> =
            (0..span.into()).map(|n: u128| first.wrapping_add(n * spacing) & mask(width)).collect();
        let is_total = self.one_in(4);
        if !is_total && self.one_in(3) {
            let (condition, any) = (self.condition(0), self.integer(width, 0));
            value = self.select(&condition, &value, &any);
        }
        keys.retain(|_| is_total || !self.one_in(5));
        keys.sort_unstable();
        keys.dedup();
        arms.truncate(keys.len() + 1);
        let end = self.block();
        let mut text = format!("switch {value}, {} [", self.edge(arms[0]));
        for (key, n) in keys.into_iter().zip(1..) {
            let arm = arms
                .get(n)
                .copied()
                .unwrap_or_else(|| if self.one_in(6) { end } else { self.pick(&arms[is_total.into()..]) });
            text += &format!(" {}, {}", Var::int(width, key), self.edge(arm));
        }
        self.line(text + " ]");
        for (index, &arm) in arms.iter().enumerate() {
            self.enter(arm);
            if is_total && index == 0 {
                self.line("unreachable");
                continue;
            }
            self.scoped(|this| if this.one_in(4) { this.statement() } else { this.assign() });
            let next = arms.get(index + 1).copied().filter(|_| self.one_in(5));
            self.jump(next.unwrap_or(end));
        }
        self.enter(end);
    }

    /// A `break`, a `continue` or an early return, under a condition that seldom holds.
    pub fn escape(&mut self) {
        let (width, escapes) = (self.width().max(3), self.escapes.clone());
        let (rare, rest) = (self.below(width, 8), self.block());
        let chance = self.rng.u128(..8);
        let condition = self.compare(IntPredicate::Eq, &rare, &Var::int(width, chance));
        if escapes.is_empty() || self.one_in(4) {
            let exit = self.block();
            self.branch(&condition, exit, rest);
            self.enter(exit);
            self.scoped(|this| {
                let result = this.value(this.result, 1);
                this.leave(&result);
            });
        } else {
            let target = self.pick(&escapes);
            self.branch(&condition, target, rest);
        }
        self.enter(rest);
    }

    /// Runs `write` with only some of the variables assignable, for at most `trips` trips.
    pub fn repeating(&mut self, trips: usize, write: impl FnOnce(&mut Self)) {
        let (outer, before) = (self.trips, self.variables.clone());
        let share = self.rng.u32(1..=4);
        for (index, variable) in before.iter().enumerate() {
            self.variables[index].assignable &= variable.value.ty == Ty::Managed || self.one_in(share);
        }
        self.trips *= trips.max(2);
        write(self);
        self.trips = outer;
        self.variables.truncate(before.len());
        self.variables.iter_mut().zip(before).for_each(|(now, before)| now.assignable = before.assignable);
    }

    /// Blocks that jump to one another at random until their fuel is spent. The loops that they form have several entries.
    fn tangle(&mut self) {
        let trips = self.rng.usize(2..9);
        self.repeating(trips, |this| {
            let fuel = this.add_variable(Var::int(8, trips as u128), false);
            let (blocks, end): (Vec<_>, _) = ((0..this.rng.usize(2..5)).map(|_| this.block()).collect(), this.block());
            let condition = this.condition(1);
            this.branch(&condition, blocks[0], blocks[1]);
            for (index, &block) in blocks.iter().enumerate() {
                this.enter_header(block, fuel);
                this.scoped(|this| {
                    this.statements(2);
                    let left = this.with("add", &this.variables[fuel].value.clone(), u128::MAX);
                    let (is_spent, onward) = (this.compare(IntPredicate::Eq, &left, &Var::int(8, 0)), this.block());
                    this.variables[fuel].value = left;
                    this.branch(&is_spent, end, onward);
                    this.enter(onward);
                    let (condition, any) = (this.condition(1), this.pick(&blocks));
                    this.branch(&condition, blocks[(index + 1) % blocks.len()], any);
                });
            }
            this.enter(end);
        });
    }
}
