//! Checks that need to see single accesses or single instructions, whichever engine runs them.
//!
//! Looking that closely is slow, so the monitor checks only the first [`MONITORED`] instructions of a call. It never
//! changes what the program does: a failure can be run again with the tracer on, and will happen at the same place.

mod calls;
mod rules;
mod spills;
mod tables;
mod trace;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::calls::{Call, CallStack};
use self::rules::Rule;
pub(crate) use self::rules::Setting;
pub(crate) use self::spills::SpillSites;
use self::tables::TableCheck;
pub use self::tables::UnwindCheck;
pub(crate) use self::trace::Tracer;
use crate::abi::Abi;
use crate::disassembly::{Shape, shape};
use crate::registers::Reg;
use crate::{Fault, Image};

pub(crate) const MONITORED: u64 = 1_000_000;

/// How closely an engine must report what happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    #[default]
    Nothing,
    Accesses,
    Instructions,
}

/// The machine between two instructions.
pub(crate) trait View {
    fn get(&self, reg: Reg) -> u128;
    fn read(&mut self, location: u64, bytes: &mut [u8]) -> bool;
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub location: u64,
    pub size: u8,
    pub write: bool,
}

impl Access {
    fn bytes(self) -> Range<u64> {
        self.location..self.location.saturating_add(self.size.into())
    }
}

pub(crate) struct Monitor {
    image: Arc<Image>,
    rules: Vec<Box<dyn Rule>>,
    tables: Option<TableCheck>,
    /// Where the harness's call returns to, until the call stack has been told of it.
    new_call: Option<u64>,
    pub tracer: Option<Tracer>,
    calls: CallStack,
    shapes: FxHashMap<u64, Shape>,
    /// Those of the instruction in progress, while tracing.
    accesses: SmallVec<[Access; 4]>,
    /// The first thing that was found wrong. The engine then pauses.
    pub fault: Option<Fault>,
}

impl Monitor {
    pub fn new(image: &Arc<Image>) -> Monitor {
        Monitor {
            image: image.clone(),
            rules: Vec::new(),
            tables: None,
            new_call: None,
            tracer: None,
            calls: CallStack::default(),
            shapes: FxHashMap::default(),
            accesses: SmallVec::new(),
            fault: None,
        }
    }

    /// Starts on a call that the harness is about to make.
    pub fn start_checks(&mut self, setting: &Setting) {
        self.rules = rules::for_call(&self.image, setting);
        self.calls = CallStack::default();
    }

    /// Adds the check of unwind tables, for a call that returns to `back`.
    pub fn check_unwind_tables(&mut self, whose: UnwindCheck, abi: &Abi, back: u64) {
        (self.tables, self.new_call) = (Some(TableCheck::new(whose, abi.saved.clone())), Some(back));
    }

    pub fn end_checks(&mut self) {
        (self.rules, self.tables) = (Vec::new(), None);
    }

    pub fn detail(&self) -> Detail {
        match self {
            Monitor { tracer: Some(_), .. } | Monitor { tables: Some(_), .. } => Detail::Instructions,
            _ if self.rules.is_empty() => Detail::Nothing,
            _ => Detail::Accesses,
        }
    }

    fn shape(&mut self, pc: u64) -> Shape {
        *self.shapes.entry(pc).or_insert_with(|| shape(&self.image, pc))
    }

    /// The instruction at `pc` accesses memory, with SP at the location `sp`. Returns whether the engine may go on.
    pub fn access(&mut self, pc: u64, sp: u64, access: Access) -> bool {
        if self.tracer.is_some() {
            self.accesses.push(access);
        }
        if self.fault.is_none() {
            self.fault = self.rules.iter_mut().find_map(|rule| rule.check(&self.image, pc, sp, access));
        }
        self.fault.is_none()
    }

    /// The program is about to run, and the harness may have changed the machine.
    pub fn resume(&mut self, pc: u64, view: &mut dyn View) {
        self.accesses.clear();
        match self.new_call.take() {
            Some(back) => self.enter(None, back, view),
            None => _ = self.calls.arrive(pc, view.get(Reg::Sp) as u64),
        }
        self.check_tables(pc, view);
        if let Some(tracer) = &mut self.tracer {
            tracer.resume(view);
        }
    }

    /// The instruction at `pc` is done, and the one at `next` follows. `rewritten` has a bit for each general register
    /// that it is known to have written, even with the value it had. Returns whether the engine may go on.
    pub fn executed(&mut self, pc: u64, next: u64, rewritten: u32, view: &mut dyn View) -> bool {
        let (shape, sp) = (self.shape(pc), view.get(Reg::Sp) as u64);
        let after = pc + u64::from(shape.size);
        // A call of the next instruction only yields its address, unless another function starts there.
        let starts_function = || {
            self.image.slot_at(next).is_some()
                || self.image.function_at(next).is_some_and(|it| it.location == next && it.size > 0)
        };
        if shape.is_call && (next != after || starts_function()) {
            self.enter(Some(pc), after, view);
        } else if next != after && self.jumps_back_to_caller(pc, next, sp) {
            self.calls.unwind(sp);
            self.tables = None;
        } else if !self.calls.arrive(next, sp) {
            // After `longjmp`, or a tail call that moves the return address, the true caller is a matter of opinion.
            self.tables = None;
        }
        self.check_tables(next, view);
        if let Some(tracer) = &mut self.tracer {
            tracer.executed(&self.image, pc, rewritten, &self.accesses, view);
        }
        self.accesses.clear();
        self.fault.is_none()
    }

    /// Whether a jump leaves the innermost call for the middle of its caller, other than where it should return. Where
    /// the return address is in a register, SP does not show that.
    fn jumps_back_to_caller(&self, pc: u64, target: u64, sp: u64) -> bool {
        let start = |pc| self.image.function_at(pc).map(|function| function.location);
        self.calls.innermost().is_some_and(|call| {
            call.sp == sp
                && target != call.return_address
                && call.site.and_then(start).is_some_and(|caller| {
                    caller != target && start(target) == Some(caller) && start(pc) != Some(caller)
                })
        })
    }

    fn enter(&mut self, site: Option<u64>, return_address: u64, view: &dyn View) {
        let saved = self.tables.iter().flat_map(|tables| &tables.saved);
        let saved = saved.map(|field| field.extract(view.get(field.reg))).collect();
        self.calls.enter(Call { site, return_address, sp: view.get(Reg::Sp) as u64, saved });
    }

    fn check_tables(&mut self, pc: u64, view: &mut dyn View) {
        if let (Some(tables), None) = (&mut self.tables, &self.fault) {
            self.fault = tables.verdict(&self.image, pc, self.calls.innermost(), view);
        }
    }

    /// An exception has landed in the frame whose SP is this.
    pub fn unwound(&mut self, sp: u64) {
        self.calls.unwind(sp);
    }

    /// An interrupt has come before the instruction at `pc`.
    pub fn interrupted(&mut self, pc: u64, view: &mut dyn View) {
        self.enter(Some(pc), pc, view);
        self.accesses.clear();
        if let Some(tracer) = &mut self.tracer {
            tracer.interrupted(view);
        }
    }

    pub fn start_tracing(&mut self, abi: &Abi, prints: bool, missed_start: bool) {
        self.tracer = Some(Tracer::new(abi, prints, missed_start));
    }

    /// The calls that have not returned, innermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = u64> {
        self.calls.sites()
    }
}
