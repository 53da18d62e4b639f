//! The run loop: stretches of instructions, and what happens at the boundaries between them.

use std::ops::ControlFlow;

use super::Machine;
use super::interrupts::REVIEW_PERIOD;
use crate::isa::cpu::{Outcome, Slot};
use crate::isa::{Instruction, Op};
use crate::stop::Stop;

/// A byte that an instruction read from or wrote to data space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub address: u32,
    pub value: u8,
    pub write: bool,
}

/// What one instruction, or the entry to an interrupt, did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// The instruction's address, or the one that the interrupt will return to.
    pub pc: u32,
    /// `None` for the entry to an interrupt.
    pub instruction: Option<Instruction>,
    pub cycles: u8,
    /// One bit for each register that was written, even with the value it had.
    pub registers_written: u32,
    accesses: [Access; 3],
    access_count: u8,
}

impl Step {
    /// Its accesses in order, with those to the stack and to I/O registers.
    pub fn accesses(&self) -> &[Access] {
        &self.accesses[..self.access_count.into()]
    }

    pub(super) fn note(&mut self, access: Access) {
        self.accesses[usize::from(self.access_count)] = access;
        self.access_count += 1;
    }
}

/// The counts at which a run stops.
#[derive(Clone, Copy)]
struct Budget {
    instructions: u64,
    cycles: u64,
}

impl Budget {
    const ENDLESS: Self = Self { instructions: u64::MAX, cycles: u64::MAX };
}

impl Machine {
    /// Runs until something stops the program, or it has executed `limit` more instructions.
    pub fn run(&mut self, limit: u64) -> Stop {
        self.run_within(Budget { instructions: self.state.instructions.saturating_add(limit), ..Budget::ENDLESS })
    }

    /// Runs until something stops the program, or to the first boundary at least `limit` cycles from now.
    pub fn run_cycles(&mut self, limit: u64) -> Stop {
        self.run_within(Budget { cycles: self.state.cycles.saturating_add(limit), ..Budget::ENDLESS })
    }

    /// As [`run`](Self::run), but shows each step to `observe` when it is done, and is many times slower.
    /// If `observe` breaks, the run ends there with [`Stop::Limit`].
    pub fn run_observed(&mut self, limit: u64, mut observe: impl FnMut(&Self, &Step) -> ControlFlow<()>) -> Stop {
        let end = self.state.instructions.saturating_add(limit);
        loop {
            if self.advance_one(end, true).is_err() {
                return self.take_halt();
            }
            if observe(self, &self.step).is_break() {
                return Stop::Limit;
            }
        }
    }

    /// Executes one instruction, even at a breakpoint, or enters one interrupt.
    pub fn step(&mut self) -> Result<Step, Stop> {
        self.advance_one(u64::MAX, false).map(|()| self.step).map_err(|_| self.take_halt())
    }

    pub(super) fn take_halt(&mut self) -> Stop {
        self.halted.take().expect("whatever halts gives the reason")
    }

    fn run_within(&mut self, budget: Budget) -> Stop {
        while self.advance(budget).is_ok() {}
        self.take_halt()
    }

    /// Deals with one boundary, and runs up to the next one that could matter.
    fn advance(&mut self, budget: Budget) -> Outcome {
        if self.cross_boundary::<false>(budget)? {
            return Ok(());
        }
        let state = &self.state;
        self.horizon = if state.slots[Slot::HOLD] != 0 || self.is_sp_torn() {
            0
        } else {
            // An instruction takes a cycle or more, so this many cycles cannot overrun the instruction limit.
            let by_instructions = state.cycles.saturating_add(budget.instructions - state.instructions);
            let review = (state.interrupts.reviews + 1) * REVIEW_PERIOD;
            by_instructions.min(budget.cycles).min(review).min(self.next_event().unwrap_or(u64::MAX))
        };
        self.releasing_hold(Self::run_stretch)
    }

    fn advance_one(&mut self, last_instruction: u64, stops_at_breakpoints: bool) -> Outcome {
        self.step = Step::default();
        if self.cross_boundary::<true>(Budget { instructions: last_instruction, ..Budget::ENDLESS })? {
            return Ok(());
        }
        let mut instruction = self.program.fetch(self.state.pc);
        if instruction.op == Op::Breakpoint && !stops_at_breakpoints {
            instruction = self.program.decode(self.state.pc);
        }
        let start = self.state.cycles;
        (self.step.pc, self.step.instruction) = (self.pc(), Some(instruction));
        self.releasing_hold(|this| this.execute::<true>(&instruction))?;
        self.step.cycles = (self.state.cycles - start) as u8;
        Ok(())
    }

    /// The delay after SEI and its kin ends with the next instruction, provided that it runs.
    fn releasing_hold(&mut self, execute: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let hold = std::mem::take(&mut self.state.slots[Slot::HOLD]);
        execute(self).inspect_err(|_| self.state.slots[Slot::HOLD] = hold)
    }

    /// Everything that happens between instructions. Returns whether an interrupt was entered.
    fn cross_boundary<const RECORD: bool>(&mut self, budget: Budget) -> Outcome<bool> {
        if let Some(stop) = self.state.ending.take() {
            return self.halt(stop);
        }
        if self.is_sp_torn() {
            self.watch_torn_sp()?;
        }
        loop {
            if self.state.instructions >= budget.instructions || self.state.cycles >= budget.cycles {
                let has_arrived = !self.state.interrupts.asleep && self.program.breakpoints.contains(&self.state.pc);
                return self.halt(if has_arrived { Stop::Breakpoint } else { Stop::Limit });
            }
            if self.state.cycles / REVIEW_PERIOD > self.state.interrupts.reviews {
                self.review()?;
            }
            let (pc, start) = (self.pc(), self.state.cycles);
            if self.take_interrupt::<RECORD>()? {
                (self.step.pc, self.step.cycles) = (pc, (self.state.cycles - start) as u8);
                return Ok(true);
            }
            if !self.state.interrupts.asleep {
                return Ok(false);
            }
            self.doze(budget.cycles)?;
        }
    }
}
