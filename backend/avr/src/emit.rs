//! Bytes and text. Both come from one list of machine instructions, so they cannot disagree.

use std::ops::RangeInclusive;

use avr_parts::Features;
use smallvec::SmallVec;
use spillc_codegen::emit::{Encoder, Printer};
use spillc_codegen::mir::{Address, Anchor, Inst};
use spillc_codegen::target::PReg;
use spillc_link::Origin;

use crate::cpu::Cpu;
use crate::isa::Opcode::{self, *};
use crate::isa::{Arg, Field, Mode, Part, step};
use crate::regs::{BitTest, WORDS};

#[derive(Clone, Copy)]
enum Operand {
    Known(Arg),
    Linked(Part, Address),
    /// A block within reach of a relative field.
    Label(spillc_codegen::lir::Block),
}

/// One instruction of the CPU, with an operand for each of its fields.
struct Machine {
    opcode: Opcode,
    operands: [Operand; 2],
}

#[derive(Default)]
struct Machines(SmallVec<[Machine; 3]>);

const fn number(number: i64) -> Operand {
    Operand::Known(Arg::Number(number))
}

const fn reg(reg: PReg) -> Operand {
    number(reg.0 as i64)
}

/// The instruction's immediate: part of its address if that has an anchor.
fn immediate(inst: &Inst) -> Operand {
    match inst.address.anchor {
        Anchor::None => number(inst.imm),
        _ => Operand::Linked(Part::unpack(inst.cond), inst.address),
    }
}

impl Machines {
    fn push(&mut self, opcode: Opcode, given: &[Operand]) {
        let mut operands = [number(0); 2];
        operands[..given.len()].copy_from_slice(given);
        self.0.push(Machine { opcode, operands });
    }

    fn of(cpu: &Cpu, inst: &Inst) -> Self {
        let mut out = Self::default();
        let ([first, second, third, ..], opcode) = (inst.regs, Opcode::of(inst));
        let extended = |plain, far| if cpu.has(Features::EIJMP) { far } else { plain };
        let callee = [Operand::Linked(Part::WHOLE, inst.address)];
        let is_near = inst.near || !cpu.has(Features::JMP_CALL);
        match opcode {
            Load | Store | LoadFlash => out.access(cpu, inst),
            AddWord => out.add_word(cpu, first, inst.imm),
            Borrow => out.push(Sbc, &[reg(first), reg(first)]),
            MoveIf | LoadIf | MoveIfBit | LoadIfBit => {
                let fails = BitTest(inst.aux as u8).inverse();
                match opcode {
                    MoveIf | LoadIf => out.push(Opcode::branch_if(fails), &[number(2)]),
                    _ => out.skip_if(fails, [Sbrc, Sbrs], reg(inst.regs[inst.form.operands.len() - 1])),
                }
                match opcode {
                    MoveIf | MoveIfBit => out.push(Mov, &[reg(first), reg(third)]),
                    _ => out.push(Ldi, &[reg(first), immediate(inst)]),
                }
            }
            Jump | Branch | BranchBit | BranchPort => out.branch(cpu, inst),
            CallDirect if inst.address.anchor == Anchor::None => {
                (0..inst.imm).step_by(2).for_each(|_| out.push(Nop, &[]))
            }
            CallDirect | CallHelper => out.push(if is_near { Rcall } else { Call }, &callee),
            TailDirect => out.push(if is_near { Rjmp } else { Jmp }, &callee),
            CallIndirect => out.push(extended(Icall, Eicall), &[]),
            TailIndirect | Dispatch => out.push(extended(Ijmp, Eijmp), &[]),
            _ => {
                assert!(opcode.is_real(), "{} was not expanded", inst.form.name);
                let last = inst.regs[inst.form.operands.len().max(1) - 1];
                let mut operands = [number(0); 2];
                for (operand, field) in operands.iter_mut().zip(opcode.row().fields) {
                    *operand = match field {
                        Field::Rr | Field::UpperR | Field::MiddleR => reg(last),
                        Field::PairR => reg(third),
                        Field::Bit => number(inst.aux.into()),
                        _ if field.is_register() => reg(first),
                        _ if field.is_pointer() => Operand::Known(Arg::Pointer(second, Mode::Plain)),
                        _ => immediate(inst),
                    };
                }
                out.push(opcode, &operands);
            }
        }
        out
    }

    fn access(&mut self, cpu: &Cpu, inst: &Inst) {
        let mode = match (inst.cond, inst.imm) {
            (step::AFTER, _) => Mode::PostIncrement,
            (step::BEFORE, _) => Mode::PreDecrement,
            (_, 0) => Mode::Plain,
            (_, displacement) => Mode::Displaced(displacement),
        };
        let (value, pointer) = (reg(inst.regs[0]), Operand::Known(Arg::Pointer(inst.regs[1], mode)));
        match (Opcode::of(inst), inst.imm) {
            (Load, 0) => self.push(Ld, &[value, pointer]),
            (Load, _) => self.push(Ldd, &[value, pointer]),
            (Store, 0) => self.push(St, &[pointer, value]),
            (Store, _) => self.push(Std, &[pointer, value]),
            _ => {
                let (any, implicit) = if inst.aux == 0 { (Lpm, LpmR0) } else { (Elpm, ElpmR0) };
                if any.row().exists_on(cpu) {
                    return self.push(any, &[value, pointer]);
                }
                self.push(implicit, &[]);
                if inst.regs[0] != cpu.tmp {
                    self.push(Mov, &[value, reg(cpu.tmp)]);
                }
            }
        }
    }

