//! What lies beneath the library: system calls on Linux, and on AVR two routines of the target.

use spillc_ir::Arch;

use crate::catalog::Ty::{Int, Long, Never, Ptr, Rest, Size, Void};
use crate::catalog::{BYTE, Catalog, Ty, nulls};
use crate::code::{F, Operand, V, call};

const SYSCALL: &str = "__spillc_syscall";

#[derive(Clone, Copy)]
pub enum Call {
    Read,
    Write,
    Open,
    Close,
    Seek,
    Unlink,
    Access,
    Brk,
    Map,
    Unmap,
    GetPid,
    Kill,
    SignalAction,
    ExitGroup,
}

/// A negative result is an error number. There may be four arguments, or on x86-64 six.
pub fn syscall<'a>(f: F<'a>, call: Call, args: &[V<'a>]) -> V<'a> {
    let [i686, x86_64, s390x] = match call {
        Call::Read => [3, 0, 3],
        Call::Write => [4, 1, 4],
        Call::Open => [5, 2, 5],
        Call::Close => [6, 3, 6],
        Call::Seek => [19, 8, 19],
        Call::Unlink => [10, 87, 10],
        Call::Access => [33, 21, 33],
        Call::Brk => [45, 12, 45],
        Call::Map => [90, 9, 90],
        Call::Unmap => [91, 11, 91],
        Call::GetPid => [20, 39, 20],
        Call::Kill => [37, 62, 37],
        Call::SignalAction => [174, 13, 174],
        Call::ExitGroup => [252, 231, 248],
    };
    let number = match f.arch {
        Arch::I686 => i686,
        Arch::X86_64 => x86_64,
        Arch::S390x => s390x,
        Arch::Avr => unreachable!("AVR has no kernel"),
    };
    let mut words = vec![f.int(Size, number)];
    words.extend(args.iter().map(|arg| arg.signed_to(Size)));
    words.resize(word_count(f.arch), f.int(Size, 0));
    f.call(SYSCALL, &Vec::from_iter(words.iter().map(|word| word as &dyn Operand)))
}

fn word_count(arch: Arch) -> usize {
    if arch == Arch::X86_64 { 7 } else { 5 }
}

/// The result of a system call as the C library gives it: -1 for an error, whose number is left in `errno`.
fn checked<'a>(f: F<'a>, call: Call, args: &[V<'a>]) -> V<'a> {
    let result = f.var(syscall(f, call, args));
    f.when(result.gt(-4096), || {
        f.address("errno").store((-result.get()).to(Int));
        result.set(-1);
    });
    result.get()
}

fn wrap<const N: usize>(catalog: &mut Catalog, name: &'static str, call: Call, ret: Ty, params: [Ty; N]) {
    catalog.function(name, ret, params, move |f, args| {
        let words: [V; N] = std::array::from_fn(|n| if params[n] == Ptr { args[n].as_number() } else { args[n] });
        f.ret(checked(f, call, &words).to(ret));
    });
}

pub fn add(catalog: &mut Catalog) {
    catalog.variable("errno", nulls::<1>);
    catalog.function("__errno_location", Ptr, [], |f, []| f.ret(f.address("errno")));
    if catalog.arch == Arch::Avr {
        catalog.import("_exit", Never, &[Int]);
        catalog.import("__spillc_putchar", Void, &[BYTE]);
    } else {
        add_for_linux(catalog);
    }
    catalog.function("_Exit", Never, [Int], |f, [status]| _ = call!(f, "_exit", status));
}

fn add_for_linux(catalog: &mut Catalog) {
    catalog.import(SYSCALL, Size, &vec![Size; word_count(catalog.arch)]);
    catalog.import("__spillc_set_thread_pointer", Void, &[Ptr]);
    catalog.function("_exit", Never, [Int], |f, [status]| f.repeat(|_| _ = syscall(f, Call::ExitGroup, &[status])));
    wrap(catalog, "read", Call::Read, Size, [Int, Ptr, Size]);
    wrap(catalog, "write", Call::Write, Size, [Int, Ptr, Size]);
    wrap(catalog, "close", Call::Close, Int, [Int]);
    wrap(catalog, "lseek", Call::Seek, Long, [Int, Long, Int]);
    wrap(catalog, "unlink", Call::Unlink, Int, [Ptr]);
    wrap(catalog, "access", Call::Access, Int, [Ptr, Int]);
    wrap(catalog, "munmap", Call::Unmap, Int, [Ptr, Size]);
    catalog.function("open", Int, [Ptr, Int, Rest], |f, [path, flags, list]| {
        // Where the mode is missing, the kernel does not look at it either.
        f.ret(checked(f, Call::Open, &[path.as_number(), flags, list.next_argument(Int)]).to(Int));
    });
    catalog.function("mmap", Ptr, [Ptr, Size, Int, Int, Int, Long], |f, mut args| {
        args[0] = args[0].as_number();
        let args = if f.arch == Arch::X86_64 { args.to_vec() } else { vec![in_memory(f, &args)] };
        f.ret(f.null() + checked(f, Call::Map, &args));
    });
    catalog.function("raise", Int, [Int], |f, [signal]| {
        f.ret(checked(f, Call::Kill, &[syscall(f, Call::GetPid, &[]), signal]).to(Int));
    });
    catalog.import("__spillc_signal_return", Void, &[]);
    catalog.function("signal", Ptr, [Int, Ptr], |f, [signal, handler]| {
        const SA_RESTORER: u32 = 0x0400_0000;
        const SA_RESTART: u32 = 0x1000_0000;
        // Elsewhere the kernel supplies the way back from a handler.
        let (flags, restorer) = match f.arch {
            Arch::X86_64 => (SA_RESTART | SA_RESTORER, f.address("__spillc_signal_return")),
            _ => (SA_RESTART, f.null()),
        };
        let (none, old) = (f.int(Size, 0), f.buffer(5 * f.word()));
        let action = in_memory(f, &[handler.as_number(), f.int(Size, flags), restorer.as_number(), none, none]);
        let result = checked(f, Call::SignalAction, &[signal, action, old.as_number(), f.int(Size, 8)]);
        f.ret(result.eq(0).select(old.load(Ptr), f.null() + result));
    });
}

/// The address, as a number, of these words.
fn in_memory<'a>(f: F<'a>, words: &[V<'a>]) -> V<'a> {
    let start = f.buffer(words.len() as u32 * f.word());
    (0..).zip(words).for_each(|(index, word)| (start + index * f.word()).store(word.signed_to(Size)));
    start.as_number()
}
