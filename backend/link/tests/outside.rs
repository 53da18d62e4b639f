//! The linker and the ELF writer against GNU ld, simavr and qemu-user.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use object::{Object as _, ObjectSection, ObjectSymbol};
use spillc_ir::Arch;
use spillc_link::origins::{self, Encoded, Label, Origin, Origins};
use spillc_link::{Archive, Binding, Link, Object, Place, Section, Supplied, Symbol, SymbolKind};
use spillcheck_testkit::{Trial, needs, output, tempdir};
use spillcheck_toolchain::{AVR_CONSOLE, Toolchain, read_object};

const LINUX_OUTPUT: &str = "6 70 0 75 123 2 1 0 4\ndone\n";
const AVR_OUTPUT: &str = "flash 42 142857 1 8 -5 0\n";

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs").join(name)
}

fn compile(tools: Toolchain, folder: &Path, source: &Path, flags: &[&str]) -> (PathBuf, Object) {
    let path = folder.join(source.file_name().unwrap()).with_extension("o");
    output(tools.gcc().args(["-c", "-O2"]).args(flags).arg(source).arg("-o").arg(&path));
    let object = read_object(&path).unwrap();
    (path, object)
}

fn program(tools: Toolchain, folder: &Path, flags: &[&str]) -> Vec<Object> {
    if tools.arch != Arch::Avr {
        return vec![compile(tools, folder, &input("linux_program.c"), &[flags, &["-fexceptions"]].concat()).1];
    }
    let console = folder.join("console.c");
    fs::write(&console, AVR_CONSOLE).unwrap();
    [input("avr_program.c"), console].map(|source| compile(tools, folder, &source, flags).1).into()
}

fn assert_runs(tools: Toolchain, executable: &Path) {
    let ended = tools.emulate(executable, Duration::from_secs(60)).unwrap();
    let expected = if tools.arch == Arch::Avr { AVR_OUTPUT } else { LINUX_OUTPUT };
    assert_eq!((ended.stdout.as_str(), ended.status), (expected, Some(7)), "{}", ended.stderr);
}

fn runs_with_the_c_library(tools: Toolchain, flags: &[&str]) {
    let folder = tempdir().unwrap();
    let (objects, libraries) = (program(tools, folder.path(), flags), tools.libraries().unwrap());
    let sizes = [false, true].map(|collect_garbage| {
        let link = Link { collect_garbage, keep_debug: true, ..libraries.link(&objects) };
        let linked = link.run(&mut |_| Ok(Supplied::Nothing)).unwrap();
        let path = folder.path().join(format!("{collect_garbage}.elf"));
        fs::write(&path, &linked.elf).unwrap();
        assert_runs(tools, &path);
        if flags.contains(&"-gdwarf-4") {
            let main = object::File::parse(&linked.elf[..]).unwrap().symbol_by_name("main").unwrap().address();
            let found = output(Command::new(tools.tool("addr2line")).arg("-e").arg(&path).arg(format!("{main:x}")));
            let line = if tools.arch == Arch::Avr { "avr_program.c:23" } else { "linux_program.c:35" };
            assert!(String::from_utf8_lossy(&found).contains(line), "{}", String::from_utf8_lossy(&found));
        }
        linked.flash
    });
    assert!(sizes[1] < sizes[0] || tools.arch == Arch::Avr, "{sizes:?}");
}

/// Links for x86-64 with one more archive. The program must print "2 2".
fn runs_with_archive(folder: &Path, objects: &[Object], archive: &Path) {
    let tools = Toolchain::X86_64;
    let archive = Archive::parse("library.a", fs::read(archive).unwrap()).unwrap();
    let libraries = tools.libraries().unwrap();
    for collect_garbage in [false, true] {
        let mut link = Link { collect_garbage, ..libraries.link(objects) };
        link.archives.insert(0, &archive);
        let path = folder.join(format!("{collect_garbage}.elf"));
        fs::write(&path, link.run(&mut |_| Ok(Supplied::Nothing)).unwrap().elf).unwrap();
        let ended = tools.emulate(&path, Duration::from_secs(60)).unwrap();
        assert_eq!((ended.stdout.as_str(), ended.status), ("2 2\n", Some(0)), "{}", ended.stderr);
    }
}

fn cpp_exceptions_unwind() {
    let (tools, folder) = (Toolchain::X86_64, tempdir().unwrap());
    let objects = ["-DFIRST", "-DSECOND"].map(|side| compile(tools, folder.path(), &input("throws.cpp"), &[side]).1);
    let library = String::from_utf8(output(tools.gcc().arg("-print-file-name=libstdc++.a"))).unwrap();
    runs_with_archive(folder.path(), &objects, library.trim().as_ref());
}

fn rust_panics_unwind() {
    let folder = tempdir().unwrap();
    let library = folder.path().join("libunwinds.a");
    let flags = ["--edition=2024", "--crate-type=staticlib", "--target=x86_64-unknown-linux-gnu", "-o"];
    output(Command::new("rustc").args(flags).arg(&library).arg(input("unwinds.rs")));
    runs_with_archive(folder.path(), &[], &library);
}

