//! LEB128 numbers, as DWARF and the origins section use them.

pub fn write_unsigned(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn write_signed(out: &mut Vec<u8>, mut value: i64) {
    while !(-0x40..0x40).contains(&value) {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8 & 0x7f);
}

/// The bytes still to be read. Each method gives `None` if they run out.
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Bytes that follow their count.
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let count = self.unsigned()?;
        self.take(count.try_into().ok()?)
    }

    pub fn unsigned(&mut self) -> Option<u64> {
        self.groups().map(|(value, _)| value)
    }

    pub fn signed(&mut self) -> Option<i64> {
        let (value, bits) = self.groups()?;
        let unused = 64u32.saturating_sub(bits);
        Some((value as i64) << unused >> unused)
    }

    /// A number's bits, and how many there were.
    fn groups(&mut self) -> Option<(u64, u32)> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some((value, shift + 7));
            }
        }
        None
    }
}
