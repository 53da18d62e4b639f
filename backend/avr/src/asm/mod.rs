//! An assembler for GNU as's dialect, for inline assembly, module assembly and our own runtime.
//!
//! Every instruction has one size, so one pass places everything. Operands are kept as expressions, and are worked out
//! at the end, when all labels are known.

mod directives;
mod expression;
mod instruction;
mod macros;
mod source;
mod symbols;

use rustc_hash::FxHashMap;
use spillc_ir::Arch;
use spillc_link::{Object, Relocation, Section, SectionId, elf};

use self::expression::{Expr, Value};
use self::macros::Macro;
use self::source::Statement;
use self::symbols::{Definition, Symbols};
use crate::cpu::Cpu;
use crate::isa::{Arg, Field, Mode, Part};
use crate::regs::Z;

/// More than any AVR has memory for.
const MAX_BYTES: u64 = 1 << 24;
/// More operands than the largest flash can hold.
const MAX_HOLES: usize = 1 << 20;

type Fallible<T = ()> = Result<T, String>;

/// Bytes that wait for the value of an expression.
struct Hole {
    section: SectionId,
    offset: u64,
    kind: HoleKind,
    value: Expr,
    statement: Statement,
}

#[derive(Clone, Copy)]
enum HoleKind {
    Field(Field),
    /// A number of this many bytes.
    Data(u32),
}

struct Assembler<'a> {
    cpu: &'a Cpu,
    object: Object,
    symbols: Symbols,
    holes: Vec<Hole>,
    /// By name and group.
    sections: FxHashMap<(String, Option<String>), SectionId>,
    section: SectionId,
    /// For `.previous`, and the same two for each `.pushsection`.
    previous: SectionId,
    pushed: Vec<(SectionId, SectionId)>,
    macros: FxHashMap<String, Macro>,
    expansions: u32,
    /// What is left of the text that macros and repetitions may produce, and of the bytes that sections may hold.
    text_budget: usize,
    byte_budget: u64,
}

/// Section 0 of the result is `.text`, in which `text` starts.
pub fn assemble(cpu: &Cpu, text: &str) -> Fallible<Object> {
    Assembler::new(cpu).finish(text)
}

/// As [`assemble`], with the macros and the constants that `earlier` defines.
pub fn assemble_after(cpu: &Cpu, earlier: &str, text: &str) -> Fallible<Object> {
    let mut assembler = Assembler::new(cpu);
    if !earlier.is_empty() {
        let mut before = Assembler::new(cpu);
        before.run(&source::statements(earlier, None), 0)?;
        assembler.symbols.inherit(&before.symbols)?;
        assembler.macros = before.macros;
    }
    assembler.finish(text)
}

impl<'a> Assembler<'a> {
    fn new(cpu: &'a Cpu) -> Self {
        let mut object = Object::new("assembly", Arch::Avr, cpu.device.elf_flags());
        let section = object.add_section(Section::code(".text", 2, Vec::new()));
        Self {
            cpu,
            object,
            symbols: Symbols::new(cpu.predefined()),
            holes: Vec::new(),
            sections: FxHashMap::from_iter([((".text".into(), None), section)]),
            section,
            previous: section,
            pushed: Vec::new(),
            macros: FxHashMap::default(),
            expansions: 0,
            text_budget: macros::MAX_TEXT,
            byte_budget: MAX_BYTES,
        }
    }

    fn finish(mut self, text: &str) -> Fallible<Object> {
        self.run(&source::statements(text, None), 0)?;
        for hole in std::mem::take(&mut self.holes) {
            self.fill(&hole).map_err(|problem| hole.statement.blame(&problem))?;
        }
        self.symbols.export(&mut self.object)?;
        Ok(self.object)
    }

    fn offset(&self) -> u64 {
        self.object.section(self.section).size()
    }

    /// The place `ahead` bytes further on.
    fn here(&self, ahead: u64) -> Definition {
        Definition::Label(self.section, self.offset() + ahead)
    }

    fn parse(&mut self, text: &str) -> Fallible<Expr> {
        let here = self.here(0);
        expression::parse(text, &mut self.symbols, here)
    }

