//! Tests that need no outside tool.

mod assemble;
mod checks;
mod interrupts;
mod peripherals;
mod random;
mod results;
mod timing;
mod translation;
