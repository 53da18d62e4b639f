//! The passes that run once registers are allocated.
//!
//! | Pass | When | What it does |
//! | --- | --- | --- |
//! | `expand` | always | replaces slots by Y, and pseudo-instructions by real ones |
//! | `immediates` | always | loads the constants that r2 to r15 cannot take |
//! | `values` | optimising | drops what loads a register with what it holds |
//! | `zero` | optimising | clears the zero register after a loop, not in it |
//! | `combine` | always | drops dead instructions and merges neighbours |
//! | `pairs` | always | makes MOVW of two copies |
//! | `pointers` | always | chooses addressing modes, and reaches far offsets |
//! | `edges` | optimising | makes copies before a branch, and shares equal endings |
//! | `flags` | after layout | drops comparisons whose flags are already there |
//! | `handlers` | after layout | drops what an interrupt handler need not save |
//! | `skips` | after layout | turns short branches into skips |
//! | `tables` | after layout | jumps through rows of jumps |

mod combine;
mod edges;
mod expand;
mod flags;
mod handlers;
mod immediates;
mod liveness;
mod pairs;
mod pointers;
mod skips;
mod tables;
mod values;
mod zero;

use spillc_codegen::mir::Code;

use crate::cpu::Cpu;

pub fn finish(cpu: &Cpu, code: &mut Code) {
    expand::run(cpu, code);
    immediates::run(cpu, code);
    if code.optimise {
        values::run(cpu, code);
    }
    let mut live_out = liveness::live_out(code);
    if code.optimise {
        zero::run(cpu, code, &mut live_out);
    }
    let mut live = Vec::new();
    for &block in &code.order {
        let (insts, live_out) = (&mut code.blocks[block].insts, live_out[block]);
        combine::run(cpu, insts, live_out);
        pairs::run(cpu, insts);
        pointers::run(cpu, insts, live_out, &mut live);
    }
    if code.optimise && code.order.len() > 2 {
        edges::hoist_copies(code, &mut live_out);
        edges::share_endings(code);
    }
}

pub fn polish(cpu: &Cpu, code: &mut Code) {
    let live_out = flags::run(cpu, code);
    handlers::run(cpu, code);
    skips::run(cpu, code, &live_out);
    tables::run(cpu, code);
}
