//! i686, x86-64 and s390x on Unicorn.
//!
//! Unicorn only executes. Memory is paged by us, so that a reset costs next to nothing; instructions are counted per
//! block; and whatever stops a run is dealt with outside its hooks, where a panic cannot cross C frames.

mod blocks;
mod corrections;
mod flags;
pub(crate) mod linux;
mod nans;
mod observe;
mod pages;
mod placement;
mod raw;
mod s390x;
mod x86;

use std::ops::Range;
use std::sync::Arc;

use spillc_ir::Arch;
use unicorn_engine::{Context, HookType, MemType, Prot, TlbEntry, TlbType, Unicorn, X86Insn, uc_error};

use self::blocks::{Blocks, Decoded};
use self::corrections::{Code, Corrections, Outcome, Refusal, Review, Step};
pub(crate) use self::pages::PAGE;
use self::pages::{Fill, Pages};
use crate::machine::{Allocation, Machine, Meter, Stop};
use crate::monitor::{Monitor, View};
use crate::registers::Reg;
use crate::{Attempt, Bits, Buffer, Console, Fault, FaultKind, Image, Placement, Recording, Store, Watch};

type Cpu = Unicorn<'static, State>;

const STACK_SIZE: u64 = 64 << 20;
/// The unmapped gap after each buffer.
const GUARD: u64 = 64 << 10;

/// What differs between the instruction sets.
trait Isa: Sync {
    fn open(&self, state: State) -> Result<Cpu, uc_error>;
    /// Puts a new CPU into the state that Linux gives a process.
    fn prepare(&self, cpu: &mut Cpu) -> Result<(), uc_error>;
    /// Unicorn's numbers for the program counter and the stack pointer.
    fn pc_and_sp(&self) -> (i32, i32);
    /// The start of the buffers and the top of the stack. With 64 bits they lie high, so that a truncated pointer faults.
    /// The first is no round number, since the collector would take such a number in a variable for a pointer.
    fn address_space(&self) -> (u64, u64);
    fn get(&self, cpu: &Unicorn<State>, reg: Reg) -> u128;
    fn set(&self, cpu: &mut Unicorn<State>, reg: Reg, value: u128);
    fn decode(&self, code: &[u8], pc: u64) -> Vec<Decoded>;
    /// What an exit from the emulator at `pc`, where `code` is, means.
    fn explain(&self, exit: Exit, code: &[u8], pc: u64) -> Outcome<SystemCall>;
    /// What must be corrected in a block. `code` starts with it and goes on past it.
    fn review(&self, cpu: &mut Unicorn<State>, code: &[u8], block: Range<u64>) -> Review;
    /// The offsets at which an instruction, if one starts there, would kill the translator.
    fn untranslatable(&self, code: &[u8]) -> Vec<usize>;
    /// What to write over an instruction so that it raises [`Isa::trap_interrupt`].
    fn trap(&self, code: &Code) -> Vec<u8>;
    fn trap_interrupt(&self) -> u32;
    /// Carries out an instruction that was made a trap.
    fn emulate(&self, step: &mut Step) -> Outcome;
    /// Checks a watched instruction, which Unicorn then runs.
    fn inspect(&self, _step: &mut Step) -> Outcome {
        Ok(())
    }
    /// The operands of an instruction that a review has listed among its floats.
    fn float_operation(&self, step: &mut Step) -> Option<nans::Operation>;
    /// What reports the accesses of the instructions that work on the host's memory, unseen by the hook on accesses.
    /// It is given each instruction's address and size, just before it runs.
    fn hidden_accesses(&self) -> Option<fn(&mut Unicorn<State>, u64, u32)> {
        None
    }
    fn system_calls(&self) -> &'static linux::Convention;
    /// Whether an instruction that asks for an interrupt leaves the program counter after itself.
    fn steps_past_interrupts(&self) -> bool {
        false
    }
}

/// Why the emulator came back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Breakpoint,
    Budget,
    Spin,
    /// The block about to run needs hooks or patches; see [`blocks`] and [`corrections`].
    Probes,
    Interrupt(u32),
    /// x86-64's SYSCALL.
    Syscall,
    /// An access to a page that does not allow it.
    Denied(u64, MemType),
    OutOfMemory,
    /// An instruction that we carry out or watch did not complete.
    Refused,
    /// No hook asked for it: an invalid opcode, or HLT.
    Other(Result<(), uc_error>),
}

