//! From the YAML tree to a [`Spec`]: the top level, cases and stubs.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use spillcheck_machine::Target;

use spillcheck_machine::UnwindCheck;

use super::keys::{self, Fields};
use super::read_expect::layers;
use super::read_memory::regions;
use super::yaml::Node;
use super::{Call, Case, Check, ConstantTime, Flags, KnownFailure, Layer, Phase, Reply, Setup, Spanned, Spec, Stub};
use super::{Inputs, Text, Value, number};
use crate::build::Version;
use crate::problem::{Problem, Source};

const MAX_RANDOM_INPUTS: u64 = 100_000;
const MAX_CONSTANT_TIME_RUNS: u64 = 1_000_000;

pub(super) fn spec(root: &Node, source: Arc<Source>) -> Result<Spec, Problem> {
    let fields = keys::SPEC.fields(root)?;
    let limit = fields.read("limit", count)?;
    let mut cases = Vec::new();
    for node in fields.all("cases", Node::list)? {
        cases.extend(case(node, limit)?);
    }
    if let Some(node) = fields.get("size") {
        cases.push(Case {
            name: Text { text: "(size)".into(), span: node.span() },
            targets: Vec::new(),
            known_failures: Vec::new(),
            run: false,
            setup: Arc::default(),
            call: Call::default(),
            oracle: None,
            expect: layers(node, &keys::SIZE)?,
        });
    }
    if cases.is_empty() {
        return Err(Problem::at(fields.get("cases").unwrap_or(root).span(), "the spec has no `cases`"));
    }
    let mut names = FxHashSet::default();
    if let Some(Case { name, .. }) = cases.iter().find(|case| !names.insert(case.name.as_str())) {
        return Err(name.problem(format!("another case is already named `{name}`")));
    }
    Ok(Spec {
        source,
        programs: each(fields.required("program").one_or_more()?, Node::text)?,
        include: fields.all("include", Node::texts)?,
        flags: fields.all("flags", flags)?,
        targets: fields.all("targets", targets)?,
        compilers: fields.all("compilers", |node| each(node.one_or_more()?, Node::text))?,
        known_failures: fields.all("known-failures", known_failures)?,
        cases,
    })
}

pub(super) fn each<T>(nodes: &[Node], read: impl Fn(&Node) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
    nodes.iter().map(read).collect()
}

pub(super) fn count(node: &Node) -> Result<u64, Problem> {
    let text = node.text()?;
    number::count(text.as_str()).map_err(|message| text.problem(message))
}

/// The meaning of a scalar that must be one of a few words.
pub(super) fn choice<T: Copy>(node: &Node, choices: &[(&str, T)]) -> Result<T, Problem> {
    let text = node.text()?;
    let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.as_str()));
    let words = || choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
    found.map(|&(_, meaning)| meaning).ok_or_else(|| node.unexpected(&format!("one of {}", words())))
}

pub(super) fn value(node: &Node) -> Result<Value, Problem> {
    match node {
        Node::Scalar(text) => Ok(Value::Scalar(text.clone())),
        Node::List(..) => values(node).map(Value::List),
        _ => Err(node.unexpected("a number, an address or a list")),
    }
}

pub(super) fn values(node: &Node) -> Result<Spanned<Vec<Value>>, Problem> {
    Ok(Spanned { value: each(node.list()?, value)?, span: node.span() })
}

fn targets(node: &Node) -> Result<Vec<Target>, Problem> {
    let mut targets = Vec::new();
    for text in each(node.one_or_more()?, Node::text)? {
        let target = text.as_str().parse().map_err(|message: String| text.problem(message))?;
        if targets.contains(&target) {
            return Err(text.problem(format!("`{text}` is listed twice")));
        }
        targets.push(target);
    }
    Ok(targets)
}

/// A list of words, or one scalar that is split as a shell would.
fn words(node: &Node) -> Result<Vec<String>, Problem> {
    match node {
        Node::Scalar(text) => shlex::split(text.as_str()).ok_or_else(|| text.problem("a quote is not closed")),
        _ => Ok(node.texts()?.iter().map(Text::to_string).collect()),
    }
}

