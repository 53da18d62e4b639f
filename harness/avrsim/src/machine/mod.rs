//! The machine and its state. The files beside this one give it its behaviour.

mod access;
mod host;
mod interpret;
mod interrupts;
mod run;
mod stack;
#[cfg_attr(not(all(target_arch = "x86_64", feature = "translate")), path = "no_translator.rs")]
mod translate;

use std::io::Read;
use std::ops::Range;

use avr_parts::Device;

use crate::io::Peripherals;
use crate::isa::cpu::{self, Slot};
use crate::isa::{self, Instruction, semantics};
use crate::memory::{Memory, Permission, cell};
use crate::program::Program;
use crate::stop::{Fault, Stop};
pub use host::Conventions;
use interpret::{Interpreter, Registers, Word};
use interrupts::Interrupts;
pub use run::{Access, Step};
use stack::Stack;
pub use stack::StackChecks;

/// One AVR microcontroller. Addresses of code are byte addresses, as in an ELF file.
pub struct Machine {
    pub(crate) device: &'static Device,
    pub(crate) state: State,
    pub(crate) program: Program,
    /// The interpreter runs without looking up until the cycle count reaches this.
    horizon: u64,
    /// Why the last instruction could not complete.
    halted: Option<Stop>,
    /// What the current instruction has done, while it is being single-stepped.
    step: Step,
    pc_mask: u32,
    pub(crate) profile: Option<Vec<Cost>>,
    conventions: Conventions,
    input: Option<Box<dyn Read + Send>>,
    translation: Translation,
    translator: translate::Translator,
}

/// When to translate the program to the host's own code, which is possible on x86-64. Only speed depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Translation {
    /// Once that is likely to pay.
    #[default]
    WhenHot,
    Never,
    /// Almost at once, which is for testing the translator.
    Eagerly,
}

/// Everything that running can change.
#[derive(Clone)]
pub(crate) struct State {
    pub slots: Registers,
    /// In words.
    pub pc: u32,
    pub cycles: u64,
    pub instructions: u64,
    pub memory: Memory,
    stack: Stack,
    interrupts: Interrupts,
    /// Set up at the first access to one.
    peripherals: Option<Box<Peripherals>>,
    /// A stop that takes effect once the current instruction is complete.
    ending: Option<Stop>,
    /// The instruction count just after the last DES.
    after_des: Option<u64>,
    tick_origins: [u64; 2],
    output: Vec<u8>,
    error_output: Vec<u8>,
    writes: Vec<Write>,
}

/// A machine's state at one moment, without its flash, breakpoints and profile.
#[derive(Clone)]
pub struct Snapshot {
    device: &'static Device,
    state: State,
}

/// What was spent on one instruction of the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub executions: u64,
    pub cycles: u64,
}

/// A store to a watched byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    pub pc: u32,
    pub address: u32,
    pub value: u8,
}

/// A range that lies outside the memory it was meant for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutOfRange {
    pub range: Range<u64>,
    pub space: &'static str,
    pub device: &'static str,
}

impl std::fmt::Display for OutOfRange {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{:#x}..{:#x} does not fit in the {} of {}",
            self.range.start, self.range.end, self.space, self.device
        )
    }
}

impl std::error::Error for OutOfRange {}

