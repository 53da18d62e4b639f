//! Instruction selection. A 32-bit value is in the right half of its register, and the left half is undefined.

mod bits;
mod blocks;
mod compare;
mod float;
mod integer;
mod memory;

use smallvec::SmallVec;
use spillc_codegen::lir::{self, Callee, Function, Op, Table, Ty, Value};
use spillc_codegen::mir::{Anchor, Inst, Operand, VReg};
use spillc_codegen::select::Selector;

use crate::S390x;
use crate::frame::home;
use crate::inst::via;
use crate::regs::LINK;
use crate::table::S;

/// The rows of one operation for 32 and for 64 bits.
type Sized = [S; 2];

pub struct Select<'s, 'a> {
    target: &'s S390x,
    cx: &'s mut Selector<'a>,
    func: &'a Function,
}

impl<'s, 'a> Select<'s, 'a> {
    pub fn new(target: &'s S390x, cx: &'s mut Selector<'a>) -> Self {
        Self { target, func: cx.func, cx }
    }

    pub fn inst(&mut self, inst: lir::Inst) {
        let (op, args) = (self.func.op(inst), self.func.args(inst));
        let results: SmallVec<[Value; 4]> = self.func.results(inst).collect();
        let result = results.first().copied().unwrap_or_default();
        let to = self.cx.def(result);
        match op {
            Op::Add | Op::Sub if results.len() > 1 => self.chain(op, args, &results),
            Op::Shl | Op::LShr | Op::AShr if args.len() > 2 => self.shift_limbs(op, args, &results),
            Op::And | Op::Shl | Op::LShr | Op::Extend { .. } if self.extract(result) => {}
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => self.binary(op, args[0], args[1], result),
            Op::Product { .. } if results.len() == 1 => self.binary(Op::Mul, args[0], args[1], result),
            Op::Product { .. } => {
                let (a, b) = (self.reg(args[1]), self.reg(args[0]));
                self.emit(S::Mlgr, &[self.cx.def(results[1]), to, a, b]);
            }
            Op::DivRem { signed } => self.divide(signed, args, &results),
            Op::Shl | Op::LShr | Op::AShr | Op::Rotate => self.shift(op, args[0], args[1], result),
            Op::Extend { from, signed } => self.extend(args[0], from, signed, result),
            Op::Ctlz | Op::Ctpop => self.count(op, args[0], result),
            Op::Bswap => self.reverse(args[0], result),
            Op::Icmp(_) | Op::Fcmp(_) => self.boolean(self.cx.comparison(inst), result),
            Op::Select => self.choose(args, &results),
            Op::Bitcast => self.bitcast(args, &results),
            Op::Float(op) if results.len() > 1 => self.quad(op, args, &results),
            Op::Float(op) => self.float(op, args, result),
            Op::Convert | Op::FromInt { .. } | Op::ToInt { .. } => self.convert(op, args[0], result),
            Op::Load(access) => self.load(access, args[0], &results),
            Op::Store(access) => self.store(access, args[0], &args[1..]),
            Op::Copy(bytes) => self.two_blocks(S::Mvc, args, bytes),
            Op::Library(routine) => self.library(routine, args, result),
            Op::Clear(bytes) => self.at(S::Xc, &[], args[0], 0).cond = (bytes - 1) as u8,
            Op::Rmw(op, access) => self.interlocked(op, access, args, result),
            Op::CmpXchg(access) => self.compare_exchange(access, args, &results),
            Op::Fence(_) => _ = self.emit(S::Fence, &[]),
            Op::AddressOf(symbol) => self.address_of(symbol, to),
            Op::SlotAddress(slot, offset) => {
                let inst = self.emit(S::La, &[to]);
                *inst = inst.with_address(Anchor::Slot(slot), offset.into());
            }
            Op::Allocate => {
                let size = self.reg(args[0]);
                self.emit(S::Allocate, &[size]);
                self.emit(S::La, &[to]).aux = via::ABOVE_OUTGOING;
            }
            Op::StackSave => self.emit(S::La, &[to]).aux = via::STACK_POINTER,
            Op::StackRestore if !self.func.tables.needs.dynamic => {}
            Op::StackRestore => {
                let saved = self.reg(args[0]);
                self.emit(S::RestoreStack, &[saved]);
            }
            Op::FrameAddress => self.emit(S::La, &[to]).aux = via::ENTRY_STACK,
            Op::ReturnAddress => {
                self.cx.needs().return_address = true;
                let inst = self.emit(S::Lg, &[to]);
                (inst.aux, inst.address.offset) = (via::ENTRY_STACK, home(LINK));
            }
            Op::ThreadPointer => self.thread_pointer(to),
            Op::Trap(_) => _ = self.emit(S::Trap, &[]),
            Op::Branch => self.branch(self.cx.condition(args[0])),
            Op::JumpTable(table) => self.dispatch(table, args[0]),
            Op::Call(_) | Op::TailCall(_) => self.call(inst, matches!(op, Op::TailCall(_))),
            Op::Return => self.cx.ret(S::Return.form(), inst).also_reads |= LINK.set(),
            _ => unreachable!("{op:?} does not reach s390x"),
        }
    }

