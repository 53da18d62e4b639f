//! The harness's calling conventions against a compiler's, on random signatures.
//!
//! The compiled side holds each value as a constant, so a mistake that the harness made alike in both directions
//! would still show.

use std::fmt::Write;

use crate::{Project, Trial, needs};

const SIGNATURES: usize = 60;

pub fn trials() -> Vec<Trial> {
    let targets = ["avr", "avr:atmega2560", "i686", "x86_64", "s390x", "s390x:z196"];
    let pairs = targets.into_iter().flat_map(|target| [(target, "llc-22", &["llc-22"][..]), (target, "spillc", &[])]);
    // llc 22 looks for stack arguments one byte too low where the program counter has three bytes.
    let pairs = pairs.filter(|pair| (pair.0, pair.1) != ("avr:atmega2560", "llc-22"));
    pairs
        .map(|(target, compiler, tools)| {
            needs(tools, format!("abi::{target}::{compiler}"), move || agree(target, compiler))
        })
        .collect()
}

/// A value: its type, and how IR and a spec write it.
struct Value {
    ty: String,
    constant: String,
    spec: String,
    /// Each scalar or vector within, as its path, type, size in bits and the bits of each lane.
    leaves: Vec<(String, String, u32, Vec<u128>)>,
}

fn scalar(random: &mut fastrand::Rng, ty: &str) -> (String, String, u32, u128) {
    let number = random.i32(-999..999) as f32 / 4.0;
    match ty {
        "float" => (format!("{number:.2}"), number.to_string(), 32, number.to_bits().into()),
        "double" => (format!("{number:.2}"), number.to_string(), 64, f64::from(number).to_bits().into()),
        "half" | "fp128" | "x86_fp80" => {
            let (width, bits) =
                [("half", 16, 0x4a40), ("fp128", 128, 0x0004_0029 << 108), ("x86_fp80", 80, 0x0040_02c8 << 56)]
                    .into_iter()
                    .find_map(|(name, width, bits)| (name == ty).then_some((width, bits)))
                    .unwrap();
            (format!("bitcast (i{width} {bits} to {ty})"), "12.5".into(), width, bits)
        }
        _ => {
            let width: u32 = ty[1..].parse().unwrap();
            let bits = random.u128(..) >> (128 - width);
            (bits.to_string(), bits.to_string(), width, bits)
        }
    }
}

fn value(random: &mut fastrand::Rng, target: &str, depth: u32) -> Value {
    let mut scalars =
        vec!["i1", "i8", "i8", "i16", "i24", "i32", "i32", "i48", "i64", "i64", "i128", "float", "double"];
    match target {
        "i686" | "x86_64" => scalars.extend(["i96", "half", "fp128", "x86_fp80"]),
        "s390x" | "s390x:z196" => scalars.extend(["i96", "fp128"]),
        _ => {}
    }
    let join = |items: Vec<String>| items.join(", ");
    match random.u8(..10) {
        0 | 1 if depth < 2 => {
            let members: Vec<_> = (0..random.usize(1..4)).map(|_| value(random, target, depth + 1)).collect();
            let within = |(index, member): (usize, &Value)| {
                member
                    .leaves
                    .clone()
                    .into_iter()
                    .map(move |(path, ty, width, bits)| (format!(", {index}{path}"), ty, width, bits))
            };
            Value {
                ty: format!("{{{}}}", join(members.iter().map(|member| member.ty.clone()).collect())),
                constant: format!(
                    "{{{}}}",
                    join(members.iter().map(|member| format!("{} {}", member.ty, member.constant)).collect())
                ),
                spec: format!("[{}]", join(members.iter().map(|member| member.spec.clone()).collect())),
                leaves: members.iter().enumerate().flat_map(within).collect(),
            }
        }
        2 if !target.starts_with("avr") => {
            let (lane, count) = random
                .choice([("i8", 4), ("i16", 8), ("i32", 2), ("i32", 3), ("float", 4), ("i64", 4), ("double", 2)])
                .unwrap();
            let lanes: Vec<_> = (0..count).map(|_| scalar(random, lane)).collect();
            let ty = format!("<{count} x {lane}>");
            Value {
                constant: format!("<{}>", join(lanes.iter().map(|found| format!("{lane} {}", found.0)).collect())),
                spec: format!("[{}]", join(lanes.iter().map(|found| found.1.clone()).collect())),
                leaves: vec![(String::new(), ty.clone(), lanes[0].2, lanes.iter().map(|found| found.3).collect())],
                ty,
            }
        }
        _ => {
            let ty = random.choice(scalars).unwrap().to_owned();
            let (constant, spec, width, bits) = scalar(random, &ty);
            Value { leaves: vec![(String::new(), ty.clone(), width, vec![bits])], ty, constant, spec }
        }
    }
}

