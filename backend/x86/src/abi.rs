//! The System V calling conventions, and LLVM's own, for every type of the IR.

use smallvec::SmallVec;
use spillc_codegen::lir::{Builder, Cond, Slot, SlotKind, Ty, Value};
use spillc_codegen::target::{CallLayout, Leaf, PReg, Param, Part, Passing, Piece, Place, RegSet, Scalar, Signature};
use spillc_ir::{Convention, FloatKind};

use crate::X86;
use crate::regs::*;

const ARGUMENTS_64: [PReg; 6] = [DI, SI, DX, CX, R8, R9];
const VECTOR_ARGUMENTS_64: u8 = 8;
/// The bytes of a `va_list`'s register save area that hold general registers, and all of them.
const SAVED_GENERAL: i64 = 8 * ARGUMENTS_64.len() as i64;
const SAVED_ALL: i64 = SAVED_GENERAL + 16 * VECTOR_ARGUMENTS_64 as i64;

/// What a convention has left to hand out.
struct Pool {
    general: &'static [PReg],
    vectors_used: u8,
    x87_used: u8,
    stack: u32,
}

impl Pool {
    const fn new(general: &'static [PReg]) -> Self {
        Self { general, vectors_used: 0, x87_used: 0, stack: 0 }
    }

    fn general(&mut self) -> Option<PReg> {
        self.general.split_off_first().copied()
    }

    /// The next XMM register, if it is among the first `limit`.
    fn vector(&mut self, limit: u8) -> Option<PReg> {
        let next = (self.vectors_used < limit).then_some(xmm(self.vectors_used));
        self.vectors_used += u8::from(next.is_some());
        next
    }

    fn x87(&mut self) -> Option<PReg> {
        self.x87_used += 1;
        [ST0, ST1].get(usize::from(self.x87_used) - 1).copied()
    }

    fn stack(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack.next_multiple_of(align);
        self.stack = offset.saturating_add(size).min(i32::MAX as u32);
        offset
    }
}

impl X86 {
    /// Cuts a leaf into pieces of legal types, and asks `place` where each goes.
    fn pieces(&self, leaf: Leaf, mut place: impl FnMut(Ty, Part) -> Option<Place>) -> Option<Passing> {
        let in_vectors = leaf.lanes > Some(1) && leaf.scalar.bits() <= 64;
        let (parts, limb) = (leaf.parts(in_vectors, false), self.desc.limb_bits);
        let mut pieces = SmallVec::new();
        for (start, part) in parts.parts {
            let (ty, count) = match part {
                Part::Vector => (Ty::V128, 1),
                Part::Scalar(Scalar::Float(FloatKind::Fp128)) if self.mode.is_64() => (Ty::V128, 1),
                Part::Scalar(Scalar::Float(FloatKind::Fp128)) => (Ty::I32, 4),
                Part::Scalar(Scalar::Float(FloatKind::X86Fp80)) => (Ty::F80, 1),
                Part::Scalar(Scalar::Float(FloatKind::Double)) => (Ty::F64, 1),
                Part::Scalar(Scalar::Float(_)) => (Ty::F32, 1),
                Part::Scalar(Scalar::Int(..=32)) => (Ty::I32, 1),
                Part::Scalar(Scalar::Int(bits)) => (Ty::Int(limb), bits.div_ceil(limb)),
            };
            for index in 0..count {
                pieces.push(Piece { shift: start + (index * limb) as i32, ty, place: place(ty, part)? });
            }
        }
        Some(Passing::Direct { pieces, lane_bits: parts.lane_bits })
    }

    /// `None` if the result does not fit its registers.
    fn results(&self, result: &Param, is_fast: bool) -> Option<SmallVec<[Passing; 1]>> {
        let mut pool = Pool::new(&[AX, DX, CX]);
        let mut place = |ty: Ty, part: Part| match ty {
            Ty::Int(_) => pool.general(),
            Ty::V128 => pool.vector(4),
            Ty::F80 => pool.x87(),
            _ if matches!(part, Part::Scalar(scalar) if scalar.bits() == 16) => pool.vector(3),
            _ if self.mode.is_64() => pool.vector(2).or_else(|| pool.x87()),
            _ if is_fast || result.inreg => pool.vector(3),
            _ => pool.x87(),
        };
        result.leaves.iter().map(|&leaf| self.pieces(leaf, |ty, part| place(ty, part).map(Place::Reg))).collect()
    }

    fn argument_64(&self, pool: &mut Pool, param: &Param, leaf: Leaf) -> Option<Passing> {
        // An i128 is never split between registers and the stack.
        let is_whole = !param.aggregate && leaf == Leaf { scalar: Scalar::Int(128), lanes: None };
        let on_stack = is_whole && pool.general.len() < 2;
        if on_stack {
            pool.stack(0, 16);
        }
        self.pieces(leaf, |ty, _| {
            let reg = match ty {
                _ if param.nest => Some(R10),
                Ty::Int(_) if !on_stack => pool.general(),
                Ty::F32 | Ty::F64 | Ty::V128 => pool.vector(VECTOR_ARGUMENTS_64),
                _ => None,
            };
            let size = ty.bytes().next_multiple_of(8);
            Some(reg.map_or_else(|| Place::Stack(pool.stack(size, size)), Place::Reg))
        })
    }

