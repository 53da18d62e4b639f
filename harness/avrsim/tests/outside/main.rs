//! Comparisons with GNU objdump and simavr, and firmware built by avr-gcc.

mod peers;
#[path = "../core/random.rs"]
mod random;

use std::path::Path;
use std::process::Command;

use avrsim::{Device, Firmware, Instruction, Machine, Stop, Translation};
use fastrand::Rng;
use peers::{Ending, Simavr, avr_gcc, image_that_sleeps};
use random::{COMPUTING, FLAG_SETTING, Opcodes};
use spillcheck_testkit::{needs, output, tempdir};

const AVR_LIBC: &str = "/usr/lib/avr/include/avr/io.h";
const LIBSIMAVR: &str = "/usr/include/simavr/sim_avr.h";

fn main() {
    spillcheck_testkit::main(vec![
        needs(&["avr-objdump"], "every_opcode_disassembles_as_in_objdump", || {
            disassemble_as_objdump("atxmega128a1u", "avr:107");
            disassemble_as_objdump("attiny40", "avr:100");
        }),
        needs(&["cc", LIBSIMAVR], "random_sequences_end_as_in_simavr", random_sequences_end_as_in_simavr),
        needs(&["cc", LIBSIMAVR, "avr-gcc", AVR_LIBC], "programs_end_as_in_simavr", programs_end_as_in_simavr),
        needs(&["avr-gcc", AVR_LIBC], "avr_libc_exits_with_its_status", avr_libc_exits_with_its_status),
        needs(&["avr-gcc", AVR_LIBC, LIBSIMAVR], "simavr_firmware_runs_unchanged", simavr_firmware_runs_unchanged),
        needs(&["avr-gcc", AVR_LIBC], "firmware_times_itself", firmware_times_itself),
        needs(&["avr-gcc", AVR_LIBC], "damaged_files_are_refused", damaged_files_are_refused),
    ])
}

/// The mnemonic and operands, with numbers in decimal and objdump's relative targets made absolute.
fn normalise(text: &str, address: u32, flash_mask: u32) -> Vec<String> {
    let words = text.split(';').next().unwrap().split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let number = |word: &str| match (word.strip_prefix("0x"), word.strip_prefix('.')) {
        (Some(hex), _) => u32::from_str_radix(hex, 16).ok(),
        (_, Some(offset)) => Some((address + 2).wrapping_add_signed(offset.parse().ok()?)),
        _ => None,
    };
    words.map(|word| number(word).map_or(word.to_owned(), |number| (number & flash_mask).to_string())).collect()
}

