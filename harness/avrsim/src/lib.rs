//! A fast, cycle-exact AVR simulator.
