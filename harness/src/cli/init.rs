//! `spillcheck init`: a first spec, with a case for each function that the program exports.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use spillcheck_machine::{Image, Kind, Scalar, Signature, Target, Ty};

use super::files::{DEFAULT_COMPILER, Files};
use super::{emit, is_stdout, say};
use crate::bench::relative;
use crate::build::{Built, Linkage, PANIC_HOOK, Parameter};
use crate::outcome::Setback;

/// The size of a buffer, unless its type needs more.
const BUFFER_BYTES: u64 = 32;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spillcheck init src/aes.c -I include -D CBC=0 --target avr:attiny85 -o specs/aes.yaml
  spillcheck init Cargo.toml --target avr,i686,s390x -o specs/crate.yaml")]
pub(super) struct Init {
    #[command(flatten)]
    files: Files,
    /// avr, i686, x86_64 or s390x, with an optional :CPU; may be repeated [default: the program's own]
    #[arg(long = "target", value_name = "T", value_delimiter = ',')]
    targets: Vec<Target>,
    /// The spec to create; it must not exist yet [default: standard output]
    #[arg(long, short, value_name = "SPEC", default_value = "-", hide_default_value = true)]
    output: PathBuf,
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

/// The name and the size of the buffer for each parameter. `declared` has the parameters on each target that tells them.
fn buffers(signature: &Signature, declared: &[Vec<Parameter>], image: &Image) -> Vec<(String, u64)> {
    // Aggregates that are passed by value may take more or fewer parameters than the source shows.
    let declared = declared.iter().filter(|parameters| parameters.len() == signature.params.len());
    let is_free = |name: &String| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name != "null"
            && name.strip_prefix("buffer").is_none_or(|rest| rest.parse::<usize>().is_err())
            && image.symbol(name).is_none()
    };
    let buffer = |(index, param): (usize, &spillcheck_machine::Param)| {
        let mut declared = declared.clone().map(|parameters| &parameters[index]);
        let size = declared.clone().map(|it| it.pointee_size).fold(BUFFER_BYTES, u64::max);
        let name = declared.next().map(|it| it.name.clone()).filter(is_free);
        (name.unwrap_or_else(|| format!("buffer{index}")), param.byval.map_or(size, |(size, _)| size))
    };
    signature.params.iter().enumerate().map(buffer).collect()
}

fn case(name: &str, signature: Option<&Signature>, buffers: &[(String, u64)], stubs: &str, has_cycles: bool) -> String {
    let mut out = String::new();
    _ = writeln!(out, "  - name: {}", scalar(name));
    if name != "main" {
        _ = writeln!(out, "    call: {}", scalar(name));
    }
    let params = signature.filter(|_| name != "main").map_or(&[][..], |signature| &signature.params);
    let is_pointer = |ty: &Ty| matches!(ty.kind, Kind::Scalar(Scalar::Ptr(_)));
    if signature.is_none() {
        out += "    # signature: i16 (ptr, i8)\n    # args: [null, 1]\n";
    } else if !params.is_empty() {
        let args = params
            .iter()
            .zip(buffers)
            .map(|(param, (buffer, _))| if is_pointer(&param.ty) { buffer.clone() } else { sample(&param.ty, "1") });
        _ = writeln!(out, "    args: {}", list(args));
    }
    for (count, (_, (buffer, size))) in params.iter().zip(buffers).filter(|(it, _)| is_pointer(&it.ty)).enumerate() {
        _ = writeln!(out, "{}      {buffer}: {{zeros: {size}}}", if count == 0 { "    memory:\n" } else { "" });
    }
    out += stubs;
    out += "    # expect:\n";
    if let Some(result) = signature.map(|signature| &signature.result.ty).filter(|ty| ty.size > 0) {
        _ = writeln!(out, "    #   returns: {}", sample(result, "0"));
    }
    out + if has_cycles { "    #   avr: {cycles: {max: 1000}}\n" } else { "    #   instructions: {max: 1000}\n" }
}

impl Init {
    pub fn main(&self) -> Result<u8, Setback> {
        let path = &self.output;
        if !is_stdout(path) && path.exists() {
            return Err(format!("{} exists already", path.display()).into());
        }
        let first = self.files.build(self.targets.first());
        let others = self.targets.iter().skip(1).map(|target| self.files.build(Some(target)));
        let text = self.spec(&[first].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?)?;
        emit(path, &text)?;
        if !is_stdout(path) {
            say(format_args!("wrote {}; fill in its arguments and expectations", path.display()));
        }
        Ok(0)
    }

    fn spec(&self, builds: &[Built]) -> Result<String, Setback> {
        let (built, program) = (&builds[0], &builds[0].program);
        let image = built.link(&Linkage::default())?.image.clone();
        let folder = Path::new(".").join(self.output.parent().unwrap_or(Path::new("")));
        let path = |path: &Path| scalar(&relative(path, &folder).to_string_lossy());
        let mut out = format!("program: {}\n", list(program.inputs.iter().map(|input| path(&input.path))));
        if !program.include.is_empty() {
            _ = writeln!(out, "include: {}", list(program.include.iter().map(|folder| path(folder))));
        }
        if !program.flags.c.is_empty() {
            _ = writeln!(out, "flags: {{c: {}}}", list(program.flags.c.iter().map(|flag| scalar(flag))));
        }
        if !self.targets.is_empty() {
            _ = writeln!(out, "targets: {}", list(self.targets.iter().map(|target| scalar(&target.to_string()))));
        }
        if built.compiler.command != DEFAULT_COMPILER {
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
        let finders: Vec<_> = builds.iter().map(Built::parameters).collect();
        let has_cycles = builds.iter().any(|built| built.target.device().is_some());
        for name in names {
            let signature = built.signature(&image, name)?;
            let declared: Vec<_> = finders.iter().filter_map(|parameters| parameters(name)).collect();
            let buffers = signature.as_ref().map(|it| buffers(it, &declared, &image)).unwrap_or_default();
            out += &case(name, signature.as_deref(), &buffers, &stubs, has_cycles);
        }
        Ok(out)
    }
}
