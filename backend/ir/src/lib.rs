//! Reads, verifies, builds and prints textual LLVM IR.
