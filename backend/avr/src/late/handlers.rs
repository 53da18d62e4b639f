//! An interrupt handler's prologue is made before it is known whether the zero register, the temporary register and
//! SREG are used, and before instructions merge. This takes out the saves that turned out to be needless.

use spillc_codegen::mir::{Code, Inst};
use spillc_codegen::target::RegSet;
use spillc_link::Origin;

use super::liveness::{ALL_FLAGS, Effects};
use crate::abi::is_handler;
use crate::cpu::Cpu;
use crate::isa::Opcode::{self, *};
use crate::regs::io;

pub fn run(cpu: &Cpu, code: &mut Code) {
    // What lies beyond the saved registers would move.
    if !is_handler(code.frame.needs.convention)
        || code.frame.needs.return_address
        || code.frame.incoming_bytes.is_some()
    {
        return;
    }
    let is_saving = |inst: &Inst| {
        let is_part = match Opcode::of(inst) {
            Push | Pop | Clr => true,
            In | Out => inst.imm == io::SREG,
            _ => false,
        };
        is_part && matches!(inst.origin, Origin::Prologue | Origin::Epilogue)
    };
    let insts = code.order.iter().flat_map(|&block| &code.blocks[block].insts);
    let body = insts.filter(|inst| !is_saving(inst) && Opcode::of(inst) != Reti);
    let used = body.map(|inst| Effects::of(inst).touches()).fold(RegSet::EMPTY, RegSet::with);
    // Clearing the zero register changes the flags, and those are saved through the temporary register.
    let needless =
        RegSet::ALL - used - if used.meets(ALL_FLAGS | cpu.zero.set()) { cpu.tmp.set() } else { RegSet::EMPTY };
    for &block in &code.order {
        code.blocks[block].insts.retain(|inst| !is_saving(inst) || !needless.has(inst.regs[0]));
    }
}
