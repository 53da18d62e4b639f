//! The choices that steer one compilation.

use spillc_ir::Module;

use crate::Fault;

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
    /// Check the low IR, and each allocation symbolically.
    pub verify: bool,
    /// Only an object will be asked for, so instructions need not be kept once they are encoded.
    pub object_only: bool,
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
    /// The fault to commit, which in a release build is none.
    #[inline(always)]
    pub fn planted(&self) -> Option<Fault> {
        self.fault.filter(|_| cfg!(debug_assertions))
    }
}
