//! Counted loops, with every kind of test, step and wrap, and addresses that are affine in their counters.
//!
//! A loop is drawn at random and then played through. That shows whether it ends, and which values its counters take,
//! so that an address made from them can be shifted to stay inside its object.

use spillc_ir::IntPredicate;

use super::function::Function;
use super::{Ty, Var};
use crate::interpret::integer::compare;
use crate::{mask, signed};

/// A value that moves by a fixed step in a loop around this point.
#[derive(Clone)]
pub(super) enum Induction {
    /// With the value that it has on each trip.
    Counter(Var, Vec<u128>),
    /// With the bytes that always lie behind it.
    Pointer(Var, u64),
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// The test comes before each trip.
    While,
    /// The test follows each trip.
    Do,
    /// Likewise, with a test of the start before the loop.
    Guarded,
}

struct Plan {
    shape: Shape,
    width: u32,
    start: u128,
    step: u128,
    /// The loop goes on while this holds of the counter and `bound`.
    predicate: IntPredicate,
    bound: u128,
    /// Whether the test sees the counter after its step.
    tests_next: bool,
    /// The width that the counter is brought to for the test, and whether by its sign.
    tested_as: (u32, bool),
}

fn resized(bits: u128, from: u32, (to, is_signed): (u32, bool)) -> u128 {
    (if is_signed { signed(bits, from) as u128 } else { bits }) & mask(to)
}

fn sequence(start: u128, step: u128, width: u32) -> impl Iterator<Item = u128> {
    std::iter::successors(Some(start), move |value| Some(value.wrapping_add(step) & mask(width)))
}

/// The predicate that holds exactly when `predicate` does not, and the one that holds of swapped operands.
fn inverse_and_mirror(predicate: IntPredicate) -> (IntPredicate, IntPredicate) {
    use IntPredicate::*;
    let inverses = [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt];
    let mirrors = [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge];
    (inverses[predicate as usize], mirrors[predicate as usize])
}

impl Plan {
    /// The number of trips, if it is at most `limit`.
    fn trips(&self, limit: usize) -> Option<usize> {
        let holds =
            |value| compare(self.predicate, resized(value, self.width, self.tested_as), self.bound, self.tested_as.0);
        let values = sequence(self.start, self.step, self.width);
        match self.shape {
            Shape::Do | Shape::Guarded if self.shape == Shape::Do || holds(self.start) => {
                values.skip(self.tests_next.into()).take(limit).position(|value| !holds(value)).map(|last| last + 1)
            }
            _ => values.take(limit + 1).position(|value| !holds(value)),
        }
    }
}

