//! The hooks that show the monitor single accesses and instructions.
//!
//! They slow Unicorn tenfold, and adding or removing one only takes effect once all translations are flushed. So they
//! stay in place from one short test to the next, and go only when a run turns out to be long.

use spillc_ir::Arch;
use unicorn_engine::{HookType, MemType, UcHookId, Unicorn, uc_error};

use super::{Engine, Exit, State, read, stop};
use crate::monitor::{Access, Detail, Monitor, View};
use crate::registers::Reg;

/// After this many instructions, a flush costs less than hooks that nobody listens to.
pub const LONG_RUN: u64 = 100_000;

#[derive(Default)]
pub struct Observer {
    /// Absent only while it is looking at the machine.
    pub monitor: Option<Box<Monitor>>,
    wanted: Detail,
    /// s390x's MVC and its kin work on the host's memory, unseen by the hook on accesses.
    misses_accesses: bool,
    /// The hook on accesses, and then the one on instructions.
    hooks: Vec<UcHookId>,
    /// The instruction that has begun, and that the monitor has not been told is done.
    current: Option<u64>,
}

impl Observer {
    fn hooks_needed(&self) -> usize {
        if self.misses_accesses && self.wanted == Detail::Accesses { 2 } else { self.wanted as usize }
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

fn on_access(cpu: &mut Unicorn<State>, kind: MemType, physical: u64, size: usize) {
    if let Some(location) = cpu.get_data().pages.location_of(physical) {
        report(cpu, None, kind, location, size);
    }
}

/// Shows the monitor an access by the instruction at `pc`, or else by the one that Unicorn is running.
pub fn report(cpu: &mut Unicorn<State>, pc: Option<u64>, kind: MemType, location: u64, size: usize) {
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

fn on_instruction(cpu: &mut Unicorn<State>, pc: u64, size: u32) {
    let State { observer: Observer { wanted, misses_accesses, .. }, exit, .. } = *cpu.get_data();
    if wanted == Detail::Nothing || exit.is_some() {
        return;
    }
    if wanted == Detail::Instructions {
        if !finish_instruction(cpu, pc) {
            return stop(cpu, Exit::Budget);
        }
        cpu.get_data_mut().observer.current = Some(pc);
    }
    if misses_accesses && size == 6 && !with_monitor(cpu, |monitor, view| monitor.storage_to_storage(pc, view)) {
        stop(cpu, Exit::Budget);
    }
}

/// Tells the monitor that the current instruction has led to `next`, and returns whether the run may go on.
fn finish_instruction(cpu: &mut Unicorn<State>, next: u64) -> bool {
    let current = cpu.get_data_mut().observer.current.take();
    current.is_none_or(|pc| with_monitor(cpu, |monitor, view| monitor.executed(pc, next, 0, view)))
}

pub fn with_monitor<T>(cpu: &mut Unicorn<State>, look: impl FnOnce(&mut Monitor, &mut dyn View) -> T) -> T {
    let mut monitor = cpu.get_data_mut().observer.monitor.take().expect("a reset makes the monitor");
    let seen = look(&mut monitor, cpu);
    cpu.get_data_mut().observer.monitor = Some(monitor);
    seen
}

impl Engine {
    /// Gets ready for a run from `pc`, with the hooks that the monitor needs.
    pub(super) fn start_observing(&mut self, pc: u64) -> Result<(), uc_error> {
        let State { observer, blocks, .. } = self.cpu.get_data_mut();
        let wanted = observer.monitor.as_ref().map_or(Detail::Nothing, |monitor| monitor.detail());
        observer.wanted = wanted;
        observer.misses_accesses = self.image.as_ref().is_some_and(|image| image.target.arch == Arch::S390x);
        let needed = observer.hooks_needed();
        let (mut hooks, is_long) = (std::mem::take(&mut observer.hooks), blocks.instructions >= LONG_RUN);
        let before = hooks.len();
        if hooks.is_empty() && needed > 0 {
            hooks.push(self.cpu.add_mem_hook(
                HookType::MEM_READ | HookType::MEM_WRITE,
                1,
                0,
                |cpu, kind, at, size, _| {
                    on_access(cpu, kind, at, size);
                    true
                },
            )?);
        }
        if hooks.len() == 1 && needed > 1 {
            hooks.push(self.cpu.add_code_hook(1, 0, on_instruction)?);
        }
        while is_long && hooks.len() > needed {
            hooks.pop().map(|hook| self.cpu.remove_hook(hook)).transpose()?;
        }
        if hooks.len() != before {
            self.cpu.ctl_flush_tb()?;
            self.cpu.ctl_flush_tlb()?;
        }
        self.state().observer.hooks = hooks;
        if wanted == Detail::Instructions {
            with_monitor(&mut self.cpu, |monitor, view| monitor.resume(pc, view));
        }
        Ok(())
    }

    /// Whether hooks are in place that the run does not need.
    pub(super) fn has_idle_hooks(&self) -> bool {
        let observer = &self.cpu.get_data().observer;
        observer.hooks.len() > observer.hooks_needed()
    }

    /// The run has ended at `pc`. An instruction that stopped there did not complete.
    pub(super) fn stop_observing(&mut self, pc: u64) {
        let observer = &mut self.state().observer;
        let is_accused = observer.monitor.as_ref().is_some_and(|monitor| monitor.fault.is_some());
        observer.current.take_if(|current| *current == pc || is_accused);
        finish_instruction(&mut self.cpu, pc);
    }
}
