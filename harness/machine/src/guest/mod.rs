//! A program in a machine, driven one call at a time.

mod collect;
mod explain;
mod guards;
mod startup;
mod throw;

use std::sync::Arc;

use spillc_ir::{Arch, Convention};

use self::collect::Heap;
pub use self::explain::Blame;
use self::guards::Guards;
pub(crate) use self::guards::{Guard, without};
pub use self::throw::Exception;
use crate::abi::Abi;
use crate::attempt::Tracing;
use crate::boundary::{Boundary, Duty, Frame, StubFrame};
use crate::diagnosis::Writer;
use crate::disassembly::call_before;
use crate::machine::{Lease, Stop};
use crate::monitor::{MONITORED, Setting, UnwindCheck};
use crate::registers::Reg;
use crate::{Attempt, Bits, Buffer, Console, Fault, FaultKind, Image, Recording, Register, Signature, Value, Watch};

/// The most that a program may print before anyone takes it.
const MAX_OUTPUT: usize = 64 << 20;
/// The instructions between looks at the console.
const SLICE: u64 = 1 << 22;
/// The same while each instruction prints a line.
const PRINTED_SLICE: u64 = 1 << 12;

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
    guards: Guards,
    streaming: bool,
    attempt: Attempt,
    /// The call that returned last.
    returned: Option<Frame>,
    calls_made: u32,
    /// The number and the instructions of the call that the case is about, once `exit` has followed it.
    subject_call: Option<(u32, u64)>,
    /// The instructions, and the most stack, of everything before the meter was last started.
    earlier_instructions: u64,
    deepest: u64,
    has_faulted: bool,
    heap: Heap,
    /// Those that stubs have thrown.
    exceptions: Vec<Exception>,
    unwind_check: UnwindCheck,
}

impl Guest {
    /// The first attempt at a case. The `seed` decides the junk in registers and in memory that is not initialised.
    pub fn new(image: &Arc<Image>, seed: u64, watch: &Watch) -> Result<Guest, String> {
        Guest::attempt(image, Attempt::first(seed), watch)
    }

    pub fn attempt(image: &Arc<Image>, attempt: Attempt, watch: &Watch) -> Result<Guest, String> {
        let mut machine = Lease::new(image, &attempt, watch)?;
        machine.start_meter();
        let back = machine.return_address();
        image.slots.iter().map(|slot| slot.1).chain([back]).for_each(|pc| machine.set_breakpoint(pc, true));
        image.symbol("abort").into_iter().for_each(|abort| machine.set_breakpoint(abort.location, true));
        Ok(Guest {
            machine,
            image: image.clone(),
            boundary: Boundary { abi: Abi::of(&image.target), junk: fastrand::Rng::with_seed(attempt.seed) },
            pc: image.entry,
            call: None,
            stub: None,
            base_sp: 0,
            stack_top: u64::MAX,
            guards: Guards::default(),
            streaming: false,
            attempt,
            returned: None,
            calls_made: 0,
            subject_call: None,
            earlier_instructions: 0,
            deepest: 0,
            has_faulted: false,
            heap: Heap::default(),
            exceptions: Vec::new(),
            unwind_check: if attempt.checks_unwind_tables(image, watch) {
                watch.unwind_tables
            } else {
                UnwindCheck::None
            },
        })
    }

    pub fn image(&self) -> &Arc<Image> {
        &self.image
    }

