//! A compiler from LLVM IR to ELF for AVR, i686, x86-64 and s390x that cannot run out of registers.
