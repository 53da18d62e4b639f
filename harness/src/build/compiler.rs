//! A compiler, as typed in a shell.

use std::path::Path;
use std::process::Command;
use std::str::FromStr;
use std::sync::OnceLock;

use spillc_ir::Arch;
use spillcheck_machine::Target;

use super::program::Language;
use super::tools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Spillc,
    Llc,
    Clang,
    Gcc,
    Rustc,
    /// A command with placeholders.
    Template,
}

impl Family {
    /// Those that are recognised by name.
    pub const NAMED: [Family; 5] = [Family::Spillc, Family::Llc, Family::Clang, Family::Gcc, Family::Rustc];

    pub fn name(self) -> &'static str {
        ["spillc", "llc", "clang", "gcc", "rustc", "template"][self as usize]
    }

    /// The family of a program such as `/opt/bin/avr-gcc-14`.
    fn of(program: &str) -> Option<Family> {
        let mut parts =
            file_name(program).split(['-', '_', '.']).map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()));
        parts.find_map(|part| {
            Family::NAMED.into_iter().find(|family| family.name() == part).or((part == "cc").then_some(Family::Gcc))
        })
    }
}

fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    O0,
    O1,
    O2,
    O3,
    Os,
    Oz,
}

impl Level {
    pub const ALL: [Level; 6] = [Level::O0, Level::O1, Level::O2, Level::O3, Level::Os, Level::Oz];

    pub fn name(self) -> &'static str {
        ["O0", "O1", "O2", "O3", "Os", "Oz"][self as usize]
    }

    /// The level that a word of a command line sets.
    pub(crate) fn set_by(word: &str, family: Family) -> Option<Level> {
        let value = word.strip_prefix("-O").or_else(|| Some(word.split_once("opt-level=")?.1))?;
        match value.trim_start_matches('=') {
            "" if family == Family::Rustc => Some(Level::O3),
            "" | "g" => Some(Level::O1),
            "fast" => Some(Level::O3),
            value => Level::ALL.into_iter().find(|level| &level.name()[1..] == value),
        }
    }
}

/// Numbers with dots between them. With none, it is the open end of a range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version(Vec<u32>);

impl Version {
    pub fn parse(text: &str) -> Option<Version> {
        let numbers = text.trim().split_terminator('.').map(|number| number.parse().ok());
        numbers.collect::<Option<_>>().map(Version)
    }

    /// The first dotted number in what `--version` printed, outside any brackets.
    fn find(text: &str) -> Option<Version> {
        let outside = text.split('(').map(|part| part.rsplit(')').next().unwrap_or(part));
        let words =
            outside.flat_map(str::split_whitespace).filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let numbers =
            words.filter_map(|word| Version::parse(word.split(|c: char| !c.is_ascii_digit() && c != '.').next()?));
        numbers.into_iter().find(|version| version.0.len() > 1)
    }

    /// Each end is compared only as far as it goes, so that 22.1.8 is within 14..22.
    pub(crate) fn is_within(&self, (low, high): &(Version, Version)) -> bool {
        let cut =
            |like: &Version| self.0.iter().copied().chain(std::iter::repeat(0)).take(like.0.len()).collect::<Vec<_>>();
        cut(low) >= low.0 && cut(high) <= high.0
    }

