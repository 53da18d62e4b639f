//! The bytes of constants, and the addresses among them.

use spillc_ir::{self as ir, BinaryOp, CastOp, ConstKind, Op, TypeData};

use super::globals::Globals;
use super::image::{Item, SectionId};
use crate::target::DataField;

/// `base - minus + offset`.
#[derive(Clone, Copy, Default)]
pub(super) struct Address {
    pub base: Option<ir::Global>,
    pub minus: Option<ir::Global>,
    pub offset: i128,
}

/// How far into a variable its value has been written.
pub(super) struct Cursor {
    pub section: SectionId,
    pub owner: ir::Global,
    pub offset: u64,
}

const UNSUPPORTED: &str = "an initial value that no relocation can express is not supported";

impl Globals<'_> {
    pub(super) fn is_blank(&self, constant: ir::Const) -> bool {
        match &self.cx.module[constant].kind {
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison | ConstKind::Int(0) | ConstKind::Float(0) => true,
            ConstKind::Aggregate(members) => members.iter().all(|&member| self.is_blank(member)),
            ConstKind::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
            _ => false,
        }
    }

    pub(super) fn holds_address(&self, constant: ir::Const) -> bool {
        match &self.cx.module[constant].kind {
            ConstKind::Aggregate(members) => members.iter().any(|&member| self.holds_address(member)),
            kind => matches!(kind, ConstKind::Global(_) | ConstKind::Gep { .. } | ConstKind::Expr(_)),
        }
    }

    /// Evaluates a scalar constant. A number comes out extended with its sign.
    pub(super) fn address(&self, constant: ir::Const) -> Result<Address, String> {
        let (module, layouts) = (self.cx.module, &self.cx.layouts);
        let number = |offset| Address { offset, ..Address::default() };
        let operand = |value: ir::Value| self.address(value.as_const().ok_or(UNSUPPORTED)?);
        let unused = |ty| 128u64.saturating_sub(layouts.bits(ty).max(1)) as u32;
        let mut address = match module[constant].kind {
            ConstKind::Int(bits) | ConstKind::Float(bits) => number(bits as i128),
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => number(0),
            ConstKind::Global(global) => Address { base: Some(global), ..number(0) },
            ConstKind::BlockAddress { function, block } => number(self.cx.block_numbers[&(function, block)].into()),
            ConstKind::Gep { source, base, ref indices, .. } => {
                let (mut address, mut current) = (self.address(base)?, None);
                for &index in indices {
                    let Address { base: None, minus: None, offset: index } = self.address(index)? else {
                        return Err(UNSUPPORTED.into());
                    };
                    let member =
                        current.map_or(Some(source), |ty| module.types.member(ty, index as u64)).ok_or(UNSUPPORTED)?;
                    address.offset = address.offset.wrapping_add(
                        match current.filter(|&ty| matches!(module[ty], TypeData::Struct { .. })) {
                            Some(ty) => layouts.field_offset(ty, index as u32).into(),
                            None => index.wrapping_mul(layouts.size(member).into()),
                        },
                    );
                    current = Some(member);
                }
                address
            }
            ConstKind::Expr(Op::Cast { op, value }) => match (op, operand(value)?) {
                (CastOp::ZExt | CastOp::IntToPtr | CastOp::PtrToInt, Address { base: None, minus: None, offset }) => {
                    number(offset & (u128::MAX >> value.as_const().map_or(0, |inner| unused(module[inner].ty))) as i128)
                }
                (
                    CastOp::FpExt | CastOp::FpTrunc | CastOp::FpToSi | CastOp::FpToUi | CastOp::SiToFp | CastOp::UiToFp,
                    _,
                ) => return Err(UNSUPPORTED.into()),
                (_, address) => address,
            },
            ConstKind::Expr(Op::Binary { op, lhs, rhs }) => {
                let (a, b) = (operand(lhs)?, operand(rhs)?);
                let plain = |address: Address| address.base.or(address.minus).is_none();
                match op {
                    BinaryOp::Add if plain(a) || plain(b) => {
                        Address { offset: a.offset.wrapping_add(b.offset), ..if plain(a) { b } else { a } }
                    }
                    BinaryOp::Sub if b.minus.is_none() && (a.minus.is_none() || plain(b)) => {
                        let cancels = a.base == b.base;
                        Address {
                            base: a.base.filter(|_| !cancels),
                            minus: a.minus.or(b.base.filter(|_| !cancels)),
                            offset: a.offset.wrapping_sub(b.offset),
                        }
                    }
                    BinaryOp::Mul if plain(a) && plain(b) => number(a.offset.wrapping_mul(b.offset)),
                    BinaryOp::And if plain(a) && plain(b) => number(a.offset & b.offset),
                    BinaryOp::Or if plain(a) && plain(b) => number(a.offset | b.offset),
                    BinaryOp::Xor if plain(a) && plain(b) => number(a.offset ^ b.offset),
                    _ => return Err(UNSUPPORTED.into()),
                }
            }
            _ => return Err(UNSUPPORTED.into()),
        };
        let unused = unused(module[constant].ty);
        address.offset = address.offset << unused >> unused;
        Ok(address)
    }

    fn pad_to(&mut self, cursor: &mut Cursor, offset: u64) {
        self.image.push(cursor.section, Item::Zeros(offset - cursor.offset));
        cursor.offset = offset;
    }

    /// Writes `bytes`, which come lowest first, as one number.
    fn put_number(&mut self, cursor: &mut Cursor, bytes: &mut [u8]) {
        if self.image.big_endian {
            bytes.reverse();
        }
        self.image.bytes(cursor.section, bytes);
        cursor.offset += bytes.len() as u64;
    }

    pub(super) fn constant(&mut self, cursor: &mut Cursor, constant: ir::Const) -> Result<(), String> {
        let (module, layouts, start) = (self.cx.module, &self.cx.layouts, cursor.offset);
        let ty = module[constant].ty;
        self.unpadded(cursor, constant)?;
        self.pad_to(cursor, start + layouts.size(ty));
        Ok(())
    }

    fn unpadded(&mut self, cursor: &mut Cursor, constant: ir::Const) -> Result<(), String> {
        let (module, layouts, start) = (self.cx.module, &self.cx.layouts, cursor.offset);
        let ty = module[constant].ty;
        let size = layouts.store_size(ty) as usize;
        match (&module[constant].kind, &module[ty]) {
            (ConstKind::Zero | ConstKind::Undef | ConstKind::Poison, _) => self.pad_to(cursor, start + size as u64),
            (ConstKind::Int(bits) | ConstKind::Float(bits), _) => {
                self.put_number(cursor, &mut bits.to_le_bytes()[..size])
            }
            (ConstKind::WideInt(words), _) => self.put_number(
                cursor,
                &mut words.iter().flat_map(|word| word.to_le_bytes()).take(size).collect::<Vec<_>>(),
            ),
            (ConstKind::Bytes(bytes), _) => {
                self.image.bytes(cursor.section, bytes);
                cursor.offset += bytes.len() as u64;
            }
            (ConstKind::Aggregate(lanes), &TypeData::Vector { element, .. })
                if !layouts.bits(element).is_multiple_of(8) =>
            {
                let (bits, mut bytes) = (layouts.bits(element) as usize, vec![0; size]);
                for (lane, &member) in lanes.iter().enumerate() {
                    let (value, place) = (
                        self.address(member)?.offset,
                        if self.image.big_endian { lanes.len() - 1 - lane } else { lane },
                    );
                    (0..bits).for_each(|bit| {
                        bytes[(place * bits + bit) / 8] |=
                            ((value >> bit.min(127) & 1) as u8) << ((place * bits + bit) % 8)
                    });
                }
                self.put_number(cursor, &mut bytes);
            }
            (ConstKind::Aggregate(lanes), TypeData::Vector { .. }) => {
                lanes.iter().try_for_each(|&lane| self.unpadded(cursor, lane))?
            }
            (ConstKind::Aggregate(members), data) => {
                for (index, &member) in (0..).zip(members) {
                    if matches!(data, TypeData::Struct { .. }) {
                        self.pad_to(cursor, start + layouts.field_offset(ty, index));
                    }
                    self.constant(cursor, member)?;
                }
            }
            (_, TypeData::Int(..=128) | TypeData::Ptr(_) | TypeData::Float(_)) => {
                self.scalar(cursor, self.address(constant)?, layouts.bits(ty) as u32)?
            }
            _ => return Err(UNSUPPORTED.into()),
        }
        Ok(())
    }

    fn scalar(&mut self, cursor: &mut Cursor, address: Address, bits: u32) -> Result<(), String> {
        let (size, start) = (bits.div_ceil(8), cursor.offset);
        let (base, field, addend) = match address {
            Address { base: None, minus: None, offset } => {
                self.put_number(
                    cursor,
                    &mut (offset as u128 & u128::MAX >> (128 - bits)).to_le_bytes()[..size as usize],
                );
                return Ok(());
            }
            Address { base: Some(base), minus: None, offset } if self.cx.symbols[base].is_code() => {
                (base, DataField::CodeAddress, offset)
            }
            Address { base: Some(base), minus: None, offset } => (base, DataField::Address, offset),
            Address { base: Some(base), minus: Some(minus), offset } if minus == cursor.owner => {
                (base, DataField::Relative, offset + i128::from(start))
            }
            _ => return Err(UNSUPPORTED.into()),
        };
        // An integer that is wider than a pointer has zeros above it.
        let bytes = if field == DataField::Relative { size } else { size.min(self.cx.desc.pointer().bytes()) };
        self.cx.target.data_relocation(field, bytes).ok_or(UNSUPPORTED)?;
        self.pad_to(cursor, start + if self.image.big_endian { u64::from(size - bytes) } else { 0 });
        let name = self.global_name(base);
        self.image.field(cursor.section, field, bytes, name, addend as i64);
        cursor.offset += u64::from(bytes);
        self.pad_to(cursor, start + u64::from(size));
        Ok(())
    }
}
