//! The cost and size of spillc's code, beside llc's from the same IR and GCC's from the same C.
//!
//! All three are linked with the toolchain's libraries and one `main`, and must print the same checksum. The cost is
//! cycles on AVR and executed instructions elsewhere. The size is code, constants and initial data, with the helpers
//! that the code pulls in. Both leave out what an empty benchmark takes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rayon::prelude::*;
use serde_json::json;
use spillc_ir::Arch;
use spillcheck_toolchain::succeed;

use super::geometric_mean;
use crate::packages::{self, Package};
use crate::session::{Backend, Session, Setting};
use crate::suite::clang_ir;
use crate::{Result, cache, machine};

/// Nobody tunes the compiler on these, so that they show how it does on code that it has not seen.
const HELD_OUT: &[&str] = &["bignum", "blake", "cobs", "colour", "fft", "huffman", "maps", "nmea", "pattern", "routes"];

/// Each has a driver of this name, and these further sources.
const PACKAGED: &[(&str, Package, &[&str])] = &[
    ("coremark", packages::COREMARK, &["core_list_join.c", "core_matrix.c", "core_state.c", "core_util.c"]),
    ("dhrystone", packages::DHRYSTONE, &["dhry_2.c"]),
    ("heatshrink", packages::HEATSHRINK, &["heatshrink_encoder.c", "heatshrink_decoder.c"]),
    ("lz4", packages::LZ4, &["lz4.c"]),
    ("tiny-aes", packages::TINY_AES, &["aes.c"]),
];

/// Fused operations would round differently, and spillc does not vectorise.
const FLAGS: &[&str] =
    &["-ffp-contract=off", "-fno-tree-vectorize", "-fno-tree-slp-vectorize", "-ffunction-sections", "-fdata-sections"];
const PACKAGE_FLAGS: &[&str] = &["-DHEATSHRINK_DYNAMIC_ALLOC=0", "-DTIME", "-DLZ4_MEMORY_USAGE=10", "-DNDEBUG"];

const COUNT_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Tuned,
    HeldOut,
    Packaged,
}

struct Benchmark {
    name: String,
    group: Group,
    sources: Vec<PathBuf>,
    flags: Vec<String>,
}

struct Figures {
    checksum: String,
    cost: f64,
    size: f64,
}

fn ours() -> PathBuf {
    cache::workspace().join("programs/bench")
}

fn drivers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("drivers")
}

impl Benchmark {
    fn new(name: &str, group: Group, source: PathBuf) -> Self {
        let flags = FLAGS.iter().map(|&flag| flag.into()).chain([format!("-I{}", ours().display())]).collect();
        Self { name: name.into(), group, sources: vec![source], flags }
    }

    fn named(name: &str) -> Result<Self> {
        let file = format!("{name}.c");
        let Some(&(_, package, sources)) = PACKAGED.iter().find(|(packaged, ..)| *packaged == name) else {
            return Ok(Self::new(
                name,
                if HELD_OUT.contains(&name) { Group::HeldOut } else { Group::Tuned },
                ours().join(file),
            ));
        };
        let (mut benchmark, folder) = (Self::new(name, Group::Packaged, drivers().join(file)), package.fetch()?);
        benchmark.sources.extend(sources.iter().map(|source| folder.join(source)));
        benchmark.flags.extend([&folder, &drivers()].map(|folder| format!("-I{}", folder.display())));
        benchmark.flags.extend(PACKAGE_FLAGS.iter().map(|&flag| flag.into()));
        Ok(benchmark)
    }

    /// Its folder in the cache, which changes with its source.
    fn folder(&self, setting: Setting) -> Result<PathBuf> {
        let text = cache::read(&self.sources[0])? + &cache::read(&ours().join("bench.h"))? + &self.flags.concat();
        Ok(setting.folder("bench").join(format!("{}-{}", self.name, cache::fingerprint(&text))))
    }

