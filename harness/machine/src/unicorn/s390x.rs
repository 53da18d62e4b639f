//! What the engine needs to know of s390x.

mod float;
mod general;
mod instruction;
mod review;
mod vector;

use std::ops::Range;

use unicorn_engine::{Arch, MemType, Mode, RegisterS390X as R, Unicorn, uc_error};

use self::instruction::{Core, Instruction};
use super::blocks::{Decoded, SpEffect};
use super::corrections::{Code, Outcome, Refusal, Review, Step};
use super::{Cpu, Exit, Isa, State, SystemCall, linux, nans, observe};
use crate::FaultKind;
use crate::registers::Reg;

/// 64-bit addressing, in problem state.
const PSW_MASK: u64 = 0x0001_0001_8000_0000;
const CC_SHIFT: u32 = 44;
/// Turns on the additional floating-point registers and the vector facility.
const CR0: u64 = 0x600e0;
const SVC_INTERRUPT: u32 = 2;
/// SVC, which unlike an unknown opcode counts among the bytes of its block.
const TRAP: [u8; 2] = [0x0a, 0];
const SP: u8 = 15;

pub struct S390x;

type Handler = fn(&mut Core) -> Outcome;

/// What carries out an instruction that Unicorn lacks or may get wrong.
fn handler(it: Instruction) -> Option<Handler> {
    general::handler(it).or_else(|| vector::handler(it)).or_else(|| float::handler(it))
}

fn text(it: Instruction) -> String {
    let bytes = &it.bits(0, 48).to_be_bytes()[2..][..it.size().into()];
    let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    crate::disassembly::s390x_text(bytes, 0).map_or(format!("the instruction {digits}"), |text| format!("`{text}`"))
}

fn cannot_execute(it: Instruction) -> Refusal {
    Refusal::Unfaithful(format!("the emulator cannot execute {}", text(it)))
}

fn specification(it: Instruction) -> Refusal {
    Refusal::Fault(FaultKind::Illegal, format!("{} has an operand that the CPU refuses", text(it)))
}

fn divide_fault() -> Refusal {
    Refusal::Fault(FaultKind::Divide, "divided by zero or overflowed".into())
}

fn padded(code: &[u8]) -> [u8; 6] {
    std::array::from_fn(|index| code.get(index).copied().unwrap_or(0))
}

fn sp_effect(code: &[u8; 6]) -> SpEffect {
    let (first, second) = (code[1] >> 4, code[1] & 0xf);
    let halfword = i64::from(i16::from_be_bytes([code[2], code[3]]));
    let from_sp = second == 0 && code[2] >> 4 == SP;
    let short = halfword & 0xfff;
    match Instruction::new(code).opcode() {
        // LMG and LGDR, with which epilogues restore SP.
        0xeb04 if second == SP || first > second => SpEffect::Restore,
        0xb3cd if code[3] >> 4 == SP => SpEffect::Restore,
        // Operations on registers name their result in the last byte.
        0xb900..=0xb9ff if code[3] >> 4 == SP => SpEffect::Unknown,
        _ if first != SP => SpEffect::None,
        // AGHI, AGFI, LA and LAY.
        0xa70b => SpEffect::Add(halfword),
        0xc208 => SpEffect::Add(i32::from_be_bytes([code[2], code[3], code[4], code[5]]).into()),
        0x4100 if from_sp => SpEffect::Add(short),
        0xe371 if from_sp => SpEffect::Add(i64::from(code[4] as i8) << 12 | short),
        // Branches have a mask in this field, and so always taken ones look as if they named SP.
        0x0700 | 0x4700 | 0xa704 | 0xc004 | 0xe347 => SpEffect::None,
        // Other loads, arithmetic and logic with immediates or memory, and shifts. Not STG and STMG.
        0x4100 | 0xa500..=0xa5ff | 0xc000..=0xc2ff | 0xec00..=0xecff => SpEffect::Unknown,
        0xe304 | 0xe308..=0xe30b | 0xe338 | 0xe339 | 0xe371 | 0xe380 | 0xeb0a..=0xeb0d => SpEffect::Unknown,
        _ => SpEffect::None,
    }
}

/// Reports the accesses of MVC, NC, CLC, OC and XC.
fn storage_to_storage(cpu: &mut Unicorn<State>, pc: u64, size: u32) {
    let it = Instruction::new(if size == 6 { cpu.get_data().pages.initial_bytes(pc) } else { &[] });
    if let opcode @ (0xd2 | 0xd4..=0xd7) = it.bits(0, 8) {
        let core = Core { step: &mut Step { cpu, pc, code: Code::default() }, it, next: 0 };
        let (to, from, len) = (core.based(16), core.based(32), it.bits(8, 8) as usize + 1);
        observe::report_span(cpu, pc, MemType::READ, from, len);
        observe::report_span(cpu, pc, if opcode == 0xd5 { MemType::READ } else { MemType::WRITE }, to, len);
    }
}

impl Isa for S390x {
    fn open(&self, state: State) -> Result<Cpu, uc_error> {
        Unicorn::new_with_data(Arch::S390X, Mode::BIG_ENDIAN, state)
    }

