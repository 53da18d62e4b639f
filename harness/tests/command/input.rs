//! Specs as people save them, and input that is past a limit or plain garbage.

use std::sync::Arc;

use spillcheck::build::{Built, Input, Linkage, Program};
use spillcheck::machine::{Guest, Image, Watch};
use spillcheck::{Detail, Source, Spec, judge};

use crate::{ADD, ADD_SPEC, Project, SPILLCHECK, TARGETS, Trial};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        saved_forms_give_the_same_verdicts,
        doubtful_files_are_refused_with_the_cause,
        limits_refuse_at_once,
        an_empty_selection_is_an_error,
        a_report_overwrites_no_input,
        the_wrong_kind_of_file_is_named,
        a_full_disk_or_closed_pipe_is_survived,
        a_save_that_fails_halfway_leaves_the_old_file,
        colour_is_for_terminals_that_want_it["script"],
        damaged_specs_never_crash,
        damaged_executables_never_crash,
    ]
}

fn saved_forms_give_the_same_verdicts() {
    let forms = [
        ADD_SPEC.replace('\n', "\r\n"),
        format!("\u{feff}{ADD_SPEC}"),
        format!("%YAML 1.2\n---\n{ADD_SPEC}...\n"),
        format!("---\n{ADD_SPEC}---\n"),
        ADD_SPEC.trim_end().replace("adds", "größe 大"),
        ADD_SPEC.replace("[40, 2]", "['0b10_1000', \"+0x2\"]"),
        "anchors: [&call {call: add, args: [&n 21, *n], expect: {returns: 0}}]\nprogram: [add.ll]\ncases: [{<<: *call, name: n, expect: {returns: 42}}]".into(),
        r#"{"program": "add.ll", "cases": [{"name": "adds", "call": "add", "args": [40, 2], "expect": {"returns": 42}}]}"#.into(),
    ];
    for form in forms {
        let program = format!("\u{feff}{}", ADD.replace('\n', "\r\n"));
        let project = Project::new(&[("a b/ü/add.ll", &program), ("a b/ü/my spec.YML", &form)]);
        project.run("test 'a b'").exits(0).says("8 passed");
        project.write("a b/ü/my spec.YML", form.replace("42", "43"));
        project.run("test 'a b'").exits(1).says("8 failed").says("^^");
    }
}

fn doubtful_files_are_refused_with_the_cause() {
    let files: [(&[u8], &str); 8] = [
        (b"", "the spec is empty"),
        (b"program:\xc2\xa0add.ll\ncases: [{name: a}]\n", "line 1 holds a no-break"),
        (b"program: add.ll\ncases: []\n", "no `cases`"),
        (b"program: add.ll\n# gr\xf6\xdfer\n", "s.yaml:2: this is not UTF-8"),
        (b"program: add.ll\ncases:\n\t- name: a\n", "s.yaml:3:"),
        (b"program: add.ll\ncases: [{name: a}]\n---\nprogram: b.ll\n", "a second document"),
        (b"program: add.ll\ncases: [{name: a}, {name: a}]\n", "already named `a`"),
        (b"program: absent.ll\ncases: [{name: a}]\n", "cannot find absent.ll"),
    ];
    for (bytes, message) in files {
        let project = Project::new(&[("add.ll", ADD)]);
        project.write("s.yaml", bytes);
        project.run("test s.yaml").exits(2).says(message);
    }
}

