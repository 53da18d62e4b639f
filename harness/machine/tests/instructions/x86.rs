//! The signs in a spelling are those of spillc's table, and `A`, `D` and `P` for AX, DX and BP at the operand size.

use spillc_ir::Arch;

use crate::{Forms, RECORD_BYTES, RECORDS, listed};

const CONDITIONS: &str = "o no b ae e ne be a s ns p np l ge le g";
const TRAPS: &[&str] = &["ud2", "int3"];
/// One prints the records, and the other is not for this mode.
const SYSTEM_CALLS: &[&str] = &["syscall", "int $0x80"];
/// Only i686 has a use for it.
const SETS_GS: &str = "mov L, %gs";

/// For the spellings that start so, what must surround them, in place of the `~`. The first that fits is taken.
const CONTEXTS: &[(&[&str], &str)] = &[
    (&["div@"], "or $2,%cl; orb $2,cell; xor %edx,%edx; ~; cmp %eax,%eax"),
    (&["idiv@"], "and $-2,%cl; or $2,%cl; andb $-2,cell; orb $2,cell; mov@ A,D; sar@ $63,D; ~; cmp %eax,%eax"),
    // qemu 7.2 chooses wrongly between two NaNs. The text file has those.
    (&["adds#", "subs#", "muls#", "divs#"], "ucomis# X,X; jnp 3f; xorps %xmm1,%xmm1; movups %xmm1,cell; 3: ~"),
    (&["fldcw"], "orb $0x3f,cell; ~; fildll cell+8; fsqrt; fistl cell; fstpt cell+4"),
    (&["f"], "fldl cell+8; fldl cell; ~; fnstsw %ax; shr $11,%eax; and $7,%eax; fstpt stack; movups stack,%xmm2"),
    // The other flags are undefined after these two, and qemu 7.2 disturbs them after the third.
    (&["bt@", "shrd@"], "~; setc %dl; cmp %eax,%eax"),
    (&["lock cmpxchg8b", "lock cmpxchg16b"], "~; setz %cl; cmp %eax,%eax"),
    (&["push"], "~; pop A"),
    (&["pop "], "push A; ~"),
    (&["leave"], "push A; lea stack-64,P; mov D,stack-64; ~; mov P,A"),
    (&["jne .-"], "jmp 4f; .rept 8; jmp 3f; .endr; 4: ~; not %eax; 3:"),
    (&["jmp *", "call *"], "mov $3f,%eax; mov %eax,%ecx; mov A,cell; push $0; ~; not %ebx; 3: pop D"),
    (&["j"], "~; not %eax; 3: ~; not %ebx; .skip 200,0x90; 3:"),
    (&["call"], "~; not %eax; 3: pop D"),
    (&["ret"], "push $3f; ~; not %eax; 3:"),
    (&["add@ $_GLOBAL"], "1: ~"),
    // Linux makes the segment, in the same entry each time.
    (
        &[SETS_GS],
        "mov stack+256,%ecx; dec %ecx; push $0x51; push $0xfffff; push $cell; push %ecx; mov %esp,%ebx; mov $243,%eax
        int $0x80; pop %ecx; inc %ecx; mov %ecx,stack+256; lea -5(,%ecx,8),%ecx; ~; mov %gs:4,%eax; xor %ecx,%ecx",
    ),
];

fn register(name: &str, size: u8) -> String {
    match size {
        1 => format!("%{}l", &name[..1]),
        _ => format!("%{}{name}", ["", "e", "r"][usize::from(size / 4)]),
    }
}

