//! Drops dead code from a trace, and keeps track of where each value is while host code is emitted.
//!
//! A slot that the trace will write again is not stored: its value stays in a host register, and each exit on the way
//! stores it. When registers run out, such a value goes to its slot, and any other to the host's stack.

use super::graph::{Graph, Id, Node};
use crate::isa::cpu::Slot;

/// Where a value can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Constant(u32),
    Register(u8),
    Slot(Slot),
    Spill(u32),
}

/// A copy that must be emitted before the instruction that is being prepared.
pub(super) struct Move {
    pub to: Place,
    pub from: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Dead,
    Live,
    /// A `Put` that only the guards up to this position can observe.
    Until(usize),
}

pub(super) struct Allocator<'a> {
    graph: &'a Graph,
    fates: Vec<Fate>,
    /// For each value, the positions that read it, last first. Those that are past are dropped.
    uses: Vec<Vec<usize>>,
    position: usize,
    /// Each host register's number, and what it holds.
    registers: Vec<(u8, Option<Id>)>,
    /// Registers that the current node has been promised, as a set of numbers.
    pinned: u16,
    /// What each slot's memory holds.
    stored: [Option<Id>; Slot::COUNT],
    /// Slots whose memory is out of date: the value, which is in a register or constant, and until when it matters.
    dirty: Vec<(Slot, Id, usize)>,
    spills: Vec<Id>,
    pub moves: Vec<Move>,
}

impl<'a> Allocator<'a> {
    pub fn new(graph: &'a Graph, registers: &[u8]) -> Self {
        let mut fates = vec![Fate::Dead; graph.nodes.len()];
        let mut uses = vec![Vec::new(); graph.nodes.len()];
        let mut stored = [None; Slot::COUNT];
        // Going backwards: what would become of a `Put` to each slot here.
        let mut of_put = [Fate::Live; Slot::COUNT];
        for (position, &node) in graph.nodes.iter().enumerate().rev() {
            fates[position] = match node {
                Node::Put(slot, _) => std::mem::replace(&mut of_put[slot.index()], Fate::Dead),
                Node::Guard(..) => {
                    of_put
                        .iter_mut()
                        .filter(|fate| **fate == Fate::Dead)
                        .for_each(|fate| *fate = Fate::Until(position));
                    Fate::Live
                }
                Node::Store { .. } | Node::Spend(_) | Node::Leave(..) => Fate::Live,
                Node::Initial(slot) => {
                    stored[slot.index()] = Some(Id(position as u32));
                    Fate::Dead
                }
                Node::Constant(_) => Fate::Dead,
                _ if uses[position].is_empty() => Fate::Dead,
                _ => Fate::Live,
            };
            if fates[position] != Fate::Dead {
                node.operands().for_each(|operand| uses[operand.index()].push(position));
            }
        }
        let registers = registers.iter().map(|&number| (number, None)).collect();
        let (dirty, spills, moves) = Default::default();
        Self { graph, fates, uses, position: 0, registers, pinned: 0, stored, dirty, spills, moves }
    }

    /// Moves on to a node, and returns whether it needs any code.
    pub fn enter(&mut self, position: usize) -> bool {
        if self.fates[position] == Fate::Dead {
            return false;
        }
        (self.position, self.pinned) = (position, 0);
        self.dirty.retain(|&(_, _, until)| until >= position);
        for operand in self.graph.nodes[position].operands() {
            self.pinned |= self.register_of(operand).map_or(0, |number| 1 << number);
        }
        true
    }

    /// Finishes the current node, and frees the registers of operands that are not read again.
    pub fn leave(&mut self) {
        for operand in self.graph.nodes[self.position].operands() {
            self.uses[operand.index()].pop();
        }
    }

    pub fn spill_count(&self) -> usize {
        self.spills.len()
    }

    fn register_of(&self, value: Id) -> Option<u8> {
        self.registers.iter().find(|(_, held)| *held == Some(value)).map(|&(number, _)| number)
    }

    fn in_memory(&self, value: Id) -> Option<Place> {
        let slot = self.stored.iter().position(|&held| held == Some(value)).map(|slot| Place::Slot(Slot(slot as u8)));
        slot.or_else(|| self.spills.iter().position(|&held| held == value).map(|spill| Place::Spill(spill as u32)))
    }

    /// Where a value is now. Ask only after every register for the node has been allocated.
    pub fn place(&self, value: Id) -> Place {
        let constant = self.graph.as_constant(value).map(Place::Constant);
        (self.register_of(value).map(Place::Register).or(constant).or_else(|| self.in_memory(value)))
            .expect("a live value is somewhere")
    }

