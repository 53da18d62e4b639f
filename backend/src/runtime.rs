//! The runtime as objects, and executables that are linked with it.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use spillc_link::{Archive, Executable, Link, Object, Supplied};

use crate::{Cpu, Error, compile};

/// The symbol at which the runtime's start-up code begins. It calls `main`.
pub const ENTRY: &str = "_start";

/// Entries live as long as the process, so that threads can borrow them without holding the lock.
type Cache<K, V> = Mutex<FxHashMap<K, &'static V>>;

/// Start-up code, arithmetic helpers and the C library for one CPU. Each symbol is compiled when first asked for.
pub struct Runtime {
    cpu: Cpu,
    objects: Cache<String, OnceLock<Result<Option<Object>, Error>>>,
}

impl Runtime {
    pub fn of(cpu: &Cpu) -> &'static Runtime {
        static ALL: LazyLock<Cache<Cpu, Runtime>> = LazyLock::new(Mutex::default);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry(cpu.clone())
            .or_insert_with(|| Box::leak(Box::new(Runtime { cpu: cpu.clone(), objects: Mutex::default() })))
    }

    /// An object that defines `symbol`, if the runtime has it. The object may need further symbols.
    pub fn object(&self, symbol: &str) -> Result<Option<&'static Object>, Error> {
        let entry = {
            let mut objects = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
            *objects.entry(symbol.into()).or_insert_with(|| Box::leak(Box::default()))
        };
        // The compiler's threads may pick up a job that asks for the same symbol, so nothing is locked meanwhile.
        if entry.get().is_none() {
            let _ = entry.set(compile::runtime_object(&self.cpu, symbol));
        }
        entry.wait().as_ref().map(Option::as_ref).map_err(Error::clone)
    }
}

/// Links a whole program with the runtime. What `archives` define comes from there instead.
pub fn link_executable(cpu: &Cpu, objects: &[&Object], archives: &[&Archive]) -> Result<Executable, Error> {
    let runtime = Runtime::of(cpu);
    let link = Link {
        objects: objects.into(),
        archives: archives.into(),
        entry: Some(ENTRY),
        collect_garbage: true,
        keep_debug: true,
        ..Link::new(cpu.arch, &cpu.name)
    };
    Ok(link.run(&mut |symbol| Ok(runtime.object(symbol)?.map_or(Supplied::Nothing, Supplied::Object)))?)
}
