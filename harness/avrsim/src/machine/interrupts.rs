//! Accepting interrupts, sleep, and waits that would never end.

use avr_parts::Core;

use super::interpret::{Interpreter, Word};
use super::{Cost, Machine, Step};
use crate::io::{Level, Request};
use crate::isa::cpu::{Outcome, Slot};
use crate::isa::semantics;
use crate::stop::{Dependence, FaultKind, Stop};

/// Every so many cycles the machine asks whether the program is waiting for hardware that is not modelled.
pub(super) const REVIEW_PERIOD: u64 = 1 << 20;
/// The longest loop, in instructions, that is recognised as waiting.
const LONGEST_WAIT_LOOP: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Interrupts {
    /// What the library's user has raised and the processor has not yet accepted.
    raised: Vec<Request>,
    /// On XMEGA and AVRxt, which leave I alone: one bit for each level whose handler is running.
    pub levels_in_service: u8,
    pub asleep: bool,
    /// Whether a source that is not modelled was bound to fire at the last review too.
    overdue: bool,
    pub reviews: u64,
}

impl Machine {
    /// Requests an interrupt, as a peripheral would. The request stands until the processor accepts it.
    pub fn raise(&mut self, vector: u8) {
        self.raise_at_level(vector, Level::Low);
    }

    /// The same with one of XMEGA's levels, which must be enabled in `PMIC_CTRL`. Other cores ignore the level.
    pub fn raise_at_level(&mut self, vector: u8, level: Level) {
        let raised = &mut self.state.interrupts.raised;
        raised.retain(|request| request.vector != vector);
        raised.push(Request { vector, level });
    }

    /// Whether an interrupt of the lowest level could be accepted before the next instruction.
    pub fn accepts_interrupt(&self) -> bool {
        self.is_unmasked() && self.state.interrupts.levels_in_service == 0
    }

    fn is_unmasked(&self) -> bool {
        self.state.slots[Slot::I] != 0 && self.state.slots[Slot::HOLD] == 0 && !self.is_masked_by_sp_write()
    }

    /// Enters `handler` as an interrupt would, without a vector table, whether or not one could be accepted.
    pub fn interrupt_now(&mut self, handler: u32) -> Result<(), Stop> {
        self.enter_interrupt::<false>(handler / 2, Level::Low).map_err(|_| self.take_halt())
    }

    fn has_levels(&self) -> bool {
        matches!(self.device.core, Core::Xmega | Core::Xt)
    }

    fn enter_interrupt<const RECORD: bool>(&mut self, target: u32, level: Level) -> Outcome {
        semantics::call(&mut Interpreter::<RECORD>::new(self, self.state.pc), Word(target))?;
        let mut cycles = self.device.interrupt_cycles();
        if self.state.interrupts.asleep {
            cycles += if self.has_levels() { 5 } else { cycles };
        }
        if self.has_levels() {
            self.state.interrupts.levels_in_service |= 1 << level as u8;
        } else {
            self.state.slots[Slot::I] = 0;
        }
        self.set_pc(2 * target);
        self.state.cycles += u64::from(cycles);
        self.charge(self.state.pc, Cost { executions: 0, cycles: cycles.into() });
        Ok(())
    }

    pub(super) fn leave_interrupt(&mut self) {
        if self.has_levels() {
            let levels = &mut self.state.interrupts.levels_in_service;
            *levels &= !levels.checked_ilog2().map_or(0, |highest| 1 << highest);
        } else {
            self.state.slots[Slot::I] = 1;
        }
    }

    /// The request that would be accepted first, at a level above those in service.
    fn most_urgent(&mut self) -> Option<Request> {
        if self.state.peripherals.is_none() && self.state.interrupts.raised.is_empty() {
            return None;
        }
        let raised = std::mem::take(&mut self.state.interrupts.raised);
        let winner = self.with_peripherals(self.state.cycles, |peripherals, bus| peripherals.most_urgent(bus, &raised));
        self.state.interrupts.raised = raised;
        winner
    }

    /// Accepts an interrupt if one is due, and returns whether it did.
    pub(super) fn take_interrupt<const RECORD: bool>(&mut self) -> Outcome<bool> {
        let request = self.most_urgent();
        self.state.slots[Slot::PENDING] = request.is_some().into();
        let Some(request) = request.filter(|_| self.is_unmasked()) else { return Ok(false) };
        self.enter_interrupt::<RECORD>(u32::from(request.vector) * self.device.vector_size() / 2, request.level)?;
        self.state.interrupts.raised.retain(|raised| raised.vector != request.vector);
        self.with_peripherals(self.state.cycles, |peripherals, bus| peripherals.acknowledge(bus, request));
        Ok(true)
    }

