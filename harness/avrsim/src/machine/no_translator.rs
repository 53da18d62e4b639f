//! Stands in for `translate` on hosts other than x86-64, and without the feature. Everything is then interpreted.

use super::Machine;
use crate::isa::cpu::Outcome;

#[derive(Default)]
pub(super) struct Translator {}

impl Machine {
    pub(super) fn forget_translations(&mut self) {}

    pub(super) fn collect_translated_profile(&mut self) {}

    pub(super) fn run_stretch(&mut self) -> Outcome {
        self.interpret()
    }
}
