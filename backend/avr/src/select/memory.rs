//! Loads and stores.
//!
//! An access through a pointer keeps its displacement until registers are allocated, and `late::pointers` then finds
//! the instructions. What is decided here is whether X will do, which has no displacement but can be stepped.

use avr_parts::Features;
use spillc_codegen::lir::{self, Access, Constant, Op, Ty, Value};
use spillc_codegen::mir::{Address, Anchor, Constraint, VReg};

use super::{Bytes, Select};
use crate::isa::Opcode::{self, *};
use crate::regs::{BASES, POINTERS, io};

/// How many instructions on each side are searched for other uses of a pointer.
const WINDOW: usize = 24;
const LONG_RUN: i32 = 6;

impl Select<'_, '_> {
    pub(super) fn load(&mut self, inst: lir::Inst, access: Access) {
        let (address, value) = (self.func.args(inst), self.cx.def(self.func.results(inst).at(0)));
        match (access.space, self.cpu.flash_window()) {
            (0, _) => self.access([In, Lds, LoadSlot, Load], value, address, access),
            (_, Some(window)) => self.indirect(Load, value, address, window + i64::from(access.offset)),
            (space, None) => self.load_flash(value, address, access.offset, space - 1),
        }
    }

    pub(super) fn store(&mut self, args: &[Value], access: Access) {
        let (&value, address) = args.split_last().expect("a store has a value");
        if access.volatile || self.func.constant(value) != Some(Constant::Undef) {
            let value = self.cx.reg(value);
            self.access([Out, Sts, StoreSlot, Store], value, address, access);
        }
    }

    fn access(&mut self, [port, direct, slot, indirect]: [Opcode; 4], value: VReg, address: &[Value], access: Access) {
        let offset = i64::from(access.offset);
        let has_direct = direct.row().exists_on(self.cpu);
        match self.func.constant(address[0]).filter(|_| address.len() == 1) {
            Some(Constant::Slot { slot: id, offset: within }) => {
                self.emit(slot, &[value]).address = Address::new(Anchor::Slot(id), offset + i64::from(within));
            }
            Some(Constant::Bits(bits)) if let Some(number) = self.cpu.io_address(bits as i64 + offset) => {
                self.emit(port, &[value]).imm = number;
            }
            Some(Constant::Bits(bits)) if has_direct => {
                self.emit(direct, &[value]).imm = (bits as i64 + offset) & 0xffff
            }
            Some(Constant::Symbol { symbol, offset: within, .. }) if has_direct && !symbol.is_code() => {
                self.emit(direct, &[value]).address = Address::new(Anchor::Symbol(symbol), offset + i64::from(within));
            }
            _ => self.indirect(indirect, value, address, offset),
        }
    }

    fn indirect(&mut self, opcode: Opcode, value: VReg, address: &[Value], offset: i64) {
        let best = if self.suits_x(address) { POINTERS } else { BASES };
        let regs = if best == POINTERS || self.is_long_run(address) { POINTERS } else { BASES };
        let [low, high] = self.pointer(address);
        let narrow = |index, given| if index == 0 { given } else { Constraint { regs, best, ..given } };
        self.emit_in(opcode, &[value, low, high], narrow).imm = offset;
    }

    /// Reads from the 64 KiB `segment` of flash.
    fn load_flash(&mut self, value: VReg, address: &[Value], offset: i32, segment: u8) {
        let is_far = segment > 0 && self.cpu.has(Features::ELPM);
        let [low, high] = self.pointer(address);
        let select_segment = |s: &mut Self, segment| {
            let segment = s.byte(segment);
            s.emit(Out, &[segment]).imm = io::RAMPZ;
        };
        if is_far {
            select_segment(self, segment);
        }
        // The oldest cores can load from flash only into the temporary register.
        let is_implicit = !self.cpu.has(if is_far { Features::ELPMX } else { Features::LPMX });
        let tmp = self.cpu.tmp.set();
        let load = self.emit(LoadFlash, &[value, low, high]);
        if is_implicit {
            load.also_writes = tmp;
        }
        (load.imm, load.aux) = (offset.into(), is_far.into());
        // Where RAMPZ extends data addresses too, all other code expects it to be zero.
        if is_far && self.cpu.has(Features::RAMPD) {
            select_segment(self, 0);
        }
    }

    /// The two bytes of an address.
    fn pointer(&mut self, address: &[Value]) -> [VReg; 2] {
        if let &[low, high] = address {
            return [self.cx.reg(low), self.cx.reg(high)];
        }
        match self.func.constant(address[0]).expect("an address in one operand is a constant") {
            Constant::Slot { slot, offset } => self.slot_address(Address::new(Anchor::Slot(slot), offset.into())),
            Constant::Symbol { symbol, offset, .. } => {
                [0, 1].map(|limb| self.cx.constant(Ty::I8, Constant::Symbol { symbol, offset, limb: Some(limb) }))
            }
            Constant::Bits(bits) => [self.byte(bits as u8), self.byte((bits >> 8) as u8)],
            Constant::Undef => [self.byte(0); 2],
        }
    }

