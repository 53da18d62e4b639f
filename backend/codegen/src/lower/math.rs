//! The floating-point intrinsics.

use smallvec::SmallVec;
use spillc_ir::{BinaryOp, Flags, FloatKind, FloatPredicate, Intrinsic};
use spillc_runtime::{float_mode, int_bits, libm_name, long_bits};

use super::Lower;
use super::float::is_narrow;
use crate::lir::{Cond, FloatOp, Op, Ty, Value};
use crate::target::Scalar;

impl Lower<'_> {
    /// Calls a function of the C library whose arguments and result are all of one format.
    pub(super) fn libm(&mut self, name: &str, kind: FloatKind, args: &[Value]) -> Value {
        let work = if is_narrow(kind) && name != "fma" { FloatKind::Float } else { kind };
        let args: SmallVec<[_; 3]> =
            args.iter().map(|&arg| (Scalar::Float(work), self.convert(arg, kind, work))).collect();
        let result = self.helper(&libm_name(name, work, self.cx.desc.arch), &args, Scalar::Float(work), false);
        self.convert(result, work, kind)
    }

    /// One lane of an intrinsic whose first argument is a float of `kind`, and whose result has the type `ty`.
    pub(super) fn math(&mut self, intrinsic: Intrinsic, kind: FloatKind, args: &[Value], ty: Ty) -> Option<Value> {
        use Intrinsic::*;
        let (x, arch) = (args[0], self.cx.desc.arch);
        Some(match intrinsic {
            Fabs => self.fabs(x),
            Copysign => {
                let [magnitude, sign] = [x, args[1]].map(|value| self.as_int(value));
                let bit = self.signed_limit(self.b.ty(sign), true);
                let (magnitude, sign) = (self.fabs(magnitude), self.b.and(sign, bit));
                let bits = self.b.or(magnitude, sign);
                self.b.bitcast(bits, ty)
            }
            Sqrt if self.is_hardware(kind) => self.b.pure(Op::Float(FloatOp::Sqrt), &[x], ty),
            FMulAdd => {
                let product = self.float_binary(BinaryOp::FMul, kind, x, args[1]);
                self.float_binary(BinaryOp::FAdd, kind, product, args[2])
            }
            ArithmeticFence => x,
            Canonicalize => {
                let one = self.wide_bits(ty, Self::power_of_two(kind, 0));
                self.float_binary(BinaryOp::FMul, kind, x, one)
            }
            MinNum | MinimumNum | Minimum => self.extreme(kind, x, args[1], false, intrinsic == Minimum),
            MaxNum | MaximumNum | Maximum => self.extreme(kind, x, args[1], true, intrinsic == Maximum),
            IsFpClass => self.classify(kind, x, self.b.func.unsigned(args[1])?),
            FpToSiSat | FpToUiSat => self.float_to_int_saturating(x, kind, ty, intrinsic == FpToSiSat),
            Lrint | Llrint | Lround | Llround | Powi | Ldexp if is_narrow(kind) => {
                let mut args: SmallVec<[Value; 2]> = args.into();
                args[0] = self.convert(x, kind, FloatKind::Float);
                let result = self.math(intrinsic, FloatKind::Float, &args, ty)?;
                if args.len() == 2 { self.convert(result, FloatKind::Float, kind) } else { result }
            }
            Lrint | Llrint | Lround | Llround => {
                let name = if matches!(intrinsic, Lrint | Llrint) { "llrint" } else { "llround" };
                let (name, bits) =
                    if ty.bits() <= long_bits(arch) { (&name[1..], long_bits(arch)) } else { (name, 64) };
                let int =
                    self.helper(&libm_name(name, kind, arch), &[(Scalar::Float(kind), x)], Scalar::Int(bits), true);
                self.b.cast(int, ty, true)
            }
            Powi | Ldexp => {
                let name = if intrinsic == Powi {
                    format!("__powi{}2", float_mode(kind))
                } else {
                    libm_name("ldexp", kind, arch)
                };
                let exponent = self.clamp_to(args[1], Ty::Int(int_bits(arch)));
                self.helper(
                    &name,
                    &[(Scalar::Float(kind), x), (Scalar::Int(int_bits(arch)), exponent)],
                    Scalar::Float(kind),
                    true,
                )
            }
            Sqrt | Fma | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt | Pow | Sin | Cos | Tan | Asin
            | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10 => {
                self.libm(intrinsic.family(), kind, args)
            }
            _ => return None,
        })
    }

    /// The nearest signed value of `ty`.
    fn clamp_to(&mut self, mut value: Value, ty: Ty) -> Value {
        if self.b.func.signed_bits(value) > ty.bits() {
            for (least, cond) in [(true, Cond::Sgt), (false, Cond::Slt)] {
                let limit = self.signed_limit(ty, least);
                let limit = self.b.cast(limit, self.b.ty(value), true);
                value = self.pick(cond, value, limit);
            }
        }
        self.b.cast(value, ty, true)
    }

    /// One lane of an intrinsic with two results, the second of type `second`.
    pub(super) fn math_pair(&mut self, intrinsic: Intrinsic, kind: FloatKind, x: Value, second: Ty) -> (Value, Value) {
        if intrinsic == Intrinsic::Sincos {
            return (self.libm("sin", kind, &[x]), self.libm("cos", kind, &[x]));
        }
        let (arch, work) = (self.cx.desc.arch, if is_narrow(kind) { FloatKind::Float } else { kind });
        let (out, scalar) = (self.stack_object(16, self.cx.desc.stack_align), Scalar::Float(work));
        let args = [(scalar, self.convert(x, kind, work)), (Scalar::Int(arch.pointer_bits()), out)];
        let first = self.helper_with_effect(&libm_name(intrinsic.family(), work, arch), &args, Some(scalar))[0];
        let other = if intrinsic == Intrinsic::Frexp {
            let exponent = self.b.load(Ty::Int(int_bits(arch)), out, 0);
            self.b.cast(exponent, second, true)
        } else {
            let whole = self.b.load(self.float_type(work), out, 0);
            self.convert(whole, work, kind)
        };
        (self.convert(first, work, kind), other)
    }

    /// The flags of the instruction that is being lowered.
    fn promises(&self) -> Flags {
        self.body[spillc_ir::Inst::from_u32(self.b.site.0)].flags
    }

    /// The greater or the lesser, with -0 below +0. A NaN wins if it `propagates`, and loses otherwise.
    pub(super) fn extreme(&mut self, kind: FloatKind, a: Value, b: Value, greater: bool, propagates: bool) -> Value {
        let ty = self.b.ty(a);
        let beats = self.fcmp(if greater { FloatPredicate::Ogt } else { FloatPredicate::Olt }, kind, a, b);
        if self.promises().contains(Flags::NNAN | Flags::NSZ) {
            let [a, b] = [a, b].map(|value| self.as_int(value));
            let bits = self.b.select(beats, a, b);
            return self.b.bitcast(bits, ty);
        }
        let tested = if propagates { a } else { b };
        let (unordered, equal) =
            (self.fcmp(FloatPredicate::Uno, kind, tested, tested), self.fcmp(FloatPredicate::Oeq, kind, a, b));
        let [a, b] = [a, b].map(|value| self.as_int(value));
        let (wins, tie) = (self.b.or(beats, unordered), if greater { self.b.and(a, b) } else { self.b.or(a, b) });
        let winner = self.b.select(wins, a, b);
        let bits = self.b.select(equal, tie, winner);
        self.b.bitcast(bits, ty)
    }

    /// `llvm.is.fpclass`. Each class is a range of bit patterns, so neighbouring classes merge into one comparison.
    fn classify(&mut self, kind: FloatKind, value: Value, classes: u64) -> Value {
        let bits = self.as_int(value);
        let (ty, sign) = (self.b.ty(bits), 1u128 << (kind.bits() - 1));
        let infinity = Self::power_of_two(kind, 1 << 20);
        let quiet = infinity | 1 << (kind.precision() - 2);
        let starts = [0, 1, 1 << (kind.bits() - 1 - kind.exponent_bits()), infinity, infinity + 1, quiet, sign];
        // The bits of `classes` for zero, subnormal, normal, infinite, signalling and quiet.
        let chosen = [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|half| half.map(|class| classes >> class & 1 != 0));
        let (bits, halves) = if chosen[0] == chosen[1] { (self.fabs(bits), 1) } else { (bits, 2) };
        let mut result = self.b.bits(Ty::I1, 0);
        for (half, chosen) in chosen[..halves].iter().enumerate() {
            let mut first = 0;
            for run in chosen.chunk_by(|a, b| a == b) {
                if run[0] {
                    let start = self.wide_bits(ty, starts[first] + half as u128 * sign);
                    let length = self.wide_bits(ty, starts[first + run.len()] - starts[first]);
                    let offset = self.b.sub(bits, start);
                    let inside = self.b.icmp(Cond::Ult, offset, length);
                    result = self.b.or(result, inside);
                }
                first += run.len();
            }
        }
        result
    }
}
