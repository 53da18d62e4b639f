//! Replaces slots by displacements from Y, and the pseudo-instructions that only the allocator needed by real ones.
//!
//! Guarantees that every instruction names all that it reads and writes, reserved registers included.

use spillc_codegen::mir::{ASM, Anchor, Code, Inst, Kind};
use spillc_codegen::target::{PReg, RegSet};
use spillc_link::Origin;

use super::tables;
use crate::cpu::Cpu;
use crate::frame::{self, Layout};
use crate::isa::Opcode::{self, *};

use crate::regs::{Y, is_pair, pair};

struct Expander<'a> {
    cpu: &'a Cpu,
    layout: Layout<'a>,
    /// Y, if it points to the frame.
    frame_pointer: RegSet,
    /// SP equals Y whenever no arguments are pushed.
    is_static: bool,
    small: bool,
    keeps_switches: bool,
    out: Vec<Inst>,
}

pub fn run(cpu: &Cpu, code: &mut Code) {
    let (has_pointer, needs) = (frame::has_pointer(&code.frame), &code.frame.needs);
    let mut expander = Expander {
        cpu,
        layout: Layout::new(cpu, &code.frame),
        frame_pointer: if has_pointer { pair(Y) } else { RegSet::EMPTY },
        is_static: has_pointer && !needs.dynamic,
        small: needs.small,
        keeps_switches: tables::is_planned(cpu, code),
        out: Vec::new(),
    };
    for &block in &code.order {
        let insts = &mut code.blocks[block].insts;
        insts.drain(..).for_each(|inst| expander.expand(inst));
        insts.reserve_exact(expander.out.len());
        insts.append(&mut expander.out);
    }
}

