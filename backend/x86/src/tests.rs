//! Every row of the table against GNU as, and its witness.

use fastrand::Rng;
use spillc_codegen::emit::disagreements;
use spillc_codegen::lir::{Block, Symbol};
use spillc_codegen::mir::{Anchor, Inst, Kind};
use spillc_codegen::regalloc::prove_witnesses;
use spillc_codegen::target::{Frame, Needs, PReg, RegSet};
use spillc_ir::Arch;
use spillc_link::Object;
use spillcheck_testkit::{Trial, assemble, needs};

use crate::X86;
use crate::inst::{Mem, Rm, Via};
use crate::regs::SP;
use crate::table::{Access, Cc, Immediate, Places, X};

const SAMPLES: usize = 60;
const NUMBERS: [i64; 12] = [0, 1, -1, 8, 127, 128, -128, -129, 0x7fff, 0x1234_5678, i32::MIN as i64, 0x1234_5678_9abc];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (arch, assembler) in [(Arch::I686, "i686-linux-gnu-as"), (Arch::X86_64, "x86_64-linux-gnu-as")] {
        for pic in [false, true] {
            let name =
                format!("{}::{}::every_form_agrees_with_gnu_as", arch.name(), if pic { "pic" } else { "static" });
            trials.push(needs(&[assembler], name, move || {
                let x86 = X86::new(arch, "", "", pic).unwrap();
                let assemble = |text: &str| Object::parse("out.o", &assemble(&[assembler], text)).unwrap();
                let wrong = disagreements(&x86, &samples(&x86), assemble);
                assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(20)].join("\n"));
            }));
        }
        trials.push(needs(&[], format!("{}::every_form_has_a_witness", arch.name()), move || {
            assert_eq!(prove_witnesses(&X86::new(arch, "x86-64-v3", "", true).unwrap(), &frames()), Ok(()));
        }));
    }
    trials
}

/// The frames that leave the most and the fewest registers.
fn frames() -> [Frame; 2] {
    let worst = Needs { dynamic: true, frame_pointer: true, calls: true, forced_align: Some(64), ..Needs::default() };
    [Frame::new(Needs::default(), 0, 1), Frame::new(worst, 1 << 29, 8)]
}

fn pick(rng: &mut Rng, regs: RegSet) -> PReg {
    regs.iter().nth(rng.usize(..regs.len())).unwrap()
}

fn number(rng: &mut Rng, bytes: u8) -> i64 {
    let fits = |number: &&i64| bytes == 8 || matches!(**number >> (8 * bytes - 1), 0 | -1);
    *rng.choice(NUMBERS.iter().filter(fits).collect::<Vec<_>>()).unwrap()
}

/// Any address that selection could give `op`.
fn address(rng: &mut Rng, x86: &X86, op: X, size: u8) -> Mem<PReg> {
    let (mode, symbol) = (x86.mode, Anchor::Symbol(Symbol::named("somewhere")));
    let got = x86.needs_got().then(|| pick(rng, mode.general()));
    let base = (rng.bool() || op.row().places == Places::Based).then(|| pick(rng, mode.general() | SP.set()));
    let index = (rng.bool() && op.row().places != Places::Based).then(|| (pick(rng, mode.general()), rng.u8(..4)));
    let special = |via, base| Mem { via, base, ..Mem::at(symbol, 0) };
    match (op, rng.u8(..8)) {
        (X::Mov, 0) if size == mode.word() => {
            special(Via::Got, got.or(base.filter(|_| !mode.is_64()).or((!mode.is_64()).then_some(SP))))
        }
        (X::Mov, 1) => Mem::special(Via::Thread),
        (X::CallThrough, 0) if got.is_some() => special(Via::Got, got),
        (X::Add, 0) if size == mode.word() => special(Via::GotThreadOffset, got),
        (X::Lea, 0) if size == mode.word() => special(Via::ThreadOffset, Some(pick(rng, mode.general()))),
        (_, 2 | 3) if op != X::Lea || size == mode.word() => {
            Mem { base: got.or(base), index, ..Mem::at(symbol, number(rng, 2)) }
        }
        _ => Mem { base, index, ..Mem::at(Anchor::None, number(rng, 4)) },
    }
}

fn sample(rng: &mut Rng, x86: &X86, op: X, size: u8, in_memory: bool) -> Inst {
    let (row, mode) = (op.row(), x86.mode);
    let rm = if in_memory { Rm::Mem(address(rng, x86, op, size)) } else { Rm::None };
    let operands = mode.form(op, size, &rm).operands;
    let mut regs: Vec<_> = row.implicit.iter().map(|operand| pick(rng, operand.regs)).collect();
    if row.reg.0 != Access::None {
        regs.push(pick(rng, operands[row.rm_index() - 1].regs));
    }
    let rm =
        if in_memory || row.rm.0 == Access::None { rm } else { Rm::Reg(pick(rng, operands[operands.len() - 1].regs)) };
    if op == X::Swap && rm == Rm::Reg(regs[0]) {
        return sample(rng, x86, op, size, in_memory);
    }
    let mut inst = mode.inst(op, size, &regs, rm).with_cond(rng.u8(..16));
    inst.imm = match row.immediate {
        Immediate::None => rng.i64(1..30),
        Immediate::Sized => number(rng, size.min(4)),
        Immediate::Bytes(bytes @ (1 | 2)) => number(rng, bytes).max(0),
        Immediate::Bytes(bytes) => number(rng, bytes),
    };
    if matches!(row.kind, Kind::Jump | Kind::Branch) {
        (inst.address.anchor, inst.level) = (Anchor::Block(Block::ENTRY), rng.u8(..2));
        if row.kind == Kind::Branch && rng.bool() {
            inst.cond = if rng.bool() { Cc::ORDERED_AND_EQUAL } else { Cc::UNORDERED_OR_UNEQUAL }.0;
        }
    } else if row.spelling.contains('T') && op != X::AddGot {
        inst.address.anchor = Anchor::Symbol(Symbol::named("callee"));
    }
    inst
}

fn samples(x86: &X86) -> Vec<Inst> {
    let (mut rng, mut insts, mode) = (Rng::with_seed(1), Vec::new(), x86.mode);
    // Rows with no spelling are replaced before they are emitted.
    for &op in X::ALL.iter().filter(|&&op| !op.row().spelling.is_empty() || op == X::Patch) {
        for (size, in_memory) in mode.variants(op) {
            for _ in 0..SAMPLES {
                if op == X::AddGot {
                    insts.extend([mode.bare(X::CallNext), mode.inst(X::Pop, 4, &[], SP)]);
                }
                insts.push(sample(&mut rng, x86, op, size, in_memory));
            }
        }
    }
    insts
}
