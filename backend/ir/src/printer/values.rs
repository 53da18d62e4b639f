//! Prints types, constants and names.

use std::fmt::{Display, Formatter, Result, Write, from_fn};

use super::write_if;
use crate::*;

/// A [`Type`], or a [`Const`] or [`Value`] without its type, ready to print.
pub struct Shown<'a, T>(&'a Module, T);

pub(super) struct Quoted<'a>(pub &'a [u8]);

/// A name after its sigil, quoted if it must be.
pub(super) struct Symbol<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_char('"')?;
        for &byte in self.0 {
            let plain = matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
            if plain { f.write_char(byte.into()) } else { write!(f, "\\{byte:02X}") }?;
        }
        f.write_char('"')
    }
}

impl Display for Symbol<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let plain = self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"$._".contains(&byte));
        let starts_well = self.0.starts_with(|first: char| !first.is_ascii_digit());
        if plain && starts_well { f.write_str(self.0) } else { Quoted(self.0.as_bytes()).fmt(f) }
    }
}

/// The items with commas between.
pub(super) fn separated<I: IntoIterator + Clone>(
    items: I,
    write: impl Fn(&mut Formatter, I::Item) -> Result,
) -> impl Display {
    from_fn(move |f| {
        items
            .clone()
            .into_iter()
            .enumerate()
            .try_for_each(|(index, item)| write_if(f, index > 0, ", ").and_then(|()| write(f, item)))
    })
}

pub(super) fn flag_words<F: bitflags::Flags + Copy>(flags: F) -> impl Iterator<Item = String> {
    flags.iter_names().map(|(name, _)| name.to_ascii_lowercase())
}

pub(super) fn ellipsis(variadic: bool, fixed: usize) -> &'static str {
    match (variadic, fixed) {
        (false, _) => "",
        (true, 0) => "...",
        (true, _) => ", ...",
    }
}

impl Module {
    pub fn show<T>(&self, item: T) -> Shown<'_, T> {
        Shown(self, item)
    }

    pub(super) fn typed(&self, constant: Const) -> impl Display {
        from_fn(move |f| write!(f, "{} {}", self.show(self[constant].ty), self.show(constant)))
    }

    /// A struct that holds other structs is given a name, since spelling it out could take exponential space.
    fn is_named(&self, ty: Type) -> bool {
        let holds_struct = |mut field: Type| loop {
            match self[field] {
                TypeData::Array { element, .. } => field = element,
                ref other => break matches!(other, TypeData::Struct { .. }),
            }
        };
        matches!(&self[ty], TypeData::Struct { fields, .. } if fields.iter().copied().any(holds_struct))
    }

    /// Defines the types that are printed by name.
    pub(super) fn write_type_definitions(&self, f: &mut Formatter) -> Result {
        for (ty, data) in self.types.iter() {
            match data {
                TypeData::Opaque(_) => writeln!(f, "{} = type opaque", self.show(ty))?,
                TypeData::Struct { fields, packed } if self.is_named(ty) => {
                    writeln!(
                        f,
                        "{} = type {}",
                        self.show(ty),
                        braced(*packed, separated(fields, |f, &field| self.show(field).fmt(f)))
                    )?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn braced(packed: bool, members: impl Display) -> impl Display {
    from_fn(move |f| if packed { write!(f, "<{{ {members} }}>") } else { write!(f, "{{ {members} }}") })
}

impl Display for Shown<'_, Type> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self(module, ty) = *self;
        let list = |types| separated::<&[Type]>(types, |f, &ty| module.show(ty).fmt(f));
        match &module[ty] {
            TypeData::Void => f.write_str("void"),
            TypeData::Int(bits) => write!(f, "i{bits}"),
            TypeData::Float(kind) => kind.fmt(f),
            TypeData::Ptr(0) => f.write_str("ptr"),
            TypeData::Ptr(space) => write!(f, "ptr addrspace({space})"),
            TypeData::Vector { element, len } => write!(f, "<{len} x {}>", module.show(*element)),
            TypeData::Array { .. } => {
                let (mut inner, mut depth) = (ty, 0);
                while let TypeData::Array { element, len } = module[inner] {
                    write!(f, "[{len} x ")?;
                    (inner, depth) = (element, depth + 1);
                }
                write!(f, "{}{}", module.show(inner), "]".repeat(depth))
            }
            TypeData::Struct { .. } if module.is_named(ty) => write!(f, "%struct.{}", ty.as_u32()),
            TypeData::Struct { fields, packed } => braced(*packed, list(fields)).fmt(f),
            TypeData::Opaque(name) => write!(f, "%{}", Symbol(&module[*name])),
            TypeData::Function(FunctionType { ret, params, variadic }) => {
                write!(f, "{} ({}{})", module.show(*ret), list(params), ellipsis(*variadic, params.len()))
            }
            TypeData::Label => f.write_str("label"),
            TypeData::Metadata => f.write_str("metadata"),
            TypeData::Token => f.write_str("token"),
        }
    }
}

impl Display for Shown<'_, Value> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self.1.kind() {
            ValueKind::Inst(inst) => write!(f, "%v{}", inst.as_u32()),
            ValueKind::Arg(index) => write!(f, "%a{index}"),
            ValueKind::Const(constant) => self.0.show(constant).fmt(f),
        }
    }
}

