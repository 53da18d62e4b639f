//! From paths on a command line to tests, and from tests to outcomes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use spillc_ir::Arch;
use spillcheck_machine::Target;

use crate::build::{Built, Compiler, Input, Language, Program};
use crate::judge::{Detail, verdict};
use crate::outcome::{Outcome, Setback, Status};
use crate::problem::Problem;
use crate::spec::{Case, Spec};
use crate::{parallel, process};

/// The most tests of one program that a thread takes at a time.
const BATCH: usize = 64;

/// Which tests to run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Specs, and folders to search for them.
    pub paths: Vec<PathBuf>,
    /// Empty for all of each spec's.
    pub targets: Vec<Target>,
    /// Empty for each spec's own.
    pub compilers: Vec<Arc<Compiler>>,
    /// A test is run if its name holds any of these, or there are none.
    pub filters: Vec<String>,
}

/// Whether a filter selects a test. One that starts with a target selects that column and no other.
pub(crate) fn selects(filter: &str, name: &str) -> bool {
    let is_column = filter.split_once("::").is_some_and(|(first, _)| Arch::from_keyword(first).is_some());
    if is_column { name.starts_with(filter) } else { name.contains(filter) }
}

/// A spec file, and its name in the names of tests.
#[derive(Clone, Debug)]
pub struct SpecFile {
    pub path: PathBuf,
    pub name: String,
}

impl SpecFile {
    /// The name is the path below a folder called `specs`, else below `root`, without its extension.
    pub(crate) fn new(path: PathBuf, root: &Path) -> SpecFile {
        let specs = path.ancestors().skip(1).find(|folder| folder.ends_with("specs"));
        let base = specs.or(Some(root).filter(|&root| root != path)).or(path.parent()).unwrap_or(root);
        let name = path.strip_prefix(base).unwrap_or(&path).with_extension("").to_string_lossy().into_owned();
        SpecFile { path, name }
    }
}

/// A spec that could not be read or planned.
#[derive(Clone, Debug)]
pub struct SpecError {
    pub file: SpecFile,
    /// Ready to print.
    pub message: String,
}

/// One program, target and compiler: built when the first of its tests needs it, and dropped after the last.
struct Job {
    program: Program,
    built: Mutex<Option<Arc<Result<Built, Setback>>>>,
    tests_left: AtomicUsize,
}

pub struct Test {
    /// `target::spec::case::variant`.
    pub name: String,
    pub spec: Arc<Spec>,
    pub file: Arc<SpecFile>,
    pub target: Target,
    pub compiler: Arc<Compiler>,
    /// False for a program that is only assembled and linked.
    pub is_compiled: bool,
    case: usize,
    /// The error says why the compiler cannot build the program for the target.
    job: Result<Arc<Job>, String>,
}

/// What stands for the compiler of a program that needs none.
const PREBUILT: &str = "prebuilt";

pub(crate) fn test_name(target: &Target, spec: &str, case: &str, variant: &str) -> String {
    let is_usual = target.cpu() == Target::new(target.arch).cpu();
    format!(
        "{}::{spec}::{case}::{variant}{}{}",
        target.arch,
        if is_usual { "" } else { "@" },
        if is_usual { "" } else { target.cpu() }
    )
}

impl Test {
    pub fn case(&self) -> &Case {
        &self.spec.cases[self.case]
    }

    /// The compiler's command, for reports and baselines.
    pub fn compiler_name(&self) -> &str {
        if self.is_compiled { &self.compiler.command } else { PREBUILT }
    }

    pub fn skip_reason(&self) -> Option<&str> {
        self.job.as_ref().err().map(String::as_str)
    }

    pub fn run(&self, detail: Detail) -> Outcome {
        let job = match &self.job {
            Ok(job) => job,
            Err(why) => return Outcome::new(Status::Skipped, vec![Problem::new(why)]),
        };
        let built = || job.built.lock().unwrap_or_else(PoisonError::into_inner);
        let judge = std::panic::AssertUnwindSafe(|| {
            let built =
                built().get_or_insert_with(|| Arc::new(Built::new(&job.program, &self.target, &self.compiler))).clone();
            verdict(&self.spec, self.case(), &built, &self.target, &self.compiler, detail)
        });
        let outcome = std::panic::catch_unwind(judge);
        if job.tests_left.fetch_sub(1, Ordering::AcqRel) == 1 {
            *built() = None;
        }
        outcome.unwrap_or_else(|panic| {
            Setback::from(format!("spillcheck crashed: {}", crate::panic_message(&*panic))).into()
        })
    }

    /// The command that runs this test alone.
    pub fn rerun(&self) -> String {
        let path = self.file.path.to_string_lossy();
        let (target, filter) = (self.target.to_string(), format!("::{}::", self.case().name));
        let compiler = ["--compiler", &self.compiler.command].into_iter().filter(|_| self.is_compiled);
        process::shell_line(
            ["spillcheck", "test", &path, "--target", &target].into_iter().chain(compiler).chain(["--filter", &filter]),
        )
    }

