//! The i686 and x86-64 targets of spillc, for the System V ABI. SSE2 is always assumed.

mod abi;
mod asm;
mod builtin;
mod cpu;
mod encode;
mod finish;
mod flags;
mod frame;
mod in_slot;
mod inst;
mod polish;
mod print;
mod regs;
mod select;
mod table;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use spillc_codegen::emit::{self, Encoder, Printer};
use spillc_codegen::lir::{self, Builder, Constant, Op, Slot, Symbol, Ty, Value};
use spillc_codegen::mir::{Anchor, Code, Form, Inst, VReg};
use spillc_codegen::select::Selector;
use spillc_codegen::target::{
    AsmConstraint, Bank, CallLayout, DataField, Desc, Frame, Leaf, PReg, RegSet, Signature, TableEntry, Target,
    Transfer, Unwinding,
};
use spillc_ir::{Arch, FloatKind, RmwOp};
use spillc_link::{Object, elf};

use crate::cpu::Features;
use crate::frame::Plan;
use crate::inst::{Mem, Rm};
use crate::regs::{AX, BP, DX, Mode, SP};
use crate::select::Select;
use crate::table::{Cc, X};

struct X86 {
    desc: Desc,
    mode: Mode,
    features: Features,
}

/// The target for `arch`, which is i686 or x86-64. An empty `cpu` is the baseline; `features` is as for `-mattr`.
pub fn target(arch: Arch, cpu: &str, features: &str, pic: bool) -> Result<Box<dyn Target>, String> {
    Ok(Box::new(X86::new(arch, cpu, features, pic)?))
}

/// Each form in the instruction table: its spelling, its operand size, and whether ModRM names memory. It is for the
/// test that runs them all on the emulator.
#[doc(hidden)]
pub fn spellings(arch: Arch) -> Vec<(&'static str, u8, bool)> {
    let mode = if arch == Arch::I686 { Mode::Bits32 } else { Mode::Bits64 };
    let forms = |&op: &X| mode.variants(op).map(move |(size, in_memory)| (op.row().spelling, size, in_memory));
    X::ALL.iter().filter(|op| !op.row().spelling.is_empty()).flat_map(forms).collect()
}

impl X86 {
    fn new(arch: Arch, cpu: &str, features: &str, pic: bool) -> Result<Self, String> {
        let (mode, order): (_, &[u8]) = match arch {
            Arch::I686 => (Mode::Bits32, &[0, 2, 1, 6, 7, 3, 5]),
            Arch::X86_64 => (Mode::Bits64, &[0, 6, 7, 2, 8, 9, 10, 11, 1, 3, 14, 15, 12, 13, 5]),
            _ => return Err(format!("{} is not an x86 target", arch.name())),
        };
        let word = mode.word();
        let desc = Desc {
            arch,
            elf_flags: 0,
            pic,
            limb_bits: arch.pointer_bits(),
            narrow_bits: 32,
            floats: vec![FloatKind::Float, FloatKind::Double, FloatKind::X86Fp80],
            banks: [
                Bank { order: order.iter().copied().map(PReg).collect(), scratch: None },
                Bank { order: mode.vectors().iter().collect(), scratch: None },
            ],
            zero: None,
            copies_pairs: false,
            shifts_by_steps: false,
            index_scales: 0b1111,
            max_displacement: None,
            post_increments: false,
            stores_high_first: false,
            copies_by_vector: true,
            longest_copy: 12,
            pushes_arguments: false,
            stack_align: frame::STACK_ALIGN,
            realigns_stack: true,
            // The other half of a displacement's range is for offsets within objects.
            max_frame: (1 << 30) - 1,
            va_list_bytes: if mode.is_64() { 24 } else { 4 },
            function_align: 16,
            data_align: 1,
            table_entry: Some(if pic { TableEntry::Relative } else { TableEntry::Pointer }),
            table_section: ".rodata",
            space_sections: &[],
            near_call: None,
            unwinding: Some(Unwinding {
                code_align: 1,
                data_align: -(word as i8),
                return_column: 2 * u16::from(word),
                stack_pointer: SP,
                entry_cfa: word.into(),
                return_address: Some(-i32::from(word)),
                landing: [AX, DX],
            }),
            comment: "#",
        };
        Ok(Self { desc, mode, features: Features::of(mode, cpu, features)? })
    }

    /// Whether data is reached through a register that holds the address of the GOT.
    fn needs_got(&self) -> bool {
        self.desc.pic && !self.mode.is_64()
    }
}

impl Target for X86 {
    fn desc(&self) -> &Desc {
        &self.desc
    }

