//! Where values are live and where they are used, on a line along which the blocks lie in order.
//!
//! An instruction reads its uses at an even point and writes its defs at the odd point after. Values without a definition,
//! which are constants and reserved registers, are never live: they are fetched for each use.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::lir::{Block, Cfg};
use crate::mir::{Function, Role, Source, VReg};
use crate::target::RegSet;

pub(super) type Point = u32;
/// Half-open, sorted and apart.
pub(super) type Ranges = SmallVec<[(Point, Point); 2]>;

/// A list of items for each of a run of numbers.
#[derive(Default)]
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// Each list keeps the order in which its items come.
    pub fn group(count: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; count + 1];
        pairs.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        (1..=count).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); pairs.len()];
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Self { starts, items }
    }

    #[inline]
    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockFacts {
    pub start: Point,
    /// Its arguments are read just before this.
    pub end: Point,
    /// The most values of each bank that are live at once.
    pub pressure: [u32; 2],
    pub clobbers: RegSet,
}

pub(super) struct Liveness {
    pub blocks: SecondaryMap<Block, BlockFacts>,
    pub def_block: Vec<Option<Block>>,
    /// Without the block's parameters.
    live_in: Lists<VReg>,
    uses: Lists<Point>,
    pub ranges: Vec<Ranges>,
    /// For each operand: its value is not live after the instruction.
    pub dies: Vec<bool>,
    pub points: Point,
    /// The most integers that are live at once and can only be had from a register or a spill slot.
    pub most_computed: usize,
}

/// The point at which instruction `index` of a block reads.
#[inline]
pub(super) fn use_point(block: &BlockFacts, index: usize) -> Point {
    block.start + 2 + 2 * index as u32
}

impl Liveness {
    pub fn of(func: &Function, cfg: &Cfg) -> Self {
        let count = func.vregs.len();
        let mut blocks = SecondaryMap::<Block, BlockFacts>::with_capacity(cfg.order.len());
        let mut def_block = vec![None; count];
        let (mut uses, mut crossing) = (Vec::with_capacity(func.operands.len()), Vec::new());
        let mut points = 0;
        for &block in &cfg.order {
            let data = &func.blocks[block];
            let mut facts = BlockFacts { start: points, ..BlockFacts::default() };
            data.params.iter().for_each(|param| def_block[param.index()] = Some(block));
            let mut note_use = |def_block: &[Option<Block>], value: VReg, point| {
                let Some(defined) = def_block[value.index()] else { return };
                uses.push((value.as_u32(), point));
                crossing.extend((defined != block).then_some((value.as_u32(), block)));
            };
            for (index, vinst) in func.insts_of(block).enumerate() {
                facts.clobbers |= vinst.clobbers();
                for operand in func.operands(vinst) {
                    if operand.constraint.is_def() {
                        def_block[operand.value.index()] = Some(block);
                    } else {
                        note_use(&def_block, operand.value, use_point(&facts, index));
                    }
                }
            }
            points = use_point(&facts, data.insts.len());
            data.args.iter().for_each(|&arg| note_use(&def_block, arg, points - 1));
            blocks[block] = BlockFacts { end: points, ..facts };
        }
        let live_in = flow_backwards(cfg, &def_block, crossing);
        let (uses, dies) = (Lists::group(count, &uses), vec![true; func.operands.len()]);
        let ranges = std::iter::repeat_with(Ranges::new).take(count).collect();
        let mut this = Self { blocks, def_block, live_in, uses, ranges, dies, points, most_computed: 0 };
        // Where the range that is being extended backwards ends; 0 for a value that is not live.
        let mut open = vec![0; count];
        cfg.order.iter().rev().for_each(|&block| this.scan(func, block, &mut open));
        this.ranges.iter_mut().filter(|ranges| ranges.len() > 1).for_each(|ranges| ranges.reverse());
        this
    }

