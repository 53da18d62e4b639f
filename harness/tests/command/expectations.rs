//! Each kind of expectation passes when it is right and fails when it is wrong, and mistakes in a spec are errors.

use crate::{Project, TARGETS, Trial, needs};

const PROGRAM: &str = r#"
@counter = global i16 7
@external = external global i8
@text = constant [3 x i8] c"ok\00"

declare i16 @next()
declare void @use(i16, ptr)
declare void @fill(ptr)
declare i32 @puts(ptr)
declare void @abort()

define i16 @add(i16 %a, i16 %b) {
  %sum = add i16 %a, %b
  ret i16 %sum
}
define float @same(float %x) { ret float %x }
define {i8, i32} @pair(i8 %a, i32 %b) {
  %first = insertvalue {i8, i32} poison, i8 %a, 0
  %both = insertvalue {i8, i32} %first, i32 %b, 1
  ret {i8, i32} %both
}
define i16 @count() {
  %old = load i16, ptr @counter
  %new = add i16 %old, 1
  store i16 %new, ptr @counter
  ret i16 %new
}
define i8 @read_external() {
  %x = load i8, ptr @external
  ret i8 %x
}
define ptr @poke(ptr %p, i16 %at, i8 %x) {
  %q = getelementptr i8, ptr %p, i16 %at
  store i8 %x, ptr %q
  ret ptr %q
}
define i8 @spoil(ptr byval([2 x i8]) %p) {
  %x = load i8, ptr %p
  store volatile i8 0, ptr %p
  ret i8 %x
}
define void @latch(ptr %p) {
  %high = getelementptr i8, ptr %p, i16 1
  store volatile i8 18, ptr %high
  store volatile i8 52, ptr %p
  ret void
}
define i16 @relay() {
  %local = alloca i8
  %a = call i16 @next()
  %b = call i16 @next()
  call void @fill(ptr %local)
  %difference = sub i16 %a, %b
  call void @use(i16 %difference, ptr %local)
  ret i16 %difference
}
define i8 @deep() {
  %frame = alloca [300 x i8]
  call void @fill(ptr %frame)
  %x = load i8, ptr %frame
  ret i8 %x
}
define i8 @branch_on(ptr %secret) {
  %x = load i8, ptr %secret
  %zero = icmp eq i8 %x, 0
  br i1 %zero, label %early, label %late
early:
  ret i8 0
late:
  store volatile i16 1, ptr @counter
  ret i8 1
}
define i8 @flip(ptr %secret) {
  %x = load i8, ptr %secret
  %y = xor i8 %x, 1
  ret i8 %y
}
define void @spin() {
  br label %again
again:
  br label %again
}
define void @loop() {
  br label %again
again:
  store volatile i16 1, ptr @counter
  br label %again
}
define void @give_up() {
  call void @abort()
  unreachable
}
define void @wild() {
  store volatile i8 1, ptr inttoptr (i16 20000 to ptr)
  ret void
}
define i8 @main() {
  call i32 @puts(ptr @text)
  ret i8 3
}
"#;

const STUBS: &str = "stubs: {next: [{returns: 9}, {returns: 4}], fill: {memory: {$0: {u8: 6}}}, use: USE}";

