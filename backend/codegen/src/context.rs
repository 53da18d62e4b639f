//! What the functions of one module share while they are compiled.

use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use spillc_ir::{self as ir, ConstKind, GlobalKind, Layouts, Linkage, Module, TypeData};

use crate::Config;
use crate::lir::{Symbol, SymbolTraits};
use crate::lower::Convention;
use crate::target::{Desc, RegSet, Target};

pub(crate) struct Context<'a> {
    pub module: &'a Module,
    pub layouts: Layouts,
    pub target: &'a dyn Target,
    pub desc: &'a Desc,
    pub config: &'a Config<'a>,
    pub symbols: PrimaryMap<ir::Global, Symbol>,
    /// How many scalars a value of each type falls into, saturating.
    pub part_counts: PrimaryMap<ir::Type, u32>,
    /// The number that stands for each `blockaddress`. They count from 1 in each function, so that `indirectbr` is a
    /// dense switch and its edges can be split like any others.
    pub block_numbers: FxHashMap<(ir::Global, ir::Block), u64>,
    pub conventions: PrimaryMap<ir::Signature, OnceLock<Result<Convention, String>>>,
    /// What each function that has been compiled really clobbers, if its callers may rely on that.
    pub clobbers: PrimaryMap<ir::Global, Option<RegSet>>,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module, target: &'a dyn Target, config: &'a Config<'a>) -> Self {
        let desc = target.desc();
        let layouts = module.layouts(desc.arch);
        let mut part_counts = PrimaryMap::<ir::Type, u32>::new();
        for (_, data) in module.types.iter() {
            part_counts.push(match data {
                TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_) => 1,
                TypeData::Vector { len, .. } => *len,
                TypeData::Array { element, len } => {
                    part_counts[*element].saturating_mul((*len).try_into().unwrap_or(!0))
                }
                TypeData::Struct { fields, .. } => {
                    fields.iter().fold(0, |sum, &ty| part_counts[ty].saturating_add(sum))
                }
                _ => 0,
            });
        }
        let (mut block_numbers, mut counts) = (FxHashMap::default(), FxHashMap::<ir::Global, u64>::default());
        for (_, data) in module.consts.iter() {
            if let ConstKind::BlockAddress { function, block } = data.kind {
                block_numbers
                    .entry((function, block))
                    .or_insert_with(|| *counts.entry(function).and_modify(|n| *n += 1).or_insert(1));
            }
        }
        let symbol = |(global, data): (ir::Global, &ir::GlobalData)| {
            let (code, align) = match data.kind {
                GlobalKind::Variable(variable) => {
                    (false, data.align.unwrap_or(layouts.preferred_align(variable.ty)).bytes())
                }
                GlobalKind::Alias { ty, .. } => (module.types.as_function(ty).is_some(), 1),
                _ => (true, u64::MAX),
            };
            // A variable that is laid out here gets the target's least alignment, whatever it asks for.
            let laid_out_here = data.as_variable().is_some() && is_exact(data) && data.section.is_none();
            let traits = SymbolTraits {
                preemptible: !data.is_dso_local() || data.linkage == Linkage::ExternWeak,
                code,
                thread_local: data.thread_local.is_some(),
                unaligned: !code && !laid_out_here && align < desc.data_align.into(),
            };
            Symbol::global(global, traits)
        };
        Self {
            module,
            target,
            desc,
            config,
            symbols: module.globals.iter().map(symbol).collect(),
            layouts,
            part_counts,
            block_numbers,
            conventions: module.signatures.iter().map(|_| OnceLock::new()).collect(),
            clobbers: module.globals.keys().map(|_| None).collect(),
        }
    }
}

/// Whether the module's definition of a global is the one that the program will have.
pub(crate) fn is_exact(global: &ir::GlobalData) -> bool {
    !global.is_declaration() && !global.linkage.is_weak() && global.comdat.is_none()
}
