//! The routines of the runtime that IR cannot express, and the helpers that GCC's library already has.

use spillc_codegen::lir::Symbol;
use spillc_codegen::mir::{Anchor, Inst, Unwind};
use spillc_codegen::target::{PReg, RegSet};

use crate::inst::{Mem, Rm};
use crate::regs::*;
use crate::table::X;

struct Routine {
    mode: Mode,
    insts: Vec<Inst>,
}

impl Routine {
    fn add(&mut self, op: X, regs: &[PReg], rm: impl Into<Rm<PReg>>) -> &mut Inst {
        self.insts.push_mut(self.mode.inst(op, self.mode.word(), regs, rm))
    }

    fn set(&mut self, reg: PReg, value: i64) {
        self.add(X::MovImm, &[], reg).imm = value;
    }

    /// Loads the first arguments into `regs`, after `pushes` pushes.
    fn arguments(&mut self, regs: &[PReg], pushes: i64) {
        for (index, &reg) in regs.iter().enumerate() {
            let passed: &[PReg] = if self.mode.is_64() { &[DI, SI, DX, CX, R8, R9] } else { &[] };
            let offset = i64::from(self.mode.word()) * (pushes + 1 + index as i64 - passed.len() as i64);
            self.add(X::Mov, &[reg], passed.get(index).map_or(Mem::based(SP, offset).into(), |&reg| Rm::Reg(reg)));
        }
    }

    /// Where a `jmp_buf` at `buffer` keeps the stack pointer, then the return address in DX, then the preserved registers.
    fn jump_buffer(&self, buffer: PReg) -> impl Iterator<Item = (PReg, Mem<PReg>)> + use<> {
        let preserved: RegSet = self.mode.general() - self.mode.volatile();
        let offsets = (0..).step_by(self.mode.word().into());
        [SP, DX].into_iter().chain(preserved.iter()).zip(offsets).map(move |(reg, at)| (reg, Mem::based(buffer, at)))
    }

    fn start(&mut self) {
        let (argc, argv) = (DI, SI);
        self.set(BP, 0);
        self.add(X::Pop, &[], argc);
        self.add(X::Mov, &[argv], SP);
        self.add(X::AndImm, &[], SP).imm = -16;
        if !self.mode.is_64() {
            for reg in [argv, argv, argv, argc] {
                self.add(X::Push, &[], reg);
            }
        }
        self.add(X::Call, &[], Rm::None).address.anchor = Anchor::Symbol(Symbol::named("__spillc_start"));
        self.add(X::Trap, &[], Rm::None);
    }

    fn setjmp(&mut self) {
        self.arguments(&[CX], 0);
        self.add(X::Mov, &[DX], Mem::based(SP, 0));
        for (reg, place) in self.jump_buffer(CX) {
            self.add(X::Store, &[reg], place);
        }
        self.set(AX, 0);
        self.add(X::Return, &[], Rm::None);
    }

    fn longjmp(&mut self) {
        self.arguments(&[CX, AX], 0);
        // Zero becomes one.
        self.insts
            .extend([(X::CmpImm, 1), (X::AdcImm, 0)].map(|(op, imm)| self.mode.inst(op, 4, &[], AX).with_imm(imm)));
        let places: Vec<_> = self.jump_buffer(CX).collect();
        for &(reg, place) in places.iter().rev() {
            self.add(X::Mov, &[reg], place);
        }
        self.add(X::Store, &[DX], Mem::based(SP, 0));
        self.add(X::Return, &[], Rm::None);
    }

    fn syscall(&mut self) {
        if self.mode.is_64() {
            self.arguments(&[AX, DI, SI, DX, R10, R8, R9], 0);
            self.add(X::Syscall, &[], Rm::None);
        } else {
            self.add(X::Push, &[], BX);
            self.add(X::Push, &[], SI);
            self.arguments(&[AX, BX, CX, DX, SI], 2);
            self.add(X::Interrupt, &[], Rm::None);
            self.add(X::Pop, &[], SI);
            self.add(X::Pop, &[], BX);
        }
        self.add(X::Return, &[], Rm::None);
    }

    fn signal_return(&mut self) {
        const RT_SIGRETURN: i64 = 15;
        self.set(AX, RT_SIGRETURN);
        self.add(X::Syscall, &[], Rm::None);
    }

