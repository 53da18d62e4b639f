//! Further attempts at a case, and the diagnosis of one that failed.

use super::Guest;
use crate::attempt::{Interrupts, LONGEST_REPEATED, MOST_INTERRUPTED_ATTEMPTS, POSITIONS, TRACED, Tracing};
use crate::diagnosis::Step;
use crate::fault::Subject;
use crate::{Attempt, Bits, Diagnosis, Fault, FaultKind, Register, Value};

/// The most frames that a backtrace shows from each of its ends.
const SHOWN_FRAMES: usize = 8;

/// What was found wrong.
#[derive(Clone, Debug)]
pub enum Blame {
    /// Nothing that one instruction answers for: a cost, the output, the order of calls.
    Nothing,
    Fault(Fault),
    /// The result is not this.
    Result(Value),
    /// The argument of this number, of the stub that has been entered, is not this.
    Argument(usize, Value),
    /// The register does not hold this.
    Register(Register, Bits),
    /// The byte at this location.
    Byte(u64),
}

impl Guest {
    /// Once the first attempt has passed, the others: from other stack positions and, given the location of an AVR
    /// interrupt handler, with it fired at each instruction boundary of the latest call in turn.
    pub fn further_attempts(&self, handler: Option<u64>) -> Vec<Attempt> {
        let base =
            Attempt { stack_needed: self.deepest.max(self.costs().stack), tracing: Tracing::Off, ..self.attempt };
        // A fault that was expected may depend on where things lie.
        let is_repeated = self.calls_made > 0 && !self.has_faulted && self.lifetime() <= LONGEST_REPEATED;
        let positions = (1..POSITIONS).filter(|_| is_repeated);
        let moved =
            positions.map(|position| Attempt { position, seed: base.seed.wrapping_add(position.into()), ..base });
        let (call, boundaries) =
            self.subject_call.unwrap_or((self.calls_made.saturating_sub(1), self.costs().instructions));
        let period = if boundaries > MOST_INTERRUPTED_ATTEMPTS { MOST_INTERRUPTED_ATTEMPTS } else { u64::MAX };
        let interrupted = handler.into_iter().flat_map(|handler| {
            (0..boundaries.min(period))
                .map(move |first| Attempt { interrupts: Some(Interrupts { handler, call, first, period }), ..base })
        });
        moved.chain(interrupted).collect()
    }

    /// This attempt again, traced over the last stretch before the point that it has reached.
    pub fn replay(&self) -> Attempt {
        Attempt { tracing: Tracing::From(self.lifetime().saturating_sub(TRACED)), ..self.attempt }
    }

    fn subject(&mut self, blame: &Blame) -> Option<Subject> {
        let machine = &mut *self.machine;
        match blame {
            Blame::Nothing => None,
            Blame::Fault(fault) => fault.subject,
            Blame::Result(expected) => self.returned.as_ref()?.wrong_part_of_result(machine, expected),
            Blame::Argument(index, expected) => self.stub.as_ref()?.wrong_part_of_argument(machine, *index, expected),
            Blame::Register(register, expected) => {
                let mut from = 0;
                register.fields.iter().find_map(|&field| {
                    from += field.bits;
                    (machine.get_field(field) != expected.field(from - field.bits, field.bits))
                        .then_some(Subject::Register(field.reg))
                })
            }
            Blame::Byte(location) => Some(Subject::Byte(*location)),
        }
    }

    /// Explains what has just gone wrong. `None` unless this guest is a [`replay`](Guest::replay).
    pub fn diagnose(&mut self, blame: &Blame) -> Option<Diagnosis> {
        let (subject, image) = (self.subject(blame), self.image.clone());
        let fault = if let Blame::Fault(fault) = blame { Some(fault) } else { None };
        let is_wild_jump = fault.is_some_and(|fault| fault.is_wild_jump);
        let mut found = None;
        self.machine.with_monitor(&mut |monitor, view| {
            let Some(tracer) = &monitor.tracer else { return };
            let mut diagnosis = Diagnosis { listing: tracer.listing(&image), ..Diagnosis::default() };
            let stopped_at = if is_wild_jump { tracer.last_instruction() } else { fault.and_then(|fault| fault.pc) };
            if let Some(pc) = stopped_at {
                diagnosis.causes.push(format!("caused by {}", image.quote(pc)));
                diagnosis.suspects.push(pc);
                // A wrong unwind rule is reported a few instructions late.
                let has_run = fault.is_some_and(|fault| fault.kind == FaultKind::Unwind)
                    && diagnosis.listing.iter().any(|step| step.pc == pc);
                if !has_run && diagnosis.listing.last().is_none_or(|step| step.pc != pc) {
                    diagnosis.listing.push(Step::new(&image, pc, String::new()));
                }
            }
            // A jump to nowhere is the work of whoever wrote its target.
            let jumped_through = || tracer.last_source(&image).filter(|_| is_wild_jump);
            match subject.or_else(jumped_through) {
                Some(Subject::Byte(location)) => {
                    let what = format!("the byte at {}", image.name_location(location));
                    diagnosis.add_writer(&image, &what, &tracer.writer_of_byte(location, view));
                }
                Some(Subject::Register(reg)) => {
                    if let Some((name, writer)) = tracer.writer_of_register(reg) {
                        diagnosis.add_writer(&image, name, &writer);
                    }
                }
                None => {}
            }
            let innermost = stopped_at.or(diagnosis.listing.last().map(|step| step.pc));
            let mut frames: Vec<_> = innermost.into_iter().chain(monitor.backtrace()).collect();
            // The last instruction was the call of a stub.
            if frames.len() > 1 && frames[0] == frames[1] && stopped_at.is_none() {
                frames.remove(0);
            }
            let hidden = frames.len().saturating_sub(2 * SHOWN_FRAMES);
            for (index, &pc) in frames.iter().enumerate() {
                match index.checked_sub(SHOWN_FRAMES).filter(|&past| past < hidden) {
                    None => diagnosis.backtrace.push(image.describe(pc)),
                    Some(0) => diagnosis.backtrace.push(format!("({hidden} more)")),
                    Some(_) => {}
                }
            }
            diagnosis.backtrace.extend(
                tracer.missed_start.then(|| format!("(calls made more than {TRACED} instructions ago are not shown)")),
            );
            found = Some(diagnosis);
        });
        found
    }
}
