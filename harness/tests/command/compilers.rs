//! Other compilers, and programs that are not IR.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{ADD, ADD_SPEC, Project, Trial, wants};

const GCCS: [&str; 4] = ["avr-gcc", "i686-linux-gnu-gcc", "x86_64-linux-gnu-gcc", "s390x-linux-gnu-gcc"];

pub fn trials() -> Vec<Trial> {
    let core = core_source();
    let mut trials = crate::trials![
        a_missing_tool_says_how_to_get_it,
        known_failures_match_in_every_respect,
        a_hung_compiler_is_stopped_with_all_it_started,
        an_interrupt_leaves_nothing_behind,
        constructors_run_in_order_before_a_call,
        run_passes_output_and_status_on,
        a_program_is_built_once_by_a_template["llc-22"],
        c_runs_under_every_compiler["clang-22", "llc-22", GCCS[0], GCCS[1], GCCS[2], GCCS[3]],
        a_fault_in_c_names_its_line["clang-22", "llc-22", GCCS[0], GCCS[1], GCCS[2], GCCS[3]],
        avr_programs_print_with_or_without_a_stream["clang-22", "avr-gcc"],
        cpp_is_called_through_its_c_interface["clang-22", "llc-22", "avr-g++"],
        progmem_works_or_is_refused["clang-22", "avr-gcc"],
        an_early_exit_is_not_constant_time["clang-22", "avr-gcc"],
        prebuilt_files_run_as_they_are["avr-gcc", "avr-ar"],
        the_stack_is_measured_within_a_block["x86_64-linux-gnu-gcc", "s390x-linux-gnu-gcc"],
    ];
    for target in ["avr", "i686", "s390x"] {
        trials.push(wants(&core, &format!("compilers::a_crate_with_a_dependency::{target}"), move || rust(target)));
    }
    trials
}

pub fn core_source() -> String {
    let installed = || {
        let sysroot = std::process::Command::new("rustc")
            .args(["--print", "sysroot"])
            .output()
            .map(|done| done.stdout)
            .unwrap_or_default();
        Path::new(String::from_utf8_lossy(&sysroot).trim()).join("lib/rustlib/src/rust/library")
    };
    std::env::var_os("RUST_SRC_PATH").map_or_else(installed, PathBuf::from).join("core").display().to_string()
}

fn adder() -> Project {
    Project::new(&[("specs/add.ll", ADD), ("specs/add.yaml", ADD_SPEC)])
}

fn a_missing_tool_says_how_to_get_it() {
    adder().run("test --compiler llc-3").exits(2).says("`llc-3` is not installed").says("apt install llvm-3");
    adder().run("test --compiler tcc").exits(2).says("give a template");
}

fn known_failures_match_in_every_respect() {
    let project = adder();
    project.write("llc-9", "#!/bin/sh\n[ \"$1\" = --version ] && echo 'LLVM version 9.0.1' && exit\necho 'error: ran out of registers' >&2\nexit 1\n");
    let run = |known: &str, compiler: &str| {
        project.write("specs/add.yaml", format!("known-failures: [{{{known}}}]\n{ADD_SPEC}"));
        project.run(&format!("test --target avr --compiler '{compiler}'"))
    };
    let known = "compiler: llc, version: 8..9, flags: -O2, target: avr, phase: compile, message: out of registers";
    run(known, "sh ./llc-9").exits(0).says("1 failed as known");
    run(known, "spillc").exits(0).says("1 passed");
    run(known, "sh ./llc-9 -O0").exits(1).says("$ sh ./llc-9 -mtriple=avr");
    for (right, wrong) in
        [("llc", "clang"), ("8..9", "10.."), ("avr", "avr:attiny85"), ("compile,", "run,"), ("registers", "memory")]
    {
        run(&known.replace(right, wrong), "sh ./llc-9").exits(1).says("ran out of registers");
    }
    run("compiler: spillc", "spillc").exits(1).says("now passes");
}

/// A compiler whose child outlives it, unless both are stopped.
const HANGING: &str = "'sh -c \"sleep 60 & echo $! > child; wait\" {input} {output}'";

