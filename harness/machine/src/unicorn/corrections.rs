//! Keeps Unicorn away from the instructions that it lacks, gets wrong or dies of.
//!
//! Each block is reviewed before it first runs. A suspect instruction is overwritten, in the machine's copy of the code,
//! with an equal one that Unicorn gets right, or else with a trap whose hook carries it out. The rest of the harness
//! reads the original bytes, so it counts and shows what the program holds.
//!
//! A few instructions kill the host while they are being translated, which is before any review. Every place where their
//! bytes occur is made an *exit*: translation stops there only if an instruction really starts there.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use unicorn_engine::{MemType, Unicorn, uc_error};

use super::flags::KeptFlags;
use super::nans::Nans;
use super::pages::{self, PAGE};
use super::{Engine, Exit, State, observe, on_page_miss, physical, read, stop};
use crate::{FaultKind, Image, Store};

/// Room for the longest instruction of any target.
pub type Code = [u8; 15];

/// What a block needs before it may run.
#[derive(Default)]
pub struct Review {
    pub patches: Vec<Patch>,
    /// Instructions to inspect each time, just before Unicorn runs them.
    pub watched: Vec<u64>,
    /// The addresses that must be multiples of 16, in terms of the registers on entry.
    pub aligned: Vec<Sum>,
    /// The instructions that use those addresses. They are watched once one is not.
    pub aligned_users: Vec<u64>,
    /// The instructions that may meet two NaNs.
    pub floats: Vec<u64>,
    /// The instructions that may lose the flags; see [`super::flags`].
    pub lose_flags: Vec<u64>,
}

pub struct Patch {
    pub pc: u64,
    pub bytes: Vec<u8>,
}

/// A constant plus multiples of Unicorn's registers.
#[derive(PartialEq, Eq)]
pub struct Sum {
    pub constant: u8,
    pub terms: SmallVec<[(i32, u8); 2]>,
}

impl Sum {
    #[inline]
    pub fn is_aligned(&self, cpu: &Unicorn<State>) -> bool {
        let term = |&(register, factor): &(i32, u8)| (cpu.reg_read(register).unwrap_or(0) as u8).wrapping_mul(factor);
        self.terms.iter().map(term).fold(self.constant, u8::wrapping_add).is_multiple_of(16)
    }
}

/// Why an instruction did not complete.
pub enum Refusal {
    Access(Exit),
    Fault(FaultKind, String),
    Unfaithful(String),
}

pub type Outcome<T = ()> = Result<T, Refusal>;

#[derive(Default)]
pub struct Corrections {
    /// The bytes that patches have replaced.
    replaced: BTreeMap<u64, u8>,
    patched: FxHashMap<u64, Code>,
    watched: FxHashMap<u64, Code>,
    exits: Vec<u64>,
    pub nans: Nans,
    pub flags: KeptFlags,
    /// Whether a watched instruction has a probe.
    pub inspects: bool,
    pub records_stores: bool,
    /// Goes with [`Exit::Refused`].
    pub refusal: Option<(u64, Refusal)>,
}

impl Corrections {
    pub fn note_probes(&mut self, probes: &[u64]) {
        self.inspects |= probes.iter().any(|pc| self.watched.contains_key(pc));
    }

    /// Undoes the patches in bytes that were read at `location`.
    pub fn restore(&self, location: u64, bytes: &mut [u8]) {
        for (&at, &byte) in self.replaced.range(location..location.saturating_add(bytes.len() as u64)) {
            bytes[(at - location) as usize] = byte;
        }
    }
}

/// One execution of an instruction, by us.
pub struct Step<'a, 'b> {
    pub cpu: &'a mut Unicorn<'b, State>,
    pub pc: u64,
    pub code: Code,
}

impl Step<'_, '_> {
    pub fn get(&self, register: impl Into<i32>) -> u64 {
        self.cpu.reg_read(register).unwrap_or(0)
    }

