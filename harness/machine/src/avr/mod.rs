//! AVR on avrsim.
//!
//! RAM holds the program's variables at the bottom and the harness's buffers at the top. The stack takes the widest
//! gap that is left.

mod observe;

use std::ops::Range;
use std::sync::Arc;

use avr_parts::{Core, Device};
use avrsim::{Permission, Snapshot, StackChecks};

use self::observe::Sweep;
use crate::attempt::Interrupts;
use crate::guest::Guard;
use crate::machine::{Allocation, Machine, Meter, Stop};
use crate::monitor::{Monitor, View};
use crate::registers::Reg;
use crate::target::{AVR_DATA, AVR_DATA_END};
use crate::{Attempt, Buffer, Console, Fault, FaultKind, Image, Placement, Recording, Sample, Store, Watch};

/// How far beyond a buffer a loop may read ahead.
const READ_AHEAD: u32 = 2;

pub(crate) struct Engine {
    device: &'static Device,
    core: avrsim::Machine,
    /// The program in flash, and the state it starts in.
    loaded: Option<(Arc<Image>, Snapshot)>,
    needs_reloading: bool,
    breakpoints: Vec<u32>,
    /// The data addresses of variables and buffers, in order.
    taken: Vec<Range<u32>>,
    /// The instructions and cycles when the meter was started.
    origin: (u64, u64),
    watch: Watch,
    recording: Recording,
    console: Console,
    monitor: Option<Monitor>,
    guards: Vec<Guard>,
    sweep: Option<Sweep>,
}

/// A range of locations in data space as data addresses.
fn addresses(range: &Range<u64>) -> Range<u32> {
    (range.start - AVR_DATA) as u32..(range.end - AVR_DATA) as u32
}

impl Engine {
    pub fn new(device: &'static Device) -> Engine {
        Engine {
            device,
            core: avrsim::Machine::new(device),
            loaded: None,
            needs_reloading: false,
            breakpoints: Vec::new(),
            taken: Vec::new(),
            origin: (0, 0),
            watch: Watch::default(),
            recording: Recording::default(),
            console: Console::default(),
            monitor: None,
            guards: Vec::new(),
            sweep: None,
        }
    }

    /// The stretches of RAM that nothing has taken, from the bottom.
    fn gaps(&self) -> Vec<Range<u32>> {
        let ram = self.device.ram();
        let mut gaps = Vec::new();
        let mut start = ram.start;
        for taken in self.taken.iter().chain([&(ram.end..ram.end)]) {
            gaps.extend(Some(start..taken.start.min(ram.end)).filter(|gap| !gap.is_empty()));
            start = start.max(taken.end);
        }
        gaps
    }

    fn take(&mut self, range: Range<u32>) {
        self.taken.insert(self.taken.partition_point(|taken| taken.start < range.start), range);
    }

    /// Where in flash a location lies, directly or through the window in data space.
    fn flash_address(&self, location: u64) -> Option<u32> {
        let Some(address) = location.checked_sub(AVR_DATA) else { return Some(location as u32) };
        let window = self.device.mapped_flash?;
        let offset = address.checked_sub(window.data_start.into()).filter(|&offset| offset < window.size.into())?;
        Some(window.flash_start + offset as u32)
    }

    fn allocate_flash(&mut self, buffer: &Buffer) -> Result<Allocation, String> {
        let location = (self.core.flash().len() as u64).next_multiple_of(buffer.align.max(2));
        // LPM reaches the first 64 KiB.
        let fits = location + buffer.size <= self.return_address().min(0x1_0000);
        if !(fits && self.write(location, &vec![0xff; buffer.size as usize])) {
            return Err(format!("{} bytes do not fit in the flash that {} has left", buffer.size, self.device.name));
        }
        Ok(Allocation { location, with_slack: location..location + buffer.size })
    }

