//! Checks what every pass over the low IR must preserve.

use cranelift_entity::EntityRef;

use super::{Block, Cfg, Function, Op, Ty, Value};
use crate::target::Desc;

impl Function {
    /// With `legal`, also that every value fits a register of that target, and that no edge is critical.
    pub(crate) fn verify(&self, cfg: &Cfg, legal: Option<&Desc>) -> Result<(), String> {
        // Blocks are in order after their dominators, so a definition is always seen before its uses.
        let mut defined: Vec<Option<Block>> = vec![None; self.values.len()];
        let fits = |ty: Ty| legal.is_none_or(|desc| !ty.is_int() || ty == desc.limb() || ty == desc.boolean());
        let define = |defined: &mut [Option<Block>], value: Value, block| match defined[value.index()].replace(block) {
            None if fits(self.ty(value)) => Ok(()),
            _ => Err(format!("{block}: {value} is defined twice, or fits no register")),
        };
        for &block in &cfg.order {
            let data = &self.blocks[block];
            data.params.iter().try_for_each(|&param| define(&mut defined, param, block))?;
            for &inst in &data.insts {
                let (op, args) = (self.op(inst), self.args(inst));
                let is_available = |&arg: &Value| {
                    self.constant(arg).is_some() || defined[arg.index()].is_some_and(|home| cfg.dominates(home, block))
                };
                if self.insts[inst].block != block || !args.iter().all(is_available) {
                    return Err(format!(
                        "{block}: {op:?} {args:?} is misplaced, or comes before an operand's definition"
                    ));
                }
                let ends = matches!(
                    op,
                    Op::Jump
                        | Op::Branch
                        | Op::JumpTable(_)
                        | Op::Unwind
                        | Op::Unreachable
                        | Op::Return
                        | Op::TailCall(_)
                );
                if ends != (inst == self.terminator(block)) {
                    return Err(format!("{block}: {op:?} is in the wrong place for a terminator"));
                }
                self.results(inst).try_for_each(|result| define(&mut defined, result, block))?;
            }
            let terminator = self.terminator(block);
            let (jumps, types) = (self.op(terminator) == Op::Jump, |values: &[Value]| {
                values.iter().map(|&value| self.ty(value)).collect::<Vec<_>>()
            });
            for &succ in &data.succs {
                let is_critical = legal.is_some() && !jumps && cfg.preds[succ].len() > 1;
                if is_critical
                    || types(if jumps { self.args(terminator) } else { &[] }) != types(&self.blocks[succ].params)
                {
                    return Err(format!("{block}: the edge to {succ} is critical, or passes the wrong arguments"));
                }
            }
        }
        Ok(())
    }
}
