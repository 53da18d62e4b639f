//! A failing program: reducing it, and keeping it as files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spillc_ir::Module;
use spillcheck_oracle::{End, Subject, interpret};

use super::failure::{Build, Failure, Verdict};
use super::scenario::Reader;
use super::{STEPS, spec_text};
use crate::build::Family;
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
        module: Module,
        build: Build,
        failure: &Failure,
    ) -> Result<Finding, Setback> {
        let arch = build.target.arch;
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
            _ => Err(cannot("the failure goes away once the program is IR without metadata")),
        }
    }

    /// Shrinks the program while it fails in the same way.
    pub fn reduce(self, allowed: Duration) -> Finding {
        self.reduce_while(allowed, Failure::admits)
    }

    /// Shrinks a miscompiled program while it goes wrong in any way. A smashed stack has many symptoms, and the first
    /// one seen may need much of the program.
    pub fn reduce_to_any_symptom(self, allowed: Duration) -> Finding {
        self.reduce_while(allowed, |_, failure| failure.phase == Phase::Run)
    }

    /// The interpreter does not know all that an edit can break, such as the room on a device's stack. So a compiler that
    /// got the program right must go on doing so.
    fn reduce_while(mut self, allowed: Duration, is_alike: fn(&Failure, &Failure) -> bool) -> Finding {
        let sound = (self.failure.phase == Phase::Run).then(|| self.build.second_opinion(&self.subject)).flatten();
        let is_fair = |it: &Subject| sound.as_ref().is_none_or(|sound| matches!(sound.check(it), Verdict::Passed));
        let mut still_fails = |candidate: &Subject| match self.build.check(candidate) {
            Verdict::Failed(failure) if is_alike(&self.failure, &failure) && is_fair(candidate) => {
                self.failure = failure;
                true
            }
            _ => false,
        };
        self.subject = spillcheck_oracle::reduce(self.subject, Instant::now() + allowed, &mut still_fails);
        self
    }

    pub fn lines(&self) -> usize {
        self.subject.text.lines().count()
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
            let (triple, cpu) = (target.arch.triple(), target.cpu());
            let words = [format!("-mtriple={triple}"), format!("-mcpu={cpu}"), "-filetype=obj".into()];
            command += &format!(
                " {}",
                process::shell_line(words.into_iter().chain(flags.llc.clone()).chain([format!("{name}.ll")]))
            );
        }
        let run = self.subject.run.as_ref().filter(|_| self.failure.phase == Phase::Run);
        let right = run.map_or_else(String::new, |(scenario, behaviour)| {
            let call = scenario.call.as_ref().map_or_else(|| "main".into(), spec_text::call);
            let given = if scenario.memory.is_empty() { "" } else { ", with the memory that the spec gives," };
            let end = match &behaviour.end {
                End::Returned(Some(value)) if value.is_definite() => format!("return {}", spec_text::datum(value)),
                End::Returned(_) => "return".into(),
                End::Exited(status) => format!("exit with {status}"),
                End::Aborted => "abort".into(),
            };
            format!("{call}{given} should {end}, as in {name}.yaml. Instead:\n")
        });
        let explained = run.and_then(|_| self.build.explain(&self.subject));
        let problem = explained.as_ref().unwrap_or(&self.failure.problem);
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
            block(&(right + &said.join("\n"))),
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
        let (Build { target, compiler, .. }, lines) = (&self.build, self.lines());
        let again =
            process::shell_line(["spillcheck", "test", &spec.to_string_lossy(), "--compiler", &compiler.command]);
        let message = self.failure.problem.message.lines().next().unwrap_or_default();
        format!("{target}: {}, in {lines} lines\n  {message}\n  {again}", self.failure.kind)
    }
}
