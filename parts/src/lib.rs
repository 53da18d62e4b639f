//! Memory sizes, cores and instruction sets of AVR devices.
