//! The instruction set: encodings and timing (`table`), meaning (`semantics`) and spelling (`display`).

pub(crate) mod cpu;
pub(crate) mod des;
mod display;
pub(crate) mod semantics;
mod table;

use avr_parts::{Core, Device, Features};

use table::{FORMS, Form, Operands};

pub(crate) const X: u8 = 26;
pub(crate) const Y: u8 = 28;
pub(crate) const Z: u8 = 30;

/// What an instruction does, apart from its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Op {
    /// Stands in the decoded program for a word that has not run yet.
    #[default]
    Undecoded,
    /// Stands in the decoded program for a word that has a breakpoint.
    Breakpoint,
    /// No AVR has this opcode.
    Illegal,
    /// This device lacks the opcode.
    Missing,
    /// The manual leaves the result undefined for these operands.
    Undefined,
    /// avrtest's `cpse rN, rN; .word 0xffff`.
    SystemCall,
    // From here to `Bld`, only registers and flags are involved.
    Add, Adc, Sub, Sbc, Subi, Sbci, Cp, Cpc, Cpi, Adiw, Sbiw, Inc, Dec, Neg,
    And, Andi, Or, Ori, Eor, Com, Asr, Lsr, Ror, Swap,
    Mul, Muls, Mulsu, Fmul, Fmuls, Fmulsu,
    Mov, Movw, Ldi, Bset, Bclr, Bst, Bld,
    Ld, LdInc, LdDec, Lds, In, St, StInc, StDec, Sts, Out, Push, Pop, Sbi, Cbi, Xch, Las, Lac, Lat,
    Lpm, LpmInc, Elpm, ElpmInc, Spm,
    Jmp, Ijmp, Eijmp, Call, Icall, Eicall, Ret, Reti, Brbs, Brbc, Cpse, Sbrc, Sbrs, Sbic, Sbis,
    Nop, Sleep, Des,
}

/// A decoded instruction. `Display` spells it as the GNU assembler does, with jump targets as byte addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    pub(crate) op: Op,
    /// The register that is written or stored.
    pub(crate) d: u8,
    /// The second register, the pointer's low register, or a bit number.
    pub(crate) r: u8,
    /// When no branch is taken and memory is internal RAM.
    pub(crate) cycles: u8,
    pub(crate) words: u8,
    /// The cycles that a taken branch or skip adds.
    pub(crate) taken_cycles: u8,
    /// The index in the table of forms, or past its end.
    form: u8,
    /// What was added to an I/O address to make `k` a data address.
    io_offset: u8,
    /// An immediate, a displacement, a data address, or a jump's target in words.
    pub(crate) k: u32,
}

/// The mask at which the program counter wraps, in words.
pub(crate) fn pc_mask(device: &Device) -> u32 {
    (device.flash_size / 2).next_power_of_two() - 1
}

fn is_two_words(word: u16, device: &Device) -> bool {
    device.core != Core::Reduced && (word & 0xfc0f == 0x9000 || word & 0xfe0c == 0x940c)
}

impl Instruction {
    /// Decodes `words[0]`, at a byte address of flash. `words[1]` is the word after it.
    pub fn decode(device: &Device, address: u32, words: [u16; 2]) -> Self {
        let word = words[0];
        let is_reduced = device.core == Core::Reduced;
        let matches = |form: &Form| word & form.mask == form.bits && (is_reduced || form.operands != Operands::Direct7);
        let Some(index) = FORMS.iter().position(matches) else {
            return Self { op: Op::Illegal, words: 1, form: u8::MAX, k: word.into(), ..Self::default() };
        };
        let form = &FORMS[index];
        let mut this =
            Self { op: form.op, cycles: form.cycles(device), words: 1, form: index as u8, ..Self::default() };
        let lowest_register = this.read_operands(form.operands, device, address / 2, words);

        if matches!(form.op, Op::Cpse | Op::Sbrc | Op::Sbrs | Op::Sbic | Op::Sbis) {
            this.taken_cycles = 1 + u8::from(is_two_words(words[1], device));
        }
        let steps_pointer = matches!(form.op, Op::LdInc | Op::LdDec | Op::StInc | Op::StDec | Op::LpmInc | Op::ElpmInc);
        if form.op == Op::Cpse && this.d == this.r && words[1] == 0xffff {
            (this.op, this.cycles, this.words) = (Op::SystemCall, 0, 2);
        } else if !device.has(form.needs) || (is_reduced && (lowest_register < 16 || this.words == 2)) {
            this.op = Op::Missing;
        } else if steps_pointer && this.d & !1 == this.r {
            this.op = Op::Undefined;
        }
        this
    }

