//! Outside tools and scratch files, such that neither outlives a timeout or Ctrl-C.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, mpsc};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::problem::counted;

/// The most that is kept of what a tool prints.
const MAX_OUTPUT: u64 = 16 << 20;
/// A tool that prints more than this is stopped, before it fills the disk.
const RUNAWAY_OUTPUT: u64 = 256 << 20;
/// How often a running tool is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

static TIMEOUT_SECONDS: AtomicU64 = AtomicU64::new(120);

/// Sets how long an outside compiler may take.
pub fn set_timeout(seconds: u64) {
    TIMEOUT_SECONDS.store(seconds, Ordering::Relaxed);
}

pub(crate) fn timeout() -> Duration {
    Duration::from_secs(TIMEOUT_SECONDS.load(Ordering::Relaxed))
}

/// What must be cleared away if we are interrupted.
struct Live {
    groups: Vec<u32>,
    folders: Vec<PathBuf>,
}

/// The signal handler takes this lock and never returns it, so whoever holds it cannot be cut short.
fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> = Mutex::new(Live { groups: Vec::new(), folders: Vec::new() });
    static HANDLER: Once = Once::new();
    let lock = || LIVE.lock().unwrap_or_else(PoisonError::into_inner);
    HANDLER.call_once(|| {
        let signals = [SIGINT, SIGQUIT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP));
        let Ok(mut signals) = signal_hook::iterator::Signals::new(signals) else { return };
        std::thread::spawn(move || {
            let signal = signals.forever().next().unwrap_or(SIGTERM);
            let live = lock();
            live.groups.iter().copied().for_each(kill_group);
            live.folders.iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
            _ = signal_hook::low_level::emulate_default_handler(signal);
        });
    });
    lock()
}

#[expect(unsafe_code, reason = "the standard library can signal only a child itself, not what it started")]
fn kill_group(leader: u32) {
    // SAFETY: this passes no memory.
    unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
}

/// Whether we were started with a signal ignored, as by `nohup`.
#[expect(unsafe_code, reason = "the standard library has no access to signals")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut old) == 0 && old.sa_sigaction == libc::SIG_IGN
    }
}

/// A temporary folder.
pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        Scratch::within(&std::env::temp_dir())
    }

    pub fn within(parent: &Path) -> io::Result<Scratch> {
        let mut live = live();
        let folder = tempfile::Builder::new().prefix("spillcheck-").tempdir_in(parent)?;
        live.folders.push(folder.path().into());
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        live().folders.retain(|folder| folder != self.path());
    }
}

/// Replaces a file whole or not at all, keeping its permissions and any link to it.
pub fn save(path: &Path, contents: &[u8]) -> Result<(), String> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        // A pipe may never be read, so writing to one must stay open to Ctrl-C.
        let _uninterrupted = (path.is_file() || !path.exists()).then(live);
        spillc::files::replace(path, contents, spillc::files::Kind::Document)
    };
    write().map_err(|error| format!("cannot write {}: {error}", path.display()))
}

pub(crate) struct Finished {
    /// The error says why we killed it.
    pub status: Result<ExitStatus, String>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.as_ref().is_ok_and(ExitStatus::success)
    }
}

/// Runs a command in a process group of its own, all of which is killed if it runs away or we are interrupted.
pub(crate) fn run(command: &mut Command, timeout: Duration) -> io::Result<Finished> {
    // Files, unlike pipes, cannot fill up or be held open by a stray grandchild.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let mut child = {
        let mut live = live();
        command.spawn().inspect(|child| live.groups.push(child.id()))?
    };
    let leader = child.id();
    let (done, waiting) = mpsc::channel::<()>();
    let (start, outputs) = (Instant::now(), [&stdout, &stderr]);
    let watch = move || {
        while waiting.recv_timeout(WATCH_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
            let why = if start.elapsed() >= timeout {
                format!("timed out after {}", counted(timeout.as_secs() as usize, "second"))
            } else if outputs.iter().any(|file| file.metadata().is_ok_and(|file| file.len() > RUNAWAY_OUTPUT)) {
                format!("printed more than the limit of {} MiB", RUNAWAY_OUTPUT >> 20)
            } else {
                continue;
            };
            kill_group(leader);
            return Some(why);
        }
        None
    };
    let (status, killed) = std::thread::scope(|scope| {
        let (watchdog, status) = (scope.spawn(watch), child.wait());
        drop(done);
        (status, watchdog.join().unwrap_or_default())
    });
    live().groups.retain(|&group| group != leader);
    let text = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.take(MAX_OUTPUT).read_to_end(&mut bytes))?;
        io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Finished { status: killed.map_or(Ok(status?), Err), stdout: text(stdout)?, stderr: text(stderr)? })
}

/// Words as they would be typed in a shell.
pub(crate) fn shell_line<S: AsRef<std::ffi::OsStr>>(words: impl IntoIterator<Item = S>) -> String {
    let quote = |word: S| {
        let word = word.as_ref().to_string_lossy().replace('\0', "");
        let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=,+@".contains(c));
        if plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The first of `names` that is a program on `PATH`.
pub(crate) fn find_program<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Option<S> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = std::env::split_paths(&path).collect();
    names.into_iter().find(|name| folders.iter().any(|folder| folder.join(name.as_ref()).is_file()))
}
