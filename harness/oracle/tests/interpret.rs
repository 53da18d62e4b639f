//! The rules of the language, with results taken from the LLVM Language Reference.

use spillc_ir::Arch;
use spillcheck_oracle::{Datum, End, Scenario, Stop, Stub, interpret};

/// What `body` leaves in the `i8` named `%r`: a number, `None` if that is open, or why the run stopped.
fn run(arch: Arch, body: &str) -> Result<Option<u128>, Stop> {
    let text = format!(
        "@word = global i32 u0x11223344\n@fixed = constant i8 1\n\
         declare i8 @llvm.fshl.i8(i8, i8, i8)\ndeclare i8 @llvm.sadd.sat.i8(i8, i8)\n\
         declare i1 @llvm.fptosi.sat.i1.f32(float)\n\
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
        ("%r = fptosi double -128.9 to i8", Some(128)),
        ("%r = fptoui double -0.9 to i8", Some(0)),
        ("%b = call i1 @llvm.fptosi.sat.i1.f32(float 51.0); %r = zext i1 %b to i8", Some(0)),
        // 2,049 is a tie between two halves, and 2^64 + 1 needs one bit more than x87 has.
        ("%h = uitofp i16 2049 to half; %w = fptoui half %h to i16; %r = trunc i16 %w to i8", Some(0)),
        ("%h = uitofp i16 257 to bfloat; %w = fptoui bfloat %h to i16; %r = trunc i16 %w to i8", Some(0)),
        ("%x = uitofp i64 -1 to x86_fp80; %w = fptoui x86_fp80 %x to i64; %r = trunc i64 %w to i8", Some(255)),
        (
            "%x = uitofp i72 u0x10000000000000001 to x86_fp80; %w = fptoui x86_fp80 %x to i72; %r = trunc i72 %w to i8",
            Some(0),
        ),
        (
            "%x = uitofp i72 u0x10000000000000001 to fp128; %w = fptoui fp128 %x to i72; %r = trunc i72 %w to i8",
            Some(1),
        ),
        ("%x = bitcast i80 u0x3FFF0000000000000000 to x86_fp80; %r = fptoui x86_fp80 %x to i8", None),
        ("%x = frem double -7.5, 2.0; %r = fptosi double %x to i8", Some(255)),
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

#[test]
fn a_stub_is_not_expected_to_get_the_original_of_a_byval_argument() {
    let text = "@struct = global i64 0
        declare void @take(ptr byval(i64), ptr)
        define void @f() { call void @take(ptr byval(i64) @struct, ptr @struct)  ret void }";
    let stubs = vec![Stub { name: "take".into(), returns: Vec::new() }];
    let scenario = Scenario { stubs, ..Scenario::calling("f", Vec::new()) };
    let behaviour = interpret(&spillc_ir::parse(text).unwrap(), Arch::S390x, &scenario, 1000).unwrap();
    assert_eq!(behaviour.calls[0].args, [Datum::Any, Datum::Address("struct".into(), 0)]);
}
