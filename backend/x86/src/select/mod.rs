//! Instruction selection.

mod compare;
mod control;
mod float;
mod integer;
mod memory;
mod x87;

use smallvec::SmallVec;
use spillc_codegen::lir::{self, Constant, Function, Op, Ty, Value};
use spillc_codegen::mir::{Anchor, Inst, Operand, VReg};
use spillc_codegen::select::Selector;

use crate::X86;
use crate::inst::{Mem, Rm, Via};
use crate::table::X;

type Results = SmallVec<[Value; 4]>;

impl From<VReg> for Rm<VReg> {
    fn from(reg: VReg) -> Self {
        Self::Reg(reg)
    }
}

pub struct Select<'s, 'a> {
    x86: &'s X86,
    cx: &'s mut Selector<'a>,
    func: &'a Function,
    word: u8,
}

impl<'s, 'a> Select<'s, 'a> {
    pub fn new(x86: &'s X86, cx: &'s mut Selector<'a>) -> Self {
        Self { x86, func: cx.func, cx, word: x86.mode.word() }
    }

    pub fn inst(&mut self, inst: lir::Inst) {
        let (op, args) = (self.func.op(inst), self.func.args(inst));
        let results: Results = self.func.results(inst).collect();
        let (word, result) = (self.word, results.first().copied().unwrap_or_default());
        let to = self.cx.def(result);
        match op {
            Op::Add | Op::Sub if results.len() > 1 => self.chain(op, args, &results),
            Op::Add => self.add(args[0], args[1], result),
            Op::Sub | Op::And | Op::Or | Op::Xor => self.binary(op, args[0], args[1], result),
            Op::Mul => self.multiply(args[0], args[1], result),
            Op::Product { .. } if results.len() == 1 => self.multiply(args[0], args[1], result),
            Op::Product { signed, .. } => self.wide(if signed { X::ImulWide } else { X::MulWide }, args, &results),
            Op::DivRem { signed } => self.wide(if signed { X::Idiv } else { X::Div }, args, &results),
            Op::Shl | Op::LShr | Op::AShr if args.len() > 2 => self.shift_limbs(op, args, &results),
            Op::Shl | Op::LShr | Op::AShr | Op::Rotate => self.shift(op, args[0], args[1], result),
            Op::Funnel { left } => self.funnel(left, args, result),
            Op::Extend { from, signed } => self.extend(args[0], from, signed, result),
            Op::Ctlz | Op::Cttz | Op::Ctpop => self.count(op, args[0], result),
            Op::Bswap => {
                let value = self.reg(args[0]);
                self.emit(X::Bswap, self.size(result), &[to], value);
            }
            Op::Icmp(_) | Op::Fcmp(_) => self.boolean(self.cx.comparison(inst), result),
            Op::Select => self.choose(args, &results),
            Op::Bitcast => self.bitcast(args, &results),
            Op::Float(_) | Op::Convert | Op::FromInt { .. } => self.float(op, args, result),
            Op::ToInt { signed } => self.truncate(args[0], signed, &results),
            Op::Load(access) => self.load(access, args[0], &results),
            Op::Store(access) => self.store(access, args[0], &args[1..]),
            Op::Rmw(op, access) => self.exchange(op, access, args, result),
            Op::CmpXchg(access) => self.compare_exchange(access, args, &results),
            Op::Fence(_) => self.bare(X::Fence),
            Op::AddressOf(symbol) => self.address_of(symbol, to),
            Op::SlotAddress(slot, offset) => {
                _ = self.emit(X::Lea, word, &[to], Mem::at(Anchor::Slot(slot), offset.into()))
            }
            Op::Allocate => {
                let size = self.reg(args[0]);
                self.emit(X::Allocate, word, &[], size);
                self.emit(X::Lea, word, &[to], Mem::special(Via::AboveOutgoing));
            }
            Op::StackSave => _ = self.emit(X::Lea, word, &[to], Mem::special(Via::StackPointer)),
            Op::StackRestore if !self.func.tables.needs.dynamic => {}
            Op::StackRestore => {
                let saved = self.reg(args[0]);
                self.emit(X::RestoreStack, word, &[], saved);
            }
            Op::FrameAddress => {
                self.cx.needs().frame_pointer = true;
                self.emit(X::Lea, word, &[to], Mem::special(Via::FramePointer));
            }
            Op::ReturnAddress => _ = self.emit(X::Mov, word, &[to], Mem::special(Via::ReturnAddress)),
            Op::ThreadPointer => _ = self.emit(X::Mov, word, &[to], Mem::special(Via::Thread)),
            Op::Trap(resumes) => self.bare(if resumes { X::Breakpoint } else { X::Trap }),
            Op::Branch => {
                let cc = self.flags(self.cx.condition(args[0]));
                self.emit(X::Branch, word, &[], Rm::None).cond = cc.0;
            }
            Op::JumpTable(table) => self.dispatch(table, args[0]),
            Op::Call(_) => self.call(inst, &results),
            Op::TailCall(_) => self.tail_call(inst),
            Op::Return => self.ret(inst),
            _ => unreachable!("{op:?} does not reach x86"),
        }
    }

