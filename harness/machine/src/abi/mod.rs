//! Calling conventions, as LLVM 22 applies them to IR signatures.
//!
//! A target turns a [`Signature`] into a [`Plan`] that says where each piece of each value lies. The one plan serves
//! both sides: a call puts the arguments and gets the result, and a stub does the reverse.

mod avr;
mod s390x;
mod transfer;
mod x86;

use spillc_ir::{Arch, FloatKind};

pub(crate) use self::transfer::Transfer;
use crate::registers::{Field, Reg};
use crate::signature::Leaf;
use crate::{Extension, Param, Signature, Target, Ty};

/// DF, in EFLAGS.
pub(crate) const DIRECTION_FLAG: u128 = 1 << 10;

/// What holds for every function of a target.
pub(crate) struct Abi {
    pub target: Target,
    /// Every register that a function might find junk in, SP aside.
    pub registers: Vec<Field>,
    /// What a callee must preserve.
    pub saved: Vec<Field>,
    /// A register that holds zero at every call and return.
    pub zero: Option<Reg>,
    /// The flags that may hold junk at a call, and the value of the others.
    pub flags: (u128, u128),
    pub has_x87: bool,
    pub return_address: ReturnAddress,
    /// The alignment of SP before a call.
    pub stack_align: u64,
    /// How far below the lowest byte in use SP points. On AVR it names the next free byte.
    pub sp_bias: u64,
    /// The bytes below SP that a function may use.
    pub red_zone: u64,
    /// The bytes below its arguments that a stub uses as its own frame.
    pub stub_frame: u64,
    plan: fn(&Target, &Signature) -> Result<Plan, String>,
}

#[derive(Clone, Copy)]
pub(crate) enum ReturnAddress {
    /// Pushed in the target's byte order.
    Pushed {
        bytes: u64,
    },
    /// Pushed as a big-endian word address.
    PushedWords {
        bytes: u64,
    },
    Register(Reg),
}

impl ReturnAddress {
    pub fn stack_bytes(self) -> u64 {
        match self {
            ReturnAddress::Pushed { bytes } | ReturnAddress::PushedWords { bytes } => bytes,
            ReturnAddress::Register(_) => 0,
        }
    }
}

impl Abi {
    pub fn of(target: &Target) -> Abi {
        match target.arch {
            Arch::Avr => avr::abi(target),
            Arch::I686 | Arch::X86_64 => x86::abi(target),
            Arch::S390x => s390x::abi(target),
        }
    }

    pub fn plan(&self, signature: &Signature) -> Result<Plan, String> {
        (self.plan)(&self.target, signature)
    }
}

/// Where the arguments and the result of one signature lie.
#[derive(Default)]
pub(crate) struct Plan {
    pub args: Vec<Passing>,
    pub result: Vec<Piece>,
    pub blocks: Vec<Block>,
    /// The bytes above the return address that belong to the callee.
    pub stack_bytes: u64,
    /// The alignment that they need, if more than the ABI's.
    pub stack_align: u64,
    /// The bytes of them that the callee pops.
    pub pops: u64,
    /// Registers that hold a fixed value at the call.
    pub constants: Vec<(Field, u128)>,
    /// Where the address of a result in memory comes in, and where it must go back out.
    pub echo: Option<(Place, Field)>,
    pub x87_results: u8,
}

pub(crate) enum Passing {
    Pieces(Vec<Piece>),
    /// What the argument points at is copied onto the stack.
    Copy {
        offset: u64,
        size: u64,
    },
}

/// Memory of the caller's that a hidden pointer leads to.
pub(crate) struct Block {
    pub size: u64,
    pub align: u64,
    pub pointer: Place,
}

