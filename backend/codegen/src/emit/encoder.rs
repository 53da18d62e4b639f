//! Where a target puts the bytes of an instruction.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use spillc_link::Origin;

use crate::lir::Block;
use crate::mir::{Address, Anchor};

/// A field that the linker fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub offset: u32,
    /// An `R_` constant.
    pub kind: u32,
    /// The offset is the relocation's addend.
    pub address: Address,
    /// For [`Anchor::Literal`], its bits.
    pub literal: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
    /// Where the current instruction starts, and its immediate.
    pub(crate) start: usize,
    pub(crate) literal: i64,
    /// Where it goes on as another machine instruction.
    pub(crate) splits: Vec<(usize, Origin)>,
    pub(crate) blocks: SecondaryMap<Block, u32>,
}

impl Encoder {
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Asks for a relocation of the field that starts `ahead` bytes after those put so far. The field is left zero.
    pub fn relocate(&mut self, ahead: usize, kind: u32, anchor: Anchor, addend: i64) {
        let offset = (self.bytes.len() + ahead) as u32;
        self.fixups.push(Fixup { offset, kind, address: Address::new(anchor, addend), literal: self.literal });
    }

    /// Puts the bytes in `range` of `earlier`, with the fixups and splits among them. `next` indexes those not yet taken.
    #[inline]
    pub(crate) fn replay(&mut self, earlier: &Self, range: Range<usize>, next: &mut [usize; 2]) {
        self.start = self.bytes.len();
        let shift = self.start - range.start;
        while let Some(fixup) = earlier.fixups.get(next[0]).filter(|fixup| (fixup.offset as usize) < range.end) {
            self.fixups.push(Fixup { offset: fixup.offset + shift as u32, ..*fixup });
            next[0] += 1;
        }
        while let Some(&(at, origin)) = earlier.splits.get(next[1]).filter(|split| split.0 < range.end) {
            self.splits.push((at + shift, origin));
            next[1] += 1;
        }
        earlier.bytes[range].iter().for_each(|&byte| self.bytes.push(byte));
    }

    /// How far `block` is from the start of the current [`Inst`](crate::mir::Inst).
    pub fn distance(&self, block: Block) -> i64 {
        i64::from(self.blocks[block]) - self.start as i64
    }

    /// Says that the bytes which follow are another machine instruction. Each needs a label of its own.
    pub fn next_inst(&mut self, origin: Origin) {
        self.splits.push((self.bytes.len(), origin));
    }
}
