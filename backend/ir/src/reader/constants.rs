//! Constants and constant expressions.

use super::{Kind, Reader, Result, decimal, fail};
use crate::*;

/// The 64-bit words of a number in `radix`, lowest first; at most `limit` of them are kept.
fn words(digits: &[u8], radix: u32, limit: usize) -> Option<Vec<u64>> {
    let mut words = vec![0];
    for chunk in digits.chunks(15) {
        let scale = u128::from(radix).pow(chunk.len() as u32);
        let digit =
            |value: u128, digit: &u8| Some(value * u128::from(radix) + u128::from(char::from(*digit).to_digit(radix)?));
        let mut carry = chunk.iter().try_fold(0, digit)?;
        for word in &mut words {
            carry += u128::from(*word) * scale;
            *word = carry as u64;
            carry >>= 64;
        }
        if carry != 0 && words.len() < limit {
            words.push(carry as u64);
        }
    }
    (!digits.is_empty()).then_some(words)
}

/// The format and the bits of a float literal.
fn float_literal(text: &[u8]) -> Option<(FloatKind, u128)> {
    let text = std::str::from_utf8(text).ok()?;
    let Some(hex) = text.strip_prefix("0x") else {
        let value: f64 = text.parse().ok().filter(|_| text.contains('.'))?;
        return Some((FloatKind::Double, value.to_bits().into()));
    };
    let (kind, digits) = match hex.split_at_checked(1)? {
        ("H", digits) => (FloatKind::Half, digits),
        ("R", digits) => (FloatKind::BFloat, digits),
        ("K", digits) if digits.len() == 20 => (FloatKind::X86Fp80, digits),
        ("L", digits) if digits.len() == 32 => (FloatKind::Fp128, digits),
        _ => (FloatKind::Double, hex),
    };
    let bits = u128::from_str_radix(digits, 16).ok().filter(|bits| 128 - bits.leading_zeros() <= kind.bits())?;
    // An `fp128` is written low half first.
    Some((kind, if kind == FloatKind::Fp128 { bits.rotate_left(64) } else { bits }))
}

