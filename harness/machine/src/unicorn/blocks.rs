//! Exact counts from a hook that runs once per block.
//!
//! A hook on every instruction would cost five times the speed. So each block is decoded when first seen, to learn how
//! many instructions it has and how far it lowers SP. Where SP falls by an amount that only running can tell and rises
//! again within the block, a hook on that one instruction, a *probe*, reads it.
//!
//! Reading SP is a call too. So the hook follows the *room*, which is how far SP can at least fall without reaching a
//! new low, and reads SP only for a block that needs more.

use rustc_hash::{FxHashMap, FxHashSet};
use unicorn_engine::Unicorn;

use super::corrections::{self, Code, Patch, Review};
use super::{Exit, State, read, stop};
use crate::Sample;

/// What the counts need to know of an instruction.
pub struct Decoded {
    pub len: u8,
    pub sp: SpEffect,
    /// Whether it only ever branches to itself or falls through, changing nothing.
    pub spins: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpEffect {
    None,
    Add(i64),
    /// It sets SP to a value that it has had before.
    Restore,
    Unknown,
}

#[derive(Clone, Copy, Default)]
struct Block {
    pc: u64,
    size: u32,
    /// More than `size` if it ends in a trap that is shorter than the instruction that it stands for.
    span: u32,
    instructions: u32,
    /// How far SP is known to fall below its value on entry.
    dip: u32,
    /// The room after it is that before, under this mask, plus the gain.
    keeps: i64,
    gain: i64,
    /// Whether it is a breakpoint, spins or lacks its probes or patches.
    special: bool,
    checks_alignment: bool,
    hits: u64,
}

/// A copy of a block that ran lately, which the hook reaches with one load. It holds the hits until it is displaced.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Recent {
    pc: u64,
    size: u32,
    index: u32,
    /// The room that it can be entered with unseen: its dip, or more than there ever is if it needs a look each time.
    needs: i64,
    keeps: i64,
    gain: i64,
    instructions: u64,
    hits: u64,
}

impl Recent {
    const NONE: Recent =
        Recent { pc: u64::MAX, size: 0, index: 0, needs: 0, keeps: 0, gain: 0, instructions: 0, hits: 0 };

    #[inline(always)]
    fn slot(pc: u64) -> usize {
        (pc / 2) as usize % RECENT
    }
}

#[derive(Default)]
struct Details {
    addresses: Vec<u64>,
    probes: Vec<u64>,
    review: Review,
    spins: bool,
}

impl Details {
    fn is_unready(&self) -> bool {
        !self.probes.is_empty() || !self.review.patches.is_empty() || !self.review.floats.is_empty()
    }
}

const RECENT: usize = 2048;
/// The room after a block that may leave SP at a low that only the next block can see.
const UNSEEN: i64 = -1;

pub struct Blocks {
    /// The first is a placeholder that matches no address.
    blocks: Vec<Block>,
    details: Vec<Details>,
    by_pc: FxHashMap<u64, u32>,
    /// A direct-mapped cache of `by_pc`.
    recent: [Recent; RECENT],
    breakpoints: FxHashSet<u64>,
    current: u32,
    room: i64,
    records_path: bool,
    deadline: u64,
    /// The count up to which blocks may be entered unseen.
    quiet_until: u64,
    pub instructions: u64,
    /// The block that the hook last refused to enter.
    pub stopped_at: u64,
}

impl Default for Blocks {
    fn default() -> Blocks {
        Blocks {
            blocks: vec![Block { pc: u64::MAX, ..Block::default() }],
            details: vec![Details::default()],
            by_pc: FxHashMap::default(),
            recent: [Recent::NONE; RECENT],
            breakpoints: FxHashSet::default(),
            current: 0,
            room: 0,
            records_path: false,
            deadline: 0,
            quiet_until: 0,
            instructions: 0,
            stopped_at: 0,
        }
    }
}

/// Most blocks only need counting, which takes no call and so no saved registers.
#[inline(always)]
pub fn on_block(cpu: &mut Unicorn<State>, pc: u64, size: u32) {
    let blocks = &mut cpu.get_data_mut().blocks;
    let block = &mut blocks.recent[Recent::slot(pc)];
    if block.pc == pc && block.size == size && block.needs <= blocks.room && blocks.instructions < blocks.quiet_until {
        (blocks.current, blocks.room) = (block.index, (blocks.room & block.keeps).wrapping_add(block.gain));
        blocks.instructions = blocks.instructions.wrapping_add(block.instructions);
        block.hits = block.hits.wrapping_add(1);
    } else {
        look(cpu, pc, size);
    }
}

