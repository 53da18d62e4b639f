//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::attributes::{Draft, WrittenAttrs};
use super::{Kind, Reader, Result, fail};
use crate::*;

impl Reader<'_> {
    /// `None` for a call of `llvm.dbg.*`.
    pub(super) fn call(&mut self, tail: Option<Tail>, flags: Flags) -> Result<Option<InstData>> {
        let head = self.call_head()?;
        if self.kind() == Kind::Global && self.lexer.token.text.starts_with(b"llvm.dbg.") {
            self.next();
            self.skip_group()?;
            return self.function_attrs(&mut WrittenAttrs::default()).map(|()| None);
        }
        let (call, ty) = self.call_site(head)?;
        Ok(Some(InstData { op: Op::Call(Call { tail, ..call }), ty, flags }))
    }

    pub(super) fn invoke(&mut self) -> Result<(Op, Type)> {
        let (call, ty, normal) = self.call_then_label()?;
        self.expect_word("unwind")?;
        Ok((Op::Invoke { call, normal, unwind: self.label()? }, ty))
    }

    pub(super) fn call_branch(&mut self) -> Result<(Op, Type)> {
        let (call, ty, next) = self.call_then_label()?;
        Ok((Op::CallBr { call, targets: self.labels(Some(next))? }, ty))
    }

    fn call_then_label(&mut self) -> Result<(Call, Type, Block)> {
        let head = self.call_head()?;
        let (call, ty) = self.call_site(head)?;
        self.expect_word("to")?;
        Ok((call, ty, self.label()?))
    }

    /// What precedes the callee: the convention, the result or the function type, and the callee's address space.
    fn call_head(&mut self) -> Result<(Convention, Param, u32)> {
        let convention = self.convention()?;
        let ret = self.param_attrs(Type::VOID, None)?;
        let space = self.address_space()?.unwrap_or(self.program_address_space());
        Ok((convention, Param { ty: self.ty()?, ..ret }, space))
    }

    fn call_site(&mut self, (convention, mut ret, space): (Convention, Param, u32)) -> Result<(Call, Type)> {
        let position = self.position();
        let pointer = self.module.types.ptr(space);
        let callee = match (self.kind(), self.word()) {
            (Kind::Local, _) => self.local_value(None)?,
            (_, b"asm") => self.inline_asm()?.into(),
            (_, b"bitcast" | b"addrspacecast" | b"inttoptr" | b"getelementptr") => self.expression(None)?.into(),
            _ => self.constant(pointer)?.into(),
        };

        let mut params = SmallVec::<[Param; 6]>::new();
        let mut args = SmallVec::<[Value; 8]>::new();
        let mut typed_pointers = SmallVec::<[(usize, Type); 4]>::new();
        self.expect(b'(')?;
        self.parameter_list(|reader| {
            let (param, pointee) = reader.parameter()?;
            typed_pointers.extend(pointee.map(|pointee| (params.len(), pointee)));
            args.push(if param.ty == Type::METADATA { reader.metadata_argument()? } else { reader.value(param.ty)? });
            params.push(param);
            Ok(())
        })?;
        for (index, pointee) in typed_pointers {
            if params[index].pointee.is_none() && self.needs_element_type(callee, index) {
                params[index].flags |= ParamFlags::ELEMENTTYPE;
                params[index].pointee = Some(pointee);
            }
        }

        let mut variadic_from = None;
        if let Some(written) = self.module.types.as_function(ret.ty) {
            let fixed = if written.variadic { params.len().min(written.params.len()) } else { params.len() };
            if !params[..fixed].iter().map(|param| param.ty).eq(written.params.iter().copied()) {
                return fail(position, format_args!("the arguments do not match `{}`", self.module.show(ret.ty)));
            }
            variadic_from = written.variadic.then_some(fixed as u32);
            ret.ty = written.ret;
        }
        let mut attrs = WrittenAttrs::default();
        self.function_attrs(&mut attrs)?;
        let signature = self.attributes.drafts.intern(Draft { convention, ret, params, variadic_from, attrs });
        let args = self.function.body.list(&args);
        let bundles = if self.eat(b'[') { self.bundles()? } else { List::EMPTY };
        Ok((Call { callee, signature, args, bundles, tail: None }, ret.ty))
    }

    /// Whether an argument that old versions pass as a typed pointer carries `elementtype` in new ones.
    fn needs_element_type(&self, callee: Value, index: usize) -> bool {
        match callee.as_const().map(|callee| &self.module[callee].kind) {
            Some(ConstKind::InlineAsm(asm)) => {
                asm.argument_constraints(&self.module).nth(index).is_some_and(|code| code.contains('*'))
            }
            Some(&ConstKind::Global(global)) => {
                index == 2 && self.module.global_name(global).starts_with("llvm.experimental.gc.statepoint")
            }
            _ => false,
        }
    }

    fn inline_asm(&mut self) -> Result<Const> {
        self.next();
        let [side_effects, align_stack, intel_dialect, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let text = self.assembly()?;
        let text = self.module.names.intern(&text);
        self.expect(b',')?;
        let asm =
            InlineAsm { text, constraints: self.string_name()?, side_effects, align_stack, intel_dialect, unwinds };
        Ok(self.module.constant(Type::PTR, ConstKind::InlineAsm(asm)))
    }

    fn bundles(&mut self) -> Result<List<Bundle>> {
        let mut bundles = SmallVec::<[Bundle; 4]>::new();
        self.list(b']', |reader| {
            let tag = reader.string_name()?;
            let mut values = SmallVec::<[Value; 8]>::new();
            reader.expect(b'(')?;
            reader.list(b')', |reader| {
                let ty = reader.ty()?;
                values.push(if ty == Type::METADATA { reader.metadata_argument()? } else { reader.value(ty)? });
                Ok(())
            })?;
            bundles.push(Bundle { tag, values: reader.function.body.list(&values) });
            Ok(())
        })?;
        Ok(self.function.body.list(&bundles))
    }
}
