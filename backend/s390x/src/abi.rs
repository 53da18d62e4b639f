//! The ELF calling convention for every type of the IR. LLVM's other conventions are the same as it here.

use smallvec::SmallVec;
use spillc_codegen::lir::{Builder, Cond, Slot, SlotKind, Ty, Value};
use spillc_codegen::target::{CallLayout, Leaf, PReg, Part, Passing, Piece, Place, Scalar, Signature};
use spillc_ir::Convention;

use crate::frame::SAVE_AREA;
use crate::regs::{VOLATILE, r, v};

const GENERAL: [PReg; 5] = [r(2), r(3), r(4), r(5), r(6)];
const FLOATS: [PReg; 4] = [v(0), v(2), v(4), v(6)];
const VECTORS: [PReg; 8] = [v(24), v(26), v(28), v(30), v(25), v(27), v(29), v(31)];

/// For general and for float registers: those that take arguments, their counter in a `va_list`, and where the first is
/// in a register save area.
const CLASSES: [(&[PReg], i32, i64); 2] = [(&GENERAL, 0, 16), (&FLOATS, 8, 128)];
const OVERFLOW_FIELD: i32 = 16;
const AREA_FIELD: i32 = 24;

/// What the convention has left to hand out.
struct Pool {
    general: &'static [PReg],
    floats: &'static [PReg],
    vectors: &'static [PReg],
    stack: u32,
}

impl Pool {
    const fn new(general: &'static [PReg]) -> Self {
        Self { general, floats: &FLOATS, vectors: &VECTORS, stack: 0 }
    }

    fn stack(&mut self, size: u32) -> u32 {
        self.stack += size;
        self.stack - size
    }

    fn integer(&mut self) -> Place {
        self.general.split_off_first().map_or_else(|| Place::Stack(self.stack(8)), |&reg| Place::Reg(reg))
    }

    /// Floats and vectors are at the left of a register. In a stack slot vectors are too, but floats are at the right.
    fn piece(&mut self, leaf: Leaf, (shift, part): (i32, Part), unnamed: bool) -> Piece {
        let (shift, ty, place) = match part {
            Part::Scalar(Scalar::Int(_)) => (shift, Ty::I64, self.integer()),
            Part::Scalar(Scalar::Float(kind)) => {
                let (bits, ty) = (kind.bits(), if kind.bits() == 64 { Ty::F64 } else { Ty::F32 });
                match self.floats.split_off_first() {
                    Some(&reg) => (shift - (ty.bits() - bits) as i32, ty, Place::Reg(reg)),
                    None if bits == 16 => (shift, Ty::I64, Place::Stack(self.stack(8))),
                    None => (shift, ty, Place::Stack(self.stack(8) + 8 - bits / 8)),
                }
            }
            Part::Vector => match if unnamed { None } else { self.vectors.split_off_first() } {
                Some(&reg) => (shift, Ty::V128, Place::Reg(reg)),
                None if leaf.bits() <= 64 => (shift + 64, Ty::I64, Place::Stack(self.stack(8))),
                None => (shift, Ty::V128, Place::Stack(self.stack(16))),
            },
        };
        Piece { shift, ty, place }
    }

    fn pass(&mut self, leaf: Leaf, has_vectors: bool, unnamed: bool) -> Passing {
        let parts = leaf.parts(has_vectors && leaf.scalar.bits() <= 128, true);
        if matches!(parts.parts.first(), Some((_, Part::Scalar(scalar))) if scalar.bits() > 64) {
            return Passing::Indirect(self.integer());
        }
        let pieces = parts.parts.into_iter().map(|part| self.piece(leaf, part, unnamed)).collect();
        Passing::Direct { pieces, lane_bits: parts.lane_bits }
    }
}