fn flags(node: &Node) -> Result<Flags, Problem> {
    let fields = keys::FLAGS.fields(node)?;
    let tool = |key| fields.all(key, words);
    Ok(Flags { c: tool("c")?, llc: tool("llc")?, rustc: tool("rustc")?, cargo: tool("cargo")? })
}

fn known_failures(node: &Node) -> Result<Vec<KnownFailure>, Problem> {
    each(node.list().unwrap_or(std::slice::from_ref(node)), |node| {
        let fields = keys::KNOWN_FAILURE.fields(node)?;
        let phases = [("compile", Phase::Compile), ("link", Phase::Link), ("run", Phase::Run)];
        Ok(KnownFailure {
            span: fields.span,
            compilers: fields.all("compiler", |node| each(node.one_or_more()?, Node::text))?,
            versions: fields.all("version", |node| each(node.one_or_more()?, versions))?,
            flags: fields.all("flags", words)?,
            targets: fields.all("target", targets)?,
            phase: fields.read("phase", |node| choice(node, &phases))?,
            message: fields.read("message", Node::text)?,
        })
    })
}

fn versions(node: &Node) -> Result<(Version, Version), Problem> {
    let text = node.text()?;
    let (low, high) = text.as_str().split_once("..").unwrap_or((text.as_str(), text.as_str()));
    let range = Version::parse(low).zip(Version::parse(high.trim_start_matches('=')));
    range.ok_or_else(|| node.unexpected("a version or a range such as 14..22"))
}

/// A case, or one for each row of its table.
fn case(node: &Node, limit: Option<u64>) -> Result<Vec<Case>, Problem> {
    let fields = keys::CASE.fields(node)?;
    let run = fields.read("run", |node| choice(node, &[("true", true), ("false", false)]))?.unwrap_or(true);
    let unless = |allowed: bool, keys: &[&str], why: &str| match fields
        .entries
        .iter()
        .find(|(key, _)| !allowed && keys.contains(&key.as_str()))
    {
        Some((key, _)) => Err(key.problem(format!("`{key}` has no effect {why}"))),
        None => Ok(()),
    };
    unless(run, &["expect", "table", "constant-time", "interrupt"], "with `run: false`")?;
    unless(fields.get("call").is_some(), &["args", "table", "signature"], "without `call`")?;
    unless(fields.get("table").is_none(), &["args"], "beside `table`")?;
    unless(run, &["oracle"], "with `run: false`")?;
    let oracle = fields.read("oracle", inputs)?;
    let is_listed = oracle.as_ref().is_none_or(|inputs| inputs.value == Inputs::Listed);
    unless(is_listed, &["expect", "constant-time"], "when `oracle` chooses the inputs")?;
    let setup = Setup {
        memory: fields.all("memory", |node| regions(node, true))?,
        before: fields.all("before", |node| each(node.list()?, earlier_call))?,
        stubs: fields.all("stubs", |node| node.entries()?.iter().map(|(name, node)| stub(name, node)).collect())?,
        limit: fields.read("limit", count)?.or(limit),
        constant_time: fields.read("constant-time", constant_time)?,
        interrupt: fields.read("interrupt", Node::text)?,
        unwind_tables: fields
            .read("check-unwind-tables", |node| {
                choice(node, &[("true", UnwindCheck::All), ("false", UnwindCheck::None)])
            })?
            .unwrap_or_default(),
    };
    let case = Case {
        name: name(fields.required("name"))?,
        targets: fields.all("targets", targets)?,
        known_failures: fields.all("known-failures", known_failures)?,
        run,
        setup: Arc::new(setup),
        call: call(&fields)?,
        oracle,
        expect: fields.all("expect", |node| layers(node, &keys::EXPECT))?,
    };
    match fields.get("table") {
        Some(table) => {
            table.list().and(table.one_or_more())?.iter().zip(1..).map(|(node, n)| row(&case, node, n)).collect()
        }
        None => Ok(vec![case]),
    }
}

