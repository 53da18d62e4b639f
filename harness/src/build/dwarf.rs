//! What debug information says of a function: its signature, where we have no IR, and its parameters' names.

use gimli::{AttributeValue, DebuggingInformationEntry, Dwarf, EndianSlice, RunTimeEndian, Unit};
use spillc_ir::Arch;
use spillcheck_machine::Image;

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
type Entry<'u, 'a> = DebuggingInformationEntry<'u, 'u, Reader<'a>>;

/// Longer chains of typedefs and qualifiers are taken to be cycles.
const MAX_INDIRECTIONS: usize = 100;

/// The signature of a function's definition, as a spec would write it. `None` if it passes a struct by value, whose
/// lowering is the C compiler's business.
pub(super) fn signature(image: &Image, name: &str) -> Option<String> {
    with_definition(image, name, |_, unit, function| describe(unit, function, image.target.arch))
}

/// A parameter, as the source declares it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parameter {
    pub name: String,
    /// The bytes of what it points to, or zero.
    pub pointee_size: u64,
}

pub(super) fn parameters(image: &Image, name: &str) -> Option<Vec<Parameter>> {
    with_definition(image, name, |dwarf, unit, function| {
        let parameter = |entry: &Entry| {
            let name = value(entry, gimli::DW_AT_name).and_then(|name| dwarf.attr_string(unit, name).ok());
            let mut beyond_pointer = types(unit, entry).skip_while(|ty| ty.tag() != gimli::DW_TAG_pointer_type).skip(1);
            let pointee = beyond_pointer.find(|ty| value(ty, gimli::DW_AT_byte_size).is_some());
            Parameter {
                name: name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default(),
                pointee_size: pointee.and_then(|ty| byte_size(&ty)).unwrap_or(0),
            }
        };
        let children = children(unit, function)?;
        Some(children.iter().filter(|child| child.tag() == gimli::DW_TAG_formal_parameter).map(parameter).collect())
    })
}

fn with_definition<T>(
    image: &Image,
    name: &str,
    read: impl FnOnce(&Dwarf<Reader>, &Unit<Reader>, &Entry) -> Option<T>,
) -> Option<T> {
    let dwarf = image.dwarf();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next().ok()? {
        let Ok(unit) = dwarf.unit(header) else { continue };
        let mut entries = unit.entries();
        while let Some((_, entry)) = entries.next_dfs().ok().flatten() {
            let has = |attribute| value(entry, attribute).is_some();
            let is_definition =
                entry.tag() == gimli::DW_TAG_subprogram && has(gimli::DW_AT_external) && !has(gimli::DW_AT_declaration);
            let named = || dwarf.attr_string(&unit, value(entry, gimli::DW_AT_name)?).ok();
            if is_definition && named().is_some_and(|found| found.slice() == name.as_bytes()) {
                return read(&dwarf, &unit, entry);
            }
        }
    }
    None
}

fn value<'a>(entry: &Entry<'_, 'a>, attribute: gimli::DwAt) -> Option<AttributeValue<Reader<'a>>> {
    entry.attr_value(attribute).ok()?
}

fn byte_size(ty: &Entry) -> Option<u64> {
    value(ty, gimli::DW_AT_byte_size)?.udata_value()
}

fn children<'u, 'a>(unit: &'u Unit<Reader<'a>>, parent: &Entry) -> Option<Vec<Entry<'u, 'a>>> {
    let mut tree = unit.entries_tree(Some(parent.offset())).ok()?;
    let (mut children, mut found) = (tree.root().ok()?.children(), Vec::new());
    while let Some(child) = children.next().ok()? {
        found.push(unit.entry(child.entry().offset()).ok()?);
    }
    Some(found)
}

/// An entry's type, then what that names, qualifies or points to, and so on.
fn types<'u, 'a>(unit: &'u Unit<Reader<'a>>, entry: &Entry) -> impl Iterator<Item = Entry<'u, 'a>> + use<'u, 'a> {
    let next = |entry: &Entry| match value(entry, gimli::DW_AT_type)? {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        _ => None,
    };
    std::iter::successors(next(entry), next).take(MAX_INDIRECTIONS)
}

fn describe(unit: &Unit<Reader>, function: &Entry, arch: Arch) -> Option<String> {
    let mut params = Vec::new();
    for child in children(unit, function)? {
        match child.tag() {
            gimli::DW_TAG_formal_parameter => {
                params.push(ir_type(unit, &child, arch).map(|(ty, extension)| format!("{ty} {extension}"))?)
            }
            gimli::DW_TAG_unspecified_parameters => params.push("...".into()),
            _ => {}
        }
    }
    let (result, extension) = ir_type(unit, function, arch)?;
    Some(format!("{} {result} ({})", if arch == Arch::S390x { extension } else { "" }, params.join(", ")))
}

/// The IR type of an entry's `DW_AT_type`, and the attribute with which the C ABI extends it.
fn ir_type(unit: &Unit<Reader>, entry: &Entry, arch: Arch) -> Option<(String, &'static str)> {
    let mut next = value(entry, gimli::DW_AT_type);
    for ty in types(unit, entry) {
        next = value(&ty, gimli::DW_AT_type);
        let size = byte_size(&ty);
        let encoding = match (ty.tag(), value(&ty, gimli::DW_AT_encoding)) {
            (gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type, _)
                if size.is_none_or(|size| size == u64::from(arch.pointer_bits() / 8)) =>
            {
                return Some(("ptr".into(), ""));
            }
            (gimli::DW_TAG_base_type, Some(AttributeValue::Encoding(encoding))) => encoding,
            (gimli::DW_TAG_enumeration_type, _) if next.is_none() => gimli::DW_ATE_unsigned,
            (gimli::DW_TAG_enumeration_type | gimli::DW_TAG_typedef | gimli::DW_TAG_const_type, _)
            | (gimli::DW_TAG_volatile_type | gimli::DW_TAG_restrict_type | gimli::DW_TAG_atomic_type, _) => continue,
            _ => return None,
        };
        let bits = size.filter(|size| (1..=16).contains(size))? * 8;
        let is_extended = bits < if arch == Arch::S390x { 64 } else { 32 };
        let integer = |extension| Some((format!("i{bits}"), if is_extended { extension } else { "" }));
        return match (encoding, bits) {
            (gimli::DW_ATE_boolean, _) => Some(("i1".into(), "zeroext")),
            (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, _) => integer("signext"),
            (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char, _) => integer("zeroext"),
            (gimli::DW_ATE_float, 32) => Some(("float".into(), "")),
            (gimli::DW_ATE_float, 64) => Some(("double".into(), "")),
            (gimli::DW_ATE_float, 128) if arch == Arch::S390x => Some(("fp128".into(), "")),
            (gimli::DW_ATE_float, 96) => Some(("x86_fp80".into(), "")),
            _ => None,
        };
    }
    next.is_none().then(|| ("void".into(), ""))
}