    /// Compiles it with a backend, or with GCC.
    fn objects(&self, session: &Session, backend: Option<Backend>, setting: Setting) -> Result<Vec<PathBuf>> {
        let folder = self.folder(setting)?;
        let compile = |(index, source): (usize, &PathBuf)| {
            let Some(backend) = backend else {
                return cache::attempted(folder.join(format!("{index}.gcc.o")), |object| {
                    let mut gcc = setting.tools.gcc();
                    gcc.args(["-std=gnu11", "-w", "-fno-pic", "-c", &setting.flag()]).args(&self.flags);
                    succeed(gcc.arg(source).arg("-o").arg(object)).map(drop)
                });
            };
            let ir = clang_ir(&folder, &index.to_string(), setting, source, &self.flags)?;
            let build = |object: &Path| {
                let mut command = session.command(backend, setting, &ir)?;
                succeed(command.args(["-function-sections", "-data-sections", "-filetype=obj", "-o"]).arg(object))
                    .map(drop)
            };
            let object = folder.join(format!("{index}.{}.o", if backend == Backend::Llc { "llc" } else { "spillc" }));
            if backend == Backend::Llc { cache::attempted(object, build) } else { build(&object).map(|()| object) }
        };
        self.sources.iter().enumerate().map(compile).collect()
    }

    fn measure(&self, session: &Session, backend: Option<Backend>, setting: Setting) -> Result<Figures> {
        let name = backend.map_or("gcc", |backend| if backend == Backend::Llc { "llc" } else { "spillc" });
        let executable = self.folder(setting)?.join(format!("{name}.elf"));
        let objects = self.objects(session, backend, setting)?;
        let main = Self::new("main", Group::Tuned, drivers().join("main.c")).objects(session, None, setting)?;
        let size = machine::link(setting.tools, &[&main[..], &objects].concat(), &executable)?.flash;
        let run = machine::run(setting.tools, &executable)?;
        let cost = run.cycles.map_or_else(|| count_instructions(session, setting, &objects, &run.output), Ok)?;
        Ok(Figures { checksum: run.output, cost: cost as f64, size: size as f64 })
    }
}

/// Has the harness call `run`. It supplies `memcpy` and its kin from spillc's runtime, whoever compiled the objects,
/// because the C library's would depend on the CPU that it detects.
fn count_instructions(session: &Session, setting: Setting, objects: &[PathBuf], checksum: &str) -> Result<u64> {
    let scratch = cache::scratch()?;
    let [spec, report] = ["run.yaml", "report.json"].map(|name| scratch.path().join(name));
    let libgcc = succeed(setting.tools.gcc().arg("-print-libgcc-file-name"))?.trim().into();
    let program = [objects, &[libgcc]].concat();
    let case =
        json!({"name": "run", "call": "run", "signature": "i32 ()", "expect": {"returns": format!("0x{checksum}")}});
    cache::write(&spec, json!({"program": program, "targets": [setting.tools.name()], "cases": [case]}).to_string())?;
    let mut spillcheck = Command::new(session.spillcheck()?);
    let ended = spillcheck_toolchain::run(spillcheck.arg("test").arg(spec).arg("--json").arg(&report), COUNT_LIMIT)?;
    let report = cache::read(&report).ok().and_then(|text| text.parse::<serde_json::Value>().ok());
    let count =
        report.filter(|_| ended.status == Some(0)).and_then(|report| report["tests"][0]["instructions"].as_u64());
    count.ok_or(ended.stderr + &ended.stdout)
}

/// One benchmark's figures under spillc, llc and GCC.
struct Row {
    benchmark: Benchmark,
    figures: [Result<Figures>; 3],
}

impl Row {
    /// Our cost over llc's and GCC's, then our size over theirs.
    fn ratios(&self) -> [Option<f64>; 4] {
        let [ours, llc, gcc] = self.figures.each_ref().map(|figures| figures.as_ref().ok());
        let ratio = |peer: Option<&Figures>, figure: fn(&Figures) -> f64| Some(figure(ours?) / figure(peer?));
        [ratio(llc, |it| it.cost), ratio(gcc, |it| it.cost), ratio(llc, |it| it.size), ratio(gcc, |it| it.size)]
    }
}

