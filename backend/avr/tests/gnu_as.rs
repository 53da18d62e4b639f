//! Our bytes against those of GNU as.

mod common;

use std::fmt::Write;
use std::process::Command;

use spillc_link::Object;
use spillcheck_testkit as testkit;

fn gnu_object(cpu: &str, text: &str) -> Object {
    let folder = testkit::tempdir().unwrap();
    let [source, object] = ["input.s", "input.o"].map(|name| folder.path().join(name));
    std::fs::write(&source, text).unwrap();
    testkit::output(Command::new("avr-as").arg(format!("-mmcu={cpu}")).arg(&source).arg("-o").arg(&object));
    Object::parse("input.o", &std::fs::read(object).unwrap()).unwrap()
}

fn flash(cpu: &str, object: &Object) -> Vec<u8> {
    avrsim::Firmware::parse(&common::link(cpu, object)).unwrap().load().unwrap().flash().to_vec()
}

fn assert_same(what: &str, cpu: &str, ours: &Object, text: &str) {
    let (ours, theirs) = (flash(cpu, ours), flash(cpu, &gnu_object(cpu, text)));
    if let Some(at) = ours.iter().zip(&theirs).position(|(a, b)| a != b).map(|at| at & !1) {
        panic!("{what} on {cpu}, at {at:#x}: ours {:02x?}, GNU's {:02x?}", &ours[at..at + 4], &theirs[at..at + 4]);
    }
}

fn check(cpu: &str, text: &str) {
    let target = spillc_avr::target(cpu, "").unwrap();
    assert_same("assembly", cpu, &target.assemble(text).unwrap(), &(target.preamble() + text));
}

/// Each mnemonic, with the values of each operand. Those of a group are combined in every way.
fn sweep(groups: &[(&str, &[&[String]])]) -> String {
    let mut text = String::new();
    for (mnemonics, operands) in groups {
        let combine = |lists: Vec<String>, values: &&[String]| {
            lists.iter().flat_map(|list| values.iter().map(move |value| format!("{list},{value}"))).collect()
        };
        for list in operands.iter().fold(vec![String::new()], combine) {
            mnemonics.split(' ').for_each(|name| writeln!(text, "{name} {}", list.trim_start_matches(',')).unwrap());
        }
    }
    text
}

fn each(prefix: &str, numbers: impl IntoIterator<Item = i32>) -> Vec<String> {
    numbers.into_iter().map(|number| format!("{prefix}{number}")).collect()
}

/// Zero, each single bit, and all of them.
fn bits(width: u32) -> impl Iterator<Item = i32> {
    (0..width).map(|bit| 1 << bit).chain([0, (1 << width) - 1])
}

fn every_instruction() {
    let words = |list: &str| list.split(' ').map(String::from).collect::<Vec<_>>();
    let (any, upper, middle) = (each("r", bits(5)), each("r", 16..32), each("r", 16..24));
    let (even, low, bit) = (each("r", (0..32).step_by(2)), each("r", bits(4).chain([25])), each("", 0..8));
    let (port, address) = (each("", bits(6)), each("", bits(16)));
    let stepped = words("X X+ -X Y Y+ -Y Z Z+ -Z");
    let displaced = [each("Y+", bits(6)), each("Z+", bits(6))].concat();
    let near = [each(".+", bits(6).map(|words| 2 * words)), words(".-2 .-128")].concat();
    let text = sweep(&[
        ("add adc sub sbc and or eor cp cpc cpse mov mul", &[&any, &any]),
        ("subi sbci andi ori cbr sbr cpi ldi", &[&upper, &each("", bits(8))]),
        ("com neg inc dec swap lsl rol lsr asr ror tst clr push pop", &[&any]),
        ("ser", &[&upper]),
        ("adiw sbiw", &[&words("r24 r26 r28 r30"), &port]),
        ("bst bld sbrc sbrs", &[&any, &bit]),
        ("muls", &[&upper, &upper]),
        ("mulsu fmul fmuls fmulsu", &[&middle, &middle]),
        ("movw", &[&even, &even]),
        ("ld", &[&low, &stepped]),
        ("st", &[&stepped, &low]),
        ("ldd", &[&any, &displaced]),
        ("std", &[&displaced, &any]),
        ("lds", &[&any, &address]),
        ("sts", &[&address, &any]),
        ("lpm elpm", &[&low, &words("Z Z+")]),
        ("spm", &[&words("Z+")]),
        ("xch las lac lat", &[&words("Z"), &any]),
        ("in", &[&any, &port]),
        ("out", &[&port, &any]),
        ("sbi cbi sbic sbis", &[&each("", bits(5)), &bit]),
        ("brsh brne brpl brvc brge brhc brtc brid brlo breq brmi brvs brlt brhs brts brie brcc brcs", &[&near]),
        ("brbc brbs", &[&bit, &near]),
        ("rjmp rcall", &[&[each(".+", bits(11).map(|words| 2 * words)), words(".-2 .-4096")].concat()]),
        ("jmp call", &[&each("", bits(22).map(|words| 2 * words))]),
        ("bset bclr", &[&bit]),
        ("des", &[&each("", 0..16)]),
        ("lpm elpm spm ijmp icall eijmp eicall ret reti nop sleep break wdr", &[]),
        ("sec sez sen sev ses seh set sei clc clz cln clv cls clh clt cli", &[]),
    ]);
    check("atxmega256a3bu", &text);
    let short = each("", [0x40, 0x41, 0x42, 0x44, 0x48, 0x50, 0x60, 0x80, 0xbf]);
    check("attiny40", &sweep(&[("lds", &[&upper, &short]), ("sts", &[&short, &upper])]));
}

fn main() {
    let tools = &["avr-as"];
    testkit::main(vec![
        testkit::needs(tools, "every_instruction", every_instruction),
        testkit::needs(tools, "directives", || check("atmega328p", include_str!("inputs/directives.s"))),
    ])
}
