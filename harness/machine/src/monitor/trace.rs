//! What each instruction changed, and who last wrote each register and byte.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spillc_ir::Arch;

use super::{Access, View};
use crate::abi::{Abi, DIRECTION_FLAG};
use crate::diagnosis::{Step, Writer};
use crate::disassembly::shape;
use crate::fault::Subject;
use crate::registers::{Field, Reg, name_of};
use crate::{Bits, Image};

/// How many instructions a diagnosis lists.
const LISTED: usize = 16;
/// How many of an instruction's stores are shown.
const SHOWN_STORES: usize = 4;

#[derive(Clone)]
enum Change {
    /// By index among the tracked registers.
    Register(usize, u128),
    Memory(u64, Bits),
}

#[derive(Clone)]
struct Line {
    pc: u64,
    changes: SmallVec<[Change; 2]>,
}

struct Tracked {
    reg: Reg,
    name: String,
    /// The bits that are worth showing.
    mask: u128,
    value: u128,
    writer: Writer,
}

pub(crate) struct Tracer {
    is_big_endian: bool,
    arch: Arch,
    registers: Vec<Tracked>,
    /// For each byte: the instruction that wrote it, and what. If it holds something else now, the harness has written it.
    bytes: FxHashMap<u64, (u64, u8)>,
    recent: VecDeque<Line>,
    /// What the last instruction read.
    last_reads: SmallVec<[Access; 4]>,
    /// Who is to blame for what changes between runs.
    pub outsider: Writer,
    /// Whether the program ran for a while before tracing began.
    pub missed_start: bool,
    /// The lines that are waiting to be printed, if all are.
    pub printed: Option<String>,
    /// Each address's place and instruction, ready to print.
    texts: FxHashMap<u64, Arc<str>>,
}

impl Tracer {
    pub fn new(abi: &Abi, prints: bool, missed_start: bool) -> Tracer {
        let arch = abi.target.arch;
        let mut named: Vec<_> =
            abi.registers.iter().map(|&field| (field.reg, name_of(arch, field), u128::MAX)).collect();
        named.push((Reg::Sp, "sp".into(), u128::MAX));
        match arch {
            Arch::Avr => named.push((Reg::Flags, name_of(arch, Field::low(Reg::Flags, 8)), u128::MAX)),
            Arch::I686 | Arch::X86_64 => {
                named.extend([
                    (Reg::Flags, "df".into(), DIRECTION_FLAG),
                    (Reg::X87Depth, "x87 depth".into(), u128::MAX),
                ]);
                named.push((Reg::St(0), "st0".into(), u128::MAX));
            }
            Arch::S390x => {}
        }
        let outsider = if missed_start { Writer::Unknown } else { Writer::Nobody };
        let track = |(reg, name, mask)| Tracked { reg, name, mask, value: 0, writer: outsider.clone() };
        Tracer {
            is_big_endian: arch.is_big_endian(),
            arch,
            registers: named.into_iter().map(track).collect(),
            bytes: FxHashMap::default(),
            recent: VecDeque::new(),
            last_reads: SmallVec::new(),
            outsider,
            missed_start,
            printed: prints.then(String::new),
            texts: FxHashMap::default(),
        }
    }

    pub(super) fn resume(&mut self, view: &dyn View) {
        for register in &mut self.registers {
            let value = register.read(view);
            if std::mem::replace(&mut register.value, value) != value {
                register.writer = self.outsider.clone();
            }
        }
    }

    pub(super) fn interrupted(&mut self, view: &dyn View) {
        self.registers.iter_mut().for_each(|register| register.value = register.read(view));
        self.printed.iter_mut().for_each(|text| text.push_str("(interrupt)\n"));
    }

    pub(super) fn executed(
        &mut self,
        image: &Image,
        pc: u64,
        rewritten: u32,
        accesses: &[Access],
        view: &mut dyn View,
    ) {
        let mut line = Line { pc, changes: SmallVec::new() };
        for index in 0..self.registers.len() {
            let Tracked { reg, value: before, .. } = self.registers[index];
            let value = self.registers[index].read(view);
            if value != before || matches!(reg, Reg::Gpr(number) if rewritten >> number & 1 != 0) {
                let source = self.source_of(value, accesses, view);
                let from = source.map(|location| (location, Box::new(self.writer_of_byte(location, view))));
                (self.registers[index].value, self.registers[index].writer) = (value, Writer::Instruction { pc, from });
                line.changes.push(Change::Register(index, value));
            }
        }
        for (index, store) in accesses.iter().filter(|access| access.write).enumerate() {
            let value = self.value_at(*store, view);
            self.bytes
                .extend(store.bytes().zip(value.to_memory(self.is_big_endian)).map(|(at, byte)| (at, (pc, byte))));
            line.changes.extend((index < SHOWN_STORES).then_some(Change::Memory(store.location, value)));
        }
        if self.printed.is_some() {
            self.print(image, &line);
        }
        if self.recent.len() == LISTED {
            self.recent.pop_front();
        }
        self.recent.push_back(line);
        self.last_reads = accesses.iter().copied().filter(|access| !access.write).collect();
    }

