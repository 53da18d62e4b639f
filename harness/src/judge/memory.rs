//! Puts a spec's bytes into memory, and compares memory with them.

use std::ops::Range;

use rustc_hash::FxHashSet;
use spillc_ir::{Arch, FloatKind};
use spillcheck_machine::{Bits, Buffer, Image, Placement, Scalar, Store};

use super::scope::{Object, Scope, Stated, io_register, readings};
use crate::problem::{Problem, Span, read_file, suggestion};
use crate::spec::{Case, Element, Part, Region, Spanned, Spec, Text, Value, number};

/// The most bytes that one place may be given.
const MAX_BYTES: u64 = 256 << 20;

pub(super) fn scalar_type(element: Element, arch: Arch) -> Scalar {
    match element {
        Element::Int(bits) => Scalar::Int(bits),
        Element::Usize => Scalar::Int(arch.pointer_bits()),
        Element::Ptr => Scalar::Ptr(arch.pointer_bits()),
        Element::F32 => Scalar::Float(FloatKind::Float),
        Element::F64 => Scalar::Float(FloatKind::Double),
    }
}

fn part_size(spec: &Spec, part: &Part, arch: Arch) -> Result<u64, Problem> {
    Ok(match part {
        Part::Scalars(element, texts) => u64::from(scalar_type(*element, arch).bits() / 8) * texts.len() as u64,
        Part::Bytes(bytes) => bytes.len() as u64,
        Part::Zeros(count) => *count,
        Part::File(path) => {
            let found = std::fs::metadata(spec.resolve(path))
                .map_err(|error| path.problem(format!("cannot read `{path}`: {error}")))?;
            found
                .is_file()
                .then_some(found.len())
                .ok_or_else(|| path.problem(format!("`{path}` is not a regular file")))?
        }
    })
}

pub(super) fn size(spec: &Spec, region: &Region, arch: Arch) -> Result<u64, Problem> {
    let total = region
        .parts
        .iter()
        .try_fold(0u64, |total, part| part_size(spec, &part.value, arch).map(|size| total.saturating_add(size)))?;
    let too_large =
        || region.place.problem(format!("`{}` is larger than the limit of {} MiB", region.place, MAX_BYTES >> 20));
    Some(total).filter(|&total| total <= MAX_BYTES).ok_or_else(too_large)
}

/// Whether an entry of a case's `memory` makes a buffer, rather than filling something that exists.
fn is_buffer(region: &Region, all: &[Region], image: &Image) -> bool {
    let exists = |name: &str| image.symbol(name).is_some() || io_register(image, name).is_some();
    let mut readings = readings(region.place.as_str());
    let is_global = readings.next().is_some_and(|(name, _)| exists(name));
    let is_overlay = readings.next().is_some_and(|(name, offset)| {
        offset.is_some_and(|offset| offset.starts_with('+'))
            || exists(name)
            || all.iter().any(|other| other.place.as_str() == name)
    });
    !is_overlay && (!is_global || region.at.is_some())
}

/// A buffer that the program cannot learn the address of is probably a misspelt global.
pub(super) fn refuse_unused_buffers(case: &Case, image: &Image) -> Result<(), Problem> {
    fn scalars<'a>(values: impl IntoIterator<Item = &'a Value>, texts: &mut Vec<&'a Text>) {
        for value in values {
            match value {
                Value::Scalar(text) => texts.push(text),
                Value::List(list) => scalars(&list.value, texts),
            }
        }
    }
    let setup = &case.setup;
    let replies = || setup.stubs.iter().flat_map(|stub| &stub.replies);
    let mut texts = Vec::new();
    scalars(
        setup.before.iter().chain([&case.call]).flat_map(|call| &call.args).flat_map(|args| &args.value),
        &mut texts,
    );
    scalars(replies().flat_map(|reply| &reply.returns), &mut texts);
    let thrown = replies().flat_map(|reply| &reply.throws);
    texts.extend(thrown.flat_map(|(exception, descriptor)| descriptor.iter().chain([exception])));
    for region in setup.memory.iter().chain(replies().flat_map(|reply| &reply.memory)) {
        let stored = region
            .parts
            .iter()
            .flat_map(|part| if let Part::Scalars(_, texts) = &part.value { &texts[..] } else { &[] });
        let is_own = |text: &Text| readings(text.as_str()).any(|(name, _)| name == region.place.as_str());
        texts.extend(stored.filter(|text| !number::is_numeric(text.as_str()) && !is_own(text)));
    }
    let used: FxHashSet<&str> = texts.iter().flat_map(|text| readings(text.as_str())).map(|(name, _)| name).collect();
    let is_placed = |region: &Region| region.at.is_some() || number::is_numeric(region.place.as_str());
    let is_unused = |region: &&Region| {
        !used.contains(region.place.as_str()) && !is_placed(region) && is_buffer(region, &setup.memory, image)
    };
    setup.memory.iter().find(is_unused).map_or(Ok(()), |Region { place, .. }| {
        let hint = suggestion(
            place.as_str(),
            image
                .symbols()
                .iter()
                .filter(|symbol| !symbol.is_code)
                .map(|symbol| symbol.name.as_str())
                .chain(used.iter().copied()),
        );
        Err(place.problem(format!(
            "`{place}` is not a global of the program, and no argument, pointer or stub refers to it{hint}"
        )))
    })
}

