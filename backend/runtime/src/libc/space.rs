//! Where a routine's text comes from. avr-libc has a twin, named with `_P`, of each routine that may take it from flash.

use spillc_ir::Arch;

use crate::catalog::BYTE;
use crate::code::{V, Var};

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Ram,
    Flash,
}

impl Space {
    /// The target's spaces, each with the ending of its routines' names.
    pub fn all(arch: Arch) -> impl Iterator<Item = (Space, &'static str)> {
        [(Space::Ram, "")].into_iter().chain((arch == Arch::Avr).then_some((Space::Flash, "_P")))
    }

    pub fn byte(self, address: V<'_>) -> V<'_> {
        if self == Space::Flash { address.load_from_flash(BYTE) } else { address.byte() }
    }
}

/// A place in a text.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub Var<'a>, pub Space);

impl<'a> Cursor<'a> {
    pub fn peek(self) -> V<'a> {
        self.1.byte(self.0.get())
    }

    pub fn take(self) -> V<'a> {
        self.1.byte(self.0.step(1))
    }

    /// Steps over `letter` if it comes next, and then runs `then`.
    pub fn accept(self, letter: u8, then: &dyn Fn()) {
        self.0.f.when(self.peek().eq(letter), || {
            self.0.step(1);
            then();
        });
    }

    /// Adds any decimal digits to `value`.
    pub fn take_digits(self, value: Var<'a>) {
        let add_digit = || value.set(value * 10 + (self.take() - b'0').as_wide_as(value.get()));
        self.0.f.repeat_while(|| self.peek().within(b'0', b'9'), add_digit);
    }
}
