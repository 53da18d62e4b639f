//! Addresses, loads, stores and stack objects.

use smallvec::smallvec;
use spillc_ir::{self as ir, Align, TypeData};

use super::lifetimes::Place;
use super::{Lower, Lowered};
use crate::lir::{Access, Builder, Cond, Op, SlotKind, Ty, Value, Values};
use crate::target::{Leaf, PAGE};

impl Access {
    /// The access of `bytes` bytes that lie `offset` further on.
    pub(crate) fn part(self, offset: u64, bytes: u32) -> Self {
        let align_log2 = self.align_log2.min(offset.trailing_zeros() as u8);
        Self { offset: self.offset.wrapping_add(offset as i32), bytes, align_log2, ..self }
    }
}

impl Lower<'_> {
    pub(super) fn gep(
        &mut self,
        ty: ir::Type,
        source: ir::Type,
        base: ir::Value,
        indices: &[ir::Value],
    ) -> Lowered<Values> {
        let (pointer, lanes) = (self.part_type(ty), self.cx.part_counts[ty] as usize);
        let bases = self.parts(base)?;
        let mut addresses: Values = (0..lanes).map(|lane| bases[lane % bases.len()]).collect();
        // Constants are added last, where an access can absorb them.
        let mut offsets: smallvec::SmallVec<[i64; 4]> = smallvec![0; lanes];
        let mut current = None;
        for &index in indices {
            let element = match current.map(|ty| (ty, &self.module[ty])) {
                None => source,
                Some((ty, TypeData::Struct { fields, .. })) => {
                    let field = self.module.field_index(index).expect("the verifier checked the field");
                    let by = self.cx.layouts.field_offset(ty, field) as i64;
                    offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_add(by));
                    current = Some(fields[field as usize]);
                    continue;
                }
                Some((ty, _)) => self.module.types.member(ty, 0).expect("the verifier checked the index"),
            };
            current = Some(element);
            let (stride, index) = (self.cx.layouts.size(element) as i64, self.parts(index)?);
            for lane in 0..lanes {
                let index = self.b.cast(index[lane % index.len()], pointer, true);
                let (variable, constant) = self.split_constant(index);
                offsets[lane] = offsets[lane].wrapping_add(constant.wrapping_mul(stride));
                if let Some(variable) = variable {
                    let stride = self.b.int(pointer, stride);
                    let scaled = self.multiply(variable, stride);
                    let (base, constant) = self.split_constant(addresses[lane]);
                    offsets[lane] = offsets[lane].wrapping_add(constant);
                    addresses[lane] = base.map_or(scaled, |base| self.b.add(base, scaled));
                }
            }
        }
        Ok(addresses.iter().zip(offsets).map(|(&address, offset)| self.b.add_imm(address, offset)).collect())
    }

    /// `value` as a sum of a variable and a constant.
    fn split_constant(&self, value: Value) -> (Option<Value>, i64) {
        let func = &self.b.func;
        match (func.signed(value), func.view(value)) {
            (Some(constant), _) => (None, constant),
            (_, Some((Op::Add, &[variable, constant]))) if func.block_of(value) == Some(self.b.block()) => {
                func.signed(constant).map_or((Some(value), 0), |constant| (Some(variable), constant))
            }
            _ => (Some(value), 0),
        }
    }

    pub(super) fn alloca(
        &mut self,
        inst: ir::Inst,
        ty: ir::Type,
        count: ir::Value,
        align: Option<Align>,
    ) -> Lowered<Value> {
        if let Some(&index) = self.sharing.place_of.get(&inst) {
            let Place { size, align, address, .. } = self.sharing.places[index];
            let address = address.unwrap_or_else(|| self.stack_object(size, align as u32));
            return Ok(*self.sharing.places[index].address.insert(address));
        }
        let (size, align) = (self.cx.layouts.size(ty), align.unwrap_or(self.cx.layouts.preferred_align(ty)).bytes());
        if let Some(count) = self.module.as_int(count).filter(|_| self.current == ir::Block::ENTRY) {
            let size = u64::try_from(count).unwrap_or(u64::MAX).saturating_mul(size);
            if size.saturating_add(align) > self.cx.desc.max_frame {
                return Err(format!(
                    "a stack object of {size} bytes does not fit a frame on {}",
                    self.cx.desc.arch.name()
                ));
            }
            return Ok(self.stack_object(size, align as u32));
        }
        let (pointer, stack_align) = (self.cx.desc.pointer(), i64::from(self.cx.desc.stack_align));
        let count = self.scalar(count)?;
        let (count, size) = (self.b.zext(count, pointer), self.b.bits(pointer, size));
        let slack = (align as i64 - stack_align).max(0);
        let bytes = self.multiply(count, size);
        let bytes = self.b.add_imm(bytes, slack + stack_align - 1);
        let bytes = self.b.and_imm(bytes, -stack_align);
        self.b.func.tables.needs.dynamic = true;
        let start = match self.b.func.tables.needs.probes {
            true => self.allocate_by_pages(bytes),
            false => self.b.push_one(Op::Allocate, &[bytes], pointer),
        };
        Ok(if slack > 0 { self.round_up(start, align as i64) } else { start })
    }

    /// The address of a new object in the frame.
    pub(super) fn stack_object(&mut self, size: u64, align: u32) -> Value {
        let desc = self.cx.desc;
        // A frame that is both realigned and dynamic would take two registers.
        let forced = self.b.func.tables.needs.forced_align.is_some();
        let given = if forced && self.is_dynamic { desc.pointer().bytes() } else { desc.stack_align };
        let by_hand = align > given && (!desc.realigns_stack || self.is_dynamic);
        let (slack, slot_align) = if by_hand { (align - given, given) } else { (0, align) };
        // Even an empty object has an address of its own.
        let slot = self.b.slot(SlotKind::Local, size.max(1) + u64::from(slack), slot_align);
        let start = self.b.slot_address(slot, 0);
        if by_hand { self.round_up(start, align.into()) } else { start }
    }

    /// Takes `bytes` from the stack a page at a time, and touches each.
    fn allocate_by_pages(&mut self, bytes: Value) -> Value {
        let pointer = self.cx.desc.pointer();
        let (page, touch) = (self.b.int(pointer, PAGE), Access { bytes: 1, volatile: true, ..Access::default() });
        let step = |b: &mut Builder, state: &[Value]| {
            let goes_on = b.icmp(Cond::Ugt, state[0], page);
            let size = b.select(goes_on, page, state[0]);
            let start = b.push_one(Op::Allocate, &[size], pointer);
            b.load_as(Ty::I8, start, touch);
            (smallvec![b.sub(state[0], size), start], goes_on)
        };
        self.b.repeat(&[bytes, bytes], step)[1]
    }

    fn round_up(&mut self, address: Value, align: i64) -> Value {
        let beyond = self.b.add_imm(address, align - 1);
        self.b.and_imm(beyond, -align)
    }

    /// How the IR accesses a value of type `ty` at `address`.
    pub(super) fn access(&self, ty: ir::Type, address: ir::Value, access: ir::Access) -> Lowered<Access> {
        let atomic = access.ordering.is_some();
        Ok(Access {
            bytes: self.cx.layouts.store_size(ty) as u32,
            align_log2: access.align.unwrap_or(self.cx.layouts.align(ty)).log2() as u8,
            volatile: access.volatile || atomic,
            atomic,
            space: self.space_of(address)?,
            ..Access::default()
        })
    }

    /// The address space that a pointer points into, or 0 if that is ordinary memory here.
    pub(super) fn space_of(&self, address: ir::Value) -> Lowered<u8> {
        match self.module.types.address_space(self.module.types.scalar(self.type_of(address))).unwrap_or(0) {
            space @ 256..=258 => Err(format!("address space {space}, a segment, is not supported")),
            space if space as usize > self.cx.desc.space_sections.len() => Ok(0),
            space => Ok(space as u8),
        }
    }

    pub(super) fn writable(&self, access: Access) -> Lowered<Access> {
        match access.space {
            0 => Ok(access),
            space => Err(format!("address space {space} is program memory, which cannot be stored to")),
        }
    }

    fn copies_as_vector(&self, ty: ir::Type, access: Access) -> bool {
        access.bytes == 16 && self.cx.desc.copies_by_vector && !access.volatile && !self.module.types.is_aggregate(ty)
    }

    pub(super) fn load_inst(&mut self, inst: ir::Inst, address: ir::Value, how: ir::Access) -> Lowered<Values> {
        let ty = self.body[inst].ty;
        let (access, address) = (self.access(ty, address, how)?, self.pointer(address)?);
        if access.atomic {
            let loaded = self.atomic_load(address, access);
            return Ok(self.parts_of_image(loaded, self.cx.leaf(ty), None));
        }
        if self.copies_as_vector(ty, access) {
            // Whichever of the two loads turns out unused is dropped.
            self.copies.insert(inst.into(), self.b.load_as(Ty::V128, address, access));
        }
        Ok(self.load(ty, address, access))
    }

    pub(super) fn store_inst(&mut self, value: ir::Value, address: ir::Value, how: ir::Access) -> Lowered<()> {
        let ty = self.type_of(value);
        let (access, address) = (self.writable(self.access(ty, address, how)?)?, self.pointer(address)?);
        let parts = self.parts(value)?;
        if access.atomic {
            let image = self.image(&parts, None);
            self.atomic_store(address, image, access, how.ordering == Some(ir::Ordering::SeqCst));
        } else if let Some(&vector) = self.copies.get(&value).filter(|_| !access.volatile) {
            self.b.store_as(address, vector, access);
        } else if self.copies_as_vector(ty, access) && value.as_const().is_some() && self.cx.layouts.bits(ty) == 128 {
            let image = self.image(&parts, None);
            let vector = self.b.bitcast(image, Ty::V128);
            self.b.store_as(address, vector, access);
        } else {
            self.store(ty, address, &parts, access);
        }
        Ok(())
    }

    pub(super) fn load(&mut self, ty: ir::Type, address: Value, access: Access) -> Values {
        let mut parts = Values::new();
        self.cx.for_each_leaf(ty, 0, &mut |leaf, offset| {
            self.load_leaf(leaf, address, access.part(offset, 0), &mut parts)
        });
        parts
    }

    pub(super) fn store(&mut self, ty: ir::Type, address: Value, mut parts: &[Value], access: Access) {
        self.cx.for_each_leaf(ty, 0, &mut |leaf, offset| {
            self.store_leaf(leaf, address, take_leaf(&mut parts, leaf), access.part(offset, 0));
        });
    }

    pub(super) fn load_leaf(&mut self, leaf: Leaf, address: Value, access: Access, parts: &mut Values) {
        if is_packed(leaf) {
            let ty = Ty::Int(leaf.bits());
            let image = self.b.load_as(ty, address, access.part(0, ty.bytes()));
            return parts.extend(self.parts_of_image(image, leaf, None));
        }
        let ty = self.scalar_type(leaf.scalar);
        for lane in 0..leaf.lanes.unwrap_or(1) {
            parts.push(self.b.load_as(ty, address, access.part((lane * ty.bytes()).into(), ty.bytes())));
        }
    }

    pub(super) fn store_leaf(&mut self, leaf: Leaf, address: Value, parts: &[Value], access: Access) {
        let packed = is_packed(leaf).then(|| [self.image(parts, None)]);
        for (lane, &part) in (0..).zip(packed.as_ref().map_or(parts, |image| image)) {
            let bytes = self.b.ty(part).bytes();
            self.b.store_as(address, part, access.part(lane * u64::from(bytes), bytes));
        }
    }

    pub(super) fn va_arg(&mut self, list: ir::Value, ty: ir::Type) -> Lowered<Values> {
        let (list, mut parts) = (self.pointer(list)?, Values::new());
        self.cx.for_each_leaf(ty, 0, &mut |leaf, _| {
            let address = self.cx.target.va_arg(&mut self.b, list, leaf);
            self.load_leaf(leaf, address, Access::default(), &mut parts);
        });
        Ok(parts)
    }
}

pub(super) fn is_dynamic(module: &ir::Module, body: &ir::Body) -> bool {
    body.insts.iter().any(|(inst, data)| match data.op {
        ir::Op::Alloca { count, .. } => inst >= body.blocks[ir::Block::ENTRY].end || module.as_int(count).is_none(),
        ir::Op::Call(call) => module.as_intrinsic(call.callee) == Some(ir::Intrinsic::StackRestore),
        _ => false,
    })
}

/// Whether a vector's lanes do not start on bytes.
fn is_packed(leaf: Leaf) -> bool {
    leaf.lanes.is_some() && !leaf.scalar.bits().is_multiple_of(8)
}

/// Takes the parts of one leaf off the front of `parts`.
pub(super) fn take_leaf<'p>(parts: &mut &'p [Value], leaf: Leaf) -> &'p [Value] {
    parts.split_off(..leaf.lanes.unwrap_or(1) as usize).expect("a value has the parts of its type")
}
