//! Instructions as bytes and as text.

use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};
use spillc_codegen::emit::{Encoder, Printer};
use spillc_codegen::mir::{Anchor, Inst, Kind};
use spillc_codegen::target::PReg;
use spillc_link::{Origin, elf};

use crate::format::{self, Bits, Format};
use crate::inst::{Field, is_short, like, via};
use crate::regs::number;
use crate::table::{Mask, S};

/// Each fused branch, the comparison in it, and its twin that goes to a register.
pub const FUSED: [(S, S, S); 8] = [
    (S::Crj, S::Cr, S::Crb),
    (S::Cgrj, S::Cgr, S::Cgrb),
    (S::Clrj, S::Clr, S::Clrb),
    (S::Clgrj, S::Clgr, S::Clgrb),
    (S::Cij, S::Cfi, S::Cib),
    (S::Cgij, S::Cgfi, S::Cgib),
    (S::Clij, S::Clfi, S::Clib),
    (S::Clgij, S::Clgfi, S::Clgib),
];

/// The machine instructions that `inst` stands for: a branch that has grown is a long one after what sets its condition.
fn parts(inst: &Inst, op: S) -> SmallVec<[Inst; 2]> {
    let long = |mask: Mask| {
        let mut branch = like(inst, S::LongBranch.on(&[])).with_cond(mask.0);
        branch.address = inst.address;
        branch
    };
    match op {
        S::Patch => smallvec![*inst; (inst.imm as usize).div_ceil(2)],
        S::Clst | S::Mvst | S::Srst => smallvec![*inst, like(inst, S::Again.on(&[]))],
        S::Jump => smallvec![long(Mask::ALWAYS)],
        S::Branch | S::LongBranch => smallvec![long(Mask(inst.cond))],
        S::Brct | S::Brctg => {
            let step = if op == S::Brct { S::Ahi } else { S::Aghi };
            smallvec![
                like(inst, step.on(&inst.regs).with_imm(-1)),
                long(Mask::NOT_EQUAL).with_origin(Origin::Relaxation)
            ]
        }
        _ => {
            let &(_, compare, _) = FUSED.iter().find(|fused| fused.0 == op).expect("only branches grow");
            let compare = like(inst, compare.on(&inst.regs).with_imm(inst.imm));
            smallvec![compare, long(Mask(inst.cond)).with_origin(Origin::Relaxation)]
        }
    }
}

/// Calls `each` with every machine instruction of `inst`, and whether it is the first.
fn for_each_part(inst: &Inst, mut each: impl FnMut(&Inst, S, bool)) {
    let op_of = |inst: &Inst| S::of(inst).expect("shared forms are not emitted");
    match op_of(inst) {
        op if inst.level == 0 && !matches!(op, S::Patch | S::Clst | S::Mvst | S::Srst) => each(inst, op, true),
        op => parts(inst, op).iter().enumerate().for_each(|(index, part)| each(part, op_of(part), index == 0)),
    }
}

pub fn reach(branch: &Inst) -> (u32, RangeInclusive<i64>) {
    let mut size = 0;
    for_each_part(branch, |_, op, _| size += u32::from(op.row().format.bytes));
    (size, if branch.level == 0 { -1 << 16..=(1 << 16) - 2 } else { i64::MIN..=i64::MAX })
}

/// The opcode and format of the long twin, if the displacement needs it.
fn long_twin(inst: &Inst, op: S) -> Option<(u16, &'static Format)> {
    let format = match op.shape().fields[..] {
        [Field::Address, _] => &format::SIY,
        [_, Field::Address] => &format::RXY,
        _ => &format::RSY,
    };
    op.row().long.filter(|_| !is_short(inst.address.offset)).map(|opcode| (opcode, format))
}

/// The base and the index.
fn address_regs(inst: &Inst, op: S) -> [Option<PReg>; 2] {
    let (first, has_index) = (op.shape().address.expect("it has an address"), op.shape().has_index);
    [Some(inst.regs[first]), has_index.then_some(inst.regs[first + 1])].map(|reg| reg.filter(|&reg| reg != PReg::NONE))
}

/// The number of the base register, and the displacement.
fn second_address(inst: &Inst, op: S) -> (u8, i64) {
    let base = if inst.regs[0] == PReg::NONE { 0 } else { inst.regs[0].0 };
    (base, if op.row().implicit.is_empty() { inst.address.offset } else { inst.imm })
}

