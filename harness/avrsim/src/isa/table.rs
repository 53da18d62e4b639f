//! Every instruction form, with its encoding and its cycles from the AVR Instruction Set Manual (DS40002198).

use avr_parts::{Core, Device, Features as F};

use super::Op::{self, *};
use super::{X, Y, Z};
use Operands::*;

/// Where the operands sit in the opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operands {
    None,
    /// Two registers: any, of r16-r31, of r16-r23, and even ones.
    Two,
    TwoUpper,
    TwoMiddle,
    Pairs,
    One,
    /// One of r16-r31 and a byte.
    Immediate,
    /// One of the top four pairs and six bits.
    PairImmediate,
    /// A register, and X, Y or Z without and with a displacement.
    Pointer(u8),
    Displaced(u8),
    /// r0 and Z, neither written out.
    ImpliedR0,
    /// A register and a data address: in a second word, or in seven bits on the reduced core.
    Direct16,
    Direct7,
    Io,
    IoBit,
    RegisterBit,
    /// A bit of SREG, without and with a short offset.
    Flag,
    Branch,
    Relative,
    Absolute,
    /// A round of DES.
    Round,
}

pub(super) struct Form {
    pub name: &'static str,
    pub mask: u16,
    pub bits: u16,
    pub op: Op,
    pub operands: Operands,
    pub needs: F,
    /// On AVRe, AVRxm, AVRxt and AVRrc, with a 16-bit program counter. Zero where the core has no such form.
    cycles: [u8; 4],
}

impl Form {
    pub fn cycles(&self, device: &Device) -> u8 {
        let column = match device.core {
            Core::Classic => 0,
            Core::Xmega => 1,
            Core::Xt => 2,
            Core::Reduced => 3,
        };
        let moves_pc = matches!(self.op, Call | Icall | Eicall | Ret | Reti);
        self.cycles[column] + u8::from(moves_pc && device.pc_bytes() == 3)
    }
}

/// In `pattern`, 0 and 1 must match, spaces are ignored and letters are operand bits.
const fn form(name: &'static str, pattern: &str, op: Op, operands: Operands, needs: F, cycles: [u8; 4]) -> Form {
    let (mut mask, mut bits, mut rest) = (0, 0, pattern.as_bytes());
    while let [symbol, tail @ ..] = rest {
        if *symbol != b' ' {
            mask = mask << 1 | matches!(symbol, b'0' | b'1') as u16;
            bits = bits << 1 | (*symbol == b'1') as u16;
        }
        rest = tail;
    }
    Form { name, mask, bits, op, operands, needs, cycles }
}

const ANY: F = F::NONE;
const ONE: [u8; 4] = [1; 4];
const TWO: [u8; 4] = [2; 4];
const THREE: [u8; 4] = [3; 4];

