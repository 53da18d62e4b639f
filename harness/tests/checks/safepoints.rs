//! Statepoints under a collector that moves everything, and unwinding, with sound and damaged tables.

use std::fmt::Write;

use spillcheck_testkit::{Trial, needs};

use crate::run_spec;

/// Each kind of live value: its IR type, its type in a spec, and the cast that makes one from an `i64`.
const KINDS: [(&str, &str, &str); 4] =
    [("i32", "i32", "trunc"), ("i64", "i64", "bitcast"), ("i8", "i8", "trunc"), ("double", "f64", "sitofp")];
const STATEPOINT: &str = "token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @poll, i32 0, i32 0, i32 0, i32 0)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Across {
    Call,
    Loop,
    Invoke,
}

/// A program that holds `count` values over a safepoint, half of them pointers into four objects, and its spec.
fn many_values(count: usize, across: Across, drops_relocation: bool) -> (String, String) {
    let (pointers, mut ir, mut deopt, mut stated) = (count / 2, String::new(), Vec::new(), Vec::new());
    let mut line = |text: String| writeln!(ir, "{text}").unwrap();
    line("declare void @poll()\ndeclare i32 @personality(...)".into());
    line("declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)".into());
    line("declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)".into());
    let params = (0..4).map(|n| format!("ptr addrspace(1) %p{n}")).collect::<Vec<_>>().join(", ");
    line(format!(
        "define i32 @f({params}, ptr %numbers) gc \"statepoint-example\" personality ptr @personality {{\nentry:"
    ));
    (4..pointers).for_each(|n| line(format!("%p{n} = getelementptr i8, ptr addrspace(1) %p{}, i32 {}", n % 4, n / 4)));
    for n in 0..count - pointers {
        let (ty, name, cast) = KINDS[n % KINDS.len()];
        line(format!(
            "%raw{n} = load volatile i64, ptr %numbers\n%sum{n} = add i64 %raw{n}, {}\n%v{n} = {cast} i64 %sum{n} to {ty}",
            n % 100
        ));
        deopt.push(format!("{ty} %v{n}"));
        stated.push(format!("{{{name}: {}}}", 7 + n % 100));
    }
    line("br label %safepoint\nsafepoint:".into());
    let back = |value: String| if across == Across::Loop { format!(", [{value}, %safepoint]") } else { String::new() };
    (0..pointers).for_each(|n| line(format!("%q{n} = phi ptr addrspace(1) [%p{n}, %entry]{}", back(format!("%r{n}")))));
    line(format!("%turn = phi i32 [0, %entry]{}", back("%next".into())));
    let live = (0..pointers).map(|n| format!("ptr addrspace(1) %q{n}")).collect::<Vec<_>>().join(", ");
    let bundles = format!(
        "[\"deopt\"({}, i32 -5, i64 81985529216486895, ptr addrspace(1) %q1), \"gc-live\"({live})]",
        deopt.join(", ")
    );
    line(match across {
        Across::Invoke => format!(
            "%t = invoke {STATEPOINT} {bundles} to label %returned unwind label %pad\nreturned:\nret i32 0\npad:\n%token = landingpad token cleanup"
        ),
        _ => format!("%token = call {STATEPOINT} {bundles}"),
    });
    for n in 0..pointers {
        line(format!(
            "%r{n} = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 {}, i32 {n})",
            n % 4
        ));
    }
    if across == Across::Loop {
        // The smallest goes all the way round the collector's ring of spaces.
        line(format!("%next = add i32 %turn, 1\n%again = icmp ult i32 %next, {}", 2 + 1000 / count));
        line("br i1 %again, label %safepoint, label %done\ndone:".into());
    }
    let byte = |object: usize, offset: usize| (61 * object + 7 * offset + 1) % 251;
    line("%h0 = add i32 0, 0".into());
    let mut expected = 0_u32;
    for n in 0..pointers {
        let pointer = if drops_relocation && n == pointers - 1 { 'q' } else { 'r' };
        line(format!("%b{n} = load i8, ptr addrspace(1) %{pointer}{n}\n%w{n} = zext i8 %b{n} to i32"));
        line(format!("%m{n} = mul i32 %h{n}, 33\n%h{} = add i32 %m{n}, %w{n}", n + 1));
        expected = expected.wrapping_mul(33).wrapping_add(byte(n % 4, n / 4) as u32);
    }
    line(format!("ret i32 %h{pointers}\n}}"));

    let contents = |object| (0..=pointers / 4).map(|offset| byte(object, offset)).collect::<Vec<_>>();
    let objects: String = (0..4).map(|n| format!("o{n}: {{managed: true, u8: {:?}}}, ", contents(n))).collect();
    let deopt = format!("[{}, {{i32: -5}}, {{i64: 0x0123456789abcdef}}, {{ptr: o1}}]", stated.join(", "));
    let throws = if across == Across::Invoke { ", throws: numbers" } else { "" };
    let case = format!(
        "args: [o0, o1, o2, o3, numbers], memory: {{{objects} numbers: {{i64: 7}}}}, \
         stubs: {{poll: {{expect: {{deopt: {deopt}}}{throws}}}}}, expect: {{returns: {expected}}}"
    );
    (ir, case)
}

fn judge_ir(target: &str, compiler: &str, (ir, case): (String, String)) -> (Option<i32>, String) {
    run_spec(target, compiler, ("f.ll", &ir), &case)
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    let ours = ["i686", "x86_64", "s390x"]
        .into_iter()
        .flat_map(|target| ["spillc -O0", "spillc -O2"].map(|compiler| (target, compiler)));
    let theirs = ["llc-22 -O0", "llc-22 -O2", "llc-22 -O2 -max-registers-for-gc-values=4 -fixup-allow-gcptr-in-csr"];
    for (target, compiler) in ours.chain(theirs.map(|compiler| ("x86_64", compiler))) {
        let tools: &[&str] = if compiler.starts_with("llc") { &["llc-22"] } else { &[] };
        let name = format!("{target}::safepoints::{}", compiler.replace(' ', ""));
        trials.push(needs(tools, format!("{name}::values-survive"), move || {
            // LLVM takes seconds over a thousand.
            for count in [12, 100, 1000].into_iter().filter(|&count| count < 1000 || tools.is_empty()) {
                for across in [Across::Call, Across::Loop, Across::Invoke] {
                    let (status, report) = judge_ir(target, compiler, many_values(count, across, false));
                    assert_eq!(status, Some(0), "{count} values across {across:?}:\n{report}");
                }
            }
        }));
        trials.push(needs(tools, format!("{name}::dropped-relocation"), move || {
            let (status, report) = judge_ir(target, compiler, many_values(12, Across::Call, true));
            assert!(status == Some(1) && report.contains("before a safepoint moved it"), "{report}");
        }));
    }
    trials
}
