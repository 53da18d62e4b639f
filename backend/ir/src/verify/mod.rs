//! The verifier. After it, a consumer may assume that:
//!
//! - every operand has the type that its instruction, signature or intrinsic needs;
//! - in blocks that the entry reaches, every value dominates its uses (other blocks may hold any cycle);
//! - phis come first and list exactly their block's incoming edges, and a block ends in its only terminator;
//! - landing pads are entered by unwinding alone, and the entry block by nothing;
//! - types and values are within [`limits`](crate::limits), and no alias leads back to itself.

mod calls;
mod dominators;
mod function;
mod operations;

use cranelift_entity::PrimaryMap;

use crate::*;

/// The position of a fault is added by the caller.
type Check = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
use ensure;

pub(crate) use operations::check_constant;

/// What the checks need to know of a type without walking it.
#[derive(Clone, Copy)]
struct TypeFacts {
    sized: bool,
    /// At least one, so that an array of empty members counts too.
    bytes: u64,
    depth: u32,
}

struct Verifier<'a> {
    module: &'a Module,
    facts: PrimaryMap<Type, TypeFacts>,
}

/// Checks that a module is well-formed. [`parse`] does so already.
pub fn verify(module: &Module) -> Result<(), Error> {
    let verifier = Verifier::new(module);
    let mut functions = function::Checker::new(&verifier);
    for data in module.globals.values() {
        verifier
            .global(data)
            .map_err(|message| Error::new(data.position, format!("`@{}`: {message}", &module[data.name])))?;
        if let Some(function) = data.as_function()
            && let Some(body) = &function.body
        {
            functions.check(data, function, body)?;
        }
    }
    module.consts.iter().try_for_each(|(_, data)| verifier.constant(data))?;
    verifier.aliases()
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module) -> Self {
        let mut facts = PrimaryMap::<Type, TypeFacts>::new();
        for (_, data) in module.types.iter() {
            let holding = |members: &[Type], times: u64, sized: bool| {
                let members = members.iter().map(|&member| facts[member]);
                TypeFacts {
                    sized: sized && members.clone().all(|member| member.sized),
                    bytes: members
                        .clone()
                        .fold(0, |sum: u64, member| sum.saturating_add(member.bytes))
                        .saturating_mul(times)
                        .max(1),
                    depth: members.map(|member| member.depth + 1).max().unwrap_or(0),
                }
            };
            facts.push(match data {
                TypeData::Int(bits) => TypeFacts { sized: true, bytes: u64::from(*bits).div_ceil(8), depth: 0 },
                TypeData::Float(_) | TypeData::Ptr(_) => TypeFacts { sized: true, bytes: 8, depth: 0 },
                TypeData::Vector { element, len } => holding(&[*element], u64::from(*len), true),
                TypeData::Array { element, len } => holding(&[*element], *len, true),
                TypeData::Struct { fields, .. } => holding(fields, 1, true),
                _ => holding(&[], 1, false),
            });
        }
        Self { module, facts }
    }

    #[inline]
    fn sized(&self, ty: Type) -> Check {
        ensure!(self.facts[ty].sized, "`{}` has no size", self.module.show(ty));
        ensure!(
            self.facts[ty].depth <= limits::NESTING,
            "this type nests deeper than the limit of {}",
            limits::NESTING
        );
        Ok(())
    }

    /// Whether a value can have this type.
    #[inline]
    fn first_class(&self, ty: Type) -> Check {
        ensure!(
            self.facts[ty].bytes <= limits::VALUE_BYTES,
            "a value of over {} bytes is not supported",
            limits::VALUE_BYTES
        );
        if ty == Type::TOKEN { Ok(()) } else { self.sized(ty) }
    }

    fn global(&self, data: &GlobalData) -> Check {
        let module = self.module;
        let defined = match &data.kind {
            GlobalKind::Function(function) => {
                self.signature(&module[function.signature], function.intrinsic.is_some())?;
                ensure!(function.intrinsic.is_none() || function.body.is_none(), "an intrinsic cannot be defined");
                ensure!(
                    !matches!(data.linkage, Linkage::Common | Linkage::Appending),
                    "a function cannot be `{}`",
                    data.linkage
                );
                ensure!(data.thread_local.is_none(), "a function cannot be thread-local");
                function.body.is_some()
            }
            GlobalKind::Variable(variable) => {
                if let Some(initializer) = variable.initializer {
                    self.sized(variable.ty)?;
                    ensure!(module[initializer].ty == variable.ty, "the initializer has another type");
                }
                let is_array = matches!(module[variable.ty], TypeData::Array { .. });
                ensure!(data.linkage != Linkage::Appending || is_array, "only an array can be `appending`");
                variable.initializer.is_some()
            }
            &GlobalKind::Alias { target, .. } | &GlobalKind::IFunc { resolver: target, .. } => {
                ensure!(module.types.address_space(module[target].ty).is_some(), "the target must be a pointer");
                true
            }
        };
        let allowed = data.linkage == Linkage::External || defined != (data.linkage == Linkage::ExternWeak);
        ensure!(allowed, "a {} cannot be `{}`", if defined { "definition" } else { "declaration" }, data.linkage);
        Ok(())
    }

    fn constant(&self, data: &ConstData) -> Result<(), Error> {
        let module = self.module;
        let unplaced = |message| Error::new(Position::default(), message);
        match data.kind {
            ConstKind::Gep { source, .. } => self.sized(source).map_err(unplaced)?,
            // On AVR this tells flash from RAM. Functions are exempt, so that one text can serve all targets.
            ConstKind::Global(global) if module[global].as_variable().is_some() => {
                let (GlobalData { name, address_space, position, .. }, used) = (&module[global], module.show(data.ty));
                if module.types.address_space(data.ty) != Some(*address_space) {
                    let message =
                        format!("`@{}` is in address space {address_space}, but is used as `{used}`", &module[*name]);
                    return Err(Error::new(*position, message));
                }
            }
            _ => {}
        }
        check_constant(module, data).map_err(unplaced)
    }

    /// Follows each alias through casts and offsets to the definition that it names.
    fn aliases(&self) -> Result<(), Error> {
        let module = self.module;
        for data in module.globals.values() {
            let GlobalKind::Alias { mut target, .. } = data.kind else { continue };
            let fault =
                |what: &str| Err(Error::new(data.position, format!("the alias `@{}` {what}", &module[data.name])));
            for step in 0.. {
                target = match module[target].kind {
                    _ if step > limits::NESTING => return fault("leads back to itself, or through too many others"),
                    ConstKind::Gep { base, .. } => base,
                    ConstKind::Expr(Op::Cast { value, .. }) if let Some(inner) = value.as_const() => inner,
                    ConstKind::Global(global) => match module[global].kind {
                        GlobalKind::Alias { target, .. } => target,
                        _ if module[global].is_declaration() && !data.is_declaration() => {
                            return fault("names a declaration");
                        }
                        _ => break,
                    },
                    ConstKind::Int(_) | ConstKind::Zero => break,
                    _ => return fault("is not supported: it is not a global plus an offset"),
                };
            }
        }
        Ok(())
    }
}
