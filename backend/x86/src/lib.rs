//! The i686 and x86-64 targets of spillc.
