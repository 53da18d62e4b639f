//! The command line, with llc's spellings.

use std::path::PathBuf;

pub use spillc_codegen::{FramePointer, Stress};

use crate::Error;

/// What `--help` prints.
pub const HELP: &str = "\
Compiles textual LLVM IR for AVR, i686, x86-64 or s390x. Options are spelt as for llc, with one dash or two.

Usage: spillc [OPTIONS] [IN.ll | -]
       spillc [OPTIONS] -filetype=exe (IN.ll | OBJECT.o | LIBRARY.a)...

Output:
  -o OUT                      Where to write, or - for standard output. Default: beside the input
  -filetype=asm|obj|exe|null  Assembly (default), an ELF object, a linked executable, or nothing
  -function-sections          One section per function, for the linker's --gc-sections
  -data-sections              One section per variable

Target (by default the module's):
  -mtriple=TRIPLE             avr, i686, x86_64 or s390x, or a full triple
  -mcpu=CPU                   An AVR device such as atmega328p, or a CPU such as z13
  -mattr=+A,-B                Features to add or remove
  -relocation-model=static|pic
  -frame-pointer=all|non-leaf|none

Optimisation:
  -O0 -O1 -O2 -O3 -Os         Default: -O2

Checking:
  -verify-machineinstrs       Check the low IR, and every register allocation
  -stress=MODE,...            Make small programs hard: `registers` shrinks the register file, `witness` takes the
                              allocator's last resort everywhere, `frame` pads frames past short displacements

  -dump=FUNCTION              Print the low IR of one function to standard error
  -h, --help                  Print this
  --version                   Print the version

Examples:
  spillc -mtriple=avr -mcpu=atmega328p blink.ll            writes blink.s
  spillc -filetype=obj -o sum.o sum.ll && gcc main.c sum.o
  clang -O2 -S -emit-llvm -o - hello.c | spillc -filetype=exe -o hello
";

/// Flags of llc that steer only its own heuristics, checks or comments, so that ignoring them changes no behaviour.
const IGNORED: &[&str] = &[
    "asm-verbose",
    "disable-verify",
    "enable-misched",
    "enable-post-misched",
    "enable-tail-merge",
    "fast-isel",
    "fixup-allow-gcptr-in-csr",
    "fixup-max-csr-statepoints",
    "global-isel",
    "max-registers-for-gc-values",
    "misched",
    "opaque-pointers",
    "optimize-regalloc",
    "post-RA-scheduler",
    "pre-RA-sched",
    "regalloc",
    "restrict-statepoint-remat",
    "use-registers-for-deopt-values",
    "use-registers-for-gc-values-in-landing-pad",
    "verify-coalescing",
    "verify-misched",
    "verify-regalloc",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
    O3,
    /// Optimise for size.
    Os,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FileType {
    #[default]
    Assembly,
    Object,
    Executable,
    /// Compile, and write nothing.
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationModel {
    Static,
    Pic,
}

/// How to compile. Where a field is `None`, the module decides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub opt_level: OptLevel,
    pub triple: Option<String>,
    pub cpu: Option<String>,
    /// As in `+a,-b`.
    pub features: String,
    pub relocation_model: Option<RelocationModel>,
    pub frame_pointer: Option<FramePointer>,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Run the checkers after each pass.
    pub verify: bool,
    pub stress: Stress,
    /// A deliberate miscompile, to show that a check finds it. Debug builds only.
    pub plant_fault: Option<String>,
    /// Print the low IR of this function to standard error.
    pub dump: Option<String>,
    pub file_type: FileType,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
}

impl Options {
    /// Reads the arguments that follow the command's name. A later option overrides an earlier one.
    pub fn parse<S: AsRef<str>>(arguments: impl IntoIterator<Item = S>) -> Result<Options, Error> {
        let mut options = Options::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let argument = argument.as_ref();
            if argument == "--" {
                options.inputs.extend(arguments.by_ref().map(|path| path.as_ref().into()));
            } else if let Some(flag) = argument.strip_prefix('-').filter(|flag| !flag.is_empty()) {
                let flag = flag.strip_prefix('-').unwrap_or(flag);
                let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
                options.set(Flag { name, value, next: &mut || arguments.next().map(|next| next.as_ref().into()) })?;
            } else {
                options.inputs.push(argument.into());
            }
        }
        Ok(options)
    }

    fn set(&mut self, mut flag: Flag) -> Result<(), Error> {
        use {FileType::*, OptLevel::*};
        const LEVELS: &[(&str, OptLevel)] = &[("0", O0), ("1", O1), ("2", O2), ("3", O3), ("s", Os), ("z", Os)];
        match flag.name {
            "o" => self.output = Some(flag.text()?.into()),
            "O" => self.opt_level = flag.choice(LEVELS)?,
            level if level.len() == 2 && level.starts_with('O') && flag.value.is_none() => {
                self.opt_level = choose("O", &level[1..], LEVELS)?;
            }
            "mtriple" => self.triple = Some(flag.text()?),
            "march" => {
                let names = [("avr", "avr"), ("x86", "i686"), ("x86-64", "x86_64"), ("systemz", "s390x")];
                self.triple = Some(flag.choice(&names)?.into());
            }
            "mcpu" => self.cpu = Some(flag.text()?).filter(|cpu| !cpu.is_empty()),
            "mattr" => self.features = [&self.features[..], &flag.text()?].join(",").trim_matches(',').into(),
            "filetype" => {
                self.file_type =
                    flag.choice(&[("asm", Assembly), ("obj", Object), ("exe", Executable), ("null", Null)])?;
            }
            "relocation-model" => {
                let models = [("static", RelocationModel::Static), ("pic", RelocationModel::Pic)];
                self.relocation_model = Some(flag.choice(&models)?);
            }
            "frame-pointer" => {
                let kinds =
                    [("all", FramePointer::All), ("non-leaf", FramePointer::NonLeaf), ("none", FramePointer::None)];
                self.frame_pointer = Some(flag.choice(&kinds)?);
            }
            "code-model" => flag.choice(&[("small", ())])?,
            "function-sections" => self.function_sections = flag.switch()?,
            "data-sections" => self.data_sections = flag.switch()?,
            "verify-machineinstrs" => self.verify = flag.switch()?,
            "stress" => {
                for mode in flag.text()?.split(',') {
                    let Stress { registers, witness, frame } = &mut self.stress;
                    *[registers, witness, frame]
                        [choose("stress", mode, &[("registers", 0), ("witness", 1), ("frame", 2)])?] = true;
                }
            }
            "dump" => self.dump = Some(flag.text()?),
            "plant-fault" if cfg!(debug_assertions) => self.plant_fault = Some(flag.text()?),
            "plant-fault" => {
                return Err(Error::new("-plant-fault miscompiles on purpose, so only debug builds have it"));
            }
            name if IGNORED.contains(&name) => {}
            name => return Err(Error::new(format!("unknown option `-{name}`; `spillc --help` lists the options"))),
        }
        Ok(())
    }
}

/// One option as typed.
struct Flag<'a> {
    name: &'a str,
    /// What follows its `=`.
    value: Option<&'a str>,
    next: &'a mut dyn FnMut() -> Option<String>,
}

impl Flag<'_> {
    fn text(&mut self) -> Result<String, Error> {
        let text = self.value.map(String::from).or_else(&mut self.next);
        text.ok_or_else(|| Error::new(format!("-{} needs a value", self.name)))
    }

    fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T, Error> {
        choose(self.name, &self.text()?, choices)
    }

    fn switch(&self) -> Result<bool, Error> {
        choose(self.name, self.value.unwrap_or("true"), &[("true", true), ("false", false), ("1", true), ("0", false)])
    }
}

fn choose<T: Copy>(option: &str, typed: &str, choices: &[(&str, T)]) -> Result<T, Error> {
    choices.iter().find(|(name, _)| *name == typed).map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Error::new(format!("-{option} takes {}, not `{typed}`", names.join(", ")))
    })
}