pub fn layout(signature: &Signature, has_vectors: bool) -> Result<CallLayout, String> {
    use Convention as C;
    if !matches!(signature.convention, C::C | C::FAST | C::COLD | C::TAIL | C::PRESERVE_MOST | C::PRESERVE_ALL) {
        return Err(format!("the calling convention `{}` is not supported on s390x", signature.convention));
    }
    let mut layout = CallLayout { clobbers: VOLATILE, ..CallLayout::default() };
    let (mut pool, mut results) = (Pool::new(&GENERAL), Pool::new(&GENERAL[..4]));
    layout.results = signature.result.leaves.iter().map(|&leaf| results.pass(leaf, has_vectors, false)).collect();
    if results.stack > 0 || layout.results.iter().any(|passing| matches!(passing, Passing::Indirect(_))) {
        (layout.results, layout.hidden_result) = (SmallVec::new(), Some(pool.integer()));
    }
    for param in &signature.params {
        layout.args.extend(param.leaves.iter().map(|&leaf| match param.byval {
            Some(_) => Passing::Indirect(pool.integer()),
            // LLVM takes the doublewords of such a vector for the parts of one wide integer.
            None if !has_vectors && leaf.lanes > Some(1) && leaf.scalar == Scalar::Int(64) => {
                Passing::Indirect(pool.integer())
            }
            None => pool.pass(leaf, has_vectors, param.unnamed),
        }));
    }
    layout.stack_bytes = pool.stack;
    if signature.variadic {
        let general = pool.general.iter().map(|&reg| (reg, Ty::I64));
        layout.spare_regs = general.chain(pool.floats.iter().map(|&reg| (reg, Ty::F64))).collect();
    }
    Ok(layout)
}

pub fn save_varargs(b: &mut Builder, layout: &CallLayout, spare: &[Value]) -> Slot {
    let slot = b.slot(SlotKind::Local, SAVE_AREA as u64, 8);
    let area = b.slot_address(slot, 0);
    for (&(reg, ty), &value) in layout.spare_regs.iter().zip(spare) {
        let (regs, _, start) = CLASSES[usize::from(!ty.is_int())];
        let index = regs.iter().position(|&other| other == reg).expect("it takes arguments");
        b.store(area, start as i32 + 8 * index as i32, value);
    }
    slot
}

pub fn va_start(b: &mut Builder, list: Value, layout: &CallLayout, saved: Slot) {
    for (regs, counter, _) in CLASSES {
        let used = regs.iter().filter(|&&reg| layout.spare_regs.iter().all(|&(spare, _)| spare != reg)).count();
        let used = b.bits(Ty::I64, used as u64);
        b.store(list, counter, used);
    }
    let (overflow, area) = (b.incoming_address(layout.stack_bytes), b.slot_address(saved, 0));
    b.store(list, OVERFLOW_FIELD, overflow);
    b.store(list, AREA_FIELD, area);
}

pub fn va_arg(b: &mut Builder, list: Value, leaf: Leaf, has_vectors: bool) -> Value {
    let (size, overflow) = (i64::from(leaf.bits().div_ceil(8)), b.load(Ty::I64, list, OVERFLOW_FIELD));
    if leaf.lanes.is_some() && has_vectors {
        let after = b.add_imm(overflow, (size + 7) & !7);
        b.store(list, OVERFLOW_FIELD, after);
        return overflow;
    }
    let is_indirect = size > 8;
    let is_float = matches!(leaf.scalar, Scalar::Float(_)) && !is_indirect;
    let ((regs, counter, start), padding) = (CLASSES[usize::from(is_float)], (8 - size).max(0));
    let (count, area) = (b.load(Ty::I64, list, counter), b.load(Ty::I64, list, AREA_FIELD));
    let in_registers = b.icmp_imm(Cond::Ult, count, regs.len() as i64);
    let (offset, first) = (b.shl_imm(count, 3), b.add_imm(area, start + if is_float { 0 } else { padding }));
    let (saved, on_stack) = (b.add(first, offset), b.add_imm(overflow, padding));
    let (counted, after) = (b.add_imm(count, 1), b.add_imm(overflow, 8));
    let (count, overflow) = (b.select(in_registers, counted, count), b.select(in_registers, overflow, after));
    b.store(list, counter, count);
    b.store(list, OVERFLOW_FIELD, overflow);
    let address = b.select(in_registers, saved, on_stack);
    if is_indirect { b.load(Ty::I64, address, 0) } else { address }
}