    fn call(&mut self, inst: lir::Inst, is_tail: bool) {
        let (call, pointer) = self.cx.callee(inst);
        let op = match (call.callee, is_tail) {
            (Callee::Direct(_), false) => S::Call,
            (Callee::Direct(_), true) => S::TailCall,
            (Callee::Indirect, false) => S::CallIndirect,
            (Callee::Indirect, true) => S::TailCallIndirect,
            (Callee::Nops(_), _) => S::Patch,
            (Callee::SetJump, _) => S::SetJump,
            (Callee::LongJump, _) => S::LongJump,
        };
        let pointer: SmallVec<[VReg; 1]> = pointer.iter().map(|&pointer| self.reg(pointer)).collect();
        let emitted = self.cx.call(op.form(), inst, &pointer);
        if is_tail {
            emitted.also_reads |= LINK.set();
        }
    }

    fn dispatch(&mut self, table: Table, index: Value) {
        let (start, index) = (self.cx.temp(Ty::I64), self.reg(index));
        self.emit(S::Larl, &[start]).address.anchor = Anchor::Table(table);
        let offset = self.shifted(S::Sllg, index, 2);
        let distance = self.make(S::Lgf, &[start, offset]);
        self.emit(S::Dispatch, &[start, distance]);
    }

    /// The registers of an address may be left out of `regs`.
    fn emit(&mut self, op: S, regs: &[VReg]) -> &mut Inst {
        let operand = |(&value, &constraint)| Operand { value, constraint };
        let operands: SmallVec<[Operand; 8]> = regs.iter().zip(op.form().operands).map(operand).collect();
        self.cx.emit_with(op.form(), &operands)
    }

    /// Emits an instruction whose first operand is a new general register, and returns that.
    fn make(&mut self, op: S, regs: &[VReg]) -> VReg {
        self.make_with(op, regs, |_| {})
    }

    fn make_with(&mut self, op: S, regs: &[VReg], fill: impl FnOnce(&mut Inst)) -> VReg {
        let regs: SmallVec<[VReg; 4]> = std::iter::once(self.cx.temp(Ty::I64)).chain(regs.iter().copied()).collect();
        fill(self.emit(op, &regs));
        regs[0]
    }

    fn shifted(&mut self, op: S, value: VReg, amount: i64) -> VReg {
        self.make_with(op, &[value], |inst| inst.address.offset = amount)
    }

    fn reg(&mut self, value: Value) -> VReg {
        self.cx.reg(value)
    }

    fn is_wide(&self, value: Value) -> bool {
        self.func.ty(value).bits() == 64
    }

    fn sized(&self, rows: Sized, value: Value) -> S {
        rows[usize::from(self.is_wide(value))]
    }

    /// `value` without any change of type that leaves its low bits alone.
    fn unresized(&self, value: Value) -> Value {
        if let Some((Op::Resize, &[inner])) = self.cx.sole(value) { inner } else { value }
    }
}
