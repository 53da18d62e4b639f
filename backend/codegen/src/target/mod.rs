//! What a target supplies. The shared passes know a target only through [`Target`] and its [`Desc`].

mod abi;
mod frame;
mod parts;
mod regs;

use std::ops::RangeInclusive;

pub use abi::{CallLayout, Leaf, Param, Passing, Piece, Place, Scalar, Signature};
pub use frame::{Area, Frame, Needs, PAGE};
pub use parts::{Part, Parts};
pub use regs::{PReg, RegSet};
use spillc_ir::{Arch, FloatKind};
use spillc_link::Object;

use crate::emit::{Encoder, Printer};
use crate::lir::{self, AsmOperand, Builder, Constant, Op, Slot, Symbol, Ty, Value};
use crate::mir::{Code, Form, Inst, VReg};
use crate::select::Selector;

/// The registers that hold one kind of value.
#[derive(Clone, Debug, Default)]
pub struct Bank {
    /// Every register that the allocator may ever use, in the order it should try them: those that calls clobber first,
    /// and those that some instruction insists on late.
    pub order: Vec<PReg>,
    /// A reserved register that is free between instructions. It only ever takes part in copies between registers.
    pub scratch: Option<PReg>,
}

/// How the entries of a jump table are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableEntry {
    /// A pointer to code.
    Pointer,
    /// Four bytes: the distance from the start of the table.
    Relative,
}

/// What a relocated field of data holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataField {
    Address,
    /// A function pointer, which on AVR counts words.
    CodeAddress,
    /// The distance from the field.
    Relative,
}

/// How calls are unwound, in DWARF's terms.
#[derive(Clone, Debug)]
pub struct Unwinding {
    pub code_align: u8,
    pub data_align: i8,
    pub return_column: u16,
    pub stack_pointer: PReg,
    /// The CFA, from the stack pointer, on entry.
    pub entry_cfa: i32,
    /// Where the return address is on entry, from the CFA, unless it is in the register of its column.
    pub return_address: Option<i32>,
    /// Where a landing pad receives the exception and the selector.
    pub landing: [PReg; 2],
}

/// The facts about one CPU that the shared passes use.
#[derive(Clone, Debug)]
pub struct Desc {
    pub arch: Arch,
    pub elf_flags: u32,
    /// The code is position-independent.
    pub pic: bool,
    /// The widest legal integer. Spill slots and copies of integer registers always have this width.
    pub limb_bits: u32,
    /// The narrowest legal integer. There is none between this and `limb_bits`.
    pub narrow_bits: u32,
    /// The formats that the hardware computes in.
    pub floats: Vec<FloatKind>,
    /// For integers, then for everything else.
    pub banks: [Bank; 2],
    /// A reserved register that always holds zero. An operand that allows it uses it for that constant.
    pub zero: Option<PReg>,
    /// Copying an aligned pair of registers costs no more than copying one.
    pub copies_pairs: bool,
    /// It shifts by one bit at a time, through the carry flag.
    pub shifts_by_steps: bool,
    /// The factors that an address can apply to an index register: bit `n` stands for `1 << n`.
    pub index_scales: u8,
    /// Where a pointer has several limbs, the most that a load or a store can add to it.
    pub max_displacement: Option<u32>,
    /// Loads and stores can step their pointer at no cost.
    pub post_increments: bool,
    /// The bytes of a volatile value are stored from the highest down.
    pub stores_high_first: bool,
    /// Sixteen bytes that are only copied go through a [`Ty::V128`].
    pub copies_by_vector: bool,
    /// The most instructions that are worth copying to save one jump.
    pub longest_copy: usize,
    pub pushes_arguments: bool,
    pub stack_align: u32,
    /// Its prologue can align the locals beyond `stack_align`. Otherwise lowering aligns such objects itself.
    pub realigns_stack: bool,
    /// The largest frame that it can address.
    pub max_frame: u64,
    pub va_list_bytes: u32,
    pub function_align: u32,
    /// The least alignment of a global.
    pub data_align: u32,
    /// `None` if it cannot jump through a table.
    pub table_entry: Option<TableEntry>,
    /// The section for jump tables.
    pub table_section: &'static str,
    /// The section for variables of each address space above 0, as far as they differ from ordinary memory.
    pub space_sections: &'static [&'static str],
    /// How far a short call reaches, in bytes, if there is one; see [`Inst::near`].
    pub near_call: Option<u32>,
    pub unwinding: Option<Unwinding>,
    /// What starts a comment in assembly.
    pub comment: &'static str,
}

