//! Prints instructions.

use std::fmt::{Display, Formatter, Result, from_fn};

use super::values::{Quoted, ellipsis, flag_words, predicate, separated};
use super::write_if;
use crate::*;

#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub body: &'a Body,
}

fn label(block: Block) -> impl Display {
    from_fn(move |f| write!(f, "label %b{}", block.as_u32()))
}

fn labels(blocks: &[Block]) -> impl Display {
    separated(blocks, |f, &block| label(block).fmt(f))
}

fn alignment(align: Option<Align>) -> impl Display {
    from_fn(move |f| align.map_or(Ok(()), |align| write!(f, ", align {}", align.bytes())))
}

impl Printer<'_> {
    pub fn write(self, f: &mut Formatter) -> Result {
        writeln!(f, " {{")?;
        for block in self.body.blocks.keys() {
            write_if(f, self.body.blocks.len() > 1, format_args!("b{}:\n", block.as_u32()))?;
            // The scopes that this intrinsic declares were not kept.
            let declares_scope = |inst: &Inst| {
                self.body[*inst]
                    .op
                    .as_call()
                    .is_some_and(|call| self.module.as_intrinsic(call.callee) == Some(Intrinsic::NoAliasScopeDecl))
            };
            for inst in self.body.block_insts(block).filter(|inst| !declares_scope(inst)) {
                f.write_str("  ")?;
                write_if(f, self.body[inst].ty != Type::VOID, format_args!("%v{} = ", inst.as_u32()))?;
                self.opcode(f, &self.body[inst])?;
                self.operands(f, &self.body[inst])?;
                if let Some(weights) = self.body.branch_weights(inst) {
                    write!(
                        f,
                        ", !prof !{{!\"branch_weights\", {}}}",
                        separated(weights, |f, weight| write!(f, "i32 {weight}"))
                    )?;
                }
                writeln!(f)?;
            }
        }
        writeln!(f, "}}")
    }

    fn typed(self, value: Value) -> impl Display {
        from_fn(move |f| {
            write!(f, "{} {}", self.module.show(self.module.type_of(self.function, value)), self.module.show(value))
        })
    }

    fn opcode(self, f: &mut Formatter, data: &InstData) -> Result {
        if let Op::Call(Call { tail: Some(tail), .. }) = data.op {
            write!(f, "{tail} ")?;
        }
        f.write_str(data.op.keyword())?;
        flag_words(data.flags).try_for_each(|word| write!(f, " {word}"))?;
        match data.op {
            Op::Load { access, .. } | Op::Store { access, .. } => write_if(f, access.ordering.is_some(), " atomic")?,
            Op::CmpXchg { weak, .. } => write_if(f, weak, " weak")?,
            _ => {}
        }
        write_if(f, data.op.access().is_some_and(|access| access.volatile), " volatile")?;
        predicate(&data.op).fmt(f)
    }

    fn operands(self, f: &mut Formatter, data: &InstData) -> Result {
        let Self { module, body, .. } = self;
        let ty = module.show(data.ty);
        let mut values = Vec::new();
        data.op.for_each_inline_operand(|value| values.push(value));
        let all = separated(&values, |f, &value| self.typed(value).fmt(f));
        match data.op {
            Op::Binary { lhs, rhs, .. } | Op::ICmp { lhs, rhs, .. } | Op::FCmp { lhs, rhs, .. } => {
                write!(f, " {}, {}", self.typed(lhs), module.show(rhs))
            }
            Op::Cast { .. } => write!(f, " {all} to {ty}"),
            Op::Phi(incoming) => {
                let edge = |f: &mut Formatter, edge: &Incoming| {
                    write!(f, "[ {}, %b{} ]", module.show(edge.value), edge.block.as_u32())
                };
                write!(f, " {ty} {}", separated(&body[incoming], edge))
            }
            Op::Alloca { allocated, count, align } => {
                write!(f, " {}", module.show(allocated))?;
                write_if(f, module.as_int(count) != Some(1), format_args!(", {all}"))?;
                let space = module.types.address_space(data.ty).unwrap_or(0);
                alignment(align).fmt(f).and_then(|()| write_if(f, space != 0, format_args!(", addrspace({space})")))
            }
            Op::Load { .. } => write!(f, " {ty}, {all}"),
            Op::Gep { source, indices, .. } => {
                write!(f, " {}, {all}", module.show(source))?;
                body[indices].iter().try_for_each(|&index| write!(f, ", {}", self.typed(index)))
            }
            Op::Fence { ordering, single_thread } => {
                write_if(f, single_thread, " syncscope(\"singlethread\")")?;
                write!(f, " {ordering}")
            }
            Op::AtomicRmw { op, .. } => write!(f, " {op} {all}"),
            Op::ExtractValue { path, .. } | Op::InsertValue { path, .. } => {
                write!(f, " {all}, {}", separated(&body[path], |f, index| index.fmt(f)))
            }
            Op::ShuffleVector { mask, .. } => write!(f, " {all}, {}", module.typed(mask)),
            Op::VaArg { .. } => write!(f, " {all}, {ty}"),
            Op::LandingPad { cleanup, clauses } => {
                write!(f, " {ty}{}", if cleanup { " cleanup" } else { "" })?;
                body[clauses].iter().try_for_each(|clause| match *clause {
                    Clause::Catch(info) => write!(f, " catch {}", module.typed(info)),
                    Clause::Filter(list) => write!(f, " filter {}", module.typed(list)),
                })
            }
            Op::Call(call) => self.call(f, &call),
            Op::Invoke { call, normal, unwind } => {
                self.call(f, &call)?;
                write!(f, " to {} unwind {}", label(normal), label(unwind))
            }
            Op::CallBr { call, targets } => {
                self.call(f, &call)?;
                write!(f, " to {} [{}]", label(body[targets][0]), labels(&body[targets][1..]))
            }
            Op::Ret(None) => f.write_str(" void"),
            Op::Br(target) => write!(f, " {}", label(target)),
            Op::CondBr { if_true, if_false, .. } => write!(f, " {all}, {}", labels(&[if_true, if_false])),
            Op::Switch { default, cases, .. } => {
                write!(f, " {all}, {} [", label(default))?;
                body[cases]
                    .iter()
                    .try_for_each(|case| write!(f, " {}, {}", module.typed(case.value), label(case.target)))?;
                f.write_str(" ]")
            }
            Op::IndirectBr { targets, .. } => write!(f, " {all}, [{}]", labels(&body[targets])),
            Op::Unreachable => Ok(()),
            _ => write!(f, " {all}"),
        }?;
        let Some(access) = data.op.access() else { return Ok(()) };
        access.ordering.map_or(Ok(()), |ordering| write!(f, " {ordering}"))?;
        if let Op::CmpXchg { failure, .. } = data.op {
            write!(f, " {failure}")?;
        }
        alignment(access.align).fmt(f)
    }

    fn call(self, f: &mut Formatter, call: &Call) -> Result {
        let Self { module, body, .. } = self;
        let signature = &module[call.signature];
        f.write_str(" ")?;
        module.write_result(f, signature)?;
        let callee = module.type_of(self.function, call.callee);
        module.write_code_space(f, module.types.address_space(callee).unwrap_or(0), "", " ")?;
        module.show(signature.ret.ty).fmt(f)?;
        if signature.is_variadic() {
            let fixed = signature.fixed_params();
            write!(
                f,
                " ({}{})",
                separated(fixed, |f, param| module.show(param.ty).fmt(f)),
                ellipsis(true, fixed.len())
            )?;
        }
        let names_register =
            matches!(module.as_intrinsic(call.callee), Some(Intrinsic::ReadRegister | Intrinsic::WriteRegister));
        let args = separated(signature.params.iter().zip(&body[call.args]), |f, (param, &arg)| {
            module.write_param(f, &Param { flags: param.flags - ParamFlags::IMMARG, ..*param })?;
            if names_register && param.ty == Type::METADATA {
                write!(f, " !{{{}}}", module.show(arg))
            } else {
                write!(f, " {}", module.show(arg))
            }
        });
        let forwards = call.tail == Some(Tail::MustTail) && module[self.function.signature].is_variadic();
        write!(f, " {}({args}{})", module.show(call.callee), ellipsis(forwards, call.args.len()))?;
        module.write_function_attrs(f, &signature.attrs)?;
        let bundles = separated(&body[call.bundles], |f, bundle| {
            write!(
                f,
                "{}({})",
                Quoted(module[bundle.tag].as_bytes()),
                separated(&body[bundle.values], |f, &value| self.typed(value).fmt(f))
            )
        });
        write_if(f, !call.bundles.is_empty(), format_args!(" [ {bundles} ]"))
    }
}
