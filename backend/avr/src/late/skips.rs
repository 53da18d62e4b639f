//! Lets one branch guard a run of conditional moves, and turns a branch round a single instruction
//! into a skip. Afterwards instructions no longer say all that they do.

use avr_parts::Features;
use cranelift_entity::SecondaryMap;
use spillc_codegen::lir::Block;
use spillc_codegen::mir::{Anchor, Code, Inst, Kind};
use spillc_codegen::target::RegSet;

use super::liveness::{self, ALL_FLAGS};
use super::values::predecessor_counts;
use crate::cpu::Cpu;
use crate::emit::measure;
use crate::isa::Opcode::{self, *};
use crate::regs::BitTest;

/// The most moves that one branch guards, well within its reach.
const LONGEST_RUN: usize = 32;

pub fn run(cpu: &Cpu, code: &mut Code, live_out: &SecondaryMap<Block, RegSet>) {
    let counts = predecessor_counts(code);
    let mut absorbed = SecondaryMap::<Block, bool>::new();
    for &block in &code.order {
        merge_moves(cpu, &mut code.blocks[block].insts);
    }
    for place in 0..code.order.len() - 1 {
        let (block, next) = (code.order[place], code.order[place + 1]);
        let Some(&branch) = code.blocks[block].insts.last().filter(|inst| inst.form.kind == Kind::Branch) else {
            continue;
        };
        let Anchor::Block(target) = branch.address.anchor else { continue };
        let (skipped, test, is_aside) = match (&code.blocks[next].insts[..], &code.blocks[target].insts[..]) {
            (&[only], _) if code.order.get(place + 2) == Some(&target) => (only, BitTest(branch.cond), false),
            (_, &[only, jump]) if counts[target] == 1 && is_jump_to(&jump, next) => {
                (only, BitTest(branch.cond).inverse(), true)
            }
            _ => continue,
        };
        if !can_skip(cpu, &skipped) || absorbed[next] || absorbed[block] {
            continue;
        }
        let data = &mut code.blocks[block];
        let len = data.insts.len();
        let skip = skip_if(&branch, test)
            .map(|skip| (1, skip))
            .or_else(|| skip_if_equal(&data.insts[..len - 1], test, live_out[block]).map(|skip| (2, skip)));
        let over = || branch.derive(Opcode::branch_if(test).form(), &[]).with_imm(measure(cpu, &skipped).0 as i64);
        let Some((count, skip)) = skip.or_else(|| is_aside.then(|| (1, over()))) else { continue };
        data.insts.splice(len - count.., [skip].into_iter().chain(is_aside.then_some(skipped)));
        if is_aside {
            data.succs.retain(|succ| *succ != target);
            absorbed[target] = true;
        }
    }
    code.order.retain(|&block| !absorbed[block]);
}

fn is_jump_to(inst: &Inst, block: Block) -> bool {
    Opcode::of(inst) == Jump && inst.address.anchor == Anchor::Block(block)
}

fn can_skip(cpu: &Cpu, inst: &Inst) -> bool {
    // A branch's size is not known yet.
    if matches!(inst.form.kind, Kind::Shared | Kind::Dispatch | Kind::Branch | Kind::Jump | Kind::Call | Kind::TailCall)
    {
        return false;
    }
    let (bytes, count) = measure(cpu, inst);
    let is_skip = matches!(Opcode::of(inst), Sbrc | Sbrs | Sbic | Sbis | Cpse);
    count == 1 && !is_skip && (bytes == 2 || !cpu.has(Features::SKIP_BUG))
}

/// The instruction that skips if `test` holds of the byte that `branch` tests.
fn skip_if(branch: &Inst, test: BitTest) -> Option<Inst> {
    let set = usize::from(test.is_set());
    let skip = match Opcode::of(branch) {
        BranchBit => branch.derive([Sbrc, Sbrs][set].form(), &branch.regs[..1]),
        BranchPort => branch.derive([Sbic, Sbis][set].form(), &[]).with_imm(branch.imm),
        _ => return None,
    };
    Some(skip.with_aux(test.bit().into()))
}

fn skip_if_equal(before: &[Inst], test: BitTest, live: RegSet) -> Option<Inst> {
    let compare = before.last().filter(|&inst| Opcode::of(inst) == Cp)?;
    (test == BitTest::EQUAL && !live.meets(ALL_FLAGS)).then(|| compare.derive(Cpse.form(), &compare.regs[..2]))
}

/// What a conditional move tests, and the move itself.
fn split(inst: &Inst) -> Option<((Option<u8>, BitTest), Inst)> {
    let ([to, _, from, ..], opcode) = (inst.regs, Opcode::of(inst));
    let plain = match opcode {
        MoveIf | MoveIfBit => inst.derive(Mov.form(), &[to, from]),
        LoadIf | LoadIfBit => Ldi.with_immediate_of(inst, inst, &[to]),
        _ => return None,
    };
    let byte = matches!(opcode, MoveIfBit | LoadIfBit).then(|| inst.regs[inst.form.operands.len() - 1].0);
    Some(((byte, BitTest(inst.aux as u8)), plain))
}

fn merge_moves(cpu: &Cpu, insts: &mut Vec<Inst>) {
    if !insts.iter().any(|inst| matches!(Opcode::of(inst), MoveIf | LoadIf | MoveIfBit | LoadIfBit)) {
        return;
    }
    let old = std::mem::take(insts);
    let mut rest = &old[..];
    while let Some(first) = rest.first() {
        let Some((guard @ (byte, test), _)) = split(first) else {
            insts.push(*first);
            rest = &rest[1..];
            continue;
        };
        let (mut moves, mut before, mut len) = (Vec::new(), Vec::new(), 0);
        // The allocator's copies for the later moves stand between them, and can go first if they are independent.
        let (mut touched, mut written, mut seen) = (RegSet::EMPTY, RegSet::EMPTY, Vec::new());
        for (index, inst) in rest.iter().enumerate().take(LONGEST_RUN) {
            let effects = liveness::Effects::of(inst);
            match split(inst) {
                Some((same, plain)) if same == guard && byte.is_none_or(|byte| written.0 >> byte & 1 == 0) => {
                    (touched, written, len) = (touched | effects.touches(), written | effects.writes, index + 1);
                    moves.push(plain);
                    before.append(&mut seen);
                }
                None if matches!(Opcode::of(inst), Mov | Movw | Ldi)
                    && !effects.writes.meets(touched)
                    && !effects.reads.meets(written) =>
                {
                    seen.push(*inst);
                }
                _ => break,
            }
        }
        rest = &rest[len..];
        super::pairs::run(cpu, &mut before);
        insts.extend(before);
        super::pairs::run(cpu, &mut moves);
        let over = |opcode: Opcode| first.derive(opcode.form(), &[]).with_imm(2 * moves.len() as i64);
        let skip = |byte, test| skip_if(&first.derive(BranchBit.form(), &[spillc_codegen::target::PReg(byte)]), test);
        match byte {
            None => insts.push(over(Opcode::branch_if(test.inverse()))),
            Some(byte) if moves.len() == 1 => insts.extend(skip(byte, test.inverse())),
            Some(byte) => insts.extend(skip(byte, test).into_iter().chain([over(Rjmp)])),
        }
        insts.extend(moves);
    }
}
