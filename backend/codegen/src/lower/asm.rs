//! Inline assembly: from a constraint string to operands that the allocator understands.

use smallvec::smallvec;
use spillc_ir::{self as ir, ConstKind};

use super::{Lower, Lowered};
use crate::lir::{Access, Asm, AsmOperand, Constant, Op, Ty, Value, Values};
use crate::target::{AsmConstraint, RegSet};

/// One entry of a constraint string.
struct Entry<'t> {
    text: &'t str,
    output: bool,
    early: bool,
    /// The call passes a pointer to the operand.
    indirect: bool,
    tied: Option<usize>,
    codes: Vec<&'t str>,
}

impl<'t> Entry<'t> {
    fn parse(text: &'t str) -> Self {
        let mut rest = text.trim_start_matches(['=', '&', '*', '%']);
        let marks = &text[..text.len() - rest.len()];
        let mut entry = Self {
            text,
            output: marks.contains('='),
            early: marks.contains('&'),
            indirect: marks.contains('*'),
            tied: None,
            codes: Vec::new(),
        };
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '{' => rest.find('}').map_or(rest.len(), |end| end + 1),
                '^' => rest.char_indices().nth(3).map_or(rest.len(), |(end, _)| end),
                '0'..='9' => rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            let code;
            (code, rest) = rest.split_at(length);
            match code.parse() {
                Ok(output) => entry.tied = entry.tied.or(Some(output)),
                Err(_) if matches!(code, "g" | "X") => entry.codes.extend(["i", "m", "r"]),
                Err(_) => entry.codes.extend((code != "|").then(|| code.trim_start_matches('^'))),
            }
        }
        entry
    }
}

/// What the codes of one entry allow, taken together.
#[derive(Default)]
struct Allowed {
    registers: RegSet,
    memory: Option<RegSet>,
    immediate: bool,
}

/// Where an output ends up.
struct Output {
    ty: ir::Type,
    /// The type in which it comes from its registers; `None` if it is not in any.
    carrier: Option<Ty>,
    /// For an indirect output.
    pointer: Option<Value>,
    /// What it holds if it is not in registers and the assembly is empty.
    parts: Option<Values>,
}

