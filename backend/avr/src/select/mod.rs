//! Instruction selection. Every value is one byte, and a wider operation is a chain over the bytes that are used.

mod arithmetic;
mod compare;
mod control;
mod divide;
mod memory;
mod multiply;
mod shift;

use smallvec::SmallVec;
use spillc_codegen::lir::{self, Constant, Op, Symbol, Ty, Value};
use spillc_codegen::mir::{Anchor, Constraint, Inst, Operand, VReg};
use spillc_codegen::select::Selector;
use spillc_codegen::target::{PReg, RegSet};

use crate::cpu::Cpu;
use crate::isa::{Opcode, set_immediate};
use crate::runtime::Helper;

type Bytes = SmallVec<[VReg; 8]>;

struct Select<'s, 'a> {
    cx: &'s mut Selector<'a>,
    func: &'a lir::Function,
    cpu: &'s Cpu,
    /// Code size matters more than speed.
    small: bool,
    /// While one way to do something is being priced: its cost so far, and a place for the instructions it discards.
    trial: Option<(Cost, Inst)>,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    words: u32,
    cycles: u32,
}

pub fn select(cpu: &Cpu, cx: &mut Selector, inst: lir::Inst) {
    let (func, small) = (cx.func, cx.func.tables.needs.small);
    let mut s = Select { cx, func, cpu, small, trial: None };
    let args = func.args(inst);
    match func.op(inst) {
        Op::Add => s.add(inst),
        Op::Sub => s.subtract(inst),
        op @ (Op::And | Op::Or | Op::Xor) => s.logic(inst, op),
        Op::Mul => s.product(inst, 1, false),
        Op::Product { left, signed } => s.product(inst, left.into(), signed),
        Op::DivRem { signed } => s.divide(inst, signed),
        op @ (Op::Shl | Op::LShr | Op::AShr) => s.shift(inst, op),
        Op::Icmp(_) => s.boolean(inst),
        Op::Select => s.choose(inst),
        Op::Load(access) => s.load(inst, access),
        Op::Store(access) => s.store(args, access),
        op => s.control(inst, op),
    }
}

impl Select<'_, '_> {
    /// Emits an instruction with the constraint that `adjust` makes of each operand's.
    fn emit_in(
        &mut self,
        opcode: Opcode,
        values: &[VReg],
        adjust: impl Fn(usize, Constraint) -> Constraint,
    ) -> &mut Inst {
        if let Some((cost, discarded)) = &mut self.trial {
            let words = match opcode {
                Opcode::MulLow | Opcode::MulWide | Opcode::MacLow => 2,
                Opcode::MacWide => 3,
                Opcode::MacSigned => 4,
                _ => 1,
            };
            cost.words += words;
            cost.cycles += words + u32::from(words > 1);
            return discarded;
        }
        let (form, usable) = (opcode.form(), self.cpu.general() | self.cpu.zero.set());
        debug_assert_eq!(form.operands.len(), values.len(), "the operands of {}", form.name);
        let operand = |(index, (&value, constraint)): (usize, (&VReg, &Constraint))| {
            // The table has the masks of the ordinary cores, where r1 stands for the zero register.
            let mut constraint = adjust(index, *constraint);
            constraint.regs &= if constraint.regs.has(PReg(1)) { usable } else { self.cpu.general() };
            Operand { value, constraint }
        };
        self.cx.emit_all(form, values.iter().zip(form.operands).enumerate().map(operand))
    }

    fn emit(&mut self, opcode: Opcode, values: &[VReg]) -> &mut Inst {
        self.emit_in(opcode, values, |_, given| given)
    }

    /// What `attempt` would cost, as one number to compare.
    fn price(&mut self, attempt: impl FnOnce(&mut Self)) -> u32 {
        let outer = self.trial.replace((Cost::default(), Opcode::Nop.with(&[])));
        attempt(self);
        let (cost, _) = std::mem::replace(&mut self.trial, outer).expect("set above");
        if self.small { 4 * cost.words + cost.cycles } else { 4 * cost.cycles + cost.words }
    }

