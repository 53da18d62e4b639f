//! LLVM accepts what we print, and compiles it to the same code as the text that we read.

use std::path::Path;
use std::process::Command;

use spillcheck_testkit::{needs, output, tempdir};

/// The instructions that llc gives for a file, as bytes.
fn code(file: &Path) -> Vec<u8> {
    let object = file.with_extension("o");
    output(
        Command::new("llc-22").args(["-O0", "-mtriple=x86_64-linux-gnu", "-filetype=obj", "-o"]).arg(&object).arg(file),
    );
    output(Command::new("llvm-objcopy-22").args(["-O", "binary", "--only-section=.text"]).arg(&object).arg("-"))
}

fn accepts_what_is_printed() {
    let folder = tempdir().unwrap();
    let printed = folder.path().join("printed.ll");
    for text in [include_str!("modules/modern.ll"), include_str!("modules/typed-pointers.ll")] {
        std::fs::write(&printed, spillc_ir::parse(text).unwrap().to_string()).unwrap();
        output(Command::new("opt-22").arg("-disable-output").arg(&printed));
    }
}

fn random_modules_keep_their_meaning() {
    let folder = tempdir().unwrap();
    let [original, printed] = ["original.ll", "printed.ll"].map(|name| folder.path().join(name));
    for seed in 0..5 {
        let text = output(Command::new("llvm-stress-22").args(["-size=300", &format!("-seed={seed}")]));
        std::fs::write(&printed, spillc_ir::parse(&text).unwrap().to_string()).unwrap();
        std::fs::write(&original, text).unwrap();
        assert!(code(&original) == code(&printed), "seed {seed}");
    }
}

fn main() {
    spillcheck_testkit::main(vec![
        needs(&["opt-22"], "accepts_what_is_printed", accepts_what_is_printed),
        needs(
            &["llc-22", "llvm-objcopy-22", "llvm-stress-22"],
            "random_modules_keep_their_meaning",
            random_modules_keep_their_meaning,
        ),
    ])
}
