//! The choices that steer one compilation.

use std::str::FromStr;

use spillc_ir::Module;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    None,
    #[default]
    Speed,
    Size,
}

/// Which functions keep a frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FramePointer {
    None,
    NonLeaf,
    All,
}

/// Ways to make small programs take the paths that only large ones would.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stress {
    /// Only a few registers keep values from one instruction to the next.
    pub registers: bool,
    /// Every instruction is allocated by emptying the register file and loading its witness.
    pub witness: bool,
    /// Padding puts the slots beyond the reach of a short displacement.
    pub frame: bool,
}

/// Supplies the definition of a helper.
pub type Runtime<'a> = &'a (dyn Fn(&str) -> Option<Module> + Sync);

#[derive(Clone, Copy, Default)]
pub struct Config<'a> {
    pub level: Level,
    /// Check each pass's guarantees, and each allocation symbolically.
    pub verify: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Overrides the functions' own attributes.
    pub frame_pointer: Option<FramePointer>,
    pub stress: Stress,
    pub fault: Option<Fault>,
    /// Print the low IR of the function with this name to standard error.
    pub dump: Option<&'a str>,
    /// With this, helpers that the system's libraries lack travel inside the object.
    pub runtime: Option<Runtime<'a>>,
}

impl Config<'_> {
    /// Whether to commit `fault`. Never in a release build, from which the faults are therefore absent.
    #[inline(always)]
    pub fn plants(&self, fault: Fault) -> bool {
        cfg!(debug_assertions) && self.fault == Some(fault)
    }
}

macro_rules! faults {
    ($($variant:ident = $name:literal,)*) => {
        /// A bug that a debug build commits on request, to show that the specs and the fuzzer would catch it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Fault { $($variant,)* }

        impl Fault {
            pub const ALL: &[Fault] = &[$(Fault::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Fault::$variant => $name,)* }
            }
        }
    };
}

faults! {
    LostSpill = "lost-spill",
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = || Self::ALL.iter().map(|fault| fault.name()).collect::<Vec<_>>().join(", ");
        let found = Self::ALL.iter().copied().find(|fault| fault.name() == name);
        found.ok_or_else(|| format!("unknown fault `{name}`; the faults are {}", names()))
    }
}
