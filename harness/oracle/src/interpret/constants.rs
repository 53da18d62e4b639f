//! Values from outside the run: constants, initialisers and the data of a scenario.

use spillc_ir::{Const, ConstKind, Flags, FloatKind, GlobalKind, InstData, Linkage, Type, TypeData, Value};

use super::memory::{Byte, ObjectId};
use super::value::{Scalar, Val};
use super::{Frame, Machine, Stop, float, unsupported};
use crate::{Datum, Scenario, mask, signed};

/// What the machine gives a buffer unless it is told otherwise.
const BUFFER_ALIGN: u64 = 16;

impl Machine<'_> {
    /// Gives every global and buffer its object and its contents.
    pub(super) fn set_up(&mut self, scenario: &Scenario) -> Result<(), Stop> {
        let module = self.module;
        for (global, data) in module.globals.iter() {
            let name = module.global_name(global);
            if name == "llvm.global_ctors" || name == "llvm.global_dtors" {
                return Err(unsupported("constructors and destructors"));
            }
            let variable = data.as_variable().filter(|_| !data.is_declaration() || extent(scenario, name) > 0);
            let size = variable.map_or(0, |variable| self.layouts.size(variable.ty).max(extent(scenario, name)));
            let align = data.align.or(variable.map(|variable| self.layouts.preferred_align(variable.ty)));
            let id = self.memory.allocate(size.into(), align.map_or(1, |align| align.bytes()), Byte::new(0))?;
            let object = &mut self.memory[id];
            (object.name, object.global) = (Some(name.into()), Some(global));
            object.visible = variable.is_some_and(|variable| !variable.constant)
                && data.linkage == Linkage::External
                && data.thread_local.is_none();
            self.globals.push(id);
        }
        for region in &scenario.memory {
            if self.named(&region.name).is_err() {
                let id = self.memory.allocate(extent(scenario, &region.name).into(), BUFFER_ALIGN, Byte::new(0))?;
                (self.memory[id].name, self.memory[id].visible) = (Some(region.name.clone()), true);
                self.buffers.push(id);
            }
        }
        let variables = || module.globals.values().map(|data| data.as_variable().filter(|_| !data.is_declaration()));
        for (variable, id) in variables().zip(self.globals.clone()) {
            if let Some(initializer) = variable.and_then(|variable| variable.initializer) {
                self.initialize(id, 0, initializer)?;
                self.memory[id].written = false;
            }
        }
        for region in &scenario.memory {
            let at = |this: &Self, offset: u64| {
                Ok(Scalar::address(this.named(&region.name)?, (region.offset + offset).into()))
            };
            self.memory.write(at(self, 0)?, 1, region.bytes.iter().map(|&byte| Byte::new(byte)))?;
            for (offset, pointer) in &region.pointers {
                self.store(Type::PTR, &self.value_of(Type::PTR, pointer)?, at(self, *offset)?, 1)?;
            }
        }
        for (variable, &id) in variables().zip(&self.globals) {
            self.memory[id].constant = variable.is_some_and(|variable| variable.constant);
        }
        Ok(())
    }

    fn initialize(&mut self, id: ObjectId, offset: usize, constant: Const) -> Result<(), Stop> {
        let (data, at) = (&self.module[constant], Scalar::address(id, offset as u128));
        match &data.kind {
            ConstKind::Zero => Ok(()),
            ConstKind::Bytes(bytes) => self.memory.write(at, 1, bytes.iter().map(|&byte| Byte::new(byte))),
            ConstKind::Aggregate(members) => (self.members(data.ty)?.into_iter().zip(members))
                .try_for_each(|((_, within), &member)| self.initialize(id, offset + within, member)),
            _ => self.constant(constant).and_then(|value| self.store(data.ty, &value, at, 1)),
        }
    }

    pub(super) fn constant(&mut self, constant: Const) -> Result<Val, Stop> {
        let (module, ty) = (self.module, self.module[constant].ty);
        match module[constant].kind {
            ConstKind::Int(bits) | ConstKind::Float(bits) => Ok(Val::int(bits)),
            ConstKind::Zero => self.filled(ty, |_| Scalar::new(0)),
            ConstKind::Undef => self.filled(ty, Scalar::undef),
            ConstKind::Poison | ConstKind::Metadata(_) => self.filled(ty, |_| Scalar::POISON),
            ConstKind::Aggregate(ref members) => members.iter().map(|&member| self.constant(member)).collect(),
            ConstKind::Bytes(ref bytes) => Ok(bytes.iter().map(|&byte| Val::int(byte.into())).collect()),
            ConstKind::Global(global) => match module[global].kind {
                GlobalKind::Alias { target, .. } => self.deeper(|this| this.constant(target)),
                _ if module[global].linkage == Linkage::ExternWeak => Err(unsupported("a weak declaration")),
                _ => Ok(Scalar::address(self.globals[global.as_u32() as usize], 0).into()),
            },
            ConstKind::Gep { source, base, ref indices, flags } => {
                let indices: Vec<Value> = indices.iter().map(|&index| index.into()).collect();
                self.element_address(&Frame::default(), (source, ty, flags), base.into(), &indices)
            }
            ConstKind::Expr(op) => self.compute(&Frame::default(), &InstData { op, ty, flags: Flags::empty() }),
            ConstKind::WideInt(_) => Err(unsupported("an integer of over 128 bits")),
            ConstKind::BlockAddress { .. } => Err(unsupported("`blockaddress`")),
            ConstKind::InlineAsm(_) => Err(unsupported("inline assembly")),
        }
    }

    /// A value whose every scalar is `leaf` of its width.
    pub(super) fn filled(&self, ty: Type, leaf: fn(u32) -> Scalar) -> Result<Val, Stop> {
        match self.module[ty] {
            TypeData::Vector { len, .. } => Ok(vec![leaf(self.width(ty)?).into(); len as usize].into_iter().collect()),
            TypeData::Struct { .. } | TypeData::Array { .. } => {
                self.members(ty)?.into_iter().map(|(member, _)| self.filled(member, leaf)).collect()
            }
            TypeData::Metadata | TypeData::Token => Ok(Val::VOID),
            _ => Ok(leaf(self.width(ty)?).into()),
        }
    }

    pub(super) fn named(&self, name: &str) -> Result<ObjectId, Stop> {
        let global = self.module.find_global(name).map(|global| self.globals[global.as_u32() as usize]);
        let buffer = || self.buffers.iter().copied().find(|&id| self.memory[id].name.as_deref() == Some(name));
        global.or_else(buffer).ok_or_else(|| unsupported(format!("`{name}`, which is not defined")))
    }

    pub(super) fn value_of(&self, ty: Type, datum: &Datum) -> Result<Val, Stop> {
        let types = &self.module.types;
        Ok(match (datum, types.member_count(ty)) {
            (Datum::Any, _) => self.filled(ty, Scalar::undef)?,
            (Datum::List(members), Some(count)) if members.len() as u64 == count => {
                let member = |(datum, n)| self.value_of(types.member(ty, n).unwrap_or(ty), datum);
                members.iter().zip(0..).map(member).collect::<Result<_, _>>()?
            }
            (Datum::Int(bits), None) => Val::int(bits & mask(self.width(ty)?)),
            (Datum::F32(value), None) => float::put(float::from_host((*value).into()), self.float_kind(ty)?).into(),
            (Datum::F64(value), None) => float::put(float::from_host(*value), self.float_kind(ty)?).into(),
            (Datum::Address(name, offset), None) => {
                Scalar::address(self.named(name)?, *offset as u128 & mask(self.pointer_bits)).into()
            }
            _ => return Err(unsupported(format!("a value that is no `{}`", self.module.show(ty)))),
        })
    }

    pub(super) fn datum(&self, ty: Type, value: &Val) -> Datum {
        let scalar = value.scalar();
        let real = |kind| float::get(scalar, kind).map(float::to_host);
        match (value, scalar.object) {
            (Val::List(members), _) => {
                let member = |(value, n)| self.datum(self.module.types.member(ty, n).unwrap_or(ty), value);
                Datum::List(members.iter().zip(0..).map(member).collect())
            }
            _ if ty == Type::FLOAT => real(FloatKind::Float).map_or(Datum::Any, |value| Datum::F32(value as f32)),
            _ if ty == Type::DOUBLE => real(FloatKind::Double).map_or(Datum::Any, Datum::F64),
            _ if self.module.types.float_kind(ty).is_some() => Datum::Any,
            (_, None) => scalar.known().map_or(Datum::Any, Datum::Int),
            (_, Some(id)) => {
                let object = &self.memory[id];
                let is_local = object.global.is_some_and(|global| self.module[global].linkage.is_local());
                let has_symbol = !is_local || self.awaited.is_some();
                let name = object.name.clone().filter(|_| has_symbol && self.module.types.address_space(ty).is_some());
                name.map_or(Datum::Any, |name| Datum::Address(name, signed(scalar.bits, self.pointer_bits) as i64))
            }
        }
    }
}

/// The end of the furthest region named `name`.
fn extent(scenario: &Scenario, name: &str) -> u64 {
    let regions = scenario.memory.iter().filter(|region| region.name == name);
    regions.map(|region| region.offset + region.bytes.len() as u64).max().unwrap_or(0)
}
