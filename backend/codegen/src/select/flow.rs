//! What a target may ask about more than the current instruction's operands.

use super::Selector;
use crate::lir::{Def, Value};

/// How many block parameters one question may pass through.
const MAX_PARAMS: usize = 8;

impl<'a> Selector<'a> {
    /// The instructions of this block within `reach` of the current one, and its index among them.
    pub fn neighbours(&self, reach: usize) -> (&'a [crate::lir::Inst], usize) {
        let (insts, start) = (&self.func.blocks[self.block()].insts, self.position.saturating_sub(reach));
        (&insts[start..insts.len().min(self.position + reach + 1)], self.position - start)
    }

    /// Whether `holds` is true of everything that can flow into `value` through block parameters.
    pub fn all_sources(&self, value: Value, holds: impl Fn(Value) -> bool) -> bool {
        let mut found = smallvec::SmallVec::<[Value; MAX_PARAMS]>::new();
        let visit = |value: Value, found: &mut smallvec::SmallVec<_>| match self.func.values[value].def {
            Def::Param(_) if found.contains(&value) => true,
            Def::Param(_) => {
                found.push(value);
                found.len() <= MAX_PARAMS
            }
            _ => holds(value),
        };
        let (mut all, mut next) = (visit(value, &mut found), 0);
        while let Some(&param) = found.get(next).filter(|_| all) {
            let block = self.func.block_of(param).expect("a parameter has a block");
            let (params, preds) = (&self.func.blocks[block].params, &self.cfg.preds[block]);
            let index = params.iter().take(64).position(|&other| other == param).filter(|_| preds.len() <= 64);
            let argument = |pred, index: usize| self.func.args(self.func.terminator(pred))[index];
            all = index.is_some_and(|index| preds.iter().all(|&pred| visit(argument(pred, index), &mut found)));
            next += 1;
        }
        all
    }
}
