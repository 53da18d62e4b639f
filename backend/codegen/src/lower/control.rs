//! Blocks, edges and terminators. Phis become block parameters.

use cranelift_entity::EntityRef;
use spillc_ir::{self as ir, Intrinsic, Op as IrOp};

use super::{Lower, Lowered};
use crate::lir::{Block, Op, Site, Values};

/// Beyond this many entries, a phi is not searched from its start for each edge.
const SHORT_PHI: usize = 8;

/// The edges of one terminator that pass arguments, and so need blocks of their own.
#[derive(Default)]
pub(super) struct Edges(rustc_hash::FxHashMap<ir::Block, Block>, Vec<(ir::Block, Block)>);

impl<'a> Lower<'a> {
    /// The instructions that define the parameters of `block`: its phis, then any landing pad.
    pub(super) fn leaders(&self, block: ir::Block) -> impl Iterator<Item = ir::Inst> + use<'a> {
        let body = self.body;
        body.block_insts(block).take_while(move |&inst| matches!(body[inst].op, IrOp::Phi(_) | IrOp::LandingPad { .. }))
    }

    pub(super) fn declare_block(&mut self, block: ir::Block) -> Lowered<Block> {
        let ours = self.b.new_block();
        for inst in self.leaders(block) {
            self.b.site = Site(inst.as_u32());
            self.check_size(self.body[inst].ty)?;
            let params: Values =
                self.part_types(self.body[inst].ty).into_iter().map(|ty| self.b.param(ours, ty)).collect();
            self.define(inst, &params);
        }
        if let Some(IrOp::Phi(incoming)) = self.leaders(block).next().map(|first| self.body[first].op)
            && incoming.len() > SHORT_PHI
        {
            self.incoming_order
                .extend(self.body[incoming].iter().enumerate().map(|(index, entry)| ((block, entry.block), index)));
        }
        Ok(ours)
    }

    /// What the phi `inst` of `block` takes on the edge from the current block.
    pub(super) fn incoming(&self, block: ir::Block, inst: ir::Inst) -> Option<ir::Value> {
        let IrOp::Phi(incoming) = self.body[inst].op else { return None };
        let entries = &self.body[incoming];
        let likely = (entries.len() > SHORT_PHI)
            .then(|| entries.get(*self.incoming_order.get(&(block, self.current))?))
            .flatten();
        likely.into_iter().chain(entries).find(|entry| entry.block == self.current).map(|entry| entry.value)
    }

    /// Ends the current block of ours with a jump along the edge to `to`. `landed` is for its landing pad.
    pub(super) fn jump_to(&mut self, to: ir::Block, landed: &[crate::lir::Value]) -> Lowered<()> {
        let mut args = Values::new();
        for inst in self.leaders(to) {
            if let Some(value) = self.incoming(to, inst) {
                args.extend(self.parts(value)?);
            }
        }
        args.extend_from_slice(landed);
        self.b.jump(self.blocks[to.index()], &args);
        Ok(())
    }

    /// The block that a conditional edge to `to` goes to.
    pub(super) fn edge(&mut self, edges: &mut Edges, to: ir::Block) -> Block {
        let block = self.blocks[to.index()];
        if self.b.func.blocks[block].params.is_empty() {
            return block;
        }
        *edges.0.entry(to).or_insert_with(|| {
            edges.1.push((to, self.b.new_block()));
            edges.1[edges.1.len() - 1].1
        })
    }

    fn terminator_with_edges(&mut self, build: impl FnOnce(&mut Self, &mut Edges)) -> Lowered<()> {
        let (from, mut edges) = (self.b.block(), Edges::default());
        build(self, &mut edges);
        edges.1.into_iter().try_for_each(|(to, block)| {
            self.b.enter(block, from);
            self.jump_to(to, &[])
        })
    }

    pub(super) fn terminator(&mut self, inst: ir::Inst) -> Lowered<()> {
        match self.body[inst].op {
            IrOp::Ret(value) => self.ret(value),
            IrOp::Br(to) => self.jump_to(to, &[]),
            IrOp::CondBr { condition, if_true, if_false } => {
                let likelihood = self.likelihood(inst, condition);
                let condition = self.scalar(condition)?;
                self.terminator_with_edges(|lower, edges| {
                    let (yes, no, from) = (lower.edge(edges, if_true), lower.edge(edges, if_false), lower.b.block());
                    lower.b.func.blocks[from].likelihood = likelihood;
                    lower.b.branch(condition, yes, no);
                })
            }
            IrOp::Switch { value, default, cases } => {
                let value = self.scalar(value)?;
                let cases = self.body[cases].iter().map(|case| Ok((self.scalar(case.value.into())?, case.target)));
                let cases = cases.collect::<Lowered<Vec<_>>>()?;
                let default =
                    Some(default).filter(|&block| self.body[self.body.blocks[block].start].op != IrOp::Unreachable);
                self.terminator_with_edges(|lower, edges| lower.switch(edges, value, &cases, default))
            }
            IrOp::IndirectBr { address, targets } => {
                let (number, numbers) = (self.scalar(address)?, &self.cx.block_numbers);
                let numbered =
                    self.body[targets].iter().filter_map(|&to| Some((*numbers.get(&(self.global, to))?, to)));
                let cases: Vec<_> = numbered.map(|(case, to)| (self.b.bits(self.b.ty(number), case), to)).collect();
                self.terminator_with_edges(|lower, edges| lower.switch(edges, number, &cases, None))
            }
            IrOp::Invoke { call, normal, unwind } => {
                self.call_inst(inst, call, Some(unwind))?;
                self.jump_to(normal, &[])
            }
            IrOp::CallBr { call, targets } => {
                if !self.is_empty_asm(call) {
                    return Err("`callbr` is not supported, unless its assembly is empty".into());
                }
                self.call_inst(inst, call, None)?;
                self.jump_to(self.body[targets][0], &[])
            }
            IrOp::Resume(exception) => self.resume(exception),
            _ => {
                self.b.end(Op::Unreachable, &[], &[]);
                Ok(())
            }
        }
    }

    /// How likely a branch is to be taken, from its weights or from `llvm.expect`.
    fn likelihood(&self, branch: ir::Inst, condition: ir::Value) -> Option<f32> {
        if let Some(&[yes, no]) = self.body.branch_weights(branch) {
            return Some((yes as f32 + 0.5) / (yes as f32 + no as f32 + 1.0));
        }
        let call = self.body[condition.as_inst()?].op.as_call()?;
        let expected =
            (self.module.as_intrinsic(call.callee)? == Intrinsic::Expect).then(|| self.body[call.args][1])?;
        Some(if self.module.as_int(expected)? == 1 { 0.999 } else { 0.001 })
    }
}