    /// `regs` are the operands that come before ModRM's second.
    fn emit(&mut self, op: X, size: u8, regs: &[VReg], rm: impl Into<Rm<VReg>>) -> &mut Inst {
        let rm = rm.into();
        let form = self.x86.mode.form(op, size, &rm);
        let operand = |(value, &constraint)| Operand { value, constraint };
        let operands: SmallVec<[Operand; 8]> = rm.operands(regs).into_iter().zip(form.operands).map(operand).collect();
        let inst = self.cx.emit_with(form, &operands);
        rm.describe(size, inst);
        inst
    }

    fn bare(&mut self, op: X) {
        self.emit(op, self.word, &[], Rm::None);
    }

    /// Emits an instruction whose first operand is a new register of type `ty`, and returns that.
    fn make(&mut self, op: X, ty: Ty, regs: &[VReg], rm: impl Into<Rm<VReg>>, imm: i64) -> VReg {
        let to = self.cx.temp(ty);
        let regs: SmallVec<[VReg; 2]> = std::iter::once(to).chain(regs.iter().copied()).collect();
        self.emit(op, ty.bytes().min(8) as u8, &regs, rm).imm = imm;
        to
    }

    fn reg(&mut self, value: Value) -> VReg {
        self.cx.reg(value)
    }

    fn size(&self, value: Value) -> u8 {
        self.func.ty(value).bytes() as u8
    }

    /// A constant that fits an immediate field.
    fn immediate(&self, value: Value) -> Option<i64> {
        self.func.signed(value).filter(|&constant| i32::try_from(constant).is_ok())
    }

    /// `value` without any change of type that leaves its low bits alone.
    fn unresized(&self, value: Value) -> Value {
        if let Some((Op::Resize, &[inner])) = self.cx.sole(value) { inner } else { value }
    }

    /// Whether an instruction that reads `bytes` of `value` can read them from memory.
    fn folds(&self, value: Value, bytes: u8) -> bool {
        self.cx.foldable_load(self.unresized(value)).is_some_and(|(access, _)| access.bytes >= bytes.into())
    }

    /// Where to read the low `bytes` of `value`.
    fn source(&mut self, value: Value, bytes: u8) -> Rm<VReg> {
        match self.cx.foldable_load(self.unresized(value)) {
            Some((access, address)) if access.bytes >= bytes.into() => self.address(address[0], access.offset).into(),
            _ => self.reg(value).into(),
        }
    }

    fn whole(&mut self, value: Value) -> Rm<VReg> {
        self.source(value, self.size(value))
    }

    /// The operands of a commutative operation, with any that can come from memory or an immediate second.
    fn ordered(&self, a: Value, b: Value) -> (Value, Value) {
        let is_cheap = |value| self.immediate(value).is_some() || self.folds(value, self.size(value));
        let is_constant = |value| matches!(self.func.constant(value), Some(Constant::Bits(_)));
        if !is_cheap(b) && is_cheap(a) || is_constant(b) && !is_cheap(b) && self.cx.use_count(a) > 1 {
            (b, a)
        } else {
            (a, b)
        }
    }
}
