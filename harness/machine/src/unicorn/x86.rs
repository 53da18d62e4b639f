//! What the engine needs to know of i686 and x86-64.

mod elementary;
mod emulate;
mod review;

use std::ops::Range;

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, GasFormatter, Instruction, Mnemonic, OpKind, Register,
};
use unicorn_engine::{Arch, Mode, Prot, RegisterX86 as R, Unicorn, uc_error};

use self::emulate::Core;
use super::blocks::{Decoded, SpEffect};
use super::corrections::{Code, Outcome, Refusal, Review, Step};
use super::pages::{Fill, PAGE};
use super::{Cpu, Exit, GUARD, Isa, State, SystemCall, linux, nans};
use crate::registers::Reg;
use crate::{Bits, FaultKind};

/// The descriptor that i686's GS selects.
pub(super) const THREAD_ENTRY: u32 = 2;
const BREAKPOINT_INTERRUPT: u32 = 3;
const LINUX_INTERRUPT: u32 = 0x80;

const NARROW: [R; 8] = [R::EAX, R::ECX, R::EDX, R::EBX, R::ESP, R::EBP, R::ESI, R::EDI];
const WIDE: [R; 16] = [
    R::RAX,
    R::RCX,
    R::RDX,
    R::RBX,
    R::RSP,
    R::RBP,
    R::RSI,
    R::RDI,
    R::R8,
    R::R9,
    R::R10,
    R::R11,
    R::R12,
    R::R13,
    R::R14,
    R::R15,
];
/// The tag of an empty x87 register.
const EMPTY: u64 = 3;
/// Where the status word has the top of the x87 stack.
const TOP_SHIFT: u32 = 11;

pub struct X86 {
    pub bits: u32,
}

impl X86 {
    fn number(&self, reg: Reg) -> i32 {
        match reg {
            Reg::Gpr(n) if self.bits == 64 => WIDE[n as usize].into(),
            Reg::Gpr(n) => NARROW[n as usize].into(),
            Reg::Sp => self.number(Reg::Gpr(4)),
            Reg::Vec(n) => R::XMM0 as i32 + i32::from(n),
            Reg::St(n) => R::ST0 as i32 + i32::from(n),
            Reg::Flags => R::EFLAGS.into(),
            Reg::Thread => R::FS_BASE.into(),
            Reg::X87Depth => R::FPTAG.into(),
            Reg::Pair(_) => unreachable!("x86 has no register pairs"),
        }
    }

    fn decoder<'a>(&self, code: &'a [u8], pc: u64) -> Decoder<'a> {
        Decoder::with_ip(self.bits, code, pc, DecoderOptions::NONE)
    }
}

/// In 32-bit mode a segment's base can only come from a descriptor table, which the other segments must then use too.
fn set_gs_base(cpu: &mut Unicorn<State>, base: u64) -> Result<(), uc_error> {
    /// Present, writable, 32-bit and 4 GiB long.
    const DATA: u64 = 0x00cf_9300_0000_ffff;
    const ANY_PRIVILEGE: u64 = 3 << 45;
    let state = cpu.get_data_mut();
    let table = state.stack.end + 2 * GUARD;
    state.pages.map(table..table + PAGE, Prot::READ | Prot::WRITE, Fill::Zero);
    state.thread = base;
    let descriptors = [0, DATA, DATA | ANY_PRIVILEGE | (base & 0xff_ffff) << 16 | (base >> 24) << 56];
    super::write(cpu, table, &descriptors.map(u64::to_le_bytes).concat());
    // A selector, the base and the limit.
    cpu.reg_write_long(R::GDTR, &[0, table, 8 * descriptors.len() as u64 - 1].map(u64::to_le_bytes).concat())?;
    [(R::SS, 8), (R::DS, 8), (R::ES, 8), (R::GS, 8 * u64::from(THREAD_ENTRY))]
        .into_iter()
        .try_for_each(|(segment, selector)| cpu.reg_write(segment, selector))
}

fn text(instruction: &Instruction) -> String {
    let mut text = String::new();
    GasFormatter::new().format(instruction, &mut text);
    text
}

fn cannot_execute(instruction: &Instruction) -> Refusal {
    Refusal::Unfaithful(format!("the emulator cannot execute `{}`", text(instruction)))
}

fn divide_fault(instruction: &Instruction) -> Refusal {
    Refusal::Fault(FaultKind::Divide, format!("`{}` divided by zero or overflowed", text(instruction)))
}

fn not_an_instruction() -> Refusal {
    Refusal::Fault(FaultKind::Illegal, "ran into bytes that are not an instruction".into())
}

fn is_sp(register: Register) -> bool {
    matches!(register, Register::ESP | Register::RSP)
}

fn sp_effect(instruction: &Instruction) -> SpEffect {
    let names_sp = |operand| operand < instruction.op_count() && is_sp(instruction.op_register(operand));
    let immediate = instruction.try_immediate(1).ok().map(|value| i64::from(value as i32));
    let (base, plain) = (instruction.memory_base(), instruction.memory_index() == Register::None);
    let frame_pointer = |register| matches!(register, Register::EBP | Register::RBP);
    match (instruction.mnemonic(), immediate) {
        (Mnemonic::Leave, _) => SpEffect::Restore,
        (Mnemonic::Xchg, _) if names_sp(1) => SpEffect::Unknown,
        (mnemonic, _) if !names_sp(0) || matches!(mnemonic, Mnemonic::Push | Mnemonic::Cmp | Mnemonic::Test) => {
            Some(instruction.stack_pointer_increment())
                .filter(|&by| by != 0)
                .map_or(SpEffect::None, |by| SpEffect::Add(by.into()))
        }
        (Mnemonic::Add, Some(by)) => SpEffect::Add(by),
        (Mnemonic::Sub, Some(by)) => SpEffect::Add(-by),
        (Mnemonic::Lea, _) if plain && is_sp(base) => {
            SpEffect::Add((instruction.memory_displacement32() as i32).into())
        }
        (Mnemonic::Lea, _) if plain && frame_pointer(base) => SpEffect::Restore,
        (Mnemonic::Mov, _)
            if instruction.op1_kind() == OpKind::Register && frame_pointer(instruction.op1_register()) =>
        {
            SpEffect::Restore
        }
        _ => SpEffect::Unknown,
    }
}

