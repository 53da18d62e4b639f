//! Arithmetic helpers, soft float and a small C library for spillc, as IR.
