//! What each instruction does. This is the only statement of it: the interpreter and the translator both run it.
//!
//! An instruction that can fault touches memory before it writes any register, so that a fault leaves them intact.

use avr_parts::Features;

use super::cpu::{Cpu, Flag, Outcome, Slot, Value, flag, set_flag};
use super::{Instruction, Op, X, Z, has_byte_pointers};

#[inline(always)]
pub(crate) fn execute<C: Cpu>(cpu: &mut C, instruction: &Instruction) -> Outcome {
    let Instruction { op, d, r, k, .. } = *instruction;
    let (rd, rr, immediate) = (cpu.get(Slot(d)), cpu.get(Slot(r)), cpu.constant(k));
    let (zero, one) = (cpu.constant(0), cpu.constant(1));
    let (bit, mask) = (u32::from(r % 8), 1 << (r % 8));
    let named_flag = Flag::ALL[bit as usize];
    let signed = |byte: C::Value| (byte ^ 0x80) - 0x80;

    let result = match op {
        Op::Mov => rr,
        Op::Ldi => immediate,
        Op::Add => arithmetic(cpu, rd ^ rr, rd + rr),
        Op::Adc => arithmetic(cpu, rd ^ rr, rd + rr + flag(cpu, Flag::C)),
        Op::Sub => arithmetic(cpu, rd ^ rr, rd - rr),
        Op::Subi => arithmetic(cpu, rd ^ k, rd - k),
        Op::Neg => arithmetic(cpu, rd, zero - rd),
        Op::Sbc => subtract_with_carry(cpu, rd, rr),
        Op::Sbci => subtract_with_carry(cpu, rd, immediate),
        Op::Inc => set_nzv(cpu, (rd + 1) & 0xff, rd ^ (rd + 1)),
        Op::Dec => set_nzv(cpu, (rd - 1) & 0xff, rd ^ (rd - 1)),
        Op::And => set_nzv(cpu, rd & rr, zero),
        Op::Andi => set_nzv(cpu, rd & k, zero),
        Op::Or => set_nzv(cpu, rd | rr, zero),
        Op::Ori => set_nzv(cpu, rd | k, zero),
        Op::Eor => set_nzv(cpu, rd ^ rr, zero),
        Op::Com => {
            cpu.set(Slot::CARRY, one << 8);
            set_nzv(cpu, rd ^ 0xff, zero)
        }
        Op::Lsr => shift_right(cpu, rd, zero),
        Op::Asr => shift_right(cpu, rd, rd & 0x80),
        Op::Ror => shift_right(cpu, rd, flag(cpu, Flag::C) << 7),
        Op::Swap => ((rd << 4) | (rd >> 4)) & 0xff,
        Op::Bld => (rd & !mask) | (cpu.get(Slot::T) << bit),

        Op::Ld => cpu.load(displaced(cpu, r, k))?,
        Op::LdInc | Op::LdDec => {
            let (address, after) = stepped(cpu, r, op == Op::LdInc);
            let byte = cpu.load(address)?;
            set_pointer(cpu, r, after);
            byte
        }
        Op::Lds => cpu.load(direct(cpu, k))?,
        Op::In => cpu.load(immediate)?,
        Op::Pop => cpu.pop()?,
        Op::Xch | Op::Las | Op::Lac | Op::Lat => {
            let old = cpu.load(pointer(cpu, Z))?;
            let new = match op {
                Op::Xch => rd,
                Op::Las => old | rd,
                Op::Lac => old & (rd ^ 0xff),
                _ => old ^ rd,
            };
            cpu.store(pointer(cpu, Z), new)?;
            old
        }
        Op::Lpm => cpu.load_flash(pair(cpu, Z))?,
        Op::LpmInc => {
            let byte = cpu.load_flash(pair(cpu, Z))?;
            set_pair(cpu, Z, pair(cpu, Z) + 1);
            byte
        }
        Op::Elpm => cpu.load_flash(extended(cpu, Z, Slot::RAMPZ))?,
        Op::ElpmInc => {
            let address = extended(cpu, Z, Slot::RAMPZ);
            let byte = cpu.load_flash(address)?;
            set_extended(cpu, Z, Slot::RAMPZ, address + 1);
            byte
        }

        // The rest do not simply write Rd.
        Op::Cp => return discard(arithmetic(cpu, rd ^ rr, rd - rr)),
        Op::Cpi => return discard(arithmetic(cpu, rd ^ k, rd - k)),
        Op::Cpc => return discard(subtract_with_carry(cpu, rd, rr)),
        Op::Adiw => return word_arithmetic(cpu, d, pair(cpu, d) + k),
        Op::Sbiw => return word_arithmetic(cpu, d, pair(cpu, d) - k),
        Op::Mul => return multiply(cpu, rd * rr, 0),
        Op::Muls => return multiply(cpu, signed(rd) * signed(rr), 0),
        Op::Mulsu => return multiply(cpu, signed(rd) * rr, 0),
        Op::Fmul => return multiply(cpu, rd * rr, 1),
        Op::Fmuls => return multiply(cpu, signed(rd) * signed(rr), 1),
        Op::Fmulsu => return multiply(cpu, signed(rd) * rr, 1),
        Op::Movw => {
            cpu.set(Slot(d | 1), cpu.get(Slot(r | 1)));
            rr
        }
        Op::Bst => {
            cpu.set(Slot::T, rd.bit(bit));
            return Ok(());
        }
        Op::Bset | Op::Bclr => {
            if op == Op::Bset && named_flag == Flag::I {
                cpu.unmask(one)?;
            }
            set_flag(cpu, named_flag, if op == Op::Bset { one } else { zero });
            return Ok(());
        }

        Op::St => return cpu.store(displaced(cpu, r, k), rd),
        Op::StInc | Op::StDec => {
            let (address, after) = stepped(cpu, r, op == Op::StInc);
            cpu.store(address, rd)?;
            set_pointer(cpu, r, after);
            return Ok(());
        }
        Op::Sts => return cpu.store(direct(cpu, k), rd),
        Op::Out => return cpu.store(immediate, rd),
        Op::Sbi | Op::Cbi => return cpu.store_bits(k, mask, op == Op::Sbi),
        Op::Push => return cpu.push(rd),

        Op::Brbs => return cpu.branch(flag(cpu, named_flag), k, instruction.taken_cycles),
        Op::Brbc => return cpu.branch(flag(cpu, named_flag) ^ 1, k, instruction.taken_cycles),
        Op::Cpse => return skip(cpu, instruction, (rd ^ rr).is_zero()),
        Op::Sbrs => return skip(cpu, instruction, rd.bit(bit)),
        Op::Sbrc => return skip(cpu, instruction, rd.bit(bit) ^ 1),
        Op::Sbis | Op::Sbic => {
            let is_set = cpu.load(immediate)?.bit(bit);
            return skip(cpu, instruction, is_set ^ u32::from(op == Op::Sbic));
        }
        Op::Jmp => return cpu.jump(immediate),
        Op::Ijmp => return cpu.jump(pair(cpu, Z)),
        Op::Eijmp => return cpu.jump(extended(cpu, Z, Slot::EIND)),
        Op::Call => return call(cpu, immediate),
        Op::Icall => return call(cpu, pair(cpu, Z)),
        Op::Eicall => return call(cpu, extended(cpu, Z, Slot::EIND)),
        Op::Ret => return pop_pc(cpu),
        Op::Nop => return Ok(()),
        Op::Reti
        | Op::Sleep
        | Op::Spm
        | Op::Des
        | Op::SystemCall
        | Op::Undecoded
        | Op::Breakpoint
        | Op::Illegal
        | Op::Missing
        | Op::Undefined => return cpu.special(instruction),
    };
    cpu.set(Slot(d), result);
    Ok(())
}