/// Every way to fill in the signs of `text`. A sign that occurs twice stands for the same thing.
fn expand(arch: Arch, text: &str, size: u8, in_memory: bool) -> Vec<String> {
    let word = arch.pointer_bits() as u8 / 8;
    let place = |name: String| match in_memory {
        true => vec![
            format!("76({},{},4)", register("di", word), register("bp", word)),
            format!("cell{}", if word == 8 { "(%rip)" } else { "" }),
        ],
        false => vec![name],
    };
    let numbers = |numbers: &[i64]| numbers.iter().map(|number| format!("${number}")).collect();
    let one = |text: &str| vec![text.to_owned()];
    let highest = (1 << (8 * size.min(4) - 1)) - 1;
    let signs: [(&str, Vec<String>); 19] = [
        ("{i8}", numbers(&[0, 1, 7, 31, 33])),
        ("{i16}", numbers(&[8])),
        ("{i64}", numbers(&[i64::MIN + 1])),
        ("I", numbers(&[1, -1, highest, !highest])),
        ("M", place(register(if text.contains("@ %cl") { "ax" } else { "cx" }, size))),
        ("B", place(register("cx", 1))),
        ("W", place(register("cx", 2))),
        ("L", place(register("cx", 4))),
        ("V", place("%xmm1".into())),
        ("X", one("%xmm0")),
        ("R", one(&register("bx", size))),
        ("A", one(&register("ax", size))),
        ("D", one(&register("dx", size))),
        ("P", one(&register("bp", size))),
        ("T", one("3f")),
        ("@", one(["b", "w", "l", "q"][size.ilog2() as usize])),
        ("#", one(if size == 4 { "s" } else { "d" })),
        ("&", one(if size == 4 { "d" } else { "q" })),
        ("?", CONDITIONS.split(' ').map(String::from).collect()),
    ];
    // The one word whose capitals stand for themselves.
    let mut texts = vec![text.replace("_GLOBAL_OFFSET_TABLE_", "cell")];
    for (sign, choices) in signs {
        if texts[0].contains(sign) {
            texts = texts.iter().flat_map(|text| choices.iter().map(|choice| text.replace(sign, choice))).collect();
        }
    }
    texts
}

fn around(arch: Arch, form: &str) -> String {
    let word = arch.pointer_bits() as u8 / 8;
    let [ax, bx, cx, dx, sp] = ["ax", "bx", "cx", "dx", "sp"].map(|name| register(name, word));
    let copy = |from: &str, to: &str| {
        format!(".irp n,0,16,32,48,64,80,96; movups \\n+{from},%xmm0; movups %xmm0,\\n+{to}; .endr")
    };
    let bytes = RECORDS * RECORD_BYTES;
    let print = match arch {
        Arch::I686 => "mov $4,%eax; mov $1,%ebx; mov $printed,%ecx; int $0x80",
        _ => "mov $1,%eax; mov $1,%edi; mov $printed,%esi; syscall",
    };
    format!(
        "xor %esi,%esi
        8: {}
        fninit; mov $stack,%esp; mov $work,%edi; mov $1,%ebp; movups work+32,%xmm0; movups work+48,%xmm1; movups work+64,%xmm2
        mov work,{ax}; mov work+8,{bx}; mov work+16,{cx}; mov work+24,{dx}; cmp {cx},{dx}
        {form}
        mov {sp},work+104; pushf; pop work+96; andl $0x8c5,work+96
        mov {ax},work; mov {bx},work+8; mov {cx},work+16; mov {dx},work+24
        movups %xmm0,work+32; movups %xmm1,work+48; movups %xmm2,work+64
        {}
        add ${RECORD_BYTES},%esi; cmp ${bytes},%esi; jne 8b
        mov %esi,%edx; {print}\n",
        copy("table(%esi)", "work"),
        copy("work", "printed(%esi)"),
    )
}

pub fn forms(arch: Arch) -> Forms {
    let mut forms = Vec::new();
    for (spelling, size, in_memory) in spillc_x86::spellings(arch) {
        let fits = |(starts, _): &&(&[&str], &str)| starts.iter().any(|start| spelling.starts_with(start));
        let text = CONTEXTS.iter().find(fits).map_or("~", |context| context.1).replace('~', spelling);
        if !TRAPS.contains(&spelling)
            && !SYSTEM_CALLS.contains(&spelling)
            && (spelling, arch) != (SETS_GS, Arch::X86_64)
        {
            forms.extend(expand(arch, &text, size, in_memory));
        }
    }
    forms.extend(listed(include_str!("x86.txt")).filter(|line| arch == Arch::X86_64 || !line.contains("%r")));
    let exit = match arch {
        Arch::I686 => "mov $1,%eax; xor %ebx,%ebx; int $0x80",
        _ => "mov $60,%eax; xor %edi,%edi; syscall",
    };
    Forms { arch, flags: &[], forms, around, exit, nan: "pcmpeqd %xmm0,%xmm0; addsd %xmm0,%xmm0", traps: TRAPS }
}
