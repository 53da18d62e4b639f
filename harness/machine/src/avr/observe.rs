//! Running avrsim under the monitor, and firing an interrupt handler between the program's instructions.

use std::ops::ControlFlow;

use super::Engine;
use crate::attempt::Interrupts;
use crate::fault::Subject;
use crate::monitor::{Access, Detail, Monitor, View};
use crate::registers::Reg;
use crate::target::AVR_DATA;
use crate::{Fault, FaultKind};

impl View for &avrsim::Machine {
    fn get(&self, reg: Reg) -> u128 {
        match reg {
            Reg::Gpr(n) => self.register(n).into(),
            Reg::Pair(n) => u16::from_le_bytes([self.register(n), self.register(n + 1)]).into(),
            Reg::Sp => self.sp().into(),
            Reg::Flags => self.sreg().into(),
            _ => unreachable!("AVR has no {reg:?}"),
        }
    }

    fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool {
        let address = location.checked_sub(AVR_DATA).and_then(|address| u32::try_from(address).ok());
        address
            .and_then(|address| self.data(address, bytes.len()).ok())
            .map(|data| bytes.copy_from_slice(data))
            .is_some()
    }
}

/// Everything that an interrupted program relies on.
struct Context {
    registers: [u8; 32],
    extensions: [u8; 5],
    sreg: u8,
    sp: u16,
    pc: u32,
}

impl Context {
    fn of(core: &avrsim::Machine) -> Context {
        let (registers, extensions) = (core.registers(), core.extension_registers());
        Context { registers, extensions, sreg: core.sreg(), sp: core.sp(), pc: core.pc() }
    }

    /// Each part's name, register and value.
    fn parts(&self) -> impl Iterator<Item = (&'static str, Option<Reg>, u32)> {
        let own = [("sp", Some(Reg::Sp), self.sp.into()), ("the program counter", None, self.pc)];
        let registers = (0..).zip(self.registers).map(|(number, value)| ("r", Some(Reg::Gpr(number)), value.into()));
        let extensions = ["RAMPD", "RAMPX", "RAMPY", "RAMPZ", "EIND"].into_iter().zip(self.extensions);
        let extensions = extensions.map(|(name, value)| (name, None, value.into()));
        own.into_iter().chain(registers).chain([("sreg", Some(Reg::Flags), self.sreg.into())]).chain(extensions)
    }

    fn check(&self, after: &Context) -> Option<Fault> {
        let ((name, reg, expected), (.., got)) =
            self.parts().zip(after.parts()).find(|(before, after)| before != after)?;
        let name = if let Some(Reg::Gpr(number)) = reg { format!("r{number}") } else { name.to_owned() };
        let message = format!("the interrupt handler did not restore {name}: expected {expected:#x}, got {got:#x}");
        Some(Fault { subject: reg.map(Subject::Register), ..Fault::new(FaultKind::Abi, None, message) })
    }
}

pub(super) struct Sweep {
    interrupts: Interrupts,
    /// The core's instruction count at which the next interrupt is requested.
    due: u64,
    /// While the handler runs: what it interrupted, and the instruction count then.
    interrupted: Option<(Context, u64)>,
}

impl Sweep {
    pub fn new(interrupts: Interrupts, now: u64) -> Sweep {
        Sweep { interrupts, due: now + interrupts.first, interrupted: None }
    }
}

impl Engine {
    fn monitor(&mut self) -> &mut Monitor {
        self.monitor.as_mut().expect("a reset makes the monitor")
    }

    /// May pause before the budget is spent.
    pub(super) fn run_with_interrupts(&mut self, budget: u64) -> avrsim::Stop {
        let Some(mut sweep) = self.sweep.take() else { return self.run_monitored(budget, false).0 };
        let now = self.core.instructions();
        let is_in_harness = self.breakpoints.contains(&self.core.pc());
        let stop = if let Some((context, start)) = &sweep.interrupted {
            let (stop, has_returned) = self.run_monitored(budget, true);
            // A handler that has lost track of its stack returns elsewhere, and that is a fault of its own.
            if has_returned && self.core.sp() >= context.sp {
                let fault = context.check(&Context::of(&self.core));
                self.monitor().fault = self.monitor().fault.take().or(fault);
                sweep.due =
                    sweep.due.saturating_add(sweep.interrupts.period).saturating_add(self.core.instructions() - start);
                sweep.interrupted = None;
            }
            stop
        } else if now >= sweep.due && self.core.accepts_interrupt() && !is_in_harness {
            let context = Context::of(&self.core);
            let entered = self.core.interrupt_now(sweep.interrupts.handler as u32);
            if let Some(monitor) = self.monitor.as_mut().filter(|_| entered.is_ok()) {
                monitor.interrupted(context.pc.into(), &mut &self.core);
            }
            sweep.interrupted = Some((context, now));
            entered.err().unwrap_or(avrsim::Stop::Limit)
        } else {
            // A request stands until interrupts are enabled.
            self.run_monitored(budget.min(sweep.due.saturating_sub(now).max(1)), false).0
        };
        self.sweep = Some(sweep);
        stop
    }

    /// Runs as closely watched as is asked for. Also returns whether it paused after a return, as it does if `until_return`.
    fn run_monitored(&mut self, budget: u64, until_return: bool) -> (avrsim::Stop, bool) {
        let Engine { core, monitor: Some(monitor), recording, watch, .. } = self else {
            unreachable!("it has been reset")
        };
        let detail = monitor.detail();
        if detail == Detail::Nothing && !watch.path && !until_return {
            return (core.run(budget), false);
        }
        if detail == Detail::Instructions {
            monitor.resume(core.pc().into(), &mut &*core);
        }
        let mut has_returned = false;
        let stop = core.run_observed(budget, |mut core, step| {
            let (pc, next) = (u64::from(step.pc), u64::from(core.pc()));
            if watch.path && step.instruction.is_none_or(|instruction| core.pc() != step.pc + instruction.size()) {
                recording.jump(pc, next);
            }
            // SP and SREG are shown as registers.
            let is_memory =
                |address: u32| !(0x3d..0x40).contains(&address.wrapping_sub(core.device().io_offset().into()));
            for access in step.accesses().iter().filter(|access| is_memory(access.address)) {
                let access = Access { location: AVR_DATA + u64::from(access.address), size: 1, write: access.write };
                monitor.access(pc, AVR_DATA + u64::from(core.sp()) + 1, access);
            }
            match step.instruction {
                _ if detail < Detail::Instructions || monitor.fault.is_some() => {}
                Some(_) => _ = monitor.executed(pc, next, step.registers_written, &mut core),
                None => monitor.interrupted(pc, &mut core),
            }
            has_returned = until_return && step.instruction.is_some_and(|instruction| instruction.is_return());
            if has_returned || monitor.fault.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        (stop, has_returned)
    }
}
