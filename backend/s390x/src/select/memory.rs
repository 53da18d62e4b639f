//! Addresses, loads, stores and atomic operations. A displacement may have any size until the frame is laid out.

use smallvec::SmallVec;
use spillc_codegen::lir::{Access, Constant, Op, Symbol, Ty, Value, sign_extend};
use spillc_codegen::mir::{Address, Anchor, Inst, VReg};
use spillc_codegen::select::AddressMode;
use spillc_ir::RmwOp;

use super::Select;
use crate::inst::{is_short, via};
use crate::table::S;

impl Select<'_, '_> {
    /// Emits an instruction whose last operand is the memory at `pointer + offset`.
    pub(super) fn at(&mut self, op: S, regs: &[VReg], pointer: Value, offset: i32) -> &mut Inst {
        self.at_mode(op, regs, self.cx.address_mode(pointer, offset, true))
    }

    pub(super) fn at_mode(&mut self, op: S, regs: &[VReg], mode: AddressMode) -> &mut Inst {
        let mut address = mode.address;
        let mut terms: SmallVec<[VReg; 3]> =
            [mode.base, mode.index].into_iter().flatten().map(|term| self.reg(term)).collect();
        if let Anchor::Symbol(symbol) = address.anchor {
            // Neighbouring accesses share the register that holds the start of their page of the object.
            let page = address.offset & !0xfff;
            terms.push(self.cx.constant(Ty::I64, Constant::Symbol { symbol, offset: page as i32, limb: None }));
            address = Address::new(Anchor::None, address.offset - page);
        }
        let room = 1 + usize::from(op.shape().has_index) - usize::from(address.anchor != Anchor::None);
        if room == 0 && !terms.is_empty() {
            terms[0] = self.make_with(S::La, &terms, |inst| inst.address = std::mem::take(&mut address));
        }
        while terms.len() > room.max(1) {
            let sum = self.make(S::La, &terms[terms.len() - 2..]);
            terms.truncate(terms.len() - 2);
            terms.push(sum);
        }
        let regs: SmallVec<[VReg; 8]> = regs.iter().copied().chain(terms).collect();
        let inst = self.emit(op, &regs);
        inst.address = address;
        inst
    }

    /// Whether an address is best given two registers.
    pub(super) fn is_indexed(&self, pointer: Value, offset: i32) -> bool {
        let mode = self.cx.address_mode(pointer, offset, true);
        [mode.base.is_some(), mode.index.is_some(), mode.address.anchor != Anchor::None]
            .iter()
            .filter(|&&term| term)
            .count()
            > 1
    }

    /// The address, if an instruction can name it by its distance. It must be aligned to the size of the access.
    fn relative(&self, access: Access, pointer: Value) -> Option<Address> {
        let Some(Constant::Symbol { symbol, offset, .. }) = self.func.constant(pointer) else { return None };
        let offset = i64::from(offset) + i64::from(access.offset);
        let is_aligned = access.bytes > 1 && access.bytes <= 1 << access.align_log2 && offset % 2 == 0;
        (is_aligned && offset.abs() < 1 << 24).then_some(Address::new(Anchor::Symbol(symbol), offset))
    }

    /// A load that the current instruction can make itself, unless it is as cheap alone.
    pub(super) fn indexed_load(&self, value: Value) -> Option<(Access, Value)> {
        let (access, address) = self.cx.foldable_load(value)?;
        (!self.func.ty(value).is_int() || self.relative(access, address[0]).is_none()).then_some((access, address[0]))
    }

    pub(super) fn thread_pointer(&mut self, to: VReg) {
        let high = self.make(S::EarHigh, &[]);
        let raised = self.shifted(S::Sllg, high, 32);
        self.emit(S::EarLow, &[to, raised]);
    }

    pub(super) fn address_of(&mut self, symbol: Symbol, to: VReg) {
        let entry = |via| move |inst: &mut Inst| (inst.address.anchor, inst.aux) = (Anchor::Symbol(symbol), via);
        if symbol.is_thread_local() {
            let thread = self.cx.temp(Ty::I64);
            self.thread_pointer(thread);
            let offset = self.make_with(S::Lgrl, &[], entry(via::THREAD_OFFSET));
            self.emit(S::Agrk, &[to, thread, offset]);
        } else {
            entry(via::GOT)(self.emit(S::Lgrl, &[to]));
        }
    }

    /// Whatever its type, the value is extended to the whole register.
    pub(super) fn load_integer(&mut self, access: Access, pointer: Value, to: VReg) {
        let rows = match access.signed {
            true => [(S::Lgb, S::Lgb), (S::Lgh, S::Lghrl), (S::Lgf, S::Lgfrl), (S::Lg, S::Lgrl)],
            false => [(S::Llgc, S::Llgc), (S::Llgh, S::Llghrl), (S::Llgf, S::Llgfrl), (S::Lg, S::Lgrl)],
        };
        self.access(rows[access.bytes.ilog2() as usize], to, access, pointer);
    }

    fn access(&mut self, (based, relative): (S, S), reg: VReg, access: Access, pointer: Value) {
        match self.relative(access, pointer) {
            Some(address) => self.emit(relative, &[reg]).address = address,
            None => _ = self.at(based, &[reg], pointer, access.offset),
        }
    }

