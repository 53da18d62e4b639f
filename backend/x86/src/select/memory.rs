//! Addresses, loads, stores and atomic operations.

use spillc_codegen::lir::{Access, Op, Symbol, Ty, Value, sign_extend};
use spillc_codegen::mir::{Anchor, VReg};
use spillc_codegen::select::AddressMode;
use spillc_ir::RmwOp;

use super::Select;
use super::integer::{extension, rows, shift_rows};
use crate::inst::{Mem, Via};
use crate::table::X;

impl Select<'_, '_> {
    /// The address of the GOT, where position-independent code needs it in a register.
    pub(super) fn got(&mut self) -> Option<VReg> {
        let x86 = self.x86;
        x86.needs_got().then(|| {
            self.cx.entry_value(|cx| {
                let got = cx.temp(Ty::I32);
                Select::new(x86, cx).emit(X::FindGot, 4, &[], got);
                got
            })
        })
    }

    /// The memory at an anchor that is in this program.
    pub(super) fn data(&mut self, anchor: Anchor) -> Mem<VReg> {
        Mem { base: self.got(), ..Mem::at(anchor, 0) }
    }

    pub(super) fn address(&mut self, pointer: Value, offset: i32) -> Mem<VReg> {
        self.memory(self.cx.address_mode(pointer, offset, !self.x86.desc.pic))
    }

    pub(super) fn memory(&mut self, mode: AddressMode) -> Mem<VReg> {
        let AddressMode { mut base, mut index, shift, address } = mode;
        let local = |part: Option<Value>| match self.func.view(part?) {
            Some((Op::AddressOf(symbol), _)) if !symbol.is_preemptible() && !symbol.is_thread_local() => Some(symbol),
            _ => None,
        };
        if shift == 0 && address.anchor == Anchor::None && (base.is_none() || local(index).is_some()) {
            (base, index) = (index, base);
        }
        let mut mem = match local(base).filter(|_| address.anchor == Anchor::None && self.x86.needs_got()) {
            Some(symbol) => self.data(Anchor::Symbol(symbol)).plus(address.offset),
            None => Mem { base: base.map(|base| self.reg(base)), ..Mem::at(address.anchor, address.offset) },
        };
        mem.index = index.map(|index| (self.reg(index), shift));
        mem
    }

    pub(super) fn address_of(&mut self, symbol: Symbol, to: VReg) {
        let (anchor, word) = (Anchor::Symbol(symbol), self.word);
        if !symbol.is_thread_local() {
            let (op, via) = if symbol.is_preemptible() { (X::Mov, Via::Got) } else { (X::Lea, Via::Direct) };
            let mem = Mem { via, ..self.data(anchor) };
            self.emit(op, word, &[to], mem);
            return;
        }
        let thread = self.make(X::Mov, self.x86.desc.pointer(), &[], Mem::special(Via::Thread), 0);
        if self.x86.desc.pic || symbol.is_preemptible() {
            let entry = Mem { via: Via::GotThreadOffset, ..self.data(anchor) };
            self.emit(X::Add, word, &[to, thread], entry);
        } else {
            self.emit(X::Lea, word, &[to], Mem { base: Some(thread), via: Via::ThreadOffset, ..Mem::at(anchor, 0) });
        }
    }

    pub(super) fn load(&mut self, access: Access, pointer: Value, results: &[Value]) {
        let (mem, size, to) = (self.address(pointer, access.offset), self.size(results[0]), self.cx.def(results[0]));
        match self.func.ty(results[0]) {
            Ty::Int(_) if results.len() > 1 => {
                let both = self.make(X::LoadFloat, Ty::F64, &[], mem, 0);
                self.scatter(both, results);
            }
            Ty::Int(_) => {
                let (op, size) = extension(access.bytes as u8, access.signed, size);
                self.emit(op, size, &[to], mem);
            }
            Ty::F32 | Ty::F64 => _ = self.emit(X::LoadFloat, size, &[to], mem),
            Ty::V128 => _ = self.emit(X::LoadVector, size, &[to], mem),
            Ty::F80 => {
                let significand = self.make(X::LoadFloat, Ty::F80, &[], mem, 0);
                let exponent = self.make(X::ZeroExtend16, Ty::I32, &[], mem.plus(8), 0);
                self.emit(X::InsertWord, 4, &[to, significand], exponent).imm = 4;
            }
        }
    }