    fn is_dirty(&self, value: Id) -> bool {
        self.dirty.iter().any(|&(_, held, _)| held == value)
    }

    fn is_read_later(&self, value: Id) -> bool {
        self.uses[value.index()].first().is_some_and(|&last| last > self.position)
    }

    /// Brings a value into a register.
    pub fn load(&mut self, value: Id) -> u8 {
        self.register_of(value).unwrap_or_else(|| {
            let index = self.vacate();
            let number = self.registers[index].0;
            self.moves.push(Move { to: Place::Register(number), from: self.place(value) });
            self.registers[index].1 = Some(value);
            number
        })
    }

    /// Brings a value into a register if it is in memory and will be read again soon.
    pub fn prefer_register(&mut self, value: Id) {
        const SOON: usize = 48;
        let next = self.uses[value.index()].iter().rev().find(|&&position| position > self.position);
        if self.graph.as_constant(value).is_none() && next.is_some_and(|next| next - self.position < SOON) {
            self.load(value);
        }
    }

    /// The register of an operand, if the current node may overwrite it.
    pub fn reusable(&self, value: Id) -> Option<u8> {
        self.register_of(value).filter(|_| !self.is_read_later(value) && !self.is_dirty(value))
    }

    /// A register for the current node's result: that of `operand` if it is reusable, or else one that holds none.
    pub fn result(&mut self, operand: Option<Id>) -> u8 {
        operand.and_then(|operand| self.reusable(operand)).unwrap_or_else(|| {
            let index = self.vacate();
            self.registers[index].0
        })
    }

    /// Records that the current node has left its value in a register.
    pub fn define(&mut self, register: u8) {
        for (_, held) in self.registers.iter_mut().filter(|(number, _)| *number == register) {
            *held = Some(Id(self.position as u32));
        }
    }

    /// Empties and pins the register whose value is needed least, and returns its index.
    fn vacate(&mut self) -> usize {
        let urgency = |held: Option<Id>| match held.map(|value| (self.uses[value.index()].last(), self.is_dirty(value)))
        {
            None | Some((None, false)) => 0,
            Some((None, true)) => 1,
            Some((Some(next), _)) => usize::MAX - next,
        };
        let unpinned = (0..self.registers.len()).filter(|&index| self.pinned & 1 << self.registers[index].0 == 0);
        let index = unpinned.min_by_key(|&index| urgency(self.registers[index].1)).expect("a node pins few registers");
        let (number, held) = self.registers[index];
        if let Some(value) = held {
            while let Some(entry) = self.dirty.iter().position(|&(_, held, _)| held == value) {
                let (slot, ..) = self.dirty.swap_remove(entry);
                self.store(slot, value);
            }
            self.rescue(value, Place::Register(number));
        }
        self.registers[index].1 = None;
        self.pinned |= 1 << number;
        index
    }

    /// Spills a value that is still needed and is about to lose its place `from`, unless memory has another copy.
    fn rescue(&mut self, value: Id, from: Place) {
        let is_needed = !self.uses[value.index()].is_empty() && self.graph.as_constant(value).is_none();
        if is_needed && self.in_memory(value).is_none() {
            self.moves.push(Move { to: Place::Spill(self.spills.len() as u32), from });
            self.spills.push(value);
        }
    }

    fn store(&mut self, slot: Slot, value: Id) {
        if self.stored[slot.index()] == Some(value) {
            return;
        }
        if let Some(old) = self.stored[slot.index()].take().filter(|&old| self.register_of(old).is_none()) {
            self.rescue(old, Place::Slot(slot));
        }
        self.moves.push(Move { to: Place::Slot(slot), from: self.place(value) });
        self.stored[slot.index()] = Some(value);
    }

    /// Carries out the current node, a `Put`.
    pub fn put(&mut self, slot: Slot, value: Id) {
        if self.graph.as_constant(value).is_none() {
            self.load(value);
        }
        match self.fates[self.position] {
            Fate::Until(until) if self.stored[slot.index()] != Some(value) => self.dirty.push((slot, value, until)),
            _ => self.store(slot, value),
        }
    }

    /// The stores that an exit from here must make.
    pub fn write_back(&self) -> Vec<Move> {
        self.dirty.iter().map(|&(slot, value, _)| Move { to: Place::Slot(slot), from: self.place(value) }).collect()
    }
}