    fn scan(&mut self, func: &Function, block: Block, open: &mut [Point]) {
        let (data, facts) = (&func.blocks[block], self.blocks[block]);
        // Values are counted as integers with a source, as other types, and as computed integers.
        let tally = |value: VReg| match func.vregs[value] {
            data if !data.ty.is_int() => 1,
            data if matches!(data.source, Source::Computed) => 2,
            _ => 0,
        };
        let mut live = [0; 3];
        let live_out = data.succs.iter().flat_map(|succ| self.live_in.get(succ.index())).chain(&data.args);
        for &value in live_out.filter(|value| self.def_block[value.index()].is_some()) {
            live[tally(value)] += u32::from(std::mem::replace(&mut open[value.index()], facts.end) == 0);
        }
        let ranges = &mut self.ranges;
        let mut close = |value: VReg, from: Point, to: Point| match ranges[value.index()].last_mut() {
            Some(later) if later.0 == to => later.0 = from,
            _ => ranges[value.index()].push((from, to)),
        };
        let banks = |live: [u32; 3]| [live[0] + live[2], live[1]];
        let (mut pressure, mut computed) = (banks(live), live[2]);
        for (index, vinst) in func.insts_of(block).enumerate().rev() {
            let (point, operands) = (use_point(&facts, index), func.operands(vinst));
            for (operand, dies) in operands.iter().zip(&mut self.dies[vinst.operands.start as usize..]) {
                *dies = open[operand.value.index()] == 0;
            }
            for def in operands.iter().filter(|operand| operand.constraint.is_def()) {
                let end = std::mem::take(&mut open[def.value.index()]);
                live[tally(def.value)] -= u32::from(end != 0);
                close(def.value, point + u32::from(def.constraint.role != Role::EarlyDef), end.max(point + 2));
            }
            for operand in operands.iter().filter(|operand| !operand.constraint.is_def()) {
                let end = &mut open[operand.value.index()];
                if self.def_block[operand.value.index()].is_some() {
                    live[tally(operand.value)] += u32::from(*end == 0);
                    *end = (point + 1 + u32::from(operand.constraint.role == Role::Keep)).max(*end);
                }
            }
            pressure = [0, 1].map(|bank| pressure[bank].max(banks(live)[bank]));
            computed = computed.max(live[2]);
        }
        for &value in data.params.iter().chain(self.live_in.get(block.index())) {
            close(value, facts.start, std::mem::take(&mut open[value.index()]).max(facts.start + 1));
        }
        self.blocks[block].pressure = pressure;
        self.most_computed = self.most_computed.max(computed as usize);
    }

    #[inline]
    pub fn live_in(&self, block: Block) -> &[VReg] {
        self.live_in.get(block.index())
    }

    #[inline]
    pub fn uses(&self, value: VReg) -> &[Point] {
        self.uses.get(value.index())
    }

    /// The first use of `value` from `point` on.
    #[inline]
    pub fn next_use(&self, value: VReg, point: Point) -> Option<Point> {
        let uses = self.uses(value);
        uses.get(uses.partition_point(|&used| used < point)).copied()
    }

    /// Where the range of `value` that holds `point`, or follows it, ends.
    pub fn range_end(&self, value: VReg, point: Point) -> Point {
        let ranges = &self.ranges[value.index()];
        ranges.get(ranges.partition_point(|range| range.1 <= point)).map_or(point + 1, |range| range.1)
    }
}

/// Walks back from each use outside a value's own block to its definition, so the work is the size of the answer.
fn flow_backwards(cfg: &Cfg, def_block: &[Option<Block>], crossing: Vec<(u32, Block)>) -> Lists<VReg> {
    let count = cfg.preds.keys().len();
    let crossing = Lists::group(def_block.len(), &crossing);
    let (mut marks, mut pairs, mut stack) = (vec![u32::MAX; count], Vec::with_capacity(8 * count), Vec::new());
    for (value, &defined) in (0..).zip(def_block) {
        stack.extend_from_slice(crossing.get(value as usize));
        while let Some(block) = stack.pop() {
            if Some(block) != defined && std::mem::replace(&mut marks[block.index()], value) != value {
                pairs.push((block.as_u32(), VReg::from_u32(value)));
                stack.extend_from_slice(&cfg.preds[block]);
            }
        }
    }
    Lists::group(count, &pairs)
}
