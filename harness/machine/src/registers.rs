//! Registers, and their names in specs.

use spillc_ir::Arch;

use crate::bits::mask;

/// A whole register of any target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reg {
    /// A general register, by its number in instructions.
    Gpr(u8),
    /// Two of AVR's registers, by the lower.
    Pair(u8),
    /// XMM on x86. On s390x the vector register, whose high half is the floating-point register.
    Vec(u8),
    /// An entry of the x87 stack, from the top.
    St(u8),
    /// How many entries the x87 stack holds.
    X87Depth,
    Sp,
    /// SREG, EFLAGS or the condition code.
    Flags,
    /// The base of thread-local storage.
    Thread,
}

/// Some bits of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub reg: Reg,
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    pub const fn low(reg: Reg, bits: u32) -> Field {
        Field { reg, shift: 0, bits }
    }

    /// Its value in a register that holds `whole`.
    pub fn extract(self, whole: u128) -> u128 {
        whole >> self.shift & mask(self.bits)
    }

    /// What a register that holds `whole` becomes when it is set to `value`.
    pub fn insert(self, whole: u128, value: u128) -> u128 {
        let within = mask(self.bits) << self.shift;
        whole & !within | value << self.shift & within
    }
}

/// What a spec can name: a register, part of one, or several that are read as one number.
#[derive(Clone, Debug)]
pub struct Register {
    /// Least significant first.
    pub(crate) fields: Vec<Field>,
}

const X86_NAMES: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];

impl Register {
    /// Looks up a name such as `r24`, `eax` or `f0`, or several joined most significant first, as in `r25:r24`.
    pub fn find(arch: Arch, name: &str) -> Option<Register> {
        let name = name.to_ascii_lowercase();
        let name = match (arch, name.as_str()) {
            (Arch::Avr, "x") => "r27:r26",
            (Arch::Avr, "y") => "r29:r28",
            (Arch::Avr, "z") => "r31:r30",
            (_, name) => name,
        };
        let known = named(arch);
        let field =
            |part: &str| known.iter().find(|(name, _)| name == part.trim_start_matches('%')).map(|found| found.1);
        Some(Register { fields: name.rsplit(':').map(field).collect::<Option<_>>()? })
    }

    pub fn bits(&self) -> u32 {
        self.fields.iter().map(|field| field.bits).sum()
    }
}

/// The name of a field, for messages.
pub(crate) fn name_of(arch: Arch, field: Field) -> String {
    named(arch)
        .iter()
        .find(|(_, known)| *known == field)
        .map_or_else(|| format!("{:?}", field.reg), |found| found.0.clone())
}

fn named(arch: Arch) -> &'static [(String, Field)] {
    static NAMES: std::sync::LazyLock<Vec<Vec<(String, Field)>>> =
        std::sync::LazyLock::new(|| Arch::ALL.iter().map(|&arch| list(arch)).collect());
    &NAMES[arch as usize]
}

fn list(arch: Arch) -> Vec<(String, Field)> {
    let mut names = Vec::new();
    let mut add = |name: String, reg, shift, bits| names.push((name, Field { reg, shift, bits }));
    match arch {
        Arch::Avr => {
            (0..32).for_each(|n| add(format!("r{n}"), Reg::Gpr(n), 0, 8));
            add("sp".into(), Reg::Sp, 0, 16);
            add("sreg".into(), Reg::Flags, 0, 8);
        }
        Arch::S390x => {
            (0..16).for_each(|n| add(format!("r{n}"), Reg::Gpr(n), 0, 64));
            (0..16).for_each(|n| add(format!("r{n}l"), Reg::Gpr(n), 0, 32));
            (0..16).for_each(|n| add(format!("f{n}"), Reg::Vec(n), 64, 64));
            (0..32).for_each(|n| add(format!("v{n}"), Reg::Vec(n), 0, 128));
            add("sp".into(), Reg::Sp, 0, 64);
            add("cc".into(), Reg::Flags, 0, 2);
        }
        Arch::I686 | Arch::X86_64 => {
            let wide = arch == Arch::X86_64;
            for (n, name) in (0..).zip(X86_NAMES) {
                add(name.into(), Reg::Gpr(n), 0, 16);
                add(format!("e{name}"), Reg::Gpr(n), 0, 32);
                if wide {
                    add(format!("r{name}"), Reg::Gpr(n), 0, 64);
                }
                if n < 4 {
                    add(format!("{}l", &name[..1]), Reg::Gpr(n), 0, 8);
                    add(format!("{}h", &name[..1]), Reg::Gpr(n), 8, 8);
                } else if wide {
                    add(format!("{name}l"), Reg::Gpr(n), 0, 8);
                }
                add(format!("st{n}"), Reg::St(n), 0, 80);
            }
            for n in (8..16).filter(|_| wide) {
                for (suffix, bits) in [("", 64), ("d", 32), ("w", 16), ("b", 8)] {
                    add(format!("r{n}{suffix}"), Reg::Gpr(n), 0, bits);
                }
            }
            (0..if wide { 16 } else { 8 }).for_each(|n| add(format!("xmm{n}"), Reg::Vec(n), 0, 128));
            add("eflags".into(), Reg::Flags, 0, 32);
        }
    }
    names
}