/// Execution goes on at `next`. Its number is in a register unless the instruction has it.
struct SystemCall {
    next: u64,
    number: Option<u64>,
}

/// What the hooks share.
struct State {
    isa: &'static dyn Isa,
    pages: Pages,
    blocks: Blocks,
    corrections: Corrections,
    sp: i32,
    stack: Range<u64>,
    lowest_sp: u64,
    /// The base of i686's GS, which cannot be read back.
    thread: u64,
    recording: Recording,
    observer: observe::Observer,
    exit: Option<Exit>,
}

pub(crate) struct Engine {
    cpu: Cpu,
    isa: &'static dyn Isa,
    fresh: Context,
    _block_hook: raw::BlockHook,
    polling: raw::Polling,
    image: Option<Arc<Image>>,
    watch: Watch,
    next_buffer: u64,
    process: linux::Process,
    guards_starts: bool,
    console: Console,
}

fn stop(cpu: &mut Unicorn<State>, exit: Exit) {
    cpu.get_data_mut().exit = Some(exit);
    _ = cpu.emu_stop();
}

/// Reads guest memory whatever its protection.
fn read(cpu: &mut Unicorn<State>, location: u64, bytes: &mut [u8]) -> bool {
    let exists = pages::spans(location, bytes.len())
        .all(|(at, part)| physical(cpu, at).is_some_and(|at| cpu.mem_read(at, &mut bytes[part]).is_ok()));
    cpu.get_data().corrections.restore(location, bytes);
    exists
}

/// Writes guest memory whatever its protection.
fn write(cpu: &mut Unicorn<State>, location: u64, bytes: &[u8]) -> bool {
    pages::spans(location, bytes.len()).all(|(at, part)| {
        let physical = physical(cpu, at).inspect(|&physical| cpu.get_data_mut().pages.note_write(physical));
        physical.is_some_and(|at| cpu.mem_write(at, &bytes[part]).is_ok())
    })
}

fn physical(cpu: &mut Unicorn<State>, location: u64) -> Option<u64> {
    Some(frame(cpu, location - location % PAGE).ok()?.paddr + location % PAGE)
}

/// The frame that holds a page, filled if this is its first use.
fn frame(cpu: &mut Unicorn<State>, page: u64) -> Result<TlbEntry, Option<Exit>> {
    let (entry, contents) = cpu.get_data_mut().pages.frame(page)?;
    match contents {
        Some(bytes) if cpu.mem_write(entry.paddr, &*bytes).is_err() => Err(Some(Exit::OutOfMemory)),
        _ => Ok(entry),
    }
}

fn on_page_miss(cpu: &mut Unicorn<State>, page: u64, access: MemType) -> Option<TlbEntry> {
    flags::on_access(cpu);
    let needed = match access {
        MemType::WRITE => Prot::WRITE,
        MemType::FETCH => Prot::EXEC,
        _ => Prot::READ,
    };
    let exit = match frame(cpu, page) {
        Ok(entry) if entry.perms & needed == needed && !cpu.get_data().pages.is_hidden(page) => return Some(entry),
        Err(Some(exit)) => exit,
        _ => Exit::Denied(page, access),
    };
    // Unicorn may only be probing, so this is the reason only if the run now ends in an exception.
    cpu.get_data_mut().pages.refusal = Some(exit);
    None
}

fn on_store(cpu: &mut Unicorn<State>, pc_register: i32, big_endian: bool, physical: u64, size: usize, value: i64) {
    flags::on_access(cpu);
    let pc = cpu.reg_read(pc_register).unwrap_or(0);
    let state = cpu.get_data_mut();
    if let Some(location) = state.pages.location_of(physical).filter(|at| !state.stack.contains(at)) {
        let size = size.min(8);
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&Bits::new(value as u128, size as u32 * 8).to_memory(big_endian));
        state.recording.store(Store { pc, location, size: size as u8, bytes });
    }
}

impl State {
    fn restart_nans(&mut self) {
        self.pages.code_changed |= self.corrections.nans.restart();
    }

    /// A program may run on a stack of its own making, which says nothing of the depth of ours.
    #[inline]
    fn note_sp(&mut self, sp: u64) {
        if sp < self.lowest_sp && sp >= self.stack.start {
            self.lowest_sp = sp;
        }
    }
}