/// A region's bytes.
pub(super) struct Contents<'a> {
    region: &'a Region,
    pub location: u64,
    bytes: Vec<u8>,
    /// The scalars that match more than their own bits, by offset.
    loose: Vec<(usize, Stated)>,
    /// The whole of the object that the place names.
    object: Range<u64>,
}

impl Contents<'_> {
    pub fn range(&self) -> Range<u64> {
        self.location..self.location + self.bytes.len() as u64
    }
}

impl Scope {
    /// Makes the buffers of a case's `memory`. `alignment` says what the call promises of each.
    pub fn allocate(
        &mut self,
        spec: &Spec,
        regions: &[Region],
        alignment: impl Fn(&str) -> u64,
    ) -> Result<(), Problem> {
        let image = self.guest.image().clone();
        let mut wanted = Vec::new();
        for region in regions {
            let (place, symbol) = (&region.place, image.symbol(region.place.as_str()));
            let address = number::is_numeric(place.as_str()).then(|| number::count(place.as_str()).ok()).flatten();
            let at = region.at.as_ref().map(|at| at.value).or(address);
            if symbol.is_some_and(|symbol| symbol.is_code) {
                return Err(
                    place.problem(format!("`{place}` is a function of the program; give the buffer another name"))
                );
            }
            let is_buffer = is_buffer(region, regions, &image);
            if symbol.is_some_and(|symbol| at.is_some_and(|at| at != symbol.pointer))
                || !is_buffer && (region.at.is_some() || region.align.is_some() || region.managed)
            {
                return Err(
                    place.problem(format!("`{place}` has its place already; only a fresh buffer can be given one"))
                );
            }
            if region.in_flash
                && (at.is_some() || !is_buffer && symbol.is_none_or(|symbol| symbol.location != symbol.pointer))
            {
                return Err(place.problem("`in: flash` is for a fresh buffer with no fixed address"));
            }
            let placement =
                at.map_or(if region.in_flash { Placement::Flash } else { Placement::Anywhere }, Placement::At);
            let usual = if image.target.arch == Arch::Avr { 1 } else { 16 };
            let align = region.align.unwrap_or(usual).max(alignment(place.as_str()));
            wanted.extend(
                is_buffer
                    .then_some((region, Buffer { size: size(spec, region, image.target.arch)?, align, placement })),
            );
        }
        wanted.sort_by_key(|(_, buffer)| !matches!(buffer.placement, Placement::At(_)));
        for (Region { place, managed, .. }, buffer) in wanted {
            let made = if *managed { self.guest.allocate_managed(&buffer) } else { self.guest.allocate(&buffer) };
            let location = made.map_err(|why| place.problem(format!("cannot place `{place}`: {why}")))?;
            self.buffers.insert(
                place.to_string(),
                Object { location, pointer: image.target.pointer(location), size: Some(buffer.size) },
            );
        }
        Ok(())
    }

    /// A pointer to a copy of an object, for `byval`. Where that is passed by address, the copy is the caller's job.
    pub fn copy(&mut self, pointer: &Bits, size: u64, align: u64) -> Result<Bits, String> {
        let target = self.image().target.clone();
        let location = self.guest.allocate(&Buffer { size, align, placement: Placement::Anywhere })?;
        let mut bytes = vec![0; size as usize];
        if !self.guest.read(target.location(pointer.low() as u64), &mut bytes) || !self.guest.write(location, &bytes) {
            return Err(format!("a `byval` argument is the address of the {size} bytes to pass"));
        }
        Ok(Bits::new(target.pointer(location).into(), pointer.width()))
    }

