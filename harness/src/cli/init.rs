//! `spillcheck init`: a first spec, with a case for each function that the program exports.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use spillcheck_machine::{Kind, Scalar, Signature, Ty};

use super::run::Files;
use super::{print, say};
use crate::bench::relative;
use crate::build::{Built, Linkage, PANIC_HOOK};
use crate::outcome::Setback;
use crate::process;

const BUFFER_BYTES: u64 = 32;

#[derive(clap::Args)]
pub(super) struct Init {
    #[command(flatten)]
    files: Files,
    /// The spec to create; it must not exist yet [default: standard output]
    #[arg(long, short, value_name = "SPEC")]
    output: Option<PathBuf>,
}

/// A YAML scalar. JSON's quoting is YAML's too.
fn scalar(text: &str) -> String {
    let is_plain =
        !text.is_empty() && !text.starts_with('-') && text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

/// A value of a type, with `number` for each of its scalars.
fn sample(ty: &Ty, number: &str) -> String {
    match &ty.kind {
        Kind::Scalar(Scalar::Ptr(_)) => "null".into(),
        Kind::Scalar(_) => number.into(),
        Kind::Vector(_, lanes) => list((0..*lanes).map(|_| number.into())),
        Kind::Aggregate(members) => list(members.iter().map(|(_, ty)| sample(ty, number))),
    }
}

fn case(name: &str, signature: Option<&Signature>, stubs: &str, has_cycles: bool, out: &mut String) {
    _ = writeln!(out, "  - name: {}", scalar(name));
    if name != "main" {
        _ = writeln!(out, "    call: {}", scalar(name));
    }
    let params = signature.filter(|_| name != "main").map_or(&[][..], |signature| &signature.params);
    let is_pointer = |ty: &Ty| matches!(ty.kind, Kind::Scalar(Scalar::Ptr(_)));
    if signature.is_none() {
        *out += "    # signature: i16 (ptr, i8)\n    # args: [null, 1]\n";
    } else if !params.is_empty() {
        let args = params.iter().enumerate().map(|(index, param)| {
            if is_pointer(&param.ty) { format!("buffer{index}") } else { sample(&param.ty, "1") }
        });
        _ = writeln!(out, "    args: {}", list(args));
    }
    for (count, (index, param)) in params.iter().enumerate().filter(|(_, param)| is_pointer(&param.ty)).enumerate() {
        let size = param.byval.map_or(BUFFER_BYTES, |(size, _)| size);
        _ = writeln!(out, "{}      buffer{index}: {{zeros: {size}}}", if count == 0 { "    memory:\n" } else { "" });
    }
    *out += stubs;
    *out += "    # expect:\n";
    if let Some(result) = signature.map(|signature| &signature.result.ty).filter(|ty| ty.size > 0) {
        _ = writeln!(out, "    #   returns: {}", sample(result, "0"));
    }
    *out += if has_cycles { "    #   avr: {cycles: {max: 1000}}\n" } else { "    #   instructions: {max: 1000}\n" };
}

impl Init {
    pub fn main(&self) -> Result<u8, Setback> {
        if let Some(path) = self.output.as_ref().filter(|path| path.exists()) {
            return Err(format!("{} exists already", path.display()).into());
        }
        let text = self.spec(&self.files.build()?)?;
        match &self.output {
            Some(path) => {
                process::save(path, text.as_bytes())?;
                say(format_args!("wrote {}; fill in its arguments and expectations", path.display()));
            }
            None => print(|out| out.write_all(text.as_bytes()))?,
        }
        Ok(0)
    }

    fn spec(&self, built: &Built) -> Result<String, Setback> {
        let image = built.link(&Linkage::default())?.image.clone();
        let folder = self
            .output
            .as_ref()
            .and_then(|path| path.parent())
            .map_or(Path::new(".").into(), |folder| Path::new(".").join(folder));
        let paths =
            |paths: &[PathBuf]| list(paths.iter().map(|path| scalar(&relative(path, &folder).to_string_lossy())));
        let mut out = format!("program: {}\n", paths(&self.files.paths));
        if !self.files.include.is_empty() {
            _ = writeln!(out, "include: {}", paths(&self.files.include));
        }
        self.files.target.iter().for_each(|target| _ = writeln!(out, "targets: [{}]", scalar(&target.to_string())));
        if !built.compiler.is_built_in() {
            _ = writeln!(out, "compilers: [{}]", scalar(&built.compiler.command));
        }
        let mut declared: Vec<_> = built
            .imported()
            .filter(|&name| image.is_slot(name) && name != PANIC_HOOK.0 && !name.starts_with("__"))
            .collect();
        declared.sort_unstable();
        declared.dedup();
        let stubs: String = declared.iter().map(|name| format!("      {}: {{}}\n", scalar(name))).collect();
        let stubs = if stubs.is_empty() { stubs } else { format!("    stubs:\n{stubs}") };
        let mut names = built.exported(&image);
        names.retain(|name| !name.starts_with("__") && image.symbol(name).is_some_and(|symbol| symbol.is_code));
        if names.is_empty() {
            return Err("the program exports no function".to_owned().into());
        }
        out += "cases:\n";
        for name in names {
            case(name, built.signature(&image, name)?.as_deref(), &stubs, built.target.device().is_some(), &mut out);
        }
        Ok(out)
    }
}