fn gnu_ld_takes_rewritten_objects(tools: Toolchain) {
    let folder = tempdir().unwrap();
    let (mut gcc, executable) = (tools.gcc(), folder.path().join("program"));
    for object in program(tools, folder.path(), &["-g", "-ffunction-sections"]) {
        fs::write(&object.name, object.to_elf()).unwrap();
        gcc.arg(&object.name);
    }
    output(gcc.args(["-Wl,--fatal-warnings", "-o"]).arg(&executable));
    assert_runs(tools, &executable);
}

fn contents(elf: &[u8], name: &str) -> (u64, Vec<u8>) {
    let file = object::File::parse(elf).unwrap();
    let section = file.section_by_name(name).unwrap_or_else(|| panic!("no section {name}"));
    (section.address(), section.data().unwrap().to_vec())
}

/// Links `sources` with both linkers, and compares sections byte for byte.
fn same_bytes_as_gnu_ld(tools: Toolchain, sources: &[PathBuf], sections: &[&str]) {
    let folder = tempdir().unwrap();
    let (paths, objects): (Vec<_>, Vec<_>) =
        sources.iter().map(|source| compile(tools, folder.path(), source, &[])).unzip();
    let path = folder.path().join("gnu.elf");
    output(tools.gcc().arg("-nostdlib").args(paths).arg("-o").arg(&path));
    let link = Link { objects: objects.iter().collect(), ..Link::new(tools.arch, tools.cpu) };
    let (ours, theirs) = (link.run(&mut |_| Ok(Supplied::Nothing)).unwrap().elf, fs::read(path).unwrap());
    for name in sections {
        let ((our_address, ours), (their_address, theirs)) = (contents(&ours, name), contents(&theirs, name));
        let difference = ours.iter().zip(&theirs).position(|(ours, theirs)| ours != theirs);
        assert_eq!(
            (our_address & 0xffff, ours.len(), difference),
            (their_address & 0xffff, theirs.len(), None),
            "{name}"
        );
    }
}

fn assembly_matches_gnu_ld(cpu: &'static str, assembly: &str, sections: &[&str]) {
    let folder = tempdir().unwrap();
    let source = folder.path().join("source.s");
    fs::write(&source, assembly).unwrap();
    same_bytes_as_gnu_ld(Toolchain { arch: Arch::Avr, cpu }, &[source], sections);
}

/// An object whose functions are runs of zeros, with labels whose IR line is `line`. `shared` is in a COMDAT group.
fn labelled(tools: Toolchain, functions: &[&str], line: u32) -> Object {
    let mut object = Object::new("labelled.o", tools.arch, if tools.arch == Arch::Avr { 51 } else { 0 });
    let mut writer = origins::Writer::default();
    for &name in functions {
        let comdat = (name == "shared").then(|| name.to_owned());
        let code = object.add_section(Section { comdat, ..Section::code(format!(".text.{name}"), 2, vec![0; 8]) });
        object.add_symbol(Symbol::new(name, Binding::Weak, SymbolKind::Function, Place::Section(code, 0), 8));
        let spill = Label { size: 6, origin: Origin::Spill, ir_line: line, value: Some(300), ..Label::default() };
        writer.add(&mut object, code, 0, &Encoded::new(&[name], [Label { size: 2, ..Label::default() }, spill]));
    }
    object
}

fn origins_survive_both_linkers(tools: Toolchain) {
    let folder = tempdir().unwrap();
    let objects = [labelled(tools, &["dead", "start", "shared"], 10), labelled(tools, &["shared", "kept"], 20)];
    let (mut gcc, path) = (tools.gcc(), folder.path().join("gnu.elf"));
    for (index, object) in objects.iter().enumerate() {
        let path = folder.path().join(format!("{index}.o"));
        fs::write(&path, object.to_elf()).unwrap();
        gcc.arg(path);
    }
    output(gcc.args(["-nostdlib", "-Wl,--gc-sections,-e,start,-u,shared,-u,kept", "-o"]).arg(&path));
    let link = Link {
        objects: objects.iter().collect(),
        entry: Some("start"),
        roots: vec!["shared", "kept"],
        collect_garbage: true,
        ..Link::new(tools.arch, tools.cpu)
    };
    for elf in [fs::read(path).unwrap(), link.run(&mut |_| Ok(Supplied::Nothing)).unwrap().elf] {
        let origins = Origins::read(tools.arch, &contents(&elf, origins::SECTION).1).unwrap();
        let file = object::File::parse(&elf[..]).unwrap();
        assert_eq!(origins.functions.len(), 3);
        for (name, line) in [("start", 10), ("shared", 10), ("kept", 20)] {
            let address = file.symbol_by_name(name).unwrap().address();
            assert_eq!(origins.function_at(address).unwrap().source_files, [name]);
            let label = origins.at(address + 2).unwrap();
            assert_eq!((label.origin, label.ir_line, label.value), (Origin::Spill, line, Some(300)));
        }
    }
}

