//! Reads IR files and prints them again: `reprint [--time] FILE...`. With `--time` it prints the reader's speed instead.

use std::process::ExitCode;
use std::time::{Duration, Instant};

fn reprint(path: &str, timed: bool) -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read(path)?;
    let module = spillc_ir::parse(&text)?;
    if !timed {
        print!("{module}");
        return Ok(());
    }
    let best = |run: &dyn Fn()| {
        (0..9).map(|_| Instant::now()).map(|start| (run(), start.elapsed()).1).min().unwrap_or(Duration::ZERO)
    };
    let (both, verify) = (best(&|| drop(spillc_ir::parse(&text))), best(&|| drop(spillc_ir::verify(&module))));
    let count = module.definitions().map(|(_, _, body)| body.insts.len()).sum::<usize>().max(1) as u32;
    println!(
        "{path}: {count} instructions in {both:.1?}, {:?} each, of which {:?} verifying",
        both / count,
        verify / count
    );
    Ok(())
}

fn main() -> ExitCode {
    let (options, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word == "--time");
    let mut status = ExitCode::SUCCESS;
    for path in paths {
        if let Err(error) = reprint(&path, !options.is_empty()) {
            eprintln!("{path}:{error}");
            status = ExitCode::FAILURE;
        }
    }
    status
}
