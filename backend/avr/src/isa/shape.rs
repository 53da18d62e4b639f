//! The operands of each kind of instruction, as the allocator sees them. Results come first.

use spillc_codegen::mir::Constraint;
use spillc_codegen::target::RegSet;

use crate::regs::{BASES, GENERAL, MIDDLE, POINTERS, SOURCE, UPPER, WORDS, Z};

pub type Shape = &'static [Constraint];

const fn read(regs: RegSet) -> Constraint {
    Constraint::read(regs)
}

const fn tied(operand: u8) -> Constraint {
    Constraint::tied(operand)
}

const WRITE: Constraint = Constraint::write(GENERAL);
const WRITE_UPPER: Constraint = Constraint::write(UPPER);
/// The use that a result is tied to.
const CHANGED: Constraint = read(GENERAL);
const READ: Constraint = read(SOURCE);
/// In a lower register, `late::immediates` has to load the constant.
const WITH_IMMEDIATE: Constraint = Constraint { best: UPPER, ..CHANGED };
const ZL: Constraint = read(Z.set());
const ZH: Constraint = read(Z.next().set());

pub const NONE: Shape = &[];
pub const DEFINE: Shape = &[WRITE];
pub const DEFINE_UPPER: Shape = &[WRITE_UPPER];
pub const DEFINE_TWO: Shape = &[WRITE_UPPER, WRITE_UPPER];
pub const USE: Shape = &[READ];
pub const COMPARE_IMMEDIATE: Shape = &[WITH_IMMEDIATE];
pub const USE_TWO: Shape = &[READ, READ];
pub const USE_Z: Shape = &[ZL, ZH];
pub const CHANGE_Z: Shape = &[tied(2), tied(3), ZL.paired(), ZH];
pub const UNARY: Shape = &[tied(1), CHANGED];
pub const IMMEDIATE: Shape = &[tied(1), WITH_IMMEDIATE];
pub const CHANGE_UPPER: Shape = &[tied(1), read(UPPER)];
pub const BINARY: Shape = &[tied(1), CHANGED, READ];
pub const COPY: Shape = &[WRITE, READ];
pub const COPY_PAIR: Shape = &[WRITE.paired(), WRITE, CHANGED.paired(), CHANGED];
pub const WORD: Shape = &[tied(2), tied(3), read(WORDS).paired(), read(WORDS)];
pub const STEP: Shape = &[tied(2), tied(3), read(POINTERS).paired(), read(POINTERS)];

// Selection lets an access use X too where that costs nothing.
pub const LOAD: Shape = &[WRITE, read(BASES).paired(), read(BASES)];
pub const STORE: Shape = &[READ, read(BASES).paired(), read(BASES)];
pub const LOAD_FLASH: Shape = &[WRITE, ZL, ZH];

// The factors come last. These are the registers of MULSU, which selection widens for MULS and MUL.
const FACTOR: Constraint = read(MIDDLE);
pub const MULTIPLY: Shape = &[FACTOR, FACTOR];
pub const MULTIPLY_LOW: Shape = &[WRITE, FACTOR, FACTOR];
pub const MULTIPLY_WIDE: Shape = &[WRITE, WRITE, FACTOR, FACTOR];
pub const ACCUMULATE_LOW: Shape = &[tied(1), CHANGED, FACTOR, FACTOR];
pub const ACCUMULATE_WIDE: Shape = &[tied(2), tied(3), CHANGED, CHANGED, FACTOR, FACTOR];
pub const ACCUMULATE_SIGNED: Shape = &[tied(3), tied(4), WRITE, CHANGED, CHANGED, FACTOR, FACTOR];

// The register whose bit decides comes last.
pub const MOVE_IF_BIT: Shape = &[tied(1), CHANGED, READ, READ];
pub const LOAD_IF_BIT: Shape = &[tied(1), read(UPPER), READ];
