//! Reads expectations into layers: the general ones first, then those under ever more selectors.

use std::sync::Arc;

use spillc_ir::Arch;
use spillc_link::Origin;
use spillcheck_machine::FaultKind;

use super::keys::{self, Shape};
use super::read::{choice, count, each, value, values};
use super::read_memory::{regions, typed_scalars};
use super::yaml::Node;
use super::{Check, Count, Layer, Measure, Selector, Spanned, Text};
use crate::build::{Family, Level};
use crate::problem::{Problem, suggestion};

pub(super) fn layers(node: &Node, shape: &'static Shape) -> Result<Vec<Arc<Layer>>, Problem> {
    let mut layers = Vec::new();
    collect(node, shape, &[], &mut layers)?;
    let names_cpu = |selector: &Selector| matches!(selector, Selector::Target(target) if target.cpu.is_some());
    layers.sort_by_key(|layer| (layer.when.len(), layer.when.iter().any(names_cpu)));
    Ok(layers.into_iter().map(Arc::new).collect())
}

/// The selector that a key names, if it names one.
pub(super) fn selector(key: &Text) -> Result<Option<Selector>, Problem> {
    let word = key.as_str();
    if Arch::ALL.iter().any(|arch| word.split(':').next() == Some(arch.name())) {
        return word.parse().map(|target| Some(Selector::Target(target))).map_err(|why: String| key.problem(why));
    }
    let level = Level::ALL.into_iter().find(|level| level.name() == word.strip_prefix('-').unwrap_or(word));
    let family = Family::NAMED.into_iter().find(|family| family.name() == word);
    Ok(level.map(Selector::Level).or(family.map(Selector::Family)))
}

fn collect(node: &Node, shape: &'static Shape, when: &[Selector], layers: &mut Vec<Layer>) -> Result<(), Problem> {
    let mut checks = Vec::new();
    let fields = shape.fields(node)?;
    for (key, node) in not_empty(node).and(Ok(fields.entries))? {
        let span = key.span;
        match key.as_str() {
            "returns" => checks.push(Check::Returns(value(node)?)),
            "args" => checks.push(Check::Args(values(node)?)),
            "memory" => checks.extend(not_empty(node).and(regions(node, false))?.into_iter().map(Check::Memory)),
            "deopt" => checks.push(Check::Deopt(Spanned { value: typed_scalars(key, node)?, span })),
            "registers" => {
                for (name, value) in not_empty(node)? {
                    checks.push(Check::Register(name.clone(), value.text()?));
                }
            }
            "calls" => checks.push(Check::Calls(Spanned { value: each(node.list()?, Node::text)?, span })),
            "writes" => {
                let stores = each(node.one_or_more()?, |node| not_empty(node).and(regions(node, false)))?;
                checks.push(Check::Writes(Spanned { value: stores.concat(), span }));
            }
            "executed" => executed(node, when, layers)?,
            "stdout" => checks.push(Check::Stdout(node.text()?)),
            "stderr" => checks.push(Check::Stderr(node.text()?)),
            "exit" => checks.push(Check::Exit(node.text()?)),
            "fault" => checks.push(fault(node)?),
            word => match Measure::ALL.into_iter().find(|measure| measure.name() == word) {
                Some(measure) => checks.push(Check::Count(measure, bounds(node)?)),
                None => collect(node, shape, &narrowed(when, selector(key)?), layers)?,
            },
        }
    }
    layers.push(Layer { when: when.to_vec(), checks });
    Ok(())
}

fn narrowed(when: &[Selector], by: Option<Selector>) -> Vec<Selector> {
    when.iter().cloned().chain(by).collect()
}

/// An empty mapping of expectations would pass whatever the program did.
fn not_empty(node: &Node) -> Result<&[(Text, Node)], Problem> {
    match node.entries()? {
        [] => Err(Problem::at(node.span(), "this mapping is empty, so it expects nothing")),
        entries => Ok(entries),
    }
}

fn executed(node: &Node, when: &[Selector], layers: &mut Vec<Layer>) -> Result<(), Problem> {
    let origins = || Origin::ALL.iter().map(|origin| origin.name());
    let mut checks = Vec::new();
    for (key, node) in not_empty(node)? {
        if origins().any(|name| name == key.as_str()) {
            checks.push(Check::Executed(key.clone(), bounds(node)?));
        } else if let by @ Some(_) = selector(key)? {
            executed(node, &narrowed(when, by), layers)?;
        } else {
            let hint = suggestion(key.as_str(), origins().chain(keys::selector_names()));
            let listing = format!("the origins are {}", origins().collect::<Vec<_>>().join(", "));
            return Err(key.problem(format!("unknown origin `{key}`{hint}")).note(listing));
        }
    }
    layers.push(Layer { when: when.to_vec(), checks });
    Ok(())
}

fn bounds(node: &Node) -> Result<Count, Problem> {
    let bound = |node: &Node| Ok(Spanned { value: count(node)?, span: node.span() });
    if let Node::Scalar(text) = node {
        return Ok(Count { span: text.span, min: Some(bound(node)?), max: Some(bound(node)?) });
    }
    let fields = keys::COUNT.fields(node)?;
    match (fields.read("min", bound)?, fields.read("max", bound)?) {
        (None, None) => Err(Problem::at(fields.span, "a count needs `min`, `max` or both")),
        (Some(min), Some(max)) if min.value > max.value => Err(Problem::at(min.span, "`min` is above `max`")),
        (min, max) => Ok(Count { span: fields.span, min, max }),
    }
}

fn fault(node: &Node) -> Result<Check, Problem> {
    let (kind, message) = match node {
        Node::Map(..) => {
            let fields = keys::FAULT.fields(node)?;
            (fields.required("kind"), fields.read("message", Node::text)?)
        }
        _ => (node, None),
    };
    let value = choice(kind, &FaultKind::ALL.map(|kind| (kind.name(), kind)))?;
    Ok(Check::Fault(Spanned { value, span: kind.span() }, message))
}
