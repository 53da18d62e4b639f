//! The abstract processor that `semantics` is written against.
//!
//! The interpreter implements it over numbers. The translator implements it over symbolic values, and so turns the
//! same definitions into host code.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use avr_parts::Device;

use super::Instruction;

/// One 32-bit cell of processor state. Slots 0 to 31 are the registers.
///
/// The arithmetic flags are held in the form that an addition yields for free, and only unpacked when read: see
/// [`flag`]. An instruction then sets all six with two operations and five stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub u8);

impl Slot {
    /// C is bit 8.
    pub const CARRY: Self = Self(32);
    /// Z is set if this is zero.
    pub const NONZERO: Self = Self(33);
    /// N is bit 7. Bit 8 is set if S differs from N xor V, which only a direct write to a flag can cause.
    pub const NEGATIVE: Self = Self(34);
    /// V is bit 7 xor bit 8: the carries into and out of the sign.
    pub const OVERFLOW: Self = Self(35);
    /// H is bit 4.
    pub const HALF: Self = Self(36);
    pub const T: Self = Self(37);
    pub const I: Self = Self(38);
    /// 1 if the instruction just executed keeps interrupts away until the next has run.
    pub const HOLD: Self = Self(39);
    pub const SP: Self = Self(40);
    /// RAMPD, RAMPX, RAMPY, RAMPZ and EIND, in the order of their I/O addresses.
    pub const RAMPD: Self = Self(41);
    pub const RAMPX: Self = Self(42);
    pub const RAMPZ: Self = Self(44);
    pub const EIND: Self = Self(45);
    /// While SP stays between these two, inclusive, nothing about the stack needs checking or recording.
    pub const STACK_LOW: Self = Self(46);
    pub const STACK_HIGH: Self = Self(47);
    /// 1 if an interrupt is waiting to be accepted.
    pub const PENDING: Self = Self(48);
    /// The flash address that the window of mapped flash starts at.
    pub const FLASH_WINDOW: Self = Self(49);

    pub const COUNT: usize = 64;

    /// The bits that can ever be set in it.
    pub const fn possible_bits(self) -> u32 {
        match self {
            Self(..32) | Self(41..=45) => 0xff,
            Self::T | Self::I | Self::HOLD | Self::PENDING => 1,
            Self::SP => 0xffff,
            _ => u32::MAX,
        }
    }

    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }
}

/// I/O addresses of the processor's own registers.
pub(crate) const IO_RAMPD: u32 = 0x38;
pub(crate) const IO_SPL: u32 = 0x3d;
pub(crate) const IO_SPH: u32 = 0x3e;
pub(crate) const IO_SREG: u32 = 0x3f;

/// A bit of SREG, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flag {
    C,
    Z,
    N,
    V,
    S,
    H,
    T,
    I,
}

impl Flag {
    pub const ALL: [Self; 8] = [Self::C, Self::Z, Self::N, Self::V, Self::S, Self::H, Self::T, Self::I];
}

/// A 32-bit number with wrapping arithmetic.
pub(crate) trait Value:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Add<u32, Output = Self>
    + Sub<u32, Output = Self>
    + BitAnd<u32, Output = Self>
    + BitOr<u32, Output = Self>
    + BitXor<u32, Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// 1 if it is zero, else 0.
    fn is_zero(self) -> Self;

    fn bit(self, number: u32) -> Self {
        (self >> number) & 1
    }
}

/// An operation on two [`Value`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.wrapping_shl(b),
            Self::Shr => a.wrapping_shr(b),
        }
    }
}

/// Gives a type the operators of [`Value`], from its own methods `binary(op, other)` and `constant(number)`.
macro_rules! value_operators {
    ($type:ty) => {
        value_operators!($type: Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or,
            BitXor bitxor Xor, Shl shl Shl, Shr shr Shr);
    };
    ($type:ty: $($trait:ident $method:ident $op:ident),*) => {$(
        impl std::ops::$trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.binary($crate::isa::cpu::Binary::$op, other)
            }
        }

        impl std::ops::$trait<u32> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: u32) -> Self {
                self.binary($crate::isa::cpu::Binary::$op, self.constant(other))
            }
        }
    )*};
}
pub(crate) use value_operators;

/// The instruction cannot complete here. The implementation of [`Cpu`] knows why.
pub(crate) struct Halt;

pub(crate) type Outcome<T = ()> = Result<T, Halt>;

/// Registers and flags.
pub(crate) trait Slots {
    type Value: Value;

    fn constant(&self, number: u32) -> Self::Value;
    fn get(&self, slot: Slot) -> Self::Value;
    fn set(&mut self, slot: Slot, value: Self::Value);
}

/// Memory and control flow. Addresses of code are in words.
pub(crate) trait Cpu: Slots {
    fn device(&self) -> &'static Device;
    /// The address after the current instruction.
    fn next_pc(&self) -> u32;

