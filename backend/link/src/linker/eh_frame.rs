//! Finds which relocations of an `.eh_frame` section belong to which function.
//!
//! An entry (FDE) must not keep its function alive, but a live function needs its entry's exception table and its
//! CIE's personality routine. The entry of a dropped function stays in place with an empty range, which unwinders skip.

use crate::format::Format;
use crate::{Error, Object, Relocation, Section};

pub const NAME: &str = ".eh_frame";

pub struct Entry<'a> {
    /// The field that holds the function's address. Its length follows, in a field of the same size.
    pub start: &'a Relocation,
    /// The entry's other relocations, and its CIE's.
    pub needs: Vec<&'a Relocation>,
}

pub fn entries<'a>(object: &Object, section: &'a Section) -> Result<Vec<Entry<'a>>, Error> {
    let format = Format::of(object.arch);
    let damaged = || Error::new(format!("{}: section {NAME} is damaged", object.name));
    let word =
        |at: u64| section.bytes.get(at as usize..at as usize + 4).map(|field| format.read(field)).ok_or_else(damaged);
    let mut relocations: Vec<_> = section.relocations.iter().collect();
    relocations.sort_by_key(|relocation| relocation.offset);
    let within = |start: u64, end: u64| {
        let index = |offset| relocations.partition_point(|relocation| relocation.offset < offset);
        &relocations[index(start)..index(end)]
    };

    let mut entries = Vec::new();
    let mut at = 0;
    while at < section.bytes.len() as u64 {
        let end = at + 4 + word(at)?;
        if end > at + 4
            && let back @ 1.. = word(at + 4)?
            && let [start, rest @ ..] = within(at + 8, end.max(at + 8))
        {
            let cie = (at + 4).checked_sub(back).ok_or_else(damaged)?;
            let personality = within(cie, cie + 4 + word(cie)?).first();
            entries.push(Entry { start, needs: rest.iter().chain(personality).copied().collect() });
        }
        at = end;
    }
    Ok(entries)
}
