//! The ways in which a program can go wrong.

use crate::registers::Reg;

/// The program did something that a correct one does not, or ended abnormally.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The instruction to blame, if one is known.
    pub pc: Option<u64>,
    pub message: String,
    /// The location of the buffer that an access just missed.
    pub buffer: Option<u64>,
    pub(crate) subject: Option<Subject>,
    /// Whether `pc` is a jump or a return that led to where there is no code.
    pub(crate) is_wild_jump: bool,
    /// The page that could not be read or written.
    pub(crate) page: Option<u64>,
}

/// What holds a wrong value, so that a diagnosis can say who wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Register(Reg),
    Byte(u64),
}

impl Fault {
    pub fn new(kind: FaultKind, pc: impl Into<Option<u64>>, message: impl Into<String>) -> Fault {
        Fault {
            kind,
            pc: pc.into(),
            message: message.into(),
            buffer: None,
            subject: None,
            is_wild_jump: false,
            page: None,
        }
    }

    pub(crate) fn about(self, subject: Subject) -> Fault {
        Fault { subject: Some(subject), ..self }
    }

    /// A jump from `pc`, if that is known, to a `target` that holds no code.
    pub(crate) fn wild_jump(pc: Option<u64>, target: u64) -> Fault {
        let message = format!("jumped to {target:#x}, where there is no code");
        Fault { is_wild_jump: true, ..Fault::new(FaultKind::Memory, pc, message) }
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
    /// A reload read something other than what its value's spill wrote.
    Spill,
    /// An exception that a stub threw has left the function, with everything in order.
    Exception,
    /// The unwind or exception tables are wrong or missing.
    Unwind,
    /// A stack map is wrong or missing, or a pointer was used after its object had moved.
    StackMap,
}

impl FaultKind {
    pub const ALL: [FaultKind; 15] = {
        use FaultKind::*;
        [
            Panic,
            Abort,
            Divide,
            Trap,
            Memory,
            StackOverflow,
            Illegal,
            Undefined,
            Hang,
            Limit,
            Abi,
            Spill,
            Exception,
            Unwind,
            StackMap,
        ]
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
            FaultKind::Spill => "spill",
            FaultKind::Exception => "exception",
            FaultKind::Unwind => "unwind",
            FaultKind::StackMap => "stack-map",
        }
    }
}
