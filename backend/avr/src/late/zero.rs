//! Puts off clearing the zero register after a product, so that a loop which never reads it clears it once, on the way
//! out. Interrupt handlers do not rely on it.

use cranelift_entity::SecondaryMap;
use spillc_codegen::lir::Block;
use spillc_codegen::mir::Code;
use spillc_codegen::target::RegSet;

use super::liveness::Effects;
use super::values::predecessor_counts;
use crate::cpu::Cpu;
use crate::isa::Opcode::{self, Clr, Mul, Muls, Mulsu};

/// Requires that no flags are live between blocks, and that critical edges are still split. Keeps `live_out` right.
pub fn run(cpu: &Cpu, code: &mut Code, live_out: &mut SecondaryMap<Block, RegSet>) {
    let multiplies =
        |&block: &Block| code.blocks[block].insts.iter().any(|inst| matches!(Opcode::of(inst), Mul | Muls | Mulsu));
    if code.frame.needs.small || !code.order.iter().filter(|&&block| code.blocks[block].frequency > 1.0).any(multiplies)
    {
        return;
    }
    let counts = predecessor_counts(code);
    for &block in &code.order {
        let data = &code.blocks[block];
        let last = data.insts.iter().rposition(|inst| Effects::of(inst).touches().has(cpu.zero));
        let Some(last) = last.filter(|&last| Opcode::of(&data.insts[last]) == Clr) else { continue };
        let needs_zero = |&succ: &Block| {
            let mut effects = code.blocks[succ].insts.iter().map(Effects::of);
            let first = effects.find(|effects| effects.touches().has(cpu.zero));
            first.map_or(live_out[succ], |first| first.reads).has(cpu.zero)
        };
        let needy: Vec<Block> = data.succs.iter().copied().filter(needs_zero).collect();
        if let [succ] = needy[..]
            && data.succs.len() > 1
            && !data.unwinds
            && counts[succ] == 1
        {
            let clear = code.blocks[block].insts.remove(last);
            code.blocks[succ].insts.insert(0, clear);
            live_out[block] -= cpu.zero.set();
        }
    }
}
