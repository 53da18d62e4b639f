//! Only r16 to r31 take immediates, but selection lets the allocator leave a value in a lower register rather than move
//! it up and back. Here the constant goes through an upper register instead: a dead one, or one that is borrowed.

use spillc_codegen::mir::{Code, Inst};
use spillc_codegen::target::{PReg, RegSet};

use super::liveness::{self, live_at};
use crate::cpu::Cpu;
use crate::frame::has_pointer;
use crate::isa::Opcode::{self, *};
use crate::regs::{UPPER, Y, pair};

/// The instruction that takes a register in place of the immediate, if `inst` needs that.
fn by_register(inst: &Inst) -> Option<Opcode> {
    let opcode = match Opcode::of(inst) {
        Subi => Sub,
        Sbci => Sbc,
        Andi => And,
        Ori => Or,
        Cpi => Cp,
        _ => return None,
    };
    (!UPPER.has(inst.regs[0])).then_some(opcode)
}

/// Requires that the temporary register is dead at each such instruction.
pub fn run(cpu: &Cpu, code: &mut Code) {
    let is_needed = |insts: &[Inst]| insts.iter().any(|inst| by_register(inst).is_some());
    if !code.order.iter().any(|&block| is_needed(&code.blocks[block].insts)) {
        return;
    }
    let usable = UPPER - if has_pointer(&code.frame) { pair(Y) } else { RegSet::EMPTY };
    let (live_out, mut live, mut old) = (liveness::live_out(code), Vec::new(), Vec::new());
    for &block in &code.order {
        let insts = &mut code.blocks[block].insts;
        if !is_needed(insts) {
            continue;
        }
        live_at(insts, live_out[block], &mut live);
        // The register that is borrowed, if the last instruction gives it back.
        let mut borrowed = None;
        old.append(insts);
        insts.reserve_exact(old.len() + old.iter().filter_map(by_register).count());
        for (inst, &live) in old.drain(..).zip(&live) {
            let Some(opcode) = by_register(&inst) else {
                borrowed = None;
                insts.push(inst);
                continue;
            };
            // One that callers expect to lose anyway keeps the function's clobbers few.
            let free = (usable - live).iter().min_by_key(|reg| (!code.frame.written.has(*reg), *reg));
            let (reg, through) = (inst.regs[0], free.unwrap_or(PReg(16)));
            let give_back = free.is_none().then(|| inst.derive(Mov.form(), &[through, cpu.tmp]));
            match (give_back, borrowed) {
                (Some(_), Some(_)) => _ = insts.pop(),
                (Some(_), None) => insts.push(inst.derive(Mov.form(), &[cpu.tmp, through])),
                (None, _) => {}
            }
            insts.push(Ldi.with_immediate_of(&inst, &inst, &[through]));
            insts.push(inst.derive(opcode.form(), &[reg, reg, through][usize::from(opcode == Cp)..]));
            insts.extend(give_back);
            borrowed = give_back.map(|_| through);
        }
    }
}