fn limits_refuse_at_once() {
    let laughs: String = (1..30).map(|n| format!("  - &a{n} [*a{0}, *a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let chain: String = (1..200).map(|n| format!("  - &a{n} [*a{}]\n", n - 1)).collect();
    let files = [
        (format!("anchors:\n  - &a0 [1]\n{laughs}"), "expands to more than the limit"),
        (format!("anchors:\n  - &a0 [1]\n{chain}"), "nested deeper"),
        (format!("anchors: {}", "[".repeat(100_000)), "limit"),
        (format!("anchors:\n{}x", "- ".repeat(100_000)), "nested deeper"),
        (format!("{{anchors: [{}]}}", "1,".repeat(3_000_000)), "expands to more than the limit"),
        ("anchors: &a [*a]".into(), "refers to itself"),
        (ADD_SPEC.replace("40", &"9".repeat(1 << 20)), "at most 70000 digits"),
    ];
    for (text, message) in files {
        Project::new(&[("add.ll", ADD), ("s.yaml", &text)]).run("test s.yaml --target avr").exits(2).says(message);
    }
    Project::new(&[]).run("test /dev/zero").exits(2).says("larger than the limit");
}

fn an_empty_selection_is_an_error() {
    let project = Project::new(&[
        ("specs/add.ll", ADD),
        ("specs/add.yaml", &format!("targets: avr\n{ADD_SPEC}")),
        ("empty/notes.txt", ""),
    ]);
    for arguments in ["--filter nothing", "--target s390x", "empty", "--compiler s390x-linux-gnu-gcc"] {
        project.run(&format!("test {arguments}")).exits(2).says("no test in");
    }
    project.run("test absent").exits(2).says("cannot read absent");
    project.run("test --target arm").exits(2).says("not supported");
}

fn a_report_overwrites_no_input() {
    let files = [("specs/add.ll", ADD), ("specs/add.yaml", ADD_SPEC), ("spillcheck.baseline.json", "costs")];
    let project = Project::new(&files);
    for (name, text) in files {
        project.run(&format!("test --json ./{name}")).exits(2);
        assert_eq!(project.read(name), text);
    }
    project.run("test --json - --junit -").exits(2).says("another report");
    for _again in 0..2 {
        project.run("test --json report.json").exits(0);
    }
}

fn the_wrong_kind_of_file_is_named() {
    let project = Project::new(&[("add.ll", ADD), ("notes.txt", "text")]);
    project.write("add.bc", b"BC\xc0\xde");
    project.run("test").exits(2).says("spillcheck init");
    project.run("test add.ll").exits(2).says("a program, not a spec");
    project.run("init add.bc").exits(2).says("llvm-dis");
    project.run("init notes.txt").exits(2).says("not an ELF file; a program is");
}

fn a_full_disk_or_closed_pipe_is_survived() {
    let project = Project::new(&[("specs/add.ll", ADD), ("specs/add.yaml", ADD_SPEC)]);
    project.run("test --json /dev/full").exits(2).says("cannot write /dev/full");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = project.command("spillcheck test").stdout(writer).output().unwrap();
    assert_eq!((done.status.code(), &done.stderr[..]), (Some(0), &b""[..]));
}

fn a_save_that_fails_halfway_leaves_the_old_file() {
    let spec = format!("# {}\n{}", "x".repeat(2000), ADD_SPEC.replace("42", "42, instructions: {max: 99}"));
    let project = Project::new(&[("specs/add.ll", ADD), ("specs/add.yaml", &spec)]);
    project.run("bench --save --target avr").exits(0);
    let baseline = project.read("spillcheck.baseline.json");
    for command in ["bench --save", "update --write"] {
        // To the writer, a limit on the size of files is a disk that fills up.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \\\"$0\\\" {command}");
        project.shell(&format!("sh -c \"{script}\" '{SPILLCHECK}'")).exits(2).says("cannot write");
    }
    assert_eq!((project.read("spillcheck.baseline.json"), project.read("specs/add.yaml")), (baseline, spec));
    assert_eq!([".", "specs"].map(|folder| project.path(folder).read_dir().unwrap().count()), [2, 2]);
}

fn colour_is_for_terminals_that_want_it() {
    let project = Project::new(&[("specs/add.ll", ADD), ("specs/add.yaml", ADD_SPEC)]);
    let on_terminal = |variable: &str, arguments: &str| {
        let plain = "env -u NO_COLOR -u CLICOLOR -u CLICOLOR_FORCE TERM=xterm";
        project.shell(&format!("{plain} {variable} script -qec \"'{SPILLCHECK}' {arguments}\" /dev/null")).exits(0)
    };
    for arguments in ["test", "--help"] {
        on_terminal("", arguments).says("\x1b[0m");
        on_terminal("NO_COLOR=1", arguments).omits("\x1b[0m");
        on_terminal("", &format!("{arguments} | cat")).omits("\x1b[0m");
    }
}

fn damage(bytes: &[u8], pieces: &[&str], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        match random.choice(pieces) {
            Some(piece) => drop(bytes.splice(at..bytes.len().min(at + random.usize(..4)), piece.bytes())),
            None => bytes[at] = [0, 0x7f, 0x80, 0xff, random.u8(..)][random.usize(..5)],
        }
    }
    bytes
}

/// `MUTATIONS=1000000` makes a long run.
fn rounds(usual: usize) -> usize {
    std::env::var("MUTATIONS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn built(ir: &str, target: &str) -> Built {
    Built::new(&Program::new([Input::ir("p.ll", ir)]), &target.parse().unwrap(), &Arc::new("spillc".parse().unwrap()))
        .unwrap()
}

fn damaged_specs_never_crash() {
    let ir = "@g = global i32 0\ndeclare i8 @s(ptr, float)\ndefine i8 @f(ptr %p, {i8, i64} %a) {\n  store i8 1, ptr %p\n  \
              %r = call i8 @s(ptr %p, float 1.0)\n  ret i8 %r\n}\n";
    let spec = "{program: p.ll, limit: 999, cases: [{name: a, call: f, signature: 'i8 (ptr, {u8, i64})', args: [b+1, [1, -2]], \
                memory: {b: [{u16: [1], align: 2}, {hex: 0a0b}], g: {ptr: b}, 0x400: {f32: 1.5}, b+2: {u8: 0x1}}, \
                before: [{call: f, args: [g, [0, 0]], save: v}], stubs: {s: {returns: 7, memory: {$0+1: {zeros: 1}}, expect: {args: [_, 1e0]}}}, \
                constant-time: {vary: [b, $1], runs: 1}, expect: {returns: v, memory: {b+1: {string: x}}, writes: [{b+1: {u8: 1}}], O2: {stack: {max: 99}}}}]}";
    let pieces = [
        "",
        "",
        "0",
        "9",
        "-",
        "+",
        "é",
        "ffffffffffffffff",
        "9223372036854775807",
        "65535",
        "_",
        "$",
        "[",
        "]",
        "''",
        "\n",
        "*",
        "&",
        ".",
        "null",
        "g",
        "(",
        ", at: 9",
    ];
    let (programs, mut random, mut judged) = (TARGETS.map(|target| built(ir, target)), fastrand::Rng::with_seed(0), 0);
    for round in 0..rounds(20_000) {
        let text = String::from_utf8_lossy(&damage(spec.as_bytes(), &pieces, &mut random)).into_owned();
        let Ok(spec) = Spec::parse(Source::new("s.yaml", &text)) else { continue };
        let run =
            std::panic::AssertUnwindSafe(|| judge(&spec, &spec.cases[0], &programs[round % 4], Detail::default()));
        let outcome = std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("crashed on {text}"));
        assert!(
            outcome.problems.iter().all(|problem| problem.render(Some(&spec.source)).contains("s.yaml:")),
            "{text}"
        );
        judged += 1;
    }
    assert!(judged > 100, "only {judged} specs were read");
}

fn damaged_executables_never_crash() {
    let mut random = fastrand::Rng::with_seed(0);
    for target in TARGETS {
        let linked = built("@g = global i8 1\ndefine i8 @main() {\n  %x = load i8, ptr @g\n  ret i8 %x\n}\n", target)
            .link(&Linkage::default())
            .unwrap();
        let mut loaded = 0;
        for _ in 0..rounds(20_000) / 20 {
            let Ok(image) = Image::load(damage(linked.image.elf(), &[], &mut random), None, Vec::new()) else {
                continue;
            };
            _ = (image.size(), image.describe(image.entry));
            loaded += usize::from(Guest::new(&Arc::new(image), 0, &Watch::default()).is_ok());
        }
        assert!(loaded > 100, "only {loaded} files were loaded");
    }
}
