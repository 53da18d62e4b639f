//! Instructions as bytes. Where there are several encodings, this picks the one that GNU as does.

use std::ops::RangeInclusive;

use spillc_codegen::emit::Encoder;
use spillc_codegen::lir::Symbol;
use spillc_codegen::mir::{Anchor, Inst};
use spillc_codegen::target::PReg;
use spillc_link::elf::*;

use crate::X86;
use crate::inst::{Decode, Mem, Rm, Via};
use crate::regs::{AX, BP, SP};
use crate::table::{Access, Cc, Class, Immediate, Places, X};

/// The recommended no-op of each length.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// No-ops that fill `bytes`.
pub fn nops(bytes: usize) -> impl Iterator<Item = &'static [u8]> {
    (0..bytes).step_by(NOPS.len()).map(move |start| NOPS[(bytes - start).min(NOPS.len()) - 1])
}

/// The sizes of a branch's last instruction, and of the test of parity that goes before it for a compound condition.
fn branch_sizes(branch: &Inst) -> (u32, u32) {
    let last = match (branch.level, branch.op()) {
        (0, _) => 2,
        (_, Some(X::Jump)) => 5,
        _ => 6,
    };
    match Cc(branch.cond) {
        Cc::ORDERED_AND_EQUAL => (last, 2),
        Cc::UNORDERED_OR_UNEQUAL => (last, last),
        _ => (last, 0),
    }
}

pub fn reach(branch: &Inst) -> (u32, RangeInclusive<i64>) {
    let (last, parity) = branch_sizes(branch);
    let size = i64::from(last + parity);
    let first_end = if Cc(branch.cond) == Cc::UNORDERED_OR_UNEQUAL { parity.into() } else { size };
    (last + parity, if branch.level == 0 { size - 128..=first_end + 127 } else { i64::MIN..=i64::MAX })
}

fn branch(inst: &Inst, op: X, out: &mut Encoder) {
    let Anchor::Block(block) = inst.address.anchor else { unreachable!("layout gives each branch a target") };
    let ((last, parity), cc) = (branch_sizes(inst), Cc(inst.cond));
    let jump = |out: &mut Encoder, cc: Cc, end: u32| {
        let distance = (out.distance(block) - i64::from(end)) as i32;
        match (op, inst.level) {
            (X::Jump, 0) => out.put(&[0xeb, distance as u8]),
            (_, 0) => out.put(&[0x70 | cc.0, distance as u8]),
            (X::Jump, _) => out.put(&[0xe9]),
            _ => out.put(&[0x0f, 0x80 | cc.0]),
        }
        if inst.level > 0 {
            out.put(&distance.to_le_bytes());
        }
    };
    match cc {
        Cc::ORDERED_AND_EQUAL => out.put(&[0x70 | Cc::PARITY.0, last as u8]),
        Cc::UNORDERED_OR_UNEQUAL => jump(out, Cc::PARITY, parity),
        _ => {}
    }
    if cc.is_compound() {
        out.next_inst(inst.origin);
    }
    jump(out, cc.simple(), parity + last);
}

/// The fields of an instruction, once its shortest encoding is chosen.
struct Fields {
    opcode: u32,
    reg: u8,
    rm: Rm<PReg>,
    has_modrm: bool,
    immediate_bytes: usize,
}

impl X86 {
    pub(crate) fn encode_inst(&self, inst: &Inst, out: &mut Encoder) {
        let op = inst.op().expect("shared forms are not encoded");
        match op {
            X::Jump | X::Branch => branch(inst, op, out),
            X::Call | X::TailCall => {
                let kind = if self.mode.is_64() { R_X86_64_PLT32 } else { R_386_PC32 };
                out.relocate(1, kind, inst.address.anchor, inst.address.offset - 4);
                out.put(&[op.row().opcode as u8, 0, 0, 0, 0]);
            }
            X::CallNext => out.put(&[0xe8, 0, 0, 0, 0]),
            X::AddGot => {
                // The field counts from itself, and the register from the one-byte pop before this instruction.
                let Rm::Reg(reg) = inst.rm() else { unreachable!("the GOT's address goes in a register") };
                let start: &[u8] = if reg == AX { &[0x05] } else { &[0x81, 0xc0 | reg.0] };
                let got = Anchor::Symbol(Symbol::named("_GLOBAL_OFFSET_TABLE_"));
                out.put(start);
                out.relocate(0, R_386_GOTPC, got, start.len() as i64 + 1);
                out.put(&[0; 4]);
            }
            X::Patch => {
                for (index, nop) in nops(inst.imm as usize).enumerate() {
                    if index > 0 {
                        out.next_inst(inst.origin);
                    }
                    out.put(nop);
                }
            }
            _ => self.encode_fields(inst, op, &self.shortest(inst, op), out),
        }
    }

