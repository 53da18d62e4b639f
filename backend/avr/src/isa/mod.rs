//! The instruction set: one table of constraints, flag effects, encodings and spellings.

mod field;
mod shape;
mod table;

use avr_parts::Features;
pub use field::{Arg, Field, Mode, Part, Unit, pointer_name};
use spillc_codegen::lir::Constant;
use spillc_codegen::mir::{Anchor, Form, Inst};
use spillc_codegen::target::PReg;
pub use table::{Opcode, REAL, ROWS};

use crate::cpu::Cpu;
use crate::regs::BitTest;

pub struct Row {
    pub opcode: Opcode,
    /// Its name is the mnemonic.
    pub form: Form,
    /// The first word, with every field zero.
    pub bits: u16,
    /// In the order in which they are written.
    pub fields: &'static [Field],
    pub needs: Features,
    pub flags_read: u8,
    pub flags_written: u8,
    /// It can be dropped if nothing reads what it writes, and it is not volatile.
    pub pure: bool,
}

impl Row {
    /// Whether `cpu` has it. For a pseudo-instruction, whether it has what that stands for.
    pub fn exists_on(&self, cpu: &Cpu) -> bool {
        cpu.has(self.needs) && (!matches!(self.opcode, Opcode::LdsShort | Opcode::StsShort) || cpu.is_reduced())
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        if matches!(self.opcode, Opcode::Lds | Opcode::Sts | Opcode::Jmp | Opcode::Call) { 4 } else { 2 }
    }
}

impl Opcode {
    #[inline]
    pub fn of(inst: &Inst) -> Self {
        ROWS.get(usize::from(inst.form.id)).map_or(Self::Shared, |row| row.opcode)
    }

    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    #[inline]
    pub fn form(self) -> &'static Form {
        &self.row().form
    }

    pub fn is_real(self) -> bool {
        (self as usize) < REAL
    }

    /// The branch that is taken if `test` holds of the flags.
    pub fn branch_if(test: BitTest) -> Self {
        ROWS[Self::Brsh as usize + usize::from(test.0)].opcode
    }

    /// The instruction, with the register of each operand.
    #[inline]
    pub fn with(self, regs: &[PReg]) -> Inst {
        Inst::new(self.form(), regs)
    }

    /// The instruction that stands in for `replaced`, with the immediate of `source`.
    pub fn with_immediate_of(self, source: &Inst, replaced: &Inst, regs: &[PReg]) -> Inst {
        let mut inst = replaced.derive(self.form(), regs);
        (inst.imm, inst.address, inst.cond) = (source.imm, source.address, source.cond);
        inst
    }
}

/// Makes a byte constant the immediate of `inst`.
pub fn set_immediate(inst: &mut Inst, constant: Constant, negated: bool) {
    match constant {
        Constant::Bits(bits) => inst.imm = (if negated { bits.wrapping_neg() } else { bits } & 0xff) as i64,
        Constant::Undef => {}
        Constant::Symbol { symbol, offset, limb } => {
            let unit = if symbol.is_code() { Unit::Stub } else { Unit::Bytes };
            (inst.address.anchor, inst.address.offset) = (Anchor::Symbol(symbol), offset.into());
            inst.cond = Part::new(limb.unwrap_or(0), negated, unit).pack();
        }
        Constant::Slot { .. } => unreachable!("a slot's address is never a byte constant"),
    }
}

/// How an access steps its pointer, as kept in its `cond`.
pub mod step {
    pub const NONE: u8 = 0;
    pub const AFTER: u8 = 1;
    pub const BEFORE: u8 = 2;
}
