//! i686 and x86-64 System V. LLVM passes each scalar of an aggregate as if it stood alone.

use spillc_ir::{Arch, Convention, FloatKind};

use super::{Abi, Chunk, Passing, Piece, Place, Plan, ReturnAddress, chunks, unsupported};
use crate::registers::{Field, Reg};
use crate::signature::Leaf;
use crate::{Extension, Param, Scalar, Signature, Target};

const AX: u8 = 0;
const CX: u8 = 1;
const DX: u8 = 2;
const BX: u8 = 3;
const SP: u8 = 4;
const BP: u8 = 5;
const SI: u8 = 6;
const DI: u8 = 7;
/// CF, PF, AF, ZF, SF and OF.
const STATUS_FLAGS: u128 = 0x8d5;

pub(super) fn abi(target: &Target) -> Abi {
    let bits = target.arch.pointer_bits();
    let (count, saved): (u8, &[u8]) = if bits == 64 { (16, &[BX, BP, 12, 13, 14, 15]) } else { (8, &[BX, BP, SI, DI]) };
    let general = (0..count).filter(|&n| n != SP).map(|n| Field::low(Reg::Gpr(n), bits));
    Abi {
        target: target.clone(),
        registers: general.chain((0..count).map(|n| Field::low(Reg::Vec(n), 128))).collect(),
        saved: saved.iter().map(|&n| Field::low(Reg::Gpr(n), bits)).collect(),
        zero: None,
        flags: (STATUS_FLAGS, 2),
        has_x87: true,
        return_address: ReturnAddress::Pushed { bytes: u64::from(bits / 8) },
        stack_align: 16,
        sp_bias: 0,
        red_zone: if bits == 64 { 128 } else { 0 },
        stub_frame: 256,
        plan,
    }
}

/// What takes one register, or one slot of the stack.
enum Part {
    Int(Chunk),
    Float(Chunk, FloatKind),
    /// Lanes, each in a field of this many bits.
    Vector(Vec<Chunk>, u32),
}

fn parts(leaf: Leaf, word: u32) -> Result<Vec<Part>, String> {
    let bits = leaf.scalar.bits();
    let whole = |lane: u32| Chunk { scalar: leaf.index + lane as usize, from: 0, bits };
    Ok(match (leaf.scalar, leaf.lanes.unwrap_or(1)) {
        (Scalar::Float(kind), 1) if leaf.lanes.is_none() || kind.bits() > 16 => vec![Part::Float(whole(0), kind)],
        (Scalar::Int(_) | Scalar::Ptr(_), 1) => chunks(leaf.index, bits, word).map(Part::Int).collect(),
        (_, lanes @ (2 | 4 | 8 | 16)) if bits == 1 => vec![Part::Vector((0..lanes).map(whole).collect(), 128 / lanes)],
        (_, lanes) if matches!(bits, 8 | 16 | 32 | 64) && (lanes.is_power_of_two() || lanes * bits < 128) => {
            let lanes: Vec<_> = (0..lanes).map(whole).collect();
            lanes.chunks(128 / bits as usize).map(|lanes| Part::Vector(lanes.to_vec(), bits)).collect()
        }
        (_, lanes) => return Err(unsupported(format_args!("a vector of {lanes} lanes of {bits} bits"))),
    })
}

impl Part {
    /// The part's pieces, given the place of the field that starts at each bit and has each width.
    fn pieces(&self, extension: Extension, word: u32, place: impl Fn(u32, u32) -> Place) -> Vec<Piece> {
        match *self {
            // Extension reaches 32 bits, and only an integer wider than that has it go further.
            Part::Int(chunk) => {
                vec![chunk.at(place(0, if chunk.bits <= 32 && chunk.from == 0 { 32 } else { word }), extension)]
            }
            Part::Float(chunk, _) => vec![chunk.at(place(0, chunk.bits), Extension::Junk)],
            Part::Vector(ref lanes, size) => {
                lanes.iter().zip(0..).map(|(lane, index)| lane.at(place(index * size, size), Extension::Junk)).collect()
            }
        }
    }

