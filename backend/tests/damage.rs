//! Whatever the reader accepts, the code generator compiles or refuses with a message.

use std::path::{Path, PathBuf};

use spillc::Options;

const TARGETS: [&str; 4] = ["-mtriple=avr", "-mtriple=i686", "-mtriple=x86_64", "-mtriple=s390x"];
const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];
const TYPES: &[&str] = &[
    "i1",
    "i3",
    "i8",
    "i16",
    "i24",
    "i32",
    "i64",
    "i65",
    "i128",
    "i200",
    "ptr",
    "half",
    "float",
    "double",
    "fp128",
    "{}",
    "<3 x i8>",
    "<2 x ptr>",
    "<9 x i1>",
    "[0 x i8]",
    "{i8, ptr}",
];
const VALUES: &[&str] = &["0", "-1", "255", "65536", "2147483648", "9223372036854775807", "undef", "poison"];
/// Larger programs take longer, and find no more.
const MAX_BYTES: u64 = 6000;

fn programs(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    let found = entries.into_iter().flat_map(|path| if path.is_dir() { programs(&path) } else { vec![path] });
    found.filter(|path| path.extension() == Some("ll".as_ref()) && path.metadata().unwrap().len() < MAX_BYTES).collect()
}

fn damage(text: &str, random: &mut fastrand::Rng) -> String {
    let is_word = |c: char| c.is_alphanumeric() || "%@._-".contains(c);
    let mut words: Vec<&str> = text
        .split_inclusive(|c| !is_word(c))
        .flat_map(|chunk| <[&str; 2]>::from(chunk.split_at(chunk.trim_end_matches(|c| !is_word(c)).len())))
        .filter(|word| !word.is_empty())
        .collect();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..words.len());
        let at = (at..words.len()).find(|&at| words[at].starts_with(is_word)).unwrap_or(at);
        let old = words[at];
        if TYPES.contains(&old) {
            // One type throughout, which keeps the module well-typed more often than not.
            let new = random.choice(TYPES).unwrap();
            words.iter_mut().filter(|word| **word == old).for_each(|word| *word = new);
        } else if old.parse::<i128>().is_ok() || old.starts_with('%') && random.bool() {
            words[at] = random.choice(VALUES).unwrap();
        } else {
            let alike =
                words.iter().filter(|word| word.starts_with(is_word) && word.starts_with('%') == old.starts_with('%'));
            words[at] = random.choice(alike.copied().collect::<Vec<_>>()).unwrap_or(old);
        }
    }
    words.concat()
}

/// `MUTATIONS=1000000` makes a long run.
#[test]
fn damaged_programs_never_crash() {
    let paths = programs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../programs"));
    let without_comments = |text: String| text.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect();
    let texts: Vec<String> =
        paths.iter().map(|path| without_comments(std::fs::read_to_string(path).unwrap())).collect();
    let rounds = std::env::var("MUTATIONS").map_or(3000, |rounds| rounds.parse().unwrap());
    let (mut compiled, mut crashes) = (0, Vec::new());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = damage(random.choice(&texts).unwrap(), &mut random);
        let Ok(module) = spillc::read("damaged.ll", text.as_bytes()) else { continue };
        let flags = [random.choice(TARGETS).unwrap(), random.choice(LEVELS).unwrap(), "-verify-machineinstrs"];
        let options = Options::parse(flags).unwrap();
        let compile = std::panic::AssertUnwindSafe(|| spillc::compile(&module, &options).map(|unit| unit.object()));
        match std::panic::catch_unwind(compile) {
            Ok(Ok(_)) => compiled += 1,
            Ok(Err(error)) if !error.message.contains("internal") => {}
            _ => {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{seed}.ll"));
                std::fs::write(&path, text).unwrap();
                crashes.push(format!("spillc {} {}", flags.join(" "), path.display()));
            }
        }
    }
    assert!(crashes.is_empty(), "these crash:\n{}", crashes.join("\n"));
    assert!(compiled > rounds / 30, "only {compiled} were compiled");
}