    fn add_word(&mut self, cpu: &Cpu, low: PReg, addend: i64) {
        let addend = i64::from(addend as i16);
        if cpu.has(Features::ADIW) && WORDS.has(low) && addend.abs() < 64 {
            return self.push(if addend < 0 { Sbiw } else { Adiw }, &[reg(low), number(addend.abs())]);
        }
        self.push(Subi, &[reg(low), number(-addend & 0xff)]);
        self.push(Sbci, &[reg(low.next()), number(-addend >> 8 & 0xff)]);
    }

    fn skip_if(&mut self, test: BitTest, opcodes: [Opcode; 2], byte: Operand) {
        self.push(opcodes[usize::from(test.is_set())], &[byte, number(test.bit().into())]);
    }

    fn branch(&mut self, cpu: &Cpu, inst: &Inst) {
        let Anchor::Block(block) = inst.address.anchor else { unreachable!("layout gives each branch its block") };
        let (opcode, test) = (Opcode::of(inst), BitTest(inst.cond));
        // Without JMP, the linker sends a distant RJMP the other way round the flash.
        let (jump, target) = match inst.level.checked_sub(u8::from(opcode == Branch)) {
            None => return self.push(Opcode::branch_if(test), &[Operand::Label(block)]),
            Some(0) => (Rjmp, Operand::Label(block)),
            _ => (if cpu.has(Features::JMP_CALL) { Jmp } else { Rjmp }, Operand::Linked(Part::WHOLE, inst.address)),
        };
        let over = number(jump.row().size() as i64);
        let (skips, byte) = match opcode {
            BranchBit => ([Sbrc, Sbrs], reg(inst.regs[0])),
            _ => ([Sbic, Sbis], number(inst.imm)),
        };
        match opcode {
            Jump => {}
            Branch => self.push(Opcode::branch_if(test.inverse()), &[over]),
            _ if jump == Jmp && cpu.has(Features::SKIP_BUG) => {
                self.skip_if(test, skips, byte);
                self.push(Rjmp, &[over]);
            }
            _ => self.skip_if(test.inverse(), skips, byte),
        }
        self.push(jump, &[target]);
    }

    fn size(&self) -> usize {
        self.0.iter().map(|machine| machine.opcode.row().size()).sum()
    }
}

/// The size in bytes of anything but inline assembly, and how many machine instructions it is.
pub fn measure(cpu: &Cpu, inst: &Inst) -> (usize, usize) {
    let machines = Machines::of(cpu, inst);
    (machines.size(), machines.0.len())
}

pub fn reach(cpu: &Cpu, branch: &Inst) -> (u32, RangeInclusive<i64>) {
    let machines = Machines::of(cpu, branch);
    let (last, size) = (machines.0.last().expect("a branch is an instruction"), machines.size() as i64);
    let range = match (last.operands[0], last.opcode) {
        (Operand::Label(_), Rjmp) => size - 4096..=size + 4094,
        (Operand::Label(_), _) => size - 128..=size + 126,
        _ => i64::MIN..=i64::MAX,
    };
    (size as u32, range)
}

pub fn encode(cpu: &Cpu, inst: &Inst, out: &mut Encoder) {
    let machines = Machines::of(cpu, inst);
    let is_relaxed = inst.level > 0;
    let mut end = 0;
    for machine in &machines.0 {
        let row = machine.opcode.row();
        assert!(row.exists_on(cpu), "{} has no {}", cpu.device.name, row.form.name);
        if end > 0 {
            out.next_inst(if is_relaxed { Origin::Relaxation } else { inst.origin });
        }
        let size = row.size();
        end += size as i64;
        let mut bits = u32::from(row.bits);
        for (field, operand) in row.fields.iter().zip(machine.operands) {
            let arg = match operand {
                Operand::Known(arg) => arg,
                Operand::Label(block) => Arg::Number(out.distance(block) - end),
                Operand::Linked(part, address) => {
                    let (kind, ahead) = field.relocation(part).expect("selection links only what the linker can fill");
                    out.relocate(ahead, kind, address.anchor, address.offset);
                    continue;
                }
            };
            bits |= field.bits(arg).unwrap_or_else(|| panic!("{arg:?} does not fit {}", row.form.name));
        }
        out.put(&(bits as u16).to_le_bytes());
        if size == 4 {
            out.put(&((bits >> 16) as u16).to_le_bytes());
        }
    }
}

pub fn print(cpu: &Cpu, inst: &Inst, out: &mut Printer) {
    for (index, machine) in Machines::of(cpu, inst).0.iter().enumerate() {
        let row = machine.opcode.row();
        out.text.push_str(if index == 0 { "" } else { "\n\t" });
        out.text.push_str(row.form.name);
        for ((field, operand), separator) in row.fields.iter().zip(machine.operands).zip(["\t", ", "]) {
            out.text.push_str(separator);
            let text = match operand {
                Operand::Known(arg) => {
                    write!(out, "{}", field.spell(arg));
                    continue;
                }
                Operand::Label(block) => out.name(Anchor::Block(block)),
                Operand::Linked(part, address) => part.spell(&out.address(address, "")),
            };
            out.text.push_str(&text);
        }
    }
}
