//! `spillcheck run`.

use std::io::{self, Write};
use std::path::PathBuf;

use spillc_ir::Arch;
use spillcheck_machine::{Attempt, Blame, Event, FaultKind, Guest, Target, Watch};

use super::files::Files;
use super::{emit, say};
use crate::build::Linkage;
use crate::judge::{fault_problem, unstubbed};
use crate::outcome::Setback;
use crate::profile::Profile;

const EXAMPLES: &str = "\
Examples:
  spillcheck run hello.c --target s390x
  spillcheck run firmware.elf --report -                     its exit status and costs, as JSON";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Run {
    #[command(flatten)]
    files: Files,
    /// avr, i686, x86_64 or s390x, with an optional :CPU [default: the program's own]
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    /// Write the exit status and costs as JSON
    #[arg(long, value_name = "FILE", value_parser = super::report_path)]
    report: Option<PathBuf>,
    /// Write costs by function, IR line and origin, as folded stacks for flame graphs
    #[arg(long, value_name = "FILE", value_parser = super::report_path)]
    profile: Option<PathBuf>,
    /// Print each instruction and what it changes on standard error
    #[arg(long)]
    trace: bool,
}

/// The status that a shell would show for the signal that Linux would send.
fn status_of(fault: FaultKind) -> u8 {
    let signal = match fault {
        FaultKind::Abort | FaultKind::Panic => libc::SIGABRT,
        FaultKind::Divide => libc::SIGFPE,
        FaultKind::Trap | FaultKind::Illegal => libc::SIGILL,
        FaultKind::Memory | FaultKind::StackOverflow => libc::SIGSEGV,
        _ => return 1,
    };
    128 + signal as u8
}

fn pass_output_on(guest: &mut Guest) -> io::Result<()> {
    let console = std::mem::take(guest.console());
    io::stdout().write_all(&console.stdout).and_then(|()| io::stdout().flush())?;
    io::stderr().write_all(&console.stderr)
}

/// Runs a program that has faulted again, with tracing, unless that would take long.
fn diagnose(guest: &Guest, fault: &spillcheck_machine::Fault) -> Option<String> {
    const LONGEST_REPLAY: u64 = 1_000_000_000;
    let instructions = Some(guest.costs().instructions).filter(|&count| count < LONGEST_REPLAY)?;
    let mut replay = Guest::attempt(guest.image(), guest.replay(), &Watch::default()).ok()?;
    replay.stream_output();
    replay.start_program();
    while replay.run(instructions + 1000) == Event::Output {
        std::mem::take(replay.console());
    }
    // A program that reads its input may go another way.
    (replay.costs().instructions == instructions).then_some(replay.diagnose(&Blame::Fault(fault.clone()))?.to_string())
}

impl Run {
    pub fn main(&self) -> Result<u8, Setback> {
        let built = self.files.build(self.target.as_ref())?;
        let image = built.link(&Linkage { whole: true, ..Linkage::default() })?.image.clone();
        if image.is_slot("main") {
            return Err("the program defines no `main`".to_owned().into());
        }
        let attempt = if self.trace { Attempt::first(0).printing_trace() } else { Attempt::first(0) };
        let mut guest =
            Guest::attempt(&image, attempt, &Watch { profile: self.profile.is_some(), ..Watch::default() })?;
        guest.stream_output();
        guest.connect_input();
        guest.start_program();
        let exit = loop {
            let event = guest.run(u64::MAX);
            match pass_output_on(&mut guest) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(128 + libc::SIGPIPE as u8),
                other => other.map_err(|error| format!("cannot write the output: {error}"))?,
            }
            let fault = match event {
                Event::Output => continue,
                Event::Exited(status) => break status as u8,
                Event::Fault(fault) => fault,
                Event::Stub(name) => unstubbed(&mut guest, &name),
                Event::CannotJudge(why) => return Err(format!("cannot judge: {why}").into()),
                Event::Returned(_) => unreachable!("a whole program has nothing to return to"),
            };
            let diagnosis = diagnose(&guest, &fault).unwrap_or_default();
            say(fault_problem(&image, "the program", &fault).note(diagnosis).render(None));
            // Our own runtime's `abort` gives 134 on AVR too, but avr-libc's and avrtest's give 1.
            let is_foreign_avr = image.target.arch == Arch::Avr && image.symbol("__spillc_start").is_none();
            break if is_foreign_avr && fault.kind == FaultKind::Abort { 1 } else { status_of(fault.kind) };
        };
        if let Some(path) = &self.report {
            let costs = guest.costs();
            let mut report =
                serde_json::json!({"exit": exit, "instructions": costs.instructions, "stack": costs.stack});
            costs.cycles.into_iter().for_each(|cycles| report["cycles"] = cycles.into());
            emit(path, &format!("{report:#}\n"))?;
        }
        if let Some(path) = &self.profile {
            let mut text = String::new();
            Profile::new(&built, &image, &guest.take_recording().profile).write_folded("run", &mut text);
            emit(path, &text)?;
        }
        Ok(exit)
    }
}
