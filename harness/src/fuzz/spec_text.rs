//! Writes what the interpreter found as a spec, which is how the judge is told of it and how findings are kept.

use std::fmt::Write;

use spillc_ir::Arch;
use spillcheck_machine::Target;
use spillcheck_oracle::{Behaviour, Call, Datum, End, Region, Scenario, Stub};

use crate::spec::Flags;

/// As many steps as a generated program can take.
const DENSE_STEPS: u64 = 20_000;

/// A YAML scalar.
fn quoted(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.+-".contains(c));
    if is_plain { text.into() } else { serde_json::Value::from(text).to_string() }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

fn place(name: &str, offset: i64) -> String {
    quoted(&if offset == 0 { name.into() } else { format!("{name}{offset:+}") })
}

pub(super) fn datum(value: &Datum) -> String {
    match value {
        Datum::Int(bits @ ..256) => bits.to_string(),
        Datum::Int(bits) => format!("{bits:#x}"),
        Datum::F32(value) => format!("{value:?}").to_lowercase(),
        Datum::F64(value) => format!("{value:?}").to_lowercase(),
        Datum::Address(name, offset) => place(name, *offset),
        Datum::List(members) => list(members.iter().map(datum)),
        Datum::Any => "_".into(),
    }
}

fn bytes(bytes: &[u8]) -> String {
    let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    if zeros == bytes.len() {
        return format!("{{zeros: {zeros}}}");
    }
    let (given, digit) = (&bytes[..bytes.len() - if zeros < 16 { 0 } else { zeros }], |n: u8| {
        char::from(b"0123456789abcdef"[usize::from(n)])
    });
    let hex: String = given.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect();
    if zeros < 16 { format!("{{hex: {hex}}}") } else { format!("[{{hex: {hex}}}, {{zeros: {zeros}}}]") }
}

fn regions(text: &mut String, indent: &str, regions: &[Region], arch: Arch) {
    if !regions.is_empty() {
        _ = writeln!(text, "{indent}memory:");
    }
    for region in regions {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (at, pointer) in &region.pointers {
            parts.extend((*at > done).then(|| bytes(&region.bytes[done as usize..*at as usize])));
            parts.push(format!("{{ptr: [{}]}}", datum(pointer)));
            done = at + u64::from(arch.pointer_bits() / 8);
        }
        parts.extend(
            (parts.is_empty() || (done as usize) < region.bytes.len()).then(|| bytes(&region.bytes[done as usize..])),
        );
        let mut contents = parts.iter().map(|part| part.trim_matches(['[', ']'])).collect::<Vec<_>>().join(", ");
        if region.managed {
            contents = contents.replacen('{', "{managed: true, ", 1);
        }
        let contents = if contents.contains("}, {") { format!("[{contents}]") } else { contents };
        _ = writeln!(text, "{indent}  {}: {contents}", place(&region.name, region.offset as i64));
    }
}

/// One reply for each call that a stub gets, with the arguments that it must get.
fn stub(stub: &Stub, behaviour: &Behaviour) -> String {
    let replies = behaviour.calls.iter().filter(|call| call.name == stub.name).map(|call| {
        let deopt = list(call.deopt.iter().map(|(width, value)| format!("{{i{width}: [{}]}}", datum(value))));
        let deopt = if call.deopt.is_empty() { String::new() } else { format!(", deopt: {deopt}") };
        let returns = call.returned.as_ref().map_or_else(String::new, |value| format!(", returns: {}", datum(value)));
        format!("{{expect: {{args: {}{deopt}}}{returns}}}", list(call.args.iter().map(datum)))
    });
    match (replies.collect::<Vec<_>>(), stub.returns.first()) {
        (replies, _) if !replies.is_empty() => list(replies),
        (_, Some(value)) => format!("{{returns: {}}}", datum(value)),
        (_, None) => "{}".into(),
    }
}

fn arguments(call: &Call) -> String {
    list(call.args.iter().map(datum))
}

pub(super) fn call(call: &Call) -> String {
    format!("{}({})", call.function, call.args.iter().map(datum).collect::<Vec<_>>().join(", "))
}

/// A spec of one case. It names no compiler.
pub(super) fn spec(program: &str, target: &Target, flags: &Flags, run: Option<&(Scenario, Behaviour)>) -> String {
    let mut text = format!("program: {}\ntargets: [{}]\n", quoted(program), quoted(&target.to_string()));
    if !flags.llc.is_empty() {
        _ = writeln!(text, "flags: {{llc: {}}}", list(flags.llc.iter().map(|flag| quoted(flag))));
    }
    let Some((scenario, behaviour)) = run else { return text + "cases:\n  - {name: compiles, run: false}\n" };
    // One step may be a wide product with every byte spilled, or a remainder of floats, and a generated program may do
    // little else. A long program is no such thing, and there a miscompiled loop should not take minutes to notice.
    let (usual, worst) = if target.arch == Arch::Avr { (4000, 100_000) } else { (400, 20_000) };
    let limit = 200_000 + behaviour.steps * usual + behaviour.steps.min(DENSE_STEPS) * worst;
    _ = writeln!(text, "cases:\n  - name: behaves\n    limit: {limit}");
    regions(&mut text, "    ", &scenario.memory, target.arch);
    if !scenario.before.is_empty() {
        let earlier = |call: &Call| format!("{{call: {}, args: {}}}", quoted(&call.function), arguments(call));
        _ = writeln!(text, "    before: {}", list(scenario.before.iter().map(earlier)));
    }
    if let Some(call) = &scenario.call {
        _ = writeln!(text, "    call: {}\n    args: {}", quoted(&call.function), arguments(call));
    }
    if !scenario.stubs.is_empty() {
        text += "    stubs:\n";
        scenario
            .stubs
            .iter()
            .for_each(|each| _ = writeln!(text, "      {}: {}", quoted(&each.name), stub(each, behaviour)));
    }
    let mut expect = match &behaviour.end {
        End::Returned(None) => String::new(),
        End::Returned(Some(value)) => format!("      returns: {}\n", datum(value)),
        End::Exited(status) => format!("      exit: {status}\n"),
        End::Aborted => "      fault: abort\n".into(),
    };
    if !scenario.stubs.is_empty() && scenario.before.is_empty() {
        _ = writeln!(expect, "      calls: {}", list(behaviour.calls.iter().map(|call| quoted(&call.name))));
    }
    if let Some(output) = str::from_utf8(&behaviour.stdout).ok().filter(|output| !output.is_empty()) {
        _ = writeln!(expect, "      stdout: {}", serde_json::Value::from(output));
    }
    regions(&mut expect, "      ", &behaviour.memory, target.arch);
    if expect.is_empty() { text } else { text + "    expect:\n" + &expect }
}
