//! The hooks that show the monitor single accesses and instructions.
//!
//! They slow Unicorn tenfold, and adding or removing one only takes effect once all translations are flushed. So they
//! stay in place from one short test to the next, and go only when a run turns out to be long.
//!
//! Unicorn searches a list of all hooks on instructions each time that one of them applies. So probes have hooks of their
//! own only while there are few of them, and no hook on every instruction.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rustc_hash::FxHashSet;
use unicorn_engine::{HookType, MemType, UcHookId, Unicorn, uc_error};

use super::{Engine, Exit, State, corrections, flags, nans, read, stop};
use crate::monitor::{Access, Detail, Monitor, View};
use crate::registers::Reg;

/// After this many instructions, a flush costs less than hooks that nobody listens to.
const LONG_RUN: u64 = 100_000;
/// With more probes than these, a new machine is faster than this one; and one hook for all than a hook for each.
const MAX_IDLE_PROBES: usize = 32;
const MAX_HOOKED_PROBES: usize = 512;

#[derive(Default)]
pub struct Observer {
    /// Absent only while it is looking at the machine.
    pub monitor: Option<Box<Monitor>>,
    wanted: Detail,
    /// The hook on accesses, and the one on instructions.
    hooks: [Option<UcHookId>; 2],
    probes: FxHashSet<u64>,
    /// The hooks of some of them, and the others.
    probe_hooks: Vec<UcHookId>,
    unhooked: Vec<u64>,
    /// A hook that is removed stays on Unicorn's list until the next run ends, and keeps that run's translations slow.
    has_lingering_hooks: bool,
    /// The instruction that has begun, and that the monitor has not been told is done.
    current: Option<u64>,
}

impl Observer {
    pub fn add_probes(&mut self, probes: Vec<u64>) {
        self.unhooked.extend(probes.into_iter().filter(|&pc| self.probes.insert(pc)));
    }

    pub fn is_worn(&self) -> bool {
        self.probes.len() > MAX_IDLE_PROBES
    }

    pub fn has_hooks(&self) -> bool {
        self.hooks != [None; 2]
    }

    pub fn sees_instructions(&self) -> bool {
        self.hooks[1].is_some()
    }
}

impl View for Unicorn<'_, State> {
    fn get(&self, reg: Reg) -> u128 {
        self.get_data().isa.get(self, reg)
    }

    fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool {
        read(self, location, bytes)
    }
}

fn on_access(cpu: &mut Unicorn<State>, kind: MemType, physical: u64, size: usize, _: i64) -> bool {
    flags::on_access(cpu);
    if let Some(location) = cpu.get_data().pages.location_of(physical) {
        corrections::contain(cpu, cpu.get_data().blocks.end(), |cpu| report(cpu, None, kind, location, size));
    }
    true
}

/// Shows the monitor an access by the instruction at `pc`, or else by the one that Unicorn is running.
fn report(cpu: &mut Unicorn<State>, pc: Option<u64>, kind: MemType, location: u64, size: usize) {
    let State { isa, observer, exit, .. } = cpu.get_data();
    if observer.wanted == Detail::Nothing || exit.is_some() {
        return;
    }
    let registers = isa.pc_and_sp();
    let (pc, sp) = (pc.or_else(|| cpu.reg_read(registers.0).ok()).unwrap_or(0), cpu.reg_read(registers.1).unwrap_or(0));
    let access = Access { location, size: size as u8, write: kind == MemType::WRITE };
    if cpu.get_data_mut().observer.monitor.as_mut().is_some_and(|monitor| !monitor.access(pc, sp, access)) {
        stop(cpu, Exit::Budget);
    }
}

/// The same for any number of bytes.
pub fn report_span(cpu: &mut Unicorn<State>, pc: u64, kind: MemType, location: u64, len: usize) {
    for offset in (0..len).step_by(8) {
        report(cpu, Some(pc), kind, location.wrapping_add(offset as u64), (len - offset).min(8));
    }
}

fn on_probe(cpu: &mut Unicorn<State>, pc: u64, _: u32) {
    let sp = cpu.reg_read(cpu.get_data().sp).unwrap_or(u64::MAX);
    cpu.get_data_mut().note_sp(sp);
    corrections::on_probe(cpu, pc);
}

fn on_instruction(cpu: &mut Unicorn<State>, pc: u64, size: u32) {
    let State { isa, observer: Observer { wanted, .. }, exit, .. } = *cpu.get_data();
    if exit.is_some() {
        return;
    }
    flags::before(cpu, pc);
    nans::after(cpu);
    if wanted == Detail::Instructions {
        if !finish_instruction(cpu, pc) {
            return stop(cpu, Exit::Budget);
        }
        cpu.get_data_mut().observer.current = Some(pc);
    }
    if cpu.get_data().observer.probes.contains(&pc) {
        on_probe(cpu, pc, size);
    }
    nans::before(cpu, pc);
    if let Some(report) = isa.hidden_accesses().filter(|_| wanted != Detail::Nothing) {
        report(cpu, pc, size);
    }
}

