//! Loads and stores over limbs. Each limb has an access of its own, so one that is never used is never loaded.

use smallvec::{SmallVec, smallvec};

use super::Legalizer;
use crate::lir::{Access, Constant, Op, Slot, SlotData, SlotKind, Ty, Value, Values, offset_address};

impl Legalizer<'_> {
    /// The operands for an access at the old value `pointer`, and the access with an offset that the target can add.
    pub(super) fn address(&mut self, pointer: Value, access: Access) -> (Values, Access) {
        let Some(reach) = self.b.desc.max_displacement.map(i64::from) else { return (self.limbs(pointer), access) };
        let (old, ty, offset) = (self.old, self.old.ty(pointer), i64::from(access.offset));
        let absolute = match old.constant(pointer) {
            Some(Constant::Bits(bits)) => Some(Constant::Bits(bits.wrapping_add_signed(offset) & ty.mask())),
            constant => constant.and_then(|address| offset_address(address, offset)),
        };
        if let Some(absolute) = absolute {
            return (smallvec![self.b.constant(ty, absolute)], Access { offset: 0, ..access });
        }
        if (-reach..=reach).contains(&offset) {
            return (self.limbs(pointer), access);
        }
        // Rounding lets accesses near each other share one new pointer.
        let step = offset - offset.rem_euclid(reach + 1);

        let (base, addend) = match old.view(pointer) {
            Some((Op::Add, &[index, table])) if matches!(old.constant(table), Some(Constant::Symbol { .. })) => old
                .constant(table)
                .and_then(|table| offset_address(table, step))
                .map_or((pointer, None), |moved| (index, Some(moved))),
            _ => (pointer, None),
        };
        let (base, limb) = (self.limbs(base), Ty::Int(self.width));
        let part = |index: usize| match addend {
            Some(Constant::Symbol { symbol, offset, .. }) => {
                self.b.constant(limb, Constant::Symbol { symbol, offset, limb: Some(index as u8) })
            }
            _ => self.b.int(limb, step >> (index as u32 * self.width)),
        };
        let addend: Values = (0..base.len()).map(part).collect();
        (self.chain(Op::Add, &base, &addend), Access { offset: (offset - step) as i32, ..access })
    }

    /// The accesses that make up one of an integer: each with its limb, and the bit of that limb at which it starts.
    fn split(&self, access: Access) -> SmallVec<[(usize, u32, Access); 8]> {
        let (limb_bytes, mut done, mut parts) = (self.width / 8, 0, smallvec![]);
        while done < access.bytes {
            let bytes = 1 << (access.bytes - done).min(limb_bytes).ilog2();
            let offset = if self.b.desc.arch.is_big_endian() { access.bytes - done - bytes } else { done };
            parts.push(((done / limb_bytes) as usize, 8 * (done % limb_bytes), access.part(offset.into(), bytes)));
            done += bytes;
        }
        parts
    }

    fn load_one(&mut self, pointer: Value, access: Access, ty: Ty) -> Value {
        let (address, access) = self.address(pointer, access);
        self.b.push_one(Op::Load(access), &address, ty)
    }

    fn store_one(&mut self, pointer: Value, value: Value, access: Access) {
        if self.b.func.constant(value) != Some(Constant::Undef) || access.volatile {
            let (mut operands, access) = self.address(pointer, access);
            operands.push(value);
            self.b.push(Op::Store(access), &operands, []);
        }
    }

    pub(super) fn load(&mut self, pointer: Value, access: Access, whole: Ty) -> Values {
        let (ty, _) = self.shape(whole);
        if !ty.is_int() {
            return smallvec![self.load_one(pointer, access, ty)];
        }
        let mut limbs = Values::new();
        for (index, shift, part) in self.split(access) {
            let loaded = self.load_one(pointer, part, ty);
            if shift == 0 {
                limbs.push(loaded);
            } else {
                let raised = self.b.shl_imm(loaded, shift.into());
                limbs[index] = self.b.or(raised, limbs[index]);
            }
        }
        limbs
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value, access: Access) {
        let ty = self.old.ty(value);
        if !ty.is_int() {
            // An integer constant can often be stored without a register.
            let stored = match self.old.unsigned(value).filter(|_| ty.bits() <= self.width) {
                Some(bits) => self.b.bits(Ty::Int(ty.bits()), bits),
                None => self.limbs(value)[0],
            };
            return self.store_one(pointer, stored, access);
        }
        let limbs = if ty.bits().is_multiple_of(8) { self.limbs(value) } else { self.clean(value, false) };
        let mut parts = self.split(access);
        if access.volatile && self.b.desc.stores_high_first {
            parts.reverse();
        }
        for (index, shift, part) in parts {
            let lowered = if shift == 0 { limbs[index] } else { self.b.lshr_imm(limbs[index], shift.into()) };
            self.store_one(pointer, lowered, part);
        }
    }

    /// A stack argument. A limb that lies there just as it would in a spill slot can be left until it is needed.
    pub(super) fn incoming(&mut self, slot: Slot, whole: Ty) -> Values {
        let SlotData { kind: SlotKind::Incoming(start), .. } = self.b.func.tables.slots[slot] else {
            unreachable!("{slot} is no argument")
        };
        let (ty, _) = self.shape(whole);
        let access = Access { bytes: whole.bytes(), ..Access::default() };
        let parts = if ty.is_int() { self.split(access) } else { smallvec![(0, 0, access)] };
        let mut limbs = Values::new();
        for (index, shift, part) in parts {
            let slot = self.b.slot(SlotKind::Incoming(start + part.offset as u32), part.bytes.into(), 1);
            let value = if matches!(ty, Ty::F32 | Ty::F64) || ty.is_int() && 8 * part.bytes == self.width {
                self.b.push_one(Op::Incoming(slot), &[], ty)
            } else {
                let address = self.b.slot_address(slot, 0);
                self.b.push_one(Op::Load(Access { offset: 0, ..part }), &[address], ty)
            };
            if shift == 0 {
                limbs.push(value);
            } else {
                let raised = self.b.shl_imm(value, shift.into());
                limbs[index] = self.b.or(raised, limbs[index]);
            }
        }
        limbs
    }
}
