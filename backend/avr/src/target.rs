//! What the shared passes ask of AVR, and where each answer is found.

use std::fmt::Write;
use std::ops::RangeInclusive;

use avr_parts::Features;
use spillc_codegen::emit::{Encoder, Printer};
use spillc_codegen::lir::{self, AsmOperand, Builder, Constant, Op, Slot, Symbol, Ty, Value};
use spillc_codegen::mir::{Anchor, Code, Form, Inst};
use spillc_codegen::select::Selector;
use spillc_codegen::target::{
    AsmConstraint, Bank, CallLayout, DataField, Desc, Frame, Leaf, PReg, RegSet, Signature, TableEntry, Target,
    Transfer,
};
use spillc_ir::Arch;
use spillc_link::Object;

use crate::cpu::Cpu;
use crate::frame::{Layout, has_pointer};
use crate::isa::{Opcode, Part, ROWS, Unit, set_immediate};
use crate::regs::{BitTest, UPPER, Y, pair};
use crate::{abi, asm, emit, inline, late, runtime, select};

/// First those that calls clobber, with the pointers last; then those that take immediates; then the rest.
const ORDER: [u8; 30] =
    [24, 25, 22, 23, 20, 21, 18, 19, 26, 27, 30, 31, 16, 17, 28, 29, 14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3];

pub struct Avr {
    cpu: Cpu,
    desc: Desc,
}

impl Avr {
    pub fn new(cpu: Cpu) -> Self {
        let order = ORDER.into_iter().map(PReg).filter(|&reg| cpu.general().has(reg)).collect();
        let desc = Desc {
            arch: Arch::Avr,
            elf_flags: cpu.device.elf_flags(),
            pic: false,
            limb_bits: 8,
            narrow_bits: 8,
            floats: Vec::new(),
            banks: [Bank { order, scratch: Some(cpu.tmp) }, Bank::default()],
            zero: Some(cpu.zero),
            copies_pairs: cpu.has(Features::MOVW),
            shifts_by_steps: true,
            index_scales: 0,
            max_displacement: Some(63),
            post_increments: true,
            stores_high_first: !cpu.device.writes_low_byte_first(),
            copies_by_vector: false,
            longest_copy: 3,
            pushes_arguments: true,
            stack_align: 1,
            realigns_stack: false,
            max_frame: 0xff00,
            va_list_bytes: 2,
            function_align: 2,
            data_align: 1,
            table_entry: Some(TableEntry::Pointer),
            table_section: ".progmem.gcc_sw_table",
            space_sections: &[
                ".progmem.data",
                ".progmem1.data",
                ".progmem2.data",
                ".progmem3.data",
                ".progmem4.data",
                ".progmem5.data",
            ],
            near_call: cpu.has(Features::JMP_CALL).then_some(4092),
            unwinding: None,
            comment: ";",
        };
        Self { cpu, desc }
    }
}

impl Target for Avr {
    fn desc(&self) -> &Desc {
        &self.desc
    }