    pub fn contents<'a>(&self, spec: &Spec, region: &'a Region, expected: bool) -> Result<Contents<'a>, Problem> {
        let (place, arch) = (&region.place, self.image().target.arch);
        let ((object, offset), size) = (self.place(place)?, size(spec, region, arch)?);
        if let Some(room) = object.size.filter(|&room| offset < 0 || offset as u64 + size > room) {
            return Err(place.problem(format!("{size} bytes at `{place}` do not fit in an object of {room} bytes")));
        }
        if expected && size == 0 {
            return Err(place.problem(format!("`{place}` has no bytes to compare")));
        }
        let (mut bytes, mut loose) = (Vec::with_capacity(size as usize), Vec::new());
        for part in &region.parts {
            match &part.value {
                Part::Bytes(given) => bytes.extend(given),
                Part::Zeros(count) => bytes.resize(bytes.len() + *count as usize, 0),
                Part::File(path) => {
                    bytes.extend(read_file(&spec.resolve(path), MAX_BYTES).map_err(|why| path.problem(why))?)
                }
                Part::Scalars(element, texts) => {
                    for text in texts {
                        let (stated, at) = (self.scalar(text, scalar_type(*element, arch), expected)?, bytes.len());
                        bytes.extend(stated.bits.to_memory(arch.is_big_endian()));
                        loose.extend(
                            (text.as_str() == "_" || number::is_any_nan(text.as_str())).then_some((at, stated)),
                        );
                    }
                }
            }
        }
        let location = object.location.wrapping_add_signed(offset).min(1 << 63);
        let object = object.size.map_or(location..location + size, |size| object.location..object.location + size);
        Ok(Contents { region, location, bytes, loose, object })
    }

    /// The regions' contents, with overlays after what they lie over.
    fn layered<'a>(&self, spec: &Spec, regions: &[&'a Region], expected: bool) -> Result<Vec<Contents<'a>>, Problem> {
        let mut all =
            regions.iter().map(|region| self.contents(spec, region, expected)).collect::<Result<Vec<_>, _>>()?;
        all.sort_by_cached_key(|contents| self.base_name(contents.region).is_some());
        Ok(all)
    }

    /// For an overlay, the name of what it lies over.
    fn base_name<'a>(&self, region: &'a Region) -> Option<&'a str> {
        let place = region.place.as_str();
        readings(place).nth(1).filter(|_| !self.buffers.contains_key(place)).map(|(name, _)| name)
    }

    /// Writes regions. The error within is a place that has no memory.
    pub fn fill(&mut self, spec: &Spec, regions: &[Region]) -> Result<Result<(), Problem>, Problem> {
        let all = self.layered(spec, &regions.iter().collect::<Vec<_>>(), false)?;
        Ok(all
            .iter()
            .find(|contents| !self.guest.write(contents.location, &contents.bytes))
            .map_or(Ok(()), |contents| Err(self.absent(contents))))
    }

    fn absent(&self, Contents { region, location, bytes, .. }: &Contents) -> Problem {
        let pointer = self.image().target.pointer(*location);
        region.place.problem(format!(
            "`{}` is {pointer:#x}, where there are not {} bytes of memory",
            region.place,
            bytes.len()
        ))
    }

    /// The differences between memory and the regions.
    pub fn compare(&mut self, spec: &Spec, regions: &[&Region]) -> Result<Vec<Problem>, Problem> {
        let all = self.layered(spec, regions, true)?;
        let mut problems = Vec::new();
        for contents in &all {
            let mut found = vec![0; contents.bytes.len()];
            if !self.guest.read(contents.location, &mut found) {
                problems.push(self.absent(contents));
            } else if found != contents.bytes {
                for overlay in
                    all.iter().filter(|other| self.base_name(other.region) == Some(contents.region.place.as_str()))
                {
                    let within =
                        |at: u64| (at.clamp(contents.location, contents.range().end) - contents.location) as usize;
                    let covered = within(overlay.location)..within(overlay.range().end);
                    found[covered.clone()].copy_from_slice(&contents.bytes[covered]);
                }
                let first = (contents.location..).zip(found.iter().zip(&contents.bytes)).find(|(_, (a, b))| a != b);
                let blame = first.map(|(location, _)| spillcheck_machine::Blame::Byte(location));
                problems.extend(self.difference(spec, "memory at", contents, found)?);
                self.blame = self.blame.take().or(blame.filter(|_| !problems.is_empty()));
            }
        }
        Ok(problems)
    }

    /// The first difference, shown in the terms of the part that it lies in.
    fn difference(
        &self,
        spec: &Spec,
        what: &str,
        contents: &Contents,
        mut found: Vec<u8>,
    ) -> Result<Option<Problem>, Problem> {
        let arch = self.image().target.arch;
        let scalar_at = |found: &[u8], at: usize, ty: Scalar| {
            Bits::from_memory(&found[at..][..ty.bits() as usize / 8], arch.is_big_endian())
        };
        for (at, stated) in &contents.loose {
            if stated.matches(&scalar_at(&found, *at, stated.ty)) {
                let range = *at..at + stated.bits.le_bytes().len();
                found[range.clone()].copy_from_slice(&contents.bytes[range]);
            }
        }
        let mut differing = (0..found.len()).filter(|&at| found[at] != contents.bytes[at]);
        let Some(first) = differing.next() else { return Ok(None) };
        let place = &contents.region.place;
        let name = |offset: usize| match (self.base_name(contents.region), offset) {
            (_, 0) => format!("{what} {place}"),
            (Some(base), _) => {
                format!("{what} {base}{:+}", self.place(place).map_or(0, |(_, start)| start) + offset as i64)
            }
            (None, _) => format!("{what} {place}+{offset}"),
        };
        let mut start = 0;
        for part in &contents.region.parts {
            let end = start + part_size(spec, &part.value, arch)? as usize;
            let problem = match &part.value {
                _ if first >= end => None,
                Part::Scalars(element, texts) => {
                    let ty = scalar_type(*element, arch);
                    let index = (first - start) / (ty.bits() as usize / 8);
                    let at = start + index * (ty.bits() as usize / 8);
                    self.mismatch(&name(at), &self.scalar(&texts[index], ty, true)?, &scalar_at(&found, at, ty))
                }
                _ => {
                    let shown = |bytes: &[u8]| hex(&bytes[first..end.min(first + 16)]);
                    Some(Problem::at(
                        part.span,
                        format!("{}: expected {}, got {}", name(first), shown(&contents.bytes), shown(&found)),
                    ))
                }
            };
            if let Some(problem) = problem {
                let count = 1 + differing.count();
                return Ok(Some(if count > 1 {
                    problem.note(format!("{count} of the {} bytes differ", found.len()))
                } else {
                    problem
                }));
            }
            start = end;
        }
        Ok(Some(place.problem(format!("{} differs", name(first)))))
    }

    /// Each entry must be written whole by the next stores, in any order, before anything else in the named objects.
    pub fn compare_stores(
        &self,
        spec: &Spec,
        expected: &Spanned<Vec<Region>>,
        stores: &[Store],
    ) -> Result<Option<Problem>, Problem> {
        let all =
            expected.value.iter().map(|region| self.contents(spec, region, true)).collect::<Result<Vec<_>, _>>()?;
        let mut objects: Vec<_> = all.iter().map(|contents| (contents.object.start, contents.object.end)).collect();
        objects.sort_unstable();
        objects.dedup();
        let range = |store: &Store| store.location..store.location + u64::from(store.size);
        let mut stores = stores
            .iter()
            .filter(|store| objects.iter().any(|&(start, end)| start < range(store).end && store.location < end));
        let stray = |span: Span, expected: String, store: &Store| {
            let place = self.show_pointer(self.image().target.pointer(store.location));
            let message = format!(
                "writes: expected {expected}, got a store of {} to {place}",
                hex(&store.bytes[..store.size.into()])
            );
            Ok(Some(Problem::at(span, message).note(format!("stored by {}", self.image().quote(store.pc)))))
        };
        for contents in &all {
            let (place, len) = (&contents.region.place, contents.bytes.len());
            let (mut found, mut written, mut left) = (vec![0; len], vec![false; len], len);
            while left > 0 {
                let Some(store) = stores.next() else {
                    return Ok(Some(place.problem(format!("writes: expected a store to {place}, got no more stores"))));
                };
                let start = store.location.wrapping_sub(contents.location) as usize;
                let within = start..start.saturating_add(store.size.into());
                if written.get(within.clone()).is_none_or(|written| written.contains(&true)) {
                    return stray(
                        place.span,
                        format!("a store of {} to {place}", hex(&contents.bytes[..len.min(16)])),
                        store,
                    );
                }
                found[within.clone()].copy_from_slice(&store.bytes[..within.len()]);
                left -= within.len();
                written[within].fill(true);
            }
            if let Some(problem) = self.difference(spec, "writes: the store to", contents, found)? {
                return Ok(Some(problem));
            }
        }
        stores.next().map_or(Ok(None), |store| stray(expected.span, "no more stores".into(), store))
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}
