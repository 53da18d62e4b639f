//! Stops a run part of the way, and describes its state as a scenario that starts there.

use spillc_ir::{Arch, Block, Body, Global, Module, Type};

use super::memory::ObjectId;
use super::value::Scalar;
use super::{Frame, Machine, Stop};
use crate::{Call, Datum, Region, Scenario, Stub};

/// A larger state would make a spec that nobody can read.
const MAX_BYTES: u64 = 1 << 16;

/// An arrival at a block, after `earlier` others.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub function: Global,
    pub block: Block,
    pub earlier: u64,
}

pub(crate) struct Snapshot {
    /// Calls the function as it was called. Allocas and heap blocks are buffers, and local symbols are named too.
    pub scenario: Scenario,
    /// The value of each of the function's instructions.
    pub values: Vec<Datum>,
    /// The block that ran last.
    pub from: Block,
}

pub(crate) fn snapshot(module: &Module, arch: Arch, scenario: &Scenario, steps: u64, at: Moment) -> Option<Snapshot> {
    let mut machine = Machine { awaited: Some(at), ..Machine::new(module, arch, scenario, steps) };
    _ = machine.run();
    machine.snapshot
}

impl Machine<'_> {
    /// Ends the run if this is the awaited moment.
    pub(super) fn arrive(&mut self, at: (Global, Block), from: Block, body: &Body, frame: &Frame) -> Result<(), Stop> {
        let Some(moment) = self.awaited.as_mut().filter(|moment| (moment.function, moment.block) == at) else {
            return Ok(());
        };
        if let Some(fewer) = moment.earlier.checked_sub(1) {
            moment.earlier = fewer;
            return Ok(());
        }
        let memory = self.changed_objects()?.into_iter().map(|id| self.contents(id)).collect::<Result<_, _>>()?;
        let rest = |stub: &Stub| {
            let used = self.calls.iter().filter(|call| call.name == stub.name).count();
            Stub { returns: stub.returns[used.min(stub.returns.len().saturating_sub(1))..].into(), ..stub.clone() }
        };
        let args = frame.args.iter().map(|(ty, value)| self.datum(*ty, value)).collect();
        let call = Some(Call { function: self.module.global_name(at.0).into(), args });
        let scenario = Scenario { memory, stubs: self.scenario.stubs.iter().map(rest).collect(), before: vec![], call };
        let values = body.insts.values().zip(&frame.values).map(|(data, value)| self.datum(data.ty, value)).collect();
        self.snapshot = Some(Snapshot { scenario, values, from });
        Err(Stop::Limit)
    }

    /// The live objects that are not as the module defines them. Each then has a name.
    fn changed_objects(&mut self) -> Result<Vec<ObjectId>, Stop> {
        let is_changed = |&id: &ObjectId| {
            let object = &self.memory[id];
            !object.freed && object.size > 0 && (object.written || object.global.is_none())
        };
        let objects: Vec<ObjectId> = self.memory.ids().filter(is_changed).collect();
        if objects.iter().map(|&id| self.memory[id].size).sum::<u64>() > MAX_BYTES {
            return Err(Stop::Limit);
        }
        let names = (0..).map(|number| format!("buffer{number}")).filter(|name| self.named(name).is_err());
        let unnamed = objects.iter().copied().filter(|&id| self.memory[id].name.is_none());
        for (id, name) in unnamed.zip(names).collect::<Vec<_>>() {
            self.memory[id].name = Some(name);
        }
        Ok(objects)
    }

    /// Bytes that are undefined become zeros.
    fn contents(&self, id: ObjectId) -> Result<Region, Stop> {
        let name = self.memory[id].name.clone().unwrap_or_default();
        let bytes = self.memory.read(Scalar::address(id, 0), self.memory[id].size.into(), 1)?;
        let address = |(window, at): (&[_], u64)| {
            let datum = self.datum(Type::PTR, &self.decode(Type::PTR, window).ok()?);
            matches!(datum, Datum::Address(..)).then_some((at, datum))
        };
        Ok(Region {
            offset: 0,
            pointers: bytes.windows(self.pointer_bits as usize / 8).zip(0..).filter_map(address).collect(),
            bytes: bytes.iter().map(|byte| byte.known().unwrap_or(0)).collect(),
            managed: self.scenario.memory.iter().any(|region| region.managed && region.name == name),
            name,
        })
    }
}
