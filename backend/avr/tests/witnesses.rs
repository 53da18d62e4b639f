//! The proof that allocation cannot run out of registers.

use spillc_codegen::regalloc::prove_witnesses;
use spillc_codegen::target::{Frame, Needs};

#[test]
fn every_form_has_a_witness_on_every_core_with_and_without_y() {
    let frames = [0, 1].map(|locals| Frame::new(Needs::default(), locals, 1));
    for cpu in ["at90s8515", "attiny85", "atmega103", "atmega2560", "atxmega128a1u", "atmega4809", "attiny10"] {
        let target = spillc_avr::target(cpu, "").unwrap();
        assert_eq!(target.allocatable(&frames[0]).len(), target.allocatable(&frames[1]).len() + 2);
        assert_eq!(prove_witnesses(&*target, &frames), Ok(()), "{cpu}");
    }
}
