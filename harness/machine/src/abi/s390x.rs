//! s390x ELF: the caller lends 160 bytes for saving registers, and passes whatever exceeds 64 bits by reference.

use spillc_ir::{Convention, FloatKind};

use super::{Abi, Chunk, Passing, Piece, Place, Plan, ReturnAddress, chunks, in_block, lanes, unsupported};
use crate::registers::{Field, Reg};
use crate::signature::Leaf;
use crate::{Extension, Param, Scalar, Signature, Target};

const SAVE_AREA: u64 = 160;
const FLOATS: &[u8] = &[0, 2, 4, 6];
const VECTORS: &[u8] = &[24, 26, 28, 30, 25, 27, 29, 31];

fn general(number: u8) -> Field {
    Field::low(Reg::Gpr(number), 64)
}

pub(super) fn abi(target: &Target) -> Abi {
    let floats = (8..16).map(|n| Field { reg: Reg::Vec(n), shift: 64, bits: 64 });
    Abi {
        target: target.clone(),
        registers: (0..15).map(general).chain((0..32).map(|n| Field::low(Reg::Vec(n), 128))).collect(),
        saved: (6..14).map(general).chain(floats).collect(),
        zero: None,
        flags: (3, 0),
        has_x87: false,
        return_address: ReturnAddress::Register(Reg::Gpr(14)),
        stack_align: 8,
        sp_bias: 0,
        red_zone: 0,
        stub_frame: 256,
        plan,
    }
}

fn has_vectors(target: &Target) -> bool {
    !["generic", "z10", "z196", "zEC12", "arch8", "arch9", "arch10"]
        .iter()
        .any(|old| old.eq_ignore_ascii_case(target.cpu()))
}

/// The registers that are not taken yet.
struct Free {
    general: std::ops::Range<u8>,
    floats: &'static [u8],
    vectors: &'static [u8],
}

/// What takes one register, or one slot of the stack.
enum Part {
    Int(Chunk),
    Float(Chunk),
    /// Lanes from the left, each in a field of this many bits.
    Vector(Vec<Chunk>, u32),
    Indirect(Leaf),
}

fn parts(param: &Param, target: &Target, is_argument: bool) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    for leaf in param.ty.leaves() {
        let bits = leaf.scalar.bits();
        let whole = |leaf: Leaf| Chunk { scalar: leaf.index, from: 0, bits };
        match leaf.lanes.filter(|_| has_vectors(target)) {
            Some(count)
                if matches!(bits, 8 | 16 | 32 | 64 | 128) && (count.is_power_of_two() || count * bits < 128) =>
            {
                let lanes: Vec<_> = lanes(leaf).map(whole).collect();
                parts.extend(lanes.chunks(128 / bits as usize).map(|lanes| Part::Vector(lanes.to_vec(), bits)));
            }
            Some(count @ (2 | 4 | 8 | 16)) if bits == 1 => {
                parts.push(Part::Vector(lanes(leaf).map(whole).collect(), 128 / count))
            }
            Some(count) => return Err(unsupported(format_args!("a vector of {count} lanes of {bits} bits"))),
            // Without vector registers, LLVM takes several 64-bit lanes for the parts of one wide integer.
            None if is_argument && bits == 64 && leaf.lanes > Some(1) && !matches!(leaf.scalar, Scalar::Float(_)) => {
                parts.push(Part::Indirect(leaf));
            }
            None => parts.extend(lanes(leaf).map(|leaf| match leaf.scalar {
                _ if bits > 64 => Part::Indirect(leaf),
                Scalar::Float(_) => Part::Float(whole(leaf)),
                Scalar::Int(_) | Scalar::Ptr(_) => Part::Int(whole(leaf)),
            })),
        }
        if matches!(leaf.scalar, Scalar::Float(FloatKind::X86Fp80 | FloatKind::BFloat)) {
            return Err(unsupported("a float format that s390x lacks"));
        }
    }
    Ok(parts)
}

