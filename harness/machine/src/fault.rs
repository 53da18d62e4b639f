//! The ways in which a program can go wrong.

/// The program did something that a correct one does not, or ended abnormally.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The instruction to blame, if one is known.
    pub pc: Option<u64>,
    pub message: String,
}

impl Fault {
    pub fn new(kind: FaultKind, pc: impl Into<Option<u64>>, message: impl Into<String>) -> Fault {
        Fault { kind, pc: pc.into(), message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// Rust code panicked.
    Panic,
    Abort,
    /// Division by zero, or its overflow.
    Divide,
    /// An instruction whose purpose is to trap, as `llvm.trap` gives.
    Trap,
    /// An access outside the memory that the program may use.
    Memory,
    StackOverflow,
    /// An instruction that the CPU lacks or refuses.
    Illegal,
    /// A function that nothing defines was called.
    Undefined,
    /// A jump to itself, or a sleep that nothing can end.
    Hang,
    /// More instructions or output than allowed.
    Limit,
    /// A rule of the calling convention was broken.
    Abi,
}

impl FaultKind {
    pub const ALL: [FaultKind; 11] = {
        use FaultKind::*;
        [Panic, Abort, Divide, Trap, Memory, StackOverflow, Illegal, Undefined, Hang, Limit, Abi]
    };

    /// Its name in specs.
    pub fn name(self) -> &'static str {
        match self {
            FaultKind::Panic => "panic",
            FaultKind::Abort => "abort",
            FaultKind::Divide => "divide",
            FaultKind::Trap => "trap",
            FaultKind::Memory => "memory",
            FaultKind::StackOverflow => "stack-overflow",
            FaultKind::Illegal => "illegal",
            FaultKind::Undefined => "undefined",
            FaultKind::Hang => "hang",
            FaultKind::Limit => "limit",
            FaultKind::Abi => "abi",
        }
    }
}
