//! How LLVM takes a vector apart before a calling convention sees it.

use smallvec::{SmallVec, smallvec};

use super::{Leaf, Scalar};

const VECTOR_BITS: u32 = 128;

/// What a convention places: a scalar, or the contents of one vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Scalar(Scalar),
    Vector,
}

/// The parts of a leaf, in the order they are passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parts {
    /// Each with the bit of the leaf's image at which it starts.
    pub parts: SmallVec<[(i32, Part); 2]>,
    /// The width to which the lanes are widened first, if they are.
    pub lane_bits: Option<u32>,
}

impl Leaf {
    /// A vector goes in vector registers if `in_vectors` allows, and its lanes are a power of two or fill one register
    /// when rounded up to that. Any other goes lane by lane.
    pub fn parts(self, in_vectors: bool, big_endian: bool) -> Parts {
        let Some(lanes) = self.lanes else {
            return Parts { parts: smallvec![(0, Part::Scalar(self.scalar))], lane_bits: None };
        };
        let bits = self.scalar.bits();
        let is_natural = bits >= 8 && bits.is_power_of_two();
        let fits = lanes.is_power_of_two() || is_natural && lanes.next_power_of_two() * bits == VECTOR_BITS;
        let (part, step, lane_bits) = match in_vectors && fits {
            true if is_natural => (Part::Vector, VECTOR_BITS, None),
            true if bits < 64 && lanes > 1 => {
                (Part::Vector, VECTOR_BITS, Some(bits.next_power_of_two().max(8).max(VECTOR_BITS / lanes)))
            }
            _ => (Part::Scalar(self.scalar), bits, None),
        };
        let (total, step) = ((lanes * lane_bits.unwrap_or(bits)) as i32, step as i32);
        let shift = |start: i32| if big_endian { total - start - step } else { start };
        Parts { parts: (0..total).step_by(step as usize).map(|start| (shift(start), part)).collect(), lane_bits }
    }
}
