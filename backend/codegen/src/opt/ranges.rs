//! Known bits for block parameters, which the builder could not see past.
//!
//! Each starts out with no bit set and takes on what its arguments bring, until nothing changes. A counter would end up
//! with every bit, so it is capped by the test that ends its loop. This is what lets an `int` that counts to 100 live in
//! one byte.

use rustc_hash::FxHashMap;

use super::induction::Shape;
use crate::lir::{Cfg, Function, Known, Value, low_bits};

/// Rounds before giving up, and falling back on what holds without assuming anything of a back edge.
const ROUNDS: usize = 5;

pub(crate) fn find_ranges(func: &mut Function, cfg: &Cfg) {
    if cfg.order.iter().all(|&block| func.blocks[block].params.is_empty()) {
        return;
    }
    let mut caps = FxHashMap::<Value, u64>::default();
    for shape in cfg.loops.keys().filter_map(|id| Shape::of(func, cfg, id)) {
        for counter in shape.counters(func) {
            let Some(greatest) =
                shape.exit(func, cfg, &counter).and_then(|exit| shape.greatest(func, cfg, &counter, &exit))
            else {
                continue;
            };
            caps.insert(counter.value, greatest);
            caps.extend(
                u64::try_from(counter.step).ok().and_then(|step| Some((counter.next, greatest.checked_add(step)?))),
            );
        }
    }
    for round in 0..=ROUNDS {
        if !sweep(func, cfg, &caps, round) {
            break;
        }
    }
}

/// What the arguments on the edges that `counts` accepts have in common.
fn arriving(
    func: &Function,
    cfg: &Cfg,
    block: crate::lir::Block,
    index: usize,
    counts: impl Fn(crate::lir::Block) -> bool,
) -> Known {
    let known = cfg.preds[block]
        .iter()
        .filter(|&&pred| counts(pred))
        .map(|&pred| func.known(func.args(func.terminator(pred))[index]));
    known.reduce(Known::or).expect("a predecessor comes earlier")
}

/// Returns whether a back edge brings more than its header assumed.
fn sweep(func: &mut Function, cfg: &Cfg, caps: &FxHashMap<Value, u64>, round: usize) -> bool {
    let cap = |func: &Function, value: Value, known: Known| match caps.get(&value) {
        Some(&greatest) => Known::new(
            func.ty(value),
            known.maybe & Known::at_most(func.ty(value), greatest).maybe,
            known.sign_bits.into(),
        ),
        None => known,
    };
    let is_header = |block| cfg.preds[block].iter().any(|&pred| cfg.place[pred] >= cfg.place[block]);
    for &block in &cfg.order {
        let loops_back = !func.blocks[block].params.is_empty() && is_header(block);
        for index in 0..func.blocks[block].params.len() {
            let param = func.blocks[block].params[index];
            let ty = func.ty(param);
            let mut known = arriving(func, cfg, block, index, |pred| round > 0 || cfg.place[pred] < cfg.place[block]);
            if loops_back && round > 0 {
                // Growing by whole widths keeps the rounds few.
                known = known.or(func.known(param));
                if known != func.known(param) {
                    let top = if round == 1 && known.maybe == 1 {
                        1
                    } else if round == 1 {
                        (64 - known.maybe.leading_zeros()).next_power_of_two().max(8)
                    } else {
                        64
                    };
                    let is_sum = func
                        .producer(func.args(func.terminator(cfg.preds[block][cfg.preds[block].len() - 1]))[index])
                        .is_some_and(|inst| func.op(inst) == crate::lir::Op::Add);
                    known = Known::new(
                        ty,
                        low_bits(if is_sum { 64 } else { top }) & !low_bits(known.maybe.trailing_zeros()),
                        1,
                    );
                }
            }
            func.values[param].known =
                cap(func, param, if loops_back && round == ROUNDS { Known::nothing(ty) } else { known });
        }
        for index in 0..func.blocks[block].insts.len() {
            let inst = func.blocks[block].insts[index];
            if func.op(inst).is_pure() {
                func.learn(inst);
                if func.op(inst) == crate::lir::Op::Add {
                    let sum = func.results(inst).at(0);
                    func.values[sum].known = cap(func, sum, func.known(sum));
                }
            }
        }
    }
    let mut headers = cfg.order.iter().filter(|&&block| !func.blocks[block].params.is_empty() && is_header(block));
    headers.any(|&block| {
        let exceeds = |(index, &param): (usize, &Value)| {
            cap(func, param, arriving(func, cfg, block, index, |_| true)).or(func.known(param)) != func.known(param)
        };
        func.blocks[block].params.iter().enumerate().any(exceeds)
    })
}
