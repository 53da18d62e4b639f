//! Prints modules as LLVM 22 reads them. Values are named `%a0` and `%v0`, and blocks `b0`, by their indices.

mod body;
mod values;

use std::fmt::{Display, Formatter, Result};

use rustc_hash::FxHashSet;
pub use values::Shown;
use values::{Quoted, Symbol, flag_words, separated};

use crate::*;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let layout = self.data_layout.as_ref().map(DataLayout::as_str);
        for (key, text) in [
            ("source_filename", self.source_filename.as_deref()),
            ("target datalayout", layout),
            ("target triple", self.triple.as_deref()),
        ] {
            text.map_or(Ok(()), |text| writeln!(f, "{key} = {}", Quoted(text.as_bytes())))?;
        }
        self.asm.iter().try_for_each(|(line, _)| writeln!(f, "module asm {}", Quoted(line.as_bytes())))?;
        self.write_type_definitions(f)?;
        let mut comdats = FxHashSet::default();
        for comdat in self.globals.values().filter_map(|data| data.comdat).filter(|comdat| comdats.insert(comdat.name))
        {
            writeln!(f, "${} = comdat {}", Symbol(&self[comdat.name]), comdat.selection)?;
        }
        self.globals.values().try_for_each(|data| self.write_global(f, data))?;

        let levels = [("PIC", self.flags.pic_level), ("PIE", self.flags.pie_level)];
        let levels = || levels.iter().filter(|(_, level)| *level != 0).enumerate();
        if levels().next().is_some() {
            writeln!(f, "!llvm.module.flags = !{{{}}}", separated(levels(), |f, (node, _)| write!(f, "!{node}")))?;
        }
        levels()
            .try_for_each(|(node, (name, level))| writeln!(f, "!{node} = !{{i32 7, !\"{name} Level\", i32 {level}}}"))
    }
}

impl Module {
    fn write_global(&self, f: &mut Formatter, data: &GlobalData) -> Result {
        let name = Symbol(&self[data.name]);
        if let GlobalKind::Function(function) = &data.kind {
            return self.write_function(f, data, function);
        }
        write!(f, "@{name} = ")?;
        write_qualifiers(f, data, data.as_variable().is_some_and(|variable| variable.initializer.is_none()))?;
        write_if(f, data.unnamed_addr, "unnamed_addr ")?;
        match data.kind {
            GlobalKind::Variable(Variable { ty, initializer, constant, externally_initialized }) => {
                write_if(f, data.address_space != 0, format_args!("addrspace({}) ", data.address_space))?;
                write_if(f, externally_initialized, "externally_initialized ")?;
                write!(f, "{} {}", if constant { "constant" } else { "global" }, self.show(ty))?;
                initializer.map_or(Ok(()), |initializer| write!(f, " {}", self.show(initializer)))?;
            }
            GlobalKind::Alias { ty, target } => write!(f, "alias {}, {}", self.show(ty), self.typed(target))?,
            GlobalKind::IFunc { ty, resolver } => write!(f, "ifunc {}, {}", self.show(ty), self.typed(resolver))?,
            GlobalKind::Function(_) => {}
        }
        self.write_properties(f, data, ", ")?;
        writeln!(f)
    }

    fn write_properties(&self, f: &mut Formatter, data: &GlobalData, separator: &str) -> Result {
        data.section.map_or(Ok(()), |name| write!(f, "{separator}section {}", Quoted(self[name].as_bytes())))?;
        data.comdat.map_or(Ok(()), |comdat| write!(f, "{separator}comdat(${})", Symbol(&self[comdat.name])))?;
        data.align.map_or(Ok(()), |align| write!(f, "{separator}align {}", align.bytes()))
    }

