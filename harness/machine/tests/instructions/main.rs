//! Unicorn with our corrections against qemu-user, one instruction form at a time, on edge operands.
//!
//! The forms are those of spillc's tables, so a new row is run too, and then the lines of a text file. Each runs on every
//! record of a table. A record is fourteen words: four general registers, three vector registers, the 16 bytes of memory
//! called `cell`, and two more registers. The program prints the records as the form leaves them.

mod s390x;
mod x86;

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use spillc_ir::Arch;
use spillcheck_machine::{Event, FaultKind, Guest, Image, Watch};
use spillcheck_testkit::{Trial, needs, output, tempdir};

const RECORDS: usize = 200;
const WORDS: usize = 14;
const RECORD_BYTES: usize = 8 * WORDS;
/// Integers, and floats of each size, at their limits.
const EDGES: &str = "0 1 2 1f 20 40 ffffffffffffffff 7fffffff 80000000 ffffffff 8000000000000000 7fffffffffffffff \
    8000000080000000 123456789abcdef 3ff8000000000000 c004000000000000 41e0000000000000 43e0000000000000 \
    3f80000040490fdb 4000921fb54442d1 7f8000007f800000 7ff0000000000000 fff0000000000000 7ff000017f800001 \
    7fff000000000001 ffff8000ffff7f80";

/// What to run on one target.
struct Forms {
    arch: Arch,
    flags: &'static [&'static str],
    /// After a ` | `, a form has what the peer runs in its place. Those come last, since they move the code after them.
    forms: Vec<String>,
    /// The loop that runs a form on each record, and prints them.
    around: fn(Arch, &str) -> String,
    exit: &'static str,
    /// Adds to a NaN, after which every instruction is watched.
    nan: &'static str,
    /// The forms that end the program with a signal.
    traps: &'static [&'static str],
}

fn listed(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from)
}

fn qemu(arch: Arch) -> String {
    format!("qemu-{}", if arch == Arch::I686 { "i386" } else { arch.name() })
}

fn run(program: &Path, watch: &Watch) -> (Event, Vec<u8>) {
    let image = Arc::new(Image::load(std::fs::read(program).unwrap(), None, Vec::new()).unwrap());
    let mut guest = Guest::new(&image, 0, watch).unwrap();
    guest.start_program();
    (guest.run(1 << 30), std::mem::take(&mut guest.console().stdout))
}

impl Forms {
    fn build(&self, program: PathBuf, text: &str) -> PathBuf {
        let source = program.with_extension("s");
        std::fs::write(&source, format!(".globl _start; _start:\n{text}\n")).unwrap();
        let mut gcc = Command::new(format!("{}-linux-gnu-gcc", self.arch.name()));
        gcc.args(["-nostdlib", "-static", "-no-pie", "-Wl,-Tdata=0x10000000"]).args(self.flags);
        output(gcc.arg(source).arg("-o").arg(&program));
        program
    }

    fn peer(&self, program: &Path) -> Command {
        let mut qemu = Command::new(qemu(self.arch));
        // A signal may leave a core file.
        qemu.args(["-cpu", "max"]).arg(program).current_dir(program.with_file_name(""));
        qemu
    }

    /// With `hooked`, under the hooks on instructions and stores, for which Unicorn translates differently.
    fn compare(&self, hooked: bool) {
        let (edges, mut random) = (EDGES.split(' ').collect::<Vec<_>>(), fastrand::Rng::with_seed(1));
        // The first records hold one value throughout, so that `MIN + MIN` is sure to occur.
        let word = |index: usize| edges.get(index / WORDS).unwrap_or(&edges[random.usize(..edges.len())]).to_string();
        let table: Vec<_> = (0..WORDS * RECORDS).map(word).collect();
        let data = format!(
            ".data; .balign 16; table: .quad 0x{}\nprinted: .space {RECORDS}*{RECORD_BYTES}
            work: .space 80; cell: .space 32; .space 64; stack: .space 0x10000",
            table.join(",0x")
        );
        let (start, watch) = (if hooked { self.nan } else { "" }, Watch { stores: hooked, ..Watch::default() });
        let folder = tempdir().unwrap();
        let [ours, theirs] = [0, 1].map(|side| {
            let around = |form: &String| (self.around)(self.arch, form.split(" | ").nth(side).unwrap_or(form));
            let code: String = self.forms.iter().map(around).collect();
            self.build(folder.path().join(side.to_string()), &format!("{start}\n{code}{}\n{data}", self.exit))
        });

        let ((ending, got), expected) = (run(&ours, &watch), self.peer(&theirs).output().unwrap());
        let next = |printed: &[u8]| self.forms.get(printed.len() / (RECORDS * RECORD_BYTES));
        assert!(expected.status.success(), "{:?} ends qemu: it needs a context", next(&expected.stdout));
        assert_eq!(ending, Event::Exited(0), "in {:?}", next(&got));
        assert_eq!([got.len(), expected.stdout.len()], [self.forms.len() * RECORDS * RECORD_BYTES; 2]);

        let words: Vec<_> = got.chunks(8).zip(expected.stdout.chunks(8)).collect();
        let wrong = self.forms.iter().zip(words.chunks(RECORDS * WORDS)).filter_map(|(form, words)| {
            let (index, (got, expected)) = words.iter().enumerate().find(|(_, pair)| pair.0 != pair.1)?;
            let (word, record) = (index % WORDS, table[index - index % WORDS..][..WORDS].join(" "));
            Some(format!("{form}: word {word} is {got:02x?}, not {expected:02x?}, from {record}"))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{} of {} forms differ:\n{}", wrong.len(), self.forms.len(), wrong.join("\n"));
        println!("{} forms agree", self.forms.len());

        for trap in self.traps {
            const SIGILL_OR_SIGTRAP: [Option<i32>; 2] = [Some(4), Some(5)];
            let program = self.build(folder.path().join("trap"), &format!("{trap}\n{}", self.exit));
            assert!(SIGILL_OR_SIGTRAP.contains(&self.peer(&program).output().unwrap().status.signal()), "{trap}");
            assert!(
                matches!(run(&program, &Watch::default()).0, Event::Fault(fault) if fault.kind == FaultKind::Trap),
                "{trap}"
            );
        }
    }
}

fn trial(forms: Forms, hooked: bool) -> Trial {
    let (name, qemu) = (forms.arch.name(), qemu(forms.arch));
    let test = format!("{name}::forms_agree_with_qemu{}", if hooked { "_under_hooks" } else { "" });
    needs(&[&format!("{name}-linux-gnu-gcc"), &qemu], test, move || forms.compare(hooked))
}

fn main() {
    let trials =
        |hooked| [x86::forms(Arch::I686), x86::forms(Arch::X86_64), s390x::forms()].map(|it| trial(it, hooked));
    spillcheck_testkit::main([false, true].into_iter().flat_map(trials).collect())
}
