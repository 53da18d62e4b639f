//! AVR: arguments fill the registers downwards from r25, each starting at an even one.

use avr_parts::Core;
use spillc_ir::Convention;

use super::{Abi, Chunk, Passing, Place, Plan, ReturnAddress, chunks, scalar_leaves, unsupported};
use crate::registers::{Field, Reg};
use crate::{Extension, Param, Signature, Target};

/// The register above the first argument.
const TOP: u32 = 26;
const INTERRUPTS_ENABLED: u128 = 0x80;

fn is_reduced(target: &Target) -> bool {
    target.device().is_some_and(|device| device.core == Core::Reduced)
}

fn byte(number: u32) -> Field {
    Field::low(Reg::Gpr(number as u8), 8)
}

pub(super) fn abi(target: &Target) -> Abi {
    let (first, saved) = if is_reduced(target) { (16, 18..20) } else { (0, 2..18) };
    Abi {
        target: target.clone(),
        registers: (first..32).map(byte).collect(),
        saved: saved.chain(28..30).map(byte).collect(),
        zero: Some(Reg::Gpr(first as u8 + 1)),
        flags: (0x7f, INTERRUPTS_ENABLED),
        has_x87: false,
        return_address: ReturnAddress::PushedWords {
            bytes: target.device().map_or(2, |device| device.pc_bytes().into()),
        },
        stack_align: 1,
        sp_bias: 1,
        red_zone: 0,
        // A heap may be near.
        stub_frame: 16,
        plan,
    }
}

/// A value's bytes in the order that they take registers. A scalar wider than a byte takes whole words, whose spare
/// byte holds nothing.
fn bytes(param: &Param) -> Vec<Option<Chunk>> {
    let mut bytes = Vec::new();
    for leaf in scalar_leaves(&param.ty) {
        let bits = leaf.scalar.bits();
        bytes.extend(chunks(leaf.index, bits, 8).map(Some));
        bytes.extend((bits > 8 && bits.div_ceil(8) % 2 == 1).then_some(None));
    }
    bytes
}

fn place(bytes: &[Option<Chunk>], extension: Extension, at: impl Fn(u32) -> Place) -> Vec<super::Piece> {
    bytes.iter().zip(0..).filter_map(|(chunk, index)| Some(chunk.as_ref()?.at(at(index), extension))).collect()
}

fn plan(target: &Target, signature: &Signature) -> Result<Plan, String> {
    let passes_like_c =
        [Convention::C, Convention::FAST, Convention::COLD, Convention::AVR_INTERRUPT, Convention::AVR_SIGNAL];
    if !passes_like_c.contains(&signature.convention) {
        return Err(unsupported(format_args!("arguments by `{}`", signature.convention)));
    }
    let (floor, result_room) = if is_reduced(target) { (20, 4) } else { (8, 8) };
    let mut plan = Plan::default();
    // A variadic function takes even its fixed arguments on the stack.
    let mut top = if signature.variadic_from.is_some() { floor } else { TOP };
    let mut take_registers = |len: usize| {
        let first = top.checked_sub(len.next_multiple_of(2) as u32).filter(|&first| first >= floor);
        top = first.unwrap_or(floor);
        first
    };
    let result = bytes(&signature.result);
    if result.len() <= result_room {
        let first = TOP - if result.len() > 4 { 8 } else { result.len().next_multiple_of(2) as u32 };
        plan.result = place(&result, signature.result.extension, |index| Place::Register(byte(first + index)));
    } else {
        let pointer = match take_registers(2) {
            Some(first) => Place::Register(Field::low(Reg::Pair(first as u8), 16)),
            None => Place::Stack { offset: plan.push(2, 1), bytes: 2 },
        };
        plan.return_in_memory(&signature.result, pointer, false)?;
    }
    for param in &signature.params {
        let bytes = bytes(param);
        let pieces = match take_registers(bytes.len()) {
            Some(first) => place(&bytes, param.extension, |index| Place::Register(byte(first + index))),
            None => {
                let offset = plan.push(bytes.len() as u64, 1);
                place(&bytes, param.extension, |index| Place::Stack { offset: offset + u64::from(index), bytes: 1 })
            }
        };
        plan.args.push(Passing::Pieces(pieces));
    }
    Ok(plan)
}
