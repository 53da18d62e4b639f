//! The types of a program's functions: from its IR, from its debug information, or as a spec writes them.

use std::process::Command;
use std::sync::{Arc, PoisonError};

use spillc_ir::Arch;
use spillcheck_machine::{Image, Signature};

use super::{Built, Family, Ir, Language, Level, Linkage, Parameter, compile, dwarf, tools};
use crate::process::shell_line;

/// A signature, or `None` if nothing tells it.
pub(super) type Found = Result<Option<Arc<Signature>>, String>;

impl Built {
    /// The signature of a function that the program defines or declares, if anything tells it.
    pub fn signature(&self, image: &Image, name: &str) -> Found {
        let mut known = self.signatures.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(name) {
            known.insert(name.to_owned(), self.find_signature(image, name).map(|found| found.map(Arc::new)));
        }
        known[name].clone()
    }

    fn find_signature(&self, image: &Image, name: &str) -> Result<Option<Signature>, String> {
        let arch = self.target.arch;
        let in_ir = in_modules(&self.ir, arch, name);
        // Another file's declaration may have no prototype, so it is the last resort for a function that is defined.
        if !matches!(in_ir, Ok(None | Some((_, false)))) || self.ir.len() == self.program.inputs.len() {
            return Ok(in_ir?.map(|found| found.0));
        }
        if let Some(text) = dwarf::signature(image, name) {
            return parse_signature(&text, arch).map(Some);
        }
        Ok(in_modules(self.ir_of_c(), arch, name)?.or(in_ir?).map(|found| found.0))
    }

    /// Finds each function's parameters in debug information, building C again if it has none.
    pub(crate) fn parameters(&self) -> impl Fn(&str) -> Option<Vec<Parameter>> + use<> {
        let has_c = self.program.inputs.iter().any(|input| input.language == Language::C);
        let with_debug = || {
            let clang = shell_line([&tools::clang(None).ok()?, "-Os", "-gdwarf-4"]).parse().ok()?;
            Built::new(&self.program, &self.target, &Arc::new(clang)).ok()
        };
        let again = (has_c && self.compiler.family != Family::Gcc).then(with_debug).flatten();
        let linked = again.as_ref().unwrap_or(self).link(&Linkage::default()).ok();
        move |name| dwarf::parameters(&linked.as_ref()?.image, name)
    }

    pub(super) fn ir_of_c(&self) -> &[Ir] {
        self.ir_of_c.get_or_init(|| {
            let is_clang = self.compiler.family == Family::Clang;
            let inputs = self
                .program
                .inputs
                .iter()
                .filter(|input| input.language == Language::C && !self.compiler.takes_ir_only());
            let translate = |input| {
                let mut clang = if is_clang { self.compiler.start() } else { Command::new(tools::clang(None).ok()?) };
                clang.args(
                    self.compiler
                        .flags
                        .iter()
                        .filter(|flag| is_clang || flag.starts_with("-D") || flag.starts_with("-I")),
                );
                let text =
                    compile::c_to_ir(clang, &self.program, input, &self.target, Level::O0, &mut tools::Log::default())
                        .ok()?;
                Some(Ir::new(format!("{} (as IR)", input.path.display()), text))
            };
            inputs.filter_map(translate).collect()
        })
    }
}

/// A function's signature, and whether that comes from its definition.
fn in_modules(modules: &[Ir], arch: Arch, name: &str) -> Result<Option<(Signature, bool)>, String> {
    let mut found = None;
    for ir in modules {
        let module = ir.module().map_err(|error| format!("the IR that gives it cannot be read: {error}"))?;
        let Some(global) = module.find_global(name).map(|global| &module[global]) else { continue };
        let aliased = match global.kind {
            spillc_ir::GlobalKind::Alias { target, .. } => {
                module.as_global(target).map_or(global, |target| &module[target])
            }
            _ => global,
        };
        let Some(function) = aliased.as_function() else { continue };
        let signature = Signature::from_ir(module, &module.layouts(arch), function.signature)?;
        if !global.is_declaration() && !global.linkage.is_local() {
            return Ok(Some((signature, true)));
        }
        found = found.or(Some((signature, false)));
    }
    Ok(found)
}

/// Reads a function type in IR's syntax, such as `i16 (ptr, i8 zeroext)`.
///
/// `usize`, `u8`, `f32` and their kin are allowed too, and the types after a `...` are those of variadic arguments.
pub(crate) fn parse_signature(text: &str, arch: Arch) -> Result<Signature, String> {
    let invalid = |why: &str| format!("`{text}` is not a signature such as `i16 (ptr, i8)`: {why}");
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let respell = |chunk: &str| {
        let (word, rest) = chunk.split_at(chunk.trim_end_matches(|c| !is_word(c)).len());
        match word {
            "usize" | "isize" => format!("i{}{rest}", arch.pointer_bits()),
            "u8" | "u16" | "u32" | "u64" | "u128" => format!("i{}{rest}", &word[1..]),
            "f32" => format!("float{rest}"),
            "f64" => format!("double{rest}"),
            _ => chunk.to_owned(),
        }
    };
    let ir: String = text.trim().split_inclusive(|c| !is_word(c)).map(respell).collect();
    let mut depth = 0;
    let opens_list = |c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    };
    let start =
        ir.rfind(opens_list).filter(|_| ir.ends_with(')')).ok_or_else(|| invalid("it has no list of parameters"))?;
    let (result, params) = (&ir[..start], &ir[start + 1..ir.len() - 1]);
    let declare = |params: &[&str]| {
        let params =
            params.iter().map(|part| part.trim_matches([',', ' '])).filter(|part| !part.is_empty() && *part != "void");
        let declaration = format!("declare {result} @f({})", params.collect::<Vec<_>>().join(", "));
        let module = spillc_ir::parse(declaration).map_err(|error| invalid(&error.message))?;
        let function = module.find_global("f").and_then(|global| module[global].as_function());
        Signature::from_ir(
            &module,
            &module.layouts(arch),
            function.ok_or_else(|| invalid("it is not a function"))?.signature,
        )
    };
    match params.split_once("...") {
        Some((fixed, extra)) => {
            Ok(Signature { variadic_from: Some(declare(&[fixed])?.params.len()), ..declare(&[fixed, extra])? })
        }
        None => declare(&[params]),
    }
}
