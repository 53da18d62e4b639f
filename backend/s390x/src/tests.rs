//! Every row of the table against GNU as, and its witness.

use fastrand::Rng;
use spillc_codegen::emit::disagreements;
use spillc_codegen::lir::{Block, Symbol};
use spillc_codegen::mir::{Anchor, Inst, Kind, Role};
use spillc_codegen::regalloc::prove_witnesses;
use spillc_codegen::target::{Frame, Needs, PReg};
use spillc_link::Object;
use spillcheck_testkit::{Trial, assemble, needs};

use crate::inst::{Field, via};
use crate::table::S;

const ASSEMBLER: &str = "s390x-linux-gnu-as";
const SAMPLES: usize = 60;
const DISPLACEMENTS: [i64; 8] = [0, 8, 4095, 4096, -1, 0x1_2345, (1 << 19) - 1, -1 << 19];

pub fn trials() -> Vec<Trial> {
    let trial = |cpu| {
        needs(&[ASSEMBLER], format!("{cpu}::every_form_agrees_with_gnu_as"), move || {
            let (target, mut rng) = (crate::target(cpu, "", false).unwrap(), Rng::with_seed(1));
            let ops = target.forms().into_iter().map(|form| S::ALL[usize::from(form.id)]);
            let insts: Vec<_> = ops.flat_map(|op| [op; SAMPLES]).map(|op| sample(&mut rng, op)).collect();
            let assemble = |text: &str| Object::parse("out.o", &assemble(&[ASSEMBLER], text)).unwrap();
            let wrong = disagreements(&*target, &insts, assemble);
            assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(20)].join("\n"));
        })
    };
    let witnesses = |cpu| {
        needs(&[], format!("{cpu}::every_form_has_a_witness"), move || {
            assert_eq!(prove_witnesses(&*crate::target(cpu, "", true).unwrap(), &frames()), Ok(()));
        })
    };
    ["z196", "z13"].into_iter().flat_map(|cpu| [trial(cpu), witnesses(cpu)]).collect()
}

/// The frames that leave the most and the fewest registers.
fn frames() -> [Frame; 2] {
    let worst = Needs { dynamic: true, frame_pointer: true, calls: true, forced_align: Some(64), ..Needs::default() };
    [Frame::new(Needs::default(), 0, 1), Frame::new(worst, 1 << 29, 8)]
}

fn sample(rng: &mut Rng, op: S) -> Inst {
    let (row, shape, mut inst) = (op.row(), op.shape(), op.on(&[]));
    for (index, operand) in shape.form.operands.iter().enumerate().rev() {
        inst.regs[index] = match operand.role {
            Role::Tied(other) => inst.regs[usize::from(other)],
            _ => operand.regs.iter().nth(rng.usize(..operand.regs.len())).unwrap(),
        };
    }
    (inst.cond, inst.imm) = (rng.u8(2..14), 6);
    for (&field, &(_, width)) in shape.fields.iter().zip(row.format.operands) {
        match field {
            Field::Immediate if row.spelling.split([' ', ',']).any(|word| word == "u") => {
                inst.imm = rng.i64(0..1 << width)
            }
            Field::Immediate => inst.imm = rng.i64(-1 << (width - 1)..1 << (width - 1)),
            Field::Byte(index) => inst.aux |= rng.u32(..64) << (8 * index),
            Field::Address => {
                let reachable: Vec<_> = DISPLACEMENTS.into_iter().filter(|&offset| op.reaches(offset)).collect();
                inst.address.offset = rng.choice(reachable).unwrap();
                inst.regs[shape.address.unwrap() + rng.usize(..3)..].fill(PReg::NONE);
            }
            Field::Target if matches!(row.kind, Kind::Jump | Kind::Branch) => {
                inst.address.anchor = Anchor::Block(Block::ENTRY);
                inst.level = if op == S::LongBranch { 1 } else { rng.u8(..2) };
            }
            Field::Target => {
                inst.address.anchor = Anchor::Symbol(Symbol::named("somewhere"));
                match rng.u8(..3) {
                    0 if op == S::Lgrl => inst.aux = via::GOT,
                    1 if op == S::Lgrl => inst.aux = via::THREAD_OFFSET,
                    _ if row.kind == Kind::Plain => inst.address.offset = 2 * rng.i64(-9..9),
                    _ => {}
                }
            }
            Field::Register(..) | Field::SecondAddress | Field::Literal(..) => {}
        }
    }
    inst
}