    pub(super) fn load(&mut self, access: Access, pointer: Value, results: &[Value]) {
        let regs: SmallVec<[VReg; 2]> = results.iter().rev().map(|&result| self.cx.def(result)).collect();
        let op = match self.func.ty(results[0]) {
            Ty::Int(_) if results.len() == 1 => return self.load_integer(access, pointer, regs[0]),
            Ty::Int(_) => S::Lpq,
            Ty::F32 => S::Le,
            Ty::F64 => S::Ld,
            Ty::V128 | Ty::F80 => S::Vl,
        };
        self.at(op, &regs, pointer, access.offset);
    }

    pub(super) fn store(&mut self, access: Access, pointer: Value, values: &[Value]) {
        if values.len() == 1 && self.store_computed(access, pointer, self.unresized(values[0])) {
            return;
        }
        let regs: SmallVec<[VReg; 2]> = values.iter().rev().map(|&value| self.reg(value)).collect();
        let op = match self.func.ty(values[0]) {
            Ty::Int(_) if values.len() == 1 => {
                let rows = [(S::Stc, S::Stc), (S::Sth, S::Sthrl), (S::St, S::Strl), (S::Stg, S::Stgrl)];
                return self.access(rows[access.bytes.ilog2() as usize], regs[0], access, pointer);
            }
            Ty::Int(_) => S::Stpq,
            Ty::F32 => S::Ste,
            Ty::F64 => S::Std,
            Ty::V128 | Ty::F80 => S::Vst,
        };
        self.at(op, &regs, pointer, access.offset);
    }

    /// Makes `value` in memory with no register for it, if an instruction can.
    fn store_computed(&mut self, access: Access, pointer: Value, value: Value) -> bool {
        let constant = |value| self.func.unsigned(value).map(|bits| sign_extend(bits, 8 * access.bytes));
        let is_old = |operand| {
            self.cx.foldable_load(self.unresized(operand)).is_some_and(|(load, address)| {
                (address[0], load.offset, load.bytes) == (pointer, access.offset, access.bytes) && !access.volatile
            })
        };
        let is_near = || is_short(self.cx.address_mode(pointer, access.offset, false).address.offset);
        let (op, imm) = match (constant(value), self.cx.sole(value), access.bytes) {
            (_, Some((Op::Bswap, &[inner])), bytes) if bytes == self.func.ty(inner).bytes() => {
                let (op, inner) = (self.sized([S::Strv, S::Strvg], inner), self.reg(inner));
                self.at(op, &[inner], pointer, access.offset);
                return true;
            }
            (_, _, 2) if let Some(inner) = self.cx.sole(value).and_then(|view| self.cx.swapped_halfword(view)) => {
                let inner = self.reg(inner);
                self.at(S::Strvh, &[inner], pointer, access.offset);
                return true;
            }
            (Some(byte), _, 1) => (S::Mvi, byte & 0xff),
            (Some(small @ -0x8000..0x8000), _, bytes @ ..=8) if is_near() => {
                ([S::Mvhhi, S::Mvhi, S::Mvghi][bytes.ilog2() as usize - 1], small)
            }
            (_, Some((op, &[old, operand])), bytes) if is_old(old) && self.func.ty(value).bytes() >= bytes => {
                match (op, constant(operand), bytes) {
                    (Op::Add, Some(small @ -128..128), 4) => (S::Asi, small),
                    (Op::Add, Some(small @ -128..128), 8) => (S::Agsi, small),
                    (Op::And, Some(byte), 1) => (S::Ni, byte & 0xff),
                    (Op::Or, Some(byte), 1) => (S::Oi, byte & 0xff),
                    (Op::Xor, Some(byte), 1) => (S::Xi, byte & 0xff),
                    _ => return false,
                }
            }
            _ => return false,
        };
        if self.func.constant(value).is_some() && self.is_indexed(pointer, access.offset) {
            return false;
        }
        self.at(op, &[], pointer, access.offset).imm = imm;
        true
    }

    pub(super) fn interlocked(&mut self, op: RmwOp, access: Access, args: &[Value], result: Value) {
        let rows = match op {
            RmwOp::And => [S::Lan, S::Lang],
            RmwOp::Or => [S::Lao, S::Laog],
            RmwOp::Xor => [S::Lax, S::Laxg],
            _ => [S::Laa, S::Laag],
        };
        let operand = self.reg(args[1]);
        let operand = if op == RmwOp::Sub { self.make(S::Lcgr, &[operand]) } else { operand };
        self.at(rows[usize::from(access.bytes == 8)], &[self.cx.def(result), operand], args[0], access.offset);
    }

    pub(super) fn compare_exchange(&mut self, access: Access, args: &[Value], results: &[Value]) {
        let mut regs: Vec<VReg> = results.iter().rev().map(|&result| self.cx.def(result)).collect();
        regs.extend(args[1..].chunks(results.len()).flat_map(|limbs| limbs.iter().rev()).map(|&limb| self.reg(limb)));
        self.at([S::Cs, S::Csg, S::Cdsg][access.bytes.ilog2() as usize - 2], &regs, args[0], access.offset);
    }
}
