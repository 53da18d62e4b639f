//! The parts of the runtime that are written in assembly.
//!
//! In the `.s` files, a line `;;; NAME...` starts the text for each of those routines, which gets a section of its own
//! and a weak symbol. `{size}` and `{sign}` follow from the name. `{mul}` and its kin stand for 1 or 0, and among the
//! names say which devices the text is for. The files are written for the largest instruction set, and an
//! instruction that the device lacks is replaced where that is simple, so none of those may follow a skip.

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
const LIBRARY: [&str; 3] = [HELPERS, include_str!("libgcc.s"), include_str!("libc.s")];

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
    let mut routines = file.split("\n;;; ").skip(1).filter_map(|routine| routine.split_once('\n'));
    let applies = |word: &str| !word.starts_with('{') || adapt(cpu, word).trim() == "1";
    let (_, body) =
        routines.find(|(names, _)| names.split(' ').any(|name| name == symbol) && names.split(' ').all(applies))?;
    let size = if symbol.ends_with("_small") { "_small" } else { "" };
    let sign = if symbol.starts_with("__u") { "u" } else { "s" };
    Some(wrap(symbol, &adapt(cpu, &body.replace("{size}", size).replace("{sign}", sign))))
}

fn wrap(name: &str, body: &str) -> String {
    let head = format!("\t.section\t.text.{name},\"ax\",@progbits\n\t.weak\t{name}\n\t.type\t{name},@function");
    format!("{head}\n{name}:\n{body}\t.size\t{name}, .-{name}\n")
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
            _ => statement.into(),
        };
        for (name, holds) in conditions.iter().filter(|_| line.contains('{')) {
            statement = statement.replace(name, if *holds { "1" } else { "0" });
        }
        _ = writeln!(out, "{label}\t{statement}");
    }
    out
}
