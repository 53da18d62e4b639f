//! The `spillcheck` command, used as people use it: on files in a folder, by its output and exit status.

mod abi;
mod authoring;
mod bench;
mod compilers;
mod docs;
mod expectations;
mod fuzzing;
mod input;
mod library;
mod packages;
mod reports;

use std::path::{Path, PathBuf};
use std::process::Command;

use spillcheck_testkit::{TempDir, Trial, needs};

const SPILLCHECK: &str = env!("CARGO_BIN_EXE_spillcheck");
const TARGETS: [&str; 4] = ["avr", "i686", "x86_64", "s390x"];

/// Adds its arguments.
const ADD: &str = "define i16 @add(i16 %a, i16 %b) {\n  %sum = add i16 %a, %b\n  ret i16 %sum\n}\n";
/// The same with one more operation, which the arguments of its cases do not notice.
const SLOWER_ADD: &str =
    "define i16 @add(i16 %a, i16 %b) {\n  %sum = add i16 %a, %b\n  %more = or i16 %sum, 2\n  ret i16 %more\n}\n";
const ADD_SPEC: &str = "program: add.ll\ncases:\n  - {name: adds, call: add, args: [40, 2], expect: {returns: 42}}\n";

fn main() {
    let modules = [
        abi::trials,
        authoring::trials,
        bench::trials,
        compilers::trials,
        docs::trials,
        expectations::trials,
        fuzzing::trials,
        input::trials,
        library::trials,
        packages::trials,
        reports::trials,
    ];
    spillcheck_testkit::main(modules.iter().flat_map(|trials| trials()).collect())
}

/// Trials named after their functions, each followed by the tools that it needs.
macro_rules! trials {
    ($($test:ident $([$($tool:expr),*])?),* $(,)?) => {
        vec![$($crate::needs(&[$($($tool),*)?], concat!(module_path!(), "::", stringify!($test)).trim_start_matches("command::"), $test)),*]
    };
}
pub(crate) use trials;

/// A trial whose tool Debian does not package, so that CI has it only where there is micromamba.
fn wants(tool: &str, name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    needs(&[tool], name, test).with_ignored_flag(!spillcheck_testkit::have(tool))
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in a workspace")
}

/// A user's folder.
struct Project(TempDir);

struct Ran {
    status: Option<i32>,
    stdout: String,
    /// Both streams.
    text: String,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let project = Project(spillcheck_testkit::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// A command line, split as a shell would, to be run in the folder.
    fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(if words[0] == "spillcheck" { SPILLCHECK } else { &words[0] });
        command.args(&words[1..]).current_dir(self.0.path()).env("SPILLCHECK_CACHE", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    fn shell(&self, line: &str) -> Ran {
        let done = self.command(line).output().unwrap();
        let stdout = String::from_utf8_lossy(&done.stdout).into_owned();
        Ran { status: done.status.code(), text: format!("{stdout}{}", String::from_utf8_lossy(&done.stderr)), stdout }
    }

    fn run(&self, arguments: &str) -> Ran {
        self.shell(&format!("spillcheck {arguments}"))
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("the test's files are kept in {}", self.0.path().display());
        }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, Some(status), "the output was:\n{}", self.text);
        self
    }

    #[track_caller]
    fn says(self, wanted: &str) -> Ran {
        assert!(self.text.contains(wanted), "`{wanted}` is not in:\n{}", self.text);
        self
    }

    #[track_caller]
    fn omits(self, unwanted: &str) -> Ran {
        assert!(!self.text.contains(unwanted), "`{unwanted}` is in:\n{}", self.text);
        self
    }
}