    fn value_at(&self, access: Access, view: &mut dyn View) -> Bits {
        let bytes = &mut [0; 16][..usize::from(access.size).min(16)];
        view.read(access.location, bytes);
        Bits::from_memory(bytes, self.is_big_endian)
    }

    /// Where an instruction loaded the `value` that it has put in a register, if it only moved it.
    fn source_of(&self, value: u128, accesses: &[Access], view: &mut dyn View) -> Option<u64> {
        let is_copy = |access: &&Access| {
            let (loaded, mask) = (self.value_at(**access, view).low(), crate::bits::mask(8 * u32::from(access.size)));
            // s390x keeps floats in the high half of a vector register.
            loaded == value & mask || (self.arch == Arch::S390x && loaded == value >> 64 && loaded != 0)
        };
        accesses.iter().filter(|access| !access.write).find(is_copy).map(|access| access.location)
    }

    pub fn writer_of_byte(&self, location: u64, view: &mut dyn View) -> Writer {
        let mut now = [0];
        view.read(location, &mut now);
        match self.bytes.get(&location) {
            Some(&(pc, byte)) if [byte] == now => Writer::Instruction { pc, from: None },
            Some(_) => Writer::Harness,
            None if self.missed_start => Writer::Unknown,
            None => Writer::Nobody,
        }
    }

    pub fn writer_of_register(&self, reg: Reg) -> Option<(&str, Writer)> {
        let reg = match (self.arch, reg) {
            (Arch::I686 | Arch::X86_64, Reg::Gpr(4)) | (Arch::S390x, Reg::Gpr(15)) => Reg::Sp,
            (_, Reg::Pair(low)) => Reg::Gpr(low),
            _ => reg,
        };
        self.registers.iter().find(|tracked| tracked.reg == reg).map(|tracked| (&*tracked.name, tracked.writer.clone()))
    }

    /// Where the last instruction, a jump, got its target: of the bytes that it read, one that the program has written
    /// other than by a call; or else the register that it names.
    pub fn last_source(&self, image: &Image) -> Option<Subject> {
        let read = || self.last_reads.iter().flat_map(|access| access.bytes());
        let is_overwritten = |at: &u64| self.bytes.get(at).is_some_and(|&(pc, _)| !shape(image, pc).is_call);
        let named = || {
            let text = image.disassemble(self.recent.back()?.pc);
            let name = if self.arch == Arch::Avr { "r30" } else { text.rsplit_once('%')?.1 };
            self.registers.iter().find(|tracked| tracked.name == name).map(|tracked| Subject::Register(tracked.reg))
        };
        read().find(is_overwritten).or_else(|| read().next()).map(Subject::Byte).or_else(named)
    }

    fn changes(&self, image: &Image, line: &Line) -> String {
        let mut text = String::new();
        for change in &line.changes {
            _ = match change {
                Change::Register(index, value) => write!(text, "{}={value:#x} ", self.registers[*index].name),
                Change::Memory(location, value) => {
                    write!(text, "[{:#x}]={:#x} ", image.target.pointer(*location), value.low())
                }
            };
        }
        text.trim_end().to_owned()
    }

    fn print(&mut self, image: &Image, line: &Line) {
        let changes = self.changes(image, line);
        let spell =
            || format!("{:>8x}  {:<24} {:<40}", line.pc, image.place(line.pc), image.disassemble(line.pc)).into();
        let text = self.texts.entry(line.pc).or_insert_with(spell);
        if let Some(printed) = &mut self.printed {
            _ = if changes.is_empty() {
                writeln!(printed, "{}", text.trim_end())
            } else {
                writeln!(printed, "{text} {changes}")
            };
        }
    }

    pub fn last_instruction(&self) -> Option<u64> {
        self.recent.back().map(|line| line.pc)
    }

    /// The last instructions, oldest first.
    pub fn listing(&self, image: &Image) -> Vec<Step> {
        self.recent.iter().map(|line| Step::new(image, line.pc, self.changes(image, line))).collect()
    }
}

impl Tracked {
    fn read(&self, view: &dyn View) -> u128 {
        // An empty x87 stack has no top.
        if self.reg == Reg::St(0) && view.get(Reg::X87Depth) == 0 {
            return self.value;
        }
        (view.get(self.reg) & self.mask) >> self.mask.trailing_zeros()
    }
}
