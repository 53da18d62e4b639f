//! Long runs and benchmarks of `spillc` on outside programs, beside llc and GCC.

mod abi;
mod aes;
mod bench;
mod cache;
mod generated;
mod machine;
mod packages;
mod rust;
mod session;
mod suite;
mod torture;
mod verdicts;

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
    /// The same tests from GCC and llc, under all of spillcheck's checks and under qemu-user or simavr [default level: 2]
    Verdicts,
    /// Calls between GCC's code and ours, across random C signatures
    Abi {
        /// How many signatures, rounded up to whole files
        #[arg(long, default_value_t = 2000)]
        count: usize,
    },
    /// Csmith's programs, which must print the checksum that GCC's build prints
    Csmith {
        /// How many seeds. About one in eight gives a program that never ends, and is left out
        #[arg(long, default_value_t = 1200)]
        count: u32,
    },
    /// llvm-stress's modules, which must compile with the checkers on
    LlvmStress {
        #[arg(long, default_value_t = 1000)]
        count: u32,
    },
    /// Rust's `core`, and a program that uses it. Needs rust-src
    Rust,
    /// The cycles or instructions, and the size, of our code beside llc's and GCC's [default level: 2]
    Bench,
    /// Compile time and memory beside llc, on Rust's `core` and SQLite
    Speed {
        /// Take the best of this many runs
        #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
        runs: u8,
    },
    /// How compile time grows with ten times the instructions, blocks, functions or live values
    Scaling,
    /// spillcheck's tests per CPU second beside llc, GCC's linker and an emulator, and its growth with a suite's size
    Throughput,
    /// The speed of long x86 and s390x runs beside qemu-user's [default level: 2]
    Emulation {
        /// Take the best of this many runs
        #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
        runs: u8,
    },
    /// tiny-AES on an ATmega328P under avr-gcc, clang and spillc: FIPS-197's vectors, budgets and constant time
    Aes,
}

fn run(Arguments { corpus, selection }: Arguments) -> Result<bool> {
    let session = Session::start(selection)?;
    match corpus {
        Corpus::Torture => suite::run(&session, &torture::Torture::unpack()?),
        Corpus::Verdicts => verdicts::run(&session, &torture::Torture::unpack()?),
        Corpus::Abi { count } => suite::run(&session, &abi::Abi(count.div_ceil(abi::SIGNATURES_PER_FILE) as u32)),
        Corpus::Csmith { count } => suite::run(&session, &generated::Csmith(count)),
        Corpus::LlvmStress { count } => suite::run(&session, &generated::LlvmStress(count)),
        Corpus::Rust => suite::run(&session, &rust::Rust),
        Corpus::Bench => bench::quality::run(&session),
        Corpus::Speed { runs } => bench::speed::run(&session, runs.into()),
        Corpus::Scaling => bench::scaling::run(&session, 3),
        Corpus::Throughput => bench::throughput::run(&session),
        Corpus::Emulation { runs } => bench::emulation::run(&session, runs.into()),
        Corpus::Aes => aes::run(&session),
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
