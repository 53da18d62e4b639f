//! The start and the end of a program.

use spillc_ir::Arch;

use crate::catalog::Ty::{Int, Never, Ptr, Size, Void};
use crate::catalog::{Catalog, nulls};
use crate::code::{F, V, call};

/// The number of handlers, then a function and its argument for each.
const HANDLERS: &str = "__spillc_exit_handlers";
/// A pointer to the code that runs them. `atexit` sets it, so other programs link neither that code nor the table.
const RUN_HANDLERS: &str = "__spillc_run_exit_handlers";
/// As many as C promises.
const MAX_HANDLERS: u32 = 32;
const SIGABRT: i32 = 6;
/// The stack protector's word. It is no secret, but a copy of text stops at its NUL, its newline or its EOF.
const CANARY: u32 = 0x0dff_0a00;

pub fn add(catalog: &mut Catalog) {
    catalog.import("main", Int, &[Int, Ptr, Ptr]);
    catalog.function("__spillc_start", Never, [Int, Ptr], |f, [count, arguments]| {
        let environment = if f.is_avr() {
            run_flash_table(f, "__ctors", true);
            f.null()
        } else {
            call!(f, "__spillc_set_thread_pointer", f.address("__thread_pointer"));
            (f.address("__thread_pointer") + crate::canary_offset(f.arch)).store(f.int(Size, CANARY));
            let environment = arguments + (count.to(Size) + 1) * f.word();
            let (entry, end) = (f.var(f.address("__init_array_start")), f.address("__init_array_end"));
            f.times(end.since(entry.get()) >> f.word().ilog2(), || {
                f.call_pointer(
                    entry.step(f.word()).load(Ptr),
                    Void,
                    &[Int, Ptr, Ptr],
                    &[&count, &arguments, &environment],
                );
            });
            environment
        };
        call!(f, "exit", call!(f, "main", count, arguments, environment));
    });
    catalog.function("exit", Never, [Int], |f, [status]| {
        let run_handlers = f.address(RUN_HANDLERS).load(Ptr);
        f.when(run_handlers.ne(0), || run(run_handlers));
        if f.is_avr() {
            run_flash_table(f, "__dtors", false);
        } else {
            let entry = f.var(f.address("__fini_array_end"));
            f.times(entry.since(f.address("__fini_array_start")) >> f.word().ilog2(), || {
                entry.set(entry - f.word());
                run(entry.load(Ptr));
            });
        }
        call!(f, "_exit", status);
    });
    catalog.function("abort", Never, [], |f, []| {
        if !f.is_avr() {
            call!(f, "raise", SIGABRT);
        }
        call!(f, "_exit", 128 + SIGABRT);
    });
    catalog.function("__stack_chk_fail", Never, [], |f, []| _ = call!(f, "abort"));
    catalog.variable("__stack_chk_guard", |module, arch| {
        let ty = Size.on(arch, module);
        module.int(ty, CANARY.into())
    });
    add_handlers(catalog);
    if catalog.arch == Arch::Avr {
        catalog.function("__assert", Never, [Ptr, Ptr, Int, Ptr], |f, [_, file, line, text]| {
            assertion_failed(f, text, file, line)
        });
    } else {
        catalog.function("__assert_fail", Never, [Ptr, Ptr, Int, Ptr], |f, [text, file, line, _]| {
            assertion_failed(f, text, file, line)
        });
    }
}

fn run(function: V<'_>) {
    function.f.call_pointer(function, Void, &[], &[]);
}

/// AVR keeps its tables of constructors and destructors in flash.
fn run_flash_table(f: F<'_>, table: &str, backwards: bool) {
    let [start, end] = ["start", "end"].map(|bound| f.address(&format!("{table}_{bound}")));
    let entry = f.var(if backwards { end } else { start });
    f.repeat(|done| {
        done.leave_unless(if backwards { entry.gt(start) } else { entry.lt(end) });
        let here = entry.step(if backwards { -2 } else { 2 });
        run(if backwards { entry.get() } else { here }.load_from_flash(Ptr));
    });
}

fn add_handlers(catalog: &mut Catalog) {
    catalog.variable(RUN_HANDLERS, nulls::<1>);
    catalog.variable(HANDLERS, nulls::<{ 1 + 2 * MAX_HANDLERS as u64 }>);
    fn slot(index: V<'_>) -> V<'_> {
        index.f.address(HANDLERS) + (index * 2 + 1) * index.f.word()
    }
    catalog.function("__spillc_call_exit_handlers", Void, [], |f, []| {
        let count = || f.address(HANDLERS).load(Size);
        f.repeat_while(
            || count().ne(0),
            || {
                f.address(HANDLERS).store(count() - 1);
                let slot = slot(count());
                f.call_pointer(slot.load(Ptr), Void, &[Ptr], &[&(slot + f.word()).load(Ptr)]);
            },
        );
    });
    catalog.function("__cxa_atexit", Int, [Ptr, Ptr, Ptr], |f, [function, argument, _]| {
        let count = f.address(HANDLERS).load(Size);
        f.ret_if(count.eq(MAX_HANDLERS), -1);
        slot(count).store(function);
        (slot(count) + f.word()).store(argument);
        f.address(HANDLERS).store(count + 1);
        f.address(RUN_HANDLERS).store(f.address("__spillc_call_exit_handlers"));
        f.ret(0);
    });
    catalog.function("atexit", Int, [Ptr], |f, [function]| f.ret(call!(f, "__cxa_atexit", function, 0, 0)));
}

fn assertion_failed<'a>(f: F<'a>, text: V<'a>, file: V<'a>, line: V<'a>) {
    call!(
        f,
        "fprintf",
        super::stdio::standard_stream(f, 2),
        f.string("%s:%d: assertion failed: %s\n"),
        file,
        line,
        text
    );
    call!(f, "abort");
}