    fn in_register(&self, reg: Reg, extension: Extension, word: u32) -> Vec<Piece> {
        self.pieces(extension, word, |shift, bits| Place::Register(Field { reg, shift, bits }))
    }
}

/// The registers that arguments have not taken yet.
struct Free {
    general: &'static [u8],
    vectors: std::ops::Range<u8>,
}

impl Free {
    fn general(&mut self) -> Option<Reg> {
        self.general.split_off_first().map(|&n| Reg::Gpr(n))
    }
}

fn plan(target: &Target, signature: &Signature) -> Result<Plan, String> {
    let word = target.arch.pointer_bits();
    let variadic = signature.variadic_from.is_some();
    let (general, callee_pops): (&[u8], bool) = match (target.arch, signature.convention) {
        (Arch::X86_64, Convention::C | Convention::FAST | Convention::COLD | Convention::X86_64_SYSV)
        | (Arch::X86_64, Convention::PRESERVE_MOST | Convention::PRESERVE_ALL) => (&[DI, SI, DX, CX, 8, 9], false),
        (Arch::I686, Convention::C | Convention::COLD) => (if variadic { &[] } else { &[AX, DX, CX] }, false),
        (Arch::I686, Convention::X86_STDCALL) => (&[AX, DX, CX], !variadic),
        (Arch::I686, Convention::FAST) => (&[CX, DX], false),
        (Arch::I686, Convention::X86_FASTCALL) => (&[CX, DX], true),
        (Arch::I686, Convention::X86_THISCALL) => (&[CX], true),
        (_, other) => return Err(unsupported(format_args!("arguments by `{other}`"))),
    };
    let vectors = if word == 64 { 0..8 } else { 0..if variadic { 0 } else { 3 } };
    let mut planner = Planner { plan: Plan::default(), free: Free { general, vectors }, word, signature };
    let mut result_pointer = None;
    if !planner.result()? {
        let ty = crate::Ty { kind: crate::Kind::Scalar(Scalar::Ptr(word)), ..crate::Ty::VOID };
        let pointer = planner.pieces(&Param { ty, sret: true, ..Signature::PROCEDURE.result })?[0].place;
        planner.plan.return_in_memory(&signature.result, pointer, false)?;
        result_pointer = Some(pointer);
    }
    for param in &signature.params {
        let passing = match param.byval {
            Some((size, align)) => {
                let slot = u64::from(word / 8);
                Passing::Copy { offset: planner.plan.push(size.max(1).next_multiple_of(slot), align.max(slot)), size }
            }
            None => Passing::Pieces(planner.pieces(param)?),
        };
        if let (true, Passing::Pieces(pieces)) = (param.sret, &passing) {
            result_pointer = Some(pieces[0].place);
        }
        planner.plan.args.push(passing);
    }
    let Planner { mut plan, free, .. } = planner;
    plan.echo = result_pointer.map(|place| (place, Field::low(Reg::Gpr(AX), word)));
    let pops_result_pointer = word == 32 && matches!(result_pointer, Some(Place::Stack { offset: 0, .. }));
    plan.pops = if callee_pops { plan.stack_bytes } else { 4 * u64::from(pops_result_pointer) };
    if word == 64 && variadic {
        plan.constants.push((Field::low(Reg::Gpr(AX), 8), free.vectors.start.into()));
    }
    Ok(plan)
}

struct Planner<'a> {
    plan: Plan,
    free: Free,
    word: u32,
    signature: &'a Signature,
}

