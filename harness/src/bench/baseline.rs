//! The file of recorded costs.
//!
//! It is JSON with one sorted entry to a line and that entry's profile on the next, so that a diff shows which case
//! changed and how.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::problem::read_text;
use crate::process;

/// Raised only for a change that earlier releases would misread. Every later release reads all earlier formats.
const FORMAT: u64 = 1;
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub target: String,
    pub cpu: String,
    /// The spec's path from the baseline's folder.
    pub spec: String,
    pub case: String,
    pub compiler: String,
}

/// What `bench` compares. Lower is better in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    Cycles,
    /// Recorded where there are no cycles.
    Instructions,
    /// The bytes of the functions that ran, or of the whole program for a case that does not run.
    Size,
    Stack,
    /// The spills and reloads that ran.
    Spills,
}

impl Metric {
    pub const ALL: [Metric; 5] = [Metric::Cycles, Metric::Instructions, Metric::Size, Metric::Stack, Metric::Spills];

    pub fn name(self) -> &'static str {
        ["cycles", "instructions", "size", "stack", "spills"][self as usize]
    }

    /// Words that follow a number.
    pub fn unit(self) -> &'static str {
        ["cycles", "instructions", "bytes of code", "bytes of stack", "spills and reloads"][self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler_version: Option<String>,
    pub costs: BTreeMap<Metric, u64>,
    #[serde(default, skip_serializing)]
    pub profile: BTreeMap<String, FunctionCost>,
}

/// A function's share of the cycles or instructions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionCost {
    pub cost: u64,
    /// By origin, other than `program`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub origins: BTreeMap<String, u64>,
    /// `opcode:cost` for each IR line that ran, in order. Line numbers would change with every edit above.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub lines: String,
}

#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(flatten)]
    key: Key,
    #[serde(flatten)]
    entry: Entry,
}

#[derive(Debug, Default)]
pub struct Baseline {
    pub entries: BTreeMap<Key, Entry>,
}

impl Baseline {
    /// `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Baseline>, String> {
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(None);
        }
        Baseline::parse(&read_text(path, MAX_BYTES)?).map(Some).map_err(|why| format!("{}: {why}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Baseline, String> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }
        #[derive(Deserialize)]
        struct File {
            entries: Vec<Line>,
        }
        let (text, invalid) = (text.trim_start_matches('\u{feff}'), |error| format!("not a valid baseline: {error}"));
        let Header { format } = serde_json::from_str(text).map_err(invalid)?;
        if !(1..=FORMAT).contains(&format) {
            return Err(format!(
                "the baseline has format {format}, and this spillcheck reads up to {FORMAT}; upgrade it"
            ));
        }
        let mut baseline = Baseline::default();
        for Line { key, entry } in serde_json::from_str::<File>(text).map_err(invalid)?.entries {
            if baseline.entries.insert(key.clone(), entry).is_some() {
                return Err(format!(
                    "case `{}` of {} is recorded twice for {} and `{}`",
                    key.case, key.spec, key.target, key.compiler
                ));
            }
        }
        Ok(baseline)
    }

    pub fn to_json(&self) -> String {
        let mut text = format!("{{\"format\": {FORMAT}, \"entries\": [");
        for (index, (key, entry)) in self.entries.iter().enumerate() {
            let line = serde_json::to_string(&Line { key: key.clone(), entry: entry.clone() }).expect("plain data");
            let profile = serde_json::to_string(&entry.profile).expect("plain data");
            _ = write!(
                text,
                "{}\n{},\n  \"profile\":{profile}}}",
                if index > 0 { "," } else { "" },
                &line[..line.len() - 1]
            );
        }
        text + "\n]}\n"
    }

    /// Changes the file whole or not at all. Jobs that save different columns at once take turns.
    pub fn update(path: &Path, change: impl FnOnce(&mut Baseline)) -> Result<(), String> {
        let _turn = std::fs::File::open(folder_of(path)).inspect(|folder| _ = folder.lock());
        let mut baseline = Baseline::open(path)?.unwrap_or_default();
        change(&mut baseline);
        process::save(path, baseline.to_json().as_bytes())
    }
}

/// The real path of the folder that a baseline is in.
pub(super) fn folder_of(baseline: &Path) -> PathBuf {
    real(baseline.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")))
}

pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
}

/// The way from `folder` to `path`, so that a key is the same from any working directory and in any checkout.
pub(crate) fn relative(path: &Path, folder: &Path) -> PathBuf {
    let (path, folder) = (real(path), real(folder));
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}
