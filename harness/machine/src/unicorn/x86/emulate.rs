//! The instructions that Unicorn gets wrong: carried out here, or refused.

use iced_x86::{EncodingKind, Instruction, Mnemonic, OpKind, Register};
use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended as Extended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use unicorn_engine::RegisterX86 as R;

use super::{EMPTY, TOP_SHIFT, X86, cannot_execute, divide_fault, elementary, text};
use crate::FaultKind;
use crate::bits::mask;
use crate::registers::Reg;
use crate::unicorn::corrections::{Outcome, Refusal, Step};
use crate::unicorn::{nans, read};

const CARRY: u64 = 1;
const PARITY: u64 = 1 << 2;
const ADJUST: u64 = 1 << 4;
const ZERO: u64 = 1 << 6;
const SIGN: u64 = 1 << 7;
const OVERFLOW: u64 = 1 << 11;
/// In the x87 status word: an invalid operation, and the condition bits that hold a quotient's bits 0, 1 and 2.
const INVALID: u64 = 1;
const QUOTIENT: [u64; 3] = [1 << 9, 1 << 14, 1 << 8];
const CONDITIONS: u64 = 0x4700;
/// The condition bit that says that an angle was too large.
const OUT_OF_RANGE: u64 = 1 << 10;
/// By their numbers in the control word.
const ROUNDINGS: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardNegative, Round::TowardPositive, Round::TowardZero];

fn has_memory(it: &Instruction) -> bool {
    it.op_kinds().any(|kind| kind == OpKind::Memory)
}

fn operand_bits(it: &Instruction) -> u32 {
    8 * if it.op0_kind() == OpKind::Register { it.op0_register().size() } else { it.memory_size().size() } as u32
}

/// Whether Unicorn may run it wrongly, or die of it.
pub fn is_suspect(it: &Instruction, bits: u32) -> bool {
    use Mnemonic::*;
    match it.mnemonic() {
        Andn | Blsr | Blsmsk | Mulx | Rorx | Sarx | Shlx | Shrx => false,
        // It runs AVX as if it were SSE. The rest of BMI is here too.
        _ if it.encoding() != EncodingKind::Legacy => true,
        Cmpxchg => bits == 64 && operand_bits(it) == 32,
        Idiv => matches!(operand_bits(it), 16 | 32),
        Fld => has_memory(it) && it.memory_size().size() < 10,
        Fisttp | Fprem | Fprem1 | Fscale | Fxtract | Fbstp => true,
        // Its search for a substring misses some.
        _ if has_lengths(it) || matches!(it.mnemonic(), Pcmpistri | Pcmpistrm) => it.immediate8() & 0xc == 0xc,
        // It overwrites the source while it still reads it.
        Phaddw | Phaddd | Phaddsw | Phsubw | Phsubd | Phsubsw => it.op0_register() == it.op1_register(),
        _ => is_elementary(it),
    }
}

fn is_trigonometric(it: &Instruction) -> bool {
    matches!(it.mnemonic(), Mnemonic::Fsin | Mnemonic::Fcos | Mnemonic::Fsincos | Mnemonic::Fptan)
}

fn is_elementary(it: &Instruction) -> bool {
    is_trigonometric(it) || elementary::takes_two(it.mnemonic()) || it.mnemonic() == Mnemonic::F2xm1
}

/// Whether it takes the lengths of two strings from AX and DX.
pub fn has_lengths(it: &Instruction) -> bool {
    matches!(it.mnemonic(), Mnemonic::Pcmpestri | Mnemonic::Pcmpestri64 | Mnemonic::Pcmpestrm | Mnemonic::Pcmpestrm64)
}

pub fn needs_alignment(it: &Instruction) -> bool {
    use Mnemonic::*;
    let is_exempt =
        has_lengths(it) || matches!(it.mnemonic(), Movups | Movupd | Movdqu | Lddqu | Pcmpistri | Pcmpistrm);
    it.memory_size().size() == 16 && has_memory(it) && it.encoding() == EncodingKind::Legacy && !is_exempt
}

pub fn is_aligned_move(it: &Instruction) -> bool {
    use Mnemonic::*;
    matches!(it.mnemonic(), Movaps | Movapd | Movdqa | Movntps | Movntpd | Movntdq | Movntdqa)
}

