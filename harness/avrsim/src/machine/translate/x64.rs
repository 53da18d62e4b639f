//! x86-64 code for a trace.
//!
//! | Register | Holds |
//! | --- | --- |
//! | rbp | the slots, less a bias so that every one is within a byte's displacement |
//! | r13, r14 | data space's limits and bytes |
//! | r15 | the fuel |
//! | rax | scratch; on leaving, the address and the reason |
//! | rsp | spilled values |

// The assembler's macro converts each register number, whatever its type.
#![allow(clippy::useless_conversion)]

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::allocate::{Allocator, Move, Place};
use super::graph::{Graph, Id, Node, Test};
use super::trace::Trace;
use super::{Reason, Spent};
use crate::isa::cpu::Binary;

const RAX: u8 = 0;
const RSP: u8 = 4;
const RBP: u8 = 5;
const ALLOCATABLE: [u8; 10] = [1, 2, 3, 6, 7, 8, 9, 10, 11, 12];
const SLOT_BIAS: i32 = 128;
/// Less than a page, so that the frame cannot step over the guard page.
const MOST_SPILLS: usize = 512;
const FRAME: i32 = 4 * MOST_SPILLS as i32;

type Assembler = VecAssembler<X64Relocation>;

macro_rules! asm {
    ($assembler:expr; $($code:tt)*) => { dynasm!($assembler; .arch x64; $($code)*) };
}

/// What the entry routine returns: where and why translated code stopped, and the fuel that is left.
#[repr(C)]
pub(super) struct Left {
    pub address_and_reason: u64,
    pub fuel: u64,
}

pub(super) type Entry =
    unsafe extern "sysv64" fn(slots: *mut u32, values: *mut u8, limits: *const u16, fuel: u64, code: usize) -> Left;

/// The entry routine, followed by the way out, and the latter's offset.
pub(super) fn entry_and_exit() -> (Vec<u8>, usize) {
    let mut a = Assembler::new(0);
    asm!(a
        ; push rbx; push rbp; push r12; push r13; push r14; push r15; sub rsp, FRAME
        ; lea rbp, [rdi + SLOT_BIAS]; mov r14, rsi; mov r13, rdx; mov r15, rcx; jmp r8
    );
    let exit = a.offset().0;
    asm!(a; mov rdx, r15; add rsp, FRAME; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx; ret);
    (a.finalize().expect("there are no labels"), exit)
}

/// Host addresses that a trace's code refers to.
pub(super) struct Surroundings {
    /// Where the code will be.
    pub start: usize,
    pub way_out: usize,
    pub flash: usize,
    /// For each word of the program: its trace's code, or else `way_out`.
    pub entries: usize,
    pub entry_count: usize,
    /// For a profile: a counter for each of this trace's exits.
    pub counters: Option<usize>,
}

pub(super) struct Code {
    pub bytes: Vec<u8>,
    /// For each jump to another trace: its target in words, and the offset of a 32-bit displacement to patch.
    pub links: Vec<(u32, usize)>,
}

struct Emitter<'a> {
    a: Assembler,
    trace: &'a Trace,
    graph: &'a Graph,
    surroundings: &'a Surroundings,
    places: Allocator<'a>,
    links: Vec<(u32, usize)>,
}

/// How the host's flags say that a test holds.
#[derive(Clone, Copy)]
enum Holds {
    Zero,
    NotZero,
    Below,
    NotBelow,
}

/// Emits `$op Rd(register), operand` for an operand in any place.
macro_rules! with_operand {
    ($assembler:expr, $op:ident, $register:expr, $place:expr) => {
        match $place {
            Place::Constant(number) if let Ok(small) = i8::try_from(number as i32) => {
                asm!($assembler; $op Rd($register), BYTE small)
            }
            Place::Constant(number) => asm!($assembler; $op Rd($register), DWORD number as i32),
            other => with_register_or_memory!($assembler, $op, $register, other),
        }
    };
}

