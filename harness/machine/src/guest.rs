//! A program in a machine, driven one call at a time.

use std::ops::Range;
use std::sync::Arc;

use spillc_ir::Arch;

use crate::abi::Abi;
use crate::boundary::{Boundary, Frame, StubFrame};
use crate::image::Segment;
use crate::machine::{Lease, Stop};
use crate::registers::Reg;
use crate::target::{AVR_DATA, AVR_DATA_END};
use crate::{Bits, Buffer, Console, Fault, FaultKind, Image, Placement, Recording, Register, Signature, Value, Watch};

/// The most that a program may print before anyone takes it.
const MAX_OUTPUT: usize = 64 << 20;
/// The instructions between looks at the console.
const SLICE: u64 = 1 << 22;
/// The part of a thread's control block that compiled code reads: its own address, and the stack protector's value.
const THREAD_BLOCK: u64 = 64;

/// Why [`Guest::run`] came back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The call returned this, and kept the rules.
    Returned(Value),
    /// The program called a function that the harness stands in for. Answer with [`Guest::enter_stub`] and
    /// [`Guest::leave_stub`], then run on.
    Stub(String),
    /// The program has output waiting; run on. Only after [`Guest::stream_output`].
    Output,
    Exited(i32),
    Fault(Fault),
    /// The harness cannot tell what a real machine would do.
    CannotJudge(String),
}

impl From<Fault> for Event {
    fn from(fault: Fault) -> Event {
        Event::Fault(fault)
    }
}

/// A call for a [`Guest`] to make.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The function's location.
    pub function: u64,
    pub signature: &'a Signature,
    pub args: &'a [Value],
}

/// What a call cost, from its first instruction through its return.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    pub instructions: u64,
    /// Only AVR has cycles.
    pub cycles: Option<u64>,
    /// The deepest the stack got, with a pushed return address and without the stack arguments.
    pub stack: u64,
}

/// A fresh machine that holds one program. It stays on the thread that made it.
pub struct Guest {
    machine: Lease,
    image: Arc<Image>,
    boundary: Boundary,
    pc: u64,
    call: Option<(Frame, Signature)>,
    stub: Option<StubFrame>,
    /// SP when the meter was started.
    base_sp: u64,
    /// Where the frames of start-up code end, if it has run.
    stack_top: u64,
    buffers: Vec<Range<u64>>,
    /// The slack around the buffers, and what it held when the call began.
    canaries: Vec<(u64, Vec<u8>)>,
    streaming: bool,
}

impl Guest {
    /// The `seed` decides the junk in registers and in memory that is not initialised.
    pub fn new(image: &Arc<Image>, seed: u64, watch: &Watch) -> Result<Guest, String> {
        let mut machine = Lease::new(image, seed, watch)?;
        let back = machine.return_address();
        image.slots.iter().map(|slot| slot.1).chain([back]).for_each(|pc| machine.set_breakpoint(pc, true));
        image.symbol("abort").into_iter().for_each(|abort| machine.set_breakpoint(abort.location, true));
        Ok(Guest {
            machine,
            image: image.clone(),
            boundary: Boundary { abi: Abi::of(&image.target), junk: fastrand::Rng::with_seed(seed) },
            pc: image.entry,
            call: None,
            stub: None,
            base_sp: 0,
            stack_top: u64::MAX,
            buffers: Vec::new(),
            canaries: Vec::new(),
            streaming: false,
        })
    }

    pub fn image(&self) -> &Arc<Image> {
        &self.image
    }

    /// Makes a buffer, and returns its location. A write beside it is a fault.
    pub fn allocate(&mut self, buffer: &Buffer) -> Result<u64, String> {
        let made = self.machine.allocate(buffer)?;
        let end = made.location + buffer.size;
        self.buffers.push(made.location..end);
        let slack = [made.with_slack.start..made.location, end..made.with_slack.end];
        self.canaries.extend(slack.into_iter().map(|range| (range.start, vec![0; (range.end - range.start) as usize])));
        Ok(made.location)
    }

