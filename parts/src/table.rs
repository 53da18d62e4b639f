//! The generated device table, and the rules that derive each device's features from its row.

use crate::Arch::{self, *};
use crate::Core::{self, *};
use crate::{Device, Features, MappedFlash};

pub(crate) static DEVICES: &[Device] = &include!("../data/devices.rs");

const fn row(name: &'static str, arch: Arch, core: Core, memory: [u32; 5], vector_count: u8, io: [u16; 2]) -> Device {
    let [flash_size, ram_start, ram_size, eeprom_size, data_start] = memory;
    let size = if data_start + flash_size > 0x10000 { 0x10000 - data_start } else { flash_size };
    Device {
        name,
        arch,
        core,
        features: features(name, arch, core, flash_size, ram_start + ram_size),
        flash_size,
        ram_start,
        ram_size,
        eeprom_size,
        mapped_flash: match data_start {
            0 => None,
            _ => Some(MappedFlash { data_start, flash_start: flash_size - size, size }),
        },
        vector_count,
        peripherals: io[0],
        vector_names: io[1],
    }
}

const fn features(name: &str, arch: Arch, core: Core, flash_size: u32, ram_end: u32) -> Features {
    let name = name.as_bytes();
    let mut features = arch.features();
    match core {
        Classic if ram_end <= 0x100 && !matches!(arch, Avr1) => features = features.with(Features::SP8),
        Xmega => features = features.with(Features::SPMX).with(Features::DES),
        Xt if flash_size <= 8192 => features = features.without(Features::JMP_CALL),
        Xt if !matches!(name, [b'a', b't', ..]) => features = features.with(Features::SPM).with(Features::SPMX),
        _ => {}
    }
    match name {
        // XMEGA's AU, B and C series: the ones with USB.
        [b'a', b't', b'x', .., b'u'] | [b'a', b't', b'x', .., b'b' | b'c', b'0'..=b'9'] => features.with(Features::RMW),
        b"attiny26" => features.with(Features::LPMX),
        b"at90s1200" => features.without(Features::LPM),
        b"avr2" | b"avr31" | b"at90s8515" | b"atmega103" => features.with(Features::SKIP_BUG),
        _ => features,
    }
}
