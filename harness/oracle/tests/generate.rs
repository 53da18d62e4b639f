use spillc_ir::Arch;
use spillcheck_oracle::{generate, interpret};

#[test]
fn a_program_is_defined_as_printed_and_depends_only_on_its_seed() {
    for (seed, &arch) in (0..400).zip(Arch::ALL.iter().cycle()) {
        let subject = generate(arch, seed, true);
        let (scenario, behaviour) = subject.run.unwrap();
        let reread = interpret(&spillc_ir::parse(&subject.text).unwrap(), arch, &scenario, 100_000);
        // A NaN is unequal to itself.
        assert_eq!(format!("{reread:?}"), format!("Ok({behaviour:?})"), "seed {seed}:\n{}", subject.text);
        assert_eq!(generate(arch, seed, true).text, subject.text);
    }
}
