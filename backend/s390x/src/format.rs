//! Instruction formats: where each operand's bits go.

/// The first bit of a field, counted from the left as the manual does, and its width.
pub type Bits = (u8, u8);

#[derive(Debug)]
pub struct Format {
    pub bytes: u8,
    /// Where the opcode goes on after its first byte.
    pub opcode_rest: Bits,
    /// For each operand, in the order they are written. An address's fields are the same in all formats.
    pub operands: &'static [Bits],
    pub condition: Bits,
    /// Its displacement has 20 bits and a sign, not 12 bits.
    pub is_long: bool,
}

const NOWHERE: Bits = (0, 0);
const ADDRESS: Bits = NOWHERE;
const FIRST: Bits = (8, 4);
const SECOND: Bits = (12, 4);
const LAST_BYTE: Bits = (40, 8);

const fn format(bytes: u8, opcode_rest: Bits, operands: &'static [Bits]) -> Format {
    Format { bytes, opcode_rest, operands, condition: NOWHERE, is_long: false }
}

const fn long(operands: &'static [Bits]) -> Format {
    Format { is_long: true, ..format(6, LAST_BYTE, operands) }
}

pub const I: Format = format(2, NOWHERE, &[(8, 8)]);
pub const RR: Format = format(2, NOWHERE, &[FIRST, SECOND]);
pub const RR_BRANCH: Format = Format { condition: FIRST, ..format(2, NOWHERE, &[SECOND]) };
pub const RRE: Format = format(4, (8, 8), &[(24, 4), (28, 4), (16, 4)]);
pub const RRF_CONDITION: Format = Format { condition: (16, 4), ..RRE };
/// With a rounding mode, and flags, between and after the registers.
pub const RRF_ROUNDING: Format = format(4, (8, 8), &[(24, 4), (16, 4), (28, 4), (20, 4)]);
pub const RI: Format = format(4, SECOND, &[FIRST, (16, 16)]);
pub const RI_BRANCH: Format = Format { condition: FIRST, ..format(4, SECOND, &[(16, 16)]) };
pub const RIL: Format = format(6, SECOND, &[FIRST, (16, 32)]);
pub const RIL_BRANCH: Format = Format { condition: FIRST, ..format(6, SECOND, &[(16, 32)]) };
pub const RIE: Format = format(6, LAST_BYTE, &[FIRST, SECOND, (16, 16)]);
pub const RIE_BRANCH: Format = Format { condition: (32, 4), ..RIE };
pub const RIE_BRANCH_IMMEDIATE: Format =
    Format { condition: SECOND, ..format(6, LAST_BYTE, &[FIRST, (32, 8), (16, 16)]) };
pub const RIE_CONDITION: Format = Format { condition: SECOND, ..format(6, LAST_BYTE, &[FIRST, (16, 16)]) };
pub const RIE_BITS: Format = format(6, LAST_BYTE, &[FIRST, SECOND, (16, 8), (24, 8), (32, 8)]);
pub const RRS: Format = Format { condition: (32, 4), ..format(6, LAST_BYTE, &[FIRST, SECOND, ADDRESS]) };
pub const RIS: Format = Format { condition: SECOND, ..format(6, LAST_BYTE, &[FIRST, (32, 8), ADDRESS]) };
pub const RX: Format = format(4, NOWHERE, &[FIRST, ADDRESS]);
pub const RX_BRANCH: Format = Format { condition: FIRST, ..format(4, NOWHERE, &[ADDRESS]) };
/// Also VRX, whose registers have a fifth bit elsewhere.
pub const RXE: Format = format(6, LAST_BYTE, &[FIRST, ADDRESS]);
pub const RXY: Format = long(&[FIRST, ADDRESS]);
pub const RS: Format = format(4, NOWHERE, &[FIRST, SECOND, ADDRESS]);
pub const RSY: Format = long(&[FIRST, SECOND, ADDRESS]);
pub const SI: Format = format(4, NOWHERE, &[ADDRESS, (8, 8)]);
pub const SIY: Format = long(&[ADDRESS, (8, 8)]);
pub const SIL: Format = format(6, (8, 8), &[ADDRESS, (32, 16)]);
pub const SS: Format = format(6, NOWHERE, &[ADDRESS, ADDRESS]);
pub const VRR: Format = format(6, LAST_BYTE, &[FIRST, SECOND, (16, 4)]);
pub const VRS: Format = format(6, LAST_BYTE, &[FIRST, SECOND, ADDRESS, (32, 4)]);
