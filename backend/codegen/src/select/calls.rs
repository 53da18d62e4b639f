//! Instructions whose operands are not fixed by their form: calls, returns and inline assembly.

use smallvec::SmallVec;

use super::Selector;
use crate::lir::{self, AsmId, AsmOperand, Call, CallId, Callee, Op, Value};
use crate::mir::{ASM, Anchor, Constraint, Form, Inst, Operand, Role, VReg};
use crate::target::{PReg, RegSet};

type Operands = SmallVec<[Operand; 16]>;

impl<'a> Selector<'a> {
    fn call_id(&self, inst: lir::Inst) -> CallId {
        let (Op::Call(id) | Op::TailCall(id)) = self.func.op(inst) else { unreachable!("{inst} is no call") };
        id
    }

    /// The description of a call or a tail call, and the limbs of its callee if that is indirect.
    pub fn callee(&self, inst: lir::Inst) -> (&'a Call, &'a [Value]) {
        let call = &self.func.tables.calls[self.call_id(inst)];
        let limbs = if call.callee == Callee::Indirect { self.desc.pointer().bits() / self.desc.limb_bits } else { 0 };
        (call, &self.func.args(inst)[..limbs as usize])
    }

    /// Emits a call or a tail call. `own` are the operands of `form`; arguments, results, clobbers and a direct callee
    /// are filled in here. A result in a register that holds no values, like the top of the x87 stack, is left for the
    /// target to fetch.
    pub fn call(&mut self, form: &'static Form, inst: lir::Inst, own: &[VReg]) -> &mut Inst {
        let (func, (call, pointer)) = (self.func, self.callee(inst));
        let (args, kept) = func.args(inst)[pointer.len()..].split_at(call.args.len());
        let mut operands: Operands =
            own.iter().zip(form.operands).map(|(&value, &constraint)| Operand { value, constraint }).collect();
        self.pass(args, &call.args, &mut operands);
        for &value in kept {
            let constraint = Constraint { role: Role::Keep, ..Constraint::read(RegSet::ALL) };
            operands.push(Operand { value: self.reg(value), constraint });
        }
        for (value, &reg) in func.results(inst).zip(&call.results) {
            if self.is_used(value) && self.holds_values(value, reg) {
                operands.push(Operand { value: self.def(value), constraint: Constraint::write(reg.set()) });
            }
        }
        let (id, is_tail) = (self.call_id(inst), matches!(func.op(inst), Op::TailCall(_)));
        self.out.tables.needs.calls |= !is_tail;
        let emitted = self.emit_with(form, &operands);
        (emitted.also_writes, emitted.call) = (call.clobbers, Some(id));
        match call.callee {
            Callee::Direct(symbol) => emitted.address.anchor = Anchor::Symbol(symbol),
            Callee::Nops(bytes) => emitted.imm = bytes.into(),
            Callee::Indirect | Callee::SetJump | Callee::LongJump => {}
        }
        emitted
    }

    /// Emits a return, which has no operands of its own. A result in a register that holds no values is left for the
    /// target to put there first; see [`Tables::result_regs`](lir::Tables::result_regs).
    pub fn ret(&mut self, form: &'static Form, inst: lir::Inst) -> &mut Inst {
        let mut operands = Operands::new();
        self.pass(self.func.args(inst), &self.func.tables.result_regs, &mut operands);
        self.emit_with(form, &operands)
    }

    fn holds_values(&self, value: Value, reg: PReg) -> bool {
        self.target.registers_for(self.func.ty(value)).has(reg)
    }

    fn pass(&mut self, values: &[Value], regs: &[PReg], operands: &mut Operands) {
        for (&value, &reg) in values.iter().zip(regs) {
            if self.holds_values(value, reg) && self.func.constant(value) != Some(lir::Constant::Undef) {
                operands.push(Operand { value: self.reg(value), constraint: Constraint::read(reg.set()) });
            }
        }
    }

    pub(super) fn asm(&mut self, inst: lir::Inst, id: AsmId) {
        let asm = &self.func.tables.asms[id];
        let (mut args, mut results) = (self.func.args(inst).iter(), self.func.results(inst));
        let mut operands = Operands::new();
        for constraint in asm.constraints() {
            let value = if constraint.is_def() { results.next().map(|value| self.def(value)) } else { None };
            let value = value.unwrap_or_else(|| self.reg(*args.next().expect("each input has an operand")));
            operands.push(Operand { value, constraint });
        }
        let emitted = self.emit_with(&ASM, &operands);
        (emitted.aux, emitted.also_writes, emitted.volatile) = (id.as_u32(), asm.clobbers, true);
        emitted.origin = spillc_link::Origin::InlineAsm;
    }
}

impl lir::Asm {
    /// The constraint of each limb of each register operand, in order.
    pub(crate) fn constraints(&self) -> Vec<Constraint> {
        let mut constraints = Vec::new();
        let mut starts = Vec::new();
        for operand in &self.operands {
            starts.push(constraints.len());
            let AsmOperand::Registers { allowed, output, early, tied, regs, .. } = operand else { continue };
            for limb in 0..regs.len() {
                // A clobbered register is no place for an operand, unless the operand names it.
                let role = if !output {
                    Role::Use
                } else if *early {
                    Role::EarlyDef
                } else {
                    Role::Def
                };
                let pair = self.pairs && limb % 2 == 0 && limb + 1 < regs.len();
                let mut constraint =
                    Constraint { role, pair, ..Constraint::read(allowed.prefer(RegSet::ALL - self.clobbers)) };
                if regs.len() > 1 && allowed.len() == regs.len() {
                    constraint.regs = allowed.iter().skip(limb).take(1).collect();
                }
                if let Some(output) = tied {
                    let index = constraints.len() as u8;
                    let def: &mut Constraint = &mut constraints[starts[*output] + limb];
                    (constraint.regs, *def) = (def.regs, Constraint::tied(index));
                }
                constraints.push(constraint);
            }
        }
        constraints
    }
}
