//! Unicorn with our corrections against qemu-user, one instruction form at a time, on edge operands.
//!
//! Each line of a file in `forms/` runs on every record of a table. A record is twelve words: four general registers,
//! three vector registers and 16 bytes of memory. The program prints the records as the form leaves them.

use std::process::Command;
use std::sync::Arc;

use spillcheck_machine::{Event, Guest, Image, Watch};
use spillcheck_testkit::{needs, output, tempdir};

const RECORDS: usize = 400;
const RECORD_BYTES: usize = 96;
/// Integers, and floats of each size, at their limits.
const EDGES: &str = "0 1 2 1f 20 40 ffffffffffffffff 7fffffff 80000000 ffffffff 8000000000000000 7fffffffffffffff \
    8000000080000000 123456789abcdef 3ff8000000000000 c004000000000000 41e0000000000000 43e0000000000000 \
    3f80000040490fdb 4000921fb54442d1 7f8000007f800000 7ff0000000000000 fff0000000000000";

/// A record as we left it, and as qemu did.
type Pair<'a> = (&'a [u8], &'a [u8]);

/// The condition code comes from r0 and goes back into it.
fn s390x(form: &str) -> String {
    format!(
        "larl %r8,table; larl %r9,record; lghi %r7,{RECORDS}
        1: mvc 0(96,%r9),0(%r8); lg %r0,0(%r9); lmg %r2,%r4,8(%r9); vl %v0,32(%r9); vl %v2,48(%r9); vl %v4,64(%r9)
        tmll %r0,3
        {form}
        2: ipm %r0; stg %r0,0(%r9); stmg %r2,%r4,8(%r9); vst %v0,32(%r9); vst %v2,48(%r9); vst %v4,64(%r9)
        la %r8,96(%r8); la %r9,96(%r9); brctg %r7,1b
        lghi %r2,1; larl %r3,record; lgfi %r4,{RECORDS}*96; svc 4\n"
    )
}

/// Many flags are undefined, so a form reads those that it cares about.
fn x86_64(form: &str) -> String {
    format!(
        "lea table,%r8; lea record,%r9; mov ${RECORDS},%r10
        1: mov (%r8),%rax; mov 8(%r8),%rbx; mov 16(%r8),%rcx; mov 24(%r8),%rdx; movups 80(%r8),%xmm0; movups %xmm0,80(%r9)
        movups 32(%r8),%xmm0; movups 48(%r8),%xmm1; movups 64(%r8),%xmm2; cmp %rcx,%rdx
        {form}
        2: mov %rax,(%r9); mov %rbx,8(%r9); mov %rcx,16(%r9); mov %rdx,24(%r9)
        movups %xmm0,32(%r9); movups %xmm1,48(%r9); movups %xmm2,64(%r9)
        add $96,%r8; add $96,%r9; dec %r10; jnz 1b
        mov $1,%eax; mov $1,%edi; lea record,%rsi; mov ${RECORDS}*96,%edx; syscall\n"
    )
}

fn compare(arch: &str, flags: &[&str], around: fn(&str) -> String, exit: &str) {
    let forms = std::fs::read_to_string(format!("{}/tests/forms/{arch}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let forms: Vec<_> = forms.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let (edges, mut random) = (EDGES.split(' ').collect::<Vec<_>>(), fastrand::Rng::with_seed(1));
    // The first records hold one value throughout, so that `MIN + MIN` is sure to occur.
    let word = |index: usize| edges.get(index / 12).unwrap_or(&edges[random.usize(..edges.len())]).to_string();
    let table: Vec<_> = (0..12 * RECORDS).map(word).collect();
    let code: String = forms.iter().map(|form| around(form)).collect();
    let data = format!(".data; .balign 16; table: .quad 0x{}\nrecord: .space {RECORDS}*96", table.join(",0x"));
    let folder = tempdir().unwrap();
    let [source, program] = ["forms.s", "forms"].map(|name| folder.path().join(name));
    std::fs::write(&source, format!(".globl _start; _start:\n{code}{exit}\n{data}\n")).unwrap();
    let mut gcc = Command::new(format!("{arch}-linux-gnu-gcc"));
    output(gcc.args(["-nostdlib", "-static", "-no-pie"]).args(flags).arg(source).arg("-o").arg(&program));

    let expected = output(Command::new(format!("qemu-{arch}")).args(["-cpu", "max"]).arg(&program));
    let image = Arc::new(Image::load(std::fs::read(program).unwrap(), None, Vec::new()).unwrap());
    let mut guest = Guest::new(&image, 0, &Watch::default()).unwrap();
    guest.start_program();
    assert_eq!(guest.run(1 << 30), Event::Exited(0));
    let got = &guest.console().stdout;
    assert_eq!([got.len(), expected.len()], [forms.len() * RECORDS * RECORD_BYTES; 2]);

    let pairs: Vec<_> = got.chunks(RECORD_BYTES).zip(expected.chunks(RECORD_BYTES)).collect();
    let describe = |(form, pairs): (&&str, &[Pair])| {
        let (index, (got, expected)) = pairs.iter().enumerate().find(|(_, pair)| pair.0 != pair.1)?;
        let (word, (got, expected)) = got.chunks(8).zip(expected.chunks(8)).enumerate().find(|(_, it)| it.0 != it.1)?;
        Some(format!(
            "{form}: word {word} is {got:02x?}, not {expected:02x?}, from {}",
            table[12 * index..][..12].join(" ")
        ))
    };
    let wrong: Vec<_> = forms.iter().zip(pairs.chunks(RECORDS)).filter_map(describe).collect();
    assert!(wrong.is_empty(), "{} of {} forms differ:\n{}", wrong.len(), forms.len(), wrong.join("\n"));
}

fn main() {
    spillcheck_testkit::main(vec![
        needs(&["s390x-linux-gnu-gcc", "qemu-s390x"], "s390x::forms_agree_with_qemu", || {
            compare("s390x", &["-march=z15"], s390x, "lghi %r2,0; svc 1");
        }),
        needs(&["x86_64-linux-gnu-gcc", "qemu-x86_64"], "x86_64::forms_agree_with_qemu", || {
            compare("x86_64", &[], x86_64, "mov $60,%eax; xor %edi,%edi; syscall");
        }),
    ])
}
