//! Checks that compile time grows in step with the input, by compiling each shape at two sizes.

use super::{measure, warn_unless_release};
use crate::session::{Backend, Session};
use crate::{Result, cache};

/// The most that ten times the input may cost.
const ALLOWED_GROWTH: f64 = 15.0;

type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 4] = [
    ("instructions", 100_000, instructions),
    ("blocks", 10_000, blocks),
    ("functions", 10_000, functions),
    ("live-values", 10_000, live_values),
];

/// One block, in which each value is used again 40 values later, so that it spills throughout.
fn instructions(count: usize) -> String {
    let step = |index: usize| {
        let (operation, older) = (["add", "xor", "sub", "or"][index % 4], index.saturating_sub(40));
        format!("  %v{} = {operation} i16 %v{index}, %v{older}\n", index + 1)
    };
    format!("define i16 @f(i16 %v0) {{\n{}  ret i16 %v{count}\n}}\n", (0..count).map(step).collect::<String>())
}

/// A row of small loops, each of which can be skipped.
fn blocks(count: usize) -> String {
    let pair = |index: usize| {
        let next = index + 1;
        format!(
            "  %skip{index} = icmp eq i16 %v{index}, {index}
  br i1 %skip{index}, label %join{next}, label %loop{index}
loop{index}:
  %old{index} = phi i16 [%v{index}, %join{index}], [%new{index}, %loop{index}]
  %read{index} = load volatile i16, ptr %port
  %new{index} = add i16 %old{index}, %read{index}
  %more{index} = icmp ult i16 %new{index}, %v0
  br i1 %more{index}, label %loop{index}, label %join{next}
join{next}:
  %v{next} = phi i16 [%v{index}, %join{index}], [%new{index}, %loop{index}]
"
        )
    };
    let (body, last): (String, _) = ((0..count / 2).map(pair).collect(), count / 2);
    format!("define i16 @f(i16 %v0, ptr %port) {{\njoin0:\n{body}  ret i16 %v{last}\n}}\n")
}

/// A chain of calls.
fn functions(count: usize) -> String {
    let function = |index: usize| {
        let body =
            format!("  %a = xor i16 %x, {index}\n  %b = call i16 @f{}(i16 %a)\n  %c = add i16 %b, %x\n", index + 1);
        format!("define i16 @f{index}(i16 %x) {{\n{body}  ret i16 %c\n}}\n")
    };
    format!("{}declare i16 @f{count}(i16)\n", (0..count).map(function).collect::<String>())
}

/// Values that are all live at once.
fn live_values(count: usize) -> String {
    let loads: String = (0..count).map(|index| format!("  %v{index} = load volatile i8, ptr %port\n")).collect();
    let stores: String = (0..count).map(|index| format!("  store volatile i8 %v{index}, ptr %port\n")).collect();
    format!("define void @f(ptr %port) {{\n{loads}{stores}  ret void\n}}\n")
}

pub fn run(session: &Session, runs: usize) -> Result<bool> {
    warn_unless_release();
    println!("{:<32}{:>10}{:>10}{:>9}", "seconds", "a tenth", "whole", "growth");
    let (scratch, mut passed) = (cache::scratch()?, true);
    let selected = session.select(SHAPES.map(|(name, ..)| name.into()).into());
    for (name, count, write) in SHAPES.into_iter().filter(|(name, ..)| selected.iter().any(|chosen| chosen == name)) {
        let [small, large] = [count / 10, count].map(|count| {
            cache::made(scratch.path().join(format!("{name}-{count}.ll")), |ir| cache::write(ir, write(count)))
        });
        let (small, large) = (small?, large?);
        for setting in session.settings(&["0", "2"]) {
            let seconds =
                |ir| measure(&mut session.command(Backend::Spillc, setting, ir)?, runs).map(|usage| usage.seconds);
            let (small, large) = (seconds(&small)?, seconds(&large)?);
            let row = format!("{count} {name}, {} {}", setting.tools.name(), setting.flag());
            println!("{row:<32}{small:>10.3}{large:>10.3}{:>8.1}x", large / small);
            passed &= large / small <= ALLOWED_GROWTH;
        }
    }
    Ok(passed)
}
