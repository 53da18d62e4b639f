//! The exception table of the Itanium C++ ABI, which C, C++ and Rust all use: where a call that unwinds lands.

use gimli::{EndianSlice, Reader, RunTimeEndian};

use super::tables::{Function, endian};
use crate::Image;

const OMITTED: u8 = 0xff;
const RELATIVE_TO_ITSELF: u8 = 0x10;
const INDIRECT: u8 = 0x80;
/// A damaged chain of actions may loop.
const MOST_ACTIONS: usize = 10_000;

pub(crate) enum Landing {
    /// The function has nothing to do for this exception here.
    PassesThrough,
    /// The call is not in the table, which says that it cannot unwind.
    Forbidden,
    Pad {
        pc: u64,
        selector: i64,
    },
}

/// A reader of the program's memory that knows its own location.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    image: &'a Image,
    location: u64,
}

impl<'a> Cursor<'a> {
    fn read<T>(&mut self, read: impl FnOnce(&mut EndianSlice<'a, RunTimeEndian>) -> gimli::Result<T>) -> Option<T> {
        let bytes = self.image.bytes_at(self.location);
        let mut rest = EndianSlice::new(bytes, endian(self.image.target.arch));
        let value = read(&mut rest).ok()?;
        self.location += (bytes.len() - rest.len()) as u64;
        Some(value)
    }

    fn at(self, location: u64) -> Cursor<'a> {
        Cursor { location, ..self }
    }

    /// The bytes of a pointer in a fixed-size encoding.
    fn size(&self, encoding: u8) -> Option<u8> {
        [Some(self.image.target.arch.pointer_bits() as u8 / 8), None, Some(2), Some(4), Some(8)]
            .get(usize::from(encoding & 7))
            .copied()?
    }

    fn pointer(&mut self, encoding: u8) -> Option<u64> {
        let (own_location, is_signed) = (self.location, encoding & 8 != 0);
        let value = match self.size(encoding) {
            None if is_signed => self.read(Reader::read_sleb128)? as u64,
            None => self.read(Reader::read_uleb128)?,
            Some(size) => {
                let (value, spare) = (self.read(|rest| rest.read_address(size))?, 64 - 8 * u32::from(size));
                if is_signed { ((value << spare) as i64 >> spare) as u64 } else { value }
            }
        };
        if value == 0 {
            return Some(0);
        }
        let value = value.wrapping_add(if encoding & RELATIVE_TO_ITSELF != 0 { own_location } else { 0 });
        let value = value & crate::bits::mask(self.image.target.arch.pointer_bits()) as u64;
        if encoding & INDIRECT != 0 { self.at(value).pointer(0) } else { Some(value) }
    }
}

/// What `function` does when the call at `site` unwinds with an exception whose type's descriptor is `thrown`. `None` if
/// the table is damaged.
pub(crate) fn find(image: &Image, function: &Function, site: u64, thrown: Option<u64>) -> Option<Landing> {
    let Some(location) = function.exceptions else { return Some(Landing::PassesThrough) };
    let mut table = Cursor { image, location };
    let pads = match table.read(Reader::read_u8)? {
        OMITTED => function.addresses.start,
        encoding => table.pointer(encoding)?,
    };
    let type_encoding = table.read(Reader::read_u8)?;
    let types =
        if type_encoding == OMITTED { 0 } else { table.read(Reader::read_uleb128)?.checked_add(table.location)? };
    let encoding = table.read(Reader::read_u8)?;
    let actions = table.read(Reader::read_uleb128)?.checked_add(table.location)?;
    let (pad, action) = loop {
        if table.location >= actions {
            return Some(Landing::Forbidden);
        }
        let (start, length, pad) = (table.pointer(encoding)?, table.pointer(encoding)?, table.pointer(encoding)?);
        let action = table.read(Reader::read_uleb128)?;
        if (site - function.addresses.start).checked_sub(start).is_some_and(|offset| offset < length) {
            break (pad, action);
        }
    };
    let land = |selector| Some(Landing::Pad { pc: pads.wrapping_add(pad), selector });
    if pad == 0 || action == 0 {
        return if pad == 0 { Some(Landing::PassesThrough) } else { land(0) };
    }

    // A null descriptor catches everything.
    let matches = |index: u64| {
        let entry = types.checked_sub(index.checked_mul(table.size(type_encoding)?.into())?)?;
        table.at(entry).pointer(type_encoding).map(|caught| caught == 0 || Some(caught) == thrown)
    };
    let (mut record, mut cleans_up) = (table.at(actions.checked_add(action - 1)?), false);
    for _ in 0..MOST_ACTIONS {
        match record.read(Reader::read_sleb128)? {
            0 => cleans_up = true,
            filter @ 1.. if matches(filter as u64)? => return land(filter),
            1.. => {}
            // A list of the types that may pass, ended by zero.
            filter => {
                let mut list = table.at(types.checked_add(!filter as u64)?);
                let mut listed = std::iter::from_fn(|| list.read(Reader::read_uleb128).filter(|&index| index != 0));
                if !listed.any(|index| matches(index) == Some(true)) {
                    return land(filter);
                }
            }
        }
        let link = record.location;
        match record.read(Reader::read_sleb128)? {
            0 => return if cleans_up { land(0) } else { Some(Landing::PassesThrough) },
            offset => record = table.at(link.wrapping_add_signed(offset)),
        }
    }
    None
}
