//! Selection has several ways to shift, multiply and compare, and picks one by constant, width, core and level. This runs
//! sweeps of them against Rust's arithmetic.

mod common;

use avrsim::{Firmware, Stop};
use spillc_codegen::{Config, Level};

const SETTINGS: [(&str, Level); 4] =
    [("atmega328p", Level::Speed), ("atmega328p", Level::Size), ("at90s8515", Level::Speed), ("attiny40", Level::Size)];

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

fn signed(number: u64, bits: u32) -> i64 {
    (number << (64 - bits)) as i64 >> (64 - bits)
}

/// Runs `body`, which computes `%r` from `%a` and `%b`. All have `bits` bits, and `T` stands for their type.
fn check(bits: u32, body: &str, notable: u64, expected: impl Fn(u64, u64) -> u64) {
    let text = format!(
        "define void @f() {{
           %a = load volatile T, ptr inttoptr (i16 256 to ptr)
           %b = load volatile T, ptr inttoptr (i16 264 to ptr)
           {body}
           store volatile T %r, ptr inttoptr (i16 272 to ptr)
           ret void
         }}"
    );
    let module = spillc_ir::parse(text.replace('T', &format!("i{bits}")).as_str()).unwrap();
    let mut random = fastrand::Rng::with_seed(notable);
    let edges =
        [0, 1, u64::MAX, 1 << (bits - 1), mask(bits) >> 1, notable.wrapping_sub(1), notable, notable.wrapping_add(1)];
    for (cpu, level) in SETTINGS {
        let target = spillc_avr::target(cpu, "").unwrap();
        let unit =
            spillc_codegen::compile(&module, &*target, &Config { level, verify: true, ..Config::default() }).unwrap();
        let mut machine = Firmware::parse(&common::link(cpu, &unit.object())).unwrap().load().unwrap();
        machine.set_breakpoint(0xf00);

        for round in 0..24 {
            let a = edges.get(round).copied().unwrap_or_else(|| random.u64(..)) & mask(bits);
            let b = if random.bool() { edges[random.usize(..edges.len())] } else { random.u64(..) } & mask(bits);
            machine.write_data(256, &[a, b, 0].map(u64::to_le_bytes).concat()).unwrap();
            machine.call(0, 0xf00).unwrap();
            assert_eq!(machine.run(100_000), Stop::Breakpoint, "{body} on {cpu}");
            let result = u64::from_le_bytes(machine.data(272, 8).unwrap().try_into().unwrap());
            assert_eq!(result, expected(a, b) & mask(bits), "i{bits} {body} of {a:#x}, {b:#x} on {cpu} for {level:?}");
        }
    }
}

#[test]
fn shifts_and_rotations_by_constants() {
    for (bits, by) in [8, 16, 24, 32].into_iter().flat_map(|bits| (1..bits.min(16)).map(move |by| (bits, by))) {
        check(bits, &format!("%r = shl T %a, {by}"), 0, |a, _| a << by);
        check(bits, &format!("%r = ashr T %a, {by}"), 0, |a, _| (signed(a, bits) >> by) as u64);
        check(bits, &format!("%s = lshr T %a, {by}\n%r = xor T %s, %a"), 0, |a, _| a >> by ^ a);
        check(bits, &format!("%n = and T %a, 255\n%r = shl T %n, {by}"), 0, |a, _| (a & 255) << by);
        let funnel = |low| format!("%r = call T @llvm.fshl.T(T %a, T {low}, T {by})");
        check(bits, &funnel("%a"), 0, |a, _| a << by | a >> (bits - by));
        check(bits, &funnel("%b"), 0, |a, b| a << by | b >> (bits - by));
    }
}