macro_rules! with_register_or_memory {
    ($assembler:expr, $op:ident, $register:expr, $place:expr) => {
        match $place {
            Place::Register(other) => asm!($assembler; $op Rd($register), Rd(other)),
            Place::Slot(slot) => asm!($assembler; $op Rd($register), DWORD [BYTE rbp + (4 * i32::from(slot.0) - SLOT_BIAS) as i8]),
            Place::Spill(spill) => asm!($assembler; $op Rd($register), DWORD [rsp + 4 * spill as i32]),
            Place::Constant(_) => unreachable!("constants are handled first"),
        }
    };
}

/// `None` if the trace needs more spill space than there is.
pub(super) fn emit(trace: &Trace, surroundings: &Surroundings) -> Option<Code> {
    let graph = &trace.graph;
    let places = Allocator::new(graph, &ALLOCATABLE);
    let mut this = Emitter { a: Assembler::new(0), trace, graph, surroundings, places, links: Vec::new() };

    let mut side_exits = Vec::new();
    for (position, &node) in graph.nodes.iter().enumerate() {
        if this.places.enter(position) {
            side_exits.extend(this.node(node));
            this.places.leave();
        }
    }
    for (label, moves, exit) in side_exits {
        asm!(this.a; =>label);
        moves.into_iter().for_each(|each| this.copy(each.to, each.from));
        this.exit(exit);
    }
    let fits = this.places.spill_count() <= MOST_SPILLS;
    fits.then(|| Code { bytes: this.a.finalize().expect("every label is placed"), links: this.links })
}

