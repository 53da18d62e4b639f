//! The little of Linux that a static program needs. Nothing reaches the host's files or network.

use super::Engine;
use crate::machine::{Machine, Stop};
use crate::registers::Reg;
use crate::{Bits, Image};

/// The most that one `write` takes. Linux too may write less than was asked.
const MAX_WRITE: u64 = 1 << 20;
const EBADF: i64 = 9;
const EFAULT: i64 = 14;

/// The general registers that a system call uses, and the calls' numbers.
pub(super) struct Convention {
    number: u8,
    args: [u8; 3],
    result: u8,
    write: u64,
    exits: [u64; 2],
}

pub(super) const I686: Convention = Convention { number: 0, args: [3, 1, 2], result: 0, write: 4, exits: [1, 252] };
pub(super) const X86_64: Convention = Convention { number: 0, args: [7, 6, 2], result: 0, write: 1, exits: [60, 231] };
pub(super) const S390X: Convention = Convention { number: 1, args: [2, 3, 4], result: 2, write: 4, exits: [1, 248] };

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
    if convention.exits.contains(&number) {
        return Some(Stop::Exited(args[0] as u8 as i32));
    }
    if number != convention.write {
        return Some(Stop::Unfaithful(format!("the harness does not provide Linux's system call {number}")));
    }
    let mut bytes = vec![0; args[2].min(MAX_WRITE) as usize];
    let result = match (engine.read(args[1], &mut bytes), args[0] as i32) {
        (false, _) => -EFAULT,
        (_, file @ (1 | 2)) => {
            if file == 1 { &mut engine.console.stdout } else { &mut engine.console.stderr }.extend(&bytes);
            bytes.len() as i64
        }
        _ => -EBADF,
    };
    engine.set(Reg::Gpr(convention.result), result as u128);
    Some(Stop::Paused)
}