    fn forms(&self) -> Vec<&'static Form> {
        ROWS.iter().filter(|row| row.exists_on(&self.cpu)).map(|row| &row.form).collect()
    }

    fn call_layout(&self, signature: &Signature) -> Result<CallLayout, String> {
        abi::layout(&self.cpu, signature)
    }

    fn supports(&self, op: Op, ty: Ty) -> bool {
        match op {
            Op::Mul => ty == Ty::I8,
            Op::Product { .. } => ty.bits() <= if self.cpu.has(Features::MUL) { 64 } else { 16 },
            Op::DivRem { .. } => matches!(ty.bits(), 8 | 16 | 32),
            _ => false,
        }
    }

    fn is_constant_address(&self, _symbol: Symbol) -> bool {
        true
    }

    fn va_arg(&self, b: &mut Builder, list: Value, leaf: Leaf) -> Value {
        let address = b.load(Ty::I16, list, 0);
        let next = b.add_imm(address, abi::leaf_bytes(leaf).into());
        b.store(list, 0, next);
        address
    }

    fn asm_constraint(&self, code: &str, ty: Ty) -> Option<AsmConstraint> {
        inline::constraint(&self.cpu, code, ty)
    }

    fn builtin_asm(&self, name: &str, constant: Option<u128>) -> Option<Result<(String, &'static str), String>> {
        inline::builtin(name.strip_prefix("avr_")?, constant)
    }

    fn select(&self, cx: &mut Selector, inst: lir::Inst) {
        select::select(&self.cpu, cx, inst);
    }

    fn constant_regs(&self, _ty: Ty, value: Constant) -> RegSet {
        match value {
            Constant::Bits(0) | Constant::Undef => self.cpu.general(),
            _ => UPPER & self.cpu.general(),
        }
    }

    fn registers_for(&self, _ty: Ty) -> RegSet {
        self.cpu.general()
    }

    fn allocatable(&self, frame: &Frame) -> RegSet {
        self.cpu.general() - if has_pointer(frame) { pair(Y) } else { RegSet::EMPTY }
    }

    fn transfer(&self, transfer: Transfer, _ty: Ty, out: &mut Vec<Inst>) {
        out.push(match transfer {
            Transfer::Copy { to, from } => Opcode::Mov.with(&[to, from]),
            Transfer::Load { to, from } => Opcode::LoadSlot.with(&[to]).with_address(Anchor::Slot(from), 0),
            Transfer::Store { to, from } => Opcode::StoreSlot.with(&[from]).with_address(Anchor::Slot(to), 0),
            Transfer::Constant { value: Constant::Undef, .. } => return,
            Transfer::Constant { to, value: Constant::Bits(0) } => Opcode::Mov.with(&[to, self.cpu.zero]),
            Transfer::Constant { to, value } => {
                let mut load = Opcode::Ldi.with(&[to]);
                set_immediate(&mut load, value, false);
                load
            }
        });
    }

    fn prologue(&self, frame: &Frame, _live: RegSet, out: &mut Vec<Inst>) {
        Layout::new(&self.cpu, frame).prologue(out);
    }

    fn epilogue(&self, frame: &Frame, _live: RegSet, out: &mut Vec<Inst>) {
        Layout::new(&self.cpu, frame).epilogue(out);
    }

    fn locate(&self, frame: &Frame, slot: Slot) -> (PReg, i64) {
        (Y, Layout::new(&self.cpu, frame).locate(slot))
    }

    fn stack_size(&self, frame: &Frame) -> Option<u64> {
        (!frame.needs.dynamic).then(|| Layout::new(&self.cpu, frame).size() as u64)
    }

    fn finish(&self, code: &mut Code) {
        late::finish(&self.cpu, code);
    }

    fn jump(&self) -> Inst {
        Opcode::Jump.with(&[])
    }

    fn invert(&self, branch: &mut Inst) {
        branch.cond = BitTest(branch.cond).inverse().0;
    }

    fn polish(&self, code: &mut Code) {
        late::polish(&self.cpu, code);
    }

    fn reach(&self, branch: &Inst) -> (u32, RangeInclusive<i64>) {
        emit::reach(&self.cpu, branch)
    }

    fn encode(&self, inst: &Inst, out: &mut Encoder) {
        emit::encode(&self.cpu, inst, out);
    }

    fn print(&self, inst: &Inst, out: &mut Printer) {
        emit::print(&self.cpu, inst, out);
    }

    fn nops(&self, gap: &mut [u8]) {
        gap.fill(0);
    }

    fn data_relocation(&self, field: DataField, bytes: u32) -> Option<(u32, [&'static str; 2])> {
        match field {
            DataField::Address => Some((Part::WHOLE.data_relocation(bytes)?, ["", ""])),
            DataField::CodeAddress => {
                Some((Part { unit: Unit::Stub, ..Part::WHOLE }.data_relocation(bytes)?, ["gs(", ")"]))
            }
            DataField::Relative => (bytes == 4).then_some((spillc_link::elf::R_AVR_32_PCREL, ["", "-."])),
        }
    }

    fn dwarf_number(&self, reg: PReg) -> u16 {
        reg.0.into()
    }

    fn preamble(&self) -> String {
        self.cpu.predefined().into_iter().fold(String::new(), |mut text, (name, value)| {
            _ = writeln!(text, "\t.set\t{name}, {value}");
            text
        })
    }

    fn startup_symbols(&self, data: bool, zeros: bool) -> Vec<&'static str> {
        [data.then_some("__do_copy_data"), zeros.then_some("__do_clear_bss")].into_iter().flatten().collect()
    }

    fn print_asm_operand(&self, operand: &AsmOperand, modifier: &str, out: &mut Printer) -> Result<(), String> {
        inline::print_operand(&self.cpu, operand, modifier, out)
    }

    fn assemble(&self, text: &str) -> Result<Object, String> {
        asm::assemble(&self.cpu, text)
    }

    fn assemble_inline(&self, text: &str, module: &[&str]) -> Result<Object, String> {
        asm::assemble_after(&self.cpu, &module.join("\n"), text)
    }

    fn assembly_helper(&self, symbol: &str) -> Option<String> {
        runtime::helper(&self.cpu, symbol)
    }

    fn faster_library(&self, name: &str) -> Option<(&'static str, RegSet)> {
        runtime::faster_library(&self.cpu, name)
    }

    fn system_has(&self, helper: &str) -> bool {
        runtime::system_has(&self.cpu, helper)
    }

    fn builtin(&self, symbol: &str) -> Option<Object> {
        runtime::builtin(&self.cpu, symbol)
    }
}
