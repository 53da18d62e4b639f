//! `.eh_frame` and the exception tables.
//!
//! The target notes each change in how to unwind where it happens. Those rules flow along the edges between blocks, and
//! wherever the layout puts a block after one that ends in another state, the difference is written out. So the table is
//! right at every instruction, however many epilogues there are and wherever the prologue is.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spillc_link::leb::{write_signed, write_unsigned};

use super::function::Function;
use super::globals::{Globals, Placed};
use super::image::{Name, READ_ONLY, SectionId, WRITABLE};
use crate::lir::{Block, Symbol};
use crate::mir::Unwind;
use crate::target::{DataField, PReg, Target, Unwinding};

const ADVANCE: u8 = 0x40;
const ADVANCE_4: u8 = 0x04;
const RESTORE_EXTENDED: u8 = 0x06;
const DEF_CFA_EXPRESSION: u8 = 0x0f;
const EXPRESSION: u8 = 0x10;
const OFFSET_EXTENDED_SF: u8 = 0x11;
const DEF_CFA: u8 = 0x0c;
const OP_DEREF: u8 = 0x06;
const OP_BREG: u8 = 0x70;
const PC_RELATIVE: u8 = 0x1b;
const INDIRECT: u8 = 0x80;
const ULEB128: u8 = 0x01;
const OMIT: u8 = 0xff;

/// The rules in force: that of the CFA, then one for each saved register.
type State = SmallVec<[Unwind; 8]>;

/// The register that a rule is about, or `None` for the CFA.
fn subject(rule: Unwind) -> Option<PReg> {
    match rule {
        Unwind::Cfa(..) | Unwind::CfaStored(..) => None,
        Unwind::Saved(reg, _) | Unwind::SavedAt(reg, ..) | Unwind::Restored(reg) => Some(reg),
    }
}

fn apply(state: &mut State, rule: Unwind) {
    state.retain(|old| subject(*old) != subject(rule));
    state.extend(Some(rule).filter(|rule| !matches!(rule, Unwind::Restored(_))));
}

struct Program<'a> {
    target: &'a dyn Target,
    unwinding: &'a Unwinding,
    bytes: Vec<u8>,
    offset: u32,
}

impl Program<'_> {
    fn saved(&mut self, column: u16, offset: i64) {
        self.bytes.push(OFFSET_EXTENDED_SF);
        write_unsigned(&mut self.bytes, column.into());
        write_signed(&mut self.bytes, offset / i64::from(self.unwinding.data_align));
    }

    fn rule(&mut self, offset: u32, rule: Unwind) {
        match (offset - std::mem::replace(&mut self.offset, offset)) / u32::from(self.unwinding.code_align) {
            0 => {}
            step @ ..64 => self.bytes.push(ADVANCE | step as u8),
            step => {
                self.bytes.push(ADVANCE_4);
                self.bytes.extend(if self.target.desc().arch.is_big_endian() {
                    step.to_be_bytes()
                } else {
                    step.to_le_bytes()
                });
            }
        }
        let (target, bytes) = (self.target, &mut self.bytes);
        let mut start = |code: u8, reg: Option<PReg>| {
            bytes.push(code);
            reg.inspect(|&reg| write_unsigned(bytes, target.dwarf_number(reg).into()));
        };
        let (base, offset) = match rule {
            Unwind::Saved(reg, offset) => return self.saved(target.dwarf_number(reg), offset),
            Unwind::Restored(reg) => return start(RESTORE_EXTENDED, Some(reg)),
            Unwind::Cfa(reg, offset) => {
                start(DEF_CFA, Some(reg));
                return write_unsigned(bytes, offset as u64);
            }
            Unwind::CfaStored(base, offset) | Unwind::SavedAt(_, base, offset) => (base, offset),
        };
        start(if subject(rule).is_some() { EXPRESSION } else { DEF_CFA_EXPRESSION }, subject(rule));
        let mut expression = vec![OP_BREG + target.dwarf_number(base) as u8];
        write_signed(&mut expression, offset);
        expression.extend(subject(rule).is_none().then_some(OP_DEREF));
        write_unsigned(bytes, expression.len() as u64);
        bytes.extend(expression);
    }

    fn describe(&mut self, function: &Function) {
        let code = &function.code;
        let rules = |block: Block| code.blocks[block].insts.iter().filter_map(|inst| inst.as_unwind());
        let mut states =
            vec![State::from_slice(&[Unwind::Cfa(self.unwinding.stack_pointer, self.unwinding.entry_cfa.into())])];
        // The states at the start and the end of each block, by their place in `states`.
        let mut ends = SecondaryMap::<Block, Option<(usize, usize)>>::with_capacity(code.blocks.len());
        let mut stack = vec![(Block::ENTRY, 0)];
        while let Some((block, entry)) = stack.pop() {
            if ends[block].is_none() {
                let mut exit = entry;
                if rules(block).next().is_some() {
                    exit = states.len();
                    states.push(states[entry].clone());
                    rules(block).for_each(|rule| apply(&mut states[exit], rule));
                }
                ends[block] = Some((entry, exit));
                stack.extend(code.blocks[block].succs.iter().map(|&succ| (succ, exit)));
            }
        }
        let (mut current, mut offsets) = (0, function.unwind_offsets.iter());
        for &block in &code.order {
            let (entry, exit) = ends[block].unwrap_or((current, current));
            let (from, to) = (&states[current], &states[entry]);
            let gone = from
                .iter()
                .filter_map(|&rule| subject(rule))
                .filter(|&reg| !to.iter().any(|&rule| subject(rule) == Some(reg)));
            for rule in gone
                .map(Unwind::Restored)
                .chain(to.iter().copied().filter(|rule| !from.contains(rule)))
                .filter(|_| current != entry)
            {
                self.rule(function.block_offsets[block], rule);
            }
            rules(block).zip(offsets.by_ref()).for_each(|(rule, &offset)| self.rule(offset, rule));
            current = exit;
        }
    }
}

