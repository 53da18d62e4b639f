//! Reads a relocatable ELF file into an [`Object`], checking every index so that the linker need not.

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, Rel as _, Rela as _, SectionHeader as _, Sym as _};
use object::{Endianness, SectionIndex, SymbolIndex};
use spillc_ir::Arch;

use crate::format::{Format, i686_addend_size};
use crate::{Binding, Error, Object, Place, Relocation, Section, SectionId, Symbol, SymbolId, SymbolKind, Visibility};

/// LLVM's list of symbols whose address matters. It holds symbol indices, which reading changes.
const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;

impl From<object::read::Error> for Error {
    fn from(error: object::read::Error) -> Self {
        Error::new(format!("the file is damaged: {error}"))
    }
}

impl Object {
    /// Reads the bytes of a `.o` file that messages will call `name`.
    pub fn parse(name: &str, file: &[u8]) -> Result<Object, Error> {
        let read = match file {
            [0x7f, b'E', b'L', b'F', elf::ELFCLASS64, ..] => read::<FileHeader64<Endianness>>(name, file),
            [0x7f, b'E', b'L', b'F', ..] => read::<FileHeader32<Endianness>>(name, file),
            [b'B', b'C', 0xc0, 0xde, ..] => {
                Err(Error::new("this is LLVM bitcode, not an object; build it without -flto"))
            }
            _ => Err(Error::new("not an ELF object")),
        };
        read.map_err(|error| Error::new(format!("{name}: {error}")))
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn damaged(what: &str) -> Error {
    Error::new(format!("the file is damaged: {what}"))
}

fn alignment(stated: u64) -> Result<u64, Error> {
    Some(stated.max(1))
        .filter(|align| align.is_power_of_two())
        .ok_or_else(|| damaged("an alignment is not a power of two"))
}

fn read<Elf: FileHeader<Endian = Endianness>>(name: &str, file: &[u8]) -> Result<Object, Error> {
    let header = Elf::parse(file)?;
    let endian = header.endian()?;
    let is_this = |arch: &Arch| {
        let format = Format::of(*arch);
        (format.machine, format.endian, format.word == 8) == (header.e_machine(endian), endian, header.is_class_64())
    };
    let arch = [Arch::Avr, Arch::I686, Arch::X86_64, Arch::S390x].into_iter().find(is_this);
    let arch = arch.ok_or_else(|| Error::new("the object is not for AVR, i686, x86-64 or s390x"))?;
    if header.e_type(endian) != elf::ET_REL {
        return Err(Error::new("this is an executable or a shared library, not a relocatable object"));
    }
    let mut object = Object::new(name, arch, header.e_flags(endian));
    let table = header.sections(endian, file)?;
    let symbols = table.symbols(endian, file, elf::SHT_SYMTAB)?;

    let mut ids = Vec::with_capacity(table.len());
    let mut copied = 0;
    for header in table.iter() {
        use elf::{SHT_GROUP, SHT_NULL, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB, SHT_SYMTAB_SHNDX};
        let kind = header.sh_type(endian);
        let bytes = header.data(endian, file)?;
        // Sections that overlap would make the copies grow with the square of the file.
        copied += bytes.len();
        if copied > file.len() && kind != SHT_NULL {
            return Err(damaged("sections overlap"));
        }
        if let SHT_NULL | SHT_SYMTAB | SHT_SYMTAB_SHNDX | SHT_STRTAB | SHT_REL | SHT_RELA | SHT_GROUP
        | SHT_LLVM_ADDRSIG = kind
        {
            ids.push(None);
            continue;
        }
        let flags = header.sh_flags(endian).into() as u32 & !(elf::SHF_GROUP | elf::SHF_LINK_ORDER);
        let align = alignment(header.sh_addralign(endian).into())?;
        ids.push(Some(object.add_section(Section {
            entry_size: header.sh_entsize(endian).into(),
            bytes: bytes.to_vec(),
            nobits_size: if kind == elf::SHT_NOBITS { header.sh_size(endian).into() } else { 0 },
            ..Section::new(text(table.section_name(endian, header)?), kind, flags, align)
        })));
    }
    let id_of = |index: u32| ids.get(index as usize).copied().flatten();

    // The null symbol stays, as the absolute 0 that it stands for in relocations.
    for (index, symbol) in symbols.enumerate() {
        let value = symbol.st_value(endian).into();
        let section = symbols.symbol_section(endian, symbol, index)?;
        let place = match (symbol.st_shndx(endian), section.and_then(|section| id_of(section.0 as u32))) {
            (_, Some(section)) => Place::Section(section, value),
            (elf::SHN_COMMON, _) if !symbol.is_local() => Place::Common { align: alignment(value)? },
            (elf::SHN_UNDEF, _) if !symbol.is_local() => Place::Undefined,
            _ => Place::Absolute(value),
        };
        object.symbols.push(Symbol {
            name: text(symbols.symbol_name(endian, symbol)?),
            binding: match symbol.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK | elf::STB_GNU_UNIQUE => Binding::Weak,
                _ => Binding::Global,
            },
            kind: match symbol.st_type() {
                elf::STT_FUNC => SymbolKind::Function,
                elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Data,
                elf::STT_TLS => SymbolKind::ThreadLocal,
                elf::STT_SECTION => SymbolKind::Section,
                elf::STT_FILE => SymbolKind::File,
                elf::STT_GNU_IFUNC => SymbolKind::Indirect,
                _ => SymbolKind::Unknown,
            },
            visibility: match symbol.st_visibility() {
                elf::STV_DEFAULT => Visibility::Default,
                elf::STV_PROTECTED => Visibility::Protected,
                _ => Visibility::Hidden,
            },
            place,
            size: symbol.st_size(endian).into(),
        });
    }

    for (header, id) in table.iter().zip(&ids) {
        let info = header.sh_info(endian);
        if let Some(id) = *id
            && header.sh_flags(endian).into() & u64::from(elf::SHF_LINK_ORDER) != 0
        {
            object.section_mut(id).linked_to = id_of(header.sh_link(endian));
        } else if let Some((elf::GRP_COMDAT, members)) = header.group(endian, file)? {
            let symbol = symbols.symbol(SymbolIndex(info as usize))?;
            let signature = match symbol.st_type() {
                elf::STT_SECTION => {
                    table.section_name(endian, table.section(SectionIndex(symbol.st_shndx(endian).into()))?)?
                }
                _ => symbols.symbol_name(endian, symbol)?,
            };
            for id in members.iter().filter_map(|member| id_of(member.get(endian))) {
                object.section_mut(id).comdat = Some(text(signature));
            }
        } else if let Some((entries, _)) = header.rela(endian, file)? {
            let entries = entries.iter().map(|entry| Relocation {
                offset: entry.r_offset(endian).into(),
                kind: entry.r_type(endian, false),
                symbol: SymbolId(entry.r_sym(endian, false)),
                addend: entry.r_addend(endian).into(),
            });
            attach(&mut object, id_of(info), entries, false)?;
        } else if let Some((entries, _)) = header.rel(endian, file)? {
            let entries = entries.iter().map(|entry| Relocation {
                offset: entry.r_offset(endian).into(),
                kind: entry.r_type(endian),
                symbol: SymbolId(entry.r_sym(endian)),
                addend: 0,
            });
            attach(&mut object, id_of(info), entries, true)?;
        }
    }
    Ok(object)
}

/// Gives `section` its relocations. With `addends_in_place` these are moved out of its bytes.
fn attach(
    object: &mut Object,
    section: Option<SectionId>,
    entries: impl Iterator<Item = Relocation>,
    addends_in_place: bool,
) -> Result<(), Error> {
    let (format, symbols) = (Format::of(object.arch), object.symbols.len());
    if addends_in_place && format.explicit_addends {
        return Err(damaged("relocations lack their addends"));
    }
    let section = object.section_mut(section.ok_or_else(|| damaged("relocations apply to no section"))?);
    // The offsets in a compressed section count its uncompressed bytes. The linker drops such sections.
    if section.flags & elf::SHF_COMPRESSED != 0 {
        return Ok(());
    }
    section.relocations.reserve(entries.size_hint().0);
    for mut relocation in entries {
        let size = if format.explicit_addends { 0 } else { i686_addend_size(relocation.kind) };
        let field = section.bytes.get_mut(relocation.offset as usize..).and_then(|rest| rest.get_mut(..size));
        let field = field.ok_or_else(|| damaged("a relocation lies outside its section"))?;
        if relocation.symbol.0 as usize >= symbols {
            return Err(damaged("a relocation names no symbol"));
        }
        if addends_in_place && size > 0 {
            let unused = 64 - 8 * size;
            relocation.addend = (format.read(field) as i64) << unused >> unused;
            field.fill(0);
        }
        section.relocations.push(relocation);
    }
    Ok(())
}
