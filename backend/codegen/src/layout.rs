//! Orders the blocks so that the likeliest edges need no jump, and gives branches their destinations.
//!
//! Edges join blocks into chains, heaviest first, as Pettis and Hansen do. An edge that would cost a jump counts for more
//! than one that a branch takes anyway, so a loop ends up with its test at the bottom.

use cranelift_entity::SecondaryMap;

use crate::lir::Block;
use crate::mir::{Anchor, Code, Kind};
use crate::target::Target;

/// A block that runs less often than this, for each call, goes after all the others.
const COLD: f32 = 0.01;
/// A block that returns after no more instructions than this is copied instead of jumped to.
const SHORT_EXIT: usize = 3;

pub(crate) fn lay_out(code: &mut Code, target: &dyn Target) {
    let edges = skip_empty_blocks(code);
    if code.optimise {
        chain(code, edges);
    }
    for place in 0..code.order.len() {
        let (block, next) = (code.order[place], code.order.get(place + 1).copied());
        let (copies_exits, data) = (code.optimise && !code.frame.needs.small, &mut code.blocks[block]);
        let onward = match data.insts.last_mut().filter(|last| matches!(last.form.kind, Kind::Branch | Kind::Dispatch))
        {
            Some(last) if last.form.kind == Kind::Dispatch => None,
            Some(branch) => {
                if next == Some(data.succs[0]) {
                    target.invert(branch);
                    data.succs.swap(0, 1);
                }
                branch.address.anchor = Anchor::Block(data.succs[0]);
                Some(data.succs[1])
            }
            None => data.succs.first().copied(),
        };
        let Some(onward) = onward.filter(|&onward| Some(onward) != next) else { continue };
        let (site, only_way) =
            (data.insts.last().map_or(crate::lir::Site::NONE, |last| last.site), data.succs.len() == 1);
        let exit = &code.blocks[onward].insts;
        let is_short = exit.iter().filter(|inst| inst.as_unwind().is_none()).count() <= SHORT_EXIT
            && exit.iter().all(|inst| inst.call.is_none() && !inst.volatile);
        if copies_exits && only_way && is_short && exit.last().is_some_and(|last| last.form.kind == Kind::Return) {
            let exit = exit.clone();
            code.blocks[block].insts.extend(exit);
            code.blocks[block].succs.clear();
        } else {
            code.blocks[block]
                .insts
                .push(crate::mir::Inst { site, ..target.jump().with_address(Anchor::Block(onward), 0) });
        }
    }
    drop_unreachable(code);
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
    let mut edges = Vec::with_capacity(2 * code.order.len());
    for &block in &code.order {
        let data = &code.blocks[block];
        let succs: smallvec::SmallVec<[Block; 2]> = data.succs.iter().map(|&succ| end(succ)).collect();
        match data.insts.last().map(|last| last.form.kind) {
            Some(Kind::Dispatch) => {}
            Some(Kind::Branch) => edges
                .extend(data.succs.iter().zip(&succs).map(|(&first, &to)| (code.blocks[first].frequency, block, to))),
            _ => edges.extend(succs.first().map(|&to| (1.5 * data.frequency, block, to))),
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
