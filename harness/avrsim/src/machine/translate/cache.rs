//! Executable memory: placing traces in it, linking them to each other, and entering them.

use std::io;

use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;

use super::trace::Trace;
use super::x64::{self, Surroundings};
use super::{ADDRESSABLE, Reason, Spent};
use crate::machine::{Cost, State};

/// Address space only: pages that are never written cost nothing.
const CAPACITY: usize = 32 << 20;
/// More than the code of the longest trace.
const HEADROOM: usize = 1 << 20;

/// What a profile needs to know of a trace.
struct Counted {
    path: Vec<(u32, u32)>,
    exits: Vec<Spent>,
    /// How often each exit was taken. Translated code has this allocation's address.
    counters: Vec<u64>,
}

pub(super) struct Cache {
    /// Never writable and executable at once. `None` once the system has refused to change which it is.
    memory: Option<Mmap>,
    used: usize,
    way_out: usize,
    /// For each word of the program: its trace's code, or else `way_out`. Translated code has this allocation's address.
    entries: Vec<usize>,
    /// Jumps that wait for a trace at an address: the offsets of their displacements.
    unlinked: FxHashMap<u32, Vec<usize>>,
    counted: Vec<Counted>,
}

impl Cache {
    pub fn new(words: usize) -> io::Result<Self> {
        let (code, way_out) = x64::entry_and_exit();
        let mut memory = MmapMut::map_anon(CAPACITY)?;
        memory[..code.len()].copy_from_slice(&code);
        let way_out = memory.as_ptr() as usize + way_out;
        Ok(Self {
            memory: Some(memory.make_exec()?),
            used: code.len(),
            way_out,
            entries: vec![way_out; words],
            unlinked: FxHashMap::default(),
            counted: Vec::new(),
        })
    }

    pub fn is_full(&self) -> bool {
        self.memory.is_none() || self.used + HEADROOM > CAPACITY
    }

    pub fn has(&self, pc: u32) -> bool {
        self.entries.get(pc as usize).is_some_and(|&entry| entry != self.way_out)
    }

    /// Adds a trace of the program in `flash`, which must stay where it is for as long as this cache is used.
    pub fn add(&mut self, trace: Trace, flash: &[u8], counts_exits: bool) -> Option<()> {
        let (base, offset) = (self.memory.as_ref()?.as_ptr() as usize, self.used.next_multiple_of(32));
        let mut counters = vec![0; if counts_exits { trace.exits.len() } else { 0 }];
        let surroundings = Surroundings {
            start: base + offset,
            way_out: self.way_out,
            flash: flash.as_ptr() as usize,
            entries: self.entries.as_ptr() as usize,
            entry_count: self.entries.len(),
            counters: counts_exits.then_some(counters.as_mut_ptr() as usize),
        };
        let code = x64::emit(&trace, &surroundings).filter(|code| offset + code.bytes.len() <= CAPACITY)?;

        let mut memory = self.memory.take()?.make_mut().ok()?;
        self.used = offset + code.bytes.len();
        memory[offset..self.used].copy_from_slice(&code.bytes);
        self.entries[trace.head as usize] = base + offset;
        let waiting = self.unlinked.remove(&trace.head).unwrap_or_default().into_iter().map(|site| (trace.head, site));
        for (target, site) in code.links.iter().map(|&(target, site)| (target, offset + site)).chain(waiting) {
            if self.has(target) {
                let displacement = self.entries[target as usize].wrapping_sub(base + site + 4) as u32;
                memory[site..site + 4].copy_from_slice(&displacement.to_le_bytes());
            } else {
                self.unlinked.entry(target).or_default().push(site);
            }
        }
        self.memory = Some(memory.make_exec().ok()?);
        if counts_exits {
            self.counted.push(Counted {
                exits: trace.exits.iter().map(|exit| exit.spent).collect(),
                path: trace.path,
                counters,
            });
        }
        Some(())
    }

    /// Runs translated code from the program counter for at most `cycles`, and says why it stopped.
    #[allow(unsafe_code, reason = "generated code can only be entered through a raw pointer")]
    pub fn enter(&mut self, state: &mut State, cycles: u32) -> Reason {
        let Some(memory) = self.memory.as_ref().filter(|_| self.has(state.pc)) else { return Reason::Unusual };
        state.memory.pad(ADDRESSABLE as usize);
        let fuel = Spent::fuel(cycles);
        // SAFETY: the mapping starts with the routine of this type, and `entries` holds only traces within it. They
        // touch the slots, their own frame, `entries` and their counters, and otherwise only:
        // - `values` and `limits` below `ADDRESSABLE`, which a guard or the address's width ensures;
        // - `values` within the stack's window, which holds 16-bit addresses;
        // - flash below its length at translation, which is guarded. Writing flash drops the cache.
        let left = unsafe {
            let entry = std::mem::transmute::<*const u8, x64::Entry>(memory.as_ptr());
            let (values, limits) = (state.memory.values.as_mut_ptr(), state.memory.limits.as_ptr());
            entry(state.slots.0.as_mut_ptr(), values, limits.cast(), fuel, self.entries[state.pc as usize])
        };
        let spent = Spent::unpack(fuel - left.fuel);
        state.cycles += u64::from(spent.cycles);
        state.instructions += u64::from(spent.instructions);
        let reason;
        (state.pc, reason) = Reason::split(left.address_and_reason as u32);
        reason
    }

    /// What translated code has spent on each instruction since the last call.
    pub fn drain_profile(&mut self) -> Vec<(u32, Cost)> {
        let mut costs = Vec::new();
        for Counted { path, exits, counters } in &mut self.counted {
            for (spent, counter) in exits.iter().zip(counters).filter(|(_, counter)| **counter != 0) {
                let (executions, mut left) = (std::mem::take(counter), spent.cycles);
                let ran = &path[..spent.instructions as usize];
                for (index, &(pc, usual)) in ran.iter().enumerate() {
                    // The last may be a branch that went the other way.
                    let cycles = if index + 1 == ran.len() { left } else { usual };
                    left -= cycles;
                    costs.push((pc, Cost { executions, cycles: executions * u64::from(cycles) }));
                }
            }
        }
        costs
    }
}
