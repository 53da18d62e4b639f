//! The shape of a function's control flow: block order, dominators, loops and estimated frequencies.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use super::{Block, Cond, Function, Op, entities};

entities! {
    LoopId = "loop",
}

/// A natural loop. Cycles with several entries are not loops; code is right in them, only less tuned.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    pub depth: u32,
    /// The place in [`Cfg::order`] after its last block.
    pub end: u32,
    pub innermost: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Cfg {
    /// The reachable blocks, each after its dominators, and each loop's together.
    pub order: Vec<Block>,
    /// Each block's place in `order`; `u32::MAX` if it is unreachable.
    pub place: SecondaryMap<Block, u32>,
    /// The reachable ones, once for each edge.
    pub preds: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    pub idom: SecondaryMap<Block, Block>,
    /// Inner loops come before those around them.
    pub loops: PrimaryMap<LoopId, Loop>,
    pub loop_of: SecondaryMap<Block, Option<LoopId>>,
    /// Empty until [`Cfg::estimate`] has run.
    pub frequency: SecondaryMap<Block, f32>,
    /// The numbers that each block's subtree of the dominator tree takes in a preorder.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

/// How many times a loop is guessed to run.
const TRIPS: f32 = 8.0;

impl Cfg {
    pub fn of(func: &Function) -> Self {
        Self::new(func.blocks.len(), |block| &func.blocks[block].succs)
    }

    pub fn new<'a>(count: usize, succs: impl Fn(Block) -> &'a [Block]) -> Self {
        let mut cfg = Self { place: SecondaryMap::with_default(u32::MAX), ..Self::default() };
        cfg.place.resize(count);
        cfg.preds.resize(count);
        cfg.idom.resize(count);
        cfg.subtree.resize(count);
        cfg.order.reserve(count);
        let mut stack = Vec::with_capacity(count);
        stack.push((Block::ENTRY, succs(Block::ENTRY)));
        cfg.place[Block::ENTRY] = 0;
        while let Some((block, rest)) = stack.last_mut() {
            let Some(&next) = rest.split_off_last() else {
                cfg.order.push(*block);
                stack.pop();
                continue;
            };
            if std::mem::replace(&mut cfg.place[next], 0) != 0 {
                stack.push((next, succs(next)));
            }
        }
        cfg.order.reverse();
        for (place, &block) in cfg.order.iter().enumerate() {
            cfg.place[block] = place as u32;
            succs(block).iter().for_each(|&succ| cfg.preds[succ].push(block));
        }
        cfg.find_dominators();
        cfg.find_loops();
        cfg
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        let mut done = vec![false; self.order.len()];
        done[0] = true;
        let retreats = |&block: &Block| self.preds[block].iter().any(|&pred| self.place[pred] >= self.place[block]);
        let cyclic = self.order.iter().any(retreats);
        loop {
            let mut changed = false;
            for place in 1..self.order.len() {
                let block = self.order[place];
                let preds = self.preds[block].iter().rev().copied().filter(|&pred| done[self.place[pred] as usize]);
                let idom = preds.reduce(|a, b| self.common_dominator(a, b)).expect("a predecessor comes earlier");
                changed |= !done[place] || self.idom[block] != idom;
                (self.idom[block], done[place]) = (idom, true);
            }
            if !(changed && cyclic) {
                break;
            }
        }
        let mut sizes = vec![1; self.order.len()];
        for (place, &block) in self.order.iter().enumerate().skip(1).rev() {
            sizes[self.place[self.idom[block]] as usize] += sizes[place];
        }
        self.subtree[Block::ENTRY] = (0, 1);
        for (place, &block) in self.order.iter().enumerate().skip(1) {
            let start = self.subtree[self.idom[block]].1;
            self.subtree[self.idom[block]].1 += sizes[place];
            self.subtree[block] = (start, start + 1);
        }
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.place[a] > self.place[b] {
                a = self.idom[a];
            } else {
                b = self.idom[b];
            }
        }
        a
    }

    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        (self.subtree[a].0..self.subtree[a].1).contains(&self.subtree[b].0)
    }

    /// The reachable blocks in a preorder of the dominator tree.
    pub fn preorder(&self) -> Vec<Block> {
        let mut blocks = self.order.clone();
        self.order.iter().for_each(|&block| blocks[self.subtree[block].0 as usize] = block);
        blocks
    }

    fn find_loops(&mut self) {
        let mut stack = Vec::new();
        // The outermost loop found so far around each loop, which keeps deep nests linear.
        let mut outermost = Vec::<LoopId>::new();
        for &header in self.order.iter().rev() {
            stack.extend(self.preds[header].iter().filter(|&&pred| self.dominates(header, pred)));
            if stack.is_empty() {
                continue;
            }
            let id = self.loops.push(Loop { header, parent: None, depth: 1, end: 0, innermost: true });
            outermost.push(id);
            self.loop_of[header] = Some(id);
            while let Some(block) = stack.pop() {
                let Some(first) = self.loop_of[block] else {
                    self.loop_of[block] = Some(id);
                    stack.extend(&self.preds[block]);
                    continue;
                };
                let mut inner = first;
                while outermost[inner.index()] != inner {
                    inner = std::mem::replace(&mut outermost[inner.index()], id);
                }
                if inner != id {
                    outermost[inner.index()] = id;
                    self.loops[inner].parent = Some(id);
                    self.loops[id].innermost = false;
                    stack.extend(&self.preds[self.loops[inner].header]);
                }
            }
        }
        if !self.loops.is_empty() {
            self.gather_loops();
        }
    }

    /// Reorders the blocks so that each loop's are consecutive, and otherwise as they were.
    fn gather_loops(&mut self) {
        let mut sizes = vec![0; self.loops.len()];
        self.order.iter().filter_map(|&block| self.loop_of[block]).for_each(|id| sizes[id.index()] += 1);
        for (id, data) in &self.loops {
            data.parent.inspect(|parent| sizes[parent.index()] += sizes[id.index()]);
        }
        let mut outside = 0;
        for block in self.order.clone() {
            if let Some(id) = self.header_of(block) {
                let parent = self.loops[id].parent;
                self.loops[id].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
                let next = parent.map_or(&mut outside, |parent| &mut self.loops[parent].end);
                *next += sizes[id.index()];
                self.loops[id].end = *next - sizes[id.index()];
            }
            let next = self.loop_of[block].map_or(&mut outside, |id| &mut self.loops[id].end);
            (self.place[block], self.order[*next as usize]) = (*next, block);
            *next += 1;
        }
    }

    /// The loop whose header `block` is.
    pub fn header_of(&self, block: Block) -> Option<LoopId> {
        self.loop_of[block].filter(|&id| self.loops[id].header == block)
    }

    #[inline]
    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        (self.place[self.loops[id].header]..self.loops[id].end).contains(&self.place[block])
    }

    pub fn blocks_of(&self, id: LoopId) -> &[Block] {
        &self.order[self.place[self.loops[id].header] as usize..self.loops[id].end as usize]
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.loop_of[block].map_or(0, |id| self.loops[id].depth)
    }

    /// Guesses how often each block runs for one call of the function.
    pub fn estimate(&mut self, func: &Function) {
        let mut doomed = SecondaryMap::<Block, bool>::with_capacity(func.blocks.len());
        for &block in self.order.iter().rev() {
            let data = &func.blocks[block];
            doomed[block] = data.cold
                || func.op(func.terminator(block)) == Op::Unreachable
                || !data.succs.is_empty() && data.succs.iter().all(|&succ| doomed[succ]);
        }
        let mut frequency = SecondaryMap::<Block, f32>::new();
        frequency.resize(func.blocks.len());
        frequency[Block::ENTRY] = 1.0;
        for &block in &self.order {
            let scale = if self.header_of(block).is_some() { TRIPS } else { 1.0 };
            frequency[block] = (frequency[block] * scale).clamp(1e-6, 1e12);
            let succs = &func.blocks[block].succs;
            let likelihood = func.blocks[block].likelihood.filter(|_| succs.len() == 2);
            let leaves = |succ| self.loop_of[block].is_some_and(|id| !self.contains(id, succ));
            let weight = |index: usize, succ: Block| match likelihood {
                _ if doomed[succ] => 1e-3,
                _ if leaves(succ) => 0.5 / (TRIPS - 1.0),
                Some(first) => if index == 0 { first } else { 1.0 - first }.max(1e-3),
                None if succs.len() == 2 && !succs.iter().any(|&succ| leaves(succ)) => {
                    let first = guess(func, block);
                    if index == 0 { first } else { 1.0 - first }
                }
                None => 0.5,
            };
            let total: f32 = succs.iter().enumerate().map(|(index, &succ)| weight(index, succ)).sum();
            for (index, &succ) in succs.iter().enumerate().filter(|(_, succ)| self.place[**succ] > self.place[block]) {
                frequency[succ] += frequency[block] * weight(index, succ) / total;
            }
        }
        self.frequency = frequency;
    }
}

/// How likely a branch is to be taken: things are seldom equal, and seldom negative.
fn guess(func: &Function, block: Block) -> f32 {
    let terminator = func.terminator(block);
    match (func.op(terminator), func.args(terminator).first().and_then(|&condition| func.view(condition))) {
        (Op::Branch, Some((Op::Icmp(Cond::Eq), _))) => 0.375,
        (Op::Branch, Some((Op::Icmp(Cond::Ne), _))) => 0.625,
        (Op::Branch, Some((Op::Icmp(Cond::Slt), &[_, zero]))) if func.is_zero(zero) => 0.375,
        _ => 0.5,
    }
}
