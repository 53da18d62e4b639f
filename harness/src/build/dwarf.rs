//! Signatures from debug information, for code that we have no IR of.

use gimli::{AttributeValue, DebuggingInformationEntry, EndianSlice, RunTimeEndian, Unit};
use spillc_ir::Arch;
use spillcheck_machine::Image;

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// Longer chains of typedefs and qualifiers are taken to be cycles.
const MAX_INDIRECTIONS: usize = 100;

/// The signature of a function's definition, as a spec would write it. `None` if it passes a struct by value, whose
/// lowering is the C compiler's business.
pub(super) fn signature(image: &Image, name: &str) -> Option<String> {
    let endian = if image.target.arch.is_big_endian() { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let load =
        |id: gimli::SectionId| gimli::Result::Ok(EndianSlice::new(image.section(id.name()).unwrap_or(&[]), endian));
    let dwarf = gimli::Dwarf::load(load).ok()?;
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
                return describe(&unit, entry, image.target.arch);
            }
        }
    }
    None
}

fn value<'a>(
    entry: &DebuggingInformationEntry<Reader<'a>>,
    attribute: gimli::DwAt,
) -> Option<AttributeValue<Reader<'a>>> {
    entry.attr_value(attribute).ok()?
}

fn describe(unit: &Unit<Reader>, function: &DebuggingInformationEntry<Reader>, arch: Arch) -> Option<String> {
    let mut tree = unit.entries_tree(Some(function.offset())).ok()?;
    let mut children = tree.root().ok()?.children();
    let mut params = Vec::new();
    while let Some(child) = children.next().ok()? {
        match child.entry().tag() {
            gimli::DW_TAG_formal_parameter => {
                params.push(ir_type(unit, child.entry(), arch).map(|(ty, extension)| format!("{ty} {extension}"))?)
            }
            gimli::DW_TAG_unspecified_parameters => params.push("...".into()),
            _ => {}
        }
    }
    let (result, extension) = ir_type(unit, function, arch)?;
    Some(format!("{} {result} ({})", if arch == Arch::S390x { extension } else { "" }, params.join(", ")))
}

/// The IR type of an entry's `DW_AT_type`, and the attribute with which the C ABI extends it.
fn ir_type(
    unit: &Unit<Reader>,
    entry: &DebuggingInformationEntry<Reader>,
    arch: Arch,
) -> Option<(String, &'static str)> {
    let mut next = value(entry, gimli::DW_AT_type);
    for _ in 0..MAX_INDIRECTIONS {
        let Some(reference) = next else { return Some(("void".into(), "")) };
        let AttributeValue::UnitRef(offset) = reference else { return None };
        let ty = unit.entry(offset).ok()?;
        next = value(&ty, gimli::DW_AT_type);
        let size = value(&ty, gimli::DW_AT_byte_size).and_then(|size| size.udata_value());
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
    None
}
