//! Benchmarks. Each figure is a ratio to a peer, measured the same way on the same input.

pub mod quality;
pub mod scaling;
pub mod speed;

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
    compiler.args(["-filetype=obj", "-o", "-"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut least = Usage { seconds: f64::INFINITY, megabytes: f64::INFINITY };
    for _ in 0..runs {
        let ended = compiler.spawn().and_then(Wait4::wait4).map_err(|error| format!("{compiler:?}: {error}"))?;
        if !ended.status.success() {
            return Err(format!("{compiler:?} fails"));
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
