//! The top level of a module: target, variables, aliases, comdats and function headers.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::attributes::{Draft, WrittenAttrs};
use super::function::LocalName;
use super::{Kind, Reader, Result, Token, fail};
use crate::*;

/// Until the end, globals are numbered by first mention, and one that is not yet defined is a stand-in.
#[derive(Default)]
pub(super) struct Pending<'a> {
    by_text: FxHashMap<(&'a [u8], bool), Global>,
    /// The rank of each definition in the text.
    pub ranks: PrimaryMap<Global, Option<u32>>,
    pub defined: u32,
    pub comdats: FxHashMap<Name, ComdatSelection>,
    /// Until the end, the block of a `blockaddress` is an index into this.
    pub taken_blocks: Interner<Block, (Global, LocalName<'a>)>,
    pub taken_at: PrimaryMap<Block, Position>,
    /// The labels of all functions, kept only if the text may take their addresses.
    pub labels: Option<FxHashMap<(Global, LocalName<'a>), Block>>,
}

impl Pending<'_> {
    pub fn new(text: &[u8]) -> Self {
        Self { labels: memchr::memmem::find(text, b"blockaddress").map(|_| FxHashMap::default()), ..Self::default() }
    }

    pub fn mark_defined(&mut self, global: Global) {
        self.ranks[global] = Some(self.defined);
        self.defined += 1;
    }
}

const STAND_IN: GlobalKind = GlobalKind::Variable(Variable {
    ty: Type::VOID,
    initializer: None,
    constant: false,
    externally_initialized: false,
});

impl<'a> Reader<'a> {
    pub(super) fn top_level(&mut self) -> Result<()> {
        match (self.kind(), self.word()) {
            (Kind::Metadata, _) => self.metadata_definition(),
            (Kind::Global, _) => self.variable_or_alias(),
            (Kind::Local, _) => self.type_definition(),
            (Kind::Comdat, _) => self.comdat_definition(),
            (Kind::Punct(b'^'), _) => self.summary_entry(),
            (_, b"define" | b"declare") => self.function(),
            (_, b"uselistorder" | b"uselistorder_bb") => self.use_list_order(),
            _ if self.eat_word("attributes") => self.attribute_group(),
            _ if self.eat_word("target") => self.target(),
            _ if self.eat_word("source_filename") => {
                self.expect(b'=')?;
                self.string().map(|name| self.module.source_filename = Some(name))
            }
            _ if self.eat_word("module") => self.module_asm(),
            _ => self.expected("a function, a global or another top-level entity"),
        }
    }

    /// rustc embeds a copy of the module as bitcode, in sections that linkers discard. That is dropped.
    fn module_asm(&mut self) -> Result<()> {
        self.expect_word("asm")?;
        let embeds = |(line, _): &mut (String, Position)| {
            [".section .llvmbc,\"e\"", ".section .llvmcmd,\"e\""].contains(&&**line)
        };
        if self.lexer.token.text.starts_with(b".ascii ") && self.module.asm.pop_if(embeds).is_some() {
            return self.expect_kind(Kind::String, "a string").map(drop);
        }
        let position = self.position();
        self.assembly().map(|line| self.module.asm.push((line, position)))
    }

    fn target(&mut self) -> Result<()> {
        let is_triple = self.eat_word("triple");
        if !is_triple && !self.eat_word("datalayout") {
            return self.expected("`triple` or `datalayout`");
        }
        self.expect(b'=')?;
        let position = self.position();
        let text = Some(self.string()?).filter(|text| !text.is_empty());
        if is_triple {
            (self.module.triple, self.module.triple_position) = (text, position);
        } else {
            self.module.data_layout =
                text.as_deref().map(DataLayout::parse).transpose().or_else(|message| fail(position, message))?;
        }
        Ok(())
    }

    /// `^0 = module: (...)`, from a ThinLTO summary.
    fn summary_entry(&mut self) -> Result<()> {
        self.next();
        self.unsigned::<u32>()?;
        self.expect(b'=')?;
        self.expect_kind(Kind::Label, "a kind of summary")?;
        if self.at(b'(') { self.skip_group() } else { self.expect_kind(Kind::Number, "a number").map(drop) }
    }

    pub(super) fn use_list_order(&mut self) -> Result<()> {
        while !(self.eat(b',') && self.at(b'{')) {
            if matches!(self.next().kind, Kind::End | Kind::Punct(b'/')) {
                return self.expected("the indices of a `uselistorder`");
            }
        }
        self.skip_group()
    }

    fn comdat_definition(&mut self) -> Result<()> {
        let name = self.next();
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let selection = match self.eat_word("noduplicates") {
            true => ComdatSelection::NoDeduplicate,
            false => self.expect_keyword(ComdatSelection::from_keyword, "a kind of comdat")?,
        };
        let name = self.intern(&name)?;
        self.globals.comdats.insert(name, selection);
        Ok(())
    }

    pub(super) fn mention_global(&mut self) -> Result<Global> {
        let token = self.expect_kind(Kind::Global, "the name of a global")?;
        if let Some(&global) = self.globals.by_text.get(&(token.text, token.quoted)) {
            return Ok(global);
        }
        let name = match token.number() {
            Some(number) => self.module.names.intern(&format!("__unnamed_{number}")),
            None => self.intern(&token)?,
        };
        if self.module[name].is_empty() || self.module[name].contains('\0') {
            return fail(token.position, "a symbol's name cannot be empty or hold a NUL");
        }
        let global = self.module.symbols.get(&name).copied().unwrap_or_else(|| {
            self.globals.ranks.push(None);
            self.module.add_global(GlobalData { position: token.position, ..GlobalData::new(name, STAND_IN) })
        });
        self.globals.by_text.insert((token.text, token.quoted), global);
        Ok(global)
    }

    pub(super) fn global_address(&mut self, ty: Type) -> Result<Const> {
        let global = self.mention_global()?;
        Ok(self.module.constant(ty, ConstKind::Global(global)))
    }

    pub(super) fn block_address(&mut self, ty: Type) -> Result<Const> {
        self.next();
        self.expect(b'(')?;
        let function = self.mention_global()?;
        self.expect(b',')?;
        let label = self.expect_kind(Kind::Local, "a label")?;
        self.expect(b')')?;
        let block = self.globals.taken_blocks.intern((function, LocalName::of(&label)));
        if block == self.globals.taken_at.next_key() {
            self.globals.taken_at.push(label.position);
        }
        Ok(self.module.constant(ty, ConstKind::BlockAddress { function, block }))
    }

    fn define_global(&mut self) -> Result<(Global, Token<'a>)> {
        let token = self.lexer.token;
        let global = self.mention_global()?;
        if self.globals.ranks[global].is_some() {
            let line = self.module[global].position.line;
            return fail(token.position, format_args!("{token} is already declared or defined on line {line}"));
        }
        self.globals.mark_defined(global);
        Ok((global, token))
    }

    /// The words before a global's type, and whether they include a linkage.
    fn qualifiers(&mut self, data: &mut GlobalData) -> Result<bool> {
        let linkage = self.keyword(Linkage::from_keyword);
        data.linkage = linkage.unwrap_or(Linkage::External);
        data.dso_local = self.eat_word("dso_local");
        self.eat_word("dso_preemptable");
        data.visibility = self.keyword(Visibility::from_keyword).unwrap_or(Visibility::Default);
        let _ = self.eat_word("dllimport") || self.eat_word("dllexport");
        if self.eat_word("thread_local") {
            let model = |reader: &mut Self| reader.expect_keyword(TlsModel::from_keyword, "a TLS model");
            data.thread_local = Some(if self.at(b'(') { self.parenthesized(model)? } else { TlsModel::GeneralDynamic });
        }
        Ok(linkage.is_some())
    }

    fn address_qualifiers(&mut self, data: &mut GlobalData, default_space: u32) -> Result<()> {
        data.unnamed_addr = self.eat_word("unnamed_addr");
        self.eat_word("local_unnamed_addr");
        data.address_space = self.address_space()?.unwrap_or(default_space);
        Ok(())
    }

    /// One of the properties that follow a variable or a function header, if there is one.
    fn property(&mut self, data: &mut GlobalData) -> Result<bool> {
        if self.eat_word("section") {
            data.section = Some(self.string_name()?).filter(|&name| !self.module[name].is_empty());
        } else if self.eat_word("align") {
            data.align = self.alignment()?;
        } else if self.eat_word("comdat") {
            let named =
                |reader: &mut Self| reader.expect_kind(Kind::Comdat, "a comdat").and_then(|name| reader.intern(&name));
            let name = if self.at(b'(') { self.parenthesized(named)? } else { data.name };
            data.comdat = Some(Comdat { name, selection: ComdatSelection::Any });
        } else if self.eat_word("partition") || self.eat_word("code_model") {
            self.string()?;
        } else if self.word().starts_with(b"no_sanitize_") || self.word().starts_with(b"sanitize_") {
            self.next();
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn variable_or_alias(&mut self) -> Result<()> {
        let (global, token) = self.define_global()?;
        let mut data = GlobalData { position: token.position, ..GlobalData::new(self.module[global].name, STAND_IN) };
        self.expect(b'=')?;
        let is_declaration =
            self.qualifiers(&mut data)? && matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
        self.address_qualifiers(&mut data, 0)?;
        let externally_initialized = self.eat_word("externally_initialized");
        let word = self.word();
        if !matches!(word, b"global" | b"constant" | b"alias" | b"ifunc") {
            return self.expected("`global`, `constant` or `alias`");
        }
        self.next();
        let ty = self.ty()?;
        data.kind = if matches!(word, b"global" | b"constant") {
            let initializer = if is_declaration { None } else { Some(self.constant(ty)?) };
            GlobalKind::Variable(Variable { ty, initializer, constant: word == b"constant", externally_initialized })
        } else {
            self.expect(b',')?;
            let target = match self.word() {
                b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => self.expression(None)?,
                _ => self.typed_constant()?,
            };
            data.address_space = self.module.types.address_space(self.module[target].ty).unwrap_or(0);
            if word == b"alias" { GlobalKind::Alias { ty, target } } else { GlobalKind::IFunc { ty, resolver: target } }
        };
        while self.eat(b',') {
            if self.kind() == Kind::Metadata {
                self.attachment()?;
            } else if !self.property(&mut data)? {
                return self.expected("a property of a global");
            }
        }
        self.function_attrs(&mut WrittenAttrs::default())?;
        self.module[global] = data;
        Ok(())
    }

    fn function(&mut self) -> Result<()> {
        let keyword = self.next();
        while self.kind() == Kind::Metadata {
            self.attachment()?;
        }
        let mut data = GlobalData { position: keyword.position, ..GlobalData::new(Name::from_u32(0), STAND_IN) };
        self.qualifiers(&mut data)?;
        let convention = self.convention()?;
        let ret = self.param_attrs(Type::VOID, None)?;
        let ret = Param { ty: self.ty()?, ..ret };
        let (global, _) = self.define_global()?;
        data.name = self.module[global].name;

        self.function.clear();
        let mut params = SmallVec::new();
        self.expect(b'(')?;
        let variadic = self.parameter_list(|reader| {
            let (param, _) = reader.parameter()?;
            let name = (reader.kind() == Kind::Local).then(|| reader.next());
            reader.define_local(name.as_ref(), param.ty, Value::arg(params.len() as u32))?;
            params.push(param);
            Ok(())
        })?;
        self.address_qualifiers(&mut data, self.program_address_space())?;
        let mut attrs = WrittenAttrs::default();
        self.function_attrs(&mut attrs)?;
        while self.property(&mut data)? {}

        let variadic_from = variadic.then_some(params.len() as u32);
        let signature = self.attributes.drafts.intern(Draft { convention, ret, params, variadic_from, attrs });
        let mut function =
            Function { intrinsic: Intrinsic::from_name(&self.module[data.name]), ..Function::declaration(signature) };
        function.gc = self.eat_word("gc").then(|| self.string_name()).transpose()?;
        for (word, slot) in [
            ("prefix", &mut function.prefix),
            ("prologue", &mut function.prologue),
            ("personality", &mut function.personality),
        ] {
            *slot = self.eat_word(word).then(|| self.typed_constant()).transpose()?;
        }
        if keyword.text == b"define" {
            while self.kind() == Kind::Metadata {
                self.attachment()?;
            }
            function.body = Some(Box::new(self.body(global)?));
        }
        self.module[global] = GlobalData { kind: GlobalKind::Function(function), ..data };
        Ok(())
    }
}
