//! An interrupt handler's prologue saves the zero register, the temporary register and SREG before it is known whether
//! they are used. This takes out what turned out to be needless.

use spillc_codegen::mir::{Code, Inst};
use spillc_codegen::target::RegSet;
use spillc_link::Origin;

use super::liveness::{ALL_FLAGS, Effects};
use crate::abi::is_handler;
use crate::cpu::Cpu;
use crate::isa::Opcode::{self, *};
use crate::regs::io;

pub fn run(cpu: &Cpu, code: &mut Code) {
    // Only the return address is further from Y than what is saved.
    if !is_handler(code.frame.needs.convention) || code.frame.needs.return_address {
        return;
    }
    let is_saving = |inst: &Inst| {
        matches!(inst.origin, Origin::Prologue | Origin::Epilogue)
            && [cpu.tmp, cpu.zero].contains(&inst.regs[0])
            && (!matches!(Opcode::of(inst), In | Out) || inst.imm == io::SREG)
    };
    let insts = code.order.iter().flat_map(|&block| &code.blocks[block].insts);
    let body = insts.filter(|inst| !is_saving(inst) && Opcode::of(inst) != Reti);
    let used = body.map(|inst| Effects::of(inst).touches()).fold(RegSet::EMPTY, RegSet::with);
    if used.has(cpu.zero) {
        return;
    }
    let needless = cpu.zero.set() | if used.meets(ALL_FLAGS | cpu.tmp.set()) { RegSet::EMPTY } else { cpu.tmp.set() };
    for &block in &code.order {
        code.blocks[block].insts.retain(|inst| !is_saving(inst) || !needless.has(inst.regs[0]));
    }
}
