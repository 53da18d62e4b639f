//! Signatures: how a function is called, and what is known about it.
//! Attributes that change neither the code's meaning nor its quality are read and dropped.

use bitflags::bitflags;
use cranelift_entity::entity_impl;

use crate::{Align, Module, Name, Type};

/// An interned signature of a function or a call site: `module[signature]` is its [`SignatureData`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature(u32);
entity_impl!(Signature, "signature");

/// The signature of a direct call also holds what the callee's declaration says about its parameters, its result and
/// its behaviour (`noreturn`, `nounwind`, `returns_twice`, `cold`, memory effects), so only one need be consulted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SignatureData {
    pub convention: Convention,
    pub ret: Param,
    /// At a call site, one for each argument, the variadic ones included.
    pub params: Box<[Param]>,
    /// For a variadic function, how many of `params` come before the `...`.
    pub variadic_from: Option<u32>,
    pub attrs: FnAttrs,
}

impl SignatureData {
    /// A C signature without attributes.
    pub fn new(ret: Type, params: &[Type]) -> Self {
        Self {
            convention: Convention::C,
            ret: Param::new(ret),
            params: params.iter().map(|&ty| Param::new(ty)).collect(),
            variadic_from: None,
            attrs: FnAttrs::default(),
        }
    }

    pub fn is_variadic(&self) -> bool {
        self.variadic_from.is_some()
    }

    /// The parameters before any `...`.
    pub fn fixed_params(&self) -> &[Param] {
        self.variadic_from.map_or(&self.params, |count| &self.params[..count as usize])
    }
}

impl Module {
    /// The signature of a direct call, with what the callee's adds to it. A callee of another type adds nothing.
    pub(crate) fn merge_signatures(&mut self, site: Signature, callee: Signature) -> Signature {
        let (mut merged, callee) = (self[site].clone(), &self[callee]);
        let same_params =
            merged.fixed_params().iter().map(|param| param.ty).eq(callee.params.iter().map(|param| param.ty));
        if !same_params || merged.ret.ty != callee.ret.ty || merged.variadic_from != callee.variadic_from {
            return site;
        }
        let declared = [&callee.ret].into_iter().chain(&callee.params);
        for (param, declared) in [&mut merged.ret].into_iter().chain(&mut merged.params).zip(declared) {
            let mut added = declared.flags;
            for exclusive in [ParamFlags::SIGNEXT | ParamFlags::ZEROEXT | ParamFlags::NOEXT, ParamFlags::WITH_POINTEE] {
                if param.flags.intersects(exclusive) {
                    added -= exclusive;
                }
            }
            param.flags |= added;
            param.pointee = param.pointee.or(declared.pointee);
            param.align = param.align.or(declared.align);
            param.align_stack = param.align_stack.or(declared.align_stack);
        }
        let behaviour =
            FnFlags::NORETURN | FnFlags::NOUNWIND | FnFlags::RETURNS_TWICE | FnFlags::COLD | FnFlags::WILLRETURN;
        merged.attrs.flags |= callee.attrs.flags & behaviour;
        merged.attrs.memory.restrict(callee.attrs.memory);
        self.signatures.intern(merged)
    }
}

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Convention(pub u16);

impl Convention {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
    pub const PRESERVE_MOST: Self = Self(14);
    pub const PRESERVE_ALL: Self = Self(15);
    pub const TAIL: Self = Self(18);
    pub const X86_STDCALL: Self = Self(64);
    pub const X86_FASTCALL: Self = Self(65);
    pub const X86_THISCALL: Self = Self(70);
    pub const X86_64_SYSV: Self = Self(78);
    pub const WIN64: Self = Self(79);
    pub const AVR_INTERRUPT: Self = Self(84);
    pub const AVR_SIGNAL: Self = Self(85);

    const KEYWORDS: &[(&str, u16)] = &[
        ("ccc", 0),
        ("fastcc", 8),
        ("coldcc", 9),
        ("ghccc", 10),
        ("webkit_jscc", 12),
        ("anyregcc", 13),
        ("preserve_mostcc", 14),
        ("preserve_allcc", 15),
        ("swiftcc", 16),
        ("cxx_fast_tlscc", 17),
        ("tailcc", 18),
        ("cfguard_checkcc", 19),
        ("swifttailcc", 20),
        ("preserve_nonecc", 21),
        ("x86_stdcallcc", 64),
        ("x86_fastcallcc", 65),
        ("x86_thiscallcc", 70),
        ("intel_ocl_bicc", 77),
        ("x86_64_sysvcc", 78),
        ("win64cc", 79),
        ("x86_vectorcallcc", 80),
        ("hhvmcc", 81),
        ("hhvm_ccc", 82),
        ("x86_intrcc", 83),
        ("avr_intrcc", 84),
        ("avr_signalcc", 85),
        ("x86_regcallcc", 92),
        ("graalcc", 107),
    ];

