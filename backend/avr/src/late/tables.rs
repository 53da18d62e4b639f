//! Jumps through tables. A row of jumps in the code takes six cycles, where reading an address from flash takes thirteen.

use avr_parts::Features;
use spillc_codegen::mir::{Address, Anchor, Code, CodeBlock, Inst, Kind};

use crate::cpu::Cpu;
use crate::emit::measure;
use crate::isa::Opcode::{self, *};
use crate::isa::{Part, Unit, step};
use crate::regs::{Z, pair};

const HALVES: [spillc_codegen::target::PReg; 2] = [Z, Z.next()];
/// RJMP reaches across a function of this many bytes.
const NEAR: usize = 4096;
/// The most entries for which JMP's four bytes each are worth spending.
const MOST_FAR_ENTRIES: usize = 64;

/// Replaces each `Switch` by a jump into a row of jumps, or else by [`through_flash`].
pub fn run(cpu: &Cpu, code: &mut Code) {
    let is_switch = |data: &CodeBlock| data.insts.last().is_some_and(|last| Opcode::of(last) == Switch);
    if !code.order.iter().any(|&block| is_switch(&code.blocks[block])) {
        return;
    }
    let is_near = longest(cpu, code) < NEAR;
    for block in std::mem::take(&mut code.order) {
        code.order.push(block);
        let (row, data) = (code.blocks.next_key(), &mut code.blocks[block]);
        let Some(switch) = data.insts.pop_if(|last| Opcode::of(last) == Switch) else { continue };
        let Anchor::Table(table) = switch.address.anchor else { unreachable!("a switch has a table") };
        let entries = &code.tables.jump_tables[table].entries;
        let is_wide = !is_near && cpu.has(Features::JMP_CALL);
        if is_wide && (code.frame.needs.small || entries.len() > MOST_FAR_ENTRIES) {
            through_flash(cpu, &switch, &mut data.insts);
            continue;
        }
        index(&switch, is_wide, Address::new(Anchor::Block(row), 0), Unit::Words, &mut data.insts);
        data.insts.push(switch.derive(Dispatch.form(), &HALVES));
        let jump = |&entry: &u32| {
            let mut jump = switch.derive(Jump.form(), &[]).with_address(Anchor::Block(data.succs[entry as usize]), 0);
            jump.level = (!is_near).into();
            jump
        };
        let insts = entries.iter().map(jump).collect();
        let succs = std::mem::replace(&mut data.succs, [row][..].into());
        let jumps = CodeBlock { insts, succs, frequency: data.frequency, unwinds: false };
        code.order.push(code.blocks.push(jumps));
    }
}

/// Whether [`run`] will see to the switches. Above 128 KiB, an address in the code may not fit Z.
pub fn is_planned(cpu: &Cpu, code: &Code) -> bool {
    code.optimise && !cpu.has(Features::EIJMP)
}

/// The most bytes that the function can take, if all its jumps are RJMPs.
fn longest(cpu: &Cpu, code: &Code) -> usize {
    let size = |inst: &Inst| match (inst.form.kind, inst.address.anchor) {
        (Kind::Shared, _) => NEAR,
        (Kind::Branch, _) => 4,
        (Kind::Dispatch, Anchor::Table(table)) => 6 + 2 * code.tables.jump_tables[table].entries.len(),
        _ => measure(cpu, inst).0,
    };
    code.order.iter().flat_map(|&block| &code.blocks[block].insts).map(size).sum()
}

/// Makes Z the address of its entry in `table`.
fn index(switch: &Inst, doubles: bool, table: Address, unit: Unit, out: &mut Vec<Inst>) {
    if doubles {
        out.extend([Lsl, Rol].iter().zip(HALVES).map(|(opcode, reg)| switch.derive(opcode.form(), &[reg, reg])));
    }
    for (byte, (opcode, reg)) in (0..).zip([Subi, Sbci].into_iter().zip(HALVES)) {
        let add = switch.derive(opcode.form(), &[reg, reg]).with_address(table.anchor, table.offset);
        out.push(add.with_cond(Part::new(byte, true, unit).pack()));
    }
}

/// Jumps to the address that the table in flash holds.
pub fn through_flash(cpu: &Cpu, switch: &Inst, out: &mut Vec<Inst>) {
    let ([low, high], tmp) = (HALVES, cpu.tmp);
    let (read, window) = cpu.flash_window().map_or((LoadFlash, 0), |window| (Load, window));
    index(switch, true, Address::new(switch.address.anchor, window), Unit::Bytes, out);
    let inst = |opcode: Opcode, regs: &[_]| switch.derive(opcode.form(), regs);
    let first = inst(read, &[tmp, low, high]);
    if read == LoadFlash && !cpu.has(Features::LPMX) {
        // Both bytes arrive in the temporary register, so the first waits on the stack.
        let next = inst(Adiw, &[low, high, low, high]).with_imm(1);
        out.extend([first, inst(Push, &[tmp]), next, first, inst(Mov, &[high, tmp]), inst(Pop, &[low])]);
    } else {
        let mut first = first.with_cond(step::AFTER);
        first.also_writes = pair(Z);
        out.extend([first, inst(read, &[high, low, high]), inst(Mov, &[low, tmp])]);
    }
    out.push(inst(Dispatch, &HALVES).with_address(switch.address.anchor, 0));
}