    fn set_thread_pointer(&mut self) {
        const ARCH_PRCTL: i64 = 158;
        const ARCH_SET_FS: i64 = 0x1002;
        const SET_THREAD_AREA: i64 = 243;
        if self.mode.is_64() {
            self.arguments(&[SI], 0);
            self.set(DI, ARCH_SET_FS);
            self.set(AX, ARCH_PRCTL);
            self.add(X::Syscall, &[], Rm::None);
        } else {
            self.arguments(&[CX], 0);
            self.add(X::Push, &[], BX);
            // A `user_desc`, last field first: usable, 32 bits, in pages; no limit; the base; any free entry.
            for field in [Some(0x51), Some(0xf_ffff), None, Some(-1)] {
                field.inspect(|&value| self.set(AX, value));
                self.add(X::Push, &[], if field.is_some() { AX } else { CX });
            }
            self.add(X::Mov, &[BX], SP);
            self.set(AX, SET_THREAD_AREA);
            self.add(X::Interrupt, &[], Rm::None);
            // The selector of the entry that the kernel chose, at privilege level 3.
            self.add(X::Pop, &[], AX);
            self.add(X::Lea, &[AX], Mem { index: Some((AX, 3)), ..Mem::at(Anchor::None, 3) });
            self.add(X::SetGs, &[], AX);
            self.add(X::AddImm, &[], SP).imm = 12;
            self.add(X::Pop, &[], BX);
        }
        self.add(X::Return, &[], Rm::None);
    }
}

/// `__builtin_setjmp` or `__builtin_longjmp`, in line. The second goes on after the first's stores, since its buffer may be
/// a copy in a frame that it has just left.
pub fn jump(mode: Mode, op: X) -> Vec<Inst> {
    let (mut routine, buffer) = (Routine { mode, insts: Vec::new() }, if mode.is_64() { DI } else { CX });
    let word = i64::from(mode.word());
    routine.set(AX, (op == X::LongJump).into());
    if op == X::SetJump {
        routine.add(X::CallNext, &[], Rm::None);
        routine.add(X::Pop, &[], DX);
    } else {
        // Until the jump, an unwinder must still find this frame.
        routine.add(X::Lea, &[BX], Mem::based(BP, 0));
        routine.insts.push(Inst::unwind(Unwind::Cfa(BX, 2 * word)));
    }
    for (reg, index) in [BP, DX, SP].into_iter().zip(0..) {
        routine.add(if op == X::SetJump { X::Store } else { X::Mov }, &[reg], Mem::based(buffer, index * word));
    }
    if op == X::LongJump {
        // Past the one byte of the pop, and the stores: 2, 3 and 3 bytes, each with a prefix in 64-bit mode.
        routine.add(X::Lea, &[SI], Mem::based(DX, if mode.is_64() { 12 } else { 9 }));
        routine.add(X::JumpAway, &[], SI);
        routine.insts.push(Inst::unwind(Unwind::Cfa(BP, 2 * word)));
    }
    routine.insts
}

pub fn instructions(mode: Mode, symbol: &str) -> Option<Vec<Inst>> {
    let mut routine = Routine { mode, insts: Vec::new() };
    match symbol {
        "_start" => routine.start(),
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => routine.setjmp(),
        "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => routine.longjmp(),
        "__spillc_syscall" => routine.syscall(),
        "__spillc_signal_return" if mode.is_64() => routine.signal_return(),
        "__spillc_set_thread_pointer" => routine.set_thread_pointer(),
        _ => return None,
    }
    Some(routine.insts)
}

/// Whether libgcc, from version 8 on, or the C library defines `helper`.
pub fn system_has(mode: Mode, helper: &str) -> bool {
    const QUAD: &str = "addtf3 subtf3 multf3 divtf3 negtf2 eqtf2 netf2 getf2 gttf2 letf2 lttf2 unordtf2 fixtfsi \
        fixunstfsi fixtfdi fixunstfdi floatsitf floatunsitf floatditf floatunditf extendsftf2 extenddftf2 extendxftf2 \
        trunctfsf2 trunctfdf2 trunctfxf2 powisf2 powidf2 powixf2 powitf2";
    const DOUBLE_WORD: [&str; 2] = [
        "muldi3 divdi3 moddi3 udivdi3 umoddi3 divmoddi4 udivmoddi4 ashldi3 ashrdi3 lshrdi3",
        "multi3 divti3 modti3 udivti3 umodti3 divmodti4 udivmodti4 ashlti3 ashrti3 lshrti3 fixsfti fixdfti fixxfti \
         fixtfti fixunssfti fixunsdfti fixunsxfti fixunstfti floattisf floattidf floattixf floattitf floatuntisf \
         floatuntidf floatuntixf floatuntitf",
    ];
    let mut names = QUAD.split(' ').chain(DOUBLE_WORD[mode as usize].split(' ')).chain(["stack_chk_fail"]);
    helper.strip_prefix("__").is_none_or(|helper| names.any(|name| name == helper))
}
