//! The AVR target of spillc.
//!
//! | Module | Holds |
//! | --- | --- |
//! | `isa` | the instruction table, with each row's constraints, encoding and spelling |
//! | `abi`, `frame` | the calling convention and the stack frame |
//! | `select` | instruction selection |
//! | `late` | the passes after register allocation |
//! | `emit` | bytes and text |
//! | `inline`, `asm` | the operands of inline assembly, and the assembler |
//! | `runtime` | helpers and start-up code, in assembly |

mod abi;
mod asm;
mod cpu;
mod emit;
mod frame;
mod inline;
mod isa;
mod late;
mod regs;
mod runtime;
mod select;
mod target;

use spillc_codegen::target::Target;

/// The target for a device such as `atmega328p`, with LLVM's features added or removed as in `+mul,-movw`.
pub fn target(cpu: &str, features: &str) -> Result<Box<dyn Target>, String> {
    Ok(Box::new(target::Avr::new(cpu::Cpu::new(cpu, features)?)))
}
