//! The passes that all targets of spillc share.
#![allow(dead_code, unused_imports)]

pub mod emit;
pub mod lir;
pub mod mir;
pub mod select;
pub mod target;
