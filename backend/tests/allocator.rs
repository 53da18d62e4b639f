//! What the allocator promises beyond what running its output shows.

use std::fmt::Write;
use std::process::Command;

use spillc::Options;

const TRIPLES: [&str; 4] = ["avr", "i686", "x86_64", "s390x"];

/// A function that keeps `count` values live round a loop with a call in it, exchanging them on each trip.
fn carousel(name: &str, callee: &str, count: usize) -> String {
    let mut text = format!("define i32 @{name}(ptr %p) {{\nentry:\n");
    (0..count).for_each(|n| writeln!(text, "  %start{n} = load volatile i32, ptr %p").unwrap());
    text += "  br label %loop\nloop:\n";
    (0..count)
        .for_each(|n| writeln!(text, "  %v{n} = phi i32 [%start{n}, %entry], [%w{}, %loop]", (n + 1) % count).unwrap());
    writeln!(text, "  %got = call i32 @{callee}(ptr %p)").unwrap();
    (0..count).for_each(|n| writeln!(text, "  %w{n} = sub i32 %v{n}, %got").unwrap());
    text + "  %done = icmp eq i32 %w0, 1000\n  br i1 %done, label %exit, label %loop\nexit:\n  ret i32 %w1\n}\n"
}

fn compile(text: &str, arguments: &str) -> Result<(), String> {
    let (module, options) =
        (spillc::read("test.ll", text.as_bytes()).unwrap(), Options::parse(arguments.split(' ')).unwrap());
    spillc::compile(&module, &options).map(drop).map_err(|error| error.to_string())
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build can plant faults")]
fn the_checker_accepts_sound_allocations_and_rejects_damaged_ones() {
    let text = carousel("f", "g", 24) + "declare i32 @g(ptr)\n";
    for triple in TRIPLES {
        let arguments = format!("-mtriple={triple} -verify-machineinstrs");
        for stress in ["", " -stress=registers", " -stress=witness", " -stress=registers,frame"] {
            assert_eq!(compile(&text, &format!("{arguments}{stress}")), Ok(()));
        }
        for fault in ["lost-spill", "lost-reload", "early-spill", "stale-reload"] {
            let error = compile(&text, &format!("{arguments} -plant-fault={fault}")).expect_err(fault);
            assert!(error.contains("the allocation of `f` is wrong"), "{triple}, {fault}: {error}");
        }
    }
}

#[test]
fn assembly_that_wants_more_registers_than_there_are_is_refused_at_its_line() {
    let text = |count| {
        let (constraints, operands) = (vec!["r"; count].join(","), vec!["i8 %x"; count].join(", "));
        format!(
            "define void @f(i8 %x) {{\n  call void asm sideeffect \"\", \"{constraints}\"({operands})\n  ret void\n}}\n"
        )
    };
    for (triple, registers) in TRIPLES.into_iter().zip([30, 7, 15, 15]) {
        assert_eq!(compile(&text(registers), &format!("-mtriple={triple}")), Ok(()), "{triple}");
        let error = compile(&text(registers + 1), &format!("-mtriple={triple}")).unwrap_err();
        assert!(error.contains("2:3") && error.contains("more registers than there are"), "{triple}: {error}");
    }
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let functions = (0..120).map(|n| carousel(&format!("f{n}"), &format!("f{}", n / 3), 4 + n % 9));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.ll"), functions.collect::<String>()).unwrap();
    for triple in TRIPLES {
        let objects = ["1", "5"].map(|threads| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_spillc"));
            command.args(["-mtriple", triple, "-filetype=obj", "-o", "-", "in.ll"]).current_dir(folder.path());
            command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
        });
        assert!(objects[0].starts_with(b"\x7fELF") && objects[0] == objects[1], "{triple}");
    }
}