/// Setting up.
impl Machine {
    /// A machine just after reset, with erased flash and zeroed RAM. SP is at the end of RAM.
    pub fn new(device: &'static Device) -> Self {
        // Parts without RAM keep three return addresses in a stack of their own, which stands in for it here.
        let ram = if device.ram_size == 0 { device.ram_start..device.ram_start + 6 } else { device.ram() };
        let state = State {
            slots: Registers([0; Slot::COUNT]),
            pc: 0,
            cycles: 0,
            instructions: 0,
            memory: Memory::new(ram.clone()),
            stack: Stack::default(),
            interrupts: Interrupts::default(),
            peripherals: None,
            ending: None,
            after_des: None,
            tick_origins: [0; 2],
            output: Vec::new(),
            error_output: Vec::new(),
            writes: Vec::new(),
        };
        let mut this = Self {
            device,
            state,
            program: Program::new(device),
            horizon: 0,
            halted: None,
            step: Step::default(),
            pc_mask: isa::pc_mask(device),
            profile: None,
            conventions: Conventions::default(),
            input: None,
            translation: Translation::default(),
            translator: translate::Translator::default(),
        };
        this.state.slots[Slot::FLASH_WINDOW] = device.mapped_flash.map_or(0, |window| window.flash_start);
        this.set_sreg(0);
        this.set_sp((ram.end - 1) as u16);
        this.reset_lowest_sp();
        this
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    fn span(&self, space: &'static str, address: u32, length: usize, end: u32) -> Result<Range<usize>, OutOfRange> {
        let range = u64::from(address)..u64::from(address) + length as u64;
        if range.end > end.into() {
            return Err(OutOfRange { range, space, device: self.device.name });
        }
        Ok(range.start as usize..range.end as usize)
    }

    /// Programs flash.
    pub fn write_flash(&mut self, address: u32, bytes: &[u8]) -> Result<(), OutOfRange> {
        let span = self.span("flash", address, bytes.len(), self.device.flash_size)?;
        self.program.write(span.start, bytes);
        self.forget_translations();
        Ok(())
    }

    /// Flash up to the last byte that was programmed. The rest reads as 0xff.
    pub fn flash(&self) -> &[u8] {
        &self.program.flash
    }

    /// The instruction at an address.
    pub fn disassemble(&self, address: u32) -> Instruction {
        self.program.decode(address / 2)
    }

    /// Makes [`run`](Self::run) stop before the instruction at `address`, which need not hold one.
    pub fn set_breakpoint(&mut self, address: u32) {
        if self.program.set_breakpoint(address / 2, true) {
            self.forget_translations();
        }
    }

    pub fn clear_breakpoint(&mut self, address: u32) {
        if self.program.set_breakpoint(address / 2, false) {
            self.forget_translations();
        }
    }

    pub fn set_translation(&mut self, translation: Translation) {
        self.translation = translation;
        self.forget_translations();
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { device: self.device, state: self.state.clone() }
    }

    /// Goes back to a snapshot: the cheap way to run many tests on one program.
    ///
    /// # Panics
    ///
    /// If the snapshot is of another device.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        assert_eq!(self.device.name, snapshot.device.name, "the snapshot is of another device");
        self.state.restore(&snapshot.state);
    }
}

impl State {
    fn restore(&mut self, other: &Self) {
        let Self {
            slots,
            pc,
            cycles,
            instructions,
            memory,
            stack,
            interrupts,
            peripherals,
            ending,
            after_des,
            tick_origins,
            output,
            error_output,
            writes,
        } = self;
        (*slots, *pc, *cycles, *instructions) = (other.slots, other.pc, other.cycles, other.instructions);
        (*after_des, *tick_origins) = (other.after_des, other.tick_origins);
        memory.restore(&other.memory);
        stack.clone_from(&other.stack);
        interrupts.clone_from(&other.interrupts);
        peripherals.clone_from(&other.peripherals);
        ending.clone_from(&other.ending);
        output.clone_from(&other.output);
        error_output.clone_from(&other.error_output);
        writes.clone_from(&other.writes);
    }
}

/// Registers and counters.
impl Machine {
    /// r0 to r31.
    pub fn register(&self, number: u8) -> u8 {
        self.state.slots[Slot(number % 32)] as u8
    }

    pub fn set_register(&mut self, number: u8, value: u8) {
        self.state.slots[Slot(number % 32)] = value.into();
    }

    pub fn registers(&self) -> [u8; 32] {
        std::array::from_fn(|number| self.register(number as u8))
    }

    pub fn sreg(&self) -> u8 {
        cpu::sreg(&self.state.slots).0 as u8
    }

    pub fn set_sreg(&mut self, value: u8) {
        cpu::set_sreg(&mut self.state.slots, Word(value.into()));
    }

    /// RAMPD, RAMPX, RAMPY, RAMPZ and EIND. Those that the device lacks are zero.
    pub fn extension_registers(&self) -> [u8; 5] {
        std::array::from_fn(|index| self.state.slots[Slot(Slot::RAMPD.0 + index as u8)] as u8)
    }

    pub fn pc(&self) -> u32 {
        2 * self.state.pc
    }

