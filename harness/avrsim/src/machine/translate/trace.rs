//! Follows the likely path from a hot address, running the semantics symbolically.
//!
//! Whatever is unusual becomes a guard. Work proceeds in *units*, normally one instruction: all of a unit's guards come
//! before any of its effects, and leave for the interpreter with the state as it was before the unit. So translated code
//! never faults, and the machine's state is exact wherever it stops.

use std::cell::{Cell, RefCell};

use avr_parts::{Device, Features};
use rustc_hash::FxHashSet;

use super::graph::{Graph, Id, Node, Symbol, Test};
use super::{ADDRESSABLE, History, Reason, Spent};
use crate::isa::cpu::{self, Cpu, Flag, Halt, IO_SPH, IO_SPL, IO_SREG, Outcome, Slot, Slots};
use crate::isa::{Instruction, Op, semantics};
use crate::machine::Machine;
use crate::memory::cell;

/// In instructions. A trace ends at the first jump after the usual length, and a loop is unrolled up to its own.
const LONGEST: usize = 128;
const USUAL_LENGTH: usize = 80;
const UNROLLED_LENGTH: usize = 24;
/// The most instructions that an erratic branch may skip and still become conditional moves.
const LONGEST_PREDICATED: usize = 8;
/// In cycles: the most that a unit takes, and how much further a check of the fuel looks.
const LONGEST_UNIT: u32 = 6;
const FUEL_STAGE: u32 = 40;

pub(super) struct Exit {
    pub reason: Reason,
    /// In words. `None` if the `Leave` node computes it.
    pub target: Option<u32>,
    pub spent: Spent,
}

pub(super) struct Trace {
    pub head: u32,
    pub graph: Graph,
    pub exits: Vec<Exit>,
    /// Each instruction's address, and its cycles when execution stays on the trace.
    pub path: Vec<(u32, u32)>,
}

