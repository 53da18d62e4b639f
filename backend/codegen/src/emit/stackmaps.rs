//! `.llvm_stackmaps`, in LLVM's version 3.

use rustc_hash::FxHashMap;
use spillc_link::Binding;

use super::function::{CallSite, Function};
use super::globals::{Globals, Placed};
use super::image::READ_ONLY;
use crate::lir::{MapEntry, StackMap};
use crate::target::DataField;

const VERSION: u64 = 3;
const REGISTER: u64 = 1;
const DIRECT: u64 = 2;
const INDIRECT: u64 = 3;
const CONSTANT: u64 = 4;
const CONSTANT_INDEX: u64 = 5;

fn maps(function: &Function) -> impl Iterator<Item = (&CallSite, &StackMap)> {
    function.calls.iter().filter_map(|site| Some((site, function.code.tables.calls[site.call].stack_map.as_deref()?)))
}

impl Globals<'_> {
    pub(crate) fn stack_maps(&mut self, functions: &[Placed]) {
        let mapped: Vec<&Function> =
            functions.iter().map(|placed| placed.function).filter(|function| maps(function).next().is_some()).collect();
        if mapped.is_empty() {
            return;
        }
        let (target, records) = (self.cx.target, || {
            mapped.iter().flat_map(|&function| maps(function).map(move |record| (function, record)))
        });
        let (mut constants, mut indices) = (Vec::new(), FxHashMap::default());
        for entry in records().flat_map(|(_, (_, map))| &map.entries) {
            if let MapEntry::Constant(value) = *entry
                && i32::try_from(value).is_err()
            {
                indices.entry(value).or_insert_with(|| {
                    constants.push(value);
                    constants.len() as i64 - 1
                });
            }
        }
        let (section, name) =
            (self.image.section(".llvm_stackmaps", READ_ONLY, None), self.image.name("__LLVM_StackMaps"));
        self.image.names[name].binding = Binding::Local;
        self.image.label(section, name, 8);
        let put = |this: &mut Self, fields: &[(u64, usize)]| {
            fields.iter().for_each(|&(value, bytes)| this.image.number(section, value, bytes))
        };
        put(
            self,
            &[
                (VERSION, 1),
                (0, 3),
                (mapped.len() as u64, 4),
                (constants.len() as u64, 4),
                (records().count() as u64, 4),
            ],
        );
        for function in &mapped {
            let (name, bytes) = (self.global_name(function.global), self.cx.desc.pointer().bytes().max(4));
            self.image.field(section, DataField::Address, bytes, name, 0);
            put(
                self,
                &[
                    (0, 8 - bytes as usize),
                    (target.stack_size(&function.code.frame).unwrap_or(u64::MAX), 8),
                    (maps(function).count() as u64, 8),
                ],
            );
        }
        constants.iter().for_each(|&value| put(self, &[(value as u64, 8)]));
        for (function, (site, map)) in records() {
            put(
                self,
                &[
                    (map.id, 8),
                    (if map.at_start { site.start } else { site.end }.into(), 4),
                    (0, 2),
                    (map.entries.len() as u64, 2),
                ],
            );
            for &entry in &map.entries {
                let in_frame = |kind, bytes, slot, offset: i32| {
                    let (base, displacement) = target.locate(&function.code.frame, slot);
                    (kind, bytes, target.dwarf_number(base), displacement + i64::from(offset))
                };
                let (kind, bytes, reg, offset) = match entry {
                    MapEntry::Constant(value) => {
                        indices.get(&value).map_or((CONSTANT, 8, 0, value), |&index| (CONSTANT_INDEX, 8, 0, index))
                    }
                    MapEntry::Address { slot, offset } => {
                        in_frame(DIRECT, self.cx.desc.pointer().bytes() as u16, slot, offset)
                    }
                    MapEntry::Stored { slot, offset, bytes } => in_frame(INDIRECT, bytes, slot, offset),
                    MapEntry::Register { reg, bytes } => (REGISTER, bytes, target.dwarf_number(reg), 0),
                    MapEntry::Operand { .. } => unreachable!("the allocator has placed every operand"),
                };
                put(self, &[(kind, 1), (0, 1), (bytes.into(), 2), (reg.into(), 2), (0, 2), (offset as u64, 4)]);
            }
            // Padding to eight bytes, no live-out registers, and padding again.
            put(self, &[(0, 4 * (map.entries.len() % 2)), (0, 8)]);
        }
    }
}
