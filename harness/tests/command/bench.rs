//! Regression runs.

use crate::{ADD, ADD_SPEC, Project, TARGETS, Trial};

const BASELINE: &str = "spillcheck.baseline.json";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        one_more_instruction_fails_and_is_pointed_at,
        saving_a_column_keeps_the_others,
        only_selected_cases_can_vanish,
        a_wrong_result_is_never_recorded,
        an_unreadable_baseline_is_left_alone,
        the_first_format_still_opens,
        compilers_stand_side_by_side,
    ]
}

fn saved() -> Project {
    let project = Project::new(&[("specs/add.ll", ADD), ("specs/add.yaml", ADD_SPEC)]);
    project.run("bench").exits(2).says("no baseline");
    project.run("bench --save").exits(0).says("saved 8 tests");
    project
}

fn one_more_instruction_fails_and_is_pointed_at() {
    let store = "  store volatile i8 0, ptr %p\n";
    let program = |stores: usize| format!("define void @add(ptr %p) {{\n{}  ret void\n}}\n", store.repeat(stores));
    let spec = "program: add.ll\ncases: [{name: a, call: add, args: [b], memory: {b: {zeros: 1}}}]";
    let project = Project::new(&[("specs/add.ll", &program(1)), ("specs/add.yaml", spec)]);
    project.run("bench --save").exits(0);
    project.run("bench").exits(0);
    project.write("specs/add.ll", program(2));
    for target in TARGETS {
        let (unit, cost) = if target == "avr" { ("cycles", 2) } else { ("instructions", 1) };
        let bench = format!("bench --target {target} --compiler 'spillc -O2'");
        project.run(&bench).exits(1).says(&format!("+{cost} {unit} in `add`; most at IR line 3: store volatile"));
        project.run(&format!("{bench} --tolerance {unit}={cost}")).exits(1);
        project.run(&format!("{bench} --tolerance {unit}=1% --tolerance size=6")).exits(1);
        project.run(&format!("{bench} --tolerance {unit}=50% --tolerance size=6")).exits(0).says("Within tolerance");
    }
    project.run("bench --target s390x --save").exits(0);
    project.write("specs/add.ll", program(1));
    project.run("bench --target s390x").exits(0).says("Gains");
}

fn saving_a_column_keeps_the_others() {
    let project = saved();
    let before = project.read(BASELINE);
    project.run("bench --save --target avr specs/../specs/add.yaml").exits(0);
    assert_eq!(project.read(BASELINE), before);
    project.run("bench --save --target avr:attiny85 --compiler 'spillc  -Os'").exits(0);
    let after = project.read(BASELINE);
    assert!(before.lines().all(|line| after.contains(line)) && after.contains("attiny85"), "{after}");
    project.run("bench").exits(0);
}

fn only_selected_cases_can_vanish() {
    let project = saved();
    project.write("specs/other.yaml", ADD_SPEC);
    project.run("bench").exits(0).says("8 new");
    project.run("bench --save").exits(0);
    project.write("specs/other.yaml", ADD_SPEC.replace("adds", "renamed"));
    project.run("bench --target avr").exits(1).says("2 vanished").says("avr::other::adds::spillc-O2");
    project.run("bench --filter ::add::").exits(0);
    std::fs::remove_file(project.path("specs/other.yaml")).unwrap();
    project.run("bench specs/add.yaml").exits(0);
    project.run("bench").exits(1).says("8 vanished");
    project.run("bench --save").exits(0);
    assert!(!project.read(BASELINE).contains("other"));
}

fn a_wrong_result_is_never_recorded() {
    let project = saved();
    let before = project.read(BASELINE);
    project.write("specs/add.ll", ADD.replace("i16 %sum", "i16 0"));
    project.run("bench --save").exits(1).omits("vanished");
    assert_eq!(project.read(BASELINE), before);
}

fn an_unreadable_baseline_is_left_alone() {
    let project = saved();
    for (text, message) in [("<<<<<<< ours\n", "line 1"), (r#"{"format": 99}"#, "upgrade")] {
        project.write(BASELINE, text);
        project.run("bench --save").exits(2).says(message);
        assert_eq!(project.read(BASELINE), text);
    }
}

/// Users keep these files, so this text must never be edited.
fn the_first_format_still_opens() {
    let baseline = r#"{"format": 1, "entries": [
{"target":"avr","cpu":"atmega328p","spec":"add.yaml","case":"adds","compiler":"spillc -O2","compiler_version":"0.0.1","costs":{"cycles":5,"size":6,"stack":2,"spills":0},
  "profile":{"add":{"cost":5,"origins":{"epilogue":4},"lines":"add:1 ret:4"}}}
]}"#;
    let project = Project::new(&[("add.ll", ADD), ("add.yaml", ADD_SPEC), (BASELINE, &baseline.replace('\n', "\r\n"))]);
    project
        .run("bench . --target avr --compiler 'spillc -O2'")
        .exits(1)
        .says("+1 (+20.0%)")
        .says("IR line 2")
        .says("was 0.0.1");
}

fn compilers_stand_side_by_side() {
    let project = saved();
    let ran = project.run("bench --target avr --profile out.folded").exits(0).says("cycles on avr");
    let mean = ran.text.lines().find(|line| line.contains("geometric mean of 1 case, cycles")).unwrap();
    assert!(mean.contains("(1.000x)") && mean.contains("6.0 ("), "{mean}");
    assert!(project.read("out.folded").contains("avr::add::adds::spillc-O2;add;line 2;program 2\n"));
}
