//! Each target's outside tools, as Debian names them: GCC and its libraries, clang, llc, and simavr or qemu-user.

use std::fs;
use std::io::{Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use spillc_ir::Arch;
use spillc_link::{Archive, Link, Object};
use wait_timeout::ChildExt;

pub const CLANG: &str = "clang-22";
pub const LLC: &str = "llc-22";

/// How the message starts when a tool is missing.
pub const CANNOT_RUN: &str = "cannot run";

/// Link this C into an AVR program, and its standard output and exit status get out through the USART.
pub const AVR_CONSOLE: &str = include_str!("avr_console.c");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Toolchain {
    pub arch: Arch,
    pub cpu: &'static str,
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ended {
    /// `None` if it was killed, by a signal or at its time limit.
    pub status: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Toolchain {
    pub const AVR: Self = Self { arch: Arch::Avr, cpu: "atmega1284p" };
    pub const I686: Self = Self { arch: Arch::I686, cpu: "pentium4" };
    pub const X86_64: Self = Self { arch: Arch::X86_64, cpu: "x86-64" };
    pub const S390X: Self = Self { arch: Arch::S390x, cpu: "z13" };
    pub const ALL: [Self; 4] = [Self::AVR, Self::I686, Self::X86_64, Self::S390X];

    pub fn name(self) -> &'static str {
        self.arch.name()
    }

    /// The name of one of its GNU tools, such as `gcc` or `as`.
    pub fn tool(self, tool: &str) -> String {
        if self.arch == Arch::Avr { format!("avr-{tool}") } else { format!("{}-linux-gnu-{tool}", self.name()) }
    }

    pub fn emulator(self) -> &'static str {
        match self.arch {
            Arch::Avr => "simavr",
            Arch::I686 => "qemu-i386",
            Arch::X86_64 => "qemu-x86_64",
            Arch::S390x => "qemu-s390x",
        }
    }

    fn cpu_flag(self) -> String {
        format!("-{}={}", if self.arch == Arch::Avr { "mmcu" } else { "march" }, self.cpu)
    }

    /// GCC, set to this CPU. It links statically.
    pub fn gcc(self) -> Command {
        let mut gcc = Command::new(self.tool("gcc"));
        gcc.arg(self.cpu_flag());
        match self.arch {
            Arch::Avr => &mut gcc,
            Arch::I686 => gcc.args(["-static", "-mfpmath=sse"]),
            Arch::X86_64 | Arch::S390x => gcc.arg("-static"),
        };
        gcc
    }

    /// Clang, set to this CPU and to the headers that GCC uses.
    pub fn clang(self) -> Command {
        let mut clang = Command::new(CLANG);
        clang.arg(format!("--target={}", self.arch.triple())).arg(self.cpu_flag());
        match self.arch {
            Arch::Avr => clang.args(["-nostdlibinc", "-isystem", "/usr/lib/avr/include"]),
            _ => clang.args(["-fno-pic", "-isystem", &format!("/usr/{}-linux-gnu/include", self.name())]),
        };
        clang
    }

    /// The flags that choose this CPU, for llc and for spillc.
    pub fn llc_flags(self) -> [String; 2] {
        [format!("-mtriple={}", self.arch.triple()), format!("-mcpu={}", self.cpu)]
    }

    /// Reads the start-up files and libraries that GCC would link with.
    pub fn libraries(self) -> Result<Libraries, String> {
        let find = |name: &str| {
            let path = PathBuf::from(succeed(self.gcc().arg(format!("-print-file-name={name}")))?.trim());
            if path.is_absolute() { Ok(path) } else { Err(format!("{} has no {name}", self.tool("gcc"))) }
        };
        let objects = |names: &[&str]| names.iter().map(|name| read_object(&find(name)?)).collect::<Result<_, _>>();
        let archives = |names: &[&str]| {
            let open = |name: &&str| Archive::installed(&find(name)?).map_err(|error| error.to_string());
            names.iter().map(open).collect::<Result<_, _>>()
        };
        Ok(if self.arch == Arch::Avr {
            Libraries {
                toolchain: self,
                first: objects(&[&format!("crt{}.o", self.cpu)])?,
                last: Vec::new(),
                archives: archives(&["libgcc.a", "libm.a", "libc.a", &format!("lib{}.a", self.cpu)])?,
            }
        } else {
            // On x86-64, `libm.a` is a linker script that names the archive.
            let script = fs::read_to_string(find("libm.a")?).unwrap_or_default();
            let libm =
                script.split_whitespace().find(|word| word.contains("/libm-")).and_then(|path| path.rsplit('/').next());
            Libraries {
                toolchain: self,
                first: objects(&["crt1.o", "crti.o", "crtbeginT.o"])?,
                last: objects(&["crtend.o", "crtn.o"])?,
                archives: archives(&["libgcc.a", "libgcc_eh.a", libm.unwrap_or("libm.a"), "libc.a"])?,
            }
        })
    }

    /// Runs an executable under simavr or qemu-user. One for AVR must be linked with [`AVR_CONSOLE`].
    pub fn emulate(self, executable: &Path, limit: Duration) -> Result<Ended, String> {
        let mut emulator = Command::new(self.emulator());
        if self.arch != Arch::Avr {
            make_executable(executable)?;
            // A cross toolchain's loader and shared libraries are under this folder.
            let root = format!("/usr/{}-linux-gnu", self.name());
            emulator.args(["-L", &root, "-E", &format!("LD_LIBRARY_PATH={root}/lib")]);
            // A crash may leave a core file in the current folder.
            return run(emulator.arg(executable).current_dir(executable.with_file_name("")), limit);
        }
        let ended = run(emulator.args(["-m", self.cpu, "-f", "16000000"]).arg(executable), limit)?;
        // simavr prints each of the USART's lines in green, with a dot for its newline.
        let lines = ended.stderr.split("\x1b[32m").skip(1).filter_map(|line| line.split_once(".\n"));
        let text: String = lines.flat_map(|(line, _)| [line, "\n"]).collect();
        let (stdout, status) = split_console(&text);
        Ok(Ended { status, stdout: stdout.into(), ..ended })
    }
}

/// A C library with its start-up files, ready for our linker.
pub struct Libraries {
    toolchain: Toolchain,
    first: Vec<Object>,
    last: Vec<Object>,
    pub archives: Vec<&'static Archive>,
}

impl Libraries {
    /// The link that GCC would ask of its own linker.
    pub fn link<'a>(&'a self, objects: impl IntoIterator<Item = &'a Object>) -> Link<'a> {
        let Toolchain { arch, cpu } = self.toolchain;
        Link {
            objects: self.first.iter().chain(objects).chain(&self.last).collect(),
            archives: self.archives.clone(),
            entry: Some(if arch == Arch::Avr { "__vectors" } else { "_start" }),
            ..Link::new(arch, cpu)
        }
    }
}

/// Splits what [`AVR_CONSOLE`] sent into the program's output and its exit status.
pub fn split_console(text: &str) -> (&str, Option<i32>) {
    text.rsplit_once("\nexit ").map_or((text, None), |(output, status)| (output, status.trim().parse().ok()))
}

pub fn read_object(path: &Path) -> Result<Object, String> {
    let name = path.display().to_string();
    Object::parse(&name, &fs::read(path).map_err(|error| format!("{name}: {error}"))?)
        .map_err(|error| error.to_string())
}

pub fn make_executable(path: &Path) -> Result<(), String> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).map_err(|error| format!("{}: {error}", path.display()))
}