    fn forms(&self) -> Vec<&'static Form> {
        let form = |op, (size, memory)| {
            self.mode.form(op, size, &if memory { Rm::Mem(Mem::at(Anchor::None, 0)) } else { Rm::<PReg>::None })
        };
        X::ALL.iter().flat_map(|&op| self.mode.variants(op).map(move |variant| form(op, variant))).collect()
    }

    fn call_layout(&self, signature: &Signature) -> Result<CallLayout, String> {
        self.layout(signature)
    }

    fn supports(&self, op: Op, ty: Ty) -> bool {
        let (bits, limb) = (ty.bits(), self.desc.limb_bits);
        let is_legal = ty.is_int() && (bits == 32 || bits == limb);
        match op {
            Op::Mul | Op::DivRem { .. } | Op::Rotate | Op::Funnel { .. } | Op::Ctlz | Op::Cttz | Op::Bswap => is_legal,
            Op::Product { .. } => bits == limb,
            Op::Ctpop => is_legal && self.features.popcnt,
            Op::FromInt { .. } | Op::ToInt { .. } => bits == 32 || bits == 64,
            Op::Rmw(op, _) => matches!(op, RmwOp::Xchg | RmwOp::Add | RmwOp::Sub) && bits <= limb,
            Op::CmpXchg(_) => bits <= 64 || bits == 128 && self.features.cmpxchg16b,
            Op::Load(_) | Op::Store(_) => bits <= 64,
            Op::Select => ty.is_int(),
            _ => false,
        }
    }

    fn is_constant_address(&self, symbol: Symbol) -> bool {
        !(symbol.is_thread_local() || self.needs_got() || self.desc.pic && symbol.is_preemptible())
    }

    fn save_varargs(&self, b: &mut Builder, layout: &CallLayout, spare: &[Value]) -> Option<Slot> {
        self.mode.is_64().then(|| abi::save_varargs_64(b, layout, spare))
    }

    fn va_start(&self, b: &mut Builder, list: Value, layout: &CallLayout, saved: Option<Slot>) {
        if let Some(saved) = saved {
            return abi::va_start_64(b, list, layout, saved);
        }
        let first = b.incoming_address(layout.stack_bytes);
        b.store(list, 0, first);
    }

    fn va_arg(&self, b: &mut Builder, list: Value, leaf: Leaf) -> Value {
        self.step_list(b, list, leaf)
    }

    fn asm_constraint(&self, code: &str, ty: Ty) -> Option<AsmConstraint> {
        asm::constraint(self.mode, code, ty)
    }

    fn select(&self, cx: &mut Selector, inst: lir::Inst) {
        Select::new(self, cx).inst(inst);
    }

    fn constant_regs(&self, ty: Ty, value: Constant) -> RegSet {
        let needs_literal = !ty.is_int() && matches!(value, Constant::Bits(1..));
        if needs_literal && self.needs_got() { RegSet::EMPTY } else { self.registers_for(ty) }
    }

    fn select_constant(&self, cx: &mut Selector, _ty: Ty, value: Constant, to: VReg) {
        let Constant::Bits(bits) = value else { unreachable!("{value:?} can be loaded by itself") };
        Select::new(self, cx).literal(X::LoadFloat, 8, &[to], bits);
    }

    fn registers_for(&self, ty: Ty) -> RegSet {
        if ty.is_int() { self.mode.general() } else { self.mode.vectors() }
    }

    fn allocatable(&self, frame: &Frame) -> RegSet {
        let all = self.mode.general() | self.mode.vectors();
        if Plan::new(self.mode, frame).has_pointer { all - BP.set() } else { all }
    }

    fn transfer(&self, transfer: Transfer, ty: Ty, out: &mut Vec<Inst>) {
        out.push(self.transfer_inst(transfer, ty));
    }

    fn prologue(&self, frame: &Frame, _live: RegSet, out: &mut Vec<Inst>) {
        Plan::new(self.mode, frame).prologue(out);
    }

    fn epilogue(&self, frame: &Frame, _live: RegSet, out: &mut Vec<Inst>) {
        Plan::new(self.mode, frame).epilogue(out);
    }

    fn locate(&self, frame: &Frame, slot: Slot) -> (PReg, i64) {
        Plan::new(self.mode, frame).locate(frame, slot)
    }

    fn stack_size(&self, frame: &Frame) -> Option<u64> {
        Plan::new(self.mode, frame).stack_size()
    }

    fn finish(&self, code: &mut Code) {
        self.finish_code(code);
    }

    fn jump(&self) -> Inst {
        self.mode.bare(X::Jump)
    }

    fn invert(&self, branch: &mut Inst) {
        branch.cond = Cc(branch.cond).inverse().0;
    }

    fn polish(&self, code: &mut Code) {
        self.polish_code(code);
    }

    fn reach(&self, branch: &Inst) -> (u32, RangeInclusive<i64>) {
        encode::reach(branch)
    }

    fn encode(&self, inst: &Inst, out: &mut Encoder) {
        self.encode_inst(inst, out);
    }

    fn print(&self, inst: &Inst, out: &mut Printer) {
        self.print_inst(inst, out);
    }

    fn nops(&self, gap: &mut [u8]) {
        let bytes = encode::nops(gap.len()).flatten();
        gap.iter_mut().zip(bytes).for_each(|(byte, &nop)| *byte = nop);
    }

    fn data_relocation(&self, field: DataField, bytes: u32) -> Option<(u32, [&'static str; 2])> {
        use elf::*;
        let kinds = match (self.mode, field) {
            (Mode::Bits32, DataField::Relative) => &[R_386_PC8, R_386_PC16, R_386_PC32][..],
            (Mode::Bits32, _) => &[R_386_8, R_386_16, R_386_32],
            (Mode::Bits64, DataField::Relative) => &[R_X86_64_PC8, R_X86_64_PC16, R_X86_64_PC32, R_X86_64_PC64],
            (Mode::Bits64, _) => &[R_X86_64_8, R_X86_64_16, R_X86_64_32, R_X86_64_64],
        };
        let kind = *kinds.get(bytes.trailing_zeros() as usize).filter(|_| bytes.is_power_of_two())?;
        Some((kind, ["", if field == DataField::Relative { "-." } else { "" }]))
    }

    fn dwarf_number(&self, reg: PReg) -> u16 {
        self.mode.dwarf_number(reg)
    }

    fn system_has(&self, helper: &str) -> bool {
        builtin::system_has(self.mode, helper)
    }

    fn builtin(&self, symbol: &str) -> Option<Object> {
        builtin::instructions(self.mode, symbol).map(|insts| emit::routine(self, symbol, &insts))
    }
}

#[cfg(test)]
fn main() {
    spillcheck_testkit::main(tests::trials())
}
