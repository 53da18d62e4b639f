//! Lowering: from LLVM IR to a whole function of the low IR.
//!
//! Requires verified IR. Guarantees that structs, arrays and vectors have fallen into scalar *parts*; that arguments and
//! results sit where the ABI puts them; and that everything which needs a helper or control flow on this target has
//! been spelled out. So no later pass adds a call, and none can land among another call's arguments.

mod abi;
mod asm;
mod atomics;
mod bits;
mod calls;
mod control;
mod divide;
mod entry;
mod exceptions;
mod float;
mod integer;
mod intrinsics;
mod jumps;
mod library;
mod lifetimes;
mod masked;
mod math;
mod memory;
mod operands;
mod protector;
mod statepoint;
mod strict;
mod switch;
mod transfers;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spillc_ir::{self as ir, Body, CastOp, Error, FnFlags, IntPredicate, Module, Op as IrOp};

pub(crate) use abi::Convention;

use crate::Level;
use crate::context::Context;
use crate::lir::{Block, Builder, Cfg, Cond, Function, Op, Site, Slot, Tables, Ty, Value, Values};

/// The most scalars that one value may fall into.
const MAX_PARTS: u32 = 1 << 16;
/// The widest integer that is computed with.
const MAX_BITS: u64 = 1 << 16;

/// The reason why valid IR cannot be compiled.
type Lowered<T> = Result<T, String>;

struct Lower<'a> {
    cx: &'a Context<'a>,
    module: &'a Module,
    global: ir::Global,
    function: &'a ir::Function,
    body: &'a Body,
    level: Level,
    b: Builder<'a>,
    /// Where in `parts` the parts of each instruction start, then those of each parameter.
    starts: Vec<u32>,
    parts: Vec<Value>,
    /// The block in which each block of the IR starts.
    blocks: Vec<Block>,
    current: ir::Block,
    own: entry::Own<'a>,
    /// For a phi with many entries, where each predecessor probably is among them.
    incoming_order: FxHashMap<(ir::Block, ir::Block), usize>,
    /// Sixteen-byte loads, as vectors for the stores that only copy them.
    copies: FxHashMap<ir::Value, Value>,
    outgoing: Option<Slot>,
    sharing: lifetimes::Sharing,
    /// It may move the stack pointer as it runs.
    is_dynamic: bool,
    safepoints: statepoint::Safepoints,
    /// The object that strict floating point passes through, and its size.
    pinning: Option<(Value, u32)>,
    /// Set by each call of a helper that is not the system's.
    calls_own_helper: bool,
    /// A failure in code that goes on regardless, to keep arithmetic free of error handling.
    failure: Option<String>,
}

/// The level at which one function is compiled.
pub(crate) fn level_of(cx: &Context, function: &ir::Function) -> Level {
    let attrs = &cx.module[function.signature].attrs;
    match cx.config.level {
        _ if attrs.has(FnFlags::OPTNONE) => Level::None,
        Level::Speed if attrs.has(FnFlags::OPTSIZE) || attrs.has(FnFlags::MINSIZE) => Level::Size,
        level => level,
    }
}

pub(crate) fn lower(cx: &Context, global: ir::Global, function: &ir::Function, body: &Body) -> Result<Function, Error> {
    let module = cx.module;
    let at_header = |message| Error::new(module[global].position, message);
    let convention = cx.convention(function.signature).map_err(at_header)?;
    let mut lower = Lower {
        cx,
        module,
        global,
        function,
        body,
        level: level_of(cx, function),
        b: Builder::new(cx.desc, Function::with_capacity(2 * body.insts.len(), Tables::default()), false),
        starts: vec![0; body.insts.len() + module[function.signature].params.len()],
        parts: Vec::with_capacity(body.insts.len()),
        blocks: vec![Block::ENTRY; body.blocks.len()],
        current: ir::Block::ENTRY,
        own: entry::Own::new(convention),
        incoming_order: FxHashMap::default(),
        copies: FxHashMap::default(),
        outgoing: None,
        sharing: lifetimes::Sharing::default(),
        is_dynamic: memory::is_dynamic(module, body),
        safepoints: statepoint::Safepoints::default(),
        pinning: None,
        calls_own_helper: false,
        failure: None,
    };
    lower.enter_function().map_err(at_header)?;
    lower.body().map_err(|message| match lower.b.site {
        Site::NONE => at_header(message),
        Site(inst) => Error::new(body.positions[ir::Inst::from_u32(inst)], message),
    })?;
    Ok(lower.b.func)
}

