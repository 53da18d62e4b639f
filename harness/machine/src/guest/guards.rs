//! Memory that lies beside what the program was given, and that it must leave alone.
//!
//! An engine reports a write there at once if it can. In any case the bytes are compared when the call returns.

use std::ops::Range;

use crate::fault::Subject;
use crate::machine::Machine;
use crate::unicorn::PAGE;
use crate::{Fault, FaultKind};

#[derive(Clone, Debug)]
pub(crate) struct Guard {
    pub range: Range<u64>,
    /// The buffer that it lies beside. Without one, it is part of the caller's frame.
    pub buffer: Option<Range<u64>>,
}

impl Guard {
    pub fn fault(&self, pc: Option<u64>, location: u64, write: bool) -> Fault {
        let verb = if write { "wrote" } else { "read" };
        let fault = match &self.buffer {
            Some(buffer) => {
                let (offset, size) = (location.wrapping_sub(buffer.start) as i64, buffer.end - buffer.start);
                Fault::new(FaultKind::Memory, pc, format!("{verb} at offset {offset} of a buffer of {size} bytes"))
            }
            None => {
                let message = format!("{verb} in the caller's frame, beyond what the call lends it");
                Fault::new(FaultKind::Abi, pc, message)
            }
        };
        let fault = Fault { buffer: self.buffer.as_ref().map(|buffer| buffer.start), ..fault };
        if pc.is_some() { fault } else { fault.about(Subject::Byte(location)) }
    }
}

#[derive(Default)]
pub(super) struct Guards {
    /// Each buffer, and itself with its slack.
    pub buffers: Vec<(Range<u64>, Range<u64>)>,
    /// Those of the current call, in order and apart.
    pub armed: Vec<Guard>,
    /// What they held when it began, end to end.
    contents: Vec<u8>,
}

/// The parts of `whole` that none of the `holes`, which are in order of their starts, covers.
pub(crate) fn without(whole: Range<u64>, holes: impl IntoIterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let (mut parts, mut start) = (Vec::new(), whole.start);
    for hole in holes.into_iter().take_while(|hole| hole.start < whole.end).chain(std::iter::once(whole.end..whole.end))
    {
        parts.extend(Some(start..hole.start).filter(|part| !part.is_empty()));
        start = start.max(hole.end);
    }
    parts
}

impl Guards {
    pub fn arm(&mut self, machine: &mut dyn Machine, caller_frame: &[Range<u64>]) {
        self.buffers.sort_by_key(|(buffer, _)| buffer.start);
        self.armed = caller_frame.iter().map(|range| Guard { range: range.clone(), buffer: None }).collect();
        // Buffers at fixed addresses may overlap, or lie in each other's slack.
        let mut covered = 0;
        for (index, (buffer, around)) in self.buffers.iter().enumerate() {
            let next = self.buffers.get(index + 1).map_or(u64::MAX, |(next, _)| next.start);
            let after = buffer.end.max(covered)..around.end.min(next);
            for range in [around.start.max(covered)..buffer.start, after.clone()] {
                self.armed.extend((!range.is_empty()).then(|| Guard { range, buffer: Some(buffer.clone()) }));
            }
            covered = after.start.max(after.end);
        }
        self.armed.sort_by_key(|guard| guard.range.start);
        self.contents = self.read(machine);
    }

    /// The buffer whose slack ends at this unmapped page, or starts after it.
    pub fn beside(&self, page: u64) -> Option<u64> {
        let touches = |around: &Range<u64>| around.end == page || around.start == page.wrapping_add(PAGE);
        self.buffers.iter().find(|(_, around)| touches(around)).map(|(buffer, _)| buffer.start)
    }

    fn read(&self, machine: &mut dyn Machine) -> Vec<u8> {
        let mut contents = Vec::new();
        for Guard { range, .. } in &self.armed {
            let start = contents.len();
            contents.resize(start + (range.end - range.start) as usize, 0);
            machine.read(range.start, &mut contents[start..]);
        }
        contents
    }

    pub fn check(&self, machine: &mut dyn Machine) -> Result<(), Fault> {
        let now = self.read(machine);
        if now == self.contents {
            return Ok(());
        }
        let bytes = self.armed.iter().flat_map(|guard| guard.range.clone().map(move |location| (guard, location)));
        let changed = bytes.zip(now.iter().zip(&self.contents)).find(|(_, (now, before))| now != before);
        changed.map_or(Ok(()), |((guard, location), _)| Err(guard.fault(None, location, true)))
    }
}
