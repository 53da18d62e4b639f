//! Calls, returns and jump tables.

use spillc_codegen::lir::{self, Callee, Table, Value};
use spillc_codegen::mir::{Anchor, Inst, VReg};

use super::Select;
use super::integer::extension;
use crate::inst::{Mem, Rm, Via};
use crate::regs::{R11, ST0, ST1};
use crate::table::X;

impl Select<'_, '_> {
    fn emit_call(&mut self, op: X, inst: lir::Inst, before: &[VReg], rm: Rm<VReg>) -> &mut Inst {
        let emitted = self.cx.call(self.x86.mode.form(op, self.word, &rm), inst, &rm.operands(before));
        rm.describe(self.word, emitted);
        emitted
    }

    /// The callee's entry in the GOT, if the call must go through it. The PLT of i686 would tie up EBX.
    fn got_entry(&mut self, callee: Callee) -> Option<Mem<VReg>> {
        let Callee::Direct(symbol) = callee else { return None };
        (symbol.is_preemptible() && self.x86.needs_got())
            .then(|| Mem { via: Via::Got, ..self.data(Anchor::Symbol(symbol)) })
    }

    pub(super) fn call(&mut self, inst: lir::Inst, results: &[Value]) {
        let (call, pointer) = self.cx.callee(inst);
        let (op, rm) = match (call.callee, self.got_entry(call.callee)) {
            (_, Some(entry)) => (X::CallThrough, entry.into()),
            (Callee::Direct(_), _) => (X::Call, Rm::None),
            (Callee::Nops(_), _) => (X::Patch, Rm::None),
            (Callee::SetJump, _) => (X::SetJump, Rm::None),
            (Callee::LongJump, _) => (X::LongJump, Rm::None),
            (Callee::Indirect, _) => (X::CallIndirect, self.reg(pointer[0]).into()),
        };
        let emitted = self.emit_call(op, inst, &[], rm);
        if op != X::Patch {
            emitted.imm = call.callee_pops.into();
        }
        for (&result, _) in results.iter().zip(&call.results).filter(|(_, reg)| matches!(**reg, ST0 | ST1)) {
            self.pop(result);
        }
    }

    pub(super) fn tail_call(&mut self, inst: lir::Inst) {
        let ((call, pointer), ty) = (self.cx.callee(inst), self.x86.desc.pointer());
        let target = match self.got_entry(call.callee) {
            Some(entry) => self.make(X::Mov, ty, &[], entry, 0),
            None if call.callee == Callee::Indirect => self.reg(pointer[0]),
            None => {
                self.emit_call(X::TailCall, inst, &[], Rm::None);
                return;
            }
        };
        if self.x86.mode.is_64() && !self.func.tables.needs.may_clobber.has(R11) {
            self.emit_call(X::TailCallAx, inst, &[target], Rm::None);
        } else {
            self.emit_call(X::TailCallIndirect, inst, &[], target.into());
        }
    }

    pub(super) fn ret(&mut self, inst: lir::Inst) {
        let results = self.func.args(inst).iter().zip(&self.func.tables.result_regs);
        for (&result, _) in results.rev().filter(|(_, reg)| matches!(**reg, ST0 | ST1)) {
            self.push(result, 1);
        }
        let pops = self.func.tables.needs.pops;
        let form = self.x86.mode.bare(if pops > 0 { X::ReturnPopping } else { X::Return }).form;
        self.cx.ret(form, inst).imm = pops.into();
    }

    pub(super) fn dispatch(&mut self, table: Table, index: Value) {
        let (word, ty, index) = (self.word, self.x86.desc.pointer(), self.reg(index));
        let mut target: Rm<VReg> =
            Mem { index: Some((index, word.ilog2() as u8)), ..Mem::at(Anchor::Table(table), 0) }.into();
        if self.x86.desc.pic {
            let table = self.data(Anchor::Table(table));
            let start = self.make(X::Lea, ty, &[], table, 0);
            let entry = Mem { index: Some((index, 2)), ..Mem::based(start, 0) };
            let distance = self.make(extension(4, true, word).0, ty, &[], entry, 0);
            target = self.make(X::Add, ty, &[distance], start, 0).into();
        }
        self.emit(X::Dispatch, word, &[], target);
    }
}
