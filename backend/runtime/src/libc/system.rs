//! What lies beneath the library: system calls on Linux, and on AVR two routines of the target.

use spillc_ir::Arch;

use crate::catalog::Ty::{Int, Never, Ptr, Size, Void};
use crate::catalog::{BYTE, Catalog, nulls};
use crate::code::{F, V, call};

#[derive(Clone, Copy)]
pub enum Call {
    Read,
    Write,
    Brk,
    GetPid,
    Kill,
    ExitGroup,
}

/// A negative result is an error number.
pub fn syscall<'a>(f: F<'a>, call: Call, args: &[V<'a>]) -> V<'a> {
    let [i686, x86_64, s390x] = match call {
        Call::Read => [3, 0, 3],
        Call::Write => [4, 1, 4],
        Call::Brk => [45, 12, 45],
        Call::GetPid => [20, 39, 20],
        Call::Kill => [37, 62, 37],
        Call::ExitGroup => [252, 231, 248],
    };
    let number = match f.arch {
        Arch::I686 => i686,
        Arch::X86_64 => x86_64,
        Arch::S390x => s390x,
        Arch::Avr => unreachable!("AVR has no kernel"),
    };
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(f.int(Size, 0), |arg| arg.signed_to(Size)));
    call!(f, "__spillc_syscall", number, a, b, c)
}

pub fn add(catalog: &mut Catalog) {
    catalog.variable("errno", nulls::<1>);
    catalog.function("__errno_location", Ptr, [], |f, []| f.ret(f.address("errno")));
    if catalog.arch == Arch::Avr {
        catalog.import("_exit", Never, &[Int]);
        catalog.import("__spillc_putchar", Void, &[BYTE]);
    } else {
        catalog.import("__spillc_syscall", Size, &[Size; 4]);
        catalog.import("__spillc_set_thread_pointer", Void, &[Ptr]);
        catalog.function("_exit", Never, [Int], |f, [status]| {
            f.repeat(|_| {
                syscall(f, Call::ExitGroup, &[status]);
            });
        });
        for (name, call) in [("read", Call::Read), ("write", Call::Write)] {
            catalog.function(name, Size, [Int, Ptr, Size], move |f, [file, bytes, size]| {
                let result = syscall(f, call, &[file, bytes.as_number(), size]);
                f.ret_if(result.signed_ge(0), result);
                f.address("errno").store((-result).to(Int));
                f.ret(-1);
            });
        }
    }
    catalog.function("_Exit", Never, [Int], |f, [status]| {
        call!(f, "_exit", status);
    });
}
