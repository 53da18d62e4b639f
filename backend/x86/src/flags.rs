//! Drops comparisons whose flags an earlier instruction has set already.

use cranelift_entity::SecondaryMap;
use spillc_codegen::lir::Block;
use spillc_codegen::mir::{Code, Flags, Inst, Kind};
use spillc_codegen::target::{PReg, RegSet};

use crate::X86;
use crate::finish::like;
use crate::inst::{Decode, Rm};
use crate::table::{Cc, X};

/// How far back to look for the instruction that set the flags.
const WINDOW: usize = 12;

impl X86 {
    pub(crate) fn reuse_flags(&self, code: &mut Code) {
        // First within blocks, while the flags are live across no edge and all their readers are in sight.
        for &block in &code.order {
            let (insts, mut kept) = (&mut code.blocks[block].insts, 0);
            for index in 0..insts.len() {
                let (before, rest) = insts.split_at_mut(index);
                if !self.inherits(&mut before[..kept], &rest[0], Some(&rest[1..])) {
                    insts.copy_within(index..=index, kept);
                    kept += 1;
                }
            }
            insts.truncate(kept);
        }
        let mut preds = SecondaryMap::<Block, (u32, Block)>::with_capacity(code.blocks.len());
        preds[code.order[0]].0 = 1;
        for &block in &code.order {
            for &succ in &code.blocks[block].succs {
                preds[succ] = (preds[succ].0 + 1 + u32::from(code.blocks[block].unwinds), block);
            }
        }
        for &block in code.order[1..].iter().filter(|&&block| preds[block].0 == 1) {
            let first = code.blocks[block].insts.first().copied();
            if first.is_some_and(|first| self.inherits(&mut code.blocks[preds[block].1].insts, &first, None)) {
                code.blocks[block].insts.remove(0);
            }
        }
    }

    /// Whether `compare` can go, once additions in `before` have been made to leave the flags alone. `after` is the rest
    /// of its block, if its flags live no longer.
    fn inherits(&self, before: &mut [Inst], compare: &Inst, after: Option<&[Inst]>) -> bool {
        let (Some(X::Cmp | X::CmpImm | X::Test | X::TestImm | X::CompareFloat | X::CompareDouble), Rm::Reg(_)) =
            (compare.op(), compare.rm())
        else {
            return false;
        };
        let (inputs, mut is_read) = (compare.reads(), false);
        let mut passes = |inst: &Inst| {
            is_read |= matches!(inst.form.flags, Flags::Read | Flags::Update);
            let can_spare = !inst.writes().has(PReg::FLAGS) || !is_read && self.as_sum(inst, RegSet::EMPTY).is_some();
            can_spare && !inst.writes().meets(inputs)
        };
        let Some(setter) = (0..before.len()).rev().take(WINDOW).find(|&index| !passes(&before[index])) else {
            return false;
        };
        if !sets_as(&before[setter], compare, after) {
            return false;
        }
        for inst in &mut before[setter + 1..] {
            if let Some((to, sum)) = self.as_sum(inst, RegSet::EMPTY) {
                *inst = like(inst, self.mode.inst(X::Lea, inst.size(), &[to], sum));
            }
        }
        true
    }
}

/// Whether `setter` leaves the flags as `compare` would, as far as those that read them can tell.
fn sets_as(setter: &Inst, compare: &Inst, after: Option<&[Inst]>) -> bool {
    if setter.size() != compare.size() || setter.form.kind != Kind::Plain {
        return false;
    }
    if setter.form.is(compare.form) {
        return (setter.regs, setter.imm) == (compare.regs, compare.imm);
    }
    let reads_only_result = |after: &[Inst]| {
        let mut readers = after.iter().take_while(|inst| !matches!(inst.form.flags, Flags::Write | Flags::Clobber));
        readers.all(|inst| match inst.form.flags {
            Flags::Read => matches!(Cc(inst.cond), Cc::EQUAL | Cc::NOT_EQUAL | Cc::SIGN | Cc::NO_SIGN),
            flags => flags == Flags::Keep,
        })
    };
    let tested = compare.reg();
    let tests_result = compare.op() == Some(X::Test) && compare.rm() == Rm::Reg(tested) && setter.writes().has(tested);
    use X::*;
    match setter.op().filter(|_| tests_result) {
        Some(And | AndImm | Or | OrImm | Xor | XorImm) => true,
        Some(ShlImm | ShrImm | SarImm) if setter.imm == 0 => false,
        Some(Add | AddImm | Sub | SubImm | Adc | AdcImm | Sbb | SbbImm | Neg | ShlImm | ShrImm | SarImm) => {
            after.is_some_and(reads_only_result)
        }
        _ => false,
    }
}
