//! Where a target writes the text of an instruction.

use std::fmt::{self, Write};

use spillc_ir::Module;

use crate::mir::{Address, Anchor};

/// Takes the text of one instruction through `write!`, without indentation or a final newline. Several machine
/// instructions are separated by `\n\t`.
pub struct Printer<'a> {
    pub text: String,
    pub(crate) module: &'a Module,
    /// The number that sets the current function's labels apart.
    pub(crate) function: usize,
    pub(crate) literal: i64,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { text: String::new(), module, function: 0, literal: 0 }
    }

    /// Makes `write!` work, with nothing to check.
    pub fn write_fmt(&mut self, text: fmt::Arguments) {
        self.text.write_fmt(text).expect("a string takes any text");
    }

    /// The name of a symbol or a label, quoted if need be; empty for no anchor.
    pub fn name(&self, anchor: Anchor) -> String {
        match anchor {
            Anchor::None => String::new(),
            Anchor::Symbol(symbol) => quoted(symbol.name(self.module)),
            Anchor::Block(block) => format!(".LB{}_{}", self.function, block.as_u32()),
            Anchor::Table(table) => format!(".LT{}_{}", self.function, table.as_u32()),
            Anchor::Literal => format!(".LC{:x}", self.literal),
            Anchor::Slot(slot) => format!("{slot}"),
        }
    }

    /// `name+offset`, or just the number. `suffix`, such as `@GOTPCREL`, follows the name.
    pub fn address(&self, address: Address, suffix: &str) -> String {
        match (address.anchor, address.offset) {
            (Anchor::None, offset) => offset.to_string(),
            (anchor, 0) => self.name(anchor) + suffix,
            (anchor, offset) => format!("{}{suffix}{offset:+}", self.name(anchor)),
        }
    }
}

/// A symbol's name as GNU as reads it.
pub(crate) fn quoted(name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    if name.chars().all(plain) && !name.starts_with(|c: char| c.is_ascii_digit()) {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}
