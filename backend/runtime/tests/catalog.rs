//! Every symbol builds into valid IR on every target, and needs nothing that nobody supplies.

use spillc_ir::{Arch, FloatKind};
use spillc_runtime::{closure, division_name, libm_name, module, symbols};

#[test]
fn every_symbol_is_well_formed() {
    for &arch in Arch::ALL {
        for symbol in symbols(arch) {
            let module = module(symbol, arch).unwrap();
            spillc_ir::verify(&module).unwrap_or_else(|error| panic!("{symbol} on {arch}: {error}\n{module}"));
            let exported = module.globals.values().filter(|data| !data.is_declaration() && !data.linkage.is_local());
            assert_eq!(exported.map(|data| &module[data.name]).collect::<Vec<_>>(), [symbol]);
        }
    }
}

#[test]
fn needs_only_what_the_target_the_linker_and_the_program_supply() {
    let avr = "__ctors_end __ctors_start __dtors_end __dtors_start __heap_start __spillc_putchar _exit main";
    let linux = "__fini_array_end __fini_array_start __init_array_end __init_array_start \
                 __spillc_set_thread_pointer __spillc_syscall __thread_pointer main";
    for &arch in Arch::ALL {
        let module = closure(symbols(arch), arch);
        let declared = module.globals.values().filter(|data| data.is_declaration()).map(|data| &module[data.name]);
        let mut needed: Vec<_> = declared.filter(|name| !name.starts_with("llvm.")).collect();
        needed.retain(|&name| (arch, name) != (Arch::X86_64, "__spillc_signal_return"));
        needed.sort_unstable();
        assert_eq!(needed.join(" "), if arch == Arch::Avr { avr } else { linux });
    }
}

#[test]
fn wide_helpers_exist_for_multiples_of_64_bits() {
    let arch = Arch::I686;
    for symbol in [&division_name(true, true, 192), "__spillc_udiv65536", "__fixdfi256", "__floatuni1024xf"] {
        spillc_ir::verify(&module(symbol, arch).unwrap()).unwrap();
    }
    for symbol in ["__spillc_udiv200", "__spillc_udiv128", "__spillc_udiv99999936", "__other256", "main", ""] {
        assert!(module(symbol, arch).is_none(), "{symbol}");
    }
}

#[test]
fn names_follow_each_targets_c_library() {
    assert_eq!(libm_name("fmod", FloatKind::Float, Arch::Avr), "fmod");
    assert_eq!(libm_name("fmod", FloatKind::Double, Arch::Avr), "__spillc_fmod_f64");
    assert_eq!(libm_name("fmod", FloatKind::Fp128, Arch::S390x), "fmodl");
    assert_eq!(libm_name("fmod", FloatKind::Fp128, Arch::X86_64), "fmodf128");
}
