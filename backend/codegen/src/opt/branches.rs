//! Turns computation on booleans into control flow, so that [`sink`](super::sink) can leave out the work of the way that
//! is not taken. Works on whole functions.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::lir::{Block, BlockData, Cfg, Def, Function, Inst, Op, Site, Ty, Value, Values};

/// How far apart two selects on one condition may be and still share a branch.
const WINDOW: usize = 32;

struct Pass<'a> {
    func: &'a mut Function,
    uses: Vec<u32>,
}

/// Makes two branches of one on `a & b` or `a | b`. With `cheap_branches`, it first makes a branch of each select that
/// has work to skip. Gives the new shape of the function.
pub(crate) fn make_branches(func: &mut Function, cfg: Cfg, cheap_branches: bool) -> Cfg {
    let (before, uses) = (func.blocks.len(), func.use_counts(&cfg));
    let mut pass = Pass { func, uses };
    for &block in cfg.order.iter().filter(|_| cheap_branches) {
        if pass.func.blocks[block].insts.iter().any(|&inst| pass.func.op(inst) == Op::Select) {
            pass.lift_selects(block);
            pass.split_at_selects(block);
        }
    }
    let added = (before..pass.func.blocks.len()).map(Block::new);
    cfg.order.iter().copied().chain(added).for_each(|block| pass.short_circuit(block));
    if func.blocks.len() == before { cfg } else { Cfg::of(func) }
}