impl Desc {
    pub const fn pointer(&self) -> Ty {
        Ty::Int(self.arch.pointer_bits())
    }

    pub const fn limb(&self) -> Ty {
        Ty::Int(self.limb_bits)
    }

    pub const fn boolean(&self) -> Ty {
        Ty::Int(self.narrow_bits)
    }

    pub fn bank(&self, ty: Ty) -> &Bank {
        &self.banks[usize::from(!ty.is_int())]
    }
}

/// A copy that the allocator needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transfer {
    Copy {
        to: PReg,
        from: PReg,
    },
    /// The slot has the size of a limb for any integer, and of the type otherwise, with ten bytes rounded up to 16.
    Load {
        to: PReg,
        from: Slot,
    },
    Store {
        to: Slot,
        from: PReg,
    },
    /// Into one of [`Target::constant_regs`].
    Constant {
        to: PReg,
        value: Constant,
    },
}

/// What a constraint letter of inline assembly allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmConstraint {
    Registers(RegSet),
    /// A memory operand, with its address in one of these registers.
    Memory(RegSet),
    Immediate,
}

/// One CPU of one architecture.
///
/// Whatever is inserted between the instructions that selection made must leave the flags as they were, since it may
/// land inside a carry chain. That is [`Target::transfer`], and [`Target::finish`] wherever the flags are live.
pub trait Target: Sync + Send {
    fn desc(&self) -> &Desc;

    /// Every form that selection can emit on this CPU, for the proof that each has a witness.
    fn forms(&self) -> Vec<&'static Form>;

    // Lowering

    /// Fails, with the reason, for a convention or a type that the target cannot pass.
    fn call_layout(&self, signature: &Signature) -> Result<CallLayout, String>;

    /// Whether it selects an operation that [`Op`] calls optional, on values of this type.
    fn supports(&self, op: Op, ty: Ty) -> bool;

    /// Whether the address of `symbol` can be a [`Constant::Symbol`]. Otherwise it takes an [`Op::AddressOf`].
    fn is_constant_address(&self, symbol: Symbol) -> bool;

    /// Runs on entry to a variadic function, with the values of `layout.spare_regs`. Whatever it returns is passed to
    /// [`Target::va_start`].
    fn save_varargs(&self, _b: &mut Builder, _layout: &CallLayout, _spare: &[Value]) -> Option<Slot> {
        None
    }

    /// Fills the `va_list` at `list`. The default is for a list that is one pointer.
    fn va_start(&self, b: &mut Builder, list: Value, layout: &CallLayout, _saved: Option<Slot>) {
        let first = b.incoming_address(layout.stack_bytes);
        b.store(list, 0, first);
    }

    /// Steps the `va_list` at `list` over one argument, and returns the address from which to load it.
    fn va_arg(&self, b: &mut Builder, list: Value, leaf: Leaf) -> Value;

    /// The meaning of one constraint letter, or of a register's name in braces, for an operand of type `ty`.
    fn asm_constraint(&self, code: &str, ty: Ty) -> Option<AsmConstraint>;

    /// The template and the constraints of inline assembly for GCC's `__builtin_NAME`, which clang leaves as a call.
    /// `constant` is its first argument, if that is one.
    fn builtin_asm(&self, _name: &str, _constant: Option<u128>) -> Option<Result<(String, &'static str), String>> {
        None
    }

    // Selection

    /// Emits machine instructions for one instruction of a legal function.
    fn select(&self, cx: &mut Selector, inst: lir::Inst);

    /// The registers into which [`Target::transfer`] can put a constant. If there are none, each use of the constant is
    /// preceded by [`Target::select_constant`].
    fn constant_regs(&self, ty: Ty, value: Constant) -> RegSet;

    /// Computes a constant that has no [`Target::constant_regs`], without touching the flags.
    fn select_constant(&self, _cx: &mut Selector, _ty: Ty, value: Constant, _to: VReg) {
        unreachable!("{value:?} can be loaded by itself")
    }

    // Allocation

    /// The registers that can hold a value of a legal type. No call may preserve only part of such a value.
    fn registers_for(&self, ty: Ty) -> RegSet;

