//! Static libraries. The index is read once; a member is read when a link first needs it, and then kept.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use object::read::archive::ArchiveFile;
use rustc_hash::FxHashMap;

use crate::{Error, Object};

/// A `.a` or `.rlib` file.
pub struct Archive {
    name: String,
    file: Vec<u8>,
    members: Vec<Member>,
    /// The first member that defines each symbol.
    index: FxHashMap<Box<[u8]>, usize>,
}

struct Member {
    name: String,
    bytes: Range<usize>,
    object: OnceLock<Result<Object, Error>>,
}

impl Archive {
    /// Whether `file` starts as an archive does.
    pub fn is_archive(file: &[u8]) -> bool {
        file.starts_with(b"!<arch>\n") || file.starts_with(b"!<thin>\n")
    }

    /// Indexes the bytes of an archive that messages will call `name`.
    pub fn parse(name: &str, file: Vec<u8>) -> Result<Archive, Error> {
        let mut archive = Archive { name: name.into(), file, members: Vec::new(), index: FxHashMap::default() };
        archive.read_index().map_err(|error| Error::new(format!("{name}: {error}")))?;
        Ok(archive)
    }

    /// A toolchain's library, which is read once per process. For files that may change, use [`Archive::parse`].
    pub fn installed(path: &Path) -> Result<&'static Archive, Error> {
        static OPENED: LazyLock<Mutex<FxHashMap<PathBuf, &'static Archive>>> = LazyLock::new(Mutex::default);
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(archive) = opened.get(path) {
            return Ok(archive);
        }
        let name = path.display().to_string();
        let file = std::fs::read(path).map_err(|error| Error::new(format!("{name}: {error}")))?;
        let archive = Box::leak(Box::new(Archive::parse(&name, file)?));
        opened.insert(path.into(), archive);
        Ok(archive)
    }

    /// The member that defines `symbol`.
    pub fn defining(&self, symbol: &str) -> Result<Option<&Object>, Error> {
        self.index.get(symbol.as_bytes()).map(|&member| self.object(&self.members[member])).transpose()
    }

    /// Every member that is an ELF file.
    pub fn objects(&self) -> impl Iterator<Item = Result<&Object, Error>> {
        self.members.iter().map(|member| self.object(member))
    }

    fn object<'a>(&'a self, member: &'a Member) -> Result<&'a Object, Error> {
        let read = || Object::parse(&format!("{}({})", self.name, member.name), &self.file[member.bytes.clone()]);
        member.object.get_or_init(read).as_ref().map_err(Error::clone)
    }

    fn read_index(&mut self) -> Result<(), Error> {
        let file = &self.file[..];
        let archive = ArchiveFile::parse(file)?;
        if archive.is_thin() {
            return Err(Error::new("thin archives are not supported; make it with `ar rcs`, without `T`"));
        }
        for member in archive.members() {
            let member = member?;
            let (bytes, start) = (member.data(file)?, member.file_range().0 as usize);
            if bytes.starts_with(b"\x7fELF") {
                let name = String::from_utf8_lossy(member.name()).into_owned();
                self.members.push(Member { name, bytes: start..start + bytes.len(), object: OnceLock::new() });
            }
        }
        let mut index = FxHashMap::default();
        if let Some(symbols) = archive.symbols()? {
            let mut by_header = FxHashMap::default();
            for symbol in symbols {
                let symbol = symbol?;
                let header = symbol.offset();
                let member = match by_header.get(&header.0) {
                    Some(&member) => member,
                    None => {
                        let start = archive.member(header)?.file_range().0 as usize;
                        let member = self.members.binary_search_by_key(&start, |member| member.bytes.start).ok();
                        *by_header.entry(header.0).or_insert(member)
                    }
                };
                if let Some(member) = member {
                    index.entry(symbol.name().into()).or_insert(member);
                }
            }
        } else {
            for (member, object) in self.objects().enumerate() {
                for symbol in object?.exports() {
                    index.entry(symbol.as_bytes().into()).or_insert(member);
                }
            }
        }
        self.index = index;
        Ok(())
    }
}