    /// Moves the program counter, and wakes the processor.
    pub fn set_pc(&mut self, address: u32) {
        self.state.pc = (address / 2) & self.pc_mask;
        self.state.interrupts.asleep = false;
    }

    pub fn cycles(&self) -> u64 {
        self.state.cycles
    }

    pub fn instructions(&self) -> u64 {
        self.state.instructions
    }

    /// Calls `target` so that it returns to `back`, at no cost in cycles.
    pub fn call(&mut self, target: u32, back: u32) -> Result<(), Fault> {
        self.act(back / 2, |cpu| semantics::call(cpu, Word(target / 2)))
    }

    /// Returns from the current function as RET does, at no cost in cycles: the end of a stub.
    pub fn return_now(&mut self) -> Result<(), Fault> {
        self.act(self.state.pc, |cpu| semantics::pop_pc(cpu))
    }

    /// Runs a piece of an instruction's meaning on the caller's behalf.
    fn act(&mut self, next: u32, action: impl FnOnce(&mut Interpreter<false>) -> cpu::Outcome) -> Result<(), Fault> {
        let cycles = self.state.cycles;
        let mut cpu = Interpreter::new(self, next);
        let outcome = action(&mut cpu);
        let next = cpu.next;
        self.state.cycles = cycles;
        match (outcome, self.halted.take()) {
            (Err(_), Some(Stop::Fault(fault))) => Err(fault),
            _ => {
                self.set_pc(next.wrapping_mul(2));
                Ok(())
            }
        }
    }

    /// Starts counting the cost of each instruction, from zero.
    pub fn start_profile(&mut self) {
        self.collect_translated_profile();
        self.profile = Some(Vec::new());
    }

    /// Stops counting, and returns the address and cost of each instruction that ran, in order of address.
    /// The cycles of entering an interrupt go to the first instruction that it runs.
    pub fn take_profile(&mut self) -> Vec<(u32, Cost)> {
        self.collect_translated_profile();
        let costs = self.profile.take().unwrap_or_default();
        (0..).step_by(2).zip(costs).filter(|(_, cost)| *cost != Cost::default()).collect()
    }
}

/// Data space. None of this is checked or has side effects.
impl Machine {
    /// Bytes of RAM, or the values last stored in peripherals' registers.
    pub fn data(&self, address: u32, length: usize) -> Result<&[u8], OutOfRange> {
        Ok(&self.state.memory.values[self.span("data space", address, length, self.state.memory.end())?])
    }

    pub fn data_mut(&mut self, address: u32, length: usize) -> Result<&mut [u8], OutOfRange> {
        let span = self.span("data space", address, length, self.state.memory.end())?;
        Ok(&mut self.state.memory.values[span])
    }

    pub fn write_data(&mut self, address: u32, bytes: &[u8]) -> Result<(), OutOfRange> {
        self.data_mut(address, bytes.len()).map(|data| data.copy_from_slice(bytes))
    }

    /// Makes a range ordinary memory: external RAM, or a stand-in for a peripheral's registers.
    pub fn map_ram(&mut self, range: Range<u32>) -> Result<(), OutOfRange> {
        self.span("data space", range.start, range.len(), access::address_mask(self.device) + 1)?;
        self.state.memory.extend(range.end);
        self.update_cells(range, 0, cell::PLAIN | cell::READ | cell::WRITE);
        Ok(())
    }

    /// Sets what the program may do with each byte of a range. At first it may read and write everything.
    pub fn protect(&mut self, range: Range<u32>, permission: Permission) {
        let flags = match permission {
            Permission::None => 0,
            Permission::Read => cell::READ,
            Permission::ReadWrite => cell::READ | cell::WRITE,
        };
        self.update_cells(range, cell::READ | cell::WRITE, flags);
    }

    /// Logs every store to a range, for [`take_writes`](Self::take_writes).
    pub fn watch_writes(&mut self, range: Range<u32>) {
        self.update_cells(range, 0, cell::WATCHED);
    }

    /// The stores to watched bytes since the last call, in order.
    pub fn take_writes(&mut self) -> Vec<Write> {
        std::mem::take(&mut self.state.writes)
    }

    fn update_cells(&mut self, range: Range<u32>, clear: u8, set: u8) {
        self.state.memory.update(range, clear, set);
        self.close_stack_window();
    }
}