impl Isa for X86 {
    fn open(&self, state: State) -> Result<Cpu, uc_error> {
        Unicorn::new_with_data(Arch::X86, if self.bits == 64 { Mode::MODE_64 } else { Mode::MODE_32 }, state)
    }

    fn prepare(&self, cpu: &mut Cpu) -> Result<(), uc_error> {
        cpu.reg_write(R::FPCW, 0x37f)?;
        cpu.reg_write(R::FPTAG, 0xffff)?;
        cpu.reg_write(R::MXCSR, 0x1f80)
    }

    fn pc_and_sp(&self) -> (i32, i32) {
        (if self.bits == 64 { R::RIP } else { R::EIP }.into(), self.number(Reg::Sp))
    }

    fn address_space(&self) -> (u64, u64) {
        if self.bits == 64 { (0x55d3_6b9d_3000, 0x7ffe_0000_0000) } else { (0x6b9d_3000, 0xff00_0000) }
    }

    fn get(&self, cpu: &Unicorn<State>, reg: Reg) -> u128 {
        let short = || cpu.reg_read(self.number(reg)).unwrap_or(0);
        match reg {
            Reg::Vec(_) | Reg::St(_) => {
                cpu.reg_read_long(self.number(reg)).map_or(0, |bytes| Bits::from_memory(&bytes, false).low())
            }
            Reg::X87Depth => {
                let tags = short();
                (0..8).filter(|n| tags >> (2 * n) & 3 != EMPTY).count() as u128
            }
            Reg::Thread if self.bits == 32 => cpu.get_data().thread.into(),
            _ => short().into(),
        }
    }

    fn set(&self, cpu: &mut Unicorn<State>, reg: Reg, value: u128) {
        let written = match reg {
            Reg::Vec(_) | Reg::St(_) => cpu.reg_write_long(self.number(reg), &value.to_le_bytes()),
            Reg::X87Depth => cpu
                .reg_write(R::FPSW, ((8 - value as u64) % 8) << TOP_SHIFT)
                .and_then(|()| cpu.reg_write(R::FPTAG, 0xffff >> (2 * value))),
            Reg::Thread if self.bits == 32 => set_gs_base(cpu, value as u64),
            _ => cpu.reg_write(self.number(reg), value as u64),
        };
        written.expect("Unicorn has every register that the ABI names");
    }

    fn decode(&self, code: &[u8], pc: u64) -> Vec<Decoded> {
        let decoded = |instruction: Instruction| Decoded {
            len: instruction.len() as u8,
            sp: sp_effect(&instruction),
            spins: (instruction.is_jmp_short_or_near() || instruction.is_jcc_short_or_near())
                && instruction.near_branch_target() == instruction.ip(),
        };
        self.decoder(code, pc).into_iter().map(decoded).collect()
    }

    fn explain(&self, exit: Exit, code: &[u8], pc: u64) -> Outcome<SystemCall> {
        let it = self.decoder(code, pc).decode();
        if exit == Exit::Syscall || exit == Exit::Interrupt(LINUX_INTERRUPT) && self.bits == 32 {
            return Ok(SystemCall { next: it.next_ip(), number: None });
        }
        Err(match exit {
            Exit::Interrupt(0) => divide_fault(&it),
            _ if it.is_invalid() => not_an_instruction(),
            _ if it.flow_control() == FlowControl::Exception || it.mnemonic() == Mnemonic::Int3 => {
                Refusal::Fault(FaultKind::Trap, format!("trapped at `{}`", text(&it)))
            }
            Exit::Interrupt(number) => {
                Refusal::Fault(FaultKind::Illegal, format!("`{}` raised exception {number}", text(&it)))
            }
            Exit::Other(Ok(())) => Refusal::Fault(FaultKind::Illegal, "ran a privileged instruction".into()),
            _ => cannot_execute(&it),
        })
    }

    fn review(&self, _: &mut Unicorn<State>, code: &[u8], block: Range<u64>) -> Review {
        review::review(self, code, block)
    }

    fn untranslatable(&self, code: &[u8]) -> Vec<usize> {
        review::locked_registers(self, code)
    }

    fn trap(&self, code: &Code) -> Vec<u8> {
        review::trap(self.decoder(code, 0).decode().len())
    }

    fn trap_interrupt(&self) -> u32 {
        BREAKPOINT_INTERRUPT
    }

    fn emulate(&self, step: &mut Step) -> Outcome {
        Core { it: self.decoder(&step.code, step.pc).decode(), step, x86: self }.execute()
    }

    fn inspect(&self, step: &mut Step) -> Outcome {
        Core { it: self.decoder(&step.code, step.pc).decode(), step, x86: self }.inspect()
    }

    fn float_operation(&self, step: &mut Step) -> Option<nans::Operation> {
        Core { it: self.decoder(&step.code, step.pc).decode(), step, x86: self }.float_operation()
    }

    fn steps_past_interrupts(&self) -> bool {
        true
    }

    fn system_calls(&self) -> &'static linux::Convention {
        if self.bits == 64 { &linux::X86_64 } else { &linux::I686 }
    }
}