    fn argument_32(&self, pool: &mut Pool, signature: &Signature, param: &Param, leaf: Leaf) -> Option<Passing> {
        let (convention, fixed) = (signature.convention, !signature.variadic);
        let is_fast = is_fast(convention);
        let in_general = match convention {
            Convention::X86_FASTCALL => param.inreg,
            Convention::X86_THISCALL => !param.sret,
            _ => is_fast || param.inreg && fixed,
        };
        if !param.aggregate && leaf.lanes.is_none() && leaf.bits() == 128 && !in_general {
            pool.stack(0, 16);
        }
        self.pieces(leaf, |ty, _| {
            let (reg, align) = match ty {
                _ if param.nest => (Some(if is_fast || convention == Convention::X86_FASTCALL { AX } else { CX }), 4),
                Ty::Int(_) if in_general => (pool.general(), 4),
                Ty::F64 if is_fast => (pool.vector(if fixed { 3 } else { 0 }), 8),
                Ty::F32 | Ty::F64 if fixed && (param.inreg || is_fast && leaf.scalar.bits() > 16) => {
                    (pool.vector(3), 4)
                }
                Ty::V128 => (pool.vector(if fixed { 3 } else { 0 }), 16),
                _ => (None, 4),
            };
            Some(reg.map_or_else(|| Place::Stack(pool.stack(ty.bytes().next_multiple_of(4), align)), Place::Reg))
        })
    }

    fn argument(&self, pool: &mut Pool, signature: &Signature, param: &Param, leaf: Leaf) -> Passing {
        let word = u32::from(self.mode.word());
        let passing = match (param.byval, self.mode) {
            (Some((size, align)), _) => {
                let size = (size.clamp(1, i32::MAX as u64) as u32).next_multiple_of(word);
                Some(Passing::Copied(pool.stack(size, align.max(word))))
            }
            (None, Mode::Bits64) => self.argument_64(pool, param, leaf),
            (None, Mode::Bits32) => self.argument_32(pool, signature, param, leaf),
        };
        passing.expect("the stack takes any argument")
    }

    /// The registers that a convention does not preserve, apart from those of its results.
    fn clobbers(&self, convention: Convention) -> Result<RegSet, String> {
        use Convention as C;
        match (convention, self.mode) {
            (C::COLD, Mode::Bits64) => Ok(AX.set()),
            (C::PRESERVE_MOST, Mode::Bits64) => Ok(R11.set() | self.mode.vectors()),
            (C::PRESERVE_ALL, Mode::Bits64) => Ok(R11.set()),
            (C::C | C::FAST | C::COLD | C::TAIL | C::X86_STDCALL | C::X86_FASTCALL | C::X86_THISCALL, _)
            | (C::X86_64_SYSV, Mode::Bits64) => Ok(self.mode.volatile()),
            _ => Err(format!("the calling convention `{convention}` is not supported on {}", self.desc.arch.name())),
        }
    }

    pub(crate) fn layout(&self, signature: &Signature) -> Result<CallLayout, String> {
        let (convention, word) = (signature.convention, u32::from(self.mode.word()));
        let mut layout = CallLayout {
            clobbers: self.clobbers(convention)?,
            ignores_result_extension: true,
            ..CallLayout::default()
        };
        let mut leaves = signature.params.iter().chain([&signature.result]).flat_map(|param| &param.leaves);
        if self.features.avx && !is_fast(convention) && leaves.any(|leaf| leaf.lanes.is_some() && leaf.bits() > 128) {
            return Err("passing a vector in AVX registers is not supported; compile with -mattr=-avx".into());
        }
        let mut pool = Pool::new(match convention {
            _ if self.mode.is_64() => &ARGUMENTS_64,
            Convention::FAST | Convention::TAIL | Convention::X86_FASTCALL => &[CX, DX],
            Convention::X86_THISCALL => &[CX],
            _ => &[AX, DX, CX],
        });
        match self.results(&signature.result, is_fast(convention)) {
            Some(results) => layout.results = results,
            None => {
                let pointer = Leaf { scalar: Scalar::Int(8 * word), lanes: None };
                let hidden = Param { sret: true, ..Param::default() };
                layout.hidden_result = places(&self.argument(&mut pool, signature, &hidden, pointer)).next();
            }
        }
        for param in &signature.params {
            layout.args.extend(param.leaves.iter().map(|&leaf| self.argument(&mut pool, signature, param, leaf)));
        }
        let has_pointer = layout.hidden_result.is_some() || signature.params.iter().any(|param| param.sret);
        layout.returns_pointer = (has_pointer && layout.results.is_empty()).then_some(AX);
        let results = layout.results.iter().flat_map(places).chain(layout.returns_pointer.map(Place::Reg));
        layout.clobbers |=
            results.filter_map(|place| if let Place::Reg(reg) = place { Some(reg) } else { None }).collect();
        layout.stack_bytes = pool.stack;
        if convention == Convention::TAIL && !signature.variadic {
            layout.stack_bytes = (pool.stack + word).next_multiple_of(16) - word;
        }
        layout.callee_pops = self.callee_pops(signature, &layout);
        if layout.callee_pops > u16::MAX.into() {
            return Err(format!("`{convention}` is not supported with more than 65535 bytes of arguments"));
        }
        if signature.variadic && self.mode.is_64() {
            layout.implicit = Some((AX, pool.vectors_used.into()));
            let vectors = (pool.vectors_used..VECTOR_ARGUMENTS_64).map(|number| (xmm(number), Ty::V128));
            layout.spare_regs = pool.general.iter().map(|&reg| (reg, Ty::I64)).chain(vectors).collect();
        }
        Ok(layout)
    }