#[test]
fn shifts_under_masks_and_by_variables() {
    for (by, kept) in (1..8).flat_map(|by| [1, 4, 0x80, 0x0e, 0x1f, 0x78, 0xf8].map(|kept| (by, kept))) {
        check(8, &format!("%s = shl T %a, {by}\n%r = and T %s, {}", kept as i8), 0, |a, _| a << by & kept);
        check(8, &format!("%s = lshr T %a, {by}\n%r = and T %s, {}", kept as i8), 0, |a, _| a >> by & kept);
    }
    for (bits, most) in [(8, 7), (16, 7), (16, 15), (32, 7), (32, 31)] {
        let shift = |op| format!("%n = and T %b, {most}\n%r = {op}, %n");
        check(bits, &shift("shl T 1"), 0, |_, b| 1 << (b & most));
        check(bits, &shift("shl T %a"), 0, |a, b| a << (b & most));
        check(bits, &shift("lshr T %a"), 0, |a, b| a >> (b & most));
        check(bits, &shift("ashr T %a"), 0, |a, b| (signed(a, bits) >> (b & most)) as u64);
    }
}

#[test]
fn products_of_every_shape() {
    for bits in [8, 16] {
        for factor in [3, 7, 10, 33, 0x7f, 0x101, 0x180, 0x9e37, -3, -255].map(|factor| signed(factor as u64, bits)) {
            check(bits, &format!("%r = mul T %a, {factor}"), 0, |a, _| a.wrapping_mul(factor as u64));
        }
    }
    for (bits, left, right) in [(16, 8, 8), (24, 16, 8), (32, 8, 8), (32, 16, 8), (32, 16, 16)] {
        for [first, second] in [["zext", "zext"], ["sext", "sext"], ["sext", "zext"]] {
            let narrow = |name, how, width| {
                format!("%{name}n = trunc T %{name} to i{width}\n%{name}w = {how} i{width} %{name}n to T\n")
            };
            let value = |number: u64, how, width| {
                if how == "sext" { signed(number, width) as u64 } else { number & mask(width) }
            };
            let body = narrow("a", first, left) + &narrow("b", second, right) + "%r = mul T %aw, %bw";
            check(bits, &body, 0x80, |a, b| value(a, first, left).wrapping_mul(value(b, second, right)));
        }
    }
    for divisor in [3, 7, 10, 100, 1000] {
        check(16, &format!("%r = udiv T %a, {divisor}"), divisor, |a, _| a / divisor);
        check(16, &format!("%r = srem T %a, {divisor}"), divisor, |a, _| (signed(a, 16) % divisor as i64) as u64);
    }
}

#[test]
fn comparisons_with_constants_as_numbers_and_as_choices() {
    type Holds = fn(u64, u64) -> bool;
    let conditions: [(&str, Holds); 6] = [
        ("eq", |a, b| a == b),
        ("ne", |a, b| a != b),
        ("ult", |a, b| a < b),
        ("ugt", |a, b| a > b),
        ("slt", |a, b| (a as i16) < b as i16),
        ("sgt", |a, b| a as i16 > b as i16),
    ];
    for (name, holds) in conditions {
        for bound in [0, 1, 0xff, 0x100, 0x0505, 0x7ffe, 0x8000, 0xffff] {
            let with = |rest| format!("%c = icmp {name} T %a, {}\n%z = zext i1 %c to T\n{rest}", bound as i16);
            check(16, &with("%r = add T %b, %z"), bound, |a, b| b + u64::from(holds(a, bound)));
            check(16, &with("%r = sub T %b, %z"), bound, |a, b| b.wrapping_sub(holds(a, bound).into()));
            check(16, &with("%r = select i1 %c, T 27, T 200"), bound, |a, _| if holds(a, bound) { 27 } else { 200 });
            check(16, &with("%r = select i1 %c, T %a, T %b"), bound, |a, b| if holds(a, bound) { a } else { b });
        }
    }
}

#[test]
fn a_handler_that_sets_one_bit_saves_nothing() {
    let text = "define avr_signalcc void @handler() {
                  %old = load volatile i8, ptr inttoptr (i16 37 to ptr)
                  %new = or i8 %old, 4
                  store volatile i8 %new, ptr inttoptr (i16 37 to ptr)
                  ret void
                }";
    let (module, target) = (spillc_ir::parse(text).unwrap(), spillc_avr::target("atmega328p", "").unwrap());
    let object = spillc_codegen::compile(&module, &*target, &Config { level: Level::Speed, ..Config::default() })
        .unwrap()
        .object();
    let code = object.sections.iter().find(|section| section.name == ".text").unwrap();
    // sbi PORTB, 2; reti
    assert_eq!(code.bytes, [0x2a, 0x9a, 0x18, 0x95]);
}