    /// The location of a variable, which for a thread-local one depends on the machine.
    pub fn locate(&self, symbol: &crate::Symbol) -> u64 {
        let thread_locals = || (self.machine.get(Reg::Thread) as u64).wrapping_sub(self.image.thread_local_bytes());
        symbol.location.wrapping_add(if symbol.is_thread_local && self.image.target.arch != Arch::Avr {
            thread_locals()
        } else {
            0
        })
    }

    /// False if some of the memory does not exist.
    #[must_use]
    pub fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool {
        self.machine.read(location, bytes)
    }

    /// Writes even read-only memory. False if some of it does not exist.
    #[must_use]
    pub fn write(&mut self, location: u64, bytes: &[u8]) -> bool {
        self.machine.write(location, bytes)
    }

    pub fn register(&self, register: &Register) -> Bits {
        let bytes = |&field| Bits::new(self.machine.get_field(field), field.bits).to_memory(false);
        Bits::from_le_bytes(&register.fields.iter().flat_map(bytes).collect::<Vec<_>>(), register.bits())
    }

    pub fn console(&mut self) -> &mut Console {
        self.machine.console()
    }

    /// Makes [`Guest::run`] come back whenever there is output, which the caller must then take.
    pub fn stream_output(&mut self) {
        self.streaming = true;
    }

    /// The costs since the latest call or start of the program.
    pub fn costs(&self) -> Costs {
        let meter = self.machine.meter();
        Costs {
            instructions: meter.instructions,
            cycles: meter.cycles,
            stack: self.base_sp.saturating_sub(meter.lowest_sp),
        }
    }

    /// What the [`Watch`] asked for, since the latest call or start of the program.
    pub fn take_recording(&mut self) -> Recording {
        self.machine.take_recording()
    }

    /// Prepares to run the whole program from its entry point, as after a reset or an `exec`.
    pub fn start_program(&mut self) {
        let (stack, abi) = (self.machine.stack(), &self.boundary.abi);
        self.base_sp = match abi.target.arch {
            Arch::Avr => abi.target.pointer(stack.end) - abi.sp_bias,
            _ => crate::unicorn::linux::initial_stack(&mut *self.machine, &self.image),
        };
        self.machine.set(Reg::Sp, self.base_sp.into());
        (self.pc, self.call) = (self.image.entry, None);
        self.machine.start_meter();
    }

    /// Runs the program's own start-up code up to `main`, and returns the arguments that `main` is given.
    pub fn run_to_main(&mut self, limit: u64) -> Result<Vec<Value>, Event> {
        let main =
            self.image.symbol("main").ok_or_else(|| Event::CannotJudge("the program has no `main`".into()))?.location;
        self.start_program();
        self.machine.set_breakpoint(main, true);
        let reached = self.run_to_breakpoint(limit);
        self.machine.set_breakpoint(main, false);
        reached?;
        if self.pc != main {
            return Err(self.at_breakpoint());
        }
        let pointer = self.image.target.arch.pointer_bits();
        if self.image.target.arch == Arch::Avr {
            // Nothing on its stack is needed again, and its start-up code passes no arguments.
            return Ok(vec![vec![Bits::new(0, pointer)]; 3]);
        }
        self.stack_top = self.machine.get(Reg::Sp) as u64;
        let mut signature = Signature::of_integers(0, &[32, pointer, pointer]);
        signature.params[0].extension = crate::Extension::Junk;
        self.enter_stub(&signature)
    }

