//! Turns options into a target and a configuration, and runs the code generator.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use spillc_codegen::target::Target;
use spillc_codegen::{Config, Level, Unit};
use spillc_ir::{Arch, Module};
use spillc_link::Object;

use crate::{Cpu, Error, FileType, OptLevel, Options, RelocationModel};

/// A module's machine code.
pub struct Compiled<'m> {
    cpu: Cpu,
    unit: Unit<'m>,
}

impl Compiled<'_> {
    pub fn cpu(&self) -> &Cpu {
        &self.cpu
    }

    pub fn object(&self) -> Object {
        self.unit.object()
    }

    /// Text for GNU as, if the options asked for [`FileType::Assembly`].
    pub fn assembly(&self) -> String {
        self.unit.assembly()
    }
}

/// The description of a CPU, which is made once for the life of the process.
fn target(cpu: &Cpu, pic: bool) -> Result<&'static dyn Target, Error> {
    type Targets = FxHashMap<(Cpu, bool), &'static dyn Target>;
    static TARGETS: LazyLock<Mutex<Targets>> = LazyLock::new(Mutex::default);
    let mut targets = TARGETS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&target) = targets.get(&(cpu.clone(), pic)) {
        return Ok(target);
    }
    let target = match cpu.arch {
        Arch::Avr => spillc_avr::target(&cpu.name, &cpu.features),
        Arch::I686 | Arch::X86_64 => spillc_x86::target(cpu.arch, &cpu.name, &cpu.features, pic),
        Arch::S390x => spillc_s390x::target(&cpu.name, &cpu.features, pic),
    };
    Ok(*targets.entry((cpu.clone(), pic)).or_insert(Box::leak(target.map_err(Error::new)?)))
}

/// Compiles a module. An error has a line and column, and [`Error::in_file`] adds the file.
pub fn compile<'m>(module: &'m Module, options: &Options) -> Result<Compiled<'m>, Error> {
    let cpu = Cpu::choose(module, options)?;
    let marked = module.flags.pic_level > 0 || module.flags.pie_level > 0;
    let pic = options.relocation_model.map_or(marked, |model| model == RelocationModel::Pic);
    let runtime = |symbol: &str| spillc_runtime::module(symbol, cpu.arch);
    let config = Config {
        level: match options.opt_level {
            OptLevel::O0 => Level::None,
            OptLevel::Os => Level::Size,
            _ => Level::Speed,
        },
        verify: options.verify,
        object_only: options.file_type != FileType::Assembly,
        function_sections: options.function_sections,
        data_sections: options.data_sections,
        frame_pointer: options.frame_pointer,
        stress: options.stress,
        fault: options.plant_fault.as_deref().map(str::parse).transpose().map_err(Error::new)?,
        dump: options.dump.as_deref(),
        // An executable takes its helpers from the runtime, where each is compiled only once.
        runtime: if options.file_type == FileType::Executable { None } else { Some(&runtime) },
    };
    let unit = spillc_codegen::compile(module, target(&cpu, pic)?, &config)?;
    Ok(Compiled { cpu, unit })
}

pub(crate) fn runtime_object(cpu: &Cpu, symbol: &str) -> Result<Option<Object>, Error> {
    let target = target(cpu, false)?;
    let compiled =
        |module: Module| Ok::<_, Error>(spillc_codegen::compile(&module, target, &Config::default())?.object());
    let object = match target.builtin(symbol) {
        None => spillc_runtime::module(symbol, cpu.arch).map(compiled).transpose()?,
        builtin => builtin,
    };
    Ok(object.map(|object| Object { name: format!("runtime({symbol})"), ..object }))
}
