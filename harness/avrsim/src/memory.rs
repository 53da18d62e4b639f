//! Data space: its bytes, what each may be used for, and the one comparison that admits an ordinary access.

use std::ops::Range;

/// What a program may do with a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    None,
    Read,
    ReadWrite,
}

/// Flags of one byte.
pub(crate) mod cell {
    pub const READ: u8 = 1;
    pub const WRITE: u8 = 2;
    /// It only stores a value: RAM, or an I/O register that has been found to behave like it.
    pub const PLAIN: u8 = 4;
    /// Writes to it are logged.
    pub const WATCHED: u8 = 8;
    /// It is out of bounds while SP is at or above it.
    pub const STACK: u8 = 16;
}

/// An access needs no further look if SP is below the byte's limit.
///
/// The limit is the largest number for ordinary memory, zero for anything that is special or forbidden, and the
/// byte's own address on the stack. So permissions, watches, I/O and the rule about free stack cost one comparison.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Limits {
    pub read: u16,
    pub write: u16,
}

#[derive(Clone)]
pub(crate) struct Memory {
    /// `values` and `limits` have the same length. They may run past `cells`, with limits of zero.
    pub values: Vec<u8>,
    pub limits: Vec<Limits>,
    cells: Vec<u8>,
}

impl Memory {
    /// I/O space and the like up to `ram.start`, then RAM.
    pub fn new(ram: Range<u32>) -> Self {
        let mut this = Self { values: Vec::new(), limits: Vec::new(), cells: Vec::new() };
        this.extend(ram.end);
        this.cells.fill(cell::READ | cell::WRITE);
        this.update(ram, 0, cell::PLAIN);
        this
    }

    /// The end of the addresses that have anything behind them.
    pub fn end(&self) -> u32 {
        self.cells.len() as u32
    }

    pub fn extend(&mut self, end: u32) {
        self.cells.resize(self.cells.len().max(end as usize), 0);
        self.pad(end as usize);
    }

    /// Lets `values` and `limits` be indexed up to `length`.
    pub fn pad(&mut self, length: usize) {
        if self.values.len() < length {
            self.values.resize(length, 0);
            self.limits.resize(length, Limits::default());
        }
    }

    pub fn cell(&self, address: u32) -> u8 {
        self.cells.get(address as usize).copied().unwrap_or(0)
    }

    /// Clears and then sets flags, over the part of `range` that exists.
    pub fn update(&mut self, range: Range<u32>, clear: u8, set: u8) {
        let end = range.end.min(self.end());
        let start = range.start.min(end);
        let span = start as usize..end as usize;
        for ((address, flags), limits) in (start..end).zip(&mut self.cells[span.clone()]).zip(&mut self.limits[span]) {
            *flags = *flags & !clear | set;
            let open = if *flags & cell::STACK == 0 { u16::MAX } else { address as u16 };
            let allows = |wanted: u8, unwanted: u8| if *flags & (wanted | unwanted) == wanted { open } else { 0 };
            *limits = Limits {
                read: allows(cell::PLAIN | cell::READ, 0),
                write: allows(cell::PLAIN | cell::WRITE, cell::WATCHED),
            };
        }
    }

    /// Becomes a copy of `other`, keeping any padding.
    pub fn restore(&mut self, other: &Self) {
        let (stale, end) = (self.cells.len(), other.cells.len());
        self.cells.clone_from(&other.cells);
        self.pad(end);
        self.values[..end].copy_from_slice(&other.values[..end]);
        self.limits[..end].copy_from_slice(&other.limits[..end]);
        if stale > end {
            self.values[end..stale].fill(0);
            self.limits[end..stale].fill(Limits::default());
        }
    }
}