    pub fn set(&mut self, register: impl Into<i32>, value: u64) {
        _ = self.cpu.reg_write(register, value);
    }

    /// Sets where the run goes on. Unicorn would take that as a reason to forget a request to stop.
    pub fn jump(&mut self, target: u64) {
        let State { isa, exit, .. } = *self.cpu.get_data();
        if exit.is_none() {
            self.set(isa.pc_and_sp().0, target);
        }
    }

    /// Holds an access to the rules that Unicorn's own are held to, and returns its parts in Unicorn's memory.
    fn access(&mut self, location: u64, len: usize, kind: MemType) -> Outcome<SmallVec<[u64; 2]>> {
        let mut parts = SmallVec::new();
        for (at, _) in pages::spans(location, len) {
            let page = at - at % PAGE;
            let entry = on_page_miss(self.cpu, page, kind).ok_or_else(|| {
                Refusal::Access(self.cpu.get_data_mut().pages.refusal.take().unwrap_or(Exit::Denied(page, kind)))
            })?;
            parts.push(entry.paddr + at % PAGE);
        }
        observe::report_span(self.cpu, self.pc, kind, location, len);
        Ok(parts)
    }

    pub fn load(&mut self, location: u64, bytes: &mut [u8]) -> Outcome {
        let parts = self.access(location, bytes.len(), MemType::READ)?;
        for ((_, part), at) in pages::spans(location, bytes.len()).zip(parts) {
            _ = self.cpu.mem_read(at, &mut bytes[part]);
        }
        Ok(())
    }

    pub fn store(&mut self, location: u64, bytes: &[u8]) -> Outcome {
        let parts = self.access(location, bytes.len(), MemType::WRITE)?;
        for ((_, part), at) in pages::spans(location, bytes.len()).zip(parts) {
            _ = self.cpu.mem_write(at, &bytes[part]);
        }
        let state = self.cpu.get_data_mut();
        if state.corrections.records_stores && !state.stack.contains(&location) {
            for (part, location) in bytes.chunks(8).zip((location..).step_by(8)) {
                let bytes = std::array::from_fn(|index| part.get(index).copied().unwrap_or(0));
                state.recording.store(Store { pc: self.pc, location, size: part.len() as u8, bytes });
            }
        }
        Ok(())
    }
}

/// The program's own bytes at `pc`, with zeros where it has none.
pub fn code_at(cpu: &mut Unicorn<State>, pc: u64) -> Code {
    let mut code = Code::default();
    read(cpu, pc, &mut code);
    code
}

/// Reviews the block of `size` bytes that `code` starts with.
pub fn review(cpu: &mut Unicorn<State>, code: &[u8], pc: u64, size: u32) -> Review {
    let mut review = cpu.get_data().isa.review(cpu, code, pc..pc + u64::from(size));
    review.patches.retain(|patch| !cpu.get_data().corrections.patched.contains_key(&patch.pc));
    for &pc in review.watched.iter().chain(&review.aligned_users) {
        let code = code_at(cpu, pc);
        cpu.get_data_mut().corrections.watched.insert(pc, code);
    }
    for &pc in &review.floats {
        let code = code_at(cpu, pc);
        let State { corrections, blocks, .. } = cpu.get_data_mut();
        corrections.nans.add_site(pc, code, blocks.instructions);
    }
    cpu.get_data_mut().corrections.flags.sites.extend(review.lose_flags.drain(..));
    review.floats.retain(|_| !cpu.get_data().observer.sees_instructions());
    review
}

fn refuse(cpu: &mut Unicorn<State>, pc: u64, refusal: Refusal) {
    cpu.get_data_mut().corrections.refusal = Some((pc, refusal));
    stop(cpu, Exit::Refused);
}

/// Does the work of a hook at `pc`. A panic would end the process if it reached Unicorn's C frames.
pub fn contain(cpu: &mut Unicorn<State>, pc: u64, work: impl FnOnce(&mut Unicorn<State>)) {
    if catch_unwind(AssertUnwindSafe(|| work(cpu))).is_err() {
        refuse(cpu, pc, Refusal::Unfaithful("the harness itself failed".into()));
    }
}