/// The first match wins.
#[rustfmt::skip]
pub(super) static FORMS: &[Form] = &[
    form("ldi",    "1110 KKKK dddd KKKK", Ldi,     Immediate,     ANY,             ONE),
    form("mov",    "0010 11rd dddd rrrr", Mov,     Two,           ANY,             ONE),
    form("movw",   "0000 0001 dddd rrrr", Movw,    Pairs,         F::MOVW,         ONE),
    form("add",    "0000 11rd dddd rrrr", Add,     Two,           ANY,             ONE),
    form("adc",    "0001 11rd dddd rrrr", Adc,     Two,           ANY,             ONE),
    form("sub",    "0001 10rd dddd rrrr", Sub,     Two,           ANY,             ONE),
    form("sbc",    "0000 10rd dddd rrrr", Sbc,     Two,           ANY,             ONE),
    form("cp",     "0001 01rd dddd rrrr", Cp,      Two,           ANY,             ONE),
    form("cpc",    "0000 01rd dddd rrrr", Cpc,     Two,           ANY,             ONE),
    form("and",    "0010 00rd dddd rrrr", And,     Two,           ANY,             ONE),
    form("or",     "0010 10rd dddd rrrr", Or,      Two,           ANY,             ONE),
    form("eor",    "0010 01rd dddd rrrr", Eor,     Two,           ANY,             ONE),
    form("subi",   "0101 KKKK dddd KKKK", Subi,    Immediate,     ANY,             ONE),
    form("sbci",   "0100 KKKK dddd KKKK", Sbci,    Immediate,     ANY,             ONE),
    form("cpi",    "0011 KKKK dddd KKKK", Cpi,     Immediate,     ANY,             ONE),
    form("andi",   "0111 KKKK dddd KKKK", Andi,    Immediate,     ANY,             ONE),
    form("ori",    "0110 KKKK dddd KKKK", Ori,     Immediate,     ANY,             ONE),
    form("adiw",   "1001 0110 KKdd KKKK", Adiw,    PairImmediate, F::ADIW,         TWO),
    form("sbiw",   "1001 0111 KKdd KKKK", Sbiw,    PairImmediate, F::ADIW,         TWO),
    form("com",    "1001 010d dddd 0000", Com,     One,           ANY,             ONE),
    form("neg",    "1001 010d dddd 0001", Neg,     One,           ANY,             ONE),
    form("swap",   "1001 010d dddd 0010", Swap,    One,           ANY,             ONE),
    form("inc",    "1001 010d dddd 0011", Inc,     One,           ANY,             ONE),
    form("asr",    "1001 010d dddd 0101", Asr,     One,           ANY,             ONE),
    form("lsr",    "1001 010d dddd 0110", Lsr,     One,           ANY,             ONE),
    form("ror",    "1001 010d dddd 0111", Ror,     One,           ANY,             ONE),
    form("dec",    "1001 010d dddd 1010", Dec,     One,           ANY,             ONE),
    form("mul",    "1001 11rd dddd rrrr", Mul,     Two,           F::MUL,          TWO),
    form("muls",   "0000 0010 dddd rrrr", Muls,    TwoUpper,      F::MUL,          TWO),
    form("mulsu",  "0000 0011 0ddd 0rrr", Mulsu,   TwoMiddle,     F::MUL,          TWO),
    form("fmul",   "0000 0011 0ddd 1rrr", Fmul,    TwoMiddle,     F::MUL,          TWO),
    form("fmuls",  "0000 0011 1ddd 0rrr", Fmuls,   TwoMiddle,     F::MUL,          TWO),
    form("fmulsu", "0000 0011 1ddd 1rrr", Fmulsu,  TwoMiddle,     F::MUL,          TWO),

    form("brbs",   "1111 00kk kkkk ksss", Brbs,    Branch,        ANY,             ONE),
    form("brbc",   "1111 01kk kkkk ksss", Brbc,    Branch,        ANY,             ONE),
    form("rjmp",   "1100 kkkk kkkk kkkk", Jmp,     Relative,      ANY,             TWO),
    form("jmp",    "1001 010k kkkk 110k", Jmp,     Absolute,      F::JMP_CALL,     THREE),
    form("ijmp",   "1001 0100 0000 1001", Ijmp,    None,          F::IJMP,         TWO),
    form("eijmp",  "1001 0100 0001 1001", Eijmp,   None,          F::EIJMP,        TWO),
    form("rcall",  "1101 kkkk kkkk kkkk", Call,    Relative,      ANY,             [3, 2, 2, 3]),
    form("call",   "1001 010k kkkk 111k", Call,    Absolute,      F::JMP_CALL,     [4, 3, 3, 0]),
    form("icall",  "1001 0101 0000 1001", Icall,   None,          F::IJMP,         [3, 2, 2, 3]),
    form("eicall", "1001 0101 0001 1001", Eicall,  None,          F::EIJMP,        [3, 2, 2, 0]),
    form("ret",    "1001 0101 0000 1000", Ret,     None,          ANY,             [4, 4, 4, 6]),
    form("reti",   "1001 0101 0001 1000", Reti,    None,          ANY,             [4, 4, 4, 6]),
    form("cpse",   "0001 00rd dddd rrrr", Cpse,    Two,           ANY,             ONE),
    form("sbrc",   "1111 110d dddd 0bbb", Sbrc,    RegisterBit,   ANY,             ONE),
    form("sbrs",   "1111 111d dddd 0bbb", Sbrs,    RegisterBit,   ANY,             ONE),
    form("sbic",   "1001 1001 AAAA Abbb", Sbic,    IoBit,         ANY,             [1, 2, 1, 1]),
    form("sbis",   "1001 1011 AAAA Abbb", Sbis,    IoBit,         ANY,             [1, 2, 1, 1]),

    // The reduced core spends the opcodes of the larger displacements on its LDS and STS.
    form("lds",    "1010 0kkk dddd kkkk", Lds,     Direct7,       ANY,             [0, 0, 0, 2]),
    form("sts",    "1010 1kkk dddd kkkk", Sts,     Direct7,       ANY,             [0, 0, 0, 1]),
    form("ld",     "1000 000d dddd 0000", Ld,      Pointer(Z),    ANY,             [2, 2, 2, 1]),
    form("ld",     "1000 000d dddd 1000", Ld,      Pointer(Y),    F::SRAM,         [2, 2, 2, 1]),
    form("st",     "1000 001d dddd 0000", St,      Pointer(Z),    ANY,             [2, 1, 1, 1]),
    form("st",     "1000 001d dddd 1000", St,      Pointer(Y),    F::SRAM,         [2, 1, 1, 1]),
    form("ldd",    "10q0 qq0d dddd 0qqq", Ld,      Displaced(Z),  F::DISPLACEMENT, [2, 3, 2, 0]),
    form("ldd",    "10q0 qq0d dddd 1qqq", Ld,      Displaced(Y),  F::DISPLACEMENT, [2, 3, 2, 0]),
    form("std",    "10q0 qq1d dddd 0qqq", St,      Displaced(Z),  F::DISPLACEMENT, [2, 2, 1, 0]),
    form("std",    "10q0 qq1d dddd 1qqq", St,      Displaced(Y),  F::DISPLACEMENT, [2, 2, 1, 0]),
    form("push",   "1001 001d dddd 1111", Push,    One,           F::SRAM,         [2, 1, 1, 1]),
    form("pop",    "1001 000d dddd 1111", Pop,     One,           F::SRAM,         [2, 2, 2, 3]),
    form("lds",    "1001 000d dddd 0000", Lds,     Direct16,      F::SRAM,         [2, 3, 3, 0]),
    form("sts",    "1001 001d dddd 0000", Sts,     Direct16,      F::SRAM,         [2, 2, 2, 0]),
    form("ld",     "1001 000d dddd 1100", Ld,      Pointer(X),    F::SRAM,         [2, 2, 2, 1]),
    form("ld",     "1001 000d dddd 1101", LdInc,   Pointer(X),    F::SRAM,         TWO),
    form("ld",     "1001 000d dddd 1001", LdInc,   Pointer(Y),    F::SRAM,         TWO),
    form("ld",     "1001 000d dddd 0001", LdInc,   Pointer(Z),    F::SRAM,         TWO),
    form("ld",     "1001 000d dddd 1110", LdDec,   Pointer(X),    F::SRAM,         [2, 3, 2, 2]),
    form("ld",     "1001 000d dddd 1010", LdDec,   Pointer(Y),    F::SRAM,         [2, 3, 2, 2]),
    form("ld",     "1001 000d dddd 0010", LdDec,   Pointer(Z),    F::SRAM,         [2, 3, 2, 2]),
    form("st",     "1001 001d dddd 1100", St,      Pointer(X),    F::SRAM,         [2, 1, 1, 1]),
    form("st",     "1001 001d dddd 1101", StInc,   Pointer(X),    F::SRAM,         [2, 1, 1, 1]),
    form("st",     "1001 001d dddd 1001", StInc,   Pointer(Y),    F::SRAM,         [2, 1, 1, 1]),
    form("st",     "1001 001d dddd 0001", StInc,   Pointer(Z),    F::SRAM,         [2, 1, 1, 1]),
    form("st",     "1001 001d dddd 1110", StDec,   Pointer(X),    F::SRAM,         [2, 2, 1, 2]),
    form("st",     "1001 001d dddd 1010", StDec,   Pointer(Y),    F::SRAM,         [2, 2, 1, 2]),
    form("st",     "1001 001d dddd 0010", StDec,   Pointer(Z),    F::SRAM,         [2, 2, 1, 2]),
    form("xch",    "1001 001d dddd 0100", Xch,     Pointer(Z),    F::RMW,          TWO),
    form("las",    "1001 001d dddd 0101", Las,     Pointer(Z),    F::RMW,          TWO),
    form("lac",    "1001 001d dddd 0110", Lac,     Pointer(Z),    F::RMW,          TWO),
    form("lat",    "1001 001d dddd 0111", Lat,     Pointer(Z),    F::RMW,          TWO),
    form("in",     "1011 0AAd dddd AAAA", In,      Io,            ANY,             ONE),
    form("out",    "1011 1AAd dddd AAAA", Out,     Io,            ANY,             ONE),
    form("cbi",    "1001 1000 AAAA Abbb", Cbi,     IoBit,         ANY,             [2, 1, 1, 1]),
    form("sbi",    "1001 1010 AAAA Abbb", Sbi,     IoBit,         ANY,             [2, 1, 1, 1]),
    form("lpm",    "1001 0101 1100 1000", Lpm,     ImpliedR0,     F::LPM,          THREE),
    form("lpm",    "1001 000d dddd 0100", Lpm,     Pointer(Z),    F::LPMX,         THREE),
    form("lpm",    "1001 000d dddd 0101", LpmInc,  Pointer(Z),    F::LPMX,         THREE),
    form("elpm",   "1001 0101 1101 1000", Elpm,    ImpliedR0,     F::ELPM,         THREE),
    form("elpm",   "1001 000d dddd 0110", Elpm,    Pointer(Z),    F::ELPMX,        THREE),
    form("elpm",   "1001 000d dddd 0111", ElpmInc, Pointer(Z),    F::ELPMX,        THREE),

    form("bset",   "1001 0100 0sss 1000", Bset,    Flag,          ANY,             ONE),
    form("bclr",   "1001 0100 1sss 1000", Bclr,    Flag,          ANY,             ONE),
    form("bld",    "1111 100d dddd 0bbb", Bld,     RegisterBit,   ANY,             ONE),
    form("bst",    "1111 101d dddd 0bbb", Bst,     RegisterBit,   ANY,             ONE),
    form("nop",    "0000 0000 0000 0000", Nop,     None,          ANY,             ONE),
    form("sleep",  "1001 0101 1000 1000", Sleep,   None,          ANY,             ONE),
    // There is no debugger to break into and no watchdog to reset.
    form("break",  "1001 0101 1001 1000", Nop,     None,          F::BREAK,        ONE),
    form("wdr",    "1001 0101 1010 1000", Nop,     None,          ANY,             ONE),
    form("spm",    "1001 0101 1110 1000", Spm,     None,          F::SPM,          ONE),
    form("spm Z+", "1001 0101 1111 1000", Spm,     None,          F::SPMX,         ONE),
    form("des",    "1001 0100 KKKK 1011", Des,     Round,         F::DES,          ONE),
];