impl Engine {
    pub fn new(arch: Arch, hooks_stores: bool) -> Result<Engine, String> {
        let isa: &'static dyn Isa = match arch {
            Arch::S390x => &s390x::S390x,
            Arch::I686 => &x86::X86 { bits: 32 },
            _ => &x86::X86 { bits: 64 },
        };
        raw::check_version()?;
        Engine::open(isa, arch, hooks_stores).map_err(|error| format!("cannot start Unicorn: {error:?}"))
    }

    fn open(isa: &'static dyn Isa, arch: Arch, hooks_stores: bool) -> Result<Engine, uc_error> {
        let ((pc, sp), (_, top)) = (isa.pc_and_sp(), isa.address_space());
        let mut cpu = isa.open(State {
            isa,
            pages: Pages::default(),
            blocks: Blocks::default(),
            corrections: Corrections::default(),
            sp,
            stack: top - STACK_SIZE..top,
            lowest_sp: top,
            thread: 0,
            recording: Recording::default(),
            observer: observe::Observer::default(),
            exit: None,
        })?;
        raw::limit_translations(&cpu)?;
        // The default TLB is several times slower, and cannot run s390x code that is not writable.
        // As the first real request, this also maps the buffer of translated code.
        placement::near_our_code(raw::TRANSLATION_BYTES as usize, || cpu.ctl_set_tlb_type(TlbType::VIRTUAL))?;
        // With an empty list of exits, a run has no `until` address to look up and invalidate.
        cpu.ctl_exits_enable()?;
        for (frames, protection) in [(pages::CODE_FRAMES, Prot::ALL), (pages::DATA_FRAMES, Prot::READ | Prot::WRITE)] {
            cpu.mem_map(frames.start, frames.end - frames.start, protection)?;
        }
        cpu.add_tlb_hook(1, 0, on_page_miss)?;
        cpu.add_intr_hook(corrections::on_interrupt)?;
        cpu.get_data_mut().corrections.records_stores = hooks_stores;
        if arch == Arch::X86_64 {
            cpu.add_insn_sys_hook(X86Insn::SYSCALL, 1, 0, |cpu| stop(cpu, Exit::Syscall))?;
        }
        if hooks_stores {
            cpu.add_mem_hook(HookType::MEM_WRITE, 1, 0, move |cpu, _, address, size, value| {
                on_store(cpu, pc, arch.is_big_endian(), address, size, value);
                true
            })?;
        }
        isa.prepare(&mut cpu)?;
        Ok(Engine {
            _block_hook: raw::BlockHook::add(&cpu)?,
            polling: raw::Polling::find(&cpu)?,
            fresh: cpu.context_init()?,
            cpu,
            isa,
            image: None,
            watch: Watch::default(),
            next_buffer: 0,
            process: linux::Process::default(),
            guards_starts: false,
            console: Console::default(),
        })
    }

    fn state(&mut self) -> &mut State {
        self.cpu.get_data_mut()
    }

    /// Runs once, and says where and why the emulator came back.
    fn enter(&mut self, pc: u64) -> (u64, Exit) {
        let State { observer, corrections, .. } = self.cpu.get_data();
        // Only these stop a run in the middle of a block. Each discards the translations that it concerns when it comes.
        self.polling.set(observer.has_hooks() || corrections.inspects);
        let outcome = self.cpu.emu_start(pc, 0, 0, 0);
        nans::after(&mut self.cpu);
        let pc = self.cpu.reg_read(self.isa.pc_and_sp().0).unwrap_or(pc);
        let state = self.state();
        state.corrections.flags.value = None;
        let refusal = state.pages.refusal.take().filter(|_| outcome == Err(uc_error::EXCEPTION));
        let exit = state.exit.take().or(refusal).unwrap_or(Exit::Other(outcome));
        match exit {
            Exit::Breakpoint | Exit::Budget | Exit::Spin | Exit::Probes => (state.blocks.stopped_at, exit),
            // These end their block, and Unicorn's PC may or may not have passed them.
            Exit::Syscall => (state.blocks.last_instruction().unwrap_or(pc), exit),
            Exit::Interrupt(_) if state.isa.steps_past_interrupts() && pc == state.blocks.end() => {
                (state.blocks.last_instruction().unwrap_or(pc), exit)
            }
            _ => (pc, exit),
        }
    }

    fn run_blocks(&mut self, mut pc: u64, budget: u64) -> (u64, Stop) {
        self.state().blocks.allow(budget);
        loop {
            let exit;
            (pc, exit) = self.enter(pc);
            let refusal = match exit {
                Exit::Breakpoint => return (pc, Stop::Breakpoint),
                Exit::Budget => return (pc, Stop::Paused),
                Exit::Probes => match self.add_probes(pc) {
                    Ok(()) => continue,
                    Err(error) => return (pc, Stop::Unfaithful(format!("Unicorn refused a hook: {error:?}"))),
                },
                _ if self.is_untranslated(pc, exit) => match self.patch_exit(pc) {
                    Ok(()) => continue,
                    Err(error) => return (pc, Stop::Unfaithful(format!("Unicorn refused a patch: {error:?}"))),
                },
                Exit::Spin => Refusal::Fault(FaultKind::Hang, "jumped to itself".into()),
                Exit::Denied(..) | Exit::OutOfMemory => Refusal::Access(exit),
                Exit::Refused => {
                    let refusal;
                    (pc, refusal) = self.state().corrections.refusal.take().expect("it comes with the exit");
                    refusal
                }
                Exit::Interrupt(_) | Exit::Syscall | Exit::Other(_) => {
                    match self.isa.explain(exit, &corrections::code_at(&mut self.cpu, pc), pc) {
                        Ok(SystemCall { next, number }) => match linux::call(self, pc, number) {
                            Some(stop) => return (if matches!(stop, Stop::Paused) { next } else { pc }, stop),
                            None => {
                                pc = next;
                                continue;
                            }
                        },
                        Err(refusal) => refusal,
                    }
                }
            };
            let fault = match refusal {
                Refusal::Access(Exit::Denied(page, access)) => self.denied(pc, page, access),
                Refusal::Access(_) => Fault::new(
                    FaultKind::Limit,
                    pc,
                    format!(
                        "used more than the limit of {} MiB of memory, or of {} MiB of code",
                        pages::DATA_BYTES >> 20,
                        (pages::CODE_FRAMES.end - pages::CODE_FRAMES.start) >> 20
                    ),
                ),
                Refusal::Fault(kind, message) => Fault::new(kind, pc, message),
                Refusal::Unfaithful(why) => return (pc, Stop::Unfaithful(why)),
            };
            self.state().blocks.uncount_after(pc);
            return (pc, self.process.deliver(fault));
        }
    }

    fn add_probes(&mut self, pc: u64) -> Result<(), uc_error> {
        let (probes, patches, end) = self.state().blocks.take_probes(pc);
        patches.into_iter().try_for_each(|patch| self.patch(patch))?;
        self.state().corrections.note_probes(&probes);
        self.state().observer.add_probes(probes);
        self.add_hooks()?;
        self.cpu.ctl_remove_cache(pc, end.max(pc + 1))
    }

    fn denied(&mut self, pc: u64, page: u64, access: MemType) -> Fault {
        let state = self.state();
        if access == MemType::FETCH {
            return Fault::wild_jump(state.blocks.last_instruction(), pc);
        }
        if (state.stack.start - STACK_SIZE..state.stack.start).contains(&page) {
            return Fault::new(FaultKind::StackOverflow, pc, format!("the stack grew past {} MiB", STACK_SIZE >> 20));
        }
        let verb = if access == MemType::WRITE { "wrote to" } else { "read from" };
        let what = match state.pages.is_mapped(page..page.saturating_add(PAGE)) {
            true => "read-only memory",
            false if page == 0 => "a null pointer",
            false => "unmapped memory",
        };
        let fault = Fault::new(FaultKind::Memory, pc, format!("{verb} {what}, in the page at {page:#x}"));
        Fault { page: Some(page), ..fault }
    }
}

