//! Long runs and benchmarks of `spillc` on outside programs, beside llc and GCC.

mod cache;
mod machine;
mod session;
mod suite;
mod torture;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::session::{Selection, Session};

type Result<T, E = String> = std::result::Result<T, E>;

/// Runs spillc on outside programs, beside llc and GCC. What outside tools produce is kept in target/corpus.
#[derive(Parser)]
#[command(after_help = "\
Examples:
  cargo run -p spillcheck-corpus -- torture -t avr -O2 --sample 100
  cargo run -p spillcheck-corpus -- torture -t i686 --failed
  cargo run -p spillcheck-corpus -- torture -t s390x -O0 --filter 20020413-1

Exits with 1 if spillc fails where it should pass, and with 2 if the run could not be made.")]
struct Arguments {
    #[command(subcommand)]
    corpus: Corpus,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Subcommand)]
enum Corpus {
    /// GCC's execute torture tests, from the package gcc-12-source
    Torture,
}

fn run(Arguments { corpus, selection }: Arguments) -> Result<bool> {
    let session = Session::start(selection)?;
    match corpus {
        Corpus::Torture => suite::run(&session, &torture::Torture::unpack()?),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::from(2)
        }
    }
}
