//! Symbols, packed with what a target must know to address them.

use std::sync::{LazyLock, RwLock};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use spillc_ir::{Global, Module};

/// A global of the module, or a name that the backend introduced.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Symbol(u32);

#[derive(Clone, Copy, Default)]
pub struct SymbolTraits {
    pub preemptible: bool,
    pub code: bool,
    pub thread_local: bool,
    pub unaligned: bool,
}

const INDEX_BITS: u32 = 27;
const NAMED: u32 = 1 << INDEX_BITS;
const PREEMPTIBLE: u32 = NAMED << 1;
const CODE: u32 = NAMED << 2;
const THREAD_LOCAL: u32 = NAMED << 3;
const UNALIGNED: u32 = NAMED << 4;

/// Helper names are few, and outlive every module. Their numbers depend on timing, so nothing is ever sorted by them.
#[derive(Default)]
struct Names {
    list: Vec<&'static str>,
    numbers: FxHashMap<&'static str, u32>,
}

static NAMES: LazyLock<RwLock<Names>> = LazyLock::new(Default::default);

impl Symbol {
    pub(crate) fn global(global: Global, traits: SymbolTraits) -> Self {
        let flag = |set: bool, bit: u32| if set { bit } else { 0 };
        Self(
            global.as_u32()
                | flag(traits.preemptible, PREEMPTIBLE)
                | flag(traits.code, CODE)
                | flag(traits.thread_local, THREAD_LOCAL)
                | flag(traits.unaligned, UNALIGNED),
        )
    }

    /// A function of the runtime, or another name that the linker will know.
    pub fn named(name: &str) -> Self {
        let known = NAMES.read().expect("no holder of the lock panics").numbers.get(name).copied();
        let number = known.unwrap_or_else(|| {
            let mut names = NAMES.write().expect("no holder of the lock panics");
            let Names { list, numbers } = &mut *names;
            let name: &'static str = String::leak(name.into());
            *numbers.entry(name).or_insert_with(|| {
                list.push(name);
                list.len() as u32 - 1
            })
        });
        Self(number | NAMED | CODE | PREEMPTIBLE)
    }

    pub(crate) fn named_variable(name: &str) -> Self {
        Self(Self::named(name).0 & !CODE)
    }

    pub(crate) fn as_global(self) -> Option<Global> {
        (self.0 & NAMED == 0).then(|| Global::new((self.0 % NAMED) as usize))
    }

    pub(crate) fn name(self, module: &Module) -> &str {
        match self.as_global() {
            // A leading \01 only tells LLVM not to mangle the name.
            Some(global) => module.global_name(global).trim_start_matches('\u{1}'),
            None => NAMES.read().expect("no holder of the lock panics").list[(self.0 % NAMED) as usize],
        }
    }

    /// It may be defined in another shared object, or not at all, so position-independent code reaches it through the
    /// GOT or the PLT.
    pub const fn is_preemptible(self) -> bool {
        self.0 & PREEMPTIBLE != 0
    }

    /// It names a function.
    pub const fn is_code(self) -> bool {
        self.0 & CODE != 0
    }

    pub const fn is_thread_local(self) -> bool {
        self.0 & THREAD_LOCAL != 0
    }

    /// Its address may not be a multiple of [`Desc::data_align`](crate::target::Desc::data_align).
    pub const fn may_be_unaligned(self) -> bool {
        self.0 & UNALIGNED != 0
    }
}