    fn shortest(&self, inst: &Inst, op: X) -> Fields {
        let (row, size, rm) = (op.row(), inst.size(), inst.rm());
        let mut fields = Fields {
            opcode: row.opcode,
            reg: if row.reg.0 == Access::None { row.digit } else { inst.reg().0 & 15 },
            rm,
            has_modrm: rm != Rm::None && row.places != Places::Opcode,
            immediate_bytes: match row.immediate {
                Immediate::None => 0,
                Immediate::Sized => size.min(4).into(),
                Immediate::Bytes(bytes) => bytes.into(),
            },
        };
        let is_short = size > 1 && i8::try_from(inst.imm).is_ok();
        match (row.opcode, rm) {
            (0x81 | 0x69, _) if is_short => (fields.opcode, fields.immediate_bytes) = (row.opcode | 2, 1),
            (0x81, Rm::Reg(AX)) => (fields.opcode, fields.has_modrm) = (8 * u32::from(row.digit) + 5, false),
            (0xf7, Rm::Reg(AX)) if op == X::TestImm => (fields.opcode, fields.has_modrm) = (0xa9, false),
            (0x87, Rm::Reg(other)) if (other == AX) != (inst.reg() == AX) => {
                let other = Rm::Reg(if other == AX { inst.reg() } else { other });
                (fields.opcode, fields.reg, fields.rm, fields.has_modrm) = (0x90, 0, other, false);
            }
            (0xc1, _) if inst.imm == 1 => (fields.opcode, fields.immediate_bytes) = (0xd1, 0),
            (0xc7, Rm::Reg(_)) if size < 8 => {
                (fields.opcode, fields.has_modrm) = (if size == 1 { 0xb0 } else { 0xb8 }, false);
            }
            (_, Rm::Reg(reg)) if matches!(op, X::Clear | X::ClearVector) => fields.reg = reg.0 & 15,
            // Between registers, the destination goes in the second field.
            (0x03..=0x3b | 0x8b, Rm::Reg(source)) => {
                (fields.opcode, fields.reg, fields.rm) = (row.opcode - 2, source.0, Rm::Reg(inst.reg()));
            }
            (0x89 | 0x8b, Rm::Mem(Mem { base: None, index: None, .. })) if !self.mode.is_64() && inst.reg() == AX => {
                (fields.opcode, fields.has_modrm) = (if op == X::Mov { 0xa1 } else { 0xa3 }, false);
            }
            _ if matches!(op, X::Cmov | X::Set) => fields.opcode |= u32::from(inst.cond),
            _ if row.is_scalar => fields.opcode |= if size == 4 { 0xf3_0000 } else { 0xf2_0000 },
            _ => {}
        }
        if size == 1 && row.sizes & 1 != 0 {
            fields.opcode &= !1;
        }
        if let (false, Rm::Reg(reg)) = (fields.has_modrm, fields.rm) {
            fields.opcode += u32::from(reg.0 & 7);
        }
        fields
    }

    fn encode_fields(&self, inst: &Inst, op: X, fields: &Fields, out: &mut Encoder) {
        let row = op.row();
        let size = if row.is_scalar || row.sizes == 0 { 4 } else { inst.size() };
        // Without REX, the bytes of registers 4 to 7 would be AH to BH.
        let needs_rex = |class, number| (class == Class::Fixed(1) || class == Class::Sized && size == 1) && number >= 4;
        let mut rex = u8::from(size == 8) << 3 | fields.reg >> 3 << 2;
        let mut has_rex = row.reg.0 != Access::None && needs_rex(row.reg.1, fields.reg);
        match fields.rm {
            Rm::None => {}
            Rm::Reg(reg) => (rex, has_rex) = (rex | reg.0 >> 3 & 1, has_rex || needs_rex(row.rm.1, reg.0)),
            Rm::Mem(mem) => {
                rex |= mem.index.map_or(0, |(index, _)| index.0 >> 3 << 1) | mem.base.map_or(0, |base| base.0 >> 3);
                if mem.via == Via::Thread {
                    out.put(&[if self.mode.is_64() { 0x64 } else { 0x65 }]);
                }
            }
        }
        let [_, prefix, escape, opcode] = fields.opcode.to_be_bytes();
        let start =
            [(size == 2, 0x66), (prefix != 0, prefix), (has_rex || rex != 0, 0x40 | rex), (escape != 0, escape)];
        out.bytes.extend(start.into_iter().filter_map(|(present, byte)| present.then_some(byte)));
        out.put(&[opcode]);
        match fields.rm {
            Rm::Reg(reg) if fields.has_modrm => out.put(&[0xc0 | (fields.reg & 7) << 3 | reg.0 & 7]),
            Rm::Mem(mem) if fields.has_modrm => self.memory(fields, &mem, rex != 0, out),
            Rm::Mem(mem) => self.displacement(&mem, 0, false, out),
            _ => {}
        }
        out.put(&inst.imm.to_le_bytes()[..fields.immediate_bytes]);
    }

