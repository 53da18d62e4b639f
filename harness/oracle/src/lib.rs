//! What a program ought to do, found without compiling it.
//!
//! [`interpret`] runs LLVM IR by the rules of the language, [`generate`] makes programs that it accepts, and [`reduce`]
//! shrinks one. None of them shares any lowering with the backend.
//!
//! ```
//! use spillc_ir::Arch;
//! use spillcheck_oracle::{Datum, End, Scenario, Stop, interpret};
//!
//! let module = spillc_ir::parse("define i8 @f(i8 %x) { %y = udiv i8 100, %x  ret i8 %y }")?;
//! let run = |x| interpret(&module, Arch::Avr, &Scenario::calling("f", vec![Datum::Int(x)]), 1000);
//! assert_eq!(run(7).unwrap().end, End::Returned(Some(Datum::Int(14))));
//! assert!(matches!(run(0), Err(Stop::Undefined(_))));
//! # Ok::<(), spillc_ir::Error>(())
//! ```

mod generate;
mod interpret;
mod reduce;
mod scenario;

pub use generate::{generate, generate_small};
pub use interpret::{Stop, interpret};
pub use reduce::reduce;
pub use scenario::{Behaviour, Call, Datum, End, Region, Scenario, Stub, StubCall, Subject};

/// The low `width` bits, for a width of 1 to 128.
const fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

/// The low `width` bits as a signed number.
const fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}
