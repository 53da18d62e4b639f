//! Inline assembly: GCC's constraint letters, the modifiers of templates, and the built-in functions that stand for some.

use spillc_codegen::emit::Printer;
use spillc_codegen::lir::{AsmOperand, Constant, Ty};
use spillc_codegen::mir::{Address, Anchor};
use spillc_codegen::target::{AsmConstraint, PReg, RegSet};

use crate::cpu::Cpu;
use crate::isa::{Part, Unit, pointer_name};
use crate::regs::{BASES, GENERAL, MIDDLE, POINTERS, UPPER, WORDS, X, Y, Z, is_pair, pair};

pub fn constraint(cpu: &Cpu, code: &str, ty: Ty) -> Option<AsmConstraint> {
    if let Some(name) = code.strip_prefix('{').and_then(|code| code.strip_suffix('}')) {
        return named(&name.to_ascii_lowercase(), ty).map(AsmConstraint::Registers);
    }
    let regs = match code {
        "r" => GENERAL,
        "a" => MIDDLE,
        "b" => BASES,
        "d" => UPPER,
        "e" => POINTERS,
        "l" => GENERAL - UPPER,
        "w" => WORDS,
        "x" => pair(X),
        "y" => pair(Y),
        "z" => pair(Z),
        "m" | "o" | "Q" => return Some(AsmConstraint::Memory(BASES)),
        "i" | "n" | "s" | "G" | "I" | "J" | "K" | "L" | "M" | "N" | "O" | "P" | "R" => {
            return Some(AsmConstraint::Immediate);
        }
        _ => return None,
    };
    Some(AsmConstraint::Registers(regs & cpu.general()))
}

/// `r24`, from which a wider value goes on upwards, or a pair: `r25r24`, `r25:r24` or `z`.
fn named(name: &str, ty: Ty) -> Option<RegSet> {
    let (low, count) = match name {
        "x" => (X.0, 2),
        "y" => (Y.0, 2),
        "z" => (Z.0, 2),
        "sreg" | "cc" | "sp" | "spl" | "sph" => return Some(RegSet::EMPTY),
        _ => {
            let (before, number) = name.rsplit_once('r')?;
            (number.parse().ok()?, if before.is_empty() { ty.bytes().max(1) } else { 2 })
        }
    };
    let last = u32::from(low) + count - 1;
    (last < 32).then(|| RegSet::range(low, last as u8))
}

pub fn print_operand(cpu: &Cpu, operand: &AsmOperand, modifier: &str, out: &mut Printer) -> Result<(), String> {
    let byte = match modifier.as_bytes() {
        &[letter @ b'A'..=b'Z'] => Some(letter - b'A'),
        _ => None,
    };
    let text = match operand {
        AsmOperand::Immediate(constant) => immediate(cpu, *constant, modifier, byte, out),
        AsmOperand::Registers { regs, memory: true, .. } => match byte {
            Some(byte) => pointer(regs).map(|name| format!("{name}+{byte}")),
            None => pointer(regs),
        },
        AsmOperand::Registers { regs, .. } => match (modifier, byte) {
            ("", _) => regs.first().map(|reg| format!("r{}", reg.0)),
            ("a", _) => pointer(regs),
            ("r", _) => regs.first().map(|reg| reg.0.to_string()),
            (_, byte) => byte.and_then(|byte| regs.get(usize::from(byte))).map(|reg| format!("r{}", reg.0)),
        },
    };
    out.text += &text.ok_or_else(|| format!("the modifier `{modifier}` does not apply to its operand"))?;
    Ok(())
}

fn pointer(regs: &[PReg]) -> Option<String> {
    match *regs {
        [low, high] if is_pair(low, high) && POINTERS.has(low) => Some(pointer_name(low).into()),
        _ => None,
    }
}

fn immediate(cpu: &Cpu, constant: Constant, modifier: &str, byte: Option<u8>, out: &Printer) -> Option<String> {
    let io_offset = i64::from(cpu.device.io_offset());
    let (address, unit) = match constant {
        Constant::Bits(bits) => (Address::new(Anchor::None, bits as i64), Unit::Bytes),
        Constant::Undef => (Address::default(), Unit::Bytes),
        Constant::Symbol { symbol, offset, .. } => (
            Address::new(Anchor::Symbol(symbol), offset.into()),
            if symbol.is_code() { Unit::Stub } else { Unit::Bytes },
        ),
        Constant::Slot { .. } => return None,
    };
    let text = out.address(address, "");
    Some(match (modifier, byte) {
        // LLVM prints a function's plain name, so that `call $0` works.
        ("" | "c" | "x" | "m" | "a", _) => text,
        ("n", _) => format!("-({text})"),
        ("i", _) => out.address(Address::new(address.anchor, address.offset - io_offset), ""),
        (_, Some(byte @ 0..4)) => Part::new(byte, false, unit).spell(&text),
        _ => return None,
    })
}

/// The template and the constraints for `__builtin_avr_NAME`.
pub fn builtin(name: &str, constant: Option<u128>) -> Option<Result<(String, &'static str), String>> {
    let count = |most: u32| {
        let count = constant.filter(|&count| count <= most.into()).map(|count| count as u64);
        count.ok_or_else(|| format!("the argument of `__builtin_avr_{name}` must be a constant of at most {most}"))
    };
    Some(match name {
        "nop" | "sei" | "cli" | "sleep" | "wdr" => Ok((name.into(), "")),
        "swap" => Ok(("swap $0".into(), "=r,0")),
        "fmul" | "fmuls" | "fmulsu" => Ok((format!("{name} $1, $2\n\tmovw $0, r0\n\tclr r1"), "=r,a,a")),
        "nops" => count(u16::MAX.into()).map(|count| (format!(".rept {count}\n\tnop\n\t.endr"), "i")),
        "delay_cycles" => count(u32::MAX).map(delay),
        _ => return None,
    })
}

/// Takes exactly this many cycles. A counter of n bytes takes n to load and n + 2 for each pass, less one for the last.
fn delay(mut cycles: u64) -> (String, &'static str) {
    const COUNTER: [&str; 4] = ["r24", "r25", "r22", "r23"];
    const CONSTRAINTS: [&str; 5] =
        ["i", "i,~{r24}", "i,~{r24},~{r25}", "i,~{r24},~{r25},~{r22}", "i,~{r24},~{r25},~{r22},~{r23}"];
    let (mut lines, mut width) = (Vec::new(), 0);
    if cycles > 6 {
        let passes = |bytes: u64| (cycles + 1 - bytes) / (bytes + 2);
        let bytes = (1..4).find(|&bytes| passes(bytes) <= 1 << (8 * bytes)).unwrap_or(4);
        let (passes, counter) = (passes(bytes), &COUNTER[..bytes as usize]);
        lines.extend(counter.iter().zip(passes.to_le_bytes()).map(|(reg, byte)| format!("ldi {reg}, {byte}")));
        lines.push(format!("1: subi {}, 1", counter[0]));
        lines.extend(counter[1..].iter().map(|reg| format!("sbci {reg}, 0")).chain(["brne 1b".into()]));
        (cycles, width) = (cycles + 1 - bytes - passes * (bytes + 2), counter.len());
    }
    lines.extend((0..cycles / 2).map(|_| "rjmp .+0".into()).chain((cycles % 2 == 1).then(|| "nop".into())));
    (lines.join("\n\t"), CONSTRAINTS[width])
}
