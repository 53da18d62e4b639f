//! GCC's execute torture tests: small C programs that abort if they were miscompiled.

use std::path::PathBuf;
use std::process::Command;

use spillc_ir::Arch;

use crate::session::Setting;
use crate::suite::{Expect, Program, Suite, clang_ir};
use crate::{Result, cache};

const PACKAGE: &str = "/usr/src/gcc-12";

/// What a test may require that AVR's 16-bit `int` and 32-bit `double` do not give.
const NOT_ON_AVR: &[&str] = &["int32", "int32plus", "ptr32plus", "size20plus", "size32plus", "double64plus", "int128"];

pub struct Torture {
    sources: PathBuf,
    names: Vec<String>,
}

impl Torture {
    pub fn unpack() -> Result<Self> {
        let sources = cache::made(cache::root().join("torture/sources"), |folder| {
            let is_gcc =
                |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("gcc-"));
            let tarball =
                cache::files(PACKAGE.as_ref()).into_iter().find(is_gcc).ok_or("install the package gcc-12-source")?;
            std::fs::create_dir(folder).map_err(cache::about(folder))?;
            // Some tests include files from `gcc.dg`, by a relative path.
            let wanted = ["*/gcc/testsuite/gcc.c-torture/execute", "*/gcc/testsuite/gcc.dg/*.[ch]"];
            let mut tar = Command::new("tar");
            tar.arg("-xf").arg(tarball).arg("-C").arg(folder);
            spillcheck_toolchain::succeed(
                tar.args(["--strip-components=3", "--wildcards", "--no-wildcards-match-slash"]).args(wanted),
            )
            .map(drop)
        })?;
        let sources = sources.join("gcc.c-torture/execute");
        Ok(Self { names: cache::stems(&sources, "c"), sources })
    }

    /// A test's file and the options to compile it with, or why it is not for this target.
    pub fn source(&self, name: &str, arch: Arch) -> Result<(PathBuf, Vec<String>)> {
        let path = self.sources.join(format!("{name}.c"));
        let source = cache::read(&path)?;
        let mut flags = options(&source);
        if arch == Arch::Avr {
            if !suits_avr(&source) {
                return Err("it says that it is not for AVR".into());
            }
            flags.extend(["-DSTACK_SIZE=2048", "-DSIGNAL_SUPPRESS"].map(String::from));
        }
        Ok((path, flags))
    }
}

/// The text after each `{ name` directive in `source`.
fn directives<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| Some(line.split_once(name)?.1))
}

/// The options that a test asks for on every target, and that change what its C means.
fn options(source: &str) -> Vec<String> {
    const MEANINGFUL: &[&str] = &[
        "-std=",
        "-D",
        "-fwrapv",
        "-fno-strict-",
        "-fgnu89-inline",
        "-fno-builtin",
        "-fsigned-char",
        "-funsigned-char",
        "-fcommon",
        "-fno-common",
        "-finstrument-functions",
        "-fno-inline",
        "-fexceptions",
        "-ffast-math",
    ];
    let lines = directives(source, "dg-options").chain(directives(source, "dg-additional-options"));
    let words = lines.filter(|line| !line.contains("target")).flat_map(|line| line.split([' ', '"', '{', '}']));
    words.filter(|word| MEANINGFUL.iter().any(|start| word.starts_with(start))).map(String::from).collect()
}

fn suits_avr(source: &str) -> bool {
    let mut required =
        directives(source, "dg-require-effective-target").filter_map(|line| line.split_whitespace().next());
    !required.any(|need| NOT_ON_AVR.contains(&need))
        && !directives(source, "dg-skip-if").any(|line| line.contains("avr-"))
}

impl Suite for Torture {
    fn name(&self) -> &str {
        "torture"
    }

    fn programs(&self) -> Vec<String> {
        self.names.clone()
    }

    fn prepare(&self, name: &str, setting: Setting) -> Result<Program> {
        let (path, flags) = self.source(name, setting.tools.arch)?;
        let ir = clang_ir(&setting.folder(self.name()), name, setting, &path, &flags)?;
        Ok(Program { ir, objects: Vec::new(), expect: Expect::Succeeds })
    }

    /// Some rely on what only GCC does, so that clang's IR is already wrong.
    fn all_are_valid(&self) -> bool {
        false
    }
}