    /// Fills in the operands, and returns the lowest register among them.
    fn read_operands(&mut self, operands: Operands, device: &Device, pc: u32, [word, next]: [u16; 2]) -> u8 {
        let field = |low: u32, width: u32| (u32::from(word) >> low) & ((1 << width) - 1);
        let relative = |low: u32, width: u32| {
            let offset = ((field(low, width) << (32 - width)) as i32) >> (32 - width);
            (pc + 1).wrapping_add_signed(offset) & pc_mask(device)
        };
        let io = u32::from(device.io_offset());
        let (rd, upper) = (field(4, 5), 16 + field(4, 4));
        // What `d` holds where there is no register: one that every core has.
        const UNUSED: u32 = 16;
        let (d, r, k) = match operands {
            Operands::None => (UNUSED, 0, 0),
            Operands::Two => (rd, field(0, 4) | field(9, 1) << 4, 0),
            Operands::TwoUpper => (upper, 16 + field(0, 4), 0),
            Operands::TwoMiddle => (16 + field(4, 3), 16 + field(0, 3), 0),
            Operands::Pairs => (2 * field(4, 4), 2 * field(0, 4), 0),
            Operands::One => (rd, 0, 0),
            Operands::Immediate => (upper, 0, field(0, 4) | field(8, 4) << 4),
            Operands::PairImmediate => (24 + 2 * field(4, 2), 0, field(0, 4) | field(6, 2) << 4),
            Operands::Pointer(pointer) => (rd, pointer.into(), 0),
            Operands::Displaced(pointer) => (rd, pointer.into(), field(0, 3) | field(10, 2) << 3 | field(13, 1) << 5),
            Operands::ImpliedR0 => (0, Z.into(), 0),
            Operands::Direct16 => (rd, 0, next.into()),
            Operands::Direct7 => (upper, 0, field(0, 4) | field(9, 2) << 4 | 0x80 >> field(8, 1)),
            Operands::Io => (rd, 0, io + (field(0, 4) | field(9, 2) << 4)),
            Operands::IoBit => (UNUSED, field(0, 3), io + field(3, 5)),
            Operands::RegisterBit => (rd, field(0, 3), 0),
            Operands::Flag => (UNUSED, field(4, 3), 0),
            Operands::Branch => (UNUSED, field(0, 3), relative(3, 7)),
            Operands::Relative => (UNUSED, 0, relative(0, 12)),
            Operands::Absolute => (UNUSED, 0, (u32::from(next) | field(0, 1) << 16 | rd << 17) & pc_mask(device)),
            Operands::Round => (UNUSED, 0, field(4, 4)),
        };
        (self.d, self.r, self.k) = (d as u8, r as u8, k);
        self.words = 1 + u8::from(matches!(operands, Operands::Direct16 | Operands::Absolute));
        self.taken_cycles = u8::from(operands == Operands::Branch);
        self.io_offset = if matches!(operands, Operands::Io | Operands::IoBit) { io as u8 } else { 0 };
        if operands == Operands::Two { self.d.min(self.r) } else { self.d }
    }

    /// What erased flash holds.
    #[inline(always)]
    pub(crate) fn beyond_the_program(has_breakpoint: bool) -> Self {
        Self { op: if has_breakpoint { Op::Breakpoint } else { Op::Illegal }, words: 1, ..Self::default() }
    }

    /// Its size in bytes.
    pub fn size(&self) -> u32 {
        2 * u32::from(self.words)
    }

    /// Whether it is one word that touches only registers and the flags other than I.
    pub(crate) fn only_computes(&self) -> bool {
        (Op::Add as u8..=Op::Bld as u8).contains(&(self.op as u8))
            && !matches!((self.op, self.r), (Op::Bset | Op::Bclr, 7))
    }

    /// Whether it pushes a return address.
    pub fn is_call(&self) -> bool {
        matches!(self.op, Op::Call | Op::Icall | Op::Eicall)
    }

    /// Whether it is RET or RETI.
    pub fn is_return(&self) -> bool {
        matches!(self.op, Op::Ret | Op::Reti)
    }

    /// The byte address that a direct jump, call or branch names.
    pub fn target(&self) -> Option<u32> {
        matches!(self.op, Op::Jmp | Op::Call | Op::Brbs | Op::Brbc).then_some(2 * self.k)
    }
}

/// Whether pointers are single bytes: with at most 256 bytes of data space, R27, R29 and R31 are ignored.
pub(crate) fn has_byte_pointers(device: &Device) -> bool {
    device.has(Features::SP8) || !device.has(Features::SRAM)
}