    /// Counts instructions that the allocator will have to add.
    fn charge(&mut self, instructions: u32) {
        if let Some((cost, _)) = &mut self.trial {
            cost.words += instructions;
            cost.cycles += instructions;
        }
    }

    fn temp(&mut self) -> VReg {
        if self.trial.is_some() { VReg::default() } else { self.cx.temp(Ty::I8) }
    }

    fn byte(&mut self, bits: u8) -> VReg {
        self.cx.bits(Ty::I8, bits.into())
    }

    /// A zero that an instruction goes on to change.
    fn fresh_zero(&mut self) -> VReg {
        self.charge(1);
        self.byte(0)
    }

    fn regs(&mut self, values: &[Value]) -> Bytes {
        values.iter().map(|&value| self.cx.reg(value)).collect()
    }

    fn known_byte(&self, value: Value) -> Option<u8> {
        self.func.unsigned(value).map(|bits| bits as u8)
    }

    /// Emits an instruction with one result, and lets `fill` complete it.
    fn compute(&mut self, opcode: Opcode, operands: &[VReg], fill: impl FnOnce(&mut Inst)) -> VReg {
        let result = self.temp();
        let values: [VReg; 4] = std::array::from_fn(|index| *operands.get(index.wrapping_sub(1)).unwrap_or(&result));
        fill(self.emit(opcode, &values[..=operands.len()]));
        result
    }

    fn apply(&mut self, opcode: Opcode, operands: &[VReg]) -> VReg {
        self.compute(opcode, operands, |_| {})
    }

    fn apply_immediate(&mut self, opcode: Opcode, a: VReg, bits: u8) -> VReg {
        self.compute(opcode, &[a], |inst| inst.imm = bits.into())
    }

    fn apply_constant(&mut self, opcode: Opcode, a: VReg, constant: Constant, negated: bool) -> VReg {
        self.compute(opcode, &[a], |inst| set_immediate(inst, constant, negated))
    }

    fn partners(&mut self, low: VReg, high: VReg) {
        if self.trial.is_none() {
            self.cx.partners(low, high);
        }
    }

    /// Hints that the bytes of a number lie in pairs.
    fn pair_up(&mut self, bytes: &[VReg]) {
        bytes.chunks_exact(2).for_each(|pair| self.partners(pair[0], pair[1]));
    }

    /// How many results there are up to the last that is used.
    fn used_len(&self, inst: lir::Inst) -> usize {
        self.func.results(inst).rposition(|result| self.cx.is_used(result)).map_or(0, |last| last + 1)
    }

    /// Says where the results of `inst` are, from the first.
    fn define(&mut self, inst: lir::Inst, bytes: &[VReg]) {
        for (result, &byte) in self.func.results(inst).zip(bytes) {
            if self.cx.is_used(result) {
                self.cx.alias(result, byte);
            }
        }
    }

    /// Calls a helper. Gives the results for which `wanted` holds, with placeholders for the others.
    fn call_helper(&mut self, helper: &Helper, inputs: &[VReg], wanted: impl Fn(usize) -> bool) -> Bytes {
        let fixed = |value, constraint| Operand { value, constraint };
        let read = |(&value, &reg): (&VReg, &u8)| fixed(value, Constraint::read(PReg(reg).set()));
        let mut operands: SmallVec<[Operand; 16]> = inputs.iter().zip(helper.inputs).map(read).collect();
        let mut results = Bytes::new();
        for (index, &reg) in helper.outputs.iter().enumerate() {
            results.push(self.temp());
            if wanted(index) {
                operands.push(fixed(results[index], Constraint::write(PReg(reg).set())));
            }
        }
        let set = |regs: &[u8]| regs.iter().map(|&reg| PReg(reg)).collect::<RegSet>();
        let call = self.cx.emit_with(Opcode::CallHelper.form(), &operands);
        call.address.anchor = Anchor::Symbol(Symbol::named(helper.name));
        (call.also_reads, call.also_writes) = (set(helper.inputs), set(helper.outputs) | set(helper.destroys));
        results
    }
}