    /// Does what start-up code would, for a program that has none: sets up variables and thread-local storage. Returns the
    /// constructors that should then be called.
    pub fn start_without_main(&mut self) -> Result<Vec<u64>, String> {
        let (image, arch) = (self.image.clone(), self.image.target.arch);
        if arch == Arch::Avr {
            // Constants that are read through a window onto flash are in place already.
            let ram = image.target.device().map_or(0..0, |device| device.ram());
            let in_ram = |location| {
                ram.contains(&(image.target.pointer(location) as u32)) && (AVR_DATA..AVR_DATA_END).contains(&location)
            };
            for segment in image.segments.iter().filter(|segment| in_ram(segment.memory.start)) {
                self.initialise(segment.memory.start, segment);
            }
        } else if let Some(thread) = image.symbol(spillc_link::THREAD_POINTER) {
            self.machine.set(Reg::Thread, thread.location.into());
        } else if image.thread_locals.is_some() || image.symbol("__stack_chk_fail").is_some() {
            let (size, align) =
                (image.thread_local_bytes(), image.thread_locals.as_ref().map_or(1, |segment| segment.align));
            let start = self
                .machine
                .allocate(&Buffer { size: size + THREAD_BLOCK, align, placement: Placement::Anywhere })?
                .location;
            image.thread_locals.iter().for_each(|segment| self.initialise(start, segment));
            let thread = Bits::new((start + size).into(), arch.pointer_bits());
            _ = self.write(start + size, &thread.to_memory(arch.is_big_endian()));
            self.machine.set(Reg::Thread, thread.low());
        }
        let table = |name: &str| {
            let bound = |end| image.symbol(&format!("__{name}_{end}")).map(|symbol| symbol.location);
            let (start, end) = bound("start").zip(bound("end")).unwrap_or_default();
            let bytes = image.bytes_at(start).get(..end.saturating_sub(start) as usize).unwrap_or(&[]);
            let pointers = bytes.chunks_exact(arch.pointer_bits() as usize / 8);
            pointers.map(|bytes| {
                (Bits::from_memory(bytes, arch.is_big_endian()).low() as u64) << u32::from(arch == Arch::Avr)
            })
        };
        Ok(table("ctors").rev().chain(table("init_array")).collect())
    }

    fn initialise(&mut self, location: u64, segment: &Segment) {
        let mut bytes = self.image.initial_bytes(segment).to_vec();
        bytes.resize((segment.memory.end - segment.memory.start) as usize, 0);
        _ = self.write(location, &bytes);
    }

    /// Prepares a call, which [`Guest::run`] then executes.
    pub fn begin(&mut self, call: Call) -> Result<(), Event> {
        let plan = self.boundary.abi.plan(call.signature).map_err(Event::CannotJudge)?;
        let top = self.machine.stack().end.min(self.stack_top);
        let frame = self.boundary.enter(&mut *self.machine, top, plan, call.args)?;
        for (location, bytes) in &mut self.canaries {
            self.machine.read(*location, bytes);
        }
        (self.pc, self.base_sp) = (call.function, frame.sp);
        self.call = Some((frame, call.signature.clone()));
        self.machine.start_meter();
        Ok(())
    }

    /// Prepares the call of `exit` that follows a return from `main`, if the program has one.
    pub fn begin_exit(&mut self, status: i32) -> Result<bool, Event> {
        let Some(exit) = self.image.symbol("exit").filter(|_| !self.image.is_slot("exit")) else { return Ok(false) };
        let int = self.image.target.arch.pointer_bits().min(32);
        let args = [vec![Bits::new(status as u128, int)]];
        self.begin(Call { function: exit.location, signature: &Signature::of_integers(0, &[int]), args: &args })
            .map(|()| true)
    }

    /// Runs until something needs the caller. It is a fault to pass `limit` instructions in all.
    pub fn run(&mut self, limit: u64) -> Event {
        self.run_to_breakpoint(limit).map_or_else(|event| event, |()| self.at_breakpoint())
    }

