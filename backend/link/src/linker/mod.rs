//! The static linker.
//!
//! | Step | File | Decides |
//! | --- | --- | --- |
//! | resolve | `resolve.rs` | which objects take part, and what each name means |
//! | mark | `live.rs`, `eh_frame.rs` | which sections are kept |
//! | scan | `tables.rs` | the entries of the GOT and the PLT |
//! | lay out | `layout.rs`, by the rules in `map.rs` | every address, and AVR's trampolines |
//! | write | `image.rs`, `relocate.rs`, by the tables in `howto.rs` | the file |
//!
//! It never rewrites an instruction, so what runs is what the compiler emitted, and counts of instructions and cycles
//! are the compiler's own. Accesses through the GOT stay so, and `__tls_get_addr` is a real function.

mod eh_frame;
mod howto;
mod image;
mod layout;
mod live;
mod map;
mod relocate;
mod resolve;
mod state;
mod tables;

use spillc_ir::Arch;

use crate::{Archive, Error, Object};

/// On AVR, ELF files put data address 0 here.
pub const AVR_DATA_SPACE: u64 = 0x80_0000;

/// The symbol that the thread pointer must equal in the first thread. That thread uses `.tdata` and `.tbss` in place,
/// and they are followed by a control block that starts with its own address. An executable has this symbol if it
/// has thread-local variables or refers to it.
pub const THREAD_POINTER: &str = "__thread_pointer";

/// What to link, and how. Start from [`Link::new`] and set fields.
pub struct Link<'a> {
    pub arch: Arch,
    /// On AVR the device, which sets the memory map. Ignored elsewhere.
    pub cpu: &'a str,
    /// Linked whole, in this order.
    pub objects: Vec<&'a Object>,
    /// Searched in this order for each undefined symbol, wherever it is used.
    pub archives: Vec<&'a Archive>,
    /// Symbols with a given address, which archives and the supplier are not asked for. An object's own definition
    /// wins. On AVR, code is at its byte address and data at 0x800000 plus its address, as in ELF files.
    pub addresses: Vec<(&'a str, u64)>,
    /// Functions that each get a slot, and that archives and the supplier are not asked for. An object's own
    /// definition wins.
    pub stubs: Vec<&'a str>,
    /// The contents of a slot: by default four bytes that trap.
    pub slot: &'a [u8],
    /// The symbol where execution starts, or `None` for an image whose functions are called from outside.
    pub entry: Option<&'a str>,
    /// More symbols to look for and keep, if anything defines them.
    pub roots: Vec<&'a str>,
    /// Whether to drop the sections that the entry, the roots and the start-up tables do not reach.
    pub collect_garbage: bool,
    /// Whether to keep DWARF. The origins section is always kept.
    pub keep_debug: bool,
}

/// A supplier's answer for a symbol that no object or archive defines.
pub enum Supplied<'a> {
    /// An object that defines it, and may need further symbols.
    Object(&'a Object),
    /// A slot, as for a stub.
    Slot,
    Address(u64),
    Nothing,
}

/// Asked once for each symbol that is still undefined, weak references aside.
pub type Supplier<'s, 'a> = &'s mut dyn FnMut(&str) -> Result<Supplied<'a>, Error>;

impl<'a> Link<'a> {
    /// A link of nothing yet, with no entry point, that keeps every loaded section.
    pub fn new(arch: Arch, cpu: &'a str) -> Self {
        Self {
            arch,
            cpu,
            objects: Vec::new(),
            archives: Vec::new(),
            addresses: Vec::new(),
            stubs: Vec::new(),
            slot: &[],
            entry: None,
            roots: Vec::new(),
            collect_garbage: false,
            keep_debug: false,
        }
    }

    /// Links the program.
    pub fn run(&self, supplier: Supplier<'_, 'a>) -> Result<Executable, Error> {
        let mut linker = state::Linker::new(self)?;
        linker.resolve(supplier)?;
        linker.mark_live()?;
        linker.scan_relocations()?;
        linker.lay_out()?;
        linker.write()
    }
}

/// A linked program.
#[derive(Clone, Debug)]
pub struct Executable {
    /// A static ELF file with a full symbol table.
    pub elf: Vec<u8>,
    /// Each slot's symbol and address. Slots follow all other code.
    pub slots: Vec<(String, u64)>,
    /// The bytes of code, constants and initial data, without slots.
    pub flash: u64,
    /// The bytes of variables, and on AVR of constants that are copied to RAM.
    pub ram: u64,
}