/// Runs a command with no input, and ends it after `limit`.
pub fn run(command: &mut Command, limit: Duration) -> Result<Ended, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let mut attempt = || -> std::io::Result<Ended> {
        // Files, unlike pipes, need no reader while we wait.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let status = child.wait_timeout(limit)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let text = |mut file: fs::File| {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.take(1 << 24).read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).into_owned())
        };
        let (timed_out, signal) = (status.is_none(), status.and_then(|status| status.signal()));
        Ok(Ended {
            status: status.and_then(|status| status.code()),
            signal,
            timed_out,
            stdout: text(stdout)?,
            stderr: text(stderr)?,
        })
    };
    loop {
        match attempt() {
            // Another thread's child holds a file that we have just written, until it starts its own program.
            Err(error) if error.kind() == std::io::ErrorKind::ExecutableFileBusy => std::thread::yield_now(),
            ended => return ended.map_err(|error| format!("{CANNOT_RUN} {program}: {error}")),
        }
    }
}

/// Runs a tool, and gives its standard output, or its complaint.
pub fn succeed(command: &mut Command) -> Result<String, String> {
    let ended = run(command, Duration::from_secs(900))?;
    if ended.status == Some(0) {
        Ok(ended.stdout)
    } else {
        Err(format!("{}\nfrom {command:?}", ended.stderr.trim_end()))
    }
}