/// Up to 128 bits of one scalar, in the low bits of a place.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub scalar: usize,
    /// A multiple of 8.
    pub from: u32,
    pub bits: u32,
    pub place: Place,
    /// What fills the rest of the place.
    pub extension: Extension,
}

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Register(Field),
    /// An entry of the x87 stack, which holds every format widened to 80 bits.
    X87(u8, FloatKind),
    /// An integer in memory, counted from the first stack argument.
    Stack {
        offset: u64,
        bytes: u32,
    },
    /// An integer in one of the plan's blocks.
    Block {
        block: usize,
        offset: u64,
        bytes: u32,
    },
}

/// A scalar's bits from `from` up, as much of them as fits one register.
#[derive(Clone, Copy)]
struct Chunk {
    scalar: usize,
    from: u32,
    bits: u32,
}

impl Chunk {
    fn at(self, place: Place, extension: Extension) -> Piece {
        Piece { scalar: self.scalar, from: self.from, bits: self.bits, place, extension }
    }
}

/// A scalar cut into chunks of `size` bits, least significant first.
fn chunks(scalar: usize, bits: u32, size: u32) -> impl ExactSizeIterator<Item = Chunk> + DoubleEndedIterator {
    (0..bits).step_by(size as usize).map(move |from| Chunk { scalar, from, bits: size.min(bits - from) })
}

/// The leaves of a type with each vector taken apart, for targets that pass lanes one by one.
fn scalar_leaves(ty: &Ty) -> Vec<Leaf> {
    ty.leaves().into_iter().flat_map(lanes).collect()
}

fn lanes(leaf: Leaf) -> impl Iterator<Item = Leaf> {
    (0..leaf.lanes.unwrap_or(1)).map(move |lane| Leaf {
        scalar: leaf.scalar,
        lanes: None,
        offset: leaf.offset + u64::from(lane * (leaf.scalar.bits() / 8)),
        index: leaf.index + lane as usize,
    })
}

fn unsupported(what: impl std::fmt::Display) -> String {
    format!("the harness cannot pass {what}; call it through a wrapper that takes pointers")
}

impl Plan {
    /// Takes `size` bytes of stack, and returns their offset.
    fn push(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.stack_bytes.next_multiple_of(align);
        self.stack_bytes = offset + size;
        self.stack_align = self.stack_align.max(align);
        offset
    }

    /// Returns a result that does not fit the registers in memory, whose address is passed at `pointer`.
    fn return_in_memory(&mut self, result: &Param, pointer: Place, big_endian: bool) -> Result<(), String> {
        if result.ty.leaves().iter().any(|leaf| leaf.lanes.is_some() && leaf.scalar.bits() % 8 != 0) {
            return Err(unsupported("a vector of odd lanes in memory"));
        }
        let block = self.add_block(result.ty.size, result.ty.align, pointer);
        let stored = |leaf: Leaf| in_block(block, leaf, leaf.scalar.bits().div_ceil(8), big_endian, Extension::Junk);
        self.result = scalar_leaves(&result.ty).into_iter().flat_map(stored).collect();
        self.x87_results = 0;
        Ok(())
    }

    fn add_block(&mut self, size: u64, align: u64, pointer: Place) -> usize {
        self.blocks.push(Block { size, align, pointer });
        self.blocks.len() - 1
    }
}

/// The pieces of a scalar that is stored in a block as an integer of `size` bytes.
fn in_block(
    block: usize,
    leaf: Leaf,
    size: u32,
    big_endian: bool,
    extension: Extension,
) -> impl Iterator<Item = Piece> {
    chunks(leaf.index, leaf.scalar.bits(), 128).map(move |chunk| {
        let (below, bytes) = (chunk.from / 8, 16.min(size - chunk.from / 8));
        let offset = leaf.offset + u64::from(if big_endian { size - below - bytes } else { below });
        // A store of an `i1` writes a whole byte of 0 or 1, which loads rely on.
        let extension = if extension == Extension::Junk && chunk.bits % 8 != 0 { Extension::Zero } else { extension };
        chunk.at(Place::Block { block, offset, bytes }, extension)
    })
}
