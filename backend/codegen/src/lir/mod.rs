//! The low IR: scalar SSA with block parameters, on which all target-independent work is done.
//!
//! A function passes through two stages in this one form. While it is *whole*, an integer has any width and each
//! operand is one value. Once it is *legal*, every value fits a register, and an integer operand is a run of *limbs*,
//! lowest first. Targets select from legal functions; [`Op`] says what each operation takes there.
//!
//! A carry chain is one instruction with many limbs, so no pass can pull a chain apart or interleave two.

mod analysis;
mod builder;
mod call;
mod fold;
mod known;
mod op;
mod print;
mod symbol;
mod verify;

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;

pub use analysis::{Cfg, Loop, LoopId};
pub use builder::Builder;
pub(crate) use call::Exceptions;
pub use call::{Asm, AsmOperand, Call, Callee, MapEntry, Pad, StackMap};
pub(crate) use fold::offset_address;
pub use known::Known;
pub use op::{Access, Cond, FloatOp, Op, Routine};
pub use symbol::{Symbol, SymbolTraits};

use crate::target::{Needs, PReg};

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
pub(crate) use entities;

entities! {
    Value = "v",
    Inst = "inst",
    Block = "block",
    /// A place in the stack frame.
    Slot = "slot",
    CallId = "call",
    AsmId = "asm",
    /// A jump table.
    Table = "table",
}

impl Block {
    pub const ENTRY: Self = Self(0);
}

/// The limbs of one integer, or any other short run of values.
pub type Values = SmallVec<[Value; 8]>;

/// The IR instruction that something came from, as an index; [`Site::NONE`] stands for the function's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site(pub u32);

impl Site {
    pub const NONE: Self = Self(u32::MAX);
}

/// Pointers are integers, and so are floats in formats that the hardware lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Int(u32),
    F32,
    F64,
    F80,
    /// Sixteen opaque bytes, which are only loaded, stored, passed and cast.
    V128,
}

impl Ty {
    pub const I1: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);

    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::F32 => 32,
            Self::F64 => 64,
            Self::F80 => 80,
            Self::V128 => 128,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    /// Ones in all its bits, or in the low 64.
    #[inline]
    pub const fn mask(self) -> u64 {
        low_bits(self.bits())
    }
}

/// A mask of the low `count` bits.
#[inline]
pub const fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The low `bits` of `value` as a signed number.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    if bits >= 64 { value as i64 } else { (value << (64 - bits)) as i64 >> (64 - bits) }
}

/// A value that is known when the program is linked and the frame laid out. It belongs to no block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// An integer or the bits of a float, zero-extended.
    Bits(u64),
    Undef,
    /// An address, or where a pointer has several limbs, limb `limb` of it.
    Symbol {
        symbol: Symbol,
        offset: i32,
        limb: Option<u8>,
    },
    /// Where a pointer has several limbs this appears only as the address of a memory access; see [`Op::SlotAddress`].
    Slot {
        slot: Slot,
        offset: i32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Def {
    Result(Inst),
    Param(Block),
    Const(Constant),
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub ty: Ty,
    pub def: Def,
    /// In a legal function this holds only for the bits that some user reads.
    pub known: Known,
}

#[derive(Clone, Copy, Debug)]
pub struct InstData {
    pub op: Op,
    pub block: Block,
    pub site: Site,
    first_arg: u32,
    arg_count: u32,
    first_result: u32,
    result_count: u32,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    /// The last is the terminator. Only [`Op::Jump`] passes arguments to its successor.
    pub insts: Vec<Inst>,
    pub succs: SmallVec<[Block; 2]>,
    /// How likely the first of two successors is, if the IR says.
    pub likelihood: Option<f32>,
    /// It calls a cold function, or unwinds.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// An object of the program.
    Local,
    /// The stack protector's word.
    Canary,
    Spill,
    /// This many bytes into the function's own stack arguments.
    Incoming(u32),
    /// This many bytes into the stack arguments of the calls it makes.
    Outgoing(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub kind: SlotKind,
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Debug)]
pub struct JumpTable {
    /// The block that jumps through it. The selector sets this.
    pub block: Block,
    /// Indices into that block's successors.
    pub entries: Vec<u32>,
}

/// What a function keeps from lowering to emission, beside its instructions.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub slots: PrimaryMap<Slot, SlotData>,
    pub calls: PrimaryMap<CallId, Call>,
    pub asms: PrimaryMap<AsmId, Asm>,
    pub jump_tables: PrimaryMap<Table, JumpTable>,
    /// The register of each result of [`Op::Params`].
    pub param_regs: Vec<PReg>,
    /// The register of each operand of [`Op::Return`].
    pub result_regs: Vec<PReg>,
    /// The slots through which the allocator breaks cycles of copies. Each is dead once it has been read.
    pub cycle_slots: Vec<Slot>,
    pub needs: Needs,
    pub(crate) exceptions: Exceptions,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub values: PrimaryMap<Value, ValueData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub tables: Tables,
    /// Neighbouring limbs of one value, on a target that copies a pair of registers at once.
    pub(crate) pairs: Vec<(Value, Value, Block)>,
    args: Vec<Value>,
}

/// The results of an instruction, which are numbered consecutively.
#[derive(Clone, Debug)]
pub struct Results(Range<u32>);