fn disassemble_as_objdump(name: &str, architecture: &str) {
    let device = Device::find(name).unwrap();
    let folder = tempdir().unwrap();
    let file = folder.path().join("opcodes");
    // Each opcode is followed by `nop`, which may also be its operand.
    std::fs::write(&file, (0..=0xffff_u32).flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let listing = output(Command::new("avr-objdump").args(["-D", "-z", "-b", "binary", "-m", architecture]).arg(file));
    let (mut compared, mask) = (0, device.flash_size.next_power_of_two().max(0x10000) - 1);
    for line in String::from_utf8(listing).unwrap().lines() {
        let [address, _, theirs] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
        let address = u32::from_str_radix(address.trim_matches([' ', ':']), 16).unwrap();
        if address % 4 == 0 {
            let ours = Instruction::decode(device, address, [(address / 4) as u16, 0]);
            let mask = if ours.target().is_some() { device.flash_size.next_power_of_two() - 1 } else { mask };
            let [ours, theirs] = [&ours.to_string(), theirs].map(|text| normalise(text, address, mask));
            // objdump 2.26 leaves out the top address bit of the reduced core's LDS and STS.
            if !(name == "attiny40" && matches!(ours[0].as_str(), "lds" | "sts")) {
                assert_eq!(ours, theirs, "{name}: {:#06x}", address / 4);
            }
            compared += 1;
        }
    }
    assert_eq!(compared, 0x10000);
}

fn ldi(register: u8, value: u8) -> u16 {
    0xe000 | u16::from(value >> 4) << 8 | u16::from(register - 16) << 4 | u16::from(value & 15)
}

/// Pieces that a skip or a short branch may land in the middle of, and that still stay within RAM and end.
fn random_sequence(rng: &mut Rng, device: &Device, opcodes: &Opcodes) -> Vec<u8> {
    const NOP: u16 = 0;
    let mut words = Vec::new();
    for register in 0..32_u8 {
        // ldi r31, value; mov register, r31
        words.extend([ldi(31, rng.u8(..)), 0x2e0f | u16::from(register) << 4]);
    }
    for _ in 0..200 {
        let [low, high] = (device.ram_start as u16 + rng.u16(1..128)).to_le_bytes();
        let register = rng.u16(..32) << 4;
        match rng.u8(..16) {
            0 | 1 => {
                words.extend([26, 28, 30].into_iter().flat_map(|pointer| [ldi(pointer, low), ldi(pointer + 1, high)]));
                words.push(opcodes.draw(rng, "ld st ldd std lpm"));
            }
            2 => words.extend([opcodes.draw(rng, "push"), opcodes.draw(rng, COMPUTING), opcodes.draw(rng, "pop")]),
            3 => {
                // simavr 1.6 takes ADIW and SBIW of 12 to 15, modulo 16, for two words when it skips them.
                let skipped = Some(opcodes.draw(rng, COMPUTING)).filter(|word| word & 0xfe0c != 0x960c);
                words.extend([opcodes.draw(rng, "cpse sbrc sbrs"), skipped.unwrap_or(NOP)]);
            }
            // A skip over LDS or STS.
            4 => words.extend([
                opcodes.draw(rng, "cpse sbrc sbrs"),
                0x9000 | rng.u16(..2) << 9 | register,
                u16::from_le_bytes([low, high]),
            ]),
            // A branch on any flag, over two instructions.
            5 | 6 => words.extend([0xf010 | rng.u16(..2) << 10 | rng.u16(..8), opcodes.draw(rng, COMPUTING), NOP]),
            // rcall over a jump to a subroutine, which returns to that jump.
            7 => words.extend([0xd001, 0xc002, opcodes.draw(rng, COMPUTING), 0x9508]),
            8 => words.push(opcodes.draw(rng, FLAG_SETTING)),
            // IN from SREG, or SBI, CBI, SBIC or SBIS on PORTB's output.
            9 => words.push(0xb60f | register),
            10 => {
                let port = device.register("PORTB").unwrap().address - 0x20;
                words.extend([0x9800 | rng.u16(..4) << 8 | port << 3 | rng.u16(..6), NOP]);
            }
            _ => words.push(opcodes.draw(rng, COMPUTING)),
        }
    }
    // SLEEP, and enough flash for LPM to read.
    words.push(0x9588);
    words.resize(words.len().max(0x200), 0x9588);
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn compare_with_simavr(simavr: &Simavr, device: &'static Device, images: &[Vec<u8>]) {
    let endings = Simavr::endings(device, &output(&mut simavr.command(device, images, 1 << 30)));
    assert_eq!(endings.len(), images.len());
    for (index, (image, theirs)) in images.iter().zip(endings).enumerate() {
        for translation in [Translation::Never, Translation::Eagerly] {
            let mut machine = Machine::new(device);
            machine.set_translation(translation);
            machine.write_flash(0, image).unwrap();
            assert_eq!(machine.run(1 << 30), Stop::Sleep);
            let ours = Ending::of(&machine);
            let difference = ours.data.iter().zip(&theirs.data).position(|(ours, theirs)| ours != theirs);
            assert_eq!((ours.cycles, difference), (theirs.cycles, None), "{}, image {index}", device.name);
        }
    }
}

fn random_sequences_end_as_in_simavr() {
    let simavr = Simavr::build();
    for device in ["atmega328p", "atmega2560", "attiny85"].map(|name| Device::find(name).unwrap()) {
        let (opcodes, mut rng) = (Opcodes::of(device), Rng::with_seed(1));
        let images: Vec<_> = (0..300).map(|_| random_sequence(&mut rng, device, &opcodes)).collect();
        compare_with_simavr(&simavr, device, &images);
    }
}

fn build(path: &str, device: &str, flags: &[&str]) -> Vec<u8> {
    let flags = [&["-Os", "-Wall", "-Wextra", "-Werror"], flags].concat();
    avr_gcc(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path), device, &flags).unwrap_or_else(|error| panic!("{error}"))
}

fn programs_end_as_in_simavr() {
    let names = ["bytecode", "checksums", "cipher", "floats", "formatting", "primes", "queens", "sorting"];
    let images = names
        .map(|name| image_that_sleeps(&build(&format!("benches/programs/{name}.c"), "atmega328p", &["-DPERCENT=1"])));
    compare_with_simavr(&Simavr::build(), Device::find("atmega328p").unwrap(), &images);
}

fn run(elf: &[u8]) -> (&'static str, Stop, String) {
    let mut machine = Firmware::parse(elf).unwrap().load().unwrap();
    (machine.device().name, machine.run(100_000_000), String::from_utf8(machine.take_output()).unwrap())
}

fn avr_libc_exits_with_its_status() {
    for device in ["atmega328p", "atmega2560", "attiny13", "attiny10", "atxmega128a1", "at90s8515"] {
        let ending = |flags| run(&build("tests/outside/firmware/ending.c", device, flags));
        assert_eq!(ending(&["-DEND=return 3"]), (device, Stop::Exit(3), String::new()));
        assert_eq!(ending(&["-DEND=exit(-300)", "-s"]).1, Stop::Exit(-300), "{device}");
        assert_eq!(ending(&["-DEND=abort()"]).1, Stop::Exit(1), "{device}");
        assert_eq!(ending(&["-DEND=cli(); for (;;) {}", "-s"]).1, Stop::SelfJump, "{device}");
    }
}

fn simavr_firmware_runs_unchanged() {
    // As simavr's own makefiles link it, and as a plain command line does, which puts the section in flash.
    for placing in [&["-Wl,--undefined=_mmcu,--section-start=.mmcu=0x910000"][..], &[]] {
        let elf = build(
            "tests/outside/firmware/console.c",
            "atmega88",
            &[&["-isystem/usr/include/simavr/avr"], placing].concat(),
        );
        assert_eq!(run(&elf), ("atmega88p", Stop::Sleep, "console\n".to_owned()));
    }
}

fn firmware_times_itself() {
    for device in ["atmega328p", "atmega2560", "atmega1284p"] {
        let report = "12345 cycles\n100 ticks\n".to_owned();
        assert_eq!(run(&build("tests/outside/firmware/stopwatch.c", device, &[])), (device, Stop::Exit(0), report));
    }
}

fn damaged_files_are_refused() {
    let elf = build("tests/outside/firmware/ending.c", "atmega328p", &["-DEND=return 0"]);
    assert!((0..elf.len()).step_by(13).all(|length| Firmware::parse(&elf[..length]).is_err()));
    let (mut rng, mut ran) = (Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let mut damaged = elf.clone();
        (0..8).for_each(|_| damaged[rng.usize(..elf.len())] = rng.u8(..));
        if let Ok(Ok(mut machine)) = Firmware::parse(&damaged).map(|firmware| firmware.load()) {
            ran += u32::from(machine.run(1000) == Stop::Exit(0));
        }
    }
    assert!((1..3000).contains(&ran));
}