/// Tells the monitor that the current instruction has led to `next`, and returns whether the run may go on.
fn finish_instruction(cpu: &mut Unicorn<State>, next: u64) -> bool {
    let current = cpu.get_data_mut().observer.current.take();
    current.is_none_or(|pc| with_monitor(cpu, |monitor, view| monitor.executed(pc, next, 0, view)))
}

pub fn with_monitor<T>(cpu: &mut Unicorn<State>, look: impl FnOnce(&mut Monitor, &mut dyn View) -> T) -> T {
    let mut monitor = cpu.get_data_mut().observer.monitor.take().expect("a reset makes the monitor");
    let seen = catch_unwind(AssertUnwindSafe(|| look(&mut monitor, cpu)));
    cpu.get_data_mut().observer.monitor = Some(monitor);
    seen.unwrap_or_else(|panic| resume_unwind(panic))
}

impl Engine {
    fn hooks_needed(&self) -> [bool; 2] {
        let State { observer: Observer { wanted, probes, .. }, corrections, blocks, .. } = self.cpu.get_data();
        let accesses = *wanted != Detail::Nothing;
        let instructions = *wanted == Detail::Instructions || accesses && self.isa.hidden_accesses().is_some();
        [
            accesses,
            instructions || probes.len() > MAX_HOOKED_PROBES || corrections.nans.need_watching(blocks.instructions),
        ]
    }

    fn idle_hooks(&self) -> [bool; 2] {
        let (needed, hooks) = (self.hooks_needed(), self.cpu.get_data().observer.hooks);
        [0, 1].map(|index| hooks[index].is_some() && !needed[index])
    }

    /// How many instructions may run before it is worth a pause to be rid of hooks.
    pub(super) fn patience(&self) -> u64 {
        match self.idle_hooks() {
            _ if self.cpu.get_data().observer.has_lingering_hooks => 1,
            [false, false] => u64::MAX,
            _ => LONG_RUN,
        }
    }

    fn flush(&mut self) -> Result<(), uc_error> {
        self.cpu.ctl_flush_tb().and_then(|()| self.cpu.ctl_flush_tlb())
    }

    /// Translated code may call it directly, so a flush must follow.
    fn remove_hook(&mut self, hook: UcHookId) -> Result<(), uc_error> {
        self.state().observer.has_lingering_hooks = true;
        self.cpu.remove_hook(hook)
    }

    pub(super) fn add_hooks(&mut self) -> Result<(), uc_error> {
        let (needed, before) = (self.hooks_needed(), self.state().observer.hooks);
        if needed[0] && before[0].is_none() {
            let hook = self.cpu.add_mem_hook(HookType::MEM_READ | HookType::MEM_WRITE, 1, 0, on_access)?;
            self.state().observer.hooks[0] = Some(hook);
        }
        if needed[1] && before[1].is_none() {
            let hook =
                |cpu: &mut Unicorn<State>, pc, size| corrections::contain(cpu, pc, |cpu| on_instruction(cpu, pc, size));
            self.state().observer.hooks[1] = Some(self.cpu.add_code_hook(1, 0, hook)?);
            for hook in std::mem::take(&mut self.state().observer.probe_hooks) {
                self.remove_hook(hook)?;
            }
            let observer = &mut self.state().observer;
            observer.unhooked = observer.probes.iter().copied().collect();
        }
        while !self.state().observer.sees_instructions()
            && let Some(pc) = self.state().observer.unhooked.pop()
        {
            let hook = self.cpu.add_code_hook(pc, pc, on_probe)?;
            self.state().observer.probe_hooks.push(hook);
        }
        if self.state().observer.hooks == before { Ok(()) } else { self.flush() }
    }

    fn remove_idle_hooks(&mut self) -> Result<(), uc_error> {
        if std::mem::take(&mut self.state().observer.has_lingering_hooks) {
            self.flush()?;
        }
        let is_long = self.state().blocks.instructions >= LONG_RUN;
        for (index, is_idle) in self.idle_hooks().into_iter().enumerate() {
            if let Some(hook) = self.state().observer.hooks[index].take_if(|_| is_idle && is_long) {
                self.remove_hook(hook).and_then(|()| self.flush())?;
            }
        }
        Ok(())
    }

    /// Gets ready for a run from `pc`, with the hooks that it needs.
    pub(super) fn start_observing(&mut self, pc: u64) -> Result<(), uc_error> {
        let observer = &mut self.state().observer;
        let wanted = observer.monitor.as_ref().map_or(Detail::Nothing, |monitor| monitor.detail());
        observer.wanted = wanted;
        self.remove_idle_hooks()?;
        self.add_hooks()?;
        if wanted == Detail::Instructions {
            with_monitor(&mut self.cpu, |monitor, view| monitor.resume(pc, view));
        }
        Ok(())
    }

    /// The run has ended at `pc`. An instruction that stopped there did not complete.
    pub(super) fn stop_observing(&mut self, pc: u64) {
        let observer = &mut self.state().observer;
        let is_accused = observer.monitor.as_ref().is_some_and(|monitor| monitor.fault.is_some());
        observer.current.take_if(|current| *current == pc || is_accused);
        finish_instruction(&mut self.cpu, pc);
    }
}
