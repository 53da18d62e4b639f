//! The s390x target of spillc, for z196 and later.

mod abi;
mod builtin;
mod emit;
mod finish;
mod format;
mod frame;
mod inst;
mod polish;
mod regs;
mod select;
mod table;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use spillc_codegen::emit::{Encoder, Printer, routine};
use spillc_codegen::lir::{self, Builder, Constant, Op, Slot, Symbol, Ty, Value};
use spillc_codegen::mir::{Code, Form, Inst, VReg};
use spillc_codegen::select::Selector;
use spillc_codegen::target::{
    AsmConstraint, Bank, CallLayout, DataField, Desc, Frame, Leaf, PReg, RegSet, Signature, TableEntry, Target,
    Transfer, Unwinding,
};
use spillc_ir::{Arch, FloatKind, RmwOp};
use spillc_link::{Object, elf};

use crate::frame::Plan;
use crate::regs::{ADDRESSES, FLOATS, FRAME, GENERAL, LINK, SP, VECTORS, r, v};
use crate::select::Select;
use crate::table::{Mask, S};

struct S390x {
    desc: Desc,
    /// It can load an immediate on a condition.
    is_z13: bool,
    has_vectors: bool,
}

/// The target for a CPU, which is z13 if `cpu` is empty. `features` is as for `-mattr`.
pub fn target(cpu: &str, features: &str, pic: bool) -> Result<Box<dyn Target>, String> {
    Ok(Box::new(S390x::new(cpu, features, pic)?))
}

/// Each row of the instruction table: its spelling, the bits of each operand, and what its name gains with a long
/// displacement if it can have one. It is for the test that runs them all on the emulator.
#[doc(hidden)]
pub fn spellings() -> Vec<(&'static str, Vec<u8>, Option<&'static str>)> {
    let describe = |row: &table::Row| {
        let long = if row.format.is_long { Some("") } else { row.long.map(|_| "y") };
        (row.spelling, row.format.operands.iter().map(|bits| bits.1).collect(), long)
    };
    S::ALL.iter().map(|op| describe(op.row())).collect()
}

impl S390x {
    fn new(cpu: &str, features: &str, pic: bool) -> Result<Self, String> {
        let is_z13 = match cpu {
            "z196" | "zEC12" | "arch9" | "arch10" => false,
            "" | "z13" | "z14" | "z15" | "z16" | "z17" | "arch11" | "arch12" | "arch13" | "arch14" | "arch15" => true,
            _ => return Err(format!("`{cpu}` is not a supported s390x CPU; they are z196, zEC12 and z13 to z17")),
        };
        let mut has_vectors = is_z13;
        for feature in features.split(',').map(str::trim) {
            match feature {
                "+vector" | "-vector" => has_vectors = feature == "+vector",
                "+soft-float" => return Err("`+soft-float` is not supported on s390x".into()),
                _ => {}
            }
        }
        let floats = [0, 2, 4, 6, 1, 3, 5, 7].into_iter().chain((16..32).filter(|_| has_vectors)).chain(8..16);
        let desc = Desc {
            arch: Arch::S390x,
            elf_flags: 0,
            pic,
            limb_bits: 64,
            narrow_bits: 32,
            floats: vec![FloatKind::Float, FloatKind::Double],
            banks: [
                Bank { order: [2, 3, 4, 5, 1, 0, 14, 13, 12, 11, 10, 9, 8, 7, 6].map(r).into(), scratch: None },
                Bank { order: floats.map(v).collect(), scratch: None },
            ],
            zero: None,
            copies_pairs: false,
            shifts_by_steps: false,
            index_scales: 1,
            max_displacement: None,
            post_increments: false,
            stores_high_first: false,
            copies_by_vector: has_vectors,
            longest_copy: 12,
            pushes_arguments: false,
            stack_align: 8,
            realigns_stack: false,
            // The other half of a 32-bit displacement's range is for offsets within objects.
            max_frame: (1 << 30) - 1,
            va_list_bytes: 32,
            function_align: 8,
            data_align: 2,
            table_entry: Some(TableEntry::Relative),
            table_section: ".rodata",
            space_sections: &[],
            near_call: None,
            unwinding: Some(Unwinding {
                code_align: 1,
                data_align: -8,
                return_column: LINK.0.into(),
                stack_pointer: SP,
                entry_cfa: frame::SAVE_AREA as i32,
                return_address: None,
                landing: [r(6), r(7)],
            }),
            comment: "#",
        };
        Ok(Self { desc, is_z13, has_vectors })
    }
}