    fn callee_pops(&self, signature: &Signature, layout: &CallLayout) -> u32 {
        let pointer_is_pushed = match signature.params.first() {
            _ if layout.hidden_result.is_some() => true,
            first => first.is_some_and(|param| param.sret && !param.inreg),
        };
        match signature.convention {
            Convention::TAIL if !signature.variadic => layout.stack_bytes,
            _ if self.mode.is_64() || is_fast(signature.convention) => 0,
            Convention::X86_STDCALL | Convention::X86_FASTCALL | Convention::X86_THISCALL if !signature.variadic => {
                layout.stack_bytes
            }
            _ => 4 * u32::from(pointer_is_pushed),
        }
    }

    pub(crate) fn step_list(&self, b: &mut Builder, list: Value, leaf: Leaf) -> Value {
        let word = i64::from(self.mode.word());
        let size = i64::from(leaf.bits().div_ceil(8).next_multiple_of(word as u32));
        let is_vector = leaf.lanes > Some(1);
        let is_aligned = size >= 16 || is_vector;
        let size = if is_vector { size.max(16) } else { size };
        let stack_field = if self.mode.is_64() { 8 } else { 0 };
        let next = b.load(self.desc.pointer(), list, stack_field);
        let raised = b.add_imm(next, if is_aligned { 15 } else { 0 });
        let on_stack = b.and_imm(raised, if is_aligned { -16 } else { -1 });
        let after = b.add_imm(on_stack, size);
        if !self.mode.is_64() || size > 16 || leaf.scalar == Scalar::Float(FloatKind::X86Fp80) {
            b.store(list, stack_field, after);
            return on_stack;
        }
        let is_general = !is_vector && matches!(leaf.scalar, Scalar::Int(_));
        let (field, step, end) = if is_general { (0, size, SAVED_GENERAL) } else { (4, 16, SAVED_ALL) };
        let offset = b.load(Ty::I32, list, field);
        let in_registers = b.icmp_imm(Cond::Ule, offset, end - step);
        let (area, wide_offset) = (b.load(Ty::I64, list, 16), b.zext(offset, Ty::I64));
        let (saved, stepped) = (b.add(area, wide_offset), b.add_imm(offset, step));
        let (offset, next) = (b.select(in_registers, stepped, offset), b.select(in_registers, next, after));
        b.store(list, field, offset);
        b.store(list, stack_field, next);
        b.select(in_registers, saved, on_stack)
    }
}

fn is_fast(convention: Convention) -> bool {
    matches!(convention, Convention::FAST | Convention::TAIL)
}

fn places(passing: &Passing) -> impl Iterator<Item = Place> {
    let pieces = if let Passing::Direct { pieces, .. } = passing { &pieces[..] } else { &[] };
    pieces.iter().map(|piece| piece.place)
}

/// Where x86-64's register save area holds an argument register.
fn saved_at(reg: PReg) -> i64 {
    match ARGUMENTS_64.iter().position(|&argument| argument == reg) {
        Some(index) => 8 * index as i64,
        None => SAVED_GENERAL + 16 * i64::from(reg.0 - xmm(0).0),
    }
}

pub fn save_varargs_64(b: &mut Builder, layout: &CallLayout, spare: &[Value]) -> Slot {
    let slot = b.slot(SlotKind::Local, SAVED_ALL as u64, 16);
    let area = b.slot_address(slot, 0);
    for (&(reg, _), &value) in layout.spare_regs.iter().zip(spare) {
        b.store(area, saved_at(reg) as i32, value);
    }
    slot
}

pub fn va_start_64(b: &mut Builder, list: Value, layout: &CallLayout, saved: Slot) {
    for (field, vector, end) in [(0, false, SAVED_GENERAL), (4, true, SAVED_ALL)] {
        let first = layout.spare_regs.iter().find(|&&(reg, _)| is_xmm(reg) == vector);
        let offset = b.int(Ty::I32, first.map_or(end, |&(reg, _)| saved_at(reg)));
        b.store(list, field, offset);
    }
    let (on_stack, area) = (b.incoming_address(layout.stack_bytes), b.slot_address(saved, 0));
    b.store(list, 8, on_stack);
    b.store(list, 16, area);
}
