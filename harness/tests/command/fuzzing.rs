//! `fuzz`, `reduce` and the spec key `oracle`.

use crate::{ADD, ADD_SPEC, Project, Trial, trials};

/// Shifts right without the sign.
const GUILTY: &str = "--compiler 'spillc -O2 -plant-fault=logical-shift'";

const HALVE: &str = "\
@total = global i32 0
define i32 @halve(i32 %x, ptr %weights) {
  %weight = load i32, ptr %weights
  %product = mul i32 %x, %weight
  store i32 %product, ptr @total
  %half = ashr i32 %x, 1
  %sum = add i32 %half, %weight
  ret i32 %sum
}
";

pub fn trials() -> Vec<Trial> {
    let planted =
        trials![a_finding_fails_only_with_the_guilty_compiler, a_users_case_is_reduced, the_oracle_finds_an_input];
    let mut all = trials![
        spillc_survives_a_seeded_run,
        there_may_be_nothing_to_reduce,
        the_oracle_blames_no_compiler_for_a_bad_program,
        llc_runs_out_of_registers["llc-22"],
        c_that_does_not_compile_is_reduced["clang-22", "llc-22"],
    ];
    // Only a debug build can plant a fault.
    all.extend(planted.into_iter().map(|trial| trial.with_ignored_flag(!cfg!(debug_assertions))));
    all
}

fn halve(case: &str) -> Project {
    let spec = format!(
        "program: halve.ll\ntargets: [x86_64]\ncases:\n  - {{name: halves, call: halve, memory: {{weights: {{i32: [3]}}}}, {case}}}\n"
    );
    Project::new(&[("halve.ll", HALVE), ("halve.yaml", &spec)])
}

fn spillc_survives_a_seeded_run() {
    let project = Project::new(&[]);
    project.run("fuzz --seed 0 --programs 600").exits(0).says("seeds 0..600: ");
    assert!(!project.path("findings").exists());
    project.run("fuzz --compiler avr-gcc").exits(2).says("cannot compile LLVM IR");
    project.run("fuzz --compiler llc-that-is-missing").exits(2);
}

fn a_finding_fails_only_with_the_guilty_compiler() {
    let project = Project::new(&[]);
    project.run(&format!("fuzz --target x86_64 --seed 0 --programs 2000 --first --out found {GUILTY}")).exits(1);
    project.run(&format!("test found {GUILTY}")).exits(1);
    project.run("test found").exits(0);
}

fn a_users_case_is_reduced() {
    let project = halve("args: [-8, weights], expect: {returns: -1}");
    project.run(&format!("reduce halve.yaml {GUILTY}")).exits(1).says("wrong result");
    let reduced = project.read("reduced/halve-reduced.ll");
    assert!(reduced.contains("ashr") && reduced.lines().count() == 4, "{reduced}");
    assert!(project.read("reduced/halve-reduced.md").contains("ashr"));
    project.run(&format!("test reduced {GUILTY}")).exits(1);
    project.run("test reduced").exits(0);
}

fn there_may_be_nothing_to_reduce() {
    Project::new(&[("add.ll", ADD), ("add.yaml", ADD_SPEC)]).run("reduce add.yaml").exits(0).says("nothing to reduce");
    halve("args: [-8, weights], expect: {returns: 7}").run("reduce halve.yaml").exits(2).says("wrong expectation");
}

fn the_oracle_finds_an_input() {
    for inputs in [
        "args: [-8, weights], oracle: listed",
        "args: [_, weights], oracle: boundary",
        "args: [_, weights], oracle: 50",
    ] {
        halve(inputs).run("test halve.yaml").exits(0);
        halve(inputs).run(&format!("test halve.yaml {GUILTY}")).exits(1).says("halve(0x");
    }
}

fn the_oracle_blames_no_compiler_for_a_bad_program() {
    halve("args: [1, weights+2], oracle: listed").run("test halve.yaml").exits(2).says("out of bounds");
    halve("oracle: boundary").run("test halve.yaml").exits(2).says("argument $1 of `halve` needs a value");
}

/// About one AVR program in seven does. A change to the generator may need another seed here.
fn llc_runs_out_of_registers() {
    let project = Project::new(&[]);
    project.run("fuzz --target avr --compiler llc-22 --seed 3 --programs 1").exits(1).says("ran out of registers");
    project.run("test findings --compiler llc-22").exits(1).says("ran out of registers");
    project.run("test findings").exits(0);
}

fn c_that_does_not_compile_is_reduced() {
    let source = "struct node { struct node *next; };\n\
                  struct node *make(void);\n\
                  int square(int x) { return x * x; }\n\
                  void link(void) { struct node *node = make(); node->next = node + 1; }\n";
    let spec = "program: list.c\ntargets: [avr]\ncases: [{name: compiles, run: false}]\n";
    let project = Project::new(&[("list.c", source), ("list.yaml", spec)]);
    project.run("reduce list.yaml --compiler llc-22").exits(1).says("ran out of registers");
    let reduced = project.read("reduced/list-reduced.ll");
    assert!(reduced.lines().count() <= 10 && !reduced.contains("square"), "{reduced}");
}