#[inline(always)]
fn discard<V>(_: V) -> Outcome {
    Ok(())
}

/// Sets N, Z, V and S. `carries` has the carries into and out of the sign in bits 7 and 8.
#[inline(always)]
fn set_nzv<C: Cpu>(cpu: &mut C, result: C::Value, carries: C::Value) -> C::Value {
    cpu.set(Slot::NEGATIVE, result);
    cpu.set(Slot::NONZERO, result);
    cpu.set(Slot::OVERFLOW, carries);
    result
}

/// Finishes an addition or subtraction, given the xor of its operands and its unmasked result. Their xor in turn
/// has, in each bit, the carry or borrow that came into it.
#[inline(always)]
fn arithmetic<C: Cpu>(cpu: &mut C, operands: C::Value, wide: C::Value) -> C::Value {
    cpu.set(Slot::CARRY, wide);
    cpu.set(Slot::HALF, operands ^ wide);
    set_nzv(cpu, wide & 0xff, operands ^ wide)
}

/// Z can only stay set, so that it speaks for a whole multi-byte result.
#[inline(always)]
fn subtract_with_carry<C: Cpu>(cpu: &mut C, a: C::Value, b: C::Value) -> C::Value {
    let earlier = cpu.get(Slot::NONZERO);
    let result = arithmetic(cpu, a ^ b, a - b - flag(cpu, Flag::C));
    cpu.set(Slot::NONZERO, earlier | result);
    result
}

/// V is N xor C, which is just what bits 7 and 8 of the carries mean.
#[inline(always)]
fn shift_right<C: Cpu>(cpu: &mut C, byte: C::Value, top: C::Value) -> C::Value {
    cpu.set(Slot::CARRY, byte << 8);
    set_nzv(cpu, (byte >> 1) | top, (byte << 8) | top)
}

