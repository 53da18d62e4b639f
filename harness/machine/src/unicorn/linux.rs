//! The little of Linux that a static program needs. Nothing reaches the host's files or network.
//!
//! A call that cannot be answered as Linux would answer it ends the run as "cannot judge".

mod numbers;

use std::ops::Range;

use goblin::elf::Elf;
use spillc_ir::Arch;
use unicorn_engine::Prot;

use self::numbers::{Call, EBADF, EFAULT, EINVAL, ENOMEM, PID};
pub(super) use self::numbers::{Convention, I686, S390X, X86_64};
use super::pages::{DATA_BYTES, Fill, PAGE};
use super::x86::THREAD_ENTRY;
use super::{Engine, GUARD, STACK_SIZE};
use crate::machine::{Machine, Stop};
use crate::registers::Reg;
use crate::{Bits, Fault, FaultKind, Image};

/// The most that one `write` takes. Linux too may write less than was asked.
const MAX_WRITE: u64 = 1 << 20;
const MAX_PARTS: u64 = 1024;
const MAX_MAPPING: u64 = 1 << 30;
/// They are searched in a list.
const MAX_MAPPINGS: usize = 8192;
/// A larger mapping is not used again, because clearing it would touch pages that the program never did.
const MAX_REUSED: u64 = 64 << 20;
const ARCH_SET_FS: u64 = 0x1002;
const MAP_FIXED: u64 = 0x10;
const MAP_ANONYMOUS: u64 = 0x20;
const READ_WRITE: u64 = 3;
/// z/Architecture with the facilities of z10. Without the vector bit, glibc keeps to its plain string functions.
const S390X_CAPABILITIES: u64 = 0x33f;

const SIGILL: u64 = 4;
const SIGTRAP: u64 = 5;
const SIGABRT: u64 = 6;
const SIGFPE: u64 = 8;
const SIGSEGV: u64 = 11;
const SIG_IGN: u64 = 1;

/// What the kernel would remember.
#[derive(Default)]
pub(super) struct Process {
    heap_bytes: u64,
    /// The mappings that can be read and written, and those of them that were given back.
    mappings: Vec<Range<u64>>,
    unmapped: Vec<Range<u64>>,
    /// The handler of each signal that has been given one.
    handlers: Vec<(u64, u64)>,
    blocked: u64,
    random: u64,
}

impl Process {
    fn handler(&self, signal: u64) -> u64 {
        self.handlers.iter().find(|entry| entry.0 == signal).map_or(0, |entry| entry.1)
    }

    /// A fault ends the program, unless it has a handler for the signal.
    pub fn deliver(&self, fault: Fault) -> Stop {
        let signals: &[u64] = match fault.kind {
            FaultKind::Divide => &[SIGFPE],
            FaultKind::Memory | FaultKind::StackOverflow => &[SIGSEGV],
            FaultKind::Illegal => &[SIGILL, SIGSEGV],
            FaultKind::Trap => &[SIGILL, SIGTRAP, SIGFPE],
            _ => &[],
        };
        if signals.iter().any(|&signal| self.handler(signal) > SIG_IGN) {
            return Stop::Unfaithful(format!(
                "the harness does not run signal handlers, and the program {}",
                fault.message
            ));
        }
        Stop::Fault(fault)
    }
}

/// Builds the stack that a process starts with, and returns SP.
pub(crate) fn initial_stack(machine: &mut dyn Machine, image: &Image) -> u64 {
    let arch = image.target.arch;
    let (name, random) = (machine.stack().end - 16, machine.stack().end - 32);
    machine.write(name, b"program\0");
    machine.write(random, &fastrand::Rng::with_seed(0).u128(..).to_le_bytes());
    // The program headers go on the stack, since no segment has to hold them.
    let (offset, size, count) = Elf::parse_header(image.elf()).map_or((0, 0, 0), |header| {
        (header.e_phoff as usize, u64::from(header.e_phentsize), u64::from(header.e_phnum))
    });
    let table = image.elf().get(offset..).and_then(|rest| rest.get(..(size * count) as usize)).unwrap_or(&[]);
    let headers = random - (table.len() as u64).next_multiple_of(16);
    machine.write(headers, table);
    let capabilities = if arch == Arch::S390x { S390X_CAPABILITIES } else { 0 };
    // AT_PHDR, AT_PHENT, AT_PHNUM, AT_PAGESZ, AT_ENTRY, AT_HWCAP, AT_SECURE, AT_RANDOM and AT_NULL.
    let auxiliary = [
        [3, headers],
        [4, size],
        [5, count],
        [6, PAGE],
        [9, image.entry],
        [16, capabilities],
        [23, 0],
        [25, random],
        [0, 0],
    ];
    // argc, argv and an empty environment come first.
    let words = [1, name, 0, 0].into_iter().chain(auxiliary.into_iter().flatten());
    let bytes: Vec<_> =
        words.flat_map(|word| Bits::new(word.into(), arch.pointer_bits()).to_memory(arch.is_big_endian())).collect();
    let sp = headers - (bytes.len() as u64).next_multiple_of(16);
    machine.write(sp, &bytes);
    sp
}

