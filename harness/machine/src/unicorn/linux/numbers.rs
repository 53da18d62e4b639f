//! The system calls that we answer, and how each target asks for them.

#[derive(Clone, Copy)]
pub enum Call {
    Exit,
    Read,
    Write,
    Writev,
    Brk,
    Mmap,
    /// s390x passes the six arguments in memory.
    MmapIndirect,
    Munmap,
    Mprotect,
    SetThreadArea,
    ArchPrctl,
    Sigaction,
    Sigprocmask,
    /// With the index of the signal among its arguments. Those before it name the process and the thread.
    Kill(usize),
    Getrandom,
    /// With the bytes in each field of the time.
    ClockGettime(Option<usize>),
    /// It asks about the file whose path is its argument of this index. Only this one path has an answer.
    About(usize, &'static std::ffi::CStr, i64),
    /// Changes nothing that a lone thread without files could see.
    Returns(i64),
}

pub const PID: i64 = 1000;
const ENOENT: i64 = -2;
pub const EBADF: i64 = -9;
pub const ENOMEM: i64 = -12;
pub const EFAULT: i64 = -14;
pub const EINVAL: i64 = -22;
const ENOTTY: i64 = -25;
const ESPIPE: i64 = -29;
const ENOSYS: i64 = -38;

/// Stands for the number of a call that a target lacks.
const NONE: u64 = u64::MAX;

/// Each call's name, its numbers on i686, x86-64 and s390x, and its answer.
const CALLS: &[(&str, [u64; 3], Call)] = &[
    ("exit", [1, 60, 1], Call::Exit),
    ("exit_group", [252, 231, 248], Call::Exit),
    ("read", [3, 0, 3], Call::Read),
    ("write", [4, 1, 4], Call::Write),
    ("writev", [146, 20, 146], Call::Writev),
    ("brk", [45, 12, 45], Call::Brk),
    ("mmap", [192, 9, NONE], Call::Mmap),
    ("mmap", [NONE, NONE, 90], Call::MmapIndirect),
    ("munmap", [91, 11, 91], Call::Munmap),
    ("mprotect", [125, 10, 125], Call::Mprotect),
    // `realloc` then copies.
    ("mremap", [163, 25, 163], Call::Returns(ENOMEM)),
    ("set_thread_area", [243, NONE, NONE], Call::SetThreadArea),
    ("arch_prctl", [384, 158, NONE], Call::ArchPrctl),
    ("rt_sigaction", [174, 13, 174], Call::Sigaction),
    ("rt_sigprocmask", [175, 14, 175], Call::Sigprocmask),
    ("sigaltstack", [186, 131, 186], Call::Returns(0)),
    ("kill", [37, 62, 37], Call::Kill(1)),
    ("tkill", [238, 200, 237], Call::Kill(1)),
    ("tgkill", [270, 234, 241], Call::Kill(2)),
    ("getrandom", [355, 318, 349], Call::Getrandom),
    ("clock_gettime", [265, 228, 260], Call::ClockGettime(None)),
    ("clock_gettime64", [403, NONE, NONE], Call::ClockGettime(Some(8))),
    ("getpid", [20, 39, 20], Call::Returns(PID)),
    ("gettid", [224, 186, 236], Call::Returns(PID)),
    ("set_tid_address", [258, 218, 252], Call::Returns(PID)),
    ("set_robust_list", [311, 273, 304], Call::Returns(0)),
    ("sched_yield", [158, 24, 158], Call::Returns(0)),
    // The C library asks for these on its own account, and does without them.
    ("rseq", [386, 334, 383], Call::Returns(ENOSYS)),
    ("getrlimit", [191, 97, 191], Call::Returns(ENOSYS)),
    ("prlimit64", [340, 302, 334], Call::Returns(ENOSYS)),
    ("sysinfo", [116, 99, 116], Call::Returns(ENOSYS)),
    ("fstat", [197, 5, 108], Call::Returns(ENOSYS)),
    ("fstatat", [300, 262, 293], Call::About(1, c"", ENOSYS)),
    ("statx", [383, 332, 379], Call::About(1, c"", ENOSYS)),
    ("readlink", [85, 89, 85], Call::About(0, c"/proc/self/exe", ENOENT)),
    ("readlinkat", [305, 267, 298], Call::About(1, c"/proc/self/exe", ENOENT)),
    // The three standard streams are pipes.
    ("ioctl", [54, 16, 54], Call::Returns(ENOTTY)),
    ("lseek", [140, 8, 19], Call::Returns(ESPIPE)),
    ("close", [6, 3, 6], Call::Returns(0)),
];

/// Calls that are refused, for the sake of naming them.
const REFUSED: &[(&str, [u64; 3])] = &[
    ("open", [5, 2, 5]),
    ("openat", [295, 257, 288]),
    ("socket", [359, 41, 359]),
    ("socketcall", [102, NONE, 102]),
    ("fork", [2, 57, 2]),
    ("clone", [120, 56, 120]),
    ("clone3", [435, 435, 435]),
    ("execve", [11, 59, 11]),
    ("futex", [240, 202, 238]),
];

/// The general registers that a system call uses.
pub struct Convention {
    pub number: u8,
    pub args: [u8; 4],
    pub result: u8,
    pub word: usize,
    pub is_big_endian: bool,
    column: usize,
}

pub const I686: Convention =
    Convention { number: 0, args: [3, 1, 2, 6], result: 0, word: 4, is_big_endian: false, column: 0 };
pub const X86_64: Convention = Convention { args: [7, 6, 2, 10], word: 8, column: 1, ..I686 };
pub const S390X: Convention =
    Convention { number: 1, args: [2, 3, 4, 5], result: 2, word: 8, is_big_endian: true, column: 2 };

impl Convention {
    /// A call's name and answer, or else how to name it in a refusal.
    pub fn find(&self, number: u64) -> Result<(&'static str, Call), String> {
        let is_it = |numbers: [u64; 3]| number != NONE && numbers[self.column] == number;
        CALLS.iter().find(|call| is_it(call.1)).map(|call| (call.0, call.2)).ok_or_else(|| {
            REFUSED.iter().find(|call| is_it(call.1)).map_or(number.to_string(), |call| format!("`{}`", call.0))
        })
    }
}
