//! The ELF writer and static linker of spillc.