    /// Makes a buffer, and returns its location. A write beside it is a fault.
    pub fn allocate(&mut self, buffer: &Buffer) -> Result<u64, String> {
        let made = self.machine.allocate(buffer)?;
        self.guards.buffers.push((made.location..made.location + buffer.size, made.with_slack));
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

    /// Lets an AVR program read this process's standard input, through avrtest's system call.
    pub fn connect_input(&mut self) {
        self.machine.connect_input();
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

    /// The instructions that this guest has run in all.
    fn lifetime(&self) -> u64 {
        self.earlier_instructions + self.machine.meter().instructions
    }

    fn start_meter(&mut self) {
        self.earlier_instructions = self.lifetime();
        self.machine.start_meter();
    }

    /// Where the stack of a call begins in this attempt.
    fn stack_top(&self) -> u64 {
        let (stack, needed) = (self.machine.stack(), self.attempt.stack_needed);
        let top = stack.end.min(self.stack_top);
        let shift = match (self.image.target.arch, u64::from(self.attempt.position)) {
            // A carry into SP's high byte comes in the middle of the frames, and then in the first of them.
            (Arch::Avr, 2) => (top - needed.min(256) / 2) % 256,
            (Arch::Avr, 3) => (top - needed.min(24)) % 256,
            // Every residue up to 64 bytes on x86. On s390x, both of 16 bytes, and all of 32.
            (_, position) => position * self.boundary.abi.stack_align,
        };
        // What a heap will need is not known.
        let room =
            (top - stack.start).saturating_sub(needed + 256 * u64::from(self.image.avr_heap_end().is_some()) + 96);
        top - if shift <= room { shift } else { 0 }
    }

    fn duty(&self, call: &Call) -> Duty {
        let name = self.image.function_at(call.function).map_or("", |function| &function.name);
        let is_handler = [Convention::AVR_INTERRUPT, Convention::AVR_SIGNAL].contains(&call.signature.convention)
            || name.strip_prefix("__vector_").is_some_and(|number| number.parse::<u8>().is_ok());
        match self.image.target.arch {
            Arch::Avr if is_handler => Duty::AvrHandler,
            Arch::Avr if name == "main" => Duty::AvrMain,
            _ => Duty::Function,
        }
    }

    /// Prepares a call, which [`Guest::run`] then executes.
    pub fn begin(&mut self, call: Call) -> Result<(), Event> {
        let plan = self.boundary.abi.plan(call.signature).map_err(Event::CannotJudge)?;
        self.deepest = self.deepest.max(self.costs().stack);
        let (top, duty, stack) = (self.stack_top(), self.duty(&call), self.machine.stack());
        self.send_objects_out()?;
        let mut args = call.args.to_vec();
        args.iter_mut().zip(&call.signature.params).for_each(|(arg, param)| self.heap.show_to_program(&param.ty, arg));
        let frame = self.boundary.enter(&mut *self.machine, top, plan, &args, duty)?;
        self.deepest = self.deepest.max(self.image.target.pointer(top) - frame.sp);
        self.guards.arm(&mut *self.machine, &frame.caller_frame);
        (self.pc, self.base_sp) = (call.function, frame.sp);
        self.call = Some((frame, call.signature.clone()));
        self.start_meter();

        let (guards, is_first) = (&self.guards.armed, self.attempt.is_costed());
        let interrupts = self.attempt.interrupts.filter(|interrupts| interrupts.call == self.calls_made);
        let (is_enforced, red_zone) = (self.machine.enforce(guards, interrupts), self.boundary.abi.red_zone);
        let setting = Setting { stack, red_zone, guards, is_enforced, is_first };
        self.machine.with_monitor(&mut |monitor, _| monitor.start_checks(&setting));
        if self.unwind_check != UnwindCheck::None {
            let (whose, abi, back) = (self.unwind_check, &self.boundary.abi, self.machine.return_address());
            self.machine.with_monitor(&mut |monitor, _| monitor.check_unwind_tables(whose, abi, back));
        }
        self.blame_changes_on(|| Writer::Nobody);
        self.calls_made += 1;
        Ok(())
    }

    /// Tells the tracer who has been changing the registers.
    fn blame_changes_on(&mut self, writer: impl Fn() -> Writer) {
        self.machine
            .with_monitor(&mut |monitor, _| monitor.tracer.iter_mut().for_each(|tracer| tracer.outsider = writer()));
    }

    /// Prepares the call of `exit` that follows a return from `main`, if the program has one.
    pub fn begin_exit(&mut self, status: i32) -> Result<bool, Event> {
        let Some(exit) = self.image.symbol("exit").filter(|_| !self.image.is_slot("exit")) else { return Ok(false) };
        self.subject_call = Some((self.calls_made.saturating_sub(1), self.costs().instructions));
        let int = self.image.target.arch.pointer_bits().min(32);
        let args = [vec![Bits::new(status as u128, int)]];
        self.begin(Call { function: exit.location, signature: &Signature::of_integers(0, &[int]), args: &args })
            .map(|()| true)
    }

    /// Runs until something needs the caller. It is a fault to pass `limit` instructions in all.
    pub fn run(&mut self, limit: u64) -> Event {
        let mut event = loop {
            if let Err(event) = self.run_to_breakpoint(limit) {
                break event;
            }
            match self.resume_unwinding() {
                Some(Ok(())) => {}
                Some(Err(event)) => break event,
                None => break self.at_breakpoint(),
            }
        };
        match (self.bring_objects_home(), &mut event) {
            (_, Event::Fault(fault)) if fault.page.is_some_and(|page| self.heap.is_stale(page)) => {
                fault.kind = FaultKind::StackMap;
                fault.message = "used a pointer to where a managed object was before a safepoint moved it".into();
            }
            (_, Event::Fault(fault)) => fault.buffer = fault.buffer.or_else(|| self.guards.beside(fault.page?)),
            (Ok(()), _) => {}
            (Err(fault), _) => event = fault.into(),
        }
        self.has_faulted |= matches!(event, Event::Fault(_));
        event
    }

    /// Sets the monitor up for the next stretch, and returns how many instructions that may be.
    fn next_slice(&mut self) -> u64 {
        let (in_call, lifetime) = (self.machine.meter().instructions, self.lifetime());
        let (until_tracing, prints) = match self.attempt.tracing {
            Tracing::Off => (u64::MAX, false),
            Tracing::From(start) => (start.saturating_sub(lifetime), false),
            Tracing::Printed => (0, true),
        };
        let abi = &self.boundary.abi;
        self.machine.with_monitor(&mut |monitor, _| {
            if in_call >= MONITORED {
                monitor.end_checks();
            }
            if until_tracing == 0 && monitor.tracer.is_none() {
                monitor.start_tracing(abi, prints, lifetime > 0);
            }
        });
        let changes = [MONITORED.saturating_sub(in_call), until_tracing, if prints { PRINTED_SLICE } else { SLICE }];
        changes.into_iter().filter(|&left| left > 0).min().unwrap_or(SLICE)
    }

    fn run_to_breakpoint(&mut self, limit: u64) -> Result<(), Event> {
        loop {
            let budget = limit.saturating_sub(self.machine.meter().instructions).saturating_add(1);
            let slice = self.next_slice();
            let (pc, mut stop) = self.machine.run(self.pc, budget.min(slice));
            self.pc = pc;
            let mut trace = String::new();
            self.machine.with_monitor(&mut |monitor, _| {
                monitor.fault.take().into_iter().for_each(|fault| stop = Stop::Fault(fault));
                let printed = monitor.tracer.as_mut().and_then(|tracer| tracer.printed.as_mut());
                trace = printed.map(std::mem::take).unwrap_or_default();
            });
            let console = self.machine.console();
            console.stderr.extend(trace.bytes());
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
        if self.pc == 0 && self.image.symbol("abort").is_none_or(|abort| abort.location != 0) {
            let message = "jumped to address 0, which restarts the program".to_owned();
            return Fault { message, ..Fault::wild_jump(None, 0) }.into();
        }
        if self.pc != self.machine.return_address() {
            return Fault::new(FaultKind::Abort, self.caller(), "`abort` was called").into();
        }
        let Some((frame, signature)) = self.call.take() else { return Fault::wild_jump(None, self.pc).into() };
        let mut result = self.boundary.leave(&mut *self.machine, &frame, &signature);
        result.iter_mut().for_each(|value| self.heap.show_to_harness(&signature.result.ty, value));
        self.returned = Some(frame);
        result
            .and_then(|value| self.guards.check(&mut *self.machine).map(|()| value))
            .map_or_else(Event::Fault, Event::Returned)
    }

    /// The call of the function that has just been entered, or else where it will return to, if that is within the program.
    pub fn caller(&mut self) -> Option<u64> {
        let plan = self.boundary.abi.plan(&Signature::PROCEDURE).ok()?;
        let (frame, _) = self.boundary.enter_stub(&mut *self.machine, plan, &Signature::PROCEDURE).ok()?;
        let back = Some(frame.return_address).filter(|&back| back != self.machine.return_address())?;
        call_before(&self.image, back).or(Some(back))
    }

    /// After [`Event::Stub`], checks the call and returns its arguments.
    pub fn enter_stub(&mut self, signature: &Signature) -> Result<Vec<Value>, Event> {
        let plan = self.boundary.abi.plan(signature).map_err(Event::CannotJudge)?;
        let (frame, mut args) = self.boundary.enter_stub(&mut *self.machine, plan, signature)?;
        args.iter_mut().zip(&signature.params).for_each(|(arg, param)| self.heap.show_to_harness(&param.ty, arg));
        if self.image.slot_at(self.pc).is_some() {
            self.boundary.check_alignment(&frame)?;
        }
        self.stub = Some(frame);
        Ok(args)
    }

    /// Returns from the stub that [`Guest::enter_stub`] entered.
    pub fn leave_stub(&mut self, signature: &Signature, result: &Value) -> Result<(), Event> {
        self.collect_garbage()?;
        let (frame, mut result) = (self.stub.take().expect("a stub has been entered"), result.clone());
        self.heap.show_to_program(&signature.result.ty, &mut result);
        let (image, slot) = (self.image.clone(), self.pc);
        self.blame_changes_on(|| Writer::Stub(image.place(slot)));
        self.pc = frame.return_address;
        Ok(self.boundary.leave_stub(&mut *self.machine, &frame, signature, &result)?)
    }
}
