//! Sorts, formats floats and divides `u128`, all with `core`. `main` returns 0, or the number of the failed check.
#![no_std]

use core::fmt::{self, Write};
use core::hint::black_box;

/// Compares what is written to it with a text.
struct Expect(&'static str);

impl Write for Expect {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0 = self.0.strip_prefix(piece).ok_or(fmt::Error)?;
        Ok(())
    }
}

fn prints(text: &'static str, arguments: fmt::Arguments) -> bool {
    let mut rest = Expect(text);
    rest.write_fmt(arguments).is_ok() && rest.0.is_empty()
}

#[unsafe(no_mangle)]
pub extern "C" fn main() -> core::ffi::c_int {
    // Multiplying by 37 permutes the numbers below 101.
    let mut numbers: [u16; 101] = core::array::from_fn(|index| index as u16 * black_box(37) % 101);
    numbers.sort_unstable();
    let (dividend, divisor) = black_box((u128::MAX, 1_000_000_000_000_000_000_007_u128));
    let checks = [
        numbers.into_iter().eq(0..101),
        prints("0.30000000000000004", format_args!("{}", black_box(0.1_f64) + 0.2)),
        prints("-0.333 1.5e10", format_args!("{:.3} {:e}", black_box(-1.0_f32) / 3.0, black_box(1.5e10_f32))),
        prints("340282366920938463 460992630863321642214", format_args!("{} {}", dividend / divisor, dividend % divisor)),
    ];
    checks.iter().position(|passed| !passed).map_or(0, |index| index as core::ffi::c_int + 1)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