impl Reader<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Const> {
        match (self.kind(), &self.module[ty]) {
            (Kind::Number, TypeData::Int(_)) => self.integer(ty),
            (Kind::Number, &TypeData::Float(kind)) => self.float(kind),
            (Kind::Global, TypeData::Ptr(_)) => self.global_address(ty),
            (_, TypeData::Void | TypeData::Function(_) | TypeData::Label | TypeData::Metadata) => {
                self.wrong_constant(ty)
            }
            (Kind::Punct(b'[' | b'{' | b'<'), _) => self.nested(|reader| reader.aggregate(ty)),
            (Kind::Word, _) => self.word_constant(ty),
            _ => self.wrong_constant(ty),
        }
    }

    fn wrong_constant<T>(&self, ty: Type) -> Result<T> {
        self.expected(format_args!("a value of type `{}`", self.module.show(ty)))
    }

    /// As in LLVM, a number that is too wide for its type loses its high bits.
    fn integer(&mut self, ty: Type) -> Result<Const> {
        let (negative, radix, digits) = match self.lexer.token.text {
            [b'-', digits @ ..] => (true, 10, digits),
            [b'u' | b's', b'0', b'x', digits @ ..] => (false, 16, digits),
            digits => (false, 10, digits),
        };
        if radix == 10
            && let Some(value) = decimal(digits)
        {
            self.lexer.advance();
            return Ok(self.module.int(ty, if negative { -i128::from(value) } else { value.into() }));
        }
        let limit = self.module.types.int_bits(ty).unwrap_or(0).div_ceil(64) as usize;
        let Some(mut words) = words(digits, radix, limit) else { return self.wrong_constant(ty) };
        let signed_hex = self.next().text[0] == b's';
        let ones = (negative || signed_hex) && words.iter().any(|&word| word != 0);
        if ones && negative {
            let mut carry = true;
            words.iter_mut().for_each(|word| (*word, carry) = (!*word).overflowing_add(carry.into()));
        } else if ones && let Some(top) = words.last_mut() {
            // LLVM takes the highest set bit of `s0x...` for the sign.
            *top |= !u64::MAX.unbounded_shr(top.leading_zeros());
        }
        Ok(self.module.int_from_words(ty, &words, ones))
    }

    fn float(&mut self, kind: FloatKind) -> Result<Const> {
        let bits = match float_literal(self.lexer.token.text) {
            Some((written, bits)) if written == kind => Some(bits),
            Some((FloatKind::Double, bits)) => FloatKind::Double.convert_exactly(bits, kind),
            _ => return self.wrong_constant(kind.ty()),
        };
        let token = self.next();
        match bits {
            Some(bits) => Ok(self.module.constant(kind.ty(), ConstKind::Float(bits))),
            None => fail(token.position, format_args!("{token} is not exactly representable as a `{kind}`")),
        }
    }

    fn aggregate(&mut self, ty: Type) -> Result<Const> {
        let position = self.position();
        let (open, close): (&[u8], &[u8]) = match self.module[ty] {
            TypeData::Array { .. } => (b"[", b"]"),
            TypeData::Vector { .. } => (b"<", b">"),
            TypeData::Struct { packed: false, .. } => (b"{", b"}"),
            TypeData::Struct { packed: true, .. } => (b"<{", b"}>"),
            _ => return self.wrong_constant(ty),
        };
        open.iter().try_for_each(|&punct| self.expect(punct))?;
        let mut members = Vec::new();
        self.list(close[0], |reader| reader.typed_constant().map(|member| members.push(member)))?;
        close[1..].iter().try_for_each(|&punct| self.expect(punct))?;
        self.checked(position, ty, ConstKind::Aggregate(members.into()))
    }

    /// Constants have no position later on, so they are verified as they are read.
    fn checked(&mut self, position: Position, ty: Type, kind: ConstKind) -> Result<Const> {
        let data = ConstData { ty, kind };
        match crate::verify::check_constant(&self.module, &data) {
            Ok(()) => Ok(self.module.consts.intern(data)),
            Err(message) => fail(position, message),
        }
    }

    fn word_constant(&mut self, ty: Type) -> Result<Const> {
        let position = self.position();
        let kind = match (self.word(), &self.module[ty]) {
            (b"true", TypeData::Int(1)) => ConstKind::Int(1),
            (b"false", TypeData::Int(1)) => ConstKind::Int(0),
            (b"null", TypeData::Ptr(_)) | (b"none", TypeData::Token) => ConstKind::Zero,
            (b"undef", _) => ConstKind::Undef,
            (b"poison", _) => ConstKind::Poison,
            (b"zeroinitializer", _) => {
                self.next();
                return Ok(self.module.zero(ty));
            }
            ([b'u' | b's', b'0', b'x', ..], TypeData::Int(_)) => return self.integer(ty),
            (b"c", _) => {
                self.next();
                let bytes = self.expect_kind(Kind::String, "a string")?.unescaped();
                return self.checked(position, ty, ConstKind::Bytes(bytes.into()));
            }
            (b"splat", &TypeData::Vector { len, .. }) => {
                self.next();
                let lane = self.nested(|reader| reader.parenthesized(Self::typed_constant))?;
                return self.checked(position, ty, ConstKind::Aggregate(vec![lane; len as usize].into()));
            }
            (b"dso_local_equivalent" | b"no_cfi", TypeData::Ptr(_)) => {
                self.next();
                return self.global_address(ty);
            }
            (b"blockaddress", TypeData::Ptr(_)) => return self.block_address(ty),
            _ => return self.nested(|reader| reader.expression(Some(ty))),
        };
        self.lexer.advance();
        Ok(self.module.constant(ty, kind))
    }

    fn operands<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut operands = [Value::arg(0); N];
        for (index, operand) in operands.iter_mut().enumerate() {
            self.expect(if index == 0 { b'(' } else { b',' })?;
            *operand = self.typed_constant()?.into();
        }
        self.expect(b')').map(|()| operands)
    }

    /// Only a cast or a `getelementptr` can do without `ty`, as they must for an alias or a callee.
    pub(super) fn expression(&mut self, ty: Option<Type>) -> Result<Const> {
        let position = self.position();
        if self.eat_word("getelementptr") {
            return self.constant_gep(position, ty);
        } else if let Some(op) = self.keyword(super::instructions::cast_op) {
            return self.constant_cast(position, op, ty);
        }
        let Some(ty) = ty else { return self.expected("a global or a constant expression") };
        let op = if let Some(op) = self.keyword(BinaryOp::from_keyword) {
            self.flags();
            self.operands().map(|[lhs, rhs]| Op::Binary { op, lhs, rhs })
        } else if self.eat_word("icmp") {
            let predicate = self.expect_keyword(IntPredicate::from_keyword, "a predicate")?;
            self.operands().map(|[lhs, rhs]| Op::ICmp { predicate, lhs, rhs })
        } else if self.eat_word("fcmp") {
            let predicate = self.expect_keyword(FloatPredicate::from_keyword, "a predicate")?;
            self.operands().map(|[lhs, rhs]| Op::FCmp { predicate, lhs, rhs })
        } else if self.eat_word("select") {
            self.operands().map(|[condition, if_true, if_false]| Op::Select { condition, if_true, if_false })
        } else if self.eat_word("fneg") {
            self.operands().map(|[value]| Op::FNeg(value))
        } else if self.eat_word("extractelement") {
            self.operands().map(|[vector, index]| Op::ExtractElement { vector, index })
        } else if self.eat_word("insertelement") {
            self.operands().map(|[vector, value, index]| Op::InsertElement { vector, value, index })
        } else if self.eat_word("shufflevector") {
            let constant = |mask: Value| mask.as_const().expect("the operands are constants");
            self.operands().map(|[lhs, rhs, mask]| Op::ShuffleVector { lhs, rhs, mask: constant(mask) })
        } else if matches!(self.word(), b"extractvalue" | b"insertvalue" | b"ptrauth") {
            self.unsupported("it cannot be part of a constant")
        } else {
            self.wrong_constant(ty)
        }?;
        self.checked(position, ty, ConstKind::Expr(op))
    }

    fn constant_cast(&mut self, position: Position, op: CastOp, ty: Option<Type>) -> Result<Const> {
        self.expect(b'(')?;
        let value = self.typed_constant()?;
        self.expect_word("to")?;
        let to = self.ty()?;
        self.expect(b')')?;
        match ty {
            Some(ty) if ty != to => self.mismatch(position, "this cast", to, ty),
            _ if op == CastOp::Bitcast && self.module[value].ty == to => Ok(value),
            _ => self.checked(position, to, ConstKind::Expr(Op::Cast { op, value: value.into() })),
        }
    }

    fn constant_gep(&mut self, position: Position, ty: Option<Type>) -> Result<Const> {
        let flags = self.flags();
        if self.eat_word("inrange") {
            self.skip_group()?;
        }
        self.expect(b'(')?;
        let source = self.ty()?;
        self.expect(b',')?;
        let base = self.typed_constant()?;
        let mut indices = Vec::new();
        while self.eat(b',') {
            self.eat_word("inrange");
            indices.push(self.typed_constant()?);
        }
        self.expect(b')')?;
        let ty = ty.unwrap_or(self.module[base].ty);
        self.checked(position, ty, ConstKind::Gep { source, base, indices: indices.into(), flags })
    }

    #[cold]
    pub(super) fn mismatch<T>(
        &self,
        position: Position,
        what: impl std::fmt::Display,
        found: Type,
        wanted: Type,
    ) -> Result<T> {
        let (found, wanted) = (self.module.show(found), self.module.show(wanted));
        fail(position, format_args!("{what} has type `{found}`, but is used as `{wanted}`"))
    }
}
