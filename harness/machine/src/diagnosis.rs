//! The account of a failure that a traced run gives.

use std::fmt;

use crate::Image;

/// Who last wrote a register or a byte.
#[derive(Clone, Debug)]
pub(crate) enum Writer {
    /// It still holds what the harness put there before the call.
    Nobody,
    /// It was written before the trace begins.
    Unknown,
    Harness,
    Stub(String),
    Unwinder,
    /// `from` is where it loaded the value, if it only copied it, and who had put it there.
    Instruction {
        pc: u64,
        from: Option<(u64, Box<Writer>)>,
    },
}

/// One instruction of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub pc: u64,
    /// Its function and offset, with its IR line and origin if the compiler gave them.
    pub place: String,
    pub instruction: String,
    /// The registers and memory that it changed, as `name=value`.
    pub changes: String,
}

impl Step {
    pub(crate) fn new(image: &Image, pc: u64, changes: String) -> Step {
        Step { pc, place: image.describe(pc), instruction: image.disassemble(pc), changes }
    }
}

/// `Display` gives the whole account as indented lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnosis {
    /// The instructions that the causes name.
    pub(crate) suspects: Vec<u64>,
    /// Sentences on where it stopped, and on who wrote the bad register or byte.
    pub(crate) causes: Vec<String>,
    /// Where it stopped and each call that led there, innermost first.
    pub(crate) backtrace: Vec<String>,
    /// The last instructions, oldest first.
    pub(crate) listing: Vec<Step>,
}

impl Diagnosis {
    /// Says who wrote `what`, and follows a copy back to the store that it came from.
    pub(crate) fn add_writer(&mut self, image: &Image, what: &str, writer: &Writer) {
        self.causes.push(match writer {
            Writer::Nobody => format!("{what} was never written by the program"),
            Writer::Unknown => format!("{what} was last written before the trace begins"),
            Writer::Harness => format!("{what} was last written by the harness, as a stub or a collector may"),
            Writer::Stub(name) => format!("{what} was last written by the stub `{name}`"),
            Writer::Unwinder => format!("{what} was last written by the unwinder, from the tables"),
            Writer::Instruction { pc, .. } => format!("{what} was last written by {}", image.quote(*pc)),
        });
        if let Writer::Instruction { pc, from } = writer {
            self.suspects.push(*pc);
            if let Some((location, writer)) = from {
                self.add_writer(
                    image,
                    &format!("it was loaded from {}, which", image.name_location(*location)),
                    writer,
                );
            }
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.causes.iter().try_for_each(|cause| writeln!(f, "{cause}"))?;
        if !self.backtrace.is_empty() {
            writeln!(f, "backtrace:")?;
            self.backtrace.iter().try_for_each(|frame| writeln!(f, "    {frame}"))?;
        }
        if !self.listing.is_empty() {
            writeln!(f, "last instructions:")?;
        }
        let widest = |width: fn(&Step) -> usize| self.listing.iter().map(width).max().unwrap_or(0);
        let (places, instructions) = (widest(|step| step.place.len()), widest(|step| step.instruction.len()));
        self.listing.iter().try_for_each(|Step { pc, place, instruction, changes }| {
            let mark = if self.suspects.contains(pc) { '>' } else { ' ' };
            writeln!(f, "{}", format!("  {mark} {place:<places$}  {instruction:<instructions$}  {changes}").trim_end())
        })
    }
}
