//! Values and variables, with Rust's operators. Integers are unsigned unless a method's name says otherwise.

use std::ops::{self, Deref};

use spillc_ir::{
    Access, Align, BinaryOp, CastOp, ConstKind, FloatKind, FloatPredicate, IntPredicate, Op, Ordering, RmwOp, Type,
    TypeData, Value,
};

use super::{Code, F};
use crate::catalog::{BYTE, Ty};

#[derive(Clone, Copy)]
pub struct V<'a> {
    pub f: F<'a>,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Value(Value),
    Variable(usize),
}

/// A variable. Each use reads the value that it has at that point; [`Var::get`] keeps that value for later.
#[derive(Clone, Copy)]
pub struct Var<'a>(V<'a>);

/// A value, a variable, or one of Rust's integers, which takes the type that its place needs.
pub trait Operand<'a> {
    fn with_type(&self, f: F<'a>, ty: Type) -> Value;
}

impl<'a> Operand<'a> for V<'a> {
    fn with_type(&self, _: F<'a>, _: Type) -> Value {
        self.value()
    }
}

impl<'a> Operand<'a> for Var<'a> {
    fn with_type(&self, _: F<'a>, _: Type) -> Value {
        self.value()
    }
}

macro_rules! literals {
    ($($ty:ty),*) => {
        $(impl<'a> Operand<'a> for $ty {
            fn with_type(&self, f: F<'a>, ty: Type) -> Value {
                let module = &mut *f.builder().module;
                match module.types.float_kind(ty) {
                    _ if *self == 0 => module.zero(ty),
                    Some(kind) => {
                        let bits = FloatKind::Double.convert_exactly((*self as f64).to_bits().into(), kind);
                        module.constant(ty, ConstKind::Float(bits.expect("the number fits the format")))
                    }
                    None => module.int(ty, *self as i128),
                }
                .into()
            }
        })*
    };
}

literals!(u8, i32, u32, u128);

impl<'a> Code<'a> {
    pub fn var(&'a self, initial: V<'a>) -> Var<'a> {
        let initial = initial.value();
        let mut variables = self.variables();
        variables.push(initial);
        Var(V { f: self, source: Source::Variable(variables.len() - 1) })
    }

    pub fn float(&'a self, kind: FloatKind, bits: u128) -> V<'a> {
        V::new(self, self.builder().module.constant(kind.ty(), ConstKind::Float(bits)).into())
    }

    pub fn zeroed(&'a self, ty: Ty) -> Var<'a> {
        self.var(self.int(ty, 0))
    }

    /// A [`Ty::Pair`] or [`Ty::Lanes`].
    pub fn pair(&'a self, ty: Ty, parts: [V<'a>; 2]) -> V<'a> {
        let (whole, parts) = (self.ty(ty), parts.map(V::value));
        let mut builder = self.builder();
        let empty = builder.module.constant(whole, ConstKind::Poison).into();
        let pair = (0..).zip(parts).fold(empty, |pair, (index, value)| {
            let op = match ty {
                Ty::Lanes(_) => Op::InsertElement { vector: pair, value, index: builder.int(Type::I32, index.into()) },
                _ => Op::InsertValue { aggregate: pair, value, path: builder.list(&[index]) },
            };
            builder.op(op, whole)
        });
        V::new(self, pair)
    }
}

impl<'a> Var<'a> {
    pub fn get(self) -> V<'a> {
        V::new(self.f, self.value())
    }

    pub fn set(self, value: impl Operand<'a>) {
        let value = self.peer(value);
        if let Source::Variable(index) = self.source {
            self.f.variables()[index] = value;
        }
    }

    /// C's `x++`, by any step.
    pub fn step(self, by: impl Operand<'a>) -> V<'a> {
        let before = self.get();
        self.set(before + by);
        before
    }
}

impl<'a> Deref for Var<'a> {
    type Target = V<'a>;

    fn deref(&self) -> &V<'a> {
        &self.0
    }
}

macro_rules! comparisons {
    ($($method:ident = $predicate:ident),*) => {
        $(pub fn $method(self, other: impl Operand<'a>) -> Self {
            self.emit(Op::ICmp { predicate: IntPredicate::$predicate, lhs: self.value(), rhs: self.peer(other) }, Type::I1)
        })*
    };
}

const UNALIGNED: Access = Access { align: Some(Align::ONE), volatile: false, ordering: None };

impl<'a> V<'a> {
    pub(super) fn new(f: F<'a>, value: Value) -> Self {
        Self { f, source: Source::Value(value) }
    }

