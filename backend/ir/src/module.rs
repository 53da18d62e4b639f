//! A module, and the tables that its functions share.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::*;

/// One translation unit. Index it with a [`Type`], [`Const`], [`Name`], [`Signature`] or [`Global`].
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub source_filename: Option<String>,
    pub triple: Option<String>,
    /// Where the triple was written.
    pub triple_position: Position,
    pub data_layout: Option<DataLayout>,
    /// The lines of `module asm`, each with its place.
    pub asm: Vec<(String, Position)>,
    pub flags: ModuleFlags,
    /// In the order of the text. Add one with [`Module::add_global`].
    pub globals: PrimaryMap<Global, GlobalData>,
    pub types: Types,
    pub consts: Interner<Const, ConstData>,
    pub signatures: Interner<Signature, SignatureData>,
    pub names: Names,
    pub(crate) symbols: FxHashMap<Name, Global>,
}

/// The entries of `!llvm.module.flags` that bear on code generation; 0 where absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModuleFlags {
    pub pic_level: u8,
    pub pie_level: u8,
}

macro_rules! index_by {
    ($($id:ty => $field:ident: $item:ty),*) => {
        $(impl Index<$id> for Module {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id]
            }
        })*
    };
}

index_by!(Type => types: TypeData, Const => consts: ConstData, Name => names: str, Signature => signatures: SignatureData, Global => globals: GlobalData);

impl IndexMut<Global> for Module {
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        &mut self.globals[global]
    }
}

impl Module {
    /// The target that the triple names, if there is a triple.
    pub fn arch(&self) -> Result<Option<Arch>, Error> {
        let arch = self.triple.as_deref().map(Arch::from_triple).transpose();
        arch.map_err(|message| Error::new(self.triple_position, message))
    }

    /// Adds a global, whose name must be new.
    pub fn add_global(&mut self, data: GlobalData) -> Global {
        let name = data.name;
        let global = self.globals.push(data);
        self.symbols.insert(name, global);
        global
    }

    pub fn find_global(&self, name: &str) -> Option<Global> {
        self.symbols.get(&self.names.find(name)?).copied()
    }

    pub fn global_name(&self, global: Global) -> &str {
        &self[self[global].name]
    }

    /// Every function that has a body.
    pub fn definitions(&self) -> impl Iterator<Item = (Global, &Function, &Body)> {
        self.globals.iter().filter_map(|(global, data)| {
            let function = data.as_function()?;
            Some((global, function, function.body.as_deref()?))
        })
    }

    /// The type of an operand used in `function`.
    #[inline]
    pub fn type_of(&self, function: &Function, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => function.body.as_ref().expect("an instruction belongs to a body")[inst].ty,
            ValueKind::Arg(index) => self[function.signature].params[index as usize].ty,
            ValueKind::Const(constant) => self[constant].ty,
        }
    }

    /// The value of the attribute `"key"`.
    pub fn string_attr(&self, attrs: &FnAttrs, key: &str) -> Option<&str> {
        attrs.strings.iter().rfind(|entry| &self[entry.0] == key).map(|entry| &self[entry.1])
    }

    /// The global whose address `value` is. A `bitcast` between equal types has been dropped by the reader.
    pub fn as_global(&self, value: impl Into<Value>) -> Option<Global> {
        if let ConstKind::Global(global) = self[value.into().as_const()?].kind { Some(global) } else { None }
    }

    /// The intrinsic that a callee is.
    pub fn as_intrinsic(&self, callee: Value) -> Option<Intrinsic> {
        self[self.as_global(callee)?].as_function()?.intrinsic
    }

    /// The value of an integer constant of up to 128 bits, zero-extended.
    pub fn as_int(&self, value: impl Into<Value>) -> Option<u128> {
        if let ConstKind::Int(bits) = self[value.into().as_const()?].kind { Some(bits) } else { None }
    }

    /// The value of an integer constant of up to 128 bits, sign-extended.
    pub fn as_signed(&self, value: impl Into<Value>) -> Option<i128> {
        let constant = value.into().as_const()?;
        let bits = self.as_int(constant)?;
        let unused = 128 - self.types.int_bits(self[constant].ty)?;
        Some((bits << unused) as i128 >> unused)
    }

    /// The field that a `getelementptr` index into a struct selects: an integer, or a vector of equal ones.
    pub fn field_index(&self, index: impl Into<Value>) -> Option<u32> {
        match &self[index.into().as_const()?].kind {
            ConstKind::Int(field) => u32::try_from(*field).ok(),
            ConstKind::Zero => Some(0),
            ConstKind::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                u32::try_from(self.as_int(*lanes.first()?)?).ok()
            }
            _ => None,
        }
    }

    /// The lane of a shuffle's two operands, counted across both, that result lane `lane` takes; `None` if undefined.
    pub fn shuffle_lane(&self, mask: Const, lane: u32) -> Option<u32> {
        match &self[mask].kind {
            ConstKind::Zero => Some(0),
            ConstKind::Aggregate(lanes) => self.as_int(lanes[lane as usize]).map(|index| index as u32),
            _ => None,
        }
    }

    pub fn constant(&mut self, ty: Type, kind: ConstKind) -> Const {
        self.consts.intern(ConstData { ty, kind })
    }

    /// `value`, sign-extended or truncated to the integer type `ty`.
    pub fn int(&mut self, ty: Type, value: i128) -> Const {
        self.int_from_words(ty, &[value as u64, (value >> 64) as u64], value < 0)
    }

    /// The integer of type `ty` whose low words are `words`, and whose other bits are all `ones` or all zeros.
    pub fn int_from_words(&mut self, ty: Type, words: &[u64], ones: bool) -> Const {
        let bits = self.types.int_bits(ty).expect("an integer constant has an integer type");
        let word = |index: usize| words.get(index).copied().unwrap_or(if ones { u64::MAX } else { 0 });
        if bits <= 128 {
            let value = u128::from(word(1)) << 64 | u128::from(word(0));
            return self.constant(ty, ConstKind::Int(value & u128::MAX >> (128 - bits)));
        }
        let mut words: Box<[u64]> = (0..bits.div_ceil(64) as usize).map(word).collect();
        words[words.len() - 1] &= u64::MAX >> (bits.wrapping_neg() % 64);
        self.constant(ty, ConstKind::WideInt(words))
    }

    /// The value of type `ty` with no bit set.
    pub fn zero(&mut self, ty: Type) -> Const {
        match self[ty] {
            TypeData::Int(_) => self.int(ty, 0),
            TypeData::Float(_) => self.constant(ty, ConstKind::Float(0)),
            _ => self.constant(ty, ConstKind::Zero),
        }
    }

    pub fn address_of(&mut self, global: Global) -> Const {
        let ty = self.types.ptr(self[global].address_space);
        self.constant(ty, ConstKind::Global(global))
    }
}
