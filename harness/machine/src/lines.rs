//! The source line of an instruction: from spillc's labels, else from DWARF.

use std::ops::Range;

use gimli::{Dwarf, EndianSlice, RunTimeEndian};

use crate::Image;

/// DWARF's line tables.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    files: Vec<String>,
    /// Addresses with their file and line, in order.
    rows: Vec<(Range<u64>, usize, u64)>,
}

impl Lines {
    /// What is damaged is left out.
    fn read(image: &Image) -> Lines {
        let mut lines = Lines::default();
        let (dwarf, mut at_zero) = (image.dwarf(), false);
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            let Some((unit, program)) =
                dwarf.unit(header).ok().and_then(|mut it| it.line_program.take().map(|p| (it, p)))
            else {
                continue;
            };
            let (mut rows, mut previous) = (program.rows(), None);
            while let Ok(Some((header, row))) = rows.next_row() {
                at_zero = if previous.is_none() { row.address() == 0 } else { at_zero };
                // A linker moves the lines of code that it dropped to address 0, where an AVR has its vectors.
                if let Some((start, file, line)) = previous.filter(|_| !at_zero || image.symbol("__vectors").is_none())
                {
                    lines.rows.extend((start < row.address() && line > 0).then_some((
                        start..row.address(),
                        file,
                        line,
                    )));
                }
                let name = row.file(header).and_then(|file| dwarf.attr_string(&unit, file.path_name()).ok());
                let name = name.map(|name| name.to_string_lossy()).unwrap_or_default();
                if lines.files.last().is_none_or(|last| *last != name) {
                    lines.files.push(name.into_owned());
                }
                let line = row.line().map_or(0, u64::from);
                previous = (!row.end_sequence()).then_some((row.address(), lines.files.len() - 1, line));
            }
        }
        lines.rows.sort_by_key(|row| row.0.start);
        lines
    }

    fn at(&self, pc: u64) -> Option<(&str, u64)> {
        let (range, file, line) = self.rows[..self.rows.partition_point(|row| row.0.start <= pc)].last()?;
        range.contains(&pc).then(|| (self.files[*file].as_str(), *line))
    }
}

impl Image {
    /// The debug information, which may be empty.
    pub fn dwarf(&self) -> Dwarf<EndianSlice<'_, RunTimeEndian>> {
        let endian = if self.target.arch.is_big_endian() { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let load = |id: gimli::SectionId| Ok(EndianSlice::new(self.section(id.name()).unwrap_or(&[]), endian));
        Dwarf::load(load).unwrap_or_else(|never: std::convert::Infallible| match never {})
    }

    /// An instruction's file, without its folder, and line: `crc.c:12`.
    pub fn source_line(&self, pc: u64) -> Option<String> {
        let labelled = self.origins().and_then(|origins| {
            let label = origins.at(pc).filter(|label| label.source_line > 0)?;
            let file = origins.function_at(pc)?.source_files.get(label.source_file as usize)?;
            Some((file.as_str(), label.source_line.into()))
        });
        let (file, line) = labelled.or_else(|| self.lines.get_or_init(|| Lines::read(self)).at(pc))?;
        Some(format!("{}:{line}", file.rsplit('/').next()?))
    }
}
