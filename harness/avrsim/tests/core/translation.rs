//! Full speed against single steps, on random programs with random interrupts and every check on.

use std::ops::ControlFlow;

use avrsim::{Core, Features, Machine, Permission, StackChecks, Stop, Translation};
use fastrand::Rng;

use crate::assemble::{START, assemble, device, put};
use crate::random::{COMPUTING, FLAG_SETTING, Opcodes};

/// Programs for each device. `AVRSIM_PROGRAMS` asks for more.
const PROGRAMS: u64 = 60;
const SUBROUTINE: u32 = START - 0x40;

fn random_source(rng: &mut Rng, machine: &Machine, opcodes: &Opcodes) -> String {
    let (device, length) = (machine.device(), rng.usize(4..70));
    let ram = device.ram();
    let share_of_computing = rng.u32(10..100);
    let mut source = String::new();
    for line in 0..length {
        let near = |rng: &mut Rng| rng.usize(line.saturating_sub(4)..(line + 5).min(length + 1));
        let word = |rng: &mut Rng, names| format!(".word {:#x}", opcodes.draw(rng, names));
        let register = rng.u8(16..32);
        let mapped = device.mapped_flash.map_or(START, |window| window.data_start + START);
        let address = if rng.u8(..5) == 0 { mapped + rng.u32(..64) } else { rng.u32(ram.clone()) };
        let text = match rng.u32(..24 + share_of_computing) {
            0..=2 => {
                let (low, access) = (26 + 2 * rng.u8(..3), word(rng, "ld st ldd std ld st ldd lpm xch lat"));
                format!("ldi r{low}, {:#04x}; ldi r{}, {:#04x}; {access}", address & 0xff, low + 1, address >> 8)
            }
            3..=5 => word(rng, "ld st ldd std lpm elpm las lac"),
            6 if device.core != Core::Reduced => format!("lds r{register}, {address:#06x}"),
            7 if device.core != Core::Reduced => format!("sts {:#06x}, r{register}", rng.u32(ram.clone())),
            8 => format!("{}; {}; {}", word(rng, "push"), word(rng, COMPUTING), word(rng, "pop")),
            9 => word(rng, "push pop in out sbi cbi sei cli sei ret ijmp icall sleep des"),
            10..=14 => format!(
                "br{} l{}",
                ["cs", "cc", "eq", "ne", "mi", "vc", "lt", "ge", "hs", "tc"][rng.usize(..10)],
                near(rng)
            ),
            15 | 16 => word(rng, "sbrc sbrs cpse sbrc sbrs sbic sbis"),
            17 => format!("rjmp l{}", near(rng)),
            18 => format!("rcall {SUBROUTINE:#x}"),
            19 => word(rng, FLAG_SETTING),
            20 => format!("in r{register}, 0x3f; {}; out 0x3f, r{register}", word(rng, COMPUTING)),
            21 => {
                let writes = [
                    "in r16, 0x3f; cli; out 0x3e, r29; out 0x3f, r16; out 0x3d, r28",
                    "cli; out 0x3e, r29; sei; out 0x3d, r28",
                    "out 0x3d, r28; out 0x3e, r29",
                    "out 0x3e, r29; out 0x3d, r28",
                    "out 0x3d, r28",
                ][rng.usize(..5)];
                let size = rng.u8(1..20);
                let adjust = |by: u16| format!("subi r28, {:#04x}; sbci r29, {:#04x}; {writes}", by & 0xff, by >> 8);
                let (inside, back) = (word(rng, "ldd std push"), u16::from(size).wrapping_neg());
                format!("in r28, 0x3d; in r29, 0x3e; {}; {inside}; {}", adjust(size.into()), adjust(back))
            }
            _ => word(rng, COMPUTING),
        };
        source += &format!("l{line}: {text}\n");
    }
    source + &format!("l{length}: nop; rjmp l0")
}