/// A name, a case with a hole, what fills it rightly and wrongly, and what the failure says.
#[rustfmt::skip]
const CHECKS: &[(&str, &str, &str, &str, &str)] = &[
    ("returns", "call: add, args: [40, 2], expect: {returns: ?}", "42", "43", "returns: expected 43, got 42"),
    ("negative", "call: add, args: [-5, 0b1], expect: {returns: ?}", "-4", "-3", "expected -3, got -4"),
    ("hex", "call: add, args: [0x1_000, 2], expect: {returns: ?}", "0x1002", "0x0102", "expected 0x0102, got 0x1002"),
    ("aggregate", "call: pair, args: [1, 2], expect: {returns: [_, ?]}", "2", "3", "expected 3, got 2"),
    ("signed-zero", "call: same, args: [-0.0], expect: {returns: ?}", "-0", "0", "expected 0, got -0.0"),
    ("nan", "call: same, args: [?], expect: {returns: nan}", "bits(0xffc00123)", "inf", "expected nan, got inf"),
    ("pointer", "call: poke, memory: {b: {zeros: 4}}, args: [b, 2, 1], expect: {returns: ?}", "b+2", "b+1", "got b+2"),
    ("memory", "call: poke, memory: {b: {hex: 0102}}, args: [b, 1, 9], expect: {memory: {b: {u8: [1, ?]}}}", "9", "2", "memory at b+1: expected 2, got 9"),
    ("overlay", "call: poke, memory: {b: {zeros: 9}}, args: [b, 5, 9], expect: {memory: {b+?: {u8: 9}, b: {zeros: 9}}}", "5", "4", "memory at b+4: expected 9, got 0"),
    ("global", "call: count, memory: {counter: {u16: 0x1ff}}, expect: {memory: {counter: {u16: ?}}}", "512", "8", "expected 8, got 512"),
    ("declared", "call: read_external, memory: {external: {u8: 4}}, expect: {returns: ?}", "4", "5", "expected 5, got 4"),
    ("before", "before: [{call: count, save: n}], call: add, args: [n, n], expect: {returns: ?}", "16", "14", "got 16"),
    ("table", "call: add, table: [{args: [1, 2], returns: ?}]", "3", "4", "expected 4, got 3"),
    ("byval", "call: spoil, memory: {b: {u8: [5, 6]}}, args: [b], expect: {returns: 5, memory: {b: {u8: ?}}}", "5", "0", "expected 0, got 5"),
    ("overrun", "call: poke, memory: {b: {zeros: 3}}, args: [b, ?, 0]", "2", "3", "faulted (memory)"),
    ("writes", "call: latch, memory: {r: {zeros: 2}}, args: [r], expect: {writes: ?}", "[{r+1: {u8: 18}}, {r: {u8: 52}}]", "[{r: {u8: 52}}, {r+1: {u8: 18}}]", "got a store of 12 to r+1"),
    ("extra-write", "call: latch, memory: {r: {zeros: 2}}, args: [r], expect: {writes: ?}", "[{r: {u8: [52, 18]}}]", "[{r+1: {u8: 18}}]", "expected no more stores"),
    ("calls", "call: relay, STUBS, expect: {calls: [next, next, ?]}", "fill, use", "use, fill", "got [next, next, fill, use]"),
    ("stub-args", "call: relay, STUBS{expect: {args: [?, _]}}", "5", "-5", "argument $0 of `use`: expected -5, got 5"),
    ("stub-memory", "call: relay, STUBS{expect: {memory: {$1: {u8: ?}}}}", "6", "7", "memory at $1: expected 7, got 6"),
    ("stub-unreached", "call: relay, STUBS[{}?]", "", ", {expect: {args: [5, _]}}", "expected at least 2 calls, got 1"),
    ("stub-exhausted", "call: relay, stubs: {next: [{}?], fill: {}, use: {}}", ", {}", "", "expected at most 1 call,"),
    ("no-stub", "call: relay, stubs: {next: {}, fill: {}?}", ", use: {}", "", "called `use`, which has no definition"),
    ("registers", "call: add, args: [1, 2], expect: {avr: {registers: {r25:r24: ?}}, i686: {registers: {ax: ?}}, x86_64: {registers: {ax: ?}}, s390x: {registers: {sp: _}, returns: ?}}", "3", "4", "expected 4, got 3"),
    ("stack", "call: deep, stubs: {fill: {}}, expect: {stack: ?}", "{min: 300, max: 500}", "{max: 299}", "stack: expected at most 299"),
    ("instructions", "call: add, args: [1, 2], expect: {instructions: ?}", "{min: 2, max: 20}", "1", "instructions: expected 1, got"),
    ("executed", "call: add, args: [1, 2], expect: {executed: {O2: {spill: ?}}}", "0", "{min: 1}", "executed spill: expected at least 1, got 0"),
    ("selector", "call: add, args: [1, 2], expect: {returns: 0, spillc: {O2: {returns: ?}}}", "3", "0", "expected 0, got 3"),
    ("limit", "call: loop, limit: 1000, expect: {?}", "fault: limit", "stack: 0", "limit of 1000 instructions"),
    ("hang", "call: spin, expect: {fault: ?}", "hang", "limit", "jumped to itself"),
    ("abort", "call: give_up, expect: {fault: ?}", "abort", "panic", "fault: expected panic"),
    ("wild", "call: wild, expect: {?}", "fault: memory", "stack: {min: 0}", "faulted (memory)"),
    ("no-fault", "call: add, args: [1, 2], expect: {?}", "returns: 3", "fault: abort", "but `add` returned"),
    ("exit", "expect: {exit: ?}", "3", "0", "exit: expected 0, got 3"),
    ("implied-exit", "expect: {?}", "returns: 3", "stdout: \"ok\\n\"", "exit: expected 0, got 3"),
    ("stdout", "expect: {exit: 3, stdout: ?}", "\"ok\\n\"", "ok", r#"stdout: expected "ok", got "ok\n""#),
    ("constant-time", "call: ?, memory: {key: {zeros: 1}}, args: [key], constant-time: {vary: [key], runs: 3}", "flip", "branch_on", "the branch at branch_on+"),
];

/// A case, and what its error says.
const MISTAKES: &[(&str, &str)] = &[
    ("call: add, args: [1, 2], expcet: {returns: 3}", "unknown key `expcet`; did you mean `expect`?"),
    ("call: add, args: [1, 2], expect: {return: 3}", "did you mean `returns`?"),
    ("call: add, args: [1, 2], expect: {returns: 3, returns: 4}", "duplicate key `returns`"),
    ("call: add, args: [1, 2], expect: {returns: }", "`returns` has an empty value"),
    ("call: add, args: [1, 2], expect: {returns: ''}", "empty value"),
    ("call: add, args: [1, 2], expect: {}", "expects nothing"),
    ("call: add, args: [65536, 2]", "`65536` does not fit in 16 bits"),
    ("call: add, args: [-32769, 2]", "does not fit in 16 bits"),
    ("call: add, args: [010, 2]", "leading zero"),
    ("call: add, args: [1.5, 2]", "`1.5` is not an integer"),
    ("call: add, args: [1]", "`add` takes 2 arguments, not 1"),
    ("call: add, args: [n, 2]", "`n` is not a number, a buffer"),
    ("call: ad, args: [1, 2]", "no function `ad`; did you mean `add`?"),
    ("call: count, memory: {countr: {u16: 1}}, expect: {memory: {countr: {u16: 1}}}", "did you mean `counter`?"),
    ("call: count, memory: {counter: {u32: 1}}", "do not fit in an object of 2 bytes"),
    ("call: count, expect: {memory: {counter+1: {u16: 1}}}", "do not fit in an object of 2 bytes"),
    ("call: latch, args: [b], memory: {b: {hex: 123}}", "whole bytes"),
    ("call: latch, args: [b], memory: {b: {u8: 1, zeros: 2}}", "put them in a list"),
    ("call: latch, args: [b], memory: {b: {zeros: 0x7fffffffffff}}", "larger than the limit"),
    ("call: latch, args: [b], memory: {b: {file: absent.bin}}", "cannot read `absent.bin`"),
    ("call: latch, args: [b], memory: {b: {zeros: 2}}, expect: {returns: 1}", "has `void` here"),
    ("call: relay, stubs: {nxt: {}}", "does not declare `nxt`; did you mean `next`?"),
    ("call: relay, stubs: {add: {}}", "the program defines `add`"),
    ("call: count, expect: {calls: [next]}", "not one of the case's `stubs`"),
    ("call: count, expect: {cycles: 5}", "i686 has no cycle counts"),
    ("call: count, expect: {registers: {r24: 1}}", "i686 has no register `r24`"),
    ("call: count, expect: {executed: {spil: 1}}", "did you mean `spill`?"),
    ("call: count, expect: {stack: {min: 2, max: 1}}", "`min` is above `max`"),
    ("call: count, expect: {avr:atmega382p: {cycles: 1}}", "did you mean `atmega328p`?"),
    ("call: count, targets: [arm]", "`arm` is not supported"),
    ("call: add, signature: i16 (i16, args: [1]", "is not a signature"),
    ("run: false, expect: {returns: 1}", "has no effect with `run: false`"),
];

fn project(case: &str) -> Project {
    let stubs = |rest: &str| STUBS.replace("USE", rest);
    let case = match case.split_once("STUBS") {
        Some((before, rest)) if rest.starts_with(',') => format!("{before}{}{rest}", stubs("{}")),
        Some((before, rest)) => format!("{before}{}", stubs(rest)),
        None => case.into(),
    };
    Project::new(&[("p.ll", PROGRAM), ("s.yaml", &format!("program: p.ll\ncases:\n  - {{name: it, {case}}}\n"))])
}

pub fn trials() -> Vec<Trial> {
    let check =
        |&(name, case, right, wrong, message): &(&str, &'static str, &'static str, &'static str, &'static str)| {
            needs(&[], format!("expectations::{name}"), move || {
                let command = "test s.yaml --compiler 'spillc -O2' --json out.json";
                project(&case.replace('?', right)).run(command).exits(0).says("4 passed");
                let wrong = project(&case.replace('?', wrong));
                wrong.run(command).exits(1).says("s.yaml:3:").says("rerun: spillcheck test s.yaml --target");
                for (test, target) in wrong.json("out.json")["tests"].as_array().unwrap().iter().zip(TARGETS) {
                    let problems = test["problems"].to_string().replace("\\\"", "\"").replace("\\\\", "\\");
                    assert!(
                        test["target"] == target && test["status"] == "failed" && problems.contains(message),
                        "{test:#}"
                    );
                }
            })
        };
    let others = crate::trials![
        mistakes_are_errors_with_a_place,
        avr_costs_follow_the_manual,
        the_rerun_command_reruns_one_test,
        size_budgets
    ];
    CHECKS.iter().map(check).chain(others).collect()
}

fn mistakes_are_errors_with_a_place() {
    for (case, message) in MISTAKES {
        project(case).run("test s.yaml --target i686 --compiler spillc").exits(2).says(message).says("s.yaml:3:");
    }
}

/// ADD and ADC take one cycle each, and RET four, or five with a three-byte program counter.
fn avr_costs_follow_the_manual() {
    let case = "call: add, args: [1, 2], expect: {instructions: 3, avr: {cycles: 6, stack: 2}, avr:atmega2560: {cycles: 7, stack: 3}}";
    project(case).run("test s.yaml --target avr --target avr:atmega2560 --compiler spillc").exits(0).says("2 passed");
    let wrong = project(&case.replace("cycles: 6", "cycles: 5"));
    wrong.run("test s.yaml --target avr --compiler spillc").exits(1).says("cycles: expected 5, got 6");
}

fn the_rerun_command_reruns_one_test() {
    let spec = "program: add.ll\ncases:\n  - {name: it's, call: add, args: [1, 1], expect: {returns: 3}}\n  - {name: other, call: add, args: [1, 1]}\n";
    let project = Project::new(&[("my specs/add.ll", crate::ADD), ("my specs/a.yaml", spec)]);
    let ran = project.run("test 'my specs'").exits(1);
    project
        .shell(ran.text.lines().find_map(|line| line.strip_prefix("rerun: ")).unwrap())
        .exits(1)
        .says("0 passed, 1 failed");
}

fn size_budgets() {
    let spec = |size: &str| format!("program: p.ll\ntargets: avr\ncompilers: spillc\nsize: {size}\n");
    let program =
        format!("@data = global [10 x i8] c\"0123456789\"\n@zeros = global [5 x i8] zeroinitializer\n{}", crate::ADD);
    let run = |size| Project::new(&[("p.ll", &program), ("s.yaml", &spec(size))]).run("test s.yaml");
    run("{flash: 16, ram: 15}").exits(0);
    run("{flash: {max: 15}}").exits(1).says("flash: expected at most 15, got 16");
    run("{ram: {max: 14}}").exits(1).says("ram: expected at most 14, got 15");
}
