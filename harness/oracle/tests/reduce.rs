use std::time::{Duration, Instant};

use spillc_ir::Arch;
use spillcheck_oracle::{Subject, generate, reduce};

/// A compiler that fails on any `ashr` needs only a function that has one.
#[test]
fn only_the_cause_is_left() {
    let mut fails = |subject: &Subject| subject.text.contains("= ashr ");
    let subjects = (0..).zip(Arch::ALL.iter().cycle()).map(|(seed, &arch)| generate(arch, seed, true));
    for subject in subjects.filter(fails).take(12) {
        let reduced = reduce(subject, Instant::now() + Duration::from_secs(600), &mut fails);
        assert!(fails(&reduced) && reduced.run.is_some());
        assert!(reduced.text.lines().count() <= 12, "{}", reduced.text);
    }
}
