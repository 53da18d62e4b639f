//! What follows allocation: the allocator's copies, and addresses that fit their instructions.
//!
//! Each access is judged by its final displacement, whatever the size of the frame. One that fits neither its own 12 bits
//! nor its twin's 20 has its address built in a register: a dead one if there is one, and otherwise one that is parked
//! in the frame's spare slot meanwhile. So no register is reserved, and nothing here changes the condition code.

use spillc_codegen::lir::{Callee, Constant, Ty};
use spillc_codegen::mir::{Anchor, Code, Inst};
use spillc_codegen::target::{Frame, PReg, RegSet, Transfer};
use spillc_link::Origin;

use crate::builtin;
use crate::frame::{Plan, SPARE_SLOT};
use crate::inst::{is_long, like, via};
use crate::regs::{ADDRESSES, FRAME, SP, VOLATILE};
use crate::table::S;

/// The rows that copy, load and store a whole register.
fn rows(ty: Ty) -> [S; 3] {
    match ty {
        Ty::Int(_) => [S::Lgr, S::Lg, S::Stg],
        Ty::F32 => [S::Ldr, S::Le, S::Ste],
        Ty::F64 => [S::Ldr, S::Ld, S::Std],
        Ty::V128 | Ty::F80 => [S::Vlr, S::Vl, S::Vst],
    }
}

pub fn transfer(transfer: Transfer, ty: Ty, out: &mut Vec<Inst>) {
    let [copy, load, store] = rows(ty);
    let inst = match transfer {
        Transfer::Copy { to, from } => copy.on(&[to, from]),
        Transfer::Load { to, from } => load.on(&[to]).with_address(Anchor::Slot(from), 0),
        Transfer::Store { to, from } => store.on(&[from]).with_address(Anchor::Slot(to), 0),
        Transfer::Constant { to, .. } if !ty.is_int() => if ty == Ty::V128 { S::Vzero } else { S::Lzdr }.on(&[to]),
        Transfer::Constant { to, value: Constant::Undef } => integer(to, 0),
        Transfer::Constant { to, value: Constant::Bits(bits) } => integer(to, bits),
        Transfer::Constant { to, value: Constant::Slot { slot, offset } } => {
            S::La.on(&[to]).with_address(Anchor::Slot(slot), offset.into())
        }
        Transfer::Constant { to, value: Constant::Symbol { symbol, offset, .. } } => {
            // Relative addresses count halfwords.
            out.push(S::Larl.on(&[to]).with_address(Anchor::Symbol(symbol), (offset & !1).into()));
            return out.extend((offset & 1 != 0).then(|| S::La.at(&[to, to], 1)));
        }
    };
    out.push(inst);
}

pub fn integer(to: PReg, bits: u64) -> Inst {
    let signed = bits as i64;
    match signed {
        -0x8000..0x8000 => S::Lghi.on(&[to]).with_imm(signed),
        -0x8000_0000..-0x8000 => S::Lgfi.on(&[to]).with_imm(signed),
        0x8000..=0xffff_ffff => S::Llilf.on(&[to]).with_imm(signed),
        _ if bits as u32 == 0 => S::Llihf.on(&[to]).with_imm((bits >> 32) as i64),
        _ => S::Lgrl.on(&[to]).with_address(Anchor::Literal, 0).with_imm(signed),
    }
}

pub fn finish(code: &mut Code) {
    let (plan, mut any_is_far) = (Plan::new(&code.frame), false);
    for &block in &code.order {
        for inst in &mut code.blocks[block].insts {
            resolve(&plan, &code.frame, inst);
            any_is_far |= is_far(inst);
        }
    }
    if code.tables.calls.values().any(|call| matches!(call.callee, Callee::SetJump | Callee::LongJump)) {
        code.rewrite(&Default::default(), |_, inst, _, out| match S::of(inst) {
            Some(op @ (S::SetJump | S::LongJump)) => out.extend(builtin::jump(inst, op, plan.size)),
            _ => out.push(*inst),
        });
    }
    if any_is_far {
        // A register that was not saved may look dead on the way to a call that throws.
        let usable =
            ((VOLATILE | plan.saved) & ADDRESSES) - if plan.base == FRAME { FRAME.set() } else { RegSet::EMPTY };
        code.rewrite(
            &code.live_out(),
            |_, inst, live, out| if is_far(inst) { reach(inst, usable, live, out) } else { out.push(*inst) },
        );
    }
}

fn resolve(plan: &Plan, frame: &Frame, inst: &mut Inst) {
    let Some(op) = S::of(inst) else { return };
    match op {
        S::Allocate | S::RestoreStack => inst.origin = Origin::StackAdjust,
        S::Ahik | S::Aghik if inst.regs[0] == inst.regs[1] => {
            inst.form = if op == S::Ahik { S::Ahi } else { S::Aghi }.form()
        }
        _ => {}
    }
    let Some(first) = op.shape().address else { return };
    let (base, displacement) = match (inst.address.anchor, inst.aux) {
        (Anchor::Slot(slot), _) => plan.locate(frame, slot),
        (_, via::STACK_POINTER) => (SP, 0),
        (_, via::ENTRY_STACK) => (plan.base, plan.size),
        (_, via::ABOVE_OUTGOING) => (SP, plan.locals),
        _ => return,
    };
    (inst.regs[first], inst.regs[first + 1], inst.aux) = (base, inst.regs[first], 0);
    *inst = inst.with_address(Anchor::None, inst.address.offset + displacement);
}

fn is_far(inst: &Inst) -> bool {
    S::of(inst).is_some_and(|op| op.shape().address.is_some() && !op.reaches(inst.address.offset))
}

/// Appends `inst` with what it takes to reach its address. `live` are the registers that are live after it.
fn reach(inst: &Inst, usable: RegSet, live: RegSet, out: &mut Vec<Inst>) {
    let shape = S::of(inst).expect("it has an address").shape();
    let (first, displacement) = (shape.address.expect("it has an address"), inst.address.offset);
    let [base, index] = [inst.regs[first], if shape.has_index { inst.regs[first + 1] } else { PReg::NONE }];
    let dead = (usable - inst.live_before(live)).first();
    let borrowed = || ((VOLATILE & ADDRESSES) - inst.reads() - inst.writes()).first().unwrap_or(crate::regs::LINK);
    let scratch = dead.unwrap_or_else(borrowed);
    let step = |new: Inst| like(inst, new).with_origin(Origin::FarOffset);
    out.extend(dead.is_none().then(|| step(S::Stg.at(&[scratch, SP], SPARE_SLOT))));
    let mut near = inst.with_address(Anchor::None, 0);
    if is_long(displacement) {
        out.push(step(S::La.at(&[scratch, base], displacement)));
        near.regs[first] = scratch;
    } else if shape.has_index && index == PReg::NONE && base != PReg::NONE {
        out.push(step(S::Lgfi.on(&[scratch]).with_imm(displacement)));
        near.regs[first + 1] = scratch;
    } else {
        out.extend([S::Lgfi.on(&[scratch]).with_imm(displacement), S::La.on(&[scratch, scratch, base])].map(step));
        near.regs[first] = scratch;
    }
    out.push(near);
    out.extend(dead.is_none().then(|| step(S::Lg.at(&[scratch, SP], SPARE_SLOT))));
}
