//! The constraints of inline assembly.

use spillc_codegen::lir::Ty;
use spillc_codegen::target::{AsmConstraint, RegSet};

use crate::regs::{self, AX, BX, CX, DI, DX, Mode, SI, SP};

pub fn constraint(mode: Mode, code: &str, ty: Ty) -> Option<AsmConstraint> {
    let regs = match code.trim_matches(['{', '}']) {
        "m" | "o" | "V" | "<" | ">" => return Some(AsmConstraint::Memory(mode.general())),
        "i" | "n" | "s" | "e" | "Z" | "I" | "J" | "K" | "L" | "M" | "N" | "O" | "E" | "F" | "G" | "C" => {
            return Some(AsmConstraint::Immediate);
        }
        "g" | "X" if !ty.is_int() => mode.vectors(),
        "r" | "l" | "p" | "g" | "X" => mode.general(),
        "R" => mode.general() & RegSet::range(0, 7),
        "q" => mode.bytes(),
        "Q" => RegSet::range(0, 3),
        "a" => AX.set(),
        "b" => BX.set(),
        "c" => CX.set(),
        "d" => DX.set(),
        "S" => SI.set(),
        "D" => DI.set(),
        "A" => RegSet::of(&[AX, DX]),
        // Only empty statements are compiled, which cannot tell that x87 and MMX values are kept in XMM registers.
        "x" | "v" | "y" | "f" | "t" | "u" | "Y2" | "Yi" | "Yt" => mode.vectors(),
        "Yz" => regs::xmm(0).set(),
        name => named(mode, &name.to_ascii_lowercase(), ty)?,
    };
    Some(AsmConstraint::Registers(regs))
}

fn named(mode: Mode, name: &str, ty: Ty) -> Option<RegSet> {
    let name = match name {
        "ah" | "bh" | "ch" | "dh" => name.replace('h', "l"),
        _ => name.replace("ymm", "xmm").replace("zmm", "xmm"),
    };
    let is_named = |&reg: &_| [1, 2, 4, 8].into_iter().any(|size| regs::name(reg, size) == name);
    match name.trim_end_matches(|sign: char| sign.is_ascii_digit() || sign == '(' || sign == ')') {
        "st" | "mm" if !ty.is_int() => Some(mode.vectors()),
        "st" | "mm" | "k" | "flags" | "eflags" | "cc" | "dirflag" | "fpsr" | "fpcr" | "fpsw" => Some(RegSet::EMPTY),
        _ => (mode.general() | SP.set() | mode.vectors()).iter().find(is_named).map(|reg| reg.set()),
    }
}
