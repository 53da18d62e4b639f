//! Shifts, and the instructions that rotate a register and use a run of its bits.

use spillc_codegen::lir::{Op, Ty, Value, low_bits};
use spillc_codegen::mir::VReg;

use super::{Select, Sized};
use crate::table::S;

/// In the field for the last selected bit: the other bits become zero.
const ZERO_REST: u32 = 0x80;

/// `source` rotated left and masked.
#[derive(Clone, Copy)]
pub(super) struct Selected {
    source: Value,
    rotation: u32,
    mask: u64,
    /// How many instructions it stands for.
    steps: u32,
}

/// The operands that name a rotation and a run of ones, which may wrap round, with bits numbered from the left.
fn operands(mask: u64, rotation: u32) -> Option<u32> {
    let (starts, ends) =
        if mask == u64::MAX { (1 << 63, 1) } else { (mask & !mask.rotate_right(1), mask & !mask.rotate_left(1)) };
    starts.is_power_of_two().then(|| starts.leading_zeros() | ends.leading_zeros() << 8 | (rotation % 64) << 16)
}

fn shift_rows(op: Op) -> Sized {
    match op {
        Op::Shl => [S::Sllk, S::Sllg],
        Op::LShr => [S::Srlk, S::Srlg],
        Op::AShr => [S::Srak, S::Srag],
        _ => [S::Rll, S::Rllg],
    }
}

impl Select<'_, '_> {
    /// The most shifts, masks and extensions ending in `value` that one run of bits can stand for. With `is_root`, the
    /// last of them is the current instruction.
    fn selected(&self, value: Value, is_root: bool) -> Option<Selected> {
        let mut state = Selected { source: value, rotation: 0, mask: self.func.ty(value).mask(), steps: 0 };
        let mut best = None;
        while let Some((op, args)) =
            if is_root && state.source == value { self.func.view(value) } else { self.cx.sole(state.source) }
        {
            let ty = self.func.ty(state.source);
            let amount = |bits: u64| (bits % u64::from(ty.bits())) as u32;
            let (kept, turn) = match (op, args.get(1).and_then(|&constant| self.func.unsigned(constant))) {
                _ if args.len() > 2 || state.steps > 4 => break,
                (Op::And, Some(mask)) => (mask, 0),
                (Op::Shl, Some(by)) => (ty.mask() << amount(by), amount(by)),
                (Op::LShr, Some(by)) => (ty.mask() >> amount(by), 64 - amount(by)),
                (Op::Rotate, Some(by)) if ty.bits() == 64 => (u64::MAX, amount(by)),
                (Op::Extend { from, signed: false }, _) => (low_bits(from), 0),
                (Op::Resize, _) => (u64::MAX, 0),
                _ => break,
            };
            state.mask &= kept.rotate_left(state.rotation);
            (state.source, state.rotation) = (args[0], state.rotation + turn);
            state.steps += u32::from(op != Op::Resize);
            if state.steps > 0 && operands(state.mask, 0).is_some() {
                best = Some(state);
            }
        }
        best
    }

    /// Computes `result` as a run of bits, if that takes fewer instructions or spares a copy.
    pub(super) fn extract(&mut self, result: Value) -> bool {
        let swapped = self.func.view(result).and_then(|view| self.cx.swapped_halfword(view));
        if let Some((access, address)) =
            swapped.and_then(|inner| self.indexed_load(inner)).filter(|load| load.0.bytes == 2)
        {
            let low = self.cx.temp(Ty::I32);
            self.at(S::Lrvh, &[low], address, access.offset);
            self.emit(S::Llghr, &[self.cx.def(result), low]);
            return true;
        }
        // A shift to the right then clears the left half of the register too.
        let is_mask = matches!(self.func.view(result), Some((Op::And | Op::LShr, _)));
        let Some(run) = self.selected(result, true).filter(|run| run.steps > 1 || is_mask) else { return false };
        if run.rotation % 64 == 0 && matches!(run.mask, 0xff | 0xffff | 0xffff_ffff) {
            self.extend_from(run.source, run.mask.count_ones(), false, result);
        } else {
            let source = self.reg(run.source);
            self.run(S::Risbgz, &[self.cx.def(result), source], run.mask, run.rotation);
        }
        true
    }

    /// Computes `result = a | b`, or `a ^ b`, with one operand as a run of bits, if one is.
    pub(super) fn insert(&mut self, op: S, a: Value, b: Value, result: Value) -> bool {
        let choices = [(a, b), (b, a)].map(|(kept, other)| Some((kept, self.selected(other, false)?)));
        let merit = |&(kept, run): &(Value, Selected)| (run.steps, self.cx.use_count(kept) == 1);
        let Some((kept, run)) = choices.into_iter().flatten().max_by_key(merit) else { return false };
        let regs = [self.cx.def(result), self.reg(kept), self.reg(run.source)];
        self.run(op, &regs, run.mask, run.rotation);
        true
    }

    fn run(&mut self, op: S, regs: &[VReg], mask: u64, rotation: u32) {
        let flags = if op == S::Risbgz { ZERO_REST << 8 } else { 0 };
        self.emit(op, regs).aux = operands(mask, rotation).expect("the mask is one run") | flags;
    }

    pub(super) fn shift(&mut self, op: Op, value: Value, mut amount: Value, result: Value) {
        let (row, to, value) = (self.sized(shift_rows(op), result), self.cx.def(result), self.reg(value));
        // The low six bits of an address are the amount.
        let needed = if op == Op::Rotate { u64::from(self.func.ty(result).bits()) - 1 } else { 63 };
        let mut addend = 0u64;
        loop {
            if let Some(constant) = self.func.unsigned(amount) {
                self.emit(row, &[to, value]).address.offset = (constant.wrapping_add(addend) % 64) as i64;
                return;
            }
            let constant = |args: &[Value]| self.func.unsigned(args[1]);
            (amount, addend) = match self.cx.sole(amount) {
                Some((Op::And, args)) if constant(args).is_some_and(|kept| kept & needed == needed) => {
                    (args[0], addend)
                }
                Some((Op::Add, args)) if let Some(constant) = constant(args) => {
                    (args[0], addend.wrapping_add(constant))
                }
                Some((Op::Extend { .. } | Op::Resize, args)) => (args[0], addend),
                _ => break,
            };
        }
        let amount = self.reg(amount);
        self.emit(row, &[to, value, amount]).address.offset = (addend % 64) as i64;
    }

    pub(super) fn shift_limbs(&mut self, op: Op, args: &[Value], results: &[Value]) {
        let (&amount, limbs) = args.split_last().expect("a shift has an amount");
        let by = self.func.unsigned(amount).expect("several limbs are shifted by a constant") as u32;
        for (limb, &result) in (limbs.len() - results.len()..).zip(results) {
            if !self.cx.is_used(result) {
                continue;
            }
            let (to, own) = (self.cx.def(result), self.reg(limbs[limb]));
            let (row, neighbour, mask, rotation) = match op {
                Op::Shl => (S::Sllg, limb.wrapping_sub(1), low_bits(by), by),
                _ => (S::Srlg, limb + 1, !low_bits(64 - by), 64 - by),
            };
            if let Some(&neighbour) = limbs.get(neighbour).filter(|_| by > 0) {
                let regs = [to, self.shifted(row, own, by.into()), self.reg(neighbour)];
                self.run(S::Rosbg, &regs, mask, rotation);
            } else {
                self.emit(shift_rows(op)[1], &[to, own]).address.offset = by.into();
            }
        }
    }
}
