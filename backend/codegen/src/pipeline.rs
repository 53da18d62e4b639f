//! One function's way from IR to machine code.

use spillc_ir::{self as ir, Error};

use crate::context::Context;
use crate::lir::{self, Site};
use crate::mir::Code;
use crate::regalloc::{self, Refusal};
use crate::{Level, layout, legalize, lower, opt, select, wrap};

pub(crate) fn compile(
    cx: &Context,
    global: ir::Global,
    function: &ir::Function,
    body: &ir::Body,
) -> Result<Code, Error> {
    let (target, name) = (cx.target, cx.module.global_name(global));
    let optimise = lower::level_of(cx, function) != Level::None;
    let internal = |fault: String| Error::new(cx.module[global].position, format!("internal error: {fault}"));
    let inspect = |stage: &str, func: &lir::Function, cfg: &lir::Cfg, legal| {
        if cx.config.dump == Some(name) {
            eprintln!("; {name}, {stage}\n{func}");
        }
        let verdict = if cx.config.verify { func.verify(cfg, legal) } else { Ok(()) };
        verdict.map_err(|fault| internal(format!("the {stage} form of `{name}` is wrong in {fault}")))
    };

    let mut whole = lower::lower(cx, global, function, body)?;
    let mut cfg = opt::simplify_flow(&mut whole);
    // Where nothing unwinds, a function that never returns has no one to keep registers for.
    let leaves =
        |&block: &lir::Block| matches!(whole.op(whole.terminator(block)), lir::Op::Return | lir::Op::TailCall(_));
    whole.tables.needs.saves_nothing |= cx.desc.unwinding.is_none() && !cfg.order.iter().any(leaves);
    if optimise {
        opt::drop_dead(&mut whole, &cfg);
        opt::find_ranges(&mut whole, &cfg);
        if !cfg.loops.is_empty() {
            whole = opt::improve_loops(whole, &cfg, cx.desc);
            opt::drop_dead(&mut whole, &cfg);
        }
        cfg = opt::make_branches(&mut whole, cfg, cx.desc.shifts_by_steps);
        cfg.estimate(&whole);
        opt::sink(&mut whole, &cfg);
    }
    inspect("whole", &whole, &cfg, None)?;

    let edges = |func: &lir::Function| cfg.order.iter().map(|&block| func.blocks[block].succs.len()).sum::<usize>();
    let (before, mut legal) = (edges(&whole), legalize::legalize(whole, &cfg, target));
    // Only a branch that turned out to be constant changes the shape.
    let cfg = if edges(&legal) == before { cfg } else { lir::Cfg::of(&legal) };
    opt::drop_undemanded(&mut legal, &cfg);
    if optimise && !cx.desc.shifts_by_steps {
        opt::combine(&mut legal, &cfg, cx.desc);
    }
    let cfg = if optimise { opt::copy_returns(&mut legal, cfg) } else { cfg };
    let mut cfg = opt::split_critical_edges(&mut legal, cfg);
    cfg.estimate(&legal);
    inspect("legal", &legal, &cfg, Some(cx.desc))?;
    let fault = cx.config.planted();
    fault.inspect(|fault| fault.in_legal(&mut legal));

    let mut selected = select::select(&legal, &cfg, target, optimise);
    drop(legal);
    fault.inspect(|fault| fault.in_selected(&mut selected, target));
    let at = |site: Site| {
        if site == Site::NONE { cx.module[global].position } else { body.positions[ir::Inst::from_u32(site.0)] }
    };
    let mut code = regalloc::allocate(&selected, &cfg, target, cx.config).map_err(|refusal| match refusal {
        Refusal::Unsatisfiable(site) => {
            Error::new(at(site), "this inline assembly asks for more registers than there are, or for reserved ones")
        }
        Refusal::Wrong(fault) => internal(format!("the allocation of `{name}` is wrong in {fault}")),
    })?;
    let size = code.frame.locals_size + u64::from(code.frame.needs.outgoing_bytes);
    if size > cx.desc.max_frame {
        return Err(Error::new(
            at(Site::NONE),
            format!("the frame of `{name}`, {size} bytes, is too large for {}", cx.desc.arch.name()),
        ));
    }

    code.optimise = optimise;
    fault.inspect(|fault| fault.in_frame(&mut code, target));
    wrap::enclose(&mut code, &cfg, target);
    target.finish(&mut code);
    layout::lay_out(&mut code, target);
    if optimise {
        target.polish(&mut code);
    }
    fault.inspect(|fault| fault.in_code(&mut code, target));
    Ok(code)
}
