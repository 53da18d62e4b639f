//! spillc's three kinds of output, judged by GNU as, GCC's linker, simavr and qemu-user.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use spillc::Options;
use spillc::ir::Arch;
use spillc::link::{Binding, Link, Object, Place, Relocation, Section, SectionId, Supplied, Symbol};
use spillcheck_testkit::{needs, output, tempdir};
use spillcheck_toolchain::{AVR_CONSOLE, Toolchain, read_object};

const LIMIT: Duration = Duration::from_secs(60);

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn spillc(tools: Toolchain, flags: &[&str], input: &Path, file_type: &str, written: &Path) {
    let mut spillc = Command::new(env!("CARGO_BIN_EXE_spillc"));
    spillc.args(tools.llc_flags()).args(flags).arg("-verify-machineinstrs").arg(input);
    output(spillc.args(["-filetype", file_type, "-o"]).arg(written));
}

fn gcc_links_and_calls(tools: Toolchain, flags: &[&str]) {
    let report = match tools.arch {
        Arch::Avr => "reports/avr-pointer-class",
        Arch::I686 => "reports/i686-coverage-counters",
        Arch::X86_64 => "memory/thread-local",
        Arch::S390x => "reports/s390x-scavenging",
    };
    let folder = tempdir().unwrap();
    let pic = flags.contains(&"-relocation-model=pic");
    // Debian's GCC links a dynamic PIE by default.
    let mut gcc = if pic { Command::new(tools.tool("gcc")) } else { tools.gcc() };
    for (index, name) in
        [report, "reports/avr-nested-call-frames", "memory/globals", "arithmetic/divide"].iter().enumerate()
    {
        let object = folder.path().join(format!("{index}.o"));
        spillc(tools, flags, &in_workspace(&format!("programs/{name}.ll")), "obj", &object);
        gcc.arg(object);
    }
    if tools.arch == Arch::Avr {
        fs::write(folder.path().join("console.c"), AVR_CONSOLE).unwrap();
        gcc.arg(folder.path().join("console.c"));
    }
    gcc.arg(in_workspace("backend/tests/inputs/caller.c"));
    let executable = folder.path().join("program");
    output(gcc.args(["-std=gnu11", "-O2", "-Wl,--fatal-warnings,--gc-sections", "-o"]).arg(&executable));
    let ended = tools.emulate(&executable, LIMIT).unwrap();
    assert_eq!((ended.stdout.as_str(), ended.status), ("done\n", Some(0)), "{}", ended.stderr);
}

fn executable_runs(tools: Toolchain, level: &str) {
    let folder = tempdir().unwrap();
    let executable = folder.path().join("whole");
    spillc(tools, &[level], &in_workspace("backend/tests/inputs/whole.ll"), "exe", &executable);
    let ended = tools.emulate(&executable, LIMIT).unwrap();
    // simavr has no exit status.
    let status = (tools.arch != Arch::Avr).then_some(7);
    assert_eq!((ended.stdout.as_str(), ended.status, ended.timed_out), ("142857\n", status, false), "{}", ended.stderr);
    if cfg!(all(target_arch = "x86_64", target_os = "linux")) && tools.arch == Arch::X86_64 {
        let ended = spillcheck_toolchain::run(&mut Command::new(&executable), LIMIT).unwrap();
        assert_eq!((ended.stdout.as_str(), ended.status), ("142857\n", Some(7)));
    }
}

/// A function or a variable.
struct Definition {
    name: String,
    bytes: Vec<u8>,
    /// Each reference out of its section: the field's offset, a symbol or section, and an offset from that.
    references: Vec<(u64, String, i64)>,
}

