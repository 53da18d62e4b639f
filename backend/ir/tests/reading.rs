//! What the reader makes of good text, and what it says about bad text.

use spillc_ir::*;

const MODERN: &str = include_str!("modules/modern.ll");
const TYPED_POINTERS: &str = include_str!("modules/typed-pointers.ll");

fn function<'a>(module: &'a Module, name: &str) -> (&'a SignatureData, &'a Body) {
    let function = module[module.find_global(name).unwrap()].as_function().unwrap();
    (&module[function.signature], function.body.as_ref().unwrap())
}

fn initializer(text: &str) -> ConstKind {
    let module = parse(format!("@g = global {text}")).unwrap();
    module[module.globals.values().next().unwrap().as_variable().unwrap().initializer.unwrap()].kind.clone()
}

#[test]
fn keeps_attributes_flags_and_metadata() {
    let module = parse(MODERN).unwrap();
    assert_eq!((module.arch(), module.flags), (Ok(Some(Arch::X86_64)), ModuleFlags { pic_level: 2, pie_level: 1 }));
    let names: Vec<_> = module.globals.values().take(3).map(|data| &module[data.name]).collect();
    assert_eq!(names, ["__unnamed_0", "with space", "unknown"]);

    let (signature, body) = function(&module, "values");
    assert_eq!((signature.convention, signature.attrs.align_stack), (Convention::FAST, Align::new(32)));
    assert_eq!(signature.attrs.flags, FnFlags::MINSIZE | FnFlags::OPTSIZE | FnFlags::UWTABLE);
    assert_eq!(module.string_attr(&signature.attrs, "frame-pointer"), Some("all"));
    let add = Inst::from_u32(1);
    assert_eq!(body[add].flags, Flags::NUW | Flags::NSW);
    assert_eq!(MODERN.lines().nth(body.positions[add].line as usize - 1).unwrap().find("%5 = add"), Some(2));
    assert_eq!(body.positions[add].column, 3);
    assert_eq!(body.source_line(add).map(|source| (&module[source.file], source.line)), Some(("modern.c", 42)));

    let (_, body) = function(&module, "control");
    assert_eq!(body.branch_weights(body.terminator(Block::ENTRY)), Some(&[1, 2000, u32::MAX - 1][..]));
    assert!(module.to_string().contains("blockaddress(@control, %b2)"));
}

#[test]
fn a_direct_call_carries_its_callees_attributes() {
    let module = parse(MODERN).unwrap();
    let calls = function(&module, "values").1.insts.values().filter_map(|inst| inst.op.as_call());
    let site = &module[calls.into_iter().find(|call| call.tail.is_some()).unwrap().signature];
    assert!(site.ret.has(ParamFlags::SIGNEXT) && site.params[0].has(ParamFlags::ZEROEXT));
    assert_eq!((site.params[1].align, site.variadic_from, site.params.len()), (Align::new(2), Some(2), 3));
    assert_eq!(site.attrs.memory, MemoryEffects { reads: true, writes: false, arguments_only: true });
}

#[test]
fn typed_pointers_give_old_attributes_their_types() {
    let module = parse(TYPED_POINTERS).unwrap();
    let (signature, body) = function(&module, "copy");
    let layouts = module.layouts(Arch::I686);
    assert_eq!([signature.params[0].sret(), signature.params[1].byval()].map(|ty| layouts.size(ty.unwrap())), [16, 12]);
    assert_eq!((body.blocks.len(), body.insts.len()), (2, 7));
}

#[test]
fn numbers_are_read_exactly() {
    use ConstKind::*;
    assert_eq!(initializer("i8 -1"), Int(255));
    assert_eq!(initializer("i128 -170141183460469231731687303715884105728"), Int(1 << 127));
    assert_eq!(initializer("i130 -18446744073709551616"), WideInt([0, u64::MAX, 3].into()));
    assert_eq!(initializer("i32 u0xFF"), Int(255));
    assert_eq!(initializer("float 0x3FB99999A0000000"), Float(0.1f32.to_bits().into()));
    assert_eq!(initializer("double -2.5e+300"), Float((-2.5e300f64).to_bits().into()));
    assert_eq!(initializer("fp128 0xL00000000000000014000000000000000"), Float(0x4000 << 112 | 1));
    assert_eq!(initializer("half zeroinitializer"), Float(0));
}

