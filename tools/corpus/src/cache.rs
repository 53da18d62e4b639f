//! Keeps what outside tools produce, failures too, under `target/corpus`. Delete a folder there to make it again.

use std::fs;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use crate::Result;

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two folders down")
}

pub fn root() -> PathBuf {
    workspace().join("target/corpus")
}

/// Words an I/O error.
pub fn about(path: &Path) -> impl FnOnce(std::io::Error) -> String {
    move |error| format!("{}: {error}", path.display())
}

pub fn read(path: &Path) -> Result<String> {
    fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).map_err(about(path))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents)).map_err(about(path))
}

/// What `folder` holds, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// The names, without their extension, of the files in `folder` that have it.
pub fn stems(folder: &Path, extension: &str) -> Vec<String> {
    let files = files(folder).into_iter().filter(|path| path.extension().is_some_and(|its| its == extension));
    files.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect()
}

/// A part for the name of what is made from a text of ours, so that a change to the text is not missed.
pub fn fingerprint(text: &str) -> String {
    format!("{:08x}", rustc_hash::FxBuildHasher.hash_one(text) as u32)
}

pub fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))
}

/// The file or folder at `path`, which `make` writes to the place it is given if it is not there yet. Several runs may
/// share the cache, so it appears whole or not at all.
pub fn made(path: PathBuf, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if path.exists() {
        return Ok(path);
    }
    let folder = path.parent().expect("the cache is a folder");
    fs::create_dir_all(folder).map_err(about(folder))?;
    let staging = tempfile::tempdir_in(folder).map_err(about(folder))?;
    let staged = staging.path().join(path.file_name().expect("an entry has a name"));
    make(&staged)?;
    match fs::rename(staged, &path) {
        Err(error) if !path.exists() => Err(about(&path)(error)),
        _ => Ok(path),
    }
}

/// As [`made`], and a tool's refusal is remembered too. That the tool could not be started is not.
pub fn attempted(path: PathBuf, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let failure = path.with_added_extension("failed");
    if failure.exists() {
        return Err(read(&failure)?);
    }
    made(path, make).or_else(|message| {
        if !message.starts_with(spillcheck_toolchain::CANNOT_RUN) {
            write(&failure, &message)?;
        }
        Err(message)
    })
}

/// The text that `find` gives, or its failure.
pub fn remembered(path: PathBuf, find: impl FnOnce() -> Result<String>) -> Result<String> {
    read(&attempted(path, |path| write(path, find()?))?)
}