impl Planner<'_> {
    fn is_fast_i686(&self) -> bool {
        self.word == 32 && self.signature.convention == Convention::FAST
    }

    /// Puts the result in registers, if there are enough.
    fn result(&mut self) -> Result<bool, String> {
        let (result, word) = (&self.signature.result, self.word);
        let mut general = [AX, DX, CX].into_iter().map(Reg::Gpr);
        let mut next_vector = 0;
        let mut vector = |count| (next_vector < count).then_some(Reg::Vec(next_vector)).inspect(|_| next_vector += 1);
        for leaf in result.ty.leaves() {
            for part in parts(leaf, word)? {
                let reg = match part {
                    Part::Int(_) => general.next(),
                    Part::Vector(..) => vector(4),
                    Part::Float(_, FloatKind::X86Fp80) => None,
                    Part::Float(_, FloatKind::Fp128) if word == 32 => return Ok(false),
                    Part::Float(..) if word == 64 => vector(2),
                    Part::Float(_, FloatKind::Half | FloatKind::BFloat) => vector(3),
                    Part::Float(..) if self.is_fast_i686() || result.in_register => vector(3),
                    Part::Float(..) => None,
                };
                match (reg, &part) {
                    // Narrow results are extended only as far as a byte.
                    (Some(reg), Part::Int(chunk)) => {
                        let place = Place::Register(Field::low(reg, chunk.bits.next_multiple_of(8)));
                        self.plan
                            .result
                            .push(chunk.at(place, if chunk.bits == 1 { result.extension } else { Extension::Junk }));
                    }
                    (Some(reg), _) => self.plan.result.extend(part.in_register(reg, Extension::Junk, word)),
                    (None, &Part::Float(chunk, kind @ (FloatKind::Float | FloatKind::Double | FloatKind::X86Fp80)))
                        if self.plan.x87_results < 2 && (kind == FloatKind::X86Fp80 || !self.is_fast_i686()) =>
                    {
                        self.plan.result.push(chunk.at(Place::X87(self.plan.x87_results, kind), Extension::Junk));
                        self.plan.x87_results += 1;
                    }
                    (None, _) => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    fn pieces(&mut self, param: &Param) -> Result<Vec<Piece>, String> {
        let word = self.word;
        let slot = u64::from(word / 8);
        let implicit = matches!(self.signature.convention, Convention::FAST | Convention::X86_THISCALL);
        let may_use_general = word == 64
            || param.in_register
            || implicit && !(param.sret && self.signature.convention != Convention::FAST);
        let is_whole = matches!(param.ty.kind, crate::Kind::Scalar(_));
        let mut pieces = Vec::new();
        for leaf in param.ty.leaves() {
            // i686 passes an fp128 as it does an i128.
            let is_quad = word == 32 && leaf.scalar == Scalar::Float(FloatKind::Fp128);
            let leaf = if is_quad { Leaf { scalar: Scalar::Int(128), ..leaf } } else { leaf };
            // Outside an aggregate, an i128 is aligned on the stack, and x86-64 does not split it.
            let lacks_registers = if word == 32 { !may_use_general } else { self.free.general.len() < 2 };
            let whole_on_stack = is_whole && leaf.scalar == Scalar::Int(128) && lacks_registers;
            if whole_on_stack {
                self.plan.push(0, 16);
            }
            for part in parts(leaf, word)? {
                let (reg, size, align) = match part {
                    Part::Int(_) => {
                        ((may_use_general && !whole_on_stack).then(|| self.free.general()).flatten(), slot, slot)
                    }
                    Part::Vector(..) => (self.free.vectors.next().map(Reg::Vec), 16, 16),
                    Part::Float(_, FloatKind::X86Fp80) => {
                        (None, if word == 64 { 16 } else { 12 }, if word == 64 { 16 } else { 4 })
                    }
                    Part::Float(chunk, kind) => {
                        let by_request = param.in_register || self.is_fast_i686() && kind.bits() > 16;
                        let reg = (word == 64 || by_request).then(|| self.free.vectors.next().map(Reg::Vec)).flatten();
                        let size = u64::from(chunk.bits / 8).max(slot);
                        (reg, size, if size == 16 || self.is_fast_i686() { size } else { slot })
                    }
                };
                pieces.extend(match reg {
                    Some(reg) => part.in_register(reg, param.extension, word),
                    None => {
                        let start = self.plan.push(size, align);
                        let place =
                            |shift, bits| Place::Stack { offset: start + u64::from(shift / 8), bytes: bits / 8 };
                        part.pieces(param.extension, word, place)
                    }
                });
            }
        }
        Ok(pieces)
    }
}