/// The sizes and alignments are those that each target's ABI document gives for the C types.
#[test]
fn one_module_is_laid_out_for_each_target() {
    let module = parse("@g = external global { i8, i64, ptr, double, i128, <3 x i32> }").unwrap();
    let ty = module.globals.values().next().unwrap().as_variable().unwrap().ty;
    let expected =
        [(Arch::Avr, [1, 9, 11]), (Arch::I686, [4, 12, 16]), (Arch::X86_64, [8, 16, 24]), (Arch::S390x, [8, 16, 24])];
    for (arch, offsets) in expected {
        let layouts = module.layouts(arch);
        assert_eq!([1, 2, 3].map(|field| layouts.field_offset(ty, field)), offsets, "{arch}");
    }
    let (i686, s390x) = (module.layouts(Arch::I686), module.layouts(Arch::S390x));
    assert_eq!((i686.store_size(Type::X86_FP80), i686.size(Type::X86_FP80), i686.size(ty)), (10, 12, 64));
    assert_eq!((s390x.align(Type::I128).bytes(), s390x.preferred_align(Type::I8).bytes()), (8, 2));
}

#[test]
fn foreign_triples_are_refused_by_name() {
    assert_eq!(Arch::from_triple("i386-pc-linux-gnu"), Ok(Arch::I686));
    for (triple, word) in
        [("x86_64-pc-windows-msvc", "Windows"), ("x86_64-apple-macosx14.0", "macOS"), ("aarch64-linux-gnu", "aarch64")]
    {
        assert!(Arch::from_triple(triple).unwrap_err().contains(word));
    }
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let saved = [
        b"\xef\xbb\xbf; caf\xe9 /* \r\n/* two\nlines */",
        MODERN.replace('\n', "\r\n").replace("  ", "\t").trim_end().as_bytes(),
    ]
    .concat();
    assert_eq!(parse(saved).unwrap().to_string(), parse(MODERN).unwrap().to_string());
}

