//! Lets stack objects share their place when `llvm.lifetime` markers show that they are never alive together.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use spillc_ir::{self as ir, FnFlags, Intrinsic, Op};

use super::Lower;
use crate::lir::{Block, Cfg, Value};

/// The most blocks that are visited, for each instruction of the function, before the search is given up.
const EFFORT: usize = 16;
/// How many places an object tries before it takes a new one.
const TRIES: usize = 32;

/// Runs of instructions, by their numbers, sorted and apart.
type Life = Vec<(u32, u32)>;

/// The markers of one object in order, each with whether it is a start.
type Markers = Vec<(ir::Inst, bool)>;

/// A place in the frame, and the objects that take turns in it.
pub(super) struct Place {
    pub size: u64,
    pub align: u64,
    pub address: Option<Value>,
    life: Life,
}

#[derive(Default)]
pub(super) struct Sharing {
    pub places: Vec<Place>,
    pub place_of: FxHashMap<ir::Inst, usize>,
}

fn meets(life: &Life, other: &Life) -> bool {
    life.iter().any(|&(from, to)| other.get(other.partition_point(|run| run.1 <= from)).is_some_and(|run| run.0 < to))
}

impl Lower<'_> {
    /// The markers of each object; `None` if they cannot be trusted.
    fn markers(&self) -> Option<Vec<(ir::Inst, Markers)>> {
        let (module, body) = (self.module, self.body);
        let mut markers = FxHashMap::<ir::Inst, Vec<_>>::default();
        for (inst, call) in body.insts.iter().filter_map(|(inst, data)| Some((inst, data.op.as_call()?))) {
            match module.as_intrinsic(call.callee) {
                Some(marker @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) => {
                    let mut object = body[call.args].last()?.as_inst()?;
                    if let Op::Cast { value, .. } = body[object].op {
                        object = value.as_inst()?;
                    }
                    matches!(body[object].op, Op::Alloca { .. }).then_some(())?;
                    markers.entry(object).or_default().push((inst, marker == Intrinsic::LifetimeStart));
                }
                // After `longjmp`, an object is alive that the control flow shows as dead.
                Some(Intrinsic::EhSjljSetjmp) => return None,
                _ if module[call.signature].attrs.has(FnFlags::RETURNS_TWICE) => return None,
                _ => {}
            }
        }
        Some(markers.into_iter().collect())
    }

    /// Everything that can run after a start and before the next end.
    fn life(&self, cfg: &Cfg, markers: &[(ir::Inst, bool)], effort: &mut usize) -> Option<Life> {
        let body = self.body;
        let starts = markers.iter().filter(|marker| marker.1).map(|&(start, _)| (body.block_of(start), start));
        let (mut stack, mut life): (Vec<_>, Life) =
            (starts.filter(|(block, _)| cfg.place[Block::new(block.index())] != u32::MAX).collect(), Vec::new());
        let mut entered = rustc_hash::FxHashSet::default();
        while let Some((block, from)) = stack.pop() {
            *effort = effort.checked_sub(1)?;
            let later = markers[markers.partition_point(|marker| marker.0 < from)..]
                .iter()
                .take_while(|marker| marker.0 < body.blocks[block].end);
            let end = later.filter(|marker| !marker.1).map(|marker| marker.0).next();
            life.push((from.as_u32(), end.unwrap_or(body.blocks[block].end).as_u32()));
            if end.is_none() {
                stack.extend(
                    body.successors(block)
                        .filter(|&succ| entered.insert(succ))
                        .map(|succ| (succ, body.blocks[succ].start)),
                );
            }
        }
        Some(merged(life))
    }

    pub(super) fn share_objects(&self, cfg: &Cfg) -> Option<Sharing> {
        let (mut objects, mut effort) = (Vec::new(), EFFORT * self.body.insts.len());
        for (object, markers) in self.markers()? {
            if let Op::Alloca { allocated, count, align } = self.body[object].op
                && self.module.as_int(count) == Some(1)
                && object < self.body.blocks[ir::Block::ENTRY].end
            {
                let (size, align) = (
                    self.cx.layouts.size(allocated),
                    align.unwrap_or(self.cx.layouts.preferred_align(allocated)).bytes(),
                );
                objects
                    .push((object, Place { size, align, address: None, life: self.life(cfg, &markers, &mut effort)? }));
            }
        }
        objects.retain(|(_, own)| !own.life.is_empty() && own.size.saturating_add(own.align) <= self.cx.desc.max_frame);
        objects.sort_by_key(|(object, own)| (std::cmp::Reverse(own.size), *object));
        let mut sharing = Sharing::default();
        for (object, own) in objects {
            let index = sharing.places.iter().take(TRIES).position(|place| !meets(&own.life, &place.life));
            sharing.place_of.insert(object, index.unwrap_or(sharing.places.len()));
            match index.map(|index| &mut sharing.places[index]) {
                Some(place) => {
                    (place.align, place.life) =
                        (place.align.max(own.align), merged([std::mem::take(&mut place.life), own.life].concat()))
                }
                None => sharing.places.push(own),
            }
        }
        Some(sharing)
    }
}

fn merged(mut life: Life) -> Life {
    life.sort();
    life.dedup_by(|next, run| {
        let touches = next.0 <= run.1;
        run.1 = if touches { run.1.max(next.1) } else { run.1 };
        touches
    });
    life
}