impl Machine for Engine {
    fn reset(&mut self, image: &Arc<Image>, attempt: &Attempt, watch: &Watch) -> Result<(), String> {
        let same = self.image.as_ref().is_some_and(|old| Arc::ptr_eq(old, image));
        let back = self.return_address();
        let state = self.cpu.get_data_mut();
        state.restart_nans();
        let code_kept = state.pages.reset(image, same, attempt.seed);
        state.observer.monitor = Some(Box::new(Monitor::new(image)));
        self.guards_starts = attempt.guards_starts();
        state.blocks.reset(code_kept, watch.path);
        let stack = if image.executable_stack { Prot::ALL } else { Prot::READ | Prot::WRITE };
        state.pages.map(state.stack.clone(), stack, Fill::Junk);
        state.pages.map(back..back + 16, Prot::READ | Prot::EXEC, Fill::Traps);
        (self.image, self.watch) = (Some(image.clone()), watch.clone());
        (self.next_buffer, self.console) = (self.isa.address_space().0, Console::default());
        self.process = linux::Process::default();
        if !code_kept {
            self.forget_corrections(image).map_err(|error| format!("cannot reset Unicorn: {error:?}"))?;
        }
        let cleaned = self.cpu.context_restore(&self.fresh).and_then(|()| self.cpu.ctl_flush_tlb());
        cleaned.map_err(|error| format!("cannot reset Unicorn: {error:?}"))
    }