    /// The registers that the allocator may use with this frame. It is asked before allocation and again after, when the
    /// frame has grown by the spill slots; if the answer shrinks, allocation starts over.
    fn allocatable(&self, frame: &Frame) -> RegSet;

    /// Appends the instructions for a copy of a value of type `ty`. They preserve the flags and all other registers.
    fn transfer(&self, transfer: Transfer, ty: Ty, out: &mut Vec<Inst>);

    // Framing

    /// Appends the prologue, which must preserve `live`, with [`Inst::unwind`] after each step that needs it. It need
    /// not be at the function's entry, but the stack and the preserved registers are as they were there.
    fn prologue(&self, frame: &Frame, live: RegSet, out: &mut Vec<Inst>);

    /// Appends the epilogue that goes before a return or a tail call, which reads `live`.
    fn epilogue(&self, frame: &Frame, live: RegSet, out: &mut Vec<Inst>);

    /// The register and the displacement that reach a slot while the function's body runs.
    fn locate(&self, frame: &Frame, slot: Slot) -> (PReg, i64);

    /// The size of the frame, as a stack map states it; `None` if it varies.
    fn stack_size(&self, frame: &Frame) -> Option<u64>;

    /// Replaces every [`Anchor::Slot`](crate::mir::Anchor::Slot) by a register and a displacement that fits, and expands
    /// what only stood for several instructions. Prologue and epilogues are in place, and jumps are not.
    fn finish(&self, code: &mut Code);

    /// A jump to the block in its address, which the caller fills in.
    fn jump(&self) -> Inst;

    /// Makes a conditional branch take the opposite outcome.
    fn invert(&self, branch: &mut Inst);

    /// Improves code whose blocks are in their final order, with their jumps. Not called at `-O0`.
    fn polish(&self, _code: &mut Code) {}

    // Emission

    /// For an instruction that branches to a block: its size at this [`Inst::level`], and the distances from its own start
    /// that it reaches. Levels are tried from 0 up, and the last reaches everywhere.
    fn reach(&self, branch: &Inst) -> (u32, RangeInclusive<i64>);

    fn encode(&self, inst: &Inst, out: &mut Encoder);

    /// Writes the instruction for GNU as, which must give the same bytes.
    fn print(&self, inst: &Inst, out: &mut Printer);

    /// Fills a gap in code.
    fn nops(&self, gap: &mut [u8]);

    /// The relocation for a field of data, and the text that goes around the symbol in assembly; `None` if there is none.
    fn data_relocation(&self, field: DataField, bytes: u32) -> Option<(u32, [&'static str; 2])>;

    fn dwarf_number(&self, reg: PReg) -> u16;

    /// Assembly that starts every file.
    fn preamble(&self) -> String {
        String::new()
    }

    /// The start-up routines that an object must refer to if it has initialised data, or zeroed data.
    fn startup_symbols(&self, _data: bool, _zeros: bool) -> Vec<&'static str> {
        Vec::new()
    }

    /// The text of one operand of inline assembly, as in `${0:modifier}`. A symbol's name comes from `out`.
    fn print_asm_operand(&self, _operand: &AsmOperand, _modifier: &str, _out: &mut Printer) -> Result<(), String> {
        Err(self.assemble("").err().unwrap_or_default())
    }

    /// Assembles inline or module assembly. Section 0 of the result is the code that stands before any change of section.
    fn assemble(&self, _text: &str) -> Result<Object, String> {
        Err(format!("assembly is not supported on {}, unless it is empty", self.desc().arch.name()))
    }

    /// As [`Target::assemble`], with the macros and the constants that the module's assembly defines.
    fn assemble_inline(&self, text: &str, _module: &[&str]) -> Result<Object, String> {
        self.assemble(text)
    }

    /// Module assembly that defines a helper which selection calls, as a weak symbol in a section of its own.
    fn assembly_helper(&self, _symbol: &str) -> Option<String> {
        None
    }

    /// An [assembly helper](Target::assembly_helper) to call in place of the libraries' `name` where speed matters, and
    /// the registers that it destroys.
    fn faster_library(&self, _name: &str) -> Option<(&'static str, RegSet)> {
        None
    }

    /// Whether GCC's default libraries define this helper of the runtime. If not, it travels inside the object.
    fn system_has(&self, helper: &str) -> bool;

    /// A part of the runtime that cannot be written in IR, such as `_start` and `setjmp`.
    fn builtin(&self, symbol: &str) -> Option<Object>;
}