/// Carries out the system call that the guest has made. `immediate` is the number in the instruction, if it has one.
pub(super) fn call(engine: &mut Engine, pc: u64, immediate: Option<u64>) -> Option<Stop> {
    let convention = engine.isa.system_calls();
    let number = immediate.unwrap_or_else(|| engine.get(Reg::Gpr(convention.number)) as u64);
    let args = convention.args.map(|n| engine.get(Reg::Gpr(n)) as u64);
    let (name, call) = match convention.find(number) {
        Ok(found) => found,
        Err(name) => return Some(Stop::Unfaithful(format!("the harness does not provide Linux's system call {name}"))),
    };
    let mut kernel = Kernel { engine, convention };
    let result = match call {
        Call::Exit => return Some(Stop::Exited(args[0] as u8 as i32)),
        Call::Kill(index) => match kernel.kill(&args[..index], args[index] as u32 as u64) {
            Some(Err(message)) => return Some(Stop::Fault(Fault::new(FaultKind::Abort, pc, message))),
            answer => answer.map(|_| 0),
        },
        Call::Returns(result) => Some(result),
        Call::About(index, known, result) => {
            let mut path = vec![0; known.count_bytes() + 1];
            (kernel.engine.read(args[index], &mut path) && path == known.to_bytes_with_nul()).then_some(result)
        }
        Call::Read => Some(if args[0] as i32 == 0 { 0 } else { EBADF }),
        Call::Write => Some(kernel.write(args[0], args[1], args[2])),
        Call::Writev => Some(kernel.write_parts(args).unwrap_or(EFAULT)),
        Call::Brk => Some(kernel.move_break(args[0]) as i64),
        Call::Mmap => kernel.map(args),
        Call::MmapIndirect => kernel.words(args[0]).map_or(Some(EFAULT), |args| kernel.map(args)),
        Call::Munmap => kernel.unmap(args),
        Call::Mprotect => kernel.protect(args),
        Call::SetThreadArea => Some(kernel.set_thread_area(args[0]).map_or(EFAULT, |()| 0)),
        Call::ArchPrctl if args[0] == ARCH_SET_FS => {
            kernel.engine.set(Reg::Thread, args[1].into());
            Some(0)
        }
        // The options from 0x3000 are about shadow stacks, which a kernel may lack.
        Call::ArchPrctl => (args[0] >= 0x3000).then_some(EINVAL),
        Call::Sigaction => Some(kernel.set_action(args).unwrap_or(EFAULT)),
        Call::Sigprocmask => Some(kernel.set_mask(args).unwrap_or(EFAULT)),
        Call::Getrandom => Some(kernel.random(args[0], args[1].min(MAX_WRITE)).unwrap_or(EFAULT)),
        Call::ClockGettime(size) => Some(kernel.time(args[1], size.unwrap_or(convention.word)).map_or(EFAULT, |()| 0)),
    };
    let Some(result) = result else {
        return Some(Stop::Unfaithful(format!(
            "the harness does not provide this use of Linux's system call `{name}`"
        )));
    };
    engine.set(Reg::Gpr(convention.result), result as u128);
    matches!(call, Call::Write | Call::Writev).then_some(Stop::Paused)
}

struct Kernel<'a> {
    engine: &'a mut Engine,
    convention: &'static Convention,
}

/// The pages from `start`, if it is the start of one.
fn pages(start: u64, len: u64) -> Option<Range<u64>> {
    let end = start.checked_add(len)?.checked_next_multiple_of(PAGE)?;
    (start.is_multiple_of(PAGE) && len > 0).then_some(start..end)
}

