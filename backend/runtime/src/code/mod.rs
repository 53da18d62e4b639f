//! A structured layer over the IR builder, so that the runtime reads like the C it replaces.
//!
//! Rust's control flow runs while the code is built, and [`Code::when`] and [`Code::repeat`] when the code runs.
//! Variables never touch memory: each place where paths meet gets a phi for the variables that differ there.

mod value;

use std::cell::{Cell, RefCell, RefMut};

use spillc_ir::{
    Align, Arch, Block, Builder, ConstKind, Global, GlobalKind, Incoming, InlineAsm, Linkage, Module, Op,
    SignatureData, Type, Value,
};
pub use value::{Operand, V, Var};

use crate::catalog::{self, Catalog, Ty};

/// Calls a symbol of the runtime. Rust's integers take the type of their parameter.
macro_rules! call {
    ($f:expr, $name:expr $(, $arg:expr)* $(,)?) => {
        $f.call(&$name, &[$(&$arg),*])
    };
}
pub(crate) use call;

/// The function being built.
pub type F<'a> = &'a Code<'a>;

pub struct Code<'a> {
    pub arch: Arch,
    catalog: &'a Catalog,
    function: Global,
    builder: RefCell<Option<Builder<'a>>>,
    /// The current value of each variable in scope, or `None` after a jump or a return.
    variables: RefCell<Option<Vec<Value>>>,
    /// Returns meet in one block, so that there is one epilogue. Its only variable is the result.
    returns: Join,
    /// No tail call may be made once something lives in the frame.
    has_frame: Cell<bool>,
}

/// A place that paths lead to, with the variables that are in scope there.
struct Join {
    block: Block,
    scope: usize,
    edges: RefCell<Vec<(Block, Vec<Value>)>>,
}

/// The way out of a [`Code::repeat`] or a [`Code::block`].
pub struct Exit<'a> {
    f: F<'a>,
    join: Join,
}

impl<'a> Exit<'a> {
    pub fn leave(&self) {
        self.f.jump(&self.join);
    }

    pub fn leave_if(&self, condition: V<'a>) {
        self.f.branch(condition, true, &self.join);
    }

    pub fn leave_unless(&self, condition: V<'a>) {
        self.f.branch(condition, false, &self.join);
    }
}

impl<'a> Code<'a> {
    pub fn new(catalog: &'a Catalog, module: &'a mut Module, function: Global) -> Self {
        let mut builder = Builder::new(module, function);
        let returns = Join { block: builder.new_block(), scope: 1, edges: RefCell::default() };
        let (builder, variables) = (Some(builder).into(), Some(Vec::new()).into());
        Self { arch: catalog.arch, catalog, function, builder, variables, returns, has_frame: false.into() }
    }

    pub fn finish(&self) {
        if self.variables.take().is_some() {
            self.builder().ret(None);
        }
        self.enter(&self.returns);
        if let Some(result) = self.variables.take() {
            self.builder().ret(Some(result[0]));
        }
        self.builder.take().expect("a function is finished once").finish();
    }

    fn builder(&self) -> RefMut<'_, Builder<'a>> {
        RefMut::map(self.builder.borrow_mut(), |builder| builder.as_mut().expect("the function is not finished"))
    }

