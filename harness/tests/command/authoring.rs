//! `init`, `update`, the schema and completions.

use crate::{ADD, Project, Trial};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_started_spec_runs,
        buffers_follow_the_c_declarations["clang-22", "avr-gcc"],
        a_broken_budget_names_the_costly_functions,
        update_changes_only_the_numbers_of_bounds,
        update_leaves_a_wrong_case_alone,
        the_shipped_schema_is_current,
        every_command_has_an_example,
        completions_know_the_options,
    ]
}

fn a_started_spec_runs() {
    let program = "declare void @log(i8)\ndeclare void @report(i8)\ndefine {i8, float} @\"odd: name\"(ptr %p, {i8, i16} %s) {\n  %x = load i8, ptr %p\n  \
                   call void @report(i8 %x)\n  ret {i8, float} zeroinitializer\n}\n";
    let project = Project::new(&[("src/p.ll", &format!("{program}{ADD}"))]);
    project.run("init src/p.ll --target avr:attiny85 -o specs/p.yaml").exits(0);
    let spec = project.read("specs/p.yaml");
    assert!(spec.contains("program: [../src/p.ll]") && spec.contains("args: [buffer0, [1, 1]]"), "{spec}");
    project.run("test").exits(0).says("4 passed").says("@attiny85");
    project.run("init src/p.ll -o specs/p.yaml").exits(2).says("exists already");
    assert_eq!(project.read("specs/p.yaml"), spec);
}

fn buffers_follow_the_c_declarations() {
    let program = "typedef struct { char bytes[SIZE]; void *last; } state_t;\nchar taken;\n\
                   void reset(state_t *const state, const char *taken, int n) { state->last = (void *) (taken + n); }\n";
    let project = Project::new(&[("p.c", program)]);
    for (name, options, size) in [("a", "--target avr,s390x", 112), ("b", "--compiler 'avr-gcc -Os'", 102)] {
        project.run(&format!("init p.c -D SIZE=100 {options} -o {name}.yaml")).exits(0);
        let spec = project.read(&format!("{name}.yaml"));
        assert!(spec.contains("[state, buffer1, 1]") && spec.contains(&format!("state: {{zeros: {size}}}")), "{spec}");
        project.run(&format!("test {name}.yaml")).exits(0);
    }
}

/// On an ATmega328P, CALL and RET take 4 cycles each, and ADD and ADC one.
fn a_broken_budget_names_the_costly_functions() {
    let assembly = ["twice: call add", "ret", "add: add r24, r22", "adc r25, r23", "ret"];
    let marks = [".global twice, add", ".type twice, @function", ".type add, @function"];
    let program: String = marks.iter().chain(&assembly).map(|line| format!("module asm \"{line}\"\n")).collect();
    let spec = "{program: p.ll, targets: avr, cases: [{name: a, call: twice, expect: {cycles: {max: 13}}}]}";
    let project = Project::new(&[("p.ll", &program), ("s.yaml", spec)]);
    project.run("test s.yaml").exits(1).says("got 14").says("57% in `twice`, 43% in `add`");
}

fn every_command_has_an_example() {
    for command in ["test", "bench", "run", "fuzz", "reduce", "init", "update", "schema", "completions"] {
        Project::new(&[])
            .run(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .says(&format!("spillcheck {command} "));
    }
}

const SPEC: &str = "\u{feff}program: add.ll   # größer\r\ntargets: [avr, 'avr:atmega2560']\r\ncompilers: [spillc]\r\ncases:\r\n  \
                    - {name: größer, call: add, args: [1, 2], expect: {returns: 3, cycles: {max: 3}}}  # 3\r\n  \
                    - name: exact\r\n    call: add\r\n    args: [9, 0]\r\n    expect:\r\n      instructions: '9'   # nine\r\n      stack: {max: 99}\r\n";

fn update_changes_only_the_numbers_of_bounds() {
    let project = Project::new(&[("add.ll", ADD), ("s.yaml", SPEC)]);
    project.run("update s.yaml").exits(0).says("+      instructions: 3   # nine").says("2 bounds would change");
    assert_eq!(project.read("s.yaml"), SPEC);
    project.run("update s.yaml --write").exits(0);
    assert_eq!(project.read("s.yaml"), SPEC.replace("{max: 3}", "{max: 7}").replace("'9'", "3"));
    project.run("test s.yaml").exits(0);
    project.run("update s.yaml --write --slack 100% --only stack").exits(0).says("+      stack: {max: 6}");
}

fn update_leaves_a_wrong_case_alone() {
    let spec = SPEC.replace("returns: 3", "returns: 4").replace("'9'", "&shared 9");
    let project = Project::new(&[("add.ll", ADD), ("s.yaml", &spec)]);
    project.run("update s.yaml --write").exits(1).says("expected 4, got 3").says("has an anchor");
    assert_eq!(project.read("s.yaml"), spec);
}

fn the_shipped_schema_is_current() {
    let shipped = std::fs::read_to_string(crate::workspace().join("harness/spec.schema.json")).unwrap();
    let current = Project::new(&[]).run("schema").exits(0).stdout;
    assert!(shipped == current, "run `spillcheck schema > harness/spec.schema.json`");
}

fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        Project::new(&[]).run(&format!("completions {shell}")).exits(0).says("tolerance");
    }
}