/// The relocation for a symbol, and what follows its name in assembly.
fn relocation(inst: &Inst) -> (u32, &'static str) {
    match (inst.aux, inst.address.anchor, inst.form.kind) {
        (via::GOT, ..) => (elf::R_390_GOTENT, "@GOTENT"),
        (via::THREAD_OFFSET, ..) => (elf::R_390_TLS_IEENT, "@INDNTPOFF"),
        (_, Anchor::Symbol(symbol), Kind::Call | Kind::TailCall) if symbol.is_preemptible() => {
            (elf::R_390_PLT32DBL, "@PLT")
        }
        _ => (elf::R_390_PC32DBL, ""),
    }
}

/// A comparison of integers never gives code 3, and fused instructions have no bit for it.
fn mask(inst: &Inst, op: S) -> Mask {
    let row = op.row();
    match row.spelling.contains('?') {
        false => Mask::ALWAYS,
        true if row.spelling.starts_with('c') => Mask(inst.cond & !Mask::UNORDERED.0),
        true => Mask(inst.cond),
    }
}

pub fn encode(inst: &Inst, out: &mut Encoder) {
    let start = out.bytes.len();
    for_each_part(inst, |part, op, is_first| {
        if !is_first {
            out.next_inst(part.origin);
        }
        encode_one(part, op, (out.bytes.len() - start) as i64, out);
    });
}

/// `before` bytes of the same [`Inst`] precede it.
fn encode_one(inst: &Inst, op: S, before: i64, out: &mut Encoder) {
    let (opcode, format) = long_twin(inst, op).unwrap_or((op.row().opcode, op.row().format));
    let mut word = 0u64;
    let mut put =
        |(first, width): Bits, value: i64| word |= (value as u64 & ((1 << width) - 1)) << (48 - first - width);
    put((0, 8), (opcode >> format.opcode_rest.1).into());
    put(format.opcode_rest, opcode.into());
    if format.condition.1 > 0 {
        put(format.condition, mask(inst, op).0.into());
    }
    for (position, (&field, &bits)) in op.shape().fields.iter().zip(format.operands).enumerate() {
        match (field, inst.address.anchor) {
            (Field::Register(index, _), _) => {
                let number = i64::from(number(inst.regs[index]));
                put(bits, number);
                put((36 + position as u8, 1), number >> 4);
            }
            (Field::Immediate, _) => put(bits, inst.imm),
            (Field::Byte(index), _) => put(bits, inst.aux.to_le_bytes()[index].into()),
            (Field::Literal(_, value), _) => put(bits, value.into()),
            (Field::Address, _) => {
                let [base, index] = address_regs(inst, op).map(|reg| reg.map_or(0, |reg| reg.0.into()));
                put((12, 4), index);
                put((16, 4), base);
                put((20, 12), inst.address.offset);
                put((32, 8), inst.address.offset >> 12);
            }
            (Field::SecondAddress, _) => {
                let (base, displacement) = second_address(inst, op);
                put((8, 8), inst.cond.into());
                put((32, 4), base.into());
                put((36, 12), displacement);
            }
            (Field::Target, Anchor::Block(block)) => put(bits, (out.distance(block) - before) / 2),
            (Field::Target, anchor) => out.relocate(2, relocation(inst).0, anchor, inst.address.offset + 2),
        }
    }
    out.put(&word.to_be_bytes()[2..][..format.bytes.into()]);
}

pub fn print(inst: &Inst, out: &mut Printer) {
    for_each_part(inst, |inst, op, is_first| {
        let name = op.form().name.replace('?', mask(inst, op).name());
        write!(out, "{}{name}{}", if is_first { "" } else { "\n\t" }, long_twin(inst, op).map_or("", |_| "y"));
        for (position, &field) in op.shape().fields.iter().enumerate() {
            let text = match field {
                Field::Register(index, letter) => format!("%{letter}{}", number(inst.regs[index])),
                Field::Immediate => inst.imm.to_string(),
                Field::Byte(index) => inst.aux.to_le_bytes()[index].to_string(),
                Field::Literal(text, _) => text.into(),
                Field::Target => out.address(inst.address, relocation(inst).1),
                Field::SecondAddress => match second_address(inst, op) {
                    (0, displacement) => displacement.to_string(),
                    (base, displacement) => format!("{displacement}(%r{base})"),
                },
                Field::Address if op.shape().fields.contains(&Field::SecondAddress) => {
                    let base = address_regs(inst, op)[0].map_or(String::new(), |base| format!(",%r{}", base.0));
                    format!("{}({}{base})", inst.address.offset, u32::from(inst.cond) + 1)
                }
                Field::Address => match address_regs(inst, op) {
                    [Some(base), Some(index)] => format!("{}(%r{},%r{})", inst.address.offset, index.0, base.0),
                    [Some(base), None] => format!("{}(%r{})", inst.address.offset, base.0),
                    _ => inst.address.offset.to_string(),
                },
            };
            write!(out, "{}{text}", if position == 0 { " " } else { "," });
        }
    });
}