    fn run_to_breakpoint(&mut self, limit: u64) -> Result<(), Event> {
        loop {
            let budget = limit.saturating_sub(self.machine.meter().instructions).saturating_add(1);
            let (pc, stop) = self.machine.run(self.pc, budget.min(SLICE));
            self.pc = pc;
            let console = self.machine.console();
            let printed = console.stdout.len() + console.stderr.len();
            let over = |message| Err(Fault::new(FaultKind::Limit, pc, message).into());
            return match stop {
                Stop::Fault(fault) => Err(fault.into()),
                Stop::Unfaithful(why) => Err(Event::CannotJudge(format!("{why}, at {}", self.image.describe(pc)))),
                _ if self.machine.meter().instructions > limit => {
                    over(format!("still running after the limit of {limit} instructions"))
                }
                _ if printed > MAX_OUTPUT && !self.streaming => {
                    over(format!("printed more than the limit of {} MiB", MAX_OUTPUT >> 20))
                }
                Stop::Breakpoint => Ok(()),
                Stop::Exited(status) => Err(Event::Exited(status)),
                Stop::Paused if self.streaming && printed > 0 => Err(Event::Output),
                Stop::Paused => continue,
            };
        }
    }

    fn at_breakpoint(&mut self) -> Event {
        if let Some(name) = self.image.slot_at(self.pc) {
            return Event::Stub(name.to_owned());
        }
        if self.pc != self.machine.return_address() {
            return Fault::new(FaultKind::Abort, self.caller(), "`abort` was called").into();
        }
        let Some((frame, signature)) = self.call.take() else {
            return Fault::new(FaultKind::Memory, None, format!("jumped to {:#x}, where there is no code", self.pc))
                .into();
        };
        let result = self.boundary.leave(&mut *self.machine, &frame, &signature);
        result.and_then(|value| self.check_canaries().map(|()| value)).map_or_else(Event::Fault, Event::Returned)
    }

    /// Where the function that has just been entered will return to, if that is within the program.
    pub fn caller(&mut self) -> Option<u64> {
        let plan = self.boundary.abi.plan(&Signature::PROCEDURE).ok()?;
        let (frame, _) = self.boundary.enter_stub(&mut *self.machine, plan, &Signature::PROCEDURE).ok()?;
        Some(frame.return_address).filter(|&back| back != self.machine.return_address())
    }

    fn check_canaries(&mut self) -> Result<(), Fault> {
        let mut now = Vec::new();
        for (start, before) in &self.canaries {
            now.resize(before.len(), 0);
            self.machine.read(*start, &mut now);
            let mut changed =
                (*start..).zip(now.iter().zip(before)).filter(|(_, (now, before))| now != before).map(|(at, _)| at);
            if now != *before
                && let Some(at) = changed.find(|at| !self.buffers.iter().any(|buffer| buffer.contains(at)))
            {
                let distance = |buffer: &&Range<u64>| at.abs_diff(buffer.start).min(at.abs_diff(buffer.end));
                let buffer = self.buffers.iter().min_by_key(distance).expect("a canary belongs to a buffer");
                let (offset, size) = (at.wrapping_sub(buffer.start) as i64, buffer.end - buffer.start);
                return Err(Fault::new(
                    FaultKind::Memory,
                    None,
                    format!("wrote at offset {offset} of a buffer of {size} bytes"),
                ));
            }
        }
        Ok(())
    }

    /// After [`Event::Stub`], checks the call and returns its arguments.
    pub fn enter_stub(&mut self, signature: &Signature) -> Result<Vec<Value>, Event> {
        let plan = self.boundary.abi.plan(signature).map_err(Event::CannotJudge)?;
        let (frame, args) = self.boundary.enter_stub(&mut *self.machine, plan, signature)?;
        self.stub = Some(frame);
        Ok(args)
    }

    /// Returns from the stub that [`Guest::enter_stub`] entered.
    pub fn leave_stub(&mut self, signature: &Signature, result: &Value) -> Result<(), Event> {
        let frame = self.stub.take().expect("a stub has been entered");
        self.pc = frame.return_address;
        Ok(self.boundary.leave_stub(&mut *self.machine, &frame, signature, result)?)
    }
}
