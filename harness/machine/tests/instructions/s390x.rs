//! The operands in a spelling are those of spillc's table. Every address is `cell`, unless a context moves r9 and r11.

use spillc_ir::Arch;

use crate::{Forms, RECORD_BYTES, RECORDS, listed};

const CONDITIONS: &str = "o h nle l nhe lh ne e nlh he nl le nh no";
/// Those that a comparison within a branch can have.
const ORDERS: &str = "e ne l le h he";
const TRAPS: &[&str] = &["brc 15,.+2"];
/// It prints the records.
const SYSTEM_CALL: &str = "svc u";

/// For the spellings that start so, what must surround them, in place of the `~`. The first that fits is taken.
const CONTEXTS: &[(&[&str], &str)] = &[
    (&["dsg", "dlr", "dlgr"], "lghi %r0,0; nill %r2,0xfffd; oill %r2,1; ~"),
    (&["clst"], "mvi 95(%r9),0; lghi %r0,0; la %r2,80(%r9); la %r3,88(%r9); ~"),
    (&["mvst"], "mvi 39(%r9),0; lghi %r0,0; la %r2,80(%r9); la %r3,32(%r9); ~"),
    (&["srst"], "lghi %r0,0; la %r2,96(%r9); la %r3,80(%r9); ~"),
    // Their address is a number.
    (&["sll", "srl", "sra", "rll", "vlgv"], "lgr %r9,%r4; lgr %r11,%r4; ~"),
    (&["ear", "sar"], "sar %a0,%r3; sar %a1,%r4; ~; ear %r3,%a0; ear %r4,%a1"),
    (&["sgrk %r15", "lgr %r15"], "lgr %r15,%r3; ~; lgr %r3,%r15"),
    (&["brc "], "j 4f; j 3f; nopr; j 3f; j 3f; 4: ~; lghi %r4,77; 3:"),
    (&["b?r", "basr %r14"], "larl %r2,3f; lgr %r14,%r0; ~; lghi %r4,77; 3: lgr %r0,%r14"),
];
/// For whatever may branch.
const BRANCH: &str = "larl %r1,3f; lgr %r14,%r1; lay %r9,-80(%r1); ~; lghi %r4,77; 3: lgr %r0,%r14";

/// Every way to write the operand at `index`, after `earlier` others of its kind.
fn choices(operand: &str, index: usize, earlier: usize, bits: u8, is_far: bool, is_data: bool) -> Vec<String> {
    let numbers = |numbers: &[i64]| numbers.iter().map(i64::to_string).collect();
    let one = |text: &str| vec![text.to_owned()];
    match operand {
        "r" | "a" => one(&format!("%r{}", 2 + earlier)),
        "f" | "v" => one(&format!("%{operand}{}", 2 * earlier)),
        "i" => numbers(&[-1 << (bits - 1), -1, 0, (1 << (bits - 1)) - 1]),
        "u" => numbers(&[0, 1, 1 << (bits - 1) | 1, (1 << bits) - 1]),
        "b" => numbers([&[0, 5, 50][..], &[40, 63, 128 + 9], &[0, 13]][index - 2]),
        "m" => one(if is_far { "-5000(%r11)" } else { "80(%r9)" }),
        "x" => one(if is_far { "-5004(%r10,%r11)" } else { "76(%r10,%r9)" }),
        "n" => ["80(1,%r9)", "80(7,%r9)", "81(15,%r9)"].map(String::from).into(),
        "s" => ["80(%r9)", "40(%r9)"].map(String::from).into(),
        "t" => one(if is_data { "cell" } else { "3f" }),
        _ => one(operand),
    }
}

fn expand(spelling: &str, widths: &[u8], suffix: &str, is_far: bool) -> Vec<String> {
    let (name, operands) = spelling.split_once(' ').unwrap_or((spelling, ""));
    let conditions = if name.starts_with('c') { ORDERS } else { CONDITIONS };
    let mut texts: Vec<_> = conditions.split(' ').map(|it| format!("{}{suffix} ", name.replace('?', it))).collect();
    texts.dedup();
    let operands: Vec<_> = operands.split(',').map(|operand| operand.trim_start_matches(['=', '+'])).collect();
    for (index, operand) in operands.iter().enumerate() {
        let earlier = operands[..index].iter().filter(|other| *other == operand).count();
        let bits = widths.get(index).copied().unwrap_or(0);
        // Only RISBG has a flag in its last bit's number.
        let mut choices = choices(operand, index, earlier, bits, is_far, name.ends_with("rl"));
        choices.retain(|choice| *operand != "b" || name == "risbg" || choice.len() < 3);
        let comma = if index == 0 { "" } else { "," };
        texts = texts.iter().flat_map(|text| choices.iter().map(move |it| format!("{text}{comma}{it}"))).collect();
    }
    let may_branch = name.starts_with(['b', 'j']) || name.starts_with('c') && name.ends_with('?');
    let fits = |(starts, _): &&(&[&str], &str)| starts.iter().any(|start| spelling.starts_with(start));
    let context = CONTEXTS.iter().find(fits).map_or(if may_branch { BRANCH } else { "~" }, |context| context.1);
    texts.iter().map(|text| context.replace('~', text)).collect()
}

/// The condition code comes from the last word, and goes back into it.
fn around(_: Arch, form: &str) -> String {
    let bytes = RECORDS * RECORD_BYTES;
    format!(
        "larl %r8,table; larl %r12,work; lghi %r7,{RECORDS}
        8: mvc 0({RECORD_BYTES},%r12),0(%r8); lgr %r9,%r12; lghi %r10,4; lay %r11,5080(%r12)
        lg %r0,0(%r9); lg %r1,96(%r9); lmg %r2,%r4,8(%r9); vl %v0,32(%r9); vl %v2,48(%r9); vl %v4,64(%r9); vl %v6,80(%r9)
        vl %v1,64(%r9); vl %v3,0(%r9); lg %r5,104(%r9); tmll %r5,3
        {form}
        ipm %r5; stg %r5,104(%r12); stg %r0,0(%r12); stg %r1,96(%r12); stmg %r2,%r4,8(%r12)
        vst %v0,32(%r12); vst %v2,48(%r12); vst %v4,64(%r12)
        lay %r9,{bytes}(%r8); mvc 0({RECORD_BYTES},%r9),0(%r12); la %r8,{RECORD_BYTES}(%r8); brctg %r7,8b
        lghi %r2,1; larl %r3,printed; lgfi %r4,{bytes}; svc 4\n"
    )
}

pub fn forms() -> Forms {
    let mut forms = Vec::new();
    for (spelling, widths, long) in spillc_s390x::spellings() {
        if !TRAPS.contains(&spelling) && spelling != SYSTEM_CALL {
            forms.extend(expand(spelling, &widths, "", false));
            forms.extend(long.into_iter().flat_map(|suffix| expand(spelling, &widths, suffix, true)));
        }
    }
    forms.extend(listed(include_str!("s390x.txt")));
    Forms {
        arch: Arch::S390x,
        flags: &["-march=z15"],
        forms,
        around,
        exit: "lghi %r2,0; svc 1",
        nan: "vone %v0; adbr %f0,%f0",
        traps: TRAPS,
    }
}
