//! Tables that store each distinct item once, so that equal items have equal ids.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Items of type `V`, numbered densely in the order they were first seen.
#[derive(Clone, Debug)]
pub struct Interner<K: EntityRef, V> {
    items: PrimaryMap<K, V>,
    ids: HashTable<K>,
}

impl<K: EntityRef, V> Default for Interner<K, V> {
    fn default() -> Self {
        Self { items: PrimaryMap::new(), ids: HashTable::new() }
    }
}

impl<K: EntityRef, V: Hash + Eq> Interner<K, V> {
    pub fn intern(&mut self, item: V) -> K {
        let hash = FxBuildHasher.hash_one(&item);
        if let Some(&id) = self.ids.find(hash, |&id| self.items[id] == item) {
            return id;
        }
        let id = self.items.push(item);
        self.ids.insert_unique(hash, id, |&id| FxBuildHasher.hash_one(&self.items[id]));
        id
    }

    pub fn find(&self, item: &V) -> Option<K> {
        self.ids.find(FxBuildHasher.hash_one(item), |&id| self.items[id] == *item).copied()
    }

    /// Changes every item in place. Ids stay valid, but two of them may now name equal items.
    pub(crate) fn update(&mut self, change: impl FnMut(&mut V)) {
        self.items.values_mut().for_each(change);
        self.ids.clear();
        for (id, item) in &self.items {
            self.ids.insert_unique(FxBuildHasher.hash_one(item), id, |&id| FxBuildHasher.hash_one(&self.items[id]));
        }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Every item, each after the items it refers to.
    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        self.items.iter()
    }
}

impl<K: EntityRef, V> Index<K> for Interner<K, V> {
    type Output = V;

    fn index(&self, id: K) -> &V {
        &self.items[id]
    }
}

/// An interned string: `&module[name]` is a `&str`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);
entity_impl!(Name, "name");

/// All the strings of a module, in one buffer.
#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    spans: PrimaryMap<Name, (u32, u32)>,
    ids: HashTable<Name>,
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            let start = self.text.len() as u32;
            self.text.push_str(text);
            let name = self.spans.push((start, self.text.len() as u32));
            self.ids.insert_unique(FxBuildHasher.hash_one(text), name, |&name| {
                let (start, end) = self.spans[name];
                FxBuildHasher.hash_one(&self.text[start as usize..end as usize])
            });
            name
        })
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.ids.find(FxBuildHasher.hash_one(text), |&name| &self[name] == text).copied()
    }
}

impl Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        let (start, end) = self.spans[name];
        &self.text[start as usize..end as usize]
    }
}
