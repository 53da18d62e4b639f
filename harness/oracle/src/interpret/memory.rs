//! Objects, whose bytes remember whether they are defined and which address they are part of.

use std::num::NonZeroU32;

use spillc_ir::{Global, Type, TypeData};

use super::value::{Scalar, Val};
use super::{Machine, Stop, undefined, unsupported};
use crate::{Region, mask};

const PAGE: usize = 128;
const MAX_OBJECT_BYTES: u64 = 1 << 28;
/// The most bytes that one run may write to, and the most objects that it may make.
const MAX_BYTES: usize = 1 << 25;
const MAX_OBJECTS: usize = 1 << 21;
/// In a larger object, only the pages that were written are reported.
const REPORTED_WHOLE: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ObjectId(NonZeroU32);

#[derive(Clone, Copy, Default)]
pub(super) struct Byte {
    bits: u8,
    unknown: u8,
    poison: bool,
    /// Which byte of an address in `object` this is, counting from the lowest.
    index: u8,
    object: Option<ObjectId>,
}

impl Byte {
    pub const UNDEF: Byte = Byte { unknown: 0xff, ..Byte::new(0) };

    pub const fn new(bits: u8) -> Byte {
        Byte { bits, unknown: 0, poison: false, index: 0, object: None }
    }

    pub fn of(scalar: Scalar, index: u32) -> Byte {
        let (bits, unknown) = ((scalar.bits >> (8 * index)) as u8, (scalar.unknown >> (8 * index)) as u8);
        Byte { bits, unknown, poison: scalar.poison, index: index as u8, object: scalar.object }
    }

    pub fn known(self) -> Option<u8> {
        (self.unknown == 0 && self.object.is_none()).then_some(self.bits)
    }
}

#[derive(Default)]
pub(super) struct Object {
    pub name: Option<String>,
    pub global: Option<Global>,
    pub size: u64,
    pub align: u64,
    pub constant: bool,
    pub freed: bool,
    /// Since it got its initial contents.
    pub written: bool,
    /// Whether its final contents are part of the behaviour.
    pub visible: bool,
    /// What the pages that were never written hold.
    fill: Byte,
    pages: Vec<Option<Box<[Byte; PAGE]>>>,
}

impl Object {
    fn get(&self, at: usize) -> Byte {
        self.pages.get(at / PAGE).and_then(Option::as_ref).map_or(self.fill, |page| page[at % PAGE])
    }

    /// The runs of defined bytes.
    pub fn regions(&self) -> Vec<Region> {
        let mut regions: Vec<Region> = Vec::new();
        let is_reported =
            |page: &usize| self.size <= REPORTED_WHOLE || self.pages.get(*page).is_some_and(Option::is_some);
        let pages = (0..(self.size as usize).div_ceil(PAGE)).filter(is_reported);
        for at in pages.flat_map(|page| page * PAGE..((page + 1) * PAGE).min(self.size as usize)) {
            let Some(byte) = self.get(at).known() else { continue };
            match regions.last_mut().filter(|last| last.offset as usize + last.bytes.len() == at) {
                Some(last) => last.bytes.push(byte),
                None => {
                    let name = self.name.clone().unwrap_or_default();
                    regions.push(Region { name, offset: at as u64, bytes: vec![byte], ..Region::default() });
                }
            }
        }
        regions
    }
}

#[derive(Default)]
pub(super) struct Memory {
    pub objects: Vec<Object>,
    bytes: usize,
}

impl std::ops::Index<ObjectId> for Memory {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.0.get() as usize - 1]
    }
}

impl std::ops::IndexMut<ObjectId> for Memory {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0.get() as usize - 1]
    }
}