impl Lower<'_> {
    fn body(&mut self) -> Lowered<()> {
        let body = self.body;
        let ours = |block: ir::Block| Block::new(block.index());
        let succs: Vec<SmallVec<[Block; 2]>> =
            body.blocks.keys().map(|from| body.successors(from).map(ours).collect()).collect();
        let cfg = Cfg::new(succs.len(), |block| &succs[block.index()]);
        if self.level != Level::None && matches!(body[body.blocks[ir::Block::ENTRY].start].op, IrOp::Alloca { .. }) {
            self.sharing = self.share_objects(&cfg).unwrap_or_default();
        }
        for &block in &cfg.order[1..] {
            self.blocks[block.index()] = self.declare_block(ir::Block::new(block.index()))?;
        }
        // The last block of ours that surely dominates what each block of the IR dominates.
        let mut ends = self.blocks.clone();
        for block in cfg.preorder() {
            self.current = ir::Block::new(block.index());
            if block != Block::ENTRY {
                self.b.enter(self.blocks[block.index()], ends[cfg.idom[block].index()]);
            }
            for inst in body.block_insts(self.current) {
                self.b.site = Site(inst.as_u32());
                ends[block.index()] = self.b.block();
                let ended = self.inst(inst)?;
                self.failure.take().map_or(Ok(()), Err)?;
                if ended {
                    // What follows a tail call is only reached, if at all, from elsewhere.
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns whether the block has ended.
    fn inst(&mut self, inst: ir::Inst) -> Lowered<bool> {
        let data = self.body[inst];
        self.check_size(data.ty)?;
        let parts = match data.op {
            IrOp::Phi(_) => return Ok(false),
            IrOp::LandingPad { .. } => return self.landed(inst).map(|()| false),
            IrOp::Call(call) => return self.call_inst(inst, call, None),
            op if op.is_terminator() => return self.terminator(inst).map(|()| true),
            IrOp::Alloca { allocated, count, align } => smallvec![self.alloca(inst, allocated, count, align)?],
            IrOp::Load { address, access } => self.load_inst(inst, address, access)?,
            IrOp::Store { value, address, access } => return self.store_inst(value, address, access).map(|()| false),
            IrOp::Fence { ordering, single_thread } => {
                self.fence(ordering == ir::Ordering::SeqCst && !single_thread);
                Values::new()
            }
            IrOp::CmpXchg { address, expected, new, access, .. } => {
                self.cmpxchg_inst(address, expected, new, access)?
            }
            IrOp::AtomicRmw { op, address, value, access } => smallvec![self.rmw_inst(op, address, value, access)?],
            IrOp::VaArg { list } => self.va_arg(list, data.ty)?,
            IrOp::Gep { source, base, indices } => self.gep(data.ty, source, base, &self.body[indices])?,
            op => self.expression(op, data.ty, data.flags)?,
        };
        self.define(inst, &parts);
        Ok(false)
    }

    /// An operation that has no effect, and so may also be a constant expression.
    fn expression(&mut self, op: IrOp, ty: ir::Type, flags: ir::Flags) -> Lowered<Values> {
        let float = |lower: &Self, ty| lower.module.types.float_kind(lower.module.types.scalar(ty));
        Ok(match op {
            IrOp::Binary { op, lhs, rhs } => match float(self, ty) {
                Some(kind) => self.zip(lhs, rhs, |lower, a, b| lower.float_binary(op, kind, a, b))?,
                None => self.zip(lhs, rhs, |lower, a, b| lower.int_binary(op, flags, a, b))?,
            },
            IrOp::FNeg(value) => self.map(value, Self::fneg)?,
            IrOp::Freeze(value) => self.map(value, |lower, part| lower.b.defined(part))?,
            IrOp::Cast { op, value } => self.cast(op, flags, value, ty)?,
            IrOp::ICmp { predicate, lhs, rhs } => {
                self.zip(lhs, rhs, |lower, a, b| lower.b.icmp(cond(predicate), a, b))?
            }
            IrOp::FCmp { predicate, lhs, rhs } => {
                let kind = float(self, self.type_of(lhs)).expect("fcmp compares floats");
                self.zip(lhs, rhs, |lower, a, b| lower.fcmp(predicate, kind, a, b))?
            }
            IrOp::Select { condition, if_true, if_false } => {
                let (conditions, a, b) = (self.parts(condition)?, self.parts(if_true)?, self.parts(if_false)?);
                (0..a.len()).map(|lane| self.select(conditions[lane % conditions.len()], a[lane], b[lane])).collect()
            }
            IrOp::ExtractValue { aggregate, path } => {
                let start = self.part_index(self.type_of(aggregate), &self.body[path]);
                self.some_parts(aggregate, start..start + self.cx.part_counts[ty] as usize)?
            }
            IrOp::InsertValue { aggregate, value, path } => {
                let (mut parts, new) = (self.parts(aggregate)?, self.parts(value)?);
                parts[self.part_index(ty, &self.body[path])..][..new.len()].copy_from_slice(&new);
                parts
            }
            IrOp::ExtractElement { vector, index } => {
                let (lanes, index) = (self.parts(vector)?, self.scalar(index)?);
                let choose = |chosen, (lane, &value): (usize, &Value)| {
                    let is_it = self.is_lane(index, lane);
                    self.select(is_it, value, chosen)
                };
                smallvec![lanes.iter().enumerate().skip(1).fold(lanes[0], choose)]
            }
            IrOp::InsertElement { vector, value, index } => {
                let (lanes, value, index) = (self.parts(vector)?, self.scalar(value)?, self.scalar(index)?);
                let replace = |(lane, &old): (usize, &Value)| {
                    let is_it = self.is_lane(index, lane);
                    self.select(is_it, value, old)
                };
                lanes.iter().enumerate().map(replace).collect()
            }
            IrOp::ShuffleVector { lhs, rhs, mask } => {
                let mut lanes = self.parts(lhs)?;
                lanes.extend(self.parts(rhs)?);
                let undef = self.b.undef(self.b.ty(lanes[0]));
                let pick =
                    |lane| self.module.shuffle_lane(mask, lane).and_then(|from| lanes.get(from as usize).copied());
                (0..self.cx.part_counts[ty]).map(|lane| pick(lane).unwrap_or(undef)).collect()
            }
            _ => unreachable!("{op:?} has an effect"),
        })
    }

    fn is_lane(&mut self, index: Value, lane: usize) -> Value {
        if lane as u64 > self.b.ty(index).mask() {
            return self.b.bits(Ty::I1, 0);
        }
        self.b.icmp_imm(Cond::Eq, index, lane as i64)
    }

    fn cast(&mut self, op: CastOp, flags: ir::Flags, value: ir::Value, to: ir::Type) -> Lowered<Values> {
        let (types, from) = (&self.module.types, self.type_of(value));
        let ty = self.part_type(types.scalar(to));
        let kind = |ty| types.float_kind(types.scalar(ty)).expect("the verifier checked the cast");
        match op {
            CastOp::Bitcast if types.lanes(from) != types.lanes(to) => {
                let parts = self.parts(value)?;
                let image = self.image(&parts, None);
                Ok(self.parts_of_image(image, self.cx.leaf(to), None))
            }
            CastOp::Bitcast => self.map(value, |lower, part| lower.b.bitcast(part, ty)),
            CastOp::SExt => self.map(value, |lower, part| lower.b.cast(part, ty, true)),
            CastOp::FpTrunc | CastOp::FpExt => self.map(value, |lower, part| lower.convert(part, kind(from), kind(to))),
            CastOp::FpToUi | CastOp::FpToSi => {
                self.map(value, |lower, part| lower.float_to_int(part, kind(from), ty, op == CastOp::FpToSi))
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                let signed = op == CastOp::SiToFp || flags.contains(ir::Flags::NNEG);
                self.map(value, |lower, part| lower.int_to_float(part, kind(to), signed))
            }
            _ => self.map(value, |lower, part| lower.b.zext(part, ty)),
        }
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let ty = self.b.ty(a);
        if ty.is_int() || a == b || self.supports(Op::Select, ty) {
            return self.b.select(condition, a, b);
        }
        self.b.either(condition, |_| smallvec![a], |_| smallvec![b])[0]
    }

    fn supports(&self, op: Op, ty: Ty) -> bool {
        self.cx.target.supports(op, ty)
    }

    /// Notes a failure, and gives a value to go on with.
    fn fail(&mut self, reason: String, ty: Ty) -> Value {
        self.failure.get_or_insert(reason);
        self.b.undef(ty)
    }
}

fn cond(predicate: IntPredicate) -> Cond {
    use Cond::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][predicate as usize]
}
