//! `spillcheck reduce`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use spillcheck_machine::Target;

use super::{print, say};
use crate::build::{Built, Compiler, Language, Program};
use crate::fuzz::{Build, Finding, Verdict};
use crate::judge::{Detail, judge};
use crate::outcome::{Outcome, Setback};
use crate::suite::{Selection, Suite, Test};

const EXAMPLES: &str = "\
Examples:
  spillcheck reduce specs/crc.yaml --target avr --compiler 'llc-22 -O2'
  spillcheck test reduced --compiler 'llc-22 -O2'            the reduced program, failing

Exit status: 1 if a test failed and was reduced, 0 if none fails, 2 if none could be judged or reduced.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Reduce {
    /// A spec whose program is one file of IR, C or Rust; its first failing test is reduced
    spec: PathBuf,
    /// Only this target, or TARGET:CPU; may be repeated
    #[arg(long = "target", value_name = "T")]
    targets: Vec<Target>,
    /// A compiler as typed in a shell [default: the spec's, else spillc -O0 and spillc -O2]
    #[arg(long = "compiler", value_name = "CMD", value_parser = super::compiler)]
    compilers: Vec<Arc<Compiler>>,
    /// Only tests whose names hold this text
    #[arg(long = "filter", value_name = "TEXT")]
    filters: Vec<String>,
    /// Keep the smallest program found after this long
    #[arg(long, value_name = "N", default_value_t = 600)]
    seconds: u32,
    /// The folder for the program, its spec and a bug report
    #[arg(long, value_name = "DIR", default_value = "reduced")]
    out: PathBuf,
}

/// The finding behind a test, if it fails. That it is known to fail makes no difference.
fn find(test: &Test) -> Result<Option<Finding>, Setback> {
    let (spec, program) = (&test.spec, Program::of(&test.spec)?);
    let built = Built::new(&program, &test.target, &test.compiler);
    let outcome = built.map_or_else(Outcome::from, |built| {
        judge(spec, test.case(), &built, Detail { terse: true, ..Detail::default() })
    });
    let build = Build { target: test.target.clone(), compiler: test.compiler.clone(), flags: spec.flags.clone() };
    match build.verdict(outcome) {
        Verdict::Passed => Ok(None),
        Verdict::Failed(failure) => {
            let cannot = |why: String| spec.programs[0].problem(format!("cannot reduce: {why}"));
            if !test.compiler.accepts(Language::Ir) {
                return Err(cannot(format!("`{}` does not compile LLVM IR", test.compiler.command)).into());
            }
            let module = Built::module_of(&program, &test.target, &test.compiler).map_err(cannot)?;
            Finding::of_case(spec, test.case(), module, build, &failure).map(Some)
        }
        Verdict::TooLarge => Err(test.case().name.problem("the program does not fit the device").into()),
        Verdict::Unjudged(problem) => Err(problem.into()),
    }
}

impl Reduce {
    pub fn main(self) -> Result<u8, Setback> {
        let Reduce { spec, targets, compilers, filters, seconds, out } = self;
        let suite = Suite::load(&Selection { paths: vec![spec.clone()], targets, compilers, filters })?;
        suite.errors.iter().for_each(|error| say(&error.message));
        std::panic::set_hook(Box::new(|_| {}));
        let (mut passed, mut obstacle) = (0, None);
        for test in suite.tests.iter().filter(|test| test.skip_reason().is_none()) {
            match find(test) {
                Ok(None) => passed += 1,
                Err(setback) => _ = obstacle.get_or_insert_with(|| setback.problem().render(Some(&test.spec.source))),
                Ok(Some(finding)) => {
                    say(format_args!("reducing {} from {} lines", test.name, finding.lines()));
                    // Its own name could overwrite the user's files.
                    let name = format!("{}-reduced", spec.file_stem().unwrap_or_default().to_string_lossy());
                    finding.save(&out, &name)?;
                    let finding = finding.reduce(Duration::from_secs(seconds.into()));
                    let summary = finding.summary(&finding.save(&out, &name)?);
                    print(|text| {
                        writeln!(text, "{summary}\n  the bug report is {}", out.join(name + ".md").display())
                    })?;
                    return Ok(1);
                }
            }
        }
        obstacle.iter().for_each(say);
        match passed {
            _ if obstacle.is_some() || !suite.errors.is_empty() => Ok(2),
            0 => Err(format!("no test in {} is selected", spec.display()).into()),
            _ => Ok(print(|text| writeln!(text, "no test fails, so there is nothing to reduce")).map(|()| 0)?),
        }
    }
}
