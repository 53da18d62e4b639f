//! Division, by helpers that destroy few registers.

use spillc_codegen::lir;

use super::Select;
use crate::runtime;

impl Select<'_, '_> {
    pub(super) fn divide(&mut self, inst: lir::Inst, signed: bool) {
        let inputs = self.regs(self.func.args(inst));
        let helper = runtime::divider(inputs.len() / 2, signed, self.small);
        let wanted =
            self.func.results(inst).rev().fold(0u32, |mask, result| mask << 1 | u32::from(self.cx.is_used(result)));
        let results = self.call_helper(helper, &inputs, |index| wanted >> index & 1 != 0);
        self.define(inst, &results);
    }
}