impl Emitter<'_> {
    /// Returns the side exit that the node needs, if any.
    fn node(&mut self, node: Node) -> Option<(DynamicLabel, Vec<Move>, usize)> {
        match node {
            Node::Constant(_) | Node::Initial(_) => {}
            Node::Binary(op, a, b) => self.binary(op, a, b),
            Node::IsZero(value) => {
                let (value, to) = (self.places.load(value), self.places.result(None));
                self.flush();
                asm!(self.a; xor Rd(to), Rd(to); test Rd(value), Rd(value); setz Rb(to));
                self.places.define(to);
            }
            Node::Select(test, a, b) => self.select(test, a, b),
            Node::Load(address) => {
                let (base, offset) = self.index(address);
                let to = self.places.result(Some(address));
                self.flush();
                match base {
                    Some(base) => asm!(self.a; movzx Rd(to), BYTE [r14 + Rq(base)]),
                    None => asm!(self.a; movzx Rd(to), BYTE [r14 + offset]),
                }
                self.places.define(to);
            }
            Node::LoadFlash(address) => {
                let (index, to) = (self.places.load(address), self.places.result(Some(address)));
                self.flush();
                asm!(self.a; mov rax, QWORD self.surroundings.flash as i64; movzx Rd(to), BYTE [rax + Rq(index)]);
                self.places.define(to);
            }
            Node::Store { address, byte } => {
                let ((base, offset), byte) = (self.index(address), self.places.load(byte));
                self.flush();
                match base {
                    Some(base) => asm!(self.a; mov BYTE [r14 + Rq(base)], Rb(byte)),
                    None => asm!(self.a; mov BYTE [r14 + offset], Rb(byte)),
                }
            }
            Node::Put(slot, value) => {
                self.places.put(slot, value);
                self.flush();
            }
            Node::Spend(cost) => {
                let cost = self.places.load(cost);
                self.flush();
                asm!(self.a; sub r15, Rq(cost));
            }
            Node::Guard(test, exit) => {
                self.prepare(test);
                let label = self.a.new_dynamic_label();
                match self.compare(test) {
                    Holds::Zero => asm!(self.a; jnz =>label),
                    Holds::NotZero => asm!(self.a; jz =>label),
                    Holds::Below => asm!(self.a; jae =>label),
                    Holds::NotBelow => asm!(self.a; jb =>label),
                }
                return Some((label, self.places.write_back(), exit));
            }
            Node::Leave(target, exit) => {
                if self.trace.exits[exit].target.is_none() {
                    self.copy(Place::Register(1), self.places.place(target));
                }
                self.exit(exit);
            }
        }
        None
    }

    /// Emits the moves that allocation has asked for.
    fn flush(&mut self) {
        for Move { to, from } in std::mem::take(&mut self.places.moves) {
            self.copy(to, from);
        }
    }

    /// Leaves the host's flags alone.
    fn copy(&mut self, to: Place, from: Place) {
        let (base, offset) = match (to, from) {
            _ if to == from => return,
            (Place::Register(to), Place::Constant(number)) => return asm!(self.a; mov Rd(to), number as i32),
            (Place::Register(to), _) => return with_register_or_memory!(self.a, mov, to, from),
            (Place::Slot(slot), _) => (RBP, 4 * i32::from(slot.0) - SLOT_BIAS),
            (Place::Spill(spill), _) => (RSP, 4 * spill as i32),
            (Place::Constant(_), _) => unreachable!("a constant is no destination"),
        };
        match from {
            Place::Register(from) if base == RBP => asm!(self.a; mov DWORD [BYTE rbp + offset as i8], Rd(from)),
            Place::Register(from) => asm!(self.a; mov DWORD [rsp + offset], Rd(from)),
            Place::Constant(number) if base == RBP => asm!(self.a; mov DWORD [BYTE rbp + offset as i8], number as i32),
            _ => {
                self.copy(Place::Register(RAX), from);
                self.copy(to, Place::Register(RAX));
            }
        }
    }

    /// A data address as a register, or else as a number.
    fn index(&mut self, address: Id) -> (Option<u8>, i32) {
        match self.graph.as_constant(address) {
            Some(address) => (None, address as i32),
            None => (Some(self.places.load(address)), 0),
        }
    }

    fn binary(&mut self, op: Binary, mut a: Id, mut b: Id) {
        self.places.prefer_register(a);
        self.places.prefer_register(b);
        let commutes = !matches!(op, Binary::Sub | Binary::Shl | Binary::Shr);
        if commutes && self.places.reusable(a).is_none() && self.places.reusable(b).is_some() {
            (a, b) = (b, a);
        }
        let to = self.places.result(Some(a));
        self.flush();
        let (first, second) = (self.places.place(a), self.places.place(b));
        let second = self.graph.as_constant(b).map_or(second, Place::Constant);
        match (op, first, second) {
            (Binary::And, Place::Register(from), Place::Constant(0xff)) => asm!(self.a; movzx Rd(to), Rb(from)),
            (Binary::And, Place::Register(from), Place::Constant(0xffff)) => asm!(self.a; movzx Rd(to), Rw(from)),
            (Binary::Add, Place::Register(from), Place::Constant(number)) if from != to => {
                asm!(self.a; lea Rd(to), [Rq(from) + number as i32]);
            }
            (Binary::Add, Place::Register(one), Place::Register(other)) if one != to => {
                asm!(self.a; lea Rd(to), [Rq(one) + Rq(other)]);
            }
            _ => {
                self.copy(Place::Register(to), first);
                match (op, second) {
                    (Binary::Add, _) => with_operand!(self.a, add, to, second),
                    (Binary::Sub, _) => with_operand!(self.a, sub, to, second),
                    (Binary::And, _) => with_operand!(self.a, and, to, second),
                    (Binary::Or, _) => with_operand!(self.a, or, to, second),
                    (Binary::Xor, _) => with_operand!(self.a, xor, to, second),
                    (Binary::Mul, Place::Constant(number)) => asm!(self.a; imul Rd(to), Rd(to), number as i32),
                    (Binary::Mul, _) => with_register_or_memory!(self.a, imul, to, second),
                    (Binary::Shl, Place::Constant(by)) => asm!(self.a; shl Rd(to), by as i8),
                    (Binary::Shr, Place::Constant(by)) => asm!(self.a; shr Rd(to), by as i8),
                    (Binary::Shl | Binary::Shr, _) => unreachable!("the semantics shift only by constants"),
                }
            }
        }
        self.places.define(to);
    }

    fn select(&mut self, test: Test, a: Id, b: Id) {
        self.prepare(test);
        let to = self.places.result(Some(b).filter(|&b| b != a));
        let holds = self.compare(test);
        let mut chosen = self.places.place(a);
        if matches!(chosen, Place::Constant(_)) {
            self.copy(Place::Register(RAX), chosen);
            chosen = Place::Register(RAX);
        }
        self.copy(Place::Register(to), self.places.place(b));
        match holds {
            Holds::Zero => with_register_or_memory!(self.a, cmovz, to, chosen),
            Holds::NotZero => with_register_or_memory!(self.a, cmovnz, to, chosen),
            Holds::Below => with_register_or_memory!(self.a, cmovb, to, chosen),
            Holds::NotBelow => with_register_or_memory!(self.a, cmovae, to, chosen),
        }
        self.places.define(to);
    }

    /// Allocates the registers that a test needs.
    fn prepare(&mut self, test: Test) {
        match test {
            Test::HasFuel(_) => {}
            Test::Bits { value, .. } => drop(self.places.load(value)),
            Test::Below(a, b) | Test::NotBelow(a, b) => {
                self.places.load(a);
                self.places.prefer_register(b);
            }
            Test::Allowed { address, sp, .. } => {
                self.index(address);
                self.places.load(sp);
            }
        }
    }

    /// Sets the host's flags by a test that has been prepared.
    fn compare(&mut self, test: Test) -> Holds {
        self.flush();
        match test {
            Test::HasFuel(cycles) => {
                asm!(self.a; cmp r15, Spent { cycles, instructions: 0 }.packed() as i32);
                Holds::NotBelow
            }
            Test::Bits { value, mask, any } => {
                let value = self.places.load(value);
                asm!(self.a; test Rd(value), mask as i32);
                if any { Holds::NotZero } else { Holds::Zero }
            }
            Test::Below(a, b) | Test::NotBelow(a, b) => {
                let a = self.places.load(a);
                match self.places.place(b) {
                    Place::Constant(number) => asm!(self.a; cmp Rd(a), DWORD number as i32),
                    other => with_register_or_memory!(self.a, cmp, a, other),
                }
                if matches!(test, Test::Below(..)) { Holds::Below } else { Holds::NotBelow }
            }
            Test::Allowed { address, sp, write } => {
                let (sp, field) = (self.places.load(sp), 2 * i8::from(write));
                match self.index(address) {
                    (Some(base), _) => asm!(self.a; cmp Rw(sp), WORD [BYTE r13 + Rq(base) * 4 + field]),
                    (None, address) => asm!(self.a; cmp Rw(sp), WORD [r13 + 4 * address + i32::from(field)]),
                }
                Holds::Below
            }
        }
    }

    /// A computed target is in ecx.
    fn exit(&mut self, number: usize) {
        let exit = &self.trace.exits[number];
        if let Some(counters) = self.surroundings.counters {
            asm!(self.a; mov rax, QWORD (counters + 8 * number) as i64; inc QWORD [rax]);
        }
        asm!(self.a; sub r15, exit.spent.packed() as i32);
        match exit.target {
            Some(target) => {
                if exit.reason == Reason::Jump {
                    // A jump to the next instruction, until the target has been translated.
                    asm!(self.a; .u8 0xe9);
                    self.links.push((target, self.a.offset().0));
                    asm!(self.a; .u32 0);
                }
                asm!(self.a; mov eax, exit.reason.with(target) as i32);
            }
            None => asm!(self.a
                ; mov eax, ecx
                ; cmp ecx, self.surroundings.entry_count as i32
                ; jae >outside
                ; mov rdx, QWORD self.surroundings.entries as i64
                ; jmp QWORD [rdx + rcx * 8]
                ; outside:
            ),
        }
        self.jump_out();
    }

    fn jump_out(&mut self) {
        let after = self.surroundings.start + self.a.offset().0 + 5;
        asm!(self.a; .u8 0xe9; .u32 self.surroundings.way_out.wrapping_sub(after) as u32);
    }
}
