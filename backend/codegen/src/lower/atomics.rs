//! Atomic operations: the target's own, else compare-and-exchange, else with interrupts off, else the library's.

use smallvec::smallvec;
use spillc_ir::{self as ir, BinaryOp, FloatKind, RmwOp};

use super::{Lower, Lowered};
use crate::lir::{Access, Cond, Op, Ty, Value, Values};
use crate::target::Scalar;

/// `__ATOMIC_SEQ_CST`
const SEQUENTIAL: u64 = 5;

impl Lower<'_> {
    /// A target with no atomic instruction has one processor, and only interrupts to fear.
    fn is_uniprocessor(&self) -> bool {
        !self.supports(
            Op::CmpXchg(Access { bytes: self.cx.desc.limb_bits / 8, ..Access::default() }),
            self.cx.desc.limb(),
        )
    }

    fn uninterrupted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let state = self.b.push_one(Op::DisableInterrupts, &[], self.cx.desc.limb());
        let result = work(self);
        self.b.push(Op::RestoreInterrupts, &[state], []);
        result
    }

    pub(super) fn fence(&mut self, sequential: bool) {
        self.b.push(Op::Fence(sequential && !self.is_uniprocessor()), &[], []);
    }

    fn is_indivisible(&self, op: Op, ty: Ty) -> bool {
        ty.bits() <= self.cx.desc.limb_bits || self.supports(op, ty)
    }

    fn atomic_helper(
        &mut self,
        name: &str,
        access: Access,
        values: &[Value],
        orders: usize,
        result: Option<Scalar>,
    ) -> Values {
        let order = self.b.bits(Ty::I32, SEQUENTIAL);
        let values = values.iter().copied().chain(std::iter::repeat_n(order, orders));
        let args: Vec<_> = values.map(|value| (Scalar::Int(self.b.ty(value).bits()), value)).collect();
        self.helper_with_effect(&format!("__atomic_{name}_{}", access.bytes), &args, result)
    }

    pub(super) fn atomic_load(&mut self, address: Value, access: Access) -> Value {
        let ty = Ty::Int(8 * access.bytes);
        if self.is_indivisible(Op::Load(access), ty) {
            self.b.load_as(ty, address, access)
        } else if self.is_uniprocessor() {
            self.uninterrupted(|lower| lower.b.load_as(ty, address, Access { atomic: false, ..access }))
        } else {
            self.atomic_helper("load", access, &[address], 1, Some(Scalar::Int(ty.bits())))[0]
        }
    }

    pub(super) fn atomic_store(&mut self, address: Value, value: Value, access: Access, sequential: bool) {
        let value = self.b.zext(value, Ty::Int(8 * access.bytes));
        if self.is_indivisible(Op::Store(access), self.b.ty(value)) {
            self.b.store_as(address, value, access);
            self.fence(sequential);
        } else {
            self.update(address, access, |_, _| value);
        }
    }

    pub(super) fn cmpxchg_inst(
        &mut self,
        address: ir::Value,
        expected: ir::Value,
        new: ir::Value,
        how: ir::Access,
    ) -> Lowered<Values> {
        let access = self.writable(self.access(self.type_of(new), address, how)?)?;
        let (address, expected, new) = (self.pointer(address)?, self.scalar(expected)?, self.scalar(new)?);
        let old = self.compare_exchange(address, expected, new, access);
        Ok(smallvec![old, self.b.icmp(Cond::Eq, old, expected)])
    }

    /// Gives the old value.
    fn compare_exchange(&mut self, address: Value, expected: Value, new: Value, access: Access) -> Value {
        let ty = self.b.ty(new);
        if self.supports(Op::CmpXchg(access), ty) {
            let (address, access) = self.b.fold_offset(address, access);
            return self.b.push_one(Op::CmpXchg(access), &[address, expected, new], ty);
        }
        if ty.bits() <= self.cx.desc.limb_bits || self.is_uniprocessor() {
            return self.update(address, access, |lower, old| {
                let equal = lower.b.icmp(Cond::Eq, old, expected);
                lower.b.select(equal, new, old)
            });
        }
        let seen = self.stack_object(access.bytes.into(), self.cx.desc.stack_align);
        self.b.store(seen, 0, expected);
        self.atomic_helper("compare_exchange", access, &[address, seen, new], 2, None);
        self.b.load(ty, seen, 0)
    }

    /// Atomically replaces the integer at `address` by `change` of it, and gives the old one.
    fn update(&mut self, address: Value, access: Access, change: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let (ty, plain) = (Ty::Int(8 * access.bytes), Access { atomic: false, ..access });
        if self.is_uniprocessor() {
            return self.uninterrupted(|lower| {
                let old = lower.b.load_as(ty, address, plain);
                let new = change(lower, old);
                lower.b.store_as(address, new, plain);
                old
            });
        }
        // Less than the narrowest exchange is changed within the aligned word that holds it.
        let within_word = ty.bits() < 32 && !self.supports(Op::CmpXchg(access), ty);
        let (word, access, shift, address) = if within_word {
            let byte = self.b.and_imm(address, 3);
            let byte =
                self.b.xor_imm(byte, if self.cx.desc.arch.is_big_endian() { (4 - access.bytes).into() } else { 0 });
            let byte = self.b.zext(byte, Ty::I32);
            (
                Ty::I32,
                Access { bytes: 4, align_log2: 2, ..access },
                self.b.shl_imm(byte, 3),
                self.b.and_imm(address, -4),
            )
        } else {
            (ty, access, self.b.bits(ty, 0), address)
        };
        let guess = self.b.load_as(word, address, Access { atomic: false, ..access });
        let (from, [head, again, done]) = (self.b.block(), [(); 3].map(|()| self.b.new_block()));
        self.b.jump(head, &[guess]);
        self.b.enter(head, from);
        let before = self.b.param(head, word);
        let old = self.b.lshr(before, shift);
        let old = self.b.resize(old, ty);
        let mut after = change(self, old);
        if within_word {
            let flipped = self.b.xor(old, after);
            let flipped = self.b.zext(flipped, word);
            let flipped = self.b.shl(flipped, shift);
            after = self.b.xor(before, flipped);
        }
        let seen = self.compare_exchange(address, before, after, access);
        let (stale, last) = (self.b.icmp(Cond::Ne, seen, before), self.b.block());
        self.b.branch(stale, again, done);
        self.b.enter(again, last);
        self.b.jump(head, &[seen]);
        self.b.enter(done, last);
        old
    }

    pub(super) fn rmw_inst(
        &mut self,
        op: RmwOp,
        address: ir::Value,
        value: ir::Value,
        how: ir::Access,
    ) -> Lowered<Value> {
        let ty = self.type_of(value);
        if self.module.types.lanes(ty).is_some() {
            return Err("`atomicrmw` on a vector is not supported".into());
        }
        let (access, kind) = (self.writable(self.access(ty, address, how)?)?, self.module.types.float_kind(ty));
        let (address, value) = (self.pointer(address)?, self.scalar(value)?);
        let (ty, int) = (self.b.ty(value), self.as_int(value));
        let old = if (kind.is_none() || op == RmwOp::Xchg) && self.supports(Op::Rmw(op, access), self.b.ty(int)) {
            let (address, access) = self.b.fold_offset(address, access);
            self.b.push_one(Op::Rmw(op, access), &[address, int], self.b.ty(int))
        } else {
            self.update(address, access, |lower, old| {
                let old = lower.b.bitcast(old, ty);
                let new = lower.modify(op, kind.unwrap_or(FloatKind::Float), old, value);
                lower.as_int(new)
            })
        };
        Ok(self.b.bitcast(old, ty))
    }

    fn modify(&mut self, op: RmwOp, kind: FloatKind, old: Value, value: Value) -> Value {
        use RmwOp::*;
        match op {
            Xchg => value,
            Add => self.b.add(old, value),
            Sub => self.b.sub(old, value),
            And => self.b.and(old, value),
            Or => self.b.or(old, value),
            Xor => self.b.xor(old, value),
            Nand => {
                let both = self.b.and(old, value);
                self.b.not(both)
            }
            Max => self.pick(Cond::Sgt, old, value),
            Min => self.pick(Cond::Slt, old, value),
            UMax => self.pick(Cond::Ugt, old, value),
            UMin => self.pick(Cond::Ult, old, value),
            UIncWrap => {
                let (next, wraps) = (self.b.add_imm(old, 1), self.b.icmp(Cond::Uge, old, value));
                let zero = self.b.bits(self.b.ty(old), 0);
                self.b.select(wraps, zero, next)
            }
            UDecWrap => {
                let previous = self.b.add_imm(old, -1);
                self.pick(Cond::Ult, previous, value)
            }
            USubCond => {
                let (difference, fits) = (self.b.sub(old, value), self.b.icmp(Cond::Uge, old, value));
                self.b.select(fits, difference, old)
            }
            USubSat => self.saturating(BinaryOp::Sub, false, old, value),
            FAdd => self.float_binary(BinaryOp::FAdd, kind, old, value),
            FSub => self.float_binary(BinaryOp::FSub, kind, old, value),
            FMax | FMin | FMaximum | FMinimum => {
                self.extreme(kind, old, value, matches!(op, FMax | FMaximum), matches!(op, FMaximum | FMinimum))
            }
        }
    }
}