impl Kernel<'_> {
    fn load(&mut self, location: u64, size: usize) -> Option<u64> {
        let bytes = &mut [0; 8][..size];
        self.engine.read(location, bytes).then(|| Bits::from_memory(bytes, self.convention.is_big_endian).low() as u64)
    }

    fn store(&mut self, location: u64, size: usize, value: u64) -> Option<()> {
        let bytes = Bits::new(value.into(), 8 * size as u32).to_memory(self.convention.is_big_endian);
        self.engine.write(location, &bytes).then_some(())
    }

    fn words<const N: usize>(&mut self, location: u64) -> Option<[u64; N]> {
        let (mut words, size) = ([0; N], self.convention.word);
        for (index, word) in words.iter_mut().enumerate() {
            *word = self.load(location.wrapping_add((index * size) as u64), size)?;
        }
        Some(words)
    }

    fn write(&mut self, file: u64, from: u64, len: u64) -> i64 {
        let mut bytes = vec![0; len.min(MAX_WRITE) as usize];
        let exists = self.engine.read(from, &mut bytes);
        match file as i32 {
            1 | 2 if !exists => return EFAULT,
            1 => self.engine.console.stdout.extend(&bytes),
            2 => self.engine.console.stderr.extend(&bytes),
            _ => return EBADF,
        }
        bytes.len() as i64
    }

    fn write_parts(&mut self, [file, parts, count, _]: [u64; 4]) -> Option<i64> {
        if count > MAX_PARTS {
            return Some(EINVAL);
        }
        let mut total = 0;
        for index in 0..count {
            let [from, len] = self.words(parts.wrapping_add(index * 2 * self.convention.word as u64))?;
            match self.write(file, from, len) {
                error @ ..0 if total == 0 => return Some(error),
                written => total += written.max(0),
            }
            if len > MAX_WRITE || total as u64 > MAX_WRITE {
                break;
            }
        }
        Some(total)
    }

    /// The heap lies just below the buffers, and only grows. As on Linux, a refusal returns the break as it was.
    fn move_break(&mut self, wanted: u64) -> u64 {
        let limit = self.engine.isa.address_space().0 - GUARD;
        let start = limit - DATA_BYTES;
        let end = start + self.engine.process.heap_bytes;
        if !(end..=limit).contains(&wanted) {
            return end;
        }
        self.engine.process.heap_bytes = wanted - start;
        let fresh = end.next_multiple_of(PAGE)..wanted.next_multiple_of(PAGE);
        if !fresh.is_empty() {
            self.engine.state().pages.map(fresh, Prot::READ | Prot::WRITE, Fill::Zero);
        }
        wanted
    }

    /// Mappings lie among the buffers, with the same gaps. They hold no code, since a review of it could go stale.
    fn map(&mut self, [_, len, protection, flags]: [u64; 4]) -> Option<i64> {
        if flags & (MAP_ANONYMOUS | MAP_FIXED) != MAP_ANONYMOUS || !matches!(protection, 0 | READ_WRITE) {
            return None;
        }
        if !(1..=MAX_MAPPING).contains(&len) {
            return Some(if len == 0 { EINVAL } else { ENOMEM });
        }
        let (engine, len) = (&mut *self.engine, len.next_multiple_of(PAGE));
        let range = match engine.process.unmapped.iter().position(|range| range.end - range.start == len) {
            Some(index) => {
                let range = engine.process.unmapped.swap_remove(index);
                engine.write(range.start, &vec![0; len as usize]);
                range
            }
            None if engine.process.mappings.len() == MAX_MAPPINGS => return None,
            None if engine.next_buffer + len + GUARD >= engine.stack().start - STACK_SIZE => return Some(ENOMEM),
            None => {
                let range = engine.next_buffer..engine.next_buffer + len;
                engine.next_buffer = range.end + GUARD;
                engine.state().pages.map(range.clone(), Prot::READ | Prot::WRITE, Fill::Zero);
                engine.process.mappings.push(range.clone());
                range
            }
        };
        engine.set_accessible(range.clone(), protection != 0);
        Some(range.start as i64)
    }

    fn is_mapping(&self, range: &Range<u64>) -> bool {
        self.engine.process.mappings.iter().any(|mapping| mapping.start <= range.start && range.end <= mapping.end)
    }

    fn unmap(&mut self, [start, len, ..]: [u64; 4]) -> Option<i64> {
        let Some(range) = pages(start, len) else { return Some(EINVAL) };
        self.is_mapping(&range).then(|| {
            let Process { mappings, unmapped, .. } = &mut self.engine.process;
            if len <= MAX_REUSED && mappings.contains(&range) && !unmapped.contains(&range) {
                unmapped.push(range.clone());
            }
            self.engine.set_accessible(range, false);
            0
        })
    }

    fn protect(&mut self, [start, len, protection, _]: [u64; 4]) -> Option<i64> {
        let Some(range) = pages(start, len) else { return Some(if len == 0 { 0 } else { EINVAL }) };
        if self.is_mapping(&range) && matches!(protection, 0 | READ_WRITE) {
            self.engine.set_accessible(range, protection != 0);
            return Some(0);
        }
        // Start-up code seals what it has relocated. That stays writable here.
        (protection == 1 && self.engine.state().pages.holds_program(range)).then_some(0)
    }

    /// A `user_desc` starts with the entry's number, which the kernel fills in, and the segment's base.
    fn set_thread_area(&mut self, description: u64) -> Option<()> {
        let [_, base] = self.words(description)?;
        self.store(description, 4, THREAD_ENTRY.into())?;
        self.engine.set(Reg::Thread, base.into());
        Some(())
    }

    /// An action is a handler, flags, a restorer and a mask of eight bytes. Only the handler is kept.
    fn set_action(&mut self, [signal, new, old, _]: [u64; 4]) -> Option<i64> {
        if !(1..=64).contains(&signal) {
            return Some(EINVAL);
        }
        let (before, word) = (self.engine.process.handler(signal), self.convention.word);
        if new != 0 {
            let [handler] = self.words(new)?;
            self.engine.process.handlers.retain(|entry| entry.0 != signal);
            self.engine.process.handlers.push((signal, handler));
        }
        if old != 0 {
            self.engine.write(old, &vec![0; 3 * word + 8]).then_some(())?;
            self.store(old, word, before)?;
        }
        Some(0)
    }

    fn set_mask(&mut self, [how, new, old, _]: [u64; 4]) -> Option<i64> {
        let before = self.engine.process.blocked;
        if new != 0 {
            let set = self.load(new, 8)?;
            let Some(&after) = [before | set, before & !set, set].get(how as usize) else { return Some(EINVAL) };
            self.engine.process.blocked = after;
        }
        if old == 0 { Some(0) } else { self.store(old, 8, before).map(|()| 0) }
    }

    /// Whether the program lives on, or why not. A signal that would be handled or kept for later has no answer.
    fn kill(&self, receivers: &[u64], signal: u64) -> Option<Result<(), String>> {
        let process = &self.engine.process;
        if signal > 64 || receivers.iter().any(|&id| i64::from(id as i32) != PID) {
            return None;
        }
        match (signal, process.handler(signal)) {
            // SIGCHLD, SIGCONT, SIGURG and SIGWINCH do nothing by default.
            (0, _) | (_, SIG_IGN) | (17 | 18 | 23 | 28, 0) => Some(Ok(())),
            (_, 2..) | (19..=22, _) => None,
            _ if process.blocked >> (signal - 1) & 1 != 0 => None,
            (SIGABRT, _) => Some(Err("the program aborted".into())),
            _ => Some(Err(format!("the program killed itself with signal {signal}"))),
        }
    }

    /// The same bytes in every run.
    fn random(&mut self, location: u64, len: u64) -> Option<i64> {
        let mut bytes = vec![0; len as usize];
        self.engine.process.random += 1;
        fastrand::Rng::with_seed(self.engine.process.random).fill(&mut bytes);
        self.engine.write(location, &bytes).then_some(len as i64)
    }

    /// Every clock counts a nanosecond for each instruction.
    fn time(&mut self, location: u64, size: usize) -> Option<()> {
        let nanoseconds = self.engine.meter().instructions;
        self.store(location, size, nanoseconds / 1_000_000_000)?;
        self.store(location.wrapping_add(size as u64), size, nanoseconds % 1_000_000_000)
    }
}
