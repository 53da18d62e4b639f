//! The little of Linux that a static program needs. Nothing reaches the host's files or network.

use unicorn_engine::Prot;

use super::pages::{DATA_BYTES, Fill, PAGE};
use super::x86::THREAD_ENTRY;
use super::{Engine, GUARD};
use crate::machine::{Machine, Stop};
use crate::registers::Reg;
use crate::{Bits, Image};

/// The most that one `write` takes. Linux too may write less than was asked.
const MAX_WRITE: u64 = 1 << 20;
const EBADF: i64 = 9;
const EFAULT: i64 = 14;
const ARCH_SET_FS: u64 = 0x1002;

/// The general registers that a system call uses, and the calls' numbers.
pub(super) struct Convention {
    number: u8,
    args: [u8; 3],
    result: u8,
    calls: &'static [(u64, Call)],
}

#[derive(Clone, Copy)]
enum Call {
    Exit,
    Write,
    Brk,
    SetThreadArea,
    ArchPrctl,
}

pub(super) const I686: Convention = Convention {
    number: 0,
    args: [3, 1, 2],
    result: 0,
    calls: &[(1, Call::Exit), (252, Call::Exit), (4, Call::Write), (45, Call::Brk), (243, Call::SetThreadArea)],
};
pub(super) const X86_64: Convention = Convention {
    number: 0,
    args: [7, 6, 2],
    result: 0,
    calls: &[(60, Call::Exit), (231, Call::Exit), (1, Call::Write), (12, Call::Brk), (158, Call::ArchPrctl)],
};
pub(super) const S390X: Convention = Convention {
    number: 1,
    args: [2, 3, 4],
    result: 2,
    calls: &[(1, Call::Exit), (248, Call::Exit), (4, Call::Write), (45, Call::Brk)],
};

/// Builds the stack that a process starts with, and returns SP.
pub(crate) fn initial_stack(machine: &mut dyn Machine, image: &Image) -> u64 {
    let arch = image.target.arch;
    let name = machine.stack().end - 16;
    machine.write(name, b"program\0");
    // argc, argv, an empty environment and an empty auxiliary vector.
    let words =
        [1, name, 0, 0, 0, 0].map(|word| Bits::new(word.into(), arch.pointer_bits()).to_memory(arch.is_big_endian()));
    let sp = name - 64;
    machine.write(sp, &words.concat());
    sp
}

/// Carries out the system call that the guest has made. `immediate` is the number in the instruction, if it has one.
pub(super) fn call(engine: &mut Engine, immediate: Option<u64>) -> Option<Stop> {
    let convention = engine.isa.system_calls();
    let number = immediate.unwrap_or_else(|| engine.get(Reg::Gpr(convention.number)) as u64);
    let args = convention.args.map(|n| engine.get(Reg::Gpr(n)) as u64);
    let call = convention.calls.iter().find(|call| call.0 == number).map(|call| call.1);
    let result = match call {
        Some(Call::Exit) => return Some(Stop::Exited(args[0] as u8 as i32)),
        Some(Call::Write) => write(engine, args),
        Some(Call::Brk) => move_break(engine, args[0]) as i64,
        Some(Call::SetThreadArea) => set_thread_area(engine, args[0]),
        Some(Call::ArchPrctl) if args[0] == ARCH_SET_FS => {
            engine.set(Reg::Thread, args[1].into());
            0
        }
        _ => return Some(Stop::Unfaithful(format!("the harness does not provide Linux's system call {number}"))),
    };
    engine.set(Reg::Gpr(convention.result), result as u128);
    matches!(call, Some(Call::Write)).then_some(Stop::Paused)
}

fn write(engine: &mut Engine, [file, from, len]: [u64; 3]) -> i64 {
    let mut bytes = vec![0; len.min(MAX_WRITE) as usize];
    match (engine.read(from, &mut bytes), file as i32) {
        (false, _) => -EFAULT,
        (_, file @ (1 | 2)) => {
            if file == 1 { &mut engine.console.stdout } else { &mut engine.console.stderr }.extend(&bytes);
            bytes.len() as i64
        }
        _ => -EBADF,
    }
}

/// The heap lies just below the buffers, and only grows. As on Linux, a refusal returns the break as it was.
fn move_break(engine: &mut Engine, wanted: u64) -> u64 {
    let limit = engine.isa.address_space().0 - GUARD;
    let start = limit - DATA_BYTES;
    let end = start + engine.heap_bytes;
    if !(end..=limit).contains(&wanted) {
        return end;
    }
    engine.heap_bytes = wanted - start;
    let fresh = end.next_multiple_of(PAGE)..wanted.next_multiple_of(PAGE);
    if !fresh.is_empty() {
        engine.state().pages.map(fresh, Prot::READ | Prot::WRITE, Fill::Zero);
    }
    wanted
}

/// A `user_desc` starts with the entry's number, which the kernel fills in, and the segment's base.
fn set_thread_area(engine: &mut Engine, description: u64) -> i64 {
    let mut base = [0; 4];
    if !engine.read(description + 4, &mut base) || !engine.write(description, &THREAD_ENTRY.to_le_bytes()) {
        return -EFAULT;
    }
    engine.set(Reg::Thread, u32::from_le_bytes(base).into());
    0
}
