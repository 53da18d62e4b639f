//! Resolves what could not be known until the whole text had been read.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::{Reader, Result, fail};
use crate::*;

impl FnAttrs {
    fn add(&mut self, other: &FnAttrs) {
        self.flags |= other.flags;
        self.memory.restrict(other.memory);
        self.align_stack = self.align_stack.or(other.align_stack);
        self.strings.extend(&other.strings);
    }
}

impl Reader<'_> {
    pub(super) fn finish(mut self) -> Result<Module> {
        self.resolve_metadata();
        self.resolve_signatures();
        for (global, data) in &mut self.module.globals {
            if self.globals.ranks[global].is_none() {
                return fail(
                    data.position,
                    format_args!("`@{}` is neither defined nor declared", &self.module.names[data.name]),
                );
            }
            if let Some(comdat) = &mut data.comdat {
                comdat.selection = self.globals.comdats.get(&comdat.name).copied().unwrap_or(ComdatSelection::Any);
            }
        }
        let blocks = self.taken_blocks()?;
        self.renumber_globals(&blocks);
        Ok(self.module)
    }

    fn resolve_signatures(&mut self) {
        let mut resolved = PrimaryMap::<Signature, (Signature, Option<Align>)>::new();
        for (_, draft) in self.attributes.drafts.iter() {
            let (mut attrs, mut align) = (draft.attrs.own.clone(), draft.attrs.align);
            // As in LLVM, a group that is not defined is empty.
            for group in draft.attrs.groups.iter().filter_map(|number| self.attributes.groups.get(number)) {
                attrs.add(&group.own);
                align = align.or(group.align);
            }
            let (convention, ret, variadic_from) = (draft.convention, draft.ret, draft.variadic_from);
            let data = SignatureData { convention, ret, params: draft.params[..].into(), variadic_from, attrs };
            resolved.push((self.module.signatures.intern(data), align));
        }
        for data in self.module.globals.values_mut() {
            if let GlobalKind::Function(function) = &mut data.kind {
                let (signature, align) = resolved[function.signature];
                (function.signature, data.align) = (signature, data.align.or(align));
            }
        }

        let mut merged = FxHashMap::default();
        for global in self.module.globals.keys() {
            let Some(mut body) = self.module[global].as_function_mut().and_then(|function| function.body.take()) else {
                continue;
            };
            for call in body.insts.values_mut().filter_map(|inst| inst.op.as_call_mut()) {
                call.signature = resolved[call.signature].0;
                if let Some(callee) = self
                    .module
                    .as_global(call.callee)
                    .and_then(|callee| self.declared_signature(callee, call.signature))
                {
                    let site = call.signature;
                    call.signature =
                        *merged.entry((site, callee)).or_insert_with(|| self.module.merge_signatures(site, callee));
                }
            }
            self.module[global].as_function_mut().expect("it had a body").body = Some(body);
        }
    }

    /// Since LLVM 19 an intrinsic need not be declared; its first call declares it.
    fn declared_signature(&mut self, callee: Global, site: Signature) -> Option<Signature> {
        if self.globals.ranks[callee].is_none() {
            let intrinsic = Some(Intrinsic::from_name(self.module.global_name(callee))?);
            let site = &self.module[site];
            let types: Vec<_> = site.fixed_params().iter().map(|param| param.ty).collect();
            let data = SignatureData { variadic_from: site.variadic_from, ..SignatureData::new(site.ret.ty, &types) };
            let signature = self.module.signatures.intern(data);
            self.module[callee].kind = GlobalKind::Function(Function { intrinsic, ..Function::declaration(signature) });
            self.module[callee].address_space = self.program_address_space();
            self.globals.mark_defined(callee);
        }
        Some(self.module[callee].as_function()?.signature)
    }

    fn taken_blocks(&self) -> Result<PrimaryMap<Block, Block>> {
        let resolve =
            |(taken, key): (Block, &(Global, _))| match self.globals.labels.as_ref().and_then(|labels| labels.get(key))
            {
                Some(&Block::ENTRY) => {
                    fail(self.globals.taken_at[taken], "the address of an entry block cannot be taken")
                }
                Some(&block) => Ok(block),
                None => fail(
                    self.globals.taken_at[taken],
                    format_args!("`@{}` has no block {}", self.module.global_name(key.0), key.1),
                ),
            };
        self.globals.taken_blocks.iter().map(resolve).collect()
    }

    /// Puts the globals in the order of their definitions.
    fn renumber_globals(&mut self, blocks: &PrimaryMap<Block, Block>) {
        let ranks = &self.globals.ranks;
        let renumber =
            |global: &mut Global| *global = Global::from_u32(ranks[*global].expect("all were found defined"));
        self.module.symbols.values_mut().for_each(renumber);
        self.module.consts.update(|constant| match &mut constant.kind {
            ConstKind::Global(global) => renumber(global),
            ConstKind::BlockAddress { function, block } => {
                renumber(function);
                *block = blocks[*block];
            }
            _ => {}
        });
        let mut globals: Vec<_> = std::mem::take(&mut self.module.globals).into_iter().collect();
        globals.sort_by_cached_key(|(global, _)| ranks[*global]);
        self.module.globals = globals.into_iter().map(|(_, data)| data).collect();
    }
}
