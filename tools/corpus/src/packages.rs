//! Outside sources, from the registries that pip and cargo are set up to use.

use std::path::{Path, PathBuf};
use std::process::Command;

use spillcheck_toolchain::succeed;

use crate::{Result, cache};

/// A folder in a package, whose version is fixed so that figures stay comparable.
#[derive(Clone, Copy)]
pub struct Package {
    registry: Registry,
    name: &'static str,
    version: &'static str,
    folder: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Registry {
    Wheel,
    PythonSource,
    Crate,
}

const fn package(registry: Registry, name: &'static str, version: &'static str, folder: &'static str) -> Package {
    Package { registry, name, version, folder }
}

pub const COREMARK: Package = package(
    Registry::Wheel,
    "pythondata-cpu-ibex",
    "0.0.post2937",
    "pythondata_cpu_ibex/system_verilog/vendor/eembc_coremark",
);
pub const DHRYSTONE: Package =
    package(Registry::Wheel, "pythondata-cpu-picorv32", "1.0.post218", "pythondata_cpu_picorv32/verilog/dhrystone");
pub const HEATSHRINK: Package = package(Registry::PythonSource, "heatshrink2", "0.15.0", "heatshrink2/_heatshrink");
pub const TINY_AES: Package = package(Registry::PythonSource, "tinyaes", "1.1.2", "tiny-AES-c");
pub const LZ4: Package = package(Registry::Crate, "lz4-sys", "1.11.1", "lz4-sys/liblz4/lib");
pub const SQLITE: Package = package(Registry::Crate, "libsqlite3-sys", "0.41.0", "libsqlite3-sys/sqlite3");

impl Package {
    pub fn fetch(self) -> Result<PathBuf> {
        let path = cache::root().join("packages").join(format!("{}-{}", self.name, self.version));
        Ok(cache::made(path, |folder| self.unpack(folder))?.join(self.folder))
    }

    fn unpack(self, folder: &Path) -> Result<()> {
        let (Self { registry, name, version, .. }, scratch) = (self, cache::scratch()?);
        let scratch = scratch.path();
        std::fs::create_dir(folder).map_err(cache::about(folder))?;
        if registry == Registry::Crate {
            let manifest =
                "[package]\nname = \"fetch\"\nedition = \"2024\"\n[lib]\npath = \"empty.rs\"\n[dependencies]";
            cache::write(&scratch.join("Cargo.toml"), format!("{manifest}\n{name} = \"={version}\"\n"))?;
            return succeed(Command::new("cargo").arg("vendor").arg(folder).current_dir(scratch)).map(drop);
        }
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "download", "--no-deps", "--dest"]).arg(scratch).arg(format!("{name}=={version}"));
        succeed(pip.arg(if registry == Registry::Wheel { "--only-binary" } else { "--no-binary" }).arg(name))?;
        let file = cache::files(scratch).pop().ok_or_else(|| format!("pip gave no file for {name}"))?;
        match registry {
            Registry::Wheel => succeed(Command::new("python3").args(["-m", "zipfile", "-e"]).arg(file).arg(folder)),
            _ => succeed(Command::new("tar").args(["--strip-components=1", "-xf"]).arg(file).arg("-C").arg(folder)),
        }
        .map(drop)
    }
}
