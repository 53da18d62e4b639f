//! Copying and filling memory: in line when it is short, else by the C library or by a loop.

use smallvec::{SmallVec, smallvec};

use super::Lower;
use crate::Level;
use crate::lir::{Access, Builder, Cond, Constant, Op, Ty, Value};
use crate::target::Scalar;

/// The most bytes in one [`Op::Copy`].
const BLOCK: u32 = 256;

/// A block of memory, and how it may be accessed.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub start: Value,
    pub access: Access,
}

impl Region {
    pub fn plain(start: Value) -> Self {
        Self { start, access: Access::default() }
    }
}

impl Lower<'_> {
    /// The accesses that cover `size` bytes, if they are few enough to spell out.
    fn chunks(&self, size: Value, starts: &[Value], vectors: bool) -> Option<SmallVec<[(u64, Ty); 16]>> {
        let size = self.b.func.unsigned(size)?;
        let desc = self.cx.desc;
        let widest = if vectors && desc.copies_by_vector { 16 } else { u64::from(desc.limb_bits / 8) };
        let is_global = |&start: &Value| matches!(self.b.func.constant(start), Some(Constant::Symbol { .. }));
        let most = match self.level {
            // Where a limb is a byte, an address in each access makes it twice as long.
            Level::Speed if desc.limb_bits == 8 && starts.iter().any(is_global) => 8,
            Level::Speed => 16,
            _ => 4,
        };
        if size > most * widest {
            return None;
        }
        let (mut chunks, mut offset) = (SmallVec::new(), 0);
        while offset < size {
            let bytes = match 1 << (size - offset).min(widest).ilog2() {
                16 => 16,
                bytes => bytes.min(desc.limb_bits / 8),
            };
            chunks.push((offset, if bytes == 16 { Ty::V128 } else { Ty::Int(8 * bytes) }));
            offset += u64::from(bytes);
        }
        Some(chunks)
    }

    /// The offset and length of each [`Op::Copy`] that would cover `size` bytes, if the target has it and they are few.
    fn blocks(&self, size: Value, regions: &[Region]) -> Option<impl Iterator<Item = (i64, u32)> + use<>> {
        let is_plain = regions.iter().all(|region| !region.access.volatile) && self.supports(Op::Copy(BLOCK), Ty::I8);
        let size =
            self.b.func.unsigned(size).filter(|&size| is_plain && size > 8 && size <= 8 * u64::from(BLOCK))? as u32;
        Some((0..size).step_by(BLOCK as usize).map(move |offset| (offset.into(), BLOCK.min(size - offset))))
    }

    /// With `no_call`, no helper is called, as when arguments are being put in place.
    pub(super) fn copy(&mut self, to: Region, from: Region, size: Value, overlapping: bool, no_call: bool) {
        if let Some(blocks) = self.blocks(size, &[to, from]).filter(|_| !overlapping) {
            for (offset, bytes) in blocks {
                let ends = [to, from].map(|region| self.b.add_imm(region.start, offset));
                self.b.push(Op::Copy(bytes), &ends, []);
            }
        } else if let Some(chunks) =
            self.chunks(size, &[to.start, from.start], true).filter(|chunks| !overlapping || chunks.len() <= 4)
        {
            for group in chunks.chunks(if overlapping { 4 } else { 1 }) {
                let load =
                    |&(offset, ty): &(u64, Ty)| self.b.load_as(ty, from.start, from.access.part(offset, ty.bytes()));
                let values: SmallVec<[Value; 4]> = group.iter().map(load).collect();
                for (&(offset, ty), value) in group.iter().zip(values) {
                    self.b.store_as(to.start, value, to.access.part(offset, ty.bytes()));
                }
            }
        } else if no_call || from.access.space != 0 {
            self.stride(to, from.start, size, |b, ty, source| {
                b.load_as(ty, source, Access { bytes: ty.bytes(), align_log2: 0, ..from.access })
            });
        } else {
            self.library(if overlapping { "memmove" } else { "memcpy" }, to.start, from.start, size);
        }
    }

    pub(super) fn fill(&mut self, to: Region, byte: Value, size: Value, no_call: bool) {
        let spread = |b: &mut Builder, ty: Ty| {
            let (int, ones) = (b.zext(byte, Ty::Int(ty.bits())), u64::MAX / 255);
            let spread = b.mul_imm(int, ones as i64);
            b.bitcast(spread, ty)
        };
        let zeros = self.b.func.is_zero(byte) && self.b.func.unsigned(size).is_some_and(|size| size >= 32);
        if let Some(blocks) = self.blocks(size, &[to]) {
            for (offset, bytes) in blocks {
                let start = self.b.add_imm(to.start, offset);
                if self.b.func.is_zero(byte) {
                    self.b.push(Op::Clear(bytes), &[start], []);
                    continue;
                }
                // Each byte is copied to the next.
                let second = self.b.add_imm(start, 1);
                self.b.store(start, 0, byte);
                (bytes > 1).then(|| self.b.push(Op::Copy(bytes - 1), &[second, start], []));
            }
        } else if let Some(chunks) = self.chunks(size, &[], zeros) {
            for (offset, ty) in chunks {
                let value = spread(&mut self.b, ty);
                self.b.store_as(to.start, value, to.access.part(offset, ty.bytes()));
            }
        } else if no_call {
            self.stride(to, to.start, size, |b, ty, _| spread(b, ty));
        } else {
            let int = self.b.zext(byte, Ty::Int(spillc_runtime::int_bits(self.cx.desc.arch)));
            self.library("memset", to.start, int, size);
        }
    }

    fn library(&mut self, name: &str, to: Value, second: Value, size: Value) {
        let args = [to, second, size].map(|value| (Scalar::Int(self.b.ty(value).bits()), value));
        self.helper_with_effect(name, &args, None);
    }

    /// Stores `size` bytes upwards in a loop. `fetch` gives each piece, from an address that steps along from `source`.
    fn stride(&mut self, to: Region, source: Value, size: Value, fetch: impl Fn(&mut Builder, Ty, Value) -> Value) {
        let unit = (self.cx.desc.limb_bits / 8).min(1 << self.b.func.known(size).maybe.trailing_zeros().min(3));
        let end = self.b.add(to.start, size);
        let any = self.b.icmp_imm(Cond::Ne, size, 0);
        let step = |b: &mut Builder, at: &[Value]| {
            let value = fetch(b, Ty::Int(8 * unit), at[1]);
            b.store_as(at[0], value, Access { bytes: unit, align_log2: 0, ..to.access });
            let next = [at[0], at[1]].map(|address| b.add_imm(address, unit.into()));
            (next[..].into(), b.icmp(Cond::Ne, next[0], end))
        };
        let run = |b: &mut Builder| {
            b.repeat(&[to.start, source], step);
            smallvec![]
        };
        self.b.either(any, run, |_| smallvec![]);
    }
}
