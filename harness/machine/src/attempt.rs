//! The ways in which one case is run. The first gives the costs, and the rest look for luck.

use std::fmt;

use crate::{Image, UnwindCheck, Watch};

/// How many legal stack positions a case runs from.
pub(crate) const POSITIONS: u8 = 4;
/// A case that takes more instructions than this runs from the first position only.
pub(crate) const LONGEST_REPEATED: u64 = 1_000_000;
/// A case with more boundaries than this is interrupted at several of them in each attempt.
pub(crate) const MOST_INTERRUPTED_ATTEMPTS: u64 = 4096;
/// How many instructions before a failure are traced.
pub(crate) const TRACED: u64 = 200_000;

/// Everything about a run that a spec leaves open. The same attempt always goes the same way.
///
/// Start with [`Attempt::first`]. If the case passes, go on to [`Guest::further_attempts`](crate::Guest::further_attempts),
/// judging all but the costs. If an attempt fails, repeat it as [`Guest::replay`](crate::Guest::replay) and ask that guest
/// to [`diagnose`](crate::Guest::diagnose) the failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attempt {
    pub(crate) seed: u64,
    pub(crate) position: u8,
    /// How much stack the first attempt took, which the others must leave room for.
    pub(crate) stack_needed: u64,
    pub(crate) interrupts: Option<Interrupts>,
    pub(crate) tracing: Tracing,
}

/// When an AVR's interrupt handler is fired, counted in instructions of the call that it interrupts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interrupts {
    pub handler: u64,
    /// Which of the guest's calls it is, from 0.
    pub call: u32,
    pub first: u64,
    pub period: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tracing {
    #[default]
    Off,
    /// From this many instructions into the guest's life.
    From(u64),
    /// Every instruction, printed as it runs.
    Printed,
}

impl Attempt {
    /// The fixed entry state that costs come from. The `seed` decides the junk in registers and memory.
    pub fn first(seed: u64) -> Attempt {
        Attempt { seed, ..Attempt::default() }
    }

    /// The same, with each instruction printed on the console's standard error.
    pub fn printing_trace(self) -> Attempt {
        Attempt { tracing: Tracing::Printed, ..self }
    }

    /// Whether its cycles, instructions and stack depth are the ones to judge and record.
    pub fn is_costed(&self) -> bool {
        self.position == 0 && self.interrupts.is_none()
    }

    /// One attempt is enough, and by default it is not the first, which may be long.
    pub(crate) fn checks_unwind_tables(&self, image: &Image, watch: &Watch) -> bool {
        let has_tables =
            || image.target.device().is_none() && image.section(".eh_frame").is_some_and(|it| !it.is_empty());
        match watch.unwind_tables {
            UnwindCheck::Labelled => self.position == 1 && has_tables() && image.has_labelled_unwind_tables(),
            UnwindCheck::All => self.is_costed() && has_tables(),
            UnwindCheck::None => false,
        }
    }

    /// Whether buffers start, rather than end, next to a page that faults.
    pub(crate) fn guards_starts(&self) -> bool {
        self.position % 2 == 1
    }
}

/// What sets a later attempt apart, to follow a failure's message. Empty for the first.
impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.interrupts {
            Some(Interrupts { first, period: MOST_INTERRUPTED_ATTEMPTS, .. }) => {
                write!(
                    f,
                    "with an interrupt after {first} instructions, and after every {MOST_INTERRUPTED_ATTEMPTS} more"
                )
            }
            Some(Interrupts { first, .. }) => write!(f, "with an interrupt after {first} instructions"),
            None if self.position > 0 => {
                write!(f, "from stack position {} of {POSITIONS}, with other junk; the first passed", self.position + 1)
            }
            None => Ok(()),
        }
    }
}