impl Function<'_> {
    /// A number that the compiler cannot know, though it may know its range.
    pub fn opaque(&mut self, width: u32, bits: u128) -> Var {
        let (bits, narrow, is_signed) = (bits & mask(width), self.pick(&[8, 8, 16, 32]).min(width), self.rng.bool());
        match self.rng.u8(..8) {
            0 | 1 if narrow < width && resized(bits & mask(narrow), narrow, (width, is_signed)) == bits => {
                let value = self.opaque(narrow, bits);
                self.resize(&value, width, is_signed)
            }
            2 if bits.leading_zeros() > 128 - width => {
                let field = mask((129 - bits.leading_zeros()).min(width));
                let junk = self.bits(width) & !field;
                let value = self.opaque(width, bits | junk);
                self.with("and", &value, field)
            }
            3 => {
                let term = self.rng.i128(-2..=2) as u128;
                let value = self.opaque(width, bits.wrapping_sub(term));
                self.with("add", &value, term)
            }
            _ => {
                let name = self.fresh("@k");
                self.heading.insert(format!("{name} = global {}", Var::int(width, bits)));
                self.emit(Ty::Int(width), format_args!("load i{width}, ptr {name}"))
            }
        }
    }

    fn maybe_opaque(&mut self, width: u32, bits: u128, one_in: u32) -> Var {
        if self.one_in(one_in) { self.opaque(width, bits) } else { self.known(width, bits) }
    }

    fn counter_width(&mut self) -> u32 {
        let (own, pointer) = (self.width().max(4), self.arch.pointer_bits());
        self.pick(&[8, 16, 32, own, own, pointer, pointer])
    }

    fn step(&mut self) -> i128 {
        self.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 8, 12, 64, 256]) * self.pick(&[1, 1, -1])
    }

    fn plan(&mut self) -> (Plan, usize) {
        let is_long = self.trips == 1 && self.one_in(8);
        loop {
            let trips = if is_long { self.pick(&[127, 128, 129, 255, 256, 257]) } else { self.rng.i128(1..10) };
            let (width, step, shape) =
                (self.counter_width(), self.step(), self.pick(&[Shape::While, Shape::Do, Shape::Do, Shape::Guarded]));
            let (edge, other) =
                (self.pick(&[0, 128, 256, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << (width - 1)]), self.counter_width());
            let start = match self.rng.u8(..8) {
                0..4 if step > 0 => self.pick(&[0, 0, 0, 1]),
                0..4 => (-trips * step + self.pick(&[0, 0, -1, 1])) as u128,
                4..7 => u128::wrapping_sub(edge, (self.rng.i128(0..=trips + 1) * step) as u128),
                _ => self.bits(width),
            } & mask(width);
            let tested_as = (if self.one_in(6) { other } else { width }, self.rng.bool());
            let end = start.wrapping_add((trips * step + self.pick(&[0, 0, 0, 0, -1, 1])) as u128) & mask(width);
            let predicate = if self.one_in(4) { IntPredicate::Ne } else { self.pick(IntPredicate::ALL) };
            let (step, tests_next) = (step as u128 & mask(width), !self.one_in(4));
            let plan = Plan {
                shape,
                width,
                start,
                step,
                predicate,
                bound: resized(end, width, tested_as),
                tests_next,
                tested_as,
            };
            match plan.trips(trips as usize + 2) {
                Some(trips) if trips >= 2 || self.one_in(8) => return (plan, trips),
                _ => {}
            }
        }
    }

    /// Whether the loop goes on, or with `inverted` whether it ends.
    fn test(&mut self, plan: &Plan, counter: &Var, bound: &Var, inverted: bool) -> Var {
        let counter = self.resize(counter, plan.tested_as.0, plan.tested_as.1);
        let predicate = if inverted { inverse_and_mirror(plan.predicate).0 } else { plan.predicate };
        match self.one_in(5) {
            true => self.compare(inverse_and_mirror(predicate).1, bound, &counter),
            false => self.compare(predicate, &counter, bound),
        }
    }

    fn branch_on(&mut self, plan: &Plan, counter: &Var, bound: &Var, onward: usize, exit: usize) {
        let inverted = self.rng.bool();
        let condition = self.test(plan, counter, bound, inverted);
        if inverted { self.branch(&condition, exit, onward) } else { self.branch(&condition, onward, exit) }
    }

    /// A pointer that can take `trips` steps: its start, its stride and the room that it always has.
    fn walker(&mut self, trips: usize) -> Option<(Var, i64, u64)> {
        let ((base, size), stride) = (self.object(), self.pick(&[1, 1, 1, 2, 2, 4, 8, 3, -1, -2, -4]));
        let span = i64::abs(stride) * trips as i64;
        let room = size.checked_sub(span as u64).filter(|_| self.one_in(3))?;
        Some((self.offset(&base, if stride < 0 { span } else { 0 }), stride, room))
    }

    pub fn counted_loop(&mut self) {
        let (plan, trips) = self.plan();
        let (start, bound) =
            (self.maybe_opaque(plan.width, plan.start, 4), self.maybe_opaque(plan.tested_as.0, plan.bound, 2));
        let mut counters = vec![(start, self.maybe_opaque(plan.width, plan.step, 12), plan.start, plan.step)];
        while self.one_in(3) {
            let (width, step) = (self.counter_width(), self.step() as u128);
            let start = if self.rng.bool() { 0 } else { self.bits(width) };
            counters.push((self.maybe_opaque(width, start, 3), self.maybe_opaque(width, step, 12), start, step));
        }
        let walker = self.walker(trips);
        let end = walker.as_ref().filter(|_| trips > 0 && plan.shape == Shape::Do && self.rng.bool()).map(
            |(start, stride, _)| {
                let length = self.maybe_opaque(self.arch.pointer_bits(), (stride * trips as i64) as u128, 2);
                (
                    self.element(start, 1, &length),
                    self.pick(&[IntPredicate::Ne, if *stride > 0 { IntPredicate::Ult } else { IntPredicate::Ugt }]),
                )
            },
        );
        self.repeating(trips, |this| {
            let first = this.variables.len();
            counters.iter().for_each(|counter| _ = this.add_variable(counter.0.clone(), false));
            // As a variable it must not pass for a pointer with the usual room, so it has a type of its own.
            let walking =
                walker.as_ref().map(|walker| this.add_variable(Var { ty: Ty::Walker, ..walker.0.clone() }, false));
            let (header, latch, exit) = (this.block(), this.block(), this.block());
            match plan.shape {
                Shape::Guarded => this.branch_on(&plan, &counters[0].0, &bound, header, exit),
                _ => this.jump(header),
            }
            this.enter_header(header, first);
            let now: Vec<Var> = this.variables[first..].iter().map(|variable| variable.value.clone()).collect();
            this.scoped(|this| {
                if plan.shape == Shape::While {
                    let body = this.block();
                    this.branch_on(&plan, &now[0], &bound, body, exit);
                    this.enter(body);
                }
                let step = |this: &mut Self, index: usize| match &counters[index] {
                    (_, by, _, step) if !by.name.starts_with('%') && this.one_in(8) => {
                        this.with("sub", &now[index], step.wrapping_neg())
                    }
                    (_, by, ..) => this.binary("add", &now[index], by),
                };
                let mut early = Vec::new();
                for (index, (_, _, start, by)) in counters.iter().enumerate() {
                    let values = sequence(*start, *by, now[index].width());
                    this.inductions.push(Induction::Counter(now[index].clone(), values.take(trips.max(1)).collect()));
                    early.push(this.one_in(4).then(|| step(this, index)));
                    if let Some(next) = &early[index] {
                        let values = sequence(*start, *by, next.width()).skip(1);
                        this.inductions.push(Induction::Counter(next.clone(), values.take(trips.max(1)).collect()));
                    }
                }
                let pointer =
                    walker.as_ref().map(|(_, stride, room)| (Var::pointer(&now[counters.len()].name), *stride, *room));
                this.inductions
                    .extend(pointer.iter().map(|(pointer, _, room)| Induction::Pointer(pointer.clone(), *room)));
                this.loop_body(trips, latch, exit);
                for (index, next) in early.into_iter().enumerate() {
                    this.variables[first + index].value = next.unwrap_or_else(|| step(this, index));
                }
                let moved = pointer.map(|(pointer, stride, _)| this.offset(&pointer, stride));
                walking
                    .zip(moved.as_ref())
                    .into_iter()
                    .for_each(|(index, moved)| this.variables[index].value.name = moved.name.clone());
                match (plan.shape, end.as_ref().zip(moved)) {
                    (Shape::While, _) => this.jump(header),
                    (_, Some(((end, predicate), moved))) => {
                        let goes_on = this.compare(*predicate, &moved, end);
                        this.branch(&goes_on, header, exit);
                    }
                    _ => {
                        let tested = if plan.tests_next { this.variables[first].value.clone() } else { now[0].clone() };
                        this.branch_on(&plan, &tested, &bound, header, exit);
                    }
                }
            });
            this.enter(exit);
            // The header dominates the exit unless a guard skips it, so its values can be used afterwards too.
            let last = this.variables[first..].iter().map(|variable| variable.value.clone());
            let before_step = now.iter().filter(|_| plan.shape != Shape::Guarded).cloned();
            for value in last.chain(before_step).filter(|value| value.ty != Ty::Walker).collect::<Vec<_>>() {
                if this.one_in(6) {
                    this.absorb(&value);
                }
            }
        });
    }

    /// Ends in the latch, or with no way to it but this one, in the same block.
    fn loop_body(&mut self, trips: usize, latch: usize, exit: usize) {
        let may_escape = self.one_in(3);
        self.scoped(|this| {
            if may_escape {
                this.escapes.extend([latch, exit]);
            }
            if this.rng.bool() {
                let ty = Ty::Int(this.width());
                let value = this.load(ty);
                this.absorb(&value);
            }
            while this.one_in(3) {
                this.affine_value();
            }
            match this.rng.u8(..4) {
                0 => this.store(),
                1 if may_escape => this.escape(),
                _ => this.statements(if trips > 16 { 1 } else { 3 }),
            }
        });
        if may_escape {
            self.jump(latch);
            self.enter(latch);
        }
    }

    /// Uses a number that follows a counter through sums, products and changes to any width.
    fn affine_value(&mut self) {
        let inductions = self.inductions.clone();
        let Induction::Counter(mut value, _) = self.pick(&inductions) else { return };
        for _ in 0..self.rng.u8(1..5) {
            let (width, any, own) = (value.width(), self.rng.u32(1..=64), self.width());
            let other = if self.rng.bool() { self.constant(value.ty) } else { self.integer(width, 0) };
            value = match self.pick(&["add", "sub", "from", "mul", "or", "shl", "resize", "resize", "resize"]) {
                "from" => self.binary("sub", &other, &value),
                "shl" => self.with("shl", &value, (any % width).into()),
                "resize" => {
                    let (width, is_signed) = (self.pick(&[1, 8, 16, 32, 64, any, any, own]), self.rng.bool());
                    self.resize(&value, width, is_signed)
                }
                op => self.binary(op, &value, &other),
            };
        }
        self.absorb(&value);
    }

    /// An address for `size` bytes that follows a counter of some loop around this point.
    pub fn affine_address(&mut self, size: u64, object: fn(&mut Self) -> (Var, u64)) -> Option<Var> {
        let count = self.inductions.len();
        let index = (count > 0 && !self.one_in(5)).then(|| self.rng.usize(..count).max(self.rng.usize(..count)))?;
        let (mut index, mut values) = match self.inductions[index].clone() {
            Induction::Counter(counter, values) => (counter, values),
            Induction::Pointer(pointer, room) => {
                let bytes = self.pick(&[0, 0, 0, 1, 2, 62]).min(room.checked_sub(size)?);
                return Some(self.offset(&pointer, bytes as i64));
            }
        };
        let bits = self.arch.pointer_bits();
        for _ in 0..self.rng.u8(..4) {
            let (width, small) = (index.width(), self.rng.u128(1..4));
            let (kind, to) = (self.rng.u8(..11), (self.pick(&[8, 16, 32, bits, bits, bits]), self.rng.bool()));
            let term = if self.rng.bool() { small } else { self.bits(width) };
            index = match kind {
                0 => self.with("add", &index, term),
                1 => {
                    let term = self.opaque(width, term);
                    self.binary("add", &index, &term)
                }
                2 => self.binary("sub", &Var::int(width, term), &index),
                3 => self.with("shl", &index, small),
                4 => self.with("mul", &index, small + 2),
                5 => {
                    let factor = self.opaque(width, small + 2);
                    self.binary("mul", &index, &factor)
                }
                6 => self.with("or", &index, small),
                _ => self.resize(&index, to.0, to.1),
            };
            let change = |value: u128| match kind {
                0 | 1 => value.wrapping_add(term),
                2 => term.wrapping_sub(value),
                3 => value << small,
                4 | 5 => value.wrapping_mul(small + 2),
                6 => value | small,
                _ => resized(value, width, to),
            };
            values.iter_mut().for_each(|value| *value = change(*value) & mask(index.width()));
        }
        let ((base, room), stride) = (object(self), self.pick(&[1, 1, size, size, 2, 3, 4, 12]));
        let offset = |value: u128| resized(value, index.width(), (bits, true)).wrapping_mul(stride.into());
        let distances = values.iter().map(|&value| signed(offset(value).wrapping_sub(offset(values[0])), bits));
        let (low, high) = (distances.clone().min()?, distances.max()?);
        let slack = Some(i128::from(room - size) - (high - low)).filter(|&slack| slack >= 0)?;
        let least = signed(offset(values[0]), bits) + low;
        let shift =
            if (0..=slack).contains(&least) && self.rng.bool() { 0 } else { (self.rng.i128(0..=slack) - least) as i64 };
        Some(if self.rng.bool() {
            let moved = self.offset(&base, shift);
            self.element(&moved, stride, &index)
        } else {
            let element = self.element(&base, stride, &index);
            self.offset(&element, shift)
        })
    }
}
