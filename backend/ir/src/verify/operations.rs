//! The typing rules that instructions and constant expressions share.

use super::{Check, ensure};
use crate::*;

/// The class of a type or of a vector's lanes, with the width or, for a pointer, the address space.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Int(u32),
    Float(u32),
    Ptr(u32),
    Other,
}

#[inline]
pub(super) fn class(types: &Types, ty: Type) -> Class {
    match types[types.scalar(ty)] {
        TypeData::Int(bits) => Class::Int(bits),
        TypeData::Float(kind) => Class::Float(kind.bits()),
        TypeData::Ptr(space) => Class::Ptr(space),
        _ => Class::Other,
    }
}

#[inline]
pub(super) fn same(module: &Module, what: &str, found: Type, wanted: Type) -> Check {
    ensure!(found == wanted, "{what} has type `{}`, but must be `{}`", module.show(found), module.show(wanted));
    Ok(())
}

pub(crate) fn check_constant(module: &Module, data: &ConstData) -> Check {
    let (types, ty) = (&module.types, data.ty);
    let holds = |count: usize| {
        ensure!(types.member_count(ty) == Some(count as u64), "{count} members do not make a `{}`", module.show(ty));
        Ok(())
    };
    match &data.kind {
        ConstKind::Aggregate(members) => {
            holds(members.len())?;
            (0..).zip(members).try_for_each(|(index, &member)| {
                same(module, "a member", module[member].ty, types.member(ty, index).expect("the count is right"))
            })
        }
        ConstKind::Bytes(bytes) => {
            ensure!(
                matches!(types[ty], TypeData::Array { element: Type::I8, .. }),
                "a string is not a `{}`",
                module.show(ty)
            );
            holds(bytes.len())
        }
        ConstKind::Gep { source, base, indices, .. } => {
            let indices = indices.iter().map(|&index| (index.into(), module[index].ty));
            check_gep(module, *source, module[*base].ty, indices, ty)
        }
        ConstKind::Expr(op) => {
            check_pure(module, op, ty, |value| value.as_const().map_or(Type::VOID, |operand| module[operand].ty))
        }
        _ => Ok(()),
    }
}

/// Checks one of the operations that a constant expression may be.
#[inline]
pub(super) fn check_pure(module: &Module, op: &Op, ty: Type, type_of: impl Fn(Value) -> Type) -> Check {
    let types = &module.types;
    let takes = |suits: bool, name: &str, operand: Type| {
        ensure!(suits, "`{name}` cannot take `{}`", module.show(operand));
        Ok(())
    };
    let comparison = |lhs: Value, rhs: Value| {
        same(module, "the second operand", type_of(rhs), type_of(lhs))?;
        ensure!(
            types.scalar(ty) == Type::I1 && types.lanes(ty) == types.lanes(type_of(lhs)),
            "a comparison gives `i1`"
        );
        Ok(())
    };
    let lane = |vector: Value, index: Value, element: Type| {
        ensure!(types.lanes(type_of(vector)).is_some(), "`{}` is not a vector", module.show(type_of(vector)));
        ensure!(types.int_bits(type_of(index)).is_some(), "the index must be an integer");
        same(module, "the element", element, types.scalar(type_of(vector)))
    };
    match *op {
        Op::Binary { op, lhs, rhs } => {
            same(module, "the first operand", type_of(lhs), ty)?;
            same(module, "the second operand", type_of(rhs), ty)?;
            takes(
                matches!((class(types, ty), op.is_float()), (Class::Int(_), false) | (Class::Float(_), true)),
                op.keyword(),
                ty,
            )
        }
        Op::FNeg(value) => {
            same(module, "the operand", type_of(value), ty)?;
            takes(matches!(class(types, ty), Class::Float(_)), "fneg", ty)
        }
        Op::Cast { op, value } => check_cast(module, op, type_of(value), ty),
        Op::ICmp { lhs, rhs, .. } => {
            takes(matches!(class(types, type_of(lhs)), Class::Int(_) | Class::Ptr(_)), "icmp", type_of(lhs))?;
            comparison(lhs, rhs)
        }
        Op::FCmp { lhs, rhs, .. } => {
            takes(matches!(class(types, type_of(lhs)), Class::Float(_)), "fcmp", type_of(lhs))?;
            comparison(lhs, rhs)
        }
        Op::Select { condition, if_true, if_false } => {
            let condition = type_of(condition);
            let lanewise = types.scalar(condition) == Type::I1 && types.lanes(condition) == types.lanes(ty);
            ensure!(condition == Type::I1 || lanewise, "`{}` cannot be this condition", module.show(condition));
            same(module, "the first choice", type_of(if_true), ty)?;
            same(module, "the second choice", type_of(if_false), ty)?;
            takes(ty != Type::TOKEN, "select", ty)
        }
        Op::ExtractElement { vector, index } => lane(vector, index, ty),
        Op::InsertElement { vector, value, index } => {
            lane(vector, index, type_of(value))?;
            same(module, "the vector", type_of(vector), ty)
        }
        Op::ShuffleVector { lhs, rhs, mask } => {
            same(module, "the second operand", type_of(rhs), type_of(lhs))?;
            check_shuffle(module, type_of(lhs), mask, ty)
        }
        _ => Err("this operation cannot be a constant".into()),
    }
}