/// For SSE arithmetic on two operands, the bits in each of its floats and in all of them.
pub fn float_shape(it: &Instruction) -> Option<(u32, u32)> {
    use Mnemonic::*;
    Some(match it.mnemonic() {
        Addss | Subss | Mulss | Divss => (32, 32),
        Addsd | Subsd | Mulsd | Divsd => (64, 64),
        Addps | Subps | Mulps | Divps | Addsubps | Haddps | Hsubps => (32, 128),
        Addpd | Subpd | Mulpd | Divpd | Addsubpd | Haddpd | Hsubpd => (64, 128),
        _ => return None,
    })
}

pub struct Core<'s, 'a, 'b> {
    pub step: &'s mut Step<'a, 'b>,
    pub x86: &'s X86,
    pub it: Instruction,
}

impl Core<'_, '_, '_> {
    fn number(&self, register: Register) -> i32 {
        self.x86.number(Reg::Gpr(register.full_register().number() as u8))
    }

    /// Not for the registers of one byte.
    fn register(&self, register: Register) -> u64 {
        self.step.get(self.number(register)) & mask(8 * register.size() as u32) as u64
    }

    fn set_register(&mut self, register: Register, value: u64) {
        let kept = if register.is_gpr16() { self.step.get(self.number(register)) & !0xffff } else { 0 };
        self.step.set(self.number(register), kept | value & mask(8 * register.size() as u32) as u64);
    }

    fn address(&self) -> u64 {
        let operand = self.it.op_kinds().position(|kind| kind == OpKind::Memory).unwrap_or(0);
        let address = self.it.virtual_address(operand as u32, 0, |register, _, _| {
            Some(match (register, self.x86.bits) {
                (Register::FS, 64) => self.step.get(R::FS_BASE),
                (Register::GS, 64) => self.step.get(R::GS_BASE),
                (Register::GS, _) => self.step.cpu.get_data().thread,
                _ if register.is_segment_register() => 0,
                _ => self.register(register),
            })
        });
        address.unwrap_or(0) & mask(self.x86.bits) as u64
    }

    fn long(&self, number: i32) -> u128 {
        let bytes = self.step.cpu.reg_read_long(number).unwrap_or_default();
        bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte))
    }

    fn set_long(&mut self, number: i32, value: u128) {
        _ = self.step.cpu.reg_write_long(number, &value.to_le_bytes());
    }

    fn operand(&mut self, operand: u32) -> Outcome<u128> {
        let (register, mut bytes) = (self.it.op_register(operand), [0; 16]);
        match self.it.op_kind(operand) {
            OpKind::Register if register.is_xmm() => Ok(self.long(R::XMM0 as i32 + register.number() as i32)),
            OpKind::Register => Ok(self.register(register).into()),
            _ => self
                .step
                .load(self.address(), &mut bytes[..self.it.memory_size().size()])
                .map(|()| u128::from_le_bytes(bytes)),
        }
    }

    fn set_result(&mut self, value: u128) -> Outcome {
        let register = self.it.op0_register();
        match self.it.op0_kind() {
            OpKind::Register if register.is_xmm() => self.set_long(R::XMM0 as i32 + register.number() as i32, value),
            OpKind::Register => self.set_register(register, value as u64),
            _ => self.step.store(self.address(), &value.to_le_bytes()[..self.it.memory_size().size()])?,
        }
        Ok(())
    }

    /// Sets the flags that follow from a result, and the `others` that are given.
    fn set_flags(&mut self, result: u128, others: u64) {
        let is_negative = result >> (operand_bits(&self.it) - 1) & 1 != 0;
        let flags = u64::from(result == 0) * ZERO
            + u64::from(is_negative) * SIGN
            + u64::from((result as u8).count_ones().is_multiple_of(2)) * PARITY;
        let kept = self.step.get(R::EFLAGS) & !(CARRY | PARITY | ADJUST | ZERO | SIGN | OVERFLOW);
        self.step.set(R::EFLAGS, kept | flags | others);
    }

    pub fn inspect(&self) -> Outcome {
        if !has_lengths(&self.it) {
            return self.check_alignment();
        }
        // Unicorn keeps a length's magnitude in an `int`, and dies if that is negative.
        let is_wide = matches!(self.it.mnemonic(), Mnemonic::Pcmpestri64 | Mnemonic::Pcmpestrm64);
        let length =
            |name| if is_wide { self.step.get(self.number(name)) as i64 } else { self.register(name) as i32 as i64 };
        let fits = [Register::EAX, Register::EDX].into_iter().all(|name| length(name).unsigned_abs() < 1 << 31);
        if fits { Ok(()) } else { Err(cannot_execute(&self.it)) }
    }

    fn check_alignment(&self) -> Outcome {
        let address = self.address();
        if address.is_multiple_of(16) {
            return Ok(());
        }
        let message =
            format!("`{}` needs an address that is a multiple of 16, and was given {address:#x}", text(&self.it));
        Err(Refusal::Fault(FaultKind::Memory, message))
    }

    pub fn float_operation(&mut self) -> Option<nans::Operation> {
        use Mnemonic::{Haddpd, Haddps, Hsubpd, Hsubps};
        let ((bits, all), address, mut bytes) = (float_shape(&self.it)?, self.address(), [0; 16]);
        let second = match has_memory(&self.it) {
            true => read(self.step.cpu, address, &mut bytes[..all as usize / 8]).then(|| u128::from_le_bytes(bytes))?,
            false => self.operand(1).ok()?,
        };
        let mut operands = [self.operand(0).ok()?, second];
        if matches!(self.it.mnemonic(), Haddps | Hsubps | Haddpd | Hsubpd) {
            // They work on neighbours: first those of one operand, then those of the other.
            let lane = |at: u32| operands[at as usize / 128] >> (at % 128) & mask(bits);
            let gather = |first| (0..128).step_by(bits as usize).map(|at| lane(2 * at + first) << at).sum();
            operands = [0, bits].map(gather);
        }
        let result = (self.it.op0_register().number() as u8, None);
        Some(nans::Operation { operands, bits, lanes: mask(all), result, prefers_signalling: false })
    }

    pub fn execute(&mut self) -> Outcome {
        match self.it.mnemonic() {
            Mnemonic::INVALID => Err(super::not_an_instruction()),
            _ if is_aligned_move(&self.it) => {
                self.check_alignment()?;
                self.operand(1).and_then(|value| self.set_result(value))
            }
            // Nothing that could have set the upper halves is allowed to run.
            Mnemonic::Vzeroupper => Ok(()),
            Mnemonic::Bzhi | Mnemonic::Bextr | Mnemonic::Blsi => self.bit_field(),
            Mnemonic::Pdep | Mnemonic::Pext => self.scatter_or_gather(),
            Mnemonic::Cmpxchg => self.compare_and_exchange(),
            Mnemonic::Idiv => self.divide(),
            Mnemonic::Fld if operand_bits(&self.it) == 32 => self.push::<Single>(),
            Mnemonic::Fld => self.push::<Double>(),
            Mnemonic::Fisttp => self.truncate(),
            Mnemonic::Fprem | Mnemonic::Fprem1 => self.remainder(),
            Mnemonic::Fscale => self.scale(),
            Mnemonic::Fxtract => self.extract(),
            Mnemonic::Phaddw | Mnemonic::Phaddsw | Mnemonic::Phsubw | Mnemonic::Phsubsw => self.horizontal(16),
            Mnemonic::Phaddd | Mnemonic::Phsubd => self.horizontal(32),
            _ if is_elementary(&self.it) => self.elementary(),
            _ => Err(cannot_execute(&self.it)),
        }
    }

    fn bit_field(&mut self) -> Outcome {
        let (source, bits) = (self.operand(1)?, operand_bits(&self.it));
        let control = if self.it.op_count() > 2 { self.operand(2)? as u32 } else { 0 };
        let (first, second) = (control & 0xff, control >> 8 & 0xff);
        let (result, carries) = match self.it.mnemonic() {
            Mnemonic::Blsi => (source & source.wrapping_neg(), source != 0),
            Mnemonic::Bzhi => (source & !(u128::MAX << first.min(64)), first >= bits),
            _ => (source >> first.min(64) & !(u128::MAX << second.min(64)), false),
        };
        self.set_flags(result, u64::from(carries) * CARRY);
        self.set_result(result)
    }

    fn scatter_or_gather(&mut self) -> Outcome {
        let (source, places, scatters) = (self.operand(1)?, self.operand(2)?, self.it.mnemonic() == Mnemonic::Pdep);
        let pairs = (0..64).filter(|place| places >> place & 1 != 0).zip(0..);
        let moved = pairs
            .map(|(place, rank)| if scatters { (source >> rank & 1) << place } else { (source >> place & 1) << rank });
        self.set_result(moved.sum())
    }

    fn compare_and_exchange(&mut self) -> Outcome {
        let (expected, found, new) = (self.register(Register::EAX) as u32, self.operand(0)? as u32, self.operand(1)?);
        // Memory is written either way, and a register only on success.
        if expected == found || has_memory(&self.it) {
            self.set_result(if expected == found { new } else { found.into() })?;
        }
        if expected != found {
            self.set_register(Register::EAX, found.into());
        }
        let (difference, borrows) = expected.overflowing_sub(found);
        let overflows = (expected as i32).overflowing_sub(found as i32).1;
        let adjusts = u64::from(expected ^ found ^ difference) & ADJUST;
        self.set_flags(difference.into(), (u64::from(borrows) * CARRY) | (u64::from(overflows) * OVERFLOW) | adjusts);
        Ok(())
    }

    fn divide(&mut self) -> Outcome {
        let bits = operand_bits(&self.it);
        let (high, low) = if bits == 16 { (Register::DX, Register::AX) } else { (Register::EDX, Register::EAX) };
        let signed = |value: u64, bits: u32| (value << (64 - bits)) as i64 >> (64 - bits);
        let dividend = signed(self.register(high) << bits | self.register(low), 2 * bits);
        let divisor = signed(self.operand(0)? as u64, bits);
        let quotient = dividend.checked_div(divisor).filter(|&it| it == signed(it as u64, bits));
        self.set_register(low, quotient.ok_or_else(|| divide_fault(&self.it))? as u64);
        self.set_register(high, (dividend % divisor) as u64);
        Ok(())
    }

    /// Both operands are the same register, so both halves of the result are the same.
    fn horizontal(&mut self, bits: u32) -> Outcome {
        let source = self.operand(0)?;
        let lane = |at: u32| ((source >> at << (128 - bits)) as i128) >> (128 - bits);
        let combine = |a: i128, b: i128| match self.it.mnemonic() {
            Mnemonic::Phaddsw => (a + b).clamp(i16::MIN.into(), i16::MAX.into()),
            Mnemonic::Phsubsw => (a - b).clamp(i16::MIN.into(), i16::MAX.into()),
            Mnemonic::Phaddw | Mnemonic::Phaddd => a + b,
            _ => a - b,
        };
        let place = |at: u32| (combine(lane(2 * at), lane(2 * at + bits)) as u128 & mask(bits)) << at;
        let half: u128 = (0..64).step_by(bits as usize).map(place).sum();
        self.set_result(half << 64 | half)
    }

    fn rounding(&self) -> Round {
        ROUNDINGS[(self.step.get(R::FPCW) >> 10 & 3) as usize]
    }

    fn scale(&mut self) -> Outcome {
        let (value, power) = (self.stack(0), self.stack(1));
        let result = match power {
            _ if value.is_nan() || power.is_nan() => elementary::nan(value, power),
            _ if power.is_finite() => value.scalbn_r(power.to_i128(17).value as i32, self.rounding()),
            _ => Some((value * if power.is_negative() { Extended::ZERO } else { power }).value)
                .filter(|product| !product.is_nan())
                .unwrap_or(-Extended::NAN),
        };
        self.set_long(R::ST0 as i32, result.to_bits());
        Ok(())
    }

    fn extract(&mut self) -> Outcome {
        let value = self.stack(0);
        let (exponent, significand) = match value {
            _ if value.is_nan() => ((value + value).value, (value + value).value),
            _ if value.is_zero() => (-Extended::INFINITY, value),
            _ if value.is_infinite() => (Extended::INFINITY, value),
            _ => (Extended::from_i128(value.ilogb().into()).value, value.scalbn(-value.ilogb())),
        };
        self.set_long(R::ST0 as i32, exponent.to_bits());
        self.move_top(true, Status::OK);
        self.set_long(R::ST0 as i32, significand.to_bits());
        Ok(())
    }

    fn stack(&self, n: i32) -> Extended {
        Extended::from_bits(self.long(R::ST0 as i32 + n))
    }

    /// Pushes or pops an x87 register, and notes whether the operation was invalid.
    fn move_top(&mut self, pushes: bool, status: Status) {
        let (word, tags) = (self.step.get(R::FPSW), self.step.get(R::FPTAG));
        let old = word >> TOP_SHIFT & 7;
        let new = (old + if pushes { 7 } else { 1 }) % 8;
        let invalid = u64::from(status.contains(Status::INVALID_OP)) * INVALID;
        self.step.set(R::FPSW, word & !(7 << TOP_SHIFT) | new << TOP_SHIFT | invalid);
        self.step.set(R::FPTAG, if pushes { tags & !(EMPTY << (2 * new)) } else { tags | EMPTY << (2 * old) });
    }

    /// A signalling NaN becomes quiet.
    fn push<F: FloatConvert<Extended>>(&mut self) -> Outcome {
        let value = F::from_bits(self.operand(0)?).convert(&mut false);
        self.move_top(true, value.status);
        self.set_long(R::ST0 as i32, value.value.to_bits());
        Ok(())
    }

    /// Whatever does not fit gives the lowest integer.
    fn truncate(&mut self) -> Outcome {
        let bits = operand_bits(&self.it);
        let result = self.stack(0).to_i128_r(bits as usize, Round::TowardZero, &mut false);
        self.set_result(if result.status.contains(Status::INVALID_OP) {
            1 << (bits - 1)
        } else {
            result.value as u128
        })?;
        self.move_top(false, result.status);
        Ok(())
    }

    fn elementary(&mut self) -> Outcome {
        let (mnemonic, top) = (self.it.mnemonic(), self.stack(0));
        let is_too_large = is_trigonometric(&self.it) && top.is_finite_non_zero() && top.ilogb() >= 63;
        self.step.set(R::FPSW, self.step.get(R::FPSW) & !OUT_OF_RANGE | if is_too_large { OUT_OF_RANGE } else { 0 });
        if is_too_large {
            return Ok(());
        }
        let round = self.rounding();
        let results =
            elementary::compute(mnemonic, top, self.stack(1), round).ok_or_else(|| cannot_execute(&self.it))?;
        (0..=u8::from(elementary::takes_two(mnemonic))).for_each(|_| self.move_top(false, Status::OK));
        for result in results {
            self.move_top(true, Status::OK);
            self.set_long(R::ST0 as i32, result.to_bits());
        }
        Ok(())
    }

    /// Always reduces completely, as a CPU may.
    fn remainder(&mut self) -> Outcome {
        let (a, b) = (self.stack(0), self.stack(1));
        let mut word = self.step.get(R::FPSW) & !CONDITIONS;
        let result = if a.is_nan() || b.is_nan() {
            elementary::nan(a, b)
        } else if a.is_infinite() || b.is_zero() {
            word |= INVALID;
            -Extended::NAN
        } else if a.is_zero() || b.is_infinite() {
            a
        } else {
            let (rest, quotient) = reduce(a.abs(), b.abs(), self.it.mnemonic() == Mnemonic::Fprem1);
            word |= (0..3).filter(|bit| quotient >> bit & 1 != 0).map(|bit| QUOTIENT[bit]).sum::<u64>();
            if a.is_negative() { -rest } else { rest }
        };
        self.step.set(R::FPSW, word);
        self.set_long(R::ST0 as i32, result.to_bits());
        Ok(())
    }
}

/// The remainder of positive numbers and the low bits of their quotient, by long division of the significands.
fn reduce(a: Extended, b: Extended, to_nearest: bool) -> (Extended, u8) {
    let significand = |value: Extended| value.scalbn(63 - value.ilogb()).to_u128(64).value;
    // In units of half of the last place of `b`, so that an `a` just below it is whole too.
    let (steps, divisor) = (a.ilogb() - b.ilogb() + 1, significand(b) << 1);
    if steps < 0 {
        return (a, 0);
    }
    let (mut rest, mut quotient) = (significand(a), 0u8);
    for _ in 0..steps {
        quotient = quotient << 1 | u8::from(2 * rest >= divisor);
        rest = 2 * rest % divisor;
    }
    let rounds_up = to_nearest && 2 * rest + u128::from(quotient & 1) > divisor;
    let rest = rest as i128 - if rounds_up { divisor as i128 } else { 0 };
    (Extended::from_i128(rest).value.scalbn(b.ilogb() - 64), quotient.wrapping_add(rounds_up.into()))
}