/// Where an instruction sends execution.
#[derive(Clone, Copy)]
enum Flow<'g> {
    Next,
    Branch { condition: Symbol<'g>, target: u32, cycles: u8 },
    To(Symbol<'g>),
}

struct Tracer<'a, 'g> {
    machine: &'a Machine,
    history: &'a [History],
    graph: &'g RefCell<Graph>,
    /// Each slot's value now, and as of the last complete unit.
    slots: [Cell<Option<Id>>; Slot::COUNT],
    committed: [Option<Id>; Slot::COUNT],
    /// The current unit's stores.
    stores: Vec<Node>,
    /// The exit to the start of the current unit, once a guard has needed it.
    retreat: Option<usize>,
    unit_start: (u32, Spent),
    /// Whether the high half is the one of SP that has been written, and its value.
    half_of_sp: Option<(bool, Symbol<'g>)>,
    proven: FxHashSet<Test>,
    /// Where the calls made on this trace will return to.
    returns: Vec<u32>,
    exits: Vec<Exit>,
    path: Vec<(u32, u32)>,
    /// What has been spent, apart from predicated code, which pays as it goes.
    spent: Spent,
    /// How far `spent.cycles` can go on the fuel that the last check found.
    fuelled_to: u32,
    pc: u32,
    instruction: Instruction,
    flow: Flow<'g>,
}

/// `None` if not even the first instruction can be translated.
pub(super) fn build(machine: &Machine, history: &[History], head: u32) -> Option<Trace> {
    let graph = RefCell::default();
    let mut tracer = Tracer {
        machine,
        history,
        graph: &graph,
        slots: std::array::from_fn(|_| Cell::new(None)),
        committed: [None; Slot::COUNT],
        stores: Vec::new(),
        retreat: None,
        unit_start: (head, Spent::default()),
        half_of_sp: None,
        proven: FxHashSet::default(),
        returns: Vec::new(),
        exits: Vec::new(),
        path: Vec::new(),
        spent: Spent::default(),
        fuelled_to: 0,
        pc: head,
        instruction: Instruction::default(),
        flow: Flow::Next,
    };
    // Translated code is never entered during the delay after SEI.
    tracer.set(Slot::HOLD, tracer.constant(0));
    tracer.committed[Slot::HOLD.index()] = Some(tracer.constant(0).id);
    tracer.follow(head);
    let Tracer { exits, path, .. } = tracer;
    exits.iter().any(|exit| exit.spent.instructions > 0).then(|| Trace { head, graph: graph.take(), exits, path })
}

impl<'g> Tracer<'_, 'g> {
    fn follow(&mut self, head: u32) {
        loop {
            self.check_fuel();
            if self.unit().is_err() {
                let exit = self.retreat();
                return self.leave(self.constant(self.unit_start.0), exit);
            }
            let from = self.pc;
            let target = match self.flow {
                Flow::Next => self.constant(self.next_pc() & self.machine.pc_mask),
                Flow::Branch { condition, target, cycles } => self.pass_branch(condition, target, cycles),
                Flow::To(target) => target,
            };
            let (length, is_held) = (self.path.len(), self.get(Slot::HOLD).as_constant() != Some(0));
            let goes_on = target.as_constant().filter(|&pc| {
                let is_call_or_return = self.instruction.is_call() || self.instruction.is_return();
                match pc {
                    _ if length >= LONGEST => false,
                    _ if is_held || matches!(self.flow, Flow::Next) && pc != head => true,
                    _ if pc == head => length < UNROLLED_LENGTH,
                    // Another loop's head gets a trace of its own.
                    _ => length < USUAL_LENGTH && (pc > from || is_call_or_return),
                }
            });
            let Some(pc) = goes_on else {
                let reason = if is_held { Reason::Unusual } else { Reason::Jump };
                let exit = self.add_exit(reason, target.as_constant(), self.spent);
                return self.leave(target, exit);
            };
            self.pc = pc;
        }
    }

    /// Makes sure that the next unit ends before the horizon. Checking in stages keeps the interpreter's share small when
    /// interrupts are frequent.
    fn check_fuel(&mut self) {
        let may_predicate = self.history_here().is_erratic();
        let needed = self.spent.cycles + LONGEST_UNIT + if may_predicate { 2 * LONGEST_PREDICATED as u32 } else { 0 };
        if needed > self.fuelled_to {
            self.fuelled_to = needed + FUEL_STAGE;
            let exit = self.add_exit(Reason::Starved, Some(self.pc), self.spent);
            self.graph.borrow_mut().push(Node::Guard(Test::HasFuel(self.fuelled_to), exit), 0);
        }
    }

    /// One instruction, or all those from the first half of a write to SP to the second.
    fn unit(&mut self) -> Outcome {
        (self.unit_start, self.retreat) = ((self.pc, self.spent), None);
        self.execute()?;
        for _ in 0..2 {
            let Some((is_high, _)) = self.half_of_sp else { break };
            self.pc = self.next_pc() & self.machine.pc_mask;
            let next = self.machine.program.decode(self.pc);
            let written = (next.op == Op::Out).then(|| next.k - u32::from(self.device().io_offset()));
            let is_sei = next.op == Op::Bset && next.r == Flag::I as u8;
            if !is_sei && !matches!(written, Some(IO_SPL | IO_SPH | IO_SREG)) {
                return Err(Halt);
            }
            // The interpreter judges a write that an interrupt could split.
            if !(self.device().writes_low_byte_first()
                && !is_high
                && written == Some(IO_SPH)
                && self.instruction.k + 1 == next.k)
            {
                self.require_nonzero(self.get(Slot::I) & (self.get(Slot::HOLD) ^ 1), false)?;
            }
            self.execute()?;
        }
        if self.half_of_sp.is_some() {
            return Err(Halt);
        }
        if let (Flow::To(target), Op::Ret) = (self.flow, self.instruction.op)
            && let Some(expected) = self.returns.pop()
        {
            self.require_nonzero(target ^ expected, false)?;
            self.flow = Flow::To(self.constant(expected));
        }
        // `rcall .+0` only makes room on the stack.
        if self.instruction.is_call() && self.instruction.target() != Some(2 * self.next_pc()) {
            self.returns.push(self.next_pc() & self.machine.pc_mask);
        }
        self.commit();
        Ok(())
    }

    fn execute(&mut self) -> Outcome {
        if self.machine.program.breakpoints.contains(&self.pc) {
            return Err(Halt);
        }
        let instruction = self.machine.program.decode(self.pc);
        (self.instruction, self.flow) = (instruction, Flow::Next);
        self.path.push((self.pc, 0));
        self.spent.instructions += 1;
        self.add_cycles(instruction.cycles);
        self.set(Slot::HOLD, self.constant(0));
        semantics::execute(self, &instruction)
    }

    fn add_cycles(&mut self, cycles: u8) {
        self.spent.cycles += u32::from(cycles);
        if let Some((_, own)) = self.path.last_mut() {
            *own += u32::from(cycles);
        }
    }

    fn commit(&mut self) {
        let mut graph = self.graph.borrow_mut();
        for store in self.stores.drain(..) {
            graph.push(store, 0);
        }
        for (slot, (now, before)) in (0..).map(Slot).zip(self.slots.iter().zip(&mut self.committed)) {
            if let Some(value) = now.get().filter(|&value| Some(value) != *before) {
                if before.is_some() || graph[value] != Node::Initial(slot) {
                    graph.push(Node::Put(slot, value), 0);
                }
                *before = Some(value);
            }
        }
    }

    /// Goes the way that the branch has mostly gone, with an exit for the other. Returns the next address.
    fn pass_branch(&mut self, condition: Symbol<'g>, target: u32, cycles: u8) -> Symbol<'g> {
        let (history, next) = (self.history_here(), self.next_pc() & self.machine.pc_mask);
        let taken = self.graph.borrow().is_nonzero(condition.id, true);
        if let Ok(taken) = taken
            && history.is_erratic()
            && self.predicate(taken, target, cycles)
        {
            return self.constant(target);
        }
        let is_taken = taken.map_or_else(|known| known, |_| history.is_mostly_slow().unwrap_or(target < self.pc));
        let stays = self.graph.borrow().is_nonzero(condition.id, is_taken);
        if let Ok(stays) = stays {
            let extra = if is_taken { 0 } else { cycles.into() };
            let spent = Spent { cycles: self.spent.cycles + extra, ..self.spent };
            let exit = self.add_exit(Reason::Jump, Some(if is_taken { next } else { target }), spent);
            self.graph.borrow_mut().push(Node::Guard(stays, exit), 0);
        }
        self.add_cycles(if is_taken { cycles } else { 0 });
        self.constant(if is_taken { target } else { next })
    }

    /// Turns a branch over a few register instructions into conditional moves, which the host cannot mispredict.
    fn predicate(&mut self, taken: Test, target: u32, taken_cycles: u8) -> bool {
        let (program, skipped) = (&self.machine.program, self.next_pc()..target);
        let is_simple = |pc| program.decode(pc).only_computes() && !program.breakpoints.contains(&pc);
        // A profile needs to know which way each branch went, which only exits can tell it.
        if self.machine.profile.is_some()
            || !(1..=LONGEST_PREDICATED).contains(&skipped.len())
            || !skipped.clone().all(is_simple)
        {
            return false;
        }
        let mut body = Spent::default();
        for instruction in skipped.map(|pc| program.decode(pc)) {
            body = Spent { instructions: body.instructions + 1, cycles: body.cycles + u32::from(instruction.cycles) };
            self.path.push((self.pc, 0));
            let outcome = semantics::execute(self, &instruction);
            debug_assert!(outcome.is_ok());
        }
        for slot in (0..Slot::COUNT as u8).map(Slot) {
            if let Some(computed) = self.slots[slot.index()].replace(self.committed[slot.index()]) {
                let kept = self.get(slot).id;
                self.slots[slot.index()].set(Some(self.graph.borrow_mut().select(taken, kept, computed)));
            }
        }
        let costs =
            [Spent { cycles: taken_cycles.into(), instructions: 0 }, body].map(|cost| self.constant(cost.packed()).id);
        let cost = self.graph.borrow_mut().select(taken, costs[0], costs[1]);
        self.graph.borrow_mut().push(Node::Spend(cost), 0);
        self.fuelled_to -= body.cycles.max(taken_cycles.into());
        self.commit();
        true
    }

    fn history_here(&self) -> History {
        self.history.get(self.pc as usize).copied().unwrap_or_default()
    }

    fn add_exit(&mut self, reason: Reason, target: Option<u32>, spent: Spent) -> usize {
        self.exits.push(Exit { reason, target, spent });
        self.exits.len() - 1
    }

    fn retreat(&mut self) -> usize {
        let (pc, spent) = self.unit_start;
        let exit = self.retreat.unwrap_or_else(|| self.add_exit(Reason::Unusual, Some(pc), spent));
        *self.retreat.insert(exit)
    }

    fn leave(&mut self, target: Symbol, exit: usize) {
        self.graph.borrow_mut().push(Node::Leave(target.id, exit), 0);
    }

    fn require(&mut self, test: Test) {
        if self.proven.insert(test) {
            let exit = self.retreat();
            self.graph.borrow_mut().push(Node::Guard(test, exit), 0);
        }
    }

    fn require_nonzero(&mut self, value: Symbol, any: bool) -> Outcome {
        let test = self.graph.borrow().is_nonzero(value.id, any);
        match test {
            Ok(test) => self.require(test),
            Err(true) => {}
            Err(false) => return Err(Halt),
        }
        Ok(())
    }

    fn require_below(&mut self, value: Symbol, end: u32) {
        if self.graph.borrow().maximum(value.id) >= end {
            self.require(Test::Below(value.id, self.constant(end).id));
        }
    }

    fn require_allowed(&mut self, address: Symbol, write: bool) -> Outcome {
        if address.as_constant().is_some_and(|address| self.machine.state.memory.cell(address) & cell::PLAIN == 0) {
            return Err(Halt);
        }
        self.require_below(address, ADDRESSABLE);
        self.require(Test::Allowed { address: address.id, sp: self.get(Slot::SP).id, write });
        Ok(())
    }

    fn symbol(&self, id: Id) -> Symbol<'g> {
        Symbol { id, graph: self.graph }
    }

    fn read(&mut self, node: Node) -> Symbol<'g> {
        self.symbol(self.graph.borrow_mut().push(node, 0xff))
    }

    /// The I/O address of an IN or OUT, if the program may use it freely and it has not been made ordinary memory.
    fn io_address(&self) -> Option<u32> {
        let Instruction { op, k, .. } = self.instruction;
        let is_untouched = self.machine.state.memory.cell(k) == cell::READ | cell::WRITE;
        (matches!(op, Op::In | Op::Out) && is_untouched).then(|| k - u32::from(self.device().io_offset()))
    }

    fn write_half_of_sp(&mut self, is_high: bool, byte: Symbol<'g>) -> Outcome {
        let sp = match self.half_of_sp.take() {
            _ if self.device().has(Features::SP8) && is_high => return Ok(()),
            _ if self.device().has(Features::SP8) => byte,
            None => {
                self.half_of_sp = Some((is_high, byte));
                return Ok(());
            }
            Some((true, high)) if !is_high => byte | (high << 8),
            Some((false, low)) if is_high => low | (byte << 8),
            Some(_) => return Err(Halt),
        };
        self.require(Test::NotBelow(sp.id, self.get(Slot::STACK_LOW).id));
        self.require(Test::NotBelow(self.get(Slot::STACK_HIGH).id, sp.id));
        self.set(Slot::SP, sp);
        Ok(())
    }
}