impl Results {
    #[inline]
    pub fn at(&self, index: usize) -> Value {
        debug_assert!(index < self.0.len());
        Value(self.0.start + index as u32)
    }
}

impl Iterator for Results {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        self.0.next().map(Value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl DoubleEndedIterator for Results {
    fn next_back(&mut self) -> Option<Value> {
        self.0.next_back().map(Value)
    }
}

impl ExactSizeIterator for Results {}

impl Function {
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    #[inline]
    pub fn args(&self, inst: Inst) -> &[Value] {
        let data = &self.insts[inst];
        &self.args[data.first_arg as usize..][..data.arg_count as usize]
    }

    #[inline]
    pub fn results(&self, inst: Inst) -> Results {
        let data = &self.insts[inst];
        Results(data.first_result..data.first_result + data.result_count)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        self.values[value].ty
    }

    #[inline]
    pub fn known(&self, value: Value) -> Known {
        self.values[value].known
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant> {
        if let Def::Const(constant) = self.values[value].def { Some(constant) } else { None }
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub fn unsigned(&self, value: Value) -> Option<u64> {
        if let Def::Const(Constant::Bits(bits)) = self.values[value].def { Some(bits) } else { None }
    }

    /// A constant as a signed number, if it fits 64 bits.
    #[inline]
    pub fn signed(&self, value: Value) -> Option<i64> {
        let (bits, width) = (self.unsigned(value)?, self.ty(value).bits());
        if width > 64 { i64::try_from(bits).ok() } else { Some(sign_extend(bits, width)) }
    }

    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        self.unsigned(value) == Some(0)
    }

    /// The instruction that defines `value`.
    #[inline]
    pub fn producer(&self, value: Value) -> Option<Inst> {
        if let Def::Result(inst) = self.values[value].def { Some(inst) } else { None }
    }

    /// The operation and operands of the instruction whose only result is `value`.
    #[inline]
    pub fn view(&self, value: Value) -> Option<(Op, &[Value])> {
        let inst = self.producer(value).filter(|&inst| self.insts[inst].result_count == 1)?;
        Some((self.op(inst), self.args(inst)))
    }

    /// The block that defines `value`, unless it is a constant.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        match self.values[value].def {
            Def::Result(inst) => Some(self.insts[inst].block),
            Def::Param(block) => Some(block),
            Def::Const(_) => None,
        }
    }

    pub fn terminator(&self, block: Block) -> Inst {
        *self.blocks[block].insts.last().expect("a block ends in a terminator")
    }

    #[inline]
    pub(crate) fn args_mut(&mut self, inst: Inst) -> &mut [Value] {
        let data = &self.insts[inst];
        &mut self.args[data.first_arg as usize..][..data.arg_count as usize]
    }

    pub(crate) fn set_args(&mut self, inst: Inst, args: &[Value]) {
        let data = &mut self.insts[inst];
        if args.len() > data.arg_count as usize {
            data.first_arg = self.args.len() as u32;
            self.args.extend_from_slice(args);
        }
        data.arg_count = args.len() as u32;
        self.args_mut(inst).copy_from_slice(args);
    }

    /// Drops the results outside `kept`.
    pub(crate) fn keep_results(&mut self, inst: Inst, kept: Range<usize>) {
        let data = &mut self.insts[inst];
        data.first_result += kept.start as u32;
        data.result_count = kept.len() as u32;
    }

    /// Makes an instruction, and leaves it to the caller to list it in `block`.
    pub(crate) fn make(
        &mut self,
        (block, site): (Block, Site),
        op: Op,
        args: &[Value],
        results: impl IntoIterator<Item = Ty>,
    ) -> Inst {
        let (inst, first_result) = (self.insts.next_key(), self.values.len() as u32);
        for ty in results {
            self.values.push(ValueData { ty, def: Def::Result(inst), known: Known::nothing(ty) });
        }
        let (first_arg, arg_count) = (self.args.len() as u32, args.len() as u32);
        self.args.extend_from_slice(args);
        let result_count = self.values.len() as u32 - first_result;
        self.insts.push(InstData { op, block, site, first_arg, arg_count, first_result, result_count })
    }

    pub(crate) fn add_param(&mut self, block: Block, ty: Ty) -> Value {
        let value = self.values.push(ValueData { ty, def: Def::Param(block), known: Known::nothing(ty) });
        self.blocks[block].params.push(value);
        value
    }

    pub(crate) fn with_capacity(insts: usize, tables: Tables) -> Self {
        Self {
            values: PrimaryMap::with_capacity(insts + insts / 2),
            insts: PrimaryMap::with_capacity(insts),
            blocks: PrimaryMap::new(),
            tables,
            pairs: Vec::new(),
            args: Vec::with_capacity(2 * insts),
        }
    }

    /// How often each value is an operand.
    pub(crate) fn use_counts(&self, cfg: &Cfg) -> Vec<u32> {
        let mut uses = vec![0; self.values.len()];
        for &inst in cfg.order.iter().flat_map(|&block| &self.blocks[block].insts) {
            self.args(inst).iter().for_each(|arg| uses[arg.index()] += 1);
        }
        uses
    }

    /// Which result of its instruction `value` is.
    pub fn result_index(&self, value: Value) -> usize {
        self.producer(value).map_or(0, |inst| value.index() - self.insts[inst].first_result as usize)
    }
}
