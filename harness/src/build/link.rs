//! Links a compiled program with stubs, our runtime and the libraries that its compiler expects.

use std::cell::LazyCell;
use std::sync::{Arc, PoisonError};

use spillc::{Cpu, Runtime};
use spillc_ir::Arch;
use spillc_link::{Binding, Link, Object, Place, Section, Supplied, Symbol, SymbolKind, elf};
use spillcheck_machine::Image;

use super::{Built, Family, Language, tools};
use crate::outcome::Setback;
use crate::problem::Problem;
use crate::spec::Phase;

/// What AVR objects refer to in order to have start-up code set up their variables.
const AVR_START_UP: [&str; 4] = ["__do_copy_data", "__do_clear_bss", "__do_global_ctors", "__do_global_dtors"];
/// The ends of the table of constructors.
const CONSTRUCTORS: [&str; 2] = ["__init_array_start", "__init_array_end"];
const AVR_CONSTRUCTORS: [&str; 2] = ["__ctors_start", "__ctors_end"];
/// avr-libc's versions of these print nothing until the program sets up a stream.
const CONSOLE: [&str; 6] = ["printf", "vprintf", "puts", "putchar", "printf_P", "puts_P"];
const STREAM_USERS: [&str; 9] =
    ["fprintf", "vfprintf", "fputs", "fputc", "putc", "fwrite", "fprintf_P", "vfprintf_P", "fputs_P"];
/// avr-libc's `stdin`, `stdout` and `stderr`.
const STREAMS: &str = "__iob";
/// These go with our start-up code.
const ENDINGS: [&str; 3] = ["exit", "_exit", "atexit"];

/// What a case needs of the link.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linkage {
    /// Whether to add start-up code that calls `main`.
    pub whole: bool,
    pub stubs: Vec<String>,
    /// Variables that the program only declares, each with its size and any fixed location.
    pub variables: Vec<(String, u64, Option<u64>)>,
}

pub struct Linked {
    pub image: Arc<Image>,
    pub flash: u64,
    pub ram: u64,
    /// Whether calls need the program's own start-up code to have run.
    pub starts_itself: bool,
}

impl Built {
    pub fn link(&self, linkage: &Linkage) -> Result<Arc<Linked>, Setback> {
        let mut links = self.links.lock().unwrap_or_else(PoisonError::into_inner);
        if !links.contains_key(linkage) {
            let linked =
                self.executable.as_ref().map_or_else(|| self.link_objects(linkage), |file| self.load(file, linkage));
            links.insert(linkage.clone(), linked.map(Arc::new));
        }
        links[linkage].clone()
    }

    /// In a linked file every function is defined, so there a stub replaces one.
    fn load(&self, file: &[u8], linkage: &Linkage) -> Result<Linked, Setback> {
        let name = self.program.inputs[0].path.display();
        let load = |slots| {
            Image::load(file.to_vec(), self.target.cpu.as_deref(), slots).map_err(|why| format!("{name}: {why}"))
        };
        let mut image = load(Vec::new())?;
        if !linkage.stubs.is_empty() {
            image = load(
                linkage.stubs.iter().filter_map(|stub| Some((stub.clone(), image.symbol(stub)?.location))).collect(),
            )?;
        }
        let (flash, ram) = image.size();
        Ok(Linked { starts_itself: image.symbol("main").is_some(), image: Arc::new(image), flash, ram })
    }

