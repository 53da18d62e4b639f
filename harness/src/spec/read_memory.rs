//! Reads the contents of memory, as `memory` and `writes` state them.

use super::read::{choice, count, each};
use super::yaml::Node;
use super::{Element, Part, Region, Spanned, Text, keys};
use crate::problem::Problem;

const MAX_ALIGN: u64 = 1 << 20;

/// Reads a mapping from places to contents. Only a case's own `memory` `creates` buffers, and so may position them.
pub(super) fn regions(node: &Node, creates: bool) -> Result<Vec<Region>, Problem> {
    node.entries()?.iter().map(|(place, node)| region(place, node, creates)).collect()
}

fn region(place: &Text, node: &Node, creates: bool) -> Result<Region, Problem> {
    let mut region =
        Region { place: place.clone(), at: None, in_flash: false, managed: false, align: None, parts: Vec::new() };
    for (index, node) in node.one_or_more()?.iter().enumerate() {
        let before = region.parts.len();
        for (key, node) in keys::PART.fields(node)?.entries {
            match key.as_str() {
                "at" | "in" | "align" | "managed" if !creates || index > 0 => {
                    return Err(
                        key.problem(format!("`{key}` belongs in the first part of a buffer in the case's `memory`"))
                    );
                }
                "at" => region.at = Some(Spanned { value: count(node)?, span: node.span() }),
                "in" => region.in_flash = choice(node, &[("flash", true), ("ram", false)])?,
                "managed" => region.managed = choice(node, &[("true", true), ("false", false)])?,
                "align" => match count(node)? {
                    align if align.is_power_of_two() && align <= MAX_ALIGN => region.align = Some(align),
                    _ => return Err(node.unexpected(&format!("a power of two up to {MAX_ALIGN}"))),
                },
                _ if region.parts.len() > before => {
                    return Err(key.problem("to join parts, put them in a list: [{u8: [1]}, {zeros: 15}]"));
                }
                kind => region.parts.push(Spanned { value: part(kind, node)?, span: node.span() }),
            }
        }
    }
    if region.parts.is_empty() {
        return Err(place.problem(format!("`{place}` has no contents; give for example `zeros: 8`")));
    }
    Ok(region)
}

/// Reads parts that hold only scalars, as one list.
pub(super) fn typed_scalars(key: &Text, node: &Node) -> Result<Vec<(Element, Text)>, Problem> {
    let mut scalars = Vec::new();
    let is_empty = node.list().is_ok_and(|list| list.is_empty());
    for part in if is_empty { Vec::new() } else { region(key, node, false)?.parts } {
        let Part::Scalars(element, texts) = part.value else {
            return Err(Problem::at(
                part.span,
                format!("`{key}` takes numbers and addresses, as in [{{i32: 5}}, {{ptr: node}}]"),
            ));
        };
        scalars.extend(texts.into_iter().map(|text| (element, text)));
    }
    Ok(scalars)
}

fn part(kind: &str, node: &Node) -> Result<Part, Problem> {
    let element = match kind {
        "hex" => return Ok(Part::Bytes(each(node.one_or_more()?, |node| hex(&node.text()?))?.concat())),
        "string" => return Ok(Part::Bytes(node.text()?.as_str().into())),
        "file" => return Ok(Part::File(node.text()?)),
        "zeros" => return Ok(Part::Zeros(count(node)?)),
        "usize" | "isize" => Element::Usize,
        "f32" => Element::F32,
        "f64" => Element::F64,
        "ptr" => Element::Ptr,
        integer => Element::Int(integer[1..].parse().expect("every other key of a part names an integer type")),
    };
    Ok(Part::Scalars(element, each(node.one_or_more()?, Node::text)?))
}

fn hex(text: &Text) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::with_capacity(text.as_str().len() / 2);
    for group in text.as_str().split(|c: char| c.is_whitespace() || c == ':') {
        if group.starts_with("0x") || group.starts_with("0X") {
            return Err(
                text.problem("`hex` takes bytes in memory order, without `0x`; for numbers use `u8`, `u32`, ...")
            );
        }
        let digit = |c: char| c.to_digit(16).ok_or_else(|| text.problem(format!("`{c}` is not a hex digit")));
        let digits = group.chars().filter(|&c| c != '_').map(digit).collect::<Result<Vec<_>, _>>()?;
        if digits.len() % 2 == 1 {
            return Err(text.problem("each group of hex digits must be whole bytes"));
        }
        bytes.extend(digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8));
    }
    if bytes.is_empty() { Err(text.problem("`hex` has an empty value")) } else { Ok(bytes) }
}