    fn allocate(&mut self, buffer: &Buffer) -> Result<Allocation, String> {
        let too_large =
            || format!("{} bytes are more than the machine's limit of {} MiB", buffer.size, pages::DATA_BYTES >> 20);
        let size = Some(buffer.size).filter(|&size| size <= pages::DATA_BYTES).ok_or_else(too_large)?;
        let top = self.state().stack.start - STACK_SIZE;
        let location = match buffer.placement {
            Placement::Flash => return Err("only AVR has flash".into()),
            Placement::At(location) if location < top - size => location,
            Placement::At(location) => {
                return Err(format!("{location:#x} is beyond the memory for buffers, which ends at {top:#x}"));
            }
            Placement::Anywhere => {
                // One end of the buffer is as near to an unmapped page as its alignment allows.
                let start = self.next_buffer.next_multiple_of(buffer.align);
                let end = (self.next_buffer + size + buffer.align).next_multiple_of(PAGE);
                self.next_buffer =
                    Some(end + GUARD).filter(|&next| next < top).ok_or("there is no room for more buffers")?;
                if self.guards_starts { start } else { (end - size) / buffer.align * buffer.align }
            }
        };
        let pages = &mut self.cpu.get_data_mut().pages;
        let around = location - location % PAGE..(location + size).next_multiple_of(PAGE);
        if pages.holds_program(around.clone()) {
            return Err(format!("the program itself lies in the page at {:#x}", around.start));
        }
        pages.map(around.clone(), Prot::READ | Prot::WRITE, Fill::Junk);
        Ok(Allocation { location, with_slack: around })
    }

    fn stack(&self) -> Range<u64> {
        self.cpu.get_data().stack.clone()
    }

    fn return_address(&self) -> u64 {
        // Not first in its page: an s390x block that starts with a trap is empty, and Unicorn looks up its last byte.
        self.stack().end + GUARD + 16
    }

    fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool {
        read(&mut self.cpu, location, bytes)
    }

    fn write(&mut self, location: u64, bytes: &[u8]) -> bool {
        write(&mut self.cpu, location, bytes)
    }

    fn get(&self, reg: Reg) -> u128 {
        self.isa.get(&self.cpu, reg)
    }

    fn set(&mut self, reg: Reg, value: u128) {
        self.isa.set(&mut self.cpu, reg, value);
    }

    fn set_breakpoint(&mut self, pc: u64, on: bool) {
        self.state().blocks.set_breakpoint(pc, on);
    }

    fn set_accessible(&mut self, range: Range<u64>, on: bool) {
        self.state().pages.hide(range, !on);
        _ = self.cpu.ctl_flush_tlb();
    }

    fn with_monitor(&mut self, look: &mut dyn FnMut(&mut Monitor, &mut dyn View)) {
        observe::with_monitor(&mut self.cpu, look);
    }

    fn run(&mut self, pc: u64, budget: u64) -> (u64, Stop) {
        if let Err(error) = self.start_observing(pc) {
            return (pc, Stop::Unfaithful(format!("Unicorn refused a hook: {error:?}")));
        }
        let (pc, stop) = self.run_blocks(pc, budget.min(self.patience()));
        self.stop_observing(pc);
        (pc, stop)
    }

    fn start_meter(&mut self) {
        let sp = self.get(Reg::Sp) as u64;
        let state = self.state();
        state.blocks.start_meter();
        state.restart_nans();
        (state.lowest_sp, state.recording) = (sp, Recording::default());
    }

    fn meter(&self) -> Meter {
        let state = self.cpu.get_data();
        Meter { instructions: state.blocks.instructions, cycles: None, lowest_sp: state.lowest_sp }
    }

    fn take_recording(&mut self) -> Recording {
        let state = self.cpu.get_data_mut();
        let profile = if self.watch.profile { state.blocks.profile() } else { Vec::new() };
        Recording { profile, ..std::mem::take(&mut state.recording) }
    }

    fn console(&mut self) -> &mut Console {
        &mut self.console
    }

    fn is_worn(&self) -> bool {
        self.cpu.get_data().observer.is_worn() || self.cpu.get_data().pages.is_worn()
    }
}