impl Expander<'_> {
    fn push(&mut self, from: &Inst, opcode: Opcode, regs: &[PReg]) -> &mut Inst {
        self.out.push_mut(from.derive(opcode.form(), regs))
    }

    fn expand(&mut self, mut inst: Inst) {
        let ([first, second, ..], cpu) = (inst.regs, self.cpu);
        match Opcode::of(&inst) {
            MulLow | MulWide | MacLow | MacWide | MacSigned => self.multiply(&inst),
            LoadSlot => self.push(&inst, Load, &[first, Y, Y.next()]).imm = self.displacement(&inst),
            StoreSlot => self.push(&inst, Store, &[first, Y, Y.next()]).imm = self.displacement(&inst),
            ReturnAddress => self.push(&inst, Load, &[first, Y, Y.next()]).imm = self.layout.total() - inst.imm,
            SlotAddress => {
                self.push(&inst, Mov, &[first, Y]);
                self.push(&inst, Mov, &[second, Y.next()]);
                self.add(&inst, [first, second], self.displacement(&inst));
            }
            Release => self.release(inst.with_origin(Origin::StackAdjust)),
            WriteSp => self.write_sp(&inst.with_origin(Origin::StackAdjust), [first, second]),
            Switch if !self.keeps_switches => tables::through_flash(cpu, &inst, &mut self.out),
            Load | Store | LoadFlash => self.access(inst),
            Shared if inst.form.is(&ASM) => self.assembly(inst),
            opcode => {
                if opcode == CallHelper || matches!(inst.form.kind, Kind::Call | Kind::TailCall | Kind::Return) {
                    inst.also_reads |= cpu.zero.set();
                    inst.also_writes = (inst.also_writes | cpu.tmp.set()) - cpu.zero.set();
                }
                // Stack maps and `setjmp` find the frame through Y.
                if inst.form.kind == Kind::Call {
                    inst.also_reads |= self.frame_pointer;
                }
                // An interrupt handler gives back every register.
                if opcode == Reti {
                    inst.also_reads |= cpu.general() | cpu.tmp.set();
                }
                self.out.push(inst);
            }
        }
    }

    fn displacement(&self, inst: &Inst) -> i64 {
        match inst.address.anchor {
            Anchor::Slot(slot) => self.layout.locate(slot) + inst.address.offset,
            _ => 0,
        }
    }

    fn add(&mut self, from: &Inst, [low, high]: [PReg; 2], addend: i64) {
        if addend == 0 {
            return;
        }
        if is_pair(low, high) {
            self.push(from, AddWord, &[low, high, low, high]).imm = addend;
        } else {
            self.push(from, Subi, &[low, low]).imm = -addend & 0xff;
            self.push(from, Sbci, &[high, high]).imm = -addend >> 8 & 0xff;
        }
    }

    fn multiply(&mut self, inst: &Inst) {
        let ([low, high, sign, ..], opcode) = (inst.regs, Opcode::of(inst));
        let (r0, r1) = (self.cpu.tmp, self.cpu.zero);
        let factors = &inst.regs[inst.form.operands.len() - 2..][..2];
        self.push(inst, [Mul, Mulsu, Muls][usize::from(inst.cond)], factors);
        if opcode == MacSigned {
            self.push(inst, Borrow, &[sign]);
        }
        match opcode {
            MulLow | MulWide => self.push(inst, Mov, &[low, r0]),
            _ => self.push(inst, Add, &[low, low, r0]),
        };
        match opcode {
            MulLow | MacLow => {}
            MulWide => _ = self.push(inst, Mov, &[high, r1]),
            _ => _ = self.push(inst, Adc, &[high, high, r1]),
        }
        // This leaves the carry for what follows.
        self.push(inst, Clr, &[r1]);
    }

    fn release(&mut self, inst: Inst) {
        let few = match (self.is_static, self.small) {
            (true, false) => 2,
            (false, false) | (true, true) => 4,
            (false, true) => 8,
        };
        if inst.imm <= few {
            (0..inst.imm).for_each(|_| _ = self.push(&inst, Pop, &[self.cpu.tmp]));
        } else if self.is_static {
            self.write_sp(&inst, [Y, Y.next()]);
        } else {
            let (start, temps) = (self.out.len(), [inst.regs[0], inst.regs[1]]);
            frame::read_sp(self.cpu, temps, &mut self.out);
            self.adopt(&inst, start);
            self.add(&inst, temps, inst.imm);
            self.write_sp(&inst, temps);
        }
    }

    fn write_sp(&mut self, from: &Inst, halves: [PReg; 2]) {
        let start = self.out.len();
        frame::write_sp(self.cpu, halves, &mut self.out);
        self.adopt(from, start);
    }

    /// Gives the instructions from `start` on the origin and the line of `from`.
    fn adopt(&mut self, from: &Inst, start: usize) {
        self.out[start..].iter_mut().for_each(|inst| (inst.origin, inst.site) = (from.origin, from.site));
    }

    /// A pointer may have to be moved to reach its target, and back afterwards. So where the value is half of the
    /// pointer itself, it goes by way of the temporary register.
    fn access(&mut self, mut inst: Inst) {
        let ([value, pointer, ..], tmp) = (inst.regs, self.cpu.tmp);
        if !pair(pointer).has(value) || super::pointers::reaches(self.cpu, &inst, inst.imm) {
            return self.out.push(inst);
        }
        inst.regs[0] = tmp;
        let is_store = Opcode::of(&inst) == Store;
        let mut copy = inst.derive(Mov.form(), &if is_store { [tmp, value] } else { [value, tmp] });
        copy.volatile = false;
        self.out.extend(if is_store { [copy, inst] } else { [inst, copy] });
    }

    fn assembly(&mut self, mut inst: Inst) {
        let borrowed = inst.also_writes & self.frame_pointer;
        inst.also_reads |= self.cpu.zero.set() | self.frame_pointer;
        // It may use the zero register, but must leave it zero.
        inst.also_writes = (inst.also_writes | self.cpu.tmp.set()) - self.cpu.zero.set();
        self.out.extend(borrowed.iter().map(|reg| Push.with(&[reg])));
        self.out.push(inst);
        self.out.extend([Y.next(), Y].into_iter().filter(|&reg| borrowed.has(reg)).map(|reg| Pop.with(&[reg])));
    }
}
