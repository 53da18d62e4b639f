//! Chooses what to compile for. The command line wins over the module, and the module over the defaults.

use spillc_ir::{Arch, Module};

use crate::{Error, Options};

/// A target, and one of its processors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cpu {
    pub arch: Arch,
    pub name: String,
    /// As in `+a,-b`.
    pub features: String,
}

impl Cpu {
    /// The CPU called `name`, or the target's default.
    pub fn new(arch: Arch, name: Option<&str>) -> Result<Cpu, Error> {
        let name = match (arch, name.filter(|&name| name != "generic")) {
            (Arch::Avr, name) => {
                let device = avr_parts::Device::find(name.unwrap_or(avr_parts::Device::DEFAULT_NAME));
                device.map_err(|unknown| Error::new(unknown.to_string()))?.name
            }
            (_, Some(name)) => name,
            (Arch::I686, None) => "pentium4",
            (Arch::X86_64, None) => "x86-64",
            (Arch::S390x, None) => "z13",
        };
        Ok(Cpu { arch, name: name.into(), features: String::new() })
    }

    /// The CPU that `module` is compiled for under `options`. With no triple in either, that is x86-64.
    pub fn choose(module: &Module, options: &Options) -> Result<Cpu, Error> {
        let arch = match &options.triple {
            Some(triple) => Arch::from_triple(triple).map_err(Error::new)?,
            None => module.arch()?.unwrap_or(Arch::X86_64),
        };
        // What functions say of their CPU means nothing on another target.
        let attribute = |key| {
            let mut attributes = module.definitions().map(|(_, function, _)| &module[function.signature].attrs);
            attributes
                .find_map(|attributes| module.string_attr(attributes, key))
                .filter(|_| is_written_for(module, arch))
        };
        let (stated, stated_features) = (attribute("target-cpu"), attribute("target-features"));
        let mut cpu = Cpu::new(arch, options.cpu.as_deref().or(stated))?;
        let inherited = stated_features.filter(|_| options.cpu.is_none() || options.cpu.as_deref() == stated);
        cpu.features = [inherited.unwrap_or_default(), &options.features].join(",").trim_matches(',').into();
        Ok(cpu)
    }
}

/// Whether `module` is for `arch`, under whatever operating system, or could be.
pub(crate) fn is_written_for(module: &Module, arch: Arch) -> bool {
    match module.triple.as_deref().and_then(|triple| triple.split('-').next()) {
        Some(processor) => Arch::from_triple(processor) == Ok(arch),
        None => module.data_layout.as_ref().is_none_or(|layout| layout.pointer_bits(0) == arch.pointer_bits()),
    }
}