impl Display for Shown<'_, Const> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self(module, constant) = *self;
        let ConstData { ty, kind } = &module[constant];
        let list = |members| separated::<&[Const]>(members, |f, &member| module.typed(member).fmt(f));
        match (kind, &module[*ty]) {
            (ConstKind::Int(bit), TypeData::Int(1)) => (*bit != 0).fmt(f),
            (ConstKind::Int(_), _) => module.as_signed(constant).unwrap_or(0).fmt(f),
            (ConstKind::WideInt(words), _) => {
                let top = words.iter().rposition(|&word| word != 0).unwrap_or(0);
                write!(f, "u0x{:X}", words[top])?;
                words[..top].iter().rev().try_for_each(|word| write!(f, "{word:016X}"))
            }
            (&ConstKind::Float(bits), format) => match format {
                TypeData::Float(FloatKind::Half) => write!(f, "0xH{bits:04X}"),
                TypeData::Float(FloatKind::BFloat) => write!(f, "0xR{bits:04X}"),
                TypeData::Float(FloatKind::X86Fp80) => write!(f, "0xK{bits:020X}"),
                TypeData::Float(FloatKind::Fp128) => write!(f, "0xL{:032X}", bits.rotate_left(64)),
                TypeData::Float(FloatKind::Float) => {
                    write!(f, "0x{:016X}", FloatKind::Float.convert_exactly(bits, FloatKind::Double).unwrap_or(0))
                }
                _ => write!(f, "0x{bits:016X}"),
            },
            (ConstKind::Zero, TypeData::Ptr(_)) => f.write_str("null"),
            (ConstKind::Zero, TypeData::Token) => f.write_str("none"),
            (ConstKind::Zero, _) => f.write_str("zeroinitializer"),
            (ConstKind::Undef, _) => f.write_str("undef"),
            (ConstKind::Poison, _) => f.write_str("poison"),
            (ConstKind::Aggregate(members), TypeData::Struct { packed, .. }) => braced(*packed, list(members)).fmt(f),
            (ConstKind::Aggregate(members), TypeData::Vector { .. }) => write!(f, "<{}>", list(members)),
            (ConstKind::Aggregate(members), _) => write!(f, "[{}]", list(members)),
            (ConstKind::Bytes(bytes), _) => write!(f, "c{}", Quoted(bytes)),
            (ConstKind::Global(global), _) => write!(f, "@{}", Symbol(module.global_name(*global))),
            (ConstKind::BlockAddress { function, block }, _) => {
                write!(f, "blockaddress(@{}, %b{})", Symbol(module.global_name(*function)), block.as_u32())
            }
            (ConstKind::Gep { source, base, indices, flags }, _) => {
                f.write_str("getelementptr ")?;
                flag_words(*flags).try_for_each(|word| write!(f, "{word} "))?;
                write!(f, "({}, {}", module.show(*source), module.typed(*base))?;
                indices.iter().try_for_each(|&index| write!(f, ", {}", module.typed(index)))?;
                f.write_char(')')
            }
            (ConstKind::Expr(op), _) => {
                let mut operands = Vec::new();
                op.for_each_inline_operand(|operand| operands.extend(operand.as_const()));
                if let Op::ShuffleVector { mask, .. } = op {
                    operands.push(*mask);
                }
                write!(
                    f,
                    "{}{} ({}",
                    op.keyword(),
                    predicate(op),
                    separated(&operands, |f, &operand| module.typed(operand).fmt(f))
                )?;
                write_if(f, matches!(op, Op::Cast { .. }), format_args!(" to {}", module.show(*ty)))?;
                f.write_char(')')
            }
            (ConstKind::InlineAsm(asm), _) => {
                f.write_str("asm ")?;
                let words = [
                    (asm.side_effects, "sideeffect "),
                    (asm.align_stack, "alignstack "),
                    (asm.intel_dialect, "inteldialect "),
                    (asm.unwinds, "unwind "),
                ];
                words.into_iter().try_for_each(|(set, word)| write_if(f, set, word))?;
                write!(f, "{}, {}", Quoted(module[asm.text].as_bytes()), Quoted(module[asm.constraints].as_bytes()))
            }
            (ConstKind::Metadata(Some(text)), _) => write!(f, "!{}", Quoted(module[*text].as_bytes())),
            (ConstKind::Metadata(None), _) => f.write_str("!{}"),
        }
    }
}

/// A comparison's predicate after a space, and otherwise nothing.
pub(super) fn predicate(op: &Op) -> impl Display {
    from_fn(move |f| match op {
        Op::ICmp { predicate, .. } => write!(f, " {predicate}"),
        Op::FCmp { predicate, .. } => write!(f, " {predicate}"),
        _ => Ok(()),
    })
}
