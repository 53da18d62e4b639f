//! Stubs that unwind. The harness stands in for the unwinder and the personality routine, and catches what gets out.

use spillc_ir::Arch;

use super::{Event, Guest};
use crate::registers::{Field, Reg};
use crate::unwind::Activation;
use crate::unwind::landing::{self, Landing};
use crate::{Fault, FaultKind, Signature};

/// What `resume` calls.
const RESUME: &str = "_Unwind_Resume";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exception {
    /// What a landing pad receives.
    pub pointer: u64,
    /// The descriptor that a `catch` clause must name. With none, only clauses that catch everything do.
    pub type_descriptor: Option<u64>,
}

fn broken(message: String) -> Event {
    Fault::new(FaultKind::Unwind, None, message).into()
}

impl Guest {
    /// Leaves the stub that [`Guest::enter_stub`] entered by an exception. If nothing catches that, the call ends in a
    /// fault of the kind [`FaultKind::Exception`].
    pub fn throw_from_stub(&mut self, exception: Exception) -> Result<(), Event> {
        if self.image.target.arch == Arch::Avr {
            return Err(Event::CannotJudge("AVR has no unwind tables".into()));
        }
        self.collect_garbage()?;
        if let Some(resume) = self.image.symbol(RESUME) {
            self.machine.set_breakpoint(resume.location, true);
        }
        self.exceptions.retain(|earlier| earlier.pointer != exception.pointer);
        self.exceptions.push(exception);
        self.unwind(exception)
    }

    /// If the program has just called the unwinder back after a cleanup, goes on unwinding.
    pub(super) fn resume_unwinding(&mut self) -> Option<Result<(), Event>> {
        self.image.symbol(RESUME).filter(|resume| resume.location == self.pc && !self.exceptions.is_empty())?;
        let mut signature = Signature::of_integers(0, &[self.image.target.arch.pointer_bits()]);
        signature.params[0].extension = crate::Extension::Junk;
        Some(self.enter_stub(&signature).and_then(|args| {
            let pointer = args[0][0].low() as u64;
            let known = self.exceptions.iter().find(|exception| exception.pointer == pointer).copied();
            self.unwind(
                known.ok_or_else(|| broken(format!("`{RESUME}` was given {pointer:#x}, which was not thrown")))?,
            )
        }))
    }

    fn unwind(&mut self, exception: Exception) -> Result<(), Event> {
        let (image, mut frame) = (self.image.clone(), self.calling_frame());
        self.stub = None;
        while frame.pc != self.machine.return_address() {
            let place = image.describe(frame.site());
            let (function, row) = image
                .unwind_tables()
                .row(frame.site())
                .ok_or_else(|| broken(format!("an exception reached {place}, which no unwind table covers")))?;
            match landing::find(&image, function, frame.site(), exception.type_descriptor) {
                None => return Err(broken(format!("the exception table for {place} is damaged"))),
                Some(Landing::Forbidden) => {
                    return Err(broken(format!("an exception reached {place}, which its table says cannot unwind")));
                }
                Some(Landing::PassesThrough) => {}
                Some(Landing::Pad { pc, selector }) => {
                    self.install(&frame, pc, frame.sp + row.pushed_arguments)?;
                    let registers = match image.target.arch {
                        Arch::S390x => [6, 7],
                        _ => [0, 2],
                    };
                    for (number, value) in registers.into_iter().zip([exception.pointer, selector as u64]) {
                        self.machine
                            .set_field(Field::low(Reg::Gpr(number), image.target.arch.pointer_bits()), value.into());
                    }
                    return Ok(());
                }
            }
            let caller = frame
                .caller(&image, &mut &mut *self.machine)
                .map_err(|why| broken(format!("cannot unwind {place}: {why}")))?;
            frame = caller
                .filter(|caller| caller.sp > frame.sp)
                .ok_or_else(|| broken(format!("the unwind table for {place} leads down the stack")))?;
        }
        self.install(&frame, frame.pc, frame.sp)?;
        if let Some((call, _)) = self.call.take() {
            let after =
                |fault: Fault| Fault::new(FaultKind::Unwind, None, format!("after unwinding, {}", fault.message));
            self.boundary.check_preserved(&*self.machine, &call, call.sp).map_err(after)?;
        }
        self.bring_objects_home()?;
        self.guards.check(&mut *self.machine)?;
        self.has_faulted = true;
        Err(Fault::new(FaultKind::Exception, None, "an exception left the function").into())
    }

    /// Makes `frame` the current one, with its callee-saved registers and junk in the others.
    fn install(&mut self, frame: &Activation, pc: u64, sp: u64) -> Result<(), Event> {
        let (view, target) = (&mut &mut *self.machine, &self.image.target);
        let saved = self.boundary.abi.saved.iter().map(|&field| Ok((field, frame.value(view, target, field)?)));
        let saved = saved
            .collect::<Result<Vec<_>, String>>()
            .map_err(|why| broken(format!("cannot restore the registers: {why}")))?;
        self.boundary.land(&mut *self.machine, &saved, sp);
        self.blame_changes_on(|| crate::diagnosis::Writer::Unwinder);
        self.machine.with_monitor(&mut |monitor, _| monitor.unwound(sp));
        self.pc = pc;
        Ok(())
    }
}