    pub fn from_keyword(word: impl AsRef<[u8]>) -> Option<Self> {
        Self::KEYWORDS.iter().find(|entry| entry.0.as_bytes() == word.as_ref()).map(|entry| Self(entry.1))
    }
}

impl std::fmt::Display for Convention {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match Self::KEYWORDS.iter().find(|entry| entry.1 == self.0) {
            Some((keyword, _)) => f.write_str(keyword),
            None => write!(f, "cc {}", self.0),
        }
    }
}

/// A parameter or a result, with its attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub ty: Type,
    pub flags: ParamFlags,
    /// The type given by `byval`, `sret`, `byref`, `inalloca` or `elementtype`; present whenever one of them is.
    pub pointee: Option<Type>,
    pub align: Option<Align>,
    pub align_stack: Option<Align>,
}

impl Param {
    pub const fn new(ty: Type) -> Self {
        Self { ty, flags: ParamFlags::empty(), pointee: None, align: None, align_stack: None }
    }

    pub const fn has(&self, flag: ParamFlags) -> bool {
        self.flags.contains(flag)
    }

    pub fn byval(&self) -> Option<Type> {
        self.pointee.filter(|_| self.has(ParamFlags::BYVAL))
    }

    pub fn sret(&self) -> Option<Type> {
        self.pointee.filter(|_| self.has(ParamFlags::SRET))
    }
}

bitflags! {
    /// Each flag is its IR keyword in capitals.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ParamFlags: u32 {
        const SIGNEXT = 1;
        const ZEROEXT = 1 << 1;
        const INREG = 1 << 2;
        const NEST = 1 << 3;
        const BYVAL = 1 << 4;
        const SRET = 1 << 5;
        const BYREF = 1 << 6;
        const INALLOCA = 1 << 7;
        const ELEMENTTYPE = 1 << 8;
        const NOALIAS = 1 << 9;
        const NONNULL = 1 << 10;
        const NOUNDEF = 1 << 11;
        const RETURNED = 1 << 12;
        const READONLY = 1 << 13;
        const IMMARG = 1 << 14;
        const NOEXT = 1 << 15;
        const SWIFTSELF = 1 << 16;
        const SWIFTERROR = 1 << 17;
        const SWIFTASYNC = 1 << 18;
    }
}

impl ParamFlags {
    /// The attributes that come with a type.
    pub const WITH_POINTEE: Self =
        Self::BYVAL.union(Self::SRET).union(Self::BYREF).union(Self::INALLOCA).union(Self::ELEMENTTYPE);
}

bitflags! {
    /// Each flag is its IR keyword in capitals.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FnFlags: u32 {
        const NAKED = 1;
        const NORETURN = 1 << 1;
        const NOUNWIND = 1 << 2;
        const RETURNS_TWICE = 1 << 3;
        const OPTSIZE = 1 << 4;
        const MINSIZE = 1 << 5;
        const OPTNONE = 1 << 6;
        const COLD = 1 << 7;
        const HOT = 1 << 8;
        const NOINLINE = 1 << 9;
        const ALWAYSINLINE = 1 << 10;
        const UWTABLE = 1 << 11;
        const NOREDZONE = 1 << 12;
        const WILLRETURN = 1 << 13;
        const NORECURSE = 1 << 14;
        const NOBUILTIN = 1 << 15;
        const NOIMPLICITFLOAT = 1 << 16;
        const STRICTFP = 1 << 17;
        const NULL_POINTER_IS_VALID = 1 << 18;
        const SSP = 1 << 19;
        const SSPSTRONG = 1 << 20;
        const SSPREQ = 1 << 21;
    }
}

/// What a function may do to memory. The default is anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    pub reads: bool,
    pub writes: bool,
    /// It reaches only what its pointer arguments point to.
    pub arguments_only: bool,
}

impl MemoryEffects {
    /// Keeps what both allow.
    pub fn restrict(&mut self, other: Self) {
        self.reads &= other.reads;
        self.writes &= other.writes;
        self.arguments_only |= other.arguments_only;
    }
}

impl Default for MemoryEffects {
    fn default() -> Self {
        Self { reads: true, writes: true, arguments_only: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FnAttrs {
    pub flags: FnFlags,
    pub memory: MemoryEffects,
    pub align_stack: Option<Align>,
    /// `"key"="value"`; the value of a bare `"key"` is empty. See [`Module::string_attr`](crate::Module::string_attr).
    pub strings: Vec<(Name, Name)>,
}

impl FnAttrs {
    pub const fn has(&self, flag: FnFlags) -> bool {
        self.flags.contains(flag)
    }
}