/// The immediate has no high byte, so the carries in the high byte are where it differs from before.
#[inline(always)]
fn word_arithmetic<C: Cpu>(cpu: &mut C, low: u8, wide: C::Value) -> Outcome {
    cpu.set(Slot::CARRY, wide >> 8);
    set_nzv(cpu, (wide >> 8) & 0xff, (wide >> 8) ^ cpu.get(Slot(low | 1)));
    cpu.set(Slot::NONZERO, wide & 0xffff);
    set_pair(cpu, low, wide);
    Ok(())
}

#[inline(always)]
fn multiply<C: Cpu>(cpu: &mut C, product: C::Value, shift: u32) -> Outcome {
    cpu.set(Slot::CARRY, product >> 7);
    cpu.set(Slot::NONZERO, (product << shift) & 0xffff);
    set_pair(cpu, 0, product << shift);
    Ok(())
}

#[inline(always)]
fn pair<C: Cpu>(cpu: &C, low: u8) -> C::Value {
    cpu.get(Slot(low)) | (cpu.get(Slot(low | 1)) << 8)
}

#[inline(always)]
fn set_pair<C: Cpu>(cpu: &mut C, low: u8, value: C::Value) {
    cpu.set(Slot(low), value & 0xff);
    cpu.set(Slot(low | 1), (value >> 8) & 0xff);
}

#[inline(always)]
fn extended<C: Cpu>(cpu: &C, low: u8, top: Slot) -> C::Value {
    pair(cpu, low) | (cpu.get(top) << 16)
}

#[inline(always)]
fn set_extended<C: Cpu>(cpu: &mut C, low: u8, top: Slot, value: C::Value) {
    set_pair(cpu, low, value);
    cpu.set(top, (value >> 16) & 0xff);
}

fn ramp(low: u8) -> Slot {
    Slot(Slot::RAMPX.0 + low.wrapping_sub(X) / 2)
}

/// X, Y or Z as a data address: of one, two or three bytes, by the size of data space.
#[inline(always)]
fn pointer<C: Cpu>(cpu: &C, low: u8) -> C::Value {
    if cpu.device().has(Features::RAMPD) {
        extended(cpu, low, ramp(low))
    } else if has_byte_pointers(cpu.device()) {
        cpu.get(Slot(low))
    } else {
        pair(cpu, low)
    }
}

#[inline(always)]
fn set_pointer<C: Cpu>(cpu: &mut C, low: u8, value: C::Value) {
    if cpu.device().has(Features::RAMPD) {
        set_extended(cpu, low, ramp(low), value);
    } else if has_byte_pointers(cpu.device()) {
        cpu.set(Slot(low), value & 0xff);
    } else {
        set_pair(cpu, low, value);
    }
}

#[inline(always)]
fn displaced<C: Cpu>(cpu: &C, low: u8, displacement: u32) -> C::Value {
    pointer(cpu, low) + displacement
}

/// The address that a post-increment or pre-decrement uses, and the pointer afterwards.
#[inline(always)]
fn stepped<C: Cpu>(cpu: &C, low: u8, is_increment: bool) -> (C::Value, C::Value) {
    let before = pointer(cpu, low);
    if is_increment { (before, before + 1) } else { (before - 1, before - 1) }
}

#[inline(always)]
fn direct<C: Cpu>(cpu: &C, address: u32) -> C::Value {
    if cpu.device().has(Features::RAMPD) { (cpu.get(Slot::RAMPD) << 16) | address } else { cpu.constant(address) }
}

#[inline(always)]
fn skip<C: Cpu>(cpu: &mut C, instruction: &Instruction, condition: C::Value) -> Outcome {
    // Each word that is skipped takes a cycle.
    cpu.branch(condition, cpu.next_pc() + u32::from(instruction.taken_cycles), instruction.taken_cycles)
}

/// The return address goes on the stack low byte first, and so lies in memory high byte first.
#[inline(always)]
pub(crate) fn call<C: Cpu>(cpu: &mut C, target: C::Value) -> Outcome {
    let back = cpu.constant(cpu.next_pc());
    for byte in 0..cpu.device().pc_bytes() {
        cpu.push((back >> (8 * byte)) & 0xff)?;
    }
    cpu.transfer(target);
    Ok(())
}

#[inline(always)]
pub(crate) fn pop_pc<C: Cpu>(cpu: &mut C) -> Outcome {
    let mut target = cpu.constant(0);
    for _ in 0..cpu.device().pc_bytes() {
        target = (target << 8) | cpu.pop()?;
    }
    cpu.transfer(target);
    Ok(())
}