    pub(super) fn value(self) -> Value {
        match self.source {
            Source::Value(value) => value,
            Source::Variable(index) => self.f.variables()[index],
        }
    }

    fn ty(self) -> Type {
        let value = self.value();
        self.f.builder().type_of(value)
    }

    fn peer(self, other: impl Operand<'a>) -> Value {
        other.with_type(self.f, self.ty())
    }

    fn emit(self, op: Op, ty: Type) -> Self {
        Self::new(self.f, self.f.builder().op(op, ty))
    }

    /// A number of this value's type.
    pub fn like(self, number: impl Operand<'a>) -> Self {
        Self::new(self.f, self.peer(number))
    }

    pub fn bits(self) -> u32 {
        let ty = self.ty();
        match self.f.builder().module[ty] {
            TypeData::Int(bits) => bits,
            TypeData::Float(kind) => kind.bits(),
            _ => self.f.arch.pointer_bits(),
        }
    }

    fn binary(self, op: BinaryOp, other: impl Operand<'a>) -> Self {
        self.emit(Op::Binary { op, lhs: self.value(), rhs: self.peer(other) }, self.ty())
    }

    /// A pointer moves by bytes.
    fn arithmetic(self, integer: BinaryOp, float: BinaryOp, other: impl Operand<'a>) -> Self {
        let (f, ty) = (self.f, self.ty());
        if ty == Type::PTR {
            let offset = f.int(Ty::Size, other);
            let (base, offset) = (self.value(), if integer == BinaryOp::Sub { -offset } else { offset }.value());
            return Self::new(f, f.builder().gep(Type::I8, base, &[offset]));
        }
        let is_float = f.builder().module.types.float_kind(ty).is_some();
        self.binary(if is_float { float } else { integer }, other)
    }

    fn shift(self, op: BinaryOp, count: impl Operand<'a>) -> Self {
        let count = self.like(count);
        let is_zero = count.value() == self.peer(0);
        if is_zero { Self::new(self.f, self.value()) } else { self.binary(op, count.to(Ty::Bits(self.bits()))) }
    }

    pub fn signed_shr(self, count: impl Operand<'a>) -> Self {
        self.shift(BinaryOp::AShr, count)
    }

    comparisons!(
        eq = Eq,
        ne = Ne,
        lt = Ult,
        le = Ule,
        gt = Ugt,
        ge = Uge,
        signed_lt = Slt,
        signed_le = Sle,
        signed_gt = Sgt,
        signed_ge = Sge
    );

    pub fn compare_floats(self, predicate: FloatPredicate, other: impl Operand<'a>) -> Self {
        self.emit(Op::FCmp { predicate, lhs: self.value(), rhs: self.peer(other) }, Type::I1)
    }

    /// Whether the top bit is set.
    pub fn is_negative(self) -> Self {
        self.signed_lt(0)
    }

    /// Whether any bit of `mask` is set.
    pub fn has(self, mask: impl Operand<'a>) -> Self {
        (self & mask).ne(0)
    }

    pub fn within(self, first: u8, last: u8) -> Self {
        (self - first).le(last - first)
    }

    /// `self ? if_true : if_false`
    pub fn select(self, if_true: Self, if_false: impl Operand<'a>) -> Self {
        self.emit(
            Op::Select { condition: self.value(), if_true: if_true.value(), if_false: if_true.peer(if_false) },
            if_true.ty(),
        )
    }

    pub fn min(self, other: impl Operand<'a>) -> Self {
        let other = self.like(other);
        self.lt(other).select(self, other)
    }

    pub fn signed_max(self, other: impl Operand<'a>) -> Self {
        let other = self.like(other);
        self.signed_gt(other).select(self, other)
    }

    pub fn signed_min(self, other: impl Operand<'a>) -> Self {
        let other = self.like(other);
        self.signed_lt(other).select(self, other)
    }

    /// The argument is not zero.
    pub fn leading_zeros(self) -> Self {
        self.f.intrinsic(
            &format!("llvm.ctlz.i{}", self.bits()),
            self.ty(),
            &[self.value(), self.f.int(Ty::Bool, 1).value()],
        )
    }

    pub fn cast(self, op: CastOp, to: Ty) -> Self {
        self.emit(Op::Cast { op, value: self.value() }, self.f.ty(to))
    }

    fn resize(self, widen: CastOp, to: Ty) -> Self {
        match self.f.int(to, 0).bits().cmp(&self.bits()) {
            std::cmp::Ordering::Less => self.cast(CastOp::Trunc, to),
            std::cmp::Ordering::Equal => Self::new(self.f, self.value()),
            std::cmp::Ordering::Greater => self.cast(widen, to),
        }
    }

