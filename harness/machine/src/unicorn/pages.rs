//! The guest's address space, paged on demand into two fixed pools of Unicorn's memory.
//!
//! Mapping memory in Unicorn is slow, so it is done once. A page gets a frame and its contents when first touched, and
//! a reset only forgets the frames. Unicorn finds translations by frame: code keeps its frames while the program stays
//! the same, and a new program takes unused ones, so nothing ever has to be invalidated.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use unicorn_engine::{Prot, TlbEntry};

use super::Exit;
use crate::Image;

pub const PAGE: u64 = 4096;
pub const DATA_BYTES: u64 = 512 << 20;
pub const CODE_FRAMES: Range<u64> = 0x1000_0000..0x1000_0000 + (64 << 20);
pub const DATA_FRAMES: Range<u64> = 0x2000_0000..0x2000_0000 + DATA_BYTES;
/// How much of each pool a machine may have touched and still be kept. Touched frames stay resident.
const IDLE_FRAMES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Junk,
    /// Bytes that end a block at once: INT3 on x86, and no instruction on s390x.
    Traps,
    /// The image's segment of this index.
    Segment(usize),
}

struct Region {
    range: Range<u64>,
    protection: Prot,
    fill: Fill,
}

#[derive(Default)]
pub struct Pages {
    image: Option<Arc<Image>>,
    regions: Vec<Region>,
    table: FxHashMap<u64, TlbEntry>,
    /// The page in each frame of the two pools.
    code: Vec<u64>,
    data: Vec<u64>,
    /// Whether the next reset must start on the code afresh.
    pub code_changed: bool,
    seed: u64,
    /// Whether only the harness may touch the pages from each address on.
    hidden: BTreeMap<u64, bool>,
    /// Why the latest access was refused.
    pub refusal: Option<Exit>,
}

static JUNK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(0);
    (0..2 * PAGE).map(|_| random.u8(1..)).collect()
});

/// Cuts an access at page boundaries, into each part's location and its range within the access.
pub fn spans(location: u64, len: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (at, from) = (location.wrapping_add(done as u64), done);
        done = len.min(done + (PAGE - at % PAGE) as usize);
        (from < len).then_some((at, from..done))
    })
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Pages {
    /// Leaves only the program mapped. Returns whether its code is where it was, and so still translated.
    pub fn reset(&mut self, image: &Arc<Image>, same_image: bool, seed: u64) -> bool {
        let keep = same_image && !self.code_changed;
        self.table.retain(|_, entry| keep && CODE_FRAMES.contains(&entry.paddr));
        self.data.clear();
        self.hidden.clear();
        self.regions.clear();
        for (index, segment) in image.segments.iter().enumerate() {
            let allowed = |allowed, protection| if allowed { protection } else { Prot::NONE };
            let protection =
                Prot::READ | allowed(segment.writable, Prot::WRITE) | allowed(segment.executable, Prot::EXEC);
            self.map(segment.memory.clone(), protection, Fill::Segment(index));
        }
        (self.image, self.seed, self.code_changed) = (Some(image.clone()), seed, false);
        keep
    }

    pub fn map(&mut self, range: Range<u64>, protection: Prot, fill: Fill) {
        // A program can extend or repeat a mapping without end, and the list is searched at every new page.
        let joins = |it: &&mut Region| {
            (it.protection, it.fill) == (protection, fill) && (it.range.start..=it.range.end).contains(&range.start)
        };
        match self.regions.iter_mut().rev().take(if fill == Fill::Zero { usize::MAX } else { 0 }).find(joins) {
            Some(region) => region.range.end = region.range.end.max(range.end),
            None => self.regions.push(Region { range, protection, fill }),
        }
    }

    pub fn hide(&mut self, range: Range<u64>, on: bool) {
        let (start, end) = (range.start - range.start % PAGE, range.end.next_multiple_of(PAGE));
        let after = self.is_hidden(end);
        self.hidden.extract_if(start..end, |_, _| true).count();
        self.hidden.extend([(start, on), (end, after)]);
    }

    pub fn is_hidden(&self, page: u64) -> bool {
        self.hidden.range(..=page).next_back().is_some_and(|(_, &on)| on)
    }

    pub fn is_mapped(&self, range: Range<u64>) -> bool {
        self.regions.iter().any(|region| overlap(&region.range, &range))
    }

    pub fn holds_program(&self, range: Range<u64>) -> bool {
        self.regions.iter().any(|region| matches!(region.fill, Fill::Segment(_)) && overlap(&region.range, &range))
    }

    /// What the program has from `location` on when it is loaded.
    pub fn initial_bytes(&self, location: u64) -> &[u8] {
        self.image.as_ref().map_or(&[], |image| image.bytes_at(location))
    }

    pub fn is_worn(&self) -> bool {
        self.code.len().max(self.data.len()) > IDLE_FRAMES
    }

    /// Notes that the harness wrote to a frame.
    pub fn note_write(&mut self, physical: u64) {
        self.code_changed |= CODE_FRAMES.contains(&physical);
    }

    /// The location of a byte of a frame. Memory hooks are given the latter.
    pub fn location_of(&self, physical: u64) -> Option<u64> {
        let (pool, pages) =
            if CODE_FRAMES.contains(&physical) { (CODE_FRAMES, &self.code) } else { (DATA_FRAMES, &self.data) };
        Some(pages.get((physical.checked_sub(pool.start)? / PAGE) as usize)? + physical % PAGE)
    }

    /// A page's frame, with what it must be filled with if it is new. The error is `None` for an unmapped page.
    #[expect(clippy::type_complexity)]
    pub fn frame(&mut self, page: u64) -> Result<(TlbEntry, Option<Box<[u8; PAGE as usize]>>), Option<Exit>> {
        if let Some(&entry) = self.table.get(&page) {
            return Ok((entry, None));
        }
        let range = page..page.saturating_add(PAGE);
        let mut bytes = Box::new([0; PAGE as usize]);
        let mut perms = Prot::NONE;
        for region in self.regions.iter().filter(|region| overlap(&region.range, &range)) {
            perms |= region.protection;
            let start = region.range.start.max(page);
            let part = &mut bytes[(start - page) as usize..(region.range.end.min(range.end) - page) as usize];
            let source = match (region.fill, &self.image) {
                (Fill::Junk, _) => {
                    &JUNK[((page / PAGE).wrapping_add(self.seed).wrapping_mul(0x9e37) % PAGE) as usize..]
                }
                (Fill::Segment(index), Some(image)) => image
                    .initial_bytes(&image.segments[index])
                    .get((start - region.range.start) as usize..)
                    .unwrap_or(&[]),
                (Fill::Traps, _) => &[0xcc; 16],
                _ => &[],
            };
            let len = part.len().min(source.len());
            part[..len].copy_from_slice(&source[..len]);
        }
        if perms == Prot::NONE {
            return Err(None);
        }
        let executable = perms & Prot::EXEC == Prot::EXEC;
        self.code_changed |= executable && perms & Prot::WRITE == Prot::WRITE;
        let (pool, pages) = if executable { (CODE_FRAMES, &mut self.code) } else { (DATA_FRAMES, &mut self.data) };
        let paddr = Some(pool.start + pages.len() as u64 * PAGE)
            .filter(|at| pool.contains(at))
            .ok_or(Some(Exit::OutOfMemory))?;
        pages.push(page);
        self.table.insert(page, TlbEntry { paddr, perms });
        Ok((TlbEntry { paddr, perms }, Some(bytes)))
    }
}