    fn explain(&self, stop: avrsim::Stop) -> Stop {
        use avrsim::FaultKind as Kind;
        let fault = |kind, message: &str| Stop::Fault(Fault::new(kind, u64::from(self.core.pc()), message));
        match stop {
            avrsim::Stop::Breakpoint => Stop::Breakpoint,
            avrsim::Stop::Limit => Stop::Paused,
            avrsim::Stop::Exit(status) => Stop::Exited(status.into()),
            avrsim::Stop::Sleep if self.core.sreg() & 0x80 == 0 => Stop::Exited(0),
            avrsim::Stop::Sleep => fault(FaultKind::Hang, "went to sleep with nothing to wake it"),
            avrsim::Stop::SelfJump => fault(FaultKind::Hang, "jumped to itself"),
            avrsim::Stop::Abort => fault(FaultKind::Abort, "aborted"),
            avrsim::Stop::Fault(found) if found.kind.is_limitation() => Stop::Unfaithful(found.kind.to_string()),
            avrsim::Stop::Fault(found) => {
                let pc = u64::from(found.pc);
                let kind = match found.kind {
                    Kind::NoCode => return Stop::Fault(Fault::wild_jump(None, pc)),
                    Kind::Forbidden { address, write } => return Stop::Fault(self.forbidden(pc, address, write)),
                    Kind::Illegal(_) | Kind::Missing { .. } | Kind::Undefined(_) => FaultKind::Illegal,
                    Kind::StackOverflow { .. } => FaultKind::StackOverflow,
                    Kind::SplitStackPointer { .. } => FaultKind::Abi,
                    _ => FaultKind::Memory,
                };
                Stop::Fault(Fault::new(kind, pc, found.kind.to_string()))
            }
        }
    }

    fn forbidden(&self, pc: u64, address: u32, write: bool) -> Fault {
        let location = AVR_DATA + u64::from(address);
        if let Some(guard) = self.guards.iter().find(|guard| guard.range.contains(&location)) {
            return guard.fault(Some(pc), location, write);
        }
        let what = if address == 0 { "a null pointer" } else { "read-only memory" };
        let message = format!("{} {what}, at {address:#x}", if write { "wrote to" } else { "read from" });
        Fault::new(FaultKind::Memory, pc, message)
    }

    fn symbol_address(&self, name: &str) -> Option<u32> {
        Some(self.loaded.as_ref()?.0.symbol(name)?.pointer as u32)
    }

    fn heap_end_pointer(&self) -> Option<u32> {
        Some(self.loaded.as_ref()?.0.avr_heap_end()?.pointer as u32)
    }

    fn stack_checks(&self, free_stack: bool) -> StackChecks {
        let heap_end_pointer = self.heap_end_pointer();
        StackChecks { range: addresses(&self.stack()), free_stack, heap_end_pointer, split_writes: true }
    }
}

impl Machine for Engine {
    fn reset(&mut self, image: &Arc<Image>, attempt: &Attempt, watch: &Watch) -> Result<(), String> {
        match &self.loaded {
            Some((loaded, fresh)) if Arc::ptr_eq(loaded, image) && !self.needs_reloading => {
                self.core.restore(fresh);
                self.breakpoints.iter().for_each(|&pc| self.core.clear_breakpoint(pc));
            }
            _ => {
                let firmware = image.firmware.as_ref().expect("an AVR image has firmware");
                self.core = firmware.load().map_err(|error| error.to_string())?;
                (self.loaded, self.needs_reloading) = (Some((image.clone(), self.core.snapshot())), false);
            }
        }
        let ram = self.device.ram();
        fastrand::Rng::with_seed(attempt.seed)
            .fill(self.core.data_mut(ram.start, ram.len()).map_err(|error| error.to_string())?);
        self.breakpoints.clear();
        self.taken.clear();
        (self.monitor, self.guards, self.sweep) = (Some(Monitor::new(image)), Vec::new(), None);
        for segment in image.segments.iter().filter(|segment| (AVR_DATA..AVR_DATA_END).contains(&segment.memory.start))
        {
            let range =
                (segment.memory.start - AVR_DATA) as u32..(segment.memory.end.min(AVR_DATA_END) - AVR_DATA) as u32;
            if range.end > ram.end && self.flash_address(segment.memory.start).is_none() {
                return Err(format!(
                    "the program's variables end at {:#x}, past the RAM of {}",
                    range.end, self.device.name
                ));
            }
            self.take(range);
        }
        (self.watch, self.console) = (watch.clone(), Console::default());
        Ok(())
    }

