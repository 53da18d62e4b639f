//! The parts of values: how types fall apart, and what operands and constants become.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::smallvec;
use spillc_ir::{self as ir, ConstKind, FloatKind, TypeData, ValueKind};

use super::{Lower, Lowered, MAX_BITS, MAX_PARTS};
use crate::context::Context;
use crate::lir::{Constant, Op, Symbol, Ty, Value, Values};
use crate::target::{Leaf, Scalar};

impl Context<'_> {
    /// `ty` is a scalar or a vector.
    pub(super) fn leaf(&self, ty: ir::Type) -> Leaf {
        let element = self.module.types.scalar(ty);
        let scalar = self.module.types.float_kind(element).map(Scalar::Float);
        Leaf {
            scalar: scalar.unwrap_or(Scalar::Int(self.layouts.bits(element) as u32)),
            lanes: self.module.types.lanes(ty),
        }
    }

    /// Visits the leaves of `ty`, each with its place in memory.
    pub(super) fn for_each_leaf(&self, ty: ir::Type, offset: u64, visit: &mut impl FnMut(Leaf, u64)) {
        match &self.module[ty] {
            _ if self.part_counts[ty] == 0 => {}
            TypeData::Struct { fields, .. } => {
                for (index, &field) in (0..).zip(fields) {
                    self.for_each_leaf(field, offset + self.layouts.field_offset(ty, index), visit);
                }
            }
            &TypeData::Array { element, len } => {
                (0..len)
                    .for_each(|index| self.for_each_leaf(element, offset + index * self.layouts.size(element), visit));
            }
            _ => visit(self.leaf(ty), offset),
        }
    }

    pub(super) fn check_size(&self, ty: ir::Type) -> Lowered<()> {
        let mut widest = 0;
        match self.part_counts[ty] {
            _ if self.layouts.bits(ty) <= MAX_BITS && self.part_counts[ty] <= MAX_PARTS => {}
            0..=MAX_PARTS => self.for_each_leaf(ty, 0, &mut |leaf, _| widest = widest.max(leaf.scalar.bits().into())),
            _ => return Err(format!("a value of more than {MAX_PARTS} scalars is not supported; keep it in memory")),
        }
        if widest > MAX_BITS { Err(format!("integers of more than {MAX_BITS} bits are not supported")) } else { Ok(()) }
    }
}

