//! Compiles a module's functions in parallel, callees before callers, so that a call clobbers only what its callee does.
//!
//! The order depends on the module alone, so the output is the same on any number of threads.

use cranelift_entity::{EntityRef, SecondaryMap};
use rayon::prelude::*;
use spillc_ir::{self as ir, Error, FnFlags};

use crate::context::{Context, is_exact};
use crate::emit::function::Function;
use crate::target::RegSet;
use crate::{Level, pipeline};

/// Less work than this many instructions is not worth handing to other threads.
const WORTH_SHARING: usize = 2000;

type Definition<'m> = (ir::Global, &'m ir::Function, &'m ir::Body);

/// Maps `items`, on all threads if there is enough to do.
pub(crate) fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: usize, each: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if work < WORTH_SHARING || items.len() < 2 {
        items.into_iter().map(each).collect()
    } else {
        items.into_par_iter().map(each).collect()
    }
}

/// Whether callers may rely on which registers this definition writes.
fn is_transparent(cx: &Context, global: ir::Global) -> bool {
    let data = &cx.module[global];
    let is_ordinary =
        data.as_function().is_some_and(|function| !cx.module[function.signature].attrs.has(FnFlags::NAKED));
    cx.config.level != Level::None
        && is_ordinary
        && is_exact(data)
        && !(cx.desc.pic && cx.symbols[global].is_preemptible())
}

/// Groups the definitions so that each comes after the functions it calls, except along cycles.
fn waves<'m>(cx: &Context<'m>) -> Vec<Vec<Definition<'m>>> {
    let module = cx.module;
    let callees = |global: ir::Global| {
        let insts = module[global]
            .as_function()
            .and_then(|function| function.body.as_deref())
            .into_iter()
            .flat_map(|body| body.insts.values());
        insts
            .filter_map(|data| module.as_global(data.op.as_call()?.callee))
            .filter(|&callee| is_transparent(cx, callee))
    };
    let (mut depth, mut seen) = (SecondaryMap::<ir::Global, usize>::new(), vec![false; module.globals.len()]);
    let mut waves: Vec<Vec<Definition>> = Vec::new();
    for definition in module.definitions().filter(|(global, ..)| !module[*global].is_declaration()) {
        let mut stack = Vec::from_iter(
            (!std::mem::replace(&mut seen[definition.0.index()], true)).then(|| (definition.0, callees(definition.0))),
        );
        while let Some((caller, rest)) = stack.last_mut() {
            let caller = *caller;
            match rest.next() {
                Some(callee) if !std::mem::replace(&mut seen[callee.index()], true) => {
                    stack.push((callee, callees(callee)))
                }
                Some(callee) if callee != caller => depth[caller] = depth[caller].max(depth[callee] + 1),
                Some(_) => {}
                None => {
                    stack.pop();
                    stack.last().inspect(|(outer, _)| depth[*outer] = depth[*outer].max(depth[caller] + 1));
                }
            }
        }
        waves.resize_with(waves.len().max(depth[definition.0] + 1), Vec::new);
        waves[depth[definition.0]].push(definition);
    }
    waves
}

/// Gives the function, and what its callers may take it to clobber.
fn compile(cx: &Context, (global, function, body): Definition) -> Result<(Function, Option<RegSet>), Error> {
    let mut function =
        Function::new(global, pipeline::compile(cx, global, function, body)?, body, cx.module, cx.target)?;
    let code = &function.code;
    let written = || {
        code.order
            .iter()
            .flat_map(|&block| &code.blocks[block].insts)
            .map(|inst| inst.writes())
            .fold(RegSet::EMPTY, RegSet::with)
    };
    let clobbers = is_transparent(cx, global).then(|| written() & code.frame.needs.may_clobber);
    let may_shorten = cx.desc.near_call.is_some() && !cx.config.function_sections && !function.calls.is_empty();
    if cx.config.object_only && !may_shorten {
        function.forget_instructions();
    }
    Ok((function, clobbers))
}

/// Gives the functions in the order of the text.
pub(crate) fn compile_all(cx: &mut Context) -> Result<Vec<Function>, Error> {
    let mut functions = Vec::new();
    for wave in waves(cx) {
        let (work, shared) = (wave.iter().map(|(.., body)| body.insts.len()).sum(), &*cx);
        for compiled in in_parallel(wave, work, |definition| compile(shared, definition)) {
            let (function, clobbers) = compiled?;
            cx.clobbers[function.global] = clobbers;
            functions.push(function);
        }
    }
    functions.sort_by_key(|function| (cx.module[function.global].position, function.global));
    if let Some(reach) = cx.desc.near_call.filter(|_| !cx.config.function_sections) {
        shorten_calls(cx, &mut functions, reach);
    }
    Ok(functions)
}

/// Uses short calls between functions of `.text` that are near enough. That only brings them nearer.
fn shorten_calls(cx: &Context, functions: &mut [Function], reach: u32) {
    let (module, mut end) = (cx.module, 0);
    let mut starts = SecondaryMap::<ir::Global, Option<u64>>::new();
    for function in functions
        .iter()
        .filter(|function| module[function.global].section.is_none() && module[function.global].comdat.is_none())
    {
        end += module[function.global]
            .align
            .map_or(0, |align| align.bytes().saturating_sub(cx.desc.function_align.into()));
        starts[function.global] = Some(end);
        end += function.bytes.len() as u64;
    }
    in_parallel(functions.iter_mut().collect(), end as usize / 8, |function| {
        let (Some(start), Some(body)) =
            (starts[function.global], module[function.global].as_function().and_then(|data| data.body.as_deref()))
        else {
            return;
        };
        let is_near = |callee: crate::lir::Symbol, offset: u32| {
            let callee =
                callee.as_global().filter(|&callee| is_exact(&module[callee])).and_then(|callee| starts[callee]);
            callee.is_some_and(|callee| callee.abs_diff(start + u64::from(offset)) + 8 < reach.into())
        };
        if function.shorten_calls(is_near) {
            function.encode(body, module, cx.target);
        }
    });
}