#[track_caller]
fn assert_child_is_gone(project: &Project) {
    let status = format!("/proc/{}/stat", project.read("child").trim());
    wait_until(|| std::fs::read_to_string(&status).map_or(true, |status| status.contains(") Z ")));
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn a_hung_compiler_is_stopped_with_all_it_started() {
    let project = adder();
    project
        .run(&format!("test --target avr --timeout 1 --compiler {HANGING}"))
        .exits(1)
        .says("timed out after 1 second");
    assert_child_is_gone(&project);
    project.run("test --target avr --compiler 'yes {input} {output}'").exits(1).says("printed more than the limit");
}

fn an_interrupt_leaves_nothing_behind() {
    let project = adder();
    std::fs::create_dir(project.path("tmp")).unwrap();
    let mut command = project.command(&format!("spillcheck bench --save --target avr --compiler {HANGING}"));
    let mut harness = command.env("TMPDIR", project.path("tmp")).spawn().unwrap();
    wait_until(|| project.path("child").metadata().is_ok_and(|file| file.len() > 0));
    project.shell(&format!("sh -c 'kill -INT {}'", harness.id())).exits(0);
    assert_eq!(harness.wait().unwrap().code(), None);
    assert_child_is_gone(&project);
    assert!(
        project.path("tmp").read_dir().unwrap().next().is_none() && !project.path("spillcheck.baseline.json").exists()
    );
}

fn constructors_run_in_order_before_a_call() {
    let step = |name: &str, operation: &str| {
        format!(
            "define i8 @{name}() {{\n  %a = load volatile i8, ptr @n\n  %b = {operation}\n  store i8 %b, ptr @n\n  ret i8 %b\n}}\n"
        )
    };
    let table = "@n = global i8 1\n@llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] \
                 [{i32, ptr, ptr} {i32 65535, ptr @late, ptr null}, {i32, ptr, ptr} {i32 200, ptr @early, ptr null}]\n";
    let program =
        [table, &step("early", "add i8 %a, 3"), &step("late", "mul i8 %a, 10"), &step("main", "add i8 %a, 2")];
    let spec =
        "{program: p.ll, cases: [{name: call, call: main, expect: {returns: 42}}, {name: whole, expect: {exit: 42}}]}";
    Project::new(&[("p.ll", &program.concat()), ("s.yaml", spec)]).run("test s.yaml").exits(0).says("16 passed");
}

fn run_passes_output_and_status_on() {
    let program = "@s = constant [4 x i8] c\"h\\FFi\\00\"\ndeclare i32 @puts(ptr)\ndefine i8 @main() {\n  call i32 @puts(ptr @s)\n  ret i8 7\n}\n";
    let project = Project::new(&[
        ("p.ll", program),
        ("add.ll", ADD),
        ("bad.ll", "define"),
        ("abort.ll", &program.replace("puts", "abort")),
    ]);
    for target in crate::TARGETS {
        let done = project.command(&format!("spillcheck run p.ll --target {target} --report r.json")).output().unwrap();
        assert_eq!((done.status.code(), &done.stdout[..]), (Some(7), &b"h\xffi\n"[..]), "{done:?}");
        let report = project.json("r.json");
        assert!(
            report["exit"] == 7 && report["stack"].as_u64() > Some(0) && report["instructions"].as_u64() > Some(9),
            "{report}"
        );
        assert_eq!(report.get("cycles").is_some(), target == "avr");
        project.run(&format!("run abort.ll --target {target}")).exits(134).says("abort");
    }
    project.run("run add.ll").exits(2).says("no `main`");
    project.run("run bad.ll").exits(1).says("bad.ll:1:");
}

fn a_program_is_built_once_by_a_template() {
    let project = adder();
    project.write(
        "specs/again.yaml",
        format!("{ADD_SPEC}  - {{name: more, call: add, args: [1, 1], expect: {{executed: {{spill: 9}}}}}}\n"),
    );
    project
        .write("my cc", "echo \"$1\" >> builds\nllc-22 -mtriple=\"$1\" -mcpu=\"$2\" -filetype=obj \"$3\" -o \"$4\"\n");
    project
        .run("test --compiler \"sh 'my cc' {triple} {cpu} {input} {output}\"")
        .exits(0)
        .says("12 passed")
        .says("not checked: executed spill");
    assert_eq!(project.read("builds").lines().count(), 4);
}

fn c_runs_under_every_compiler() {
    let program = "#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n#include <scale.h>\n\
                   int16_t sensor(int8_t channel);\nstatic uint8_t ready;\n\
                   __attribute__((constructor)) static void start(void) { ready = 1; }\n\
                   int64_t scaled(int8_t x, const char *text, uint64_t by) { return (x * SCALE + (int) strlen(text) + sensor(x) + ready) / (int64_t) by; }\n\
                   int main(void) { printf(\"%d\\n\", OFFSET + ready); return 0; }\n";
    let spec = "program: p.c\ninclude: inc\nflags: {c: -DOFFSET=41}\ncases:\n  - {name: main, expect: {stdout: \"42\\n\"}}\n  \
                - {name: scaled, call: scaled, args: [-7, s, 2], memory: {s: {string: \"abc\\0\"}}, \
                stubs: {sensor: {returns: -4, expect: {args: [-7]}}}, expect: {returns: -35}}\n";
    let project = Project::new(&[("p.c", program), ("inc/scale.h", "#define SCALE 10\n"), ("s.yaml", spec)]);
    let gccs = GCCS.map(|gcc| format!("--compiler '{gcc} -Os'")).join(" ");
    let ran =
        project.run(&format!("test s.yaml --compiler 'spillc -O2' --compiler llc-22 --compiler 'clang-22 -O1' {gccs}"));
    ran.exits(0).says("32 passed, 24 skipped").says("Targets and compilers");
    project.write("inc/scale.h", "#warning careful\n#define SCALE 11\n");
    project
        .run("test s.yaml --target avr --compiler 'avr-gcc -Os'")
        .exits(1)
        .says("$ avr-gcc -mmcu=atmega328p")
        .says("careful");
}

fn a_fault_in_c_names_its_line() {
    let program = "__attribute__((noinline)) void poke(volatile char *p) {\n  p[0] = 1;\n  p[4] = 2;\n}\n\n\
                   void twice(char *p) {\n  poke(p);\n  poke(p + 1);\n}\n";
    let spec = "{program: src/poke.c, cases: [{name: a, call: twice, args: [b], memory: {b: {zeros: 4}}}]}";
    let project = Project::new(&[("src/poke.c", program), ("s.yaml", spec)]);
    for (target, gcc) in crate::TARGETS.into_iter().zip(GCCS) {
        for compiler in ["spillc", "clang-22", gcc] {
            let ran = project.run(&format!("test s.yaml --target {target} --compiler '{compiler} -O2'")).exits(1);
            let has = |start: &str, place: &str| {
                ran.text.lines().any(|it| it.trim().starts_with(start) && it.contains(place))
            };
            assert!(has("caused by", "(poke.c:3") && has("twice+", "(poke.c:7"), "{}", ran.text);
            ran.omits("IR line");
        }
    }
    project.write("s.yaml", spec.replace("cases", "flags: {c: -g}, cases"));
    project.run("test s.yaml --target avr --compiler llc-22").exits(1).says("(poke.c:3)");
}

fn avr_programs_print_with_or_without_a_stream() {
    let own = "#include <stdio.h>\n#include <avr/io.h>\nstatic int put(char c, FILE *f) { UCSR0B = 1 << TXEN0; UDR0 = c + 1; return 0; }\n\
               static FILE out = FDEV_SETUP_STREAM(put, 0, _FDEV_SETUP_WRITE);\nint main(void) { stdout = &out; printf(\"%d\", 12); return 0; }\n";
    let plain = "#include <stdio.h>\nint main(void) { char s[9]; sprintf(s, \"%d\", 2); fputs(s, stdout); putchar('3'); return 0; }\n";
    let spec =
        |program| format!("{{program: {program}, targets: avr, cases: [{{name: prints, expect: {{stdout: '23'}}}}]}}");
    let project = Project::new(&[
        ("own.c", own),
        ("plain.c", plain),
        ("own.yaml", &spec("own.c")),
        ("plain.yaml", &spec("plain.c")),
    ]);
    project
        .run("test . --compiler 'avr-gcc -Os' --compiler 'clang-22 -O2' --compiler spillc")
        .exits(0)
        .says("6 passed");
}

fn cpp_is_called_through_its_c_interface() {
    let program = "volatile int seed = 40;\nstruct Sum { int total; Sum() : total(seed) {} ~Sum() { seed = 0; } virtual int add(int n) { return total += n; } } sum;\n\
                   Sum *volatile chosen = &sum;\nextern \"C\" int add(int n) { return chosen->add(n); }\n";
    let spec =
        "{program: p.cpp, flags: {c: -fno-rtti}, cases: [{name: a, call: add, args: [2], expect: {returns: 42}}]}";
    Project::new(&[("p.cpp", program), ("s.yaml", spec)])
        .run("test s.yaml --compiler 'avr-gcc -Os' --compiler 'clang-22 -O2' --compiler llc-22 --compiler spillc")
        .exits(0)
        .says("13 passed");
}

fn progmem_works_or_is_refused() {
    let program = "#include <avr/pgmspace.h>\nconst char table[] PROGMEM = {3, 5, 8};\nchar at(uint8_t i) { return pgm_read_byte(table + i); }\n\
                   char from(const char *p) { return pgm_read_byte(p + 1); }\n";
    let spec = "program: p.c\ntargets: avr\nsize: {ram: 0}\ncompilers: ['avr-gcc -Os', 'clang-22 -Os', spillc]\ncases:\n  \
                - {name: at, call: at, args: [2], expect: {returns: 8}}\n  \
                - {name: from, call: from, args: [b], memory: {b: {in: flash, u8: [1, 2]}}, expect: {returns: 2}}\n";
    let project = Project::new(&[("p.c", program), ("s.yaml", spec)]);
    project.run("test s.yaml").exits(0).says("9 passed");
    project.write("p.c", program.replace("PROGMEM", "__attribute__((progmem))"));
    project.run("test s.yaml").exits(2).says("clang ignores");
}

fn an_early_exit_is_not_constant_time() {
    let program = "char early(const char *a, const char *b) { for (char i = 0; i < 8; i++) if (a[i] != b[i]) return 0; return 1; }\n\
                   char whole(const char *a, const char *b) { char d = 0; for (char i = 0; i < 8; i++) d |= a[i] ^ b[i]; return d; }\n";
    let case = |name| {
        format!(
            "  - {{name: {name}, call: {name}, args: [a, b], memory: {{a: {{zeros: 8}}, b: {{string: password}}}}, constant-time: {{vary: [a, b]}}}}\n"
        )
    };
    let project = Project::new(&[
        ("p.c", program),
        ("s.yaml", &format!("program: p.c\ntargets: avr\ncases:\n{}{}", case("early"), case("whole"))),
    ]);
    project
        .run("test s.yaml --compiler 'avr-gcc -Os' --compiler 'clang-22 -Os'")
        .exits(1)
        .says("2 passed, 2 failed")
        .says("the branch at early+0x");
}

fn prebuilt_files_run_as_they_are() {
    let assembly = ".global add\nadd:\n  add r24, r22\n  adc r25, r23\n  ret\n";
    let project = Project::new(&[
        ("add.s", assembly),
        (
            "main.c",
            "int add(int, int);\nint base = 40;\nint more(int x) { return add(base, x); }\nint main(void) { return more(2); }\n",
        ),
    ]);
    for step in [
        "avr-gcc -mmcu=attiny85 -c add.s",
        "avr-ar rc libadd.a add.o",
        "avr-gcc -mmcu=attiny85 -gdwarf-2 -Os main.c add.o -o all.elf",
    ] {
        project.shell(step).exits(0);
    }
    for program in ["add.s", "add.o", "libadd.a", "all.elf"] {
        let spec = ADD_SPEC.replace("add.ll", &format!("{program}\ntargets: avr:attiny85"));
        project.write("s.yaml", &spec);
        project.run("test s.yaml").exits(2).says("state it, as in `signature");
        project.write(
            "s.yaml",
            spec.replace("args", "signature: 'usize (i16, u16)', args").replace("42", "42, cycles: 6"),
        );
        project.run("test s.yaml").exits(0).says("1 passed");
    }
    project.write("s.yaml", "program: all.elf\ncases: [{name: more, call: more, args: [3], expect: {returns: 43}}]");
    project.run("test s.yaml").exits(0).says("avr::s::more::prebuilt@attiny85");
    project.run("run all.elf").exits(42);
}

/// SP falls by an amount that only running can tell, and is back before the block ends.
fn the_stack_is_measured_within_a_block() {
    let x86 = ".globl f\nf:\n  mov %rsp, %rax\n  sub %rdi, %rsp\n  mov %rax, %rsp\n  ret\n";
    let s390x = ".globl f\nf:\n  sgr %r15, %r2\n  aghi %r15, -8\n  agr %r15, %r2\n  la %r15, 8(%r15)\n  br %r14\n";
    for (target, assembly, instructions) in [("x86_64", x86, 4), ("s390x", s390x, 5)] {
        let rows = "[{args: [4000], expect: {stack: 4008}}, {args: [16], expect: {stack: 24}}]";
        let spec = format!(
            "program: f.s\ntargets: {target}\ncases: [{{name: f, call: f, signature: void (i64), expect: {{instructions: {instructions}}}, table: {rows}}}]"
        );
        Project::new(&[("f.s", assembly), ("s.yaml", &spec)]).run("test s.yaml").exits(0).says("2 passed");
    }
}

/// CRC-16/GENIBUS has the published check value 0xd64e, and is CRC-16/IBM-3740 (0x29b1) inverted.
fn rust(target: &str) {
    let dependency = "#![no_std]\npub fn crc16(bytes: &[u8]) -> u16 {\n    let step = |crc: u16, _| if crc & 0x8000 == 0 { crc << 1 } else { crc << 1 ^ 0x1021 };\n    \
                      bytes.iter().fold(0xffff, |crc, &byte| (0..8).fold(crc ^ u16::from(byte) << 8, step))\n}\n";
    let export = |crc16: &str| {
        format!("#[no_mangle]\npub extern \"C\" fn checksum(text: &[u8; 9], len: usize) -> u16 {{\n    {crc16}\n}}\n")
    };
    let library = format!(
        "#![no_std]\n{}",
        export("crc::crc16(&text[..len]) ^ if cfg!(feature = \"inverted\") { 0xffff } else { 0 }")
    );
    let case = "call: checksum, memory: {text: {string: '123456789'}}";
    let spec = format!(
        "program: Cargo.toml\nflags: {{cargo: [--features, inverted]}}\ncases:\n  - {{name: check, {case}, args: [text, 9], expect: {{returns: 0xd64e}}}}\n  \
         - {{name: too-long, {case}, args: [text, 10], expect: {{fault: {{kind: panic, message: 'src/lib.rs:4'}}}}}}\n"
    );
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[package]\nname = \"checksum\"\nedition = \"2021\"\n[dependencies]\ncrc.path = \"crc\"\n[features]\ninverted = []\n[workspace]\n",
        ),
        ("crc/Cargo.toml", "[package]\nname = \"crc\"\nedition = \"2021\"\n"),
        ("crc/src/lib.rs", dependency),
        ("src/lib.rs", &library),
        ("crate.yaml", &spec),
        (
            "one file.rs",
            &format!(
                "{dependency}{}#[panic_handler]\nfn own(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}\n",
                export("crc16(&text[..len])")
            ),
        ),
        (
            "file.yaml",
            &format!(
                "program: one file.rs\ncases: [{{name: check, {case}, args: [text, 9], expect: {{returns: 0x29b1}}}}]"
            ),
        ),
    ]);
    project
        .run(&format!("test . --target {target} --compiler 'spillc -O0' --compiler spillc --compiler 'rustc -O'"))
        .exits(0)
        .says("9 passed");
    project.run(&format!("init . --target {target}")).exits(0).says("program: [Cargo.toml]").says("call: checksum");
    project.write("crate.yaml", spec.replace("call: checksum", "call: crc16"));
    project.run(&format!("test crate.yaml --target {target} --compiler spillc")).exits(2).says("no_mangle");
}