    fn allocate(&mut self, buffer: &Buffer) -> Result<Allocation, String> {
        let no_room = || format!("{} bytes do not fit in the RAM that {} has left", buffer.size, self.device.name);
        let size = u32::from(u16::try_from(buffer.size).map_err(|_| no_room())?);
        let (start, slack) = match buffer.placement {
            Placement::Flash => return self.allocate_flash(buffer),
            Placement::At(pointer) => {
                let start =
                    u32::from(u16::try_from(pointer).map_err(|_| format!("{pointer:#x} is not a 16-bit address"))?);
                let image = self.loaded.iter().flat_map(|(image, _)| &image.segments);
                let location = AVR_DATA + pointer;
                if image
                    .clone()
                    .any(|segment| segment.memory.start < location + buffer.size && location < segment.memory.end)
                {
                    return Err(format!("the program's own variables lie at {pointer:#x}"));
                }
                self.core.map_ram(start..start + size).map_err(|error| error.to_string())?;
                (start, 0)
            }
            Placement::Anywhere => {
                let (slack, align) = ((self.device.ram_size / 256).clamp(1, 8), buffer.align as u32);
                let highest = |gap: &Range<u32>| {
                    Some(gap.end.checked_sub(size + slack)? / align * align).filter(|&start| start >= gap.start + slack)
                };
                (self.gaps().iter().rev().find_map(highest).ok_or_else(no_room)?, slack)
            }
        };
        let around = start - slack..start + size + slack;
        self.take(around.clone());
        let location = |address| AVR_DATA + u64::from(address);
        Ok(Allocation { location: location(start), with_slack: location(around.start)..location(around.end) })
    }

    fn stack(&self) -> Range<u64> {
        let none = self.device.ram().end..self.device.ram().end;
        let gap = self.gaps().into_iter().max_by_key(|gap| gap.len()).unwrap_or(none);
        AVR_DATA + u64::from(gap.start)..AVR_DATA + u64::from(gap.end)
    }

    fn heap_end(&mut self) -> u64 {
        let bytes = self.heap_end_pointer().and_then(|pointer| self.core.data(pointer, 2).ok());
        bytes.map_or(0, |bytes| AVR_DATA + u64::from(u16::from_le_bytes([bytes[0], bytes[1]])))
    }

    fn enforce(&mut self, guards: &[Guard], interrupts: Option<Interrupts>) -> bool {
        for old in std::mem::replace(&mut self.guards, guards.to_vec()) {
            self.core.protect(addresses(&old.range), Permission::ReadWrite);
        }
        for guard in guards {
            let range = addresses(&guard.range);
            let near = guard.buffer.as_ref().map(addresses).map_or(range.clone(), |buffer| {
                range.start.max(buffer.start.saturating_sub(READ_AHEAD))..range.end.min(buffer.end + READ_AHEAD)
            });
            self.core.protect(range, Permission::None);
            self.core.protect(near, Permission::Read);
        }
        // Address 0 is r0, which no correct program reaches through a pointer. On the other cores it is a port.
        if self.device.core == Core::Classic && self.taken.first().is_none_or(|taken| taken.start > 0) {
            self.core.protect(0..1, Permission::None);
        }
        if let Some((start, end)) = self.symbol_address("__rodata_start").zip(self.symbol_address("__rodata_end")) {
            self.core.protect(start..end, Permission::Read);
        }
        // Start-up code may paint the free stack, so only calls are held to this.
        self.core.check_stack(self.stack_checks(true));
        self.sweep = interrupts.map(|interrupts| Sweep::new(interrupts, self.core.instructions()));
        true
    }

    fn connect_input(&mut self) {
        self.core.set_input(std::io::stdin());
        // The next guest must not inherit it.
        self.needs_reloading = true;
    }

