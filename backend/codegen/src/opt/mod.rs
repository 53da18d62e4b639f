//! Passes that rewrite the low IR in place.

mod branches;
mod combine;
mod demand;
mod eager;
mod flow;
mod induction;
mod loops;
mod ranges;
mod sink;

use cranelift_entity::EntityRef;

pub(crate) use branches::make_branches;
pub(crate) use combine::combine;
pub(crate) use demand::{drop_dead, drop_undemanded};
pub(crate) use flow::{copy_returns, simplify_flow, split_critical_edges};
pub(crate) use loops::improve_loops;
pub(crate) use ranges::find_ranges;
pub(crate) use sink::sink;

use crate::lir::{Cfg, Constant, Def, Function, Known, Ty, Value, ValueData};

/// Values that others are to stand for.
#[derive(Default)]
struct Replacements(Vec<Value>);

impl Replacements {
    fn insert(&mut self, old: Value, new: Value) {
        self.0.extend((self.0.len()..=old.index()).map(Value::new));
        self.0[old.index()] = new;
    }

    #[inline]
    fn resolve(&mut self, value: Value) -> Value {
        let mut root = value;
        while let Some(&next) = self.0.get(root.index()).filter(|&&next| next != root) {
            root = next;
        }
        let mut step = value;
        while step != root {
            step = std::mem::replace(&mut self.0[step.index()], root);
        }
        root
    }

    fn apply(mut self, func: &mut Function, cfg: &Cfg) {
        if self.0.is_empty() {
            return;
        }
        for &block in &cfg.order {
            for index in 0..func.blocks[block].insts.len() {
                let inst = func.blocks[block].insts[index];
                func.args_mut(inst).iter_mut().for_each(|arg| *arg = self.resolve(*arg));
            }
        }
    }
}

/// A constant for a pass that has no builder. Equal constants need not be one value.
fn constant(func: &mut Function, ty: Ty, constant: Constant) -> Value {
    let (constant, known) = match constant {
        Constant::Bits(bits) => (Constant::Bits(bits & ty.mask()), Known::exactly(ty, bits & ty.mask())),
        _ => (constant, Known::nothing(ty)),
    };
    func.values.push(ValueData { ty, def: Def::Const(constant), known })
}

/// Drops the parameters for which `keep` is false, and the arguments for them.
fn retain_params(func: &mut Function, cfg: &Cfg, mut keep: impl FnMut(Value) -> bool) {
    let (mut kept, mut args) = (Vec::new(), Vec::new());
    for &block in &cfg.order {
        kept.clear();
        kept.extend(func.blocks[block].params.iter().map(|&param| keep(param)));
        if kept.contains(&false) {
            for &pred in &cfg.preds[block] {
                let jump = func.terminator(pred);
                args.clear();
                args.extend(func.args(jump).iter().zip(&kept).filter_map(|(&arg, &kept)| kept.then_some(arg)));
                func.set_args(jump, &args);
            }
            let mut kept = kept.iter();
            func.blocks[block].params.retain(|_| kept.next() == Some(&true));
        }
    }
}
