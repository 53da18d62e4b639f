//! The unwind tables must give the true caller at every instruction, since a profiler or a signal may ask at any.

use super::View;
use super::calls::Call;
use crate::registers::{Field, name_of};
use crate::unwind::Activation;
use crate::{Fault, FaultKind, Image};
use spillc_ir::Arch;

/// Whose tables are held to that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnwindCheck {
    /// Those of functions whose instructions are labelled, as spillc's are. Other compilers promise it only on request.
    #[default]
    Labelled,
    All,
    None,
}

pub(super) struct TableCheck {
    pub whose: UnwindCheck,
    /// The callee-saved registers.
    pub saved: Vec<Field>,
}

impl TableCheck {
    /// Compares what the tables say at `pc`, which is about to run, with the `call` that it runs in.
    pub fn check(&self, image: &Image, pc: u64, sp: u64, call: &Call, view: &mut dyn View) -> Option<Fault> {
        if self.whose == UnwindCheck::Labelled {
            image.origins()?.function_at(pc)?;
        }
        let why = match Activation::new(pc, false, sp).caller(image, view).transpose()? {
            Err(why) => why,
            Ok(caller) if caller.pc != call.return_address => {
                format!("it gives the return address {:#x}, not {:#x}", caller.pc, call.return_address)
            }
            // Elsewhere SP follows from where the return address is.
            Ok(caller) if image.target.arch == Arch::S390x && caller.sp != call.sp => {
                format!("it gives the caller's SP as {:#x}, not {:#x}", caller.sp, call.sp)
            }
            Ok(caller) => self.saved.iter().zip(&call.saved).find_map(|(&field, &before)| {
                let name = || name_of(image.target.arch, field);
                match caller.value(view, &image.target, field) {
                    Ok(value) => (value != before)
                        .then(|| format!("it gives the caller's {} as {value:#x}, not {before:#x}", name())),
                    Err(why) => Some(format!("for {}, {why}", name())),
                }
            })?,
        };
        // GCC's way of reading the program counter is a function whose result is a callee-saved register.
        let is_thunk = image.function_at(pc).is_some_and(|function| function.name.contains("get_pc_thunk"));
        (!is_thunk)
            .then(|| Fault::new(FaultKind::Unwind, pc, format!("the unwind table is wrong at this instruction: {why}")))
    }
}
