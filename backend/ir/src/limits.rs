//! The limits past which a module is refused. All lie well above what front ends write.

/// The size of the text, in bytes.
pub const TEXT_BYTES: usize = 1 << 30;
/// How deeply types, and constants, may nest.
pub const NESTING: u32 = 256;
/// The width of an integer type.
pub const INT_BITS: u32 = 1 << 16;
/// The lanes of a vector type.
pub const VECTOR_LANES: u32 = 1 << 16;
/// The bytes of a first-class value, without padding. Types that only describe memory have no limit.
pub const VALUE_BYTES: u64 = 1 << 20;
