//! Edges and dominance, by the semi-NCA algorithm, which stays near linear on any graph and does not recurse.

use crate::{Block, Body};

const UNREACHED: u32 = u32::MAX;

/// Its buffers serve one function after another.
#[derive(Default)]
pub(super) struct Dominators {
    /// The predecessors of block `b`, one for each edge, are `edges[first_edge[b]..first_edge[b + 1]]`.
    first_edge: Vec<u32>,
    edges: Vec<Block>,
    /// Each block's number in a depth-first preorder, by which `nodes` is indexed.
    numbers: Vec<u32>,
    nodes: Vec<Node>,
    stack: Vec<(Block, u32)>,
    path: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Node {
    block: Block,
    /// The parent in the depth-first tree, and then the immediate dominator.
    parent: u32,
    ancestor: u32,
    /// The least semidominator on the compressed path to `ancestor`.
    least: u32,
    semi: u32,
    /// The blocks that this one dominates have `start` in `start..start + size`.
    start: u32,
    size: u32,
    next_child: u32,
}

fn index(block: Block) -> usize {
    block.as_u32() as usize
}

impl Dominators {
    pub fn compute(&mut self, body: &Body) {
        self.find_edges(body);
        self.number(body);
        self.find_semidominators();
        let nodes = &mut self.nodes;
        for node in 1..nodes.len() {
            while nodes[node].parent > nodes[node].semi {
                nodes[node].parent = nodes[nodes[node].parent as usize].parent;
            }
        }
        for node in (1..nodes.len()).rev() {
            let Node { parent, size, .. } = nodes[node];
            nodes[parent as usize].size += size;
        }
        for node in 1..nodes.len() {
            let Node { parent, size, .. } = nodes[node];
            let parent = &mut nodes[parent as usize];
            let start = parent.start + parent.next_child;
            parent.next_child += size;
            nodes[node].start = start;
        }
    }

    fn find_edges(&mut self, body: &Body) {
        self.first_edge.clear();
        self.first_edge.resize(body.blocks.len() + 1, 0);
        body.blocks
            .keys()
            .for_each(|block| body.successors(block).for_each(|target| self.first_edge[index(target)] += 1));
        let mut total = 0;
        for end in &mut self.first_edge {
            total += *end;
            *end = total;
        }
        self.edges.resize(total as usize, Block::ENTRY);
        for block in body.blocks.keys() {
            body.successors(block).for_each(|target| {
                self.first_edge[index(target)] -= 1;
                self.edges[self.first_edge[index(target)] as usize] = block;
            });
        }
    }

    fn number(&mut self, body: &Body) {
        self.numbers.clear();
        self.numbers.resize(body.blocks.len(), UNREACHED);
        self.nodes.clear();
        self.stack.push((Block::ENTRY, 0));
        while let Some((block, parent)) = self.stack.pop() {
            if !self.is_reachable(block) {
                let own = self.nodes.len() as u32;
                self.numbers[index(block)] = own;
                self.nodes.push(Node {
                    block,
                    parent,
                    ancestor: parent,
                    least: own,
                    semi: own,
                    start: 0,
                    size: 1,
                    next_child: 1,
                });
                body.successors(block).for_each(|target| self.stack.push((target, own)));
            }
        }
    }

    fn find_semidominators(&mut self) {
        for node in (1..self.nodes.len()).rev() {
            let block = index(self.nodes[node].block);
            let mut semi = self.nodes[node].parent;
            for edge in self.first_edge[block]..self.first_edge[block + 1] {
                let from = self.numbers[index(self.edges[edge as usize])];
                if from != UNREACHED {
                    semi = semi.min(self.least_above(from as usize, node));
                }
            }
            (self.nodes[node].semi, self.nodes[node].least) = (semi, semi);
        }
    }

    /// The least semidominator among `from` and its ancestors that are numbered after `current`.
    fn least_above(&mut self, from: usize, current: usize) -> u32 {
        let mut top = from;
        while top > current && self.nodes[top].ancestor as usize > current {
            self.path.push(top);
            top = self.nodes[top].ancestor as usize;
        }
        while let Some(below) = self.path.pop() {
            let Node { ancestor, least, .. } = self.nodes[top];
            self.nodes[below].ancestor = ancestor;
            self.nodes[below].least = self.nodes[below].least.min(least);
            top = below;
        }
        self.nodes[from].least
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.edges[self.first_edge[index(block)] as usize..self.first_edge[index(block) + 1] as usize]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers[index(block)] != UNREACHED
    }

    /// Whether every path from the entry to `below` passes `above`, as is so when there is none.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let node = |block: Block| self.nodes.get(self.numbers[index(block)] as usize);
        node(below)
            .is_none_or(|below| node(above).is_some_and(|above| below.start.wrapping_sub(above.start) < above.size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Builder, Module, SignatureData, Type};

    fn reaches_without(body: &Body, avoided: Block, goal: Block) -> bool {
        let (mut seen, mut stack) = (vec![avoided], vec![Block::ENTRY]);
        while let Some(block) = stack.pop() {
            if !seen.contains(&block) {
                seen.push(block);
                stack.extend(body.successors(block));
            }
        }
        seen[1..].contains(&goal)
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut dominators = Dominators::default();
        for _ in 0..500 {
            let mut module = Module::default();
            let function = module.declare_function("f", SignatureData::new(Type::VOID, &[Type::I1]));
            let mut builder = Builder::new(&mut module, function);
            let others: Vec<_> = (0..random.usize(1..14)).map(|_| builder.new_block()).collect();
            for &block in [Block::ENTRY].iter().chain(&others) {
                builder.switch_to(block);
                let [a, b] = [(); 2].map(|()| others[random.usize(..others.len())]);
                builder.cond_br(crate::Value::arg(0), a, b);
            }
            builder.finish();
            let (_, _, body) = module.definitions().next().unwrap();
            dominators.compute(body);
            for (above, below) in
                body.blocks.keys().flat_map(|above| body.blocks.keys().map(move |below| (above, below)))
            {
                assert_eq!(dominators.dominates(above, below), !reaches_without(body, above, below), "{module}");
            }
        }
    }
}