    /// The cycle at which a peripheral will next request an interrupt, if the program does not interfere.
    pub(super) fn next_event(&self) -> Option<u64> {
        self.state.peripherals.as_ref().and_then(|peripherals| peripherals.next_event())
    }

    fn can_be_interrupted(&mut self) -> bool {
        self.state.slots[Slot::I] != 0 && (self.most_urgent().is_some() || self.next_event().is_some())
    }

    /// A fault if the program has enabled an interrupt that is not modelled, and that `must_fire` or only may.
    fn blame_unmodelled_source(&mut self, must_fire: bool) -> Outcome {
        match self.unmodelled_source(must_fire) {
            Some(register) => self.fault(FaultKind::Unmodelled { register, how: Dependence::Wait }),
            None => Ok(()),
        }
    }

    fn unmodelled_source(&self, must_fire: bool) -> Option<String> {
        let peripherals = self.state.peripherals.as_ref().filter(|_| self.state.slots[Slot::I] != 0)?;
        peripherals.unmodelled_source(&self.state.memory.values, must_fire)
    }

    /// A jump to itself, which ends the run unless an interrupt is on its way.
    #[cold]
    pub(super) fn spin(&mut self) -> Outcome {
        if self.conventions.exit_loop == Some(self.pc()) {
            return self.halt(Stop::Exit(self.status_argument()));
        }
        if self.can_be_interrupted() {
            return Ok(());
        }
        self.blame_unmodelled_source(false)?;
        self.halt(Stop::SelfJump)
    }

    pub(super) fn sleep(&mut self) {
        // Test firmware ends with `cli; sleep` whether or not it has set the enable bit.
        self.state.interrupts.asleep = self.state.slots[Slot::I] == 0
            || self.with_peripherals(self.state.cycles, |peripherals, bus| peripherals.is_sleep_enabled(bus));
        self.horizon = 0;
    }

    /// Lets time pass, up to the next event or `last_cycle`.
    pub(super) fn doze(&mut self, last_cycle: u64) -> Outcome {
        if self.state.slots[Slot::I] == 0 {
            return self.halt(Stop::Sleep);
        }
        let Some(event) = self.next_event() else {
            self.blame_unmodelled_source(false)?;
            return self.halt(Stop::Sleep);
        };
        if let Some(register) = self.with_peripherals(self.state.cycles, |peripherals, bus| peripherals.deep_sleep(bus))
        {
            return self.fault(FaultKind::Unmodelled { register, how: Dependence::Use });
        }
        self.state.cycles = event.min(last_cycle).min((self.state.interrupts.reviews + 1) * REVIEW_PERIOD);
        Ok(())
    }

    /// Ends a run that would otherwise hang, or be timed wrongly, for want of an interrupt that is not modelled.
    pub(super) fn review(&mut self) -> Outcome {
        self.state.interrupts.reviews = self.state.cycles / REVIEW_PERIOD;
        let is_due = self.unmodelled_source(true).is_some();
        if std::mem::replace(&mut self.state.interrupts.overdue, is_due) {
            self.blame_unmodelled_source(true)?;
        }
        if self.unmodelled_source(false).is_some() && !self.can_be_interrupted() && self.is_in_idle_loop() {
            self.blame_unmodelled_source(false)?;
        }
        Ok(())
    }

    /// Whether the program comes back to this very state, judged on a copy.
    fn is_in_idle_loop(&self) -> bool {
        let mut copy = Self::new(self.device);
        copy.program.write(0, self.flash());
        copy.state.restore(&self.state);
        let end = self.state.memory.end() as usize;
        for _ in 0..LONGEST_WAIT_LOOP {
            let touches_io = |step: &Step| step.accesses().iter().any(|access| access.address < self.device.ram_start);
            if copy.step().as_ref().map_or(true, touches_io) {
                return false;
            }
            if copy.has_registers_of(self) {
                return copy.state.memory.values[..end] == self.state.memory.values[..end];
            }
        }
        false
    }

    fn has_registers_of(&self, other: &Self) -> bool {
        (self.pc(), self.sp(), self.sreg(), self.registers())
            == (other.pc(), other.sp(), other.sreg(), other.registers())
    }
}