    pub(crate) fn major(&self) -> u32 {
        self.0.first().copied().unwrap_or(0)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

#[derive(Debug)]
pub struct Compiler {
    /// The command with its spacing and quoting made regular.
    pub command: String,
    pub family: Family,
    pub level: Level,
    /// The words up to the compiler itself: variables, wrappers and the program.
    pub(super) launcher: Vec<String>,
    /// The words after it, without any that choose the target or the CPU.
    pub(super) flags: Vec<String>,
    /// The only target that it can build for, and the CPU that it names.
    arch: Option<Arch>,
    cpu: Option<String>,
    version: OnceLock<Option<Version>>,
}

impl FromStr for Compiler {
    type Err = String;

    fn from_str(command: &str) -> Result<Compiler, String> {
        let mut launcher = shlex::split(command).ok_or_else(|| format!("a quote is not closed in `{command}`"))?;
        let command = crate::process::shell_line(&launcher);
        let mentions = |placeholder: &str| launcher.iter().any(|word| word.contains(placeholder));
        let named = launcher.iter().enumerate().filter(|(_, word)| !word.starts_with('-') && !is_assignment(word));
        let (position, family) = match named.clone().find_map(|(at, word)| Some((at, Family::of(word)?))) {
            _ if mentions("{output}") && (mentions("{input}") || mentions("{ir}")) => {
                (named.map(|(at, _)| at).next().unwrap_or(0), Family::Template)
            }
            Some(found) if !mentions("{input}") && !mentions("{output}") => found,
            _ => {
                return Err(format!(
                    "`{command}` is not spillc, llc, clang, gcc or rustc; for another compiler give a template with \
                     {{input}} or {{ir}}, and {{output}}"
                ));
            }
        };
        let flags = launcher.split_off(position + 1);
        let default =
            if matches!(family, Family::Spillc | Family::Llc | Family::Template) { Level::O2 } else { Level::O0 };
        let level = flags.iter().rev().find_map(|word| Level::set_by(word, family)).unwrap_or(default);
        let mut compiler =
            Compiler { command, family, level, launcher, flags, arch: None, cpu: None, version: OnceLock::new() };
        if family != Family::Template {
            compiler.take_target()?;
        }
        if compiler.is_built_in() {
            spillc::Options::parse(&compiler.flags).map_err(|error| format!("`{}`: {error}", compiler.command))?;
        }
        Ok(compiler)
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

impl Compiler {
    /// What builds a spec that names no compiler.
    pub const DEFAULTS: [&str; 2] = ["spillc -O0", "spillc -O2"];

    /// Takes the choice of target and CPU out of the flags, because the emulator must know it too.
    fn take_target(&mut self) -> Result<(), String> {
        let llc_like = matches!(self.family, Family::Spillc | Family::Llc);
        if self.family == Family::Gcc {
            let prefix = Arch::from_triple(self.program()).ok();
            let native = matches!(self.program().split('-').next(), Some("gcc" | "cc"));
            self.arch = prefix.or_else(|| Arch::from_triple(std::env::consts::ARCH).ok().filter(|_| native));
            self.arch = if self.flags.iter().any(|flag| flag == "-m32") { Some(Arch::I686) } else { self.arch };
        }
        let mut words = std::mem::take(&mut self.flags).into_iter().peekable();
        while let Some(mut word) = words.next() {
            if matches!(word.trim_start_matches('-'), "C" | "mtriple" | "mcpu" | "target")
                && let Some(value) = words.next()
            {
                word = format!("{word}{}{value}", if word == "-C" { "" } else { "=" });
            }
            match word.trim_start_matches('-').split_once('=') {
                Some(("mtriple" | "target", triple)) => self.arch = Some(Arch::from_triple(triple)?),
                Some(("march", arch)) if llc_like => {
                    self.arch = Some(if arch == "x86" { Arch::I686 } else { arch.parse::<Target>()?.arch });
                }
                Some(("mcpu" | "mmcu" | "march" | "Ctarget-cpu", cpu)) => self.cpu = Some(cpu.to_owned()),
                _ => self.flags.push(word),
            }
        }
        Ok(())
    }

    /// The name of the compiler's program, without its folder.
    pub fn program(&self) -> &str {
        self.launcher.last().map_or("", |program| file_name(program))
    }

    /// Whether it runs in this process.
    pub fn is_built_in(&self) -> bool {
        self.launcher == ["spillc"]
    }

    /// A command as one word, for the names of tests.
    pub fn label(command: &str) -> String {
        command.replace(" -", "-").replace(' ', "_").replace('\'', "")
    }

    pub(crate) fn has_flag(&self, flag: &str) -> bool {
        match Level::set_by(flag, self.family) {
            Some(level) => level == self.level,
            None => shlex::Shlex::new(&self.command)
                .any(|word| word.trim_start_matches('-') == flag.trim_start_matches('-')),
        }
    }

    /// `None` if the compiler is missing or does not say.
    pub fn version(&self) -> Option<&Version> {
        let ask = || match self.is_built_in() {
            true => Version::parse(env!("CARGO_PKG_VERSION")),
            false => Version::find(&tools::ask(self.start().arg("--version"))?),
        };
        self.version.get_or_init(ask).as_ref()
    }

    /// The compiler's program with its variables and wrappers, and no arguments yet.
    pub(super) fn start(&self) -> Command {
        let (variables, words) =
            self.launcher.split_at(self.launcher.iter().take_while(|word| is_assignment(word)).count());
        let mut command = Command::new(words.first().map_or("", String::as_str));
        command.args(words.iter().skip(1)).envs(variables.iter().filter_map(|word| word.split_once('=')));
        command
    }

    /// `target`, with the CPU that the command names, or why the pair cannot exist.
    pub fn retarget(&self, target: &Target) -> Result<Target, String> {
        let cannot = || format!("`{}` does not build for {}", self.command, target.arch);
        if self.arch.is_some_and(|arch| arch != target.arch) {
            return Err(cannot());
        }
        let Some(cpu) = &self.cpu else { return Ok(target.clone()) };
        let is_s390x = cpu
            .strip_prefix(['z'])
            .or(cpu.strip_prefix("arch"))
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || c == 'E'));
        let fits = match target.arch {
            Arch::Avr => avr_parts::Device::find(cpu).is_ok(),
            Arch::S390x => is_s390x,
            Arch::I686 | Arch::X86_64 => !is_s390x && avr_parts::Device::find(cpu).is_err(),
        };
        if fits || self.arch.is_some() { format!("{}:{cpu}", target.arch).parse() } else { Err(cannot()) }
    }

    pub(super) fn takes_ir_only(&self) -> bool {
        match self.family {
            Family::Template => self.flags.iter().any(|word| word.contains("{ir}")),
            family => matches!(family, Family::Spillc | Family::Llc),
        }
    }

    /// Whether there is a way from the language through this compiler.
    pub(crate) fn accepts(&self, language: Language) -> bool {
        match self.family {
            _ if !language.is_compiled() => true,
            Family::Gcc => language == Language::C,
            Family::Rustc => language.is_rust(),
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_give_their_family_and_level() {
        let cases = [
            ("spillc", Family::Spillc, Level::O2),
            ("/opt/llvm/bin/llc-22 -O0", Family::Llc, Level::O0),
            ("LC_ALL=C ccache avr-gcc -O2 -Os", Family::Gcc, Level::Os),
            ("clang22", Family::Clang, Level::O0),
            ("rustc -C opt-level=z", Family::Rustc, Level::Oz),
            ("tcc -c {input} -o {output}", Family::Template, Level::O2),
        ];
        for (command, family, level) in cases {
            let compiler: Compiler = command.parse().unwrap();
            assert_eq!((compiler.family, compiler.level), (family, level), "{command}");
        }
        for command in ["", "tcc -O2", "llc 'open", "spillc --no-such-flag", "gcc {input}"] {
            assert!(command.parse::<Compiler>().is_err(), "{command}");
        }
    }

    #[test]
    fn a_command_can_choose_the_cpu_and_rule_targets_out() {
        let retarget = |command: &str, target: &str| {
            command
                .parse::<Compiler>()
                .unwrap()
                .retarget(&target.parse().unwrap())
                .map(|target| target.to_string())
                .ok()
        };
        assert_eq!(retarget("llc -mcpu=z16", "s390x:z13").as_deref(), Some("s390x:z16"));
        assert_eq!(retarget("avr-gcc -mmcu=attiny85", "avr").as_deref(), Some("avr:attiny85"));
        assert_eq!(retarget("clang -march=znver2", "x86_64").as_deref(), Some("x86_64:znver2"));
        assert_eq!(retarget("llc -mcpu=z16", "avr"), None);
        assert_eq!(retarget("avr-gcc", "s390x"), None);
    }

    #[test]
    fn versions_are_found_and_compared_as_far_as_a_range_goes() {
        let range = |low, high| (Version::parse(low).unwrap(), Version::parse(high).unwrap());
        let llvm = Version::find("Debian LLVM version 22.1.8\n  Optimized build.").unwrap();
        assert!(llvm.is_within(&range("14", "22")) && llvm.is_within(&range("22.1", "")));
        assert!(!llvm.is_within(&range("", "21")) && !llvm.is_within(&range("22.2", "23")));
        assert_eq!(Version::find("i686-linux-gnu-gcc (Debian 11.9-14) 12.2.0").unwrap().to_string(), "12.2.0");
    }
}
