//! A damaged executable is refused or run, and never makes the harness panic, hang or run out of memory.
//!
//! `SPILLCHECK_DAMAGE=FIRST..END` chooses other seeds than the few that run by default, and prints each as it starts.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;
use spillcheck_machine::{Attempt, Blame, Call, Event, Guest, Image, Signature, UnwindCheck, Watch};
use spillcheck_testkit::{Trial, needs};

const SEEDS: Range<u64> = 0..400;
const LIMIT: u64 = 3000;
const MOST_MEMORY_KB: u64 = 1 << 20;

const PROGRAM: &str = r#"
@count = global i16 3
@zeros = global [20 x i8] zeroinitializer
@local = thread_local global i8 1
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
define void @start() uwtable {
  store volatile i8 2, ptr @local
  ret void
}
define i16 @down(i16 %n) noinline uwtable {
  %slot = alloca [9 x i8]
  store volatile i16 %n, ptr %slot
  %done = icmp eq i16 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i16 %n, 1
  %rest = call i16 @down(i16 %less)
  %sum = add i16 %rest, %n
  ret i16 %sum
end:
  ret i16 0
}
define i16 @main() uwtable {
  %n = load volatile i16, ptr @count
  %sum = call i16 @down(i16 %n)
  store volatile i16 %sum, ptr @zeros
  ret i16 %sum
}
"#;

fn executable(target: &str) -> Vec<u8> {
    let options = spillc::Options::parse([format!("-mtriple={target}")]).unwrap();
    let for_avr =
        [("thread_local ", ""), ("ptr, ptr}", "ptr addrspace(1), ptr}"), ("ptr @start", "ptr addrspace(1) @start")];
    let changes = for_avr.iter().filter(|_| target == "avr");
    let program = changes.fold(PROGRAM.to_owned(), |text, (from, to)| text.replace(from, to));
    let module = spillc::read("program.ll", program.as_bytes()).unwrap();
    let compiled = spillc::compile(&module, &options).unwrap();
    spillc::link_executable(compiled.cpu(), &[&compiled.object()], &[]).unwrap().elf
}

/// The parts of a file that hold anything: its tables of headers, and each section.
fn parts(file: &[u8]) -> Vec<Range<usize>> {
    let elf = goblin::elf::Elf::parse(file).unwrap();
    let table = |start: u64, count: u16, size: u16| start as usize..start as usize + usize::from(count * size);
    let goblin::elf::Header { e_phoff, e_phnum, e_phentsize, e_shoff, e_shnum, e_shentsize, .. } = elf.header;
    let headers = table(e_phoff, e_phnum, e_phentsize);
    let tables = [0..64, headers.clone(), headers, table(e_shoff, e_shnum, e_shentsize)];
    let sections = elf.section_headers.iter().filter_map(|header| header.file_range());
    sections.chain(tables).filter(|part| !part.is_empty()).collect()
}

fn damage(mut file: Vec<u8>, parts: &[Range<usize>], random: &mut Rng) -> Vec<u8> {
    const EDGES: [u64; 10] = [0, 1, 0xffff, 0x7f_ffff, 0x80_0000, 0x81_0000, 1 << 31, (1 << 32) - 1, 1 << 63, u64::MAX];
    let part = parts[random.usize(..parts.len())].clone();
    for _ in 0..1 << random.u8(..5) {
        let part = if random.bool() { &part } else { &parts[random.usize(..parts.len())] };
        let (size, edge) = (1 << random.u8(..4), EDGES[random.usize(..EDGES.len())]);
        let at = (random.usize(part.clone()) / size * size).min(file.len() - size);
        let (from, bytes) = (random.usize(part.clone()) / size * size, at..at + size);
        match random.u8(..5) {
            0 => file[at] ^= 1 << random.u8(..8),
            1 => random.fill(&mut file[bytes]),
            2 => file[bytes].copy_from_slice(&edge.to_le_bytes()[..size]),
            3 => file[bytes].copy_from_slice(&edge.to_be_bytes()[8 - size..]),
            _ if from + size <= file.len() => file.copy_within(from..from + size, at),
            _ => {}
        }
    }
    file.truncate(if random.u8(..10) == 0 { random.usize(..file.len()) } else { usize::MAX });
    file
}

/// Starts the program in one of three ways, and runs it to its end.
fn drive(guest: &mut Guest, way: u8) -> Result<Event, Event> {
    match way {
        0 => guest.start_program(),
        1 => _ = guest.run_to_main(LIMIT)?,
        _ => _ = guest.start_without_main().map_err(Event::CannotJudge)?,
    }
    if let Some(main) = guest.image().symbol("main").filter(|_| way > 0).cloned() {
        guest.begin(Call { function: main.location, signature: &Signature::PROCEDURE, args: &[] })?;
    }
    Ok(guest.run(LIMIT))
}

/// Does all that a test might with a file. Returns how each run ended.
fn exercise(file: Vec<u8>) -> Option<Vec<Event>> {
    Image::target_of(&file).ok()?;
    let image = Arc::new(Image::load(file, None, Vec::new()).ok()?);
    image.size();
    for symbol in image.symbols() {
        _ = (image.extent(symbol), image.quote(symbol.location));
    }
    let watch = Watch { profile: true, unwind_tables: UnwindCheck::All, ..Watch::default() };
    let run = |way| {
        let mut guest = Guest::attempt(&image, Attempt::first(0), &watch).ok()?;
        let (Ok(event) | Err(event)) = drive(&mut guest, way);
        let (replay, _) = (guest.replay(), (guest.take_recording(), guest.further_attempts(None)));
        if let Event::Fault(fault) = &event {
            let mut guest = Guest::attempt(&image, replay, &watch).ok()?;
            _ = drive(&mut guest, way);
            guest.diagnose(&Blame::Fault(fault.clone()))?.to_string();
        }
        Some(event)
    };
    let endings: Vec<_> = (0..3).filter_map(run).collect();
    assert!(!endings.iter().any(|it| matches!(it, Event::CannotJudge(why) if why.contains("the harness itself"))));
    Some(endings)
}

fn peak_memory_kb() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

fn check(target: &str) {
    let file = executable(target);
    let endings = exercise(file.clone()).unwrap();
    assert!(matches!(endings[..], [Event::Exited(6), Event::Returned(_), Event::Returned(_)]), "{endings:?}");
    let chosen = std::env::var("SPILLCHECK_DAMAGE").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("a range");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (parts, mut outcomes, mut panics) = (parts(&file), [0; 2], Vec::new());
    for seed in chosen.clone().unwrap_or(SEEDS) {
        chosen.iter().for_each(|_| eprintln!("{target} {seed}"));
        let damaged = damage(file.clone(), &parts, &mut Rng::with_seed(seed));
        let outcome = std::panic::catch_unwind(|| exercise(damaged));
        outcome.map_or_else(|_| panics.push(seed), |endings| outcomes[usize::from(endings.is_some())] += 1);
    }
    assert!(panics.is_empty(), "these seeds panic: {panics:?}");
    assert!(chosen.is_some() || !outcomes.contains(&0), "some should be refused and some run: {outcomes:?}");
    assert!(peak_memory_kb().is_none_or(|peak| peak < MOST_MEMORY_KB), "it took {:?} kB", peak_memory_kb());
}

pub fn trials() -> Vec<Trial> {
    let trial = |target: &'static str| needs(&[], format!("{target}::damaged-executables"), move || check(target));
    ["avr", "i686", "x86_64", "s390x"].map(trial).into()
}
