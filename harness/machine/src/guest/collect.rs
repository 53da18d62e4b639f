//! A hostile garbage collector, which works from the stack maps alone.
//!
//! A managed buffer is at its own address only while the harness has control. While the program runs it is in one of a
//! ring of *spaces*, and at each safepoint every object moves to the next. The space they leave is unmapped, so a
//! pointer that the maps leave out, or that the code does not reload, faults when it is used. Pointers in memory other
//! than the stack have no map, so any aligned word there that points into an object is taken to be one, unless it was
//! there before the object.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Event, Guest};
use crate::registers::Reg;
use crate::unwind::{Activation, Home};
use crate::{Bits, Buffer, Fault, FaultKind, Placement, Scalar, Ty, Value};

const SPACES: usize = 61;
/// The bytes between objects, and what they hold.
const GAP: u64 = 16;
const FILLER: u8 = 0xa5;

/// A frame, and where each of its managed pointers and their bases are.
type Roots = (Activation, Vec<[Home; 2]>);

type Translation = fn(&Heap, u64) -> Option<u64>;

struct Object {
    own: Range<u64>,
    /// Where it is within a space.
    offset: u64,
}

#[derive(Default)]
pub(super) struct Heap {
    /// In order of both address and offset.
    objects: Vec<Object>,
    size: u64,
    align: u64,
    /// Where each space starts, as far as the ring has been made.
    spaces: Vec<u64>,
    moves: usize,
    /// Whether the objects are in the current space, rather than at their own addresses.
    is_out: bool,
    /// Locations, with a value that each held before the objects came to that address. It only looks like a pointer.
    numbers: FxHashSet<(u64, u64)>,
}

impl Heap {
    fn space(&self) -> u64 {
        self.spaces[self.moves % SPACES]
    }

    /// What the program sees for a pointer into an object, or just past one.
    fn outward(&self, pointer: u64) -> Option<u64> {
        let object = self.objects[..self.objects.partition_point(|object| object.own.start <= pointer)].last()?;
        (pointer <= object.own.end).then(|| self.space() + object.offset + (pointer - object.own.start))
    }

    fn homeward(&self, pointer: u64) -> Option<u64> {
        let offset = pointer.checked_sub(*self.spaces.get(self.moves % SPACES)?)?;
        let object = self.objects[..self.objects.partition_point(|object| object.offset <= offset)].last()?;
        (offset - object.offset <= object.own.end - object.own.start)
            .then(|| object.own.start + (offset - object.offset))
    }

    /// Whether a location lies in a space that the objects have left.
    pub fn is_stale(&self, location: u64) -> bool {
        self.spaces
            .iter()
            .any(|&space| space != self.space() && (space & !0xfff..space + self.size).contains(&location))
    }

    fn translate(&self, ty: &Ty, value: &mut Value, translate: Translation) {
        if self.spaces.is_empty() {
            return;
        }
        for (scalar, bits) in ty.scalars().into_iter().zip(value) {
            if let (Scalar::Ptr(width), Some(pointer)) = (scalar, translate(self, bits.low() as u64)) {
                *bits = Bits::new(pointer.into(), width);
            }
        }
    }

    pub fn show_to_program(&self, ty: &Ty, value: &mut Value) {
        self.translate(ty, value, Heap::outward);
    }

    pub fn show_to_harness(&self, ty: &Ty, value: &mut Value) {
        self.translate(ty, value, Heap::homeward);
    }
}

fn bad_map(message: String) -> Fault {
    Fault::new(FaultKind::StackMap, None, message)
}

impl Guest {
    /// Makes a buffer that is an object of the collector's. All must be made before the first call that uses them.
    pub fn allocate_managed(&mut self, buffer: &Buffer) -> Result<u64, String> {
        if self.image.target.device().is_some() || buffer.placement != Placement::Anywhere {
            return Err("a managed object cannot have a fixed place, or be on AVR".into());
        }
        let (location, heap) = (self.allocate(buffer)?, &mut self.heap);
        let offset = (heap.size + GAP).next_multiple_of(buffer.align);
        (heap.size, heap.align) = (offset + buffer.size + GAP, heap.align.max(buffer.align));
        heap.objects.push(Object { own: location..location + buffer.size, offset });
        Ok(location)
    }