/// It cannot unwind, so the hook can jump to it.
#[inline(never)]
extern "C" fn look(cpu: &mut Unicorn<State>, pc: u64, size: u32) {
    corrections::contain(cpu, pc, |cpu| enter(cpu, pc, size));
}

fn enter(cpu: &mut Unicorn<State>, pc: u64, size: u32) {
    let recent = &cpu.get_data().blocks.recent[Recent::slot(pc)];
    let index = if (recent.pc, recent.size) == (pc, size) { recent.index } else { find(cpu, pc, size) };
    if cpu.get_data().blocks.blocks[index as usize].checks_alignment {
        check_alignment(cpu, index as usize);
    }
    let State { blocks, sp, .. } = cpu.get_data();
    let block = blocks.blocks[index as usize];
    if i64::from(block.dip) > blocks.room {
        let sp = cpu.reg_read(*sp).unwrap_or(u64::MAX);
        let entered = !block.special || cpu.get_data().blocks.objection(index).is_none();
        let state = cpu.get_data_mut();
        state.note_sp(sp.wrapping_sub(if entered { block.dip.into() } else { 0 }));
        state.blocks.room = if state.stack.contains(&sp) { sp.saturating_sub(state.lowest_sp) as i64 } else { 0 };
    }
    let State { blocks, recording, .. } = cpu.get_data_mut();
    if (block.special || blocks.instructions >= blocks.deadline)
        && let Some(exit) = blocks.objection(index)
    {
        blocks.stopped_at = pc;
        return stop(cpu, exit);
    }
    if blocks.records_path
        && pc != blocks.end()
        && let Some(from) = blocks.last_instruction()
    {
        recording.jump(from, pc);
    }
    (blocks.current, blocks.room) = (index, ((blocks.room & block.keeps) + block.gain).max(UNSEEN));
    blocks.instructions += u64::from(block.instructions);
    blocks.blocks[index as usize].hits += 1;
}

/// If an address will be misaligned, probes find the instruction that uses it.
fn check_alignment(cpu: &mut Unicorn<State>, index: usize) {
    if !cpu.get_data().blocks.details[index].review.aligned.iter().all(|sum| sum.is_aligned(cpu)) {
        let blocks = &mut cpu.get_data_mut().blocks;
        let Details { probes, review, .. } = &mut blocks.details[index];
        probes.append(&mut review.aligned_users);
        blocks.blocks[index].checks_alignment = false;
        blocks.update_special(index);
    }
}

#[cold]
fn find(cpu: &mut Unicorn<State>, pc: u64, size: u32) -> u32 {
    let blocks = &cpu.get_data().blocks;
    let known = blocks.by_pc.get(&pc).copied().filter(|&index| blocks.blocks[index as usize].size == size);
    let index = known.unwrap_or_else(|| {
        let mut code = vec![0; size as usize + size_of::<Code>()];
        read(cpu, pc, &mut code);
        let review = corrections::review(cpu, &code, pc, size);
        let State { isa, blocks, .. } = cpu.get_data_mut();
        let (mut decoded, mut offset) = (isa.decode(&code, pc), 0);
        decoded.retain(|it| {
            offset += u32::from(it.len);
            offset - u32::from(it.len) < size
        });
        blocks.add(pc, size, &decoded, review)
    });
    cpu.get_data_mut().blocks.make_recent(index as usize);
    index
}

impl Blocks {
    pub fn reset(&mut self, code_kept: bool, records_path: bool) {
        for pc in std::mem::take(&mut self.breakpoints) {
            self.set_breakpoint(pc, false);
        }
        if !code_kept {
            self.blocks.drain(1..).for_each(|block| self.recent[Recent::slot(block.pc)] = Recent::NONE);
            self.details.truncate(1);
            self.by_pc.clear();
        }
        self.records_path = records_path;
        self.start_meter();
    }

    pub fn start_meter(&mut self) {
        self.blocks.iter_mut().for_each(|block| (block.hits, self.recent[Recent::slot(block.pc)].hits) = (0, 0));
        (self.instructions, self.current, self.room) = (0, 0, 0);
    }

    pub fn allow(&mut self, budget: u64) {
        self.deadline = self.instructions.saturating_add(budget);
        self.quiet_until = if self.records_path { 0 } else { self.deadline };
        // The harness may have moved SP.
        self.room = self.room.min(0);
    }

    pub fn set_breakpoint(&mut self, pc: u64, on: bool) {
        _ = if on { self.breakpoints.insert(pc) } else { self.breakpoints.remove(&pc) };
        if let Some(&index) = self.by_pc.get(&pc) {
            self.update_special(index as usize);
        }
    }

    fn update_special(&mut self, index: usize) {
        let (block, details) = (&mut self.blocks[index], &self.details[index]);
        block.special = details.spins || details.is_unready() || self.breakpoints.contains(&block.pc);
        self.make_recent(index);
    }