fn attempt(cpu: &mut Unicorn<State>, pc: u64, code: Code, action: impl FnOnce(&mut Step) -> Outcome) {
    contain(cpu, pc, |cpu| action(&mut Step { cpu, pc, code }).unwrap_or_else(|refusal| refuse(cpu, pc, refusal)));
}

/// A trap always ends its block.
pub fn on_interrupt(cpu: &mut Unicorn<State>, number: u32) {
    let State { isa, blocks, corrections, .. } = cpu.get_data();
    let (isa, last) = (*isa, blocks.last_instruction().filter(|_| number == isa.trap_interrupt()));
    match last.and_then(|pc| Some((pc, *corrections.patched.get(&pc)?))) {
        Some((pc, code)) => attempt(cpu, pc, code, |step| isa.emulate(step)),
        None => stop(cpu, Exit::Interrupt(number)),
    }
}

pub fn on_probe(cpu: &mut Unicorn<State>, pc: u64) {
    let State { isa, corrections, exit, .. } = cpu.get_data();
    if let (isa, Some(&code), None) = (*isa, corrections.watched.get(&pc), exit) {
        attempt(cpu, pc, code, |step| isa.inspect(step));
    }
}

impl Engine {
    /// Starts afresh, for code that has not been patched.
    pub(super) fn forget_corrections(&mut self, image: &Image) -> Result<(), uc_error> {
        let mut exits = Vec::new();
        for segment in image.segments.iter().filter(|segment| segment.executable) {
            let offsets = self.isa.untranslatable(image.initial_bytes(segment));
            exits.extend(offsets.into_iter().map(|offset| segment.memory.start + offset as u64));
        }
        self.cpu.ctl_set_exits(&exits)?;
        let corrections = &mut self.state().corrections;
        *corrections = Corrections { exits, records_stores: corrections.records_stores, ..Corrections::default() };
        Ok(())
    }

    pub(super) fn patch(&mut self, Patch { pc, bytes }: Patch) -> Result<(), uc_error> {
        let code = code_at(&mut self.cpu, pc);
        let corrections = &mut self.state().corrections;
        corrections.patched.insert(pc, code);
        corrections.replaced.extend((pc..).zip(code).take(bytes.len()));
        for (at, part) in pages::spans(pc, bytes.len()) {
            let at = physical(&mut self.cpu, at).ok_or(uc_error::FETCH_UNMAPPED)?;
            self.cpu.mem_write(at, &bytes[part])?;
        }
        // An s390x block that ends in an unknown opcode does not count it among its bytes, so it ends just before `pc`.
        if pc.is_multiple_of(PAGE) { self.cpu.ctl_flush_tb() } else { self.cpu.ctl_remove_cache(pc - 1, pc + 1) }
    }

    /// Whether a run has come back because no block could be made at `pc`.
    pub(super) fn is_untranslated(&self, pc: u64, exit: Exit) -> bool {
        match exit {
            Exit::Other(Ok(())) => self.cpu.get_data().corrections.exits.contains(&pc),
            // Unicorn looks up the last byte of an empty block, which may be in a page that holds no code.
            Exit::Denied(page, MemType::FETCH) => page.checked_add(PAGE) == Some(pc),
            _ => false,
        }
    }

    /// Turns the instruction that could not be translated into a trap.
    pub(super) fn patch_exit(&mut self, pc: u64) -> Result<(), uc_error> {
        self.state().corrections.exits.retain(|&exit| exit != pc);
        let exits = self.state().corrections.exits.clone();
        self.cpu.ctl_set_exits(&exits)?;
        let bytes = self.isa.trap(&code_at(&mut self.cpu, pc));
        self.patch(Patch { pc, bytes })?;
        self.cpu.ctl_flush_tb()
    }
}
