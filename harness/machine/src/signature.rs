//! The types of functions, detached from the module that declared them.

use spillc_ir::{self as ir, Convention, FloatKind, Layouts, Module, ParamFlags, TypeData};

use crate::Bits;

/// The most scalars in the parameters and result of one function.
const MAX_SCALARS: u64 = 1 << 16;

/// An argument or a result: its scalars in order, with aggregates and vectors flattened.
pub type Value = Vec<Bits>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    /// A pointer of this many bits.
    Ptr(u32),
    Float(FloatKind),
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int(bits) | Scalar::Ptr(bits) => bits,
            Scalar::Float(kind) => kind.bits(),
        }
    }
}

/// A type with its layout in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ty {
    pub kind: Kind,
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar(Scalar),
    Vector(Scalar, u32),
    /// The members of a struct or an array, with their offsets. `void` has none.
    Aggregate(Vec<(u64, Ty)>),
}

/// A scalar or a vector within a type.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub scalar: Scalar,
    pub lanes: Option<u32>,
    pub offset: u64,
    /// The position of its first scalar in a [`Value`].
    pub index: usize,
}

impl Ty {
    pub const VOID: Ty = Ty { kind: Kind::Aggregate(Vec::new()), size: 0, align: 1 };

    /// The type of each scalar of a [`Value`].
    pub fn scalars(&self) -> Vec<Scalar> {
        self.leaves()
            .iter()
            .flat_map(|leaf| std::iter::repeat_n(leaf.scalar, leaf.lanes.unwrap_or(1) as usize))
            .collect()
    }

    pub fn zero(&self) -> Value {
        self.scalars().iter().map(|scalar| Bits::new(0, scalar.bits())).collect()
    }

    pub(crate) fn leaves(&self) -> Vec<Leaf> {
        fn visit(ty: &Ty, offset: u64, leaves: &mut Vec<Leaf>) {
            let index = leaves.last().map_or(0, |last| last.index + last.lanes.unwrap_or(1) as usize);
            match ty.kind {
                Kind::Scalar(scalar) => leaves.push(Leaf { scalar, lanes: None, offset, index }),
                Kind::Vector(scalar, lanes) => leaves.push(Leaf { scalar, lanes: Some(lanes), offset, index }),
                Kind::Aggregate(ref members) => members.iter().for_each(|(at, ty)| visit(ty, offset + at, leaves)),
            }
        }
        let mut leaves = Vec::new();
        visit(self, 0, &mut leaves);
        leaves
    }
}

/// What fills a register above a narrow integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Junk,
    Zero,
    Sign,
}

/// A parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: Ty,
    pub extension: Extension,
    pub in_register: bool,
    pub sret: bool,
    /// The size and alignment of the copy that `byval` asks for.
    pub byval: Option<(u64, u64)>,
    /// The alignment that a pointer is promised to have.
    pub align: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub convention: Convention,
    pub result: Param,
    /// One per argument, the variadic ones included.
    pub params: Vec<Param>,
    /// How many of `params` come before the `...`.
    pub variadic_from: Option<usize>,
}

impl Signature {
    /// `void ()`.
    pub const PROCEDURE: Signature = Signature {
        convention: Convention::C,
        result: Param {
            ty: Ty::VOID,
            extension: Extension::Junk,
            in_register: false,
            sret: false,
            byval: None,
            align: 1,
        },
        params: Vec::new(),
        variadic_from: None,
    };

    pub fn from_ir(module: &Module, layouts: &Layouts, signature: ir::Signature) -> Result<Signature, String> {
        let data = &module[signature];
        let mut converter = Converter { module, layouts, budget: MAX_SCALARS };
        Ok(Signature {
            convention: data.convention,
            result: converter.param(&data.ret)?,
            params: data.params.iter().map(|param| converter.param(param)).collect::<Result<_, _>>()?,
            variadic_from: data.variadic_from.map(|count| count as usize),
        })
    }

    /// A C function of `params` whose result is an integer or, with no bits, nothing.
    pub(crate) fn of_integers(result_bits: u32, params: &[u32]) -> Signature {
        let int = |&bits: &u32| Param {
            ty: Ty { kind: Kind::Scalar(Scalar::Int(bits)), size: u64::from(bits / 8), align: 1 },
            extension: Extension::Sign,
            ..Signature::PROCEDURE.result
        };
        let result = if result_bits == 0 {
            Signature::PROCEDURE.result
        } else {
            Param { extension: Extension::Junk, ..int(&result_bits) }
        };
        Signature { result, params: params.iter().map(int).collect(), ..Signature::PROCEDURE }
    }
}

struct Converter<'a> {
    module: &'a Module,
    layouts: &'a Layouts,
    budget: u64,
}

impl Converter<'_> {
    fn param(&mut self, param: &ir::Param) -> Result<Param, String> {
        let special = ParamFlags::NEST
            | ParamFlags::INALLOCA
            | ParamFlags::SWIFTSELF
            | ParamFlags::SWIFTERROR
            | ParamFlags::SWIFTASYNC;
        if let Some((name, _)) = (param.flags & special).iter_names().next() {
            return Err(format!("a `{}` parameter cannot be passed from a spec", name.to_lowercase()));
        }
        let extensions = [(ParamFlags::SIGNEXT, Extension::Sign), (ParamFlags::ZEROEXT, Extension::Zero)];
        let align = param.align.or(param.pointee.map(|ty| self.layouts.align(ty))).map_or(1, |align| align.bytes());
        Ok(Param {
            ty: self.ty(param.ty)?,
            extension: extensions.iter().find(|(flag, _)| param.has(*flag)).map_or(Extension::Junk, |found| found.1),
            in_register: param.has(ParamFlags::INREG),
            sret: param.has(ParamFlags::SRET),
            byval: param.byval().map(|ty| (self.layouts.size(ty), align)),
            align,
        })
    }

    fn ty(&mut self, ty: ir::Type) -> Result<Ty, String> {
        let members = self.module.types.member_count(ty).unwrap_or(0);
        self.budget = (self.budget.checked_sub(members))
            .ok_or_else(|| format!("its parameters and result hold more than the limit of {MAX_SCALARS} values"))?;
        let kind = match self.module[ty] {
            TypeData::Void => return Ok(Ty::VOID),
            TypeData::Vector { element, len } => Kind::Vector(self.scalar(element)?, len),
            TypeData::Array { element, len } => {
                let stride = self.layouts.size(element);
                Kind::Aggregate((0..len).map(|i| Ok((i * stride, self.ty(element)?))).collect::<Result<_, String>>()?)
            }
            TypeData::Struct { ref fields, .. } => {
                let member = |(&field, i)| Ok((self.layouts.field_offset(ty, i), self.ty(field)?));
                Kind::Aggregate(fields.iter().zip(0..).map(member).collect::<Result<_, String>>()?)
            }
            _ => Kind::Scalar(self.scalar(ty)?),
        };
        Ok(Ty { kind, size: self.layouts.size(ty), align: self.layouts.align(ty).bytes() })
    }

    fn scalar(&self, ty: ir::Type) -> Result<Scalar, String> {
        match self.module[ty] {
            TypeData::Int(bits) => Ok(Scalar::Int(bits)),
            TypeData::Float(kind) => Ok(Scalar::Float(kind)),
            TypeData::Ptr(space) => Ok(Scalar::Ptr(self.layouts.data_layout.pointer_bits(space))),
            _ => Err("it has a parameter that is not data".into()),
        }
    }
}
