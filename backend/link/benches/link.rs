//! Times the linker beside GNU ld: a tiny program alone, and the same with the C library.

use std::time::Instant;

use spillc_link::{Link, Supplied};
use spillcheck_toolchain::{Toolchain, read_object, succeed};

/// The best of several runs, in microseconds.
fn time(runs: u32, mut work: impl FnMut()) -> f64 {
    let once = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e6
    };
    (0..runs).map(once).fold(f64::INFINITY, f64::min)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = spillcheck_testkit::tempdir()?;
    let [source, object, executable] = ["tiny.c", "tiny.o", "tiny"].map(|name| folder.path().join(name));
    std::fs::write(&source, "int puts(const char *); int count = 1; int main(void) { return puts(\"hi\") + count; }")?;
    println!("microseconds    alone  with libc  gcc and ld");
    for tools in Toolchain::ALL {
        succeed(tools.gcc().args(["-O2", "-c", "-o"]).arg(&object).arg(&source))?;
        let (tiny, libraries) = (read_object(&object)?, tools.libraries()?);
        let link = |link: &Link| drop(link.run(&mut |_| Ok(Supplied::Slot)).expect("the program links"));
        let alone = time(1000, || link(&Link { objects: vec![&tiny], ..Link::new(tools.arch, tools.cpu) }));
        let with_libc = time(20, || link(&libraries.link([&tiny])));
        let gnu = time(5, || drop(succeed(tools.gcc().arg(&object).arg("-o").arg(&executable)).expect("GCC links it")));
        println!("{:<10} {alone:>10.1} {with_libc:>10.0} {gnu:>11.0}", tools.name());
    }
    Ok(())
}