    /// Rewrites the pointers in the program's variables and in every buffer. `back` is the opposite translation.
    fn rewrite_memory(&mut self, translate: Translation, back: Translation) {
        let variables =
            self.image.segments.iter().filter(|segment| segment.writable).map(|segment| segment.memory.clone());
        let ranges: Vec<_> = variables.chain(self.guards.buffers.iter().map(|(buffer, _)| buffer.clone())).collect();
        let arch = self.image.target.arch;
        let size = arch.pointer_bits() / 8;
        for range in ranges {
            let start = range.start.next_multiple_of(size.into());
            let mut bytes = vec![0; range.end.saturating_sub(start) as usize];
            if !self.machine.read(start, &mut bytes) {
                continue;
            }
            for (word, location) in bytes.chunks_exact(size as usize).zip((start..).step_by(size as usize)) {
                let value = Bits::from_memory(word, arch.is_big_endian()).low() as u64;
                if back(&self.heap, value).is_some() {
                    self.heap.numbers.insert((location, value));
                } else if let Some(pointer) = translate(&self.heap, value)
                    && !self.heap.numbers.contains(&(location, value))
                {
                    self.machine.write(location, &Bits::new(pointer.into(), 8 * size).to_memory(arch.is_big_endian()));
                }
            }
        }
    }

    /// Puts the objects in the current space, for the program to use.
    pub(super) fn send_objects_out(&mut self) -> Result<(), Event> {
        if self.heap.objects.is_empty() || self.heap.is_out {
            return Ok(());
        }
        if self.heap.spaces.len() <= self.heap.moves % SPACES {
            let space = Buffer { size: self.heap.size, align: self.heap.align, placement: Placement::Anywhere };
            self.heap.spaces.push(self.machine.allocate(&space).map_err(Event::CannotJudge)?.location);
        }
        self.rewrite_memory(Heap::outward, Heap::homeward);
        let mut space = vec![FILLER; self.heap.size as usize];
        for Object { own, offset } in &self.heap.objects {
            self.machine.read(own.start, &mut space[*offset as usize..][..(own.end - own.start) as usize]);
        }
        self.machine.write(self.heap.space(), &space);
        self.heap.is_out = true;
        Ok(())
    }

    /// Brings the objects back to their own addresses, for the harness to look at.
    pub(super) fn bring_objects_home(&mut self) -> Result<(), Fault> {
        if !std::mem::take(&mut self.heap.is_out) {
            return Ok(());
        }
        let mut space = vec![0; self.heap.size as usize];
        self.machine.read(self.heap.space(), &mut space);
        for Object { own, offset } in &self.heap.objects {
            let bytes = &mut space[*offset as usize..][..(own.end - own.start) as usize];
            self.machine.write(own.start, bytes);
            bytes.fill(FILLER);
        }
        self.rewrite_memory(Heap::homeward, Heap::outward);
        match space.iter().position(|&byte| byte != FILLER) {
            Some(offset) => Err(Fault::new(FaultKind::Memory, None, "wrote beside a managed object")
                .about(crate::fault::Subject::Byte(self.heap.space() + offset as u64))),
            None => Ok(()),
        }
    }

    /// The frame that has called the stub that has been entered.
    pub(super) fn calling_frame(&self) -> Activation {
        let stub = self.stub.as_ref().expect("a stub has been entered");
        Activation::new(stub.return_address, true, stub.caller_sp(&self.boundary.abi))
    }

    /// The deoptimisation values that the stack map gives for the call of the stub that has been entered, read as `types`.
    /// The error within is the number of values, if it is not the number of types.
    pub fn deoptimisation_values(&mut self, types: &[Scalar]) -> Result<Result<Value, usize>, Fault> {
        let (frame, image) = (self.calling_frame(), self.image.clone());
        let record = image.stack_maps().map_err(bad_map)?.at(frame.pc);
        let record =
            record.ok_or_else(|| bad_map(format!("the call before {} has no stack map", image.place(frame.pc))))?;
        if record.values().len() != types.len() {
            return Ok(Err(record.values().len()));
        }
        let values = record.values().iter().zip(types).map(|(location, ty)| {
            let value = location
                .value(&frame, &image.target, &mut &mut *self.machine)
                .map_err(|why| bad_map(format!("in a stack map, {why}")))?;
            let value = value & crate::bits::mask(ty.bits());
            let home = self.heap.homeward(value as u64).filter(|_| matches!(ty, Scalar::Ptr(_)));
            Ok(Bits::new(home.map_or(value, u128::from), ty.bits()))
        });
        values.collect::<Result<_, Fault>>().map(Ok)
    }

