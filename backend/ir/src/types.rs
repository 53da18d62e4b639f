//! Types. They are interned by structure, so equal types have equal ids; a struct's name is not kept.
//! Typed pointers are read as opaque ones, and so no type is recursive.

use std::ops::Index;

use cranelift_entity::entity_impl;

use crate::Name;
use crate::intern::Interner;
use crate::keyword::keywords;

/// An interned type: `module[ty]` is its [`TypeData`]. The constants are the same in every module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);
entity_impl!(Type, "type");

impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(2);
    pub const I16: Self = Self(3);
    pub const I32: Self = Self(4);
    pub const I64: Self = Self(5);
    pub const I128: Self = Self(6);
    /// A pointer into address space 0.
    pub const PTR: Self = Self(7);
    pub const LABEL: Self = Self(8);
    pub const METADATA: Self = Self(9);
    pub const TOKEN: Self = Self(10);
    pub const HALF: Self = FloatKind::Half.ty();
    pub const BFLOAT: Self = FloatKind::BFloat.ty();
    pub const FLOAT: Self = FloatKind::Float.ty();
    pub const DOUBLE: Self = FloatKind::Double.ty();
    pub const X86_FP80: Self = FloatKind::X86Fp80.ty();
    pub const FP128: Self = FloatKind::Fp128.ty();
}

keywords! {
    /// A floating-point format.
    pub enum FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
    }
}

impl FloatKind {
    pub const fn ty(self) -> Type {
        Type(Type::TOKEN.0 + 1 + self as u32)
    }

    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 => 128,
        }
    }

    pub const fn exponent_bits(self) -> u32 {
        match self {
            Self::Half => 5,
            Self::BFloat | Self::Float => 8,
            Self::Double => 11,
            Self::X86Fp80 | Self::Fp128 => 15,
        }
    }

    /// The bits of the significand, counting its leading one, which only `x86_fp80` stores.
    pub const fn precision(self) -> u32 {
        self.bits() - self.exponent_bits() - matches!(self, Self::X86Fp80) as u32
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Void,
    /// The width in bits.
    Int(u32),
    Float(FloatKind),
    /// The address space.
    Ptr(u32),
    Vector {
        element: Type,
        len: u32,
    },
    Array {
        element: Type,
        len: u64,
    },
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// A named struct without a body. It has no size.
    Opaque(Name),
    Function(FunctionType),
    Label,
    Metadata,
    Token,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub ret: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

/// The types of a module.
#[derive(Clone, Debug)]
pub struct Types(Interner<Type, TypeData>);

impl Default for Types {
    fn default() -> Self {
        let mut types = Interner::default();
        let ints = [1, 8, 16, 32, 64, 128].map(TypeData::Int);
        let others = [TypeData::Ptr(0), TypeData::Label, TypeData::Metadata, TypeData::Token];
        let floats = FloatKind::ALL.iter().map(|&kind| TypeData::Float(kind));
        for data in [TypeData::Void].into_iter().chain(ints).chain(others).chain(floats) {
            types.intern(data);
        }
        Self(types)
    }
}

impl Index<Type> for Types {
    type Output = TypeData;

    fn index(&self, ty: Type) -> &TypeData {
        &self.0[ty]
    }
}

impl Types {
    pub fn intern(&mut self, data: TypeData) -> Type {
        self.0.intern(data)
    }

    /// Every type, each after its members.
    pub fn iter(&self) -> impl Iterator<Item = (Type, &TypeData)> {
        self.0.iter()
    }

    pub fn int(&mut self, bits: u32) -> Type {
        match bits {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern(TypeData::Int(bits)),
        }
    }

    pub fn ptr(&mut self, address_space: u32) -> Type {
        if address_space == 0 { Type::PTR } else { self.intern(TypeData::Ptr(address_space)) }
    }

    pub fn vector(&mut self, element: Type, len: u32) -> Type {
        self.intern(TypeData::Vector { element, len })
    }

    pub fn array(&mut self, element: Type, len: u64) -> Type {
        self.intern(TypeData::Array { element, len })
    }

    pub fn structure(&mut self, fields: &[Type], packed: bool) -> Type {
        self.intern(TypeData::Struct { fields: fields.into(), packed })
    }

    pub fn function(&mut self, ret: Type, params: &[Type], variadic: bool) -> Type {
        self.intern(TypeData::Function(FunctionType { ret, params: params.into(), variadic }))
    }

    /// `scalar`, or a vector of it with as many lanes as `shape` has.
    pub fn shaped_like(&mut self, scalar: Type, shape: Type) -> Type {
        self.lanes(shape).map_or(scalar, |len| self.vector(scalar, len))
    }

    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        if let TypeData::Int(bits) = self[ty] { Some(bits) } else { None }
    }

    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        if let TypeData::Float(kind) = self[ty] { Some(kind) } else { None }
    }

    /// `None` unless `ty` is a pointer.
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        if let TypeData::Ptr(space) = self[ty] { Some(space) } else { None }
    }

    /// `None` unless `ty` is a vector.
    pub fn lanes(&self, ty: Type) -> Option<u32> {
        if let TypeData::Vector { len, .. } = self[ty] { Some(len) } else { None }
    }

    /// A vector's element type; any other type is its own.
    pub fn scalar(&self, ty: Type) -> Type {
        if let TypeData::Vector { element, .. } = self[ty] { element } else { ty }
    }

    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        if let TypeData::Function(function) = &self[ty] { Some(function) } else { None }
    }

    /// Whether `ty` is a struct or an array.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self[ty], TypeData::Struct { .. } | TypeData::Array { .. })
    }

    /// How many members a struct, an array or a vector has.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match &self[ty] {
            TypeData::Struct { fields, .. } => Some(fields.len() as u64),
            TypeData::Array { len, .. } => Some(*len),
            TypeData::Vector { len, .. } => Some(u64::from(*len)),
            _ => None,
        }
    }

    /// The type of a struct's field, or of any element of an array or a vector, whatever the index.
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match &self[ty] {
            TypeData::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            TypeData::Array { element, .. } | TypeData::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }

    /// The type that the indices of an `extractvalue` or `insertvalue` lead to, if they are in range.
    pub fn member_at(&self, ty: Type, path: &[u32]) -> Option<Type> {
        path.iter().try_fold(ty, |ty, &index| {
            let index = u64::from(index);
            (self.is_aggregate(ty) && index < self.member_count(ty)?).then(|| self.member(ty, index))?
        })
    }
}
