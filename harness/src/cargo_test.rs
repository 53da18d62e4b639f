//! Specs as the tests of a `cargo test` or `cargo nextest` target.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use libtest_mimic::{Arguments, Completion, Trial};

use crate::judge::Detail;
use crate::suite::{Selection, SpecFile, Suite, Test, find_specs, selects};

/// Runs the specs in a folder as `cargo test` asks, and exits. Cargo starts tests in their package's folder.
///
/// `SPILLCHECK_COMPILERS` replaces the specs' compilers with commands that are separated by `;`.
pub fn run_specs(folder: impl AsRef<Path>) -> ! {
    let mut arguments = Arguments::from_args();
    let mut trials = trials(folder.as_ref(), &arguments).unwrap_or_else(|why| vec![failing("specs", why)]);
    let asks_for_tests = !arguments.list && !arguments.ignored && !arguments.bench;
    if asks_for_tests && trials.iter().all(|trial| trial.has_ignored_flag()) && !(arguments.exact && trials.len() == 1)
    {
        trials.push(failing("specs", format!("no test in {} is selected", folder.as_ref().display())));
    }
    // The filter has been applied, and must not hide a spec that cannot be read.
    arguments.filter = None;
    libtest_mimic::run(&arguments, trials).exit()
}

fn failing(name: &str, message: String) -> Trial {
    Trial::test(name, || Err(message.into()))
}

/// The one spec that a test's name refers to. nextest starts a process for each test, which must not read them all.
fn spec_named_in(test: &str, folder: &Path) -> Option<SpecFile> {
    let name = test.split("::").nth(1)?;
    let paths: Vec<PathBuf> = ["yaml", "yml"]
        .iter()
        .map(|extension| folder.join(format!("{name}.{extension}")))
        .filter(|path| path.is_file())
        .collect();
    let [path] = <[PathBuf; 1]>::try_from(paths).ok()?;
    Some(SpecFile::new(path, folder)).filter(|file| file.name == name)
}

fn trials(folder: &Path, arguments: &Arguments) -> Result<Vec<Trial>, String> {
    let commands = std::env::var("SPILLCHECK_COMPILERS").unwrap_or_default();
    let compilers =
        commands.split(';').filter(|command| !command.trim().is_empty()).map(|command| command.parse().map(Arc::new));
    let selection = Selection { compilers: compilers.collect::<Result<_, _>>()?, ..Selection::default() };
    let exact = arguments.filter.as_deref().filter(|_| arguments.exact);
    let files = match exact.and_then(|name| spec_named_in(name, folder)) {
        Some(file) => vec![file],
        None => find_specs(&[folder.into()])?,
    };
    let keep = |name: &str| {
        arguments
            .filter
            .as_deref()
            .is_none_or(|filter| if arguments.exact { filter == name } else { selects(filter, name) })
    };
    let suite = Suite::plan(&files, &selection, &keep);
    let errors = suite.errors.into_iter().map(|error| failing(&format!("spec::{}", error.file.name), error.message));
    let mut trials: Vec<_> = suite.tests.into_iter().map(trial).collect();
    let is_found = exact.is_some() && !trials.is_empty();
    let errors: Vec<_> = errors.filter(|_| !is_found).collect();
    let is_named = errors.iter().any(|error| Some(error.name()) == exact);
    trials.extend(errors.into_iter().filter(|error| !is_named || Some(error.name()) == exact));
    Ok(trials)
}

fn trial(test: Test) -> Trial {
    let skipped = test.skip_reason().is_some();
    let trial = Trial::ignorable_test(test.name.clone(), move || {
        let outcome = test.run(Detail::default());
        match test.skip_reason() {
            Some(why) => Ok(Completion::ignored_with(why)),
            None if outcome.status.is_bad() => {
                Err(format!("{}\nrerun: {}", test.explain(&outcome), rerun(&test)).into())
            }
            None => Ok(Completion::Completed),
        }
    });
    trial.with_ignored_flag(skipped)
}

fn rerun(test: &Test) -> String {
    // Cargo names a test's executable after its target, with a hash.
    let executable = std::env::current_exe().unwrap_or_default();
    let stem = executable.file_stem().unwrap_or_default().to_string_lossy();
    let target = stem.rsplit_once('-').map_or(&*stem, |(target, _)| target);
    crate::process::shell_line(["cargo", "test", "--test", target, "--", "--exact", &test.name])
}
