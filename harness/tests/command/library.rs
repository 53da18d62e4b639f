//! The typed interface for ordinary tests.

use spillcheck::build::{Input, Program};
use spillcheck::{Library, Pointer, Setback};

use crate::{TARGETS, Trial};

pub fn trials() -> Vec<Trial> {
    crate::trials![calls_take_and_give_rust_types]
}

const PROGRAM: &str = "
define i64 @swap(ptr %p, i8 signext %x) {
  %old = load i8, ptr %p
  store i8 %x, ptr %p
  %wide = sext i8 %old to i64
  ret i64 %wide
}
define float @pick(i1 zeroext %first, float %a, float %b) {
  %x = select i1 %first, float %a, float %b
  ret float %x
}";

fn calls_take_and_give_rust_types() {
    for target in TARGETS {
        let library = Library::from_program(&Program::new([Input::ir("p.ll", PROGRAM)]), target, "spillc -O2").unwrap();
        let mut machine = library.instance().unwrap();
        let buffer = machine.buffer(&[0xfe]).unwrap();
        assert_eq!(machine.call("swap", (buffer, -3i8)), Ok(-2i64));
        assert_eq!(machine.read(buffer, 1), Ok(vec![0xfd]));
        assert_eq!(machine.call("pick", (false, 1.5f32, -2.5f32)), Ok(-2.5f32));
        assert_eq!(machine.costs().cycles.is_some(), target == "avr");
        let mistyped = machine.call::<i64>("swap", (buffer, 3i32)).unwrap_err();
        assert!(mistyped.to_string().starts_with("`swap` is `i64 (ptr, i8)`"), "{mistyped}");
        assert!(matches!(machine.call::<i64>("swap", (Pointer(0x7000), 0i8)), Err(Setback::Failed(..))));
    }
}
