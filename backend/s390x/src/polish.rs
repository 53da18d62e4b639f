//! Improvements to allocated code: neighbours that one instruction can do, counted loops and conditional returns.

use spillc_codegen::lir::Block;
use spillc_codegen::mir::{Anchor, Code, Inst, Kind, Role};
use spillc_codegen::target::{PReg, RegSet};

use crate::emit::FUSED;
use crate::inst::like;
use crate::regs::{LINK, SP};
use crate::table::{Mask, S};

/// How far before a branch its counter may be stepped.
const WINDOW: usize = 64;

/// Operations on two registers, those on a register and memory, the bytes that they read, and whether they commute.
const WITH_MEMORY: [(S, S, i64, bool); 12] = [
    (S::Ark, S::A, 4, true),
    (S::Agrk, S::Ag, 8, true),
    (S::Srk, S::Sub, 4, false),
    (S::Sgrk, S::Sg, 8, false),
    (S::Nrk, S::N, 4, true),
    (S::Ngrk, S::Ng, 8, true),
    (S::Ork, S::O, 4, true),
    (S::Ogrk, S::Og, 8, true),
    (S::Xrk, S::X, 4, true),
    (S::Xgrk, S::Xg, 8, true),
    (S::Msr, S::Ms, 4, true),
    (S::Msgr, S::Msg, 8, true),
];

pub fn polish(code: &mut Code) {
    code.rewrite(&code.live_out(), |_, inst, live, out| {
        let merged = out.last().filter(|previous| !previous.volatile).and_then(|previous| merge(previous, inst, live));
        out.truncate(out.len() - usize::from(merged.is_some()));
        out.push(merged.unwrap_or(*inst));
    });
    for index in 0..code.order.len() {
        let block = code.order[index];
        code.blocks[block].insts.iter_mut().for_each(shorten);
        let insts = &code.blocks[block].insts;
        let Some(place) = insts.iter().rev().take(2).position(|inst| inst.form.kind == Kind::Branch) else { continue };
        let place = insts.len() - 1 - place;
        if matches!(insts[place].address.anchor, Anchor::Block(target) if only_returns(code, target)) {
            return_if(&mut code.blocks[block].insts[place]);
        } else {
            count_down(&mut code.blocks[block].insts, place);
        }
    }
}

/// One instruction that does the work of both.
fn merge(previous: &Inst, inst: &Inst, live: RegSet) -> Option<Inst> {
    let (first, op, made) = (S::of(previous)?, S::of(inst)?, previous.regs[0]);
    if live.has(made) && !inst.writes().has(made) || made == SP || inst.regs[0] == SP {
        return None;
    }
    if op == S::Lgr && inst.regs[1] == made && previous.form.kind == Kind::Plain {
        let mut moved = *previous;
        moved.regs[0] = inst.regs[0];
        if matches!(first, S::Ahi | S::Aghi) {
            moved.form = if first == S::Ahi { S::Ahik } else { S::Aghik }.form();
        }
        let is_free = moved.form.operands.first()?.role == Role::Def && first.row().implicit.is_empty();
        return (is_free && previous.writes() - PReg::FLAGS.set() == made.set()).then_some(moved);
    }
    let &(_, with_memory, bytes, commutes) = WITH_MEMORY.iter().find(|row| row.0 == op).filter(|_| first == S::Lg)?;
    let ([to, a, b, ..], displacement) = (inst.regs, previous.address.offset + 8 - bytes);
    let fits =
        to != made && ((a, b) == (to, made) || commutes && (a, b) == (made, to)) && with_memory.reaches(displacement);
    fits.then(|| like(previous, with_memory.at(&[to, to, previous.regs[1], previous.regs[2]], displacement)))
}

/// Gives an instruction a shorter form that does the same.
fn shorten(inst: &mut Inst) {
    const TIED: [(S, S); 5] = [(S::Ark, S::Ar), (S::Srk, S::Sr), (S::Nrk, S::Nr), (S::Ork, S::Or), (S::Xrk, S::Xr)];
    const HALFWORD: [(S, S); 4] = [(S::Cfi, S::Chi), (S::Cgfi, S::Cghi), (S::Msfi, S::Mhi), (S::Msgfi, S::Mghi)];
    let find = |rows: &[(S, S)]| rows.iter().find(|row| Some(row.0) == S::of(inst)).map(|row| row.1);
    let (tied, halfword) = (find(&TIED), find(&HALFWORD));
    if tied.is_some_and(|op| op != S::Sr) && inst.regs[0] == inst.regs[2] {
        inst.regs.swap(1, 2);
    }
    let shorter =
        tied.filter(|_| inst.regs[0] == inst.regs[1]).or(halfword.filter(|_| i16::try_from(inst.imm).is_ok()));
    inst.form = shorter.map_or(inst.form, S::form);
}

fn only_returns(code: &Code, block: Block) -> bool {
    matches!(&code.blocks[block].insts[..], [only] if only.form.kind == Kind::Return)
}

fn return_if(branch: &mut Inst) {
    let fused = FUSED.iter().find(|fused| S::of(branch) == Some(fused.0));
    let mut regs = branch.regs;
    regs[branch.form.operands.len()] = LINK;
    *branch = like(branch, fused.map_or(S::Bcr, |fused| fused.2).on(&regs).with_imm(branch.imm).with_cond(branch.cond));
}

/// Joins a branch on a register not being zero with the step before it that takes one from the register.
fn count_down(insts: &mut Vec<Inst>, place: usize) {
    let (branch, counter) = (insts[place], insts[place].regs[0]);
    let (step, joined) = match S::of(&branch) {
        _ if branch.imm != 0 || branch.cond | Mask::UNORDERED.0 != Mask::NOT_EQUAL.0 => return,
        Some(S::Cij) => (S::Ahi, S::Brct),
        Some(S::Cgij) => (S::Aghi, S::Brctg),
        _ => return,
    };
    let last = (0..place).rev().take(WINDOW).find(|&index| (insts[index].reads() | insts[index].writes()).has(counter));
    if let Some(last) = last.filter(|&last| S::of(&insts[last]) == Some(step) && insts[last].imm == -1) {
        insts[place] = like(&branch, joined.on(&[counter, counter]).with_address(branch.address.anchor, 0));
        insts.remove(last);
    }
}