fn random_machine(name: &str, opcodes: &Opcodes, seed: u64) -> Machine {
    let (mut machine, rng) = (Machine::new(device(name)), &mut Rng::with_seed(seed));
    let (device, ram) = (machine.device(), machine.device().ram());
    let handler = SUBROUTINE - 0x20;
    for vector in 0..u32::from(device.vector_count).min(handler / device.vector_size()) {
        put(&mut machine, vector * device.vector_size(), &format!("rjmp {handler:#x}"));
    }
    put(&mut machine, handler, "push r16; in r16, 0x3f; add r20, r16; out 0x3f, r16; pop r16; reti");
    let body: String = (0..rng.usize(..8)).map(|_| format!(".word {:#x};", opcodes.draw(rng, COMPUTING))).collect();
    put(&mut machine, SUBROUTINE, &(body + "ret"));

    let mut setup = String::new();
    for (register, value) in
        [("TCCR0B", rng.u8(1..3)), ("TIMSK0", rng.u8(..8)), ("OCR0A", rng.u8(..)), ("PMIC_CTRL", 7)]
    {
        if let Some(register) =
            device.register(register).filter(|_| device.core != Core::Reduced && !seed.is_multiple_of(3))
        {
            setup += &format!("ldi r16, {value:#04x}; sts {:#06x}, r16;", register.address);
        }
    }
    let source = setup + &random_source(rng, &machine, opcodes);
    machine.write_flash(START, &assemble(device, START, &source)).unwrap();
    machine.set_pc(START);
    (0..32).for_each(|number| machine.set_register(number, rng.u8(..)));
    machine.set_sreg(rng.u8(..));
    rng.fill(machine.data_mut(ram.start, ram.len()).unwrap());
    machine.set_sp((ram.end - 9) as u16);

    let piece = |rng: &mut Rng| {
        let start = rng.u32(ram.clone());
        start..start + rng.u32(..ram.len() as u32 / 8)
    };
    machine.protect(piece(rng), if rng.bool() { Permission::None } else { Permission::Read });
    machine.watch_writes(piece(rng));
    let range = ram.end - device.ram_size / 4..ram.end;
    machine.check_stack(StackChecks {
        range,
        free_stack: rng.bool(),
        heap_end_pointer: None,
        split_writes: rng.bool(),
    });
    if seed.is_multiple_of(4) {
        machine.start_profile();
    }
    if seed.is_multiple_of(5) {
        machine.set_breakpoint(START + 2 * rng.u32(..60));
    }
    machine
}

fn observe(machine: &mut Machine) -> impl PartialEq + std::fmt::Debug + use<> {
    let counts = (machine.pc(), machine.cycles(), machine.instructions(), machine.sp(), machine.lowest_sp());
    let registers = (machine.registers(), machine.sreg(), machine.extension_registers(), machine.accepts_interrupt());
    (counts, registers, machine.take_writes(), machine.take_output())
}

fn compare(name: &str) {
    let opcodes = Opcodes::of(device(name));
    let programs = std::env::var("AVRSIM_PROGRAMS").map_or(PROGRAMS, |count| count.parse().unwrap());
    let mut executed = 0;
    for seed in 0..programs {
        let [mut fast, mut slow] = [(); 2].map(|()| random_machine(name, &opcodes, seed));
        fast.set_translation(if seed.is_multiple_of(7) { Translation::Never } else { Translation::Eagerly });
        let (rng, ram) = (&mut Rng::with_seed(!seed), fast.device().ram());
        for _ in 0..200 {
            let limit = if rng.u8(..4) == 0 { rng.u64(..20) } else { rng.u64(..2000) };
            let stop = fast.run(limit);
            assert_eq!(stop, slow.run_observed(limit, |_, _| ControlFlow::Continue(())), "{name}, seed {seed}");
            assert_eq!(observe(&mut fast), observe(&mut slow), "{name}, seed {seed}, at {stop:?}");
            assert!(fast.data(ram.start, ram.len()) == slow.data(ram.start, ram.len()), "{name}, seed {seed}: memory");

            let vector = (rng.u8(..3) == 0).then(|| rng.u8(1..fast.device().vector_count.min(40)));
            for machine in [&mut fast, &mut slow] {
                vector.inspect(|&vector| machine.raise(vector));
                // Carry on past whatever stopped it, and bring a program that has lost its way back.
                if stop != Stop::Limit {
                    let next = machine.pc() + machine.disassemble(machine.pc()).size();
                    machine.set_pc(if (START..machine.flash().len() as u32).contains(&next) { next } else { START });
                    if !(ram.end - 30..ram.end - 4).contains(&machine.sp().into()) {
                        machine.set_sp((ram.end - 9) as u16);
                    }
                }
            }
        }
        assert_eq!(fast.take_profile(), slow.take_profile(), "{name}, seed {seed}");
        executed += fast.instructions();
    }
    assert!(executed > programs * 5_000, "the programs stop too soon: {executed} instructions");
}

#[test]
fn classic() {
    compare("atmega328p");
}

#[test]
fn classic_with_a_long_program_counter() {
    compare("atmega2560");
}

#[test]
fn classic_with_byte_pointers() {
    assert!(device("attiny2313").has(Features::SP8));
    compare("attiny2313");
}

#[test]
fn xmega() {
    compare("atxmega128a1u");
}

#[test]
fn xt() {
    compare("attiny3217");
}

#[test]
fn reduced() {
    compare("attiny40");
}
