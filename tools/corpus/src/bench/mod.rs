//! Benchmarks. Each figure is a ratio to a peer, measured the same way on the same input.

pub mod emulation;
pub mod quality;
pub mod scaling;
pub mod speed;
pub mod throughput;

use std::process::{Command, Stdio};

use wait4::Wait4;

use crate::Result;

fn geometric_mean(ratios: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = ratios.into_iter().fold((0.0, 0.0), |(sum, count), ratio| (sum + ratio.ln(), count + 1.0));
    (sum / count).exp()
}

/// What a process used, on all its threads.
#[derive(Clone, Copy)]
struct Usage {
    seconds: f64,
    megabytes: f64,
}

/// The least usage in `runs` runs of a compiler that writes an object.
fn measure(compiler: &mut Command, runs: usize) -> Result<Usage> {
    least_usage(compiler.args(["-filetype=obj", "-o", "-"]), runs)
}

/// The least usage in `runs` runs of a command that must succeed. It includes the processes that the command waits for.
fn least_usage(command: &mut Command, runs: usize) -> Result<Usage> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut least = Usage { seconds: f64::INFINITY, megabytes: f64::INFINITY };
    for _ in 0..runs {
        let ended = command.spawn().and_then(Wait4::wait4).map_err(|error| format!("{command:?}: {error}"))?;
        if !ended.status.success() {
            return Err(format!("{command:?} fails"));
        }
        least.seconds = least.seconds.min((ended.rusage.utime + ended.rusage.stime).as_secs_f64());
        least.megabytes = least.megabytes.min(ended.rusage.maxrss as f64 / 1e6);
    }
    Ok(least)
}

fn warn_unless_release() {
    if cfg!(debug_assertions) {
        println!("This is a debug build. For figures to quote, use `cargo run --release`.");
    }
}