#[test]
fn module_assembly_keeps_its_bytes_and_loses_embedded_bitcode() {
    let text = r#"module asm ".ascii \22\FF\22"
                  module asm ".section .llvmbc,\22e\22"
                  module asm ".ascii \22BC\22""#;
    assert_eq!(parse(text).unwrap().asm, [(r#".ascii "\377""#.to_owned(), Position { line: 1, column: 12 })]);
}

#[test]
fn printing_loses_nothing() {
    for text in [MODERN, TYPED_POINTERS] {
        let printed = parse(text).unwrap().to_string();
        let without_struct_numbers = |text: &str| -> String {
            text.split("%struct.").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
        };
        assert_eq!(without_struct_numbers(&parse(&printed).unwrap().to_string()), without_struct_numbers(&printed));
    }
}

#[test]
fn faults_in_a_function_name_their_place() {
    let cases = [
        ("%x = add i32 %a, %y\nret void", "2:18: `%y` is not defined"),
        ("%x = add i8 %a, 1\nret void", "2:13: `%a` has type `i32`, but is used as `i8`"),
        ("%a = add i32 1, 1\nret void", "2:1: `%a` is defined twice"),
        ("%x = fadd i32 %a, %a\nret void", "2:1: `fadd` cannot take `i32`"),
        ("%x = zext i32 %a to i8\nret void", "2:1: `zext` cannot turn `i32` into `i8`"),
        ("%x = add i32 %x, 1\nret void", "2:1: the value from line 2 is not defined on every path to this use"),
        (
            "br i1 true, label %l, label %r\nl:\n%x = add i32 1, 1\nbr label %r\nr:\n%y = add i32 %x, 1\nret void",
            "7:1: the value from line 4",
        ),
        (
            "br label %l\nl:\n%x = phi i32 [1, %l]\nret void",
            "4:1: this `phi` lists an edge from line 5 that does not exist",
        ),
        ("br label %0", "2:1: the entry block cannot be branched to"),
        ("%x = add i32 1, 1", "3:1: expected a terminator"),
        ("ret i32 %a", "2:1: the returned value has type `i32`, but must be `void`"),
        ("switch i32 %a, label %l [i32 1, label %l i32 1, label %l]\nl: ret void", "2:1: the case 1 appears twice"),
        (
            "%x = getelementptr {i8}, ptr null, i32 0, i32 1\nret void",
            "2:1: an index does not select a member of `{ i8 }`",
        ),
        ("%x = call i8 @llvm.ctpop.i32(i32 %a)\nret void", "2:1: `llvm.ctpop` cannot be called with these types"),
        (
            "%x = call ptr @llvm.frameaddress.p0(i32 %a)\nret void",
            "2:1: argument 1 of `llvm.frameaddress` must be a number",
        ),
        ("call void asm \"\", \"r,r\"(i32 %a)\nret void", "2:1: the constraints need 2 arguments, not 1"),
        ("call void @missing()\nret void", "2:11: `@missing` is neither defined nor declared"),
        ("store float 0.1, ptr null\nret void", "2:13: `0.1` is not exactly representable as a `float`"),
        ("%x = load i32, ptr null, align 3\nret void", "2:32: the alignment 3 is not a power of two"),
        ("%x = load [9999999 x i8], ptr null\nret void", "2:1: a value of over 1048576 bytes is not supported"),
        ("%x = load <vscale x 2 x i8>, ptr null\nret void", "2:12: `vscale` is not supported"),
        ("%x = catchpad within none []", "2:6: `catchpad` is not supported"),
    ];
    for (body, expected) in cases {
        let error = parse(format!("define void @f(i32 %a) {{\n{body}\n}}")).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{body}\ngave {error}");
    }
}

#[test]
fn faults_in_a_module_name_their_place() {
    let chain: String = (0..1000).map(|depth| format!("%t{} = type {{ %t{depth} }}\n", depth + 1)).collect();
    let cases: [(&[u8], &str); 10] = [
        (b"BC\xc0\xde", "1:1: this file is bitcode"),
        (b"\xff\xfe;\0", "1:1: this file is UTF-16"),
        (b"%a = type { i8, [2 x %a] }", "1:22: the type `%a` contains itself"),
        (b"@a = alias i8, ptr @a", "1:1: the alias `@a` leads back to itself"),
        (b"@a = global i8 0\n@a = global i8 1", "2:1: `@a` is already declared or defined on line 1"),
        (b"@a = global [2 x i8] c\"abc\"", "1:22: 3 members do not make a `[2 x i8]`"),
        (b"@a = addrspace(1) global ptr @a", "1:1: `@a` is in address space 1, but is used as `ptr`"),
        (b"@a = global i9999999 0", "1:13: `i9999999` is not supported"),
        (
            &format!("@a = global {}", "[1 x ".repeat(100_000)).into_bytes(),
            "1:1293: this nests deeper than the limit of 256",
        ),
        (
            &format!("@a = global %t1000 undef\n%t0 = type i8\n{chain}").into_bytes(),
            "nests deeper than the limit of 256",
        ),
    ];
    for (text, expected) in cases {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{expected}\ngave {error}");
    }
}

/// Whatever survives must also survive printing. `MUTATIONS` sets the number of rounds.
#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(3);
    let rounds = std::env::var("MUTATIONS").map_or(10_000, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    for round in 0..rounds {
        let text = if round % 4 == 0 { TYPED_POINTERS } else { MODERN };
        let all: Vec<_> = text.as_bytes().split_inclusive(|byte| b" \n,()".contains(byte)).collect();
        let mut words: Vec<_> = all.iter().map(|word| word.to_vec()).collect();
        for _ in 0..random.usize(1..3) {
            let (at, other) = (random.usize(..words.len()), all[random.usize(..all.len())]);
            let alike = all
                .iter()
                .cycle()
                .skip(random.usize(..all.len()))
                .take(all.len())
                .find(|word| word.first() == words[at].first());
            match random.u8(..8) {
                0 => words[at].clear(),
                1 => words.insert(at, other.into()),
                2 => words[at].insert(0, random.u8(..)),
                3 => words.truncate(at + 1),
                _ => words[at] = alike.unwrap_or(&other).to_vec(),
            }
        }
        if let Ok(module) = parse(words.concat()) {
            accepted += 1;
            Arch::ALL.iter().for_each(|&arch| drop(module.layouts(arch)));
            parse(module.to_string()).unwrap_or_else(|error| panic!("{error}\n{module}"));
        }
    }
    assert!(accepted > rounds / 20, "only {accepted} got as far as the verifier");
}
