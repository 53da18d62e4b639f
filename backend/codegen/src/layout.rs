//! Orders the blocks so that the likeliest edges need no jump, and gives branches their destinations.
//!
//! Edges join blocks into chains, heaviest first, as Pettis and Hansen do. An edge that would cost a jump counts for more
//! than one that a branch takes anyway, so a loop ends up with its test at the bottom.

use cranelift_entity::SecondaryMap;

use crate::duplicate::{Likelihoods, copy_instead_of_jumping};
use crate::lir::Block;
use crate::mir::{Anchor, Code, Kind};
use crate::target::Target;

/// A block that runs less often than this, for each call, goes after all the others.
const COLD: f32 = 0.01;
/// What an edge counts for if it costs a jump to take, where one that a branch takes counts for 1.
const JUMP: f32 = 2.0;

pub(crate) fn lay_out(code: &mut Code, target: &dyn Target) {
    let mut likelihoods = Likelihoods::with_capacity(code.blocks.len());
    for &block in code.order.iter().filter(|_| code.optimise) {
        if let [first, second] = code.blocks[block].succs[..] {
            let [first, second] = [first, second].map(|succ| code.blocks[succ].frequency);
            likelihoods[block] = first / (first + second);
        }
    }
    let edges = skip_empty_blocks(code);
    if code.optimise {
        chain(code, edges);
        if !code.frame.needs.small {
            copy_instead_of_jumping(code, &mut likelihoods, target.desc().longest_copy);
            drop_unreachable(code);
        }
    }
    for place in 0..code.order.len() {
        let (block, next) = (code.order[place], code.order.get(place + 1).copied());
        let data = &mut code.blocks[block];
        let onward = match data.insts.last_mut().filter(|last| matches!(last.form.kind, Kind::Branch | Kind::Dispatch))
        {
            Some(last) if last.form.kind == Kind::Dispatch => None,
            Some(branch) => {
                // If a jump must follow, it goes on the rarer way.
                let is_rare = code.optimise && likelihoods[block] < 0.5;
                if next == Some(data.succs[0]) || is_rare && next != Some(data.succs[1]) {
                    target.invert(branch);
                    data.succs.swap(0, 1);
                }
                branch.address.anchor = Anchor::Block(data.succs[0]);
                Some(data.succs[1])
            }
            None => data.succs.first().copied(),
        };
        let Some(onward) = onward.filter(|&onward| Some(onward) != next) else { continue };
        let site = data.insts.last().map_or(crate::lir::Site::NONE, |last| last.site);
        let onward = match code.blocks[onward].insts[..] {
            [exit] if exit.form.kind == Kind::Return && code.optimise => exit,
            _ => crate::mir::Inst { site, ..target.jump().with_address(Anchor::Block(onward), 0) },
        };
        code.blocks[block].insts.push(onward);
    }
}

/// Sends edges past blocks that hold nothing. Gives each edge that a fall-through can serve, with its weight.
fn skip_empty_blocks(code: &mut Code) -> Vec<(f32, Block, Block)> {
    let mut beyond = SecondaryMap::<Block, Option<Block>>::with_capacity(code.blocks.len());
    for &block in code.order[1..].iter().rev() {
        if let ([], &[succ]) = (&code.blocks[block].insts[..], &code.blocks[block].succs[..]) {
            // In an empty loop, one block has to stay.
            beyond[block] = Some(beyond[succ].unwrap_or(succ)).filter(|&end| end != block);
        }
    }
    let end = |block: Block| std::iter::successors(Some(block), |&block| beyond[block]).take(8).last().unwrap_or(block);
    let mut entries = SecondaryMap::<Block, u32>::with_capacity(code.blocks.len());
    code.order.iter().flat_map(|&block| &code.blocks[block].succs).for_each(|&succ| entries[succ] += 1);
    let mut edges = Vec::with_capacity(2 * code.order.len());
    for &block in &code.order {
        let data = &code.blocks[block];
        let succs: smallvec::SmallVec<[Block; 2]> = data.succs.iter().map(|&succ| end(succ)).collect();
        match data.insts.last().map(|last| last.form.kind) {
            Some(Kind::Dispatch) => {}
            Some(Kind::Branch) => {
                // With neither way falling through, the colder would take a jump.
                let gain = |first: Block| {
                    data.frequency.min(JUMP * code.blocks[first].frequency) + 0.01 * code.blocks[first].frequency
                };
                let weight = |index: usize| {
                    let arm = &code.blocks[succs[index]];
                    let is_skipped = arm.succs.len() == 1 && end(arm.succs[0]) == succs[1 - index];
                    let is_own =
                        is_skipped && succs[index] == data.succs[index] && 4.0 * arm.frequency > data.frequency;
                    // A block where ways join can be fallen into from elsewhere, and one that only this branch reaches cannot.
                    let share = if entries[succs[index]] > 1 { 0.5 } else { 1.0 };
                    if is_own { 1.5 * JUMP * data.frequency } else { share * gain(data.succs[index]) }
                };
                edges.extend((0..2).map(|index| (weight(index), block, succs[index])));
            }
            _ => edges.extend(succs.first().map(|&to| (JUMP * data.frequency, block, to))),
        }
        code.blocks[block].succs = succs;
    }
    drop_unreachable(code);
    edges
}

fn drop_unreachable(code: &mut Code) {
    let mut reached = SecondaryMap::<Block, bool>::with_capacity(code.blocks.len());
    let mut stack = vec![Block::ENTRY];
    while let Some(block) = stack.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            stack.extend(&code.blocks[block].succs);
        }
    }
    code.order.retain(|&block| reached[block]);
}

fn chain(code: &mut Code, mut edges: Vec<(f32, Block, Block)>) {
    #[derive(Clone, Copy, Default)]
    struct Link {
        /// Set for the blocks that are laid out: the other end of the chain, if this block is one end.
        other_end: Option<Block>,
        next: Option<Block>,
        follows: bool,
    }
    let mut links = SecondaryMap::<Block, Link>::with_capacity(code.blocks.len());
    code.order.iter().for_each(|&block| links[block].other_end = Some(block));
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, from, to) in edges {
        if let (Some(head), Some(tail)) = (links[from].other_end, links[to].other_end)
            && links[from].next.is_none()
            && !links[to].follows
            && head != to
            && !strands_other_arm(code, from, to, links[to].next)
        {
            (links[from].next, links[to].follows) = (Some(to), true);
            (links[head].other_end, links[tail].other_end) = (Some(tail), Some(head));
        }
    }
    let members = |head: Block| std::iter::successors(Some(head), |&block| links[block].next);
    let mut heads: Vec<Block> = code.order.iter().copied().filter(|&block| !links[block].follows).collect();
    heads[1..].sort_by_cached_key(|&head| members(head).all(|block| code.blocks[block].frequency < COLD));
    code.order = heads.into_iter().flat_map(members).collect();
}

/// Whether `to` is one arm of a diamond and falls into its `join`. If the branch fell into it too, the other arm would
/// end up far away, which is right only if that is much colder.
fn strands_other_arm(code: &Code, from: Block, to: Block, join: Option<Block>) -> bool {
    let is_warm_arm = |&other: &Block| {
        let data = &code.blocks[other];
        other != to
            && data.succs.len() == 1
            && Some(data.succs[0]) == join
            && 3.0 * data.frequency > code.blocks[to].frequency
    };
    code.blocks[from].succs.len() == 2 && code.blocks[from].succs.iter().any(is_warm_arm)
}
