//! The routines of the runtime that IR cannot express, and the helpers that GCC's library already has.

use spillc_codegen::lir::Symbol;
use spillc_codegen::mir::{Anchor, Inst, Unwind};
use spillc_codegen::target::RegSet;

use crate::frame::SAVE_AREA;
use crate::inst::like;
use crate::regs::{FRAME, PRESERVED_FLOATS, SP, r};
use crate::table::{Mask, S};

/// Moves the preserved registers to or from the `jmp_buf` at r2.
fn jump_buffer(general: S, float: S) -> impl Iterator<Item = Inst> {
    let floats =
        PRESERVED_FLOATS.iter().zip((80..).step_by(8)).map(move |(reg, offset)| float.at(&[reg, r(2)], offset));
    floats.chain([general.on(&[r(6), SP, r(2)])])
}

/// All of `__builtin_setjmp` or `__builtin_longjmp`, given the call that stands for it. The second goes on after the
/// first's stores, since its buffer may be a copy in a frame that it has just left.
pub fn jump(call: &Inst, op: S, frame_size: i64) -> Vec<Inst> {
    let (buffer, outcome) = (r(2), r(3));
    let access = if op == S::SetJump { S::Stg } else { S::Lg };
    let words = [FRAME, r(1), SP].into_iter().zip([0, 8, 16]).map(|(reg, offset)| access.at(&[reg, buffer], offset));
    let first = S::Lghi.on(&[outcome]).with_imm((op == S::LongJump).into());
    let mut insts: Vec<_> = [first].into_iter().chain(words).map(|inst| like(call, inst)).collect();
    let mut call = *call;
    call.also_reads = RegSet::of(&[r(1), buffer, outcome]);
    if op == S::SetJump {
        insts.insert(1, call);
        insts.push(like(&call, S::Lgr.on(&[buffer, outcome])));
    } else {
        // Until the jump, an unwinder must still find this frame.
        let cfa = |reg| Inst::unwind(Unwind::Cfa(reg, frame_size + SAVE_AREA));
        insts.splice(0..0, [like(&call, S::Lgr.on(&[r(4), FRAME])), cfa(r(4))]);
        insts.extend([like(&call, S::La.at(&[r(1), r(1)], 3 * 6)), call, cfa(FRAME)]);
    }
    insts
}

pub fn instructions(symbol: &str) -> Option<Vec<Inst>> {
    let mut insts = match symbol {
        "_start" => {
            return Some(vec![
                S::Lg.on(&[r(2), SP]),
                S::La.at(&[r(3), SP], 8),
                S::Aghi.on(&[SP, SP]).with_imm(-SAVE_AREA),
                S::Call.on(&[]).with_address(Anchor::Symbol(Symbol::named("__spillc_start")), 0),
                S::Trap.on(&[]),
            ]);
        }
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => {
            jump_buffer(S::Stmg, S::Std).chain([S::Lghi.on(&[r(2)])]).collect()
        }
        "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => {
            let result = [
                S::Lghi.on(&[r(2)]).with_imm(1),
                S::Cfi.on(&[r(3)]),
                S::Locr.on(&[r(2), r(2), r(3)]).with_cond(Mask::NOT_EQUAL.0),
            ];
            jump_buffer(S::Lmg, S::Ld).chain(result).collect()
        }
        "__spillc_syscall" => {
            (1..6).map(|number| S::Lgr.on(&[r(number), r(number + 1)])).chain([S::Svc.on(&[])]).collect()
        }
        "__spillc_set_thread_pointer" => {
            vec![S::SarLow.on(&[r(2)]), S::Srlg.at(&[r(2), r(2)], 32), S::SarHigh.on(&[r(2)])]
        }
        _ => return None,
    };
    insts.push(S::Return.on(&[]));
    Some(insts)
}

/// Whether libgcc or the C library defines `helper`.
pub fn system_has(helper: &str) -> bool {
    const LIBGCC: &str = "multi3 divti3 modti3 udivti3 umodti3 divmodti4 udivmodti4 ashlti3 ashrti3 lshrti3 fixsfti \
        fixdfti fixtfti fixunssfti fixunsdfti fixunstfti floattisf floattidf floattitf floatuntisf floatuntidf \
        floatuntitf powisf2 powidf2 powitf2 stack_chk_fail";
    helper.strip_prefix("__").is_none_or(|helper| LIBGCC.split(' ').any(|name| name == helper))
}
