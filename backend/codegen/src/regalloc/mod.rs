//! Register allocation that cannot run out of registers.
//!
//! Constraints belong to operands, and a value may be in any registers, in several, or in none. So before any
//! instruction the whole register file can be emptied, and an instruction can be allocated exactly if its own constraints
//! can be met on an empty file. Such an assignment is its [`witness`], and [`prove_witnesses`] finds one for every form.
//!
//! 1. [`liveness`] finds where each value is live and where it is used.
//! 2. [`plan`] suggests a *home* register for each value. It looks at the whole function, and it is only a hint.
//! 3. [`walk`] goes through the instructions in order and decides. It loads what each needs, evicts what is needed last,
//!    and falls back on the witness when its greedy choice gets stuck.
//! 4. [`resolve`] stores each spilled value once, at the coldest point that dominates its reloads, gives out slots, and
//!    puts parallel moves in order.
//! 5. [`check`], on request, follows every value through the result.

mod blocks;
mod busy;
mod check;
mod choose;
mod liveness;
mod moves;
mod output;
mod plan;
mod resolve;
mod walk;
mod webs;
mod witness;

use cranelift_entity::SecondaryMap;
pub use witness::prove_witnesses;

use crate::lir::{Block, Cfg, Site, Ty};
use crate::mir::{ASM, Code, Function, Source, VReg};
use crate::target::{Desc, Frame, RegSet, Target, Transfer};
use crate::{Config, frame};

/// What an instruction costs by being there at all, in units of running it once for each call.
const SIZE_COST: f32 = 0.3;
/// What setting up a frame costs where it takes registers, in copies.
const FRAME_COST: f32 = 12.0;

/// What the phases of one attempt share.
struct Problem<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    target: &'a dyn Target,
    desc: &'a Desc,
    config: &'a Config<'a>,
    allocatable: RegSet,
    /// The allocatable registers for each kind of type; see [`Problem::regs_for`].
    by_type: [RegSet; 5],
    /// Registers that cost nothing to use, because the function need not preserve them.
    free_to_clobber: RegSet,
    /// What the first spill costs beyond itself, where a frame takes registers away.
    frame_cost: f32,
}

/// One step of an allocated block.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    /// An index into [`Function::insts`].
    Inst(u32),
    Transfer {
        transfer: Transfer,
        ty: Ty,

        /// It saves or restores a register that is borrowed for a moment.
        borrows: bool,
        site: Site,
    },
}

/// An allocation, before the target has spelled out its copies.
struct Allocation {
    events: SecondaryMap<Block, Vec<Event>>,
    /// For each operand.
    places: Vec<walk::Place>,
    /// The spill slot of each value that has one.
    slots: SecondaryMap<VReg, Option<crate::lir::Slot>>,
    tables: crate::lir::Tables,
}

impl Problem<'_> {
    #[inline]
    fn regs_for(&self, value: VReg) -> RegSet {
        self.by_type[kind(self.func.vregs[value].ty)]
    }

    /// What an instruction in `block` costs, in time and in size.
    #[inline]
    fn worth(&self, block: Block) -> f32 {
        self.cfg.frequency[block] + SIZE_COST
    }

    #[inline]
    fn bank(&self, value: VReg) -> usize {
        usize::from(!self.func.vregs[value].ty.is_int())
    }

    #[inline]
    fn source(&self, value: VReg) -> Source {
        self.func.vregs[value].source
    }
}

#[inline]
fn kind(ty: Ty) -> usize {
    match ty {
        Ty::Int(_) => 0,
        Ty::F32 => 1,
        Ty::F64 => 2,
        Ty::F80 => 3,
        Ty::V128 => 4,
    }
}

/// Why a function got no allocation. Neither is a want of registers for code that the backend chose.
pub(crate) enum Refusal {
    /// The constraints of the inline assembly here cannot be met even with every register empty.
    Unsatisfiable(Site),
    /// The checker found a fault in the allocator.
    Wrong(String),
}

pub(crate) fn allocate(func: &Function, cfg: &Cfg, target: &dyn Target, config: &Config) -> Result<Code, Refusal> {
    let desc = target.desc();
    let live = liveness::Liveness::of(func, cfg);
    let known: Frame = frame::before_allocation(func, desc, config);
    let mut allocatable = target.allocatable(&known);
    let with_spill = target.allocatable(&Frame { locals_size: known.locals_size + 1, ..known.clone() });
    if live.most_computed > allocatable.len() {
        allocatable = with_spill;
    }
    loop {
        let by_type =
            [desc.limb(), Ty::F32, Ty::F64, Ty::F80, Ty::V128].map(|ty| target.registers_for(ty) & allocatable);
        let frame_cost = if (allocatable - with_spill).is_empty() { 0.0 } else { FRAME_COST };
        let free_to_clobber = if known.needs.saves_nothing { RegSet::ALL } else { known.needs.may_clobber };
        let problem = Problem { func, cfg, target, desc, config, allocatable, by_type, free_to_clobber, frame_cost };
        let mut assembly = func.insts.iter().filter(|vinst| vinst.inst.form.is(&ASM));
        if let Some(vinst) = assembly.find(|vinst| problem.witness(vinst).is_none()) {
            return Err(Refusal::Unsatisfiable(vinst.inst.site));
        }
        let plan = plan::Plan::make(&problem, &live);
        let allocation = resolve::resolve(&problem, &live, &plan, walk::walk(&problem, &live, &plan));
        if config.verify {
            check::check(&problem, &live, &allocation).map_err(Refusal::Wrong)?;
        }
        let code = output::code(&problem, allocation);
        // The set only shrinks, so this ends.
        let left = target.allocatable(&code.frame);
        if !(code.frame.written | output::mentioned(&code)).meets(allocatable - left) {
            return Ok(code);
        }
        allocatable &= left;
    }
}