fn row(session: &Session, setting: Setting, benchmark: Benchmark, empty: &Figures) -> Row {
    let measure = |backend| {
        if backend == Some(Backend::Spillc) && session.selection.prepare {
            return Err("not run".into());
        }
        let Figures { checksum, cost, size } = benchmark.measure(session, backend, setting)?;
        Ok(Figures { checksum, cost: cost - empty.cost, size: size - empty.size })
    };
    let mut figures = [Some(Backend::Spillc), Some(Backend::Llc), None].map(measure);
    let expected = figures[1..].iter().rev().flatten().next().map(|peer| peer.checksum.clone());
    for result in &mut figures {
        if result.as_ref().is_ok_and(|figures| Some(&figures.checksum) != expected.as_ref()) {
            *result = Err("wrong checksum".into());
        }
    }
    Row { benchmark, figures }
}

fn print_table(setting: Setting, rows: &mut [Row]) {
    let cost = if setting.tools.arch == Arch::Avr { "cycles" } else { "executed" };
    let title = format!("{} {}", setting.tools.name(), setting.flag());
    println!("\n{title:<20}{cost:>10}{:>7}{:>7}{:>10}{:>7}{:>7}", "/llc", "/gcc", "bytes", "/llc", "/gcc");
    let print = |name: &str, [cost, size]: [String; 2], ratios: [Option<f64>; 4]| {
        let [a, b, c, d] = ratios.map(|ratio| ratio.map_or("-".into(), |ratio| format!("{ratio:.2}")));
        println!("{name:<20}{cost:>10}{a:>7}{b:>7}{size:>10}{c:>7}{d:>7}");
    };
    let print_mean = |name: &str, rows: &[Row]| {
        let mean = |column: usize| geometric_mean(rows.iter().filter_map(|row| row.ratios()[column]));
        print(name, Default::default(), [0, 1, 2, 3].map(|column| Some(mean(column)).filter(|mean| mean.is_finite())));
    };
    let against_llc = |row: &Row| row.ratios()[0].unwrap_or(f64::INFINITY);
    rows.sort_by(|a, b| a.benchmark.group.cmp(&b.benchmark.group).then(against_llc(b).total_cmp(&against_llc(a))));
    for group in rows.chunk_by(|a, b| a.benchmark.group == b.benchmark.group) {
        for row @ Row { benchmark, figures } in group {
            if let Ok(ours) = &figures[0] {
                print(&benchmark.name, [ours.cost, ours.size].map(|figure| figure.to_string()), row.ratios());
            }
            for (compiler, figures) in ["spillc", "llc", "gcc"].iter().zip(figures) {
                if let Err(message) = figures {
                    println!("{:<20}{compiler}: {}", benchmark.name, message.lines().next().unwrap_or_default());
                }
            }
        }
        print_mean(
            ["  mean, tuned on", "  mean, held out", "  mean, packaged"][group[0].benchmark.group as usize],
            group,
        );
    }
    print_mean("  mean of all", rows);
    println!("The IR and the executables are in {}", setting.folder("bench").display());
}

pub fn run(session: &Session) -> Result<bool> {
    let own = cache::stems(&ours(), "c").into_iter();
    let names = session.select(own.chain(PACKAGED.iter().map(|&(name, ..)| name.into())).collect());
    let mut passed = true;
    for setting in session.settings(&["2"]) {
        let empty = Benchmark::new("empty", Group::Tuned, drivers().join("empty.c")).measure(session, None, setting)?;
        let rows = names.par_iter().map(|name| Ok(row(session, setting, Benchmark::named(name)?, &empty)));
        let mut rows = rows.collect::<Result<Vec<_>>>()?;
        passed &= session.selection.prepare || rows.iter().all(|row| row.figures[0].is_ok());
        print_table(setting, &mut rows);
    }
    Ok(passed)
}
