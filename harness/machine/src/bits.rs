//! Bit patterns of any width.

use smallvec::SmallVec;

/// A scalar's bits. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    /// Least significant first, with the unused bits of the last byte clear.
    bytes: SmallVec<[u8; 16]>,
    width: u32,
}

/// A number with its low `bits` set.
pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

impl Bits {
    /// `value`, truncated or zero-extended.
    pub fn new(value: u128, width: u32) -> Bits {
        Bits::from_le_bytes(&value.to_le_bytes(), width)
    }

    /// `bytes`, truncated or zero-extended.
    pub fn from_le_bytes(bytes: &[u8], width: u32) -> Bits {
        let len = width.div_ceil(8) as usize;
        let mut bytes = SmallVec::from_slice(&bytes[..bytes.len().min(len)]);
        bytes.resize(len, 0);
        if let Some(last) = bytes.last_mut() {
            *last &= 0xff >> (width.wrapping_neg() % 8);
        }
        Bits { bytes, width }
    }

    /// The value that `bytes` hold in a machine's memory.
    pub fn from_memory(bytes: &[u8], big_endian: bool) -> Bits {
        let mut bits = Bits::from_le_bytes(bytes, bytes.len() as u32 * 8);
        if big_endian {
            bits.bytes.reverse();
        }
        bits
    }

    /// The bytes that hold the value in a machine's memory.
    pub fn to_memory(&self, big_endian: bool) -> SmallVec<[u8; 16]> {
        let mut bytes = self.bytes.clone();
        if big_endian {
            bytes.reverse();
        }
        bytes
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn le_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The low 128 bits.
    pub fn low(&self) -> u128 {
        self.field(0, 128)
    }

    /// Up to 128 bits, starting at a byte boundary.
    pub(crate) fn field(&self, from: u32, bits: u32) -> u128 {
        let bytes = self.bytes.iter().skip(from as usize / 8).take(16);
        bytes.rev().fold(0, |value, &byte| value << 8 | u128::from(byte)) & mask(bits)
    }

    pub(crate) fn set_field(&mut self, from: u32, bits: u32, value: u128) {
        let bytes = (value & mask(bits)).to_le_bytes();
        let len = bits.div_ceil(8) as usize;
        self.bytes[from as usize / 8..][..len].copy_from_slice(&bytes[..len]);
    }
}
