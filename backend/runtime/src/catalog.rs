//! The table of everything the runtime defines: each symbol's type, and the recipe that builds it.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use spillc_ir::{Arch, Const, FloatKind, FnFlags, Global, GlobalKind, Module, Param, ParamFlags, SignatureData, Type};

use crate::code::{Code, F, V};
use crate::{atomic, float, integer, libc, names};

/// A type in a signature or in memory, in C's terms where the target decides.
#[derive(Clone, Copy, PartialEq)]
pub enum Ty {
    Void,
    /// No return at all.
    Never,
    Bits(u32),
    Float(FloatKind),
    /// Two floats in a vector.
    Lanes(FloatKind),
    /// Two floats in a struct.
    Pair(FloatKind),
    Bool,
    Int,
    Long,
    Size,
    Ptr,
    /// The address at which to leave a [`Ty::Pair`] that is the result.
    Result(FloatKind),
    /// As the last parameter, `...`.
    Rest,
}

pub const BYTE: Ty = Ty::Bits(8);

impl Ty {
    pub fn on(self, arch: Arch, module: &mut Module) -> Type {
        match self {
            Ty::Void | Ty::Never | Ty::Rest => Type::VOID,
            Ty::Bits(bits) => module.types.int(bits),
            Ty::Float(kind) => kind.ty(),
            Ty::Lanes(kind) => module.types.vector(kind.ty(), 2),
            Ty::Pair(kind) => module.types.structure(&[kind.ty(); 2], false),
            Ty::Bool => Type::I1,
            Ty::Int => module.types.int(names::int_bits(arch)),
            Ty::Long => module.types.int(names::long_bits(arch)),
            Ty::Size => module.types.int(arch.pointer_bits()),
            Ty::Ptr | Ty::Result(_) => Type::PTR,
        }
    }

    fn param(self, arch: Arch, module: &mut Module) -> Param {
        let plain = Param::new(self.on(arch, module));
        match self {
            Ty::Int if arch == Arch::S390x => Param { flags: ParamFlags::SIGNEXT, ..plain },
            Ty::Bool => Param { flags: ParamFlags::ZEROEXT, ..plain },
            Ty::Result(kind) => {
                Param { flags: ParamFlags::SRET, pointee: Some(Ty::Pair(kind).on(arch, module)), ..plain }
            }
            _ => plain,
        }
    }
}

pub fn signature(ret: Ty, params: &[Ty], arch: Arch, module: &mut Module) -> SignatureData {
    let fixed = params.strip_suffix(&[Ty::Rest]);
    let mut data = SignatureData::new(Type::VOID, &[]);
    data.ret = ret.param(arch, module);
    data.params = fixed.unwrap_or(params).iter().map(|ty| ty.param(arch, module)).collect();
    data.variadic_from = fixed.map(|fixed| fixed.len() as u32);
    data.attrs.flags.set(FnFlags::NORETURN, ret == Ty::Never);
    data
}

type Recipe = Arc<dyn for<'a> Fn(F<'a>) + Send + Sync>;

#[derive(Clone)]
enum Entry {
    /// Without a recipe, the target or the program supplies it.
    Function {
        ret: Ty,
        params: Vec<Ty>,
        recipe: Option<Recipe>,
    },
    Variable {
        initializer: fn(&mut Module, Arch) -> Const,
        constant: bool,
    },
}

pub struct Catalog {
    pub arch: Arch,
    entries: FxHashMap<Cow<'static, str>, Entry>,
}

impl Catalog {
    pub fn new(arch: Arch) -> Self {
        Self { arch, entries: FxHashMap::default() }
    }

    /// Everything but the helpers for very wide integers, of which there is no end.
    pub fn of(arch: Arch) -> &'static Self {
        static ALL: [OnceLock<Catalog>; Arch::ALL.len()] = [const { OnceLock::new() }; Arch::ALL.len()];
        ALL[arch as usize].get_or_init(|| {
            let mut catalog = Self::new(arch);
            for add in [integer::add, float::add, atomic::add, libc::add] {
                add(&mut catalog);
            }
            catalog
        })
    }

    /// Adds a function. The recipe gets its arguments, and for [`Ty::Rest`] the address of a started `va_list`.
    pub fn function<const N: usize>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        ret: Ty,
        params: [Ty; N],
        recipe: impl for<'a> Fn(F<'a>, [V<'a>; N]) + Send + Sync + 'static,
    ) {
        let recipe: Recipe = Arc::new(move |f| {
            recipe(
                f,
                std::array::from_fn(
                    |index| if params[index] == Ty::Rest { f.start_arguments() } else { f.argument(index) },
                ),
            )
        });
        self.entries.insert(name.into(), Entry::Function { ret, params: params.into(), recipe: Some(recipe) });
    }

    /// Defines the function `original` again under another name.
    pub fn synonym(&mut self, name: impl Into<Cow<'static, str>>, original: &str) {
        self.entries.insert(name.into(), self.entries[original].clone());
    }

    /// Declares a function that is defined outside the runtime.
    pub fn import(&mut self, name: &'static str, ret: Ty, params: &[Ty]) {
        self.entries.insert(name.into(), Entry::Function { ret, params: params.into(), recipe: None });
    }

    pub fn variable(&mut self, name: &'static str, initializer: fn(&mut Module, Arch) -> Const) {
        self.entries.insert(name.into(), Entry::Variable { initializer, constant: false });
    }

    pub fn constant(&mut self, name: &'static str, initializer: fn(&mut Module, Arch) -> Const) {
        self.entries.insert(name.into(), Entry::Variable { initializer, constant: true });
    }

    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        let defined = self.entries.iter().filter(|(_, entry)| !matches!(entry, Entry::Function { recipe: None, .. }));
        defined.map(|(name, _)| &**name)
    }

    /// Declares `name` in `module`. What is not a known function is taken for a variable, such as a linker's symbol.
    pub fn declare(&self, name: &str, module: &mut Module) -> Global {
        match self.entries.get(name).or_else(|| Self::of(self.arch).entries.get(name)) {
            Some(Entry::Function { ret, params, .. }) => {
                let signature = signature(*ret, params, self.arch, module);
                module.declare_function(name, signature)
            }
            _ => external(module, name),
        }
    }

    /// Defines `name` in `module`, and says whether it could.
    pub fn define(&self, name: &str, module: &mut Module) -> bool {
        match self.entries.get(name) {
            Some(Entry::Function { recipe: Some(recipe), .. }) => {
                let function = self.declare(name, module);
                let code = Code::new(self, module, function);
                recipe(&code);
                code.finish();
            }
            Some(&Entry::Variable { initializer, constant }) => {
                let (global, value) = (external(module, name), initializer(module, self.arch));
                let ty = module[value].ty;
                module[global].kind = GlobalKind::Variable(spillc_ir::Variable {
                    ty,
                    initializer: Some(value),
                    constant,
                    externally_initialized: false,
                });
            }
            _ => return false,
        }
        true
    }
}

/// A variable of which only the address is known.
pub fn external(module: &mut Module, name: &str) -> Global {
    let unknown = module.types.array(Type::I8, 0);
    module.declare_variable(name, unknown, None)
}

/// The initializer of `count` null pointers.
pub fn nulls<const COUNT: u64>(module: &mut Module, _: Arch) -> Const {
    let ty = module.types.array(Type::PTR, COUNT);
    module.zero(ty)
}
