//! The targets, and the triples that name them.

use crate::DataLayout;
use crate::keyword::keywords;

keywords! {
    /// A target. Its keyword is the name users type.
    pub enum Arch {
        Avr = "avr",
        I686 = "i686",
        X86_64 = "x86_64",
        S390x = "s390x",
    }
}

impl Arch {
    /// The target of a triple, or a message that says why it is not supported.
    pub fn from_triple(triple: &str) -> Result<Self, String> {
        let mut parts = triple.split('-');
        let arch = match parts.next().unwrap_or_default() {
            "avr" => Self::Avr,
            "i386" | "i486" | "i586" | "i686" | "i786" => Self::I686,
            "x86_64" | "x86_64h" | "amd64" => Self::X86_64,
            "s390x" | "systemz" => Self::S390x,
            _ => {
                return Err(format!(
                    "the target `{triple}` is not supported; the targets are avr, i686, x86_64 and s390x"
                ));
            }
        };
        const FOREIGN: &[(&str, &[&str])] = &[
            ("Windows", &["windows", "win32", "mingw", "cygwin", "msvc", "uefi"]),
            ("macOS", &["apple", "darwin", "macos", "ios"]),
            ("z/OS", &["zos"]),
            ("x32", &["gnux32", "muslx32"]),
        ];
        for part in parts {
            if let Some((system, _)) = FOREIGN.iter().find(|(_, words)| words.iter().any(|word| part.starts_with(word)))
            {
                return Err(format!(
                    "`{triple}` is a {system} target, whose ABI is not supported; use {}",
                    arch.triple()
                ));
            }
        }
        Ok(arch)
    }

    pub const fn name(self) -> &'static str {
        self.keyword()
    }

    pub const fn triple(self) -> &'static str {
        match self {
            Self::Avr => "avr-unknown-unknown",
            Self::I686 => "i686-unknown-linux-gnu",
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::S390x => "s390x-unknown-linux-gnu",
        }
    }

    pub const fn pointer_bits(self) -> u32 {
        match self {
            Self::Avr => 16,
            Self::I686 => 32,
            Self::X86_64 | Self::S390x => 64,
        }
    }

    pub const fn is_big_endian(self) -> bool {
        matches!(self, Self::S390x)
    }

    /// The layout of a module that states none, which is LLVM 22's.
    pub fn data_layout(self) -> DataLayout {
        let text = match self {
            Self::Avr => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
            Self::I686 => "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128",
            Self::X86_64 => "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
            Self::S390x => "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
        };
        DataLayout::parse(text).expect("the built-in layouts are well-formed")
    }
}
