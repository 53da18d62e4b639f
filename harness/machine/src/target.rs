//! Targets, as users name them.

use std::fmt;
use std::str::FromStr;

use avr_parts::Device;
use spillc_ir::Arch;

/// Where AVR's data space starts among the addresses of an ELF file. Flash starts at 0.
pub(crate) const AVR_DATA: u64 = 0x80_0000;
/// Where it ends, and EEPROM, fuses and signature start.
pub(crate) const AVR_DATA_END: u64 = 0x81_0000;

/// `TARGET` or `TARGET:CPU`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub arch: Arch,
    pub cpu: Option<String>,
}

impl Target {
    pub fn new(arch: Arch) -> Target {
        Target { arch, cpu: None }
    }

    /// The CPU that is named, else the target's default.
    pub fn cpu(&self) -> &str {
        self.cpu.as_deref().unwrap_or(match self.arch {
            Arch::Avr => Device::DEFAULT_NAME,
            Arch::I686 => "pentium4",
            Arch::X86_64 => "x86-64",
            Arch::S390x => "z13",
        })
    }

    /// Whether `other` is this target, and has this CPU if one is named.
    pub fn covers(&self, other: &Target) -> bool {
        self.arch == other.arch && self.cpu.as_deref().is_none_or(|cpu| cpu == other.cpu())
    }

    /// The AVR device, on AVR.
    pub fn device(&self) -> Option<&'static Device> {
        Device::find((self.arch == Arch::Avr).then(|| self.cpu())?).ok()
    }

    /// The location that a data pointer points at.
    ///
    /// A *location* is an address as ELF files give it. It differs from a pointer's value only on AVR, whose flash
    /// and data space both start at pointer 0.
    pub fn location(&self, pointer: u64) -> u64 {
        if self.arch == Arch::Avr { AVR_DATA + pointer } else { pointer }
    }

    /// The value of a pointer to the data at a location.
    pub fn pointer(&self, location: u64) -> u64 {
        if self.arch == Arch::Avr { location % AVR_DATA } else { location }
    }

    /// The bytes that one step of a pointer to code stands for.
    pub(crate) fn code_unit(&self) -> u64 {
        if self.arch == Arch::Avr { 2 } else { 1 }
    }
}

/// The target that a CPU's name, given in its place, belongs to.
fn arch_of_cpu(name: &str) -> Option<Arch> {
    let is_z = name.strip_prefix('z').is_some_and(|model| model.parse::<u8>().is_ok());
    Device::find(name).map_or(is_z.then_some(Arch::S390x), |_| Some(Arch::Avr))
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Target, String> {
        let (name, cpu) = text.split_once(':').map_or((text, None), |(name, cpu)| (name, Some(cpu)));
        let arch = match name.to_ascii_lowercase().as_str() {
            "x86-64" => Arch::X86_64,
            name => Arch::from_triple(name).map_err(|why| match arch_of_cpu(name) {
                Some(arch) => format!("`{name}` is a CPU; the target is `{arch}:{name}`"),
                None => why,
            })?,
        };
        let is_name = |cpu: &str| {
            cpu.starts_with(char::is_alphanumeric)
                && cpu.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let cpu = match cpu {
            Some(cpu) if arch == Arch::Avr => Some(Device::find(cpu).map_err(|error| error.to_string())?.name),
            Some(cpu) if !is_name(cpu) => return Err(format!("`{cpu}` is not the name of a CPU")),
            cpu => cpu,
        };
        Ok(Target { arch, cpu: cpu.map(str::to_owned) })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.arch)?;
        self.cpu.iter().try_for_each(|cpu| write!(f, ":{cpu}"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cpu_in_place_of_a_target_gets_its_spelling() {
        let error = |text: &str| text.parse::<super::Target>().unwrap_err();
        assert!(error("ATmega328P").contains("`avr:atmega328p`") && error("z16").contains("`s390x:z16`"));
    }
}
