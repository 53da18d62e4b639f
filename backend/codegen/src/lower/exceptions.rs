//! `invoke`, `landingpad` and `resume`.
//!
//! Each `invoke` unwinds to a block of its own, which takes the exception from its registers and jumps on to the IR's
//! pad. So an unwinding edge never needs code on it, and is never critical.

use spillc_ir::{self as ir, Clause, ConstKind, Op as IrOp};

use super::{Lower, Lowered};
use crate::lir::{Op, Pad, Ty, Values};
use crate::target::Scalar;

impl Lower<'_> {
    /// The selector value of a type info.
    pub(super) fn type_id(&mut self, info: ir::Value) -> Lowered<i32> {
        let symbol = match (self.module.as_global(info), info.as_const().map(|info| &self.module[info].kind)) {
            (Some(global), _) => Some(self.cx.symbols[global]),
            (None, Some(ConstKind::Zero)) => None,
            _ => return Err("a type info that is neither a global nor null is not supported".into()),
        };
        let types = &mut self.b.func.tables.exceptions.types;
        let index = types.iter().position(|&known| known == symbol).unwrap_or_else(|| {
            types.push(symbol);
            types.len() - 1
        });
        Ok(index as i32 + 1)
    }

    fn landing_pad(&self, block: ir::Block) -> ir::Inst {
        self.leaders(block).last().expect("an invoke unwinds to a landing pad")
    }

    pub(super) fn pad(&mut self, block: ir::Block) -> Lowered<Pad> {
        let IrOp::LandingPad { cleanup, clauses } = self.body[self.landing_pad(block)].op else {
            unreachable!("an invoke unwinds to a landing pad")
        };
        let personality = self.function.personality.and_then(|personality| self.module.as_global(personality));
        self.b.func.tables.exceptions.personality = personality.map(|global| self.cx.symbols[global]);
        let mut actions = Vec::new();
        for &clause in &self.body[clauses] {
            actions.push(match clause {
                Clause::Catch(info) => self.type_id(info.into())?,
                Clause::Filter(infos) => {
                    let infos =
                        if let ConstKind::Aggregate(infos) = &self.module[infos].kind { &infos[..] } else { &[] };
                    let ids = infos.iter().map(|&info| self.type_id(info.into())).collect::<Lowered<Vec<_>>>()?;
                    let filters = &mut self.b.func.tables.exceptions.filters;
                    let selector = -1 - filters.len() as i32;
                    ids.into_iter().chain([0]).for_each(|id| spillc_link::leb::write_unsigned(filters, id as u64));
                    selector
                }
            });
        }
        actions.extend((cleanup && !actions.is_empty()).then_some(0));
        Ok(Pad { actions })
    }

    /// Ends the block after a call that may unwind to `pad`, and goes on where it returns.
    pub(super) fn unwind_to(&mut self, pad: ir::Block) -> Lowered<()> {
        let (from, [normal, landing]) = (self.b.block(), [(); 2].map(|()| self.b.new_block()));
        self.b.end(Op::Unwind, &[], &[normal, landing]);
        self.b.enter(landing, from);
        self.b.func.blocks[landing].cold = true;
        let landed = self.b.push(Op::Landing, &[], [self.cx.desc.pointer(), Ty::I32]);
        let types = self.part_types(self.body[self.landing_pad(pad)].ty);
        if types.len() > 2 || !types.iter().all(|ty| ty.is_int()) {
            return Err("a landing pad must give a pointer and a selector".into());
        }
        let values: Values = self.b.func.results(landed).zip(types).map(|(value, ty)| self.b.zext(value, ty)).collect();
        self.jump_to(pad, &values)?;
        self.b.enter(normal, from);
        Ok(())
    }

    pub(super) fn resume(&mut self, exception: ir::Value) -> Lowered<()> {
        let pointer = self.cx.desc.pointer();
        if let Some(&exception) = self.parts(exception)?.first().filter(|&&first| self.b.ty(first) == pointer) {
            self.helper_with_effect("_Unwind_Resume", &[(Scalar::Int(pointer.bits()), exception)], None);
        }
        self.b.end(Op::Unreachable, &[], &[]);
        Ok(())
    }
}
