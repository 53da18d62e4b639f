//! Sizes, alignments and field offsets.

use std::num::NonZeroU8;

use cranelift_entity::PrimaryMap;

use crate::{Arch, Module, Type, TypeData, Types};

/// A power of two, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(NonZeroU8);

impl Align {
    pub const ONE: Self = Self(NonZeroU8::MIN);

    /// `None` unless `bytes` is a power of two of at most 2^32.
    pub fn new(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= 1 << 32).then(|| Self(NonZeroU8::MIN.saturating_add(bytes.ilog2() as u8)))
    }

    pub const fn log2(self) -> u32 {
        self.0.get() as u32 - 1
    }

    pub const fn bytes(self) -> u64 {
        1 << self.log2()
    }

    /// The least multiple of this alignment that is at least `offset`; it saturates.
    pub const fn round_up(self, offset: u64) -> u64 {
        offset.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }

    fn natural(bytes: u64) -> Self {
        Self::new(bytes.min(1 << 32).next_power_of_two()).unwrap_or(Self::ONE)
    }
}

impl std::fmt::Debug for Align {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.bytes().fmt(f)
    }
}

/// The ABI and the preferred alignment.
type Aligns = (Align, Align);

/// A parsed `target datalayout` string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    pub big_endian: bool,
    /// Where functions live.
    pub program_address_space: u32,
    /// Keyed by letter, then by width or, for pointers, address space. Sorted, with pointers' widths beside.
    rules: Vec<((char, u32), Aligns, u32)>,
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self, String> {
        const DEFAULTS: &str =
            "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64";
        let mut layout = Self { text: text.into(), big_endian: false, program_address_space: 0, rules: Vec::new() };
        for part in DEFAULTS.split('-').chain(text.split('-').filter(|part| !part.is_empty())) {
            layout.apply(part).ok_or_else(|| format!("`{part}` is not a valid part of a data layout"))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let letter = part.chars().next()?;
        let mut numbers =
            part.get(1..)?.split(':').map(|text| if text.is_empty() { Some(0) } else { text.parse::<u32>().ok() });
        match letter {
            'e' | 'E' => self.big_endian = letter == 'E',
            'P' => self.program_address_space = numbers.next()??,
            'p' | 'i' | 'f' | 'v' | 'a' => {
                let key = (letter, numbers.next()??);
                let bits = if letter == 'p' { numbers.next()?.filter(|bits| (1..=128).contains(bits))? } else { key.1 };
                let align = |bits: Option<u32>| Align::new(u64::from(bits.filter(|bits| bits % 8 == 0)? / 8).max(1));
                let abi = align(numbers.next()?)?;
                let rule = (key, (abi, numbers.next().map_or(Some(abi), align)?.max(abi)), bits);
                match self.rules.binary_search_by_key(&key, |rule| rule.0) {
                    Ok(index) => self.rules[index] = rule,
                    Err(index) => self.rules.insert(index, rule),
                }
            }
            'm' | 'n' | 'S' | 'A' | 'G' | 'F' | 's' => {}
            _ => return None,
        }
        Some(())
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn rule(&self, letter: char, number: u32) -> Option<(Aligns, u32)> {
        let rule = self.rules[self.rules.binary_search_by_key(&(letter, number), |rule| rule.0).ok()?];
        Some((rule.1, rule.2))
    }

    fn pointer(&self, address_space: u32) -> (Aligns, u32) {
        self.rule('p', address_space).or_else(|| self.rule('p', 0)).expect("address space 0 has a default")
    }

    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).1
    }

    /// An integer aligns like the next wider one that is listed, or else like the widest.
    fn int(&self, bits: u32) -> Aligns {
        let mut ints = self.rules.iter().filter(|rule| rule.0.0 == 'i');
        ints.clone().find(|rule| rule.2 >= bits).or_else(|| ints.next_back()).expect("integers have defaults").1
    }

    /// A float or a vector that is not listed aligns to its size.
    fn listed_or_natural(&self, letter: char, bits: u64) -> Aligns {
        let natural = Align::natural(bits.div_ceil(8));
        u32::try_from(bits).ok().and_then(|bits| self.rule(letter, bits)).map_or((natural, natural), |rule| rule.0)
    }
}