/// IR that stores each scalar of the named values to `@seen`, and the expectation of what it stores.
fn record(values: &[(String, &Value)]) -> (String, String) {
    let (mut ir, mut expected, mut count) = (String::new(), Vec::new(), 0);
    for (name, value) in values {
        for (path, ty, width, lanes) in &value.leaves {
            for (lane, bits) in lanes.iter().enumerate() {
                let (mut from, mut from_ty) = (format!("%{name}"), ty.as_str());
                if !path.is_empty() {
                    _ = writeln!(ir, "  %m{count} = extractvalue {} {from}{path}", value.ty);
                    from = format!("%m{count}");
                }
                if let Some((_, element)) = ty.trim_end_matches('>').split_once(" x ") {
                    _ = writeln!(ir, "  %l{count} = extractelement {ty} {from}, i32 {lane}");
                    (from, from_ty) = (format!("%l{count}"), element);
                }
                let widen = if *width == 128 { "bitcast" } else { "zext" };
                _ = writeln!(
                    ir,
                    "  %b{count} = bitcast {from_ty} {from} to i{width}\n  %w{count} = {widen} i{width} %b{count} to i128"
                );
                _ = writeln!(ir, "  store volatile i128 %w{count}, ptr getelementptr (i128, ptr @seen, i16 {count})");
                expected.push(bits.to_string());
                count += 1;
            }
        }
    }
    (ir, format!("memory: {{seen: {{u128: [{}]}}}}", expected.join(", ")))
}

fn agree(target: &str, compiler: &str) {
    let mut random = fastrand::Rng::with_seed(1);
    let project = Project::new(&[]);
    for batch in 0..SIGNATURES / 5 {
        let (mut ir, mut spec) = (
            format!("@seen = global [{} x i128] zeroinitializer\n", if target.starts_with("avr") { 64 } else { 200 }),
            format!("program: {batch}.ll\ntargets: '{target}'\ncases:\n"),
        );
        for n in 0..5 {
            let result = value(&mut random, target, 0);
            let mut params: Vec<_> = (0..random.usize(1..12)).map(|_| value(&mut random, target, 1)).collect();
            // llc 22 miscompiles AVR calls whose stack arguments are beyond a displacement's reach.
            let bytes = |params: &[Value]| {
                params.iter().flat_map(|param| &param.leaves).map(|leaf| leaf.2.div_ceil(16) * 2).sum::<u32>()
            };
            while (target, compiler) == ("avr", "llc-22") && bytes(&params) > 60 {
                params.pop();
            }
            let mut extension = |value: &Value| match value.ty.as_str() {
                "i8" | "i16" | "i32" => random.choice(["", " signext", " zeroext"]).unwrap(),
                "i1" => random.choice(["", " zeroext"]).unwrap(),
                _ => "",
            };
            let (returned, types): (_, Vec<_>) = (
                format!("{} {}", extension(&result), result.ty),
                params.iter().map(|param| format!("{}{}", param.ty, extension(param))).collect(),
            );
            let convention = if n == 4 { "fastcc" } else { "" };
            let list = |item: &dyn Fn(usize) -> String| (0..params.len()).map(item).collect::<Vec<_>>().join(", ");
            let (args, returns) = (list(&|i| params[i].spec.clone()), &result.spec);
            let (stores, seen) =
                record(&params.iter().enumerate().map(|(i, param)| (format!("p{i}"), param)).collect::<Vec<_>>());
            let named = list(&|i| format!("{} %p{i}", types[i]));
            _ = writeln!(
                ir,
                "define {convention} {returned} @callee{n}({named}) {{\n{stores}  ret {} {}\n}}",
                result.ty, result.constant
            );
            _ = writeln!(
                spec,
                "  - {{name: callee{n}, call: callee{n}, args: [{args}], expect: {{returns: {returns}, {seen}}}}}"
            );
            let (stores, seen) = record(&[("r".into(), &result)]);
            let constants = list(&|i| format!("{} {}", types[i], params[i].constant));
            _ = writeln!(ir, "declare {convention} {returned} @stub{n}({})", types.join(", "));
            _ = writeln!(
                ir,
                "define void @caller{n}() {{\n  %r = call {convention} {returned} @stub{n}({constants})\n{stores}  ret void\n}}"
            );
            let stub = format!("stub{n}: {{returns: {returns}, expect: {{args: [{args}]}}}}");
            _ = writeln!(spec, "  - {{name: caller{n}, call: caller{n}, stubs: {{{stub}}}, expect: {{{seen}}}}}");
        }
        project.write(&format!("{batch}.ll"), ir);
        project.write(&format!("{batch}.yaml"), spec);
    }
    // The instructions for the high halves of registers play no part in calls, and Unicorn gets some of them wrong.
    let flags = if (target, compiler) == ("s390x:z196", "llc-22") { "-mattr=-high-word" } else { "" };
    project
        .run(&format!("test . -q --compiler '{compiler} {flags}'"))
        .exits(0)
        .says(&format!("{} passed", 2 * SIGNATURES));
}
