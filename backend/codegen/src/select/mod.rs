//! Instruction selection: from a legal function to machine instructions over virtual registers.
//!
//! Instructions are visited last to first, and a pure one is selected only if something has asked for a result with
//! [`Selector::reg`]. So a target folds an operand simply by using that operand's operands instead.
//!
//! Requires a legal function without critical edges. Guarantees SSA form, and that an instruction which reads the flags
//! follows, in the same block, the one that wrote them for it.

mod calls;
mod constants;
mod flow;
mod patterns;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use patterns::{AddressMode, Condition};

use crate::lir::{self, Block, Cfg, Constant, Def, Op, Site, Ty, Value};
use crate::mir::{self, ARRIVE, Constraint, Form, Inst, LAZY, Operand, Source, VInst, VReg, VRegData};
use crate::target::{Desc, PReg, RegSet, Target};

/// The state of selection, through which a target reads the function and emits instructions.
pub struct Selector<'a> {
    pub func: &'a lir::Function,
    pub desc: &'a Desc,
    /// False at `-O0`.
    pub optimise: bool,
    target: &'a dyn Target,
    cfg: &'a Cfg,
    out: mir::Function,
    uses: Vec<Uses>,
    /// For each instruction, how many with an effect come before it in its block.
    epochs: SecondaryMap<lir::Inst, u32>,
    aliases: Vec<(VReg, VReg)>,
    constants: FxHashMap<(Ty, Constant), VReg>,
    /// The value of [`Selector::entry_value`], and the instructions that compute it.
    entry: Option<(VReg, Vec<u32>)>,
    scratch: Option<lir::Slot>,
    current: lir::Inst,
    /// Its index in its block.
    position: usize,
    /// What has been emitted for the current instruction.
    emitted: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    all: u32,
    as_address: u32,
    compared: u32,
    wanted: bool,
}

pub(crate) fn select(func: &lir::Function, cfg: &Cfg, target: &dyn Target, optimise: bool) -> mir::Function {
    let vreg = |data: &lir::ValueData| VRegData {
        ty: data.ty,
        source: if let Def::Const(constant) = data.def { Source::Constant(constant) } else { Source::Computed },
    };
    // A chain takes an instruction for each limb, and each of its operands and results has a register.
    let expected = func.insts.len() + func.values.len() / 2;
    let mut vregs = PrimaryMap::with_capacity(2 * func.values.len());
    func.values.values().for_each(|data| _ = vregs.push(vreg(data)));
    let out = mir::Function {
        vregs,
        insts: Vec::with_capacity(expected),
        operands: Vec::with_capacity(3 * expected),
        blocks: SecondaryMap::with_capacity(func.blocks.len()),
        partners: func
            .pairs
            .iter()
            .map(|&(low, high, block)| (VReg::new(low.index()), VReg::new(high.index()), block))
            .collect(),
        tables: func.tables.clone(),
    };
    let mut cx = Selector {
        func,
        desc: target.desc(),
        optimise,
        target,
        cfg,
        out,
        uses: vec![Uses::default(); func.values.len()],
        epochs: SecondaryMap::with_capacity(func.insts.len()),
        aliases: Vec::new(),
        constants: FxHashMap::default(),
        entry: None,
        scratch: None,
        current: lir::Inst::default(),
        position: 0,
        emitted: Vec::new(),
    };
    cx.count_uses();
    cfg.order.iter().rev().for_each(|&block| cx.select_block(block));
    cx.resolve_aliases();
    constants::localise(&mut cx.out, cfg, cx.desc, optimise);
    cx.out
}

impl<'a> Selector<'a> {
    fn count_uses(&mut self) {
        for &block in &self.cfg.order {
            let mut epoch = 0;
            for &inst in &self.func.blocks[block].insts {
                let (op, args) = (self.func.op(inst), self.func.args(inst));
                args.iter().for_each(|arg| self.uses[arg.index()].all += 1);
                if op.access().is_some() {
                    self.uses[args[0].index()].as_address += 1;
                }
                if matches!(op, Op::Icmp(_)) {
                    args.iter().for_each(|arg| self.uses[arg.index()].compared += 1);
                }
                self.epochs[inst] = epoch;
                epoch += u32::from(op.has_effect());
            }
        }
    }