    fn write_function(&self, f: &mut Formatter, data: &GlobalData, function: &Function) -> Result {
        let signature = &self[function.signature];
        f.write_str(if function.body.is_some() { "define " } else { "declare " })?;
        write_qualifiers(f, data, false)?;
        self.write_result(f, signature)?;
        let params = separated(signature.params.iter().enumerate(), |f, (index, param)| {
            self.write_param(f, param)?;
            write_if(f, function.body.is_some(), format_args!(" %a{index}"))
        });
        write!(
            f,
            "{} @{}({params}{})",
            self.show(signature.ret.ty),
            Symbol(&self[data.name]),
            values::ellipsis(signature.is_variadic(), signature.params.len())
        )?;
        write_if(f, data.unnamed_addr, " unnamed_addr")?;
        self.write_code_space(f, data.address_space, " ", "")?;
        self.write_function_attrs(f, &signature.attrs)?;
        self.write_properties(f, data, " ")?;
        function.gc.map_or(Ok(()), |name| write!(f, " gc {}", Quoted(self[name].as_bytes())))?;
        for (word, constant) in
            [("prefix", function.prefix), ("prologue", function.prologue), ("personality", function.personality)]
        {
            constant.map_or(Ok(()), |constant| write!(f, " {word} {}", self.typed(constant)))?;
        }
        match &function.body {
            Some(body) => body::Printer { module: self, function, body }.write(f),
            None => writeln!(f),
        }
    }

    /// The address space of a function or a callee, unless it is the default.
    fn write_code_space(&self, f: &mut Formatter, space: u32, before: &str, after: &str) -> Result {
        let default = self.data_layout.as_ref().map_or(0, |layout| layout.program_address_space);
        write_if(f, space != default, format_args!("{before}addrspace({space}){after}"))
    }

    /// The convention and the result's attributes.
    fn write_result(&self, f: &mut Formatter, signature: &SignatureData) -> Result {
        write_if(f, signature.convention != Convention::C, format_args!("{} ", signature.convention))?;
        flag_words(signature.ret.flags).try_for_each(|word| write!(f, "{word} "))?;
        signature.ret.align.map_or(Ok(()), |align| write!(f, "align {} ", align.bytes()))
    }

    fn write_param(&self, f: &mut Formatter, param: &Param) -> Result {
        self.show(param.ty).fmt(f)?;
        flag_words(param.flags - ParamFlags::WITH_POINTEE).try_for_each(|word| write!(f, " {word}"))?;
        if let Some(pointee) = param.pointee {
            flag_words(param.flags & ParamFlags::WITH_POINTEE)
                .try_for_each(|word| write!(f, " {word}({})", self.show(pointee)))?;
        }
        param.align.map_or(Ok(()), |align| write!(f, " align {}", align.bytes()))?;
        param.align_stack.map_or(Ok(()), |align| write!(f, " alignstack({})", align.bytes()))
    }

    fn write_function_attrs(&self, f: &mut Formatter, attrs: &FnAttrs) -> Result {
        flag_words(attrs.flags).try_for_each(|word| write!(f, " {word}"))?;
        let MemoryEffects { reads, writes, arguments_only } = attrs.memory;
        let access = ["none", "read", "write", "readwrite"][usize::from(reads) + 2 * usize::from(writes)];
        let place = if arguments_only && (reads || writes) { "argmem: " } else { "" };
        write_if(f, attrs.memory != MemoryEffects::default(), format_args!(" memory({place}{access})"))?;
        attrs.align_stack.map_or(Ok(()), |align| write!(f, " alignstack({})", align.bytes()))?;
        // LLVM refuses these without `allockind`, which was not kept.
        attrs.strings.iter().filter(|(key, _)| !self[*key].starts_with("alloc-")).try_for_each(|&(key, value)| {
            write!(f, " {}", Quoted(self[key].as_bytes()))?;
            write_if(f, !self[value].is_empty(), format_args!("={}", Quoted(self[value].as_bytes())))
        })
    }
}

fn write_qualifiers(f: &mut Formatter, data: &GlobalData, spell_external: bool) -> Result {
    write_if(f, spell_external || data.linkage != Linkage::External, format_args!("{} ", data.linkage))?;
    write_if(f, data.dso_local, "dso_local ")?;
    write_if(f, data.visibility != Visibility::Default, format_args!("{} ", data.visibility))?;
    match data.thread_local {
        None => Ok(()),
        Some(TlsModel::GeneralDynamic) => f.write_str("thread_local "),
        Some(model) => write!(f, "thread_local({model}) "),
    }
}

fn write_if(f: &mut Formatter, condition: bool, text: impl Display) -> Result {
    if condition { text.fmt(f) } else { Ok(()) }
}