impl Free {
    fn take(&mut self, part: &Part, extension: Extension) -> Option<Vec<Piece>> {
        let left = |reg, index: u32, bits| Place::Register(Field { reg, shift: 128 - (index + 1) * bits, bits });
        Some(match *part {
            Part::Int(chunk) => vec![chunk.at(Place::Register(general(self.general.next()?)), extension)],
            Part::Float(chunk) => {
                vec![chunk.at(left(Reg::Vec(*self.floats.split_off_first()?), 0, chunk.bits), Extension::Junk)]
            }
            Part::Vector(ref lanes, bits) => {
                let reg = Reg::Vec(*self.vectors.split_off_first()?);
                lanes.iter().zip(0..).map(|(lane, index)| lane.at(left(reg, index, bits), Extension::Junk)).collect()
            }
            Part::Indirect(_) => return None,
        })
    }

    fn pointer(&mut self, plan: &mut Plan) -> Place {
        self.general
            .next()
            .map_or_else(|| Place::Stack { offset: plan.push(8, 8), bytes: 8 }, |n| Place::Register(general(n)))
    }
}

fn plan(target: &Target, signature: &Signature) -> Result<Plan, String> {
    if !matches!(signature.convention, Convention::C | Convention::FAST | Convention::COLD) {
        return Err(unsupported(format_args!("arguments by `{}`", signature.convention)));
    }
    let mut plan = Plan { stack_bytes: SAVE_AREA, ..Plan::default() };
    let mut free = Free { general: 2..7, floats: FLOATS, vectors: VECTORS };
    let mut for_result = Free { general: 2..6, floats: FLOATS, vectors: VECTORS };
    let result = &signature.result;
    match parts(result, target, false)?
        .iter()
        .map(|part| for_result.take(part, result.extension))
        .collect::<Option<Vec<_>>>()
    {
        Some(pieces) => plan.result = pieces.concat(),
        None => {
            let pointer = free.pointer(&mut plan);
            plan.return_in_memory(result, pointer, true)?;
        }
    }
    for (index, param) in signature.params.iter().enumerate() {
        if Some(index) == signature.variadic_from {
            free.vectors = &[];
        }
        let mut pieces = Vec::new();
        for part in parts(param, target, true)? {
            pieces.extend(argument(&part, param.extension, target, &mut free, &mut plan));
        }
        plan.args.push(Passing::Pieces(pieces));
    }
    Ok(plan)
}

fn argument(part: &Part, extension: Extension, target: &Target, free: &mut Free, plan: &mut Plan) -> Vec<Piece> {
    if let Some(pieces) = free.take(part, extension) {
        return pieces;
    }
    match *part {
        Part::Int(chunk) => vec![chunk.at(Place::Stack { offset: plan.push(8, 8), bytes: 8 }, extension)],
        Part::Float(chunk) => vec![chunk.at(Place::Stack { offset: plan.push(8, 8), bytes: 8 }, Extension::Junk)],
        Part::Vector(ref lanes, bits) => {
            let (start, bytes) = (plan.push(if lanes.len() as u32 * bits <= 64 { 8 } else { 16 }, 8), bits / 8);
            let place = |index: u32| Place::Stack { offset: start + u64::from(index * bytes), bytes };
            lanes.iter().zip(0..).map(|(lane, index)| lane.at(place(index), Extension::Junk)).collect()
        }
        Part::Indirect(leaf) => {
            // The copy is as wide as the registers that would hold the value.
            let register = if has_vectors(target) { 128 } else { 64 };
            let size = chunks(0, leaf.scalar.bits(), register).len() as u32 * register / 8;
            let pointer = free.pointer(plan);
            let block = plan.add_block(u64::from(size * leaf.lanes.unwrap_or(1)), 8, pointer);
            lanes(Leaf { offset: 0, ..leaf }).flat_map(|lane| in_block(block, lane, size, true, extension)).collect()
        }
    }
}