    fn select_block(&mut self, block: Block) {
        let (func, data) = (self.func, &self.func.blocks[block]);
        let mut insts = Vec::with_capacity(2 * data.insts.len());
        for (position, &inst) in data.insts.iter().enumerate().rev() {
            if func.op(inst).has_effect() || func.results(inst).any(|result| self.is_used(result)) {
                (self.current, self.position) = (inst, position);
                self.select_inst(block, inst);
                insts.extend(self.emitted.drain(..).rev());
            }
        }
        insts.reverse();
        let out = &mut self.out.blocks[block];
        (out.insts, out.succs) = (insts, data.succs.clone());
        out.params = data.params.iter().map(|param| VReg::new(param.index())).collect();
    }

    fn select_inst(&mut self, block: Block, inst: lir::Inst) {
        let (func, args) = (self.func, self.func.args(inst));
        match func.op(inst) {
            Op::Params => {
                self.arrive(inst, &func.tables.param_regs);
                self.emitted.extend(self.entry.take().into_iter().flat_map(|(_, insts)| insts));
            }
            Op::Landing => self.arrive(inst, &self.desc.unwinding.as_ref().expect("lowering checked").landing),
            Op::Incoming(slot) => {
                let value = self.def(func.results(inst).at(0));
                self.out.vregs[value].source = Source::Slot(slot);
                self.emit_with(&LAZY, &[Operand { value, constraint: Constraint::write(RegSet::ALL) }]);
            }
            Op::Resize => {
                let source = self.reg(args[0]);
                self.alias(func.results(inst).at(0), source);
            }
            Op::Asm(asm) => self.asm(inst, asm),
            Op::Jump => self.out.blocks[block].args = args.iter().map(|&arg| self.reg(arg)).collect(),
            Op::Unwind => self.out.blocks[block].unwinds = true,
            Op::Unreachable | Op::Fence(false) => {}
            op => {
                if let Op::JumpTable(table) = op {
                    self.out.tables.jump_tables[table].block = block;
                }
                self.target.select(self, inst);
                if op.access().is_some_and(|access| access.volatile) {
                    self.emitted.iter().for_each(|&index| self.out.insts[index as usize].inst.volatile = true);
                }
            }
        }
    }

    fn arrive(&mut self, inst: lir::Inst, regs: &[PReg]) {
        let used = self.func.results(inst).zip(regs).filter(|&(value, _)| self.is_used(value));
        let fixed =
            |(value, reg): (Value, &PReg)| Operand { value: self.def(value), constraint: Constraint::write(reg.set()) };
        let operands: SmallVec<[Operand; 8]> = used.map(fixed).collect();
        self.emit_with(&ARRIVE, &operands);
    }

    fn resolve_aliases(&mut self) {
        if self.aliases.is_empty() {
            return;
        }
        let mut meaning: Vec<VReg> = self.out.vregs.keys().collect();
        // Later instructions were selected first, so in reverse each source is already resolved.
        for &(alias, source) in self.aliases.iter().rev() {
            meaning[alias.index()] = meaning[source.index()];
        }
        let resolve = |value: &mut VReg| *value = meaning[value.index()];
        self.out.operands.iter_mut().for_each(|operand| resolve(&mut operand.value));
        self.out.blocks.values_mut().flat_map(|block| &mut block.args).for_each(resolve);
        self.out.partners.iter_mut().flat_map(|(low, high, _)| [low, high]).for_each(resolve);
    }

    /// The register that holds `value`, which will now be computed.
    #[inline]
    pub fn reg(&mut self, value: Value) -> VReg {
        if let Some(constant) = self.func.constant(value) {
            return self.constant(self.func.ty(value), constant);
        }
        self.uses[value.index()].wanted = true;
        VReg::new(value.index())
    }

    /// The register into which the current instruction puts its result `value`.
    #[inline]
    pub fn def(&self, value: Value) -> VReg {
        VReg::new(value.index())
    }