    /// Where the stack maps say that the managed pointers of all frames are.
    fn find_roots(&mut self) -> Result<Vec<Roots>, Event> {
        let (image, mut frame, mut found) = (self.image.clone(), self.calling_frame(), Vec::new());
        let (maps, back) = (image.stack_maps().map_err(bad_map)?, self.machine.return_address());
        let view = &mut &mut *self.machine;
        while frame.pc != back {
            let (record, place) = (maps.at(frame.pc), || image.place(frame.pc));
            let roots = record.map(|record| record.roots(&frame, &image.target, view)).transpose();
            let roots = roots.map_err(|why| bad_map(format!("in the stack map at {}, {why}", place())))?;
            let by_size = record.and_then(|record| record.frame_size);
            let caller = match (frame.caller(&image, view).transpose(), by_size) {
                (Some(caller), _) => caller,
                (None, Some(size)) => frame.caller_by_size(&image.target, view, size, &self.boundary.abi.saved),
                (None, None) if image.function_at(frame.site()).is_none() => Err("it is not in the program".to_owned()),
                (None, None) => {
                    let why =
                        format!("no unwind table covers {}, so a collector cannot find the frames beyond it", place());
                    return Err(Event::CannotJudge(why));
                }
            };
            let caller = caller.and_then(|caller| {
                if caller.sp > frame.sp { Ok(caller) } else { Err("its caller's frame is not above it".into()) }
            });
            let caller = caller
                .map_err(|why| Fault::new(FaultKind::Unwind, None, format!("cannot walk past {}: {why}", place())))?;
            found.push((std::mem::replace(&mut frame, caller), roots.unwrap_or_default()));
        }
        Ok(found)
    }

    /// Moves every object, if the call of the stub that has been entered is a safepoint.
    pub(super) fn collect_garbage(&mut self) -> Result<(), Event> {
        let (image, pc) = (self.image.clone(), self.calling_frame().pc);
        if self.heap.objects.is_empty()
            || !image.stack_maps().map_err(bad_map)?.at(pc).is_some_and(|record| record.is_statepoint())
        {
            return self.send_objects_out();
        }
        let (frames, old) = (self.find_roots()?, self.heap.space());
        let (arch, bits) = (image.target.arch, image.target.arch.pointer_bits());
        // Everything is read before anything is written, since a base may be named many times.
        let mut moving = FxHashMap::default();
        for (frame, roots) in &frames {
            let mut read = |home| {
                let value = crate::unwind::value_at(&mut &mut *self.machine, &image.target, home, bits);
                let place = || format!("for the stack map at {}", image.place(frame.pc));
                value.map(|value| value as u64).map_err(|why| match home {
                    Home::Lost => Event::CannotJudge(format!("{}, {why}", place())),
                    _ => bad_map(format!("{}, {why}", place())).into(),
                })
            };
            for &[base, derived] in roots {
                let (base_value, derived_value) = (read(base)?, read(derived)?);
                if self.heap.homeward(base_value).is_some() {
                    moving.extend([(base, base_value), (derived, derived_value)]);
                }
            }
        }
        self.heap.moves += 1;
        self.send_objects_out()?;
        let new = self.heap.space();
        self.machine.set_accessible(old..old + self.heap.size, false);
        self.machine.set_accessible(new..new + self.heap.size, true);
        for (home, pointer) in moving {
            let moved = Bits::new(pointer.wrapping_sub(old).wrapping_add(new).into(), bits);
            match home {
                Home::Register(field) if matches!(field.reg, Reg::Gpr(_)) => self.machine.set_field(field, moved.low()),
                Home::Memory(location) => _ = self.machine.write(location, &moved.to_memory(arch.is_big_endian())),
                _ => {}
            }
        }
        Ok(())
    }
}
