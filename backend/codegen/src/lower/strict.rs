//! `llvm.experimental.constrained.*`: floating point that obeys the rounding mode and raises the exception flags.
//!
//! Each is the ordinary operation, whose operands and result pass through volatile accesses. No later pass can then fold
//! it, share it, drop it, or move it past the calls that set the mode and read the flags.

use smallvec::SmallVec;
use spillc_ir::{self as ir, Arch, BinaryOp, CastOp, ConstKind, FloatKind, FloatPredicate, Intrinsic};

use super::{Lower, Lowered};
use crate::lir::{Access, Ty, Value, Values};

pub(super) const PREFIX: &str = "llvm.experimental.constrained.";

impl Lower<'_> {
    /// `name` is what follows [`PREFIX`].
    pub(super) fn constrained(&mut self, name: &str, args: &[ir::Value], ty: ir::Type) -> Lowered<Values> {
        let module = self.module;
        let text = |arg: &ir::Value| match module[arg.as_const()?].kind {
            ConstKind::Metadata(text) => Some(&module[text?]),
            _ => None,
        };
        let (operation, modes) = (name.split('.').next().unwrap_or(name), Vec::from_iter(args.iter().filter_map(text)));
        let args: SmallVec<[_; 3]> = args.iter().copied().filter(|arg| text(arg).is_none()).collect();
        let operands = args.iter().map(|&arg| self.parts(arg)).collect::<Lowered<SmallVec<[Values; 3]>>>()?;
        let unsupported = || format!("the intrinsic `{PREFIX}{name}` is not supported");
        if args.is_empty() || operands.iter().any(|parts| parts.is_empty()) {
            return Err(unsupported());
        }
        let types: SmallVec<[_; 3]> = args.iter().map(|&arg| module.types.scalar(self.type_of(arg))).collect();
        self.calls_own_helper = false;
        let mut results = Values::new();
        for lane in 0..self.cx.part_counts[ty] as usize {
            let values: Values = operands.iter().map(|parts| self.pinned(parts[lane % parts.len()])).collect();
            let result = self.constrained_lane(operation, &modes, (&types, module.types.scalar(ty)), &values);
            results.push(self.pinned(result.ok_or_else(unsupported)?));
        }
        let is_special = |mode: &&str| mode.contains('.') && !["round.tonearest", "fpexcept.ignore"].contains(mode);
        // AVR has neither modes nor flags.
        if self.calls_own_helper && modes.iter().any(is_special) && self.cx.desc.arch != Arch::Avr {
            return Err(unsupported() + ": it is computed in software, which has no rounding modes or exception flags");
        }
        Ok(results)
    }

    /// `None` if the operation is unknown, or does not go with these types.
    fn constrained_lane(
        &mut self,
        operation: &str,
        modes: &[&str],
        (types, result): (&[ir::Type], ir::Type),
        args: &[Value],
    ) -> Option<Value> {
        let (all, a, ty) = (&self.module.types, args[0], self.part_type(result));
        let (from, to) = (all.float_kind(types[0]), all.float_kind(result));
        let is_integer = |ty| all.int_bits(ty).is_some();
        let takes = |count: usize| types.len() == count && types.iter().all(|&ty| ty == types[0]);
        Some(match (BinaryOp::from_keyword(operation), CastOp::from_keyword(operation)) {
            (Some(op), _) if op.is_float() && takes(2) && from == to => self.float_binary(op, from?, a, args[1]),
            (_, Some(CastOp::FpTrunc | CastOp::FpExt)) => self.convert(a, from?, to?),
            (_, Some(CastOp::FpToUi)) if result == ir::Type::I64 && self.is_hardware(from?) => {
                self.unsigned_of(from?, a)
            }
            (_, Some(op @ (CastOp::FpToSi | CastOp::FpToUi))) if is_integer(result) => {
                self.float_to_int(a, from?, ty, op == CastOp::FpToSi)
            }
            (_, Some(op @ (CastOp::SiToFp | CastOp::UiToFp))) if is_integer(types[0]) => {
                self.int_to_float(a, to?, op == CastOp::SiToFp)
            }
            _ if matches!(operation, "fcmp" | "fcmps") && takes(2) && ty == Ty::I1 => {
                if operation == "fcmps" {
                    self.signal_if_unordered(from?, a, args[1]);
                }
                self.fcmp(FloatPredicate::from_keyword(modes.first()?)?, from?, a, args[1])
            }
            _ => {
                let intrinsic = Intrinsic::from_name(&format!("llvm.{operation}"))?;
                let fits = match intrinsic.shape() {
                    shape @ ("F:F" | "F:FF" | "F:FFF") => takes(shape.len() - 2) && from == to,
                    "F:Fi" | "F:Fj" => types.len() == 2 && is_integer(types[1]) && from == to,
                    shape => shape == "j:F" && is_integer(result),
                };
                self.math(intrinsic, from.filter(|_| fits)?, args, ty)?
            }
        })
    }

    /// The ordinary conversion may try two ways, of which the wrong one raises flags. From 2^63 on, taking that much
    /// away is exact, and leaves a number that a signed conversion holds.
    fn unsigned_of(&mut self, kind: FloatKind, value: Value) -> Value {
        let float = self.b.ty(value);
        let [limit, zero] = [Self::power_of_two(kind, 63), 0].map(|bits| self.wide_bits(float, bits));
        let is_large = self.fcmp(FloatPredicate::Oge, kind, value, limit);
        let excess = self.select(is_large, limit, zero);
        let excess = self.pinned(excess);
        let rest = self.float_binary(BinaryOp::FSub, kind, value, excess);
        let (low, top) = (self.float_to_int(rest, kind, Ty::I64, true), self.b.zext(is_large, Ty::I64));
        let top = self.b.shl_imm(top, 63);
        self.b.xor(low, top)
    }

    /// Our comparisons are quiet. This raises "invalid" by subtracting infinity from itself.
    fn signal_if_unordered(&mut self, kind: FloatKind, a: Value, b: Value) {
        let (unordered, ty) = (self.fcmp(FloatPredicate::Uno, kind, a, b), self.float_type(FloatKind::Float));
        let [infinity, zero] = [f32::INFINITY, 0.0].map(|number| self.b.bits(Ty::I32, number.to_bits().into()));
        let bits = self.b.select(unordered, infinity, zero);
        let operand = self.b.bitcast(bits, ty);
        let operand = self.pinned(operand);
        let difference = self.float_binary(BinaryOp::FSub, FloatKind::Float, operand, operand);
        self.pinned(difference);
    }

    /// The same value, made at this very place.
    fn pinned(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let size = ty.bytes().max(16);
        let place = match self.pinning {
            Some((place, room)) if room >= size => place,
            _ => self.stack_object(size.into(), self.cx.desc.stack_align),
        };
        self.pinning = Some((place, size));
        let access = Access { bytes: ty.bytes(), volatile: true, ..Access::default() };
        self.b.store_as(place, value, access);
        self.b.load_as(ty, place, access)
    }
}