/// The instructions of a function's FDE. They depend on nothing outside it.
pub(super) fn frame_program(function: &Function, target: &dyn Target) -> Vec<u8> {
    let Some(unwinding) = &target.desc().unwinding else { return Vec::new() };
    let mut program = Program { target, unwinding, bytes: Vec::new(), offset: 0 };
    if !function.unwind_offsets.is_empty() {
        program.describe(function);
    }
    program.bytes
}

/// What has been written to `.eh_frame`.
#[derive(Default)]
pub(crate) struct FrameTable {
    size: u32,
    /// The offset of the CIE for each personality.
    cies: FxHashMap<Option<Name>, u32>,
}

impl Globals<'_> {
    /// A word that holds the address of `symbol`, so that tables can refer to it from read-only memory.
    fn cell(&mut self, symbol: Symbol) -> Name {
        let name = self.symbol_name(symbol);
        let text = format!(".LW{}", name.as_u32());
        self.image.find(&text).unwrap_or_else(|| {
            let (section, bytes) = (self.image.section(".data.rel.ro", WRITABLE, None), self.cx.desc.pointer().bytes());
            let cell = self.image.temporary(section, &text, bytes.into());
            self.image.field(section, DataField::Address, bytes, name, 0);
            cell
        })
    }

    /// Appends a CIE or an FDE: its length, `id`, then `parts`, each of which is bytes and perhaps a reference after them.
    fn record(&mut self, table: &mut FrameTable, section: SectionId, id: u32, parts: &[(&[u8], Option<Name>)]) {
        let used =
            8 + parts.iter().map(|(bytes, name)| bytes.len() as u32 + 4 * u32::from(name.is_some())).sum::<u32>();
        let size = used.next_multiple_of(self.cx.desc.pointer().bytes());
        self.image.number(section, (size - 4).into(), 4);
        self.image.number(section, id.into(), 4);
        for &(bytes, name) in parts {
            self.image.bytes(section, bytes);
            name.inspect(|&name| self.image.field(section, DataField::Relative, 4, name, 0));
        }
        self.image.bytes(section, &[0; 8][..(size - used) as usize]);
        table.size += size;
    }

    fn cie(
        &mut self,
        table: &mut FrameTable,
        section: SectionId,
        unwinding: &Unwinding,
        personality: Option<Name>,
    ) -> u32 {
        if let Some(&offset) = table.cies.get(&personality) {
            return offset;
        }
        let mut head = Vec::from(if personality.is_some() { &b"\x01zPLR\0"[..] } else { b"\x01zR\0" });
        head.push(unwinding.code_align);
        write_signed(&mut head, unwinding.data_align.into());
        head.push(unwinding.return_column as u8);
        head.extend(if personality.is_some() { &[7, INDIRECT | PC_RELATIVE][..] } else { &[1] });
        let mut program = Program {
            target: self.cx.target,
            unwinding,
            bytes: vec![PC_RELATIVE; 1 + usize::from(personality.is_some())],
            offset: 0,
        };
        program.rule(0, Unwind::Cfa(unwinding.stack_pointer, unwinding.entry_cfa.into()));
        unwinding.return_address.inspect(|&offset| program.saved(unwinding.return_column, offset.into()));
        let offset = table.size;
        self.image.push(section, super::image::Item::Align(self.cx.desc.pointer().bytes().into()));
        self.record(table, section, 0, &[(&head, personality), (&program.bytes, None)]);
        table.cies.insert(personality, offset);
        offset
    }

    pub(crate) fn unwind_entry(&mut self, table: &mut FrameTable, placed: &Placed) {
        let (function, Some(unwinding)) = (placed.function, &self.cx.desc.unwinding) else { return };
        if function.bytes.is_empty() {
            return;
        }
        let personality = function.code.tables.exceptions.personality.map(|symbol| self.cell(symbol));
        let lsda = personality.map(|_| self.exception_table(placed));
        let section = self.image.section(".eh_frame", READ_ONLY, None);
        let cie = self.cie(table, section, unwinding, personality);
        let length = function.bytes.len() as u32;
        let [a, b, c, d] = if self.image.big_endian { length.to_be_bytes() } else { length.to_le_bytes() };
        let middle = [a, b, c, d, 4 * u8::from(lsda.is_some())];
        self.record(
            table,
            section,
            table.size + 4 - cie,
            &[(&[], Some(placed.start)), (&middle, lsda), (&function.frame_program, None)],
        );
    }

    /// The table in GCC's format that tells a personality routine where each call lands.
    fn exception_table(&mut self, placed: &Placed) -> Name {
        let (function, tables) = (placed.function, &placed.function.code.tables);
        let (mut sites, mut actions, mut chains) = (Vec::new(), Vec::new(), FxHashMap::<&[i32], u64>::default());
        // A call that is missing from the table ends the program, so those without a pad are listed too.
        for site in function.calls.iter().filter(|site| site.end > site.start) {
            let pad = tables.calls[site.call].pad.as_ref();
            let landing = pad.map_or(0, |_| function.block_offsets[function.code.blocks[site.block].succs[1]]);
            let action = pad.filter(|pad| !pad.actions.is_empty()).map_or(0, |pad| {
                *chains.entry(&pad.actions).or_insert_with(|| {
                    let first = actions.len() as u64 + 1;
                    for (index, &selector) in pad.actions.iter().enumerate() {
                        write_signed(&mut actions, selector.into());
                        actions.push(u8::from(index + 1 < pad.actions.len()));
                    }
                    first
                })
            });
            [site.start.into(), (site.end - site.start).into(), landing.into(), action]
                .into_iter()
                .for_each(|field| write_unsigned(&mut sites, field));
        }
        let mut body = vec![ULEB128];
        write_unsigned(&mut body, sites.len() as u64);
        body.extend(sites.into_iter().chain(actions));
        let cells: Vec<Option<Name>> =
            tables.exceptions.types.iter().rev().map(|info| info.map(|symbol| self.cell(symbol))).collect();
        let mut header = vec![OMIT, INDIRECT | PC_RELATIVE];
        write_unsigned(&mut header, (body.len() + 4 * cells.len()) as u64);
        let section =
            self.image.section(&format!(".gcc_except_table{}", placed.suffix), READ_ONLY, placed.comdat.as_deref());
        let name = self.image.temporary(section, &format!(".LX{}", placed.number), 4);
        self.image.bytes(section, &[header, body].concat());
        for cell in cells {
            match cell {
                Some(cell) => self.image.field(section, DataField::Relative, 4, cell, 0),
                None => self.image.number(section, 0, 4),
            }
        }
        self.image.bytes(section, &tables.exceptions.filters);
        name
    }
}