impl<'g> Slots for Tracer<'_, 'g> {
    type Value = Symbol<'g>;

    fn constant(&self, number: u32) -> Symbol<'g> {
        self.symbol(self.graph.borrow_mut().constant(number))
    }

    fn get(&self, slot: Slot) -> Symbol<'g> {
        let known = &self.slots[slot.index()];
        let id = known.get().unwrap_or_else(|| self.graph.borrow_mut().pure(Node::Initial(slot), slot.possible_bits()));
        known.set(Some(id));
        self.symbol(id)
    }

    fn set(&mut self, slot: Slot, value: Symbol<'g>) {
        self.slots[slot.index()].set(Some(value.id));
    }
}

impl<'g> Cpu for Tracer<'_, 'g> {
    fn device(&self) -> &'static Device {
        self.machine.device
    }

    fn next_pc(&self) -> u32 {
        self.pc + u32::from(self.instruction.words)
    }

    fn load(&mut self, address: Symbol<'g>) -> Outcome<Symbol<'g>> {
        if let Some(own) = self.io_address().and_then(|io_address| cpu::read_own_register(self, io_address)) {
            return Ok(own);
        }
        // A load that has been taking a cycle more has been reading mapped flash.
        if let Some(window) = self.device().mapped_flash
            && matches!(self.instruction.op, Op::Ld | Op::LdInc | Op::LdDec | Op::Lds)
            && self.history_here().is_mostly_slow() == Some(true)
        {
            let offset = address - window.data_start;
            self.require_below(offset, window.size);
            self.add_cycles(1);
            return self.load_flash(offset + self.get(Slot::FLASH_WINDOW));
        }
        self.require_allowed(address, false)?;
        Ok(self.read(Node::Load(address.id)))
    }

    fn store(&mut self, address: Symbol<'g>, byte: Symbol<'g>) -> Outcome {
        match self.io_address() {
            Some(IO_SREG) => return cpu::write_sreg(self, byte),
            Some(half @ (IO_SPL | IO_SPH)) => return self.write_half_of_sp(half == IO_SPH, byte),
            Some(other) if let Some(slot) = cpu::extension_register(self.device(), other) => self.set(slot, byte),
            _ => {
                self.require_allowed(address, true)?;
                self.stores.push(Node::Store { address: address.id, byte: byte.id });
            }
        }
        Ok(())
    }

    fn store_bits(&mut self, address: u32, mask: u32, set: bool) -> Outcome {
        let address = self.constant(address);
        let others = self.load(address)? & !mask;
        self.store(address, if set { others | mask } else { others })
    }

    fn load_flash(&mut self, address: Symbol<'g>) -> Outcome<Symbol<'g>> {
        self.require_below(address, self.machine.program.flash.len() as u32);
        Ok(self.read(Node::LoadFlash(address.id)))
    }

    fn push(&mut self, byte: Symbol<'g>) -> Outcome {
        let sp = self.get(Slot::SP);
        self.require(Test::Below(self.get(Slot::STACK_LOW).id, sp.id));
        // The window now includes this byte, so popping it again needs no guard.
        self.proven.insert(Test::Below((sp - 1).id, self.get(Slot::STACK_HIGH).id));
        self.stores.push(Node::Store { address: sp.id, byte: byte.id });
        self.set(Slot::SP, sp - 1);
        Ok(())
    }

    fn pop(&mut self) -> Outcome<Symbol<'g>> {
        let sp = self.get(Slot::SP);
        self.require(Test::Below(sp.id, self.get(Slot::STACK_HIGH).id));
        self.proven.insert(Test::Below(self.get(Slot::STACK_LOW).id, (sp + 1).id));
        self.set(Slot::SP, sp + 1);
        Ok(self.read(Node::Load((sp + 1).id)))
    }

    fn branch(&mut self, condition: Symbol<'g>, target: u32, cycles: u8) -> Outcome {
        self.flow = Flow::Branch { condition, target: target & self.machine.pc_mask, cycles };
        if target & self.machine.pc_mask == self.pc { Err(Halt) } else { Ok(()) }
    }

    fn jump(&mut self, target: Symbol<'g>) -> Outcome {
        self.transfer(target);
        self.require_nonzero((target & self.machine.pc_mask) ^ self.pc, true)
    }

    fn transfer(&mut self, target: Symbol<'g>) {
        self.flow = Flow::To(target & self.machine.pc_mask);
    }

    fn unmask(&mut self, hold: Symbol<'g>) -> Outcome {
        self.set(Slot::HOLD, hold);
        self.require_nonzero(self.get(Slot::PENDING), false)
    }

    fn special(&mut self, _: &Instruction) -> Outcome {
        Err(Halt)
    }
}
