//! `.llvm_stackmaps`, version 3: where each live value is when a call is made.

use gimli::{EndianSlice, Reader, RunTimeEndian};
use rustc_hash::FxHashMap;
use spillc_ir::Arch;

use super::tables::endian;
use super::{Activation, Home, read_integer, register, value_at};
use crate::monitor::View;
use crate::registers::{Field, Reg};
use crate::{Image, Target};

const SECTION: &str = ".llvm_stackmaps";
const VERSION: u8 = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    Register {
        number: u16,
        size: u16,
        bit_offset: u32,
    },
    /// The value is a register plus an offset: the address of something in the frame.
    Direct {
        base: u16,
        offset: i64,
    },
    /// The value is in memory there.
    Indirect {
        base: u16,
        offset: i64,
        size: u16,
    },
    Constant(i64),
}

#[derive(Debug)]
pub(crate) struct Record {
    /// The bytes of its function's frame, unless they vary.
    pub frame_size: Option<u64>,
    locations: Vec<Location>,
}

/// By the address that the call returns to.
#[derive(Debug, Default)]
pub(crate) struct StackMaps(FxHashMap<u64, Record>);

type Bytes<'a> = EndianSlice<'a, RunTimeEndian>;

impl StackMaps {
    pub fn read(image: &Image) -> Result<StackMaps, String> {
        let whole = Bytes::new(image.section(SECTION).unwrap_or_default(), endian(image.target.arch));
        let (mut rest, mut maps) = (whole, StackMaps::default());
        // The linker has put one table from each object end to end.
        while !rest.is_empty() {
            if rest[0] != VERSION {
                return Err(format!("{SECTION} has version {}, not {VERSION}", rest[0]));
            }
            maps.read_table(&mut rest, whole.len()).map_err(|_| format!("{SECTION} is damaged"))?;
        }
        Ok(maps)
    }

    fn read_table(&mut self, rest: &mut Bytes, whole: usize) -> gimli::Result<()> {
        let align = |rest: &mut Bytes| rest.skip((rest.len().wrapping_sub(whole) % 8).min(rest.len()));
        let (_header, functions, constants, _records) =
            (rest.read_u32()?, rest.read_u32()?, rest.read_u32()?, rest.read_u32()?);
        let mut functions = rest.split(24 * functions as usize)?;
        let constants = rest.split(8 * constants as usize)?;
        while !functions.is_empty() {
            let (function, frame_size, records) = (functions.read_u64()?, functions.read_u64()?, functions.read_u64()?);
            for _ in 0..records {
                let (_id, offset, _flags, count) =
                    (rest.read_u64()?, rest.read_u32()?, rest.read_u16()?, rest.read_u16()?);
                let locations = (0..count).map(|_| read_location(rest, constants)).collect::<gimli::Result<_>>()?;
                align(rest)?;
                let (_padding, live_outs) = (rest.read_u16()?, rest.read_u16()?);
                rest.skip(4 * usize::from(live_outs))?;
                align(rest)?;
                // A plain stack map may directly follow a statepoint, which is the one that matters.
                let record = Record { frame_size: Some(frame_size).filter(|&size| size != u64::MAX), locations };
                self.0.entry(function.wrapping_add(offset.into())).or_insert(record);
            }
        }
        Ok(())
    }

    pub fn at(&self, return_address: u64) -> Option<&Record> {
        self.0.get(&return_address)
    }
}

fn read_location(rest: &mut Bytes, mut constants: Bytes) -> gimli::Result<Location> {
    let (kind, _, size, number, _) =
        (rest.read_u8()?, rest.read_u8()?, rest.read_u16()?, rest.read_u16()?, rest.read_u16()?);
    let offset = i64::from(rest.read_i32()?);
    Ok(match kind {
        1 => Location::Register { number, size, bit_offset: offset as u32 },
        2 => Location::Direct { base: number, offset },
        3 => Location::Indirect { base: number, offset, size },
        4 => Location::Constant(offset),
        5 => {
            Location::Constant(constants.skip((offset as usize).saturating_mul(8)).and_then(|()| constants.read_i64())?)
        }
        _ => return Err(gimli::Error::UnsupportedOffset),
    })
}

