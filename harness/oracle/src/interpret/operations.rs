//! The instructions that only compute, lane by lane.

use spillc_ir::{BinaryOp, CastOp, Flags, InstData, IntPredicate, Op, Type, Value};

use super::memory::Byte;
use super::value::{Scalar, Val};
use super::{Frame, Machine, Stop, float, integer, undefined, unsupported};
use crate::{mask, signed};

impl Machine<'_> {
    /// `compute` for each lane of `ty`, or once for a scalar.
    pub(super) fn lanes(
        &mut self,
        ty: Type,
        mut compute: impl FnMut(&mut Self, usize) -> Result<Scalar, Stop>,
    ) -> Result<Val, Stop> {
        match self.module.types.lanes(ty) {
            Some(count) => (0..count as usize).map(|lane| compute(self, lane).map(Val::from)).collect(),
            None => compute(self, 0).map(Val::from),
        }
    }

    /// `result`, or poison if the instruction has one of the `broken` flags.
    fn promised(&mut self, result: Scalar, flags: Flags, broken: Flags) -> Scalar {
        match (&mut self.lies, self.site) {
            _ if !flags.intersects(broken) => result,
            (Some(lies), Some(site)) => {
                lies.push((site, broken));
                result
            }
            _ => Scalar::POISON,
        }
    }

    pub(super) fn compute(&mut self, frame: &Frame, data: &InstData) -> Result<Val, Stop> {
        let InstData { op, ty, flags } = *data;
        if flags.intersects(Flags::FAST) {
            return Err(unsupported("fast-math flags"));
        }
        match op {
            Op::Binary { op, lhs, rhs } => {
                let (a, b) = (self.get(frame, lhs)?, self.get(frame, rhs)?);
                if !op.is_float() {
                    let width = self.width(ty)?;
                    return self.lanes(ty, |this, n| this.binary(op, flags, a.lane(n), b.lane(n), width));
                }
                let kind = self.float_kind(ty)?;
                self.lanes(ty, |_, n| {
                    let known = float::get(a.lane(n), kind).zip(float::get(b.lane(n), kind));
                    let result = known.map(|(a, b)| float::put(float::binary(op, a, b, kind), kind));
                    Ok(result.unwrap_or(Scalar::open(&[a.lane(n), b.lane(n)], kind.bits())))
                })
            }
            Op::FNeg(value) => {
                let (a, width) = (self.get(frame, value)?, self.width(ty)?);
                self.lanes(ty, |_, n| {
                    Ok(float::with_sign(a.lane(n), Scalar { bits: !a.lane(n).bits, ..a.lane(n) }, width))
                })
            }
            Op::Freeze(value) => match self.get(frame, value)? {
                value if value.has_poison() => self.filled(ty, Scalar::undef),
                value => Ok(value),
            },
            Op::ICmp { predicate, lhs, rhs } => {
                let (a, b, width) =
                    (self.get(frame, lhs)?, self.get(frame, rhs)?, self.width(self.type_of(frame, lhs))?);
                self.lanes(ty, |this, n| Ok(this.compare(predicate, flags, a.lane(n), b.lane(n), width)))
            }
            Op::FCmp { predicate, lhs, rhs } => {
                let (a, b) = (self.get(frame, lhs)?, self.get(frame, rhs)?);
                let kind = self.float_kind(self.type_of(frame, lhs))?;
                self.lanes(ty, |_, n| {
                    let known = float::get(a.lane(n), kind).zip(float::get(b.lane(n), kind));
                    let result = known.map(|(a, b)| Scalar::new(float::compare(predicate, a, b).into()));
                    Ok(result.unwrap_or(Scalar::open(&[a.lane(n), b.lane(n)], 1)))
                })
            }
            Op::Select { condition, if_true, if_false } => {
                let (condition, a, b) =
                    (self.get(frame, condition)?, self.get(frame, if_true)?, self.get(frame, if_false)?);
                match condition {
                    Val::List(_) => self.lanes(ty, |_, n| {
                        Ok(condition
                            .lane(n)
                            .known()
                            .map_or(Scalar::POISON, |bit| if bit != 0 { &a } else { &b }.lane(n)))
                    }),
                    Val::Scalar(condition) => match condition.known() {
                        Some(bit) => Ok(if bit != 0 { a } else { b }),
                        None => self.filled(ty, |_| Scalar::POISON),
                    },
                }
            }
            Op::Cast { op, value } => {
                let (from, value) = (self.type_of(frame, value), self.get(frame, value)?);
                match op {
                    CastOp::Bitcast => self.bitcast(value, from, ty),
                    _ => self.lanes(ty, |this, n| this.cast(op, flags, value.lane(n), from, ty)),
                }
            }
            Op::ExtractElement { vector, index } => {
                let (vector, index) = (self.get(frame, vector)?, self.get(frame, index)?.scalar().known());
                Ok(index
                    .and_then(|index| vector.members().get(usize::try_from(index).ok()?).cloned())
                    .unwrap_or(Val::VOID))
            }
            Op::InsertElement { vector, value, index } => {
                let (vector, value) = (self.get(frame, vector)?, self.get(frame, value)?);
                match self.get(frame, index)?.scalar().known().filter(|&index| index < vector.members().len() as u128) {
                    Some(index) => Ok(vector.with(&[index as u32], value)),
                    None => self.filled(ty, |_| Scalar::POISON),
                }
            }
            Op::ShuffleVector { lhs, rhs, mask } => {
                let both = [self.get(frame, lhs)?.members(), self.get(frame, rhs)?.members()].concat();
                self.lanes(ty, |this, n| {
                    let source = this.module.shuffle_lane(mask, n as u32).and_then(|lane| both.get(lane as usize));
                    Ok(source.map_or(Scalar::POISON, Val::scalar))
                })
            }
            _ => Err(unsupported(format!("`{}`", op.keyword()))),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: Scalar,
        b: Scalar,
        width: u32,
    ) -> Result<Scalar, Stop> {
        use BinaryOp::*;
        if matches!(op, UDiv | URem | SDiv | SRem) {
            let may_be_least = a.known().is_none_or(|a| a == 1 << (width - 1));
            match b.require("a division by")? {
                0 => return Err(undefined("a division by zero")),
                b if b == mask(width) && may_be_least && matches!(op, SDiv | SRem) => {
                    return Err(undefined("a signed division that overflows"));
                }
                _ => {}
            }
        }
        if a.poison || b.poison || matches!(op, Shl | LShr | AShr) && b.known().is_none_or(|b| b >= width.into()) {
            return Ok(Scalar::POISON);
        }
        if let Some((a, b)) = a.known().zip(b.known()) {
            let (bits, broken) = integer::binary(op, a, b, width);
            return Ok(self.promised(Scalar::new(bits), flags, broken));
        }
        let offset = || integer::binary(op, a.bits, b.bits, width).0;
        match (op, a.object, b.object) {
            _ if a.unknown | b.unknown != 0 => {}
            (Add | Sub, Some(object), None) | (Add, None, Some(object)) => {
                return Ok(Scalar::address(object, offset()));
            }
            (Sub, Some(one), Some(other)) if one == other => return Ok(Scalar::new(offset())),
            (And, Some(object), None) if b.bits < self.memory[object].align.into() => return Ok(Scalar::new(offset())),
            _ => {}
        }
        let (a, b) = (a.as_number(width), b.as_number(width));
        let either = a.unknown | b.unknown;
        let result = match op {
            And => Scalar::partly(a.bits & b.bits, either & (a.bits | a.unknown) & (b.bits | b.unknown)),
            Or => Scalar::partly(a.bits | b.bits, either & !(a.bits | b.bits)),
            Xor => Scalar::partly(a.bits ^ b.bits, either),
            Shl | LShr | AShr => Scalar::partly(
                integer::binary(op, a.bits, b.bits, width).0,
                integer::binary(op, a.unknown, b.bits, width).0,
            ),
            _ => Scalar::undef(width),
        };
        let is_disjoint = op == Or && (a.bits | a.unknown) & (b.bits | b.unknown) == 0;
        Ok(self.promised(result, flags, if is_disjoint { Flags::empty() } else { Flags::all() }))
    }

    fn compare(&mut self, predicate: IntPredicate, flags: Flags, a: Scalar, b: Scalar, width: u32) -> Scalar {
        use IntPredicate::*;
        let truth = |holds: bool| Scalar::new(holds.into());
        let holds = integer::compare(predicate, a.bits, b.bits, width);
        if a.known().and(b.known()).is_some() {
            let differ = (a.bits ^ b.bits) >> (width - 1) != 0;
            return self.promised(truth(holds), flags, if differ { Flags::SAMESIGN } else { Flags::empty() });
        }
        // One past the end of an object may be the start of another.
        let is_within = |pointer: Scalar, slack: u128| match pointer.object {
            Some(id) => !self.memory[id].freed && pointer.bits < u128::from(self.memory[id].size.max(1)) + slack,
            None => pointer.known() == Some(0),
        };
        let slack = u128::from(a.object == b.object || a.object.and(b.object).is_none());
        let are_within = is_within(a, slack) && is_within(b, slack);
        match (predicate, a.object == b.object) {
            _ if a.poison || b.poison => Scalar::POISON,
            (Eq | Ne, true) if (a.bits ^ b.bits) & !(a.unknown | b.unknown) != 0 => truth(predicate == Ne),
            _ if a.unknown | b.unknown != 0 => Scalar::undef(1),
            (Eq | Ne, true) => truth(holds),
            (Eq | Ne, false) if are_within => truth(predicate == Ne),
            (Ugt | Uge | Ult | Ule, true) if are_within => truth(holds),
            _ => Scalar::undef(1),
        }
    }

    fn cast(&mut self, op: CastOp, flags: Flags, value: Scalar, source: Type, result: Type) -> Result<Scalar, Stop> {
        use CastOp::*;
        let (from, to) = (self.width(source)?, self.width(result)?);
        if value.poison || from == to && matches!(op, PtrToInt | IntToPtr | AddrSpaceCast) {
            return Ok(value);
        }
        let value = value.as_number(from);
        let resized = |resize: &dyn Fn(u128) -> u128| {
            Scalar::partly(resize(value.bits) & mask(to), resize(value.unknown) & mask(to))
        };
        let converted = match op {
            SExt => Some(resized(&|bits| signed(bits, from) as u128)),
            FpTrunc | FpExt => {
                let kind = self.float_kind(result)?;
                float::get(value, self.float_kind(source)?).map(|value| float::put(value, kind))
            }
            UiToFp | SiToFp => {
                let kind = self.float_kind(result)?;
                value.known().map(|bits| float::from_integer(op, bits, from, kind))
            }
            FpToUi | FpToSi => {
                match float::get(value, self.float_kind(source)?)
                    .map(|value| float::to_integer(value, op == FpToSi, to))
                {
                    Some((bits, true)) => Some(Scalar::new(bits)),
                    _ => Some(Scalar::POISON),
                }
            }
            _ => Some(resized(&|bits| bits)),
        };
        let mut broken = if value.unknown == 0 { Flags::empty() } else { Flags::all() };
        broken |= if signed(value.bits, from) < 0 { Flags::NNEG } else { Flags::empty() };
        broken |= if value.bits > mask(to) { Flags::NUW } else { Flags::empty() };
        broken |= if signed(value.bits, from) != signed(value.bits, to) { Flags::NSW } else { Flags::empty() };
        Ok(self.promised(converted.unwrap_or(Scalar::undef(to)), flags, broken))
    }

    fn bitcast(&mut self, value: Val, from: Type, to: Type) -> Result<Val, Stop> {
        let types = &self.module.types;
        match (types.lanes(from), types.lanes(to)) {
            (None, None) => Ok(value),
            (Some(count), None) if types.scalar(from) == Type::I1 && count <= 128 => {
                let lane =
                    |n: u32| value.lane((if self.layouts.data_layout.big_endian { n } else { count - 1 - n }) as usize);
                let bits = (0..count).try_fold(0, |bits, n| Some(bits << 1 | lane(n).known()?));
                Ok(bits.map_or(Val::VOID, Val::int))
            }
            _ => {
                let mut bytes = vec![Byte::UNDEF; self.layouts.store_size(from) as usize];
                self.encode(from, &value, &mut bytes)?;
                self.decode(to, &bytes)
            }
        }
    }

    pub(super) fn element_address(
        &mut self,
        frame: &Frame,
        (source, result, flags): (Type, Type, Flags),
        base: Value,
        indices: &[Value],
    ) -> Result<Val, Stop> {
        let (base, width) = (self.get(frame, base)?, self.width(result)?);
        self.lanes(result, |this, lane| {
            let (mut pointer, mut ty, mut broken) = (base.lane(lane), source, Flags::empty());
            for (depth, &index) in indices.iter().enumerate() {
                let index_width = this.width(this.type_of(frame, index))?;
                let Some(index) = this.get(frame, index)?.lane(lane).known() else { return Ok(Scalar::POISON) };
                let is_field = depth > 0 && matches!(this.module[ty], spillc_ir::TypeData::Struct { .. });
                let parent = ty;
                ty = this.module.types.member(ty, index as u64).filter(|_| depth > 0).unwrap_or(ty);
                let step = match is_field {
                    true => this.layouts.field_offset(parent, index as u32).into(),
                    false => signed(index, index_width).saturating_mul(this.layouts.size(ty).into()),
                };
                let wrapped = signed(index, index_width.min(64)).wrapping_mul(this.layouts.size(ty).into());
                let moved = pointer.bits.wrapping_add(if is_field { step } else { wrapped } as u128) & mask(width);
                let size = pointer.object.map(|id| this.memory[id].size).filter(|&size| size > 0);
                let is_inside = size.is_some_and(|size| pointer.bits.max(moved) <= size.into());
                if step != 0 && (!is_inside || step != moved as i128 - pointer.bits as i128) {
                    broken = Flags::all();
                }
                broken |= if step < 0 { Flags::NUW } else { Flags::empty() };
                pointer.bits = moved;
            }
            Ok(if pointer.unknown == 0 { this.promised(pointer, flags, broken) } else { Scalar::POISON })
        })
    }
}
