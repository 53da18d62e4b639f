//! Builds functions. Blocks may be filled in any order; [`Builder::finish`] lays them out in the order they were begun.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::*;

impl Module {
    /// The function `name`, which is declared with `signature` if the module does not have it yet.
    pub fn declare_function(&mut self, name: &str, signature: SignatureData) -> Global {
        self.find_global(name).unwrap_or_else(|| {
            let function = Function {
                intrinsic: Intrinsic::from_name(name),
                ..Function::declaration(self.signatures.intern(signature))
            };
            let address_space = self.data_layout.as_ref().map_or(0, |layout| layout.program_address_space);
            let name = self.names.intern(name);
            self.add_global(GlobalData { address_space, ..GlobalData::new(name, GlobalKind::Function(function)) })
        })
    }

    /// The variable `name`, which is added if the module does not have it yet.
    pub fn declare_variable(&mut self, name: &str, ty: Type, initializer: Option<Const>) -> Global {
        self.find_global(name).unwrap_or_else(|| {
            let variable = Variable { ty, initializer, constant: false, externally_initialized: false };
            let name = self.names.intern(name);
            self.add_global(GlobalData::new(name, GlobalKind::Variable(variable)))
        })
    }
}

/// Gives a declared function its body. It starts in the entry block.
pub struct Builder<'a> {
    pub module: &'a mut Module,
    function: Global,
    /// Instructions in the order they were made, without blocks.
    body: Body,
    contents: PrimaryMap<Block, Vec<Inst>>,
    order: Vec<Block>,
    current: Block,
    replaced: SecondaryMap<Inst, Option<Value>>,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a mut Module, function: Global) -> Self {
        let contents = [Vec::new()].into_iter().collect();
        Self {
            module,
            function,
            body: Body::default(),
            contents,
            order: Vec::new(),
            current: Block::ENTRY,
            replaced: SecondaryMap::new(),
        }
    }

    pub fn type_of(&self, value: Value) -> Type {
        match value.as_inst() {
            Some(inst) => self.body[inst].ty,
            None => {
                self.module.type_of(self.module[self.function].as_function().expect("a function is being built"), value)
            }
        }
    }

    /// A block that never gets an instruction is left out.
    pub fn new_block(&mut self) -> Block {
        self.contents.push(Vec::new())
    }

    pub fn current_block(&self) -> Block {
        self.current
    }

    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
    }

    pub fn list<T: Pooled>(&mut self, items: &[T]) -> List<T> {
        self.body.list(items)
    }

    /// Appends any instruction to the current block.
    pub fn push(&mut self, data: InstData) -> Value {
        let inst = self.body.insts.push(data);
        self.contents_of(self.current).push(inst);
        inst.into()
    }

    fn contents_of(&mut self, block: Block) -> &mut Vec<Inst> {
        if self.contents[block].is_empty() {
            self.order.push(block);
        }
        &mut self.contents[block]
    }

    /// Appends an instruction without flags.
    pub fn op(&mut self, op: Op, ty: Type) -> Value {
        self.push(InstData { op, ty, flags: Flags::empty() })
    }

    fn prepend(&mut self, block: Block, op: Op, ty: Type) -> Value {
        let inst = self.body.insts.push(InstData { op, ty, flags: Flags::empty() });
        self.contents_of(block).insert(0, inst);
        inst.into()
    }

    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.module.int(ty, value).into()
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.op(Op::Binary { op, lhs, rhs }, self.type_of(lhs))
    }

    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.op(Op::Cast { op, value }, to)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        let shape = self.type_of(lhs);
        let ty = self.module.types.shaped_like(Type::I1, shape);
        self.op(Op::ICmp { predicate, lhs, rhs }, ty)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select { condition, if_true, if_false }, self.type_of(if_true))
    }

    /// A slot in the frame, made in the entry block.
    pub fn alloca(&mut self, allocated: Type, align: Option<Align>) -> Value {
        let count = self.int(Type::I32, 1);
        self.prepend(Block::ENTRY, Op::Alloca { allocated, count, align }, Type::PTR)
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.op(Op::Load { address, access }, ty)
    }

    pub fn store(&mut self, value: Value, address: Value, access: Access) {
        self.op(Op::Store { value, address, access }, Type::VOID);
    }

    /// `getelementptr` with scalar indices.
    pub fn gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Value {
        let indices = self.list(indices);
        self.op(Op::Gep { source, base, indices }, self.type_of(base))
    }

    /// Calls a function of the module; arguments past its parameters are variadic.
    pub fn call(&mut self, function: Global, args: &[Value]) -> Value {
        let declared = self.module[function].as_function().expect("the callee is a function").signature;
        let mut site = SignatureData { attrs: FnAttrs::default(), ..self.module[declared].clone() };
        let extra = args.iter().skip(site.params.len()).map(|&arg| Param::new(self.type_of(arg)));
        site.params = site.params.iter().copied().chain(extra).collect();
        let site = self.module.signatures.intern(site);
        let (signature, callee) = (self.module.merge_signatures(site, declared), self.module.address_of(function));
        self.call_indirect(callee.into(), signature, args)
    }

    pub fn call_indirect(&mut self, callee: Value, signature: Signature, args: &[Value]) -> Value {
        let call = Call { callee, signature, args: self.list(args), bundles: List::EMPTY, tail: None };
        self.op(Op::Call(call), self.module[signature].ret.ty)
    }

    /// A phi at the start of `block`, to be completed by [`Builder::set_incoming`].
    pub fn phi(&mut self, block: Block, ty: Type) -> Value {
        self.prepend(block, Op::Phi(List::EMPTY), ty)
    }

    pub fn set_incoming(&mut self, phi: Value, incoming: &[Incoming]) {
        let list = self.list(incoming);
        self.body[phi.as_inst().expect("a phi is an instruction")].op = Op::Phi(list);
    }

    /// Removes `inst`, and makes all its uses, past and future, use `value`.
    pub fn replace(&mut self, inst: Inst, value: Value) {
        self.replaced[inst] = Some(value);
    }

    /// What `value` stands for after [`Builder::replace`].
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = value.as_inst().and_then(|inst| self.replaced[inst]) {
            value = next;
        }
        value
    }

    pub fn br(&mut self, target: Block) {
        self.op(Op::Br(target), Type::VOID);
    }

    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.op(Op::CondBr { condition, if_true, if_false }, Type::VOID);
    }

    /// Gives the terminator just made a weight for each successor.
    pub fn weigh(&mut self, weights: &[u32]) {
        let entry = (self.body.insts.keys().next_back().expect("a terminator was made"), self.list(weights));
        self.body.weights.push(entry);
    }

    /// Marks `value` as a tail call if it is a call that ends the current block so far, and says whether it is.
    pub fn mark_tail(&mut self, value: Value) -> bool {
        let last = self.contents[self.current].last().filter(|&&last| value == last.into());
        last.and_then(|&last| self.body[last].op.as_call_mut()).map(|call| call.tail = Some(Tail::Tail)).is_some()
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.op(Op::Ret(value), Type::VOID);
    }

    /// Renumbers instructions and blocks, and installs the body.
    pub fn finish(mut self) {
        let made = std::mem::take(&mut self.body.insts);
        let mut body = std::mem::take(&mut self.body);
        let mut new_insts = SecondaryMap::<Inst, Option<Inst>>::new();
        let mut new_blocks = SecondaryMap::<Block, Option<Block>>::new();
        self.order.sort_by_key(|&block| block != Block::ENTRY);
        for &block in &self.order {
            let start = body.insts.next_key();
            for &inst in self.contents[block].iter().filter(|&&inst| self.replaced[inst].is_none()) {
                new_insts[inst] = Some(body.insts.push(made[inst]));
                body.positions.push(Position::default());
            }
            new_blocks[block] = Some(body.blocks.push(BlockData { start, end: body.insts.next_key() }));
        }
        body.map_values(|value| {
            let value = self.resolve(value);
            value.as_inst().and_then(|inst| new_insts[inst]).map_or(value, Value::from)
        });
        body.weights.iter_mut().for_each(|(inst, _)| *inst = new_insts[*inst].expect("terminators are not replaced"));
        body.weights.sort_by_key(|entry| entry.0);
        body.map_blocks(|block| new_blocks[block].expect("a block that is branched to has instructions"));
        self.module[self.function].as_function_mut().expect("a function is being built").body = Some(Box::new(body));
    }
}