impl Record {
    /// A statepoint's deoptimisation values and the rest. It starts with three constants, the last of which counts the former.
    fn as_statepoint(&self) -> Option<(&[Location], &[Location])> {
        let [Location::Constant(_), Location::Constant(_), Location::Constant(count), rest @ ..] = &self.locations[..]
        else {
            return None;
        };
        rest.split_at_checked(usize::try_from(*count).ok()?)
    }

    /// A statepoint's deoptimisation values, or all of a plain stack map's.
    pub fn values(&self) -> &[Location] {
        self.as_statepoint().map_or(&self.locations, |(values, _)| values)
    }

    pub fn is_statepoint(&self) -> bool {
        self.as_statepoint().is_some()
    }

    /// Where each managed pointer is, after where the base of its object is.
    pub fn roots(&self, frame: &Activation, target: &Target, view: &mut dyn View) -> Result<Vec<[Home; 2]>, String> {
        let (mut rest, mut roots) = (self.as_statepoint().map_or(&[][..], |(_, rest)| rest), Vec::new());
        let word = target.arch.pointer_bits() as u16 / 8;
        while let Some(first) = rest.split_off_first() {
            // After the pairs come variables in the frame that hold a pointer.
            if let Location::Direct { .. } = first {
                roots.push([Home::Memory(first.value(frame, target, view)? as u64); 2]);
                continue;
            }
            let derived = rest.split_off_first().ok_or("a base pointer has no derived pointer")?;
            let lanes = if let Location::Indirect { size, .. } = derived { (size / word).max(1) } else { 1 };
            for lane in (0..lanes).map(|lane| u64::from(lane * word)) {
                let in_lane =
                    |home| if let Home::Memory(location) = home { Home::Memory(location + lane) } else { home };
                roots.push([in_lane(first.home(frame, target, view)?), in_lane(derived.home(frame, target, view)?)]);
            }
        }
        Ok(roots)
    }
}

impl Location {
    fn home(self, frame: &Activation, target: &Target, view: &mut dyn View) -> Result<Home, String> {
        let field = |number| {
            register(target.arch, number).ok_or(format!("there is no register with the DWARF number {number}"))
        };
        let mut address = |base, offset| {
            // AVR's frame pointer is the pair Y.
            let base = match field(base)? {
                Field { reg: Reg::Gpr(low @ ..31), .. } if target.arch == Arch::Avr => Field::low(Reg::Pair(low), 16),
                whole => whole,
            };
            Ok::<_, String>((frame.value(view, target, base)? as u64).wrapping_add_signed(offset))
        };
        Ok(match self {
            Location::Register { number, .. } => frame.home(field(number)?),
            Location::Direct { base, offset } => Home::Value(address(base, offset)?),
            Location::Indirect { base, offset, .. } => Home::Memory(target.location(address(base, offset)?)),
            Location::Constant(value) => Home::Value(value as u64),
        })
    }

    /// Constants are sign-extended. Other values may have junk above their type's width.
    pub fn value(self, frame: &Activation, target: &Target, view: &mut dyn View) -> Result<u128, String> {
        match (self, self.home(frame, target, view)?) {
            (Location::Constant(value), _) => Ok(i128::from(value) as u128),
            (Location::Indirect { size, .. }, Home::Memory(location)) => {
                read_integer(view, target, location, size.into())
            }
            // A wider value is in the registers that follow.
            (Location::Register { number, size, .. }, _) if target.arch == Arch::Avr => Ok((number
                ..number.saturating_add(size).min(32))
                .rev()
                .fold(0, |high, n| high << 8 | view.get(Reg::Gpr(n as u8)))),
            (Location::Register { number, size, bit_offset }, home) => {
                let field = register(target.arch, number).expect("its home was found");
                // s390x keeps a single-precision float in the high half.
                let is_high = target.arch == Arch::S390x && matches!(field.reg, Reg::Vec(_)) && size == 4;
                let shift = if is_high { field.bits - 32 } else { bit_offset.min(127) };
                Ok(value_at(view, target, home, field.bits)? >> shift)
            }
            (_, home) => value_at(view, target, home, target.arch.pointer_bits()),
        }
    }
}