fn check_cast(module: &Module, op: CastOp, from: Type, to: Type) -> Check {
    use CastOp::*;
    use Class::*;
    let types = &module.types;
    let lanes = |ty| u64::from(types.lanes(ty).unwrap_or(1));
    let valid = match (op, class(types, from), class(types, to)) {
        (Bitcast, Int(a) | Float(a), Int(b) | Float(b)) => u64::from(a) * lanes(from) == u64::from(b) * lanes(to),
        // Clang casts function pointers on AVR between address spaces this way.
        (Bitcast, Ptr(_), Ptr(_)) => lanes(from) == lanes(to),
        _ if types.lanes(from) != types.lanes(to) => false,
        (Trunc, Int(a), Int(b)) | (FpTrunc, Float(a), Float(b)) => a > b,
        (ZExt | SExt, Int(a), Int(b)) | (FpExt, Float(a), Float(b)) => a < b,
        (FpToUi | FpToSi, Float(_), Int(_)) | (UiToFp | SiToFp, Int(_), Float(_)) => true,
        (PtrToInt, Ptr(_), Int(_)) | (IntToPtr, Int(_), Ptr(_)) | (AddrSpaceCast, Ptr(_), Ptr(_)) => true,
        _ => false,
    };
    ensure!(valid, "`{op}` cannot turn `{}` into `{}`", module.show(from), module.show(to));
    Ok(())
}

fn check_shuffle(module: &Module, operand: Type, mask: Const, ty: Type) -> Check {
    let (types, mask) = (&module.types, &module[mask]);
    let Some(lanes) = types.lanes(operand) else { return Err(format!("`{}` is not a vector", module.show(operand))) };
    ensure!(types.lanes(mask.ty).is_some() && types.scalar(mask.ty) == Type::I32, "the mask must be a vector of `i32`");
    ensure!(
        types.lanes(ty) == types.lanes(mask.ty) && types.scalar(ty) == types.scalar(operand),
        "the result does not match the mask"
    );
    let selects = |kind: &ConstKind| match kind {
        ConstKind::Int(lane) => *lane < 2 * u128::from(lanes),
        _ => matches!(kind, ConstKind::Zero | ConstKind::Undef | ConstKind::Poison),
    };
    let valid = match &mask.kind {
        ConstKind::Aggregate(members) => members.iter().all(|&member| selects(&module[member].kind)),
        whole => selects(whole),
    };
    ensure!(valid, "the mask must hold constant lane numbers below {}", 2 * lanes);
    Ok(())
}

pub(super) fn check_gep(
    module: &Module,
    source: Type,
    base: Type,
    indices: impl Iterator<Item = (Value, Type)>,
    ty: Type,
) -> Check {
    let types = &module.types;
    ensure!(
        matches!(class(types, base), Class::Ptr(_)),
        "the base has type `{}`, but must be a pointer",
        module.show(base)
    );
    let mut lanes = types.lanes(base);
    let mut current = None;
    for (index, index_type) in indices {
        ensure!(matches!(class(types, index_type), Class::Int(_)), "an index must be an integer");
        if let Some(len) = types.lanes(index_type) {
            ensure!(*lanes.get_or_insert(len) == len, "the vector operands differ in length");
        }
        current = Some(match current {
            None => source,
            Some(outer) => {
                let is_struct = matches!(types[outer], TypeData::Struct { .. });
                let field = if is_struct { module.field_index(index) } else { Some(0) };
                let member = field.and_then(|field| types.member(outer, field.into()));
                member.ok_or_else(|| format!("an index does not select a member of `{}`", module.show(outer)))?
            }
        });
    }
    ensure!(
        types.scalar(ty) == types.scalar(base) && types.lanes(ty) == lanes,
        "the address is not a `{}`",
        module.show(ty)
    );
    Ok(())
}
