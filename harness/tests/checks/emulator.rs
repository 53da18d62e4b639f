//! Instructions that would kill Unicorn, or that it would run wrongly, each give one verdict while the run goes on.

use std::fs;
use std::process::Command;

use spillcheck_testkit::{Trial, needs, output, tempdir};

use crate::spillcheck;

/// Code that does not return, and what the report must say of it.
type Hazard = (&'static str, &'static str);

const X86: &[Hazard] = &[
    ("mov $0x80000000, %edx; xor %eax, %eax; mov $-1, %ecx; idiv %ecx", "faulted (divide)"),
    ("mov $0x8000, %dx; xor %eax, %eax; mov $-1, %ecx; idiv %cx", "faulted (divide)"),
    // LOCK BTS on registers: as the first bytes of a function, and further on.
    (".byte 0xf0, 0x0f, 0xab, 0xc8", "not an instruction"),
    ("nop; .byte 0x66, 0xf0, 0x0f, 0xba, 0xe8, 1", "not an instruction"),
    ("mov $0x80000000, %eax; pcmpestri $9, %xmm1, %xmm0", "cannot judge: the emulator cannot execute `pcmpestri"),
    ("pcmpistri $12, %xmm1, %xmm0", "cannot judge: the emulator cannot execute `pcmpistri"),
    ("hlt", "privileged"),
    ("vaddps %xmm1, %xmm2, %xmm0", "cannot judge: the emulator cannot execute `vaddps"),
    ("vmovups %ymm1, %ymm0", "cannot judge: the emulator cannot execute `vmovups"),
    ("vfmadd231sd %xmm1, %xmm2, %xmm0", "cannot judge: the emulator cannot execute `vfmadd231sd"),
    ("vpaddd %zmm1, %zmm2, %zmm0", "cannot judge: the emulator cannot execute `vpaddd"),
    ("fldpi; f2xm1", "cannot judge: the emulator cannot execute `f2xm1"),
];

const X86_64: &[Hazard] = &[("mov $1, %edx; ror %rdx; xor %eax, %eax; mov $-1, %rcx; idiv %rcx", "faulted (divide)")];

const S390X: &[Hazard] = &[
    ("iilf %r2, 0x80000000; lhi %r3, 0; lhi %r4, -1; dr %r2, %r4", "faulted (divide)"),
    ("llihh %r3, 0x8000; lghi %r4, -1; dsgr %r2, %r4", "faulted (divide)"),
    ("llihh %r3, 0x8000; lghi %r4, -1; dsgfr %r2, %r4", "faulted (divide)"),
    // SQXBR on half a pair.
    (".long 0xb3160022", "faulted (illegal)"),
    ("adtr %f0, %f2, %f4", "cannot judge: the emulator cannot execute `adtr"),
];

/// Runs the hazards on one thread, each followed by a case that must still pass.
fn survive(target: &str, hazards: &[Hazard], returns_7: &str) {
    let folder = tempdir().unwrap();
    let (mut program, mut spec) = (String::new(), format!("program: f.s\ntargets: [{target}]\ncases:\n"));
    for (n, (code, _)) in hazards.iter().enumerate() {
        program += &format!(".globl f{n}; f{n}: {code}; {returns_7}\n");
        spec += &format!("- {{name: hazard{n}, call: f{n}}}\n");
        spec += &format!("- {{name: after{n}, call: seven, signature: i8 (), expect: {{returns: 7}}}}\n");
    }
    fs::write(folder.path().join("f.s"), format!("{program}.globl seven; seven: {returns_7}\n")).unwrap();
    fs::write(folder.path().join("f.yaml"), spec).unwrap();
    let compiler = format!("--compiler={target}-linux-gnu-gcc");
    let (status, report) = spillcheck(folder.path(), &["test", "f.yaml", "--jobs=1", &compiler]);
    assert!(status == Some(1) && report.contains(&format!("\n{} passed", hazards.len())), "{report}");
    for (n, (code, message)) in hazards.iter().enumerate() {
        let line = report.lines().find(|line| line.contains(&format!("::hazard{n}::")));
        assert!(line.is_some_and(|line| line.contains(message)), "`{code}` should give `{message}`:\n{report}");
    }
}

/// Runs a program whose code starts with `code`, after a page that holds none.
fn run_first(target: &str, code: &str) -> (Option<i32>, String) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("f.s"), format!(".globl _start; _start: {code}\n")).unwrap();
    let mut gcc = Command::new(format!("{target}-linux-gnu-gcc"));
    output(gcc.args(["-nostdlib", "-static", "-Wl,-z,separate-code", "f.s", "-o", "f"]).current_dir(folder.path()));
    spillcheck(folder.path(), &["run", "f"])
}

/// The results that Intel's and IBM's manuals give, from a function that does nothing else, and after a long loop.
fn two_nans(target: &str, code: &str, expected: &str) {
    for turns in [1, 2_000_000] {
        let args = format!("[{turns}, 0x7ff8000000000001, 0xfff0000000000002]");
        let case = format!("signature: 'i64 (i64, i64, i64)', args: {args}, expect: {{returns: {expected}}}");
        let program = format!(".globl f; f: {code}\n");
        let (status, report) = crate::run_spec(target, &format!("{target}-linux-gnu-gcc"), ("f.s", &program), &case);
        assert_eq!(status, Some(0), "{report}");
    }
}

pub fn trials() -> Vec<Trial> {
    let trial = |target: &'static str, name, test: fn(&str)| {
        needs(&[&format!("{target}-linux-gnu-gcc")], format!("{target}::{name}"), move || test(target))
    };
    vec![
        trial("i686", "hazards", |target| survive(target, X86, "mov $7, %eax; ret")),
        trial("x86_64", "hazards", |target| survive(target, &[X86, X86_64].concat(), "mov $7, %eax; ret")),
        trial("s390x", "hazards", |target| survive(target, S390X, "lghi %r2, 7; br %r14")),
        trial("x86_64", "hazard-in-the-first-bytes", |target| {
            let (status, report) = run_first(target, ".byte 0xf0, 0x0f, 0xab, 0xc8");
            assert!(status == Some(132) && report.contains("not an instruction"), "{report}");
        }),
        trial("s390x", "supplied-in-the-first-bytes", |target| {
            // NNRK of two zeros.
            assert_eq!(run_first(target, ".long 0xb9743024; svc 1"), (Some(255), String::new()));
        }),
        trial("x86_64", "first-of-two-nans", |target| {
            let code = "dec %rdi; jnz f; movq %rdx, %xmm0; movq %rsi, %xmm1; addsd %xmm1, %xmm0; movq %xmm0, %rax; ret";
            two_nans(target, code, "0xfff8000000000002");
        }),
        trial("s390x", "signalling-of-two-nans", |target| {
            let code = "1: brctg %r2, 1b; ldgr %f0, %r3; ldgr %f2, %r4; adbr %f0, %f2; lgdr %r2, %f0; br %r14";
            two_nans(target, code, "0xfff8000000000002");
        }),
    ]
}
