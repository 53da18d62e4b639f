//! The vector loads, stores and integer operations of z14 and z15, and those of z13 that Unicorn gets wrong.

use super::instruction::{Core, Instruction};
use super::{Handler, specification};
use crate::bits::mask;
use crate::unicorn::corrections::Outcome;

/// Element `index`, from the left, of a vector of elements of `bits` bits.
pub fn element(vector: u128, bits: u32, index: u32) -> u128 {
    vector >> (128 - bits * (index + 1)) & mask(bits)
}

/// The vector whose elements of `bits` bits `each` gives by index.
pub fn build(bits: u32, mut each: impl FnMut(u32) -> u128) -> u128 {
    (0..128 / bits).fold(0, |vector, index| vector | (each(index) & mask(bits)) << (128 - bits * (index + 1)))
}

fn reversed(value: u128, bits: u32) -> u128 {
    value.swap_bytes() >> (128 - bits)
}

pub fn handler(it: Instruction) -> Option<Handler> {
    Some(match (it.opcode(), it.nibble(32)) {
        // VLBR and VLER; VSTBR and VSTER.
        (0xe606, 1..=4) | (0xe607, 1..=3) => |core| {
            let loaded = core.load(core.indexed(), 16)?;
            finish(core, reorder(core.it, loaded))
        },
        (0xe60e, 1..=4) | (0xe60f, 1..=3) => |core| core.store(core.indexed(), 16, reorder(core.it, core.vector(8))),
        // VLEBRH, VLEBRG and VLEBRF; the same for VSTEBR.
        (0xe601..=0xe603, _) => |core| {
            let (bits, chosen) = chosen_element(core.it)?;
            let (value, old) = (load_reversed(core, bits)?, core.vector(8));
            finish(core, build(bits, |index| if index == chosen { value } else { element(old, bits, index) }))
        },
        (0xe609..=0xe60b, _) => |core| {
            let (bits, chosen) = chosen_element(core.it)?;
            core.store(core.indexed(), bits as usize / 8, reversed(element(core.vector(8), bits, chosen), bits))
        },
        // VLLEBRZ and VLBRREP.
        (0xe604, 1..=3) => |core| load_reversed(core, element_bits(core.it)).and_then(|it| finish(core, it << 64)),
        (0xe604, 6) => |core| load_reversed(core, 32).and_then(|it| finish(core, it << 96)),
        (0xe605, 1..=3) => |core| {
            let value = load_reversed(core, element_bits(core.it))?;
            finish(core, build(element_bits(core.it), |_| value))
        },
        // VLLEZLF.
        (0xe704, 6) => |core| core.load(core.indexed(), 4).and_then(|it| finish(core, it << 96)),
        // VLRL and VLRLR; VSTRL and VSTRLR.
        (0xe635 | 0xe637, _) => |core| {
            let value = core.load(core.based(16), rightmost_bytes(core))?;
            core.set_vector(32, value);
            Ok(())
        },
        (0xe63d | 0xe63f, _) => |core| core.store(core.based(16), rightmost_bytes(core), core.vector(32)),
        // VSTL, for which Unicorn asks for all the bytes of a length over 16.
        (0xe73f, _) => |core| {
            let len = (core.gpr(core.it.nibble(12)) as u32).min(15) + 1;
            core.store(core.based(16), len as usize, core.vector(8) >> (128 - 8 * len))
        },
        // VISTR of more than bytes.
        (0xe75c, 1 | 2) => |core| {
            let (source, bits) = (core.vector(12), element_bits(core.it));
            let end = (0..128 / bits).find(|&index| element(source, bits, index) == 0);
            if core.it.nibble(24) & 1 != 0 {
                core.set_cc(if end.is_some() { 0 } else { 3 });
            }
            finish(core, source & !end.map_or(0, |index| mask(128 - bits * index)))
        },
        // VPOPCT of more than bytes.
        (0xe750, 1..=3) => |core| {
            let (source, bits) = (core.vector(12), element_bits(core.it));
            finish(core, build(bits, |index| element(source, bits, index).count_ones().into()))
        },
        // VBPERM.
        (0xe785, _) => |core| {
            let (source, numbers) = (core.vector(12), core.vector(16).to_be_bytes());
            let bit = |number: u8| if number < 128 { element(source, 1, number.into()) } else { 0 };
            finish(core, numbers.into_iter().fold(0, |bits, number| bits << 1 | bit(number)) << 64)
        },
        // VSLD and VSRD.
        (0xe786, _) if it.bits(24, 8) < 8 => |core| {
            let by = core.it.bits(24, 8) as u32;
            finish(core, core.vector(12) << by | core.vector(16).unbounded_shr(128 - by))
        },
        (0xe787, _) if it.bits(24, 8) < 8 => |core| {
            let by = core.it.bits(24, 8) as u32;
            finish(core, core.vector(12).unbounded_shl(128 - by) | core.vector(16) >> by)
        },
        // VSL, VSRL and VSRA, which since z15 shift each byte by a count of its own.
        (0xe774, _) => |core| shift_bytes(core, |value, by| value << by),
        (0xe77c, _) => |core| shift_bytes(core, |value, by| value >> by),
        (0xe77e, _) => |core| shift_bytes(core, |value, by| (value as i128 >> by) as u128),
        _ => return None,
    })
}

pub fn finish(core: &mut Core, result: u128) -> Outcome {
    core.set_vector(8, result);
    Ok(())
}

fn element_bits(it: Instruction) -> u32 {
    8 << it.nibble(32)
}

/// Reverses the bytes of each element or, for an odd opcode, the elements.
fn reorder(it: Instruction, vector: u128) -> u128 {
    let bits = element_bits(it);
    let source = if it.opcode() & 1 == 0 { vector } else { vector.swap_bytes() };
    build(bits, |index| reversed(element(source, bits, index), bits))
}

/// The size and the index of the one element to load or store.
fn chosen_element(it: Instruction) -> Outcome<(u32, u32)> {
    let (bits, index) = ([0, 16, 64, 32][usize::from(it.opcode() & 3)], u32::from(it.nibble(32)));
    if bits * index < 128 { Ok((bits, index)) } else { Err(specification(it)) }
}

fn load_reversed(core: &mut Core, bits: u32) -> Outcome<u128> {
    Ok(reversed(core.load(core.indexed(), bits as usize / 8)?, bits))
}

fn rightmost_bytes(core: &Core) -> usize {
    let last = if core.it.opcode() & 2 == 0 { core.it.bits(8, 8) as u32 } else { core.gpr(core.it.nibble(12)) as u32 };
    last.min(15) as usize + 1
}

fn shift_bytes(core: &mut Core, shift: fn(u128, u128) -> u128) -> Outcome {
    let (source, counts) = (core.vector(12), core.vector(16));
    finish(core, build(8, |index| element(shift(source, element(counts, 8, index) & 7), 8, index)))
}