/// The object's definitions, sorted. References within a section are resolved, since an assembler is free to do so.
fn definitions(tools: Toolchain, object: Object) -> Vec<Definition> {
    let mut found = Vec::new();
    for (index, section) in object.sections.iter().enumerate().filter(|(_, section)| section.is_loaded()) {
        let id = SectionId(index as u32);
        let mut alone = Object::new(&section.name, object.arch, object.flags);
        let copy = alone.add_section(Section::code(".text", 16, section.bytes.clone()));
        let start = alone.add_symbol(Symbol::section(copy));
        alone.section_mut(copy).bytes.resize(section.size().max(1) as usize, 0);
        let mut references = Vec::new();
        for &relocation in &section.relocations {
            let (Relocation { offset, addend, .. }, target) = (relocation, object.symbol(relocation.symbol));
            let reached = match target.place {
                Place::Section(its, at) => Place::Section(its, at.wrapping_add_signed(addend)),
                elsewhere => elsewhere,
            };
            // Module assembly has no sizes, and goes first in the text but last in the object.
            let is_assembly =
                |symbol: &&Symbol| symbol.binding != Binding::Local && symbol.size == 0 && symbol.place == reached;
            match reached {
                Place::Section(..) if let Some(label) = object.symbols.iter().find(is_assembly) => {
                    references.push((offset, &label.name, 0))
                }
                Place::Section(its, at) if its == id => {
                    alone.section_mut(copy).relocations.push(Relocation {
                        symbol: start,
                        addend: at as i64,
                        ..relocation
                    });
                }
                Place::Section(its, at) => references.push((offset, &object.section(its).name, at as i64)),
                _ => references.push((offset, &target.name, addend)),
            }
        }
        references.sort();
        let link = Link { objects: vec![&alone], ..Link::new(tools.arch, tools.cpu) };
        let file = link.run(&mut |_| Ok(Supplied::Nothing)).unwrap().elf;
        let text = &file[goblin::elf::Elf::parse(&file).unwrap().section_headers[1].file_range().unwrap()];
        found.extend(object.symbols.iter().filter_map(|symbol| {
            let Place::Section(its, start) = symbol.place else { return None };
            let inside = references.iter().filter(|(offset, ..)| (start..start + symbol.size).contains(offset));
            (its == id && symbol.size > 0 && !symbol.name.starts_with(".L")).then(|| Definition {
                name: symbol.name.clone(),
                bytes: text[start as usize..][..symbol.size as usize].into(),
                references: inside.map(|&(offset, name, addend)| (offset - start, name.clone(), addend)).collect(),
            })
        }));
    }
    found.sort_by(|a, b| a.name.cmp(&b.name));
    found
}

/// The IR programs whose spec runs them on `tools`' target.
fn programs(tools: Toolchain) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let suits = |program: &PathBuf| {
        let spec =
            in_workspace("specs").join(program.strip_prefix(in_workspace("programs")).unwrap()).with_extension("yaml");
        let Ok(spec) = fs::read_to_string(spec) else { return false };
        let ir = fs::read_to_string(program).unwrap();
        let narrowing = spec
            .lines()
            .find(|line| line.starts_with("targets:"))
            .or(ir.lines().find(|line| line.starts_with("target triple")));
        narrowing.is_none_or(|line| line.contains(tools.name()))
    };
    let all = entries(in_workspace("programs")).flat_map(entries);
    all.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).filter(suits).collect()
}

fn assembly_agrees_with_object(tools: Toolchain, flags: &[&str]) {
    let folder = tempdir().unwrap();
    let [assembly, assembled] = ["program.s", "program.o"].map(|name| folder.path().join(name));
    let options = Options::parse(tools.llc_flags().iter().map(String::as_str).chain(flags.iter().copied())).unwrap();
    let programs = programs(tools);
    assert!(programs.len() > 20);
    for program in programs {
        let name = program.display().to_string();
        let module = spillc::read(&name, &fs::read(&program).unwrap()).unwrap();
        let compiled = spillc::compile(&module, &options).unwrap_or_else(|error| panic!("{}", error.in_file(&name)));
        fs::write(&assembly, compiled.assembly()).unwrap();
        output(tools.gcc().args(["-c", "-Wa,--fatal-warnings"]).arg(&assembly).arg("-o").arg(&assembled));
        let ours = definitions(tools, Object::parse(&name, &compiled.object().to_elf()).unwrap());
        let theirs = definitions(tools, read_object(&assembled).unwrap());
        assert_eq!(ours.len(), theirs.len(), "{name}");
        for (ours, theirs) in ours.iter().zip(&theirs) {
            let difference = ours.bytes.iter().zip(&theirs.bytes).position(|(ours, theirs)| ours != theirs);
            assert_eq!((&ours.name, difference, ours.bytes.len()), (&theirs.name, None, theirs.bytes.len()), "{name}");
            assert_eq!(ours.references, theirs.references, "{name}: {}", ours.name);
        }
    }
}

fn main() {
    let mut trials = Vec::new();
    for tools in Toolchain::ALL {
        let needed = [&tools.tool("gcc"), tools.emulator()];
        let mut variants: Vec<&[&str]> = vec![&["-O0"], &["-O2"], &["-O2", "-function-sections", "-data-sections"]];
        variants.extend((tools.arch != Arch::Avr).then_some(&["-O2", "-relocation-model=pic"][..]));
        for flags in variants {
            let name = |test| format!("{}::{test}::{}", tools.name(), flags.join(" "));
            trials.push(needs(&needed, name("gcc_links_and_calls"), move || gcc_links_and_calls(tools, flags)));
            trials.push(needs(&needed[..1], name("assembly_agrees_with_object"), move || {
                assembly_agrees_with_object(tools, flags)
            }));
            if let [level] = flags {
                trials.push(needs(&needed[1..], name("executable_runs"), move || executable_runs(tools, level)));
            }
        }
    }
    spillcheck_testkit::main(trials)
}
