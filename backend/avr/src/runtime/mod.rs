//! The parts of the runtime that are written in assembly.
//!
//! In the `.s` files, a line `;;; NAME...` starts the text for each of those routines, which gets a section of its own
//! and a weak symbol. Macros for them all come before the first. `{size}` and `{sign}` follow from the name. `{mul}`
//! and its kin stand for 1 or 0, and among the names say which devices the text is for. The files are written for the
//! largest instruction set, and an instruction that the device lacks is replaced where that is simple, so none of those
//! may follow a skip. Nor may one whose operands are several registers, highest first, as in `lsl r25:r24`.

mod helpers;
mod start;
mod system;

use std::fmt::Write;

use avr_parts::Features;
pub use helpers::{Helper, divider, faster_library, multiplier, widening_multiplier};
use spillc_link::Object;
pub use system::system_has;

use crate::asm;
use crate::cpu::Cpu;

/// What selection calls, which travels inside the objects that need it.
const HELPERS: &str = include_str!("helpers.s");
/// What other compilers' code expects of libgcc and avr-libc.
const LIBRARY: [&str; 4] = [HELPERS, include_str!("libgcc.s"), include_str!("float.s"), include_str!("libc.s")];

pub fn helper(cpu: &Cpu, symbol: &str) -> Option<String> {
    match symbol {
        helpers::MUL64 => Some(wrap(symbol, &helpers::mul64())),
        helpers::MUL128 => Some(wrap(symbol, &helpers::mul128())),
        _ => routine(cpu, HELPERS, symbol).filter(|_| symbol.starts_with("__spillc_")),
    }
}

pub fn builtin(cpu: &Cpu, symbol: &str) -> Option<Object> {
    let library = || LIBRARY.iter().find_map(|file| routine(cpu, file, symbol));
    let text = start::routine(cpu, symbol).or_else(library).or_else(|| helper(cpu, symbol))?;
    let object = asm::assemble(cpu, &text).unwrap_or_else(|error| panic!("the runtime's `{symbol}`: {error}"));
    Some(Object { name: format!("runtime({symbol})"), ..object })
}

fn routine(cpu: &Cpu, file: &str, symbol: &str) -> Option<String> {
    let (macros, routines) = file.split_once("\n;;; ")?;
    let mut routines = routines.split("\n;;; ").filter_map(|routine| routine.split_once('\n'));
    let applies = |word: &str| !word.starts_with('{') || adapt(cpu, word).trim() == "1";
    let (_, body) =
        routines.find(|(names, _)| names.split(' ').any(|name| name == symbol) && names.split(' ').all(applies))?;
    let size = if symbol.ends_with("_small") { "_small" } else { "" };
    let sign = if symbol.starts_with("__u") { "u" } else { "s" };
    Some(adapt(cpu, macros) + &wrap(symbol, &adapt(cpu, &body.replace("{size}", size).replace("{sign}", sign))))
}

fn wrap(name: &str, body: &str) -> String {
    let head = format!("\t.section\t.text.{name},\"ax\",@progbits\n\t.weak\t{name}\n\t.type\t{name},@function");
    format!("{head}\n{name}:\n{body}\t.size\t{name}, .-{name}\n")
}

/// The instructions for an operation on several bytes, such as `sub r25:r24, r23:r22`.
fn chain(op: &str, operands: &[&str]) -> Vec<String> {
    let columns: Vec<Vec<&str>> = operands.iter().map(|operand| operand.rsplit(':').collect()).collect();
    let byte = |index: usize| columns.iter().map(|column| column[index]).collect::<Vec<_>>().join(", ");
    let mut bytes: Vec<String> = (0..columns[0].len()).map(byte).collect();
    let carrying = match op {
        "add" | "adc" => "adc",
        "sub" | "sbc" => "sbc",
        "cp" => "cpc",
        "lsl" => "rol",
        "lsr" | "ror" => {
            bytes.reverse();
            "ror"
        }
        "neg" => {
            let complements = bytes[1..].iter().map(|reg| format!("com {reg}")).chain([format!("neg {}", bytes[0])]);
            return complements.chain(bytes[1..].iter().map(|reg| format!("sbci {reg}, 255"))).collect();
        }
        _ => panic!("`{op}` takes only one byte"),
    };
    bytes.iter().enumerate().map(|(index, byte)| format!("{} {byte}", if index == 0 { op } else { carrying })).collect()
}

/// `text` for this device, without its comments.
fn adapt(cpu: &Cpu, text: &str) -> String {
    let conditions = [
        ("{mul}", cpu.has(Features::MUL)),
        ("{lpmx}", cpu.has(Features::LPMX)),
        ("{elpm}", cpu.has(Features::ELPM)),
        ("{elpmx}", cpu.has(Features::ELPMX)),
        ("{rampd}", cpu.has(Features::RAMPD)),
        ("{eind}", cpu.has(Features::EIJMP)),
        ("{sph}", !cpu.has(Features::SP8)),
        ("{reduced}", cpu.is_reduced()),
        ("{full}", !cpu.is_reduced()),
    ];
    let mut out = String::new();
    for line in
        text.lines().map(|line| line.split(';').next().unwrap_or_default().trim_end()).filter(|line| !line.is_empty())
    {
        let (label, statement) = line.split_once('\t').unwrap_or(("", line));
        let words: Vec<_> = statement.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let above = |low: &str| format!("r{}", low[1..].parse::<u8>().expect("a pair is named by its number") + 1);
        let mut statement = match words[..] {
            ["call" | "jmp", _] if !cpu.has(Features::JMP_CALL) => format!("r{statement}"),
            ["icall" | "ijmp"] if cpu.has(Features::EIJMP) => format!("e{statement}"),
            ["movw", to, from] if !cpu.has(Features::MOVW) => {
                format!("mov {to}, {from}\n\tmov {}, {}", above(to), above(from))
            }
            ["adiw", low, by] if !cpu.has(Features::ADIW) => {
                format!("subi {low}, lo8(-{by})\n\tsbci {}, hi8(-{by})", above(low))
            }
            ["sbiw", low, by] if !cpu.has(Features::ADIW) => format!("subi {low}, {by}\n\tsbci {}, 0", above(low)),
            [op, first, ..] if first.contains(':') => chain(op, &words[1..]).join("\n\t"),
            _ => statement.into(),
        };
        for (name, holds) in conditions.iter().filter(|_| line.contains('{')) {
            statement = statement.replace(name, if *holds { "1" } else { "0" });
        }
        _ = writeln!(out, "{label}\t{statement}");
    }
    out
}
