//! `.eh_frame`: for each instruction, how to find the caller's registers.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EndianSlice, EvaluationResult, Pointer, RegisterRule, RunTimeEndian,
    UnwindContext, UnwindExpression, UnwindSection,
};
use spillc_ir::Arch;

use super::{Activation, Home, S390X_CFA_OFFSET, read_integer, register, value_at};
use crate::Image;
use crate::monitor::View;
use crate::registers::{Field, Reg};

const SECTION: &str = ".eh_frame";
/// An expression in a damaged table may loop.
const MOST_OPERATIONS: u32 = 1000;

#[derive(Debug)]
pub(crate) struct Row {
    start: u64,
    cfa: CfaRule<usize>,
    rules: Vec<(u16, RegisterRule<usize>)>,
    return_column: u16,
    /// The bytes of arguments that are pushed, and that a landing pad expects to be gone.
    pub pushed_arguments: u64,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub addresses: Range<u64>,
    /// The location of its exception table.
    pub exceptions: Option<u64>,
    rows: Vec<Row>,
}

/// In order of address.
#[derive(Debug, Default)]
pub(crate) struct Tables(Vec<Function>);

pub(super) fn endian(arch: Arch) -> RunTimeEndian {
    if arch.is_big_endian() { RunTimeEndian::Big } else { RunTimeEndian::Little }
}

fn section(image: &Image) -> EhFrame<EndianSlice<'_, RunTimeEndian>> {
    let mut section = EhFrame::new(image.section(SECTION).unwrap_or_default(), endian(image.target.arch));
    section.set_address_size(image.target.arch.pointer_bits() as u8 / 8);
    section
}

impl Tables {
    /// Reads as much as is sound. What is left out shows later as a function that cannot be unwound.
    pub fn read(image: &Image) -> Tables {
        let Some(address) = image.section_address(SECTION).filter(|_| image.target.arch != Arch::Avr) else {
            return Tables::default();
        };
        let (section, bases) = (section(image), BaseAddresses::default().set_eh_frame(address));
        let (mut entries, mut context, mut functions) = (section.entries(&bases), UnwindContext::new(), Vec::new());
        while let Ok(Some(entry)) = entries.next() {
            let CieOrFde::Fde(partial) = entry else { continue };
            let Ok(fde) = partial.parse(EhFrame::cie_from_offset) else { continue };
            let Ok(mut table) = fde.rows(&section, &bases, &mut context) else { continue };
            let mut rows = Vec::new();
            while let Ok(Some(row)) = table.next_row() {
                rows.push(Row {
                    start: row.start_address(),
                    cfa: row.cfa().clone(),
                    rules: row.registers().map(|(register, rule)| (register.0, rule.clone())).collect(),
                    return_column: fde.cie().return_address_register().0,
                    pushed_arguments: row.saved_args_size(),
                });
            }
            let exceptions = if let Some(Pointer::Direct(location @ 1..)) = fde.lsda() { Some(location) } else { None };
            functions.push(Function { addresses: fde.initial_address()..fde.end_address(), exceptions, rows });
        }
        functions.retain(|function| !function.addresses.is_empty());
        functions.sort_by_key(|function| function.addresses.start);
        Tables(functions)
    }

    pub fn row(&self, pc: u64) -> Option<(&Function, &Row)> {
        let before = &self.0[..self.0.partition_point(|function| function.addresses.start <= pc)];
        let function = before.last().filter(|function| function.addresses.contains(&pc))?;
        Some((function, function.rows[..function.rows.partition_point(|row| row.start <= pc)].last()?))
    }
}

impl Row {
    /// Steps from a frame to its caller.
    pub(super) fn apply(&self, frame: &Activation, image: &Image, view: &mut dyn View) -> Result<Activation, String> {
        let (target, arch) = (&image.target, image.target.arch);
        let wrap = |value: u64| value & crate::bits::mask(arch.pointer_bits()) as u64;
        let cfa = match &self.cfa {
            CfaRule::RegisterAndOffset { register, offset } => {
                wrap((frame.value(view, target, known(arch, register.0)?)? as u64).wrapping_add_signed(*offset))
            }
            CfaRule::Expression(expression) => evaluate(expression, None, frame, image, view)?,
        };
        let mut caller = frame.clone();
        caller.is_in_call = true;
        caller.sp = cfa.wrapping_sub(if arch == Arch::S390x { S390X_CFA_OFFSET } else { 0 });
        let mut return_address = register(arch, self.return_column).map_or(Home::Lost, |field| frame.home(field));
        for (number, rule) in &self.rules {
            let home = match rule {
                RegisterRule::Offset(offset) => Home::Memory(wrap(cfa.wrapping_add_signed(*offset))),
                RegisterRule::ValOffset(offset) => Home::Value(wrap(cfa.wrapping_add_signed(*offset))),
                RegisterRule::Register(other) => frame.home(known(arch, other.0)?),
                RegisterRule::Expression(expression) => {
                    Home::Memory(evaluate(expression, Some(cfa), frame, image, view)?)
                }
                RegisterRule::ValExpression(expression) => {
                    Home::Value(evaluate(expression, Some(cfa), frame, image, view)?)
                }
                RegisterRule::SameValue => continue,
                _ => Home::Lost,
            };
            return_address = if *number == self.return_column { home } else { return_address };
            match register(arch, *number) {
                Some(Field { reg: Reg::Sp, bits, .. }) => caller.sp = value_at(view, target, home, bits)? as u64,
                Some(field) => caller.rehome(field, home),
                None => {}
            }
        }
        caller.pc = value_at(view, target, return_address, arch.pointer_bits())? as u64;
        Ok(caller)
    }
}

fn known(arch: Arch, number: u16) -> Result<Field, String> {
    register(arch, number).ok_or_else(|| format!("there is no register with the DWARF number {number}"))
}

fn evaluate(
    expression: &UnwindExpression<usize>,
    cfa: Option<u64>,
    frame: &Activation,
    image: &Image,
    view: &mut dyn View,
) -> Result<u64, String> {
    let (target, damaged) = (&image.target, |error: gimli::Error| format!("an expression is damaged: {error}"));
    let encoding = gimli::Encoding {
        format: gimli::Format::Dwarf32,
        version: 4,
        address_size: target.arch.pointer_bits() as u8 / 8,
    };
    let mut evaluation = expression.get(&section(image)).map_err(damaged)?.evaluation(encoding);
    evaluation.set_max_iterations(MOST_OPERATIONS);
    cfa.into_iter().for_each(|cfa| evaluation.set_initial_value(cfa));
    let mut state = evaluation.evaluate();
    loop {
        state = match state.map_err(damaged)? {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresMemory { address, size, .. } => evaluation
                .resume_with_memory(gimli::Value::Generic(read_integer(view, target, address, size.into())? as u64)),
            EvaluationResult::RequiresRegister { register, .. } => {
                let value = frame.value(view, target, known(target.arch, register.0)?)?;
                evaluation.resume_with_register(gimli::Value::Generic(value as u64))
            }
            _ => return Err("an expression needs more than registers and memory".to_owned()),
        };
    }
    match evaluation.as_result() {
        [gimli::Piece { location: gimli::Location::Address { address }, .. }] => Ok(*address),
        _ => Err("an expression gives no address".to_owned()),
    }
}
