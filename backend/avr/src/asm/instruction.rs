//! Instructions, read by the fields of their rows in the table.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spillc_codegen::target::PReg;

use super::source::{self, Statement};
use super::{Assembler, Fallible, HoleKind, expression};
use crate::isa::{Arg, Mode, REAL, ROWS, Row};
use crate::regs::{X, Y, Z, pair};

static MNEMONICS: LazyLock<FxHashMap<&str, Vec<&Row>>> = LazyLock::new(|| {
    let mut mnemonics = FxHashMap::<_, Vec<_>>::default();
    ROWS[..REAL].iter().for_each(|row| mnemonics.entry(row.form.name).or_default().push(row));
    mnemonics
});

/// The number of a register that is given by name. Of a pair such as `r25:r24` or `Z`, that is the lower.
fn register(text: &str) -> Option<u8> {
    let text = text.rsplit(':').next()?.trim().to_ascii_lowercase();
    match *text.as_bytes() {
        [b'r', ..] => text[1..].parse().ok().filter(|&number| number < 32),
        [name @ b'x'..=b'z'] | [name @ b'x'..=b'z', b'l'] => Some(X.0 + 2 * (name - b'x')),
        [name @ b'x'..=b'z', b'h'] => Some(X.0 + 2 * (name - b'x') + 1),
        _ => None,
    }
}

/// A pointer, and the text of any displacement. LLVM names a pair by its lower register, so that is read too.
fn pointer(text: &str) -> Option<(PReg, Mode, Option<&str>)> {
    let (name, mode, displacement) = match (text.strip_prefix('-'), text.split_once('+')) {
        (Some(name), _) => (name, Mode::PreDecrement, None),
        (_, Some((name, ""))) => (name, Mode::PostIncrement, None),
        (_, Some((name, displacement))) => (name, Mode::Displaced(0), Some(displacement)),
        _ => (text, Mode::Plain, None),
    };
    register(name).map(PReg).filter(|low| [X, Y, Z].contains(low)).map(|low| (low, mode, displacement))
}

impl Assembler<'_> {
    fn row(&self, mnemonic: &str, operands: &[&str]) -> Fallible<&'static Row> {
        let rows = MNEMONICS.get(mnemonic).ok_or_else(|| format!("`{mnemonic}` is not an instruction or a macro"))?;
        let mut fitting = rows.iter().filter(|row| row.fields.len() == operands.len()).peekable();
        if fitting.peek().is_none() {
            return Err(format!("`{mnemonic}` takes {} operands", rows[0].fields.len()));
        }
        // Where only the form without operands exists, it may still be written out.
        let is_implicit = || operands.iter().map(|operand| register(operand)).eq([Some(0), Some(Z.0)]);
        let implicit = || rows.iter().find(|row| row.fields.is_empty() && row.exists_on(self.cpu) && is_implicit());
        let row = fitting.find(|row| row.exists_on(self.cpu)).or_else(implicit);
        row.copied().ok_or_else(|| format!("{} does not have this instruction", self.cpu.device.name))
    }

    pub(super) fn instruction(&mut self, mnemonic: &str, operands: &str, statement: &Statement) -> Fallible {
        let operands = source::operands(operands, false);
        let row = self.row(&mnemonic.to_ascii_lowercase(), &operands)?;
        if !self.offset().is_multiple_of(2) {
            return Err("an instruction must be at an even address".into());
        }
        let (mut bits, mut value, mut stepped) = (u32::from(row.bits), PReg::NONE, None);
        for (&field, &text) in row.fields.iter().zip(&operands) {
            let misfit = || format!("expected {}, not `{text}`", field.expects());
            let (arg, deferred) = if field.is_register() {
                let number =
                    register(text).map_or_else(|| self.constant(text).map_err(|_| misfit()), |reg| Ok(reg.into()))?;
                if self.cpu.is_reduced() && number < 16 {
                    return Err(format!("{} has no `{text}`", self.cpu.device.name));
                }
                value = PReg(number as u8);
                (Some(Arg::Number(number)), None)
            } else if field.is_pointer() {
                let (low, mode, displacement) = pointer(text).ok_or_else(misfit)?;
                stepped = Some(low).filter(|_| matches!(mode, Mode::PostIncrement | Mode::PreDecrement));
                (Some(Arg::Pointer(low, mode)), displacement)
            } else {
                (None, Some(text))
            };
            bits |= arg.map_or(Some(0), |arg| field.bits(arg)).ok_or_else(misfit)?;
            if let Some(text) = deferred {
                // In an instruction, `.` is the address of the next.
                let here = self.here(row.size() as u64);
                let value = expression::parse(text, &mut self.symbols, here)?;
                self.defer(HoleKind::Field(field), value, statement);
            }
        }
        if stepped.is_some_and(|low| pair(low).has(value)) {
            return Err("the result is undefined when the register is half of the pointer that is stepped".into());
        }
        self.repeat(&bits.to_le_bytes()[..row.size()], 1)
    }
}