    pub(super) fn store(&mut self, access: Access, pointer: Value, values: &[Value]) {
        let (mem, value, size) = (self.address(pointer, access.offset), values[0], access.bytes as u8);
        if values.len() > 1 {
            let both = self.gather(values, Ty::F64);
            self.emit(X::StoreFloat, 8, &[both], mem);
            return;
        }
        let constant = self.func.unsigned(value).map(|bits| sign_extend(bits, 8 * access.bytes));
        if let Some(constant) = constant.filter(|&constant| size <= self.word && i32::try_from(constant).is_ok()) {
            self.emit(X::MovImm, size, &[], mem).imm = constant;
            return;
        }
        let op = match self.func.ty(value) {
            Ty::Int(_) if self.store_computed(access, pointer, mem, self.unresized(value)) => return,
            Ty::Int(_) => X::Store,
            Ty::F32 | Ty::F64 => X::StoreFloat,
            Ty::V128 => X::StoreVector,
            Ty::F80 if self.subtree(value).is_some() => {
                self.push(value, 0);
                self.emit(X::Fstp80, self.word, &[], mem);
                return;
            }
            Ty::F80 => {
                let value = self.reg(value);
                let exponent = self.make(X::ExtractWord, Ty::I32, &[], value, 4);
                self.emit(X::StoreFloat, 8, &[value], mem);
                self.emit(X::Store, 2, &[exponent], mem.plus(8));
                return;
            }
        };
        let value = self.reg(value);
        self.emit(op, size, &[value], mem);
    }

    /// Computes `value` straight into memory, if an instruction can.
    fn store_computed(&mut self, access: Access, pointer: Value, mem: Mem<VReg>, value: Value) -> bool {
        let (Some((op, args)), size) = (self.cx.sole(value), access.bytes as u8) else { return false };
        if matches!(op, Op::Icmp(_) | Op::Fcmp(_)) && size == 1 {
            let cc = self.simple_flags(self.cx.condition(value));
            self.emit(X::Set, 4, &[], mem).cond = cc.0;
            return true;
        }
        if let Some(inner) = self.cx.swapped_halfword((op, args)).filter(|_| size == 2) {
            let (inner, swapped) = (self.reg(inner), self.cx.temp(Ty::I32));
            self.emit(X::RolImm, 2, &[swapped], inner).imm = 8;
            self.emit(X::Store, 2, &[swapped], mem);
            return true;
        }
        let is_old = |operand| {
            self.cx.foldable_load(self.unresized(operand)).is_some_and(|(load, address)| {
                (address[0], load.offset, load.bytes) == (pointer, access.offset, access.bytes) && !access.volatile
            })
        };
        let other = match *args {
            [old, other] if is_old(old) => other,
            [other, old] if is_old(old) && op.is_commutative() => other,
            _ => return false,
        };
        let constant = self.func.unsigned(other).map(|bits| sign_extend(bits, 8 * access.bytes));
        // The bits that a narrow shift takes in are those with which the load extended.
        let shifts_alike = match (op, self.func.view(args[0])) {
            (Op::LShr | Op::AShr, Some((Op::Load(load), _))) => {
                self.size(value) == size || load.signed == (op == Op::AShr)
            }
            _ => op == Op::Shl,
        };
        match (rows(op), constant.filter(|&constant| i32::try_from(constant).is_ok())) {
            _ if self.size(value) < size => return false,
            (Some((_, row, _)), Some(constant)) => self.emit(row, size, &[], mem).imm = constant,
            (Some((.., row)), None) => {
                let other = self.reg(other);
                self.emit(row, size, &[other], mem);
            }
            (None, Some(amount)) if shifts_alike && (0..8 * i64::from(size)).contains(&amount) => {
                self.emit(shift_rows(op).0, size, &[], mem).imm = amount;
            }
            _ => return false,
        }
        true
    }

    pub(super) fn exchange(&mut self, op: RmwOp, access: Access, args: &[Value], result: Value) {
        let (mem, mut operand) = (self.address(args[0], access.offset), self.reg(args[1]));
        if op == RmwOp::Sub {
            operand = self.make(X::Neg, self.func.ty(args[1]), &[], operand, 0);
        }
        let row = if op == RmwOp::Xchg { X::Xchg } else { X::Xadd };
        self.emit(row, access.bytes as u8, &[self.cx.def(result), operand], mem);
    }

    pub(super) fn compare_exchange(&mut self, access: Access, args: &[Value], results: &[Value]) {
        let mem = self.address(args[0], access.offset);
        let mut regs: Vec<VReg> = results.iter().map(|&result| self.cx.def(result)).collect();
        regs.extend(args[1..].iter().map(|&arg| self.reg(arg)));
        match (results.len(), self.word) {
            (1, _) => self.emit(X::CmpXchg, access.bytes as u8, &regs, mem),
            (_, 4) => self.emit(X::CmpXchg8, 4, &regs, mem),
            _ => self.emit(X::CmpXchg16, 8, &regs, mem),
        };
    }
}
