//! The rules that single memory accesses are held to. To add one, implement [`Rule`] and list it in [`for_call`].

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Access;
use super::spills::Spills;
use crate::disassembly::shape;
use crate::guest::Guard;
use crate::{Fault, FaultKind, Image};

pub(super) trait Rule {
    /// What is wrong with an access by the instruction at `pc`, with SP at the location `sp`.
    fn check(&mut self, image: &Image, pc: u64, sp: u64, access: Access) -> Option<Fault>;
}

/// What the rules know of a call that the harness is about to make.
pub(crate) struct Setting<'a> {
    pub stack: Range<u64>,
    pub red_zone: u64,
    /// In order, and apart.
    pub guards: &'a [Guard],
    /// Whether the engine itself keeps the program off the guards and the free stack.
    pub is_enforced: bool,
    /// Later attempts leave out what cannot differ between attempts.
    pub is_first: bool,
}

pub(super) fn for_call(image: &Image, setting: &Setting) -> Vec<Box<dyn Rule>> {
    let mut rules: Vec<Box<dyn Rule>> = Vec::new();
    if !setting.is_enforced {
        rules.push(Box::new(Guarded(setting.guards.to_vec())));
        let (stack, red_zone) = (setting.stack.clone(), setting.red_zone);
        rules.push(Box::new(FreeStack { stack, red_zone, pushes: FxHashSet::default() }));
    }
    if setting.is_first && !image.spill_sites().is_empty() {
        rules.push(Box::new(Spills::new(setting.stack.clone(), setting.red_zone)));
    }
    rules
}

struct Guarded(Vec<Guard>);

impl Rule for Guarded {
    fn check(&mut self, _: &Image, pc: u64, _: u64, access: Access) -> Option<Fault> {
        let bytes = access.write.then(|| access.bytes())?;
        let guard = self.0.get(self.0.partition_point(|guard| guard.range.end <= bytes.start))?;
        (guard.range.start < bytes.end).then(|| guard.fault(Some(pc), guard.range.start.max(bytes.start), true))
    }
}

struct FreeStack {
    stack: Range<u64>,
    red_zone: u64,
    /// The instructions that were found to lower SP past what they write.
    pushes: FxHashSet<u64>,
}

impl Rule for FreeStack {
    fn check(&mut self, image: &Image, pc: u64, sp: u64, access: Access) -> Option<Fault> {
        // A program may run on a stack of its own making, and ours then has no free part that we know of.
        let is_ours = self.stack.contains(&access.location) && self.stack.contains(&sp);
        if !is_ours || access.location >= sp - self.red_zone {
            return None;
        }
        if access.write && (self.pushes.contains(&pc) || shape(image, pc).pushes && self.pushes.insert(pc)) {
            return None;
        }
        let (verb, distance) = (if access.write { "wrote to" } else { "read" }, sp - access.location);
        let beyond = if self.red_zone > 0 { " and beyond the red zone" } else { "" };
        let message = format!("{verb} free stack, {distance} bytes below SP{beyond}, which a signal would overwrite");
        Some(Fault::new(FaultKind::Memory, pc, message))
    }
}
