//! The unwind tables must give the true caller at every instruction, since a profiler or a signal may ask at any.

use rustc_hash::FxHashMap;
use spillc_ir::Arch;

use super::View;
use super::calls::Call;
use crate::registers::{Field, Reg, name_of};
use crate::unwind::Activation;
use crate::{Fault, FaultKind, Image};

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
    whose: UnwindCheck,
    /// The callee-saved registers.
    pub saved: Vec<Field>,
    /// How often each instruction has been looked at.
    visits: FxHashMap<u64, u32>,
    /// What has been found wrong, and for how many more instructions it is withheld. No table can be right in the middle
    /// of a `longjmp`, and only the next few instructions show whether this is one.
    withheld: Option<(Fault, u8)>,
}

impl TableCheck {
    pub fn new(whose: UnwindCheck, saved: Vec<Field>) -> TableCheck {
        TableCheck { whose, saved, visits: FxHashMap::default(), withheld: None }
    }

    /// What has been found wrong, once it can no longer be excused. `call` is `None` when the outermost has returned.
    pub fn verdict(&mut self, image: &Image, pc: u64, call: Option<&Call>, view: &mut dyn View) -> Option<Fault> {
        const LONGEST_JUMP: u8 = 6;
        match (&mut self.withheld, call) {
            (Some((_, left @ 1..)), Some(_)) => *left -= 1,
            (Some(_), _) => return self.withheld.take().map(|(fault, _)| fault),
            (None, Some(call)) => self.withheld = self.check(image, pc, call, view).map(|fault| (fault, LONGEST_JUMP)),
            (None, None) => {}
        }
        None
    }

    /// Compares what the tables say at `pc`, which is about to run, with the `call` that it runs in.
    fn check(&mut self, image: &Image, pc: u64, call: &Call, view: &mut dyn View) -> Option<Fault> {
        let visits = self.visits.entry(pc).or_default();
        *visits += 1;
        // A rule belongs to an address, so the turns of a loop are mostly alike. Look at the first, then ever more rarely.
        if *visits > 16 && !visits.is_power_of_two() {
            return None;
        }
        if self.whose == UnwindCheck::Labelled {
            image.origins()?.function_at(pc)?;
        }
        let why = match Activation::new(pc, false, view.get(Reg::Sp) as u64).caller(image, view).transpose()? {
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
