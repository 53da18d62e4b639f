//! A device, with the features that the command line added or removed.

use avr_parts::{Core, Device, Features};
use spillc_codegen::target::{PReg, RegSet};

use crate::regs::{GENERAL, Z, io, pair};

#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    pub device: &'static Device,
    features: Features,
    /// Free between instructions: r0, or r16 on the reduced core.
    pub tmp: PReg,
    /// Holds zero: r1, or r17 on the reduced core.
    pub zero: PReg,
}

/// LLVM's names. Those that stand for nothing here follow from the device.
const FEATURES: &[(&str, Features)] = &[
    ("addsubiw", Features::ADIW),
    ("break", Features::BREAK),
    ("des", Features::DES),
    ("eijmpcall", Features::EIJMP),
    ("elpm", Features::ELPM),
    ("elpmx", Features::ELPMX),
    ("ijmpcall", Features::IJMP),
    ("jmpcall", Features::JMP_CALL),
    ("lpm", Features::LPM),
    ("lpmx", Features::LPMX),
    ("movw", Features::MOVW),
    ("mul", Features::MUL),
    ("rmw", Features::RMW),
    ("smallstack", Features::SP8),
    ("spm", Features::SPM),
    ("spmx", Features::SPMX),
    ("sram", Features::SRAM),
    ("avr0", Features::NONE),
    ("lowbytefirst", Features::NONE),
    ("memmappedregs", Features::NONE),
    ("special", Features::NONE),
    ("tinyencoding", Features::NONE),
    ("wrappingrjmp", Features::NONE),
    ("xmega", Features::NONE),
    ("xmega3", Features::NONE),
    ("xmegau", Features::NONE),
];

impl Cpu {
    /// `features` is a list such as `+mul,-movw`.
    pub fn new(name: &str, features: &str) -> Result<Self, String> {
        let name = if matches!(name, "" | "generic") { Device::DEFAULT_NAME } else { name };
        let device = Device::find(name).map_err(|error| error.to_string())?;
        let tmp = PReg(if device.core == Core::Reduced { 16 } else { 0 });
        let mut cpu = Self { device, features: device.features, tmp, zero: tmp.next() };
        for item in features.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let name = item.trim_start_matches(['+', '-']);
            let family = || Device::find(name).ok().filter(|family| family.is_generic()).map(|family| family.features);
            let known = FEATURES.iter().find(|known| known.0 == name).map(|known| known.1).or_else(family);
            let feature = known.ok_or_else(|| format!("unknown AVR feature `{name}`"))?;
            cpu.features =
                if item.starts_with('-') { cpu.features.without(feature) } else { cpu.features.with(feature) };
        }
        if !cpu.has(Features::SRAM.with(Features::IJMP)) {
            return Err(format!("`{}` has no stack in RAM, so only assembly can be written for it", device.name));
        }
        Ok(cpu)
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    #[inline]
    pub fn is_reduced(&self) -> bool {
        self.device.core == Core::Reduced
    }

    /// The registers that can hold values.
    pub fn general(&self) -> RegSet {
        if self.is_reduced() { RegSet::range(18, 31) } else { GENERAL }
    }

    /// The registers that a C function need not preserve, apart from `tmp`.
    pub fn call_clobbered(&self) -> RegSet {
        RegSet::range(if self.is_reduced() { 20 } else { 18 }, 27) | pair(Z)
    }

    /// The bytes that a call pushes.
    pub fn pc_bytes(&self) -> u32 {
        self.device.pc_bytes()
    }

    /// The data address at which LD reads the start of flash, on the core that has no LPM.
    pub fn flash_window(&self) -> Option<i64> {
        self.device.mapped_flash.filter(|_| self.is_reduced()).map(|window| window.data_start.into())
    }

    /// The address by which IN and OUT reach a data address.
    pub fn io_address(&self, address: i64) -> Option<i64> {
        Some(address - i64::from(self.device.io_offset())).filter(|port| (0..64).contains(port))
    }

    /// The names that GCC defines at the top of its assembly, on which inline assembly relies.
    pub fn predefined(&self) -> Vec<(&'static str, i64)> {
        let is_xmega = self.device.writes_low_byte_first();
        let all = [
            ("__tmp_reg__", self.tmp.0.into(), true),
            ("__zero_reg__", self.zero.0.into(), true),
            ("__SREG__", io::SREG, true),
            ("__SP_H__", io::SPH, !self.has(Features::SP8)),
            ("__SP_L__", io::SPL, true),
            ("__EIND__", io::EIND, self.has(Features::EIJMP)),
            ("__RAMPZ__", io::RAMPZ, self.has(Features::ELPM)),
            ("__RAMPY__", io::RAMPY, self.has(Features::RAMPD)),
            ("__RAMPX__", io::RAMPX, self.has(Features::RAMPD)),
            ("__RAMPD__", io::RAMPD, self.has(Features::RAMPD)),
            ("__CCP__", if is_xmega { io::CCP } else { 0x3c }, is_xmega || self.is_reduced()),
        ];
        all.into_iter().filter(|entry| entry.2).map(|(name, value, _)| (name, value)).collect()
    }
}
