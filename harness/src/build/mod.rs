//! From a [`Program`] and a [`Compiler`] to something that can run.
//!
//! A program is compiled once. It is linked once for each set of stubs, since a stub takes the place of whatever a
//! library would have supplied.

mod compile;
mod compiler;
mod dwarf;
mod link;
mod program;
mod rust;
mod signatures;
mod tools;

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use spillc_ir::Module;
use spillc_link::{Archive, Object};
use spillcheck_machine::{Image, Target};

pub use self::compiler::{Compiler, Family, Level, Version};
pub(crate) use self::dwarf::Parameter;
pub use self::link::{Linkage, Linked};
pub use self::program::{Input, Language, Program};
pub(crate) use self::rust::PANIC_HOOK;
pub(crate) use self::signatures::parse_signature;
use crate::outcome::Setback;

/// A program, compiled for one target.
pub struct Built {
    /// With its CPU named.
    pub target: Target,
    pub compiler: Arc<Compiler>,
    /// The outside commands that ran, with their warnings.
    pub log: String,
    pub program: Program,
    objects: Vec<Object>,
    archives: Vec<Archive>,
    /// What the objects use and none of them defines.
    undefined: FxHashSet<String>,
    /// A file that is linked already, and so stands alone.
    executable: Option<Vec<u8>>,
    ir: Vec<Ir>,
    /// The IR of the C files that the compiler took directly, made only if a signature is needed from it.
    ir_of_c: OnceLock<Vec<Ir>>,
    signatures: Mutex<FxHashMap<String, signatures::Found>>,
    links: Mutex<FxHashMap<Linkage, Result<Arc<Linked>, Setback>>>,
}

/// A module, parsed when first needed: another compiler may accept IR that we cannot read.
struct Ir {
    name: String,
    text: Vec<u8>,
    module: OnceLock<Result<Module, String>>,
    line_ends: OnceLock<Vec<usize>>,
}

impl Ir {
    fn new(name: String, text: Vec<u8>) -> Ir {
        Ir { name, text, module: OnceLock::new(), line_ends: OnceLock::new() }
    }

    fn module(&self) -> Result<&Module, String> {
        let read = || spillc::read(&self.name, &self.text).map_err(|error| error.to_string());
        self.module.get_or_init(read).as_ref().map_err(String::clone)
    }
}

impl Built {
    /// Compiles a program.
    pub fn new(program: &Program, target: &Target, compiler: &Arc<Compiler>) -> Result<Built, Setback> {
        let (built, done) = Built::attempt(program, compiler.retarget(target)?, compiler);
        done.map(|()| built)
    }

    /// The IR of a program that is one file, even if the backend fails on it.
    pub(crate) fn module_of(program: &Program, target: &Target, compiler: &Arc<Compiler>) -> Result<Module, String> {
        Built::attempt(program, compiler.retarget(target)?, compiler).0.sole_module().cloned()
    }

    fn attempt(program: &Program, target: Target, compiler: &Arc<Compiler>) -> (Built, Result<(), Setback>) {
        let mut built = Built {
            target: Target { cpu: Some(target.cpu().to_owned()), arch: target.arch },
            compiler: compiler.clone(),
            log: String::new(),
            program: program.clone(),
            objects: Vec::new(),
            archives: Vec::new(),
            undefined: FxHashSet::default(),
            executable: None,
            ir: Vec::new(),
            ir_of_c: OnceLock::new(),
            signatures: Mutex::default(),
            links: Mutex::default(),
        };
        let mut log = tools::Log::default();
        let done = program.inputs.iter().try_for_each(|input| compile::add(&mut built, input, &mut log));
        built.log = log.0;
        built.undefined = built.imported().map(str::to_owned).collect();
        built.objects.iter().flat_map(Object::exports).for_each(|name| _ = built.undefined.remove(name));
        if built.executable.is_some() && program.inputs.len() > 1 {
            return (built, Err("a linked executable cannot be combined with other files".to_owned().into()));
        }
        (built, done)
    }

    /// The IR of a program that is one file.
    pub(crate) fn sole_module(&self) -> Result<&Module, String> {
        match if self.ir.is_empty() { self.ir_of_c() } else { &self.ir } {
            [ir] if self.program.inputs.len() == 1 => ir.module(),
            _ => Err("the interpreter needs a program of one file of IR, C or Rust".into()),
        }
    }

    /// A line of the IR that defines `function`.
    pub(crate) fn ir_line(&self, function: &str, line: u32) -> Option<&str> {
        let defines = |ir: &&Ir| {
            ir.module().is_ok_and(|module| module.find_global(function).is_some_and(|f| !module[f].is_declaration()))
        };
        let ir = self.ir.iter().find(defines)?;
        let ends = ir.line_ends.get_or_init(|| {
            (0..=ir.text.len()).filter(|&at| ir.text.get(at).is_none_or(|&byte| byte == b'\n')).collect()
        });
        let index = (line as usize).checked_sub(1)?;
        let (end, start) = (*ends.get(index)?, index.checked_sub(1).map_or(0, |before| ends[before] + 1));
        str::from_utf8(&ir.text[start..end]).ok().map(str::trim)
    }

    /// The names that the program offers to others, in order.
    pub(crate) fn exported<'a>(&'a self, image: &'a Image) -> Vec<&'a str> {
        if !self.objects.is_empty() {
            return self.objects.iter().flat_map(Object::exports).collect();
        }
        image
            .symbols()
            .iter()
            .filter(|symbol| symbol.is_global && symbol.size > 0)
            .map(|symbol| symbol.name.as_str())
            .collect()
    }

    /// Whether the program's own instructions say why they exist. Those of our runtime always do.
    pub(crate) fn is_labelled(&self, image: &Image) -> bool {
        let labelled =
            |object: &Object| object.sections.iter().any(|section| section.name == spillc_link::origins::SECTION);
        (self.objects.iter().any(labelled) || self.is_linked()) && image.origins().is_some()
    }

    /// The symbols that the program's objects refer to.
    pub(crate) fn imported(&self) -> impl Iterator<Item = &str> {
        self.objects.iter().flat_map(Object::imports)
    }

    /// Whether the program refers to `name` and leaves it to others to define.
    pub(crate) fn imports(&self, name: &str) -> bool {
        self.undefined.contains(name)
    }

    /// Whether the program declares `name`, even if its code no longer uses it.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.imports(name)
            || !self.archives.is_empty()
            || self.ir.iter().any(|ir| ir.module().map_or(true, |module| module.find_global(name).is_some()))
    }

    pub(crate) fn is_linked(&self) -> bool {
        self.executable.is_some()
    }

    /// Whether some of the program is in a language whose compiler may drop or rename calls.
    pub(crate) fn has_front_end(&self) -> bool {
        self.program.inputs.iter().any(|input| input.language.is_compiled() && input.language != Language::Ir)
    }
}