impl Target for S390x {
    fn desc(&self) -> &Desc {
        &self.desc
    }

    fn forms(&self) -> Vec<&'static Form> {
        let exists = |op: &&S| match op {
            S::Locghi => self.is_z13,
            _ => self.has_vectors || !op.row().spelling.starts_with('v'),
        };
        S::ALL.iter().filter(exists).map(|op| op.form()).collect()
    }

    fn call_layout(&self, signature: &Signature) -> Result<CallLayout, String> {
        abi::layout(signature, self.has_vectors)
    }

    fn supports(&self, op: Op, ty: Ty) -> bool {
        let is_legal = matches!(ty, Ty::I32 | Ty::I64);
        match op {
            Op::Mul | Op::DivRem { .. } | Op::Rotate | Op::Ctlz | Op::Ctpop | Op::Bswap => is_legal,
            Op::FromInt { .. } | Op::ToInt { .. } => is_legal,
            Op::Product { signed, .. } => !signed && ty == Ty::I64,
            Op::Rmw(op, _) => is_legal && matches!(op, RmwOp::Add | RmwOp::Sub | RmwOp::And | RmwOp::Or | RmwOp::Xor),
            Op::CmpXchg(_) | Op::Load(_) | Op::Store(_) => is_legal || ty == Ty::Int(128),
            Op::Float(_) => ty == Ty::Int(128),
            Op::Select => ty.is_int(),
            Op::Copy(_) | Op::Library(_) => true,
            _ => false,
        }
    }

    fn is_constant_address(&self, symbol: Symbol) -> bool {
        !(symbol.is_thread_local() || symbol.may_be_unaligned() || self.desc.pic && symbol.is_preemptible())
    }

    fn save_varargs(&self, b: &mut Builder, layout: &CallLayout, spare: &[Value]) -> Option<Slot> {
        Some(abi::save_varargs(b, layout, spare))
    }

    fn va_start(&self, b: &mut Builder, list: Value, layout: &CallLayout, saved: Option<Slot>) {
        abi::va_start(b, list, layout, saved.expect("the registers were saved on entry"));
    }

    fn va_arg(&self, b: &mut Builder, list: Value, leaf: Leaf) -> Value {
        abi::va_arg(b, list, leaf, self.has_vectors)
    }

    fn asm_constraint(&self, code: &str, ty: Ty) -> Option<AsmConstraint> {
        let regs = match code.trim_matches(['{', '}']) {
            "m" | "o" | "Q" | "R" | "S" | "T" => return Some(AsmConstraint::Memory(ADDRESSES)),
            "i" | "n" | "s" | "I" | "J" | "K" | "L" | "M" | "E" | "F" => return Some(AsmConstraint::Immediate),
            "g" | "X" => self.registers_for(ty),
            "r" | "d" | "h" => GENERAL,
            "a" | "p" | "ZQ" | "ZR" | "ZS" | "ZT" => ADDRESSES,
            "f" | "v" if ty == Ty::V128 => VECTORS,
            "f" | "v" => FLOATS,
            "cc" | "fpc" => RegSet::EMPTY,
            name => match name.split_at_checked(1).and_then(|(letter, number)| Some((letter, number.parse().ok()?)))? {
                ("r", number @ 0..16) => r(number).set(),
                ("f", number @ 0..16) | ("v", number @ 0..32) => v(number).set(),
                ("a", 0..16) => RegSet::EMPTY,
                _ => return None,
            },
        };
        Some(AsmConstraint::Registers(regs))
    }

    fn select(&self, cx: &mut Selector, inst: lir::Inst) {
        Select::new(self, cx).inst(inst);
    }

    fn constant_regs(&self, ty: Ty, value: Constant) -> RegSet {
        match value {
            Constant::Bits(1..) if !ty.is_int() => RegSet::EMPTY,
            Constant::Symbol { offset, .. } if offset % 2 != 0 => ADDRESSES,
            _ => self.registers_for(ty),
        }
    }

    fn select_constant(&self, cx: &mut Selector, ty: Ty, value: Constant, to: VReg) {
        let Constant::Bits(bits) = value else { unreachable!("{value:?} can be loaded by itself") };
        Select::new(self, cx).float_constant(ty, bits, to);
    }

    fn registers_for(&self, ty: Ty) -> RegSet {
        match ty {
            Ty::Int(_) => GENERAL,
            Ty::V128 => VECTORS,
            _ => FLOATS,
        }
    }

    fn allocatable(&self, frame: &Frame) -> RegSet {
        let all = GENERAL | FLOATS | if self.has_vectors { VECTORS } else { RegSet::EMPTY };
        if frame::has_pointer(frame) { all - FRAME.set() } else { all }
    }

    fn transfer(&self, transfer: Transfer, ty: Ty, out: &mut Vec<Inst>) {
        finish::transfer(transfer, ty, out);
    }

    fn prologue(&self, frame: &Frame, _live: RegSet, out: &mut Vec<Inst>) {
        Plan::new(frame).prologue(frame, out);
    }

    fn epilogue(&self, frame: &Frame, _live: RegSet, out: &mut Vec<Inst>) {
        Plan::new(frame).epilogue(frame, out);
    }

    fn locate(&self, frame: &Frame, slot: Slot) -> (PReg, i64) {
        Plan::new(frame).locate(frame, slot)
    }

    fn stack_size(&self, frame: &Frame) -> Option<u64> {
        (!frame.needs.dynamic).then(|| Plan::new(frame).size as u64)
    }

    fn finish(&self, code: &mut Code) {
        finish::finish(code);
    }

    fn jump(&self) -> Inst {
        S::Jump.on(&[])
    }

    fn invert(&self, branch: &mut Inst) {
        branch.cond = Mask(branch.cond).inverse().0;
    }

    fn polish(&self, code: &mut Code) {
        polish::polish(code);
    }

    fn reach(&self, branch: &Inst) -> (u32, RangeInclusive<i64>) {
        emit::reach(branch)
    }

    fn encode(&self, inst: &Inst, out: &mut Encoder) {
        emit::encode(inst, out);
    }

    fn print(&self, inst: &Inst, out: &mut Printer) {
        emit::print(inst, out);
    }

    fn nops(&self, gap: &mut [u8]) {
        gap.fill(0x07);
    }

    fn data_relocation(&self, field: DataField, bytes: u32) -> Option<(u32, [&'static str; 2])> {
        let is_relative = field == DataField::Relative;
        let kind = match (bytes, is_relative) {
            (1, false) => elf::R_390_8,
            (2, false) => elf::R_390_16,
            (4, false) => elf::R_390_32,
            (8, false) => elf::R_390_64,
            (2, true) => elf::R_390_PC16,
            (4, true) => elf::R_390_PC32,
            (8, true) => elf::R_390_PC64,
            _ => return None,
        };
        Some((kind, ["", if is_relative { "-." } else { "" }]))
    }

    fn dwarf_number(&self, reg: PReg) -> u16 {
        regs::dwarf_number(reg)
    }

    fn preamble(&self) -> String {
        format!("\t.machine {}\n", if self.is_z13 || self.has_vectors { "z13" } else { "z196" })
    }

    fn system_has(&self, helper: &str) -> bool {
        builtin::system_has(helper)
    }

    fn builtin(&self, symbol: &str) -> Option<Object> {
        builtin::instructions(symbol).map(|insts| routine(self, symbol, &insts))
    }
}

#[cfg(test)]
fn main() {
    spillcheck_testkit::main(tests::trials())
}
