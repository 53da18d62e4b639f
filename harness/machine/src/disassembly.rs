//! Single instructions of any target, for the monitor and for people.

use capstone::arch::sysz::ArchMode;
use capstone::prelude::*;
use iced_x86::{Decoder, DecoderOptions, Formatter, GasFormatter};
use spillc_ir::Arch;

use crate::Image;

/// What an instruction does to the call stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    pub size: u8,
    pub is_call: bool,
    /// Whether it writes below SP and then lowers SP past what it wrote.
    pub pushes: bool,
}

fn code(image: &Image, pc: u64) -> [u8; 16] {
    let bytes = image.bytes_at(pc);
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

fn avr(image: &Image, pc: u64) -> Option<avrsim::Instruction> {
    let [a, b, c, d, ..] = code(image, pc);
    let words = [u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d])];
    Some(avrsim::Instruction::decode(image.target.device()?, pc as u32, words))
}

fn x86(image: &Image, pc: u64) -> iced_x86::Instruction {
    Decoder::with_ip(image.target.arch.pointer_bits(), &code(image, pc), pc, DecoderOptions::NONE).decode()
}

pub(crate) fn shape(image: &Image, pc: u64) -> Shape {
    match image.target.arch {
        Arch::Avr => avr(image, pc).map_or_else(Shape::default, |it| Shape {
            size: it.size() as u8,
            is_call: it.is_call(),
            pushes: false,
        }),
        Arch::I686 | Arch::X86_64 => {
            let it = x86(image, pc);
            let is_call = it.is_call_near() || it.is_call_near_indirect();
            Shape { size: it.len() as u8, is_call, pushes: it.stack_pointer_increment() < 0 }
        }
        Arch::S390x => {
            let [first, second, ..] = code(image, pc);
            // BASR and BAS, then BRAS and BRASL.
            let is_call = matches!((first, second & 0xf), (0x0d | 0x4d, _) | (0xa7 | 0xc0, 5));
            Shape { size: s390x_size(first), is_call, pushes: false }
        }
    }
}

/// The call that returns to `back`, if one does.
pub(crate) fn call_before(image: &Image, back: u64) -> Option<u64> {
    // Direct calls first: x86's, s390x's and AVR's. The end of one may look like a shorter call.
    let is_call =
        |&pc: &u64| matches!(shape(image, pc), Shape { size, is_call: true, .. } if pc + u64::from(size) == back);
    let sizes = [5, 6, 4, 2, 3, 7]
        .into_iter()
        .filter(|size| size % 2 == 0 || matches!(image.target.arch, Arch::I686 | Arch::X86_64));
    sizes.filter_map(|size| back.checked_sub(size)).find(is_call)
}

pub(crate) fn s390x_size(first_byte: u8) -> u8 {
    [2, 4, 4, 6][usize::from(first_byte >> 6)]
}

/// The text of an s390x instruction, if Capstone knows it.
pub(crate) fn s390x_text(code: &[u8], pc: u64) -> Option<String> {
    thread_local! {
        static CAPSTONE: Option<Capstone> = Capstone::new().sysz().mode(ArchMode::Default).build().ok();
    }
    CAPSTONE.with(|capstone| {
        let decoded = capstone.as_ref()?.disasm_count(code, pc, 1).ok()?;
        let it = decoded.first()?;
        Some(format!("{} {}", it.mnemonic()?, it.op_str()?).trim_end().to_owned())
    })
}

impl Image {
    /// An instruction with its place, to use in a sentence.
    pub fn quote(&self, pc: u64) -> String {
        format!("`{}` at {}", self.disassemble(pc), self.describe(pc))
    }

    /// The instruction at `pc` in the GNU assembler's syntax, with the name of what it jumps to.
    pub(crate) fn disassemble(&self, pc: u64) -> String {
        if self.bytes_at(pc).is_empty() {
            return "(outside the program's code)".to_owned();
        }
        let (text, target) = match self.target.arch {
            Arch::Avr => avr(self, pc).map(|it| (it.to_string(), it.target().map(u64::from))).unwrap_or_default(),
            Arch::I686 | Arch::X86_64 => {
                let (it, mut text, mut formatter) = (x86(self, pc), String::new(), GasFormatter::new());
                formatter.options_mut().set_uppercase_hex(false);
                formatter.options_mut().set_branch_leading_zeros(false);
                formatter.options_mut().set_space_after_operand_separator(true);
                formatter.format(&it, &mut text);
                (text, Some(it.near_branch_target()).filter(|&target| target != 0))
            }
            Arch::S390x => {
                let bytes = &code(self, pc)[..shape(self, pc).size.into()];
                let unknown =
                    || format!(".insn 0x{}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
                let text = s390x_text(bytes, pc).unwrap_or_else(unknown);
                let is_relative = text.starts_with('j') || text.starts_with("bras");
                let last = text.rsplit("0x").next().filter(|_| is_relative);
                let target = last.and_then(|digits| u64::from_str_radix(digits, 16).ok());
                (text, target)
            }
        };
        match target.filter(|&target| self.function_at(target).is_some() || self.slot_at(target).is_some()) {
            Some(target) => format!("{text} <{}>", self.place(target).trim_end_matches("+0x0")),
            None => text,
        }
    }
}