fn inputs(node: &Node) -> Result<Spanned<Inputs>, Problem> {
    let value = match (node.text()?.as_str(), count(node)) {
        ("listed", _) => Inputs::Listed,
        ("boundary", _) => Inputs::Boundary,
        (_, Ok(count @ 1..=MAX_RANDOM_INPUTS)) => Inputs::Random(count),
        _ => return Err(node.unexpected(&format!("listed, boundary or 1 to {MAX_RANDOM_INPUTS} random inputs"))),
    };
    Ok(Spanned { value, span: node.span() })
}

fn name(node: &Node) -> Result<Text, Problem> {
    let name = node.text()?;
    if name.as_str().trim().is_empty() || name.as_str().contains(char::is_control) {
        return Err(name.problem("a name must be one line of text"));
    }
    Ok(name)
}

fn row(table: &Case, node: &Node, number: usize) -> Result<Case, Problem> {
    let fields = keys::ROW.fields(node)?;
    let label = fields.read("name", name)?.map_or_else(|| number.to_string(), |name| name.to_string());
    let mut case = table.clone();
    case.name = Text { text: format!("{}/{label}", table.name).into(), span: fields.span };
    case.call.args = fields.read("args", values)?;
    let returns = fields.read("returns", value)?;
    case.expect.extend(returns.map(|value| Arc::new(Layer { when: Vec::new(), checks: vec![Check::Returns(value)] })));
    case.expect.extend(fields.all("expect", |node| layers(node, &keys::EXPECT))?);
    Ok(case)
}

fn call(fields: &Fields) -> Result<Call, Problem> {
    Ok(Call {
        function: fields.read("call", Node::text)?,
        signature: fields.read("signature", Node::text)?,
        args: fields.read("args", values)?,
        save: None,
    })
}

fn earlier_call(node: &Node) -> Result<Call, Problem> {
    let fields = keys::BEFORE.fields(node)?;
    Ok(Call { save: fields.read("save", Node::text)?, ..call(&fields)? })
}

fn stub(name: &Text, node: &Node) -> Result<Stub, Problem> {
    let mut stub = Stub { name: name.clone(), signature: None, replies: Vec::new(), per_call: node.list().is_ok() };
    for node in node.list().unwrap_or(std::slice::from_ref(node)) {
        let fields = keys::STUB.fields(node)?;
        match (&stub.signature, fields.read("signature", Node::text)?) {
            (Some(first), Some(again)) if first.text != again.text => {
                return Err(again.problem(format!("`{name}` already has the signature `{first}`")));
            }
            (None, signature) => stub.signature = signature,
            _ => {}
        }
        let throws = match (fields.read("throws", Node::text)?, fields.read("thrown-type", Node::text)?) {
            (Some(exception), _) if fields.get("returns").is_some() => {
                return Err(exception.problem("a stub either returns or throws"));
            }
            (None, Some(descriptor)) => return Err(descriptor.problem("`thrown-type` has no effect without `throws`")),
            (exception, descriptor) => exception.map(|exception| (exception, descriptor)),
        };
        stub.replies.push(Reply {
            throws,
            expect: fields.all("expect", |node| layers(node, &keys::STUB_EXPECT))?,
            memory: fields.all("memory", |node| regions(node, false))?,
            returns: fields.read("returns", value)?,
        });
    }
    Ok(stub)
}

fn constant_time(node: &Node) -> Result<ConstantTime, Problem> {
    let fields = keys::CONSTANT_TIME.fields(node)?;
    let runs = fields.read("runs", |node| match count(node)? {
        runs @ 1..=MAX_CONSTANT_TIME_RUNS => Ok(runs),
        _ => Err(node.unexpected(&format!("1 to {MAX_CONSTANT_TIME_RUNS} runs"))),
    })?;
    let vary = each(fields.required("vary").one_or_more()?, Node::text)?;
    Ok(ConstantTime { span: fields.span, vary, runs: runs.unwrap_or(100) })
}