impl Lower<'_> {
    pub(super) fn is_empty_asm(&self, call: ir::Call) -> bool {
        let callee = call.callee.as_const().map(|callee| &self.module[callee].kind);
        matches!(callee, Some(ConstKind::InlineAsm(asm)) if self.is_blank(&self.module[asm.text]))
    }

    fn is_blank(&self, template: &str) -> bool {
        let is_comment = |line: &str| {
            line.starts_with(self.cx.desc.comment) || line.starts_with("/*") && line.find("*/") == Some(line.len() - 2)
        };
        template.lines().map(str::trim).all(|line| line.is_empty() || is_comment(line))
    }

    fn allowed(&self, entry: &Entry, ty: Ty) -> Allowed {
        let mut allowed = Allowed::default();
        for code in &entry.codes {
            match self.cx.target.asm_constraint(code, ty) {
                Some(AsmConstraint::Registers(regs)) => allowed.registers |= regs,
                Some(AsmConstraint::Memory(regs)) => allowed.memory = Some(regs),
                Some(AsmConstraint::Immediate) => allowed.immediate = true,
                None => {}
            }
        }
        allowed
    }

    /// The type in which a value of `ty` sits in some of `regs`, and which of them can hold it.
    fn carrier(&self, ty: ir::Type, regs: RegSet) -> Option<(Ty, RegSet)> {
        let bits = self.cx.layouts.bits(ty) as u32;
        let floats = [Ty::F32, Ty::F64, Ty::F80, Ty::V128].into_iter().filter(|float| float.bits() == bits);
        let holding = |ty: Ty| regs & self.cx.target.registers_for(if ty.is_int() { self.cx.desc.limb() } else { ty });
        let candidates =
            [Ty::Int(bits)].into_iter().chain(floats).filter(|_| bits > 0 && !self.module.types.is_aggregate(ty));
        candidates.map(|ty| (ty, holding(ty))).find(|(_, regs)| !regs.is_empty())
    }

    fn register_operand(&self, ty: Ty, allowed: RegSet, entry: &Entry, memory: bool) -> AsmOperand {
        let limbs = if ty.is_int() { ty.bits().div_ceil(self.cx.desc.limb_bits) } else { 1 };
        let regs = smallvec![crate::target::PReg::NONE; limbs as usize];
        AsmOperand::Registers {
            allowed,
            output: entry.output && !memory,
            early: entry.early,
            tied: entry.tied,
            memory,
            regs,
        }
    }

    /// The result of a call, if it is of a function that GCC would build in.
    pub(super) fn builtin_call(&mut self, inst: ir::Inst, call: ir::Call) -> Lowered<Option<Values>> {
        let (module, first) = (self.module, self.body[call.args].first());
        let callee = module.as_global(call.callee).filter(|&callee| module[callee].is_declaration());
        let name = callee.and_then(|callee| module.global_name(callee).strip_prefix("__builtin_"));
        let builtin = name.and_then(|name| self.cx.target.builtin_asm(name, first.and_then(|&it| module.as_int(it))));
        builtin.transpose()?.map(|(template, constraints)| self.asm(inst, call, &template, constraints)).transpose()
    }

    pub(super) fn asm(&mut self, inst: ir::Inst, call: ir::Call, template: &str, constraints: &str) -> Lowered<Values> {
        let (module, desc) = (self.module, self.cx.desc);
        let blank = self.is_blank(template);
        if !blank {
            self.cx.target.assemble("")?;
        }
        let result = self.body[inst].ty;
        let mut result_types = match &module[result] {
            ir::TypeData::Struct { fields, .. } => fields.to_vec(),
            _ => vec![result; usize::from(result != ir::Type::VOID)],
        }
        .into_iter();
        let mut args = self.body[call.args].iter().zip(&module[call.signature].params);
        let (mut operands, mut outputs, mut inputs, mut clobbers) =
            (Vec::new(), Vec::<Output>::new(), Values::new(), RegSet::EMPTY);
        let unplaced = AsmOperand::Immediate(Constant::Undef);
        for text in constraints.split(',').filter(|text| !text.is_empty() && !text.starts_with('!')) {
            if let Some(name) = text.strip_prefix('~') {
                clobbers |= self.allowed(&Entry::parse(name), desc.limb()).registers;
                continue;
            }
            let entry = Entry::parse(text);
            let unmet = || format!("the constraint `{}` of this inline assembly cannot be met", entry.text);
            let (ty, argument) = if entry.output && !entry.indirect {
                (result_types.next().ok_or_else(unmet)?, None)
            } else {
                let (&value, param) = args.next().ok_or_else(unmet)?;
                (if entry.indirect { param.pointee.unwrap_or(ir::Type::I8) } else { param.ty }, Some(value))
            };
            let pointer = argument.filter(|_| entry.indirect).map(|value| self.pointer(value)).transpose()?;
            let simple = self.cx.part_counts[ty] == 1 && !module.types.is_aggregate(ty);
            let allowed = self.allowed(
                &entry,
                if simple { self.part_type(ty) } else { Ty::Int(self.cx.layouts.bits(ty).min(1 << 16) as u32) },
            );
            let in_memory = allowed.memory.filter(|_| blank || pointer.is_some() || allowed.registers.is_empty());
            let carrier = self.carrier(ty, allowed.registers).filter(|_| in_memory.is_none());
            if entry.output {
                outputs.push(Output { ty, carrier: carrier.map(|carrier| carrier.0), pointer, parts: None });
            }
            let parts = match (argument, pointer) {
                _ if entry.output || pointer.is_some() && in_memory.is_some() => Values::new(),
                (_, Some(pointer)) => self.check_size(ty).map(|()| self.load(ty, pointer, Access::default()))?,
                (value, _) => self.parts(value.ok_or_else(unmet)?)?,
            };
            // Clang turns GCC's `p` into `r`. In parentheses, as in `lo8($1)`, only a constant makes sense.
            let immediate = allowed.immediate || template.contains(&format!("(${})", operands.len()));
            let constant =
                parts.first().filter(|_| simple && immediate).and_then(|&part| match self.b.func.constant(part)? {
                    Constant::Bits(_) => Some(Constant::Bits(self.b.func.signed(part)? as u64)),
                    other => matches!(other, Constant::Symbol { .. }).then_some(other),
                });
            let tied = entry
                .tied
                .map(|index| outputs.get_mut(index).filter(|_| !entry.output).ok_or_else(unmet))
                .transpose()?;
            let carrier = tied.as_ref().map_or(carrier, |output| output.carrier.map(|ty| (ty, RegSet::ALL)));
            operands.push(match (constant, carrier, in_memory) {
                (Some(constant), ..) if tied.is_none() => AsmOperand::Immediate(constant),
                (_, Some((ty, regs)), _) => {
                    if !entry.output {
                        let image = self.image(&parts, None);
                        let image = self.b.resize(image, Ty::Int(ty.bits()));
                        inputs.push(self.b.bitcast(image, ty));
                    }
                    self.register_operand(ty, regs, &entry, false)
                }
                // Empty assembly looks at no operand, so one that need not be in a register can stay where it is.
                _ if blank => {
                    tied.into_iter().for_each(|output| output.parts = Some(parts.clone()));
                    unplaced.clone()
                }
                (_, _, Some(regs)) if pointer.is_some() || !entry.output => {
                    let address = pointer.unwrap_or_else(|| {
                        let copy = self.stack_object(self.cx.layouts.size(ty), desc.stack_align);
                        self.store(ty, copy, &parts, Access::default());
                        copy
                    });
                    inputs.push(address);
                    self.register_operand(desc.pointer(), regs, &entry, true)
                }
                _ => return Err(unmet()),
            });
        }
        let limbs =
            |operand: &AsmOperand| if let AsmOperand::Registers { regs, .. } = operand { regs.len() } else { 0 };
        if operands.iter().map(limbs).sum::<usize>() > 128 || result_types.next().is_some() {
            return Err("the operands of this inline assembly do not fit its constraints".into());
        }

        let tables = &mut self.b.func.tables;
        tables.needs.asm_clobbers |= clobbers;
        let template = if blank { String::new() } else { template.to_string() };
        let id =
            tables.asms.push(Asm { template, operands, clobbers, pairs: desc.copies_pairs || desc.limb_bits == 8 });
        let inst = self.b.push(Op::Asm(id), &inputs, outputs.iter().filter_map(|output| output.carrier));
        let (mut carried, mut parts) = (self.b.func.results(inst), Values::new());
        for output in outputs {
            let value = match output.carrier.and_then(|_| carried.next()) {
                Some(value) => Some(self.as_int(value)),
                None => output.parts.filter(|parts| !parts.is_empty()).map(|parts| self.image(&parts, None)),
            };
            let given = value.filter(|_| !module.types.is_aggregate(output.ty)).map(|image| {
                let image = self.b.resize(image, Ty::Int(self.cx.leaf(output.ty).bits()));
                self.parts_of_image(image, self.cx.leaf(output.ty), None)
            });
            match (output.pointer, given) {
                (Some(pointer), Some(given)) => self.store(output.ty, pointer, &given, Access::default()),
                (Some(_), None) => {}
                (None, Some(given)) => parts.extend(given),
                (None, None) => parts.extend(self.part_types(output.ty).into_iter().map(|ty| self.b.undef(ty))),
            }
        }
        Ok(parts)
    }
}