    fn with_monitor(&mut self, look: &mut dyn FnMut(&mut Monitor, &mut dyn View)) {
        look(self.monitor.as_mut().expect("a reset makes the monitor"), &mut &self.core);
    }

    fn return_address(&self) -> u64 {
        u64::from(self.device.flash_size) - 2
    }

    fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool {
        if let Some(address) = self.flash_address(location) {
            let programmed = self.core.flash().iter().skip(address as usize).copied().chain(std::iter::repeat(0xff));
            bytes.iter_mut().zip(programmed).for_each(|(byte, found)| *byte = found);
            return u64::from(address) + bytes.len() as u64 <= self.device.flash_size.into();
        }
        let data =
            u32::try_from(location - AVR_DATA).ok().and_then(|address| self.core.data(address, bytes.len()).ok());
        data.map(|data| bytes.copy_from_slice(data)).is_some()
    }

    fn write(&mut self, location: u64, bytes: &[u8]) -> bool {
        if let Some(address) = self.flash_address(location) {
            self.needs_reloading = true;
            return self.core.write_flash(address, bytes).is_ok();
        }
        u32::try_from(location - AVR_DATA).is_ok_and(|address| self.core.write_data(address, bytes).is_ok())
    }

    fn get(&self, reg: Reg) -> u128 {
        (&self.core).get(reg)
    }

    fn set(&mut self, reg: Reg, value: u128) {
        match reg {
            Reg::Gpr(n) => self.core.set_register(n, value as u8),
            Reg::Pair(n) => {
                (n..).zip((value as u16).to_le_bytes()).for_each(|(n, byte)| self.core.set_register(n, byte))
            }
            Reg::Sp => self.core.set_sp(value as u16),
            Reg::Flags => self.core.set_sreg(value as u8),
            _ => unreachable!("AVR has no {reg:?}"),
        }
    }

    fn set_breakpoint(&mut self, pc: u64, on: bool) {
        if on {
            self.breakpoints.push(pc as u32);
            self.core.set_breakpoint(pc as u32);
        } else {
            self.core.clear_breakpoint(pc as u32);
        }
    }

    fn run(&mut self, pc: u64, budget: u64) -> (u64, Stop) {
        if pc != self.core.pc().into() {
            self.core.set_pc(pc as u32);
        }
        let stop = self.run_with_interrupts(budget);
        self.console.stdout.append(&mut self.core.take_output());
        self.console.stderr.append(&mut self.core.take_error_output());
        for write in self.core.take_writes() {
            let bytes = u64::from(write.value).to_le_bytes();
            self.recording.store(Store {
                pc: write.pc.into(),
                location: AVR_DATA + u64::from(write.address),
                size: 1,
                bytes,
            });
        }
        (self.core.pc().into(), self.explain(stop))
    }

    fn start_meter(&mut self) {
        let range = addresses(&self.stack());
        if self.watch.stores {
            self.core.watch_writes(0..range.start);
            self.core.watch_writes(range.end..0x1_0000);
        }
        self.core.check_stack(self.stack_checks(false));
        self.core.reset_lowest_sp();
        self.core.take_profile();
        if self.watch.profile {
            self.core.start_profile();
        }
        (self.origin, self.recording) = ((self.core.instructions(), self.core.cycles()), Recording::default());
    }

    fn meter(&self) -> Meter {
        Meter {
            instructions: self.core.instructions() - self.origin.0,
            cycles: Some(self.core.cycles() - self.origin.1),
            lowest_sp: self.core.lowest_sp().into(),
        }
    }

    fn take_recording(&mut self) -> Recording {
        let sample =
            |(pc, cost): (u32, avrsim::Cost)| Sample { pc: pc.into(), count: cost.executions, cycles: cost.cycles };
        Recording {
            profile: self.core.take_profile().into_iter().map(sample).collect(),
            ..std::mem::take(&mut self.recording)
        }
    }

    fn console(&mut self) -> &mut Console {
        &mut self.console
    }
}