    pub fn to(self, ty: Ty) -> Self {
        self.resize(CastOp::ZExt, ty)
    }

    pub fn signed_to(self, ty: Ty) -> Self {
        self.resize(CastOp::SExt, ty)
    }

    /// Zero-extends or truncates to the type of `other`.
    pub fn as_wide_as(self, other: Self) -> Self {
        self.to(Ty::Bits(other.bits()))
    }

    /// The highest `bits` bits, with zeros after them if there are too few.
    pub fn top(self, bits: u32) -> Self {
        let own = self.bits();
        if bits <= own { (self >> (own - bits)).to(Ty::Bits(bits)) } else { self.to(Ty::Bits(bits)) << (bits - own) }
    }

    /// The bits of `self`, then those of `low`.
    pub fn join(self, low: Self) -> Self {
        let whole = self.top(self.bits() + low.bits());
        whole | low.as_wide_as(whole)
    }

    pub fn float_bits(self) -> Self {
        self.cast(CastOp::Bitcast, Ty::Bits(self.bits()))
    }

    pub fn as_float(self, kind: FloatKind) -> Self {
        self.cast(CastOp::Bitcast, Ty::Float(kind))
    }

    pub fn as_number(self) -> Self {
        self.cast(CastOp::PtrToInt, Ty::Size)
    }

    /// The bytes from `start` up to this pointer.
    pub fn since(self, start: Self) -> Self {
        self.as_number() - start.as_number()
    }

    pub fn load(self, ty: Ty) -> Self {
        self.emit(Op::Load { address: self.value(), access: UNALIGNED }, self.f.ty(ty))
    }

    /// On AVR, reads from this address in program memory.
    pub fn load_from_flash(self, ty: Ty) -> Self {
        let flash = self.f.builder().module.types.ptr(1);
        self.emit(Op::Cast { op: CastOp::IntToPtr, value: self.as_number().value() }, flash).load(ty)
    }

    pub fn byte(self) -> Self {
        self.load(BYTE)
    }

    pub fn store(self, value: Self) {
        self.emit(Op::Store { value: value.value(), address: self.value(), access: UNALIGNED }, Type::VOID);
    }

    pub fn store_byte(self, value: impl Operand<'a>) {
        self.store(self.f.int(BYTE, value).to(BYTE));
    }

    /// Atomically stores a byte, and gives the one before.
    pub fn swap_byte(self, value: u8) -> Self {
        let access = Access { ordering: Some(Ordering::SeqCst), ..UNALIGNED };
        self.emit(
            Op::AtomicRmw { op: RmwOp::Xchg, address: self.value(), value: self.f.int(BYTE, value).value(), access },
            Type::I8,
        )
    }

    /// `va_arg` on the list at this address.
    pub fn next_argument(self, ty: Ty) -> Self {
        self.emit(Op::VaArg { list: self.value() }, self.f.ty(ty))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident => $inner:ident($($op:ident),+);)*) => {
        $(impl<'a, O: Operand<'a>> ops::$trait<O> for V<'a> {
            type Output = V<'a>;

            fn $method(self, other: O) -> V<'a> {
                self.$inner($(BinaryOp::$op,)+ other)
            }
        }

        impl<'a, O: Operand<'a>> ops::$trait<O> for Var<'a> {
            type Output = V<'a>;

            fn $method(self, other: O) -> V<'a> {
                self.$inner($(BinaryOp::$op,)+ other)
            }
        })*
    };
}

operators! {
    Add add => arithmetic(Add, FAdd);
    Sub sub => arithmetic(Sub, FSub);
    Mul mul => arithmetic(Mul, FMul);
    Div div => arithmetic(UDiv, FDiv);
    Rem rem => binary(URem);
    BitAnd bitand => binary(And);
    BitOr bitor => binary(Or);
    BitXor bitxor => binary(Xor);
    Shl shl => shift(Shl);
    Shr shr => shift(LShr);
}

impl ops::Neg for V<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        let value = self.value();
        let ty = self.ty();
        if self.f.builder().module.types.float_kind(ty).is_some() {
            return self.emit(Op::FNeg(value), ty);
        }
        let constant = self.f.builder().module.as_signed(value);
        constant.map_or_else(|| self.like(0) - self, |number| self.like(number.wrapping_neg() as u128))
    }
}

impl ops::Not for V<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