#[derive(Clone, Copy, Debug)]
struct TypeLayout {
    bits: u64,
    aligns: Aligns,
    first_offset: u32,
}

/// The layout of every type of one module, computed once. A type without a size has size 0.
/// Sizes saturate near 2^61 bytes, so a caller's own limit catches absurd types.
#[derive(Clone, Debug)]
pub struct Layouts {
    pub data_layout: DataLayout,
    types: PrimaryMap<Type, TypeLayout>,
    offsets: Vec<u64>,
}

impl Module {
    /// The layouts on `arch`: by the module's own data layout if that has the target's pointer width and byte order,
    /// since its front end computed offsets by it, and otherwise by the target's, as when a module is retargeted.
    pub fn layouts(&self, arch: Arch) -> Layouts {
        let own = self.data_layout.as_ref().filter(|layout| {
            layout.big_endian == arch.is_big_endian() && layout.pointer_bits(0) == arch.pointer_bits()
        });
        Layouts::new(&self.types, own.cloned().unwrap_or_else(|| arch.data_layout()))
    }
}

impl Layouts {
    pub fn new(types: &Types, data_layout: DataLayout) -> Self {
        let mut layouts = Self { data_layout, types: PrimaryMap::new(), offsets: Vec::new() };
        for (_, data) in types.iter() {
            let first_offset = layouts.offsets.len() as u32;
            let (bits, aligns) = layouts.compute(data);
            layouts.types.push(TypeLayout { bits, aligns, first_offset });
        }
        layouts
    }

    fn compute(&mut self, data: &TypeData) -> (u64, Aligns) {
        let rules = &self.data_layout;
        match *data {
            TypeData::Int(bits) => (bits.into(), rules.int(bits)),
            TypeData::Float(kind) => (kind.bits().into(), rules.listed_or_natural('f', kind.bits().into())),
            TypeData::Ptr(space) => (rules.pointer_bits(space).into(), rules.pointer(space).0),
            TypeData::Vector { element, len } => {
                let bits = self.bits(element).saturating_mul(len.into());
                (bits, rules.listed_or_natural('v', bits))
            }
            TypeData::Array { element, len } => {
                (self.size(element).saturating_mul(len).saturating_mul(8), self.types[element].aligns)
            }
            TypeData::Struct { ref fields, packed } => {
                let (mut end, mut align) = (0, Align::ONE);
                for &field in fields {
                    let field_align = if packed { Align::ONE } else { self.align(field) };
                    let offset = field_align.round_up(end);
                    self.offsets.push(offset);
                    end = offset.saturating_add(self.size(field));
                    align = align.max(field_align);
                }
                let (abi, preferred) = rules.rule('a', 0).map_or((align, align), |rule| rule.0);
                let abi = if packed { Align::ONE } else { abi.max(align) };
                (align.round_up(end).saturating_mul(8), (abi, preferred.max(align)))
            }
            _ => (0, (Align::ONE, Align::ONE)),
        }
    }

    /// The width of the value itself: 1 for `i1`, 80 for `x86_fp80`.
    #[inline]
    pub fn bits(&self, ty: Type) -> u64 {
        self.types[ty].bits
    }

    /// The bytes that a store writes.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    /// The distance between elements of an array, in bytes: C's `sizeof`.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.align(ty).round_up(self.store_size(ty))
    }

    /// The alignment that the ABI requires.
    #[inline]
    pub fn align(&self, ty: Type) -> Align {
        self.types[ty].aligns.0
    }

    /// The alignment of a global or an `alloca` that states none.
    pub fn preferred_align(&self, ty: Type) -> Align {
        self.types[ty].aligns.1
    }

    /// The offset in bytes of a field of the struct `ty`.
    #[inline]
    pub fn field_offset(&self, ty: Type, field: u32) -> u64 {
        self.offsets[(self.types[ty].first_offset + field) as usize]
    }
}
