//! Why a run ended.

use std::fmt;

use crate::Instruction;

/// Why [`Machine::run`](crate::Machine::run) returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The instruction at the program counter has a breakpoint, and has not run.
    Breakpoint,
    /// The instructions or cycles that were allowed are used up.
    Limit,
    /// The instruction at the program counter jumps to itself and no interrupt can come. It is not counted.
    SelfJump,
    /// The processor sleeps, and no interrupt can wake it.
    Sleep,
    /// The program ended with this status: by avr-libc's `exit`, avrtest's system call or simavr's command.
    Exit(i16),
    /// The program made avrtest's `abort` call.
    Abort,
    Fault(Fault),
}

/// Something that the program must not do, or that cannot be simulated faithfully.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The byte address of the instruction at fault.
    pub pc: u32,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The program counter reached flash that was never programmed.
    NoCode,
    /// No AVR has this opcode.
    Illegal(Instruction),
    /// Other AVRs have this instruction, but not this device.
    Missing { instruction: Instruction, device: &'static str },
    /// The manual leaves the result undefined: `ld r26, X+` and its kin.
    Undefined(Instruction),
    /// The device has nothing at this data address.
    Unmapped { address: u32, write: bool },
    /// The access breaks a permission, or writes to mapped flash.
    Forbidden { address: u32, write: bool },
    /// The address is at or below SP, where any interrupt would overwrite it.
    FreeStack { address: u32, write: bool, sp: u16 },
    /// SP would leave the stack's range at the bottom.
    StackOverflow { sp: u16 },
    /// An interrupt could have been taken at `boundary`, after the first half of SP was written and before this half.
    SplitStackPointer { boundary: u32 },
    /// The program depends on a peripheral that is not modelled.
    Unmodelled { register: String, how: Dependence },
    /// One of avrtest's system calls that is not provided.
    SystemCall(u8),
}

/// How a program depends on a register that is not modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence {
    /// It read a value that only the hardware knows.
    Read,
    /// It enabled an interrupt or a wake-up that will never come, or keeps polling.
    Wait,
    /// It asked the hardware to do something.
    Use,
}

impl FaultKind {
    /// Whether the program may be right, and the simulator is at its limits.
    pub fn is_limitation(&self) -> bool {
        matches!(self, Self::Unmodelled { .. } | Self::SystemCall(_))
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = |write: &bool| if *write { "write to" } else { "read of" };
        match self {
            Self::NoCode => write!(f, "execution reached flash that holds no program"),
            Self::Illegal(instruction) => write!(f, "`{instruction}` is not an AVR instruction"),
            Self::Missing { instruction, device } => write!(f, "{device} has no instruction `{instruction}`"),
            Self::Undefined(instruction) => write!(f, "the result of `{instruction}` is undefined"),
            Self::Unmapped { address, write } => {
                write!(f, "{} {address:#06x}, where the device has no memory", verb(write))
            }
            Self::Forbidden { address, write } => write!(f, "{} {address:#06x}, which is protected", verb(write)),
            Self::FreeStack { address, write, sp } => {
                write!(f, "{} free stack at {address:#06x}, with SP at {sp:#06x}", verb(write))
            }
            Self::StackOverflow { sp } => write!(f, "stack overflow: SP runs into data at {sp:#06x}"),
            Self::SplitStackPointer { boundary } => {
                write!(f, "an interrupt could be taken at {boundary:#x}, between the two halves of this write to SP")
            }
            Self::Unmodelled { register, how } => {
                let how = match how {
                    Dependence::Read => "reads",
                    Dependence::Wait => "waits on",
                    Dependence::Use => "uses",
                };
                write!(f, "the program {how} {register}, whose hardware is not modelled")
            }
            Self::SystemCall(number) => write!(f, "avrtest's system call {number} is not provided"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at {:#x}: {}", self.pc, self.kind)
    }
}

impl std::error::Error for Fault {}
