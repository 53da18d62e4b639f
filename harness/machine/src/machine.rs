//! The one interface over the emulators, and the pool that reuses them.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use spillc_ir::Arch;

use crate::attempt::{Interrupts, Tracing};
use crate::guest::Guard;
use crate::monitor::{Monitor, UnwindCheck, View};
use crate::registers::{Field, Reg};
use crate::{Attempt, Fault, Image, Target, avr, unicorn};

/// A CPU with memory. It knows nothing of calling conventions. Addresses are locations; see [`Target::location`].
pub(crate) trait Machine {
    /// Forgets everything, breakpoints included, and loads `image`. Memory that is not initialised holds junk.
    fn reset(&mut self, image: &Arc<Image>, attempt: &Attempt, watch: &Watch) -> Result<(), String>;

    fn allocate(&mut self, buffer: &Buffer) -> Result<Allocation, String>;

    /// The memory that is left for the stack.
    fn stack(&self) -> Range<u64>;

    /// The end of a heap that grows towards the stack, if there is one.
    fn heap_end(&mut self) -> u64 {
        0
    }

    /// Keeps the coming call off the guards and the free stack, and returns whether it can. If not, the monitor does.
    fn enforce(&mut self, _guards: &[Guard], _interrupts: Option<Interrupts>) -> bool {
        false
    }

    /// Takes the pages that hold an allocation away from the program, or gives them back.
    fn set_accessible(&mut self, _range: Range<u64>, _on: bool) {}

    /// Gives the program the process's standard input, if it has a way to read that.
    fn connect_input(&mut self) {}

    fn with_monitor(&mut self, look: &mut dyn FnMut(&mut Monitor, &mut dyn View));

    /// Code that no program owns, for calls to return to.
    fn return_address(&self) -> u64;

    /// Reads memory whatever its protection. False if some of it does not exist.
    fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool;

    /// Writes memory whatever its protection. False if some of it does not exist.
    fn write(&mut self, location: u64, bytes: &[u8]) -> bool;

    fn get(&self, reg: Reg) -> u128;

    fn set(&mut self, reg: Reg, value: u128);

    /// Stops runs before the instruction at `pc`, which must be reached by a jump, a call or a return.
    fn set_breakpoint(&mut self, pc: u64, on: bool);

    /// Runs from `pc` for about `budget` instructions, and says where and why it stopped.
    fn run(&mut self, pc: u64, budget: u64) -> (u64, Stop);

    /// Zeroes the meter and the recording.
    fn start_meter(&mut self);

    fn meter(&self) -> Meter;

    fn take_recording(&mut self) -> Recording;

    fn console(&mut self) -> &mut Console;

    /// Whether a new machine would serve the next test better than a reset of this one.
    fn is_worn(&self) -> bool {
        false
    }

    fn get_field(&self, field: Field) -> u128 {
        field.extract(self.get(field.reg))
    }

    fn set_field(&mut self, field: Field, value: u128) {
        self.set(field.reg, field.insert(self.get(field.reg), value));
    }
}

impl View for &mut (dyn Machine + 'static) {
    fn get(&self, reg: Reg) -> u128 {
        (**self).get(reg)
    }

    fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool {
        (**self).read(location, bytes)
    }
}

pub(crate) enum Stop {
    Breakpoint,
    /// The budget is spent, or the console should be emptied.
    Paused,
    Exited(i32),
    Fault(Fault),
    /// The emulator cannot execute the next instruction faithfully.
    Unfaithful(String),
}

#[derive(Clone, Copy)]
pub(crate) struct Meter {
    pub instructions: u64,
    pub cycles: Option<u64>,
    pub lowest_sp: u64,
}

/// A request for memory.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    pub size: u64,
    pub align: u64,
    pub placement: Placement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Anywhere,
    /// At this pointer.
    At(u64),
    /// In AVR's flash.
    Flash,
}

pub(crate) struct Allocation {
    pub location: u64,
    /// The buffer with the writable slack on both sides of it, which no correct program touches.
    pub with_slack: Range<u64>,
}

/// What the program has printed and nobody has taken yet.
#[derive(Clone, Debug, Default)]
pub struct Console {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// What to put in the [`Recording`]. Each costs speed.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub profile: bool,
    pub path: bool,
    pub stores: bool,
    pub unwind_tables: UnwindCheck,
}

/// The most jumps or stores that one [`Recording`] holds.
pub(crate) const MAX_RECORDED: usize = 1 << 23;

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// Each instruction that ran, by address.
    pub profile: Vec<Sample>,
    /// Each time that control did not pass to the next instruction.
    pub path: Vec<Jump>,
    /// The stores outside the stack.
    pub stores: Vec<Store>,
    /// Whether the path or the stores grew too long to keep.
    pub truncated: bool,
}

impl Recording {
    pub(crate) fn jump(&mut self, from: u64, to: u64) {
        self.truncated |= self.path.len() == MAX_RECORDED;
        self.path.extend((!self.truncated).then_some(Jump { from, to }));
    }

    pub(crate) fn store(&mut self, store: Store) {
        self.truncated |= self.stores.len() == MAX_RECORDED;
        self.stores.extend((!self.truncated).then_some(store));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub pc: u64,
    pub count: u64,
    /// Zero except on AVR.
    pub cycles: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jump {
    pub from: u64,
    pub to: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Store {
    pub pc: u64,
    pub location: u64,
    pub size: u8,
    /// The first `size` are the bytes, in memory order.
    pub bytes: [u8; 8],
}

/// What cannot be changed once a machine exists.
#[derive(Clone, PartialEq, Eq)]
struct Model {
    target: Target,
    hooks_stores: bool,
    /// Hooks on instructions can be removed, but only at the price of the translations.
    hooks_instructions: bool,
}

/// Creating a machine costs ten times as much as resetting one, and an old one keeps its translations.
const POOL_SIZE: usize = 8;

thread_local! {
    static POOL: RefCell<Vec<(Model, Box<dyn Machine>)>> = const { RefCell::new(Vec::new()) };
}

/// A machine that goes back to this thread's pool when dropped.
pub(crate) struct Lease(Option<(Model, Box<dyn Machine>)>);

impl Lease {
    pub fn new(image: &Arc<Image>, attempt: &Attempt, watch: &Watch) -> Result<Lease, String> {
        let model = match image.target.arch {
            Arch::Avr => Model { target: image.target.clone(), hooks_stores: false, hooks_instructions: false },
            arch => Model {
                target: Target::new(arch),
                hooks_stores: watch.stores,
                hooks_instructions: attempt.tracing != Tracing::Off || attempt.checks_unwind_tables(image, watch),
            },
        };
        let pooled = POOL.with_borrow_mut(|pool| Some(pool.remove(pool.iter().rposition(|entry| entry.0 == model)?).1));
        let mut machine: Box<dyn Machine> = match (pooled, image.target.device()) {
            (Some(machine), _) => machine,
            (None, Some(device)) => Box::new(avr::Engine::new(device)),
            (None, None) => Box::new(unicorn::Engine::new(model.target.arch, model.hooks_stores)?),
        };
        machine.reset(image, attempt, watch)?;
        Ok(Lease(Some((model, machine))))
    }
}

impl Deref for Lease {
    type Target = dyn Machine;

    fn deref(&self) -> &Self::Target {
        &*self.0.as_ref().expect("present until dropped").1
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.0.as_mut().expect("present until dropped").1
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.is_worn() && !std::thread::panicking() {
            POOL.with_borrow_mut(|pool| {
                pool.extend(self.0.take());
                pool.drain(..pool.len().saturating_sub(POOL_SIZE));
            });
        }
    }
}