/// Damaged objects and archives give errors or executables, never a panic.
/// `MUTATIONS=1000000` makes a long run.
fn damage_is_survived(tools: Toolchain) {
    let folder = tempdir().unwrap();
    let object = program(tools, folder.path(), &["-ffunction-sections"]).remove(0).to_elf();
    let member = "a name too long for its header.o";
    fs::write(folder.path().join(member), &object).unwrap();
    output(Command::new(tools.tool("ar")).args(["rcsD", "lib.a", member]).current_dir(&folder));
    let archive = fs::read(folder.path().join("lib.a")).unwrap();
    let index_bytes = archive.len() - object.len();
    let mut random = fastrand::Rng::with_seed(1);
    let rounds = std::env::var("MUTATIONS").map_or(4000, |rounds| rounds.parse().unwrap());
    let (mut linked, mut refused) = (0, 0);
    for round in 0..rounds {
        let is_archive = round % 4 == 0;
        let (mut file, reach) =
            if is_archive { (archive.clone(), index_bytes) } else { (object.clone(), object.len()) };
        for _ in 0..random.usize(1..6) {
            file[random.usize(..reach)] = [0, 0xff, 0x80, random.u8(b'/'..=b'9'), random.u8(..)][random.usize(..5)];
        }
        let link = Link { roots: vec!["main"], collect_garbage: random.bool(), ..Link::new(tools.arch, tools.cpu) };
        let result = match is_archive {
            true => Archive::parse("damaged.a", file).and_then(|archive| {
                archive.objects().for_each(drop);
                Link { archives: vec![&archive], ..link }.run(&mut |_| Ok(Supplied::Slot)).map(drop)
            }),
            false => Object::parse("damaged.o", &file).and_then(|object| {
                // Sizes and alignments that are merely huge make a slow test, not a wrong link.
                if object.sections.iter().any(|it| (1 << 20..1 << 31).contains(&it.size().max(it.align))) {
                    return Ok(());
                }
                Link { objects: vec![&object], ..link }.run(&mut |_| Ok(Supplied::Slot)).map(drop)
            }),
        };
        *if result.is_ok() { &mut linked } else { &mut refused } += 1;
    }
    assert!(linked > rounds / 10 && refused > rounds / 10, "{linked} linked, {refused} refused");
}

fn main() {
    let mut trials: Vec<Trial> = Vec::new();
    let mut add = |tools: Toolchain, name: &str, test: Box<dyn FnOnce(Toolchain) + Send>| {
        trials.push(needs(&[&tools.tool("gcc"), tools.emulator()], format!("{}::{name}", tools.cpu), move || {
            test(tools)
        }));
    };
    let mega2560 = Toolchain { arch: Arch::Avr, cpu: "atmega2560" };
    for tools in Toolchain::ALL {
        add(tools, "gnu_ld_takes_rewritten_objects", Box::new(gnu_ld_takes_rewritten_objects));
        add(tools, "origins_survive_both_linkers", Box::new(origins_survive_both_linkers));
        add(tools, "damage_is_survived", Box::new(damage_is_survived));
        add(
            tools,
            "runs_with_debug_sections",
            Box::new(|tools| runs_with_the_c_library(tools, &["-gdwarf-4", "-ffunction-sections"])),
        );
        if tools.arch != Arch::Avr {
            add(tools, "runs_as_pic", Box::new(|tools| runs_with_the_c_library(tools, &["-fPIC"])));
            add(
                tools,
                "runs_without_pic",
                Box::new(|tools| runs_with_the_c_library(tools, &["-fno-pic", "-ftls-model=initial-exec"])),
            );
        }
    }
    add(mega2560, "runs_above_128_kib", Box::new(|tools| runs_with_the_c_library(tools, &[])));
    let sources = ["avr_relocations.s", "avr_symbols.s"].map(input);
    add(
        mega2560,
        "relocations_match_gnu_ld",
        Box::new(move |tools| same_bytes_as_gnu_ld(tools, &sources, &[".text", ".data"])),
    );
    let small: [(_, _, _, &[_]); 2] = [
        ("attiny85", "rjmp_wraps_as_in_gnu_ld", "a: rjmp b\n.space 8000\nb: rcall a", &[".text"]),
        (
            "attiny10",
            "constants_are_read_from_flash_as_in_gnu_ld",
            "ldi r30, lo8(c)\nldi r31, hi8(c)\nlds r16, v+19\n.section .rodata\nc: .word v\n.data\nv: .word c",
            &[".text", ".rodata", ".data"],
        ),
    ];
    for (cpu, name, assembly, sections) in small {
        add(
            Toolchain { arch: Arch::Avr, cpu },
            name,
            Box::new(move |_| assembly_matches_gnu_ld(cpu, assembly, sections)),
        );
    }
    trials.push(needs(
        &["x86_64-linux-gnu-g++", "qemu-x86_64"],
        "x86-64::cpp_exceptions_unwind",
        cpp_exceptions_unwind,
    ));
    trials.push(needs(&["x86_64-linux-gnu-gcc", "qemu-x86_64"], "x86-64::rust_panics_unwind", rust_panics_unwind));
    spillcheck_testkit::main(trials)
}
