//! Translates hot code to x86-64, from the same semantics that the interpreter runs.
//!
//! `trace` follows the likely path through the program and builds a `graph`; `allocate` and `x64` turn that into host
//! code, which lives in the `cache`. Translated code does only the ordinary thing. It leaves everything else to the
//! interpreter, and stops short of the horizon, so no result depends on what was translated.

mod allocate;
mod cache;
mod graph;
mod trace;
mod x64;

use super::interrupts::REVIEW_PERIOD;
use super::{Machine, Translation};
use crate::isa::cpu::{IO_RAMPD, Outcome, Slot};
use cache::Cache;

/// Translated code indexes data space below this with no check of bounds: 16 bits and the largest displacement.
const ADDRESSABLE: u32 = 0x1_0000 + 64;
/// Setting up costs about as much as interpreting this many cycles.
const WARM_UP_CYCLES: u64 = 100_000;
/// An address is translated when execution has jumped to it this often.
const HOT: u16 = 100;
const HOT_WHEN_EAGER: u16 = 2;

/// Why translated code stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    /// It reached an address that has no trace.
    Jump,
    /// The next instruction is for the interpreter.
    Unusual,
    /// The horizon is too near.
    Starved,
}

impl Reason {
    const SHIFT: u32 = 24;

    fn with(self, pc: u32) -> u32 {
        pc | (self as u32) << Self::SHIFT
    }

    fn split(packed: u32) -> (u32, Self) {
        (packed % (1 << Self::SHIFT), [Self::Jump, Self::Unusual, Self::Starved][(packed >> Self::SHIFT) as usize])
    }
}

/// Cycles and instructions. Translated code counts both down in one register, the *fuel*, with one subtraction.
#[derive(Clone, Copy, Debug, Default)]
struct Spent {
    cycles: u32,
    instructions: u32,
}

impl Spent {
    /// The horizon is never further than a review, so the instructions always fit below the cycles.
    const SHIFT: u32 = REVIEW_PERIOD.ilog2() + 1;

    fn packed(self) -> u32 {
        assert!(self.cycles < 1 << (31 - Self::SHIFT), "a trace is short enough for a signed immediate");
        self.cycles << Self::SHIFT | self.instructions
    }

    fn fuel(cycles: u32) -> u64 {
        ((u64::from(cycles) + 1) << Self::SHIFT) - 1
    }

    fn unpack(used: u64) -> Self {
        Self { cycles: (used >> Self::SHIFT) as u32, instructions: (used % (1 << Self::SHIFT)) as u32 }
    }
}

/// What the interpreter has seen of one instruction.
#[derive(Clone, Copy, Default)]
struct History {
    arrivals: u16,
    /// How often it took its least cycles, and how often more: a taken branch, or a load from mapped flash.
    counts: [u8; 2],
}

impl History {
    fn note(&mut self, was_slow: bool) {
        if self.counts.contains(&u8::MAX) {
            self.counts = self.counts.map(|count| count / 2);
        }
        self.counts[usize::from(was_slow)] += 1;
    }

    fn is_mostly_slow(self) -> Option<bool> {
        (self.counts != [0; 2]).then_some(self.counts[1] > self.counts[0])
    }

    fn is_erratic(self) -> bool {
        let [fast, slow] = self.counts.map(u32::from);
        16 * fast.min(slow) > fast + slow
    }
}

/// What translated code takes for granted, apart from the program and its breakpoints.
#[derive(PartialEq, Eq)]
struct Assumptions {
    is_profiling: bool,
    /// The flags of SP, SREG and their neighbours, which translated code reaches without a check.
    own_registers: [u8; 8],
}

#[derive(Default)]
pub(super) struct Translator {
    interpreted_cycles: u64,
    /// By word.
    history: Vec<History>,
    cache: Option<(Cache, Assumptions)>,
}

impl Machine {
    pub(super) fn forget_translations(&mut self) {
        self.collect_translated_profile();
        self.translator.cache = None;
        self.translator.history.clear();
    }

    pub(super) fn collect_translated_profile(&mut self) {
        let costs = self.translator.cache.as_mut().map(|(cache, _)| cache.drain_profile());
        for (pc, cost) in costs.into_iter().flatten() {
            self.charge(pc, cost);
        }
    }

    /// Executes at least one instruction, and stops at or before the horizon.
    pub(super) fn run_stretch(&mut self) -> Outcome {
        if self.horizon == 0 || self.translation == Translation::Never {
            return self.interpret();
        }
        if self.translation == Translation::WhenHot && self.translator.interpreted_cycles < WARM_UP_CYCLES {
            let start = self.state.cycles;
            self.horizon = self.horizon.min(start + WARM_UP_CYCLES);
            let outcome = self.interpret();
            self.translator.interpreted_cycles += self.state.cycles - start;
            return outcome;
        }
        self.prepare_cache();
        loop {
            let reason = self.enter_translation();
            if self.state.cycles >= self.horizon || self.state.slots[Slot::HOLD] != 0 {
                return Ok(());
            }
            if reason != Some(Reason::Jump) {
                self.interpret_block(reason == Some(Reason::Unusual))?;
                if self.state.cycles >= self.horizon {
                    return Ok(());
                }
            }
        }
    }

    fn prepare_cache(&mut self) {
        let first = u32::from(self.device.io_offset()) + IO_RAMPD;
        let own_registers = std::array::from_fn(|index| self.state.memory.cell(first + index as u32));
        let assumptions = Assumptions { is_profiling: self.profile.is_some(), own_registers };
        if self.translator.cache.as_ref().is_some_and(|(cache, old)| *old == assumptions && !cache.is_full()) {
            return;
        }
        self.forget_translations();
        let words = self.program.decoded.len();
        self.translator.history.resize(words, History::default());
        match Cache::new(words) {
            Ok(cache) => self.translator.cache = Some((cache, assumptions)),
            // The system does not allow generated code.
            Err(_) => self.translation = Translation::Never,
        }
    }

    /// Runs the trace at the program counter, making it first if it has become hot. `None` if there is none.
    fn enter_translation(&mut self) -> Option<Reason> {
        let pc = self.state.pc;
        if !self.translator.cache.as_ref()?.0.has(pc) {
            let hot = if self.translation == Translation::Eagerly { HOT_WHEN_EAGER } else { HOT };
            let arrivals = &mut self.translator.history.get_mut(pc as usize)?.arrivals;
            *arrivals = arrivals.saturating_add(1);
            if *arrivals < hot {
                return None;
            }
            // An instruction that could not start a trace is not tried again.
            let Some(trace) = (*arrivals == hot).then(|| trace::build(self, &self.translator.history, pc)).flatten()
            else {
                return Some(Reason::Unusual);
            };
            self.translator.cache.as_mut()?.0.add(trace, &self.program.flash, self.profile.is_some())?;
        }
        let cycles = (self.horizon - self.state.cycles).min(REVIEW_PERIOD) as u32;
        Some(self.translator.cache.as_mut()?.0.enter(&mut self.state, cycles))
    }

    /// Interprets up to the next jump, or `only_one` instruction, and notes how each went.
    fn interpret_block(&mut self, only_one: bool) -> Outcome {
        loop {
            let (pc, start) = (self.state.pc, self.state.cycles);
            let instruction = self.fetch();
            self.execute::<false>(&instruction)?;
            if let Some(history) = self.translator.history.get_mut(pc as usize) {
                history.note(self.state.cycles - start > instruction.cycles.into());
            }
            if only_one || self.state.pc != pc + u32::from(instruction.words) || self.state.cycles >= self.horizon {
                return Ok(());
            }
        }
    }
}
