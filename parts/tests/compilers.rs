//! The table against the macros that avr-gcc, avr-libc and clang define for each device.

use std::collections::HashMap;
use std::process::Command;

use avr_parts::{Core, Device, Features};
use spillcheck_testkit::{main as run, needs, output};

/// Each trial starts a compiler per device, so they take every eighth unless this is set.
const EVERY_DEVICE: &str = "AVR_PARTS_EVERY_DEVICE";

const FEATURE_MACROS: &[(&str, Features)] = &[
    ("__AVR_HAVE_MUL__", Features::MUL),
    ("__AVR_HAVE_MOVW__", Features::MOVW),
    ("__AVR_HAVE_ELPM__", Features::ELPM),
    ("__AVR_HAVE_ELPMX__", Features::ELPMX),
    ("__AVR_3_BYTE_PC__", Features::EIJMP),
];

const GCC_FEATURE_MACROS: &[(&str, Features)] = &[
    ("__AVR_HAVE_JMP_CALL__", Features::JMP_CALL),
    ("__AVR_HAVE_RAMPD__", Features::RAMPD),
    ("__AVR_ISA_RMW__", Features::RMW),
    ("__AVR_SP8__", Features::SP8),
    ("__AVR_ERRATA_SKIP__", Features::SKIP_BUG),
];

/// Where the compiler or its header disagrees with the device file or data sheet, which we follow.
const KNOWN: &[&str] = &[
    "at86rf401 __AVR_SP8__",
    "at86rf401 _VECTORS_SIZE",
    // Here we follow the compilers, which give this 8 KiB part JMP, and so long vectors.
    "ata5795 _VECTORS_SIZE",
    "atmega1281 _VECTORS_SIZE",
    "atmega2561 _VECTORS_SIZE",
    "atmega325 _VECTORS_SIZE",
    "atmega325a _VECTORS_SIZE",
    "atmega325p _VECTORS_SIZE",
    "atmega645 _VECTORS_SIZE",
    "atmega645a _VECTORS_SIZE",
    "atmega645p _VECTORS_SIZE",
    "atxmega256a3bu __AVR_ISA_RMW__",
    "m3000 _VECTORS_SIZE",
];

struct Macros(HashMap<String, String>);

impl Macros {
    /// `None` if the compiler does not know the device.
    fn of(command: &mut Command, device: &Device) -> Option<Self> {
        let done =
            command.arg(format!("-mmcu={}", device.name)).args(["-dM", "-E", "-xc", "/dev/null"]).output().unwrap();
        let text = String::from_utf8_lossy(&done.stdout);
        let pairs = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        done.status.success().then(|| Self(pairs.map(|(name, value)| (name.into(), value.into())).collect()))
    }

    /// The value of a macro that is made of numbers and other macros, added and subtracted.
    fn value(&self, name: &str) -> Option<i64> {
        let text = self.0.get(name)?.replace(['(', ')', ' '], "").replace('-', "+-");
        text.split('+')
            .map(|term| {
                let (sign, term) = term.strip_prefix('-').map_or((1, term), |rest| (-1, rest));
                let digits = term.trim_end_matches(['U', 'L']);
                let number = digits.strip_prefix("0x").map_or(digits.parse(), |hex| i64::from_str_radix(hex, 16));
                Some(sign * number.ok().or_else(|| self.value(term))?)
            })
            .sum()
    }
}

fn compare(names: Vec<String>, compiler: &str, flags: &[&str], more_features: &[(&str, Features)]) {
    assert!(names.len() > 200, "{compiler} lists only {} devices", names.len());
    let devices: Vec<_> = names.iter().map(|name| Device::find(name).unwrap()).collect();
    let mut wrong = Vec::new();
    for device in devices.into_iter().step_by(if std::env::var_os(EVERY_DEVICE).is_some() { 1 } else { 8 }) {
        let Some(macros) = Macros::of(Command::new(compiler).args(flags), device) else { continue };
        let mut check = |name: &str, theirs: Option<i64>, ours: u32| {
            let key = format!("{} {name}", device.name);
            if theirs.is_some_and(|theirs| theirs != i64::from(ours)) && !KNOWN.contains(&key.as_str()) {
                wrong.push(format!("{key}: {compiler} has {theirs:x?}, we have {ours:x}"));
            }
        };
        check("__AVR_ARCH__", macros.value("__AVR_ARCH__"), device.elf_flags());
        // LLVM gives every XMEGA the instructions of the largest, and ELPM to the AVR64 parts, which lack it.
        if (device.core != Core::Xmega && !device.name.starts_with("avr64")) || !more_features.is_empty() {
            for &(name, feature) in FEATURE_MACROS.iter().chain(more_features) {
                check(name, Some(macros.0.contains_key(name).into()), device.has(feature).into());
            }
        }
        if device.ram_size > 0 && !device.is_generic() {
            check("RAMSTART", macros.value("RAMSTART"), device.ram_start);
            check("RAMEND", macros.value("RAMEND"), device.ram().end - 1);
            check("FLASHEND", macros.value("FLASHEND"), device.flash_size - 1);
            check(
                "_VECTORS_SIZE",
                macros.value("_VECTORS_SIZE"),
                u32::from(device.vector_count) * device.vector_size(),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn main() {
    run(vec![
        needs(&["avr-gcc", "/usr/lib/avr/include/avr/io.h"], "agrees_with_avr_gcc_and_avr_libc", || {
            let folder = output(Command::new("avr-gcc").arg("-print-file-name=device-specs"));
            let files = std::fs::read_dir(String::from_utf8(folder).unwrap().trim()).unwrap();
            let mut names: Vec<_> =
                files.map(|f| f.unwrap().file_name().to_string_lossy().replace("specs-", "")).collect();
            names.sort();
            compare(names, "avr-gcc", &["-include", "avr/io.h"], GCC_FEATURE_MACROS);
        }),
        needs(&["clang-22", "llc-22"], "agrees_with_clang", || {
            let help = Command::new("llc-22").args(["-mtriple=avr", "-mcpu=help"]).output().unwrap().stderr;
            let help = String::from_utf8(help).unwrap();
            let names =
                help.lines().filter(|line| line.contains("- Select the")).filter_map(|l| l.split_whitespace().next());
            compare(names.map(String::from).collect(), "clang-22", &["--target=avr"], &[]);
        }),
    ])
}