    fn memory(&self, fields: &Fields, mem: &Mem<PReg>, has_rex: bool, out: &mut Encoder) {
        const HAS_SIB: u8 = SP.0;
        const NO_BASE: u8 = BP.0;
        let is_number = mem.address.anchor == Anchor::None;
        let base = mem.base.map_or(NO_BASE, |base| base.0 & 7);
        let (form, bytes) = match i8::try_from(mem.address.offset) {
            _ if mem.base.is_none() => (0, 4),
            Ok(0) if is_number && base != NO_BASE => (0, 0),
            Ok(_) if is_number => (0x40, 1),
            _ => (0x80, 4),
        };
        let modrm = form | (fields.reg & 7) << 3;
        match mem.index {
            Some((index, shift)) => out.put(&[modrm | HAS_SIB, shift << 6 | (index.0 & 7) << 3 | base]),
            // On x86-64, the short encoding of an absolute address means one relative to RIP.
            None if base == HAS_SIB || mem.base.is_none() && is_number && self.mode.is_64() => {
                out.put(&[modrm | HAS_SIB, HAS_SIB << 3 | base]);
            }
            None => out.put(&[modrm | base]),
        }
        match bytes {
            4 => self.displacement(mem, fields.immediate_bytes, has_rex, out),
            _ => out.put(&[mem.address.offset as u8][..bytes]),
        }
    }

    /// Writes four bytes, which `following` more bytes of the instruction follow.
    fn displacement(&self, mem: &Mem<PReg>, following: usize, has_rex: bool, out: &mut Encoder) {
        if mem.address.anchor == Anchor::None {
            return out.put(&(mem.address.offset as i32).to_le_bytes());
        }
        let kind = match (self.relocation(mem).0, has_rex) {
            (R_X86_64_GOTPCRELX, true) if self.mode.is_64() => R_X86_64_REX_GOTPCRELX,
            (kind, _) => kind,
        };
        let to_end = if self.is_from_rip(mem) { 4 + following as i64 } else { 0 };
        out.relocate(0, kind, mem.address.anchor, mem.address.offset - to_end);
        out.put(&[0; 4]);
    }

    pub(crate) fn is_from_rip(&self, mem: &Mem<PReg>) -> bool {
        self.mode.is_64() && mem.base.is_none() && mem.index.is_none() && mem.address.anchor != Anchor::None
    }

    /// The relocation for an address with an anchor, and what follows the anchor's name in assembly.
    pub(crate) fn relocation(&self, mem: &Mem<PReg>) -> (u32, &'static str) {
        match (self.mode.is_64(), mem.via) {
            (true, Via::Got) => (R_X86_64_GOTPCRELX, "@GOTPCREL"),
            (true, Via::ThreadOffset) => (R_X86_64_TPOFF32, "@tpoff"),
            (true, Via::GotThreadOffset) => (R_X86_64_GOTTPOFF, "@gottpoff"),
            (true, _) if self.is_from_rip(mem) => (R_X86_64_PC32, ""),
            (true, _) => (R_X86_64_32S, ""),
            (false, Via::Got) => (R_386_GOT32X, "@GOT"),
            (false, Via::ThreadOffset) => (R_386_TLS_LE, "@ntpoff"),
            (false, Via::GotThreadOffset) if self.desc.pic => (R_386_TLS_GOTIE, "@gotntpoff"),
            (false, Via::GotThreadOffset) => (R_386_TLS_IE, "@indntpoff"),
            (false, _) if self.desc.pic => (R_386_GOTOFF, "@GOTOFF"),
            (false, _) => (R_386_32, ""),
        }
    }
}
