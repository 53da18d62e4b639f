//! Runs compiled code in emulators and checks registers, memory, stack and cycles against YAML specs.