    /// An outcome's problems, each with its line of the spec.
    pub fn explain(&self, outcome: &Outcome) -> String {
        outcome.problems.iter().map(|problem| problem.render(Some(&self.spec.source))).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Default)]
pub struct Suite {
    pub tests: Vec<Test>,
    pub errors: Vec<SpecError>,
}

pub(crate) fn is_spec(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["yaml", "yml"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Every spec under `paths`, in a fixed order.
pub(crate) fn find_specs(paths: &[PathBuf]) -> Result<Vec<SpecFile>, String> {
    fn search(
        path: PathBuf,
        root: &Path,
        seen: &mut FxHashSet<PathBuf>,
        found: &mut Vec<SpecFile>,
    ) -> Result<(), String> {
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        if !seen.insert(path.canonicalize().map_err(unreadable)?) {
            return Ok(());
        }
        if !path.is_dir() {
            found.push(SpecFile::new(path, root));
            return Ok(());
        }
        let entries = std::fs::read_dir(&path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(unreadable)?;
        entries.sort();
        let is_hidden =
            |entry: &PathBuf| entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let mut wanted = entries.into_iter().filter(|entry| !is_hidden(entry) && (is_spec(entry) || entry.is_dir()));
        wanted.try_for_each(|entry| search(entry, root, seen, found))
    }
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    paths.iter().try_for_each(|root| search(root.clone(), root, &mut seen, &mut found))?;
    let mut uses = FxHashMap::<String, usize>::default();
    found.iter().for_each(|file| *uses.entry(file.name.clone()).or_default() += 1);
    for file in found.iter_mut().filter(|file| uses[&file.name] > 1) {
        file.name = file.path.to_string_lossy().into_owned();
    }
    Ok(found)
}

/// A spec with its program found, and the targets that it lists or defaults to.
struct Opened {
    spec: Arc<Spec>,
    program: Program,
    own_target: Option<Target>,
}

fn open(file: &SpecFile, selection: &Selection) -> Result<Opened, String> {
    if Input::file(&file.path).language != Language::Binary {
        let advice = "`spillcheck init` starts a spec for it, and `spillcheck run` runs it from `main`";
        return Err(Problem::new(format!("{} is a program, not a spec", file.path.display()))
            .note(advice)
            .render(None));
    }
    let spec = Spec::open(&file.path)?;
    let render = |problem: Problem| problem.or_at(spec.programs[0].span).render(Some(&spec.source));
    let program = Program::of(&spec).map_err(render)?;
    let is_explicit = !selection.targets.is_empty()
        || !spec.targets.is_empty()
        || spec.cases.iter().all(|case| !case.targets.is_empty());
    let own_target =
        program.own_target().or_else(|why| if is_explicit { Ok(None) } else { Err(render(why.into())) })?;
    Ok(Opened { spec: Arc::new(spec), program, own_target })
}

impl Opened {
    /// The command line wins over the case, the case over the spec, and the spec over the program.
    fn targets(&self, case: &Case, wanted: &[Target]) -> Vec<Target> {
        let with_cpus = |targets: &[Target], from: &[Target]| -> Vec<Target> {
            let refine = |target: &Target| {
                let named: Vec<_> =
                    from.iter().filter(|other| target.cpu.is_none() && other.arch == target.arch).cloned().collect();
                if named.is_empty() { vec![target.clone()] } else { named }
            };
            targets.iter().flat_map(refine).collect()
        };
        let own = self.own_target.as_slice();
        let listed = match (&self.spec.targets[..], own) {
            ([], []) => Arch::ALL.iter().map(|&arch| Target::new(arch)).collect(),
            ([], _) => own.to_vec(),
            (listed, _) => with_cpus(listed, own),
        };
        let listed = if case.targets.is_empty() { listed } else { with_cpus(&with_cpus(&case.targets, &listed), own) };
        let is_listed = |target: &Target| listed.iter().any(|other| other.arch == target.arch);
        if wanted.is_empty() { listed } else { with_cpus(wanted, &listed).into_iter().filter(is_listed).collect() }
    }
}

/// Turns opened specs into tests, sharing compilers and builds among them.
#[derive(Default)]
struct Planner {
    compilers: FxHashMap<String, Arc<Compiler>>,
    jobs: FxHashMap<(Program, Target, String), Arc<Job>>,
    tests: Vec<Test>,
}

impl Planner {
    fn compiler(&mut self, command: &str) -> Result<Arc<Compiler>, String> {
        if !self.compilers.contains_key(command) {
            self.compilers.insert(command.to_owned(), Arc::new(command.parse()?));
        }
        Ok(self.compilers[command].clone())
    }

    fn add(
        &mut self,
        file: &SpecFile,
        opened: &Opened,
        selection: &Selection,
        keep: &dyn Fn(&str) -> bool,
    ) -> Result<(), String> {
        let Opened { spec, program, .. } = opened;
        let is_compiled = program.is_compiled();
        let compilers = match &spec.compilers[..] {
            _ if !is_compiled => vec![self.compiler("spillc")?],
            _ if !selection.compilers.is_empty() => selection.compilers.clone(),
            [] => Compiler::DEFAULTS.iter().map(|command| self.compiler(command)).collect::<Result<_, _>>()?,
            listed => (listed.iter())
                .map(|text| self.compiler(text.as_str()).map_err(|why| text.problem(why).render(Some(&spec.source))))
                .collect::<Result<_, _>>()?,
        };
        let variants: Vec<_> = compilers
            .iter()
            .map(|compiler| if is_compiled { Compiler::label(&compiler.command) } else { PREBUILT.into() })
            .collect();
        let (file, mut names, mut jobs) = (Arc::new(file.clone()), FxHashSet::default(), FxHashMap::default());
        for (index, case) in spec.cases.iter().enumerate() {
            for listed in opened.targets(case, &selection.targets) {
                for (compiler, variant) in compilers.iter().zip(&variants) {
                    let target = compiler.retarget(&listed).and_then(|target| {
                        let refused = program.inputs.iter().find(|input| !compiler.accepts(input.language));
                        refused.map_or(Ok(target), |input| {
                            Err(format!("`{}` cannot compile {}", compiler.command, input.path.display()))
                        })
                    });
                    let name = test_name(target.as_ref().unwrap_or(&listed), &file.name, case.name.as_str(), variant);
                    if !keep(&name) || !names.insert(name.clone()) {
                        continue;
                    }
                    let job = target.clone().map(|target| {
                        let job = jobs
                            .entry((target.clone(), variant))
                            .or_insert_with(|| self.job(program, target, compiler));
                        job.tests_left.fetch_add(1, Ordering::Relaxed);
                        job.clone()
                    });
                    let (spec, file, compiler, target) =
                        (spec.clone(), file.clone(), compiler.clone(), target.unwrap_or(listed.clone()));
                    self.tests.push(Test { name, spec, file, target, compiler, is_compiled, case: index, job });
                }
            }
        }
        Ok(())
    }

    fn job(&mut self, program: &Program, target: Target, compiler: &Compiler) -> Arc<Job> {
        let new =
            || Arc::new(Job { program: program.clone(), built: Mutex::default(), tests_left: AtomicUsize::new(0) });
        self.jobs.entry((program.clone(), target, compiler.command.clone())).or_insert_with(new).clone()
    }
}

impl Suite {
    /// Reads the selected specs. Nothing is built yet. The error is a path that cannot be searched.
    pub fn load(selection: &Selection) -> Result<Suite, String> {
        let keep =
            |name: &str| selection.filters.is_empty() || selection.filters.iter().any(|filter| selects(filter, name));
        Ok(Suite::plan(&find_specs(&selection.paths)?, selection, &keep))
    }

    pub(crate) fn plan(files: &[SpecFile], selection: &Selection, keep: &dyn Fn(&str) -> bool) -> Suite {
        let (mut planner, mut errors) = (Planner::default(), Vec::new());
        for (file, opened) in
            files.iter().zip(parallel::map(files, parallel::default_threads(), |file| open(file, selection)))
        {
            let planned = opened.and_then(|opened| planner.add(file, &opened, selection, keep));
            errors.extend(planned.err().map(|message| SpecError { file: file.clone(), message }));
        }
        Suite { tests: planner.tests, errors }
    }

    /// The tests' positions, grouped so that those of one build are together.
    fn batches(&self) -> Vec<Vec<usize>> {
        let (mut batches, mut open) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
        for (index, test) in self.tests.iter().enumerate() {
            let batch = open.entry(test.job.as_ref().ok().map(Arc::as_ptr)).or_insert(batches.len());
            if batches.get(*batch).is_none_or(|batch| batch.len() == BATCH) {
                *batch = batches.len();
                batches.push(Vec::new());
            }
            batches[*batch].push(index);
        }
        batches
    }

    /// Runs every test, calling `progress` after each, and returns the outcomes and times in the tests' order.
    pub fn run(
        &self,
        detail: Detail,
        threads: usize,
        progress: &(dyn Fn(&Outcome) + Sync),
    ) -> Vec<(Outcome, Duration)> {
        let run = |&index: &usize| {
            let start = Instant::now();
            let outcome = self.tests[index].run(detail);
            progress(&outcome);
            (index, (outcome, start.elapsed()))
        };
        let batches = parallel::map(&self.batches(), threads, |batch| batch.iter().map(run).collect::<Vec<_>>());
        let mut results: Vec<_> = batches.into_iter().flatten().collect();
        results.sort_unstable_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }
}
