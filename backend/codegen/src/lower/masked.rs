//! Loads and stores of those lanes of a vector that a mask chooses. No other lane's memory is touched.

use smallvec::smallvec;
use spillc_ir as ir;

use super::{Lower, Lowered};
use crate::lir::{Access, Value, Values};

impl Lower<'_> {
    /// The address of each lane of `ty`, from a pointer to them all or a vector of pointers, and its bit of the mask.
    fn chosen_lanes(
        &mut self,
        ty: ir::Type,
        pointers: ir::Value,
        mask: ir::Value,
    ) -> Lowered<(Vec<(Value, Value)>, Access)> {
        let (lane, mask) = (self.part_type(ty), self.parts(mask)?);
        if !lane.bits().is_multiple_of(8) {
            return Err("masked accesses to lanes that are not whole bytes are not supported".into());
        }
        let access = Access { bytes: lane.bytes(), space: self.space_of(pointers)?, ..Access::default() };
        let pointers = self.map(pointers, |lower, pointer| lower.b.zext(pointer, lower.cx.desc.pointer()))?;
        let address = |(index, &chosen): (usize, &Value)| match pointers.get(index) {
            Some(&own) => (own, chosen),
            None => (self.b.add_imm(pointers[0], index as i64 * i64::from(lane.bytes())), chosen),
        };
        Ok((mask.iter().enumerate().map(address).collect(), access))
    }

    /// `llvm.masked.load` and `gather`. Older versions have an alignment after the pointer.
    pub(super) fn masked_load(&mut self, ty: ir::Type, args: &[ir::Value]) -> Lowered<Values> {
        let &[pointers, .., mask, others] = args else { return Err(MALFORMED.into()) };
        self.check_masked(ty, pointers, mask, others)?;
        let ((lanes, access), others, lane) =
            (self.chosen_lanes(ty, pointers, mask)?, self.parts(others)?, self.part_type(ty));
        let load = |((address, chosen), other)| {
            self.b.either(chosen, |b| smallvec![b.load_as(lane, address, access)], |_| smallvec![other])[0]
        };
        Ok(lanes.into_iter().zip(others).map(load).collect())
    }

    /// `llvm.masked.store` and `scatter`.
    pub(super) fn masked_store(&mut self, args: &[ir::Value]) -> Lowered<()> {
        let &[values, pointers, .., mask] = args else { return Err(MALFORMED.into()) };
        let ty = self.type_of(values);
        self.check_masked(ty, pointers, mask, values)?;
        let (lanes, access) = self.chosen_lanes(ty, pointers, mask)?;
        self.writable(access)?;
        for ((address, chosen), value) in lanes.into_iter().zip(self.parts(values)?) {
            let store = |b: &mut crate::lir::Builder| {
                b.store_as(address, value, access);
                Values::new()
            };
            self.b.either(chosen, store, |_| Values::new());
        }
        Ok(())
    }

    /// Their operands differ between versions, so the verifier leaves them alone.
    fn check_masked(&self, ty: ir::Type, pointers: ir::Value, mask: ir::Value, values: ir::Value) -> Lowered<()> {
        let (types, pointers, mask) = (&self.module.types, self.type_of(pointers), self.type_of(mask));
        let lanes = types.lanes(ty);
        let is_mask = lanes.is_some() && types.lanes(mask) == lanes && types.scalar(mask) == ir::Type::I1;
        let are_pointers =
            types.address_space(types.scalar(pointers)).is_some() && types.lanes(pointers).or(lanes) == lanes;
        if is_mask && are_pointers && self.type_of(values) == ty { Ok(()) } else { Err(MALFORMED.into()) }
    }
}

const MALFORMED: &str = "the operands of this masked access do not fit one another";