    /// Reads data space. The address may have carried past the top, and then wraps.
    fn load(&mut self, address: Self::Value) -> Outcome<Self::Value>;
    fn store(&mut self, address: Self::Value, byte: Self::Value) -> Outcome;
    /// Sets or clears bits of an I/O register, leaving the others alone even where writing them back would act.
    fn store_bits(&mut self, address: u32, mask: u32, set: bool) -> Outcome;
    fn load_flash(&mut self, address: Self::Value) -> Outcome<Self::Value>;
    fn push(&mut self, byte: Self::Value) -> Outcome;
    fn pop(&mut self) -> Outcome<Self::Value>;

    /// Goes to `target`, at a cost of `cycles` more, if `condition` is 1.
    fn branch(&mut self, condition: Self::Value, target: u32, cycles: u8) -> Outcome;
    /// Goes to `target`, which is an endless loop if that is this instruction.
    fn jump(&mut self, target: Self::Value) -> Outcome;
    /// Goes to `target` as part of a call or return.
    fn transfer(&mut self, target: Self::Value);
    /// Says that I may have been set. If `hold` is 1, one more instruction runs before any interrupt.
    fn unmask(&mut self, hold: Self::Value) -> Outcome;
    /// Executes an instruction that concerns the simulator rather than the data path.
    fn special(&mut self, instruction: &Instruction) -> Outcome;
}

/// A flag, as 0 or 1.
#[inline(always)]
pub(crate) fn flag<C: Slots>(cpu: &C, flag: Flag) -> C::Value {
    let bit_7_xor_8 = |value: C::Value| (value ^ (value >> 1)).bit(7);
    match flag {
        Flag::C => cpu.get(Slot::CARRY).bit(8),
        Flag::Z => cpu.get(Slot::NONZERO).is_zero(),
        Flag::N => cpu.get(Slot::NEGATIVE).bit(7),
        Flag::V => bit_7_xor_8(cpu.get(Slot::OVERFLOW)),
        Flag::S => bit_7_xor_8(cpu.get(Slot::NEGATIVE) ^ cpu.get(Slot::OVERFLOW)),
        Flag::H => cpu.get(Slot::HALF).bit(4),
        Flag::T => cpu.get(Slot::T),
        Flag::I => cpu.get(Slot::I),
    }
}

/// Sets one flag to `value`, 0 or 1.
pub(crate) fn set_flag<C: Slots>(cpu: &mut C, which: Flag, value: C::Value) {
    match which {
        Flag::C => cpu.set(Slot::CARRY, value << 8),
        Flag::Z => cpu.set(Slot::NONZERO, value ^ 1),
        Flag::H => cpu.set(Slot::HALF, value << 4),
        Flag::T => cpu.set(Slot::T, value),
        Flag::I => cpu.set(Slot::I, value),
        Flag::N | Flag::V | Flag::S => {
            let [n, v, s] = [Flag::N, Flag::V, Flag::S].map(|each| if each == which { value } else { flag(cpu, each) });
            set_signs(cpu, n, v, s);
        }
    }
}

fn set_signs<C: Slots>(cpu: &mut C, n: C::Value, v: C::Value, s: C::Value) {
    cpu.set(Slot::NEGATIVE, (n << 7) | ((n ^ v ^ s) << 8));
    cpu.set(Slot::OVERFLOW, v << 8);
}

pub(crate) fn sreg<C: Slots>(cpu: &C) -> C::Value {
    Flag::ALL.into_iter().fold(cpu.constant(0), |sreg, each| sreg | (flag(cpu, each) << each as u32))
}

pub(crate) fn set_sreg<C: Slots>(cpu: &mut C, sreg: C::Value) {
    let bit = |each: Flag| sreg.bit(each as u32);
    set_signs(cpu, bit(Flag::N), bit(Flag::V), bit(Flag::S));
    for each in [Flag::C, Flag::Z, Flag::H, Flag::T, Flag::I] {
        set_flag(cpu, each, bit(each));
    }
}

/// The slot behind an I/O address, if it is a RAMP register or EIND and the device has it.
pub(crate) fn extension_register(device: &Device, io_address: u32) -> Option<Slot> {
    use avr_parts::Features;
    let index = io_address.checked_sub(IO_RAMPD)?;
    let needs = [Features::RAMPD, Features::RAMPD, Features::RAMPD, Features::ELPM, Features::EIJMP];
    device.has(*needs.get(index as usize)?).then(|| Slot(Slot::RAMPD.0 + index as u8))
}

/// Reads SREG, SP, a RAMP register or EIND by I/O address. `None` for any other.
pub(crate) fn read_own_register<C: Cpu>(cpu: &C, io_address: u32) -> Option<C::Value> {
    match io_address {
        IO_SREG => Some(sreg(cpu)),
        IO_SPL => Some(cpu.get(Slot::SP) & 0xff),
        IO_SPH => Some(cpu.get(Slot::SP) >> 8),
        _ => extension_register(cpu.device(), io_address).map(|slot| cpu.get(slot)),
    }
}

/// Writes SREG as a program does: turning I on takes effect one instruction late.
pub(crate) fn write_sreg<C: Cpu>(cpu: &mut C, sreg: C::Value) -> Outcome {
    cpu.unmask(sreg.bit(7) & (cpu.get(Slot::I) ^ 1))?;
    set_sreg(cpu, sreg);
    Ok(())
}