impl Lower<'_> {
    pub(super) fn check_size(&self, ty: ir::Type) -> Lowered<()> {
        self.cx.check_size(ty)
    }

    pub(super) fn type_of(&self, value: ir::Value) -> ir::Type {
        self.module.type_of(self.function, value)
    }

    pub(super) fn float_type(&self, kind: FloatKind) -> Ty {
        match kind {
            _ if !self.cx.desc.floats.contains(&kind) => Ty::Int(kind.bits()),
            FloatKind::Float => Ty::F32,
            FloatKind::Double => Ty::F64,
            _ => Ty::F80,
        }
    }

    pub(super) fn scalar_type(&self, scalar: Scalar) -> Ty {
        match scalar {
            Scalar::Int(bits) => Ty::Int(bits),
            Scalar::Float(kind) => self.float_type(kind),
        }
    }

    /// The type of each part of a scalar or a vector.
    pub(super) fn part_type(&self, ty: ir::Type) -> Ty {
        self.scalar_type(self.cx.leaf(ty).scalar)
    }

    pub(super) fn part_types(&self, ty: ir::Type) -> smallvec::SmallVec<[Ty; 4]> {
        let mut types = smallvec![];
        self.cx.for_each_leaf(ty, 0, &mut |leaf, _| {
            types.extend(std::iter::repeat_n(self.scalar_type(leaf.scalar), leaf.lanes.unwrap_or(1) as usize));
        });
        types
    }

    /// Where among the parts of an aggregate those of the member at `path` start.
    pub(super) fn part_index(&self, mut ty: ir::Type, path: &[u32]) -> usize {
        let mut index = 0;
        for &step in path {
            let member = self.module.types.member(ty, step.into()).expect("the verifier checked the path");
            index += match &self.module[ty] {
                TypeData::Struct { fields, .. } => {
                    fields[..step as usize].iter().map(|&ty| self.cx.part_counts[ty]).sum()
                }
                _ => step * self.cx.part_counts[member],
            };
            ty = member;
        }
        index as usize
    }

    pub(super) fn define(&mut self, inst: ir::Inst, parts: &[Value]) {
        debug_assert_eq!(parts.len(), self.cx.part_counts[self.body[inst].ty] as usize);
        self.define_nth(inst.index(), parts);
    }

    pub(super) fn define_nth(&mut self, index: usize, parts: &[Value]) {
        self.starts[index] = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
    }

    pub(super) fn some_parts(&mut self, value: ir::Value, range: Range<usize>) -> Lowered<Values> {
        let start = match value.kind() {
            ValueKind::Inst(inst) => self.starts[inst.index()],
            ValueKind::Arg(index) => self.starts[self.body.insts.len() + index as usize],
            ValueKind::Const(constant) => {
                self.check_size(self.module[constant].ty)?;
                let mut parts = Values::new();
                self.constant(constant, &mut parts)?;
                return Ok(if range.len() == parts.len() { parts } else { parts[range].into() });
            }
        };
        Ok(Values::from_slice(&self.parts[start as usize..][range]))
    }

    #[inline]
    pub(super) fn parts(&mut self, value: ir::Value) -> Lowered<Values> {
        self.some_parts(value, 0..self.cx.part_counts[self.type_of(value)] as usize)
    }

    #[inline]
    pub(super) fn scalar(&mut self, value: ir::Value) -> Lowered<Value> {
        match value.kind() {
            ValueKind::Inst(inst) => Ok(self.parts[self.starts[inst.index()] as usize]),
            _ => Ok(self.parts(value)?[0]),
        }
    }

    /// An operand that is an address, in the width that addresses have here.
    pub(super) fn pointer(&mut self, value: ir::Value) -> Lowered<Value> {
        let value = self.scalar(value)?;
        Ok(self.b.zext(value, self.cx.desc.pointer()))
    }

    pub(super) fn map(&mut self, value: ir::Value, mut each: impl FnMut(&mut Self, Value) -> Value) -> Lowered<Values> {
        let mut parts = self.parts(value)?;
        parts.iter_mut().for_each(|part| *part = each(self, *part));
        Ok(parts)
    }

    pub(super) fn zip(
        &mut self,
        a: ir::Value,
        b: ir::Value,
        mut each: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Lowered<Values> {
        let (mut parts, others) = (self.parts(a)?, self.parts(b)?);
        parts.iter_mut().zip(others).for_each(|(part, other)| *part = each(self, *part, other));
        Ok(parts)
    }

    fn constant(&mut self, constant: ir::Const, parts: &mut Values) -> Lowered<()> {
        let ir::ConstData { ty, kind } = &self.module[constant];
        match *kind {
            ConstKind::Int(bits) | ConstKind::Float(bits) => parts.push(self.wide_bits(self.part_type(*ty), bits)),
            ConstKind::WideInt(ref words) => parts.push(self.words(self.part_type(*ty), words)),
            ConstKind::Zero => parts.extend(self.part_types(*ty).into_iter().map(|ty| self.wide_bits(ty, 0))),
            ConstKind::Undef | ConstKind::Poison => {
                parts.extend(self.part_types(*ty).into_iter().map(|ty| self.b.undef(ty)))
            }
            ConstKind::Aggregate(ref members) => members.iter().try_for_each(|&member| self.constant(member, parts))?,
            ConstKind::Bytes(ref bytes) => parts.extend(bytes.iter().map(|&byte| self.b.bits(Ty::I8, byte.into()))),
            ConstKind::Global(global) => {
                let address = self.address_of(self.cx.symbols[global]);
                parts.push(self.b.zext(address, self.part_type(*ty)));
            }
            ConstKind::BlockAddress { function, block } => {
                parts.push(self.b.bits(self.part_type(*ty), self.cx.block_numbers[&(function, block)]));
            }
            ConstKind::Gep { source, base, ref indices, .. } => {
                let indices: Vec<ir::Value> = indices.iter().map(|&index| index.into()).collect();
                parts.extend(self.gep(*ty, source, base.into(), &indices)?);
            }
            ConstKind::Expr(op) => parts.extend(self.expression(op, *ty, ir::Flags::empty())?),
            ConstKind::InlineAsm(_) => return Err("inline assembly has no address".into()),
            ConstKind::Metadata(_) => {}
        }
        Ok(())
    }

    pub(super) fn address_of(&mut self, symbol: Symbol) -> Value {
        let pointer = self.cx.desc.pointer();
        if self.cx.target.is_constant_address(symbol) {
            return self.b.constant(pointer, Constant::Symbol { symbol, offset: 0, limb: None });
        }
        self.b.pure(Op::AddressOf(symbol), &[], pointer)
    }

    /// A constant of any type with up to 128 bits.
    pub(super) fn wide_bits(&mut self, ty: Ty, bits: u128) -> Value {
        if ty.bits() <= 64 {
            return self.b.bits(ty, bits as u64);
        }
        let int = self.words(Ty::Int(ty.bits()), &[bits as u64, (bits >> 64) as u64]);
        self.b.bitcast(int, ty)
    }

    /// The integer with these words, lowest first.
    pub(super) fn words(&mut self, ty: Ty, words: &[u64]) -> Value {
        let words: Values = words.iter().map(|&word| self.b.bits(Ty::I64, word)).collect();
        if words[1..].iter().all(|&word| self.b.func.is_zero(word)) {
            return self.b.zext(words[0], ty);
        }
        let joined = self.concat(&words);
        self.b.zext(joined, ty)
    }

    /// Joins integers, the first lowest. Halving keeps the work on a long run near linear.
    pub(super) fn concat(&mut self, parts: &[Value]) -> Value {
        if let [only] = *parts {
            return only;
        }
        let (low, high) = parts.split_at(parts.len() / 2);
        let (low, high) = (self.concat(low), self.concat(high));
        let shift = self.b.ty(low).bits();
        let ty = Ty::Int(shift + self.b.ty(high).bits());
        let (low, high) = (self.b.zext(low, ty), self.b.resize(high, ty));
        let high = self.b.shl_imm(high, shift.into());
        self.b.or(high, low)
    }

    /// `bits` bits of `value`, from bit `start`.
    pub(super) fn extract(&mut self, value: Value, start: u32, bits: u32) -> Value {
        let shifted = self.b.lshr_imm(value, start.into());
        self.b.resize(shifted, Ty::Int(bits))
    }

    pub(super) fn as_int(&mut self, value: Value) -> Value {
        self.b.bitcast(value, Ty::Int(self.b.ty(value).bits()))
    }

    /// The integer that the parts of a leaf would be cast to, with the lanes perhaps widened first.
    pub(super) fn image(&mut self, parts: &[Value], lane_bits: Option<u32>) -> Value {
        let mut lanes: Values = parts.iter().map(|&part| self.as_int(part)).collect();
        if let Some(bits) = lane_bits {
            lanes.iter_mut().for_each(|lane| *lane = self.b.resize(*lane, Ty::Int(bits)));
        }
        if self.cx.desc.arch.is_big_endian() {
            lanes.reverse();
        }
        self.concat(&lanes)
    }

    /// Undoes [`Lower::image`].
    pub(super) fn parts_of_image(&mut self, image: Value, leaf: Leaf, lane_bits: Option<u32>) -> Values {
        let (lanes, bits, ty) = (leaf.lanes.unwrap_or(1), leaf.scalar.bits(), self.scalar_type(leaf.scalar));
        // Halving keeps the work on a long vector near linear.
        if lanes > 8 {
            let (width, low) = (lane_bits.unwrap_or(bits), lanes / 2);
            let [low, high] = [(0, low), (low, lanes - low)].map(|(first, count)| {
                let half = self.extract(image, first * width, count * width);
                self.parts_of_image(half, Leaf { lanes: Some(count), ..leaf }, lane_bits)
            });
            return if self.cx.desc.arch.is_big_endian() { [high, low] } else { [low, high] }
                .into_iter()
                .flatten()
                .collect();
        }
        let part = |lane| {
            let place = if self.cx.desc.arch.is_big_endian() { lanes - 1 - lane } else { lane };
            let int = self.extract(image, place * lane_bits.unwrap_or(bits), bits);
            self.b.bitcast(int, ty)
        };
        (0..lanes).map(part).collect()
    }
}
