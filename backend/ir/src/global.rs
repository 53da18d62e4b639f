//! Functions, variables and aliases: everything that has a symbol.

use cranelift_entity::entity_impl;

use crate::keyword::keywords;
use crate::{Align, Body, Const, Intrinsic, Name, Position, Signature, Type};

/// A function, a variable or an alias: `module[global]` is its [`GlobalData`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Global(u32);
entity_impl!(Global, "global");

#[derive(Clone, Debug)]
pub struct GlobalData {
    /// Unique in the module. `@7` is named `__unnamed_7`, and the `\01` that turns mangling off is dropped.
    pub name: Name,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// As written; see [`GlobalData::is_dso_local`].
    pub dso_local: bool,
    /// Its address is not significant, so it may be merged with an equal constant.
    pub unnamed_addr: bool,
    pub thread_local: Option<TlsModel>,
    /// As written. On AVR a function is in flash whatever this says.
    pub address_space: u32,
    pub section: Option<Name>,
    pub comdat: Option<Comdat>,
    pub align: Option<Align>,
    pub position: Position,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Function(Function),
    Variable(Variable),
    Alias { ty: Type, target: Const },
    IFunc { ty: Type, resolver: Const },
}

#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    /// `None` for a declaration.
    pub body: Option<Box<Body>>,
    /// Set for every name that starts with `llvm.`.
    pub intrinsic: Option<Intrinsic>,
    pub personality: Option<Const>,
    pub gc: Option<Name>,
    pub prefix: Option<Const>,
    pub prologue: Option<Const>,
}

impl Function {
    pub const fn declaration(signature: Signature) -> Self {
        Self { signature, body: None, intrinsic: None, personality: None, gc: None, prefix: None, prologue: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: Type,
    /// `None` for a declaration.
    pub initializer: Option<Const>,
    pub constant: bool,
    pub externally_initialized: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comdat {
    pub name: Name,
    pub selection: ComdatSelection,
}

impl GlobalData {
    /// An external global with nothing else said about it.
    pub fn new(name: Name, kind: GlobalKind) -> Self {
        Self {
            name,
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: false,
            thread_local: None,
            address_space: 0,
            section: None,
            comdat: None,
            align: None,
            position: Position::default(),
        }
    }

    pub const fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub const fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    pub const fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether the definition is elsewhere. That includes `available_externally` ones, which are never emitted.
    pub fn is_declaration(&self) -> bool {
        self.linkage == Linkage::AvailableExternally
            || match &self.kind {
                GlobalKind::Function(function) => function.body.is_none(),
                GlobalKind::Variable(variable) => variable.initializer.is_none(),
                GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => false,
            }
    }

    /// Whether the symbol resolves within the same executable or shared library, as written or by implication.
    pub fn is_dso_local(&self) -> bool {
        self.dso_local
            || self.linkage.is_local()
            || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }
}

keywords! {
    pub enum Linkage {
        External = "external", Private = "private", Internal = "internal",
        AvailableExternally = "available_externally", LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr",
        Weak = "weak", WeakOdr = "weak_odr", Common = "common", Appending = "appending", ExternWeak = "extern_weak",
    }
}

impl Linkage {
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may pick another definition, or none.
    pub const fn is_weak(self) -> bool {
        matches!(
            self,
            Self::LinkOnce | Self::LinkOnceOdr | Self::Weak | Self::WeakOdr | Self::Common | Self::ExternWeak
        )
    }
}

keywords! {
    pub enum Visibility {
        Default = "default", Hidden = "hidden", Protected = "protected",
    }
}

keywords! {
    pub enum TlsModel {
        GeneralDynamic = "generaldynamic", LocalDynamic = "localdynamic", InitialExec = "initialexec", LocalExec = "localexec",
    }
}

keywords! {
    pub enum ComdatSelection {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate", SameSize = "samesize",
    }
}