    /// Whether anything reads this result of the current instruction. If not, it need not be defined.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value.index()].wanted
    }

    /// A new register, to be written once.
    pub fn temp(&mut self, ty: Ty) -> VReg {
        self.out.vregs.push(VRegData { ty, source: Source::Computed })
    }

    /// A register that holds a constant. The allocator loads it where it is needed, and never spills it.
    pub fn constant(&mut self, ty: Ty, constant: Constant) -> VReg {
        if constant != Constant::Undef && self.target.constant_regs(ty, constant).is_empty() {
            let value = self.temp(ty);
            self.target.select_constant(self, ty, constant, value);
            return value;
        }
        let source = match self.desc.zero {
            Some(zero) if constant == Constant::Bits(0) && ty.is_int() => Source::Pinned(zero),
            _ => Source::Constant(constant),
        };
        let vregs = &mut self.out.vregs;
        *self.constants.entry((ty, constant)).or_insert_with(|| vregs.push(VRegData { ty, source }))
    }

    /// A register that holds `bits`, truncated to `ty`.
    pub fn bits(&mut self, ty: Ty, bits: u64) -> VReg {
        self.constant(ty, Constant::Bits(bits & ty.mask()))
    }

    /// Stands for a reserved register whose value does not change. An operand that allows it uses it in place.
    pub fn pinned(&mut self, ty: Ty, reg: PReg) -> VReg {
        self.out.vregs.push(VRegData { ty, source: Source::Pinned(reg) })
    }

    /// Says that a result of the current instruction is just `source`. Both are integers, or they have the same type.
    pub fn alias(&mut self, result: Value, source: VReg) {
        self.aliases.push((self.def(result), source));
    }

    /// The one value that is computed on entry to the function, such as the address of the GOT. `compute` runs the first
    /// time it is asked for.
    pub fn entry_value(&mut self, compute: impl FnOnce(&mut Self) -> VReg) -> VReg {
        if let Some((value, _)) = self.entry {
            return value;
        }
        let outer = std::mem::take(&mut self.emitted);
        let value = compute(self);
        self.entry = Some((value, std::mem::replace(&mut self.emitted, outer)));
        value
    }

    /// Hints that two values are best kept in an aligned pair of registers.
    pub fn partners(&mut self, low: VReg, high: VReg) {
        self.out.partners.push((low, high, self.block()));
    }

    /// A slot of the frame for the target's own use. Its contents last only through the current instruction.
    pub fn scratch_slot(&mut self, size: u64, align: u32) -> lir::Slot {
        let slots = &mut self.out.tables.slots;
        let slot =
            *self.scratch.get_or_insert_with(|| slots.push(lir::SlotData { kind: lir::SlotKind::Local, size, align }));
        (slots[slot].size, slots[slot].align) = (slots[slot].size.max(size), slots[slot].align.max(align));
        slot
    }

    /// What the function asks of its frame so far.
    pub fn needs(&mut self) -> &mut crate::target::Needs {
        &mut self.out.tables.needs
    }

    /// The block of the current instruction.
    pub fn block(&self) -> Block {
        self.func.insts[self.current].block
    }

    /// Emits an instruction with one register for each operand of its form. The caller fills in the rest.
    pub fn emit(&mut self, form: &'static Form, values: &[VReg]) -> &mut Inst {
        debug_assert_eq!(form.operands.len(), values.len(), "the operands of {}", form.name);
        self.emit_all(form, values.iter().zip(form.operands).map(|(&value, &constraint)| Operand { value, constraint }))
    }

    /// Emits an instruction whose operands are those of its form, perhaps narrowed, and then any others.
    pub fn emit_with(&mut self, form: &'static Form, operands: &[Operand]) -> &mut Inst {
        self.emit_all(form, operands.iter().copied())
    }

    #[inline]
    pub fn emit_all(&mut self, form: &'static Form, operands: impl Iterator<Item = Operand>) -> &mut Inst {
        let start = self.out.operands.len();
        self.out.operands.extend(operands);
        self.append(form, start)
    }

    fn append(&mut self, form: &'static Form, first_operand: usize) -> &mut Inst {
        let site: Site = self.func.insts[self.current].site;
        let index = self.out.insts.len();
        self.emitted.push(index as u32);
        let operands = first_operand as u32..self.out.operands.len() as u32;
        self.out.insts.push(VInst { inst: Inst { site, ..Inst::new(form, &[]) }, operands });
        &mut self.out.insts[index].inst
    }
}