impl Pass<'_> {
    /// The operation and operands of `value`, if it has one use and is computed in `block`.
    fn sole(&self, value: Value, block: Block) -> Option<(Op, &[Value])> {
        let is_sole = self.uses.get(value.index()).is_none_or(|&uses| uses == 1);
        self.func.view(value).filter(|_| is_sole && self.func.block_of(value) == Some(block))
    }

    fn remove(&mut self, value: Value, block: Block) {
        let (producer, insts) = (self.func.producer(value), &mut self.func.blocks[block].insts);
        insts.iter().rposition(|&inst| Some(inst) == producer).map(|index| insts.remove(index));
    }

    /// Rewrites `x + select(c, y, 0)` as `select(c, x + y, x)`, and the same for other operations that zero leaves alone.
    fn lift_selects(&mut self, block: Block) {
        let mut insts = Vec::new();
        let mut lifted = Vec::new();
        for inst in std::mem::take(&mut self.func.blocks[block].insts) {
            if let (op @ (Op::Add | Op::Sub | Op::Or | Op::Xor), &[a, b]) = (self.func.op(inst), self.func.args(inst))
                && self.func.ty(a) != Ty::I1
                && let Some((x, select, [condition, yes, no])) =
                    [(a, b), (b, a)].into_iter().take(1 + usize::from(op != Op::Sub)).find_map(|(x, select)| {
                        let (Op::Select, &[condition, yes, no]) = self.sole(select, block)? else { return None };
                        let has_zero = self.func.is_zero(yes) != self.func.is_zero(no);
                        (has_zero && self.func.constant(x).is_none() && !self.is_sign_mask(select)).then_some((
                            x,
                            select,
                            [condition, yes, no],
                        ))
                    })
            {
                let (on_true, site) = (self.func.is_zero(no), self.func.insts[inst].site);
                let changed =
                    self.func.make((block, site), op, &[x, if on_true { yes } else { no }], [self.func.ty(x)]);
                self.func.learn(changed);
                let result = self.func.results(changed).at(0);
                self.func.insts[inst].op = Op::Select;
                self.func.set_args(inst, &if on_true { [condition, result, x] } else { [condition, x, result] });
                self.uses[x.index()] += 1;
                lifted.extend(self.func.producer(select));
                insts.push(changed);
            }
            insts.push(inst);
        }
        lifted.sort_unstable();
        insts.retain(|inst| lifted.binary_search(inst).is_err());
        self.func.blocks[block].insts = insts;
    }

    /// Whether `select` picks one of two byte constants by a sign. That is as cheap without a branch, and ciphers rely on
    /// its taking constant time.
    fn is_sign_mask(&self, select: Value) -> bool {
        let Some((_, &[condition, yes, no])) = self.func.view(select) else { return false };
        let is_byte = |value| self.func.unsigned(value).is_some_and(|bits| bits < 256);
        is_byte(yes)
            && is_byte(no)
            && matches!(self.func.view(condition), Some((Op::Icmp(cond), _)) if cond.is_signed())
    }

    /// The places of the selects that can wait for the last of them and share its branch, given that `insts` start with one.
    fn group(&self, insts: &[Inst]) -> SmallVec<[usize; 4]> {
        let (func, mut places) = (&*self.func, SmallVec::<[usize; 4]>::new());
        for (place, &inst) in insts.iter().enumerate().take(WINDOW) {
            let is_member = |&value: &Value| places.iter().any(|&place| func.producer(value) == Some(insts[place]));
            if func.args(inst).iter().any(is_member) || matches!(func.op(inst), Op::Call(_) | Op::Push) {
                break;
            }
            if func.op(inst) == Op::Select && func.args(inst)[0] == func.args(insts[0])[0] {
                places.push(place);
            }
        }
        places
    }

    /// `blocks` are the one that is being split and its current part.
    fn has_work_to_skip(&self, select: Inst, blocks: [Block; 2]) -> bool {
        let sole = |value| blocks.iter().find_map(|&block| self.sole(value, block));
        let is_work = |&arm: &Value| {
            let uncast = |&(op, args): &(Op, &[Value])| {
                matches!(op, Op::Resize | Op::Extend { signed: false, .. }).then(|| args[0])
            };
            let source = sole(arm).and_then(|made| uncast(&made).map_or(Some(made), sole));
            source.is_some_and(|made| made.0.is_pure() && uncast(&made).is_none())
        };
        let args = self.func.args(select);
        let is_compound = matches!(sole(args[0]), Some((Op::And | Op::Or, _)));
        self.func.ty(args[1]) != Ty::I1 && (is_compound || args[1..].iter().any(is_work))
    }

    fn split_at_selects(&mut self, first: Block) {
        let data = &mut self.func.blocks[first];
        let (mut insts, succs, likelihood) =
            (std::mem::take(&mut data.insts), std::mem::take(&mut data.succs), data.likelihood.take());
        let (mut block, mut next) = (first, 0);
        while let Some(&inst) = insts.get(next) {
            let places = if self.func.op(inst) == Op::Select { self.group(&insts[next..]) } else { SmallVec::new() };
            if !places.iter().any(|place| self.has_work_to_skip(insts[next + place], [first, block])) {
                self.append(block, inst);
                next += 1;
                continue;
            }
            let stretch = &mut insts[next..=next + places[places.len() - 1]];
            next += stretch.len();
            let selects: SmallVec<[Inst; 4]> = places.iter().map(|&place| stretch[place]).collect();
            stretch.iter().filter(|inst| !selects.contains(inst)).for_each(|&inst| self.append(block, inst));
            block = self.diamond(block, &selects);
        }
        (self.func.blocks[block].succs, self.func.blocks[block].likelihood) = (succs, likelihood);
    }

    fn append(&mut self, block: Block, inst: Inst) {
        self.func.insts[inst].block = block;
        self.func.blocks[block].insts.push(inst);
    }

    fn end(&mut self, block: Block, site: Site, op: Op, args: &[Value], succs: &[Block]) {
        let terminator = self.func.make((block, site), op, args, []);
        self.append(block, terminator);
        self.func.blocks[block].succs = succs.into();
    }

    /// Ends `block` with a branch whose two ways join in a new block, of which the selects' results become parameters.
    fn diamond(&mut self, block: Block, selects: &[Inst]) -> Block {
        let [yes, no, join] = [(); 3].map(|()| self.func.blocks.push(BlockData::default()));
        let (condition, site) = (self.func.args(selects[0])[0], self.func.insts[selects[0]].site);
        self.end(block, site, Op::Branch, &[condition], &[yes, no]);
        self.func.blocks[block].likelihood = Some(0.5);
        for (arm, side) in [(yes, 1), (no, 2)] {
            let args: Values = selects.iter().map(|&select| self.func.args(select)[side]).collect();
            self.end(arm, site, Op::Jump, &args, &[join]);
        }
        for &select in selects {
            let result = self.func.results(select).at(0);
            self.func.values[result].def = Def::Param(join);
            self.func.blocks[join].params.push(result);
        }
        self.uses[condition.index()] -= selects.len() as u32 - 1;
        join
    }

    fn short_circuit(&mut self, home: Block) {
        let mut pending = SmallVec::<[Block; 4]>::from_elem(home, 1);
        // A long chain is cut short, since each step searches the block.
        for _ in 0..WINDOW {
            let Some(block) = pending.pop() else { return };
            let branch = self.func.terminator(block);
            let (Op::Branch, &[condition]) = (self.func.op(branch), self.func.args(branch)) else { continue };
            let Some((op @ (Op::And | Op::Or), &[first, second])) = self.sole(condition, home) else { continue };
            let is_test =
                |value| matches!(self.func.view(value), Some((Op::Icmp(_) | Op::Fcmp(_) | Op::And | Op::Or, _)));
            if !is_test(first) && !is_test(second)
                || [first, second].iter().any(|&value| self.func.constant(value).is_some())
            {
                continue;
            }
            self.remove(condition, home);
            let later = self.func.blocks.push(BlockData::default());
            let (succs, site) = (self.func.blocks[block].succs.clone(), self.func.insts[branch].site);
            self.end(later, site, Op::Branch, &[second], &succs);
            self.func.set_args(branch, &[first]);
            let data = &mut self.func.blocks[block];
            data.succs[usize::from(op == Op::Or)] = later;
            // The first test settles half of the cases that one test can.
            if let Some(whole) = data.likelihood {
                let early = if op == Op::And { (1.0 + whole) / 2.0 } else { whole / 2.0 };
                data.likelihood = Some(early);
                self.func.blocks[later].likelihood =
                    Some(if op == Op::And { whole / early } else { early / (1.0 - early) });
            }
            pending.extend([later, block]);
        }
    }
}
