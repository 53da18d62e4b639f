//! Every symbol builds into valid IR on every target, and needs nothing that nobody supplies.

use spillc_ir::{Arch, FloatKind};
use spillc_runtime::{Env, closure, division_name, libm_name, module, symbols};

#[test]
fn every_symbol_is_well_formed() {
    for env in Arch::ALL.iter().map(|&arch| Env::new(arch)) {
        for symbol in symbols(&env) {
            let module = module(symbol, &env).unwrap();
            spillc_ir::verify(&module).unwrap_or_else(|error| panic!("{symbol} on {}: {error}\n{module}", env.arch));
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
    for env in Arch::ALL.iter().map(|&arch| Env::new(arch)) {
        let module = closure(symbols(&env), &env);
        let declared = module.globals.values().filter(|data| data.is_declaration()).map(|data| &module[data.name]);
        let mut needed: Vec<_> = declared.filter(|name| !name.starts_with("llvm.")).collect();
        needed.sort_unstable();
        assert_eq!(needed.join(" "), if env.arch == Arch::Avr { avr } else { linux });
    }
}

#[test]
fn wide_helpers_exist_for_multiples_of_64_bits() {
    let env = Env::new(Arch::I686);
    for symbol in [&division_name(true, true, 192), "__spillc_udiv65536", "__fixdfi256", "__floatuni1024xf"] {
        spillc_ir::verify(&module(symbol, &env).unwrap()).unwrap();
    }
    for symbol in ["__spillc_udiv200", "__spillc_udiv128", "__spillc_udiv99999936", "__other256", "main", ""] {
        assert!(module(symbol, &env).is_none(), "{symbol}");
    }
}

#[test]
fn names_follow_each_targets_c_library() {
    assert_eq!(libm_name("fmod", FloatKind::Float, Arch::Avr), "fmod");
    assert_eq!(libm_name("fmod", FloatKind::Double, Arch::Avr), "__spillc_fmod_f64");
    assert_eq!(libm_name("fmod", FloatKind::Fp128, Arch::S390x), "fmodl");
    assert_eq!(libm_name("fmod", FloatKind::Fp128, Arch::X86_64), "fmodf128");
}