    fn make_recent(&mut self, index: usize) {
        let Block { pc, size, instructions, dip, keeps, gain, special, checks_alignment, .. } = self.blocks[index];
        let needs = if special || checks_alignment { i64::MAX } else { dip.into() };
        let new =
            Recent { pc, size, index: index as u32, needs, keeps, gain, instructions: instructions.into(), hits: 0 };
        let old = std::mem::replace(&mut self.recent[Recent::slot(pc)], new);
        self.blocks[old.index as usize].hits += old.hits;
    }

    /// Why a block must not be entered now.
    #[cold]
    fn objection(&self, index: u32) -> Option<Exit> {
        let details = &self.details[index as usize];
        let reasons = [
            (self.breakpoints.contains(&self.blocks[index as usize].pc), Exit::Breakpoint),
            (details.spins && self.current == index, Exit::Spin),
            (self.instructions >= self.deadline, Exit::Budget),
            (details.is_unready(), Exit::Probes),
        ];
        reasons.into_iter().find(|reason| reason.0).map(|reason| reason.1)
    }

    fn add(&mut self, pc: u64, size: u32, code: &[Decoded], mut review: Review) -> u32 {
        let mut block = Block { pc, size, instructions: code.len().max(1) as u32, ..Block::default() };
        let mut details = Details { spins: matches!(code, [only] if only.spins), ..Details::default() };
        let (mut at, mut offset, mut ends_low) = (pc, Some(0i64), false);
        for instruction in code {
            let lowers = matches!(instruction.sp, SpEffect::Add(by) if by < 0);
            if ends_low && !lowers && instruction.sp != SpEffect::None {
                details.probes.push(at);
                ends_low = false;
            }
            offset = match instruction.sp {
                SpEffect::None => offset,
                SpEffect::Add(by) => offset.map(|offset| offset + by),
                SpEffect::Restore | SpEffect::Unknown => None,
            };
            block.dip = block.dip.max(offset.and_then(|offset| u32::try_from(-offset).ok()).unwrap_or(0));
            ends_low |= instruction.sp == SpEffect::Unknown || lowers && offset.is_none();
            details.addresses.push(at);
            at += u64::from(instruction.len);
        }
        (block.keeps, block.gain) = offset.map_or((0, if ends_low { UNSEEN } else { 0 }), |offset| (!0, offset));
        (block.span, block.checks_alignment) = ((at - pc) as u32, !review.aligned.is_empty());
        details.probes.append(&mut review.watched);
        details.review = review;
        let index = self.blocks.len();
        self.blocks.push(block);
        self.details.push(details);
        self.by_pc.insert(pc, index as u32);
        self.update_special(index);
        index as u32
    }

    /// The probes and patches that the block at `pc` is waiting for, and where it ends.
    pub fn take_probes(&mut self, pc: u64) -> (Vec<u64>, Vec<Patch>, u64) {
        let index = self.by_pc[&pc] as usize;
        let probes = std::mem::take(&mut self.details[index].probes);
        let patches = std::mem::take(&mut self.details[index].review.patches);
        self.details[index].review.floats.clear();
        self.update_special(index);
        (probes, patches, pc + u64::from(self.blocks[index].size))
    }

    /// The address after the latest block entered.
    pub fn end(&self) -> u64 {
        let block = &self.blocks[self.current as usize];
        block.pc + u64::from(block.span)
    }

    /// The last instruction of the latest block entered.
    pub fn last_instruction(&self) -> Option<u64> {
        self.details[self.current as usize].addresses.last().copied()
    }

    /// Takes back the count of the instructions that a fault at `pc` kept from running.
    pub fn uncount_after(&mut self, pc: u64) {
        let addresses = &self.details[self.current as usize].addresses;
        self.instructions -= addresses.iter().rev().position(|&at| at == pc).unwrap_or(0) as u64;
    }

    pub fn profile(&mut self) -> Vec<Sample> {
        for recent in &mut self.recent {
            self.blocks[recent.index as usize].hits += std::mem::take(&mut recent.hits);
        }
        let ran = self.blocks.iter().zip(&self.details).filter(|(block, _)| block.hits > 0);
        let mut samples: Vec<_> = ran
            .flat_map(|(block, details)| {
                details.addresses.iter().map(|&pc| Sample { pc, count: block.hits, cycles: 0 })
            })
            .collect();
        // Blocks overlap where a jump lands in the middle of one.
        samples.sort_by_key(|sample| sample.pc);
        samples.dedup_by(|next, kept| {
            kept.count += if next.pc == kept.pc { next.count } else { 0 };
            next.pc == kept.pc
        });
        samples
    }
}
