//! Decides which sections are kept: all of them, or with garbage collection those that the roots reach.

use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

use super::eh_frame;
use super::map::Marker;
use super::state::{ChunkId, Content, Linker, State, Target};
use crate::Error;

impl<'a> Linker<'_, 'a> {
    pub fn mark_live(&mut self) -> Result<(), Error> {
        let link = self.link;
        if let Some(entry) = link.entry
            && let Target::Undefined(_) = self.globals[self.by_name[entry]].target
        {
            return Err(Error::new(format!("the entry point `{entry}` is not defined")));
        }
        if !link.collect_garbage {
            self.chunks
                .iter_mut()
                .filter(|chunk| chunk.state == State::Unreached)
                .for_each(|chunk| chunk.state = State::Live);
            return Ok(());
        }

        let companions = self.companions()?;
        let bounded: FxHashSet<_> = (self.globals.iter())
            .filter_map(|global| match global.target {
                Target::Marker(Marker::SectionStart(name) | Marker::SectionEnd(name)) => Some(name),
                _ => None,
            })
            .collect();
        let is_root = |&id: &ChunkId| {
            let chunk = &self.chunks[id];
            let retained =
                matches!(chunk.content, Content::Input(_, section) if section.flags & elf::SHF_GNU_RETAIN != 0);
            retained || self.map.rules[chunk.rule].keep || !self.is_loaded(id) || bounded.contains(chunk.name)
        };
        let mut pending: Vec<_> = (0..self.chunks.len()).filter(is_root).collect();
        let named = link.entry.iter().chain(&link.roots).chain(&link.stubs);
        pending.extend(named.filter_map(|name| self.globals[self.by_name[name]].target.chunk()));

        while let Some(id) = pending.pop() {
            if self.chunks[id].state != State::Unreached {
                continue;
            }
            self.chunks[id].state = State::Live;
            pending.extend(companions.get(&id).into_iter().flatten());
            if let Content::Input(input, section) = self.chunks[id].content
                && self.is_loaded(id)
                && section.name != eh_frame::NAME
            {
                let reached =
                    section.relocations.iter().filter_map(|relocation| self.target(input, relocation.symbol).chunk());
                pending.extend(reached.filter(|&chunk| self.chunks[chunk].state == State::Unreached));
            }
        }
        Ok(())
    }

    /// What a section keeps alive without referring to it: its COMDAT group, the sections that describe it, and
    /// what unwinding through it needs.
    fn companions(&self) -> Result<FxHashMap<ChunkId, Vec<ChunkId>>, Error> {
        let mut companions = FxHashMap::<_, Vec<_>>::default();
        let mut leaders = FxHashMap::default();
        for (id, chunk) in self.chunks.iter().enumerate() {
            let Content::Input(input, section) = chunk.content else { continue };
            if chunk.state == State::Discarded || !self.is_loaded(id) {
                continue;
            }
            if let Some(group) = &section.comdat {
                let leader = *leaders.entry(group).or_insert(id);
                companions.entry(leader).or_default().push(id);
                companions.entry(id).or_default().push(leader);
            }
            if let Some(described) = section.linked_to {
                companions.entry(input.chunk(described)).or_default().push(id);
            }
            if section.name == eh_frame::NAME {
                for entry in eh_frame::entries(input.object, section)?.iter().filter(|entry| !entry.needs.is_empty()) {
                    if let Some(function) = input.place(input.object.symbol(entry.start.symbol)).chunk() {
                        let needs = entry.needs.iter().filter_map(|need| self.target(input, need.symbol).chunk());
                        companions.entry(function).or_default().extend(needs);
                    }
                }
            }
        }
        Ok(companions)
    }
}
