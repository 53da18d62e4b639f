use std::time::{Duration, Instant};

use spillc_ir::Arch;
use spillcheck_oracle::{Behaviour, Scenario, Subject, generate, interpret, reduce};

/// A compiler that gets any `ashr` wrong needs only a function that has one.
#[test]
fn only_the_cause_is_left() {
    let mut fails = |subject: &Subject| subject.run.is_some() && subject.text.contains("= ashr ");
    let subjects = (0..).zip(Arch::ALL.iter().cycle()).map(|(seed, &arch)| generate(arch, seed, true));
    for subject in subjects.filter(fails).take(12) {
        let reduced = reduce(subject, Instant::now() + Duration::from_secs(600), &mut fails);
        assert!(fails(&reduced));
        assert!(reduced.text.lines().count() <= 8, "{}", reduced.text);
    }
}

/// As a front end writes it. The stand-in for a compiler gets a constant wrong, which the first call does not show.
#[test]
fn a_whole_program_becomes_one_call() {
    let text = r#"
        %pair = type { i32, { i8, ptr } }
        @total = internal global i32 0, section ".counters"
        @unused = internal constant %pair { i32 1, { i8, ptr } { i8 2, ptr @unused } }
        declare i32 @personality(...)

        define internal fastcc noundef i32 @scale(ptr noalias nonnull %cell) nounwind "frame-pointer"="all" {
          %value = load volatile i32, ptr %cell
          %product = mul nsw i32 %value, 1001
          ret i32 %product
        }

        define i32 @main() personality ptr @personality {
        entry:
          %cell = alloca i32
          br label %loop
        loop:
          %index = phi i32 [0, %entry], [%next, %add]
          store i32 %index, ptr %cell
          %scaled = invoke fastcc i32 @scale(ptr %cell) to label %add unwind label %pad
        add:
          store i32 %scaled, ptr @total
          %next = add i32 %index, 1
          %done = icmp eq i32 %next, 20
          br i1 %done, label %exit, label %loop
        pad:
          %caught = landingpad { ptr, i32 } cleanup
          resume { ptr, i32 } %caught
        exit:
          ret i32 %scaled
        }"#;
    let (arch, module, scenario) = (Arch::I686, spillc_ir::parse(text).unwrap(), Scenario::default());
    let behaviour = interpret(&module, arch, &scenario, 1000).unwrap();
    let mut fails = |subject: &Subject| {
        let miscompiled = spillc_ir::parse(subject.text.replace(", 1001", ", 1000")).unwrap();
        let differs = |(scenario, right): &(Scenario, Behaviour)| {
            interpret(&miscompiled, arch, scenario, 10_000).is_ok_and(|got| got.end != right.end)
        };
        subject.run.as_ref().is_some_and(differs)
    };
    let subject = Subject { arch, text: module.to_string(), module, run: Some((scenario, behaviour)) };
    assert!(fails(&subject));
    let reduced = reduce(subject, Instant::now() + Duration::from_secs(600), &mut fails);
    assert!(reduced.text.starts_with("define i32 @scale() {\n  %v0 = mul i32 "), "{}", reduced.text);
    assert_eq!(reduced.text.lines().count(), 4);
    assert_eq!(reduced.run.unwrap().0, Scenario::calling("scale", Vec::new()));
}

#[test]
fn a_failure_that_needs_a_needless_phi_still_shrinks() {
    let text = "
        define i8 @f(i8 %a, i1 %which) {
        entry:
          %square = mul i8 %a, %a
          %cube = mul i8 %square, %a
          br i1 %which, label %other, label %join
        other:
          br label %join
        join:
          %same = phi i8 [4, %entry], [4, %other]
          %sum = add i8 %cube, %same
          ret i8 %sum
        }";
    let module = spillc_ir::parse(text).unwrap();
    let subject = Subject { arch: Arch::Avr, text: module.to_string(), module, run: None };
    let mut fails = |subject: &Subject| subject.text.contains("= phi ");
    let reduced = reduce(subject, Instant::now() + Duration::from_secs(600), &mut fails);
    assert!(fails(&reduced) && !reduced.text.contains("= mul "), "{}", reduced.text);
}