    fn variables(&self) -> RefMut<'_, Vec<Value>> {
        RefMut::map(self.variables.borrow_mut(), |variables| variables.as_mut().expect("this code can be reached"))
    }

    fn signature_of(&self, function: Global) -> SignatureData {
        let module = &self.builder().module;
        module[module[function].as_function().expect("the symbol is a function").signature].clone()
    }

    pub fn is_avr(&self) -> bool {
        self.arch == Arch::Avr
    }

    /// The size of a pointer, in bytes.
    pub fn word(&self) -> u32 {
        self.arch.pointer_bits() / 8
    }

    fn ty(&self, ty: Ty) -> Type {
        ty.on(self.arch, self.builder().module)
    }

    fn new_join(&self) -> Join {
        Join { block: self.builder().new_block(), scope: self.variables().len(), edges: RefCell::default() }
    }

    fn add_edge(&self, to: &Join) {
        to.edges.borrow_mut().push((self.builder().current_block(), self.variables()[..to.scope].to_vec()));
    }

    fn jump(&self, to: &Join) {
        if self.variables.borrow().is_some() {
            self.add_edge(to);
            self.builder().br(to.block);
            self.variables.take();
        }
    }

    /// Jumps if `condition` is `taken`, and otherwise carries on.
    fn branch(&self, condition: V<'a>, taken: bool, to: &Join) {
        let condition = condition.value();
        self.add_edge(to);
        let mut builder = self.builder();
        let next = builder.new_block();
        let (if_true, if_false) = if taken { (to.block, next) } else { (next, to.block) };
        builder.cond_br(condition, if_true, if_false);
        builder.switch_to(next);
    }

    fn incoming(&self, join: &Join, variable: usize) -> Vec<Incoming> {
        let edges = join.edges.borrow();
        edges
            .iter()
            .map(|(block, values)| Incoming { block: *block, value: self.builder().resolve(values[variable]) })
            .collect()
    }

    fn new_phi(&self, join: &Join, like: Value) -> Value {
        let mut builder = self.builder();
        let ty = builder.type_of(like);
        builder.phi(join.block, ty)
    }

    /// Carries on at `join`, whose edges are all known.
    fn enter(&self, join: &Join) {
        if join.edges.borrow().is_empty() {
            return;
        }
        self.builder().switch_to(join.block);
        let merge = |variable| {
            let incoming = self.incoming(join, variable);
            if incoming.iter().all(|edge| edge.value == incoming[0].value) {
                return incoming[0].value;
            }
            let phi = self.new_phi(join, incoming[0].value);
            self.builder().set_incoming(phi, &incoming);
            phi
        };
        self.variables.replace(Some((0..join.scope).map(merge).collect()));
    }

    /// Code that can be left early.
    pub fn block(&'a self, body: impl FnOnce(&Exit<'a>)) {
        let exit = Exit { f: self, join: self.new_join() };
        body(&exit);
        exit.leave();
        self.enter(&exit.join);
    }

    pub fn when(&'a self, condition: V<'a>, then: impl FnOnce()) {
        self.block(|exit| {
            exit.leave_unless(condition);
            then();
        });
    }

    /// Like [`Code::when`], for a case that should not slow the usual one.
    pub fn rarely(&'a self, condition: V<'a>, then: impl FnOnce()) {
        self.block(|exit| {
            exit.leave_unless(condition);
            self.builder().weigh(&[1, 1000]);
            then();
        });
    }

    pub fn either(&'a self, condition: V<'a>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        self.block(|exit| {
            self.when(condition, || {
                then();
                exit.leave();
            });
            otherwise();
        });
    }

    /// A loop that runs until it is left.
    pub fn repeat(&'a self, body: impl FnOnce(&Exit<'a>)) {
        self.block(|exit| {
            let header = self.new_join();
            let before = self.variables().clone();
            self.jump(&header);
            self.builder().switch_to(header.block);
            let phis: Vec<_> = before.iter().map(|&value| self.new_phi(&header, value)).collect();
            self.variables.replace(Some(phis.clone()));
            body(exit);
            self.jump(&header);
            for (variable, &phi) in phis.iter().enumerate() {
                let incoming = self.incoming(&header, variable);
                match phi.as_inst() {
                    Some(unchanged) if incoming[1..].iter().all(|edge| edge.value == phi) => {
                        self.builder().replace(unchanged, before[variable])
                    }
                    _ => self.builder().set_incoming(phi, &incoming),
                }
            }
        });
    }

    /// A loop with its test at the bottom, and again before it, so that a pass takes one branch.
    pub fn repeat_while(&'a self, condition: impl Fn() -> V<'a>, body: impl FnOnce()) {
        self.when(condition(), || {
            self.repeat(|exit| {
                body();
                exit.leave_unless(condition());
            });
        });
    }

    /// Runs `body` `count` times.
    pub fn times(&'a self, count: V<'a>, body: impl FnOnce()) {
        let left = self.var(count);
        self.repeat_while(
            || left.ne(0),
            || {
                body();
                left.set(left - 1);
            },
        );
    }

    pub fn ret(&'a self, value: impl Operand<'a>) {
        let value = value.with_type(self, self.signature_of(self.function).ret.ty);
        if !self.has_frame.get() && self.builder().mark_tail(value) {
            self.builder().ret(Some(value));
            self.variables.take();
        } else {
            self.variables.replace(Some(vec![value]));
            self.jump(&self.returns);
        }
    }

    pub fn ret_if(&'a self, condition: V<'a>, value: impl Operand<'a>) {
        self.when(condition, || self.ret(value));
    }

    pub fn argument(&'a self, index: usize) -> V<'a> {
        V::new(self, Value::arg(index as u32))
    }

    pub fn int(&'a self, ty: Ty, value: impl Operand<'a>) -> V<'a> {
        V::new(self, value.with_type(self, self.ty(ty)))
    }

    pub fn null(&'a self) -> V<'a> {
        self.int(Ty::Ptr, 0)
    }

    /// The address of a symbol.
    pub fn address(&'a self, name: &str) -> V<'a> {
        let module = &mut *self.builder().module;
        let global = self.catalog.declare(name, module);
        V::new(self, module.address_of(global).into())
    }

    /// The address of a C string.
    pub fn string(&'a self, text: &str) -> V<'a> {
        self.table(&[text.as_bytes(), &[0]].concat())
    }

    /// The address of constant bytes.
    pub fn table(&'a self, bytes: &[u8]) -> V<'a> {
        let module = &mut *self.builder().module;
        let ty = module.types.array(Type::I8, bytes.len() as u64);
        let bytes = module.constant(ty, ConstKind::Bytes(bytes.into()));
        let global = module.declare_variable(&format!(".table.{}", bytes.as_u32()), ty, Some(bytes));
        module[global].linkage = Linkage::Private;
        if let GlobalKind::Variable(variable) = &mut module[global].kind {
            variable.constant = true;
        }
        V::new(self, module.address_of(global).into())
    }

    /// Space in the frame, aligned like a pointer.
    pub fn buffer(&'a self, bytes: u32) -> V<'a> {
        self.has_frame.set(true);
        let mut builder = self.builder();
        let ty = builder.module.types.array(Type::I8, bytes.into());
        V::new(self, builder.alloca(ty, Align::new(if self.is_avr() { 1 } else { self.word().into() })))
    }

    /// The size of a `va_list`.
    pub fn list_size(&self) -> u32 {
        if self.word() == 8 { 32 } else { self.word() }
    }

    pub fn start_arguments(&'a self) -> V<'a> {
        let list = self.buffer(self.list_size());
        self.intrinsic("llvm.va_start.p0", Type::VOID, &[list.value()]);
        list
    }

    fn intrinsic(&'a self, name: &str, ret: Type, args: &[Value]) -> V<'a> {
        let mut builder = self.builder();
        let types: Vec<_> = args.iter().map(|&arg| builder.type_of(arg)).collect();
        let function = builder.module.declare_function(name, SignatureData::new(ret, &types));
        V::new(self, builder.call(function, args))
    }

    /// Inline assembly with side effects.
    pub fn assembly(&'a self, text: &str, constraints: &str, ret: Ty, args: &[V<'a>]) -> V<'a> {
        let (ret, args) = (self.ty(ret), Vec::from_iter(args.iter().map(|arg| arg.value())));
        let mut builder = self.builder();
        let types: Vec<_> = args.iter().map(|&arg| builder.type_of(arg)).collect();
        let module = &mut *builder.module;
        let [text, constraints] = [text, constraints].map(|text| module.names.intern(text));
        let asm = InlineAsm {
            text,
            constraints,
            side_effects: true,
            align_stack: false,
            intel_dialect: false,
            unwinds: false,
        };
        let callee = module.constant(Type::PTR, ConstKind::InlineAsm(asm));
        let signature = module.signatures.intern(SignatureData::new(ret, &types));
        V::new(self, builder.call_indirect(callee.into(), signature, &args))
    }

    fn arguments(&'a self, signature: &SignatureData, args: &[&dyn Operand<'a>]) -> Vec<Value> {
        let ty = |index: usize| signature.params.get(index).map_or_else(|| self.ty(Ty::Int), |param| param.ty);
        args.iter().enumerate().map(|(index, arg)| arg.with_type(self, ty(index))).collect()
    }

    /// See [`call!`].
    pub fn call(&'a self, name: &str, args: &[&dyn Operand<'a>]) -> V<'a> {
        let function = self.catalog.declare(name, self.builder().module);
        let signature = self.signature_of(function);
        let args = self.arguments(&signature, args);
        let result = self.builder().call(function, &args);
        if signature.attrs.has(spillc_ir::FnFlags::NORETURN) {
            self.builder().op(Op::Unreachable, Type::VOID);
            self.variables.take();
        }
        V::new(self, result)
    }

    pub fn call_pointer(&'a self, callee: V<'a>, ret: Ty, params: &[Ty], args: &[&dyn Operand<'a>]) -> V<'a> {
        let signature = catalog::signature(ret, params, self.arch, self.builder().module);
        let (callee, args) = (callee.value(), self.arguments(&signature, args));
        let mut builder = self.builder();
        let signature = builder.module.signatures.intern(signature);
        V::new(self, builder.call_indirect(callee, signature, &args))
    }
}