    fn link_objects(&self, linkage: &Linkage) -> Result<Linked, Setback> {
        let (arch, cpu) = (self.target.arch, self.target.cpu());
        let runtime = Runtime::of(&Cpu::new(arch, Some(cpu)).map_err(|error| error.to_string())?);
        let gcc = self.compiler.launcher.last().filter(|_| self.compiler.family == Family::Gcc);
        let libraries =
            LazyCell::new(|| tools::libraries(&gcc.cloned().unwrap_or_else(|| tools::gcc_name(arch)), &self.target));
        let is_foreign = self.compiler.family != Family::Spillc || !self.program.is_compiled();
        let knows_libc = self
            .program
            .inputs
            .iter()
            .any(|input| matches!(input.language, Language::C | Language::Assembly | Language::Binary));
        // The two libraries' streams differ, so one of them supplies the whole of the C library that it can.
        let their_libc = arch == Arch::Avr && knows_libc && self.sets_up_a_stream().unwrap_or(is_foreign);
        let mut supplier = |symbol: &str| {
            if !linkage.whole && AVR_START_UP.contains(&symbol) {
                return Ok(Supplied::Address(0));
            }
            let ours = || runtime.object(symbol).map_err(|error| spillc_link::Error::new(error.to_string()));
            let theirs = || libraries.iter().find_map(|archive| archive.defining(symbol).transpose()).transpose();
            let theirs_first = match symbol {
                _ if symbol == spillc::ENTRY || AVR_START_UP.contains(&symbol) || ENDINGS.contains(&symbol) => false,
                // Another compiler's costs should be those of its own helpers.
                _ if symbol.starts_with("__") && symbol != STREAMS => is_foreign,
                _ => their_libc,
            };
            let found = match if theirs_first { theirs()? } else { ours()? } {
                None if theirs_first => ours()?,
                None if is_foreign || knows_libc => theirs()?,
                found => found,
            };
            Ok(found.map_or(Supplied::Slot, Supplied::Object))
        };
        let variables = self.variables(linkage);
        // A program that is only an archive has no object to pull its members in.
        let members = self.archives.iter().filter(|_| self.objects.is_empty()).flat_map(|archive| archive.objects());
        let members = members.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
        let link = Link {
            objects: self.objects.iter().chain(members).chain(&variables).collect(),
            archives: self.archives.iter().collect(),
            addresses: linkage.variables.iter().filter_map(|(name, _, at)| Some((name.as_str(), (*at)?))).collect(),
            stubs: linkage.stubs.iter().map(String::as_str).collect(),
            // With no start-up code to refer to them, the linker would not mark the constructors for the machine.
            roots: if arch == Arch::Avr { AVR_CONSTRUCTORS } else { CONSTRUCTORS }.into(),
            entry: linkage.whole.then_some(spillc::ENTRY),
            keep_debug: self.ir.len() < self.program.inputs.len()
                || self.program.flags.c.iter().any(|flag| flag.starts_with("-g")),
            ..Link::new(arch, cpu)
        };
        let failed = |why: String| Setback::Failed(Phase::Link, Problem::new(format!("cannot link: {why}")));
        let linked = link.run(&mut supplier).map_err(|error| failed(error.to_string()))?;
        let mut image = Image::load(linked.elf, Some(cpu), linked.slots).map_err(failed)?;
        image.shows_ir_lines =
            !self.has_front_end() || self.program.inputs.iter().any(|it| it.language == Language::Ir);
        Ok(Linked { image: Arc::new(image), flash: linked.flash, ram: linked.ram, starts_itself: linkage.whole })
    }

    /// Whether an AVR program prints through a stream of its own, which needs avr-libc. `None` if it does not print.
    fn sets_up_a_stream(&self) -> Option<bool> {
        let uses = |names: &[&str]| names.iter().any(|name| self.imports(name));
        if uses(&["fdevopen"]) || !uses(&[STREAMS]) && uses(&STREAM_USERS) {
            return Some(true);
        }
        if !uses(&[STREAMS]) {
            return uses(&CONSOLE).then_some(false);
        }
        let assigns = |line: &str| line.trim_start().starts_with("store ") && line.contains(STREAMS);
        let mut modules = self.ir.iter().chain(self.ir_of_c()).peekable();
        Some(modules.peek().is_none() || modules.any(|ir| String::from_utf8_lossy(&ir.text).lines().any(assigns)))
    }

    /// An object that defines the declared variables that have no fixed place.
    fn variables(&self, linkage: &Linkage) -> Option<Object> {
        let mut object = Object::new("the spec's memory", self.target.arch, self.objects.first()?.flags);
        for (name, size, _) in linkage.variables.iter().filter(|variable| variable.2.is_none()) {
            let align = if self.target.device().is_some() { 1 } else { 16 };
            let section = Section::new(".bss", elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE, align);
            let section = object.add_section(Section { nobits_size: *size, ..section });
            object.add_symbol(Symbol::new(name, Binding::Global, SymbolKind::Data, Place::Section(section, 0), *size));
        }
        (!object.symbols.is_empty()).then_some(object)
    }
}