    fn prepare(&self, cpu: &mut Cpu) -> Result<(), uc_error> {
        cpu.reg_write(R::PSWM, PSW_MASK)?;
        cpu.reg_write(R::CR0, CR0)
    }

    fn pc_and_sp(&self) -> (i32, i32) {
        (R::PC.into(), R::R15.into())
    }

    fn address_space(&self) -> (u64, u64) {
        (0x2aa_6b9d_3000, 0x3ff_0000_0000)
    }

    fn get(&self, cpu: &Unicorn<State>, reg: Reg) -> u128 {
        let read = |first: R, n: u8| u128::from(cpu.reg_read(first as i32 + i32::from(n)).unwrap_or(0));
        match reg {
            Reg::Gpr(n) => read(R::R0, n),
            Reg::Sp => read(R::R0, SP),
            // Despite its name, `F0_HI` is the right half.
            Reg::Vec(n) => read(R::F0, n) << 64 | read(R::F0_HI, n),
            Reg::Flags => read(R::PSWM, 0) >> CC_SHIFT & 3,
            Reg::Thread => read(R::A0, 0) << 32 | read(R::A0, 1),
            Reg::St(_) | Reg::X87Depth | Reg::Pair(_) => unreachable!("s390x has no {reg:?}"),
        }
    }

    fn set(&self, cpu: &mut Unicorn<State>, reg: Reg, value: u128) {
        let mut write = |first: R, n: u8, value: u128| cpu.reg_write(first as i32 + i32::from(n), value as u64);
        let written = match reg {
            Reg::Gpr(n) => write(R::R0, n, value),
            Reg::Sp => write(R::R0, SP, value),
            Reg::Vec(n) => write(R::F0, n, value >> 64).and(write(R::F0_HI, n, value)),
            Reg::Flags => write(R::PSWM, 0, u128::from(PSW_MASK) | value << CC_SHIFT),
            Reg::Thread => write(R::A0, 0, value >> 32).and(write(R::A0, 1, value)),
            Reg::St(_) | Reg::X87Depth | Reg::Pair(_) => unreachable!("s390x has no {reg:?}"),
        };
        written.expect("Unicorn has every register that the ABI names");
    }

    fn decode(&self, mut code: &[u8], _: u64) -> Vec<Decoded> {
        let mut decoded = Vec::new();
        while !code.is_empty() {
            let (it, bytes) = (Instruction::new(code), padded(code));
            let len = it.size();
            // BRC and BRCL with no displacement.
            let spins = matches!(it.opcode(), 0xa704 | 0xc004) && bytes[2..len.into()].iter().all(|&byte| byte == 0);
            decoded.push(Decoded { len, sp: sp_effect(&bytes), spins });
            code = code.get(len.into()..).unwrap_or(&[]);
        }
        decoded
    }

    fn explain(&self, exit: Exit, code: &[u8], pc: u64) -> Outcome<SystemCall> {
        if exit == Exit::Interrupt(SVC_INTERRUPT) {
            return Ok(SystemCall { next: pc + 2, number: (code[1] != 0).then_some(code[1].into()) });
        }
        // Unicorn reports every program check alike, so the instruction has to tell which it was.
        let it = Instruction::new(code);
        Err(match it.opcode() {
            0xb90d | 0xb91d | 0xb987 | 0xb997 | 0xe30d | 0xe31d | 0xe387 | 0xe397 => divide_fault(),
            // Compilers trap by jumping into the middle of the jump, or with the compare-and-trap and load-and-trap forms.
            0x0000
            | 0xb960
            | 0xb961
            | 0xb972
            | 0xb973
            | 0xec70..=0xec73
            | 0xeb23
            | 0xeb2b
            | 0xe385
            | 0xe39c
            | 0xe39d
            | 0xe39f
            | 0xe3c8 => Refusal::Fault(FaultKind::Trap, "trapped".into()),
            _ => cannot_execute(it),
        })
    }

    fn review(&self, cpu: &mut Unicorn<State>, code: &[u8], block: Range<u64>) -> Review {
        review::review(cpu, code, block)
    }

    /// SQXBR.
    fn untranslatable(&self, code: &[u8]) -> Vec<usize> {
        let halfwords = code.as_chunks::<2>().0.iter().enumerate();
        halfwords.filter(|(_, halfword)| **halfword == [0xb3, 0x16]).map(|(index, _)| 2 * index).collect()
    }

    fn trap(&self, _: &Code) -> Vec<u8> {
        TRAP.to_vec()
    }

    fn trap_interrupt(&self) -> u32 {
        SVC_INTERRUPT
    }

    fn emulate(&self, step: &mut Step) -> Outcome {
        let it = Instruction::new(&step.code);
        let mut core = Core { next: step.pc + u64::from(it.size()), step, it };
        handler(it).ok_or_else(|| cannot_execute(it))?(&mut core)?;
        core.step.jump(core.next);
        Ok(())
    }

    fn float_operation(&self, step: &mut Step) -> Option<nans::Operation> {
        float::operation(&mut Core { it: Instruction::new(&step.code), next: 0, step })
    }

    fn hidden_accesses(&self) -> Option<fn(&mut Unicorn<State>, u64, u32)> {
        Some(storage_to_storage)
    }

    fn system_calls(&self) -> &'static linux::Convention {
        &linux::S390X
    }
}