    pub(super) fn slot_address(&mut self, address: Address) -> [VReg; 2] {
        let halves = [self.temp(), self.temp()];
        self.emit(SlotAddress, &halves).address = address;
        self.pair_up(&halves);
        halves
    }

    /// The offsets at which `insts` access memory through `pointer`, in order.
    fn offsets<'i>(&'i self, insts: &'i [lir::Inst], pointer: &'i [Value]) -> impl Iterator<Item = i32> + 'i {
        insts.iter().filter_map(move |&inst| {
            let (op, args) = (self.func.op(inst), self.func.args(inst));
            let address = &args[..args.len().saturating_sub(matches!(op, Op::Store(_)).into())];
            op.access().filter(|_| address == pointer).map(|access| access.offset)
        })
    }

    /// Whether the accesses through `pointer` here cost no more through X: they walk up from where it points, and it
    /// need not be stepped back afterwards.
    fn suits_x(&self, pointer: &[Value]) -> bool {
        if pointer.len() == 1 || !self.cpu.has(Features::DISPLACEMENT) {
            return true;
        }
        // The offset of an array in the frame can become the displacement.
        let is_slot = |&value: &Value| {
            self.func.producer(value).is_some_and(|inst| matches!(self.func.op(inst), Op::SlotAddress(..)))
        };
        let is_indexed = self
            .func
            .producer(pointer[0])
            .is_some_and(|sum| self.func.op(sum) == Op::Add && self.func.args(sum).iter().any(is_slot));
        if is_indexed && self.cx.use_count(pointer[0]) == 1 {
            return false;
        }
        let (insts, here) = self.cx.neighbours(WINDOW);
        let (mut count, mut last) = (0, 0);
        for offset in self.offsets(insts, pointer) {
            // No pointer has a displacement downwards.
            if !(0..=count.min(1)).contains(&(offset - last)) && (count > 0 || offset > 0) {
                return false;
            }
            (count, last) = (count + 1, offset);
        }
        let is_step = |&inst: &lir::Inst| {
            let args = self.func.args(inst);
            self.func.op(inst) == Op::Add && args.starts_with(pointer) && self.step_size(&args[2..]) == Some(last + 1)
        };
        let ends_here =
            self.cx.use_count(pointer[0]) == count as u32 && self.func.block_of(pointer[0]) == Some(self.cx.block());
        last <= 0 || ends_here || insts[here..].iter().any(is_step)
    }

    /// Whether the accesses through `pointer` here walk up so far that stepping X there and back is a small part of them.
    fn is_long_run(&self, pointer: &[Value]) -> bool {
        let mut offsets = self.offsets(self.cx.neighbours(WINDOW).0, pointer);
        let first = offsets.next().unwrap_or(0);
        let last = offsets.try_fold(first, |last, offset| (0..=1).contains(&(offset - last)).then_some(offset));
        last.is_some_and(|last| last - first + 1 >= LONG_RUN)
    }

    fn step_size(&self, addend: &[Value]) -> Option<i32> {
        let &[low, high] = addend else { return None };
        Some(i16::from_le_bytes([self.known_byte(low)?, self.known_byte(high)?]).into())
    }

    /// `a + b` in a pointer pair, if the accesses around it can do the addition as they go.
    pub(super) fn step_pointer(&mut self, inst: lir::Inst, a: &[Value], b: &[Value]) -> Option<Bytes> {
        let by = self.step_size(b).filter(|_| self.cx.optimise && self.func.results(inst).len() == 2)?;
        let (insts, here) = self.cx.neighbours(WINDOW);
        let results = [0, 1].map(|index| self.func.results(inst).at(index));
        let (before, after) = (&insts[..here], &insts[here..]);
        let (earlier, later) = (self.offsets(before, a).count(), self.offsets(after, &results).next());
        let is_absorbed = self.offsets(before, a).any(|offset| offset == if by > 0 { by - 1 } else { by })
            || by < 0 && later.is_some_and(|offset| offset < -by)
            || earlier > 0 && self.cx.use_count(a[0]) == 1 + earlier as u32;
        if !is_absorbed || self.offsets(after, a).next().is_some() {
            return None;
        }
        let values = [self.temp(), self.temp(), self.cx.reg(a[0]), self.cx.reg(a[1])];
        self.emit(AddWord, &values).imm = by.into();
        Some(Bytes::from_slice(&values[..2]))
    }
}
