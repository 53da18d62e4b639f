//! Instructions other than calls. Only what the result's type depends on is checked here; the verifier does the rest.

use smallvec::SmallVec;

use super::{Kind, Reader, Result, fail};
use crate::*;

pub(super) fn cast_op(word: &[u8]) -> Option<CastOp> {
    CastOp::from_keyword(word).or((word == b"ptrtoaddr").then_some(CastOp::PtrToInt))
}

fn flag(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"inbounds" => Flags::INBOUNDS,
        b"nuw" => Flags::NUW,
        b"nsw" => Flags::NSW,
        b"nusw" => Flags::NUSW,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NNEG,
        b"samesign" => Flags::SAMESIGN,
        b"reassoc" => Flags::REASSOC,
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
        b"fast" => Flags::FAST,
        _ => return None,
    })
}

type Typed = Result<(Op, Type)>;

impl Reader<'_> {
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) = self.keyword(flag) {
            flags |= flag;
        }
        flags
    }

    /// `None` for a call of `llvm.dbg.*`.
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<Option<InstData>> {
        let opcode = self.expect_kind(Kind::Word, "an instruction")?;
        let flags = self.flags();
        let (op, ty) = match opcode.text {
            b"call" => return self.call(None, flags),
            word @ (b"tail" | b"musttail" | b"notail") => {
                self.expect_word("call")?;
                let flags = self.flags();
                return self.call(Tail::from_keyword(word), flags);
            }
            b"load" => self.load(),
            b"store" => self.store(),
            b"getelementptr" => self.gep(),
            b"br" => self.branch(),
            b"icmp" => {
                let predicate = self.expect_keyword(IntPredicate::from_keyword, "a predicate such as `eq`")?;
                let (lhs, rhs, ty) = self.pair()?;
                Ok((Op::ICmp { predicate, lhs, rhs }, self.module.types.shaped_like(Type::I1, ty)))
            }
            b"fcmp" => {
                let predicate = self.expect_keyword(FloatPredicate::from_keyword, "a predicate such as `oeq`")?;
                let (lhs, rhs, ty) = self.pair()?;
                Ok((Op::FCmp { predicate, lhs, rhs }, self.module.types.shaped_like(Type::I1, ty)))
            }
            b"phi" => self.phi(),
            b"select" => {
                let [(condition, _), (if_true, ty), (if_false, _)] = self.typed_values()?;
                Ok((Op::Select { condition, if_true, if_false }, ty))
            }
            b"alloca" => self.alloca(),
            b"ret" => match self.ty()? {
                Type::VOID => Ok((Op::Ret(None), Type::VOID)),
                ty => Ok((Op::Ret(Some(self.value(ty)?)), Type::VOID)),
            },
            b"unreachable" => Ok((Op::Unreachable, Type::VOID)),
            b"switch" => self.switch(),
            b"extractvalue" => self.extract_value(),
            b"insertvalue" => {
                let [(aggregate, ty), (value, _)] = self.typed_values()?;
                Ok((Op::InsertValue { aggregate, value, path: self.path()? }, ty))
            }
            word if let Some(op) = BinaryOp::from_keyword(word) => {
                self.pair().map(|(lhs, rhs, ty)| (Op::Binary { op, lhs, rhs }, ty))
            }
            word if let Some(op) = cast_op(word) => {
                let (value, _) = self.typed_value()?;
                self.expect_word("to")?;
                Ok((Op::Cast { op, value }, self.ty()?))
            }
            _ => self.rare_instruction(&opcode),
        }?;
        Ok(Some(InstData { op, ty, flags }))
    }

    #[inline(never)]
    fn rare_instruction(&mut self, opcode: &super::Token) -> Typed {
        Ok(match opcode.text {
            b"fneg" => self.typed_value().map(|(value, ty)| (Op::FNeg(value), ty))?,
            b"freeze" => self.typed_value().map(|(value, ty)| (Op::Freeze(value), ty))?,
            b"resume" => (Op::Resume(self.typed_value()?.0), Type::VOID),
            b"extractelement" => {
                let [(vector, ty), (index, _)] = self.typed_values()?;
                (Op::ExtractElement { vector, index }, self.module.types.scalar(ty))
            }
            b"insertelement" => {
                let [(vector, ty), (value, _), (index, _)] = self.typed_values()?;
                (Op::InsertElement { vector, value, index }, ty)
            }
            b"shufflevector" => {
                let [(lhs, ty), (rhs, _)] = self.typed_values()?;
                self.expect(b',')?;
                let (mask, element) = (self.typed_constant()?, self.module.types.scalar(ty));
                (
                    Op::ShuffleVector { lhs, rhs, mask },
                    self.module.types.shaped_like(element, self.module.consts[mask].ty),
                )
            }
            b"va_arg" => {
                let (list, _) = self.typed_value()?;
                self.expect(b',')?;
                (Op::VaArg { list }, self.ty()?)
            }
            b"indirectbr" => {
                let (address, _) = self.typed_value()?;
                self.expect(b',')?;
                (Op::IndirectBr { address, targets: self.labels(None)? }, Type::VOID)
            }
            b"fence" => {
                let single_thread = self.sync_scope()?;
                (Op::Fence { ordering: self.ordering()?, single_thread }, Type::VOID)
            }
            b"cmpxchg" => {
                let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
                let [(address, _), (expected, ty), (new, _)] = self.typed_values()?;
                self.sync_scope()?;
                let (ordering, failure) = (Some(self.ordering()?), self.ordering()?);
                let access = Access { align: self.trailing_align()?, volatile, ordering };
                (
                    Op::CmpXchg { address, expected, new, access, failure, weak },
                    self.module.types.structure(&[ty, Type::I1], false),
                )
            }
            b"atomicrmw" => {
                let volatile = self.eat_word("volatile");
                let op = self.expect_keyword(RmwOp::from_keyword, "an atomic operation")?;
                let [(address, _), (value, ty)] = self.typed_values()?;
                (Op::AtomicRmw { op, address, value, access: self.access(true, volatile)? }, ty)
            }
            b"invoke" => self.invoke()?,
            b"callbr" => self.call_branch()?,
            b"landingpad" => self.landing_pad()?,
            b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => {
                return fail(
                    opcode.position,
                    format_args!("{opcode} is not supported: it is for Windows exception handling"),
                );
            }
            _ => return fail(opcode.position, format_args!("expected an instruction, found {opcode}")),
        })
    }

    /// `type a, b`
    #[inline]
    fn pair(&mut self) -> Result<(Value, Value, Type)> {
        let (lhs, ty) = self.typed_value()?;
        self.expect(b',')?;
        Ok((lhs, self.value(ty)?, ty))
    }

    #[inline]
    fn typed_values<const N: usize>(&mut self) -> Result<[(Value, Type); N]> {
        let mut values = [self.typed_value()?; N];
        for value in &mut values[1..] {
            self.expect(b',')?;
            *value = self.typed_value()?;
        }
        Ok(values)
    }

    /// Takes a comma, and says whether an operand follows it rather than the metadata that ends an instruction.
    #[inline]
    fn more(&mut self) -> bool {
        self.eat(b',') && {
            self.metadata.after_comma = self.kind() == Kind::Metadata;
            !self.metadata.after_comma
        }
    }

    fn sync_scope(&mut self) -> Result<bool> {
        Ok(self.eat_word("syncscope") && self.parenthesized(Self::string)? == "singlethread")
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.expect_keyword(Ordering::from_keyword, "an ordering such as `seq_cst`")
    }

    #[inline]
    fn trailing_align(&mut self) -> Result<Option<Align>> {
        if !self.more() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.alignment()
    }

    #[inline]
    fn access(&mut self, atomic: bool, volatile: bool) -> Result<Access> {
        let ordering = if atomic { Some(self.sync_scope().and_then(|_| self.ordering())?) } else { None };
        Ok(Access { align: self.trailing_align()?, volatile, ordering })
    }

    fn load(&mut self) -> Typed {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let ty = self.ty()?;
        self.expect(b',')?;
        let (address, _) = self.typed_value()?;
        Ok((Op::Load { address, access: self.access(atomic, volatile)? }, ty))
    }

    fn store(&mut self) -> Typed {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let [(value, _), (address, _)] = self.typed_values()?;
        Ok((Op::Store { value, address, access: self.access(atomic, volatile)? }, Type::VOID))
    }

    fn alloca(&mut self) -> Typed {
        if matches!(self.word(), b"inalloca" | b"swifterror") {
            return self.unsupported("it belongs to another ABI");
        }
        let allocated = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, 0);
        while self.more() {
            if self.eat_word("align") {
                align = self.alignment()?;
            } else if let Some(written) = self.address_space()? {
                space = written;
            } else {
                count = Some(self.typed_value()?.0);
            }
        }
        let count = count.unwrap_or_else(|| self.module.int(Type::I32, 1).into());
        Ok((Op::Alloca { allocated, count, align }, self.module.types.ptr(space)))
    }

    fn gep(&mut self) -> Typed {
        let source = self.ty()?;
        self.expect(b',')?;
        let (base, mut ty) = self.typed_value()?;
        let mut indices = SmallVec::<[Value; 8]>::new();
        while self.more() {
            let (index, index_type) = self.typed_value()?;
            indices.push(index);
            if self.module.types.address_space(ty).is_some() {
                ty = self.module.types.shaped_like(ty, index_type);
            }
        }
        Ok((Op::Gep { source, base, indices: self.function.body.list(&indices) }, ty))
    }

    fn phi(&mut self) -> Typed {
        let ty = self.ty()?;
        let mut incoming = SmallVec::<[Incoming; 8]>::new();
        let mut more = self.at(b'[');
        while more {
            self.expect(b'[')?;
            let value = self.value(ty)?;
            self.expect(b',')?;
            incoming.push(Incoming { value, block: self.block_name()? });
            self.expect(b']')?;
            more = self.more();
        }
        Ok((Op::Phi(self.function.body.list(&incoming)), ty))
    }

    fn path(&mut self) -> Result<List<u32>> {
        let mut path = SmallVec::<[u32; 8]>::new();
        while self.more() {
            path.push(self.unsigned()?);
        }
        Ok(self.function.body.list(&path))
    }

    fn extract_value(&mut self) -> Typed {
        let position = self.position();
        let (aggregate, ty) = self.typed_value()?;
        let path = self.path()?;
        match self.module.types.member_at(ty, &self.function.body[path]) {
            Some(member) => Ok((Op::ExtractValue { aggregate, path }, member)),
            None => fail(position, format_args!("`{}` has no member at these indices", self.module.show(ty))),
        }
    }

    fn branch(&mut self) -> Typed {
        if self.eat_word("label") {
            return Ok((Op::Br(self.block_name()?), Type::VOID));
        }
        let (condition, _) = self.typed_value()?;
        self.expect(b',')?;
        let if_true = self.label()?;
        self.expect(b',')?;
        Ok((Op::CondBr { condition, if_true, if_false: self.label()? }, Type::VOID))
    }

    fn switch(&mut self) -> Typed {
        let (value, _) = self.typed_value()?;
        self.expect(b',')?;
        let default = self.label()?;
        self.expect(b'[')?;
        let mut cases = SmallVec::<[Case; 16]>::new();
        while !self.eat(b']') {
            let value = self.typed_constant()?;
            self.expect(b',')?;
            cases.push(Case { value, target: self.label()? });
        }
        Ok((Op::Switch { value, default, cases: self.function.body.list(&cases) }, Type::VOID))
    }

    /// `[label %a, label %b]`, listed after `first`.
    pub(super) fn labels(&mut self, first: Option<Block>) -> Result<List<Block>> {
        let mut targets = Vec::from_iter(first);
        self.expect(b'[')?;
        self.list(b']', |reader| reader.label().map(|target| targets.push(target)))?;
        Ok(self.function.body.list(&targets))
    }

    fn landing_pad(&mut self) -> Typed {
        let ty = self.ty()?;
        let cleanup = self.eat_word("cleanup");
        let mut clauses = Vec::new();
        while let word @ (b"catch" | b"filter") = self.word() {
            self.next();
            let constant = self.typed_constant()?;
            clauses.push(if word == b"catch" { Clause::Catch(constant) } else { Clause::Filter(constant) });
        }
        Ok((Op::LandingPad { cleanup, clauses: self.function.body.list(&clauses) }, ty))
    }
}