    /// The value of an expression that must be known by now.
    fn constant(&mut self, text: &str) -> Fallible<i64> {
        let expr = self.parse(text)?;
        expr.evaluate(&self.symbols)?.known().ok_or_else(|| format!("`{text}` is not a constant"))
    }

    /// Appends `count` copies of `bytes`.
    fn repeat(&mut self, bytes: &[u8], count: u64) -> Fallible {
        let size = count.saturating_mul(bytes.len() as u64);
        let left = self.byte_budget.checked_sub(size).filter(|_| self.holes.len() <= MAX_HOLES);
        self.byte_budget = left.ok_or("this is more than fits in any AVR")?;
        let section = self.object.section_mut(self.section);
        if section.kind != elf::SHT_NOBITS {
            section.bytes.extend(bytes.iter().cycle().take(size as usize));
        } else if bytes.iter().all(|&byte| byte == 0) {
            section.nobits_size += size;
        } else {
            return Err(format!("the section `{}` can hold only zeros", section.name));
        }
        Ok(())
    }

    /// Leaves `value` to be stored in the bytes that are appended next.
    fn defer(&mut self, kind: HoleKind, value: Expr, statement: &Statement) {
        self.holes.push(Hole {
            section: self.section,
            offset: self.offset(),
            kind,
            value,
            statement: statement.clone(),
        });
    }

    fn fill(&mut self, hole: &Hole) -> Fallible {
        let mut value = hole.value.evaluate(&self.symbols)?;
        if let HoleKind::Field(field) = hole.kind
            && field.is_relative()
        {
            match value.symbol.and_then(|symbol| self.symbols.fixed_offset(symbol, hole.section)) {
                Some(target) if value.part == Part::WHOLE => {
                    value =
                        Value::number((target as i64).wrapping_add(value.number).wrapping_sub(hole.offset as i64 + 2));
                }
                // A number is an address, and only the linker knows how far away that is.
                _ => {
                    value.symbol =
                        value.symbol.or_else(|| Some(self.symbols.anonymous(Definition::Equal(Expr::Number(0)))))
                }
            }
        }
        let Some(symbol) = value.symbol else { return self.store(hole, value.number) };
        let (kind, ahead) = match hole.kind {
            HoleKind::Field(field) => field.relocation(value.part),
            HoleKind::Data(bytes) => value.part.data_relocation(bytes).map(|kind| (kind, 0)),
        }
        .ok_or_else(|| format!("{} must be a constant here", self.symbols.describe(symbol)))?;
        let addend = if value.part.negated { value.number.wrapping_neg() } else { value.number };
        let symbol = self.symbols.in_object(symbol, &mut self.object)?;
        let section = self.object.section_mut(hole.section);
        if section.kind == elf::SHT_NOBITS {
            return Err(format!("the section `{}` can hold only zeros", section.name));
        }
        section.relocations.push(Relocation { offset: hole.offset + ahead as u64, kind, symbol, addend });
        Ok(())
    }

    fn store(&mut self, hole: &Hole, number: i64) -> Fallible {
        let (bits, size) = match hole.kind {
            HoleKind::Data(8) => (number as u64, 8),
            HoleKind::Data(size) if (-1 << (8 * size)..1 << (8 * size)).contains(&number) => {
                (number as u64, size as usize)
            }
            HoleKind::Data(size) => return Err(format!("{number} does not fit in {} bits", 8 * size)),
            HoleKind::Field(field) => {
                let arg = if field == Field::Displaced {
                    Arg::Pointer(Z, Mode::Displaced(number))
                } else {
                    Arg::Number(number)
                };
                let bits = field.bits(arg).ok_or_else(|| format!("expected {}, not {number}", field.expects()))?;
                (bits.into(), if bits >> 16 == 0 { 2 } else { 4 })
            }
        };
        let section = self.object.section_mut(hole.section);
        match section.bytes.get_mut(hole.offset as usize..) {
            Some(bytes) if !bytes.is_empty() => {
                bytes.iter_mut().zip(&bits.to_le_bytes()[..size]).for_each(|(byte, bits)| *byte |= bits)
            }
            _ if bits == 0 => {}
            _ => return Err(format!("the section `{}` can hold only zeros", section.name)),
        }
        Ok(())
    }
}
