//! What a program is made of.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use spillc_ir::Arch;
use spillc_link::Archive;
use spillcheck_machine::{Image, Target};

use crate::problem::{Problem, read_file};
use crate::spec::{Flags, Spec, Text};

pub(super) const MAX_FILE_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Ir,
    /// Or C++, which the same compilers take.
    C,
    Rust,
    /// A `Cargo.toml`.
    Crate,
    Assembly,
    /// An object, an archive or an executable, told apart by their contents.
    Binary,
}

impl Language {
    /// Whether the compiler under test has a part in building it.
    pub fn is_compiled(self) -> bool {
        !matches!(self, Language::Assembly | Language::Binary)
    }

    pub(crate) fn is_rust(self) -> bool {
        matches!(self, Language::Rust | Language::Crate)
    }
}

/// One file of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub path: PathBuf,
    pub language: Language,
    /// The contents, for IR that is not on disk.
    text: Option<Arc<str>>,
}

impl Input {
    pub fn file(path: impl Into<PathBuf>) -> Input {
        let path = path.into();
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());
        let language = match extension.as_deref() {
            Some("ll") => Language::Ir,
            Some("c" | "i" | "cpp" | "cc" | "cxx") => Language::C,
            Some("rs") => Language::Rust,
            Some("toml") => Language::Crate,
            Some("s" | "sx") => Language::Assembly,
            _ => Language::Binary,
        };
        Input { path, language, text: None }
    }

    /// As [`Input::file`] for one that must exist, where a crate's folder stands for its manifest.
    pub(crate) fn find(path: &Path) -> Result<Input, String> {
        match path.metadata().map_err(|error| format!("cannot find {}: {error}", path.display()))?.is_dir() {
            true if path.join("Cargo.toml").is_file() => Ok(Input::file(path.join("Cargo.toml"))),
            true => Err(format!("`{}` is a folder; {KINDS}", path.display())),
            false => Ok(Input::file(path)),
        }
    }

    /// IR that exists only in memory. Messages call it `name`.
    pub fn ir(name: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> Input {
        Input { path: name.into(), language: Language::Ir, text: Some(text.into()) }
    }

    pub(super) fn is_on_disk(&self) -> bool {
        self.text.is_none()
    }

    pub(super) fn read(&self) -> Result<Vec<u8>, String> {
        self.text.as_ref().map_or_else(|| read_file(&self.path, MAX_FILE_BYTES), |text| Ok(text.as_bytes().to_vec()))
    }

    /// The target that the file says it is for. An error is a target that is not supported.
    fn own_target(&self) -> Result<Option<Target>, String> {
        let refuse = |why| format!("{}: {why}", self.path.display());
        match self.language {
            Language::Ir => stated_target(&String::from_utf8_lossy(&self.read()?)).map_err(refuse),
            Language::Binary => match self.read()? {
                bytes if Archive::is_archive(&bytes) => {
                    let archive =
                        Archive::parse(&self.path.to_string_lossy(), bytes).map_err(|error| error.to_string())?;
                    Ok(archive.objects().find_map(Result::ok).map(|object| Target::new(object.arch)))
                }
                bytes => target_of(&bytes).map(Some).map_err(refuse),
            },
            _ => Ok(None),
        }
    }
}

const KINDS: &str = "a program is a .ll, .c, .cpp, .rs, .s, .o or .a file, a linked ELF file or a Cargo.toml";

/// The target of a file that should be an object or an executable.
pub(super) fn target_of(bytes: &[u8]) -> Result<Target, String> {
    match bytes {
        [0x7f, b'E', b'L', b'F', ..] => Image::target_of(bytes),
        [b'B', b'C', 0xc0, 0xde, ..] => Err("this is LLVM bitcode; turn it into a .ll file with llvm-dis".into()),
        _ => Err(format!("this is not an ELF file; {KINDS}")),
    }
}

/// The triple and CPU of a module. Tests are planned from this, long before any module is parsed.
fn stated_target(ir: &str) -> Result<Option<Target>, String> {
    let quoted_after = |key: &str| {
        let in_code =
            |at: usize| !ir[..at].rsplit('\n').next().is_some_and(|line| line.contains(';') || line.starts_with('@'));
        let (at, _) = ir.match_indices(key).find(|&(at, _)| in_code(at))?;
        ir[at + key.len()..].split('"').nth(1).filter(|value| !value.is_empty())
    };
    let Some(triple) = quoted_after("target triple") else { return Ok(None) };
    let arch = Arch::from_triple(triple)?;
    // An x86 function's own CPU decides its instructions whatever the command line says, and not how it is called.
    match quoted_after("\"target-cpu\"").filter(|&cpu| matches!(arch, Arch::Avr | Arch::S390x) && cpu != "generic") {
        Some(cpu) => format!("{arch}:{cpu}").parse().map(Some),
        None => Ok(Some(Target::new(arch))),
    }
}

/// Files, and how to build them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub inputs: Vec<Input>,
    pub include: Vec<PathBuf>,
    pub flags: Flags,
}

impl Program {
    pub fn new(inputs: impl IntoIterator<Item = Input>) -> Program {
        Program { inputs: inputs.into_iter().collect(), ..Program::default() }
    }

    /// The program that a spec names. Its files must exist.
    pub fn of(spec: &Spec) -> Result<Program, Problem> {
        // Messages are shorter with relative paths, and specs that share a file must spell it alike.
        let here = std::env::current_dir().unwrap_or_default();
        let regular = |path: &Path| {
            let found = path.canonicalize().map_err(|error| format!("cannot find {}: {error}", path.display()))?;
            Ok(found.strip_prefix(&here).unwrap_or(&found).to_path_buf())
        };
        let input = |path: &Text| {
            let found = Input::find(&spec.resolve(path)).and_then(|it| Ok(Input { path: regular(&it.path)?, ..it }));
            found.map_err(|why| path.problem(why))
        };
        let folder = |path: &Text| {
            let found: Result<_, String> = regular(&spec.resolve(path));
            found.map(|found| Path::new(".").join(found)).map_err(|why| path.problem(why))
        };
        Ok(Program {
            inputs: spec.programs.iter().map(input).collect::<Result<_, Problem>>()?,
            include: spec.include.iter().map(folder).collect::<Result<_, Problem>>()?,
            flags: spec.flags.clone(),
        })
    }

    /// The target that the first file to name one is for.
    pub fn own_target(&self) -> Result<Option<Target>, String> {
        self.inputs.iter().find_map(|input| input.own_target().transpose()).transpose()
    }

    /// Whether the choice of compiler makes any difference.
    pub fn is_compiled(&self) -> bool {
        self.inputs.iter().any(|input| input.language.is_compiled())
    }
}
