//! Reading within a limit, and writing whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// A pipe's size shows only by reading it, which must not take long or much memory.
const STREAM_BYTES: u64 = 512 << 20;

fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MiB", limit >> 20))
}

/// Reads a file, unless it holds more than `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        about if !about.is_file() => read_stream(File::open(path)?, limit),
        about if about.len() > limit => Err(too_large(limit)),
        _ => fs::read(path),
    }
}

/// Reads to the end, unless that is past `limit` bytes or 512 MiB.
pub fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let (limit, mut bytes) = (limit.min(STREAM_BYTES), Vec::new());
    let mut stream = stream.take(limit);
    stream.read_to_end(&mut bytes)?;
    if stream.into_inner().read(&mut [0])? > 0 { Err(too_large(limit)) } else { Ok(bytes) }
}

/// What a file is to its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It can be built again.
    Output,
    Executable,
    /// It may be the only copy, so it keeps its permissions, and reaches the disk before the old contents go.
    Document,
}

/// Writes a file beside `path` and renames it, so that nobody sees half of it. A link, a device or a pipe stays one.
pub fn replace(path: &Path, bytes: &[u8], kind: Kind) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if kind == Kind::Executable { 0o777 } else { 0o666 });
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| options.write(true).create_new(true).open(path))?;
    file.as_file_mut().write_all(bytes)?;
    if kind == Kind::Document {
        existing.into_iter().try_for_each(|existing| file.as_file().set_permissions(existing.permissions()))?;
        file.as_file().sync_all()?;
    }
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
