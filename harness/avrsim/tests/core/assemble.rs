//! A small assembler: the disassembler run backwards. The `outside` tests compare that with GNU objdump.

use std::collections::HashMap;
use std::sync::LazyLock;

use avrsim::{Device, FaultKind, Instruction, Machine, Stop};

pub fn device(name: &str) -> &'static Device {
    Device::find(name).unwrap()
}

/// Spelling and opcode of every one-word instruction, on the reduced core and on the others.
static OPCODES: LazyLock<[HashMap<String, u16>; 2]> = LazyLock::new(|| {
    ["attiny10", "atxmega128a1u"].map(device).map(|device| {
        (0..=u16::MAX).map(|word| (Instruction::decode(device, 0, [word, 0]).to_string(), word)).collect()
    })
});

fn number(text: &str) -> Option<u32> {
    u32::from_str_radix(text.trim_matches([' ', ',']).strip_prefix("0x")?, 16).ok()
}

fn encode(device: &Device, line: &str, pc: u32, labels: &HashMap<&str, u32>) -> Vec<u16> {
    let is_reduced = device.core == avrsim::Core::Reduced;
    let opcodes = &OPCODES[usize::from(!is_reduced)];
    let (name, operands) = line.split_once(' ').unwrap_or((line, ""));
    let target = number(operands).map(|address| address / 2).or(labels.get(operands).copied()).unwrap_or(0);
    let offset = target.wrapping_sub(pc + 1) as u16;
    match name {
        ".word" => vec![number(operands).unwrap() as u16],
        "jmp" | "call" => vec![opcodes[&format!("{name} 0x0")] | (target >> 16) as u16, target as u16],
        "rjmp" | "rcall" => vec![opcodes[&format!("{name} 0x2")] | offset & 0xfff],
        _ if name.starts_with("br") && name != "break" => vec![opcodes[&format!("{name} 0x2")] | (offset & 0x7f) << 3],
        "lds" | "sts" if !is_reduced => {
            let address = operands.split(' ').find_map(number).unwrap();
            vec![opcodes[&line.replace(&format!("{address:#06x}"), "0x0000")], address as u16]
        }
        _ => vec![*opcodes.get(line).unwrap_or_else(|| panic!("cannot assemble `{line}`"))],
    }
}

/// Instructions and `label:`s, parted by semicolons or line ends, for the byte address `origin`.
pub fn assemble(device: &Device, origin: u32, source: &str) -> Vec<u8> {
    let (mut labels, mut words) = (HashMap::new(), Vec::new());
    for _pass in 0..2 {
        words.clear();
        for mut line in source.split([';', '\n']).map(str::trim) {
            let pc = origin / 2 + words.len() as u32;
            if let Some((label, rest)) = line.split_once(':') {
                labels.insert(label, pc);
                line = rest.trim();
            }
            if !line.is_empty() {
                words.extend(encode(device, line, pc, &labels));
            }
        }
    }
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

pub fn put(machine: &mut Machine, origin: u32, source: &str) -> u32 {
    let code = assemble(machine.device(), origin, source);
    machine.write_flash(origin, &code).unwrap();
    origin + code.len() as u32
}

/// Where [`machine`] puts its code: past every vector table.
pub const START: u32 = 0x200;

/// A machine about to run `source`, with a breakpoint after it.
pub fn machine(name: &str, source: &str) -> Machine {
    let mut machine = Machine::new(device(name));
    let end = put(&mut machine, START, source);
    machine.set_breakpoint(end);
    machine.set_pc(START);
    machine
}

#[track_caller]
pub fn finish(machine: &mut Machine) {
    assert_eq!(machine.run(10_000_000), Stop::Breakpoint);
}

#[track_caller]
pub fn fault(machine: &mut Machine) -> FaultKind {
    match machine.run(100_000_000) {
        Stop::Fault(fault) => fault.kind,
        other => panic!("expected a fault, got {other:?}"),
    }
}
