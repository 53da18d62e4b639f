//! Copies short runs of blocks to where a jump to them would be.
//!
//! Requires blocks in their final order, with no jumps yet. A copy follows the likelier way out of each block. It is made
//! if fewer jumps are then expected to run: it may end in a return or a jump through a table, join the block that comes
//! next, or leave its own jump on a branch's rarer way.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::lir::Block;
use crate::mir::{ASM, Code, CodeBlock, Kind};

/// A block that runs less often than this, for each call, is worth only a copy of [`SHORT`] instructions.
const WARM: f32 = 0.3;
const SHORT: usize = 3;
/// The least that a copy must save of one jump.
const WORTHWHILE: f32 = 0.6;

/// How likely each branch is to go to its first successor.
pub(crate) type Likelihoods = SecondaryMap<Block, f32>;

fn ends_in(block: &CodeBlock, kind: Kind) -> bool {
    block.insts.last().is_some_and(|last| last.form.kind == kind)
}

/// No copy has more than `longest` instructions, and together they add no more than a third to a large function.
pub(crate) fn copy_instead_of_jumping(code: &mut Code, likelihoods: &mut Likelihoods, longest: usize) {
    let old = std::mem::take(&mut code.order);
    let mut next = SecondaryMap::<Block, Option<Block>>::with_capacity(code.blocks.len());
    old.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
    let mut room = 16 * longest + old.iter().map(|&block| code.blocks[block].insts.len()).sum::<usize>() / 3;
    for &block in &old {
        code.order.push(block);
        let data = &code.blocks[block];
        let &[first] = &data.succs[..] else { continue };
        if next[block] == Some(first) || ends_in(data, Kind::Dispatch) {
            continue;
        }
        let (frequency, mut last) = (data.frequency, block);
        let most = if frequency < WARM { SHORT.min(longest) } else { longest }.min(room);
        for original in trace(code, likelihoods, &next, block, most) {
            let copy = CodeBlock { frequency, ..code.blocks[original].clone() };
            room -= copy.insts.len().min(room);
            let likelihood = likelihoods[original];
            if code.blocks[last].succs.len() == 1 {
                code.blocks[last].insts.extend(copy.insts);
                code.blocks[last].succs = copy.succs;
            } else {
                let copy = code.blocks.push(copy);
                code.blocks[last].succs.iter_mut().filter(|succ| **succ == original).for_each(|succ| *succ = copy);
                code.order.push(copy);
                last = copy;
            }
            likelihoods[last] = likelihood;
        }
    }
}

/// The blocks that are best copied to the end of `from`.
fn trace(
    code: &Code,
    likelihoods: &Likelihoods,
    next: &SecondaryMap<Block, Option<Block>>,
    from: Block,
    mut room: usize,
) -> SmallVec<[Block; 4]> {
    let (mut blocks, mut best) = (SmallVec::<[Block; 4]>::new(), (0, WORTHWHILE));
    // How likely the run is to get this far, and the jumps that it would have met so far.
    let (mut block, mut reached, mut jumps) = (code.blocks[from].succs[0], 1.0, 1.0);
    while block != from && !blocks.contains(&block) {
        let data = &code.blocks[block];
        // Tables refer to a call by its one place, and assembly may define labels.
        let is_unique = data.insts.iter().any(|inst| inst.call.is_some() || inst.form.is(&ASM) || inst.volatile);
        let size = data.insts.iter().take(4 * room + 4).filter(|inst| inst.as_unwind().is_none()).count();
        let Some(left) = room.checked_sub(size).filter(|_| !is_unique && data.insts.len() <= 4 * room + 4) else {
            break;
        };
        blocks.push(block);
        let (onward, likelihood) = match data.succs[..] {
            [only] if !ends_in(data, Kind::Dispatch) => (Some(only), 1.0),
            [first, second] if ends_in(data, Kind::Branch) && first != second => (
                Some(if likelihoods[block] > 0.5 { first } else { second }),
                likelihoods[block].max(1.0 - likelihoods[block]),
            ),
            _ => (None, 0.0),
        };
        // A block that is followed by none of its successors jumps on its only way, or on its rarer one.
        let cost = |after: Option<Block>| match after {
            _ if onward.is_none() || after.is_some_and(|after| data.succs.contains(&after)) => 0.0,
            _ if data.succs.len() == 1 => reached,
            _ => reached * (1.0 - likelihood),
        };
        jumps += cost(next[block]);
        let saved = jumps - cost(next[from]);
        if saved > best.1 + 0.05 {
            best = (blocks.len(), saved);
        }
        let Some(onward) = onward.filter(|&onward| Some(onward) != next[from]) else { break };
        (block, reached, room) = (onward, reached * likelihood, left);
    }
    blocks.truncate(best.0);
    blocks
}
