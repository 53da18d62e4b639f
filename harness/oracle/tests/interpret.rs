//! The rules of the language, with results taken from the LLVM Language Reference.

use spillc_ir::Arch;
use spillcheck_oracle::{Datum, End, Scenario, Stop, interpret};

/// What `body` leaves in the `i8` named `%r`: a number, `None` if that is open, or why the run stopped.
fn run(arch: Arch, body: &str) -> Result<Option<u128>, Stop> {
    let text = format!(
        "@word = global i32 u0x11223344\n@fixed = constant i8 1\n\
         declare i8 @llvm.fshl.i8(i8, i8, i8)\ndeclare i8 @llvm.sadd.sat.i8(i8, i8)\n\
         define i8 @f() {{\nentry:\n{}\nret i8 %r\n}}",
        body.replace("; ", "\n")
    );
    let end = interpret(&spillc_ir::parse(text).unwrap(), arch, &Scenario::calling("f", Vec::new()), 1000)?.end;
    Ok(if let End::Returned(Some(Datum::Int(bits))) = end { Some(bits) } else { None })
}

#[test]
fn results_are_exact_or_open() {
    let cases = [
        ("%r = add i8 127, 1", Some(128)),
        ("%r = add nsw i8 127, 1", None),
        ("%r = sdiv i8 -7, 2", Some(253)),
        ("%r = srem i8 -7, 2", Some(255)),
        ("%r = lshr exact i8 3, 1", None),
        ("%r = shl i8 1, 8", None),
        ("%r = and i8 undef, 0", Some(0)),
        ("%r = and i8 poison, 0", None),
        ("%f = freeze i8 poison; %r = and i8 %f, 0", Some(0)),
        ("%r = select i1 true, i8 5, i8 poison", Some(5)),
        ("%r = call i8 @llvm.fshl.i8(i8 15, i8 15, i8 11)", Some(120)),
        ("%r = call i8 @llvm.sadd.sat.i8(i8 -100, i8 -100)", Some(128)),
        ("%r = fptoui double 255.9 to i8", Some(255)),
        ("%r = fptosi double 128.0 to i8", None),
        ("%n = fdiv float 0.0, 0.0; %b = bitcast float %n to i32; %r = trunc i32 %b to i8", None),
        ("%p = alloca i8; %r = load i8, ptr %p", None),
        ("%r = ptrtoint ptr @word to i8", None),
        (
            "%p = getelementptr i8, ptr @word, i8 -9; %q = getelementptr i8, ptr %p, i8 9; %r = load i8, ptr %q",
            Some(0x44),
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(run(Arch::I686, body), Ok(expected), "{body}");
    }
    assert_eq!(run(Arch::S390x, "%r = load i8, ptr @word"), Ok(Some(0x11)));
}

#[test]
fn undefined_behaviour_stops_the_run() {
    let cases = [
        ("%r = udiv i8 1, 0", "division by zero"),
        ("%r = srem i8 -128, -1", "overflows"),
        ("%r = load i8, ptr null", "null"),
        ("%p = getelementptr i8, ptr @word, i8 4; %r = load i8, ptr %p", "out of bounds"),
        ("%p = getelementptr i8, ptr @word, i8 1; %r = load i8, ptr %p, align 2", "misaligned"),
        ("%p = getelementptr inbounds i8, ptr @word, i8 -1; %r = load i8, ptr %p", "poison"),
        ("%r = add i8 0, 0; store i8 0, ptr @fixed", "constant"),
        ("%r = add i8 0, 0; br i1 undef, label %a, label %a; a:", "a branch on"),
    ];
    for (body, expected) in cases {
        assert!(matches!(run(Arch::X86_64, body), Err(Stop::Undefined(why)) if why.contains(expected)), "{body}");
    }
    assert_eq!(run(Arch::Avr, "%r = add i8 0, 0; br label %a; a:; br label %a; b:"), Err(Stop::Limit));
}
