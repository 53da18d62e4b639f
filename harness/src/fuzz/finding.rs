//! A failing program: reducing it, and keeping it as files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spillcheck_oracle::{Subject, interpret};

use super::failure::{Build, Failure, Verdict};
use super::scenario::Reader;
use super::{STEPS, spec_text};
use crate::build::{Family, Input};
use crate::outcome::Setback;
use crate::problem::Problem;
use crate::process;
use crate::spec::{Case, Phase, Spec};

const EXTENSIONS: [&str; 3] = ["ll", "yaml", "md"];

pub(crate) struct Finding {
    pub subject: Subject,
    pub build: Build,
    pub failure: Failure,
}

impl Finding {
    /// The finding behind a case that fails as `failure` says. The interpreter must agree that the compiler is at fault.
    pub fn of_case(
        spec: &Spec,
        case: &Case,
        input: &Input,
        build: Build,
        failure: &Failure,
    ) -> Result<Finding, Setback> {
        let (name, arch) = (input.path.display().to_string(), build.target.arch);
        let text = crate::problem::read_text(&input.path, 512 << 20)?;
        let module = spillc::read(&name, text.as_bytes()).map_err(|error| error.to_string())?;
        let run = Reader { spec, module: &module, arch }.scenario(case).and_then(|scenario| {
            let behaviour =
                interpret(&module, arch, &scenario, STEPS).map_err(|stop| case.name.problem(stop.to_string()))?;
            Ok((scenario, behaviour))
        });
        // A program that does not compile can be reduced without knowing what it does.
        let run = if failure.phase == Phase::Run { Some(run?) } else { run.ok().filter(|_| case.run) };
        let subject = Subject { arch, text: module.to_string(), module, run };
        let cannot = |why: &str| {
            Setback::from(case.name.problem(format!("cannot reduce: {why}")).note(&failure.problem.message))
        };
        match build.check(&subject) {
            Verdict::Failed(failure) => Ok(Finding { subject, build, failure }),
            Verdict::Unjudged(problem) => Err(Problem { span: None, ..problem }.into()),
            _ if failure.phase == Phase::Run => Err(cannot(
                "the compiled code does what the IR says, so the case fails on a budget or a wrong expectation",
            )),
            _ => Err(cannot("the failure goes away without the module's metadata and attributes")),
        }
    }

    pub fn reduce(mut self, allowed: Duration) -> Finding {
        let mut still_fails = |candidate: &Subject| match self.build.check(candidate) {
            Verdict::Failed(failure) if failure.kind == self.failure.kind => {
                self.failure = failure;
                true
            }
            _ => false,
        };
        self.subject = spillcheck_oracle::reduce(self.subject, Instant::now() + allowed, &mut still_fails);
        self
    }

    /// The operations that the program uses. Reduced findings of one kind that share these are taken for one bug.
    pub fn operations(&self) -> BTreeSet<&'static str> {
        let module = &self.subject.module;
        let insts = module.definitions().flat_map(|(_, _, body)| body.insts.values());
        let intrinsic = |op: &spillc_ir::Op| Some(module.as_intrinsic(op.as_call()?.callee)?.family());
        insts.map(|data| intrinsic(&data.op).unwrap_or(data.op.keyword())).collect()
    }

    fn report(&self, name: &str) -> String {
        let Build { target, compiler, flags } = &self.build;
        let version = compiler.version().map_or_else(String::new, |version| format!(" {version}"));
        let mut command = compiler.command.clone();
        if matches!(compiler.family, Family::Spillc | Family::Llc) {
            let words = [format!("-mtriple={}", target.arch.triple()), format!("-mcpu={}", target.cpu())];
            command += &format!(
                " {}",
                process::shell_line(words.into_iter().chain(flags.llc.clone()).chain([format!("{name}.ll")]))
            );
        }
        let call =
            self.subject.run.as_ref().and_then(|run| run.0.call.as_ref()).filter(|_| self.failure.phase == Phase::Run);
        let call = call.map_or_else(String::new, |call| {
            format!("Calling {}, with the memory that {name}.yaml gives:\n", spec_text::call(call))
        });
        let problem = &self.failure.problem;
        let notes = problem.notes.iter().flat_map(|note| note.lines()).filter(|line| !line.starts_with("$ ")).take(40);
        let said: Vec<&str> = [problem.message.as_str()].into_iter().chain(notes).collect();
        // Indented blocks keep any text as text.
        let block = |text: &str| text.lines().flat_map(|line| ["    ", line, "\n"]).collect::<String>();
        format!(
            "# [{}] {}\n\nWith `{}`{version}:\n\n{}\n{}\n{}",
            target.arch,
            self.failure.kind,
            compiler.program(),
            block(&command),
            block(&self.subject.text),
            block(&(call + &said.join("\n"))),
        )
    }

    /// Writes the program, its spec and a bug report, and returns the spec's path.
    pub fn save(&self, folder: &Path, name: &str) -> Result<PathBuf, String> {
        std::fs::create_dir_all(folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
        let spec =
            spec_text::spec(&format!("{name}.ll"), &self.build.target, &self.build.flags, self.subject.run.as_ref());
        for (extension, text) in EXTENSIONS.iter().zip([&self.subject.text, &spec, &self.report(name)]) {
            process::save(&folder.join(format!("{name}.{extension}")), text.as_bytes())?;
        }
        Ok(folder.join(format!("{name}.yaml")))
    }

    /// Takes back what [`Finding::save`] wrote.
    pub fn discard(folder: &Path, name: &str) {
        EXTENSIONS.iter().for_each(|extension| _ = std::fs::remove_file(folder.join(format!("{name}.{extension}"))));
    }

    /// What it is, where it is, and how to see it again.
    pub fn summary(&self, spec: &Path) -> String {
        let (Build { target, compiler, .. }, lines) = (&self.build, self.subject.text.lines().count());
        let again =
            process::shell_line(["spillcheck", "test", &spec.to_string_lossy(), "--compiler", &compiler.command]);
        let message = self.failure.problem.message.lines().next().unwrap_or_default();
        format!("{target}: {}, in {lines} lines\n  {message}\n  {again}", self.failure.kind)
    }
}