impl Memory {
    pub fn allocate(&mut self, size: u128, align: u64, fill: Byte) -> Result<ObjectId, Stop> {
        if size > MAX_OBJECT_BYTES.into() || self.objects.len() >= MAX_OBJECTS {
            return Err(Stop::Limit);
        }
        let id = ObjectId(NonZeroU32::MIN.saturating_add(self.objects.len() as u32));
        self.objects.push(Object { size: size as u64, align, fill, ..Object::default() });
        Ok(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (1..=self.objects.len() as u32).filter_map(NonZeroU32::new).map(ObjectId)
    }

    /// Makes every byte undefined.
    pub fn forget(&mut self, id: ObjectId) {
        self.bytes -= PAGE * std::mem::take(&mut self[id].pages).iter().flatten().count();
    }

    pub fn free(&mut self, id: ObjectId) {
        self.forget(id);
        self[id].freed = true;
    }

    /// The place of `size` bytes that may be accessed.
    pub fn locate(&self, pointer: Scalar, size: u128, align: u64) -> Result<(ObjectId, usize), Stop> {
        let Some(id) = pointer.object else {
            return Err(match pointer.require("an access through")? {
                0 => undefined("an access through null"),
                _ => unsupported("an access to a fixed address"),
            });
        };
        let object = &self[id];
        match () {
            () if object.freed => Err(undefined("an access to an object whose life is over")),
            () if object.global.is_some() && object.size == 0 => Err(unsupported("a variable that is only declared")),
            () if pointer.bits.saturating_add(size) > object.size.into() => Err(undefined("an access out of bounds")),
            () if align > object.align || pointer.bits as u64 & (align - 1) != 0 => {
                Err(undefined("a misaligned access"))
            }
            () => Ok((id, pointer.bits as usize)),
        }
    }

    pub fn read(&self, pointer: Scalar, size: u128, align: u64) -> Result<Vec<Byte>, Stop> {
        let (id, start) = self.locate(pointer, size, align)?;
        if size > MAX_BYTES as u128 {
            return Err(Stop::Limit);
        }
        Ok((start..start + size as usize).map(|at| self[id].get(at)).collect())
    }

    pub fn write(
        &mut self,
        pointer: Scalar,
        align: u64,
        bytes: impl ExactSizeIterator<Item = Byte>,
    ) -> Result<(), Stop> {
        let (id, start) = self.locate(pointer, bytes.len() as u128, align)?;
        if self.bytes + bytes.len() > MAX_BYTES {
            return Err(Stop::Limit);
        }
        let (object, mut added) = (&mut self[id], 0);
        if object.constant {
            return Err(undefined("a store to a constant"));
        }
        object.written = true;
        object.pages.resize(object.pages.len().max((start + bytes.len()).div_ceil(PAGE)), None);
        for (byte, at) in bytes.zip(start..) {
            object.pages[at / PAGE].get_or_insert_with(|| {
                added += PAGE;
                Box::new([object.fill; PAGE])
            })[at % PAGE] = byte;
        }
        self.bytes += added;
        Ok(())
    }
}

impl Machine<'_> {
    pub(super) fn load(&self, ty: Type, pointer: Scalar, align: u64) -> Result<Val, Stop> {
        self.decode(ty, &self.memory.read(pointer, self.layouts.store_size(ty).into(), align)?)
    }

    pub(super) fn store(&mut self, ty: Type, value: &Val, pointer: Scalar, align: u64) -> Result<(), Stop> {
        let mut bytes = vec![Byte::UNDEF; self.layouts.store_size(ty) as usize];
        self.encode(ty, value, &mut bytes)?;
        self.memory.write(pointer, align, bytes.into_iter())
    }

    /// The type and offset of each member. The lanes of a vector must be whole bytes.
    pub(super) fn members(&self, ty: Type) -> Result<Vec<(Type, usize)>, Stop> {
        let spaced = |element, len: u64, stride: u64| match len {
            0..=1_000_000 => Ok((0..len).map(|index| (element, (index * stride) as usize)).collect()),
            _ => Err(Stop::Limit),
        };
        match self.module[ty] {
            TypeData::Struct { ref fields, .. } => Ok(fields
                .iter()
                .zip(0..)
                .map(|(&field, n)| (field, self.layouts.field_offset(ty, n) as usize))
                .collect()),
            TypeData::Array { element, len } => spaced(element, len, self.layouts.size(element)),
            TypeData::Vector { element, len } if self.layouts.bits(element).is_multiple_of(8) => {
                spaced(element, len.into(), self.layouts.store_size(element))
            }
            _ => Err(unsupported(format!("`{}` in memory", self.module.show(ty)))),
        }
    }

    /// The position in memory of the byte `index` of a scalar of `size` bytes.
    fn position(&self, index: u32, size: u32) -> usize {
        (if self.layouts.data_layout.big_endian { size - 1 - index } else { index }) as usize
    }

    pub(super) fn encode(&self, ty: Type, value: &Val, bytes: &mut [Byte]) -> Result<(), Stop> {
        let Val::Scalar(mut scalar) = *value else {
            let mut members = self.members(ty)?.into_iter().zip(value.members());
            return members.try_for_each(|((ty, at), member)| self.encode(ty, member, &mut bytes[at..]));
        };
        let width = self.width(ty)?;
        scalar.unknown |= !mask(width);
        let size = width.div_ceil(8);
        (0..size).for_each(|index| bytes[self.position(index, size)] = Byte::of(scalar, index));
        Ok(())
    }

    pub(super) fn decode(&self, ty: Type, bytes: &[Byte]) -> Result<Val, Stop> {
        if self.module.types.member_count(ty).is_some() {
            return self.members(ty)?.into_iter().map(|(ty, at)| self.decode(ty, &bytes[at..])).collect();
        }
        let width = self.width(ty)?;
        let size = width.div_ceil(8);
        let each = || (0..size).map(|index| (index, bytes[self.position(index, size)]));
        let is_whole = |(index, byte): (u32, Byte)| byte.object == bytes[0].object && u32::from(byte.index) == index;
        let object = bytes[0].object.filter(|_| width == self.pointer_bits && each().all(is_whole));
        let (mut bits, mut unknown) = (0, 0);
        for (index, byte) in each() {
            if byte.poison {
                return Ok(Scalar::POISON.into());
            }
            bits |= u128::from(byte.bits) << (8 * index);
            unknown |= u128::from(if byte.object == object { byte.unknown } else { 0xff }) << (8 * index);
        }
        // A type that does not fill its bytes may only be loaded from a store of that type, which leaves the rest
        // open. Zero bits, as in an initialiser, serve as well.
        if bits & !mask(width) != 0 {
            return Ok(Scalar::undef(width).into());
        }
        Ok(Scalar { object, ..Scalar::partly(bits, unknown & mask(width)) }.into())
    }
}
